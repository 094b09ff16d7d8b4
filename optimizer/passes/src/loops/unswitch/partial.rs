//! A condition that is loaded from memory, which one of its outcomes leaves unchanged.

use rir_analysis::alias::{Aliasing, Location};
use rir_analysis::effects::may_access_memory;
use rir_ir::{Block, CastOp, Inst, Loop, Op, Position, Value};
use rir_transform::clone::ValueMap;
use rir_transform::terminators::branch_targets;
use rustc_hash::FxHashSet;

use super::LoopEditor;
use super::candidates::{Candidate, Known};

pub(super) const FAMILY: &str = "llvm.loop.unswitch.partial";

/// The most instructions that are copied to compute a condition before the loop.
const MAX_CHAIN: usize = 64;

impl LoopEditor<'_> {
    /// The header's branch, if it keeps going one way once it has. `limit` bounds the accesses on that way.
    pub(super) fn stable_condition(&self, own: Loop, limit: usize) -> Option<Candidate> {
        let (ctx, f, header) = (self.ctx, &*self.f, self.loops.header(own));
        let test = f.terminator(header);
        if f.op(test) != Op::CondBr || f.unique_successor(header).is_some() || self.is_disabled(own, FAMILY) {
            return None;
        }
        let chain = self.loading_chain(own, f.operand(test, 0))?;
        if chain.iter().any(|&inst| may_access_memory(ctx, f, inst) && !self.always_runs(own, inst)) {
            return None;
        }
        let read: Vec<Location> = chain.iter().filter_map(|&inst| Location::of(ctx, f, inst)).collect();
        let way = branch_targets(f, test).into_iter().position(|next| self.preserves(own, next, &read, limit))?;
        Some(Candidate { test, known: Known::Stable { chain, truth: way == 0 } })
    }

    /// A comparison and the loads and addresses in the loop that it depends on, if there is nothing else.
    fn loading_chain(&self, own: Loop, condition: Value) -> Option<Vec<Inst>> {
        let in_loop = |value: &Value| value.as_inst().filter(|_| !self.loops.is_invariant(self.f, own, *value));
        let is_comparison = |&it: &Inst| matches!(self.f.op(it), Op::ICmp(_) | Op::FCmp(_) | Op::Cast(CastOp::Trunc));
        let mut chain = vec![in_loop(&condition).filter(is_comparison)?];
        let mut pending: Vec<Inst> = self.f.operands(chain[0]).iter().filter_map(in_loop).collect();
        while let Some(inst) = pending.pop() {
            match self.f.op(inst) {
                _ if chain.len() == MAX_CHAIN => return None,
                Op::Load(access) if access.is_simple() => {}
                Op::Gep(_) => {}
                _ => return None,
            }
            chain.push(inst);
            pending.extend(self.f.operands(inst).iter().filter_map(in_loop));
        }
        Some(chain)
    }

    /// Whether no iteration that goes from the header to `next` writes any of `read`.
    fn preserves(&self, own: Loop, next: Block, read: &[Location], limit: usize) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let mut path = FxHashSet::from_iter([self.loops.header(own)]);
        let mut pending = vec![next];
        while let Some(block) = pending.pop() {
            if self.loops.contains(own, block) && path.insert(block) {
                pending.extend(f.successors(block));
            }
        }
        let insts = path.iter().flat_map(|&block| f.insts(block));
        let accesses: Vec<Inst> = insts.filter(|&inst| may_access_memory(ctx, f, inst)).take(limit).collect();
        let aliasing = Aliasing::new(ctx, f);
        path.len() > 1
            && accesses.len() < limit
            && !accesses.iter().any(|&inst| read.iter().any(|&location| aliasing.may_modify(inst, location)))
    }

    /// Copies a chain to before `end`, and returns its result.
    pub(super) fn copy_chain(&mut self, chain: &[Inst], end: Inst) -> Value {
        let mut map = ValueMap::default();
        for &inst in chain.iter().rev() {
            let copy = self.f.clone_inst(inst);
            self.f.place(copy, Position::Before(end));
            map.remap(self.f, copy);
            map.insert(inst, copy);
        }
        map.apply(chain[0].into())
    }
}
