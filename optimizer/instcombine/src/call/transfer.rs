//! `llvm.memcpy`, `llvm.memmove` and `llvm.memset`.

use rir_ir::{Access, Align, Attr, AttrKind, AttrPlace};

use crate::memory::access_like;
use crate::prelude::*;

/// The alignment of a pointer argument; `None` if it has just been raised.
fn alignment(c: &mut Combiner, call: Inst, index: usize) -> Option<Align> {
    let known = Align::from_log2(c.known(c.f.operand(call, index)).min_trailing_zeros());
    match c.f.call_attr(c.ctx, call, AttrPlace::Param(index), AttrKind::Align) {
        Some(&Attr::Int(_, bytes)) if bytes >= known.bytes() => Align::new(bytes),
        _ => {
            c.add_call_attr(call, AttrPlace::Param(index), Attr::Int(AttrKind::Align, known.bytes()));
            None
        }
    }
}

/// The integer type that holds `length` bytes, if one access can move them.
fn word(c: &Combiner, length: Value) -> Option<Type> {
    let bytes = c.int_of(length)?.to_u64().filter(|bytes| matches!(bytes, 1 | 2 | 4 | 8))?;
    Some(c.ctx.int_type(8 * bytes as u32))
}

/// The least that a length may be, if it is a constant or one of two.
pub fn least_length(c: &Combiner, length: Value) -> Option<u64> {
    c.range(length, false).umin().to_u64().filter(|_| length.is_const() || c.as_select(length).is_some())
}

/// Says of the pointers what follows from their being accessed.
fn mark_accessed(c: &mut Combiner, call: Inst, pointers: &[usize]) -> Option<Value> {
    let [_, _, length, volatile] = c.operands(call);
    if !c.is_zero(volatile) || !c.non_zero(length) || is_inline(c, call) {
        return None;
    }
    let least = least_length(c, length).unwrap_or(0);
    pointers.iter().fold(None, |changed, &index| {
        let accessed = super::mark_accessed(c, call, index);
        super::mark_dereferenceable(c, call, index, least).or(accessed).or(changed)
    })
}

fn is_inline(c: &Combiner, call: Inst) -> bool {
    matches!(c.f.intrinsic(c.ctx, call), Some(Intrinsic::MemcpyInline | Intrinsic::MemsetInline))
}

pub fn copy(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [to, from, length, volatile] = c.operands(call);
    let volatile = c.is_one(volatile);
    if c.is_zero(length) || to == from && !volatile {
        return Some(c.erase(call));
    }
    let Some((to_align, from_align)) = alignment(c, call, 0).zip(alignment(c, call, 1)) else {
        return Some(call.into());
    };
    let Some(ty) = word(c, length) else { return mark_accessed(c, call, &[0, 1]) };
    let value = access_like(c, call, Op::Load(Access { volatile, ..Access::plain(from_align) }), ty, &[from]);
    access_like(c, call, Op::Store(Access { volatile, ..Access::plain(to_align) }), Type::VOID, &[value, to]);
    Some(c.erase(call))
}

pub fn fill(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [to, byte, length, volatile] = c.operands(call);
    let volatile = c.is_one(volatile);
    if c.is_zero(length) || c.is_poison(byte) && !volatile {
        return Some(c.erase(call));
    }
    let Some(align) = alignment(c, call, 0) else { return Some(call.into()) };
    let Some((ty, byte)) = word(c, length).zip(c.int_of(byte)) else { return mark_accessed(c, call, &[0]) };
    let value = c.ctx.small_int(ty, i64::from_ne_bytes([byte.low_u64() as u8; 8]));
    access_like(c, call, Op::Store(Access { volatile, ..Access::plain(align) }), Type::VOID, &[value.into(), to]);
    Some(c.erase(call))
}
