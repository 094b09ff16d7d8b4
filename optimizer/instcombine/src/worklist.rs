//! The instructions that are waiting for a visit.
//!
//! The order decides which of two rules gets to an expression first, so it is the one that tests
//! written against LLVM expect: a stack, with a second list that goes onto it in reverse.

use cranelift_entity::EntitySet;
use rir_ir::Inst;

#[derive(Default)]
pub struct Stack {
    order: Vec<Inst>,
    members: EntitySet<Inst>,
}

impl Stack {
    /// Does nothing if the instruction is already waiting.
    pub fn push(&mut self, inst: Inst) {
        if self.members.insert(inst) {
            self.order.push(inst);
        }
    }

    pub fn pop(&mut self) -> Option<Inst> {
        std::iter::from_fn(|| self.order.pop()).find(|&inst| self.members.remove(inst))
    }

    pub fn remove(&mut self, inst: Inst) {
        self.members.remove(inst);
    }
}

#[derive(Default)]
pub struct Worklist {
    pub waiting: Stack,
    /// What the current rule has made or disturbed; it is visited next, oldest first.
    pub deferred: Stack,
}
