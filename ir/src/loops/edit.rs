//! Keeping the loops in step with edits of the graph, at a cost that depends on the loop and not on the function.
//!
//! A block that joins a loop comes last in it, as in LLVM. That order shows in the output of passes: it is the order in
//! which blocks are copied, and in which equally good candidates are preferred.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Loop, LoopData, Loops};
use crate::{Block, Function};

impl Loops {
    /// Puts a new block in `home` and in the loops around that.
    pub fn add_block(&mut self, block: Block, home: Option<Loop>) {
        self.innermost[block] = home.into();
        let mut next = home;
        while let Some(around) = next {
            self.enlist(block, around);
            next = self.parent(around);
        }
    }

    fn enlist(&mut self, block: Block, own: Loop) {
        self.loops[own].members.insert(block);
        self.loops[own].order.push(block);
    }

    pub fn remove_block(&mut self, block: Block) {
        self.strike(block, self.loop_of(block), None);
        self.innermost[block] = None.into();
    }

    /// Takes a block out of `first` and the loops around it, up to `home`, where it stays.
    fn strike(&mut self, block: Block, first: Option<Loop>, home: Option<Loop>) {
        let mut next = first;
        while let Some(around) = next.filter(|_| next != home) {
            let LoopData { members, order, parent, .. } = &mut self.loops[around];
            members.remove(&block);
            if order.len() > 2 * members.len() {
                order.retain(|other| members.contains(other));
            }
            next = *parent;
        }
    }

    /// Makes another of the loop's own blocks its header.
    pub fn set_header(&mut self, own: Loop, header: Block) {
        let data = &mut self.loops[own];
        let position = |block| data.order.iter().position(|&other| other == block).expect("a loop lists its blocks");
        let (old, new) = (position(data.header), position(header));
        data.order.swap(old, new);
        data.header = header;
    }

    /// A loop without blocks, as the last child of `parent`.
    pub fn add_loop(&mut self, header: Block, parent: Option<Loop>) -> Loop {
        let own = self.loops.push(LoopData::new(header, parent));
        self.children_mut(parent).push(own);
        own
    }

    pub(super) fn children_mut(&mut self, parent: Option<Loop>) -> &mut Vec<Loop> {
        parent.map_or(&mut self.top_level, |parent| &mut self.loops[parent].children)
    }

    /// Takes a loop from among the children of its parent, and tells where it was.
    fn detach(&mut self, own: Loop) -> usize {
        let siblings = self.children_mut(self.parent(own));
        let index = siblings.iter().rposition(|&other| other == own).expect("a loop is among its parent's children");
        siblings.remove(index);
        index
    }

    fn set_parent(&mut self, own: Loop, parent: Option<Loop>) {
        if self.parent(own) != parent {
            self.detach(own);
            self.loops[own].parent = parent;
            self.children_mut(parent).push(own);
        }
    }

    /// Makes a new loop, headed by `header`, of all the blocks of `own`, which then keeps only
    /// those that lead to its remaining back edges. `header` must be the last block of `own`.
    pub fn wrap(&mut self, f: &Function, own: Loop, header: Block) -> Loop {
        let (parent, index) = (self.parent(own), self.detach(own));
        let outer = self.add_loop(header, parent);
        self.children_mut(parent)[index..].rotate_right(1);
        self.loops[own].parent = Some(outer);
        self.loops[outer].children.push(own);
        let mut blocks: Vec<Block> = self.blocks(own).collect();
        let last = blocks.len() - 1;
        blocks.swap(0, last);
        blocks.into_iter().for_each(|block| self.enlist(block, outer));
        self.strike(header, Some(own), Some(outer));
        self.innermost[header] = outer.into();
        let kept = self.cycle_blocks(f, own);
        self.expel(own, &kept, |_| Some(outer));
        outer
    }

    /// The blocks of the loop that still lead to its header.
    fn cycle_blocks(&self, f: &Function, own: Loop) -> FxHashSet<Block> {
        let mut found = FxHashSet::default();
        let mut pending = vec![self.header(own)];
        while let Some(block) = pending.pop() {
            pending.extend(f.predecessors(block).filter(|&from| self.contains(own, from) && found.insert(from)));
        }
        found
    }

    /// Moves the blocks and inner loops that are not `kept` to the outer loop that `home` gives.
    /// Returns those inner loops.
    fn expel(&mut self, own: Loop, kept: &FxHashSet<Block>, home: impl Fn(Block) -> Option<Loop>) -> Vec<Loop> {
        for block in self.blocks(own).filter(|block| !kept.contains(block)).collect::<Vec<_>>() {
            self.strike(block, Some(own), home(block));
            if self.loop_of(block) == Some(own) {
                self.innermost[block] = home(block).into();
            }
        }
        let mut children = std::mem::take(&mut self.loops[own].children);
        children.retain(|&child| self.size(child) > 0);
        let (staying, leaving): (Vec<_>, _) = children.into_iter().partition(|&it| kept.contains(&self.header(it)));
        self.loops[own].children = staying;
        for &child in &leaving {
            let parent = home(self.header(child));
            self.loops[child].parent = parent;
            self.children_mut(parent).push(child);
        }
        leaving
    }

    /// After edges of the loop's own blocks have been removed, and the dead blocks with them: puts
    /// each block, the preheader too, in the loops that it is still part of. The loop may so move
    /// outwards or cease to be. Returns the inner loops that have left it.
    pub fn refit(&mut self, f: &Function, own: Loop, preheader: Block) -> Vec<Loop> {
        let mut exits: Vec<_> =
            self.exit_edges(f, own).filter_map(|(from, to)| Some((self.common_loop(to, from)?, from))).collect();
        exits.sort_by_key(|&(around, _)| self.size(around));
        // A block belongs to the innermost of the loops that it can leave to.
        let mut homes = FxHashMap::default();
        for (around, exiting) in exits {
            let mut pending = vec![exiting];
            while let Some(block) = pending.pop() {
                if self.contains(own, block) && !homes.contains_key(&block) {
                    homes.insert(block, around);
                    pending.extend(f.predecessors(block));
                }
            }
        }
        let (old_parent, parent) = (self.parent(own), homes.get(&self.header(own)).copied());
        let kept = self.cycle_blocks(f, own);
        let left = self.expel(own, &kept, |block| homes.get(&block).copied());
        for &block in kept.iter().chain([&preheader]) {
            self.strike(block, old_parent, parent);
        }
        self.innermost[preheader] = parent.into();
        if kept.is_empty() {
            self.detach(own);
        } else {
            self.set_parent(own, parent);
        }
        left
    }

    /// Enters the copies of a loop's blocks as a new loop beside it, with inner loops to match.
    pub fn add_copy(&mut self, own: Loop, copy_of: impl Fn(Block) -> Option<Block>) -> Loop {
        let mut copies = FxHashMap::default();
        let mut pending = vec![(own, self.parent(own))];
        while let Some((source, parent)) = pending.pop() {
            let Some(header) = copy_of(self.header(source)) else { continue };
            let copy = self.add_loop(header, parent);
            copies.insert(source, copy);
            pending.extend(self.children(Some(source)).iter().rev().map(|&child| (child, Some(copy))));
        }
        for block in self.blocks(own).collect::<Vec<_>>() {
            if let Some(copy) = copy_of(block) {
                self.add_block(copy, self.loop_of(block).map(|source| copies[&source]));
            }
        }
        copies[&own]
    }

    /// In each loop around `block`, sorts it and the blocks that have joined since.
    pub fn sort_since(&mut self, block: Block, key: impl Fn(Block) -> usize) {
        for around in self.ancestors(self.loop_of(block)).collect::<Vec<_>>() {
            let order = &mut self.loops[around].order;
            let start = order.iter().rposition(|&other| other == block).expect("a loop lists its blocks");
            order[start..].sort_by_key(|&other| key(other));
        }
    }
}
