//! What the possible values of a switch's condition, and the sameness of its targets, allow.

use rir_analysis::pattern::Matcher;
use rir_ir::{ApInt, Block, Const, Inst, IntPred, Intrinsic, MdKind, Value};
use rir_transform::blocks::{TrivialPhis, distinct, phi_list, remove_predecessor};
use rir_transform::builder::Builder;
use rir_transform::dead::erase_if_dead;
use rir_transform::profile::{set_weights, weights};
use rir_transform::split::suffixed;
use rir_transform::terminators::{case_target, is_dead_end, remove_cases};
use rustc_hash::FxHashMap;

use super::super::Simplifier;

impl<'a> Simplifier<'a> {
    pub(super) fn number(&self, case: Const) -> &'a ApInt {
        self.ctx.as_int(case).expect("a case is an integer")
    }

    pub(super) fn has_default(&self, switch: Inst) -> bool {
        !is_dead_end(self.f, self.f.switch_default(switch))
    }

    /// Gives the switch a default that is never taken, and leaves the phis of the old one as they are.
    fn replace_default(&mut self, switch: Inst) {
        let name = suffixed(self.ctx, self.f, self.f.block_of(switch), ".unreachabledefault");
        let dead_end = self.f.insert_block(self.ctx, name, Some(self.f.switch_default(switch)));
        Builder::at_end(self.ctx, self.f, dead_end).unreachable();
        self.f.set_operand(switch, 1, dead_end);
    }

    fn remove_default(&mut self, switch: Inst) {
        let default = self.f.switch_default(switch);
        self.replace_default(switch);
        remove_predecessor(self.ctx, self.f, default, self.f.block_of(switch), TrivialPhis::Fold);
    }

    pub(super) fn remove_impossible_cases(&mut self, switch: Inst) -> bool {
        let (ctx, value) = (self.ctx, self.f.operand(switch, 0));
        let (known, sign_bits) = (self.query(switch).known_bits(value), self.query(switch).sign_bits(value));
        let choices = self.constant_choices(value);
        let is_impossible = |case: Const| {
            let number = ctx.as_int(case).expect("a case is an integer");
            number.intersects(&known.zero)
                || !known.one.is_subset_of(number)
                || number.sign_bits() < sign_bits
                || choices.as_ref().is_some_and(|choices| !choices.contains(&case))
        };
        if remove_cases(ctx, self.f, switch, |_, case, _| is_impossible(case)) {
            return true;
        }
        let free_bits = known.zero.width() - (&known.zero | &known.one).count_ones();
        let count = self.f.switch_cases(switch).len() as u64;
        let missing = 1u64.checked_shl(free_bits).and_then(|all| all.checked_sub(count));
        match missing {
            _ if !self.has_default(switch) => return false,
            _ if choices.is_some_and(|choices| choices.len() as u64 == count) => self.remove_default(switch),
            Some(0) => self.remove_default(switch),
            Some(1)
                if free_bits > 1
                    && ctx.layout.native_widths.iter().any(|&width| (known.zero.width()..).contains(&width)) =>
            {
                // Each bit is set an even number of times among all the possible values.
                let last = self
                    .f
                    .switch_cases(switch)
                    .fold(ApInt::zero(known.zero.width()), |all, case| all ^ self.number(case.0));
                self.f.add_case(switch, ctx.int(self.f.type_of(ctx, value), last), self.f.switch_default(switch));
                self.replace_default(switch);
                if let Some(mut weights) = weights(ctx, self.f, switch) {
                    let of_default = std::mem::take(&mut weights[0]);
                    weights.push(of_default);
                    set_weights(ctx, self.f, switch, &weights);
                }
            }
            _ => return false,
        }
        true
    }

    /// The few constants among which `select`s and phis choose a value.
    fn constant_choices(&self, value: Value) -> Option<Vec<Const>> {
        const MAX_CHOICES: usize = 4;
        const MAX_STEPS: usize = 32;
        let (mut choices, mut seen, mut pending) = (Vec::new(), Vec::new(), vec![value]);
        while let Some(value) = pending.pop() {
            match (value, self.view().parts(value)) {
                _ if seen.contains(&value) => continue,
                (Value::Const(constant), _) if self.ctx.as_int(constant).is_some() => choices.push(constant),
                (_, Some((rir_ir::Op::Select, [_, arms @ ..]) | (rir_ir::Op::Phi, arms)))
                    if arms.len() + seen.len() < MAX_STEPS =>
                {
                    pending.extend(arms)
                }
                _ => return None,
            }
            seen.push(value);
        }
        (choices.len() <= MAX_CHOICES).then_some(choices)
    }

    /// The summed weights of the edges to `target`, and of the others.
    fn weights_towards(&self, switch: Inst, target: Block) -> Option<[u64; 2]> {
        let mut sums = [0, 0];
        for (own, weight) in self.f.successors(self.f.block_of(switch)).zip(weights(self.ctx, self.f, switch)?) {
            sums[usize::from(own != target)] += weight;
        }
        Some(sums)
    }

    /// For a switch with two targets, one of them for a run of numbers.
    pub(super) fn turn_into_range_test(&mut self, switch: Inst) -> bool {
        let (ctx, has_default) = (self.ctx, self.has_default(switch));
        let [first, second] = distinct(self.f.successors(self.f.block_of(switch)).skip(usize::from(!has_default)))[..]
        else {
            return false;
        };
        let run_to = |target: Block| {
            let mut numbers: Vec<&ApInt> =
                self.f.switch_cases(switch).filter(|case| case.1 == target).map(|case| self.number(case.0)).collect();
            numbers.sort_by(|a, b| a.ucmp(b));
            // A run may wrap around.
            let mut starts = (0..numbers.len())
                .filter(|&at| numbers[(at + numbers.len() - 1) % numbers.len()].plus(1) != *numbers[at]);
            starts
                .next()
                .filter(|_| starts.next().is_none())
                .map(|at| (numbers[at].clone(), ApInt::new(numbers[at].width(), numbers.len() as u64), at > 0))
        };
        let found = run_to(first)
            .filter(|_| !has_default)
            .map(|run| (run, [first, second]))
            .or_else(|| Some((run_to(second)?, [second, first])));
        let Some(((start, count, wraps), [inside, outside])) = found else { return false };
        let (start, count, targets) =
            if wraps { (start + &count, -count, [outside, inside]) } else { (start, count, [inside, outside]) };
        let (value, weights) = (self.f.operand(switch, 0), self.weights_towards(switch, targets[0]));
        let ty = self.f.type_of(ctx, value);
        let mut builder = self.before(switch);
        let offset =
            if start.is_zero() { value } else { builder.name_after(value, ".off").add(value, ctx.int(ty, -start)) };
        let is_inside = builder.name("switch").icmp(IntPred::Ult, offset, ctx.int(ty, count));
        self.branch_instead(switch, is_inside, targets, weights);
        true
    }

    /// A switch on `llvm.scmp` or `llvm.ucmp` that has only two targets.
    pub(super) fn branch_on_three_way_comparison(&mut self, switch: Inst) -> bool {
        let (ctx, view, value) = (self.ctx, self.view(), self.f.operand(switch, 0));
        let Some((kind @ (Intrinsic::SCmp | Intrinsic::UCmp), &[a, b])) =
            view.as_any_intrinsic(value).filter(|_| view.one_use(value))
        else {
            return false;
        };
        let [less, equal, greater] =
            [-1, 0, 1].map(|result| case_target(self.f, switch, ctx.small_int(view.ty(value), result)));
        let (pred, targets) = match () {
            _ if less == equal && equal == greater => return false,
            _ if less == equal => (IntPred::Ugt, [greater, less]),
            _ if equal == greater => (IntPred::Ult, [less, equal]),
            _ if less == greater => (IntPred::Eq, [equal, less]),
            _ => return false,
        };
        let (block, weights) = (self.f.block_of(switch), self.weights_towards(switch, targets[0]));
        let unpredictable = self.f.metadata(switch).get(MdKind::UNPREDICTABLE);
        let test = self.before(switch).icmp(if kind == Intrinsic::SCmp { pred.signed() } else { pred }, a, b);
        self.branch_instead(switch, test, targets, weights);
        self.f.set_metadata(self.f.terminator(block), MdKind::UNPREDICTABLE, unpredictable);
        true
    }

    /// Empty targets that go on to one block, with the same values for its phis, are one.
    pub(super) fn merge_equal_arms(&mut self, switch: Inst) -> bool {
        let mut incoming = FxHashMap::<Block, FxHashMap<Block, Vec<Value>>>::default();
        let mut first_arm = FxHashMap::default();
        let mut changed = false;
        for arm in distinct(self.f.successors(self.f.block_of(switch))) {
            let Some(next) =
                self.jump_target(arm).filter(|_| self.is_bare(arm) && self.f.unique_predecessor(arm).is_some())
            else {
                continue;
            };
            let by_pred = incoming.entry(next).or_insert_with(|| {
                let mut by_pred = FxHashMap::<Block, Vec<Value>>::default();
                self.f
                    .phis(next)
                    .flat_map(|phi| self.f.incoming(phi))
                    .for_each(|(value, from)| by_pred.entry(from).or_default().push(value));
                by_pred
            });
            let first = *first_arm.entry((next, by_pred.remove(&arm))).or_insert(arm);
            self.f.replace_all_uses(arm, first);
            changed |= first != arm;
        }
        changed
    }

    /// `switch (umin x, C)`: all that is greater than `C` goes where that does.
    pub(super) fn switch_on_unclamped(&mut self, switch: Inst) -> bool {
        let (ctx, view, clamped) = (self.ctx, self.view(), self.f.operand(switch, 0));
        let Some(&[value, Value::Const(limit)]) = view.as_intrinsic(clamped, Intrinsic::UMin) else { return false };
        let Some(bound) = ctx.as_int(limit) else { return false };
        let mut changed =
            remove_cases(ctx, self.f, switch, |_, case, _| ctx.as_int(case).is_some_and(|it| it.ugt(bound)));
        let position = self.f.switch_cases(switch).position(|case| case.0 == limit);
        if let Some(position) = position.filter(|_| !self.has_default(switch)) {
            self.f.swap_operands(switch, 1, 2 * position + 3);
            if let Some(mut weights) = weights(ctx, self.f, switch).filter(|it| it.len() > position + 1) {
                weights.swap(0, position + 1);
                set_weights(ctx, self.f, switch, &weights);
            }
            remove_cases(ctx, self.f, switch, |_, case, _| case == limit);
        }
        if self.f.switch_cases(switch).all(|case| case.0 != limit) {
            self.f.set_operand(switch, 0, value);
            erase_if_dead(ctx, self.f, clamped);
            changed = true;
        }
        changed
    }

    /// A phi that takes a case's own constant can take the condition, which makes its edges alike.
    pub(super) fn forward_condition(&mut self, switch: Inst) -> bool {
        let (block, condition) = (self.f.block_of(switch), self.f.operand(switch, 0));
        let mut through_arms = FxHashMap::<Inst, Vec<usize>>::default();
        let mut changed = false;
        for (case, target) in self.f.switch_cases(switch).collect::<Vec<_>>() {
            for phi in phi_list(self.f, target) {
                let is_only_edge = self.f.phi_blocks(phi).iter().filter(|&&from| from == block).count() == 1;
                if let Some(index) = self
                    .f
                    .incoming_index(phi, block)
                    .filter(|&at| is_only_edge && self.f.operand(phi, at) == case.into())
                {
                    self.f.set_operand(phi, index, condition);
                    changed |= condition != case.into();
                }
            }
            let next = self
                .jump_target(target)
                .filter(|_| self.is_bare(target) && self.f.single_predecessor(target).is_some());
            let phi = next
                .filter(|&next| !self.is_crowded(next))
                .and_then(|next| self.f.phis(next).find(|&phi| self.incoming(phi, target) == case.into()));
            if let Some(phi) = phi {
                through_arms.entry(phi).or_default().extend(self.f.incoming_index(phi, target));
            }
        }
        for (phi, indices) in through_arms {
            if indices.len() > 1 || self.f.operands(phi).contains(&condition) {
                indices.into_iter().for_each(|index| self.f.set_operand(phi, index, condition));
                changed = true;
            }
        }
        changed
    }
}
