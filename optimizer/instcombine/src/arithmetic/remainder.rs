//! `urem` and `srem`.

use super::divide::{divisor, narrow_unsigned};
use super::mul::frozen;
use crate::demanded;
use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let (op, []) = c.operands_in(inst.into(), class::binary)?;
    rules! { c, inst:
        try divisor(c, inst, op);
        try demanded::simplify(c, inst);
        try of_multiples(c, inst, op);
        URem(_, _) if let Some(narrow) = narrow_unsigned(c, inst, URem) => narrow;
        URem(x, y) if c.power_of_two(y, true) => x & (y + -1);
        URem(1, y) => ZExt(Ne(y, 1));
        URem(x, K) if c.all_ints(K, ApInt::is_negative) && let x = frozen(c, x) => Select(Ult(x, K), x, x - K);
        URem(x, SExt(y)) if c.is_bool(y) && let x = frozen(c, x) => Select(Eq(x, -1), 0, x);
        URem(t @ (x + 1), y) if c.truth(Ult, x, y) == Some(true) && c.not_undef(y) && let t = frozen(c, t) => Select(Eq(t, y), 0, t);
        SRem(x, K) if let Some(positive) = c.map_lanes(K, |k| Some(k.abs())) && positive != K => SRem(x, positive);
        SRem(one(-[NSW] x), y) => -[NSW] SRem(x, y);
        SRem(x, y) if c.non_negative(x) && c.non_negative(y) => URem(x, y);
    }
    None
}

/// A constant multiple of a variable: `x * C`, `x << C`, or `C << x`, for which the flag is set.
fn multiple(c: &Combiner, value: Value, signed: bool) -> Option<(Value, ApInt, bool)> {
    match c.operands_in(value, class::binary)? {
        (Mul, [x, k]) => Some((x, c.int_of(k)?.clone(), false)),
        (Shl, [k, x]) if k.is_const() => Some((x, c.int_of(k)?.clone(), true)),
        (Shl, [x, k]) => {
            let (width, n) = (c.width(x), shift_amount(c.int_of(k)?)?);
            (n + u32::from(signed) < width).then(|| (x, ApInt::one_bit(width, n), false))
        }
        _ => None,
    }
}

/// `(x * a) % (x * b)`.
fn of_multiples(c: &mut Combiner, inst: Inst, op: BinOp) -> Option<Value> {
    let ([left, right], signed) = (c.operands(inst), op == SRem);
    let ((x, a, shifted), (y, b, also)) = (multiple(c, left, signed)?, multiple(c, right, signed)?);
    let rest = rir_ir::eval::int_binary(op, NO_FLAGS, &a, &b).ok().filter(|_| (x, shifted) == (y, also))?;
    let (safe, own) = (no_wrap(signed), c.flags(left));
    let flags = match () {
        _ if rest.is_zero() && own.contains(safe) => return Some(c.int_like(x, 0)),
        _ if rest == a && c.has(right, safe) => own | safe,
        _ if a.uge(&b) && own.contains(safe) && (!signed || c.has(right, NSW)) => own | NSW,
        _ => return None,
    };
    Some(if shifted { build!(c, rest <<[flags] x) } else { build!(c, x *[flags] rest) })
}
