//! Partial redundancy elimination of computations: one that all predecessors but one have made already is made in that
//! one too, and becomes a phi.

use rir_analysis::effects::{has_side_effects, is_safe_to_speculate};
use rir_ir::{Block, ConstData, Inst, MdKind, Op, Position, Type, Value};
use rir_transform::blocks::is_pad;
use rir_transform::builder::Builder;
use rir_transform::dead::replace_and_erase;
use rir_transform::split::is_critical_edge;

use super::numbering::Number;
use super::{Gvn, is_wide};

/// How many operations deep an expression is translated through phis.
const MAX_DEPTH: u32 = 4;

impl Gvn<'_> {
    /// Tells whether it changed anything.
    pub(super) fn eliminate_partial_redundancies(&mut self) -> bool {
        self.has_changed = false;
        let mut critical_edges = Vec::new();
        for block in self.f.reverse_post_order() {
            let is_join =
                self.f.predecessors(block).nth(1).is_some() && !is_pad(self.f, block) && !self.dead.contains(block);
            for inst in self.f.insts(block).take_while(|_| is_join).collect::<Vec<_>>() {
                self.eliminate_partially_redundant(inst, &mut critical_edges);
            }
        }
        for (from, to) in critical_edges.into_iter().rev() {
            if is_critical_edge(self.f, from, to) {
                self.split_edge(from, to);
            }
        }
        self.has_changed
    }

    /// An edge that must be split first is added to `critical_edges`.
    pub(super) fn eliminate_partially_redundant(
        &mut self,
        inst: Inst,
        critical_edges: &mut Vec<(Block, Block)>,
    ) -> Option<()> {
        let (ctx, f, block) = (self.ctx, &*self.f, self.f.block_of(inst));
        let is_asm =
            |callee: &Value| callee.as_const().is_some_and(|it| matches!(ctx.const_data(it), ConstData::InlineAsm(_)));
        // A phi would keep a comparison from the branch that uses it, and an address from its access.
        let stays =
            matches!(f.op(inst), Op::ICmp(_) | Op::FCmp(_) | Op::Gep(_)) || f.operands(inst).last().is_some_and(is_asm);
        if stays
            || [Type::VOID, Type::TOKEN].contains(&f.ty(inst))
            || has_side_effects(ctx, f, inst)
            || is_wide(f, block)
        {
            return None;
        }
        let number = self.expression(inst).and(self.numbering.known(inst.into()))?;
        let mut incoming = Vec::new();
        for pred in f.predecessors(block) {
            self.rank.get(&pred).filter(|&rank| Some(rank) < self.rank.get(&block))?;
            incoming.push((self.value_in(inst.into(), block, pred), pred));
        }
        let mut lacking = incoming.iter().filter(|entry| entry.0.is_none()).map(|entry| entry.1);
        let (lacking, None, true) = (lacking.next(), lacking.next(), incoming.iter().any(|entry| entry.0.is_some()))
        else {
            return None;
        };
        let copy = match lacking {
            Some(_) if !is_safe_to_speculate(ctx, f, inst) && self.may_be_skipped(inst) => return None,
            Some(pred) if is_critical_edge(f, pred, block) => {
                critical_edges.push((pred, block));
                return None;
            }
            Some(pred) => Some(self.compute_in(inst, block, pred)?),
            None => None,
        };
        let incoming: Vec<(Value, Block)> =
            incoming.into_iter().filter_map(|(value, pred)| Some((value.or(copy)?, pred))).collect();
        incoming.iter().for_each(|&(value, _)| self.weaken(value, inst));
        let ty = self.f.ty(inst);
        let phi = Builder::new(ctx, self.f, Position::Start(block))
            .name_after(inst, ".pre-phi")
            .phi(ty, incoming.iter().copied());
        self.f.copy_metadata(inst, phi, &[MdKind::DBG]);
        // A later call could not take the attributes off those that the phi merges.
        if !matches!(self.f.op(inst), Op::Call(_)) {
            self.numbering.set_merging(phi, number, self.f.flags(inst));
            self.leaders.add(&self.dom, number, phi.into(), block);
        }
        replace_and_erase(ctx, self.f, inst, phi);
        self.has_changed = true;
        Some(())
    }

    /// What `value` would be in `block` when that is entered from `pred`, if `pred` has it.
    fn value_in(&self, value: Value, block: Block, pred: Block) -> Option<Value> {
        self.leader(self.number_in(value, block, pred, MAX_DEPTH)?, pred)
    }

    fn number_in(&self, value: Value, block: Block, pred: Block, depth: u32) -> Option<Number> {
        let Some(inst) = value.as_inst().filter(|&inst| self.f.block_of(inst) == block) else {
            return self.numbering.known(value);
        };
        if self.f.op(inst) == Op::Phi {
            return self.numbering.known(self.f.incoming_value(inst, pred)?);
        }
        let depth = depth.checked_sub(1)?;
        let translated =
            self.expression(inst)?.numbered(self.commutes(inst), |it| self.number_in(it, block, pred, depth))?;
        let number = self.numbering.known_expression(&translated)?;
        // Only the outermost leader gets weakened.
        let promises_more =
            |leader: Value| leader.as_inst().is_some_and(|it| !self.f.flags(inst).contains(self.f.flags(it)));
        (depth + 1 == MAX_DEPTH || !self.leader(number, pred).is_some_and(promises_more)).then_some(number)
    }

    fn compute_in(&mut self, inst: Inst, block: Block, pred: Block) -> Option<Value> {
        let operands = self.f.operands(inst).iter();
        let operands =
            operands.map(|&it| if it.as_inst().is_some() { self.value_in(it, block, pred) } else { Some(it) });
        let (operands, end) = (operands.collect::<Option<Vec<Value>>>()?, self.f.terminator(pred));
        if !operands.iter().all(|&operand| self.dom.value_dominates(self.f, operand, end)) {
            return None;
        }
        for (&new, old) in operands.iter().zip(self.f.operands(inst).to_vec()) {
            if let Some(old) = old.as_inst().filter(|&old| new != old.into() && self.f.op(old) != Op::Phi) {
                self.weaken(new, old);
            }
        }
        let copy = self.f.clone_inst(inst);
        self.f.set_operands(copy, &operands);
        self.f.place(copy, Position::Before(end));
        self.f.name_after(self.ctx, copy, inst, ".pre");
        let number = self.number_inst(copy);
        self.leaders.add(&self.dom, number, copy.into(), pred);
        Some(copy.into())
    }
}
