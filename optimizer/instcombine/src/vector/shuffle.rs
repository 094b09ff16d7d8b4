//! `shufflevector`.

use rir_ir::Op::{FNeg, InsertElement};
use rir_ir::{POISON_LANE, fold};

use super::binary::with_safe_lanes;
use super::{commuted, demanded, is_blend};
use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst, mask: &[u32]) -> Option<Value> {
    let [a, b] = c.operands(inst);
    let count = c.lane_count(a)?;
    let is_unary = c.is_poison(b);
    let folded: Vec<u32> = mask.iter().map(|&pick| if pick == POISON_LANE { pick } else { pick % count }).collect();
    let blends = is_blend(mask, count) && !c.is_undef(b);
    let is_cast_kept = |op| matches!(op, FPToSI | FPToUI | SIToFP | UIToFP);
    let f = c.flags(a) & c.flags(b);
    rules! { c, a, b:
        BitCast(x), _ if is_unary && c.one_use(a) && c.lane_count(x) == Some(count) => BitCast({ c.permute(x, mask) });
        BitCast(x), BitCast(y) if c.ty(x) == c.ty(y) && c.lane_count(x) == Some(count) && (c.one_use(a) || c.one_use(b)) => BitCast({ c.shuffle(x, y, mask) });
        x, x if !is_unary => { c.permute(x, &folded) };
        x, y if c.is_undef(x) && !c.is_undef(y) => { c.shuffle(y, x, &commuted(mask, count)) };
        InsertElement(rest, _, C), _ if !mask.contains(&C.limited(count)) && C.limited(count) < count
            => { c.set_operand(inst, 0, rest) };
        _, InsertElement(rest, _, C) if !mask.contains(&(C.limited(count) + count)) => { c.set_operand(inst, 1, rest) };
        one(InsertElement(rest, x, C)), _
            if is_unary && c.is_poison(rest) && !C.is_zero() && let lane = C.limited(count)
            && mask.iter().all(|&pick| pick == lane || pick == POISON_LANE)
            => { let first = c.insert(c.poison_like(inst), x, c.lane_index(0));
                 c.permute(first, &mask.iter().map(|&pick| if pick == lane { 0 } else { pick }).collect::<Vec<_>>()) };
        x, y if blends && mask[0] != POISON_LANE && mask[0] >= count => { c.shuffle(y, x, &commuted(mask, count)) };
        try blends.then(|| blend_of_binary(c, a, b, mask)).flatten();
        FNeg(x), FNeg(y) if c.one_use(a) || c.one_use(b) => FNeg[f]({ c.shuffle(x, y, mask) });
        op:cast(x), op(y)
            if is_cast_kept(op) && c.ty(x) == c.ty(y) && c.width(x) <= c.width(a) && mask.len() <= count as usize
            && (c.one_use(a) || c.one_use(b)) => op({ c.shuffle(x, y, mask) });
        try demanded::simplify(c, inst);
        try as_insertion(c, a, b, mask).or_else(|| as_insertion(c, b, a, &commuted(mask, count)));
        one(Select(one(test), x, y)), _ if is_unary && mask.len() < count as usize && is_prefix(mask) && let Some(test) = unpadded(c, test, mask.len())
            => Select[c.flags(a)](test, { c.permute(x, mask) }, { c.permute(y, mask) });
        one(ordered(op:binary(x, y))), _ if !op.is_division() && mask.iter().all(|&pick| pick == 0)
            && let [u, v] = [x, y].map(|it| unbroadcast(c, it)) && [u, v] != [x, y] && let first = build!(c, op[c.flags(a)](u, v)) => { c.permute(first, mask) };
        try of_shuffle(c, a, b, mask);
        _, _ if is_unary && let Some(value) = super::reorder::apply(c, a, mask) => value;
    }
    None
}

/// A shuffle that only moves one inserted scalar into `rest`.
fn as_insertion(c: &mut Combiner, inserted: Value, rest: Value, mask: &[u32]) -> Option<Value> {
    let [_, scalar, index] = c.operands_as(inserted, InsertElement)?;
    let count = c.lane_count(rest).filter(|&count| count as usize == mask.len())?;
    let mut moved = (0..).zip(mask).filter(|&(lane, &pick)| pick != POISON_LANE && pick != lane + count);
    let (lane, _) = moved.next().filter(|&(_, &pick)| pick < count && c.is(index, pick) && moved.next().is_none())?;
    Some(c.insert(rest, scalar, c.lane_index(lane)))
}

/// Whether a mask takes the first lanes as they are.
fn is_prefix(mask: &[u32]) -> bool {
    (0..).zip(mask).all(|(lane, &pick)| pick == lane || pick == POISON_LANE)
}

/// The vector of `count` lanes that this one only lengthens.
fn unpadded(c: &Combiner, padded: Value, count: usize) -> Option<Value> {
    let (vector, unused, mask) = c.as_shuffle(padded)?;
    (c.is_poison(unused) && is_prefix(mask) && c.lane_count(vector)? as usize == count).then_some(vector)
}

/// The vector whose first lane is in all the lanes of this one; any other as it is.
fn unbroadcast(c: &Combiner, value: Value) -> Value {
    let is_broadcast =
        |&(vector, _, mask): &(Value, Value, &[u32])| c.ty(vector) == c.ty(value) && mask.iter().all(|&pick| pick == 0);
    c.as_shuffle(value).filter(is_broadcast).map_or(value, |(vector, ..)| vector)
}

/// Two shuffles as one, where that is a broadcast, a part of the first, or one of the two masks.
fn of_shuffle(c: &mut Combiner, a: Value, b: Value, mask: &[u32]) -> Option<Value> {
    let (x, y, inner) = c.as_shuffle(a).filter(|_| c.is_poison(b))?;
    let joined: Vec<u32> = mask.iter().map(|&pick| inner.get(pick as usize).copied().unwrap_or(POISON_LANE)).collect();
    let is_part = mask.len() < inner.len() && is_prefix(mask);
    let mut picks = joined.iter().filter(|&&pick| pick != POISON_LANE);
    let is_broadcast = picks.next().is_none_or(|first| picks.all(|pick| pick == first));
    (is_part && c.one_use(a) || c.is_poison(y) && (is_broadcast || joined == mask || joined == inner))
        .then(|| c.shuffle(x, y, &joined))
}

/// A vector as an operation with a constant: the operation, its flags, the variable and the
/// constant, and whether the constant is on the right.
fn with_constant(c: &Combiner, value: Value) -> Option<(BinOp, Flags, Value, Value, bool)> {
    let (op, x, y) = c.as_any_binary(value)?;
    let flags = c.f.flags(value.as_inst()?);
    c.immediate(y).map(|k| (op, flags, x, k, true)).or_else(|| Some((op, flags, y, c.immediate(x)?, false)))
}

/// The same operation as a product or a sum, to pair it with one.
fn as_kin(
    c: &Combiner,
    (op, flags, x, k, on_right): (BinOp, Flags, Value, Value, bool),
) -> Option<(BinOp, Flags, Value, Value, bool)> {
    match op {
        Shl if on_right => Some((Mul, flags - NSW, x, c.fold(Op::Bin(Shl), c.ty(x), &[c.int_like(x, 1), k])?, true)),
        Or if on_right && flags.contains(DISJOINT) => Some((Add, NUW | NSW, x, k, true)),
        Sub if !on_right && c.is_zero(k) => Some((Mul, flags - NUW, x, c.int_like(x, -1), true)),
        _ => None,
    }
}

/// A blend of operations with constants is one operation with a blend of the constants.
fn blend_of_binary(c: &mut Combiner, a: Value, b: Value, mask: &[u32]) -> Option<Value> {
    let untouched = |(op, flags, x, _, on_right): (BinOp, Flags, Value, Value, bool), own: Value| {
        let is_safe = !op.is_float() || c.query().fp_class(x).is_never(rir_ir::FpClass::NAN);
        let flags = flags - Flags::NINF - Flags::NSZ;
        Some((
            op,
            flags,
            x,
            fold::identity(c.ctx, op, c.ty(x)).filter(|_| on_right && x == own && is_safe)?.into(),
            true,
        ))
    };
    let (left, right) = (with_constant(c, a), with_constant(c, b));
    let (left, right) = match (left.and_then(|it| untouched(it, b)), right.and_then(|it| untouched(it, a))) {
        (Some(same), _) => (left?, same),
        (_, Some(same)) => (same, right?),
        _ if left?.0 == right?.0 => (left?, right?),
        _ => as_kin(c, left?)
            .filter(|it| Some(it.0) == right.map(|it| it.0))
            .zip(right)
            .or_else(|| left.zip(as_kin(c, right?)))?,
    };
    let ((op, f, x, j, on_right), (other_op, g, y, k, other_side)) = (left, right);
    let has_gaps = mask.contains(&POISON_LANE);
    if (op, on_right) != (other_op, other_side)
        || x != y && (!c.one_use(a) && !c.one_use(b) || has_gaps && !on_right && (op.is_division() || op.is_shift()))
    {
        return None;
    }
    let blended = c.shuffle(j, k, mask);
    let constant = with_safe_lanes(c, op, blended, on_right);
    let variable = if x == y { x } else { c.shuffle(x, y, mask) };
    let flags = (f & g) - when(has_gaps && !op.is_division() && !op.is_shift(), Flags::POISONING);
    Some(c.emit(Op::Bin(op), flags, c.ty(a), &if on_right { [variable, constant] } else { [constant, variable] }))
}
