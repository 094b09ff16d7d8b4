//! The rewrites that `reassoc`, `arcp` and `afn` allow.
//!
//! These flags let an expression be replaced by one that is equal as real numbers go. So during alignment each operation
//! that has one gets a *form* beside its exact value: a polynomial in the values that have none. If the target has an
//! expression of the same form, with no flag that the source's lacks, the source may choose to compute that instead.

use std::collections::BTreeMap;
use std::rc::Rc;

use rir_ir::{BinOp, Flags, Float, FloatKind};
use rustc_hash::FxHashMap;

use super::REWRITING;
use crate::semantics::choices::InLoop;
use crate::semantics::{Lane, Machine, Side};
use crate::smt::term::{FALSE, Term, Terms};

/// A larger form is not worked out.
const MAX_MONOMIALS: usize = 32;
const MAX_STEPS: usize = 64;
const MAX_POWER: f64 = 64.0;

#[derive(Clone, Copy)]
pub enum Operation<'a> {
    Negation,
    Binary(BinOp),
    MultiplyAdd,
    /// A function of the math library.
    Function(&'a str),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Factor {
    Float(Term),
    Integer(Term),
    /// A sum that something is divided by.
    Sum(Polynomial),
    Logarithm(Polynomial),
}

/// Factors with their powers, times `e` to the power of a polynomial.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Monomial(BTreeMap<Factor, i32>, Polynomial);

/// The coefficient of each monomial, as the bits of an `f64`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Polynomial(BTreeMap<Monomial, u64>);

/// A value without what it draws on.
type Key = (Term, Term);

/// An operation that went into a form.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Step {
    result: Key,
    flags: Flags,
    adds: bool,
}

#[derive(Clone)]
struct Form {
    polynomial: Polynomial,
    steps: Vec<Step>,
    leaves: Vec<Lane>,
    /// Whether it may become part of a larger one.
    is_open: bool,
}

#[derive(Default)]
pub struct Algebra {
    /// Those of the source, and those of the target.
    forms: [FxHashMap<Key, Rc<Form>>; 2],
    /// The target's values of each polynomial.
    offers: FxHashMap<(FloatKind, Polynomial), Vec<InLoop<Lane>>>,
}

fn key(lane: Lane) -> Key {
    (lane.bits, lane.poison)
}

/// Arithmetic on polynomials, with constants folded as floats of this kind. `None` is a result that is not worked out.
#[derive(Clone, Copy)]
struct Ring(FloatKind);

impl Polynomial {
    fn of(factor: Factor) -> Self {
        Self([(Monomial([(factor, 1)].into(), Self::default()), 1f64.to_bits())].into())
    }

    fn terms(&self) -> impl Iterator<Item = (&Monomial, f64)> {
        self.0.iter().map(|(monomial, &bits)| (monomial, f64::from_bits(bits)))
    }

    fn only_term(&self) -> Option<(&Monomial, f64)> {
        self.terms().next().filter(|_| self.0.len() == 1)
    }

    fn as_constant(&self) -> Option<f64> {
        let constant = self.only_term().filter(|(monomial, _)| **monomial == Monomial::default());
        constant.map(|(_, value)| value).or(self.0.is_empty().then_some(0.0))
    }
}

impl Ring {
    fn sum(self, terms: impl IntoIterator<Item = (Monomial, f64)>) -> Option<Polynomial> {
        let (round, mut sum) = (|value| Float::from_f64(self.0, value).to_f64(), BTreeMap::<Monomial, f64>::new());
        for (monomial, coefficient) in terms {
            // A constant that has overflowed or vanished is no longer the same number.
            let (coefficient, total) =
                (Some(round(coefficient)).filter(|&it| it != 0.0)?, sum.entry(monomial).or_default());
            *total = Some(round(*total + coefficient)).filter(|it| it.is_finite())?;
        }
        sum.retain(|_, coefficient| *coefficient != 0.0);
        let terms = sum.into_iter().map(|(monomial, coefficient)| (monomial, coefficient.to_bits()));
        Some(Polynomial(terms.collect())).filter(|sum| sum.0.len() <= MAX_MONOMIALS)
    }

    fn constant(self, value: f64) -> Option<Polynomial> {
        self.sum((value != 0.0).then(|| (Monomial::default(), value)))
    }

    fn add(self, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
        self.sum(a.terms().chain(b.terms()).map(|(monomial, coefficient)| (monomial.clone(), coefficient)))
    }

    fn scale(self, a: &Polynomial, factor: f64) -> Option<Polynomial> {
        self.sum(a.terms().map(|(monomial, coefficient)| (monomial.clone(), coefficient * factor)))
    }

    fn multiply(self, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
        let mut product = Polynomial::default();
        for ((x, p), (y, q)) in a.terms().flat_map(|x| b.terms().map(move |y| (x, y))) {
            let mut factors = x.0.clone();
            for (factor, &power) in &y.0 {
                let total = factors.entry(factor.clone()).or_default();
                *total = total.checked_add(power)?;
            }
            factors.retain(|_, power| *power != 0);
            let plain = self.sum([(Monomial(factors, Polynomial::default()), p * q)])?;
            product = self.add(&product, &self.times_exponential(plain, &self.add(&x.1, &y.1)?)?)?;
        }
        Some(product)
    }

    fn inverse(self, a: &Polynomial) -> Option<Polynomial> {
        let Some((Monomial(factors, exponent), coefficient)) = a.only_term() else {
            return self.inverse(&Polynomial::of(Factor::Sum(Some(a.clone()).filter(|a| !a.0.is_empty())?)));
        };
        let factors = factors.iter().map(|(factor, power)| (factor.clone(), -power)).collect();
        self.sum([(Monomial(factors, self.scale(exponent, -1.0)?), 1.0 / coefficient)])
    }

    fn whole_power(self, base: &Polynomial, power: f64) -> Option<Polynomial> {
        let base = if power < 0.0 { &self.inverse(base)? } else { base };
        (0..power.abs() as u32).try_fold(self.constant(1.0)?, |product, _| self.multiply(&product, base))
    }

    /// `plain`, which has no exponential, times `e` to a power. Whole multiples of a logarithm become powers.
    fn times_exponential(self, plain: Polynomial, exponent: &Polynomial) -> Option<Polynomial> {
        let whole = exponent.terms().find_map(|(monomial, coefficient)| match Vec::from_iter(&monomial.0)[..] {
            [(Factor::Logarithm(base), 1)]
                if monomial.1.0.is_empty() && (1.0..=MAX_POWER).contains(&coefficient.floor().abs()) =>
            {
                Some((monomial, base, coefficient.floor()))
            }
            _ => None,
        });
        let Some((monomial, base, power)) = whole else {
            return self
                .sum(plain.terms().map(|(own, coefficient)| (Monomial(own.0.clone(), exponent.clone()), coefficient)));
        };
        let rest = self.add(exponent, &self.sum([(monomial.clone(), -power)])?)?;
        self.multiply(&self.times_exponential(plain, &rest)?, &self.whole_power(base, power)?)
    }

    /// That of a product is not taken apart, since its factors may be negative.
    fn logarithm(self, a: &Polynomial) -> Option<Polynomial> {
        match (a.only_term(), a.as_constant().map(f64::log2)) {
            (Some((Monomial(factors, exponent), 1.0)), _) if factors.is_empty() => Some(exponent.clone()),
            (_, Some(power)) if power != 1.0 && power.fract() == 0.0 && Some(power.exp2()) == a.as_constant() => {
                self.scale(&self.logarithm(&self.constant(2.0)?)?, power)
            }
            _ => Some(Polynomial::of(Factor::Logarithm(a.clone()))),
        }
    }

    fn power(self, base: &Polynomial, exponent: &Polynomial) -> Option<Polynomial> {
        match exponent.as_constant() {
            Some(power) if power.fract() == 0.0 && power.abs() <= MAX_POWER => self.whole_power(base, power),
            _ => self.times_exponential(self.constant(1.0)?, &self.multiply(exponent, &self.logarithm(base)?)?),
        }
    }

    fn apply(self, operation: Operation, args: &[Polynomial]) -> Option<Polynomial> {
        let (x, y) = (&args[0], &args[args.len() - 1]);
        let logarithm_to =
            |base| self.multiply(&self.logarithm(x)?, &self.inverse(&self.logarithm(&self.constant(base)?)?)?);
        match operation {
            Operation::Negation => self.scale(x, -1.0),
            Operation::Binary(BinOp::FAdd) => self.add(x, y),
            Operation::Binary(BinOp::FSub) => self.add(x, &self.scale(y, -1.0)?),
            Operation::Binary(BinOp::FMul) => self.multiply(x, y),
            Operation::Binary(BinOp::FDiv) => self.multiply(x, &self.inverse(y)?),
            Operation::MultiplyAdd => self.add(&self.multiply(x, &args[1])?, y),
            Operation::Function("exp") => self.times_exponential(self.constant(1.0)?, x),
            Operation::Function("exp2") => self.power(&self.constant(2.0)?, x),
            Operation::Function("exp10") => self.power(&self.constant(10.0)?, x),
            Operation::Function("pow" | "powi") => self.power(x, y),
            Operation::Function("sqrt") => self.power(x, &self.constant(0.5)?),
            Operation::Function("log") => self.logarithm(x),
            Operation::Function("log2") => logarithm_to(2.0),
            Operation::Function("log10") => logarithm_to(10.0),
            Operation::Binary(_) | Operation::Function(_) => None,
        }
    }

    /// The polynomial of a value that has no form.
    fn leaf(self, t: &Terms, bits: Term, is_integer: bool) -> Option<Polynomial> {
        match t.value(bits) {
            Some(value) if is_integer => self.constant(value.to_i64()? as f64),
            Some(value) => self.constant(Float::from_bits(self.0, &value).to_f64()),
            None => Some(Polynomial::of(if is_integer { Factor::Integer(bits) } else { Factor::Float(bits) })),
        }
    }
}

fn form(m: &Machine, operation: Operation, kind: FloatKind, args: &[Lane], step: Step) -> Option<Form> {
    let is_open = step.flags.contains(Flags::REASSOC) || matches!(operation, Operation::Negation);
    let (mut steps, mut leaves, mut polynomials) = (vec![step], Vec::new(), Vec::new());
    for (position, &arg) in args.iter().enumerate() {
        // What the target's own flags are does not matter to what it computes.
        let own = m.w.algebra.forms[m.side as usize].get(&key(arg));
        match own.filter(|own| is_open && own.is_open || m.side == Side::Target && !is_open && !own.is_open) {
            Some(own) => {
                steps.extend(own.steps.iter().filter(|step| !steps.contains(step)).collect::<Vec<_>>());
                leaves.extend(own.leaves.iter().filter(|leaf| !leaves.contains(*leaf)).collect::<Vec<_>>());
                polynomials.push(own.polynomial.clone());
            }
            None => {
                let is_integer = position == 1 && matches!(operation, Operation::Function("powi"));
                leaves.extend((!m.t.is_const(arg.bits) || arg.poison != FALSE).then_some(arg));
                polynomials.push(Ring(kind).leaf(m.t, arg.bits, is_integer)?);
            }
        }
    }
    let polynomial = Ring(kind).apply(operation, &polynomials).filter(|_| steps.len() <= MAX_STEPS)?;
    Some(Form { polynomial, steps, leaves, is_open })
}

/// Whether the source's expression may be rewritten to one of these steps and leaves.
fn may_become(own: &Form, operation: Operation, steps: &[Step], leaves: &[Lane]) -> bool {
    let (root, old) = (own.steps[0].flags, own.steps.iter().filter(|step| !steps.contains(step)));
    let is_licensed = match operation {
        _ if own.steps.iter().filter(|step| step.flags.contains(Flags::REASSOC)).count() > 1 => true,
        Operation::Function(_) => root.contains(Flags::AFN) && !steps.is_empty(),
        Operation::Binary(BinOp::FDiv) => root.contains(Flags::ARCP) && !steps.is_empty(),
        _ => false,
    };
    // A NaN or the sign of a zero in a part comes to light only in the whole.
    let shared = old.clone().filter(|step| step.flags.intersects(REWRITING)).fold(root, |all, step| all & step.flags);
    let allowed = shared | root & (Flags::NNAN | Flags::NSZ);
    is_licensed
        && (root.contains(Flags::NSZ) || !old.clone().any(|step| step.adds))
        && steps.iter().all(|step| own.steps.contains(step) || allowed.contains(step.flags))
        && leaves.iter().all(|leaf| own.leaves.iter().any(|own| key(*own) == key(*leaf)))
}

/// The value that a side takes for an operation whose exact one is `result`.
pub fn rewritten(
    m: &mut Machine,
    operation: Operation,
    flags: Flags,
    kind: FloatKind,
    args: &[Lane],
    result: Lane,
) -> Lane {
    let may_have_form = flags.intersects(REWRITING) || matches!(operation, Operation::Negation);
    if m.w.is_exact()
        || !m.pair.may_rewrite_floats
        || !may_have_form
        || kind.width() > 64
        || key(result) == key(args[0])
    {
        return result;
    }
    let adds = matches!(operation, Operation::Binary(BinOp::FAdd | BinOp::FSub) | Operation::MultiplyAdd);
    let Some(own) = form(m, operation, kind, args, Step { result: key(result), flags, adds }) else { return result };
    m.w.memory.visited.set(m.w.memory.visited.get() + 16 * (own.polynomial.0.len() + own.steps.len()) as u64);
    let (t, algebra, loops) = (m.t, &mut m.w.algebra, &m.w.choices.loops);
    let mut chosen = result;
    if m.side == Side::Target {
        algebra.offers.entry((kind, own.polynomial.clone())).or_default().push((result, loops.last().copied()));
    } else if !algebra.forms[Side::Target as usize].contains_key(&key(result)) {
        let offers = algebra.offers.get(&(kind, own.polynomial.clone())).into_iter().flatten();
        let offer = offers.filter(|(_, within)| within.is_none_or(|id| loops.contains(&id))).rev().find(|(lane, _)| {
            let other = &algebra.forms[Side::Target as usize][&key(*lane)];
            may_become(&own, operation, &other.steps, &other.leaves)
        });
        let constant = own.polynomial.as_constant().map(|value| t.constant(Float::from_f64(kind, value).to_bits()));
        let leaf = own.leaves.iter().find(|leaf| own.polynomial == Polynomial::of(Factor::Float(leaf.bits)));
        let plain = leaf.copied().or(constant.map(|bits| Lane::new(bits, result.poison)));
        let other = offer.map(|&(lane, _)| lane).or(plain.filter(|_| may_become(&own, operation, &[], &[])));
        chosen = other.map_or(result, |other| other.poisoned_if(t, result.poison));
    }
    // A value that is one of its own leaves needs no form.
    if own.leaves.iter().all(|&leaf| key(leaf) != key(chosen)) || m.side == Side::Target {
        algebra.forms[m.side as usize].entry(key(chosen)).or_insert(Rc::new(own));
    }
    chosen
}
