//! `adce`: takes everything for dead, branches too, until it is shown to matter (Cytron et al., 1991).

use cranelift_entity::{EntitySet, SecondaryMap};
use rir_analysis::effects::has_side_effects;
use rir_analysis::frontier::{Direction, Frontiers, Progress};
use rir_ir::{Block, Context, DomTree, Function, Inst, Md, MdKind, Op, RecordKind, RecordOperand};
use rir_transform::blocks::TrivialPhis;
use rir_transform::builder::Builder;
use rir_transform::dead::erase;
use rir_transform::debug::linked;
use rir_transform::pass::{Env, Pass, PassResult};
use rir_transform::terminators::remove_edges_but;
use rustc_hash::FxHashSet;

pub const PASS: Pass = Pass {
    options: &["adce-remove-loops", "adce-remove-control-flow"],
    ..Pass::new("adce", "Deletes all that no effect depends on, branches and cycles of phis included", run)
};

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let ctx = env.ctx;
    let post_dom = DomTree::post(f);
    let mut marker = Marker::new(f);
    marker.mark_roots(env, &post_dom);
    marker.propagate(&Frontiers::new(f, &post_dom, Direction::Backward), env)?;
    let live = marker.live;

    let dead: Vec<Inst> = f.all_insts().filter(|&inst| !live.contains(inst) && f.op(inst) != Op::Br).collect();
    drop_records_of_dead_scopes(ctx, f, &live);
    let (branches, others): (Vec<Inst>, Vec<Inst>) = dead.into_iter().partition(|&inst| f.op(inst).is_terminator());
    for &inst in others.iter().rev() {
        erase(ctx, f, inst);
    }
    let nearness = if branches.is_empty() { SecondaryMap::new() } else { nearness_to_exit(f) };
    for branch in branches {
        let block = f.block_of(branch);
        let Some(target) = f.successors(block).rev().max_by_key(|&successor| nearness[successor]) else { continue };
        remove_edges_but(ctx, f, block, &[target], TrivialPhis::Fold);
        Builder::before(ctx, f, branch).br(target);
        f.erase(ctx, branch);
    }
    Ok(())
}

struct Marker<'a> {
    f: &'a Function,
    live: EntitySet<Inst>,
    pending: Vec<Inst>,
    /// The blocks of which it matters whether they run.
    needed: EntitySet<Block>,
    newly_needed: Vec<Block>,
    with_live_phi: EntitySet<Block>,
}

impl<'a> Marker<'a> {
    fn new(f: &'a Function) -> Self {
        let (needed, with_live_phi) = (EntitySet::new(), EntitySet::new());
        Self { f, live: EntitySet::new(), pending: Vec::new(), needed, newly_needed: Vec::new(), with_live_phi }
    }

    fn mark(&mut self, inst: Inst) {
        if self.live.insert(inst) {
            self.pending.push(inst);
        }
    }

    fn need(&mut self, block: Block) {
        if self.needed.insert(block) {
            self.newly_needed.push(block);
        }
    }

    fn mark_roots(&mut self, env: &Env, post_dom: &DomTree) {
        let f = self.f;
        let removes_branches = env.options.switch("adce-remove-control-flow").unwrap_or(true);
        for inst in f.all_insts() {
            let op = f.op(inst);
            let is_removable = removes_branches && matches!(op, Op::Br | Op::CondBr | Op::Switch);
            if op.is_exception_pad() || has_side_effects(env.ctx, f, inst) || (op.is_terminator() && !is_removable) {
                self.mark(inst);
            }
        }
        // A loop may be endless, which is an effect.
        if !env.options.switch("adce-remove-loops").unwrap_or(false) {
            let mut finished = EntitySet::new();
            for block in f.post_order() {
                if f.successors(block).any(|successor| !finished.contains(successor)) {
                    self.mark(f.terminator(block));
                }
                finished.insert(block);
            }
        }
        let never_returns = |root: &Block| f.op(f.terminator(*root)) != Op::Ret;
        let mut endless: Vec<Block> = post_dom.roots().iter().copied().filter(never_returns).collect();
        while let Some(block) = endless.pop() {
            self.mark(f.terminator(block));
            endless.extend(post_dom.children(block));
        }
    }

    fn propagate(&mut self, dependence: &Frontiers, env: &Env) -> PassResult {
        let f = self.f;
        let mut progress = Progress::default();
        while !self.pending.is_empty() {
            env.cancel.check()?;
            while let Some(inst) = self.pending.pop() {
                let block = f.block_of(inst);
                self.need(block);
                f.operands(inst).iter().filter_map(|operand| operand.as_inst()).for_each(|operand| self.mark(operand));
                if f.op(inst) == Op::Phi && self.with_live_phi.insert(block) {
                    f.predecessors(block).for_each(|pred| self.need(pred));
                } else if f.op(inst).is_terminator() && f.op(inst) != Op::Br {
                    f.successors(block).for_each(|successor| self.need(successor));
                }
            }
            for block in dependence.extend(&mut progress, std::mem::take(&mut self.newly_needed), |_| true) {
                self.mark(f.terminator(block));
            }
        }
        Ok(())
    }
}

/// Numbers the blocks so that going to the highest successor always leads to an exit.
fn nearness_to_exit(f: &Function) -> SecondaryMap<Block, u32> {
    let (mut numbers, mut count) = (SecondaryMap::new(), 0);
    let mut seen = EntitySet::new();
    for exit in f.blocks().filter(|&block| f.successors(block).next().is_none()) {
        let mut stack = vec![(exit, f.predecessors(exit))];
        while let Some((block, preds)) = stack.last_mut() {
            match preds.find(|&pred| seen.insert(pred)) {
                Some(pred) => stack.push((pred, f.predecessors(pred))),
                None => {
                    count += 1;
                    numbers[*block] = count;
                    stack.pop();
                }
            }
        }
    }
    numbers
}

/// A debugger can never stop in a scope that has no instruction left.
fn drop_records_of_dead_scopes(ctx: &Context, f: &mut Function, live: &EntitySet<Inst>) {
    if !f.has_records() {
        return;
    }
    let stays = |&inst: &Inst| live.contains(inst) || f.op(inst).is_terminator();
    let mut pending: Vec<Md> =
        f.all_insts().filter(stays).filter_map(|inst| f.metadata(inst).get(MdKind::DBG)).collect();
    let mut scopes = FxHashSet::default();
    while let Some(node) = pending.pop() {
        if scopes.insert(node) {
            pending.extend([linked(ctx, node, "scope"), linked(ctx, node, "inlinedAt")].into_iter().flatten());
        }
    }
    for id in f.all_insts().flat_map(|inst| f.records_before(inst)).collect::<Vec<_>>() {
        let record = f.record(id);
        if let Some(&RecordOperand::Md(location)) = record.operands.last()
            && record.kind != RecordKind::Assign
            && linked(ctx, location, "scope").is_some_and(|scope| !scopes.contains(&scope))
        {
            f.remove_record(id);
        }
    }
}
