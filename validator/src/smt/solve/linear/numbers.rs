//! Terms as sums of integers.
//!
//! A term stands for its unsigned value. Where arithmetic wraps, a variable that is a multiple of two to the power of
//! the width takes up the difference. An operation that is not linear is a variable of its own.

use std::rc::Rc;

use rir_ir::ApInt;
use rustc_hash::FxHashMap;

use super::fraction::Fraction;
use super::simplex::{Reason, Row, Simplex, Variable, add_multiple};
use crate::smt::term::{Op, Term, Terms};

/// Wider numbers would overflow too soon.
pub const MAX_BITS: u32 = 72;
const MAX_DEPTH: u32 = 100;

#[derive(Clone, Default)]
pub struct Sum {
    pub parts: Row,
    pub constant: i128,
    /// Its least and its greatest value, at most.
    range: [i128; 2],
}

/// What a term comes to.
pub struct Number {
    pub sum: Sum,
    /// The variables that were made for it, the terms that it is made of, and whether it is a choice between two.
    pub variables: Vec<Variable>,
    pub operands: Vec<Term>,
    pub is_choice: bool,
    /// Whether the sum says all that there is to say of the operation.
    pub is_exact: bool,
}

pub struct Numbers<'t> {
    t: &'t Terms,
    pub simplex: Simplex,
    numbers: FxHashMap<Term, Rc<Number>>,
    /// For each term: what its signed value is less than its unsigned one by.
    signs: FxHashMap<Term, Sum>,
    /// For each term: what it is without its lowest bit.
    even_parts: FxHashMap<Term, Sum>,
    products: FxHashMap<Vec<Term>, Sum>,
    sums: FxHashMap<Vec<(Variable, i128)>, Variable>,
    /// The variables that have been made for the term that is being worked on.
    fresh: Vec<Variable>,
}

impl Sum {
    pub fn of(constant: i128) -> Self {
        Self { parts: Row::new(), constant, range: [constant; 2] }
    }

    pub fn span(&self) -> i128 {
        self.range[1] - self.range[0]
    }

    /// Two sums that are not negative just if this one is within its range. `None` if it has fewer than two parts.
    pub fn within_range(&self) -> Option<[Sum; 2]> {
        let [least, greatest] = self.range.map(Sum::of);
        (self.parts.len() > 1).then(|| Some([self.plus(-1, &least)?, greatest.plus(-1, self)?]))?
    }

    /// `self + factor * other`.
    pub fn plus(&self, factor: i128, other: &Sum) -> Option<Sum> {
        let [low, high] = if factor < 0 { [other.range[1], other.range[0]] } else { other.range };
        let add =
            |own: i128, other: i128| own.checked_add(other.checked_mul(factor)?).filter(|sum| sum.abs() >> 120 == 0);
        Some(Sum {
            parts: add_multiple(&self.parts, factor.into(), &other.parts)?,
            constant: add(self.constant, other.constant)?,
            range: [add(self.range[0], low)?, add(self.range[1], high)?],
        })
    }
}

fn unsigned(value: &ApInt) -> Option<i128> {
    value.to_u128()?.try_into().ok()
}

fn signed(value: &ApInt) -> Option<i128> {
    Some(unsigned(value)? - (i128::from(value.is_negative()) << value.width()))
}

impl<'t> Numbers<'t> {
    pub fn new(t: &'t Terms) -> Self {
        let (simplex, numbers, signs, even_parts, products, sums, fresh) = Default::default();
        Self { t, simplex, numbers, signs, even_parts, products, sums, fresh }
    }

    /// The variable for a sum without its constant, and whether it is the negation of that.
    pub fn variable_for(&mut self, sum: &Sum) -> Option<(Variable, bool)> {
        let is_negated = sum.parts.first().is_some_and(|(_, factor)| factor.signum() < 0);
        let parts = add_multiple(&Row::new(), if is_negated { -1 } else { 1 }.into(), &sum.parts)?;
        let key: Vec<(Variable, i128)> = parts.iter().map(|&(variable, factor)| (variable, factor.floor())).collect();
        let variable = match (&key[..], self.sums.get(&key)) {
            (&[(variable, 1)], _) | (_, Some(&variable)) => variable,
            _ => {
                let variable = self.simplex.sum(&parts)?;
                *self.sums.entry(key).or_insert(variable)
            }
        };
        Some((variable, is_negated))
    }

    /// A new variable that is a multiple of `step`.
    fn any(&mut self, [low, high]: [i128; 2], step: i128) -> Sum {
        let range = [low + (-low).rem_euclid(step), high - high.rem_euclid(step)];
        if range[0] >= range[1] {
            return Sum::of(range[0]);
        }
        let variable = self.simplex.variable(range, step);
        self.fresh.push(variable);
        Sum { parts: vec![(variable, 1.into())], constant: 0, range }
    }

    /// The sum, which from now on is always within a range.
    fn confined(&mut self, sum: Sum, [low, high]: [i128; 2]) -> Option<Sum> {
        for (is_upper, bound) in [(false, low), (true, high)] {
            if if is_upper { sum.range[1] > bound } else { sum.range[0] < bound } {
                let ((variable, is_negated), bound) = (self.variable_for(&sum)?, bound - sum.constant);
                let bound = if is_negated { -bound } else { bound };
                self.simplex.bound(variable, is_upper != is_negated, bound, Reason::Always).ok()?;
            }
        }
        Some(Sum { range: [sum.range[0].max(low), sum.range[1].min(high)], ..sum })
    }

    /// The number from `least` on that differs from the sum by a multiple of `modulus`, and that multiple.
    fn wrapped(&mut self, sum: &Sum, least: i128, modulus: i128) -> Option<(Sum, Sum)> {
        let greatest = least + modulus - 1;
        let multiple = self.any([sum.range[0] - greatest, sum.range[1] - least], modulus);
        Some((self.confined(sum.plus(-1, &multiple)?, [least, greatest])?, multiple))
    }

    /// The quotient and the remainder.
    fn divided(&mut self, sum: &Sum, divisor: i128) -> Option<(Sum, Sum)> {
        let quotient = self.any(sum.range.map(|end| end.div_euclid(divisor)), 1);
        let remainder = self.confined(sum.plus(-divisor, &quotient)?, [0, divisor - 1])?;
        Some((quotient, remainder))
    }

    /// The value of a term as a signed number.
    pub fn signed(&mut self, term: Term, depth: u32) -> Option<Sum> {
        let (width, number) = (self.t.width(term), self.number(term, depth)?);
        if !self.signs.contains_key(&term) {
            let outer = std::mem::take(&mut self.fresh);
            let (_, sign) = self.wrapped(&number.sum, -1 << (width - 1), 1 << width)?;
            self.fresh = outer;
            self.signs.insert(term, sign);
        }
        number.sum.plus(-1, &self.signs[&term])
    }

    /// The value of a term in the last solution.
    pub fn value(&self, term: Term) -> Option<ApInt> {
        let Sum { parts, constant, .. } = &self.numbers.get(&term)?.sum;
        let add = |sum: i128, &(variable, factor): &(Variable, Fraction)| {
            sum.checked_add(factor.floor().checked_mul(self.simplex.value(variable))?)
        };
        let value = parts.iter().try_fold(*constant, add)? as u128;
        Some(ApInt::new(64, (value >> 64) as u64).concat(&ApInt::new(64, value as u64)).trunc(self.t.width(term)))
    }

    /// The lowest bit of a term.
    pub fn parity(&mut self, term: Term) -> Option<Sum> {
        let number = self.number(term, 0)?;
        if !self.even_parts.contains_key(&term) {
            let (_, even) = self.wrapped(&number.sum, 0, 2)?;
            self.even_parts.insert(term, even);
        }
        number.sum.plus(-1, &self.even_parts[&term])
    }

    /// The variables that say whether a term is negative and whether it is odd, as far as that has been asked.
    pub fn variables_of_bits(&self, term: Term) -> impl Iterator<Item = Variable> {
        [&self.signs, &self.even_parts].into_iter().filter_map(move |sums| Some(sums.get(&term)?.parts.first()?.0))
    }

    pub fn number(&mut self, term: Term, depth: u32) -> Option<Rc<Number>> {
        if let Some(known) = self.numbers.get(&term) {
            return Some(Rc::clone(known));
        }
        let (outer, mut operands) = (std::mem::take(&mut self.fresh), Vec::new());
        let is_choice = !self.t.is_const(term) && (self.t.width(term) == 1 || self.t.view(term).0 == Op::Ite);
        let sum = if is_choice || depth > MAX_DEPTH { None } else { self.linear(term, depth + 1, &mut operands)? };
        let is_exact = match self.t.view(term).0 {
            _ if is_choice => true,
            Op::Symbol(_) => true,
            Op::And | Op::Or | Op::LShr => false,
            Op::URem => self.t.is_const(self.t.view(term).1[1]),
            Op::Add | Op::Sub | Op::Mul if self.t.polynomial(term).iter().any(|(factors, _)| factors.len() > 1) => {
                false
            }
            _ => sum.is_some(),
        };
        let greatest = self.t.greatest(term).map_or((1 << self.t.width(term)) - 1, i128::from);
        let sum = sum.unwrap_or_else(|| self.any([0, greatest], 1));
        let variables = std::mem::replace(&mut self.fresh, outer);
        let number = Number { sum, variables, operands, is_choice, is_exact };
        Some(Rc::clone(self.numbers.entry(term).or_insert(Rc::new(number))))
    }

    /// `Some(None)` if nothing is known of the operation.
    fn linear(&mut self, term: Term, depth: u32, operands: &mut Vec<Term>) -> Option<Option<Sum>> {
        let (t, (op, [a, b, _])) = (self.t, self.t.view(term));
        let modulus: i128 = 1 << t.width(term);
        if t.node(term).args().iter().any(|&arg| t.width(arg) > MAX_BITS) {
            return Some(None);
        }
        let mut of = |this: &mut Self, operand: Term| {
            operands.push(operand);
            Some(this.number(operand, depth)?.sum.clone())
        };
        let divisor = t.value(b).and_then(|divisor| unsigned(&divisor)).filter(|&divisor| divisor > 0);
        Some(Some(match op {
            Op::Const(_) => Sum::of(unsigned(&t.value(term)?)?),
            Op::Not => Sum::of(modulus - 1).plus(-1, &of(self, a)?)?,
            Op::Add | Op::Sub | Op::Mul => {
                let mut sum = Sum::default();
                for (factors, coefficient) in t.polynomial(term).iter() {
                    let part = match factors[..] {
                        [] => Sum::of(1),
                        [own] if own == term => return Some(None),
                        [factor] => of(self, factor)?,
                        _ => self.product(factors, modulus),
                    };
                    sum = sum.plus(signed(coefficient)?, &part)?;
                }
                self.wrapped(&sum, 0, modulus)?.0
            }
            Op::Concat => of(self, b)?.plus(1 << t.width(b), &of(self, a)?)?,
            Op::SExt => {
                let (own, value) = (of(self, a)?, self.signed(a, depth)?);
                let sum = value.plus(modulus >> t.width(a), &own.plus(-1, &value)?)?;
                Sum { range: [0, modulus - 1], ..sum }
            }
            Op::Extract(low) => {
                let whole = of(self, a)?;
                let shifted = if low == 0 { whole } else { self.divided(&whole, 1 << low)?.0 };
                self.wrapped(&shifted, 0, modulus)?.0
            }
            Op::UDiv if let Some(divisor) = divisor => of(self, a).and_then(|sum| self.divided(&sum, divisor))?.0,
            Op::URem if let Some(divisor) = divisor => of(self, a).and_then(|sum| self.wrapped(&sum, 0, divisor))?.0,
            Op::And | Op::Or | Op::URem | Op::LShr => {
                let own = self.any([0, modulus - 1], 1);
                for operand in [a, b].into_iter().take(if matches!(op, Op::And | Op::Or) { 2 } else { 1 }) {
                    let excess = of(self, operand)?.plus(-1, &own)?;
                    self.confined(excess, if op == Op::Or { [-modulus, 0] } else { [0, modulus] })?;
                }
                own
            }
            _ => return Some(None),
        }))
    }

    fn product(&mut self, factors: &[Term], modulus: i128) -> Sum {
        let known = self.products.get(factors).cloned().unwrap_or_else(|| self.any([0, modulus - 1], 1));
        self.products.entry(factors.to_vec()).or_insert(known).clone()
    }
}
