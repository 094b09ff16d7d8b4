//! Unsigned quotients and remainders.

use rir_ir::{ApInt, IntPred};

use crate::Evolution;
use crate::expr::{Expr, Exprs, Kind, NoWrap, map, others};

impl<'a> Evolution<'a> {
    pub fn udiv(&self, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
        if a.is_zero() || b.is_one() {
            return a;
        }
        let cancelled = || {
            let factors = a.operands_if(Kind::Mul).filter(|_| a.never_wraps(false))?;
            Some(self.product(&others(factors, b)?, NoWrap::NONE))
        };
        self.existing(Kind::UDiv, a.width, &[a, b])
            .or_else(|| self.divide_by_constant(a, b, b.constant().filter(|divisor| !divisor.is_zero())?))
            .or_else(|| is_excess_over_constant(a, b).then(|| self.number(a.width, 0)))
            .or_else(cancelled)
            .unwrap_or_else(|| self.intern(Kind::UDiv, a.width, &[a, b]))
    }

    fn divide_by_constant(&self, a: Expr<'a>, b: Expr<'a>, divisor: &ApInt) -> Option<Expr<'a>> {
        // Division distributes only over an operation that gives the same in a wider type.
        let never_wraps = || {
            let widen = |part| self.extend(part, a.width + divisor.plus(-1).active_bits(), false);
            Some(widen(a)) == self.rebuild(a, &map(&a.operands, widen), NoWrap::NONE)
        };
        let exactly = |part: Expr<'a>| {
            Some(self.udiv(part, b)).filter(|&quotient| quotient.kind != Kind::UDiv && self.mul(quotient, b) == part)
        };
        match a.parts() {
            (Kind::Constant(dividend), _) => Some(self.constant(dividend.udiv(divisor))),
            (&Kind::Recurrence(of), &[start, step]) => {
                let stride = step.constant()?;
                if stride.urem(divisor).is_zero() && never_wraps() {
                    return Some(self.recurrence(&map(&a.operands, |part| self.udiv(part, b)), of, NoWrap::SELF));
                }
                // What the start has above a multiple of the step never reaches the quotient.
                let excess = Some(self.urem(start, step))
                    .filter(|excess| excess.is_constant() && divisor.urem(stride).is_zero())?;
                let (rounded, is_safe) = (self.sub(start, excess), never_wraps());
                let survives_wrap = stride.is_power_of_two() && divisor.is_power_of_two();
                (!excess.is_zero() && (is_safe || survives_wrap) && rounded.kind != Kind::Add).then(|| {
                    let rounded = self.recurrence(&[rounded, step], of, NoWrap::SELF.when(is_safe));
                    self.intern(Kind::UDiv, a.width, &[rounded, b])
                })
            }
            (Kind::Mul, factors) if never_wraps() => factors.iter().enumerate().find_map(|(at, &factor)| {
                let mut factors = Exprs::from(factors);
                factors[at] = exactly(factor)?;
                Some(self.product(&factors, NoWrap::NONE))
            }),
            (Kind::UDiv, &[dividend, first]) => Some(match first.constant()?.overflowing_umul(divisor) {
                (_, true) => self.number(a.width, 0),
                (both, false) => self.udiv(dividend, self.constant(both)),
            }),
            (Kind::Add, terms) if never_wraps() => {
                Some(self.sum(&terms.iter().copied().map(exactly).collect::<Option<Exprs>>()?, NoWrap::NONE))
            }
            _ => None,
        }
    }

    /// `a / b`, rounded up, in a form that cannot overflow.
    pub fn udiv_ceil(&self, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
        let one_if_any = self.extreme(IntPred::Ult, &[a, self.number(a.width, 1)]);
        self.add(one_if_any, self.udiv(self.sub(a, one_if_any), b))
    }

    pub fn urem(&self, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
        match b.constant().and_then(ApInt::exact_log2) {
            Some(0) => self.number(a.width, 0),
            Some(bits) => self.extend(self.truncate(a, bits), a.width, false),
            None => self.sub_with(a, self.product(&[self.udiv(a, b), b], NoWrap::UNSIGNED), NoWrap::UNSIGNED),
        }
    }

    /// The dividend and the divisor, if this is what [`Self::urem`] makes.
    pub fn as_remainder(&self, expr: Expr<'a>) -> Option<(Expr<'a>, Expr<'a>)> {
        if let Some(low_bits) = expr.extended(false) {
            let whole = low_bits.truncated().filter(|whole| whole.width <= expr.width)?;
            let modulus = self.constant(ApInt::one_bit(expr.width, low_bits.width));
            return Some((self.extend(whole, expr.width, false), modulus));
        }
        let (multiple, dividend) = expr.pair(Kind::Add).filter(|_| !expr.is_pointer())?;
        let divides = |&divisor: &Expr<'a>| self.urem(dividend, divisor) == expr;
        let divisor = match *multiple.operands_if(Kind::Mul)? {
            [sign, a, b] if sign.is_constant() => [a, b].into_iter().find(divides),
            [a, b] if b.kind == Kind::UDiv || a.kind == Kind::UDiv => {
                [b, a].into_iter().chain([b, a].into_iter().map(|factor| self.negate(factor))).find(divides)
            }
            _ => None,
        };
        Some((dividend, divisor?))
    }
}

/// Whether `a` is `smax(C, b) - C` for a positive `C`, and so zero or less than `b`.
fn is_excess_over_constant<'a>(a: Expr<'a>, b: Expr<'a>) -> bool {
    a.with_constant(Kind::Add).is_some_and(|(term, max)| {
        let bound = max.with_constant(Kind::Extreme(IntPred::Sgt));
        bound.is_some_and(|(bound, other)| other == b && bound.is_positive() && *bound == -term)
    })
}
