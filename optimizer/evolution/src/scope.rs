//! Where an expression is defined, how it varies in a loop, and what it is after loops have ended.

use rir_ir::{Block, Const, Inst, Loop, Op, Value};

use super::Evolution;
use super::expr::{Expr, Kind, NoWrap, map};

/// From the least varying to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disposition {
    Invariant,
    /// It varies only through recurrences of the loop.
    Computable,
    Variant,
}

impl<'a> Evolution<'a> {
    pub fn disposition(&self, expr: Expr<'a>, of: Loop) -> Disposition {
        let loops = self.loops;
        if expr.operands.is_empty() {
            let varies = expr.unknown().is_some_and(|value| self.is_inside(value, of));
            return if varies { Disposition::Variant } else { Disposition::Invariant };
        }
        if let Some(&(_, known)) = expr.facts.borrow().dispositions.iter().rev().take(16).find(|entry| entry.0 == of) {
            return known;
        }
        let worst =
            || expr.operands.iter().map(|&part| self.disposition(part, of)).max().unwrap_or(Disposition::Invariant);
        let disposition = match expr.own_loop() {
            None => worst(),
            Some(own) if own == of => Disposition::Computable,
            Some(own) if self.dom.dominates(loops.header(of), loops.header(own)) => Disposition::Variant,
            Some(own) if loops.contains_loop(own, of) || worst() == Disposition::Invariant => Disposition::Invariant,
            Some(_) => Disposition::Variant,
        };
        expr.facts.borrow_mut().dispositions.push((of, disposition));
        disposition
    }

    pub fn is_invariant(&self, expr: Expr<'a>, of: Loop) -> bool {
        self.disposition(expr, of) == Disposition::Invariant
    }

    /// Whether all its parts are defined when a block starts.
    pub fn is_defined_before(&self, expr: Expr<'a>, block: Block) -> bool {
        !expr.contains(|part| match part.kind {
            Kind::Recurrence(of) => !self.dom.dominates(self.loops.header(of), block),
            Kind::Unknown(Value::Inst(inst)) => !self.dom.strictly_dominates(self.f.block_of(inst), block),
            _ => false,
        })
    }

    /// Whether it has its one value before the loop is entered.
    pub fn is_ready_for(&self, expr: Expr<'a>, of: Loop) -> bool {
        expr.is_constant() || self.is_invariant(expr, of) && self.is_defined_before(expr, self.loops.header(of))
    }

    /// Whether `inst` is certain to run whenever all of these have been defined.
    pub fn is_reached_with(&self, exprs: &[Expr<'a>], inst: Inst) -> bool {
        let f = self.f;
        let Some(mut latest) = f.first_inst(f.entry()) else { return false };
        let mut visit = |part: Expr<'a>| {
            let definition = part.own_loop().and_then(|of| f.first_inst(self.loops.header(of))).or(part.instruction());
            let is_later = |&other: &Inst| match (f.block_of(latest), f.block_of(other)) {
                (a, b) if a == b => latest != other && f.comes_before(latest, other),
                (a, b) => self.dom.dominates(a, b),
            };
            latest = definition.filter(is_later).unwrap_or(latest);
            definition.is_none()
        };
        exprs.iter().for_each(|expr| expr.walk(&mut visit));
        self.leads_to(latest, inst)
    }

    /// The value as it is seen in `scope`, or outside all loops: loops that do not contain that have ended.
    pub fn at_scope(&self, expr: Expr<'a>, scope: Option<Loop>) -> Expr<'a> {
        if expr.is_constant() {
            return expr;
        }
        if let Some(&(_, known)) = expr.facts.borrow().at_scopes.iter().rev().take(16).find(|entry| entry.0 == scope) {
            return known;
        }
        expr.facts.borrow_mut().at_scopes.push((scope, expr));
        let result = self.nested(|| self.spend_on(&[expr]).then(|| self.evaluate_at_scope(expr, scope))?).flatten();
        let result = result.filter(|&result| self.is_manageable(result)).unwrap_or(expr);
        if let Some(entry) = expr.facts.borrow_mut().at_scopes.iter_mut().rfind(|entry| entry.0 == scope) {
            entry.1 = result;
        }
        result
    }

    fn evaluate_at_scope(&self, expr: Expr<'a>, scope: Option<Loop>) -> Option<Expr<'a>> {
        if let Some(inst) = expr.instruction() {
            return match self.headed_loop(inst) {
                Some(of) if self.loops.parent(of) == scope => self.last_value_of_phi(inst, of),
                _ => self.fold_at_scope(inst, scope),
            };
        }
        let operands = map(&expr.operands, |operand| self.at_scope(operand, scope));
        let Some(of) = expr.own_loop() else { return self.rebuild(expr, &operands, NoWrap::all()) };
        let folded = self.rebuild(expr, &operands, NoWrap::SELF)?;
        if folded.own_loop() != Some(of) || scope.is_some_and(|scope| self.loops.contains_loop(of, scope)) {
            return Some(folded);
        }
        Some(self.loop_count(of).exact(self).map_or(folded, |count| self.at_iteration(folded, count)))
    }

    fn last_value_of_phi(&self, phi: Inst, of: Loop) -> Option<Expr<'a>> {
        let count = self.loop_count(of).exact(self)?;
        if count.is_zero() {
            return Some(self.of(self.input(phi, of, false)?));
        }
        let fixed = self.input(phi, of, true).filter(|&next| !self.is_inside(next, of) && self.is_non_zero(count));
        Some(self.of(fixed.or_else(|| Some(self.final_value(phi, of, count.constant()?)?.into()))?))
    }

    /// Folds an instruction whose operands have become constants.
    fn fold_at_scope(&self, inst: Inst, scope: Option<Loop>) -> Option<Expr<'a>> {
        if self.f.op(inst) == Op::Phi || !self.is_foldable(inst) {
            return None;
        }
        let mut has_changed = false;
        let operand = |&value: &Value| {
            value.as_const().or_else(|| {
                let before = self.try_of(value)?;
                let after = self.at_scope(before, scope);
                has_changed |= before != after;
                self.as_ir_constant(after)
            })
        };
        let operands: Vec<Const> = self.f.operands(inst).iter().map(operand).collect::<Option<_>>()?;
        has_changed.then(|| self.fold_instruction(inst, &operands))?.map(|result| self.of(result.into()))
    }

    fn as_ir_constant(&self, expr: Expr<'a>) -> Option<Const> {
        match expr.parts() {
            (Kind::Constant(value), _) => Some(self.ctx.int(self.ctx.int_type(expr.width), value.clone())),
            (Kind::Unknown(value), _) => value.as_const(),
            (Kind::Add, &[offset, base]) if base.is_pointer() => {
                let operands = [self.as_ir_constant(base)?, self.as_ir_constant(offset)?];
                rir_ir::fold::constant(
                    self.ctx,
                    Op::Gep(rir_ir::Type::I8),
                    Default::default(),
                    base.pointer?,
                    &operands,
                )
            }
            _ => None,
        }
    }
}
