//! `trunc`.

use super::retype;
use crate::demanded;
use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst, value: Value) -> Option<Value> {
    let (ty, wide, narrow) = (c.ty(inst), c.width(value), c.width(inst));
    let narrows = c.is_vector(value) || c.may_change_type(c.ty(value), ty);
    rules! { c, value:
        _ if narrows && retype::can_truncate(c, value, ty, 0) => { retype::rebuild(c, value, ty, ZExt) };
        try demanded::simplify(c, inst);
        _ if narrow == 1 && let Some(test) = to_bool(c, inst, value) => test;
        LShr(SExt(x), K) if let most = wide - narrow.max(c.width(x)) && c.all_ints(K, |n| n.limited(wide) <= most) && (c.ty(x) == ty || c.one_use(value))
            && let Some(n) = c.map_lanes(K, |n| Some(ApInt::new(wide, n.limited(c.width(x) - 1).into()))) => SExt(AShr[c.flags(value)](x, Trunc(n, x)));
        one(_) if let Some(lane) = of_lane(c, value, ty) => lane;
        one(op:cast(x)) if narrows && matches!(op, FPToUI | FPToSI) && let Some(kind) = c.ctx.float_kind(c.ty(x)).filter(|kind| kind.is_ieee())
            && narrow as i32 > kind.max_exponent() + i32::from(op == FPToSI) => op(x);
        one(_) if narrows && let Some(narrowed) = of_operation(c, value, ty) => narrowed;
        one(x << K) if narrows && c.all_ints(K, |n| n.limited(narrow) < narrow) && !matches!(c.operands_in(x, class::shr), Some((_, [_, Value::Const(_)]))) => Trunc(x) << Trunc(K);
        one(Ctlz(ZExt(x), poison)) if c.ty(x) == ty && narrow > wide.ilog2() => Ctlz(x, poison) + { wide - narrow };
    }
    let fits_signed = c.sign_bits(value) > wide - narrow;
    c.add_flags(inst, when(fits_signed, NSW) | when(c.masked_zero(value, &ApInt::high_bits(wide, wide - narrow)), NUW))
}

fn to_bool(c: &mut Combiner, inst: Inst, value: Value) -> Option<Value> {
    let lossless = !c.flags(inst).is_empty();
    rules! { c, value:
        C << n if C.bit(0) => Eq(n, 0);
        _op:shr(C, n) if !C.is_negative() && let Some(bit) = C.exact_log2() => Eq(n, bit);
        one(LShr(x, K)) => Ne(x & (1 << K), 0);
        one(LShr(x, K) | x) => Ne(x & ((1 << K) | 1), 0);
        ordered(x ^ y) if lossless => Ne(x, y);
    }
    None
}

fn of_operation(c: &mut Combiner, value: Value, ty: Type) -> Option<Value> {
    let (wide, narrow) = (c.width(value), c.ctx.scalar_bits(ty));
    let modular = |op| matches!(op, Add | Sub | Mul | And | Or | Xor);
    rules! { c, value:
        op:binary(K, x) if modular(op) => op(Trunc(K), Trunc(x));
        op:binary(x, K) if modular(op) => op(Trunc(x), Trunc(K));
        ordered(op:binary(_ext:extension(x), y)) if modular(op) && c.ty(x) == ty => op(x, Trunc(y));
        ordered(op:binary(y, _ext:extension(x))) if modular(op) && c.ty(x) == ty => op(Trunc(y), x);
        op:shr(Trunc(x), K) if c.all_ints(K, |n| n.limited(wide) <= wide - narrow) => Trunc(op[c.flags(value)](x, ZExt(K, x)));
        one(x << n) | one(LShr(y, m)) if narrow.is_power_of_two() && c.masked_zero(y, &ApInt::high_bits(wide, wide - narrow))
            && let Some((op, n)) = funnel_amount(c, n, m, x == y).map(|n| (Fshl, n)).or_else(|| Some((Fshr, funnel_amount(c, m, n, x == y)?)))
            && let n = build!(c, ZExt(n)) && let high = build!(c, Trunc(x)) => op(high, { if x == y { high } else { build!(c, Trunc(y)) } }, n);
    }
    None
}

/// The amount of the narrow funnel shift whose halves move by `amount` and by `rest`.
fn funnel_amount(c: &Combiner, amount: Value, rest: Value, rotates: bool) -> Option<Value> {
    let width = c.width(c.root);
    let mask = width - 1;
    rules! { c, amount, rest:
        n, one({ width } - n) if rotates || c.known(n).umax().limited(width) < width => n;
        n & { mask }, -n & { mask } if rotates => n;
        ZExt(n & { mask }), ZExt(-n & { mask }) if rotates => n;
    }
    None
}

/// Some whole lane of a vector that was cast to an integer, or a part of a lane that was extracted.
fn of_lane(c: &mut Combiner, value: Value, ty: Type) -> Option<Value> {
    let (bits, start) = match c.with_int(value) {
        Some((LShr, bits, n)) => (bits, shift_amount(n)?),
        _ => (value, 0),
    };
    // The vector as `count` integers like `bits`, of which that is number `at`.
    let (vector, count, at) = match c.parts(bits).filter(|_| !c.is_vector(bits))? {
        (Op::Cast(BitCast), &[vector]) if c.is_vector(vector) => (vector, 1, 0),
        (Op::ExtractElement, &[vector, at]) if c.one_use(bits) => {
            let count = c.lane_count(vector)?;
            (vector, count, Some(c.int_of(at)?.limited(count)).filter(|&at| at < count)?)
        }
        _ => return None,
    };
    let (whole, width) = (c.width(bits), c.ctx.scalar_bits(ty));
    if !whole.is_multiple_of(width) || !start.is_multiple_of(width) {
        return None;
    }
    let lanes = c.cast(BitCast, vector, c.ctx.vector_type(ty, rir_ir::Lanes::fixed(whole / width * count)));
    let index = if c.ctx.layout.big_endian { whole - width - start } else { start } / width;
    Some(c.extract(lanes, c.lane_index(whole / width * at + index)))
}
