//! Facts about a function. Nothing here changes it.

pub mod alias;
pub mod cost;
pub mod effects;
pub mod frontier;
pub mod pointer;
pub(crate) mod scalar_evolution;
pub mod tags;

mod bits;
mod conditions;
mod float_class;
mod implication;
mod known_bits;
pub mod math_library;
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
pub use poison::passes_on_poison;
pub use query::Query;
pub use range::{ConstantRange, Overflow, Prefer};
