//! A record of which old checks an update dropped and which new ones it wrote, function by function.
//!
//! Three things are worked out from it, in the same way for every dialect: the functions whose checks changed, the
//! checks that an update would lose, and the text in which only one function is updated.

use std::ops::Range;

use indexmap::IndexMap;

use crate::merge::Merged;
use crate::syntax::{Directive, find_check};
use crate::{Refusal, TestFile, Warning};

/// A line of the test that was part of the old checks.
pub struct Dropped<'a> {
    pub index: usize,
    pub function: Option<&'a str>,
}

/// The new checks of one function under one prefix.
pub struct Block<'a> {
    pub function: &'a str,
    pub prefix: usize,
    /// In the new text.
    pub text: Range<usize>,
    /// The index of the test's line that they were written in front of.
    pub before: usize,
}

/// Checks that an update drops without writing others in their place.
pub struct Loss {
    pub refusal: Refusal,
    /// The output was read, and no checks can be generated from it: RUN lines disagree, or no function is left.
    pub is_unavoidable: bool,
}

#[derive(Default)]
pub struct Ledger<'a> {
    pub dropped: Vec<Dropped<'a>>,
    pub blocks: Vec<Block<'a>>,
}

impl<'a> Ledger<'a> {
    /// Assigns each old check that stood outside any function to the function that its label names. `labelled` reads
    /// that name from a label.
    pub fn settle(&mut self, test: &TestFile<'a>, labelled: impl Fn(&'a str) -> Option<&'a str>) {
        self.dropped.sort_by_key(|line| line.index);
        let directive = |line: &Dropped| Directive::parse(test.lines[line.index]);
        let label = |line: &Dropped| {
            directive(line).filter(|check| check.kind == "LABEL").and_then(|check| labelled(check.pattern))
        };
        for stretch in self.dropped.chunk_by_mut(|line, next| line.index + 1 == next.index) {
            let mut current = None;
            for at in 0..stretch.len() {
                let check = directive(&stretch[at]);
                let leads_label = check.is_some_and(|check| check.pattern.starts_with("Function Attrs:"));
                current = stretch.get(at + usize::from(leads_label)).and_then(label).or(current);
                stretch[at].function = stretch[at].function.or(current);
                // A comment without a check ends a function's checks.
                current = current.filter(|_| check.is_some());
            }
        }
    }

    /// The functions whose checks in `text` are not those that they had.
    pub fn changed_functions(&self, test: &TestFile<'a>, text: &str) -> Vec<String> {
        let mut checks: IndexMap<&str, [Vec<&str>; 2]> = IndexMap::new();
        for block in &self.blocks {
            checks.entry(block.function).or_default()[0].extend(text[block.text.clone()].lines());
        }
        for line in &self.dropped {
            if let Some(function) = line.function {
                checks.entry(function).or_default()[1].push(test.lines[line.index]);
            }
        }
        fn directives<'t>(lines: &[&'t str]) -> impl Iterator<Item = &'t str> {
            lines.iter().filter(|line| line.contains(':')).map(|line| line.trim())
        }
        checks.retain(|name, [new, old]| !name.is_empty() && !directives(new).eq(directives(old)));
        checks.into_keys().map(String::from).collect()
    }

    /// The functions that a RUN line still prints, that had checks for that line, and that get none.
    pub fn lost_functions(
        &self,
        test: &TestFile,
        merged: &Merged,
        warnings: &[Warning],
        only: Option<&str>,
    ) -> Vec<Loss> {
        let prefix_of = |line: &Dropped| merged.find(Directive::parse(test.lines[line.index])?.prefix);
        let mut prefixes: IndexMap<&str, [Vec<usize>; 2]> = IndexMap::new();
        for line in &self.dropped {
            if let Some((function, prefix)) = line.function.zip(prefix_of(line)) {
                let old = &mut prefixes.entry(function).or_default()[0];
                old.extend((!old.contains(&prefix)).then_some(prefix));
            }
        }
        for block in &self.blocks {
            prefixes.entry(block.function).or_default()[1].push(block.prefix);
        }
        let mut losses = Vec::new();
        for (function, [old, new]) in prefixes.iter().filter(|(name, _)| only.is_none_or(|only| only == **name)) {
            for run in &merged.runs {
                let covers = |prefixes: &[usize]| run.prefixes.iter().any(|prefix| prefixes.contains(prefix));
                if covers(old) && !covers(new) && run.module.defines(function) {
                    losses.push(Loss {
                        refusal: Refusal::FunctionUnchecked { line: run.line, function: function.to_string() },
                        is_unavoidable: disputed(warnings, run.line).any(|name| name == *function),
                    });
                }
            }
        }
        losses
    }

    /// The RUN lines that check nothing in `text`, though they did before or printed nothing that the dialect can
    /// read. The list of unused prefixes makes them pass whatever they print.
    pub fn lost_runs(&self, test: &TestFile, merged: &Merged, warnings: &[Warning], text: &str) -> Vec<Loss> {
        let mut losses = Vec::new();
        for run in &merged.runs {
            let prefixes: Vec<&str> = run.prefixes.iter().map(|&prefix| merged.prefixes[prefix].name).collect();
            let is_real = |line: &str| find_check(line, &prefixes).is_some_and(|pattern| pattern != "{{.*}}");
            if text.lines().any(is_real) {
                continue;
            }
            let had_checks = test.lines.iter().any(|line| is_real(line));
            let is_unread = run.module.functions.is_empty() && run.module.uncheckable.is_empty();
            if had_checks || (is_unread && !test.has_checks(&prefixes)) {
                // A check that belongs to no function, such as that of a declaration, may hold without any.
                let mut old = self.dropped.iter().filter(|line| is_real(test.lines[line.index]));
                let is_gone = had_checks && run.module.defines_nothing && old.all(|line| line.function.is_some());
                losses.push(Loss {
                    refusal: Refusal::RunUnchecked { line: run.line },
                    is_unavoidable: is_gone || disputed(warnings, run.line).next().is_some(),
                });
            }
        }
        losses
    }

    /// The test as it was, but for the checks of `function`, which come from `text`. Also gives their line numbers.
    pub fn splice(&self, function: &str, test: &TestFile, merged: &Merged, text: &str) -> (String, Vec<Range<usize>>) {
        let old: Vec<usize> =
            self.dropped.iter().filter(|line| line.function == Some(function)).map(|line| line.index).collect();
        // Checks at the end of the file are in the order of the output, which their old place keeps.
        let place = |block: &Block| {
            let has_prefix = |index: &usize| {
                Directive::parse(test.lines[*index]).is_some_and(|it| merged.find(it.prefix) == Some(block.prefix))
            };
            old.iter().copied().find(has_prefix).filter(|_| block.before == test.lines.len()).unwrap_or(block.before)
        };
        let blocks: Vec<_> =
            self.blocks.iter().filter(|it| it.function == function).map(|it| (place(it), it)).collect();
        let (mut lines, mut renewed) = (Vec::new(), Vec::new());
        for index in 0..=test.lines.len() {
            for (_, block) in blocks.iter().filter(|(place, _)| *place == index) {
                let first = lines.len() + 1;
                lines.extend(text[block.text.clone()].lines());
                renewed.push(first..lines.len() + 1);
            }
            lines.extend(test.lines.get(index).filter(|_| old.binary_search(&index).is_err()));
        }
        (lines.into_iter().flat_map(|line| [line, "\n"]).collect(), renewed)
    }
}

/// The functions that the RUN line at `line` cannot check, because others that share its prefixes disagree.
fn disputed(warnings: &[Warning], line: usize) -> impl Iterator<Item = &str> {
    warnings.iter().filter_map(move |warning| match warning {
        Warning::Conflict { function, unchecked, .. } if unchecked.contains(&line) => Some(function.as_str()),
        _ => None,
    })
}
