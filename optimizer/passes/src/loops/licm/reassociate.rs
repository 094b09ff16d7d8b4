//! Regroups an expression so that two of its invariant parts meet, and computes that part in the preheader.

use rir_analysis::Overflow;
use rir_analysis::pattern::{Matcher, min_max_for};
use rir_ir::{BinOp, Block, Flags, Inst, IntPred, Op, Position, Value};
use rir_transform::builder::Builder;
use rir_transform::dead::{erase_if_dead, replace_and_erase};

use super::Motion;

/// A factor is multiplied into at most this many products.
const MAX_PRODUCTS: usize = 5;
const REORDERING: Flags = Flags::REASSOC.union(Flags::NSZ);

impl Motion<'_, '_> {
    /// Tells whether it did.
    pub(super) fn reassociate(&mut self, inst: Inst, preheader: Block) -> bool {
        let end = self.editor.f.terminator(preheader);
        let steps = [Self::join_bounds, Self::swap_offsets, Self::move_term, Self::distribute, Self::regroup];
        let Some(new) = steps.into_iter().find_map(|step| step(self, inst, end)) else { return false };
        let (ctx, f) = (self.editor.ctx, &mut *self.editor.f);
        let operands = f.operands(inst).to_vec();
        if f.name(new) == rir_ir::Sym::EMPTY && !new.is_const() {
            f.take_name(new, inst);
        }
        replace_and_erase(ctx, f, inst, new);
        for operand in
            operands.into_iter().filter(|&it| !self.editor.loops.is_invariant(f, self.own, it)).collect::<Vec<_>>()
        {
            erase_if_dead(ctx, f, operand);
        }
        true
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.editor.loops.is_invariant(self.editor.f, self.own, value)
    }

    /// Of two operands, the one that varies and the one that does not, and whether that is the other way round.
    fn sides(&self, left: Value, right: Value) -> Option<(Value, Value, bool)> {
        match (self.is_invariant(left), self.is_invariant(right)) {
            (false, true) => Some((left, right, false)),
            (true, false) => Some((right, left, true)),
            _ => None,
        }
    }

    /// An ordering of integers, as `varying pred invariant`.
    fn as_bound(&self, value: Value) -> Option<(IntPred, Value, Value)> {
        let q = self.editor.query();
        let (pred, left, right) = q.as_icmp(value).filter(|&(pred, left, _)| !pred.is_equality() && q.is_int(left))?;
        let (varying, bound, is_swapped) = self.sides(left, right)?;
        Some((if is_swapped { pred.swapped() } else { pred }, varying, bound))
    }

    fn outside(&mut self, end: Inst) -> Builder<'_> {
        Builder::new(self.editor.ctx, self.editor.f, Position::Before(end))
    }

    fn before(&mut self, inst: Inst) -> Builder<'_> {
        Builder::before(self.editor.ctx, self.editor.f, inst)
    }

    /// `x < a && x < b` is `x < min(a, b)`.
    fn join_bounds(&mut self, inst: Inst, end: Inst) -> Option<Value> {
        let q = self.editor.query();
        let logical = |op: BinOp| Some((op, q.as_logical(inst.into(), op)?));
        let (op, (first, second)) = logical(BinOp::Or).or_else(|| logical(BinOp::And))?;
        let ((pred, varying, a), (other_pred, other, mut b)) = (self.as_bound(first)?, self.as_bound(second)?);
        if (pred, varying) != (other_pred, other) || !q.one_use(first) || !q.one_use(second) || q.is_vector(varying) {
            return None;
        }
        let tightest = min_max_for(if op == BinOp::And { pred } else { pred.inverse() }.strict())?;
        let (ty, is_lazy) = (q.ty(a), q.f.op(inst) == Op::Select);
        if is_lazy {
            b = self.outside(end).name_after(b, ".fr").freeze(b);
        }
        let bound = self.outside(end).name("invariant.bound").intrinsic(tightest, ty, &[a, b]);
        Some(self.before(inst).icmp(pred, varying, bound))
    }

    /// `(p + i) + c` is `(p + c) + i`. A constant offset stays last, where it is free.
    fn swap_offsets(&mut self, outer: Inst, end: Inst) -> Option<Value> {
        let (f, q) = (&*self.editor.f, self.query_at(outer));
        let inner =
            f.operands(outer).first()?.as_inst().filter(|&it| f.has_one_use(it) && !self.is_invariant(it.into()))?;
        let (Op::Gep(outer_type), Op::Gep(inner_type)) = (f.op(outer), f.op(inner)) else { return None };
        let (base, varying, fixed) =
            (f.operand(inner, 0), f.operands(inner)[1..].to_vec(), f.operands(outer)[1..].to_vec());
        let are_invariant = |values: &[Value]| values.iter().all(|&value| self.is_invariant(value));
        if !self.is_invariant(base)
            || !are_invariant(&fixed)
            || are_invariant(&varying)
            || fixed.iter().all(|it| it.is_const())
        {
            return None;
        }
        let only_advance = varying.iter().chain(&fixed).all(|&index| q.known_bits(index).is_non_negative());
        let stays_inside = (f.flags(outer) & f.flags(inner)).contains(Flags::INBOUNDS) && only_advance;
        let flags = if stays_inside { Flags::INBOUNDS | Flags::NUSW } else { Flags::empty() };
        let start = self.outside(end).name("invariant.gep").flags(flags).gep(outer_type, base, &fixed);
        Some(self.before(outer).flags(flags).gep(inner_type, start, &varying))
    }

    /// `x + a < b` is `x < b - a`, and likewise for differences, if neither side wraps.
    fn move_term(&mut self, test: Inst, end: Inst) -> Option<Value> {
        let (q, (pred, sum, bound)) = (self.query_at(test), self.as_bound(test.into())?);
        let exact = if pred.is_signed() { Flags::NSW } else { Flags::NUW };
        let (op, left, right) = q.as_any_binary(sum).filter(|_| q.one_use(sum) && q.has(sum, exact))?;
        let (varying, term, is_first) = self.sides(left, right)?;
        let (pred, op, left, right) = match op {
            BinOp::Add => (pred, BinOp::Sub, bound, term),
            BinOp::Sub if is_first => (pred.swapped(), BinOp::Sub, term, bound),
            BinOp::Sub => (pred, BinOp::Add, term, bound),
            _ => return None,
        };
        if q.overflow(op, pred.is_signed(), left, right) != Overflow::Never {
            return None;
        }
        let bound = self.outside(end).name("invariant.op").flags(exact).binary(op, left, right);
        Some(self.before(test).icmp(pred, varying, bound))
    }

    /// The operands of an operation, if it is that one and may be regrouped.
    fn regroupable(&self, value: Value, op: BinOp) -> Option<(Value, Value)> {
        let q = self.editor.query();
        q.as_binary(value, op).filter(|_| !op.is_float() || q.has(value, REORDERING))
    }

    /// `(x * a + y * b) * c` is `x * (a * c) + y * (b * c)`.
    fn distribute(&mut self, inst: Inst, end: Inst) -> Option<Value> {
        let f = &*self.editor.f;
        let (mul, add) =
            if f.op(inst) == Op::Bin(BinOp::FMul) { (BinOp::FMul, BinOp::FAdd) } else { (BinOp::Mul, BinOp::Add) };
        let (left, right) = self.regroupable(inst.into(), mul)?;
        let (sum, factor, _) = self.sides(left, right)?;
        let (mut parts, mut products, mut pending) = (Vec::new(), Vec::new(), vec![sum]);
        while let Some(value) = pending.pop() {
            let part = value
                .as_inst()
                .filter(|&it| f.has_one_use(it) && !self.is_invariant(value) && parts.len() < 2 * MAX_PRODUCTS - 1)?;
            parts.push(part);
            match self.regroupable(value, add) {
                Some((left, right)) => pending.extend([left, right]),
                None => {
                    let (left, right) = self.regroupable(value, mul)?;
                    products.push((part, [left, right].into_iter().position(|operand| self.is_invariant(operand))?));
                }
            }
        }
        // Each new product would choose anew what an undef factor is.
        if products.len() > 1 && !mul.is_float() && !self.query_at(end).is_never_undef(factor) {
            return None;
        }
        let flags = f.flags(inst) & Flags::FAST;
        for (product, index) in products {
            let old = self.editor.f.operand(product, index);
            let new = self.outside(end).name("factor.op").flags(flags).binary(mul, old, factor);
            self.editor.f.set_operand(product, index, new);
        }
        parts.into_iter().for_each(|part| self.editor.f.set_flags(part, self.editor.f.flags(part) & Flags::FAST));
        Some(sum)
    }

    /// `(x op a) op b` is `x op (a op b)`.
    fn regroup(&mut self, outer: Inst, end: Inst) -> Option<Value> {
        let (f, q) = (&*self.editor.f, self.query_at(end));
        let Op::Bin(op) = f.op(outer) else { return None };
        let (left, right) = self.regroupable(outer.into(), op).filter(|_| op.is_commutative())?;
        let (inner, b, _) = self.sides(left, right)?;
        let (left, right) =
            self.regroupable(inner, op).filter(|_| f.users(inner).nth(if op.is_float() { 2 } else { 1 }).is_none())?;
        let (varying, a, _) = self.sides(left, right)?;
        let shared = f.flags(outer) & q.flags(inner);
        let is_positive = |value: Value| q.known_bits(value).is_non_negative();
        let flags = match op {
            BinOp::Add if shared.contains(Flags::NUW) || (is_positive(a) && is_positive(b) && is_positive(varying)) => {
                shared
            }
            BinOp::Add | BinOp::Mul => Flags::empty(),
            _ => shared,
        };
        let both = self.outside(end).name("invariant.op").flags(flags).binary(op, a, b);
        Some(self.before(outer).flags(flags).binary(op, varying, both))
    }
}
