//! `and` and `or` of two comparisons.
//!
//! An `or` is handled as the `and` of the negations.

use rir_ir::{FloatPred, FpClass};

use super::prelude::*;
use crate::ConstantRange;

/// What `first & second` comes to.
#[derive(Clone, Copy)]
enum Joint {
    Never,
    First,
    Second,
}

pub fn combine(s: Simplifier, op: BinOp, a: Value, b: Value) -> Option<Value> {
    let truth = op == And;
    both(a, b).into_iter().find_map(|(a, b)| {
        let joint =
            integers(s, truth, a, b).or_else(|| floats(s, truth, a, b)).or_else(|| guarded_product(s, truth, a, b))?;
        Some(match joint {
            Joint::Never => Term::from(!truth).at(s.ctx, s.ty(a)),
            Joint::First => a,
            Joint::Second => b,
        })
    })
}

/// The same for comparisons that are cast alike, if the result is a constant.
pub fn combine_under_casts(s: Simplifier, op: BinOp, a: Value, b: Value) -> Option<Value> {
    let ((cast, x), (other_cast, y)) = (s.as_any_cast(a)?, s.as_any_cast(b)?);
    if cast != other_cast || !s.is_bool(x) || s.ty(x) != s.ty(y) {
        return None;
    }
    let joint = combine(s, op, x, y).filter(|joint| joint.is_const())?;
    s.operation(Op::Cast(cast), Flags::empty(), s.result, &[joint])
}

/// The comparison that holds when `condition` has the value `truth`.
fn holding(s: Simplifier, truth: bool, condition: Value) -> Option<(IntPred, Value, Value)> {
    s.as_icmp(condition).map(|(pred, x, y)| (if truth { pred } else { pred.inverse() }, x, y))
}

fn integers(s: Simplifier, truth: bool, a: Value, b: Value) -> Option<Joint> {
    let (first, second) = (holding(s, truth, a)?, holding(s, truth, b)?);
    let region = |(pred, _, bound)| Some(ConstantRange::exact_icmp(pred, s.int_of(bound)?));
    let ((pred, x, bound), (other_pred, y, other_bound)) = (first, second);
    if let Some((own, others)) = region(first).zip(region(second)) {
        if x == y {
            return if own.intersect(&others).is_empty() {
                Some(Joint::Never)
            } else {
                own.contains_range(&others).then_some(Joint::Second)
            };
        }
        if let Some((_, offset)) = s.binary_int(x, Add).filter(|sum| sum.0 == y)
            && others.binary(Add, s.flags(x), &ConstantRange::single(offset)).intersect(&own).is_empty()
        {
            return Some(Joint::Never);
        }
        let counts = s.as_unary(x, Intrinsic::Ctpop) == Some(y) && !s.is_zero(bound) && s.is_zero(other_bound);
        if counts && (pred, other_pred) == (Ne, Eq) {
            return Some(Joint::Second);
        }
    }
    if !pred.is_equality() || !s.is_zero(bound) {
        return None;
    }
    both(second, (other_pred.swapped(), other_bound, y))
        .into_iter()
        .find_map(|(second, _)| with_zero_test(s, pred == Eq, x, second))
}

/// The first condition says that `x` is zero, or that it is not.
fn with_zero_test(
    s: Simplifier,
    is_zero: bool,
    x: Value,
    (pred, left, right): (IntPred, Value, Value),
) -> Option<Joint> {
    let difference = s.as_binary(x, Sub);
    match (is_zero, pred) {
        (true, Ult) if difference.is_some_and(|pair| other(pair, left) == Some(right)) => Some(Joint::Never),
        (true, Ule) if difference.is_some_and(|pair| other(pair, left) == Some(right)) => Some(Joint::First),
        (false, Ult) if difference.is_some_and(|pair| other(pair, left) == Some(right)) => Some(Joint::Second),
        // `p - q >= p` with a `q` that is not zero has wrapped, and so is not zero.
        (false, Uge) if left == x && difference.is_some_and(|(p, q)| p == right && s.is_non_zero(q)) => {
            Some(Joint::Second)
        }
        (true, Ult) if left == x && difference.is_some_and(|(p, q)| p == right && s.is_non_zero(q)) => {
            Some(Joint::First)
        }
        _ if right != x => None,
        (true, Ugt) if s.is_non_zero(left) => Some(Joint::First),
        (false, Ule) if s.is_non_zero(left) => Some(Joint::Second),
        (false, Ult) => Some(Joint::Second),
        (true, Uge) => Some(Joint::First),
        (true, Ult) => Some(Joint::Never),
        _ => None,
    }
}

/// A test for NaN beside another comparison of the same value.
fn floats(s: Simplifier, truth: bool, a: Value, b: Value) -> Option<Joint> {
    let holding =
        |condition| s.as_fcmp(condition).map(|(pred, x, y)| (if truth { pred } else { pred.inverse() }, x, y));
    let ((pred, x, y), (other_pred, z, w)) = (holding(a)?, holding(b)?);
    let is_compared = |x| [z, w].into_iter().any(|it| it == x || s.as_unary(it, Intrinsic::FAbs) == Some(x));
    let tests_one = both(x, y).into_iter().any(|(x, y)| is_compared(x) && s.fp_class(y).is_never(FpClass::NAN));
    match pred {
        _ if other_pred.holds(None) || !tests_one => None,
        FloatPred::Ord => Some(Joint::Second),
        FloatPred::Uno => Some(Joint::Never),
        _ => None,
    }
}

/// A product that overflows has no factor of zero.
fn guarded_product(s: Simplifier, truth: bool, a: Value, b: Value) -> Option<Joint> {
    let (pred, factor, zero) = holding(s, truth, a)?;
    let (intrinsic, x, y) = s.overflow_result(if truth { b } else { s.as_not(b)? }, 1)?;
    let is_guard = pred == Ne && s.is_zero(zero) && other((x, y), factor).is_some();
    (is_guard && intrinsic.overflow_operation()?.0 == Mul).then_some(Joint::Second)
}
