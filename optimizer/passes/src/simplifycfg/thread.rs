//! Sending a predecessor past a small block whose branch it has already decided.

use rir_analysis::effects::{call_is, has_side_effects};
use rir_analysis::pattern::Matcher;
use rir_ir::{AttrKind, Block, Inst, Op, Position, Sym, Value};
use rir_transform::blocks::{
    TrivialPhis, add_predecessor, distinct, fold_single_entry_phis, merge_into_predecessor, remove_predecessor,
};
use rir_transform::clone::{ValueMap, clone_records};
use rir_transform::split::split_predecessors;
use rir_transform::terminators::branch_targets;
use rustc_hash::FxHashSet;

use super::{MAX_TRIED, Simplifier};

/// How far the values of the block may be live.
const MAX_LIVE_BLOCKS: usize = 24;

impl Simplifier<'_> {
    pub(super) fn thread_known_conditions(&mut self, branch: Inst) -> bool {
        let threaded = self.thread_once(branch);
        if threaded {
            self.thread_once(branch);
        }
        threaded
    }

    fn thread_once(&mut self, branch: Inst) -> bool {
        let (block, condition) = (self.f.block_of(branch), self.f.operand(branch, 0));
        let known: Vec<(bool, Block)> = match condition.as_inst().filter(|_| self.is_defined_in(condition, block)) {
            _ if self.f.predecessors(block).nth(MAX_TRIED).is_some() => return false,
            Some(phi) if self.f.op(phi) != Op::Phi => return false,
            Some(phi) if self.f.operands(phi).len() == 1 => return fold_single_entry_phis(self.ctx, self.f, block),
            Some(phi) => self
                .f
                .incoming(phi)
                .filter_map(|(value, from)| Some((self.view().int_of(value)?.is_one(), from)))
                .collect(),
            None => self
                .f
                .predecessors(block)
                .filter_map(|pred| Some((self.truth_on_edge(condition, pred, block)?, pred)))
                .collect(),
        };
        let Some(&(first, _)) = known.first() else { return false };
        let Some(live) = self.is_small(block).then(|| self.blocks_needing(block)).flatten() else { return false };
        for truth in [first, !first] {
            let preds = distinct(known.iter().filter(|entry| entry.0 == truth).map(|entry| entry.1));
            let target = branch_targets(self.f, branch)[usize::from(!truth)];
            if !preds.is_empty() && target != block && !live.contains(&target) && self.thread(branch, &preds, truth) {
                return true;
            }
        }
        false
    }

    fn truth_on_edge(&self, condition: Value, from: Block, to: Block) -> Option<bool> {
        let branch = self.branch_of(from).filter(|&branch| self.f.operand(branch, 0) == condition)?;
        let [if_true, if_false] = branch_targets(self.f, branch);
        (if_true != if_false).then_some(if_true == to)
    }

    fn is_small(&self, block: Block) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let (mut ephemeral, mut size) = (FxHashSet::default(), 0);
        f.insts_reversed(block).all(|inst| {
            size += u32::from(!self.is_ephemeral(inst, &mut ephemeral) && f.op(inst) != Op::Phi);
            let is_unique = call_is(ctx, f, inst, AttrKind::NoDuplicate) || call_is(ctx, f, inst, AttrKind::Convergent);
            size <= self.options.max_threaded_size + 1 && !is_unique && !f.op(inst).is_exception_pad()
        })
    }

    /// The blocks from which a use of one of `block`'s values is reached without passing through it.
    fn blocks_needing(&self, block: Block) -> Option<FxHashSet<Block>> {
        let f = &*self.f;
        let mut pending = Vec::new();
        for user in f.insts(block).flat_map(|inst| f.users(inst)) {
            match f.block_of(user) {
                own if own != block => pending.push(own),
                _ if f.op(user) == Op::Phi => return None,
                _ => {}
            }
        }
        let mut live = FxHashSet::default();
        while let Some(next) = pending.pop() {
            if next != block && live.insert(next) {
                pending.extend(f.predecessors(next).take(MAX_LIVE_BLOCKS * MAX_LIVE_BLOCKS));
            }
            if live.len() > MAX_LIVE_BLOCKS || pending.len() >= MAX_LIVE_BLOCKS * MAX_LIVE_BLOCKS {
                return None;
            }
        }
        Some(live)
    }

    fn thread(&mut self, branch: Inst, preds: &[Block], truth: bool) -> bool {
        let (ctx, block) = (self.ctx, self.f.block_of(branch));
        let target = branch_targets(self.f, branch)[usize::from(!truth)];
        let Some(edge) = split_predecessors(ctx, self.f, block, preds, ".critedge", TrivialPhis::Fold) else {
            return false;
        };
        self.f.name_after(ctx, edge, target, ".critedge");
        self.f.place_block(edge, Some(target));
        add_predecessor(self.f, target, edge, block);
        let jump = self.f.terminator(edge);
        let mut map = ValueMap::default();
        self.f.phis(block).for_each(|phi| map.insert(phi, self.incoming(phi, edge)));
        if !self.f.operand(branch, 0).is_const() {
            map.insert(self.f.operand(branch, 0), ctx.bool(truth));
        }
        for inst in self.body(block).filter(|&inst| self.f.op(inst) != Op::Phi).collect::<Vec<_>>() {
            let copy = self.f.clone_inst(inst);
            self.f.place(copy, Position::Before(jump));
            clone_records(self.f, inst, copy);
            if self.f.name(inst) != Sym::EMPTY {
                self.f.name_after(ctx, copy, inst, ".c");
            }
            map.remap(self.f, copy);
            let simpler = self.query(copy).simplify_inst(copy);
            map.insert(inst, simpler.unwrap_or(copy.into()));
            if simpler.is_some() && !has_side_effects(ctx, self.f, copy) {
                self.f.erase(ctx, copy);
            }
        }
        clone_records(self.f, branch, jump);
        map.remap(self.f, jump);
        remove_predecessor(ctx, self.f, block, edge, TrivialPhis::Fold);
        self.f.set_operand(jump, 0, target);
        self.f.copy_metadata(branch, jump, &[rir_ir::MdKind::DBG]);
        merge_into_predecessor(ctx, self.f, edge);
        true
    }
}
