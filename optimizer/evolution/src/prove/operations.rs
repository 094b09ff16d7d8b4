//! Implications that take the left side of the goal apart: sums, signed quotients and phis.

use rir_analysis::pattern::Matcher;
use rir_ir::{BinOp, Block, Inst, IntPred, Op};

use super::Claim;
use crate::expr::{Expr, Kind};
use crate::{Evolution, Task};

const MAX_DEPTH: u32 = 2;

impl<'a> Evolution<'a> {
    /// Both claims have the same predicate.
    pub(super) fn follows_by_operations(&self, goal: Claim<'a>, known: Claim<'a>, depth: u32) -> bool {
        if depth > MAX_DEPTH || !goal.pred.is_strict() || !self.spend() {
            return false;
        }
        let (goal, known) = (goal.ascending().swapped(), known.ascending().swapped());
        let as_signed = known.with(IntPred::Sgt);
        let is_signed_order = goal.pred == IntPred::Sgt || {
            let is_non_negative = |side: Expr<'a>| {
                self.follows_by_bounds(Claim::new(IntPred::Sgt, side, self.number(side.width, -1)), as_signed)
            };
            let are_non_negative = self.is_non_negative(known.left) && self.is_non_negative(known.right);
            are_non_negative && is_non_negative(goal.left) && is_non_negative(goal.right)
        };
        is_signed_order && self.is_greater(goal.with(IntPred::Sgt), as_signed, depth)
    }

    /// Both claims are signed `>`.
    fn is_greater(&self, goal: Claim<'a>, known: Claim<'a>, depth: u32) -> bool {
        let shown = |claim: Claim<'a>| self.is_evident(claim) || self.follows_by_operations(claim, known, depth + 1);
        let left = goal.left.extended(true).unwrap_or(goal.left);
        if let Some((a, b)) = left.pair(Kind::Add).filter(|_| left.never_wraps(true) && left == goal.left) {
            let adds_to = |extra, base| {
                shown(Claim::new(IntPred::Sgt, extra, self.number(left.width, -1)))
                    && shown(Claim { left: base, ..goal })
            };
            return adds_to(a, b) || adds_to(b, a);
        }
        let quotient = left.unknown().and_then(|value| self.q.binary_int(value, BinOp::SDiv));
        if let Some((dividend, divisor)) = quotient.filter(|(_, divisor)| divisor.is_positive()) {
            // The dividend exceeds `known.right`: the quotient is positive if that is at least the divisor
            // less one, and not negative if that is at least minus the divisor.
            let divisor = divisor.sext(known.right.width.max(divisor.width()));
            let is_dividend = self.values.get(&dividend) == Some(known.left.extended(true).unwrap_or(known.left));
            return is_dividend
                && (self.is_non_positive(goal.right)
                    && !divisor.is_one()
                    && shown(self.exceeds(known.right, &divisor.plus(-2)))
                    || self.is_non_positive(goal.right) && divisor.is_one() && self.is_non_negative(known.right)
                    || self.is_negative(goal.right) && shown(self.exceeds(known.right, &!divisor)));
        }
        let phi = |side: Expr<'a>| side.instruction().filter(|&inst| self.f.op(inst) == Op::Phi);
        let by_inputs =
            |phi, goal| self.exclusively(Task::PhiProof(phi), || self.holds_for_inputs(phi, goal, known, depth));
        let result = match (phi(goal.left), phi(goal.right)) {
            (Some(phi), _) => by_inputs(phi, goal),
            (None, Some(phi)) => by_inputs(phi, goal.swapped()),
            (None, None) => None,
        };
        result == Some(true)
    }

    /// Whether the goal holds for each input of the phi that is its left side.
    fn holds_for_inputs(&self, phi: Inst, goal: Claim<'a>, known: Claim<'a>, depth: u32) -> bool {
        let (f, block) = (self.f, self.f.block_of(phi));
        let shown = |claim: Claim<'a>| {
            let claim = claim.ascending().swapped();
            self.is_evident(claim)
                || self.follows_by_ranges(claim, known)
                || self.follows_by_operations(claim, known, depth + 1)
        };
        let is_fixed = |expr| {
            self.is_defined_before(expr, block)
                && self
                    .loops
                    .loop_of(block)
                    .is_none_or(|of| !self.loops.is_header(block) || self.is_invariant(expr, of))
        };
        let twin = goal.right.instruction().filter(|&other| f.op(other) == Op::Phi && f.block_of(other) == block);
        let right_on = |from: Block| match twin {
            Some(twin) => f.incoming_value(twin, from).map(|value| self.of(value)),
            None => Some(goal.right),
        };
        // An input from the iteration before is not the value that the known claim speaks of.
        f.incoming(phi).all(|(input, from)| {
            let left = self.of(input);
            right_on(from).is_some_and(|right| {
                let claim = Claim::new(goal.pred, left, right);
                if is_fixed(left) && is_fixed(right) {
                    shown(claim)
                } else {
                    (twin.is_some() || is_fixed(right)) && self.is_evident(claim)
                }
            })
        })
    }
}
