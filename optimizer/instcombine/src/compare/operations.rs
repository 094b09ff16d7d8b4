//! Comparisons whose two sides have something in common.

use crate::prelude::*;

pub fn visit(c: &mut Combiner, p: IntPred, left: Value, right: Value) -> Option<Value> {
    rules! { c, left:
        try one_side(c, p, left, right);
        try one_side(c, p.swapped(), right, left);
        try both_sides(c, p, left, right);
        try of_min_max(c, p, left, right);
        try of_min_max(c, p.swapped(), right, left);
    }
    None
}

/// Whether an addition or a subtraction may be moved across this comparison.
fn is_exact(c: &Combiner, p: IntPred, value: Value) -> bool {
    p.is_equality() || c.has(value, no_wrap(p.is_signed()))
}

/// The rules in which `left` is computed from `right`, or is a kind of bound on it.
fn one_side(c: &mut Combiner, p: IntPred, left: Value, right: Value) -> Option<Value> {
    let (exact, equality, wraps) = (is_exact(c, p, left), p.is_equality(), matches!(p, Ult | Uge));
    let overflows = |c: &mut Combiner, op: Intrinsic, x, y| {
        let product = build!(c, op(x, y));
        c.with_builder(|builder| builder.extract_value(product, &[1]))
    };
    rules! { c, left, right:
        AddLike(x, y), x if exact => p(y, 0);
        x + C, x if !equality && !C.is_zero() && let top = if p.is_signed() { ApInt::signed_max(C.width()) } else { ApInt::all_ones(C.width()) }
            && let above = if p.is_signed() { Sgt } else { Ugt } => { if p.is_less() { above } else { above.inverse() } }(x, top - C);
        one(x + y), x if wraps => p(!x, y);
        x - y, x if exact => p(0, y);
        x - y, x if matches!(p, Ugt | Ule) => p(y, x);
        x - y, x if wraps && c.non_zero(y) => { if p == Ult { Ule } else { Ugt } }(y, x);
        AddLike[NSW](x, -1), y if matches!(p, Slt | Sge) && !y.is_const() => { if p == Slt { Sle } else { Sgt } }(x, y);
        AddLike[NSW](x, 1), y if matches!(p, Sle | Sgt) && !y.is_const() => { if p == Sle { Slt } else { Sge } }(x, y);
        AddLike[NUW](x, 1), y if matches!(p, Ule | Ugt) && !y.is_const() => { if p == Ule { Ult } else { Uge } }(x, y);
        -[NSW] x, x => { if p.is_signed() { p.swapped() } else { p.signed() } }(x, 0);
        one(-x), x if equality => p(x & SMAX, 0);
        try of_masks(c, p, left, right);
        x ^ y, x if equality => p(y, 0);
        x ^ y, x if !p.is_strict() && c.non_zero(y) => { p.strict() }(left, x);
        x ^ y, x if !equality && c.negative(y) => { if p.is_less() == p.is_signed() { Sgt } else { Slt } }(x, { -i32::from(p.is_less() == p.is_signed()) });
        UDiv(x, C), x if C.active_bits() > 1 => { p.swapped() }(x, 0);
        LShr(x, C), x if !C.is_zero() => { p.swapped() }(x, 0);
        AShr(x, C), x if !C.is_zero() && matches!(p, Slt | Sge) => { p.swapped() }(x, 0);
        one(1 << n), x if matches!(p, Ule | Ugt) && !x.is_const() => { if p == Ule { Ne } else { Eq } }(LShr(x, n), 0);
        one(!(-1 << n)), x if wraps && !x.is_const() => { if p == Ult { Ne } else { Eq } }(LShr(x, n), 0);
        one((1 << n) + -1), x if wraps && !x.is_const() => { if p == Ult { Ne } else { Eq } }(LShr(x, n), 0);
        one(UDiv(-1, x)), y if wraps && !y.is_const() && let bit = overflows(c, Intrinsic::UMulWithOverflow, x, y) => { if p == Ult { bit } else { build!(c, !bit) } };
        one(UDiv(one(x * y), x)), y if equality && let bit = overflows(c, Intrinsic::UMulWithOverflow, x, y) => { if p == Ne { bit } else { build!(c, !bit) } };
        one(SDiv(one(x * y), x)), y if equality && let bit = overflows(c, Intrinsic::SMulWithOverflow, x, y) => { if p == Ne { bit } else { build!(c, !bit) } };
        one(ZExt(b)), x if p == Ugt && c.is_bool(b) && !x.is_const() => Eq(x, 0) & b;
        one(SExt(b)), x if p == Uge && c.is_bool(b) && !x.is_const() => Eq(x, 0) | b;
        op:extension(q:equality(x, C)), x if equality => { of_own_test(c, p, x, op, q, C) };
        one(AShr(Trunc(x), TOP)), one(Trunc(LShr(x, C))) if equality && let half = c.width(left) && c.equals(C, half) && C.width() == 2 * half
            => { if p == Eq { Ult } else { Uge } }(x + { ApInt::one_bit(2 * half, half - 1) }, { ApInt::one_bit(2 * half, half) });
        SRem(_, y), y if p.is_signed() => { if p.is_less() { Sgt } else { Slt } }(y, { -i32::from(p.is_less()) });
        _ & (y + -1), y if wraps => { if p == Ult { Ne } else { Eq } }(y, 0);
        SDiv(x, C), x if C.is_positive() && !C.is_one() && !p.is_unsigned() => { p.swapped() }(x, 0);
        one(x ^ (x + -1)), x if wraps => { if p == Uge { Ult } else { Ugt } }(Ctpop(x), { 1 + i32::from(p == Uge) });
        Abs(x, poison), x if let Some(value) = of_magnitude(c, p, x, c.is(poison, true)) => value;
    }
    None
}

/// `abs(x) p x`.
fn of_magnitude(c: &mut Combiner, p: IntPred, x: Value, min_is_poison: bool) -> Option<Value> {
    Some(match (p, min_is_poison) {
        (Ule | Sge | Ugt | Slt, _) => build!(c, { p.is_true_when_equal() }),
        (Uge | Sle | Eq, true) => build!(c, Sgt(x, -1)),
        (Uge | Sle | Eq, false) => build!(c, Ule(x, SMIN)),
        (_, true) => build!(c, Slt(x, 0)),
        (_, false) => build!(c, Ugt(x, SMIN)),
    })
}

/// Whether a value is zeros above ones, or with `negated` ones above zeros.
fn is_low_mask(c: &Combiner, value: Value, negated: bool, depth: u32) -> bool {
    if value.is_const() {
        return c.all_ints(value, |k| {
            k.is_zero() || k.is_all_ones() || if negated { k.is_negated_power_of_two() } else { k.is_mask() }
        });
    }
    let inner = |part, negated| depth < 4 && is_low_mask(c, part, negated, depth + 1);
    if let Some((cast, [x])) = c.operands_in(value, class::extension) {
        return (cast == SExt || !negated) && inner(x, negated);
    }
    let arms =
        c.operands_as(value, Select).map(|[_, x, y]| [x, y]).or_else(|| Some(c.operands_in(value, class::min_max)?.1));
    match c.operands_in(value, class::binary) {
        Some((Xor, [x, ones])) if c.is(ones, -1) => inner(x, !negated),
        Some((Xor, _)) => {
            !negated
                && c.orders_as(value, Xor)
                    .any(|[x, y]| matches!(c.operands_as(y, Add), Some([z, k]) if z == x && c.is(k, -1)))
        }
        Some((And | Or, [x, y])) => inner(x, negated) && inner(y, negated),
        Some((LShr, [x, n])) => {
            !negated
                && (inner(x, false) || matches!(c.operands_as(x, Shl), Some([ones, m]) if m == n && c.is(ones, -1)))
        }
        Some((AShr, [x, _])) => inner(x, negated),
        Some((Shl, [x, _])) => negated && inner(x, true),
        Some((Add, [x, ones])) => !negated && c.is(ones, -1) && c.power_of_two(x, true),
        Some((Sub, [zero, x])) => negated && c.is(zero, 0) && c.power_of_two(x, true),
        _ => arms.is_some_and(|arms| arms.iter().all(|&arm| inner(arm, negated))),
    }
}

/// `x & m` or `x | m` compared with `x`.
fn of_masks(c: &mut Combiner, p: IntPred, left: Value, right: Value) -> Option<Value> {
    let (equality, kept) = (p.is_equality(), matches!(p, Eq | Uge));
    let unsigned = matches!(p, Eq | Ne | Uge | Ult);
    let filled = |c: &Combiner, m: Value| c.loose_int_of(m).map_or(m, |int| c.int_like(m, int));
    rules! { c, left, right:
        x & m, x if unsigned && !x.is_const() && is_low_mask(c, m, false, 0) => { if kept { Ule } else { Ugt } }(x, { filled(c, m) });
        x & m, x if matches!(p, Sge | Slt) && is_low_mask(c, m, false, 0) && c.non_negative(m) => { p.swapped() }(x, { filled(c, m) });
        x | m, m if equality && !m.is_const() && is_low_mask(c, m, false, 0) => { if kept { Ule } else { Ugt } }(x, m);
        one(x & m), 0 if equality && !m.is_const() && is_low_mask(c, m, true, 0) && let Some(m) = c.inverted(m) => { if kept { Ule } else { Ugt } }(x, m);
        x & _, x if matches!(p, Ult | Uge) => { if kept { Eq } else { Ne } }(left, x);
        x | _, x if matches!(p, Ule | Ugt) => { if p == Ule { Eq } else { Ne } }(left, x);
        one(x & y), x if equality && !x.is_const() && let Some(not) = c.inverse_if(x, c.use_count_at_most(x, 2)) => p(y | { c.invert(&not) }, -1);
        one(x & y), x if equality && !x.is_const() && let Some(y) = c.inverted(y) => p(x & y, 0);
        one(x | y), x if equality && !x.is_const() && let Some(not) = c.inverse_if(x, c.use_count_at_most(x, 2)) => p(y & { c.invert(&not) }, 0);
        one(x | y), x if equality && !x.is_const() && let Some(y) = c.inverted(y) => p(x | y, -1);
        x & y, x if p.is_signed() && c.negative(y) => { p.unsigned() }(left, x);
        x & y, x if matches!(p, Sle | Sgt) && c.non_negative(y) => { p.swapped() }(x, 0);
        x & y, x if matches!(p, Sle | Sgt) && c.negative(x) => { if p == Sle { Slt } else { Sge } }(y, 0);
    }
    None
}

fn both_sides(c: &mut Combiner, p: IntPred, left: Value, right: Value) -> Option<Value> {
    let (equality, both) = (p.is_equality(), c.flags(left) & c.flags(right));
    let (exact, one_dies) = (is_exact(c, p, left) && is_exact(c, p, right), c.one_use(left) || c.one_use(right));
    let other_sign = if p.is_signed() { p.unsigned() } else { p.signed() };
    let keeps_order = |c: &Combiner, op, divisor| match op {
        AShr => one_dies,
        SDiv => equality || c.non_negative(divisor),
        _ => !p.is_signed(),
    };
    rules! { c, left, right:
        x |[DISJOINT] C1, y |[DISJOINT] C2 if equality && one_dies && C1.is_subset_of(C2) => p(x, y |[DISJOINT] (C1 ^ C2));
        x |[DISJOINT] C1, y |[DISJOINT] C2 if equality && one_dies && C2.is_subset_of(C1) => p(x |[DISJOINT] (C1 ^ C2), y);
        AddLike(z, x), AddLike(z, y) if exact => p(x, y);
        x + D1, y + D2 if exact && !p.is_unsigned() && one_dies && D1.is_negative() == D2.is_negative() && D1.abs().ugt(&D2.abs()) => p(x +[c.flags(left) & (NSW | when(!D1.is_negative(), NUW))] (D1 - D2), y);
        x + D1, y + D2 if exact && !p.is_unsigned() && one_dies && D1.is_negative() == D2.is_negative() => p(x, y +[c.flags(right) & (NSW | when(!D2.is_negative(), NUW))] (D2 - D1));
        x - z, y - z if exact => p(x, y);
        z - x, z - y if exact => p(y, x);
        -[NSW] x, K if p.is_signed() && c.all_ints(K, |k| !k.is_signed_min()) => { p.swapped() }(x, -K);
        x * z, y * z if equality && (c.known(z).one.bit(0) || (!both.is_empty() && c.non_zero(z))) => p(x, y);
        x *[NUW] z, y *[NUW] z if p.is_unsigned() && c.non_zero(z) => p(x, y);
        x *[NSW] z, y *[NSW] z if p.is_signed() && c.negative(z) => p(y, x);
        x *[NSW] z, y *[NSW] z if p.is_signed() && c.non_negative(z) && c.non_zero(z) => p(x, y);
        x * C, y * C if equality && one_dies && let mask = ApInt::low_bits(C.width(), C.width() - C.trailing_zeros()) => p(x & { mask.clone() }, y & mask);
        x ^ z, y ^ z if equality => p(x, y);
        x ^ C, y ^ C if one_dies && C.is_signed_min() => other_sign(x, y);
        x ^ C, y ^ C if one_dies && C.is_signed_max() => { other_sign.swapped() }(x, y);
        op:binary[EXACT](x, z), op[EXACT](y, z) if keeps_order(c, op, z) => p(x, y);
        x << n, y << n if both.contains(NSW) || (both.contains(NUW) && !p.is_signed()) => p(x, y);
    }
    None
}

/// A comparison with a minimum or a maximum, where it is known for one of the operands.
fn of_min_max(c: &mut Combiner, p: IntPred, extreme: Value, z: Value) -> Option<Value> {
    for (op, [x, y]) in c.orders_in(extreme, class::min_max) {
        let order = picks(op);
        let p = match p.is_equality() || p.is_signed() == order.is_signed() {
            true => p,
            false if p.is_unsigned() && c.non_negative(z) && c.non_negative(extreme) => p.signed(),
            false => return None,
        };
        let Some(holds) = c.truth(p, x, z) else { continue };
        return Some(match p.is_equality() {
            true if holds == (p == Eq) => {
                build!(c, { if p == Eq { order.non_strict() } else { order.non_strict().inverse() } }(x, y))
            }
            true => match c.truth(order, x, z) {
                Some(true) => build!(c, { p == Ne }),
                Some(false) => build!(c, p(y, z)),
                None => continue,
            },
            false if holds == (order == p.strict()) => build!(c, holds),
            false => build!(c, p(y, z)),
        });
    }
    None
}

/// `x p extension(x q k)`, where the extension can only be zero or one other value.
fn of_own_test(c: &mut Combiner, p: IntPred, x: Value, extension: CastOp, q: IntPred, k: &ApInt) -> Value {
    let set = ApInt::from_i64(k.width(), if extension == ZExt { 1 } else { -1 });
    match (!q.holds(&ApInt::zero(k.width()), k), q.holds(&set, k)) {
        (true, true) => build!(c, { if p == Eq { Or } else { And } }(p(x, 0), p(x, set))),
        (true, false) => build!(c, p(x, 0)),
        (false, true) => build!(c, p(x, set)),
        (false, false) => build!(c, { p == Ne }),
    }
}
