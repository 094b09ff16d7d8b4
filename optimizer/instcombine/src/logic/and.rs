//! `and`.

use super::conditions;
use crate::hoist;
use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [left, right] = c.operands(inst);
    let one_dies = c.one_use(left) || c.one_use(right);
    rules! { c, inst:
        try super::opening(c, inst);
        ordered(x | y) & !(x & y) => x ^ y;
        ordered(ordered(x | !y) & (!x | y)) if one_dies => !(x ^ y);
        ordered(ordered(!y | x) & (!x | y)) if one_dies => !(x ^ y);
        try super::distributing(c, inst);
        one(K << x) & 1 if c.all_ints(K, |k| k.bit(0)) => ZExt(Eq(x, 0));
        one(-t @ (_ & 1)) & y => Select(Eq(t, 0), 0, y);
        one(ZExt(x) << D) & SMIN if c.equals(D, D.width() - c.width(x)) => SExt(x) & right;
        x & C if let Some(value) = masked(c, x, C) => value;
        one(op:binary(t @ ZExt(x), K)) & t if narrowable(c, op, K, x) => ZExt(op(x, Trunc(K, x)) & x);
        one(K - t @ ZExt(x)) & t => ZExt((Trunc(K, x) - x) & x);
        try hoist::into_select_or_phi(c, inst);
        try super::of_nots(c, inst, And);
        try identities(c, inst);
        try conditions::combine(c, left, right, And, false);
        try super::closing(c, inst, And);
        try hoist::binary_of_select_and_its_condition(c, inst);
        SExt(x) & y if c.is_bool(x) => Select(x, y, 0);
        !SExt(x) & y if c.is_bool(x) => Select(x, 0, y);
        one(ZExt(x)) & y if c.is_bool(x) => Select(x, y & 1, 0);
        one(AShr(x, TOP)) & y => Select(Slt(x, 0), y, 0);
        one(SExt(AShr(x, TOP))) & y => Select(Slt(x, 0), y, 0);
        one(!AShr(x, TOP)) & y => Select(Slt(x, 0), 0, y);
        one(SExt(!AShr(x, TOP))) & y => Select(Slt(x, 0), 0, y);
        one(!SExt(AShr(x, TOP))) & y => Select(Slt(x, 0), 0, y);
        try super::sink_not(c, inst);
    }
    None
}

fn narrowable(c: &Combiner, op: BinOp, constant: Value, narrow: Value) -> bool {
    let fits = |n: &ApInt| n.limited(c.width(narrow)) < c.width(narrow);
    (c.is_vector(narrow) || c.may_change_type(c.ty(constant), c.ty(narrow)))
        && (matches!(op, Add | Mul) || (matches!(op, Shl | LShr) && c.all_ints(constant, fits)))
}

fn masked(c: &mut Combiner, value: Value, mask: &ApInt) -> Option<Value> {
    let (width, bit) = (mask.width(), mask.exact_log2());
    let low = |c: &Combiner, x| mask.is_mask() && mask.active_bits() == c.width(x);
    let passes = |op| matches!(op, Add | Sub | Mul | Xor | Or);
    rules! { c, value:
        one(x ^ C) => (x & mask) ^ (C & mask);
        one(x | C) if C.intersects(mask) => (x & { mask & !C }) | (C & mask);
        one(SExt(AShr(x, C))) if shift_amount(C).is_some_and(|n| *mask == ApInt::low_bits(width, width - n)) => LShr(SExt(x), { C.zext(width) });
        AShr(x, C) if shift_amount(C).is_some_and(|n| *mask == ApInt::low_bits(width, width - n)) => LShr(x, C);
        one(x + C) if mask.active_bits() == C.trailing_zeros() + 1 => (x & mask) ^ (C & mask);
        one(op:binary(one(ZExt(x)), C)) if passes(op) && mask.active_bits() <= c.width(x) => ZExt(op(x, { C.trunc(c.width(x)) }) & { mask.trunc(c.width(x)) });
        one(C - one(ZExt(x))) if mask.active_bits() <= c.width(x) => ZExt(({ C.trunc(c.width(x)) } - x) & { mask.trunc(c.width(x)) });
        one(ordered(op:binary(one(ZExt(x)), y))) if passes(op) && low(c, x) => ZExt(op(x, Trunc(y, x)));
        one(ordered(op:binary(y, one(ZExt(x))))) if passes(op) && low(c, x) => ZExt(op(Trunc(y, x), x));
        one(ordered(op:logic(x, y))) if op != And && !y.is_const() && c.masked_zero(x, &!mask) => op(x, y & mask);
        one(ordered(op:logic(x, y))) if op != And && !y.is_const() && c.masked_zero(y, &!mask) => op(x & mask, y);
        one(C << x) if let Some((from, to)) = C.exact_log2().zip(bit) && to >= from => Select(Eq(x, { to - from }), mask, 0);
        one(LShr(C, x)) if let Some((from, to)) = C.exact_log2().zip(bit) && from >= to => Select(Eq(x, { from - to }), mask, 0);
        one(LShr(C1 << x, C2)) if let Some((from, to)) = C1.exact_log2().zip(bit) && let Some(n) = shift_amount(C2) && to + n < width && to + n >= from
            => Select(Eq(x, { to + n - from }), mask, 0);
        one(LShr(C1, x) << C2) if let Some((from, to)) = C1.exact_log2().zip(bit) && let Some(n) = shift_amount(C2) && to >= n && from + n >= to
            => Select(Eq(x, { from + n - to }), mask, 0);
    }
    None
}

fn identities(c: &mut Combiner, inst: Inst) -> Option<Value> {
    rules! { c, inst:
        x & !(x ^ y) => x & y;
        t @ (x ^ y) & u @ ((y ^ z) ^ x) if c.one_use(u) || c.inverse(z).is_some() => t & !z;
        ordered(x | y) & (!x ^ y) => x & y;
        (!x | y) & (x ^ y) => !x & y;
        one(x + y) & y if c.power_of_two(y, true) => !x & y;
        one(x - y) & y if c.power_of_two(y, true) => !x & y;
    }
    None
}
