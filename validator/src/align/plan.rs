//! The guesses that one run is made under.
//!
//! A run starts from hopeful guesses, and checks each as it goes. One that turns out wrong is weakened for the next run.
//! A proof is a run in which none did.

use std::collections::{BTreeMap, BTreeSet};

use rir_ir::{Block, Inst};
use rustc_hash::{FxHashMap, FxHashSet};

use super::invariants::Guess;
use super::variables::{Part, Slot};
use crate::semantics::{Side, TagId};
use crate::smt::term::{Term, Terms};

/// A loop, by its header.
pub type LoopKey = (Side, Block);

/// What a loop of the target may write with each tag: whether any object that is not local, and which numbered ones.
pub type Writes = BTreeMap<TagId, (bool, BTreeSet<u16>)>;

/// How a variable of the source is taken to go with those of the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tie {
    /// It has the value of this one.
    Same(Slot),
    /// From its start, it moves this many times as far as that one.
    Linear(Slot, i64),
    /// It is what so many variables, from this one on, come to together.
    Folded(Slot, u32, Fold),
    None,
}

/// An operation whose operands may be taken in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Sum,
    Product,
    And,
    Or,
    Xor,
    Least { signed: bool },
    Greatest { signed: bool },
}

impl Fold {
    pub fn apply(self, t: &Terms, a: Term, b: Term) -> Term {
        match self {
            Self::Sum => t.add(a, b),
            Self::Product => t.mul(a, b),
            Self::And => t.and(a, b),
            Self::Or => t.or(a, b),
            Self::Xor => t.xor(a, b),
            Self::Least { signed } => t.min(signed, a, b),
            Self::Greatest { signed } => t.max(signed, a, b),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// The loop changes this part of the state.
    Changes(Part),
    /// The pointer does not stay in its object.
    Roams(Slot),
    /// The variable may be undef.
    Varies(Slot),
    /// The variable keeps the value that it starts with; or was thought to, and does not.
    Stays(Slot),
    Moves(Slot),
    /// The first counter moves this many times as far as the second.
    KeepsPace(Slot, Slot, i64),
    /// The variable is not always what this load or store finds in memory.
    Unlike(Slot, Inst),
    Escapes(u16),
    Frees,
    /// The source's loop goes round where the target has none.
    Repeats,
    /// The target's loop never goes round, so it is none.
    RunsOnce,
    Tried(Block, Slot, Tie),
    Fails(Block, Guess),
}

#[derive(Clone, Default)]
pub struct Plan {
    /// Whether variables of the target that start out equal are taken to stay so.
    pub merges_variables: bool,
    /// Whether bounds on counters are guessed, and that variables stand for places in memory.
    pub guesses_invariants: bool,
    /// Variables of the target are merged only if they have the same colour.
    pub colours: FxHashMap<(Block, Slot), u64>,
    /// By the headers of the source's loop and the target's.
    pub ties: FxHashMap<(Block, Block, Slot), Tie>,
    pub writes: FxHashMap<Block, Writes>,
    marks: FxHashMap<LoopKey, Vec<Mark>>,
    /// The instructions of the target that draw anew on an undef input.
    pub redrawn: FxHashSet<Option<Inst>>,
    /// Whether a guess has been weakened since this was last reset.
    pub is_revised: bool,
    /// Whether a variable of the source has been tied to the wrong one.
    pub has_mistied: bool,
    /// Whether one has been given a better tie in this run.
    pub has_retied: bool,
}

impl Plan {
    pub fn new(merges_variables: bool) -> Self {
        Self { merges_variables, ..Self::default() }
    }

    /// Keeps what holds however closely memory is looked at, and whatever else is known.
    pub fn for_another_attempt(&self, guesses_invariants: bool) -> Self {
        let mut marks = self.marks.clone();
        marks.values_mut().for_each(|marks| {
            marks.retain(|mark| matches!(mark, Mark::Changes(_) | Mark::Escapes(_) | Mark::Frees | Mark::Varies(_)))
        });
        Self { guesses_invariants, marks, ..Self::new(self.merges_variables) }
    }

    /// One wrong tie makes right ones look wrong, which cannot happen while all that may be equal are.
    pub fn start_merging(&mut self) {
        *self = Self {
            merges_variables: true,
            writes: std::mem::take(&mut self.writes),
            ..self.for_another_attempt(self.guesses_invariants)
        };
    }

    /// What failed beside a wrong tie gets another chance.
    pub fn forgive(&mut self) {
        let untied: Vec<_> = self.ties.extract_if(|_, tie| *tie == Tie::None).map(|(key, _)| key).collect();
        for (&(_, header), marks) in &mut self.marks {
            marks.retain(|mark| match *mark {
                Mark::Tried(other, slot, Tie::Same(_) | Tie::None) => !untied.contains(&(header, other, slot)),
                _ => !matches!(mark, Mark::Fails(..)),
            });
        }
    }

    pub fn marks(&self, key: LoopKey) -> &[Mark] {
        self.marks.get(&key).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, key: LoopKey, mark: Mark) -> bool {
        self.marks(key).contains(&mark)
    }

    /// Notes something that is known before it is relied on.
    pub fn foresee(&mut self, key: LoopKey, mark: Mark) -> bool {
        let is_new = !self.has(key, mark);
        self.marks.entry(key).or_default().extend(is_new.then_some(mark));
        is_new
    }

    pub fn revise(&mut self, key: LoopKey, mark: Mark) {
        self.is_revised |= self.foresee(key, mark);
    }
}
