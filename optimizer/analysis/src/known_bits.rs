//! What is known of each bit of an integer, and what operations make of that.

use rir_ir::{ApInt, BinOp, Flags, IntPred};

/// The bits that are certainly 0 and those that are certainly 1. If a bit is both, the value is poison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownBits {
    pub zero: ApInt,
    pub one: ApInt,
}

/// Shift amounts are tried one by one up to this many.
const MAX_SHIFT_AMOUNTS: u32 = 256;

impl KnownBits {
    #[inline]
    pub fn unknown(width: u32) -> Self {
        Self { zero: ApInt::zero(width), one: ApInt::zero(width) }
    }

    #[inline]
    pub fn constant(value: &ApInt) -> Self {
        Self { zero: !value, one: value.clone() }
    }

    /// What holds for no value: the neutral element of [`Self::common`].
    pub fn conflict(width: u32) -> Self {
        Self { zero: ApInt::all_ones(width), one: ApInt::all_ones(width) }
    }

    /// A value that fits in its lowest `bits` bits.
    pub fn below(width: u32, bits: u32) -> Self {
        Self { zero: !ApInt::low_bits(width, bits), one: ApInt::zero(width) }
    }

    /// The bits that all values from `low` to `high`, unsigned, share.
    pub fn between(low: &ApInt, high: &ApInt) -> Self {
        let prefix = ApInt::high_bits(low.width(), (low ^ high).leading_zeros());
        Self { zero: !low & &prefix, one: low & prefix }
    }

    pub fn width(&self) -> u32 {
        self.zero.width()
    }

    #[inline]
    pub fn has_conflict(&self) -> bool {
        self.zero.intersects(&self.one)
    }

    #[inline]
    pub fn is_unknown(&self) -> bool {
        self.zero.is_zero() && self.one.is_zero()
    }

    pub fn as_constant(&self) -> Option<&ApInt> {
        (&self.zero ^ &self.one).is_all_ones().then_some(&self.one)
    }

    pub fn contains(&self, value: &ApInt) -> bool {
        self.one.is_subset_of(value) && !self.zero.intersects(value)
    }

    pub fn is_zero(&self) -> bool {
        self.zero.is_all_ones()
    }

    pub fn is_non_zero(&self) -> bool {
        !self.one.is_zero()
    }

    pub fn is_negative(&self) -> bool {
        self.one.is_negative()
    }

    pub fn is_non_negative(&self) -> bool {
        self.zero.is_negative()
    }

    pub fn is_positive(&self) -> bool {
        self.is_non_negative() && self.is_non_zero()
    }

    pub fn umin(&self) -> ApInt {
        self.one.clone()
    }

    pub fn umax(&self) -> ApInt {
        !&self.zero
    }

    pub fn smin(&self) -> ApInt {
        self.one.with_bit(self.width() - 1, !self.is_non_negative())
    }

    pub fn smax(&self) -> ApInt {
        self.umax().with_bit(self.width() - 1, self.is_negative())
    }

    pub fn min_trailing_zeros(&self) -> u32 {
        self.zero.trailing_ones()
    }

    pub fn max_trailing_zeros(&self) -> u32 {
        self.one.trailing_zeros()
    }

    pub fn min_leading_zeros(&self) -> u32 {
        self.zero.leading_ones()
    }

    pub fn max_leading_zeros(&self) -> u32 {
        self.one.leading_zeros()
    }

    pub fn min_leading_ones(&self) -> u32 {
        self.one.leading_ones()
    }

    pub fn min_sign_bits(&self) -> u32 {
        self.min_leading_zeros().max(self.min_leading_ones()).max(1)
    }

    pub fn max_active_bits(&self) -> u32 {
        self.width() - self.min_leading_zeros()
    }

    pub fn min_ones(&self) -> u32 {
        self.one.count_ones()
    }

    pub fn max_ones(&self) -> u32 {
        self.width() - self.zero.count_ones()
    }

    /// What is known of a value that is this or `other`.
    #[inline]
    pub fn common(&self, other: &Self) -> Self {
        Self { zero: &self.zero & &other.zero, one: &self.one & &other.one }
    }

    /// What is known of a value that is both this and `other`.
    #[inline]
    pub fn combined(&self, other: &Self) -> Self {
        Self { zero: &self.zero | &other.zero, one: &self.one | &other.one }
    }

    /// Adds that the sign bit is set, or clear.
    pub fn with_sign(mut self, negative: bool) -> Self {
        let top = self.width() - 1;
        let side = if negative { &mut self.one } else { &mut self.zero };
        *side = side.with_bit(top, true);
        self
    }

    /// Moves bits about with a function that also fills in unknown bits as zeros.
    pub fn map(&self, permute: impl Fn(&ApInt) -> ApInt) -> Self {
        Self { zero: permute(&self.zero), one: permute(&self.one) }
    }

    pub fn inverted(&self) -> Self {
        Self { zero: self.one.clone(), one: self.zero.clone() }
    }

    /// Zero-extends or truncates.
    pub fn zext(&self, width: u32) -> Self {
        Self { zero: !self.umax().zext(width), one: self.one.zext(width) }
    }

    /// Sign-extends or truncates.
    pub fn sext(&self, width: u32) -> Self {
        self.map(|bits| bits.sext(width))
    }

    /// The result of an integer operation, where that is not poison.
    pub fn binary(&self, op: BinOp, flags: Flags, other: &Self) -> Self {
        let (a, b) = (self, other);
        let result = match op {
            BinOp::And => Self { zero: &a.zero | &b.zero, one: &a.one & &b.one },
            BinOp::Or => Self { zero: &a.zero & &b.zero, one: &a.one | &b.one },
            BinOp::Xor => Self { zero: &a.zero & &b.zero | &a.one & &b.one, one: &a.zero & &b.one | &a.one & &b.zero },
            BinOp::Add | BinOp::Sub => a.sum(op == BinOp::Sub, flags, b),
            BinOp::Mul => a.product(flags, b),
            BinOp::Shl | BinOp::LShr | BinOp::AShr => a.shifted(op, flags, b, false),
            BinOp::UDiv | BinOp::SDiv => a.quotient(op == BinOp::SDiv, flags.contains(Flags::EXACT), b),
            BinOp::URem | BinOp::SRem => a.remainder(op == BinOp::SRem, b),
            _ => Self::unknown(a.width()),
        };
        result.zero_if_poison()
    }

    fn zero_if_poison(self) -> Self {
        if self.has_conflict() { Self::constant(&ApInt::zero(self.width())) } else { self }
    }

    fn sum(&self, subtract: bool, flags: Flags, other: &Self) -> Self {
        let addend = if subtract { other.inverted() } else { other.clone() };
        // Carries grow with the operands, so the least and the greatest sum bound each of them.
        let least = (self.umin() + addend.umin()).plus(subtract.into());
        let greatest = (self.umax() + addend.umax()).plus(subtract.into());
        let carry_known = !(&greatest ^ &self.zero ^ &addend.zero) | (&least ^ &self.one ^ &addend.one);
        let known = (&self.zero | &self.one) & (&addend.zero | &addend.one) & carry_known;
        let mut result = Self { zero: !greatest & &known, one: least & known };
        if flags.contains(Flags::NUW) {
            result = result.combined(&match subtract {
                true => Self::below(self.width(), self.umax().saturating_usub(&other.umin()).active_bits()),
                false => Self::between(&self.umin().saturating_uadd(&other.umin()), &ApInt::all_ones(self.width())),
            });
        }
        if flags.contains(Flags::NSW) {
            let (low, high) = match subtract {
                true => (self.smin().saturating_ssub(&other.smax()), self.smax().saturating_ssub(&other.smin())),
                false => (self.smin().saturating_sadd(&other.smin()), self.smax().saturating_sadd(&other.smax())),
            };
            result = result.combined(&Self::between(&low, &high));
        }
        result
    }

    fn product(&self, flags: Flags, other: &Self) -> Self {
        let width = self.width();
        let (greatest, wraps) = self.umax().overflowing_umul(&other.umax());
        let high = Self::below(width, if wraps { width } else { greatest.active_bits() });
        // The low bits of a product depend only on the low bits above each factor's trailing zeros.
        let exact = |bits: &Self| (&bits.zero | &bits.one).trailing_ones();
        let low_bits = (exact(self) + other.min_trailing_zeros()).min(exact(other) + self.min_trailing_zeros());
        let low = Self::constant(&(&self.one * &other.one)).map(|bits| bits & ApInt::low_bits(width, low_bits));
        let result = high.combined(&low);
        let is_nsw = flags.contains(Flags::NSW);
        let is_above_one = |bits: &Self| bits.smin().is_positive() && !bits.smin().is_one();
        let same_sign = self.is_negative() && other.is_negative() || self.is_non_negative() && other.is_non_negative();
        if is_nsw && (same_sign || flags.contains(Flags::NUW) && (is_above_one(self) || is_above_one(other))) {
            result.with_sign(false)
        } else if is_nsw && (self.is_negative() && other.is_positive() || self.is_positive() && other.is_negative()) {
            result.with_sign(true)
        } else {
            result
        }
    }

    /// A shift by an amount that may be known, from elsewhere, not to be zero.
    pub fn shifted(&self, op: BinOp, flags: Flags, amount: &Self, non_zero: bool) -> Self {
        let width = self.width();
        let least = amount.umin().limited(width).max(non_zero.into());
        let mut most = amount.umax().limited(width - 1);
        if flags.contains(Flags::EXACT) {
            most = most.min(self.max_trailing_zeros());
        }
        if flags.contains(Flags::NUW) {
            most = most.min(self.max_leading_zeros().saturating_sub(flags.contains(Flags::NSW).into()));
        }
        if flags.contains(Flags::NSW) {
            most = most.min(self.max_leading_zeros().max(self.zero.leading_zeros()).saturating_sub(1));
        }
        if most.saturating_sub(least) > MAX_SHIFT_AMOUNTS {
            return Self::unknown(width);
        }
        let mut result = Self::conflict(width);
        for by in (least..=most).filter(|&by| amount.contains(&ApInt::new(amount.width(), by.into()))) {
            result = result.common(&self.shifted_by(op, flags, by));
            if result.is_unknown() {
                break;
            }
        }
        result.zero_if_poison()
    }

    fn shifted_by(&self, op: BinOp, flags: Flags, by: u32) -> Self {
        let result = match op {
            BinOp::Shl => Self { zero: !self.umax().shl(by), one: self.one.shl(by) },
            BinOp::LShr => Self { zero: !self.umax().lshr(by), one: self.one.lshr(by) },
            _ => self.map(|bits| bits.ashr(by)),
        };
        // With `nsw`, the bits that are shifted out all equal the sign of the result.
        let lost = || ApInt::high_bits(self.width(), by);
        match flags.contains(Flags::NSW) {
            true if self.zero.intersects(&lost()) || flags.contains(Flags::NUW) && by > 0 => result.with_sign(false),
            true if self.one.intersects(&lost()) => result.with_sign(true),
            _ => result,
        }
    }

    fn quotient(&self, signed: bool, exact: bool, divisor: &Self) -> Self {
        let width = self.width();
        if self.is_zero() || divisor.is_zero() {
            return Self::constant(&ApInt::zero(width));
        }
        let at_most = |top: ApInt, bottom: ApInt| top.udiv(&bottom.umax(&ApInt::one(width)));
        let negative_down_to =
            |magnitude: ApInt| Self::between(&-magnitude.umax(&ApInt::one(width)), &ApInt::all_ones(width));
        let mut result = if !signed || self.is_non_negative() && divisor.is_non_negative() {
            Self::below(width, at_most(self.umax(), divisor.umin()).active_bits())
        } else if self.is_negative() && divisor.is_negative() {
            Self::below(width, at_most(-self.smin(), -divisor.smax()).active_bits().min(width - 1))
        } else if self.is_negative() && divisor.is_non_negative() && (exact || (-self.smax()).uge(&divisor.smax())) {
            negative_down_to(at_most(-self.smin(), divisor.smin()))
        } else if self.is_positive() && divisor.is_negative() && (exact || self.smin().uge(&-divisor.smin())) {
            negative_down_to(at_most(self.smax(), -divisor.smax()))
        } else {
            Self::unknown(width)
        };
        if exact {
            let Some(most) = self.max_trailing_zeros().checked_sub(divisor.min_trailing_zeros()) else {
                return Self::conflict(width);
            };
            let least = self.min_trailing_zeros().saturating_sub(divisor.max_trailing_zeros());
            result.zero = result.zero | ApInt::low_bits(width, least);
            if least == most && self.is_non_zero() {
                result.one = result.one.with_bit(least, true);
            }
        }
        result
    }

    fn remainder(&self, signed: bool, divisor: &Self) -> Self {
        let width = self.width();
        let kept = ApInt::low_bits(width, if divisor.is_zero() { 0 } else { divisor.min_trailing_zeros() });
        let low = self.map(|bits| bits & &kept);
        let power = divisor.as_constant().and_then(ApInt::exact_log2);
        let leading = match power {
            Some(log) => width - log,
            None if signed => divisor.min_sign_bits(),
            None => divisor.min_leading_zeros(),
        };
        if !signed || self.is_non_negative() || power.is_some() && kept.is_subset_of(&self.zero) {
            low.combined(&Self::below(width, width - leading.max(self.min_leading_zeros())))
        } else if self.is_negative() && low.is_non_zero() {
            low.combined(&Self::below(width, width - leading.max(self.min_leading_ones())).inverted())
        } else {
            low
        }
    }

    /// Adds that the value is at least `bound`, unsigned.
    fn at_least(&self, bound: &ApInt) -> Self {
        let forced = ApInt::high_bits(self.width(), (&self.zero | bound).leading_ones());
        Self { zero: self.zero.clone(), one: &self.one | bound & forced }
    }

    /// The operand that is picked when `pred`, an ordering, holds for it: a min or a max.
    pub fn extreme(&self, pred: IntPred, other: &Self) -> Self {
        // Flipping bits turns each of the four into an unsigned max.
        let sign = if pred.is_signed() { ApInt::signed_min(self.width()) } else { ApInt::zero(self.width()) };
        let flips = Self::constant(&if pred.is_less() { !sign } else { sign });
        let flip = |bits: &Self| bits.binary(BinOp::Xor, Flags::empty(), &flips);
        let (a, b) = (flip(self), flip(other));
        flip(&if a.umin().uge(&b.umax()) {
            a
        } else if b.umin().uge(&a.umax()) {
            b
        } else {
            a.at_least(&b.umin()).common(&b.at_least(&a.umin()))
        })
    }

    /// `llvm.abs`
    pub fn abs(&self, min_is_poison: bool) -> Self {
        if self.is_non_negative() {
            return self.clone();
        }
        let flags = if min_is_poison { Flags::NSW } else { Flags::empty() };
        let negated = Self::constant(&ApInt::zero(self.width())).sum(true, flags, &self.clone().with_sign(true));
        let result = if self.is_negative() { negated } else { negated.common(&self.clone().with_sign(false)) };
        let is_not_min = self.max_trailing_zeros() < self.width() - 1;
        if min_is_poison || is_not_min { result.with_sign(false) } else { result }.zero_if_poison()
    }

    /// The result of a comparison, if these bits decide it.
    pub fn compare(&self, pred: IntPred, other: &Self) -> Option<bool> {
        if pred.is_equality() {
            let equal = match self.combined(other).has_conflict() {
                true => false,
                false => self.as_constant()? == other.as_constant()?,
            };
            return Some(equal == (pred == IntPred::Eq));
        }
        let bounds =
            |bits: &Self| if pred.is_signed() { (bits.smin(), bits.smax()) } else { (bits.umin(), bits.umax()) };
        let ((a_min, a_max), (b_min, b_max)) = (bounds(self), bounds(other));
        let outcome = pred.holds(&a_min, &b_max);
        (outcome == pred.holds(&a_max, &b_min)).then_some(outcome)
    }
}
