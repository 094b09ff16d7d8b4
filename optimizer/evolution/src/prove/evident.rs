//! Comparisons that follow from the form and the ranges of their sides, with no look at the control flow.

use rir_ir::{ApInt, IntPred};

use super::Claim;
use crate::Evolution;
use crate::expr::{Expr, Kind};

impl<'a> Evolution<'a> {
    pub fn is_evident(&self, claim: Claim<'a>) -> bool {
        let ascending = claim.ascending();
        self.is_known_by_ranges(claim)
            || !claim.pred.is_equality()
                && (is_bound_of_form(ascending) || self.starts_in_order(ascending) || differ_by_offsets(ascending))
    }

    pub fn is_known_by_ranges(&self, Claim { pred, left, right }: Claim<'a>) -> bool {
        let holds = |signed| self.range(left, signed).always(pred, &self.range(right, signed));
        match pred {
            _ if self.have_same_value(left, right) => pred.is_true_when_equal(),
            IntPred::Eq => false,
            IntPred::Ne => {
                holds(true) || holds(false) || self.difference(left, right).is_some_and(|gap| self.is_non_zero(gap))
            }
            _ => holds(pred.is_signed()),
        }
    }

    /// Recurrences that take the same steps and do not wrap stay in the order in which they start.
    fn starts_in_order(&self, Claim { pred, left, right }: Claim<'a>) -> bool {
        left.affine().zip(right.affine()).is_some_and(|(a, b)| {
            (a.of, a.step) == (b.of, b.step)
                && [left, right].iter().all(|side| side.never_wraps(pred.is_signed()))
                && self.spend()
                && self.is_known(Claim::new(pred, a.start, b.start))
        })
    }

    /// `a - b`, if that is a constant. It makes no new expression.
    pub(super) fn constant_difference(&self, a: Expr<'a>, b: Expr<'a>) -> Option<ApInt> {
        if let Some((a, b)) = a.affine().zip(b.affine()) {
            return ((a.of, a.step) == (b.of, b.step)).then(|| self.constant_difference(a.start, b.start))?;
        }
        if let Some(((factor, a), (_, b))) =
            a.with_constant(Kind::Mul).zip(b.with_constant(Kind::Mul)).filter(|(a, b)| a.0 == b.0)
        {
            return self.constant_difference(a, b).map(|gap| gap * factor);
        }
        let ((x, a), (y, b)) = (split_constant(&a), split_constant(&b));
        (a == b).then(|| x - y)
    }
}

/// The constant term, and the others.
fn split_constant<'e, 'a: 'e>(expr: &'e Expr<'a>) -> (ApInt, &'e [Expr<'a>]) {
    let terms = expr.operands_if(Kind::Add).unwrap_or(std::slice::from_ref(expr));
    terms[0].constant().map_or((ApInt::zero(expr.width), terms), |constant| (constant.clone(), &terms[1..]))
}

/// `min(x, y) <= x <= max(x, z)`, `zext x <=u sext x` and `sext x <=s zext x`.
fn is_bound_of_form<'a>(Claim { pred, left, right }: Claim<'a>) -> bool {
    let picks_from = |extreme: Expr<'a>, pred: IntPred, member| {
        extreme.kind == Kind::Extreme(pred.strict()) && extreme.operands.contains(&member)
    };
    let signed = pred.is_signed();
    !pred.is_strict()
        && (picks_from(left, pred, right)
            || picks_from(right, pred.swapped(), left)
            || left.extended(signed).is_some_and(|source| Some(source) == right.extended(!signed)))
}

/// `x + C1 < x + C2`, where neither sum wraps.
fn differ_by_offsets<'a>(Claim { pred, left, right }: Claim<'a>) -> bool {
    let split = |side: Expr<'a>| match side.with_constant(Kind::Add) {
        Some((offset, base)) if side.never_wraps(pred.is_signed()) => (offset.clone(), base),
        _ => (ApInt::zero(side.width), side),
    };
    let ((low, a), (high, b)) = (split(left), split(right));
    a == b && pred.holds(&low, &high)
}
