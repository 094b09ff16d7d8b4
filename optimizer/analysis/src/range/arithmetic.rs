//! What operations make of ranges. Each result holds all the values that are not poison.

use rir_ir::{ApInt, BinOp, Flags, IntPred, Intrinsic, eval};

use super::{ConstantRange, Prefer};
use crate::pattern::min_max_predicate;

/// Whether an operation leaves the range of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    Never,
    Maybe,
    /// Always below the least value.
    AlwaysLow,
    /// Always above the greatest value.
    AlwaysHigh,
}

/// The least and the greatest result of an `add`, a `sub` or a `mul` that does not wrap, from those of its operands.
fn extremes(
    op: BinOp,
    signed: bool,
    (a_min, a_max): (ApInt, ApInt),
    (b_min, b_max): (ApInt, ApInt),
    apply: impl Fn(&ApInt, &ApInt) -> ApInt,
) -> (ApInt, ApInt) {
    match op {
        BinOp::Sub => (apply(&a_min, &b_max), apply(&a_max, &b_min)),
        BinOp::Mul if signed => {
            let [p, q, r, s] =
                [apply(&a_min, &b_min), apply(&a_min, &b_max), apply(&a_max, &b_min), apply(&a_max, &b_max)];
            (p.smin(&q).smin(&r).smin(&s), p.smax(&q).smax(&r).smax(&s))
        }
        _ => (apply(&a_min, &b_min), apply(&a_max, &b_max)),
    }
}

impl ConstantRange {
    pub fn add(&self, other: &Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::empty(self.width());
        }
        let (_, covers_all) = self.span().plus(-1).overflowing_uadd(&other.span());
        if covers_all || self.is_full() || other.is_full() {
            return Self::full(self.width());
        }
        Self::new(&self.lower + &other.lower, (&self.upper + &other.upper).plus(-1))
    }

    pub fn negate(&self) -> Self {
        if self.lower == self.upper { self.clone() } else { Self::new((-&self.upper).plus(1), (-&self.lower).plus(1)) }
    }

    pub fn sub(&self, other: &Self) -> Self {
        self.add(&other.negate())
    }

    pub fn mul(&self, other: &Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::empty(self.width());
        }
        for (factor, range) in [(self, other), (other, self)] {
            match factor.as_single() {
                Some(factor) if factor.is_one() => return range.clone(),
                Some(factor) if factor.is_all_ones() => return range.negate(),
                _ => {}
            }
        }
        let wrapped = |signed| {
            let (min, max) = self.exact_bounds(BinOp::Mul, signed, other);
            Self::inclusive(min, max).trunc(self.width())
        };
        let unsigned = wrapped(false);
        if !unsigned.is_full() && unsigned.is_all_non_negative() {
            return unsigned;
        }
        Prefer::Smallest.pick(unsigned, wrapped(true))
    }

    /// The least and the greatest true sum, difference or product, as wider signed numbers.
    fn exact_bounds(&self, op: BinOp, signed: bool, other: &Self) -> (ApInt, ApInt) {
        let wide = if op == BinOp::Mul { 2 * self.width() + 1 } else { self.width() + 2 };
        let apply = |a: &ApInt, b: &ApInt| match op {
            BinOp::Add => a + b,
            BinOp::Sub => a - b,
            _ => a * b,
        };
        extremes(op, signed, self.wide_bounds(signed, wide), other.wide_bounds(signed, wide), apply)
    }

    fn wide_bounds(&self, signed: bool, wide: u32) -> (ApInt, ApInt) {
        let (min, max) = self.bounds(signed);
        if signed { (min.sext(wide), max.sext(wide)) } else { (min.zext(wide), max.zext(wide)) }
    }

    /// For `add`, `sub` and `mul`.
    pub fn overflow(&self, op: BinOp, signed: bool, other: &Self) -> Overflow {
        if self.is_empty() || other.is_empty() {
            return Overflow::Maybe;
        }
        let (min, max) = self.exact_bounds(op, signed, other);
        let (floor, ceiling) = Self::full(self.width()).wide_bounds(signed, min.width());
        match () {
            _ if min.sgt(&ceiling) => Overflow::AlwaysHigh,
            _ if max.slt(&floor) => Overflow::AlwaysLow,
            _ if min.sge(&floor) && max.sle(&ceiling) => Overflow::Never,
            _ => Overflow::Maybe,
        }
    }

    /// A saturating `add`, `sub` or `mul`.
    pub fn saturating(&self, op: BinOp, signed: bool, other: &Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::empty(self.width());
        }
        let apply = match (op, signed) {
            (BinOp::Add, false) => ApInt::saturating_uadd,
            (BinOp::Add, true) => ApInt::saturating_sadd,
            (BinOp::Sub, false) => ApInt::saturating_usub,
            (BinOp::Sub, true) => ApInt::saturating_ssub,
            (_, false) => ApInt::saturating_umul,
            (_, true) => ApInt::saturating_smul,
        };
        let (min, max) = extremes(op, signed, self.bounds(signed), other.bounds(signed), apply);
        Self::inclusive(min, max)
    }

    /// The `x` for which `x op y` wraps with no `y` of `other`; `op` is `add`, `sub`, `mul` or `shl`.
    pub fn no_wrap_region(op: BinOp, signed: bool, other: &Self) -> Self {
        let width = other.width();
        let (floor, ceiling) = Self::full(width).bounds(signed);
        let (min, max) = other.bounds(signed);
        let zero = ApInt::zero(width);
        let (down, up) = if signed { (min.smin(&zero), max.smax(&zero)) } else { (zero, max.clone()) };
        let factors = |by: &ApInt| match by {
            _ if by.is_zero() => Self::full(width),
            _ if !signed => Self::inclusive(floor.clone(), ceiling.udiv(by)),
            _ if by.is_all_ones() => Self::single(&floor).inverse(),
            _ if by.is_negative() => Self::inclusive(ceiling.sdiv(by), floor.sdiv(by)),
            _ => Self::inclusive(floor.sdiv(by), ceiling.sdiv(by)),
        };
        match op {
            _ if other.is_empty() => Self::full(width),
            BinOp::Add => Self::inclusive(floor - down, ceiling - up),
            BinOp::Sub => Self::inclusive(floor + up, ceiling + down),
            BinOp::Mul => factors(&min).intersect(&factors(&max)),
            _ if other.umin().limited(width) == width => Self::full(width),
            _ => {
                let by = other.umax().limited(width - 1);
                Self::inclusive(floor.ashr(by), ceiling.lshr(by))
            }
        }
    }

    /// Any integer operation.
    pub fn binary(&self, op: BinOp, flags: Flags, other: &Self) -> Self {
        let width = self.width();
        if self.is_empty() || other.is_empty() {
            return Self::empty(width);
        }
        if let (Some(a), Some(b)) = (self.as_single(), other.as_single()) {
            return eval::int_binary(op, flags, a, b).map_or(Self::empty(width), |value| Self::single(&value));
        }
        match op {
            BinOp::Add => self.without_wrap(op, flags, other, self.add(other)),
            BinOp::Sub => self.without_wrap(op, flags, other, self.sub(other)),
            BinOp::Mul => self.without_wrap(op, flags, other, self.mul(other)),
            BinOp::UDiv => self.udiv(other),
            BinOp::SDiv => self.sdiv(other),
            BinOp::URem | BinOp::SRem => self.remainder(op == BinOp::SRem, other),
            BinOp::Shl | BinOp::LShr | BinOp::AShr => self.shifted(op, other),
            _ => self.bitwise(op, other),
        }
    }

    fn without_wrap(&self, op: BinOp, flags: Flags, other: &Self, mut result: Self) -> Self {
        for (flag, signed) in [(Flags::NSW, true), (Flags::NUW, false)] {
            if flags.contains(flag) {
                result = result.intersect(&self.saturating(op, signed, other));
            }
        }
        result
    }

    pub fn udiv(&self, divisor: &Self) -> Self {
        let non_zero = Self::single(&ApInt::zero(self.width())).inverse();
        let divisor = divisor.intersect_with(&non_zero, Prefer::Unsigned);
        if self.is_empty() || divisor.is_empty() {
            return Self::empty(self.width());
        }
        Self::inclusive(self.umin().udiv(&divisor.umax()), self.umax().udiv(&divisor.umin()))
    }

    fn sdiv(&self, divisor: &Self) -> Self {
        let (width, wide) = (self.width(), self.width() + 1);
        let (min, max) = self.wide_bounds(true, wide);
        let ceiling = ApInt::signed_max(width).sext(wide);
        let mut result = Self::empty(width);
        // On each side of zero the quotient is monotonic in both operands.
        for side in [IntPred::Slt, IntPred::Sgt].map(|pred| Self::exact_icmp(pred, &ApInt::zero(width))) {
            let part = divisor.intersect_with(&side, Prefer::Signed);
            if !part.is_empty() {
                let (low, high) = part.wide_bounds(true, wide);
                let [p, q, r, s] = [min.sdiv(&low), min.sdiv(&high), max.sdiv(&low), max.sdiv(&high)];
                let [first, last] = [p.smin(&q).smin(&r).smin(&s), p.smax(&q).smax(&r).smax(&s)]
                    .map(|bound| bound.smin(&ceiling).trunc(width));
                result = result.union_with(&Self::inclusive(first, last), Prefer::Signed);
            }
        }
        result
    }

    fn remainder(&self, signed: bool, divisor: &Self) -> Self {
        let magnitude = |range: &Self| if signed { range.abs(false) } else { range.clone() };
        let (least, greatest) = magnitude(divisor).bounds(false);
        if greatest.is_zero() {
            return Self::empty(self.width());
        }
        if magnitude(self).umax().ult(&least) {
            return self.clone();
        }
        let (zero, limit, (min, max)) = (ApInt::zero(self.width()), greatest.plus(-1), self.bounds(signed));
        match signed {
            true => Self::inclusive(min.smin(&zero).smax(&-&limit), max.smax(&zero).smin(&limit)),
            false => Self::inclusive(zero, max.umin(&limit)),
        }
    }

    fn shifted(&self, op: BinOp, amount: &Self) -> Self {
        let width = self.width();
        let (least, most) = (amount.umin().limited(width), amount.umax().limited(width - 1));
        let (min, max) = self.bounds(op == BinOp::AShr);
        match op {
            _ if least == width => Self::empty(width),
            BinOp::LShr => Self::inclusive(min.lshr(most), max.lshr(least)),
            BinOp::AShr => {
                Self::inclusive(min.ashr(least).smin(&min.ashr(most)), max.ashr(least).smax(&max.ashr(most)))
            }
            _ if most <= max.leading_zeros() || least == most && least <= (&min ^ &max).leading_zeros() => {
                Self::inclusive(min.shl(least), max.shl(most))
            }
            _ if most < min.leading_ones() => Self::inclusive(min.shl(most), max.shl(least)),
            _ => Self::inclusive(ApInt::zero(width), ApInt::all_ones(width).shl(least)),
        }
    }

    fn bitwise(&self, op: BinOp, other: &Self) -> Self {
        let bits = self.to_known_bits().binary(op, Flags::empty(), &other.to_known_bits());
        let by_bits = Self::from_known_bits(&bits, false);
        match op {
            BinOp::And => by_bits.intersect(&Self::exact_icmp(IntPred::Ule, &self.umax().umin(&other.umax()))),
            BinOp::Or => by_bits.intersect(&Self::exact_icmp(IntPred::Uge, &self.umin().umax(&other.umin()))),
            _ if other.as_single().is_some_and(ApInt::is_all_ones) => other.sub(self),
            // Flipping bits that are all set subtracts them.
            _ if other.as_single().is_some_and(|it| it.is_mask() && self.umax().ule(it)) => other.sub(self),
            _ => by_bits,
        }
    }

    /// The operand that is picked when `pred`, an ordering, holds for it: a min or a max.
    pub fn extreme(&self, pred: IntPred, other: &Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::empty(self.width());
        }
        let signed = pred.is_signed();
        let pick = |a: ApInt, b: ApInt| if pred.holds(&a, &b) { a } else { b };
        let ((a_min, a_max), (b_min, b_max)) = (self.bounds(signed), other.bounds(signed));
        let result = Self::inclusive(pick(a_min, b_min), pick(a_max, b_max));
        let wraps = if signed { Self::is_sign_wrapped } else { Self::is_wrapped };
        if !wraps(self) && !wraps(other) {
            return result;
        }
        result.intersect_with(&self.union_with(other, Prefer::sign(signed)), Prefer::sign(signed))
    }

    /// `llvm.abs`
    pub fn abs(&self, min_is_poison: bool) -> Self {
        let width = self.width();
        let non_negative = Self::exact_icmp(IntPred::Sge, &ApInt::zero(width));
        let mut negative = non_negative.inverse();
        if min_is_poison {
            negative = negative.difference(&Self::single(&ApInt::signed_min(width)));
        }
        let part = |side| self.exact_intersect(side).unwrap_or_else(|| Self::clone(side));
        part(&non_negative).union_with(&part(&negative).negate(), Prefer::Unsigned)
    }

    /// The result of `llvm.ctlz`, `llvm.cttz` or `llvm.ctpop`.
    pub fn bit_count(&self, count: Intrinsic, zero_is_poison: bool) -> Self {
        let width = self.width();
        let least = ApInt::new(width, zero_is_poison.into());
        let members = self.intersect_with(&Self::inclusive(least, ApInt::all_ones(width)), Prefer::Unsigned);
        if members.is_empty() {
            return members;
        }
        let (min, max) = members.bounds(false);
        // All members start with the same bits, and the rest takes in both 0111... and 1000...
        let free = (&min ^ &max).active_bits();
        let fixed_ones = min.count_ones() - (&min & ApInt::low_bits(width, free)).count_ones();
        let (low, high) = match count {
            Intrinsic::Ctlz => (max.leading_zeros(), min.leading_zeros()),
            Intrinsic::Cttz if free == 0 => (min.trailing_zeros(), min.trailing_zeros()),
            Intrinsic::Cttz => (0, min.trailing_zeros().max(free - 1)),
            _ => (
                fixed_ones + u32::from(min.trailing_zeros() < free),
                fixed_ones + free - u32::from(max.trailing_ones() < free),
            ),
        };
        Self::inclusive(ApInt::new(width, low.into()), ApInt::new(width, high.into()))
    }

    /// The result of an intrinsic of two integers; `None` if nothing is known of it.
    pub fn intrinsic(&self, intrinsic: Intrinsic, other: &Self) -> Option<Self> {
        Some(match intrinsic {
            Intrinsic::UAddSat => self.saturating(BinOp::Add, false, other),
            Intrinsic::SAddSat => self.saturating(BinOp::Add, true, other),
            Intrinsic::USubSat => self.saturating(BinOp::Sub, false, other),
            Intrinsic::SSubSat => self.saturating(BinOp::Sub, true, other),
            _ => self.extreme(min_max_predicate(intrinsic)?, other),
        })
    }
}
