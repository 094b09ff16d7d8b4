//! How many of a value's highest bits are copies of its sign.

use rir_ir::{BinOp, CastOp, Intrinsic, Op, Value};

use super::Query;
use crate::pattern::Matcher;

impl Query<'_> {
    /// At least 1: the sign bit counts.
    pub fn sign_bits(self, value: Value) -> u32 {
        match (self.int_of(value), self.memo) {
            (Some(int), _) => int.sign_bits(),
            (_, Some(memo)) => memo.sign_bits.get_or(self, value, || self.count_sign_bits(value)),
            (_, None) => self.count_sign_bits(value),
        }
    }

    fn count_sign_bits(self, value: Value) -> u32 {
        let width = self.width(value);
        match self.deeper().and_then(|inner| inner.sign_bits_by_definition(value, width)) {
            Some(count) if count >= width => width,
            count => count.unwrap_or(1).max(self.known_bits(value).min_sign_bits()),
        }
    }

    /// The bits that the signed value needs, at most.
    pub fn significant_bits(self, value: Value) -> u32 {
        self.width(value) - self.sign_bits(value) + 1
    }

    fn sign_bits_by_definition(self, value: Value, width: u32) -> Option<u32> {
        use BinOp::*;
        let of = |operand| self.sign_bits(operand);
        // Once one operand has a single sign bit, the other is not worth asking about.
        let least = |a, b| Some(of(b)).filter(|&count| count > 1).map(|count| count.min(of(a)));
        if let Some(sources) = self.lane_sources(value) {
            return sources.into_iter().filter(|&source| !self.is_poison(source)).map(of).min();
        }
        if let Some(clamp) = self.clamp_range(value) {
            return Some(clamp.smin().sign_bits().min(clamp.smax().sign_bits()));
        }
        match self.parts(value)? {
            (Op::Cast(CastOp::SExt), &[x]) => Some(of(x) + width - self.width(x)),
            (Op::Cast(CastOp::Trunc), &[x]) => of(x).checked_sub(self.width(x) - width),
            (Op::Cast(CastOp::BitCast), &[x]) if self.is_int(x) && self.width(x) % width == 0 => {
                (of(x) == self.width(x)).then_some(width)
            }
            (Op::Bin(SDiv), &[x, y]) => Some(of(x) + self.int_of(y).filter(|by| by.is_positive())?.active_bits() - 1),
            (Op::Bin(SRem), &[x, y]) => {
                let divisor = self.int_of(y).filter(|by| by.is_positive());
                Some(of(x).max(divisor.map_or(1, |by| by.plus(-1).leading_zeros())))
            }
            (Op::Bin(AShr), &[x, y]) => Some(of(x) + self.int_of(y).map_or(0, |by| by.limited(width))),
            (Op::Bin(Shl), &[x, y]) => {
                let by = self.int_of(y)?.limited(width);
                // If all that a `zext` adds is shifted out, it may as well be a `sext`.
                let narrow = self.as_cast(x, CastOp::ZExt).filter(|&narrow| width - self.width(narrow) <= by);
                narrow.map_or_else(|| of(x), |narrow| of(narrow) + width - self.width(narrow)).checked_sub(by)
            }
            (Op::Bin(And | Or | Xor), &[x, y]) | (Op::Select, &[_, x, y]) => least(x, y),
            (Op::Bin(Add), &[x, y]) if self.is_all_ones(y) => self.sign_bits_of_step_down(x),
            (Op::Bin(Sub), &[x, y]) if self.is_zero(x) => self.sign_bits_of_step_down(y),
            (Op::Bin(Add | Sub), &[x, y]) => Some(least(x, y)? - 1),
            (Op::Bin(Mul), &[x, y]) => (of(x) + of(y)).checked_sub(width + 1),
            (Op::Phi, inputs) if inputs.len() <= 4 => {
                let inputs = self.inputs(value.as_inst()?)?;
                inputs.map(|(input, from)| Self { depth: self.depth, ..self.on_edge(from) }.sign_bits(input)).min()
            }
            _ => match self.as_any_intrinsic(value)? {
                (Intrinsic::Abs, &[x, _]) => Some(of(x) - 1),
                (Intrinsic::SMin | Intrinsic::SMax, &[x, y]) => least(x, y),
                _ => None,
            },
        }
    }

    /// For `x - 1` and `0 - x`, which cannot wrap if `x` is not negative.
    fn sign_bits_of_step_down(self, x: Value) -> Option<u32> {
        let known = self.known_bits(x);
        if known.max_active_bits() <= 1 {
            return Some(known.width());
        }
        self.sign_bits(x).checked_sub((!known.is_non_negative()).into())
    }
}
