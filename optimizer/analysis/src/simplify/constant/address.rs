//! Constant addresses, as a base and a number of bytes.

use rir_ir::{ApInt, CastOp, Const, Context, Flags, GepStep, IntPred, Linkage, Op, Type, Value, fold};

use super::resize;

/// The bytes that constant indices add, and whether the sum wraps as a signed number.
fn offset_of(ctx: &Context, source: Type, indices: &[Const], width: u32) -> Option<(ApInt, bool)> {
    let values: Vec<Value> = indices.iter().map(|&index| index.into()).collect();
    let mut steps = ctx.gep_steps(source, &values)?.into_iter().zip(indices);
    steps.try_fold((ApInt::zero(width), false), |(sum, wrapped), (step, &index)| {
        let (bytes, too_far) = match step {
            GepStep::Field { offset, .. } => (ApInt::new(width, offset.fixed()?), false),
            GepStep::Element { stride, .. } => {
                ctx.as_int(index)?.sext(width).overflowing_smul(&ApInt::new(width, stride.fixed()?))
            }
        };
        let (sum, wraps) = sum.overflowing_sadd(&bytes);
        Some((sum, wrapped || too_far || wraps))
    })
}

/// The base of a pointer, the bytes past it, and the flags that hold for that one step.
pub fn split(ctx: &Context, mut pointer: Const) -> (Const, ApInt, Flags) {
    let ty = ctx.const_type(pointer);
    let mut offset = ApInt::zero(ctx.scalar_bits(ctx.index_type(ty)));
    let mut flags = Flags::INBOUNDS | Flags::NUSW | Flags::NUW;
    while let Some(gep) = ctx.as_expr(pointer).filter(|gep| gep.in_range.is_none() && !ctx.is_vector(ty))
        && let Op::Gep(source) = gep.op
        && let Some((bytes, wrapped)) = offset_of(ctx, source, &gep.operands[1..], offset.width())
    {
        let (sum, wraps) = offset.overflowing_sadd(&bytes);
        flags &= gep.flags;
        if (wrapped || wraps) && !flags.contains(Flags::INBOUNDS) {
            flags -= Flags::NUSW;
        }
        (pointer, offset) = (gep.operands[0], sum);
    }
    (pointer, offset, flags)
}

/// The canonical form of a constant `getelementptr`: one step, in bytes.
pub fn gep(ctx: &Context, source: Type, flags: Flags, ty: Type, base: Const, indices: &[Const]) -> Option<Const> {
    if ctx.is_vector(ty) {
        return None;
    }
    let whole = fold::constant(ctx, Op::Gep(source), flags, ty, &[&[base], indices].concat())?;
    let (base, offset, mut flags) = split(ctx, whole);
    if base == whole {
        return None;
    }
    let index_type = ctx.index_type(ty);
    let number = match ctx.as_expr(base) {
        Some(cast) if cast.op == Op::Cast(CastOp::IntToPtr) => ctx.as_int(cast.operands[0]).cloned(),
        _ => ctx.is_zero(base).then(|| ApInt::zero(1)),
    };
    if let Some(number) = number.filter(|_| {
        index_type == ctx.int_ptr_type(ty) && !ctx.layout.is_non_integral(ctx.address_space(ty).unwrap_or(0))
    }) {
        let address = ctx.int(index_type, number.zext(offset.width()) + offset);
        return fold::constant(ctx, Op::Cast(CastOp::IntToPtr), Flags::empty(), ty, &[address]);
    }
    let variable = ctx.as_global(base).map(|global| ctx.global(global));
    let variable = variable.filter(|data| data.as_variable().is_some() && data.linkage != Linkage::ExternWeak);
    let size = variable.and_then(|data| ctx.store_size(data.value_type)?.fixed()).filter(|&size| size > 0);
    if !offset.is_negative() {
        if size.is_some() && offset.to_u64() <= size {
            flags |= Flags::INBOUNDS | Flags::NUSW;
        }
        if flags.contains(Flags::NUSW) {
            flags |= Flags::NUW;
        }
    }
    fold::constant(ctx, Op::Gep(Type::I8), flags, ty, &[base, ctx.int(index_type, offset)])
}

/// `ptrtoint (@g + x) - ptrtoint (@g + y)`
pub fn difference(ctx: &Context, ty: Type, a: Const, b: Const) -> Option<Const> {
    let parts = |address| {
        let cast =
            ctx.as_expr(address).filter(|cast| matches!(cast.op, Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr)))?;
        Some(split(ctx, cast.operands[0]))
    };
    let ((base, x, _), (other_base, y, _)) = (parts(a)?, parts(b)?);
    let width = ctx.scalar_bits(ty);
    (base == other_base && width <= x.width()).then(|| ctx.int(ty, (x - y).trunc(width)))
}

pub fn compare(ctx: &Context, pred: IntPred, ty: Type, a: Const, b: Const) -> Option<Const> {
    if ctx.as_expr(a).is_none() {
        return ctx.as_expr(b).and_then(|_| compare(ctx, pred.swapped(), ty, b, a));
    }
    let again = |pred, a, b| super::fold(ctx, Op::ICmp(pred), Flags::empty(), ty, &[a, b]);
    if let Some(x) = uncast(ctx, a) {
        let y = if ctx.is_zero(b) { ctx.zero(ctx.const_type(x)) } else { uncast(ctx, b)? };
        return (ctx.const_type(x) == ctx.const_type(y)).then(|| again(pred, x, y))?;
    }
    ctx.address_space(ctx.const_type(a))?;
    let ((base, x, first), (other_base, y, second)) = (split(ctx, a), split(ctx, b));
    let is_decided = pred.is_equality() || pred.is_unsigned() && (first & second).contains(Flags::INBOUNDS);
    (base == other_base && is_decided).then(|| ctx.small_int(ty, pred.signed().holds(&x, &y).into()))
}

/// What a cast between a pointer and an integer compares like.
fn uncast(ctx: &Context, constant: Const) -> Option<Const> {
    let (cast, ty) = (ctx.as_expr(constant)?, ctx.const_type(constant));
    let source = cast.operands[0];
    match cast.op {
        Op::Cast(CastOp::IntToPtr) => resize(ctx, source, ctx.int_ptr_type(ty), CastOp::ZExt),
        Op::Cast(CastOp::PtrToInt) => (ctx.int_ptr_type(ctx.const_type(source)) == ty).then_some(source),
        _ => None,
    }
}
