//! Intrinsics on floats.

use rir_ir::Intrinsic::{Ceil, Cos, FMulAdd, Floor, Fma, IsFpClass, Ldexp, MaxNum, Maximum, MaximumNum, MinNum};
use rir_ir::Intrinsic::{Minimum, MinimumNum, NearbyInt, Rint, Round, RoundEven, Sin, Tan};

use super::prelude::*;
use crate::call::library::math;

pub fn visit(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let f = c.flags(call);
    let sign = |c: &Combiner, x| c.query().fp_class(x).sign;
    let unsigned = |c: &Combiner, x| c.as_fneg(x).or_else(|| c.as_unary(x, FAbs)).or_else(|| c.as_unary(x, CopySign));
    match op {
        IsFpClass => return super::class::visit(c, call),
        MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => return min_max(c, call, op),
        Fma | FMulAdd => return fused(c, call, op),
        _ => {}
    }
    let rounds = matches!(op, Ceil | Floor | Round | RoundEven | NearbyInt | Rint | Intrinsic::Trunc);
    rules! { c, call:
        try math::exponential(c, call, op);
        op(x) if matches!(op, FAbs | Cos | CopySign) && let Some(y) = unsigned(c, x) => { c.set_operand(call, 0, y) };
        FAbs(Select(test, FNeg(x), x)) => { c.set_operand(call, 0, x) };
        FAbs(Select(test, x, FNeg(x))) => { c.set_operand(call, 0, x) };
        FAbs(choice @ one(Select(test, x, y))) if x.is_const() || y.is_const()
            => Select[f | (c.flags(choice) - NSZ)](test, FAbs[f](x), FAbs[f](y));
        op(one(FPExt(x))) if rounds || op == FAbs => FPExt(op[f](x));
        op(one(FNeg(x))) if matches!(op, Sin | Tan) => FNeg[f](op[f](x));
        CopySign(x, y) if sign(c, y) == Some(false) => FAbs[f](x);
        CopySign(x, y) if sign(c, y) == Some(true) => FNeg[f](FAbs[f](x));
        CopySign(x, inner @ CopySign(_, y)) if !(f | c.flags(inner)).contains(NSZ) || c.not_undef(y)
            => CopySign[f & c.flags(inner)](x, y);
        CopySign(K, _) if let Some(k) = c.float_of(K) && k.is_negative()
            => { c.set_operand(call, 0, c.ctx.float(c.ty(K), k.abs())) };
        Sqrt(square @ FMul(x, x)) if (f & c.flags(square)).contains(Flags::FAST) => FAbs[f](x);
        Powi(x, -1) => FDiv[f]({ c.float_like(x, 1.0) }, x);
        Powi(x, 2) if c.not_undef(x) => FMul[f](x, x);
        Powi(x, C) if !C.bit(0) && let Some(y) = unsigned(c, x) => { c.set_operand(call, 0, y) };
        Ldexp(x, C) if let Some(factor) = power_of_two(c, x, C) => FMul[f](x, factor);
        Ldexp(x, one(Select(test, n, 0))) => Select(test, Ldexp[f](x, n), x);
        Ldexp(x, one(Select(test, 0, n))) => Select(test, x, Ldexp[f](x, n));
        Ldexp(inner @ one(Ldexp(x, m)), n) if c.ty(m) == c.ty(n) && (f & c.flags(inner)).contains(REASSOC)
            => Ldexp[f | (c.flags(inner) - NINF)](x, m + n);
        Ldexp(x, ZExt(test)) if c.is_bool(test)
            => FMul[f](x, Select(test, { c.float_like(x, 2.0) }, { c.float_like(x, 1.0) }));
        Ldexp(x, SExt(test)) if c.is_bool(test)
            => FMul[f](x, Select(test, { c.float_like(x, 0.5) }, { c.float_like(x, 1.0) }));
    }
    None
}

fn min_max(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let ([left, right], f) = (c.operands(call), c.flags(call));
    let pairs = [(MinNum, MaxNum), (Minimum, Maximum), (MinimumNum, MaximumNum)];
    let (_, opposite) = pairs.into_iter().flat_map(|(min, max)| both(min, max)).find(|pair| pair.0 == op)?;
    let is_min = pairs.iter().any(|pair| pair.0 == op);
    rules! { c, left, right:
        FNeg(x), FNeg(y) if c.one_use(left) || c.one_use(right) => FNeg[f](opposite[f](x, y));
        op(x, K1), K2 => op[f & c.flags(left)](x, op(K1, K2));
        one(FPExt(x)), one(FPExt(y)) if c.ty(x) == c.ty(y) => FPExt(op[f](x, y));
    }
    rules! { c, call:
        op(FNeg(x), x) if !is_min => FAbs[f](x);
        op(one(FNeg(x)), x) => FNeg[f](FAbs[f](x));
    }
    None
}

fn fused(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let ([a, b, addend], f) = (c.operands(call), c.flags(call));
    // An `fma` does not round the product, so it must be exact.
    let product = c.query().simplify_bin(FMul, f, a, b).filter(|_| {
        op == FMulAdd || !a.is_const() || [a, b].into_iter().any(|it| c.is_float(it, 1.0) || c.is_float_zero(it))
    });
    rules! { c, a, b, addend:
        FNeg(x), FNeg(y), z => op[f](x, y, z);
        FAbs(x), FAbs(x), z if c.not_undef(x) => op[f](x, x, z);
        _, _, z if let Some(product) = product => FAdd[f](product, z);
        x, y, z if c.is_float(z, -0.0) || c.is_float(z, 0.0) && f.contains(NSZ) => FMul[f](x, y);
        x, y, z if c.is_float(y, -1.0) => FSub[f](z, x);
    }
    None
}

/// Two to the `exponent`, if the type of `model` has it.
fn power_of_two(c: &Combiner, model: Value, exponent: &ApInt) -> Option<Value> {
    let (ty, exponent) = (c.ty(model), i32::try_from(exponent.to_i64()?).ok()?);
    let power = Float::from_f64(c.ctx.float_kind(ty)?, 1.0).scale(exponent);
    let is_usable =
        if c.query().flushes(ty) { FpClass::POS_NORMAL } else { FpClass::POS_NORMAL | FpClass::POS_SUBNORMAL };
    (is_usable.contains(power.class()) && power.exponent() == exponent).then(|| c.ctx.float(ty, power).into())
}
