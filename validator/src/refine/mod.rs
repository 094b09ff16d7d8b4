//! Deciding whether one function refines another: which questions are asked, and in what order.

mod counterexample;
mod memories;
mod obligations;
mod query;

use query::{Query, Setting};
use rir_ir::ApInt;

use crate::semantics::{Looping, Pair, Result, Stop};
use crate::smt::solve::{Budget, GaveUp, Search, satisfy};
use crate::smt::term::{Chosen, FALSE, Model, Terms};
use crate::{Counterexample, Options};

/// How many sets of random inputs a pair with unproved loops is run on.
const LONG_RUNS: u64 = 6;

pub enum Finding {
    Proved,
    Bounded,
    Refuted(Counterexample),
    Unknown(String),
}

pub struct Checker<'a> {
    pub pair: &'a Pair<'a>,
    pub options: &'a Options,
    pub budget: &'a Budget,
}

impl Checker<'_> {
    pub fn decide(&self) -> Result<Finding> {
        if self.pair.loops_match() {
            match self.budget.with_share(3, || self.with_and_without_undef(Looping::Induct)) {
                Ok(Finding::Proved) => return Ok(Finding::Proved),
                Err(cancelled @ Stop::GaveUp(GaveUp::Cancelled)) => return Err(cancelled),
                _ => {}
            }
        }
        let looping = Looping::Unroll(self.options.unroll);
        let finding = self.with_and_without_undef(looping);
        let is_open = matches!(
            finding,
            Ok(Finding::Bounded | Finding::Unknown(_)) | Err(Stop::TooLarge | Stop::GaveUp(GaveUp::Budget))
        );
        if is_open
            && self.pair.has_loops()
            && let Some(counterexample) = self.run_long(looping)
        {
            return Ok(Finding::Refuted(counterexample));
        }
        finding
    }

    /// Undef arguments make a query much larger, and most errors show without them.
    fn with_and_without_undef(&self, looping: Looping) -> Result<Finding> {
        let finding = self.check(Setting { looping, with_undef: false })?;
        if !self.options.undef || !matches!(finding, Finding::Proved | Finding::Bounded) {
            return Ok(finding);
        }
        Ok(match self.check(Setting { looping, with_undef: true }) {
            Ok(Finding::Proved) => finding,
            Err(Stop::TooLarge | Stop::GaveUp(GaveUp::Budget)) => {
                Finding::Unknown("it holds unless an argument is undef; for that case the budget ran out".to_owned())
            }
            other => other?,
        })
    }

    fn check(&self, setting: Setting) -> Result<Finding> {
        let (t, budget) = (&Terms::new(None), self.budget);
        let query = Query::new(t, self.pair, setting, budget)?;
        let Some(suspect) = Search::new(t, &query.world.hints, &query.proof(), budget)?.run(None)? else {
            return if setting.with_undef { Ok(Finding::Proved) } else { self.extent_of_proof(&query) };
        };
        if setting.looping == Looping::Induct {
            return Ok(Finding::Unknown("the loops do not keep in step".to_owned()));
        }
        let mut search = Search::new(t, &query.world.hints, &query.refutation(), budget)?;
        let model = match search.run(Some(suspect.clone())) {
            Ok(Some(model)) => model,
            Ok(None) | Err(GaveUp::Budget) => {
                return Ok(Finding::Unknown(format!("a difference hangs on {}", query.doubt_about(suspect))));
            }
            Err(cancelled) => return Err(cancelled.into()),
        };
        // A counterexample in hand is not given up for want of budget.
        let spare = Budget::new(self.options.budget / 20 + 50_000, &budget.cancel);
        let small = Search::new(t, &query.world.hints, &query.refutation(), &spare)
            .map(|mut search| search.shrink(model.clone()));
        let replayed =
            small.into_iter().chain([model]).find_map(|model| self.interpret(model, setting, self.options.budget));
        budget.cancel.check().map_err(|_| GaveUp::Cancelled)?;
        Ok(replayed.map_or_else(
            || Finding::Unknown("the solver's counterexample did not replay".to_owned()),
            Finding::Refuted,
        ))
    }

    /// What it is worth that no run within the bound goes wrong.
    fn extent_of_proof(&self, query: &Query) -> Result<Finding> {
        let (t, axioms) = (query.t, &query.world.objects.axioms);
        if query.is_unfinished == FALSE {
            return Ok(Finding::Proved);
        }
        let is_possible =
            |claim| self.budget.with_share(4, || satisfy(t, t.and(query.is_defined, claim), axioms, self.budget));
        Ok(if matches!(is_possible(query.is_unfinished), Ok(None)) {
            Finding::Proved
        } else if is_possible(t.not(query.is_unfinished))?.is_some() {
            Finding::Bounded
        } else {
            Finding::Unknown(format!(
                "the source never ends within {} iterations of its loops",
                self.options.unroll + 1
            ))
        })
    }

    /// Runs both functions on random inputs, for many more iterations than are unrolled.
    fn run_long(&self, looping: Looping) -> Option<Counterexample> {
        let ticks = self.options.budget.min(20_000_000) / (4 * LONG_RUNS);
        let lengths = [6, 11, 17, 40, 100].map(|length| ApInt::new(64, length)).into();
        (0..LONG_RUNS).find_map(|run| {
            self.interpret(Model::random(4 * run + 1, &lengths), Setting { looping, with_undef: false }, ticks)
        })
    }

    /// Runs both functions on fixed inputs. Only their own choices are left to search.
    fn interpret(&self, inputs: Model, setting: Setting, ticks: u64) -> Option<Counterexample> {
        let (t, budget) = (&Terms::new(Some(inputs)), &Budget::new(ticks, &self.budget.cancel));
        let query = Query::new(t, self.pair, setting, budget).ok()?;
        let (mut problem, mut inputs) = (query.refutation(), t.fixed_inputs()?);
        for term in problem.violations.iter_mut().chain(&mut problem.axioms).chain([&mut problem.premise]) {
            *term = t.specialise(*term, &mut inputs, Chosen::all());
        }
        let mut search = Search::new(t, &query.world.hints, &problem, budget).ok()?;
        let choices = search.run(None).ok()??;
        counterexample::render(self.pair, &query, inputs, search.with_source_choices(choices))
    }

    /// The query whose unsatisfiability is the bounded proof, as SMT-LIB.
    pub fn script(&self) -> Result<String> {
        let t = &Terms::new(None);
        let looping = Looping::Unroll(self.options.unroll);
        let (mut world, behaviours) = self.pair.run(t, looping, self.options.undef, self.budget)?;
        let violations = obligations::obligations(self.pair, &mut world, &behaviours)?
            .into_iter()
            .map(|obligation| obligation.condition);
        let excuses =
            behaviours[0].undefined.iter().map(|fault| fault.condition).chain(behaviours[0].unfinished.iter().copied());
        let axioms = world.objects.axioms.iter().copied().filter(|&axiom| !t.chosen(axiom).contains(Chosen::BY_SOURCE));
        Ok(crate::smt::term::script(t, t.and(t.all(axioms), t.and_not(t.any(violations), t.any(excuses)))))
    }
}
