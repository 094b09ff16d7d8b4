//! Switches that only choose constants for the phis of one block, and those that become `select`s.

use rir_analysis::pattern::Matcher;
use rir_analysis::simplify::constant::fold;
use rir_ir::{ApInt, Block, Const, ConstData, Inst, IntPred, Op, Value};
use rir_transform::blocks::{TrivialPhis, remove_predecessor};
use rir_transform::profile::{set_weights, weights};
use rustc_hash::FxHashMap;

use super::super::Simplifier;

const MAX_CASES_PER_RESULT: usize = 16;

/// A result, and the cases that give it.
type Group = (Const, Vec<Const>);

/// Where a case ends up, and the constant that it gives each phi there.
pub struct Results {
    pub join: Block,
    pub values: Vec<(Inst, Const)>,
}

impl Simplifier<'_> {
    /// Evaluates the arm `target` for one case, or with `None` for the default.
    pub(super) fn results_of(&self, switch: Inst, case: Option<Const>, target: Block) -> Option<Results> {
        let (ctx, f) = (self.ctx, &*self.f);
        let mut known: FxHashMap<Value, Const> = case.map(|case| (f.operand(switch, 0), case)).into_iter().collect();
        let (mut from, mut join) = (f.block_of(switch), target);
        for inst in f.insts(target) {
            let operands: Option<Vec<Const>> = (f.op(inst) != Op::Phi)
                .then(|| f.operands(inst).iter().map(|it| it.as_const().or(known.get(it).copied())).collect())
                .flatten();
            match operands.and_then(|operands| fold(ctx, f.op(inst), f.flags(inst), f.ty(inst), &operands)) {
                Some(result) if f.uses(inst).all(|slot| f.use_block(slot) == target) => {
                    known.extend([(inst.into(), result)])
                }
                Some(_) => return None,
                None if f.op(inst).is_terminator() => (from, join) = (target, self.jump_target(target)?),
                None => break,
            }
        }
        let result = |phi: Inst| {
            let value = self.incoming(phi, from);
            Some((phi, value.as_const().or(known.get(&value).copied()).filter(|&it| self.can_tabulate(it))?))
        };
        let values: Vec<_> = f.phis(join).filter(|_| !self.is_crowded(join)).map(result).collect::<Option<_>>()?;
        (!values.is_empty()).then_some(Results { join, values })
    }

    /// Whether the constant is the same in every thread and needs no code to make.
    fn can_tabulate(&self, constant: Const) -> bool {
        let ctx = self.ctx;
        match ctx.const_data(constant) {
            ConstData::Global(global) => {
                let data = ctx.global(*global);
                data.thread_local.is_none() && data.dll_storage != Some(rir_ir::DllStorage::Import)
            }
            ConstData::Expr(expr) => {
                matches!(expr.op, Op::Gep(_)) && expr.operands.iter().all(|&it| self.can_tabulate(it))
            }
            ConstData::Zero => ctx.address_space(ctx.const_type(constant)).is_some(),
            other => matches!(other, ConstData::Int(_) | ConstData::Float(_) | ConstData::Undef | ConstData::Poison),
        }
    }

    /// For a switch that gives one phi one of at most three constants.
    pub(super) fn turn_into_select(&mut self, switch: Inst) -> bool {
        let Some((phi, groups)) = self.cases_by_result(switch) else { return false };
        let (ctx, block, join) = (self.ctx, self.f.block_of(switch), self.f.block_of(phi));
        let default = self
            .results_of(switch, None, self.f.switch_default(switch))
            .filter(|it| it.join == join)
            .map(|it| it.values[0].1);
        if default.is_none() && self.has_default(switch) {
            return false;
        }
        let value = self.f.operand(switch, 0);
        let chosen = match (&groups[..], default) {
            ([(first, a), (second, b)], _) if a.len() == 1 && b.len() == 1 => {
                let mut builder = self.before(switch);
                let mut choose = |case: Const, result: Const, otherwise: Value| {
                    let is_case = builder.name("switch.selectcmp").icmp(IntPred::Eq, value, case);
                    builder.name("switch.select").select(is_case, result, otherwise)
                };
                let rest = default.map_or((*second).into(), |default| choose(b[0], *second, default.into()));
                choose(a[0], *first, rest)
            }
            ([(result, cases)], Some(default)) => {
                let Some(is_case) = self.membership_test(switch, cases) else { return false };
                self.before(switch).select(is_case, *result, default)
            }
            _ => return false,
        };
        self.weigh_selects(switch, chosen, &groups);
        while let Some(index) = self.f.incoming_index(phi, block) {
            self.f.swap_remove_incoming(phi, index);
        }
        self.f.add_incoming(phi, chosen, block);
        for target in self.f.successors(block).filter(|&target| target != join).collect::<Vec<_>>() {
            remove_predecessor(ctx, self.f, target, block, TrivialPhis::Fold);
        }
        self.before(switch).br(join);
        self.f.erase(ctx, switch);
        true
    }

    /// Gives each of the nested `select`s the weight of its cases against that of all the rest.
    fn weigh_selects(&mut self, switch: Inst, mut select: Value, groups: &[Group]) {
        let Some(all) = weights(self.ctx, self.f, switch) else { return };
        let mut rest: u64 = all.iter().sum();
        for (_, cases) in groups {
            let Some(inst) = select.as_inst() else { return };
            let own = self
                .f
                .switch_cases(switch)
                .zip(&all[1..])
                .filter(|(case, _)| cases.contains(&case.0))
                .map(|it| it.1)
                .sum();
            rest -= own;
            set_weights(self.ctx, self.f, inst, &[own, rest]);
            select = self.f.operand(inst, 2);
        }
    }

    fn cases_by_result(&self, switch: Inst) -> Option<(Inst, Vec<Group>)> {
        let mut groups: Vec<Group> = Vec::new();
        let mut common = None;
        for (case, target) in self.f.switch_cases(switch) {
            let [(phi, result)] = self.results_of(switch, Some(case), target)?.values[..] else { return None };
            match groups.iter_mut().find(|group| group.0 == result) {
                Some(group) => group.1.push(case),
                None => groups.push((result, vec![case])),
            }
            if *common.get_or_insert(phi) != phi
                || groups.len() > 2
                || groups.iter().any(|group| group.1.len() > MAX_CASES_PER_RESULT)
            {
                return None;
            }
        }
        Some((common?, groups))
    }

    /// Tests for any of `cases` in a few instructions: by a mask if they differ in some bits and take all their patterns.
    fn membership_test(&mut self, switch: Inst, cases: &[Const]) -> Option<Value> {
        let (ctx, value) = (self.ctx, self.f.operand(switch, 0));
        let (ty, width) = (self.f.type_of(ctx, value), self.view().width(value));
        let numbers: Vec<&ApInt> = cases.iter().map(|&case| self.number(case)).collect();
        let spans = |bits: &ApInt| 1usize.checked_shl(bits.count_ones()) == Some(cases.len());
        let common = numbers.iter().fold(ApInt::all_ones(width), |all, &number| all & number);
        let known = self.query(switch).known_bits(value);
        let least = numbers.iter().fold(numbers[0].clone(), |least, number| least.smin(number));
        let varying = numbers.iter().fold(ApInt::zero(width), |all, &number| all | (number - &least));
        let mut builder = self.before(switch);
        if !common.is_zero() && spans(&(!&known.zero & !&common)) {
            let masked = builder.and(value, ctx.int(ty, common.clone()));
            Some(builder.icmp(IntPred::Eq, masked, ctx.int(ty, common)))
        } else if spans(&varying) {
            let offset = if least.is_zero() { value } else { builder.sub(value, ctx.int(ty, least)) };
            let masked = builder.name("switch.and").and(offset, ctx.int(ty, !varying));
            Some(builder.name("switch.selectcmp").icmp(IntPred::Eq, masked, ctx.zero(ty)))
        } else if let [first, second] = *cases {
            let is_first = builder.name("switch.selectcmp.case1").icmp(IntPred::Eq, value, first);
            let is_second = builder.name("switch.selectcmp.case2").icmp(IntPred::Eq, value, second);
            Some(builder.name("switch.selectcmp").or(is_first, is_second))
        } else {
            None
        }
    }
}
