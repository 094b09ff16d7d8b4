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
    /// By number, by whether the leader is a constant, and by where its subtree starts.
    subtrees: BTreeMap<(Number, bool, u32), (Block, Value)>,
    /// For the blocks that have been put on edges, which have no place in the pre-order.
    on_edges: FxHashMap<(Number, Block), Value>,
}

impl Leaders {
    pub fn add(&mut self, dom: &DomTree, number: Number, leader: Value, block: Block) {
        let (is_constant, start) = (leader.is_const(), dom.pre_order_index(block));
        if dom.idom(block).is_some_and(|above| dom.pre_order_index(above) == start) {
            self.on_edges.insert((number, block), leader);
            return;
        }
        // An older leader for all of this subtree stays; those for parts of it go.
        if self.find(dom, number, is_constant, block).is_some_and(|(home, _)| home != block) {
            return;
        }
        let later = self.subtrees.range((number, is_constant, start)..(number, is_constant, u32::MAX));
        let inside: Vec<_> =
            later.take_while(|(_, entry)| dom.dominates(block, entry.0)).map(|(&key, _)| key).collect();
        inside.iter().for_each(|key| _ = self.subtrees.remove(key));
        self.subtrees.insert((number, is_constant, start), (block, leader));
    }

    fn find(&self, dom: &DomTree, number: Number, is_constant: bool, block: Block) -> Option<(Block, Value)> {
        let mut before =
            self.subtrees.range((number, is_constant, 0)..=(number, is_constant, dom.pre_order_index(block)));
        before.next_back().map(|(_, &entry)| entry).filter(|&(home, _)| dom.dominates(home, block))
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
