//! Satisfiability of terms without quantifiers.
//!
//! Functions, products, quotients and float operations start as free bits. Each solution is
//! checked by evaluation, and only what it got wrong is spelled out. So two multipliers with
//! equal operands are found equal without the solver seeing either.

use std::collections::hash_map::Entry;

use rir_ir::ApInt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blast::{Blaster, Laziness};
use super::{Budget, GaveUp, linear};
use crate::smt::term::{Arith, FALSE, Model, Op, Term, Terms, Values};

/// Inputs for which `claim` and the axioms hold.
pub fn satisfy(terms: &Terms, claim: Term, axioms: &[Term], budget: &Budget) -> Result<Option<Model>, GaveUp> {
    let claim = terms.propagate(claim);
    if claim == FALSE {
        return Ok(None);
    }
    if linear::is_promising(terms, &terms.atoms(claim)) {
        let whole = terms.all(axioms.iter().copied().chain([claim]));
        match budget.with_share(2, || linear::is_contradictory(terms, whole, budget)) {
            Ok(true) => return Ok(None),
            Err(GaveUp::Cancelled) => return Err(GaveUp::Cancelled),
            _ => {}
        }
    }
    Solver::new(terms, axioms, budget).solve(claim)
}

struct Solver<'a> {
    terms: &'a Terms,
    budget: &'a Budget,
    blaster: Blaster<'a>,
    /// Pairs already known to be equal for equal arguments.
    related: FxHashSet<(Term, Term)>,
    /// Facts that are added only once a solution breaks them.
    axioms: Vec<Term>,
    required: Vec<Term>,
}

impl<'a> Solver<'a> {
    fn new(terms: &'a Terms, axioms: &[Term], budget: &'a Budget) -> Self {
        let (blaster, axioms) = (Blaster::new(terms, budget, Laziness::HardOperations), axioms.to_vec());
        Self { terms, budget, blaster, related: FxHashSet::default(), axioms, required: Vec::new() }
    }

    fn require(&mut self, fact: Term) -> Result<(), GaveUp> {
        self.blaster.require(fact)?;
        self.required.push(fact);
        Ok(())
    }

    /// A model of `claim`, which from then on is required.
    fn solve(&mut self, claim: Term) -> Result<Option<Model>, GaveUp> {
        self.require(claim)?;
        while self.blaster.solve()? {
            let mut values = Values::new(self.terms, Model::default());
            let (lemmas, wrong) = self.read_solution(&mut values);
            let broken: Vec<Term> = self.axioms.extract_if(.., |axiom| !values.holds(*axiom)).collect();
            self.budget.spend(values.work() as u64 * Budget::PER_TERM)?;
            if broken.is_empty() && self.is_solution(&mut values) {
                return Ok(Some(values.model));
            }
            if lemmas.is_empty() {
                for term in wrong {
                    self.blaster.correct(term, &mut values)?;
                }
            }
            lemmas.into_iter().chain(broken).try_for_each(|fact| self.require(fact))?;
        }
        Ok(None)
    }

    /// Whether the inputs satisfy all that is required, whatever the solver made of the free operations.
    fn is_solution(&self, values: &mut Values) -> bool {
        self.required.iter().all(|&fact| values.holds(fact))
    }

    /// Fills in the model. Returns facts that the solution breaks, and the operations that it got wrong.
    fn read_solution(&mut self, values: &mut Values) -> (Vec<Term>, Vec<Term>) {
        let t = self.terms;
        let (mut lemmas, mut wrong) = (Vec::new(), Vec::new());
        let mut first_at: FxHashMap<(Op, u32, Vec<ApInt>), (Term, ApInt)> = FxHashMap::default();
        for (term, found) in self.blaster.free_values() {
            let node = t.node(term);
            let mut args: Vec<ApInt> = node.args().iter().map(|&arg| values.get(arg)).collect();
            if is_commutative(node.op) {
                args[..2].sort_by(ApInt::ucmp);
            }
            match first_at.entry((node.op, node.width, args)) {
                Entry::Occupied(first) => {
                    let (other, value) = first.get();
                    if *value != found && self.related.insert((*other, term)) {
                        lemmas.push(congruence(t, *other, term));
                    }
                }
                Entry::Vacant(place) => {
                    if let Some(symbol) = t.symbol(term) {
                        values.model.set(&symbol, &place.key().2, found.clone());
                    }
                    place.insert((term, found.clone()));
                }
            }
            if values.get(term) != found {
                wrong.push(term);
            }
        }
        (lemmas, wrong)
    }
}

/// In its first two arguments.
fn is_commutative(op: Op) -> bool {
    matches!(op, Op::Mul | Op::UMulOverflow | Op::SMulOverflow | Op::Float(Arith::Add | Arith::Mul | Arith::Fma, _))
}

/// That two uses of one operation are equal if their arguments are.
fn congruence(t: &Terms, first: Term, second: Term) -> Term {
    let ((op, [a, b, c]), (_, [x, y, z])) = (t.view(first), t.view(second));
    let mut same = t.and(t.eq(a, x), t.eq(b, y));
    if is_commutative(op) {
        same = t.or(same, t.and(t.eq(a, y), t.eq(b, x)));
    }
    t.implies(t.and(same, t.eq(c, z)), t.eq(first, second))
}
