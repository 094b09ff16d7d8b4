//! What an instruction costs, on a machine of which nothing but the data layout is known.

use rir_ir::{BinOp, CastOp, Context, Function, Inst, Intrinsic, Op};

use super::pointer::decompose_once;

const EXPENSIVE: u32 = 4;

/// In simple instructions.
pub fn cost(ctx: &Context, f: &Function, inst: Inst) -> u32 {
    use Intrinsic::*;
    let is_native = |ty| !ctx.is_vector(ty) && ctx.layout.is_native_width(ctx.scalar_bits(ty));
    let source = || f.type_of(ctx, f.operand(inst, 0));
    let is_free = match f.op(inst) {
        Op::Bin(op) if op.is_division() || matches!(op, BinOp::FDiv | BinOp::FRem) => return EXPENSIVE,
        Op::Freeze | Op::ExtractValue(_) | Op::Phi => true,
        Op::Cast(CastOp::BitCast) => source() == f.ty(inst),
        Op::Cast(CastOp::Trunc) => is_native(f.ty(inst)),
        Op::Cast(CastOp::IntToPtr) => is_native(source()) && ctx.scalar_bits(source()) <= ctx.scalar_bits(f.ty(inst)),
        Op::Cast(CastOp::PtrToInt) => is_native(f.ty(inst)) && ctx.scalar_bits(source()) <= ctx.scalar_bits(f.ty(inst)),
        // Every machine can address by a register, or by the sum of two.
        Op::Gep(_) => decompose_once(ctx, f, inst.into()).is_some_and(|parts| {
            let is_sum = parts.terms.len() <= 1 && parts.terms.iter().all(|(_, scale)| scale.is_one());
            parts.offset.is_zero() && is_sum && parts.base.as_const().and_then(|it| ctx.as_global(it)).is_none()
        }),
        Op::Call(_) => match f.intrinsic(ctx, inst) {
            None => return f.call_args(ctx, inst).len() as u32 + 1,
            Some(Assume | SideEffect | PseudoProbe | ArithmeticFence | IsConstant | ObjectSize | Expect) => true,
            Some(LaunderInvariantGroup | StripInvariantGroup | LifetimeStart | LifetimeEnd | WidenableCondition) => {
                true
            }
            Some(other) => matches!(other, ThreadLocalAddress | NoAliasScopeDecl | InvariantStart | InvariantEnd),
        },
        _ => false,
    };
    u32::from(!is_free)
}
