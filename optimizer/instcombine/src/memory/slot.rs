//! Stack slots, and heap allocations that are never read.

use rir_analysis::effects::{always_continues, call_memory, freed_pointer, is_allocation, is_volatile};
use rir_analysis::pointer::null_is_valid;
use rir_ir::Intrinsic::{LifetimeEnd, LifetimeStart, Memcpy, Memmove, Memset};
use rir_ir::{AttrKind, AttrPlace, MemoryLocation, ModRef};

use crate::prelude::*;

/// An object with more uses is left alone.
const MAX_USES: usize = 1024;

pub fn visit(c: &mut Combiner, slot: Inst) -> Option<Value> {
    let (Op::Alloca { ty, align, inalloca, swifterror }, [count]) = (c.f.op(slot), c.operands(slot)) else {
        return None;
    };
    let one = c.ctx.small_int(Type::I32, 1).into();
    if count == one {
        return remove_if_unread(c, slot);
    }
    match c.int_of(count).and_then(ApInt::to_u64) {
        Some(1) => Some(c.set_operand(slot, 0, one)),
        Some(length) if !c.ctx.alloc_size(ty)?.scalable => {
            c.f.set_op(slot, Op::Alloca { ty: c.ctx.array_type(ty, length), align, inalloca, swifterror });
            Some(c.set_operand(slot, 0, one))
        }
        _ if c.ty(count) != c.ctx.index_type(c.ty(slot)) => {
            let resized = c.cast(ZExt, count, c.ctx.index_type(c.ty(slot)));
            Some(c.set_operand(slot, 0, resized))
        }
        _ => remove_if_unread(c, slot),
    }
}

/// Deletes a slot or an allocation that is only written and freed, with all its users.
pub fn remove_if_unread(c: &mut Combiner, object: Inst) -> Option<Value> {
    let is_heap = matches!(c.f.op(object), Op::Call(_));
    if is_heap && !is_allocation(c.ctx, c.f, object) {
        return None;
    }
    let mut doomed = vec![object];
    let mut next = 0;
    while let Some(&pointer) = doomed.get(next) {
        next += 1;
        for slot in c.f.uses(pointer).filter(|_| !matches!(c.f.op(pointer), Op::ICmp(_))) {
            let (user, index) = (c.f.user(slot), c.f.operand_index(slot));
            let is_harmless = match (c.f.op(user), c.f.intrinsic(c.ctx, user)) {
                _ if is_volatile(c.ctx, c.f, user) => false,
                (Op::Gep(_) | Op::Cast(BitCast | AddrSpaceCast), _) | (_, Some(LifetimeStart | LifetimeEnd)) => true,
                (Op::Store(_), _) => index == 1,
                (Op::Call(_), Some(Memcpy | Memmove | Memset)) => index == 0,
                // An allocation that is left out cannot fail.
                (Op::ICmp(Eq | Ne), _) => {
                    is_heap
                        && pointer == object
                        && c.is_zero(c.f.operand(user, 1 - index))
                        && cannot_be_refused(c, object)
                }
                (Op::Call(_), None) => {
                    is_heap && c.ty(user) == Type::VOID && freed_pointer(c.ctx, c.f, user) == Some(pointer.into())
                        || only_writes_to(c, user, pointer.into())
                }
                _ => false,
            };
            if !is_harmless || doomed.len() > MAX_USES {
                return None;
            }
            doomed.push(user);
        }
    }
    for inst in doomed.into_iter().rev() {
        if c.f.is_placed(inst) {
            if let Op::ICmp(pred) = c.f.op(inst) {
                c.replace_uses(inst, c.int_like(inst, pred == Ne));
            }
            c.erase(inst);
        }
    }
    Some(object.into())
}

/// Whether null can only mean that memory ran out, and not that the alignment asked for is invalid.
fn cannot_be_refused(c: &Combiner, allocation: Inst) -> bool {
    let is_alignment = |index| c.f.call_has_attr(c.ctx, allocation, AttrPlace::Param(index), AttrKind::AllocAlign);
    !null_is_valid(c.ctx, c.f, c.ty(allocation)) && !(0..c.f.call_args(c.ctx, allocation).len()).any(is_alignment)
}

/// Whether all that a call does is to write through this pointer.
fn only_writes_to(c: &Combiner, call: Inst, pointer: Value) -> bool {
    let is_harmless = |(index, &arg): (usize, &Value)| {
        let has = |kind| c.f.call_has_attr(c.ctx, call, AttrPlace::Param(index), kind);
        arg == pointer || !c.is_pointer(arg) || has(AttrKind::ReadOnly) || has(AttrKind::ReadNone)
    };
    let elsewhere = call_memory(c.ctx, c.f, call).with(MemoryLocation::Argument, ModRef::empty()).overall();
    !c.f.has_uses(call)
        && !elsewhere.contains(ModRef::WRITE)
        && always_continues(c.ctx, c.f, call)
        && c.f.call_args(c.ctx, call).iter().enumerate().all(is_harmless)
}
