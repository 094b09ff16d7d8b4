//! Masked loads and stores, gathers and scatters, whose mask is a constant.

use rir_ir::Intrinsic::{MaskedGather, MaskedLoad, MaskedScatter, MaskedStore};
use rir_ir::{Access, Align, Attr, AttrKind, AttrPlace};

use crate::prelude::*;
use crate::vector::demanded::{self, LaneSet};

pub fn visit(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let address = match op {
        MaskedLoad | MaskedGather => 0,
        MaskedStore | MaskedScatter => 1,
        _ => return None,
    };
    let mask = c.f.operand(call, address + 1);
    let plain = Access::plain(match c.f.call_attr(c.ctx, call, AttrPlace::Param(address), AttrKind::Align) {
        Some(&Attr::Int(_, bytes)) => Align::new(bytes)?,
        _ => Align::ONE,
    });
    let is_all = c.int_of(mask).is_some_and(ApInt::is_one);
    // The lanes for which the mask may have this value.
    let lanes = |c: &Combiner, truth: bool| {
        let members = c.lane_count(mask).and(c.ctx.members(mask.as_const()?))?;
        Some(
            (0..)
                .zip(members)
                .filter(|&(_, it)| !c.is(it.into(), !truth))
                .fold(0, |set: LaneSet, (lane, _)| set | 1 << lane),
        )
    };
    rules! { c, call:
        _ if address == 1 && c.int_of(mask).is_some_and(ApInt::is_zero) => { c.erase(call) };
        MaskedLoad(p) if is_all => { super::access_like(c, call, Op::Load(plain), c.ty(call), &[p]) };
        MaskedStore(x, p) if is_all && let _ = super::access_like(c, call, Op::Store(plain), Type::VOID, &[x, p]) => { c.erase(call) };
        _ if address == 1 && let Some(same) = demanded::operand(c, call, 0, lanes(c, true)?, 0) => same;
        _ if address == 0 && let Some(same) = demanded::operand(c, call, 2, lanes(c, false)?, 0) => same;
    }
    None
}
