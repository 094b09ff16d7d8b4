//! `icmp eq` and `icmp ne` of two variables.

use crate::prelude::*;

pub fn visit(c: &mut Combiner, p: IntPred, left: Value, right: Value) -> Option<Value> {
    let (below, one_dies) = (if p == Eq { Ult } else { Uge }, c.one_use(left) || c.one_use(right));
    rules! { c, left, right:
        one(x ^ C1), y ^ C2 => p(x, y ^ (C1 ^ C2));
        one(x & z), one(y & z) => p((x ^ y) & z, 0);
        x & z, y & z if one_dies && let Some(difference) = c.simplify_bin(Xor, x, y) => p(difference & z, 0);
        one(x | K), one(y | K) => p((x ^ y) & !K, 0);
        one(op:shr(x, D)), one(op(y, D)) if let Some(n) = shift_amount(D) => below(x ^ y, { ApInt::one_bit(D.width(), n) });
        one(x << C), one(y << C) if let Some(n) = shift_amount(C) => p((x ^ y) & { ApInt::low_bits(C.width(), C.width() - n) }, 0);
        one(Trunc(t @ one(LShr(x, C1)))), C2 if let Some(n) = shift_amount(C1) && !c.one_use(x) && let wide = C1.width() && n + C2.width() <= wide
            => p(x & { ApInt::low_bits(wide, C2.width()).shl(n) }, { C2.zext(wide).shl(n) });
        op:intrinsic(x), op(y) if matches!(op, Bswap | BitReverse) => p(x, y);
        op:intrinsic(x, x, n), op(y, y, n) if matches!(op, Fshl | Fshr) => p(x, y);
        one(op:intrinsic(x, x, n)), one(op(y, y, m)) if matches!(op, Fshl | Fshr) && c.width(x).is_power_of_two() && c.not_undef(x) && c.not_undef(y) => p(op(x, x, n - m), y);
    }
    either_way(c, p, left, right).or_else(|| either_way(c, p, right, left))
}

fn either_way(c: &mut Combiner, p: IntPred, left: Value, right: Value) -> Option<Value> {
    let (below, above) = (if p == Eq { Ult } else { Uge }, if p == Eq { Ult } else { Ugt });
    let bound = 1 + i32::from(p == Eq);
    rules! { c, left, right:
        ZExt(x), y & C if (c.one_use(left) || c.one_use(right)) && C.is_mask() && C.active_bits() == c.width(x) => p(x, Trunc(y, x));
        one((x + -1) & x), 0 => above(Ctpop(x), bound);
        one(-x & x), x => above(Ctpop(x), bound);
        one(AShr(x << C, C)), x if let Some(n) = shift_amount(C).filter(|&n| n > 0) && let half = ApInt::one_bit(C.width(), C.width() - n - 1)
            => below(x + { half.clone() }, { half.shl(1) });
        one(LShr(x, TOP)), one(ZExt(t)) if c.is_bool(t) => p(Slt(x, 0), t);
        one(AShr(x, TOP)), one(SExt(t)) if c.is_bool(t) => p(Slt(x, 0), t);
        one(x | K), K => p(x & !K, 0);
        one(!x & y), 0 if !y.is_const() && c.power_of_two(y, false) => { p.inverse() }(y & x, 0);
        one(x ^ K), y if !y.is_const() && !c.is(K, -1) => p(x ^ y, K);
        _ & y, y if !y.is_const() && c.power_of_two(y, false) => { p.inverse() }(left, 0);
        URem(x, y), 0 if let (known, divisor) = (c.known(x), c.known(y)) && known.max_ones() == 1 && divisor.min_ones() >= 2 => p(x, 0);
    }
    None
}
