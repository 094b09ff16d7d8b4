//! Equations that hold because both sides multiply out to one polynomial.
//!
//! Terms are built with a remainder, a shift and the low bits of a number left whole, since their circuits are simpler
//! than those of the products that they stand for. Here they are multiplied out after all, but only to compare.

use rir_ir::ApInt;
use smallvec::smallvec;

use super::arithmetic::{Polynomial, negated, normalised, product};
use super::{Op, Term, Terms};

const MAX_DEPTH: u32 = 4;
const MAX_MONOMIALS: usize = 200;

impl Terms {
    /// False if that is not found.
    pub(super) fn is_identity(&self, a: Term, b: Term) -> bool {
        let is_hard = |term| match self.view(term) {
            (Op::Add | Op::Sub | Op::Mul, _) => self.polynomial(term).iter().any(|(factors, _)| {
                factors.len() > 1 || factors.iter().any(|&it| matches!(self.view(it).0, Op::URem | Op::SRem | Op::Shl))
            }),
            (op, _) => matches!(op, Op::URem | Op::SRem | Op::Shl),
        };
        (is_hard(a) || is_hard(b)) && self.expanded(a, 0).is_some_and(|own| Some(own) == self.expanded(b, 0))
    }

    fn expanded(&self, term: Term, depth: u32) -> Option<Polynomial> {
        let mut sum = Vec::new();
        for (factors, coefficient) in self.polynomial(term).iter() {
            let mut part = vec![(smallvec![], coefficient.clone())];
            for &factor in factors {
                part = Some(product(&part, &self.factor(factor, depth)?)).filter(|it| it.len() <= MAX_MONOMIALS)?;
            }
            sum.extend(part);
        }
        Some(normalised(sum))
    }

    fn factor(&self, term: Term, depth: u32) -> Option<Polynomial> {
        let (width, (op, [a, b, _])) = (self.width(term), self.view(term));
        let whole = |term| vec![(smallvec![term], ApInt::one(width))];
        let inner = |term| self.expanded(term, depth + 1);
        // `a` without `b` times `times`.
        let rest = |a, b, times| {
            Some(normalised(inner(a)?.into_iter().chain(negated(&product(&inner(b)?, &inner(times)?))).collect()))
        };
        match (op, self.view(b)) {
            _ if depth == MAX_DEPTH => Some(whole(term)),
            (Op::URem, _) => rest(a, b, self.divide(Op::UDiv, a, b)),
            (Op::SRem, _) => rest(a, b, self.divide(Op::SDiv, a, b)),
            (Op::Shl, _) if a != self.int(width, 1) => {
                Some(product(&inner(a)?, &whole(self.shift(Op::Shl, self.int(width, 1), b))))
            }
            (Op::Concat, (Op::Extract(0), [source, ..]))
                if self.width(source) == width && a == self.zero(self.width(a)) =>
            {
                let kept = self.width(b);
                rest(source, self.constant(ApInt::one_bit(width, kept)), self.shift_by(Op::LShr, source, kept))
            }
            _ => Some(whole(term)),
        }
    }
}
