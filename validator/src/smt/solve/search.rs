//! The search for inputs, and choices of the target, that break refinement whatever the source chooses.
//!
//! The source's choices are replaced by guesses. If that leaves nothing to satisfy, it is a proof.
//! A solution is checked against all choices, and one that defeats it joins the guesses.

use std::rc::Rc;

use rir_ir::ApInt;
use rustc_hash::FxHashMap;

use super::hints::Candidates;
use super::{Budget, GaveUp, Hints, satisfy};
use crate::smt::term::{Chosen, Domain, FALSE, Model, Substitution, TRUE, Term, Terms, Values};

const SAMPLES: u64 = 48;
/// How many guesses one group of violations may gather.
const MAX_GUESSES: usize = 24;
/// More groups than this are put to the solver several at a time.
const MAX_QUERIES: usize = 32;

#[derive(Clone)]
pub struct Problem {
    /// The source is well behaved.
    pub premise: Term,
    /// True of every world.
    pub axioms: Vec<Term>,
    pub violations: Vec<Term>,
    /// If given, a violation counts only when one of these that occurs in it holds.
    pub switches: Option<Vec<Term>>,
    /// Whether an undef input may have only some values. The worst case is that it has just those that the target
    /// picks, so the source must pick among them.
    pub partial_undef: bool,
}

/// Violations that share choices of the source, and so must be answered together.
struct Group {
    /// The premise and one of the violations.
    claim: Term,
    /// The claim under each guess so far.
    instances: Term,
    guesses: usize,
}

pub struct Search<'a> {
    t: &'a Terms,
    budget: &'a Budget,
    candidates: Candidates,
    axioms: Vec<Term>,
    groups: Vec<Group>,
    /// The choices with this flag can be nothing but their candidates.
    confined: Chosen,
}

fn instance(t: &Terms, term: Term, guess: &Substitution) -> Term {
    let mut term = [term];
    t.replace_choices(&mut term, Chosen::BY_SOURCE, |choice| guess.get(&choice).copied().unwrap_or(choice));
    term[0]
}

/// The positions of the violations, in groups no two of which share a choice of the source.
pub fn independent(t: &Terms, violations: &[Term]) -> Vec<Vec<usize>> {
    let mut owner = FxHashMap::<Term, usize>::default();
    let mut groups: Vec<(Vec<usize>, Vec<Term>)> = Vec::new();
    for (position, &violation) in violations.iter().enumerate() {
        let (mut members, mut choices) = (vec![position], t.choices_in(&[violation], Chosen::BY_SOURCE));
        for index in 0..choices.len() {
            if let Some(&group) = owner.get(&choices[index]) {
                members.append(&mut groups[group].0);
                choices.append(&mut groups[group].1);
            }
        }
        choices.sort_unstable();
        choices.dedup();
        owner.extend(choices.iter().map(|&choice| (choice, groups.len())));
        groups.push((members, choices));
    }
    groups.into_iter().map(|(members, _)| members).filter(|members| !members.is_empty()).collect()
}

impl<'a> Search<'a> {
    pub fn new(t: &'a Terms, hints: &Hints, problem: &Problem, budget: &'a Budget) -> Result<Self, GaveUp> {
        let roots = [&problem.violations[..], &[problem.premise]].concat();
        let mut candidates = hints.candidates(t, &roots);
        let likeliest: Substitution = candidates.iter().map(|(&choice, terms)| (choice, terms[0])).collect();
        let confined = if problem.partial_undef { Chosen::OF_INPUT } else { Chosen::empty() };
        let solved = if likeliest.is_empty() { Substitution::default() } else { hints.solved(t, &likeliest, confined) };
        for (choice, terms) in &mut candidates {
            terms.insert(1, solved[choice]);
        }
        let premise = instance(t, problem.premise, &likeliest);
        let (mut groups, mut shapes) = (Vec::new(), rustc_hash::FxHashSet::default());
        let mut seen = rustc_hash::FxHashSet::default();
        for members in independent(t, &problem.violations) {
            let (before, mut violation) = (t.count(), t.any(members.into_iter().map(|at| problem.violations[at])));
            if !seen.insert(violation) {
                continue;
            }
            let guessed = instance(t, violation, &likeliest);
            if guessed == FALSE {
                continue;
            }
            let mut switch = TRUE;
            if let Some(switches) = &problem.switches {
                let cone = t.cone(&[violation], |_| true);
                switch = t.any(switches.iter().copied().filter(|switch| cone.binary_search(switch).is_ok()));
                violation = t.and(switch, violation);
            }
            let claim = t.and(problem.premise, violation);
            // The lanes of a vector mostly pose one question over again.
            if problem.axioms.is_empty() && problem.premise == TRUE && !shapes.insert(t.shape(claim)) {
                continue;
            }
            let mut instances = t.propagate(t.all([premise, switch, guessed]));
            if instances != FALSE && solved != likeliest {
                instances = t.propagate(t.and(instances, instance(t, claim, &solved)));
            }
            budget.spend((t.count() - before) as u64 * Budget::PER_NEW_TERM + t.count() as u64)?;
            if instances != FALSE {
                groups.push(Group { claim, instances, guesses: 2 });
            }
        }
        let mut axioms = problem.axioms.clone();
        if !groups.is_empty() {
            t.replace_choices(&mut axioms, Chosen::BY_SOURCE, |choice| {
                likeliest.get(&choice).copied().unwrap_or(hints.sites[&choice].fallback)
            });
        }
        Ok(Self { t, budget, candidates, axioms, groups, confined })
    }

    /// A counterexample, or `None` if there is none. `seed` is tried first.
    pub fn run(&mut self, seed: Option<Model>) -> Result<Option<Model>, GaveUp> {
        if self.groups.is_empty() {
            return Ok(None);
        }
        let landmarks = self.landmarks();
        for model in seed.into_iter().chain((0..SAMPLES).map(|seed| Model::random(seed, &landmarks))) {
            if let Some(found) = self.try_model(model)? {
                return Ok(Some(found));
            }
        }
        self.batch();
        // A hard group must not hide an easy counterexample in a later one.
        let mut open = Vec::new();
        for index in 0..self.groups.len() {
            let shares = if self.groups.len() == 1 { 1 } else { 8.max(2 * self.groups.len() as u64) };
            match self.budget.with_share(shares, || self.solve(index)) {
                Ok(None) => {}
                Err(GaveUp::Budget) if shares > 1 => open.push(index),
                other => return other,
            }
        }
        open.into_iter().map(|index| self.solve(index)).find(|result| !matches!(result, Ok(None))).unwrap_or(Ok(None))
    }

    fn batch(&mut self) {
        let t = self.t;
        let is_plain = |group: &mut Group| !t.chosen(group.claim).contains(Chosen::BY_SOURCE);
        if self.groups.len() > MAX_QUERIES {
            let plain: Vec<Term> = self.groups.extract_if(.., is_plain).map(|group| group.instances).collect();
            let batches = plain.chunks(plain.len() / MAX_QUERIES + 1).map(|batch| t.any(batch.iter().copied()));
            self.groups.extend(batches.map(|claim| Group { claim, instances: claim, guesses: 0 }));
        }
    }

    fn landmarks(&self) -> Rc<[ApInt]> {
        let roots: Vec<Term> = self.groups.iter().map(|group| group.instances).collect();
        let constants = self.t.cone(&roots, |_| true).into_iter().filter_map(|term| self.t.value(term));
        constants.filter(|value| value.width() > 1).collect()
    }

    /// The model, with all that was read of it, if it is a counterexample.
    fn try_model(&mut self, model: Model) -> Result<Option<Model>, GaveUp> {
        let mut values = Values::new(self.t, model);
        let hit = (0..self.groups.len()).find(|&index| values.holds(self.groups[index].instances));
        let hit = hit.filter(|_| self.axioms.iter().all(|&axiom| values.holds(axiom)));
        self.budget.spend(values.work() as u64 * Budget::PER_TERM)?;
        match hit {
            Some(index) if self.groups[index].guesses < MAX_GUESSES => self.confirm(index, values),
            _ => Ok(None),
        }
    }

    fn solve(&mut self, index: usize) -> Result<Option<Model>, GaveUp> {
        while let Some(model) = satisfy(self.t, self.groups[index].instances, &self.axioms, self.budget)? {
            if self.groups[index].guesses >= 2 * MAX_GUESSES {
                return Err(GaveUp::Budget);
            }
            if let Some(found) = self.confirm(index, Values::new(self.t, model))? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The model if no choice of the source escapes it; else that choice is added to the guesses.
    fn confirm(&mut self, index: usize, mut values: Values) -> Result<Option<Model>, GaveUp> {
        let (t, claim) = (self.t, self.groups[index].claim);
        let choices = t.choices_in(&[claim], Chosen::BY_SOURCE);
        let mut options = |choice| self.candidates[choice].iter().map(|&term| (term, values.get(term))).collect();
        let options: Vec<Vec<(Term, ApInt)>> = choices.iter().map(&mut options).collect();
        let before = t.count();
        let escape = t.not(t.specialise(claim, &mut values.model, Chosen::BY_SOURCE));
        let relevant = t.choices_in(&[escape], Chosen::BY_SOURCE);
        let is_relevant = |choice: &Term| relevant.binary_search(choice).is_ok();
        let among = |(&choice, options): (&Term, &Vec<(Term, ApInt)>)| {
            t.any(options.iter().map(|(_, value)| t.eq(choice, t.constant(value.clone()))))
        };
        let is_confined = |choice: &Term| is_relevant(choice) && t.chosen(*choice).intersects(self.confined);
        let escape =
            t.and(escape, t.all(choices.iter().zip(&options).filter(|(choice, _)| is_confined(choice)).map(among)));
        let Some(free) = satisfy(t, escape, &[], self.budget)? else { return Ok(Some(values.model)) };
        let restricted = t.all(choices.iter().zip(&options).filter(|(choice, _)| is_relevant(choice)).map(among));
        let mut answer = satisfy(t, t.and(escape, restricted), &[], self.budget)?.unwrap_or(free);
        // A term of the target in place of a number makes the guess hold for other inputs too.
        let mut guess = Substitution::default();
        for (&choice, options) in choices.iter().zip(&options) {
            let symbol = t.symbol(choice).expect("a choice is a symbol");
            let own = answer.get(&symbol, t.width(choice), &[]);
            let works = |(_, value): &&(Term, ApInt)| {
                answer.set(&symbol, &[], value.clone());
                !is_relevant(&choice) || *value == own || Values::new(t, answer.clone()).holds(escape)
            };
            let term = options.iter().find(works).map(|&(term, _)| term).unwrap_or_else(|| {
                answer.set(&symbol, &[], own.clone());
                t.constant(own)
            });
            guess.insert(choice, term);
        }
        let group = &mut self.groups[index];
        group.instances = t.and(group.instances, instance(t, claim, &guess));
        group.guesses += 1;
        let checking = (relevant.len() as u64).pow(2) * Budget::PER_TERM;
        self.budget.spend((t.count() - before) as u64 * Budget::PER_NEW_TERM + checking)?;
        Ok(None)
    }

    /// A counterexample with the source's likeliest choices filled in, to be shown.
    pub fn with_source_choices(&self, model: Model) -> Model {
        let mut values = Values::new(self.t, model);
        for (&choice, terms) in &self.candidates {
            let value = values.get(terms[0]);
            values.model.set(&self.t.symbol(choice).expect("a choice is a symbol"), &[], value);
        }
        values.model
    }

    /// Makes the inputs of a counterexample as plain and as small as they can be, one at a time.
    pub fn shrink(&mut self, mut model: Model) -> Model {
        let t = self.t;
        let roots: Vec<Term> = self.groups.iter().map(|group| group.claim).collect();
        model.settle();
        for term in t.cone(&roots, |_| true) {
            let Some(symbol) = t.symbol(term).filter(|symbol| !symbol.chosen.contains(Chosen::BY_SOURCE)) else {
                continue;
            };
            let mut values = Values::new(t, model.clone());
            let args: Vec<ApInt> = t.node(term).args().iter().map(|&arg| values.get(arg)).collect();
            let now = values.get(term);
            for value in smaller(&now, symbol.domain, Model::plain(&symbol, now.width(), &args)) {
                let mut trial = model.clone();
                trial.set(&symbol, &args, value);
                match self.try_model(trial) {
                    Ok(Some(smaller)) => {
                        model = smaller;
                        break;
                    }
                    Ok(None) => {}
                    Err(_) => return model,
                }
            }
        }
        model
    }
}

/// Values to try in place of `now`, the simplest first.
fn smaller(now: &ApInt, domain: Domain, plain: ApInt) -> Vec<ApInt> {
    let width = now.width();
    let mut values = vec![plain];
    match domain {
        Domain::Integer | Domain::Offset => {
            values.extend([1, -1, 2, 3, 4, -2, 8].map(|value| ApInt::from_i64(width, value)));
            values.extend([ApInt::signed_min(width), ApInt::signed_max(width)]);
            values.extend([4, 8, 16, 32].map(|bits| now & ApInt::low_bits(width, bits)));
        }
        Domain::Float(kind) if kind.width() == width => {
            values.extend([1.0, -0.0, -1.0, 2.0].map(|value| rir_ir::Float::from_f64(kind, value).to_bits()));
        }
        _ => {}
    }
    values.into_iter().take_while(|value| value != now).collect()
}
