//! Exception handlers that do nothing, or the same as another.

use rir_ir::{Block, Inst, Intrinsic, Op, Position};
use rir_transform::blocks::{TrivialPhis, distinct, has_phis, phi_list, remove_predecessor};
use rir_transform::dead::replace_and_erase;
use rir_transform::facts::is_identical;
use rir_transform::terminators::{make_unreachable, remove_unwind_edge};

use super::{MAX_TRIED, Simplifier};

impl Simplifier<'_> {
    /// The block's pad, if nothing that matters stands between that and its terminator.
    fn idle_pad(&self, block: Block) -> Option<Inst> {
        let mut body = self.body(block).skip_while(|&inst| self.f.op(inst) == Op::Phi);
        let pad = body.next().filter(|&inst| self.f.op(inst).is_exception_pad());
        pad.filter(|_| body.all(|inst| self.is_idle(inst)))
    }

    fn is_idle(&self, inst: Inst) -> bool {
        self.f.intrinsic(self.ctx, inst) == Some(Intrinsic::LifetimeEnd)
    }

    fn unwind_to_caller(&mut self, pad_block: Block) {
        for pred in distinct(self.f.predecessors(pad_block)) {
            remove_unwind_edge(self.ctx, self.f, pred);
        }
    }

    /// A landing pad that only resumes is not needed.
    pub(super) fn simplify_resume(&mut self, resume: Inst) -> bool {
        let block = self.f.block_of(resume);
        let Some(exception) = self.f.operand(resume, 0).as_inst() else { return false };
        if self.idle_pad(block) == Some(exception) {
            self.unwind_to_caller(block);
            self.erase_block(block);
            return true;
        }
        let is_idle = self.body(block).all(|inst| self.f.op(inst) == Op::Phi || self.is_idle(inst));
        if self.f.op(exception) != Op::Phi || self.f.block_of(exception) != block || !is_idle {
            return false;
        }
        let only_lands = |&(value, from): &_| {
            self.f.unique_successor(from).is_some() && self.idle_pad(from).map(Into::into) == Some(value)
        };
        let pads = distinct(self.f.incoming(exception).filter(only_lands).map(|(_, from)| from));
        for &pad in &pads {
            self.unwind_to_caller(pad);
            make_unreachable(self.ctx, self.f, self.f.terminator(pad));
        }
        if !pads.is_empty() && !self.f.has_uses(block) {
            self.erase_block(block);
        }
        !pads.is_empty()
    }

    /// For a block of only a `landingpad` and a jump: uses another that is the same.
    pub(super) fn merge_equal_landing_pad(&mut self, block: Block) -> bool {
        let only_pad = |block: Block| {
            let pad = self.f.first_inst(block).filter(|&inst| matches!(self.f.op(inst), Op::LandingPad { .. }))?;
            (self.f.next_inst(pad) == self.f.last_inst(block) && self.jump_target(block).is_some()).then_some(pad)
        };
        let (Some(pad), Some(target)) = (only_pad(block), self.jump_target(block)) else { return false };
        let is_twin = |&other: &Block| {
            other != block && only_pad(other).is_some_and(|twin| is_identical(self.ctx, self.f, pad, twin))
        };
        let twin = self.f.predecessors(target).take(MAX_TRIED).find(is_twin);
        let Some(twin) = twin.filter(|_| !has_phis(self.f, target)) else { return false };
        self.f.replace_all_uses(block, twin);
        make_unreachable(self.ctx, self.f, self.f.terminator(block));
        true
    }

    /// A cleanup that is the only way into the next one runs on into it.
    pub(super) fn merge_cleanups(&mut self, exit: Inst) -> bool {
        let next =
            self.f.single_successor(self.f.block_of(exit)).filter(|&next| self.f.single_predecessor(next).is_some());
        let Some(pad) = next.and_then(|next| self.f.first_inst(next)).filter(|&pad| self.f.op(pad) == Op::CleanupPad)
        else {
            return false;
        };
        let (next, own) = (self.f.block_of(pad), self.f.operand(exit, 0));
        if own == pad.into() {
            return false;
        }
        replace_and_erase(self.ctx, self.f, pad, own);
        self.before(exit).br(next);
        self.f.erase(self.ctx, exit);
        true
    }

    pub(super) fn remove_empty_cleanup(&mut self, exit: Inst) -> bool {
        let block = self.f.block_of(exit);
        if !self.idle_pad(block).is_some_and(|pad| self.f.operand(exit, 0) == pad.into() && self.f.has_one_use(pad)) {
            return false;
        }
        match self.f.single_successor(block) {
            Some(next) if next == block => return false,
            Some(next) => self.bypass_cleanup(block, next),
            None => self.unwind_to_caller(block),
        }
        self.erase_block(block);
        true
    }

    /// Two pads have no predecessor in common, as an instruction unwinds to one place.
    fn bypass_cleanup(&mut self, block: Block, next: Block) {
        let preds: Vec<Block> = self.f.predecessors(block).collect();
        let others: Vec<Block> = self.f.predecessors(next).filter(|&pred| pred != block).collect();
        for phi in phi_list(self.f, next) {
            let passed = self.incoming(phi, block);
            let own = passed.as_inst().filter(|_| self.is_defined_in(passed, block));
            for &pred in &preds {
                self.f.add_incoming(phi, own.map_or(passed, |own| self.incoming(own, pred)), pred);
            }
        }
        for phi in phi_list(self.f, block) {
            if self.f.uses(phi).any(|slot| self.f.use_block(slot) != block) {
                others.iter().for_each(|&pred| self.f.add_incoming(phi, phi, pred));
                self.f.add_incoming(phi, self.ctx.poison(self.f.ty(phi)), block);
                self.f.place(phi, Position::Before(self.f.first_non_phi(next).expect("a pad")));
            }
        }
        for pred in preds {
            remove_predecessor(self.ctx, self.f, block, pred, TrivialPhis::Keep);
            self.f.replace_operand(self.f.terminator(pred), block, next);
        }
    }
}
