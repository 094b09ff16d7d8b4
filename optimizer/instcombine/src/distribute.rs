//! The distributive laws: factoring, and expanding where both halves then simplify.

use rir_ir::fold::identity;

use super::prelude::*;

/// Whether `x outer (y inner z)` is `(x outer y) inner (x outer z)`.
fn distributes(outer: BinOp, inner: BinOp) -> bool {
    matches!((outer, inner), (And, Or | Xor) | (Or, And) | (Mul, Add | Sub))
}

/// Whether `(y inner z) outer x` is `(y outer x) inner (z outer x)`.
fn distributes_from_right(outer: BinOp, inner: BinOp) -> bool {
    distributes(outer, inner) || (outer.is_shift() && inner.is_bitwise())
}

pub fn apply(c: &mut Combiner, inst: Inst) -> Option<Value> {
    factor(c, inst).or_else(|| expand(c, inst)).or_else(|| super::hoist::binary_of_selects(c, inst))
}

/// An operand of `top` as a binary operation, spelled so that it is most likely to match `other`.
fn as_factors(c: &Combiner, top: BinOp, value: Value, other: Value) -> Option<(BinOp, [Value; 2])> {
    Some(match c.operands_in(value, class::binary)? {
        (Shl, [x, amount]) if matches!(top, Add | Sub) && c.immediate(amount).is_some() => {
            (Mul, [x, c.fold(Op::Bin(Shl), c.ty(x), &[c.int_like(x, 1), amount])?])
        }
        (LShr, [x, y])
            if top.is_bitwise() && c.op(other) == Some(Op::Bin(AShr)) && c.all_ints(x, |k| !k.is_negative()) =>
        {
            (AShr, [x, y])
        }
        plain => plain,
    })
}

pub fn factor(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (top, [left, right]) = c.operands_in(inst.into(), class::binary)?;
    let (first, second) = (as_factors(c, top, left, right), as_factors(c, top, right, left));
    let with_identity = |c: &Combiner, op: BinOp, value: Value| {
        Some([value, identity(c.ctx, op, c.ty(value)).filter(|_| !value.is_const() && op.is_commutative())?.into()])
    };
    rules! { c, inst:
        try first.zip(second).filter(|(a, b)| a.0 == b.0).and_then(|((op, a), (_, b))| common_factor(c, inst, op, a, b));
        try first.and_then(|(op, a)| common_factor(c, inst, op, a, with_identity(c, op, right)?));
        try second.and_then(|(op, b)| common_factor(c, inst, op, with_identity(c, op, left)?, b));
    }
    None
}

/// Factors `(a inner b) top (d inner e)`.
fn common_factor(c: &mut Combiner, inst: Inst, inner: BinOp, [a, b]: [Value; 2], [d, e]: [Value; 2]) -> Option<Value> {
    let (top, [left, right]) = c.operands_in(inst.into(), class::binary)?;
    let one_dies = c.one_use(left) || c.one_use(right);
    let combine = |c: &mut Combiner, x, y| c.simplify_bin(top, x, y).or_else(|| one_dies.then(|| build!(c, top(x, y))));
    let wrapping =
        |value| if matches!(c.op(value), Some(Op::Bin(Add | Sub | Mul | Shl))) { c.flags(value) } else { NUW | NSW };
    let all = when(top == Add && inner == Mul, c.flags(inst) & wrapping(left) & wrapping(right));
    let kept = |c: &Combiner, rest| all & (NUW | when(c.int_of(rest).is_some_and(|sum| !sum.is_signed_min()), NSW));
    if distributes(inner, top)
        && (a == d || a == e)
        && let Some(rest) = combine(c, b, if a == d { e } else { d })
    {
        return Some(build!(c, inner[kept(c, rest)](a, rest)));
    }
    if distributes_from_right(inner, top) && (b == e || (b == d && inner.is_commutative())) {
        let rest = combine(c, a, if b == e { d } else { e })?;
        return Some(build!(c, inner[kept(c, rest)](rest, b)));
    }
    None
}

fn expand(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (top, [left, right]) = c.operands_in(inst.into(), class::binary)?;
    for (sum, other, on_left) in [(left, right, true), (right, left, false)] {
        let Some((inner, [x, y])) = c.operands_in(sum, class::binary) else { continue };
        // Each use of undef may see another value, so it must not be handed to both halves.
        if !(distributes(top, inner) || (on_left && distributes_from_right(top, inner))) || c.has_undef_lane(other) {
            continue;
        }
        let pair = |part| if on_left { (part, other) } else { (other, part) };
        let half = |part| c.simplify_bin(top, pair(part).0, pair(part).1).filter(|_| !c.has_undef_lane(part));
        let neutral = identity(c.ctx, inner, c.ty(inst)).filter(|_| inner.is_commutative()).map(Value::from);
        let (a, b) = match (half(x), half(y)) {
            (Some(x), Some(y)) => return Some(build!(c, inner(x, y))),
            (gone @ Some(_), _) if gone == neutral => pair(y),
            (_, gone @ Some(_)) if gone == neutral => pair(x),
            _ => continue,
        };
        return Some(build!(c, top(a, b)));
    }
    None
}

/// `((x shift n) inner mask) top (y shift n)` with one shift only.
pub fn shifts(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (top, [left, right]) = c.operands_in(inst.into(), class::binary)?;
    for (plain, masked) in [(left, right), (right, left)] {
        rules! { c, plain, masked:
            one(shift:shift(y, n)), one(inner:binary(one(shift(x, n)), mask))
                if let Some(value) = join_shifts(c, [top, inner, shift], [x, y, n, mask]) => value;
        }
    }
    None
}

fn join_shifts(c: &mut Combiner, [top, inner, shift]: [BinOp; 3], [x, y, n, mask]: [Value; 4]) -> Option<Value> {
    if ![top, inner].iter().all(|op| op.is_bitwise() || *op == Add) {
        return None;
    }
    if shift == AShr {
        return (top.is_bitwise() && inner == Xor && c.is(mask, -1)).then(|| build!(c, AShr(top(y, !x), n)));
    }
    let passes = (top != Add && inner != Add) || shift == Shl;
    if top == inner && passes {
        return Some(build!(c, top(shift(top(x, y), n), mask)));
    }
    let back = if shift == Shl { LShr } else { Shl };
    let moved = c.fold(Op::Bin(back), c.ty(x), &[mask, n])?;
    let lossless = c.fold(Op::Bin(shift), c.ty(x), &[moved, n]) == Some(mask);
    (passes && (top == And || inner == And || lossless) && (inner != Add || lossless) || (top == And && inner != Add))
        .then(|| build!(c, shift(top(y, inner(x, moved)), n)))
}
