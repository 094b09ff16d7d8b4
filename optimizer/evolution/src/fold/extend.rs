//! Zero and sign extension, which move inside any operation that is shown not to wrap.

use rir_ir::{ApInt, IntPred};

use crate::Evolution;
use crate::expr::{Affine, Expr, Kind, NoWrap, map, others};
use crate::prove::Claim;

impl<'a> Evolution<'a> {
    /// Extends, or truncates, to `width`.
    pub fn extend(&self, expr: Expr<'a>, width: u32, signed: bool) -> Expr<'a> {
        match expr.parts() {
            _ if expr.width >= width => self.truncate(expr, width),
            (Kind::Constant(value), _) => self.constant(if signed { value.sext(width) } else { value.zext(width) }),
            (&Kind::Extend { signed: inner }, &[source]) if signed || !inner => self.extend(source, width, inner),
            _ => {
                let key = (width, signed);
                if let Some(&(_, known)) = expr.facts.borrow().extensions.iter().find(|entry| entry.0 == key) {
                    return known;
                }
                let result =
                    self.cast(Kind::Extend { signed }, expr, width, || self.extend_inside(expr, width, signed));
                expr.facts.borrow_mut().extensions.push((key, result));
                result
            }
        }
    }

    fn extend_inside(&self, expr: Expr<'a>, width: u32, signed: bool) -> Option<Expr<'a>> {
        let wide = |part| self.extend(part, width, signed);
        let distributed = || self.rebuild(expr, &map(&expr.operands, wide), NoWrap::of_sign(signed));
        if !signed && let Some((dividend, divisor)) = self.as_remainder(expr) {
            return Some(self.urem(wide(dividend), wide(divisor)));
        }
        let inside = match expr.parts() {
            (Kind::Truncate, &[source]) => {
                let bits = if signed { ApInt::significant_bits } else { ApInt::active_bits };
                let (min, max) = self.range(source, signed).bounds(signed);
                (bits(&min).max(bits(&max)) <= expr.width).then(|| wide(source))
            }
            (Kind::Recurrence(_), _) => expr.affine().and_then(|affine| self.extend_recurrence(affine, width, signed)),
            (Kind::Add, _) if expr.never_wraps(signed) => distributed(),
            (Kind::Add, [first, rest @ ..]) => self.low_bits_apart(*first, rest).map(|low| {
                let high = self.add(self.constant(-&low), expr);
                self.sum(&[wide(self.constant(low)), wide(high)], NoWrap::BOTH)
            }),
            (Kind::Mul, _) if !signed && expr.never_wraps(false) => distributed(),
            (Kind::Mul, &[factor, other]) if !signed => {
                // The top bits of the other factor are shifted out, and without them nothing wraps.
                let (shift, _) = factor.constant()?.exact_log2().zip(other.truncated())?;
                let narrow = self.truncate(other, expr.width - shift);
                Some(self.product(&[wide(factor), wide(narrow)], NoWrap::UNSIGNED))
            }
            (Kind::UDiv | Kind::SequentialMin, _) if !signed => distributed(),
            (Kind::Extreme(pred), _) if !signed && pred.is_unsigned() => distributed(),
            _ => None,
        };
        inside.or_else(|| match expr.kind {
            _ if !signed => None,
            _ if self.is_non_negative(expr) => Some(self.extend(expr, width, false)),
            Kind::Extreme(pred) if pred.is_signed() => distributed(),
            _ => None,
        })
    }

    /// The low bits of a constant that lie below all bits of `rest`, so that adding them carries nothing.
    fn low_bits_apart(&self, constant: Expr<'a>, rest: &[Expr<'a>]) -> Option<ApInt> {
        let value = constant.constant()?;
        let zeros = rest.iter().map(|&term| self.trailing_zeros(term)).min()?;
        Some(value & ApInt::low_bits(constant.width, zeros)).filter(|low| !low.is_zero())
    }

    fn extend_recurrence(&self, affine: Affine<'a>, width: u32, signed: bool) -> Option<Expr<'a>> {
        let Affine { expr, start, step, of } = affine;
        let keep = if signed && expr.never_wraps(true) { NoWrap::SIGNED } else { NoWrap::all() };
        if let Some(signed_step) = self.sign_of_safe_step(affine, signed) {
            return Some(self.widen_recurrence(affine, width, signed, signed_step, keep));
        }
        if let Some(low) = self.low_bits_apart(start, &[step]) {
            let high = self.recurrence(&[self.add(start, self.constant(-&low)), step], of, expr.flags());
            return Some(
                self.sum(&map(&[self.constant(low), high], |part| self.extend(part, width, signed)), NoWrap::BOTH),
            );
        }
        self.has_safe_neighbour(affine, signed).then(|| {
            expr.learn(NoWrap::of_sign(signed));
            self.widen_recurrence(affine, width, signed, signed, keep)
        })
    }

    /// The extension of a recurrence that does not wrap if its step is read as `signed_step` says.
    pub fn widen_recurrence(
        &self,
        affine: Affine<'a>,
        width: u32,
        signed: bool,
        signed_step: bool,
        keep: NoWrap,
    ) -> Expr<'a> {
        let wide = |part| self.extend(part, width, signed);
        let start = match self.value_before_start(affine, signed) {
            Some(before) => self.add(wide(affine.step), wide(before)),
            None => wide(affine.start),
        };

        self.recurrence(&[start, self.extend(affine.step, width, signed_step)], affine.of, affine.expr.flags() & keep)
    }

    /// The `x` of `{x + step,+,step}`, if that first addition does not wrap.
    fn value_before_start(&self, Affine { expr, start, step, of }: Affine<'a>, signed: bool) -> Option<Expr<'a>> {
        let before = self.sum(&others(start.operands_if(Kind::Add)?, step)?, start.flags() & NoWrap::UNSIGNED);
        let earlier = self.recurrence(&[before, step], of, NoWrap::NONE);
        let count = self.loop_count(of).exact(self);
        if earlier.never_wraps(signed) && count.is_some_and(|count| self.is_positive(count)) {
            return Some(before);
        }
        let double = |part| self.extend(part, 2 * expr.width, signed);
        if self.add(double(before), double(step)) == double(start) {
            earlier.learn(expr.flags() & NoWrap::of_sign(signed));
            return Some(before);
        }
        let (pred, limit) = self.room_for_step(step, signed)?;
        self.holds_on_entry(of, Claim::new(pred, before, limit)).then_some(before)
    }

    /// If the recurrence stays within the signed or the unsigned numbers: whether its step is then signed.
    fn sign_of_safe_step(&self, affine: Affine<'a>, signed: bool) -> Option<bool> {
        let Affine { expr, step, of, .. } = affine;
        if expr.never_wraps(signed) {
            return Some(signed);
        }
        let count = self.loop_count(of).constant_max;
        if let Some(signed_step) = count.and_then(|count| self.sign_of_step_by_count(affine, count, signed)) {
            expr.learn(if signed_step == signed { NoWrap::of_sign(signed) } else { NoWrap::SELF });
            return Some(signed_step);
        }
        if count.is_none() && self.assumptions.is_empty() {
            return expr.never_wraps(signed).then_some(signed);
        }
        if self.prove_by_induction(affine, signed) {
            return Some(signed);
        }
        let stays_above_zero = !signed && self.is_negative(step) && {
            let floor = self.constant(!self.range(step, true).smin());
            self.holds_while_looping(Claim::new(IntPred::Ugt, expr, floor), affine)
        };
        stays_above_zero.then(|| expr.learn(NoWrap::SELF)).map(|_| true)
    }

    /// Compares the last value with what it would be in twice the width.
    fn sign_of_step_by_count(&self, affine: Affine<'a>, count: Expr<'a>, signed: bool) -> Option<bool> {
        let Affine { expr, start, step, .. } = affine;
        let count = self.constant(count.constant().filter(|count| count.active_bits() <= expr.width)?.zext(expr.width));
        let double = |part, signed| self.extend(part, 2 * expr.width, signed);
        let last = double(self.add(start, self.mul(count, step)), signed);
        let exact =
            |signed_step| self.add(double(start, signed), self.mul(double(count, false), double(step, signed_step)));
        [signed, !signed].into_iter().find(|&signed_step| exact(signed_step) == last)
    }
}
