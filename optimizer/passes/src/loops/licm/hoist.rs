//! Moves invariant instructions to the preheader.

use rir_analysis::effects::{always_continues, has_side_effects};
use rir_ir::{BinOp, Block, Flags, Float, Inst, Intrinsic, Op, Position};
use rir_tool::Cancelled;
use rir_transform::builder::Builder;
use rir_transform::dead::replace_and_erase;
use rir_transform::debug::drop_location;
use rir_transform::facts::drop_undefined_behaviour;
use rustc_hash::FxHashSet;

use super::Motion;

impl Motion<'_, '_> {
    /// `order` is the reverse post-order, in which the blocks before one that is certain to run all lead to it.
    pub(super) fn hoist_all(&mut self, order: &[Block], preheader: Block) -> Result<(), Cancelled> {
        let ctx = self.editor.ctx;
        let certain: FxHashSet<Block> = self
            .editor
            .opening_blocks(self.own)
            .filter_map(|(block, is_certain)| is_certain.then_some(block))
            .collect();
        // What the instructions so far, which have stayed, may do.
        let (mut may_stop, mut may_write) = (false, false);
        for &block in order {
            self.editor.cancel.check()?;
            let is_own = self.editor.loops.loop_of(block) == Some(self.own);
            for inst in self.editor.f.insts(block).collect::<Vec<_>>() {
                let always_runs = certain.contains(&block) && !may_stop;
                if !self.editor.f.is_placed(inst) {
                    continue;
                }
                if is_own && self.can_hoist(inst, preheader, always_runs, may_write) {
                    self.hoist(inst, preheader, always_runs);
                } else if !(is_own
                    && (self.use_reciprocal(inst, preheader).is_some() || self.reassociate(inst, preheader)))
                {
                    may_stop |= !always_continues(ctx, self.editor.f, inst);
                    may_write |= self.accesses.is_write(inst) && has_side_effects(ctx, self.editor.f, inst);
                }
            }
        }
        Ok(())
    }

    fn can_hoist(&self, inst: Inst, preheader: Block, always_runs: bool, follows_write: bool) -> bool {
        let (ctx, f) = (self.editor.ctx, &*self.editor.f);
        self.editor.has_invariant_operands(self.own, inst)
            && match f.intrinsic(ctx, inst) {
                // These need only come before all writes.
                Some(Intrinsic::Guard | Intrinsic::InvariantStart) => {
                    always_runs && !follows_write && !f.has_uses(inst)
                }
                // A call that may not return must not overtake what can be seen.
                _ if follows_write && !always_continues(ctx, f, inst) => false,
                _ => (always_runs || self.can_speculate(inst, preheader)) && self.can_move(inst, true),
            }
    }

    fn hoist(&mut self, inst: Inst, preheader: Block, always_runs: bool) {
        let (ctx, f) = (self.editor.ctx, &mut *self.editor.f);
        if !always_runs {
            drop_undefined_behaviour(ctx, f, inst);
        }
        f.place(inst, Position::Before(f.terminator(preheader)));
        drop_location(ctx, f, inst);
        self.accesses.remove(inst);
    }

    /// `x / c` is `x * (1 / c)`, where `arcp` allows.
    fn use_reciprocal(&mut self, inst: Inst, preheader: Block) -> Option<()> {
        let (ctx, f) = (self.editor.ctx, &mut *self.editor.f);
        let (Op::Bin(BinOp::FDiv), &[dividend, divisor], flags) = (f.op(inst), f.operands(inst), f.flags(inst)) else {
            return None;
        };
        if !flags.contains(Flags::ARCP) || !self.editor.loops.is_invariant(f, self.own, divisor) {
            return None;
        }
        let (ty, end) = (f.ty(inst), f.terminator(preheader));
        let one = ctx.float(ty, Float::from_f64(ctx.float_kind(ty)?, 1.0)).into();
        let inverse =
            Builder::new(ctx, f, Position::Before(end)).flags(flags).insert(Op::Bin(BinOp::FDiv), ty, &[one, divisor]);
        let product = Builder::before(ctx, f, inst).flags(flags).binary(BinOp::FMul, dividend, inverse);
        replace_and_erase(ctx, f, inst, product);
        Some(())
    }
}
