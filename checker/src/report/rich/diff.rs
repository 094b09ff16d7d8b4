//! Drawing rows of expected against actual lines.

use super::align::Row;
use super::compare::{Difference, MAX_LENGTH};
use crate::report::paint::{Color, Painter};
use crate::report::snippet::printable;
use crate::source::Source;
use crate::text::stretches;

/// Matching rows shown on each side of a change.
const CONTEXT: usize = 2;
/// Rows shown of one stretch of missing or extra lines.
const MAX_STRETCH: usize = 12;

pub fn write(out: &mut Painter, input: &Source, rows: &[Row]) {
    let mut table = Table { out, input };
    table.margin("check", "output");
    table.out.paint(Color::Red, "- expected");
    table.out.plain(", ");
    table.out.paint(Color::Green, "+ actual");
    table.out.plain("\n");
    let parts: Vec<_> = rows.chunk_by(|one, next| one.is_same() == next.is_same()).collect();
    for (index, stretch) in parts.iter().enumerate() {
        if !stretch[0].is_same() {
            table.change(stretch);
        } else if index + 1 == parts.len() {
            stretch.iter().take(CONTEXT).for_each(|row| table.row(row, &[]));
        } else if stretch.len() > 2 * CONTEXT + 1 {
            stretch[..CONTEXT].iter().for_each(|row| table.row(row, &[]));
            table.gap(stretch.len() - 2 * CONTEXT, "line(s)");
            stretch[stretch.len() - CONTEXT..].iter().for_each(|row| table.row(row, &[]));
        } else {
            stretch.iter().for_each(|row| table.row(row, &[]));
        }
    }
}

struct Table<'p, 'o> {
    out: &'p mut Painter<'o>,
    input: &'p Source,
}

impl Table<'_, '_> {
    fn margin(&mut self, check: &str, output: &str) {
        self.out.plain(format!("  {check:>6} {output:>7} │ "));
    }

    fn gap(&mut self, rows: usize, what: &str) {
        self.margin("", "");
        self.out.plain(format!("  … {rows} more {what}\n"));
    }

    /// Missing rows, then extra ones. Those that look alike are paired, in order, and marked.
    fn change(&mut self, rows: &[Row]) {
        let (missing, extra) = rows.split_at(rows.partition_point(|row| matches!(row, Row::Missing { .. })));
        let (mut missing_marks, mut extra_marks) = (vec![Vec::new(); missing.len()], vec![Vec::new(); extra.len()]);
        let mut unpaired = 0;
        for (row, marks) in missing.iter().zip(&mut missing_marks) {
            let Row::Missing { expected, .. } = row else { continue };
            let alike = extra.iter().enumerate().take(MAX_STRETCH).skip(unpaired).filter_map(|(index, row)| {
                let Row::Extra { output } = row else { return None };
                let line = &self.input.text[output.clone()];
                Some((expected.distance(line)?, index, line))
            });
            if let Some((_, index, line)) = alike.min() {
                Difference { expected: *marks, actual: extra_marks[index] } = expected.difference(line);
                unpaired = index + 1;
            }
        }
        for (rows, marks, what) in [(missing, missing_marks, "expected"), (extra, extra_marks, "in the output")] {
            rows.iter().zip(&marks).take(MAX_STRETCH).for_each(|(row, marks)| self.row(row, marks));
            if rows.len() > MAX_STRETCH {
                self.gap(rows.len() - MAX_STRETCH, what);
            }
        }
    }

    fn row(&mut self, row: &Row, marks: &[bool]) {
        let input = self.input;
        let (sign, color, check, output, text) = match row {
            Row::Same { check, output } => ("  ", None, *check, Some(output.start), &input.text[output.clone()]),
            Row::Missing { check, expected } => ("- ", Some(Color::Red), *check, None, &expected.text[..]),
            Row::Extra { output } => ("+ ", Some(Color::Green), None, Some(output.start), &input.text[output.clone()]),
        };
        let number = |line: Option<usize>| line.map(|line| line.to_string()).unwrap_or_default();
        self.margin(&number(check), &number(output.map(|at| input.line_of(at))));
        // Patterns have no indentation, so the two sides line up only without it.
        let start = text.len() - text.trim_ascii_start().len();
        let end = text.len().min(start + MAX_LENGTH);
        let (mut shown, mut carets) = (sign.to_owned(), "  ".to_owned());
        for (range, is_marked) in stretches(start..end, |at| marks.get(at) == Some(&true)) {
            let part = printable(&text[range]).replace('\t', "→").replace('\n', "⏎");
            carets.extend(part.chars().map(|_| if is_marked { '^' } else { ' ' }));
            shown += &part;
        }
        shown += match () {
            () if end < text.len() => "…",
            () if text.is_empty() && color.is_some() => "(an empty line)",
            () => "",
        };
        self.line(color, shown.trim_end());
        if carets.contains('^') {
            self.margin("", "");
            self.line(color, carets.trim_end());
        }
    }

    fn line(&mut self, color: Option<Color>, text: &str) {
        match color {
            Some(color) => self.out.paint(color, text),
            None => self.out.plain(text),
        }
        self.out.plain("\n");
    }
}
