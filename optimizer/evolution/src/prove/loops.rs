//! What passes ask: whether a comparison or an operation is decided at some place, or is the same in all iterations.

use rir_ir::{ApInt, BinOp, Block, IntPred, Loop};

use super::Claim;
use crate::fold::limit;
use crate::{Affine, Evolution, Expr};

impl<'a> Evolution<'a> {
    pub fn is_known_at(&self, claim: Claim<'a>, block: Block) -> bool {
        self.is_known(claim) || self.holds_before(block, claim)
    }

    /// The value of a comparison in a block, if that is known.
    pub fn evaluate_at(&self, claim: Claim<'a>, block: Block) -> Option<bool> {
        let outcomes = [(true, claim), (false, claim.with(claim.pred.inverse()))];
        let everywhere = outcomes.iter().find(|&&(_, claim)| self.is_known(claim));
        everywhere
            .or_else(|| outcomes.iter().find(|&&(_, claim)| self.holds_before(block, claim)))
            .map(|outcome| outcome.0)
    }

    /// Whether `a op b` gives the same in twice the width; if there is a `block`, at least there.
    pub fn never_overflows(&self, op: BinOp, signed: bool, a: Expr<'a>, b: Expr<'a>, block: Option<Block>) -> bool {
        let wide = |expr: Expr<'a>| self.extend(expr, 2 * a.width, signed);
        let Some(result) = self.binary(op, a, b).filter(|_| op != BinOp::UDiv) else { return false };
        let has_room = |(block, amount): (Block, &ApInt)| {
            let is_negative = signed && amount.is_negative();
            let (size, goes_down) =
                (if is_negative { -amount } else { amount.clone() }, (op == BinOp::Sub) != is_negative);
            let (pred, end) = (if signed { IntPred::Sle } else { IntPred::Ule }, limit(a.width, signed, !goes_down));
            let claim = match goes_down {
                true => Claim::new(pred, self.constant(end + size), a),
                false => Claim::new(pred, a, self.constant(end - size)),
            };
            op != BinOp::Mul && !(signed && amount.is_signed_min()) && self.is_known_at(claim, block)
        };
        Some(wide(result)) == self.binary(op, wide(a), wide(b)) || block.zip(b.constant()).is_some_and(has_room)
    }

    /// An ordering of a recurrence of the loop, on the left, and something invariant.
    fn as_bound(&self, claim: Claim<'a>, of: Loop) -> Option<(Claim<'a>, Affine<'a>)> {
        let claim = [claim, claim.swapped()].into_iter().find(|claim| self.is_invariant(claim.right, of))?;
        Some((claim, claim.left.affine_in(of).filter(|_| !claim.pred.is_equality())?))
    }

    /// A comparison of invariants that has the value of `claim` whenever the loop comes to `block`.
    pub fn invariant_claim(&self, claim: Claim<'a>, of: Loop, block: Block) -> Option<Claim<'a>> {
        let (claim, Affine { expr, start, step, .. }) = self.as_bound(claim, of)?;
        let signed = claim.pred.is_signed();
        let rises = !signed || self.is_non_negative(step);
        (expr.never_wraps(signed) && (rises || self.is_non_positive(step))).then_some(())?;
        // The outcome changes at most once. If the loop goes round only with the later one, it never sees it change.
        let later = if rises == claim.pred.is_greater() { claim } else { claim.with(claim.pred.inverse()) };
        // A variable that keeps its sign is below a positive bound if it is so as a signed number and starts below.
        let keeps_sign = || {
            let is_rising = expr.never_wraps(true) && self.is_positive(step) && self.is_non_negative(claim.right);
            !signed && claim.pred.is_less() && is_rising && self.is_known_at(claim.with(claim.pred.signed()), block)
        };
        (self.holds_on_back_edge(of, later) || keeps_sign()).then_some(Claim { left: start, ..claim })
    }

    /// A comparison of invariants which says that `claim` holds from the first iteration up to iteration `last`, and
    /// otherwise fails in the first.
    pub fn claim_for_first_iterations(
        &self,
        claim: Claim<'a>,
        of: Loop,
        last: Expr<'a>,
        block: Block,
    ) -> Option<Claim<'a>> {
        let (claim, Affine { expr, start, step, .. }) = self.as_bound(claim, of)?;
        (!expr.is_pointer() && (step.is_one() || step.is_all_ones())).then_some(())?;
        let end = self.at_iteration(expr, last);
        let upwards = Claim::new(if claim.pred.is_signed() { IntPred::Sle } else { IntPred::Ule }, start, end);
        let without_wrap = if step.is_one() { upwards } else { upwards.with(upwards.pred.swapped()) };
        (self.holds_on_back_edge(of, Claim { left: end, ..claim }) && self.is_known_at(without_wrap, block))
            .then_some(Claim { left: start, ..claim })
    }
}
