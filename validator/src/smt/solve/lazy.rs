//! Showing that a claim contradicts a few of very many facts, without looking at the others.
//!
//! The solver first sees only how the claim is made of atoms. Each solution is then evaluated, and what it gets wrong
//! about the symbols in focus is added: the circuit of an atom, or a fact that it breaks. When nothing near the focus
//! is wrong the search gives up, so it proves but never refutes. Two uses of one function are unrelated here.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::blast::{Blaster, Laziness};
use super::linear::{self, Answer};
use super::{Budget, GaveUp};
use crate::smt::term::{FALSE, Model, TRUE, Term, Terms, Values};

/// How many of the claim's newest atoms may bring in further symbols, and how many facts about a symbol are looked at.
const MAX_LINKS: usize = 32;
const MAX_FACTS: usize = 400;
/// Linear arithmetic seldom finds late what it has not found early.
const LINEAR_TICKS: u64 = 100_000;
/// How many facts it is given in one round.
const LINEAR_PER_ROUND: usize = 3;
const MAX_ROUNDS: usize = 40;
/// How many atoms that are only loosely tied to the focus are added in one round.
const LOOSE_PER_ROUND: usize = 6;

/// Conditions that never hold under their guards.
#[derive(Default)]
pub struct Facts {
    /// The guards under which each condition is ruled out.
    guards: FxHashMap<Term, Vec<Term>>,
    count: usize,
    /// The conditions, in the order in which they came.
    conditions: Vec<Term>,
    /// How many of them are in the two indexes, which are filled only when needed.
    indexed: [usize; 2],
    by_atom: FxHashMap<Term, Vec<Term>>,
    by_symbol: FxHashMap<Term, Vec<Term>>,
    supports: FxHashMap<Term, Rc<[Term]>>,
}

impl Facts {
    pub fn rule_out(&mut self, guard: Term, condition: Term) {
        let guards = self.guards.entry(condition).or_default();
        if guards.is_empty() {
            self.conditions.push(condition);
        }
        if guards.last() != Some(&guard) {
            guards.push(guard);
            self.count += 1;
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn guards_of(&self, condition: Term) -> &[Term] {
        self.guards.get(&condition).map_or(&[], Vec::as_slice)
    }

    /// The condition under its guards, or any of its atoms under theirs. A fact often holds only of what is not poison,
    /// and another says that it is not.
    pub fn ruled_out(&self, t: &Terms, condition: Term) -> Term {
        let own = |condition| t.and(t.any(self.guards_of(condition).iter().copied()), condition);
        let parts = if t.is_connective(condition) { t.conjuncts(condition, true) } else { Vec::new() };
        let opposites = parts.into_iter().take(4).map(|(part, holds)| own(t.not_if(holds, part)));
        t.or(own(condition), t.any(opposites))
    }

    pub fn conditions(&self) -> &[Term] {
        &self.conditions
    }

    /// The conditions in which an atom occurs.
    pub fn with_atom(&mut self, t: &Terms, atom: Term) -> &[Term] {
        for &condition in &self.conditions[self.indexed[0]..] {
            t.atoms(condition).into_iter().for_each(|atom| self.by_atom.entry(atom).or_default().push(condition));
        }
        self.indexed[0] = self.conditions.len();
        self.by_atom.get(&atom).map_or(&[], Vec::as_slice)
    }

    pub fn with_symbol(&mut self, t: &Terms, symbol: Term) -> &[Term] {
        for index in self.indexed[1]..self.conditions.len() {
            let condition = self.conditions[index];
            for &symbol in self.support(t, condition).iter() {
                self.by_symbol.entry(symbol).or_default().push(condition);
            }
        }
        self.indexed[1] = self.conditions.len();
        self.by_symbol.get(&symbol).map_or(&[], Vec::as_slice)
    }

    /// The symbols that a term is computed from, sorted. Conditions inside its operands do not count.
    pub fn support(&mut self, t: &Terms, root: Term) -> Rc<[Term]> {
        let find = || {
            let mut work = if t.width(root) == 1 { t.atoms(root) } else { vec![root] };
            let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
            while let Some(term) = work.pop() {
                match t.subject_of_varies(term) {
                    _ if !seen.insert(term) => {}
                    Some(subject) if t.width(subject) == 1 => work.extend(t.atoms(subject)),
                    Some(subject) => work.push(subject),
                    None if t.symbol(term).is_some() => found.push(term),
                    None => work.extend(t.node(term).args().iter().filter(|&&arg| t.width(arg) > 1)),
                }
            }
            found.sort_unstable();
            found.into()
        };
        Rc::clone(self.supports.entry(root).or_insert_with(find))
    }
}

/// How closely something is tied to the symbols in focus.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    /// It speaks of nothing else.
    Within,
    Touching,
    Apart,
}

enum Addition {
    Circuit(Term),
    Fact(Term),
}

struct Search<'a> {
    t: &'a Terms,
    facts: &'a mut Facts,
    blaster: Blaster<'a>,
    symbols: FxHashSet<Term>,
    /// The atoms of the claim.
    own: FxHashSet<Term>,
    loaded: FxHashSet<Term>,
}

/// Whether `claim` cannot hold. The reason is expected to lie in the symbols of the atoms in `focus`.
pub fn is_contradictory(
    t: &Terms,
    facts: &mut Facts,
    claim: Term,
    focus: &[Term],
    budget: &Budget,
) -> Result<bool, GaveUp> {
    if claim == FALSE {
        return Ok(true);
    }
    if linear::applies(t, focus) {
        match budget
            .with_limit(LINEAR_TICKS.min(budget.left() / 2), || by_linear_arithmetic(t, facts, claim, focus, budget))
        {
            Ok(Some(is_contradictory)) => return Ok(is_contradictory),
            Ok(None) | Err(GaveUp::Budget) => {}
            Err(cancelled) => return Err(cancelled),
        }
    }
    by_circuits(t, facts, claim, focus, budget)
}

/// `None` if circuits may know better.
fn by_linear_arithmetic(
    t: &Terms,
    facts: &mut Facts,
    claim: Term,
    focus: &[Term],
    budget: &Budget,
) -> Result<Option<bool>, GaveUp> {
    let (own, mut symbols) = (t.atoms(claim), BTreeSet::new());
    focus.iter().for_each(|&atom| symbols.extend(facts.support(t, atom).iter().copied()));
    // What the claim compares the symbols in focus with bears on them too.
    let mut links: Vec<Rc<[Term]>> = own.iter().rev().take(MAX_LINKS).map(|&atom| facts.support(t, atom)).collect();
    links.retain(|support| support.iter().any(|symbol| symbols.contains(symbol)));
    symbols.extend(links.iter().flat_map(|support| support.iter()));
    let mut loaded: BTreeSet<Term> = own.iter().flat_map(|&atom| [atom, t.not(atom)]).chain([TRUE]).collect();
    loaded.retain(|&condition| !facts.guards_of(condition).is_empty());
    let mut search = linear::Search::new(t, budget)?;
    search.require(t.and_not(claim, t.any(loaded.iter().map(|&condition| facts.ruled_out(t, condition)))));
    for _ in 0..MAX_ROUNDS {
        let matters =
            &mut |atom| focus.contains(&atom) || facts.support(t, atom).iter().any(|symbol| symbols.contains(symbol));
        let (found, mut is_exact) = match search.solve(matters)? {
            Answer::Contradictory => return Ok(Some(true)),
            Answer::Undecided => return Ok(None),
            Answer::Solution { values, is_exact } => (values, is_exact),
        };
        let (mut values, mut broken) = (Values::new(t, Model::tame(1)), Vec::new());
        found.into_iter().for_each(|(term, value)| values.assume(term, value));
        for &symbol in &symbols {
            let about = facts.with_symbol(t, symbol);
            is_exact &= about.len() <= MAX_FACTS;
            broken.extend(about.iter().rev().take(MAX_FACTS).filter(|&it| !loaded.contains(it) && values.holds(*it)));
        }
        budget.spend(values.work() as u64 * Budget::PER_TERM)?;
        if broken.is_empty() {
            let is_about_variation = focus.iter().any(|&atom| t.subject_of_varies(atom).is_some());
            return Ok((is_exact && !is_about_variation).then_some(false));
        }
        // Those that bring in no other numbers come first, and of those the oldest, since invariants are.
        let is_new = |symbol: &&Term| t.width(**symbol) > 1 && !symbols.contains(symbol);
        broken.sort_by_cached_key(|&condition| (facts.support(t, condition).iter().filter(is_new).count(), condition));
        broken.dedup();
        for condition in broken.into_iter().take(LINEAR_PER_ROUND) {
            loaded.insert(condition);
            symbols.extend(facts.support(t, condition).iter().copied());
            search.require(t.not(facts.ruled_out(t, condition)));
        }
    }
    Ok(None)
}

fn by_circuits(t: &Terms, facts: &mut Facts, claim: Term, focus: &[Term], budget: &Budget) -> Result<bool, GaveUp> {
    let symbols = focus.iter().flat_map(|&atom| facts.support(t, atom).to_vec()).collect();
    let (blaster, own) = (Blaster::new(t, budget, Laziness::Atoms), t.atoms(claim).into_iter().collect());
    let mut search = Search { t, facts, blaster, symbols, own, loaded: FxHashSet::default() };
    budget.spend(Budget::PER_SOLVER)?;
    search.blaster.require(claim)?;
    search.load(TRUE)?;
    for &atom in focus {
        search.load_facts_about(atom)?;
    }
    for _ in 0..MAX_ROUNDS {
        if !search.blaster.solve()? {
            return Ok(true);
        }
        let mut values = Values::new(t, Model::tame(1));
        let additions = search.mistakes(&mut values);
        budget.spend(values.work() as u64 * Budget::PER_TERM)?;
        if additions.is_empty() {
            break;
        }
        additions.into_iter().try_for_each(|addition| search.add(addition, &mut values))?;
    }
    Ok(false)
}

impl Search<'_> {
    fn tie(&mut self, term: Term) -> Tie {
        let support = self.facts.support(self.t, term);
        match support.iter().filter(|symbol| self.symbols.contains(symbol)).count() {
            0 => Tie::Apart,
            shared if shared == support.len() => Tie::Within,
            _ => Tie::Touching,
        }
    }

    /// What the last solution gets wrong closest to the focus.
    fn mistakes(&mut self, values: &mut Values) -> Vec<Addition> {
        let t = self.t;
        let mut found = Vec::new();
        let free = self.blaster.free_values();
        let (atoms, others): (Vec<_>, Vec<_>) =
            free.into_iter().partition(|(term, _)| t.subject_of_varies(*term).is_some());
        atoms.iter().for_each(|(atom, value)| values.assume(*atom, value.clone()));
        for (term, value) in others {
            if t.symbol(term).is_none() && values.get(term) != value {
                // A free word is an operand of something that was spelled out.
                let tie = if t.width(term) > 1 { Tie::Within } else { self.tie(term) };
                found.push((tie, Addition::Circuit(term)));
            }
            values.assume(term, value);
        }
        for (atom, value) in atoms {
            let tie = self.tie(atom);
            if tie != Tie::Apart && t.meaning_of_varies(atom).is_some_and(|meaning| values.get(meaning) != value) {
                found.push((tie, Addition::Circuit(atom)));
            }
        }
        let mut symbols: Vec<Term> = self.symbols.iter().copied().collect();
        symbols.sort_unstable();
        let mut seen = FxHashSet::default();
        let is_about_variation = self.own.iter().any(|&atom| t.subject_of_varies(atom).is_some());
        for symbol in symbols {
            for condition in self.facts.with_symbol(t, symbol).to_vec() {
                if self.loaded.contains(&condition) || !seen.insert(condition) {
                    continue;
                }
                let meaning = is_about_variation.then(|| t.meaning_of_varies(condition)).flatten();
                if values.holds(meaning.unwrap_or(condition)) {
                    found.push((self.tie(condition).min(Tie::Touching), Addition::Fact(condition)));
                }
            }
        }
        // A guard often asks that something is not poison, which has no symbol in common with the focus.
        for &atom in &self.own {
            if !self.facts.guards_of(atom).is_empty() && !self.loaded.contains(&atom) && values.holds(atom) {
                found.extend(seen.insert(atom).then_some((Tie::Touching, Addition::Fact(atom))));
            }
        }
        // Of what is apart, only the claim's own atoms are worth a try.
        found.retain(|(tie, addition)| {
            *tie != Tie::Apart || matches!(addition, Addition::Circuit(atom) if self.own.contains(atom))
        });
        let Some(closest) = found.iter().map(|&(tie, _)| tie).min() else { return Vec::new() };
        found.retain(|&(tie, _)| tie == closest);
        // The newest come first, since they lie closest to the focus in the program.
        found.sort_by_key(|(_, Addition::Circuit(term) | Addition::Fact(term))| std::cmp::Reverse(*term));
        found.truncate(if closest == Tie::Within { 4 * LOOSE_PER_ROUND } else { LOOSE_PER_ROUND });
        found.into_iter().map(|(_, addition)| addition).collect()
    }

    fn add(&mut self, addition: Addition, values: &mut Values) -> Result<(), GaveUp> {
        match addition {
            Addition::Fact(condition) => self.load(condition),
            Addition::Circuit(term) => {
                self.symbols.extend(self.facts.support(self.t, term).iter());
                self.blaster.correct(term, values)
            }
        }
    }

    fn load_facts_about(&mut self, atom: Term) -> Result<(), GaveUp> {
        self.facts
            .with_atom(self.t, atom)
            .to_vec()
            .into_iter()
            .rev()
            .take(16)
            .try_for_each(|condition| self.load(condition))
    }

    fn load(&mut self, condition: Term) -> Result<(), GaveUp> {
        let t = self.t;
        if !self.loaded.insert(condition) {
            return Ok(());
        }
        self.blaster.require(t.not(self.facts.ruled_out(t, condition)))
    }
}
