//! Bit-vector terms, and deciding them. Nothing here knows about instructions or memory.

pub mod solve;
pub mod term;
