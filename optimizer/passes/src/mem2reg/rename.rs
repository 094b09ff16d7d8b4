//! The general case: phis on the iterated dominance frontier, then one walk that renames all slots.

use cranelift_entity::{EntitySet, SecondaryMap};
use rir_analysis::Query;
use rir_analysis::frontier::{Direction, Frontiers};
use rir_ir::{Block, Context, DomTree, Function, Inst, Md, MdKind, Op, Position, Value};
use rir_transform::blocks::distinct;
use rir_transform::dead::replace_and_erase;
use rir_transform::debug::common_location;
use rir_transform::pass::{Env, PassResult};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::slot::Slot;
use super::{debug, erase_store, replace_load};

/// The new phis of each block, with the number of their slot.
type Phis = SecondaryMap<Block, SmallVec<[(usize, Inst); 2]>>;

pub fn promote(f: &mut Function, dom: &DomTree, slots: Vec<Slot>, env: &Env) -> PassResult {
    if slots.is_empty() {
        return Ok(());
    }
    let ctx = env.ctx;
    let frontiers = Frontiers::new(f, dom, Direction::Forward);
    let position: FxHashMap<Block, usize> = f.blocks().zip(0..).collect();
    let mut phis = Phis::new();
    for (number, slot) in slots.iter().enumerate() {
        env.cancel.check()?;
        let (defining, live_in) = slot.defining_and_live_in(f);
        let mut joins = frontiers.iterated(defining, |block| live_in.contains(&block));
        joins.sort_by_key(|block| position[block]);
        for (version, block) in joins.into_iter().enumerate() {
            let phi = f.insert(Position::Start(block), Op::Phi, slot.ty, &[]);
            f.name_after(ctx, phi, slot.alloca, &format!(".{version}"));
            phis[block].push((number, phi));
        }
    }
    rename(ctx, f, dom, &slots, &phis);
    slots.iter().for_each(|slot| slot.erase(ctx, f));
    let mut made: Vec<Inst> = phis.values().flatten().map(|&(_, phi)| phi).collect();
    made.reverse();
    drop_needless(ctx, f, dom, made);
    for (block, phis) in phis.iter().filter(|(_, phis)| !phis.is_empty()) {
        let mut dead_preds: Vec<Block> = f.predecessors(block).filter(|&pred| !dom.is_reachable(pred)).collect();
        dead_preds.sort_by_key(|pred| position[pred]);
        for &(number, phi) in phis {
            if f.is_placed(phi) {
                dead_preds.iter().for_each(|&pred| f.add_incoming(phi, ctx.poison(slots[number].ty), pred));
            }
        }
    }
    Ok(())
}

type Located = (Value, Option<Md>);

/// What each slot holds, with a log that takes it back to an earlier point of the walk.
struct Contents {
    /// Each with the source location of what put it there.
    values: Vec<Located>,
    undo: Vec<(usize, Located)>,
}

impl Contents {
    fn set(&mut self, slot: usize, value: Located) {
        self.undo.push((slot, std::mem::replace(&mut self.values[slot], value)));
    }

    fn rewind(&mut self, mark: usize) {
        for (slot, value) in self.undo.drain(mark..).rev() {
            self.values[slot] = value;
        }
    }
}

fn rename(ctx: &Context, f: &mut Function, dom: &DomTree, slots: &[Slot], phis: &Phis) {
    let numbers: FxHashMap<Value, usize> = slots.iter().map(|slot| slot.alloca.into()).zip(0..).collect();
    let mut contents =
        Contents { values: slots.iter().map(|slot| (ctx.undef(slot.ty).into(), None)).collect(), undo: Vec::new() };
    let mut visited = EntitySet::with_capacity(f.block_capacity());
    let mut edges_to = SecondaryMap::<Block, usize>::new();
    // Each is a block, the one that it is entered from with the number of edges, and a mark.
    let mut pending = vec![(f.entry(), f.entry(), 0, 0)];
    while let Some((block, pred, edges, mark)) = pending.pop() {
        contents.rewind(mark);
        for &(slot, phi) in phis[block].iter().rev() {
            let (value, location) = contents.values[slot];
            let so_far = if f.operands(phi).is_empty() { location } else { f.metadata(phi).get(MdKind::DBG) };
            f.set_metadata(phi, MdKind::DBG, common_location(ctx, so_far, location));
            (0..edges).for_each(|_| f.add_incoming(phi, value, pred));
            contents.set(slot, (phi.into(), location));
        }
        if !visited.insert(block) {
            continue;
        }
        for &(slot, phi) in phis[block].iter().rev() {
            debug::describe_phi(ctx, f, &slots[slot], phi);
        }
        let mut next = f.first_inst(block);
        while let Some(inst) = next {
            next = f.next_inst(inst);
            let Some(&slot) = f.op(inst).access().and_then(|_| numbers.get(f.operands(inst).last()?)) else { continue };
            if let Op::Load(_) = f.op(inst) {
                replace_load(ctx, f, dom, inst, contents.values[slot].0);
            } else {
                contents.set(slot, (f.operand(inst, 0), f.metadata(inst).get(MdKind::DBG)));
                erase_store(ctx, f, &slots[slot], inst);
            }
        }
        f.successors(block).for_each(|successor| edges_to[successor] += 1);
        pending.extend(
            distinct(f.successors(block).rev())
                .into_iter()
                .map(|to| (to, block, std::mem::take(&mut edges_to[to]), contents.undo.len())),
        );
    }
}

fn drop_needless(ctx: &Context, f: &mut Function, dom: &DomTree, mut pending: Vec<Inst>) {
    let mut is_new = EntitySet::new();
    is_new.extend(pending.iter().copied());
    while let Some(phi) = pending.pop() {
        if let Some(value) = f.is_placed(phi).then(|| Query::new(ctx, f).with_dom(dom).simplify_inst(phi)).flatten() {
            pending.extend(f.users(phi).filter(|&user| is_new.contains(user)));
            replace_and_erase(ctx, f, phi, value);
        }
    }
}
