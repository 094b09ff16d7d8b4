//! A branch on `x == 1 || x == 4 || ...`, or on its opposite, becomes a switch.

use rir_analysis::ConstantRange;
use rir_analysis::effects::function_is;
use rir_analysis::pattern::Matcher;
use rir_ir::{ApInt, AttrKind, BinOp, Block, CastOp, Flags, Inst, IntPred, MdKind, Value};
use rir_transform::blocks::add_predecessor;
use rir_transform::profile::{set_weights, two_weights};
use rir_transform::split::split_block;
use rir_transform::terminators::{branch_targets, erase_terminator};
use rustc_hash::FxHashSet;

use super::Simplifier;

/// The most values that one ordering comparison may stand for.
const MAX_SPAN: u64 = 8;
const MAX_LEAVES: usize = 1024;

struct Chain {
    value: Value,
    /// Each once, the greatest first.
    constants: Vec<ApInt>,
    /// The one part of the condition that is about something else.
    extra: Option<Value>,
}

impl Simplifier<'_> {
    pub(super) fn turn_chain_into_switch(&mut self, branch: Inst) -> bool {
        let (ctx, condition) = (self.ctx, self.f.operand(branch, 0));
        // With `or`, the constants are those for which the branch is taken.
        let is_or = self.view().as_logical(condition, BinOp::Or).is_some();
        let Some(chain) = self.chain(condition, is_or) else { return false };
        if chain.extra.is_some() && (chain.constants.len() < 2 || function_is(ctx, self.f, AttrKind::SanitizeMemory)) {
            return false;
        }
        let (targets, way) = (branch_targets(self.f, branch), usize::from(!is_or));
        let (listed, default) = (targets[way], targets[1 - way]);
        if let Some(extra) = chain.extra {
            self.test_first(branch, extra, way);
        }
        let block = self.f.block_of(branch);
        let value = self.as_integer(chain.value, branch);
        let (ty, weights) = (self.f.type_of(ctx, value), two_weights(ctx, self.f, branch));
        let (greatest, least) = (&chain.constants[0], &chain.constants[chain.constants.len() - 1]);
        if (greatest - least).to_u64() == Some(chain.constants.len() as u64 - 1) {
            let test = self.range_test(value, &ConstantRange::inclusive(least.clone(), greatest.clone()), branch);
            let new = self.before(branch).cond_br(test, listed, default);
            set_weights(ctx, self.f, new, &weights.map(|it| [it[way], it[1 - way]]).unwrap_or_default());
        } else {
            let switch = self.before(branch).switch(value, default);
            chain.constants.iter().for_each(|constant| self.f.add_case(switch, ctx.int(ty, constant.clone()), listed));
            (1..chain.constants.len()).for_each(|_| add_predecessor(self.f, listed, block, block));
            if let Some(weights) = weights {
                let each = std::iter::repeat_n(weights[way] / chain.constants.len() as u64, chain.constants.len());
                set_weights(ctx, self.f, switch, &[weights[1 - way]].into_iter().chain(each).collect::<Vec<_>>());
            }
        }
        erase_terminator(ctx, self.f, branch);
        true
    }

    fn range_test(&mut self, value: Value, range: &ConstantRange, before: Inst) -> Value {
        let (ctx, ty) = (self.ctx, self.f.type_of(self.ctx, value));
        let (pred, bound, offset) = range.as_icmp();
        let mut builder = self.before(before);
        let shifted = if offset.is_zero() { value } else { builder.add(value, ctx.int(ty, offset)) };
        builder.icmp(pred, shifted, ctx.int(ty, bound))
    }

    /// Branches on `extra` before `branch`, to the target `way` of that.
    fn test_first(&mut self, branch: Inst, extra: Value, way: usize) {
        let (head, listed) = (self.f.block_of(branch), branch_targets(self.f, branch)[way]);
        let is_defined = self.query(branch).is_well_defined(extra);
        let rest = split_block(self.ctx, self.f, branch, "switch.early.test");
        let jump = self.f.terminator(head);
        let mut builder = self.before(jump);
        let extra = if is_defined { extra } else { builder.freeze(extra) };
        let targets: [Block; 2] = if way == 0 { [listed, rest] } else { [rest, listed] };
        let early = builder.cond_br(extra, targets[0], targets[1]);
        self.f.copy_metadata(branch, early, &[MdKind::UNPREDICTABLE]);
        self.f.erase(self.ctx, jump);
        add_predecessor(self.f, listed, head, rest);
    }

    fn chain(&self, condition: Value, is_or: bool) -> Option<Chain> {
        let (mut leaves, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![condition];
        while let Some(part) = pending.pop().filter(|_| seen.len() < MAX_LEAVES) {
            match self.view().as_logical(part, if is_or { BinOp::Or } else { BinOp::And }) {
                Some((left, right)) => pending.extend([right, left].into_iter().filter(|&it| seen.insert(it))),
                None => leaves.push(part),
            }
        }
        if leaves.len() < 2 || seen.len() >= MAX_LEAVES {
            return None;
        }
        let tests: Vec<_> = leaves.iter().map(|&leaf| self.constants_of(leaf, is_or)).collect();
        // With one stray part at most, one of the first two tests is of the value.
        tests.iter().flatten().take(2).find_map(|&(value, _)| {
            let is_of_value = |test: &Option<(Value, _)>| test.as_ref().is_some_and(|test| test.0 == value);
            let strays: Vec<Value> =
                leaves.iter().zip(&tests).filter(|(_, test)| !is_of_value(test)).map(|(&leaf, _)| leaf).collect();
            let mut constants: Vec<ApInt> =
                tests.iter().flatten().filter(|test| test.0 == value).flat_map(|test| test.1.clone()).collect();
            constants.sort_by(|a, b| b.ucmp(a));
            constants.dedup();
            (strays.len() <= 1 && leaves.len() - strays.len() > 1).then(|| Chain {
                value,
                constants,
                extra: strays.first().copied(),
            })
        })
    }

    /// A value, and the few constants for which `test` is `truth`.
    fn constants_of(&self, test: Value, truth: bool) -> Option<(Value, Vec<ApInt>)> {
        let view = self.view();
        let (test, truth) = view.as_not(test).map_or((test, truth), |inner| (inner, !truth));
        if let Some(wide) = view.as_cast(test, CastOp::Trunc).filter(|_| view.has(test, Flags::NUW)) {
            return Some((wide, vec![ApInt::new(view.width(wide), truth.into())]));
        }
        let (pred, value, bound) = view.as_icmp(test)?;
        let (pred, bound) = (if truth { pred } else { pred.inverse() }, self.ctx.as_int(self.case_constant(bound)?)?);
        if pred == IntPred::Eq {
            // One bit may have been masked out.
            let cleared = view
                .binary_int(value, BinOp::And)
                .map(|(inner, mask)| (inner, !mask))
                .filter(|(_, bit)| !bound.intersects(bit));
            let set = || {
                view.binary_int(value, BinOp::Or)
                    .map(|(inner, bit)| (inner, bit.clone()))
                    .filter(|(_, bit)| bound.intersects(bit))
            };
            return Some(match cleared.or_else(set).filter(|(_, bit)| bit.is_power_of_two()) {
                Some((inner, bit)) => (inner, vec![bound.clone(), bound ^ bit]),
                None => (value, vec![bound.clone()]),
            });
        }
        let span = ConstantRange::exact_icmp(pred, bound);
        let (value, span) =
            view.binary_int(value, BinOp::Add).map_or((value, span.clone()), |(inner, by)| (inner, span.offset(&-by)));
        let count = (span.upper() - span.lower()).to_u64().filter(|count| (1..=MAX_SPAN).contains(count))?;
        Some((value, (0..count as i64).map(|step| span.lower().plus(step)).collect()))
    }
}
