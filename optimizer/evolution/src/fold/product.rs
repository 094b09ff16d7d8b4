//! Products.

use rir_analysis::ConstantRange;
use rir_ir::{ApInt, BinOp};

use super::flatten;
use crate::Evolution;
use crate::expr::{Expr, Exprs, Kind, NoWrap, map};

/// Longer recurrences are not multiplied, whatever the options say; this keeps coefficients in 64 bits.
const MAX_PRODUCT_LENGTH: usize = 30;

fn choose(n: usize, k: usize) -> i64 {
    (0..k as i64).fold(1, |result, i| result * (n as i64 - i) / (i + 1))
}

/// Whether a constant is found by going down through sums and products.
fn has_constant(expr: Expr) -> bool {
    let mut found = false;
    expr.walk(|part| {
        found |= part.is_constant();
        matches!(part.kind, Kind::Add | Kind::Mul)
    });
    found
}

impl<'a> Evolution<'a> {
    pub fn product(&self, factors: &[Expr<'a>], flags: NoWrap) -> Expr<'a> {
        let factors = &self.gather(factors, ApInt::one(factors[0].width), |a, b| a * b);
        if factors[0].is_zero() {
            return factors[0];
        }
        self.arithmetic(Kind::Mul, factors, flags, || {
            let inlined =
                || flatten(factors, &Kind::Mul).filter(|_| factors.len() <= self.limits.inlined_factors as usize);
            self.scale(factors)
                .or_else(|| Some(self.product(&inlined()?, NoWrap::NONE)))
                .or_else(|| self.multiply_recurrence(factors, flags))
        })
    }

    /// A constant times one other factor.
    fn scale(&self, factors: &[Expr<'a>]) -> Option<Expr<'a>> {
        let &[constant, other] = factors else { return None };
        let value = constant.constant()?;
        let scaled = || map(&other.operands, |operand| self.mul(constant, operand));
        match other.parts() {
            (Kind::Add, [_, _]) if has_constant(other) => Some(self.sum(&scaled(), NoWrap::NONE)),
            (Kind::Add, _) if value.is_all_ones() => {
                let terms = scaled();
                terms.iter().any(|term| term.kind != Kind::Mul).then(|| self.sum(&terms, NoWrap::NONE))
            }
            (&Kind::Recurrence(of), _) if value.is_all_ones() => {
                let operands = scaled();
                let negates = other.never_wraps(true) && !self.range(other, true).smin().is_signed_min();
                Some(self.recurrence(&operands, of, other.flags() & (NoWrap::SELF | NoWrap::SIGNED.when(negates))))
            }
            (Kind::Extend { signed: false }, &[inner])
                if inner.kind == Kind::Add && inner.operands[0].is_constant() =>
            {
                let narrow = [self.truncate(constant, inner.width), inner];
                let fits = value.active_bits() <= inner.width
                    && self.strengthen(&Kind::Mul, &narrow, NoWrap::NONE).contains(NoWrap::UNSIGNED);
                fits.then(|| self.extend(self.product(&narrow, NoWrap::UNSIGNED), other.width, false))
            }
            (Kind::UDiv, &[dividend, divisor]) => self.scale_exact_quotient(value, dividend, divisor.constant()?),
            _ => None,
        }
    }

    /// `2^a * (x / 2^b)`, where nothing is lost in the division.
    fn scale_exact_quotient(&self, factor: &ApInt, dividend: Expr<'a>, divisor: &ApInt) -> Option<Expr<'a>> {
        let magnitude = if factor.is_all_ones() { factor.clone() } else { factor.abs() };
        let (up, down) = (magnitude.exact_log2()?, divisor.exact_log2()?);
        if up.max(down) > self.trailing_zeros(dividend) {
            return None;
        }
        let power = self.constant(ApInt::one_bit(dividend.width, up.abs_diff(down)));
        let result = if up >= down { self.mul(power, dividend) } else { self.udiv(dividend, power) };
        Some(if magnitude == *factor { result } else { self.negate(result) })
    }

    fn multiply_recurrence(&self, factors: &[Expr<'a>], promised: NoWrap) -> Option<Expr<'a>> {
        let absorb = |recurrence: Expr<'a>, fixed: Exprs<'a>| {
            let scale = self.product(&fixed, NoWrap::NONE);
            let promised = promised.when(fixed.len() + 1 == factors.len());
            let mut flags = recurrence.flags() & self.strengthen(&Kind::Mul, &[scale, recurrence], promised);
            let operands = map(&recurrence.operands, |operand| self.mul(scale, operand));
            if flags & NoWrap::BOTH == NoWrap::SIGNED {
                // The values may all fit while the step does not.
                let safe = ConstantRange::no_wrap_region(BinOp::Mul, true, &self.range(scale, true));
                let fits = recurrence.operands.iter().all(|&operand| safe.contains_range(&self.range(operand, true)));
                flags.set(NoWrap::SIGNED, fits);
            }
            self.recurrence(&operands, recurrence.own_loop().expect("a recurrence"), flags)
        };
        let merged = self.fold_into_recurrence(factors, absorb, |a, b| self.product_of_recurrences(a, b))?;
        Some(self.product(&merged, NoWrap::NONE))
    }

    /// A recurrence is `sum of a[i] * C(n, i)`, and `C(n, i) * C(n, j)` is the sum over `k` of
    /// `C(k, i) * C(i, k - j) * C(n, k)`.
    fn product_of_recurrences(&self, a: Expr<'a>, b: Expr<'a>) -> Option<Expr<'a>> {
        let length = a.operands.len() + b.operands.len() - 1;
        let limit = MAX_PRODUCT_LENGTH.min(self.limits.recurrence_size as usize);
        if length > limit || a.size.max(b.size) >= self.limits.huge_size {
            return None;
        }
        let coefficient = |k: usize| {
            let pairs = (0..a.operands.len().min(k + 1)).rev();
            let pairs = pairs.flat_map(|i| (k - i..b.operands.len().min(k + 1)).map(move |j| (i, j)));
            let terms = pairs.map(|(i, j)| {
                let weight = self.number(a.width, choose(k, i) * choose(i, k - j));
                self.product(&[weight, a.operands[i], b.operands[j]], NoWrap::NONE)
            });
            self.sum(&terms.collect::<Exprs>(), NoWrap::NONE)
        };
        Some(self.recurrence(&(0..length).map(coefficient).collect::<Exprs>(), a.own_loop()?, NoWrap::NONE))
    }
}
