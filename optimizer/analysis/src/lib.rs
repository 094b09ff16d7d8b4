//! Facts about a function. Nothing here changes it.
//!
//! A [`Query`] answers questions about values, and [`simplify`] asks it whether an operation equals a value that exists
//! already. [`alias`], [`effects`] and [`pointer`](mod@pointer) are about memory. [`pattern`] and [`rule_log`] are what
//! the code of the `rules!` macro calls.

#![forbid(unsafe_code)]

// The macro names this crate alike from inside and from outside.
extern crate self as rir_analysis;

pub mod alias;
pub mod cost;
pub mod effects;
pub mod frontier;
pub mod math_library;
pub mod pattern;
pub mod pointer;
pub mod rule_log;
pub mod simplify;
pub mod tags;

mod bits;
mod conditions;
mod float_class;
mod implication;
mod known_bits;
mod memo;
mod non_zero;
mod poison;
mod power_of_two;
mod query;
mod range;
mod sign_bits;
mod value_range;

pub use float_class::{ABOVE_ZERO, BELOW_ZERO, KnownFloat, classes_allowed};
pub use implication::predicate_implies;
pub use known_bits::KnownBits;
pub use memo::BitsMemo;
pub use poison::passes_on_poison;
pub use query::Query;
pub use range::{ConstantRange, Overflow, Prefer};
