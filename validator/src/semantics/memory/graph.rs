//! Memory as a graph of changes.
//!
//! Equal changes to equal memories are one node, so what the two sides do alike needs no proof.

use std::collections::BTreeSet;
use std::rc::Rc;

use rir_ir::Align;
use rustc_hash::{FxHashMap, FxHashSet};

use super::TagId;
use super::tags::TaggedAccess;
use crate::semantics::Lane;
use crate::smt::term::{Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemoryId(u32);

impl MemoryId {
    pub const INITIAL: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub object: Term,
    pub offset: Term,
}

impl Place {
    pub fn plus(self, t: &Terms, bytes: u64) -> Self {
        Self { offset: t.plus(self.offset, bytes), ..self }
    }
}

impl From<Lane> for Place {
    fn from(pointer: Lane) -> Self {
        Self { object: pointer.object, offset: pointer.bits }
    }
}

/// How bytes are read. Of a pointer, the data is the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Data,
    Pointer,
}

/// Some bytes in one view, the first of them in the lowest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub lane: Lane,
    /// In the view of pointers: whether the bytes were not stored as parts of one pointer.
    pub forged: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub at: Place,
    pub len: u64,
    pub align: Align,
    pub view: View,
    pub tag: TagId,
    /// Whether `poison` is to speak of one arbitrary byte, and not of any.
    pub probes: bool,
}

/// One scalar that is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    pub at: Place,
    pub align: Align,
    pub tag: TagId,
    pub data: Lane,
    pub pointer: Option<Lane>,
}

/// The objects that a callee, or the iterations of a loop, can get at.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reach {
    pub non_locals: bool,
    pub objects: Vec<Term>,
}

/// Unknown writes, by a call or by the earlier iterations of a loop.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clobber {
    /// Which call or loop it is.
    pub id: u64,
    pub writes: Vec<(Reach, TagId)>,
    /// The locals that the pointers it writes may point into.
    pub locals: Vec<u16>,
    /// Whether the two sides may hold other bytes before it, so that it matters which it leaves alone.
    pub keeps_bytes: bool,
    /// Whether attributes that are not modelled may forbid it.
    pub is_doubtful: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Store(Write),
    Fill {
        at: Place,
        len: Term,
        byte: Lane,
    },
    Copy {
        at: Place,
        len: Term,
        from: Place,
        source: MemoryId,
    },
    /// A lifetime starts, so the object holds undef again.
    Forget(Term),
    Free(Term),
    Clobber(Rc<Clobber>),
    /// The other memory if the condition holds.
    Merge {
        condition: Term,
        other: MemoryId,
    },
}

/// An access, for the checks that keep a counterexample clear of approximations.
#[derive(Clone, Copy)]
pub struct Logged {
    pub guard: Term,
    pub at: Place,
    pub len: Term,
    pub tag: TagId,
    pub view: Option<View>,
    pub writes: bool,
}

#[derive(Default)]
pub struct Memory {
    /// Each change with the memory before it. Memory `n` is the result of change `n - 1`.
    changes: Vec<(MemoryId, Change)>,
    ids: FxHashMap<(MemoryId, Change), MemoryId>,
    pub(super) reads: FxHashMap<(MemoryId, Span), Piece>,
    pub(super) versions: FxHashMap<Reach, FxHashMap<MemoryId, Term>>,
    /// The locals whose address has escaped anywhere, and those that had when a memory was first read as unknown.
    pub escaped: Vec<u16>,
    pub(super) escaped_by: FxHashMap<MemoryId, Vec<u16>>,
    pub(super) tagged: FxHashMap<(Term, u64), Vec<(Place, TaggedAccess)>>,
    pub(super) log: Vec<Logged>,
    pub(super) has_frees: bool,
    pub(super) has_copies: bool,
    /// The width of all offsets and lengths, whatever that of the pointer is.
    pub offset_bits: u32,
    /// For a counterexample: the objects that are accessed, each with the width of the pointer.
    pub(super) widths: Vec<(Term, u32)>,
    /// The work of walking the graph that the budget has not paid for yet.
    pub visited: std::cell::Cell<u64>,
}

impl Memory {
    pub fn after(&mut self, before: MemoryId, change: Change) -> MemoryId {
        self.has_frees |= matches!(change, Change::Free(_));
        self.has_copies |= matches!(change, Change::Copy { .. });
        *self.ids.entry((before, change)).or_insert_with_key(|entry| {
            self.changes.push(entry.clone());
            MemoryId(self.changes.len() as u32)
        })
    }

    pub fn newest(&self) -> MemoryId {
        MemoryId(self.changes.len() as u32)
    }

    pub fn last_change(&self, memory: MemoryId) -> Option<&(MemoryId, Change)> {
        self.changes.get((memory.0 as usize).checked_sub(1)?)
    }

    /// The changes to either memory since the last one that all paths to both pass through; `None` if there are more
    /// than `limit`.
    pub fn changes_apart(&self, memories: [MemoryId; 2], limit: usize) -> Option<Vec<Change>> {
        let (mut frontier, mut found) = (BTreeSet::from(memories), Vec::new());
        while frontier.len() > 1
            && found.len() <= limit
            && let Some((before, change)) = frontier.pop_last().and_then(|newest| self.last_change(newest))
        {
            frontier.insert(*before);
            frontier.extend(if let Change::Merge { other, .. } = change { Some(*other) } else { None });
            found.push(change.clone());
        }
        self.visited.set(self.visited.get() + 2 * found.len() as u64);
        (found.len() <= limit).then_some(found)
    }

    /// The changes that lead to `end` from the memories that `is_known` accepts, oldest first, each with the memory
    /// after and before it.
    pub fn history(&self, end: MemoryId, is_known: impl Fn(MemoryId) -> bool) -> Vec<(MemoryId, MemoryId, &Change)> {
        let (mut seen, mut found, mut work) = (FxHashSet::default(), Vec::new(), vec![end]);
        while let Some(memory) = work.pop() {
            let Some((before, change)) = self.last_change(memory).filter(|_| !is_known(memory) && seen.insert(memory))
            else {
                continue;
            };
            found.push((memory, *before, change));
            work.push(*before);
            work.extend(if let Change::Merge { other, .. } = change { Some(*other) } else { None });
        }
        self.visited.set(self.visited.get() + 2 * found.len() as u64);
        found.sort_unstable_by_key(|&(memory, ..)| memory);
        found
    }
}
