//! Looking at the code between two instructions.

use rir_analysis::alias::{Aliasing, Location};
use rir_analysis::effects::{call_memory, may_write};
use rir_ir::{Context, Function, Inst, MemoryLocation, ModRef, Op, Value};
use rustc_hash::FxHashSet;

/// How many instructions one question looks at.
const MAX_SCANNED: usize = 1000;

/// Whether nothing on any path from `earlier`, which dominates it, to `later` writes what that accesses.
pub fn is_unclobbered(ctx: &Context, f: &Function, earlier: Inst, later: Inst) -> bool {
    let mut entered = FxHashSet::default();
    let mut pending = vec![later];
    for _ in 0..MAX_SCANNED {
        let Some(inst) = pending.pop() else { return true };
        let start = pending.len();
        match f.prev_inst(inst) {
            Some(previous) => pending.push(previous),
            None => pending.extend(
                f.predecessors(f.block_of(inst)).filter(|&pred| entered.insert(pred)).map(|pred| f.terminator(pred)),
            ),
        }
        for index in (start..pending.len()).rev() {
            if pending[index] == earlier {
                pending.swap_remove(index);
            } else if clobbers(ctx, f, pending[index], later) {
                return false;
            }
        }
    }
    false
}

fn clobbers(ctx: &Context, f: &Function, writer: Inst, user: Inst) -> bool {
    if !may_write(ctx, f, writer) {
        return false;
    }
    let aliasing = Aliasing::new(ctx, f);
    if let Some(location) = Location::of(ctx, f, user) {
        return aliasing.may_modify(writer, location);
    }
    let effects = call_memory(ctx, f, user);
    if let (Op::Store(access), Some(written)) = (f.op(writer), Location::of(ctx, f, writer)) {
        return !access.is_unordered() || aliasing.access(user, written) != ModRef::empty();
    }
    let is_written = |(index, &argument): (usize, &Value)| {
        let ty = f.type_of(ctx, argument);
        ctx.address_space(ty).is_some()
            && (ctx.is_vector(ty) || aliasing.may_modify(writer, Location::of_argument(ctx, f, user, index)))
    };
    let is_confined = effects.only_at(MemoryLocation::Argument);
    !effects.overall().is_empty() && (!is_confined || f.call_args(ctx, user).iter().enumerate().any(is_written))
}
