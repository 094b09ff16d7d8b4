//! Intrinsics on whole vectors.

use rir_ir::Intrinsic::{ReduceAnd, ReduceMul, ReduceOr, ReduceSMax, ReduceSMin, ReduceUMax, ReduceUMin, ReduceXor};
use rir_ir::Intrinsic::{VectorExtract, VectorInsert, VectorReverse};

use crate::prelude::*;

pub fn visit(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let [vector] = c.operands(call);
    rules! { c, call:
        VectorExtract(whole, C) if let Some((start, length)) = c.lane_count(whole).map(|count| C.limited(count)).zip(c.lane_count(call))
            => { c.permute(whole, &(start..start + length).collect::<Vec<_>>()) };
        VectorInsert(whole, part, C) => { with_part(c, whole, part, C.limited(u32::MAX))? };
    }
    if !matches!(
        op,
        ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMax | ReduceSMin | ReduceUMax | ReduceUMin
    ) {
        return None;
    }
    of_permutation(c, vector).map(|source| c.set_operand(call, 0, source)).or_else(|| of_booleans(c, op, vector))
}

/// A vector with a shorter one in its lanes from `start` on, as two shuffles.
fn with_part(c: &mut Combiner, whole: Value, part: Value, start: u32) -> Option<Value> {
    let (count, length) = (c.lane_count(whole)?, c.lane_count(part)?);
    let padded = c.permute(
        part,
        &(0..count).map(|lane| if lane < length { lane } else { rir_ir::POISON_LANE }).collect::<Vec<_>>(),
    );
    let pick =
        |lane: u32| lane.checked_sub(start).filter(|&within| within < length).map_or(lane, |within| count + within);
    Some(c.shuffle(whole, padded, &(0..count).map(pick).collect::<Vec<_>>()))
}

/// The vector with the same lanes in another order.
fn of_permutation(c: &Combiner, vector: Value) -> Option<Value> {
    c.as_unary(vector, VectorReverse).or_else(|| {
        let (source, _, mask) = c.as_shuffle(vector)?;
        let mut picks = mask.to_vec();
        picks.sort_unstable();
        picks.into_iter().eq(0..c.lane_count(source)?).then_some(source)
    })
}

/// A reduction of booleans, extended or not, is a question about the bits of one integer.
fn of_booleans(c: &mut Combiner, op: Intrinsic, vector: Value) -> Option<Value> {
    let (extension, lanes) =
        c.operands_in(vector, class::extension).map_or((ZExt, vector), |(cast, [lanes])| (cast, lanes));
    let word = c.ctx.int_type(c.lane_count(lanes).filter(|_| c.is_bool(lanes))?);
    let is_true_negative = extension == SExt || lanes == vector;
    let bits = build!(c, BitCast(lanes, word));
    Some(match op {
        ReduceAdd if extension == SExt => build!(c, -ZExt(Ctpop(bits))),
        ReduceAdd => build!(c, ZExt(Ctpop(bits))),
        ReduceXor => build!(c, extension(Trunc(Ctpop(bits), { Type::I1 }))),
        ReduceMul if extension == SExt => return None,
        ReduceMul | ReduceAnd | ReduceUMin => build!(c, extension(Eq(bits, -1))),
        ReduceSMax | ReduceSMin if (op == ReduceSMax) == is_true_negative => build!(c, extension(Eq(bits, -1))),
        _ => build!(c, extension(Ne(bits, 0))),
    })
}
