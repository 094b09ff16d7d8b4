//! `--dump-input`: the input with a line of marks under it for each finding.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::Report;
use super::notes::variable_notes;
use super::paint::{Color, Painter};
use crate::matching::{Finding, Verdict};
use crate::parse::Directive;
use crate::parse::directive::Kind;
use crate::source::Source;
use crate::text::stretches;

/// Hidden lines that take no more rows than this are shown rather than replaced by as many dots.
const ELLIPSIS_ROWS: usize = 3;

/// When to dump. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    Never,
    Fail,
    Always,
    Help,
}

/// Which lines to show, each with its context. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filter {
    Error,
    Annotation,
    AnnotationFull,
    All,
}

#[derive(Clone, Copy, Debug)]
pub struct Dump {
    pub when: When,
    pub filter: Filter,
    pub context: usize,
}

impl Dump {
    /// Fills in the defaults for what the command line left out.
    pub fn new(when: Option<When>, filter: Option<Filter>, context: Option<usize>) -> Self {
        let when = when.unwrap_or(When::Fail);
        let filter = filter.unwrap_or(if when == When::Always { Filter::All } else { Filter::Error });
        Self { when, filter, context: context.unwrap_or(5) }
    }

    pub fn is_due(&self, report: &Report) -> bool {
        self.when == When::Always || self.when == When::Fail && report.findings.iter().any(Finding::is_failure)
    }
}

struct Annotation<'a> {
    directive: &'a Directive<'a>,
    label: String,
    lead: u8,
    color: Color,
    note: String,
    is_error: bool,
    is_good_match: bool,
    /// The first and last line, and the columns, from 1, where it starts and after which it stops.
    first_line: usize,
    last_line: usize,
    start_column: usize,
    end_column: usize,
}

impl<'a> Annotation<'a> {
    fn new(finding: &Finding<'a>, input: &Source, range: Range<usize>) -> Self {
        let (lead, color, note) = match finding.verdict {
            Verdict::Matched => (b'^', Color::Green, ""),
            Verdict::Discarded { .. } => (b'!', Color::Cyan, "discard: overlaps earlier match"),
            Verdict::WrongLine { .. } => (b'!', Color::Red, "error: match on wrong line"),
            Verdict::Forbidden => (b'!', Color::Red, "error: no match expected"),
            Verdict::Absent => (b'X', Color::Green, ""),
            Verdict::Missing => (b'X', Color::Red, "error: no match found"),
            Verdict::Invalid(_) => (b'X', Color::Red, "error: match failed for invalid pattern"),
        };
        let (first_line, start_column) = (input.line_of(range.start), input.column_of(range.start));
        let (mut last_line, mut end_column) = (input.line_of(range.end), input.column_of(range.end));
        if last_line == first_line {
            end_column = end_column.max(start_column + 1);
        } else if end_column == 1 {
            (last_line, end_column) = (last_line - 1, usize::MAX);
        }
        Self {
            directive: finding.directive,
            label: String::new(),
            lead,
            color,
            note: note.to_owned(),
            is_error: finding.is_failure(),
            is_good_match: matches!(finding.verdict, Verdict::Matched),
            first_line,
            last_line,
            start_column,
            end_column,
        }
    }

    fn columns_on(&self, line: usize) -> Range<usize> {
        let start = if line == self.first_line { self.start_column } else { 1 };
        start..if line == self.last_line { self.end_column } else { usize::MAX }
    }
}

fn annotations<'a>(report: &Report<'a>, guesses: &[Option<usize>]) -> Vec<Annotation<'a>> {
    let mut all = Vec::new();
    for (finding, guess) in report.findings.iter().zip(guesses) {
        let over = |range| Annotation::new(finding, report.input, range);
        all.push(over(finding.range.clone()));
        let start = finding.range.start;
        let mut notes = match &finding.verdict {
            Verdict::Invalid(faults) => faults.iter().map(|fault| (start..start, fault.message.clone())).collect(),
            _ => Vec::new(),
        };
        if report.verbose || !matches!(finding.verdict, Verdict::WrongLine { .. }) {
            notes.extend(variable_notes(report, finding));
        }
        for (range, note) in notes {
            let plain = over(range.clone());
            all.push(Annotation { note, lead: if range.is_empty() { b' ' } else { plain.lead }, ..plain });
        }
        if let Some(at) = *guess {
            let note = "possible intended match".to_owned();
            all.push(Annotation { lead: b'?', color: Color::Magenta, note, ..over(at..at) });
        }
    }
    label(&mut all, report);
    all
}

/// Names each annotation for its directive, and numbers those of a directive that has several.
fn label(annotations: &mut [Annotation], report: &Report) {
    let mut totals_and_next: FxHashMap<*const u8, (usize, usize)> = FxHashMap::default();
    for annotation in annotations.iter() {
        totals_and_next.entry(annotation.directive.pattern.as_ptr()).or_default().0 += 1;
    }
    for annotation in annotations {
        let Directive { form, pattern, .. } = *annotation.directive;
        let kind = match form.kind.suffix() {
            Some(suffix) => suffix.to_ascii_lowercase(),
            None if form.kind == Kind::End => "eof".to_owned(),
            None if form.count > 1 => "count".to_owned(),
            None => "check".to_owned(),
        };
        let (source, offset) = report.sources.locate(pattern);
        annotation.label = match report.sources.implicit_index(pattern) {
            Some(index) => format!("{kind}:imp{}", index + 1),
            None => format!("{kind}:{}", source.line_of(offset)),
        };
        if let Some((2.., next)) = totals_and_next.get_mut(&pattern.as_ptr()) {
            annotation.label += &format!("'{next}");
            *next += 1;
        }
    }
}

/// The stretches of lines that the filter and its context let through, sorted by their starts.
fn shown_lines(annotations: &[Annotation], dump: &Dump) -> Vec<Range<usize>> {
    let around = |first: usize, last: usize| first.saturating_sub(dump.context)..last.saturating_add(dump.context + 1);
    let mut shown: Vec<_> = match dump.filter {
        Filter::All => vec![around(0, usize::MAX)],
        Filter::AnnotationFull => annotations.iter().map(|one| around(one.first_line, one.last_line)).collect(),
        filter => (annotations.iter().filter(|one| one.is_error || filter == Filter::Annotation))
            .map(|one| around(one.first_line, one.first_line))
            .collect(),
    };
    shown.sort_by_key(|lines| lines.start);
    shown
}

/// `guesses` has the possible intended match of each finding.
pub fn write(out: &mut Painter, report: &Report, dump: &Dump, guesses: &[Option<usize>]) {
    let input = report.input;
    out.plain(format!("\nInput file: {}\nCheck file: {}\n", input.name, report.sources.checks.name));
    out.plain("\n-dump-input=help explains the following input dump.\n\nInput was:\n<<<<<<\n");
    let annotations = annotations(report, guesses);
    let line_count = if input.text.is_empty() { 0 } else { input.line_of(input.text.len() - 1) };
    let widest_label = annotations.iter().map(|annotation| annotation.label.len()).max().unwrap_or(0);
    let margin = widest_label.max(line_count.to_string().len()) + 3;
    let mut writer = Writer { out, margin, highlights: report.verbose, hidden: Vec::new(), hidden_rows: 0 };

    let mut shown = shown_lines(&annotations, dump).into_iter().peekable();
    let mut waiting: Vec<usize> = (0..annotations.len()).collect();
    waiting.sort_by_key(|&index| std::cmp::Reverse(annotations[index].first_line));
    let last_line = annotations.iter().map(|annotation| annotation.last_line).fold(line_count, usize::max);
    let mut active: Vec<usize> = Vec::new();
    for (number, text) in (1..=last_line).zip(input.text.lines_with_terminator().chain([&b""[..]])) {
        active.retain(|&index| annotations[index].last_line >= number);
        while let Some(index) = waiting.pop_if(|index| annotations[*index].first_line == number) {
            active.insert(active.partition_point(|&other| other < index), index);
        }
        while shown.next_if(|lines| lines.end <= number).is_some() {}
        let is_shown = shown.peek().is_some_and(|lines| lines.contains(&number));
        let line = || Line { number, text, annotations: active.iter().map(|&index| &annotations[index]).collect() };
        if is_shown {
            writer.end_elision();
            writer.line(&line());
        } else {
            writer.hidden_rows += 1 + active.len();
            writer.hidden.extend((writer.hidden_rows <= ELLIPSIS_ROWS).then(line));
        }
    }
    writer.end_elision();
    out.plain(">>>>>>\n");
}

struct Line<'a> {
    number: usize,
    /// With its newline.
    text: &'a [u8],
    annotations: Vec<&'a Annotation<'a>>,
}

struct Writer<'p, 'o, 'a> {
    out: &'p mut Painter<'o>,
    margin: usize,
    /// Whether to shade the text that no directive matched.
    highlights: bool,
    /// The first of the lines that have been hidden since one was shown, and the rows of them all.
    hidden: Vec<Line<'a>>,
    hidden_rows: usize,
}

impl Writer<'_, '_, '_> {
    fn end_elision(&mut self) {
        let hidden = std::mem::take(&mut self.hidden);
        if std::mem::take(&mut self.hidden_rows) <= ELLIPSIS_ROWS {
            return hidden.iter().for_each(|line| self.line(line));
        }
        for _ in 0..ELLIPSIS_ROWS {
            self.out.paint(Color::Gray, format!("{:>1$}", ".", self.margin));
            self.out.plain("\n");
        }
    }

    fn line(&mut self, line: &Line) {
        self.out.paint(Color::Gray, format!("{:>1$}: ", line.number, self.margin));
        if self.highlights && self.out.has_color {
            self.shade_unmatched(line);
        } else {
            self.out.in_color(Color::Bold, |out| write_input(out, line.text));
        }
        self.out.plain("\n");
        for annotation in &line.annotations {
            let (columns, is_first) = (annotation.columns_on(line.number), line.number == annotation.first_line);
            let last_marked = line.text.len().min(columns.end - 1).max(columns.start);
            self.out.in_color(annotation.color, |out| {
                out.plain(&annotation.label);
                out.repeat(b' ', self.margin - annotation.label.len() + 1 + columns.start);
                out.plain([if is_first { annotation.lead } else { b'~' }]);
                out.repeat(b'~', last_marked - columns.start);
                if is_first && !annotation.note.is_empty() {
                    out.repeat(b' ', line.text.len().saturating_sub(last_marked) + 1);
                    out.plain(&annotation.note);
                }
                out.plain("\n");
            });
        }
    }

    fn shade_unmatched(&mut self, Line { number, text, annotations }: &Line) {
        let is_matched = |index: usize| {
            annotations.iter().any(|one| one.is_good_match && one.columns_on(*number).contains(&(index + 1)))
        };
        for (range, matched) in stretches(0..text.len(), is_matched) {
            if matched {
                write_input(self.out, &text[range]);
            } else {
                self.out.in_color(Color::OnCyan, |out| write_input(out, &text[range]));
            }
        }
    }
}

/// A newline is shown as a space, so that marks can point at it.
fn write_input(out: &mut Painter, text: &[u8]) {
    let visible = text.strip_suffix(b"\n").unwrap_or(text);
    out.plain(visible);
    out.repeat(b' ', text.len() - visible.len());
}
