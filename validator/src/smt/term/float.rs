//! IEEE arithmetic on magnitudes: the bits of a float without its sign.
//!
//! Signs are worked out apart, with plain logic, so that moving a negation across an operation
//! leaves the expensive term as it was. Where a result is a NaN, its magnitude is the preferred one.

use rir_ir::{ApInt, Float, FloatKind};

use super::{FALSE, Op, TRUE, Term, Terms};

/// How a magnitude is rounded to a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    HalfUp,
    HalfEven,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arith {
    /// The sum of two magnitudes, or if the third argument holds their distance.
    Add,
    Mul,
    Div,
    Rem,
    /// On whole floats, signs included.
    Fma,
    Round(Rounding),
    /// From a magnitude of this kind.
    Convert(FloatKind),
    FromUnsigned,
    /// Rounds down; all ones for what is too large or a NaN.
    ToUnsigned,
}

pub(super) fn evaluate(arith: Arith, kind: FloatKind, width: u32, args: &[ApInt]) -> ApInt {
    let of_kind = |kind: FloatKind, index: usize| Float::from_bits(kind, &args[index].zext(kind.width()));
    let arg = |index| of_kind(kind, index);
    let result = match arith {
        Arith::Add => arg(0) + arg(1).with_sign(!args[2].is_zero()),
        Arith::Mul => arg(0) * arg(1),
        Arith::Div => arg(0) / arg(1),
        Arith::Rem => arg(0) % arg(1),
        Arith::Fma => arg(0).mul_add(arg(1), arg(2)),
        Arith::Round(rounding) => arg(0).round_to_integral(match rounding {
            Rounding::Down => rir_ir::Rounding::TowardZero,
            Rounding::Up => rir_ir::Rounding::TowardPositive,
            Rounding::HalfUp => rir_ir::Rounding::NearestTiesToAway,
            Rounding::HalfEven => rir_ir::Rounding::NearestTiesToEven,
        }),
        Arith::Convert(from) => of_kind(from, 0).convert(kind).0,
        Arith::FromUnsigned => Float::from_int(kind, &args[0], false),
        Arith::ToUnsigned => return arg(0).to_int(width, false).unwrap_or_else(|| ApInt::all_ones(width)),
    };
    if result.is_nan() { Float::nan(kind) } else { result }.to_bits().zext(width)
}

impl Terms {
    pub fn magnitude(&self, float: Term) -> Term {
        self.extract(float, 0, self.width(float) - 1)
    }

    pub fn magnitude_of(&self, value: Float) -> Term {
        self.constant(value.to_bits().trunc(value.kind().width() - 1))
    }

    pub fn infinity(&self, kind: FloatKind) -> Term {
        self.magnitude_of(Float::infinity(kind, false))
    }

    pub fn is_nan(&self, kind: FloatKind, magnitude: Term) -> Term {
        match self.view(magnitude) {
            (Op::IfNan(own), [nan, ..]) if own == kind => nan,
            (Op::Float(Arith::FromUnsigned, own), _) if own == kind => FALSE,
            _ => self.ult(self.infinity(kind), magnitude),
        }
    }

    /// For magnitudes, `nan` must hold exactly when `number` is a NaN, and `chosen` then be one too.
    pub fn if_nan(&self, kind: FloatKind, nan: Term, chosen: Term, number: Term) -> Term {
        match nan {
            TRUE => chosen,
            FALSE => number,
            _ => self.intern(Op::IfNan(kind), self.width(number), &[nan, chosen, number]),
        }
    }

    /// The sign and the magnitude of a float, for uses to which all NaNs are alike.
    pub fn number(&self, kind: FloatKind, float: Term) -> (Term, Term) {
        let (sign, magnitude) = (self.sign(float), self.magnitude(float));
        let (op, [nan, _, number]) = self.view(magnitude);
        if op != Op::IfNan(kind) {
            return (sign, magnitude);
        }
        let (plain, negated) = self.strip_not(sign);
        match self.view(plain) {
            (Op::IfNan(_), [same, _, sign]) if same == nan => (self.not_if(negated, sign), number),
            _ => (sign, number),
        }
    }

    /// The result is a magnitude unless the operation says otherwise; `width` is its width.
    pub fn arith(&self, arith: Arith, kind: FloatKind, width: u32, args: &[Term]) -> Term {
        let mut args = smallvec::SmallVec::<[Term; 3]>::from_slice(args);
        if matches!(arith, Arith::Add | Arith::Mul | Arith::Fma) {
            (args[0], args[1]) = self.ordered(args[0], args[1]);
        }
        if let Some(folded) = self.fold(Op::Float(arith, kind), width, &args) {
            return folded;
        }
        let constant = args.get(1).and_then(|&arg| self.value(arg));
        let constant = constant.map(|bits| Float::from_bits(kind, &bits.zext(kind.width())));
        let unchanged = || self.ite(self.is_nan(kind, args[0]), self.magnitude_of(Float::nan(kind)), args[0]);
        match (arith, constant) {
            (Arith::Add, Some(addend)) if addend.is_zero() => unchanged(),
            (Arith::Mul, Some(factor)) if factor.is(1.0) => unchanged(),
            (Arith::Add, _) if args[0] == args[1] && args[2] == FALSE => {
                self.arith(Arith::Mul, kind, width, &[args[0], self.magnitude_of(Float::from_f64(kind, 2.0))])
            }
            (Arith::Div, Some(divisor)) if let Some(inverse) = divisor.exact_inverse() => {
                self.arith(Arith::Mul, kind, width, &[args[0], self.magnitude_of(inverse)])
            }
            (Arith::FromUnsigned, _) if (1..self.width(args[0])).contains(&self.spare_bits(args[0])) => {
                let narrow = self.extract(args[0], 0, self.width(args[0]) - self.spare_bits(args[0]));
                self.arith(arith, kind, width, &[narrow])
            }
            _ => self.intern(Op::Float(arith, kind), width, &args),
        }
    }
}
