//! Integers of any width, and floats of every format.

mod float;
mod int;
mod int_ops;

pub use float::{Float, FloatKind, FpClass, Rounding};
pub use int::ApInt;
