//! The values that a loop leaves for the code after it, and variables that are always equal.

use rir_analysis::effects::{has_side_effects, may_read};
use rir_evolution::Expr;
use rir_ir::{Block, Inst, Op, Position, Value};
use rir_transform::blocks::phi_list;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Indvars;

impl<'a> Indvars<'_, 'a> {
    /// Each operand of a phi in an exit, with the block that it comes from.
    fn closing_operands(&self) -> Vec<(Inst, usize, Block)> {
        let phis = self.loops.exits(self.f, self.own).into_iter().flat_map(|exit| self.f.phis(exit));
        phis.flat_map(|phi| self.f.phi_blocks(phi).iter().enumerate().map(move |(index, &from)| (phi, index, from)))
            .collect()
    }

    pub(super) fn has_effects(&self) -> bool {
        self.loops
            .blocks(self.own)
            .flat_map(|block| self.f.insts(block))
            .any(|inst| has_side_effects(self.ctx, self.f, inst))
    }

    /// The instructions of the loop that its effects depend on.
    fn needed_anyway(&self) -> FxHashSet<Inst> {
        let insts = self.loops.blocks(self.own).flat_map(|block| self.f.insts(block));
        let mut pending: Vec<Inst> = insts.filter(|&inst| has_side_effects(self.ctx, self.f, inst)).collect();
        let mut needed: FxHashSet<Inst> = pending.iter().copied().collect();
        while let Some(inst) = pending.pop() {
            let operands =
                self.f.operands(inst).iter().filter(|&&it| !self.is_invariant(it)).filter_map(|it| it.as_inst());
            pending.extend(operands.filter(|&operand| needed.insert(operand)));
        }
        needed
    }

    /// The value of an instruction when the loop is left from a block.
    fn last_value(&self, inst: Inst, from: Block) -> Option<Expr<'a>> {
        let (se, expr) = (self.se, self.expr(inst)?);
        let is_usable = |&last: &Expr<'a>| se.is_invariant(last, self.own) && self.can_expand(last, self.entry());
        let by_this_exit =
            || {
                Some(se.at_iteration(
                    Some(expr).filter(|&it| self.is_recurrence(it))?,
                    se.loop_count(self.own).of_exit(from)?,
                ))
            };
        Some(se.at_scope(expr, self.loops.parent(self.own)))
            .filter(is_usable)
            .or_else(|| by_this_exit().filter(is_usable))
    }

    pub(super) fn rewrite_exit_values(&mut self) {
        let (operands, needed) = (self.closing_operands(), self.needed_anyway());
        let (mut found, mut is_needless) =
            (Vec::new(), needed.is_empty() && self.loops.exit_edges(self.f, self.own).count() == 1);
        for (phi, index, from) in operands {
            self.se.refuel();
            let Some(inst) = self.f.operand(phi, index).as_inst().filter(|&it| !self.is_invariant(it.into())) else {
                continue;
            };
            let is_wanted = self.f.has_uses(phi) && self.loops.loop_of(from) == Some(self.own);
            // To compute outside what the loop must compute too gains nothing.
            match is_wanted
                .then(|| self.last_value(inst, from))
                .flatten()
                .filter(|it| it.operands.is_empty() || !needed.contains(&inst))
            {
                Some(last) => found.push((phi, index, last, self.is_cheap(&[last], self.budget, inst))),
                None => is_needless &= self.f.operands(inst).iter().all(|&operand| self.is_invariant(operand)),
            }
        }
        // Any price is worth paying to make the whole loop dead.
        for (phi, index, last, _) in found.into_iter().filter(|&(.., is_cheap)| is_cheap || is_needless) {
            let value = self.expand(last, self.entry());
            self.maybe_dead.push(self.f.operand(phi, index));
            self.f.set_operand(phi, index, value);
            let home = value.as_inst().and_then(|inst| self.loop_of(inst));
            if self.f.operands(phi).len() == 1
                && home.is_none_or(|home| self.loops.contains(home, self.f.block_of(phi)))
            {
                self.replace(phi, value);
                self.f.erase(self.ctx, phi);
            }
        }
    }

    /// An exit that tests something invariant in each iteration is taken in the first or never.
    pub(super) fn rewrite_first_iteration_values(&mut self) {
        for (phi, index, from) in self.closing_operands() {
            let end = self.f.terminator(from);
            let is_fixed =
                matches!(self.f.op(end), Op::CondBr | Op::Switch) && self.is_invariant(self.f.operand(end, 0));
            let variable = self.f.operand(phi, index).as_inst().filter(|&it| self.f.block_of(it) == self.header);
            let first = variable.and_then(|it| self.f.incoming_value(it, self.preheader));
            if let Some(first) = first.filter(|_| is_fixed && self.dom.dominates(from, self.latch)) {
                self.f.set_operand(phi, index, first);
            }
        }
    }

    /// Moves what the preheader computes only for the code after the loop to the loop's only exit.
    pub(super) fn sink_unused_invariants(&mut self) {
        let (ctx, exits) = (self.ctx, self.loops.exit_edges(self.f, self.own).take(2).collect::<Vec<_>>());
        let [(_, exit)] = exits[..] else { return };
        for inst in self.f.insts_reversed(self.preheader).skip(1).collect::<Vec<_>>() {
            let f = &*self.f;
            let is_fixed = matches!(f.op(inst), Op::Phi | Op::Alloca { .. }) || f.op(inst).is_exception_pad();
            let is_later = f
                .uses(inst)
                .all(|slot| f.use_block(slot) != self.preheader && !self.loops.contains(self.own, f.use_block(slot)));
            let may_move = !is_fixed && is_later && !has_side_effects(ctx, f, inst) && !may_read(ctx, f, inst);
            if let Some(first) = f.first_insertion_point(exit).filter(|_| may_move) {
                self.f.place(inst, Position::Before(first));
            }
        }
    }

    #[expect(clippy::mutable_key_type, reason = "an expression is hashed by its address")]
    pub(super) fn merge_congruent_variables(&mut self) {
        let mut first_of = FxHashMap::<Expr, Inst>::default();
        for mut phi in phi_list(self.f, self.header) {
            if self.history.replacements.contains_key(&phi.into()) {
                continue;
            }
            let expr = self.expr(phi);
            let constant = expr.and_then(|it| Some(Value::Const(self.ctx.int(self.f.ty(phi), it.constant()?.clone()))));
            if let Some(simpler) = self.query().simplify_inst(phi).or(constant) {
                self.replace(phi, simpler);
                continue;
            }
            let Some(expr) = expr else { continue };
            let kept = first_of.entry(expr).or_insert(phi);
            if *kept != phi && self.counted_by(*kept).is_none() && self.counted_by(phi).is_some() {
                std::mem::swap(kept, &mut phi);
            }
            if *kept != phi {
                self.merge_variable(phi, *kept);
            }
        }
    }

    fn merge_variable(&mut self, phi: Inst, kept: Inst) -> Option<()> {
        let (old, new) =
            self.next_value(phi).zip(self.next_value(kept)).filter(|_| self.f.ty(phi) == self.f.ty(kept))?;
        // The variable that stays must not be poison where the other was not.
        let shared = self.f.flags(old) & self.f.flags(new);
        let is_direct = |step: Inst, phi: Inst| self.f.operands(step).contains(&phi.into());
        let are_alike = self.f.op(old) == self.f.op(new) && is_direct(old, phi) && is_direct(new, kept);
        let is_replaced = old != new
            && self.expr(old) == self.expr(new)
            && self.loop_of(old) == self.loop_of(new)
            && self.step_before(new, old).is_some();
        if old != new {
            self.keep_provable_flags(new);
            self.f.set_flags(new, self.f.flags(new) | if are_alike { shared } else { Default::default() });
        }
        if is_replaced {
            self.replace(old, new.into());
        }
        self.replace(phi, kept.into());
        Some(())
    }
}
