//! Casts of constants, and two casts in a row as one.

use super::{constant, each_lane, is_undef, or_poison};
use crate::{CastOp, Const, Context, Flags, Float, FloatKind, Lanes, Op, Type, eval};

pub(super) fn cast(ctx: &Context, op: CastOp, ty: Type, a: Const) -> Option<Const> {
    use CastOp::*;
    let from = ctx.const_type(a);
    let apply = |op, a| constant(ctx, Op::Cast(op), Flags::empty(), ty, &[a]);
    if from == ty {
        return Some(a);
    }
    if ctx.is_poison(a) {
        return Some(ctx.poison(ty));
    }
    if is_undef(ctx, a) {
        // These cannot yield every value of their type.
        return Some(if matches!(op, ZExt | SExt | UIToFP | SIToFP | FPExt) { ctx.zero(ty) } else { ctx.undef(ty) });
    }
    let is_primitive = ctx.scalar_bits(ty) > 0;
    if ctx.is_zero(a) && op != AddrSpaceCast && is_primitive {
        return Some(ctx.zero(ty));
    }
    if let Some(inner) = ctx.as_expr(a) {
        let (Op::Cast(first), source) = (inner.op, inner.operands[0]) else { return None };
        return apply(cast_pair(ctx, [first, op], [ctx.const_type(source), from, ty], PointerWidths::Unknown)?, source);
    }
    if ctx.lanes(from) == ctx.lanes(ty) {
        return if ctx.is_vector(ty) { each_lane(ctx, Op::Cast(op), ty, &[a]) } else { scalar(ctx, op, ty, a) };
    }
    if ctx.primitive_bits(ty).is_some() && ctx.primitive_bits(from).is_some() && a == ctx.all_ones(from) {
        return Some(ctx.all_ones(ty));
    }
    // Which bits go to which lane depends on the byte order.
    let is_number = !ctx.is_vector(from) && ctx.primitive_bits(from).is_some();
    is_number.then(|| apply(BitCast, ctx.splat(ctx.vector_type(from, Lanes::fixed(1)), a)))?
}

fn scalar(ctx: &Context, op: CastOp, ty: Type, a: Const) -> Option<Const> {
    use CastOp::*;
    let none = Flags::empty();
    let (int, float) = (|value| ctx.int(ty, value), |value| ctx.float(ty, value));
    let has_plain_bits = |kind: &FloatKind| *kind != FloatKind::PpcDoubleDouble;
    let outcome = match op {
        Trunc | ZExt | SExt => eval::int_cast(op, none, ctx.as_int(a)?, ctx.int_width(ty)?).map(int),
        UIToFP | SIToFP => eval::int_to_float(op, none, ctx.as_int(a)?, ctx.float_kind(ty)?).map(float),
        FPToUI | FPToSI => eval::float_to_int(op, ctx.as_float(a)?, ctx.int_width(ty)?).map(int),
        FPTrunc | FPExt => eval::float_cast(none, ctx.as_float(a)?, ctx.float_kind(ty)?).map(float),
        BitCast => {
            let of_float = || ctx.as_float(a).filter(|value| has_plain_bits(&value.kind())).map(Float::to_bits);
            let bits = ctx.as_int(a).cloned().or_else(of_float)?;
            Ok(match ctx.int_width(ty) {
                Some(_) => int(bits),
                None => float(Float::from_bits(ctx.float_kind(ty).filter(has_plain_bits)?, &bits)),
            })
        }
        PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => return None,
    };
    Some(or_poison(ctx, ty, outcome))
}

/// Whether a fold may rely on the data layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerWidths {
    Known,
    Unknown,
}

/// The one cast that does what two do, which go through these three types. A `bitcast` between
/// equal types means that the two cancel.
pub fn cast_pair(
    ctx: &Context,
    casts: [CastOp; 2],
    [from, via, to]: [Type; 3],
    widths: PointerWidths,
) -> Option<CastOp> {
    use CastOp::*;
    let bits = |ty| ctx.scalar_bits(ty);
    let [first, second] = casts;
    let is_scalar_int = |ty| ctx.int_width(ty).is_some() && !ctx.is_vector(ty);
    match (first, second) {
        (BitCast, BitCast) => Some(BitCast),
        (BitCast, _) => (from == via).then_some(second),
        (_, BitCast) => (via == to || is_scalar_int(via) && is_scalar_int(to)).then_some(first),
        (Trunc, Trunc) | (ZExt, ZExt | SExt) | (SExt, SExt) | (PtrToInt, Trunc) => Some(first),
        (ZExt, UIToFP | IntToPtr) | (SExt, SIToFP) | (FPExt, FPExt | FPToUI | FPToSI) => Some(second),
        (ZExt, SIToFP) => Some(UIToFP),
        (ZExt | SExt, Trunc) | (FPExt, FPTrunc) if from == to => Some(BitCast),
        (ZExt | SExt, Trunc) | (FPExt, FPTrunc) if bits(from) != bits(to) => {
            Some(if bits(from) < bits(to) { first } else { second })
        }
        (AddrSpaceCast, AddrSpaceCast) => Some(if from == to { BitCast } else { AddrSpaceCast }),
        _ if widths == PointerWidths::Unknown => None,
        (PtrToInt, IntToPtr) => (from == to && bits(via) >= bits(from)).then_some(BitCast),
        (IntToPtr, PtrToInt | PtrToAddr) => {
            let kept = if second == PtrToAddr { bits(ctx.index_type(via)) } else { bits(via) };
            (kept >= bits(from).min(bits(to))).then(|| match bits(from).cmp(&bits(to)) {
                std::cmp::Ordering::Less => ZExt,
                std::cmp::Ordering::Equal => BitCast,
                std::cmp::Ordering::Greater => Trunc,
            })
        }
        _ => None,
    }
}
