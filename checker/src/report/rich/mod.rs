//! The rendering for people: failures grouped by function, each with its directive, the output
//! where it was sought, how the two differ, and the values that it used.

mod align;
mod compare;
mod diff;
mod hint;

use std::ops::Range;

use bstr::ByteSlice;
use miette::Severity;
use rir_tool::{Cancel, Cancelled};

use self::align::{Aligner, NEAREST_REACH, Row};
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

pub fn faults(out: &mut Painter, sources: &Sources, faults: &[Fault], style: Style) {
    for fault in faults {
        let (source, range) = sources.locate_as_written(fault.at);
        out.plain(Snippet::error(fault.message.clone(), source, range, "").render(style));
    }
}

/// Gives the line of the input that the first explanation is about.
pub fn findings(out: &mut Painter, report: &Report, style: Style, cancel: &Cancel) -> Result<Option<usize>, Cancelled> {
    let (mut heading, mut first_line) = (None, None);
    let failures = report.findings.iter().filter(|finding| finding.is_failure());
    let (consequences, causes): (Vec<_>, Vec<_>) = failures.partition(|finding| finding.is_consequence);
    let first_unexplained = causes.iter().position(|finding| finding.context.is_none());
    for (index, finding) in causes.into_iter().enumerate() {
        let Some(context) = &finding.context else {
            if Some(index) == first_unexplained {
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
        first_line.get_or_insert(Explainer { out, report: *report, style, finding, context, matcher }.explain()?);
    }
    if let Some(line) = consequences.first().and_then(|finding| finding.directive.line) {
        let count = consequences.len();
        out.plain(format!(
            "\n{count} later block(s), from line {line} on, lack a variable that this left undefined.\n"
        ));
    }
    Ok(first_line)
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
    // The heading has a colon of its own.
    let whole = label.pattern.trim_end_with(|letter| letter == ':' || letter == ' ');
    printable(names.find(|name| name.len() > 1).unwrap_or(whole))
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
    /// Gives the line of the input that is most to the point.
    fn explain(&mut self) -> Result<usize, Cancelled> {
        let Finding { directive, verdict, range, .. } = self.finding;
        let mut line = self.output_line(range.start);
        match (verdict, directive.form.kind) {
            (Verdict::Invalid(errors), _) => faults(self.out, self.report.sources, errors, self.style),
            (Verdict::Forbidden, _) => {
                self.show_directive("must not occur", None);
                self.show_output("found in the output".into(), vec![(range.clone(), "here".into())]);
            }
            (Verdict::WrongLine { previous_end, same_line: false }, Kind::Next | Kind::Empty) => {
                line = self.explain_run(*previous_end)?;
            }
            (Verdict::Missing, Kind::Next | Kind::Empty) => line = self.explain_run(range.start)?,
            (Verdict::WrongLine { previous_end, .. }, _) => self.explain_wrong_line(*previous_end),
            _ => line = self.explain_missing()?,
        }
        self.show_values();
        Ok(line)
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
        let is_missing = matches!(self.finding.verdict, Verdict::Missing);
        let help = hint::perl_escape(self.report.script, self.finding.directive).filter(|_| is_missing).or(help);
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
    fn explain_run(&mut self, previous_end: usize) -> Result<usize, Cancelled> {
        let line = self.output_line(previous_end) + 1;
        self.show_directive(&format!("expected on line {line} of the output"), None);
        let rows = self.aligned(previous_end)?;
        diff::write(self.out, self.report.input, &rows);
        Ok(line)
    }

    /// The failed directive and those after it, lined up with the output from the end of the previous match.
    fn aligned(&mut self, previous_end: usize) -> Result<Vec<Row>, Cancelled> {
        let (script, input) = (self.report.script, &self.report.input.text[..]);
        let index = script.directives.element_offset(self.finding.directive).unwrap_or_default();
        let units = align::units(&script.directives[index..]);
        let previous = line_around(input, previous_end);
        // A block ends inside the line of the next label, which is not this run's to match.
        let end = self.context.block.end;
        let end = if end == input.len() { end } else { line_around(input, end).start };
        let check = script.directives[..index].iter().rev().find(|earlier| earlier.form.kind != Kind::Not);
        let after = if check.is_some() { (previous.end + 1).min(end) } else { 0 };
        let lines: Vec<_> = self.lines(after..end).take(units.len() + NEAREST_REACH).collect();
        let mut rows = Vec::from_iter(check.map(|earlier| Row::Same { check: earlier.line, output: previous }));
        rows.extend(Aligner { script, matcher: &mut self.matcher, input }.align(&units, &lines)?);
        Ok(rows)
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

    fn explain_missing(&mut self) -> Result<usize, Cancelled> {
        let (Finding { directive, range, .. }, input) = (self.finding, &self.report.input.text[..]);
        let mut expected = Expected::default();
        expected.append(self.report.script, &self.matcher, directive);
        let help = self.match_elsewhere()?;
        // That search may have captured variables.
        self.matcher.variables = self.context.variables.clone();
        self.show_directive("not found", help);

        let (first, last) =
            (self.output_line(range.start), self.output_line(range.end.saturating_sub(1).max(range.start)));
        let lines = if first == last { format!("line {first}") } else { format!("lines {first} to {last}") };
        let reach = if directive.form.kind == Kind::Same { 1 } else { NEAREST_REACH };
        let alike = |line: Range<usize>| Some((expected.distance(&input[line.clone()])?, line));
        let mut nearest = self.lines(range.clone()).take(reach).filter_map(alike).min_by_key(|(edits, _)| *edits);
        // The diff goes by whole lines, so it cannot show a pattern that was meant for the line of the previous match.
        let is_on_previous_line =
            nearest.as_ref().is_some_and(|(_, line)| line.start == range.start && range.start > 0);
        let mut rows = Vec::new();
        if align::is_plain(directive) && !is_on_previous_line {
            rows = self.aligned(range.start)?;
            let first_change = rows.iter().skip_while(|row| row.is_same()).take_while(|row| !row.is_same());
            nearest = first_change.filter_map(Row::extra).filter_map(alike).min_by_key(|(edits, _)| *edits);
        } else if let Some((_, output)) = nearest.clone() {
            rows = vec![Row::Missing { check: directive.line, expected }, Row::Extra { output }];
        }
        let mut labels = Vec::new();
        if let Some((_, line)) = &nearest {
            let text = input[line.clone()].trim_ascii_start();
            labels.push((line.end - text.len()..line.end, "nearest line".to_owned()));
        }
        if nearest.as_ref().is_none_or(|(_, line)| (first + 1..first + 6).contains(&self.output_line(line.start))) {
            labels.push((range.start..range.start, "the search starts here".to_owned()));
        }
        self.show_output(format!("sought in {lines} of the output"), labels);
        if !rows.is_empty() {
            diff::write(self.out, self.report.input, &rows);
        }
        Ok(nearest.map_or(first, |(_, line)| self.output_line(line.start)))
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
