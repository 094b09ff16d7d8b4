//! `sccp`: sparse conditional constant propagation (Wegman and Zadeck, 1991), with ranges of integers.
//!
//! Every block is taken to be dead and every value to be unknown until [`solver`] shows otherwise, so constants are
//! found through loops and past branches that are never taken. [`predicates`] lets conditions narrow a value where
//! they hold. [`rewrite`] then uses the result on instructions, and this file on the graph.

mod lattice;
mod predicates;
mod rewrite;
mod solver;
mod transfer;

use rir_analysis::ConstantRange;
use rir_ir::{Attr, AttrKind, AttrPlace, Block, Context, Function, Inst, Op};
use rir_transform::blocks::{TrivialPhis, remove_predecessor, removing_many_edges};
use rir_transform::builder::Builder;
use rir_transform::pass::{Env, Pass, PassResult};
use rir_transform::terminators::{discard, remove_cases, remove_edges_but};

use lattice::Lattice;
use predicates::Predicates;
use rewrite::Rewriter;
use solver::{Solution, Solver, is_exact};

pub const PASS: Pass = Pass::new("sccp", "Finds constants and ranges, and deletes the code that they rule out", run);

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let ctx = env.ctx;
    let predicates = Predicates::insert(ctx, f);
    let mut solution = Solver::solve(ctx, f, &predicates, env.cancel)?;
    let (live, dead): (Vec<Block>, Vec<Block>) = f.blocks().partition(|&block| solution.reached.contains(block));
    for inst in live.iter().flat_map(|&block| f.insts(block)).collect::<Vec<Inst>>() {
        Rewriter { ctx, f, solution: &mut solution }.rewrite(inst);
    }
    predicates.remove(ctx, f);
    removing_many_edges(f, |f| {
        for &block in &dead {
            remove_edges_but(ctx, f, block, &[], TrivialPhis::Fold);
            empty(ctx, f, block);
        }
        let mut dead_end = None;
        live.into_iter().for_each(|block| remove_infeasible_edges(ctx, f, block, &solution, &mut dead_end));
    });
    for block in dead {
        if f.is_address_taken(block) { empty(ctx, f, block) } else { f.erase_block(ctx, block) }
    }
    env.result_attr = result_attr(ctx, f, &solution);
    Ok(())
}

/// Leaves only an `unreachable` in the block.
fn empty(ctx: &Context, f: &mut Function, block: Block) {
    for inst in f.insts_reversed(block).collect::<Vec<_>>() {
        discard(ctx, f, inst);
    }
    Builder::at_end(ctx, f, block).unreachable();
}

/// `dead_end` is the block that the defaults which are never taken share.
fn remove_infeasible_edges(
    ctx: &Context,
    f: &mut Function,
    block: Block,
    solution: &Solution,
    dead_end: &mut Option<Block>,
) {
    let is_feasible = |to: Block| solution.edges.contains(&(block, to));
    if f.successors(block).all(is_feasible) {
        return;
    }
    let end = f.terminator(block);
    let first = f.successors(block).find(|&to| is_feasible(to));
    if f.successors(block).all(|to| Some(to) == first || !is_feasible(to)) {
        remove_edges_but(ctx, f, block, first.as_slice(), TrivialPhis::Fold);
        let mut builder = Builder::before(ctx, f, end);
        match first {
            Some(target) => builder.br(target),
            None => builder.unreachable(),
        };
        return f.erase(ctx, end);
    }
    debug_assert_eq!(f.op(end), Op::Switch);
    let default = f.switch_default(end);
    if !is_feasible(default) {
        let dead_end = *dead_end.get_or_insert_with(|| {
            let dead_end = f.insert_block(ctx, "default.unreachable", Some(default));
            Builder::at_end(ctx, f, dead_end).unreachable();
            dead_end
        });
        remove_predecessor(ctx, f, default, block, TrivialPhis::Fold);
        f.set_operand(end, 1, dead_end);
    }
    remove_cases(ctx, f, end, |_, _, to| !is_feasible(to));
}

fn result_attr(ctx: &Context, f: &Function, solution: &Solution) -> Option<Attr> {
    if !is_exact(ctx, f) || ctx.as_struct(f.return_type(ctx)).is_some() {
        return None;
    }
    match &solution.returned.first()?.state {
        Lattice::Range { range, or_undef: false } if range.as_single().is_none() => {
            let range = match ctx.attr(f.attrs(ctx, AttrPlace::Return), AttrKind::Range) {
                Some(Attr::Range(lower, upper)) => {
                    let declared = ConstantRange::new(lower.clone(), upper.clone());
                    Some(range.intersect(&declared)).filter(|both| declared.contains_range(both) && !both.is_empty())?
                }
                _ => range.clone(),
            };
            Some(Attr::Range(range.lower().clone(), range.upper().clone()))
        }
        state => state.is_not_null(ctx).then_some(Attr::Flag(AttrKind::NonNull)),
    }
}
