//! How much code unswitching a test would add.

use rir_analysis::cost::cost;
use rir_ir::{Block, DomTree, Inst, Loop, Op};
use rir_transform::blocks::distinct;
use rir_transform::terminators::branch_targets;
use rustc_hash::FxHashMap;

use super::candidates::{Candidate, Known};
use super::{LoopEditor, Options};

impl LoopEditor<'_> {
    /// The first of those that cost least, if that is below the threshold.
    pub(super) fn cheapest(
        &self,
        own: Loop,
        dom: &DomTree,
        candidates: Vec<Candidate>,
        options: &Options,
    ) -> Option<Candidate> {
        let below = self.subtree_costs(own, dom);
        let latch = self.loops.latch(self.f, own)?;
        let doublings = |test: Inst| self.doublings(own, test, dom.dominates(self.f.block_of(test), latch));
        let multiplier = self.multiplier(own, candidates.iter().map(|it| doublings(it.test)).sum(), options);
        let priced = candidates.into_iter().map(|candidate| {
            let added = self.added_cost(own, dom, &below, &candidate);
            // If only one copy is still a loop, the number of loops does not grow.
            let grows = options.scale_cost && doublings(candidate.test) > 0;
            (if grows { added.saturating_mul(multiplier) } else { added }, candidate)
        });
        priced.min_by_key(|&(cost, _)| cost).filter(|&(cost, _)| cost < options.threshold).map(|(_, best)| best)
    }

    /// For each block of the loop, the cost of all the loop's blocks that it dominates.
    fn subtree_costs(&self, own: Loop, dom: &DomTree) -> FxHashMap<Block, i64> {
        let free = self.assumption_code(own);
        let mut costs = FxHashMap::default();
        for block in dom.pre_order().into_iter().rev().filter(|&block| self.loops.contains(own, block)) {
            let insts = self.f.insts(block).filter(|inst| !free.contains(inst));
            let inside: i64 = insts.map(|inst| i64::from(cost(self.ctx, self.f, inst))).sum();
            costs.insert(block, inside + dom.children(block).iter().filter_map(|child| costs.get(child)).sum::<i64>());
        }
        costs
    }

    /// Each further copy has all of the loop but what only one outcome of the test leads to.
    fn added_cost(&self, own: Loop, dom: &DomTree, below: &FxHashMap<Block, i64>, candidate: &Candidate) -> i64 {
        let (whole, block) = (below[&self.loops.header(own)], self.f.block_of(candidate.test));
        if self.f.op(candidate.test) == Op::Select {
            return whole;
        }
        let successors = distinct(self.f.successors(block));
        // LLVM prices a comparison of invariants as if it stood before the loop already.
        let is_comparison = matches!(&candidate.known, Known::Stable { chain, .. } if chain.len() == 1);
        let in_both = candidate
            .known
            .one_sided()
            .filter(|_| !is_comparison)
            .map(|truth| branch_targets(self.f, candidate.test)[usize::from(!truth)]);
        let in_one = successors.iter().filter(|&&next| Some(next) != in_both && self.is_only_way(dom, block, next));
        let copies = if self.is_guard(candidate.test) { 1 } else { successors.len() as i64 - 1 };
        (whole - in_one.filter_map(|next| below.get(next)).sum::<i64>()) * copies
    }

    /// Whether `to` is entered only from `from`, but for its own back edges.
    pub(super) fn is_only_way(&self, dom: &DomTree, from: Block, to: Block) -> bool {
        let is_back_edge = |pred: Block| dom.is_reachable(pred) && dom.dominates(to, pred);
        self.f.predecessors(to).all(|pred| pred == from || is_back_edge(pred))
    }

    /// How often unswitching a test doubles the number of loops. If it is made in every iteration,
    /// the copies in which it leaves are no loops.
    fn doublings(&self, own: Loop, test: Inst, always_made: bool) -> i64 {
        match self.f.op(test) {
            Op::Select => 1,
            Op::CondBr | Op::Switch => {
                let successors = self.f.successors(self.f.block_of(test));
                successors.filter(|&next| !always_made || self.loops.contains(own, next)).count().max(1).ilog2().into()
            }
            _ => (!always_made).into(),
        }
    }

    /// Keeps the growth from being exponential: the more loops there are and may come, the dearer.
    fn multiplier(&self, own: Loop, doublings: i64, options: &Options) -> i64 {
        let parent = self.loops.parent(own);
        let siblings = self.loops.children(parent).len() as i64;
        let siblings = if parent.is_some() { siblings } else { siblings / options.top_level_divisor };
        let around = parent.map_or(1, |parent| self.loops.size(parent) as i64 / options.parent_blocks_divisor);
        let power = (doublings - options.unscaled_candidates).clamp(0, 31);
        if around > options.threshold { options.threshold } else { (siblings.max(1) << power).min(options.threshold) }
    }
}
