//! Branches, switches, returns, and code that cannot run.

use rir_analysis::effects::always_continues;
use rir_ir::{AttrKind, AttrPlace};

use super::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let op = c.f.op(inst);
    rules! { c, inst:
        _ if op == Op::CondBr && let Some(same) = branch(c, inst) => same;
        _ if op == Op::Switch && let Some(same) = switch(c, inst) => same;
        _ if op == Op::Ret && let Some(same) = ret(c, inst) => same;
        _ if op == Op::Unreachable && let Some(same) = erase_before_unreachable(c, inst) => same;
    }
    prune(c, inst);
    rules! { c, inst:
        _ if op == Op::CondBr && let Some(same) = propagate_condition(c, inst) => same;
    }
    None
}

fn ret(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let value = *c.f.operands(inst).first()?;
    let promises = |kind| c.ctx.attr(c.f.attrs(c.ctx, AttrPlace::Return), kind).is_some();
    let non_null = promises(AttrKind::NonNull)
        || (promises(AttrKind::Dereferenceable) && !rir_analysis::pointer::null_is_valid(c.ctx, c.f, c.ty(value)));
    rules! { c, value:
        Select(_, 0, other) if non_null => { c.set_operand(inst, 0, other) };
        Select(_, other, 0) if non_null => { c.set_operand(inst, 0, other) };
    }
    None
}

fn branch(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [test, taken, other] = c.operands(inst);
    let reverse = |c: &mut Combiner, test| {
        c.swap_arms(inst);
        c.set_operand(inst, 0, test)
    };
    rules! { c, test:
        !x if !x.is_const() => { reverse(c, x) };
        one({ Operator::Lazy(And) }(x, one(!y))) if let either = build!(c, { Operator::Lazy(Or) }(!x, y)) => { reverse(c, either) };
        _ if taken == other && c.int_of(test).is_none() => { c.set_operand(inst, 0, c.ctx.bool(false)) };
    }
    let compare = test.as_inst().filter(|_| c.one_use(test))?;
    let (pred, []) = c.operands_in(test, class::fcmp).filter(|&(pred, _)| !is_canonical_float(pred))?;
    c.f.set_op(compare, Op::FCmp(pred.inverse()));
    c.revisit(compare);
    c.swap_arms(inst);
    Some(inst.into())
}

/// Of a float condition and its negation, the one that is preferred where either will do.
pub fn is_canonical_float(pred: rir_ir::FloatPred) -> bool {
    use rir_ir::FloatPred::{Oge, Ole, One};
    !matches!(pred, One | Ole | Oge)
}

/// Past one edge of a branch its condition is a constant.
fn propagate_condition(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let ([test, taken, other], block) = (c.operands(inst), c.f.block_of(inst));
    c.few_users(test).filter(|_| taken != other)?;
    let mut changed = None;
    for slot in c.f.uses(test).collect::<Vec<_>>() {
        let (user, place) = (c.f.user(slot), c.f.use_block(slot));
        let past = |successor: Value| {
            successor.as_block().is_some_and(|to| {
                let on_edge = c.f.op(user) == Op::Phi && place == block && c.f.block_of(user) == to;
                on_edge
                    || (c.dominators().is_reachable(place) && c.dominators().edge_dominates(c.f, (block, to), place))
            })
        };
        if let Some(truth) = [taken, other].into_iter().position(past).map(|index| index == 0) {
            c.set_operand(user, c.f.operand_index(slot), c.ctx.bool(truth));
            c.revisit(user);
            changed = Some(inst.into());
        }
    }
    changed
}

fn switch(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [value] = c.operands(inst);
    let cases: Vec<&ApInt> = c.f.switch_cases(inst).filter_map(|(case, _)| c.ctx.as_int(case)).collect();
    let rebase = |c: &mut Combiner, new: Value, change: &dyn Fn(&ApInt) -> ApInt| {
        for (index, case) in cases.iter().enumerate() {
            c.f.set_operand(inst, 2 * index + 2, c.ctx.int(c.ty(new), change(case)));
        }
        c.set_operand(inst, 0, new)
    };
    rules! { c, value:
        x + C => { rebase(c, x, &|case| case - C) };
        C - x => { rebase(c, x, &|case| C - case) };
        one(x ^ C) => { rebase(c, x, &|case| case ^ C) };
        x << C if let Some(n) = shift_amount(C) && cases.iter().all(|case| case.trailing_zeros() >= n) && let flags = c.flags(value)
            && (!flags.is_empty() || c.one_use(value))
            && let low = if flags.is_empty() { build!(c, x & { ApInt::low_bits(C.width(), C.width() - n) }) } else { x }
            => { rebase(c, low, &|case| if flags.contains(NSW) { case.ashr(n) } else { case.lshr(n) }) };
        ZExt(x) if let width = c.width(x) && cases.iter().all(|case| case.active_bits() <= width) => { rebase(c, x, &|case| case.trunc(width)) };
        SExt(x) if let width = c.width(x) && cases.iter().all(|case| case.significant_bits() <= width) => { rebase(c, x, &|case| case.trunc(width)) };
        Select(p:icmp(x, C1), C2, x) if selects_default(c, inst, p.inverse(), C1, C2) => { c.set_operand(inst, 0, x) };
        Select(p:icmp(x, C1), x, C2) if selects_default(c, inst, p, C1, C2) => { c.set_operand(inst, 0, x) };
    }
    let (known, width) = (c.known(value), c.width(value));
    let zeros = cases.iter().map(|case| case.leading_zeros()).fold(known.zero.leading_ones(), u32::min);
    let ones = cases.iter().map(|case| case.leading_ones()).fold(known.one.leading_ones(), u32::min);
    let needed = width - zeros.max(ones);
    if value.is_const() || needed == 0 || needed == width || !c.may_change_width(width, needed) {
        return None;
    }
    let narrow = c.cast(Trunc, value, c.ctx.int_type(needed));
    c.named(narrow, "trunc");
    Some(rebase(c, narrow, &|case| case.trunc(needed)))
}

/// Whether a switch on `x pred bound ? x : other` goes where one on `x` would.
fn selects_default(c: &Combiner, switch: Inst, pred: IntPred, bound: &ApInt, other: &ApInt) -> bool {
    let default = c.f.switch_default(switch);
    c.f.switch_cases(switch).all(|(case, to)| {
        c.ctx.as_int(case).is_some_and(|case| pred.holds(case, bound) && (case != other || to == default))
    })
}

/// For a branch or a switch on a constant: the successor that is taken, or none if it is undef.
pub fn known_successor(c: &Combiner, terminator: Inst) -> Option<Option<Block>> {
    let op = Some(c.f.op(terminator)).filter(|op| matches!(op, Op::CondBr | Op::Switch))?;
    let [test] = c.operands(terminator);
    if c.is_undef(test) {
        return Some(None);
    }
    let int = c.int_of(test)?;
    if op == Op::CondBr {
        return Some(c.f.operand(terminator, if int.is_one() { 1 } else { 2 }).as_block());
    }
    let case = c.f.switch_cases(terminator).find(|&(case, _)| test == case.into());
    Some(Some(case.map_or(c.f.switch_default(terminator), |(_, to)| to)))
}

fn prune(c: &mut Combiner, terminator: Inst) {
    let Some(taken) = known_successor(c, terminator) else { return };
    let suspects = kill_edges(c, c.f.block_of(terminator), taken);
    clear_dead_blocks(c, suspects);
}

/// Deletes an instruction and all that follows it, because control never gets there.
pub fn mark_unreachable_from(c: &mut Combiner, first: Inst) {
    let block = c.f.block_of(first);
    clear_from(c, first);
    let suspects = kill_edges(c, block, None);
    clear_dead_blocks(c, suspects);
}

fn clear_dead_blocks(c: &mut Combiner, mut suspects: Vec<Block>) {
    let mut reached = std::collections::BTreeSet::new();
    while let Some(block) = suspects.pop() {
        reached.insert(block);
        if has_only_dead_edges(c, block) {
            clear_from(c, c.f.first_inst(block).expect("a block has a terminator"));
            suspects.extend(kill_edges(c, block, None));
        }
    }
    reached.into_iter().for_each(|block| poison_dead_inputs(c, block));
}

pub fn has_only_dead_edges(c: &Combiner, block: Block) -> bool {
    c.f.predecessors(block).all(|from| c.dead_edges.contains(&(from, block)) || c.dominators().dominates(block, from))
}

/// Marks the edges out of a block as dead, but for the one to `live`. Returns where the new ones lead.
pub fn kill_edges(c: &mut Combiner, block: Block, live: Option<Block>) -> Vec<Block> {
    let mut targets: Vec<Block> = c.f.successors(block).filter(|&to| Some(to) != live).collect();
    targets.retain(|&to| c.dead_edges.insert((block, to)));
    targets
}

/// Makes the phis of a block take poison over its dead edges. One scan serves any number of those.
pub fn poison_dead_inputs(c: &mut Combiner, block: Block) {
    for phi in c.f.phis(block).collect::<Vec<_>>() {
        let poison = c.ctx.poison(c.ty(phi)).into();
        let is_stale =
            |&(_, (value, from)): &(usize, (Value, Block))| value != poison && c.dead_edges.contains(&(from, block));
        for (index, _) in c.f.incoming(phi).enumerate().filter(is_stale).collect::<Vec<_>>() {
            c.set_operand(phi, index, poison);
            c.revisit(phi);
        }
    }
}

/// Deletes what it can of a block, from `first` on. The terminator stays, to keep the graph.
pub fn clear_from(c: &mut Combiner, first: Inst) {
    let doomed: Vec<Inst> = std::iter::successors(Some(first), |&inst| c.f.next_inst(inst)).collect();
    for &inst in doomed.iter().rev() {
        let (op, ty) = (c.f.op(inst), c.ty(inst));
        c.f.drop_records(inst);
        if op.is_terminator() {
            for index in 0..c.f.operands(inst).len() {
                let operand = c.f.operand(inst, index);
                if operand.as_inst().is_some() && c.ty(operand) != Type::TOKEN {
                    c.set_operand(inst, index, c.ctx.poison(c.ty(operand)));
                }
            }
        } else if ty != Type::TOKEN {
            if c.f.has_uses(inst) {
                c.replace_uses(inst, c.ctx.poison(ty));
            }
            if !op.is_exception_pad() {
                c.erase(inst);
            }
        }
    }
}

/// What is certain to run on into `unreachable` cannot run either.
pub fn erase_before_unreachable(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let mut changed = None;
    while let Some(previous) = c.f.prev_inst(inst)
        && !c.f.op(previous).is_exception_pad()
        && c.ty(previous) != Type::TOKEN
        && always_continues(c.ctx, c.f, previous)
    {
        if c.f.has_uses(previous) {
            c.replace_uses(previous, c.ctx.poison(c.ty(previous)));
        }
        c.erase(previous);
        changed = Some(inst.into());
    }
    changed
}
