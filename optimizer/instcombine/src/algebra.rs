//! Commutativity and associativity: operand order, and regrouping that lets a part simplify.

use super::prelude::*;

/// The operand with the higher rank goes first, so constants end up on the right.
pub fn rank(c: &Combiner, value: Value) -> u8 {
    let negated = matches!(c.operands_as(value, Sub), Some([zero, _]) if c.is(zero, 0));
    match value {
        Value::Const(_) => u8::from(!c.is_undef(value)),
        _ if matches!(c.op(value), Some(Op::Cast(_) | Op::FNeg)) || negated || c.as_not(value).is_some() => 2,
        _ => 3,
    }
}

/// For any binary operation, of integers or of floats.
pub fn reassociate(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [left, right]) = c.operands_in(inst.into(), class::binary).filter(|(op, _)| op.is_commutative())?;
    let swapped = rank(c, left) < rank(c, right);
    if swapped {
        c.f.swap_operands(inst, 0, 1);
    }
    let [left, right] = c.operands(inst);
    if let Some([x, y]) = symmetric_pair(c, left, right) {
        c.set_operand(inst, 0, x);
        return Some(c.set_operand(inst, 1, y));
    }
    regroup(c, inst, op).or(swapped.then_some(inst.into()))
}

/// The `x` and `y` such that two values are `x` and `y` in some order.
pub fn symmetric_pair(c: &Combiner, left: Value, right: Value) -> Option<[Value; 2]> {
    if let (Some([test, x, y]), Some(other)) = (c.operands_as(left, Select), c.operands_as(right, Select)) {
        return (other == [test, y, x]).then_some([x, y]);
    }
    if let Some((op, pair)) = c.operands_in(left, class::min_max) {
        return c.orders_as(right, opposite(op)).find(|&other| other == pair);
    }
    if let Some(pair) = super::vector::opposite_blends(c, left, right) {
        return Some(pair);
    }
    let phi = |value: Value| value.as_inst().filter(|&inst| c.f.op(inst) == Op::Phi);
    let (left, right) = (phi(left)?, phi(right)?);
    let mut pairs = c.f.operands(left).iter().zip(c.f.operands(right)).map(|(&x, &y)| [x, y]);
    let [x, y] = pairs
        .next()
        .filter(|_| c.f.block_of(left) == c.f.block_of(right) && c.f.phi_blocks(left) == c.f.phi_blocks(right))?;
    (c.f.operands(left).len() > 1 && pairs.all(|pair| pair == [x, y] || pair == [y, x])).then_some([x, y])
}

fn regroup(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let needed = when(op.is_float(), Flags::REASSOC | Flags::NSZ);
    let flags = Some(c.flags(inst)).filter(|flags| flags.contains(needed))?;
    let fast = c.regrouped_flags(inst) & Flags::FAST;
    let simplify = |c: &Combiner, x, y| c.query().simplify_bin(op, fast, x, y);
    let fits = |c: &Combiner, inner| c.has(inner, needed);
    let wraps = when(matches!(op, Add | Mul), flags);
    rules! { c, inst:
        ordered(op(t @ ordered(op(x, y)), z)) if fits(c, t) && let Some(v) = simplify(c, y, z)
            && let exact = combines_exactly(c, op, y, z)
            => { update(c, inst, [x, v], fast | wraps & c.flags(t) & (NUW | when(exact, NSW))) };
        ordered(op(x, t @ ordered(op(y, z)))) if fits(c, t) && let Some(v) = simplify(c, x, y) => { update(c, inst, [v, z], fast) };
        op(one(ZExt(one(op(x, K1)))), K2) if op.is_bitwise() => op(ZExt(x), op(K2, ZExt(K1)));
        ordered(op(t @ ordered(op(x, y)), z)) if fits(c, t) && let Some(v) = simplify(c, z, x) => { update(c, inst, [v, y], fast) };
        ordered(op(x, t @ ordered(op(y, z)))) if fits(c, t) && let Some(v) = simplify(c, z, x) => { update(c, inst, [y, v], fast) };
        ordered(op(a @ one(op(x, K1)), b @ one(op(y, K2)))) if fits(c, a) && fits(c, b)
            && let all = c.flags(a) & c.flags(b) & (fast | wraps & NUW)
            => op[all](op[all - when(op == Mul, NUW)](x, y), op(K1, K2));
    }
    None
}

fn update(c: &mut Combiner, inst: Inst, [left, right]: [Value; 2], flags: Flags) -> Value {
    c.f.set_flags(inst, flags);
    c.set_operand(inst, 0, left);
    c.set_operand(inst, 1, right)
}

/// Whether two constants combine without signed overflow.
fn combines_exactly(c: &Combiner, op: BinOp, a: Value, b: Value) -> bool {
    matches!(op, Add | Mul) && c.int_of(a).is_some() && c.int_of(b).is_some() && c.never_overflows(op, true, a, b)
}
