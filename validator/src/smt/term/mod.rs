//! Hash-consed bit-vector terms. A truth value is a term of width 1.
//!
//! The constructors normalise as they build, so most proofs end here: both sides of a
//! transformation come out as the same [`Term`]. An argument always has a lower id than its user.

mod arithmetic;
mod bitwise;
mod compare;
mod eval;
mod expand;
mod float;
mod float_circuit;
mod known;
mod model;
mod rewrite;
mod slice;
mod smtlib;
mod theorems;
mod varying;

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};

pub use eval::{Values, operation};
pub use float::{Arith, Rounding};
pub use model::{Domain, Model};
pub use rewrite::Substitution;
use rir_ir::{ApInt, FloatKind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
pub use smtlib::script;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

pub const FALSE: Term = Term(0);
pub const TRUE: Term = Term(1);

impl Term {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Operations mean what they do in SMT-LIB, division by zero and overlong shifts included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(u32),
    /// A variable, or with arguments an uninterpreted function; the number is that of its [`Symbol`].
    Symbol(u32),
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    SDiv,
    SRem,
    Shl,
    LShr,
    AShr,
    /// The bits from this one up.
    Extract(u32),
    /// The high part, then the low.
    Concat,
    SExt,
    Ite,
    /// An `Ite` that picks the bits of a NaN. Later float arithmetic may look past it to the third
    /// argument, since its own result does not depend on which NaN it was given.
    IfNan(FloatKind),
    Eq,
    Ult,
    Slt,
    UMulOverflow,
    SMulOverflow,
    Float(Arith, FloatKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub width: u32,
    arity: u8,
    args: [Term; 3],
}

impl Node {
    pub fn args(&self) -> &[Term] {
        &self.args[..self.arity.into()]
    }
}

bitflags::bitflags! {
    /// Who picks the value of a symbol; for a term, of any symbol in it. Inputs have no flag.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Chosen: u8 {
        const BY_SOURCE = 1;
        const BY_TARGET = 2;
        /// Picked anew at each use, as `undef` is.
        const EACH_USE = 4;
        /// Picked by a `freeze` of the source.
        const FROZEN = 8;
        /// Picked among the values of an input that is undef.
        const OF_INPUT = 16;
        /// One of several values that an input may have; see [`Terms::varies`].
        const VARYING = 32;
        /// Made by [`Terms::varies`].
        const VARIES = 64;
        /// Any bits: `undef` itself, as a [`Self::VARYING`] input.
        const UNDEF = 128;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    pub label: &'static str,
    /// The same in every encoding of one pair, so that a [`Model`] carries over.
    pub key: u64,
    pub domain: Domain,
    pub chosen: Chosen,
}

#[derive(Clone, Copy)]
struct Entry {
    node: Node,
    chosen: Chosen,
    known: known::Bits,
    /// For a constant or a tree of `Ite`s over constants, its leaves; else 0.
    constant_leaves: u8,
}

/// The most leaves that an operation is distributed over.
const MAX_LEAVES: u8 = 8;

#[derive(Default)]
struct Tables {
    entries: Vec<Entry>,
    by_node: FxHashMap<Node, Term>,
    constants: Vec<ApInt>,
    by_value: FxHashMap<ApInt, Term>,
    symbols: Vec<Symbol>,
    by_key: FxHashMap<u64, u32>,
}

pub struct Terms {
    tables: RefCell<Tables>,
    polynomials: RefCell<arithmetic::Polynomials>,
    variation: RefCell<varying::Variation>,
    /// When set, inputs are replaced by their values here, which turns an encoder into an interpreter.
    inputs: RefCell<Option<Model>>,
}

pub fn hash_of(value: impl Hash) -> u64 {
    model::mix(FxBuildHasher.hash_one(value))
}

impl Terms {
    pub fn new(inputs: Option<Model>) -> Self {
        let terms = Self {
            tables: RefCell::default(),
            polynomials: RefCell::default(),
            variation: RefCell::default(),
            inputs: RefCell::new(inputs),
        };
        terms.int(1, 0);
        terms.int(1, 1);
        terms
    }

    /// The fixed inputs, with the value of each that was asked for.
    pub fn fixed_inputs(&self) -> Option<Model> {
        self.inputs.borrow().clone()
    }

    pub fn is_interpreting(&self) -> bool {
        self.inputs.borrow().is_some()
    }

    pub fn count(&self) -> usize {
        self.tables.borrow().entries.len()
    }

    fn entry(&self, term: Term) -> Entry {
        self.tables.borrow().entries[term.index()]
    }

    pub fn node(&self, term: Term) -> Node {
        self.tables.borrow().entries[term.index()].node
    }

    /// The operation and its arguments, padded with [`FALSE`], for matching on.
    pub fn view(&self, term: Term) -> (Op, [Term; 3]) {
        let node = self.node(term);
        (node.op, node.args)
    }

    /// Whether it is a truth value that is made of other truth values. Any other truth value is an atom.
    pub fn is_connective(&self, term: Term) -> bool {
        let node = self.node(term);
        node.width == 1 && matches!(node.op, Op::Not | Op::And | Op::Or | Op::Xor | Op::Ite)
    }

    /// The atoms of a truth value, the oldest first.
    pub fn atoms(&self, root: Term) -> Vec<Term> {
        let mut found = self.cone_of_atoms(root, |term| !self.is_const(term));
        found.retain(|&term| !self.is_connective(term));
        found
    }

    /// The connectives of a truth value and its atoms, as far as `enter` holds of them, arguments first.
    pub fn cone_of_atoms(&self, root: Term, enter: impl Fn(Term) -> bool) -> Vec<Term> {
        let (mut seen, mut found, mut work) = (FxHashSet::default(), Vec::new(), vec![root]);
        while let Some(term) = work.pop() {
            if enter(term) && seen.insert(term) {
                found.push(term);
                work.extend(self.node(term).args().iter().filter(|_| self.is_connective(term)));
            }
        }
        found.sort_unstable();
        found
    }

    pub fn width(&self, term: Term) -> u32 {
        self.node(term).width
    }

    pub fn chosen(&self, term: Term) -> Chosen {
        self.tables.borrow().entries[term.index()].chosen
    }

    pub fn value(&self, term: Term) -> Option<ApInt> {
        let tables = self.tables.borrow();
        let Op::Const(index) = tables.entries[term.index()].node.op else { return None };
        Some(tables.constants[index as usize].clone())
    }

    pub fn small_value(&self, term: Term) -> Option<u64> {
        self.value(term)?.to_u64()
    }

    pub fn is_const(&self, term: Term) -> bool {
        matches!(self.node(term).op, Op::Const(_))
    }

    pub fn symbol(&self, term: Term) -> Option<Symbol> {
        let Op::Symbol(index) = self.node(term).op else { return None };
        Some(self.tables.borrow().symbols[index as usize])
    }

    pub fn constant(&self, value: ApInt) -> Term {
        let tables = &mut *self.tables.borrow_mut();
        if let Some(&term) = tables.by_value.get(&value) {
            return term;
        }
        let term = Term(tables.entries.len() as u32);
        let node =
            Node { op: Op::Const(tables.constants.len() as u32), width: value.width(), arity: 0, args: [FALSE; 3] };
        tables.entries.push(Entry {
            node,
            chosen: Chosen::empty(),
            known: known::Bits::of(&value),
            constant_leaves: 1,
        });
        tables.constants.push(value.clone());
        tables.by_value.insert(value, term);
        term
    }

    pub fn int(&self, width: u32, value: u64) -> Term {
        self.constant(ApInt::new(width, value))
    }

    pub fn signed_int(&self, width: u32, value: i64) -> Term {
        self.constant(ApInt::from_i64(width, value))
    }

    pub fn zero(&self, width: u32) -> Term {
        self.int(width, 0)
    }

    pub fn ones(&self, width: u32) -> Term {
        self.constant(ApInt::all_ones(width))
    }

    pub fn truth(&self, value: bool) -> Term {
        if value { TRUE } else { FALSE }
    }

    fn declare(&self, symbol: Symbol) -> Op {
        let tables = &mut *self.tables.borrow_mut();
        Op::Symbol(*tables.by_key.entry(symbol.key).or_insert_with(|| {
            tables.symbols.push(symbol);
            tables.symbols.len() as u32 - 1
        }))
    }

    /// The input that `label` and `id` name; with arguments, a function of them.
    pub fn input(&self, label: &'static str, id: impl Hash, domain: Domain, width: u32, args: &[Term]) -> Term {
        self.flagged_input(label, id, domain, width, args, Chosen::empty())
    }

    pub fn flagged_input(
        &self,
        label: &'static str,
        id: impl Hash,
        domain: Domain,
        width: u32,
        args: &[Term],
        chosen: Chosen,
    ) -> Term {
        let widths = [0, 1, 2].map(|index| args.get(index).map(|&arg| self.width(arg)));
        let key = hash_of((label, id, width, widths, chosen));
        self.apply(self.declare(Symbol { label, key, domain, chosen }), width, args)
    }

    /// A new variable that one of the two functions picks.
    pub fn choice(&self, label: &'static str, chosen: Chosen, domain: Domain, width: u32) -> Term {
        let key = hash_of((self.count(), width, label));
        self.intern(self.declare(Symbol { label, key, domain, chosen }), width, &[])
    }

    fn apply(&self, op: Op, width: u32, args: &[Term]) -> Term {
        let term = self.intern(op, width, args);
        let fixed = self.inputs.borrow_mut().as_mut().and_then(|model| {
            let values: Vec<ApInt> = args.iter().map(|&arg| self.value(arg)).collect::<Option<_>>()?;
            Some(model.get(&self.symbol(term)?, width, &values))
        });
        fixed.map_or(term, |value| self.constant(value))
    }

    /// The value of an operation whose arguments are constants, or one constant tree and constants.
    fn fold(&self, op: Op, width: u32, args: &[Term]) -> Option<Term> {
        let mut tree = None;
        for (index, &arg) in args.iter().enumerate() {
            match self.entry(arg).constant_leaves {
                0 => return None,
                1 => {}
                _ if tree.is_some() => return None,
                _ => tree = Some(index),
            }
        }
        let Some(index) = tree else {
            let values: smallvec::SmallVec<[ApInt; 3]> = args.iter().filter_map(|&arg| self.value(arg)).collect();
            return Some(self.constant(operation(op, width, &values)));
        };
        let [condition, then, otherwise] = self.node(args[index]).args;
        let with = |leaf| {
            let mut args = smallvec::SmallVec::<[Term; 3]>::from_slice(args);
            args[index] = leaf;
            self.fold(op, width, &args)
        };
        Some(self.ite(condition, with(then)?, with(otherwise)?))
    }

    /// The node as it is, unless its known bits make it a constant.
    fn intern(&self, op: Op, width: u32, args: &[Term]) -> Term {
        let mut node = Node { op, width, arity: args.len() as u8, args: [FALSE; 3] };
        node.args[..args.len()].copy_from_slice(args);
        if let Some(&term) = self.tables.borrow().by_node.get(&node) {
            return term;
        }
        let known = self.infer_bits(&node);
        if let Some(value) = known.exact(width) {
            return self.int(width, value);
        }
        let tables = &mut *self.tables.borrow_mut();
        let own = if let Op::Symbol(index) = op { tables.symbols[index as usize].chosen } else { Chosen::empty() };
        let chosen = args.iter().fold(own, |chosen, arg| chosen | tables.entries[arg.index()].chosen);
        let leaves = [1, 2].map(|arm| tables.entries[node.args[arm].index()].constant_leaves);
        let is_tree = op == Op::Ite && !leaves.contains(&0) && leaves[0] + leaves[1] <= MAX_LEAVES;
        let term = Term(tables.entries.len() as u32);
        tables.entries.push(Entry {
            node,
            chosen,
            known,
            constant_leaves: if is_tree { leaves[0] + leaves[1] } else { 0 },
        });
        tables.by_node.insert(node, term);
        term
    }

    fn make(&self, op: Op, width: u32, args: &[Term]) -> Term {
        self.fold(op, width, args).unwrap_or_else(|| self.intern(op, width, args))
    }

    /// The order of a commutative operation's arguments: a constant last, else the older first.
    fn ordered(&self, a: Term, b: Term) -> (Term, Term) {
        if (self.is_const(a), a) <= (self.is_const(b), b) { (a, b) } else { (b, a) }
    }

    /// [`Self::ordered`], where a choice between the two orders of two terms is no choice.
    fn commuted(&self, a: Term, b: Term) -> (Term, Term) {
        match (self.view(a), self.view(b)) {
            ((Op::Ite, [c, p, q]), (Op::Ite, [d, r, s])) if (c, p, q) == (d, s, r) => self.ordered(p, q),
            _ => self.ordered(a, b),
        }
    }

    /// The terms under `roots` that can be reached through terms for which `enter` holds, arguments first.
    pub fn cone(&self, roots: &[Term], enter: impl Fn(Term) -> bool) -> Vec<Term> {
        let (mut seen, mut found, mut work) = (FxHashSet::default(), Vec::new(), roots.to_vec());
        while let Some(term) = work.pop() {
            if enter(term) && seen.insert(term) {
                found.push(term);
                work.extend(self.node(term).args());
            }
        }
        found.sort_unstable();
        found
    }

    /// Equal for two terms that differ only in which symbols they use.
    pub fn shape(&self, root: Term) -> Vec<(Op, u32, Chosen, [usize; 3])> {
        let (mut positions, mut names) = (FxHashMap::from_iter([(FALSE, usize::MAX)]), FxHashMap::default());
        let (mut shape, mut work) = (Vec::new(), vec![root]);
        while let Some(&term) = work.last() {
            let node = self.node(term);
            if positions.contains_key(&term) {
                work.pop();
            } else if let Some(&missing) = node.args().iter().find(|arg| !positions.contains_key(arg)) {
                work.push(missing);
            } else {
                let next = Op::Symbol(names.len() as u32);
                let op = if let Op::Symbol(index) = node.op { *names.entry(index).or_insert(next) } else { node.op };
                positions.insert(term, shape.len());
                shape.push((op, node.width, self.chosen(term), node.args.map(|arg| positions[&arg])));
            }
        }
        shape
    }

    /// The variables under `roots` that have any of these flags.
    pub fn choices_in(&self, roots: &[Term], flags: Chosen) -> Vec<Term> {
        let mut found = self.cone(roots, |term| self.chosen(term).intersects(flags));
        found.retain(|&term| self.node(term).arity == 0);
        found
    }
}
