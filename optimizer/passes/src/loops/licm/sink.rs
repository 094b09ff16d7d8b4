//! Moves an instruction whose result is used only after the loop to each exit that uses it.

use rir_analysis::cost::cost;
use rir_analysis::effects::{has_side_effects, is_trivially_dead};
use rir_ir::{Block, Inst, Op, Position, Value};
use rir_transform::blocks::{TrivialPhis, distinct, is_pad};
use rir_transform::builder::Builder;
use rir_transform::dead::{erase, replace_and_erase};
use rir_transform::debug::drop_location;
use rustc_hash::FxHashMap;

use super::Motion;

/// An instruction with more users stays, and so does one whose exit would have to be split in more ways.
const MAX_COPIES: usize = 64;

impl Motion<'_, '_> {
    /// Users come before what they use, so that whole expressions go.
    pub(super) fn sink_all(&mut self) {
        let (ctx, own) = (self.editor.ctx, self.own);
        let dom = self.editor.loops.dominators(self.editor.f, own);
        let mut blocks = dom.pre_order();
        blocks.retain(|&block| self.editor.loops.loop_of(block) == Some(own));
        blocks.sort_by_key(|&block| dom.depth(block));
        for block in blocks.into_iter().rev() {
            for inst in self.editor.f.insts_reversed(block).collect::<Vec<_>>() {
                if self.can_sink(inst) {
                    self.sink(inst);
                }
                if is_trivially_dead(ctx, self.editor.f, inst) {
                    self.accesses.remove(inst);
                    erase(ctx, self.editor.f, inst);
                }
            }
        }
    }

    fn is_inside(&self, inst: Inst) -> bool {
        self.editor.loops.contains(self.own, self.editor.f.block_of(inst))
    }

    fn can_sink(&self, inst: Inst) -> bool {
        let (ctx, f) = (self.editor.ctx, &*self.editor.f);
        // An address that costs nothing where it is accessed is computed again after the loop, and not kept for that.
        let is_folded_into = |user: Inst| {
            matches!((f.op(inst), f.op(user)), (Op::Gep(_), Op::Load(_) | Op::Store(_)))
                && f.block_of(user) == f.block_of(inst)
                && cost(ctx, f, inst) == 0
        };
        let takes_copy = |user: Inst| {
            let exit = f.block_of(user);
            let is_plain =
                !is_pad(f, exit) || f.first_non_phi(exit).is_some_and(|it| matches!(f.op(it), Op::LandingPad { .. }));
            f.op(user) == Op::Phi
                && self.editor.loops.is_reachable(exit)
                && (is_plain || (f.first_insertion_point(exit).is_some() && f.op(inst).call_site().is_none()))
                && f.operands(user).len() <= MAX_COPIES
                && f.phi_blocks(user).iter().all(|&from| self.editor.loops.contains(self.own, from))
        };
        f.users(inst).nth(MAX_COPIES).is_none()
            && f.users(inst).any(|user| !self.is_inside(user))
            && f.users(inst).all(|user| if self.is_inside(user) { is_folded_into(user) } else { takes_copy(user) })
            && !has_side_effects(ctx, f, inst)
            && self.can_move(inst, false)
    }

    fn outside_users(&self, inst: Inst) -> impl Iterator<Item = Inst> + '_ {
        self.editor.f.users(inst).filter(|&user| !self.is_inside(user))
    }

    fn sink(&mut self, inst: Inst) -> Option<()> {
        let ctx = self.editor.ctx;
        // Each phi must bring nothing but the instruction, so an exit that merges it with others gets a block for each edge.
        loop {
            let is_mixed = |&phi: &Inst| self.editor.f.operands(phi).iter().any(|&value| value != inst.into());
            let Some(phi) = self.outside_users(inst).find(is_mixed) else { break };
            let (f, exit) = (&*self.editor.f, self.editor.f.block_of(phi));
            let preds = distinct(f.predecessors(exit));
            if is_pad(f, exit) || preds.iter().any(|&from| f.op(f.terminator(from)) == Op::IndirectBr) {
                return None;
            }
            for from in preds {
                self.editor.gather(exit, &[from], ".split.loop.exit", TrivialPhis::Keep)?;
            }
            // The phi now takes its values from the new exits.
            if self.editor.f.operands(phi).contains(&inst.into()) {
                return None;
            }
        }
        let mut copies = FxHashMap::default();
        for phi in self.outside_users(inst).collect::<Vec<_>>() {
            if self.editor.f.is_placed(phi) {
                let copy = *copies.entry(self.editor.f.block_of(phi)).or_insert_with(|| self.copy_to_exit(inst, phi));
                replace_and_erase(ctx, self.editor.f, phi, copy);
            }
        }
        Some(())
    }

    fn copy_to_exit(&mut self, inst: Inst, phi: Inst) -> Inst {
        let (ctx, exit) = (self.editor.ctx, self.editor.f.block_of(phi));
        let (copy, sources) = (self.editor.f.clone_inst(inst), self.editor.f.phi_blocks(phi).to_vec());
        let first = self.editor.f.first_insertion_point(exit).expect("the exit is no catchswitch");
        self.editor.f.place(copy, Position::Before(first));
        self.editor.f.name_after(ctx, copy, inst, ".le");
        drop_location(ctx, self.editor.f, copy);
        for index in 0..self.editor.f.operands(copy).len() {
            let operand = self.bring_to_exit(self.editor.f.operand(copy, index), exit, &sources);
            self.editor.f.set_operand(copy, index, operand);
        }
        copy
    }

    /// A value as an exit may use it in LCSSA form. `sources` has the source of each edge into the exit.
    pub(super) fn bring_to_exit(&mut self, value: Value, exit: Block, sources: &[Block]) -> Value {
        let (ctx, ty) = (self.editor.ctx, self.editor.f.type_of(self.editor.ctx, value));
        if self.editor.is_in_reach(value, exit) || ty == rir_ir::Type::TOKEN {
            return value;
        }
        let mut builder = Builder::new(ctx, self.editor.f, Position::Start(exit));
        builder.name_after(value, ".lcssa").phi(ty, sources.iter().map(|&from| (value, from))).into()
    }
}
