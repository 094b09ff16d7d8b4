//! A two's-complement integer of any width: making one, asking about it, changing its width.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{One, ToPrimitive, Zero};

/// An integer of a fixed number of bits, with no sign of its own. Up to 64 bits it does not allocate.
///
/// The operators `+ - * & | ^ ! -` wrap, and take values or references of equal width.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ApInt(pub(super) Bits);

/// The width and the value. Which variant is used depends on the width alone. Bits past the width are zero.
///
/// The analyses do little else than compute with words. So each operation has a few inlined instructions for a
/// `Word`, and leaves the rest to [`rarely`].
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Bits {
    Word(u32, u64),
    Wide(u32, Box<BigUint>),
}

impl Clone for Bits {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            &Bits::Word(width, word) => Bits::Word(width, word),
            Bits::Wide(width, wide) => rarely(|| Bits::Wide(*width, wide.clone())),
        }
    }
}

/// Runs the work for wide integers in a function of its own, so that the caller stays small enough to inline.
#[cold]
#[inline(never)]
pub(super) fn rarely<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// The lowest `count` bits of a word, or all if there are fewer.
#[inline]
fn word_mask(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// A word of this width, as a signed number.
#[inline]
fn signed_word(width: u32, word: u64) -> i64 {
    (word.unbounded_shl(64 - width) as i64).unbounded_shr(64 - width)
}

impl ApInt {
    /// `value`, zero-extended or truncated.
    #[inline]
    pub fn new(width: u32, value: u64) -> Self {
        match width {
            0..=64 => Self::word(width, value),
            _ => rarely(|| Self(Bits::Wide(width, Box::new(value.into())))),
        }
    }

    /// [`Self::new`], for a width of at most 64.
    #[inline]
    pub(super) fn word(width: u32, value: u64) -> Self {
        Self(Bits::Word(width, value & word_mask(width)))
    }

    /// `value`, sign-extended or truncated.
    #[inline]
    pub fn from_i64(width: u32, value: i64) -> Self {
        if width <= 64 { Self::new(width, value as u64) } else { rarely(|| Self::from_signed(width, value.into())) }
    }

    pub fn from_u128(width: u32, value: u128) -> Self {
        if width <= 64 { Self::new(width, value as u64) } else { Self::from_unsigned(width, value.into()) }
    }

    #[inline]
    pub fn from_bool(value: bool) -> Self {
        Self::new(1, value.into())
    }

    pub fn from_unsigned(width: u32, mut value: BigUint) -> Self {
        if width <= 64 {
            return Self::new(width, value.iter_u64_digits().next().unwrap_or(0));
        }
        if value.bits() > width.into() {
            value &= (BigUint::one() << width) - 1u8;
        }
        Self(Bits::Wide(width, Box::new(value)))
    }

    pub fn from_signed(width: u32, value: BigInt) -> Self {
        let (sign, magnitude) = value.into_parts();
        let magnitude = Self::from_unsigned(width, magnitude);
        if sign == Sign::Minus { -magnitude } else { magnitude }
    }

    #[inline]
    pub fn zero(width: u32) -> Self {
        Self::new(width, 0)
    }

    #[inline]
    pub fn one(width: u32) -> Self {
        Self::new(width, 1)
    }

    #[inline]
    pub fn all_ones(width: u32) -> Self {
        Self::low_bits(width, width)
    }

    /// Only the sign bit.
    #[inline]
    pub fn signed_min(width: u32) -> Self {
        Self::one_bit(width, width - 1)
    }

    #[inline]
    pub fn signed_max(width: u32) -> Self {
        Self::low_bits(width, width - 1)
    }

    /// Only bit `index`.
    #[inline]
    pub fn one_bit(width: u32, index: u32) -> Self {
        Self::one(width).shl(index)
    }

    /// The lowest `count` bits, or all if there are fewer.
    #[inline]
    pub fn low_bits(width: u32, count: u32) -> Self {
        match width {
            0..=64 => Self::word(width, word_mask(count)),
            _ => rarely(|| Self::from_unsigned(width, (BigUint::one() << count.min(width)) - 1u8)),
        }
    }

    /// The highest `count` bits, or all if there are fewer.
    #[inline]
    pub fn high_bits(width: u32, count: u32) -> Self {
        !Self::low_bits(width, width.saturating_sub(count))
    }

    #[inline]
    pub fn width(&self) -> u32 {
        let (Bits::Word(width, _) | Bits::Wide(width, _)) = self.0;
        width
    }

    /// The lowest 64 bits.
    #[inline]
    pub fn low_u64(&self) -> u64 {
        match &self.0 {
            Bits::Word(_, word) => *word,
            Bits::Wide(_, wide) => rarely(|| wide.iter_u64_digits().next().unwrap_or(0)),
        }
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        (self.active_bits() <= 64).then(|| self.low_u64())
    }

    /// The unsigned value, if it fits.
    pub fn to_u128(&self) -> Option<u128> {
        match &self.0 {
            Bits::Word(_, word) => Some((*word).into()),
            Bits::Wide(_, wide) => wide.to_u128(),
        }
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Bits::Word(width, word) => Some(signed_word(width, word)),
            Bits::Wide(..) => rarely(|| (self.significant_bits() <= 64).then(|| self.low_u64() as i64)),
        }
    }

    /// The unsigned value, but at most `limit`.
    #[inline]
    pub fn limited(&self, limit: u32) -> u32 {
        self.to_u64().map_or(limit, |value| value.min(limit.into()) as u32)
    }

    pub fn to_unsigned(&self) -> BigUint {
        self.as_unsigned().into_owned()
    }

    pub(super) fn as_unsigned(&self) -> Cow<'_, BigUint> {
        match &self.0 {
            Bits::Word(_, word) => Cow::Owned((*word).into()),
            Bits::Wide(_, wide) => Cow::Borrowed(wide),
        }
    }

    pub fn to_signed(&self) -> BigInt {
        BigInt::from_biguint(if self.is_negative() { Sign::Minus } else { Sign::Plus }, self.abs().to_unsigned())
    }

    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        match &self.0 {
            Bits::Word(_, word) => word.unbounded_shr(index) & 1 != 0,
            Bits::Wide(_, wide) => rarely(|| wide.bit(index.into())),
        }
    }

    #[inline]
    pub fn with_bit(&self, index: u32, value: bool) -> Self {
        let bit = Self::one_bit(self.width(), index);
        if value { self | bit } else { self & !bit }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        match &self.0 {
            Bits::Word(_, word) => *word == 0,
            Bits::Wide(_, wide) => wide.is_zero(),
        }
    }

    #[inline]
    pub fn is_one(&self) -> bool {
        self.active_bits() == 1
    }

    #[inline]
    pub fn is_all_ones(&self) -> bool {
        match self.0 {
            Bits::Word(width, word) => word == word_mask(width),
            Bits::Wide(width, _) => self.count_ones() == width,
        }
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        self.bit(self.width().wrapping_sub(1))
    }

    /// Greater than zero as a signed number.
    #[inline]
    pub fn is_positive(&self) -> bool {
        !self.is_negative() && !self.is_zero()
    }

    #[inline]
    pub fn is_signed_min(&self) -> bool {
        self.trailing_zeros() + 1 == self.width()
    }

    pub fn is_signed_max(&self) -> bool {
        !self.is_negative() && self.count_ones() + 1 == self.width()
    }

    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    /// Of the form `1...10...0`, with at least one `1`.
    pub fn is_negated_power_of_two(&self) -> bool {
        self.is_negative() && self.is_shifted_mask()
    }

    /// Of the form `0...01...1`, with at least one `1`.
    pub fn is_mask(&self) -> bool {
        !self.is_zero() && self.count_ones() == self.active_bits()
    }

    /// One run of ones, not empty.
    pub fn is_shifted_mask(&self) -> bool {
        !self.is_zero() && self.count_ones() + self.trailing_zeros() == self.active_bits()
    }

    /// The exponent, if it is a power of two.
    pub fn exact_log2(&self) -> Option<u32> {
        self.is_power_of_two().then(|| self.trailing_zeros())
    }

    /// Whether every bit of this is set in `other`.
    #[inline]
    pub fn is_subset_of(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Bits::Word(_, own), Bits::Word(_, others)) => own & !others == 0,
            _ => rarely(|| self & other == *self),
        }
    }

    #[inline]
    pub fn intersects(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Bits::Word(_, own), Bits::Word(_, others)) => own & others != 0,
            _ => rarely(|| !(self & other).is_zero()),
        }
    }

    /// The bits that the unsigned value needs.
    #[inline]
    pub fn active_bits(&self) -> u32 {
        match &self.0 {
            Bits::Word(_, word) => 64 - word.leading_zeros(),
            Bits::Wide(_, wide) => rarely(|| wide.bits() as u32),
        }
    }

    /// The bits that the signed value needs.
    pub fn significant_bits(&self) -> u32 {
        self.width() - self.sign_bits() + 1
    }

    /// How many of the highest bits equal the sign bit, itself included.
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        self.width() - self.active_bits()
    }

    #[inline]
    pub fn leading_ones(&self) -> u32 {
        (!self).leading_zeros()
    }

    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        match &self.0 {
            Bits::Word(_, word) => word.trailing_zeros().min(self.width()),
            Bits::Wide(_, wide) => rarely(|| wide.trailing_zeros().map_or(self.width(), |count| count as u32)),
        }
    }

    #[inline]
    pub fn trailing_ones(&self) -> u32 {
        (!self).trailing_zeros()
    }

    #[inline]
    pub fn count_ones(&self) -> u32 {
        match &self.0 {
            Bits::Word(_, word) => word.count_ones(),
            Bits::Wide(_, wide) => rarely(|| wide.count_ones() as u32),
        }
    }

    /// Zero-extends or truncates.
    #[inline]
    pub fn zext(&self, width: u32) -> Self {
        match self.0 {
            Bits::Wide(..) if width > 64 => rarely(|| Self::from_unsigned(width, self.to_unsigned())),
            _ => Self::new(width, self.low_u64()),
        }
    }

    /// Sign-extends or truncates.
    #[inline]
    pub fn sext(&self, width: u32) -> Self {
        match self.0 {
            Bits::Word(own, word) => Self::from_i64(width, signed_word(own, word)),
            Bits::Wide(..) => rarely(|| if self.is_negative() { !(!self).zext(width) } else { self.zext(width) }),
        }
    }

    #[inline]
    pub fn trunc(&self, width: u32) -> Self {
        debug_assert!(width <= self.width());
        self.zext(width)
    }

    /// The `width` bits from bit `offset` up.
    pub fn extract(&self, offset: u32, width: u32) -> Self {
        self.lshr(offset).zext(width)
    }

    /// This above `low`.
    pub fn concat(&self, low: &Self) -> Self {
        let width = self.width() + low.width();
        self.zext(width).shl(low.width()) | low.zext(width)
    }

    #[inline]
    pub fn ucmp(&self, other: &Self) -> Ordering {
        debug_assert_eq!(self.width(), other.width());
        match (&self.0, &other.0) {
            (Bits::Wide(_, left), Bits::Wide(_, right)) => rarely(|| left.cmp(right)),
            _ => self.low_u64().cmp(&other.low_u64()),
        }
    }

    #[inline]
    pub fn scmp(&self, other: &Self) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.ucmp(other))
    }
}

/// The signed value in decimal, as IR writes it.
impl fmt::Display for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_i64() {
            Some(value) => value.fmt(f),
            None => self.to_signed().fmt(f),
        }
    }
}

impl fmt::Debug for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.width())
    }
}
