//! Linear function test replacement: an exit with a known count tests whether a counter has reached its last value.

use rir_analysis::pattern::Matcher;
use rir_evolution::{Expr, NoWrap};
use rir_ir::{BinOp, Flags, Inst, IntPred, Op, Value};
use rustc_hash::FxHashSet;

use super::Indvars;
use super::exits::Exit;

/// How many instructions are followed to see that a value is not undef, or that its poison would be noticed.
const MAX_FOLLOWED: usize = 32;

impl<'a> Indvars<'_, 'a> {
    pub(super) fn replace_exit_tests(&mut self) {
        for exit in self.exits() {
            self.se.refuel();
            self.replace_exit_test(exit);
        }
    }

    /// The phi of the header to which `step` adds something invariant.
    fn stepped_phi(&self, step: Value) -> Option<Inst> {
        let q = self.query();
        let (op @ (Op::Bin(BinOp::Add | BinOp::Sub) | Op::Gep(_)), &[a, b]) = q.parts(step)? else { return None };
        let orders = [(a, b), (b, a)].into_iter().take(if matches!(op, Op::Gep(_)) { 1 } else { 2 });
        let mut phis = orders.filter(|&(_, amount)| self.is_invariant(amount)).filter_map(|(phi, _)| phi.as_inst());
        phis.find(|&phi| self.f.op(phi) == Op::Phi && self.f.block_of(phi) == self.header)
    }

    /// The one instruction that steps a phi.
    pub(super) fn counted_by(&self, phi: Inst) -> Option<Inst> {
        self.next_value(phi).filter(|&step| self.stepped_phi(step.into()) == Some(phi))
    }

    fn tests_counter_already(&self, exit: Exit) -> Option<()> {
        let (_, left, right) =
            self.query().as_icmp(self.f.operand(exit.branch, 0)).filter(|(pred, ..)| pred.is_equality())?;
        let tested = if self.is_invariant(right) { left } else { Some(right).filter(|_| self.is_invariant(left))? };
        self.counted_by(self.stepped_phi(tested).or(tested.as_inst())?).map(|_| ())
    }

    fn is_tested_by(&self, exit: Exit, inst: Inst) -> bool {
        self.exit_test(exit.block).is_some_and(|test| self.f.operands(test).contains(&inst.into()))
    }

    /// Whether it is computed from constants alone, none of them undef.
    fn is_concrete(&self, phi: Inst) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![Value::Inst(phi)]);
        while let Some(value) = pending.pop() {
            match value {
                Value::Const(constant) if !self.ctx.is_undef_or_poison(constant) => {}
                Value::Inst(inst)
                    if seen.len() < MAX_FOLLOWED
                        && (self.f.op(inst).is_computation() || self.f.op(inst) == Op::Phi) =>
                {
                    pending.extend(self.f.operands(inst).iter().filter(|&&operand| seen.insert(operand)));
                }
                _ => return false,
            }
        }
        true
    }

    /// Whether the program is undefined before the exit's branch if `inst` is poison.
    fn poison_is_noticed(&self, inst: Inst, exit: Exit) -> bool {
        let (q, mut seen, mut pending) = (self.query(), FxHashSet::default(), vec![inst]);
        while let Some(poisoned) = pending.pop() {
            for slot in self.f.uses(poisoned).take(MAX_FOLLOWED) {
                let user = self.f.user(slot);
                if q.requires_defined(user, poisoned.into(), true)
                    && (user == exit.branch || self.dom.value_dominates(self.f, user.into(), exit.branch))
                {
                    return true;
                }
                if q.propagates_poison(user, self.f.operand_index(slot))
                    && seen.len() < MAX_FOLLOWED
                    && seen.insert(user)
                {
                    pending.push(user);
                }
            }
        }
        false
    }

    /// The best of the variables that count by one: one that is needed anyway, starts at zero, and is wide.
    fn choose_counter(&self, exit: Exit, count: Expr<'a>) -> Option<(Inst, Inst, Expr<'a>)> {
        let candidates = self
            .f
            .phis(self.header)
            .filter(|&phi| !self.history.replacements.contains_key(&phi.into()))
            .filter_map(|phi| {
                let (step, expr) = (self.counted_by(phi)?, self.expr(phi)?);
                expr.affine_in(self.own)
                    .filter(|it| it.step.is_one() && self.expr(step).is_some_and(|it| it.own_loop().is_some()))?;
                let is_defined = self.is_concrete(phi) || self.is_tested_by(exit, phi) || self.is_tested_by(exit, step);
                let fits = expr.width >= count.width && self.ctx.layout.is_native_width(expr.width);
                (fits && is_defined && (!expr.is_pointer() || self.poison_is_noticed(phi, exit)))
                    .then_some((phi, step, expr))
            });
        let condition = self.f.operand(exit.branch, 0);
        let only_counts = |&(phi, step, _): &(Inst, Inst, Expr)| {
            [(phi, step), (step, phi)]
                .iter()
                .all(|&(own, other)| self.f.users(own).all(|user| user == other || condition == user.into()))
        };
        let rank = |counter: &(Inst, Inst, Expr)| (counter.2.operands[0].is_zero(), counter.2.width);
        candidates.reduce(|best, next| {
            if only_counts(&best) || (!only_counts(&next) && rank(&next) > rank(&best)) { next } else { best }
        })
    }

    /// A counter that is about to be tested must not become poison where that did no harm before.
    fn keep_safe_flags(&mut self, step: Inst, exit: Exit) {
        let (Op::Bin(_), Some(expr), before) = (self.f.op(step), self.expr(step), self.f.flags(step)) else { return };
        let shown =
            [(NoWrap::UNSIGNED, Flags::NUW), (NoWrap::SIGNED, Flags::NSW)].into_iter().filter(|it| expr.has(it.0));
        if !self.poison_is_noticed(step, exit) {
            self.keep_provable_flags(step);
        }
        self.f.set_flags(step, before & self.f.flags(step) & shown.map(|it| it.1).collect());
    }

    fn replace_exit_test(&mut self, exit: Exit) -> Option<()> {
        let se = self.se;
        if self.is_invariant(self.f.operand(exit.branch, 0)) || self.tests_counter_already(exit).is_some() {
            return None;
        }
        let count = se.loop_count(self.own).of_exit(exit.block).filter(|count| !count.is_zero())?;
        let (phi, step, mut counter) = self.choose_counter(exit, count)?;
        self.is_cheap(&[count], self.budget, self.entry()).then_some(())?;
        let tests_step = exit.block == self.latch
            && (!counter.is_pointer() || self.is_tested_by(exit, step) || self.poison_is_noticed(step, exit));
        // A wide limit would cost more to compute, unless it is a constant.
        if !(counter.is_pointer() || (counter.operands[0].is_constant() && count.is_constant())) {
            counter = Some(se.extend(counter, count.width, false)).filter(|&it| self.is_recurrence(it))?;
        }
        let last = se.at_iteration(if tests_step { se.advanced(counter, self.own) } else { counter }, count);
        self.can_expand(last, self.entry()).then_some(())?;
        self.keep_safe_flags(step, exit);
        let (mut tested, mut limit) =
            (Value::Inst(if tests_step { step } else { phi }), self.expand(last, self.entry()));
        let wide = self.expr(tested)?;
        if wide.width > last.width {
            match [false, true]
                .into_iter()
                .find(|&signed| se.extend(se.truncate(wide, last.width), wide.width, signed) == wide)
            {
                Some(signed) => limit = self.resize(limit, wide.width, signed, Flags::empty(), self.entry()),
                None => tested = self.resize(tested, last.width, false, Flags::empty(), exit.branch),
            }
        }
        let pred = if exit.stays { IntPred::Ne } else { IntPred::Eq };
        let model = self.f.operand(exit.branch, 0).as_inst()?;
        let test = self.before(exit.branch).located_as(model).name("exitcond").icmp(pred, tested, limit);
        self.set_condition(exit, test);
        Some(())
    }
}
