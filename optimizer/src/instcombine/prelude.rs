//! What every file of rules imports: the operators by their bare names, and small facts about them.

pub use rir_ir::BinOp::*;
pub use rir_ir::CastOp::*;
pub use rir_ir::IntPred::*;
pub use rir_ir::Intrinsic::{
    Abs, BitReverse, Bswap, Ctlz, Ctpop, Cttz, Fshl, Fshr, ReduceAdd, SCmp, SMax, SMin, SSubSat, UAddSat, UCmp, UMax,
    UMin, USubSat,
};
pub use rir_ir::Op::{Freeze, Select};
pub use rir_ir::{ApInt, BinOp, Block, CastOp, Flags, Inst, IntPred, Intrinsic, MdKind, Op, Sym, Type, Value};
pub use rir_rules::{build, rules};

pub use super::combiner::Combiner;
pub use crate::analysis::{ConstantRange, KnownBits, Overflow};
pub use crate::pattern::sign_test;
pub use crate::term::Operator::{AddLike, SExtLike};
pub use crate::term::{Matcher, Operator, SMAX, SMIN, TOP, Term, class};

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

/// `or` for `and`, and `and` for `or`.
pub fn dual(op: BinOp) -> BinOp {
    if op == And { Or } else { And }
}

/// The minimum for a maximum, and the other way round.
pub fn opposite(op: Intrinsic) -> Intrinsic {
    min_max_for(picks(op).swapped())
}

/// The comparison of its operands under which a minimum or a maximum picks the first.
pub fn picks(op: Intrinsic) -> IntPred {
    match op {
        SMax => Sgt,
        SMin => Slt,
        UMax => Ugt,
        _ => Ult,
    }
}

/// The minimum or maximum that picks its first operand when an ordering holds.
pub fn min_max_for(pred: IntPred) -> Intrinsic {
    match pred.strict() {
        Sgt => SMax,
        Slt => SMin,
        Ugt => UMax,
        _ => UMin,
    }
}

pub fn three_way(signed: bool) -> Intrinsic {
    if signed { SCmp } else { UCmp }
}

/// The flag that rules out signed, or unsigned, wrapping.
pub fn no_wrap(signed: bool) -> Flags {
    if signed { NSW } else { NUW }
}

/// The amount of a shift, unless that makes it poison.
pub fn shift_amount(amount: &ApInt) -> Option<u32> {
    Some(amount.limited(amount.width())).filter(|&bits| bits < amount.width())
}
