//! `phi`.

use rir_analysis::effects::{has_side_effects, may_write};
use rir_analysis::pointer::is_alloca;

use super::prelude::*;

/// How many phis are followed, or compared with this one.
const MAX_PHIS: usize = 16;

/// How many instructions may follow a load that is moved.
const MAX_SCAN: usize = 64;

pub fn visit(c: &mut Combiner, phi: Inst) -> Option<Value> {
    c.f.operands(phi).first()?;
    rules! { c, phi:
        try of_extensions(c, phi);
        try of_like_operations(c, phi);
        try of_loads(c, phi);
        _ if is_dead_cycle(c, phi) => { c.ctx.poison(c.ty(phi)) };
        try only_value(c, phi);
        try align_with_first(c, phi);
        try c.f.phis(c.f.block_of(phi)).take(4 * MAX_PHIS).find(|&other| other != phi && is_same(c, phi, other)).map(Value::from);
        try dependent_induction(c, phi);
        try as_condition(c, phi);
    }
    None
}

fn is_same(c: &Combiner, a: Inst, b: Inst) -> bool {
    c.f.operands(a) == c.f.operands(b) && c.f.phi_blocks(a) == c.f.phi_blocks(b) && c.flags(a) == c.flags(b)
}

fn has_one_user(c: &Combiner, inst: Inst) -> bool {
    let mut users = c.f.users(inst);
    users.next().is_some_and(|first| users.all(|user| user == first))
}

/// `phi(x op z, y op z)` is `phi(x, y) op z`.
fn of_like_operations(c: &mut Combiner, phi: Inst) -> Option<Value> {
    let inputs: Vec<Inst> =
        c.f.operands(phi)
            .iter()
            .map(|input| input.as_inst().filter(|&inst| has_one_user(c, inst)))
            .collect::<Option<_>>()?;
    let (first, block) = (inputs[0], c.f.block_of(phi));
    let (op, model) = (c.f.op(first), c.f.operands(first).to_vec());
    let types = |inst| c.f.operands(inst).iter().map(|&operand| c.ty(operand));
    if c.f.first_insertion_point(block).is_none()
        || !inputs.iter().all(|&inst| c.f.op(inst) == op && types(inst).eq(types(first)))
    {
        return None;
    }
    let varying: Vec<usize> =
        (0..model.len()).filter(|&index| inputs.iter().any(|&inst| c.f.operand(inst, index) != model[index])).collect();
    let has_constant = |index: usize| inputs.iter().any(|&inst| c.f.operand(inst, index).is_const());
    let allowed = match op {
        Op::Cast(_) => {
            !(c.is_int(phi) && c.is_int(model[0]) && !c.is_vector(phi)) || c.may_change_type(c.ty(phi), c.ty(model[0]))
        }
        Op::Bin(_) | Op::ICmp(_) | Op::FCmp(_) => varying.len() < 2 && !(model[1].is_const() && varying == [1]),
        Op::Gep(_) => {
            varying.len() < 2
                && varying.iter().all(|&index| index == 0 || !has_constant(index))
                && !inputs.iter().all(|&gep| is_stack_slot(c, gep))
        }
        Op::FNeg | Op::ExtractValue(_) | Op::InsertValue(_) => true,
        _ => false,
    };
    // An operand that all share may be defined in this very block, after the phi.
    let shared_are_ready = model.iter().enumerate().all(|(index, operand)| {
        varying.contains(&index)
            || operand.as_inst().is_none_or(|own| own != phi && (c.f.block_of(own) != block || c.f.op(own) == Op::Phi))
    });
    if !allowed || !shared_are_ready {
        return None;
    }
    let mut operands = model;
    for index in varying {
        let values: Vec<Value> = inputs.iter().map(|&inst| c.f.operand(inst, index)).collect();
        let merged = c.phi_like(phi, &values).into();
        operands[index] = if operands.len() == 1 || operands[1].is_const() {
            c.named_after(merged, phi, ".in")
        } else {
            c.named_after(merged, values[0], ".pn")
        };
    }
    let flags = inputs.iter().fold(Flags::all(), |flags, &inst| flags & c.f.flags(inst));
    Some(c.emit(op, flags, c.ty(phi), &operands))
}

/// Loads at the ends of the incoming blocks are one load in this block.
fn of_loads(c: &mut Combiner, phi: Inst) -> Option<Value> {
    let movable = |(value, from): (Value, Block)| {
        let load = value.as_inst().filter(|&load| c.f.block_of(load) == from && has_one_user(c, load))?;
        let (Op::Load(access), &[pointer]) = c.parts(value)? else { return None };
        let mut later = std::iter::successors(c.f.next_inst(load), |&inst| c.f.next_inst(inst)).enumerate();
        // A load from a stack slot is better left for the slot to be promoted.
        let is_slot = is_alloca(c.f, pointer) || c.as_gep(pointer).is_some_and(|gep| is_stack_slot(c, gep));
        let stays = later.all(|(seen, inst)| seen < MAX_SCAN && !may_write(c.ctx, c.f, inst));
        (access.is_simple() && !is_slot && stays).then_some((pointer, access.align))
    };
    let (pointers, aligns): (Vec<Value>, Vec<_>) = c.f.incoming(phi).map(movable).collect::<Option<_>>()?;
    c.f.first_insertion_point(c.f.block_of(phi))
        .filter(|_| pointers.iter().all(|&it| c.ty(it) == c.ty(pointers[0])))?;
    let (merged, ty) = (c.phi_like(phi, &pointers).into(), c.ty(phi));
    let (pointer, align) = (c.named_after(merged, phi, ".in"), aligns.into_iter().min()?);
    Some(c.with_builder(|builder| builder.load(ty, pointer, align)).into())
}

fn is_stack_slot(c: &Combiner, gep: Inst) -> bool {
    matches!(c.op(c.f.operand(gep, 0)), Some(Op::Alloca { .. }))
        && c.f.operands(gep)[1..].iter().all(|index| index.is_const())
}

/// A phi of several zero extensions and of constants that fit.
fn of_extensions(c: &mut Combiner, phi: Inst) -> Option<Value> {
    let inputs = c.f.operands(phi);
    let narrow = inputs.iter().find_map(|&input| c.operands_as(input, ZExt)).map(|[x]| c.ty(x))?;
    let shrink = |&input: &Value| match c.operands_as(input, ZExt) {
        Some([x]) => (c.ty(x) == narrow && has_one_user(c, input.as_inst()?)).then_some(x),
        None => c.shrunk(input, ZExt, narrow),
    };
    let values: Vec<Value> = inputs.iter().map(shrink).collect::<Option<_>>()?;
    let constants = inputs.iter().filter(|input| input.is_const()).count();
    if constants == 0 || inputs.len() < constants + 2 || c.f.first_insertion_point(c.f.block_of(phi)).is_none() {
        return None;
    }
    let merged = c.phi_like(phi, &values).into();
    Some(build!(c, ZExt({ c.named_after(merged, phi, ".shrunk") })))
}

/// Whether it feeds nothing but phis that feed each other, or one step that feeds it.
fn is_dead_cycle(c: &Combiner, phi: Inst) -> bool {
    let mut cycle = vec![phi];
    for next in 0..MAX_PHIS {
        let Some(&member) = cycle.get(next) else { return true };
        for user in c.f.users(member) {
            let steps = member == phi
                && c.one_use(phi)
                && c.one_use(user)
                && matches!(c.f.op(user), Op::Bin(_) | Op::FNeg | Op::Gep(_));
            if !(c.f.op(user) == Op::Phi || (steps && !has_side_effects(c.ctx, c.f, user))) || cycle.len() > MAX_PHIS {
                return false;
            }
            if !cycle.contains(&user) {
                cycle.push(user);
            }
        }
    }
    false
}

/// The one value that enters a web of phis.
fn only_value(c: &Combiner, phi: Inst) -> Option<Value> {
    let (mut web, mut only) = (vec![phi], None);
    for next in 0..MAX_PHIS {
        let Some(&member) = web.get(next) else { return only };
        for &input in c.f.operands(member) {
            match input.as_inst().filter(|&inst| c.f.op(inst) == Op::Phi) {
                Some(other) if web.contains(&other) => {}
                Some(other) if web.len() < MAX_PHIS => web.push(other),
                _ if *only.get_or_insert(input) == input => {}
                _ => return None,
            }
        }
    }
    None
}

/// Lists the incoming blocks as the first phi of the block does, so that equal phis look equal.
fn align_with_first(c: &mut Combiner, phi: Inst) -> Option<Value> {
    let order = c.f.phi_blocks(c.f.first_inst(c.f.block_of(phi))?);
    if order == c.f.phi_blocks(phi) {
        return None;
    }
    let (order, values): (Vec<Block>, rustc_hash::FxHashMap<Block, Value>) =
        (order.to_vec(), c.f.incoming(phi).map(|(value, from)| (from, value)).collect());
    for (index, from) in order.iter().enumerate() {
        c.f.set_operand(phi, index, values[from]);
    }
    c.f.set_phi_blocks(phi, order);
    Some(phi.into())
}

/// A phi of constants that only repeats the condition of the branch or the switch above it.
fn as_condition(c: &mut Combiner, phi: Inst) -> Option<Value> {
    let (block, dominators) = (c.f.block_of(phi), c.dominators());
    c.f.operands(phi).iter().all(|&input| c.int_of(input).is_some()).then_some(())?;
    let fork = dominators.idom(block)?;
    let branch = c.f.terminator(fork);
    let test = *c.f.operands(branch).first().filter(|&&test| c.ty(test) == c.ty(phi))?;
    let targets: rustc_hash::FxHashMap<&ApInt, Block> = match (c.f.op(branch), c.f.operands(branch)) {
        (Op::CondBr, &[_, Value::Block(taken), Value::Block(other)]) => [(true, taken), (false, other)]
            .into_iter()
            .filter_map(|(truth, to)| Some((c.ctx.as_int(c.ctx.bool(truth))?, to)))
            .collect(),
        (Op::Switch, _) if c.f.operands(branch).len() < 512 => {
            c.f.switch_cases(branch).filter_map(|(case, to)| Some((c.ctx.as_int(case)?, to))).collect()
        }
        _ => return None,
    };
    let arrives = |value: ApInt, from: Block| {
        targets.get(&value).is_some_and(|&to| {
            c.f.successors(fork).filter(|&other| other == to).count() == 1
                && ((from, block) == (fork, to) || dominators.edge_dominates(c.f, (fork, to), from))
        })
    };
    let all = |flip: bool| {
        c.f.incoming(phi).all(|(value, from)| {
            c.int_of(value).is_some_and(|int| arrives(if flip { !int } else { int.clone() }, from))
        })
    };
    if all(false) {
        Some(test)
    } else {
        (all(true) && c.f.first_insertion_point(block).is_some()).then(|| build!(c, !test))
    }
}

/// `phi(base, base op next)` is `base op counter`, where the counter steps from the identity to `next`.
fn dependent_induction(c: &mut Combiner, phi: Inst) -> Option<Value> {
    let (block, &[first, second]) = (c.f.block_of(phi), c.f.phi_blocks(phi)) else { return None };
    let (step, base, counter) = [(first, second), (second, first)].into_iter().find_map(|(entry, latch)| {
        let (base, step) = (c.f.incoming_value(phi, entry)?, c.f.incoming_value(phi, latch)?.as_inst()?);
        let (next, neutral) = match (c.f.op(step), c.f.operands(step)) {
            (Op::Gep(_), &[same, next]) if same == base => (next, c.ctx.zero(c.ty(next))),
            (Op::Bin(op), &[x, y]) if op.is_associative() && (x == base || y == base) => {
                (if x == base { y } else { x }, rir_ir::fold::identity(c.ctx, op, c.ty(phi))?)
            }
            _ => return None,
        };
        let counts = |&other: &Inst| {
            c.f.incoming_value(other, entry) == Some(neutral.into()) && c.f.incoming_value(other, latch) == Some(next)
        };
        let counter =
            c.f.operands(next.as_inst()?)
                .iter()
                .filter_map(|operand| operand.as_inst())
                .find(|own| *own != phi && c.f.block_of(*own) == block && counts(own))?;
        let is_invariant = base.as_inst().is_none_or(|own| c.dominators().strictly_dominates(c.f.block_of(own), block));
        is_invariant.then_some((step, base, counter.into()))
    })?;
    c.f.first_insertion_point(block)?;
    let operands = if c.as_gep(step.into()).is_some() { [base, counter] } else { [counter, base] };
    Some(c.emit(c.f.op(step), c.f.flags(step), c.ty(phi), &operands))
}
