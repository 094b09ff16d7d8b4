//! Writes the checks for one function.

use crate::escape::escape;
use crate::names::{Globals, Scope};
use crate::output::Function;
use crate::syntax::without_comment;
use crate::writer::{Writer, push_line};
use crate::{Format, Options, Warning};

impl<'a> Writer<'a> {
    /// Checks the function for each RUN line, under the first of its prefixes on which all users agree.
    pub fn check_function(&mut self, name: &str, options: &Options) {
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
                if written.contains(&run.prefixes[at]) {
                    break;
                }
                written.push(run.prefixes[at]);
                self.write_function(function, &run.prefixes[..=at], options);
                // With all of the body filtered out, the format goes on to the next prefix.
                if !function.body.is_empty() {
                    break;
                }
            }
        }
        self.warn_of_conflicts(name, &written);
    }

    /// Checks every function of the output under every prefix, including those that the test does not define.
    pub fn check_all_functions(&mut self, options: &Options) {
        let options = &Options { preserve_names: false, ..options.clone() };
        let mut is_first = true;
        for (index, prefix) in self.merged.prefixes.iter().enumerate() {
            for name in &prefix.function_order {
                if !std::mem::take(&mut is_first) {
                    self.line(&[";"]);
                }
                if let Some(function) = prefix.functions[name] {
                    self.write_function(function, &[index], options);
                }
            }
        }
        let prefixes = &self.merged.prefixes;
        let mut names: Vec<&str> = prefixes.iter().flat_map(|prefix| prefix.functions.keys().copied()).collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            let is_agreed = |&index: &usize| matches!(prefixes[index].functions.get(name), Some(Some(_)));
            self.warn_of_conflicts(name, &(0..prefixes.len()).filter(is_agreed).collect::<Vec<_>>());
        }
    }

    fn warn_of_conflicts(&mut self, name: &str, written: &[usize]) {
        let merged = self.merged;
        for run in merged.runs.iter().filter(|run| !run.prefixes.iter().any(|prefix| written.contains(prefix))) {
            let mut prefixes = run.prefixes.iter().map(|&prefix| &merged.prefixes[prefix]);
            if prefixes.clone().all(|prefix| prefix.functions.contains_key(name))
                && let Some(prefix) = prefixes.next_back()
            {
                let (function, lines) = (name.into(), prefix.lines.clone());
                self.warn(Warning::Conflict { function, prefix: prefix.name.into(), lines });
            }
        }
    }

    /// Writes under the last of `prefixes`; variables defined under the others are in scope too.
    fn write_function(&mut self, function: &'a Function<'a>, prefixes: &[usize], options: &Options) {
        let Some(&index) = prefixes.last() else { return };
        let prefix = self.merged.prefixes[index].name;
        self.is_used[index] = true;
        self.checked_functions.insert(&function.name);

        let known: Vec<&Globals> = prefixes.iter().map(|&prefix| &self.globals[prefix]).collect();
        let mut defined = Globals::default();
        let mut scope = Scope::new(&mut self.naming, self.scanner, &known, &mut defined, self.access_types.get(index));
        let mut block =
            Block { text: &mut self.text, prefix, format: self.format, options: self.options, after_gap: false };

        let lines: Vec<&str> = function.body.lines().collect();
        let (signature, patterns) = if options.preserve_names && self.format == Format::Ir {
            let literal = |line| String::from(without_comment(line));
            (literal(&function.signature), lines.iter().copied().map(literal).collect())
        } else {
            let old = self.old_checks.get(&(&*function.name, index)).filter(|_| !options.reset_variable_names);
            scope.function(&function.signature, &lines, old.map_or(&[], Vec::as_slice))
        };
        block.label(function, &signature, options);
        if lines.is_empty() {
            return;
        }
        for (at, pattern) in patterns.iter().enumerate() {
            block.body_line(pattern, lines[at].is_empty(), at == 0);
        }
        self.line(&[";"]);
        self.globals[index].extend(defined);
    }
}

/// Lays out the check lines of one function under one prefix.
struct Block<'b> {
    text: &'b mut String,
    prefix: &'b str,
    format: Format,
    options: &'b Options,
    /// The previous line of output is not checked.
    after_gap: bool,
}

impl Block<'_> {
    fn check(&mut self, kind: &str, pattern: &str) {
        push_line(self.text, &["; ", self.prefix, kind, pattern]);
    }

    /// Writes the lines up to the body.
    fn label(&mut self, function: &Function, signature: &str, options: &Options) {
        let (name, version) = (&function.name, self.options.version);
        if self.format == Format::Analysis {
            return self.check("-LABEL: ", &format!("'{name}'"));
        }
        if !function.attributes.is_empty() {
            self.check(": Function Attrs: ", function.attributes);
        }
        let result = escape(function.result);
        let front = match options.function_signature() {
            true if version >= 2 => ["define ", &result],
            true => ["define ", "{{[^@]+}}"],
            false => ["", ""],
        };
        // FileCheck allows no variables in a label.
        let (in_label, rest) = signature.split_at(match signature.contains("[[") {
            true => usize::from(version >= 3),
            false => signature.len(),
        });
        let label = [front[0], front[1], "@", name, in_label].concat();
        self.check("-LABEL: ", &label);
        if !rest.is_empty() {
            self.check("-SAME: ", rest);
        }
    }

    /// `pattern` is empty for a blank line and for one that is all comment.
    fn body_line(&mut self, pattern: &str, is_blank: bool, is_first: bool) {
        let is_filtered = self.options.leaves_gaps();
        if pattern.is_empty() {
            let checks_blanks = self.format == Format::Analysis || (self.options.version >= 7 && !is_first);
            match is_blank && checks_blanks && !is_filtered && !self.after_gap {
                true => self.check("-EMPTY:", ""),
                false => self.after_gap = self.format == Format::Ir,
            }
        } else if std::mem::take(&mut self.after_gap) {
            self.check(":       ", pattern);
        } else {
            self.check(if is_filtered { ":  " } else { "-NEXT:  " }, pattern);
        }
    }
}
