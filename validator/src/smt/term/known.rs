//! The bits of a term that are the same for every input, tracked for the lowest 64.

use rir_ir::ApInt;

use super::{Node, Op, Term, Terms};

#[derive(Clone, Copy, Default)]
pub struct Bits {
    pub zeros: u64,
    pub ones: u64,
}

pub fn mask(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

impl Bits {
    pub fn of(value: &ApInt) -> Self {
        Self { zeros: !value.low_u64() & mask(value.width()), ones: value.low_u64() }
    }

    pub fn exact(self, width: u32) -> Option<u64> {
        (width <= 64 && self.zeros | self.ones == mask(width)).then_some(self.ones)
    }

    /// The greatest value of a term of at most 64 bits.
    pub fn max(self, width: u32) -> u64 {
        !self.zeros & mask(width)
    }

    fn not(self) -> Self {
        Self { zeros: self.ones, ones: self.zeros }
    }

    fn at_most(max: u64) -> Self {
        Self { zeros: !mask(64 - max.leading_zeros()), ones: 0 }
    }

    /// A bit of a sum is known where both addends are and the least and greatest sums carry alike.
    fn sum(self, other: Self, carry: u64) -> Self {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let greatest = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ greatest);
        Self { zeros: !least & known, ones: least & known }
    }
}

impl Terms {
    pub(super) fn known(&self, term: Term) -> Bits {
        self.entry(term).known
    }

    /// The greatest value that a term of at most 64 bits can have.
    pub fn greatest(&self, term: Term) -> Option<u64> {
        (self.width(term) <= 64).then(|| self.known(term).max(self.width(term)))
    }

    /// Whether the sign bit is known to be clear.
    pub fn is_non_negative(&self, term: Term) -> bool {
        let width = self.width(term);
        width <= 64 && self.known(term).zeros >> (width - 1) == 1
    }

    pub(super) fn infer_bits(&self, node: &Node) -> Bits {
        let [a, b, c] = node.args.map(|arg| self.known(arg));
        let width = node.width;
        let narrow = width <= 64;
        let bits = match node.op {
            Op::Not => a.not(),
            Op::And => Bits { zeros: a.zeros | b.zeros, ones: a.ones & b.ones },
            Op::Or => Bits { zeros: a.zeros & b.zeros, ones: a.ones | b.ones },
            Op::Xor => Bits { zeros: a.zeros & b.zeros | a.ones & b.ones, ones: a.zeros & b.ones | a.ones & b.zeros },
            Op::Add => a.sum(b, 0),
            Op::Sub => a.sum(b.not(), 1),
            Op::Mul => {
                let product = a.max(width).checked_mul(b.max(width)).filter(|_| narrow);
                let high = product.map_or(0, |max| Bits::at_most(max).zeros);
                Bits { zeros: high | mask(a.zeros.trailing_ones() + b.zeros.trailing_ones()), ones: 0 }
            }
            Op::UDiv if narrow && b.ones != 0 => Bits::at_most(a.max(width) / b.ones),
            Op::URem if narrow && b.ones != 0 => Bits::at_most(a.max(width).min(b.max(width) - 1)),
            Op::URem | Op::LShr if narrow => Bits::at_most(a.max(width)),
            Op::Shl => Bits { zeros: mask(a.zeros.trailing_ones()), ones: 0 },
            Op::Extract(low) if low < 64 => Bits { zeros: a.zeros >> low, ones: a.ones >> low },
            Op::Concat => match self.width(node.args[1]) {
                64.. => b,
                low => Bits { zeros: a.zeros << low | b.zeros, ones: a.ones << low | b.ones },
            },
            Op::SExt => a,
            Op::Ite | Op::IfNan(_) => Bits { zeros: b.zeros & c.zeros, ones: b.ones & c.ones },
            _ => Bits::default(),
        };
        Bits { zeros: bits.zeros & mask(width), ones: bits.ones & mask(width) }
    }
}
