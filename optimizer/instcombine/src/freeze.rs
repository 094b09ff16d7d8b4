//! `freeze`.

use rir_ir::{Const, Position};

use super::hoist;
use super::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [value] = c.operands(inst);
    rules! { c, inst:
        try hoist::into_phi(c, inst, value);
        try into_recurrence(c, value);
        try push_to_operands(c, value);
        try of_constant(c, inst, value);
        try freeze_other_uses(c, inst, value);
    }
    None
}

/// An operation that makes no poison of its own can have its operands frozen instead.
fn push_to_operands(c: &mut Combiner, value: Value) -> Option<Value> {
    let inst = value
        .as_inst()
        .filter(|&inst| c.one_use(inst) && c.f.op(inst) != Op::Phi && !c.query().can_create_poison(inst, false))?;
    let mut doubtful = c.f.operands(inst).to_vec();
    doubtful.retain(|&operand| c.ty(operand) != Type::METADATA && !c.well_defined(operand));
    doubtful.dedup();
    if doubtful.len() > 1 {
        return None;
    }
    c.drop_poison_flags(inst);
    for operand in doubtful {
        let frozen = c.before(inst, |c| build!(c, Freeze(operand)));
        c.named_after(frozen, operand, ".fr");
        c.f.replace_operand(inst, operand, frozen);
    }
    Some(value)
}

/// A loop's phi is well defined if its start is, and its steps make no poison.
fn into_recurrence(c: &mut Combiner, value: Value) -> Option<Value> {
    const MAX_STEPS: usize = 32;
    let phi = value.as_inst().filter(|&phi| c.f.op(phi) == Op::Phi)?;
    let is_back_edge = |from| c.dominators().dominates(c.f.block_of(phi), from);
    let starts: Vec<_> = c.f.incoming(phi).enumerate().filter(|&(_, (_, from))| !is_back_edge(from)).collect();
    let [(index, (start, from))] = starts[..] else { return None };
    let mut pending: Vec<Value> =
        c.f.incoming(phi).filter(|&(_, from)| is_back_edge(from)).map(|(step, _)| step).collect();
    if pending.is_empty() || start == c.f.terminator(from).into() {
        return None;
    }
    let mut steps = Vec::new();
    while let Some(next) = pending.pop() {
        if next == value || c.well_defined(next) || next.as_inst().is_some_and(|step| steps.contains(&step)) {
            continue;
        }
        let step =
            next.as_inst().filter(|&step| steps.len() < MAX_STEPS && !c.query().can_create_poison(step, false))?;
        steps.push(step);
        pending.extend(c.f.operands(step));
    }
    steps.into_iter().chain([phi]).for_each(|step| c.drop_poison_flags(step));
    if !c.well_defined(start) {
        let frozen = c.before(c.f.terminator(from), |c| build!(c, Freeze(start)));
        c.named_after(frozen, start, ".fr");
        c.set_operand(phi, index, frozen);
    }
    Some(value)
}

/// Undef may be frozen to anything, so it becomes what suits its users.
fn of_constant(c: &mut Combiner, inst: Inst, value: Value) -> Option<Value> {
    let (ty, users) = (c.ty(inst), c.few_users(inst.into()).unwrap_or_default());
    c.immediate(value).filter(|_| c.has_undef_lane(value))?;
    if c.is_undef(value) && users.iter().any(|&user| matches!(c.f.op(user), Op::ShuffleVector(_))) {
        return None;
    }
    let zero = c.ctx.zero(ty);
    if !c.is_undef(value) {
        let defined = c.ctx.members(value.as_const()?)?.into_iter().find(|&lane| !c.ctx.is_undef_or_poison(lane));
        return c.is_vector(value).then(|| c.fill_lanes(value, defined.unwrap_or(c.ctx.zero(c.ctx.scalar_type(ty)))));
    }
    let suits = |&user: &Inst| -> Const {
        match (c.f.op(user), c.f.operands(user)) {
            (Op::Bin(Or), _) => c.ctx.all_ones(ty),
            (Select, &[test, arm, _]) if test == inst.into() && arm.is_const() => c.ctx.all_ones(ty),
            (Select, &[_, arm, Value::Const(other)] | &[_, Value::Const(other), arm])
                if arm == inst.into() && c.well_defined(other.into()) =>
            {
                other
            }
            _ => zero,
        }
    };
    let mut choices = users.iter().map(suits);
    Some(choices.next().filter(|&first| choices.all(|choice| choice == first)).unwrap_or(zero).into())
}

/// Moves the freeze up to its operand, and lets the operand's other users see the frozen value.
fn freeze_other_uses(c: &mut Combiner, inst: Inst, value: Value) -> Option<Value> {
    let first = match value {
        _ if c.one_use(value) => return None,
        Value::Arg(_) => c.f.insts(c.f.entry()).find(|&first| !matches!(c.f.op(first), Op::Alloca { .. }))?,
        Value::Inst(def) => match c.f.op(def) {
            Op::Phi => c.f.first_insertion_point(c.f.block_of(def))?,
            Op::Invoke(_) => c.f.first_insertion_point(
                c.f.successors(c.f.block_of(def)).next().filter(|&to| c.f.single_predecessor(to).is_some())?,
            )?,
            op if op.is_terminator() => return None,
            _ => c.f.next_inst(def)?,
        },
        _ => return None,
    };
    let mut changed = first != inst;
    c.f.place(inst, Position::Before(first));
    for slot in c.f.uses(value).collect::<Vec<_>>() {
        if c.f.user(slot) != inst && c.dominators().dominates_use(c.f, inst.into(), slot) {
            c.f.set_use(slot, inst);
            changed = true;
        }
    }
    changed.then_some(inst.into())
}
