//! Replaces the values in MLIR by FileCheck variables.
//!
//! The printer uses a name again once the region that defined it has closed. Such a name gets a new variable, so
//! that the checks still hold when only one of the two is renumbered.

use rustc_hash::{FxHashMap, FxHashSet};

use super::indentation;
use crate::escape::Literal;
use crate::syntax::{is_name_byte, is_number, split_while};

#[derive(Default)]
struct Values<'a> {
    /// The variable that each name was last given.
    variables: FxHashMap<&'a str, String>,
    /// The values of the open regions, each with the least indentation of a line that can use it.
    open: Vec<(usize, &'a str)>,
    is_open: FxHashSet<&'a str>,
    /// How many variables have been named after each word.
    counts: FxHashMap<String, usize>,
}

/// A pattern for each line, each with a newline.
pub fn with_variables<'a>(lines: impl Iterator<Item = &'a str>, literal: &Literal) -> String {
    let mut values = Values::default();
    lines.map(|line| values.pattern(line.trim_end(), literal) + "\n").collect()
}

impl<'a> Values<'a> {
    fn pattern(&mut self, line: &'a str, literal: &Literal) -> String {
        let (indent, code) = (indentation(line), line.trim_start());
        // The label of a block stands at the indentation of the operation that has the region.
        let is_label = code.starts_with('^');
        while let Some((_, name)) = self.open.pop_if(|(least, _)| *least > indent && !is_label && !code.is_empty()) {
            self.is_open.remove(name);
        }
        let results_end = line.find(" = ").filter(|_| code.starts_with('%')).unwrap_or(0);
        let has_arguments = is_label || code.ends_with('{');
        let (mut pattern, mut done) = (String::new(), 0);
        for (at, name) in mentions(line) {
            pattern += &literal.pattern(&line[done..at]);
            done = at + 1 + name.len();
            let may_define = (at < results_end || has_arguments) && !self.is_open.contains(name);
            if let Some(variable) = self.variables.get(name).filter(|_| !may_define) {
                // At the end of a line, `%1` would match `%10`.
                pattern.extend(["%[[", variable, "]]", if done == line.len() { "{{$}}" } else { "" }]);
                continue;
            }
            let operation = if at < results_end { &line[results_end + 3..] } else { "value" };
            let variable = self.fresh_variable(if is_number(name) { last_word(operation) } else { name });
            let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
            pattern.extend(["%[[", &variable, if is_plain { ":[a-z0-9_]+]]" } else { ":[-a-zA-Z0-9_$.]+]]" }]);
            self.variables.insert(name, variable);
            self.open.push((indent + usize::from(at >= results_end && has_arguments), name));
            self.is_open.insert(name);
        }
        pattern + &literal.pattern(&line[done..])
    }

    /// Every name ends in a digit, so that none reads as a keyword such as `RUN:`.
    fn fresh_variable(&mut self, word: &str) -> String {
        let mut stem: String =
            word.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' }).collect();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'V');
        }
        loop {
            let count = self.counts.entry(stem.clone()).or_default();
            let is_complete = *count == 0 && stem.ends_with(|c: char| c.is_ascii_digit());
            let name = if is_complete { stem.clone() } else { format!("{stem}_{count}") };
            *count += 1;
            if is_complete || !self.counts.contains_key(&name) {
                self.counts.entry(name.clone()).or_insert(1);
                return name;
            }
        }
    }
}

/// `addi` for `arith.addi %a, %b`.
fn last_word(operation: &str) -> &str {
    split_while(operation.trim_start_matches('"'), is_name_byte).0.rsplit('.').next().unwrap_or_default()
}

/// The place of each `%` that starts a value outside strings, with the value's name.
fn mentions(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut in_string, mut is_escaped) = (false, false);
    line.bytes().enumerate().filter_map(move |(at, byte)| {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        let name = if byte == b'%' && !in_string { split_while(&line[at + 1..], is_name_byte).0 } else { "" };
        (!name.is_empty()).then_some((at, name))
    })
}
