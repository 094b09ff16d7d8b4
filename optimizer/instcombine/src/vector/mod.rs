//! Vectors and aggregates, and the `bitcast`s that reshape them.

pub mod aggregate;
pub mod binary;
pub mod bitcast;
pub mod demanded;
pub mod element;
pub mod reduce;
mod reorder;
pub mod shuffle;

use rir_ir::POISON_LANE;

use super::prelude::*;

/// Vectors with more lanes are left alone, so that a set of lanes fits in a word.
const MAX_LANES: u32 = 128;

impl Combiner<'_> {
    /// The length of a fixed vector that is not too long.
    pub fn lane_count(&self, value: impl Into<Value>) -> Option<u32> {
        self.ctx.fixed_lanes(self.ty(value)).filter(|&count| count <= MAX_LANES)
    }

    fn poison_like(&self, model: impl Into<Value>) -> Value {
        self.ctx.poison(self.ty(model)).into()
    }

    fn shuffle(&mut self, a: Value, b: Value, mask: &[u32]) -> Value {
        let scalable = self.ctx.lanes(self.ty(a)).is_some_and(|lanes| lanes.scalable);
        let ty = self
            .ctx
            .vector_type(self.ctx.scalar_type(self.ty(a)), rir_ir::Lanes { count: mask.len() as u32, scalable });
        self.emit(Op::ShuffleVector(self.ctx.index_list(mask)), NO_FLAGS, ty, &[a, b])
    }

    /// A shuffle of one vector.
    pub fn permute(&mut self, vector: Value, mask: &[u32]) -> Value {
        self.shuffle(vector, self.poison_like(vector), mask)
    }

    pub fn extract(&mut self, vector: Value, index: Value) -> Value {
        self.emit(Op::ExtractElement, NO_FLAGS, self.ctx.scalar_type(self.ty(vector)), &[vector, index])
    }

    fn insert(&mut self, vector: Value, lane: Value, index: Value) -> Value {
        self.emit(Op::InsertElement, NO_FLAGS, self.ty(vector), &[vector, lane, index])
    }

    pub fn lane_index(&self, lane: u32) -> Value {
        self.ctx.small_int(Type::I64, lane.into()).into()
    }
}

/// Whether each lane of a shuffle of two vectors of `count` lanes stays in its place.
fn is_blend(mask: &[u32], count: u32) -> bool {
    mask.len() == count as usize && (0..).zip(mask).all(|(lane, &pick)| pick == POISON_LANE || pick % count == lane)
}

/// The two vectors that `left` and `right` blend, if each takes the lanes that the other leaves.
pub fn opposite_blends(c: &Combiner, left: Value, right: Value) -> Option<[Value; 2]> {
    let ((x, y, mask), other) = (c.as_shuffle(left)?, c.as_shuffle(right)?);
    let count = c.lane_count(x).filter(|&count| is_blend(mask, count) && !mask.contains(&POISON_LANE))?;
    (other == (y, x, mask) || other == (x, y, &commuted(mask, count))).then_some([x, y])
}

/// The mask for the same shuffle with its operands exchanged.
fn commuted(mask: &[u32], count: u32) -> Vec<u32> {
    mask.iter().map(|&pick| if pick == POISON_LANE { pick } else { (pick + count) % (2 * count) }).collect()
}
