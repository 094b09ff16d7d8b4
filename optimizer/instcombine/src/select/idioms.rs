//! Selects that spell an intrinsic: minimum, maximum, magnitude, saturation, three-way comparison.

use crate::compare::other_strictness;
use crate::logic::conditions::region;
use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [test, on_true, on_false] = c.operands(inst);
    let (p, [x, y]) = c
        .operands_in(test, class::icmp)
        .filter(|(_, [x, _])| c.is_int(*x) && c.is_int(inst) && c.is_vector(*x) == c.is_vector(inst))?;
    // Each idiom is written once, and tried on every way to spell the condition.
    let mut spellings = vec![(p, x, y)];
    spellings.extend(other_strictness(c, p, y).map(|(p, y)| (p, x, y)));
    spellings.extend(Some((p.swapped(), y, x)).filter(|_| !y.is_const()));
    for (p, x, y) in spellings {
        for (p, a, b) in [(p, on_true, on_false), (p.inverse(), on_false, on_true)] {
            if let Some(value) = spelled(c, test, p, [x, y], [a, b]) {
                return Some(value);
            }
        }
    }
    rules! { c, inst:
        Select(one(Sgt(x, -1)), a, b) if !a.is_const() && !b.is_const() => Select(Slt(x, 0), b, a);
        Select(one(_p:icmp(_, K)), a, b) if let Some((q, k)) = other_strictness(c, p, K) && (a == k || b == k) && a != K && b != K && p.is_strict()
            => Select({ q.inverse() }(x, k), b, a);
    }
    None
}

/// `x p y ? a : b`.
fn spelled(c: &mut Combiner, test: Value, p: IntPred, [x, y]: [Value; 2], [a, b]: [Value; 2]) -> Option<Value> {
    let (ordering, dies) = (!p.is_equality(), c.one_use(test));
    let zero_or_less = matches!(p, Slt | Sle) && c.is(y, 0);
    rules! { c, a, b:
        { x }, { y } if ordering => { min_max_for(p)? }(x, y);
        !{ x }, K if ordering && !c.adds_poison_lane(a) && y.is_const() && build!(c, !y) == K => { min_max_for(p.swapped())? }(a, b);
        !{ x }, !{ y } if ordering && !c.adds_poison_lane(a) && !c.adds_poison_lane(b) => { min_max_for(p.swapped())? }(a, b);
        { x }, K if let Some(op) = clamps_at(c, p, y, K) => op(x, K);
        -z, z if zero_or_less && (z == x || c.peel(z, SExt) == x) && (dies || c.one_use(a)) => Abs(z, { c.has(a, NSW) });
        z, -z if zero_or_less && (z == x || c.peel(z, SExt) == x) && (dies || c.one_use(b)) => -Abs(z, false);
        z, t @ -z if zero_or_less && t == x => Abs(z, false);
        t @ -z, z if zero_or_less && t == x => -Abs(z, false);
        v - u, t @ (u - v) if zero_or_less && t == x && (dies || c.one_use(a)) => Abs(t, false);
        t @ (u - v), v - u if zero_or_less && t == x && (dies || c.one_use(b)) => -Abs(t, false);
        { x } -[NSW] { y }, { y } -[NSW] { x } if matches!(p, Sgt | Sge) && !c.has(a, NUW) => Abs(a, true);
        op:min_max({ x }, C1), C2 if ordering && c.is(y, C2) && op == opposite(min_max_for(p)?) && p.holds(C1, C2) => { min_max_for(p)? }(a, b);
        Trunc({ x }), K if ordering && c.fold(Op::Cast(Trunc), c.ty(a), &[y]) == Some(K) => Trunc({ min_max_for(p)? }(x, y));
        _, one(Select(q:icmp(z, C), C1, C2)) if p == Ult && dies && (a == z || c.one_use(a) && c.peel(a, Trunc) == z)
            && let Some((low, high)) = clamp_bounds(c, [x, y], z, q, C)
            && let (under, over) = if q == Slt { (C1, C2) } else { (C2, C1) } && let last = high.plus(-1)
            && under.sext(C.width()) == low && over.sext(C.width()) == last
            => Trunc(SMin(SMax(z, low), last));
        // The next power of two needs no test, if the count is 0 or the width where the test would give 1.
        one(1 << one(C - t @ one(Ctlz(z, false)))), 1 if c.equals(C, C.width()) && C.width().is_power_of_two() && C.width() > 2
            && let Some(values) = values_unless(c, test, c.operands::<2>(c.root)[1] == a, z)
            && ConstantRange::inclusive(ApInt::signed_min(C.width()), ApInt::zero(C.width())).contains_range(&values)
            && let (Some(step), Some(count)) = (z.as_inst(), t.as_inst()) && let _ = unflagged(c, step)
            => 1 << (-{ unflagged(c, count) } & { C.plus(-1) });
        _, one(Select(one(q:icmp(z, C)), u, v)) if p == Ult && dies && let Some((low, high)) = clamp_bounds(c, [x, y], z, q, C)
            && c.not_undef(z) && let (under, over) = if q == Slt { (u, v) } else { (v, u) }
            && (a == z || (c.peel(a, Trunc) == z && u.is_const() && v.is_const()))
            && let below = build!(c, Slt(z, low)) && let above = build!(c, Sge(z, high))
            => ZExt(Select(above, SExt(over, z), Select(below, SExt(under, z), z)));
        -1, -{ x } if p == Ugt && c.is(y, 1) => SExt(Ne(x, 0));
        z, one((z & D1) + D2) if p == Eq && c.is(y, 0) && D2.is_power_of_two() && *D1 == -D2 && is_masked(c, x, z, &!D1) => (z + !D1) & D1;
        z, one((z + D2) & D1) if p == Eq && c.is(y, 0) && (-D1).is_power_of_two() && (*D2 == -D1 || *D2 == !D1) && is_masked(c, x, z, &!D1) => (z + !D1) & D1;
        0, z << C if p == Eq && c.is(y, 0) && let Some(n) = shift_amount(C) && is_masked(c, x, z, &ApInt::low_bits(C.width(), C.width() - n))
            && let Some(shift) = b.as_inst() => { unflagged(c, shift) };
        one(one(LShr(z, K)) & 1), 1 if p == Eq && dies && c.is(y, 0) && c.one_use(x) && c.all_ints(K, |n| shift_amount(n).is_some()) && !c.has_undef_lane(K)
            && let Some([_, mask]) = c.orders_as(x, And).find(|pair| pair[0] == z) => ZExt(Ne(z & (mask | (1 << K)), 0));
        one(z & 1), 1 if p == Eq && dies && c.is(y, 0) && c.one_use(x) && let Some([_, mask]) = c.orders_as(x, And).find(|pair| pair[0] == z) => ZExt(Ne(z & (mask | 1), 0));
        try saturation(c, test, p, [x, y], [a, b]);
        LShr({ x }, n), AShr({ x }, n) if p == Sge && c.int_of(y).is_some_and(|k| !k.is_negative()) => AShr[c.flags(a) & c.flags(b)](x, n);
        op:extension({ x }), K if ordering && (op == SExt) == p.is_signed() && c.fold(Op::Cast(op), c.ty(a), &[y]) == Some(K) => op({ min_max_for(p)? }(x, y));
        one(op:binary({ x }, K1)), K2 if ordering && dies && !op.is_division() && c.fold(Op::Bin(op), c.ty(x), &[y, K1]) == Some(K2) && let both = c.flags(a)
            => op[exact_flags(c, op, both, y, K1)]({ min_max_for(p)? }(x, y), K1);
        -1, ZExt(q:icmp({ x }, { y })) if p.is_less() && p.is_strict() && (q == Ne || q == p.swapped()) && c.width(a) > 1 => { three_way(p.is_signed()) }(x, y);
        1, SExt(q:icmp({ x }, { y })) if p.is_greater() && p.is_strict() && (q == Ne || q == p.swapped()) && c.width(a) > 1 => { three_way(p.is_signed()) }(x, y);
        0, Select(q:icmp({ x }, { y }), -1, 1) if p == Eq && q.is_less() => { three_way(q.is_signed()) }(x, y);
        0, Select(q:icmp({ x }, { y }), 1, -1) if p == Eq && q.is_greater() => { three_way(q.is_signed()) }(x, y);
        z, one(one(z << n) | one(LShr(w, one({ c.width(a) } - n)))) if p == Eq && dies && c.is(y, 0) && c.peel(n, ZExt) == x && c.width(a).is_power_of_two()
            => Fshl(z, { if w == z || c.not_poison(w) { w } else { build!(c, Freeze(w)) } }, n);
        w, one(one(z << one({ c.width(a) } - n)) | one(LShr(w, n))) if p == Eq && dies && c.is(y, 0) && c.peel(n, ZExt) == x && c.width(a).is_power_of_two()
            => Fshr({ if w == z || c.not_poison(z) { z } else { build!(c, Freeze(z)) } }, w, n);
    }
    None
}

/// The values of `z` for which `test` is not `truth`, if the two are one step away from the same variable.
fn values_unless(c: &Combiner, test: Value, truth: bool, z: Value) -> Option<ConstantRange> {
    let (x, holds) = region(c, test, true)?;
    let others = if truth { holds.inverse() } else { holds };
    match c.parts(z)? {
        (Op::Bin(Add), &[same, step]) if same == x => Some(others.offset(c.int_of(step)?)),
        (Op::Bin(Sub), &[start, same]) if same == x => Some(others.negate().offset(c.int_of(start)?)),
        _ => None,
    }
}

/// The flags that still hold when the operation is also applied to `bound`.
fn exact_flags(c: &Combiner, op: BinOp, flags: Flags, bound: Value, k: Value) -> Flags {
    let holds = |flag: &Flags| {
        c.int_of(bound).zip(c.int_of(k)).is_some_and(|(a, b)| rir_ir::eval::int_binary(op, *flag, a, b).is_ok())
    };
    flags.iter().filter(holds).collect()
}

/// `x p bound ? x : other` where the test is of a sign, and the clamp is unsigned; or is `x != end`.
fn clamps_at(c: &Combiner, p: IntPred, bound: Value, other: Value) -> Option<Intrinsic> {
    let (region, other) = (ConstantRange::exact_icmp(p, c.int_of(bound)?), c.int_of(other)?);
    [Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge]
        .into_iter()
        .find(|&q| ConstantRange::exact_icmp(q, other) == region)
        .and_then(min_max_for)
}

fn saturation(c: &mut Combiner, test: Value, p: IntPred, [x, y]: [Value; 2], [a, b]: [Value; 2]) -> Option<Value> {
    let (above, dies) = (matches!(p, Ugt | Uge), c.one_use(test));
    rules! { c, a, b:
        { x } - { y }, 0 if above => USubSat(x, y);
        { y } - { x }, 0 if above && (dies || c.one_use(a)) => -USubSat(x, y);
        { x } + C, 0 if above && c.is(y, -C) => USubSat(x, y);
        { x } + -1, 0 if p == Ne && c.is(y, 0) => USubSat(x, 1);
        -1, { x } + C if dies && above && c.is(y, !C) => UAddSat(x, C);
        -1, { x } + 1 if dies && p == Eq && c.is(y, -1) => UAddSat(x, 1);
        -1, { x } + z if dies && above && c.as_not(y) == Some(z) => UAddSat(z, x);
        -1, ordered(u + v) if dies && above && !c.adds_poison_lane(u) && !c.adds_poison_lane(v) && ((u == x && c.as_not(v) == Some(y)) || (v == x && c.as_not(u) == Some(y))) => UAddSat(u, v);
        -1, t @ ({ x } + z) if dies && p == Ugt && t == y => UAddSat(x, z);
    }
    None
}

fn is_masked(c: &Combiner, value: Value, x: Value, mask: &ApInt) -> bool {
    matches!(c.operands_as(value, And), Some([same, bits]) if same == x && c.is(bits, mask))
}

fn unflagged(c: &mut Combiner, inst: Inst) -> Value {
    c.drop_poison_flags(inst);
    inst.into()
}

/// The signed range of `x` that `shifted < size` tests for, if `x pred pivot` tells below it from above.
fn clamp_bounds(
    c: &Combiner,
    [shifted, size]: [Value; 2],
    x: Value,
    pred: IntPred,
    pivot: &ApInt,
) -> Option<(ApInt, ApInt)> {
    let low = match c.with_int(shifted) {
        _ if shifted == x => ApInt::zero(pivot.width()),
        Some((Add, same, offset)) if same == x => -offset,
        _ => return None,
    };
    let (high, pivot) = (&low + c.int_of(size)?, pivot.plus(i64::from(pred == Sgt)));
    (matches!(pred, Slt | Sgt)
        && low.slt(&high)
        && low.sle(&pivot)
        && pivot.sle(&high)
        && !(pred == Sgt && pivot.is_signed_min()))
    .then_some((low, high))
}
