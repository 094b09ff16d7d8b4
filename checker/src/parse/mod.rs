//! From a check file and the command line's patterns to a [`Script`].

pub mod directive;
mod numeric;
mod pattern;
mod script;
mod symbols;

pub use pattern::{Capture, Piece, has_blocks};
pub use script::{Define, Directive, Rejection, Script};
pub use symbols::LINE_SLOT;
