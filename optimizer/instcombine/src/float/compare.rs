//! `fcmp`, and selects on it.

use std::cmp::Ordering::{self, Greater};

use rir_ir::FloatPred::{Oeq, Oge, Ogt, Ole, Olt, One, Ord, Ueq, Une, Uno};
use rir_ir::Intrinsic::{Ceil, Floor, MaxNum, MinNum};

use super::prelude::*;
use crate::compare::table;
use crate::{algebra, hoist, vector};

pub fn visit(c: &mut Combiner, inst: Inst, p: FloatPred) -> Option<Value> {
    let ([left, right], f) = (c.operands(inst), c.flags(inst));
    let zero = c.float_like(left, 0.0);
    let is_nan_test = matches!(p, Ord | Uno);
    let is_number = |c: &Combiner, x| x != zero && c.query().fp_class(x).is_never(FpClass::NAN);
    let mirrored = p.swapped();
    rules! { c, left, right:
        x, y if algebra::rank(c, x) < algebra::rank(c, y) => mirrored[f](y, x);
        x, x if x != zero => { if p.holds(None) { Uno } else { Ord } }[f](x, zero);
        x, _ if is_nan_test && is_number(c, x) => { c.set_operand(inst, 0, zero) };
        _, y if is_nan_test && is_number(c, y) => { c.set_operand(inst, 1, zero) };
        FNeg(x), FNeg(y) => mirrored[f](x, y);
        FNeg(x), x => mirrored[f](x, zero);
        x, FNeg(x) => p[f](x, zero);
        _, K if c.is_float_zero(K) && !c.is_float(K, 0.0) => { c.set_operand(inst, 1, zero) };
    }
    // A minimum or a maximum is better left recognizable.
    let is_arms =
        |user| matches!(c.as_select(Value::Inst(user)), Some((_, a, b)) if both(a, b).contains(&(left, right)));
    if c.one_use(inst) && c.f.users(inst).all(is_arms) {
        return None;
    }
    let is_zero = c.is_float(right, 0.0);
    let keeps_subnormals = !c.query().flushes(c.ty(left));
    rules! { c, left, right:
        x, K if c.is_float(K, f64::INFINITY) && matches!(p.ordered(), Olt | Oge)
            => { FloatPred::from_outcomes(p.outcomes() ^ Ogt.outcomes()) }[f](x, K);
        x, K if c.is_float(K, f64::NEG_INFINITY) && matches!(p.ordered(), Ogt | Ole)
            => { FloatPred::from_outcomes(p.outcomes() ^ Olt.outcomes()) }[f](x, K);
        x, K if c.is_float(K, f64::INFINITY) && p == Ole || c.is_float(K, f64::NEG_INFINITY) && p == Oge
            => Ord[f](x, zero);
        Select(_, x, FNeg(x)), _ if is_zero && p.is_equality() => p[f](x, right);
        Select(_, FNeg(x), x), _ if is_zero && p.is_equality() => p[f](x, right);
        try hoist::into_select_or_phi(c, inst);
        one(FSub(x, y)), _
            if is_zero && keeps_subnormals
            && (matches!(p, Ogt | Olt | One) || matches!(p.inverse(), Ogt | Olt | One)
            || c.flags(left).intersects(NNAN | NINF)) => p[(f - NINF) | f & c.flags(left)](x, y);
        op:cast(x), K if matches!(op, SIToFP | UIToFP) && let Some(value) = of_integer(c, p, op == SIToFP, x, K)
            => value;
        FDiv(K, x), _
            if is_zero && (f & c.flags(left)).contains(NINF) && matches!(p, Ogt | Olt | Oge | Ole)
            && let Some(k) = c.float_of(K) && !k.is_zero()
            => { if k.is_negative() { mirrored } else { p } }[f](x, right);
        FAbs(x), _ if is_zero => { below_zero_like(p, Some(Greater)) }[f](x, right);
        Sqrt(x), _ if is_zero => { below_zero_like(p, None) }[(f - NINF) | f & c.flags(left)](x, right);
        one(BitCast(x)), _ if is_zero && matches!(p, Oeq | Une) && keeps_subnormals && c.is_int(x)
            && c.width(x) == c.width(left) && c.bool_type(x) == c.ty(inst) && c.ctx.float_kind(c.ty(left))?.is_ieee()
            => { if p == Oeq { Eq } else { Ne } }(x & SMAX, 0);
        FNeg(x), K => mirrored[f](x, FNeg(K));
        _, K if keeps_subnormals && let Some(value) = table::visit(c, inst) => value;
        FAdd(x, K), y if c.is_float_zero(K) => p[f](x, y);
        x, FAdd(y, K) if c.is_float_zero(K) => p[f](x, y);
        FPExt(x), FPExt(y) if c.ty(x) == c.ty(y) => p[f](x, y);
        FPExt(x), K if let Some(value) = narrowed(c, p, f, x, K) => value;
        { Intrinsic::Canonicalize }(x), y if x == y || c.as_unary(y, Intrinsic::Canonicalize).is_some()
            => p[f](x, { c.as_unary(y, Intrinsic::Canonicalize).unwrap_or(y) });
        x, { Intrinsic::Canonicalize }(x) => p[f](x, x);
        one(CopySign(K, x)), _
            if is_zero && c.float_of(K).is_some_and(|k| FpClass::NORMAL.contains(k.class())) && p == Olt
            && c.ctx.float_kind(c.ty(x))?.is_ieee()
            => Slt(BitCast(x, { c.ctx.with_scalar(c.ty(x), c.ctx.int_type(c.width(x))) }), 0);
    }
    for (p, rounded, x) in [(p, left, right), (mirrored, right, left)] {
        let impossible =
            [(Floor, Ogt), (Ceil, Olt)].into_iter().find(|&(rounding, _)| c.as_unary(rounded, rounding) == Some(x));
        let numbers = impossible
            .map(|(_, never)| (p.ordered().outcomes() & !never.outcomes(), Ord.outcomes() & !never.outcomes()));
        if let Some((holding, all)) = numbers.filter(|&(holding, all)| holding == 0 || holding == all) {
            let q = FloatPred::from_outcomes(
                p.outcomes() & Uno.outcomes() | if holding == all { Ord.outcomes() } else { 0 },
            );
            return Some(build!(c, q[f](x, zero)));
        }
    }
    vector::binary::hoist_shuffles(c, inst)
}

/// `p`, but for operands below zero it gives what it gives for `outcome`.
fn below_zero_like(p: FloatPred, outcome: Option<Ordering>) -> FloatPred {
    FloatPred::from_outcomes(p.outcomes() & !Olt.outcomes() | if p.holds(outcome) { Olt.outcomes() } else { 0 })
}

/// `fpext x p bound`
fn narrowed(c: &mut Combiner, p: FloatPred, f: Flags, x: Value, bound: Value) -> Option<Value> {
    let (narrow, exact) = c.float_of(bound)?.convert(c.ctx.float_kind(c.ty(x))?);
    let never_equal =
        FloatPred::from_outcomes(p.outcomes() & Uno.outcomes() | if p.ordered() == One { Ord.outcomes() } else { 0 });
    rules! { c, x:
        _ if !exact && p.is_equality() => never_equal[f](x, { c.float_like(x, 0.0) });
        _ if exact && !FpClass::SUBNORMAL.contains(narrow.class()) => p[f](x, { c.ctx.float(c.ty(x), narrow) });
    }
    None
}

/// `sitofp x p bound` or `uitofp x p bound`, as a comparison of integers.
fn of_integer(c: &mut Combiner, p: FloatPred, signed: bool, x: Value, bound: Value) -> Option<Value> {
    let (bound, width) = (c.float_of(bound).filter(|bound| !bound.is_nan())?, c.width(x));
    let floor = bound.round_to_integral(rir_ir::Rounding::TowardNegative);
    let is_whole = floor.compare(bound).is_some_and(|order| order.is_eq());
    if !is_whole && p.is_equality() {
        return Some(c.value((p.ordered() == One).into()));
    }
    // Rounding matters only near a bound that is too large for all integers to be floats.
    let (precision, magnitude_bits) = (bound.kind().precision() as i32, (width - u32::from(signed)) as i32);
    let may_round = match bound.is_infinite() {
        true => magnitude_bits > bound.kind().max_exponent(),
        false => {
            !bound.is_zero() && width as i32 > precision && (precision..=magnitude_bits).contains(&bound.exponent())
        }
    };
    if may_round {
        return None;
    }
    let (less, greater) = (p.outcomes() & Olt.outcomes() != 0, p.outcomes() & Ogt.outcomes() != 0);
    let Some(int) = floor.to_int(width, signed) else {
        return Some(c.value(if bound.is_negative() { greater } else { less }.into()));
    };
    let outcomes = if is_whole { p.ordered().outcomes() } else { p.outcomes() & One.outcomes() | u8::from(less) };
    let Some(q) = IntPred::from_outcomes(outcomes, signed) else { return Some(c.value((outcomes != 0).into())) };
    Some(build!(c, q(x, int)))
}

/// A select of floats.
pub fn select(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([test, on_true, on_false], f) = (c.operands(inst), c.flags(inst));
    c.ctx.float_kind(c.ty(inst))?;
    let no_nans = (f | c.flags(test)).contains(NNAN);
    let is_less = |p: FloatPred| matches!(p.ordered(), Olt | Ole);
    let is_greater = |p: FloatPred| matches!(p.ordered(), Ogt | Oge);
    let is_loose = no_nans && f.contains(NSZ);
    let are_opposite = |c: &Combiner, a, b| c.loose_float_of(a).is_some_and(|a| c.loose_float_of(b) == Some(-a));
    rules! { c, test, on_true, on_false:
        one(ordered(p:fcmp(x, y))), a, b if p.holds(None) && !matches!(p, Uno | Ueq) && both(a, b).contains(&(x, y))
            => Select[f | c.flags(test) & (NNAN | NINF)]({ p.inverse() }[c.flags(test)](x, y), b, a);
        Oeq(x, K), scaled, x if c.is_float_zero(K) && keeps_zero(c, scaled, x) => x;
        Une(x, K), x, scaled if c.is_float_zero(K) && keeps_zero(c, scaled, x) => x;
        Oeq(x, K), _, _ if let Some(value) = known_equal(c, inst, 1, x, K) => value;
        Une(x, K), _, _ if let Some(value) = known_equal(c, inst, 2, x, K) => value;
        try into_operation(c, inst, true).or_else(|| into_operation(c, inst, false));
        p:fcmp(x, K), FSub(K1, x), x if no_nans && p.ordered() == Ole && c.is_float_zero(K) && c.is_float(K1, 0.0)
            => FAbs[f](x);
        p:fcmp(x, K), x, FSub(K1, x) if no_nans && p.ordered() == Ogt && c.is_float_zero(K) && c.is_float(K1, 0.0)
            => FAbs[f](x);
        p:fcmp(x, K), FNeg(x), x if is_loose && c.is_float_zero(K) && is_less(p) => FAbs[f](x);
        p:fcmp(x, K), x, FNeg(x) if is_loose && c.is_float_zero(K) && is_greater(p) => FAbs[f](x);
        p:fcmp(x, K), FNeg(x), x if is_loose && c.is_float_zero(K) && is_greater(p) => FNeg[f](FAbs[f](x));
        p:fcmp(x, K), x, FNeg(x) if is_loose && c.is_float_zero(K) && is_less(p) => FNeg[f](FAbs[f](x));
        p:fcmp(x, y), x, y if is_loose && (is_less(p) || is_greater(p))
            => { if is_less(p) { MinNum } else { MaxNum } }[(f - NNAN - NINF) | c.flags(test) & (NNAN | NINF)](x, y);
        _p:icmp(bits @ BitCast(x), _), a, b
            if c.width(bits) == c.width(x) && let Some((_, when_negative)) = c.sign_test(test)
            && both(a, b).iter().any(|&(a, b)| a == x && c.op(b) == Some(FNeg) && c.as_fneg(b) == Some(x)
            && c.flags(b).is_empty())
            => { let size = build!(c, FAbs[f](x));
                 if when_negative == (b == x) { size } else { build!(c, FNeg[f](size)) } };
        one(_p:icmp(BitCast(x), _)), K1, K2
            if c.ty(x) == c.ty(inst) && c.ctx.float_kind(c.ty(x))?.is_ieee() && are_opposite(c, K1, K2)
            && c.ctx.lanes(c.ty(test)) == c.ctx.lanes(c.ty(x))
            && let Some((_, when_negative)) = c.sign_test(test) && let Some(k) = c.loose_float_of(K1)
            => CopySign({ c.ctx.float(c.ty(x), k.abs()) },
            { if k.is_negative() == when_negative { x } else { build!(c, FNeg(x)) } });
    }
    // It needs no result for a NaN, if the condition or the arm that is then chosen is poison.
    let (p, x, y) = c.as_fcmp(test)?;
    let is_compared = |arm: Value| [x, y].into_iter().any(|it| arm == it || c.as_fneg(arm) == Some(it));
    let chosen = if p.holds(None) { on_true } else { on_false };
    let is_poison_for_nan =
        c.has(test, NNAN) || c.is_float_zero(y) && c.has(chosen, NNAN) && c.as_fneg(chosen) == Some(x);
    (is_poison_for_nan && is_compared(on_true) && is_compared(on_false)).then(|| c.add_flags(inst, NNAN))?
}

/// Simplifies the operation in the arm of a select that is taken when `x` equals the constant `k`.
fn known_equal(c: &mut Combiner, select: Inst, arm: usize, x: Value, k: Value) -> Option<Value> {
    let (operation, number) = (c.f.operand(select, arm), c.float_of(k).filter(|k| k.kind().is_ieee())?);
    let (op, [z, _]) = c.orders_in(operation, class::binary).find(|&(_, [_, same])| same == x)?;
    if c.query().flushes(c.ty(x)) || c.is_vector(x) != c.is_vector(c.f.operand(select, 0)) {
        return None;
    }
    // Either zero compares equal, and only -0 notices which one is added. Other users would see the sign
    // that `nsz` picks.
    let is_neutral = match op {
        FAdd | FSub => {
            number.is_zero()
                && (c.has(operation, NSZ) && c.one_use(operation) || c.query().fp_class(z).is_never(FpClass::NEG_ZERO))
        }
        _ => matches!(op, FMul | FDiv) && number.is(1.0),
    };
    if is_neutral {
        return Some(c.set_operand(select, arm, z));
    }
    (c.one_use(operation) && FpClass::NORMAL.contains(number.class())).then(|| {
        let changed = build!(c, op[c.flags(operation)](z, k));
        c.set_operand(select, arm, changed)
    })
}

/// `test ? x op y : x` is `x op (test ? y : identity)`, if no NaN has to keep its bits.
fn into_operation(c: &mut Combiner, select: Inst, is_first: bool) -> Option<Value> {
    let ([test, a, b], f) = (c.operands(select), c.flags(select));
    let (changed, x) = if is_first { (a, b) } else { (b, a) };
    let (op, [_, y]) =
        c.orders_in(changed, class::binary).find(|&(op, [same, _])| same == x && matches!(op, FAdd | FSub | FMul))?;
    if !f.contains(NNAN) || !c.one_use(changed) || x.is_const() || y.is_const() || c.query().flushes(c.ty(x)) {
        return None;
    }
    let own = c.flags(changed);
    let kept = own - ((NNAN | NINF | NSZ) - f);
    let zero = if op == FAdd && !kept.contains(NSZ) { -0.0 } else { 0.0 };
    let neutral = c.float_like(x, if op == FMul { 1.0 } else { zero });
    let (a, b) = if is_first { (y, neutral) } else { (neutral, y) };
    Some(build!(c, op[kept](x, Select[f | own & NINF](test, a, b))))
}

/// Whether `scaled` is `x` whenever that compares equal to zero.
fn keeps_zero(c: &Combiner, scaled: Value, x: Value) -> bool {
    let is_positive = |factor| c.query().fp_class(factor).is_only(FpClass::POSITIVE & FpClass::FINITE);
    let is_scaled =
        c.binary_with(scaled, FMul, x).is_some_and(is_positive) || c.as_unary(scaled, Intrinsic::Ldexp) == Some(x);
    is_scaled && !c.query().flushes(c.ty(x))
}
