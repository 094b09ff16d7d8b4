//! The vocabulary of `rules!`: operators, terms, and the matching that the macro's code calls.
//!
//! Whatever uses the macro implements [`Matcher`]. It also has a method `value(Term) -> Value`, and
//! for results with operators `apply(Operator, Flags, &[Term]) -> Term`.

use rir_ir::{ApInt, BinOp, CastOp, Const, ConstData, Context, Flags, FloatPred, Function, Inst, IntPred};
use rir_ir::{Intrinsic, Op, Type, Value};

/// What may stand before the parentheses in a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Op(Op),
    Intrinsic(Intrinsic),
    /// `and` or `or` of booleans, as that instruction or as a select. It is built as a select.
    Logical(BinOp),
    /// `and` or `or` of booleans as a select only. Its operands do not commute.
    Lazy(BinOp),
    /// `add`, or `or disjoint`.
    AddLike,
    /// `sext`, or `zext nneg`.
    SExtLike,
}

macro_rules! conversions {
    ($to:ident: $($from:ty => |$x:ident| $body:expr,)*) => {$(
        impl From<$from> for $to {
            fn from($x: $from) -> Self {
                $body
            }
        }
    )*};
}

conversions! { Operator:
    Op => |op| Operator::Op(op),
    BinOp => |op| Operator::Op(Op::Bin(op)),
    CastOp => |op| Operator::Op(Op::Cast(op)),
    IntPred => |pred| Operator::Op(Op::ICmp(pred)),
    FloatPred => |pred| Operator::Op(Op::FCmp(pred)),
    Intrinsic => |intrinsic| Operator::Intrinsic(intrinsic),
}

impl Operator {
    /// The operator that gives the same result with the two operands exchanged.
    pub fn commuted(self) -> Option<Self> {
        use Intrinsic::*;
        match self {
            Operator::Op(Op::Bin(op)) => op.is_commutative().then_some(self),
            Operator::Op(Op::ICmp(pred)) => Some(pred.swapped().into()),
            Operator::Op(Op::FCmp(pred)) => Some(pred.swapped().into()),
            Operator::Intrinsic(SMax | SMin | UMax | UMin | SAddSat | UAddSat)
            | Operator::Intrinsic(MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum)
            | Operator::Intrinsic(SAddWithOverflow | UAddWithOverflow | SMulWithOverflow | UMulWithOverflow)
            | Operator::Logical(_)
            | Operator::AddLike => Some(self),
            _ => None,
        }
    }
}

/// An operand in a rule: a value, or a constant that takes its type from its neighbours.
#[derive(Clone, Debug)]
pub enum Term {
    Value(Value),
    Int(ApInt),
    Small(i64),
    Bool(bool),
    SignedMin,
    SignedMax,
    /// The width less one.
    TopBit,
    /// The type of the result, after the operands of a cast or an intrinsic.
    Type(Type),
}

pub const SMIN: Term = Term::SignedMin;
pub const SMAX: Term = Term::SignedMax;
pub const TOP: Term = Term::TopBit;

conversions! { Term:
    Value => |value| Term::Value(value),
    Inst => |inst| Term::Value(inst.into()),
    Const => |constant| Term::Value(constant.into()),
    ApInt => |int| Term::Int(int),
    &ApInt => |int| Term::Int(int.clone()),
    i64 => |number| Term::Small(number),
    i32 => |number| Term::Small(number.into()),
    u32 => |number| Term::Small(number.into()),
    bool => |truth| Term::Bool(truth),
    Type => |ty| Term::Type(ty),
}

impl Term {
    /// The integer that it stands for at this width.
    pub fn int(&self, width: u32) -> Option<ApInt> {
        Some(match self {
            Term::Value(_) | Term::Type(_) => return None,
            Term::Int(int) => int.clone(),
            Term::Small(number) => ApInt::from_i64(width, *number),
            Term::Bool(truth) => ApInt::new(width, (*truth).into()),
            Term::SignedMin => ApInt::signed_min(width),
            Term::SignedMax => ApInt::signed_max(width),
            Term::TopBit => ApInt::new(width, (width - 1).into()),
        })
    }

    /// The value that it stands for where one of type `ty` is needed.
    pub fn at(&self, ctx: &Context, ty: Type) -> Value {
        match self {
            Term::Value(value) => *value,
            Term::Small(0) => ctx.zero(ty).into(),
            _ => {
                let int = self.int(ctx.scalar_bits(ty)).expect("a type is no operand");
                ctx.int(ctx.with_scalar(ty, ctx.int_type(int.width())), int).into()
            }
        }
    }
}

/// The sets of operators that `name:class(...)` ranges over.
pub mod class {
    use rir_ir::BinOp::*;
    use rir_ir::CastOp::{SExt, ZExt};
    use rir_ir::Intrinsic::{SCmp, SMax, SMin, UCmp, UMax, UMin};
    use rir_ir::{BinOp, CastOp, FloatPred, IntPred, Intrinsic, Op};

    use super::Operator;

    macro_rules! classes {
        ($($name:ident -> $ty:ty: $pattern:pat $(if $guard:expr)? => $member:expr;)*) => {$(
            pub fn $name(operator: Operator) -> Option<$ty> {
                match operator {
                    $pattern $(if $guard)? => Some($member),
                    _ => None,
                }
            }
        )*};
    }

    classes! {
        binary -> BinOp: Operator::Op(Op::Bin(op)) => op;
        logic -> BinOp: Operator::Op(Op::Bin(op @ (And | Or | Xor))) => op;
        and_or -> BinOp: Operator::Op(Op::Bin(op @ (And | Or))) => op;
        logical -> BinOp: Operator::Op(Op::Bin(op @ (And | Or))) | Operator::Lazy(op) => op;
        shift -> BinOp: Operator::Op(Op::Bin(op @ (Shl | LShr | AShr))) => op;
        shr -> BinOp: Operator::Op(Op::Bin(op @ (LShr | AShr))) => op;
        cast -> CastOp: Operator::Op(Op::Cast(op)) => op;
        extension -> CastOp: Operator::Op(Op::Cast(op @ (ZExt | SExt))) => op;
        icmp -> IntPred: Operator::Op(Op::ICmp(pred)) => pred;
        equality -> IntPred: Operator::Op(Op::ICmp(pred)) if pred.is_equality() => pred;
        signed -> IntPred: Operator::Op(Op::ICmp(pred)) if pred.is_signed() => pred;
        unsigned -> IntPred: Operator::Op(Op::ICmp(pred)) if pred.is_unsigned() => pred;
        fcmp -> FloatPred: Operator::Op(Op::FCmp(pred)) => pred;
        intrinsic -> Intrinsic: Operator::Intrinsic(intrinsic) => intrinsic;
        min_max -> Intrinsic: Operator::Intrinsic(op @ (SMax | SMin | UMax | UMin)) => op;
        three_way -> Intrinsic: Operator::Intrinsic(op @ (SCmp | UCmp)) => op;
    }
}

/// Up to two matches: the operands as they stand, then exchanged.
pub struct Orders<T>(Option<T>, Option<T>);

impl<T> Iterator for Orders<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.take().or_else(|| self.1.take())
    }
}

/// Questions about the shape of values. `'c` is the life of the context, and so of the constants.
pub trait Matcher<'c> {
    fn context(&self) -> &'c Context;

    fn function(&self) -> &Function;

    fn ty(&self, value: impl Into<Value>) -> Type {
        self.function().type_of(self.context(), value)
    }

    /// The bits of a scalar, or of each lane.
    fn width(&self, value: impl Into<Value>) -> u32 {
        self.context().scalar_bits(self.ty(value))
    }

    /// Whether it is an integer or a vector of integers.
    fn is_int(&self, value: impl Into<Value>) -> bool {
        self.context().int_width(self.ty(value)).is_some()
    }

    /// Whether it is an `i1` or a vector of those.
    fn is_bool(&self, value: impl Into<Value>) -> bool {
        self.context().scalar_type(self.ty(value)) == Type::I1
    }

    fn is_vector(&self, value: impl Into<Value>) -> bool {
        self.context().is_vector(self.ty(value))
    }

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

    fn one_use(&self, value: impl Into<Value>) -> bool {
        self.function().has_one_use(value)
    }

    /// The first `N` operands, which the instruction must have.
    fn operands<const N: usize>(&self, inst: Inst) -> [Value; N] {
        *self.function().operands(inst).first_chunk().expect("the instruction has that many operands")
    }

    /// An integer, or the lane of a splat.
    fn int_of(&self, value: Value) -> Option<&'c ApInt> {
        self.context().as_int(value.as_const()?)
    }

    /// [`Self::int_of`], where some lanes may be poison.
    fn loose_int_of(&self, value: Value) -> Option<&'c ApInt> {
        loose_int(self.context(), value.as_const()?)
    }

    /// The value itself, if it is a constant without globals and expressions.
    fn immediate(&self, value: Value) -> Option<Value> {
        is_immediate(self.context(), value.as_const()?).then_some(value)
    }

    /// Whether `value` is `term`. Poison lanes count as equal to any number, and null as 0.
    fn is(&self, value: Value, term: impl Into<Term>) -> bool {
        is_term(self.context(), value, &term.into())
    }

    /// The first `N` operands of a value that `operator` makes.
    fn operands_as<const N: usize>(&self, value: Value, operator: impl Into<Operator>) -> Option<[Value; N]> {
        operands_of(self.context(), self.function(), value, operator.into())
    }

    /// [`Self::operands_as`], in each order that means the same.
    fn orders_as(&self, value: Value, operator: impl Into<Operator>) -> Orders<[Value; 2]> {
        orders_of(self.context(), self.function(), value, operator.into())
    }

    /// The operator and the first `N` operands of a value whose operator is in a [`class`].
    fn operands_in<T, const N: usize>(
        &self,
        value: Value,
        class: fn(Operator) -> Option<T>,
    ) -> Option<(T, [Value; N])> {
        member_of(self.context(), self.function(), value, class).map(|(_, member, operands)| (member, operands))
    }

    /// [`Self::operands_in`], in each order that means the same.
    fn orders_in<T>(&self, value: Value, class: fn(Operator) -> Option<T>) -> Orders<(T, [Value; 2])> {
        let Some((operator, member, [a, b])) = member_of(self.context(), self.function(), value, class) else {
            return Orders(None, None);
        };
        let operator = if let Operator::Lazy(op) = operator { op.into() } else { operator };
        Orders(Some((member, [a, b])), operator.commuted().and_then(class).map(|member| (member, [b, a])))
    }
}

fn loose_int(ctx: &Context, constant: Const) -> Option<&ApInt> {
    match ctx.const_data(constant) {
        ConstData::Aggregate(lanes) if ctx.is_vector(ctx.const_type(constant)) => {
            let mut defined = lanes.iter().filter(|&&lane| !ctx.is_poison(lane));
            ctx.as_int(*defined.next().filter(|&first| defined.all(|lane| lane == first))?)
        }
        _ => ctx.as_int(constant),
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

fn is_term(ctx: &Context, value: Value, term: &Term) -> bool {
    let constant = match (term, value) {
        (Term::Value(other), _) => return value == *other,
        (_, Value::Const(constant)) => constant,
        _ => return false,
    };
    match (loose_int(ctx, constant), term) {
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

fn operands_of<const N: usize>(ctx: &Context, f: &Function, value: Value, operator: Operator) -> Option<[Value; N]> {
    let inst = value.as_inst()?;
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
    if fits { f.operands(inst).first_chunk().copied() } else { None }
}

fn orders_of(ctx: &Context, f: &Function, value: Value, operator: Operator) -> Orders<[Value; 2]> {
    if value.as_inst().is_none() {
        return Orders(None, None);
    }
    let straight = operands_of(ctx, f, value, operator);
    let exchanged = match operator.commuted() {
        Some(other) if other == operator => straight,
        other => other.and_then(|other| operands_of(ctx, f, value, other)),
    };
    Orders(straight, exchanged.map(|[a, b]| [b, a]))
}

fn member_of<T, const N: usize>(
    ctx: &Context,
    f: &Function,
    value: Value,
    class: fn(Operator) -> Option<T>,
) -> Option<(Operator, T, [Value; N])> {
    let inst = value.as_inst()?;
    let (operator, operands) = match f.op(inst) {
        Op::Call(_) => (f.intrinsic(ctx, inst)?.into(), f.call_args(ctx, inst).first_chunk().copied()),
        Op::Select => {
            lazy_logic(ctx, f, inst).map(|(op, operands)| (Operator::Lazy(op), operands.first_chunk().copied()))?
        }
        op => (op.into(), f.operands(inst).first_chunk().copied()),
    };
    Some((operator, class(operator)?, operands?))
}
