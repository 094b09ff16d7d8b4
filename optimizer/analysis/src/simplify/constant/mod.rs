//! Folding of constants that needs the data layout: addresses, reinterpreted bits and loads.

mod address;
mod bits;
mod call;

use rir_ir::fold::{self, PointerWidths};
use rir_ir::{BinOp, CastOp, Const, ConstData, Context, Flags, Op, Type};

pub use bits::{load, load_anywhere, load_from};
pub use call::intrinsic;

/// The value of an operation, as a constant expression if it can be nothing simpler.
pub fn fold(ctx: &Context, op: Op, flags: Flags, ty: Type, operands: &[Const]) -> Option<Const> {
    let with_layout = match (op, operands) {
        (Op::Cast(op), &[a]) => cast(ctx, op, ty, a),
        (Op::Bin(BinOp::Sub), &[a, b]) => address::difference(ctx, ty, a, b),
        (Op::ICmp(pred), &[a, b]) => address::compare(ctx, pred, ty, a, b),
        (Op::Gep(source), &[base, ref indices @ ..]) => address::gep(ctx, source, flags, ty, base, indices),
        (Op::Load(access), &[pointer]) if !access.volatile => load(ctx, ty, pointer, 0),
        _ => None,
    };
    let flags = if matches!(op, Op::Gep(_)) { flags } else { Flags::empty() };
    with_layout.or_else(|| fold::constant(ctx, op, flags, ty, operands))
}

/// A constant with the expressions in it folded, now that the data layout is at hand.
pub fn refold(ctx: &Context, constant: Const) -> Const {
    let ty = ctx.const_type(constant);
    let parts = || ctx.const_operands(constant).iter().map(|&part| refold(ctx, part)).collect::<Vec<_>>();
    match ctx.const_data(constant) {
        ConstData::Expr(expr) if expr.in_range.is_none() => {
            fold(ctx, expr.op, expr.flags, ty, &parts()).unwrap_or(constant)
        }
        ConstData::Splat(lane) if ctx.as_expr(*lane).is_some() => ctx.splat(ty, refold(ctx, *lane)),
        ConstData::Aggregate(lanes) if ctx.is_vector(ty) && lanes.iter().any(|&lane| ctx.as_expr(lane).is_some()) => {
            ctx.aggregate(ty, &parts())
        }
        _ => constant,
    }
}

/// Truncates or extends an integer.
fn resize(ctx: &Context, value: Const, ty: Type, extension: CastOp) -> Option<Const> {
    let op = if ctx.scalar_bits(ty) < ctx.scalar_bits(ctx.const_type(value)) { CastOp::Trunc } else { extension };
    fold::constant(ctx, Op::Cast(op), Flags::empty(), ty, &[value])
}

fn cast(ctx: &Context, op: CastOp, ty: Type, a: Const) -> Option<Const> {
    let Some(inner) = ctx.as_expr(a) else { return (op == CastOp::BitCast).then(|| bits::reinterpret(ctx, ty, a))? };
    let (source, via) = (inner.operands[0], ctx.const_type(a));
    match (inner.op, op) {
        (Op::Cast(CastOp::IntToPtr), CastOp::PtrToInt | CastOp::PtrToAddr) => {
            let kept = if op == CastOp::PtrToInt { ctx.int_ptr_type(via) } else { ctx.index_type(via) };
            resize(ctx, resize(ctx, source, kept, CastOp::ZExt)?, ty, CastOp::ZExt)
        }
        (Op::Cast(first), _) => {
            let joined = fold::cast_pair(ctx, [first, op], [ctx.const_type(source), via, ty], PointerWidths::Known)?;
            fold(ctx, Op::Cast(joined), Flags::empty(), ty, &[source])
        }
        (Op::Gep(_), CastOp::PtrToInt | CastOp::PtrToAddr) => {
            let (base, offset, _) = address::split(ctx, a);
            ctx.is_zero(base).then(|| ctx.int(ty, offset.zext(ctx.scalar_bits(ty))))
        }
        _ => None,
    }
}
