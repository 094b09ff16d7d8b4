//! The natural loops of a function, and how they nest.
//!
//! A header is a block that dominates one of its predecessors, and its loop is found by walking back from those. Whoever
//! changes the graph either computes the loops anew, or reports the change through the methods in [`edit`].

mod edit;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashSet;

use crate::{Block, DomTree, Function, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Default)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
    top_level: Vec<Loop>,
    /// Edits make no more of these: they delete the blocks that they cut off.
    unreachable: EntitySet<Block>,
}

#[derive(Clone)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    children: Vec<Loop>,
    members: FxHashSet<Block>,
    /// May still list blocks that have left the loop.
    order: Vec<Block>,
}

impl LoopData {
    fn new(header: Block, parent: Option<Loop>) -> Self {
        Self { header, parent, children: Vec::new(), members: FxHashSet::default(), order: Vec::new() }
    }
}

impl Loops {
    /// Takes time and space in proportion to the blocks times the depth of their loops.
    pub fn new(f: &Function, dom: &DomTree) -> Self {
        Self::up_to_depth(f, dom, u32::MAX).expect("a function has fewer blocks than that")
    }

    /// `None` if loops nest deeper than `limit`.
    pub fn up_to_depth(f: &Function, dom: &DomTree, limit: u32) -> Option<Self> {
        let (mut loops, mut heights) = (Self::default(), SecondaryMap::new());
        // Inner headers come first, so that an outer loop finds its inner ones complete.
        for header in dom.pre_order().into_iter().rev() {
            if loops.discover(f, dom, header, &mut heights).is_some_and(|own| heights[own] >= limit) {
                return None;
            }
        }
        for block in if loops.loops.is_empty() { Vec::new() } else { f.reverse_post_order() } {
            if let Some(own) = loops.loop_of(block).filter(|&own| loops.header(own) == block) {
                loops.children_mut(loops.parent(own)).push(own);
            }
            loops.add_block(block, loops.loop_of(block));
        }
        loops.unreachable.extend(f.blocks().filter(|&block| !dom.is_reachable(block)));
        Some(loops)
    }

    /// Walks back from the latches of `header`, stepping over the loops already found. `heights` has, for each loop,
    /// how many levels of loops lie inside it.
    fn discover(
        &mut self,
        f: &Function,
        dom: &DomTree,
        header: Block,
        heights: &mut SecondaryMap<Loop, u32>,
    ) -> Option<Loop> {
        let is_latch = |&from: &Block| dom.is_reachable(from) && dom.dominates(header, from);
        let mut work: Vec<Block> = f.predecessors(header).filter(is_latch).collect();
        if work.is_empty() {
            return None;
        }
        let own = self.loops.push(LoopData::new(header, None));
        self.innermost[header] = own.into();
        while let Some(block) = work.pop() {
            let entry = match self.ancestors(self.loop_of(block)).last() {
                Some(outermost) if outermost == own => continue,
                Some(outermost) => {
                    self.loops[outermost].parent = Some(own);
                    heights[own] = heights[own].max(heights[outermost] + 1);
                    self.header(outermost)
                }
                None => {
                    self.innermost[block] = own.into();
                    block
                }
            };
            work.extend(f.predecessors(entry).filter(|&from| dom.is_reachable(from)));
        }
        Some(own)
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

    pub fn is_header(&self, block: Block) -> bool {
        self.loop_of(block).is_some_and(|own| self.header(own) == block)
    }

    pub fn parent(&self, own: Loop) -> Option<Loop> {
        self.loops[own].parent
    }

    /// The loop itself, then those around it.
    pub fn ancestors(&self, own: impl Into<Option<Loop>>) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(own.into(), |&inner| self.parent(inner))
    }

    /// For `None`, the outermost loops. Until there are edits, by the reverse post-order of their headers.
    pub fn children(&self, parent: impl Into<Option<Loop>>) -> &[Loop] {
        parent.into().map_or(&self.top_level, |parent| &self.loops[parent].children)
    }

    /// 1 for an outermost loop.
    pub fn depth(&self, own: Loop) -> usize {
        self.ancestors(own).count()
    }

    /// All loops, each before those inside it.
    pub fn pre_order(&self) -> Vec<Loop> {
        let mut order = Vec::new();
        let mut stack: Vec<Loop> = self.top_level.iter().rev().copied().collect();
        while let Some(own) = stack.pop() {
            order.push(own);
            stack.extend(self.children(own).iter().rev());
        }
        order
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

    /// The header first; those of inner loops too. Until there are edits, in reverse post-order.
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

    /// A loop contains itself.
    pub fn contains_loop(&self, outer: Loop, inner: Loop) -> bool {
        self.contains(outer, self.header(inner))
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
        let mut seen = FxHashSet::default();
        self.exit_edges(f, own).map(|(_, to)| to).filter(|&to| seen.insert(to)).collect()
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
}
