//! Stack slots, and heap allocations that are never read.

use rir_ir::Intrinsic::{LifetimeEnd, LifetimeStart, Memcpy, Memmove, Memset};

use crate::analysis::effects::{freed_pointer, is_allocation, is_volatile};
use crate::passes::instcombine::prelude::*;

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
        for slot in c.f.uses(pointer) {
            let (user, index) = (c.f.user(slot), c.f.operand_index(slot));
            let is_harmless = match (c.f.op(user), c.f.intrinsic(c.ctx, user)) {
                _ if is_volatile(c.ctx, c.f, user) => false,
                (Op::Gep(_) | Op::Cast(BitCast | AddrSpaceCast), _) | (_, Some(LifetimeStart | LifetimeEnd)) => true,
                (Op::Store(_), _) => index == 1,
                (Op::Call(_), Some(Memcpy | Memmove | Memset)) => index == 0,
                (Op::Call(_), None) => {
                    is_heap && c.ty(user) == Type::VOID && freed_pointer(c.ctx, c.f, user) == Some(pointer.into())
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
            c.erase(inst);
        }
    }
    Some(object.into())
}
