//! `loop-rotate`: turns `while (c) body` into `if (c) do body while (c)`.
//!
//! The header is copied into the preheader, where it does the first test. The original then runs only after the latch,
//! and so becomes the latch, and the block that followed it becomes the header.

use rir_analysis::cost::cost;
use rir_analysis::effects::{call_is, function_is, has_side_effects, is_safe_to_speculate, may_access_memory};
use rir_ir::{AttrKind, BinOp, Block, CastOp, Inst, Intrinsic, Loop, MdKind, Op, Position, RecordOperand, Type, Value};
use rir_transform::blocks::{
    TrivialPhis, add_predecessor, fold_single_entry_phis, inherit_edges, merge_into_predecessor, phi_list,
    remove_predecessor,
};
use rir_transform::builder::Builder;
use rir_transform::clone::{ValueMap, clone_records};
use rir_transform::pass::{Env, Kind, Pass, PassResult};
use rir_transform::profile::{set_weights, two_weights};
use rir_transform::split::{insert_on_edge, is_critical_edge};
use rir_transform::ssa::SsaUpdater;
use rir_transform::terminators::branch_targets;

use super::LoopEditor;

pub const PASS: Pass = Pass {
    kind: Kind::Loop,
    parameters: &["header-duplication"],
    options: &["rotation-max-header-size="],
    ..Pass::new(
        "loop-rotate",
        "Moves a loop's test from its top to its bottom, and does the first before the loop",
        run,
    )
};

fn run(f: &mut rir_ir::Function, env: &mut Env) -> PassResult {
    let may_copy =
        env.parameters.switch("header-duplication") != Some(false) && !function_is(env.ctx, f, AttrKind::MinSize);
    let max_cost = if may_copy { env.options.number("rotation-max-header-size").unwrap_or(16) } else { 0 };
    let mut editor = LoopEditor::canonical(f, env)?;
    for own in editor.innermost_first() {
        env.cancel.check()?;
        let Some(latch) = editor.loops.latch(editor.f, own) else { continue };
        let id = editor.f.metadata(editor.f.terminator(latch)).get(MdKind::LOOP);
        let has_folded = editor.fold_latch(own, latch).is_some();
        let has_rotated = editor.rotate(own, has_folded, max_cost).is_some();
        if let Some(latch) = editor.loops.latch(editor.f, own).filter(|_| id.is_some() && (has_folded || has_rotated)) {
            editor.f.set_metadata(editor.f.terminator(latch), MdKind::LOOP, id);
        }
    }
    Ok(())
}

impl LoopEditor<'_> {
    fn is_exiting(&self, own: Loop, block: Block) -> bool {
        self.f.successors(block).any(|to| !self.loops.contains(own, to))
    }

    /// A latch that only steps a counter joins the test before it, which then is at the bottom without any copying.
    fn fold_latch(&mut self, own: Loop, latch: Block) -> Option<()> {
        let (f, jump) = (&*self.f, self.f.terminator(latch));
        let test = f.single_predecessor(latch).filter(|&test| self.loops.loop_of(test) == Some(own))?;
        let (branch, body) = (f.terminator(test), f.insts(latch).filter(|&inst| inst != jump).collect::<Vec<_>>());
        let is_plain = (f.op(jump), f.op(branch)) == (Op::Br, Op::CondBr) && !f.is_address_taken(latch);
        if !is_plain || !self.is_exiting(own, test) || !self.is_cheap_step(own, &body) {
            return None;
        }
        body.into_iter().for_each(|inst| self.f.place(inst, Position::Before(branch)));
        self.f.replace_operand(branch, latch, self.loops.header(own));
        inherit_edges(self.f, test, latch);
        self.loops.remove_block(latch);
        self.f.erase_block(self.ctx, latch);
        Some(())
    }

    /// Whether these are at most one step of a counter, and casts.
    fn is_cheap_step(&self, own: Loop, insts: &[Inst]) -> bool {
        use BinOp::*;
        let f = &*self.f;
        let mut steps =
            insts.iter().filter(|&&it| !matches!(f.op(it), Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt)));
        let Some(&step) = steps.next() else { return true };
        let is_simple = match f.op(step) {
            Op::Gep(_) => f.operands(step)[1..].iter().all(|index| index.is_const()),
            op => matches!(op, Op::Bin(Add | Sub | And | Or | Xor | Shl | LShr | AShr)),
        };
        // The old value would have to be kept beside the new for the other exits.
        let is_short_lived = |counter: &Value| {
            let exiting = self.loops.blocks(own).filter(|&block| self.is_exiting(own, block));
            exiting.count() == 1 || f.users(*counter).all(|user| self.loops.contains(own, f.block_of(user)))
        };
        is_simple
            && steps.next().is_none()
            && is_safe_to_speculate(self.ctx, f, step)
            && f.operands(step).iter().find(|operand| !operand.is_const()).is_some_and(is_short_lived)
    }

    fn rotate(&mut self, own: Loop, has_folded: bool, max_cost: i64) -> Option<()> {
        let (ctx, f, header) = (self.ctx, &*self.f, self.loops.header(own));
        let (latch, preheader) = (self.loops.latch(f, own)?, self.loops.preheader(f, own)?);
        let branch = Some(f.terminator(header)).filter(|&it| f.op(it) == Op::CondBr && latch != header)?;
        let (body, exit) = match branch_targets(f, branch).map(|to| (to, self.loops.contains(own, to))) {
            [(body, true), (exit, false)] | [(exit, false), (body, true)] => (body, exit),
            _ => return None,
        };
        // If the latch tests too, rotating pays only by making a phi needless.
        let frees_phi = || f.phis(header).any(|phi| f.users(phi).all(|user| f.block_of(user) == exit));
        if (self.is_exiting(own, latch) && !has_folded && !frees_phi())
            || self.cost_of_copy(own, header)? > max_cost
            || f.single_predecessor(body).is_none()
            || !self.loops.is_simplified(f, own)
        {
            return None;
        }
        fold_single_entry_phis(ctx, self.f, body);
        let copies = self.copy_header(own, preheader);
        self.merge_copies(header, preheader, &copies);
        self.loops.set_header(own, body);
        let gate = self.f.terminator(preheader);
        let first_test = self.f.operand(gate, 0).as_const().and_then(|it| ctx.as_int(it));
        let is_entered = first_test.is_some_and(|it| branch_targets(self.f, gate)[usize::from(it.is_zero())] == body);
        self.share_weights(gate, branch, exit, is_entered);
        if is_entered {
            remove_predecessor(ctx, self.f, exit, preheader, TrivialPhis::Keep);
            Builder::before(ctx, self.f, gate).br(body);
            self.f.erase(ctx, gate);
        } else {
            let entry = self.split_edge(preheader, body)?;
            self.f.name_after(ctx, entry, body, ".lr.ph");
            self.rededicate(exit);
        }
        if merge_into_predecessor(ctx, self.f, header).is_some() {
            self.loops.remove_block(header);
        }
        Some(())
    }

    /// `None` if the block must not be copied.
    fn cost_of_copy(&self, own: Loop, block: Block) -> Option<i64> {
        let (ctx, f, free) = (self.ctx, &*self.f, self.assumption_code(own));
        let is_pinned = |inst: Inst| {
            let is_call = f.op(inst).call_site().is_some();
            (is_call && [AttrKind::NoDuplicate, AttrKind::Convergent].iter().any(|&it| call_is(ctx, f, inst, it)))
                || f.intrinsic(ctx, inst) == Some(Intrinsic::NoAliasScopeDecl)
                || (f.ty(inst) == Type::TOKEN && f.users(inst).any(|user| f.block_of(user) != block))
        };
        let insts = f.insts(block).filter(|inst| !free.contains(inst));
        insts.map(|inst| (!is_pinned(inst)).then(|| i64::from(cost(ctx, f, inst)))).sum()
    }

    /// Runs the header once more, at the end of the preheader. What is invariant moves there instead.
    fn copy_header(&mut self, own: Loop, preheader: Block) -> ValueMap {
        let (ctx, header, jump) = (self.ctx, self.loops.header(own), self.f.terminator(preheader));
        let mut copies = ValueMap::default();
        for phi in self.f.phis(header) {
            copies.insert(phi, self.f.incoming_value(phi, preheader).expect("a phi has each predecessor"));
        }
        for inst in self.f.insts(header).filter(|&inst| self.f.op(inst) != Op::Phi).collect::<Vec<_>>() {
            let is_fixed = self.f.op(inst).is_terminator()
                || matches!(self.f.op(inst), Op::Alloca { .. })
                || may_access_memory(ctx, self.f, inst)
                || function_is(ctx, self.f, AttrKind::PresplitCoroutine);
            if !is_fixed && self.has_invariant_operands(own, inst) {
                self.f.place(inst, Position::Before(jump));
                continue;
            }
            let copy = self.f.clone_inst(inst);
            self.f.place(copy, Position::Before(jump));
            clone_records(self.f, inst, copy);
            copies.remap(self.f, copy);
            self.f.name_after(ctx, copy, inst, "");
            let simpler = self.query().simplify_inst(copy).filter(|&value| self.is_in_reach(value, preheader));
            copies.insert(inst, simpler.unwrap_or(copy.into()));
            if simpler.is_some() && !has_side_effects(ctx, self.f, copy) {
                self.f.erase(ctx, copy);
            }
        }
        self.f.erase(ctx, jump);
        for to in branch_targets(self.f, self.f.terminator(header)) {
            add_predecessor(self.f, to, preheader, header);
        }
        remove_predecessor(ctx, self.f, header, preheader, TrivialPhis::Keep);
        copies
    }

    /// Makes what used a value of the header use it or its copy, whichever has run last.
    fn merge_copies(&mut self, header: Block, preheader: Block, copies: &ValueMap) {
        let (ctx, f) = (self.ctx, &mut *self.f);
        for inst in f.insts(header).filter(|&inst| f.ty(inst) != Type::VOID).collect::<Vec<_>>() {
            let mut ssa = SsaUpdater::new(f.ty(inst), ctx.bytes(f.name(inst)));
            ssa.define(header, inst);
            ssa.define(preheader, copies.apply(inst.into()));
            let uses = f.uses(inst).filter(|&slot| f.use_block(slot) != header);
            for (user, index) in uses.map(|slot| (f.user(slot), f.operand_index(slot))).collect::<Vec<_>>() {
                ssa.rewrite_use(ctx, f, f.operand_use(user, index));
            }
            for id in f.records_of(inst) {
                let Some(block) = f.record_block(id).filter(|&block| block != header) else { continue };
                let mut record = f.record(id).clone();
                for value in
                    record.operands.iter_mut().flat_map(RecordOperand::values_mut).filter(|it| **it == inst.into())
                {
                    *value = ssa.known(block).unwrap_or_else(|| ctx.poison(f.ty(inst)).into());
                }
                f.set_record(id, record);
            }
        }
    }

    /// Puts a block on the first edge between two blocks, if that is critical.
    fn split_edge(&mut self, from: Block, to: Block) -> Option<Block> {
        let end = Some(self.f.terminator(from)).filter(|_| is_critical_edge(self.f, from, to))?;
        let index = self.f.operands(end).iter().position(|&operand| operand == to.into())?;
        let middle = insert_on_edge(self.ctx, self.f, end, index)?;
        self.loops.add_block(middle, self.loops.common_loop(to, from));
        Some(middle)
    }

    /// Gives each edge from a loop to `exit`, which the first test now leads to as well, an exit of its own.
    fn rededicate(&mut self, exit: Block) {
        /// More edges than this share new exits, as finding each in the phis would take quadratic time.
        const MAX_SEPARATE: usize = 256;
        let leaves_loop = |&from: &Block| self.loops.loop_of(from).is_some_and(|it| !self.loops.contains(it, exit));
        let sources: Vec<Block> = self.f.predecessors(exit).filter(leaves_loop).collect();
        if sources.len() > MAX_SEPARATE {
            let mut left: Vec<Loop> = sources.iter().filter_map(|&from| self.loops.loop_of(from)).collect();
            left.sort_by_key(|&own| (self.loops.size(own), own));
            left.dedup();
            return left.into_iter().for_each(|own| self.dedicate_exits(own, TrivialPhis::Keep));
        }
        for from in sources {
            let Some(middle) = self.split_edge(from, exit) else { continue };
            self.f.place_block(middle, Some(exit));
            for phi in phi_list(self.f, exit) {
                let index = self.f.incoming_index(phi, middle).expect("a phi has each predecessor");
                let (ty, value, end) = (self.f.ty(phi), self.f.operand(phi, index), self.f.terminator(middle));
                let closing =
                    Builder::new(self.ctx, self.f, Position::Before(end)).name("split").phi(ty, [(value, from)]);
                self.f.set_operand(phi, index, closing);
            }
        }
    }

    /// Divides the profile of the old test between the `gate` before the loop and the `branch` in it.
    fn share_weights(&mut self, gate: Inst, branch: Inst, exit: Block, is_entered: bool) {
        /// A loop that mostly goes round is taken to be skipped once in this many times.
        const RARELY: u64 = 128;
        let Some(weights) = two_weights(self.ctx, self.f, branch) else { return };
        let exits_if_true = branch_targets(self.f, branch)[0] == exit;
        let ordered = |[a, b]: [u64; 2]| if exits_if_true { [a, b] } else { [b, a] };
        let [mut leaves, mut stays] = ordered(weights);
        let (first, later) = match (leaves, stays) {
            (0, _) => ([0, stays.min(1)], [0, stays]),
            (_, 0) => ([1, 0], [1, 0]),
            _ if is_entered => ([0, leaves], [leaves, stays.saturating_sub(leaves)]),
            _ => {
                let skips = if stays >= leaves { 1 } else { leaves - stays };
                while stays >= leaves && leaves < RARELY && stays < 1 << 31 {
                    (leaves, stays) = (2 * leaves, 2 * stays);
                }
                ([skips, leaves - skips], [leaves - skips, stays - (leaves - skips)])
            }
        };
        set_weights(self.ctx, self.f, gate, &ordered(first));
        set_weights(self.ctx, self.f, branch, &ordered(later));
    }
}
