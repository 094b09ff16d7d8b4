//! Selects whose arms can use what the comparison has found: an equality, or a bit.

use rir_ir::fold::identity;

use crate::logic::BitTest;
use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [test, on_true, on_false] = c.operands(inst);
    for (p, [x, y]) in c.orders_in(test, class::equality).filter(|(_, [x, _])| !x.is_const()) {
        let (index, equal, other) = if p == Eq { (1, on_true, on_false) } else { (2, on_false, on_true) };
        if let Some(value) = of_equal(c, inst, index, [x, y], [equal, other]) {
            return Some(value);
        }
    }
    let bit = single_bit(c, test).filter(|bit| c.is_int(inst) && c.is_vector(bit.value) == c.is_vector(inst))?;
    let (clear, set) = if bit.equal { (on_true, on_false) } else { (on_false, on_true) };
    of_bit(c, test, bit, clear, set)
}

/// `equal` is the arm, at `index`, that is taken when `x` is `y`.
fn of_equal(
    c: &mut Combiner,
    inst: Inst,
    index: usize,
    [x, y]: [Value; 2],
    [equal, other]: [Value; 2],
) -> Option<Value> {
    let may_replace = c.is_int(x) && c.not_undef(y);
    rules! { c, equal:
        _ if c.is_int(x) && !equal.is_const() && let Some(simpler) = c.query().simplify_with_replaced(equal, x, y, true)
            && c.int_of(simpler).is_some() && equal != x => { c.set_operand(inst, index, simpler) };
        _ if may_replace && (equal != x || c.immediate(y).is_some()) && let Some(simpler) = c.query().simplify_with_replaced(equal, x, y, true)
            && simpler != equal && (c.immediate(simpler).is_some() || (y.is_const() && c.not_undef(simpler)) || (simpler == y && equal != x)) => { c.set_operand(inst, index, simpler) };
        _ if may_replace && c.immediate(y).is_some() && !c.is_vector(x) && substitute(c, equal, x, y, 0) => inst;
        op:binary(z, { x }) if identity(c.ctx, op, c.ty(x)).map(Value::from) == Some(y) => { c.set_operand(inst, index, z) };
        _ if c.is_int(x) && is_same_but_for_flags(c, other, equal, x, y) => other;
    }
    let (zero, width) = (c.is(y, 0), c.width(x));
    rules! { c, equal, other:
        K, op:binary({ x }, z) if zero && matches!(op, Mul | And) && (c.is(K, 0) || c.is_undef(K)) && !z.is_const() && let Some(product) = other.as_inst() && let frozen = c.before(product, |c| build!(c, Freeze(z)))
            && let side = usize::from(c.f.operand(product, 1) == z) && c.set_operand(product, side, frozen) == other => other;
        _, _ if zero && let Some([u, v]) = c.operands_as(x, Or) && is_logic_of(c, equal, [u, v]) && is_logic_of(c, other, [u, v]) && !other.is_const() => other;
        C, _ if zero && let count = c.peel(c.peel(other, ZExt), Trunc) && let Some((op @ (Ctlz | Cttz), [same])) = c.operands_in(count, class::intrinsic)
            && same == x && c.equals(C, width) && let Some(call) = count.as_inst() => { count_zero_too(c, call, other) };
    }
    None
}

fn count_zero_too(c: &mut Combiner, call: Inst, result: Value) -> Value {
    c.set_operand(call, 1, c.ctx.bool(false));
    [call].into_iter().chain(result.as_inst()).for_each(|inst| c.drop_poison_flags(inst));
    result
}

/// Whether `general` is `special` when `x` is `y`, once it has lost its flags; if so it loses them.
fn is_same_but_for_flags(c: &mut Combiner, general: Value, special: Value, x: Value, y: Value) -> bool {
    let Some(inst) = general.as_inst().filter(|&inst| c.f.flags(inst).intersects(Flags::POISONING)) else {
        return false;
    };
    let flags = c.f.flags(inst);
    c.remove_flags(inst, Flags::POISONING);
    let same = c.query().simplify_with_replaced(general, x, y, false) == Some(special);
    c.f.set_flags(inst, if same { flags - Flags::POISONING } else { flags });
    same
}

/// Replaces `old` in an expression that only the select uses.
fn substitute(c: &mut Combiner, value: Value, old: Value, new: Value, depth: u32) -> bool {
    let movable = |&inst: &Inst| {
        depth < 2
            && c.one_use(inst)
            && c.f.op(inst) != Op::Phi
            && rir_analysis::effects::is_safe_with_any_operands(c.ctx, c.f, inst)
    };
    let Some(inst) = value.as_inst().filter(movable) else { return false };
    let mut changed = false;
    for index in 0..c.f.operands(inst).len() {
        let operand = c.f.operand(inst, index);
        if operand == old {
            c.set_operand(inst, index, new);
            c.revisit(inst);
        }
        changed |= operand == old || substitute(c, operand, old, new, depth + 1);
    }
    changed
}

/// A test whether one bit is clear. If an `and` already isolates the bit, that is the value.
fn single_bit(c: &Combiner, test: Value) -> Option<BitTest> {
    let masked = c.operands_in(test, class::equality).and_then(|(p, [value, expected])| {
        Some(BitTest { value, mask: c.operands_as::<2>(value, And)?[1], expected, equal: p == Eq })
    });
    masked
        .or_else(|| c.implicit_bit_test(test))
        .filter(|bit| c.is(bit.expected, 0) && c.int_of(bit.mask).is_some_and(ApInt::is_power_of_two))
}

/// Computes the result from the bit itself, where that takes no more instructions.
fn of_bit(c: &mut Combiner, test: Value, bit: BitTest, clear: Value, set: Value) -> Option<Value> {
    let (mask, width) = (c.int_of(bit.mask)?, c.width(clear));
    let isolated = matches!(c.operands_as(bit.value, And), Some([_, k]) if k == bit.mask);
    let (from, resizes) = (mask.trailing_zeros(), mask.width() != width);
    let moved = |c: &mut Combiner, to: u32| {
        let x = if isolated { bit.value } else { build!(c, { bit.value } & mask) };
        match to.cmp(&from) {
            std::cmp::Ordering::Greater => build!(c, ZExt(x) << { to - from }),
            std::cmp::Ordering::Less => build!(c, ZExt(LShr(x, { from - to }))),
            std::cmp::Ordering::Equal => build!(c, ZExt(x)),
        }
    };
    let cost =
        |to: u32, flips: bool| u32::from(to != from) + u32::from(flips) + u32::from(resizes) + u32::from(!isolated);
    let saved = |c: &Combiner, arm| u32::from(c.one_use(test)) + u32::from(c.one_use(arm));
    let neutral = |op| matches!(op, Or | Xor | Add | Sub | Shl | LShr | AShr);
    rules! { c, clear, set:
        0, C if let Some(to) = C.exact_log2() && cost(to, false) <= 1 + saved(c, set) => { moved(c, to) };
        C, 0 if let Some(to) = C.exact_log2() && cost(to, true) <= 1 + saved(c, set) => { moved(c, to) } ^ C;
        C1, C2 if !resizes && C1 ^ C2 == *mask && (isolated || c.one_use(test)) => { if C1.intersects(mask) { Xor } else { Or } }({ moved(c, from) }, C1);
        x, op:binary(x, C) if neutral(op) && let Some(to) = C.exact_log2() && cost(to, false) <= saved(c, set) => op[c.flags(set)](x, { moved(c, to) });
        op:binary(x, C), x if neutral(op) && let Some(to) = C.exact_log2() && cost(to, true) <= saved(c, clear) => op[c.flags(clear)](x, { moved(c, to) } ^ C);
    }
    None
}

/// Whether a value is zero when both of a pair are.
fn is_logic_of(c: &Combiner, value: Value, pair: [Value; 2]) -> bool {
    c.is(value, 0) || c.orders_in(value, class::logic).any(|(_, operands)| operands == pair)
}
