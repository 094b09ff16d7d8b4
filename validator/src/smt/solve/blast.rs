//! Turning terms into gates, leaving some of them as free bits until a solution gets them wrong.

use rir_ir::ApInt;
use rustc_hash::FxHashMap;

use super::circuits::Word;
use super::gates::{Gates, ONE, ZERO};
use super::{Budget, GaveUp};
use crate::smt::term::{Op, Term, Terms, Values};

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
        }
    }

    pub fn require(&mut self, fact: Term) -> Result<(), GaveUp> {
        self.blast(fact, self.laziness)?;
        self.gates.require(self.words[&fact][0]);
        Ok(())
    }

    /// Whether all that is required can hold.
    pub fn solve(&mut self) -> Result<bool, GaveUp> {
        self.gates.solve(self.budget)
    }

    /// What the last solution gave each free term, arguments before their users.
    pub fn free_values(&mut self) -> Vec<(Term, ApInt)> {
        self.free.sort_unstable();
        self.free.iter().map(|term| (*term, self.gates.word_value(&self.words[term]))).collect()
    }

    /// Ties a free operation to its arguments.
    pub fn spell_out(&mut self, term: Term, values: &mut Values) -> Result<(), GaveUp> {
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
