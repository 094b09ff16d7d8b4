//! Simplifies a vector of which only some lanes are used.

use rir_analysis::passes_on_poison;
use rir_ir::POISON_LANE;

use crate::prelude::*;

/// A bit for each lane.
pub type LaneSet = u128;

const MAX_DEPTH: u32 = 10;

fn has(set: LaneSet, lane: u32) -> bool {
    set.checked_shr(lane).is_some_and(|rest| rest & 1 != 0)
}

/// Simplifies the operands of an instruction, all of whose lanes are used.
pub fn simplify(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let count = c.lane_count(inst)?;
    instruction(c, inst, LaneSet::MAX >> (LaneSet::BITS - count), 0)
}

/// Simplifies an operand, and returns what a rule returns if that changes anything.
pub fn operand(c: &mut Combiner, inst: Inst, index: usize, used: LaneSet, depth: u32) -> Option<Value> {
    let old = c.f.operand(inst, index);
    c.lane_count(old)?;
    let new = match old {
        _ if used == 0 => Some(c.poison_like(old)),
        Value::Const(constant) => {
            let poison = c.ctx.poison(c.ctx.scalar_type(c.ty(old)));
            let lanes: Vec<_> = (0..)
                .zip(c.ctx.members(constant)?)
                .map(|(at, lane)| if has(used, at) { lane } else { poison })
                .collect();
            Some(c.ctx.aggregate(c.ty(old), &lanes).into())
        }
        Value::Inst(inner) if c.one_use(inner) && depth < MAX_DEPTH => instruction(c, inner, used, depth + 1),
        _ => None,
    }?;
    if new == old {
        c.revisit(old);
    }
    (new != old || !old.is_const()).then(|| c.set_operand(inst, index, new))
}

fn operands(c: &mut Combiner, inst: Inst, wanted: &[(usize, LaneSet)], depth: u32) -> Option<Value> {
    wanted.iter().fold(None, |changed, &(index, used)| operand(c, inst, index, used, depth).or(changed))
}

fn instruction(c: &mut Combiner, inst: Inst, used: LaneSet, depth: u32) -> Option<Value> {
    let count = c.lane_count(inst)?;
    match (c.f.op(inst), c.f.operands(inst)) {
        (Op::InsertElement, &[vector, _, index]) => match c.int_of(index).map(|index| index.limited(count)) {
            Some(lane) if lane < count && !has(used, lane) => Some(vector),
            Some(lane) if lane < count => operand(c, inst, 0, used & !(1 << lane), depth),
            _ => operand(c, inst, 0, used, depth),
        },
        (Op::ShuffleVector(mask), &[a, _]) => shuffle(c, inst, c.ctx.indices(mask), c.lane_count(a)?, used, depth),
        (Op::Bin(op), _) if !op.is_division() && !op.is_shift() => operands(c, inst, &[(0, used), (1, used)], depth),
        (Op::Cast(FPTrunc | FPExt) | Op::FNeg, _) => operand(c, inst, 0, used, depth),
        (Select, &[test, ..]) => {
            let lanes = test.as_const().and_then(|test| c.ctx.members(test)).unwrap_or_default();
            let without = |truth: bool| {
                (0..)
                    .zip(&lanes)
                    .filter(|(_, lane)| c.is((**lane).into(), truth))
                    .fold(used, |set, (at, _)| set & !(1 << at))
            };
            let wanted = [(0, used), (1, without(false)), (2, without(true))];
            operands(c, inst, &wanted, depth)
        }
        (Op::Call(_), _)
            if depth > 0
                && c.f.intrinsic(c.ctx, inst).is_some_and(passes_on_poison)
                && c.f.call_data(c.ctx, inst)?.attrs == Default::default() =>
        {
            let wanted: Vec<_> = (0..c.f.call_args(c.ctx, inst).len()).map(|index| (index, used)).collect();
            operands(c, inst, &wanted, depth)
        }
        _ => None,
    }
}

fn shuffle(c: &mut Combiner, inst: Inst, mask: &[u32], count: u32, used: LaneSet, depth: u32) -> Option<Value> {
    let [a, b] = c.operands(inst);
    let is_poison = |pick: u32| {
        c.query().find_lane(if pick < count { a } else { b }, pick % count).is_some_and(|lane| c.is_poison(lane))
    };
    let needed = |(lane, &pick): (u32, &u32)| {
        if pick != POISON_LANE && has(used, lane) && !is_poison(pick) { pick } else { POISON_LANE }
    };
    // A broadcast of the first lane is canonical as it is.
    let is_broadcast = mask.iter().all(|&pick| pick == 0);
    let picks: Vec<u32> = if is_broadcast && used.count_ones() as usize == mask.len() {
        mask.to_vec()
    } else {
        (0..).zip(mask).map(needed).collect()
    };
    if depth > 0
        && picks.len() == count as usize
        && (0..).zip(&picks).all(|(lane, &pick)| pick == lane || pick == POISON_LANE)
    {
        return Some(a);
    }
    let side = |second: bool| {
        picks
            .iter()
            .filter(|&&pick| pick != POISON_LANE && (pick >= count) == second)
            .fold(0, |set, pick| set | 1 << (pick % count))
    };
    let changed = operands(c, inst, &[(0, side(false)), (1, side(true))], depth);
    if picks == mask {
        return changed;
    }
    c.f.set_op(inst, Op::ShuffleVector(c.ctx.index_list(&picks)));
    Some(inst.into())
}
