//! Expressions: interned nodes, each with what has been learnt about it.

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use rir_analysis::ConstantRange;
use rir_ir::{ApInt, Inst, IntPred, Loop, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::scope::Disposition;
use super::{Evolution, Memo};

/// Two expressions are equal if they are the same node.
#[derive(Clone, Copy)]
pub struct Expr<'a>(&'a Node<'a>);

pub type Exprs<'a> = SmallVec<[Expr<'a>; 4]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(ApInt),
    VScale,
    Truncate,
    Extend {
        signed: bool,
    },
    Add,
    Mul,
    UDiv,
    /// `{a,+,b,+,c}`: starts at `a`, and grows by `{b,+,c}` in each iteration of the loop.
    Recurrence(Loop),
    /// The operand that stands in this strict relation to all others: `Ugt` is `umax`.
    Extreme(IntPred),
    /// `umin` that stops at the first zero, so that later operands may be poison.
    SequentialMin,
    PtrToInt,
    Unknown(Value),
}

bitflags::bitflags! {
    /// What never happens in an addition, a multiplication or a recurrence, wherever it is defined.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct NoWrap: u8 {
        /// A recurrence does not come round to its start.
        const SELF = 1;
        const UNSIGNED = 2;
        const SIGNED = 4;
    }
}

impl NoWrap {
    pub const NONE: Self = Self::empty();
    pub const BOTH: Self = Self::UNSIGNED.union(Self::SIGNED);

    pub fn of_sign(signed: bool) -> Self {
        if signed { Self::SIGNED } else { Self::UNSIGNED }
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

pub type Key<'a> = (Kind, u32, Exprs<'a>);

pub struct Node<'a> {
    pub kind: Kind,
    pub operands: Box<[Expr<'a>]>,
    /// For a pointer, that of its offsets.
    pub width: u32,
    pub pointer: Option<Type>,
    /// The number of nodes when it is written out.
    pub size: u32,
    pub height: u32,
    pub has_recurrence: bool,
    flags: Cell<NoWrap>,
    users: RefCell<Vec<Expr<'a>>>,
    pub facts: RefCell<Facts<'a>>,
}

/// What is cached about a node, and what was cached elsewhere because of it.
#[derive(Default)]
pub struct Facts<'a> {
    /// Unsigned, then signed.
    pub ranges: [Option<ConstantRange>; 2],
    pub multiple: Option<ApInt>,
    pub tried_induction: [bool; 2],
    pub dispositions: Vec<(Loop, Disposition)>,
    pub at_scopes: Vec<(Option<Loop>, Expr<'a>)>,
    pub extensions: Vec<((u32, bool), Expr<'a>)>,
    pub values: Vec<Value>,
    pub counted_loops: Vec<(Loop, bool)>,
}

impl<'a> Deref for Expr<'a> {
    type Target = Node<'a>;

    fn deref(&self) -> &Node<'a> {
        self.0
    }
}

impl PartialEq for Expr<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Expr<'_> {}

impl Hash for Expr<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

/// `{start,+,step}<of>`, where the step does not change.
#[derive(Clone, Copy)]
pub struct Affine<'a> {
    pub expr: Expr<'a>,
    pub start: Expr<'a>,
    pub step: Expr<'a>,
    pub of: Loop,
}

impl<'a> Expr<'a> {
    pub fn parts(self) -> (&'a Kind, &'a [Expr<'a>]) {
        (&self.0.kind, &self.0.operands)
    }

    pub fn operands_if(self, kind: Kind) -> Option<&'a [Expr<'a>]> {
        (self.kind == kind).then_some(&self.0.operands)
    }

    /// Both operands, if it is of this kind and has just two.
    pub fn pair(self, kind: Kind) -> Option<(Self, Self)> {
        if let &[a, b] = self.operands_if(kind)? { Some((a, b)) } else { None }
    }

    /// `C + x` or `C * x`
    pub fn with_constant(self, kind: Kind) -> Option<(&'a ApInt, Self)> {
        self.pair(kind).and_then(|(constant, rest)| Some((constant.constant()?, rest)))
    }

    /// The `x` of `-1 * x`.
    pub fn negated(self) -> Option<Self> {
        self.with_constant(Kind::Mul).filter(|(factor, _)| factor.is_all_ones()).map(|(_, rest)| rest)
    }

    pub fn extended(self, signed: bool) -> Option<Self> {
        self.operands_if(Kind::Extend { signed }).map(|operands| operands[0])
    }

    pub fn truncated(self) -> Option<Self> {
        self.operands_if(Kind::Truncate).map(|operands| operands[0])
    }

    pub fn constant(self) -> Option<&'a ApInt> {
        if let Kind::Constant(value) = &self.0.kind { Some(value) } else { None }
    }

    pub fn is_constant(self) -> bool {
        self.constant().is_some()
    }

    pub fn is_zero(self) -> bool {
        self.constant().is_some_and(ApInt::is_zero)
    }

    pub fn is_one(self) -> bool {
        self.constant().is_some_and(ApInt::is_one)
    }

    pub fn is_all_ones(self) -> bool {
        self.constant().is_some_and(ApInt::is_all_ones)
    }

    pub fn is_pointer(self) -> bool {
        self.pointer.is_some()
    }

    pub fn unknown(self) -> Option<Value> {
        if let Kind::Unknown(value) = self.kind { Some(value) } else { None }
    }

    pub fn instruction(self) -> Option<Inst> {
        self.unknown()?.as_inst()
    }

    /// The loop of a recurrence.
    pub fn own_loop(self) -> Option<Loop> {
        if let Kind::Recurrence(of) = self.kind { Some(of) } else { None }
    }

    pub fn affine(self) -> Option<Affine<'a>> {
        let (&Kind::Recurrence(of), &[start, step]) = self.parts() else { return None };
        Some(Affine { expr: self, start, step, of })
    }

    pub fn affine_in(self, of: Loop) -> Option<Affine<'a>> {
        self.affine().filter(|affine| affine.of == of)
    }

    pub fn flags(self) -> NoWrap {
        self.flags.get()
    }

    pub fn has(self, flags: NoWrap) -> bool {
        self.flags().contains(flags)
    }

    pub fn never_wraps(self, signed: bool) -> bool {
        self.has(NoWrap::of_sign(signed))
    }

    /// Records more flags, which every user of the node then sees.
    pub fn learn(self, mut flags: NoWrap) -> Self {
        if self.own_loop().is_some() && !self.has(flags) {
            flags |= NoWrap::SELF;
            let mut facts = self.facts.borrow_mut();
            (facts.ranges, facts.multiple) = Default::default();
        }
        self.flags.set(self.flags() | flags);
        self
    }

    /// Calls `visit` once on each node, and enters those for which it returns true.
    pub fn walk(self, mut visit: impl FnMut(Self) -> bool) {
        let (mut seen, mut work) = (FxHashSet::default(), vec![self]);
        while let Some(next) = work.pop() {
            if visit(next) {
                work.extend(next.operands.iter().filter(|&&operand| seen.insert(operand)));
            }
        }
    }

    pub fn contains(self, test: impl Fn(Self) -> bool) -> bool {
        let mut found = false;
        self.walk(|part| {
            found |= test(part);
            !found
        });
        found
    }
}

/// What a [`Evolution::rewrite`] does with one node.
pub enum Rewrite<'a> {
    To(Expr<'a>),
    /// Rewrite the operands, and keep these of the flags.
    Operands(NoWrap),
    Fail,
}

impl<'a> Evolution<'a> {
    pub fn existing(&self, kind: Kind, width: u32, operands: &[Expr<'a>]) -> Option<Expr<'a>> {
        self.nodes.get(&(kind, width, Exprs::from_slice(operands)))
    }

    /// The node exactly as given.
    pub fn intern(&self, kind: Kind, width: u32, operands: &[Expr<'a>]) -> Expr<'a> {
        self.nodes.get_or((kind.clone(), width, Exprs::from_slice(operands)), || {
            let pointer = match kind {
                Kind::Unknown(value) => {
                    Some(self.f.type_of(self.ctx, value)).filter(|&ty| self.ctx.address_space(ty).is_some())
                }
                Kind::PtrToInt => None,
                _ => operands.iter().find_map(|operand| operand.pointer),
            };
            let expr = Expr(self.arena.alloc(Node {
                has_recurrence: matches!(kind, Kind::Recurrence(_)) || operands.iter().any(|part| part.has_recurrence),
                kind,
                operands: operands.into(),
                width,
                pointer,
                size: operands.iter().fold(1, |size, operand| operand.size.saturating_add(size)),
                height: operands.iter().map(|operand| operand.height + 1).max().unwrap_or(0),
                flags: Cell::new(NoWrap::NONE),
                users: RefCell::default(),
                facts: RefCell::default(),
            }));
            for operand in operands.iter().filter(|operand| !operand.is_constant()) {
                operand.users.borrow_mut().push(expr);
            }
            if let Some(of) = expr.own_loop() {
                self.recurrences.borrow_mut().entry(of).or_default().push(expr);
            }
            expr
        })
    }

    pub fn constant(&self, value: ApInt) -> Expr<'a> {
        self.constants.get_or(value.clone(), || self.intern(Kind::Constant(value.clone()), value.width(), &[]))
    }

    pub fn number(&self, width: u32, value: i64) -> Expr<'a> {
        self.constant(ApInt::from_i64(width, value))
    }

    pub fn unknown(&self, value: Value) -> Expr<'a> {
        self.intern(Kind::Unknown(value), self.width_of(self.f.type_of(self.ctx, value)), &[])
    }

    /// Drops all that was derived from these expressions, because better answers are now possible.
    pub fn forget(&self, mut work: Vec<Expr<'a>>) {
        #[expect(clippy::mutable_key_type, reason = "an expression is hashed by its address")]
        let mut seen: FxHashSet<Expr> = work.iter().copied().collect();
        while let Some(expr) = work.pop() {
            let facts = expr.facts.take();
            for value in facts.values.iter().filter(|value| self.values.get(value) == Some(expr)) {
                self.values.remove(value);
            }
            facts.counted_loops.iter().for_each(|key| self.counts.remove(key));
            self.spend_on(&[]);
            work.extend(expr.users.borrow().iter().filter(|&&user| seen.insert(user)));
        }
    }

    /// The operation of `model` on other operands, folded, with those of its flags that are in `keep`.
    pub fn rebuild(&self, model: Expr<'a>, operands: &[Expr<'a>], keep: NoWrap) -> Option<Expr<'a>> {
        let flags = model.flags() & keep;
        Some(match model.kind {
            _ if operands == &model.operands[..] => model,
            Kind::Constant(_) | Kind::VScale | Kind::Unknown(_) => model,
            Kind::Truncate => self.truncate(operands[0], model.width),
            Kind::Extend { signed } => self.extend(operands[0], model.width, signed),
            Kind::Add => self.sum(operands, flags),
            Kind::Mul => self.product(operands, flags),
            Kind::UDiv => self.udiv(operands[0], operands[1]),
            Kind::Recurrence(of) => self.recurrence(operands, of, flags),
            Kind::Extreme(pred) => self.extreme(pred, operands),
            Kind::SequentialMin => self.sequential_min(operands),
            Kind::PtrToInt => self.as_integer(operands[0])?,
        })
    }

    /// Replaces parts of an expression, from the top down.
    pub fn rewrite(&self, expr: Expr<'a>, rule: &dyn Fn(Expr<'a>) -> Rewrite<'a>) -> Option<Expr<'a>> {
        self.rewrite_once(expr, rule, &Memo::default())
    }

    fn rewrite_once(
        &self,
        expr: Expr<'a>,
        rule: &dyn Fn(Expr<'a>) -> Rewrite<'a>,
        done: &Memo<Expr<'a>, Option<Expr<'a>>>,
    ) -> Option<Expr<'a>> {
        done.get_or(expr, || match self.spend_on(&[]).then(|| rule(expr))? {
            Rewrite::To(result) => Some(result),
            Rewrite::Fail => None,
            Rewrite::Operands(keep) => {
                let operands = expr.operands.iter().map(|&operand| self.rewrite_once(operand, rule, done));
                self.rebuild(expr, &operands.collect::<Option<Exprs>>()?, keep)
            }
        })
    }
}

pub fn map<'a>(exprs: &[Expr<'a>], each: impl FnMut(Expr<'a>) -> Expr<'a>) -> Exprs<'a> {
    exprs.iter().copied().map(each).collect()
}

pub fn without<'a>(exprs: &[Expr<'a>], index: usize) -> Exprs<'a> {
    exprs[..index].iter().chain(&exprs[index + 1..]).copied().collect()
}

/// The list without the first occurrence of `member`, if there is one.
pub fn others<'a>(exprs: &[Expr<'a>], member: Expr<'a>) -> Option<Exprs<'a>> {
    Some(without(exprs, exprs.iter().position(|&expr| expr == member)?))
}
