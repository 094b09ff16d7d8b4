//! Splitting blocks and edges.

use rir_ir::{Block, Context, Function, Inst, MdKind, Op, Position, Type, Value};
use rustc_hash::FxHashSet;

use super::blocks::{TrivialPhis, inherit_edges, is_pad, phi_list};
use super::dead::replace_and_erase;
use crate::builder::Builder;

/// The name of `model` with a suffix.
pub fn suffixed(ctx: &Context, f: &Function, model: impl Into<Value>, suffix: &str) -> Vec<u8> {
    [ctx.bytes(f.name(model)), suffix.as_bytes()].concat()
}

/// Moves `first` and all that follows it to a new block, which comes next and is returned.
pub fn split_block(ctx: &Context, f: &mut Function, first: Inst, name: impl AsRef<[u8]>) -> Block {
    let head = f.block_of(first);
    let tail = f.insert_block(ctx, name, f.next_block(head));
    f.move_tail(first, Position::End(tail));
    Builder::at_end(ctx, f, head).located_as(first).br(tail);
    inherit_edges(f, tail, head);
    tail
}

/// Moves all that precedes `first` to a new block, which takes the predecessors and is returned.
pub fn split_off_head(ctx: &Context, f: &mut Function, first: Inst, name: impl AsRef<[u8]>) -> Block {
    let tail = f.block_of(first);
    let head = f.insert_block(ctx, name, Some(tail));
    for inst in f.insts(tail).take_while(|&inst| inst != first).collect::<Vec<_>>() {
        f.place(inst, Position::End(head));
    }
    f.replace_all_uses(tail, head);
    Builder::at_end(ctx, f, head).located_as(first).br(tail);
    head
}

/// Makes `if condition { then }` right before `before`. Returns `then`, which is empty but for its
/// branch, and the block that now starts with `before`.
pub fn insert_if_then(ctx: &Context, f: &mut Function, condition: Value, before: Inst) -> (Block, Block) {
    let head = f.block_of(before);
    let tail = split_block(ctx, f, before, "");
    let then = f.insert_block(ctx, "", Some(tail));
    Builder::at_end(ctx, f, then).located_as(before).br(tail);
    f.erase(ctx, f.terminator(head));
    Builder::at_end(ctx, f, head).located_as(before).cond_br(condition, then, tail);
    (then, tail)
}

/// Whether `from` has several edges out and `to` several in.
pub fn is_critical_edge(f: &Function, from: Block, to: Block) -> bool {
    f.single_successor(from).is_none() && f.single_predecessor(to).is_none()
}

/// Puts a new block, right after the terminator's, on the edge that is its operand `index`.
/// `None` for an edge to an exception pad or from an `indirectbr`.
pub fn insert_on_edge(ctx: &Context, f: &mut Function, terminator: Inst, index: usize) -> Option<Block> {
    let (from, to) = (f.block_of(terminator), f.operand(terminator, index).as_block()?);
    if is_pad(f, to) || f.op(terminator) == Op::IndirectBr {
        return None;
    }
    let name = [suffixed(ctx, f, from, "."), suffixed(ctx, f, to, "_crit_edge")].concat();
    let middle = f.insert_block(ctx, name, f.next_block(from));
    let jump = Builder::at_end(ctx, f, middle).located_as(terminator).br(to);
    f.copy_metadata(terminator, jump, &[MdKind::LOOP]);
    f.set_operand(terminator, index, middle);
    for phi in phi_list(f, to) {
        let entry = f.incoming_index(phi, from).expect("a phi has each predecessor");
        f.set_incoming_block(phi, entry, middle);
    }
    Some(middle)
}

/// Makes a block that lies only on the first edge from `from` to `to`. If the edge is not critical,
/// that is the top of `to`, phis included, or else the bottom of `from`.
pub fn split_edge(ctx: &Context, f: &mut Function, from: Block, to: Block) -> Option<Block> {
    let terminator = f.terminator(from);
    if is_critical_edge(f, from, to) {
        let index = f.operands(terminator).iter().position(|&operand| operand == to.into())?;
        insert_on_edge(ctx, f, terminator, index)
    } else if f.single_predecessor(to).is_some() {
        Some(split_off_head(ctx, f, f.first_insertion_point(to)?, suffixed(ctx, f, to, ".split")))
    } else {
        Some(split_block(ctx, f, terminator, suffixed(ctx, f, from, ".split")))
    }
}

/// Makes `preds` reach `block` through a new block, which stands right before it, is named after it
/// and is returned. With [`TrivialPhis::Keep`] that has phis even for values on which `preds` agree.
///
/// A landing pad is copied into the new block, and into another for the other predecessors.
/// `None` for the other pads, and if one of `preds` ends in an `indirectbr`.
pub fn split_predecessors(
    ctx: &Context,
    f: &mut Function,
    block: Block,
    preds: &[Block],
    suffix: &str,
    trivial: TrivialPhis,
) -> Option<Block> {
    let first = f.first_non_phi(block)?;
    // Copies of a token could not meet in a phi.
    let is_landing_pad =
        matches!(f.op(first), Op::LandingPad { .. }) && !(f.ty(first) == Type::TOKEN && f.has_uses(first));
    if (is_pad(f, block) && !is_landing_pad) || preds.iter().any(|&pred| f.op(f.terminator(pred)) == Op::IndirectBr) {
        return None;
    }
    let gathering = gather(ctx, f, block, preds, suffix, trivial);
    if is_landing_pad {
        let others: Vec<Block> = f.predecessors(block).filter(|&pred| pred != gathering).collect();
        let other_suffix = format!("{suffix}.split-lp");
        let rest = (!others.is_empty()).then(|| gather(ctx, f, block, &others, &other_suffix, trivial));
        let mut copies = Vec::new();
        for (new, suffix) in [(gathering, suffix)].into_iter().chain(rest.map(|rest| (rest, &*other_suffix))) {
            let copy = f.clone_inst(first);
            f.place(copy, Position::Before(f.terminator(new)));
            f.set_name(ctx, copy, format!("lpad{suffix}"));
            copies.push((Value::Inst(copy), new));
        }
        let (ty, needs_phi) = (f.ty(first), rest.is_some() && f.has_uses(first));
        let mut builder = Builder::new(ctx, f, Position::Before(first));
        let pad = if needs_phi { builder.name("lpad.phi").phi(ty, copies).into() } else { copies[0].0 };
        replace_and_erase(ctx, f, first, pad);
    }
    Some(gathering)
}

fn gather(ctx: &Context, f: &mut Function, block: Block, preds: &[Block], suffix: &str, trivial: TrivialPhis) -> Block {
    let gathering = f.insert_block(ctx, suffixed(ctx, f, block, suffix), Some(block));
    let first = f.first_non_phi(block).expect("a block has a terminator");
    let jump = Builder::at_end(ctx, f, gathering).located_as(first).br(block);
    let mut moved = FxHashSet::default();
    for &pred in preds.iter().filter(|&&pred| moved.insert(pred)) {
        f.replace_operand(f.terminator(pred), block, gathering);
    }
    for phi in phi_list(f, block) {
        let mut indices: Vec<usize> = moved.iter().flat_map(|&from| f.incoming_indices(phi, from)).collect();
        indices.sort_unstable();
        let mut taken = Vec::new();
        // From the last, so that each removal leaves the other indices true.
        for index in indices.into_iter().rev() {
            let from = f.phi_blocks(phi)[index];
            taken.push((f.swap_remove_incoming(phi, index), from));
        }
        let value = match taken.first() {
            None => ctx.poison(f.ty(phi)).into(),
            Some(&(value, _)) if trivial == TrivialPhis::Fold && taken.iter().all(|entry| entry.0 == value) => value,
            Some(_) => {
                let ty = f.ty(phi);
                Builder::new(ctx, f, Position::Before(jump)).name_after(phi, ".ph").phi(ty, taken).into()
            }
        };
        f.add_incoming(phi, value, gathering);
    }
    gathering
}
