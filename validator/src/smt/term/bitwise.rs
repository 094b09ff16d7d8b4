//! Logic, on truth values and bit by bit, and the choice between two terms.

use super::known::mask;
use super::{FALSE, Op, TRUE, Term, Terms};

impl Terms {
    pub fn not(&self, a: Term) -> Term {
        match self.view(a) {
            (Op::Not, [inner, ..]) => inner,
            (Op::Add | Op::Sub | Op::Mul, _) => self.sub(self.ones(self.width(a)), a),
            _ => self.make(Op::Not, self.width(a), &[a]),
        }
    }

    fn complementary(&self, a: Term, b: Term) -> bool {
        matches!(self.view(a.max(b)), (Op::Not, [inner, ..]) if inner == a.min(b))
    }

    /// The term without its outer negation, and whether it had one.
    pub fn strip_not(&self, a: Term) -> (Term, bool) {
        if let (Op::Not, [inner, ..]) = self.view(a) { (inner, true) } else { (a, false) }
    }

    pub fn not_if(&self, negate: bool, a: Term) -> Term {
        if negate { self.not(a) } else { a }
    }

    pub fn and(&self, a: Term, b: Term) -> Term {
        match (a, b) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (TRUE, other) | (other, TRUE) => other,
            _ => self.lattice(Op::And, a, b),
        }
    }

    pub fn or(&self, a: Term, b: Term) -> Term {
        match (a, b) {
            (TRUE, _) | (_, TRUE) => TRUE,
            (FALSE, other) | (other, FALSE) => other,
            _ => self.lattice(Op::Or, a, b),
        }
    }

    /// `a` and not `b`.
    pub fn and_not(&self, a: Term, b: Term) -> Term {
        if a == FALSE { FALSE } else { self.and(a, self.not(b)) }
    }

    pub fn implies(&self, a: Term, b: Term) -> Term {
        self.or(self.not(a), b)
    }

    pub fn all(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(TRUE, |all, term| self.and(all, term))
    }

    pub fn any(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(FALSE, |any, term| self.or(any, term))
    }

    /// `And` or `Or`: each rule holds for both, with the two exchanged.
    fn lattice(&self, op: Op, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        let width = self.width(a);
        let absorbing = || if op == Op::And { self.zero(width) } else { self.ones(width) };
        if a == b {
            return a;
        }
        if self.complementary(a, b) {
            return absorbing();
        }
        if let Some(value) = self.value(b) {
            if value.is_zero() || value.is_all_ones() {
                return if value.is_zero() == (op == Op::And) { b } else { a };
            }
            if let Some(simpler) = self.masked(op, a, b) {
                return simpler;
            }
        }
        let dual = if op == Op::And { Op::Or } else { Op::And };
        for (outer, other) in [(a, b), (b, a)] {
            let (inner, [x, y, _]) = self.view(outer);
            for (x, y) in [(x, y), (y, x)] {
                match inner {
                    _ if inner == op && x == other => return outer,
                    _ if inner == op && self.complementary(x, other) => return absorbing(),
                    _ if inner == dual && x == other => return other,
                    _ if inner == dual && self.complementary(x, other) => return self.lattice(op, y, other),
                    _ => {}
                }
            }
        }
        // Two paths that part on one condition and meet again.
        if let ((left, [p, q, _]), (right, [r, s, _])) = (self.view(a), self.view(b))
            && left == dual
            && right == dual
        {
            for (p, q, r, s) in [(p, q, r, s), (p, q, s, r), (q, p, r, s), (q, p, s, r)] {
                if p == r && self.complementary(q, s) {
                    return p;
                }
            }
        }
        if op == Op::Or && (2..=64).contains(&width) && self.known(a).zeros | self.known(b).zeros == mask(width) {
            return self.add(a, b);
        }
        self.make(op, width, &[a, b])
    }

    /// `a & constant` or `a | constant`, if there is a simpler way to write it.
    fn masked(&self, op: Op, a: Term, constant: Term) -> Option<Term> {
        let (value, width) = (self.value(constant)?, self.width(a));
        let (inner, [x, y, _]) = self.view(a);
        if inner == op && self.is_const(y) {
            return Some(self.lattice(op, x, self.make(op, width, &[y, constant])));
        }
        let known = self.known(a);
        let untouched = if op == Op::And { known.zeros | value.low_u64() } else { known.ones | !value.low_u64() };
        if width <= 64 && untouched & mask(width) == mask(width) {
            return Some(a);
        }
        (op == Op::And && value.is_mask()).then(|| self.zext(self.trunc(a, value.count_ones()), width))
    }

    pub fn xor(&self, a: Term, b: Term) -> Term {
        let width = self.width(a);
        let ((a, flip_a), (b, flip_b)) = (self.strip_not(a), self.strip_not(b));
        let (a, b) = self.ordered(a, b);
        let plain = match (self.view(a), self.view(b), self.value(b)) {
            _ if a == b => self.zero(width),
            (.., Some(value)) if value.is_zero() => a,
            (.., Some(value)) if value.is_all_ones() => self.not(a),
            ((Op::Xor, [x, y, _]), _, Some(_)) if self.is_const(y) => self.xor(x, self.xor(y, b)),
            ((Op::Xor, [x, y, _]), ..) if x == b || y == b => {
                if x == b {
                    y
                } else {
                    x
                }
            }
            (_, (Op::Xor, [x, y, _]), _) if x == a || y == a => {
                if x == a {
                    y
                } else {
                    x
                }
            }
            _ => self.make(Op::Xor, width, &[a, b]),
        };
        self.not_if(flip_a != flip_b, plain)
    }

    pub fn ite(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        if condition == TRUE || then == otherwise {
            return then;
        }
        if condition == FALSE {
            return otherwise;
        }
        if let (inner, true) = self.strip_not(condition) {
            return self.ite(inner, otherwise, then);
        }
        match (then, otherwise) {
            (TRUE, _) => return self.or(condition, otherwise),
            (FALSE, _) => return self.and_not(otherwise, condition),
            (_, TRUE) => return self.implies(condition, then),
            (_, FALSE) => return self.and(condition, then),
            _ if then == condition => return self.or(condition, otherwise),
            _ if otherwise == condition => return self.and(condition, then),
            _ => {}
        }
        match (self.view(condition), self.view(then), self.view(otherwise)) {
            (_, (Op::Ite, [inner, then, _]), _) if inner == condition => self.ite(condition, then, otherwise),
            (.., (Op::Ite, [inner, _, otherwise])) if inner == condition => self.ite(condition, then, otherwise),
            ((Op::Eq, [x, y, _]), ..) if (x, y) == self.ordered(then, otherwise) => otherwise,
            // A minimum or a maximum, whichever way round its comparison was written.
            ((order @ (Op::Ult | Op::Slt), [x, y, _]), ..) if (y, x) == self.ordered(then, otherwise) => {
                let mirrored = self.make(order, 1, &[y, x]);
                self.ite(mirrored, otherwise, then)
            }
            _ => self.intern(Op::Ite, self.width(then), &[condition, then, otherwise]),
        }
    }
}
