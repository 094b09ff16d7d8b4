//! `loop-simplify`: gives each loop a preheader, a single back edge and exits of its own.

use rir_analysis::effects::{call_is, is_safe_to_speculate, may_read};
use rir_ir::{AttrKind, Block, Function, Inst, Loop, MdKind, Op, Position, Value};
use rir_tool::Cancelled;
use rir_transform::blocks::{TrivialPhis, distinct, erase_blocks, only_incoming, phi_list};
use rir_transform::builder::Builder;
use rir_transform::dead::replace_and_erase;
use rir_transform::facts::drop_undefined_behaviour;
use rir_transform::pass::{Env, Pass, PassResult};
use rir_transform::split::suffixed;
use rir_transform::terminators::{branch_targets, make_unreachable};

use super::LoopEditor;
use crate::simplifycfg::fold_into_predecessor_branch;

pub const PASS: Pass = Pass::new("loop-simplify", "Gives loops a preheader, one back edge and exits of their own", run);

/// A header with this many back edges is taken for one loop, and not for a nest.
const MANY_BACK_EDGES: usize = 8;

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    Ok(LoopEditor::new(f, env)?.simplify_all(env)?)
}

impl LoopEditor<'_> {
    pub fn simplify_all(&mut self, env: &Env) -> Result<(), Cancelled> {
        for root in self.loops.children(None).to_vec().into_iter().rev() {
            // Level by level, and so the innermost loops first.
            let (mut pending, mut next) = (vec![root], 0);
            while let Some(&own) = pending.get(next) {
                pending.extend(self.loops.children(Some(own)));
                next += 1;
            }
            while let Some(own) = pending.pop() {
                self.cancel.check()?;
                while let Some(outer) = self.simplify_edges(own) {
                    pending.push(outer);
                }
                self.fold_header_phis(own);
                self.merge_exiting_branches(own, env);
            }
        }
        Ok(())
    }

    /// If that shows the loop to be a nest, returns the new outer loop, and must be called again.
    fn simplify_edges(&mut self, own: Loop) -> Option<Loop> {
        self.cut_side_entries(own);
        self.leave_on_undef(own);
        let preheader = self.loops.preheader(self.f, own).or_else(|| {
            let entries: Vec<Block> = self.loops.entries(self.f, own).collect();
            self.gather_before_header(own, &entries, ".preheader")
        });
        self.dedicate_exits(own, TrivialPhis::Fold);
        let latches: Vec<Block> = self.loops.latches(self.f, own).collect();
        let preheader = preheader.filter(|_| latches.len() > 1)?;
        let outer = if latches.len() < MANY_BACK_EDGES { self.separate_outer_loop(own) } else { None };
        if outer.is_none() {
            self.join_back_edges(own, preheader, &latches);
        }
        outer
    }

    /// Only an unreachable block can branch into the middle of a loop.
    fn cut_side_entries(&mut self, own: Loop) {
        let preds = self.loops.blocks(own).skip(1).flat_map(|block| self.f.predecessors(block));
        for from in distinct(preds.filter(|&from| !self.loops.contains(own, from))) {
            make_unreachable(self.ctx, self.f, self.f.terminator(from));
        }
    }

    /// Decides branches on undef in favour of leaving, which makes the trip count known.
    fn leave_on_undef(&mut self, own: Loop) {
        for block in self.exiting_blocks(own) {
            let branch = self.f.terminator(block);
            if self.f.op(branch) == Op::CondBr && self.is_undefined(self.f.operand(branch, 0)) {
                let leaves_if_true = !self.loops.contains(own, branch_targets(self.f, branch)[0]);
                self.f.set_operand(branch, 0, self.ctx.bool(leaves_if_true));
            }
        }
    }

    fn is_undefined(&self, value: Value) -> bool {
        value.as_const().is_some_and(|constant| self.ctx.is_undef_or_poison(constant))
    }

    fn exiting_blocks(&self, own: Loop) -> Vec<Block> {
        distinct(self.loops.exit_edges(self.f, own).map(|(from, _)| from)).into_vec()
    }

    /// Leads `preds` to the header through a new block, and places that so that one falls through to it.
    fn gather_before_header(&mut self, own: Loop, preds: &[Block], suffix: &str) -> Option<Block> {
        let location = self.start_location(own);
        let block = self.gather(self.loops.header(own), preds, suffix, TrivialPhis::Fold)?;
        self.f.set_metadata(self.f.terminator(block), MdKind::DBG, location);
        if !self.f.prev_block(block).is_some_and(|previous| preds.contains(&previous)) {
            let borders_loop = |&&from: &&Block| self.f.next_block(from).is_some_and(|it| self.loops.contains(own, it));
            self.f.place_block_after(block, *preds.iter().find(borders_loop).unwrap_or(&preds[0]));
        }
        Some(block)
    }

    /// If a phi stays the same along some back edges, those are an inner loop, and the others
    /// go to a new outer one, which is returned.
    fn separate_outer_loop(&mut self, own: Loop) -> Option<Loop> {
        // The threads that meet at a convergent call depend on the loops around it.
        if self.insts(own).any(|inst| call_is(self.ctx, self.f, inst, AttrKind::Convergent)) {
            return None;
        }
        let is_inner =
            |editor: &Self, phi: Inst, (value, from)| value == phi.into() && editor.loops.contains(own, from);
        let phi = phi_list(self.f, self.loops.header(own)).into_iter().find(|&phi| {
            !self.fold_header_phi(own, phi) && self.f.incoming(phi).any(|entry| is_inner(self, phi, entry))
        })?;
        let others = self.f.incoming(phi).filter(|&entry| !is_inner(self, phi, entry));
        let preds: Vec<Block> = others.map(|(_, from)| from).collect();
        if !preds.iter().any(|&from| self.loops.contains(own, from)) {
            return None;
        }
        let header = self.gather_before_header(own, &preds, ".outer")?;
        let outer = self.loops.wrap(self.f, own, header);
        self.dedicate_exits(own, TrivialPhis::Fold);
        Some(outer)
    }

    fn join_back_edges(&mut self, own: Loop, preheader: Block, latches: &[Block]) {
        let (ctx, header) = (self.ctx, self.loops.header(own));
        let ends: Vec<Inst> = distinct(latches.iter().copied()).iter().map(|&it| self.f.terminator(it)).collect();
        if ends.iter().any(|&end| self.f.op(end) == Op::IndirectBr) {
            return;
        }
        let after = latches.last().and_then(|&last| self.f.next_block(last));
        let joint = self.f.insert_block(ctx, suffixed(ctx, self.f, header, ".backedge"), after);
        let first = self.f.first_non_phi(header).expect("a block has a terminator");
        let jump = Builder::at_end(ctx, self.f, joint).located_as(first).br(header);
        for phi in phi_list(self.f, header) {
            let (ty, back) = (self.f.ty(phi), self.f.incoming(phi).filter(|&(_, from)| from != preheader));
            let back: Vec<_> = back.collect();
            let merged = Builder::new(ctx, self.f, Position::Before(jump)).name_after(phi, ".be").phi(ty, back.clone());
            self.f.retain_incoming(phi, |_, _, from| from == preheader);
            self.f.add_incoming(phi, merged, joint);
            if back.iter().all(|&(value, _)| value == back[0].0) {
                replace_and_erase(ctx, self.f, merged, back[0].0);
            }
        }
        let id = ends.iter().find_map(|&end| self.f.metadata(end).get(MdKind::LOOP));
        self.f.set_metadata(jump, MdKind::LOOP, id);
        for end in ends {
            self.f.set_metadata(end, MdKind::LOOP, None);
            self.f.replace_operand(end, header, joint);
        }
        self.loops.add_block(joint, Some(own));
    }

    fn fold_header_phis(&mut self, own: Loop) {
        for phi in phi_list(self.f, self.loops.header(own)) {
            self.fold_header_phi(own, phi);
        }
    }

    /// Replaces a phi that has the same value in every iteration; tells whether it did.
    fn fold_header_phi(&mut self, own: Loop, phi: Inst) -> bool {
        let value = only_incoming(self.ctx, self.f, phi).or_else(|| self.only_defined_incoming(own, phi));
        value.map(|value| replace_and_erase(self.ctx, self.f, phi, value)).is_some()
    }

    /// The one value that a header's phi takes besides undef and poison, if it can stand for those.
    fn only_defined_incoming(&self, own: Loop, phi: Inst) -> Option<Value> {
        let undef = self.ctx.undef(self.f.ty(phi)).into();
        let mut defined = self.f.incoming(phi).filter(|&(value, _)| value != phi.into() && !self.is_undefined(value));
        let Some((value, from)) = defined.next() else {
            return Some(if self.f.operands(phi).contains(&undef) {
                undef
            } else {
                self.ctx.poison(self.f.ty(phi)).into()
            });
        };
        let dominates = || {
            value
                .as_inst()
                .is_none_or(|inst| self.f.block_of(inst) == self.f.entry() && !self.f.op(inst).is_terminator())
                || (self.loops.contains(own, from) || self.loops.preheader(self.f, own) == Some(from))
                    && self.loops.is_invariant(self.f, own, value)
        };
        let covers_undef = || !self.f.operands(phi).contains(&undef) || self.query().is_never_poison(value);
        (defined.all(|(other, _)| other == value) && dominates() && covers_undef()).then_some(value)
    }

    /// In a loop with one exit, makes two tests in a row one, so that fewer blocks leave the loop.
    fn merge_exiting_branches(&mut self, own: Loop, env: &Env) {
        if self.loops.exits(self.f, own).len() != 1 {
            return;
        }
        for block in self.exiting_blocks(own) {
            let branch = self.f.terminator(block);
            let follows_own_block = self.f.single_predecessor(block).is_some_and(|it| self.loops.contains(own, it));
            if !follows_own_block || self.f.op(branch) != Op::CondBr {
                continue;
            }
            let is_test =
                |&it: &Inst| matches!(self.f.op(it), Op::ICmp(_) | Op::FCmp(_)) && self.f.block_of(it) == block;
            let Some(test) = self.f.operand(branch, 0).as_inst().filter(is_test) else { continue };
            let rest: Vec<Inst> = self.f.insts(block).filter(|&inst| inst != test && inst != branch).collect();
            if rest.into_iter().all(|inst| self.hoist(own, inst.into(), 0))
                && fold_into_predecessor_branch(self.f, env, branch)
            {
                self.loops.remove_block(block);
                erase_blocks(self.ctx, self.f, &[block], TrivialPhis::Fold);
            }
        }
    }

    /// Moves the computation of a value to the preheader; tells whether it is now invariant.
    fn hoist(&mut self, own: Loop, value: Value, depth: u32) -> bool {
        const MAX_DEPTH: u32 = 32;
        let Some(inst) = value.as_inst().filter(|_| !self.loops.is_invariant(self.f, own, value)) else { return true };
        let can_move =
            depth < MAX_DEPTH && is_safe_to_speculate(self.ctx, self.f, inst) && !may_read(self.ctx, self.f, inst);
        let Some(preheader) = self.loops.preheader(self.f, own).filter(|_| can_move) else { return false };
        if !self.f.operands(inst).to_vec().into_iter().all(|operand| self.hoist(own, operand, depth + 1)) {
            return false;
        }
        self.f.place(inst, Position::Before(self.f.terminator(preheader)));
        drop_undefined_behaviour(self.ctx, self.f, inst);
        true
    }
}
