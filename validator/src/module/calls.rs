//! Judging a function together with its callees, as a pass that looks across calls may have changed it.
//!
//! Where calls have gone, the source gets the callees' bodies in their place, which undoes inlining. Where a callee is
//! no refinement on its own, both sides get its body, so that only what its callers can see of it counts.

use rir_ir::{Function, Global};
use rustc_hash::FxHashMap;

use super::inline::Inliner;
use super::symbols::Symbols;
use super::{FunctionPair, Prover};
use crate::{Report, Verdict};

/// How many levels of calls are followed.
const MAX_DEPTH: usize = 8;
/// The largest callee whose body is tried though its calls have stayed.
const SMALL: usize = 64;

/// One function on both sides.
pub(super) struct Caller<'a> {
    pub sides: [&'a Symbols<'a>; 2],
    pub bodies: [&'a Function; 2],
    pub prover: &'a Prover<'a>,
}

impl<'a> Caller<'a> {
    fn prove(&self, [source, target]: [&Function; 2]) -> Report {
        let pair = FunctionPair { source: (self.sides[0].module, source), target: (self.sides[1].module, target) };
        self.prover.prove(&pair)
    }

    fn inliners(&self) -> [Inliner<'a>; 2] {
        [0, 1].map(|side| Inliner::new(self.sides[side], self.bodies[side]))
    }

    /// A proof stands only if the target has kept all its promises.
    fn prove_inlined(&self, [source, target]: &[Inliner<'_>; 2]) -> Report {
        let report = self.prove([&source.f, &target.f]);
        if report.verdict.holds() && !target.is_exact {
            return Report::new(report.function, Verdict::Unknown, "the attributes of a callee that had to be inlined");
        }
        report
    }

    pub fn judge(&self) -> Report {
        let calls_a_body = |side: usize| {
            let symbols = self.sides[side];
            symbols[self.bodies[side].global].refers_to.iter().any(|&other| symbols[other].body.is_some())
        };
        if !self.prover.options.interprocedural || !calls_a_body(0) {
            return self.prove(self.bodies);
        }
        if let Some(inliners) = self.undo_inlining() {
            let inlined = self.prove_inlined(&inliners);
            if inlined.verdict.holds() || inlined.verdict == Verdict::Refuted && inliners[0].is_exact {
                return inlined;
            }
            let plain = self.prove(self.bodies);
            return if plain.verdict.holds() || inlined.verdict == Verdict::Refuted { plain } else { inlined };
        }
        let plain = self.prove(self.bodies);
        if plain.verdict.holds() {
            return plain;
        }
        // The pass may have used what a callee returns, or that it ignores an argument.
        let mut inliners = self.inliners();
        let count = [0, 1].map(|side| {
            inliners[side]
                .inline_all(|callee| self.sides[side][callee].body.is_some_and(|f| f.inst_capacity() <= SMALL))
        });
        if !matches!(count, [Some(1..), Some(_)]) || !inliners[1].is_exact && plain.verdict != Verdict::Refuted {
            return plain;
        }
        let inlined = self.prove([&inliners[0].f, &inliners[1].f]);
        match inlined.verdict.holds() {
            true if inliners[1].is_exact => inlined,
            // Only the callee's attributes can be at fault, and its own verdict covers them.
            true => Report::new(plain.function, Verdict::Unknown, "what the pass may know of a callee"),
            false => plain,
        }
    }

    /// Inlines the callees that the source calls more often than the target; `None` if there is none that can be.
    fn undo_inlining(&self) -> Option<[Inliner<'a>; 2]> {
        let (mut inliners, mut is_changed) = (self.inliners(), false);
        for _ in 0..MAX_DEPTH {
            let calls = [0, 1].map(|side| inliners[side].calls());
            let mut surplus: FxHashMap<&str, isize> = FxHashMap::default();
            for (side, sign) in [(0, 1), (1, -1)] {
                calls[side]
                    .iter()
                    .for_each(|&(_, callee)| *surplus.entry(&self.sides[side][callee].identity).or_default() += sign);
            }
            let mut is_done = true;
            for (side, calls) in calls.into_iter().enumerate() {
                for (call, callee) in calls.into_iter().filter(|&(_, it)| surplus[&*self.sides[side][it].identity] > 0)
                {
                    is_done &= !inliners[side].inline(call, callee);
                }
            }
            if is_done {
                break;
            }
            is_changed = true;
        }
        is_changed.then_some(inliners)
    }

    /// Judges it with no call left of the functions that `is_dissolved` on each side. A refutation stands whatever
    /// promises were dropped, if `trusts_refutation`.
    pub fn judge_with(&self, is_dissolved: impl Fn(usize, Global) -> bool, trusts_refutation: bool) -> Report {
        let mut inliners = self.inliners();
        let mut dissolve = |side: usize| {
            let counts = std::iter::repeat_with(|| inliners[side].inline_all(|callee| is_dissolved(side, callee)));
            counts.take(MAX_DEPTH).map_while(|count| count).any(|count| count == 0)
        };
        let is_done = dissolve(0) && dissolve(1);
        // A call through another type is no direct call, and has stayed.
        let is_left = |side: usize| {
            let (ctx, f) = (self.sides[side].ctx(), &inliners[side].f);
            let callees = f.all_insts().filter(|&inst| f.op(inst).call_site().is_some()).map(|inst| f.callee(inst));
            callees.filter_map(|callee| ctx.as_global(callee.as_const()?)).any(|callee| is_dissolved(side, callee))
        };
        let name = &self.sides[1][self.bodies[1].global].label;
        if !is_done || is_left(0) || is_left(1) {
            return Report::new(name, Verdict::Unknown, "a callee that changed with its callers cannot be inlined");
        }
        let report = self.prove_inlined(&inliners);
        if report.verdict == Verdict::Refuted && !inliners[0].is_exact && !trusts_refutation {
            return Report::new(name, Verdict::Unknown, "the attributes of a callee that had to be inlined");
        }
        report
    }
}
