//! One encoding of a pair, and the questions that are put to it.

use rustc_hash::FxHashMap;

use super::obligations::{Failure, obligations};
use super::violations::{Violation, violations};
use crate::semantics::{Approximation, Behaviour, Machine, Mode, Pair, Result, Unroll, Walker, World};
use crate::smt::solve::{Budget, Problem, independent};
use crate::smt::term::{Chosen, FALSE, Model, TRUE, Term, Terms, Values};

#[derive(Clone, Copy)]
pub struct Setting {
    /// How many times a loop may go round after the first.
    pub unroll: u32,
    /// Whether inputs may be undef. Such a query takes the one without them to be proved.
    pub with_undef: bool,
}

pub struct Query<'t> {
    pub t: &'t Terms,
    pub world: World<'t>,
    /// The source's, then the target's.
    pub behaviours: [Behaviour; 2],
    pub violations: Vec<Violation>,
    /// That the source has no undefined behaviour.
    pub is_defined: Term,
    /// That a loop of the source runs past its bound.
    pub is_unfinished: Term,
    switches: Option<Vec<Term>>,
}

impl<'t> Query<'t> {
    pub fn new(t: &'t Terms, pair: &'t Pair, setting: Setting, budget: &'t Budget) -> Result<Self> {
        let (mut world, fuel) =
            (World::new(t, budget, pair, Mode::Exact, setting.with_undef), if t.is_interpreting() { 400 } else { 130 });
        // The target may go round once more, since a rotated or peeled loop is an iteration ahead of its counterpart.
        let mut looping = Unroll { bound: setting.unroll + 1, fuel: 2 * fuel };
        let target = Walker::run(Machine::new(&mut world, pair, None, None), &pair.target.schedule, &mut looping)?;
        let mut looping = Unroll { bound: setting.unroll, fuel };
        let source =
            Walker::run(Machine::new(&mut world, pair, Some(&target), None), &pair.source.schedule, &mut looping)?;
        source.gaps.iter().for_each(|(condition, reason)| world.doubt(*condition, reason.clone()));
        let obligations = obligations(pair, &mut world, [&source, &target])?;
        let (violations, behaviours) = (violations(&mut world, obligations), [source, target]);
        let is_defined = t.not(t.any(behaviours[0].undefined.iter().map(|fault| t.and(fault.guard, fault.condition))));
        let is_unfinished = t.any(behaviours[0].unfinished.iter().copied());
        let mut query = Self { t, world, behaviours, violations, is_defined, is_unfinished, switches: None };
        if setting.with_undef && !t.is_interpreting() {
            query.focus_on_undef();
        }
        query.world.pay(0)?;
        Ok(query)
    }

    fn conditions(&self) -> Vec<Term> {
        self.violations.iter().map(|violation| violation.condition).collect()
    }

    /// How many of the target's choices in `conditions` there are of each origin.
    fn looks(&self, conditions: &[Term]) -> FxHashMap<u64, u32> {
        let mut looks = FxHashMap::<u64, u32>::default();
        for choice in self.t.choices_in(conditions, Chosen::BY_TARGET) {
            *looks.entry(self.world.choices.hints.sites[&choice].origin).or_default() += 1;
        }
        looks
    }

    /// An undef input that the target looks at only once is no different from some defined value. That holds for each
    /// value that is compared on its own too, since the source chooses anew for each.
    fn focus_on_undef(&mut self) {
        let (conditions, choices) = (self.conditions(), &self.world.choices);
        let mut is_settled = vec![false; conditions.len()];
        for members in independent(self.t, &conditions) {
            let is_of_value =
                |&at: &usize| matches!(self.violations[at].failure, Failure::MorePoison(_) | Failure::OtherValue(_));
            let looks = self.looks(&members.iter().map(|&at| conditions[at]).collect::<Vec<_>>());
            let is_single = |(_, origin): &(Term, u64)| looks.get(origin).is_none_or(|&count| count == 1);
            if members.iter().all(is_of_value) && choices.undef_inputs.iter().all(is_single) {
                members.into_iter().for_each(|at| is_settled[at] = true);
            }
        }
        let mut is_settled = is_settled.into_iter();
        self.violations.retain(|_| is_settled.next() == Some(false));
        let (t, world, looks) = (self.t, &self.world, self.looks(&self.conditions()));
        let matters = |origin| {
            world.choices.checked_origins.contains(origin) || looks.get(origin).is_some_and(|&count| count > 1)
        };
        let switches: Vec<Term> = world
            .choices
            .undef_inputs
            .iter()
            .filter(|(_, origin)| matters(origin))
            .map(|&(is_undef, _)| is_undef)
            .collect();
        let harmless = world
            .choices
            .undef_inputs
            .iter()
            .map(|&(is_undef, _)| is_undef)
            .filter(|is_undef| !switches.contains(is_undef));
        self.is_defined = t.and_not(self.is_defined, t.any(harmless));
        if switches.is_empty() {
            self.violations.clear();
        }
        self.switches = Some(switches);
    }

    /// With no solution, the target refines the source.
    pub fn proof(&self) -> Problem {
        Problem {
            premise: self.t.and_not(self.is_defined, self.is_unfinished),
            axioms: self.world.objects.axioms.clone(),
            violations: self.conditions(),
            switches: self.switches.clone(),
            partial_undef: true,
        }
    }

    /// Any solution is a counterexample that rests on no approximation.
    pub fn refutation(&self) -> Problem {
        let (t, proof) = (self.t, self.proof());
        let premise = t.and_not(proof.premise, t.any(self.world.doubts.iter().map(|doubt| doubt.0)));
        let certain = self
            .violations
            .iter()
            .filter(|violation| premise != FALSE && !matches!(violation.failure, Failure::Doubtful(_)));
        // Passes duplicate float operations as if each copy gave the same NaN.
        let both_pick_nans = self.both_pick_nans();
        let violation = |violation: &Violation| match violation.failure {
            Failure::OtherValue(_) => t.and_not(violation.condition, both_pick_nans),
            _ => violation.condition,
        };
        Problem { premise, violations: certain.map(violation).collect(), partial_undef: false, ..proof }
    }

    fn both_pick_nans(&self) -> Term {
        self.t.all(self.behaviours.iter().map(|side| self.t.any(side.nans.iter().copied())))
    }

    /// Why a solution of [`Self::proof`] is no counterexample.
    pub fn doubt_about(&self, model: Model) -> String {
        let mut values = Values::new(self.t, model);
        let blanket = self.world.doubts.iter().find(|doubt| doubt.0 == TRUE);
        let doubt = blanket.or_else(|| self.world.doubts.iter().find(|doubt| values.holds(doubt.0)));
        let mut doubtful = self.violations.iter().filter_map(|violation| match &violation.failure {
            Failure::Doubtful(reason) => Some((violation.condition, reason)),
            _ => None,
        });
        let reason = doubt
            .map(|doubt| &doubt.1)
            .or_else(|| doubtful.find(|&(condition, _)| values.holds(condition)).map(|(_, reason)| reason));
        if reason.is_none() && values.holds(self.both_pick_nans()) {
            return Approximation::NanBits.to_string();
        }
        reason.unwrap_or(&Approximation::PartlyUndef).to_string()
    }
}
