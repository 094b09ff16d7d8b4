//! `icmp`.

mod arithmetic;
mod pointer;

use super::distribute::thread;
use super::prelude::*;
use crate::{ConstantRange, predicate_implies};

pub fn icmp(s: Simplifier, pred: IntPred, a: Value, b: Value) -> Option<Value> {
    if a.is_const() && !b.is_const() {
        return icmp(s, pred.swapped(), b, a);
    }
    let either_way = |fold: fn(Simplifier, IntPred, Value, Value) -> Option<Value>| {
        fold(s, pred, a, b).or_else(|| fold(s, pred.swapped(), b, a))
    };
    rules! { s, a, b:
        _, y if s.is_poison(y) => { s.poison() };
        x, y if x == y || s.is_free(y) => { pred.is_true_when_equal() };
        try s.is_bool(a).then(|| booleans(s, pred, a, b)).flatten();
        _, y if s.is_zero(y) && let Some(truth) = with_zero(s, pred, a) => truth;
        _, D if let Some(truth) = with_constant(s, pred, a, D) => truth;
        _, _ if let Some(truth) = declared(s, pred, a, b) => truth;
        try casts(s, pred, a, b);
        try either_way(arithmetic::with_operand);
        try arithmetic::alike(s, pred, a, b);
        try either_way(min_max);
        _, _ if let Some(truth) = s.dominating_icmp(pred, a, b) => truth;
        _, _ if pred.is_equality() && s.is_outermost() && s.are_unequal(a, b) => { pred == Ne };
        _, _ if let Some(truth) = pointer::compare(s, pred, a, b) => truth;
    }
    thread(s, Op::ICmp(pred), a, b)
}

fn booleans(s: Simplifier, pred: IntPred, a: Value, b: Value) -> Option<Value> {
    if let Some(bound) = s.loose_int_of(b) {
        return match [false, true].map(|value| pred.holds(&ApInt::from_bool(value), bound)) {
            [false, true] => Some(a),
            [true, false] => s.as_not(a),
            [same, _] => Some(s.value(same)),
        };
    }
    let (premise, conclusion) = match pred {
        Uge | Sle => (b, a),
        Ule | Sge => (a, b),
        _ => return None,
    };
    s.implies(premise, true, conclusion).filter(|&holds| holds).map(|_| s.value(true))
}

fn with_zero(s: Simplifier, pred: IntPred, a: Value) -> Option<bool> {
    if pred.is_equality() {
        return s.is_non_zero(a).then_some(pred == Ne);
    }
    let known = s.known_bits(a);
    let can_be = |sign: i64| match sign {
        0 => !s.is_non_zero(a),
        1 => !known.is_negative(),
        _ => !known.is_non_negative(),
    };
    let holds = |sign| pred.holds(&ApInt::from_i64(2, sign), &ApInt::zero(2));
    [true, false].into_iter().find(|&truth| [-1, 1, 0].into_iter().all(|sign| holds(sign) == truth || !can_be(sign)))
}

fn with_constant(s: Simplifier, pred: IntPred, a: Value, bound: &ApInt) -> Option<bool> {
    let by_range = s.range(a, pred.is_signed()).compare(pred, &ConstantRange::single(bound));
    by_range.or_else(|| {
        let (op, x, y) = s.as_any_binary(a).filter(|_| pred.is_equality())?;
        let never_wraps = s.flags(a).intersects(NUW | NSW);
        let is_no_multiple = |factor: &ApInt| {
            !factor.is_zero()
                && (s.has(a, NUW) && !bound.urem(factor).is_zero() || s.has(a, NSW) && !bound.srem(factor).is_zero())
        };
        let is_missed = match op {
            Mul => s.loose_int_of(y).is_some_and(is_no_multiple),
            Shl => {
                s.all_ints(x, ApInt::is_power_of_two)
                    && !bound.is_power_of_two()
                    && (!bound.is_zero() || never_wraps || s.is_one(x))
            }
            _ => false,
        };
        is_missed.then_some(pred == Ne)
    })
}

fn declared(s: Simplifier, pred: IntPred, a: Value, b: Value) -> Option<bool> {
    s.declared_range(b).and_then(|right| s.declared_range(a)?.compare(pred, &right))
}

fn casts(s: Simplifier, pred: IntPred, a: Value, b: Value) -> Option<Value> {
    let (op, x) = s.as_any_cast(a)?;
    let narrow = s.ty(x);
    let cast = |op, ty, value| s.operation(Op::Cast(op), Flags::empty(), ty, &[value]);
    let twin = s.as_cast(b, op).filter(|&y| s.ty(y) == narrow);
    let constant = s.immediate(b);
    match op {
        PtrToInt if s.width(x) == s.width(a) => {
            s.nested()?.icmp(pred, x, twin.or_else(|| cast(IntToPtr, narrow, Some(b).filter(|b| b.is_const())?))?)
        }
        ZExt if s.as_cast(b, SExt) == Some(x) => extensions(s, pred),
        SExt if s.as_cast(b, ZExt) == Some(x) => extensions(s, pred.swapped()),
        ZExt | SExt => {
            let fitted = || cast(Trunc, narrow, constant?).filter(|&y| cast(op, s.ty(a), y) == constant);
            if let Some(y) = twin.or_else(fitted) {
                return s.nested()?.icmp(if op == ZExt { pred.unsigned() } else { pred }, x, y);
            }
            let (width, full) = (s.width(a), ConstantRange::full(s.width(x)));
            let values = if op == ZExt { full.zext(width) } else { full.sext(width) };
            if let Some(truth) = values.compare(pred, &s.range(constant?, pred.is_signed())) {
                return Some(s.value(truth));
            }
            // A constant between the positive and the negative values tells just the sign.
            let is_between = op == SExt && s.all_ints(b, |bound| !values.contains(bound));
            is_between
                .then(|| s.nested()?.icmp(if pred.is_less() { Sge } else { Slt }, x, s.ctx.zero(narrow).into()))?
                .filter(|_| pred.is_unsigned())
        }
        _ => None,
    }
}

/// `zext x pred sext x`
fn extensions(s: Simplifier, pred: IntPred) -> Option<Value> {
    [Ule, Sge].into_iter().find_map(|known| predicate_implies(known, pred)).map(|truth| s.value(truth))
}

fn min_max(s: Simplifier, pred: IntPred, a: Value, b: Value) -> Option<Value> {
    let (intrinsic, x, y) = s.as_min_max(a)?;
    // The result is in this relation to both operands.
    let known = min_max_predicate(intrinsic)?.non_strict();
    let rival = other((x, y), b);
    let is_opposite = |(opposite, z, w)| {
        Some(opposite) == min_max_for(known.swapped()) && [z, w].into_iter().any(|it| it == x || it == y)
    };
    if (rival.is_some() || s.as_min_max(b).is_some_and(is_opposite))
        && let Some(truth) = predicate_implies(known, pred)
    {
        return Some(s.value(truth));
    }
    // What is left to ask is whether `b` is the one that is picked.
    let wanted = match pred {
        _ if pred == Eq || pred == known.swapped() => known,
        _ if pred == Ne || pred == known.strict() => known.inverse(),
        _ => return None,
    };
    let condition = s.as_select(a).map(|(condition, ..)| condition);
    let rival = rival?;
    condition
        .filter(|&test| s.icmp_with(test, b) == Some((wanted, rival)))
        .or_else(|| s.nested()?.icmp(wanted, b, rival))
}
