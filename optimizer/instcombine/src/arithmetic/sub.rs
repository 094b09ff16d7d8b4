//! `sub`.

use super::{negate, pointer_difference};
use crate::prelude::*;
use crate::{distribute, hoist};

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left], flags) = (c.operands(inst), c.flags(inst));
    let whole = c.is(left, 0);
    rules! { c, inst:
        try hoist::binary_of_phis(c, inst);
        x - t @ -y => x +[flags & c.flags(t) & NSW] y;
        x - K => x +[flags & when(c.all_ints(K, |k| !k.is_signed_min()), NSW)] -K;
        try super::factor_shift(c, inst);
        K1 - t @ (x + K2) => (K1 - K2) -[flags & c.flags(t) & (NUW | when(c.never_overflows(Sub, true, K1, K2), NSW))] x;
        x - y if !(whole && is_part_of_abs(c, inst, y)) && let Some(y) = negate(c, y, whole, whole && flags.contains(NSW)) => y + x;
    }
    if !whole {
        rules! { c, inst:
            try distribute::apply(c, inst);
            -1 - x => !x;
            one(x + -1) - y => !y + x;
            try of_sums(c, inst);
            try from_constant(c, inst);
            try of_logic(c, inst);
            try of_selects(c, inst);
            try pointer_difference::apply(c, inst);
            try of_min_max(c, inst);
            try idioms(c, inst);
            try hoist::binary_of_select_and_its_condition(c, inst);
        }
    }
    super::narrow(c, inst).or_else(|| super::infer_wrap_flags(c, inst))
}

/// Whether a select chooses between `operand` and this negation of it.
fn is_part_of_abs(c: &Combiner, negation: Inst, operand: Value) -> bool {
    let arms = [operand, negation.into()];
    c.few_users(negation.into())
        .into_iter()
        .flatten()
        .any(|user| matches!(c.operands_as(user.into(), Select), Some([_, a, b]) if [a, b] == arms || [b, a] == arms))
}

fn of_sums(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, right], flags) = (c.operands(inst), c.flags(inst));
    let (shared, all) = (flags & c.flags(left), flags & c.flags(left) & c.flags(right));
    rules! { c, inst:
        one(one(x - y) + z) - w => (x + z) - (y + w);
        one(x - y) - z if let kept = when(shared.contains(NUW), shared) => x -[kept] (y +[kept] z);
        AddLike(x, K1) - one(AddLike(y, K2)) if c.one_use(left) => (x - y) + (K1 - K2);
        (x + z) - (y + z) => x -[all] y;
        x - y if let Some((x, y)) = c.both_inverted(x, y) => y - x;
        one(ReduceAdd(x)) - one(ReduceAdd(y)) if c.ty(x) == c.ty(y) => ReduceAdd(x - y);
        x - (x + y) => -y;
        (x - y) - x => -y;
    }
    None
}

fn from_constant(c: &mut Combiner, inst: Inst) -> Option<Value> {
    c.immediate(c.f.operand(inst, 0))?;
    rules! { c, inst:
        K - ZExt(x) if c.is_bool(x) => Select(x, K - 1, K);
        K - SExt(x) if c.is_bool(x) => Select(x, K + 1, K);
        _ - y if let Some(value) = hoist::into_select(c, inst, y).or_else(|| hoist::into_phi(c, inst, y)) => value;
        K1 - (K2 - x) => x + (K1 - K2);
        C - x if C.is_mask() && (C | &c.known(x).zero).is_all_ones() => x ^ C;
        // No borrow crosses the mask, so the inner subtraction only flips its bits.
        C1 - one(t @ (C2 - x) & C3) if keeps_borrows(C2, C3, c.has(t, NUW)) => (x & C3) + (C1 - (C2 & C3));
    }
    None
}

/// Whether `(minuend - x) & mask` is `(minuend & mask) - (x & mask)` for each `x` that is allowed.
fn keeps_borrows(minuend: &ApInt, mask: &ApInt, nuw: bool) -> bool {
    let (width, below) = (mask.width(), ApInt::low_bits(mask.width(), mask.trailing_zeros()));
    let reach = ApInt::low_bits(width, if nuw { minuend.active_bits() } else { width });
    below.is_subset_of(minuend) && reach.is_subset_of(&(mask | &below))
}

fn of_logic(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [left, right] = c.operands(inst);
    let one_dies = c.one_use(left) || c.one_use(right);
    rules! { c, inst:
        (x | y) - ordered(a & b) if [a, b] == [x, y] => a ^ b;
        ordered(x + y) - (x | y) => x & y;
        ordered(x + y) - (x & y) => x | y;
        ordered(x & y) - (x | y) if one_dies => -(x ^ y);
        (x | y) - ordered(a ^ b) if [a, b] == [x, y] => a & b;
        ordered(x ^ y) - (x | y) if one_dies => -(x & y);
        one(x | y) - x => y & !x;
        one(x & y) - x => -(x & !y);
        one(x ^ t @ SExt(b)) - t if c.is_bool(b) => Select(b, -x, x);
        t @ SExt(b) - one(x ^ t) if c.is_bool(b) => Select(b, x, -x);
        x - t @ (x & y) if c.one_use(t) || y.is_const() => x & !y;
        (x + C1) - (x & C2) if C2.active_bits() <= C1.trailing_zeros() => (x & !C2) + C1;
    }
    None
}

fn of_selects(c: &mut Combiner, inst: Inst) -> Option<Value> {
    rules! { c, inst:
        one(Select(test, x, y)) - x => Select(test, 0, y - x);
        one(Select(test, y, x)) - x => Select(test, y - x, 0);
        x - one(Select(test, x, y)) => Select(test, 0, x - y);
        x - one(Select(test, y, x)) => Select(test, x - y, 0);
    }
    None
}

fn of_min_max(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, right], flags) = (c.operands(inst), c.flags(inst));
    rules! { c, inst:
        (x + y) - ordered(op:min_max(a, b)) if [a, b] == [x, y] && (c.one_use(left) || c.one_use(right)) => { opposite(op) }(a, b);
        (x + y) - one(UMin(y, z)) if c.one_use(left) => x + USubSat(y, z);
        x - one(op:min_max(x -[NSW] y, 0)) if picks(op).is_signed() => { opposite(op) }(x, y);
        // With its last other use gone, the `not` moves out of the min or max and cancels the new one.
        t @ !x - m @ _op:min_max(t, y) if c.use_count_at_most(t, 2) && c.inverse(y).is_some() => !m - x;
        m @ _op:min_max(t @ !x, y) - t if c.use_count_at_most(t, 2) && c.inverse(y).is_some() => x - !m;
        x - one(USubSat(x, y)) => UMin(x, y);
        one(UMax(x, y)) - y => USubSat(x, y);
        x - one(UMin(x, y)) => USubSat(x, y);
        x - one(UMax(y, x)) => -USubSat(y, x);
        one(UMin(x, y)) - x => -USubSat(x, y);
        one(ordered(SMax(x, y))) - one(SMin(x, y)) if !flags.is_empty() => Abs(x -[NSW] y, true);
    }
    None
}

fn idioms(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, right], flags, width) = (c.operands(inst), c.flags(inst), c.width(inst));
    let all = flags & c.flags(left) & c.flags(right);
    // A difference of squares is right for an operand that is wholly undef, which is all that an argument is taken to be.
    let is_whole = |c: &Combiner, x| matches!(x, Value::Arg(_)) || c.not_undef(x);
    rules! { c, inst:
        one(x ^ t @ AShr(x, TOP)) - t if c.use_count_at_most(t, 2) => Select(Slt(x, 0), -[flags & NSW] x, x);
        t @ AShr(x, TOP) - one(x ^ t) if c.use_count_at_most(t, 2) => Select(Slt(x, 0), x, -x);
        try super::sign_extension_of_high_bits(c, inst);
        K - t if let Some(zeros) = c.count_of_zeros(t) => zeros + (K - width);
        C - one(Ctpop(x)) if c.equals(C, width) => Ctpop(!x);
        one(x * x) - one(y * y) if is_whole(c, x) && is_whole(c, y) && let kept = all & (when(width > 1, NUW) | when(width > 2, NSW)) => (x +[kept] y) *[kept] (x -[kept] y);
        ZExt(p:icmp(x, y)) - ZExt(q:icmp(x, y)) if p.is_greater() && p.is_strict() && q == p.swapped() && c.is_int(x)
            => { three_way(p.is_signed()) }(x, y);
        SExt(x) - SExt(x -[NSW] y) if c.not_undef(x) => SExt(y);
        ZExt(x) - ZExt(x -[NUW] y) if c.not_undef(x) => ZExt(y);
        SExt(x +[NSW] y) - SExt(x) => SExt(y);
    }
    None
}
