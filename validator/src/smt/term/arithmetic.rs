//! Sums, products, quotients and shifts.
//!
//! Sums and products are identified by their polynomial, so `x*y + x*z` and `(z+y)*x` are one
//! term. That term keeps the shape in which it was first written, since the overflow conditions
//! of its parts then share its circuit.

use std::rc::Rc;

use rir_ir::ApInt;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{FALSE, Op, Term, Terms, hash_of};

/// The factors, sorted; none for the constant part.
type Monomial = SmallVec<[Term; 4]>;
/// Sorted by monomial, without zero coefficients.
pub type Polynomial = Vec<(Monomial, ApInt)>;

const MAX_MONOMIALS: usize = 24;
const MAX_DEGREE: usize = 16;

#[derive(Default)]
pub(super) struct Polynomials {
    of_term: FxHashMap<Term, Rc<Polynomial>>,
    terms: FxHashMap<Rc<Polynomial>, Term>,
}

pub(super) fn normalised(mut parts: Polynomial) -> Polynomial {
    parts.sort_by(|a, b| a.0.cmp(&b.0));
    parts.dedup_by(|later, earlier| {
        let same = later.0 == earlier.0;
        if same {
            earlier.1 = &earlier.1 + &later.1;
        }
        same
    });
    parts.retain(|(_, coefficient)| !coefficient.is_zero());
    parts
}

pub(super) fn negated(parts: &Polynomial) -> impl Iterator<Item = (Monomial, ApInt)> {
    parts.iter().map(|(monomial, coefficient)| (monomial.clone(), -coefficient))
}

fn products(left: &Polynomial, right: &Polynomial) -> Polynomial {
    let times = |(x, p): &(Monomial, ApInt), (y, q): &(Monomial, ApInt)| {
        let mut monomial: Monomial = x.iter().chain(y).copied().collect();
        monomial.sort_unstable();
        (monomial, p * q)
    };
    left.iter().flat_map(|own| right.iter().map(move |other| times(own, other))).collect()
}

pub(super) fn product(left: &Polynomial, right: &Polynomial) -> Polynomial {
    normalised(products(left, right))
}

impl Terms {
    pub fn polynomial(&self, term: Term) -> Rc<Polynomial> {
        if let Some(known) = self.polynomials.borrow().of_term.get(&term) {
            return Rc::clone(known);
        }
        let width = self.width(term);
        let parts = Rc::new(match (self.value(term), self.view(term)) {
            (Some(value), _) => normalised(vec![(smallvec![], value)]),
            (_, (Op::Not, [inner, ..])) => {
                normalised(negated(&self.polynomial(inner)).chain([(smallvec![], ApInt::all_ones(width))]).collect())
            }
            _ => vec![(smallvec![term], ApInt::one(width))],
        });
        self.polynomials.borrow_mut().of_term.insert(term, Rc::clone(&parts));
        parts
    }

    /// `a - b`, and whether any of their monomials merged.
    pub(super) fn difference(&self, a: Term, b: Term) -> (Polynomial, bool) {
        let (a, b) = (self.polynomial(a), self.polynomial(b));
        let parts = normalised(a.iter().cloned().chain(negated(&b)).collect());
        let merged = parts.len() < a.len() + b.len();
        (parts, merged)
    }

    /// `a - b`, if that is a constant.
    pub fn distance(&self, a: Term, b: Term) -> Option<ApInt> {
        let (left, right) = (self.polynomial(a), self.polynomial(b));
        let split = |parts: &Polynomial| match parts.first() {
            Some((monomial, constant)) if monomial.is_empty() => (constant.clone(), 1),
            _ => (ApInt::zero(self.width(a)), 0),
        };
        let ((x, skip_left), (y, skip_right)) = (split(&left), split(&right));
        (left[skip_left..] == right[skip_right..]).then(|| x - y)
    }

    /// The constant that a sum has among its parts.
    pub fn constant_part(&self, a: Term) -> ApInt {
        let constant = self.polynomial(a).first().filter(|(monomial, _)| monomial.is_empty()).map(|it| it.1.clone());
        constant.unwrap_or_else(|| ApInt::zero(self.width(a)))
    }

    /// A hash of the other parts.
    pub fn variable_part(&self, a: Term) -> u64 {
        let parts = self.polynomial(a);
        hash_of(&parts[usize::from(parts.first().is_some_and(|(monomial, _)| monomial.is_empty()))..])
    }

    /// The term for a polynomial; `written` is its shape if it is new and nothing cancelled.
    pub(super) fn term_for(&self, parts: Polynomial, width: u32, written: Option<(Op, Term, Term)>) -> Term {
        match &parts[..] {
            [] => return self.zero(width),
            [(monomial, constant)] if monomial.is_empty() => return self.constant(constant.clone()),
            [(monomial, one)] if monomial.len() == 1 && one.is_one() => return monomial[0],
            [(none, x), (monomial, y)] if none.is_empty() && monomial.len() == 1 && x.is_all_ones() && y == x => {
                return self.make(Op::Not, width, &[monomial[0]]);
            }
            _ => {}
        }
        if let Some(&term) = self.polynomials.borrow().terms.get(&parts) {
            return term;
        }
        let term = match written {
            Some((op, a, b)) => self.intern(op, width, &[a, b]),
            None => self.spell_out(&parts, width),
        };
        let (parts, mut tables) = (Rc::new(parts), self.polynomials.borrow_mut());
        if !self.is_const(term) {
            tables.of_term.insert(term, Rc::clone(&parts));
        }
        tables.terms.insert(parts, term);
        term
    }

    fn spell_out(&self, parts: &Polynomial, width: u32) -> Term {
        let part = |parts: &[(Monomial, ApInt)]| self.term_for(parts.to_vec(), width, None);
        let (op, a, b) = match &parts[..] {
            [(monomial, one)] if one.is_one() => (Op::Mul, part(&[(monomial[1..].into(), one.clone())]), monomial[0]),
            [(monomial, factor)] => {
                (Op::Mul, part(&[(monomial.clone(), ApInt::one(width))]), self.constant(factor.clone()))
            }
            [(monomial, factor), rest @ ..] if !monomial.is_empty() && factor.is_all_ones() => {
                (Op::Sub, part(rest), part(&[(monomial.clone(), -factor)]))
            }
            _ => (Op::Add, part(&parts[1..]), part(&parts[..1])),
        };
        self.intern(op, width, &[a, b])
    }

    pub fn add(&self, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        self.linear(Op::Add, a, b)
    }

    pub fn sub(&self, a: Term, b: Term) -> Term {
        self.linear(Op::Sub, a, b)
    }

    pub fn neg(&self, a: Term) -> Term {
        self.sub(self.zero(self.width(a)), a)
    }

    pub fn plus(&self, a: Term, amount: u64) -> Term {
        if amount == 0 { a } else { self.add(a, self.int(self.width(a), amount)) }
    }

    fn linear(&self, op: Op, a: Term, b: Term) -> Term {
        let width = self.width(a);
        if width == 1 {
            return self.xor(a, b);
        }
        if let Some(folded) = self.fold(op, width, &[a, b]) {
            return folded;
        }
        let (parts, merged) = if op == Op::Sub {
            self.difference(a, b)
        } else {
            let (left, right) = (self.polynomial(a), self.polynomial(b));
            let parts = normalised(left.iter().chain(right.iter()).cloned().collect());
            let merged = parts.len() < left.len() + right.len() || right.is_empty();
            (parts, merged)
        };
        if parts.len() > MAX_MONOMIALS {
            return self.intern(op, width, &[a, b]);
        }
        self.term_for(parts, width, (!merged).then_some((op, a, b)))
    }

    pub fn mul(&self, a: Term, b: Term) -> Term {
        let (a, b) = self.commuted(a, b);
        let width = self.width(a);
        if width == 1 {
            return self.and(a, b);
        }
        if let Some(folded) = self.fold(Op::Mul, width, &[a, b]) {
            return folded;
        }
        for (tree, other) in [(a, b), (b, a)] {
            if let (2, (_, [condition, then, otherwise])) = (self.entry(tree).constant_leaves, self.view(tree)) {
                return self.ite(condition, self.mul(then, other), self.mul(otherwise, other));
            }
        }
        let (left, right) = (self.polynomial(a), self.polynomial(b));
        let degree = |parts: &Polynomial| parts.iter().map(|(monomial, _)| monomial.len()).max().unwrap_or(0);
        if left.len() * right.len() > MAX_MONOMIALS || degree(&left) + degree(&right) > MAX_DEGREE {
            return self.intern(Op::Mul, width, &[a, b]);
        }
        let parts = products(&left, &right);
        let respell = left.len() * right.len() == 1 || parts.iter().any(|(_, coefficient)| coefficient.is_zero());
        self.term_for(normalised(parts), width, (!respell).then_some((Op::Mul, a, b)))
    }

    /// How many high bits are certain to be zero.
    pub(super) fn spare_bits(&self, a: Term) -> u32 {
        let width = self.width(a);
        match (self.value(a), self.view(a)) {
            (Some(value), _) => value.leading_zeros(),
            _ if width <= 64 => self.known(a).max(width).leading_zeros() - (64 - width),
            (_, (Op::Concat, [high, ..])) => self.value(high).map_or(0, |value| value.leading_zeros()),
            _ => 0,
        }
    }

    /// The bits that the signed value is certain to fit in.
    pub(super) fn signed_bits(&self, a: Term) -> u32 {
        match (self.value(a), self.view(a)) {
            (Some(value), _) => value.significant_bits(),
            (_, (Op::SExt, [inner, ..])) => self.width(inner),
            _ => (self.width(a) + 1 - self.spare_bits(a)).min(self.width(a)),
        }
    }

    /// `UDiv`, `URem`, `SDiv` or `SRem`.
    pub fn divide(&self, op: Op, a: Term, b: Term) -> Term {
        let width = self.width(a);
        if let Some(folded) = self.fold(op, width, &[a, b]) {
            return folded;
        }
        if let (2, (_, [condition, then, otherwise])) = (self.entry(b).constant_leaves, self.view(b)) {
            return self.ite(condition, self.divide(op, a, then), self.divide(op, a, otherwise));
        }
        let divisor = self.value(b);
        let spare = self.spare_bits(a).min(self.spare_bits(b)).min(width - 1);
        match (op, divisor.as_ref().and_then(ApInt::exact_log2)) {
            (Op::UDiv, Some(log)) => self.shift_by(Op::LShr, a, log),
            (Op::URem, Some(log)) => self.and(a, self.constant(ApInt::low_bits(width, log))),
            (Op::URem | Op::SRem, _) if a == b => self.zero(width),
            (Op::SDiv, Some(0)) => a,
            (Op::SRem, Some(0)) => self.zero(width),
            (Op::SDiv, _) if spare > 0 => self.divide(Op::UDiv, a, b),
            (Op::SRem, _) if spare > 0 => self.divide(Op::URem, a, b),
            (Op::UDiv | Op::URem, _) if spare > 0 => {
                let narrow =
                    self.zext(self.divide(op, self.trunc(a, width - spare), self.trunc(b, width - spare)), width);
                if op == Op::UDiv { self.ite(self.is_zero(b), self.ones(width), narrow) } else { narrow }
            }
            _ => self.intern(op, width, &[a, b]),
        }
    }

    /// `Shl`, `LShr` or `AShr`.
    pub fn shift(&self, op: Op, a: Term, amount: Term) -> Term {
        let width = self.width(a);
        match self.value(amount) {
            Some(amount) => self.shift_by(op, a, amount.limited(width)),
            None if a == self.zero(width) => a,
            None if op == Op::AShr && self.is_non_negative(a) => self.shift(Op::LShr, a, amount),
            None => self.make(op, width, &[a, amount]),
        }
    }

    pub fn shift_by(&self, op: Op, a: Term, amount: u32) -> Term {
        let width = self.width(a);
        let amount = amount.min(if op == Op::AShr { width - 1 } else { width });
        match op {
            _ if amount == 0 => a,
            _ if amount == width => self.zero(width),
            Op::Shl => self.mul(a, self.constant(ApInt::one_bit(width, amount))),
            Op::LShr => self.zext(self.extract(a, amount, width - amount), width),
            _ => self.sext(self.extract(a, amount, width - amount), width),
        }
    }

    pub fn abs(&self, a: Term) -> Term {
        self.ite(self.sign(a), self.neg(a), a)
    }

    pub fn add_overflows(&self, signed: bool, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        let sum = self.add(a, b);
        match self.value(b) {
            None if !signed && self.spare_bits(a).min(self.spare_bits(b)) > 0 => FALSE,
            None if !signed => self.ult(sum, a),
            Some(_) if !signed => self.ult(self.not(b), a),
            _ => self.and(self.eq(self.sign(a), self.sign(b)), self.xor(self.sign(sum), self.sign(a))),
        }
    }

    pub fn sub_overflows(&self, signed: bool, a: Term, b: Term) -> Term {
        if !signed {
            return self.ult(a, b);
        }
        self.and(self.xor(self.sign(a), self.sign(b)), self.xor(self.sign(self.sub(a, b)), self.sign(a)))
    }

    pub fn mul_overflows(&self, signed: bool, a: Term, b: Term) -> Term {
        let (a, b) = self.commuted(a, b);
        let width = self.width(a);
        let op = if signed { Op::SMulOverflow } else { Op::UMulOverflow };
        if let Some(folded) = self.fold(op, 1, &[a, b]) {
            return folded;
        }
        let bits = |term| if signed { self.signed_bits(term) } else { width - self.spare_bits(term) };
        if bits(a) + bits(b) <= width {
            return FALSE;
        }
        // With a constant factor it is a range check.
        let (min, max) = (ApInt::signed_min(width), ApInt::signed_max(width));
        match self.value(b) {
            None => self.intern(op, 1, &[a, b]),
            Some(factor) if factor.is_zero() => FALSE,
            Some(factor) if !signed => self.ult(self.constant(ApInt::all_ones(width).udiv(&factor)), a),
            Some(factor) if factor.is_all_ones() => self.eq(a, self.constant(min)),
            Some(factor) => {
                let (low, high) = if factor.is_negative() { (max, min) } else { (min, max) };
                let [low, high] = [low, high].map(|bound| self.constant(bound.sdiv(&factor)));
                self.or(self.slt(a, low), self.slt(high, a))
            }
        }
    }

    /// The number of set bits.
    pub fn count_ones(&self, a: Term) -> Term {
        let width = self.width(a);
        // Sorted, so that a permutation of the bits gives the same term.
        let mut counts: Vec<Term> = (0..width).map(|bit| self.extract(a, bit, 1)).filter(|&bit| bit != FALSE).collect();
        counts.sort_unstable();
        while counts.len() > 1 {
            let wider = self.width(counts[0]) + 1;
            let sum = |pair: &[Term]| pair.iter().map(|&count| self.zext(count, wider)).reduce(|x, y| self.add(x, y));
            counts = counts.chunks(2).filter_map(sum).collect();
        }
        self.zext(counts.pop().unwrap_or(FALSE), width)
    }

    /// The number of leading or of trailing zeros.
    pub fn count_zeros(&self, a: Term, leading: bool) -> Term {
        let width = self.width(a);
        let narrow = width.ilog2() + 1;
        let count = (0..width).rev().fold(self.int(narrow, width.into()), |rest, count| {
            let bit = self.extract(a, if leading { width - 1 - count } else { count }, 1);
            self.ite(bit, self.int(narrow, count.into()), rest)
        });
        self.zext(count, width)
    }
}
