//! An operation compared with a constant: the comparison moves to its operand.

use crate::prelude::*;

#[derive(Clone, Copy)]
struct Test<'k> {
    p: IntPred,
    value: Value,
    k: &'k ApInt,
}

pub fn visit(c: &mut Combiner, p: IntPred, value: Value, k: &ApInt) -> Option<Value> {
    let test = Test { p, value, k };
    let specific = match c.op(value)? {
        Op::Bin(And) => and(c, test),
        Op::Bin(Or) => or(c, test),
        Op::Bin(Xor) => xor(c, test),
        Op::Bin(Add) => add(c, test),
        Op::Bin(Sub) => sub(c, test),
        Op::Bin(Mul) => mul(c, test),
        Op::Bin(Shl) => left_shift(c, test),
        Op::Bin(LShr | AShr) => right_shift(c, test),
        Op::Bin(UDiv | SDiv | URem | SRem) => division(c, test),
        Op::Cast(Trunc) => truncation(c, test),
        Op::Cast(BitCast) => repeated_lane(c, test),
        Op::Call(_) => call(c, test).or_else(|| ones_of_inverse(c, test)),
        Select => three_cases(c, test),
        _ => None,
    };
    specific.or_else(|| of_two_booleans(c, test))
}

/// An operation on two values that each depend on one boolean has only four cases.
fn of_two_booleans(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let (op, sides) = c.operands_in(value, class::binary).filter(|(op, _)| !op.is_division())?;
    let [Some((x, a)), Some((y, b))] = sides.map(|side| two_valued(c, side)) else { return None };
    let holds = |case: u8| {
        rir_ir::eval::int_binary(op, NO_FLAGS, &a[usize::from(case >> 1)], &b[usize::from(case & 1)])
            .is_ok_and(|result| p.holds(&result, k))
    };
    let table = (0..4).fold(0, |table, case| table | u8::from(holds(case)) << case);
    let dies = c.one_use(value);
    Some(match table {
        0 | 15 => build!(c, { table == 15 }),
        3 => build!(c, !x),
        5 => build!(c, !y),
        6 => build!(c, x ^ y),
        8 => build!(c, x & y),
        10 => y,
        12 => x,
        14 => build!(c, x | y),
        _ if !dies => return None,
        1 => build!(c, !(x | y)),
        2 => build!(c, !x & y),
        4 => build!(c, x & !y),
        7 => build!(c, !(x & y)),
        9 => build!(c, !(x ^ y)),
        11 => build!(c, !x | y),
        _ => build!(c, x | !y),
    })
}

/// The boolean that decides a value, and what the value is if that is false, and if it is true.
fn two_valued(c: &Combiner, value: Value) -> Option<(Value, [ApInt; 2])> {
    let number = |number| ApInt::from_i64(c.width(value), number);
    let (test, cases) = match (c.operands_in(value, class::extension), c.operands_as(value, Select)) {
        (Some((cast, [test])), _) => (test, [number(0), number(if cast == ZExt { 1 } else { -1 })]),
        (_, Some([test, x, y])) => (test, [c.int_of(y)?.clone(), c.int_of(x)?.clone()]),
        _ => return None,
    };
    (c.ty(test) == c.bool_type(value)).then_some((test, cases))
}

/// A select of constants by the outcome of one comparison.
fn three_cases(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let holds = |case: &ApInt, outcomes: u8| if p.holds(case, k) { outcomes } else { 0 };
    rules! { c, value:
        Select(Eq(x, y), C1, Select(q:icmp(x, y), C2, C3)) if !q.is_equality() && c.bool_type(x) == c.ty(c.root) && let side = q.strict().outcomes()
            && let Some(r) = IntPred::from_outcomes(holds(C1, 1) | holds(C2, side) | holds(C3, 6 ^ side), q.is_signed()) => r(x, y);
    }
    None
}

fn pick<T>(p: IntPred, if_equal: T, otherwise: T) -> T {
    if p == Eq { if_equal } else { otherwise }
}

fn and(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let (equality, sign, width) = (p.is_equality(), sign_test(p, k), k.width());
    let zero_test = equality && k.is_zero();
    rules! { c, value:
        x & 1 if p == Ne && k.is_zero() && c.is_vector(x) => Trunc(x);
        one(x & C) if zero_test && C.is_signed_min() => { pick(p, Sge, Slt) }(x, 0);
        one(x & C) if zero_test && let high = C | ApInt::high_bits(width, c.known(x).min_leading_zeros()) && high.is_negated_power_of_two()
            => { pick(p, Ult, Uge) }(x, -high);
        one(one(Trunc(x)) & C) if !c.is_vector(x) && (equality || (!k.is_negative() && !C.is_negative())) && let wide = c.width(x)
            => p(x & { C.zext(wide) }, { k.zext(wide) });
        one(op:shift(x, C1) & C2) if let Some(n) = shift_amount(C1) && let Some((mask, bound)) = unshifted(p, op, n, C2, k) => p(x & mask, bound);
        one(one(op:shift(x, n)) & C) if zero_test && op != AShr && (!x.is_const() || (op == LShr && C.is_one())) && !n.is_const()
            => p(x & { if op == Shl { LShr } else { Shl } }(C, n), 0);
        one(one(one(LShr(x, n)) | x) & 1) if zero_test => p(x & ((1 <<[NUW] n) | 1), 0);
        one(one(x + C1) & C2) if equality && C2.is_mask() && k.is_subset_of(C2) => p(x & C2, { (k - C1) & C2 });
        -x & x if let Some(negative) = sign => { if negative { Eq } else { Ne } }(x, SMIN);
        (C1 << n) & C2 if zero_test && let Some(from) = C1.exact_log2() && (C2 | C1.plus(-1)).is_mask() && C2.active_bits() > from
            => { pick(p, Uge, Ult) }(n, { C2.active_bits() - from });
        (x + -1) & !x if let Some(negative) = sign => { if negative { Eq } else { Ne } }(x, 0);
        x & D if equality && D == k && D.is_negated_power_of_two() => { pick(p, Ugt, Ule) }(x, { k.plus(-1) });
        x & C if equality && k.is_signed_min() && C.is_negated_power_of_two() && C != k && c.one_use(value) => { pick(p, Slt, Sge) }(x, k - C);
        x & C if p.is_signed() && C.is_negated_power_of_two() && k.plus(i64::from(p == Sgt)).is_subset_of(C) => p(x, k);
        one(one(-1 << n) & y) if zero_test && !y.is_const() => p(LShr(y, n), 0);
        one(one(op:shift(x, n)) & other:shift(y, m)) if zero_test && [op, other] == [LShr, Shl] && let Some(sum) = crate::shift::constant_sum(c, n, m, width)
            => p(LShr(x, ZExt(sum, x)) & y, 0);
        one(other:shift(x, n) & one(op:shift(y, m))) if zero_test && [other, op] == [LShr, Shl] && let Some(sum) = crate::shift::constant_sum(c, n, m, width)
            => p(LShr(x, ZExt(sum, x)) & y, 0);
    }
    None
}

/// The mask and the bound for `x` that do what these do for `x` shifted.
fn unshifted(p: IntPred, op: BinOp, n: u32, mask: &ApInt, k: &ApInt) -> Option<(ApInt, ApInt)> {
    let moved = |int: &ApInt| if op == Shl { int.lshr(n) } else { int.shl(n) };
    let back = |int: &ApInt| rir_ir::eval::int_binary(op, NO_FLAGS, int, &ApInt::new(int.width(), n.into())).ok();
    let (new_mask, bound) = (moved(mask), moved(k));
    let keeps_order = match op {
        Shl => !p.is_signed() || (!mask.is_negative() && !k.is_negative()),
        LShr => !p.is_signed() || (!new_mask.is_negative() && !bound.is_negative()),
        _ => back(&new_mask).as_ref() == Some(mask),
    };
    (keeps_order && back(&bound).as_ref() == Some(k)).then_some((new_mask, bound))
}

fn or(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let equality = p.is_equality();
    let join = pick(p, And, Or);
    rules! { c, value:
        AShr(x, TOP) | LShr(-x, TOP) if p == Slt && k.is_one() => Slt(x, 1);
        x |[DISJOINT] C if equality => p(x, C ^ k);
        x | C if equality && C == k && k.plus(1).is_power_of_two() => { pick(p, Ule, Ugt) }(x, C);
        one(x | C) if equality => p(x & !C, k ^ C);
        (x + -1) | x if let Some(negative) = sign_test(p, k) => { if negative { Slt } else { Sgt } }(x, { i32::from(negative) });
        x | C if !k.is_negative() && p == Slt && C.sge(k) => Slt(x, 0);
        x | C if !k.is_negative() && p == Sgt && C.sgt(k) => Sge(x, 0);
        one(ordered(PtrToInt(x) | PtrToInt(y))) if equality && k.is_zero() && c.width(x) == k.width() && c.width(y) == k.width() => join(p(x, 0), p(y, 0));
        one(ordered(one(f:binary(a, b)) | one(g:binary(x, y)))) if equality && k.is_zero() && matches!((f, g), (Xor | Sub, Xor | Sub)) => join(p(a, b), p(x, y));
    }
    None
}

fn other_sign(p: IntPred) -> IntPred {
    if p.is_signed() { p.unsigned() } else { p.signed() }
}

fn xor(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    rules! { c, value:
        x ^ C if p.is_equality() => p(x, C ^ k);
        ordered(x ^ y) if p.is_equality() && k.is_zero() => p(x, y);
        x ^ C if let Some(negative) = sign_test(p, k) => { if negative != C.is_negative() { Slt } else { Sgt } }(x, { i32::from(negative != C.is_negative()) - 1 });
        one(x ^ C) if C.is_signed_min() => { other_sign(p) }(x, k ^ C);
        one(x ^ C) if C.is_signed_max() => { other_sign(p).swapped() }(x, k ^ C);
        x ^ C if p == Ugt && k.plus(1).is_power_of_two() && *C == !k => Ult(x, C);
        x ^ C if p == Ugt && k.plus(1).is_power_of_two() && C == k => Ugt(x, C);
        x ^ C if p == Ult && ((*C == -k && k.is_power_of_two()) || (C == k && k.is_negated_power_of_two())) => Ugt(x, !k);
        one(x ^ AShr(x, C)) if matches!(p, Ult | Ugt) && let power = k.plus(i64::from(p == Ugt)) && power.is_power_of_two() && !power.is_signed_min()
            && !C.is_zero() => p(x + { power.clone() }, { power.shl(1).plus(-i64::from(p == Ugt)) });
    }
    None
}

fn add(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    if p.is_equality() {
        rules! { c, value:
            one(x + K) => p(x, k - K);
            x + C => p(x, k - C);
            ordered(x +[NUW] y) if k.is_zero() => p(x | y, 0);
            one(ordered(x + y)) if k.is_zero() => p(x, -y);
        }
        return None;
    }
    let (_, x, offset) = c.with_int(value)?;
    let region = ConstantRange::exact_icmp(p, k).offset(&-offset);
    let start = |signed| if signed { ApInt::signed_min(k.width()) } else { ApInt::zero(k.width()) };
    let (less, greater) = if p.is_signed() { (Slt, Sge) } else { (Ult, Uge) };
    let (rest, wraps) = if p.is_signed() { k.overflowing_ssub(offset) } else { k.overflowing_usub(offset) };
    rules! { c, value:
        _ if c.has(value, no_wrap(p.is_signed())) && !wraps => p(x, rest);
        _ if p.is_unsigned() && c.has(value, NSW) && !k.is_negative() && !rest.is_negative() && c.range(x, true).offset(offset).is_all_non_negative() => { p.signed() }(x, rest);
        _ if *region.lower() == start(p.is_signed()) => less(x, { region.upper() });
        _ if *region.upper() == start(p.is_signed()) => greater(x, { region.lower() });
        _ if *region.lower() == start(!p.is_signed()) => { other_sign(less) }(x, { region.upper() });
        _ if *region.upper() == start(!p.is_signed()) => { other_sign(greater) }(x, { region.lower() });
        _ if p == Ult && offset.is_all_ones() && c.non_zero(x) => Ule(x, k);
        one(_) if p == Ult && k.is_power_of_two() && !offset.intersects(&k.plus(-1)) => Eq(x & -k, -offset);
        one(_) if p == Ult && offset.is_power_of_two() && *k == -offset => Ne(x & k, k + k);
        one(_) if p == Ugt && k.plus(1).is_power_of_two() && !offset.intersects(k) => Ne(x & !k, -offset);
        one(_) if p == Ugt => Ult(x + { (offset - k).plus(-1) }, !k);
    }
    None
}

fn sub(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let feeds_phi = c.few_users(value).is_none_or(|users| users.iter().any(|&user| c.f.op(user) == Op::Phi));
    rules! { c, value:
        K - y if p.is_equality() => p(y, K - k);
        C - y if c.has(value, no_wrap(p.is_signed())) && let (rest, false) = if p.is_signed() { C.overflowing_ssub(k) } else { C.overflowing_usub(k) } => { p.swapped() }(y, rest);
        x - y if p.is_equality() && k.is_zero() && !feeds_phi => p(x, y);
        one(x -[NSW] y) if p == Sgt && k.is_all_ones() => Sge(x, y);
        one(x -[NSW] y) if p.is_signed() && k.is_zero() => p(x, y);
        one(x -[NSW] y) if p == Slt && k.is_one() => Sle(x, y);
        one(C - y) if p == Ult && k.is_power_of_two() && k.plus(-1).is_subset_of(C) => Eq(y | { k.plus(-1) }, C);
        one(C - y) if p == Ugt && k.plus(1).is_power_of_two() && k.is_subset_of(C) => Ne(y | k, C);
        one(C - y) => { p.swapped() }(y +[c.flags(value)] !C, !k);
    }
    None
}

/// The bound for `x` that does what `k` does for `x * factor`, where that does not wrap.
fn divided(p: IntPred, k: &ApInt, factor: &ApInt) -> Option<(IntPred, ApInt)> {
    let (quotient, rest) =
        if p.is_signed() { (k.sdiv(factor), k.srem(factor)) } else { (k.udiv(factor), k.urem(factor)) };
    let below = p.is_signed() && k.is_negative() != factor.is_negative();
    let p = if p.is_signed() && factor.is_negative() { p.swapped() } else { p };
    let rounding = if rest.is_zero() { 0 } else { i64::from(p.is_less()) - i64::from(below) };
    (p.is_strict() && !(k.is_signed_min() && factor.is_all_ones())).then(|| (p, quotient.plus(rounding)))
}

fn mul(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let (equality, flags) = (p.is_equality(), c.flags(value));
    rules! { c, value:
        ordered(ZExt(x) * ZExt(y)) if let Some(test) = product_overflow(c, Test { p, value, k }, x, y) => test;
        x * x if equality && k.is_zero() && !flags.is_empty() => p(x, 0);
        x *[NSW] C if equality && !C.is_zero() && k.srem(C).is_zero() => p(x, { k.sdiv(C) });
        x * C if equality && !C.is_zero() && k.urem(C).is_zero() && (C.bit(0) || flags.contains(NUW)) => p(x, { k.udiv(C) });
        x * C if !equality && !C.is_zero() && flags.contains(no_wrap(p.is_signed())) && let Some((p, bound)) = divided(p, k, C) => p(x, bound);
        x * y if equality && k.is_zero() && (c.known(y).one.bit(0) || (!flags.is_empty() && c.non_zero(y))) => p(x, 0);
    }
    None
}

/// Whether a wide product fits the type of its factors, where no other user needs its high bits.
fn product_overflow(c: &mut Combiner, Test { p, value, k }: Test, x: Value, y: Value) -> Option<Value> {
    let model = if c.width(x) >= c.width(y) { x } else { y };
    let (width, root) = (c.width(model), c.root);
    let needs_low_bits = |user: Inst| match c.with_int(user.into()) {
        Some((And, _, mask)) => mask.active_bits() <= width,
        _ => user == root || (c.f.op(user) == Op::Cast(Trunc) && c.width(user) <= width),
    };
    let users = c.few_users(value).filter(|users| users.iter().copied().all(needs_low_bits))?;
    let tests_limit = matches!(p, Ult | Ugt) && k.plus(i64::from(p == Ugt)).exact_log2() == Some(width);
    if !tests_limit || c.is_vector(value) || k.width() < c.width(x) + c.width(y) {
        return None;
    }
    let both =
        c.before(value.as_inst()?, |c| build!(c, { Intrinsic::UMulWithOverflow }(ZExt(x, model), ZExt(y, model))));
    for user in users.into_iter().filter(|&user| user != root) {
        let low = c.before(value.as_inst()?, |c| c.with_builder(|builder| builder.extract_value(both, &[0])));
        let low =
            c.before(user, |c| c.cast(ZExt, low, if c.f.op(user) == Op::Bin(And) { c.ty(value) } else { c.ty(user) }));
        if c.f.op(user) == Op::Bin(And) {
            c.set_operand(user, 0, low);
            c.revisit(user);
        } else {
            c.replace_and_erase(user, low);
        }
    }
    let overflows = c.with_builder(|builder| builder.extract_value(both, &[1]));
    Some(if p == Ugt { overflows } else { build!(c, !overflows) })
}

/// A comparison of a shifted constant, as one of the amount.
fn of_amount(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let (op, [base, n]) = c.operands_in(value, class::shift)?;
    let (base, width) = (c.int_of(base).filter(|_| k.width() <= 128)?, k.width());
    let holds = |n: u32| {
        rir_ir::eval::int_binary(op, NO_FLAGS, base, &ApInt::new(width, n.into()))
            .is_ok_and(|shifted| p.holds(&shifted, k))
    };
    let (passing, failing): (Vec<u32>, Vec<u32>) = (0..width).partition(|&n| holds(n));
    let leads = |amounts: &[u32]| amounts.last() == Some(&(amounts.len() as u32 - 1));
    let single = p.is_equality() && !k.is_zero() && !(op == AShr && k.is_all_ones()) || (p.is_signed() && op == Shl);
    if !(p.is_equality() || base.is_one() || (op != Shl && base.is_power_of_two())) {
        return None;
    }
    Some(match (&passing[..], &failing[..]) {
        ([], _) | (_, []) => build!(c, { failing.is_empty() }),
        (&[only], _) if single => build!(c, Eq(n, only)),
        (_, &[only]) if single => build!(c, Ne(n, only)),
        _ if leads(&passing) => build!(c, Ult(n, { failing[0] })),
        _ if leads(&failing) => build!(c, Uge(n, { passing[0] })),
        _ => return None,
    })
}

fn left_shift(c: &mut Combiner, test @ Test { p, value, k }: Test) -> Option<Value> {
    let (equality, flags, width) = (p.is_equality(), c.flags(value), k.width());
    let about_zero = (p == Slt && (k.is_zero() || k.is_one())) || (p == Sgt && (k.is_zero() || k.is_all_ones()));
    let [x, amount] = c.operands_as(value, Shl)?;
    rules! { c, value:
        try of_amount(c, test);
        _ if (flags.contains(NUW | NSW) && !k.is_positive()) || (equality && k.is_zero() && !flags.is_empty()) || (about_zero && flags.contains(NSW)) => p(x, k);
    }
    let n = c.int_of(amount).and_then(shift_amount)?;
    let aligned = k.trailing_zeros() >= n;
    let narrow = c.ctx.with_scalar(c.ty(x), c.ctx.int_type(width - n));
    let narrows = n > 0 && c.may_change_width(width, width - n);
    rules! { c, value:
        _ if flags.contains(NSW) && (p == Sgt || (equality && aligned)) => p(x, { k.ashr(n) });
        _ if flags.contains(NSW) && p == Slt && !k.is_signed_min() => p(x, { k.plus(-1).ashr(n).plus(1) });
        _ if flags.contains(NUW) && (p == Ugt || (equality && aligned)) => p(x, { k.lshr(n) });
        _ if flags.contains(NUW) && p == Ult && !k.is_zero() => p(x, { k.plus(-1).lshr(n).plus(1) });
        one(_) if equality && aligned => p(x & { ApInt::low_bits(width, width - n) }, { k.lshr(n) });
        one(_) if let Some(negative) = sign_test(p, k) => { if negative { Ne } else { Eq } }(x & { ApInt::one_bit(width, width - n - 1) }, 0);
        one(_) if p == Ugt && k.plus(1).is_power_of_two() => Ne(x & { (!k).lshr(n) }, 0);
        one(_) if p == Ult && k.is_power_of_two() => Eq(x & { (-k).lshr(n) }, 0);
        one(_) if narrows && aligned => p(Trunc[flags & NSW](x, narrow), { k.extract(n, width - n) });
        one(_) if narrows && let Some((p, bound)) = super::other_strictness(c, p, c.int_like(x, k)) && let Some(bound) = c.int_of(bound) && bound.trailing_zeros() >= n
            => p(Trunc[flags & NSW](x, narrow), { bound.extract(n, width - n) });
    }
    None
}

fn right_shift(c: &mut Combiner, test @ Test { p, value, k }: Test) -> Option<Value> {
    let (op, [x, amount]) = c.operands_in(value, class::shr)?;
    let (equality, exact, width) = (p.is_equality(), c.has(value, EXACT), k.width());
    rules! { c, x:
        _ if equality && exact && k.is_zero() => p(x, 0);
        C if op == LShr && C.is_negative() && let Some(negative) = sign_test(p, k) => { if negative { Eq } else { Ne } }(amount, 0);
        try of_amount(c, test);
    }
    let n = c.int_of(amount).and_then(shift_amount).filter(|&n| n > 0)?;
    let restored = |int: &ApInt| Some(int.shl(n)).filter(|up| *int == if op == AShr { up.ashr(n) } else { up.lshr(n) });
    let orders = !equality && if op == AShr { c.one_use(value) } else { p.is_unsigned() };
    let past = k.plus(1).shl(n);
    rules! { c, value:
        _ if orders && exact && p.is_less() && op == AShr && k.plus(-1).is_power_of_two() && k.leading_zeros() > n => p(x, { k.plus(-1).shl(n).plus(1) });
        _ if orders && (exact || p.is_less()) && let Some(up) = restored(k) => p(x, up);
        _ if orders && p == Sgt && !k.is_signed_max() && !past.is_signed_min() && restored(&k.plus(1)).is_some() => p(x, { past.plus(-1) });
        _ if orders && p == Ugt && (restored(&k.plus(1)).is_some() || (op == AShr && past.is_signed_min())) => p(x, { past.plus(-1) });
        _ if orders && op == AShr && p.is_unsigned() && width > 2 && k.sign_bits() <= n => { if p == Ugt { Slt } else { Sgt } }(x, { i32::from(p == Ugt) - 1 });
        _ if equality && exact && let Some(up) = restored(k) => p(x, up);
        _ if equality && k.is_zero() => { pick(p, Ult, Uge) }(x, { ApInt::one_bit(width, n) });
        one(_) if equality && let Some(up) = restored(k) => p(x & { ApInt::high_bits(width, width - n) }, up);
    }
    None
}

/// The dividends whose quotient by a constant passes the test, as a range.
fn dividends(p: IntPred, k: &ApInt, divisor: &ApInt, signed: bool, exact: bool) -> Option<ConstantRange> {
    let (width, wide) = (k.width(), 2 * k.width() + 2);
    let widen = |int: &ApInt| if signed { int.sext(wide) } else { int.zext(wide) };
    let (product, slack) =
        (widen(k) * widen(divisor), if exact { ApInt::zero(wide) } else { widen(divisor).abs().plus(-1) });
    let first = if product.is_positive() || !signed { product.clone() } else { &product - &slack };
    let last = if product.is_negative() { product } else { product + slack };
    let (min, max) = ConstantRange::full(width).bounds(signed);
    let (min, max) = (widen(&min), widen(&max));
    let (low, high) = match if signed && divisor.is_negative() { p.swapped() } else { p } {
        Eq | Ne => (first, last),
        Ult | Slt => (min.clone(), first.plus(-1)),
        Ugt | Sgt => (last.plus(1), max.clone()),
        _ => return None,
    };
    let (low, high) = (low.smax(&min), high.smin(&max));
    let range = if low.sgt(&high) {
        ConstantRange::empty(width)
    } else {
        ConstantRange::inclusive(low.trunc(width), high.trunc(width))
    };
    Some(if p == Ne { range.inverse() } else { range })
}

fn division(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let (equality, width) = (p.is_equality(), k.width());
    rules! { c, value:
        UDiv(C, y) if p == Ugt && !k.is_all_ones() => Ule(y, { C.udiv(&k.plus(1)) });
        UDiv(C, y) if p == Ult && !k.is_zero() => Ugt(y, { C.udiv(k) });
        op:binary(x, C) if matches!(op, UDiv | SDiv) && (equality || p.is_signed() == (op == SDiv)) && !C.is_zero() && !C.is_all_ones()
            && let Some(range) = dividends(p, k, C, op == SDiv, c.has(value, EXACT)) => { c.range_test(x, &range) };
        op:binary[EXACT](x, _) if equality && k.is_zero() => p(x, 0);
        op:binary[EXACT](x, y) if equality && k.is_one() => p(x, y);
        UDiv(x, y) if equality && k.is_zero() => { pick(p, Ugt, Ule) }(y, x);
        one(UDiv(x, y)) if equality && k.is_negative() => { pick(p, And, Or) }(p(x, k), p(y, 1));
        one(SDiv(x, y)) if equality && k.is_signed_min() => { pick(p, And, Or) }(p(x, k), p(y, 1));
        one(SRem(x, C)) if equality && k.is_zero() && C.is_power_of_two() => p(x & { C.plus(-1) }, 0);
        one(SRem(x, y)) if equality && k.is_zero() && c.power_of_two(y, true) => p(x & (y + -1), 0);
        one(SRem(x, C)) if C.is_power_of_two() && ((equality && k.is_positive()) || (p.is_signed() && k.is_zero()))
            && let masked = build!(c, x & { ApInt::signed_min(width) | C.plus(-1) })
            => { if p == Slt { build!(c, Ugt(masked, SMIN)) } else { build!(c, p(masked, k)) } };
    }
    None
}

fn truncation(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let [x] = c.operands_as(value, Trunc)?;
    let (narrow, wide, equality) = (k.width(), c.width(x), p.is_equality());
    let widens = c.may_change_width(narrow, wide) && !c.is_vector(x);
    let high = ApInt::high_bits(wide, wide - narrow);
    rules! { c, value:
        Trunc[NSW](_) if widens => p(x, { k.sext(wide) });
        Trunc[NUW](_) if widens && !p.is_signed() => p(x, { k.zext(wide) });
        Trunc(1 << n) if equality && k.is_zero() => { pick(p, Uge, Ult) }(n, narrow);
        Trunc(1 << n) if equality && let Some(bit) = k.exact_log2() => p(n, bit);
        one(_) if equality && widens => p(x & { !&high }, { k.zext(wide) });
        one(_) if equality && let known = c.known(x) && high.is_subset_of(&(&known.zero | &known.one)) => p(x, { k.zext(wide) | (&known.one & &high) });
        Trunc(_op:shr(y, { wide - narrow })) if let Some(negative) = sign_test(p, k) => { if negative { Slt } else { Sgt } }(y, { i32::from(negative) - 1 });
        one(_) if let Some(bits) = c.implicit_bit_test(c.root.into()).filter(|bits| bits.value == x) => { if bits.equal { Eq } else { Ne } }(x & { bits.mask }, { bits.expected });
    }
    None
}

fn call(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let (width, n) = (k.width(), k.limited(k.width() + 1));
    rules! { c, value:
        op:three_way(x, y) if let outcomes = [0, 1, -1].iter().rev().fold(0, |set, &result| set << 1 | u8::from(p.holds(&ApInt::from_i64(width, result), k)))
            && let Some(q) = IntPred::from_outcomes(outcomes, op == SCmp) => q(x, y);
        one(USubSat(x, C)) if let region = ConstantRange::exact_icmp(p, k) && let unclamped = ConstantRange::exact_icmp(Uge, C)
            && let Some(range) = with_clamped(&region.offset(C), &unclamped, p.holds(&ApInt::zero(width), k)) => { c.range_test(x, &range) };
        one(UAddSat(x, C)) if let region = ConstantRange::exact_icmp(p, k) && let unclamped = ConstantRange::exact_icmp(Ule, &!C)
            && let Some(range) = with_clamped(&region.offset(&-C), &unclamped, p.holds(&ApInt::all_ones(width), k)) => { c.range_test(x, &range) };
    }
    if p.is_equality() {
        rules! { c, value:
            Abs(x) if k.is_zero() || k.is_signed_min() => p(x, k);
            Bswap(x) => p(x, { k.swap_bytes() });
            BitReverse(x) => p(x, { k.reverse_bits() });
            op:intrinsic(x) if matches!(op, Ctlz | Cttz) && n == width => p(x, 0);
            one(Cttz(x)) if n < width => p(x & { ApInt::low_bits(width, n + 1) }, { ApInt::one_bit(width, n) });
            one(Ctlz(x)) if n < width => p(x & { ApInt::high_bits(width, n + 1) }, { ApInt::one_bit(width, width - n - 1) });
            Ctpop(x) if n == 0 || n == width => p(x, { -i32::from(n != 0) });
            op:intrinsic(x, x, _) if matches!(op, Fshl | Fshr) && (k.is_zero() || k.is_all_ones()) => p(x, k);
            Fshl(x, x, C) if let Some(by) = shift_amount(C) => p(x, { k.rotate_left((width - by) % width) });
            one(ordered(op:intrinsic(x, y))) if matches!(op, UMax | UAddSat) && k.is_zero() => p(x | y, 0);
            SSubSat(x, y) if k.is_zero() => p(x, y);
            USubSat(x, y) if k.is_zero() => { pick(p, Ule, Ugt) }(x, y);
        }
    }
    rules! { c, value:
        Ctpop(x) if (p == Ugt && n == width - 1) || (p == Ult && n == width) => { if p == Ugt { Eq } else { Ne } }(x, -1);
        Ctlz(x) if p == Ugt && n < width => Ult(x, { ApInt::one_bit(width, width - n - 1) });
        Ctlz(x) if p == Ult && (1..=width).contains(&n) => Ugt(x, { ApInt::low_bits(width, width - n) });
        one(Cttz(x)) if p == Ugt && n < width => Eq(x & { ApInt::low_bits(width, n + 1) }, 0);
        one(Cttz(x)) if p == Ult && (1..=width).contains(&n) => Ne(x & { ApInt::low_bits(width, n) }, 0);
        SSubSat(x, y) if p.is_signed() && k.is_zero() => p(x, y);
        SSubSat(x, y) if (p == Slt && k.is_one()) || (p == Sgt && k.is_all_ones()) => { p.non_strict() }(x, y);
    }
    None
}

/// The operands that pass a test: those of `passing` that are not clamped, and maybe all that are.
fn with_clamped(passing: &ConstantRange, unclamped: &ConstantRange, clamped_passes: bool) -> Option<ConstantRange> {
    if clamped_passes { passing.exact_union(&unclamped.inverse()) } else { passing.exact_intersect(unclamped) }
}

/// Two integers that each repeat one lane compare as those lanes do.
fn repeated_lane(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let lanes = c.as_cast(value, BitCast).filter(|&lanes| c.is_int(lanes) && !c.is_vector(value))?;
    let ((vector, _, mask), width) = (c.as_shuffle(lanes)?, c.width(lanes));
    let is_broadcast = mask.iter().all(|&pick| pick == mask[0]) && mask[0] < c.lane_count(vector)?;
    if !is_broadcast || width == k.width() || (0..k.width()).any(|bit| k.bit(bit) != k.bit(bit % width)) {
        return None;
    }
    let lane = c.extract(vector, c.lane_index(mask[0]));
    Some(build!(c, p(lane, { k.trunc(width) })))
}

/// `!x` has as many ones as `x` has zeros.
fn ones_of_inverse(c: &mut Combiner, Test { p, value, k }: Test) -> Option<Value> {
    let ones = k.to_u64().and_then(|ones| u32::try_from(ones).ok()).filter(|_| !p.is_signed())?;
    let zeros = k.width().checked_sub(ones)?;
    let count = c.count_of_zeros(value)?;
    Some(build!(c, { p.swapped() }(count, zeros)))
}
