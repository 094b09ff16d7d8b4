//! The shape of a function: blocks, phis, dominance and types.

use super::{Check, calls, exceptions, metadata, require};
use crate::{Block, Context, DomTree, Function, Inst, Op, Type, Value, typing};

/// A broken rule, with the instruction at fault if there is one.
pub(super) type Fault = (Option<Inst>, String);

pub(super) fn check(ctx: &Context, f: &Function, passed: &mut calls::Passed) -> Result<(), Fault> {
    require(f.last_block().is_some(), "Function has no blocks!").map_err(|rule| (None, rule))?;
    for block in f.blocks() {
        let last = f.last_inst(block);
        require(last.is_some_and(|last| f.op(last).is_terminator()), "Basic Block does not have terminator!")
            .map_err(|rule| (last, rule))?;
        let placed = f.successors(block).all(|next| f.is_block_placed(next));
        require(placed, "Branch to a block that is not in the function!").map_err(|rule| (last, rule))?;
    }
    let entered = f.predecessors(f.entry()).next().map(|from| f.terminator(from));
    require(entered.is_none(), "Entry block to function must not have predecessors!")
        .map_err(|rule| (entered, rule))?;
    let dom = DomTree::new(f);
    for block in f.blocks() {
        check_phis(f, block)?;
        f.insts(block)
            .try_for_each(|inst| check_inst(ctx, f, &dom, inst, passed).map_err(|rule| (Some(inst), rule)))?;
    }
    Ok(())
}

fn check_types(ctx: &Context, f: &Function, inst: Inst) -> Check {
    let ty = typing::result_type(ctx, f.op(inst), f.ty(inst), f.operands(inst), &|value| f.type_of(ctx, value))?;
    require(ty == f.ty(inst), "The type of the result does not follow from the operands!")
}

pub(super) fn is_well_typed(ctx: &Context, f: &Function, inst: Inst) -> bool {
    check_types(ctx, f, inst).is_ok()
}

fn check_inst(ctx: &Context, f: &Function, dom: &DomTree, inst: Inst, passed: &mut calls::Passed) -> Check {
    let op = f.op(inst);
    check_types(ctx, f, inst)?;
    require(!op.is_terminator() || f.next_inst(inst).is_none(), "Terminator found in the middle of a basic block!")?;
    if let Op::Phi = op {
        require(
            f.prev_inst(inst).is_none_or(|prev| f.op(prev) == Op::Phi),
            "PHI nodes not grouped at top of basic block!",
        )?;
    }
    if let Op::Ret = op {
        let returned = f.operands(inst).first().map_or(Type::VOID, |&value| f.type_of(ctx, value));
        require(returned == f.return_type(ctx), "Function return type does not match operand type of return inst!")?;
    }
    for (index, &operand) in f.operands(inst).iter().enumerate() {
        let Value::Inst(def) = operand else { continue };
        require(f.is_placed(def), "Use of an instruction that is not in the function!")?;
        if !dom.dominates_use(f, operand, f.operand_use(inst, index)) && !is_metadata_argument(ctx, f, inst, index) {
            return Err(if def == inst {
                "Only PHI nodes may reference their own value!"
            } else {
                "Instruction does not dominate all uses!"
            }
            .into());
        }
    }
    if let Some(site) = op.call_site() {
        calls::check(ctx, f, inst, site, passed)?;
    }
    if op.is_terminator() || op.is_exception_pad() {
        exceptions::check(ctx, f, inst)?;
    }
    f.metadata(inst).iter().try_for_each(|(kind, md)| metadata::check_attachment(ctx, f, inst, kind, md))
}

/// A value that is passed as metadata is only mentioned, so it need not be defined yet.
fn is_metadata_argument(ctx: &Context, f: &Function, call: Inst, index: usize) -> bool {
    f.call_data(ctx, call).and_then(|data| ctx.subtypes(data.signature).nth(index + 1)) == Some(Type::METADATA)
}

/// Each phi has one entry for each edge into its block.
fn check_phis(f: &Function, block: Block) -> Result<(), Fault> {
    if f.phis(block).next().is_none() {
        return Ok(());
    }
    let mut predecessors: Vec<Block> = f.predecessors(block).collect();
    predecessors.sort_unstable();
    let mut entries = Vec::new();
    f.phis(block).try_for_each(|phi| {
        entries.clear();
        entries.extend(f.incoming(phi).map(|(value, from)| (from, value)));
        entries.sort_unstable();
        let complete = f.operands(phi).len() == predecessors.len() && f.phi_blocks(phi).len() == predecessors.len();
        let agree = entries.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1);
        require(complete, "PHINode should have one entry for each predecessor of its parent basic block!")
            .and(require(
                agree,
                "PHI node has multiple entries for the same basic block with different incoming values!",
            ))
            .and(require(
                entries.iter().map(|entry| &entry.0).eq(&predecessors),
                "PHI node entries do not match predecessors!",
            ))
            .map_err(|rule| (Some(phi), rule))
    })
}
