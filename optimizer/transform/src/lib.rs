//! What passes are made of.
//!
//! [`pass`] says what a pass is and what it is given, and [`builder`] makes instructions. The other modules are edits
//! that several passes make. None of them updates a dominator tree or the loops.

#![forbid(unsafe_code)]

pub mod bits;
pub mod blocks;
pub mod builder;
pub mod clone;
pub mod dead;
pub mod debug;
pub mod facts;
pub mod pass;
pub mod profile;
pub mod promote;
pub mod split;
pub mod ssa;
pub mod terminators;
pub mod unreachable;
