//! Blocks that only pass control on, and phis that repeat each other.

use rir_analysis::effects::function_is;
use rir_analysis::pattern::Matcher;
use rir_ir::{AttrKind, Block, Inst, MdData, MdKind, Op, Position, Sym, Value};
use rir_transform::blocks::phi_list;
use rir_transform::dead::replace_and_erase;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{MAX_PHI_LENGTH, Simplifier};

const MAX_NEW_PHI_ENTRIES: usize = 1000;
const MAX_EDGES_HANDED_DOWN: usize = 32;

impl Simplifier<'_> {
    pub(super) fn merge_equal_phis(&mut self, block: Block) -> bool {
        if self.f.phis(block).nth(1).is_none() {
            return false;
        }
        let mut changed = false;
        let mut seen = FxHashMap::default();
        for phi in phi_list(self.f, block) {
            let key = (self.f.ty(phi), self.f.flags(phi), self.f.incoming(phi).collect::<Vec<_>>());
            let first = *seen.entry(key).or_insert(phi);
            if first != phi {
                replace_and_erase(self.ctx, self.f, phi, first);
                changed = true;
            }
        }
        changed
    }

    /// Makes the predecessors of a block that has only phis and a jump go straight to its target.
    pub(super) fn bypass_empty_block(&mut self, block: Block) -> bool {
        let jump = self.f.terminator(block);
        let Some(target) = self.jump_target(block).filter(|&target| target != block) else { return false };
        if self.f.first_non_phi(block) != Some(jump) || block == self.f.entry() || self.f.is_address_taken(block) {
            return false;
        }
        let is_join = self.f.predecessors(block).nth(1).is_some();
        if self.options.keep_loops
            && is_join
            && (self.loop_headers.contains(block) || self.loop_headers.contains(target))
        {
            return false;
        }
        // A chain of such joins would hand all its edges down, link by link.
        let is_link = self.jump_target(target).is_some() && self.f.first_non_phi(target) == self.f.last_inst(target);
        let max_edges = if is_link { MAX_EDGES_HANDED_DOWN } else { MAX_PHI_LENGTH };
        let preds: Vec<Block> = self.f.predecessors(block).collect();
        let is_last_edge = self.f.single_predecessor(target).is_some();
        if !is_last_edge && (preds.len() > max_edges || !self.can_dissolve_phis(block, target, preds.len())) {
            return false;
        }
        let has_loop_id = self.has_loop_id(jump);
        let must_progress = function_is(self.ctx, self.f, AttrKind::MustProgress);
        // An inner loop's latch would become that of an outer loop too, and give it properties such as having to end.
        let lends_id = |&pred: &Block| {
            self.has_loop_id(self.f.terminator(pred))
                && (has_loop_id || self.post_order[target] >= self.post_order[pred] && !must_progress)
        };
        if preds.iter().any(lends_id) {
            return false;
        }
        let Some(staying) = self.predecessor_that_must_stay(block, target, &preds) else { return false };
        for phi in phi_list(self.f, target) {
            self.redirect_phi(phi, block, &preds, staying);
        }
        for phi in phi_list(self.f, block) {
            match self.f.first_non_phi(target).filter(|_| is_last_edge) {
                Some(first) => self.f.place(phi, Position::Before(first)),
                None => self.f.erase(self.ctx, phi),
            }
        }
        for &pred in preds.iter().filter(|_| has_loop_id) {
            self.f.copy_metadata(jump, self.f.terminator(pred), &[MdKind::LOOP]);
        }
        self.redirect_edges(block, target, staying);
        true
    }

    fn redirect_edges(&mut self, block: Block, target: Block, staying: Option<Block>) {
        let moved = self.f.uses(block).filter(|&slot| Some(self.f.use_block(slot)) != staying);
        for slot in moved.collect::<Vec<_>>() {
            self.f.set_use(slot, target);
        }
        if staying.is_none() {
            if self.f.name(target) == Sym::EMPTY {
                self.f.take_name(target, block);
            }
            self.f.erase_block(self.ctx, block);
        }
    }

    /// Whether it has a `!llvm.loop` with more than source locations.
    fn has_loop_id(&self, terminator: Inst) -> bool {
        let items = self.f.metadata(terminator).get(MdKind::LOOP).map_or(&[][..], |id| self.ctx.md_items(id));
        items
            .iter()
            .skip(1)
            .flatten()
            .any(|&item| !matches!(self.ctx.md_data(item), MdData::Node { kind: "DILocation", .. }))
    }

    fn own_phi(&self, value: Value, block: Block) -> Option<Inst> {
        value.as_inst().filter(|_| self.is_defined_in(value, block))
    }

    /// Whether the block's phis only feed those of `target`, which will not grow too much.
    fn can_dissolve_phis(&self, block: Block, target: Block, edges: usize) -> bool {
        let f = &*self.f;
        let growing = f.phis(target).filter(|&phi| self.own_phi(self.incoming(phi, block), block).is_none()).count();
        f.phis(block)
            .flat_map(|phi| f.uses(phi))
            .all(|slot| f.op(f.user(slot)) == Op::Phi && f.use_block(slot) == block)
            && edges.saturating_sub(1) * growing <= MAX_NEW_PHI_ENTRIES
    }

    /// A predecessor of both blocks that brings `target` different values by the two ways must go on
    /// using both. `None` if the block cannot be bypassed at all.
    fn predecessor_that_must_stay(&self, block: Block, target: Block, preds: &[Block]) -> Option<Option<Block>> {
        let (f, view) = (&*self.f, self.view());
        let Some(first) = f.phis(target).next() else { return Some(None) };
        let is_pred: FxHashSet<Block> = preds.iter().copied().collect();
        let shared: Vec<Block> = f.phi_blocks(first).iter().copied().filter(|from| is_pred.contains(from)).collect();
        let agrees = |phi: Inst, pred: Block| {
            let (direct, passed) = (self.incoming(phi, pred), self.incoming(phi, block));
            let passed = self.own_phi(passed, block).map_or(passed, |own| self.incoming(own, pred));
            direct == passed || [direct, passed].iter().any(|&it| view.is_undef(it))
        };
        if f.phis(target).all(|phi| shared.iter().all(|&pred| agrees(phi, pred))) {
            return Some(None);
        }
        let can_redirect = preds.iter().all(|&pred| f.op(f.terminator(pred)) != Op::IndirectBr);
        let is_worth_it = f.phis(block).next().is_some() && is_pred.len() > 1;
        (shared.len() == 1 && can_redirect && is_worth_it).then(|| Some(shared[0]))
    }

    fn redirect_phi(&mut self, phi: Inst, block: Block, preds: &[Block], staying: Option<Block>) {
        let index = self.f.incoming_index(phi, block).expect("a phi has each predecessor");
        let passed = self.f.swap_remove_incoming(phi, index);
        let mut entries: Vec<(Value, Block)> = match self.own_phi(passed, block) {
            Some(own) => self.f.incoming(own).collect(),
            None => preds.iter().map(|&pred| (passed, pred)).collect(),
        };
        let kept = entries.iter().find(|entry| Some(entry.1) == staying).map(|entry| (entry.0, block));
        entries.retain(|entry| Some(entry.1) != staying);
        entries.into_iter().chain(kept).for_each(|(value, from)| self.f.add_incoming(phi, value, from));
        // All entries for one block must be the same: the most defined of them.
        let view = self.view();
        let vagueness = |value: Value| if view.is_poison(value) { 2 } else { u8::from(view.is_undef(value)) };
        if self.f.operands(phi).iter().any(|&value| vagueness(value) > 0) {
            let mut best = FxHashMap::default();
            for (value, from) in self.f.incoming(phi) {
                let own = best.entry(from).or_insert(value);
                *own = if vagueness(value) < vagueness(*own) { value } else { *own };
            }
            for index in 0..self.f.operands(phi).len() {
                self.f.set_operand(phi, index, best[&self.f.phi_blocks(phi)[index]]);
            }
        }
    }
}
