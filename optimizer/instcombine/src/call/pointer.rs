//! Intrinsics from a pointer to a pointer.

use rir_ir::Intrinsic::{LaunderInvariantGroup, PtrMask, StripInvariantGroup};
use rir_ir::{Align, Attr, AttrKind, AttrPlace};

use crate::prelude::*;

pub fn visit(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let is_barrier = |op| matches!(op, LaunderInvariantGroup | StripInvariantGroup);
    rules! { c, call:
        op(inner:intrinsic(p)) if is_barrier(op) && is_barrier(inner) => op(p);
        PtrMask(one(PtrMask(p, m)), n) => PtrMask(p, m & n);
        PtrMask(_, mask) if let align = Align::from_log2(c.known(mask).min_trailing_zeros()) && declared_align(c, call) < align.bytes()
            => { c.add_call_attr(call, AttrPlace::Return, Attr::Int(AttrKind::Align, align.bytes())) };
    }
    None
}

fn declared_align(c: &Combiner, call: Inst) -> u64 {
    match c.f.call_attr(c.ctx, call, AttrPlace::Return, AttrKind::Align) {
        Some(&Attr::Int(_, bytes)) => bytes,
        _ => 1,
    }
}
