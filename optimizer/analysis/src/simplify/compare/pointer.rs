//! Comparisons of addresses.

use rir_ir::{AttrKind, Visibility};

use crate::effects::is_allocation;
use crate::pointer::{is_alloca, object_size, strip_constant_offset, underlying_object, value_attr};
use crate::simplify::prelude::*;

pub fn compare(s: Simplifier, pred: IntPred, a: Value, b: Value) -> Option<bool> {
    // `inbounds` says nothing of the signed order.
    if !s.is_pointer(a) || pred.is_signed() {
        return None;
    }
    let [(first, x), (second, y)] = [a, b].map(|it| strip_constant_offset(s.ctx, s.f, it, !pred.is_equality()));
    if first == second {
        return Some(pred.signed().holds(&x, &y));
    }
    let distance = x - y;
    let stays_inside = |object, offset: &ApInt| {
        let size = object_size(s.ctx, s.f, object).filter(|&size| size > 0)?;
        Some(offset.to_u64().is_some_and(|offset| offset < size))
    };
    let is_inside = stays_inside(first, &distance).zip(stays_inside(second, &-&distance)).is_some_and(|(x, y)| x || y);
    let is_local = |object| is_alloca(s.f, object) || is_by_value(s, object);
    let differ = both(first, second).into_iter().any(|(first, second)| {
        is_inside && is_local(first) && (is_local(second) || second.is_const()) || is_heap_and_other(s, first, second)
    });
    (pred.is_equality() && differ).then_some(pred == Ne)
}

fn is_by_value(s: Simplifier, object: Value) -> bool {
    matches!(object, Value::Arg(_)) && value_attr(s.ctx, s.f, object, AttrKind::ByVal).is_some()
}

/// Whether `heap` is a fresh allocation, and `other` is in an object that no allocator can hand out.
fn is_heap_and_other(s: Simplifier, heap: Value, other: Value) -> bool {
    let other = underlying_object(s.ctx, s.f, other);
    let is_static_slot = |inst| s.f.block_of(inst) == s.f.entry() && s.f.operand(inst, 0).is_const();
    let is_fixed = match other {
        Value::Inst(inst) => is_alloca(s.f, other) && is_static_slot(inst),
        Value::Const(constant) => s.ctx.as_global(constant).map(|global| s.ctx.global(global)).is_some_and(|data| {
            (data.linkage.is_local() || data.visibility != Visibility::Default) && data.thread_local.is_none()
        }),
        _ => is_by_value(s, other),
    };
    is_fixed && underlying_object(s.ctx, s.f, heap).as_inst().is_some_and(|call| is_allocation(s.ctx, s.f, call))
}
