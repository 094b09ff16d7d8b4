//! Float instructions and intrinsics, on one lane, with LangRef's rules for NaNs and fast-math flags.

use rir_ir::{ApInt, BinOp, CastOp, Flags, Float, FloatKind, FloatPred, FpClass, Inst, Intrinsic};

use super::algebra::{Operation, rewritten};
use super::denormal::{Flush, flushed};
use super::nans;
use crate::semantics::value::any_poison;
use crate::semantics::{Approximation, Lane, Machine, Result, Scalar, Side, Val};
use crate::smt::term::{Arith, Chosen, FALSE, Op, Rounding, TRUE, Term};

/// Flags that allow rewrites instead of changing values.
pub const REWRITING: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

/// A float taken apart, for uses to which all NaNs are alike.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub sign: Term,
    pub magnitude: Term,
    /// Holds just when the magnitude is that of a NaN.
    pub nan: Term,
}

pub(super) fn number(m: &Machine, kind: FloatKind, bits: Term) -> Number {
    let (sign, magnitude) = m.t.number(kind, bits);
    Number { sign, magnitude, nan: m.t.is_nan(kind, m.t.magnitude(bits)) }
}

/// An operand of arithmetic.
pub(super) fn operand(m: &mut Machine, kind: FloatKind, lane: Lane) -> Number {
    flushed(m, kind, number(m, kind, lane.bits), Flush::Input)
}

/// Whether arithmetic on this kind of float is as IEEE 754 has it.
pub fn is_modelled(kind: FloatKind) -> bool {
    !matches!(kind, FloatKind::X87 | FloatKind::PpcDoubleDouble)
}

/// Whether a flag that allows rewrites is wrong on the operation that gives this number. Such a flag may stay with a
/// number however that comes to be computed, but may not spread to another.
fn misplaced_flags(m: &mut Machine, flags: Flags, magnitude: Term) -> Term {
    let (t, magnitude) = (m.t, m.w.settled(Lane::new(magnitude, FALSE)).bits);
    let what = || Approximation::Added("fast-math flag".to_owned());
    t.any((flags & REWRITING).iter().map(|flag| m.broken_promise(flag, &[magnitude], what)))
}

/// On an operation that does no arithmetic, a flag that allows rewrites must only be somewhere in the source.
pub fn rewriting_promises(m: &mut Machine, flags: Flags) {
    if m.side == Side::Target && !m.pair.source.flags.contains(flags & REWRITING) {
        m.gap(TRUE, Approximation::Added("fast-math flag".to_owned()));
    }
}

/// Whether a float is one that `nnan` or `ninf` rules out.
pub fn breaks_flags(m: &Machine, flags: Flags, kind: FloatKind, bits: Term) -> Term {
    let t = m.t;
    let broken = |flag| {
        let number = number(m, kind, bits);
        if flag == Flags::NNAN { number.nan } else { t.eq(number.magnitude, t.infinity(kind)) }
    };
    t.any((flags & (Flags::NNAN | Flags::NINF)).iter().map(broken))
}

/// With `nsz`, the sign of a zero is either.
fn loose_sign(m: &mut Machine, flags: Flags, sign: Term, magnitude: Term) -> Term {
    if !flags.contains(Flags::NSZ) {
        return sign;
    }
    let any = m.choose("sign of zero", magnitude, FALSE);
    let is_zero = m.t.is_zero(magnitude);
    if m.side == Side::Target && m.pair.source.flags.contains(Flags::NSZ) {
        m.doubt(m.t.and(is_zero, m.t.xor(any, sign)), Approximation::SignOfZero);
    }
    m.t.ite(is_zero, any, sign)
}

/// `a` with another sign, under `flags`. This is no arithmetic, so a NaN keeps its payload.
pub fn with_sign(m: &mut Machine, flags: Flags, kind: FloatKind, a: Lane, sign: Term) -> Lane {
    let t = m.t;
    let sign = loose_sign(m, flags, sign, number(m, kind, a.bits).magnitude);
    Lane::new(t.concat(sign, t.magnitude(a.bits)), t.or(a.poison, breaks_flags(m, flags, kind, a.bits)))
}

/// The result of a phi, a select or a call under its fast-math flags.
pub fn float_flags_on_choice(m: &mut Machine, inst: Inst, mut lanes: Val) -> Result<Val> {
    let flags = m.f().flags(inst);
    if flags.intersects(Flags::FAST) {
        rewriting_promises(m, flags);
        for (lane, scalar) in lanes.iter_mut().zip(m.layout().scalars(m.f().ty(inst))?) {
            if let Scalar::Float(kind) = scalar {
                let misplaced = if m.f().op(inst).call_site().is_some() {
                    misplaced_flags(m, flags, m.t.magnitude(lane.bits))
                } else {
                    FALSE
                };
                *lane = Lane {
                    draws: lane.draws,
                    ..with_sign(m, flags, kind, *lane, m.t.sign(lane.bits)).poisoned_if(m.t, misplaced)
                };
            }
        }
    }
    Ok(lanes)
}

/// The result of arithmetic on `inputs`, which are of the kind `from`.
pub(super) fn finish(
    m: &mut Machine,
    flags: Flags,
    [from, kind]: [FloatKind; 2],
    result: Number,
    inputs: &[Lane],
) -> Lane {
    let (t, result) = (m.t, flushed(m, kind, result, Flush::Output));
    let mut sign = loose_sign(m, flags, result.sign, result.magnitude);
    let mut magnitude = result.magnitude;
    if m.side == Side::Source
        && inputs.len() > 1
        && inputs.iter().all(|input| m.t.chosen(input.bits) == Chosen::BY_SOURCE | Chosen::EACH_USE)
    {
        m.doubt(TRUE, Approximation::UndefArithmetic);
    }
    let mut poison =
        t.or(any_poison(t, inputs), t.any(inputs.iter().map(|input| breaks_flags(m, flags, from, input.bits))));
    if flags.intersects(REWRITING) {
        poison = t.or(poison, misplaced_flags(m, flags, result.magnitude));
    }
    if flags.contains(Flags::NNAN) {
        poison = t.or(poison, result.nan);
    } else if result.nan != FALSE {
        if m.side == Side::Source && inputs.iter().any(|input| m.w.has_undef(input)) && m.w.undef {
            m.doubt(result.nan, Approximation::NanFromUndef);
        }
        m.out.nans.extend(m.w.is_exact().then(|| t.and(m.state.guard, result.nan)));
        let donors = nans::donors(m, from, inputs);
        let payload = nans::payload(m, kind, result.magnitude, &donors);
        let usual = if m.w.is_exact() { FALSE } else { sign };
        sign = t.if_nan(kind, result.nan, m.choose("nan", result.magnitude, usual), sign);
        magnitude = t.if_nan(kind, result.nan, payload, magnitude);
        nans::note_result(m, kind, magnitude, donors);
    }
    if flags.contains(Flags::NINF) {
        poison = t.or(poison, t.eq(result.magnitude, t.infinity(kind)));
    }
    Lane::new(t.concat(sign, magnitude), poison)
}

pub fn float_binary(m: &mut Machine, op: BinOp, flags: Flags, kind: FloatKind, left: Lane, right: Lane) -> Lane {
    let (a, mut b) = (operand(m, kind, left), operand(m, kind, right));
    match op {
        BinOp::FSub => b.sign = m.t.not(b.sign),
        BinOp::FDiv => b.sign = loose_sign(m, flags, b.sign, b.magnitude),
        _ => {}
    }
    let exact = finish(m, flags, [kind; 2], arithmetic(m, op, kind, a, b), &[left, right]);
    rewritten(m, Operation::Binary(op), flags, kind, &[left, right], exact)
}

pub(super) fn arithmetic(m: &Machine, op: BinOp, kind: FloatKind, a: Number, b: Number) -> Number {
    let (t, x, y) = (m.t, a.magnitude, b.magnitude);
    let infinite = |magnitude| t.eq(magnitude, t.infinity(kind));
    let differ = t.xor(a.sign, b.sign);
    let (arith, sign, invalid) = match op {
        BinOp::FMul => (Arith::Mul, differ, t.or(t.and(infinite(x), t.is_zero(y)), t.and(t.is_zero(x), infinite(y)))),
        BinOp::FDiv => (Arith::Div, differ, t.or(t.and(infinite(x), infinite(y)), t.and(t.is_zero(x), t.is_zero(y)))),
        BinOp::FRem => (Arith::Rem, a.sign, t.or(infinite(x), t.is_zero(y))),
        _ => {
            // Negative if both are, or if the larger one is.
            let sign = t.or(t.and(a.sign, b.sign), t.or(t.and(a.sign, t.ult(y, x)), t.and(b.sign, t.ult(x, y))));
            (Arith::Add, sign, t.and(t.and(infinite(x), infinite(y)), differ))
        }
    };
    let magnitude = t.arith(arith, kind, kind.width() - 1, &[x, y, differ][..if arith == Arith::Add { 3 } else { 2 }]);
    Number { sign, magnitude, nan: t.any([a.nan, b.nan, invalid]) }
}

/// Whether `a < b`, given that neither is a NaN; with `strict_zeros`, -0 is less than +0.
fn less(m: &Machine, a: Number, b: Number, strict_zeros: bool) -> Term {
    let t = m.t;
    let both_zero = if strict_zeros { FALSE } else { t.and(t.is_zero(a.magnitude), t.is_zero(b.magnitude)) };
    let if_negative = t.ite(b.sign, t.ult(b.magnitude, a.magnitude), t.not(both_zero));
    t.ite(a.sign, if_negative, t.and_not(t.ult(a.magnitude, b.magnitude), b.sign))
}

pub fn float_compare(m: &mut Machine, pred: FloatPred, flags: Flags, kind: FloatKind, left: Lane, right: Lane) -> Lane {
    let t = m.t;
    let [a, b] = [left, right].map(|lane| flushed(m, kind, number(m, kind, lane.bits), Flush::Compared));
    // A set of two or three outcomes is the complement of the rest.
    let complement = (pred.outcomes() & 7).count_ones() >= 2;
    let ordered = match if complement { pred.inverse() } else { pred }.ordered() {
        FloatPred::Oeq => t.and(t.eq(a.magnitude, b.magnitude), t.or(t.eq(a.sign, b.sign), t.is_zero(a.magnitude))),
        FloatPred::Olt => less(m, a, b, false),
        FloatPred::Ogt => less(m, b, a, false),
        _ => FALSE,
    };
    let bits = t.ite(t.or(a.nan, b.nan), t.truth(pred.holds(None)), t.not_if(complement, ordered));
    let broken = [left, right].map(|lane| t.or(lane.poison, breaks_flags(m, flags, kind, lane.bits)));
    Lane::new(bits, t.any(broken))
}

pub fn float_cast(m: &mut Machine, op: CastOp, flags: Flags, from: Scalar, to: Scalar, a: Lane) -> Lane {
    let t = m.t;
    match (from, to) {
        (Scalar::Float(from), Scalar::Float(kind)) => {
            let number = operand(m, from, a);
            let magnitude = t.arith(Arith::Convert(from), kind, kind.width() - 1, &[number.magnitude]);
            finish(m, flags, [from, kind], Number { magnitude, ..number }, &[a])
        }
        (Scalar::Float(kind), _) => {
            let (bits, fits) = to_integer(m, kind, a.bits, to.width(), op == CastOp::FPToSI);
            Lane::new(bits, t.or(a.poison, t.not(fits)))
        }
        (_, Scalar::Float(kind)) => {
            let negative = t.sign(a.bits);
            let narrow = if let (Op::SExt, [inner, ..]) = t.view(a.bits) { inner } else { a.bits };
            let (sign, size) = if op == CastOp::SIToFP { (negative, t.abs(narrow)) } else { (FALSE, a.bits) };
            let bits = t.concat(sign, t.arith(Arith::FromUnsigned, kind, kind.width() - 1, &[size]));
            Lane::new(bits, t.or(a.poison, t.and(t.truth(flags.contains(Flags::NNEG)), negative)))
        }
        _ => unreachable!("one of the types is a float"),
    }
}

/// The float rounded towards zero, and whether that fits.
fn to_integer(m: &Machine, kind: FloatKind, bits: Term, width: u32, signed: bool) -> (Term, Term) {
    let (t, number) = (m.t, number(m, kind, bits));
    let size = t.arith(Arith::ToUnsigned, kind, width + 1, &[number.magnitude]);
    let limits = match signed {
        true => [ApInt::signed_max(width), ApInt::signed_min(width)],
        false => [ApInt::all_ones(width), ApInt::zero(width)],
    };
    let [above, below] = limits.map(|limit| t.ule(size, t.constant(limit.zext(width + 1))));
    let size = t.extract(size, 0, width);
    (
        if signed { t.ite(number.sign, t.neg(size), size) } else { size },
        t.and_not(t.ite(number.sign, below, above), number.nan),
    )
}

pub fn in_classes(m: &Machine, kind: FloatKind, bits: Term, classes: FpClass) -> Term {
    let t = m.t;
    let Number { sign, magnitude, nan } = number(m, kind, bits);
    let quiet = t.extract(t.magnitude(bits), kind.precision() - 2, 1);
    let (zero, tiny) = (t.is_zero(magnitude), t.ult(magnitude, t.magnitude_of(Float::smallest_normal(kind))));
    let signed = [
        (FpClass::POS_ZERO, zero),
        (FpClass::POS_SUBNORMAL, t.and_not(tiny, zero)),
        (FpClass::POS_NORMAL, t.and_not(t.ult(magnitude, t.infinity(kind)), tiny)),
        (FpClass::POS_INF, t.eq(magnitude, t.infinity(kind))),
    ];
    let has = |class| t.truth(classes.contains(class));
    let numbers = signed.map(|(class, holds)| t.and(holds, t.ite(sign, has(class.negated()), has(class))));
    t.or(t.any(numbers), t.and(nan, t.ite(quiet, has(FpClass::QNAN), has(FpClass::SNAN))))
}

/// An intrinsic whose first argument is a float; `None` for one that is not modelled.
pub fn float_intrinsic(
    m: &mut Machine,
    intrinsic: Intrinsic,
    flags: Flags,
    kind: FloatKind,
    args: &[Lane],
    width: u32,
) -> Result<Option<Lane>> {
    use Intrinsic::*;
    if !is_modelled(kind) && !matches!(intrinsic, FAbs | CopySign) || kind == FloatKind::PpcDoubleDouble {
        return Ok(None);
    }
    if matches!(intrinsic, FAbs | CopySign) {
        rewriting_promises(m, flags);
    }
    let (t, first) = (m.t, args[0]);
    let a = operand(m, kind, first);
    let rounded = |rounding| t.arith(Arith::Round(rounding), kind, kind.width() - 1, &[a.magnitude]);
    let magnitude = match intrinsic {
        FAbs => return Ok(Some(with_sign(m, flags, kind, first, FALSE))),
        CopySign => {
            let source = with_sign(m, flags, kind, args[1], t.sign(args[1].bits));
            return Ok(Some(with_sign(m, flags, kind, first, t.sign(source.bits)).poisoned_if(t, source.poison)));
        }
        IsFpClass => {
            let classes = FpClass::from_bits_truncate(t.small_value(args[1].bits).unwrap_or(0) as u16);
            return Ok(Some(Lane::new(in_classes(m, kind, first.bits, classes), first.poison)));
        }
        FpToSiSat | FpToUiSat => {
            let (bits, fits) = to_integer(m, kind, first.bits, width, intrinsic == FpToSiSat);
            let least = if intrinsic == FpToSiSat { ApInt::signed_min(width) } else { ApInt::zero(width) };
            let limit = t.ite(a.sign, t.constant(least.clone()), t.constant(!least));
            return Ok(Some(Lane::new(t.ite(fits, bits, t.ite(a.nan, t.zero(width), limit)), first.poison)));
        }
        MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => {
            return Ok(Some(extremum(m, intrinsic, flags, kind, args)));
        }
        Fma | FMulAdd => {
            let exact = multiply_add(m, intrinsic == Fma, flags, kind, args);
            return Ok(Some(rewritten(m, Operation::MultiplyAdd, flags, kind, args, exact)));
        }
        Trunc => rounded(Rounding::Down),
        Floor => t.ite(a.sign, rounded(Rounding::Up), rounded(Rounding::Down)),
        Ceil => t.ite(a.sign, rounded(Rounding::Down), rounded(Rounding::Up)),
        Round => rounded(Rounding::HalfUp),
        RoundEven | Rint | NearbyInt => rounded(Rounding::HalfEven),
        Canonicalize => return Ok(Some(canonicalize(m, flags, kind, first))),
        _ => return Ok(super::math::function(m, intrinsic.name(), flags, kind, args)),
    };
    Ok(Some(finish(m, flags, [kind; 2], Number { magnitude, ..a }, args)))
}

/// A product with one that passes may not drop: it always flushes, and always quiets a NaN.
fn canonicalize(m: &mut Machine, flags: Flags, kind: FloatKind, lane: Lane) -> Lane {
    let (t, stages) = (m.t, [Flush::Compared, Flush::Canonical]);
    let a = stages.into_iter().fold(number(m, kind, lane.bits), |a, stage| flushed(m, kind, a, stage));
    let result =
        finish(m, flags, [kind; 2], Number { magnitude: t.with_preferred_nan(kind, a.magnitude), ..a }, &[lane]);
    let quiet = t.constant(ApInt::one_bit(kind.width(), kind.precision() - 2));
    Lane { bits: t.ite(a.nan, t.or(result.bits, quiet), result.bits), ..result }
}

fn extremum(m: &mut Machine, intrinsic: Intrinsic, flags: Flags, kind: FloatKind, args: &[Lane]) -> Lane {
    use Intrinsic::*;
    let t = m.t;
    let [a, b] = [0, 1].map(|index| operand(m, kind, args[index]));
    let wins =
        if matches!(intrinsic, MinNum | Minimum | MinimumNum) { less(m, a, b, true) } else { less(m, b, a, true) };
    let first = t.or(b.nan, t.and_not(wins, a.nan));
    let mut nan = if matches!(intrinsic, Minimum | Maximum) { t.or(a.nan, b.nan) } else { t.and(a.nan, b.nan) };
    if matches!(intrinsic, MinNum | MaxNum) {
        // A signalling NaN may be taken for a quiet one.
        let signals = t.any(args.iter().map(|arg| in_classes(m, kind, arg.bits, FpClass::SNAN)));
        nan = t.or(nan, t.and(signals, m.choose("heeds signalling", signals, FALSE)));
        let zeros = t.all([t.is_zero(a.magnitude), t.is_zero(b.magnitude), t.xor(a.sign, b.sign)]);
        m.doubt(t.or(signals, zeros), Approximation::SignallingMinimum);
    }
    let magnitude = t.ite(nan, t.magnitude_of(Float::nan(kind)), t.ite(first, a.magnitude, b.magnitude));
    finish(m, flags, [kind; 2], Number { sign: t.ite(first, a.sign, b.sign), magnitude, nan }, args)
}

fn multiply_add(m: &mut Machine, must_fuse: bool, flags: Flags, kind: FloatKind, args: &[Lane]) -> Lane {
    let t = m.t;
    let [a, b, c] = [0, 1, 2].map(|index| operand(m, kind, args[index]));
    let (x, y) = (a.magnitude.min(b.magnitude), a.magnitude.max(b.magnitude));
    let operands = [t.concat(t.xor(a.sign, b.sign), x), t.concat(FALSE, y), t.concat(c.sign, c.magnitude)];
    let mut result = number(m, kind, t.arith(Arith::Fma, kind, kind.width(), &operands));
    result.nan = t.any([a.nan, b.nan, c.nan, result.nan]);
    let product = arithmetic(m, BinOp::FMul, kind, a, b);
    let apart = arithmetic(m, BinOp::FAdd, kind, product, c);
    let plain = [0.0, 1.0].map(|value| t.magnitude_of(Float::from_f64(kind, value)));
    if plain.contains(&x) || plain.contains(&y) {
        return finish(m, flags, [kind; 2], apart, args);
    } else if c.magnitude == plain[0] {
        // A product that is too small to keep has a sign of its own, which zero has not.
        let is_zero = t.or(t.is_zero(x), t.is_zero(y));
        result = Number { sign: t.and(product.sign, t.implies(is_zero, c.sign)), ..product };
    }
    if !must_fuse {
        let product = flushed(m, kind, product, Flush::Output);
        let apart = arithmetic(m, BinOp::FAdd, kind, product, c);
        let splits = m.choose("splits fmuladd", result.magnitude, FALSE);
        let pick = |part: fn(Number) -> Term| t.ite(splits, part(apart), part(result));
        result = Number { sign: pick(|n| n.sign), magnitude: pick(|n| n.magnitude), nan: pick(|n| n.nan) };
    }
    finish(m, flags, [kind; 2], result, args)
}
