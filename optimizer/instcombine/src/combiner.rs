//! The state that rules share, and the edits that keep the worklist in step.

use cranelift_entity::EntityRef;
use rir_analysis::effects::is_trivially_dead;
use rir_analysis::rule_log::{Mark, RuleLog};
use rir_analysis::{BitsMemo, Query};
use rir_ir::{Context, DomTree, Function};
use rir_transform::dead;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::prelude::*;
use super::worklist::Worklist;

pub struct Combiner<'a> {
    pub ctx: &'a Context,
    pub f: &'a mut Function,
    dominators: &'a DomTree,
    rule_log: Option<&'a RuleLog>,
    memo: BitsMemo,
    pub worklist: Worklist,
    /// The instruction being visited. Facts hold there, and constants default to its type.
    pub root: Inst,
    /// New instructions go before this one.
    pub at: Inst,
    /// The edges that are known never to be taken.
    pub dead_edges: FxHashSet<(Block, Block)>,
    pub changed: bool,
}

impl<'a> Matcher<'a> for Combiner<'a> {
    fn context(&self) -> &'a Context {
        self.ctx
    }

    fn function(&self) -> &Function {
        self.f
    }
}

impl<'a> Combiner<'a> {
    pub fn new(ctx: &'a Context, f: &'a mut Function, dominators: &'a DomTree, rule_log: Option<&'a RuleLog>) -> Self {
        let root = f.terminator(f.entry());
        Self {
            ctx,
            f,
            dominators,
            rule_log,
            memo: BitsMemo::default(),
            worklist: Worklist::default(),
            root,
            at: root,
            dead_edges: FxHashSet::default(),
            changed: false,
        }
    }

    pub fn dominators(&self) -> &'a DomTree {
        self.dominators
    }

    pub fn rule_log(&self) -> Option<&'a RuleLog> {
        self.rule_log
    }

    /// The analyses, as of the instruction being visited.
    pub fn query(&self) -> Query<'_> {
        let query = Query::new(self.ctx, self.f).with_dom(self.dominators).with_branches();
        query.logging(self.rule_log).remembering(&self.memo).at(self.root)
    }

    pub fn focus(&mut self, inst: Inst) {
        (self.root, self.at) = (inst, inst);
    }

    /// Runs `make` with new instructions going before `inst`.
    pub fn before<T>(&mut self, inst: Inst, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.at, inst);
        let made = make(self);
        self.at = outer;
        made
    }

    /// Runs `make`, and if that gives up, takes back the instructions that it made.
    pub fn attempt<T>(&mut self, make: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (mark, logged) = (self.f.inst_capacity(), Mark::new(self.rule_log));
        let made = make(self);
        if made.is_none() {
            logged.rewind(self.rule_log);
            for inst in (mark..self.f.inst_capacity()).rev().map(Inst::new) {
                if self.f.is_placed(inst) && is_trivially_dead(self.ctx, self.f, inst) {
                    self.f.erase(self.ctx, inst);
                }
            }
        }
        made
    }

    /// Whether a value was made after [`Function::inst_capacity`] was `mark`.
    pub fn is_newer(&self, value: Value, mark: usize) -> bool {
        value.as_inst().is_some_and(|inst| inst.index() >= mark)
    }

    pub fn revisit(&mut self, value: impl Into<Value>) {
        if let Value::Inst(inst) = value.into() {
            self.worklist.deferred.push(inst);
        }
    }

    pub fn revisit_users(&mut self, value: impl Into<Value>) {
        for user in self.f.users(value) {
            self.worklist.waiting.push(user);
        }
    }

    pub fn revisit_with_users(&mut self, inst: Inst) {
        self.revisit_users(inst);
        self.worklist.waiting.push(inst);
    }

    /// A value that has lost a use may be dead, or its last user may now match a `one(...)`.
    fn released(&mut self, value: Value) {
        self.revisit(value);
        if value.as_inst().is_some() && self.one_use(value) {
            let user = self.f.users(value).next();
            self.worklist.deferred.push(user.expect("it has one use"));
        }
    }

    /// Changes an operand, and returns what a rule returns for that.
    pub fn set_operand(&mut self, inst: Inst, index: usize, value: impl Into<Value>) -> Value {
        let old = self.f.operand(inst, index);
        self.f.set_operand(inst, index, value);
        self.released(old);
        self.changed = true;
        inst.into()
    }

    /// Exchanges the first two operands, and returns what a rule returns for that.
    pub fn swap_operands(&mut self, inst: Inst) -> Value {
        self.f.swap_operands(inst, 0, 1);
        inst.into()
    }

    pub fn replace_uses(&mut self, inst: Inst, value: impl Into<Value>) {
        self.revisit_users(inst);
        self.f.replace_all_uses(inst, value);
        self.changed = true;
    }

    /// Deletes an instruction without uses, and returns what a rule returns if that was the one visited.
    pub fn erase(&mut self, inst: Inst) -> Value {
        let operands = SmallVec::<[Value; 4]>::from_slice(self.f.operands(inst));
        if self.at == inst {
            self.at = self.f.next_inst(inst).unwrap_or(inst);
        }
        dead::erase(self.ctx, self.f, inst);
        operands.into_iter().for_each(|operand| self.released(operand));
        self.changed = true;
        inst.into()
    }

    /// Replaces an instruction other than the one being visited.
    pub fn replace_and_erase(&mut self, inst: Inst, value: Value) {
        if self.f.name(value) == Sym::EMPTY && value.as_inst().is_some() && !self.f.has_uses(value) {
            self.f.take_name(value, inst);
        }
        self.replace_uses(inst, value);
        self.erase(inst);
    }

    /// Adds flags, and returns what a rule returns for that; `None` if it had them all.
    pub fn add_flags(&mut self, inst: Inst, flags: Flags) -> Option<Value> {
        let old = Some(self.f.flags(inst)).filter(|old| !old.contains(flags))?;
        self.f.set_flags(inst, old | flags);
        (self.f.flags(inst) != old).then_some(inst.into())
    }

    pub fn remove_flags(&mut self, inst: Inst, flags: Flags) {
        self.f.set_flags(inst, self.f.flags(inst) - flags);
    }

    /// Removes the flags, metadata and attributes by which an instruction may be poison.
    pub fn drop_poison_flags(&mut self, inst: Inst) {
        self.remove_flags(inst, Flags::POISONING);
        self.drop_result_promises(inst);
        self.revisit(inst);
    }

    /// Removes the metadata and attributes that promise something about an instruction's result.
    pub fn drop_result_promises(&mut self, inst: Inst) {
        for kind in [MdKind::RANGE, MdKind::NONNULL, MdKind::ALIGN, MdKind::NOUNDEF] {
            self.f.set_metadata(inst, kind, None);
        }
        if self.f.op(inst).call_site().is_some() {
            self.f.edit_call(self.ctx, inst, |call| call.attrs.ret = Default::default());
        }
    }
}
