//! Proof by alignment: for functions of any size and loops of any length, at a cost that follows the change.
//!
//! The target runs first, with one arbitrary iteration of each loop (`lead`), and leaves a trail. The source runs next
//! and is brought into line with it (`follow`), loop by loop (`induct`). Whatever would make the source undefined is a
//! fact from then on. The obligations that remain are mostly between equal terms (`judge`).
//!
//! A run rests on guesses (`plan`), and is repeated until all of them hold. It never finds a counterexample.

mod counters;
mod follow;
mod history;
mod idioms;
mod induct;
mod invariants;
mod judge;
mod lead;
mod plan;
mod shapes;
mod ties;
mod trail;
mod variables;

use follow::Follower;
use induct::Inductor;
use lead::Leader;
use plan::Plan;
use shapes::Shape;
use trail::Trail;

use crate::budget::{Budget, GaveUp};
use crate::refine::{Demand, Failure, obligations};
use crate::semantics::{Detail, Machine, Mode, Pair, Result, Schedule, Stop, Walker, World};
use crate::smt::Effort;
use crate::smt::term::{FALSE, Terms};

/// How often the guesses of one attempt may be revised.
const MAX_RUNS: usize = 12;
/// What the solver may spend on one obligation in the first attempt, which often fails for want of detail.
const COARSE_TICKS: u64 = 300_000;

pub enum Outcome {
    Proved,
    /// The loops or the calls of the two sides do not go together.
    OutOfStep,
    /// Some obligation was not proved.
    Open,
    /// The model cannot prove it, for this reason, however closely it looks.
    Unmodelled(String),
}

struct Attempt<'a> {
    pair: &'a Pair<'a>,
    shape: &'a Shape,
    schedule: Schedule,
    undef: bool,
    budget: &'a Budget,
}

/// How closely memory is looked at, and whether invariants are guessed, from the cheapest attempt to the dearest.
pub type Level = (Detail, bool);

pub fn levels(pair: &Pair) -> [Level; 4] {
    // Where no block or access has come or gone, what is missing is more likely an invariant than a closer look.
    let [before, after] = pair.both().map(|subject| {
        let f = subject.f;
        (f.blocks().count(), f.all_insts().filter(|&inst| f.op(inst).access().is_some()).count())
    });
    [
        (Detail::Coarse, false),
        (Detail::Words, before == after),
        (Detail::Words, before != after),
        (Detail::Bytes, false),
    ]
}

/// How many iterations of the source the target's new loops do at a time, together. Each of those is run.
pub fn total_stride(pair: &Pair) -> u64 {
    shapes::strided(pair).first().map_or(0, Shape::total_stride)
}

pub fn prove(pair: &Pair, levels: &[Level], undef: bool, budget: &Budget) -> Result<Outcome> {
    if let Some(difference) = pair.unchecked_difference() {
        return Ok(Outcome::Unmodelled(difference.to_string()));
    }
    let (shapes, has_loops) = (shapes::shapes(pair), pair.has_loops());
    let mut attempts = Vec::new();
    for shape in &shapes {
        let plan = Plan::new(!shapes::phis_match(pair) || !shape.cuts.is_empty());
        attempts
            .push((Attempt { pair, shape, schedule: Schedule::new(pair.source.f, &shape.cuts)?, undef, budget }, plan));
    }
    let mut best = Outcome::OutOfStep;
    for &(detail, guesses) in levels {
        if guesses && !has_loops || detail == Detail::Bytes && !pair.has_memory() {
            continue;
        }
        let mut is_in_step = Vec::new();
        for (attempt, plan) in &mut attempts {
            // Only bounds on the counters show that the source cannot leave in the middle of a stride.
            if attempt.shape.has_strides() && !guesses {
                is_in_step.push(None);
                continue;
            }
            *plan = plan.for_another_attempt(guesses);
            let outcome = match budget.with_limit(budget.left() / 4 * 3, || attempt.settle(detail, plan)) {
                Err(Stop::GaveUp(GaveUp::Budget) | Stop::TooLarge) => Outcome::Open,
                outcome => outcome?,
            };
            is_in_step.push(Some(!matches!(outcome, Outcome::OutOfStep)));
            match outcome {
                Outcome::Proved | Outcome::Unmodelled(_) => return Ok(outcome),
                Outcome::Open => best = outcome,
                Outcome::OutOfStep => {}
            }
        }
        // A shape in which the loops keep in step is the right one.
        if is_in_step.contains(&Some(true)) {
            let mut is_in_step = is_in_step.into_iter();
            attempts.retain(|_| is_in_step.next() != Some(Some(false)));
        }
        attempts.truncate(2);
        budget.spend(0)?;
    }
    Ok(best)
}

impl Attempt<'_> {
    /// Runs until the plan needs no revising.
    fn settle(&self, detail: Detail, plan: &mut Plan) -> Result<Outcome> {
        for _ in 0..MAX_RUNS {
            plan.is_revised = false;
            let outcome = self.run(detail, plan)?;
            if std::mem::take(&mut plan.has_retied) {
                plan.forgive();
            }
            if plan.has_mistied && !plan.merges_variables {
                plan.start_merging();
            } else if !plan.is_revised {
                return Ok(outcome);
            }
        }
        Ok(Outcome::OutOfStep)
    }

    /// The outcome means nothing if the plan has been revised.
    fn run(&self, detail: Detail, plan: &mut Plan) -> Result<Outcome> {
        let (t, pair) = (&Terms::new(None), self.pair);
        let w = &mut World::new(t, self.budget, pair, Mode::Paired(detail), self.undef);
        w.lemmas.patience = if detail == Detail::Coarse { COARSE_TICKS } else { self.budget.left() / 4 };
        let mut trail = Trail::new(&plan.redrawn);
        let mut leader = Leader { plan, loops: Vec::new(), has_merged: false, has_failed: false };
        let target = Walker::run(Machine::new(w, pair, None, Some(&mut trail)), &pair.target.schedule, &mut leader)?;
        let Leader { loops, has_merged, has_failed, .. } = leader;
        if has_failed || plan.is_revised && (!has_merged || self.shape.has_strides()) {
            return Ok(Outcome::OutOfStep);
        }
        let mut follower = Follower::new(&trail, w);
        let mut inductor =
            Inductor { plan, shape: self.shape, leads: &loops, followed: vec![FALSE; loops.len()], has_failed: false };
        let source =
            Walker::run(Machine::new(w, pair, Some(&target), Some(&mut follower)), &self.schedule, &mut inductor)?;
        let Inductor { followed, has_failed, .. } = inductor;
        // Until the variables are tied as they should be, the facts are not about the target's terms.
        if !plan.is_revised && !has_failed {
            let harmful = trail.harmful_repeats(w)?;
            plan.is_revised |= !harmful.is_empty();
            plan.redrawn.extend(harmful);
        }
        if plan.is_revised || has_failed {
            return Ok(Outcome::OutOfStep);
        }
        for (lead, followed) in loops.iter().zip(followed) {
            if !judge::implies(w, lead.entry.guard, followed, Effort::Full)? {
                return Ok(Outcome::OutOfStep);
            }
        }
        for obligation in obligations(pair, w, [&source, &target])? {
            if !judge::holds(w, &obligation, Effort::Full)? {
                return Ok(match obligation.demand {
                    Demand::Never(crate::smt::term::TRUE, Failure::Doubtful(reason)) => {
                        Outcome::Unmodelled(reason.to_string())
                    }
                    _ => Outcome::Open,
                });
            }
        }
        Ok(Outcome::Proved)
    }
}
