//! One encoding of a pair, and the questions that are put to it.

use rustc_hash::FxHashMap;

use super::obligations::{Failure, Obligation, obligations};
use crate::semantics::{Behaviour, Looping, Pair, Result, World};
use crate::smt::solve::{Budget, Problem};
use crate::smt::term::{Chosen, FALSE, Model, TRUE, Term, Terms, Values};

#[derive(Clone, Copy)]
pub struct Setting {
    pub looping: Looping,
    /// Whether arguments may be undef. Such a query takes the one without them to be proved.
    pub with_undef: bool,
}

pub struct Query<'t> {
    pub t: &'t Terms,
    pub world: World<'t>,
    /// The source's, then the target's.
    pub behaviours: [Behaviour; 2],
    pub obligations: Vec<Obligation>,
    /// That the source has no undefined behaviour.
    pub is_defined: Term,
    /// That a loop of the source runs past its bound.
    pub is_unfinished: Term,
    switches: Option<Vec<Term>>,
}

impl<'t> Query<'t> {
    pub fn new(t: &'t Terms, pair: &Pair, setting: Setting, budget: &'t Budget) -> Result<Self> {
        let (mut world, behaviours) = pair.run(t, setting.looping, setting.with_undef, budget)?;
        let obligations = obligations(pair, &mut world, &behaviours)?;
        let is_defined = t.not(t.any(behaviours[0].undefined.iter().map(|fault| fault.condition)));
        let is_unfinished = t.any(behaviours[0].unfinished.iter().copied());
        let mut query = Self { t, world, behaviours, obligations, is_defined, is_unfinished, switches: None };
        if setting.with_undef && !t.is_interpreting() {
            query.focus_on_undef();
        }
        if setting.looping == Looping::Induct {
            query.commit_before_loops();
        }
        query.world.pay(0)?;
        Ok(query)
    }

    /// An undef input that the target looks at only once is no different from some defined value.
    fn focus_on_undef(&mut self) {
        let (t, world) = (self.t, &self.world);
        let conditions: Vec<Term> = self.obligations.iter().map(|obligation| obligation.condition).collect();
        let mut looks = FxHashMap::<u64, u32>::default();
        for choice in t.choices_in(&conditions, Chosen::BY_TARGET) {
            *looks.entry(world.hints.sites[&choice].origin).or_default() += 1;
        }
        let matters =
            |origin| world.checked_origins.contains(origin) || looks.get(origin).is_some_and(|&count| count > 1);
        let switches: Vec<Term> =
            world.undef_inputs.iter().filter(|(_, origin)| matters(origin)).map(|&(is_undef, _)| is_undef).collect();
        let harmless =
            world.undef_inputs.iter().map(|&(is_undef, _)| is_undef).filter(|is_undef| !switches.contains(is_undef));
        self.is_defined = t.and_not(self.is_defined, t.any(harmless));
        if switches.is_empty() {
            self.obligations.clear();
        }
        self.switches = Some(switches);
    }

    /// What the source picks before a loop must serve for all its iterations, not just the one that is
    /// looked at. So it is fixed now, to something that the target has picked by then.
    fn commit_before_loops(&mut self) {
        let (t, [source, target]) = (self.t, &self.behaviours);
        let mut roots: Vec<Term> =
            self.obligations.iter().map(|obligation| obligation.condition).chain([self.is_defined]).collect();
        let candidates = self.world.hints.candidates(t, &roots);
        t.replace_choices(&mut roots, Chosen::BY_SOURCE, |choice| {
            let next_loop = source.loop_starts.iter().find(|&&(_, start)| choice.index() < start);
            let Some(&(index, _)) = next_loop.filter(|_| !t.chosen(choice).contains(Chosen::EACH_USE)) else {
                return choice;
            };
            let deadline = target.loop_starts.iter().find(|&&(own, _)| own == index).map_or(0, |&(_, start)| start);
            let is_in_time = |term: &Term| term.index() < deadline;
            candidates[&choice].iter().copied().find(is_in_time).unwrap_or(self.world.hints.sites[&choice].fallback)
        });
        self.is_defined = roots.pop().expect("it was put last");
        self.obligations.iter_mut().zip(roots).for_each(|(obligation, condition)| obligation.condition = condition);
    }

    /// With no solution, the target refines the source.
    pub fn proof(&self) -> Problem {
        Problem {
            premise: self.t.and_not(self.is_defined, self.is_unfinished),
            axioms: self.world.objects.axioms.clone(),
            violations: self.obligations.iter().map(|obligation| obligation.condition).collect(),
            switches: self.switches.clone(),
        }
    }

    /// Any solution is a counterexample that rests on no approximation.
    pub fn refutation(&self) -> Problem {
        let (t, proof) = (self.t, self.proof());
        let premise = t.and_not(proof.premise, t.any(self.world.doubts.iter().map(|doubt| doubt.condition)));
        let certain = self
            .obligations
            .iter()
            .filter(|obligation| premise != FALSE && !matches!(obligation.failure, Failure::Doubtful(_)));
        // Passes duplicate float operations as if each copy gave the same NaN.
        let both_pick_nans = self.both_pick_nans();
        let violation = |obligation: &Obligation| match obligation.failure {
            Failure::OtherValue(_) => t.and_not(obligation.condition, both_pick_nans),
            _ => obligation.condition,
        };
        Problem { premise, violations: certain.map(violation).collect(), ..proof }
    }

    fn both_pick_nans(&self) -> Term {
        self.t.all(self.behaviours.iter().map(|side| self.t.any(side.nans.iter().copied())))
    }

    /// Why a solution of [`Self::proof`] is no counterexample.
    pub fn doubt_about(&self, model: Model) -> String {
        let mut values = Values::new(self.t, model);
        let blanket = self.world.doubts.iter().find(|doubt| doubt.condition == TRUE);
        let doubt = blanket.or_else(|| self.world.doubts.iter().find(|doubt| values.holds(doubt.condition)));
        let mut doubtful = self.obligations.iter().filter_map(|obligation| match &obligation.failure {
            Failure::Doubtful(reason) => Some((obligation.condition, reason)),
            _ => None,
        });
        let reason = doubt
            .map(|doubt| &doubt.reason)
            .or_else(|| doubtful.find(|&(condition, _)| values.holds(condition)).map(|(_, reason)| reason));
        if reason.is_none() && values.holds(self.both_pick_nans()) {
            return "the bits of a NaN that both sides compute".to_owned();
        }
        reason
            .or(self.world.doubts.first().map(|doubt| &doubt.reason))
            .map_or("an approximation".into(), ToString::to_string)
    }
}
