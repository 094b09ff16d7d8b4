//! Any tool's output, checked line for line at the end of a test in any language.

use super::Rules;
use crate::output::{Function, Module};
use crate::reading::Reading;
use crate::writer::Writer;
use crate::{Options, Refusal, Stage, TestFile};

/// Forbids any line but an empty one.
const NOTHING: &str = "-NOT: {{.}}";

pub struct Text;

impl Rules for Text {
    fn comment<'a>(&self, test: &TestFile<'a>) -> Option<&'a str> {
        test.leader
    }

    fn takes(&self, _: &[Stage], _: &Options) -> bool {
        true
    }

    fn recorded_flags(&self, options: &Options) -> String {
        super::recorded_scrubbing(options)
    }

    /// The whole output is one function without a name.
    fn read<'a>(&self, reading: Reading<'a>) -> Result<Module<'a>, Refusal> {
        let lines = reading.patterns.filter(reading.output.trim_matches('\n').lines());
        let body = lines.map(|line| reading.literal.pattern(line) + "\n").collect();
        Ok([Function { body, ..Function::default() }].into_iter().collect())
    }

    fn labelled<'a>(&self, _: &'a str) -> Option<&'a str> {
        None
    }

    fn write(&self, writer: &mut Writer<'_>) -> Result<(), Refusal> {
        // What follows the first marker of `split-file` belongs to other files, which may have other comments.
        let marker = format!("{}--- ", writer.leader);
        let mut is_checked = false;
        while let Some(line) = writer.next_line() {
            if !is_checked && !writer.leader.is_empty() && line.starts_with(&marker) {
                is_checked = true;
                write_checks(writer);
                writer.blank_line();
            }
            if writer.is_any_check(line) {
                writer.drop_line(None);
            } else {
                writer.copy_line();
            }
        }
        if !is_checked {
            write_checks(writer);
        }
        writer.ensure_agreement()
    }
}

fn write_checks(writer: &mut Writer<'_>) {
    writer.text.truncate(writer.text.trim_end_matches('\n').len() + 1);
    let runs = &writer.merged.runs;
    // With both `--match-full-lines` and `--strict-whitespace`, FileCheck takes the space after the colon for part of
    // the pattern.
    let gap =
        if runs.iter().any(|run| run.given.matches_full_lines && run.given.has_strict_whitespace) { "" } else { " " };
    let is_anchored = runs.iter().all(|run| run.given.matches_full_lines && !run.given.has_strict_whitespace);
    let is_whole = writer.options.filters.is_empty();
    writer.check_function("", |writer, output, prefixes, _| {
        let Some(&prefix) = prefixes.last() else { return };
        writer.blank_line();
        if is_whole && !output.body.is_empty() {
            writer.check(prefix, &[NOTHING]);
        }
        for (at, line) in output.body.lines().enumerate() {
            let follows = at > 0 && !writer.options.leaves_gaps();
            let kind = if follows { "-NEXT:" } else { ":" };
            let padding = if follows || gap.is_empty() || writer.options.leaves_gaps() { gap } else { "      " };
            match line {
                "" if follows => writer.check(prefix, &["-EMPTY:"]),
                "" => {}
                _ if is_anchored && line.trim_end() == line => writer.check(prefix, &[kind, padding, line]),
                _ => writer.check(prefix, &[kind, padding, "{{^}}", line, "{{$}}"]),
            }
        }
        if is_whole {
            writer.check(prefix, &[NOTHING]);
        }
    });
    // FileCheck rejects a prefix without checks.
    for prefix in writer.unused_prefixes().into_iter().filter(|_| is_whole) {
        writer.check(prefix, &[NOTHING]);
    }
}
