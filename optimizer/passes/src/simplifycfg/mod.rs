//! `simplifycfg`: local rewrites of the control-flow graph, repeated until none applies.
//!
//! This file has the order in which they are tried, which decides what comes out. Each family of
//! rewrites is a file of methods of [`Simplifier`] that tell whether they changed anything.

mod branches;
mod chains;
mod cost;
mod empty;
mod equality;
mod exceptions;
mod exits;
mod hoist;
mod options;
mod sink;
mod speculate;
mod stores;
mod switch;
mod thread;
mod undefined;

use cranelift_entity::{EntitySet, SecondaryMap};
use rir_analysis::Query;
use rir_ir::{Block, Context, Function, Inst, Op, Value};
use rir_transform::blocks::{TrivialPhis, distinct, erase_blocks, merge_into_predecessor};
use rir_transform::builder::Builder;
use rir_transform::pass::{Env, Pass, PassError, PassResult};
use rir_transform::terminators::fold_terminator;
use rir_transform::unreachable::prune;

use options::Options;

pub const PASS: Pass = Pass {
    parameters: options::PARAMETERS,
    options: options::OPTIONS,
    ..Pass::new("simplifycfg", "Merges blocks, folds branches and switches, and turns small diamonds into selects", run)
};

/// After this many rounds over all blocks, changes are followed up where they happen.
const PLAIN_ROUNDS: usize = 8;
/// Rewrites that undid each other would otherwise never end.
const MAX_ROUNDS: usize = 200;
/// How many predecessors of a block a rewrite looks at.
const MAX_TRIED: usize = 256;
/// Editing a phi takes time in proportion to its length, so edges into longer ones are left alone.
const MAX_PHI_LENGTH: usize = 1024;

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let mut simplifier = Simplifier::new(f, env);
    prune(env.ctx, simplifier.f);
    simplifier.merge_exits();
    for _ in 0..MAX_ROUNDS {
        if !simplifier.run_to_fixed_point(env)? || !prune(env.ctx, simplifier.f) {
            break;
        }
    }
    Ok(())
}

/// Makes one branch of `branch` and that of a predecessor which shares a target with it; tells
/// whether it did. The block of `branch` stays, though it may have no predecessor left.
pub(super) fn fold_into_predecessor_branch(f: &mut Function, env: &Env, branch: Inst) -> bool {
    Simplifier::new(f, env).fold_into_predecessor_branch(branch)
}

struct Simplifier<'a> {
    ctx: &'a Context,
    f: &'a mut Function,
    options: Options,
    loop_headers: EntitySet<Block>,
    /// Each block's place in post-order, when the headers were found. An edge to a later one closes a loop.
    post_order: SecondaryMap<Block, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Unchanged,
    Changed,
    /// The same block should be tried again at once.
    Again,
}

impl Outcome {
    fn again_if(changed: bool) -> Self {
        if changed { Outcome::Again } else { Outcome::Unchanged }
    }

    fn changed_if(changed: bool) -> Self {
        if changed { Outcome::Changed } else { Outcome::Unchanged }
    }
}

impl<'a> Simplifier<'a> {
    fn new<'e: 'a>(f: &'a mut Function, env: &Env<'e>) -> Self {
        let options = Options::new(env, f);
        Self { ctx: env.ctx, f, options, loop_headers: EntitySet::new(), post_order: SecondaryMap::new() }
    }

    fn run_to_fixed_point(&mut self, env: &Env) -> Result<bool, PassError> {
        self.find_loop_headers();
        for round in 0..MAX_ROUNDS {
            let mut changed = false;
            let mut next = Some(self.f.entry());
            while let Some(block) = next {
                let (before, after) = (self.f.prev_block(block), self.f.next_block(block));
                changed |= if round < PLAIN_ROUNDS { self.simplify(block, env)? } else { self.follow_up(block, env)? };
                let placed = |block: &Block| self.f.is_block_placed(*block);
                next = match after {
                    Some(after) if !placed(&after) => {
                        [Some(block), before].into_iter().flatten().find(placed).and_then(|it| self.f.next_block(it))
                    }
                    after => after,
                };
            }
            if !changed {
                return Ok(round > 0);
            }
        }
        Ok(true)
    }

    /// Simplifies a block and, for as long as that changes something, the blocks around it.
    fn follow_up(&mut self, start: Block, env: &Env) -> Result<bool, PassError> {
        const MAX_NEIGHBOURS: usize = 4;
        let mut changed = false;
        let mut pending = vec![start];
        for _ in 0..self.f.block_capacity() * MAX_ROUNDS {
            let Some(block) = pending.pop() else { break };
            if !self.f.is_block_placed(block) {
                continue;
            }
            let (f, mark) = (&*self.f, pending.len());
            let around =
                |block| f.predecessors(block).take(MAX_NEIGHBOURS).chain(f.successors(block).take(MAX_NEIGHBOURS));
            pending.extend(around(block).flat_map(around).chain(around(block)));
            if self.simplify(block, env)? {
                changed = true;
            } else {
                pending.truncate(mark);
            }
        }
        Ok(changed)
    }

    fn find_loop_headers(&mut self) {
        self.loop_headers.clear();
        let mut finished = EntitySet::new();
        for (place, block) in self.f.post_order().into_iter().enumerate() {
            self.post_order[block] = place;
            self.loop_headers.extend(self.f.successors(block).filter(|&successor| !finished.contains(successor)));
            finished.insert(block);
        }
    }

    fn simplify(&mut self, block: Block, env: &Env) -> Result<bool, PassError> {
        for attempt in 0..MAX_ROUNDS {
            env.cancel.check()?;
            match self.simplify_once(block) {
                Outcome::Again if self.f.is_block_placed(block) => {}
                outcome => return Ok(attempt > 0 || outcome != Outcome::Unchanged),
            }
        }
        Ok(true)
    }

    fn simplify_once(&mut self, block: Block) -> Outcome {
        if block != self.f.entry() && self.f.predecessors(block).all(|pred| pred == block) {
            self.erase_block(block);
            return Outcome::Changed;
        }
        let tidied = fold_terminator(self.ctx, self.f, block) | self.merge_equal_phis(block);
        if self.cut_undefined_edge(block) {
            return Outcome::Again;
        }
        if self.merge_upwards(block) || self.sink_common_code(block) || self.flatten_if(block) {
            return Outcome::Changed;
        }
        let terminator = self.f.terminator(block);
        let outcome = match self.f.op(terminator) {
            _ if self.is_crowded(block) || self.f.successors(block).any(|next| self.is_crowded(next)) => {
                Outcome::Unchanged
            }
            Op::Br => Outcome::changed_if(self.simplify_jump(block)),
            Op::CondBr if self.options.simplify_branches => self.simplify_branch(terminator),
            Op::Switch => Outcome::again_if(self.simplify_switch(terminator)),
            Op::IndirectBr => Outcome::changed_if(self.simplify_indirect_branch(terminator)),
            Op::Unreachable => Outcome::changed_if(self.simplify_unreachable(terminator)),
            Op::Resume => Outcome::changed_if(self.simplify_resume(terminator)),
            Op::CleanupRet => {
                Outcome::changed_if(self.merge_cleanups(terminator) || self.remove_empty_cleanup(terminator))
            }
            _ => Outcome::Unchanged,
        };
        outcome.max(Outcome::changed_if(tidied))
    }

    fn merge_upwards(&mut self, block: Block) -> bool {
        const LONG: usize = 64;
        // A long block would be moved again for each link of a chain above it; so join that first.
        if self.f.insts(block).nth(LONG).is_some() {
            let above = |&below: &Block| {
                self.f.single_predecessor(below).filter(|&it| it != block && self.jump_target(it).is_some())
            };
            let chain: Vec<Block> = std::iter::successors(above(&block), above).collect();
            for &link in chain.iter().rev().skip(1) {
                merge_into_predecessor(self.ctx, self.f, link);
            }
        }
        merge_into_predecessor(self.ctx, self.f, block).is_some()
    }

    fn simplify_jump(&mut self, block: Block) -> bool {
        self.bypass_empty_block(block)
            || self.absorb_comparison_into_switch(block)
            || self.merge_equal_landing_pad(block)
    }

    fn simplify_branch(&mut self, branch: Inst) -> Outcome {
        if self.decide_by_predecessor(branch) || self.fold_into_predecessor_switch(branch) {
            return Outcome::Again;
        }
        if self.turn_chain_into_switch(branch) {
            return Outcome::Changed;
        }
        Outcome::again_if(
            self.decide_by_implication(branch)
                || self.fold_into_predecessor_branch(branch)
                || self.hoist_common_code(branch)
                || self.speculate_then_block(branch)
                || self.thread_known_conditions(branch)
                || self.share_deoptimization(branch)
                || self.merge_with_predecessor_branch(branch)
                || self.merge_conditional_stores(branch)
                || self.merge_mirrored_branches(branch),
        )
    }

    fn view(&self) -> Query<'_> {
        Query::new(self.ctx, self.f)
    }

    fn query(&self, at: Inst) -> Query<'_> {
        Query::new(self.ctx, self.f).at(at)
    }

    fn before(&mut self, inst: Inst) -> Builder<'_> {
        Builder::before(self.ctx, self.f, inst)
    }

    fn erase_block(&mut self, block: Block) {
        erase_blocks(self.ctx, self.f, &[block], TrivialPhis::Fold);
    }

    /// Where a block goes, if it ends in an unconditional branch.
    fn jump_target(&self, block: Block) -> Option<Block> {
        self.f.single_successor(block).filter(|_| self.f.op(self.f.terminator(block)) == Op::Br)
    }

    /// The conditional branch that ends a block.
    fn branch_of(&self, block: Block) -> Option<Inst> {
        Some(self.f.terminator(block)).filter(|&inst| self.f.op(inst) == Op::CondBr)
    }

    /// Whether the block has nothing but its terminator.
    fn is_bare(&self, block: Block) -> bool {
        self.f.first_inst(block) == self.f.last_inst(block)
    }

    /// All but the terminator.
    fn body(&self, block: Block) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.f.insts(block).filter(|&inst| !self.f.op(inst).is_terminator())
    }

    fn is_defined_in(&self, value: Value, block: Block) -> bool {
        value.as_inst().is_some_and(|inst| self.f.block_of(inst) == block)
    }

    fn incoming(&self, phi: Inst, from: Block) -> Value {
        self.f.incoming_value(phi, from).expect("a phi has each predecessor")
    }

    fn is_crowded(&self, block: Block) -> bool {
        self.f.phis(block).next().is_some_and(|phi| self.f.operands(phi).len() > MAX_PHI_LENGTH)
    }

    /// Whether the phis of `target` take the same from two blocks.
    fn phis_agree(&self, target: Block, a: Block, b: Block) -> bool {
        self.f.phis(target).all(|phi| self.f.incoming_value(phi, a) == self.f.incoming_value(phi, b))
    }

    /// The successors of both blocks whose phis tell the two apart.
    fn conflicts(&self, a: Block, b: Block) -> Vec<Block> {
        let mut shared = distinct(self.f.successors(b));
        shared.retain(|&mut target| self.f.successors(a).any(|own| own == target) && !self.phis_agree(target, a, b));
        shared.into_vec()
    }
}
