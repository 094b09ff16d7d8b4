//! Proofs that sums, products and recurrences do not wrap.

use rir_analysis::ConstantRange;
use rir_ir::{ApInt, BinOp, IntPred};

use super::Evolution;
use super::expr::{Affine, Expr, Kind, NoWrap};
use super::fold::limit;
use super::prove::Claim;

impl<'a> Evolution<'a> {
    /// `flags`, and what more follows at once from the operands.
    pub fn strengthen(&self, kind: &Kind, operands: &[Expr<'a>], mut flags: NoWrap) -> NoWrap {
        if flags & NoWrap::BOTH == NoWrap::SIGNED && operands.iter().all(|&operand| self.is_non_negative(operand)) {
            flags |= NoWrap::UNSIGNED;
        }
        let &[a, b] = operands else { return flags };
        if let Kind::Recurrence(_) = kind {
            let climbs =
                flags & (NoWrap::SELF | NoWrap::UNSIGNED) == NoWrap::SELF && a.is_zero() && self.is_non_negative(b);
            return flags | NoWrap::UNSIGNED.when(climbs);
        }
        let op = if *kind == Kind::Add { BinOp::Add } else { BinOp::Mul };
        for signed in [true, false] {
            if let Some(constant) = a.constant().filter(|_| !flags.contains(NoWrap::of_sign(signed))) {
                let safe = ConstantRange::no_wrap_region(op, signed, &ConstantRange::single(constant));
                flags |= NoWrap::of_sign(signed).when(safe.contains_range(&self.range(b, signed)));
            }
        }
        let undoes =
            |quotient: Expr<'a>, factor| quotient.pair(Kind::UDiv).is_some_and(|(_, divisor)| divisor == factor);
        flags | NoWrap::UNSIGNED.when(op == BinOp::Mul && (undoes(a, b) || undoes(b, a)))
    }

    /// Learns what the ranges of a recurrence and of its step show.
    pub fn prove_by_ranges(&self, Affine { expr, step, of, .. }: Affine<'a>) {
        let mut flags = NoWrap::NONE;
        if !expr.has(NoWrap::SELF)
            && let Some(count) = self.loop_count(of).constant_max.and_then(Expr::constant)
        {
            let (min, max) = self.range(step, true).bounds(true);
            let step_bits = min.significant_bits().max(max.significant_bits());
            flags |= NoWrap::SELF.when(count.active_bits() + step_bits <= expr.width);
        }
        for signed in [true, false].into_iter().filter(|&signed| !expr.never_wraps(signed)) {
            let values = self.range(expr, signed);
            let safe = ConstantRange::no_wrap_region(BinOp::Add, signed, &self.range(step, signed));
            flags |= NoWrap::of_sign(signed).when(safe.contains_range(&values));
        }
        expr.learn(flags);
    }

    /// The condition on a value under which `step` can be added to it.
    pub fn room_for_step(&self, step: Expr<'a>, signed: bool) -> Option<(IntPred, Expr<'a>)> {
        let (min, max) = self.range(step, signed).bounds(signed);
        let end = |greatest| limit(step.width, signed, greatest);
        let (pred, bound) = match signed {
            false => (IntPred::Ult, -max),
            true if min.is_positive() => (IntPred::Slt, end(false) - max),
            true if max.is_negative() => (IntPred::Sgt, end(true) - min),
            true => return None,
        };
        Some((pred, self.constant(bound)))
    }

    /// Whether the loop's conditions leave room for each step that is taken. Learns the flag if so.
    pub fn prove_by_induction(&self, affine: Affine<'a>, signed: bool) -> bool {
        let Affine { expr, step, .. } = affine;
        let has_tried = std::mem::replace(&mut expr.facts.borrow_mut().tried_induction[usize::from(signed)], true);
        if !has_tried
            && (signed || self.is_positive(step))
            && let Some((pred, bound)) = self.room_for_step(step, signed)
            && self.holds_while_looping(Claim::new(pred, expr, bound), affine)
        {
            expr.learn(NoWrap::of_sign(signed));
        }
        expr.never_wraps(signed)
    }

    /// Whether a recurrence that starts just beside this one is known not to wrap, and has room for the difference.
    pub fn has_safe_neighbour(&self, Affine { start, step, of, .. }: Affine<'a>, signed: bool) -> bool {
        let Some(first) = start.constant() else { return false };
        [-2, -1, 1, 2].into_iter().any(|distance| {
            let distance = ApInt::from_i64(start.width, distance);
            let neighbour = self.existing(Kind::Recurrence(of), start.width, &[self.constant(first - &distance), step]);
            neighbour.filter(|neighbour| neighbour.never_wraps(signed)).is_some_and(|neighbour| {
                let room = self.room_for_step(self.constant(distance), signed);
                room.is_some_and(|(pred, bound)| self.is_known(Claim::new(pred, neighbour, bound)))
            })
        })
    }
}
