//! Floats of every format that IR has, computed in software so that every machine agrees.

use std::cmp::Ordering;

use num_bigint::BigUint;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Category, Float as Soft, FloatConvert, Status};

pub use rustc_apfloat::Round as Rounding;

use crate::ApInt;
use crate::keyword::keywords;

keywords! {
    FloatKind {
        Half = "half", BFloat = "bfloat", Single = "float", Double = "double", X87 = "x86_fp80", Quad = "fp128",
        PpcDoubleDouble = "ppc_fp128",
    }
}

/// Runs `$body` with `$F` as the soft-float type of `$kind`.
macro_rules! with_format {
    ($kind:expr, $F:ident => $body:expr) => {
        with_format!(@arms $kind, $F, $body, Half Half, BFloat BFloat, Single Single, Double Double,
            X87 X87DoubleExtended, Quad Quad, PpcDoubleDouble DoubleDouble)
    };
    (@arms $kind:expr, $F:ident, $body:expr, $($variant:ident $soft:ident),*) => {
        match $kind {
            $(FloatKind::$variant => {
                type $F = $soft;
                $body
            })*
        }
    };
}

impl FloatKind {
    pub fn width(self) -> u32 {
        with_format!(self, F => F::BITS as u32)
    }

    /// The bits of the significand, the leading one included.
    pub fn precision(self) -> u32 {
        with_format!(self, F => F::PRECISION as u32)
    }

    pub fn max_exponent(self) -> i32 {
        with_format!(self, F => F::MAX_EXP)
    }

    /// Whether its bits are a sign, an exponent and a fraction, and nothing else.
    pub fn is_ieee(self) -> bool {
        !matches!(self, FloatKind::X87 | FloatKind::PpcDoubleDouble)
    }
}

bitflags::bitflags! {
    /// Classes of floats, with the bits of `llvm.is.fpclass`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FpClass: u16 {
        const SNAN = 1;
        const QNAN = 1 << 1;
        const NEG_INF = 1 << 2;
        const NEG_NORMAL = 1 << 3;
        const NEG_SUBNORMAL = 1 << 4;
        const NEG_ZERO = 1 << 5;
        const POS_ZERO = 1 << 6;
        const POS_SUBNORMAL = 1 << 7;
        const POS_NORMAL = 1 << 8;
        const POS_INF = 1 << 9;
        const NAN = 0x3;
        const INF = 0x204;
        const NORMAL = 0x108;
        const SUBNORMAL = 0x90;
        const ZERO = 0x60;
        const NEGATIVE = 0x3c;
        const POSITIVE = 0x3c0;
        const FINITE = 0x1f8;
    }
}

impl FpClass {
    /// The words of `nofpclass`, in the order of printing.
    pub const WORDS: [(&str, FpClass); 16] = [
        ("all", FpClass::all()),
        ("nan", FpClass::NAN),
        ("snan", FpClass::SNAN),
        ("qnan", FpClass::QNAN),
        ("inf", FpClass::INF),
        ("ninf", FpClass::NEG_INF),
        ("pinf", FpClass::POS_INF),
        ("zero", FpClass::ZERO),
        ("nzero", FpClass::NEG_ZERO),
        ("pzero", FpClass::POS_ZERO),
        ("sub", FpClass::SUBNORMAL),
        ("nsub", FpClass::NEG_SUBNORMAL),
        ("psub", FpClass::POS_SUBNORMAL),
        ("norm", FpClass::NORMAL),
        ("nnorm", FpClass::NEG_NORMAL),
        ("pnorm", FpClass::POS_NORMAL),
    ];

    /// The classes of the negations.
    pub fn negated(self) -> Self {
        let numbers = (self.bits() >> 2) as u8;
        self & Self::NAN | Self::from_bits_truncate(u16::from(numbers.reverse_bits()) << 2)
    }
}

/// A float. Two are `==` when their bits are; [`Float::compare`] is the numeric order.
///
/// The operators `+ - * / % -` round to nearest, and take operands of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    kind: FloatKind,
    /// Two words rather than a `u128`, whose alignment would enlarge every constant.
    words: [u64; 2],
}

impl Float {
    pub fn from_raw(kind: FloatKind, bits: u128) -> Self {
        Self { kind, words: [bits as u64, (bits >> 64) as u64] }
    }

    pub fn raw(self) -> u128 {
        u128::from(self.words[1]) << 64 | u128::from(self.words[0])
    }

    pub fn from_bits(kind: FloatKind, bits: &ApInt) -> Self {
        Self::from_raw(kind, bits.to_u128().expect("as wide as the float"))
    }

    pub fn to_bits(self) -> ApInt {
        ApInt::from_u128(self.kind.width(), self.raw())
    }

    pub fn kind(self) -> FloatKind {
        self.kind
    }

    pub fn zero(kind: FloatKind, negative: bool) -> Self {
        Self::from_raw(kind, 0).with_sign(negative)
    }

    pub fn infinity(kind: FloatKind, negative: bool) -> Self {
        Self::from_raw(kind, with_format!(kind, F => F::INFINITY.to_bits())).with_sign(negative)
    }

    /// The positive quiet NaN without payload.
    pub fn nan(kind: FloatKind) -> Self {
        Self::from_raw(kind, with_format!(kind, F => F::NAN.to_bits()))
    }

    pub fn largest(kind: FloatKind) -> Self {
        Self::from_raw(kind, with_format!(kind, F => F::largest().to_bits()))
    }

    pub fn smallest_normal(kind: FloatKind) -> Self {
        Self::from_raw(kind, with_format!(kind, F => F::smallest_normalized().to_bits()))
    }

    /// The nearest to `value`.
    pub fn from_f64(kind: FloatKind, value: f64) -> Self {
        Self::from_raw(FloatKind::Double, value.to_bits().into()).convert(kind).0
    }

    /// From the bits of the double that IR text writes for it; `None` unless that is exact.
    pub(crate) fn from_double_bits(kind: FloatKind, bits: u64) -> Option<Self> {
        let double = Self::from_raw(FloatKind::Double, bits.into());
        let (value, exact) = double.convert(kind);
        let value = if double.class() == FpClass::SNAN { value.signalling() } else { value };
        (exact && kind.width() <= 64).then_some(value)
    }

    /// The bits of the double that IR text writes for it.
    pub(crate) fn double_bits(self) -> u64 {
        let double = self.convert(FloatKind::Double).0;
        if self.class() == FpClass::SNAN { double.signalling() } else { double }.words[0]
    }

    /// Undoes the quieting of a converted NaN, if that leaves a NaN.
    fn signalling(self) -> Self {
        let cleared = Self::from_raw(self.kind, self.raw() & !(1 << (self.kind.precision() - 2)));
        if cleared.is_nan() { cleared } else { self }
    }

    /// The nearest double.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(FloatKind::Double).0.words[0])
    }

    /// Whether it is exactly `value`, down to the sign of a zero.
    pub fn is(self, value: f64) -> bool {
        Self::from_raw(FloatKind::Double, value.to_bits().into()).convert(self.kind) == (self, true)
    }

    /// The nearest of another kind, and whether that is exact. A signalling NaN becomes quiet.
    pub fn convert(self, kind: FloatKind) -> (Self, bool) {
        if kind == self.kind {
            return (self, true);
        }
        let mut lossy = false;
        // Every other format embeds in a quad, so going through one rounds only once.
        let quad: Quad = match self.kind {
            FloatKind::PpcDoubleDouble => {
                let [high, low] =
                    self.words.map(|word| -> Quad { Double::from_bits(word.into()).convert(&mut false).value });
                let sum = high + low;
                lossy = sum.status != Status::OK;
                if low.is_zero() { high } else { sum.value }
            }
            FloatKind::Half => Half::from_bits(self.raw()).convert(&mut false).value,
            FloatKind::BFloat => BFloat::from_bits(self.raw()).convert(&mut false).value,
            FloatKind::Single => Single::from_bits(self.raw()).convert(&mut false).value,
            FloatKind::Double => Double::from_bits(self.raw()).convert(&mut false).value,
            FloatKind::X87 => X87DoubleExtended::from_bits(self.raw()).convert(&mut false).value,
            FloatKind::Quad => Quad::from_bits(self.raw()),
        };
        let (bits, exact) = match kind {
            FloatKind::Half => narrow::<Half>(quad),
            FloatKind::BFloat => narrow::<BFloat>(quad),
            FloatKind::Single => narrow::<Single>(quad),
            FloatKind::Double => narrow::<Double>(quad),
            FloatKind::X87 => narrow::<X87DoubleExtended>(quad),
            FloatKind::Quad => (quad.to_bits(), true),
            FloatKind::PpcDoubleDouble => {
                let (high, exact) = narrow::<Double>(quad);
                let rounded: Quad = Double::from_bits(high).convert(&mut false).value;
                let (low, rest_exact) = narrow::<Double>((quad - rounded).value);
                if exact || !rounded.is_finite() { (high, exact) } else { (low << 64 | high, rest_exact) }
            }
        };
        (Self::from_raw(kind, bits), exact && !lossy)
    }

    /// The nearest to an integer.
    pub fn from_int(kind: FloatKind, value: &ApInt, signed: bool) -> Self {
        let negative = signed && value.is_negative();
        let magnitude = if negative { -value } else { value.clone() };
        // No format has 127 bits of precision, so the bits below those matter only as a sticky bit.
        let dropped = magnitude.active_bits().saturating_sub(127);
        let sticky = u128::from(magnitude.trailing_zeros() < dropped);
        let top = magnitude.lshr(dropped).to_u128().expect("at most 127 bits") | sticky;
        Self::from_raw(kind, with_format!(kind, F => F::from_u128(top).value.scalbn(dropped as i32).to_bits()))
            .with_sign(negative)
    }

    /// Rounded towards zero; `None` if that is not in the integer's range.
    pub fn to_int(self, width: u32, signed: bool) -> Option<ApInt> {
        if !self.is_finite() {
            return None;
        }
        let dropped = if self.is_zero() { 0 } else { (self.exponent() - 126).max(0) };
        let top = with_format!(self.kind, F => F::from_bits(self.raw()).abs().scalbn(-dropped).to_u128(128).value);
        let bits = 128 - top.leading_zeros() + dropped as u32;
        if bits > width {
            return None;
        }
        let magnitude = ApInt::from_unsigned(width, BigUint::from(top) << dropped);
        let negative = self.is_negative() && top != 0;
        let value = if negative { -magnitude } else { magnitude };
        (if signed { value.is_negative() == negative } else { !negative }).then_some(value)
    }

    /// The power of two at or below the magnitude of a finite float other than zero.
    pub fn exponent(self) -> i32 {
        with_format!(self.kind, F => F::from_bits(self.raw()).ilogb())
    }

    pub fn class(self) -> FpClass {
        let (category, subnormal, signalling) = with_format!(self.kind, F => {
            let value = F::from_bits(self.raw());
            (value.category(), value.is_denormal(), value.is_signaling())
        });
        let class = match category {
            Category::NaN if signalling => FpClass::SNAN,
            Category::NaN => FpClass::QNAN,
            Category::Infinity => FpClass::POS_INF,
            Category::Zero => FpClass::POS_ZERO,
            Category::Normal if subnormal => FpClass::POS_SUBNORMAL,
            Category::Normal => FpClass::POS_NORMAL,
        };
        if self.is_negative() { class.negated() } else { class }
    }

    pub fn is_nan(self) -> bool {
        FpClass::NAN.contains(self.class())
    }

    pub fn is_infinite(self) -> bool {
        FpClass::INF.contains(self.class())
    }

    pub fn is_finite(self) -> bool {
        FpClass::FINITE.contains(self.class())
    }

    pub fn is_zero(self) -> bool {
        FpClass::ZERO.contains(self.class())
    }

    /// Whether the sign bit is set, also for zeros and NaNs.
    pub fn is_negative(self) -> bool {
        let sign = if self.kind == FloatKind::PpcDoubleDouble { 63 } else { self.kind.width() - 1 };
        self.raw() >> sign & 1 != 0
    }

    pub fn with_sign(self, negative: bool) -> Self {
        if self.is_negative() == negative { self } else { -self }
    }

    pub fn abs(self) -> Self {
        self.with_sign(false)
    }

    /// A signalling NaN made quiet; anything else as it is.
    pub fn quiet(self) -> Self {
        let precision = if self.kind == FloatKind::PpcDoubleDouble { 53 } else { self.kind.precision() };
        if self.is_nan() { Self::from_raw(self.kind, self.raw() | 1 << (precision - 2)) } else { self }
    }

    /// `None` if either is a NaN.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        with_format!(self.kind, F => F::from_bits(self.raw()).partial_cmp(&F::from_bits(other.raw())))
    }

    /// `self * factor + addend`, rounded once.
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        let bits = with_format!(self.kind, F => {
            F::from_bits(self.raw()).mul_add(F::from_bits(factor.raw()), F::from_bits(addend.raw())).value.to_bits()
        });
        Self::from_raw(self.kind, bits)
    }

    pub fn round_to_integral(self, rounding: Rounding) -> Self {
        Self::from_raw(
            self.kind,
            with_format!(self.kind, F => F::from_bits(self.raw()).round_to_integral(rounding).value.to_bits()),
        )
    }

    /// `self * 2^exponent`.
    pub fn scale(self, exponent: i32) -> Self {
        let exponent = exponent.clamp(-(1 << 20), 1 << 20);
        Self::from_raw(self.kind, with_format!(self.kind, F => F::from_bits(self.raw()).scalbn(exponent).to_bits()))
    }

    /// The least float above this one.
    pub fn next_up(self) -> Self {
        Self::from_raw(self.kind, with_format!(self.kind, F => F::from_bits(self.raw()).next_up().value.to_bits()))
    }

    /// `1 / self`, if that is exact and normal.
    pub fn exact_inverse(self) -> Option<Self> {
        Some(Self::from_raw(
            self.kind,
            with_format!(self.kind, F => F::from_bits(self.raw()).get_exact_inverse()?.to_bits()),
        ))
    }
}

fn narrow<F: Soft>(quad: Quad) -> (u128, bool)
where
    Quad: FloatConvert<F>,
{
    let mut lossy = false;
    (quad.convert(&mut lossy).value.to_bits(), !lossy)
}

impl std::ops::Neg for Float {
    type Output = Float;

    fn neg(self) -> Float {
        let signs =
            if self.kind == FloatKind::PpcDoubleDouble { 1 << 127 | 1 << 63 } else { 1 << (self.kind.width() - 1) };
        Self::from_raw(self.kind, self.raw() ^ signs)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl std::ops::$trait for Float {
            type Output = Float;

            fn $method(self, other: Float) -> Float {
                debug_assert_eq!(self.kind, other.kind);
                let bits = with_format!(self.kind, F => {
                    std::ops::$trait::$method(F::from_bits(self.raw()), F::from_bits(other.raw())).value.to_bits()
                });
                Self::from_raw(self.kind, bits)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div, Rem rem);
