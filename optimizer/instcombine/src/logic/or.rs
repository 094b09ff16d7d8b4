//! `or`.

use super::{conditions, permutation};
use crate::prelude::*;
use crate::{arithmetic, hoist};

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, right], disjoint) = (c.operands(inst), c.has(inst, DISJOINT));
    let one_dies = c.one_use(left) || c.one_use(right);
    rules! { c, inst:
        try super::opening(c, inst);
        ordered(x & y) | !(x | y) if one_dies => !(x ^ y);
        ordered(x ^ y) | !(x | y) if one_dies => !(x & y);
        ordered(ordered(x & !y) | (!x & y)) => x ^ y;
        ordered(ordered(!x & y) | (x & !y)) => x ^ y;
        try super::distributing(c, inst);
        try hoist::into_select_or_phi(c, inst);
        try permutation::reversal(c, inst);
        try permutation::funnel_shift(c, inst);
        try permutation::concatenation(c, inst);
        x | y if disjoint && let Some(value) = arithmetic::add::add_like(c, x, y, NUW | NSW) => value;
        one(x ^ C) | y if !C.is_all_ones() && c.masked_zero(y, C) => (x | y) ^ C;
        one(x * K) | x if disjoint => x * (K + 1);
        try of_masks(c, inst);
        try identities(c, inst);
        try super::of_nots(c, inst, Or);
        try conditions::as_select(c, left, right);
        try conditions::combine(c, left, right, Or, false);
        try super::closing(c, inst, Or);
        try hoist::binary_of_select_and_its_condition(c, inst);
        one(SExt(x)) | y if c.is_bool(x) => Select(x, -1, y);
        ordered(one(x | K) | y) if !y.is_const() && let kept = c.flags(inst) & c.flags(left) => (x |[kept] y) |[kept] K;
        one(AShr(y -[NSW] x, TOP)) | x => Select(Sgt(x, y), -1, x);
        try arithmetic::sign_extension_of_high_bits(c, inst);
        try super::sink_not(c, inst);
    }
    None
}

/// `(x & a) | (y & b)`.
fn of_masks(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [left, right] = c.operands(inst);
    rules! { c, inst:
        ((x | y) & C1) | (y & C2) if *C1 == !C2 => (x & C1) | y;
        ((x ^ y) & C1) | (y & C2) if *C1 == !C2 => (x & C1) ^ y;
        (t @ (x | y) & C1) | (y & C2) if !C1.intersects(C2) && c.masked_zero(x, &!C1) => t & (C1 | C2);
        ((x | C3) & C1) | ((x | C4) & C2) if !C1.intersects(C2) && C3.is_subset_of(C1) && C4.is_subset_of(C2) => (x | (C3 | C4)) & (C1 | C2);
    }
    if c.one_use(left) || c.one_use(right) {
        rules! { c, inst:
            (m & x) | (n & y) if let Some(test) = blend_condition(c, m, n) => Select(test, x, y);
            (m & x) | (n & y) if let Some((test, lanes)) = narrow_blend_condition(c, m, n)
                => BitCast(Select(test, BitCast(x, lanes), BitCast(y, lanes)));
            (test & x) | !(test | y) if c.is_bool(test) => Select(test, x, !y);
        }
    }
    None
}

/// The condition under which `mask` is all ones and `other` is zero, if they are otherwise the reverse.
fn blend_condition(c: &mut Combiner, mask: Value, other: Value) -> Option<Value> {
    let ty = c.bool_type(mask);
    rules! { c, mask, other:
        x, !x if c.sign_bits(x) == c.width(x) => Trunc(x, ty);
        K1, K2 if c.all_ints(K1, |k| k.is_zero() || k.is_all_ones()) && build!(c, !K2) == K1 => Trunc(K1, ty);
    }
    None
}

/// The same for masks that were made with narrower lanes, and the vector of those. With wider ones, a blend would
/// spread poison from one lane of `x` to its neighbour.
fn narrow_blend_condition(c: &Combiner, mask: Value, other: Value) -> Option<(Value, Value)> {
    let [lanes] = c.operands_as(mask, BitCast).filter(|&[lanes]| c.is_int(lanes))?;
    let test = Some(c.peel(lanes, SExt)).filter(|&test| c.is_bool(test))?;
    let inverts_after = c.one_use(other) && c.as_not(other).is_some_and(|bits| c.peel(bits, BitCast) == lanes);
    let inverts_before = c.as_not(c.peel(c.peel(other, BitCast), SExt)) == Some(test);
    (c.width(mask).is_multiple_of(c.width(lanes)) && (inverts_after || inverts_before)).then_some((test, lanes))
}

fn identities(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [left, right] = c.operands(inst);
    let one_dies = c.one_use(left) || c.one_use(right);
    rules! { c, inst:
        t @ (x ^ y) | ((y ^ z) ^ x) => t | z;
        (x & y) | ordered(a ^ b) if [a, b] == [x, y] => a | b;
        (t @ ordered(x & y) ^ x) | (t ^ y) => x ^ y;
        one(x & y) | one(ordered(one(x & z) | w)) => (x & (z | y)) | w;
        one(x & y) | one(ordered(w | one(x & z))) => w | (x & (z | y));
        t @ (1 << n) | (t + -1) if one_dies => LShr(-1, TOP - n);
        (x & y) | (a & b) if one_dies && c.is_inversion(x, a) && c.is_inversion(y, b) => x ^ b;
        (_ << n) | LShr(_, C - n) if C.limited(C.width()) == C.width() && c.not_undef(n) && let Some(same) = c.add_flags(inst, DISJOINT) => same;
        (_ << (C - n)) | LShr(_, n) if C.limited(C.width()) == C.width() && c.not_undef(n) && let Some(same) = c.add_flags(inst, DISJOINT) => same;
        ordered(x | (x ^ y)) => x | y;
        ordered((x ^ y) | x) => y | x;
        t @ (x | z) | (x ^ y) => t | y;
        !x | ordered(a ^ b) if one_dies && (x == a || x == b) => !(a & b);
        one(!t @ (x & _)) | one(x ^ y) => !(t & y);
        one(!x | z) | one(ordered(a ^ b)) if x == a || x == b => !(a & b) | z;
        one(!one(x ^ y)) | x => x | !y;
        one(!x ^ y) | x => !y | x;
        one((x & y) ^ z) | y => z | y;
    }
    None
}
