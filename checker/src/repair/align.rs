//! Which line of the output each directive near a failure stands for.
//!
//! FileCheck takes the first match that it finds. So a directive whose line has changed can pass on a later line and
//! make another fail, and the line most like a failed directive can belong to the next one. Here the directives on
//! both sides of the failure are placed together, in order, at the least total cost: nothing for a line that matches,
//! more for one that shares fewer words, and most for no line at all. That is sequence alignment, solved by dynamic
//! programming over directives and lines.

use std::ops::Range;

use rir_tool::Cancelled;

use super::scene::Scene;
use super::words::Bag;
use crate::matching::Matcher;
use crate::parse::Piece;
use crate::parse::directive::Kind;
use crate::text::offset_in;

/// How many directives on each side of the failure are placed, and on how many lines at most.
const REACH: usize = 32;
const MOST_LINES: usize = 20_000;
/// The most lines that may have come between two adjacent ones.
const MOST_NEW_LINES: usize = 10;

pub type Cost = u32;
/// Any edit costs this, and up to `ALL_WORDS` for the pattern's words that the line lacks.
const EDIT: Cost = 30;
const ALL_WORDS: Cost = 100;
/// A directive that passes is less likely to be at fault.
const EDIT_OF_PASSING: Cost = 20;
const MOST_FOR_EXTRA_WORDS: Cost = 15;
const NO_LINE: Cost = 170;
const NEW_LINES: Cost = 45;
const EACH_NEW_LINE: Cost = 10;
const NEVER: Cost = Cost::MAX / 4;

/// A directive with what it costs on each line.
pub struct Row {
    pub index: usize,
    kind: Kind,
    pub costs: Vec<Cost>,
    /// By line: where it matches as it is.
    matches: Vec<Option<Range<usize>>>,
}

pub struct Table {
    /// In the output. The first is the rest of the line on which the match before the first row ends.
    pub lines: Vec<Range<usize>>,
    bags: Vec<Bag>,
    /// For the positive directives other than `DAG`s, in order.
    pub rows: Vec<Row>,
}

pub struct Alignment {
    pub cost: Cost,
    /// By row: the index of its line.
    pub lines: Vec<Option<usize>>,
}

impl Table {
    pub fn around_failure(scene: &Scene<'_>) -> Result<Self, Cancelled> {
        let is_ordered = |index: &usize| !matches!(scene.kind(*index), Kind::Not | Kind::Dag | Kind::End);
        let is_label = |index: &usize| scene.kind(*index) == Kind::Label;
        // Labels are sought first, so those before a missing one have not been tried, and no label ends its block.
        let lacks_label = scene.failure.directive.form.kind == Kind::Label;
        let before = (0..scene.stop).rev().take_while(|index| !is_label(index) && !lacks_label);
        let first = before.filter(is_ordered).take(REACH).last().unwrap_or(scene.stop);
        let count = scene.script.directives.len();
        let end = (scene.stop..count).find(is_label).filter(|_| !lacks_label).map_or(count, |label| label + 1);

        let text = &scene.input.text[..];
        let lines =
            text[scene.search_start(first)..scene.context.block.end].split(|&byte| byte == b'\n').take(MOST_LINES);
        let lines: Vec<_> = lines.map(|line| offset_in(text, line)..offset_in(text, line) + line.len()).collect();
        let bags = lines.iter().map(|line| Bag::of(&text[line.clone()])).collect();
        let mut table = Self { lines, bags, rows: Vec::new() };
        let mut matcher = scene.matcher();
        let mut rows_after = 0;
        for index in first..end {
            if is_ordered(&index) {
                table.rows.push(table.row(scene, &mut matcher, index)?);
                rows_after += usize::from(index > scene.stop);
            }
            if rows_after == REACH {
                break;
            } else if index >= scene.stop {
                matcher.forget_definitions(scene.directive(index));
            }
        }
        Ok(table)
    }

    pub fn row<'a>(&self, scene: &Scene<'a>, matcher: &mut Matcher<'a>, index: usize) -> Result<Row, Cancelled> {
        let directive = scene.directive(index);
        let (matches, real) = (self.matches(scene, matcher, index)?, scene.match_of(index));
        let mut words = Bag::default();
        for piece in scene.script.written_pieces(directive) {
            match (piece, matcher.value(piece, &mut Vec::new())) {
                (Piece::Text(text), _) => words.add(text),
                (_, Some((_, value))) => words.add(value.as_bytes()),
                _ => {}
            }
        }
        let least = if real.is_some() { EDIT + EDIT_OF_PASSING } else { EDIT };
        let cost = |(line, found): (&Bag, &Option<_>)| match words.shared_with(line) {
            _ if found.is_some() => 0,
            shared if shared == 0 || 4 * shared < words.len() => NEVER,
            shared => {
                let lacking = ALL_WORDS * (words.len() - shared) as Cost / words.len() as Cost;
                least + lacking + MOST_FOR_EXTRA_WORDS.min((line.len() - shared) as Cost)
            }
        };
        let costs = self.bags.iter().zip(&matches).map(cost).collect();
        // What follows a `DAG` is adjacent to a line that has no row.
        let follows_dag =
            (0..index).rfind(|&it| scene.kind(it) != Kind::Not).is_some_and(|it| scene.kind(it) == Kind::Dag);
        Ok(Row { index, kind: if follows_dag { Kind::Plain } else { directive.form.kind }, costs, matches })
    }

    /// By line: where the directive matches.
    fn matches<'a>(
        &self,
        scene: &Scene<'a>,
        matcher: &mut Matcher<'a>,
        index: usize,
    ) -> Result<Vec<Option<Range<usize>>>, Cancelled> {
        if scene.kind(index) == Kind::Empty {
            return Ok(self.lines.iter().map(|line| line.is_empty().then(|| line.clone())).collect());
        }
        scene.cancel.check()?;
        let (mut matches, variables) = (vec![None; self.lines.len()], matcher.variables.clone());
        let (end, from) = (self.lines.last().map_or(0, |line| line.end), scene.search_start(index));
        matcher.prepare(scene.directive(index));
        let mut next = 0;
        while let Some(line) = self.lines.get(next) {
            // On the line where its search started, it has only what the earlier matches left.
            let is_first = index <= scene.stop && (line.start..=line.end).contains(&from);
            let limit =
                if line.end < from && index <= scene.stop { self.lines[self.line_at(from) - 1].end } else { end };
            match matcher.find(&scene.input.text, if is_first { from } else { line.start }..limit.max(line.end))? {
                Some(found) => {
                    next = self.line_at(found.end).max(next);
                    matches[next] = Some(found);
                    next += 1;
                }
                None => next = self.line_at(limit).max(next) + 1,
            }
        }
        matcher.variables = variables;
        Ok(matches)
    }

    /// The index of the line that has this place.
    pub fn line_at(&self, at: usize) -> usize {
        self.lines.partition_point(|line| line.start <= at).saturating_sub(1)
    }

    /// The cheapest way to place all rows. Of two that cost the same, the one with earlier lines.
    pub fn align(&self) -> Alignment {
        // `totals[line]` is the least cost of the rows so far, if the last that has a line has this one.
        let mut totals = vec![NEVER; self.lines.len()];
        totals[0] = 0;
        // By row and line: the line of the row before, or `None` if this row has no line.
        let mut trail: Vec<Vec<Option<usize>>> = Vec::new();
        for (at, row) in self.rows.iter().enumerate() {
            let previous = at.checked_sub(1).map(|at| &self.rows[at]);
            let mut cheapest_earlier = (NEVER, 0);
            let place = |line: usize| {
                let (before, from) = match row.kind {
                    Kind::Same => (totals[line], line),
                    Kind::Next | Kind::Empty => {
                        let cost = |new: usize| if new == 0 { 0 } else { NEW_LINES + EACH_NEW_LINE * new as Cost };
                        let earlier = (0..line).rev().take(MOST_NEW_LINES + 1);
                        earlier.map(|from| (totals[from] + cost(line - from - 1), from)).min().unwrap_or((NEVER, 0))
                    }
                    _ if previous.is_none_or(|previous| row.can_follow(previous, line)) => {
                        cheapest_earlier.min((totals[line], line))
                    }
                    _ => cheapest_earlier,
                };
                cheapest_earlier = cheapest_earlier.min((totals[line], line));
                let (with, without) = (before + row.costs[line], totals[line] + NO_LINE);
                if with <= without { (with.min(NEVER), Some(from)) } else { (without.min(NEVER), None) }
            };
            let (next, steps) = (0..self.lines.len()).map(place).unzip();
            totals = next;
            trail.push(steps);
        }
        let (cost, mut line) = totals.into_iter().zip(0..).min().unwrap_or_default();
        let back = |steps: &Vec<Option<usize>>| steps[line].map(|from| std::mem::replace(&mut line, from));
        let mut lines: Vec<_> = trail.iter().rev().map(back).collect();
        lines.reverse();
        Alignment { cost, lines }
    }
}

impl Row {
    /// Whether both match on this line, one after the other.
    fn can_follow(&self, previous: &Self, line: usize) -> bool {
        self.matches[line].as_ref().zip(previous.matches[line].as_ref()).is_some_and(|(own, it)| it.end <= own.start)
    }

    pub fn rule_out(&mut self, line: usize) {
        self.costs[line] = NEVER;
    }

    pub fn is_possible(&self, line: usize) -> bool {
        self.costs[line] < NEVER
    }
}
