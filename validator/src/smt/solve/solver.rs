//! Satisfiability of terms without quantifiers.
//!
//! Functions, products, quotients and float operations start as free bits. Each solution is
//! checked by evaluation, and only what it got wrong is spelled out. So two multipliers with
//! equal operands are found equal without the solver seeing either.

use std::collections::hash_map::Entry;

use rir_ir::ApInt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::circuits::Word;
use super::gates::{Gates, ONE, ZERO};
use super::{Budget, GaveUp};
use crate::smt::term::{Arith, FALSE, Model, Op, Term, Terms, Values};

/// Inputs for which `claim` and the axioms hold.
pub fn satisfy(terms: &Terms, claim: Term, axioms: &[Term], budget: &Budget) -> Result<Option<Model>, GaveUp> {
    let claim = terms.propagate(claim);
    if claim == FALSE { Ok(None) } else { Solver::new(terms, axioms, budget).solve(claim) }
}

struct Solver<'a> {
    terms: &'a Terms,
    budget: &'a Budget,
    gates: Gates,
    words: FxHashMap<Term, Word>,
    /// Symbols and operations whose bits are still free.
    free: Vec<Term>,
    /// Pairs already known to be equal for equal arguments.
    related: FxHashSet<(Term, Term)>,
    /// Facts that are added only once a solution breaks them.
    axioms: Vec<Term>,
    required: Vec<Term>,
}

impl<'a> Solver<'a> {
    fn new(terms: &'a Terms, axioms: &[Term], budget: &'a Budget) -> Self {
        let (gates, axioms) = (Gates::new(&budget.cancel), axioms.to_vec());
        Self {
            terms,
            budget,
            gates,
            words: FxHashMap::default(),
            free: Vec::new(),
            related: FxHashSet::default(),
            axioms,
            required: Vec::new(),
        }
    }

    fn require(&mut self, fact: Term) -> Result<(), GaveUp> {
        self.blast(fact, true)?;
        self.gates.require(self.words[&fact][0]);
        self.required.push(fact);
        Ok(())
    }

    /// A model of `claim`, which from then on is required.
    fn solve(&mut self, claim: Term) -> Result<Option<Model>, GaveUp> {
        self.require(claim)?;
        while self.gates.solve(self.budget)? {
            let mut values = Values::new(self.terms, Model::default());
            let (lemmas, wrong) = self.read_solution(&mut values);
            let broken: Vec<Term> = self.axioms.extract_if(.., |axiom| !values.holds(*axiom)).collect();
            self.budget.spend(values.work() as u64 * Budget::PER_TERM)?;
            if broken.is_empty() && self.is_solution(&mut values) {
                return Ok(Some(values.model));
            }
            if lemmas.is_empty() {
                for term in wrong {
                    self.spell_out(term, &mut values)?;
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
        self.free.sort_unstable();
        for &term in &self.free {
            let node = t.node(term);
            let set = self.words[&term].iter().enumerate().filter(|&(_, &lit)| self.gates.value(lit));
            let found = set.fold(ApInt::zero(node.width), |value, (bit, _)| value.with_bit(bit as u32, true));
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

    fn spell_out(&mut self, term: Term, values: &mut Values) -> Result<(), GaveUp> {
        let (t, node) = (self.terms, self.terms.node(term));
        let word = match node.op {
            // Wrong only because one of its arguments is.
            Op::Symbol(_) => return Ok(()),
            Op::Float(..) => {
                let Some(circuit) = t.float_circuit(term) else {
                    let mut at = |term| t.eq(term, t.constant(values.get(term)));
                    let here = t.all(node.args().iter().map(|&arg| at(arg)));
                    return self.require(t.implies(here, at(term)));
                };
                self.blast(circuit, false)?;
                self.words[&circuit].clone()
            }
            _ => self.circuit(term)?,
        };
        self.words[&term].iter().zip(word).for_each(|(&free, bit)| self.gates.require_equal(free, bit));
        self.free.retain(|&other| other != term);
        Ok(())
    }

    fn starts_free(&self, term: Term, lazily: bool) -> bool {
        let (op, [a, b, _]) = self.terms.view(term);
        let wide = lazily && self.terms.width(a) > 8;
        match op {
            Op::Symbol(_) | Op::Float(..) => true,
            Op::Mul => wide && !self.terms.is_const(b),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem | Op::UMulOverflow | Op::SMulOverflow => wide,
            _ => false,
        }
    }

    fn blast(&mut self, root: Term, lazily: bool) -> Result<(), GaveUp> {
        let mut work = vec![root];
        while let Some(&term) = work.last() {
            let node = self.terms.node(term);
            let word = if self.words.contains_key(&term) {
                work.pop();
                continue;
            } else if let Some(value) = self.terms.value(term) {
                (0..node.width).map(|bit| if value.bit(bit) { ONE } else { ZERO }).collect()
            } else if let Some(&missing) = node.args().iter().find(|arg| !self.words.contains_key(arg)) {
                work.push(missing);
                continue;
            } else if self.starts_free(term, lazily) {
                self.free.push(term);
                (0..node.width).map(|_| self.gates.fresh()).collect()
            } else {
                self.circuit(term)?
            };
            self.words.insert(term, word);
        }
        Ok(())
    }

    fn circuit(&mut self, term: Term) -> Result<Word, GaveUp> {
        let node = self.terms.node(term);
        let args = [0, 1, 2].map(|index| node.args().get(index).map_or(&[][..], |arg| &self.words[arg]));
        let quadratic = matches!(
            node.op,
            Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem | Op::UMulOverflow | Op::SMulOverflow
        );
        if quadratic && args[0].len() > 256 && (args[0].len() as u64).pow(2) * Budget::PER_GATE > self.budget.left() {
            return Err(GaveUp::Budget);
        }
        let word = self.gates.circuit(node.op, node.width as usize, args);
        if word.len() > 1 {
            self.gates.pay(self.budget)?;
        }
        Ok(word)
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
