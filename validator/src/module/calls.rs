//! Judging a function together with its callees, as a pass that looks across calls may have changed it.
//!
//! Where calls have gone, the source gets the callees' bodies in their place, which undoes inlining. Where a callee is
//! no refinement on its own, both sides get its body, so that only what its callers can see of it counts.

use rir_ir::{Function, Global};
use rustc_hash::FxHashMap;

use super::inline::Inliner;
use super::symbols::{Symbols, Usage, closure};
use super::{FunctionPair, Prover};
use crate::budget::Budget;
use crate::explore::Explorer;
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
        let Some(cache) = self.prover.cache else { return pair.validate(&self.prover.options, &self.prover.clock()) };
        let key = super::cache::key(self.sides, [source, target], &self.prover.options).0;
        if let Some((verdict, reason)) = cache.get(key) {
            return Report::new(pair.name(), verdict, reason);
        }
        let clock = self.prover.clock();
        let report = pair.validate(&self.prover.options, &clock);
        if report.verdict != Verdict::Refuted && !clock.is_cancelled() {
            cache.put(key, report.verdict, &report.reason);
        }
        report
    }

    fn inliners(&self) -> [Inliner<'a>; 2] {
        [0, 1].map(|side| Inliner::new(self.sides[side], self.bodies[side]))
    }

    /// A proof stands only if the target has kept all its promises.
    fn prove_inlined(&self, inliners: &[Inliner<'_>; 2]) -> Report {
        let [source, target] = inliners;
        let report = self.prove([&source.f, &target.f]);
        if report.verdict.holds() && !target.is_exact {
            return Report::new(report.function, Verdict::Unknown, "the attributes of a callee that had to be inlined");
        }
        self.confirm(report, source.is_exact && inliners.iter().all(|inliner| inliner.calls().is_empty()))
    }

    /// The solver lets callees do anything and variables hold anything. Where the pass may have known better, its
    /// refutation stands only if a run bears it out. `is_whole` says that no callee's body is left out.
    fn confirm(&self, report: Report, is_whole: bool) -> Report {
        let has_private_state = || {
            let source = self.sides[0];
            let mut reached =
                closure([self.bodies[0].global], |global| &source[global].refers_to).into_iter().map(|it| &source[it]);
            reached.any(|symbol| symbol.is_local() && symbol.is_mutable() && !symbol.usage.contains(Usage::ESCAPES))
        };
        let doubt = match report.verdict {
            Verdict::Refuted if self.prover.crosses_calls && !is_whole => "what the pass may know of a callee",
            Verdict::Refuted if self.prover.options.interprocedural && has_private_state() => {
                "what the pass may know of an internal variable"
            }
            _ => return report,
        };
        self.refute_by_running().unwrap_or_else(|| Report::new(report.function, Verdict::Unknown, doubt))
    }

    /// A refutation by runs alone. They go through the bodies of callees, start from the callers of an internal function
    /// and from the initializers of internal variables, so they can be believed where the solver's cannot.
    pub fn refute_by_running(&self) -> Option<Report> {
        let [source, target] = [0, 1].map(|side| (self.sides[side].module, self.bodies[side]));
        let (pair, options, clock) = (FunctionPair { source, target }, &self.prover.options, self.prover.clock());
        let found = Explorer::new(pair, options).search(&Budget::new(options.budget, &clock))?;
        let report = Report::new(pair.name(), Verdict::Refuted, &found.summary);
        Some(Report { counterexample: Some(found), ..report })
    }

    pub fn judge(&self) -> Report {
        let calls_a_body = |side: usize| {
            let symbols = self.sides[side];
            symbols[self.bodies[side].global].refers_to.iter().any(|&other| symbols[other].body.is_some())
        };
        if !self.prover.crosses_calls || !calls_a_body(0) && !calls_a_body(1) {
            return self.confirm(self.prove(self.bodies), true);
        }
        let plain = || self.confirm(self.prove(self.bodies), false);
        let is_settled = |report: &Report| report.verdict.holds() || report.verdict == Verdict::Refuted;
        if let Some(inliners) = self.undo_inlining() {
            let inlined = self.prove_inlined(&inliners);
            return if is_settled(&inlined) { inlined } else { Some(plain()).filter(is_settled).unwrap_or(inlined) };
        }
        let plain = plain();
        if is_settled(&plain) {
            return plain;
        }
        // The pass may have used what a callee returns, or that it ignores an argument.
        let mut inliners = self.inliners();
        let count = [0, 1].map(|side| {
            inliners[side]
                .inline_all(|callee| self.sides[side][callee].body.is_some_and(|f| f.inst_capacity() <= SMALL))
        });
        let is_worth_it = matches!(count, [Some(1..), Some(_)]) && inliners[1].is_exact;
        is_worth_it.then(|| self.prove_inlined(&inliners)).filter(is_settled).unwrap_or(plain)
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

    /// Judges it with no call left of the functions that `is_dissolved` on each side.
    pub fn judge_with(&self, is_dissolved: impl Fn(usize, Global) -> bool) -> Report {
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
        if is_done && !is_left(0) && !is_left(1) {
            return self.prove_inlined(&inliners);
        }
        let name = &self.sides[1][self.bodies[1].global].label;
        let reason = "a callee that changed with its callers cannot be inlined";
        self.refute_by_running().unwrap_or_else(|| Report::new(name, Verdict::Unknown, reason))
    }
}
