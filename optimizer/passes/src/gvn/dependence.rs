//! What a load depends on: on each path, the last instruction before it that decides or may change its bytes.
//!
//! The search goes backwards from the load, translates the address through phis, and has a fixed budget.

use std::cell::Cell;

use rir_analysis::alias::{Alias, Location, Traced};
use rir_analysis::effects::{is_memory_hint, may_write};
use rir_analysis::pointer::{is_alloca, strip_casts, underlying_object, value_attr};
use rir_ir::{AtomicOrdering, AttrKind, Block, Inst, Intrinsic, MdKind, ModRef, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Gvn;

/// The instructions that a search passes in one block and in all, and the blocks.
const MAX_IN_BLOCK: usize = 100;
const MAX_STEPS: usize = 2000;
const MAX_BLOCKS: usize = 200;

/// The steps that the searches in one function may still take. Each load earns a few, so that in a large function
/// whose searches all go far they soon become short.
pub struct Allowance(Cell<usize>);

impl Allowance {
    const MOST: usize = 100 * MAX_STEPS;
    const FOR_EACH_LOAD: usize = 64;

    pub fn new() -> Self {
        Self(Cell::new(Self::MOST))
    }

    /// How many steps the next search may take.
    fn grant(&self) -> usize {
        self.0.set((self.0.get() + Self::FOR_EACH_LOAD).min(Self::MOST));
        self.0.get().min(MAX_STEPS)
    }

    fn spend(&self, steps: usize) {
        self.0.set(self.0.get().saturating_sub(steps));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dependence {
    /// It accesses the same address, or makes the object or the address.
    Exact(Inst),
    /// It may write some of the bytes, or is a load of a part.
    Overlap(Inst),
    Unknown,
}

/// What the load would depend on at the end of a block, where its address is `address`.
pub struct BlockDependence {
    pub block: Block,
    pub on: Dependence,
    pub address: Option<Value>,
}

/// What a load reads, at the address that it has in the block being searched.
struct Sought {
    load: Inst,
    location: Location,
    traced: Traced,
}

impl Gvn<'_> {
    fn sought(&self, load: Inst, location: Location) -> Sought {
        Sought { load, location, traced: self.aliasing().trace(location) }
    }

    fn earlier(&self, inst: Inst) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.f.prev_inst(inst), |&it| self.f.prev_inst(it))
    }

    /// `None` if nothing in the load's own block matters.
    pub(super) fn local_dependence(&self, load: Inst) -> Option<Dependence> {
        let location = Location::of(self.ctx, self.f, load)?;
        self.scan(&self.sought(load, location), self.earlier(load), &mut 0)
            .or((self.f.block_of(load) == self.f.entry()).then_some(Dependence::Unknown))
    }

    fn scan(&self, sought: &Sought, insts: impl Iterator<Item = Inst>, steps: &mut usize) -> Option<Dependence> {
        insts.enumerate().find_map(|(count, inst)| {
            *steps += 1;
            if count + 1 >= MAX_IN_BLOCK { Some(Dependence::Unknown) } else { self.dependence_on(sought, inst) }
        })
    }

    fn dependence_on(&self, sought: &Sought, inst: Inst) -> Option<Dependence> {
        match self.f.op(inst) {
            Op::Select => (sought.location.pointer == inst.into()).then_some(Dependence::Exact(inst)),
            Op::Phi | Op::Br | Op::CondBr => None,
            op if op.is_computation() => None,
            _ => self.dependence_on_effect(sought, inst),
        }
    }

    fn dependence_on_effect(&self, sought: &Sought, inst: Inst) -> Option<Dependence> {
        let (ctx, f, aliasing) = (self.ctx, &*self.f, self.aliasing());
        let &Sought { load, location, ref traced } = sought;
        let is_simple = || f.op(load).access().is_some_and(|access| access.is_simple());
        let may_change = || !f.metadata(load).has(MdKind::INVARIANT_LOAD) && !aliasing.is_constant_traced(traced);
        let (exact, overlap) = (Some(Dependence::Exact(inst)), Some(Dependence::Overlap(inst)));
        let alias = || aliasing.compare(&self.traced(inst), traced);
        let is_allocation =
            || is_alloca(f, inst.into()) || value_attr(ctx, f, inst.into(), AttrKind::NoAlias).is_some();
        let may_modify = || aliasing.access_traced(inst, traced).contains(ModRef::WRITE);
        match f.op(inst) {
            Op::Load(access) | Op::Store(access) if access.ordering > AtomicOrdering::Unordered && !is_simple() => {
                overlap
            }
            Op::Load(access) if access.ordering > AtomicOrdering::Monotonic => overlap,
            Op::Load(_) if !aliasing.shares_root(f.operand(inst, 0), traced) => None,
            Op::Load(_) => match alias() {
                Alias::Must => exact,
                Alias::Partial => overlap,
                _ => None,
            },
            Op::Store(_) => match alias() {
                Alias::Must => exact,
                Alias::No => None,
                _ => overlap.filter(|_| may_change() && !self.writes_back(inst, location)),
            },
            // Later accesses may move above it.
            Op::Fence { ordering: AtomicOrdering::Release, .. } => None,
            _ if is_allocation() && underlying_object(ctx, f, location.pointer) == inst.into() => exact,
            _ if f.intrinsic(ctx, inst) == Some(Intrinsic::LifetimeStart) => {
                let object = *f.call_args(ctx, inst).last()?;
                exact.filter(|_| strip_casts(ctx, f, location.pointer) == object)
            }
            _ => overlap.filter(|_| may_write(ctx, f, inst) && may_change() && may_modify()),
        }
    }

    /// Whether a store writes what has just been loaded from `location`, to the same place or to one wholly apart.
    fn writes_back(&self, store: Inst, location: Location) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        let Some(load) = f.operand(store, 0).as_inst().filter(|&it| matches!(f.op(it), Op::Load(_))) else {
            return false;
        };
        let Some(source) = Location::of(ctx, f, load).filter(|it| it.size == location.size) else { return false };
        let is_aligned =
            |inst: Inst| f.op(inst).access().map(|it| it.align.bytes()) >= Some(source.size.unwrap_or(u64::MAX));
        let mut between = self
            .earlier(store)
            .take(MAX_IN_BLOCK)
            .take_while(|&it| it == load || !self.aliasing().may_modify(it, location));
        is_aligned(load)
            && is_aligned(store)
            && self.aliasing().alias(source, location) == Alias::Must
            && between.any(|it| it == load)
    }

    /// For a load without a local dependence. `None` if the search gives up.
    pub(super) fn dependences_in_other_blocks(&self, load: Inst) -> Option<Vec<BlockDependence>> {
        let (f, location) = (&*self.f, Location::of(self.ctx, self.f, load)?);
        let (mut found, mut preds, mut steps) = (Vec::new(), Vec::new(), 0);
        let mut seen = FxHashMap::<Block, Option<Value>>::default();
        seen.reserve(f.block_capacity().min(MAX_BLOCKS));
        let (max_steps, mut sought) = (self.allowance.grant(), self.sought(load, location));
        // Blocks that have been searched to their start.
        let mut pending = vec![(f.block_of(load), location.pointer)];
        while let Some((block, address)) = pending.pop() {
            let is_fixed = self.is_from_above(address, block);
            preds.clear();
            for pred in f.predecessors(block).take(MAX_BLOCKS + 1) {
                preds.push((pred, if is_fixed { Some(address) } else { self.translate(address, block, pred) }));
            }
            // A block can answer for only one address.
            let is_stuck = !self.is_translatable(address, block)
                || preds.len() > MAX_BLOCKS
                || preds.iter().any(|(pred, address)| seen.get(pred).is_some_and(|known| known != address));
            if is_stuck || block == f.entry() || seen.len() > MAX_BLOCKS || steps > max_steps {
                seen.get(&block).filter(|_| steps > 0 || block != f.block_of(load))?;
                found.push(BlockDependence { block, on: Dependence::Unknown, address: Some(address) });
                continue;
            }
            for &(pred, address) in &preds {
                if seen.insert(pred, address).is_some() {
                    continue;
                }
                let scan = |pointer| {
                    if pointer != sought.location.pointer {
                        sought = self.sought(load, Location { pointer, ..location });
                    }
                    self.scan(&sought, f.insts_reversed(pred), &mut steps)
                };
                match address.filter(|_| self.dom.is_reachable(pred)).map_or(Some(Dependence::Unknown), scan) {
                    Some(on) => found.push(BlockDependence { block: pred, on, address }),
                    None => pending.extend(address.map(|address| (pred, address))),
                }
            }
        }
        self.allowance.spend(steps);
        Some(found)
    }

    /// The one instruction for which `is_wanted` holds that comes last before `reader` on all paths, if nothing in
    /// between writes what `reader` reads.
    pub(super) fn undisturbed_since(&self, reader: Inst, is_wanted: impl Fn(Inst) -> bool) -> Option<Inst> {
        let (f, home) = (&*self.f, self.f.block_of(reader));
        let (mut wanted, mut seen, mut steps) = (None, FxHashSet::default(), 0..MAX_STEPS);
        let mut pending = vec![(home, f.prev_inst(reader))];
        'blocks: while let Some((block, last)) = pending.pop() {
            for inst in last.into_iter().flat_map(|last| std::iter::once(last).chain(self.earlier(last))) {
                steps.next()?;
                if inst != reader && is_wanted(inst) {
                    (*wanted.get_or_insert(inst) == inst).then_some(())?;
                    continue 'blocks;
                }
                if !is_memory_hint(self.ctx, f, inst) && self.aliasing().affects(inst, reader) {
                    return None;
                }
            }
            f.predecessors(block).next().filter(|_| !super::is_wide(f, block))?;
            pending
                .extend(f.predecessors(block).filter(|&pred| seen.insert(pred)).map(|pred| (pred, f.last_inst(pred))));
        }
        wanted
    }

    /// A load of `pointer`, of the type of `load`, whose result still holds at `place`.
    pub(super) fn earlier_load(&self, load: Inst, pointer: Value, place: Inst) -> Option<Inst> {
        let (f, location) = (&*self.f, Location { pointer, ..Location::of(self.ctx, self.f, load)? });
        let above = std::iter::successors(f.single_predecessor(f.block_of(place)), |&it| f.single_predecessor(it));
        let insts = self.earlier(place).chain(above.flat_map(|block| f.insts_reversed(block))).take(MAX_IN_BLOCK);
        let is_atomic = |inst: Inst| f.op(inst).access().is_some_and(|access| access.is_atomic());
        let is_alike = |&it: &Inst| {
            matches!(f.op(it), Op::Load(_))
                && (f.operand(it, 0), f.ty(it)) == (pointer, f.ty(load))
                && is_atomic(it) >= is_atomic(load)
        };
        insts.take_while(|&inst| !self.aliasing().may_modify(inst, location)).find(is_alike)
    }

    /// The nearest dominating access of the same pointer in its `!invariant.group`, which has seen the same value.
    pub(super) fn access_in_group(&self, load: Inst) -> Option<Inst> {
        let (ctx, f) = (self.ctx, &*self.f);
        let pointer =
            Some(strip_casts(ctx, f, f.operand(load, 0))).filter(|_| f.metadata(load).has(MdKind::INVARIANT_GROUP))?;
        let is_member = |&other: &Inst| {
            f.metadata(other).has(MdKind::INVARIANT_GROUP)
                && Location::of(ctx, f, other).is_some_and(|location| location.pointer == pointer)
                && self.dom.value_dominates(f, other.into(), load)
        };
        let members = f.users(pointer).take(MAX_BLOCKS).filter(is_member);
        members.reduce(|best, other| if self.dom.value_dominates(f, best.into(), other) { other } else { best })
    }
}
