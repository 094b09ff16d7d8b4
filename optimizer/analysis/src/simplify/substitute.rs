//! What a value would be if one of the values that it is made from were another.

use rir_ir::{Inst, fold};
use smallvec::SmallVec;

use super::prelude::*;
use super::{constant, constants};

/// With `refine`, the result may be more defined than `value`.
pub fn replaced(s: Simplifier, value: Value, old: Value, new: Value, refine: bool) -> Option<Value> {
    if value == old {
        return Some(new);
    }
    let (s, inst) = (s.nested()?.keeping_undef(), value.as_inst().filter(|_| !old.is_const())?);
    let op = s.f.op(inst);
    // A phi may see the `old` of an earlier iteration, and an equality of vectors holds lane by lane.
    let crosses_lanes = matches!(op, Op::ShuffleVector(_) | Op::Cast(BitCast) | Op::InsertElement | Op::Call(_));
    if matches!(op, Op::Phi | Op::Freeze)
        || s.as_unary(value, Intrinsic::IsConstant).is_some()
        || s.is_vector(old) && (!s.is_vector(value) || crosses_lanes && s.as_min_max(value).is_none())
    {
        return None;
    }
    let before = s.f.operands(inst);
    let after: SmallVec<[Value; 4]> =
        before.iter().map(|&it| replaced(s, it, old, new, refine).unwrap_or(it)).collect();
    if after[..] == *before || after.iter().any(|&operand| s.is_undef(operand)) {
        return None;
    }
    let s = Simplifier { result: s.ty(value), ..s };
    if refine {
        s.instruction(inst, &after).filter(|&result| result != value)
    } else {
        exactly(s, inst, &after, old, new)
    }
}

/// The few folds that keep all the poison of the instruction.
fn exactly(s: Simplifier, inst: Inst, operands: &[Value], old: Value, new: Value) -> Option<Value> {
    let (op, flags) = (s.f.op(inst), s.f.flags(inst));
    match (op, operands) {
        (Op::Bin(op), &[a, b]) if !op.is_float() => {
            let identity = fold::identity(s.ctx, op, s.result).map(Value::from);
            let absorber = fold::absorber(s.ctx, op, s.result).filter(|_| op.is_commutative()).map(Value::from);
            rules! { s, a, b:
                x, y if identity == Some(y) => x;
                x, y if identity == Some(x) && op.is_commutative() => y;
                x, x if matches!(op, And | Or) && flags.is_empty() => x;
                x, x if matches!(op, Sub | Xor) && x == new => 0;
                x, y if absorber == Some(x) && s.implies_poison(inst.into(), old) => x;
                x, y if absorber == Some(y) && s.implies_poison(inst.into(), old) => y;
            }
        }
        (Op::Gep(_), &[base, index]) if s.is_zero(index) && s.ty(base) == s.result => return Some(base),
        _ => {}
    }
    let constants = constants(operands)?;
    let is_safe_abs =
        s.as_unary(inst.into(), Intrinsic::Abs).is_some() && s.all_ints(operands[0], |it| !it.is_signed_min());
    if s.can_create_poison(inst, true) && (!is_safe_abs || s.has_poisoning_annotations(inst)) {
        return None;
    }
    match op {
        Op::Call(_) => s.instruction(inst, operands),
        _ if s.may_fold(op, operands) => constant::fold(s.ctx, op, flags, s.result, &constants).map(Value::from),
        _ => None,
    }
}
