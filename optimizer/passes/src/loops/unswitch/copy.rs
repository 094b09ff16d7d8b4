//! Copying a loop for one outcome of a test, and deleting what an outcome never reaches.

use rir_ir::{Block, DomTree, Inst, Loop, Position};
use rir_transform::blocks::{TrivialPhis, distinct, phi_list, remove_predecessor};
use rir_transform::builder::Builder;
use rir_transform::clone::{ValueMap, clone_block};
use rir_transform::terminators::erase_terminator;
use rustc_hash::{FxHashMap, FxHashSet};

use super::LoopEditor;

/// The loop that is copied.
pub(super) struct Original {
    pub own: Loop,
    /// The block of the test.
    pub testing: Block,
    pub preheader: Block,
    pub blocks: Vec<Block>,
    pub exits: Vec<Block>,
    /// The blocks that only one successor of the test leads to, with that successor.
    pub owners: FxHashMap<Block, Block>,
    /// Where exits and their copies meet.
    pub joins: Vec<Block>,
}

pub(super) struct LoopCopy {
    pub preheader: Block,
    /// It may turn out to be no loop.
    pub own: Loop,
    map: ValueMap,
}

impl Original {
    /// The copies of the loop's blocks and of its exits.
    pub fn blocks_in<'a>(&'a self, copy: &'a LoopCopy) -> impl Iterator<Item = Block> + 'a {
        self.blocks.iter().chain(&self.exits).filter_map(|&block| copy.map.block(block))
    }
}

impl LoopEditor<'_> {
    /// For [`Original::owners`].
    pub(super) fn owners(&self, dom: &DomTree, testing: Block) -> FxHashMap<Block, Block> {
        let mut owners = FxHashMap::default();
        for successor in distinct(self.f.successors(testing)) {
            let mut pending = Vec::from_iter(self.is_only_way(dom, testing, successor).then_some(successor));
            while let Some(block) = pending.pop() {
                owners.insert(block, successor);
                pending.extend(dom.children(block));
            }
        }
        owners
    }

    /// Copies the loop, with its preheader and exits, and makes the test in the copy go to `outcome`.
    pub(super) fn copy_loop(&mut self, original: &mut Original, outcome: Block) -> LoopCopy {
        let is_needed = |block: &Block| original.owners.get(block).is_none_or(|&owner| owner == outcome);
        let (needed, skipped): (Vec<Block>, Vec<Block>) = original.blocks.iter().partition(|block| is_needed(block));
        let (before, mut map) = (Some(original.preheader), ValueMap::default());
        let mut copies = Vec::new();
        for block in [original.preheader].into_iter().chain(needed) {
            copies.push(clone_block(self.ctx, self.f, block, ".us", before, &mut map));
        }
        for exit in original.exits.iter().copied().filter(is_needed) {
            let join = self.split_after_phis(exit);
            self.f.take_name(join, exit);
            self.f.name_after(self.ctx, exit, join, ".split");
            let copy = clone_block(self.ctx, self.f, exit, ".us", before, &mut map);
            self.join_values(exit, copy, join);
            copies.push(copy);
            original.joins.push(join);
        }
        copies.iter().for_each(|&copy| map.remap_block(self.f, copy));
        for from in skipped {
            for to in self.f.successors(from).filter_map(|to| map.block(to)).collect::<Vec<_>>() {
                remove_predecessor(self.ctx, self.f, to, from, TrivialPhis::Keep);
            }
        }
        let copy_of = |block| map.block(block).expect("the test and its outcome are copied");
        self.decide_in_copy(copy_of(original.testing), copy_of(outcome), &map, original.testing);
        self.enter_copy(original, copies[0], map)
    }

    /// Gives `join` a phi for each value of an exit and of its copy.
    fn join_values(&mut self, exit: Block, copy: Block, join: Block) {
        let mut pairs: Vec<(Inst, Inst)> = self.f.insts(exit).zip(self.f.insts(copy)).collect();
        pairs.pop();
        let start = self.f.first_inst(join).expect("a block has a terminator");
        for (value, twin) in pairs {
            let ty = self.f.ty(value);
            let phi = Builder::before(self.ctx, self.f, start).name(".us-phi").phi(ty, []);
            self.f.replace_all_uses(value, phi);
            self.f.add_incoming(phi, value, exit);
            self.f.add_incoming(phi, twin, copy);
        }
    }

    /// Makes `block`, the copy of `testing`, jump to `outcome`.
    fn decide_in_copy(&mut self, block: Block, outcome: Block, map: &ValueMap, testing: Block) {
        for to in self.f.successors(testing).filter_map(|to| map.block(to)).collect::<Vec<_>>() {
            if to != outcome {
                remove_predecessor(self.ctx, self.f, to, block, TrivialPhis::Keep);
            }
        }
        let test = self.f.terminator(block);
        Builder::new(self.ctx, self.f, Position::Before(test)).located_as(test).br(outcome);
        erase_terminator(self.ctx, self.f, test);
        for phi in phi_list(self.f, outcome) {
            let entries = (0..self.f.operands(phi).len()).rev().filter(|&index| self.f.phi_blocks(phi)[index] == block);
            for index in entries.skip(1).collect::<Vec<_>>() {
                self.f.swap_remove_incoming(phi, index);
            }
        }
    }

    /// Deletes the blocks of the loop and its copies that `gate` no longer leads to.
    pub(super) fn erase_dead_blocks(&mut self, original: &Original, copies: &[LoopCopy], gate: Block) {
        let originals = || original.blocks.iter().chain(&original.exits).copied();
        let copied = originals().flat_map(|block| copies.iter().filter_map(move |copy| copy.map.block(block)));
        let mut order: Vec<Block> = copied.collect();
        let mut dead: FxHashSet<Block> =
            order.iter().copied().chain(originals()).chain(original.joins.iter().copied()).collect();
        let mut pending: Vec<Block> = self.f.successors(gate).collect();
        while let Some(block) = pending.pop() {
            pending.extend(self.f.successors(block).filter(|next| dead.remove(next)));
        }
        order.retain(|block| dead.remove(block));
        let mut pending: Vec<Block> =
            original.joins.iter().chain(&original.exits).chain(&original.blocks).copied().collect();
        while let Some(block) = pending.pop() {
            if dead.remove(&block) {
                order.push(block);
                pending.extend(self.f.successors(block));
            }
        }
        let dead: FxHashSet<Block> = order.iter().copied().collect();
        for &block in &order {
            for next in self.f.successors(block).filter(|next| !dead.contains(next)).collect::<Vec<_>>() {
                remove_predecessor(self.ctx, self.f, next, block, TrivialPhis::Fold);
            }
        }
        for block in order {
            self.loops.remove_block(block);
            self.f.erase_block(self.ctx, block);
        }
    }

    /// Enters a copy in the loops, as a loop beside the original.
    fn enter_copy(&mut self, original: &Original, preheader: Block, map: ValueMap) -> LoopCopy {
        self.loops.add_block(preheader, self.loops.loop_of(original.preheader));
        let own = self.loops.add_copy(original.own, |block| map.block(block));
        for &exit in &original.exits {
            if let Some(twin) = map.block(exit) {
                self.loops.add_block(twin, self.loops.loop_of(exit));
            }
        }
        LoopCopy { preheader, own, map }
    }
}
