//! A retain returns its argument. Using the result from then on saves a register across the call.

use rir_analysis::pointer::strip_casts;
use rir_ir::{CastOp, Context, DomTree, Function, Inst, Op, Value};

use super::classify::is_no_op;

const MAX_NAMES: usize = 256;
/// Each of many retains of one value would go through all its uses.
const MAX_USES: usize = 256;

pub fn use_result_for_argument(ctx: &Context, f: &mut Function, dom: &DomTree, call: Inst) {
    if !dom.is_reachable(f.block_of(call)) {
        return;
    }
    for name in other_names(ctx, f, f.operand(call, 0)) {
        let is_later = |&slot: &_| dom.is_reachable(f.use_block(slot)) && dom.dominates_use(f, call.into(), slot);
        if f.type_of(ctx, name) == f.ty(call) && f.uses(name).nth(MAX_USES).is_none() {
            for slot in f.uses(name).filter(is_later).collect::<Vec<_>>() {
                f.set_use(slot, call);
            }
        }
    }
}

/// The values that are the same pointer: what it is a cast of, equal phis, and its own casts.
fn other_names(ctx: &Context, f: &Function, pointer: Value) -> Vec<Value> {
    let source = |&value: &Value| value.as_inst().filter(|&inst| is_no_op(ctx, f, inst)).map(|inst| f.operand(inst, 0));
    let mut names: Vec<Value> = std::iter::successors(Some(pointer), source).take(MAX_NAMES).collect();
    if let Some(phi) = names.last().and_then(|last| last.as_inst()).filter(|&inst| f.op(inst) == Op::Phi) {
        let stripped = |value: Value| strip_casts(ctx, f, value);
        let agrees = |other: Inst, (value, from)| f.incoming_value(other, from).map(stripped) == Some(stripped(value));
        let twins =
            f.phis(f.block_of(phi)).filter(|&other| other != phi && f.incoming(phi).all(|entry| agrees(other, entry)));
        names.extend(twins.map(Value::Inst));
    }
    let mut pending = vec![pointer];
    while let Some(value) = pending.pop().filter(|_| names.len() < MAX_NAMES) {
        let casts =
            f.users(value).take(MAX_USES).filter(|&user| f.op(user) == Op::Cast(CastOp::BitCast)).map(Value::Inst);
        pending.extend(casts.clone());
        names.extend(casts);
    }
    names
}
