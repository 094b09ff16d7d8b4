//! Sinking a negation into the expression that it negates, where that adds no instruction.

use crate::prelude::*;

const MAX_DEPTH: u32 = 6;

/// The negation of `value`, if it is free. `whole` says that the negation is all of the
/// instruction being replaced, `0 - value`, so that one instruction may be spent on it.
pub fn negate(c: &mut Combiner, value: Value, whole: bool, nsw: bool) -> Option<Value> {
    c.attempt(|c| Negation { whole, depth: 0 }.of(c, value, nsw))
}

#[derive(Clone, Copy)]
struct Negation {
    whole: bool,
    depth: u32,
}

impl Negation {
    fn of(self, c: &mut Combiner, value: Value, nsw: bool) -> Option<Value> {
        if c.is_undef(value) || c.is_bool(value) {
            return Some(value);
        }
        rules! { c, value:
            -x => x;
            K => -K;
        }
        let inst = value.as_inst().filter(|_| self.whole || c.one_use(value))?;
        let mark = c.f.inst_capacity();
        let negated = c.before(inst, |c| self.of_inst(c, inst, nsw))?;
        if c.is_newer(negated, mark) && c.f.name(negated) == Sym::EMPTY {
            c.f.name_after(c.ctx, negated, inst, ".neg");
        }
        Some(negated)
    }

    fn of_inst(self, c: &mut Combiner, inst: Inst, nsw: bool) -> Option<Value> {
        let (flags, ty) = (c.flags(inst), c.ty(inst));
        rules! { c, inst:
            x + 1 => !x;
            !x => x + 1;
            AShr(x, C) if c.is_top_bit(C) => LShr[flags](x, C);
            LShr(x, C) if c.is_top_bit(C) => AShr[flags](x, C);
            SExt(x) if c.is_bool(x) => ZExt(x, ty);
            ZExt(x) if c.is_bool(x) => SExt(x, ty);
            Select(test, K1, K2) => Select(test, -K1, -K2);
            one(op:three_way(x, y)) => op(y, x, ty);
            x - y if c.one_use(inst) || c.immediate(x).is_some() => y -[flags & when(nsw, NSW)] x;
        }
        if !c.one_use(inst) {
            return None;
        }
        rules! { c, inst:
            ZExt(LShr(x, D)) if self.whole && c.is_top_bit(D) => SExt(AShr(x, D), ty);
            one(LShr(x, K)) & 1 => AShr(x << (TOP - K), TOP);
            Trunc(one(LShr(x, K))) & 1 => Trunc(AShr(x << (TOP - K), TOP), ty);
            SDiv(x, K) if c.all_ints(K, |k| !k.is_one() && !k.is_signed_min()) && !c.has_undef_lane(K) => SDiv[flags](x, -K);
        }
        (self.depth <= MAX_DEPTH).then(|| Self { depth: self.depth + 1, ..self }.through(c, inst, nsw))?
    }

    /// The negations that need the negation of an operand.
    fn through(self, c: &mut Combiner, inst: Inst, nsw: bool) -> Option<Value> {
        let (kept, ty) = (c.flags(inst) & when(nsw, NSW), c.ty(inst));
        rules! { c, inst:
            Freeze(x) if let Some(x) = self.of(c, x, nsw) => Freeze(x);
            Select(test, x, y) if c.is_plain_negation(x, y) => { swapped_select(c, inst) };
            Select(test, x, y) if let Some(x) = self.of(c, x, nsw) && let Some(y) = self.of(c, y, nsw) => Select(test, x, y);
            Trunc(x) if let Some(x) = self.of(c, x, false) => Trunc(x, ty);
            x << y if let Some(x) = self.of(c, x, !kept.is_empty()) => x <<[kept] y;
            x << K if self.whole => x *[kept] (-1 << K);
            x | 1 if c.has(inst, DISJOINT) => !x;
            ordered(AddLike(x, y)) if let Some(sum) = self.of_sum(c, x, y) => sum;
            x ^ K if self.whole => (x ^ !K) + 1;
            ordered(x * y) if let Some(y) = self.of(c, y, false) => y *[kept] x;
            ordered(x * y) if let Some(x) = self.of(c, x, false) => x *[kept] y;
        }
        let negated_operands = match c.f.op(inst) {
            Op::Phi => return self.of_phi(c, inst, nsw),
            Op::ExtractElement => 1,
            Op::InsertElement | Op::ShuffleVector(_) => 2,
            _ => return None,
        };
        let mut operands = c.f.operands(inst).to_vec();
        for operand in &mut operands[..negated_operands] {
            *operand = self.of(c, *operand, nsw)?;
        }
        Some(c.emit(c.f.op(inst), Flags::empty(), ty, &operands))
    }

    fn of_sum(self, c: &mut Combiner, x: Value, y: Value) -> Option<Value> {
        let left = self.of(c, x, false);
        if left.is_none() && !self.whole {
            return None;
        }
        match (left, self.of(c, y, false)) {
            (Some(x), Some(y)) => Some(build!(c, x + y)),
            (Some(x), None) if self.whole => Some(build!(c, x - y)),
            (None, Some(y)) => Some(build!(c, y - x)),
            _ => None,
        }
    }

    fn of_phi(self, c: &mut Combiner, phi: Inst, nsw: bool) -> Option<Value> {
        let (mut values, mut negations) = (Vec::new(), rustc_hash::FxHashMap::default());
        for (value, from) in c.f.incoming(phi).collect::<Vec<_>>() {
            // Negating an induction variable would go round its loop for ever.
            if c.dominators().dominates(c.f.block_of(phi), from) {
                return None;
            }
            // A block that comes in twice must bring the same value both times.
            let negated = match negations.get(&value) {
                Some(&negated) => negated,
                None => self.of(c, value, nsw)?,
            };
            negations.insert(value, negated);
            values.push(negated);
        }
        Some(c.phi_like(phi, &values).into())
    }
}

/// `test ? x : -x` negated is `test ? -x : x`, where the negation may now wrap.
fn swapped_select(c: &mut Combiner, select: Inst) -> Value {
    let [test, x, y] = c.operands(select);
    for arm in [x, y].into_iter().filter_map(Value::as_inst) {
        if c.f.op(arm) == Op::Bin(Sub) {
            c.drop_poison_flags(arm);
        }
    }
    build!(c, Select(test, y, x))
}
