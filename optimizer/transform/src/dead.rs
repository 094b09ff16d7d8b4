//! Deleting instructions, and with them what only they used.

use rir_analysis::effects::{has_side_effects, is_trivially_dead};
use rir_ir::{Block, Context, Function, Inst, Value};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::debug::salvage;

/// Deletes one instruction, rewriting the debug records that describe it in terms of its operands.
pub fn erase(ctx: &Context, f: &mut Function, inst: Inst) {
    salvage(ctx, f, inst);
    f.erase(ctx, inst);
}

/// Gives the uses of `inst` to `value`, and deletes it.
pub fn replace_and_erase(ctx: &Context, f: &mut Function, inst: Inst, value: impl Into<Value>) {
    f.replace_all_uses(inst, value);
    f.erase(ctx, inst);
}

/// Deletes `inst`, dead or not, and then every operand that this leaves trivially dead, and so on.
pub fn erase_with_dead_operands(ctx: &Context, f: &mut Function, inst: Inst) {
    let mut dead: SmallVec<[Inst; 8]> = smallvec![inst];
    while let Some(inst) = dead.pop() {
        if !f.is_placed(inst) {
            continue;
        }
        let operands: SmallVec<[Inst; 4]> = f.operands(inst).iter().filter_map(|operand| operand.as_inst()).collect();
        erase(ctx, f, inst);
        dead.extend(operands.into_iter().filter(|&operand| f.is_placed(operand) && is_trivially_dead(ctx, f, operand)));
    }
}

/// [`erase_with_dead_operands`], if `value` is a trivially dead instruction; tells whether it was.
pub fn erase_if_dead(ctx: &Context, f: &mut Function, value: impl Into<Value>) -> bool {
    let dead = value.into().as_inst().filter(|&inst| f.is_placed(inst) && is_trivially_dead(ctx, f, inst));
    dead.map(|inst| erase_with_dead_operands(ctx, f, inst)).is_some()
}

/// Deletes a phi that feeds only a chain of instructions which ends unused or comes back on itself.
pub fn erase_if_dead_phi(ctx: &Context, f: &mut Function, phi: Inst) -> bool {
    const MAX_CHAIN: usize = 256;
    let mut seen = FxHashSet::default();
    let mut inst = phi;
    while seen.len() < MAX_CHAIN && !has_side_effects(ctx, f, inst) {
        let Some(user) = f.users(inst).next() else { return erase_if_dead(ctx, f, inst) };
        if f.users(inst).any(|other| other != user) {
            break;
        }
        if !seen.insert(inst) {
            f.replace_all_uses(inst, ctx.poison(f.ty(inst)));
            erase_if_dead(ctx, f, inst);
            return true;
        }
        inst = user;
    }
    false
}

/// [`erase_if_dead_phi`] for each phi of a block.
pub fn erase_dead_phis(ctx: &Context, f: &mut Function, block: Block) -> bool {
    let phis: Vec<Inst> = f.phis(block).collect();
    phis.into_iter().filter(|&phi| f.is_placed(phi) && erase_if_dead_phi(ctx, f, phi)).count() > 0
}
