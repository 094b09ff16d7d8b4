//! Binary operations and `fneg` on constants.

use super::{constant, each_lane, is_undef, or_poison};
use crate::{BinOp, CastOp, Const, ConstData, Context, Flags, Float, Op, Type, eval};

/// The `e` for which `x op e` is `x`; for a commutative operation `e op x` is too.
pub fn identity(ctx: &Context, op: BinOp, ty: Type) -> Option<Const> {
    use BinOp::*;
    let float = |value| Some(ctx.float(ty, Float::from_f64(ctx.float_kind(ty)?, value)));
    match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr | FSub => Some(ctx.zero(ty)),
        Mul | UDiv | SDiv => Some(ctx.small_int(ty, 1)),
        And => Some(ctx.all_ones(ty)),
        FAdd => float(-0.0),
        FMul | FDiv => float(1.0),
        URem | SRem | FRem => None,
    }
}

/// The `z` for which `z op x` is `z`; for a commutative operation `x op z` is too.
pub fn absorber(ctx: &Context, op: BinOp, ty: Type) -> Option<Const> {
    use BinOp::*;
    match op {
        Or => Some(ctx.all_ones(ty)),
        And | Mul | Shl | LShr | AShr | UDiv | SDiv | URem | SRem => Some(ctx.zero(ty)),
        _ => None,
    }
}

pub(super) fn negate(ctx: &Context, ty: Type, a: Const) -> Option<Const> {
    match ctx.as_float(a) {
        Some(value) => Some(ctx.float(ty, -value)),
        None if ctx.is_undef_or_poison(a) => Some(a),
        None => each_lane(ctx, Op::FNeg, ty, &[a]),
    }
}

pub(super) fn binary(ctx: &Context, op: BinOp, ty: Type, a: Const, b: Const) -> Option<Const> {
    if let (Some(x), Some(y)) = (ctx.as_int(a), ctx.as_int(b)) {
        return Some(or_poison(ctx, ty, eval::int_binary(op, Flags::empty(), x, y).map(|value| ctx.int(ty, value))));
    }
    let identity = identity(ctx, op, ty);
    if op.is_commutative() && identity == Some(a) {
        return Some(b);
    }
    if identity == Some(b) {
        return Some(a);
    }
    if ctx.is_poison(a) || ctx.is_poison(b) {
        return Some(ctx.poison(ty));
    }
    if let (Some(x), Some(y)) = (ctx.as_float(a), ctx.as_float(b)) {
        return Some(ctx.float(ty, eval::float_binary(op, Flags::empty(), x, y).ok()?));
    }
    if ctx.fixed_lanes(ty).is_none() && (is_undef(ctx, a) || is_undef(ctx, b)) {
        return Some(with_undef(ctx, op, ty, a, b));
    }
    if op.is_division() && ctx.is_zero(b) {
        return Some(ctx.poison(ty));
    }
    each_lane(ctx, Op::Bin(op), ty, &[a, b]).or_else(|| symbolic(ctx, op, ty, a, b))
}

/// Picks for the undef operand the value that gives the simplest result.
fn with_undef(ctx: &Context, op: BinOp, ty: Type, a: Const, b: Const) -> Const {
    use BinOp::*;
    let other = if is_undef(ctx, a) { b } else { a };
    match op {
        Xor if a == b => ctx.zero(ty),
        _ if (op.is_division() || op.is_shift()) && is_undef(ctx, b) => ctx.poison(ty),
        _ if op.is_division() && ctx.is_zero(b) => ctx.poison(ty),
        _ if a == b => a,
        Add | Sub | Xor => ctx.undef(ty),
        Mul if ctx.as_int(other).is_some_and(|factor| factor.bit(0)) => ctx.undef(ty),
        Or => ctx.all_ones(ty),
        FSub if ctx.as_float(a).is_some_and(|value| value.is(-0.0)) => b,
        _ => ctx.float_kind(ty).map_or_else(|| ctx.zero(ty), |kind| ctx.float(ty, Float::nan(kind))),
    }
}

/// An operand is an expression.
fn symbolic(ctx: &Context, op: BinOp, ty: Type, a: Const, b: Const) -> Option<Const> {
    use BinOp::*;
    let apply = |op, a, b| constant(ctx, Op::Bin(op), Flags::empty(), ty, &[a, b]);
    if op.is_commutative() && ctx.as_expr(a).is_none() && ctx.as_expr(b).is_some() {
        return if ctx.as_int(a).is_some() { apply(op, b, a) } else { binary(ctx, op, ty, b, a) };
    }
    let absorber = absorber(ctx, op, ty);
    if absorber == Some(a) || op.is_commutative() && absorber == Some(b) {
        return absorber;
    }
    if let Some(right) = ctx.as_int(b)
        && (matches!(op, URem | SRem) && right.is_one() || op == And && right.active_bits() <= aligned_bits(ctx, a))
    {
        return Some(ctx.zero(ty));
    }
    if let Some(inner) = ctx.as_expr(a).filter(|inner| inner.op == Op::Bin(op) && op.is_associative())
        && let Some(joined) = binary(ctx, op, ty, inner.operands[1], b)
        && ctx.as_expr(joined).is_none()
    {
        return apply(op, inner.operands[0], joined);
    }
    match op {
        _ if ty != Type::I1 => None,
        Add | Sub => apply(Xor, a, b),
        Shl | LShr | AShr | UDiv | SDiv => Some(a),
        URem | SRem => Some(ctx.zero(ty)),
        _ => None,
    }
}

/// How many low bits of `ptrtoint @global` are zero.
fn aligned_bits(ctx: &Context, address: Const) -> u32 {
    let Some(cast) =
        ctx.as_expr(address).filter(|cast| matches!(cast.op, Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr)))
    else {
        return 0;
    };
    match ctx.const_data(cast.operands[0]) {
        ConstData::Global(global) => ctx.global_alignment(*global).log2(),
        _ => 0,
    }
}
