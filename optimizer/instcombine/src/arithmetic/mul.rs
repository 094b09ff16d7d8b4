//! `mul`.

use super::negate;
use crate::prelude::*;
use crate::{algebra, distribute, hoist};

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let flags = c.flags(inst);
    rules! { c, inst:
        try algebra::reassociate(c, inst);
        try hoist::binary_of_phis(c, inst);
        try distribute::apply(c, inst);
        x * -1 => -[flags & NSW] x;
        try by_constant(c, inst);
        try of_signs(c, inst);
        try of_booleans(c, inst);
        one(op:binary(x, y)) * y if matches!(op, UDiv | SDiv) && let Some(value) = undo_division(c, inst, op, x, y) => value;
        t @ one(SDiv(x, y)) * z if c.is_plain_negation(y, z) && let Some(value) = undo_division(c, inst, SDiv, x, y) => -value;
        x * t @ (1 << n) => x <<[flags & (NUW | c.flags(t))] n;
        x * one(t @ one(1 << n) + 1) if let x = frozen(c, x) && let kept = flags & (NUW | c.flags(t)) => (x <<[kept] n) +[kept] x;
        x * one(!one(-1 << n)) if let x = frozen(c, x) => (x << n) - x;
        try super::narrow(c, inst);
        try hoist::binary_of_select_and_its_condition(c, inst);
        x * y if !y.is_const() && let Some(n) = super::divide::log2(c, y, false) => x <<[flags & NUW] n;
    }
    super::infer_wrap_flags(c, inst)
}

/// A value that may be used twice and be the same both times.
pub fn frozen(c: &mut Combiner, value: Value) -> Value {
    if c.not_undef(value) {
        return value;
    }
    let frozen = build!(c, Freeze(value));
    c.named_after(frozen, value, ".fr")
}

fn by_constant(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([left, right], flags) = (c.operands(inst), c.flags(inst));
    c.immediate(right)?;
    let exponent = |k: &ApInt| Some(ApInt::new(k.width(), k.exact_log2()?.into()));
    rules! { c, inst:
        (x << K1) * K2 if let all = flags & c.flags(left) && let factor = build!(c, K2 << K1)
            => x *[all & (NUW | when(c.all_ints(factor, |k| !k.is_signed_min()), NSW))] factor;
        x * K if let Some(n) = c.map_lanes(K, exponent)
            => x <<[flags & (NUW | when(c.int_of(K).is_some_and(|k| !k.is_signed_min()), NSW))] { c.fill_lanes(n, c.ctx.zero(c.ctx.scalar_type(c.ty(x)))) };
        one(x) * K if c.all_ints(K, ApInt::is_negated_power_of_two) && let nsw = flags.contains(NSW) & c.all_ints(K, |k| !k.is_signed_min())
            && let Some(x) = negate(c, x, true, nsw) => x *[when(nsw, NSW)] -K;
        one(_op:extension(x)) * D if D.is_negated_power_of_two() && D.trailing_zeros() >= D.width() - c.width(x) => ZExt(-x) << { D.trailing_zeros() };
        try hoist::into_select_or_phi(c, inst);
        one(AddLike(x, K1)) * K2 if let kept = flags & c.flags(left) & NUW => (x *[kept] K2) +[kept] (K1 * K2);
        one(op:binary[EXACT](x, C1)) * C2 if matches!(op, UDiv | SDiv) && C2.is_positive() && C1.is_positive() && C1.urem(C2).is_zero() => op[EXACT](x, { C1.udiv(C2) });
        one(SDiv(x, C1)) * C2 if *C1 == -C2 && let Some(value) = undo_division(c, inst, SDiv, x, c.int_like(x, C1)) => -value;
        -x * K => x * -K;
        SExt(x) * K if c.is_bool(x) => Select(x, -K, 0);
        one(AShr(x, TOP)) * K => Select(Slt(x, 0), -K, 0);
    }
    None
}

fn of_signs(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let flags = c.flags(inst);
    rules! { c, inst:
        t @ Abs(x) * t if c.not_undef(x) => x *[flags & NSW] x;
        ordered(one(Abs(x, true)) * one(Abs(y, true))) if flags.contains(NSW) => Abs(x *[NSW] y, true);
        ordered(a @ -x * b @ -y) => x *[flags & c.flags(a) & c.flags(b) & NSW] y;
        -x * y if !y.is_const() && c.op(y) != Some(Op::Bin(Sub)) && let Some(y) = negate(c, y, false, false) => y * x;
        one(-x) * y => -(x * y);
        one(Select(test, 1, -1)) * x => Select(test, x, -[when(!flags.is_empty(), NSW)] x);
        one(Select(test, -1, 1)) * x => Select(test, -[when(!flags.is_empty(), NSW)] x, x);
        (AShr(x, TOP) | 1) * x => Abs(x, { flags.contains(NSW) });
    }
    None
}

fn of_booleans(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [left, right] = c.operands(inst);
    let one_dies = c.one_use(left) || c.one_use(right);
    rules! { c, inst:
        ordered(x * y) if c.is_bool(x) => x & y;
        ordered((_ & 1) * (_ & 1)) => left & right;
        ordered(a:extension(x) * b:extension(y)) if c.is_bool(x) && c.is_bool(y) && (one_dies || (x == y && a == b)) => { if a == b { ZExt } else { SExt } }(x & y);
        ZExt(x) * y if c.is_bool(x) => Select(x, y, 0);
        one(SExt(x)) * y if c.is_bool(x) => Select(x, -[c.flags(inst) & NSW] y, 0);
        LShr(x, TOP) * y => Select(Slt(x, 0), y, 0);
        one(x & 1) * y => Select(Trunc(x, { c.bool_type(x) }), y, 0);
    }
    None
}

/// `x / y * y` is `x` less the remainder.
fn undo_division(c: &mut Combiner, inst: Inst, division: BinOp, x: Value, y: Value) -> Option<Value> {
    if c.operands::<2>(inst).into_iter().any(|side| c.operands_as(side, division) == Some([x, y]) && c.has(side, EXACT))
    {
        return Some(x);
    }
    let x = frozen(c, x);
    Some(build!(c, x - { if division == UDiv { URem } else { SRem } }(x, y)))
}
