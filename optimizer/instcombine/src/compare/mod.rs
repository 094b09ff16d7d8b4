//! `icmp`: its canonical form, and the order in which its rules are tried.

mod bounds;
mod casts;
mod constant;
mod equality;
mod operations;
mod pointers;
pub mod table;

use super::arithmetic::overflow;
use super::prelude::*;
use super::{algebra, hoist};

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (p, [left, right]) = c.operands_in(inst.into(), class::icmp)?;
    if algebra::rank(c, left) < algebra::rank(c, right) {
        c.f.set_op(inst, Op::ICmp(p.swapped()));
        c.f.swap_operands(inst, 0, 1);
        return Some(inst.into());
    }
    rules! { c, inst:
        try of_booleans(c, p, left, right);
        _ if let Some((p, bound)) = other_strictness(c, p, right).filter(|_| !p.is_strict()) => p(left, bound);
        _ if matches!(p, Ne | Ule | Sle | Uge | Sge) && c.users_can_invert(inst.into(), None) => { negate(c, inst) };
        try bounds::by_dominating_branch(c, inst, p, left, right);
        try bounds::by_known_bits(c, inst, p, left, right);
    }
    if is_min_max_test(c, inst) {
        return None;
    }
    rules! { c, inst:
        Ugt(x, C) if C.is_signed_max() => Slt(x, 0);
        Ult(x, C) if C.is_signed_min() => Sgt(x, -1);
        try operations::visit(c, p, left, right);
        _ if let Some(bound) = c.loose_int_of(right) && let Some(value) = constant::visit(c, p, left, bound) => value;
        _ if right.is_const() && let Some(value) = hoist::into_phi(c, inst, left) => value;
        try of_select(c, p, left, right);
        try of_select(c, p.swapped(), right, left);
        try table::visit(c, inst);
        try overflow::carry(c, p, left, right).or_else(|| overflow::carry(c, p.swapped(), right, left));
        try pointers::visit(c, p, left, right);
        try casts::visit(c, p, left, right);
        _ if p.is_equality() && let Some(value) = equality::visit(c, p, left, right) => value;
        _ if c.is_int(left) && let Some((x, y)) = c.both_inverted(left, right) => { p.swapped() }(x, y);
        _ if p.is_equality() && let Some([x, y]) = algebra::symmetric_pair(c, left, right) => p(x, y);
    }
    None
}

fn negate(c: &mut Combiner, inst: Inst) -> Value {
    c.f.name_after(c.ctx, inst, inst, ".not");
    c.invert_compare(inst, None)
}

/// The same condition with the constant one further: `x <= 4` for `x < 5`, and the other way round.
pub fn other_strictness(c: &Combiner, pred: IntPred, bound: Value) -> Option<(IntPred, Value)> {
    let up = pred.is_less() != pred.is_strict();
    let step = |k: &ApInt| {
        let next = k.plus(if up { 1 } else { -1 });
        let less = if pred.is_signed() { Slt } else { Ult };
        (less.holds(k, &next) == up).then_some(next)
    };
    let lanes = c.ctx.members(bound.as_const().filter(|_| !pred.is_equality())?).unwrap_or_default();
    let defined = lanes.into_iter().find(|&lane| !c.ctx.is_undef_or_poison(lane));
    let bound = c.map_lanes(defined.map_or(bound, |lane| c.fill_lanes(bound, lane)), step)?;
    Some((if pred.is_strict() { pred.non_strict() } else { pred.strict() }, bound))
}

/// Whether its one use is a select of its operands, which is about to become a minimum or a maximum.
fn is_min_max_test(c: &Combiner, inst: Inst) -> bool {
    let select = c.f.users(inst).next().filter(|_| c.one_use(inst)).and_then(|user| c.operands_as(user.into(), Select));
    let ordering = c.orders_in(inst.into(), class::icmp).filter(|(pred, _)| !pred.is_equality());
    select.is_some_and(|[_, x, y]| ordering.into_iter().any(|(_, pair)| pair == [x, y]))
}

fn of_booleans(c: &mut Combiner, p: IntPred, x: Value, y: Value) -> Option<Value> {
    c.is_bool(x).then(|| match p {
        Eq => build!(c, !(x ^ y)),
        Ne => build!(c, x ^ y),
        Ult | Sgt => build!(c, !x & y),
        Ugt | Slt => build!(c, !y & x),
        Ule | Sge => build!(c, !x | y),
        Uge | Sle => build!(c, !y | x),
    })
}

/// A comparison that one arm of a select decides.
fn of_select(c: &mut Combiner, p: IntPred, select: Value, other: Value) -> Option<Value> {
    let [test, x, y] = c.operands_as(select, Select)?;
    if let Some([same, a, b]) = c.operands_as(other, Select)
        && same == test
        && (c.one_use(select) || c.one_use(other))
        && let folded @ ([Some(_), _] | [_, Some(_)]) = [c.simplify_icmp(p, x, a), c.simplify_icmp(p, y, b)]
    {
        return Some(build!(
            c,
            Select(test, { folded[0].unwrap_or_else(|| build!(c, p(x, a))) }, {
                folded[1].unwrap_or_else(|| build!(c, p(y, b)))
            })
        ));
    }
    let decide = |arm, holds| {
        c.simplify_icmp(p, arm, other)
            .or_else(|| Some(c.int_like(c.root, c.query().implies_icmp(test, holds, p, arm, other)?)))
    };
    let (on_true, on_false) = match (decide(x, true), decide(y, false)) {
        (Some(a), Some(b)) => (a, b),
        (Some(a), None) if c.one_use(select) => (a, build!(c, p(y, other))),
        (None, Some(b)) if c.one_use(select) => (build!(c, p(x, other)), b),
        _ => return None,
    };
    Some(build!(c, Select(test, on_true, on_false)))
}
