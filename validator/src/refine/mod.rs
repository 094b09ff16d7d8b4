//! Deciding whether one function refines another: which questions are asked, and in what order.

mod counterexample;
mod memories;
mod obligations;
mod query;
mod violations;

pub use memories::Scope;
pub use obligations::{Comparison, Demand, Failure, Obligation, obligations};
use query::{Query, Setting};

use crate::semantics::{Pair, Result, Stop};
use crate::smt::solve::{Budget, GaveUp, Problem, Search, satisfy};
use crate::smt::term::{Chosen, FALSE, Model, Terms};
use crate::{Counterexample, Options};

pub enum Finding {
    Proved,
    /// Within the limit that this names.
    Bounded(String),
    Refuted(Counterexample),
    Unknown(String),
}

pub struct Checker<'a> {
    pub pair: &'a Pair<'a>,
    pub options: &'a Options,
    pub budget: &'a Budget,
}

impl Checker<'_> {
    /// Undef inputs make a query much larger, and most errors show without them.
    pub fn decide(&self) -> Result<Finding> {
        let unroll = self.options.unroll;
        let finding = self.check(Setting { unroll, with_undef: false })?;
        if !self.options.undef || !matches!(finding, Finding::Proved | Finding::Bounded(_)) {
            return Ok(finding);
        }
        Ok(match self.check(Setting { unroll, with_undef: true }) {
            Ok(Finding::Proved) => finding,
            Ok(Finding::Bounded(limit)) if let Finding::Bounded(bound) = finding => {
                Finding::Bounded(format!("{bound}, and {limit}"))
            }
            Ok(Finding::Refuted(found)) => Finding::Refuted(Counterexample {
                summary: format!("if an input is undef, {}", found.summary),
                ..found
            }),
            Err(Stop::TooLarge | Stop::GaveUp(GaveUp::Budget)) => {
                Finding::Unknown("it holds unless an input is undef; for that case the budget ran out".to_owned())
            }
            other => other?,
        })
    }

    fn check(&self, setting: Setting) -> Result<Finding> {
        let (t, budget) = (&Terms::new(None), self.budget);
        let query = Query::new(t, self.pair, setting, budget)?;
        let Some(suspect) = Search::new(t, &query.world.choices.hints, &query.proof(), budget)?.run(None)? else {
            return if setting.with_undef { Ok(Finding::Proved) } else { self.extent_of_proof(&query) };
        };
        let mut search = Search::new(t, &query.world.choices.hints, &query.refutation(), budget)?;
        let model = match search.run(Some(suspect.clone())) {
            Ok(Some(model)) => model,
            Ok(None) if setting.with_undef && self.holds_for_whole_undef(&query) => {
                return Ok(Finding::Bounded("for inputs that are not undef in part".to_owned()));
            }
            Ok(None) | Err(GaveUp::Budget) => {
                return Ok(Finding::Unknown(format!("a difference hangs on {}", query.doubt_about(suspect))));
            }
            Err(cancelled) => return Err(cancelled.into()),
        };
        // A counterexample in hand is not given up for want of budget.
        let spare = Budget::new(self.options.budget / 20 + 50_000, &budget.cancel);
        let small = Search::new(t, &query.world.choices.hints, &query.refutation(), &spare)
            .map(|mut search| search.shrink(model.clone()));
        let replayed =
            small.into_iter().chain([model]).find_map(|model| self.interpret(model, setting, self.options.budget));
        budget.cancel.check().map_err(|_| GaveUp::Cancelled)?;
        Ok(replayed.map_or_else(
            || Finding::Unknown("the solver's counterexample did not replay".to_owned()),
            Finding::Refuted,
        ))
    }

    /// Whether there is a proof if an undef input can always have every value.
    fn holds_for_whole_undef(&self, query: &Query) -> bool {
        let problem = Problem { partial_undef: false, ..query.proof() };
        let search = Search::new(query.t, &query.world.choices.hints, &problem, self.budget);
        matches!(search.and_then(|mut search| search.run(None)), Ok(None))
    }

    /// No run within the bound goes wrong. That is a proof if no run can exceed the bound.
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
            Finding::Bounded(format!("for up to {} iterations of each loop", self.options.unroll + 1))
        } else {
            Finding::Unknown(format!(
                "the source never ends within {} iterations of its loops",
                self.options.unroll + 1
            ))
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
        let mut search = Search::new(t, &query.world.choices.hints, &problem, budget).ok()?;
        let choices = search.run(None).ok()??;
        counterexample::render(self.pair, &query, inputs, search.with_source_choices(choices))
    }

    /// The query whose unsatisfiability is the bounded proof, as SMT-LIB.
    pub fn script(&self) -> Result<String> {
        let t = &Terms::new(None);
        let query = Query::new(t, self.pair, Setting { unroll: self.options.unroll, with_undef: false }, self.budget)?;
        let Problem { premise, axioms, violations, .. } = query.proof();
        let axioms = axioms.into_iter().filter(|&axiom| !t.chosen(axiom).contains(Chosen::BY_SOURCE));
        Ok(crate::smt::term::script(t, t.all([t.all(axioms), premise, t.any(violations)])))
    }
}
