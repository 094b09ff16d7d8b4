//! Taking apart and putting together vectors and aggregates.

use rir_ir::{POISON_LANE, fold};

use super::prelude::*;

fn is_past_end(s: Simplifier, vector: Value, index: Value) -> bool {
    let count = s.ctx.fixed_lanes(s.ty(vector));
    s.is_free(index) || s.int_of(index).zip(count).is_some_and(|(index, count)| index.limited(count) == count)
}

pub fn extract_element(s: Simplifier, vector: Value, index: Value) -> Option<Value> {
    rules! { s, vector, index:
        v, i if s.is_poison(v) || is_past_end(s, v, i) => { s.poison() };
        v, _ if s.is_free(v) => { s.undef() };
        { Op::InsertElement }(_, x, i), i => x;
        v, C if let Some(lane) = s.find_lane(v, C.limited(u32::MAX)) => lane;
    }
    s.splat_scalar(vector)
}

pub fn insert_element(s: Simplifier, vector: Value, lane: Value, index: Value) -> Option<Value> {
    rules! { s, vector, lane, index:
        v, _, i if is_past_end(s, v, i) => { s.poison() };
        v, x, _ if s.is_poison(x) || s.is_free(x) && s.is_never_poison(v) => v;
        v, x, _ if v.is_const() && s.splat_scalar(v) == Some(x) => v;
        v, { Op::ExtractElement }(v, i), i => v;
    }
    None
}

pub fn shuffle(s: Simplifier, a: Value, b: Value, mask: &[u32]) -> Option<Value> {
    let picks = || mask.iter().copied().filter(|&pick| pick != POISON_LANE);
    if picks().next().is_none() {
        return Some(s.poison());
    }
    let count = s.ctx.lanes(s.ty(a))?.count;
    let unused = Value::from(s.ctx.poison(s.ty(a)));
    let a = if picks().any(|pick| pick < count) { a } else { unused };
    let b = if picks().any(|pick| pick >= count) { b } else { unused };
    if let (Value::Const(a), Value::Const(b)) = (a, b) {
        return fold::instruction(s.ctx, Op::ShuffleVector(s.ctx.index_list(mask)), s.result, &[a, b]).map(Value::from);
    }
    let source = if s.is_free(b) { Some(a) } else { s.is_free(a).then_some(b) };
    let is_splat = |(.., inner): (Value, Value, &[u32])| inner.iter().all(|&pick| pick == inner[0]);
    if let Some(source) =
        source.filter(|&source| s.ty(source) == s.result && s.as_shuffle(source).is_some_and(is_splat))
    {
        return Some(source);
    }
    s.ctx.fixed_lanes(s.result)?;
    let scalar = s.ctx.scalar_type(s.result);
    let constant_lane = |&pick: &u32| match pick {
        POISON_LANE => Some(s.ctx.poison(scalar)),
        _ if pick != picks().next()? => None,
        _ => s.find_lane(if pick < count { a } else { b }, pick % count)?.as_const(),
    };
    if let Some(lanes) = mask.iter().map(constant_lane).collect::<Option<Vec<_>>>() {
        return Some(s.ctx.aggregate(s.result, &lanes).into());
    }
    let mut origins = (0..).zip(mask).map(|(lane, &pick)| origin(s, [a, b], pick).filter(|found| found.1 == lane));
    let (root, _) = origins.next()??;
    (s.ty(root) == s.result && origins.all(|found| found.is_some_and(|found| found.0 == root))).then_some(root)
}

/// The vector, and its lane, that a lane of a shuffle comes from through other shuffles.
fn origin(s: Simplifier, sources: [Value; 2], pick: u32) -> Option<(Value, u32)> {
    let count = s.ctx.fixed_lanes(s.ty(sources[0])).filter(|_| pick != POISON_LANE)?;
    let (vector, lane) = (sources[usize::from(pick >= count)], pick % count);
    match s.as_shuffle(vector) {
        Some((a, b, mask)) => origin(s.nested()?, [a, b], mask[lane as usize]),
        None => Some((vector, lane)),
    }
}

pub fn extract_value(s: Simplifier, aggregate: Value, path: &[u32]) -> Option<Value> {
    let inserts = std::iter::successors(s.parts(aggregate), |(_, operands)| s.parts(*operands.first()?));
    for (op, operands) in inserts.take(256) {
        let Op::InsertValue(own) = op else { break };
        let own = s.ctx.indices(own);
        if own.starts_with(path) || path.starts_with(own) {
            return (own == path).then(|| operands[1]);
        }
    }
    let (intrinsic, &[a, b]) = s.as_any_intrinsic(aggregate)? else { return None };
    let is_product_by_one = intrinsic.overflow_operation()?.0 == Mul && s.width(a) > 1;
    let x = both(a, b).into_iter().find(|&(_, factor)| is_product_by_one && s.is_one(factor))?.0;
    Some(if path == [0] { x } else { s.value(false) })
}

pub fn insert_value(s: Simplifier, aggregate: Value, member: Value, path: rir_ir::Indices) -> Option<Value> {
    let gives_way = |lost, kept| s.is_poison(lost) || s.is_free(lost) && s.is_never_poison(kept);
    let extract = Op::ExtractValue(path);
    rules! { s, aggregate, member:
        x, y if gives_way(y, x) => x;
        x, extract(y) if s.ty(y) == s.result && (x == y || gives_way(x, y)) => y;
    }
    None
}
