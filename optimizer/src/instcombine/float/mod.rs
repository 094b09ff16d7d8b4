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

    pub use crate::instcombine::prelude::*;
    pub use crate::pattern::{Patterns, both};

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
