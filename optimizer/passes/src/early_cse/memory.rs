//! Loads, stores and calls that repeat what is known of memory.

use rir_analysis::Query;
use rir_analysis::alias::Location;
use rir_analysis::effects::{function_is, may_throw, memory_access};
use rir_analysis::pattern::Matcher;
use rir_ir::{Access, AtomicOrdering, AttrKind, Context, Function, Inst, Intrinsic, MdKind, ModRef, Op, Type, Value};
use rir_transform::dead::replace_and_erase;
use rir_transform::facts::{Kept, merge_metadata};

use super::clobber::is_unclobbered;
use super::key::{self, Key};
use super::{can_stand_for, reuse};
use crate::scoped_map::ScopedMap;

type Generation = u32;

#[derive(Default)]
pub struct Memory {
    /// Whether to ask alias analysis when the generations differ.
    is_precise: bool,
    pub generation: Generation,
    newest: Generation,
    /// The last store of this block, while nothing can have seen what it wrote.
    pub last_store: Option<Transfer>,
    /// By pointer.
    transfers: ScopedMap<Value, (Transfer, Generation)>,
    calls: ScopedMap<Key, (Inst, Generation)>,
    /// The locations that never change again, from some generation on.
    invariants: ScopedMap<Location, Generation>,
}

/// A load or a store, plain or masked.
#[derive(Clone, Copy)]
pub struct Transfer {
    inst: Inst,
    is_store: bool,
    is_masked: bool,
    access: Access,
}

impl Transfer {
    fn of(ctx: &Context, f: &Function, inst: Inst) -> Option<Self> {
        let (is_store, is_masked) = match (f.op(inst), f.intrinsic(ctx, inst)) {
            (Op::Load(_), _) => (false, false),
            (Op::Store(_), _) => (true, false),
            (_, Some(Intrinsic::MaskedLoad)) => (false, true),
            (_, Some(Intrinsic::MaskedStore)) => (true, true),
            _ => return None,
        };
        Some(Self { inst, is_store, is_masked, access: f.op(inst).access().unwrap_or_default() })
    }

    fn pointer(self, f: &Function) -> Value {
        f.operand(self.inst, self.is_store.into())
    }

    fn value(self, f: &Function) -> Value {
        if self.is_store { f.operand(self.inst, 0) } else { self.inst.into() }
    }

    fn ty(self, ctx: &Context, f: &Function) -> Type {
        f.type_of(ctx, self.value(f))
    }

    fn mask(self, f: &Function) -> Value {
        f.operand(self.inst, usize::from(self.is_store) + 1)
    }

    /// Whether both move one type, and `self` in all the lanes in which `other` does.
    fn covers(self, ctx: &Context, f: &Function, other: Self) -> bool {
        let lanes = |transfer: Self| ctx.members(transfer.mask(f).as_const()?);
        let has_lanes = || {
            let is_within = |(own, other)| ctx.is_zero(other) || own == ctx.bool(true);
            self.mask(f) == other.mask(f)
                || lanes(self).zip(lanes(other)).is_some_and(|(a, b)| a.into_iter().zip(b).all(is_within))
        };
        self.is_masked == other.is_masked && self.ty(ctx, f) == other.ty(ctx, f) && (!self.is_masked || has_lanes())
    }

    /// Whether the lanes that the masked `load` leaves out are as they are in the value of `self`.
    fn fills_as(self, ctx: &Context, f: &Function, load: Self) -> bool {
        let filler = |load: Self| f.operand(load.inst, 2);
        let query = Query::new(ctx, f);
        query.is_poison(filler(load))
            || (query.is_undef(filler(load)) && query.is_never_poison(self.value(f)))
            || (!self.is_store && self.mask(f) == load.mask(f) && filler(self) == filler(load))
    }
}

impl Memory {
    pub fn new(is_precise: bool) -> Self {
        Self { is_precise, ..Self::default() }
    }

    /// Starts a block. One with several predecessors inherits no generation.
    pub fn enter(&mut self, depth: u32, inherited: Option<Generation>) {
        self.transfers.enter(depth);
        self.calls.enter(depth);
        self.invariants.enter(depth);
        self.last_store = None;
        match inherited {
            Some(generation) => self.generation = generation,
            None => self.advance(),
        }
    }

    fn advance(&mut self) {
        self.newest += 1;
        self.generation = self.newest;
    }

    pub fn note_unwinding(&mut self, ctx: &Context, f: &Function, inst: Inst) {
        if may_throw(ctx, f, inst) {
            self.last_store = None;
        }
    }

    /// An `llvm.invariant.start` that is not used never ends.
    pub fn start_invariant(&mut self, ctx: &Context, f: &Function, call: Inst) {
        let size = f.operand(call, 0).as_const().and_then(|size| ctx.as_int(size)?.to_u64());
        if !f.has_uses(call) {
            self.note_invariant(Location::new(f.operand(call, 1), size));
        }
    }

    fn note_invariant(&mut self, location: Location) {
        if self.invariants.get(&location).is_none() {
            self.invariants.insert(location, self.generation);
        }
    }

    pub fn visit(&mut self, ctx: &Context, f: &mut Function, inst: Inst) {
        match Transfer::of(ctx, f, inst) {
            Some(store) if store.is_store => self.visit_store(ctx, f, store),
            Some(load) => self.visit_load(ctx, f, load),
            None => self.visit_other(ctx, f, inst),
        }
    }

    fn visit_load(&mut self, ctx: &Context, f: &mut Function, load: Transfer) {
        if !load.access.is_unordered() {
            self.last_store = None;
            self.advance();
        }
        if let Some(location) =
            Location::of(ctx, f, load.inst).filter(|_| f.metadata(load.inst).has(MdKind::INVARIANT_LOAD))
        {
            self.note_invariant(location);
        }
        match self.earlier(ctx, f, load).filter(|earlier| !load.is_masked || earlier.fills_as(ctx, f, load)) {
            Some(earlier) => {
                if !earlier.is_store {
                    merge_metadata(ctx, f, earlier.inst, load.inst, Kept::InPlace);
                }
                replace_and_erase(ctx, f, load.inst, earlier.value(f));
            }
            None => {
                self.transfers.insert(load.pointer(f), (load, self.generation));
                self.last_store = None;
            }
        }
    }

    fn visit_store(&mut self, ctx: &Context, f: &mut Function, store: Transfer) {
        let pointer = store.pointer(f);
        let writes_back =
            self.transfers.get(&pointer).is_some_and(|(earlier, _)| store.value(f) == earlier.inst.into());
        if writes_back && self.earlier(ctx, f, store).is_some() {
            return f.erase(ctx, store.inst);
        }
        self.advance();
        let is_unordered = store.access.is_unordered();
        if let Some(last) =
            self.last_store.filter(|&last| is_unordered && last.pointer(f) == pointer && store.covers(ctx, f, last))
        {
            f.erase(ctx, last.inst);
        }
        self.transfers.insert(pointer, (store, self.generation));
        self.last_store = is_unordered.then_some(store);
    }

    /// The transfer that tells what the memory of `later` holds.
    fn earlier(&self, ctx: &Context, f: &Function, later: Transfer) -> Option<Transfer> {
        let (earlier, generation) = self.transfers.get(&later.pointer(f))?;
        let is_strong_enough = later.is_store || earlier.access.is_atomic() || !later.access.is_atomic();
        let is_invariant = || {
            let since = Location::of(ctx, f, later.inst).and_then(|location| self.invariants.get(&location));
            f.metadata(later.inst).has(MdKind::INVARIANT_LOAD) || since.is_some_and(|since| since <= generation)
        };
        let fits = later.access.is_unordered() && is_strong_enough && earlier.covers(ctx, f, later);
        (fits && (is_invariant() || self.is_unchanged(ctx, f, (earlier.inst, generation), later.inst)))
            .then_some(earlier)
    }

    fn is_unchanged(
        &self,
        ctx: &Context,
        f: &Function,
        (earlier, generation): (Inst, Generation),
        later: Inst,
    ) -> bool {
        generation == self.generation || (self.is_precise && is_unclobbered(ctx, f, earlier, later))
    }

    fn visit_other(&mut self, ctx: &Context, f: &mut Function, inst: Inst) {
        let access = memory_access(ctx, f, inst);
        if access.contains(ModRef::READ) {
            self.last_store = None;
        }
        let is_fill = matches!(f.intrinsic(ctx, inst), Some(Intrinsic::Memset | Intrinsic::MemsetInline));
        let is_repeatable = matches!(f.op(inst), Op::Call(_)) && !access.is_all() && !is_fill;
        let key = (is_repeatable && !function_is(ctx, f, AttrKind::PresplitCoroutine))
            .then(|| key::call(Query::new(ctx, f), inst));
        if let Some(earlier) = key.as_ref().and_then(|key| self.calls.get(key))
            && memory_access(ctx, f, earlier.0) == access
            && can_stand_for(ctx, f, earlier.0.into(), inst)
            && self.is_unchanged(ctx, f, earlier, inst)
        {
            return reuse(ctx, f, earlier.0.into(), inst);
        }
        // Loads may move up past a release fence.
        if access.contains(ModRef::WRITE) && !matches!(f.op(inst), Op::Fence { ordering: AtomicOrdering::Release, .. })
        {
            self.advance();
        }
        if let Some(key) = key {
            self.calls.insert(key, (inst, self.generation));
        }
    }
}
