//! Lining up a failed run of `CHECK-NEXT`s with the output, so that it reads as a diff.

use std::ops::Range;

use rir_tool::Cancelled;

use super::compare::Expected;
use crate::matching::Matcher;
use crate::parse::directive::Kind;
use crate::parse::{Directive, Script};

/// The most directives, and the most of both directives and lines, to pass over to get back in step.
const MAX_SKIPPED_DIRECTIVES: usize = 24;
pub const MAX_SKIPPED: usize = 200;
/// After this many differences the rest is left out.
const MAX_CHANGES: usize = 8;
/// How much of each side to show when the two never get back in step.
const MAX_TAIL: usize = 8;

/// One line of the diff. `check` is a line of the check file, and `output` a range of the input.
pub enum Row {
    Same { check: Option<usize>, output: Range<usize> },
    Missing { check: Option<usize>, expected: Expected },
    Extra { output: Range<usize> },
}

/// The directives for one line: a `NEXT` or an `EMPTY`, and the `SAME`s after it.
type Unit<'a> = &'a [Directive<'a>];

pub struct Aligner<'m, 'a> {
    pub script: &'a Script<'a>,
    pub matcher: &'m mut Matcher<'a>,
    pub input: &'a [u8],
}

/// The run of adjacent directives that starts `directives`.
pub fn units<'a>(directives: &'a [Directive<'a>]) -> Vec<Unit<'a>> {
    let units =
        directives.chunk_by(|_, next| next.form.kind == Kind::Same).filter(|unit| unit[0].form.kind != Kind::Not);
    units.take_while(|unit| unit[0].form.kind.is_adjacent()).collect()
}

impl<'a> Aligner<'_, 'a> {
    /// Matches each unit with the next line. Where that fails, passes over as few of both as it
    /// takes for one to match again. Variables are captured on the way, as in a real match.
    pub fn align(&mut self, mut units: &[Unit<'a>], mut lines: &[Range<usize>]) -> Result<Vec<Row>, Cancelled> {
        let (mut rows, mut changes) = (Vec::new(), 0);
        while !units.is_empty() && changes < MAX_CHANGES {
            let next = self.next_match(units, lines)?;
            let tail = units.len().min(MAX_TAIL);
            let (missing, extra) = next.unwrap_or((tail, lines.len().min(tail)));
            changes += usize::from(missing + extra > 0);
            for unit in &units[..missing] {
                let mut expected = Expected::default();
                unit.iter().for_each(|directive| expected.append(self.script, self.matcher, directive));
                rows.push(Row::Missing { check: unit[0].line, expected });
            }
            rows.extend(lines[..extra].iter().map(|line| Row::Extra { output: line.clone() }));
            if next.is_none() {
                break;
            }
            rows.push(Row::Same { check: units[missing][0].line, output: lines[extra].clone() });
            (units, lines) = (&units[missing + 1..], &lines[extra + 1..]);
        }
        Ok(rows)
    }

    /// How many units and lines come before the nearest pair that match.
    fn next_match(&mut self, units: &[Unit<'a>], lines: &[Range<usize>]) -> Result<Option<(usize, usize)>, Cancelled> {
        for skipped in 0..=MAX_SKIPPED.min(units.len() + lines.len()) {
            if let (1..=MAX_SKIPPED_DIRECTIVES, Some(unit)) = (skipped, units.get(skipped.wrapping_sub(1))) {
                unit.iter().for_each(|directive| self.matcher.forget_definitions(directive));
            }
            for (missing, unit) in units.iter().enumerate().take(skipped.min(MAX_SKIPPED_DIRECTIVES) + 1) {
                if let Some(line) = lines.get(skipped - missing)
                    && self.matches(unit, line.clone())?
                {
                    return Ok(Some((missing, skipped - missing)));
                }
            }
        }
        Ok(None)
    }

    fn matches(&mut self, unit: Unit<'a>, mut line: Range<usize>) -> Result<bool, Cancelled> {
        if unit[0].form.kind == Kind::Empty {
            return Ok(line.is_empty());
        }
        for directive in unit {
            self.matcher.prepare(directive);
            let Some(found) = self.matcher.find(self.input, line.clone())? else { return Ok(false) };
            line.start = found.end;
        }
        Ok(true)
    }
}
