//! Edits of the graph that keep the loops up to date.

use cranelift_entity::EntitySet;
use rir_analysis::Query;
use rir_analysis::effects::has_side_effects;
use rir_ir::{Block, Context, DomTree, Function, Inst, Intrinsic, Loop, Loops, MdKind, Value};
use rir_tool::{Cancel, Cancelled};
use rir_transform::blocks::TrivialPhis;
use rir_transform::pass::{Env, PassError, find_loops};
use rir_transform::split::{split_block, split_predecessors, suffixed};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct LoopEditor<'a> {
    pub ctx: &'a Context,
    pub f: &'a mut Function,
    pub loops: Loops,
    pub cancel: &'a Cancel,
}

/// Whether every edge leads to a later block. That shows, without a dominator tree, that most functions have no loop.
fn only_branches_forward(f: &Function) -> bool {
    let mut passed = EntitySet::with_capacity(f.block_capacity());
    f.blocks().all(|block| passed.insert(block) && f.successors(block).all(|next| !passed.contains(next)))
}

impl<'a> LoopEditor<'a> {
    pub fn new<'e: 'a>(f: &'a mut Function, env: &Env<'e>) -> Result<Self, PassError> {
        let loops = if only_branches_forward(f) { Loops::default() } else { find_loops(f, &DomTree::new(f))? };
        Ok(Self { ctx: env.ctx, loops, f, cancel: env.cancel })
    }

    /// With `loop-simplify` and `lcssa` done, as every loop pass expects.
    pub fn canonical<'e: 'a>(f: &'a mut Function, env: &Env<'e>) -> Result<Self, PassError> {
        let mut editor = Self::new(f, env)?;
        editor.simplify_all(env)?;
        editor.close_all()?;
        Ok(editor)
    }

    pub fn query(&self) -> Query<'_> {
        Query::new(self.ctx, self.f)
    }

    /// The instructions of the loop, those of inner loops too.
    pub fn insts(&self, own: Loop) -> impl Iterator<Item = Inst> + '_ {
        self.loops.blocks(own).flat_map(|block| self.f.insts(block))
    }

    /// All loops, in the order in which a pass visits them.
    pub fn innermost_first(&self) -> Vec<Loop> {
        self.loops.nests(self.loops.children(None)).into_iter().rev().collect()
    }

    /// The blocks of the loop, each before its successors but for back edges.
    pub fn reverse_post_order(&self, own: Loop) -> Vec<Block> {
        let header = self.loops.header(own);
        let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([header]));
        let mut path = vec![(header, self.f.successors(header))];
        while let Some((block, rest)) = path.last_mut() {
            match rest.find(|&to| self.loops.contains(own, to) && seen.insert(to)) {
                Some(next) => path.push((next, self.f.successors(next))),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    pub fn has_invariant_operands(&self, own: Loop, inst: Inst) -> bool {
        self.f.operands(inst).iter().all(|&operand| self.loops.is_invariant(self.f, own, operand))
    }

    /// Whether LCSSA form lets `block` use a value as it is.
    pub fn is_in_reach(&self, value: Value, block: Block) -> bool {
        let home = value.as_inst().and_then(|inst| self.loops.loop_of(self.f.block_of(inst)));
        home.is_none_or(|home| self.loops.contains(home, block))
    }

    /// The loop's calls of `llvm.assume`, and all that serves only them: no code is made for it.
    pub fn assumption_code(&self, own: Loop) -> FxHashSet<Inst> {
        let (ctx, f) = (self.ctx, &*self.f);
        let mut pending: Vec<Inst> =
            self.insts(own).filter(|&it| f.intrinsic(ctx, it) == Some(Intrinsic::Assume)).collect();
        let mut found: FxHashSet<Inst> = pending.iter().copied().collect();
        while let Some(user) = pending.pop() {
            for inst in f.operands(user).iter().filter_map(|operand| operand.as_inst()) {
                let is_pure = !has_side_effects(ctx, f, inst) && !f.op(inst).is_terminator();
                if is_pure && f.users(inst).all(|other| found.contains(&other)) && found.insert(inst) {
                    pending.push(inst);
                }
            }
        }
        found
    }

    /// Moves `first` and all that follows it to a new block, which is returned.
    pub fn split_before(&mut self, first: Inst) -> Block {
        let head = self.f.block_of(first);
        let tail = split_block(self.ctx, self.f, first, suffixed(self.ctx, self.f, head, ".split"));
        self.loops.add_block(tail, self.loops.loop_of(head));
        tail
    }

    /// Leaves only the phis and any landing pad in `block`. Returns the new block with the rest.
    pub fn split_after_phis(&mut self, block: Block) -> Block {
        self.split_before(self.f.first_insertion_point(block).expect("the block is no catchswitch"))
    }

    /// Makes `preds` reach `block` through a new block, which is returned; see [`split_predecessors`].
    pub fn gather(&mut self, block: Block, preds: &[Block], suffix: &str, trivial: TrivialPhis) -> Option<Block> {
        let headed = self.loops.loop_of(block).filter(|&own| self.loops.header(own) == block);
        let latch = headed.and_then(|own| self.loops.latch(self.f, own)).filter(|latch| preds.contains(latch));
        let gathering = split_predecessors(self.ctx, self.f, block, preds, suffix, trivial)?;
        // A landing pad gets a second block, for its other predecessors.
        for new in std::iter::once(gathering).chain(self.f.next_block(gathering).filter(|&next| next != block)) {
            let homes = self.f.predecessors(new).map(|from| self.loops.common_loop(block, from));
            self.loops.add_block(new, self.loops.innermost_of(homes));
        }
        if let Some(latch) = latch {
            self.pass_on_id(latch, gathering);
        }
        Some(gathering)
    }

    /// Moves a loop's `!llvm.loop` to its new latch. The old one keeps it if it is an inner loop's latch too.
    fn pass_on_id(&mut self, old: Block, new: Block) {
        let old_end = self.f.terminator(old);
        self.f.copy_metadata(old_end, self.f.terminator(new), &[MdKind::LOOP]);
        if self.loops.loop_of(old).and_then(|inner| self.loops.latch(self.f, inner)) != Some(old) {
            self.f.set_metadata(old_end, MdKind::LOOP, None);
        }
    }

    /// Gives the loop exits of its own where it shares them.
    pub fn dedicate_exits(&mut self, own: Loop, trivial: TrivialPhis) {
        /// An exit with more edges than this may be shared by as many loops, so its list is not searched.
        const MAX_SEARCHED: usize = 256;
        let mut sources = FxHashMap::<Block, Vec<Block>>::default();
        self.loops.exit_edges(self.f, own).for_each(|(from, to)| sources.entry(to).or_default().push(from));
        for exit in self.loops.exits(self.f, own) {
            if self.loops.is_dedicated(self.f, own, exit) {
                continue;
            }
            let preds = match self.f.predecessors(exit).nth(MAX_SEARCHED) {
                Some(_) => sources.remove(&exit).unwrap_or_default(),
                None => self.f.predecessors(exit).filter(|&from| self.loops.contains(own, from)).collect(),
            };
            self.gather(exit, &preds, ".loopexit", trivial);
        }
    }

    /// Restores LCSSA form and dedicated exits for a loop that has lost blocks.
    pub fn repair(&mut self, own: Loop) -> Result<(), Cancelled> {
        self.close(own)?;
        self.dedicate_exits(own, TrivialPhis::Keep);
        Ok(())
    }
}
