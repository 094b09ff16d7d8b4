//! Adding and removing edges, and joining blocks.

use rir_ir::{Block, Context, Function, Inst, Op, Position, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::dead::replace_and_erase;

/// The phis of a block, in a list that does not borrow the function.
pub fn phi_list(f: &Function, block: Block) -> SmallVec<[Inst; 8]> {
    f.phis(block).collect()
}

/// Each block once, where it first occurs.
pub fn distinct(blocks: impl IntoIterator<Item = Block>) -> SmallVec<[Block; 8]> {
    let mut blocks: SmallVec<[Block; 8]> = blocks.into_iter().collect();
    if blocks.len() <= 2 {
        blocks.dedup();
    } else {
        let mut seen = FxHashSet::with_capacity_and_hasher(blocks.len(), Default::default());
        blocks.retain(|block| seen.insert(*block));
    }
    blocks
}

pub fn has_phis(f: &Function, block: Block) -> bool {
    f.phis(block).next().is_some()
}

/// Whether it is where an exception lands.
pub fn is_pad(f: &Function, block: Block) -> bool {
    f.first_non_phi(block).is_some_and(|inst| f.op(inst).is_exception_pad())
}

/// The one value, other than itself, that a phi takes; poison if there is none.
pub fn only_incoming(ctx: &Context, f: &Function, phi: Inst) -> Option<Value> {
    let mut others = f.operands(phi).iter().copied().filter(|&value| value != phi.into());
    let Some(first) = others.next() else { return Some(ctx.poison(f.ty(phi)).into()) };
    others.all(|value| value == first).then_some(first)
}

/// Whether a phi that is left with a single value stays, as LCSSA form needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrivialPhis {
    Fold,
    Keep,
}

/// Updates the phis of `block` for the loss of one edge from `pred`.
pub fn remove_predecessor(ctx: &Context, f: &mut Function, block: Block, pred: Block, trivial: TrivialPhis) {
    for phi in phi_list(f, block) {
        if let Some(index) = f.incoming_index(phi, pred) {
            f.swap_remove_incoming(phi, index);
        }
        if trivial == TrivialPhis::Fold
            && let Some(value) = only_incoming(ctx, f, phi)
        {
            replace_and_erase(ctx, f, phi, value);
        }
    }
}

/// Runs `work`, which removes edges one at a time. Phis with many entries are mended once at the end instead of for
/// each edge, which would take quadratic time.
pub fn removing_many_edges(f: &mut Function, work: impl FnOnce(&mut Function)) {
    const MANY: usize = 64;
    let is_wide = |&block: &Block| f.phis(block).next().is_some_and(|phi| f.operands(phi).len() > MANY);
    let wide: Vec<_> = f.blocks().filter(is_wide).map(|block| (block, phi_list(f, block))).collect();
    wide.iter().flat_map(|(_, phis)| phis).for_each(|&phi| f.detach(phi));
    work(f);
    for (block, phis) in wide {
        let mut edges = FxHashMap::<Block, u32>::default();
        f.predecessors(block).for_each(|from| *edges.entry(from).or_default() += 1);
        for phi in phis.into_iter().rev() {
            let mut left = edges.clone();
            f.retain_incoming(phi, |_, _, from| left.get_mut(&from).filter(|it| **it > 0).map(|it| *it -= 1).is_some());
            f.place(phi, Position::Start(block));
        }
    }
}

/// Updates the phis of `block` for a new edge from `pred`, which brings what the edge from `model` does.
pub fn add_predecessor(f: &mut Function, block: Block, pred: Block, model: Block) {
    for phi in phi_list(f, block) {
        let value = f.incoming_value(phi, model).expect("the model is a predecessor");
        f.add_incoming(phi, value, pred);
    }
}

/// Makes the phis in the successors of `block` take from it what they took from `old`.
pub fn inherit_edges(f: &mut Function, block: Block, old: Block) {
    for successor in distinct(f.successors(block)) {
        f.replace_incoming_block(successor, old, block);
    }
}

/// Replaces the phis of a block that has one predecessor by their values.
pub fn fold_single_entry_phis(ctx: &Context, f: &mut Function, block: Block) -> bool {
    let phis = phi_list(f, block);
    for &phi in &phis {
        let value = f.operands(phi).first().copied().filter(|&value| value != phi.into());
        replace_and_erase(ctx, f, phi, value.unwrap_or_else(|| ctx.poison(f.ty(phi)).into()));
    }
    !phis.is_empty()
}

/// Appends `block` to its only predecessor, if it is that one's only successor. Returns the predecessor.
pub fn merge_into_predecessor(ctx: &Context, f: &mut Function, block: Block) -> Option<Block> {
    let pred = f.unique_predecessor(block).filter(|&pred| pred != block && !f.is_address_taken(block))?;
    let jump = f.terminator(pred);
    let is_plain = matches!(f.op(jump), Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr);
    if !is_plain || f.unique_successor(pred).is_none() || f.phis(block).any(|phi| f.operands(phi).contains(&phi.into()))
    {
        return None;
    }
    fold_single_entry_phis(ctx, f, block);
    f.erase(ctx, jump);
    f.move_tail(f.first_inst(block)?, Position::End(pred));
    inherit_edges(f, pred, block);
    if f.name(pred) == rir_ir::Sym::EMPTY {
        f.take_name(pred, block);
    }
    f.erase_block(ctx, block);
    Some(pred)
}

/// Deletes blocks that nothing else branches to, and takes their edges out of the phis that remain.
pub fn erase_blocks(ctx: &Context, f: &mut Function, blocks: &[Block], trivial: TrivialPhis) {
    let dead: FxHashSet<Block> = blocks.iter().copied().collect();
    let survivors = distinct(blocks.iter().flat_map(|&block| f.successors(block)).filter(|next| !dead.contains(next)));
    for phi in survivors.iter().flat_map(|&block| f.phis(block)).collect::<Vec<_>>() {
        // One at a time would take quadratic time, but gives LLVM's order.
        if blocks.len() > 64 {
            f.retain_incoming(phi, |_, _, from| !dead.contains(&from));
        } else {
            for &block in blocks {
                while let Some(index) = f.incoming_index(phi, block) {
                    f.swap_remove_incoming(phi, index);
                }
            }
        }
        if trivial == TrivialPhis::Fold
            && let Some(value) = only_incoming(ctx, f, phi)
        {
            replace_and_erase(ctx, f, phi, value);
        }
    }
    for &block in blocks {
        f.erase_block(ctx, block);
    }
}
