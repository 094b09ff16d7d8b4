//! `zext` and `sext`.

use super::retype;
use crate::prelude::*;

pub fn with_zeros(c: &mut Combiner, inst: Inst, value: Value) -> Option<Value> {
    let (ty, wide, narrow) = (c.ty(inst), c.width(inst), c.width(value));
    if c.may_change_type(c.ty(value), ty)
        && let Some(wrong) = retype::can_zero_extend(c, value, ty, 0)
    {
        let (result, mask) = (retype::rebuild(c, value, ty, ZExt), ApInt::low_bits(wide, narrow - wrong));
        return Some(if c.masked_zero(result, &!&mask) { result } else { build!(c, result & mask) });
    }
    rules! { c, value:
        _ if narrow == 1 && c.has(inst, NNEG) => 0;
        Trunc[NUW](x) => ZExt[c.flags(inst)](x);
        Trunc(x) if c.width(x) < wide => ZExt(x & { ApInt::low_bits(c.width(x), narrow) });
        Trunc(x) => Trunc(x) & { ApInt::low_bits(wide, narrow) };
        try of_test(c, value, ty);
        one(t @ one(Trunc(x) & K) ^ K) if c.ty(x) == ty => (x & ZExt(K)) ^ ZExt(K);
        Trunc(x) & K if c.ty(x) == ty => x & ZExt(K);
    }
    let is_amount = |slot| matches!(c.f.op(c.f.user(slot)), Op::Bin(Shl | LShr | AShr)) && c.f.operand_index(slot) == 1;
    let only_shifts = c.one_use(inst) && c.f.uses(inst).all(is_amount) && narrow > wide.next_power_of_two().ilog2();
    c.add_flags(inst, when(!c.has(inst, NNEG) && (only_shifts || c.non_negative(value)), NNEG))
}

/// A comparison that tests one bit is that bit.
fn of_test(c: &mut Combiner, test: Value, ty: Type) -> Option<Value> {
    rules! { c, test:
        Slt(x, 0) if c.is_int(x) => ZExt(LShr(x, TOP));
        p:equality(x, 0) if c.is_int(x) && let Some(bit) = (!c.known(x).zero).exact_log2() && bit + 1 != c.ctx.scalar_bits(ty) && (c.ty(x) == ty || p == Ne || bit == 0)
            && let low = if bit == 0 { x } else { build!(c, LShr(x, bit)) } => ZExt({ if p == Eq { build!(c, low ^ 1) } else { low } });
        one(p:equality(one((1 << n) & x), 0)) if c.ty(x) == ty || p == Ne => ZExt(LShr({ if p == Eq { build!(c, !x) } else { x } }, n) & 1);
    }
    None
}

pub fn with_sign(c: &mut Combiner, inst: Inst, value: Value) -> Option<Value> {
    let (ty, wide, narrow) = (c.ty(inst), c.width(inst), c.width(value));
    let gap = wide - narrow;
    rules! { c, value:
        _ if c.non_negative(value) => ZExt[NNEG](value);
        _ if c.may_change_type(c.ty(value), ty) && retype::can_sign_extend(c, value, ty, 0) && let result = retype::rebuild(c, value, ty, SExt)
            => { if c.sign_bits(result) > gap { result } else { build!(c, AShr(result << gap, gap)) } };
        Trunc(x) if c.has(value, NSW) || c.sign_bits(x) > c.width(x) - narrow => SExt(x);
        one(Trunc(x)) if c.ty(x) == ty => AShr(x << gap, gap);
        one(Trunc(LShr(x, D))) if c.equals(D, D.width() - narrow) => SExt(AShr(x, D));
        Slt(x, 0) if c.is_int(x) => SExt(AShr(x, TOP));
        one(p:equality(x, C)) if c.is_int(x) && let Some(bit) = (!c.known(x).zero).exact_log2() && (C.is_zero() || C.exact_log2() == Some(bit))
            => SExt({ if C.is_zero() == (p == Eq) { build!(c, LShr(x, bit) + -1) } else { build!(c, AShr(x << { C.width() - 1 - bit }, TOP)) } });
        AShr(Trunc(x) << K, K) if c.ty(x) == ty && c.all_ints(K, |n| shift_amount(n).is_some()) && let n = build!(c, ZExt(K) + gap) => AShr(x << n, n);
        one(AShr(one(Trunc(x)), TOP)) => SExt(AShr(x << { c.width(x) - narrow }, TOP));
        one(op:three_way(x, y)) => op(x, y);
    }
    None
}
