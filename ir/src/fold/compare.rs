//! Comparisons of constants, addresses among them.

use super::{constant, each_lane, is_undef};
use crate::{
    BinOp, Const, ConstData, Context, Flags, FloatPred, Global, GlobalKind, IntPred, Linkage, Op, Type, UnnamedAddr,
};

fn truth(ctx: &Context, ty: Type, value: bool) -> Option<Const> {
    Some(ctx.small_int(ty, value.into()))
}

pub(super) fn floats(ctx: &Context, pred: FloatPred, ty: Type, a: Const, b: Const) -> Option<Const> {
    match (ctx.as_float(a), ctx.as_float(b)) {
        _ if matches!(pred, FloatPred::False | FloatPred::True) => truth(ctx, ty, pred == FloatPred::True),
        (Some(x), Some(y)) => truth(ctx, ty, pred.holds(x.compare(y))),
        _ if ctx.is_poison(a) || ctx.is_poison(b) => Some(ctx.poison(ty)),
        // The undef may be a NaN.
        _ if is_undef(ctx, a) || is_undef(ctx, b) => truth(ctx, ty, pred.holds(None)),
        _ if a == b && matches!(pred, FloatPred::One | FloatPred::Ueq) && !ctx.is_vector(ty) => {
            truth(ctx, ty, pred == FloatPred::Ueq)
        }
        _ => each_lane(ctx, Op::FCmp(pred), ty, &[a, b]),
    }
}

pub(super) fn integers(ctx: &Context, pred: IntPred, ty: Type, a: Const, b: Const) -> Option<Const> {
    if let (Some(x), Some(y)) = (ctx.as_int(a), ctx.as_int(b)) {
        return truth(ctx, ty, pred.holds(x, y));
    }
    if ctx.is_poison(a) || ctx.is_poison(b) {
        return Some(ctx.poison(ty));
    }
    if is_undef(ctx, a) || is_undef(ctx, b) {
        // The undef may equal the other operand, and may differ from it.
        return if pred.is_equality() || a == b {
            Some(ctx.undef(ty))
        } else {
            truth(ctx, ty, pred.is_true_when_equal())
        };
    }
    if ctx.is_zero(b) && matches!(pred, IntPred::Uge | IntPred::Ult) {
        return truth(ctx, ty, pred == IntPred::Uge);
    }
    if ctx.const_type(a) == Type::I1 && pred.is_equality() {
        let xor = |a, b| constant(ctx, Op::Bin(BinOp::Xor), Flags::empty(), ty, &[a, b]);
        return xor(a, if pred == IntPred::Eq { xor(b, ctx.bool(true))? } else { b });
    }
    if ctx.is_vector(ty) {
        return each_lane(ctx, Op::ICmp(pred), ty, &[a, b]);
    }
    let relation = relation(ctx, a, b).or_else(|| relation(ctx, b, a).map(IntPred::swapped));
    match relation {
        Some(known) if known == IntPred::Eq || pred.is_equality() || known.is_unsigned() && pred.is_unsigned() => {
            truth(ctx, ty, known.outcomes() & !pred.outcomes() == 0)
        }
        _ if ctx.is_zero(a) => integers(ctx, pred.swapped(), ty, b, a),
        _ => None,
    }
}

/// `Eq`, `Ne` or `Ugt`, if one is certain to hold between two addresses.
fn relation(ctx: &Context, a: Const, b: Const) -> Option<IntPred> {
    use ConstData::*;
    let is_never_null = |global| {
        let data = ctx.global(global);
        data.linkage != Linkage::ExternWeak && !matches!(data.kind, GlobalKind::Alias(_)) && data.address_space == 0
    };
    match (ctx.const_data(a), ctx.const_data(b)) {
        _ if a == b => Some(IntPred::Eq),
        (BlockAddress(first, _), BlockAddress(second, _)) => (first != second).then_some(IntPred::Ne),
        (BlockAddress(..), Zero | Global(_)) => Some(IntPred::Ne),
        (Global(first), Global(second)) => {
            (has_own_address(ctx, *first) && has_own_address(ctx, *second)).then_some(IntPred::Ne)
        }
        (Global(global), Zero) => is_never_null(*global).then_some(IntPred::Ugt),
        (Expr(gep), Zero) if gep.flags.contains(Flags::INBOUNDS) => {
            is_never_null(ctx.as_global(gep.operands[0])?).then_some(IntPred::Ugt)
        }
        _ => None,
    }
}

/// Whether no other global can be at its address.
fn has_own_address(ctx: &Context, global: Global) -> bool {
    let data = ctx.global(global);
    let takes_room = match data.kind {
        GlobalKind::Alias(_) => false,
        GlobalKind::Variable(_) => ctx.alloc_size(data.value_type).is_some_and(|size| size.min > 0),
        GlobalKind::Function(_) | GlobalKind::IFunc(_) => true,
    };
    takes_room && !data.linkage.is_interposable() && data.unnamed_addr != Some(UnnamedAddr::Global)
}
