//! The conditions of `icmp` and `fcmp`.

use std::cmp::Ordering;

use crate::ApInt;
use crate::keyword::keywords;

keywords! {
    IntPred {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;

fn outcome(order: Ordering) -> u8 {
    match order {
        Ordering::Equal => EQUAL,
        Ordering::Greater => GREATER,
        Ordering::Less => LESS,
    }
}

fn mirror(outcomes: u8) -> u8 {
    outcomes & (EQUAL | UNORDERED) | (outcomes & GREATER) << 1 | (outcomes & LESS) >> 1
}

impl IntPred {
    /// The outcomes for which it holds: 1 for equal, 2 for greater, 4 for less.
    pub fn outcomes(self) -> u8 {
        use IntPred::*;
        match self {
            Eq => EQUAL,
            Ne => GREATER | LESS,
            Ugt | Sgt => GREATER,
            Uge | Sge => GREATER | EQUAL,
            Ult | Slt => LESS,
            Ule | Sle => LESS | EQUAL,
        }
    }

    /// `None` if the outcomes are none or all.
    pub fn from_outcomes(outcomes: u8, signed: bool) -> Option<Self> {
        let fits = |pred: &Self| pred.outcomes() == outcomes && (pred.is_equality() || pred.is_signed() == signed);
        Self::ALL.iter().copied().find(fits)
    }

    fn rebuilt(outcomes: u8, signed: bool) -> Self {
        Self::from_outcomes(outcomes, signed).expect("some outcomes, but not all")
    }

    /// The negation.
    pub fn inverse(self) -> Self {
        Self::rebuilt(self.outcomes() ^ 7, self.is_signed())
    }

    /// The same condition with the operands exchanged.
    pub fn swapped(self) -> Self {
        Self::rebuilt(mirror(self.outcomes()), self.is_signed())
    }

    pub fn signed(self) -> Self {
        Self::rebuilt(self.outcomes(), true)
    }

    pub fn unsigned(self) -> Self {
        Self::rebuilt(self.outcomes(), false)
    }

    /// `<=` becomes `<`; `eq` and `ne` stay.
    pub fn strict(self) -> Self {
        if self.is_equality() { self } else { Self::rebuilt(self.outcomes() & !EQUAL, self.is_signed()) }
    }

    /// `<` becomes `<=`; `eq` and `ne` stay.
    pub fn non_strict(self) -> Self {
        if self.is_equality() { self } else { Self::rebuilt(self.outcomes() | EQUAL, self.is_signed()) }
    }

    pub fn is_equality(self) -> bool {
        self <= IntPred::Ne
    }

    pub fn is_signed(self) -> bool {
        self >= IntPred::Sgt
    }

    pub fn is_unsigned(self) -> bool {
        !self.is_equality() && !self.is_signed()
    }

    pub fn is_strict(self) -> bool {
        matches!(self.outcomes(), GREATER | LESS)
    }

    /// `<` or `<=`.
    pub fn is_less(self) -> bool {
        self.outcomes() & !EQUAL == LESS
    }

    /// `>` or `>=`.
    pub fn is_greater(self) -> bool {
        self.outcomes() & !EQUAL == GREATER
    }

    pub fn is_true_when_equal(self) -> bool {
        self.outcomes() & EQUAL != 0
    }

    pub fn holds(self, left: &ApInt, right: &ApInt) -> bool {
        self.outcomes() & outcome(if self.is_signed() { left.scmp(right) } else { left.ucmp(right) }) != 0
    }
}

keywords! {
    /// In the order of their [`FloatPred::outcomes`].
    FloatPred {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

impl FloatPred {
    /// The outcomes for which it holds: 1 for equal, 2 for greater, 4 for less, 8 for unordered.
    pub fn outcomes(self) -> u8 {
        self as u8
    }

    pub fn from_outcomes(outcomes: u8) -> Self {
        Self::ALL[usize::from(outcomes & 15)]
    }

    /// The negation.
    pub fn inverse(self) -> Self {
        Self::from_outcomes(!self.outcomes())
    }

    /// The same condition with the operands exchanged.
    pub fn swapped(self) -> Self {
        Self::from_outcomes(mirror(self.outcomes()))
    }

    /// The same condition, but false for a NaN.
    pub fn ordered(self) -> Self {
        Self::from_outcomes(self.outcomes() & !UNORDERED)
    }

    /// The same condition, but true for a NaN.
    pub fn unordered(self) -> Self {
        Self::from_outcomes(self.outcomes() | UNORDERED)
    }

    pub fn is_equality(self) -> bool {
        matches!(self.ordered(), FloatPred::Oeq | FloatPred::One)
    }

    /// Whether it holds for operands in this order; `None` is unordered.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        self.outcomes() & order.map_or(UNORDERED, outcome) != 0
    }
}
