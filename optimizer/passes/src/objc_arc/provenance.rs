//! Whether two pointers may be the same counted object, and what an instruction may do to one.

use rir_analysis::alias::{Alias, Aliasing, Location};
use rir_analysis::effects::call_memory;
use rir_analysis::pointer::{is_alloca, underlying_object, value_attr};
use rir_ir::{AttrKind, CastOp, Context, Function, Inst, MemoryLocation, ModRef, Op, Value};
use rustc_hash::FxHashSet;

use super::classify::{classify, through_forwarding};

const MAX_DEPTH: u32 = 3;
const MAX_USES: usize = 100;

/// Whether the instruction may need `object` to be alive.
pub fn may_use(ctx: &Context, f: &Function, inst: Inst, object: Value) -> bool {
    let used = match f.op(inst) {
        // Comparing with a constant does not look at the object.
        Op::ICmp(_) if !may_be_counted(ctx, f, f.operand(inst, 1)) => &[],
        Op::Store(_) => &f.operands(inst)[1..],
        op if op.call_site().is_some() => f.call_args(ctx, inst),
        _ => f.operands(inst),
    };
    any_is_related(ctx, f, used, object)
}

pub fn may_release(ctx: &Context, f: &Function, inst: Inst, object: Value) -> bool {
    if !classify(ctx, f, inst).may_release() {
        return false;
    }
    let effects = call_memory(ctx, f, inst);
    effects.overall().contains(ModRef::WRITE)
        && (!effects.only_at(MemoryLocation::Argument) || any_is_related(ctx, f, f.call_args(ctx, inst), object))
}

fn any_is_related(ctx: &Context, f: &Function, values: &[Value], object: Value) -> bool {
    values.iter().any(|&value| may_be_counted(ctx, f, value) && are_related(ctx, f, value, object, MAX_DEPTH))
}

/// Static and stack storage is never counted.
fn may_be_counted(ctx: &Context, f: &Function, value: Value) -> bool {
    use AttrKind::*;
    let is_special =
        [ByVal, InAlloca, Preallocated, Nest, StructRet].iter().any(|&kind| value_attr(ctx, f, value, kind).is_some());
    ctx.address_space(f.type_of(ctx, value)).is_some() && !value.is_const() && !is_alloca(f, value) && !is_special
}

fn are_related(ctx: &Context, f: &Function, a: Value, b: Value, depth: u32) -> bool {
    let [a, b] = [a, b].map(|value| through_forwarding(ctx, f, value, underlying_object));
    match Aliasing::new(ctx, f).alias(Location::new(a, None), Location::new(b, None)) {
        Alias::May => {}
        verdict => return verdict != Alias::No,
    }
    let op = |value: Value| value.as_inst().map(|inst| f.op(inst));
    // Each of these brings its own reference, whatever object it is.
    let is_source =
        |value: Value| op(value).is_none_or(|op| op.call_site().is_some() || matches!(op, Op::Alloca { .. }));
    for (one, other) in [(a, b), (b, a)] {
        let choices = match (op(one), one.as_inst()) {
            (Some(Op::Load(_)), _) if is_source(other) => return may_be_stored(f, other),
            (Some(Op::Phi), Some(phi)) => f.operands(phi),
            (Some(Op::Select), Some(select)) => &f.operands(select)[1..],
            _ => continue,
        };
        return depth == 0 || choices.iter().any(|&choice| are_related(ctx, f, choice, other, depth - 1));
    }
    !(is_source(a) && is_source(b))
}

/// Whether this function may put the pointer where a load finds it.
fn may_be_stored(f: &Function, pointer: Value) -> bool {
    let mut seen = FxHashSet::default();
    let mut pending = vec![pointer];
    while let Some(value) = pending.pop() {
        for slot in f.uses(value) {
            let user = f.user(slot);
            match f.op(user) {
                Op::Store(_) if f.operand_index(slot) == 0 => return true,
                Op::Cast(CastOp::PtrToInt) => return true,
                Op::Store(_) | Op::Call(_) => {}
                _ if seen.len() > MAX_USES => return true,
                _ => pending.extend(seen.insert(user).then_some(Value::Inst(user))),
            }
        }
    }
    false
}
