//! `udiv` and `sdiv`.

use super::mul::frozen;
use crate::hoist;
use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, []) = c.operands_in(inst.into(), class::binary)?;
    rules! { c, inst:
        try divisor(c, inst, op);
        try of_constants(c, inst, op);
        try of_products(c, inst, op);
    }
    if op == UDiv { unsigned(c, inst) } else { signed(c, inst) }
}

/// What follows, for a division or a remainder, from the divisor not being zero.
pub fn divisor(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let [left, right] = c.operands(inst);
    rules! { c, right:
        K if c.is_vector(K) && (c.has_undef_lane(K) || c.int_of(K).is_none() && !c.all_ints(K, |k| !k.is_zero())) => { c.ctx.poison(c.ty(K)) };
        try hoist::binary_of_phis(c, inst);
        one(LShr(one(1 << a), b)) if let power = build!(c, 1 <<[NUW] (a - b)) => { c.set_operand(inst, 1, power) };
        one(shift:shift(x, _)) if shift != AShr && c.power_of_two(x, false) && let Some(shift) = right.as_inst()
            && c.add_flags(shift, EXACT | NUW).is_some() => inst;
        Select(_, 0, y) => { c.set_operand(inst, 1, y) };
        Select(_, y, 0) => { c.set_operand(inst, 1, y) };
        Select(_, K1, K2) if c.immediate(left).is_some() && let Some(value) = hoist::into_shared_select(c, inst, right) => value;
    }
    c.all_ints(right, |k| !(k.is_zero() || k.is_all_ones() && matches!(op, SDiv | SRem)))
        .then(|| hoist::into_select_or_phi(c, inst))?
}

/// `a / b`, if there is no remainder.
fn exact_quotient(a: &ApInt, b: &ApInt, signed: bool) -> Option<ApInt> {
    let op = if signed { SDiv } else { UDiv };
    rir_ir::eval::int_binary(op, EXACT, a, b).ok()
}

fn of_constants(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let ([left, right], flags, signed) = (c.operands(inst), c.flags(inst), op == SDiv);
    let (divisor, safe) = (c.int_of(right)?, no_wrap(signed));
    let factor = match c.with_int(left).filter(|_| c.has(left, safe)) {
        Some((Mul, x, factor)) => Some((x, factor.clone())),
        Some((Shl, x, n)) => shift_amount(n)
            .filter(|&n| n + u32::from(signed) < divisor.width())
            .map(|n| (x, ApInt::one_bit(divisor.width(), n))),
        _ => None,
    };
    rules! { c, left:
        op(x, C) if let (product, false) = if signed { C.overflowing_smul(divisor) } else { C.overflowing_umul(divisor) } => op[flags & c.flags(left)](x, product);
        _ if let Some((x, factor)) = &factor && let Some(rest) = exact_quotient(divisor, factor, signed) => op[flags]({ *x }, rest);
        _ if let Some((x, factor)) = &factor && let Some(rest) = exact_quotient(factor, divisor, signed) => { *x } *[c.flags(left) & (NSW | safe)] rest;
        AddLike[safe](x *[safe] { divisor }, C) if !signed => x +[NUW] UDiv(C, divisor);
        AddLike[safe](x *[safe] { divisor }, C) if let Some(rest) = exact_quotient(C, divisor, true) => x +[NSW] rest;
    }
    None
}

fn of_products(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let ([left, right], flags, signed) = (c.operands(inst), c.flags(inst), op == SDiv);
    let (safe, both, one_dies) = (no_wrap(signed), c.flags(left) & c.flags(right), c.one_use(left) || c.one_use(right));
    let remainder = if signed { SRem } else { URem };
    rules! { c, left, right:
        1, y if signed && let y = frozen(c, y) => Select(Ult(y + 1, 3), y, 0);
        1, y => ZExt(Eq(y, 1));
        try crate::demanded::simplify(c, inst);
        x - remainder(x, y), y => op(x, y);
        x <<[safe] n, x => 1 <<[safe] n;
        x, x *[safe] y => op[flags](1, y);
        x *[NUW] y, x <<[NUW] n if !signed => LShr[flags](y, n);
        x *[NSW] y, x <<[NSW] n if signed && one_dies => SDiv[flags](y, 1 << n);
        x << n, y << n if !signed && (both.contains(NUW) || (both.contains(NSW) && c.has(left, NUW))) => UDiv[flags](x, y);
        x <<[NSW] n, y <<[NSW | NUW] n if signed => SDiv[flags](x, y);
        x <<[safe] n, x <<[safe] m if let nsw = if signed { (c.flags(left) | c.flags(right)).contains(NUW) } else { c.has(left, NSW) }
            => LShr[flags](1 <<[NUW | when(nsw, NSW)] n, m);
        op(x *[safe] y, z), y => op[flags & c.flags(left)](x, z);
        x *[NSW] y, x *[NSW] C if signed && !C.is_all_ones() => SDiv[flags](y, C);
        x *[NUW] y, x *[NUW] z if !signed => UDiv[flags](y, z);
        x *[NUW] C1, x * C2 if !signed && C2.ule(C1) => UDiv(C1, C2);
    }
    None
}

fn unsigned(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, _], flags) = (c.operands(inst), c.flags(inst));
    rules! { c, inst:
        UDiv(LShr(x, C1), C2) if let Some(n) = shift_amount(C1) && let (wider, false) = C2.overflowing_ushl(n) => UDiv[flags & c.flags(left)](x, wider);
        UDiv(x, K) if c.all_ints(K, ApInt::is_negative) && !c.all_ints(K, ApInt::is_signed_min) => ZExt(Uge(x, K));
        UDiv(x, SExt(y)) if c.is_bool(y) => ZExt(Eq(x, -1));
        try narrow_unsigned(c, inst, UDiv);
        UDiv(LShr(x *[NUW] y, n), x) => LShr[flags & c.flags(left)](y, n);
        UDiv(x, y) if let Some(n) = log2(c, y, true) => LShr[flags](x, n);
        UDiv(x, y) if c.power_of_two(y, true) => LShr[flags](x, Cttz(y, true));
    }
    None
}

pub fn narrow_unsigned(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let [left, right] = c.operands(inst);
    rules! { c, left, right:
        ZExt(x), ZExt(y) if c.ty(x) == c.ty(y) && (c.one_use(left) || c.one_use(right)) => ZExt(op(x, y));
        one(ZExt(x)), K if let Some(k) = c.shrunk(K, ZExt, c.ty(x)) => ZExt(op(x, k));
        K, one(ZExt(y)) if let Some(k) = c.shrunk(K, ZExt, c.ty(y)) => ZExt(op(k, y));
    }
    None
}

fn signed(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, right], flags) = (c.operands(inst), c.flags(inst));
    let exact = flags.contains(EXACT);
    rules! { c, left, right:
        x, -1 => -[NSW] x;
        x, SExt(y) if c.is_bool(y) => -[NSW] x;
        x, SMIN => ZExt(Eq(x, right));
        x, K if exact && c.all_ints(K, |k| k.is_power_of_two() && !k.is_negative()) && let Some(n) = log2(c, K, true) => AShr[EXACT](x, n);
        x, 1 <<[NSW] n if exact => AShr[EXACT](x, n);
        x, K if exact && c.all_ints(K, ApInt::is_negated_power_of_two) && let positive = build!(c, -K)
            && let Some(n) = log2(c, positive, true) => -[NSW] AShr[EXACT](x, n);
        one(SExt(x)), C if C.significant_bits() <= c.width(x) => SExt(SDiv(x, { C.trunc(c.width(x)) }));
        -[NSW] x, C => SDiv[flags](x, -C);
        one(-[NSW] x), y => -[NSW] SDiv[flags](x, y);
        one(Abs(x, true)), x => Select(Sgt(x, -1), 1, -1);
        x, one(Abs(x, true)) => Select(Sgt(x, -1), 1, -1);
        x, C if !exact && C.abs().is_power_of_two() && c.known(x).min_trailing_zeros() >= C.trailing_zeros()
            && let Some(same) = c.add_flags(inst, EXACT) => same;
        x, y if c.non_negative(x) && (c.non_negative(y) || c.power_of_two(y, true)) => UDiv[flags](x, y);
        x, C if c.non_negative(x) && C.is_negated_power_of_two() => -LShr[flags](x, { C.trailing_zeros() });
        x, y if c.is_plain_negation(x, y) => Select(Eq(x, SMIN), 1, -1);
    }
    None
}

/// The exponent of a power of two, if it can be had without counting bits.
pub fn log2(c: &mut Combiner, value: Value, non_zero: bool) -> Option<Value> {
    c.attempt(|c| log2_within(c, value, non_zero, 6))
}

fn log2_within(c: &mut Combiner, value: Value, non_zero: bool, depth: u32) -> Option<Value> {
    if value.is_const() {
        let exponent = c.map_lanes(value, |k| Some(ApInt::new(k.width(), k.exact_log2()?.into())))?;
        return Some(c.fill_lanes(exponent, c.ctx.zero(c.ctx.scalar_type(c.ty(value)))));
    }
    let (depth, ty, flags) = (depth.checked_sub(1)?, c.ty(value), c.flags(value));
    let inner = |c: &mut Combiner, part| log2_within(c, part, non_zero, depth);
    rules! { c, value:
        ZExt(x) if let Some(n) = inner(c, x) => ZExt(n, ty);
        Trunc(x) if (non_zero || flags.contains(NUW)) && let Some(n) = inner(c, x) => Trunc[flags & NUW](n, ty);
        x << y if (non_zero || !flags.is_empty()) && let Some(n) = inner(c, x) => n + y;
        LShr(x, y) if (non_zero || !flags.is_empty()) && let Some(n) = inner(c, x) => n - y;
        x & _ if non_zero && let Some(n) = inner(c, x) => n;
        Select(test, x, y) if let Some(n) = inner(c, x) && let Some(m) = inner(c, y) => Select(test, n, m);
        one(ordered(op:min_max(x, y))) if picks(op).is_unsigned() && let Some(n) = log2_within(c, x, false, depth)
            && let Some(m) = log2_within(c, y, false, depth) => op(n, m);
    }
    None
}
