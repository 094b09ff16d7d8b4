//! What every file of rules imports: the operators by their bare names, and the matchers.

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
pub use rir_analysis::pattern::Operator::{AddLike, SExtLike};
pub use rir_analysis::pattern::*;
pub use rir_analysis::{ConstantRange, KnownBits, Overflow};
