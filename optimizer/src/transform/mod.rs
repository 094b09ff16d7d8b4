//! Edits that several passes make. None of them updates a dominator tree or the loops.

pub mod bits;
pub mod blocks;
pub mod clone;
pub mod dead;
pub mod debug;
pub mod facts;
pub mod profile;
pub mod promote;
pub mod split;
pub mod ssa;
pub mod terminators;
pub mod unreachable;
