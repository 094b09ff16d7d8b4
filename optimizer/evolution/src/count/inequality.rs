//! For how many iterations a recurrence stays below or above a bound.

use rir_ir::{ApInt, BinOp, IntPred, Loop};

use super::{Exit, ExitCount};
use crate::Evolution;
use crate::expr::{Affine, Expr, NoWrap};
use crate::fold::limit;
use crate::prove::Claim;

/// `{start,+,stride}<of> pred bound`, where the stride is positive and the counter does not wrap.
#[derive(Clone, Copy)]
struct Ascent<'a> {
    of: Loop,
    pred: IntPred,
    start: Expr<'a>,
    stride: Expr<'a>,
    bound: Expr<'a>,
}

/// The exact count, and what it is if the back edge is taken at all.
type Counts<'a> = (Expr<'a>, Option<Expr<'a>>);

impl<'a> Evolution<'a> {
    /// The claim is a strict `<`.
    pub(super) fn steps_below(&self, stays: Claim<'a>, exit: Exit) -> Option<ExitCount<'a>> {
        let mut predicates = Vec::new();
        let left = self.widen_counter(stays, exit).unwrap_or(stays.left);
        let counter = self.as_recurrence(left, exit, &mut predicates)?.affine()?;
        let stride = self.safe_stride(counter, stays, exit, predicates.is_empty())?;
        let ascent = Ascent { of: exit.of, pred: stays.pred, start: counter.start, stride, bound: stays.right };
        let counts = if self.is_invariant(ascent.bound, exit.of) {
            Some(self.count_ascent(ascent)?)
        } else {
            self.count_approach(ascent)
        };
        let exact = counts.map(|(exact, _)| exact);
        let if_taken =
            counts.and_then(|(exact, if_taken)| if_taken.filter(|count| count.is_constant() && !exact.is_constant()));
        let max = exact.filter(|exact| exact.is_constant()).or(if_taken).or_else(|| self.max_ascent(ascent));
        let max = max.or_else(|| Some(self.constant(self.umax(exact?))))?;
        Some(ExitCount { max_or_zero: if_taken.is_some(), ..ExitCount::new(exact, Some(max)) }.assuming(predicates))
    }

    /// `zext {a,+,b} < bound`, where the bound is so low that the narrow counter meets it before it wraps.
    fn widen_counter(&self, Claim { left, right, .. }: Claim<'a>, exit: Exit) -> Option<Expr<'a>> {
        let narrow = left.extended(false)?.affine_in(exit.of)?;
        let meets_bound = || {
            let highest = (-self.umax(narrow.step)).zext(right.width);
            self.is_non_zero(narrow.step) && self.umax(self.guards(exit.of).apply(self, right)).ule(&highest)
        };
        if !narrow.expr.never_wraps(false) && exit.is_only && self.is_invariant(right, exit.of) && meets_bound() {
            narrow.expr.learn(NoWrap::UNSIGNED);
        }
        narrow.expr.never_wraps(false).then(|| self.widen_recurrence(narrow, left.width, false, false, NoWrap::all()))
    }

    /// A positive stride that gives the same count, if the counter cannot wrap before it meets the bound.
    fn safe_stride(&self, counter: Affine<'a>, stays: Claim<'a>, exit: Exit, is_certain: bool) -> Option<Expr<'a>> {
        let (Affine { start, step, of, .. }, signed) = (counter, stays.pred.is_signed());
        let never_wraps = exit.is_only && counter.expr.never_wraps(signed);
        if self.is_positive(step) {
            return (never_wraps || !self.may_overshoot(stays, step)).then_some(step);
        }
        // In a loop that must end, a stride that is not positive means that the back edge is never taken.
        let shape = self.shape(of);
        if !(is_certain && never_wraps && shape.is_finite && shape.exits_normally) {
            return None;
        }
        if self.is_non_zero(step) {
            return Some(step);
        }
        let would_hang = || self.holds_on_entry(of, Claim { left: self.sub(start, step), ..stays });
        let at_least_one = || self.extreme(IntPred::Ugt, &[step, self.number(step.width, 1)]);
        self.is_invariant(stays.right, of).then(|| if would_hang() { step } else { at_least_one() })
    }

    /// Whether the step that passes the bound may also pass the end of the numbers.
    fn may_overshoot(&self, Claim { pred, right, .. }: Claim<'a>, stride: Expr<'a>) -> bool {
        let signed = pred.is_signed();
        let bounds = |expr| self.range(expr, signed).bounds(signed);
        let (excess, (least, most)) = (bounds(self.plus(stride, -1)).1, bounds(right));
        let end = limit(right.width, signed, pred.is_less());
        if pred.is_less() { pred.holds(&(end - excess), &most) } else { pred.holds(&(end + excess), &least) }
    }

    fn count_ascent(&self, Ascent { of, pred, start, stride, bound }: Ascent<'a>) -> Option<Counts<'a>> {
        let on_entry = |pred, a, b| self.holds_on_entry(of, Claim::new(pred, a, b));
        let (first, end) = (self.as_integer(start)?, self.as_integer(bound)?);
        // A rotated loop has already compared the value before the start.
        let before = self.sub(start, stride);
        if on_entry(pred, before, start) && on_entry(pred, before, bound) {
            return Some((self.udiv(self.sub(self.plus(end, -1), self.sub(first, stride)), stride), None));
        }
        let (at_least, guards) = (pred.swapped().non_strict(), self.guards(of));
        let starts_within = on_entry(at_least, bound, start)
            || self.is_known(Claim::new(at_least, guards.apply(self, bound), guards.apply(self, start)))
            || on_entry(pred.swapped(), bound, self.plus(start, -1));
        let if_taken = (!starts_within).then(|| self.udiv_ceil(self.sub(end, first), stride));
        let distance = self.sub(if starts_within { end } else { self.extreme(at_least, &[end, first]) }, first);
        // Rounding up by adding is safe if the counter's own last step shows that there is room.
        let excess = self.plus(stride, -1);
        let has_room = stride.constant().is_some_and(ApInt::is_power_of_two) || first == stride || first == excess;
        Some((
            if has_room { self.udiv(self.add(distance, excess), stride) } else { self.udiv_ceil(distance, stride) },
            if_taken,
        ))
    }

    /// The bound is a recurrence that comes down to meet the counter.
    fn count_approach(&self, Ascent { of, pred, start, stride, bound }: Ascent<'a>) -> Option<Counts<'a>> {
        let other = bound.affine_in(of).filter(|_| bound.never_wraps(pred.is_signed()) && self.is_positive(stride))?;
        let closing = self.sub(stride, other.step);
        if !self.is_negative(other.step)
            || !self.never_overflows(BinOp::Sub, true, stride, other.step, None)
            || !self.is_positive(closing)
        {
            return None;
        }
        let (first, end) = (self.as_integer(start)?, self.as_integer(other.start)?);
        let steps_to = |end| self.udiv_ceil(self.sub(end, first), closing);
        Some((steps_to(self.extreme(pred.swapped(), &[end, first])), Some(steps_to(end))))
    }

    /// From the least start to the greatest bound, by the least stride.
    fn max_ascent(&self, Ascent { pred, start, stride, bound, .. }: Ascent<'a>) -> Option<Expr<'a>> {
        let (signed, width) = (pred.is_signed(), start.width);
        if signed && (width == 1 || self.is_negative(stride)) {
            return (width == 1).then(|| self.number(1, 0));
        }
        let bounds = |expr| self.range(expr, signed).bounds(signed);
        let [lesser, greater] = if signed { [ApInt::smin, ApInt::smax] } else { [ApInt::umin, ApInt::umax] };
        let (first, stride) = (bounds(start).0, greater(&bounds(stride).0, &ApInt::one(width)));
        let end = greater(&lesser(&bounds(bound).1, &(limit(width, signed, true) - stride.plus(-1))), &first);
        Some(self.udiv_ceil(self.constant(end - first), self.constant(stride)))
    }

    /// The claim is a strict `>`.
    pub(super) fn steps_above(&self, stays: Claim<'a>, exit: Exit) -> Option<ExitCount<'a>> {
        let (bound, signed) = (stays.right, stays.pred.is_signed());
        let mut predicates = Vec::new();
        let Affine { expr, start, step, of } = self.as_recurrence(stays.left, exit, &mut predicates)?.affine()?;
        let stride = self.negate(step);
        let is_safe =
            || stride.is_one() || exit.is_only && expr.never_wraps(signed) || !self.may_overshoot(stays, stride);
        if !self.is_invariant(bound, of) || !self.is_positive(stride) || !is_safe() {
            return None;
        }
        let exact = self.count_descent(Claim { left: start, ..stays }, stride, of)?;

        let bounds = |expr| self.range(expr, signed).bounds(signed);
        let greater = if signed { ApInt::smax } else { ApInt::umax };
        let least_stride = bounds(stride).0;
        let lowest = greater(&bounds(bound).0, &(limit(expr.width, signed, false) + least_stride.plus(-1)));
        let max = self.udiv_ceil(self.constant(bounds(start).1 - lowest), self.constant(least_stride));
        Some(ExitCount::new(Some(exact), Some(if exact.is_constant() { exact } else { max })).assuming(predicates))
    }

    /// `first` compares the start with the bound.
    fn count_descent(&self, first: Claim<'a>, stride: Expr<'a>, of: Loop) -> Option<Expr<'a>> {
        let (Claim { pred, left: start, right: bound }, excess) = (first, self.plus(stride, -1));
        let distance_to = |end| Some(self.sub(self.as_integer(start)?, self.as_integer(end)?));
        let clamped = || distance_to(self.extreme(pred.swapped(), &[bound, start]));
        let is_rotated = self.holds_on_entry(of, Claim { left: self.add(start, stride), ..first });
        let distance = if is_rotated || self.holds_on_entry(of, first.with(pred.non_strict())) {
            distance_to(bound)
        } else {
            clamped()
        }?;
        // Rounding up by adding overflows if the descent spans nearly all the numbers.
        let has_room = stride.constant().is_some_and(ApInt::is_power_of_two)
            || !self.may_overshoot(first, stride)
            || !self.umax(distance).overflowing_uadd(&self.umax(excess)).1;
        Some(if has_room { self.udiv(self.add(distance, excess), stride) } else { self.udiv_ceil(clamped()?, stride) })
    }
}
