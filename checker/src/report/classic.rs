//! LLVM's rendering: `file:line:column: error: message`, the line, and a caret under it.

use std::ops::Range;

use super::Report;
use super::dump::{self, Dump};
use super::guess::intended_match;
use super::notes::variable_notes;
use super::paint::{Color, Painter};
use crate::matching::{Finding, Verdict};
use crate::parse::directive::Kind;
use crate::source::{Fault, Source, Sources};
use crate::text::{line_around, line_break};

const TAB_STOP: usize = 8;

#[derive(Clone, Copy)]
pub enum Level {
    Error,
    Remark,
    Note,
}

/// Prints the first line of a message about the place `at` in `source`.
pub fn heading(out: &mut Painter, source: &Source, at: usize, level: Level, text: &str) {
    out.paint(Color::Bold, format!("{}:{}:{}: ", source.name, source.line_of(at), source.column_of(at)));
    match level {
        Level::Error => out.paint(Color::Red, "error: "),
        Level::Remark => out.paint(Color::Blue, "remark: "),
        Level::Note => out.paint(Color::Gray, "note: "),
    }
    out.paint(Color::Bold, format!("{text}\n"));
}

/// Prints a whole message about `range` of `source`.
pub fn message(out: &mut Painter, source: &Source, range: Range<usize>, level: Level, text: &str) {
    heading(out, source, range.start, level, text);
    let line = line_around(&source.text, range.start);
    let shown = &source.text[line.clone()];
    let mut column = 0;
    for part in shown.split_inclusive(|&byte| byte == b'\t') {
        let text = part.strip_suffix(b"\t").unwrap_or(part);
        let end = column_after(column, part);
        out.plain(text);
        out.repeat(b' ', end - column - text.len());
        column = end;
    }
    out.plain("\n");
    // Columns are bytes, so a caret under other text would be in the wrong place.
    if shown.is_ascii() {
        let caret = column_after(0, &source.text[line.start..range.start]);
        let first = source.text.get(range.start..=range.start).unwrap_or(b" ");
        let tildes = column_after(caret, first);
        let end = column_after(caret, &source.text[range.start..range.end.min(line.end)]);
        out.in_color(Color::Green, |out| {
            out.repeat(b' ', caret);
            out.repeat(b'^', tildes - caret);
            out.repeat(b'~', end.saturating_sub(tildes));
            out.plain("\n");
        });
    }
}

fn column_after(column: usize, text: &[u8]) -> usize {
    text.iter()
        .fold(column, |column, &byte| if byte == b'\t' { (column + 1).next_multiple_of(TAB_STOP) } else { column + 1 })
}

fn about_pattern(out: &mut Painter, sources: &Sources, at: &[u8], level: Level, text: &str) {
    let (source, offset) = sources.locate(at);
    message(out, source, offset..offset, level, text);
}

pub fn faults(out: &mut Painter, sources: &Sources, faults: &[Fault]) {
    for fault in faults {
        about_pattern(out, sources, fault.at, Level::Error, &fault.message);
        if fault.spaced {
            out.plain("\n");
        }
    }
}

/// Prints the findings, and the annotated input if `dump` asks for it.
pub fn findings(out: &mut Painter, report: &Report, dump: &Dump) {
    let guesses: Vec<_> = report.findings.iter().map(|finding| intended_match(report, finding)).collect();
    // What went well is left to the dump, unless there can be none.
    let traces = report.verbose && dump.when == dump::When::Never;
    for (finding, guess) in report.findings.iter().zip(&guesses) {
        let mut printer = Printer { out, report, finding };
        match finding.verdict {
            Verdict::WrongLine { previous_end, same_line } => {
                if traces {
                    printer.search(Level::Remark);
                }
                printer.wrong_line(previous_end, same_line);
            }
            _ if finding.is_failure() => printer.search(Level::Error),
            _ if traces => printer.search(Level::Remark),
            _ => {}
        }
        if let Some(at) = *guess {
            printer.note(at..at, "possible intended match here");
        }
    }
    if dump.is_due(report) {
        dump::write(out, report, dump, &guesses);
    }
}

struct Printer<'p, 'o, 'a> {
    out: &'p mut Painter<'o>,
    report: &'p Report<'a>,
    finding: &'p Finding<'a>,
}

impl Printer<'_, '_, '_> {
    fn note(&mut self, range: Range<usize>, text: &str) {
        message(self.out, self.report.input, range, Level::Note, text);
    }

    /// Says what the search came to, and with what values.
    fn search(&mut self, level: Level) {
        let (finding, sources) = (self.finding, self.report.sources);
        let start = finding.range.start;
        if let Verdict::Invalid(errors) = &finding.verdict {
            faults(self.out, sources, errors);
        } else {
            about_pattern(self.out, sources, finding.directive.pattern, level, &finding.search_message());
            if finding.was_found() {
                self.note(finding.range.clone(), "found here");
            } else {
                self.note(start..start, "scanning from here");
            }
        }
        for (range, text) in variable_notes(self.report, finding) {
            self.note(range, &text);
        }
        if let Verdict::Discarded { earlier } = &finding.verdict {
            self.note(earlier.clone(), "match discarded, overlaps earlier DAG match here");
        }
    }

    fn wrong_line(&mut self, previous_end: usize, same_line: bool) {
        faults(self.out, self.report.sources, &self.finding.faults());
        let start = self.finding.range.start;
        self.note(start..start, "'next' match was here");
        self.note(previous_end..previous_end, "previous match ended here");
        let skipped = &self.report.input.text[previous_end..start];
        if let Some(first) = line_break(skipped)
            && !same_line
            && self.finding.directive.form.kind != Kind::Same
        {
            let next = previous_end + first.end;
            self.note(next..next, "non-matching line after previous match is here");
        }
    }
}
