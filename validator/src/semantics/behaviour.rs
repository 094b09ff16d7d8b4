//! All that a function does, for every input.

use std::rc::Rc;

use rir_ir::Inst;
use rustc_hash::FxHashMap;

use super::attributes::Contract;
use super::memory::{Clobber, MemoryId, Reach};
use super::{Approximation, State, Val};
use crate::smt::term::Term;

#[derive(Default)]
pub struct Behaviour {
    /// As they were passed, before attributes apply.
    pub args: Vec<Val>,
    pub undefined: Vec<Fault>,
    /// Where the model has nothing to say. A proof must show that these conditions never hold.
    pub gaps: Vec<(Term, Approximation)>,
    pub events: Vec<Event>,
    /// The positions of the events, by a hash of their name and signature.
    pub events_by_callee: FxHashMap<u64, Vec<usize>>,
    /// Whether some event is kept from part of memory by its attributes.
    pub has_limited_events: bool,
    /// The objects that `alloca` has made, in order.
    pub allocas: Vec<(u16, Inst)>,
    pub exits: Vec<Exit>,
    /// The conditions under which a loop runs past its bound.
    pub unfinished: Vec<Term>,
    /// With fixed inputs: each instruction that may run, when it does, and its value.
    pub trace: Vec<(Inst, Term, Val)>,
    /// The conditions under which an operation picks the bits of a NaN.
    pub nans: Vec<Term>,
    /// The callees of the calls that are no events.
    pub silent_callees: Vec<String>,
}

/// Undefined behaviour: `condition` holds on a path where `guard` does.
pub struct Fault {
    pub guard: Term,
    pub condition: Term,
    pub inst: Option<Inst>,
    pub what: &'static str,
    /// How much of the trace comes before it.
    pub step: usize,
}

/// Something that the outside world sees: a call that may write, or a volatile or atomic access. Both sides must have
/// the same events in the same order.
pub struct Event {
    pub before: State,
    pub inst: Inst,
    /// The callee's name, or what else it is; empty for an indirect call.
    pub name: String,
    pub args: Val,
    /// A hash of the types, the calling convention, and the arguments that are not values.
    pub signature: u64,
    pub contract: Contract,
    /// The memory that it may read or write.
    pub reach: Reach,
    /// Whether passes may drop or reorder it.
    pub is_movable: bool,
    pub response: Response,
    /// In the source: the target's events that can be this one, each with the condition under which it is.
    pub partners: Vec<(usize, Term)>,
}

/// What the outside world does at an event.
#[derive(Clone)]
pub struct Response {
    pub id: Term,
    pub result: Val,
    pub returns: Term,
    pub unwinds: Term,
    pub clobber: Rc<Clobber>,
    pub memory: MemoryId,
    pub epoch: Term,
    /// The local objects that it frees, and when; and those that it makes.
    pub freed: Vec<(u16, Term)>,
    pub born: Vec<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Return,
    Unwind,
}

pub struct Exit {
    pub state: State,
    pub ending: Ending,
    /// The result, or the exception.
    pub value: Val,
    pub inst: Option<Inst>,
}
