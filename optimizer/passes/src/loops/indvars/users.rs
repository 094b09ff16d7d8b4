//! Simplifies the instructions that use an induction variable, or another recurrence that is computed from it.

use rir_analysis::effects::is_trivially_dead;
use rir_analysis::pattern::Matcher;
use rir_evolution::{Claim, Expr};
use rir_ir::{BinOp, Block, CastOp, Flags, Inst, IntPred, Intrinsic, Op, Value};
use rustc_hash::FxHashSet;

use super::Indvars;
use super::widen::Extension;

impl<'a> Indvars<'_, 'a> {
    /// Returns the widest extension to a native type that the users apply.
    pub(super) fn simplify_users(&mut self, phi: Inst) -> Option<Extension> {
        let width = self.expr(phi)?.width;
        let (mut seen, mut pending, mut widest) = (FxHashSet::default(), Vec::new(), None::<Extension>);
        let mut follow = |this: &Self, pending: &mut Vec<(Inst, Inst)>, def: Inst| {
            let users = this.f.users(def).filter(|&user| user != def && !this.is_invariant(user.into()));
            pending.extend(users.filter(|&user| seen.insert(user)).map(|user| (user, def)));
        };
        follow(self, &mut pending, phi);
        while let Some((user, mut operand)) = pending.pop() {
            self.se.refuel();
            if is_trivially_dead(self.ctx, self.f, user) {
                self.maybe_dead.push(user.into());
                continue;
            }
            if user == phi || self.replace_by_invariant(user).is_some() {
                continue;
            }
            if matches!(self.f.op(user), Op::Cast(CastOp::Trunc | CastOp::PtrToInt)) {
                self.f.users(user).collect::<Vec<_>>().into_iter().find_map(|next| self.replace_by_invariant(next));
            }
            operand = self.skip_lost_offset(user, operand).unwrap_or(operand);
            if self.eliminate(user, operand).is_some() {
                // Users that the operand has gained get their turn. Looking for them each time would be quadratic.
                if self.f.users(operand).nth(256).is_none() {
                    follow(self, &mut pending, operand);
                }
                continue;
            }
            self.strengthen(user, operand);
            if let Some(signed) = self.as_extension(user) {
                let wide = self.ctx.scalar_bits(self.f.ty(user));
                widest = match widest {
                    _ if wide <= width || !self.ctx.layout.is_native_width(wide) => widest,
                    Some(known) if wide <= known.width => Some(Extension { signed: signed || known.signed, ..known }),
                    _ => Some(Extension { width: wide, signed }),
                };
            } else if !matches!(self.f.op(user), Op::Cast(_))
                && self.expr(user).is_some_and(|it| self.is_recurrence(it))
            {
                follow(self, &mut pending, user);
            }
        }
        widest
    }

    fn replace_by_invariant(&mut self, inst: Inst) -> Option<()> {
        let expr =
            self.expr(inst).filter(|&expr| self.se.is_invariant(expr, self.own) && !self.is_invariant(inst.into()))?;
        (self.is_cheap(&[expr], self.budget, inst) && self.can_expand(expr, self.entry())).then_some(())?;
        let value = self.expand(expr, self.entry());
        self.replace(inst, value);
        Some(())
    }

    /// `(i + 1) >> 2` is `i >> 2` if `i` is a multiple of 4. Returns that `i`.
    fn skip_lost_offset(&mut self, user: Inst, operand: Inst) -> Option<Inst> {
        let (Op::Bin(op @ (BinOp::UDiv | BinOp::LShr)), &[dividend, by]) = (self.f.op(user), self.f.operands(user))
        else {
            return None;
        };
        let (_, source, offset) = self.query().as_any_binary(dividend).filter(|_| dividend == operand.into())?;
        let (by, plain) = (self.expr(by).filter(|it| it.is_constant() && offset.is_const())?, self.expr(source)?);
        let divisor = if op == BinOp::LShr { self.combine(BinOp::Shl, self.se.number(by.width, 1), by)? } else { by };
        let quotient = Some(self.se.udiv(plain, divisor)).filter(|&it| Some(it) == self.expr(user))?;
        self.f.set_operand(user, 0, source);
        if self.se.mul(quotient, divisor) != plain {
            self.f.set_flags(user, Flags::empty());
        }
        self.maybe_dead.push(dividend);
        source.as_inst()
    }

    /// `None` if the user may still be strengthened, and its own users looked at.
    fn eliminate(&mut self, user: Inst, operand: Inst) -> Option<()> {
        match self.f.op(user) {
            Op::ICmp(pred) => Some(_ = self.simplify_comparison(user, pred, operand)),
            Op::Bin(op @ (BinOp::URem | BinOp::SRem)) => {
                Some(_ = self.simplify_remainder(user, op == BinOp::SRem, operand))
            }
            Op::Bin(BinOp::SDiv) => self.make_unsigned(user, BinOp::UDiv),
            Op::Call(_) => self.drop_overflow_check(user).or_else(|| self.drop_identity(user, operand)),
            Op::Cast(CastOp::Trunc) => self.compare_untruncated(user),
            Op::Cast(CastOp::SIToFP | CastOp::UIToFP) => self.skip_float(user),
            _ => self.drop_identity(user, operand),
        }
    }

    /// A comparison as `user` sees it.
    pub(super) fn claim(&self, pred: IntPred, left: Value, right: Value, user: Inst) -> Option<Claim<'a>> {
        Some(Claim::new(pred, self.expr_at(left, user)?, self.expr_at(right, user)?))
    }

    /// The last block that all of these come after.
    pub(super) fn block_above(&self, users: impl Iterator<Item = Inst>) -> Option<Block> {
        let mut blocks = users.map(|user| self.f.block_of(user)).filter(|&block| self.dom.is_reachable(block));
        let first = blocks.next()?;
        blocks.try_fold(first, |above, block| self.dom.common_dominator(above, block))
    }

    fn simplify_comparison(&mut self, test: Inst, pred: IntPred, operand: Inst) -> Option<()> {
        let (ctx, se) = (self.ctx, self.se);
        let claim = self.claim(pred, self.f.operand(test, 0), self.f.operand(test, 1), test)?;
        let claim = if self.f.operand(test, 0) == operand.into() { claim } else { claim.swapped() };
        let fixed = || {
            let fixed = se.invariant_claim(claim, self.own, self.f.block_of(test))?;
            let sides = [fixed.left, fixed.right];
            (self.is_cheap(&sides, 2 * self.budget, self.entry())
                && sides.iter().all(|&it| self.can_expand(it, self.entry())))
            .then_some(fixed)
        };
        if let Some(truth) = se.evaluate_at(claim, self.block_above(self.f.users(test))?) {
            self.replace(test, ctx.bool(truth).into());
        } else if let Some(fixed) = fixed() {
            let sides = [fixed.left, fixed.right].map(|side| self.expand(side, self.entry()));
            self.f.set_op(test, Op::ICmp(fixed.pred));
            self.f.set_flags(test, Flags::empty());
            self.f.set_operands(test, &sides);
        } else if !pred.is_equality() && se.is_non_negative(claim.left) && se.is_non_negative(claim.right) {
            self.f.set_op(test, Op::ICmp(pred.unsigned()));
            self.f.set_flags(test, Flags::SAMESIGN);
        }
        Some(())
    }

    fn simplify_remainder(&mut self, inst: Inst, signed: bool, operand: Inst) -> Option<()> {
        let (se, [dividend, divisor]) = (self.se, [0, 1].map(|index| self.f.operand(inst, index)));
        let below = self.claim(if signed { IntPred::Slt } else { IntPred::Ult }, dividend, divisor, inst)?;
        let is_counted = dividend == operand.into() && (!signed || se.is_non_negative(below.left));
        if is_counted && se.is_known(below) {
            self.replace(inst, dividend);
        } else if is_counted && se.is_known(Claim { left: se.plus(below.left, -1), ..below }) {
            let zero = self.ctx.zero(self.f.ty(inst));
            let mut builder = self.before(inst);
            let is_whole = builder.icmp(IntPred::Eq, dividend, divisor);
            let remainder = builder.name("iv.rem").select(is_whole, zero, dividend);
            self.replace(inst, remainder);
        } else if signed {
            self.make_unsigned(inst, BinOp::URem)?;
        }
        Some(())
    }

    fn make_unsigned(&mut self, inst: Inst, op: BinOp) -> Option<()> {
        let is_positive = |&operand: &Value| self.expr_at(operand, inst).is_some_and(|it| self.se.is_non_negative(it));
        self.f.operands(inst).iter().all(is_positive).then(|| self.f.set_op(inst, Op::Bin(op)))
    }

    /// An `llvm.*.with.overflow` or a saturating operation that stays in range is the plain one.
    fn drop_overflow_check(&mut self, call: Inst) -> Option<()> {
        let intrinsic = self.f.intrinsic(self.ctx, call)?;
        let (op, signed) = match intrinsic {
            Intrinsic::UAddSat | Intrinsic::SAddSat => (BinOp::Add, intrinsic == Intrinsic::SAddSat),
            Intrinsic::USubSat | Intrinsic::SSubSat => (BinOp::Sub, intrinsic == Intrinsic::SSubSat),
            _ => intrinsic.overflow_operation()?,
        };
        let [left, right] = [0, 1].map(|index| self.f.operand(call, index));
        let (a, b) =
            self.expr(left).zip(self.expr(right)).filter(|&(a, b)| self.se.never_overflows(op, signed, a, b, None))?;
        let plain = self.before(call).flags(if signed { Flags::NSW } else { Flags::NUW }).binary(op, left, right);
        self.note(plain, self.combine(op, a, b));
        if intrinsic.overflow_operation().is_none() {
            self.replace(call, plain);
        }
        for user in self.f.users(call).collect::<Vec<_>>() {
            if let Op::ExtractValue(path) = self.f.op(user) {
                self.replace(user, if self.ctx.indices(path) == [0] { plain } else { self.ctx.bool(false).into() });
            }
        }
        self.maybe_dead.push(plain);
        Some(())
    }

    /// If a truncation loses nothing and is only compared with invariants, those are extended instead.
    fn compare_untruncated(&mut self, trunc: Inst) -> Option<()> {
        let (se, source) = (self.se, self.f.operand(trunc, 0));
        let (wide, narrow) = self.expr(source).zip(self.expr(trunc))?;
        let [by_zeros, by_sign] = [false, true].map(|signed| se.extend(narrow, wide.width, signed) == wide);
        let rewritten = |test: Inst| {
            let (pred, other) =
                self.query().icmp_with(test.into(), trunc.into()).filter(|&(_, other)| self.is_invariant(other))?;
            let are_positive =
                || se.is_non_negative(narrow) && self.expr(other).is_some_and(|it| se.is_non_negative(it));
            let signed = !(pred.is_unsigned() || (by_zeros && (pred.is_equality() || are_positive())));
            let is_exact = if pred.is_signed() || signed { by_sign } else { by_zeros };
            is_exact.then_some((test, if signed { pred } else { pred.unsigned() }, other, signed))
        };
        for (test, pred, other, signed) in self.f.users(trunc).map(rewritten).collect::<Option<Vec<_>>>()? {
            let other = self.resize(other, wide.width, signed, Flags::empty(), self.entry());
            let new = self.before(test).icmp(pred, source, other);
            self.replace(test, new);
        }
        Some(())
    }

    /// An integer that a float holds exactly need not go through that.
    fn skip_float(&mut self, cast: Inst) -> Option<()> {
        let (source, is_signed) = (self.f.operand(cast, 0), self.f.op(cast) == Op::Cast(CastOp::SIToFP));
        let (least, most) = self.se.range(self.expr(source)?, is_signed).bounds(is_signed);
        let bits = if is_signed { least.significant_bits().max(most.significant_bits()) } else { most.active_bits() };
        self.ctx.float_kind(self.f.ty(cast)).filter(|kind| kind.is_ieee() && bits <= kind.precision())?;
        for user in self.f.users(cast).collect::<Vec<_>>() {
            if let Op::Cast(op @ (CastOp::FPToSI | CastOp::FPToUI)) = self.f.op(user) {
                let width = self.ctx.scalar_bits(self.f.ty(user));
                let integer = self.resize(source, width, is_signed && op == CastOp::FPToSI, Flags::empty(), user);
                self.replace(user, integer);
            }
        }
        Some(())
    }

    /// An instruction that has the value of its operand.
    fn drop_identity(&mut self, user: Inst, operand: Inst) -> Option<()> {
        let expr =
            self.expr(user).filter(|&it| self.f.ty(user) == self.f.ty(operand) && Some(it) == self.expr(operand))?;
        let is_in_reach = self.loop_of(operand).is_none_or(|home| self.loops.contains(home, self.f.block_of(user)));
        (is_in_reach && self.dom.value_dominates(self.f, operand.into(), user)).then_some(())?;
        if !self.query().implies_poison(operand.into(), user.into()) {
            self.flags_in_the_way(operand, expr)?.into_iter().for_each(|inst| self.f.set_flags(inst, Flags::empty()));
        }
        self.replace(user, operand.into());
        Some(())
    }

    fn strengthen(&mut self, user: Inst, operand: Inst) {
        match self.f.op(user) {
            Op::Bin(BinOp::Add | BinOp::Sub | BinOp::Mul) => self.f.set_flags(user, self.provable_flags(user)),
            Op::Bin(BinOp::Shl) if self.f.operand(user, 1) == operand.into() => {
                let Some(zeros) = self.expr(operand).map(|it: Expr| self.se.range(it, false).umin()) else { return };
                for shift in self.f.users(user).collect::<Vec<_>>() {
                    let by = self.f.operands(shift).get(1).and_then(|it| self.ctx.as_int(it.as_const()?));
                    if matches!(self.f.op(shift), Op::Bin(BinOp::LShr | BinOp::AShr))
                        && by.is_some_and(|by| by.ule(&zeros))
                    {
                        self.f.set_flags(shift, Flags::EXACT);
                    }
                }
            }
            _ => {}
        }
    }
}
