//! Facts about a function. Nothing here changes it.

pub mod alias;
pub mod effects;
pub mod frontier;
pub mod pointer;
pub mod tags;
