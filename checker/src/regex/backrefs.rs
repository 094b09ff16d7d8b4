//! The matcher for patterns with back-references.
//!
//! The fast matcher finds candidates, taking each back-reference for a copy of its group. Each is
//! then tried by backtracking. The longest match still wins, but among the ways to make it LLVM
//! takes the first in backtracking order, and so does this.

use std::ops::Range;

use rir_tool::{Cancel, Cancelled};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::fragment::Fragment;
use super::nfa::{Nfa, State};
use super::quirks::{self, Quirks};
use super::search::Search;
use super::set::ByteSet;
use super::syntax::{Node, UNBOUNDED};

const UNSET: usize = usize::MAX;
/// Past this many remembered choices the memory is emptied, which costs only time.
const MAX_REMEMBERED: usize = 1 << 18;

/// The first match of `root`, which has `groups` groups: the range of the whole, then of each group.
pub fn find_with_backrefs(
    root: &Node,
    groups: usize,
    text: &[u8],
    cancel: &Cancel,
) -> Result<Option<Vec<Range<usize>>>, Cancelled> {
    let mut relaxed = root.clone();
    let mut referenced = Vec::new();
    if !relax(&mut relaxed, &mut FxHashMap::default(), &mut referenced) {
        return Ok(None);
    }
    let quirks = quirks::may_apply(&relaxed, true).then(|| Quirks::new(root, &relaxed));
    let relaxed = Fragment::new(relaxed, groups, false);
    let mut candidates = Search::new(false, cancel);
    candidates.push_fragment(&relaxed);
    let mut backtracker = Backtracker {
        nfa: Nfa::new(root),
        text,
        referenced,
        slots: vec![UNSET; 2 * groups + 2],
        undo: Vec::new(),
        tried: FxHashSet::default(),
    };
    let mut from = 0;
    while let Some(mut candidate) = candidates.find(text, from)? {
        let mut allowed_ends = None;
        if let Some(quirks) = &quirks {
            let Some((start, ends)) = quirks.find(text, from, cancel)? else { break };
            candidate = start..ends.last().copied().unwrap_or(start);
            allowed_ends = Some(ends);
        }
        let may_end = |end: &usize| allowed_ends.as_ref().is_none_or(|ends| ends.binary_search(end).is_ok());
        from = candidate.start + 1;
        if let Some(slots) = backtracker.longest(candidate, may_end, cancel)? {
            return Ok(Some(slots.chunks(2).map(|pair| pair[0]..pair[1]).collect()));
        }
    }
    Ok(None)
}

/// Replaces each back-reference by its group. False if one names a group that is not closed yet:
/// such a pattern matches nothing.
fn relax(node: &mut Node, closed: &mut FxHashMap<usize, Node>, referenced: &mut Vec<usize>) -> bool {
    if let Node::Backref(number) = *node {
        let Some(group) = closed.get(&number) else { return false };
        if !referenced.contains(&number) {
            referenced.push(number);
        }
        *node = group.clone();
        return true;
    }
    if !node.children_mut().iter_mut().all(|child| relax(child, closed, referenced)) {
        return false;
    }
    if node.is_too_large() {
        // Copies of groups that hold copies can grow without bound. "Any text" can safely stand in for one, since each
        // candidate is checked afterwards.
        let any = Node::Set(ByteSet::DOT.union(ByteSet::of(b'\n')));
        node.children_mut().fill(Node::Repeat { body: Box::new(any), min: 0, max: UNBOUNDED });
    }
    if let Node::Group(number, _) = *node {
        closed.insert(number, node.clone());
    }
    true
}

enum Undo {
    /// Go on at `state` from each position of `first..=last`, the last one first.
    Resume {
        state: usize,
        first: usize,
        last: usize,
    },
    Restore {
        slot: usize,
        value: usize,
    },
}

struct Backtracker<'a> {
    nfa: Nfa,
    text: &'a [u8],
    referenced: Vec<usize>,
    slots: Vec<usize>,
    undo: Vec<Undo>,
    /// Choices already made: the state, the position and all that back-references could see.
    tried: FxHashSet<SmallVec<[usize; 6]>>,
}

impl Backtracker<'_> {
    /// The slots of the longest match that starts where `bounds` does. None can end after it.
    fn longest(
        &mut self,
        bounds: Range<usize>,
        may_end: impl Fn(&usize) -> bool,
        cancel: &Cancel,
    ) -> Result<Option<Vec<usize>>, Cancelled> {
        self.tried = FxHashSet::default();
        self.undo.push(Undo::Resume { state: 0, first: bounds.start, last: bounds.start });
        let mut longest: Option<Vec<usize>> = None;
        for round in 0usize.. {
            if round % 4096 == 0 {
                cancel.check()?;
            }
            match self.undo.pop() {
                None => break,
                Some(Undo::Restore { slot, value }) => self.slots[slot] = value,
                Some(Undo::Resume { state, first, last }) => {
                    if last > first {
                        self.undo.push(Undo::Resume { state, first, last: last - 1 });
                    }
                    let Some(end) = self.follow(state, last).filter(&may_end) else { continue };
                    if longest.as_ref().is_none_or(|slots| end > slots[1]) {
                        longest.insert(self.slots.clone())[..2].copy_from_slice(&[bounds.start, end]);
                    }
                    if end == bounds.end {
                        break;
                    }
                }
            }
        }
        Ok(longest)
    }

    /// Takes the preferred way at each choice until it fails or accepts.
    fn follow(&mut self, mut index: usize, mut at: usize) -> Option<usize> {
        loop {
            let state = index;
            index += 1;
            match self.nfa.states[state] {
                State::One(ref set) => at += self.text.get(at).filter(|&&byte| set.contains(byte)).map(|_| 1)?,
                State::Many(set) => {
                    self.first_try(state, at)?;
                    self.undo.push(Undo::Resume { state: index, first: at, last: at + set.span(&self.text[at..]) });
                    return None;
                }
                State::Anchor(anchor) => anchor.holds(self.text, at).then_some(())?,
                State::Fork(preferred, other) => {
                    self.first_try(state, at)?;
                    self.undo.push(Undo::Resume { state: other, first: at, last: at });
                    index = preferred;
                }
                State::Jump(target) => index = target,
                State::Save(slot) => {
                    let value = std::mem::replace(&mut self.slots[slot], at);
                    self.undo.push(Undo::Restore { slot, value });
                }
                State::Backref(number) => {
                    let captured = self.text.get(self.slots[2 * number]..self.slots[2 * number + 1])?;
                    at += self.text[at..].starts_with(captured).then_some(captured.len())?;
                }
                State::Accept => return Some(at),
            }
        }
    }

    fn first_try(&mut self, state: usize, at: usize) -> Option<()> {
        if self.tried.len() == MAX_REMEMBERED {
            self.tried.clear();
        }
        let visible = self.referenced.iter().flat_map(|number| [self.slots[2 * number], self.slots[2 * number + 1]]);
        self.tried.insert([state, at].into_iter().chain(visible).collect()).then_some(())
    }
}
