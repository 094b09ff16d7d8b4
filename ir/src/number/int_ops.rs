//! Arithmetic on [`ApInt`].

use std::cmp::Ordering;
use std::ops;

use num_bigint::BigUint;

use super::int::{ApInt, Bits, rarely};

impl ApInt {
    #[inline]
    fn combine(
        &self,
        other: &Self,
        word: impl Fn(u64, u64) -> u64,
        wide: impl Fn(&BigUint, &BigUint) -> BigUint,
    ) -> Self {
        debug_assert_eq!(self.width(), other.width());
        match (&self.0, &other.0) {
            (&Bits::Word(width, left), &Bits::Word(_, right)) => Self::word(width, word(left, right)),
            _ => rarely(|| Self::from_unsigned(self.width(), wide(&self.as_unsigned(), &other.as_unsigned()))),
        }
    }

    #[inline]
    fn map(&self, word: impl FnOnce(u64) -> u64, wide: impl FnOnce() -> Self) -> Self {
        match self.0 {
            Bits::Word(width, own) => Self::word(width, word(own)),
            Bits::Wide(..) => rarely(wide),
        }
    }

    /// Adds a number, which is sign-extended or truncated first.
    #[inline]
    pub fn plus(&self, amount: i64) -> Self {
        self.map(|word| word.wrapping_add(amount as u64), || self + Self::from_i64(self.width(), amount))
    }

    /// The magnitude; the least value stays as it is.
    pub fn abs(&self) -> Self {
        self.negated_if(self.is_negative())
    }

    fn negated_if(&self, condition: bool) -> Self {
        if condition { -self } else { self.clone() }
    }

    /// `divisor` must not be zero; so too for the other divisions.
    pub fn udiv(&self, divisor: &Self) -> Self {
        self.combine(divisor, |a, b| a / b, |a, b| a / b)
    }

    pub fn urem(&self, divisor: &Self) -> Self {
        self.combine(divisor, |a, b| a % b, |a, b| a % b)
    }

    /// Rounds towards zero, and wraps on overflow.
    pub fn sdiv(&self, divisor: &Self) -> Self {
        self.abs().udiv(&divisor.abs()).negated_if(self.is_negative() != divisor.is_negative())
    }

    pub fn srem(&self, divisor: &Self) -> Self {
        self.abs().urem(&divisor.abs()).negated_if(self.is_negative())
    }

    /// An amount past the width shifts all bits out; so too for the other shifts.
    #[inline]
    pub fn shl(&self, amount: u32) -> Self {
        let wide = || Self::from_unsigned(self.width(), &*self.as_unsigned() << amount.min(self.width()));
        self.map(|word| word.unbounded_shl(amount), wide)
    }

    #[inline]
    pub fn lshr(&self, amount: u32) -> Self {
        self.map(
            |word| word.unbounded_shr(amount),
            || Self::from_unsigned(self.width(), &*self.as_unsigned() >> amount),
        )
    }

    pub fn ashr(&self, amount: u32) -> Self {
        if self.is_negative() { !(!self).lshr(amount) } else { self.lshr(amount) }
    }

    pub fn rotate_left(&self, amount: u32) -> Self {
        let amount = amount % self.width();
        self.shl(amount) | self.lshr(self.width() - amount)
    }

    pub fn reverse_bits(&self) -> Self {
        self.reverse_groups(1)
    }

    /// The width must be a multiple of 8.
    pub fn swap_bytes(&self) -> Self {
        self.reverse_groups(8)
    }

    fn reverse_groups(&self, size: u32) -> Self {
        let low = self.width() / size / 2 * size;
        if low == 0 {
            return self.clone();
        }
        self.trunc(low).reverse_groups(size).concat(&self.extract(low, self.width() - low).reverse_groups(size))
    }

    /// The wrapped result, and whether it wrapped; so too for the other `overflowing_` methods.
    pub fn overflowing_uadd(&self, other: &Self) -> (Self, bool) {
        let sum = self + other;
        let wrapped = sum.ult(other);
        (sum, wrapped)
    }

    pub fn overflowing_sadd(&self, other: &Self) -> (Self, bool) {
        let sum = self + other;
        let wrapped = self.is_negative() == other.is_negative() && sum.is_negative() != self.is_negative();
        (sum, wrapped)
    }

    pub fn overflowing_usub(&self, other: &Self) -> (Self, bool) {
        (self - other, self.ult(other))
    }

    pub fn overflowing_ssub(&self, other: &Self) -> (Self, bool) {
        let difference = self - other;
        let wrapped = self.is_negative() != other.is_negative() && difference.is_negative() != self.is_negative();
        (difference, wrapped)
    }

    pub fn overflowing_umul(&self, other: &Self) -> (Self, bool) {
        let product = self * other;
        let wrapped = !other.is_zero() && product.udiv(other) != *self;
        (product, wrapped)
    }

    pub fn overflowing_smul(&self, other: &Self) -> (Self, bool) {
        let product = self * other;
        let wrapped = !other.is_zero() && (product.sdiv(other) != *self || self.is_signed_min() && other.is_all_ones());
        (product, wrapped)
    }

    pub fn overflowing_sdiv(&self, divisor: &Self) -> (Self, bool) {
        (self.sdiv(divisor), self.is_signed_min() && divisor.is_all_ones())
    }

    /// An amount past the width counts as wrapping.
    pub fn overflowing_ushl(&self, amount: u32) -> (Self, bool) {
        (self.shl(amount), amount >= self.width() || amount > self.leading_zeros())
    }

    pub fn overflowing_sshl(&self, amount: u32) -> (Self, bool) {
        (self.shl(amount), amount >= self.sign_bits())
    }

    pub fn saturating_uadd(&self, other: &Self) -> Self {
        saturate_unsigned(self.overflowing_uadd(other))
    }

    pub fn saturating_usub(&self, other: &Self) -> Self {
        self.umax(other) - other
    }

    pub fn saturating_umul(&self, other: &Self) -> Self {
        saturate_unsigned(self.overflowing_umul(other))
    }

    pub fn saturating_ushl(&self, amount: u32) -> Self {
        saturate_unsigned(self.overflowing_ushl(amount))
    }

    pub fn saturating_sadd(&self, other: &Self) -> Self {
        saturate_signed(self.overflowing_sadd(other), self.is_negative())
    }

    pub fn saturating_ssub(&self, other: &Self) -> Self {
        saturate_signed(self.overflowing_ssub(other), self.is_negative())
    }

    pub fn saturating_smul(&self, other: &Self) -> Self {
        saturate_signed(self.overflowing_smul(other), self.is_negative() != other.is_negative())
    }

    pub fn saturating_sshl(&self, amount: u32) -> Self {
        saturate_signed(self.overflowing_sshl(amount), self.is_negative())
    }
}

fn saturate_unsigned((value, wrapped): (ApInt, bool)) -> ApInt {
    if wrapped { ApInt::all_ones(value.width()) } else { value }
}

fn saturate_signed((value, wrapped): (ApInt, bool), negative: bool) -> ApInt {
    match (wrapped, negative) {
        (false, _) => value,
        (true, true) => ApInt::signed_min(value.width()),
        (true, false) => ApInt::signed_max(value.width()),
    }
}

macro_rules! orders {
    ($($cmp:ident: $lt:ident $le:ident $gt:ident $ge:ident $min:ident $max:ident;)*) => {$(
        orders!(@tests $cmp: $lt is_lt, $le is_le, $gt is_gt, $ge is_ge);
        impl ApInt {
            pub fn $min(&self, other: &Self) -> Self {
                if self.$le(other) { self.clone() } else { other.clone() }
            }

            pub fn $max(&self, other: &Self) -> Self {
                if self.$ge(other) { self.clone() } else { other.clone() }
            }
        }
    )*};
    (@tests $cmp:ident: $($name:ident $test:ident),*) => {
        impl ApInt {$(
            #[inline]
            pub fn $name(&self, other: &Self) -> bool {
                Ordering::$test(self.$cmp(other))
            }
        )*}
    };
}

orders! {
    ucmp: ult ule ugt uge umin umax;
    scmp: slt sle sgt sge smin smax;
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl<Other: std::borrow::Borrow<ApInt>> ops::$trait<Other> for &ApInt {
            type Output = ApInt;

            #[inline]
            fn $method(self, other: Other) -> ApInt {
                let ($a, $b): (&ApInt, &ApInt) = (self, other.borrow());
                $body
            }
        }

        impl<Other: std::borrow::Borrow<ApInt>> ops::$trait<Other> for ApInt {
            type Output = ApInt;

            #[inline]
            fn $method(self, other: Other) -> ApInt {
                ops::$trait::$method(&self, other)
            }
        }
    )*};
}

operators! {
    Add add |a, b| a.combine(b, u64::wrapping_add, |x, y| x + y);
    Sub sub |a, b| a.combine(b, u64::wrapping_sub, |x, y| if x >= y { x - y } else { (BigUint::from(1u8) << a.width()) + x - y });
    Mul mul |a, b| a.combine(b, u64::wrapping_mul, |x, y| x * y);
    BitAnd bitand |a, b| a.combine(b, |x, y| x & y, |x, y| x & y);
    BitOr bitor |a, b| a.combine(b, |x, y| x | y, |x, y| x | y);
    BitXor bitxor |a, b| a.combine(b, |x, y| x ^ y, |x, y| x ^ y);
}

macro_rules! unary_operators {
    ($($trait:ident $method:ident |$a:ident| $body:expr;)*) => {$(
        impl ops::$trait for &ApInt {
            type Output = ApInt;

            #[inline]
            fn $method(self) -> ApInt {
                let $a = self;
                $body
            }
        }

        impl ops::$trait for ApInt {
            type Output = ApInt;

            #[inline]
            fn $method(self) -> ApInt {
                ops::$trait::$method(&self)
            }
        }
    )*};
}

unary_operators! {
    Not not |a| a.map(|word| !word, || a ^ ApInt::all_ones(a.width()));
    Neg neg |a| a.map(u64::wrapping_neg, || ApInt::zero(a.width()) - a);
}
