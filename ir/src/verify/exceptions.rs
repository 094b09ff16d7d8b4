//! Exception pads, and the edges into them.

use super::{Check, require};
use crate::{Block, Context, Function, Inst, Op, Value};

/// For an instruction that is a pad or a terminator.
pub(super) fn check(ctx: &Context, f: &Function, inst: Inst) -> Check {
    let (op, block) = (f.op(inst), f.block_of(inst));
    if op.is_exception_pad() || op == Op::Resume {
        let has_personality = ctx.global(f.global).as_function().is_some_and(|info| info.personality.is_some());
        require(has_personality, "Exception handling needs a function with a personality.")?;
    }
    if op.is_exception_pad() {
        require(
            f.first_non_phi(block) == Some(inst) && block != f.entry(),
            "A pad must be the first non-PHI instruction of a block other than the entry.",
        )?;
    }
    let parent = || f.operand(inst, 0).as_inst().map(|parent| f.op(parent));
    match op {
        Op::LandingPad { cleanup } => require(
            cleanup || !f.operands(inst).is_empty(),
            "LandingPadInst needs at least one clause or to be a cleanup.",
        ),
        Op::CatchPad => require(
            matches!(parent(), Some(Op::CatchSwitch { .. })),
            "CatchPadInst needs to be directly nested in a CatchSwitchInst.",
        ),
        Op::CleanupPad | Op::CatchSwitch { .. } => {
            require(matches!(parent(), None | Some(Op::CatchPad | Op::CleanupPad)), "A pad has an invalid parent.")
        }
        Op::CatchRet => require(parent() == Some(Op::CatchPad), "CatchReturnInst needs to be provided a CatchPad"),
        Op::CleanupRet => {
            require(parent() == Some(Op::CleanupPad), "CleanupReturnInst needs to be provided a CleanupPad")
        }
        _ => Ok(()),
    }?;
    f.operands(inst)
        .iter()
        .filter_map(|operand: &Value| operand.as_block())
        .enumerate()
        .try_for_each(|(edge, to)| check_edge(f, op, edge, to))
}

/// Pads are reached by unwinding, and nothing else is.
fn check_edge(f: &Function, terminator: Op, edge: usize, to: Block) -> Check {
    let pad = f.first_non_phi(to).map(|first| f.op(first)).filter(|op| op.is_exception_pad());
    match (terminator, edge) {
        (Op::Invoke(_), 1) => require(
            pad.is_some_and(|pad| pad != Op::CatchPad),
            "The unwind destination does not have an exception handling instruction!",
        ),
        (Op::CleanupRet, _) | (Op::CatchSwitch { unwinds: true }, 0) => require(
            matches!(pad, Some(Op::CleanupPad | Op::CatchSwitch { .. })),
            "A funclet must unwind to a cleanuppad or a catchswitch.",
        ),
        (Op::CatchSwitch { .. }, _) => require(pad == Some(Op::CatchPad), "CatchSwitchInst handlers must be catchpads"),
        _ => require(pad.is_none(), "EH pad must be jumped to via an unwind edge"),
    }
}
