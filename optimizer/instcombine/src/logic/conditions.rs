//! Two conditions joined by `and`, `or` or `xor` that one comparison can do for.

use super::masks;
use crate::arithmetic::overflow;
use crate::prelude::*;

/// `left op right`. The rules are written for `and`; for `or` they see each condition negated.
#[derive(Clone, Copy)]
pub struct Join {
    pub left: Value,
    pub right: Value,
    pub op: BinOp,
    /// It is a select: poison in `right` does not count where `left` decides.
    pub lazy: bool,
}

impl Join {
    /// A condition of the rule for `and`, as it reads in this join.
    pub fn pred(self, pred: IntPred) -> IntPred {
        if self.op == And { pred } else { pred.inverse() }
    }

    /// A value that `right` alone looked at, made safe to look at always.
    fn guarded(self, c: &mut Combiner, value: Value) -> Value {
        if self.lazy && !c.not_poison(value) { build!(c, Freeze(value)) } else { value }
    }
}

pub fn combine(c: &mut Combiner, left: Value, right: Value, op: BinOp, lazy: bool) -> Option<Value> {
    if !c.is_bool(left) {
        return None;
    }
    let logical = Operator::Logical(op);
    let pair = |c: &mut Combiner, left, right, lazy| c.attempt(|c| of_pair(c, Join { left, right, op, lazy }));
    rules! { c, left, right:
        _, Select(test, x, y) if let Some(holds) = c.implies(left, op == And, test).filter(|_| !lazy && c.ty(test) == c.ty(left)) => { Operator::Lazy(op) }(left, { if holds { x } else { y } });
        Select(test, x, y), _ if let Some(holds) = c.implies(right, op == And, test).filter(|_| !lazy && c.ty(test) == c.ty(left)) => { Operator::Lazy(op) }(right, { if holds { x } else { y } });
        try pair(c, left, right, lazy);
        x, y if op == Or && let Some(value) = overflow::or_compared(c, x, y).or_else(|| overflow::or_compared(c, y, x)) => value;
        _, one(ordered(logical(x, y))) if !lazy && let Some(joined) = pair(c, left, x, false) => { c.logic_like(right, op) }(joined, y);
        _, one(ordered(logical(x, y))) if !lazy && let Some(joined) = pair(c, left, y, false) => { c.logic_like(right, op) }(x, joined);
        one(ordered(logical(x, y))), _ if !lazy && let Some(joined) = pair(c, x, right, false) => { c.logic_like(left, op) }(joined, y);
        one(ordered(logical(x, y))), _ if !lazy && let Some(joined) = pair(c, y, right, false) => { c.logic_like(left, op) }(x, joined);
    }
    None
}

fn of_pair(c: &mut Combiner, join: Join) -> Option<Value> {
    let Join { left, right, lazy, .. } = join;
    let (Some((p, [a, b])), Some(_)) = (c.operands_in(left, class::icmp), c.operands_in::<_, 2>(right, class::icmp))
    else {
        return masks::combine(c, join);
    };
    rules! { c, right:
        ordered(q:icmp({ a }, { b })) if let Some(value) = of_outcomes(c, join.op, [p, q], a, b) => value;
        ordered(q:icmp({ b }, { a })) if let Some(value) = of_outcomes(c, join.op, [p.swapped(), q], b, a) => value;
        try masks::combine(c, join);
        try one_way(c, join, left, right);
        try one_way(c, join, right, left);
        try of_zero_tests(c, join);
        try of_ranges(c, join);
        _ if !lazy && let Some(value) = of_adjacent_parts(c, join) => value;
    }
    None
}

/// Two comparisons of the same operands.
fn of_outcomes(c: &mut Combiner, op: BinOp, [p, q]: [IntPred; 2], x: Value, y: Value) -> Option<Value> {
    if (p.is_signed() && q.is_unsigned()) || (p.is_unsigned() && q.is_signed()) {
        return None;
    }
    let outcomes = match op {
        And => p.outcomes() & q.outcomes(),
        Or => p.outcomes() | q.outcomes(),
        _ => p.outcomes() ^ q.outcomes(),
    };
    Some(match IntPred::from_outcomes(outcomes, p.is_signed() || q.is_signed()) {
        Some(pred) => build!(c, pred(x, y)),
        None => build!(c, { outcomes != 0 }),
    })
}

/// The rules in which the two conditions play different parts.
fn one_way(c: &mut Combiner, join: Join, first: Value, second: Value) -> Option<Value> {
    let [eq, ne, ult, ule, ugt, uge, slt, sle] = [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle].map(|pred| join.pred(pred));
    let (one_dies, in_order, op) = (c.one_use(first) || c.one_use(second), first == join.left, join.op);
    let safe = |c: &Combiner, value| !join.lazy || !in_order || c.not_poison(value);
    let non_negative = |c: &Combiner, x| {
        c.sign_test(first) == Some((x, op == Or))
            || matches!(c.operands_as(first, join.pred(Sge)), Some([y, zero]) if y == x && c.is(zero, 0))
    };
    rules! { c, first, second:
        ne(x, 0), uge(y, x) if one_dies && c.is_int(x) && let y = if in_order { join.guarded(c, y) } else { y } => ult(x + -1, y);
        ne(x, C1), uge(y, x + C2) if one_dies && *C2 == -C1 && let y = if in_order { join.guarded(c, y) } else { y } => ult(x - { C1.plus(1) }, y);
        // A test that a select could pass over is made anew, without `samesign`.
        eq(x, K), p:icmp(y, x) if !x.is_const() && c.well_defined(K) && (c.one_use(second) || c.simplify_icmp(p, y, K).is_some())
            => { if join.lazy && in_order { Operator::Lazy(op) } else { op.into() } }({ if join.lazy && !in_order { build!(c, eq(x, K)) } else { first } }, { c.simplify_icmp(p, y, K).unwrap_or_else(|| build!(c, p(y, K))) });
        _p:icmp(x, _), slt(x, n) if non_negative(c, x) && c.non_negative(n) && safe(c, n) => ult(x, n);
        _p:icmp(x, _), sle(x, n) if non_negative(c, x) && c.non_negative(n) && safe(c, n) => ule(x, n);
        _p:icmp(x, _), slt(t @ SExt(x), n) if non_negative(c, x) && c.non_negative(n) && safe(c, n) => ult(t, n);
        ne(x, 0), q:icmp(t @ Ctpop(x), C) if join.pred(q) == Ult && c.equals(C, 2) || join.pred(q) == Ule && C.is_one() => eq({ unpromised(c, t) }, 1);
        p:icmp(x, C1), ne(x & C2, C2) if C2.is_shifted_mask() && C2.leading_zeros() > 0 && let bound = ApInt::one_bit(C2.width(), C2.active_bits())
            && ConstantRange::exact_icmp(join.pred(p), C1) == ConstantRange::exact_icmp(Ult, &bound) => ult(x, C2);
        ne(x, 0), ne(t @ Ctpop(x), 1) => ugt({ unpromised(c, t) }, 1);
        ne(t @ (x + y), 0), ult(t, x) if !join.lazy && one_dies && c.non_zero(y) => ult(-y, x);
        ne(t @ (x + y), 0), ult(t, x) if !join.lazy && one_dies && c.non_zero(x) => ult(-x, y);
        ne(x, 0), ne(x, y) if c.one_use(first) && c.one_use(second) && !join.lazy && !y.is_const() && c.is_int(y) && c.power_of_two(y, true) => ne(x & y, x);
        // A value that survives a signed truncation and is not negative has only low bits.
        _p:icmp(_, _), Ult(x + D1, D2) if op == And && D1.is_power_of_two() && D1.shl(1) == *D2 && let Some(bound) = low_bound(c, first, x, D1) => Ult(x, bound);
    }
    None
}

/// The bound on `x` if it lies in `-half..half`, and passes a test that some of its high bits are zero.
fn low_bound(c: &Combiner, test: Value, x: Value, half: &ApInt) -> Option<ApInt> {
    let (value, mask) = match (c.implicit_bit_test(test), c.operands_as(test, Eq)) {
        (Some(bits), _) if bits.equal && c.is(bits.expected, 0) => (bits.value, c.int_of(bits.mask)?),
        (_, Some([masked, zero])) if c.is(zero, 0) => {
            c.with_int(masked).filter(|part| part.0 == And).map(|(_, value, mask)| (value, mask))?
        }
        _ => return None,
    };
    let (mask, high) = (mask.zext(half.width()), -half);
    if c.peel(value, Trunc) != x && value != x || !mask.intersects(&high) {
        return None;
    }
    if mask.is_subset_of(&high) { Some(half.clone()) } else { mask.is_negated_power_of_two().then(|| -mask) }
}

/// A call without the range that held only where it was used before.
fn unpromised(c: &mut Combiner, call: Value) -> Value {
    call.as_inst().into_iter().for_each(|call| c.drop_poison_flags(call));
    call
}

/// Tests of two values for the same bits.
fn of_zero_tests(c: &mut Combiner, join: Join) -> Option<Value> {
    let (left, right, eq) = (join.left, join.right, join.pred(Eq));
    let one_dies = c.one_use(left) || c.one_use(right);
    let alike = |c: &Combiner, x, y| c.ty(x) == c.ty(y) && c.is_int(x) && (!join.lazy || c.not_poison(y));
    rules! { c, left, right:
        eq(x, 0), eq(y, 0) if alike(c, x, y) => eq(x | y, 0);
        eq(x, -1), eq(y, -1) if alike(c, x, y) => eq(x & y, -1);
        { eq.inverse() }(x & m, 0), { eq.inverse() }(x & n, 0) if c.power_of_two(m, false) && c.power_of_two(n, false)
            && let n = join.guarded(c, n) && let both = build!(c, m | n) => eq(x & both, both);
        eq(one(Trunc(x)), C1), eq(one(x & C2), C3) if C2.trailing_zeros() >= C1.width() && C3.is_subset_of(C2)
            => eq(x & { C2 | ApInt::low_bits(C2.width(), C1.width()) }, { C3 | C1.zext(C3.width()) });
        eq(one(x & C2), C3), eq(one(Trunc(x)), C1) if C2.trailing_zeros() >= C1.width() && C3.is_subset_of(C2)
            => eq(x & { C2 | ApInt::low_bits(C2.width(), C1.width()) }, { C3 | C1.zext(C3.width()) });
        Ult(x, C), Ult(y, C) if join.op == And && C.is_power_of_two() && alike(c, x, y) && x != y && one_dies => Ult(x | y, C);
    }
    let ((x, negative), (y, same)) = (c.sign_test(left)?, c.sign_test(right)?);
    let (bits, sign) = (if negative { join.op } else { dual(join.op) }, if negative { Slt } else { Sgt });
    (negative == same && alike(c, x, y) && one_dies).then(|| build!(c, sign(bits(x, y), { i32::from(negative) - 1 })))
}

/// The values of `x` for which `x + offset pred bound` holds.
pub fn region(c: &Combiner, test: Value, look_through: bool) -> Option<(Value, ConstantRange)> {
    let (pred, [x, bound]) = c.operands_in(test, class::icmp)?;
    let region = ConstantRange::exact_icmp(pred, c.int_of(bound)?);
    Some(match c.with_int(x) {
        Some((Add, x, offset)) if look_through => (x, region.offset(&-offset)),
        _ => (x, region),
    })
}

impl Combiner<'_> {
    /// A test that `x` lies in a range.
    pub fn range_test(&mut self, x: Value, range: &ConstantRange) -> Value {
        let c = self;
        let (pred, bound, offset) = range.as_icmp();
        if offset.is_zero() { build!(c, pred(x, bound)) } else { build!(c, pred(x + offset, bound)) }
    }
}

fn of_ranges(c: &mut Combiner, join: Join) -> Option<Value> {
    let differ = c.operands_in::<_, 1>(join.left, class::icmp)?.1 != c.operands_in::<_, 1>(join.right, class::icmp)?.1;
    let ((x, a), (y, b)) = (region(c, join.left, differ)?, region(c, join.right, differ)?);
    let outside = |range: ConstantRange| if join.op == And { range.inverse() } else { range };
    let (a, b) = Some((outside(a), outside(b))).filter(|_| x == y)?;
    if let Some(either) = a.exact_union(&b) {
        return Some(c.range_test(x, &outside(either)));
    }
    // Two ranges of one size that differ in one bit are one range without that bit.
    let bit = a.lower() ^ b.lower();
    let mirrored = bit.is_power_of_two()
        && bit == a.upper().plus(-1) ^ b.upper().plus(-1)
        && a.upper() - a.lower() == b.upper() - b.lower();
    if !mirrored || a.is_wrapped() || b.is_wrapped() || !c.one_use(join.left) || !c.one_use(join.right) {
        return None;
    }
    let masked = build!(c, x & { !bit });
    Some(c.range_test(masked, &outside(if a.lower().ult(b.lower()) { a } else { b })))
}

/// Some bits of a value.
#[derive(Clone, Copy)]
struct Part {
    of: Value,
    start: u32,
    len: u32,
}

/// The two parts that a condition finds equal.
fn compared_parts(c: &Combiner, test: Value, join: Join) -> Option<[Part; 2]> {
    let part = |value| {
        let ([of], len) = (c.operands_as(value, Trunc).filter(|_| c.one_use(value))?, c.width(value));
        Some(match c.with_int(of) {
            Some((LShr, x, n)) if c.one_use(of) && n.limited(n.width()) + len <= n.width() => {
                Part { of: x, start: n.limited(n.width()), len }
            }
            _ => Part { of, start: 0, len },
        })
    };
    let (pred, [x, y]) = c.operands_in(test, class::icmp).filter(|_| c.one_use(test))?;
    let start = match (join.pred(pred), c.int_of(y)) {
        (Eq, _) => return Some([part(x)?, part(y)?]),
        (Ult, Some(bound)) => bound.exact_log2()?,
        (Ule, Some(bound)) => bound.plus(1).exact_log2()?,
        _ => return None,
    };
    Some(c.operands_as(x, Xor)?.map(|of| Part { of, start, len: c.width(x) - start }))
}

fn of_adjacent_parts(c: &mut Combiner, join: Join) -> Option<Value> {
    let (first, [a, b]) = (compared_parts(c, join.left, join)?, compared_parts(c, join.right, join)?);
    let second = if first[0].of == a.of { [a, b] } else { [b, a] };
    let follows = |low: [Part; 2], high: [Part; 2]| {
        (0..2).all(|side| low[side].of == high[side].of && low[side].start + low[side].len == high[side].start)
    };
    let (low, high) = [(first, second), (second, first)].into_iter().find(|&(low, high)| follows(low, high))?;
    let [x, y] = low.map(|Part { of, start, len }| {
        let shifted = if start == 0 { of } else { build!(c, LShr(of, start)) };
        c.cast(Trunc, shifted, c.ctx.with_scalar(c.ty(of), c.ctx.int_type(len + high[0].len)))
    });
    Some(build!(c, { join.pred(Eq) }(x, y)))
}

/// `left ^ right`.
pub fn exclusive(c: &mut Combiner, left: Value, right: Value) -> Option<Value> {
    let (p, [a, b]) = c.operands_in(left, class::icmp)?;
    let (one_dies, both_die) = (c.one_use(left) || c.one_use(right), c.one_use(left) && c.one_use(right));
    rules! { c, right:
        q:icmp({ a }, { b }) if let Some(value) = of_outcomes(c, Xor, [p, q], a, b) => value;
        _ if one_dies && let Some(((x, m), (y, n))) = c.sign_test(left).zip(c.sign_test(right)) && c.ty(x) == c.ty(y)
            => { if m == n { Slt } else { Sgt } }(x ^ y, { i32::from(m == n) - 1 });
        q:icmp({ a }, C) if let Some((_, first)) = region(c, left, false) && let second = ConstantRange::exact_icmp(q, C)
            && let Some((either, both)) = first.exact_union(&second).zip(first.exact_intersect(&second))
            && let Some(only) = either.exact_intersect(&both.inverse()) && (both_die || (one_dies && only.as_icmp().2.is_zero())) => { c.range_test(a, &only) };
    }
    // Where one implies the other, just the weaker holds.
    c.operands_in::<_, 2>(right, class::icmp)?;
    let (either, both) = (c.simplify_bin(Or, left, right)?, c.simplify_bin(And, left, right)?);
    if [either, both] != [left, right] && [both, either] != [left, right] {
        return None;
    }
    let compare = both.as_inst().filter(|_| both != either && c.users_can_invert(both, Some(c.root)));
    let negated = c.inverted(both).or_else(|| Some(c.invert_compare(compare?, Some(c.root))))?;
    Some(if either == left { build!(c, left & negated) } else { build!(c, negated & right) })
}

/// `(z && x) || (!z && y)` is a select.
pub fn as_select(c: &mut Combiner, left: Value, right: Value) -> Option<Value> {
    let and = Operator::Logical(And);
    [c.root.into(), left, right].into_iter().find(|&part| c.op(part) == Some(Select))?;
    rules! { c, left, right:
        and(z, x), and(!z, y) => Select({ always_seen(c, z, [left, right]) }, x, y);
        and(!z, y), and(z, x) => Select({ always_seen(c, z, [left, right]) }, x, y);
    }
    None
}

/// A condition that two joins share, frozen if both of them can hide that it is poison.
pub fn always_seen(c: &mut Combiner, shared: Value, joins: [Value; 2]) -> Value {
    let hides = |join| matches!(c.operands_as(join, Select), Some([first]) if first != shared && c.as_not(first) != Some(shared));
    if joins.into_iter().all(hides) { build!(c, Freeze(shared)) } else { shared }
}
