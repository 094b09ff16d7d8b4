//! What an instruction means for reference counts.

use rir_analysis::pointer::strip_casts;
use rir_ir::{CastOp, Context, Function, Inst, Intrinsic, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Retain,
    /// `objc_retainAutoreleasedReturnValue`
    RetainResult,
    /// `objc_unsafeClaimAutoreleasedReturnValue`
    ClaimResult,
    Release,
    Autorelease,
    /// `objc_autoreleaseReturnValue`
    AutoreleaseResult,
    /// Both of the fused calls.
    RetainAutorelease,
    PoolPush,
    PoolPop,
    InitWeak,
    /// Changes the ownership of a pointer in the source language only.
    Bridge,
    /// Keeps an object alive until here, and does nothing.
    KeepAlive,
    /// Any other call of the runtime.
    OtherRuntime,
    /// A call that may do anything.
    Call,
    /// It changes no count.
    Plain,
}

impl Class {
    pub fn is_runtime(self) -> bool {
        !matches!(self, Class::Call | Class::Plain)
    }

    fn returns_argument(self) -> bool {
        use Class::*;
        matches!(self, Retain | RetainResult | ClaimResult | Autorelease | AutoreleaseResult | Bridge)
    }

    pub fn may_release(self) -> bool {
        use Class::*;
        matches!(self, ClaimResult | Release | PoolPush | PoolPop | InitWeak | OtherRuntime | Call)
    }

    /// Whether it may come between a callee's autorelease and the caller's retain, which cancel out.
    pub fn may_autorelease(self) -> bool {
        use Class::*;
        matches!(self, PoolPop | Call | Autorelease | AutoreleaseResult | RetainAutorelease)
    }
}

pub fn classify(ctx: &Context, f: &Function, inst: Inst) -> Class {
    use Intrinsic::*;
    match f.op(inst) {
        Op::Call(_) => {}
        op => return if op.call_site().is_some() { Class::Call } else { Class::Plain },
    }
    match f.intrinsic(ctx, inst) {
        Some(ObjcRetain) => Class::Retain,
        Some(ObjcRetainAutoreleasedReturnValue) => Class::RetainResult,
        Some(ObjcUnsafeClaimAutoreleasedReturnValue) => Class::ClaimResult,
        Some(ObjcRelease) => Class::Release,
        Some(ObjcAutorelease) => Class::Autorelease,
        Some(ObjcAutoreleaseReturnValue) => Class::AutoreleaseResult,
        Some(ObjcRetainAutorelease | ObjcRetainAutoreleaseReturnValue) => Class::RetainAutorelease,
        Some(ObjcAutoreleasePoolPush) => Class::PoolPush,
        Some(ObjcAutoreleasePoolPop) => Class::PoolPop,
        Some(ObjcInitWeak) => Class::InitWeak,
        Some(ObjcRetainedObject | ObjcUnretainedObject | ObjcUnretainedPointer) => Class::Bridge,
        Some(ObjcClangArcUse | ObjcClangArcNoopUse) => Class::KeepAlive,
        Some(ObjcRetainBlock | ObjcStoreStrong | ObjcStoreWeak | ObjcLoadWeak | ObjcLoadWeakRetained) => {
            Class::OtherRuntime
        }
        Some(ObjcCopyWeak | ObjcMoveWeak | ObjcDestroyWeak) => Class::OtherRuntime,
        Some(ObjcSyncEnter | ObjcSyncExit) => Class::Plain,
        _ => Class::Call,
    }
}

/// Follows a chain of calls that return their argument, with `strip` applied at each link.
pub fn through_forwarding(
    ctx: &Context,
    f: &Function,
    value: Value,
    strip: fn(&Context, &Function, Value) -> Value,
) -> Value {
    const MAX_LINKS: usize = 256;
    let next = |&value: &Value| {
        let call = value.as_inst().filter(|&inst| classify(ctx, f, inst).returns_argument())?;
        Some(strip(ctx, f, f.operand(call, 0)))
    };
    std::iter::successors(Some(strip(ctx, f, value)), next).take(MAX_LINKS).last().unwrap_or(value)
}

/// The value that names the same object, and so the same count, as all casts and retains of it.
pub fn identity_root(ctx: &Context, f: &Function, value: Value) -> Value {
    through_forwarding(ctx, f, value, strip_casts)
}

pub fn argument_root(ctx: &Context, f: &Function, call: Inst) -> Value {
    identity_root(ctx, f, f.operand(call, 0))
}

/// Whether it only gives a pointer another name.
pub fn is_no_op(ctx: &Context, f: &Function, inst: Inst) -> bool {
    let is_zero = |index: &Value| index.as_const().is_some_and(|index| ctx.is_zero(index));
    match f.op(inst) {
        Op::Gep(_) => f.operands(inst)[1..].iter().all(is_zero),
        op => op == Op::Cast(CastOp::BitCast),
    }
}
