//! From the condition of an exit to the equation or the inequality that gives its count.

use rir_analysis::ConstantRange;
use rir_analysis::pattern::Matcher;
use rir_ir::{ApInt, BinOp, IntPred, Loop, Value};

use super::{Exit, ExitCount};
use crate::expr::{Expr, Exprs, Kind, NoWrap};
use crate::flow::Fact;
use crate::prove::Claim;
use crate::{Evolution, Memo};

/// The counts of the parts of one condition, which may share them, by [`Exit::is_only`].
type Parts<'a> = Memo<(Fact, bool), Option<ExitCount<'a>>>;

impl<'a> Evolution<'a> {
    /// The loop is left when the fact comes true.
    pub(super) fn count_condition(&self, fact: Fact, exit: Exit, parts: &Parts<'a>) -> Option<ExitCount<'a>> {
        let (condition, truth) = fact;
        let count = || {
            if let Some(fixed) = self.number_of(condition) {
                return (fixed.is_one() == truth).then(|| ExitCount::constant(self.number(1, 0)));
            }
            let logical =
                [BinOp::And, BinOp::Or].into_iter().find_map(|op| Some((op, self.q.as_logical(condition, op)?)));
            if let Some((op, operands)) = logical {
                return self.count_logical(fact, op, operands, exit, parts);
            }
            let stays = || self.as_claim((condition, !truth)).or_else(|| self.overflow_claim((condition, !truth)));
            let attempt = |exit: Exit| {
                let by_execution = || self.count_by_execution(fact, exit.of);
                let by_shifts = || self.count_shifts((condition, !truth), exit.of);
                stays().and_then(|stays| self.count_comparison(stays, exit)).or_else(by_execution).or_else(by_shifts)
            };
            let plain = attempt(Exit { allows_predicates: false, ..exit });
            if exit.allows_predicates && plain.as_ref().is_none_or(|plain| plain.exact.is_none()) {
                attempt(exit)
            } else {
                plain
            }
        };
        parts.get_or((fact, exit.is_only), || self.nested(count).flatten())
    }

    fn count_logical(
        &self,
        (condition, truth): Fact,
        op: BinOp,
        (a, b): (Value, Value),
        exit: Exit,
        parts: &Parts<'a>,
    ) -> Option<ExitCount<'a>> {
        let either_exits = (op == BinOp::Or) == truth;
        let exit = Exit { is_only: exit.is_only && !either_exits && self.limits.takes_liberties, ..exit };
        let [first, second] = [a, b].map(|part| self.count_condition((part, truth), exit, parts));
        let is_neutral = |part| self.number_of(part).map(|fixed| fixed.is_one() == (op == BinOp::And));
        if let Some(keeps_first) = is_neutral(b).or_else(|| is_neutral(a).map(|neutral| !neutral)) {
            return if keeps_first { first } else { second };
        }
        let (first, second) = (first.unwrap_or_default(), second.unwrap_or_default());
        // In a `select`, the second condition may be poison once the first has ended the loop.
        let in_order = self.q.as_select(condition).is_some();
        let least = |a: Option<Expr<'a>>, b, in_order| self.least(&a.into_iter().chain(b).collect::<Exprs>(), in_order);
        let (exact, constant_max, symbolic_max) = if either_exits {
            let exact = first.exact.and(second.exact).and_then(|_| least(first.exact, second.exact, in_order));
            (
                exact,
                least(first.constant_max, second.constant_max, false),
                least(first.symbolic_max, second.symbolic_max, in_order),
            )
        } else {
            (first.exact.filter(|_| first.exact == second.exact), None, None)
        };
        let constant_max = constant_max.or_else(|| Some(self.constant(self.umax(exact?))));
        let mut count = ExitCount::new(exact, Some(constant_max?));
        count.symbolic_max = symbolic_max.filter(|_| !constant_max.is_some_and(Expr::is_zero)).or(count.symbolic_max);
        Some(count.assuming([first.predicates, second.predicates].concat()))
    }

    /// The flag of a `with.overflow` by a constant, as a comparison of the other operand.
    fn overflow_claim(&self, (flag, truth): Fact) -> Option<Claim<'a>> {
        let (intrinsic, a, b) = self.q.overflow_result(flag, 1)?;
        let (op, signed) = intrinsic.overflow_operation()?;
        let safe = ConstantRange::no_wrap_region(op, signed, &ConstantRange::single(self.number_of(b)?));
        let (pred, bound, offset) = safe.as_icmp();
        let left = self.add(self.try_of(a)?, self.constant(offset));
        Some(Claim::new(if truth { pred.inverse() } else { pred }, left, self.constant(bound)))
    }

    /// The loop goes on while the claim holds.
    fn count_comparison(&self, stays: Claim<'a>, exit: Exit) -> Option<ExitCount<'a>> {
        let of = exit.of;
        let stays = Claim::new(stays.pred, self.at_scope(stays.left, Some(of)), self.at_scope(stays.right, Some(of)));
        let is_backwards = self.is_invariant(stays.left, of) && !self.is_invariant(stays.right, of);
        let stays @ Claim { pred, left, right } = self.canonical(if is_backwards { stays.swapped() } else { stays });
        if let Some(bound) = right.constant().filter(|_| left.own_loop() == Some(of))
            && let Some(count) = self.steps_in_range(left, &ConstantRange::exact_icmp(pred, bound))
        {
            return Some(ExitCount::constant(self.constant(count)));
        }
        let shape = self.shape(of);
        let must_end = exit.is_only && shape.exits_normally && shape.is_finite && self.is_invariant(right, of);
        if must_end {
            self.learn_from_finiteness(stays, of);
        }
        if pred.is_equality() {
            let gap = self.sub(self.as_integer(left)?, self.as_integer(right)?);
            let ends_at_once = gap.constant().is_some_and(|gap| !gap.is_zero());
            return if pred == IntPred::Ne {
                self.steps_to_zero(gap, exit)
            } else {
                ends_at_once.then(|| ExitCount::constant(self.number(gap.width, 0)))
            };
        }
        let outward = if pred.is_less() { 1 } else { -1 };
        let stays = match () {
            _ if pred.is_strict() => stays,
            // The bound cannot be the last number, or the loop would not end.
            _ if must_end && self.limits.uses_finiteness => Claim::new(pred.strict(), left, self.plus(right, outward)),
            _ if pred.is_less() && !left.is_pointer() => {
                let double = |side| self.extend(side, 2 * left.width, pred.is_signed());
                Claim::new(pred.strict(), double(left), self.plus(double(right), outward))
            }
            _ => return None,
        };
        if pred.is_less() { self.steps_below(stays, exit) } else { self.steps_above(stays, exit) }
    }

    /// With a step that is a power of two, a recurrence that came round would repeat for ever. One that
    /// does not come round would, after wrapping, stay below its start and so below the bound.
    fn learn_from_finiteness(&self, Claim { pred, left, .. }: Claim<'a>, of: Loop) {
        if let Some(inner) = left.extended(false).unwrap_or(left).affine_in(of)
            && !inner.expr.has(NoWrap::SELF)
            && self.is_power_of_two_in_size(inner.step)
        {
            inner.expr.learn(self.strengthen(
                &inner.expr.kind,
                &inner.expr.operands,
                inner.expr.flags() | NoWrap::SELF,
            ));
        }
        if let Some(counter) = left.affine_in(of).filter(|_| matches!(pred, IntPred::Slt | IntPred::Ult))
            && left.has(NoWrap::SELF)
            && self.is_positive(counter.step)
        {
            left.learn(self.strengthen(&left.kind, &left.operands, left.flags() | NoWrap::of_sign(pred.is_signed())));
        }
    }

    /// Zero, a power of two, or the negation of one.
    fn is_power_of_two_in_size(&self, expr: Expr<'a>) -> bool {
        match expr.parts() {
            (Kind::Constant(value), _) => ApInt::is_power_of_two(value) || value.is_negated_power_of_two(),
            (Kind::VScale, _) => rir_analysis::effects::function_is(self.ctx, self.f, rir_ir::AttrKind::VScaleRange),
            (Kind::Mul, factors) => factors.iter().all(|&factor| self.is_power_of_two_in_size(factor)),
            _ => false,
        }
    }
}
