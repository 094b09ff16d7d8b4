//! Lining up a failed directive and those after it with the output, so that the two read as a diff.
//!
//! The directives are matched in order, a line at a time. Where a `CHECK-NEXT` does not match, as few directives and
//! lines as possible are passed over until one matches again. A plain `CHECK` may skip lines, so where it matches none it
//! is paired with the line that looks most like it. Variables are captured on the way, as in a real match, and one whose
//! definition was passed over matches anything.

use std::ops::Range;

use rir_tool::Cancelled;

use super::compare::Expected;
use crate::matching::Matcher;
use crate::parse::directive::Kind;
use crate::parse::{Directive, Script};

/// The most directives, and the most of both directives and lines, to pass over to get back in step.
const MAX_SKIPPED_DIRECTIVES: usize = 24;
const MAX_SKIPPED: usize = 200;
/// How many lines to look through for the one that is most like a pattern.
pub const NEAREST_REACH: usize = 2000;
/// How many of the most alike lines are tried, and against how many of the following directives.
const MAX_RIVALS: usize = 4;
/// After this many differences the rest is left out.
const MAX_CHANGES: usize = 8;
/// How much of each side to show when the two never get back in step.
const MAX_TAIL: usize = 8;

/// One line of the diff. `check` is a line of the check file, and `output` a range of the input.
pub enum Row {
    /// A line that matches, or without `check` one that a plain `CHECK` rightly skips.
    Same {
        check: Option<usize>,
        output: Range<usize>,
    },
    Missing {
        check: Option<usize>,
        expected: Expected,
    },
    Extra {
        output: Range<usize>,
    },
}

impl Row {
    pub fn is_same(&self) -> bool {
        matches!(self, Self::Same { .. })
    }

    /// The line, if it is only in the output.
    pub fn extra(&self) -> Option<Range<usize>> {
        if let Self::Extra { output } = self { Some(output.clone()) } else { None }
    }
}

/// The directives for one line: a plain one, a `NEXT` or an `EMPTY`, and the `SAME`s after it.
type Unit<'a> = &'a [Directive<'a>];

pub struct Aligner<'m, 'a> {
    pub script: &'a Script<'a>,
    pub matcher: &'m mut Matcher<'a>,
    pub input: &'a [u8],
}

pub fn is_plain(directive: &Directive) -> bool {
    directive.form.kind == Kind::Plain && directive.form.count == 1
}

/// The directives at the start of `directives` that each match one line, in order.
pub fn units<'a>(directives: &'a [Directive<'a>]) -> Vec<Unit<'a>> {
    let units =
        directives.chunk_by(|_, next| next.form.kind == Kind::Same).filter(|unit| unit[0].form.kind != Kind::Not);
    units.take_while(|unit| unit[0].form.kind.is_adjacent() || is_plain(&unit[0])).collect()
}

impl<'a> Aligner<'_, 'a> {
    /// The rows for `units` and `lines`, up to the last unit or to too many changes.
    pub fn align(&mut self, mut units: &[Unit<'a>], mut lines: &[Range<usize>]) -> Result<Vec<Row>, Cancelled> {
        let (mut rows, mut changes) = (Vec::new(), 0);
        while !units.is_empty() && changes < MAX_CHANGES {
            let before = rows.len();
            let used = match is_plain(&units[0][0]) {
                true => Some((1, self.align_plain(units, lines, &mut rows)?)),
                false => self.align_adjacent(units, lines, &mut rows)?,
            };
            changes += usize::from(!rows[before..].iter().all(Row::is_same));
            let Some((units_used, lines_used)) = used else { break };
            (units, lines) = (&units[units_used..], &lines[lines_used..]);
        }
        // Nothing matched after the last change, so the next lines are all that can be shown of what is there.
        if units.is_empty() && matches!(rows.last(), Some(Row::Missing { .. })) {
            rows.extend(lines.iter().take(MAX_TAIL).map(|line| Row::Same { check: None, output: line.clone() }));
        }
        Ok(rows)
    }

    /// Adds the rows up to the next match, and says how many units and lines they use. `None` if there is no match.
    fn align_adjacent(
        &mut self,
        units: &[Unit<'a>],
        lines: &[Range<usize>],
        rows: &mut Vec<Row>,
    ) -> Result<Option<(usize, usize)>, Cancelled> {
        let run = units.iter().take(MAX_SKIPPED_DIRECTIVES + 1).take_while(|unit| !is_plain(&unit[0])).count();
        let next = self.next_match(&units[..run], lines)?;
        let (missing, extra) = next.unwrap_or((run.min(MAX_TAIL), lines.len().min(run.min(MAX_TAIL))));
        rows.extend(
            units[..missing].iter().map(|unit| Row::Missing { check: unit[0].line, expected: self.expected(unit) }),
        );
        rows.extend(lines[..extra].iter().map(|line| Row::Extra { output: line.clone() }));
        rows.extend(next.map(|_| Row::Same { check: units[missing][0].line, output: lines[extra].clone() }));
        Ok(next.map(|_| (missing + 1, extra + 1)))
    }

    /// Adds the rows for the first of `units`, and says how many lines they use.
    fn align_plain(
        &mut self,
        units: &[Unit<'a>],
        lines: &[Range<usize>],
        rows: &mut Vec<Row>,
    ) -> Result<usize, Cancelled> {
        let (unit, check) = (units[0], units[0][0].line);
        let skipped = |count: usize| lines[..count].iter().map(|line| Row::Same { check: None, output: line.clone() });
        for (at, line) in lines.iter().enumerate() {
            if self.matches(unit, line.clone())? {
                // Lines between a missing directive and the next match are what stands in its place.
                match rows.last() {
                    Some(Row::Missing { .. }) => {
                        rows.extend(lines[..at].iter().map(|line| Row::Extra { output: line.clone() }))
                    }
                    _ => rows.extend(skipped(at)),
                }
                rows.push(Row::Same { check, output: line.clone() });
                return Ok(at + 1);
            }
        }
        let expected = self.expected(unit);
        unit.iter().for_each(|directive| self.matcher.forget_definitions(directive));
        let changed = self.changed_line(&expected, &units[1..], lines)?;
        rows.extend(skipped(changed.unwrap_or(0)));
        rows.push(Row::Missing { check, expected });
        rows.extend(changed.map(|at| Row::Extra { output: lines[at].clone() }));
        Ok(changed.map_or(0, |at| at + 1))
    }

    /// The line that is most like `expected`. A line that one of the `later` units matches is left for that unit.
    fn changed_line(
        &mut self,
        expected: &Expected,
        later: &[Unit<'a>],
        lines: &[Range<usize>],
    ) -> Result<Option<usize>, Cancelled> {
        let edits = |(at, line): (usize, &Range<usize>)| Some((expected.distance(&self.input[line.clone()])?, at));
        let mut alike: Vec<_> = lines.iter().enumerate().take(NEAREST_REACH).filter_map(edits).collect();
        alike.sort_unstable();
        let variables = self.matcher.variables.clone();
        for (_, at) in alike.into_iter().take(MAX_RIVALS) {
            let mut is_claimed = false;
            for unit in later.iter().take(MAX_RIVALS) {
                // A unit that also matches the line after has no need of this one.
                let next = lines.get(at + 1).cloned();
                is_claimed |= self.matches(unit, lines[at].clone())?
                    && !next.map_or(Ok(false), |next| self.matches(unit, next))?;
                self.matcher.variables = variables.clone();
            }
            if !is_claimed {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }

    fn expected(&self, unit: Unit<'a>) -> Expected {
        let mut expected = Expected::default();
        unit.iter().for_each(|directive| expected.append(self.script, self.matcher, directive));
        expected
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
