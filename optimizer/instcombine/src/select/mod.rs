//! `select`: the order in which its rules are tried, and those about the operations in its arms.

mod boolean;
mod idioms;
mod tested;

use rir_ir::fold::identity;

use super::arithmetic::overflow;
use super::prelude::*;
use super::{demanded, hoist};

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [test, on_true, on_false] = c.operands(inst);
    let lanewise = c.is_vector(test) == c.is_vector(inst);
    rules! { c, inst:
        Select(_, { test }, _) => { c.set_operand(inst, 1, c.int_like(test, true)) };
        Select(_, _, { test }) => { c.set_operand(inst, 2, c.int_like(test, false)) };
        _ if c.ty(test) == c.ty(inst) && !test.is_const() && let Some(value) = boolean::visit(c, inst) => value;
        Select(!x, _, _) if c.operands_in::<_, 2>(inst.into(), class::logical).is_none() => { flip(c, inst, x) };
        Select(_, 1, 0) if lanewise && c.is_int(inst) => ZExt(test);
        Select(_, -1, 0) if lanewise => SExt(test);
        Select(_, 0, 1) if lanewise && c.is_int(inst) => ZExt(!test);
        Select(_, 0, -1) if lanewise => SExt(!test);
        Select(Slt(t @ SRem(x, C), 0), t + C, t) if C.is_power_of_two() && !C.is_negative() => x & { C.plus(-1) };
        Select(Slt(t @ SRem(x, 2), 0), 1, t) if c.width(x) > 2 => x & 1;
        try tested::visit(c, inst);
        try idioms::visit(c, inst);
        try overflow::saturation(c, inst);
        Select(_, one(x + y), one(x - z)) => x + Select(test, y, -z);
        Select(_, one(x - z), one(x + y)) => x + Select(test, -z, y);
        Select(_, t @ (x & C1), one(x | C2)) if *C1 == !C2 => t |[DISJOINT] Select(test, 0, C2);
        Select(_, one(x | C2), t @ (x & C1)) if *C1 == !C2 => t |[DISJOINT] Select(test, C2, 0);
        try of_like_operations(c, inst);
        try of_extension(c, inst);
        try of_conversion(c, inst);
        try into_operation(c, inst, on_true, on_false, true);
        try into_operation(c, inst, on_false, on_true, false);
        try nested(c, inst);
        try hoist::into_phi(c, inst, test);
        try demanded::simplify(c, inst);
        try as_phi(c, inst);
        _ if !test.is_const() && !c.is_vector(test) && let Some(holds) = c.known(test).as_constant().map(ApInt::is_one) => { if holds { on_true } else { on_false } };
    }
    None
}

/// Makes a select test the negation of its condition, which is `test`.
fn flip(c: &mut Combiner, inst: Inst, test: Value) -> Value {
    c.swap_arms(inst);
    c.set_operand(inst, 0, test)
}

/// `test ? x op y : x op z` is `x op (test ? y : z)`.
fn of_like_operations(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [test, left, right] = c.operands(inst);
    let (both_die, one_dies) = (c.one_use(left) && c.one_use(right), c.one_use(left) || c.one_use(right));
    let (flags, own) = (c.flags(left) & c.flags(right), c.flags(inst));
    let lanes_fit = |c: &Combiner, x| !c.is_vector(test) || c.ctx.lanes(c.ty(x)) == c.ctx.lanes(c.ty(test));
    // A poison condition must not become a divisor.
    let guarded = |c: &mut Combiner, op: BinOp| {
        if op.is_division() && !c.not_poison(test) { build!(c, Freeze(test)) } else { test }
    };
    rules! { c, left, right:
        op:cast(x), op(y) if c.ty(x) == c.ty(y) && lanes_fit(c, x) && (both_die || (c.is_vector(test) && op == BitCast)) => op[flags](Select(test, x, y));
        { Op::FNeg }(x), { Op::FNeg }(y) if one_dies => { Op::FNeg }[flags | own](Select[flags | own](test, x, y));
        op:min_max(z, x), op(z, y) if one_dies => op(Select(test, x, y), z);
        { Intrinsic::Ldexp }(x, n), { Intrinsic::Ldexp }(y, m) if one_dies && c.ty(n) == c.ty(m) && (x == y || n == m || c.not_undef(test))
            => { let args = [(x, y), (n, m)].map(|(a, b)| if a == b { a } else { build!(c, Select(test, a, b)) });
                 c.intrinsic(Intrinsic::Ldexp, flags | own & (Flags::NNAN | Flags::NINF), c.ty(inst), &args) };
        p:icmp(z, x), p(z, y) if one_dies && lanes_fit(c, x) && !z.is_const() => p(z, Select(test, x, y));
        p:icmp(x, K), p(y, K) if one_dies && lanes_fit(c, x) => p(Select(test, x, y), K);
        ordered(op:binary(z, x)), ordered(op(z, y)) if both_die && let test = guarded(c, op) => op[flags](z, Select(test, x, y));
        ordered(op:binary(x, z)), ordered(op(y, z)) if both_die && let test = if matches!(op, SDiv | SRem) { guarded(c, op) } else { test } => op[flags](Select(test, x, y), z);
        op:binary(z, x), op(z, y) if both_die => op[flags](z, Select(test, x, y));
    }
    let (a, b) = (c.as_gep(left)?, c.as_gep(right).filter(|_| both_die)?);
    let (&[x, i], &[y, j]) = (c.f.operands(a), c.f.operands(b)) else { return None };
    let operands = match () {
        _ if c.f.op(a) != c.f.op(b) || c.ty(x) != c.ty(y) || c.ty(i) != c.ty(j) => return None,
        _ if x == y && lanes_fit(c, i) => [x, build!(c, Select(test, i, j))],
        _ if i == j && lanes_fit(c, x) => [build!(c, Select(test, x, y)), i],
        _ => return None,
    };
    Some(c.emit(c.f.op(a), flags, c.ty(inst), &operands))
}

fn of_extension(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [test] = c.operands(inst);
    let compared = c.operands_in(test, class::icmp).map(|(_, [x])| c.ty(x));
    let suits = |c: &Combiner, x| c.is_bool(x) || compared == Some(c.ty(x));
    rules! { c, inst:
        Select(_, op:extension({ test }), _) => { c.set_operand(inst, 1, c.int_like(inst, if op == ZExt { 1 } else { -1 })) };
        Select(_, _, _op:extension({ test })) => { c.set_operand(inst, 2, c.int_like(inst, 0)) };
        Select(_, _op:extension(!{ test }), _) => { c.set_operand(inst, 1, c.int_like(inst, 0)) };
        Select(_, _, op:extension(!{ test })) => { c.set_operand(inst, 2, c.int_like(inst, if op == ZExt { 1 } else { -1 })) };
        Select(_, one(op:extension(x)), K) if suits(c, x) && let Some(k) = c.shrunk(K, op, c.ty(x)) => op(Select(test, x, k));
        Select(_, K, one(op:extension(x))) if suits(c, x) && let Some(k) = c.shrunk(K, op, c.ty(x)) => op(Select(test, k, x));
    }
    None
}

/// A minimum or a maximum with a constant is taken before it is converted to, from or between floats.
fn of_conversion(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [test, on_true, on_false] = c.operands(inst);
    let (Op::ICmp(_) | Op::FCmp(_), &[x, bound]) = c.parts(test)? else { return None };
    let is_equality =
        matches!(c.op(test)?, Op::ICmp(p) if p.is_equality()) || c.as_fcmp(test).is_some_and(|it| it.0.is_equality());
    let converts = |c: &Combiner, op, k| {
        !is_equality
            && matches!(op, FPExt | FPToSI | FPToUI | SIToFP | UIToFP)
            && c.fold(Op::Cast(op), c.ty(k), &[bound]) == Some(k)
    };
    rules! { c, on_true, on_false:
        one(op:cast({ x })), K if converts(c, op, K) => op(Select(test, x, bound));
        K, one(op:cast({ x })) if converts(c, op, K) => op(Select(test, bound, x));
    }
    None
}

/// `test ? x op y : x` is `x op (test ? y : identity)`.
fn into_operation(c: &mut Combiner, inst: Inst, changed: Value, x: Value, first: bool) -> Option<Value> {
    let [test] = c.operands(inst);
    let choose = |c: &mut Combiner, y, neutral: Value| {
        if first { build!(c, Select(test, y, neutral)) } else { build!(c, Select(test, neutral, y)) }
    };
    if !c.one_use(changed) || x.is_const() {
        return None;
    }
    if let Some(gep) = c.as_gep(changed)
        && let &[base, index] = c.f.operands(gep)
        && base == x
        && (c.is_vector(index) || !c.is_vector(test))
    {
        let index = choose(c, index, c.int_like(index, 0));
        return Some(c.emit(c.f.op(gep), c.flags(gep), c.ty(gep), &[base, index]));
    }
    let (op, [_, y]) = c
        .orders_in(changed, class::binary)
        .find(|&(op, [same, _])| same == x && !op.is_division() && !op.is_float())?;
    let neutral = Value::from(identity(c.ctx, op, c.ty(x))?);
    let unit = |k| c.is(k, 1) || c.is(k, -1);
    if y.is_const() && !((c.is(neutral, 0) && unit(y)) || (c.is(y, 0) && unit(neutral))) {
        return None;
    }
    let operand = choose(c, y, neutral);
    Some(build!(c, op[c.flags(changed)](x, operand)))
}

/// A select in an arm of another.
fn nested(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([test], flags) = (c.operands(inst), c.flags(inst));
    let (and, or) = (Operator::Logical(And), Operator::Logical(Or));
    // Whether poison in a part of the condition always reaches the result.
    let sees = |c: &Combiner, part| c.operands_as(test, Select).is_none_or(|[first]| first == part);
    let alike = |c: &Combiner, other| c.ty(other) == c.ty(test);
    rules! { c, inst:
        Select(_, Select(other, x, y), _) if alike(c, other) && let Some(holds) = c.implies(test, true, other) => { c.set_operand(inst, 1, if holds { x } else { y }) };
        Select(_, _, Select(other, x, y)) if alike(c, other) && let Some(holds) = c.implies(test, false, other) => { c.set_operand(inst, 2, if holds { x } else { y }) };
        Select(_, one(Select(other, x, y)), y) if alike(c, other) => Select[flags](and(test, other), x, y);
        Select(_, x, one(Select(other, x, y))) if alike(c, other) => Select[flags](or(test, other), x, y);
        try known_in_arm(c, inst, 1).or_else(|| known_in_arm(c, inst, 2));
        Select(_, one(Select(other, x, y)), one(Select(other, y, x))) if alike(c, other) => Select(other ^ test, y, x);
        Select(or(_, Ne(x, y)), x, y) if c.is_int(x) => x;
        Select(and(_, Eq(x, y)), x, y) if c.is_int(x) => y;
        Select(and(a, Ne(x, y)), x, y) if c.is_int(x) && sees(c, a) => Select(a, x, y);
        Select(or(a, Eq(x, y)), x, y) if c.is_int(x) && sees(c, a) => Select(a, x, y);
        Select(one(and(a, one(p:icmp(x, y)))), x, y) if c.is_int(x) && !p.is_equality() && sees(c, a) => Select(a, { min_max_for(p)? }(x, y), y);
        Select(one(or(a, one(p:icmp(x, y)))), x, y) if c.is_int(x) && !p.is_equality() && sees(c, a) => Select(a, x, { min_max_for(p)? }(x, y));
        Select(!join, x, y) if let Some(value) = on_part_of_condition(c, join, y, x) => value;
        Select(join, x, y) if let Some(value) = on_part_of_condition(c, join, x, y) => value;
    }
    None
}

/// `a && b ? x : (a ? y : z)` tests `a` once as `a ? (b ? x : y) : z`, and likewise with `||`.
fn on_part_of_condition(c: &mut Combiner, join: Value, on_true: Value, on_false: Value) -> Option<Value> {
    let ([test], (op, _)) = (c.operands(c.root), c.operands_in::<_, 2>(join, class::logical)?);
    let inner = Some(if op == And { on_false } else { on_true }).filter(|&it| c.one_use(test) || c.one_use(it))?;
    let [own, first, second] = c.operands_as(inner, Select)?;
    // Poison in the second operand of a lazy join does not always reach the result.
    let is_seen = |a| c.operands_as(join, Select).is_none_or(|[first]| first == a);
    let (a, b, y, z) = c.orders_as(join, Operator::Logical(op)).filter(|&[a, _]| is_seen(a)).find_map(|[a, b]| {
        let is_opposite = c.as_not(a) == Some(own) || c.as_not(own) == Some(a);
        (own == a).then_some((a, b, first, second)).or(is_opposite.then_some((a, b, second, first)))
    })?;
    Some(match op {
        And => build!(c, Select(a, Select(b, on_true, y), z)),
        _ => build!(c, Select(a, y, Select(b, z, on_false))),
    })
}

/// An operation in an arm, on a select with the same condition, sees only that arm of it.
fn known_in_arm(c: &mut Combiner, inst: Inst, arm: usize) -> Option<Value> {
    let [test] = c.operands(inst);
    let is_plain = |op| matches!(op, Select) || matches!(op, Op::Bin(op) if !op.is_division());
    let operation = c.f.operand(inst, arm).as_inst().filter(|&own| c.one_use(own) && is_plain(c.f.op(own)))?;
    let chosen =
        |&operand: &Value| c.operands_as::<3>(operand, Select).filter(|inner| inner[0] == test).map(|inner| inner[arm]);
    let (index, value) =
        c.f.operands(operation).iter().map(chosen).enumerate().find_map(|(index, value)| Some((index, value?)))?;
    c.set_operand(operation, index, value);
    c.revisit(operation);
    Some(inst.into())
}

/// A select on the condition of the branch that decides how its block was entered.
fn as_phi(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([test, on_true, on_false], block, dominators) = (c.operands(inst), c.f.block_of(inst), c.dominators());
    let fork = dominators.idom(block)?;
    let [decided, taken, other] = c.operands_as(c.f.terminator(fork).into(), Op::CondBr)?;
    let sides = match () {
        _ if taken == other => return None,
        _ if decided == test => [(taken, on_true), (other, on_false)],
        _ if c.as_not(decided) == Some(test) => [(taken, on_false), (other, on_true)],
        _ => return None,
    };
    let incoming = c.f.predecessors(block).map(|from| {
        let through = |to: Block| (from, block) == (fork, to) || dominators.edge_dominates(c.f, (fork, to), from);
        let (_, value) = sides.into_iter().find(|(to, _)| to.as_block().is_some_and(through))?;
        let value = match value.as_inst().filter(|&own| c.f.block_of(own) == block) {
            Some(phi) => c.f.incoming_value(phi, from)?,
            None => value,
        };
        dominators.value_dominates(c.f, value, c.f.terminator(from)).then_some((value, from))
    });
    let (incoming, ty): (Vec<_>, _) = (incoming.collect::<Option<_>>()?, c.ty(inst));
    Some(
        rir_transform::builder::Builder::new(c.ctx, c.f, rir_ir::Position::Start(block))
            .located_as(inst)
            .phi(ty, incoming)
            .into(),
    )
}
