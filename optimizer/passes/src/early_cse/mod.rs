//! `early-cse`: one walk down the dominator tree that reuses what has been computed or loaded.
//!
//! Memory is told apart by generations: a number that changes wherever something may be written.

mod clobber;
mod key;
mod memory;

use cranelift_entity::SecondaryMap;
use rir_analysis::Query;
use rir_analysis::effects::is_trivially_dead;
use rir_analysis::pattern::Matcher;
use rir_ir::{BinOp, Block, Const, Context, DomTree, Flags, Function, Inst, Intrinsic, Op, Value};
use rir_transform::blocks::{distinct, phi_list};
use rir_transform::dead::{erase, replace_and_erase};
use rir_transform::facts::{Kept, is_same_operation, merge_attrs, merge_metadata};
use rir_transform::pass::{Env, Pass, PassResult};
use rir_transform::terminators::branch_targets;

use crate::scoped_map::ScopedMap;
use key::Key;
use memory::Memory;

pub const PASS: Pass = Pass {
    parameters: &["memssa"],
    ..Pass::new(
        "early-cse",
        "Reuses values and loads that dominate their repeats; memssa looks past unrelated writes",
        run,
    )
};

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let dom = DomTree::new(f);
    let memory = Memory::new(env.parameters.switch("memssa").unwrap_or(false));
    let mut walk =
        Walk { ctx: env.ctx, f, dom: &dom, values: ScopedMap::default(), truths: ScopedMap::default(), memory };
    let mut generation_at_end = SecondaryMap::new();
    for block in dom.pre_order() {
        env.cancel.check()?;
        let inherited = walk.f.single_predecessor(block).map(|pred| generation_at_end[pred]);
        walk.values.enter(dom.depth(block));
        walk.truths.enter(dom.depth(block));
        walk.memory.enter(dom.depth(block), inherited);
        walk.visit_block(block);
        generation_at_end[block] = walk.memory.generation;
    }
    Ok(())
}

struct Walk<'a> {
    ctx: &'a Context,
    f: &'a mut Function,
    dom: &'a DomTree,
    values: ScopedMap<Key, Value>,
    /// The conditions that the branches on the way here have decided.
    truths: ScopedMap<Value, Const>,
    memory: Memory,
}

impl Walk<'_> {
    fn view(&self) -> Query<'_> {
        Query::new(self.ctx, self.f)
    }

    fn visit_block(&mut self, block: Block) {
        let branch = self.f.single_predecessor(block).map(|pred| self.f.terminator(pred));
        if let Some(branch) = branch.filter(|&branch| self.f.op(branch) == Op::CondBr) {
            self.decide(self.f.operand(branch, 0), branch_targets(self.f, branch)[0] == block);
        }
        let mut next = self.f.first_inst(block);
        while let Some(inst) = next {
            next = self.f.next_inst(inst);
            if self.f.op(inst) != Op::Phi || branch.is_some() {
                self.apply_truths(inst, None);
            }
            self.visit(inst);
        }
        if !self.truths.is_empty() {
            for successor in distinct(self.f.successors(block)) {
                phi_list(self.f, successor).into_iter().for_each(|phi| self.apply_truths(phi, Some(block)));
            }
        }
    }

    /// Notes the truth of a condition, and of its parts where that follows.
    fn decide(&mut self, condition: Value, truth: bool) {
        let mut pending = vec![condition];
        while let Some(condition) = pending.pop() {
            if self.truths.get(&condition).is_none() && self.assume(condition, truth) {
                self.truths.insert(condition, self.ctx.bool(truth));
                let parts = self.view().as_logical(condition, if truth { BinOp::And } else { BinOp::Or });
                pending.extend(parts.into_iter().flat_map(|(left, right)| [left, right]));
            }
        }
    }

    fn key_of(&self, value: Value) -> Option<Key> {
        key::pure(self.view(), value.as_inst()?)
    }

    /// Makes later repeats of `condition` constant; tells whether it is one that can be repeated.
    fn assume(&mut self, condition: Value, truth: bool) -> bool {
        self.key_of(condition).map(|key| self.values.insert(key, self.ctx.bool(truth).into())).is_some()
    }

    /// For a phi, `from` limits this to the values that come from one block.
    fn apply_truths(&mut self, inst: Inst, from: Option<Block>) {
        if self.truths.is_empty() || (from.is_some() && self.f.ty(inst) != rir_ir::Type::I1) {
            return;
        }
        for index in 0..self.f.operands(inst).len() {
            if from.is_none_or(|from| self.f.phi_blocks(inst)[index] == from)
                && let Some(truth) = self.truths.get(&self.f.operand(inst, index))
            {
                self.f.set_operand(inst, index, truth);
            }
        }
    }

    fn visit(&mut self, inst: Inst) {
        let ctx = self.ctx;
        if is_trivially_dead(ctx, self.f, inst) {
            return erase(ctx, self.f, inst);
        }
        match self.f.intrinsic(ctx, inst) {
            Some(Intrinsic::Assume) => {
                self.assume(self.f.operand(inst, 0), true);
                return;
            }
            Some(Intrinsic::NoAliasScopeDecl | Intrinsic::SideEffect | Intrinsic::PseudoProbe) => return,
            Some(Intrinsic::InvariantStart) => return self.memory.start_invariant(ctx, self.f, inst),
            Some(Intrinsic::Guard) => return self.visit_guard(inst),
            _ => {}
        }
        if let Some(simpler) = Query::new(ctx, self.f).with_dom(self.dom).simplify_inst(inst) {
            self.f.replace_all_uses(inst, simpler);
            if is_trivially_dead(ctx, self.f, inst) {
                return self.f.erase(ctx, inst);
            }
        }
        self.memory.note_unwinding(ctx, self.f, inst);
        match self.key_of(inst.into()) {
            Some(key) => match self.values.get(&key).filter(|&earlier| can_stand_for(ctx, self.f, earlier, inst)) {
                Some(earlier) => reuse(ctx, self.f, earlier, inst),
                None => self.values.insert(key, inst.into()),
            },
            None => self.memory.visit(ctx, self.f, inst),
        }
    }

    /// A guard reads all memory, and the code after it runs only if its condition holds.
    fn visit_guard(&mut self, guard: Inst) {
        let condition = self.f.operand(guard, 0);
        match self.key_of(condition).and_then(|key| self.values.get(&key)) {
            Some(known) if known == self.ctx.bool(true).into() => return self.f.erase(self.ctx, guard),
            Some(known) => self.f.set_operand(guard, 0, known),
            None => {}
        }
        self.assume(condition, true);
        self.memory.last_store = None;
    }
}

/// Calls with one key may still differ in attributes that cannot be reconciled.
fn can_stand_for(ctx: &Context, f: &Function, earlier: Value, inst: Inst) -> bool {
    f.op(inst).call_site().is_none() || earlier.as_inst().is_none_or(|earlier| is_same_operation(ctx, f, earlier, inst))
}

fn reuse(ctx: &Context, f: &mut Function, earlier: Value, inst: Inst) {
    if let Some(earlier) = earlier.as_inst() {
        let (own, other) = (f.flags(earlier), f.flags(inst));
        let is_binding = !own.intersects(Flags::FAST)
            && !other.contains(own)
            && Query::new(ctx, f).is_soon_required(earlier.into(), true);
        if !is_binding {
            f.set_flags(earlier, own & other);
        }
        if f.op(inst).call_site().is_some() {
            merge_attrs(ctx, f, earlier, inst);
            merge_metadata(ctx, f, earlier, inst, Kept::InPlace);
        }
    }
    replace_and_erase(ctx, f, inst, earlier);
}
