//! Matching the shape of values, for rules and for code that is written in Rust.
//!
//! [`Matcher`] takes values apart. The code that `rules!` expands to calls it too, so a pattern and an `if let` agree.
//! Whatever uses the macro also has the methods `rule_log()` and `value(Term) -> Value`, and for results with operators
//! `apply(Operator, Flags, &[Term]) -> Term`.

macro_rules! conversions {
    ($to:ident: $($from:ty => |$x:ident| $body:expr,)*) => {$(
        impl From<$from> for $to {
            #[inline]
            fn from($x: $from) -> Self {
                $body
            }
        }
    )*};
}

mod matcher;
mod operator;
mod term;

pub use matcher::{Matcher, Orders};
pub use operator::*;
use rir_ir::Value;
pub use term::{SMAX, SMIN, TOP, Term};

/// A pair and its reverse, for matching the operands of a commutative operation.
pub fn both<T: Copy>(a: T, b: T) -> [(T, T); 2] {
    [(a, b), (b, a)]
}

/// The other of a pair, if `known` is one of it.
pub fn other((a, b): (Value, Value), known: Value) -> Option<Value> {
    if a == known { Some(b) } else { (b == known).then_some(a) }
}
