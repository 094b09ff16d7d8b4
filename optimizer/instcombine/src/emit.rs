//! Making the instructions of a rule's result.

use rir_analysis::simplify::constant;
use rir_ir::{Position, eval};
use rir_transform::builder::Builder;
use smallvec::SmallVec;

use super::prelude::*;

impl Combiner<'_> {
    /// Runs `make` on a builder at the current place; what it inserts is visited next.
    pub fn with_builder<T>(&mut self, make: impl FnOnce(&mut Builder) -> T) -> T {
        let past_phis = (self.f.op(self.at) == Op::Phi).then(|| self.f.first_insertion_point(self.f.block_of(self.at)));
        let model = if self.f.is_placed(self.root) { self.root } else { self.at };
        let mut builder =
            Builder::new(self.ctx, self.f, Position::Before(past_phis.flatten().unwrap_or(self.at))).located_as(model);
        let made = make(&mut builder);
        for inst in builder.created {
            self.worklist.deferred.push(inst);
        }
        made
    }

    /// Any operation, folded if its operands are constants.
    pub fn emit(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let constants: Option<SmallVec<[_; 4]>> = operands.iter().map(|operand| operand.as_const()).collect();
        match constants
            .filter(|_| op != Freeze)
            .and_then(|constants| constant::fold(self.ctx, op, flags, ty, &constants))
        {
            Some(folded) => folded.into(),
            None => self.with_builder(|builder| builder.flags(flags).insert(op, ty, operands)).into(),
        }
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, flags: Flags, ty: Type, args: &[Value]) -> Value {
        self.with_builder(|builder| builder.flags(flags).intrinsic(intrinsic, ty, args)).into()
    }

    /// Nothing if the value has the type already. An extension to a narrower type truncates.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        self.cast_with(op, NO_FLAGS, value, ty)
    }

    fn cast_with(&mut self, op: CastOp, flags: Flags, value: Value, ty: Type) -> Value {
        match op {
            _ if self.ty(value) == ty => value,
            ZExt | SExt if self.ctx.scalar_bits(ty) < self.width(value) => self.cast(Trunc, value, ty),
            _ => self.emit(Op::Cast(op), flags, ty, &[value]),
        }
    }

    /// A copy of an instruction with other operands, at the current place.
    pub fn copy_with(&mut self, inst: Inst, operands: &[Value]) -> Inst {
        let (op, flags, ty) = (self.f.op(inst), self.f.flags(inst), self.ty(inst));
        let copy = self.with_builder(|builder| builder.flags(flags).insert(op, ty, operands));
        *self.f.metadata_mut(copy) = self.f.metadata(inst).clone();
        copy
    }

    /// A phi beside `model`, with a value for each of its incoming blocks.
    pub fn phi_like(&mut self, model: Inst, values: &[Value]) -> Inst {
        let incoming: Vec<_> = values.iter().copied().zip(self.f.phi_blocks(model).iter().copied()).collect();
        let ty = self.ty(values[0]);
        let phi = Builder::before(self.ctx, self.f, model).phi(ty, incoming);
        self.revisit(phi);
        phi
    }

    /// Names a value, if it is an instruction that has just been made.
    pub fn named(&mut self, value: Value, name: impl AsRef<[u8]>) -> Value {
        if value.as_inst().is_some() && !self.f.has_uses(value) && self.f.name(value) == Sym::EMPTY {
            self.f.set_name(self.ctx, value, name);
        }
        value
    }

    pub fn named_after(&mut self, value: Value, model: impl Into<Value>, suffix: &str) -> Value {
        self.named(value, [self.ctx.bytes(self.f.name(model)), suffix.as_bytes()].concat())
    }

    /// A term as a value; a bare number gets the type of the instruction being visited.
    pub fn value(&self, term: Term) -> Value {
        term.at(self.ctx, self.ty(self.root))
    }

    /// A constant of the same type as `model`.
    pub fn int_like(&self, model: impl Into<Value>, term: impl Into<Term>) -> Value {
        term.into().at(self.ctx, self.ty(model))
    }

    /// Builds one operator of a rule's result.
    pub fn apply(&mut self, operator: Operator, flags: Flags, terms: &[Term]) -> Term {
        if let (Operator::Op(Op::Bin(op)), [left, right]) = (operator, terms)
            && let Some(folded) = fold_numbers(op, left, right)
        {
            return folded.into();
        }
        let ty = self.shared_type(if operator == Select.into() { &terms[1..] } else { terms });
        let operand = |c: &Self, index: usize| terms[index].at(c.ctx, ty);
        Term::Value(match operator {
            Operator::Op(Op::Cast(op)) => {
                let target = self.shared_type(&terms[1..]);
                let source = if let Term::Value(value) = terms[0] { value } else { terms[0].at(self.ctx, target) };
                self.cast_with(op, flags, source, target)
            }
            Operator::Op(Select) => self.select(flags, operand(self, 0), operand(self, 1), operand(self, 2)),
            Operator::Logical(And) | Operator::Lazy(And) => {
                self.select(flags, operand(self, 0), operand(self, 1), self.ctx.zero(ty).into())
            }
            Operator::Logical(_) | Operator::Lazy(_) => {
                self.select(flags, operand(self, 0), self.ctx.all_ones(ty).into(), operand(self, 1))
            }
            Operator::Op(op) => {
                let operands: SmallVec<[Value; 2]> = (0..terms.len()).map(|index| operand(self, index)).collect();
                let ty = if matches!(op, Op::ICmp(_) | Op::FCmp(_)) { self.ctx.with_scalar(ty, Type::I1) } else { ty };
                self.emit(op, flags, ty, &operands)
            }
            Operator::Intrinsic(intrinsic) => self.call_of_terms(intrinsic, flags, ty, terms),
            Operator::AddLike => return self.apply(Add.into(), flags, terms),
            Operator::SExtLike => return self.apply(SExt.into(), flags, terms),
        })
    }

    /// The type of the first term that has one, or else that of the instruction being visited.
    fn shared_type(&self, terms: &[Term]) -> Type {
        let typed = terms.iter().find_map(|term| match *term {
            Term::Value(value) => Some(self.ty(value)),
            Term::Type(ty) => Some(ty),
            _ => None,
        });
        typed.unwrap_or_else(|| {
            let width = terms.iter().find_map(|term| if let Term::Int(int) = term { Some(int.width()) } else { None });
            width.map_or(self.ty(self.root), |width| self.ctx.with_scalar(self.ty(self.root), self.ctx.int_type(width)))
        })
    }

    fn call_of_terms(&mut self, intrinsic: Intrinsic, flags: Flags, ty: Type, terms: &[Term]) -> Value {
        let (result, terms) = match terms {
            [args @ .., Term::Type(result)] => (*result, args),
            _ if matches!(intrinsic, SCmp | UCmp) => (self.ty(self.root), terms),
            _ if intrinsic.name().starts_with("vector.reduce") => (self.ctx.scalar_type(ty), terms),
            _ if intrinsic.overflow_operation().is_some() => {
                (self.ctx.struct_type(&[ty, self.ctx.with_scalar(ty, Type::I1)], false), terms)
            }
            _ => (ty, terms),
        };
        let argument = |term: &Term| term.at(self.ctx, if let Term::Bool(_) = term { Type::I1 } else { ty });
        let args: SmallVec<[Value; 3]> = terms.iter().map(argument).collect();
        let constants: Option<SmallVec<[&ApInt; 3]>> = args.iter().map(|&arg| self.int_of(arg)).collect();
        match constants.and_then(|constants| eval::int_intrinsic(intrinsic, &constants, self.ctx.scalar_bits(result))) {
            Some(Ok(folded)) => self.ctx.int(result, folded).into(),
            _ => self.intrinsic(intrinsic, flags, result, &args),
        }
    }

    /// A select. It inherits the branch weights of one on the same condition that it replaces.
    fn select(&mut self, flags: Flags, test: Value, on_true: Value, on_false: Value) -> Value {
        let select = self.emit(Select, flags, self.ty(on_true), &[test, on_true, on_false]);
        let nearby = [self.at.into()].into_iter().chain(self.f.operands(self.at).iter().copied().take(3));
        let model = nearby
            .filter_map(Value::as_inst)
            .find(|&inst| self.f.op(inst) == Select && self.f.operand(inst, 0) == test);
        if let (Some(model), Value::Inst(select)) = (model, select) {
            self.f.copy_metadata(model, select, &[MdKind::PROF, MdKind::UNPREDICTABLE]);
        }
        select
    }
}

/// Arithmetic on two numbers, of which at least one has a width.
fn fold_numbers(op: BinOp, left: &Term, right: &Term) -> Option<ApInt> {
    let (Term::Int(sized), _) = (left, right) else {
        let Term::Int(sized) = right else { return None };
        return eval::int_binary(op, NO_FLAGS, &left.int(sized.width())?, sized).ok();
    };
    eval::int_binary(op, NO_FLAGS, sized, &right.int(sized.width())?).ok()
}
