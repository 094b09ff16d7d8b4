//! A two's-complement integer of any width: making one, asking about it, changing its width.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{One, ToPrimitive};

/// An integer of a fixed number of bits, with no sign of its own. Up to 64 bits it does not allocate.
///
/// The operators `+ - * & | ^ ! -` wrap, and take values or references of equal width.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ApInt {
    width: u32,
    pub(super) bits: Bits,
}

/// Which variant is used depends on the width alone. Bits past the width are zero.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Bits {
    Word(u64),
    Wide(Box<BigUint>),
}

impl ApInt {
    /// `value`, zero-extended or truncated.
    pub fn new(width: u32, value: u64) -> Self {
        let bits = match width {
            0..64 => Bits::Word(value & ((1 << width) - 1)),
            64 => Bits::Word(value),
            _ => Bits::Wide(Box::new(value.into())),
        };
        Self { width, bits }
    }

    /// `value`, sign-extended or truncated.
    pub fn from_i64(width: u32, value: i64) -> Self {
        if width <= 64 { Self::new(width, value as u64) } else { Self::from_signed(width, value.into()) }
    }

    pub fn from_u128(width: u32, value: u128) -> Self {
        if width <= 64 { Self::new(width, value as u64) } else { Self::from_unsigned(width, value.into()) }
    }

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
        Self { width, bits: Bits::Wide(Box::new(value)) }
    }

    pub fn from_signed(width: u32, value: BigInt) -> Self {
        let (sign, magnitude) = value.into_parts();
        let magnitude = Self::from_unsigned(width, magnitude);
        if sign == Sign::Minus { -magnitude } else { magnitude }
    }

    pub fn zero(width: u32) -> Self {
        Self::new(width, 0)
    }

    pub fn one(width: u32) -> Self {
        Self::new(width, 1)
    }

    pub fn all_ones(width: u32) -> Self {
        Self::low_bits(width, width)
    }

    /// Only the sign bit.
    pub fn signed_min(width: u32) -> Self {
        Self::one_bit(width, width - 1)
    }

    pub fn signed_max(width: u32) -> Self {
        Self::low_bits(width, width - 1)
    }

    /// Only bit `index`.
    pub fn one_bit(width: u32, index: u32) -> Self {
        Self::one(width).shl(index)
    }

    /// The lowest `count` bits, or all if there are fewer.
    pub fn low_bits(width: u32, count: u32) -> Self {
        match count.min(width) {
            0 => Self::zero(width),
            count @ 1..=64 => Self::new(width, u64::MAX >> (64 - count)),
            count => Self::from_unsigned(width, (BigUint::one() << count) - 1u8),
        }
    }

    /// The highest `count` bits, or all if there are fewer.
    pub fn high_bits(width: u32, count: u32) -> Self {
        !Self::low_bits(width, width.saturating_sub(count))
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    /// The lowest 64 bits.
    pub fn low_u64(&self) -> u64 {
        match &self.bits {
            Bits::Word(word) => *word,
            Bits::Wide(wide) => wide.iter_u64_digits().next().unwrap_or(0),
        }
    }

    /// The unsigned value, if it fits.
    pub fn to_u64(&self) -> Option<u64> {
        (self.active_bits() <= 64).then(|| self.low_u64())
    }

    /// The unsigned value, if it fits.
    pub fn to_u128(&self) -> Option<u128> {
        match &self.bits {
            Bits::Word(word) => Some((*word).into()),
            Bits::Wide(wide) => wide.to_u128(),
        }
    }

    /// The signed value, if it fits.
    pub fn to_i64(&self) -> Option<i64> {
        match self.width {
            0 => Some(0),
            1..=64 => Some((self.low_u64() << (64 - self.width)) as i64 >> (64 - self.width)),
            _ => (self.significant_bits() <= 64).then(|| self.low_u64() as i64),
        }
    }

    /// The unsigned value, but at most `limit`.
    pub fn limited(&self, limit: u32) -> u32 {
        self.to_u64().map_or(limit, |value| value.min(limit.into()) as u32)
    }

    pub fn to_unsigned(&self) -> BigUint {
        match &self.bits {
            Bits::Word(word) => (*word).into(),
            Bits::Wide(wide) => (**wide).clone(),
        }
    }

    pub fn to_signed(&self) -> BigInt {
        BigInt::from_biguint(if self.is_negative() { Sign::Minus } else { Sign::Plus }, self.abs().to_unsigned())
    }

    pub fn bit(&self, index: u32) -> bool {
        match &self.bits {
            Bits::Word(word) => word.unbounded_shr(index) & 1 != 0,
            Bits::Wide(wide) => wide.bit(index.into()),
        }
    }

    pub fn with_bit(&self, index: u32, value: bool) -> Self {
        let bit = Self::one_bit(self.width, index);
        if value { self | bit } else { self & !bit }
    }

    pub fn is_zero(&self) -> bool {
        self.active_bits() == 0
    }

    pub fn is_one(&self) -> bool {
        self.active_bits() == 1
    }

    pub fn is_all_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    pub fn is_negative(&self) -> bool {
        self.leading_zeros() == 0 && self.width > 0
    }

    /// Greater than zero as a signed number.
    pub fn is_positive(&self) -> bool {
        !self.is_negative() && !self.is_zero()
    }

    pub fn is_signed_min(&self) -> bool {
        self.trailing_zeros() + 1 == self.width
    }

    pub fn is_signed_max(&self) -> bool {
        !self.is_negative() && self.count_ones() + 1 == self.width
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
    pub fn is_subset_of(&self, other: &Self) -> bool {
        self & other == *self
    }

    pub fn intersects(&self, other: &Self) -> bool {
        !(self & other).is_zero()
    }

    /// The bits that the unsigned value needs.
    pub fn active_bits(&self) -> u32 {
        match &self.bits {
            Bits::Word(word) => 64 - word.leading_zeros(),
            Bits::Wide(wide) => wide.bits() as u32,
        }
    }

    /// The bits that the signed value needs.
    pub fn significant_bits(&self) -> u32 {
        self.width - self.sign_bits() + 1
    }

    /// How many of the highest bits equal the sign bit, itself included.
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    pub fn leading_zeros(&self) -> u32 {
        self.width - self.active_bits()
    }

    pub fn leading_ones(&self) -> u32 {
        (!self).leading_zeros()
    }

    pub fn trailing_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Word(word) => word.trailing_zeros().min(self.width),
            Bits::Wide(wide) => wide.trailing_zeros().map_or(self.width, |count| count as u32),
        }
    }

    pub fn trailing_ones(&self) -> u32 {
        (!self).trailing_zeros()
    }

    pub fn count_ones(&self) -> u32 {
        match &self.bits {
            Bits::Word(word) => word.count_ones(),
            Bits::Wide(wide) => wide.count_ones() as u32,
        }
    }

    /// Zero-extends or truncates.
    pub fn zext(&self, width: u32) -> Self {
        match &self.bits {
            Bits::Wide(_) if width > 64 => Self::from_unsigned(width, self.to_unsigned()),
            _ => Self::new(width, self.low_u64()),
        }
    }

    /// Sign-extends or truncates.
    pub fn sext(&self, width: u32) -> Self {
        if self.is_negative() { !(!self).zext(width) } else { self.zext(width) }
    }

    pub fn trunc(&self, width: u32) -> Self {
        debug_assert!(width <= self.width);
        self.zext(width)
    }

    /// The `width` bits from bit `offset` up.
    pub fn extract(&self, offset: u32, width: u32) -> Self {
        self.lshr(offset).zext(width)
    }

    /// This above `low`.
    pub fn concat(&self, low: &Self) -> Self {
        let width = self.width + low.width;
        self.zext(width).shl(low.width) | low.zext(width)
    }

    pub fn ucmp(&self, other: &Self) -> Ordering {
        debug_assert_eq!(self.width, other.width);
        match (&self.bits, &other.bits) {
            (Bits::Wide(left), Bits::Wide(right)) => left.cmp(right),
            _ => self.low_u64().cmp(&other.low_u64()),
        }
    }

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
        write!(f, "i{} {self}", self.width)
    }
}
