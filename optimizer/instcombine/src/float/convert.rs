//! Conversions from, to and between floats.

use super::prelude::*;
use crate::cast;

pub fn visit(c: &mut Combiner, inst: Inst, op: CastOp) -> Option<Value> {
    let [x] = c.operands(inst);
    let is_below_one =
        |c: &Combiner| c.query().fp_class(x).is_never(if op == FPToUI { FpClass::POS_NORMAL } else { FpClass::NORMAL });
    let from_int = |it| matches!(it, SIToFP | UIToFP);
    rules! { c, inst:
        SIToFP(_) if c.non_negative(x) => UIToFP[NNEG](x);
        FPExt(inner:cast(y)) if from_int(inner) && is_exact(c, inner == SIToFP, y, c.ty(x)) => inner(y);
        FPTrunc(inner:cast(y)) if from_int(inner) && is_exact(c, inner == SIToFP, y, c.ty(x)) => inner(y);
        op(inner:cast(y))
            if matches!(op, FPToSI | FPToUI) && from_int(inner)
            && (is_exact(c, inner == SIToFP, y, c.ty(x)) || c.width(inst) <= precision(c, c.ty(x)))
            => { if (inner, op) == (SIToFP, FPToSI) { SExt } else { ZExt } }(y);
        op(_) if matches!(op, FPToSI | FPToUI) && is_below_one(c) => 0;
        try cast::common(c, inst);
        try (op == UIToFP && c.non_negative(x)).then(|| c.add_flags(inst, NNEG)).flatten();
    }
    (op == FPTrunc).then(|| narrow(c, inst, x))?
}

/// The bits of the significand; none for a format that does not round as IEEE 754 says.
fn precision(c: &Combiner, ty: Type) -> u32 {
    c.ctx.float_kind(ty).filter(|&kind| kind != rir_ir::FloatKind::PpcDoubleDouble).map_or(0, |kind| kind.precision())
}

/// Whether every value of an integer is a float of this type.
fn is_exact(c: &Combiner, signed: bool, int: Value, ty: Type) -> bool {
    let known = c.known(int);
    let bits = if signed { c.width(int) - c.sign_bits(int) } else { known.max_active_bits() };
    let is_in_range = c.ctx.float_kind(ty).is_some_and(|kind| bits as i32 <= kind.max_exponent());
    bits.saturating_sub(known.min_trailing_zeros()) <= precision(c, ty) && is_in_range
}

/// The value in the narrower type `ty`, if it is exactly one of that type.
fn shrunk(c: &Combiner, value: Value, ty: Type) -> Option<Value> {
    if value.is_const() {
        return c
            .fold(Op::Cast(FPTrunc), ty, &[value])
            .filter(|&it| c.fold(Op::Cast(FPExt), c.ty(value), &[it]) == Some(value));
    }
    c.as_cast(value, FPExt).filter(|&source| c.ty(source) == ty)
}

/// `fptrunc` of an operation that can be done in the narrower type.
fn narrow(c: &mut Combiner, inst: Inst, wide: Value) -> Option<Value> {
    let (ty, f) = (c.ty(inst), c.flags(wide) & Flags::FAST);
    // With twice the precision, rounding twice does no harm.
    let rounds_once = precision(c, c.ty(wide)) > 2 * precision(c, ty);
    let own = c.flags(inst);
    let shared = (f - NINF) | f & own;
    rules! { c, wide:
        one(ordered(op:binary(x, y)))
            if (rounds_once || op == FRem) && let Some((x, y)) = shrunk(c, x, ty).zip(shrunk(c, y, ty))
            => op[shared](x, y);
        one(FNeg(x)) => FNeg[f & own](FPTrunc[f & own](x));
        one(Select(test, FPExt(x), y)) if c.ty(x) == ty => Select[f & own](test, x, FPTrunc[f & own](y));
        one(Select(test, x, FPExt(y))) if c.ty(y) == ty => Select[f & own](test, FPTrunc[f & own](x), y);
        one(FAbs(one(x))) => FAbs[shared](FPTrunc[own](x));
    }
    None
}

/// A sum, a difference or a product of converted integers, computed as integers.
pub fn on_integers(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let ([left, right], ty) = (c.operands(inst), c.ty(inst));
    let (_, x) = c.as_any_cast(left).filter(|(cast, _)| matches!(cast, SIToFP | UIToFP))?;
    [UIToFP, SIToFP].into_iter().find_map(|cast| {
        let signed = cast == SIToFP;
        let integer = |float: Value| match c.as_any_cast(float) {
            Some((own @ (SIToFP | UIToFP), int)) if c.ty(int) == c.ty(x) && (own == cast || c.non_negative(int)) => {
                is_exact(c, signed, int, ty).then_some(int)
            }
            Some(_) => None,
            None => {
                let int = c.fold(Op::Cast(if signed { FPToSI } else { FPToUI }), c.ty(x), &[float])?;
                (c.fold(Op::Cast(cast), ty, &[int])? == float).then_some(int)
            }
        };
        let (a, b) = (integer(left)?, integer(right)?);
        // A product of zero and a negative number would be `-0.0`.
        let keeps_zero = op != Mul || !signed || c.non_zero(a) && c.non_zero(b);
        let is_signed_result = signed || op == Sub && c.non_negative(a) && c.non_negative(b);
        let back = if is_signed_result { SIToFP } else { UIToFP };
        (keeps_zero && c.never_overflows(op, is_signed_result, a, b))
            .then(|| build!(c, back(op[no_wrap(is_signed_result)](a, b))))
    })
}
