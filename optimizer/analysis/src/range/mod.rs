//! Sets of integers that are one interval on the circle of their width.

mod arithmetic;

use std::fmt;

use rir_ir::{ApInt, Context, IntPred, Md};

pub use arithmetic::Overflow;

use super::KnownBits;

/// From `lower` up to, but without, `upper`, wrapping if need be. If the two are equal, the range
/// is full when they are all ones and empty when they are zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstantRange {
    lower: ApInt,
    upper: ApInt,
}

/// Which range to take when a set is two intervals, and so has two least ranges around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefer {
    Smallest,
    /// One that does not wrap as unsigned.
    Unsigned,
    /// One that does not wrap as signed.
    Signed,
}

impl Prefer {
    pub fn sign(signed: bool) -> Self {
        if signed { Prefer::Signed } else { Prefer::Unsigned }
    }

    fn pick(self, first: ConstantRange, second: ConstantRange) -> ConstantRange {
        let wraps = |range: &ConstantRange| match self {
            Prefer::Smallest => false,
            Prefer::Unsigned => range.is_wrapped(),
            Prefer::Signed => range.is_sign_wrapped(),
        };
        let takes_first = if wraps(&first) == wraps(&second) { first.is_smaller_than(&second) } else { wraps(&second) };
        if takes_first { first } else { second }
    }
}

impl ConstantRange {
    /// Equal bounds give the full range.
    #[inline]
    pub fn new(lower: ApInt, upper: ApInt) -> Self {
        if lower == upper { Self::full(lower.width()) } else { Self { lower, upper } }
    }

    /// From `first` to `last`, both included.
    #[inline]
    pub fn inclusive(first: ApInt, last: ApInt) -> Self {
        Self::new(first, last.plus(1))
    }

    #[inline]
    pub fn full(width: u32) -> Self {
        Self { lower: ApInt::all_ones(width), upper: ApInt::all_ones(width) }
    }

    pub fn empty(width: u32) -> Self {
        Self { lower: ApInt::zero(width), upper: ApInt::zero(width) }
    }

    #[inline]
    pub fn single(value: &ApInt) -> Self {
        Self::new(value.clone(), value.plus(1))
    }

    pub fn from_known_bits(bits: &KnownBits, signed: bool) -> Self {
        match (bits.has_conflict(), signed) {
            (true, _) => Self::empty(bits.width()),
            (false, true) => Self::inclusive(bits.smin(), bits.smax()),
            (false, false) => Self::inclusive(bits.umin(), bits.umax()),
        }
    }

    /// The ranges that a `!range` lists.
    pub fn listed_in(ctx: &Context, md: Md) -> impl Iterator<Item = Self> {
        let pair = move |at: usize| {
            Some(Self::new(ctx.md_int_at(md, 2 * at)?.clone(), ctx.md_int_at(md, 2 * at + 1)?.clone()))
        };
        (0..).map_while(pair)
    }

    /// The `x` for which `x pred bound` holds.
    pub fn exact_icmp(pred: IntPred, bound: &ApInt) -> Self {
        Self::allowed_icmp(pred, &Self::single(bound))
    }

    /// The `x` for which `x pred y` holds with some `y` of `other`.
    pub fn allowed_icmp(pred: IntPred, other: &Self) -> Self {
        let width = other.width();
        let least = || if pred.is_signed() { ApInt::signed_min(width) } else { ApInt::zero(width) };
        let (min, max) = (|| other.bound(pred.is_signed(), false), || other.bound(pred.is_signed(), true));
        match pred {
            _ if other.is_empty() => other.clone(),
            IntPred::Eq => other.clone(),
            IntPred::Ne if other.as_single().is_some() => other.inverse(),
            IntPred::Ne => Self::full(width),
            IntPred::Ule | IntPred::Sle => Self::inclusive(least(), max()),
            IntPred::Uge | IntPred::Sge => Self::new(min(), least()),
            IntPred::Ult | IntPred::Slt => Self::new(max(), least()).inverse(),
            IntPred::Ugt | IntPred::Sgt => Self::inclusive(least(), min()).inverse(),
        }
    }

    /// The `x` for which `x pred y` holds with every `y` of `other`.
    pub fn satisfying_icmp(pred: IntPred, other: &Self) -> Self {
        Self::allowed_icmp(pred.inverse(), other).inverse()
    }

    /// Whether `x pred y` holds for every `x` of this and `y` of `other`.
    pub fn always(&self, pred: IntPred, other: &Self) -> bool {
        let bound = |range: &Self, greatest| range.bound(pred.is_signed(), greatest);
        match pred.is_equality() {
            _ if self.is_empty() || other.is_empty() => true,
            true => Self::satisfying_icmp(pred, other).contains_range(self),
            false => pred.holds(&bound(self, pred.is_less()), &bound(other, !pred.is_less())),
        }
    }

    /// The result of a comparison, if the ranges decide it.
    pub fn compare(&self, pred: IntPred, other: &Self) -> Option<bool> {
        if self.always(pred, other) { Some(true) } else { self.always(pred.inverse(), other).then_some(false) }
    }

    /// `(pred, bound, offset)` such that `x + offset pred bound` holds just for the members.
    pub fn as_icmp(&self) -> (IntPred, ApInt, ApInt) {
        let zero = ApInt::zero(self.width());
        let (lower, upper) = (self.lower.clone(), self.upper.clone());
        let (pred, bound) = match () {
            _ if self.is_empty() => (IntPred::Ult, zero.clone()),
            _ if self.is_full() => (IntPred::Uge, zero.clone()),
            _ if self.as_single().is_some() => (IntPred::Eq, lower),
            _ if self.inverse().as_single().is_some() => (IntPred::Ne, upper),
            _ if lower.is_signed_min() => (IntPred::Slt, upper),
            _ if lower.is_zero() => (IntPred::Ult, upper),
            _ if upper.is_signed_min() => (IntPred::Sge, lower),
            _ if upper.is_zero() => (IntPred::Uge, lower),
            _ => return (IntPred::Ult, upper - &lower, -lower),
        };
        (pred, bound, zero)
    }

    pub fn to_known_bits(&self) -> KnownBits {
        if self.is_empty() { KnownBits::unknown(self.width()) } else { KnownBits::between(&self.umin(), &self.umax()) }
    }

    #[inline]
    pub fn width(&self) -> u32 {
        self.lower.width()
    }

    pub fn lower(&self) -> &ApInt {
        &self.lower
    }

    pub fn upper(&self) -> &ApInt {
        &self.upper
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.lower == self.upper && !self.lower.is_zero()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lower == self.upper && self.lower.is_zero()
    }

    /// Whether it passes from all ones to zero; the full range does not.
    #[inline]
    pub fn is_wrapped(&self) -> bool {
        self.lower.ugt(&self.upper) && !self.upper.is_zero()
    }

    /// Whether it passes from the signed maximum to the minimum; the full range does not.
    #[inline]
    pub fn is_sign_wrapped(&self) -> bool {
        self.lower.sgt(&self.upper) && !self.upper.is_signed_min()
    }

    pub fn as_single(&self) -> Option<&ApInt> {
        (self.lower.plus(1) == self.upper).then_some(&self.lower)
    }

    /// The number of members, but zero for the full range.
    #[inline]
    fn span(&self) -> ApInt {
        &self.upper - &self.lower
    }

    pub fn is_smaller_than(&self, other: &Self) -> bool {
        !self.is_full() && (other.is_full() || self.span().ult(&other.span()))
    }

    #[inline]
    pub fn contains(&self, value: &ApInt) -> bool {
        self.is_full() || (value - &self.lower).ult(&self.span())
    }

    pub fn contains_range(&self, other: &Self) -> bool {
        self.is_full()
            || other.is_empty()
            || !other.is_full() && self.contains(&other.lower) && other.span().ule(&(&self.upper - &other.lower))
    }

    /// The least and the greatest member.
    pub fn bounds(&self, signed: bool) -> (ApInt, ApInt) {
        (self.bound(signed, false), self.bound(signed, true))
    }

    fn bound(&self, signed: bool, greatest: bool) -> ApInt {
        match (signed, greatest) {
            (false, false) => self.umin(),
            (false, true) => self.umax(),
            (true, false) => self.smin(),
            (true, true) => self.smax(),
        }
    }

    pub fn umin(&self) -> ApInt {
        if self.is_full() || self.is_wrapped() { ApInt::zero(self.width()) } else { self.lower.clone() }
    }

    pub fn umax(&self) -> ApInt {
        if self.is_full() || self.is_wrapped() { ApInt::all_ones(self.width()) } else { self.upper.plus(-1) }
    }

    pub fn smin(&self) -> ApInt {
        if self.is_full() || self.is_sign_wrapped() { ApInt::signed_min(self.width()) } else { self.lower.clone() }
    }

    pub fn smax(&self) -> ApInt {
        if self.is_full() || self.is_sign_wrapped() { ApInt::signed_max(self.width()) } else { self.upper.plus(-1) }
    }

    pub fn is_all_non_negative(&self) -> bool {
        !self.smin().is_negative()
    }

    /// The complement.
    pub fn inverse(&self) -> Self {
        if self.is_full() { Self::empty(self.width()) } else { Self::new(self.upper.clone(), self.lower.clone()) }
    }

    /// Each member plus `amount`.
    pub fn offset(&self, amount: &ApInt) -> Self {
        if self.lower == self.upper { self.clone() } else { Self::new(&self.lower + amount, &self.upper + amount) }
    }

    /// The common members, if they are one interval.
    pub fn exact_intersect(&self, other: &Self) -> Option<Self> {
        if other.contains_range(self) {
            return Some(self.clone());
        }
        if self.contains_range(other) {
            return Some(other.clone());
        }
        match (self.contains(&other.lower), other.contains(&self.lower)) {
            (true, true) => None,
            (true, false) => Some(Self::new(other.lower.clone(), self.upper.clone())),
            (false, true) => Some(Self::new(self.lower.clone(), other.upper.clone())),
            (false, false) => Some(Self::empty(self.width())),
        }
    }

    /// The members of either, if they are one interval.
    pub fn exact_union(&self, other: &Self) -> Option<Self> {
        Some(self.inverse().exact_intersect(&other.inverse())?.inverse())
    }

    pub fn intersect_with(&self, other: &Self, prefer: Prefer) -> Self {
        self.exact_intersect(other).unwrap_or_else(|| prefer.pick(self.clone(), other.clone()))
    }

    pub fn union_with(&self, other: &Self, prefer: Prefer) -> Self {
        let span = |from: &Self, to: &Self| Self::new(from.lower.clone(), to.upper.clone());
        self.exact_union(other).unwrap_or_else(|| prefer.pick(span(self, other), span(other, self)))
    }

    /// The smallest range around the common members.
    pub fn intersect(&self, other: &Self) -> Self {
        self.intersect_with(other, Prefer::Smallest)
    }

    /// The smallest range around the members of either.
    pub fn union(&self, other: &Self) -> Self {
        self.union_with(other, Prefer::Smallest)
    }

    pub fn difference(&self, other: &Self) -> Self {
        self.intersect(&other.inverse())
    }

    /// Zero-extends or truncates.
    pub fn zext(&self, width: u32) -> Self {
        self.resize(width, false)
    }

    /// Sign-extends or truncates.
    pub fn sext(&self, width: u32) -> Self {
        self.resize(width, true)
    }

    pub fn trunc(&self, width: u32) -> Self {
        self.resize(width, false)
    }

    fn resize(&self, width: u32, signed: bool) -> Self {
        if self.is_empty() {
            Self::empty(width)
        } else if width > self.width() {
            let (min, max) = self.bounds(signed);
            let extend = if signed { ApInt::sext } else { ApInt::zext };
            Self::inclusive(extend(&min, width), extend(&max, width))
        } else if self.is_full() || self.span().active_bits() > width {
            Self::full(width)
        } else {
            Self::new(self.lower.trunc(width), self.upper.trunc(width))
        }
    }
}

/// As LLVM prints it.
impl fmt::Display for ConstantRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match () {
            _ if self.is_full() => f.write_str("full-set"),
            _ if self.is_empty() => f.write_str("empty-set"),
            _ => write!(f, "[{},{})", self.lower, self.upper),
        }
    }
}
