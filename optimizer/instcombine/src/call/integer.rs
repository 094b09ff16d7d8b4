//! Intrinsics of integer arithmetic: magnitudes, minima and maxima, overflow and saturation.

use rir_ir::Intrinsic::SAddSat;

use crate::prelude::*;

pub fn visit(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    match op {
        Abs => magnitude(c, call),
        SMax | SMin | UMax | UMin => min_max(c, call, op),
        SAddSat | UAddSat | SSubSat | USubSat => saturating(c, call, op),
        _ => with_overflow(c, call, op),
    }
}

fn magnitude(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [x, flag] = c.operands(call);
    let poisons = c.is_one(flag);
    // Zero may count as either.
    let holds = |c: &Combiner, pred| {
        let of_operands = || c.as_binary(x, Sub).filter(|_| c.has(x, NSW)).and_then(|(a, b)| c.truth(pred, a, b));
        c.truth(pred, x, c.int_like(x, 0)).or_else(of_operands) == Some(true)
    };
    rules! { c, x:
        -y => Abs(y, { poisons || c.has(x, NSW) });
        Select(_, y, z) if c.is_plain_negation(y, z) && !c.flags(y).contains(NSW) && !c.flags(z).contains(NSW)
            => { c.set_operand(call, 0, c.as_neg(y).unwrap_or(y)) };
        one(y * Abs(z))
            => { let product = build!(c, y *[when(poisons, c.flags(x) & NSW)] z); c.set_operand(call, 0, product) };
        _ if holds(c, Sge) => x;
        _ if holds(c, Sle) => -[when(poisons, NSW)] x;
        one(SExt(y)) => ZExt(Abs(y, false));
        SRem(y, 2) => y & 1;
    }
    None
}

fn min_max(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let [left, right] = c.operands(call);
    let (signed, rival) = (picks(op).is_signed(), opposite(op));
    let fits = |cast| cast == SExt || !signed;
    let one_dies = c.one_use(left) || c.one_use(right);
    let subtracts = |a: &ApInt, b| !if signed { a.overflowing_ssub(b) } else { a.overflowing_usub(b) }.1;
    rules! { c, left, right:
        x, 1 if op == UMin => ZExt(Ne(x, 0));
        cast:extension(x), cast(y) if fits(cast) && one_dies && c.ty(x) == c.ty(y) => cast(op(x, y));
        one(cast:extension(x)), K if fits(cast) && let Some(k) = c.shrunk(K, cast, c.ty(x)) => cast(op(x, k));
        x, y if c.is_bool(x) => { if matches!(op, UMin | SMax) { And } else { Or } }(x, y);
        -[NSW] x, -[NSW] y if signed && one_dies => -[NSW] rival(x, y);
        try both(left, right).into_iter().find_map(|(a, b)| with_not(c, op, a, b));
        one(x + C1), C if c.has(left, no_wrap(signed)) && subtracts(C, C1) => op(x, C - C1) +[no_wrap(signed)] C1;
        x, y if signed && c.is_plain_negation(x, y) && one_dies && let poisons = op == SMax
            && c.query().is_negation(x, y, true)
            && let own = c.as_neg(x).unwrap_or(x)
            => { let size = build!(c, Abs(own, poisons)); if op == SMax { size } else { build!(c, -size) } };
        one(rival(x, C1)), C if *C == C1.plus(if picks(op).is_less() { 1 } else { -1 }) && picks(op).holds(C1, C)
            => Select({ picks(rival) }(x, C1), C, C1);
        inner:min_max(x, K1), K2 if matches!((op, inner), (UMax, SMax) | (SMin, UMin)) && c.non_negative(K1) && c.non_negative(K2) => inner(x, inner(K1, K2));
        op(x, K1), K2 => op(x, op(K1, K2));
        one(rival(x, C1)), C if matches!(op, SMax | UMax) && picks(op).holds(C1, C) => rival(op(x, C), C1);
    }
    rules! { c, call:
        op(one(op(x, K)), y) if !y.is_const() => op(op(x, y), K);
        op(one(op(x, y)), kept @ op(z, w)) if other((z, w), x).is_some() => op(kept, y);
    }
    let pred = picks(op).non_strict();
    let range = |value| c.query().tight_range(value, signed);
    both(left, right).into_iter().find(|&(a, b)| right.is_const() && range(a).always(pred, &range(b))).map(|(a, _)| a)
}

/// `max(!x, y)` is `!min(x, !y)`, which is better if `y` inverts for free.
fn with_not(c: &mut Combiner, op: Intrinsic, not: Value, y: Value) -> Option<Value> {
    let x = c.as_not(not).filter(|&x| c.one_use(not) && c.inverse(x).is_none())?;
    let y = c.inverted(y)?;
    Some(build!(c, !{ opposite(op) }(x, y)))
}

fn saturating(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let [left, right] = c.operands(call);
    let (plain, signed) = (if matches!(op, SAddSat | UAddSat) { Add } else { Sub }, matches!(op, SAddSat | SSubSat));
    let (min, max) = ConstantRange::full(c.width(call)).bounds(signed);
    let overflow = c.query().overflow(plain, signed, left, right);
    let joined = |a: &ApInt, b: &ApInt| match signed {
        true => Some(a + b).filter(|_| a.is_negative() == b.is_negative() && !a.overflowing_sadd(b).1),
        false => Some(a.saturating_uadd(b)),
    };
    rules! { c, left, right:
        x, y if overflow == Overflow::Never => plain[no_wrap(signed)](x, y);
        _, _ if overflow == Overflow::AlwaysLow => min;
        _, _ if overflow == Overflow::AlwaysHigh => max;
        one(K -[NUW] x), K1 if op == USubSat => USubSat(USubSat(K, K1), x);
        x, K if op == SSubSat && c.all_ints(K, |it| !it.is_signed_min()) => SAddSat(x, -K);
        op(x, C1), C if op != SSubSat && let Some(sum) = joined(C, C1) => op(x, sum);
    }
    None
}

fn with_overflow(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let (plain, signed) = op.overflow_operation()?;
    let [left, right] = c.operands(call);
    let pair = |c: &mut Combiner, result: Value, wrapped: bool| {
        let flag = Term::from(wrapped).at(c.ctx, c.bool_type(left)).as_const()?;
        let rest = c.ctx.aggregate(c.ty(call), &[c.ctx.poison(c.ty(left)), flag]);
        Some(c.emit(Op::InsertValue(c.ctx.index_list(&[0])), NO_FLAGS, c.ty(call), &[rest.into(), result]))
    };
    let sum = |a: &ApInt, b| {
        Some(if signed { a.overflowing_sadd(b) } else { a.overflowing_uadd(b) }).filter(|it| !it.1).map(|it| it.0)
    };
    let overflow = c.query().overflow(plain, signed, left, right);
    rules! { c, left, right:
        x, y if if plain == Mul { c.is_one(y) && !c.is_bool(y) } else { c.is_zero(y) } => { pair(c, x, false)? };
        x, y if overflow == Overflow::Never
            => { let result = build!(c, plain[no_wrap(signed)](x, y)); pair(c, result, false)? };
        x, y if overflow != Overflow::Maybe => { let result = build!(c, plain(x, y)); pair(c, result, true)? };
        AddLike(x, C1), C if plain == Add && c.has(left, no_wrap(signed)) && let Some(sum) = sum(C, C1) => op(x, sum);
        x, K if plain == Sub && signed && c.all_ints(K, |it| !it.is_signed_min())
            => { Intrinsic::SAddWithOverflow }(x, -K);
    }
    None
}
