//! Iterated dominance frontiers, without storing the frontiers (Sreedhar and Gao, 1995).

use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use rir_ir::{Block, DomTree, Function};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// For a post-dominator tree, whose edges run backwards, the frontier is the control dependence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

pub struct Frontiers<'a> {
    tree: &'a DomTree,
    /// The targets of each block's edges that are not its children in the tree.
    joins: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    /// The least depth of those, over each block's subtree.
    highest_join: SecondaryMap<Block, u32>,
}

/// What [`Frontiers::extend`] has seen, so that a growing set of blocks costs no more than the whole.
#[derive(Default)]
pub struct Progress {
    found: FxHashSet<Block>,
    /// For each block, the greatest depth of a root from which its subtree has been searched.
    searched: rustc_hash::FxHashMap<Block, u32>,
}

impl<'a> Frontiers<'a> {
    pub fn new(f: &Function, tree: &'a DomTree, direction: Direction) -> Self {
        let mut joins = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        let mut highest_join = SecondaryMap::with_default(u32::MAX);
        for block in tree.pre_order().into_iter().rev() {
            joins[block] = match direction {
                Direction::Forward => f.successors(block).collect(),
                Direction::Backward => f.predecessors(block).collect(),
            };
            joins[block].retain(|&mut target| tree.is_reachable(target) && tree.idom(target) != Some(block));
            let below = tree.children(block).iter().map(|&child| highest_join[child]);
            highest_join[block] =
                joins[block].iter().map(|&target| tree.depth(target)).chain(below).fold(u32::MAX, u32::min);
        }
        Self { tree, joins, highest_join }
    }

    /// The iterated frontier of `blocks`, going only through blocks that are `wanted`.
    pub fn iterated(&self, blocks: impl IntoIterator<Item = Block>, wanted: impl Fn(Block) -> bool) -> Vec<Block> {
        self.extend(&mut Progress::default(), blocks, wanted)
    }

    /// What more `blocks` add to the iterated frontier.
    pub fn extend(
        &self,
        progress: &mut Progress,
        blocks: impl IntoIterator<Item = Block>,
        wanted: impl Fn(Block) -> bool,
    ) -> Vec<Block> {
        let tree = self.tree;
        let reachable = blocks.into_iter().filter(|&block| tree.is_reachable(block));
        let mut roots: BinaryHeap<(u32, Block)> = reachable.map(|block| (tree.depth(block), block)).collect();
        let (mut frontier, mut pending) = (Vec::new(), Vec::new());
        while let Some((depth, root)) = roots.pop() {
            pending.push(root);
            while let Some(block) = pending.pop() {
                if self.highest_join[block] > depth || progress.searched.get(&block).is_some_and(|&done| done >= depth)
                {
                    continue;
                }
                progress.searched.insert(block, depth);
                for &target in &self.joins[block] {
                    if tree.depth(target) <= depth && wanted(target) && progress.found.insert(target) {
                        frontier.push(target);
                        roots.push((tree.depth(target), target));
                    }
                }
                pending.extend(tree.children(block));
            }
        }
        frontier
    }
}
