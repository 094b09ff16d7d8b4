//! Terminators that compare one value with constants: a `switch`, or a branch on `==` or `!=`.

use rir_analysis::pattern::Matcher;
use rir_ir::{Block, CastOp, Const, Flags, Inst, IntPred, Op, Value};
use rir_transform::blocks::{TrivialPhis, add_predecessor, distinct, phi_list};
use rir_transform::builder::Builder;
use rir_transform::dead::replace_and_erase;
use rir_transform::profile::{set_weights, weights};
use rir_transform::split::split_predecessors;
use rir_transform::terminators::{branch_targets, case_target, erase_terminator, jump_to, remove_cases};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Simplifier;

/// A switch is copied into each predecessor, so this bounds its edges in times its edges out.
const MAX_EDGE_PRODUCT: usize = 128;

#[derive(Clone, Copy)]
struct Case {
    value: Const,
    target: Block,
    weight: u64,
}

struct Dispatch {
    cases: Vec<Case>,
    default: Block,
    default_weight: u64,
    has_weights: bool,
}

impl Simplifier<'_> {
    /// An integer constant, or the address of a constant pointer.
    pub(super) fn case_constant(&self, value: Value) -> Option<Const> {
        let (ctx, constant) = (self.ctx, value.as_const()?);
        let ty = Some(ctx.const_type(constant)).filter(|&ty| !ctx.is_vector(ty))?;
        let Some(space) = ctx.address_space(ty) else { return ctx.as_int(constant).map(|_| constant) };
        let address = Some(ctx.int_ptr_type(ty)).filter(|_| !ctx.layout.is_non_integral(space))?;
        if ctx.is_zero(constant) {
            return Some(ctx.zero(address));
        }
        let number =
            ctx.as_int(ctx.as_expr(constant).filter(|expr| expr.op == Op::Cast(CastOp::IntToPtr))?.operands[0])?;
        let width = ctx.scalar_bits(address);
        Some(ctx.int(address, if number.width() < width { number.zext(width) } else { number.trunc(width) }))
    }

    /// A switch can only be on an integer.
    pub(super) fn as_integer(&mut self, value: Value, before: Inst) -> Value {
        let (ctx, ty) = (self.ctx, self.f.type_of(self.ctx, value));
        let integer = ctx.address_space(ty).map_or(ty, |_| ctx.int_ptr_type(ty));
        self.before(before).name("magicptr").cast(CastOp::PtrToInt, value, integer)
    }

    /// The value, the constant, and whether the branch is taken when they are equal.
    fn branch_test(&self, branch: Inst) -> Option<(Value, Const, bool)> {
        let (view, condition) = (self.view(), self.f.operand(branch, 0));
        if let Some(wide) = view.as_cast(condition, CastOp::Trunc).filter(|_| view.has(condition, Flags::NUW)) {
            return view.one_use(condition).then(|| (wide, self.ctx.zero(view.ty(wide)), false));
        }
        let (pred, value, constant) =
            view.as_icmp(condition).filter(|test| test.0.is_equality() && view.one_use(condition))?;
        Some((value, self.case_constant(constant)?, pred == IntPred::Eq))
    }

    pub(super) fn compared_value(&self, terminator: Inst) -> Option<Value> {
        let (f, view) = (&*self.f, self.view());
        let value = match f.op(terminator) {
            Op::CondBr => self.branch_test(terminator)?.0,
            Op::Switch => {
                let max_preds = MAX_EDGE_PRODUCT / (f.switch_cases(terminator).len() + 1);
                Some(f.operand(terminator, 0))
                    .filter(|_| f.predecessors(f.block_of(terminator)).take(max_preds).count() < max_preds)?
            }
            _ => return None,
        };
        let is_lossless = |pointer: &Value| {
            let space = self.ctx.address_space(view.ty(*pointer));
            self.ctx.int_ptr_type(view.ty(*pointer)) == view.ty(value)
                && space.is_some_and(|it| !self.ctx.layout.is_non_integral(it))
        };
        Some(view.as_cast(value, CastOp::PtrToInt).filter(is_lossless).unwrap_or(value))
    }

    /// For a terminator that has a [`Self::compared_value`].
    fn dispatch(&self, terminator: Inst) -> Dispatch {
        let given = weights(self.ctx, self.f, terminator);
        let weight = |index: usize| given.as_ref().and_then(|weights| weights.get(index).copied()).unwrap_or(1);
        let has_weights = given.is_some();
        if self.f.op(terminator) == Op::Switch {
            let cases = self.f.switch_cases(terminator).zip(1..).map(|((value, target), at)| Case {
                value,
                target,
                weight: weight(at),
            });
            return Dispatch {
                cases: cases.collect(),
                default: self.f.switch_default(terminator),
                default_weight: weight(0),
                has_weights,
            };
        }
        let (_, value, if_equal) = self.branch_test(terminator).expect("it compares a value");
        let (targets, way) = (branch_targets(self.f, terminator), usize::from(!if_equal));
        let cases = vec![Case { value, target: targets[way], weight: weight(way) }];
        Dispatch { cases, default: targets[1 - way], default_weight: weight(1 - way), has_weights }
    }

    /// Uses what the only predecessor found out about the same value.
    pub(super) fn decide_by_predecessor(&mut self, terminator: Inst) -> bool {
        let (ctx, block) = (self.ctx, self.f.block_of(terminator));
        let Some(earlier) = self.f.single_predecessor(block).map(|pred| self.f.terminator(pred)) else { return false };
        if self.compared_value(terminator).is_none_or(|value| self.compared_value(earlier) != Some(value)) {
            return false;
        }
        let (known, own) = (self.dispatch(earlier), self.dispatch(terminator));
        let is_excluded = |value: Const| known.cases.iter().any(|case| case.value == value);
        let target = match known.cases.iter().find(|case| case.target == block) {
            Some(taken) => {
                own.cases.iter().find(|case| case.value == taken.value).map_or(own.default, |case| case.target)
            }
            None if self.f.op(terminator) == Op::Switch => {
                return remove_cases(ctx, self.f, terminator, |_, value, _| is_excluded(value));
            }
            None if is_excluded(own.cases[0].value) => own.default,
            None => return false,
        };
        jump_to(ctx, self.f, block, target, TrivialPhis::Fold);
        true
    }

    /// For a block that only compares: makes each predecessor that compares the same value do both.
    pub(super) fn fold_into_predecessor_switch(&mut self, terminator: Inst) -> bool {
        let block = self.f.block_of(terminator);
        let is_own_test =
            |inst: Inst| self.f.op(terminator) == Op::CondBr && self.f.operand(terminator, 0) == inst.into();
        let Some(value) = self.compared_value(terminator).filter(|_| self.body(block).all(is_own_test)) else {
            return false;
        };
        let mut changed = false;
        for pred in distinct(self.f.predecessors(block)).into_iter().rev() {
            if pred == block || self.compared_value(self.f.terminator(pred)) != Some(value) {
                continue;
            }
            for target in self.conflicts(pred, block) {
                if split_predecessors(self.ctx, self.f, target, &[block], ".fold.split", TrivialPhis::Fold).is_none() {
                    return changed;
                }
            }
            self.merge_dispatches(self.f.terminator(pred), terminator, value);
            changed = true;
        }
        changed
    }

    fn merge_dispatches(&mut self, earlier: Inst, later: Inst, value: Value) {
        let (ctx, pred, block) = (self.ctx, self.f.block_of(earlier), self.f.block_of(later));
        let (mut merged, own) = (self.dispatch(earlier), self.dispatch(later));
        let has_weights = merged.has_weights || own.has_weights;
        let added = if merged.default == block {
            merged.continue_default(&own)
        } else {
            merged.continue_cases(&own, block, ctx)
        };
        let mut endless = None;
        for &target in added.iter().filter(|&&target| target != block) {
            add_predecessor(self.f, target, pred, block);
        }
        let mut resolve = |this: &mut Self, target: Block| {
            if target == block { *endless.get_or_insert_with(|| this.endless_loop()) } else { target }
        };
        let (value, default) = (self.as_integer(value, earlier), resolve(self, merged.default));
        let switch = self.before(earlier).switch(value, default);
        for case in &merged.cases {
            let target = resolve(self, case.target);
            self.f.add_case(switch, case.value, target);
        }
        if has_weights {
            let weights: Vec<u64> =
                [merged.default_weight].into_iter().chain(merged.cases.iter().map(|case| case.weight)).collect();
            set_weights(ctx, self.f, switch, &weights);
        }
        erase_terminator(ctx, self.f, earlier);
    }

    /// For a block that a switch leads to and that only compares the same value, for a phi.
    pub(super) fn absorb_comparison_into_switch(&mut self, block: Block) -> bool {
        let (ctx, Some(test), Some(next)) = (self.ctx, self.f.first_inst(block), self.jump_target(block)) else {
            return false;
        };
        let switch = self
            .f
            .single_predecessor(block)
            .map(|pred| self.f.terminator(pred))
            .filter(|&it| self.f.op(it) == Op::Switch);
        let (Some(switch), Some((pred, value, Value::Const(constant)))) = (switch, self.view().as_icmp(test.into()))
        else {
            return false;
        };
        let is_alone = self.f.next_inst(test) == self.f.last_inst(block) && self.f.has_one_use(test);
        if !is_alone || !pred.is_equality() || ctx.as_int(constant).is_none() || self.f.operand(switch, 0) != value {
            return false;
        }
        let truth = |is_equal: bool| ctx.bool(is_equal == (pred == IntPred::Eq));
        let taken = case_target(self.f, switch, constant);
        if self.f.switch_default(switch) != block || taken != block {
            replace_and_erase(ctx, self.f, test, truth(taken == block));
            return true;
        }
        let [phi] = phi_list(self.f, next)[..] else { return false };
        if self.f.users(test).any(|user| user != phi) {
            return false;
        }
        replace_and_erase(ctx, self.f, test, truth(false));
        let edge = self.f.insert_block(ctx, "switch.edge", Some(block));
        Builder::at_end(ctx, self.f, edge).located_as(switch).br(next);
        self.f.add_case(switch, constant, edge);
        self.f.add_incoming(phi, truth(true), edge);
        if let Some(mut weights) = weights(ctx, self.f, switch) {
            weights[0] = weights[0].div_ceil(2);
            weights.push(weights[0]);
            set_weights(ctx, self.f, switch, &weights);
        }
        true
    }
}

/// Both return the targets of the new edges.
impl Dispatch {
    /// Where the default leads to `next`.
    fn continue_default(&mut self, next: &Dispatch) -> Vec<Block> {
        let block = self.default;
        self.take_cases_to(block).iter().for_each(|case| self.default_weight += case.weight);
        let handled: FxHashSet<Const> = self.cases.iter().map(|case| case.value).collect();
        let new: Vec<Case> = next
            .cases
            .iter()
            .copied()
            .filter(|case| !handled.contains(&case.value) && case.target != next.default)
            .collect();
        let total = next.default_weight + new.iter().map(|case| case.weight).sum::<u64>();
        self.cases.iter_mut().for_each(|case| case.weight = case.weight.saturating_mul(total));
        self.cases
            .extend(new.iter().map(|&case| Case { weight: case.weight.saturating_mul(self.default_weight), ..case }));
        (self.default, self.default_weight) = (next.default, self.default_weight.saturating_mul(next.default_weight));
        [next.default].into_iter().chain(new.iter().map(|case| case.target)).collect()
    }

    /// Where some cases lead to `block`, which ends in `next`.
    fn continue_cases(&mut self, next: &Dispatch, block: Block, ctx: &rir_ir::Context) -> Vec<Block> {
        let mut moved = self.take_cases_to(block);
        let onward: FxHashMap<Const, (usize, Block)> =
            next.cases.iter().enumerate().map(|(at, case)| (case.value, (at, case.target))).collect();
        let order = |case: &Case| {
            (onward.get(&case.value).map_or(usize::MAX, |it| it.0), ctx.as_int(case.value).map(|it| it.to_unsigned()))
        };
        moved.sort_by_cached_key(order);
        moved.iter_mut().for_each(|case| case.target = onward.get(&case.value).map_or(next.default, |it| it.1));
        self.cases.extend(&moved);
        moved.iter().map(|case| case.target).collect()
    }

    fn take_cases_to(&mut self, block: Block) -> Vec<Case> {
        let mut taken = Vec::new();
        while let Some(index) = self.cases.iter().position(|case| case.target == block) {
            taken.push(self.cases.swap_remove(index));
        }
        taken
    }
}
