//! Writes the checks for one function.

use super::Checks;
use super::names::{Globals, Scanner, Scope};
use crate::escape::escape;
use crate::output::Function;
use crate::writer::Writer;

impl<'a> Checks<'a> {
    /// Checks a function for each RUN line.
    pub fn write_function(&mut self, writer: &mut Writer<'a>, name: &str) {
        let preserves_names = writer.here.preserve_names;
        writer.check_function(name, |writer, function, prefixes, _| {
            self.write_block(writer, function, prefixes, preserves_names)
        });
    }

    /// Writes under the last of `prefixes`; variables defined under the others are in scope too.
    pub(super) fn write_block(
        &mut self,
        writer: &mut Writer<'a>,
        function: &'a Function<'a>,
        prefixes: &[usize],
        preserves_names: bool,
    ) {
        let Some(&prefix) = prefixes.last() else { return };
        let scanner = Scanner::for_functions(writer.options);
        let known: Vec<&Globals> = prefixes.iter().map(|&prefix| &self.globals[prefix]).collect();
        let mut defined = Globals::default();
        let lines: Vec<&str> = function.body.lines().collect();
        let (signature, patterns) = if preserves_names {
            let literal = |line| String::from(scanner.checked_part(line));
            (literal(&function.signature), lines.iter().copied().map(literal).collect())
        } else {
            let old = self.old.get(&(&*function.name, prefix)).filter(|_| !writer.here.reset_variable_names);
            let mut scope = Scope::new(&mut self.naming, scanner, &known, &mut defined, self.access_types.get(prefix));
            scope.function(&function.signature, &lines, old.map_or(&[], Vec::as_slice))
        };
        write_label(writer, prefix, function, &signature);
        if !lines.is_empty() {
            write_body(writer, prefix, &lines, &patterns);
            self.globals[prefix].extend(defined);
        }
    }
}

/// Writes the lines up to the body.
fn write_label(writer: &mut Writer<'_>, prefix: usize, function: &Function<'_>, signature: &str) {
    let version = writer.options.version;
    if !function.attributes.is_empty() {
        writer.check(prefix, &[": Function Attrs: ", function.attributes]);
    }
    let result = escape(function.result);
    let front = match writer.here.function_signature() {
        true if version >= 2 => ["define ", &result],
        true => ["define ", "{{[^@]+}}"],
        false => ["", ""],
    };
    // FileCheck allows no variables in a label.
    let (in_label, rest) = signature.split_at(match signature.contains("[[") {
        true => usize::from(version >= 3),
        false => signature.len(),
    });
    writer.check(prefix, &["-LABEL: ", front[0], front[1], "@", &function.name, in_label]);
    if !rest.is_empty() {
        writer.check(prefix, &["-SAME: ", rest]);
    }
}

/// A pattern is empty for a blank line and for one that is all comment.
fn write_body(writer: &mut Writer<'_>, prefix: usize, lines: &[&str], patterns: &[String]) {
    let is_filtered = writer.options.leaves_gaps();
    let checks_blanks = writer.options.version >= 7 && !is_filtered;
    // The previous line of output is not checked.
    let mut after_gap = false;
    for (at, (line, pattern)) in lines.iter().zip(patterns).enumerate() {
        if line.is_empty() && checks_blanks && at > 0 && !after_gap {
            writer.check(prefix, &["-EMPTY:"]);
        } else if pattern.is_empty() {
            after_gap = true;
        } else if std::mem::take(&mut after_gap) {
            writer.check(prefix, &[":       ", pattern]);
        } else {
            writer.check(prefix, &[if is_filtered { ":  " } else { "-NEXT:  " }, pattern]);
        }
    }
    writer.comment(&[]);
}
