//! The cases in which LLVM's matches are not the ones that POSIX asks for. We must give LLVM's verdict, so for the few
//! patterns that could be affected, the bounds of a match are found here. The cases are:
//!
//! - A match loses its beginning if that went through the last branch of a choice whose earlier
//!   branch can be empty: `(a*|b)c` finds only the `c` of `bc`.
//! - At one position, line anchors are passed before word anchors, so `[[:>:]]$` never matches.
//! - At one position, a short pattern passes no more line anchors than are written in it, and one
//!   word anchor, so `(^|a){2}b` does not match `b`.

use rir_tool::{Cancel, Cancelled};

use super::nfa::{Nfa, State};
use super::syntax::{Anchor, Node, UNBOUNDED};

/// The longest pattern, by [`length`], that counts as short.
const SHORT: usize = 62;

/// Whether a pattern with this in it could be affected. `is_copied` says that it occurs more often
/// than it is written.
pub fn may_apply(node: &Node, is_copied: bool) -> bool {
    let is_copied =
        is_copied || matches!(node, Node::Repeat { min, max, .. } if *min > 1 || (2..UNBOUNDED).contains(max));
    match node {
        Node::Anchor(anchor) => is_copied || matches!(anchor, Anchor::WordStart | Anchor::WordEnd),
        Node::Choice(branches) if branches.iter().rev().skip(1).any(can_be_empty) => true,
        _ => node.children().iter().any(|child| may_apply(child, is_copied)),
    }
}

fn can_be_empty(node: &Node) -> bool {
    match node {
        Node::Byte(_) | Node::Set(_) | Node::Anchor(_) => false,
        Node::Repeat { min: 0, .. } => true,
        Node::Choice(branches) => branches.iter().any(can_be_empty),
        _ => node.children().iter().all(can_be_empty),
    }
}

/// The length of a pattern as LLVM counts it.
fn length(node: &Node) -> usize {
    let inner: usize = node.children().iter().map(length).sum();
    match *node {
        Node::Sequence(_) => inner,
        Node::Group(..) => inner + 2,
        Node::Choice(ref branches) => inner + 2 * branches.len(),
        Node::Repeat { min, max: UNBOUNDED, .. } => min.max(1) * inner + if min == 0 { 4 } else { 2 },
        Node::Repeat { min, max, .. } => max * inner + 4 * (max - min),
        _ => 1,
    }
}

fn count(node: &Node, anchor: Anchor) -> usize {
    let own = usize::from(matches!(node, Node::Anchor(own) if *own == anchor));
    own + node.children().iter().map(|child| count(child, anchor)).sum::<usize>()
}

pub struct Quirks {
    nfa: Nfa,
    /// How many `^` and `$` are written, if the pattern is short.
    anchor_limits: Option<[usize; 2]>,
    /// The states that a thread can enter by a byte and still look as if it had just started.
    forgetful: Vec<usize>,
}

impl Quirks {
    /// `relaxed` is `written` with a copy of the group for each back-reference.
    pub fn new(written: &Node, relaxed: &Node) -> Self {
        let anchor_limits =
            (length(relaxed) <= SHORT).then(|| [Anchor::LineStart, Anchor::LineEnd].map(|it| count(written, it)));
        let nfa = Nfa::new(relaxed);
        let mut fresh = Threads::new(&nfa, None);
        fresh.pending.push(0);
        fresh.close();
        let ends_optional =
            |join| nfa.states.iter().any(|state| matches!(state, State::Fork(_, skip) if *skip == join));
        let joins = nfa.states.iter().zip(&fresh.entered).filter_map(|(state, entered)| match *state {
            State::Jump(join) if *entered == fresh.clock && !ends_optional(join) => Some(join),
            _ => None,
        });
        let forgetful = joins.filter(|join| matches!(nfa.states[join - 1], State::One(_))).collect();
        Self { nfa, anchor_limits, forgetful }
    }

    /// The start of the match that LLVM finds at or after `from`, and its possible ends in order.
    pub fn find(&self, text: &[u8], from: usize, cancel: &Cancel) -> Result<Option<(usize, Vec<usize>)>, Cancelled> {
        let mut threads = Threads::new(&self.nfa, self.anchor_limits);
        let mut earliest = from;
        for at in from..=text.len() {
            if threads.pending.iter().all(|state| self.forgetful.contains(state)) {
                earliest = at;
            }
            threads.pending.push(0);
            if threads.step(text, at, cancel)? {
                for start in earliest..=at {
                    let ends = threads.ends(text, start, cancel)?;
                    if !ends.is_empty() {
                        return Ok(Some((start, ends)));
                    }
                }
                break;
            }
        }
        Ok(None)
    }
}

struct Threads<'a> {
    states: &'a [State],
    anchor_limits: Option<[usize; 2]>,
    /// Threads that have yet to be followed as far as a byte or an anchor.
    pending: Vec<usize>,
    at_anchors: Vec<usize>,
    at_bytes: Vec<usize>,
    /// The last `clock` at which each state was entered.
    entered: Vec<usize>,
    clock: usize,
}

impl<'a> Threads<'a> {
    fn new(nfa: &'a Nfa, anchor_limits: Option<[usize; 2]>) -> Self {
        let (states, entered) = (&nfa.states, vec![0; nfa.states.len()]);
        Self {
            states,
            anchor_limits,
            pending: Vec::new(),
            at_anchors: Vec::new(),
            at_bytes: Vec::new(),
            entered,
            clock: 1,
        }
    }

    /// Every end of a match from `start`, in order.
    fn ends(&mut self, text: &[u8], start: usize, cancel: &Cancel) -> Result<Vec<usize>, Cancelled> {
        self.pending.clear();
        self.pending.push(0);
        let (mut at, mut ends) = (start, Vec::new());
        while !self.pending.is_empty() {
            if self.step(text, at, cancel)? {
                ends.push(at);
            }
            at += 1;
        }
        Ok(ends)
    }

    /// Moves the pending threads over the byte at `at`. Tells whether one accepted before it.
    fn step(&mut self, text: &[u8], at: usize, cancel: &Cancel) -> Result<bool, Cancelled> {
        self.clock += 1;
        if self.clock.is_multiple_of(4096) {
            cancel.check()?;
        }
        self.close();
        if !self.at_anchors.is_empty() {
            let (lines, words) = ([Anchor::LineStart, Anchor::LineEnd], [Anchor::WordStart, Anchor::WordEnd]);
            let (line_rounds, word_rounds) = self.anchor_limits.map_or((UNBOUNDED, UNBOUNDED), |limits| {
                (lines.iter().zip(limits).filter(|(anchor, _)| anchor.holds(text, at)).map(|(_, limit)| limit).sum(), 1)
            });
            self.pass_anchors(line_rounds, |anchor| lines.contains(&anchor) && anchor.holds(text, at));
            self.pass_anchors(word_rounds, |anchor| words.contains(&anchor) && anchor.holds(text, at));
            self.at_anchors.clear();
        }
        for index in self.at_bytes.drain(..) {
            self.pending.extend(text.get(at).and_then(|&byte| self.states[index].after_byte(index, byte)));
        }
        Ok(self.entered.last() == Some(&self.clock))
    }

    fn pass_anchors(&mut self, rounds: usize, holds: impl Fn(Anchor) -> bool) {
        for _ in 0..rounds {
            let passes = |index: &mut usize| matches!(self.states[*index], State::Anchor(anchor) if holds(anchor));
            self.pending.extend(self.at_anchors.extract_if(.., passes).map(|index| index + 1));
            if self.pending.is_empty() {
                break;
            }
            self.close();
        }
    }

    fn close(&mut self) {
        while let Some(index) = self.pending.pop() {
            if std::mem::replace(&mut self.entered[index], self.clock) != self.clock {
                match self.states[index] {
                    State::Anchor(_) => self.at_anchors.push(index),
                    State::One(_) | State::Many(_) => self.at_bytes.push(index),
                    _ => {}
                }
                self.states[index].push_free_moves(index, &mut self.pending);
            }
        }
    }
}
