//! `fneg`, `fadd` and `fsub`.

use super::prelude::*;
use crate::hoist;

pub fn negate(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([operand], f) = (c.operands(inst), c.flags(inst));
    let inner = c.flags(operand) & Flags::FAST;
    // `ninf` and `nsz` on the negation say nothing of the operands within.
    let merged = ((f | inner) - (NINF | NSZ)) | f & inner;
    let pushed = inner | c.flags_within(f, operand) & (NNAN | NSZ);
    let for_select =
        |c: &Combiner, test, x, y| (f | inner) - when(x != y && !inner.contains(NSZ) && !c.well_defined(test), NSZ);
    rules! { c, operand:
        one(FMul(x, K)) => FMul[pushed](x, FNeg(K));
        one(FDiv(x, K)) => FDiv[pushed](x, FNeg(K));
        one(FDiv(K, x)) => FDiv[merged](FNeg(K), x);
        one(FAdd(x, K)) if f.contains(NSZ) && c.all_floats(K, Float::is_finite) => FSub[f](FNeg(K), x);
        one(FAdd(x, K)) if f.contains(NSZ) => FSub[c.flags_within(f, operand)](FNeg(K), x);
        one(FSub(x, y)) if f.contains(NSZ) => FSub[(f - NINF) | f & inner](y, x);
        one(ordered(FMul(x, y))) => FMul[pushed](x, FNeg[pushed](y));
        one(FDiv(x, y)) => FDiv[pushed](FNeg[pushed](x), y);
        one({ Intrinsic::Ldexp }(x, n)) => { Intrinsic::Ldexp }[f | inner](FNeg[f | inner](x), n);
        one(Select(test, FNeg(x), y)) => Select[for_select(c, test, x, y)](test, x, FNeg[f](y));
        one(Select(test, x, FNeg(y))) => Select[for_select(c, test, x, y)](test, FNeg[f](x), y);
        one(Select(test, x, y)) if x.is_const() || y.is_const()
            => Select[for_select(c, test, x, y)](test, FNeg[f](x), FNeg[f](y));
        one(_) if let Some((x, unused, mask)) = c.as_shuffle(operand) && c.is_poison(unused)
            => { let negated = build!(c, FNeg[f](x)); c.permute(negated, mask) };
        one({ Intrinsic::VectorReverse }(x)) => { Intrinsic::VectorReverse }(FNeg[f](x));
        one(CopySign(x, y)) => CopySign[f & inner](x, FNeg[f & inner](y));
    }
    None
}

pub fn add(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let f = c.flags(inst);
    rules! { c, inst:
        FAdd(FNeg(x), y) => FSub[f](y, x);
        FAdd(t @ one(FMul(FNeg(x), y)), z) => FSub[f](z, FMul[c.flags_within(f, t)](x, y));
        FAdd(t @ one(FDiv(FNeg(x), y)), z) => FSub[f](z, FDiv[c.flags_within(f, t)](x, y));
        FAdd(t @ one(FDiv(x, FNeg(y))), z) => FSub[f](z, FDiv[c.flags_within(f, t)](x, y));
        try super::convert::on_integers(c, inst, Add);
        try hoist::binary_of_selects(c, inst);
        FAdd({ Intrinsic::Maximum }(x, y), { Intrinsic::Minimum }(x, y))
            => FAdd[f - when(!f.contains(NNAN), NINF)](x, y);
    }
    if !f.contains(REASSOC | NSZ) {
        return None;
    }
    let f = c.regrouped_flags(inst);
    rules! { c, inst:
        try factor(c, inst, FAdd);
        FAdd(FMul(x, K), x) => FMul[f](x, FAdd(K, { c.float_like(x, 1.0) }));
        FAdd(FSub(FNeg(x), y), FAdd(x, z)) => FSub[f](z, y);
        FAdd(FMul(x, K1), FMul(x, K2)) => FMul[f](x, FAdd(K1, K2));
        FAdd(FAdd(x, x), x) => FMul[f](x, { c.float_like(x, 3.0) });
        FAdd(one(FSub(K1, x)), K2) => FSub[f](FAdd(K1, K2), x);
    }
    None
}

pub fn sub(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, right], f) = (c.operands(inst), c.flags(inst));
    let ignores_zero_sign = |c: &Combiner| f.contains(NSZ) || c.query().fp_class(left).is_never(FpClass::NEG_ZERO);
    let within = c.flags_within(f, right);
    rules! { c, left, right:
        _, y if c.as_fneg(inst.into()).is_some() => FNeg[f](y);
        try super::convert::on_integers(c, inst, Sub);
        z, one(FSub(x, y)) if ignores_zero_sign(c) => FAdd[f](z, FSub[within](y, x));
        one(FNeg(x)), y if f.contains(NSZ) => FNeg[f](FAdd[f](x, y));
        try left.is_const().then(|| hoist::into_select(c, inst, right)).flatten();
        x, K => FAdd[f](x, FNeg(K));
        x, FNeg(y) => FAdd[f](x, y);
        x, one(op:cast(FNeg(y))) if matches!(op, FPExt | FPTrunc) => FAdd[f](x, op(y));
        z, one(FMul(FNeg(x), y)) => FAdd[f](z, FMul[within](x, y));
        z, one(FDiv(FNeg(x), y)) => FAdd[f](z, FDiv[within](x, y));
        z, one(FDiv(x, FNeg(y))) => FAdd[f](z, FDiv[within](x, y));
        try hoist::binary_of_selects(c, inst);
    }
    if !f.contains(REASSOC | NSZ) {
        return None;
    }
    let f = c.regrouped_flags(inst);
    rules! { c, left, right:
        FSub(y, x), y => FNeg[f](x);
        y, FAdd(y, x) => FNeg[f](x);
        FMul(x, K), x => FMul[f](x, FSub(K, { c.float_like(x, 1.0) }));
        x, FMul(x, K) => FMul[f](x, FSub({ c.float_like(x, 1.0) }, K));
        one(ordered(FAdd(one(FSub(x, y)), z))), w => FSub[f](FAdd[f](x, z), FAdd[f](y, w));
        try factor(c, inst, FSub);
        FMul(x, K1), FMul(x, K2) => FMul[f](x, FSub(K1, K2));
        one(FSub(x, y)), z => FSub[f](x, FAdd[f](y, z));
    }
    None
}

/// Takes a common factor or divisor out of a sum or a difference.
fn factor(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let ([left, right], f) = (c.operands(inst), c.regrouped_flags(inst));
    let is_safe =
        |c: &Combiner, x: Value, y: Value| !(x.is_const() && y.is_const()) || c.normal_result(op, x, y).is_some();
    rules! { c, inst:
        FAdd(one(FMul(y, one(FSub(unit, z)))), one(FMul(x, z))) if c.is_float(unit, 1.0) && c.not_undef(y)
            => FAdd[f](y, FMul[f](z, FSub[f](x, y)));
    }
    rules! { c, left, right:
        one(FMul(x, z)), one(FMul(y, z)) if is_safe(c, x, y) => FMul[f](op[f](x, y), z);
        one(FDiv(x, z)), one(FDiv(y, z)) if is_safe(c, x, y) => FDiv[f](op[f](x, y), z);
    }
    None
}
