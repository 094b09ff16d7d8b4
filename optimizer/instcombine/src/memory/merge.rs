//! Two stores to one address on the ways into a block become one store in that block.

use rir_analysis::effects::{may_access_memory, may_throw, will_return};
use rir_transform::builder::Builder;

use crate::prelude::*;

/// How many instructions may stand between a store and the end of its block.
const MAX_SCAN: usize = 16;

/// For the last store of a block that jumps to a join.
pub fn into_successor(c: &mut Combiner, store: Inst) -> Option<Value> {
    let (block, [value, pointer]) = (c.f.block_of(store), c.operands(store));
    let join = c.f.single_successor(block).filter(|_| c.f.next_inst(store) == Some(c.f.terminator(block)))?;
    let sources: Vec<Block> = c.f.predecessors(join).take(3).collect();
    let other_block = *sources.iter().find(|&&source| source != block).filter(|_| sources.len() == 2)?;
    if join == block
        || join == other_block
        || c.f.op(c.f.terminator(block)) != Op::Br
        || !c.dominators().is_reachable(other_block)
    {
        return None;
    }
    let is_observer = |&inst: &Inst| {
        may_access_memory(c.ctx, c.f, inst) || may_throw(c.ctx, c.f, inst) || !will_return(c.ctx, c.f, inst)
    };
    let other = c.f.insts_reversed(other_block).take(MAX_SCAN).find(is_observer)?;
    let is_alike = c.f.op(other) == c.f.op(store)
        && c.f.operand(other, 1) == pointer
        && c.ty(c.f.operand(other, 0)) == c.ty(value);
    let is_unseen = match c.f.op(c.f.terminator(other_block)) {
        Op::Br => true,
        // The other store also comes before this one, so nothing in between may see it.
        Op::CondBr if c.f.single_predecessor(block) == Some(other_block) => {
            c.f.insts(block).take(MAX_SCAN).find(is_observer) == Some(store)
        }
        _ => false,
    };
    let (place, op) = (c.f.first_insertion_point(join).filter(|_| is_alike && is_unseen)?, c.f.op(store));
    let (first, other_value) = (c.f.first_inst(join)?, c.f.operand(other, 0));
    let merged = match value == other_value {
        true => value,
        false => {
            let (ty, incoming) = (c.ty(value), [(value, block), (other_value, other_block)]);
            Builder::before(c.ctx, c.f, first).located_as(store).name("storemerge").phi(ty, incoming).into()
        }
    };
    c.revisit(merged);
    c.before(place, |c| c.with_builder(|builder| builder.insert(op, Type::VOID, &[merged, pointer])));
    c.erase(other);
    Some(c.erase(store))
}
