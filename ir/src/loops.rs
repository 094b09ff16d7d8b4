//! The natural loops of a function, and how they nest. Recompute them after changing the graph.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::{Block, DomTree, Function};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Default)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
    top_level: Vec<Loop>,
}

#[derive(Clone)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    /// 1 for an innermost loop.
    height: u32,
    children: Vec<Loop>,
    blocks: Vec<Block>,
}

impl Loops {
    /// Takes time and space in proportion to the blocks times the depth of their loops.
    pub fn new(f: &Function, dom: &DomTree) -> Self {
        Self::up_to_depth(f, dom, u32::MAX).expect("a function has fewer blocks than that")
    }

    /// `None` if loops nest deeper than `limit`.
    pub fn up_to_depth(f: &Function, dom: &DomTree, limit: u32) -> Option<Self> {
        let mut loops = Self::default();
        // Inner headers come first, so that an outer loop finds its inner ones complete.
        for header in dom.pre_order().into_iter().rev() {
            loops.discover(f, dom, header);
            if loops.loops.last().is_some_and(|(_, newest)| newest.height > limit) {
                return None;
            }
        }
        if !loops.loops.is_empty() {
            f.reverse_post_order().into_iter().for_each(|block| loops.enlist(block));
        }
        Some(loops)
    }

    /// Walks back from the latches of `header`, stepping over the loops already found.
    fn discover(&mut self, f: &Function, dom: &DomTree, header: Block) {
        let is_latch = |&from: &Block| dom.is_reachable(from) && dom.dominates(header, from);
        let mut work: Vec<Block> = f.predecessors(header).filter(is_latch).collect();
        if work.is_empty() {
            return;
        }
        let own = self.loops.push(LoopData {
            header,
            parent: None,
            depth: 0,
            height: 1,
            children: Vec::new(),
            blocks: Vec::new(),
        });
        self.innermost[header] = own.into();
        while let Some(block) = work.pop() {
            let entry = match self.loop_of(block).and_then(|inner| self.ancestors(inner).last()) {
                Some(outermost) if outermost == own => continue,
                Some(outermost) => {
                    self.loops[outermost].parent = Some(own);
                    self.loops[own].height = self.loops[own].height.max(self.loops[outermost].height + 1);
                    self.header(outermost)
                }
                None => {
                    self.innermost[block] = own.into();
                    block
                }
            };
            work.extend(f.predecessors(entry).filter(|&from| dom.is_reachable(from)));
        }
    }

    fn enlist(&mut self, block: Block) {
        let mut next = self.loop_of(block);
        if let Some(own) = next.filter(|&own| self.header(own) == block) {
            let parent = self.parent(own);
            self.loops[own].depth = parent.map_or(1, |parent| self.depth(parent) + 1);
            parent.map_or(&mut self.top_level, |parent| &mut self.loops[parent].children).push(own);
        }
        while let Some(around) = next {
            self.loops[around].blocks.push(block);
            next = self.parent(around);
        }
    }

    /// The outermost loops, by the reverse post-order of their headers.
    pub fn top_level(&self) -> &[Loop] {
        &self.top_level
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

    /// The innermost loop around a block.
    pub fn loop_of(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.loop_of(block).is_some_and(|own| self.header(own) == block)
    }

    pub fn header(&self, own: Loop) -> Block {
        self.loops[own].header
    }

    pub fn parent(&self, own: Loop) -> Option<Loop> {
        self.loops[own].parent
    }

    /// The loop itself, then those around it.
    pub fn ancestors(&self, own: Loop) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(Some(own), |&inner| self.parent(inner))
    }

    /// By the reverse post-order of their headers.
    pub fn children(&self, own: Loop) -> &[Loop] {
        &self.loops[own].children
    }

    /// 1 for an outermost loop.
    pub fn depth(&self, own: Loop) -> u32 {
        self.loops[own].depth
    }

    /// In reverse post-order, so the header first; those of inner loops too.
    pub fn blocks(&self, own: Loop) -> &[Block] {
        &self.loops[own].blocks
    }

    pub fn contains(&self, own: Loop, block: Block) -> bool {
        self.loop_of(block).is_some_and(|inner| self.contains_loop(own, inner))
    }

    /// A loop contains itself.
    pub fn contains_loop(&self, outer: Loop, inner: Loop) -> bool {
        self.ancestors(inner).any(|around| around == outer)
    }

    /// The source of each back edge.
    pub fn latches<'a>(&'a self, f: &'a Function, own: Loop) -> impl Iterator<Item = Block> + 'a {
        f.predecessors(self.header(own)).filter(move |&from| self.contains(own, from))
    }

    /// Each edge that leaves the loop, as the block inside and the block outside.
    pub fn exit_edges<'a>(&'a self, f: &'a Function, own: Loop) -> impl Iterator<Item = (Block, Block)> + 'a {
        let edges = self.blocks(own).iter().flat_map(|&from| f.successors(from).map(move |to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(own, to))
    }
}
