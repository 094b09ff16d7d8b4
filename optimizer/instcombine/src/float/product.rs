//! `fmul` and `fdiv`.

use rir_ir::Intrinsic::{Exp, Exp2};

use super::prelude::*;
use crate::hoist;

/// The signs of the operands of a product or a quotient.
fn signs(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let ([left, right], f) = (c.operands(inst), c.flags(inst));
    rules! { c, left, right:
        FNeg(x), K => op[f](x, FNeg(K));
        K, FNeg(x) => op[f](FNeg(K), x);
        FNeg(x), FNeg(y) => op[f](x, y);
        FAbs(x), FAbs(x) if c.not_undef(x) => op[f](x, x);
        FAbs(x), FAbs(y) if c.one_use(left) || c.one_use(right) => FAbs[f](op[f](x, y));
    }
    None
}

pub fn mul(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, right], f) = (c.operands(inst), c.flags(inst));
    let is_finite =
        |c: &Combiner, x| f.contains(NNAN) || c.query().fp_class_under(x, f).is_never(FpClass::NAN | FpClass::INF);
    rules! { c, inst:
        FMul(one(Select(test, p, q)), x) if c.is_float(p, 1.0) && c.is_float(q, -1.0) => Select[f](test, x, FNeg[f](x));
        FMul(one(Select(test, p, q)), x) if c.is_float(p, -1.0) && c.is_float(q, 1.0) => Select[f](test, FNeg[f](x), x);
        try signs(c, inst, FMul);
        try super::convert::on_integers(c, inst, Mul);
        FMul(x, K) if c.is_float(K, -1.0) => FNeg[f](x);
        FMul(x, K) if c.is_float(K, 0.0) && is_finite(c, x) => CopySign[f](K, x);
        FMul(x, K) if c.is_float(K, -0.0) && is_finite(c, x) => CopySign[f](K, FNeg[f](x));
        FMul(UIToFP(test), x) if c.is_bool(test) && f.contains(NNAN | NSZ) => Select[f](test, x, 0);
        try hoist::binary_of_selects(c, inst);
        FMul({ Intrinsic::Maximum }(x, y), { Intrinsic::Minimum }(x, y))
            => FMul[f - when(!f.contains(NNAN), NINF)](x, y);
    }
    if !f.contains(REASSOC) {
        return None;
    }
    let shared = f & c.flags(left);
    if shared.contains(REASSOC) && c.all_floats(right, |it| it.is_finite() && !it.is_zero()) {
        rules! { c, left:
            one(FDiv(K, x)) if let Some(k) = c.normal_result(FMul, right, K) => FDiv[shared](k, x);
            FDiv(x, K) if let Some(k) = c.normal_result(FDiv, right, K) => FMul[shared](x, k);
            one(FDiv(x, K)) if let Some(k) = c.normal_result(FDiv, K, right) => FDiv[shared](x, k);
            one(FAdd(x, K)) => FAdd[shared](FMul[shared](x, right), FMul(right, K));
            one(FSub(K, x)) => FSub[shared](FMul(right, K), FMul[shared](x, right));
        }
    }
    let one_dies = c.one_use(left) || c.one_use(right) || left == right && c.use_count_at_most(left, 2);
    let is_square = left == right && c.use_count_at_most(left, 2) && f.contains(NNAN | NSZ);
    let f = c.regrouped_flags(inst);
    rules! { c, inst:
        FMul(quotient @ one(FDiv(x, y)), z) if let g = f & c.flags(quotient) && g.contains(REASSOC)
            => FDiv[g](FMul[g](x, z), y);
        ordered(FMul(one(Sqrt(x)), one(Sqrt(y)))) if f.contains(NNAN) => Sqrt[f](FMul[f](x, y));
        FMul(FDiv(unit, root @ Sqrt(x)), x) if c.has(inst, NSZ) && c.is_float(unit, 1.0) => FDiv[f](x, root);
        FMul(FDiv(x, Sqrt(y)), _) if is_square => FDiv[f](FMul[f](x, x), y);
        FMul(FDiv(Sqrt(y), x), _) if is_square => FDiv[f](y, FMul[f](x, x));
        FMul(one(Pow(x, y)), x) => Pow[f](x, FAdd[f](y, { c.float_like(x, 1.0) }));
        FMul(Pow(x, y), Pow(x, z)) if one_dies => Pow[f](x, FAdd[f](y, z));
        FMul(Pow(x, y), Pow(z, y)) if one_dies => Pow[f](FMul[f](x, z), y);
        FMul(Exp(x), Exp(y)) if one_dies => Exp[f](FAdd[f](x, y));
        FMul(Exp2(x), Exp2(y)) if one_dies => Exp2[f](FAdd[f](x, y));
        FMul(one(FMul(x, y)), x) if x != y && !x.is_const() => FMul[f](FMul[f](x, x), y);
    }
    None
}

pub fn div(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, right], f) = (c.operands(inst), c.flags(inst));
    let has_reciprocal = |c: &Combiner| f.contains(ARCP) || c.all_floats(right, |it| it.exact_inverse().is_some());
    let unit = c.float_like(inst, 1.0);
    rules! { c, left, right:
        try signs(c, inst, FDiv);
        x, K if f.contains(NNAN) && (c.is_float(K, 0.0) || f.contains(NSZ) && c.is_float_zero(K))
            => CopySign[f]({ c.float_like(x, f64::INFINITY) }, x);
        x, K if has_reciprocal(c) && let Some(k) = c.normal_result(FDiv, unit, K) => FMul[f](x, k);
        K, FMul(x, K1) if f.contains(REASSOC | ARCP) && let Some(k) = c.normal_result(FDiv, K, K1) => FDiv[f](k, x);
        K, FDiv(x, K1) if f.contains(REASSOC | ARCP) && let Some(k) = c.normal_result(FMul, K, K1) => FDiv[f](k, x);
        try both(left,
            right).into_iter().find_map(|(constant,
            select)| constant.is_const().then(|| hoist::into_select(c, inst, select))?);
        x, FMul(x, y) if f.contains(NNAN | REASSOC) => FDiv[f](unit, y);
        x, FAbs(x) if f.contains(NNAN | NINF) => CopySign[f](unit, x);
        FAbs(x), x if f.contains(NNAN | NINF) => CopySign[f](unit, x);
        one(Pow(x, y)), x if f.contains(REASSOC) && let f = c.regrouped_flags(inst) => Pow[f](x, FAdd[f](y, { c.float_like(x, -1.0) }));
    }
    if !f.contains(REASSOC | ARCP) {
        return None;
    }
    let f = c.regrouped_flags(inst);
    let allows = |c: &Combiner, inner| c.has(inner, REASSOC | ARCP);
    rules! { c, left, right:
        one(FDiv(x, y)), z if !(y.is_const() && z.is_const()) => FDiv[f](x, FMul[f](y, z));
        z, one(FDiv(x, y)) if !(y.is_const() && z.is_const()) => FDiv[f](FMul[f](y, z), x);
        z, FDiv(x, y) if x == unit => FMul[f](y, z);
        z, one(Pow(x, y)) => FMul[f](z, Pow[f](x, FNeg[f](y)));
        z, one(Powi(x, n)) if f.contains(NINF) => FMul[f](z, Powi[f](x, -n));
        z, one(Exp(y)) => FMul[f](z, Exp[f](FNeg[f](y)));
        z, one(Exp2(y)) => FMul[f](z, Exp2[f](FNeg[f](y)));
        z, one(Sqrt(ratio @ one(FDiv(x, y)))) if allows(c, right) && c.has(ratio, REASSOC)
            => FMul[f](z, Sqrt[c.flags(right)](FDiv[c.flags(ratio)](y, x)));
    }
    None
}
