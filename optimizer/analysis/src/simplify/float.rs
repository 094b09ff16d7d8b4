//! Float arithmetic and `fcmp`.

use rir_ir::{Float, FloatPred, FpClass, fold};

use super::distribute::thread;
use super::prelude::*;
use crate::classes_allowed;

const NNAN: Flags = Flags::NNAN;
const NSZ: Flags = Flags::NSZ;

/// The floating-point environment: the default one, or that of a constrained intrinsic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Environment<'a> {
    pub rounding: &'a [u8],
    pub exceptions: &'a [u8],
}

impl Environment<'_> {
    pub const DEFAULT: Environment<'static> =
        Environment { rounding: b"round.tonearest", exceptions: b"fpexcept.ignore" };
}

impl Simplifier<'_> {
    pub(super) fn number(self, value: f64) -> Value {
        self.float_result(Float::from_f64(self.ctx.float_kind(self.result).expect("a float operation"), value))
    }

    pub(super) fn float_result(self, value: Float) -> Value {
        self.ctx.float(self.result, value).into()
    }

    /// A constant of NaNs as the result of an operation on it.
    pub(super) fn quieted(self, nan: Value) -> Option<Value> {
        let quiet = |ty, lanes: &[rir_ir::Const]| {
            Some(self.ctx.as_float(lanes[0]).map_or(lanes[0], |it| self.ctx.float(ty, it.quiet())))
        };
        let nan = [nan.as_const()?];
        fold::lanewise(self.ctx, self.result, &nan, &quiet).or_else(|| quiet(self.result, &nan)).map(Value::from)
    }
}

/// The result, if an operand is poison, undef or a NaN.
pub fn special_operand(s: Simplifier, operands: &[Value], environment: Environment) -> Option<Value> {
    if operands.iter().any(|&operand| s.is_poison(operand)) {
        return Some(s.poison());
    }
    operands.iter().find_map(|&operand| {
        let (is_nan, is_free) = (s.all_floats(operand, Float::is_nan), s.is_free(operand));
        let is_infinite = s.all_floats(operand, Float::is_infinite);
        match () {
            _ if s.promises(NNAN) && (is_nan || is_free) || s.promises(Flags::NINF) && (is_infinite || is_free) => {
                Some(s.poison())
            }
            _ if is_free && environment == Environment::DEFAULT => {
                Some(s.float_result(Float::nan(s.ctx.float_kind(s.result)?)))
            }
            _ if is_nan && environment.exceptions != b"fpexcept.strict" => s.quieted(operand),
            _ => None,
        }
    })
}

pub fn binary(s: Simplifier, op: BinOp, a: Value, b: Value, environment: Environment) -> Option<Value> {
    let may_ignore_signals = environment.exceptions == b"fpexcept.ignore" || s.promises(NNAN);
    // Rounding downwards, `0.0 + -0.0` is `-0.0`.
    let keeps_zero = s.promises(NSZ) || !matches!(environment.rounding, b"round.downward" | b"round.dynamic");
    let is_neutral = |zero, neutral: f64| match () {
        _ if s.is_float(zero, neutral) => keeps_zero,
        _ => s.is_float(zero, -neutral) && (s.promises(NSZ) || s.fp_class(a).is_never(FpClass::NEG_ZERO)),
    };
    rules! { s, b:
        try special_operand(s, &[a, b], environment);
        y if may_ignore_signals && (op == FAdd && is_neutral(y, -0.0) || op == FSub && is_neutral(y, 0.0)) => a;
        y if may_ignore_signals && op == FSub && let Some(x) = twice_negated(s, a, y) => x;
    }
    match op {
        _ if environment != Environment::DEFAULT => None,
        FAdd => both(a, b).into_iter().find_map(|(a, b)| add(s, a, b)),
        FSub => sub(s, a, b),
        FMul => both(a, b).into_iter().find_map(|(a, b)| mul(s, a, b)),
        FDiv => div(s, a, b),
        _ => s.loose_float_of(a).filter(|zero| zero.is_zero() && s.promises(NNAN)).map(|zero| s.float_result(zero)),
    }
}

/// The negated value, if the sign of a zero does not matter.
fn loosely_negated(s: Simplifier, value: Value) -> Option<Value> {
    s.as_fneg(value).or_else(|| s.as_binary(value, FSub).filter(|&(zero, _)| s.is_float_zero(zero)).map(|(_, x)| x))
}

fn twice_negated(s: Simplifier, zero: Value, negated: Value) -> Option<Value> {
    match s.promises(NSZ) {
        true => loosely_negated(s, negated).filter(|_| s.is_float_zero(zero)),
        false => s.as_fneg(negated).filter(|_| s.is_float(zero, -0.0)),
    }
}

fn add(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    rules! { s, a, b:
        _, y if s.promises(NNAN) && s.all_floats(y, Float::is_infinite) => y;
        x, y if s.promises(NNAN) && loosely_negated(s, x) == Some(y) => 0;
        FSub(x, y), y if s.promises(NSZ | Flags::REASSOC) => x;
    }
    None
}

fn sub(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    rules! { s, a, b:
        x, x if s.promises(NNAN) => 0;
        x, _ if s.promises(NNAN) && s.all_floats(x, Float::is_infinite) => x;
        try s.all_floats(b,
            Float::is_infinite).then(|| s.operation(Op::FNeg, Flags::empty(), s.result,
            &[b])).flatten().filter(|_| s.promises(NNAN));
        y, FSub(y, x) if s.promises(NSZ | Flags::REASSOC) => x;
        FAdd(x, y), y if s.promises(NSZ | Flags::REASSOC) => x;
    }
    None
}

fn mul(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    rules! { s, a, b:
        x, y if s.is_float(y, 1.0) => x;
        { Intrinsic::Sqrt }(x), y if a == y && s.promises(Flags::REASSOC | NNAN | NSZ) => x;
        _, y if s.is_float_zero(y) && s.promises(NNAN | NSZ) => 0;
    }
    let known = s.is_float_zero(b).then(|| s.fp_class_under(a, s.promised))?;
    match known.sign {
        _ if known.may_be(FpClass::NAN | FpClass::INF) && !s.promises(NNAN) => None,
        _ if s.promises(NSZ) => Some(s.value(0)),
        Some(true) => s.operation(Op::FNeg, Flags::empty(), s.result, &[b]),
        sign => sign.map(|_| b),
    }
}

fn div(s: Simplifier, a: Value, b: Value) -> Option<Value> {
    let no_nans = s.promises(NNAN);
    rules! { s, a, b:
        x, y if s.is_float(y, 1.0) => x;
        x, _ if s.is_float_zero(x) && s.promises(NNAN | NSZ) => 0;
        x, x if no_nans => { s.number(1.0) };
        FMul(x, y), y if s.promises(NNAN | Flags::REASSOC) => x;
        x, y if no_nans && (loosely_negated(s, x) == Some(y) || loosely_negated(s, y) == Some(x)) => { s.number(-1.0) };
        _, y if s.promises(NNAN | Flags::NINF) && s.is_float_zero(y) => { s.poison() };
    }
    None
}

pub fn compare(s: Simplifier, pred: FloatPred, a: Value, b: Value) -> Option<Value> {
    if a.is_const() && !b.is_const() {
        return compare(s, pred.swapped(), b, a);
    }
    if s.is_poison(b) && !matches!(pred, FloatPred::False | FloatPred::True) {
        return Some(s.poison());
    }
    let possible = possible_outcomes(s, pred, a, b);
    let decided = [(0, false), (possible, true)].into_iter().find(|&(all, _)| pred.outcomes() & possible == all);
    decided.map(|(_, truth)| s.value(truth)).or_else(|| thread(s, Op::FCmp(pred), a, b))
}

/// The [`FloatPred::outcomes`] that comparing the two can have.
fn possible_outcomes(s: Simplifier, pred: FloatPred, a: Value, b: Value) -> u8 {
    use FloatPred::{Oeq, Ogt, Olt, Ord, True, Ueq, Ugt, Ult, Uno};
    let known = |value| s.fp_class_under(value, s.promised);
    if s.is_free(b) || s.all_floats(b, Float::is_nan) {
        return Uno.outcomes();
    }
    let Some(bound) = s.loose_float_of(b) else {
        let are_numbers =
            matches!(pred, Ord | Uno) && known(b).is_never(FpClass::NAN) && known(a).is_never(FpClass::NAN);
        return if are_numbers {
            Ord
        } else if a == b {
            Ueq
        } else {
            True
        }
        .outcomes();
    };
    let (known, flushes) = (known(a), s.flushes_operands(s.ty(a)));
    let each =
        [Oeq, Ogt, Olt, Uno].into_iter().filter(|&outcome| known.may_be(classes_allowed(outcome, bound, flushes)));
    let limit = |intrinsic| s.loose_float_of(*s.as_intrinsic(a, intrinsic)?.get(1)?)?.compare(bound);
    let side = match (limit(Intrinsic::MinNum), limit(Intrinsic::MaxNum)) {
        (Some(order), _) if order.is_lt() => Ult,
        (_, Some(order)) if order.is_gt() => Ugt,
        _ => True,
    };
    each.map(FloatPred::outcomes).sum::<u8>() & side.outcomes()
}
