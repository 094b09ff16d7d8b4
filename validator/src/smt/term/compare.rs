//! Equality and order.

use rir_ir::{ApInt, IntPred};

use super::{FALSE, Op, TRUE, Term, Terms};

impl Terms {
    pub fn eq(&self, a: Term, b: Term) -> Term {
        if a == b {
            return TRUE;
        }
        if self.width(a) == 1 {
            return self.not(self.xor(a, b));
        }
        let (a, b) = self.ordered(a, b);
        if let Some(folded) = self.fold(Op::Eq, 1, &[a, b]) {
            return folded;
        }
        let (left, right) = (self.known(a), self.known(b));
        if left.zeros & right.ones | left.ones & right.zeros != 0 {
            return FALSE;
        }
        if self.is_identity(a, b) {
            return TRUE;
        }
        if let Some([x, y]) = self.compared_narrow(a, b) {
            return self.eq(x, y);
        }
        self.eq_of_parts(a, b).or_else(|| self.eq_of_sums(a, b)).unwrap_or_else(|| self.intern(Op::Eq, 1, &[a, b]))
    }

    fn eq_of_parts(&self, a: Term, b: Term) -> Option<Term> {
        let width = self.width(a);
        Some(match (self.view(a), self.view(b)) {
            ((Op::Concat, [high, low, _]), (other, [_, own_low, _]))
                if matches!(other, Op::Const(_)) || other == Op::Concat && self.width(own_low) == self.width(low) =>
            {
                let split = self.width(low);
                self.and(self.eq(high, self.extract(b, split, width - split)), self.eq(low, self.extract(b, 0, split)))
            }
            ((Op::SExt, [x, ..]), (Op::SExt, [y, ..])) if self.width(x) == self.width(y) => self.eq(x, y),
            ((Op::SExt, [x, ..]), (Op::Const(_), _)) => {
                self.and_not(self.eq(x, self.trunc(b, self.width(x))), self.loses_bits(true, b, self.width(x)))
            }
            ((Op::Xor, [x, y, _]), (Op::Const(_), _)) if self.is_const(y) || b == self.zero(width) => {
                self.eq(x, self.xor(y, b))
            }
            ((Op::UDiv, [x, y, _]), (Op::Const(_), _)) if self.is_const(x) || self.is_const(y) => {
                let above = self.value(b).filter(|value| !value.is_all_ones())?.plus(1);
                self.and_not(self.quotient_below(x, y, &above)?, self.ult(a, b))
            }
            ((Op::Ite, [c, p, q]), (Op::Ite, [d, r, s])) if c == d && (p == r || q == s) => {
                self.ite(c, self.eq(p, r), self.eq(q, s))
            }
            _ => return None,
        })
    }

    /// Cancels what both sides have in common.
    fn eq_of_sums(&self, a: Term, b: Term) -> Option<Term> {
        let is_sum = |term| matches!(self.view(term).0, Op::Add | Op::Sub | Op::Mul | Op::Not);
        if !is_sum(a) && !is_sum(b) {
            return None;
        }
        let (mut parts, merged) = self.difference(a, b);
        if !merged && !self.is_const(b) {
            return None;
        }
        let Some((_, leading)) = parts.iter().find(|(monomial, _)| !monomial.is_empty()) else {
            return Some(self.truth(parts.is_empty()));
        };
        if leading.is_negative() {
            parts.iter_mut().for_each(|(_, coefficient)| *coefficient = -&*coefficient);
        }
        let stays = |monomial: &[Term], coefficient: &ApInt| {
            !monomial.is_empty() && (!coefficient.is_negative() || coefficient.is_signed_min())
        };
        let (left, mut right): (Vec<_>, Vec<_>) = parts.into_iter().partition(|(monomial, c)| stays(monomial, c));
        right.iter_mut().for_each(|(_, coefficient)| *coefficient = -&*coefficient);
        let [left, right] = [left, right].map(|side| self.term_for(side, self.width(a), None));
        let (left, right) = self.ordered(left, right);
        Some(if is_sum(left) || is_sum(right) { self.make(Op::Eq, 1, &[left, right]) } else { self.eq(left, right) })
    }

    pub fn ne(&self, a: Term, b: Term) -> Term {
        self.not(self.eq(a, b))
    }

    pub fn is_zero(&self, a: Term) -> Term {
        self.eq(a, self.zero(self.width(a)))
    }

    pub fn is(&self, a: Term, value: u64) -> Term {
        self.eq(a, self.int(self.width(a), value))
    }

    pub fn ult(&self, a: Term, b: Term) -> Term {
        let width = self.width(a);
        if a == b {
            return FALSE;
        }
        if width == 1 {
            return self.and_not(b, a);
        }
        if let Some(folded) = self.fold(Op::Ult, 1, &[a, b]) {
            return folded;
        }
        let (left, right) = (self.known(a), self.known(b));
        if width <= 64 && (left.max(width) < right.ones || left.ones >= right.max(width)) {
            return self.truth(left.ones < right.ones);
        }
        if let Some([x, y]) = self.compared_narrow(a, b) {
            return self.ult(x, y);
        }
        let spare = self.spare_bits(a).min(self.spare_bits(b));
        match (self.value(a), self.value(b)) {
            (Some(least), _) if least.is_all_ones() => FALSE,
            (Some(least), _) => self.not(self.ult(b, self.constant(least.plus(1)))),
            (_, Some(bound)) if bound.is_zero() => FALSE,
            (_, Some(bound))
                if let (Op::UDiv, [x, y, _]) = self.view(a)
                    && let Some(below) = self.quotient_below(x, y, &bound) =>
            {
                below
            }
            (_, Some(bound)) if bound.is_one() => self.is_zero(a),
            (_, Some(bound)) if bound.is_all_ones() => self.ne(a, b),
            _ if spare > 0 && spare < width => {
                self.ult(self.extract(a, 0, width - spare), self.extract(b, 0, width - spare))
            }
            _ => self.intern(Op::Ult, 1, &[a, b]),
        }
    }

    /// Whether `a / b` is less than a bound other than zero, said without dividing; `None` unless one is a constant.
    fn quotient_below(&self, a: Term, b: Term, bound: &ApInt) -> Option<Term> {
        match (self.value(a), self.value(b)) {
            (Some(dividend), _) => Some(self.ult(self.constant(dividend.udiv(bound)), b)),
            (_, Some(divisor)) => Some(match divisor.overflowing_umul(bound) {
                (limit, false) => self.ult(a, self.constant(limit)),
                _ => TRUE,
            }),
            _ => None,
        }
    }

    pub fn ule(&self, a: Term, b: Term) -> Term {
        self.not(self.ult(b, a))
    }

    pub fn slt(&self, a: Term, b: Term) -> Term {
        if a == b {
            return FALSE;
        }
        if let Some(folded) = self.fold(Op::Slt, 1, &[a, b]) {
            return folded;
        }
        let needed = self.signed_bits(a).max(self.signed_bits(b));
        match (self.value(a), self.value(b)) {
            (Some(least), _) if least.is_signed_max() => FALSE,
            (Some(least), _) => self.not(self.slt(b, self.constant(least.plus(1)))),
            (_, Some(bound)) if bound.is_signed_min() => FALSE,
            (_, Some(bound)) if bound.is_zero() => self.sign(a),
            _ if self.is_non_negative(a) && self.is_non_negative(b) => self.ult(a, b),
            _ if needed < self.width(a) => self.slt(self.extract(a, 0, needed), self.extract(b, 0, needed)),
            _ => self.intern(Op::Slt, 1, &[a, b]),
        }
    }

    pub fn less(&self, signed: bool, a: Term, b: Term) -> Term {
        if signed { self.slt(a, b) } else { self.ult(a, b) }
    }

    pub fn compare(&self, pred: IntPred, a: Term, b: Term) -> Term {
        match pred {
            IntPred::Eq => self.eq(a, b),
            IntPred::Ult | IntPred::Slt => self.less(pred.is_signed(), a, b),
            IntPred::Ugt | IntPred::Sgt => self.less(pred.is_signed(), b, a),
            _ => self.not(self.compare(pred.inverse(), a, b)),
        }
    }

    pub fn min(&self, signed: bool, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        self.ite(self.less(signed, a, b), a, b)
    }

    pub fn max(&self, signed: bool, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        self.ite(self.less(signed, a, b), b, a)
    }
}
