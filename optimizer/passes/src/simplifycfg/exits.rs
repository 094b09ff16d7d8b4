//! The ends of a function: one `ret`, and no way into `unreachable`.

use rir_analysis::effects::{always_continues, call_is};
use rir_ir::{Attr, AttrKind, Block, Inst, Intrinsic, Op, Position, TailKind, Type, Value};
use rir_transform::blocks::{TrivialPhis, distinct};
use rir_transform::builder::Builder;
use rir_transform::debug::merge_locations;
use rir_transform::terminators::{
    branch_targets, discard, erase_terminator, invoke_targets, jump_to, remove_cases, remove_edges_but,
    remove_unwind_edge,
};

use super::Simplifier;

impl Simplifier<'_> {
    /// Makes all `ret`s one, and all `resume`s.
    pub(super) fn merge_exits(&mut self) {
        for op in [Op::Ret, Op::Resume] {
            let exits = self.f.blocks().map(|block| self.f.terminator(block));
            let exits: Vec<Inst> = exits.filter(|&exit| self.f.op(exit) == op && self.can_move_exit(exit)).collect();
            let [first, _, ..] = exits[..] else { continue };
            let name = format!("common.{}", op.name());
            let common = self.f.insert_block(self.ctx, &name, Some(self.f.block_of(first)));
            let exit = self.f.clone_inst(first);
            self.f.place(exit, Position::End(common));
            if let Some(&value) = self.f.operands(first).first() {
                let ty = self.f.type_of(self.ctx, value);
                let incoming: Vec<_> =
                    exits.iter().map(|&exit| (self.f.operand(exit, 0), self.f.block_of(exit))).collect();
                let phi = Builder::new(self.ctx, self.f, Position::Start(common)).name(name + ".op").phi(ty, incoming);
                self.f.set_operand(exit, 0, phi);
            }
            for old in exits {
                merge_locations(self.ctx, self.f, exit, old);
                self.before(old).br(common);
                self.f.erase(self.ctx, old);
            }
        }
    }

    fn can_move_exit(&self, exit: Inst) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let must_precede = |inst: Inst| {
            f.call_data(ctx, inst).is_some_and(|data| data.tail == TailKind::MustTail)
                || f.intrinsic(ctx, inst) == Some(Intrinsic::Deoptimize)
        };
        !f.insts_reversed(f.block_of(exit)).take(3).any(must_precede)
            && f.operands(exit).iter().all(|&value| f.type_of(ctx, value) != Type::TOKEN)
    }

    /// What must run into `unreachable` does not run either.
    pub(super) fn simplify_unreachable(&mut self, end: Inst) -> bool {
        let (ctx, block) = (self.ctx, self.f.block_of(end));
        let mut changed = false;
        self.f.drop_records(end);
        while let Some(inst) = self.f.prev_inst(end).filter(|&inst| always_continues(ctx, self.f, inst)) {
            self.f.drop_records(inst);
            discard(ctx, self.f, inst);
            changed = true;
        }
        if !self.is_bare(block) {
            return changed;
        }
        for pred in distinct(self.f.predecessors(block)) {
            changed |= self.cut_edge_to_dead_end(pred, block);
        }
        if block != self.f.entry() && !self.f.has_uses(block) {
            self.erase_block(block);
            changed = true;
        }
        changed
    }

    fn cut_edge_to_dead_end(&mut self, pred: Block, block: Block) -> bool {
        let (ctx, terminator) = (self.ctx, self.f.terminator(pred));
        match self.f.op(terminator) {
            Op::Br | Op::CondBr | Op::CleanupRet => self.never_branch_to(terminator, block),
            Op::Switch => return remove_cases(ctx, self.f, terminator, |_, _, target| target == block),
            Op::Invoke(_) if invoke_targets(self.f, terminator)[1] == block => {
                remove_unwind_edge(ctx, self.f, pred);
                if !call_is(ctx, self.f, terminator, AttrKind::NoUnwind) {
                    let mark = |set| ctx.with_attr(set, Attr::Flag(AttrKind::NoUnwind));
                    self.f.edit_call(ctx, terminator, |data| data.attrs.function = mark(data.attrs.function));
                }
            }
            Op::CatchSwitch { unwinds: true } if self.f.operand(terminator, 1) == block.into() => {
                remove_unwind_edge(ctx, self.f, pred)
            }
            _ => return false,
        }
        true
    }

    /// Takes away the edges to `target`. What that says about a condition is kept as an assumption.
    pub(super) fn never_branch_to(&mut self, branch: Inst, target: Block) {
        let (ctx, block) = (self.ctx, self.f.block_of(branch));
        if self.f.unique_successor(block).is_some() {
            remove_edges_but(ctx, self.f, block, &[], TrivialPhis::Fold);
            self.before(branch).unreachable();
            return erase_terminator(ctx, self.f, branch);
        }
        let (condition, [if_true, if_false]) = (self.f.operand(branch, 0), branch_targets(self.f, branch));
        let mut builder = self.before(branch);
        let fact: Value = if if_true == target { builder.not(condition) } else { condition };
        builder.intrinsic(Intrinsic::Assume, Type::VOID, &[fact]);
        jump_to(ctx, self.f, block, if if_true == target { if_false } else { if_true }, TrivialPhis::Fold);
    }
}
