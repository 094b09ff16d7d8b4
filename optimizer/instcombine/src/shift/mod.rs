//! Shifts: the rules that hold for all three.

mod left;
mod right;

use super::prelude::*;
use super::{demanded, hoist};

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [_, amount]) = c.operands_in(inst.into(), class::binary)?;
    let (flags, width) = (c.flags(inst), c.width(inst));
    rules! { c, inst:
        try hoist::binary_of_phis(c, inst);
        op(x, one(SExt(n))) => op[flags](x, ZExt(n));
        try demanded::simplify(c, inst);
        op(K, _) if let Some(value) = hoist::into_select(c, inst, amount) => value;
        op(x, K) if let Some(value) = by_constant(c, inst, op, x, K) => value;
        try add_amounts(c, inst, op);
        op(K1, AddLike[NUW](n, K2)) => op[flags](op(K1, K2), n);
        op(C1, n + C2) if C2.is_negative() && let Some(m) = shift_amount(&-C2) && let Some(moved) = unshift(op, flags, C1, m)
            => op[flags & (NUW | EXACT)](moved, n);
        op(x, one(SRem(n, K))) if c.all_ints(K, ApInt::is_power_of_two) => op[flags](x, n & (K - 1));
        op(one(inner:binary(t @ op(x, K1), y)), K2) if (inner.is_bitwise() || (inner == Add && op == Shl)) && (c.one_use(t) || c.immediate(y).is_some())
            && sum_fits(c, K1, K2) => inner(op(x, K1 + K2), op(y, K2));
        one(t @ one(x << K1) - y) << K2 if sum_fits(c, K1, K2) => (x << (K1 + K2)) - (y << K2);
        one(y - one(x << K1)) << K2 if sum_fits(c, K1, K2) => (y << K2) - (x << (K1 + K2));
        op(x, _ | TOP) if width.is_power_of_two() => op[flags](x, TOP);
        op(one(cmp:three_way(x, y)), TOP) if op != Shl => { if op == LShr { ZExt } else { SExt } }({ if cmp == SCmp { Slt } else { Ult } }(x, y));
    }
    match op {
        Shl => left::visit(c, inst),
        LShr => right::logical(c, inst),
        _ => right::arithmetic(c, inst),
    }
}

/// Whether two constant amounts together stay below the width.
fn sum_fits(c: &Combiner, a: Value, b: Value) -> bool {
    let fits = |amount| c.all_ints(amount, |n| shift_amount(n).is_some());
    fits(a) && fits(b) && c.width(a) > 1 && c.fold(Op::Bin(Add), c.ty(a), &[a, b]).is_some_and(fits)
}

/// The constant that gives `value` when it is shifted by `amount`, with nothing lost.
fn unshift(op: BinOp, flags: Flags, value: &ApInt, amount: u32) -> Option<ApInt> {
    let moved = if op == Shl { value.lshr(amount) } else { value.shl(amount) };
    let back = rir_ir::eval::int_binary(op, NO_FLAGS, &moved, &ApInt::new(value.width(), amount.into())).ok()?;
    (!flags.is_empty() && back == *value && !value.is_zero()).then_some(moved)
}

/// Whether `(x inner k) shift n` is `(x shift n) inner (k shift n)`, and that is the better form.
fn passes_through(c: &Combiner, shift: BinOp, inner: BinOp, k: Value) -> bool {
    match inner {
        Add => shift == Shl,
        Xor => shift == AShr || !c.is(k, -1),
        _ => inner.is_bitwise(),
    }
}

fn by_constant(c: &mut Combiner, inst: Inst, op: BinOp, value: Value, n: Value) -> Option<Value> {
    let flags = c.flags(inst);
    rules! { c, value:
        op(K, x) => op[flags & c.flags(value)](op(K, n), x);
        SDiv(x, C) if op != Shl && c.is(n, TOP) && !C.is_zero() && !C.is_signed_min()
            => { if op == AShr { SExt } else { ZExt } }({ if C.is_negative() { Sge } else { Sle } }(x, -C));
        try hoist::into_select_or_phi(c, inst);
        one(inner:binary(x, C)) if let k = c.int_like(x, C) && passes_through(c, op, inner, k) => inner(op(x, n), op(k, n));
        one(Select(test, one(inner:binary(x, C)), x)) if let k = c.int_like(x, C) && !x.is_const() && passes_through(c, op, inner, k)
            && let shifted = build!(c, op(x, n)) => Select(test, inner(shifted, op(k, n)), shifted);
        one(Select(test, x, one(inner:binary(x, C)))) if let k = c.int_like(x, C) && !x.is_const() && passes_through(c, op, inner, k)
            && let shifted = build!(c, op(x, n)) => Select(test, shifted, inner(shifted, op(k, n)));
    }
    None
}

/// The sum of two shift amounts, which may be extended, if it is a constant below `width`.
pub fn constant_sum(c: &Combiner, a: Value, b: Value, width: u32) -> Option<Value> {
    let most = u64::from(c.width(a) - 1) + u64::from(c.width(b) - 1);
    let (a, b) = (c.peel(a, ZExt), c.peel(b, ZExt));
    let holds = c.ty(a) == c.ty(b) && (c.width(a) >= 64 || most < 1 << c.width(a));
    c.immediate(holds.then(|| c.simplify_bin(Add, a, b))??).filter(|&sum| c.all_ints(sum, |n| n.limited(width) < width))
}

/// Two shifts the same way, whose amounts add up to a constant.
fn add_amounts(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let [shifted, m] = c.operands(inst);
    let inner = c.peel(shifted, Trunc);
    let [x, n] = c.operands_as(inner, op)?;
    let sum = constant_sum(c, n, m, c.width(x))?;
    if inner == shifted {
        return Some(build!(c, op[c.flags(inst) & c.flags(inner)](x, ZExt(sum, x))));
    }
    let one_dies = c.one_use(shifted) || c.one_use(m);
    (one_dies && (op == Shl || c.is(sum, c.width(x) - 1))).then(|| build!(c, Trunc(op(x, ZExt(sum, x)))))
}

/// Adds `nuw`, `nsw` or `exact` where the bits that are shifted out are known.
fn infer_flags(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [x, n]) = c.operands_in(inst.into(), class::binary)?;
    let (known, most) = (c.known(x), c.known(n).umax().limited(c.width(x) - 1));
    if op == Shl {
        return c.add_flags(inst, when(most <= known.min_leading_zeros(), NUW) | when(most < c.sign_bits(x), NSW));
    }
    let undoes = matches!(c.operands_as(x, Shl), Some([_, m]) if m == n) && c.not_undef(n)
        || c.operands_as(n, Cttz) == Some([x]) && c.not_undef(x);
    c.add_flags(inst, when(undoes || most <= known.min_trailing_zeros(), EXACT))
}
