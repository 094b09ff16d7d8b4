//! Exact fractions that are quick while they are whole. `None` is an overflow.

use num_integer::Integer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fraction {
    numerator: i128,
    /// Positive, and without a factor in common with the numerator.
    denominator: i128,
}

impl From<i128> for Fraction {
    fn from(numerator: i128) -> Self {
        Self { numerator, denominator: 1 }
    }
}

impl Fraction {
    pub const ZERO: Self = Self { numerator: 0, denominator: 1 };

    pub fn signum(self) -> i128 {
        self.numerator.signum()
    }

    pub fn floor(self) -> i128 {
        if self.denominator == 1 { self.numerator } else { self.numerator.div_euclid(self.denominator) }
    }

    pub fn is_whole(self) -> bool {
        self.denominator == 1
    }

    pub fn negated(self) -> Option<Self> {
        Some(Self { numerator: self.numerator.checked_neg()?, ..self })
    }

    /// It must not be zero.
    pub fn inverse(self) -> Option<Self> {
        Some(Self { numerator: self.denominator * self.signum(), denominator: self.numerator.checked_abs()? })
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        if self.is_whole() && other.is_whole() {
            return self.numerator.checked_add(other.numerator).map(Self::from);
        }
        let common = self.denominator.gcd(&other.denominator);
        let [own, theirs] = [self.denominator / common, other.denominator / common];
        let sum = self.numerator.checked_mul(theirs)?.checked_add(other.numerator.checked_mul(own)?)?;
        let shared = (sum % common).gcd(&common);
        Some(Self { numerator: sum / shared, denominator: own.checked_mul(other.denominator / shared)? })
    }

    pub fn times(self, other: Self) -> Option<Self> {
        if self.is_whole() && other.is_whole() {
            return self.numerator.checked_mul(other.numerator).map(Self::from);
        }
        let shared = |a: Self, b: Self| (a.numerator % b.denominator).gcd(&b.denominator);
        let [first, second] = [shared(self, other), shared(other, self)];
        Some(Self {
            numerator: (self.numerator / first).checked_mul(other.numerator / second)?,
            denominator: (self.denominator / second).checked_mul(other.denominator / first)?,
        })
    }
}
