//! Operands, and for each argument, instruction and block the list of its uses.
//!
//! A list has the newest use first, as in LLVM. The order shows in the output: in `preds`
//! comments, and in the order of the incoming values of the phis that passes make.

use std::iter::successors;
use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::Function;
use crate::{Inst, Use, Value};

#[derive(Clone, Copy)]
pub(super) struct UseLink {
    user: Inst,
    prev: PackedOption<Use>,
    next: PackedOption<Use>,
}

/// An instruction's run of operand slots.
#[derive(Clone, Copy, Default)]
pub(super) struct Slots {
    start: u32,
    len: u32,
    capacity: u32,
}

impl Slots {
    fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

impl Function {
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands[self.insts[inst].slots.range()]
    }

    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        self.operands(inst)[index]
    }

    /// The slot of an operand. It is valid until operands are added to `inst` or removed from it.
    pub fn operand_use(&self, inst: Inst, index: usize) -> Use {
        let slots = self.insts[inst].slots;
        assert!(index < slots.len as usize, "no such operand");
        Use::new(slots.start as usize + index)
    }

    pub fn set_operand(&mut self, inst: Inst, index: usize, value: impl Into<Value>) {
        self.set_use(self.operand_use(inst, index), value);
    }

    pub fn swap_operands(&mut self, inst: Inst, first: usize, second: usize) {
        let (a, b) = (self.operand(inst, first), self.operand(inst, second));
        self.set_operand(inst, first, b);
        self.set_operand(inst, second, a);
    }

    /// Replaces all the operands. For a phi use [`Self::add_incoming`] and its kin.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.truncate_operands(inst, 0);
        self.reserve_operands(inst, operands.len());
        let slots = &mut self.insts[inst].slots;
        slots.len = operands.len() as u32;
        for (slot, &operand) in slots.range().zip(operands) {
            self.operands[slot] = operand;
            self.link(Use::new(slot));
        }
    }

    pub fn push_operand(&mut self, inst: Inst, value: impl Into<Value>) {
        let Slots { len, capacity, .. } = self.insts[inst].slots;
        if len == capacity {
            self.reserve_operands(inst, (2 * len as usize).max(2));
        }
        self.insts[inst].slots.len += 1;
        let slot = self.operand_use(inst, len as usize);
        self.operands[slot.index()] = value.into();
        self.link(slot);
    }

    pub fn truncate_operands(&mut self, inst: Inst, len: usize) {
        for slot in self.insts[inst].slots.range().skip(len) {
            self.unlink(Use::new(slot));
            self.insts[inst].slots.len -= 1;
        }
    }

    /// Moves the operands to a longer run, each keeping its place in its use list.
    fn reserve_operands(&mut self, inst: Inst, capacity: usize) {
        let old = self.insts[inst].slots;
        if capacity <= old.capacity as usize {
            return;
        }
        let start = self.operands.len();
        self.operands.resize(start + capacity, inst.into());
        self.links.resize(start + capacity, UseLink { user: inst, prev: None.into(), next: None.into() });
        for (to, from) in (start..).zip(old.range()) {
            (self.operands[to], self.links[to]) = (self.operands[from], self.links[from]);
            let moved = Use::new(to).into();
            self.redirect_neighbours(Use::new(to), moved, moved);
        }
        self.insts[inst].slots = Slots { start: start as u32, len: old.len, capacity: capacity as u32 };
    }

    /// The uses of a value, newest first. Those of constants are not tracked.
    #[inline]
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + Clone + '_ {
        successors(self.first_use(value.into()), |slot| self.links[slot.index()].next.expand())
    }

    /// The user of each use, so an instruction may appear more than once.
    #[inline]
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.uses(value).map(|slot| self.user(slot))
    }

    /// False for a constant.
    #[inline]
    pub fn has_uses(&self, value: impl Into<Value>) -> bool {
        self.first_use(value.into()).is_some()
    }

    /// False for a constant.
    #[inline]
    pub fn has_one_use(&self, value: impl Into<Value>) -> bool {
        self.first_use(value.into()).is_some_and(|first| self.links[first.index()].next.is_none())
    }

    #[inline]
    pub fn user(&self, slot: Use) -> Inst {
        self.links[slot.index()].user
    }

    /// Which operand of its user a slot is.
    pub fn operand_index(&self, slot: Use) -> usize {
        slot.index() - self.insts[self.user(slot)].slots.start as usize
    }

    pub fn used_value(&self, slot: Use) -> Value {
        self.operands[slot.index()]
    }

    pub fn set_use(&mut self, slot: Use, value: impl Into<Value>) {
        self.unlink(slot);
        self.operands[slot.index()] = value.into();
        self.link(slot);
    }

    /// Makes all that used `old`, debug records too, use `new`. Replacing a block leaves the
    /// incoming blocks of phis as they are: see [`Self::replace_incoming_block`].
    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        if old == new {
            return;
        }
        while let Some(slot) = self.first_use(old) {
            self.set_use(slot, new);
        }
        self.replace_in_records(old, new);
    }

    /// Replaces `old` among the operands of one instruction.
    pub fn replace_operand(&mut self, inst: Inst, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        for slot in self.insts[inst].slots.range() {
            if self.operands[slot] == old {
                self.set_use(Use::new(slot), new);
            }
        }
    }

    #[inline]
    fn first_use(&self, value: Value) -> Option<Use> {
        match value {
            Value::Const(_) => None,
            Value::Arg(index) => self.args[index as usize].first_use.expand(),
            Value::Inst(inst) => self.insts[inst].first_use.expand(),
            Value::Block(block) => self.blocks[block].first_use.expand(),
        }
    }

    #[inline(always)]
    fn head(&mut self, slot: Use) -> Option<&mut PackedOption<Use>> {
        match self.used_value(slot) {
            Value::Const(_) => None,
            Value::Arg(index) => Some(&mut self.args[index as usize].first_use),
            Value::Inst(inst) => Some(&mut self.insts[inst].first_use),
            Value::Block(block) => Some(&mut self.blocks[block].first_use),
        }
    }

    fn link(&mut self, slot: Use) {
        let next = self.head(slot).and_then(|head| std::mem::replace(head, slot.into()).expand());
        let link = &mut self.links[slot.index()];
        (link.prev, link.next) = (None.into(), next.into());
        if let Some(next) = next {
            self.links[next.index()].prev = slot.into();
        }
    }

    fn unlink(&mut self, slot: Use) {
        let UseLink { prev, next, .. } = self.links[slot.index()];
        self.redirect_neighbours(slot, next, prev);
    }

    /// Points what comes before `slot` in its list at `forward`, and what comes after it at `back`.
    fn redirect_neighbours(&mut self, slot: Use, forward: PackedOption<Use>, back: PackedOption<Use>) {
        let UseLink { prev, next, .. } = self.links[slot.index()];
        if let Some(prev) = prev.expand() {
            self.links[prev.index()].next = forward;
        } else if let Some(head) = self.head(slot) {
            *head = forward;
        }
        if let Some(next) = next.expand() {
            self.links[next.index()].prev = back;
        }
    }
}
