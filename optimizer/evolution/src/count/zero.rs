//! When a recurrence reaches zero, or leaves a range.

use rir_analysis::ConstantRange;
use rir_ir::{ApInt, IntPred};

use super::{Exit, ExitCount, Predicate};
use crate::Evolution;
use crate::expr::{Affine, Expr, Kind, NoWrap};
use crate::fold::inverse;
use crate::guards::Guards;
use crate::prove::Claim;

/// How many values of a quadratic recurrence are tried.
const MAX_QUADRATIC_STEPS: u64 = 1 << 16;

/// The first iteration in which a quadratic recurrence of constants passes the test.
fn first_quadratic(recurrence: Expr, test: impl Fn(&ApInt) -> bool) -> Option<ApInt> {
    let &[start, step, growth] = &recurrence.operands[..] else { return None };
    let (mut value, mut step, growth) = (start.constant()?.clone(), step.constant()?.clone(), growth.constant()?);
    let count = (0..MAX_QUADRATIC_STEPS.min(1 << recurrence.width.min(32))).find(|_| {
        let is_found = test(&value);
        (value, step) = (&value + &step, &step + growth);
        is_found
    });
    count.map(|count| ApInt::new(recurrence.width, count))
}

impl<'a> Evolution<'a> {
    /// The first iteration in which a recurrence of constants is outside the range.
    pub(super) fn steps_in_range(&self, recurrence: Expr<'a>, range: &ConstantRange) -> Option<ApInt> {
        let (start, step) = (recurrence.operands[0].constant()?, recurrence.operands[1].constant()?);
        if range.is_full() || !range.contains(start) {
            return (!range.is_full()).then(|| ApInt::zero(start.width()));
        }
        if recurrence.affine().is_none() {
            return first_quadratic(recurrence, |value| !range.contains(value));
        }
        // A descent is left to the solver of inequalities, unless its first step leaves the range.
        let room = if step.is_negative() {
            Some(start - range.lower()).filter(ApInt::is_zero)?
        } else {
            range.upper().plus(-1) - start
        };
        let count = room.udiv(&step.abs()).plus(1);
        // The step may jump right over all that is outside.
        (!range.contains(&(start + &count * step))).then_some(count)
    }

    pub(super) fn steps_to_zero(&self, mut value: Expr<'a>, exit: Exit) -> Option<ExitCount<'a>> {
        if value.is_constant() {
            return value.is_zero().then(|| ExitCount::constant(value));
        }
        while let (Kind::Extend { .. }, &[source]) = value.parts() {
            value = source;
        }
        let mut predicates = Vec::new();
        let recurrence = self.as_recurrence(value, exit, &mut predicates)?;
        let Some(Affine { start, step, of, .. }) = recurrence.affine() else {
            return first_quadratic(recurrence, ApInt::is_zero).map(|count| ExitCount::constant(self.constant(count)));
        };
        let [start, step] = [start, step].map(|part| self.at_scope(part, self.loops.parent(of)));
        let (guards, shape) = (self.guards(of), self.shape(of));
        let guarded_step = guards.apply(self, step);
        let descends = self.is_negative(guarded_step);
        if !self.is_invariant(step, of) || !descends && !self.is_non_negative(guarded_step) {
            return None;
        }
        let distance = if descends { start } else { self.negate(start) };
        let (count, max) = if step.is_one() || step.is_all_ones() {
            (distance, self.max_distance(distance, &guards, exit))
        } else if exit.is_only && recurrence.has(NoWrap::SELF) && shape.exits_normally {
            // It cannot miss zero, as it would then come round.
            if !(shape.is_finite && self.is_non_zero(start) || self.is_non_zero(guarded_step)) {
                return None;
            }
            let count = self.udiv(distance, if descends { self.negate(step) } else { step });
            (count, self.guarded_max(count, &guards))
        } else {
            let count = self.solve_linear(
                step.constant()?,
                self.negate(start),
                exit.allows_predicates.then_some(&mut predicates),
            )?;
            (count, self.guarded_max(count, &guards))
        };
        Some(ExitCount::new(Some(count), Some(self.constant(max))).assuming(predicates))
    }

    fn guarded_max(&self, count: Expr<'a>, guards: &Guards<'a>) -> ApInt {
        self.umax(guards.apply(self, count)).umin(&self.umax(count))
    }

    /// A rotated loop has the count `n - 1` and is entered only if `n != 0`.
    fn max_distance(&self, distance: Expr<'a>, guards: &Guards<'a>, exit: Exit) -> ApInt {
        let (max, trips) = (self.guarded_max(distance, guards), self.plus(distance, 1));
        let runs = self.holds_on_entry(exit.of, Claim::new(IntPred::Ne, trips, self.number(trips.width, 0)));
        if runs { max.umin(&self.umax(trips).plus(-1)) } else { max }
    }

    /// The least `n` with `factor * n == target`. There is one if the twos of `factor` divide `target`.
    fn solve_linear(
        &self,
        factor: &ApInt,
        target: Expr<'a>,
        predicates: Option<&mut Vec<Predicate<'a>>>,
    ) -> Option<Expr<'a>> {
        let (width, twos) = (factor.width(), Some(factor.trailing_zeros()).filter(|_| !factor.is_zero())?);
        let power = self.constant(ApInt::one_bit(width, twos));
        if self.trailing_zeros(target) < twos {
            let remainder = self.urem(target, power);
            let compared = |pred| self.is_known(Claim::new(pred, remainder, self.number(width, 0)));
            if !compared(IntPred::Eq) {
                predicates.filter(|_| !compared(IntPred::Ne))?.push(Predicate::IsZero(remainder));
            }
        }
        let inverse = self.constant(inverse(&factor.lshr(twos).trunc(width - twos)).zext(width));
        Some(self.divide_exactly(self.mul(target, inverse), power))
    }

    /// Division without a remainder cancels against a product that does not wrap.
    fn divide_exactly(&self, dividend: Expr<'a>, divisor: Expr<'a>) -> Expr<'a> {
        let cancelled = || {
            let factors = dividend.operands_if(Kind::Mul).filter(|_| dividend.never_wraps(false))?;
            let common = self.constant(crate::range::gcd(factors[0].constant()?.clone(), divisor.constant()?.clone()));
            let reduced = self.product(&[&[self.udiv(factors[0], common)], &factors[1..]].concat(), NoWrap::NONE);
            (!common.is_one()).then(|| self.udiv(reduced, self.udiv(divisor, common)))
        };
        cancelled().unwrap_or_else(|| self.udiv(dividend, divisor))
    }
}
