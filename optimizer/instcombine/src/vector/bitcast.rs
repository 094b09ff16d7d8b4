//! `bitcast`.

use rir_ir::Op::{ExtractElement, InsertElement};

use crate::cast;
use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([source], ty) = (c.operands(inst), c.ty(inst));
    let is_plain = c.ctx.primitive_bits(ty).is_some();
    let is_home = |c: &Combiner, x: Value| c.ty(x) == ty && !x.is_const();
    let are_int_vectors = c.is_vector(inst) && c.is_vector(source) && c.is_int(inst);
    let is_reverse = |mask: &[u32]| mask.iter().rev().copied().eq(0..mask.len() as u32);
    rules! { c, source:
        InsertElement(_, x, _) if c.lane_count(source) == Some(1) && is_plain => BitCast(x);
        x if c.lane_count(x) == Some(1) && !c.is_vector(inst) && is_plain => BitCast({ c.extract(x, c.lane_index(0)) });
        one(x) if c.is_int(inst) && !c.is_vector(inst) && let Some((v, _, mask)) = c.as_shuffle(x) && c.ty(v) == c.ty(x)
            && is_reverse(mask) && mask.len() % 2 == 0 && matches!(c.width(x), 1 | 8)
            && (c.width(x) == 1 || c.ctx.layout.is_native_width(c.width(inst)))
            => { if c.width(x) == 1 { BitReverse } else { Bswap } }(BitCast(v));
        x if is_plain && !c.is_vector(inst) && let Some(lane) = of_slice(c, x, ty) => lane;
        one(ExtractElement(v, i)) if is_plain && !c.is_vector(inst)
            => { let whole = build!(c, BitCast(v, { c.ctx.with_scalar(c.ty(v), ty) })); c.extract(whole, i) };
        one(ExtractElement(v, _)) if is_plain && c.lane_count(v) == Some(1) => BitCast(v);
        one(op:logic(one(BitCast(x)), y)) if are_int_vectors && is_home(c, x) => op(x, BitCast(y));
        one(op:logic(x, K)) if are_int_vectors => op(BitCast(x), BitCast(K));
        one(Select(test, one(BitCast(x)), y)) if is_home(c, x) && c.ctx.lanes(ty) == c.ctx.lanes(c.ty(source))
            => Select(test, x, BitCast(y));
        one(Select(test, x, one(BitCast(y)))) if is_home(c, y) && c.ctx.lanes(ty) == c.ctx.lanes(c.ty(source))
            => Select(test, BitCast(x), y);
    }
    cast::common(c, inst)
}

/// An aligned run of lanes is one lane of the same vector with wider lanes.
fn of_slice(c: &mut Combiner, slice: Value, ty: Type) -> Option<Value> {
    let (vector, _, mask) = c.as_shuffle(slice)?;
    let (count, start, length) = (c.lane_count(vector)?, mask[0], mask.len() as u32);
    let is_aligned = length < count && start < count && count.is_multiple_of(length) && start.is_multiple_of(length);
    if !is_aligned || !mask.iter().copied().eq(start..start + length) {
        return None;
    }
    let wide = c.cast(BitCast, vector, c.ctx.vector_type(ty, rir_ir::Lanes::fixed(count / length)));
    Some(c.extract(wide, c.lane_index(start / length)))
}
