//! Integer sums, products, quotients and shifts.

use super::distribute::{expand, reassociate, thread};
use super::prelude::*;
use crate::pointer::strip_constant_offset;

pub fn add(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    rules! { s, a, b:
        _, y if s.is_free(y) => y;
        x, 0 => x;
        x, y if s.is_negation(x, y, false) => 0;
        x, y - x => y;
        y - x, x => y;
        x, !x => -1;
        !x, x => -1;
        y ^ SMIN, SMIN if s.promised.intersects(NSW | NUW) => y;
        _, -1 if s.promises(NUW) => b;
        try s.is_bool(a).then(|| s.nested()?.binary(Xor, a, b)).flatten();
    }
    reassociate(s, Add, a, b)
}

pub fn sub(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    let is_zero_or_min = |x| s.known_bits(x).zero.is_signed_max();
    rules! { s, a, b:
        x, y if s.is_free(x) || s.is_free(y) => { s.undef() };
        x, 0 => x;
        x, x => 0;
        0, x if s.promises(NUW) || s.promises(NSW) && is_zero_or_min(x) => 0;
        0, x if is_zero_or_min(x) => x;
        D, x ^ D1 if s.promises(NUW) && D == D1 && D.is_mask() => x;
        try regroup_difference(s, a, b);
        try pointer_difference(s, a, b);
        try s.is_bool(a).then(|| s.nested()?.binary(Xor, a, b)).flatten();
        _, _ if are_equal_here(s, a, b) => 0;
    }
    None
}

/// Whether the branch into this block has found them equal.
pub fn are_equal_here(s: Simplifier, a: Value, b: Value) -> bool {
    s.is_outermost() && s.icmp_on_entry(Eq, a, b) == Some(true)
}

fn regroup_difference(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    let s = s.nested()?;
    let orders = |value| s.orders_as(value, Add);
    let of_truncs = || {
        let (x, y) = s.as_cast(a, Trunc).zip(s.as_cast(b, Trunc)).filter(|&(x, y)| s.ty(x) == s.ty(y))?;
        s.operation(Op::Cast(Trunc), Flags::empty(), s.result, &[s.binary(Sub, x, y)?])
    };
    (orders(a).find_map(|[x, y]| s.binary(Add, x, s.binary(Sub, y, b)?)))
        .or_else(|| orders(b).find_map(|[y, z]| s.binary(Sub, s.binary(Sub, a, y)?, z)))
        .or_else(|| s.as_binary(b, Sub).and_then(|(x, y)| s.binary(Add, s.binary(Sub, a, x)?, y)))
        .or_else(of_truncs)
}

fn pointer_difference(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    let split = |value| Some(strip_constant_offset(s.ctx, s.f, s.as_address(value)?, true));
    let ((base, x), (other_base, y)) = (split(a)?, split(b)?);
    (base == other_base).then(|| s.value((x - y).sext(s.width(a))))
}

pub fn mul(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    rules! { s, a, b:
        _, y if s.is_free(y) || s.is_zero(y) => 0;
        x, 1 => x;
        SDiv[EXACT](x, y), y => x;
        UDiv[EXACT](x, y), y => x;
        y, SDiv[EXACT](x, y) => x;
        y, UDiv[EXACT](x, y) => x;
        x, _ if s.is_bool(x) && s.promises(NSW) => 0;
        try s.is_bool(a).then(|| s.nested()?.binary(And, a, b)).flatten();
    }
    reassociate(s, Mul, a, b).or_else(|| expand(s, Mul, Add, a, b)).or_else(|| thread(s, Op::Bin(Mul), a, b))
}

pub fn divide(s: Simplifier, op: BinOp, a: Value, b: Value) -> Option<Value> {
    let (is_div, signed) = (matches!(op, UDiv | SDiv), matches!(op, SDiv | SRem));
    let no_wrap = no_wrap(signed);
    // The result, given the quotient of a division that leaves nothing over.
    let evenly = |quotient: Term| if is_div { quotient } else { Term::from(0) };
    let was_divided = |x, y| s.as_binary(x, if signed { SDiv } else { UDiv }).is_some_and(|(_, by)| by == y);
    let divisor = s.known_bits(b);
    rules! { s, a, b:
        _, y if s.is_free(y) || divisor.is_zero() => { s.poison() };
        x, _ if s.is_free(x) || s.is_zero(x) => 0;
        x, x => { evenly(1.into()) };
        x, _ if divisor.max_active_bits() == 1 => { evenly(x.into()) };
        x * y, y if s.has(a, no_wrap) || was_divided(x, y) => { evenly(x.into()) };
        _, _ if is_quotient_zero(s, signed, a, b) => { if is_div { Term::from(0) } else { a.into() } };
        _, _ if are_equal_here(s, a, b) => { evenly(1.into()) };
        x, y if signed && s.is_negation(x, y, is_div) => { evenly((-1).into()) };
        x, D if s.promises(EXACT) && s.known_bits(x).max_trailing_zeros() < D.trailing_zeros() => { s.poison() };
        x * D, D1 if s.promises(EXACT) && D == D1 && !D.is_power_of_two() && s.flags(a).intersects(NUW | NSW) => x;
    }
    if !is_div {
        let divides =
            |factor, by| rir_ir::eval::int_binary(op, Flags::empty(), factor, by).is_ok_and(|rest| rest.is_zero());
        rules! { s, a, b:
            _, SExt(y) if signed && s.is_bool(y) => 0;
            y << _, y if s.has(a, no_wrap) => 0;
            _ * D, D1 if s.has(a, no_wrap) && divides(D, D1) => 0;
        }
    }
    thread(s, Op::Bin(op), a, b)
}

fn is_quotient_zero(s: Simplifier, signed: bool, a: Value, b: Value) -> bool {
    if !signed {
        return s.loose_int_of(b).is_some_and(|by| s.known_bits(a).umax().ult(by)) || s.proves(Ult, a, b);
    }
    let limits = |int: &ApInt| (s.value(-int.abs()), s.value(int.abs()));
    let exceeds = |(low, high)| s.proves(Slt, b, low) || s.proves(Sgt, b, high);
    let is_within = |(low, high)| s.proves(Sgt, a, low) && s.proves(Slt, a, high);
    s.as_binary(a, SRem).is_some_and(|(_, by)| by == b)
        || s.loose_int_of(a).is_some_and(|int| !int.is_signed_min() && exceeds(limits(int)))
        || s.loose_int_of(b)
            .is_some_and(|by| if by.is_signed_min() { s.proves(Ne, a, b) } else { is_within(limits(by)) })
}

pub fn shift(s: Simplifier, op: BinOp, a: Value, b: Value) -> Option<Value> {
    let width = s.width(a);
    let is_too_far =
        |lane| s.is_free(Value::Const(lane)) || s.ctx.as_int(lane).is_some_and(|by| by.limited(width) == width);
    let amount = s.known_bits(b);
    let changes_sign = || {
        let known = s.known_bits(a);
        let shifted = known.shifted(Shl, Flags::empty(), &amount, false);
        known.is_negative() && shifted.is_non_negative() || known.is_non_negative() && shifted.is_negative()
    };
    rules! { s, a, b:
        0, _ => 0;
        x, 0 => x;
        x, SExt(y) if s.is_bool(y) => x;
        _, y if y.is_const() && s.lanes_of(y).all(is_too_far) => { s.poison() };
        try thread(s, Op::Bin(op), a, b);
        _, _ if amount.umin().limited(width) == width => { s.poison() };
        x, _ if amount.min_trailing_zeros() >= width.next_power_of_two().ilog2() => x;
        _, _ if s.promises(NSW) && changes_sign() => { s.poison() };
        x, _ if s.is_free(x) => { if s.promised.is_empty() { Term::from(0) } else { x.into() } };
    }
    if op == Shl {
        rules! { s, a, b:
            _shr:shr[EXACT](x, y), y => x;
            x, _ if s.promises(NUW) && s.all_ints(x, ApInt::is_negative) => x;
            _, TOP if s.promises(NUW | NSW) => 0;
        }
        return None;
    }
    rules! { s, a, b:
        x, x => 0;
        x, _ if s.promises(EXACT) && s.known_bits(x).one.bit(0) => x;
        x << y, y if s.has(a, if op == LShr { NUW } else { NSW }) => x;
        (x <<[NUW] C) | y, C if op == LShr && s.known_bits(y).max_active_bits() <= C.limited(width) => x;
        -1, _ if op == AShr => -1;
        -1 << y, y if op == AShr => -1;
        x, _ if op == AShr && s.sign_bits(x) == width => x;
    }
    None
}
