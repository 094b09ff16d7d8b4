//! Messages with an annotated excerpt, drawn by miette.

use std::fmt;
use std::ops::Range;

use bstr::ByteSlice;
use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, Severity,
    SourceCode, SourceSpan, SpanContents, ThemeCharacters, ThemeStyles,
};

use super::Style;
use crate::source::Source;

/// Longer lines are cut down to this many bytes around what they are shown for.
const MAX_LINE: usize = 240;
/// A label marks at most this many lines.
const MAX_LABEL_LINES: usize = 4;

/// Text that is safe to show on a terminal: UTF-8, with pictures for control characters.
pub fn printable(text: &[u8]) -> String {
    let picture = |letter: char| match letter {
        '\t' | '\n' => letter,
        ..' ' => char::from_u32(0x2400 + u32::from(letter)).unwrap_or(letter),
        _ if letter.is_control() => char::REPLACEMENT_CHARACTER,
        _ => letter,
    };
    text.chars().filter(|&letter| letter != '\u{feff}').map(picture).collect()
}

/// A message about places in one text.
pub struct Snippet<'a> {
    pub severity: Severity,
    pub message: String,
    pub source: &'a Source,
    /// The first is the place that the heading names. They should be near one another.
    pub labels: Vec<(Range<usize>, String)>,
    pub help: Option<String>,
    pub context_lines: usize,
}

impl<'a> Snippet<'a> {
    pub fn error(message: String, source: &'a Source, range: Range<usize>, label: impl Into<String>) -> Self {
        let labels = vec![(range, label.into())];
        Self { severity: Severity::Error, message, source, labels, help: None, context_lines: 1 }
    }

    pub fn render(&self, style: Style) -> String {
        let styles = if style.color { ThemeStyles::ansi() } else { ThemeStyles::none() };
        let handler =
            GraphicalReportHandler::new_themed(GraphicalTheme { characters: ThemeCharacters::unicode(), styles })
                .with_width(style.width.max(40))
                .with_links(false)
                .with_break_words(false)
                .with_context_lines(self.context_lines);
        let mut out = String::new();
        match handler.render_report(&mut out, &self.excerpt()) {
            Ok(()) => out,
            Err(fmt::Error) => format!("{}\n", self.message),
        }
    }

    /// Only the lines that will be shown, since the text may be huge or not UTF-8.
    fn excerpt(&self) -> Excerpt<'_> {
        let (source, starts) = (self.source, || self.labels.iter().map(|(range, _)| range.start));
        let first_line = source.line_of(starts().min().unwrap_or(0)).saturating_sub(self.context_lines).max(1);
        let last_line = source.line_of(starts().max().unwrap_or(0)) + MAX_LABEL_LINES + self.context_lines;
        let code = Code { name: printable(source.name.as_bytes()), text: String::new(), first_line };
        let mut excerpt = Excerpt { snippet: self, code, spans: vec![0..0; self.labels.len()] };
        for line in first_line..=last_line {
            let start = source.start_of_line(line);
            let length = source.text[start..].lines().next().map_or(0, <[u8]>::len);
            excerpt.push_line(line, start..start + length);
            if source.start_of_line(line + 1) == source.text.len() && starts().all(|at| source.line_of(at) <= line) {
                break;
            }
        }
        excerpt
    }
}

struct Excerpt<'a> {
    snippet: &'a Snippet<'a>,
    code: Code,
    /// Where each label is in `code`.
    spans: Vec<Range<usize>>,
}

impl Excerpt<'_> {
    fn push_line(&mut self, number: usize, line: Range<usize>) {
        let Snippet { source, labels, .. } = self.snippet;
        let focus =
            labels.iter().map(|(range, _)| range.start).find(|start| line.contains(start)).unwrap_or(line.start);
        let from = focus.saturating_sub(MAX_LINE / 2).min(line.end.saturating_sub(MAX_LINE)).max(line.start);
        let to = line.end.min(from + MAX_LINE);
        if from > line.start {
            self.code.text.push('…');
        }
        let shown = printable(&source.text[from..to]);
        let offset = |at: usize| shown.floor_char_boundary(printable(&source.text[from..at.clamp(from, to)]).len());
        for ((range, _), span) in labels.iter().zip(&mut self.spans) {
            let first = source.line_of(range.start);
            if number == first {
                span.start = self.code.text.len() + offset(range.start);
            }
            if number == first || range.end > line.start && (first..first + MAX_LABEL_LINES).contains(&number) {
                span.end = self.code.text.len() + offset(range.end);
            }
        }
        self.code.text += &shown;
        self.code.text += if to < line.end { "…\n" } else { "\n" };
    }
}

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(self.snippet.message.as_bytes()))
    }
}

impl fmt::Debug for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Excerpt<'_> {}

impl Diagnostic for Excerpt<'_> {
    fn severity(&self) -> Option<Severity> {
        Some(self.snippet.severity)
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(printable(self.snippet.help.as_ref()?.as_bytes())))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.code)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.snippet.labels.iter().zip(&self.spans).enumerate().map(|(index, ((_, text), span))| {
            let text = (!text.is_empty()).then(|| printable(text.as_bytes()));
            let label = if index == 0 { LabeledSpan::new_primary_with_span } else { LabeledSpan::new_with_span };
            label(text, span.clone())
        })))
    }
}

/// Some lines of a file, numbered as they are in the whole.
struct Code {
    name: String,
    text: String,
    first_line: usize,
}

impl SourceCode for Code {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let part = self.text.read_span(span, before, after)?;
        let (name, line) = (self.name.clone(), part.line() + self.first_line - 1);
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            part.data(),
            *part.span(),
            line,
            part.column(),
            part.line_count(),
        )))
    }
}
