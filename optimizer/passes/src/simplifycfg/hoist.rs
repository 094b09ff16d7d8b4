//! Moving what all successors start with above the branch.

use rir_analysis::effects::{always_continues, call_is, has_side_effects, is_safe_to_speculate, may_read, may_write};
use rir_ir::{AttrKind, Block, Inst, Intrinsic, MdKind, Op, Position, TailKind, Value};
use rir_transform::blocks::{add_predecessor, distinct, has_phis, phi_list};
use rir_transform::dead::replace_and_erase;
use rir_transform::debug::merge_locations;
use rir_transform::facts::{Kept, is_identical, is_same_operation, merge, merge_attrs};
use rir_transform::terminators::{erase_terminator, is_dead_end};
use rustc_hash::FxHashMap;

use super::Simplifier;

/// What the instructions that stay behind do, which a later one would be moved across.
#[derive(Clone, Copy, Default)]
struct Skipped {
    reads: bool,
    has_effects: bool,
    may_stop: bool,
}

impl Simplifier<'_> {
    pub(super) fn hoist_common_code(&mut self, terminator: Inst) -> bool {
        let f = &*self.f;
        let mut sides = distinct(f.successors(f.block_of(terminator)));
        let is_private =
            |&side: &Block| f.unique_predecessor(side).is_some() && !f.is_address_taken(side) && !has_phis(f, side);
        if !self.options.hoist_equal
            || sides.len() < 2
            || !sides.iter().all(is_private)
            || !(self.options.hoist || self.are_equal(&sides))
        {
            return false;
        }
        if sides.len() > 2 {
            sides.retain(|side| !is_dead_end(f, *side));
        }
        let mut row: Vec<Inst> = sides.iter().filter_map(|&side| f.first_inst(side)).collect();
        let mut skipped = vec![Skipped::default(); row.len()];
        let (mut changed, mut skips) = (false, 0);
        while row.len() >= 2 {
            let is_common = row[1..].iter().all(|&other| self.is_alike(row[0], other));
            let Some(next) = row.iter().map(|&inst| self.f.next_inst(inst)).collect::<Option<Vec<Inst>>>() else {
                return (is_common && skips == 0 && self.hoist_terminator(terminator, &row)) || changed;
            };
            if is_common && row.iter().zip(&skipped).all(|(&inst, &skipped)| self.can_hoist(inst, skipped)) {
                self.f.place(row[0], Position::Before(terminator));
                for &other in &row[1..] {
                    merge(self.ctx, self.f, row[0], other, Kept::Moved);
                    replace_and_erase(self.ctx, self.f, other, row[0]);
                }
                changed = true;
            } else if skips < self.options.max_skipped_by_hoisting {
                row.iter().zip(&mut skipped).for_each(|(&inst, skipped)| self.skip(inst, skipped));
                skips += 1;
            } else {
                break;
            }
            row = next;
        }
        changed
    }

    fn are_equal(&self, sides: &[Block]) -> bool {
        let first = self.f.insts_reversed(sides[0]);
        sides[1..].iter().all(|&side| {
            let mut own = self.f.insts_reversed(side);
            first.clone().all(|inst| own.next().is_some_and(|other| self.is_alike(inst, other))) && own.next().is_none()
        })
    }

    /// Identical, but perhaps for the order of the operands.
    fn is_alike(&self, a: Inst, b: Inst) -> bool {
        let f = &*self.f;
        let is_mirrored = matches!((f.operands(a), f.operands(b)), ([p, q], [r, s]) if p == s && q == r);
        let commutes = match (f.op(a), f.op(b)) {
            (Op::ICmp(x), Op::ICmp(y)) => x == y.swapped(),
            (Op::FCmp(x), Op::FCmp(y)) => x == y.swapped(),
            (Op::Bin(op), _) => op.is_commutative() && is_same_operation(self.ctx, f, a, b),
            _ => false,
        };
        (is_identical(self.ctx, f, a, b) || (is_mirrored && commutes))
            && f.metadata(a).get(MdKind::MMRA) == f.metadata(b).get(MdKind::MMRA)
    }

    fn skip(&self, inst: Inst, skipped: &mut Skipped) {
        let (ctx, f) = (self.ctx, &*self.f);
        skipped.reads |= may_read(ctx, f, inst);
        skipped.has_effects |= has_side_effects(ctx, f, inst) || matches!(f.op(inst), Op::Alloca { .. });
        skipped.may_stop |= !always_continues(ctx, f, inst);
    }

    fn can_hoist(&self, inst: Inst, skipped: Skipped) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let is_ordered =
            may_read(ctx, f, inst) || has_side_effects(ctx, f, inst) || matches!(f.op(inst), Op::Alloca { .. });
        let must_stay = call_is(ctx, f, inst, AttrKind::NoMerge)
            || call_is(ctx, f, inst, AttrKind::Convergent)
            || f.intrinsic(ctx, inst) == Some(Intrinsic::Deoptimize);
        // The `ret` must be hoisted with it.
        let is_last_call = f.call_data(ctx, inst).is_some_and(|data| data.tail == TailKind::MustTail);
        let crosses = (skipped.reads && may_write(ctx, f, inst))
            || (skipped.has_effects && is_ordered)
            || (skipped.may_stop && !is_safe_to_speculate(ctx, f, inst));
        !must_stay
            && !is_last_call
            && !crosses
            && !f.operands(inst).iter().any(|&operand| self.is_defined_in(operand, f.block_of(inst)))
    }

    /// Replaces `branch` by the terminator that is all that is left of each of its successors.
    fn hoist_terminator(&mut self, branch: Inst, row: &[Inst]) -> bool {
        let (ctx, head) = (self.ctx, self.f.block_of(branch));
        let sides: Vec<Block> = row.iter().map(|&inst| self.f.block_of(inst)).collect();
        let phis: Vec<Inst> =
            distinct(self.f.successors(sides[0])).iter().flat_map(|&next| phi_list(self.f, next)).collect();
        let is_result = |value: Value| value.as_inst().is_some_and(|inst| row.contains(&inst));
        let is_common =
            |phi: &Inst| sides.iter().all(|&side| self.incoming(*phi, side) == self.incoming(*phi, sides[0]));
        let differing: Vec<Inst> = phis.into_iter().filter(|phi| !is_common(phi)).collect();
        let can_select = |&phi: &Inst| {
            sides
                .iter()
                .map(|&side| self.incoming(phi, side))
                .all(|value| !is_result(value) && !self.is_misused(value, phi))
        };
        let is_branch = self.f.op(branch) == Op::CondBr;
        let is_fixed = matches!(self.f.op(row[0]), Op::CallBr(_))
            || call_is(ctx, self.f, row[0], AttrKind::NoMerge)
            || call_is(ctx, self.f, row[0], AttrKind::Convergent);
        if is_fixed || !differing.iter().all(|phi| is_branch && can_select(phi)) {
            return false;
        }
        let mut selects = FxHashMap::default();
        for phi in differing {
            let arms = (self.incoming(phi, sides[0]), self.incoming(phi, sides[1]));
            let select = *selects.entry(arms).or_insert_with(|| {
                let select = self.select_as(branch, arms.0, arms.1, "");
                self.f.set_flags(select, self.f.flags(phi));
                self.f.name_after(ctx, select, arms.0, &format!(".{}", ctx.text(self.f.name(arms.1))));
                select
            });
            self.f.set_flags(select, self.f.flags(select) & self.f.flags(phi));
            for index in 0..self.f.operands(phi).len() {
                if sides.contains(&self.f.phi_blocks(phi)[index]) {
                    self.f.set_operand(phi, index, select);
                }
            }
        }
        let hoisted = self.f.clone_inst(row[0]);
        self.f.place(hoisted, Position::Before(branch));
        self.f.take_name(hoisted, row[0]);
        for &inst in row {
            merge_attrs(ctx, self.f, hoisted, inst);
            merge_locations(ctx, self.f, hoisted, inst);
            self.f.replace_all_uses(inst, hoisted);
        }
        for next in self.f.successors(sides[0]).collect::<Vec<_>>() {
            add_predecessor(self.f, next, head, sides[0]);
        }
        erase_terminator(ctx, self.f, branch);
        true
    }
}
