//! Recurrences, and their values in a given iteration.

use rir_ir::{ApInt, Loop};

use crate::Evolution;
use crate::expr::{Expr, Exprs, Kind, NoWrap};

/// The inverse of an odd number, modulo two to the power of its width.
pub fn inverse(odd: &ApInt) -> ApInt {
    // Each round of Newton's method doubles the number of correct bits.
    (0..=odd.width().ilog2()).fold(odd.clone(), |guess, _| &guess * (-(odd * &guess)).plus(2))
}

impl<'a> Evolution<'a> {
    /// All operands but the last must be invariant in the loop; that may be a recurrence of it.
    pub fn recurrence(&self, operands: &[Expr<'a>], of: Loop, flags: NoWrap) -> Expr<'a> {
        match operands {
            [only] => *only,
            [front @ .., last] if last.is_zero() => self.recurrence(front, of, NoWrap::NONE),
            [front @ .., last] if last.own_loop() == Some(of) => {
                self.recurrence(&[front, &last.operands[..]].concat(), of, flags & NoWrap::SELF)
            }
            _ => {
                let flags = self.strengthen(&Kind::Recurrence(of), operands, flags);
                self.intern(Kind::Recurrence(of), operands[0].width, operands).learn(flags)
            }
        }
    }

    /// The value that a recurrence has one iteration later.
    pub fn advanced(&self, recurrence: Expr<'a>, of: Loop) -> Expr<'a> {
        let operands = &recurrence.operands;
        let sums = operands.windows(2).map(|pair| self.add(pair[0], pair[1]));
        self.recurrence(&sums.chain(operands.last().copied()).collect::<Exprs>(), of, NoWrap::NONE)
    }

    /// The value after `count` back edges: the sum of each operand `k` times `C(count, k)`.
    pub fn at_iteration(&self, recurrence: Expr<'a>, count: Expr<'a>) -> Expr<'a> {
        let terms = (1..).zip(&recurrence.operands[1..]);
        let terms: Exprs = terms.map(|(k, &step)| self.mul(step, self.binomial(count, k, step.width))).collect();
        terms.into_iter().fold(recurrence.operands[0], |sum, term| self.add(sum, term))
    }

    /// `C(n, k)` in `width` bits. The odd part of `k!` has an inverse; its twos are shifted out of a wider product.
    fn binomial(&self, n: Expr<'a>, k: u32, width: u32) -> Expr<'a> {
        let twos: u32 = (1..=k).map(u32::trailing_zeros).sum();
        let odd = (1..=k).fold(ApInt::one(width), |odd, i| odd * ApInt::new(width, (i >> i.trailing_zeros()).into()));
        let factor = |i: u32| self.extend(self.plus(n, -i64::from(i)), width + twos, false);
        let falling = (1..k).fold(factor(0), |product, i| self.mul(product, factor(i)));
        let halved = self.udiv(falling, self.constant(ApInt::one_bit(width + twos, twos)));
        self.mul(self.constant(inverse(&odd)), self.truncate(halved, width))
    }
}
