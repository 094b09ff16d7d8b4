//! Computing a vector with its lanes in the order of a shuffle, so that the shuffle goes away.

use rir_ir::POISON_LANE;

use crate::prelude::*;

const MAX_DEPTH: u32 = 5;

/// For a shuffle of one vector that is made, lane by lane, of constants and of inserted scalars.
pub fn apply(c: &mut Combiner, vector: Value, mask: &[u32]) -> Option<Value> {
    let count = c.lane_count(vector).filter(|&count| mask.len() <= count as usize)?;
    let mask: Vec<u32> = mask.iter().map(|&pick| if pick < count { pick } else { POISON_LANE }).collect();
    (!vector.is_const() && can_reorder(c, vector, &mask, MAX_DEPTH)).then(|| reordered(c, vector, &mask))
}

fn can_reorder(c: &Combiner, vector: Value, mask: &[u32], depth: u32) -> bool {
    let Some((op, operands)) = c.parts(vector).filter(|_| depth > 0 && c.one_use(vector)) else {
        return c.immediate(vector).is_some();
    };
    let inner = |&operand: &Value| can_reorder(c, operand, mask, depth - 1);
    match op {
        Op::InsertElement => {
            let is_taken_once = |index: &ApInt| mask.iter().filter(|&&pick| c.equals(index, pick)).count() <= 1;
            c.int_of(operands[2]).is_some_and(is_taken_once) && inner(&operands[0])
        }
        // A poison lane must not become a divisor.
        Op::Bin(op) if op.is_division() && mask.contains(&POISON_LANE) => false,
        Op::Cast(BitCast) => false,
        Op::Bin(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Cast(_) => operands.iter().all(inner),
        _ => false,
    }
}

fn reordered(c: &mut Combiner, vector: Value, mask: &[u32]) -> Value {
    let Value::Inst(inst) = vector else { return c.permute(vector, mask) };
    if let Some([rest, scalar, index]) = c.operands_as(vector, Op::InsertElement) {
        let rest = reordered(c, rest, mask);
        let lane = mask.iter().position(|&pick| pick != POISON_LANE && c.is(index, pick));
        return lane.map_or(rest, |lane| c.insert(rest, scalar, c.lane_index(lane as u32)));
    }
    let operands: Vec<Value> = c.f.operands(inst).to_vec().into_iter().map(|it| reordered(c, it, mask)).collect();
    let ty = c.ctx.with_scalar(c.ty(operands[0]), c.ctx.scalar_type(c.ty(inst)));
    c.emit(c.f.op(inst), c.f.flags(inst), ty, &operands)
}
