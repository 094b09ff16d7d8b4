//! `gvn`: global value numbering.
//!
//! The blocks are visited in reverse post-order. Instructions that compute the same get one number ([`numbering`]), and
//! each is replaced by the *leader* of its number that dominates it ([`leaders`]). Branches and assumptions tell which
//! further values are equal ([`equality`]). A load is replaced by what the accesses before it show of memory
//! ([`dependence`], [`accesses`], [`available`]), with phis if need be. Where only one path lacks a value, it is
//! computed there too, which is partial redundancy elimination ([`load`], [`pre`]).

mod accesses;
mod address;
mod available;
mod dependence;
mod equality;
mod leaders;
mod load;
mod numbering;
mod pre;

use cranelift_entity::EntitySet;
use rir_analysis::alias::Aliasing;
use rir_analysis::effects::{always_continues, is_trivially_dead};
use rir_analysis::tags::TypeMemo;
use rir_analysis::{BitsMemo, Query};
use rir_ir::{Block, Context, DomTree, Flags, Function, Inst, Intrinsic, Loops, Op, Type, Value};
use rir_transform::blocks::merge_into_predecessor;
use rir_transform::dead::{erase, replace_and_erase};
use rir_transform::facts::{Kept, is_same_operation, merge, merge_metadata};
use rir_transform::pass::{Env, Pass, PassResult, find_loops};
use rir_transform::split::insert_on_edge;
use rustc_hash::FxHashMap;

use accesses::Accesses;
use dependence::Allowance;
use leaders::Leaders;
use numbering::Numbering;

pub const PASS: Pass = Pass {
    parameters: &["pre", "load-pre", "split-backedge-load-pre", "memdep"],
    options: &[
        "enable-pre",
        "enable-load-pre",
        "enable-load-in-loop-pre",
        "enable-split-backedge-in-load-pre",
        "enable-gvn-memdep",
    ],
    ..Pass::new("gvn", "Reuses values and loads, also where only some paths have them, and uses known equalities", run)
};

/// How often the function is gone over while that changes something, for each of the two phases.
const MAX_ROUNDS: usize = 10;
/// The edges into a block that has more than this many are left alone: finding each in its phis is linear.
const MAX_PREDECESSORS: usize = 256;

#[derive(Clone, Copy)]
struct Options {
    pre: bool,
    loads: bool,
    load_pre: bool,
    load_pre_in_loops: bool,
    split_back_edges: bool,
}

impl Options {
    fn new(env: &Env) -> Self {
        let switch = |parameter, option| env.parameters.switch(parameter).or(env.options.switch(option));
        let pre = switch("pre", "enable-pre") != Some(false);
        Self {
            pre,
            loads: switch("memdep", "enable-gvn-memdep") != Some(false),
            load_pre: pre && switch("load-pre", "enable-load-pre") != Some(false),
            load_pre_in_loops: env.options.switch("enable-load-in-loop-pre") != Some(false),
            split_back_edges: switch("split-backedge-load-pre", "enable-split-backedge-in-load-pre") == Some(true),
        }
    }
}

/// One round over the function.
struct Gvn<'a> {
    ctx: &'a Context,
    f: &'a mut Function,
    options: Options,
    dom: DomTree,
    loops: Loops,
    /// The place of each block in the reverse post-order. One that is put on an edge has that of the edge's source.
    rank: FxHashMap<Block, usize>,
    numbering: Numbering,
    leaders: Leaders,
    /// The blocks that only the untaken sides of constant branches lead to.
    dead: &'a mut EntitySet<Block>,
    allowance: &'a Allowance,
    types: &'a TypeMemo,
    bits: &'a BitsMemo,
    accesses: &'a Accesses,
    has_changed: bool,
}

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let (ctx, options, mut dead) = (env.ctx, Options::new(env), EntitySet::new());
    for block in f.reverse_post_order().into_iter().chain(f.blocks().collect::<Vec<_>>()) {
        if f.is_block_placed(block) && f.successors(block).all(|next| !is_wide(f, next)) {
            merge_into_predecessor(ctx, f, block);
        }
    }
    let allowance = &Allowance::new();
    let (types, bits, accesses) = (&TypeMemo::default(), &BitsMemo::default(), &Accesses::default());
    for round in 1..=MAX_ROUNDS {
        let (dom, order) = (DomTree::new(f), f.reverse_post_order());
        let (loops, rank) = (find_loops(f, &dom)?, order.iter().copied().zip(0..).collect());
        let (numbering, leaders) = (Numbering::with_capacity(f.all_insts().count()), Leaders::default());
        let mut gvn = Gvn {
            ctx,
            f,
            options,
            dom,
            loops,
            rank,
            numbering,
            leaders,
            dead: &mut dead,
            allowance,
            types,
            bits,
            accesses,
            has_changed: false,
        };
        for block in order {
            env.cancel.check()?;
            gvn.visit_block(block);
        }
        if !gvn.has_changed || round == MAX_ROUNDS {
            for _ in 0..if options.pre { MAX_ROUNDS } else { 0 } {
                env.cancel.check()?;
                if !gvn.eliminate_partial_redundancies() {
                    break;
                }
            }
            break;
        }
    }
    Ok(())
}

fn is_wide(f: &Function, block: Block) -> bool {
    f.predecessors(block).nth(MAX_PREDECESSORS).is_some()
}

impl Gvn<'_> {
    fn query(&self) -> Query<'_> {
        Query::new(self.ctx, self.f).with_dom(&self.dom).remembering(self.bits)
    }

    fn aliasing(&self) -> Aliasing<'_> {
        Aliasing::new(self.ctx, self.f).minding_order().remembering(self.types)
    }

    fn visit_block(&mut self, block: Block) {
        if self.dead.contains(block) {
            return;
        }
        self.merge_equal_phis(block);
        for inst in self.f.insts(block).collect::<Vec<_>>() {
            if self.f.is_placed(inst) && !self.simplify(inst) {
                self.visit(inst);
            }
        }
    }

    fn merge_equal_phis(&mut self, block: Block) {
        if self.f.phis(block).nth(1).is_none() {
            return;
        }
        let mut seen = FxHashMap::default();
        for phi in self.f.phis(block).collect::<Vec<_>>() {
            let first = *seen.entry((self.f.incoming(phi).collect::<Vec<_>>(), self.f.ty(phi))).or_insert(phi);
            if first != phi {
                self.reuse(phi, first.into());
            }
        }
    }

    /// Tells whether nothing is left to do for the instruction.
    fn simplify(&mut self, inst: Inst) -> bool {
        let Some(simpler) = self.query().simplify_inst(inst) else { return false };
        let was_used = self.f.has_uses(inst);
        self.f.replace_all_uses(inst, simpler);
        let is_dead = is_trivially_dead(self.ctx, self.f, inst);
        if is_dead {
            erase(self.ctx, self.f, inst);
        }
        self.has_changed |= was_used || is_dead;
        was_used || is_dead
    }

    fn visit(&mut self, inst: Inst) {
        match self.f.op(inst) {
            Op::CondBr | Op::Switch => self.visit_branch(inst),
            _ if self.f.intrinsic(self.ctx, inst) == Some(Intrinsic::Assume) => self.visit_assumption(inst),
            Op::Load(_) if self.options.loads && self.eliminate_load(inst).is_some() => self.has_changed = true,
            _ if self.f.ty(inst) == Type::VOID => {}
            _ => {
                let (number, block) = (self.number_inst(inst), self.f.block_of(inst));
                let stands_alone = self.f.op(inst).is_terminator() || matches!(self.f.op(inst), Op::Phi | Op::Load(_));
                match self.leader(number, block).filter(|&leader| !stands_alone && self.can_stand_for(leader, inst)) {
                    Some(leader) => self.reuse(inst, leader),
                    None => self.leaders.add(&self.dom, number, inst.into(), block),
                }
            }
        }
    }

    /// Calls of one number may still differ in attributes that cannot be reconciled.
    fn can_stand_for(&self, leader: Value, inst: Inst) -> bool {
        let calls =
            leader.as_inst().filter(|&it| matches!((self.f.op(it), self.f.op(inst)), (Op::Call(_), Op::Call(_))));
        leader != inst.into() && calls.is_none_or(|call| is_same_operation(self.ctx, self.f, call, inst))
    }

    fn reuse(&mut self, inst: Inst, leader: Value) {
        self.weaken(leader, inst);
        replace_and_erase(self.ctx, self.f, inst, leader);
        self.has_changed = true;
    }

    /// Makes `leader` promise no more than `inst` does.
    fn weaken(&mut self, leader: Value, inst: Inst) {
        let (ctx, f, Some(leader)) = (self.ctx, &mut *self.f, leader.as_inst()) else { return };
        match (f.op(leader), f.op(inst)) {
            // A phi of this number stands for its operands.
            (Op::Phi, op) if op != Op::Phi => self.numbering.weaken_merged(f, leader, f.flags(inst)),
            // Other steps to the same address may leave the object where these do not.
            (Op::Gep(_), _) if f.operands(leader).len() > 2 && !is_same_operation(ctx, f, leader, inst) => {
                let only_advances =
                    |&index: &Value| index.as_const().and_then(|it| ctx.as_int(it)).is_some_and(|it| !it.is_negative());
                let is_monotonic = f.operands(leader)[1..].iter().all(only_advances);
                f.set_flags(leader, if is_monotonic { f.flags(leader) & f.flags(inst) } else { Flags::empty() });
            }
            (Op::Load(_), _) => merge_metadata(ctx, f, leader, inst, Kept::InPlace),
            _ => merge(ctx, f, leader, inst, Kept::InPlace),
        }
    }

    /// Puts a block on the first edge between two blocks.
    fn split_edge(&mut self, from: Block, to: Block) -> Option<Block> {
        let end = Some(self.f.terminator(from)).filter(|_| !is_wide(self.f, to))?;
        let index = self.f.operands(end).iter().position(|&operand| operand == to.into())?;
        let middle = insert_on_edge(self.ctx, self.f, end, index)?;
        self.dom.add_leaf(middle, from);
        self.loops.add_block(middle, self.loops.common_loop(to, from));
        self.rank.extend(self.rank.get(&from).map(|&rank| (middle, rank)));
        self.has_changed = true;
        Some(middle)
    }

    /// Whether the start of its block may not lead to an instruction. In a long block that is taken to be so.
    fn may_be_skipped(&self, inst: Inst) -> bool {
        const MAX_DISTANCE: usize = 256;
        let mut earlier = std::iter::successors(self.f.prev_inst(inst), |&it| self.f.prev_inst(it)).enumerate();
        earlier.any(|(distance, other)| distance == MAX_DISTANCE || !always_continues(self.ctx, self.f, other))
    }
}
