//! Operators, their flags and classes, and small facts about them.

use rir_ir::{ApInt, BinOp, CastOp, Flags, FloatPred, IntPred, Intrinsic, Op};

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
    #[inline]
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

/// The sets of operators that `name:class(...)` ranges over.
pub mod class {
    use rir_ir::BinOp::*;
    use rir_ir::CastOp::{SExt, ZExt};
    use rir_ir::Intrinsic::{SCmp, SMax, SMin, UCmp, UMax, UMin};
    use rir_ir::{BinOp, CastOp, FloatPred, IntPred, Intrinsic, Op};

    use super::Operator;

    macro_rules! classes {
        ($($name:ident -> $ty:ty: $pattern:pat $(if $guard:expr)? => $member:expr;)*) => {$(
            #[inline]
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

pub const NUW: Flags = Flags::NUW;
pub const NSW: Flags = Flags::NSW;
pub const EXACT: Flags = Flags::EXACT;
pub const DISJOINT: Flags = Flags::DISJOINT;
pub const NNEG: Flags = Flags::NNEG;
pub const SAMESIGN: Flags = Flags::SAMESIGN;
pub const NO_FLAGS: Flags = Flags::empty();

/// `flags` if the condition holds, else none.
pub fn when(condition: bool, flags: Flags) -> Flags {
    if condition { flags } else { NO_FLAGS }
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

/// [`min_max_predicate`] of what is known to be a min or a max, such as a member of [`class::min_max`].
pub fn picks(min_max: Intrinsic) -> IntPred {
    min_max_predicate(min_max).expect("a min or a max")
}

/// The min for a max, and the other way round.
pub fn opposite(min_max: Intrinsic) -> Intrinsic {
    min_max_for(picks(min_max).swapped()).expect("an ordering")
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

/// `or` for `and`, and `and` for `or`.
pub fn dual(op: BinOp) -> BinOp {
    if op == BinOp::And { BinOp::Or } else { BinOp::And }
}

pub fn three_way(signed: bool) -> Intrinsic {
    if signed { Intrinsic::SCmp } else { Intrinsic::UCmp }
}

/// The flag that rules out signed, or unsigned, wrapping.
pub fn no_wrap(signed: bool) -> Flags {
    if signed { NSW } else { NUW }
}

/// The amount of a shift, unless that makes it poison.
pub fn shift_amount(amount: &ApInt) -> Option<u32> {
    Some(amount.limited(amount.width())).filter(|&bits| bits < amount.width())
}
