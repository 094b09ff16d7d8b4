//! The folds that make no new instruction: each finds a constant, or a value that exists already.
//!
//! They are asked of a [`Query`], about an instruction or about an operation that need not exist.
//! The result refines the operation: it may be more defined.

mod arithmetic;
mod call;
mod compare;
mod conditions;
pub mod constant;
mod distribute;
mod float;
mod logic;
mod memory;
mod phi;
mod select;
mod substitute;
mod vector;

use std::ops::Deref;

use rir_ir::{BinOp, Const, Context, Flags, FpClass, Function, Inst, IntPred, Op, Type, Value, fold};
use smallvec::SmallVec;

use crate::Query;
use crate::pattern::{Matcher, Term};
use crate::rule_log::{Mark, RuleLog};

/// What the files of rules use.
mod prelude {
    pub(super) use rir_ir::BinOp::*;
    pub(super) use rir_ir::CastOp::*;
    pub(super) use rir_ir::IntPred::*;
    pub(super) use rir_ir::{ApInt, BinOp, CastOp, Flags, IntPred, Intrinsic, Op, Value};
    pub(super) use rir_rules::rules;

    pub(super) use super::Simplifier;
    pub(super) use crate::pattern::*;
}

/// How often a fold may ask, in turn, whether some other operation would fold.
const MAX_NESTING: u8 = 3;

impl Query<'_> {
    /// A simpler value that can take the place of an instruction.
    pub fn simplify_inst(self, inst: Inst) -> Option<Value> {
        let fold = |query: Self| Simplifier::new(query.at(inst)).instruction(inst, self.f.operands(inst));
        let mark = Mark::new(self.rule_log);
        let simpler = Some(fold(self.tying_undef())?).filter(|simpler| simpler.is_const()).or_else(|| {
            mark.rewind(self.rule_log);
            fold(self)
        })?;
        // Only unreachable code can define a value in terms of itself.
        Some(if simpler == inst.into() { self.ctx.poison(self.f.ty(inst)).into() } else { simpler })
    }

    /// [`Self::simplify_inst`], were the operands these.
    pub fn simplify_with_operands(self, inst: Inst, operands: &[Value]) -> Option<Value> {
        Simplifier::new(self).instruction(inst, operands)
    }

    /// The value of an operation that need not exist, with a result of type `ty`.
    pub fn simplify(self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
        Simplifier::new(self).operation(op, flags, ty, operands)
    }

    pub fn simplify_bin(self, op: BinOp, flags: Flags, a: Value, b: Value) -> Option<Value> {
        self.simplify(Op::Bin(op), flags, self.ty(a), &[a, b])
    }

    pub fn simplify_icmp(self, pred: IntPred, a: Value, b: Value) -> Option<Value> {
        Simplifier::new(self).icmp(pred, a, b)
    }

    /// The result of a comparison, if it is the same whatever an undef in it is taken for.
    pub fn certain_icmp(self, pred: IntPred, a: Value, b: Value) -> Option<Value> {
        Simplifier::new(self).keeping_undef().icmp(pred, a, b)
    }

    /// What `value` would be if `old` were `new`. Unless `refine`, it is no more defined than `value`.
    pub fn simplify_with_replaced(self, value: Value, old: Value, new: Value, refine: bool) -> Option<Value> {
        substitute::replaced(Simplifier::new(self), value, old, new, refine)
    }
}

/// A query about one operation.
#[derive(Clone, Copy)]
struct Simplifier<'a> {
    query: Query<'a>,
    /// The type of the result, which the constants in a rule's result take.
    result: Type,
    /// The flags of the operation.
    promised: Flags,
    nesting_left: u8,
    /// Whether a fold may choose a value for undef.
    picks_undef: bool,
}

impl<'a> Deref for Simplifier<'a> {
    type Target = Query<'a>;

    fn deref(&self) -> &Query<'a> {
        &self.query
    }
}

impl<'a> Matcher<'a> for Simplifier<'a> {
    fn context(&self) -> &'a Context {
        self.ctx
    }

    fn function(&self) -> &Function {
        self.f
    }
}

impl<'a> Simplifier<'a> {
    fn new(query: Query<'a>) -> Self {
        Self { query, result: Type::VOID, promised: Flags::empty(), nesting_left: MAX_NESTING, picks_undef: true }
    }

    fn rule_log(&self) -> Option<&'a RuleLog> {
        self.query.rule_log
    }

    /// The simplifier for a further question; `None` at the limit.
    fn nested(self) -> Option<Self> {
        Some(Self { nesting_left: self.nesting_left.checked_sub(1)?, ..self })
    }

    /// Whether this is the question that was asked, which is worth costly analyses.
    fn is_outermost(self) -> bool {
        self.nesting_left == MAX_NESTING
    }

    fn keeping_undef(self) -> Self {
        Self { picks_undef: false, ..self }
    }

    fn promises(self, flags: Flags) -> bool {
        self.promised.contains(flags)
    }

    /// Whether it is undef or poison, and may be taken for any value.
    fn is_free(self, value: Value) -> bool {
        self.picks_undef && self.is_undef(value)
    }

    fn value(self, term: impl Into<Term>) -> Value {
        term.into().at(self.ctx, self.result)
    }

    fn poison(self) -> Value {
        self.ctx.poison(self.result).into()
    }

    fn undef(self) -> Value {
        self.ctx.undef(self.result).into()
    }

    fn binary(self, op: BinOp, a: Value, b: Value) -> Option<Value> {
        self.operation(Op::Bin(op), Flags::empty(), self.ty(a), &[a, b])
    }

    fn icmp(self, pred: IntPred, a: Value, b: Value) -> Option<Value> {
        self.operation(Op::ICmp(pred), Flags::empty(), self.ctx.with_scalar(self.ty(a), Type::I1), &[a, b])
    }

    /// Whether a further question shows that `a pred b`.
    fn proves(self, pred: IntPred, a: Value, b: Value) -> bool {
        self.nested().and_then(|inner| inner.icmp(pred, a, b)).is_some_and(|truth| self.is_all_ones(truth))
    }

    fn instruction(self, inst: Inst, operands: &[Value]) -> Option<Value> {
        let (op, ty) = (self.f.op(inst), self.f.ty(inst));
        match op {
            Op::Phi => phi::simplify(Self { result: ty, ..self }, inst, operands),
            _ if ty == Type::VOID => None,
            Op::Call(_) => call::simplify(Self { result: ty, promised: self.f.flags(inst), ..self }, inst, operands),
            _ => self.operation(op, self.f.flags(inst), ty, operands),
        }
    }

    fn operation(self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
        let s = Self { result: ty, promised: flags, ..self };
        // Folding constants picks a value for each undef lane.
        let is_undef = |lane| s.ctx.is_undef_or_poison(lane) && !s.ctx.is_poison(lane);
        let may_pick = || s.picks_undef || !operands.iter().flat_map(|&operand| s.lanes_of(operand)).any(is_undef);
        if let Some(constants) = constants(operands).filter(|_| may_pick() && s.may_fold(op, operands))
            && let Some(folded) = constant::fold(s.ctx, op, flags, ty, &constants)
        {
            return Some(folded.into());
        }
        let mark = Mark::new(s.rule_log);
        let simpler = s.by_family(op, operands);
        if simpler.is_none() {
            mark.rewind(s.rule_log);
        }
        simpler
    }

    fn by_family(self, op: Op, operands: &[Value]) -> Option<Value> {
        let s = self;
        match (op, operands) {
            (Op::Bin(op), &[a, b]) if op.is_commutative() && a.is_const() && !b.is_const() => s.binary_rules(op, b, a),
            (Op::Bin(op), &[a, b]) => s.binary_rules(op, a, b),
            (Op::ICmp(pred), &[a, b]) => compare::icmp(s, pred, a, b),
            (Op::FCmp(pred), &[a, b]) => float::compare(s, pred, a, b),
            (Op::FNeg, &[a]) => s.as_fneg(a),
            (Op::Select, &[test, a, b]) => select::select(s, test, a, b),
            (Op::ExtractElement, &[vector, index]) => vector::extract_element(s, vector, index),
            (Op::InsertElement, &[vector, lane, index]) => vector::insert_element(s, vector, lane, index),
            (Op::ShuffleVector(mask), &[a, b]) => vector::shuffle(s, a, b, s.ctx.indices(mask)),
            (Op::ExtractValue(path), &[aggregate]) => vector::extract_value(s, aggregate, s.ctx.indices(path)),
            (Op::InsertValue(path), &[aggregate, member]) => vector::insert_value(s, aggregate, member, path),
            (Op::Cast(op), &[a]) => memory::cast(s, op, a),
            (Op::Freeze, &[a]) => s.is_well_defined(a).then_some(a),
            (Op::Gep(source), &[base, ref indices @ ..]) => memory::gep(s, source, base, indices),
            (Op::Load(access), &[pointer]) if !access.volatile => memory::load(s, pointer),
            _ => None,
        }
    }

    /// What becomes of subnormal floats depends on the function.
    fn may_fold(self, op: Op, operands: &[Value]) -> bool {
        if !matches!(op, Op::Bin(_) | Op::FCmp(_)) || self.is_int(operands[0]) || !self.flushes(self.ty(operands[0])) {
            return true;
        }
        let is_plain = |value| self.all_floats(value, |float| !FpClass::SUBNORMAL.contains(float.class()));
        let result = || fold::instruction(self.ctx, op, self.result, &constants(operands)?);
        operands.iter().all(|&operand| is_plain(operand))
            && result().is_some_and(|it| self.is_int(it) || is_plain(it.into()))
    }

    fn binary_rules(self, op: BinOp, a: Value, b: Value) -> Option<Value> {
        match op {
            _ if self.is_poison(a) || self.is_poison(b) => Some(self.poison()),
            BinOp::Add => arithmetic::add(self, a, b),
            BinOp::Sub => arithmetic::sub(self, a, b),
            BinOp::Mul => arithmetic::mul(self, a, b),
            BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem => arithmetic::divide(self, op, a, b),
            BinOp::Shl | BinOp::LShr | BinOp::AShr => arithmetic::shift(self, op, a, b),
            BinOp::And => logic::and(self, a, b),
            BinOp::Or => logic::or(self, a, b),
            BinOp::Xor => logic::xor(self, a, b),
            _ => float::binary(self, op, a, b, float::Environment::DEFAULT),
        }
    }
}

fn constants(operands: &[Value]) -> Option<SmallVec<[Const; 4]>> {
    // Nearly always the answer is no, which is cheaper to find without collecting.
    operands.iter().all(|it| it.is_const()).then(|| operands.iter().filter_map(|operand| operand.as_const()).collect())
}
