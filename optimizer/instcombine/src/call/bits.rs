//! Intrinsics that count and move bits.

use rir_ir::{Attr, AttrKind, AttrPlace};

use crate::demanded;
use crate::prelude::*;

pub fn visit(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    match op {
        Ctlz | Cttz => count_zeros(c, call, op),
        Ctpop => count_ones(c, call),
        Bswap | BitReverse => reverse(c, call, op),
        _ => funnel(c, call, op),
    }
}

/// Gives the call the range of its result, unless it has one.
fn declare_range(c: &mut Combiner, call: Inst, least: u32, most: u32) -> Option<Value> {
    let is_declared =
        c.f.call_has_attr(c.ctx, call, AttrPlace::Return, AttrKind::Range) || c.f.metadata(call).has(MdKind::RANGE);
    let [lower, upper] = [least, most + 1].map(|bound| ApInt::new(c.width(call), bound.into()));
    (!is_declared && c.width(call) > 1).then(|| c.add_call_attr(call, AttrPlace::Return, Attr::Range(lower, upper)))
}

fn count_zeros(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let ([x, flag], width) = (c.operands(call), c.width(call));
    let poisons = c.is_one(flag);
    let known = c.known(x);
    let (least, most) = match op {
        Cttz => (known.min_trailing_zeros(), known.max_trailing_zeros()),
        _ => (known.min_leading_zeros(), known.max_leading_zeros()),
    };
    rules! { c, call:
        op(BitReverse(y)) => { if op == Cttz { Ctlz } else { Cttz } }(y, flag);
        _ if width == 1 && poisons => 0;
        _ if width == 1 => !x;
        Cttz(-y) => { c.set_operand(call, 0, y) };
        Cttz(-y & y) => { c.set_operand(call, 0, y) };
        Cttz(one(SExt(y))) => Cttz(ZExt(y), flag);
        Cttz(one(ZExt(y))) if poisons => ZExt(Cttz(y, true));
        Cttz(Abs(y)) => { c.set_operand(call, 0, y) };
        Cttz(K << y) if poisons => Cttz(K, true) + y;
        Cttz(LShr[EXACT](K, y)) if poisons => Cttz(K, true) - y;
        Cttz(LShr(-1, y) + 1) => width - y;
        Ctlz(LShr(K, y)) if poisons => Ctlz(K, true) + y;
        Ctlz(K <<[NUW] y) if poisons => Ctlz(K, true) - y;
        Ctlz(one(!y & (y + -1))) => width - Cttz(y, false);
        _ if least == most => least;
        _ if !poisons && c.non_zero(x) => { c.set_operand(call, 1, c.ctx.bool(true)) };
    }
    declare_range(c, call, least, most)
}

fn count_ones(c: &mut Combiner, call: Inst) -> Option<Value> {
    let ([x], width) = (c.operands(call), c.width(call));
    let known = c.known(x);
    rules! { c, x:
        op:intrinsic(y) if matches!(op, Bswap | BitReverse) => { c.set_operand(call, 0, y) };
        op:intrinsic(y, y) if matches!(op, Fshl | Fshr) => { c.set_operand(call, 0, y) };
        one(y | -y) => width - Cttz(y, false);
        !y & (y + -1) => Cttz(y, false);
        one(ZExt(y)) => ZExt(Ctpop(y));
        _ if let Some(bit) = known.umax().exact_log2() => LShr(x, bit);
        _ if c.power_of_two(x, true) => ZExt(Ne(x, 0));
    }
    declare_range(c, call, known.min_ones().max(c.non_zero(x).into()), known.max_ones())
}

fn reverse(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let ([x], width) = (c.operands(call), c.width(call));
    let known = c.known(x);
    let (high, low) = (known.min_leading_zeros() & !7, known.min_trailing_zeros() & !7);
    let is_whole_bytes = |c: &Combiner, by| op == Bswap && c.known(by).min_trailing_zeros() >= 3;
    rules! { c, x:
        ZExt(test) if op == BitReverse && c.is_bool(test) => Select(test, SMIN, 0);
        one(y << by) if is_whole_bytes(c, by) => LShr(Bswap(y), by);
        one(LShr(y, by)) if is_whole_bytes(c, by) => Bswap(y) << by;
        _ if op == Bswap && high + low + 8 == width && high > low => x <<[NUW] { high - low };
        _ if op == Bswap && high + low + 8 == width => LShr[EXACT](x, { low - high });
        Trunc(Bswap(y)) if op == Bswap => Trunc(LShr(y, { c.width(y) - width }));
        one(ordered(logic:logic(op(y), op(z)))) => logic(y, z);
        one(ordered(logic:logic(one(op(y)), z))) => logic(y, op(z));
        one(ordered(logic:logic(y, one(op(z))))) => logic(op(y), z);
    }
    None
}

fn funnel(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let ([high, low, by], width) = (c.operands(call), c.width(call));
    let is_nothing = |c: &Combiner, x| c.is_zero(x) || c.is_undef(x);
    let modulus = c.int_like(by, width);
    rules! { c, high, low, by:
        _, _, K if let Some(reduced) = c.fold(Op::Bin(URem), c.ty(K), &[K, modulus]) && reduced != K
            => { c.set_operand(call, 2, reduced) };
        x, y, K if op == Fshr && c.non_zero(K) => Fshl(x, y, width - K);
        x, y, K if op == Fshl && is_nothing(c, y) => x << K;
        x, y, K if op == Fshl && is_nothing(c, x) && c.non_zero(K) => LShr(y, width - K);
        x, x, 8 if width == 16 => Bswap(x);
        x, y, C if op == Fshl && let Some(by) = shift_amount(C) && c.known(y).min_leading_zeros() >= by => x << C;
        x, y, C if op == Fshl && let Some(by) = shift_amount(C) && by > 0
            && c.known(x).min_trailing_zeros() >= width - by => LShr(y, width - C);
        x, 0, _ if op == Fshl && width.is_power_of_two() => x << (by & TOP);
    }
    width.is_power_of_two().then(|| demanded::operand(c, call, 2, ApInt::low_bits(width, width.ilog2())))?
}
