//! The order of blocks, and of the instructions in each.

use std::iter::successors;

use super::{BlockNode, Function};
use crate::{Block, Context, Inst, Op};

/// Where an instruction is to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Right before it; debug records that stood there come before both.
    Before(Inst),
    After(Inst),
    Start(Block),
    /// Last in the block, after any terminator.
    End(Block),
}

const RANK_STEP: u64 = 1 << 24;

impl Function {
    pub fn entry(&self) -> Block {
        self.first_block.expect("a body has a block")
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone + '_ {
        successors(self.first_block.expand(), |&block| self.next_block(block))
    }

    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next.expand()
    }

    pub fn prev_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].prev.expand()
    }

    pub fn last_block(&self) -> Option<Block> {
        self.last_block.expand()
    }

    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    pub fn insts_reversed(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        successors(self.last_inst(block), |&inst| self.prev_inst(inst))
    }

    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.blocks().flat_map(|block| self.insts(block))
    }

    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first.expand()
    }

    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.expand()
    }

    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].next.expand()
    }

    #[inline]
    pub fn prev_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].prev.expand()
    }

    /// The block of an instruction that is in one.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.insts[inst].block.expect("the instruction is in a block")
    }

    /// False once it is erased or detached.
    #[inline]
    pub fn is_placed(&self, inst: Inst) -> bool {
        self.insts[inst].block.is_some()
    }

    /// False once it is erased.
    pub fn is_block_placed(&self, block: Block) -> bool {
        self.blocks[block].placed
    }

    /// For two instructions of one block; takes constant time.
    pub fn comes_before(&self, first: Inst, second: Inst) -> bool {
        self.insts[first].rank < self.insts[second].rank
    }

    pub fn first_non_phi(&self, block: Block) -> Option<Inst> {
        self.insts(block).find(|&inst| self.op(inst) != Op::Phi)
    }

    /// The first instruction before which an ordinary one may stand: past the phis and any pad.
    pub fn first_insertion_point(&self, block: Block) -> Option<Inst> {
        let first = self.first_non_phi(block)?;
        if self.op(first).is_exception_pad() { self.next_inst(first) } else { Some(first) }
    }

    /// Puts an instruction at `at`, taking it from where it is.
    pub fn place(&mut self, inst: Inst, at: Position) {
        if at == Position::Before(inst) || at == Position::After(inst) {
            return;
        }
        self.detach(inst);
        self.link_inst(inst, at);
        match at {
            Position::Before(next) if self.op(inst) != Op::Phi => self.move_records(next, inst),
            Position::End(block) if self.op(inst) != Op::Phi => self.debug.adopt_trailing(block, inst),
            _ => {}
        }
    }

    /// Takes an instruction out of its block, if it is in one. Its debug records stay behind.
    pub fn detach(&mut self, inst: Inst) {
        let Some(block) = self.insts[inst].block.expand() else { return };
        match self.next_inst(inst) {
            Some(next) => self.move_records(inst, next),
            None => self.debug.leave_trailing(inst, block),
        }
        self.unlink_inst(inst);
    }

    /// Moves `first` and all that follows it in its block, with their debug records, to `at` in
    /// another block. If the terminator is among them, phis in its successors are not updated.
    pub fn move_tail(&mut self, first: Inst, mut at: Position) {
        match at {
            Position::Before(next) => self.move_records(next, first),
            Position::End(block) => self.debug.adopt_trailing(block, first),
            _ => {}
        }
        let mut rest = Some(first);
        while let Some(inst) = rest {
            rest = self.next_inst(inst);
            self.unlink_inst(inst);
            self.link_inst(inst, at);
            at = Position::After(inst);
        }
    }

    fn link_inst(&mut self, inst: Inst, at: Position) {
        let (block, prev, next) = match at {
            Position::Before(next) => (self.block_of(next), self.prev_inst(next), Some(next)),
            Position::After(prev) => (self.block_of(prev), Some(prev), self.next_inst(prev)),
            Position::Start(block) => (block, None, self.first_inst(block)),
            Position::End(block) => (block, self.last_inst(block), None),
        };
        self.insts[inst].block = block.into();
        self.join_insts(block, prev, Some(inst));
        self.join_insts(block, Some(inst), next);
        self.rank(inst);
    }

    fn unlink_inst(&mut self, inst: Inst) {
        self.join_insts(self.block_of(inst), self.prev_inst(inst), self.next_inst(inst));
        let node = &mut self.insts[inst];
        (node.block, node.prev, node.next) = (None.into(), None.into(), None.into());
    }

    fn join_insts(&mut self, block: Block, prev: Option<Inst>, next: Option<Inst>) {
        *prev.map_or(&mut self.blocks[block].first, |prev| &mut self.insts[prev].next) = next.into();
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.insts[next].prev) = prev.into();
    }

    /// Ranks a new instruction. Where there is no gap, spreads out the shortest run after it that
    /// is sparse enough, which is logarithmic on average (Dietz and Sleator, 1987).
    fn rank(&mut self, inst: Inst) {
        let base = self.prev_inst(inst).map_or(0, |prev| self.insts[prev].rank);
        let (mut count, mut end) = (1, self.next_inst(inst));
        while let Some(next) = end.filter(|&next| self.insts[next].rank - base <= count * count) {
            (count, end) = (count + 1, self.next_inst(next));
        }
        let step = end.map_or(RANK_STEP, |end| (self.insts[end].rank - base) / (count + 1));
        let mut current = inst;
        for position in 1..=count {
            self.insts[current].rank = base + position * step;
            current = self.next_inst(current).unwrap_or(current);
        }
    }

    /// A new block that is not in the function's order yet; see [`Self::place_block`].
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockNode::default())
    }

    /// Creates a block, names it and puts it before `before`, or last.
    pub fn insert_block(&mut self, ctx: &Context, name: impl AsRef<[u8]>, before: Option<Block>) -> Block {
        let block = self.create_block();
        self.set_name(ctx, block, name);
        self.place_block(block, before);
        block
    }

    /// Puts a block before `before`, or last, taking it from where it is.
    pub fn place_block(&mut self, block: Block, before: Option<Block>) {
        if before == Some(block) {
            return;
        }
        self.detach_block(block);
        self.join_blocks(before.map_or(self.last_block(), |before| self.prev_block(before)), Some(block));
        self.join_blocks(Some(block), before);
        self.blocks[block].placed = true;
    }

    pub fn place_block_after(&mut self, block: Block, after: Block) {
        if block != after {
            self.place_block(block, self.next_block(after));
        }
    }

    /// Deletes a block with its instructions, whose remaining uses become poison. Branches to it
    /// and the phis of its successors are the caller's business.
    pub fn erase_block(&mut self, ctx: &Context, block: Block) {
        while let Some(inst) = self.last_inst(block) {
            if self.has_uses(inst) {
                let ty = self.ty(inst);
                self.replace_all_uses(inst, if ty == crate::Type::TOKEN { ctx.zero(ty) } else { ctx.poison(ty) });
            }
            self.drop_records(inst);
            self.erase(ctx, inst);
        }
        self.clear_name(block);
        self.detach_block(block);
    }

    fn detach_block(&mut self, block: Block) {
        if std::mem::take(&mut self.blocks[block].placed) {
            self.join_blocks(self.prev_block(block), self.next_block(block));
        }
    }

    fn join_blocks(&mut self, prev: Option<Block>, next: Option<Block>) {
        *prev.map_or(&mut self.first_block, |prev| &mut self.blocks[prev].next) = next.into();
        *next.map_or(&mut self.last_block, |next| &mut self.blocks[next].prev) = prev.into();
    }

    /// Whether a `blockaddress` names it.
    pub fn is_address_taken(&self, block: Block) -> bool {
        self.blocks[block].address_taken
    }

    pub fn mark_address_taken(&mut self, block: Block) {
        self.blocks[block].address_taken = true;
    }
}
