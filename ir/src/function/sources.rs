//! The incoming blocks of one phi.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Block;

/// A list longer than this has a table of where each block is. Passes edit edges one at a time, and searching the list
/// for each would take quadratic time.
const MAX_SEARCHED: usize = 64;

/// The places of one block, in rising order.
pub(super) type Places = SmallVec<[usize; 2]>;

#[derive(Clone, Default)]
pub(super) struct Sources {
    blocks: Vec<Block>,
    table: Option<Box<FxHashMap<Block, Places>>>,
}

impl Sources {
    pub fn new(blocks: Vec<Block>) -> Self {
        let table = (blocks.len() > MAX_SEARCHED).then(|| {
            let mut table = FxHashMap::<Block, Places>::default();
            blocks.iter().enumerate().for_each(|(index, &block)| table.entry(block).or_default().push(index));
            Box::new(table)
        });
        Self { blocks, table }
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn first_place(&self, block: Block) -> Option<usize> {
        match &self.table {
            Some(table) => table.get(&block)?.first().copied(),
            None => self.blocks.iter().position(|&own| own == block),
        }
    }

    pub fn places(&self, block: Block) -> Places {
        match &self.table {
            Some(table) => table.get(&block).cloned().unwrap_or_default(),
            None => (0..self.blocks.len()).filter(|&index| self.blocks[index] == block).collect(),
        }
    }

    pub fn push(&mut self, block: Block) {
        self.blocks.push(block);
        if self.table.is_some() {
            self.enter(self.blocks.len() - 1);
        } else if self.blocks.len() > MAX_SEARCHED {
            *self = Self::new(std::mem::take(&mut self.blocks));
        }
    }

    pub fn set(&mut self, index: usize, block: Block) {
        self.forget(index);
        self.blocks[index] = block;
        self.enter(index);
    }

    pub fn swap_remove(&mut self, index: usize) {
        let last = self.blocks.len() - 1;
        self.set(index, self.blocks[last]);
        self.forget(last);
        self.blocks.pop();
    }

    fn enter(&mut self, index: usize) {
        if let Some(table) = &mut self.table {
            let places = table.entry(self.blocks[index]).or_default();
            places.insert(places.partition_point(|&place| place < index), index);
        }
    }

    fn forget(&mut self, index: usize) {
        if let Some(places) = self.table.as_mut().and_then(|table| table.get_mut(&self.blocks[index])) {
            places.remove(places.partition_point(|&place| place < index));
        }
    }
}
