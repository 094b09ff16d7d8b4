//! Showing that a claim is false by linear arithmetic on whole numbers.
//!
//! That `p + i < p + j` means `i < j` if neither sum wraps takes the SAT solver millions of steps on 64-bit adders. Here
//! it sees only how the claim is made of comparisons. Those that a solution rests on are held against each other as
//! integer inequalities, and a set that cannot hold becomes a clause. It proves, but never refutes.

mod fraction;
mod numbers;
mod simplex;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use fraction::Fraction;
use numbers::{MAX_BITS, Numbers, Sum};
use rir_ir::ApInt;
use rustc_hash::{FxHashMap, FxHashSet};
use simplex::{Exclusion, Reason, Stop, Variable};
use smallvec::{SmallVec, smallvec};

use super::gates::{Gates, Lit, ONE};
use super::{Budget, GaveUp};
use crate::smt::term::{FALSE, Op, TRUE, Term, Terms};

/// A claim that has only narrower numbers is left to its circuits.
const WIDE_BITS: u32 = 16;
/// A larger modulus is that of wrapping, which has few cases.
const MAX_MULTIPLE: i128 = 1 << 12;

/// That a sum is zero, that it is not, or that it is not negative.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    Zero,
    NotZero,
    NotNegative,
}

/// What is found of the claims so far.
pub enum Answer {
    Contradictory,
    /// They hold, as far as they are linear, where these symbols and atoms have these values.
    Solution {
        values: Vec<(Term, ApInt)>,
        /// Whether all that matters in them is linear, so that circuits would find a solution too.
        is_exact: bool,
    },
    Undecided,
}

pub struct Search<'a> {
    t: &'a Terms,
    budget: &'a Budget,
    gates: Gates,
    literals: FxHashMap<Term, Lit>,
    numbers: Numbers<'a>,
    claim: Term,
}

/// What the last solution rests on.
#[derive(Default)]
struct Grounds {
    /// Each with the literals that it follows from.
    constraints: Vec<(Sum, Relation, SmallVec<[Lit; 2]>)>,
    /// The variables of the terms in those: their signs, and the others.
    integers: [Vec<Variable>; 2],
    /// Whether the condition of a choice was met for the first time, so that the solution says nothing of it.
    is_partial: bool,
    /// Whether it rests on an operation or a comparison whose meaning is not known in full.
    is_inexact: bool,
    /// The terms in it that are not looked into.
    leaves: Vec<Term>,
}

/// The operands of a comparison that can be looked into.
fn operands(t: &Terms, atom: Term) -> Option<[Term; 2]> {
    let (op, [a, b, _]) = t.view(atom);
    let pair = match op {
        Op::Eq | Op::Ult | Op::Slt => [a, b],
        Op::Extract(bit) if bit == 0 || bit + 1 == t.width(a) => [a, a],
        _ => return None,
    };
    (2..=MAX_BITS).contains(&t.width(a)).then_some(pair)
}

/// Whether a claim compares wide numbers.
pub fn applies(t: &Terms, atoms: &[Term]) -> bool {
    atoms.iter().filter_map(|&atom| operands(t, atom)).any(|[a, _]| t.width(a) >= WIDE_BITS)
}

/// Whether a claim compares wide sums or choices, whose circuits are slow to reason about.
pub fn is_promising(t: &Terms, atoms: &[Term]) -> bool {
    let is_compound =
        |term| matches!(t.view(term).0, Op::Add | Op::Sub | Op::Mul | Op::Ite | Op::SExt | Op::UDiv | Op::URem);
    atoms.iter().filter_map(|&atom| operands(t, atom)).flatten().any(|it| t.width(it) >= WIDE_BITS && is_compound(it))
}

/// Whether `claim` cannot hold. False if that is not found.
pub fn is_contradictory(t: &Terms, claim: Term, budget: &Budget) -> Result<bool, GaveUp> {
    let mut search = Search::new(t, budget)?;
    search.require(claim);
    Ok(matches!(search.solve(&mut |_| true)?, Answer::Contradictory))
}

impl<'a> Search<'a> {
    pub fn new(t: &'a Terms, budget: &'a Budget) -> Result<Self, GaveUp> {
        budget.spend(Budget::PER_SOLVER)?;
        let (gates, literals) = (Gates::new(&budget.cancel), FxHashMap::from_iter([(TRUE, ONE), (FALSE, -ONE)]));
        Ok(Self { t, budget, gates, literals, numbers: Numbers::new(t), claim: TRUE })
    }

    pub fn require(&mut self, claim: Term) {
        self.claim = self.t.and(self.claim, claim);
        let whole = self.literal(self.claim);
        self.gates.require(whole);
    }

    /// Looks only into the comparisons for which `matters` holds. After [`Answer::Undecided`] it must not be called again.
    pub fn solve(&mut self, matters: &mut dyn FnMut(Term) -> bool) -> Result<Answer, GaveUp> {
        while self.gates.solve(self.budget)? {
            self.numbers.simplex.reset();
            self.numbers.simplex.limit = self.budget.left();
            let Some(grounds) = self.grounds(matters).and_then(|grounds| self.with_multiples(grounds)) else {
                return Ok(Answer::Undecided);
            };
            let outcome = self.check(&grounds);
            self.budget.spend(std::mem::take(&mut self.numbers.simplex.work))?;
            match outcome {
                Err(Stop::Conflict(reasons)) => {
                    let literals =
                        |reason| if let Reason::Assumed(at) = reason { &grounds.constraints[at].2[..] } else { &[] };
                    self.gates.require_clause(reasons.into_iter().flat_map(literals).map(|literal| -literal));
                }
                Ok(()) if grounds.is_partial => {}
                Ok(()) => return Ok(self.solution(&grounds)),
                Err(Stop::Undecided) => return Ok(Answer::Undecided),
            }
        }
        Ok(Answer::Contradictory)
    }

    fn solution(&mut self, grounds: &Grounds) -> Answer {
        let value = |&term: &Term| match self.t.width(term) {
            1 => Some((term, ApInt::from_bool(self.holds(term)))),
            _ => Some((term, self.numbers.value(term)?)),
        };
        Answer::Solution { values: grounds.leaves.iter().filter_map(value).collect(), is_exact: !grounds.is_inexact }
    }

    fn literal(&mut self, root: Term) -> Lit {
        let t = self.t;
        for term in t.cone_of_atoms(root, |term| !self.literals.contains_key(&term)) {
            let literal = if t.is_connective(term) {
                let args = t.view(term).1.map(|arg| [self.literals[&arg]]);
                self.gates.circuit(t.view(term).0, 1, [&args[0], &args[1], &args[2]])[0]
            } else {
                self.gates.fresh()
            };
            self.literals.insert(term, literal);
        }
        self.literals[&root]
    }

    fn holds(&mut self, term: Term) -> bool {
        self.gates.value(self.literals[&term])
    }

    /// The literal of a truth value or of its negation, whichever holds.
    fn true_literal(&mut self, term: Term) -> Lit {
        if self.holds(term) { self.literals[&term] } else { -self.literals[&term] }
    }

    /// Walks down from the claim through what gives it its value. `None` if a number is too large.
    fn grounds(&mut self, matters: &mut dyn FnMut(Term) -> bool) -> Option<Grounds> {
        let (t, mut grounds, mut unmet) = (self.t, Grounds::default(), Vec::new());
        let (mut seen, mut truths, mut words) = (FxHashSet::default(), vec![self.claim], Vec::new());
        let mut used = Vec::new();
        while let Some((term, is_word)) = truths.pop().map(|it| (it, false)).or_else(|| Some((words.pop()?, true))) {
            if t.is_const(term) || !seen.insert((term, is_word)) {
                continue;
            }
            self.numbers.simplex.work += 3;
            let (op, [a, b, c]) = t.view(term);
            if is_word {
                let number = self.numbers.number(term, 0)?;
                grounds.integers[1].extend(&number.variables);
                words.extend(&number.operands);
                used.push(term);
                grounds.is_inexact |= !number.is_exact;
                // The range of a remainder always holds, but is said again so that it is rounded with the rest.
                let ends = (number.sum.span() < MAX_MULTIPLE)
                    .then(|| number.sum.within_range())
                    .flatten()
                    .into_iter()
                    .flatten();
                grounds.constraints.extend(ends.map(|sum| (sum, Relation::NotNegative, smallvec![])));
                grounds
                    .leaves
                    .extend((t.width(term) > 1 && (!number.is_exact || t.symbol(term).is_some())).then_some(term));
                let [condition, then, otherwise] = if t.width(term) == 1 { [term, TRUE, FALSE] } else { [a, b, c] };
                if number.is_choice && self.literals.contains_key(&condition) {
                    let arm = if self.holds(condition) { then } else { otherwise };
                    let difference = number.sum.plus(-1, &self.numbers.number(arm, 0)?.sum)?;
                    grounds.constraints.push((difference, Relation::Zero, smallvec![self.true_literal(condition)]));
                    truths.push(condition);
                    words.push(arm);
                } else if number.is_choice {
                    unmet.push(condition);
                }
            } else if t.is_connective(term) {
                match op {
                    Op::Ite => truths.extend([a, if self.holds(a) { b } else { c }]),
                    // One operand may settle it alone; best if that is needed anyway.
                    Op::And | Op::Or if self.holds(term) == (op == Op::Or) => {
                        let [first, second] = if seen.contains(&(b, false)) { [b, a] } else { [a, b] };
                        truths.push(if self.holds(first) == (op == Op::Or) { first } else { second });
                    }
                    _ => truths.extend(t.node(term).args()),
                }
            } else if let Some(pair) = operands(t, term).filter(|_| matters(term)) {
                let (holds, literal) = (self.holds(term), self.true_literal(term));
                let (sum, relation) = self.comparison(op, pair, holds)?;
                grounds.constraints.push((sum, relation, smallvec![literal]));
                words.extend(pair);
            } else {
                grounds.is_inexact |= t.symbol(term).is_none() && matters(term);
                grounds.leaves.push(term);
            }
        }
        grounds.integers[0].extend(used.into_iter().flat_map(|term| self.numbers.variables_of_bits(term)));
        grounds.integers.iter_mut().for_each(|variables| variables.sort_unstable());
        grounds.is_partial = !unmet.is_empty();
        unmet.into_iter().for_each(|condition| _ = self.literal(condition));
        Some(grounds)
    }

    /// Where an equation says that a variable is a multiple of something, such as a counter with a step of four, puts that
    /// in its place. The other bounds are then rounded to multiples, which branching would take for ever to find.
    fn with_multiples(&mut self, mut grounds: Grounds) -> Option<Grounds> {
        // One equation may leave another with only one such variable.
        for position in (0..grounds.constraints.len()).cycle().take(2 * grounds.constraints.len()) {
            let (equation, Relation::Zero, literals) = &grounds.constraints[position] else { continue };
            let step = |&(variable, factor): &(Variable, Fraction)| {
                factor.floor().saturating_abs().saturating_mul(self.numbers.simplex.step(variable))
            };
            let mut units = equation.parts.iter().filter(|part| step(part) == 1);
            let rest = equation.parts.iter().map(step).filter(|&step| step != 1).fold(0, num_integer::gcd);
            let (Some(&(variable, sign)), None, 2..=MAX_MULTIPLE) = (units.next(), units.next(), rest) else {
                continue;
            };
            let (equation, literals) = (equation.clone(), literals.clone());
            for (index, (sum, _, reasons)) in grounds.constraints.iter_mut().enumerate() {
                if let Some(&(_, factor)) = sum.parts.iter().find(|part| part.0 == variable && index != position) {
                    *sum = sum.plus(-factor.floor() * sign.floor(), &equation)?;
                    reasons.extend_from_slice(&literals);
                }
            }
        }
        Some(grounds)
    }

    fn comparison(&mut self, op: Op, [a, b]: [Term; 2], holds: bool) -> Option<(Sum, Relation)> {
        if op == Op::Extract(0) {
            return Some((self.numbers.parity(a)?.plus(-1, &Sum::of(holds.into()))?, Relation::Zero));
        }
        let mut value = |term| match op {
            Op::Slt => self.numbers.signed(term, 0),
            _ => self.numbers.number(term, 0).map(|number| number.sum.clone()),
        };
        let difference = match op {
            Op::Extract(bit) => Sum::of((1 << bit) - 1).plus(-1, &value(a)?)?,
            _ => value(a)?.plus(-1, &value(b)?)?,
        };
        Some(match (op, holds) {
            (Op::Eq, _) => (difference, if holds { Relation::Zero } else { Relation::NotZero }),
            (_, true) => (Sum::of(-1).plus(-1, &difference)?, Relation::NotNegative),
            (_, false) => (difference, Relation::NotNegative),
        })
    }

    fn check(&mut self, grounds: &Grounds) -> Result<(), Stop> {
        let mut exclusions = Vec::<Exclusion>::new();
        for (position, (sum, relation, _)) in grounds.constraints.iter().enumerate() {
            let (variable, is_negated) = self.numbers.variable_for(sum).ok_or(Stop::Undecided)?;
            let (reason, zero_at) = (Reason::Assumed(position), if is_negated { sum.constant } else { -sum.constant });
            match relation {
                Relation::NotZero => exclusions.push((variable, zero_at, reason)),
                Relation::NotNegative => self.numbers.simplex.bound(variable, is_negated, zero_at, reason)?,
                Relation::Zero => [false, true]
                    .into_iter()
                    .try_for_each(|side| self.numbers.simplex.bound(variable, side, zero_at, reason))?,
            }
        }
        // Once it is known what wraps, the rest is mostly whole by itself.
        let mut integers = grounds.integers.concat();
        integers.sort_by_key(|&variable| Reverse(self.numbers.simplex.step(variable)));
        self.numbers.simplex.solve(&integers, &exclusions, 0)
    }
}
