//! Replaces a variable that is extended in the loop by one of the wider type.
//!
//! Each user of a narrow value is made to use its wide twin. One that is a recurrence itself gets a twin too, an
//! extension goes, a comparison is widened, and any other gets a truncation.

use rir_analysis::pattern::Matcher;
use rir_evolution::{Claim, Expr};
use rir_ir::{BinOp, Flags, Inst, IntPred, Op, Value};
use rustc_hash::FxHashSet;

use super::Indvars;

#[derive(Clone, Copy)]
pub struct Extension {
    pub width: u32,
    pub signed: bool,
}

/// A narrow value with its wide twin, as one user sees them.
#[derive(Clone, Copy)]
struct Pair {
    narrow: Inst,
    wide: Value,
    user: Inst,
    how: Extension,
    /// Then the twin is the extension of either kind.
    is_non_negative: bool,
}

impl Pair {
    fn extends(self, signed: bool) -> bool {
        self.is_non_negative || self.how.signed == signed
    }

    fn truncation_flags(self) -> Flags {
        [false, true].into_iter().filter(|&signed| self.extends(signed)).map(no_wrap).collect()
    }
}

fn no_wrap(signed: bool) -> Flags {
    if signed { Flags::NSW } else { Flags::NUW }
}

impl<'a> Indvars<'_, 'a> {
    /// Returns the wide phi.
    pub(super) fn widen(&mut self, phi: Inst, how: Extension) -> Option<Inst> {
        let (narrow, top) =
            (self.expr(phi).filter(|&it| self.is_recurrence(it))?, self.f.first_insertion_point(self.header)?);
        let expr = Some(self.se.extend(narrow, how.width, how.signed))
            .filter(|&it| self.is_recurrence(it) && self.can_expand(it, top))?;
        let wide = self
            .expand(expr, top)
            .as_inst()
            .filter(|&it| self.f.op(it) == Op::Phi && self.f.block_of(it) == self.header)?;
        let step = self.next_value(wide);
        if let Some((old, new)) =
            self.next_value(phi).zip(step).filter(|&(old, new)| self.steps_alike([(old, phi), (new, wide)]))
        {
            self.f.set_flags(new, self.f.flags(new) | self.f.flags(old));
            self.f.copy_metadata(old, new, &[rir_ir::MdKind::DBG]);
        }
        let (mut seen, mut pending) = (FxHashSet::from_iter([phi]), Vec::new());
        self.pair_users(phi, wide.into(), how, &mut seen, &mut pending);
        while let Some(pair) = pending.pop() {
            self.se.refuel();
            if let Some((twin, signed)) = self.widen_user(pair, step.map(|step| [(pair.user, phi), (step, wide)])) {
                self.pair_users(pair.user, twin, Extension { signed, ..how }, &mut seen, &mut pending);
            }
            self.maybe_dead.push(pair.narrow.into());
        }
        Some(wide)
    }

    /// Whether two steps do the same to their phis, so that the flags of one hold of the other.
    fn steps_alike(&self, steps: [(Inst, Inst); 2]) -> bool {
        let uses_phi = |(step, phi): (Inst, Inst)| {
            matches!(self.f.op(step), Op::Bin(_)) && self.f.operands(step).contains(&phi.into())
        };
        self.f.op(steps[0].0) == self.f.op(steps[1].0) && steps.into_iter().all(uses_phi)
    }

    fn pair_users(
        &self,
        narrow: Inst,
        wide: Value,
        how: Extension,
        seen: &mut FxHashSet<Inst>,
        pending: &mut Vec<Pair>,
    ) {
        let Some(expr) = self.expr(narrow) else { return };
        let positive = Claim::new(IntPred::Sge, expr, self.se.number(expr.width, 0));
        // A sum that does not wrap is not below its first term, which a condition may bound.
        let term = self
            .query()
            .binary_int(narrow.into(), BinOp::Add)
            .filter(|(_, it)| !it.is_negative() && self.f.flags(narrow).contains(Flags::NSW));
        let term = term.and_then(|(term, by)| Some(Claim::new(IntPred::Sge, self.expr(term)?, self.se.constant(-by))));
        let always = self.se.is_known(positive);
        for user in self.f.users(narrow).filter(|&user| seen.insert(user)) {
            let here = || {
                !self.is_invariant(user.into()) && term.is_some_and(|it| self.se.is_known_at(it, self.f.block_of(user)))
            };
            pending.push(Pair {
                narrow,
                wide,
                user,
                how,
                is_non_negative: always || (self.f.op(user) != Op::Phi && here()),
            });
        }
    }

    /// Returns the user's own twin, if it has got one, and whether that is its signed extension.
    fn widen_user(&mut self, pair: Pair, steps: Option<[(Inst, Inst); 2]>) -> Option<(Value, bool)> {
        let Pair { narrow, wide, user, how, .. } = pair;
        let is_either = self.f.flags(user).contains(Flags::NNEG);
        if self.f.op(user) == Op::Phi && self.loop_of(user) != Some(self.own) {
            self.widen_closing_phi(user, wide, pair.truncation_flags()).or_else(|| self.truncate_for_user(pair));
        } else if self.as_extension(user).is_some_and(|signed| is_either || pair.extends(signed)) {
            match self.ctx.scalar_bits(self.f.ty(user)) {
                width if width > how.width => self.f.replace_operand(user, narrow, wide),
                width => {
                    let value = self.resize(wide, width, false, pair.truncation_flags(), user);
                    self.replace(user, value);
                }
            }
        } else if let Some(twin) = self.widen_recurrence(pair, steps) {
            return Some(twin);
        } else {
            self.widen_comparison(pair)
                .or_else(|| self.widen_for_extensions(pair))
                .or_else(|| self.truncate_for_user(pair));
        }
        None
    }

    /// Lets the wide value leave the loop, and truncates it outside.
    fn widen_closing_phi(&mut self, phi: Inst, wide: Value, flags: Flags) -> Option<()> {
        let (&[from], place) = (self.f.phi_blocks(phi), self.f.first_insertion_point(self.f.block_of(phi))?) else {
            return None;
        };
        let (ty, width) = (self.f.type_of(self.ctx, wide), self.ctx.scalar_bits(self.f.ty(phi)));
        let closing = self.before(phi).name_after(phi, ".wide").phi(ty, [(wide, from)]);
        self.note(closing.into(), self.expr(wide));
        let narrow = self.resize(closing.into(), width, false, flags, place);
        self.replace(phi, narrow);
        Some(())
    }

    fn truncate_for_user(&mut self, pair @ Pair { narrow, wide, user, .. }: Pair) -> Option<()> {
        let mut place = user;
        if self.f.op(user) == Op::Phi {
            let ends =
                self.f.incoming(user).filter(|entry| entry.0 == narrow.into()).map(|(_, from)| self.f.terminator(from));
            let mut blocks = std::iter::successors(self.block_above(ends), |&block| self.dom.idom(block));
            place = self.f.terminator(blocks.find(|&block| self.loops.loop_of(block) == self.loop_of(narrow))?);
        }
        self.dom.value_dominates(self.f, wide, place).then_some(())?;
        let value = self.resize(wide, self.ctx.scalar_bits(self.f.ty(narrow)), false, pair.truncation_flags(), place);
        self.f.replace_operand(user, narrow, value);
        Some(())
    }

    /// The operation and the flags of a user, with a disjoint `or` as the sum that it is.
    fn arithmetic(&self, inst: Inst) -> Option<(BinOp, Flags)> {
        match (self.f.op(inst), self.f.flags(inst)) {
            (Op::Bin(BinOp::Or), Flags::DISJOINT) => Some((BinOp::Add, Flags::NUW | Flags::NSW)),
            (Op::Bin(op @ (BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::UDiv | BinOp::Shl)), flags) => {
                Some((op, flags))
            }
            _ => None,
        }
    }

    /// What the user's operation gives for the twin, and its other operand extended.
    fn wide_result(&self, pair: Pair, signed: bool) -> Option<Expr<'a>> {
        let widened = |operand: Value| match operand == pair.narrow.into() {
            true => self.expr(pair.wide),
            false => Some(self.se.extend(self.expr(operand)?, pair.how.width, signed)),
        };
        let (op, _) = self.arithmetic(pair.user)?;
        self.combine(op, widened(self.f.operand(pair.user, 0))?, widened(self.f.operand(pair.user, 1))?)
    }

    fn wide_copy(&mut self, pair: Pair, signed: bool) -> Value {
        let (user, expr) = (pair.user, self.wide_result(pair, signed));
        let operands = [0, 1].map(|index| match self.f.operand(user, index) {
            operand if operand == pair.narrow.into() => pair.wide,
            operand => self.extend_early(operand, pair.how.width, signed, user),
        });
        let (op, flags, ty) = (self.f.op(user), self.f.flags(user), self.ctx.int_type(pair.how.width));
        let copy = self.before(user).flags(flags).operation(op, ty, &operands);
        self.note(copy, expr)
    }

    fn widen_recurrence(&mut self, pair: Pair, steps: Option<[(Inst, Inst); 2]>) -> Option<(Value, bool)> {
        let (user, Extension { width, signed }) = (pair.user, pair.how);
        let narrow = self.expr(user).filter(|it| !it.is_pointer() && it.width < width)?;
        let flags = self.arithmetic(user).map_or(Flags::empty(), |(_, flags)| flags);
        let promised =
            [signed, true, false].into_iter().find(|&signed| pair.extends(signed) && flags.contains(no_wrap(signed)));
        let by_flags = promised.and_then(|signed| Some((self.wide_result(pair, signed)?, signed)));
        let extended = [true, false].into_iter().filter(|&signed| pair.extends(signed));
        let by_proof = extended.map(|signed| (self.se.extend(narrow, width, signed), signed));
        let (expr, kind) = by_flags.into_iter().chain(by_proof).find(|&(expr, _)| self.is_recurrence(expr))?;
        if let Some(steps @ [_, (step, _)]) = steps
            && self.expr(step) == Some(expr)
            && self.step_before(step, user).is_some()
        {
            if !self.steps_alike(steps) || self.f.flags(step) != self.f.flags(user) {
                self.keep_provable_flags(step);
            }
            return Some((step.into(), kind));
        }
        let other = [signed, !signed].into_iter().find(|&signed| self.wide_result(pair, signed) == Some(expr))?;
        Some((self.wide_copy(pair, other), kind))
    }

    fn widen_comparison(&mut self, pair @ Pair { narrow, wide, user, how, .. }: Pair) -> Option<()> {
        let (pred, other) = self.query().icmp_with(user.into(), narrow.into())?;
        let is_extended = other.as_inst().and_then(|it| self.as_extension(it)) == Some(true);
        let signed = if self.f.flags(user).contains(Flags::SAMESIGN) { how.signed } else { pred.is_signed() };
        pair.extends(signed).then_some(())?;
        let other_wide = if other == narrow.into() {
            wide
        } else {
            self.extend_early(other, how.width, signed || (is_extended && pair.is_non_negative), user)
        };
        self.f.replace_operand(user, narrow, wide);
        self.f.replace_operand(user, other, other_wide);
        Some(())
    }

    /// An operation that is no recurrence is still widened if that makes its extensions needless.
    fn widen_for_extensions(&mut self, pair @ Pair { narrow, user, how, .. }: Pair) -> Option<()> {
        let op = self
            .query()
            .as_any_binary(user.into())
            .map(|it| it.0)
            .filter(|op| matches!(op, BinOp::Add | BinOp::Sub | BinOp::Mul))?;
        let users: Vec<Inst> = self.f.users(user).filter(|&it| it != narrow).collect();
        let is_extension =
            |it: Inst| self.as_extension(it) == Some(how.signed) && self.ctx.scalar_bits(self.f.ty(it)) == how.width;
        let can_follow = |&it: &Inst| match self.f.op(it) {
            Op::Phi => self.f.operands(it).len() == 1,
            Op::ICmp(pred) => pred.is_equality() || pred.is_signed() == how.signed,
            _ => is_extension(it),
        };
        users.iter().all(can_follow).then_some(())?;
        if !users.iter().any(|&it| is_extension(it)) {
            self.maybe_dead.push(user.into());
            return Some(());
        }
        // Adding a negative number that is known not to go below zero is a subtraction without wrapping.
        let subtracts = || {
            let (left, right) =
                (self.expr(narrow)?, self.expr(self.f.operand(user, 1)).filter(|&it| self.se.is_negative(it))?);
            let block = self.block_above(users.iter().copied().filter(|&it| is_extension(it)))?;
            let only_there = users.iter().all(|&it| self.dom.dominates(block, self.f.block_of(it)));
            let is_sum = op == BinOp::Add && !how.signed && self.f.operand(user, 0) == narrow.into();
            (is_sum && only_there && self.se.is_known_at(Claim::new(IntPred::Uge, left, self.se.negate(right)), block))
                .then_some(true)
        };
        let signed = if self.f.flags(user).contains(no_wrap(how.signed)) { how.signed } else { subtracts()? };
        let twin = self.wide_copy(pair, signed);
        for next in users {
            match self.f.op(next) {
                Op::Phi => _ = self.widen_closing_phi(next, twin, Flags::empty()),
                Op::ICmp(_) => {
                    let operands = [0, 1].map(|index| match self.f.operand(next, index) {
                        operand if operand == user.into() => twin,
                        operand => self.resize(operand, how.width, how.signed, Flags::empty(), next),
                    });
                    let op = self.f.op(next);
                    let test = self.before(next).operation(op, rir_ir::Type::I1, &operands);
                    self.replace(next, test);
                }
                _ => self.replace(next, twin),
            }
        }
        Some(())
    }
}
