//! Facts about a function. Nothing here changes it.

pub mod effects;
pub mod pointer;
