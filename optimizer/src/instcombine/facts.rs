//! The questions that the guards of rules ask, under short names.

use rir_ir::{Const, ConstData};

use super::prelude::*;
use crate::simplify::constant;

/// A rule that looks at each user of a value gives up on one that has more.
const MAX_USERS: usize = 32;

macro_rules! analyses {
    ($($name:ident = $query:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        pub fn $name(&self, $($arg: $ty),*) -> $result {
            self.query().$query($($arg),*)
        }
    )*};
}

impl<'a> Combiner<'a> {
    analyses! {
        known = known_bits(value: Value) -> KnownBits;
        sign_bits = sign_bits(value: Value) -> u32;
        range = range(value: Value, signed: bool) -> ConstantRange;
        non_zero = is_non_zero(value: Value) -> bool;
        non_negative = is_non_negative(value: Value) -> bool;
        negative = is_negative(value: Value) -> bool;
        power_of_two = is_power_of_two(value: Value, or_zero: bool) -> bool;
        masked_zero = masked_is_zero(value: Value, mask: &ApInt) -> bool;
        no_common_bits = have_no_common_bits(a: Value, b: Value) -> bool;
        not_undef = is_never_undef(value: Value) -> bool;
        not_poison = is_never_poison(value: Value) -> bool;
        well_defined = is_well_defined(value: Value) -> bool;
        implies_poison = implies_poison(a: Value, b: Value) -> bool;
        implies = implies(condition: Value, is_true: bool, other: Value) -> Option<bool>;
        simplify_icmp = simplify_icmp(pred: IntPred, a: Value, b: Value) -> Option<Value>;
    }

    pub fn simplify_bin(&self, op: BinOp, a: Value, b: Value) -> Option<Value> {
        self.query().simplify_bin(op, NO_FLAGS, a, b)
    }

    /// The result of a comparison, if that is known.
    pub fn truth(&self, pred: IntPred, a: Value, b: Value) -> Option<bool> {
        self.loose_int_of(self.query().certain_icmp(pred, a, b)?).map(ApInt::is_one)
    }

    pub fn never_overflows(&self, op: BinOp, signed: bool, a: Value, b: Value) -> bool {
        self.query().overflow(op, signed, a, b) == Overflow::Never
    }

    /// The type of a comparison of such values.
    pub fn bool_type(&self, value: Value) -> Type {
        self.ctx.with_scalar(self.ty(value), Type::I1)
    }

    pub fn is_undef(&self, value: Value) -> bool {
        value.as_const().is_some_and(|constant| self.ctx.is_undef_or_poison(constant))
    }

    /// Whether an integer is this number.
    pub fn equals(&self, int: &ApInt, number: u32) -> bool {
        int.to_u64() == Some(number.into())
    }

    /// Whether an integer is the index of its own sign bit.
    pub fn is_top_bit(&self, int: &ApInt) -> bool {
        self.equals(int, int.width() - 1)
    }

    fn lanes_of(&self, constant: Const) -> &'a [Const] {
        match self.ctx.const_data(constant) {
            ConstData::Aggregate(lanes) => lanes,
            _ => &[],
        }
    }

    /// Whether it is a constant whose lanes are poison, or integers that pass the test.
    pub fn every_lane(&self, value: Value, test: impl Fn(&ApInt) -> bool) -> bool {
        let Value::Const(constant) = value else { return false };
        let passes = |&lane: &Const| self.ctx.is_poison(lane) || self.ctx.as_int(lane).is_some_and(&test);
        match self.lanes_of(constant) {
            [] => self.ctx.as_int(constant).is_some_and(&test),
            lanes => lanes.iter().all(passes),
        }
    }

    /// Whether it is a constant that is undef or poison, in whole or in part.
    pub fn has_poison_lane(&self, value: Value) -> bool {
        self.is_undef(value)
            || value
                .as_const()
                .is_some_and(|constant| self.lanes_of(constant).iter().any(|&lane| self.is_undef(lane.into())))
    }

    /// A constant with `change` applied to each lane that is not poison.
    pub fn map_lanes(&self, value: Value, change: impl Fn(&ApInt) -> Option<ApInt>) -> Option<Value> {
        let (ctx, constant) = (self.ctx, value.as_const()?);
        let ty = ctx.const_type(constant);
        if let Some(int) = ctx.as_int(constant) {
            return Some(ctx.int(ty, change(int)?).into());
        }
        let lane = |&lane: &Const| {
            if ctx.is_poison(lane) {
                Some(lane)
            } else {
                Some(ctx.int(ctx.scalar_type(ty), change(ctx.as_int(lane)?)?))
            }
        };
        let lanes: Vec<Const> = self.lanes_of(constant).iter().map(lane).collect::<Option<_>>()?;
        (!lanes.is_empty()).then(|| ctx.aggregate(ty, &lanes).into())
    }

    /// A constant with `filler` in its undef and poison lanes.
    pub fn fill_lanes(&self, value: Value, filler: Const) -> Value {
        let Value::Const(constant) = value else { return value };
        let fill = |&lane: &Const| if self.ctx.is_undef_or_poison(lane) { filler } else { lane };
        match self.lanes_of(constant) {
            [] if self.is_undef(value) => self.ctx.splat(self.ty(value), filler).into(),
            [] => value,
            lanes => self.ctx.aggregate(self.ty(value), &lanes.iter().map(fill).collect::<Vec<_>>()).into(),
        }
    }

    /// An operation on constants, if it has a plain result.
    pub fn fold(&self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let constants: Vec<Const> = operands.iter().map(|operand| operand.as_const()).collect::<Option<_>>()?;
        self.immediate(constant::fold(self.ctx, op, NO_FLAGS, ty, &constants)?.into())
    }

    /// The constant of type `ty` that `extension` turns into this one.
    pub fn shrunk(&self, constant: Value, extension: CastOp, ty: Type) -> Option<Value> {
        let narrow = self.fold(Op::Cast(Trunc), ty, &[constant])?;
        (self.fold(Op::Cast(extension), self.ty(constant), &[narrow])? == constant).then_some(narrow)
    }

    /// The `x` of `!x`.
    pub fn not_operand(&self, value: Value) -> Option<Value> {
        let [x, y] = self.operands_as(value, Xor)?;
        [(x, y), (y, x)].into_iter().find(|&(_, ones)| self.is(ones, -1)).map(|(operand, _)| operand)
    }

    /// Whether one value is the `not` of the other, or the opposite comparison.
    pub fn is_inversion(&self, a: Value, b: Value) -> bool {
        let plain = self.flags(a).is_empty() && self.flags(b).is_empty();
        let opposed = self.operands_in(a, class::icmp).filter(|_| plain).is_some_and(|(p, [x, y])| {
            self.orders_in(b, class::icmp).any(|(q, [same, z])| match (self.int_of(y), self.int_of(z)) {
                _ if same != x => false,
                (Some(m), Some(n)) => ConstantRange::exact_icmp(p, m).inverse() == ConstantRange::exact_icmp(q, n),
                _ => y == z && q == p.inverse(),
            })
        });
        opposed || self.not_operand(a) == Some(b) || self.not_operand(b) == Some(a)
    }

    /// Whether one value is the negation of the other, in every lane.
    pub fn is_plain_negation(&self, a: Value, b: Value) -> bool {
        let negates = |a, b| matches!(self.operands_as(a, Sub), Some([zero, x]) if x == b && self.int_of(zero).is_some_and(ApInt::is_zero));
        negates(a, b)
            || negates(b, a)
            || matches!((self.operands_as(a, Sub), self.operands_as(b, Sub)), (Some([x, y]), Some(other)) if other == [y, x])
    }

    /// The parts of a binary operation whose right operand is an integer.
    pub fn with_int(&self, value: Value) -> Option<(BinOp, Value, &'a ApInt)> {
        let (op, [x, constant]) = self.operands_in(value, class::binary)?;
        Some((op, x, self.int_of(constant)?))
    }

    /// The operand of such a cast; any other value itself.
    pub fn peel(&self, value: Value, cast: CastOp) -> Value {
        self.operands_as(value, cast).map_or(value, |[operand]| operand)
    }

    /// The value whose sign a comparison tests, and whether it holds for a negative one.
    pub fn sign_test(&self, test: Value) -> Option<(Value, bool)> {
        let (pred, [x, bound]) = self.operands_in(test, class::icmp)?;
        Some((x, sign_test(pred, self.loose_int_of(bound)?)?))
    }

    pub fn use_count_at_most(&self, value: Value, count: usize) -> bool {
        self.f.uses(value).nth(count).is_none()
    }

    /// The users of a value, unless there are too many to look at.
    pub fn few_users(&self, value: Value) -> Option<Vec<Inst>> {
        self.use_count_at_most(value, MAX_USERS).then(|| self.f.users(value).collect())
    }

    /// Whether computing in `to` bits is no worse for the target than in `from` bits.
    pub fn may_change_width(&self, from: u32, to: u32) -> bool {
        let common = |width| matches!(width, 8 | 16 | 32);
        let legal = |width| width == 1 || self.ctx.layout.is_native_width(width);
        (to < from && common(to)) || legal(to) || (!legal(from) && !common(from) && to <= from)
    }

    /// [`Self::may_change_width`], for two scalar integer types.
    pub fn may_change_type(&self, from: Type, to: Type) -> bool {
        let scalar = |ty| self.ctx.int_width(ty).filter(|_| !self.ctx.is_vector(ty));
        scalar(from).zip(scalar(to)).is_some_and(|(from, to)| self.may_change_width(from, to))
    }
}
