//! The canonical form of a comparison: strict, with a constant or an invariant on the right.

use rir_analysis::ConstantRange;
use rir_ir::IntPred;

use super::Claim;
use crate::Evolution;
use crate::expr::{Expr, Kind, NoWrap};
use crate::fold::limit;

impl<'a> Evolution<'a> {
    /// A claim that is decided becomes `false == false` or `false != false`.
    pub fn canonical(&self, mut claim: Claim<'a>) -> Claim<'a> {
        for _ in 0..3 {
            let simpler = self.simplify_claim(claim);
            if std::mem::replace(&mut claim, simpler) == simpler {
                break;
            }
        }
        claim
    }

    fn decided(&self, truth: bool) -> Claim<'a> {
        Claim::new(if truth { IntPred::Eq } else { IntPred::Ne }, self.number(1, 0), self.number(1, 0))
    }

    fn simplify_claim(&self, mut claim: Claim<'a>) -> Claim<'a> {
        if let (Some(a), Some(b)) = (claim.left.constant(), claim.right.constant()) {
            return self.decided(claim.pred.holds(a, b));
        }
        if claim.left.is_constant() || claim.right.own_loop().is_some_and(|of| self.is_ready_for(claim.left, of)) {
            claim = claim.swapped();
        }
        if self.have_same_value(claim.left, claim.right) {
            return self.decided(claim.pred.is_true_when_equal());
        }
        let Claim { pred, left, right } = claim;
        let Some(bound) = right.constant() else { return self.tightened(claim).unwrap_or(claim) };
        if pred.is_equality() {
            // `b - a == 0` is `a == b`.
            let sides = left.pair(Kind::Add).filter(|_| bound.is_zero()).and_then(|(a, b)| Some((a.negated()?, b)));
            return sides.map_or(claim, |(a, b)| Claim::new(pred, a, b));
        }
        let region = ConstantRange::exact_icmp(pred, bound);
        if region.is_full() || region.is_empty() {
            self.decided(region.is_full())
        } else if let Some(only) = region.as_single() {
            Claim::new(IntPred::Eq, left, self.constant(only.clone()))
        } else if let Some(only) = region.inverse().as_single() {
            Claim::new(IntPred::Ne, left, self.constant(only.clone()))
        } else {
            self.tightened(claim).unwrap_or(claim)
        }
    }

    /// Makes `<=` or `>=` strict, by moving a side that is not at the end of its range.
    fn tightened(&self, Claim { pred, left, right }: Claim<'a>) -> Option<Claim<'a>> {
        let signed = pred.is_signed();
        let moved = |side: Expr<'a>, up: bool| {
            let (min, max) = self.range(side, signed).bounds(signed);
            let has_room = if up { max } else { min } != limit(side.width, signed, up);
            let step = self.number(side.width, if up { 1 } else { -1 });
            has_room.then(|| self.sum(&[step, side], NoWrap::of_sign(signed).when(up || signed)))
        };
        if pred.is_equality() || pred.is_strict() {
            return None;
        }
        let by_right = || Some(Claim::new(pred.strict(), left, moved(right, pred.is_less())?));
        let by_left = || Some(Claim::new(pred.strict(), moved(left, pred.is_greater())?, right));
        // `x - 1` is no unsigned sum without a wrap, unless the one folds into a constant.
        let folds = matches!(right.kind, Kind::Constant(_))
            || matches!(right.kind, Kind::Add | Kind::Recurrence(_)) && right.operands[0].is_constant();
        if pred == IntPred::Uge && !folds { by_left().or_else(by_right) } else { by_right().or_else(by_left) }
    }

    /// They are the same expression, or instructions that compute the same.
    pub(super) fn have_same_value(&self, a: Expr<'a>, b: Expr<'a>) -> bool {
        let f = self.f;
        let are_twins = |(a, b)| {
            matches!(f.op(a), rir_ir::Op::Bin(_) | rir_ir::Op::Gep(_))
                && (f.op(a), f.flags(a), f.operands(a)) == (f.op(b), f.flags(b), f.operands(b))
        };
        a == b || a.instruction().zip(b.instruction()).is_some_and(are_twins)
    }
}
