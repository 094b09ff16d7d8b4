//! Comparing pointers by their offsets from a common base.

use rir_analysis::pointer::null_is_valid;

use crate::arithmetic::pointer_difference::{CommonBase, shared_flags, total_offset};
use crate::prelude::*;

pub fn visit(c: &mut Combiner, p: IntPred, left: Value, right: Value) -> Option<Value> {
    let gep = c.as_gep(left).or(c.as_gep(right)).filter(|_| !p.is_signed())?;
    let base = c.f.operand(gep, 0);
    if p.is_equality()
        && c.is(right, 0)
        && c.has(gep, Flags::INBOUNDS)
        && !null_is_valid(c.ctx, c.f, c.ty(gep))
        && c.ty(base) == c.ty(gep)
    {
        return Some(build!(c, p(base, 0)));
    }
    let Some(common) = CommonBase::of(c, left, right) else { return same_indices(c, p, left, right) };
    let flags = shared_flags(c, &common.left) & shared_flags(c, &common.right);
    if (!p.is_equality() && !flags.intersects(NUW | Flags::INBOUNDS)) || common.is_expensive(c) {
        return None;
    }
    let ty = c.ctx.index_type(c.ty(left));
    let (x, y) = (total_offset(c, &common.left, ty)?, total_offset(c, &common.right, ty)?);
    Some(if flags.contains(NUW) {
        build!(c, p[when(flags.contains(Flags::NUSW), SAMESIGN)](x, y))
    } else {
        build!(c, { p.signed() }(x, y))
    })
}

/// The same offset from two bases.
fn same_indices(c: &mut Combiner, p: IntPred, left: Value, right: Value) -> Option<Value> {
    let (a, b) = (c.as_gep(left)?, c.as_gep(right)?);
    let ([x], [y]) = (c.operands(a), c.operands(b));
    let alike = c.f.op(a) == c.f.op(b)
        && c.f.operands(a)[1..] == c.f.operands(b)[1..]
        && c.ty(x) == c.ty(a)
        && c.ty(y) == c.ty(a);
    (alike && (p.is_equality() || !shared_flags(c, &[a, b]).is_empty())).then(|| build!(c, p(x, y)))
}
