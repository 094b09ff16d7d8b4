//! Unswitching without copies: an invariant test that may leave the loop before anything has happened.

use rir_analysis::effects::has_side_effects;
use rir_ir::{Block, Const, Inst, Loop, MdKind, Op, Position};
use rir_tool::Cancelled;
use rir_transform::blocks::{TrivialPhis, distinct, phi_list, remove_predecessor};
use rir_transform::builder::Builder;
use rir_transform::profile::{set_weights, weights};
use rir_transform::terminators::{branch_targets, is_dead_end};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{LoopEditor, Options};

/// An edge of a switch, with its weight.
#[derive(Clone, Copy)]
struct Case {
    value: Const,
    target: Block,
    weight: u64,
}

impl LoopEditor<'_> {
    /// Follows the loop from its header for as long as tests can be moved out; tells whether any was.
    pub(super) fn unswitch_trivial_tests(&mut self, own: Loop, options: &Options) -> Result<bool, Cancelled> {
        let (mut block, mut changed) = (self.loops.header(own), false);
        while !self.f.insts(block).any(|inst| has_side_effects(self.ctx, self.f, inst)) {
            self.cancel.check()?;
            let test = self.f.terminator(block);
            let moved = match self.f.op(test) {
                Op::CondBr | Op::Switch if self.condition(test).is_const() => false,
                Op::CondBr => self.unswitch_exiting_branch(own, test, options),
                Op::Switch => self.unswitch_exiting_cases(own, test),
                _ => false,
            };
            if !moved {
                break;
            }
            changed = true;
            self.hoist_loop(own)?;
            match self.f.single_successor(block).filter(|_| self.f.op(self.f.terminator(block)) == Op::Br) {
                Some(next) if self.loops.loop_of(next) == Some(own) => block = next,
                _ => break,
            }
        }
        Ok(changed)
    }

    /// Whether `exit` is outside the loop, and all that its phis take from `from` exists before it.
    fn is_plain_exit(&self, own: Loop, from: Block, exit: Block) -> bool {
        let mut values = self.f.phis(exit).filter_map(|phi| self.f.incoming_value(phi, from));
        !self.loops.contains(own, exit) && values.all(|value| self.loops.is_invariant(self.f, own, value))
    }

    fn unswitch_exiting_branch(&mut self, own: Loop, branch: Inst, options: &Options) -> bool {
        let (block, condition) = (self.f.block_of(branch), self.condition(branch));
        let targets = branch_targets(self.f, branch);
        let leaves_if = !self.loops.contains(own, targets[0]);
        let [exit, next] = if leaves_if { targets } else { [targets[1], targets[0]] };
        let is_whole = self.loops.is_invariant(self.f, own, condition);
        let parts = match is_whole {
            true => vec![condition],
            false if self.forced_truth(condition) == Some(leaves_if) => self.invariant_parts(own, condition),
            false => return false,
        };
        if parts.is_empty() || !self.is_plain_exit(own, block, exit) {
            return false;
        }
        let (gate, preheader) = self.split_preheader(own);
        let end = self.f.terminator(gate);
        if is_whole {
            self.f.erase(self.ctx, end);
            self.f.place(branch, Position::End(gate));
            Builder::at_end(self.ctx, self.f, block).located_as(branch).br(next);
            self.f.truncate_operands(branch, 0);
            let target = self.share_exit(exit, block, gate, false);
            let [if_true, if_false] = if leaves_if { [target, preheader] } else { [preheader, target] };
            self.f.set_operands(branch, &[condition, if_true.into(), if_false.into()]);
        } else {
            let is_defined = |editor: &Self, part| !options.freeze || editor.query().is_well_defined(part);
            let combined = self.combine_parts(&parts, leaves_if, end, is_defined);
            let target = self.share_exit(exit, block, gate, true);
            let early = self.branch_if(end, combined, leaves_if, target);
            self.weigh_part(early, branch, leaves_if, options);
        }
        parts.into_iter().for_each(|part| self.assume_in_loop(own, part, !leaves_if));
        true
    }

    /// Returns the block by which `gate` is to take the edges from `from` to `exit`, with phis to
    /// match. If the loop still leads to `exit`, that is split so as to stay dedicated.
    fn share_exit(&mut self, exit: Block, from: Block, gate: Block, keeps_edge: bool) -> Block {
        if !self.f.has_uses(exit) {
            self.f.replace_incoming_block(exit, from, gate);
            return exit;
        }
        let rest = self.split_after_phis(exit);
        let start = self.f.first_inst(rest).expect("a block has a terminator");
        for phi in phi_list(self.f, exit) {
            let ty = self.f.ty(phi);
            let merged = Builder::new(self.ctx, self.f, Position::Before(start)).name_after(phi, ".split").phi(ty, []);
            for index in (0..self.f.operands(phi).len()).rev() {
                if self.f.phi_blocks(phi)[index] == from {
                    let value =
                        if keeps_edge { self.f.operand(phi, index) } else { self.f.swap_remove_incoming(phi, index) };
                    self.f.add_incoming(merged, value, gate);
                }
            }
            self.f.replace_all_uses(phi, merged);
            self.f.add_incoming(merged, phi, exit);
        }
        rest
    }

    fn unswitch_exiting_cases(&mut self, own: Loop, switch: Inst) -> bool {
        let (ctx, block, value) = (self.ctx, self.f.block_of(switch), self.f.operand(switch, 0));
        // Moving a case that is never taken gains nothing.
        let is_movable = |&exit: &Block| self.is_plain_exit(own, block, exit) && !is_dead_end(self.f, exit);
        let movable: FxHashSet<Block> = distinct(self.f.successors(block)).into_iter().filter(is_movable).collect();
        if movable.is_empty() || !self.loops.is_invariant(self.f, own, value) {
            return false;
        }
        let (default, mut staying) = self.read_switch(switch);
        let leaving: Vec<Case> = staying.iter().copied().filter(|case| movable.contains(&case.target)).collect();
        for index in (0..staying.len()).rev() {
            if movable.contains(&staying[index].target) {
                staying.swap_remove(index);
                self.f.remove_case(switch, index);
            }
        }
        let default_leaves = movable.contains(&default.target);
        if default_leaves {
            self.f.set_operand(switch, 1, staying.last().expect("a block of a loop has a successor in it").target);
        }

        let (gate, preheader) = self.split_preheader(own);
        self.f.erase(ctx, self.f.terminator(gate));
        let outer = Builder::at_end(ctx, self.f, gate).located_as(switch).switch(value, preheader);
        let exits = default_leaves.then_some(&default).into_iter().chain(&leaving).map(|case| case.target);
        let targets: FxHashMap<Block, Block> =
            distinct(exits).into_iter().map(|exit| (exit, self.share_exit(exit, block, gate, false))).collect();
        leaving.iter().for_each(|case| self.f.add_case(outer, case.value, targets[&case.target]));
        let mut outer_weights: Vec<u64> = [default].iter().chain(&leaving).map(|case| case.weight).collect();
        let inner_default = if default_leaves {
            self.f.set_operand(outer, 1, targets[&default.target]);
            staying.iter().for_each(|case| self.f.add_case(outer, case.value, preheader));
            outer_weights.extend(staying.iter().map(|case| case.weight));
            self.f.remove_case(switch, staying.len() - 1);
            staying.pop().expect("a block of a loop has a successor in it")
        } else {
            outer_weights[0] += staying.iter().map(|case| case.weight).sum::<u64>();
            default
        };
        set_weights(ctx, self.f, outer, &outer_weights);
        self.finish_inner_switch(switch, inner_default, &staying);
        true
    }

    /// The default, whose value means nothing, and the cases.
    fn read_switch(&self, switch: Inst) -> (Case, Vec<Case>) {
        let weights = weights(self.ctx, self.f, switch).unwrap_or_default();
        let default = (self.ctx.bool(false), self.f.switch_default(switch));
        let edges = [default].into_iter().chain(self.f.switch_cases(switch)).enumerate();
        let mut cases = edges.map(|(index, (value, target))| Case {
            value,
            target,
            weight: weights.get(index).map_or(0, |&it| it),
        });
        (cases.next().expect("the default comes first"), cases.collect())
    }

    /// Gives the switch that stays in the loop its weights, or makes it a jump.
    fn finish_inner_switch(&mut self, switch: Inst, default: Case, cases: &[Case]) {
        let (ctx, block) = (self.ctx, self.f.block_of(switch));
        if cases.iter().all(|case| case.target == default.target) {
            cases.iter().for_each(|_| remove_predecessor(ctx, self.f, default.target, block, TrivialPhis::Keep));
            Builder::before(ctx, self.f, switch).br(default.target);
            self.f.erase(ctx, switch);
        } else if self.f.metadata(switch).has(MdKind::PROF) {
            set_weights(
                ctx,
                self.f,
                switch,
                &[default].iter().chain(cases).map(|case| case.weight).collect::<Vec<_>>(),
            );
        }
    }

    /// A loop that has lost its last exit to its parent is no part of that any more.
    fn hoist_loop(&mut self, own: Loop) -> Result<(), Cancelled> {
        let Some(parent) = self.loops.parent(own) else { return Ok(()) };
        let mut successors = self.loops.blocks(own).rev().flat_map(|block| self.f.successors(block));
        if successors.any(|next| self.loops.contains(parent, next) && !self.loops.contains(own, next)) {
            return Ok(());
        }
        drop(successors);
        let preheader = self.loops.preheader(self.f, own).expect("the loop is simplified");
        self.loops.refit(self.f, own, preheader);
        let left = self.loops.ancestors(Some(parent)).take_while(|&around| !self.loops.contains(around, preheader));
        left.collect::<Vec<_>>().into_iter().try_for_each(|around| self.repair(around))
    }
}
