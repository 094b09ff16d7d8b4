//! Integer operations on the bits of a float.

use rir_analysis::effects::function_is;
use rir_ir::AttrKind;

use super::class::class_call;
use super::prelude::*;

/// The float of a `bitcast` that keeps its lanes, unless the function must not use float registers.
fn float_behind(c: &Combiner, bits: Value) -> Option<Value> {
    let x = c.as_cast(bits, BitCast).filter(|&x| c.width(x) == c.width(bits) && c.is_vector(x) == c.is_vector(bits))?;
    (c.ctx.float_kind(c.ty(x))?.is_ieee() && !function_is(c.ctx, c.f, AttrKind::NoImplicitFloat)).then_some(x)
}

/// Clearing, flipping or setting the sign bit.
pub fn sign(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [bits] = c.operands(inst);
    let x = float_behind(c, bits)?;
    rules! { c, inst:
        _ & SMAX => BitCast(FAbs(x));
        _ ^ SMIN => BitCast(FNeg(x));
        one(_) | SMIN => BitCast(FNeg(FAbs(x)));
    }
    None
}

/// A float keeps its sign when it changes its size, unless it is a NaN, whose sign may then be either.
pub fn sign_of_resized(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (bits, when_negative) = c.sign_test(inst.into()).filter(|&(bits, _)| c.one_use(bits))?;
    let resized = float_behind(c, bits)?;
    let (_, x) = c.as_any_cast(resized).filter(|(op, _)| matches!(op, FPExt | FPTrunc))?;
    if !c.ctx.float_kind(c.ty(x))?.is_ieee() || [x, resized].iter().any(|&it| c.query().flushes(c.ty(it))) {
        return None;
    }
    let bits = c.cast(BitCast, x, c.ctx.with_scalar(c.ty(x), c.ctx.int_type(c.width(x))));
    Some(if when_negative { build!(c, Slt(bits, 0)) } else { build!(c, Sgt(bits, -1)) })
}

/// An `icmp` that tests for a zero, an infinity, or an exponent of all zeros or all ones.
pub fn compare(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (pred, [left, right]) = c.operands_in(inst.into(), class::equality)?;
    let (bits, mask) =
        c.binary_int(left, And).filter(|_| c.one_use(left)).map_or((left, None), |(bits, mask)| (bits, Some(mask)));
    let (x, wanted) = (float_behind(c, bits).filter(|_| c.one_use(bits))?, c.int_of(right)?);
    let kind = c.ctx.float_kind(c.ty(x))?;
    let class =
        Some(Float::from_bits(kind, wanted).class()).filter(|class| class.intersects(FpClass::ZERO | FpClass::INF))?;
    let classes = match mask {
        None => class,
        Some(mask) if *mask != Float::infinity(kind, false).to_bits() => return None,
        _ if class == FpClass::POS_INF => FpClass::INF | FpClass::NAN,
        _ => (class == FpClass::POS_ZERO).then_some(FpClass::ZERO | FpClass::SUBNORMAL)?,
    };
    Some(class_call(c, x, if pred == Eq { classes } else { !classes }))
}
