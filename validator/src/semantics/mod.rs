//! Running a function on terms.
//!
//! All paths run at once, block by block, and merge where they meet. With fixed inputs every branch
//! is decided, and the same code is an interpreter.

mod access;
mod allocation;
mod attributes;
mod call;
mod constant;
mod control;
mod float;
mod induction;
mod instruction;
mod integer;
mod intrinsic;
mod library;
mod memory;
mod objects;
mod pair;
mod pointer;
mod strings;
mod value;
mod vector;
mod world;

use std::borrow::Cow;

pub use access::outline;
use attributes::Contract;
pub use memory::{Change, MemoryId, Place, Reach, Span, View};
pub use objects::{LocalKind, OBJECT_BITS, is_local};
pub use pair::{Looping, Pair, Subject, global_label};
use rir_ir::{Block, Context, Function, Inst};

use rustc_hash::FxHashMap;
pub use value::{Lane, Scalar, Val, scalars};
pub use world::{Side, World};

use crate::smt::solve::GaveUp;
use crate::smt::term::{FALSE, Term, Terms};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Unsupported(String),
    TooLarge,
    GaveUp(GaveUp),
}

impl From<GaveUp> for Stop {
    fn from(why: GaveUp) -> Self {
        Stop::GaveUp(why)
    }
}

pub type Result<T> = std::result::Result<T, Stop>;

pub fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Stop::Unsupported(what.into()))
}

/// Where one path, or several merged, stands.
#[derive(Clone, Debug)]
pub struct State {
    /// The conditions met on the way, and their conjunction.
    path: Vec<Term>,
    pub guard: Term,
    pub memory: MemoryId,
    /// How many events have happened, and the least and the greatest that this can be.
    pub events: Term,
    pub event_range: (u32, u32),
    /// The locals that other code may know of, sorted.
    pub escaped: Vec<u16>,
}

/// Something that the outside world sees: a call that may write, or a volatile access.
pub struct Event {
    pub state: State,
    pub inst: Inst,
    /// The callee's name, or what else it is; empty for an indirect call.
    pub name: String,
    pub args: Val,
    /// The types and the calling convention.
    pub signature: u64,
    pub contract: Contract,
    pub reads: Reach,
    /// Memory that it may write, or show to the caller by unwinding.
    pub touches: Reach,
    /// Whether passes may drop or reorder it.
    pub is_movable: bool,
}

/// An edge into a loop's header, in a proof by induction.
pub struct Cut {
    pub state: State,
    /// The loop's position, and whether the edge comes from inside it.
    pub key: (usize, bool),
    /// The lanes of the phis that both sides have, in a shared order.
    pub phis: Val,
    /// Whether the loop's memory starts each iteration unknown.
    pub forgets_memory: bool,
}

pub struct Fault {
    pub condition: Term,
    pub inst: Option<Inst>,
    pub what: Cow<'static, str>,
    /// How much of the trace comes before it.
    pub step: usize,
}

/// All that a function does, for every input.
#[derive(Default)]
pub struct Behaviour {
    /// As they were passed, before attributes apply.
    pub args: Vec<Val>,
    pub undefined: Vec<Fault>,
    /// Broken promises whose consequences are not modelled. The target may break one only if the source does.
    pub breaches: Vec<Fault>,
    /// Accesses under metadata that is not modelled: what identifies each, its pointer, and when it runs.
    pub annotated: Vec<(u64, Lane, Fault)>,
    pub events: Vec<Event>,
    pub cuts: Vec<Cut>,
    /// Each loop under induction, and how many terms there were when it began.
    pub loop_starts: Vec<(usize, usize)>,
    pub returned: Option<(State, Val)>,
    /// The conditions under which a loop runs past its bound.
    pub unfinished: Vec<Term>,
    /// With fixed inputs: each instruction that may run, when it does, and its value.
    pub trace: Vec<(Inst, Term, Val)>,
    /// The callees of the calls that are no events.
    pub silent_callees: Vec<String>,
    /// The conditions under which an operation picks the bits of a NaN.
    pub nans: Vec<Term>,
    pub calls_out: bool,
}

struct Executor<'w, 'a> {
    t: &'a Terms,
    w: &'w mut World<'a>,
    pair: &'w Pair<'w>,
    subject: &'w Subject<'w>,
    ctx: &'w Context,
    f: &'w Function,
    side: Side,
    looping: Looping,
    with_undef: bool,

    state: State,
    /// The instruction being run, and a hash that its counterpart on the other side likely shares.
    inst: Option<Inst>,
    mark: u64,
    args: Vec<Val>,
    values: FxHashMap<Inst, Val>,
    pending: FxHashMap<Block, Vec<control::Edge>>,
    returns: Vec<control::Edge>,
    /// How many edges have left a loop of each depth.
    exits: Vec<u32>,
    /// How many more iterations may run without counting towards the bound.
    fuel: u32,
    /// How many objects have been made under each key.
    allocations: FxHashMap<u64, u32>,
    /// Locals whose address is held in private memory.
    stashed: Vec<u16>,
    /// Objects that were said to be dereferenceable after the entry.
    lasting: Vec<Term>,
    accesses: Vec<access::Logged>,
    out: Behaviour,
}

impl Executor<'_, '_> {
    fn fault(&self, condition: Term, what: impl Into<Cow<'static, str>>) -> Option<Fault> {
        let condition = self.t.and(self.state.guard, condition);
        (condition != FALSE).then(|| Fault {
            condition,
            inst: self.inst,
            what: what.into(),
            step: self.out.trace.len(),
        })
    }

    fn undefined_if(&mut self, condition: Term, what: &'static str) {
        self.out.undefined.extend(self.fault(condition, what));
    }

    fn breach_if(&mut self, condition: Term, what: &'static str) {
        self.out.breaches.extend(self.fault(condition, what));
    }

    fn doubt(&mut self, condition: Term, reason: impl Into<Cow<'static, str>>) {
        self.w.doubt(self.t.and(self.state.guard, condition), reason);
    }

    /// The value, which from here on is neither poison nor undef.
    fn require_defined(&mut self, lane: Lane, what: &'static str) -> Lane {
        let (undefined, lane) = self.w.definedness(self.side, lane, self.mark);
        self.undefined_if(undefined, what);
        lane
    }

    /// A value that this side picks; `about` is a term that identifies the operation.
    fn choose(&mut self, label: &'static str, about: Term, fallback: Term) -> Term {
        self.w.choose(self.side, label, &[self.mark, about.index() as u64], fallback)
    }
}
