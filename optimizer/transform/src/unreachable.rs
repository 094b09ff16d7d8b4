//! Deleting the code that cannot run.

use cranelift_entity::EntitySet;
use rir_analysis::effects::{call_is, has_side_effects};
use rir_analysis::pointer::{null_is_valid, strip_casts};
use rir_ir::{AttrKind, Block, Context, Function, Inst, Intrinsic, Op, TailKind, Value};
use rustc_hash::FxHashSet;

use super::blocks::{TrivialPhis, erase_blocks, remove_predecessor};
use super::split::suffixed;
use super::terminators::{fold_terminator, invoke_targets, invoke_to_call, make_unreachable};
use crate::builder::Builder;

/// Deletes the blocks that no path from the entry reaches; tells whether there were any.
pub fn erase_unreachable_blocks(ctx: &Context, f: &mut Function, trivial: TrivialPhis) -> bool {
    let mut reached = EntitySet::with_capacity(f.block_capacity());
    reached.extend(f.post_order());
    let dead: Vec<Block> = f.blocks().filter(|&block| !reached.contains(block)).collect();
    erase_blocks(ctx, f, &dead, trivial);
    !dead.is_empty()
}

/// [`erase_unreachable_blocks`], after folding constant branches and cutting each block short where
/// it is certain to be undefined or not to go on.
pub fn prune(ctx: &Context, f: &mut Function) -> bool {
    let mut changed = false;
    let mut seen = EntitySet::with_capacity(f.block_capacity());
    let mut pending = vec![f.entry()];
    seen.insert(f.entry());
    while let Some(block) = pending.pop() {
        let first = f.insts(block).find_map(|inst| first_dead(ctx, f, inst));
        if let Some(first) = first {
            make_unreachable(ctx, f, first);
            changed = true;
        }
        changed |= match f.op(f.terminator(block)) {
            Op::Invoke(_) => prune_invoke(ctx, f, f.terminator(block)),
            Op::CatchSwitch { unwinds } => prune_handlers(ctx, f, f.terminator(block), 1 + usize::from(unwinds)),
            _ => false,
        };
        changed |= fold_terminator(ctx, f, block);
        pending.extend(f.successors(block).filter(|&successor| seen.insert(successor)));
    }
    erase_unreachable_blocks(ctx, f, TrivialPhis::Fold) | changed
}

/// The first instruction that need not run on account of `inst`: itself, or the next.
fn first_dead(ctx: &Context, f: &Function, inst: Inst) -> Option<Inst> {
    let is_false = |value: Value| value == ctx.bool(false).into();
    let is_undefined = |value: Value| value.as_const().is_some_and(|it| ctx.is_undef_or_poison(it));
    let is_wild = |pointer: Value| {
        let is_null = pointer.as_const().is_some_and(|it| ctx.is_zero(it));
        is_undefined(pointer) || (is_null && !null_is_valid(ctx, f, f.type_of(ctx, pointer)))
    };
    let next = || f.next_inst(inst).filter(|&next| f.op(next) != Op::Unreachable);
    match (f.op(inst), f.intrinsic(ctx, inst)) {
        (Op::Store(access), _) if !access.volatile && is_wild(f.operand(inst, 1)) => Some(inst),
        (Op::Call(_) | Op::Invoke(_), _) if is_wild(f.callee(inst)) => Some(inst),
        (_, Some(Intrinsic::Assume)) if is_false(f.operand(inst, 0)) || is_undefined(f.operand(inst, 0)) => Some(inst),
        (_, Some(Intrinsic::Guard)) if is_false(f.operand(inst, 0)) => next(),
        (Op::Call(site), _) if ctx.call_data(site).tail != TailKind::MustTail => {
            next().filter(|_| call_is(ctx, f, inst, AttrKind::NoReturn))
        }
        _ => None,
    }
}

/// The name of the function's personality routine.
pub fn personality<'c>(ctx: &'c Context, f: &Function) -> Option<&'c [u8]> {
    let routine = strip_casts(ctx, f, ctx.global(f.global).as_function()?.personality?.into());
    Some(ctx.global_name(ctx.as_global(routine.as_const()?)?))
}

fn prune_invoke(ctx: &Context, f: &mut Function, invoke: Inst) -> bool {
    let (block, [normal, _]) = (f.block_of(invoke), invoke_targets(f, invoke));
    let cuts_normal =
        call_is(ctx, f, invoke, AttrKind::NoReturn) && f.first_inst(normal).map(|it| f.op(it)) != Some(Op::Unreachable);
    if cuts_normal {
        remove_predecessor(ctx, f, normal, block, TrivialPhis::Fold);
        let end = f.insert_block(ctx, suffixed(ctx, f, normal, ".unreachable"), Some(normal));
        Builder::at_end(ctx, f, end).unreachable();
        f.set_operand(invoke, f.operands(invoke).len() - 3, end);
    }
    // These personalities catch faults too, which `nounwind` says nothing about.
    let is_asynchronous =
        matches!(personality(ctx, f), Some(b"_except_handler3" | b"_except_handler4" | b"__C_specific_handler"));
    let cuts_unwind = call_is(ctx, f, invoke, AttrKind::NoUnwind) && !is_asynchronous;
    if cuts_unwind {
        let call = invoke_to_call(ctx, f, invoke);
        if !f.has_uses(call) && !has_side_effects(ctx, f, call) {
            f.erase(ctx, call);
        }
    }
    cuts_normal || cuts_unwind
}

/// A handler that catches the same as an earlier one is never chosen. They start at the operand `first`.
fn prune_handlers(ctx: &Context, f: &mut Function, dispatch: Inst, first: usize) -> bool {
    let mut seen = FxHashSet::default();
    let caught = |handler: Block| f.first_non_phi(handler).map(|pad| f.operands(pad));
    let handlers = f.operands(dispatch)[first..].iter().filter_map(|operand| operand.as_block());
    let (kept, hidden): (Vec<Block>, Vec<Block>) = handlers.partition(|&handler| seen.insert(caught(handler)));
    if hidden.is_empty() {
        return false;
    }
    f.truncate_operands(dispatch, first);
    kept.into_iter().for_each(|handler| f.push_operand(dispatch, handler));
    hidden.into_iter().for_each(|handler| remove_predecessor(ctx, f, handler, f.block_of(dispatch), TrivialPhis::Fold));
    true
}
