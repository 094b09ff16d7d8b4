//! Float arithmetic spelled out in integer operations, for the solver.

use rir_ir::{Float, FloatKind};

use super::{Arith, FALSE, Op, Rounding, Term, Terms};

/// Wide enough for the signed sum of two exponents of any format, and for the width of any integer.
const EXPONENT_BITS: u32 = 18;

/// A finite magnitude: the top bit of `significand` is worth two to the power of `exponent`.
#[derive(Clone, Copy)]
struct Unpacked {
    exponent: Term,
    significand: Term,
}

impl Terms {
    /// An equal term without the float operation at its root; `None` if there is no circuit for it.
    pub fn float_circuit(&self, term: Term) -> Option<Term> {
        let (Op::Float(arith, kind), [a, b, subtract]) = self.view(term) else { return None };
        let (infinity, nan) = (self.infinity(kind), self.magnitude_of(Float::nan(kind)));
        let infinite = |x| self.eq(x, infinity);
        let binary = |invalid, overflows, finite| {
            let is_nan = self.any([self.is_nan(kind, a), self.is_nan(kind, b), invalid]);
            self.ite(is_nan, nan, self.ite(overflows, infinity, finite))
        };
        Some(match arith {
            Arith::Add => binary(
                self.all([infinite(a), infinite(b), subtract]),
                self.or(infinite(a), infinite(b)),
                self.pack(kind, self.finite_sum(kind, a, b, subtract)),
            ),
            Arith::Mul => binary(
                self.or(self.and(infinite(a), self.is_zero(b)), self.and(self.is_zero(a), infinite(b))),
                self.or(infinite(a), infinite(b)),
                self.pack(kind, self.finite_product(kind, a, b)),
            ),
            Arith::Div => binary(
                self.or(self.and(infinite(a), infinite(b)), self.and(self.is_zero(a), self.is_zero(b))),
                self.or(infinite(a), self.is_zero(b)),
                self.ite(infinite(b), self.zero(kind.width() - 1), self.pack(kind, self.finite_quotient(kind, a, b))),
            ),
            Arith::Rem | Arith::Fma | Arith::Sqrt | Arith::Scale => return None,
            Arith::Round(rounding) => self.ite(self.is_nan(kind, a), nan, self.whole(kind, a, rounding)),
            Arith::Convert(from) => {
                let finite = self.pack(kind, self.unpack(from, a));
                self.ite(self.is_nan(from, a), nan, self.ite(self.eq(a, self.infinity(from)), infinity, finite))
            }
            Arith::FromUnsigned => {
                self.pack(kind, Unpacked { exponent: self.exponent(self.width(a) - 1), significand: a })
            }
            Arith::ToUnsigned => self.to_unsigned(kind, a, self.width(term)),
        })
    }

    fn exponent(&self, value: u32) -> Term {
        self.int(EXPONENT_BITS, value.into())
    }

    fn unpack(&self, kind: FloatKind, magnitude: Term) -> Unpacked {
        let fraction = kind.precision() - 1;
        let field = self.extract(magnitude, fraction, self.width(magnitude) - fraction);
        let normal = self.not(self.is_zero(field));
        let biased = self.ite(normal, self.zext(field, EXPONENT_BITS), self.exponent(1));
        Unpacked {
            exponent: self.sub(biased, self.exponent(kind.max_exponent() as u32)),
            significand: self.concat(normal, self.extract(magnitude, 0, fraction)),
        }
    }

    fn append_zeros(&self, bits: Term, count: u32) -> Term {
        if count == 0 { bits } else { self.concat(bits, self.zero(count)) }
    }

    /// Shifts until the top bit is set, unless there is none.
    fn normalise(&self, value: Unpacked) -> Unpacked {
        let width = self.width(value.significand);
        let (mut significand, mut shifted) = (value.significand, FALSE);
        for step in (0..=(width - 1).ilog2()).rev().map(|log| 1 << log) {
            let clear = self.is_zero(self.extract(significand, width - step, step));
            significand =
                self.ite(clear, self.append_zeros(self.extract(significand, 0, width - step), step), significand);
            shifted = self.concat(shifted, clear);
        }
        Unpacked { exponent: self.sub(value.exponent, self.zext(shifted, EXPONENT_BITS)), significand }
    }

    /// A right shift whose lowest bit records whether any set bit was lost.
    fn shift_sticky(&self, bits: Term, amount: Term) -> Term {
        let width = self.width(bits);
        let limit = self.exponent(width);
        let amount = self.zext(self.trunc(self.min(false, amount, limit), width.ilog2() + 1), width);
        let kept = self.shift(Op::Shl, self.ones(width), amount);
        let lost = self.not(self.is_zero(self.and_not(bits, kept)));
        self.or(self.shift(Op::LShr, bits, amount), self.zext(lost, width))
    }

    /// Rounds to nearest, ties to even.
    fn pack(&self, kind: FloatKind, value: Unpacked) -> Term {
        let (precision, width) = (kind.precision(), kind.width() - 1);
        let padded =
            self.append_zeros(value.significand, (precision + 2).saturating_sub(self.width(value.significand)));
        let normal = self.normalise(Unpacked { significand: padded, ..value });
        let below = self.width(padded) - precision - 1;
        let sticky = self.not(self.is_zero(self.extract(normal.significand, 0, below)));
        let bits = self.concat(self.extract(normal.significand, below, precision + 1), sticky);
        // One less than the exponent's field, because adding the leading bit raises it.
        let field = self.add(normal.exponent, self.exponent(kind.max_exponent() as u32 - 1));
        let subnormal = self.sign(field);
        let bits = self.ite(subnormal, self.shift_sticky(bits, self.neg(field)), bits);
        let [sticky, half, odd] = [0, 1, 2].map(|bit| self.extract(bits, bit, 1));
        let high = self.ite(subnormal, self.zero(EXPONENT_BITS), field);
        let high = self.append_zeros(self.extract(high, 0, width + 1 - precision), precision - 1);
        let truncated = self.add(high, self.zext(self.extract(bits, 2, precision), width));
        let rounded = self.add(truncated, self.zext(self.and(half, self.or(sticky, odd)), width));
        let overflows = self.slt(self.exponent(kind.max_exponent() as u32), normal.exponent);
        self.ite(self.is_zero(padded), self.zero(width), self.ite(overflows, self.infinity(kind), rounded))
    }

    fn finite_sum(&self, kind: FloatKind, a: Term, b: Term, subtract: Term) -> Unpacked {
        let [large, small] = [self.max(false, a, b), self.min(false, a, b)].map(|x| self.unpack(kind, x));
        let widen = |value: Unpacked| self.concat(FALSE, self.append_zeros(value.significand, 3));
        let aligned = self.shift_sticky(widen(small), self.sub(large.exponent, small.exponent));
        let addend = self.ite(subtract, self.neg(aligned), aligned);
        Unpacked { exponent: self.plus(large.exponent, 1), significand: self.add(widen(large), addend) }
    }

    fn finite_product(&self, kind: FloatKind, a: Term, b: Term) -> Unpacked {
        let [a, b] = [a, b].map(|x| self.unpack(kind, x));
        let [x, y] = [a, b].map(|value| self.zext(value.significand, 2 * kind.precision()));
        Unpacked { exponent: self.plus(self.add(a.exponent, b.exponent), 1), significand: self.mul(x, y) }
    }

    /// Long division, with enough bits to round by.
    fn finite_quotient(&self, kind: FloatKind, a: Term, b: Term) -> Unpacked {
        let precision = kind.precision();
        let [a, b] = [a, b].map(|x| self.normalise(self.unpack(kind, x)));
        let [mut rest, divisor] = [a, b].map(|value| self.zext(value.significand, precision + 1));
        let mut bits = Vec::new();
        for _ in 0..precision + 2 {
            let fits = self.ule(divisor, rest);
            rest = self.append_zeros(self.extract(self.ite(fits, self.sub(rest, divisor), rest), 0, precision), 1);
            bits.push(fits);
        }
        bits.push(self.not(self.is_zero(rest)));
        Unpacked { exponent: self.sub(a.exponent, b.exponent), significand: self.join(bits.into_iter().rev()) }
    }

    fn whole(&self, kind: FloatKind, magnitude: Term, rounding: Rounding) -> Term {
        let width = self.width(magnitude);
        let [zero, half, one] = [0.0, 0.5, 1.0].map(|value| self.magnitude_of(Float::from_f64(kind, value)));
        let exponent = self.unpack(kind, magnitude).exponent;
        let all_fraction = self.constant(rir_ir::ApInt::low_bits(width, kind.precision() - 1));
        let fraction = self.shift(Op::LShr, all_fraction, self.zext(exponent, width));
        let (unit, just_under_half) = (self.plus(fraction, 1), self.shift_by(Op::LShr, fraction, 1));
        let has_fraction = self.extract(fraction, 0, 1);
        let (small_goes_up, nudge) = match rounding {
            Rounding::Down => (FALSE, zero),
            Rounding::Up => (self.ult(zero, magnitude), fraction),
            Rounding::HalfUp => (self.ule(half, magnitude), self.shift_by(Op::LShr, unit, 1)),
            Rounding::HalfEven => {
                let odd = self.and_not(has_fraction, self.is_zero(self.and(magnitude, unit)));
                (self.ult(half, magnitude), self.add(just_under_half, self.zext(odd, width)))
            }
        };
        let large = self.and_not(self.add(magnitude, nudge), fraction);
        self.ite(self.ult(magnitude, one), self.ite(small_goes_up, one, zero), large)
    }

    fn to_unsigned(&self, kind: FloatKind, magnitude: Term, width: u32) -> Term {
        let value = self.unpack(kind, magnitude);
        let wide = width.max(kind.precision()).max(EXPONENT_BITS);
        let at_top = self.append_zeros(value.significand, wide - kind.precision());
        let amount = self.zext(self.sub(self.exponent(wide - 1), value.exponent), wide);
        let too_large =
            self.or(self.ule(self.infinity(kind), magnitude), self.slt(self.exponent(width - 1), value.exponent));
        self.ite(too_large, self.ones(width), self.extract(self.shift(Op::LShr, at_top, amount), 0, width))
    }
}
