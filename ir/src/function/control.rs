//! The control-flow graph, which is read off terminators and use lists, and phis.

use cranelift_entity::EntitySet;

use super::Function;
use super::sources::Sources;
use crate::{Block, Const, Inst, Op, Use, Value};

impl Function {
    /// The last instruction of a finished block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.last_inst(block).expect("the block has a terminator")
    }

    /// One for each edge, in the order written; none while the block has no terminator.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone + '_ {
        let terminator = self.last_inst(block).filter(|&inst| self.op(inst).is_terminator());
        terminator.map_or(&[][..], |inst| self.operands(inst)).iter().filter_map(|operand| operand.as_block())
    }

    /// One for each edge, the newest first: the order of a `preds` comment.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone + '_ {
        let users = self.users(block).filter(|&user| self.op(user).is_terminator());
        users.filter_map(|user| self.insts[user].block.expand())
    }

    /// The source of the only edge into `block`.
    pub fn single_predecessor(&self, block: Block) -> Option<Block> {
        single(self.predecessors(block))
    }

    /// The block that all edges into `block` come from.
    pub fn unique_predecessor(&self, block: Block) -> Option<Block> {
        unique(self.predecessors(block))
    }

    pub fn single_successor(&self, block: Block) -> Option<Block> {
        single(self.successors(block))
    }

    pub fn unique_successor(&self, block: Block) -> Option<Block> {
        unique(self.successors(block))
    }

    /// The reachable blocks, each after its successors but for back edges.
    pub fn post_order(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.block_capacity());
        let mut seen = EntitySet::with_capacity(self.block_capacity());
        seen.insert(self.entry());
        let mut stack = Vec::with_capacity(self.block_capacity());
        stack.push((self.entry(), self.successors(self.entry())));
        while let Some((block, successors)) = stack.last_mut() {
            match successors.find(|&next| seen.insert(next)) {
                Some(next) => stack.push((next, self.successors(next))),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order
    }

    pub fn reverse_post_order(&self) -> Vec<Block> {
        let mut order = self.post_order();
        order.reverse();
        order
    }

    pub fn switch_default(&self, switch: Inst) -> Block {
        self.operand(switch, 1).as_block().expect("a switch has a default")
    }

    /// Case `n` has the operands `2 * n + 2` and `2 * n + 3`.
    pub fn switch_cases(&self, switch: Inst) -> impl ExactSizeIterator<Item = (Const, Block)> + Clone + '_ {
        self.operands(switch)[2..].chunks_exact(2).map(|case| match *case {
            [Value::Const(value), Value::Block(destination)] => (value, destination),
            _ => unreachable!("a case is a constant and a block"),
        })
    }

    pub fn add_case(&mut self, switch: Inst, value: Const, destination: Block) {
        self.push_operand(switch, value);
        self.push_operand(switch, destination);
    }

    /// The last case takes the place of the removed one.
    pub fn remove_case(&mut self, switch: Inst, case: usize) {
        let last = self.operands(switch).len() - 2;
        for part in 0..2 {
            self.set_operand(switch, 2 * case + 2 + part, self.operand(switch, last + part));
        }
        self.truncate_operands(switch, last);
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.insts(block).take_while(|&inst| matches!(self.op(inst), Op::Phi))
    }

    /// The incoming block of each of a phi's operands.
    pub fn phi_blocks(&self, phi: Inst) -> &[Block] {
        self.phi_blocks.get(&phi).map_or(&[], Sources::blocks)
    }

    /// One for each operand that the phi has.
    pub fn set_phi_blocks(&mut self, phi: Inst, blocks: Vec<Block>) {
        self.phi_blocks.insert(phi, Sources::new(blocks));
    }

    pub fn set_incoming_block(&mut self, phi: Inst, index: usize, from: Block) {
        self.phi_blocks.entry(phi).or_default().set(index, from);
    }

    pub fn incoming(
        &self,
        phi: Inst,
    ) -> impl DoubleEndedIterator<Item = (Value, Block)> + ExactSizeIterator + Clone + '_ {
        self.operands(phi).iter().copied().zip(self.phi_blocks(phi).iter().copied())
    }

    pub fn incoming_index(&self, phi: Inst, from: Block) -> Option<usize> {
        self.phi_blocks.get(&phi)?.first_place(from)
    }

    /// One for each edge from the block, in rising order.
    pub fn incoming_indices(&self, phi: Inst, from: Block) -> impl Iterator<Item = usize> + use<> {
        self.phi_blocks.get(&phi).map(|sources| sources.places(from)).unwrap_or_default().into_iter()
    }

    pub fn incoming_value(&self, phi: Inst, from: Block) -> Option<Value> {
        Some(self.operand(phi, self.incoming_index(phi, from)?))
    }

    pub fn add_incoming(&mut self, phi: Inst, value: impl Into<Value>, from: Block) {
        self.push_operand(phi, value);
        self.phi_blocks.entry(phi).or_default().push(from);
    }

    /// Removes an incoming value and returns it; the last one takes its place.
    pub fn swap_remove_incoming(&mut self, phi: Inst, index: usize) -> Value {
        let (removed, last) = (self.operand(phi, index), self.operands(phi).len() - 1);
        self.set_operand(phi, index, self.operand(phi, last));
        self.truncate_operands(phi, last);
        self.phi_blocks.entry(phi).or_default().swap_remove(index);
        removed
    }

    /// Keeps, in order, the incoming values for which `keep(index, value, block)` holds.
    pub fn retain_incoming(&mut self, phi: Inst, mut keep: impl FnMut(usize, Value, Block) -> bool) {
        let mut blocks = self.phi_blocks(phi).to_vec();
        let mut kept = 0;
        for index in 0..blocks.len() {
            let value = self.operand(phi, index);
            if keep(index, value, blocks[index]) {
                if kept != index {
                    self.set_operand(phi, kept, value);
                    blocks[kept] = blocks[index];
                }
                kept += 1;
            }
        }
        self.truncate_operands(phi, kept);
        blocks.truncate(kept);
        self.set_phi_blocks(phi, blocks);
    }

    /// Makes the phis of `block` take from `new` what they took from `old`.
    pub fn replace_incoming_block(&mut self, block: Block, old: Block, new: Block) {
        let mut next = self.first_inst(block);
        while let Some(phi) = next.filter(|&inst| matches!(self.op(inst), Op::Phi)) {
            self.incoming_indices(phi, old).for_each(|index| self.set_incoming_block(phi, index, new));
            next = self.next_inst(phi);
        }
    }

    /// The block where a use takes place: for a phi, the incoming one.
    pub fn use_block(&self, slot: Use) -> Block {
        let user = self.user(slot);
        if matches!(self.op(user), Op::Phi) {
            self.phi_blocks(user)[self.operand_index(slot)]
        } else {
            self.block_of(user)
        }
    }
}

fn single(mut blocks: impl Iterator<Item = Block>) -> Option<Block> {
    blocks.next().filter(|_| blocks.next().is_none())
}

fn unique(mut blocks: impl Iterator<Item = Block>) -> Option<Block> {
    blocks.next().filter(|&first| blocks.all(|block| block == first))
}
