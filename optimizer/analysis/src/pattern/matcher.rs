//! Taking values apart.
//!
//! A matcher sees instructions only: a constant expression is matched as a constant. An integer or a float constant
//! also stands for a splat of it.

use rir_ir::{ApInt, BinOp, CastOp, Const, ConstData, Context, Flags, Float, FloatPred, Function, Inst, IntPred};
use rir_ir::{Intrinsic, Op, POISON_LANE, Type, Value};

use super::{Operator, Term, class, min_max_for, min_max_predicate, other, sign_test};

/// Up to two matches: the operands as they stand, then exchanged.
pub struct Orders<T>(Option<T>, Option<T>);

impl<T> Iterator for Orders<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.take().or_else(|| self.1.take())
    }
}

/// Questions about the shape of values. `'c` is the life of the context, and so of the constants.
pub trait Matcher<'c> {
    fn context(&self) -> &'c Context;

    fn function(&self) -> &Function;

    #[inline]
    fn ty(&self, value: impl Into<Value>) -> Type {
        self.function().type_of(self.context(), value)
    }

    /// The bits of a scalar, or of each lane.
    #[inline]
    fn width(&self, value: impl Into<Value>) -> u32 {
        self.context().scalar_bits(self.ty(value))
    }

    /// Whether it is an integer or a vector of integers.
    fn is_int(&self, value: impl Into<Value>) -> bool {
        self.context().int_width(self.ty(value)).is_some()
    }

    /// Whether it is an `i1` or a vector of those.
    #[inline]
    fn is_bool(&self, value: impl Into<Value>) -> bool {
        self.context().scalar_type(self.ty(value)) == Type::I1
    }

    fn is_vector(&self, value: impl Into<Value>) -> bool {
        self.context().is_vector(self.ty(value))
    }

    #[inline]
    fn op(&self, value: Value) -> Option<Op> {
        value.as_inst().map(|inst| self.function().op(inst))
    }

    /// The flags of an instruction. An `or disjoint` has `nuw` and `nsw`, as the addition that it is.
    fn flags(&self, value: impl Into<Value>) -> Flags {
        let flags = value.into().as_inst().map_or(Flags::empty(), |inst| self.function().flags(inst));
        if flags.contains(Flags::DISJOINT) { flags | Flags::NUW | Flags::NSW } else { flags }
    }

    fn has(&self, value: impl Into<Value>, flags: Flags) -> bool {
        self.flags(value).contains(flags)
    }

    #[inline]
    fn one_use(&self, value: impl Into<Value>) -> bool {
        self.function().has_one_use(value)
    }

    /// The first `N` operands, which the instruction must have.
    fn operands<const N: usize>(&self, inst: Inst) -> [Value; N] {
        *self.function().operands(inst).first_chunk().expect("the instruction has that many operands")
    }

    /// An integer, or the lane of a splat.
    #[inline]
    fn int_of(&self, value: Value) -> Option<&'c ApInt> {
        self.context().as_int(value.as_const()?)
    }

    /// [`Self::int_of`], where some lanes may be poison.
    #[inline]
    fn loose_int_of(&self, value: Value) -> Option<&'c ApInt> {
        self.context().as_int(self.loose_splat(value)?)
    }

    /// The value itself, if it is a constant without globals and expressions.
    fn immediate(&self, value: Value) -> Option<Value> {
        is_immediate(self.context(), value.as_const()?).then_some(value)
    }

    /// Whether `value` is `term`. Poison lanes count as equal to any number, and null as 0.
    #[inline]
    fn is(&self, value: Value, term: impl Into<Term>) -> bool {
        match term.into() {
            Term::Value(other) => value == other,
            number => value.as_const().is_some_and(|constant| is_number(self.context(), constant, &number)),
        }
    }

    /// The first `N` operands of a value that `operator` makes.
    #[inline(always)]
    fn operands_as<const N: usize>(&self, value: Value, operator: impl Into<Operator>) -> Option<[Value; N]> {
        operands_of(self.context(), self.function(), value, operator.into())
    }

    /// [`Self::operands_as`], in each order that means the same.
    #[inline(always)]
    fn orders_as(&self, value: Value, operator: impl Into<Operator>) -> Orders<[Value; 2]> {
        orders_of(self.context(), self.function(), value, operator.into())
    }

    /// The operator and the first `N` operands of a value whose operator is in a [`class`].
    #[inline(always)]
    fn operands_in<T, const N: usize>(
        &self,
        value: Value,
        class: fn(Operator) -> Option<T>,
    ) -> Option<(T, [Value; N])> {
        member_of(self.context(), self.function(), value, class).map(|(_, member, operands)| (member, operands))
    }

    /// [`Self::operands_in`], in each order that means the same.
    #[inline(always)]
    fn orders_in<T>(&self, value: Value, class: fn(Operator) -> Option<T>) -> Orders<(T, [Value; 2])> {
        let Some((operator, member, [a, b])) = member_of(self.context(), self.function(), value, class) else {
            return Orders(None, None);
        };
        let operator = if let Operator::Lazy(op) = operator { op.into() } else { operator };
        Orders(Some((member, [a, b])), operator.commuted().and_then(class).map(|member| (member, [b, a])))
    }

    #[inline]
    fn is_pointer(&self, value: Value) -> bool {
        self.context().address_space(self.ty(value)).is_some()
    }

    fn float_of(&self, value: Value) -> Option<Float> {
        self.context().as_float(value.as_const()?)
    }

    /// A scalar constant, or what all those lanes of a vector are that are not poison.
    #[inline]
    fn loose_splat(&self, value: Value) -> Option<Const> {
        loose_splat(self.context(), value.as_const()?)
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

    #[inline]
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

    /// Whether it is a constant that is undef or poison, in whole or in part.
    fn has_undef_lane(&self, value: Value) -> bool {
        self.lanes_of(value).any(|lane| self.is_undef(lane.into()))
    }

    /// The operation and the operands.
    #[inline]
    fn parts(&self, value: Value) -> Option<(Op, &[Value])> {
        value.as_inst().map(|inst| (self.function().op(inst), self.function().operands(inst)))
    }

    /// The type of a comparison of such values.
    fn bool_type(&self, value: Value) -> Type {
        self.context().with_scalar(self.ty(value), Type::I1)
    }

    /// The parts of a binary operation whose right operand is an integer.
    fn with_int(&self, value: Value) -> Option<(BinOp, Value, &'c ApInt)> {
        let (op, [x, constant]) = self.operands_in(value, class::binary)?;
        Some((op, x, self.int_of(constant)?))
    }

    /// The operand of such a cast; any other value itself.
    fn peel(&self, value: Value, cast: CastOp) -> Value {
        self.operands_as(value, cast).map_or(value, |[operand]| operand)
    }

    /// The value whose sign a comparison tests, and whether it holds for a negative one.
    fn sign_test(&self, test: Value) -> Option<(Value, bool)> {
        let (pred, [x, bound]) = self.operands_in(test, class::icmp)?;
        Some((x, sign_test(pred, self.loose_int_of(bound)?)?))
    }

    fn use_count_at_most(&self, value: Value, count: usize) -> bool {
        self.function().uses(value).nth(count).is_none()
    }

    fn as_gep(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|&inst| matches!(self.function().op(inst), Op::Gep(_)))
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

fn loose_splat(ctx: &Context, constant: Const) -> Option<Const> {
    match ctx.const_data(constant) {
        ConstData::Int(_) => Some(constant),
        ConstData::Splat(lane) => Some(*lane),
        _ if !ctx.is_vector(ctx.const_type(constant)) => Some(constant),
        ConstData::Aggregate(lanes) => {
            let mut lanes = lanes.iter().copied().filter(|&lane| !ctx.is_poison(lane));
            lanes.next().filter(|&first| lanes.all(|lane| lane == first))
        }
        _ => None,
    }
}

fn is_immediate(ctx: &Context, constant: Const) -> bool {
    use ConstData::*;
    match ctx.const_data(constant) {
        Int(_) | Float(_) | Zero | Undef | Poison | Bytes(_) => true,
        Splat(_) | Aggregate(_) => ctx.const_operands(constant).iter().all(|&member| is_immediate(ctx, member)),
        _ => false,
    }
}

fn is_number(ctx: &Context, constant: Const, term: &Term) -> bool {
    match (loose_splat(ctx, constant).and_then(|lane| ctx.as_int(lane)), term) {
        // A number that the width cannot hold is not its truncation.
        (Some(int), &Term::Small(number)) if number < 0 => int.to_i64() == Some(number),
        (Some(int), &Term::Small(number)) => int.to_u64() == Some(number as u64),
        (Some(int), Term::Bool(_)) if int.width() > 1 => false,
        (Some(int), _) => term.int(int.width()).as_ref() == Some(int),
        (None, Term::Small(0)) => ctx.address_space(ctx.const_type(constant)).is_some() && ctx.is_zero(constant),
        (None, _) => false,
    }
}

/// `a ? b : false` or `a ? true : b`, lane by lane.
fn lazy_logic(ctx: &Context, f: &Function, inst: Inst) -> Option<(BinOp, [Value; 2])> {
    let (Op::Select, &[test, on_true, on_false]) = (f.op(inst), f.operands(inst)) else { return None };
    let is =
        |value: Value, truth| value.as_const().and_then(|arm| ctx.as_int(arm)).is_some_and(|int| int.is_one() == truth);
    match () {
        _ if f.type_of(ctx, test) != f.ty(inst) => None,
        _ if is(on_false, false) => Some((BinOp::And, [test, on_true])),
        _ => is(on_true, true).then_some((BinOp::Or, [test, on_false])),
    }
}

// Each rule starts with one of the next three, and nearly always fails there. Inlined where the operator is a constant,
// they come down to comparing a byte or two.

#[inline(always)]
fn operands_of<const N: usize>(ctx: &Context, f: &Function, value: Value, operator: Operator) -> Option<[Value; N]> {
    let inst = value.as_inst()?;
    let fits = match (operator, f.op(inst)) {
        (Operator::Op(Op::Bin(wanted)), op) => matches!(op, Op::Bin(own) if own == wanted),
        (Operator::Op(Op::Cast(wanted)), op) => matches!(op, Op::Cast(own) if own == wanted),
        (Operator::Op(Op::ICmp(wanted)), op) => matches!(op, Op::ICmp(own) if own == wanted),
        (Operator::Op(Op::Select), op) => matches!(op, Op::Select),
        (Operator::Logical(_) | Operator::Lazy(_), op) if !matches!(op, Op::Bin(_) | Op::Select) => false,
        (Operator::Intrinsic(_), op) if !matches!(op, Op::Call(_)) => false,
        _ => return operands_of_any(ctx, f, inst, operator),
    };
    if fits { first_operands(f, inst) } else { None }
}

#[inline(always)]
fn orders_of(ctx: &Context, f: &Function, value: Value, operator: Operator) -> Orders<[Value; 2]> {
    let straight = operands_of(ctx, f, value, operator);
    let exchanged = match operator {
        Operator::Op(Op::ICmp(pred)) => operands_of(ctx, f, value, pred.swapped().into()),
        Operator::Op(Op::FCmp(pred)) => operands_of(ctx, f, value, pred.swapped().into()),
        _ => straight.filter(|_| operator.commuted().is_some()),
    };
    Orders(straight, exchanged.map(|[a, b]| [b, a]))
}

#[inline(always)]
fn member_of<T, const N: usize>(
    ctx: &Context,
    f: &Function,
    value: Value,
    class: fn(Operator) -> Option<T>,
) -> Option<(Operator, T, [Value; N])> {
    let inst = value.as_inst()?;
    let (operator, operands) = match f.op(inst) {
        Op::Call(_) | Op::Select => hidden_operator(ctx, f, inst)?,
        op => return Some((op.into(), class(op.into())?, first_operands(f, inst)?)),
    };
    Some((operator, class(operator)?, operands))
}

/// Not inlined: its checks of bounds, repeated in each rule, would be much code that seldom runs.
#[inline(never)]
fn first_operands<const N: usize>(f: &Function, inst: Inst) -> Option<[Value; N]> {
    f.operands(inst).first_chunk().copied()
}

/// The operator that a call or a select stands for, with its first `N` operands.
#[inline(never)]
fn hidden_operator<const N: usize>(ctx: &Context, f: &Function, inst: Inst) -> Option<(Operator, [Value; N])> {
    match f.intrinsic(ctx, inst) {
        Some(intrinsic) => Some((intrinsic.into(), *f.call_args(ctx, inst).first_chunk()?)),
        None => {
            lazy_logic(ctx, f, inst).and_then(|(op, operands)| Some((Operator::Lazy(op), *operands.first_chunk()?)))
        }
    }
}

#[inline(never)]
fn operands_of_any<const N: usize>(ctx: &Context, f: &Function, inst: Inst, operator: Operator) -> Option<[Value; N]> {
    let op = f.op(inst);
    let fits = match operator {
        Operator::Op(wanted) => op == wanted,
        Operator::Intrinsic(wanted) => matches!(op, Op::Call(_)) && f.intrinsic(ctx, inst) == Some(wanted),
        Operator::AddLike => op == Op::Bin(BinOp::Add) || f.flags(inst).contains(Flags::DISJOINT),
        Operator::SExtLike => {
            op == Op::Cast(CastOp::SExt) || (op == Op::Cast(CastOp::ZExt) && !f.flags(inst).is_empty())
        }
        Operator::Logical(wanted) if op == Op::Bin(wanted) => ctx.scalar_type(f.ty(inst)) == Type::I1,
        Operator::Logical(wanted) | Operator::Lazy(wanted) => {
            return lazy_logic(ctx, f, inst).filter(|&(op, _)| op == wanted)?.1.first_chunk().copied();
        }
    };
    if fits { first_operands(f, inst) } else { None }
}
