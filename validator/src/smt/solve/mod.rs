//! Deciding terms: sampling, then a SAT solver, inside a loop for the source's choices.

mod blast;
mod circuits;
mod gates;
mod hints;
mod lazy;
mod linear;
mod order;
mod search;
mod solver;
#[cfg(test)]
mod tests;

pub use crate::budget::{Budget, GaveUp};
pub use hints::{Hints, Site};
pub use lazy::{Facts, is_contradictory};
pub use search::{Problem, Search, independent};
pub use solver::satisfy;
