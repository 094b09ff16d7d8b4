//! Unswitching with copies: the test moves before the loop, and picks a copy in which it is decided.

use rir_ir::{Block, Inst, Loop, MdKind, Op, Position, Value};
use rir_tool::Cancelled;
use rir_transform::blocks::{TrivialPhis, distinct, remove_predecessor};
use rir_transform::builder::Builder;
use rir_transform::dead::replace_and_erase;
use rir_transform::profile::set_weights;
use rir_transform::split::insert_if_then;
use rir_transform::terminators::{branch_targets, swap_targets};
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{Candidate, Known};
use super::copy::{LoopCopy, Original};
use super::{LoopEditor, Options};

/// How many blocks beyond a copy of the loop may learn the value of the condition.
const MAX_BEYOND: usize = 128;
/// The weights of a guard that holds, and that fails.
const GUARD_WEIGHTS: [u64; 2] = [(1 << 20) - 1, 1];

impl LoopEditor<'_> {
    /// Returns the new loops that have the parent that `own` had.
    pub(super) fn unswitch_candidate(
        &mut self,
        own: Loop,
        Candidate { test, known }: Candidate,
        options: &Options,
    ) -> Result<Vec<Loop>, Cancelled> {
        let is_select = self.f.op(test) == Op::Select;
        let (test, known) = match known {
            Known::Implied(injection) => (self.inject(own, test, injection), Known::Whole),
            _ if is_select => (self.branch_for_select(own, test), known),
            _ if self.is_guard(test) => (self.branch_for_guard(own, test, options)?, known),
            _ => (test, known),
        };
        let (condition, testing) = (self.condition(test), self.f.block_of(test));
        let always_runs = self.always_runs(own, test);
        let owners = self.owners(&self.loops.dominators(self.f, own), testing);
        let (gate, preheader) = self.split_preheader(own);
        // A select on poison is not undefined, and nor is a branch that never runs.
        let must_freeze = (is_select || options.freeze && !always_runs) && !self.is_defined_at(condition, gate);
        let (blocks, exits) = (self.loops.blocks(own).collect(), self.loops.exits(self.f, own));
        let parent = self.loops.parent(own);
        let mut original = Original { own, testing, preheader, blocks, exits, owners, joins: Vec::new() };

        let is_branch = self.f.op(test) == Op::CondBr;
        let truth = known.one_sided().unwrap_or(true);
        let outcomes = match is_branch {
            true => vec![branch_targets(self.f, test)[usize::from(!truth)]],
            false => distinct(self.f.successors(testing))[1..].to_vec(),
        };
        let mut copies = Vec::new();
        for &outcome in &outcomes {
            self.cancel.check()?;
            copies.push(self.copy_loop(&mut original, outcome));
        }
        if options.drop_implicit_checks || !always_runs {
            self.f.set_metadata(test, MdKind::MAKE_IMPLICIT, None);
        }

        let end = self.f.terminator(gate);
        let decided = match known {
            Known::Whole | Known::Implied(_) => {
                let tested = if must_freeze { self.freeze_before(condition, end) } else { condition };
                let entries = outcomes.into_iter().zip(copies.iter().map(|copy| copy.preheader)).collect();
                self.move_test(test, tested, end, &entries);
                Vec::from_iter(is_branch.then_some(condition))
            }
            Known::Parts { parts, truth } => {
                let is_defined = |editor: &Self, part| {
                    !options.freeze || editor.is_defined_at(part, gate) || editor.is_always_tested(own, part)
                };
                let combined = self.combine_parts(&parts, truth, end, is_defined);
                let branch = self.branch_if(end, combined, truth, copies[0].preheader);
                self.weigh_part(branch, test, truth, options);
                parts
            }
            Known::Stable { chain, truth } => {
                let first = self.copy_chain(&chain, end);
                let first = if must_freeze { self.freeze_before(first, end) } else { first };
                let branch = self.branch_if(end, first, truth, copies[0].preheader);
                self.weigh_as(branch, options.estimate_profile.then_some(test));
                Vec::new()
            }
        };
        self.erase_dead_blocks(&original, &copies, gate);
        self.spread_outcome(&original, &copies[0], &decided, truth);

        let new_loops = self.refit_all(&original, &copies);
        let outer = self.disturbed_loops(parent, &original, &copies);
        for &changed in new_loops.iter().chain([&own]).chain(&outer) {
            if self.loops.size(changed) > 0 {
                self.repair(changed)?;
            }
        }
        Ok(new_loops.into_iter().filter(|&new| self.loops.parent(new) == parent).collect())
    }

    /// Those of `parent` and the loops around it that have lost blocks, or whose exits have changed.
    fn disturbed_loops(&self, parent: Option<Loop>, original: &Original, copies: &[LoopCopy]) -> Vec<Loop> {
        let copied = copies.iter().flat_map(|copy| original.blocks_in(copy));
        let blocks: Vec<Block> = original.blocks.iter().chain(&original.exits).copied().chain(copied).collect();
        let holds = |around: Loop, block: Block| !self.f.is_block_placed(block) || self.loops.contains(around, block);
        self.loops.ancestors(parent).take_while(|&around| !blocks.iter().all(|&block| holds(around, block))).collect()
    }

    /// Puts `test` in place of the jump `end`, where it goes to the preheader that `entries` has
    /// for each successor. The loop itself keeps the successor that has none.
    fn move_test(&mut self, test: Inst, condition: Value, end: Inst, entries: &FxHashMap<Block, Block>) {
        let (ctx, block, preheader) = (self.ctx, self.f.block_of(test), self.f.operand(end, 0));
        let mut successors: Vec<Block> = self.f.successors(block).collect();
        let index = successors.iter().position(|next| !entries.contains_key(next)).expect("one outcome has no copy");
        let kept = successors.remove(index);
        Builder::before(ctx, self.f, test).br(kept);
        successors.into_iter().for_each(|next| remove_predecessor(ctx, self.f, next, block, TrivialPhis::Keep));
        self.f.place(test, Position::Before(end));
        self.f.erase(ctx, end);
        self.f.set_metadata(test, MdKind::DBG, None);
        self.f.set_operand(test, 0, condition);
        for index in 1..self.f.operands(test).len() {
            if let Some(next) = self.f.operand(test, index).as_block() {
                self.f.set_operand(test, index, entries.get(&next).map_or(preheader, |&entry| entry.into()));
            }
        }
    }

    /// None of `values` is `truth` in the original. In the copy one is, which tells only if there is just one.
    fn spread_outcome(&mut self, original: &Original, copy: &LoopCopy, values: &[Value], truth: bool) {
        let kept = self.dominated_by(original.preheader, original.blocks.iter().chain(&original.exits).copied());
        values.iter().for_each(|&value| self.assume_in(&kept, value, !truth));
        if let [value] = *values {
            self.assume_in(&self.dominated_by(copy.preheader, original.blocks_in(copy)), value, truth);
        }
    }

    /// Those of `body` that are left, and some blocks after them that only `preheader` leads to.
    fn dominated_by(&self, preheader: Block, body: impl Iterator<Item = Block>) -> Vec<Block> {
        let mut blocks: Vec<Block> = body.filter(|&block| self.f.is_block_placed(block)).collect();
        let mut inside: FxHashSet<Block> = blocks.iter().copied().chain([preheader]).collect();
        let (body_size, mut next) = (blocks.len(), 0);
        while next < blocks.len() && blocks.len() < body_size + MAX_BEYOND {
            blocks.extend(self.f.successors(blocks[next]).filter(|&block| inside.insert(block)));
            next += 1;
        }
        let is_entry = |&block: &Block| {
            self.f.predecessors(block).any(|from| !inside.contains(&from) && self.loops.is_reachable(from))
        };
        let mut shared: Vec<Block> = blocks[body_size..].iter().copied().filter(is_entry).collect();
        inside.remove(&preheader);
        while let Some(block) = shared.pop() {
            if inside.remove(&block) {
                shared.extend(self.f.successors(block));
            }
        }
        blocks.retain(|block| inside.contains(block));
        blocks
    }

    /// Works out what is left of the loop and its copies. Returns the copies that are loops, and
    /// the inner loops that have come out of any.
    fn refit_all(&mut self, original: &Original, copies: &[LoopCopy]) -> Vec<Loop> {
        let (mut new_loops, mut places) = (Vec::new(), FxHashMap::default());
        for (index, copy) in copies.iter().enumerate() {
            let left = self.loops.refit(self.f, copy.own, copy.preheader);
            new_loops.extend((self.loops.size(copy.own) > 0).then_some(copy.own).into_iter().chain(left));
            places.insert(copy.preheader, 2 * index + 1);
            for block in original.blocks_in(copy) {
                places.insert(block, 2 * index + 1 + usize::from(!self.loops.contains(copy.own, block)));
            }
        }
        // LLVM's order in the outer loops: the joins, then of each copy the loop, then the rest.
        self.loops.sort_since(original.preheader, |block| places.get(&block).copied().unwrap_or(0));
        new_loops.extend(self.loops.refit(self.f, original.own, original.preheader));
        new_loops
    }

    /// Makes `if condition { then }` before `inst`. Returns the branch, `then`, and the block of `inst`.
    fn branch_before(&mut self, inst: Inst) -> (Inst, Block, Block) {
        let head = self.f.block_of(inst);
        let (then, tail) = insert_if_then(self.ctx, self.f, self.f.operand(inst, 0), inst);
        let branch = self.f.terminator(head);
        self.weigh_as(branch, Some(inst));
        (branch, then, tail)
    }

    fn branch_for_select(&mut self, own: Loop, select: Inst) -> Inst {
        let (branch, then, tail) = self.branch_before(select);
        [then, tail].into_iter().for_each(|block| self.loops.add_block(block, Some(own)));
        let incoming = [(self.f.operand(select, 1), then), (self.f.operand(select, 2), self.f.block_of(branch))];
        let ty = self.f.ty(select);
        let phi = Builder::before(self.ctx, self.f, select).name("unswitched.select").phi(ty, incoming);
        replace_and_erase(self.ctx, self.f, select, phi);
        branch
    }

    /// The guard moves to a new exit, where it always fails.
    fn branch_for_guard(&mut self, own: Loop, guard: Inst, options: &Options) -> Result<Inst, Cancelled> {
        let ctx = self.ctx;
        let (branch, failing, tail) = self.branch_before(guard);
        swap_targets(ctx, self.f, branch);
        if options.estimate_profile {
            set_weights(ctx, self.f, branch, &GUARD_WEIGHTS);
        }
        self.f.set_name(ctx, tail, "guarded");
        self.f.set_name(ctx, failing, "deopt");
        self.loops.add_block(tail, Some(own));
        self.f.erase(ctx, self.f.terminator(failing));
        self.f.place(guard, Position::End(failing));
        self.f.set_operand(guard, 0, ctx.bool(false));
        Builder::at_end(ctx, self.f, failing).located_as(guard).unreachable();
        self.loops.ancestors(Some(own)).collect::<Vec<_>>().into_iter().try_for_each(|around| self.close(around))?;
        Ok(branch)
    }
}
