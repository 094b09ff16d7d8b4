//! The value of a term for given inputs.

use rir_ir::ApInt;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Model, Op, Term, Terms, float};

/// The value of an operation other than a constant or a symbol.
pub fn operation(op: Op, width: u32, args: &[ApInt]) -> ApInt {
    let a = &args[0];
    let b = args.get(1).unwrap_or(a);
    match op {
        Op::Const(_) | Op::Symbol(_) => unreachable!("leaves are not computed"),
        Op::Not => !a,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::SDiv if b.is_zero() && a.is_negative() => ApInt::one(width),
        Op::UDiv | Op::SDiv if b.is_zero() => ApInt::all_ones(width),
        Op::URem | Op::SRem if b.is_zero() => a.clone(),
        Op::UDiv => a.udiv(b),
        Op::URem => a.urem(b),
        Op::SDiv => a.sdiv(b),
        Op::SRem => a.srem(b),
        Op::Shl => a.shl(b.limited(width)),
        Op::LShr => a.lshr(b.limited(width)),
        Op::AShr => a.ashr(b.limited(width)),
        Op::Extract(low) => a.extract(low, width),
        Op::Concat => a.concat(b),
        Op::SExt => a.sext(width),
        Op::Ite | Op::IfNan(_) => args[if a.is_zero() { 2 } else { 1 }].clone(),
        Op::Eq => ApInt::from_bool(a == b),
        Op::Ult => ApInt::from_bool(a.ucmp(b).is_lt()),
        Op::Slt => ApInt::from_bool(a.scmp(b).is_lt()),
        Op::UMulOverflow => ApInt::from_bool(a.overflowing_umul(b).1),
        Op::SMulOverflow => ApInt::from_bool(a.overflowing_smul(b).1),
        Op::Float(arith, kind) => float::evaluate(arith, kind, width, args),
    }
}

/// The values of terms under one model, each computed when first needed.
pub struct Values<'a> {
    terms: &'a Terms,
    pub model: Model,
    computed: FxHashMap<Term, ApInt>,
}

impl<'a> Values<'a> {
    pub fn new(terms: &'a Terms, model: Model) -> Self {
        Self { terms, model, computed: FxHashMap::default() }
    }

    /// How many terms have been computed.
    pub fn work(&self) -> usize {
        self.computed.len()
    }

    /// Takes the term to have this value, whatever its arguments are.
    pub fn assume(&mut self, term: Term, value: ApInt) {
        self.computed.insert(term, value);
    }

    pub fn holds(&mut self, term: Term) -> bool {
        !self.get(term).is_zero()
    }

    /// Only the arguments that decide the value are looked at.
    pub fn get(&mut self, root: Term) -> ApInt {
        let mut work: SmallVec<[Term; 32]> = smallvec::smallvec![root];
        while let Some(&term) = work.last() {
            match self.step(term) {
                Ok(value) if work.len() == 1 => return self.computed.entry(term).or_insert(value).clone(),
                Ok(value) => {
                    self.computed.insert(term, value);
                    work.pop();
                }
                Err(missing) => work.push(missing),
            }
        }
        unreachable!("the root is computed last")
    }

    /// The value, or an argument that must be computed first.
    fn step(&mut self, term: Term) -> Result<ApInt, Term> {
        let known = |term| self.computed.get(&term).cloned().or_else(|| self.terms.value(term)).ok_or(term);
        if let Ok(value) = known(term) {
            return Ok(value);
        }
        let node = self.terms.node(term);
        match node.op {
            Op::Ite | Op::IfNan(_) => return known(node.args[if known(node.args[0])?.is_zero() { 2 } else { 1 }]),
            Op::And if known(node.args[0])?.is_zero() => return known(node.args[0]),
            Op::Or if known(node.args[0])?.is_all_ones() => return known(node.args[0]),
            _ => {}
        }
        let args: SmallVec<[ApInt; 3]> = node.args().iter().map(|&arg| known(arg)).collect::<Result<_, _>>()?;
        Ok(match self.terms.symbol(term) {
            Some(symbol) => self.model.get(&symbol, node.width, &args),
            None => operation(node.op, node.width, &args),
        })
    }
}
