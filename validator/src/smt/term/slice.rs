//! Taking bits out of terms and putting them together.

use super::{Op, Term, Terms};

/// How far an extraction is pushed into the operations under it.
const MAX_DEPTH: u32 = 5;

impl Terms {
    /// The `width` bits from bit `low` up.
    pub fn extract(&self, a: Term, low: u32, width: u32) -> Term {
        self.extract_within(a, low, width, MAX_DEPTH)
    }

    fn extract_within(&self, mut a: Term, mut low: u32, width: u32, depth: u32) -> Term {
        loop {
            if width == self.width(a) {
                return a;
            }
            let (op, [x, y, z]) = self.view(a);
            let inner = |term| self.extract_within(term, low, width, depth - 1);
            match op {
                Op::Extract(base) => (a, low) = (x, low + base),
                Op::Concat => match self.width(y) {
                    split if low >= split => (a, low) = (x, low - split),
                    split if low + width <= split => a = y,
                    split => {
                        return self.concat(self.extract(x, 0, low + width - split), self.extract(y, low, split - low));
                    }
                },
                Op::SExt => {
                    let own = self.width(x);
                    let low = low.min(own - 1);
                    return self.sext(self.extract(x, low, width.min(own - low)), width);
                }
                Op::Not => return self.not(self.extract_within(x, low, width, depth)),
                Op::Ite
                    if depth > 0 && [y, z].iter().any(|&arm| matches!(self.view(arm).0, Op::Concat | Op::Const(_))) =>
                {
                    return self.ite(x, inner(y), inner(z));
                }
                _ => return self.make(Op::Extract(low), width, &[a]),
            }
        }
    }

    /// The low bits, computed from the low bits of the operands where that is the same.
    pub fn trunc(&self, a: Term, width: u32) -> Term {
        self.trunc_within(a, width, MAX_DEPTH)
    }

    fn trunc_within(&self, a: Term, width: u32, depth: u32) -> Term {
        if width == self.width(a) || depth == 0 {
            return self.extract(a, 0, width);
        }
        let low = |term| self.trunc_within(term, width, depth - 1);
        match self.view(a) {
            (op @ (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor), [x, y, _]) => {
                self.build(op, width, &[low(x), low(y)])
            }
            (Op::Not, [x, ..]) => self.not(low(x)),
            (Op::Ite, [condition, x, y]) => self.ite(condition, low(x), low(y)),
            (Op::Concat, [_, x, _]) | (Op::SExt, [x, ..]) if self.width(x) >= width => low(x),
            _ => self.extract(a, 0, width),
        }
    }

    pub fn sign(&self, a: Term) -> Term {
        self.extract(a, self.width(a) - 1, 1)
    }

    pub fn concat(&self, high: Term, low: Term) -> Term {
        self.joined(high, low, MAX_DEPTH).unwrap_or_else(|| {
            let width = self.width(high) + self.width(low);
            match (self.view(high), self.view(low)) {
                (_, (Op::Concat, [x, y, _])) if let Some(top) = self.joined(high, x, 1) => self.concat(top, y),
                ((Op::Concat, [x, y, _]), _) if let Some(rest) = self.joined(y, low, 1) => self.concat(x, rest),
                _ => self.intern(Op::Concat, width, &[high, low]),
            }
        })
    }

    /// The two as one term that is no concatenation, if they were parts of one.
    fn joined(&self, high: Term, low: Term, depth: u32) -> Option<Term> {
        let split = self.width(low);
        let width = self.width(high) + split;
        match (self.view(high), self.view(low)) {
            ((Op::Const(_), _), (Op::Const(_), _)) => self.fold(Op::Concat, width, &[high, low]),
            ((Op::Extract(upper), [x, ..]), (Op::Extract(lower), [y, ..])) if x == y && upper == lower + split => {
                Some(self.extract(x, lower, width))
            }
            ((Op::Not, [x, ..]), (Op::Not, [y, ..])) => Some(self.not(self.joined(x, y, depth)?)),
            ((Op::Ite, [c, p, q]), (Op::Ite, [d, r, s])) if c == d && depth > 0 => {
                let arm =
                    |x, y| self.joined(x, y, depth - 1).unwrap_or_else(|| self.intern(Op::Concat, width, &[x, y]));
                Some(self.ite(c, arm(p, r), arm(q, s)))
            }
            _ => self.fold(Op::Concat, width, &[high, low]),
        }
    }

    /// The parts, of which there is at least one, the lowest first.
    pub fn join(&self, parts: impl IntoIterator<Item = Term>) -> Term {
        // In groups, so that a long chain does not make the rules recurse deeply.
        let chain = |group: &[Term]| group.iter().copied().reduce(|low, high| self.concat(high, low));
        let mut parts: Vec<Term> = parts.into_iter().collect();
        while parts.len() > 1 {
            parts = parts.chunks(16).filter_map(chain).collect();
        }
        parts[0]
    }

    /// Zero-extends or truncates.
    pub fn zext(&self, a: Term, width: u32) -> Term {
        match self.width(a) {
            own if own >= width => self.trunc(a, width),
            1 => self.ite(a, self.int(width, 1), self.zero(width)),
            own => self.concat(self.zero(width - own), a),
        }
    }

    /// Sign-extends or truncates.
    pub fn sext(&self, a: Term, width: u32) -> Term {
        match (self.width(a), self.view(a)) {
            (own, _) if own >= width => self.trunc(a, width),
            (1, _) => self.ite(a, self.ones(width), self.zero(width)),
            (_, (Op::SExt, [inner, ..])) => self.sext(inner, width),
            _ if self.is_non_negative(a) => self.zext(a, width),
            _ => self.make(Op::SExt, width, &[a]),
        }
    }

    pub fn extend(&self, signed: bool, a: Term, width: u32) -> Term {
        if signed { self.sext(a, width) } else { self.zext(a, width) }
    }

    /// Whether truncating to `width` bits and extending again changes the value.
    pub fn loses_bits(&self, signed: bool, a: Term, width: u32) -> Term {
        let own = self.width(a);
        match signed {
            _ if width >= own => super::FALSE,
            true => self.ne(self.sext(self.extract(a, 0, width), own), a),
            false => self.not(self.is_zero(self.extract(a, width, own - width))),
        }
    }
}
