//! The questions that the guards of rules ask, under short names.

use rir_analysis::simplify::constant;
use rir_ir::{Const, ConstData};

use super::prelude::*;

/// A rule that looks at each user of a value gives up on one that has more.
const MAX_USERS: usize = 32;

macro_rules! analyses {
    ($($name:ident = $query:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        pub fn $name(&self, $($arg: $ty),*) -> $result {
            self.query().$query($($arg),*)
        }
    )*};
}

impl Combiner<'_> {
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

    /// Whether an integer is this number.
    pub fn equals(&self, int: &ApInt, number: u32) -> bool {
        int.to_u64() == Some(number.into())
    }

    /// Whether an integer is the index of its own sign bit.
    pub fn is_top_bit(&self, int: &ApInt) -> bool {
        self.equals(int, int.width() - 1)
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
        let ConstData::Aggregate(lanes) = ctx.const_data(constant) else { return None };
        Some(ctx.aggregate(ty, &lanes.iter().map(lane).collect::<Option<Vec<_>>>()?).into())
    }

    /// A constant with `filler` in its undef and poison lanes.
    pub fn fill_lanes(&self, value: Value, filler: Const) -> Value {
        let Value::Const(constant) = value else { return value };
        let fill = |&lane: &Const| if self.ctx.is_undef_or_poison(lane) { filler } else { lane };
        match self.ctx.const_data(constant) {
            _ if self.is_undef(value) => self.ctx.splat(self.ty(value), filler).into(),
            ConstData::Aggregate(lanes) => {
                self.ctx.aggregate(self.ty(value), &lanes.iter().map(fill).collect::<Vec<_>>()).into()
            }
            _ => value,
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
        opposed || self.as_not(a) == Some(b) || self.as_not(b) == Some(a)
    }

    /// Whether one value is the negation of the other, in every lane.
    pub fn is_plain_negation(&self, a: Value, b: Value) -> bool {
        let negates = |a, b| matches!(self.operands_as(a, Sub), Some([zero, x]) if x == b && self.int_of(zero).is_some_and(ApInt::is_zero));
        negates(a, b)
            || negates(b, a)
            || matches!((self.operands_as(a, Sub), self.operands_as(b, Sub)), (Some([x, y]), Some(other)) if other == [y, x])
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
