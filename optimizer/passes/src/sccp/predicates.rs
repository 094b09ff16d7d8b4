//! Gives a value a new name wherever a condition on it is known, so that a sparse analysis can know more there.
//!
//! The name is a copy, written as a `bitcast` to the same type, that stands before the branch or after the assumption.
//! One walk of the dominator tree makes the copies and points the uses at the innermost.

use indexmap::IndexMap;
use rir_analysis::Query;
use rir_analysis::pattern::Matcher;
use rir_ir::{BinOp, Block, CastOp, Context, DomTree, Flags, Function, Inst, IntPred, Intrinsic, Op, Position, Value};
use rir_transform::dead::replace_and_erase;
use rir_transform::terminators::branch_targets;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::scoped_map::ScopedMap;

/// How many parts of one condition are looked at.
const MAX_PARTS: usize = 8;

/// The copied value stands in `pred` to `other`.
#[derive(Clone, Copy)]
pub struct Constraint {
    pub pred: IntPred,
    pub other: Value,
}

/// An original value, and what is known of it.
type Fact = (Value, Constraint);
/// Originals with their copies. A later one hides an earlier.
type Renaming = Vec<(Value, Value)>;

#[derive(Default)]
pub struct Predicates {
    pub copies: IndexMap<Inst, Constraint, FxBuildHasher>,
    originals: FxHashMap<Value, Value>,
    names: ScopedMap<Value, Value>,
}

impl Predicates {
    pub fn insert(ctx: &Context, f: &mut Function) -> Self {
        let dom = DomTree::new(f);
        let mut this = Self::default();
        let mut phi_operands = FxHashMap::<Block, Vec<(Inst, usize)>>::default();
        for phi in f.blocks().flat_map(|block| f.phis(block)) {
            for (index, &from) in f.phi_blocks(phi).iter().enumerate() {
                phi_operands.entry(from).or_default().push((phi, index));
            }
        }
        let mut on_entry = FxHashMap::<Block, Renaming>::default();
        for block in dom.pre_order() {
            this.names.enter(dom.depth(block));
            this.adopt(on_entry.remove(&block).unwrap_or_default());
            this.rename_block(ctx, f, block);
            let end = Position::Before(f.terminator(block));
            let on_edge: FxHashMap<Block, Renaming> =
                edge_facts(ctx, f, block).into_iter().map(|(to, facts)| (to, this.copy(ctx, f, end, facts))).collect();
            for (phi, index) in phi_operands.remove(&block).unwrap_or_default() {
                let value = f.operand(phi, index);
                let copy = on_edge.get(&f.block_of(phi)).and_then(|renaming| latest(renaming, value));
                if let Some(name) = copy.or_else(|| this.names.get(&value)) {
                    f.set_operand(phi, index, name);
                }
            }
            on_entry.extend(on_edge.into_iter().filter(|&(to, _)| f.single_predecessor(to).is_some()));
        }
        this
    }

    pub fn remove(self, ctx: &Context, f: &mut Function) {
        // Each goes straight to its original, so that no use moves twice.
        for copy in self.copies.into_keys() {
            if f.is_placed(copy) {
                replace_and_erase(ctx, f, copy, f.operand(copy, 0));
            }
        }
    }

    fn adopt(&mut self, renaming: Renaming) {
        renaming.into_iter().for_each(|(original, copy)| self.names.insert(original, copy));
    }

    fn rename_block(&mut self, ctx: &Context, f: &mut Function, block: Block) {
        let mut rest = f.first_non_phi(block);
        while let Some(inst) = rest {
            // This passes over the copies that are about to be put after an assumption.
            rest = f.next_inst(inst);
            for index in 0..f.operands(inst).len() {
                if let Some(name) = self.names.get(&f.operand(inst, index)) {
                    f.set_operand(inst, index, name);
                }
            }
            if let (Some(Intrinsic::Assume), Some(next)) = (f.intrinsic(ctx, inst), f.next_inst(inst)) {
                let facts = condition_facts(Query::new(ctx, f), f.operand(inst, 0), true);
                let renaming = self.copy(ctx, f, Position::Before(next), facts);
                self.adopt(renaming);
            }
        }
    }

    fn copy(&mut self, ctx: &Context, f: &mut Function, at: Position, facts: Vec<Fact>) -> Renaming {
        let mut renaming = Renaming::new();
        for (value, constraint) in facts {
            let original = self.originals.get(&value).copied().unwrap_or(value);
            if original.is_const() || f.has_one_use(original) && value == original {
                continue;
            }
            let source = latest(&renaming, original).or_else(|| self.names.get(&original)).unwrap_or(original);
            let copy = f.insert(at, Op::Cast(CastOp::BitCast), f.type_of(ctx, source), &[source]);
            self.copies.insert(copy, constraint);
            self.originals.insert(copy.into(), original);
            renaming.push((original, copy.into()));
        }
        renaming
    }
}

fn latest(renaming: &Renaming, original: Value) -> Option<Value> {
    renaming.iter().rev().find(|entry| entry.0 == original).map(|entry| entry.1)
}

/// What holds on the way to each successor that only one edge of `block` leads to.
fn edge_facts(ctx: &Context, f: &Function, block: Block) -> Vec<(Block, Vec<Fact>)> {
    let end = f.terminator(block);
    let mut edges = FxHashMap::<Block, u32>::default();
    f.successors(block).for_each(|to| *edges.entry(to).or_default() += 1);
    let is_telling = |to: Block| to != block && edges[&to] == 1;
    match f.op(end) {
        Op::CondBr => (branch_targets(f, end).into_iter().zip([true, false]))
            .filter(|&(to, _)| is_telling(to))
            .map(|(to, truth)| (to, condition_facts(Query::new(ctx, f), f.operand(end, 0), truth)))
            .collect(),
        Op::Switch => (f.switch_cases(end).filter(|&(_, to)| is_telling(to)))
            .map(|(case, to)| (to, vec![(f.operand(end, 0), Constraint { pred: IntPred::Eq, other: case.into() })]))
            .collect(),
        _ => Vec::new(),
    }
}

fn condition_facts(q: Query, condition: Value, truth: bool) -> Vec<Fact> {
    let (mut facts, mut seen, mut pending) = (Vec::new(), Vec::new(), vec![condition]);
    while let Some(part) = pending.pop().filter(|_| seen.len() < MAX_PARTS) {
        if seen.contains(&part) {
            continue;
        }
        seen.push(part);
        if let Some((left, right)) = q.as_logical(part, if truth { BinOp::And } else { BinOp::Or }) {
            pending.extend([right, left]);
        }
        facts.push((part, Constraint { pred: IntPred::Eq, other: q.ctx.bool(truth).into() }));
        if let Some((pred, left, right)) = q.as_icmp(part).filter(|&(_, left, right)| left != right) {
            let pred = if truth { pred } else { pred.inverse() };
            facts.push((left, Constraint { pred, other: right }));
            facts.push((right, Constraint { pred: pred.swapped(), other: left }));
        } else if let Some(wide) = q.as_cast(part, CastOp::Trunc)
            && part.as_inst().is_some_and(|inst| q.f.flags(inst).contains(Flags::NUW))
        {
            let pred = if truth { IntPred::Ne } else { IntPred::Eq };
            facts.push((wide, Constraint { pred, other: q.ctx.zero(q.f.type_of(q.ctx, wide)).into() }));
        }
    }
    facts
}
