//! Switches and indirect branches: fewer cases, or none.

mod cases;
mod density;
mod results;
mod table;

use rir_analysis::pattern::Matcher;
use rir_ir::{Block, ConstData, Inst, Op, Value};
use rir_transform::blocks::{TrivialPhis, distinct};
use rir_transform::profile::{set_weights, weights};
use rir_transform::terminators::{case_target, erase_terminator, remove_edges_but};

use super::Simplifier;

impl Simplifier<'_> {
    pub(super) fn simplify_switch(&mut self, switch: Inst) -> bool {
        self.decide_by_predecessor(switch)
            || self.branch_on_selected_case(switch)
            || self.fold_into_predecessor_switch(switch)
            || (self.options.switch_to_range_test && self.turn_into_range_test(switch))
            || self.remove_impossible_cases(switch)
            || self.branch_on_three_way_comparison(switch)
            || self.turn_into_select(switch)
            || (self.options.forward_switch_condition && self.forward_condition(switch))
            || ((self.options.switch_to_table || self.options.switch_to_arithmetic) && self.turn_into_table(switch))
            || self.switch_on_logarithm(switch)
            || self.make_dense(switch)
            || self.hoist_common_code(switch)
            || self.merge_equal_arms(switch)
            || self.switch_on_unclamped(switch)
    }

    /// `switch (select c, 1, 2)`
    fn branch_on_selected_case(&mut self, switch: Inst) -> bool {
        let view = self.view();
        let Some((condition, Value::Const(a), Value::Const(b))) = view.as_select(self.f.operand(switch, 0)) else {
            return false;
        };
        if self.ctx.as_int(a).is_none() || self.ctx.as_int(b).is_none() {
            return false;
        }
        let index = |value| self.f.switch_cases(switch).position(|case| case.0 == value).map_or(0, |at| at + 1);
        let weights =
            weights(self.ctx, self.f, switch).and_then(|all| Some([*all.get(index(a))?, *all.get(index(b))?]));
        let targets = [a, b].map(|value| case_target(self.f, switch, value));
        self.branch_instead(switch, condition, targets, weights.filter(|[a, b]| a != b));
        true
    }

    /// Replaces a terminator by a branch to two of its successors; any other block is never reached.
    fn branch_instead(&mut self, old: Inst, condition: Value, targets: [Block; 2], weights: Option<[u64; 2]>) {
        let (ctx, block) = (self.ctx, self.f.block_of(old));
        let kept = distinct(targets.into_iter().filter(|&target| self.f.successors(block).any(|own| own == target)));
        let new = match kept[..] {
            [if_true, if_false] => self.before(old).cond_br(condition, if_true, if_false),
            [only] => self.before(old).br(only),
            _ => self.before(old).unreachable(),
        };
        if let Some(weights) = weights.filter(|_| kept.len() == 2) {
            set_weights(ctx, self.f, new, &weights);
        }
        remove_edges_but(ctx, self.f, block, &kept, TrivialPhis::Keep);
        erase_terminator(ctx, self.f, old);
    }

    pub(super) fn simplify_indirect_branch(&mut self, branch: Inst) -> bool {
        let (ctx, block, address) = (self.ctx, self.f.block_of(branch), self.f.operand(branch, 0));
        let targets = distinct(self.f.successors(block).filter(|&target| self.f.is_address_taken(target)));
        let block_at = |value: Value| match *ctx.const_data(value.as_const()?) {
            ConstData::BlockAddress(owner, target) if owner == self.f.global => Some(target),
            _ => None,
        };
        let selected = self
            .view()
            .as_select(address)
            .and_then(|(condition, a, b)| Some((condition, [block_at(a)?, block_at(b)?])));
        match (&targets[..], selected) {
            ([], _) => self.branch_instead(branch, address, [self.f.entry(); 2], None),
            (&[only], _) => self.branch_instead(branch, address, [only; 2], None),
            (_, Some((condition, targets))) => self.branch_instead(branch, condition, targets, None),
            _ if targets.len() < self.f.successors(block).count() => self.keep_only_targets(branch, &targets),
            _ => return false,
        }
        true
    }

    fn keep_only_targets(&mut self, branch: Inst, targets: &[Block]) {
        debug_assert_eq!(self.f.op(branch), Op::IndirectBr);
        remove_edges_but(self.ctx, self.f, self.f.block_of(branch), targets, TrivialPhis::Fold);
        let mut seen = rustc_hash::FxHashSet::default();
        let mut operands = self.f.operands(branch).to_vec();
        let mut index = 1;
        while let Some(target) = operands.get(index).and_then(|it| it.as_block()) {
            if self.f.is_address_taken(target) && seen.insert(target) {
                index += 1;
            } else {
                operands.swap_remove(index);
            }
        }
        self.f.set_operands(branch, &operands);
        set_weights(self.ctx, self.f, branch, &[]);
    }
}
