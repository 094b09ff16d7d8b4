//! The order in which directives are matched, and the part of the input that each may use.
//!
//! Labels cut the directives and the input into blocks. Within a block a cursor moves forward: each positive directive
//! is sought from the end of the previous match. The `DAG`s of a group all start at the cursor, and may not overlap. A
//! `NOT` waits until the next match is known, and is then sought in the text that was skipped to get there.

use std::ops::Range;

use rir_tool::{Cancel, Cancelled};

use super::finding::{Context, Finding, Verdict};
use super::matcher::Matcher;
use super::variables::Variables;
use crate::parse::directive::Kind;
use crate::parse::{Directive, Script};
use crate::text::{find_literal, line_break};

/// What to record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail<'a> {
    /// 1 adds the matches; 2 also what was discarded or rightly not found.
    pub verbosity: u8,
    /// How many failures get a [`Context`].
    pub contexts: usize,
    /// Which [blocks](crate::Block) count. Those past the end of this list do.
    pub blocks: &'a [bool],
}

/// Matches every directive. The check passes if no finding is a failure.
pub fn run<'a>(
    script: &'a Script<'a>,
    variables: Variables<'a>,
    input: &'a [u8],
    detail: Detail<'a>,
    cancel: &'a Cancel,
) -> Result<Vec<Finding<'a>>, Cancelled> {
    let matcher = Matcher::new(script, variables, cancel);
    let mut engine =
        Engine { script, input, matcher, detail, cancel, block: 0..0, label: None, searches: 0, findings: Vec::new() };
    match engine.blocks() {
        Err(Stop::Cancelled) => Err(Cancelled),
        Ok(()) | Err(Stop::Failed) => {
            super::cascade::mark(script, &mut engine.findings);
            Ok(engine.findings)
        }
    }
}

enum Stop {
    /// The failure is among the findings.
    Failed,
    Cancelled,
}

impl From<Cancelled> for Stop {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

type Step<T> = Result<T, Stop>;

struct Engine<'a> {
    script: &'a Script<'a>,
    input: &'a [u8],
    matcher: Matcher<'a>,
    detail: Detail<'a>,
    cancel: &'a Cancel,
    /// The part of the input that the current block has, and the label that it follows.
    block: Range<usize>,
    label: Option<&'a Directive<'a>>,
    searches: usize,
    findings: Vec<Finding<'a>>,
}

impl<'a> Engine<'a> {
    /// Each block runs up to and including a label, which is found first. A failure ends only its
    /// block, unless it is the label that is missing.
    ///
    /// A block that does not count is matched all the same, for the variables that it defines.
    fn blocks(&mut self) -> Step<()> {
        let is_label = |directive: &Directive| directive.form.kind == Kind::Label;
        let chosen = self.detail.blocks;
        let counts = |index: usize| chosen.get(index) != Some(&false);
        for (index, block) in self.script.directives.split_inclusive(is_label).enumerate() {
            self.block = self.block.end..self.input.len();
            let (opening, closing) = (self.label.take(), block.last().filter(|last| is_label(last)));
            let before = (self.findings.len(), self.detail.contexts);
            match closing.map(|label| self.repeated(label, self.block.start)).transpose() {
                // The label bounds no block that counts, so the next one is sought from the same place.
                Err(Stop::Failed) if !counts(index) && !counts(index + 1) => self.block.end = self.block.start,
                Err(stop) => return Err(stop),
                Ok(found) => {
                    self.block.end = found.map_or(self.block.end, |found| found.end);
                    self.label = opening;
                    if index > 0 && self.script.options.enable_var_scope {
                        self.matcher.variables.forget_locals();
                    }
                    if let Err(Stop::Cancelled) = self.match_block(block) {
                        return Err(Stop::Cancelled);
                    }
                    self.label = closing;
                }
            }
            if !counts(index) {
                self.findings.truncate(before.0);
                self.detail.contexts = before.1;
            }
        }
        Ok(())
    }

    fn match_block(&mut self, directives: &'a [Directive<'a>]) -> Step<()> {
        let (mut at, mut nots) = (self.block.start, Vec::new());
        for stretch in directives.split_inclusive(|directive| !matches!(directive.form.kind, Kind::Not | Kind::Dag)) {
            let Some((positive, unordered)) = stretch.split_last() else { continue };
            nots.extend(&self.script.implicit);
            for group in unordered.chunk_by(|one, next| one.form.kind == next.form.kind) {
                if group[0].form.kind == Kind::Not {
                    nots.extend(group);
                } else {
                    let covered = self.dag_group(group, at)?;
                    self.forbid(&mut nots, at..covered.start)?;
                    at = covered.end;
                }
            }
            let found = if positive.form.kind.is_adjacent() {
                self.adjacent(positive, at)
            } else {
                self.repeated(positive, at)
            }?;
            self.forbid(&mut nots, at..found.start)?;
            at = found.end;
        }
        Ok(())
    }

    /// Matches a directive as often as it asks for, and gives the span of all the matches.
    fn repeated(&mut self, directive: &'a Directive<'a>, from: usize) -> Step<Range<usize>> {
        let shown_from = if directive.form.kind == Kind::End { 2 } else { 1 };
        let mut span = from..from;
        for repetition in 1..=directive.form.count {
            let found = self.require(directive, span.end, repetition)?;
            if self.detail.verbosity >= shown_from {
                self.record(directive, Verdict::Matched, found.clone(), repetition);
            }
            span = if repetition == 1 { found } else { span.start..found.end };
        }
        Ok(span)
    }

    fn adjacent(&mut self, directive: &'a Directive<'a>, from: usize) -> Step<Range<usize>> {
        let found = self.require(directive, from, 1)?;
        let breaks = line_breaks(&self.input[from..found.start]);
        if breaks != usize::from(directive.form.kind != Kind::Same) {
            self.record(directive, Verdict::WrongLine { previous_end: from, same_line: breaks == 0 }, found, 1);
            return Err(Stop::Failed);
        }
        if self.detail.verbosity > 0 {
            self.record(directive, Verdict::Matched, found.clone(), 1);
        }
        Ok(found)
    }

    /// Matches consecutive `DAG`s, and gives the span from the first match to the end of the last.
    fn dag_group(&mut self, group: &'a [Directive<'a>], start: usize) -> Step<Range<usize>> {
        // Sorted, and disjoint unless overlap is allowed.
        let mut taken: Vec<Range<usize>> = Vec::with_capacity(group.len());
        for directive in group {
            let mut found = self.require(directive, start, 1)?;
            let mut place = taken.len();
            if !self.script.options.allow_dag_overlap {
                (found, place) = self.avoid_overlap(directive, found, &taken)?;
            }
            if self.detail.verbosity > 0 {
                self.record(directive, Verdict::Matched, found.clone(), 1);
            }
            taken.insert(place, found);
        }
        Ok(taken.into_iter().reduce(|all, one| all.start.min(one.start)..all.end.max(one.end)).unwrap_or(start..start))
    }

    /// Searches on from each earlier match that `found` overlaps. Gives the first match that
    /// overlaps none, and its place among them.
    fn avoid_overlap(
        &mut self,
        directive: &'a Directive<'a>,
        mut found: Range<usize>,
        taken: &[Range<usize>],
    ) -> Step<(Range<usize>, usize)> {
        // With thousands of equal directives this loop is all the work, so plain text skips the matcher.
        let literal = self.matcher.literal();
        let mut place = taken.partition_point(|earlier| earlier.end <= found.start);
        while let Some(earlier) = taken.get(place).filter(|earlier| earlier.start < found.end) {
            if self.detail.verbosity > 1 {
                self.record(directive, Verdict::Discarded { earlier: earlier.clone() }, found, 1);
            }
            let rest = &self.input[earlier.end..self.block.end];
            found = match literal
                .and_then(|text| Some((find_literal(rest, text, self.script.options.ignore_case)?, text.len())))
            {
                Some((at, length)) => earlier.end + at..earlier.end + at + length,
                None => self.require(directive, earlier.end, 1)?,
            };
            while taken.get(place).is_some_and(|earlier| earlier.end <= found.start) {
                place += 1;
            }
        }
        Ok((found, place))
    }

    /// Checks and removes the waiting `NOT`s. Each that fails is reported.
    fn forbid(&mut self, nots: &mut Vec<&'a Directive<'a>>, range: Range<usize>) -> Step<()> {
        let mut result = Ok(());
        for directive in nots.drain(..) {
            match self.search(directive, range.clone(), 1) {
                Ok(None) if self.detail.verbosity > 1 => self.record(directive, Verdict::Absent, range.clone(), 1),
                Ok(None) => {}
                Ok(Some(found)) => {
                    self.record(directive, Verdict::Forbidden, found, 1);
                    result = Err(Stop::Failed);
                }
                Err(Stop::Failed) => result = Err(Stop::Failed),
                Err(Stop::Cancelled) => return Err(Stop::Cancelled),
            }
        }
        result
    }

    fn require(&mut self, directive: &'a Directive<'a>, from: usize, repetition: usize) -> Step<Range<usize>> {
        self.search(directive, from..self.block.end, repetition)?.ok_or_else(|| {
            self.record(directive, Verdict::Missing, from..self.block.end, repetition);
            Stop::Failed
        })
    }

    fn search(
        &mut self,
        directive: &'a Directive<'a>,
        range: Range<usize>,
        repetition: usize,
    ) -> Step<Option<Range<usize>>> {
        if self.searches.is_multiple_of(64) {
            self.cancel.check()?;
        }
        self.searches += 1;
        let faults = self.matcher.prepare(directive);
        if !faults.is_empty() {
            self.record(directive, Verdict::Invalid(faults), range, repetition);
            return Err(Stop::Failed);
        }
        Ok(self.matcher.find(self.input, range)?)
    }

    fn record(&mut self, directive: &'a Directive<'a>, verdict: Verdict<'a>, range: Range<usize>, repetition: usize) {
        let pieces = self.script.pieces(directive);
        let uses = pieces.iter().filter_map(|piece| self.matcher.value(piece, &mut Vec::new())).collect();
        let mut finding = Finding {
            directive,
            label: self.label,
            verdict,
            range,
            repetition,
            uses,
            captures: Vec::new(),
            is_consequence: false,
            context: None,
        };
        if finding.was_found() {
            finding.captures = self.matcher.captured();
        }
        if finding.is_failure() && self.detail.contexts > 0 {
            self.detail.contexts -= 1;
            finding.context =
                Some(Box::new(Context { variables: self.matcher.variables.clone(), block: self.block.clone() }));
        }
        self.findings.push(finding);
    }
}

/// How many line breaks `text` has, counted up to two.
fn line_breaks(text: &[u8]) -> usize {
    line_break(text).map_or(0, |first| 1 + usize::from(line_break(&text[first.end..]).is_some()))
}
