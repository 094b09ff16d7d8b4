//! Masks and shifts that have an arithmetic meaning.

use rir_analysis::pattern::Matcher;
use rir_ir::{ApInt, BinOp, IntPred};

use super::arithmetic::Binary;
use crate::Evolution;
use crate::expr::{Expr, Exprs, Kind, NoWrap};

impl<'a> Evolution<'a> {
    pub(super) fn build_bitwise(&self, binary: Binary) -> Option<Expr<'a>> {
        let width = self.width_of(self.f.type_of(self.ctx, binary.left));
        let boolean = |pred| (width == 1).then(|| self.extreme(pred, &[self.of(binary.left), self.of(binary.right)]));
        match (binary.op, self.number_of(binary.right)) {
            (BinOp::And, Some(mask)) => self.build_mask(binary, mask),
            (BinOp::And, None) => boolean(IntPred::Ult),
            (BinOp::Or, _) => boolean(IntPred::Ugt),
            (BinOp::Xor, Some(mask)) => self.build_flip(binary, mask),
            (_, Some(amount)) if amount.limited(width) == width => None,
            (BinOp::Shl, Some(amount)) => {
                let (amount, mut flags) = (amount.limited(width), self.trusted_flags(binary));
                // The factor of a shift by all but one bit is negative.
                flags &= NoWrap::UNSIGNED | NoWrap::SIGNED.when(flags.contains(NoWrap::UNSIGNED) || amount < width - 1);
                Some(self.product(&[self.of(binary.left), self.constant(ApInt::one_bit(width, amount))], flags))
            }
            (BinOp::AShr, Some(amount)) => self.build_sign_extension(binary, amount.limited(width)),
            _ => None,
        }
    }

    /// A mask that keeps one run of bits is a division, a truncation and a multiplication.
    fn build_mask(&self, binary: Binary, mask: &ApInt) -> Option<Expr<'a>> {
        let (value, width) = (self.of(binary.left), mask.width());
        if mask.is_zero() || mask.is_all_ones() {
            return Some(if mask.is_zero() { self.number(width, 0) } else { value });
        }
        let (low, kept) = (mask.trailing_zeros(), mask.active_bits() - mask.trailing_zeros());
        let holes = ApInt::low_bits(width, kept).shl(low) & !mask;
        if kept == width || !holes.is_zero() && !self.q.masked_is_zero(binary.left, &holes) {
            return None;
        }
        let power = |bits| self.constant(ApInt::one_bit(width, bits));
        // The bits that a constant factor shifts in cancel against the division; those it shifts out are masked.
        let cancelled = value.operands_if(Kind::Mul).and_then(|factors| {
            let factor = factors[0].constant()?;
            let common = factor.trailing_zeros().min(low);
            let mut factors = Exprs::from(factors);
            factors[0] = self.constant(factor.ashr(common));
            Some(self.udiv(self.product(&factors, value.flags()), power(low - common)))
        });
        let shifted = cancelled.unwrap_or_else(|| self.udiv(value, power(low)));
        Some(self.mul(self.extend(self.truncate(shifted, kept), width, false), power(low)))
    }

    fn build_flip(&self, binary: Binary, mask: &ApInt) -> Option<Expr<'a>> {
        if mask.is_all_ones() {
            return Some(self.not(self.of(binary.left)));
        }
        // `(x & C) ^ C` complements the narrow number that the mask leaves.
        self.q.binary_int(binary.left, BinOp::And).filter(|&(_, inner)| inner == mask)?;
        let narrow = self.of(binary.left).extended(false)?;
        (mask.is_mask() && mask.active_bits() == narrow.width)
            .then(|| self.extend(self.not(narrow), mask.width(), false))
    }

    /// `((x << n) + C) >> m`, with `n >= m`, is the sign extension of a narrower `(x << (n - m)) + (C >> m)`.
    fn build_sign_extension(&self, binary: Binary, down: u32) -> Option<Expr<'a>> {
        if down == 0 {
            return Some(self.of(binary.left));
        }
        let width = self.width_of(self.f.type_of(self.ctx, binary.left));
        let sum = self.q.binary_int(binary.left, BinOp::Add);
        let (source, up) = self.q.binary_int(sum.map_or(binary.left, |(shifted, _)| shifted), BinOp::Shl)?;
        let (up, kept) = (Some(up.limited(width)).filter(|up| (down..width).contains(up))?, width - down);
        let scaled = self.mul(self.truncate(self.of(source), kept), self.constant(ApInt::one_bit(kept, up - down)));
        let narrow = sum.map_or(scaled, |(_, term)| self.add(scaled, self.constant(term.ashr(down).trunc(kept))));
        Some(self.extend(narrow, width, true))
    }
}
