//! Automata, for the parts of an expression that are more than a literal or a repeated class.

use super::set::ByteSet;
use super::syntax::{Anchor, Node, UNBOUNDED};

/// Unless it says otherwise, a state leads to the next one.
#[derive(Clone, Debug)]
pub enum State {
    One(ByteSet),
    /// Any number of bytes of the set.
    Many(ByteSet),
    Anchor(Anchor),
    /// Either state; a backtracking search prefers the first.
    Fork(usize, usize),
    Jump(usize),
    /// Notes the position: slot `2n` is the start of group `n`, slot `2n + 1` its end.
    Save(usize),
    Backref(usize),
    Accept,
}

impl State {
    /// Where `byte` leads from this state, which has the number `index`.
    #[inline]
    pub fn after_byte(&self, index: usize, byte: u8) -> Option<usize> {
        match self {
            Self::One(set) if set.contains(byte) => Some(index + 1),
            Self::Many(set) if set.contains(byte) => Some(index),
            _ => None,
        }
    }

    /// Adds the states that this one leads to without a byte or a condition.
    #[inline]
    pub fn push_free_moves(&self, index: usize, targets: &mut Vec<usize>) {
        match *self {
            Self::Many(_) | Self::Save(_) => targets.push(index + 1),
            Self::Fork(one, other) => targets.extend([one, other]),
            Self::Jump(target) => targets.push(target),
            Self::One(_) | Self::Anchor(_) | Self::Backref(_) | Self::Accept => {}
        }
    }
}

#[derive(Debug)]
pub struct Nfa {
    pub states: Vec<State>,
    /// The bytes that a match can start with, or `None` if it can be empty.
    pub first: Option<ByteSet>,
}

impl Nfa {
    pub fn new(node: &Node) -> Self {
        let mut nfa = Self { states: Vec::new(), first: None };
        nfa.emit(node);
        nfa.states.push(State::Accept);
        nfa.first = nfa.first_bytes();
        nfa
    }

    pub fn can_match_newline(&self) -> bool {
        self.states.iter().any(|state| matches!(state, State::One(set) | State::Many(set) if set.contains(b'\n')))
    }

    fn emit(&mut self, node: &Node) {
        match node {
            Node::Byte(byte) => self.states.push(State::One(ByteSet::of(*byte))),
            Node::Set(set) => self.states.push(State::One(*set)),
            Node::Anchor(anchor) => self.states.push(State::Anchor(*anchor)),
            Node::Backref(number) => self.states.push(State::Backref(*number)),
            Node::Group(number, body) => {
                self.states.push(State::Save(2 * number));
                self.emit(body);
                self.states.push(State::Save(2 * number + 1));
            }
            Node::Sequence(nodes) => nodes.iter().for_each(|node| self.emit(node)),
            Node::Choice(branches) => self.choice(branches),
            Node::Repeat { body, min, max } => self.repeat(body, *min, *max),
        }
    }

    fn choice(&mut self, branches: &[Node]) {
        let Some((last, others)) = branches.split_last() else { return };
        let mut exits = Vec::new();
        for branch in others {
            self.optional(|nfa| {
                nfa.emit(branch);
                exits.push(nfa.placeholder());
            });
        }
        self.emit(last);
        for exit in exits {
            self.states[exit] = State::Jump(self.states.len());
        }
    }

    fn repeat(&mut self, body: &Node, min: usize, max: usize) {
        if let (Some(set), UNBOUNDED) = (body.as_set(), max) {
            (0..min).for_each(|_| self.emit(body));
            return self.states.push(State::Many(set));
        }
        if min == 0 {
            return self.optional(|nfa| nfa.repeat(body, 1, max));
        }
        (1..min).for_each(|_| self.emit(body));
        if max == UNBOUNDED {
            let start = self.states.len();
            self.emit(body);
            self.states.push(State::Fork(start, self.states.len() + 1));
        } else {
            (min..max).for_each(|_| self.optional(|nfa| nfa.emit(body)));
            self.emit(body);
        }
    }

    fn optional(&mut self, body: impl FnOnce(&mut Self)) {
        let fork = self.placeholder();
        body(self);
        self.states[fork] = State::Fork(fork + 1, self.states.len());
    }

    fn placeholder(&mut self) -> usize {
        self.states.push(State::Accept);
        self.states.len() - 1
    }

    fn first_bytes(&self) -> Option<ByteSet> {
        let mut first = ByteSet::default();
        let mut seen = vec![false; self.states.len()];
        let mut pending = vec![0];
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut seen[index], true) {
                continue;
            }
            match self.states[index] {
                State::One(set) | State::Many(set) => first = first.union(set),
                State::Anchor(_) => pending.push(index + 1),
                State::Backref(_) | State::Accept => return None,
                _ => {}
            }
            self.states[index].push_free_moves(index, &mut pending);
        }
        Some(first)
    }
}
