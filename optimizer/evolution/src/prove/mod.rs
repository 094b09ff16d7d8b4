//! Proofs of comparisons between expressions. `false` always means "not shown".

mod canonical;
mod evident;
mod implied;
mod loops;
mod operations;

use rir_ir::{Block, IntPred, Loop};

use super::expr::{Affine, Expr};
use super::flow::Fact;
use super::{Evolution, Task};

/// `left pred right`
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Claim<'a> {
    pub pred: IntPred,
    pub left: Expr<'a>,
    pub right: Expr<'a>,
}

impl<'a> Claim<'a> {
    pub fn new(pred: IntPred, left: Expr<'a>, right: Expr<'a>) -> Self {
        Self { pred, left, right }
    }

    pub fn swapped(self) -> Self {
        Self::new(self.pred.swapped(), self.right, self.left)
    }

    pub fn with(self, pred: IntPred) -> Self {
        Self { pred, ..self }
    }

    /// Written with `<` or `<=`, if it is no equality.
    fn ascending(self) -> Self {
        if self.pred.is_greater() { self.swapped() } else { self }
    }

    fn try_map(self, each: impl Fn(Expr<'a>) -> Option<Expr<'a>>) -> Option<Self> {
        Some(Self::new(self.pred, each(self.left)?, each(self.right)?))
    }
}

impl<'a> Evolution<'a> {
    /// Whether the claim holds wherever both sides are defined.
    pub fn is_known(&self, claim: Claim<'a>) -> bool {
        let claim = self.canonical(claim);
        self.is_known_by_induction(claim) || self.is_known_by_sign(claim) || self.is_evident(claim)
    }

    /// It holds when the innermost of its loops is entered, and again after each iteration.
    fn is_known_by_induction(&self, claim: Claim<'a>) -> bool {
        let mut used = Vec::new();
        for side in [claim.left, claim.right] {
            side.walk(|part| {
                used.extend(part.own_loop());
                part.has_recurrence
            });
        }
        let Some(of) = used.into_iter().max_by_key(|&of| self.dom.depth(self.loops.header(of))) else { return false };
        let first = claim.try_map(|side| self.on_entry(side, of).filter(|&first| self.is_ready_for(first, of)));
        let next = claim.try_map(|side| self.rewrite_recurrences(side, of, &|part| self.advanced(part, of)));
        first.zip(next).is_some_and(|(first, next)| self.holds_on_back_edge(of, next) && self.holds_on_entry(of, first))
    }

    /// `a <u b` follows from `0 <=s a <s b`.
    fn is_known_by_sign(&self, claim: Claim<'a>) -> bool {
        let prove = || {
            let is_non_negative = Claim::new(IntPred::Sge, claim.left, self.number(claim.left.width, 0));
            self.is_non_negative(claim.right)
                && self.is_known(is_non_negative)
                && self.is_known(claim.with(IntPred::Slt))
        };
        claim.pred == IntPred::Ult && self.exclusively(Task::SignSplit, prove) == Some(true)
    }

    pub fn holds_on_entry(&self, of: Loop, claim: Claim<'a>) -> bool {
        self.is_evident(claim) || self.holds_before(self.loops.header(of), claim)
    }

    /// Whether the branches and the assumptions on the way to a block imply the claim.
    fn holds_before(&self, block: Block, claim: Claim<'a>) -> bool {
        if !self.dom.is_reachable(block) {
            return true;
        }
        let header_of = self.loops.loop_of(block).filter(|&of| self.loops.header(of) == block);
        let entry = header_of.and_then(|of| Some((self.shape(of).entering?, block)));
        let into_loop = self.facts_up_from(entry);
        let mut facts =
            into_loop.chain(self.branches_before(block).filter(|_| entry.is_none())).chain(self.assumed_before(block));
        // The two halves of a strict comparison may come from different facts.
        let halves = [claim.with(claim.pred.non_strict()), claim.with(IntPred::Ne)];
        let mut shown = halves.map(|half| claim.pred.is_strict() && self.is_evident(half));
        shown == [true; 2]
            || facts.any(|fact| {
                if self.follows_from_fact(claim, fact, Some(block)) {
                    return true;
                }
                for (shown, half) in shown.iter_mut().zip(halves).filter(|_| claim.pred.is_strict()) {
                    *shown = *shown || self.follows_from_fact(half, fact, Some(block));
                }
                shown == [true; 2]
            })
    }

    /// Whether the claim holds whenever the loop goes round.
    pub fn holds_on_back_edge(&self, of: Loop, claim: Claim<'a>) -> bool {
        if self.is_evident(claim) {
            return true;
        }
        let (Some(latch), header) = (self.shape(of).latch, self.loops.header(of)) else { return false };
        let follows = |fact: Fact| self.follows_from_fact(claim, fact, None);
        let from_body = || {
            let below_count = self.loop_count(of).of_exit(latch).map(|count| {
                let iteration = [self.number(count.width, 0), self.number(count.width, 1)];
                Claim::new(IntPred::Ult, self.recurrence(&iteration, of, super::expr::NoWrap::UNSIGNED), count)
            });
            let body = self.dominators(latch).take_while(|&block| block != header);
            let mut branches = body.filter_map(|block| self.edge_fact(self.f.single_predecessor(block)?, block));
            below_count.is_some_and(|known| self.follows(claim, known, None))
                || self.assumed_after(latch).any(follows)
                || branches.any(follows)
        };
        self.edge_fact(latch, header).is_some_and(follows)
            || self.exclusively(Task::BackedgeConditions, from_body) == Some(true)
    }

    /// Whether a claim about a recurrence, its left side, holds in each iteration but maybe the last.
    pub fn holds_while_looping(&self, claim: Claim<'a>, Affine { expr, start, of, .. }: Affine<'a>) -> bool {
        self.holds_on_back_edge(of, claim)
            || self.holds_on_entry(of, Claim { left: start, ..claim })
                && self.holds_on_back_edge(of, Claim { left: self.advanced(expr, of), ..claim })
    }
}
