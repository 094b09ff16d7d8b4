//! Matchers for code that is not written as rules, made for `if let` chains.
//!
//! They see instructions only: a constant expression is matched as a constant. An integer or a float
//! constant also stands for a splat of it.

use rir_ir::{
    ApInt, BinOp, CastOp, Const, ConstData, Flags, Float, FloatPred, IntPred, Intrinsic, Op, POISON_LANE, Value,
};

use crate::term::{Matcher, Operator};

/// A pair and its reverse, for matching the operands of a commutative operation.
pub fn both<T: Copy>(a: T, b: T) -> [(T, T); 2] {
    [(a, b), (b, a)]
}

/// The other of a pair, if `known` is one of it.
pub fn other((a, b): (Value, Value), known: Value) -> Option<Value> {
    if a == known { Some(b) } else { (b == known).then_some(a) }
}

/// The comparison that is true when a min or max picks its first operand.
pub fn min_max_predicate(intrinsic: Intrinsic) -> Option<IntPred> {
    Some(match intrinsic {
        Intrinsic::SMax => IntPred::Sgt,
        Intrinsic::SMin => IntPred::Slt,
        Intrinsic::UMax => IntPred::Ugt,
        Intrinsic::UMin => IntPred::Ult,
        _ => return None,
    })
}

/// The min or max that picks its first operand when `pred` holds.
pub fn min_max_for(pred: IntPred) -> Option<Intrinsic> {
    let all = [Intrinsic::SMax, Intrinsic::SMin, Intrinsic::UMax, Intrinsic::UMin];
    all.into_iter().find(|&intrinsic| min_max_predicate(intrinsic) == Some(pred.strict()))
}

/// If `x pred bound` tests just the sign of `x`: whether it is true when `x` is negative.
pub fn sign_test(pred: IntPred, bound: &ApInt) -> Option<bool> {
    let fits = match pred {
        IntPred::Slt | IntPred::Sge => bound.is_zero(),
        IntPred::Sle | IntPred::Sgt => bound.is_all_ones(),
        IntPred::Ugt | IntPred::Ule => bound.is_signed_max(),
        IntPred::Uge | IntPred::Ult => bound.is_signed_min(),
        IntPred::Eq | IntPred::Ne => false,
    };
    fits.then_some(pred.is_less() == pred.is_signed())
}

impl<'c, T: Matcher<'c>> Patterns<'c> for T {}

/// What every [`Matcher`] can take apart.
pub trait Patterns<'c>: Matcher<'c> {
    fn is_pointer(&self, value: Value) -> bool {
        self.context().address_space(self.ty(value)).is_some()
    }

    fn float_of(&self, value: Value) -> Option<Float> {
        self.context().as_float(value.as_const()?)
    }

    /// A scalar constant, or what all those lanes of a vector are that are not poison.
    fn loose_splat(&self, value: Value) -> Option<Const> {
        match self.context().const_data(value.as_const()?) {
            ConstData::Splat(lane) => Some(*lane),
            ConstData::Aggregate(lanes) if self.is_vector(value) => {
                let mut lanes = lanes.iter().copied().filter(|&lane| !self.context().is_poison(lane));
                lanes.next().filter(|&first| lanes.all(|lane| lane == first))
            }
            _ => value.as_const().filter(|_| !self.is_vector(value)),
        }
    }

    /// [`Self::float_of`], but some lanes may be poison.
    fn loose_float_of(&self, value: Value) -> Option<Float> {
        self.context().as_float(self.loose_splat(value)?)
    }

    /// The distinct lanes of a constant; a scalar or a splat has one.
    fn lanes_of(&self, value: Value) -> impl Iterator<Item = Const> + Clone {
        let is_listed = |&constant: &Const| {
            matches!(self.context().const_data(constant), ConstData::Splat(_) | ConstData::Aggregate(_))
                && self.is_vector(value)
        };
        let listed = value.as_const().filter(is_listed).map(|constant| self.context().const_operands(constant));
        let whole = value.as_const().filter(|_| listed.is_none());
        listed.unwrap_or_default().iter().copied().chain(whole)
    }

    /// Whether an instruction has a constant operand with a poison lane, as the `-1` of a `not` may have. Such a
    /// value must not be used in the lanes where a select passed it over.
    fn adds_poison_lane(&self, value: Value) -> bool {
        let mut lanes =
            self.parts(value).into_iter().flat_map(|(_, operands)| operands).flat_map(|&it| self.lanes_of(it));
        lanes.any(|lane| self.context().is_poison(lane))
    }

    /// Whether it is a constant with a lane that is not poison, and all such lanes pass the test.
    fn all_lanes(&self, value: Value, test: &dyn Fn(Const) -> bool) -> bool {
        if !value.is_const() {
            return false;
        }
        let mut lanes = self.lanes_of(value).filter(|&lane| !self.context().is_poison(lane)).peekable();
        lanes.peek().is_some() && lanes.all(test)
    }

    /// [`Self::all_lanes`] for integers.
    fn all_ints(&self, value: Value, test: impl Fn(&ApInt) -> bool) -> bool {
        self.all_lanes(value, &|lane| self.context().as_int(lane).is_some_and(&test))
    }

    /// [`Self::all_lanes`] for floats.
    fn all_floats(&self, value: Value, test: impl Fn(Float) -> bool) -> bool {
        self.all_lanes(value, &|lane| self.context().as_float(lane).is_some_and(&test))
    }

    /// Of any type. Lanes may be poison, here and in the tests that follow.
    fn is_zero(&self, value: Value) -> bool {
        self.loose_splat(value).is_some_and(|lane| self.context().is_zero(lane))
    }

    fn is_one(&self, value: Value) -> bool {
        self.loose_int_of(value).is_some_and(ApInt::is_one)
    }

    fn is_all_ones(&self, value: Value) -> bool {
        self.loose_int_of(value).is_some_and(ApInt::is_all_ones)
    }

    /// Exactly this number, down to the sign of a zero.
    fn is_float(&self, value: Value, number: f64) -> bool {
        self.loose_float_of(value).is_some_and(|float| float.is(number))
    }

    /// `+0.0` or `-0.0`.
    fn is_float_zero(&self, value: Value) -> bool {
        self.all_floats(value, Float::is_zero)
    }

    fn is_poison(&self, value: Value) -> bool {
        value.as_const().is_some_and(|constant| self.context().is_poison(constant))
    }

    /// Whether all of it is undef or poison.
    fn is_undef(&self, value: Value) -> bool {
        value.as_const().is_some_and(|constant| match self.context().const_data(constant) {
            ConstData::Aggregate(members) => members.iter().all(|&member| self.is_undef(member.into())),
            _ => self.context().is_undef_or_poison(constant),
        })
    }

    /// The operation and the operands.
    fn parts(&self, value: Value) -> Option<(Op, &[Value])> {
        value.as_inst().map(|inst| (self.function().op(inst), self.function().operands(inst)))
    }

    fn as_any_binary(&self, value: Value) -> Option<(BinOp, Value, Value)> {
        if let (Op::Bin(op), &[a, b]) = self.parts(value)? { Some((op, a, b)) } else { None }
    }

    fn as_binary(&self, value: Value, op: BinOp) -> Option<(Value, Value)> {
        self.as_any_binary(value).filter(|found| found.0 == op).map(|(_, a, b)| (a, b))
    }

    /// The `y` of `known op y`, or of `y op known` if `op` commutes.
    fn binary_with(&self, value: Value, op: BinOp, known: Value) -> Option<Value> {
        let (a, b) = self.as_binary(value, op)?;
        if op.is_commutative() { other((a, b), known) } else { (a == known).then_some(b) }
    }

    /// `x op C`
    fn binary_int(&self, value: Value, op: BinOp) -> Option<(Value, &'c ApInt)> {
        let (a, b) = self.as_binary(value, op)?;
        Some((a, self.int_of(b)?))
    }

    /// The `x` of `x ^ -1`.
    fn as_not(&self, value: Value) -> Option<Value> {
        let (a, b) = self.as_binary(value, BinOp::Xor)?;
        if self.is_all_ones(b) { Some(a) } else { self.is_all_ones(a).then_some(b) }
    }

    /// The `x` of `0 - x`.
    fn as_neg(&self, value: Value) -> Option<Value> {
        self.as_binary(value, BinOp::Sub).filter(|&(zero, _)| self.is_zero(zero)).map(|(_, x)| x)
    }

    /// The `x` of `fneg x` or `-0.0 - x`.
    fn as_fneg(&self, value: Value) -> Option<Value> {
        let is_neutral = |zero| self.is_float(zero, -0.0) || self.has(value, Flags::NSZ) && self.is_float_zero(zero);
        match self.parts(value)? {
            (Op::FNeg, &[x]) => Some(x),
            (Op::Bin(BinOp::FSub), &[zero, x]) if is_neutral(zero) => Some(x),
            _ => None,
        }
    }

    fn as_any_cast(&self, value: Value) -> Option<(CastOp, Value)> {
        if let (Op::Cast(op), &[x]) = self.parts(value)? { Some((op, x)) } else { None }
    }

    fn as_cast(&self, value: Value, op: CastOp) -> Option<Value> {
        self.as_any_cast(value).filter(|found| found.0 == op).map(|(_, x)| x)
    }

    /// The operand of a `zext` or a `sext`.
    fn as_extension(&self, value: Value) -> Option<Value> {
        self.as_cast(value, CastOp::ZExt).or_else(|| self.as_cast(value, CastOp::SExt))
    }

    fn as_icmp(&self, value: Value) -> Option<(IntPred, Value, Value)> {
        if let (Op::ICmp(pred), &[a, b]) = self.parts(value)? { Some((pred, a, b)) } else { None }
    }

    /// An `icmp` turned so that `known` is on the left: its predicate and its right operand.
    fn icmp_with(&self, value: Value, known: Value) -> Option<(IntPred, Value)> {
        let (pred, a, b) = self.as_icmp(value)?;
        if a == known { Some((pred, b)) } else { (b == known).then(|| (pred.swapped(), a)) }
    }

    fn as_fcmp(&self, value: Value) -> Option<(FloatPred, Value, Value)> {
        if let (Op::FCmp(pred), &[a, b]) = self.parts(value)? { Some((pred, a, b)) } else { None }
    }

    fn as_select(&self, value: Value) -> Option<(Value, Value, Value)> {
        if let (Op::Select, &[condition, a, b]) = self.parts(value)? { Some((condition, a, b)) } else { None }
    }

    /// `and` or `or` of booleans, also in the form of a `select`.
    fn as_logical(&self, value: Value, op: BinOp) -> Option<(Value, Value)> {
        self.operands_as(value, Operator::Logical(op)).map(|[a, b]| (a, b))
    }

    /// The intrinsic that is called, and the arguments.
    fn as_any_intrinsic(&self, value: Value) -> Option<(Intrinsic, &[Value])> {
        let inst = value.as_inst()?;
        Some((self.function().intrinsic(self.context(), inst)?, self.function().call_args(self.context(), inst)))
    }

    /// The arguments of a call of this intrinsic.
    fn as_intrinsic(&self, value: Value, intrinsic: Intrinsic) -> Option<&[Value]> {
        self.as_any_intrinsic(value).filter(|found| found.0 == intrinsic).map(|(_, args)| args)
    }

    /// The first argument of a call of this intrinsic.
    fn as_unary(&self, value: Value, intrinsic: Intrinsic) -> Option<Value> {
        self.as_intrinsic(value, intrinsic)?.first().copied()
    }

    /// An integer min or max, as an intrinsic or as a `select` between the operands of its condition.
    fn as_min_max(&self, value: Value) -> Option<(Intrinsic, Value, Value)> {
        if let Some((intrinsic, &[a, b])) = self.as_any_intrinsic(value) {
            return min_max_predicate(intrinsic).map(|_| (intrinsic, a, b));
        }
        let (condition, a, b) = self.as_select(value)?;
        let (pred, _) = self.icmp_with(condition, a).filter(|&(_, right)| right == b)?;
        Some((min_max_for(pred)?, a, b))
    }

    /// Result `index` of an `llvm.*.with.overflow`: that intrinsic and its arguments.
    fn overflow_result(&self, value: Value, index: u32) -> Option<(Intrinsic, Value, Value)> {
        let (Op::ExtractValue(path), &[call]) = self.parts(value)? else { return None };
        let (intrinsic, &[a, b]) = self.as_any_intrinsic(call)? else { return None };
        (intrinsic.overflow_operation().is_some() && self.context().indices(path) == [index])
            .then_some((intrinsic, a, b))
    }

    fn as_shuffle(&self, value: Value) -> Option<(Value, Value, &'c [u32])> {
        let (Op::ShuffleVector(mask), &[a, b]) = self.parts(value)? else { return None };
        Some((a, b, self.context().indices(mask)))
    }

    /// The scalar that is in every lane of a vector, but for lanes that a shuffle leaves poison.
    fn splat_scalar(&self, value: Value) -> Option<Value> {
        if let ConstData::Splat(lane) =
            value.as_const().map_or(&ConstData::Zero, |constant| self.context().const_data(constant))
        {
            return Some((*lane).into());
        }
        let (source, _, mask) = self.as_shuffle(value)?;
        let (Op::InsertElement, &[_, scalar, index]) = self.parts(source)? else { return None };
        (self.is_zero(index) && mask.iter().all(|&pick| pick == 0 || pick == POISON_LANE)).then_some(scalar)
    }
}
