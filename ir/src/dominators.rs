//! Dominator and post-dominator trees, by the Semi-NCA algorithm. Recompute one after changing the graph.

use std::ops::{Index, IndexMut};

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Block, Function, Inst, Op, Use, Value};

/// Most functions have few blocks, and nearly every pass builds their tree.
type Scratch<T> = smallvec::SmallVec<[T; 32]>;

/// Nodes are numbered from 1 in depth-first order; node 0 stands above the roots, and for "unreached".
#[derive(Clone)]
pub struct DomTree {
    number: Numbers,
    nodes: Vec<Node>,
    /// The children of all nodes; each node has a run.
    children: Vec<Block>,
}

#[derive(Clone)]
enum Numbers {
    Dense(SecondaryMap<Block, u32>),
    /// For a few blocks of a function that may be large.
    Sparse(FxHashMap<Block, u32>),
}

impl Numbers {
    fn dense(f: &Function) -> Self {
        let mut numbers = SecondaryMap::new();
        numbers.resize(f.block_capacity());
        Numbers::Dense(numbers)
    }

    /// How many blocks are expected to get a number.
    fn capacity(&self) -> usize {
        match self {
            Numbers::Dense(numbers) => numbers.capacity(),
            Numbers::Sparse(numbers) => numbers.capacity(),
        }
    }
}

impl Index<Block> for Numbers {
    type Output = u32;

    #[inline]
    fn index(&self, block: Block) -> &u32 {
        match self {
            Numbers::Dense(numbers) => &numbers[block],
            Numbers::Sparse(numbers) => numbers.get(&block).unwrap_or(&0),
        }
    }
}

impl IndexMut<Block> for Numbers {
    fn index_mut(&mut self, block: Block) -> &mut u32 {
        match self {
            Numbers::Dense(numbers) => &mut numbers[block],
            Numbers::Sparse(numbers) => numbers.entry(block).or_default(),
        }
    }
}

#[derive(Clone, Default)]
struct Node {
    block: Option<Block>,
    idom: u32,
    depth: u32,
    /// The subtree takes the positions `enter..enter + size` in a pre-order walk.
    enter: u32,
    size: u32,
    first_child: u32,
    child_count: u32,
}

impl DomTree {
    pub fn new(f: &Function) -> Self {
        let number = Numbers::dense(f);
        Self::build(number, &[f.entry()], |block| f.successors(block), |block| f.predecessors(block))
    }

    /// The tree of a region that is entered only at `roots`, in time proportional to its size.
    /// All other blocks count as unreachable.
    pub fn of_region(f: &Function, roots: &[Block], region: &FxHashSet<Block>) -> Self {
        let forward = |block| f.successors(block).filter(|next| region.contains(next));
        Self::build(Numbers::Sparse(FxHashMap::default()), roots, forward, |block| f.predecessors(block))
    }

    /// The post-dominator tree. Its roots are the exits, and one block of each endless loop.
    pub fn post(f: &Function) -> Self {
        let number = Numbers::dense(f);
        Self::build(number, &exits(f), |block| f.predecessors(block), |block| f.successors(block))
    }

    fn build<S, P>(
        number: Numbers,
        roots: &[Block],
        forward: impl Fn(Block) -> S,
        backward: impl Fn(Block) -> P,
    ) -> Self
    where
        S: Iterator<Item = Block>,
        P: Iterator<Item = Block>,
    {
        let mut tree = Self { nodes: Vec::with_capacity(number.capacity() + 1), number, children: Vec::new() };
        tree.nodes.push(Node::default());
        let mut stack: Scratch<(Block, u32)> = roots.iter().rev().map(|&root| (root, 0)).collect();
        while let Some((block, parent)) = stack.pop() {
            if tree.number[block] == 0 {
                let own = tree.nodes.len() as u32;
                tree.number[block] = own;
                tree.nodes.push(Node { block: Some(block), idom: parent, ..Node::default() });
                let mark = stack.len();
                forward(block).for_each(|next| stack.push((next, own)));
                stack[mark..].reverse();
            }
        }
        let semi = tree.semidominators(roots, backward);
        for (own, &semi) in semi.iter().enumerate().skip(1) {
            let mut idom = tree.nodes[own].idom;
            while idom > semi {
                idom = tree.nodes[idom as usize].idom;
            }
            tree.nodes[own].idom = idom;
        }
        tree.index_subtrees();
        tree
    }

    /// While `idom` still holds each node's parent in the depth-first search.
    fn semidominators<P: Iterator<Item = Block>>(
        &self,
        roots: &[Block],
        backward: impl Fn(Block) -> P,
    ) -> Scratch<u32> {
        let count = self.nodes.len() as u32;
        let mut semi: Scratch<u32> = (0..count).collect();
        roots.iter().for_each(|&root| semi[self.number[root] as usize] = 0);
        // `least[v]` is the least semidominator from `v` up to, but without, `ancestor[v]`.
        let mut least: Scratch<u32> = (0..count).collect();
        let mut ancestor: Scratch<u32> = self.nodes.iter().map(|node| node.idom).collect();
        let mut path = Scratch::new();
        for own in (1..count).rev() {
            let block = self.nodes[own as usize].block.expect("only node 0 has no block");
            for from in backward(block).map(|from| self.number[from]).filter(|&from| from != 0) {
                let mut top = from;
                while top > own && ancestor[top as usize] > own {
                    path.push(top as usize);
                    top = ancestor[top as usize];
                }
                while let Some(below) = path.pop() {
                    let above = ancestor[below] as usize;
                    least[below] = least[below].min(least[above]);
                    ancestor[below] = ancestor[above];
                }
                semi[own as usize] = semi[own as usize].min(least[from as usize]);
            }
            least[own as usize] = semi[own as usize];
        }
        semi
    }

    /// A node's number is above its dominator's, so plain loops visit the tree bottom-up and top-down.
    fn index_subtrees(&mut self) {
        let nodes = &mut self.nodes;
        for own in (1..nodes.len()).rev() {
            nodes[own].size += 1;
            let idom = nodes[own].idom as usize;
            nodes[idom].size += nodes[own].size;
            nodes[idom].child_count += 1;
        }
        let mut start = 0;
        for node in nodes.iter_mut() {
            node.first_child = start;
            start += std::mem::take(&mut node.child_count);
        }
        self.children = nodes[1..].iter().map(|node| node.block.expect("a block")).collect();
        let mut free = Scratch::from_elem(1, nodes.len());
        for own in 1..nodes.len() {
            let idom = nodes[own].idom as usize;
            (nodes[own].enter, nodes[own].depth) = (free[idom], nodes[idom].depth + 1);
            free[own] = free[idom] + 1;
            free[idom] += nodes[own].size;
            self.children[(nodes[idom].first_child + nodes[idom].child_count) as usize] =
                nodes[own].block.expect("a block");
            nodes[idom].child_count += 1;
        }
    }

    #[inline]
    fn node(&self, block: Block) -> &Node {
        &self.nodes[self.number[block] as usize]
    }

    fn children_of(&self, node: &Node) -> &[Block] {
        &self.children[node.first_child as usize..][..node.child_count as usize]
    }

    /// Enters a block that has been put on an edge out of `parent`. It counts as dominating only itself, shares the
    /// parent's [`Self::pre_order_index`], and is missing from [`Self::children`] and [`Self::pre_order`].
    pub fn add_leaf(&mut self, block: Block, parent: Block) {
        if self.is_reachable(parent) {
            let (idom, &Node { depth, enter, .. }) = (self.number[parent], self.node(parent));
            self.number[block] = self.nodes.len() as u32;
            self.nodes.push(Node { block: Some(block), idom, depth: depth + 1, enter, ..Node::default() });
        }
    }

    /// False also for a block made after the tree.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.number[block] != 0
    }

    pub fn idom(&self, block: Block) -> Option<Block> {
        self.nodes[self.node(block).idom as usize].block
    }

    /// The blocks that nothing else dominates.
    pub fn roots(&self) -> &[Block] {
        self.children_of(&self.nodes[0])
    }

    /// In the order in which a depth-first search of the graph meets them.
    pub fn children(&self, block: Block) -> &[Block] {
        if self.is_reachable(block) { self.children_of(self.node(block)) } else { &[] }
    }

    /// 1 for a root.
    pub fn depth(&self, block: Block) -> u32 {
        self.node(block).depth
    }

    /// The position, from 1, in a pre-order walk of the tree.
    pub fn pre_order_index(&self, block: Block) -> u32 {
        self.node(block).enter
    }

    /// The reachable blocks, each before those that it dominates.
    pub fn pre_order(&self) -> Vec<Block> {
        let mut order = self.children.clone();
        self.children.iter().for_each(|&block| order[self.node(block).enter as usize - 1] = block);
        order
    }

    /// A block dominates itself, and everything dominates an unreachable block.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let node = self.node(above);
        !self.is_reachable(below)
            || above == below
            || self.is_reachable(above) && self.node(below).enter.wrapping_sub(node.enter) < node.size
    }

    #[inline]
    pub fn strictly_dominates(&self, above: Block, below: Block) -> bool {
        above != below && self.dominates(above, below)
    }

    pub fn common_dominator(&self, mut first: Block, second: Block) -> Option<Block> {
        while !self.dominates(first, second) {
            first = self.idom(first)?;
        }
        Some(first)
    }

    /// Whether every path to `block` takes the edge from `from` to `to`, which is the only such edge.
    pub fn edge_dominates(&self, f: &Function, (from, to): (Block, Block), block: Block) -> bool {
        self.dominates(to, block)
            && f.predecessors(to).all(|other| other == from || self.dominates(to, other))
            && f.predecessors(to).filter(|&other| other == from).count() == 1
    }

    /// Whether `value` is defined on every path to just before `at`.
    pub fn value_dominates(&self, f: &Function, value: Value, at: Inst) -> bool {
        let Value::Inst(def) = value else { return true };
        let (def_block, block) = (f.block_of(def), f.block_of(at));
        if !self.is_reachable(block) {
            true
        } else if let Some(normal) = result_edge(f, def) {
            self.edge_dominates(f, (def_block, normal), block)
        } else if def_block == block {
            !matches!(f.op(at), Op::Phi) && f.comes_before(def, at)
        } else {
            self.dominates(def_block, block)
        }
    }

    /// Whether `value` may stand in an operand slot. A phi uses its operand on the incoming edge.
    pub fn dominates_use(&self, f: &Function, value: Value, slot: Use) -> bool {
        let user = f.user(slot);
        let Some(def) = value.as_inst().filter(|_| matches!(f.op(user), Op::Phi)) else {
            return self.value_dominates(f, value, user);
        };
        let (def_block, from) = (f.block_of(def), f.use_block(slot));
        match result_edge(f, def).filter(|_| self.is_reachable(from)) {
            Some(normal) => {
                (def_block, normal) == (from, f.block_of(user)) || self.edge_dominates(f, (def_block, normal), from)
            }
            None => self.dominates(def_block, from),
        }
    }
}

/// An `invoke` has a result only on the way to its normal destination.
fn result_edge(f: &Function, def: Inst) -> Option<Block> {
    matches!(f.op(def), Op::Invoke(_)).then(|| f.successors(f.block_of(def)).next())?
}

/// Blocks from which, between them, every block can be reached backwards.
fn exits(f: &Function) -> Vec<Block> {
    let mut roots = Vec::new();
    let mut covered = EntitySet::new();
    let mut add = |root: Block, covered: &mut EntitySet<Block>| {
        roots.push(root);
        covered.insert(root);
        let mut stack = vec![root];
        while let Some(block) = stack.pop() {
            stack.extend(f.predecessors(block).filter(|&from| covered.insert(from)));
        }
    };
    f.blocks().filter(|&block| f.successors(block).next().is_none()).for_each(|exit| add(exit, &mut covered));
    // What is left leads only to endless loops. A post-order starts deep inside those.
    for block in f.post_order().into_iter().chain(f.blocks()) {
        if !covered.contains(block) {
            add(block, &mut covered);
        }
    }
    roots
}
