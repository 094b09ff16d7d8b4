//! Functions in which floats too small to be normal are taken for zero, as `denormal-fp-math` says.

use rir_ir::{AttrSet, Context, Float, FloatKind};

use super::float::Number;
use crate::semantics::{Approximation, Machine};
use crate::smt::term::{Domain, FALSE, TRUE};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Ieee,
    PreserveSign,
    PositiveZero,
    /// Any of those, for as long as the function runs.
    Dynamic,
}

/// The modes for results and for operands: of all kinds of float, and of `float` itself.
#[derive(Clone, Copy)]
pub struct Denormals([[Mode; 2]; 2]);

impl Denormals {
    pub fn of(ctx: &Context, attrs: AttrSet) -> Self {
        let mode = |name: &[u8]| match name {
            b"ieee" | b"" => Mode::Ieee,
            b"preserve-sign" => Mode::PreserveSign,
            b"positive-zero" => Mode::PositiveZero,
            _ => Mode::Dynamic,
        };
        let modes = |key| {
            let mut parts = ctx.string_attr(attrs, key)?.split(|&byte| byte == b',').map(mode);
            parts.next().map(|output| [output, parts.next().unwrap_or(output)])
        };
        let general = modes("denormal-fp-math").unwrap_or([Mode::Ieee; 2]);
        Self([general, modes("denormal-fp-math-f32").unwrap_or(general)])
    }
}

/// Where a number may be flushed. Arithmetic need not do it, since passes drop a product with one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flush {
    Input,
    Output,
    /// An operand and a result that must be.
    Compared,
    Canonical,
}

pub(super) fn flushed(m: &mut Machine, kind: FloatKind, number: Number, stage: Flush) -> Number {
    let (t, is_single) = (m.t, kind == FloatKind::Single);
    let is_input = matches!(stage, Flush::Input | Flush::Compared);
    let unknown = |label| t.input(label, (kind, is_input), Domain::Integer, 1, &[]);
    let (flushes, drops_sign) = match m.subject.denormals.0[usize::from(is_single)][usize::from(is_input)] {
        Mode::Ieee => return number,
        Mode::PreserveSign => (TRUE, FALSE),
        Mode::PositiveZero => (TRUE, TRUE),
        Mode::Dynamic => (unknown("denormals are flushed"), unknown("flushing drops the sign")),
    };
    let Number { sign, magnitude, nan } = number;
    let is_denormal = t.and_not(t.ult(magnitude, t.magnitude_of(Float::smallest_normal(kind))), t.is_zero(magnitude));
    m.doubt(is_denormal, Approximation::FloatEnvironment);
    let is_optional = matches!(stage, Flush::Input | Flush::Output) && is_denormal != FALSE;
    let happens = t.all([is_denormal, flushes, if is_optional { m.choose("flushes", magnitude, TRUE) } else { TRUE }]);
    Number {
        sign: t.and_not(sign, t.and(happens, drops_sign)),
        magnitude: t.ite(happens, t.zero(kind.width() - 1), magnitude),
        nan,
    }
}
