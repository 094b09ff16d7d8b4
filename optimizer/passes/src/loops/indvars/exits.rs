//! Exits whose outcome follows from how often the loop can go round.

use rir_analysis::ConstantRange;
use rir_analysis::pattern::Matcher;
use rir_evolution::{Claim, Expr, Kind};
use rir_ir::{BinOp, Block, CastOp, Flags, Inst, IntPred, Op, Value};
use rir_transform::blocks::{has_phis, phi_list};
use rir_transform::terminators::branch_targets;
use rustc_hash::FxHashSet;

use super::Indvars;

/// How many comparisons of one exit's condition are looked at.
const MAX_PARTS: usize = 32;

/// A conditional branch that may leave the loop, and is in no inner one.
#[derive(Clone, Copy)]
pub struct Exit {
    pub block: Block,
    pub branch: Inst,
    /// The value of its condition for which it stays in the loop.
    pub stays: bool,
}

impl<'a> Indvars<'_, 'a> {
    fn as_exit(&self, block: Block) -> Option<Exit> {
        let branch = Some(self.f.terminator(block))
            .filter(|&it| self.f.op(it) == Op::CondBr && self.loop_of(it) == Some(self.own))?;
        Some(Exit { block, branch, stays: self.loops.contains(self.own, branch_targets(self.f, branch)[0]) })
    }

    pub(super) fn exits(&self) -> Vec<Exit> {
        self.se.shape(self.own).exiting.iter().filter_map(|&block| self.as_exit(block)).collect()
    }

    /// The comparison that a block branches on.
    pub(super) fn exit_test(&self, block: Block) -> Option<Inst> {
        let branch = Some(self.f.terminator(block)).filter(|&it| self.f.op(it) == Op::CondBr)?;
        self.f.operand(branch, 0).as_inst().filter(|&it| matches!(self.f.op(it), Op::ICmp(_)))
    }

    pub(super) fn set_condition(&mut self, exit: Exit, condition: Value) {
        self.maybe_dead.push(self.f.operand(exit.branch, 0));
        self.f.set_operand(exit.branch, 0, condition);
    }

    /// Whether an exit with a constant condition is taken.
    fn outcome(&self, exit: Exit) -> Option<bool> {
        Some(self.ctx.as_int(self.f.operand(exit.branch, 0).as_const()?)?.is_one() != exit.stays)
    }

    /// `zext(i) < n` is `i < trunc(n)`, without sign, if `n` fits.
    pub(super) fn narrow_exit_tests(&mut self) {
        for exit in self.exits() {
            self.exit_test(exit.block).filter(|&test| self.f.has_one_use(test)).and_then(|test| self.narrow_test(test));
        }
    }

    fn narrow_test(&mut self, test: Inst) -> Option<()> {
        let (pred, left, right) = self.query().as_icmp(test.into()).filter(|(pred, ..)| !pred.is_equality())?;
        let (side, extended, bound) = if self.is_invariant(right) { (0, left, right) } else { (1, right, left) };
        let narrow = self
            .query()
            .as_cast(extended, CastOp::ZExt)
            .filter(|_| self.is_invariant(bound) && !self.is_invariant(extended))?;
        let (variable, limit) = self.expr(narrow).zip(self.expr(bound))?;
        let range = self.se.range(self.se.guards(self.own).apply(self.se, limit), false);
        ConstantRange::full(variable.width).zext(limit.width).contains_range(&range).then_some(())?;
        self.f.set_op(test, Op::ICmp(pred.unsigned()));
        if self.f.has_one_use(extended) || variable.own_loop().is_some() {
            let (ty, entry) = (self.ctx.int_type(variable.width), self.entry());
            let bound = self.before(entry).insert(Op::Cast(CastOp::Trunc), ty, &[bound]).into();
            self.f.set_operands(test, &if side == 0 { [narrow, bound] } else { [bound, narrow] });
            self.f.set_flags(test, Flags::empty());
            self.maybe_dead.push(extended);
        }
        Some(())
    }

    /// The exits that each iteration passes, in that order.
    fn exits_in_order(&self) -> Vec<Exit> {
        let mut exits = self.exits();
        exits.retain(|exit| self.dom.dominates(exit.block, self.latch));
        exits.sort_by_key(|exit| self.dom.depth(exit.block));
        exits
    }

    pub(super) fn decide_exits(&mut self) -> Option<()> {
        let (ctx, se, mut exits) = (self.ctx, self.se, self.exits_in_order());
        if exits.iter().any(|&exit| self.outcome(exit) == Some(true)) {
            self.keep_first_values();
        }
        exits.retain(|&exit| self.outcome(exit).is_none());
        let count = se.loop_count(self.own);
        let most = count.symbolic_max(se)?;
        // Once the exits so far are known to end the loop, those that follow do not see its last iteration.
        let (mut earlier, mut so_far, mut misses_last) = (FxHashSet::default(), None, false);
        for exit in exits {
            se.refuel();
            match count.of_exit(exit.block) {
                None => {
                    _ = self.decide_parts(exit, most, false) || (misses_last && self.decide_parts(exit, most, true))
                }
                Some(exact) if exact.is_zero() => {
                    self.set_condition(exit, ctx.bool(!exit.stays).into());
                    self.keep_first_values();
                }
                Some(exact) => {
                    let [most, exact] = [most, exact].map(|it| se.extend(it, most.width.max(exact.width), false));
                    if se.holds_on_entry(self.own, Claim::new(IntPred::Ult, most, exact)) || !earlier.insert(exact) {
                        self.set_condition(exit, ctx.bool(exit.stays).into());
                    }
                }
            }
            if let Some(own_most) =
                count.exit(exit.block).and_then(|it| it.exact.or(it.symbolic_max)).filter(|_| !misses_last)
            {
                so_far = se.least(&[so_far.unwrap_or(own_most), own_most], false);
                misses_last = so_far == Some(most);
            }
        }
        Some(())
    }

    /// For a loop that never goes round.
    fn keep_first_values(&mut self) {
        let mut pending = Vec::new();
        for phi in phi_list(self.f, self.header) {
            pending.extend(self.f.users(phi));
            self.replace(phi, self.f.incoming_value(phi, self.preheader).expect("a phi has each predecessor"));
        }
        let mut seen = FxHashSet::default();
        while let Some(inst) = pending.pop() {
            let is_new = seen.insert(inst) && !self.is_invariant(inst.into()) && self.f.has_uses(inst);
            if let Some(simpler) = is_new.then(|| self.query().simplify_inst(inst)).flatten() {
                pending.extend(self.f.users(inst));
                self.replace(inst, simpler);
            }
        }
    }

    /// Decides the comparisons that must all hold for the loop to go on, or makes them invariant. Tells whether it did.
    fn decide_parts(&mut self, exit: Exit, most: Expr<'a>, misses_last: bool) -> bool {
        let (se, mut tests, mut pending) = (self.se, Vec::new(), vec![self.f.operand(exit.branch, 0)]);
        for _ in 0..2 * MAX_PARTS {
            let Some(part) = pending.pop() else { break };
            match self.query().as_logical(part, if exit.stays { BinOp::And } else { BinOp::Or }) {
                _ if !self.f.has_one_use(part) => {}
                Some((left, right)) => pending.extend([left, right]),
                None => tests.extend(part.as_inst().filter(|&it| matches!(self.f.op(it), Op::ICmp(_)))),
            }
        }
        // If one of them fails in the last iteration, the others do not matter there.
        let is_last = se.loop_count(self.own).exit(exit.block).and_then(|it| it.symbolic_max) == Some(most);
        let ends_loop = |&test: &Inst| {
            let own_most = self.is_old(test).then(|| se.most_while((test.into(), exit.stays), self.own)).flatten();
            own_most.is_some_and(|own| {
                se.extend(own, own.width.max(most.width), false) == se.extend(most, own.width.max(most.width), false)
            })
        };
        let mut enders: Vec<Inst> =
            tests.iter().copied().filter(|it| is_last && tests.len() > 1 && ends_loop(it)).collect();
        let mut has_changed = false;
        for test in tests {
            if let Some(new) = self.decided(exit, test, most, misses_last || enders.iter().any(|&other| other != test))
            {
                self.f.replace_all_uses(test, new);
                self.maybe_dead.push(test.into());
                enders.retain(|&other| other != test);
                has_changed = true;
            }
        }
        has_changed
    }

    fn decided(&mut self, exit: Exit, test: Inst, mut most: Expr<'a>, misses_last: bool) -> Option<Value> {
        let (ctx, se, (pred, left, right)) = (self.ctx, self.se, self.query().as_icmp(test.into())?);
        let oriented = |pred: IntPred| if exit.stays { pred } else { pred.inverse() };
        let staying = self.claim(oriented(pred), left, right, exit.branch)?;
        if let Some(stays) = se.evaluate_at(staying, exit.block) {
            return Some(ctx.bool(stays == exit.stays).into());
        }
        let width = staying.left.width;
        let fits = || {
            se.is_known_at(
                Claim::new(IntPred::Ule, most, se.extend(se.number(width, -1), most.width, false)),
                exit.block,
            )
        };
        most = se.extend(Some(most).filter(|it| it.width <= width || fits())?, width, false);
        let mut bounds = vec![most];
        bounds.extend(most.operands_if(Kind::Extreme(IntPred::Ult)).into_iter().flatten());
        if misses_last {
            bounds.iter_mut().for_each(|bound| *bound = se.plus(*bound, -1));
            bounds[0] = se.least(&bounds[1..], false).unwrap_or(bounds[0]);
        }
        let first =
            bounds.into_iter().find_map(|bound| se.claim_for_first_iterations(staying, self.own, bound, exit.block))?;
        if se.is_known_at(first, exit.block) {
            return Some(ctx.bool(exit.stays).into());
        }
        let entry =
            Some(self.entry()).filter(|&it| self.can_expand(first.left, it) && self.can_expand(first.right, it))?;
        let [left, right] = [first.left, first.right].map(|side| self.expand(side, entry));
        Some(self.before(entry).name_after(test, ".first_iter").icmp(oriented(first.pred), left, right))
    }

    /// In a loop without effects, it is settled before the start which exit is taken, so that may be taken at once.
    pub(super) fn predicate_exits(&mut self) -> Option<()> {
        let (se, count, entry) = (self.se, self.se.loop_count(self.own), self.entry());
        let mut blocks = se.shape(self.own).exiting.clone();
        blocks.sort_by_key(|&block| self.dom.depth(block));
        let is_shut = |block: Block| self.as_exit(block).and_then(|exit| self.outcome(exit)) == Some(false);
        let counts = blocks.iter().filter(|&&block| !is_shut(block)).map(|&block| count.of_exit(block));
        let total = se.least(&counts.collect::<Option<Vec<_>>>()?, true).filter(|&it| self.can_expand(it, entry))?;
        let plain_exit = |&block: &Block| {
            let exit = self.as_exit(block).filter(|it| {
                !is_shut(block) && !has_phis(self.f, branch_targets(self.f, it.branch)[usize::from(it.stays)])
            })?;
            Some((exit, count.of_exit(block).filter(|&it| self.can_expand(it, entry))?))
        };
        let exits: Vec<_> = blocks.iter().map_while(plain_exit).collect();
        if exits.is_empty() || self.has_effects() {
            return None;
        }
        for (exit, own) in exits {
            let condition = if own == total {
                self.ctx.bool(!exit.stays).into()
            } else {
                let [own, total] = [own, total].map(|it| self.expand(it, entry));
                let (ty, mut builder) = (self.f.type_of(self.ctx, total), self.before(entry));
                let own = builder.resize(own, ty, false);
                builder.icmp(if exit.stays { IntPred::Ne } else { IntPred::Eq }, own, total)
            };
            self.set_condition(exit, condition);
        }
        Some(())
    }
}
