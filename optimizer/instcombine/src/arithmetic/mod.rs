//! Integer arithmetic, and the rules that its operations have in common.

pub mod add;
pub mod divide;
pub mod mul;
mod negate;
pub mod overflow;
pub mod pointer_difference;
pub mod remainder;
pub mod sub;

pub use negate::negate;

use super::prelude::*;

/// Adds the `nuw` and `nsw` that hold for all values of the operands.
fn infer_wrap_flags(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [x, y]) = c.operands_in(inst.into(), class::binary)?;
    let holds = |flag, signed| when(!c.has(inst, flag) && c.never_overflows(op, signed, x, y), flag);
    let mut gained = holds(NSW, true) | holds(NUW, false);
    if op == Mul && (c.flags(inst) | gained).contains(NSW) && c.non_negative(x) && c.non_negative(y) {
        gained |= NUW;
    }
    c.add_flags(inst, gained)
}

/// `(x << n) + (y << n)` is `(x + y) << n`, and likewise for `sub`.
fn factor_shift(c: &mut Combiner, inst: Inst) -> Option<Value> {
    rules! { c, inst:
        ordered(op:binary(a @ (x << n), b @ (y << n))) if (c.one_use(a) || c.one_use(b))
            && let kept = c.flags(inst) & c.flags(a) & c.flags(b) => op[kept](x, y) <<[kept] n;
    }
    None
}

/// Does arithmetic on extended values before extending, if it cannot overflow there.
fn narrow(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [left, right]) = c.operands_in(inst.into(), class::binary)?;
    let (wide, other) = if op == Sub { (right, left) } else { (left, right) };
    let (cast, [x]) = c.operands_in(wide, class::extension)?;
    let y = match c.operands_as(other, cast) {
        Some([y]) if c.ty(y) == c.ty(x) && (c.one_use(wide) || c.one_use(other)) => y,
        _ if c.one_use(wide) => c.shrunk(other, cast, c.ty(x))?,
        _ => return None,
    };
    let (x, y) = if op == Sub { (y, x) } else { (x, y) };
    let flag = if cast == SExt { NSW } else { NUW };
    c.never_overflows(op, cast == SExt, x, y).then(|| build!(c, cast(op[flag](x, y))))
}

/// The high bits of `x`, with ones above them if `x` is negative, are an arithmetic shift.
pub fn sign_extension_of_high_bits(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, [left, right]) = c.operands_in(inst.into(), class::binary)?;
    let orders = [(left, right), (right, left)];
    orders[..if op == Sub { 1 } else { 2 }].iter().find_map(|&(bits, fill)| {
        let wide = c.peel(bits, Trunc);
        let [x, amount] = c.operands_as(wide, LShr).filter(|_| wide == bits || c.one_use(left) || c.one_use(right))?;
        let [width, count] = c.operands_as(c.peel(amount, ZExt), Sub)?;
        let extension = if op == Sub { ZExt } else { SExt };
        let [test, on_true, on_false] = c.operands_as(c.peel(fill, extension), Select)?;
        let (tested, negative) = c.sign_test(test)?;
        let (ones, zero) = if negative { (on_true, on_false) } else { (on_false, on_true) };
        let [base, shift] = c.operands_as(c.peel(ones, extension), Shl)?;
        let fits =
            c.is(width, c.width(x)) && tested == x && c.is(zero, 0) && c.peel(shift, ZExt) == c.peel(count, ZExt);
        (fits && c.is(base, if op == Sub { 1 } else { -1 })).then(|| build!(c, Trunc(AShr[c.flags(wide)](x, amount))))
    })
}

/// A sum or a difference that is clamped to the range of a narrower type saturates in that type.
pub fn clamp_to_saturation(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (outer, [clamped, first]) =
        c.operands_in(inst.into(), class::min_max).filter(|(op, _)| picks(*op).is_signed())?;
    let [exact, second] = c.operands_as(clamped, opposite(outer)).filter(|_| c.one_use(clamped))?;
    let (high, low) = if outer == SMin { (first, second) } else { (second, first) };
    let limit = Some(c.int_of(high)?.plus(1)).filter(|limit| c.is(low, -limit))?;
    let (wide, narrow) = (limit.width(), limit.exact_log2()? + 1);
    let ty = c.ctx.with_scalar(c.ty(inst), c.ctx.int_type(narrow));
    let fits = |c: &Combiner, operand| {
        narrow < wide && c.may_change_width(wide, narrow) && c.sign_bits(operand) > wide - narrow
    };
    rules! { c, exact:
        one(x + y) if fits(c, x) && fits(c, y) => SExt({ Intrinsic::SAddSat }(Trunc(x, ty), Trunc(y, ty)));
        one(x - y) if fits(c, x) && fits(c, y) => SExt(SSubSat(Trunc(x, ty), Trunc(y, ty)));
    }
    None
}
