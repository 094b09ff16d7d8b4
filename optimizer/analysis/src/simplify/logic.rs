//! `and`, `or` and `xor`.

use super::arithmetic::are_equal_here;
use super::conditions;
use super::distribute::{expand, reassociate, thread};
use super::prelude::*;
use super::substitute::replaced;

pub fn and(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    let width = s.width(a);
    let is_power = |x| s.is_power_of_two(x, true);
    rules! { s, a, b:
        _, y if s.is_free(y) || s.is_zero(y) => 0;
        x, x => x;
        x, -1 => x;
        _ << D1, D if (!D).lshr(D1.limited(width)).is_zero() => a;
        LShr(_, D1), D if (!D).shl(D1.limited(width)).is_zero() => a;
        x + -1, D
            if D.is_power_of_two() && s.is_power_of_two(x, false)
            && D.active_bits() >= s.known_bits(x).max_active_bits() => 0;
    }
    for (a, b) in both(a, b) {
        rules! { s, a, b:
            !x, x => 0;
            x | _, x => x;
            x | !y, x | y => x;
            -x, x if is_power(x) => x;
            x + -1, x if is_power(x) => 0;
            x << D, (x << D1) + -1 if D.uge(D1) && is_power(x) => 0;
            (x << D) + -1, x << D1 if D1.uge(D) && is_power(x) => 0;
            (x | y) ^ x, (x | y) ^ y => 0;
            x ^ D, x ^ D1 if *D1 == !D => 0;
            x + D, D1 - x if *D1 == !D => 0;
            (x <<[NUW] D1) | y, D if let Some(part) = masked_part(s, a, D, D1.limited(width), y) => part;
        }
    }
    and_or(s, And, a, b).or_else(|| expand(s, And, Xor, a, b))
}

/// The half of `(x << by) | low` that a mask keeps, if it keeps just that.
fn masked_part(s: Simplifier, whole: Value, mask: &ApInt, by: u32, low: Value) -> Option<Value> {
    let high = other(s.as_binary(whole, Or)?, low)?;
    let bits = |part| ApInt::low_bits(mask.width(), s.known_bits(part).max_active_bits());
    let (low_bits, high_bits) = (bits(low), bits(s.as_binary(high, Shl)?.0).shl(by));
    let keeps_just = |kept: &ApInt, lost| kept.is_subset_of(mask) && !mask.intersects(lost);
    if keeps_just(&low_bits, &high_bits) { Some(low) } else { keeps_just(&high_bits, &low_bits).then_some(high) }
}

pub fn or(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    let width = s.width(a);
    rules! { s, a, b:
        _, y if s.is_free(y) || s.is_all_ones(y) => -1;
        x, x => x;
        x, 0 => x;
    }
    // A `not` that is reused must have no poison lanes.
    let is_whole = |not: Value| s.as_binary(not, Xor).is_some_and(|(x, y)| s.int_of(x).or(s.int_of(y)).is_some());
    for (a, b) in both(a, b) {
        rules! { s, a, b:
            x, !x => -1;
            x, !(x & _) => -1;
            x, x & _ => x;
            x ^ y, x | y => b;
            !(x ^ y), x | y => -1;
            x & !y, x ^ y => b;
            (not @ !x) ^ y, x & y if is_whole(not) => a;
            !x | y, x ^ y => -1;
            (not @ !x) & y, !(x | y) if is_whole(not) => not;
            { Operator::Logical(And) }(not @ !x, y), !{ Operator::Logical(Or) }(x, y) if is_whole(not) => not;
            !(x ^ y), x & y if is_whole(a) => a;
            !(x & y), x ^ y if is_whole(a) => a;
            x + D, D1 - x if *D1 == !D => -1;
            x ^ D, x ^ D1 if *D1 == !D => -1;
            -1 << (D - y), LShr(-1, y) if D.limited(width + 1) <= width => -1;
            -1 << y, LShr(-1, D - y) if D.limited(width + 1) <= width => -1;
            { Intrinsic::Fshl }(x, _, y), x << y => a;
            { Intrinsic::Fshr }(_, x, y), LShr(x, y) => a;
            (sum @ (x + y)) & D, x & D1 if *D == !D1 && D1.is_mask() && s.masked_is_zero(y, D1) => sum;
        }
    }
    and_or(s, Or, a, b)
}

/// The folds that `and` and `or` share.
fn and_or(s: Simplifier, op: BinOp, a: Value, b: Value) -> Option<Value> {
    rules! { s, a, b:
        try s.is_bool(a).then(|| conditions::combine(s, op, a, b)).flatten();
        try conditions::combine_under_casts(s, op, a, b);
        try both(a, b).into_iter().find_map(|(a, b)| with_equality(s, op, a, b));
        try reassociate(s, op, a, b);
        try expand(s, op, dual(op), a, b);
        try both(a, b).into_iter().find_map(|(a, b)| absorb(s, op, a, b));
        try thread(s, Op::Bin(op), a, b);
        x, y if are_equal_here(s, x, y) => y;
    }
    None
}

/// One boolean decides the other.
fn absorb(s: Simplifier, op: BinOp, a: Value, b: Value) -> Option<Value> {
    let neutral = op == And;
    if !s.is_bool(a) {
        return None;
    }
    if s.as_logical(b, op).is_some_and(|(first, _)| first == a) {
        return Some(b);
    }
    s.implies(a, neutral, b).map(|implied| if implied == neutral { a } else { s.value(!neutral) })
}

/// `x == y & b` is decided by what `b` is when `x` is `y`.
fn with_equality(s: Simplifier, op: BinOp, test: Value, b: Value) -> Option<Value> {
    let (pred, x, y) = s.as_icmp(test).filter(|(pred, ..)| pred.is_equality())?;
    both(x, y).into_iter().find_map(|(old, new)| {
        let result = s.int_of(replaced(s, b, old, new, true)?)?;
        let absorbs = result.is_one() == (op == Or);
        match (pred == Eq) == (op == And) {
            true => Some(if absorbs { s.value(op == Or) } else { test }),
            false => absorbs.then_some(b),
        }
    })
}

pub fn xor(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    rules! { s, a, b:
        _, y if s.is_free(y) => y;
        x, 0 => x;
        x, x => 0;
        D -[NUW] x, D1 if D == D1 && D.is_mask() => x;
    }
    for (a, b) in both(a, b) {
        rules! { s, a, b:
            x, !x => -1;
            !x & y, x | y => x;
            (not @ (x ^ C)) | y, x & y if C.is_all_ones() => not;
            x + D, D1 - x if *D1 == !D => -1;
        }
    }
    reassociate(s, Xor, a, b).or_else(|| are_equal_here(s, a, b).then(|| s.value(0)))
}
