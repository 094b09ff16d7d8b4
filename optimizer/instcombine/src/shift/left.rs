//! `shl`.

use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    rules! { c, inst:
        try drop_mask(c, inst);
        x << C if let Some(n) = shift_amount(C) && let Some(value) = by_constant(c, inst, x, n) => value;
        try super::infer_flags(c, inst);
        one(_op:shr(x, n)) << n => (-1 << n) & x;
        LShr(-1, n) << n => -1 << n;
        (x * K1) << K2 => x * (K1 << K2);
        ZExt(x) << K if c.is_bool(x) => Select(x, 1 << K, 0);
        1 << (TOP - n) => LShr[EXACT](SMIN, n);
        1 << one(Cttz(x)) if c.not_undef(x) => -x & x;
    }
    None
}

fn by_constant(c: &mut Combiner, inst: Inst, value: Value, n: u32) -> Option<Value> {
    let (flags, width) = (c.flags(inst), c.width(inst));
    let kept = ApInt::high_bits(width, width - n);
    let gained =
        |c: &Combiner, op| flags | when(op == LShr && flags.contains(NSW) && c.op(value) == Some(Op::Bin(LShr)), NUW);
    rules! { c, value:
        one(ZExt(x)) if n < c.width(x) && c.masked_zero(x, &ApInt::high_bits(c.width(x), n)) => ZExt(x << n);
        _op:shr(x, { n }) => x & kept;
        op:shr[EXACT](x, C) if let Some(m) = shift_amount(C) && m < n => x <<[gained(c, op)] { n - m };
        op:shr[EXACT](x, C) if let Some(m) = shift_amount(C) => op[EXACT](x, { m - n });
        one(op:shr(x, C)) if let Some(m) = shift_amount(C) && m < n => (x <<[gained(c, op)] { n - m }) & kept;
        one(op:shr(x, C)) if let Some(m) = shift_amount(C) => op(x, { m - n }) & kept;
        one(Trunc(one(op:shr(x, C)))) if let Some(m) = shift_amount(C) => Trunc({ if m > n { op } else { Shl } }(x, { m.abs_diff(n) })) & kept;
        one(op:binary(one(_shr:shr(x, { n })), y)) if op.is_bitwise() || op == Add => op(x, y << n) & kept;
        one(one(_shr:shr(x, { n })) - y) => (x - (y << n)) & kept;
        one(op:binary(one(one(_shr:shr(x, { n })) & C), y)) if (op.is_bitwise() || op == Add) && let y = build!(c, y << n) => op(x & { C.shl(n) }, y);
        one(one(one(_shr:shr(x, { n })) & C) - y) if let y = build!(c, y << n) => (x & { C.shl(n) }) - y;
        one(C - x) => { C.shl(n) } - (x << n);
    }
    None
}

/// A mask that clears only bits which are then shifted out.
fn drop_mask(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([shifted, amount], width) = (c.operands(inst), c.width(inst));
    let masked = if c.one_use(shifted) { c.peel(shifted, Trunc) } else { shifted };
    let (x, edge, counts_kept) = low_mask(c, masked)?;
    let (edge, bare) = (c.peel(edge, ZExt), c.peel(amount, ZExt));
    let wide = c.width(masked);
    if c.ty(edge) != c.ty(bare) || c.width(edge) <= wide.ilog2() + 1 {
        return None;
    }
    let total =
        c.immediate(if counts_kept { c.simplify_bin(Add, edge, bare)? } else { c.simplify_bin(Sub, bare, edge)? })?;
    let total = c.fold(Op::Cast(SExt), c.ty(masked), &[total]).filter(|_| c.width(total) < wide).unwrap_or(total);
    let mask = c.map_lanes(total, |total| {
        let bits = total.to_i64()? + if counts_kept { 0 } else { i64::from(wide) };
        Some(ApInt::low_bits(wide, u32::try_from(bits).ok()?))
    })?;
    let whole = c.all_ints(mask, |mask| mask.trailing_ones() >= width);
    if !whole && (!c.one_use(masked) || c.op(masked) == Some(Op::Bin(AShr))) {
        return None;
    }
    let shifted = build!(c, Trunc(x) << amount);
    Some(if whole { shifted } else { build!(c, shifted & Trunc(mask)) })
}

/// A value with its high bits cleared: the value, a count, and whether that counts the bits kept.
fn low_mask(c: &Combiner, masked: Value) -> Option<(Value, Value, bool)> {
    if let Some((_, [up, n])) = c.operands_in(masked, class::shr) {
        return c.operands_as(up, Shl).filter(|&[_, m]| m == n).map(|[x, _]| (x, n, false));
    }
    c.orders_as(masked, And).find_map(|[mask, x]| {
        let shifted = |value, op, base: i32| c.operands_as(value, op).filter(|&[k, _]| c.is(k, base)).map(|[_, n]| n);
        let (op, [inner, k]) = c.operands_in(mask, class::binary)?;
        match op {
            Add if c.is(k, -1) => Some((x, shifted(inner, Shl, 1)?, true)),
            Xor if c.is(k, -1) => Some((x, shifted(inner, Shl, -1)?, true)),
            LShr if c.is(inner, -1) || shifted(inner, Shl, -1) == Some(k) => Some((x, k, false)),
            _ => None,
        }
    })
}
