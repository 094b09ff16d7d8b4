//! The matcher for patterns without back-references.
//!
//! A pattern is a row of steps. From each start, a depth-first search lets every step end as late
//! as it can, so the first path to reach a given end is the one whose captures count. A typical
//! pattern reaches the end of its line on the first path and stops there. A search that takes
//! longer begins to remember where it has been, which makes it linear in the text.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memrchr};
use rir_tool::{Cancel, Cancelled};

use super::fragment::{Element, Fragment, Run};
use super::nfa::{Nfa, State};
use super::set::ByteSet;
use super::syntax::{Anchor, UNBOUNDED};
use super::visited::Visited;
use crate::text::{find_literal, starts_with};

/// After a search has looked at this many bytes, it starts to remember where it has been.
const PATIENCE: usize = 2048;
const WORK_BETWEEN_POLLS: usize = 1 << 16;

enum Step<'a> {
    Literal(Cow<'a, [u8]>),
    Run(&'a Run),
    Anchor(Anchor),
    Automaton { nfa: &'a Nfa, first_row: usize },
    Mark(usize),
}

/// Positions, `first..=last`, from which the search has yet to go on with `step`.
struct Pending {
    step: usize,
    first: usize,
    last: usize,
}

/// A pattern put together from literals and fragments. It can be cleared and used again, which
/// saves allocating for each directive.
pub struct Search<'a> {
    steps: Vec<Step<'a>>,
    ignore_case: bool,
    multiline: bool,
    /// The longest literal's step and length. Only the lines that hold this literal are tried.
    key: Option<(usize, usize)>,
    automaton_states: usize,
    /// Where the marks are in the latest match.
    marks: Vec<usize>,
    walk: Walk<'a>,
}

/// The state of one search through a text.
struct Walk<'a> {
    cancel: &'a Cancel,
    pending: Vec<Pending>,
    marks: Vec<usize>,
    visited: Visited,
    work: usize,
    next_poll: usize,
    threads: Threads,
}

/// Room for running an automaton.
#[derive(Default)]
struct Threads {
    current: Vec<usize>,
    next: Vec<usize>,
    /// The last `clock` at which each state was entered.
    entered: Vec<usize>,
    clock: usize,
}

impl<'a> Search<'a> {
    pub fn new(ignore_case: bool, cancel: &'a Cancel) -> Self {
        let walk = Walk {
            cancel,
            pending: Vec::new(),
            marks: Vec::new(),
            visited: Visited::default(),
            work: 0,
            next_poll: 0,
            threads: Threads::default(),
        };
        Self {
            steps: Vec::new(),
            ignore_case,
            multiline: false,
            key: None,
            automaton_states: 0,
            marks: Vec::new(),
            walk,
        }
    }

    pub fn clear(&mut self) {
        self.steps.clear();
        self.walk.marks.clear();
        (self.multiline, self.key, self.automaton_states) = (false, None, 0);
    }

    pub fn push_literal(&mut self, text: Cow<'a, [u8]>) {
        if text.is_empty() {
            return;
        }
        self.multiline |= memchr(b'\n', &text).is_some();
        if self.key.is_none_or(|(_, length)| text.len() > length) {
            self.key = Some((self.steps.len(), text.len()));
        }
        self.steps.push(Step::Literal(text));
    }

    pub fn push_fragment(&mut self, fragment: &'a Fragment) {
        self.multiline |= fragment.can_match_newline;
        for element in &fragment.elements {
            match element {
                Element::Literal(text) => self.push_literal(Cow::Borrowed(text)),
                Element::Run(run) => self.steps.push(Step::Run(run)),
                Element::Anchor(anchor) => self.steps.push(Step::Anchor(*anchor)),
                Element::Automaton(nfa) => {
                    self.steps.push(Step::Automaton { nfa, first_row: self.automaton_states });
                    self.automaton_states += nfa.states.len();
                }
            }
        }
    }

    /// Appends `.*`.
    pub fn push_wildcard(&mut self) {
        self.steps.push(Step::Run(&Run { set: ByteSet::DOT, min: 0, max: UNBOUNDED }));
    }

    /// Asks for the position of this point of the pattern in a match. See [`Self::marks`].
    pub fn push_mark(&mut self) {
        self.steps.push(Step::Mark(self.walk.marks.len()));
        self.walk.marks.push(0);
    }

    pub fn marks(&self) -> &[usize] {
        &self.marks
    }

    /// The leftmost longest match that starts at or after `from`.
    pub fn find(&mut self, text: &[u8], from: usize) -> Result<Option<Range<usize>>, Cancelled> {
        self.walk.begin(from);
        let mut start = from;
        while let Some(starts) = self.next_starts(text, start) {
            start = starts.start;
            while let Some(candidate) = self.skip_to_first_byte(text, start..starts.end) {
                if let Some(end) = self.longest_from(text, candidate, text.len())? {
                    return Ok(Some(candidate..end));
                }
                start = candidate + 1;
            }
            start = starts.end;
        }
        Ok(None)
    }

    /// Sets the marks for a match whose bounds are known.
    pub fn dissect(&mut self, text: &[u8], bounds: Range<usize>) -> Result<(), Cancelled> {
        self.walk.begin(bounds.start);
        self.longest_from(text, bounds.start, bounds.end).map(drop)
    }

    /// The next stretch of positions that have the key literal within reach.
    fn next_starts(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        let rest = text.get(from..)?;
        let Some((index, Step::Literal(key))) = self.key.map(|(index, _)| (index, &self.steps[index])) else {
            return Some(from..text.len() + 1);
        };
        let hit = find_literal(rest, key, self.ignore_case)?;
        let first = match (index, self.multiline) {
            (0, _) => hit,
            (_, true) => 0,
            (_, false) => memrchr(b'\n', &rest[..hit]).map_or(0, |newline| newline + 1),
        };
        Some(from + first..from + hit + 1)
    }

    fn skip_to_first_byte(&self, text: &[u8], starts: Range<usize>) -> Option<usize> {
        match self.required_byte(0) {
            Some(byte) => Some(starts.start + memchr(byte, text.get(starts.start..starts.end.min(text.len()))?)?),
            None => (!starts.is_empty()).then_some(starts.start),
        }
    }

    /// The byte that must come next for a match to go on with `step`, if there is just one.
    #[inline]
    fn required_byte(&self, step: usize) -> Option<u8> {
        match self.steps[step..].iter().find(|step| !matches!(step, Step::Mark(_)))? {
            Step::Literal(text) if !(self.ignore_case && text[0].is_ascii_alphabetic()) => Some(text[0]),
            _ => None,
        }
    }

    fn longest_from(&mut self, text: &[u8], start: usize, limit: usize) -> Result<Option<usize>, Cancelled> {
        self.walk.pending.clear();
        self.walk.visited.move_to(start);
        let mut longest = None;
        let mut next = Some((0, start));
        while let Some((step, at)) = next {
            self.walk.poll()?;
            if let Some(end) = self.follow(text, step, at)?.filter(|&end| Some(end) > longest && end <= limit) {
                longest = Some(end);
                self.marks.clone_from(&self.walk.marks);
                if end == limit || !self.could_end_after(text, end) {
                    break;
                }
            }
            next = self.take_pending(text);
        }
        Ok(longest)
    }

    /// Whether a match that ends at `end` might not be the longest.
    fn could_end_after(&self, text: &[u8], end: usize) -> bool {
        if text[end] == b'\n' && !self.multiline {
            return false;
        }
        match self.steps.iter().rfind(|step| !matches!(step, Step::Mark(_))) {
            // Looking ahead pays only once the search has proved hard.
            Some(Step::Literal(last)) if self.walk.work >= PATIENCE => {
                let line_end = memchr(b'\n', &text[end..]).filter(|_| !self.multiline);
                let reach = line_end.map_or(text.len(), |length| end + length);
                find_literal(&text[end + 1 - last.len()..reach], last, self.ignore_case).is_some()
            }
            _ => true,
        }
    }

    /// Follows the steps that offer no choice. Gives the end of the match if that was all of them.
    fn follow(&mut self, text: &[u8], first: usize, mut at: usize) -> Result<Option<usize>, Cancelled> {
        for (index, step) in self.steps.iter().enumerate().skip(first) {
            match step {
                Step::Literal(literal) if starts_with(&text[at..], literal, self.ignore_case) => at += literal.len(),
                Step::Anchor(anchor) if anchor.holds(text, at) => {}
                Step::Literal(_) | Step::Anchor(_) => return Ok(None),
                Step::Mark(slot) => self.walk.marks[*slot] = at,
                Step::Run(run) => {
                    if text.get(at..at + run.min).is_none_or(|least| run.set.span(least) < run.min) {
                        return Ok(None);
                    }
                    at += run.min;
                    if run.max > run.min {
                        self.walk.branch_on_run(text, at, run, index);
                        return Ok(None);
                    }
                }
                Step::Automaton { nfa, first_row } => {
                    self.walk.branch_on_automaton(text, at, nfa, index, self.steps.len() + first_row)?;
                    return Ok(None);
                }
            }
        }
        Ok(Some(at))
    }

    /// The latest position of the innermost choice that is worth going on from.
    fn take_pending(&mut self, text: &[u8]) -> Option<(usize, usize)> {
        loop {
            let Pending { step, first, last } = self.walk.pending.pop()?;
            let at = match self.required_byte(step) {
                None => last,
                Some(byte) if text.get(last) == Some(&byte) => last,
                Some(byte) => match memrchr(byte, &text[first..text.len().min(last + 1)]) {
                    Some(offset) => first + offset,
                    None => continue,
                },
            };
            if at > first {
                self.walk.pending.push(Pending { step, first, last: at - 1 });
            }
            return Some((step, at));
        }
    }
}

impl Walk<'_> {
    fn begin(&mut self, from: usize) {
        (self.work, self.next_poll) = (0, WORK_BETWEEN_POLLS);
        self.visited.reset(from);
    }

    #[inline]
    fn poll(&mut self) -> Result<(), Cancelled> {
        self.work += 1;
        if self.work < self.next_poll {
            return Ok(());
        }
        self.next_poll = self.work + WORK_BETWEEN_POLLS;
        self.cancel.check()
    }

    #[inline]
    fn is_new(&mut self, row: usize, at: usize) -> bool {
        self.work < PATIENCE || self.visited.insert(row, at)
    }

    /// Offers the ends of a run that has had its minimum.
    fn branch_on_run(&mut self, text: &[u8], at: usize, run: &Run, step: usize) {
        if !self.is_new(step, at) {
            return;
        }
        let rest = &text[at..];
        let length = if run.max == UNBOUNDED && self.work >= PATIENCE {
            // An earlier visit to a position went on to the end of the run, so this one can stop.
            let is_open = |&(&byte, end): &(&u8, usize)| run.set.contains(byte) && self.visited.insert(step, end);
            rest.iter().zip(at + 1..).take_while(is_open).count()
        } else {
            run.set.span(&rest[..rest.len().min(run.max - run.min)])
        };
        self.work += length;
        self.pending.push(Pending { step: step + 1, first: at, last: at + length });
    }

    /// Offers every end of an automaton's match, by running all its threads in step.
    fn branch_on_automaton(
        &mut self,
        text: &[u8],
        start: usize,
        nfa: &Nfa,
        step: usize,
        first_row: usize,
    ) -> Result<(), Cancelled> {
        let cannot_start = nfa.first.is_some_and(|set| !text.get(start).is_some_and(|&byte| set.contains(byte)));
        if cannot_start || !self.is_new(step, start) {
            return Ok(());
        }
        if self.threads.entered.len() < nfa.states.len() {
            self.threads.entered.resize(nfa.states.len(), 0);
        }
        self.threads.current.push(0);
        let mut at = start;
        while !self.threads.current.is_empty() {
            if self.step_threads(text, at, nfa, first_row) {
                match self.pending.last_mut() {
                    Some(ends) if ends.step == step + 1 && ends.last + 1 == at => ends.last = at,
                    _ => self.pending.push(Pending { step: step + 1, first: at, last: at }),
                }
            }
            std::mem::swap(&mut self.threads.current, &mut self.threads.next);
            at += 1;
            self.poll()?;
        }
        Ok(())
    }

    /// Moves the current threads over the byte at `at`. Tells whether one accepted before it.
    fn step_threads(&mut self, text: &[u8], at: usize, nfa: &Nfa, first_row: usize) -> bool {
        self.threads.clock += 1;
        let mut accepted = false;
        while let Some(index) = self.threads.current.pop() {
            self.work += 1;
            let state = &nfa.states[index];
            let loops = matches!(state, State::Many(_)) || matches!(state, State::Fork(back, _) if *back <= index);
            if std::mem::replace(&mut self.threads.entered[index], self.threads.clock) == self.threads.clock
                || loops && !self.is_new(first_row + index, at)
            {
                continue;
            }
            let Threads { current, next, .. } = &mut self.threads;
            next.extend(text.get(at).and_then(|&byte| state.after_byte(index, byte)));
            match state {
                State::Anchor(anchor) if anchor.holds(text, at) => current.push(index + 1),
                State::Accept => accepted = true,
                _ => state.push_free_moves(index, current),
            }
        }
        accepted
    }
}
