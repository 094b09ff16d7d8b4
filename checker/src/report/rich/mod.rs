//! The rendering for people: failures grouped by function, each with its directive, the output
//! where it was sought, how the two differ, and the values that it used.

mod align;
mod compare;
mod diff;

use std::ops::Range;

use bstr::ByteSlice;
use miette::Severity;
use rir_tool::{Cancel, Cancelled};

use self::align::{Aligner, Row};
use self::compare::{Expected, MAX_LENGTH};
use super::paint::{Color, Painter};
use super::snippet::{Snippet, printable};
use super::{Report, Style};
use crate::matching::{Context, Finding, Matcher, Value, Verdict};
use crate::parse::Directive;
use crate::parse::directive::Kind;
use crate::source::{Fault, Sources};
use crate::text::{Consume, line_around, offset_in};

/// Failures past this many get one line each.
pub const EXPLAINED_FAILURES: usize = 20;
/// How many lines, from where the search began, to look through for the nearest.
const NEAREST_REACH: usize = 2000;

pub fn faults(out: &mut Painter, sources: &Sources, faults: &[Fault], style: Style) {
    for fault in faults {
        let (source, range) = sources.locate_as_written(fault.at);
        out.plain(Snippet::error(fault.message.clone(), source, range, "").render(style));
    }
}

pub fn findings(out: &mut Painter, report: &Report, style: Style, cancel: &Cancel) -> Result<(), Cancelled> {
    let mut heading = None;
    for (index, finding) in report.findings.iter().filter(|finding| finding.is_failure()).enumerate() {
        let Some(context) = &finding.context else {
            if index == EXPLAINED_FAILURES {
                out.paint(Color::Bold, "\nMore failures:\n");
            }
            summarize(out, report, finding);
            continue;
        };
        if index > 0 {
            out.plain("\n");
        }
        if let Some(label) = finding.label.filter(|label| heading.replace(label.line) != Some(label.line)) {
            out.paint(Color::Bold, format!("In {}:", title(label)));
            out.plain("\n");
        }
        let matcher = Matcher::new(report.script, context.variables.clone(), cancel);
        Explainer { out, report: *report, style, finding, context, matcher }.explain()?;
    }
    Ok(())
}

fn summarize(out: &mut Painter, report: &Report, finding: &Finding) {
    let function = finding.label.map(|label| format!(" (in {})", title(label))).unwrap_or_default();
    for fault in finding.faults() {
        out.plain(format!("  {}{function}\n", printable(report.sources.failure(&fault).to_string().as_bytes())));
    }
}

/// The function that a label names, or else its whole pattern.
fn title(label: &Directive) -> String {
    let mut names = label
        .pattern
        .find_iter("@")
        .map(|at| (&label.pattern[at..]).take_while(|byte| byte.is_ascii_alphanumeric() || b"@_.$-".contains(&byte)));
    printable(names.find(|name| name.len() > 1).unwrap_or(label.pattern))
}

struct Explainer<'p, 'o, 'a> {
    out: &'p mut Painter<'o>,
    report: Report<'a>,
    style: Style,
    finding: &'a Finding<'a>,
    context: &'a Context<'a>,
    matcher: Matcher<'a>,
}

impl<'a> Explainer<'_, '_, 'a> {
    fn explain(&mut self) -> Result<(), Cancelled> {
        let Finding { directive, verdict, range, .. } = self.finding;
        match (verdict, directive.form.kind) {
            (Verdict::Invalid(errors), _) => faults(self.out, self.report.sources, errors, self.style),
            (Verdict::Forbidden, _) => {
                self.show_directive("must not occur", None);
                self.show_output("found in the output".into(), vec![(range.clone(), "here".into())]);
            }
            (Verdict::WrongLine { previous_end, same_line: false }, Kind::Next | Kind::Empty) => {
                self.explain_run(*previous_end)?;
            }
            (Verdict::Missing, Kind::Next | Kind::Empty) => self.explain_run(range.start)?,
            (Verdict::WrongLine { previous_end, .. }, _) => self.explain_wrong_line(*previous_end),
            _ => self.explain_missing()?,
        }
        self.show_values();
        Ok(())
    }

    fn output_line(&self, at: usize) -> usize {
        self.report.input.line_of(at)
    }

    /// The lines of `range`, the first and last of them only as far as they are in it.
    fn lines(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let text = &self.report.input.text[..];
        text[range].lines().map(move |line| offset_in(text, line)..offset_in(text, line) + line.len())
    }

    fn show_directive(&mut self, label: &str, help: Option<String>) {
        for fault in self.finding.faults() {
            let (source, range) = self.report.sources.locate_as_written(fault.at);
            let snippet = Snippet { help: help.clone(), ..Snippet::error(fault.message, source, range, label) };
            self.out.plain(snippet.render(self.style));
        }
    }

    fn show_output(&mut self, message: String, labels: Vec<(Range<usize>, String)>) {
        let source = self.report.input;
        let snippet = Snippet { severity: Severity::Advice, message, source, labels, help: None, context_lines: 2 };
        self.out.plain(snippet.render(self.style));
    }

    /// A `NEXT` or `EMPTY` failed: shows it and the rest of its run as a diff.
    fn explain_run(&mut self, previous_end: usize) -> Result<(), Cancelled> {
        let (script, input) = (self.report.script, &self.report.input.text[..]);
        let label = format!("expected on line {} of the output", self.output_line(previous_end) + 1);
        self.show_directive(&label, None);
        let index = script.directives.element_offset(self.finding.directive).unwrap_or_default();
        let units = align::units(&script.directives[index..]);
        let previous = line_around(input, previous_end);
        // A block ends inside the line of the next label, which is not this run's to match.
        let end = self.context.block.end;
        let end = if end == input.len() { end } else { line_around(input, end).start };
        let after = (previous.end + 1).min(end);
        let lines: Vec<_> = self.lines(after..end).take(units.len() + align::MAX_SKIPPED).collect();
        let check = script.directives[..index].iter().rev().find(|earlier| earlier.form.kind != Kind::Not);
        let mut rows = vec![Row::Same { check: check.and_then(|earlier| earlier.line), output: previous }];
        rows.extend(Aligner { script, matcher: &mut self.matcher, input }.align(&units, &lines)?);
        diff::write(self.out, self.report.input, &rows);
        Ok(())
    }

    fn explain_wrong_line(&mut self, previous_end: usize) {
        let (previous, found) = (self.output_line(previous_end), self.output_line(self.finding.range.start));
        let wanted = previous + usize::from(self.finding.directive.form.kind != Kind::Same);
        self.show_directive(&format!("expected on line {wanted} of the output"), None);
        let mut labels = vec![(self.finding.range.clone(), "matches here".to_owned())];
        if found <= previous + 10 {
            labels.push((previous_end..previous_end, "the previous match ends here".to_owned()));
        }
        self.show_output(format!("found on line {found}"), labels);
    }

    fn explain_missing(&mut self) -> Result<(), Cancelled> {
        let (Finding { directive, range, .. }, input) = (self.finding, &self.report.input.text[..]);
        let mut expected = Expected::default();
        expected.append(self.report.script, &self.matcher, directive);
        let help = self.match_elsewhere()?;
        self.show_directive("not found", help);

        let (first, last) =
            (self.output_line(range.start), self.output_line(range.end.saturating_sub(1).max(range.start)));
        let lines = if first == last { format!("line {first}") } else { format!("lines {first} to {last}") };
        let reach = if directive.form.kind == Kind::Same { 1 } else { NEAREST_REACH };
        let candidates = self.lines(range.clone()).take(reach);
        let nearest = candidates
            .filter_map(|line| Some((expected.distance(&input[line.clone()])?, line)))
            .min_by_key(|(distance, _)| *distance);
        let mut labels = Vec::new();
        if let Some((_, line)) = &nearest {
            let text = input[line.clone()].trim_ascii_start();
            labels.push((line.end - text.len()..line.end, "nearest line".to_owned()));
        }
        if nearest.as_ref().is_none_or(|(_, line)| (first + 1..first + 6).contains(&self.output_line(line.start))) {
            labels.push((range.start..range.start, "the search starts here".to_owned()));
        }
        self.show_output(format!("sought in {lines} of the output"), labels);
        if let Some((_, output)) = nearest {
            let rows = [Row::Missing { check: directive.line, expected }, Row::Extra { output }];
            diff::write(self.out, self.report.input, &rows);
        }
        Ok(())
    }

    /// Says so if the pattern does match, but outside the text that it was sought in.
    fn match_elsewhere(&mut self) -> Result<Option<String>, Cancelled> {
        let (Finding { directive, range, repetition, .. }, input) = (self.finding, &self.report.input.text[..]);
        if *repetition > 1 {
            return Ok(Some(format!("it matches only {} of the {} times", repetition - 1, directive.form.count)));
        }
        let before = if directive.form.kind == Kind::Dag {
            "before the search starts or where another directive has matched"
        } else {
            "before the search starts"
        };
        let this_block = self.context.block.start..range.start;
        let elsewhere = [(this_block, before), (range.end..input.len(), "after the next label")];
        self.matcher.prepare(directive);
        for (range, place) in elsewhere {
            if let Some(found) = self.matcher.find(input, range)? {
                return Ok(Some(format!(
                    "it matches on line {} of the output, {place}",
                    self.output_line(found.start)
                )));
            }
        }
        Ok(None)
    }

    fn show_values(&mut self) {
        let (uses, input) = (&self.finding.uses, self.report.input);
        for (index, (name, value)) in uses.iter().enumerate() {
            if uses[..index].iter().any(|(earlier, _)| earlier == name) {
                continue;
            }
            let origin = match value {
                Value::String(text) if input.holds(text) => {
                    format!(", from line {} of the output", input.line_of(offset_in(&input.text, text)))
                }
                Value::String(_) => ", from the command line".to_owned(),
                Value::Number(_) => String::new(),
            };
            let text = value.as_bytes();
            let (shown, rest) = text.split_at(text.len().min(MAX_LENGTH));
            self.out.plain("  with ");
            self.out.paint(Color::Cyan, printable(name));
            self.out.plain(format!(" = {:?}{}{origin}\n", shown.as_bstr(), if rest.is_empty() { "" } else { "…" }));
        }
    }
}
