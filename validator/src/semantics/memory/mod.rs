//! Memory: the objects, the changes that are made to them, and what a read finds.
//!
//! A local whose address no other code can learn is *private*, and has a memory of its own. All other objects are in
//! one *shared* memory.

pub mod access;
pub mod allocation;
mod graph;
mod objects;
mod races;
mod read;
mod survey;
mod tags;

pub use graph::{Change, Clobber, Memory, MemoryId, Piece, Place, Reach, Span, View, Write};
pub use objects::{
    GlobalObject, Local, LocalKind, MAX_GLOBALS, OBJECT_BITS, Objects, VIA_BITS, is_local, local_index, local_number,
};
pub use races::{atomic_unit, is_plain};
pub use survey::{Surveys, underlying};
pub use tags::{TagId, Tags, is_mistagged};
