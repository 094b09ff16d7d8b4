//! Comparisons that what is known of the operands makes tighter.

use crate::demanded;
use crate::prelude::*;

/// A comparison that leaves, or rules out, just one of the values that get past an earlier branch.
pub fn by_dominating_branch(c: &mut Combiner, inst: Inst, p: IntPred, x: Value, bound: Value) -> Option<Value> {
    let (bound, block) = (c.int_of(bound).filter(|_| !p.is_equality())?, c.f.block_of(inst));
    let feeds = |op| c.f.users(inst).any(|user| c.f.op(user) == op);
    if (sign_test(p, bound).is_some() && feeds(Op::CondBr)) || super::is_min_max_test(c, inst) {
        return None;
    }
    let region = ConstantRange::exact_icmp(p, bound);
    let reached = |test: Inst| {
        let (q, [same, other]) = c.operands_in(test.into(), class::icmp).filter(|(_, [same, _])| *same == x)?;
        let branch = c.few_users(test.into())?.into_iter().find(|&user| c.f.op(user) == Op::CondBr)?;
        let past = |to: &Value| {
            to.as_block().is_some_and(|to| c.dominators().edge_dominates(c.f, (c.f.block_of(branch), to), block))
        };
        let side = c.f.operands(branch)[1..].iter().position(past).filter(|_| same == x)?;
        Some(ConstantRange::exact_icmp(if side == 0 { q } else { q.inverse() }, c.int_of(other)?))
    };
    let single = |range: ConstantRange| {
        let only = |part: ConstantRange| part.as_single().cloned();
        only(range.intersect(&region)).map(|k| (Eq, k)).or_else(|| Some((Ne, only(range.difference(&region))?)))
    };
    let (q, k) = c.few_users(x)?.into_iter().filter_map(reached).find_map(single)?;
    Some(build!(c, q(x, k)))
}

/// The bits of `x` that `x pred bound` looks at.
fn demanded_bits(pred: IntPred, bound: &ApInt) -> ApInt {
    let width = bound.width();
    match pred {
        _ if sign_test(pred, bound).is_some() => ApInt::signed_min(width),
        Ugt => ApInt::high_bits(width, width - bound.trailing_ones()),
        Ult => ApInt::high_bits(width, width - bound.trailing_zeros()),
        _ => ApInt::all_ones(width),
    }
}

pub fn by_known_bits(c: &mut Combiner, inst: Inst, p: IntPred, left: Value, right: Value) -> Option<Value> {
    let all = ApInt::all_ones(c.width(left));
    rules! { c, inst:
        try demanded::operand(c, inst, 0, c.int_of(right).map_or(all.clone(), |bound| demanded_bits(p, bound)));
    }
    let (a, b) = (c.known(left), c.known(right));
    let (low, high) = if p.is_signed() { (a.smin(), a.smax()) } else { (a.umin(), a.umax()) };
    let (least, most) = if p.is_signed() { (b.smin(), b.smax()) } else { (b.umin(), b.umax()) };
    let (less, greater) = (p.is_strict() && p.is_less(), p.is_strict() && p.is_greater());
    let free = !super::is_min_max_test(c, inst);
    let same_sign = (a.is_negative() && b.is_negative()) || (a.is_non_negative() && b.is_non_negative());
    rules! { c, left, right:
        _, _ if let Some(truth) = a.compare(p, &b) => truth;
        _, _ if free && ((less && high == least) || (greater && low == most)) => Ne(left, right);
        _, C if free && less && *C == low.plus(1) => Eq(left, { low.clone() });
        _, C if free && greater && *C == high.plus(-1) => Eq(left, { high.clone() });
        _, C if free && p == Ult && a.min_trailing_zeros() >= C.plus(-1).active_bits() => Eq(left, 0);
        _, C if free && p == Ugt && a.min_trailing_zeros() >= C.active_bits() => Ne(left, 0);
        _, _ if !p.is_strict() && ((p.is_greater() && high == least) || (p.is_less() && low == most)) => Eq(left, right);
        (C1 << x) & C2, 0 if p.is_equality() && *C2 == !&a.zero && C2.is_power_of_two() && let Some(from) = C1.exact_log2() && from <= C2.trailing_zeros()
            => { p.inverse() }(x, { C2.trailing_zeros() - from });
        _, C if p.is_equality() && C.is_power_of_two() && *C == !&a.zero => { p.inverse() }(left, 0);
        _, _ if same_sign && c.is_int(left) && (p.is_signed() || (p.is_unsigned() && !c.has(inst, SAMESIGN))) => { p.unsigned() }[SAMESIGN](left, right);
    }
    None
}
