//! Intrinsics that open and close a region, where the region is empty.

use rir_analysis::effects::function_is;
use rir_ir::AttrKind::{SanitizeAddress, SanitizeHwAddress, SanitizeMemTag, SanitizeMemory};
use rir_ir::Intrinsic::{LifetimeEnd, LifetimeStart, StackRestore, StackSave, VaEnd, VaStart};

use crate::prelude::*;

/// How many instructions are searched for the other end of a region.
const MAX_SCAN: usize = 32;

/// `llvm.lifetime.end` or `llvm.va_end`, with only other such markers since its start.
pub fn end(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let sanitizers = [SanitizeAddress, SanitizeHwAddress, SanitizeMemory, SanitizeMemTag];
    if op == LifetimeEnd && sanitizers.into_iter().any(|kind| function_is(c.ctx, c.f, kind)) {
        return None;
    }
    let opener = if op == VaEnd { VaStart } else { LifetimeStart };
    let earlier = std::iter::successors(c.f.prev_inst(call), |&inst| c.f.prev_inst(inst)).take(MAX_SCAN);
    let start = earlier
        .take_while(|&inst| c.f.intrinsic(c.ctx, inst).is_some_and(|own| own == op || own == opener))
        .find(|&inst| c.f.operand(inst, 0) == c.f.operand(call, 0))
        .filter(|&inst| c.f.intrinsic(c.ctx, inst) == Some(opener))?;
    c.erase(start);
    Some(c.erase(call))
}

/// An `llvm.stackrestore` that frees nothing, or that a return or another one is about to repeat.
pub fn restore_stack(c: &mut Combiner, call: Inst) -> Option<Value> {
    let moves_stack = |&inst: &Inst| matches!(c.f.op(inst), Op::Alloca { .. }) || c.f.op(inst).call_site().is_some();
    let before =
        std::iter::successors(c.f.prev_inst(call), |&inst| c.f.prev_inst(inst)).take(MAX_SCAN).find(moves_stack);
    let mut after = std::iter::successors(c.f.next_inst(call), |&inst| c.f.next_inst(inst)).take(MAX_SCAN);
    let after = after.find(|inst| moves_stack(inst) || c.f.op(*inst).is_terminator());
    let frees_nothing =
        before.is_some_and(|save| c.f.operand(call, 0) == save.into() && c.f.intrinsic(c.ctx, save) == Some(StackSave));
    let is_repeated = after.is_some_and(|next| {
        matches!(c.f.op(next), Op::Ret | Op::Resume) || c.f.intrinsic(c.ctx, next) == Some(StackRestore)
    });
    (frees_nothing || is_repeated).then(|| c.erase(call))
}
