//! What is certain to run once a loop is entered.
//!
//! The blocks of the first iteration are taken in topological order. One is certain if, when its turn comes, all edges
//! from those before it lead to it. The walk ends at the first edge that may leave the loop or go round.

use rir_analysis::effects::{always_continues, function_is};
use rir_analysis::pattern::Matcher;
use rir_ir::{AttrKind, Block, Inst, Loop, Op, Value};
use rir_transform::terminators::branch_targets;
use rustc_hash::FxHashMap;

use super::LoopEditor;

impl LoopEditor<'_> {
    /// The blocks with which the first iteration starts, each with whether all paths pass through it.
    pub(super) fn opening_blocks(&self, own: Loop) -> impl Iterator<Item = (Block, bool)> + '_ {
        let (f, loops) = (&*self.f, &self.loops);
        let goes_round = |from: Block, to: Block| {
            loops.is_header(to) && loops.loop_of(to).is_some_and(|it| loops.contains(it, from))
        };
        // An inner loop may never end, unless the function is known to return.
        let inner_loops_end = function_is(self.ctx, f, AttrKind::WillReturn);
        let (mut ready, mut waiting) = (vec![loops.header(own)], FxHashMap::<Block, usize>::default());
        std::iter::from_fn(move || {
            let block = ready.pop()?;
            let is_certain = ready.is_empty() && waiting.is_empty();
            for to in f.successors(block) {
                let stays_on_course = if !loops.contains(own, to) {
                    self.first_target(own, block).is_some_and(|first| first != to) && f.single_predecessor(to).is_some()
                } else if goes_round(block, to) {
                    inner_loops_end && to != loops.header(own)
                } else {
                    let edges = || f.predecessors(to).filter(|&from| loops.is_reachable(from) && !goes_round(from, to));
                    let left = waiting.entry(to).or_insert_with(|| edges().count());
                    *left -= 1;
                    if *left == 0 {
                        waiting.remove(&to);
                        ready.push(to);
                    }
                    true
                };
                if !stays_on_course {
                    ready.clear();
                    break;
                }
            }
            Some((block, is_certain))
        })
    }

    pub(super) fn certain_insts(&self, own: Loop) -> impl Iterator<Item = Inst> + '_ {
        let insts =
            self.opening_blocks(own).flat_map(|(block, certain)| self.f.insts(block).map(move |it| (it, certain)));
        let mut goes_on = true;
        let reached =
            insts.take_while(move |&(it, _)| std::mem::replace(&mut goes_on, always_continues(self.ctx, self.f, it)));
        reached.filter_map(|(inst, certain)| certain.then_some(inst))
    }

    pub(super) fn always_runs(&self, own: Loop, inst: Inst) -> bool {
        self.certain_insts(own).any(|other| other == inst)
    }

    /// Whether the loop is certain to branch on a value, which so cannot be undef or poison.
    pub(super) fn is_always_tested(&self, own: Loop, value: Value) -> bool {
        self.certain_insts(own).any(|inst| self.f.op(inst) == Op::CondBr && self.f.operand(inst, 0) == value)
    }

    /// Where the branch of `block` is known to go in the first iteration.
    fn first_target(&self, own: Loop, block: Block) -> Option<Block> {
        let branch = Some(self.f.terminator(block)).filter(|&it| self.f.op(it) == Op::CondBr)?;
        let condition = self.f.operand(branch, 0);
        let outcome = if condition.is_const() { condition } else { self.first_outcome(own, condition)? };
        Some(branch_targets(self.f, branch)[usize::from(self.ctx.as_int(outcome.as_const()?)?.is_zero())])
    }

    /// Of a comparison of a phi of the header with something invariant.
    fn first_outcome(&self, own: Loop, condition: Value) -> Option<Value> {
        let (query, preheader) = (self.query(), self.loops.preheader(self.f, own)?);
        let first = |value: Value| match self.loops.is_invariant(self.f, own, value) {
            true => Some(value),
            false => self.f.incoming_value(value.as_inst()?, preheader),
        };
        let (pred, left, right) = query.as_icmp(condition)?;
        query.certain_icmp(pred, first(left)?, first(right)?)
    }
}
