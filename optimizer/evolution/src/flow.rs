//! What the analysis needs to know about control flow: the shapes of loops and the conditions on paths.

use std::rc::Rc;

use rir_analysis::effects::{always_continues, function_is, is_volatile, may_throw, may_write};
use rir_ir::{AttrKind, Block, Context, Function, Inst, Intrinsic, Loop, MdKind, Op, Value};
use rustc_hash::FxHashMap;

use super::Evolution;

/// How many instructions are checked to see that one leads to another.
const MAX_SCAN: usize = 32;
/// Of the loops that have ended on the way to a block, how many of the last tell why they did. In a long chain of loops
/// the earlier ones would cost most of the time, and they seldom concern the same values.
const MAX_ENDED_LOOPS: usize = 3;

/// A condition with the value that it is known to have.
pub type Fact = (Value, bool);

pub struct Shape {
    /// The only block outside the loop that jumps to the header.
    pub entering: Option<Block>,
    /// The only source of a back edge.
    pub latch: Option<Block>,
    pub exiting: Vec<Block>,
    /// No instruction in it throws or fails to return.
    pub exits_normally: bool,
    /// The program is undefined if it runs for ever.
    pub is_finite: bool,
}

/// The calls of `llvm.assume` and `llvm.experimental.guard`, by block.
pub struct Assumptions(FxHashMap<Block, Vec<Inst>>);

impl Assumptions {
    pub fn new(ctx: &Context, f: &Function) -> Self {
        let mut calls: FxHashMap<Block, Vec<Inst>> = FxHashMap::default();
        for inst in f.all_insts() {
            if matches!(f.intrinsic(ctx, inst), Some(Intrinsic::Assume | Intrinsic::Guard)) {
                calls.entry(f.block_of(inst)).or_default().push(inst);
            }
        }
        Self(calls)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The item, if all are the same.
pub fn unique<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|item| item == *first))
}

impl Evolution<'_> {
    pub fn loop_of(&self, inst: Inst) -> Option<Loop> {
        self.loops.loop_of(self.f.block_of(inst))
    }

    pub fn is_inside(&self, value: Value, of: Loop) -> bool {
        value.as_inst().is_some_and(|inst| self.loops.contains(of, self.f.block_of(inst)))
    }

    /// The loop in whose header this phi is.
    pub fn headed_loop(&self, inst: Inst) -> Option<Loop> {
        self.loop_of(inst).filter(|&of| self.f.op(inst) == Op::Phi && self.loops.header(of) == self.f.block_of(inst))
    }

    /// What a phi in the header gets from inside the loop or from outside, if that is one value.
    pub fn input(&self, phi: Inst, of: Loop, from_inside: bool) -> Option<Value> {
        let inputs = self.f.incoming(phi).filter(|&(_, from)| self.loops.contains(of, from) == from_inside);
        unique(inputs.map(|(value, _)| value))
    }

    pub fn shape(&self, of: Loop) -> Rc<Shape> {
        self.shapes.get_or(of, || {
            let (ctx, f, loops) = (self.ctx, self.f, self.loops);
            let insts = || loops.blocks(of).flat_map(|block| f.insts(block));
            let is_observable = |inst| match f.op(inst) {
                Op::Store(access) => !access.is_simple(),
                _ => may_throw(ctx, f, inst) || may_write(ctx, f, inst) || is_volatile(ctx, f, inst),
            };
            let must_progress = function_is(ctx, f, AttrKind::MustProgress) || self.is_marked_to_progress(of);
            let mut exiting: Vec<Block> = loops.exit_edges(f, of).map(|(from, _)| from).collect();
            exiting.dedup();
            Rc::new(Shape {
                entering: unique(loops.entries(f, of)),
                latch: loops.latch(f, of),
                exiting,
                exits_normally: insts().all(|inst| always_continues(ctx, f, inst)),
                is_finite: function_is(ctx, f, AttrKind::WillReturn) || must_progress && !insts().any(is_observable),
            })
        })
    }

    fn is_marked_to_progress(&self, of: Loop) -> bool {
        let (ctx, f) = (self.ctx, self.f);
        let marks = self.loops.latches(f, of).map(|latch| f.metadata(f.terminator(latch)).get(MdKind::LOOP));
        let Some(Some(mark)) = unique(marks) else { return false };
        let name = |&property| ctx.md_as_bytes((*ctx.md_items(property).first()?)?);
        ctx.md_items(mark).iter().flatten().any(|property| name(property) == Some(b"llvm.loop.mustprogress"))
    }

    /// What the branch at the end of `from` tells on the way to `to`.
    pub fn edge_fact(&self, from: Block, to: Block) -> Option<Fact> {
        let branch = self.f.terminator(from);
        let (Op::CondBr, &[condition, yes, no]) = (self.f.op(branch), self.f.operands(branch)) else { return None };
        (yes != no).then_some((condition, yes == to.into()))
    }

    /// The edge by which a block is entered, or else that by which the loop around it is.
    fn edge_into(&self, block: Block) -> Option<(Block, Block)> {
        self.f.single_predecessor(block).map(|from| (from, block)).or_else(|| {
            let of = self.loops.loop_of(block)?;
            Some((self.shape(of).entering?, self.loops.header(of)))
        })
    }

    /// Edges that were taken on any path through `edge`, from that one back.
    pub fn edges_up_from(&self, edge: Option<(Block, Block)>) -> impl Iterator<Item = (Block, Block)> {
        std::iter::successors(edge, |&(from, _)| self.edge_into(from)).take(self.limits.climb)
    }

    /// The conditions of those edges.
    pub fn facts_up_from(&self, edge: Option<(Block, Block)>) -> impl Iterator<Item = Fact> {
        let (mut ended, mut last) = (0, None);
        let is_recent = move |&(from, _): &(Block, Block)| {
            let has_ended = |&of: &Loop| edge.is_some_and(|(_, goal)| !self.loops.contains(of, goal));
            let Some(of) = self.loops.loop_of(from).filter(has_ended) else { return true };
            ended += usize::from(last.replace(of) != Some(of));
            ended <= MAX_ENDED_LOOPS
        };
        self.edges_up_from(edge).filter(is_recent).filter_map(|(from, to)| self.edge_fact(from, to))
    }

    /// The conditions of the branches that lead to a block, the nearest first.
    pub fn branches_before(&self, block: Block) -> impl Iterator<Item = Fact> {
        let first = self.edge_into(block).filter(|&(_, to)| to == block);
        self.facts_up_from(first)
    }

    /// The block, then those that dominate it.
    pub fn dominators(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.dom.idom(block)).take(self.limits.climb)
    }

    /// What has been assumed when the end of a block is reached, the latest first.
    pub fn assumed_after(&self, block: Block) -> impl Iterator<Item = Fact> {
        let blocks = self.dominators(block).take_while(|_| !self.assumptions.is_empty());
        let calls = blocks.filter_map(|block| self.assumptions.0.get(&block)).flat_map(|calls| calls.iter().rev());
        calls.take(self.limits.climb).map(|&call| (self.f.operand(call, 0), true))
    }

    pub fn assumed_before(&self, block: Block) -> impl Iterator<Item = Fact> {
        self.dom.idom(block).into_iter().flat_map(|above| self.assumed_after(above))
    }

    /// Whether `to` is certain to run once `from` has: in the same block, or in the header that follows it.
    pub fn leads_to(&self, from: Inst, to: Inst) -> bool {
        let f = self.f;
        let runs = |first: Option<Inst>, end: Option<Inst>| {
            let insts = std::iter::successors(first, |&inst| f.next_inst(inst)).take_while(|&inst| Some(inst) != end);
            insts.enumerate().all(|(count, inst)| count + 1 < MAX_SCAN && always_continues(self.ctx, f, inst))
        };
        let (source, target) = (f.block_of(from), f.block_of(to));
        if source == target {
            return (from == to || f.comes_before(from, to)) && runs(Some(from), Some(to));
        }
        let enters = |of| self.loops.header(of) == target && self.shape(of).entering == Some(source);
        self.loop_of(to).is_some_and(enters)
            && f.single_successor(source).is_some()
            && runs(Some(from), None)
            && runs(f.first_inst(target), Some(to))
    }
}
