//! Picking and replacing the members of constant vectors and aggregates.

use super::{constant, is_undef, lanewise};
use crate::{Const, ConstData, Context, Flags, MAX_EXPANDED, Op, POISON_LANE, Type};

pub(super) fn select(ctx: &Context, ty: Type, condition: Const, a: Const, b: Const) -> Option<Const> {
    if let Some(known) = ctx.as_int(condition) {
        return Some(if known.is_one() { a } else { b });
    }
    if matches!(ctx.const_data(condition), ConstData::Aggregate(_))
        && let Some(picked) =
            lanewise(ctx, ty, &[condition, a, b], &|ty, lanes| select(ctx, ty, lanes[0], lanes[1], lanes[2]))
    {
        return Some(picked);
    }
    let is_never_poison = |constant| {
        let is_plain = |&part: &Const| !matches!(ctx.const_data(part), ConstData::Poison | ConstData::Expr(_));
        !ctx.is_aggregate(ty) && is_plain(&constant) && ctx.const_operands(constant).iter().all(is_plain)
    };
    match () {
        _ if ctx.is_poison(condition) => Some(ctx.poison(ty)),
        _ if is_undef(ctx, condition) => Some(if ctx.is_undef_or_poison(a) { a } else { b }),
        _ if a == b || ctx.is_poison(a) || is_undef(ctx, a) && is_never_poison(b) => Some(b),
        _ if ctx.is_poison(b) || is_undef(ctx, b) && is_never_poison(a) => Some(a),
        _ => None,
    }
}

pub(super) fn extract_element(ctx: &Context, ty: Type, vector: Const, index: Const) -> Option<Const> {
    if ctx.is_poison(vector) || ctx.is_undef_or_poison(index) {
        return Some(ctx.poison(ty));
    }
    if is_undef(ctx, vector) {
        return Some(ctx.undef(ty));
    }
    let position = ctx.as_int(index)?.limited(u32::MAX);
    if ctx.fixed_lanes(ctx.const_type(vector)).is_some_and(|count| position >= count) {
        return Some(ctx.poison(ty));
    }
    let Some(expr) = ctx.as_expr(vector) else { return ctx.member(vector, position.into()) };
    let lane_of = |&operand: &Const| match ctx.const_type(operand) {
        whole if ctx.is_vector(whole) => {
            constant(ctx, Op::ExtractElement, Flags::empty(), ctx.scalar_type(whole), &[operand, index])
        }
        _ => Some(operand),
    };
    match (expr.op, &*expr.operands) {
        (Op::Gep(_), operands) => {
            constant(ctx, expr.op, expr.flags, ty, &operands.iter().map(lane_of).collect::<Option<Vec<_>>>()?)
        }
        (Op::InsertElement, [rest, lane, at]) => {
            if ctx.as_int(*at)?.limited(u32::MAX) == position {
                Some(*lane)
            } else {
                lane_of(rest)
            }
        }
        _ => None,
    }
}

pub(super) fn insert_element(ctx: &Context, ty: Type, vector: Const, lane: Const, index: Const) -> Option<Const> {
    if ctx.is_undef_or_poison(index) {
        return Some(ctx.poison(ty));
    }
    if ctx.is_zero(vector) && ctx.is_zero(lane) {
        return Some(vector);
    }
    let (position, count) = (ctx.as_int(index)?.limited(u32::MAX), ctx.fixed_lanes(ty)?);
    if position >= count {
        return Some(ctx.poison(ty));
    }
    build(ctx, ty, count, &|at| if at == position { Some(lane) } else { lane_at(ctx, vector, at) })
}

pub(super) fn shuffle(ctx: &Context, ty: Type, a: Const, b: Const, mask: &[u32]) -> Option<Const> {
    if mask.iter().all(|&pick| pick == POISON_LANE) {
        return Some(ctx.poison(ty));
    }
    if mask.iter().all(|&pick| pick == 0) {
        return Some(ctx.splat(ty, lane_at(ctx, a, 0)?));
    }
    let count = ctx.fixed_lanes(ctx.const_type(a))?;
    build(ctx, ty, ctx.fixed_lanes(ty)?, &|at| match mask[at as usize] {
        POISON_LANE => Some(ctx.undef(ctx.scalar_type(ty))),
        pick if pick < count => lane_at(ctx, a, pick),
        pick => lane_at(ctx, b, pick - count),
    })
}

pub(super) fn insert_value(ctx: &Context, aggregate: Const, member: Const, path: &[u32]) -> Option<Const> {
    let Some((&index, rest)) = path.split_first() else { return Some(member) };
    let mut members = ctx.members(aggregate)?;
    let slot = members.get_mut(index as usize)?;
    *slot = insert_value(ctx, *slot, member, rest)?;
    Some(ctx.aggregate(ctx.const_type(aggregate), &members))
}

fn lane_at(ctx: &Context, vector: Const, position: u32) -> Option<Const> {
    ctx.member(vector, position.into()).or_else(|| {
        let (ty, index) = (ctx.scalar_type(ctx.const_type(vector)), ctx.small_int(Type::I32, position.into()));
        constant(ctx, Op::ExtractElement, Flags::empty(), ty, &[vector, index])
    })
}

fn build(ctx: &Context, ty: Type, count: u32, lane: &dyn Fn(u32) -> Option<Const>) -> Option<Const> {
    if u64::from(count) > MAX_EXPANDED {
        return None;
    }
    Some(ctx.aggregate(ty, &(0..count).map(lane).collect::<Option<Vec<_>>>()?))
}
