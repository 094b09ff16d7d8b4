//! What a function means, as terms.
//!
//! A [`Machine`] runs one function on all its paths at once, block by block, and merges the paths where they meet. The
//! result is a [`Behaviour`]: when the function is undefined, which calls it makes, and how it ends. The two functions
//! of a [`Pair`] run in one [`World`], which holds the inputs that they share. The target runs first, so that the
//! source can answer its calls and its choices.
//!
//! Two things are left to the caller: what is done about a loop ([`Looping`]), and whether the source's terms are
//! brought into line with the target's as it runs ([`Guide`]).

mod approximation;
pub mod attributes;
mod behaviour;
mod calls;
mod choices;
mod control;
mod machine;
pub mod memory;
mod metadata;
pub mod ops;
mod pair;
mod scalable;
mod state;
mod value;
mod world;

pub use approximation::Approximation;
pub use behaviour::{Behaviour, Ending, Event, Exit, Fault};
pub use calls::may_be_event;
pub use control::{Cycle, CycleId, Edge, Looping, Schedule, Unroll, Walker};
pub use machine::{Guide, Machine};
pub use memory::{Change, Clobber, LocalKind, MemoryId, Piece, Place, Reach, Span, TagId, View, Write, is_local};
pub use metadata::LoopPromises;
pub use pair::{Pair, Subject, global_label};
pub use scalable::{treats_lanes_alike, vscale_range};
pub use state::State;
pub use value::{Lane, Layout, Scalar, Val};
pub use world::{Detail, Input, Mode, Side, World};

use crate::budget::GaveUp;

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
