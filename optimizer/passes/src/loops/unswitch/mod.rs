//! `simple-loop-unswitch`: tests a condition that a loop cannot change once, before the loop.
//!
//! A test that leaves the loop before anything has happened simply moves (`trivial`). Any other
//! needs a copy of the loop for each outcome: `candidates`, `injection` and `partial` find such
//! tests, `cost` picks one, `nontrivial` moves it, and `copy` makes the copies.

mod candidates;
mod conditions;
mod copy;
mod cost;
mod injection;
mod nontrivial;
mod partial;
mod trivial;

use rir_analysis::effects::function_is;
use rir_ir::{AttrKind, Function, Loop};
use rir_tool::Cancelled;
use rir_transform::pass::{Env, Kind, Pass, PassResult};

use super::LoopEditor;

pub const PASS: Pass = Pass {
    kind: Kind::Loop,
    parameters: &["nontrivial", "trivial"],
    options: &[
        "enable-nontrivial-unswitch",
        "enable-unswitch-cost-multiplier",
        "freeze-loop-unswitch-cond",
        "simple-loop-unswitch-drop-non-trivial-implicit-null-checks",
        "simple-loop-unswitch-estimate-profile",
        "simple-loop-unswitch-guards",
        "simple-loop-unswitch-inject-invariant-condition-hotness-threshold=",
        "simple-loop-unswitch-inject-invariant-conditions",
        "simple-loop-unswitch-memoryssa-threshold=",
        "unswitch-num-initial-unscaled-candidates=",
        "unswitch-parent-blocks-div=",
        "unswitch-siblings-toplevel-div=",
        "unswitch-threshold=",
    ],
    ..Pass::new("simple-loop-unswitch", "Moves tests of invariant conditions out of loops", run)
};

/// Each visit looks at a whole loop. To stay near-linear, the pass stops when the visits add up to
/// this many times the function's blocks, plus [`FREE_VISITS`] blocks.
const VISITS_PER_BLOCK: usize = 16;
const FREE_VISITS: usize = 500_000;

struct Options {
    trivial: bool,
    nontrivial: bool,
    freeze: bool,
    guards: bool,
    drop_implicit_checks: bool,
    estimate_profile: bool,
    /// An exit must be taken at most once in this many times for a condition to be injected.
    injection_hotness: Option<u64>,
    /// How many memory accesses may lie on a path on which a condition is to be shown unchanged.
    partial_limit: Option<usize>,
    threshold: i64,
    scale_cost: bool,
    unscaled_candidates: i64,
    parent_blocks_divisor: i64,
    top_level_divisor: i64,
}

impl Options {
    fn new(env: &Env, f: &Function) -> Self {
        let switch = |name, default| env.options.switch(name).unwrap_or(default);
        let number = |name, default| env.options.number(name).map_or(default, |it| it.clamp(0, i32::MAX.into()));
        let wants_small = [AttrKind::OptSize, AttrKind::MinSize].into_iter().any(|it| function_is(env.ctx, f, it));
        let nontrivial = env.parameters.switch("nontrivial").unwrap_or(false);
        Self {
            trivial: env.parameters.switch("trivial").unwrap_or(true),
            nontrivial: (nontrivial || switch("enable-nontrivial-unswitch", false)) && !wants_small,
            freeze: switch("freeze-loop-unswitch-cond", true),
            guards: switch("simple-loop-unswitch-guards", true),
            drop_implicit_checks: switch("simple-loop-unswitch-drop-non-trivial-implicit-null-checks", false),
            estimate_profile: switch("simple-loop-unswitch-estimate-profile", true),
            injection_hotness: switch("simple-loop-unswitch-inject-invariant-conditions", true)
                .then(|| number("simple-loop-unswitch-inject-invariant-condition-hotness-threshold", 16).max(1) as u64),
            partial_limit: env.memory_ssa.then(|| number("simple-loop-unswitch-memoryssa-threshold", 100) as usize),
            threshold: number("unswitch-threshold", 50),
            scale_cost: switch("enable-unswitch-cost-multiplier", true),
            unscaled_candidates: number("unswitch-num-initial-unscaled-candidates", 8),
            parent_blocks_divisor: number("unswitch-parent-blocks-div", 8).max(1),
            top_level_divisor: number("unswitch-siblings-toplevel-div", 2).max(1),
        }
    }
}

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let options = Options::new(env, f);
    let mut budget = FREE_VISITS + VISITS_PER_BLOCK * f.block_capacity();
    let mut editor = LoopEditor::canonical(f, env)?;
    let mut pending = editor.loops.nests(editor.loops.children(None));
    while let Some(own) = pending.pop() {
        env.cancel.check()?;
        let Some(rest) = budget.checked_sub(editor.loops.size(own)) else { break };
        budget = rest;
        pending.extend(editor.unswitch(own, &options)?);
    }
    Ok(())
}

impl LoopEditor<'_> {
    /// Returns the loops that are worth a visit now, the most urgent last.
    fn unswitch(&mut self, own: Loop, options: &Options) -> Result<Vec<Loop>, Cancelled> {
        if !self.loops.is_simplified(self.f, own) {
            return Ok(Vec::new());
        }
        if options.trivial && self.unswitch_trivial_tests(own, options)? {
            return Ok(vec![own]);
        }
        if !options.nontrivial {
            return Ok(Vec::new());
        }
        let Some(best) = self.best_candidate(own, options) else { return Ok(Vec::new()) };
        // These two leave the test in the loop, where it would be found again and again.
        let family = best.family();
        let siblings = self.unswitch_candidate(own, best, options)?;
        let mut next = self.loops.nests(&siblings);
        match family {
            _ if self.loops.size(own) == 0 => {}
            Some(family) => self.disable(own, family),
            None => next.push(own),
        }
        Ok(next)
    }
}
