//! `extractelement` and `insertelement`.

use rir_ir::Op::{ExtractElement, FNeg, InsertElement};
use rir_ir::POISON_LANE;

use super::demanded;
use crate::prelude::*;

/// A constant index is an `i64`.
fn widen_index(c: &mut Combiner, inst: Inst, position: usize) -> Option<Value> {
    let index = c.f.operand(inst, position);
    let lane = c.int_of(index).filter(|_| c.ty(index) != Type::I64)?.to_u64()?;
    Some(c.set_operand(inst, position, c.ctx.small_int(Type::I64, lane as i64)))
}

/// Whether taking one lane of a vector costs no more than the vector did.
fn is_cheap(c: &Combiner, vector: Value, index: Value, depth: u32) -> bool {
    match c.parts(vector) {
        None => vector.is_const() && (index.is_const() || c.splat_scalar(vector).is_some()),
        Some((InsertElement, &[_, _, at])) => at.is_const() && index.is_const(),
        Some((Op::Load(_) | FNeg, _)) => c.one_use(vector),
        Some((Op::Bin(_) | Op::ICmp(_) | Op::FCmp(_), operands)) => {
            c.one_use(vector) && depth < 6 && operands.iter().any(|&operand| is_cheap(c, operand, index, depth + 1))
        }
        _ => false,
    }
}

pub fn extract(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([vector, index], ty) = (c.operands(inst), c.ty(inst));
    let count = c.ctx.lanes(c.ty(vector))?.count;
    let lane = c.int_of(index).map(|index| index.limited(count)).filter(|&lane| lane < count);
    let (cheap, f) = (is_cheap(c, vector, index, 0), vector.as_inst().map_or(NO_FLAGS, |inst| c.f.flags(inst)));
    // An undef index could take a different lane of each operand.
    let splits =
        |c: &Combiner, x, y| cheap && (c.not_undef(index) || c.splat_scalar(x).or(c.splat_scalar(y)).is_some());
    rules! { c, vector:
        try widen_index(c, inst, 1);
        try lane.and_then(|lane| of_bitcast(c, vector, lane));
        FNeg(x) if cheap => FNeg[f]({ c.extract(x, index) });
        ordered(op:binary(x, y)) if splits(c, x, y) && (lane.is_some() || !op.is_division())
            => op[f]({ c.extract(x, index) }, { c.extract(y, index) });
        ordered(p:icmp(x, y)) if splits(c, x, y) => p[f]({ c.extract(x, index) }, { c.extract(y, index) });
        ordered(p:fcmp(x, y)) if splits(c, x, y) => p[f]({ c.extract(x, index) }, { c.extract(y, index) });
        InsertElement(rest, _, C) if lane.is_some() && C.to_u64() != lane.map(u64::from)
            => { c.set_operand(inst, 0, rest) };
        one(Select(test, x, y)) if !c.is_vector(test) && index.is_const() && (x.is_const() || y.is_const())
            => Select[f](test, { c.extract(x, index) }, { c.extract(y, index) });
        one(op:cast(x)) if op != BitCast => op({ c.extract(x, index) }, ty);
    }
    let lane = lane?;
    if let Some((op @ Op::Gep(_), operands)) = c.parts(vector).filter(|_| c.one_use(vector))
        && operands.iter().filter(|&&operand| c.is_vector(operand)).count() == 1
    {
        let operands = operands.to_vec();
        let scalars: Vec<Value> =
            operands.into_iter().map(|it| if c.is_vector(it) { c.extract(it, index) } else { it }).collect();
        return Some(c.emit(op, f, ty, &scalars));
    }
    c.lane_count(vector)?;
    if let Some((a, b, mask)) = c.as_shuffle(vector) {
        let (pick, count) = (mask[lane as usize], c.lane_count(a)?);
        return Some(if pick == POISON_LANE {
            c.poison_like(inst)
        } else {
            c.extract(if pick < count { a } else { b }, c.lane_index(pick % count))
        });
    }
    demanded::operand(c, inst, 0, 1 << lane, 0)
}

/// A lane of a `bitcast` of an integer, or of a vector with a known lane there.
fn of_bitcast(c: &mut Combiner, vector: Value, lane: u32) -> Option<Value> {
    let source = c.lane_count(vector).and(c.as_cast(vector, BitCast))?;
    let (width, ty) = (c.width(vector), c.ctx.scalar_type(c.ty(vector)));
    let parts = Some(c.width(source) / width).filter(|_| c.width(source).is_multiple_of(width))?;
    let shift = width * if c.ctx.layout.big_endian { parts - 1 - lane % parts } else { lane % parts };
    let is_desirable = matches!(c.width(source), 8 | 16 | 32) || c.ctx.layout.is_native_width(c.width(source));
    let is_worthwhile = c.one_use(vector) && (shift == 0 || is_desirable || c.is_vector(source));
    let source = if c.is_vector(source) { c.query().find_lane(source, lane / parts)? } else { source };
    if parts == 1 {
        return Some(c.cast(BitCast, source, ty));
    }
    if !c.is_int(source) || !is_worthwhile {
        return None;
    }
    let shifted = if shift > 0 { build!(c, LShr(source, shift)) } else { source };
    Some(build!(c, BitCast(Trunc(shifted, { c.ctx.int_type(width) }), ty)))
}

pub fn insert(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [vector, scalar, index] = c.operands(inst);
    let continues = c.one_use(inst) && c.f.users(inst).all(|user| c.f.op(user) == InsertElement);
    rules! { c, vector, scalar, index:
        try widen_index(c, inst, 2);
        one(InsertElement(rest, x, C1)), y, C if C.width() == C1.width() && C.ult(C1) && !x.is_const()
            => { let inner = c.insert(rest, y, index); c.insert(inner, x, c.lane_index(C1.limited(u32::MAX))) };
        BitCast(v), BitCast(x), _
            if (c.one_use(vector) || c.one_use(scalar)) && c.is_vector(v) && c.ctx.scalar_type(c.ty(v)) == c.ty(x)
            => BitCast({ c.insert(v, x, index) });
        try (!continues).then(|| as_shuffle(c, inst)).flatten();
        try demanded::simplify(c, inst);
        one(InsertElement(rest, x, C1)), K, C if !x.is_const() && C.to_u64() != C1.to_u64()
            => { let inner = c.insert(rest, K, index); c.insert(inner, x, c.lane_index(C1.limited(u32::MAX))) };
        try (!continues).then(|| as_broadcast(c, inst)).flatten();
        one(op:cast(v)), op(x), _ if matches!(op, ZExt | SExt | FPExt) && c.ctx.scalar_type(c.ty(v)) == c.ty(x)
            => op({ c.insert(v, x, index) });
    }
    None
}

/// The scalars that a chain of insertions puts in each lane, and the vector that it starts from.
fn chain(c: &Combiner, last: Inst, accept: impl Fn(Value) -> bool) -> Option<(Vec<Option<Value>>, Value)> {
    let count = c.lane_count(last)?;
    let (mut lanes, mut vector) = (vec![None; count as usize], Value::from(last));
    for _ in 0..2 * count {
        let Some([rest, scalar, index]) = c.operands_as(vector, InsertElement).filter(|parts| accept(parts[1])) else {
            break;
        };
        let Some(lane) = c.int_of(index).and_then(|index| lanes.get_mut(index.limited(count) as usize)) else { break };
        lane.get_or_insert(scalar);
        vector = rest;
    }
    (vector != last.into()).then_some((lanes, vector))
}

/// Insertions of lanes of at most two vectors.
fn as_shuffle(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let origin = |scalar| {
        let [vector, index] = c.operands_as(scalar, ExtractElement)?;
        let count = c.lane_count(vector)?;
        Some((vector, Some(c.int_of(index)?.limited(count)).filter(|&lane| lane < count)?))
    };
    let (lanes, base) = chain(c, inst, |scalar| origin(scalar).is_some())?;
    let mut sources = if c.is_poison(base) { vec![] } else { vec![base] };
    let mut mask = Vec::new();
    for (lane, scalar) in (0..).zip(lanes) {
        let (vector, pick) = scalar.and_then(origin).unwrap_or((base, lane));
        if !sources.contains(&vector) && !c.is_poison(vector) {
            sources.push(vector);
        }
        let side = sources.iter().position(|&source| source == vector);
        mask.push(side.map_or(Some(POISON_LANE), |side| Some(side as u32 * c.lane_count(sources[0])? + pick))?);
    }
    match sources[..] {
        [a] => Some(c.permute(a, &mask)),
        // The vector of the last lane inserted goes on the right.
        [a, b] if c.ty(a) == c.ty(b) && origin(c.f.operand(inst, 1))?.0 == a => {
            Some(c.shuffle(b, a, &super::commuted(&mask, c.lane_count(a)?)))
        }
        [a, b] if c.ty(a) == c.ty(b) => Some(c.shuffle(a, b, &mask)),
        [a, b] if a == base && c.lane_count(b)? < c.lane_count(a)? => {
            let (narrow, wide) = (c.lane_count(b)?, c.lane_count(a)?);
            let widened =
                c.permute(b, &(0..wide).map(|lane| if lane < narrow { lane } else { POISON_LANE }).collect::<Vec<_>>());
            Some(c.shuffle(a, widened, &mask))
        }
        _ => None,
    }
}

/// Insertions of one scalar into several lanes.
fn as_broadcast(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [previous, scalar] = c.operands(inst);
    let (lanes, base) = chain(c, inst, |own| own == scalar)?;
    let filled = lanes.iter().flatten().count();
    if filled < 2 || filled < lanes.len() && !c.is_poison(base) || filled > 2 && !c.one_use(previous) {
        return None;
    }
    let first = c.insert(c.poison_like(inst), scalar, c.lane_index(0));
    Some(c.permute(first, &lanes.iter().map(|lane| lane.map_or(POISON_LANE, |_| 0)).collect::<Vec<_>>()))
}
