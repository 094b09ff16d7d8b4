//! Moving what all predecessors end with below the join.

use rir_analysis::effects::{call_is, is_lifetime_marker, is_safe_to_speculate};
use rir_analysis::pattern::Matcher;
use rir_analysis::pointer::value_attr;
use rir_ir::{AttrKind, AttrPlace, Block, ConstData, GepStep, Inst, MdKind, Op, Position, Type, Value};
use rir_transform::blocks::TrivialPhis;
use rir_transform::builder::Builder;
use rir_transform::dead::replace_and_erase;
use rir_transform::facts::{Kept, is_same_operation, merge};
use rir_transform::split::split_predecessors;
use rustc_hash::FxHashSet;

use super::Simplifier;

const MAX_ROWS: usize = 256;

/// One instruction of each predecessor, all as far from the end.
type Row = Vec<Inst>;

impl Simplifier<'_> {
    pub(super) fn sink_common_code(&mut self, join: Block) -> bool {
        if !self.options.sink || self.is_crowded(join) {
            return false;
        }
        let (sides, others): (Vec<Block>, Vec<Block>) =
            self.f.predecessors(join).partition(|&pred| self.jump_target(pred).is_some());
        if sides.len() < 2 || sides.contains(&join) {
            return false;
        }
        let mut rows = self.sinkable_rows(join, &sides);
        // Each row may add one phi, for the one that it saves.
        while let Some(costly) = rows.iter().position(|row| self.new_phis(row, &rows) > 1) {
            rows.truncate(costly);
        }
        let mut target = join;
        if !others.is_empty() {
            // A new block pays only for what could not have been flattened.
            let is_worth_it = rows.iter().any(|row| !is_safe_to_speculate(self.ctx, self.f, row[0]));
            let split = is_worth_it
                .then(|| split_predecessors(self.ctx, self.f, join, &sides, ".sink.split", TrivialPhis::Fold));
            let Some(split) = split.flatten() else { return false };
            target = split;
        }
        rows.iter().for_each(|row| self.sink(row, target));
        !rows.is_empty()
    }

    fn column(&self, row: &[Inst], index: usize) -> Vec<Value> {
        row.iter().map(|&inst| self.f.operand(inst, index)).collect()
    }

    /// The operands in which the instructions differ.
    fn differing_columns<'r>(&'r self, row: &'r [Inst]) -> impl Iterator<Item = (usize, Vec<Value>)> + 'r {
        let columns = (0..self.f.operands(row[0]).len()).map(|index| (index, self.column(row, index)));
        columns.filter(|(_, column)| column.iter().any(|&value| value != column[0]))
    }

    fn new_phis(&self, row: &[Inst], rows: &[Row]) -> usize {
        let is_sunk = |column: &[Value]| {
            rows.iter().any(|row| row.iter().map(|&inst| Value::Inst(inst)).eq(column.iter().copied()))
        };
        self.differing_columns(row).filter(|(_, column)| !is_sunk(column)).count()
    }

    fn sinkable_rows(&mut self, join: Block, sides: &[Block]) -> Vec<Row> {
        let mut rows: Vec<Row> = Vec::new();
        let mut row: Row = sides.iter().map(|&side| self.f.terminator(side)).collect();
        while let Some(above) = row.iter().map(|&inst| self.f.prev_inst(inst)).collect::<Option<Row>>() {
            if rows.len() == MAX_ROWS || !self.can_merge(&above) || !self.is_used_alike(&above, &rows, join) {
                break;
            }
            rows.push(above.clone());
            row = above;
        }
        // An address that differs is better computed next to its access than passed through a phi.
        while rows.pop_if(|last| self.has_unsunk_address(last)).is_some() {}
        rows
    }

    fn has_unsunk_address(&self, row: &[Inst]) -> bool {
        let pointers = match self.f.op(row[0]) {
            Op::Load(_) => self.column(row, 0),
            Op::Store(_) => self.column(row, 1),
            _ => return false,
        };
        pointers.iter().any(|&it| it != pointers[0])
            && pointers.iter().any(|&it| matches!(self.view().op(it), Some(Op::Gep(_))))
    }

    fn can_merge(&self, row: &[Inst]) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let can_move = |&inst: &Inst| {
            let is_asm = f.op(inst).call_site().is_some()
                && f.callee(inst).as_const().is_some_and(|it| matches!(ctx.const_data(it), ConstData::InlineAsm(_)));
            !matches!(f.op(inst), Op::Phi | Op::Alloca { .. })
                && !f.op(inst).is_exception_pad()
                && f.ty(inst) != Type::TOKEN
                && !is_asm
                && !call_is(ctx, f, inst, AttrKind::NoMerge)
                && !call_is(ctx, f, inst, AttrKind::Convergent)
                && is_same_operation(ctx, f, row[0], inst)
                && f.metadata(inst).get(MdKind::MMRA) == f.metadata(row[0]).get(MdKind::MMRA)
        };
        row.iter().all(can_move)
            && self.differing_columns(row).all(|(index, _)| row.iter().all(|&inst| self.can_vary(inst, index)))
    }

    /// Whether an operand may be a phi.
    fn can_vary(&self, inst: Inst, index: usize) -> bool {
        let (ctx, f, operand) = (self.ctx, &*self.f, self.f.operand(inst, index));
        let is_swift_error = match operand {
            Value::Inst(own) => matches!(f.op(own), Op::Alloca { swifterror: true, .. }),
            _ => value_attr(ctx, f, operand, AttrKind::SwiftError).is_some(),
        };
        if is_swift_error
            || matches!(f.type_of(ctx, operand), Type::TOKEN | Type::METADATA)
            || is_lifetime_marker(ctx, f, inst)
        {
            return false;
        }
        match f.op(inst) {
            _ if !operand.is_const() => true,
            Op::Bin(op) => !op.is_division() || index == 0,
            Op::Gep(source) => {
                index == 0
                    || ctx
                        .gep_steps(source, &f.operands(inst)[1..])
                        .is_some_and(|steps| matches!(steps[index - 1], GepStep::Element { .. }))
            }
            Op::Call(_) => {
                index < f.call_args(ctx, inst).len()
                    && f.intrinsic(ctx, inst).is_none()
                    && !f.call_has_attr(ctx, inst, AttrPlace::Param(index), AttrKind::ImmArg)
            }
            _ => true,
        }
    }

    /// Whether each use of one instruction is matched in all the others: by one phi, or by one row below.
    fn is_used_alike(&self, row: &[Inst], below: &[Row], join: Block) -> bool {
        let f = &*self.f;
        let count = f.uses(row[0]).count();
        let is_matched = |slot| match below.iter().find(|users| users[0] == f.user(slot)) {
            Some(users) => {
                users.iter().zip(row).all(|(&user, &inst)| f.operand(user, f.operand_index(slot)) == inst.into())
            }
            None => {
                let phi = f.user(slot);
                f.block_of(phi) == join
                    && row.iter().all(|&inst| f.incoming_value(phi, f.block_of(inst)) == Some(inst.into()))
            }
        };
        row.iter().all(|&inst| f.uses(inst).count() == count) && f.uses(row[0]).all(is_matched)
    }

    fn sink(&mut self, row: &[Inst], target: Block) {
        let (ctx, kept) = (self.ctx, row[0]);
        let sides: Vec<Block> = row.iter().map(|&inst| self.f.block_of(inst)).collect();
        let phis: FxHashSet<Inst> = self.f.users(kept).collect();
        for (index, column) in self.differing_columns(row).collect::<Vec<_>>() {
            let ty = self.f.type_of(ctx, column[0]);
            let mut builder = Builder::new(ctx, self.f, Position::Start(target));
            let phi = builder.name_after(column[0], ".sink").phi(ty, column.iter().copied().zip(sides.iter().copied()));
            self.f.set_operand(kept, index, phi);
        }
        self.f.place(kept, Position::Before(self.f.first_insertion_point(target).expect("jumps lead to no pad")));
        for phi in phis {
            replace_and_erase(ctx, self.f, phi, kept);
        }
        for &other in &row[1..] {
            merge(ctx, self.f, kept, other, Kept::Moved);
            replace_and_erase(ctx, self.f, other, kept);
        }
    }
}
