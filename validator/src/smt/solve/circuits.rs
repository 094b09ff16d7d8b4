//! Word operations made of gates. Bits are listed from the lowest.

use super::gates::{Gates, Lit, ONE, ZERO};
use crate::smt::term::Op;

pub type Word = Vec<Lit>;

fn inverted(word: &[Lit]) -> Word {
    word.iter().map(|&bit| -bit).collect()
}

fn top(word: &[Lit]) -> Lit {
    word[word.len() - 1]
}

fn extended(word: &[Lit], width: usize, fill: Lit) -> Word {
    word.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
}

impl Gates {
    /// The circuit of an integer operation.
    pub fn circuit(&mut self, op: Op, width: usize, [a, b, c]: [&[Lit]; 3]) -> Word {
        match op {
            Op::Const(_) | Op::Symbol(_) | Op::Float(..) => unreachable!("the solver handles these itself"),
            Op::Not => inverted(a),
            Op::And => self.zip(a, b, Self::and),
            Op::Or => self.zip(a, b, Self::or),
            Op::Xor => self.zip(a, b, Self::xor),
            Op::Add => self.sum(a, b, ZERO).0,
            Op::Sub => self.sum(a, &inverted(b), ONE).0,
            Op::Mul => self.product(a, b),
            Op::UDiv => self.divide(a, b).0,
            Op::URem => self.divide(a, b).1,
            Op::SDiv | Op::SRem => {
                let [x, y] = [a, b].map(|word| self.negate_if(top(word), word));
                let (quotient, remainder) = self.divide(&x, &y);
                let negative = self.xor(top(a), top(b));
                if op == Op::SDiv { self.negate_if(negative, &quotient) } else { self.negate_if(top(a), &remainder) }
            }
            Op::Shl => {
                let reversed: Word = a.iter().rev().copied().collect();
                self.shift_right(reversed, b, ZERO).into_iter().rev().collect()
            }
            Op::LShr => self.shift_right(a.to_vec(), b, ZERO),
            Op::AShr => self.shift_right(a.to_vec(), b, top(a)),
            Op::Extract(low) => a[low as usize..][..width].to_vec(),
            Op::Concat => [b, a].concat(),
            Op::SExt => extended(a, width, top(a)),
            Op::Ite | Op::IfNan(_) => self.select(a[0], b, c),
            Op::Eq => {
                let differences = self.zip(a, b, Self::xor);
                vec![-self.any(&differences)]
            }
            Op::Ult => vec![self.less(a, b)],
            Op::Slt => {
                let last = a.len() - 1;
                let below = self.less(&a[..last], &b[..last]);
                vec![self.majority(a[last], -b[last], below)]
            }
            Op::UMulOverflow => vec![self.product_overflows(a, b, false)],
            Op::SMulOverflow => vec![self.product_overflows(a, b, true)],
        }
    }

    fn zip(&mut self, a: &[Lit], b: &[Lit], mut gate: impl FnMut(&mut Self, Lit, Lit) -> Lit) -> Word {
        a.iter().zip(b).map(|(&x, &y)| gate(self, x, y)).collect()
    }

    fn select(&mut self, condition: Lit, then: &[Lit], otherwise: &[Lit]) -> Word {
        self.zip(then, otherwise, |gates, x, y| gates.mux(condition, x, y))
    }

    /// The sum and the carry out of it.
    fn sum(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit) -> (Word, Lit) {
        let sum = self.zip(a, b, |gates, x, y| {
            let half = gates.xor(x, y);
            let bit = gates.xor(half, carry);
            carry = gates.majority(x, y, carry);
            bit
        });
        (sum, carry)
    }

    fn less(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        a.iter().zip(b).fold(ZERO, |below, (&x, &y)| self.majority(-x, y, below))
    }

    fn negate_if(&mut self, condition: Lit, word: &[Lit]) -> Word {
        let mut any_below = ZERO;
        let flip = |&bit: &Lit| {
            let flips = self.and(condition, any_below);
            any_below = self.or(any_below, bit);
            self.xor(bit, flips)
        };
        word.iter().map(flip).collect()
    }

    fn product(&mut self, a: &[Lit], b: &[Lit]) -> Word {
        let rows = |word: &[Lit]| word.iter().filter(|&&bit| bit != ZERO).count();
        let is_constant = |word: &[Lit]| word.iter().all(|bit| bit.abs() == ONE);
        if is_constant(b) && rows(b) > b.len() / 2 + 1 {
            let (factor, negated) = (self.negate_if(ONE, b), self.negate_if(ONE, a));
            return self.product(&negated, &factor);
        }
        let (a, b) = if !is_constant(b) && (is_constant(a) || rows(a) < rows(b)) { (b, a) } else { (a, b) };
        let mut total = vec![ZERO; a.len()];
        for (shift, &bit) in b.iter().enumerate().filter(|&(_, &bit)| bit != ZERO) {
            let row: Word = a[..a.len() - shift].iter().map(|&x| self.and(x, bit)).collect();
            let (sum, _) = self.sum(&total[shift..], &row, ZERO);
            total[shift..].copy_from_slice(&sum);
        }
        total
    }

    /// It overflows if the operands have too many significant bits, or else if one more bit shows it.
    fn product_overflows(&mut self, a: &[Lit], b: &[Lit], signed: bool) -> Lit {
        let width = a.len();
        let fill = |word: &[Lit]| if signed { top(word) } else { ZERO };
        let wide = self.product(&extended(a, width + 1, fill(a)), &extended(b, width + 1, fill(b)));
        let mut overflows = if signed { self.xor(wide[width], wide[width - 1]) } else { wide[width] };
        let digits = width - usize::from(signed);
        let mut any_above = ZERO;
        for bit in 1..digits {
            let (x, y) = (self.xor(a[digits - bit], fill(a)), self.xor(b[bit], fill(b)));
            any_above = self.or(any_above, x);
            let both = self.and(any_above, y);
            overflows = self.or(overflows, both);
        }
        overflows
    }

    /// Long division. After `n` steps the remainder has at most `n` bits.
    fn divide(&mut self, a: &[Lit], b: &[Lit]) -> (Word, Word) {
        let width = a.len();
        let mut any_from = vec![ZERO; width + 1];
        for bit in (0..width).rev() {
            any_from[bit] = self.or(any_from[bit + 1], b[bit]);
        }
        // Below a divisor that is not zero, the remainder needs no more bits than that has.
        let divisor_bits = any_from.iter().position(|&any| any == ZERO).filter(|_| any_from[0] == ONE).unwrap_or(width);
        let (mut quotient, mut rest) = (vec![ZERO; width], Word::new());
        for bit in (0..width).rev() {
            rest.insert(0, a[bit]);
            let (difference, no_borrow) = self.sum(&rest, &inverted(&b[..rest.len()]), ONE);
            quotient[bit] = self.and(no_borrow, -any_from[rest.len()]);
            rest = self.select(quotient[bit], &difference, &rest);
            rest.truncate(divisor_bits);
        }
        (quotient, extended(&rest, width, ZERO))
    }

    fn shift_right(&mut self, mut word: Word, amount: &[Lit], fill: Lit) -> Word {
        let width = word.len();
        let stages = width.next_power_of_two().ilog2() as usize;
        for (stage, &bit) in amount[..stages].iter().enumerate() {
            word = self.select(bit, &extended(&word[1 << stage..], width, fill), &word);
        }
        let too_far = self.any(&amount[stages..]);
        self.select(too_far, &vec![fill; width], &word)
    }
}
