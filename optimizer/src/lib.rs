//! The LLVM IR optimizer bundled with rir-lit.
//!
//! [`run`] is `opt`'s command line. A pass ([`pass`]) is a function of one body, listed in
//! [`passes`]. It learns facts from [`analysis`], which changes nothing, and edits
//! through [`builder`] and [`transform`].

#![forbid(unsafe_code)]

pub mod analysis;
pub mod builder;
mod driver;
pub mod pass;
pub mod passes;
pub mod pattern;
pub mod rule_log;
mod scoped_map;
pub mod simplify;
pub mod transform;

pub use driver::{Stop, Survey, Teardown, run, survey};
