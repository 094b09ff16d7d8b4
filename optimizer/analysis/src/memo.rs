//! Recent answers about bits.
//!
//! The rules for one instruction ask about the same operands over and over, and counting sign bits asks for the known
//! bits at each level on its way down. An answer is reused only for the very same question about an unchanged
//! function, so a pass does the same with a memo as without.

use std::cell::RefCell;
use std::hash::BuildHasher;

use rir_ir::{Inst, Value};
use rustc_hash::FxBuildHasher;

use crate::{KnownBits, Query};

/// An answer takes the place of an older one in its slot, so nothing is ever searched for or cleared.
const SLOTS: usize = 128;

/// For one function, with one dominator tree; see [`Query::remembering`].
#[derive(Default)]
pub struct BitsMemo {
    pub(super) known_bits: Answers<KnownBits>,
    pub(super) sign_bits: Answers<u32>,
}

/// All that an answer depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Question {
    value: Value,
    revision: u64,
    place: Option<Inst>,
    given: Option<(Value, bool)>,
    depth: u8,
    switches: [bool; 3],
}

/// Empty until it is first needed.
pub(super) struct Answers<T>(RefCell<Vec<Option<(Question, T)>>>);

impl<T> Default for Answers<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> Answers<T> {
    pub fn get_or(&self, query: Query, value: Value, compute: impl FnOnce() -> T) -> T {
        // Every field is named, so that a new one cannot be overlooked.
        let Query { ctx: _, f, dom, place, rule_log: _, memo: _, uses_branches, given, ties_undef, depth } = query;
        let switches = [dom.is_some(), uses_branches, ties_undef];
        let question = Question { value, revision: f.revision(), place, given, depth, switches };
        let slot = FxBuildHasher.hash_one((value, place, depth)) as usize % SLOTS;
        if let Some(Some((asked, answer))) = self.0.borrow().get(slot)
            && *asked == question
        {
            return answer.clone();
        }
        let answer = compute();
        let mut slots = self.0.borrow_mut();
        if slots.is_empty() {
            slots.resize_with(SLOTS, || None);
        }
        slots[slot] = Some((question, answer.clone()));
        answer
    }
}
