//! Folding of operations on constants, as far as that needs no data layout.
//!
//! This adds undef, poison, vectors, aggregates and addresses to [`eval`](crate::eval). As in
//! LLVM, an instruction's flags are not held against it: `add nuw i8 255, 1` folds to 0, which
//! refines poison.

mod arithmetic;
mod cast;
mod compare;
mod members;

pub use arithmetic::{absorber, identity};
pub use cast::{PointerWidths, cast_pair};

use crate::eval::Outcome;
use crate::{BinOp, CastOp, Const, ConstData, ConstExpr, Context, Flags, Op, Type};

/// A chain of instructions must not fold into an expression of any depth, or of exponential size.
const MAX_OPERATIONS: u32 = 64;

/// The value of `op`, whose result has type `ty`, if there is a simpler way to write it than as
/// that operation.
pub fn instruction(ctx: &Context, op: Op, ty: Type, operands: &[Const]) -> Option<Const> {
    match (op, operands) {
        (Op::Bin(op), &[a, b]) => arithmetic::binary(ctx, op, ty, a, b),
        (Op::FNeg, &[a]) => arithmetic::negate(ctx, ty, a),
        (Op::Cast(op), &[a]) => cast::cast(ctx, op, ty, a),
        (Op::ICmp(pred), &[a, b]) => compare::integers(ctx, pred, ty, a, b),
        (Op::FCmp(pred), &[a, b]) => compare::floats(ctx, pred, ty, a, b),
        (Op::Select, &[condition, a, b]) => members::select(ctx, ty, condition, a, b),
        (Op::Freeze, &[a]) => is_well_defined(ctx, a).then_some(a),
        (Op::Gep(_), &[base, ref indices @ ..]) => gep(ctx, ty, base, indices),
        (Op::ExtractElement, &[vector, index]) => members::extract_element(ctx, ty, vector, index),
        (Op::InsertElement, &[vector, lane, index]) => members::insert_element(ctx, ty, vector, lane, index),
        (Op::ShuffleVector(mask), &[a, b]) => members::shuffle(ctx, ty, a, b, ctx.indices(mask)),
        (Op::ExtractValue(path), &[aggregate]) => {
            ctx.indices(path).iter().try_fold(aggregate, |outer, &index| ctx.member(outer, index.into()))
        }
        (Op::InsertValue(path), &[aggregate, member]) => {
            members::insert_value(ctx, aggregate, member, ctx.indices(path))
        }
        _ => None,
    }
}

/// A constant expression of type `ty`, folded if it can be.
pub fn expression(ctx: &Context, ty: Type, mut expr: ConstExpr) -> Const {
    let keeps_range = expr.in_range.is_some() && !ctx.is_undef_or_poison(expr.operands[0]);
    if !keeps_range && let Some(folded) = instruction(ctx, expr.op, ty, &expr.operands) {
        return folded;
    }
    if let Op::Gep(source) = expr.op {
        shape_indices(ctx, source, ty, &mut expr.operands[1..]);
    }
    ctx.intern_const(ty, ConstData::Expr(expr))
}

/// [`instruction`], or else the operation as a constant expression if it can be one.
pub fn constant(ctx: &Context, op: Op, flags: Flags, ty: Type, operands: &[Const]) -> Option<Const> {
    let mut budget = MAX_OPERATIONS;
    let is_scalable = matches!(op, Op::Gep(source) if ctx.alloc_size(source).is_some_and(|size| size.scalable));
    if !can_be_expression(op) || is_scalable || !are_small(ctx, operands, &mut budget) {
        return instruction(ctx, op, ty, operands);
    }
    let flags = if matches!(op, Op::Cast(_)) { Flags::empty() } else { flags & op.allowed_flags() };
    Some(expression(ctx, ty, ConstExpr { op, flags, operands: operands.into(), in_range: None }))
}

/// Whether the expressions among these have at most `budget` operations in all.
fn are_small(ctx: &Context, constants: &[Const], budget: &mut u32) -> bool {
    constants.iter().all(|&constant| {
        *budget = budget.saturating_sub(ctx.as_expr(constant).is_some().into());
        *budget > 0 && are_small(ctx, ctx.const_operands(constant), budget)
    })
}

/// Whether LLVM 22 has constant expressions of this operation.
pub fn can_be_expression(op: Op) -> bool {
    use CastOp::*;
    matches!(
        op,
        Op::Bin(BinOp::Add | BinOp::Sub | BinOp::Xor)
            | Op::Cast(Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast)
            | Op::Gep(_)
            | Op::ExtractElement
            | Op::InsertElement
            | Op::ShuffleVector(_)
    )
}

/// Whether it is free of undef, poison and expressions.
pub fn is_well_defined(ctx: &Context, constant: Const) -> bool {
    !matches!(ctx.const_data(constant), ConstData::Undef | ConstData::Poison | ConstData::Expr(_))
        && ctx.const_operands(constant).iter().all(|&member| is_well_defined(ctx, member))
}

/// The vector of type `ty` whose every lane is `fold` of that lane of each operand. An operand that
/// is no vector is passed whole.
pub fn lanewise(
    ctx: &Context,
    ty: Type,
    operands: &[Const],
    fold: &dyn Fn(Type, &[Const]) -> Option<Const>,
) -> Option<Const> {
    let lanes = ctx.lanes(ty)?;
    let lane = |index: u32| {
        let part = |&operand| match ctx.is_vector(ctx.const_type(operand)) {
            true => ctx.member(operand, index.into()),
            false => Some(operand),
        };
        fold(ctx.scalar_type(ty), &operands.iter().map(part).collect::<Option<smallvec::SmallVec<[Const; 4]>>>()?)
    };
    if !operands.iter().any(|&operand| matches!(ctx.const_data(operand), ConstData::Aggregate(_))) {
        return Some(ctx.splat(ty, lane(0)?));
    }
    Some(ctx.aggregate(ty, &(0..lanes.count).map(lane).collect::<Option<Vec<_>>>()?))
}

/// [`lanewise`] of one operation.
fn each_lane(ctx: &Context, op: Op, ty: Type, operands: &[Const]) -> Option<Const> {
    lanewise(ctx, ty, operands, &|lane_type, lanes| constant(ctx, op, Flags::empty(), lane_type, lanes))
}

/// Undefined behaviour folds to poison too.
fn or_poison(ctx: &Context, ty: Type, outcome: Outcome<Const>) -> Const {
    outcome.unwrap_or_else(|_| ctx.poison(ty))
}

fn is_undef(ctx: &Context, constant: Const) -> bool {
    *ctx.const_data(constant) == ConstData::Undef
}

fn gep(ctx: &Context, ty: Type, base: Const, indices: &[Const]) -> Option<Const> {
    if ctx.is_poison(base) {
        return Some(ctx.poison(ty));
    }
    if is_undef(ctx, base) {
        return Some(ctx.undef(ty));
    }
    let stays = indices.iter().all(|&index| ctx.is_zero(index) || ctx.is_undef_or_poison(index));
    stays.then(|| if ctx.const_type(base) == ty { base } else { ctx.splat(ty, base) })
}

/// In a `getelementptr` that yields a vector, field numbers are scalars and other indices vectors.
fn shape_indices(ctx: &Context, source: Type, ty: Type, indices: &mut [Const]) {
    if !ctx.is_vector(ty) {
        return;
    }
    let mut outer = None;
    for index in indices {
        let index_type = ctx.const_type(*index);
        if outer.is_some_and(|outer| ctx.as_struct(outer).is_some()) {
            *index = ctx.member(*index, 0).unwrap_or(*index);
        } else if !ctx.is_vector(index_type) {
            *index = ctx.splat(ctx.with_scalar(ty, index_type), *index);
        }
        let position = ctx.as_int(*index).map_or(0, |position| position.low_u64());
        outer = outer.map_or(Some(source), |outer| ctx.member_type(outer, position));
    }
}
