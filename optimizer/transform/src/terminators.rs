//! Replacing terminators by simpler ones.

use rir_analysis::pointer::strip_casts;
use rir_ir::{Block, Const, ConstData, Context, Function, Inst, IntPred, MdKind, Op, Position, Type, Value};

use super::blocks::{TrivialPhis, remove_predecessor};
use super::dead::{erase_if_dead, replace_and_erase};
use super::profile::{set_weights, swap_weights, weights};
use crate::builder::Builder;

/// The targets of a conditional branch: if true, and if false.
pub fn branch_targets(f: &Function, branch: Inst) -> [Block; 2] {
    [1, 2].map(|index| f.operand(branch, index).as_block().expect("a branch has blocks"))
}

/// Exchanges the targets of a conditional branch, and their weights. The condition stays.
pub fn swap_targets(ctx: &Context, f: &mut Function, branch: Inst) {
    f.swap_operands(branch, 1, 2);
    swap_weights(ctx, f, branch);
}

/// Deletes a terminator, and its condition if that is then dead. Phis are the caller's business.
pub fn erase_terminator(ctx: &Context, f: &mut Function, terminator: Inst) {
    let has_condition = matches!(f.op(terminator), Op::CondBr | Op::Switch | Op::IndirectBr);
    let condition = has_condition.then(|| f.operand(terminator, 0));
    f.erase(ctx, terminator);
    if let Some(condition) = condition {
        erase_if_dead(ctx, f, condition);
    }
}

/// Takes all the edges of `block` out of its successors' phis, but for one to each of `kept`.
pub fn remove_edges_but(ctx: &Context, f: &mut Function, block: Block, kept: &[Block], trivial: TrivialPhis) {
    let mut kept = kept.to_vec();
    for successor in f.successors(block).collect::<Vec<_>>() {
        match kept.iter().position(|&own| own == successor) {
            Some(index) => drop(kept.swap_remove(index)),
            None => remove_predecessor(ctx, f, successor, block, trivial),
        }
    }
}

/// Makes `block` jump to `target`, one of its successors, and deletes a condition that is then dead.
pub fn jump_to(ctx: &Context, f: &mut Function, block: Block, target: Block, trivial: TrivialPhis) -> Inst {
    let old = f.terminator(block);
    remove_edges_but(ctx, f, block, &[target], trivial);
    let jump = Builder::before(ctx, f, old).br(target);
    f.copy_metadata(old, jump, &[MdKind::LOOP, MdKind::ANNOTATION]);
    erase_terminator(ctx, f, old);
    jump
}

/// Where a switch goes for a value.
pub fn case_target(f: &Function, switch: Inst, value: Const) -> Block {
    f.switch_cases(switch).find(|&(case, _)| case == value).map_or(f.switch_default(switch), |(_, target)| target)
}

/// Whether all that the block does is `unreachable`.
pub fn is_dead_end(f: &Function, block: Block) -> bool {
    f.first_non_phi(block).is_some_and(|inst| f.op(inst) == Op::Unreachable)
}

/// Removes the cases for which `remove` holds, with their weights and their edges.
pub fn remove_cases(
    ctx: &Context,
    f: &mut Function,
    switch: Inst,
    remove: impl Fn(&Function, Const, Block) -> bool,
) -> bool {
    let (block, before) = (f.block_of(switch), f.switch_cases(switch).len());
    let mut weights = weights(ctx, f, switch).filter(|weights| weights.len() == before + 1);
    let mut index = 0;
    while index < f.switch_cases(switch).len() {
        let (value, target) = switch_case(f, switch, index);
        if !remove(f, value, target) {
            index += 1;
            continue;
        }
        if let Some(weights) = &mut weights {
            let weight = weights.swap_remove(index + 1);
            weights[0] += if target == f.switch_default(switch) { weight } else { 0 };
        }
        remove_predecessor(ctx, f, target, block, TrivialPhis::Fold);
        f.remove_case(switch, index);
    }
    if let Some(weights) = weights.filter(|_| index < before) {
        set_weights(ctx, f, switch, if index == 0 { &[] } else { &weights });
    }
    index < before
}

pub fn switch_case(f: &Function, switch: Inst, index: usize) -> (Const, Block) {
    let (value, target) = (f.operand(switch, 2 * index + 2), f.operand(switch, 2 * index + 3));
    value.as_const().zip(target.as_block()).expect("a case is a constant and a block")
}

/// Simplifies a terminator whose condition is constant or does not matter; tells whether it did.
pub fn fold_terminator(ctx: &Context, f: &mut Function, block: Block) -> bool {
    let terminator = f.terminator(block);
    let target = match f.op(terminator) {
        Op::CondBr => {
            let [if_true, if_false] = branch_targets(f, terminator);
            let truth = f.operand(terminator, 0).as_const().and_then(|condition| ctx.as_int(condition));
            f.unique_successor(block).or(truth.map(|truth| if truth.is_zero() { if_false } else { if_true }))
        }
        Op::Switch => return fold_switch(ctx, f, terminator),
        Op::IndirectBr => {
            let address = strip_casts(ctx, f, f.operand(terminator, 0)).as_const();
            let Some(&ConstData::BlockAddress(owner, target)) = address.map(|it| ctx.const_data(it)) else {
                return false;
            };
            if owner != f.global || f.successors(block).all(|successor| successor != target) {
                make_unreachable(ctx, f, terminator);
                return true;
            }
            Some(target)
        }
        _ => None,
    };
    target.map(|target| jump_to(ctx, f, block, target, TrivialPhis::Fold)).is_some()
}

fn fold_switch(ctx: &Context, f: &mut Function, switch: Inst) -> bool {
    let (block, default) = (f.block_of(switch), f.switch_default(switch));
    let changed = remove_cases(ctx, f, switch, |_, _, target| target == default);
    let value = f.operand(switch, 0);
    let by_value = value.as_const().filter(|&it| ctx.as_int(it).is_some()).map(|it| case_target(f, switch, it));
    let first = f.switch_cases(switch).next();
    let only = match first {
        None => Some(default),
        Some((_, first)) => {
            (is_dead_end(f, default) && f.switch_cases(switch).all(|case| case.1 == first)).then_some(first)
        }
    };
    if let Some(target) = by_value.or(only) {
        jump_to(ctx, f, block, target, TrivialPhis::Fold);
    } else if let Some((case, target)) = first.filter(|_| f.switch_cases(switch).len() == 1) {
        let mut builder = Builder::before(ctx, f, switch);
        let condition = builder.name("cond").icmp(IntPred::Eq, value, case);
        let branch = builder.cond_br(condition, target, default);
        f.copy_metadata(switch, branch, &[MdKind::PROF, MdKind::MAKE_IMPLICIT]);
        swap_weights(ctx, f, branch);
        f.erase(ctx, switch);
    } else {
        return changed;
    }
    true
}

/// Replaces `first` and all that follows it in its block by `unreachable`.
pub fn make_unreachable(ctx: &Context, f: &mut Function, first: Inst) {
    remove_edges_but(ctx, f, f.block_of(first), &[], TrivialPhis::Fold);
    let end = Builder::before(ctx, f, first).unreachable();
    while let Some(inst) = f.next_inst(end) {
        f.drop_records(inst);
        discard(ctx, f, inst);
    }
}

/// Deletes an instruction that never runs. What still uses it gets poison.
pub fn discard(ctx: &Context, f: &mut Function, inst: Inst) {
    match f.ty(inst) {
        Type::VOID => f.erase(ctx, inst),
        Type::TOKEN => replace_and_erase(ctx, f, inst, ctx.zero(Type::TOKEN)),
        ty => replace_and_erase(ctx, f, inst, ctx.poison(ty)),
    }
}

/// Where an `invoke` goes on: normally, and by unwinding.
pub fn invoke_targets(f: &Function, invoke: Inst) -> [Block; 2] {
    let count = f.operands(invoke).len();
    [count - 3, count - 2].map(|index| f.operand(invoke, index).as_block().expect("an invoke has blocks"))
}

/// Turns an `invoke` into a `call`, which is returned, and a jump.
pub fn invoke_to_call(ctx: &Context, f: &mut Function, invoke: Inst) -> Inst {
    let (block, [normal, unwind]) = (f.block_of(invoke), invoke_targets(f, invoke));
    remove_predecessor(ctx, f, unwind, block, TrivialPhis::Fold);
    let count = weights(ctx, f, invoke).map(|weights| weights.iter().sum::<u64>());
    let operands: Vec<Value> = f.operands(invoke).iter().copied().filter(|it| it.as_block().is_none()).collect();
    f.set_op(invoke, Op::Call(f.op(invoke).call_site().expect("an invoke is a call")));
    f.set_operands(invoke, &operands);
    if let Some(count) = count {
        set_weights(ctx, f, invoke, &[if count > u32::MAX.into() { 0 } else { count }]);
    }
    Builder::new(ctx, f, Position::After(invoke)).located_as(invoke).br(normal);
    invoke
}

/// Makes the `invoke`, `cleanupret` or `catchswitch` that ends `block` unwind to the caller.
pub fn remove_unwind_edge(ctx: &Context, f: &mut Function, block: Block) {
    let terminator = f.terminator(block);
    if let Op::Invoke(_) = f.op(terminator) {
        invoke_to_call(ctx, f, terminator);
        return;
    }
    let unwind = f.operand(terminator, 1).as_block().expect("it unwinds to a block");
    remove_predecessor(ctx, f, unwind, block, TrivialPhis::Fold);
    let mut operands = f.operands(terminator).to_vec();
    operands.remove(1);
    f.set_operands(terminator, &operands);
    if let Op::CatchSwitch { .. } = f.op(terminator) {
        f.set_op(terminator, Op::CatchSwitch { unwinds: false });
    }
}
