//! The loops of a function, in a form that can follow edits.
//!
//! A block that joins a loop comes last in it, as in LLVM. That order shows in the output: it is
//! the order in which blocks are copied, and in which equally good candidates are preferred.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rir_ir::{Block, DomTree, Function, Loop, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pass::{PassError, find_loops};
use crate::transform::blocks::distinct;

#[derive(Default)]
pub struct Forest {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
    top_level: Vec<Loop>,
    /// Edits make no more of these: they delete the blocks that they cut off.
    unreachable: EntitySet<Block>,
}

struct LoopData {
    header: Block,
    parent: Option<Loop>,
    children: Vec<Loop>,
    members: FxHashSet<Block>,
    /// May still list blocks that have left the loop.
    order: Vec<Block>,
}

impl Forest {
    pub fn new(f: &Function) -> Result<Self, PassError> {
        let dom = DomTree::new(f);
        let found = find_loops(f, &dom)?;
        let mut forest = Self::default();
        let mut ids = SecondaryMap::<Loop, Option<Loop>>::new();
        for source in found.pre_order() {
            let own = forest.add_loop(found.header(source), found.parent(source).and_then(|parent| ids[parent]));
            ids[source] = Some(own);
            found.blocks(source).iter().for_each(|&block| forest.enlist(block, own));
        }
        for block in f.blocks() {
            forest.innermost[block] = found.loop_of(block).and_then(|source| ids[source]).into();
            if !dom.is_reachable(block) {
                forest.unreachable.insert(block);
            }
        }
        Ok(forest)
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        !self.unreachable.contains(block)
    }

    /// The innermost loop around a block.
    pub fn loop_of(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    pub fn header(&self, own: Loop) -> Block {
        self.loops[own].header
    }

    pub fn parent(&self, own: Loop) -> Option<Loop> {
        self.loops[own].parent
    }

    /// The loop itself, then those around it.
    pub fn ancestors(&self, own: Option<Loop>) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(own, |&inner| self.parent(inner))
    }

    /// For `None`, the outermost loops.
    pub fn children(&self, parent: Option<Loop>) -> &[Loop] {
        parent.map_or(&self.top_level, |parent| &self.loops[parent].children)
    }

    /// These loops and all inside them, each before its children, which come last to first.
    /// Taken from the end, that is the order in which loop passes visit them.
    pub fn nests(&self, roots: &[Loop]) -> Vec<Loop> {
        let (mut order, mut stack) = (Vec::new(), roots.to_vec());
        while let Some(own) = stack.pop() {
            order.push(own);
            stack.extend(self.children(Some(own)));
        }
        order
    }

    /// The header first; those of inner loops too.
    pub fn blocks(&self, own: Loop) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.loops[own].order.iter().copied().filter(move |&block| self.contains(own, block))
    }

    /// The blocks that are in no inner loop.
    pub fn own_blocks(&self, own: Loop) -> impl Iterator<Item = Block> + '_ {
        self.loops[own].order.iter().copied().filter(move |&block| self.loop_of(block) == Some(own))
    }

    /// The number of blocks: 0 once it is no loop any more.
    pub fn size(&self, own: Loop) -> usize {
        self.loops[own].members.len()
    }

    pub fn contains(&self, own: Loop, block: Block) -> bool {
        self.loops[own].members.contains(&block)
    }

    pub fn is_invariant(&self, f: &Function, own: Loop, value: Value) -> bool {
        value.as_inst().is_none_or(|inst| !self.contains(own, f.block_of(inst)))
    }

    /// The innermost loop around both blocks.
    pub fn common_loop(&self, first: Block, second: Block) -> Option<Loop> {
        self.ancestors(self.loop_of(first)).find(|&around| self.contains(around, second))
    }

    /// Of loops that are all around one block, the innermost.
    pub fn innermost_of(&self, loops: impl IntoIterator<Item = Option<Loop>>) -> Option<Loop> {
        loops.into_iter().flatten().min_by_key(|&own| self.size(own))
    }

    /// The source of each back edge.
    pub fn latches<'a>(&'a self, f: &'a Function, own: Loop) -> impl Iterator<Item = Block> + 'a {
        f.predecessors(self.header(own)).filter(move |&from| self.contains(own, from))
    }

    /// The source of the only back edge.
    pub fn latch(&self, f: &Function, own: Loop) -> Option<Block> {
        let mut latches = self.latches(f, own);
        latches.next().filter(|_| latches.next().is_none())
    }

    /// The source of each edge into the loop.
    pub fn entries<'a>(&'a self, f: &'a Function, own: Loop) -> impl Iterator<Item = Block> + 'a {
        f.predecessors(self.header(own)).filter(move |&from| !self.contains(own, from))
    }

    /// The block that is the only way into the loop, and leads nowhere else.
    pub fn preheader(&self, f: &Function, own: Loop) -> Option<Block> {
        let mut entries = self.entries(f, own);
        let only = entries.next().filter(|_| entries.next().is_none())?;
        let is_plain = matches!(f.op(f.terminator(only)), Op::Br | Op::Switch | Op::IndirectBr);
        (is_plain && f.single_successor(only).is_some()).then_some(only)
    }

    /// Each edge that leaves the loop, as the block inside and the block outside.
    pub fn exit_edges<'a>(&'a self, f: &'a Function, own: Loop) -> impl Iterator<Item = (Block, Block)> + 'a {
        let edges = self.blocks(own).flat_map(|from| f.successors(from).map(move |to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(own, to))
    }

    /// The blocks that the loop leaves to, each once.
    pub fn exits(&self, f: &Function, own: Loop) -> Vec<Block> {
        distinct(self.exit_edges(f, own).map(|(_, to)| to)).into_vec()
    }

    /// Whether only the loop leads to `exit`.
    pub fn is_dedicated(&self, f: &Function, own: Loop, exit: Block) -> bool {
        f.predecessors(exit).all(|from| self.contains(own, from))
    }

    /// Whether it has a preheader, one back edge and dedicated exits.
    pub fn is_simplified(&self, f: &Function, own: Loop) -> bool {
        self.preheader(f, own).is_some()
            && self.latch(f, own).is_some()
            && self.exits(f, own).into_iter().all(|exit| self.is_dedicated(f, own, exit))
    }

    /// The dominator tree of the loop and its exits. It is cheap if the exits are dedicated.
    pub fn dominators(&self, f: &Function, own: Loop) -> DomTree {
        let seeds = self.blocks(own).chain(self.exits(f, own));
        self.dominators_above(f, seeds, |block, _| block == self.header(own))
    }

    /// The dominator tree of what lies between `seeds` and the blocks above them for which `stop`
    /// holds, given the number of blocks so far. What dominates in it does so in the function.
    pub fn dominators_above(
        &self,
        f: &Function,
        seeds: impl IntoIterator<Item = Block>,
        stop: impl Fn(Block, usize) -> bool,
    ) -> DomTree {
        let (mut region, mut roots) = (FxHashSet::default(), Vec::new());
        let mut pending: Vec<Block> = seeds.into_iter().filter(|&block| region.insert(block)).collect();
        while let Some(block) = pending.pop() {
            if block == f.entry() || stop(block, region.len()) {
                roots.push(block);
            } else {
                pending.extend(f.predecessors(block).filter(|&from| self.is_reachable(from) && region.insert(from)));
            }
        }
        DomTree::of_region(f, &roots, &region)
    }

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

    /// A loop without blocks, as the last child of `parent`.
    pub fn add_loop(&mut self, header: Block, parent: Option<Loop>) -> Loop {
        let data = LoopData { header, parent, children: Vec::new(), members: FxHashSet::default(), order: Vec::new() };
        let own = self.loops.push(data);
        self.children_mut(parent).push(own);
        own
    }

    fn children_mut(&mut self, parent: Option<Loop>) -> &mut Vec<Loop> {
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
