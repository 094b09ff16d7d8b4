//! Comparisons of the results of arithmetic with their operands, and with each other.

use crate::predicate_implies;
use crate::simplify::prelude::*;

/// Whether comparing sums is like comparing the true sums.
fn is_exact_sum(s: Simplifier, pred: IntPred, sum: Value) -> bool {
    pred.is_equality() || s.has(sum, no_wrap(pred.is_signed()))
}

/// `a` is made of `b`, or of what `b` is made of.
pub fn with_operand(s: Simplifier, pred: IntPred, a: Value, b: Value) -> Option<Value> {
    let given = |known| predicate_implies(known, pred);
    let is_unsigned_below = || lower_bounds(s, b, 1).into_iter().any(|middle| upper_bounds(s, a, 1).contains(&middle));
    let is_negative = |x| s.is_negative(x);
    let is_non_negative = |x| s.is_non_negative(x);
    let halves = |op: BinOp, by: &ApInt| if op == LShr { !by.is_zero() } else { op == UDiv && !by.is_one() };
    let scale = |by: &ApInt| ApInt::one(by.width()).shl(by.limited(by.width()));
    rules! { s, a, b:
        x + y, x if is_exact_sum(s, pred, a) && let Some(truth) = s.nested()?.icmp(pred, y, s.ctx.zero(s.ty(y)).into())
            => truth;
        x | y, x if matches!(pred, Slt | Sge) && is_non_negative(x) && is_negative(y) => { pred == Slt };
        x | y, x if matches!(pred, Slt | Sge) && (is_negative(x) || is_non_negative(y)) => { pred == Sge };
        URem(_, y), y
            if (!pred.is_signed() || is_non_negative(y)) && let Some(truth) = predicate_implies(Ult, pred.unsigned())
            => truth;
        op:binary(x, C), x if halves(op, C) && s.is_non_zero(x) && let Some(truth) = given(Ult) => truth;
        UDiv(x * C, C1), x if C.ule(C1) && let Some(truth) = given(Ule) => truth;
        LShr(x * C, C1), x if C.ule(&scale(C1)) && let Some(truth) = given(Ule) => truth;
        UDiv(x << C, C1), x if scale(C).ule(C1) && !scale(C).is_zero() && let Some(truth) = given(Ule) => truth;
        D - x, x if pred.is_equality() && D.bit(0) => { pred == Ne };
        -ZExt(_), D
            if !D.is_negative() && s.is_int(a)
            && let Some(truth) = predicate_implies(if D.is_zero() { Sle } else { Slt }, pred) => truth;
        { Intrinsic::UAddSat }(x, y), x + y if let Some(truth) = given(Uge) => truth;
        { Intrinsic::USubSat }(x, y), x - y if let Some(truth) = given(Ule) => truth;
        _, _ if let Some(truth) = given(Ule) && is_unsigned_below() => truth;
    }
    None
}

/// Values that are at most `value`, unsigned, by how it is made; itself among them.
fn lower_bounds(s: Simplifier, value: Value, levels: u8) -> Vec<Value> {
    let parts = match (s.as_any_binary(value), s.as_intrinsic(value, Intrinsic::UAddSat)) {
        (Some((Or, x, y)), _) | (_, Some(&[x, y])) if levels > 0 => vec![x, y],
        (Some((Add, x, y)), _) if levels > 0 && s.has(value, NUW) => vec![x, y],
        (Some((Mul, x, y)), _) if levels > 0 && s.has(value, NUW) => {
            both(x, y).into_iter().filter(|&(_, factor)| s.is_non_zero(factor)).map(|(kept, _)| kept).collect()
        }
        _ => Vec::new(),
    };
    parts.into_iter().flat_map(|part| lower_bounds(s, part, levels - 1)).chain([value]).collect()
}

/// Values that are at least `value`, unsigned, by how it is made; itself among them.
fn upper_bounds(s: Simplifier, value: Value, levels: u8) -> Vec<Value> {
    let parts = match (s.as_any_binary(value), s.as_unary(value, Intrinsic::USubSat)) {
        (Some((And, x, y)), _) if levels > 0 => vec![x, y],
        (Some((URem | UDiv | LShr, x, _)), _) | (_, Some(x)) if levels > 0 => vec![x],
        _ => Vec::new(),
    };
    parts.into_iter().flat_map(|part| upper_bounds(s, part, levels - 1)).chain([value]).collect()
}

/// Both sides are the same operation, with an operand in common.
pub fn alike(s: Simplifier, pred: IntPred, a: Value, b: Value) -> Option<Value> {
    let ((op, x, y), (other_op, z, w)) = (s.as_any_binary(a)?, s.as_any_binary(b)?);
    let (s, flags) = (s.nested().filter(|_| op == other_op)?, s.flags(a) & s.flags(b));
    // An addend between zero and one that does not wrap does not wrap either.
    let is_nearer_zero = |near, far| {
        let within = |(near, far): (&ApInt, &ApInt)| {
            !near.is_negative() && near.slt(far) || !near.is_positive() && far.slt(near)
        };
        s.int_of(near).zip(s.int_of(far)).is_some_and(within)
    };
    let keeps_order = match op {
        Add => {
            let (own, others) = both(x, y).into_iter().find_map(|(shared, own)| Some((own, other((z, w), shared)?)))?;
            let is_exact = |sum, addend, rival, rival_addend| {
                is_exact_sum(s, pred, sum)
                    || pred.is_signed() && s.has(rival, NSW) && is_nearer_zero(addend, rival_addend)
            };
            return (is_exact(a, own, b, others) && is_exact(b, others, a, own)).then(|| s.icmp(pred, own, others))?;
        }
        Shl if x == z && flags.contains(NUW) && (!pred.is_signed() || flags.contains(NSW)) && s.is_non_zero(x) => {
            return s.icmp(pred, y, w);
        }
        And | Or if x == z => {
            let ordering = if pred.is_signed() { Sle } else { Ule };
            let is_below = |low: &ApInt, high: &ApInt| {
                low.is_subset_of(high) && (!pred.is_signed() || low.is_negative() == high.is_negative())
            };
            let (first, second) = (s.int_of(y)?, s.int_of(w)?);
            let known = if is_below(first, second) {
                ordering
            } else {
                is_below(second, first).then_some(ordering.swapped())?
            };
            return predicate_implies(known, pred).map(|truth| s.value(truth));
        }
        UDiv | LShr => flags.contains(EXACT) && !pred.is_signed(),
        SDiv => flags.contains(EXACT) && pred.is_equality(),
        AShr => flags.contains(EXACT),
        Shl => flags.contains(NSW) || flags.contains(NUW) && !pred.is_signed(),
        _ => false,
    };
    (keeps_order && y == w).then(|| s.icmp(pred, x, z))?
}
