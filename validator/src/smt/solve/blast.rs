//! Turning terms into gates, leaving some of them as free bits until a solution gets them wrong.

use rir_ir::ApInt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::circuits::Word;
use super::gates::{Gates, ONE, ZERO};
use super::order::Order;
use super::{Budget, GaveUp};
use crate::smt::term::{Model, Op, Term, Terms, Values};

/// How many other hard operations one is held against.
const MAX_RELATED: usize = 8;
/// How many single values of operations that have no circuit the solver is told.
const MAX_POINTS: u32 = 200;
/// Narrower numbers are left to their circuits.
const MIN_ORDERED_BITS: u32 = 7;

/// What starts as free bits, besides symbols.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Laziness {
    /// Nothing that has a circuit.
    None,
    /// Wide products and quotients, and float operations.
    HardOperations,
    /// Those, and every comparison. The arguments of what is free are left out too.
    Atoms,
}

pub struct Blaster<'a> {
    terms: &'a Terms,
    budget: &'a Budget,
    laziness: Laziness,
    gates: Gates,
    words: FxHashMap<Term, Word>,
    /// Symbols and operations whose bits are still free.
    free: Vec<Term>,
    /// The last solution, in which those have the values that the solver gave them.
    solution: Values<'a>,
    /// The operations that started as free bits and are no comparisons, and the theorems about them so far.
    hard: Vec<Term>,
    theorems: FxHashSet<Term>,
    points_left: u32,
    order: Order,
    /// The choices that are known to be equal to one of their arms, and the comparisons that are not in `order` yet.
    ordered: FxHashSet<Term>,
    unordered: Vec<Term>,
}

impl<'a> Blaster<'a> {
    pub fn new(terms: &'a Terms, budget: &'a Budget, laziness: Laziness) -> Self {
        Self {
            terms,
            budget,
            laziness,
            gates: Gates::new(&budget.cancel),
            words: FxHashMap::default(),
            free: Vec::new(),
            solution: Values::new(terms, Model::default()),
            hard: Vec::new(),
            theorems: FxHashSet::default(),
            points_left: MAX_POINTS,
            order: Order::default(),
            ordered: FxHashSet::default(),
            unordered: Vec::new(),
        }
    }

    pub fn require(&mut self, fact: Term) -> Result<(), GaveUp> {
        self.blast(fact, self.laziness)?;
        self.gates.require(self.words[&fact][0]);
        Ok(())
    }

    /// Whether all that is required can hold.
    pub fn solve(&mut self) -> Result<bool, GaveUp> {
        while let Some(comparison) = self.unordered.pop().filter(|_| !self.order.is_full()) {
            self.add_to_order(comparison)?;
        }
        self.order.close(self.terms, &mut self.gates);
        self.gates.solve(self.budget)
    }

    /// A choice that is compared, as a minimum is, brings in its arms.
    fn add_to_order(&mut self, comparison: Term) -> Result<(), GaveUp> {
        let t = self.terms;
        self.order.add(t, &mut self.gates, comparison, self.words[&comparison][0]);
        let mut work = t.node(comparison).args().to_vec();
        while let Some(term) = work.pop().filter(|_| !self.order.is_full()) {
            let (Op::Ite, [condition, then, otherwise]) = t.view(term) else { continue };
            if self.ordered.insert(term) {
                self.blast(condition, self.laziness)?;
                let holds = self.words[&condition][0];
                for (arm, is_taken) in [(then, holds), (otherwise, -holds)] {
                    let equal = self.order.equal(&mut self.gates, term, arm);
                    self.gates.require_either(-is_taken, equal);
                    work.push(arm);
                }
            }
        }
        Ok(())
    }

    /// What the last solution gave each free term, arguments before their users.
    pub fn free_values(&mut self) -> Vec<(Term, ApInt)> {
        self.free.sort_unstable();
        let found: Vec<_> = self.free.iter().map(|term| (*term, self.gates.word_value(&self.words[term]))).collect();
        if !self.hard.is_empty() {
            self.solution = Values::new(self.terms, Model::default());
            found.iter().for_each(|(term, value)| self.solution.assume(*term, value.clone()));
        }
        found
    }

    /// Rules out what the last solution made of a free operation: by theorems if it broke some, else by the circuit.
    pub fn correct(&mut self, term: Term, values: &mut Values) -> Result<(), GaveUp> {
        let Some(position) = self.hard.iter().position(|&own| own == term) else { return self.spell_out(term, values) };
        let others = &self.hard[position.saturating_sub(MAX_RELATED / 2)..];
        let (terms, work) = (self.terms.count(), self.solution.work());
        let mut broken = self.terms.theorems(term, &others[..others.len().min(MAX_RELATED)]);
        broken.retain(|&theorem| !self.solution.holds(theorem) && self.theorems.insert(theorem));
        self.budget.spend((self.terms.count() - terms + self.solution.work() - work) as u64 * Budget::PER_TERM)?;
        if broken.is_empty() {
            return self.spell_out(term, values);
        }
        broken.into_iter().try_for_each(|theorem| self.require(theorem))
    }

    /// Ties a free operation to its arguments.
    fn spell_out(&mut self, term: Term, values: &mut Values) -> Result<(), GaveUp> {
        let (t, node) = (self.terms, self.terms.node(term));
        let word = match node.op {
            Op::Symbol(_) => {
                let Some(meaning) = t.meaning_of_varies(term) else { return Ok(()) };
                self.blast(meaning, self.laziness)?;
                self.words[&meaning].clone()
            }
            Op::Float(..) => {
                node.args().iter().try_for_each(|&arg| self.blast(arg, self.laziness))?;
                let Some(circuit) = t.float_circuit(term) else {
                    // Without a circuit it is told one value at a time, which is no way to a proof.
                    self.points_left = self.points_left.checked_sub(1).ok_or(GaveUp::Budget)?;
                    let args: Vec<ApInt> = node.args().iter().map(|&arg| values.get(arg)).collect();
                    let result = t.constant(crate::smt::term::operation(node.op, node.width, &args));
                    let here = t.all(node.args().iter().zip(args).map(|(&arg, value)| t.eq(arg, t.constant(value))));
                    return self.require(t.implies(here, t.eq(term, result)));
                };
                self.blast(circuit, Laziness::None)?;
                self.words[&circuit].clone()
            }
            _ => {
                node.args().iter().try_for_each(|&arg| self.blast(arg, self.laziness))?;
                self.circuit(term)?
            }
        };
        self.words[&term].iter().zip(word).for_each(|(&free, bit)| self.gates.require_equal(free, bit));
        self.free.retain(|&other| other != term);
        Ok(())
    }

    fn starts_free(&self, term: Term, laziness: Laziness) -> bool {
        let (op, [a, b, _]) = self.terms.view(term);
        let wide = laziness != Laziness::None && self.terms.width(a) > 8;
        match op {
            Op::Symbol(_) | Op::Float(..) => true,
            Op::Mul => wide && !self.terms.is_const(b),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem | Op::UMulOverflow | Op::SMulOverflow => wide,
            _ => laziness == Laziness::Atoms && self.terms.width(term) == 1 && !self.terms.is_connective(term),
        }
    }

    fn note_kind(&mut self, term: Term, is_free: bool) {
        match self.terms.view(term) {
            (Op::Eq | Op::Ult | Op::Slt, [a, b, _]) => {
                let is_ordered = self.terms.width(a) >= MIN_ORDERED_BITS && !self.terms.is_const(b);
                self.unordered.extend(is_ordered.then_some(term));
            }
            (
                Op::Mul
                | Op::UDiv
                | Op::URem
                | Op::SDiv
                | Op::SRem
                | Op::UMulOverflow
                | Op::SMulOverflow
                | Op::Float(..),
                _,
            ) => {
                self.hard.extend(is_free.then_some(term));
            }
            _ => {}
        }
    }

    fn blast(&mut self, root: Term, laziness: Laziness) -> Result<(), GaveUp> {
        let mut work = vec![root];
        while let Some(&term) = work.last() {
            if self.words.contains_key(&term) {
                work.pop();
                continue;
            }
            let (node, is_free) = (self.terms.node(term), self.starts_free(term, laziness));
            let needed = if is_free && laziness == Laziness::Atoms { &[] } else { node.args() };
            let word = if let Some(value) = self.terms.value(term) {
                (0..node.width).map(|bit| if value.bit(bit) { ONE } else { ZERO }).collect()
            } else if let Some(&missing) = needed.iter().find(|arg| !self.words.contains_key(arg)) {
                work.push(missing);
                continue;
            } else if is_free {
                self.free.push(term);
                self.gates.fresh_word(node.width)
            } else {
                self.circuit(term)?
            };
            self.words.insert(term, word);
            if laziness != Laziness::None {
                self.note_kind(term, is_free);
            }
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
