//! Casts: the rules that hold for all of them, and those between integers and pointers.

mod extend;
mod retype;
mod truncate;

use rir_ir::fold::{PointerWidths, cast_pair};

use super::hoist;
use super::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [x]) = c.operands_in(inst.into(), class::cast)?;
    // A truncation of this will cancel it.
    if matches!(op, ZExt | SExt) && c.one_use(inst) && c.f.users(inst).all(|user| c.f.op(user) == Op::Cast(Trunc)) {
        return None;
    }
    let ty = c.ty(inst);
    let pointer_sized = |c: &Combiner, pointer| c.ctx.int_ptr_type(c.ty(pointer));
    rules! { c, inst:
        try common(c, inst);
        Trunc(_) if let Some(value) = truncate::visit(c, inst, x) => value;
        ZExt(_) if let Some(value) = extend::with_zeros(c, inst, x) => value;
        SExt(_) if let Some(value) = extend::with_sign(c, inst, x) => value;
        IntToPtr(_) if c.ty(x) != pointer_sized(c, inst.into()) => IntToPtr(ZExt(x, { pointer_sized(c, inst.into()) }));
        PtrToInt(_) if ty != pointer_sized(c, x) => ZExt(PtrToInt(x, { pointer_sized(c, x) }));
        PtrToInt(one({ Intrinsic::PtrMask }(p, mask))) if c.ty(mask) == ty => PtrToInt(p) & mask;
        PtrToInt(one(_)) if let Some(value) = address_of_offset(c, x) => value;
    }
    None
}

/// For a cast of any kind.
pub fn common(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [x]) = c.operands_in(inst.into(), class::cast)?;
    let (from, to) = (c.ty(x), c.ty(inst));
    let scalar_ints = c.is_int(x) && c.is_int(inst) && !c.is_vector(x);
    // A select of the type that it compares is best left so.
    let compares_own_type = |c: &Combiner, test| {
        c.op(test).is_some_and(|op| matches!(op, Op::ICmp(_) | Op::FCmp(_)))
            && test.as_inst().is_some_and(|test| c.ty(c.f.operand(test, 0)) == from)
    };
    rules! { c, x:
        first:cast(y) if let Some(both) = cast_pair(c.ctx, [first, op], [c.ty(y), from, to], PointerWidths::Known)
            && !(both == IntToPtr && c.width(y) != c.width(inst)) && !(both == PtrToInt && c.width(y) != c.width(inst))
            => both[when(first == op, c.flags(x) & when(op == Trunc, c.flags(inst)))](y);
        Select(test, _, _) if (!compares_own_type(c, test) || (op == Trunc && c.may_change_type(from, to))) && (op != BitCast || c.ctx.lanes(from) == c.ctx.lanes(to))
            && let Some(value) = hoist::into_select(c, inst, x) => value;
        one(_) if matches!(op, FPToUI | FPToSI | UIToFP | SIToFP) && c.width(x) == c.width(inst)
            && let Some((vector, unused, mask)) = c.as_shuffle(x) && c.is_poison(unused) && c.ty(vector) == from && c.lane_count(x).is_some()
            && let converted = build!(c, op[c.flags(inst)](vector)) => { c.permute(converted, mask) };
    }
    (!scalar_ints || c.may_change_type(from, to)).then(|| hoist::into_phi(c, inst, x))?
}

/// The address of an offset from null, or from an integer.
fn address_of_offset(c: &mut Combiner, pointer: Value) -> Option<Value> {
    let gep = c.as_gep(pointer).filter(|_| c.ctx.index_type(c.ty(pointer)) == c.ty(c.root))?;
    let [base] = c.operands(gep);
    rules! { c, base:
        0 if let Some(offset) = c.gep_offset(gep) => offset;
        one(IntToPtr(x)) if c.ty(x) == c.ty(c.root) && let Some(offset) = c.gep_offset(gep) => x +[c.flags(gep) & NUW] offset;
    }
    None
}
