//! Making an invariant test where there is none: after `x < a` has held, `x < b` holds if `a <= b`.

use rir_analysis::pattern::Matcher;
use rir_ir::{ApInt, Block, CastOp, DomTree, Inst, IntPred, Loop, Op, Position, Type, Value};
use rir_transform::blocks::add_predecessor;
use rir_transform::builder::Builder;
use rir_transform::profile::two_weights;
use rir_transform::split::suffixed;
use rir_transform::terminators::branch_targets;
use rustc_hash::FxHashMap;

use super::LoopEditor;
use super::candidates::{Candidate, Known};

pub(super) const FAMILY: &str = "llvm.loop.unswitch.injection";

/// The test stays in the loop, and goes to `inside`, if `earlier <= later`.
pub(super) struct Injection {
    earlier: Value,
    later: Value,
    inside: Block,
}

/// A branch that goes on to `inside` if `value <u bound`, and else, rarely, leaves the loop.
struct RangeCheck {
    branch: Inst,
    value: Value,
    bound: Value,
    inside: Block,
}

impl LoopEditor<'_> {
    pub(super) fn injections(&self, own: Loop, dom: &DomTree, hotness: u64) -> Vec<Candidate> {
        let latch = self.loops.latch(self.f, own).filter(|_| !self.is_disabled(own, FAMILY));
        let blocks = std::iter::successors(latch, |&block| dom.idom(block));
        let (mut next_checks, mut found) = (FxHashMap::<Value, RangeCheck>::default(), Vec::new());
        for block in blocks.filter(|&block| self.loops.loop_of(block) == Some(own)) {
            let Some(check) = self.as_range_check(own, self.f.terminator(block), hotness) else { continue };
            let earlier = check.bound;
            if let Some(RangeCheck { branch, bound, inside, .. }) = next_checks.insert(check.value, check) {
                found.push(Candidate {
                    test: branch,
                    known: Known::Implied(Injection { earlier, later: bound, inside }),
                });
            }
        }
        found
    }

    fn as_range_check(&self, own: Loop, branch: Inst, hotness: u64) -> Option<RangeCheck> {
        let (ctx, f, query) = (self.ctx, &*self.f, self.query());
        let weights = two_weights(ctx, f, branch).filter(|_| f.op(branch) == Op::CondBr)?;
        let (mut pred, mut value, mut bound) = query.as_icmp(f.operand(branch, 0))?;
        let targets = branch_targets(f, branch);
        let way = usize::from(!self.loops.contains(own, targets[0]));
        if way == 1 {
            pred = pred.inverse();
        }
        if self.loops.is_invariant(f, own, value) {
            (pred, value, bound) = (pred.swapped(), bound, value);
        }
        let ty = f.type_of(ctx, value);
        let width = ctx.int_width(ty)?;
        if pred == IntPred::Sge && query.is_zero(bound) {
            (pred, bound) = (IntPred::Ult, ctx.int(ty, ApInt::signed_min(width)).into());
        }
        let total = weights[0].saturating_add(weights[1]);
        let is_check = pred == IntPred::Ult
            && !self.loops.is_invariant(f, own, value)
            && self.loops.is_invariant(f, own, bound)
            && !self.loops.contains(own, targets[1 - way])
            && targets[way] != self.loops.header(own)
            && (1..=u32::MAX.into()).contains(&total)
            && weights[1 - way] * hotness <= total;
        while let Some(narrow) = query.as_cast(value, CastOp::ZExt) {
            value = narrow;
        }
        is_check.then_some(RangeCheck { branch, value, bound, inside: targets[way] })
    }

    /// Makes the loop skip `check` if the comparison of the bounds decides it. Returns the new branch.
    pub(super) fn inject(&mut self, own: Loop, check: Inst, Injection { earlier, later, inside }: Injection) -> Inst {
        let (ctx, block) = (self.ctx, self.f.block_of(check));
        let end = self.f.terminator(self.loops.preheader(self.f, own).expect("the loop is simplified"));
        let [first, second] = [earlier, later].map(|bound| self.f.type_of(ctx, bound));
        let wider = if ctx.int_width(first) < ctx.int_width(second) { second } else { first };
        let mut builder = Builder::before(ctx, self.f, end);
        let bounds = [earlier, later].map(|bound| builder.name_after(bound, ".wide").cast(CastOp::ZExt, bound, wider));
        let mut builder = Builder::new(ctx, self.f, Position::Before(end));
        let condition = builder.name("injected.cond").insert(Op::ICmp(IntPred::Ule), Type::I1, &bounds);

        let checking = self.f.insert_block(ctx, suffixed(ctx, self.f, block, ".check"), Some(inside));
        let branch = Builder::before(ctx, self.f, check).cond_br(condition, inside, checking);
        let (tested, targets) = (self.f.operand(check, 0), branch_targets(self.f, check));
        let moved = Builder::at_end(ctx, self.f, checking).located_as(check).cond_br(tested, targets[0], targets[1]);
        self.weigh_as(moved, Some(check));
        self.weigh_as(branch, None);
        self.f.erase(ctx, check);
        add_predecessor(self.f, inside, checking, block);
        self.f.replace_incoming_block(targets[usize::from(targets[0] == inside)], block, checking);
        self.loops.add_block(checking, Some(own));
        branch
    }
}
