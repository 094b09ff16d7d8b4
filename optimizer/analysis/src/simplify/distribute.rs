//! Folds that try an operation on the parts of its operands.

use rir_ir::Inst;

use super::prelude::*;

/// Regroups `(x op y) op b` or `a op (y op z)`, for an operation that is associative and commutative.
pub fn reassociate(s: Simplifier, op: BinOp, a: Value, b: Value) -> Option<Value> {
    let s = s.nested()?;
    both(a, b).into_iter().find_map(|(group, single)| {
        s.orders_as(group, op).find_map(|[kept, moved]| {
            let joined = s.binary(op, moved, single)?;
            if joined == moved { Some(group) } else { s.binary(op, kept, joined) }
        })
    })
}

/// Tries `(x inner y) op z` as `(x op z) inner (y op z)`.
pub fn expand(s: Simplifier, op: BinOp, inner: BinOp, a: Value, b: Value) -> Option<Value> {
    let s = s.nested()?;
    both(a, b).into_iter().find_map(|(group, z)| {
        let (x, y) = s.as_binary(group, inner)?;
        let (left, right) = (s.keeping_undef().binary(op, x, z)?, s.keeping_undef().binary(op, y, z)?);
        if other((x, y), left) == Some(right) { Some(group) } else { s.binary(inner, left, right) }
    })
}

/// Tries a binary operation or a comparison on each value that a select or a phi can give.
pub fn thread(s: Simplifier, op: Op, a: Value, b: Value) -> Option<Value> {
    let s = s.nested()?;
    let find = |wanted| [a, b].into_iter().position(|operand| s.op(operand) == Some(wanted));
    let over_select = find(Op::Select).and_then(|side| over_select(s, op, [a, b], side));
    over_select.or_else(|| over_phi(s, op, [a, b], find(Op::Phi)?))
}

fn with(mut operands: [Value; 2], side: usize, value: Value) -> [Value; 2] {
    operands[side] = value;
    operands
}

fn over_select(s: Simplifier, op: Op, operands: [Value; 2], side: usize) -> Option<Value> {
    let (condition, x, y) = s.as_select(operands[side])?;
    let on = |arm| s.operation(op, Flags::empty(), s.result, &with(operands, side, arm));
    // Whether `value` is the operation on this arm, made already.
    let is_on = |value, arm| {
        let [a, b] = with(operands, side, arm);
        s.operands_as(value, op) == Some([a, b]) || s.orders_as(value, op).any(|order| order == [a, b])
    };
    if matches!(op, Op::ICmp(_) | Op::FCmp(_)) {
        let on_arm = |arm, truth: bool| match on(arm) {
            Some(result) if result != condition => Some(result),
            result => (result.is_some() || is_on(condition, arm)).then(|| s.value(truth)),
        };
        return select_of_truths(s, condition, on_arm(x, true)?, on_arm(y, false)?);
    }
    match (on(x), on(y)) {
        (yes, no) if yes == no => yes,
        (Some(free), kept) | (kept, Some(free)) if s.is_free(free) && kept.is_some() => kept,
        (Some(yes), Some(no)) => ((yes, no) == (x, y)).then_some(operands[side]),
        (Some(known), None) => Some(known).filter(|_| is_on(known, y) && s.flags(known).is_empty()),
        (None, known) => known.filter(|&known| is_on(known, x) && s.flags(known).is_empty()),
    }
}

fn select_of_truths(s: Simplifier, condition: Value, yes: Value, no: Value) -> Option<Value> {
    match () {
        _ if yes == no => Some(yes),
        _ if s.ty(condition) != s.result => None,
        _ if s.is_zero(no) && s.implies_poison(yes, condition) => s.binary(And, condition, yes),
        _ if s.is_one(yes) && s.implies_poison(no, condition) => s.binary(Or, condition, no),
        _ if s.is_zero(yes) && s.is_one(no) => s.binary(Xor, condition, s.value(true)),
        _ => None,
    }
}

fn over_phi(s: Simplifier, op: Op, operands: [Value; 2], side: usize) -> Option<Value> {
    let phi = operands[side].as_inst()?;
    // In a loop, the other operand could otherwise depend on the phi.
    if !dominates_phi(s, operands[1 - side], phi) || s.f.operands(phi).len() > 64 {
        return None;
    }
    let mut results = s.f.incoming(phi).filter(|&(value, _)| value != phi.into()).map(|(value, from)| {
        let s = Simplifier { query: s.query.at(s.f.last_inst(from)?), ..s };
        s.operation(op, Flags::empty(), s.result, &with(operands, side, value))
    });
    let first = results.next()?;
    first.filter(|&common| results.all(|result| result == first) && dominates_phi(s, common, phi))
}

pub fn dominates_phi(s: Simplifier, value: Value, phi: Inst) -> bool {
    let Some(inst) = value.as_inst() else { return true };
    if !s.f.is_placed(inst) || !s.f.is_placed(phi) || s.f.block_of(inst) == s.f.block_of(phi) {
        return false;
    }
    match s.dom {
        Some(dom) if dom.is_reachable(s.f.block_of(phi)) => dom.value_dominates(s.f, value, phi),
        _ => s.f.block_of(inst) == s.f.entry() && !s.f.op(inst).is_terminator(),
    }
}
