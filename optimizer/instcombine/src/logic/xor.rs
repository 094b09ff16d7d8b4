//! `xor`, and `not`.

use super::conditions;
use crate::hoist;
use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [left, right] = c.operands(inst);
    let one_dies = c.one_use(left) || c.one_use(right);
    rules! { c, inst:
        ordered(x & y) ^ (x | y) => x ^ y;
        ordered(ordered(x | !y) ^ (!x | y)) => x ^ y;
        ordered(ordered(x & !y) ^ (!x & y)) => x ^ y;
        ordered(ordered(!x | y) ^ (x | !y)) => x ^ y;
        ordered(ordered(!x & y) ^ (x & !y)) => x ^ y;
        ordered(x | y) ^ !(x & y) if one_dies => !(x ^ y);
        ordered(x & y) ^ !(x | y) if one_dies => !(x ^ y);
        try super::opening(c, inst);
        try super::distributing(c, inst);
        !x if let Some(value) = not(c, x) => value;
        (x & m) ^ (y & !m) if c.not_undef(m) => left |[DISJOINT] right;
        y ^ one(t @ (x ^ y) & !m) if c.not_undef(x) => (t & m) ^ x;
        y ^ one(one(x ^ y) & K) if !c.has_undef_lane(K) => (x & K) | (y & !K);
        x ^ K if let Some(value) = with_constant(c, inst, x) => value;
        try identities(c, inst);
        try conditions::exclusive(c, left, right);
        try super::closing(c, inst, Xor);
        one(x + t @ AShr(x, TOP)) ^ t if c.use_count_at_most(t, 2) && let kept = (c.flags(left) | c.flags(right)) & NSW => Select(Slt(x, 0), -[kept] x, x);
        one(x ^ K) ^ y if !y.is_const() && !x.is_const() => (x ^ y) ^ K;
        one(x + SExt(test)) ^ SExt(test) if c.is_bool(test) => Select(test, -x, x);
        try hoist::binary_of_select_and_its_condition(c, inst);
    }
    None
}

fn not(c: &mut Combiner, value: Value) -> Option<Value> {
    let flags = c.flags(value);
    rules! { c, value:
        one(op:and_or(!x, y)) => { dual(op) }(x, !y);
        one({ Operator::Lazy(And) }(!x, y)) => { Operator::Lazy(Or) }(x, !y);
        one({ Operator::Lazy(Or) }(!x, y)) => { Operator::Lazy(And) }(x, !y);
        one(-x | y) => (x + -1) & !y;
        AShr(!x, n) => AShr(x, n);
        one(AShr(x, TOP)) => SExt(Sgt(x, -1));
        AShr(K, n) if c.all_ints(K, ApInt::is_negative) => LShr(!K, n);
        LShr(K, n) if c.all_ints(K, |k| !k.is_negative()) => AShr(!K, n);
        x + K => !K - x;
        x - y if x.is_const() || c.one_use(value) => !x + y;
        !x + y => x -[flags] y;
        _ if let Some(Op::ICmp(_) | Op::FCmp(_)) = c.op(value) && c.users_can_invert(value, None) && let Some(compare) = value.as_inst()
            => { c.invert_compare(compare, Some(c.root)) };
        one(op:min_max(!x, y)) => { opposite(op) }(x, !y);
        one(Select(test, x, y)) if [x, y].iter().all(|&arm| arm.is_const() || (c.one_use(arm) && matches!(c.op(arm), Some(Op::ICmp(_) | Op::FCmp(_)))))
            && c.inverse(value).is_none() && let Some(x) = c.inverted(x) && let Some(y) = c.inverted(y) => Select(test, x, y);
        one(one(x & z) ^ t @ (y | z)) if c.not_undef(z) && let [a, b] = c.operands(value.as_inst()?) => { if a == t { b } else { a } } | !t;
        try of_logic(c, value);
        try c.inverted(value);
    }
    None
}

/// The `not` of two comparisons joined, whose other users can take their negations.
fn of_logic(c: &mut Combiner, value: Value) -> Option<Value> {
    let (op, [x, y]) = c.operands_in(value, class::logical)?;
    let (joined, compares) = (value.as_inst()?, [x.as_inst()?, y.as_inst()?]);
    let adjusts = |&compare: &Inst| {
        matches!(c.f.op(compare), Op::ICmp(_) | Op::FCmp(_)) && c.users_can_invert(compare.into(), Some(joined))
    };
    if x == y || !c.users_can_invert(value, None) || !compares.iter().all(adjusts) {
        return None;
    }
    for compare in compares {
        c.invert_compare(compare, Some(joined));
    }
    let flipped = c.before(joined, |c| build!(c, { c.logic_like(joined, dual(op)) }(x, y)));
    c.replace_and_erase(joined, flipped);
    c.invert_users(flipped, Some(c.root));
    Some(flipped)
}

fn with_constant(c: &mut Combiner, inst: Inst, value: Value) -> Option<Value> {
    let [_, k] = c.operands(inst);
    let ones = ApInt::all_ones(c.width(inst));
    rules! { c, value, k:
        one(!x | K1), K2 if !c.has_undef_lane(K1) => (x & !K1) ^ !K2;
        one(!x & K1), K2 if !c.has_undef_lane(K1) => (x & K1) ^ (K1 ^ K2);
        one(x | K1), K2 if !c.has_undef_lane(K1) => (x & !K1) ^ (K1 ^ K2);
        one(AShr(x, TOP)), K if !c.is(K, -1) => Select(Sgt(x, -1), K, !K);
        one(Trunc(one(AShr(x, TOP)))), K if !c.is(K, -1) => Select(Sgt(x, -1), K, !K);
        C1 - x, C2 if C2.is_signed_min() => (C1 + C2) - x;
        x + C1, C2 if C2.is_signed_min() => x + (C1 + C2);
        x | C1, C2 if c.masked_zero(x, C1) => x ^ (C1 ^ C2);
        one(op:intrinsic(x, true)), TOP if matches!(op, Ctlz | Cttz) && c.width(x).is_power_of_two() && c.power_of_two(x, true)
            => { if op == Ctlz { Cttz } else { Ctlz } }(x, true);
        one(x << C1), C2 if shift_amount(C1).is_some_and(|n| *C2 == ones.shl(n)) => !x << C1;
        one(LShr(x, C1)), C2 if shift_amount(C1).is_some_and(|n| *C2 == ones.lshr(n)) => LShr(!x, C1);
        one(LShr(x ^ C1, C2)), C3 if let Some(n) = shift_amount(C2) => LShr(x, C2) ^ { C1.lshr(n) ^ C3 };
    }
    hoist::into_select_or_phi(c, inst)
}

fn identities(c: &mut Combiner, inst: Inst) -> Option<Value> {
    rules! { c, inst:
        one({ Operator::Logical(And) }(z, x)) ^ one({ Operator::Logical(Or) }(z, y)) if let z = conditions::always_seen(c, z, c.operands(inst)) => Select(z, !x, y);
        one(x | y) ^ y => x & !y;
        one(x ^ y) ^ one(x | z) => (!x & z) ^ y;
        ordered(x & y) ^ (x ^ y) => x | y;
        (x & !y) ^ !x => !(x & y);
        (!x & y) ^ x => x | y;
        one(!x | y) ^ x => !(x & y);
        ordered(one(x | y) ^ one(x | z)) if let not = build!(c, !x) => (y ^ z) & not;
        one(!x) ^ y if !y.is_const() => !(x ^ y);
    }
    None
}
