//! Which values of `vscale` a pair must be checked for.

use rir_ir::{Attr, AttrKind, CastOp, Const, ConstData, Context, Function, Inst, Intrinsic, Module, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::may_be_event;

fn is_scalable(ctx: &Context, ty: Type) -> bool {
    ctx.alloc_size(ty).is_some_and(|size| size.scalable)
}

/// The types that the constant expressions of a function step through.
fn types_in_constants(ctx: &Context, f: &Function) -> Vec<Type> {
    let constants = f.all_insts().flat_map(|inst| f.operands(inst)).filter_map(|operand| operand.as_const());
    let is_compound = |&constant: &Const| !ctx.const_operands(constant).is_empty();
    let (mut work, mut seen, mut types) = (Vec::from_iter(constants.filter(is_compound)), FxHashSet::default(), vec![]);
    while let Some(constant) = work.pop() {
        if let ConstData::Expr(expression) = ctx.const_data(constant)
            && let Op::Gep(ty) = expression.op
        {
            types.push(ty);
        }
        work.extend(ctx.const_operands(constant).iter().filter(|&part| is_compound(part) && seen.insert(*part)));
    }
    types
}

/// The type of an instruction, those of its operands, and the one that it allocates or steps through.
fn types_of<'f>(ctx: &'f Context, f: &'f Function, inst: Inst) -> impl Iterator<Item = Type> + 'f {
    let named = if let Op::Alloca { ty, .. } | Op::Gep(ty) = f.op(inst) { Some(ty) } else { None };
    f.operands(inst).iter().map(|&operand| f.type_of(ctx, operand)).chain([f.ty(inst)]).chain(named)
}

/// The values of `vscale` that the function allows, from the least to the greatest; `None` if it does not depend on that.
pub fn vscale_range((module, f): (&Module, &Function)) -> Option<(u32, u32)> {
    let ctx = &module.ctx;
    let types: FxHashSet<Type> =
        f.all_insts().flat_map(|inst| types_of(ctx, f, inst)).chain(types_in_constants(ctx, f)).collect();
    let depends = types.into_iter().any(|ty| is_scalable(ctx, ty))
        || f.all_insts().any(|inst| f.intrinsic(ctx, inst) == Some(Intrinsic::VScale));
    depends.then(|| match ctx.attr(ctx.global(f.global).attrs.function, AttrKind::VScaleRange) {
        Some(&Attr::VScaleRange(least, greatest)) => (least.max(1), if greatest == 0 { u32::MAX } else { greatest }),
        _ => (1, u32::MAX),
    })
}

/// Whether the lanes that a larger `vscale` adds are all treated alike, and have no bearing on any other. A fault in
/// one of them then shows in those that a small `vscale` has, too.
pub fn treats_lanes_alike((module, f): (&Module, &Function)) -> bool {
    use Intrinsic::*;
    let ctx = &module.ctx;
    let is_among_the_first = |vector: Value, index: Value| {
        let index = index.as_const().and_then(|index| ctx.as_int(index)?.to_u64());
        index.zip(ctx.lanes(f.type_of(ctx, vector))).is_some_and(|(index, lanes)| index < lanes.count.into())
    };
    let is_lanewise = |inst: Inst| match (f.op(inst), f.intrinsic(ctx, inst)) {
        (Op::Cast(CastOp::BitCast), _) => ctx.lanes(f.ty(inst)) == ctx.lanes(f.type_of(ctx, f.operand(inst, 0))),
        (Op::Bin(_) | Op::Cast(_) | Op::FNeg | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Freeze | Op::Phi, _) => {
            true
        }
        // The mask of a scalable shuffle can only pick the first lane.
        (Op::Ret | Op::ShuffleVector(_), _) => true,
        (Op::Gep(source), _) => !is_scalable(ctx, source),
        (Op::ExtractElement, _) => is_among_the_first(f.operand(inst, 0), f.operand(inst, 1)),
        (Op::InsertElement, _) => is_among_the_first(f.operand(inst, 0), f.operand(inst, 2)),
        (Op::Call(_), None) => may_be_event(ctx, f, inst),
        (_, Some(Abs | SMax | SMin | UMax | UMin | SCmp | UCmp | Ctlz | Cttz | Ctpop | Bswap | BitReverse)) => true,
        (_, Some(Fshl | Fshr | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat | FpToSiSat | FpToUiSat)) => {
            true
        }
        (_, Some(FAbs | CopySign | Sqrt | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum | IsFpClass)) => true,
        (_, Some(Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt | Canonicalize | Ldexp)) => true,
        _ => false,
    };
    let is_alike = |inst: Inst| {
        let mut scalable = types_of(ctx, f, inst).filter(|&ty| is_scalable(ctx, ty)).peekable();
        f.intrinsic(ctx, inst) != Some(VScale)
            && (scalable.peek().is_none() || is_lanewise(inst) && scalable.all(|ty| ctx.is_vector(ty)))
    };
    f.all_insts().all(is_alike) && !types_in_constants(ctx, f).into_iter().any(|ty| is_scalable(ctx, ty))
}
