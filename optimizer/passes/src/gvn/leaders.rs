//! The value that stands for a number in a block.
//!
//! A leader holds in a subtree of the dominator tree, which is an interval of its pre-order. The intervals of one number
//! are kept apart, so that finding the one around a block is a search in a sorted map.

use std::collections::BTreeMap;

use rir_ir::{Block, DomTree, Value};
use rustc_hash::FxHashMap;

use super::Gvn;
use super::numbering::Number;

#[derive(Default)]
pub struct Leaders {
    /// By number, and by whether the leader is a constant.
    subtrees: Vec<[Subtrees; 2]>,
    /// For the blocks that have been put on edges, which have no place in the pre-order.
    on_edges: FxHashMap<(Number, Block), Value>,
}

/// The leaders of one number, each with the block at the top of its subtree.
#[derive(Default)]
enum Subtrees {
    #[default]
    None,
    /// As for most numbers, which then need no map.
    One(Block, Value),
    /// By where the subtree starts.
    Many(BTreeMap<u32, (Block, Value)>),
}

impl Subtrees {
    fn find(&self, dom: &DomTree, block: Block) -> Option<(Block, Value)> {
        let nearest = match self {
            Subtrees::None => return None,
            &Subtrees::One(home, leader) => (home, leader),
            Subtrees::Many(map) => *map.range(..=dom.pre_order_index(block)).next_back()?.1,
        };
        let starts_before = dom.pre_order_index(nearest.0) <= dom.pre_order_index(block);
        (starts_before && dom.dominates(nearest.0, block)).then_some(nearest)
    }

    fn add(&mut self, dom: &DomTree, leader: Value, block: Block) {
        // An older leader for all of this subtree stays; those for parts of it go.
        if self.find(dom, block).is_some_and(|(home, _)| home != block) {
            return;
        }
        let mut map = match std::mem::replace(self, Subtrees::One(block, leader)) {
            Subtrees::None => return,
            Subtrees::One(home, older) => BTreeMap::from([(dom.pre_order_index(home), (home, older))]),
            Subtrees::Many(map) => map,
        };
        let start = dom.pre_order_index(block);
        while let Some((&inside, _)) = map.range(start..).next().filter(|(_, entry)| dom.dominates(block, entry.0)) {
            map.remove(&inside);
        }
        map.insert(start, (block, leader));
        *self = Subtrees::Many(map);
    }
}

impl Leaders {
    pub fn add(&mut self, dom: &DomTree, number: Number, leader: Value, block: Block) {
        let start = dom.pre_order_index(block);
        if dom.idom(block).is_some_and(|above| dom.pre_order_index(above) == start) {
            self.on_edges.insert((number, block), leader);
            return;
        }
        if self.subtrees.len() <= number as usize {
            self.subtrees.resize_with(number as usize + 1, Default::default);
        }
        self.subtrees[number as usize][usize::from(leader.is_const())].add(dom, leader, block);
    }

    fn find(&self, dom: &DomTree, number: Number, is_constant: bool, block: Block) -> Option<(Block, Value)> {
        self.subtrees.get(number as usize)?[usize::from(is_constant)].find(dom, block)
    }
}

impl Gvn<'_> {
    /// A constant if there is one.
    pub(super) fn leader(&self, number: Number, block: Block) -> Option<Value> {
        let in_tree = |is_constant| Some(self.leaders.find(&self.dom, number, is_constant, block)?.1);
        let leader =
            in_tree(true).or_else(|| self.leaders.on_edges.get(&(number, block)).copied()).or_else(|| in_tree(false));
        leader.filter(|leader| leader.as_inst().is_none_or(|inst| self.f.is_placed(inst)))
    }
}
