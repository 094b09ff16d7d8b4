//! Which accesses of memory may leave a loop. Each is held against all the others of the loop, of which there may be
//! only so many.

use indexmap::IndexSet;
use rir_analysis::alias::{Aliasing, Location};
use rir_analysis::effects::{call_is, function_is, is_memory_hint, may_access_memory, may_read, may_throw, may_write};
use rir_ir::{AtomicOrdering, AttrKind, Inst, Intrinsic, Loop, MdKind, Op, Value};
use rustc_hash::FxBuildHasher;

use super::{LoopEditor, Motion};

/// In a loop with more accesses than this, only loads and calls that read can move, and with more writes none.
pub const MAX_ACCESSES: usize = 250;

/// The instructions of a loop that access memory.
pub struct Accesses {
    pub all: IndexSet<Inst, FxBuildHasher>,
    writes: IndexSet<Inst, FxBuildHasher>,
}

impl Accesses {
    pub fn of(editor: &LoopEditor, own: Loop) -> Self {
        let (ctx, f) = (editor.ctx, &*editor.f);
        let all = editor.insts(own).filter(|&inst| may_access_memory(ctx, f, inst) && !is_memory_hint(ctx, f, inst));
        let all: IndexSet<Inst, FxBuildHasher> = all.collect();
        Self { writes: all.iter().copied().filter(|&inst| may_write(ctx, f, inst)).collect(), all }
    }

    pub fn remove(&mut self, inst: Inst) {
        self.all.swap_remove(&inst);
        self.writes.swap_remove(&inst);
    }

    pub fn is_write(&self, inst: Inst) -> bool {
        self.writes.contains(&inst)
    }
}

impl Motion<'_, '_> {
    pub(super) fn aliasing(&self) -> Aliasing<'_> {
        Aliasing::new(self.editor.ctx, self.editor.f).remembering(self.types)
    }

    pub(super) fn can_move_access(&self, inst: Inst, before: bool) -> bool {
        let (ctx, f) = (self.editor.ctx, &*self.editor.f);
        let is_alone = || self.accesses.all.len() == 1;
        match f.op(inst) {
            Op::Load(access) | Op::Store(access) if !access.is_unordered() => false,
            Op::Load(_) => self.reads_constant(inst) || self.is_undisturbed(inst, before),
            Op::Store(_) => is_alone() || self.is_only_writer(inst),
            Op::Fence { .. } => is_alone(),
            _ if may_throw(ctx, f, inst) || call_is(ctx, f, inst, AttrKind::Convergent) => false,
            // A coroutine can go on in another thread, and a call in a funclet must name that.
            _ if function_is(ctx, f, AttrKind::PresplitCoroutine) => false,
            _ if f.bundles(ctx, inst).any(|(tag, _)| ctx.bytes(tag) == b"funclet") => false,
            _ if f.intrinsic(ctx, inst) == Some(Intrinsic::Assume) || !may_access_memory(ctx, f, inst) => true,
            _ if !may_write(ctx, f, inst) => self.is_undisturbed(inst, before),
            _ => !may_read(ctx, f, inst) && !is_memory_hint(ctx, f, inst) && self.is_only_writer(inst),
        }
    }

    fn reads_constant(&self, load: Inst) -> bool {
        let (ctx, f) = (self.editor.ctx, &*self.editor.f);
        let Some(location) = Location::of(ctx, f, load) else { return false };
        let declares_invariant = |call: Inst| {
            let size = || ctx.as_int(f.operand(call, 0).as_const()?)?.to_i64().and_then(|it| u64::try_from(it).ok());
            f.intrinsic(ctx, call) == Some(Intrinsic::InvariantStart)
                && !f.has_uses(call)
                && location.size.is_some_and(|loaded| Some(loaded) <= size())
                && self.dom.is_reachable(f.block_of(call))
                && self.dom.strictly_dominates(f.block_of(call), self.editor.loops.header(self.own))
        };
        f.metadata(load).has(MdKind::INVARIANT_LOAD)
            || self.aliasing().is_constant(location)
            || f.users(location.pointer).take(8).any(declares_invariant)
    }

    /// Whether no write of the loop changes what `reader` sees, if that runs `before` the loop or else after it.
    fn is_undisturbed(&self, reader: Inst, before: bool) -> bool {
        let (f, writes) = (&*self.editor.f, &self.accesses.writes);
        let precedes = |write: Inst| f.block_of(write) == f.block_of(reader) && f.comes_before(write, reader);
        // Such a load sees the same in each iteration, so only the writes before the first can matter.
        let is_in_group =
            f.metadata(reader).has(MdKind::INVARIANT_GROUP) && f.block_of(reader) == self.editor.loops.header(self.own);
        writes.len() <= MAX_ACCESSES
            && writes.iter().all(|&write| match before {
                true => (is_in_group && !precedes(write)) || !self.clobbers(write, reader),
                false => precedes(write),
            })
    }

    fn clobbers(&self, write: Inst, reader: Inst) -> bool {
        match (self.editor.f.op(write), self.editor.f.op(reader)) {
            (Op::Load(access), Op::Load(_)) => access.ordering >= AtomicOrdering::Acquire,
            _ => self.aliasing().affects(write, reader),
        }
    }

    /// Whether the loop does not otherwise touch what `writer` writes. As in LLVM, all its reads must also come after the
    /// writer, and be undisturbed.
    fn is_only_writer(&self, writer: Inst) -> bool {
        let f = &*self.editor.f;
        let is_apart = |other: Inst| !self.aliasing().affects(writer, other) && !self.aliasing().affects(other, writer);
        let is_harmless = |other: Inst| match self.accesses.is_write(other) {
            true => !matches!(f.op(other), Op::Load(_)),
            false => self.dom.value_dominates(f, Value::Inst(writer), other),
        };
        let others = || self.accesses.all.iter().copied().filter(|&other| other != writer);
        self.accesses.all.len() <= MAX_ACCESSES
            && others().all(|other| is_harmless(other) && is_apart(other))
            && others().all(|other| self.accesses.is_write(other) || self.is_undisturbed(other, true))
    }
}
