//! Finding the tests for which a loop could be copied.

use rir_analysis::effects::call_is;
use rir_ir::{AttrKind, Block, DomTree, Inst, Intrinsic, Loop, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::injection::{self, Injection};
use super::{LoopEditor, Options, partial};

pub(super) struct Candidate {
    /// A conditional branch, a switch, a select or a guard.
    pub test: Inst,
    pub known: Known,
}

/// What can be known of a test before the loop.
pub(super) enum Known {
    /// Its condition is invariant.
    Whole,
    /// Any of these invariant values forces the condition to be `truth`.
    Parts { parts: Vec<Value>, truth: bool },
    /// Once the condition is `truth` it stays so. These compute it, each from those after it.
    Stable { chain: Vec<Inst>, truth: bool },
    /// A comparison that is yet to be made would decide it.
    Implied(Injection),
}

impl Candidate {
    /// The family of loop properties that keeps this kind of unswitching from being done twice.
    pub fn family(&self) -> Option<&'static str> {
        match self.known {
            Known::Whole | Known::Parts { .. } => None,
            Known::Stable { .. } => Some(partial::FAMILY),
            Known::Implied(_) => Some(injection::FAMILY),
        }
    }
}

impl Known {
    /// If only one outcome can be known before the loop, that one. The other keeps the test.
    pub fn one_sided(&self) -> Option<bool> {
        match *self {
            Known::Parts { truth, .. } | Known::Stable { truth, .. } => Some(truth),
            Known::Whole | Known::Implied(_) => None,
        }
    }
}

impl LoopEditor<'_> {
    pub(super) fn best_candidate(&self, own: Loop, options: &Options) -> Option<Candidate> {
        let dom = self.loops.dominators(self.f, own);
        let insts = self.loops.own_blocks(own).flat_map(|block| self.f.insts(block));
        let mut candidates: Vec<Candidate> = insts.filter_map(|inst| self.as_candidate(own, inst, options)).collect();
        let first_test = self.f.terminator(self.loops.header(own));
        if candidates.iter().all(|candidate| candidate.test != first_test) {
            candidates.extend(options.partial_limit.and_then(|limit| self.stable_condition(own, limit)));
        }
        if let Some(hotness) = options.injection_hotness {
            candidates.extend(self.injections(own, &dom, hotness));
        }
        if candidates.is_empty() || !self.can_copy(own, &dom) {
            return None;
        }
        self.cheapest(own, &dom, candidates, options)
    }

    pub(super) fn is_guard(&self, inst: Inst) -> bool {
        self.f.intrinsic(self.ctx, inst) == Some(Intrinsic::Guard)
    }

    fn as_candidate(&self, own: Loop, test: Inst, options: &Options) -> Option<Candidate> {
        let f = &*self.f;
        let is_test = match f.op(test) {
            Op::CondBr | Op::Switch => f.unique_successor(f.block_of(test)).is_none(),
            // A select of booleans is an `and` or an `or`.
            Op::Select => f.type_of(self.ctx, f.operand(test, 0)) == Type::I1 && f.ty(test) != Type::I1,
            _ => options.guards && self.is_guard(test),
        };
        let condition = is_test.then(|| self.condition(test)).filter(|condition| !condition.is_const())?;
        if self.loops.is_invariant(f, own, condition) {
            return Some(Candidate { test, known: Known::Whole });
        }
        let truth = self.forced_truth(condition).filter(|_| matches!(f.op(test), Op::CondBr | Op::Select))?;
        let parts = self.invariant_parts(own, condition);
        (!parts.is_empty()).then_some(Candidate { test, known: Known::Parts { parts, truth } })
    }

    fn can_copy(&self, own: Loop, dom: &DomTree) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let is_unique = |inst: Inst| {
            f.op(inst) == Op::IndirectBr
                || [AttrKind::NoDuplicate, AttrKind::Convergent].into_iter().any(|kind| call_is(ctx, f, inst, kind))
                || f.ty(inst) == Type::TOKEN && f.users(inst).any(|user| f.block_of(user) != f.block_of(inst))
        };
        // The pads of an exit and of its copy would have to meet in a phi, which no token can.
        let makes_token = |exit: Block| {
            f.first_non_phi(exit).is_some_and(|it| f.op(it).is_exception_pad() && f.ty(it) == Type::TOKEN)
        };
        !self.insts(own).any(is_unique)
            && !self.loops.exits(f, own).into_iter().any(makes_token)
            && self.is_reducible(own, dom)
    }

    /// Whether no cycle is left once the back edges of natural loops are taken away.
    fn is_reducible(&self, own: Loop, dom: &DomTree) -> bool {
        let forward = |from: Block| {
            self.f.successors(from).filter(move |&to| self.loops.contains(own, to) && !dom.dominates(to, from))
        };
        let mut waiting = FxHashMap::<Block, usize>::default();
        self.loops.blocks(own).flat_map(forward).for_each(|to| *waiting.entry(to).or_default() += 1);
        let mut ready = vec![self.loops.header(own)];
        while let Some(block) = ready.pop() {
            for to in forward(block) {
                let count = waiting.entry(to).or_default();
                *count -= 1;
                ready.extend((*count == 0).then_some(to));
            }
        }
        waiting.values().all(|&count| count == 0)
    }
}
