//! Deciding terms: sampling, then a SAT solver, inside a loop for the source's choices.

mod circuits;
mod gates;
mod hints;
mod search;
mod solver;
#[cfg(test)]
mod tests;

pub use crate::budget::{Budget, GaveUp};
pub use hints::{Hints, Site};
pub use search::{Problem, Search};
pub use solver::satisfy;
