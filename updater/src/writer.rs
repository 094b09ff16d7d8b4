//! The new text as it grows: a dialect takes the test's lines from here, and writes lines and checks back.

use std::borrow::Cow;

use indexmap::IndexMap;

use crate::ledger::{Block, Dropped, Ledger};
use crate::merge::Merged;
use crate::output::Function;
use crate::patterns::Patterns;
use crate::syntax::{Directive, UNUSED_NOTE, find_check};
use crate::{Options, Refusal, TestFile, Warning};

pub struct Writer<'a> {
    pub test: &'a TestFile<'a>,
    /// The options at the top of the file.
    pub options: &'a Options,
    /// The options at the current line.
    pub here: Cow<'a, Options>,
    pub patterns: &'a Patterns,
    pub merged: &'a Merged<'a>,
    /// What starts a comment in the test's language.
    pub leader: &'a str,
    /// What starts each comment that is written: the leader, with any indentation.
    pub margin: Cow<'a, str>,
    /// Whether the old list of unused prefixes is left out, for [`Self::list_unused_prefixes`] to write it anew.
    pub renews_unused_list: bool,
    pub text: String,
    pub ledger: Ledger<'a>,
    pub warnings: Vec<Warning>,
    at: usize,
    next: usize,
    /// By prefix: whether a function is checked under it.
    is_used: Vec<bool>,
}

impl<'a> Writer<'a> {
    pub fn new(
        test: &'a TestFile<'a>,
        options: &'a Options,
        leader: &'a str,
        patterns: &'a Patterns,
        merged: &'a Merged<'a>,
    ) -> Self {
        Self {
            test,
            options,
            here: Cow::Borrowed(options),
            patterns,
            merged,
            leader,
            margin: leader.into(),
            renews_unused_list: true,
            text: String::new(),
            ledger: Ledger::default(),
            warnings: Vec::new(),
            at: 0,
            next: 0,
            is_used: vec![false; merged.prefixes.len()],
        }
    }

    /// The next line of the test, without trailing blanks. It is in the new text only if it is written back.
    ///
    /// Passes over the old NOTE line and list of unused prefixes, and copies what lies under `--disable`.
    pub fn next_line(&mut self) -> Option<&'a str> {
        loop {
            self.at = self.next.min(self.test.lines.len());
            let line = self.test.lines.get(self.at)?.trim_end();
            self.next += 1;
            if self.test.is_note(self.at) || (self.renews_unused_list && self.test.unused_list.contains(&self.at)) {
                continue;
            }
            if let Some(flags) = self.test.flags_at(self.at) {
                flags.apply(self.here.to_mut());
            }
            if self.here.enabled {
                return Some(line);
            }
            self.line(&[line]);
        }
    }

    /// The index of the current line; past the last line, their number.
    pub fn index(&self) -> usize {
        self.at
    }

    /// Writes the current line back as it was, with any trailing blanks.
    pub fn copy_line(&mut self) {
        self.line(&[self.test.lines[self.at]]);
    }

    pub fn drop_earlier_line(&mut self, index: usize) {
        self.ledger.dropped.push(Dropped { index, function: None });
    }

    /// Notes that the current line was part of the old checks, and of which function if its place says so.
    pub fn drop_line(&mut self, function: Option<&'a str>) {
        self.ledger.dropped.push(Dropped { index: self.at, function });
    }

    /// Whether the line is a check that this update renews.
    pub fn is_check(&self, line: &str) -> bool {
        Directive::parse(line).is_some_and(|directive| self.merged.find(directive.prefix).is_some())
    }

    /// [`Self::is_check`] for any comment leader, and also for the forms that LLVM's scripts leave, as `-COUNT-2`.
    pub fn is_any_check(&self, line: &str) -> bool {
        let rest = line.trim_start().strip_prefix(self.leader);
        let text = rest.map(|rest| rest.trim_start_matches(|c| self.leader.contains(c) || c == ' ' || c == '\t'));
        let Some(head) = text.and_then(|text| text.split_inclusive(':').next()) else { return false };
        let is_under = |name| head.starts_with(name) && find_check(head, &[name]).is_some();
        self.merged.prefixes.iter().any(|prefix| is_under(prefix.name))
    }

    /// Writes an empty line, unless the last one was.
    pub fn blank_line(&mut self) {
        if !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn line(&mut self, parts: &[&str]) {
        self.text.extend(parts.iter().copied());
        self.text.push('\n');
    }

    pub fn comment(&mut self, parts: &[&str]) {
        self.text.push_str(&self.margin);
        self.line(parts);
    }

    /// Writes a check. `parts` are what follows the prefix, such as `-NEXT: ` and a pattern.
    pub fn check(&mut self, prefix: usize, parts: &[&str]) {
        let gap = if self.margin.is_empty() { "" } else { " " };
        self.text.extend([&self.margin, gap, self.merged.prefixes[prefix].name]);
        self.line(parts);
    }

    pub fn warn(&mut self, warning: Warning) {
        if self.warnings.last() != Some(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Checks a function for each RUN line, under the first of its prefixes on which all users agree.
    ///
    /// `write` gets the RUN line's prefixes up to the chosen one, and whether that is the function's first.
    pub fn check_function(&mut self, name: &str, mut write: impl FnMut(&mut Self, &'a Function<'a>, &[usize], bool)) {
        let merged = self.merged;
        let agreed = |prefix: usize| merged.prefixes[prefix].functions.get(name);
        // A prefix cannot check a function that one of its RUN lines is known to delete.
        let mut is_barred = vec![false; merged.prefixes.len()];
        for run in merged.runs.iter().filter(|run| run.prefixes.iter().any(|&prefix| agreed(prefix).is_none())) {
            run.prefixes.iter().for_each(|&prefix| is_barred[prefix] = true);
        }
        let mut written = Vec::new();
        for run in &merged.runs {
            let usable =
                |(at, &prefix): (usize, &usize)| Some((at, (*agreed(prefix)?).filter(|_| !is_barred[prefix])?));
            for (at, function) in run.prefixes.iter().enumerate().filter_map(usable) {
                let prefix = run.prefixes[at];
                if written.contains(&prefix) {
                    break;
                }
                let is_first = written.is_empty();
                self.block(&function.name, prefix, |writer| write(writer, function, &run.prefixes[..=at], is_first));
                written.push(prefix);
                // With all of the body filtered out, the format goes on to the next prefix.
                if !function.body.is_empty() {
                    break;
                }
            }
        }
        self.warn_of_conflicts(name, &written);
    }

    /// Checks every function of the output under every prefix, including those that the test does not define.
    pub fn check_all_functions(&mut self, mut write: impl FnMut(&mut Self, &'a Function<'a>, &[usize])) {
        let prefixes = &self.merged.prefixes;
        let mut is_first = true;
        for (index, prefix) in prefixes.iter().enumerate() {
            for name in &prefix.function_order {
                if !std::mem::take(&mut is_first) {
                    self.comment(&[]);
                }
                if let Some(function) = prefix.functions[name] {
                    self.block(name, index, |writer| write(writer, function, &[index]));
                }
            }
        }
        let mut names: Vec<&str> = prefixes.iter().flat_map(|prefix| prefix.functions.keys().copied()).collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            let is_agreed = |&index: &usize| matches!(prefixes[index].functions.get(name), Some(Some(_)));
            self.warn_of_conflicts(name, &(0..prefixes.len()).filter(is_agreed).collect::<Vec<_>>());
        }
    }

    fn block(&mut self, function: &'a str, prefix: usize, write: impl FnOnce(&mut Self)) {
        let start = self.text.len();
        write(self);
        self.is_used[prefix] = true;
        // What follows a `#` only tells apart functions of one name.
        let function = function.split('#').next().unwrap_or(function);
        self.ledger.blocks.push(Block { function, prefix, text: start..self.text.len(), before: self.at });
    }

    fn warn_of_conflicts(&mut self, name: &str, written: &[usize]) {
        let merged = self.merged;
        let mut conflicts: IndexMap<usize, Vec<usize>> = IndexMap::new();
        for run in merged.runs.iter().filter(|run| !run.prefixes.iter().any(|prefix| written.contains(prefix))) {
            if run.prefixes.iter().all(|&prefix| merged.prefixes[prefix].functions.contains_key(name))
                && let Some(&prefix) = run.prefixes.last()
            {
                conflicts.entry(prefix).or_default().push(run.line);
            }
        }
        for (prefix, unchecked) in conflicts {
            let prefix = &merged.prefixes[prefix];
            let (function, lines) = (name.into(), prefix.lines.clone());
            self.warn(Warning::Conflict { function, prefix: prefix.name.into(), lines, unchecked });
        }
    }

    /// Refuses if RUN lines disagreed on something, so that it has no checks.
    pub fn ensure_agreement(&self) -> Result<(), Refusal> {
        self.warnings.iter().try_for_each(|warning| match warning {
            Warning::Conflict { lines, .. } => Err(Refusal::Disagreement { line: lines[0] }),
            _ => Ok(()),
        })
    }

    /// The prefixes under which no function is checked.
    pub fn unused_prefixes(&self) -> Vec<usize> {
        (0..self.is_used.len()).filter(|&prefix| !self.is_used[prefix]).collect()
    }

    /// FileCheck rejects a prefix without checks, so each such prefix gets one that always matches.
    pub fn list_unused_prefixes(&mut self) {
        self.list_unused_prefixes_and(&[]);
    }

    /// Also lists `others`, the prefixes of RUN lines that give no checks, where that changes no test's result.
    pub fn list_unused_prefixes_and(&mut self, others: &[&'a str]) {
        let (test, merged) = (self.test, self.merged);
        let mut unused: Vec<&str> = self.unused_prefixes().into_iter().map(|at| merged.prefixes[at].name).collect();
        // A RUN line that gives no checks may rely on its entry.
        let is_run = |name: &str| test.lines.iter().any(|line| line.contains("RUN:") && line.contains(name));
        let old = test.lines[test.unused_list.clone()].iter().skip(1).filter_map(|line| Directive::parse(line));
        unused.extend(old.map(|entry| entry.prefix).filter(|name| merged.find(name).is_none() && is_run(name)));
        // An entry would hide that a prefix has no checks, and would end the range of a last `-NOT` where it starts.
        let ends_in_match = |name: &str| {
            let mut last = self.text.lines().rev().take_while(|line| !line.contains("-NOT"));
            last.any(|line| find_check(line, &[name]).is_some())
        };
        unused.extend(others.iter().filter(|name| merged.find(name).is_none() && ends_in_match(name)));
        if unused.is_empty() || !self.here.generate_body_for_unused_prefixes {
            return;
        }
        unused.sort_unstable();
        unused.dedup();
        self.line(&[self.leader, self.leader, " ", UNUSED_NOTE]);
        for name in unused {
            self.line(&[self.leader, " ", name, ": {{.*}}"]);
        }
    }
}
