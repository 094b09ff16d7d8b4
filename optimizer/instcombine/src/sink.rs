//! Moving an instruction down into the one block that uses it.

use rir_analysis::effects::{call_is, has_side_effects, may_read, may_write};
use rir_ir::{AttrKind, Position};

use super::prelude::*;

/// How many instructions after a load are searched for one that writes.
const MAX_SCAN: usize = 256;

/// Tells whether it moved.
pub fn toward_users(c: &mut Combiner, inst: Inst) -> bool {
    let Some(target) = only_user_block(c, inst).filter(|&target| can_sink(c, inst, target)) else { return false };
    let Some(first) = c.f.first_insertion_point(target) else { return false };
    // Records that stay behind can no longer name the value.
    if c.f.has_records() {
        rir_transform::debug::salvage(c.ctx, c.f, inst);
    }
    c.f.place(inst, c.f.prev_inst(first).map_or(Position::Start(target), Position::After));
    c.changed = true;
    for operand in c.f.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
        c.worklist.waiting.push(operand);
    }
    true
}

/// The block of all the uses, if it runs at most as often as the instruction's own.
fn only_user_block(c: &Combiner, inst: Inst) -> Option<Block> {
    let home = c.f.block_of(inst);
    let mut blocks = c.f.uses(inst).map(|slot| c.f.use_block(slot));
    let target = blocks.next().filter(|&target| target != home && c.dominators().is_reachable(target))?;
    let follows = c.f.unique_predecessor(target) == Some(home) || c.f.successors(target).next().is_none();
    (follows && c.few_users(inst.into()).is_some() && blocks.all(|block| block == target)).then_some(target)
}

fn can_sink(c: &Combiner, inst: Inst, target: Block) -> bool {
    let (ctx, f, op) = (c.ctx, &*c.f, c.f.op(inst));
    if matches!(op, Op::Phi | Op::Alloca { .. }) || op.is_exception_pad() || op.is_terminator() {
        return false;
    }
    if has_side_effects(ctx, f, inst) || call_is(ctx, f, inst, AttrKind::Convergent) {
        return false;
    }
    if !may_read(ctx, f, inst) || f.metadata(inst).has(MdKind::INVARIANT_LOAD) {
        return true;
    }
    let mut rest = std::iter::successors(f.next_inst(inst), |&next| f.next_inst(next)).enumerate();
    f.unique_predecessor(target) == Some(f.block_of(inst))
        && rest.all(|(seen, next)| seen < MAX_SCAN && !may_write(ctx, f, next))
}
