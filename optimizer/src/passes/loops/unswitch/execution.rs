//! Whether an instruction is certain to run once its loop is entered.

use rir_ir::{AttrKind, Block, Inst, Loop, Op, Value};
use rustc_hash::FxHashSet;

use super::LoopEditor;
use crate::analysis::effects::{always_continues, function_is};
use crate::pattern::Matcher;
use crate::transform::terminators::branch_targets;

impl LoopEditor<'_> {
    /// An inner loop on the way may never end, unless the function is known to return.
    pub(super) fn always_runs(&self, own: Loop, inst: Inst) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let (block, header) = (f.block_of(inst), self.loops.header(own));
        if !f.insts(block).take_while(|&other| other != inst).all(|other| always_continues(ctx, f, other)) {
            return false;
        }
        let (mut before, mut pending) = (FxHashSet::default(), vec![block]);
        while let Some(next) = pending.pop() {
            if next != header {
                pending.extend(f.predecessors(next).filter(|&from| before.insert(from)));
            }
        }
        let stays_on_course = |from: Block, to: Block| match to {
            _ if to == header => false,
            _ if self.loops.contains(own, to) => to == block || before.contains(&to),
            _ => self.first_target(own, from).is_some_and(|first| first != to) && f.single_predecessor(to).is_some(),
        };
        let ends = |from| self.loops.loop_of(from) == Some(own) || function_is(ctx, f, AttrKind::WillReturn);
        before.iter().all(|&from| {
            ends(from)
                && f.insts(from).all(|other| always_continues(ctx, f, other))
                && f.successors(from).all(|to| stays_on_course(from, to))
        })
    }

    /// Whether the loop is certain to branch on a value, which so cannot be undef or poison.
    pub(super) fn is_always_tested(&self, own: Loop, value: Value) -> bool {
        const MAX_TRIED: usize = 16;
        let is_test = |user: Inst| self.f.op(user) == Op::CondBr && self.loops.contains(own, self.f.block_of(user));
        self.f.users(value).take(MAX_TRIED).any(|user| is_test(user) && self.always_runs(own, user))
    }

    /// Where the branch of `block` is known to go in the first iteration.
    fn first_target(&self, own: Loop, block: Block) -> Option<Block> {
        let branch = Some(self.f.terminator(block)).filter(|&it| self.f.op(it) == Op::CondBr)?;
        let condition = self.f.operand(branch, 0);
        let truth = match condition.as_const() {
            Some(constant) => !self.ctx.as_int(constant)?.is_zero(),
            None => self.first_outcome(own, condition)?,
        };
        Some(branch_targets(self.f, branch)[usize::from(!truth)])
    }

    /// Of a comparison with a phi of the header.
    fn first_outcome(&self, own: Loop, condition: Value) -> Option<bool> {
        let (query, preheader) = (self.query(), self.loops.preheader(self.f, own)?);
        let start = |value: Value| self.f.incoming_value(value.as_inst()?, preheader);
        let (pred, left, right) = query.as_icmp(condition)?;
        let (left, right) = start(left).map(|left| (left, right)).or_else(|| Some((left, start(right)?)))?;
        let number = |value: Value| self.ctx.as_int(value.as_const()?);
        Some(pred.holds(number(left)?, number(right)?))
    }
}
