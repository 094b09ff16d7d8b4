//! The functions of C's math library, and the intrinsics that stand for them.
//!
//! `sqrt` and `ldexp` are exact. Of the others only this is known: they make no poison, take all NaNs alike, have the
//! properties in [`FUNCTIONS`], give what this machine's library gives for constants, and are exact where passes count on
//! that, as in `pow(x, 2)`.

use rir_ir::{BinOp, Flags, Float, FloatKind};

use super::algebra::{Operation, rewritten};
use super::float::{Number, arithmetic, finish, number, operand};
use crate::semantics::value::any_poison;
use crate::semantics::{Approximation, Lane, Machine};
use crate::smt::term::{Arith, Domain, FALSE, Op, TRUE, Term};

/// No float survives being scaled by more than this power of two.
const MAX_SCALE: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    /// The result does not depend on the operand's sign; or changes its own with it; or has none.
    Even,
    Odd,
    Positive,
    Unknown,
}

/// The numbers for which the result is a NaN.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Invalid {
    None,
    Negative,
    Infinite,
    Unknown,
}

/// A name, how many operands it has, its properties, and its value.
type Row = (&'static str, usize, Sign, Invalid, fn(f64, f64) -> f64);

const FUNCTIONS: [Row; 22] = [
    ("exp", 1, Sign::Positive, Invalid::None, |x, _| x.exp()),
    ("exp2", 1, Sign::Positive, Invalid::None, |x, _| x.exp2()),
    ("exp10", 1, Sign::Positive, Invalid::None, |x, _| 10f64.powf(x)),
    ("expm1", 1, Sign::Unknown, Invalid::None, |x, _| x.exp_m1()),
    ("log", 1, Sign::Unknown, Invalid::Negative, |x, _| x.ln()),
    ("log2", 1, Sign::Unknown, Invalid::Negative, |x, _| x.log2()),
    ("log10", 1, Sign::Unknown, Invalid::Negative, |x, _| x.log10()),
    ("log1p", 1, Sign::Unknown, Invalid::Unknown, |x, _| x.ln_1p()),
    ("sin", 1, Sign::Odd, Invalid::Infinite, |x, _| x.sin()),
    ("cos", 1, Sign::Even, Invalid::Infinite, |x, _| x.cos()),
    ("tan", 1, Sign::Odd, Invalid::Infinite, |x, _| x.tan()),
    ("asin", 1, Sign::Odd, Invalid::Unknown, |x, _| x.asin()),
    ("acos", 1, Sign::Positive, Invalid::Unknown, |x, _| x.acos()),
    ("atan", 1, Sign::Odd, Invalid::None, |x, _| x.atan()),
    ("sinh", 1, Sign::Odd, Invalid::None, |x, _| x.sinh()),
    ("cosh", 1, Sign::Even, Invalid::None, |x, _| x.cosh()),
    ("tanh", 1, Sign::Odd, Invalid::None, |x, _| x.tanh()),
    ("cbrt", 1, Sign::Odd, Invalid::None, |x, _| x.cbrt()),
    ("sqrt", 1, Sign::Unknown, Invalid::Negative, |x, _| x.sqrt()),
    ("atan2", 2, Sign::Unknown, Invalid::Unknown, f64::atan2),
    ("pow", 2, Sign::Unknown, Invalid::Unknown, f64::powf),
    ("powi", 2, Sign::Unknown, Invalid::Unknown, f64::powf),
];

/// One lane of the function of this name; `None` if there is none. The second operand of `ldexp` and `powi` is an integer.
pub fn function(m: &mut Machine, name: &str, flags: Flags, kind: FloatKind, args: &[Lane]) -> Option<Lane> {
    let (t, is_narrow) = (m.t, kind.width() <= 64);
    let floats = &args[..if matches!(name, "ldexp" | "powi") { 1 } else { args.len() }];
    let row = FUNCTIONS.iter().find(|row| (row.0, row.1) == (name, args.len()));
    if row.is_none() && (name, args.len()) != ("ldexp", 2) {
        return None;
    }
    let x = operand(m, kind, args[0]);
    let result = match row {
        None => scaled(m, kind, x, t.sign(args[1].bits), t.abs(args[1].bits)),
        Some(_) if name == "sqrt" && is_narrow => {
            let nan = t.or(x.nan, is_below_zero(m, x));
            m.doubt(t.and(t.truth(flags.contains(Flags::NSZ)), t.is_zero(x.magnitude)), Approximation::SignOfZero);
            with_nan(m, kind, nan, x.sign, t.arith(Arith::Sqrt, kind, kind.width() - 1, &[x.magnitude]))
        }
        Some(row) => {
            m.doubt(if row.1 == 1 { t.not(x.nan) } else { TRUE }, Approximation::Library(name.to_owned()));
            let y = floats.get(1).map(|&lane| operand(m, kind, lane));
            let exponent = args.get(floats.len()).map(|lane| lane.bits);
            inexact(m, row, kind, (x, y, exponent))
        }
    };
    let exact = finish(m, flags, [kind; 2], result, floats).poisoned_if(t, any_poison(t, args));
    Some(rewritten(m, Operation::Function(name), flags, kind, args, exact))
}

fn is_below_zero(m: &Machine, x: Number) -> Term {
    m.t.and_not(x.sign, m.t.is_zero(x.magnitude))
}

/// `magnitude` is no NaN unless `nan` holds.
fn with_nan(m: &Machine, kind: FloatKind, nan: Term, sign: Term, magnitude: Term) -> Number {
    Number { sign, magnitude: m.t.ite(nan, m.t.magnitude_of(Float::nan(kind)), magnitude), nan }
}

/// `x` times two to the power of an integer with this sign and size.
fn scaled(m: &Machine, kind: FloatKind, x: Number, is_negative: Term, size: Term) -> Number {
    let (t, size) = (m.t, m.t.zext(size, m.t.width(size).max(32)));
    let size = t.trunc(t.min(false, size, t.int(t.width(size), MAX_SCALE)), 32);
    let exponent = t.ite(is_negative, t.neg(size), size);
    Number { magnitude: t.arith(Arith::Scale, kind, kind.width() - 1, &[x.magnitude, exponent]), ..x }
}

fn constant(m: &Machine, kind: FloatKind, value: f64) -> Number {
    number(m, kind, m.t.constant(Float::from_f64(kind, value).to_bits()))
}

fn value(m: &Machine, kind: FloatKind, x: Number) -> Option<f64> {
    let bits = m.t.value(m.t.concat(x.sign, x.magnitude))?;
    let (wide, is_exact) = Float::from_bits(kind, &bits).convert(FloatKind::Double);
    is_exact.then(|| wide.to_f64())
}

/// The operands are a float, and another or an integer.
fn inexact(m: &Machine, row: &Row, kind: FloatKind, (x, y, integer): (Number, Option<Number>, Option<Term>)) -> Number {
    let (t, &(name, arity, sign, invalid, evaluate)) = (m.t, row);
    let (one, first) = (constant(m, kind, 1.0), value(m, kind, x));
    let whole = integer.and_then(|integer| t.value(integer)).and_then(|it| it.to_i64()).map(|it| it as f64);
    let second = y.map_or(whole, |y| value(m, kind, y));
    let named = |name| FUNCTIONS.iter().find(|row| row.0 == name).expect("it is in the table");
    match (name, first, second, y) {
        (_, Some(x), ..) if kind.width() <= 64 && (arity == 1 || second.is_some()) => {
            return constant(m, kind, evaluate(x, second.unwrap_or_default()));
        }
        ("pow" | "powi", Some(1.0), ..) | ("pow" | "powi", _, Some(0.0), _) => return one,
        ("pow" | "powi", _, Some(1.0), _) => return arithmetic(m, BinOp::FMul, kind, x, one),
        ("pow" | "powi", _, Some(2.0), _) => return arithmetic(m, BinOp::FMul, kind, x, x),
        ("pow" | "powi", _, Some(-1.0), _) => return arithmetic(m, BinOp::FDiv, kind, one, x),
        ("pow", _, Some(0.5), _) if kind.width() <= 64 => {
            let nan = t.or(x.nan, t.and_not(is_below_zero(m, x), t.eq(x.magnitude, t.infinity(kind))));
            return with_nan(m, kind, nan, FALSE, t.arith(Arith::Sqrt, kind, kind.width() - 1, &[x.magnitude]));
        }
        ("pow", Some(2.0), _, Some(y)) => return inexact(m, named("exp2"), kind, (y, None, None)),
        ("pow", Some(10.0), _, Some(y)) => return inexact(m, named("exp10"), kind, (y, None, None)),
        // An integer that is too large to convert exactly is too large an exponent too.
        ("exp2", ..)
            if let (Op::Float(Arith::FromUnsigned, own), [size, ..]) = t.view(x.magnitude)
                && own == kind =>
        {
            return scaled(m, kind, one, x.sign, size);
        }
        _ => {}
    }
    let sign = match second.filter(|_| name.starts_with("pow")).map(|exponent| exponent.abs() % 2.0) {
        Some(0.0) => Sign::Even,
        Some(1.0) => Sign::Odd,
        _ => sign,
    };
    let is_symmetric = matches!(sign, Sign::Even | Sign::Odd);
    let key =
        |x: Number| t.ite(x.nan, t.ones(kind.width()), t.concat(t.and_not(x.sign, t.truth(is_symmetric)), x.magnitude));
    let key = t.join([key(x)].into_iter().chain(y.map(key)).chain(integer));
    let any = number(m, kind, t.input("result", (name, kind), Domain::Float(kind), kind.width(), &[key]));
    let nan = match invalid {
        Invalid::None => x.nan,
        Invalid::Negative => t.or(x.nan, is_below_zero(m, x)),
        Invalid::Infinite => t.or(x.nan, t.eq(x.magnitude, t.infinity(kind))),
        Invalid::Unknown => t.or(any.nan, t.and(t.truth(arity == 1), x.nan)),
    };
    let sign = match sign {
        Sign::Odd => t.xor(any.sign, x.sign),
        Sign::Positive => FALSE,
        Sign::Even | Sign::Unknown => any.sign,
    };
    with_nan(m, kind, nan, sign, t.ite(any.nan, t.zero(kind.width() - 1), any.magnitude))
}

/// Arithmetic that rounds in the way that `mode` stands for. Only whether the result is a NaN is known.
pub fn rounded_otherwise(m: &mut Machine, nearest: Lane, mode: (u64, Term), kind: FloatKind, args: &[Lane]) -> Lane {
    let (t, key) = (m.t, m.t.join(args.iter().map(|arg| arg.bits)));
    let any = t.input("result", (mode.0, kind), Domain::Float(kind), kind.width(), &[key, mode.1]);
    let nan = number(m, kind, nearest.bits).nan;
    Lane { bits: t.ite(nan, nearest.bits, any), ..nearest }
}
