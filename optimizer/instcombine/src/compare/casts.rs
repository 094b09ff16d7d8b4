//! Comparing values before they are cast.

use crate::prelude::*;

pub fn visit(c: &mut Combiner, p: IntPred, left: Value, right: Value) -> Option<Value> {
    let (one_dies, both) = (c.one_use(left) || c.one_use(right), c.flags(left) & c.flags(right));
    let fits = |c: &Combiner, pointer, int| c.width(pointer) == c.width(int);
    let lanewise = |c: &Combiner| c.bool_type(left) == c.bool_type(c.peel(left, BitCast));
    let lossless = |flags: Flags| flags.contains(NSW) || (flags.contains(NUW) && !p.is_signed());
    rules! { c, left, right:
        PtrToInt(x), PtrToInt(y) if fits(c, x, left) && c.ty(x) == c.ty(y) => p(x, y);
        PtrToInt(x), 0 if fits(c, x, left) => p(x, 0);
        IntToPtr(x), IntToPtr(y) if fits(c, left, x) && c.ty(x) == c.ty(y) => p(x, y);
        IntToPtr(x), 0 if fits(c, left, x) => p(x, 0);
        Trunc(x), Trunc(y) if lossless(both) && (c.ty(x) == c.ty(y) || (c.one_use(left) && c.one_use(right))) && widens(c, left, x)
            => p(x, { if both.contains(NUW) { ZExt } else { SExt } }(y, x));
        try of_truncated(c, p, left, right);
        try of_truncated(c, p.swapped(), right, left);
        ZExt(x), SExt(y) if p.is_equality() && c.is_bool(x) && c.is_bool(y) => p(x | y, 0);
        SExt(x), ZExt(y) if p.is_equality() && c.is_bool(x) && c.is_bool(y) => p(x | y, 0);
        ZExt(x), ZExt(y) if c.ty(x) == c.ty(y) || one_dies => { widest(c, p.unsigned(), ZExt, x, y) };
        SExtLike(x), SExtLike(y) if c.ty(x) == c.ty(y) || one_dies => { widest(c, p, SExt, x, y) };
        op:extension(x), K if let Some(k) = c.shrunk(K, op, c.ty(x)) => { if op == ZExt { p.unsigned() } else { p } }(x, k);
        SExt(x), C if p == Ult => Sgt(x, -1);
        SExt(x), C if p == Ugt => Slt(x, 0);
        BitCast(SIToFP(x)), 0 if lanewise(c) && (p.is_equality() || p.is_signed()) => p(x, 0);
        BitCast(SIToFP(x)), C if lanewise(c) && ((p == Slt && C.is_one()) || (p == Sgt && C.is_all_ones())) && c.width(x) > 1
            => p(x, { C.sext(c.width(x)) });
        one(BitCast(x)), -1 if p.is_equality() && !c.is_vector(left) && c.is_int(x) && let Some(x) = c.inverted(x) => p(BitCast(x, left), 0);
        one(BitCast(_op:extension(x))), 0 if p.is_equality() && !c.is_vector(left) && let Some(bits) = c.ctx.primitive_bits(c.ty(x)) => p(BitCast(x, { c.ctx.int_type(bits as u32) }), 0);
        BitCast(UIToFP(x)), 0 if lanewise(c) && p.is_equality() => p(x, 0);
    }
    None
}

/// Whether comparing `wide` is no worse than comparing `narrow`.
fn widens(c: &Combiner, narrow: Value, wide: Value) -> bool {
    let good = |width| matches!(width, 8 | 16 | 32) || c.ctx.layout.is_native_width(width);
    good(c.width(wide)) || !good(c.width(narrow))
}

fn of_truncated(c: &mut Combiner, p: IntPred, left: Value, right: Value) -> Option<Value> {
    rules! { c, left, right:
        Trunc[NUW](x), one(ZExt(y)) if !p.is_signed() && widens(c, left, x) => p(x, ZExt(y, x));
        Trunc[NSW](x), one(op:extension(y)) if widens(c, left, x) => p(x, op(y, x));
    }
    None
}

/// Compares two values in the wider of their types.
fn widest(c: &mut Combiner, p: IntPred, cast: CastOp, x: Value, y: Value) -> Value {
    let wide = if c.width(x) > c.width(y) { x } else { y };
    build!(c, p(cast(x, wide), cast(y, wide)))
}
