//! Numeric expressions and the formats in which their values are matched.

use std::fmt;

use num_bigint::BigInt;
use num_traits::{Signed, Zero};

use crate::text::Consume;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Conversion {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

impl fmt::Display for Conversion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unsigned => "%u",
            Self::Signed => "%d",
            Self::LowerHex => "%x",
            Self::UpperHex => "%X",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NumberFormat {
    pub conversion: Conversion,
    /// The least number of digits.
    pub precision: usize,
    /// Whether the digits come after `0x`.
    pub prefixed: bool,
}

impl NumberFormat {
    pub fn is_hex(self) -> bool {
        matches!(self.conversion, Conversion::LowerHex | Conversion::UpperHex)
    }

    fn radix(self) -> u32 {
        if self.is_hex() { 16 } else { 10 }
    }

    fn prefix(self) -> &'static str {
        if self.prefixed { "0x" } else { "" }
    }

    /// A regular expression for any number in this format.
    pub fn wildcard(self) -> String {
        let (lead, letters) = match self.conversion {
            Conversion::Unsigned => ("", ""),
            Conversion::Signed => ("-?", ""),
            Conversion::LowerHex => (self.prefix(), "a-f"),
            Conversion::UpperHex => (self.prefix(), "A-F"),
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    /// `None` if the format has no way to show the value.
    pub fn print(self, value: &BigInt) -> Option<String> {
        if value.is_negative() && self.conversion != Conversion::Signed {
            return None;
        }
        let mut digits = value.magnitude().to_str_radix(self.radix());
        if self.conversion == Conversion::UpperHex {
            digits.make_ascii_uppercase();
        }
        let sign = if value.is_negative() { "-" } else { "" };
        let zeros = "0".repeat(self.precision.saturating_sub(digits.len()));
        Some([sign, self.prefix(), &zeros, &digits].concat())
    }

    /// The value of text that this format matched.
    pub fn read(self, mut text: &[u8]) -> Option<BigInt> {
        let _ = self.prefixed && (text.eat("0x") || text.eat("0X"));
        BigInt::parse_bytes(text, self.radix())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

impl Operator {
    /// Values are exact up to this many bits; a product past it is an overflow.
    const MAX_BITS: u64 = 1 << 20;

    /// `None` on overflow, which includes division by zero.
    pub fn apply(self, left: BigInt, right: BigInt) -> Option<BigInt> {
        Some(match self {
            Self::Add => left + right,
            Self::Sub => left - right,
            Self::Mul if left.bits() + right.bits() > Self::MAX_BITS => return None,
            Self::Mul => left * right,
            Self::Div if right.is_zero() => return None,
            Self::Div => left / right,
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        })
    }
}

#[derive(Debug)]
pub enum Term<'a> {
    Constant(BigInt),
    Variable { slot: usize, name: &'a [u8] },
    Apply(Operator),
}

#[derive(Debug)]
pub struct Expression<'a> {
    /// The whole block as written, less its brackets and `#`.
    pub text: &'a [u8],
    /// In postfix order. Empty in a block that matches any number.
    pub terms: Vec<Term<'a>>,
    pub format: NumberFormat,
}
