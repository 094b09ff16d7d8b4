//! Whether one comparison follows from another.

use rir_analysis::ConstantRange;
use rir_analysis::pattern::Matcher;
use rir_ir::{ApInt, BinOp, Block, IntPred};

use super::Claim;
use crate::expr::Expr;
use crate::flow::Fact;
use crate::fold::limit;
use crate::{Evolution, Task};

impl<'a> Evolution<'a> {
    /// `place` is a block at whose start the fact is known, if there is one.
    pub(super) fn follows_from_fact(&self, goal: Claim<'a>, (condition, truth): Fact, place: Option<Block>) -> bool {
        if let Some(constant) = self.number_of(condition) {
            return constant.is_one() != truth;
        }
        let prove = || {
            if let Some((a, b)) = self.q.as_logical(condition, if truth { BinOp::And } else { BinOp::Or }) {
                return [a, b].into_iter().any(|part| self.follows_from_fact(goal, (part, truth), place));
            }
            self.as_claim((condition, truth)).is_some_and(|known| self.follows(goal, known, place))
        };
        self.spend() && self.exclusively(Task::Condition(condition), || self.nested(prove)) == Some(Some(true))
    }

    pub fn as_claim(&self, (condition, truth): Fact) -> Option<Claim<'a>> {
        let (pred, a, b) = self.q.as_icmp(condition)?;
        Some(Claim::new(if truth { pred } else { pred.inverse() }, self.of(a), self.of(b)))
    }

    /// Brings both claims to one width.
    pub(super) fn follows(&self, goal: Claim<'a>, known: Claim<'a>, place: Option<Block>) -> bool {
        let (narrow, wide) = (goal.left.width, known.left.width);
        let resized = |claim: Claim<'a>, width| {
            let resize =
                |side: Expr<'a>| (!side.is_pointer()).then(|| self.extend(side, width, claim.pred.is_signed()));
            if claim.left.width == width { Some(claim) } else { claim.try_map(resize) }
        };
        let at_width = |width| {
            resized(goal, width)
                .zip(resized(known, width))
                .is_some_and(|(goal, known)| self.follows_at_one_width(goal, known, place))
        };
        let fits = |side| self.umax(side).active_bits() <= narrow;
        narrow < wide && !known.pred.is_signed() && fits(known.left) && fits(known.right) && at_width(narrow)
            || at_width(narrow.max(wide))
    }

    /// Brings both claims to one predicate.
    fn follows_at_one_width(&self, goal: Claim<'a>, known: Claim<'a>, place: Option<Block>) -> bool {
        let (mut goal, mut known) = (self.canonical(goal), self.canonical(known));
        if goal.left == goal.right {
            return goal.pred.is_true_when_equal();
        }
        if known.left == known.right {
            return !known.pred.is_true_when_equal();
        }
        if goal.left == known.right || goal.right == known.left {
            if goal.right.is_constant() { known = known.swapped() } else { goal = goal.swapped() }
        }
        let by_operands = |goal, known| self.follows_by_operands(goal, known, place);
        if known.pred == goal.pred {
            return by_operands(goal, known);
        }
        if known.pred.swapped() == goal.pred {
            return self.follows_when_mirrored(goal, known, place);
        }
        if known.pred.outcomes() == goal.pred.outcomes() && self.follows_across_signs(goal, known, place) {
            return true;
        }
        let as_goal = known.with(goal.pred);
        known.pred == IntPred::Ne && self.follows_from_excluded_end(goal, known, place)
            || known.pred == IntPred::Eq && goal.pred.is_true_when_equal() && by_operands(goal, as_goal)
            || goal.pred == IntPred::Ne && known.pred.is_strict() && by_operands(goal.with(known.pred), known)
            || self.follows_by_ranges(goal, known)
    }

    fn follows_when_mirrored(&self, goal: Claim<'a>, known: Claim<'a>, place: Option<Block>) -> bool {
        let by_operands = |goal, known| self.follows_by_operands(goal, known, place);
        if !goal.right.is_constant() && goal.left.own_loop().is_none() {
            return by_operands(goal.swapped(), known);
        }
        if !known.right.is_constant() && known.left.own_loop().is_none() {
            return by_operands(goal, known.swapped());
        }
        // Complementing both sides turns a comparison round, and leaves constants and recurrences in place.
        let complemented = |claim: Claim<'a>| {
            claim.with(claim.pred.swapped()).try_map(|side| (!side.is_pointer()).then(|| self.not(side)))
        };
        complemented(goal).is_some_and(|goal| by_operands(goal, known))
            || complemented(known).is_some_and(|known| by_operands(goal, known))
    }

    /// The predicates differ only in whether they are signed.
    fn follows_across_signs(&self, goal: Claim<'a>, known: Claim<'a>, place: Option<Block>) -> bool {
        let sides = [known.left, known.right];
        if sides.iter().all(|&side| self.is_non_negative(side)) || sides.iter().all(|&side| self.is_negative(side)) {
            return self.follows_by_operands(goal, known.with(goal.pred), place);
        }
        let (goal, known) = (goal.ascending(), known.ascending());
        let settles_sign =
            if goal.pred.is_signed() { self.is_non_negative(goal.right) } else { self.is_negative(goal.right) };
        settles_sign && self.follows_by_operands(goal.with(known.pred), known, place)
    }

    /// `x != C`, where `C` is the least value of `x`, is `x > C`.
    fn follows_from_excluded_end(&self, goal: Claim<'a>, known: Claim<'a>, place: Option<Block>) -> bool {
        let known = if known.left.is_constant() { known.swapped() } else { known };
        let goal = goal.ascending().swapped();
        let least = self.range(known.left, goal.pred.is_signed()).bounds(goal.pred.is_signed()).0;
        let exceeds = |bound| self.follows_by_operands(goal, Claim::new(goal.pred, known.left, bound), place);
        !goal.pred.is_equality()
            && known.right.constant() == Some(&least)
            && (!goal.pred.is_strict() && exceeds(self.plus(known.right, 1)) || exceeds(known.right))
    }

    /// Both claims have the same predicate.
    fn follows_by_operands(&self, goal: Claim<'a>, known: Claim<'a>, place: Option<Block>) -> bool {
        self.follows_by_ranges(goal, known)
            || self.follows_by_common_offset(goal, known)
            || self.follows_from_shift(goal, known)
            || place.is_some_and(|place| self.follows_from_first_iteration(goal, known, place))
            || self.follows_by_bounds(goal, known)
    }

    /// Both compare nearly the same thing with constants.
    pub(super) fn follows_by_ranges(&self, goal: Claim<'a>, known: Claim<'a>) -> bool {
        let prove = || {
            let (wanted, bound) = (goal.right.constant()?, known.right.constant()?);
            let values =
                ConstantRange::exact_icmp(known.pred, bound).offset(&self.constant_difference(goal.left, known.left)?);
            Some(values.always(goal.pred, &ConstantRange::single(wanted)))
        };
        prove() == Some(true)
    }

    /// `a < b` gives `a + C < b + C` if `b` is so small that neither passes the greatest number.
    fn follows_by_common_offset(&self, goal: Claim<'a>, known: Claim<'a>) -> bool {
        let prove = || {
            let of = goal.left.own_loop().filter(|&of| Some(of) == known.left.own_loop())?;
            let offset = self.constant_difference(goal.left, known.left)?;
            self.constant_difference(goal.right, known.right).filter(|other| *other == offset)?;
            let room = self.constant(limit(offset.width(), goal.pred.is_signed(), false) - &offset);
            let has_room = || {
                self.is_ready_for(known.right, of) && self.holds_on_entry(of, Claim::new(goal.pred, known.right, room))
            };
            Some(offset.is_zero() || has_room())
        };
        matches!(goal.pred, IntPred::Slt | IntPred::Ult) && prove() == Some(true)
    }

    /// `a < (x >> y)` and `x <= b` give `a < b`.
    fn follows_from_shift(&self, goal: Claim<'a>, known: Claim<'a>) -> bool {
        let (goal, known) = (goal.ascending(), known.ascending());
        let shifted = known.right.unknown().and_then(|value| self.q.as_binary(value, BinOp::LShr));
        shifted.filter(|_| goal.left == known.left && goal.pred.is_less()).is_some_and(|(source, _)| {
            let source = self.of(source);
            (!goal.pred.is_signed() || self.is_non_negative(source))
                && self.is_known(Claim::new(goal.pred.non_strict(), source, goal.right))
        })
    }

    /// What is known of a recurrence in a block that every iteration passes was also known of its start.
    fn follows_from_first_iteration(&self, goal: Claim<'a>, known: Claim<'a>, place: Block) -> bool {
        let start = |side: Expr<'a>, other| {
            let of = side.own_loop().filter(|&of| self.loops.contains(of, place) && self.is_ready_for(other, of))?;
            self.dom.dominates(place, self.shape(of).latch?).then(|| side.operands[0])
        };
        let first = start(known.left, known.right).map(|left| Claim { left, ..known });
        let first = first.or_else(|| start(known.right, known.left).map(|right| Claim { right, ..known }));
        first.is_some_and(|first| self.follows_by_operands(goal, first, None))
    }

    /// The sides of the goal lie outside those of the known claim.
    pub(super) fn follows_by_bounds(&self, goal: Claim<'a>, known: Claim<'a>) -> bool {
        let bounded = if goal.pred.is_equality() {
            self.have_same_value(goal.left, known.left) && self.have_same_value(goal.right, known.right)
        } else {
            let within = |a, b| self.is_evident(Claim::new(goal.pred.non_strict(), a, b));
            within(goal.left, known.left) && within(known.right, goal.right)
        };
        bounded || self.follows_by_operations(goal, known, 0)
    }

    pub(super) fn exceeds(&self, expr: Expr<'a>, bound: &ApInt) -> Claim<'a> {
        Claim::new(IntPred::Sgt, expr, self.constant(bound.clone()))
    }
}
