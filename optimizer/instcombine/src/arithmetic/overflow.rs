//! What is made of the two results of an `llvm.*.with.overflow`.

use rir_ir::Intrinsic::{SAddSat, UAddWithOverflow, UMulWithOverflow};

use crate::prelude::*;

/// The intrinsic and its operands, if one call gives both `flag` and `result`.
fn checked(c: &Combiner, flag: Value, result: Value) -> Option<(Intrinsic, Value, Value)> {
    c.overflow_result(flag, 1).filter(|&call| c.overflow_result(result, 0) == Some(call))
}

/// `overflows ? limit : result` is saturating arithmetic, if the limit is the end that was passed.
pub fn saturation(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [flag, limit, result] = c.operands(inst);
    let (intrinsic, x, y) = checked(c, flag, result)?;
    let saturating = match intrinsic.overflow_operation()? {
        (Add, false) if c.is(limit, -1) => UAddSat,
        (Sub, false) if c.is(limit, 0) => USubSat,
        (Add, true) if is_passed_end(c, limit, Add, x, y)? => SAddSat,
        (Sub, true) if is_passed_end(c, limit, Sub, x, y)? => SSubSat,
        _ => return None,
    };
    Some(build!(c, saturating(x, y)))
}

/// Whether `limit` is the signed maximum whenever `x op y` is too large, and the minimum whenever it is too small.
fn is_passed_end(c: &Combiner, limit: Value, op: BinOp, x: Value, y: Value) -> Option<bool> {
    let (p, tested, bound) = test_for_maximum(c, limit).filter(|_| c.width(x) > 2)?;
    let range = |p, bound| ConstantRange::exact_icmp(p, &ApInt::zero(c.width(x)).plus(bound));
    let (too_large, too_small) = match op {
        Add if tested == x || tested == y => (range(Sgt, 0), range(Slt, 0)),
        Sub if tested == x => (range(Sge, 0), range(Slt, -1)),
        Sub if tested == y => (range(Slt, 0), range(Sgt, 0)),
        _ => return None,
    };
    let gives_maximum = ConstantRange::exact_icmp(p, &bound);
    Some(gives_maximum.contains_range(&too_large) && gives_maximum.inverse().contains_range(&too_small))
}

/// The comparison under which a select of the two signed ends gives the maximum.
fn test_for_maximum(c: &Combiner, limit: Value) -> Option<(IntPred, Value, ApInt)> {
    let (test, a, b) = c.as_select(limit)?;
    let ((p, tested, bound), a, b) = (c.as_icmp(test)?, c.int_of(a)?, c.int_of(b)?);
    let p = match () {
        _ if a.is_signed_max() && b.is_signed_min() => p,
        _ if a.is_signed_min() && b.is_signed_max() => p.inverse(),
        _ => return None,
    };
    Some((p, tested, c.int_of(bound)?.clone()))
}

/// An unsigned sum is below an operand exactly when it overflows.
pub fn carry(c: &mut Combiner, p: IntPred, sum: Value, other: Value) -> Option<Value> {
    let (_, x, y) = c.overflow_result(sum, 0).filter(|call| call.0 == UAddWithOverflow)?;
    let is_carry = match p {
        Ult => other == x || other == y,
        Eq => c.is(y, 1) && c.is(other, 0),
        Ne => c.is(y, -1) && c.is(other, -1),
        _ => false,
    };
    let [call] = c.operands(sum.as_inst().filter(|_| is_carry)?);
    Some(c.emit(Op::ExtractValue(c.ctx.index_list(&[1])), NO_FLAGS, c.ty(c.root), &[call]))
}

/// `overflows || result p bound`, as a question about the operands.
pub fn or_compared(c: &mut Combiner, flag: Value, test: Value) -> Option<Value> {
    let (p, result, bound) = c.as_icmp(test)?;
    let ((intrinsic, x, y), bound) = (checked(c, flag, result)?, c.int_of(bound)?);
    if intrinsic == UMulWithOverflow && p == Ne && bound.is_zero() {
        let saves = c.one_use(flag) || c.one_use(test) && c.one_use(result);
        return saves.then(|| build!(c, Ne(x, 0) & Ne(y, 0)));
    }
    let (_, signed) =
        intrinsic.overflow_operation().filter(|&(op, _)| op == Add && c.one_use(flag) && c.one_use(test))?;
    let step = c.int_of(y).filter(|_| c.never_overflows(Sub, signed, c.int_like(y, bound), y))?;
    let overflows = ConstantRange::no_wrap_region(Add, signed, &ConstantRange::single(step)).inverse();
    let either = overflows.exact_union(&ConstantRange::exact_icmp(p, bound).offset(&-step))?;
    Some(c.range_test(x, &either))
}
