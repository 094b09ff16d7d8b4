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
    Sqrt,
    /// Times two to the power of the second argument, which is a signed number of 32 bits.
    Scale,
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
        // Exact for the kinds up to `double`, which are the only ones that it is used for.
        Arith::Sqrt => Float::from_f64(kind, arg(0).to_f64().sqrt()),
        Arith::Scale => arg(0).scale(args[1].low_u64() as i32),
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

/// How many choices deep a float is looked into.
const MAX_DEPTH: u32 = 3;

/// Whether every value of one kind is one of the other too.
fn fits_in(narrow: FloatKind, wide: FloatKind) -> bool {
    narrow.precision() <= wide.precision() && narrow.max_exponent() <= wide.max_exponent()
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
        self.is_nan_within(kind, magnitude, MAX_DEPTH)
    }

    fn is_nan_within(&self, kind: FloatKind, magnitude: Term, depth: u32) -> Term {
        match self.view(magnitude) {
            (Op::IfNan(own), [nan, ..]) if own == kind => nan,
            (Op::Float(Arith::FromUnsigned, own), _) if own == kind => FALSE,
            (Op::Float(Arith::Convert(from), own), [inner, ..]) if own == kind => self.is_nan(from, inner),
            (Op::Ite, [condition, then, otherwise]) if self.picks_nan(kind, magnitude, depth) => {
                let [then, otherwise] = [then, otherwise].map(|arm| self.is_nan_within(kind, arm, depth - 1));
                self.ite(condition, then, otherwise)
            }
            _ => self.ult(self.infinity(kind), magnitude),
        }
    }

    /// Whether a magnitude is the result of arithmetic, or a choice of which some arm is.
    fn picks_nan(&self, kind: FloatKind, magnitude: Term, depth: u32) -> bool {
        match self.view(magnitude) {
            (Op::Ite, [_, arms @ ..]) => depth > 0 && arms.iter().any(|&arm| self.picks_nan(kind, arm, depth - 1)),
            (op, _) => op == Op::IfNan(kind),
        }
    }

    /// The magnitude, with the preferred NaN for any other.
    pub fn with_preferred_nan(&self, kind: FloatKind, magnitude: Term) -> Term {
        match self.view(magnitude).0 {
            Op::Float(arith, own) if own == kind && !matches!(arith, Arith::Fma | Arith::ToUnsigned) => magnitude,
            _ => self.ite(self.is_nan(kind, magnitude), self.magnitude_of(Float::nan(kind)), magnitude),
        }
    }

    /// Undoes [`Self::with_preferred_nan`].
    pub fn with_any_nan(&self, kind: FloatKind, magnitude: Term) -> Term {
        let (Op::Ite, [_, then, otherwise]) = self.view(magnitude) else { return magnitude };
        let nan = self.magnitude_of(Float::nan(kind));
        let inner = if then == nan { otherwise } else { then };
        if (then == nan || otherwise == nan) && self.with_preferred_nan(kind, inner) == magnitude {
            inner
        } else {
            magnitude
        }
    }

    /// A magnitude of the kind `narrow` that converts to this one of the kind `wide`.
    fn narrowed(&self, [narrow, wide]: [FloatKind; 2], magnitude: Term, depth: u32) -> Option<Term> {
        match self.view(magnitude) {
            (Op::Float(Arith::Convert(from), own), [inner, ..]) if [from, own] == [narrow, wide] => {
                Some(self.with_preferred_nan(narrow, inner))
            }
            (Op::Ite, [condition, then, otherwise]) if depth > 0 => {
                let arm = |arm| self.narrowed([narrow, wide], arm, depth - 1);
                Some(self.ite(condition, arm(then)?, arm(otherwise)?))
            }
            _ => {
                let value = self.value(magnitude)?;
                let small = evaluate(Arith::Convert(wide), narrow, narrow.width() - 1, std::slice::from_ref(&value));
                let back = evaluate(Arith::Convert(narrow), wide, wide.width() - 1, std::slice::from_ref(&small));
                (back == value).then(|| self.constant(small))
            }
        }
    }

    /// If two magnitudes have been widened: what they were before, which is in the same order.
    pub(super) fn compared_narrow(&self, a: Term, b: Term) -> Option<[Term; 2]> {
        let kinds = [a, b].into_iter().find_map(|term| match self.view(term).0 {
            Op::Float(Arith::Convert(narrow), wide) if fits_in(narrow, wide) => Some([narrow, wide]),
            _ => None,
        })?;
        Some([self.narrowed(kinds, a, MAX_DEPTH)?, self.narrowed(kinds, b, MAX_DEPTH)?])
    }

    /// What a conversion to a narrower kind comes to, if that can be said without the wider one.
    fn shrunk(&self, kinds @ [narrow, wide]: [FloatKind; 2], magnitude: Term) -> Option<Term> {
        // With this many more bits, rounding twice is the same as rounding once (Figueroa, 1995).
        let is_roomy =
            wide.precision() >= 2 * narrow.precision() + 2 && wide.max_exponent() >= 4 * narrow.max_exponent();
        let node = self.node(magnitude);
        match node.op {
            Op::Float(arith @ (Arith::Add | Arith::Mul | Arith::Div | Arith::Rem | Arith::Sqrt), own)
                if own == wide && is_roomy =>
            {
                let operand =
                    |&arg: &Term| if self.width(arg) == 1 { Some(arg) } else { self.narrowed(kinds, arg, MAX_DEPTH) };
                let args: Vec<Term> = node.args().iter().map(operand).collect::<Option<_>>()?;
                Some(self.arith(arith, narrow, narrow.width() - 1, &args))
            }
            _ => self.narrowed(kinds, magnitude, MAX_DEPTH),
        }
    }

    /// For magnitudes, `nan` must hold exactly when `number` is a NaN, and `chosen` then be one too.
    pub fn if_nan(&self, kind: FloatKind, nan: Term, chosen: Term, number: Term) -> Term {
        match nan {
            TRUE => chosen,
            FALSE => number,
            _ if chosen == number || self.width(number) > 1 && chosen == self.with_any_nan(kind, number) => chosen,
            _ => self.intern(Op::IfNan(kind), self.width(number), &[nan, chosen, number]),
        }
    }

    /// The sign and the magnitude of a float, for uses to which all NaNs are alike.
    pub fn number(&self, kind: FloatKind, float: Term) -> (Term, Term) {
        self.number_within(kind, float, MAX_DEPTH)
    }

    fn number_within(&self, kind: FloatKind, float: Term, depth: u32) -> (Term, Term) {
        let (sign, magnitude) = (self.sign(float), self.magnitude(float));
        let (op, [nan, _, number]) = self.view(magnitude);
        if let (Op::Ite, [condition, then, otherwise]) = self.view(float)
            && depth > 0
            && self.picks_nan(kind, magnitude, depth)
        {
            let [(p, q), (r, s)] = [then, otherwise].map(|arm| self.number_within(kind, arm, depth - 1));
            return (self.ite(condition, p, r), self.ite(condition, q, s));
        } else if op != Op::IfNan(kind) {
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
        let from = if let Arith::Convert(from) = arith { from } else { kind };
        let magnitudes = match arith {
            Arith::Add | Arith::Mul | Arith::Div | Arith::Rem => 2,
            Arith::Fma | Arith::FromUnsigned => 0,
            _ => 1,
        };
        args[..magnitudes].iter_mut().for_each(|arg| *arg = self.with_any_nan(from, *arg));
        if matches!(arith, Arith::Add | Arith::Mul | Arith::Fma) {
            (args[0], args[1]) = self.commuted(args[0], args[1]);
        }
        if let Some(folded) = self.fold(Op::Float(arith, kind), width, &args) {
            return folded;
        }
        let constant = args[..magnitudes].get(1).and_then(|&arg| self.value(arg));
        let constant = constant.map(|bits| Float::from_bits(kind, &bits.zext(kind.width())));
        let (unchanged, (first, [inner, ..])) = (|| self.with_preferred_nan(kind, args[0]), self.view(args[0]));
        match (arith, constant) {
            (Arith::Convert(_), _)
                if fits_in(kind, from)
                    && let Some(simpler) = self.shrunk([kind, from], args[0]) =>
            {
                simpler
            }
            (Arith::Convert(_), _)
                if let Op::Float(Arith::Convert(source), _) = first
                    && fits_in(source, from) =>
            {
                self.arith(Arith::Convert(source), kind, width, &[inner])
            }
            (Arith::Round(_), _)
                if let Op::Float(Arith::Convert(source), _) = first
                    && fits_in(source, kind) =>
            {
                let rounded = self.arith(arith, source, source.width() - 1, &[inner]);
                self.arith(Arith::Convert(source), kind, width, &[rounded])
            }
            (Arith::Round(_), _) if matches!(first, Op::Float(Arith::Round(_) | Arith::FromUnsigned, own) if own == kind) => {
                args[0]
            }
            (Arith::ToUnsigned, _)
                if first == Op::Float(Arith::FromUnsigned, kind)
                    && self.width(inner) <= kind.precision().min(width) =>
            {
                self.zext(inner, width)
            }
            (Arith::Scale, _) if let Some(exponent) = self.value(args[1]) => {
                let factor = Float::from_f64(kind, 1.0).scale(exponent.low_u64() as i32);
                match factor.is_finite() && !factor.is_zero() {
                    true => self.arith(Arith::Mul, kind, width, &[args[0], self.magnitude_of(factor)]),
                    false => self.intern(Op::Float(arith, kind), width, &args),
                }
            }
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
