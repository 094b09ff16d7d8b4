//! Floats: arithmetic, signs, comparisons and conversions.

pub mod bits;
pub mod class;
pub mod compare;
pub mod convert;
pub mod intrinsic;
pub mod product;
pub mod sum;

use self::prelude::*;
use super::{algebra, hoist};

/// What the files of this family import.
mod prelude {
    pub use rir_ir::Intrinsic::{CopySign, FAbs, Pow, Powi, Sqrt};
    pub use rir_ir::Op::FNeg;
    pub use rir_ir::{Float, FloatPred, FpClass};

    pub use crate::prelude::*;

    pub const NNAN: Flags = Flags::NNAN;
    pub const NINF: Flags = Flags::NINF;
    pub const NSZ: Flags = Flags::NSZ;
    pub const ARCP: Flags = Flags::ARCP;
    pub const REASSOC: Flags = Flags::REASSOC;
}

impl Combiner<'_> {
    /// A float constant of the same type as `model`.
    pub fn float_like(&self, model: impl Into<Value>, number: f64) -> Value {
        let ty = self.ty(model);
        self.ctx.float(ty, Float::from_f64(self.ctx.float_kind(ty).expect("a float"), number)).into()
    }

    /// Those of an operation's `flags` that stay true inside `operand`, and so may go on what is made of its parts.
    ///
    /// The flags say nothing of the operand's own operands, except that what is special there may have to show in its
    /// result. A NaN does, but for `pow`. An infinity gives an infinity or a NaN, but not as a divisor or an
    /// exponent. The sign of a zero divisor is the sign of an infinity.
    pub fn flags_within(&self, flags: Flags, operand: Value) -> Flags {
        use Intrinsic::{Exp, Exp2};
        let hidden = match (self.op(operand), self.as_any_intrinsic(operand)) {
            (Some(Op::Bin(FDiv)), _) => NINF | NSZ,
            (_, Some((Pow, _))) => NNAN | NINF | NSZ,
            (_, Some((Exp | Exp2, _))) => NINF,
            (Some(Op::Bin(FAdd | FSub | FMul)), _) | (_, Some((Sqrt, _))) => when(!flags.contains(NNAN), NINF),
            _ => NO_FLAGS,
        };
        flags - (hidden - self.flags(operand))
    }

    /// The flags of a binary operation that stay true however it and its operands are regrouped.
    pub fn regrouped_flags(&self, inst: Inst) -> Flags {
        self.operands::<2>(inst).into_iter().fold(self.flags(inst), |flags, operand| self.flags_within(flags, operand))
    }

    /// An operation on two constants, unless the result is zero, subnormal, infinite or a NaN.
    fn normal_result(&self, op: BinOp, a: Value, b: Value) -> Option<Value> {
        self.fold(Op::Bin(op), self.ty(a), &[a, b])
            .filter(|&it| self.all_floats(it, |it| FpClass::NORMAL.contains(it.class())))
    }
}

/// `fadd`, `fsub`, `fmul`, `fdiv` and `frem`.
pub fn visit_binary(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    rules! { c, inst:
        try algebra::reassociate(c, inst);
        try hoist::binary_of_phis(c, inst);
        try matches!(op, FAdd | FMul).then(|| hoist::into_select_or_phi(c, inst)).flatten();
    }
    match op {
        FAdd => sum::add(c, inst),
        FSub => sum::sub(c, inst),
        FMul => product::mul(c, inst),
        FDiv => product::div(c, inst),
        _ => None,
    }
}
