//! An edge that brings a phi a value which is certain to be misused is never taken.

use std::iter::successors;

use rir_analysis::effects::always_continues;
use rir_analysis::pattern::Matcher;
use rir_analysis::pointer::null_is_valid;
use rir_ir::{AttrKind, AttrPlace, Block, Flags, Inst, Intrinsic, Op, Use, Value};
use rir_transform::blocks::{TrivialPhis, remove_predecessor};
use rir_transform::builder::Builder;

use super::Simplifier;

const MAX_SCANNED: usize = 64;
const MAX_OFFSETS: u32 = 8;

/// What is known of a value on its way from the phi.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bad {
    Undef,
    Zero,
    /// Some bytes past null: still no object, but no longer null.
    OffNull,
}

impl Simplifier<'_> {
    pub(super) fn cut_undefined_edge(&mut self, block: Block) -> bool {
        let can_cut = |from: Block| matches!(self.f.op(self.f.terminator(from)), Op::Br | Op::CondBr | Op::Switch);
        let bad_edge = |phi| self.f.incoming(phi).find(|&(value, from)| self.is_misused(value, phi) && can_cut(from));
        let Some((_, pred)) = self.f.phis(block).filter(|_| !self.is_crowded(block)).find_map(bad_edge) else {
            return false;
        };
        let terminator = self.f.terminator(pred);
        if self.f.op(terminator) != Op::Switch {
            self.never_branch_to(terminator, block);
            return true;
        }
        let dead_end = self.f.insert_block(self.ctx, "unreachable", Some(block));
        Builder::at_end(self.ctx, self.f, dead_end).unreachable();
        for _ in 0..self.f.successors(pred).filter(|&successor| successor == block).count() {
            remove_predecessor(self.ctx, self.f, block, pred, TrivialPhis::Fold);
        }
        self.f.replace_operand(terminator, block, dead_end);
        true
    }

    /// Whether the behaviour is undefined if `phi` takes `value`.
    pub(super) fn is_misused(&self, value: Value, phi: Inst) -> bool {
        match value.as_const() {
            Some(constant) if self.ctx.is_undef_or_poison(constant) => self.leads_to_fault(phi, Bad::Undef, 0),
            Some(constant) if self.ctx.is_zero(constant) => self.leads_to_fault(phi, Bad::Zero, 0),
            _ => false,
        }
    }

    fn leads_to_fault(&self, inst: Inst, bad: Bad, depth: u32) -> bool {
        let f = &*self.f;
        let can_fault = |slot: &Use| match f.op(f.user(*slot)) {
            _ if f.block_of(f.user(*slot)) != f.block_of(inst) => false,
            Op::Bin(op) => op.is_division(),
            op => matches!(op, Op::Gep(_) | Op::Ret | Op::Load(_) | Op::Store(_)) || op.call_site().is_some(),
        };
        f.uses(inst).take(MAX_SCANNED).filter(can_fault).any(|slot| self.faults_at(inst, slot, bad, depth))
    }

    fn faults_at(&self, inst: Inst, slot: Use, bad: Bad, depth: u32) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let (user, index) = (f.user(slot), f.operand_index(slot));
        let after = successors(f.first_non_phi(f.block_of(inst)).filter(|_| depth == 0).or(f.next_inst(inst)), |&it| {
            f.next_inst(it)
        });
        if after.take(MAX_SCANNED).find(|&it| it == user || !always_continues(ctx, f, it)) != Some(user) {
            return false;
        }
        let is_wild = !null_is_valid(ctx, f, f.ty(inst));
        let breaks = |has: &dyn Fn(AttrKind) -> bool| {
            let must_be_defined =
                has(AttrKind::NoUndef) || has(AttrKind::Dereferenceable) || has(AttrKind::DereferenceableOrNull);
            match bad {
                Bad::Undef => must_be_defined,
                Bad::Zero => {
                    is_wild && ((has(AttrKind::NonNull) && has(AttrKind::NoUndef)) || has(AttrKind::Dereferenceable))
                }
                Bad::OffNull => false,
            }
        };
        match f.op(user) {
            Op::Gep(_) if index == 0 && depth < MAX_OFFSETS && !ctx.is_vector(f.ty(user)) => {
                let stays = f.operands(user)[1..].iter().all(|&it| self.view().is_zero(it))
                    || (is_wild && f.flags(user).contains(Flags::INBOUNDS));
                self.leads_to_fault(user, if stays || bad == Bad::Undef { bad } else { Bad::OffNull }, depth + 1)
            }
            Op::Ret => breaks(&|kind| ctx.has_attr(f.attrs(ctx, AttrPlace::Return), kind)),
            Op::Load(access) => is_wild && !access.volatile,
            Op::Store(access) => is_wild && !access.volatile && index == 1,
            Op::Bin(_) => index == 1,
            Op::Gep(_) => false,
            _ if f.intrinsic(ctx, user) == Some(Intrinsic::Assume) => index == 0,
            _ if index + 1 == f.operands(user).len() => is_wild || bad == Bad::Undef,
            _ => {
                index < f.call_args(ctx, user).len()
                    && breaks(&|kind| f.call_has_attr(ctx, user, AttrPlace::Param(index), kind))
            }
        }
    }
}
