//! Two conditional branches that become one.

use rir_analysis::effects::{has_side_effects, is_safe_to_speculate};
use rir_analysis::pattern::Matcher;
use rir_ir::{BinOp, Block, CastOp, Inst, Intrinsic, MdKind, Op, Position, Sym, Value};
use rir_transform::blocks::{TrivialPhis, add_predecessor, has_phis, phi_list, remove_predecessor};
use rir_transform::builder::Builder;
use rir_transform::clone::{ValueMap, clone_records};
use rir_transform::dead::erase_if_dead;
use rir_transform::facts::drop_undefined_behaviour;
use rir_transform::profile::{set_weights, two_weights};
use rir_transform::terminators::{branch_targets, swap_targets};

use super::{MAX_TRIED, Simplifier};

impl Simplifier<'_> {
    pub(super) fn decide_by_implication(&mut self, branch: Inst) -> bool {
        let (block, condition) = (self.f.block_of(branch), self.f.operand(branch, 0));
        let earlier = self.f.single_predecessor(block).and_then(|pred| self.branch_of(pred));
        let implied = earlier.and_then(|earlier| {
            self.query(branch).implies(
                self.f.operand(earlier, 0),
                branch_targets(self.f, earlier)[0] == block,
                condition,
            )
        });
        let Some(truth) = implied else { return false };
        self.f.set_operand(branch, 0, self.ctx.bool(truth));
        erase_if_dead(self.ctx, self.f, condition);
        true
    }

    fn branches_into(&self, branch: Inst) -> impl Iterator<Item = Inst> + '_ {
        let preds = self.f.predecessors(self.f.block_of(branch)).take(MAX_TRIED);
        preds.filter_map(|pred| self.branch_of(pred)).filter(move |&earlier| earlier != branch)
    }

    /// Which way of `earlier` and which way of `later` lead to the same block.
    fn shared_ways(&self, earlier: Inst, later: Inst, order: [(usize, usize); 4]) -> Option<(usize, usize)> {
        let (first, second) = (branch_targets(self.f, earlier), branch_targets(self.f, later));
        let shared = order.into_iter().find(|&(a, b)| first[a] == second[b]);
        shared.filter(|&(a, _)| first[a] != self.f.block_of(later) && !self.is_predicted(earlier, a))
    }

    /// `and` or `or` for which the second condition matters only if it used to be looked at.
    fn combine(&mut self, op: BinOp, first: Value, second: Value, before: Inst, name: &str) -> Value {
        let is_plain = self.query(before).implies_poison(second, first);
        let mut builder = self.before(before);
        match op {
            _ if is_plain => builder.name(name).binary(op, first, second),
            BinOp::And => builder.name(name).logical_and(first, second),
            _ => builder.name(name).logical_or(first, second),
        }
    }

    /// The weights of reaching the shared block and of not, given the way to it of each branch.
    fn joint_weights(&self, earlier: (Inst, usize), later: (Inst, usize)) -> Option<[u64; 2]> {
        let given = [earlier, later]
            .map(|(branch, way)| two_weights(self.ctx, self.f, branch).map(|it| [it[way], it[1 - way]]));
        given[0].or(given[1])?;
        let [[a, b], [c, d]] = given.map(|weights| weights.unwrap_or([1, 1]));
        Some([a.saturating_mul(c + d).saturating_add(b.saturating_mul(c)), b.saturating_mul(d)])
    }

    /// If a predecessor's branch shares a target with this one, computes this block's condition
    /// there, and makes that one branch on both.
    pub(super) fn fold_into_predecessor_branch(&mut self, branch: Inst) -> bool {
        let block = self.f.block_of(branch);
        let is_test = |&test: &Inst| {
            matches!(self.f.op(test), Op::ICmp(_) | Op::FCmp(_) | Op::Bin(_) | Op::Select | Op::Cast(CastOp::Trunc))
                && self.f.block_of(test) == block
                && self.f.has_one_use(test)
        };
        let Some(test) = self.f.operand(branch, 0).as_inst().filter(is_test) else { return false };
        if !self.options.speculate || branch_targets(self.f, branch).contains(&block) {
            return false;
        }
        let candidate = |earlier: Inst| {
            let ways = self.shared_ways(earlier, branch, [(0, 0), (1, 1), (0, 1), (1, 0)])?;
            let cost = 1 + u32::from(ways.0 != ways.1 && self.invertible_comparison(earlier).is_none());
            (cost <= self.options.branch_fold_budget && self.conflicts(self.f.block_of(earlier), block).is_empty())
                .then_some((earlier, ways))
        };
        let candidates: Vec<_> = self.branches_into(branch).filter_map(candidate).collect();
        let Some(&(earlier, (own_way, way))) =
            candidates.first().filter(|_| self.can_copy_body(test, candidates.len()))
        else {
            return false;
        };
        if own_way != way {
            self.invert(earlier, branch);
        }
        let (pred, other) = (self.f.block_of(earlier), branch_targets(self.f, branch)[1 - way]);
        let weights = self.joint_weights((earlier, way), (branch, way)).map(|it| [it[way], it[1 - way]]);
        add_predecessor(self.f, other, pred, block);
        self.f.set_operand(earlier, 2 - way, other);
        if self.f.metadata(branch).has(MdKind::LOOP) {
            self.f.copy_metadata(branch, earlier, &[MdKind::LOOP]);
        }
        let copy = self.copy_body_into(block, pred).apply(test.into());
        let both = self.combine([BinOp::Or, BinOp::And][way], self.f.operand(earlier, 0), copy, earlier, "or.cond");
        self.f.set_operand(earlier, 0, both);
        if let Some(both) = both.as_inst() {
            self.f.copy_metadata(branch, both, &[MdKind::ANNOTATION]);
        }
        for inst in both.as_inst().filter(|&inst| self.f.op(inst) == Op::Select).into_iter().chain([earlier]) {
            set_weights(self.ctx, self.f, inst, &weights.unwrap_or_default());
        }
        true
    }

    fn can_copy_body(&self, test: Inst, copies: usize) -> bool {
        let (ctx, f, block) = (self.ctx, &*self.f, self.f.block_of(test));
        let is_vector =
            |inst: Inst| f.operands(inst).iter().chain([&inst.into()]).any(|&it| ctx.is_vector(f.type_of(ctx, it)));
        let (mut bonus, mut limit) = (0, self.options.bonus_instructions as usize);
        for inst in self.body(block) {
            bonus += if inst != test && self.cost(inst) > 0 { copies } else { 0 };
            if inst != test && is_vector(inst) {
                limit = 2 * self.options.bonus_instructions as usize;
            }
            let is_local = f.uses(inst).all(|slot| f.use_block(slot) == block);
            if bonus > 2 * self.options.bonus_instructions as usize || !is_local || !is_safe_to_speculate(ctx, f, inst)
            {
                return false;
            }
        }
        bonus <= limit
    }

    /// Copies all but the terminator of `block` to the end of `pred`, for the phis that take it from there too.
    pub(super) fn copy_body_into(&mut self, block: Block, pred: Block) -> ValueMap {
        let (ctx, end) = (self.ctx, self.f.terminator(pred));
        let mut map = ValueMap::default();
        for inst in self.body(block).collect::<Vec<_>>() {
            let copy = self.f.clone_inst(inst);
            self.f.place(copy, Position::Before(end));
            clone_records(self.f, inst, copy);
            map.remap(self.f, copy);
            drop_undefined_behaviour(ctx, self.f, copy);
            if self.f.metadata(copy).get(MdKind::DBG) != self.f.metadata(end).get(MdKind::DBG)
                && self.f.op(copy).call_site().is_none()
            {
                self.f.set_metadata(copy, MdKind::DBG, None);
            }
            if self.f.name(inst) != Sym::EMPTY {
                self.f.take_name(copy, inst);
                self.f.name_after(ctx, inst, copy, ".old");
            }
            map.insert(inst, copy);
            for slot in self.f.uses(inst).filter(|&slot| self.f.use_block(slot) == pred).collect::<Vec<_>>() {
                self.f.set_use(slot, copy);
            }
        }
        map
    }

    /// The opposite of a branch's condition, if that is a comparison which nothing else uses.
    fn invertible_comparison(&self, branch: Inst) -> Option<(Inst, Op)> {
        let test = self.f.operand(branch, 0).as_inst().filter(|&test| self.f.has_one_use(test))?;
        match self.f.op(test) {
            Op::ICmp(pred) => Some((test, Op::ICmp(pred.inverse()))),
            Op::FCmp(pred) => Some((test, Op::FCmp(pred.inverse()))),
            _ => None,
        }
    }

    fn negated_condition(&mut self, branch: Inst, before: Inst) -> Value {
        let condition = self.f.operand(branch, 0);
        self.before(before).name_after(condition, ".not").not(condition)
    }

    /// What is made for that gets the annotation of `cause`.
    fn invert(&mut self, branch: Inst, cause: Inst) {
        match self.invertible_comparison(branch) {
            Some((test, opposite)) => self.f.set_op(test, opposite),
            None => {
                let opposite = self.negated_condition(branch, branch);
                self.f.set_operand(branch, 0, opposite);
                if let Some(opposite) = opposite.as_inst() {
                    self.f.copy_metadata(cause, opposite, &[MdKind::ANNOTATION]);
                }
            }
        }
        swap_targets(self.ctx, self.f, branch);
    }

    /// For a block that only branches. Unlike in [`Self::fold_into_predecessor_branch`], the phis of
    /// the shared target may disagree.
    pub(super) fn merge_with_predecessor_branch(&mut self, branch: Inst) -> bool {
        const MAX_SELECTS: usize = 3;
        let (ctx, block, targets) = (self.ctx, self.f.block_of(branch), branch_targets(self.f, branch));
        let candidate = |earlier: Inst| {
            let ways = self.shared_ways(earlier, branch, [(0, 0), (0, 1), (1, 0), (1, 1)])?;
            self.f.phis(targets[ways.1]).nth(MAX_SELECTS).is_none().then_some((earlier, ways))
        };
        let found = self.is_bare(block).then(|| self.branches_into(branch).find_map(candidate)).flatten();
        let Some((earlier, (own_way, way))) = found else { return false };
        let (pred, shared) = (self.f.block_of(earlier), targets[way]);
        let other = if targets[1 - way] == block { self.endless_loop() } else { targets[1 - way] };
        let [first, second] = [(earlier, own_way), (branch, way)]
            .map(|(own, way)| if way == 0 { self.f.operand(own, 0) } else { self.negated_condition(own, earlier) });
        let own_weights = two_weights(ctx, self.f, earlier).map(|it| [it[own_way], it[1 - own_way]]);
        let weights = self.joint_weights((earlier, own_way), (branch, way));
        let either = self.combine(BinOp::Or, first, second, earlier, "brmerge");
        self.f.set_operands(earlier, &[either, shared.into(), other.into()]);
        set_weights(ctx, self.f, earlier, &weights.unwrap_or_default());
        add_predecessor(self.f, other, pred, block);
        let mut selects = vec![either];
        for phi in phi_list(self.f, shared) {
            let (direct, passed) = (self.incoming(phi, pred), self.incoming(phi, block));
            if direct != passed {
                let select = self.before(earlier).name_after(direct, ".mux").select(first, direct, passed);
                self.f.set_operand(phi, self.f.incoming_index(phi, pred).expect("a phi has each predecessor"), select);
                selects.push(select);
            }
        }
        for select in selects.into_iter().filter_map(Value::as_inst) {
            if self.f.op(select) == Op::Select && weights.is_some() {
                set_weights(ctx, self.f, select, &own_weights.unwrap_or([1, 1]));
            }
        }
        true
    }

    /// After a branch that may deoptimize at will, and with no effect since, that exit serves for a later one.
    pub(super) fn share_deoptimization(&mut self, branch: Inst) -> bool {
        let (ctx, f, view, block) = (self.ctx, &*self.f, self.view(), self.f.block_of(branch));
        let is_widenable =
            |value: Value| view.as_intrinsic(value, Intrinsic::WidenableCondition).is_some() && view.one_use(value);
        let may_fail_at_will = |&earlier: &Inst| {
            let condition = f.operand(earlier, 0);
            let parts = view.as_binary(condition, BinOp::And).filter(|_| view.one_use(condition));
            is_widenable(condition) || parts.is_some_and(|(a, b)| is_widenable(a) || is_widenable(b))
        };
        let earlier = f.single_predecessor(block).and_then(|pred| self.branch_of(pred)).filter(may_fail_at_will);
        let Some([_, exit]) = earlier.map(|earlier| branch_targets(f, earlier)).filter(|targets| targets[0] == block)
        else {
            return false;
        };
        let deoptimizes = |target: Block| {
            target != exit
                && f.prev_inst(f.terminator(target)).and_then(|call| f.intrinsic(ctx, call))
                    == Some(Intrinsic::Deoptimize)
        };
        let targets = branch_targets(f, branch);
        let Some(way) = [1, 0].into_iter().find(|&way| deoptimizes(targets[way])) else { return false };
        if has_phis(f, exit)
            || f.successors(exit).next().is_some()
            || f.insts(block).any(|inst| has_side_effects(ctx, f, inst))
        {
            return false;
        }
        remove_predecessor(ctx, self.f, targets[way], block, TrivialPhis::Fold);
        self.f.set_operand(branch, 1 + way, exit);
        true
    }

    pub(super) fn endless_loop(&mut self) -> Block {
        let block = self.f.insert_block(self.ctx, "infloop", None);
        Builder::at_end(self.ctx, self.f, block).br(block);
        block
    }

    /// `a ? (b ? x : y) : (b ? y : x)` branches on `a ^ b`.
    pub(super) fn merge_mirrored_branches(&mut self, branch: Inst) -> bool {
        let (ctx, block) = (self.ctx, self.f.block_of(branch));
        let inner = |side: Block| {
            let inner = self.branch_of(side).filter(|_| side != block && self.is_bare(side))?;
            let is_plain = |target: &Block| *target != side && *target != block && !has_phis(self.f, *target);
            branch_targets(self.f, inner).iter().all(is_plain).then_some(inner)
        };
        let [Some(first), Some(second)] = branch_targets(self.f, branch).map(inner) else { return false };
        let ([same, different], condition) = (branch_targets(self.f, first), self.f.operand(first, 0));
        if branch_targets(self.f, second) != [different, same] || self.f.operand(second, 0) != condition {
            return false;
        }
        let given = [branch, first, second].map(|inst| two_weights(ctx, self.f, inst));
        let own = self.f.operand(branch, 0);
        let differs = self.before(branch).xor(own, condition);
        self.f.set_operands(branch, &[differs, different.into(), same.into()]);
        if given.iter().any(Option::is_some) {
            let [[a, b], [c, d], [e, f]] = given.map(|weights| weights.unwrap_or([1, 1]));
            set_weights(ctx, self.f, branch, &[(a * d).saturating_add(b * e), (a * c).saturating_add(b * f)]);
        }
        true
    }
}
