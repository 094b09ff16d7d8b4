//! Binary operations and comparisons on shuffled vectors.

use rir_analysis::effects::is_safe_with_any_operands;
use rir_ir::Intrinsic::VectorReverse;
use rir_ir::POISON_LANE;

use crate::prelude::*;

/// A constant operand of a division or a shift, with harmless numbers in its poison lanes.
pub fn with_safe_lanes(c: &Combiner, op: BinOp, constant: Value, on_right: bool) -> Value {
    if !op.is_division() && !op.is_shift() {
        return constant;
    }
    c.fill_lanes(constant, c.ctx.small_int(c.ctx.scalar_type(c.ty(constant)), (op.is_division() && on_right).into()))
}

/// Whether all lanes are the same, so that their order does not matter.
fn is_uniform(c: &Combiner, vector: Value) -> bool {
    c.splat_scalar(vector).is_some() && c.as_shuffle(vector).is_none_or(|(.., mask)| !mask.contains(&POISON_LANE))
}

/// Does the operation first, and then the shuffle that its operands share.
pub fn hoist_shuffles(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, flags) = (c.f.op(inst), c.f.flags(inst));
    if !c.is_vector(inst) {
        return None;
    }
    let [left, right] = c.operands(inst);
    let apply =
        |c: &mut Combiner, x, y| c.emit(op, flags, c.ctx.with_scalar(c.ty(x), c.ctx.scalar_type(c.ty(inst))), &[x, y]);
    let one_dies = c.one_use(left) || c.one_use(right) || left == right;
    rules! { c, left, right:
        VectorReverse(x), VectorReverse(y) if one_dies => VectorReverse({ apply(c, x, y) });
        one(VectorReverse(x)), y if is_uniform(c, y) => VectorReverse({ apply(c, x, y) });
        x, one(VectorReverse(y)) if is_uniform(c, x) => VectorReverse({ apply(c, x, y) });
    }
    let joined = |value| {
        let (low, high, mask) = c.as_shuffle(value).filter(|_| c.one_use(value))?;
        let is_in_order = (0..).zip(mask).all(|(lane, &pick)| pick == lane || pick == POISON_LANE);
        (is_in_order && mask.len() == 2 * c.lane_count(low)? as usize && !c.is_undef(high)).then_some((low, high, mask))
    };
    if let Some(((a, b, mask), (x, y, same))) = joined(left).zip(joined(right))
        && mask == same
    {
        let (low, high) = (apply(c, a, x), apply(c, b, y));
        return Some(c.shuffle(low, high, mask));
    }
    if let Some(value) = regroup_broadcasts(c, inst) {
        return Some(value);
    }
    // The operation is about to see lanes that the shuffle dropped.
    if !is_safe_with_any_operands(c.ctx, c.f, inst) {
        return None;
    }
    let permuted =
        |value| c.as_shuffle(value).filter(|&(_, unused, _)| c.is_poison(unused)).map(|(x, _, mask)| (x, mask));
    let (x, y, mask) = match (permuted(left), permuted(right)) {
        (Some((x, mask)), Some((y, same))) if mask == same && c.ty(x) == c.ty(y) && one_dies => (x, y, mask),
        (Some((x, mask)), None) if c.one_use(left) => (x, unshuffled(c, op, right, x, mask, true)?, mask),
        (None, Some((y, mask))) if c.one_use(right) => (unshuffled(c, op, left, y, mask, false)?, y, mask),
        _ => return None,
    };
    let result = apply(c, x, y);
    Some(c.permute(result, mask))
}

/// The same for an intrinsic that works lane by lane.
pub fn hoist_from_call(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let args = c.f.call_args(c.ctx, call);
    let (first, _, mask) =
        c.as_shuffle(args[0]).filter(|_| args.iter().any(|&arg| c.is_vector(arg) && c.one_use(arg)))?;
    let source = |&arg: &Value| match c.as_shuffle(arg) {
        Some((x, unused, own)) if c.is_poison(unused) && own == mask && c.lane_count(x) == c.lane_count(first) => {
            Some(x)
        }
        _ => (!c.is_vector(arg)).then_some(arg),
    };
    let sources: Vec<Value> = args.iter().map(source).collect::<Option<_>>()?;
    let ty = c.ctx.with_scalar(c.ty(first), c.ctx.scalar_type(c.ty(call)));
    let result = c.lane_count(first).map(|_| c.intrinsic(op, c.flags(call), ty, &sources))?;
    Some(c.permute(result, mask))
}

/// The vector and the lane of it that is in every lane of `value` that is not poison.
fn broadcast(c: &Combiner, value: Value) -> Option<(Value, u32)> {
    let (vector, _, mask) = c.as_shuffle(value).filter(|&(vector, ..)| c.ty(vector) == c.ty(value))?;
    let mut picks = mask.iter().copied().filter(|&pick| pick != POISON_LANE);
    let lane = picks.next().filter(|&lane| picks.all(|pick| pick == lane))?;
    (lane < c.ctx.lanes(c.ty(vector))?.count).then_some((vector, lane))
}

/// `splat(x) op (y op splat(z))` is `splat(x op z) op y`, which has one shuffle.
fn regroup_broadcasts(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let count = c.ctx.lanes(c.ty(inst))?.count as usize;
    let source = |c: &Combiner, value: Value, lane| match value.is_const() {
        true => is_uniform(c, value).then_some(value),
        false => c
            .as_shuffle(value)
            .filter(|&(z, _, mask)| c.ty(z) == c.ty(value) && mask.iter().all(|&pick| pick == lane))
            .map(|(z, ..)| z),
    };
    rules! { c, inst:
        op:binary(one(s), one(op(y, t))) if op.is_commutative() && !op.is_float() && let Some((x, lane)) = broadcast(c, s)
            && let Some(z) = source(c, t, lane) && let both = build!(c, op(x, z))
            => op({ c.permute(both, &vec![lane; count]) }, y);
    }
    None
}

/// Selects first, and then reverses.
fn select_of_reversed(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let operands: [Value; 3] = c.operands(inst);
    let forward = operands.map(|it| c.as_unary(it, VectorReverse));
    let reversed = || operands.into_iter().zip(forward).filter(|(_, forward)| forward.is_some());
    if reversed().count() < 2 || !reversed().any(|(it, _)| c.one_use(it)) {
        return None;
    }
    let [test, a, b] = [0, 1, 2].map(|at| forward[at].or(Some(operands[at]).filter(|&it| is_uniform(c, it))));
    let (test, a, b) = (test?, a?, b?);
    Some(build!(c, VectorReverse(Select[c.flags(inst)](test, a, b))))
}

/// The constant, shaped like `source`, that `mask` turns into this one.
fn unshuffled(c: &Combiner, op: Op, constant: Value, source: Value, mask: &[u32], on_right: bool) -> Option<Value> {
    let (ty, constant) = (c.ty(source), c.immediate(constant)?);
    let is_broadcast = mask.iter().all(|&pick| pick == 0);
    let Op::Bin(op) = op else {
        return Some(
            c.ctx.splat(ty, c.loose_splat(constant).filter(|_| mask.iter().all(|&pick| pick == mask[0]))?).into(),
        );
    };
    let Some(count) = c.lane_count(source) else {
        return Some(c.ctx.splat(ty, c.splat_scalar(constant).filter(|_| is_broadcast)?.as_const()?).into());
    };
    let poison = c.ctx.poison(c.ctx.scalar_type(ty));
    let mut lanes = vec![poison; count as usize];
    for (&pick, lane) in
        mask.iter().zip(c.ctx.members(constant.as_const()?)?).filter(|&(&pick, lane)| pick < count && lane != poison)
    {
        let slot = &mut lanes[pick as usize];
        *slot = Some(lane).filter(|_| *slot == poison || *slot == lane)?;
    }
    let whole = c.ctx.aggregate(ty, &lanes).into();
    (count as usize <= mask.len()).then(|| if op.is_shift() { whole } else { with_safe_lanes(c, op, whole, on_right) })
}

/// A select on a constant is a shuffle.
pub fn select(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let is_masked = |op| matches!(op, Intrinsic::MaskedLoad | Intrinsic::MaskedGather);
    rules! { c, inst:
        try select_of_reversed(c, inst);
        Select(one({ Op::ExtractElement }(tests, C)), x, y) if let Some((count, length)) = c.lane_count(tests).zip(c.lane_count(inst)) && C.limited(count) < count
            => Select[c.flags(inst)]({ c.permute(tests, &vec![C.limited(count); length as usize]) }, x, y);
        Select(mask, load @ one(op:intrinsic(_, mask, _)), K) if is_masked(op) && let _ = c.set_operand(load.as_inst()?, 2, K) => load;
        Select(mask, K, load @ one(op:intrinsic(_, !mask, _))) if is_masked(op) && !c.adds_poison_lane(c.f.operand(load.as_inst()?, 1))
            && let _ = c.set_operand(load.as_inst()?, 2, K) => load;
    }
    let ([test, a, b], count) = (c.operands(inst), c.lane_count(inst)?);
    let pick =
        |(lane, truth): (u32, rir_ir::Const)| Some(if c.ctx.as_int(truth)?.is_one() { lane } else { lane + count });
    let mask = test.as_const().and_then(|test| (0..).zip(c.ctx.members(test)?).map(pick).collect::<Option<Vec<u32>>>());
    mask.map(|mask| c.shuffle(a, b, &mask)).or_else(|| super::demanded::simplify(c, inst))
}
