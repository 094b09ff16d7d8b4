//! Bit-vector terms, and deciding them. Nothing here knows about instructions or memory.
//!
//! `term` builds them. `solve` decides one question in full, with a model. `lemmas` answers many small questions about
//! one large program, with `logic` for those that are only about paths, and `ranges` for those about a counter.

mod lemmas;
mod logic;
mod ranges;
pub mod solve;
pub mod term;

pub use lemmas::{Effort, Lemmas, members};
