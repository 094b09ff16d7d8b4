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

use numbers::{MAX_BITS, Numbers, Sum};
use rustc_hash::{FxHashMap, FxHashSet};
use simplex::{Exclusion, Reason, Stop, Variable};

use super::gates::{Gates, Lit, ONE};
use super::{Budget, GaveUp};
use crate::smt::term::{FALSE, Op, TRUE, Term, Terms};

/// Narrower numbers are left to their circuits, and so is a claim that has only such as are narrower than the second.
const MIN_BITS: u32 = 5;
const WIDE_BITS: u32 = 16;

/// That a sum is zero, that it is not, or that it is not negative.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    Zero,
    NotZero,
    NotNegative,
}

struct Search<'a, F> {
    t: &'a Terms,
    gates: Gates,
    literals: FxHashMap<Term, Lit>,
    numbers: Numbers<'a>,
    /// Whether an atom is worth looking into.
    matters: F,
}

/// What the last solution rests on.
#[derive(Default)]
struct Grounds {
    constraints: Vec<(Sum, Relation, Lit)>,
    /// The variables of the terms in those: their signs, and the others.
    integers: [Vec<Variable>; 2],
    /// Whether the condition of a choice was met for the first time, so that the solution says nothing of it.
    is_partial: bool,
}

/// The operands of a comparison that can be looked into.
fn operands(t: &Terms, atom: Term) -> Option<[Term; 2]> {
    let (op, [a, b, _]) = t.view(atom);
    let pair = match op {
        Op::Eq | Op::Ult | Op::Slt => [a, b],
        Op::Extract(bit) if bit + 1 == t.width(a) => [a, a],
        _ => return None,
    };
    (MIN_BITS..=MAX_BITS).contains(&t.width(a)).then_some(pair)
}

/// Whether a claim compares wide sums or choices, whose circuits are slow to reason about.
pub fn is_promising(t: &Terms, atoms: &[Term]) -> bool {
    let is_compound =
        |term| matches!(t.view(term).0, Op::Add | Op::Sub | Op::Mul | Op::Ite | Op::SExt | Op::UDiv | Op::URem);
    atoms.iter().filter_map(|&atom| operands(t, atom)).flatten().any(|it| t.width(it) >= WIDE_BITS && is_compound(it))
}

/// Whether `claim` cannot hold, going by the comparisons for which `matters` does. False if that is not found.
pub fn is_contradictory(
    t: &Terms,
    claim: Term,
    matters: impl FnMut(Term) -> bool,
    budget: &Budget,
) -> Result<bool, GaveUp> {
    budget.spend(Budget::PER_SOLVER)?;
    let (gates, literals) = (Gates::new(&budget.cancel), FxHashMap::from_iter([(TRUE, ONE), (FALSE, -ONE)]));
    let mut search = Search { t, gates, literals, numbers: Numbers::new(t), matters };
    let whole = search.literal(claim);
    search.gates.require(whole);
    while search.gates.solve(budget)? {
        search.numbers.simplex.reset();
        search.numbers.simplex.limit = budget.left();
        let Some(grounds) = search.grounds(claim) else { return Ok(false) };
        let outcome = search.check(&grounds);
        budget.spend(std::mem::take(&mut search.numbers.simplex.work))?;
        match outcome {
            Err(Stop::Conflict(reasons)) => {
                let denied =
                    |reason| if let Reason::Assumed(at) = reason { Some(-grounds.constraints[at].2) } else { None };
                search.gates.require_clause(reasons.into_iter().filter_map(denied));
            }
            Ok(()) if grounds.is_partial => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

impl<F: FnMut(Term) -> bool> Search<'_, F> {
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
    fn grounds(&mut self, claim: Term) -> Option<Grounds> {
        let (t, mut grounds, mut unmet) = (self.t, Grounds::default(), Vec::new());
        let (mut seen, mut truths, mut words) = (FxHashSet::default(), vec![claim], Vec::new());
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
                let [condition, then, otherwise] = if t.width(term) == 1 { [term, TRUE, FALSE] } else { [a, b, c] };
                if number.is_choice && self.literals.contains_key(&condition) {
                    let arm = if self.holds(condition) { then } else { otherwise };
                    let difference = number.sum.plus(-1, &self.numbers.number(arm, 0)?.sum)?;
                    grounds.constraints.push((difference, Relation::Zero, self.true_literal(condition)));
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
            } else if let Some(pair) = operands(t, term).filter(|_| (self.matters)(term)) {
                let (holds, literal) = (self.holds(term), self.true_literal(term));
                let (sum, relation) = self.comparison(op, pair, holds)?;
                grounds.constraints.push((sum, relation, literal));
                words.extend(pair);
            }
        }
        grounds.integers[0].extend(used.into_iter().filter_map(|term| self.numbers.sign_of(term)));
        grounds.integers.iter_mut().for_each(|variables| variables.sort_unstable());
        grounds.is_partial = !unmet.is_empty();
        unmet.into_iter().for_each(|condition| _ = self.literal(condition));
        Some(grounds)
    }

    fn comparison(&mut self, op: Op, [a, b]: [Term; 2], holds: bool) -> Option<(Sum, Relation)> {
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
        integers.sort_by_key(|&variable| self.numbers.simplex.step(variable) == 1);
        self.numbers.simplex.solve(&integers, &exclusions, 0)
    }
}
