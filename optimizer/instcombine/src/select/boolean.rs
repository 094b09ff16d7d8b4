//! A select of booleans, which is an `and` or an `or` that stops poison.

use crate::logic::{conditions, sink_not};
use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (and, or) = (Operator::Logical(And), Operator::Logical(Or));
    let is = |c: &Combiner, value, truth| c.int_of(value).is_some_and(|int| int.is_one() == truth);
    rules! { c, inst:
        Select(x, true, y) if let Some(value) = lazy(c, inst, Or, x, y) => value;
        Select(x, y, false) if let Some(value) = lazy(c, inst, And, x, y) => value;
        Select(x, K, y) if is(c, K, false) => and(!x, y);
        Select(x, y, K) if is(c, K, true) => or(!x, y);
        Select(x, !x, y) => and(!x, y);
        Select(x, y, !x) => or(!x, y);
        Select(one(!x | z), x, y) => and(x, or(z, y));
        Select(one(!z & y), x, y) => and(y, or(z, x));
        Select(one(z & !y), x, y) => or(y, and(z, x));
        Select(one(x | !z), x, y) => or(x, and(z, y));
        Select(one(x | z), x, y) if let Some(z) = c.inverted(z) => or(x, and(z, y));
        Select(one(z & y), x, y) if let Some(z) = c.inverted(z) => and(y, or(z, x));
        Select(x, y, z) if c.is_inversion(y, z) && !c.has_undef_lane(z) && !c.adds_poison_lane(z) => x ^ z;
        try sink_not(c, inst);
    }
    None
}

fn lazy(c: &mut Combiner, inst: Inst, op: BinOp, left: Value, right: Value) -> Option<Value> {
    let (same, flipped, lazy) = (Operator::Logical(op), Operator::Logical(dual(op)), Operator::Lazy(op));
    let one_dies = c.one_use(left) || c.one_use(right);
    let both_lazy = c.op(left) == Some(Select) && c.op(right) == Some(Select);
    let either_like = c.logic_like(if c.op(left) == Some(Select) { left } else { right }, dual(op));
    // The truth of `left` for which `right` is looked at.
    let passing = op == And;
    // Another condition may choose the constant where this one does not.
    let may_retest = !c.has_undef_lane(c.f.operand(inst, if passing { 2 } else { 1 }));
    rules! { c, left, right:
        _, _ if c.implies_poison(right, left) => op(left, right);
        one(lazy(x, y)), z if c.implies_poison(z, y) => lazy(x, op(y, z));
        try conditions::combine(c, left, right, op, true);
        !x, !y if one_dies && !x.is_const() && !y.is_const() => !{ Operator::Lazy(dual(op)) }(x, y);
        ordered(flipped(z, x)), ordered(flipped(z, y)) if one_dies => either_like(z, lazy(x, y));
        ordered(flipped(z, x)), ordered(flipped(y, z)) if one_dies => either_like(z, lazy(x, y));
        ordered(flipped(x, z)), ordered(flipped(z, y)) if one_dies => { c.logic_like(right, dual(op)) }(z, lazy(x, y));
        ordered(flipped(x, z)), ordered(flipped(y, z)) if one_dies && both_lazy => { Operator::Lazy(dual(op)) }(lazy(x, y), z);
        ordered(flipped(x, z)), ordered(flipped(y, z)) if one_dies => { c.logic_like(right, dual(op)) }(z, lazy(x, y));
        x, same(x, y) if c.op(right) != Some(Select) => lazy(x, y);
        !ordered({ Operator::Logical(And) }(x, y)), flipped(x, y) if op == And => x ^ y;
        ordered(flipped(x, y)), !same(x, y) if op == And => x ^ y;
        ordered(same(x, y)), y => left;
        _, flipped(x, y) if c.implies(left, passing, x) == Some(!passing) => { c.set_operand(inst, if passing { 1 } else { 2 }, y) };
        flipped(x, y), _ if may_retest && c.implies(right, passing, x) == Some(!passing) && c.op(left) != Some(Select) => { c.set_operand(inst, 0, y) };
        ordered(flipped(x, y)), _ if may_retest && c.implies(right, passing, y) == Some(!passing) => { c.set_operand(inst, 0, x) };
        _, _ if op == Or && let Some(select) = conditions::as_select(c, left, right) => select;
    }
    None
}
