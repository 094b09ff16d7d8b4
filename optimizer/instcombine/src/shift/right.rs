//! `lshr` and `ashr`.

use crate::prelude::*;

pub fn logical(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([value, amount], flags) = (c.operands(inst), c.flags(inst));
    let own = c.flags(value);
    rules! { c, value, amount:
        one(!x), TOP => ZExt(Sgt(x, -1));
        one((x <<[NUW] n) -[NUW] y), n if flags.contains(EXACT) => x -[own] LShr[EXACT](y, n);
        one(y -[NUW] (x <<[NUW] n)), n if flags.contains(EXACT) => LShr[EXACT](y, n) -[own] x;
        one(op:binary(x <<[NUW] n, y)), n if op.is_bitwise() || (op == Add && own.contains(NUW)) => op[own](LShr[flags & when(op != And, EXACT)](y, n), x);
        _, C if let Some(n) = shift_amount(C) && let Some(simpler) = logical_by(c, inst, value, n) => simpler;
        try super::infer_flags(c, inst);
        one(x << n), n => LShr(-1, n) & x;
        -1 << n, n => LShr(-1, n);
    }
    None
}

fn logical_by(c: &mut Combiner, inst: Inst, value: Value, n: u32) -> Option<Value> {
    let (flags, own, width, ty) = (c.flags(inst), c.flags(value), c.width(inst), c.ty(inst));
    let (kept, top) = (ApInt::low_bits(width, width - n), n == width - 1);
    let counts = width.is_power_of_two() && n == width.ilog2();
    let narrows = |c: &Combiner, x| c.ctx.is_vector(ty) || c.may_change_type(ty, c.ty(x));
    rules! { c, value:
        one(Ctpop(x)) if counts => ZExt(Eq(x, -1));
        one(op:intrinsic(x)) if counts && matches!(op, Ctlz | Cttz) => ZExt(Eq(x, 0));
        x << { n } => x & kept;
        x <<[NUW] C if let Some(m) = shift_amount(C) && m < n => LShr[flags](x, { n - m });
        x <<[NUW] C if let Some(m) = shift_amount(C) => x <<[NUW | when(n > 0, NSW)] { m - n };
        one(x << C) if let Some(m) = shift_amount(C) && m < n => LShr[flags](x, { n - m }) & kept;
        one(x << C) if let Some(m) = shift_amount(C) => (x << { m - n }) & kept;
        one(one(x << { n }) + y) => (LShr(y, n) + x) & kept;
        one(ZExt(x)) if narrows(c, x) && n < c.width(x) => ZExt(LShr(x, n));
        SExt(x) if c.is_bool(x) => Select(x, kept, 0);
        one(SExt(x)) if narrows(c, x) && top => ZExt(LShr(x, TOP));
        one(SExt(x)) if narrows(c, x) && n == width - c.width(x) => ZExt(AShr(x, { n.min(c.width(x) - 1) }));
        one(-x | x) if top => ZExt(Ne(x, 0));
        one(x -[NSW] y) if top => ZExt(Slt(x, y));
        one(SRem(x, 2)) if top && c.not_undef(x) => LShr(x, n) & x;
        one((x + -1) & !x) if top => ZExt(Eq(x, 0));
        one(Trunc(t @ LShr(x, C))) if let Some(m) = shift_amount(C) && m + n < c.width(x) && (c.one_use(t) || m >= c.width(x) - width)
            => Trunc(LShr(x, { m + n })) & kept;
        x *[NUW] C if width > 2 && C.plus(-1).exact_log2() == Some(n) && n * 2 == width => x;
        one(x *[NUW] C) if width > 2 && C.plus(-1).exact_log2() == Some(n) && c.not_undef(x) => x +[own] LShr[flags](x, n);
        one(x *[NUW] C) if C.trailing_zeros() >= n => x *[NUW | NSW] { C.lshr(n) };
        one(x *[NSW] C) if width > 2 && !top && C.plus(-1).exact_log2() == Some(n) && c.not_undef(x) => x +[NSW] LShr[flags](x, n);
        one(Bswap(one(ZExt(x)))) if c.width(x).is_multiple_of(16) && let gap = width - c.width(x) && n >= gap => ZExt(LShr(Bswap(x), { n - gap }));
        one(Bswap(one(ZExt(x)))) if c.width(x).is_multiple_of(16) => ZExt(Bswap(x)) << { width - c.width(x) - n };
        ordered(a @ ZExt(x) + b @ ZExt(y)) if n == 1 && c.is_bool(x) && c.is_bool(y) && [value, a, b].iter().any(|&part| c.one_use(part)) => a & b;
        one(ordered(one(ZExt(x)) + one(ZExt(y)))) if n > 1 && c.width(x) == n && c.width(y) == n => ZExt(Ult(!x, y));
    }
    None
}

pub fn arithmetic(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([value, amount], flags, width, ty) = (c.operands(inst), c.flags(inst), c.width(inst), c.ty(inst));
    if let Some(n) = c.int_of(amount).and_then(shift_amount) {
        let (top, own) = (n == width - 1, c.flags(value));
        rules! { c, value:
            ZExt(x) << { n } if n == width - c.width(x) => SExt(x);
            x <<[NSW] C if let Some(m) = shift_amount(C) && m < n => AShr[flags](x, { n - m });
            x <<[NSW] C if let Some(m) = shift_amount(C) => x <<[own] { m - n };
            AShr(x, C) if let Some(m) = shift_amount(C) => AShr(x, { (m + n).min(width - 1) });
            one(SExt(x)) if c.ctx.is_vector(ty) || c.may_change_type(ty, c.ty(x)) => SExt(AShr(x, { n.min(c.width(x) - 1) }));
            one(-x | x) if top => SExt(Ne(x, 0));
            one(x -[NSW] y) if top => SExt(Slt(x, y));
            one((x + -1) & !x) if top => SExt(Eq(x, 0));
            one(x *[NSW] C) if width > 2 && !top && C.plus(-1).exact_log2() == Some(n) && c.not_undef(x)
                => x +[own] { if own.contains(NUW) { LShr } else { AShr } }[flags](x, n);
        }
    }
    rules! { c, value, amount:
        try super::infer_flags(c, inst);
        one(x << TOP), TOP => -(x & 1);
        t << m, m if let Some(simpler) = extend_high_bits(c, t, m) => simpler;
        x, n if c.non_negative(x) => LShr[flags](x, n);
        one(!x), n => !AShr(x, n);
    }
    None
}

/// Sign-extending the `n` bits that a right shift has just brought down from the top.
fn extend_high_bits(c: &mut Combiner, bits: Value, amount: Value) -> Option<Value> {
    let count = |amount, width: u32| {
        c.operands_as(c.peel(amount, ZExt), Sub).filter(|&[all, _]| c.is(all, width)).map(|[_, n]| c.peel(n, ZExt))
    };
    let wide = c.peel(bits, Trunc);
    let (op, [x, down]) = c.operands_in(wide, class::shr)?;
    count(amount, c.width(bits)).filter(|&n| count(down, c.width(x)) == Some(n))?;
    let one_dies = wide == bits || c.operands::<2>(c.root).iter().any(|&operand| c.one_use(operand));
    if op == AShr { Some(bits) } else { one_dies.then(|| build!(c, Trunc(AShr[c.flags(wide)](x, down)))) }
}
