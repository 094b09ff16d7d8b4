//! `add`.

use crate::prelude::*;
use crate::{algebra, distribute, hoist};

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, right], flags) = (c.operands(inst), c.flags(inst));
    rules! { c, inst:
        try algebra::reassociate(c, inst);
        try hoist::binary_of_phis(c, inst);
        try distribute::apply(c, inst);
        try long_multiplication(c, inst);
        try super::factor_shift(c, inst);
        try with_constant(c, inst);
        try across_extension(c, inst);
        try distribute::shifts(c, inst);
        x + one(one(-y) << z) => x - (y << z);
        try add_like(c, left, right, flags);
        try add_like(c, right, left, flags);
        ordered(x + y) if c.is_bool(x) => x ^ y;
        x + x => x <<[flags] 1;
        -x + -y => -(x + y);
        t @ -x + y => y -[flags & c.flags(t) & NSW] x;
        try of_complements(c, inst);
        try of_remainders(c, inst);
        ordered(x + y) if c.no_common_bits(x, y) => x |[DISJOINT] y;
        try super::narrow(c, inst);
        try of_logic(c, inst);
        try idioms(c, inst);
        try super::infer_wrap_flags(c, inst);
        one(Ctpop(x)) + one(Ctpop(y)) if c.no_common_bits(x, y) => Ctpop(x |[DISJOINT] y);
        try hoist::binary_of_select_and_its_condition(c, inst);
    }
    None
}

fn with_constant(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (flags, width) = (c.flags(inst), c.width(inst));
    c.immediate(c.f.operand(inst, 1))?;
    rules! { c, inst:
        try hoist::into_select_or_phi(c, inst);
        (K1 - x) + K2 => (K1 + K2) - x;
        one(x - y) + -1 => !y + x;
        ZExt(x) + K if c.is_bool(x) => Select(x, K + 1, K);
        SExt(x) + K if c.is_bool(x) => Select(x, K - 1, K);
        !x + K => (K - 1) -[flags & when(c.all_ints(K, |k| !k.is_signed_min()), NSW)] x;
        one(AShr(x, TOP)) + 1 => ZExt(Sgt(x, -1));
        (x |[DISJOINT] K1) + K2 => x +[flags & (NUW | when(c.never_overflows(Add, true, K1, K2), NSW))] (K1 + K2);
        t @ (x | C1) + C2 if *C1 == -C2 => t ^ C1;
        x + C if C.is_signed_min() && !flags.is_empty() => x | C;
        x + C if C.is_signed_min() => x ^ C;
        ZExt(x ^ C1) + C2 if C1.is_signed_min() && C1.sext(width) == *C2 => SExt(x);
        (x ^ C1) + C2 if C1.is_signed_min() => x + (C1 ^ C2);
        (x ^ C1) + C2 if C1.is_mask() && c.masked_zero(x, &!C1) => (C1 + C2) - x;
        one(x ^ C1) + C2 if *C1 == -C2 && let Some(bit) = C2.exact_log2().or(C1.exact_log2())
            && let shift = width - bit - 1 && shift > 0 && c.masked_zero(x, &ApInt::high_bits(width, shift))
            => AShr(x << shift, shift);
        one(UMax(x, C1)) + C2 if *C1 == -C2 => USubSat(x, C1);
        ZExt(x + -1) + 1 if c.non_zero(x) => ZExt(x);
    }
    None
}

/// Constants on both sides of an extension, where the narrow sum does not wrap.
fn across_extension(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let width = c.width(inst);
    rules! { c, inst:
        t @ ZExt(AddLike[NUW](x, C1)) + C2 if C2.is_negative() && C2.sge(&-C1.zext(width)) && !C1.is_negative()
            && let sum = C1 + C2.trunc(C1.width()) && (sum.is_zero() || c.one_use(t)) => ZExt(x +[NUW] sum);
        one(SExtLike(AddLike[NSW](x, K1))) + K2 => SExt(x) + (SExt(K1) + K2);
        one(ZExt(AddLike[NUW](x, K1))) + K2 => ZExt(x) + (ZExt(K1) + K2);
    }
    None
}

/// Rules for `left + right` that hold for `or disjoint` too.
pub fn add_like(c: &mut Combiner, left: Value, right: Value, flags: Flags) -> Option<Value> {
    let both = c.flags(left) & c.flags(right);
    rules! { c, left, right:
        x - y, z - x => z -[both & (NUW | flags)] y;
        SDiv(x, C1) << C2, x if let Some(shift) = C2.to_u64() && shift < C1.width().into()
            && -C1 == ApInt::one_bit(C1.width(), shift as u32) && !C1.is_signed_min() => SRem(x, -C1);
    }
    None
}

fn of_complements(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [left, right] = c.operands(inst);
    let one_dies = c.one_use(left) || c.one_use(right);
    rules! { c, inst:
        (((x | C2) ^ C1) + 1) + y if one_dies && *C2 == !C1 => y - (x & C1);
        (((x & C1) ^ C1) + 1) + y if one_dies => y - (x | !C1);
        (y + 1) + ((x | C2) ^ C1) if one_dies && *C2 == !C1 => y - (x & C1);
        (y + 1) + ((x & C1) ^ C1) if one_dies => y - (x | !C1);
        ((x & C2) ^ C1) + y if one_dies && C1.bit(0) && *C1 == C2.plus(1) => y - (x | !C2);
        (x + 1) + !y => x - y;
        (!y + x) + 1 => x - y;
        one(x + y) + y => x + (y << 1);
        (x + K1) + (K2 - y) if one_dies => (x - y) + (K1 + K2);
        one(K - x) + y if !y.is_const() => (y - x) + K;
        ZExt(x) + SExt(x) if c.is_bool(x) => 0;
        ordered(x + y) if !y.is_const() && let Some(not_x) = c.inverse(x) && let Some(not_y) = c.inverse(y)
            && not_x.consumes_not() && not_y.consumes_not() => -2 - ({ c.invert(&not_x) } + { c.invert(&not_y) });
        ZExt(y -[NUW] x) + ZExt(x) => ZExt(y);
        t @ SExt(p:icmp(x, y)) + ZExt(q:icmp(x, y)) if p.is_less() && p.is_strict() && q == p.swapped() && c.width(t) > 1
            && c.is_int(x) => { three_way(p.is_signed()) }(x, y);
    }
    None
}

/// `x % a + (x / a % b) * a` is `x % (a * b)`, however the operations are spelled.
fn of_remainders(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [left, right] = c.operands(inst);
    for (low, high) in [(left, right), (right, left)] {
        if let Some((x, a, signed)) = remainder(c, low)
            && let Some((digit, scale)) = product(c, high).filter(|(_, scale)| *scale == a)
            && let Some((quotient, b, _)) = remainder(c, digit).filter(|found| found.2 == signed)
            && self::quotient(c, quotient, signed) == Some((x, scale))
            && let (modulus, false) = if signed { a.overflowing_smul(&b) } else { a.overflowing_umul(&b) }
        {
            return Some(build!(c, { if signed { SRem } else { URem } }(x, modulus)));
        }
    }
    // (x / a) * b + (x % a) * d is (x / a) * (b - d * a) + x * d.
    let scaled = |value| product(c, value).filter(|_| c.one_use(value)).unwrap_or((value, ApInt::one(c.width(value))));
    let (first, second) = (scaled(left), scaled(right));
    for ((whole, b), (rest, d)) in [(&first, &second), (&second, &first)] {
        if let Some((x, a, signed)) = remainder(c, *rest)
            && quotient(c, *whole, signed) == Some((x, a.clone()))
            && let factor = b - d * &a
            && (factor.is_zero() || c.one_use(*rest))
            && (!d.is_one() || signed || !a.is_power_of_two() || a.plus(-2).is_zero())
            && c.not_undef(x)
        {
            let scaled = build!(c, x * d);
            return Some(if factor.is_zero() { scaled } else { build!(c, { *whole } * factor + scaled) });
        }
    }
    None
}

fn power(amount: &ApInt) -> Option<ApInt> {
    shift_amount(amount).map(|bit| ApInt::one_bit(amount.width(), bit))
}

fn product(c: &Combiner, value: Value) -> Option<(Value, ApInt)> {
    match c.with_int(value)? {
        (Mul, x, factor) => Some((x, factor.clone())),
        (Shl, x, amount) => Some((x, power(amount)?)),
        _ => None,
    }
}

fn remainder(c: &Combiner, value: Value) -> Option<(Value, ApInt, bool)> {
    match c.with_int(value)? {
        (op @ (SRem | URem), x, divisor) => Some((x, divisor.clone(), op == SRem)),
        (And, x, mask) if mask.plus(1).is_power_of_two() => Some((x, mask.plus(1), false)),
        _ => None,
    }
}

fn quotient(c: &Combiner, value: Value, signed: bool) -> Option<(Value, ApInt)> {
    match (c.with_int(value)?, signed) {
        ((SDiv, x, divisor), true) | ((UDiv, x, divisor), false) => Some((x, divisor.clone())),
        ((LShr, x, amount), false) => Some((x, power(amount)?)),
        _ => None,
    }
}

fn of_logic(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let flags = c.flags(inst);
    rules! { c, inst:
        one(t @ AShr(x, TOP) & C) + t if c.use_count_at_most(t, 2) => Select(Slt(x, 0), { C.plus(-1) }, 0);
        t @ SRem(x, C) + (t & C) if C.is_power_of_two() && !C.is_negative() => x & { C.plus(-1) };
        (x ^ y) + (x & y) => x | y;
        (x | y) + (x & y) => x +[flags] y;
        x + one(x | -x) => (x +[flags] -1) & x;
        one(x & one(-x)) + -1 if c.not_undef(x) => (x + -1) & !x;
        one(!one(x * C)) + x => x * (1 - C) + -1;
        one(x * C) + y if C.is_negated_power_of_two() && !y.is_const() => y - (x << { C.trailing_zeros() });
        one(1 << n) + -1 => !(-1 <<[NSW | flags & NUW] n);
        UMin(x, !y) + y => UAddSat(x, y);
        UMin(x, C1) + C2 if *C1 == !C2 => UAddSat(x, C2);
    }
    None
}

fn idioms(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let width = c.width(inst);
    let are_defined = |c: &Combiner, x, y| c.not_undef(x) && c.not_undef(y);
    rules! { c, inst:
        // A quotient corrected towards minus infinity is a shift.
        SDiv(x, C1) + SExt(Ugt(x & C2, SMIN)) if C1.is_positive() && let Some(bit) = C1.exact_log2()
            && *C2 == ApInt::signed_min(width) | C1.plus(-1) => AShr(x, bit);
        SDiv(x, 2) + SExt(Eq(x & C, C)) if width > 2 && *C == ApInt::signed_min(width).plus(1) => AShr(x, 1);
        t @ AShr(x, TOP) + one(ZExt(one(Sgt(x, 0)))) if width > 1 && c.not_undef(x) => t | ZExt(Ne(x, 0));
        one(x * x) + one(((x << 1) + y) * y) if are_defined(c, x, y) && let sum = build!(c, x + y) => sum * sum;
        one((x * y) << 1) + one(x * x + y * y) if are_defined(c, x, y) && let sum = build!(c, x + y) => sum * sum;
        one((x << 1) * y) + one(x * x + y * y) if are_defined(c, x, y) && let sum = build!(c, x + y) => sum * sum;
        t + K if let Some(zeros) = c.count_of_zeros(t) => (K + width) - zeros;
        // The ceiling of a logarithm, as the floor plus a correction.
        one(ZExt(Ugt(Ctpop(x), 1))) + one(t) if let Some(count) = ceiling_log2(c, x, t) => ZExt(count);
        one(ZExt(Ne(Ctpop(x), 1))) + one(t) if let Some(count) = ceiling_log2(c, x, t) => ZExt(count);
        try super::sign_extension_of_high_bits(c, inst);
    }
    None
}

fn ceiling_log2(c: &mut Combiner, x: Value, floor: Value) -> Option<Value> {
    let width = c.width(x);
    let floor = c.operands_as(floor, ZExt).map_or(floor, |[narrow]| narrow);
    let [count, top] = c.operands_as(floor, Xor).filter(|_| c.one_use(floor) && width.is_power_of_two())?;
    let count = c.operands_as(count, Trunc).filter(|_| c.one_use(count)).map_or(count, |[wide]| wide);
    let fits = c.is(top, width - 1) && c.width(top) > width.ilog2() && c.width(c.root) > width.ilog2();
    rules! { c, count:
        one(Ctlz({ x }, true)) if fits => width -[NUW | NSW] Ctlz(x + -1, false);
    }
    None
}

/// The product of two numbers, put together from the products of their halves.
fn long_multiplication(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let width = c.width(inst);
    let (half, low) = (width / 2, ApInt::low_bits(width, width / 2));
    rules! { c, inst:
        ((LShr(y, C) * a + LShr(x, C) * b) << C) + one(ordered(d @ (y & C1) * e @ (x & C1)))
            if width.is_multiple_of(2) && c.equals(C, half) && *C1 == low && (a == e || a == x) && (b == d || b == y) => x * y;
    }
    None
}
