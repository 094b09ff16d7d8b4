//! Replaces a load by the values that are available before it, adding one load elsewhere if that completes them.

use indexmap::IndexMap;
use rir_analysis::effects::{always_continues, function_is, is_safe_to_speculate_at, may_write};
use rir_analysis::pointer::can_be_freed;
use rir_ir::{AttrKind, Block, Inst, MdKind, Op, Position, Value};
use rir_transform::blocks::is_pad;
use rir_transform::dead::{erase, replace_and_erase};
use rir_transform::facts::{Kept, is_identical, merge_metadata};
use rir_transform::ssa::SsaUpdater;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Gvn;
use super::available::Available;
use super::dependence::Dependence;

/// A load that depends on more blocks stays.
const MAX_DEPENDENCES: usize = 100;

/// The blocks in which the search for a load's value has ended, and what is there at their end.
#[derive(Default)]
struct Sources {
    available: IndexMap<Block, Available, FxBuildHasher>,
    lacking: FxHashSet<Block>,
}

impl Gvn<'_> {
    /// `None` if the load stays.
    pub(super) fn eliminate_load(&mut self, load: Inst) -> Option<()> {
        let (ctx, pointer) = (self.ctx, self.f.operand(load, 0));
        self.f.op(load).access().filter(|access| access.is_unordered())?;
        if !self.f.has_uses(load) {
            erase(ctx, self.f, load);
            return Some(());
        }
        let value = match self.access_in_group(load).map(Dependence::Exact).or_else(|| self.local_dependence(load)) {
            Some(on) => self.materialize(load, self.available(load, on, pointer)?, load),
            None => self.value_from_other_blocks(load)?,
        };
        replace_and_erase(ctx, self.f, load, value);
        Some(())
    }

    fn value_from_other_blocks(&mut self, load: Inst) -> Option<Value> {
        let (ctx, ty) = (self.ctx, self.f.ty(load));
        if [AttrKind::SanitizeAddress, AttrKind::SanitizeHwAddress].iter().any(|&it| function_is(ctx, self.f, it)) {
            return None;
        }
        let dependences = self.dependences_in_other_blocks(load).filter(|found| found.len() <= MAX_DEPENDENCES)?;
        if dependences.len() == 1 && dependences[0].on == Dependence::Unknown {
            return None;
        }
        let mut sources = Sources::default();
        for found in dependences {
            let available = match self.dead.contains(found.block) || !self.dom.is_reachable(found.block) {
                true => Some(Available::Stored(ctx.poison(ty).into(), 0)),
                false => found.address.and_then(|address| self.available(load, found.on, address)),
            };
            match available {
                Some(available) => _ = sources.available.insert(found.block, available),
                None => _ = sources.lacking.insert(found.block),
            }
        }
        let gep =
            self.f.operand(load, 0).as_inst().filter(|&it| self.options.pre && matches!(self.f.op(it), Op::Gep(_)));
        for index in gep.map(|gep| self.f.operands(gep)[1..].to_vec()).into_iter().flatten().filter_map(Value::as_inst)
        {
            let is_stored = sources.available.values().any(
                |it| matches!(it, Available::Stored(value, _) | Available::Filled(value) if *value == index.into()),
            );
            if self.f.is_placed(index) && !is_stored {
                self.eliminate_partially_redundant(index, &mut Vec::new());
            }
        }
        sources.available.first()?;
        if !sources.lacking.is_empty() {
            let is_in_loop = self.loops.loop_of(self.f.block_of(load)).is_some();
            (self.options.load_pre && (self.options.load_pre_in_loops || !is_in_loop)).then_some(())?;
            self.reload_in_loop(load, &mut sources).or_else(|| self.load_in_predecessor(load, &mut sources))?;
        }
        Some(self.merge_sources(load, sources))
    }

    fn merge_sources(&mut self, load: Inst, sources: Sources) -> Value {
        let (ctx, home) = (self.ctx, self.f.block_of(load));
        let mut ssa = SsaUpdater::new(self.f.ty(load), ctx.bytes(self.f.name(load)));
        for (block, available) in sources.available {
            // Round a loop, the load finds itself: that is the value which is sought.
            if (block, available) != (home, Available::Loaded(load, 0)) {
                ssa.define(block, self.materialize(load, available, self.f.terminator(block)));
            }
        }
        let value = ssa.value_at_start(ctx, self.f, home);
        if let Some(phi) = value.as_inst().filter(|phi| ssa.phis.contains(phi)) {
            self.f.take_name(phi, load);
            self.f.copy_metadata(load, phi, if self.f.block_of(phi) == home { &[MdKind::DBG] } else { &[] });
        }
        if value == load.into() { ctx.poison(self.f.ty(load)).into() } else { value }
    }

    fn add_load(&mut self, model: Inst, pointer: Value, block: Block, sources: &mut Sources) -> Inst {
        use MdKind as Kind;
        let (end, f) = (self.f.terminator(block), &mut *self.f);
        let load = f.insert(Position::Before(end), f.op(model), f.ty(model), &[pointer]);
        f.name_after(self.ctx, load, model, ".pre");
        f.copy_metadata(model, load, &[Kind::DBG, Kind::TBAA, Kind::ALIAS_SCOPE, Kind::NOALIAS, Kind::RANGE]);
        f.copy_metadata(model, load, &[Kind::INVARIANT_LOAD, Kind::INVARIANT_GROUP]);
        if self.loops.loop_of(block) == self.loops.loop_of(f.block_of(model)) {
            f.copy_metadata(model, load, &[Kind::ACCESS_GROUP]);
        }
        sources.available.insert(block, Available::Loaded(load, 0));
        load
    }

    /// For an invariant address in a header, which only one rare block of the loop may write: it is loaded before the
    /// loop and after that block instead.
    fn reload_in_loop(&mut self, load: Inst, sources: &mut Sources) -> Option<()> {
        let (ctx, f, pointer) = (self.ctx, &*self.f, self.f.operand(load, 0));
        let own = self.loops.loop_of(f.block_of(load)).filter(|_| self.loops.is_header(f.block_of(load)))?;
        let (preheader, latch) = (self.loops.preheader(f, own)?, self.loops.latch(f, own)?);
        let mut writers = sources.lacking.iter().copied().filter(|&block| self.loops.contains(own, block));
        let writer = writers.next().filter(|_| writers.next().is_none())?;
        let is_rare = self.loops.loop_of(writer) == Some(own) && !self.dom.dominates(writer, latch);
        let is_safe =
            self.loops.is_invariant(f, own, pointer) && !self.may_be_skipped(load) && !can_be_freed(ctx, f, pointer);
        (is_rare && is_safe && !may_write(ctx, f, f.terminator(writer))).then_some(())?;
        for block in [writer, preheader] {
            self.add_load(load, pointer, block, sources);
        }
        Some(())
    }

    /// Whether each path to the end of `block` has the value.
    fn has_value(&self, block: Block, sources: &Sources) -> bool {
        let (mut seen, mut pending) = (FxHashSet::from_iter([block]), vec![block]);
        while let Some(block) = pending.pop() {
            if sources.lacking.contains(&block) {
                return false;
            }
            if !sources.available.contains_key(&block) {
                pending.extend(self.f.predecessors(block).filter(|&pred| seen.insert(pred)));
            }
        }
        true
    }

    /// If only one edge into the join above the load lacks the value, moves the load there.
    fn load_in_predecessor(&mut self, load: Inst, sources: &mut Sources) -> Option<()> {
        let (ctx, f) = (self.ctx, &*self.f);
        let (mut path, mut join, mut may_be_skipped) = (Vec::new(), f.block_of(load), self.may_be_skipped(load));
        while let Some(pred) = f.single_predecessor(join) {
            f.single_successor(pred).filter(|_| !sources.lacking.contains(&pred))?;
            may_be_skipped |= f.insts(pred).any(|inst| !always_continues(ctx, f, inst));
            path.push((std::mem::replace(&mut join, pred), pred));
        }
        // Each predecessor that lacks the value, with any load that its other successor can give up for it.
        let mut lacking = Vec::new();
        for pred in f.predecessors(join).filter(|&pred| !self.has_value(pred, sources)) {
            let is_critical = f.single_successor(pred).is_none();
            let can_split = f.op(f.terminator(pred)) != Op::IndirectBr
                && !is_pad(f, join)
                && (self.options.split_back_edges || !self.dom.dominates(join, pred));
            (self.dom.is_reachable(pred)
                && !f.op(f.terminator(pred)).is_exception_pad()
                && (!is_critical || can_split))
                .then_some(())?;
            let twin = is_critical.then(|| self.twin_beside(load, pred, join)).flatten();
            let place = if is_critical && twin.is_none() { f.first_non_phi(join)? } else { f.terminator(pred) };
            (!may_be_skipped || is_safe_to_speculate_at(self.query().at(place), load)).then_some(())?;
            lacking.push((pred, twin));
        }
        if lacking.iter().filter(|(_, twin)| twin.is_none()).count() > 1 {
            return None;
        }
        let (mut made, mut places) = (Vec::new(), Vec::new());
        for (mut pred, twin) in lacking {
            if twin.is_none() && self.f.single_successor(pred).is_none() {
                pred = self.split_edge(pred, join)?;
            }
            let mut edges = path.iter().copied().chain([(join, pred)]);
            let start = self.f.operand(load, 0);
            let Some(pointer) =
                edges.try_fold(start, |it, (block, pred)| self.materialize_address(it, block, pred, &mut made))
            else {
                made.into_iter().rev().for_each(|inst| self.f.erase(ctx, inst));
                return None;
            };
            places.push((pred, pointer, twin));
        }
        for (pred, pointer, twin) in places {
            let new = self.add_load(load, pointer, pred, sources);
            let Some(twin) = twin else { continue };
            merge_metadata(ctx, self.f, new, twin, Kept::Moved);
            for available in sources.available.values_mut() {
                *available = match *available {
                    Available::Loaded(other, offset) if other == twin => Available::Loaded(new, offset),
                    Available::Stored(value, offset) if value == twin.into() => Available::Stored(new.into(), offset),
                    Available::Filled(value) if value == twin.into() => Available::Filled(new.into()),
                    Available::Chosen(select, loads) => {
                        Available::Chosen(select, loads.map(|it| if it == twin { new } else { it }))
                    }
                    other => other,
                };
            }
            replace_and_erase(ctx, self.f, twin, new);
        }
        Some(())
    }

    /// The same load, at the start of the only other successor of `pred`.
    fn twin_beside(&self, load: Inst, pred: Block, join: Block) -> Option<Inst> {
        let f = &*self.f;
        let is_fork =
            matches!(f.op(f.terminator(pred)), Op::CondBr | Op::Switch) && f.successors(pred).take(3).count() == 2;
        let other = f
            .successors(pred)
            .find(|&next| is_fork && next != join)
            .filter(|&it| f.single_predecessor(it).is_some())?;
        let twin =
            f.insts(other).take(MAX_DEPENDENCES).find(|&inst| inst != load && is_identical(self.ctx, f, inst, load))?;
        let has_same_address =
            self.dom.value_dominates(f, f.operand(load, 0), f.terminator(pred)) && !self.dom.dominates(join, pred);
        (has_same_address && self.local_dependence(twin).is_none() && !self.may_be_skipped(twin)).then_some(twin)
    }
}
