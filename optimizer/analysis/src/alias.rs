//! Whether two accesses may touch the same memory.

use std::borrow::Cow;
use std::cell::OnceCell;

use rir_ir::{
    ApInt, AtomicOrdering, Attr, AttrKind, AttrPlace, Block, Captures, CastOp, Context, Function, Inst, Intrinsic,
    MemoryEffects, MemoryLocation, ModRef, Op, TailKind, Value,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::effects::{call_memory, may_write, memory_access};
use super::pointer::{
    Decomposed, decompose, is_alloca, is_function_local_object, is_identified_object, null_is_valid, object_size,
    strip_casts, strip_offsets, underlying_object,
};
use super::tags::{Tags, TypeMemo};

/// How many `select`s and phis a query looks through.
const MAX_DEPTH: u32 = 3;
const MAX_PHI_OPERANDS: usize = 6;
/// An object with more uses is taken to escape.
const MAX_USES: usize = 100;
/// An aligned access may reach this far past the end of a small object.
const MAX_PADDING: u64 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alias {
    No,
    May,
    /// They overlap, but start at different addresses.
    Partial,
    /// They start at the same address.
    Must,
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub pointer: Value,
    /// `None` for any part of the object, before the pointer too.
    pub size: Option<u64>,
    pub tags: Tags,
}

impl Location {
    pub fn new(pointer: Value, size: Option<u64>) -> Self {
        Self { pointer, size, tags: Tags::default() }
    }

    /// What a load, a store, a `cmpxchg` or an `atomicrmw` accesses.
    pub fn of(ctx: &Context, f: &Function, inst: Inst) -> Option<Self> {
        let (pointer, value) = match (f.op(inst), f.operands(inst)) {
            (Op::Load(_), &[pointer]) => (pointer, inst.into()),
            (Op::Store(_), &[value, pointer]) | (Op::CmpXchg { .. } | Op::AtomicRmw(..), &[pointer, value, ..]) => {
                (pointer, value)
            }
            _ => return None,
        };
        let size = ctx.store_size(f.type_of(ctx, value)).and_then(|size| size.fixed());
        Some(Self { pointer, size, tags: Tags::of(f.metadata(inst)) })
    }

    /// What a call may access through one of its arguments.
    pub fn of_argument(ctx: &Context, f: &Function, call: Inst, index: usize) -> Self {
        use Intrinsic::*;
        let has_length =
            matches!(f.intrinsic(ctx, call), Some(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline));
        let size = has_length.then(|| ctx.as_int(f.operand(call, 2).as_const()?)?.to_u64()).flatten();
        Self { pointer: f.operand(call, index), size, tags: Tags::of(f.metadata(call)) }
    }
}

/// A [`Location`] whose pointer has been traced back, for holding it against many accesses. It is good until the
/// function changes.
pub struct Traced {
    /// Without casts.
    pointer: Value,
    size: Option<u64>,
    tags: Tags,
    /// What the `getelementptr`s start from. Offsets are worth working out only for two pointers with one root.
    root: Value,
    object: Value,
    parts: OnceCell<Decomposed>,
}

/// Answers queries about one function as it is now.
#[derive(Clone, Copy)]
pub struct Aliasing<'a> {
    ctx: &'a Context,
    f: &'a Function,
    /// Whether the two pointers may be of different turns of a loop, so that one value is two.
    across_turns: bool,
    /// Whether a call is known not to reach a local object that escapes only after it.
    minds_order: bool,
    memo: Option<&'a TypeMemo>,
    depth: u32,
}

impl<'a> Aliasing<'a> {
    pub fn new(ctx: &'a Context, f: &'a Function) -> Self {
        Self { ctx, f, across_turns: false, minds_order: false, memo: None, depth: 0 }
    }

    /// Also searches the graph to see whether a local object has escaped by the time of a call or a load.
    pub fn minding_order(self) -> Self {
        Self { minds_order: true, ..self }
    }

    /// For a pass that asks very often.
    pub fn remembering(self, memo: &'a TypeMemo) -> Self {
        Self { memo: Some(memo), ..self }
    }

    fn may_be_known_at(self, object: Value, place: Inst) -> bool {
        if self.minds_order { self.may_escape_before(object, place) } else { self.may_escape(object) }
    }

    pub fn trace(self, Location { pointer, size, tags }: Location) -> Traced {
        let Self { ctx, f, .. } = self;
        let pointer = strip_casts(ctx, f, pointer);
        let root = strip_offsets(ctx, f, pointer);
        Traced { pointer, size, tags, root, object: underlying_object(ctx, f, root), parts: OnceCell::new() }
    }

    /// The pointer as a base and terms that can be compared with those of another.
    fn parts(self, traced: &Traced) -> &Decomposed {
        traced.parts.get_or_init(|| decompose(self.ctx, self.f, traced.pointer).expanded(self.ctx, self.f))
    }

    /// Whether an access at `pointer` can be found to overlap `other`. If not, it is [`Alias::No`] or [`Alias::May`].
    pub fn shares_root(self, pointer: Value, other: &Traced) -> bool {
        strip_offsets(self.ctx, self.f, strip_casts(self.ctx, self.f, pointer)) == other.root
    }

    pub fn alias(self, a: Location, b: Location) -> Alias {
        self.alias_traced(a, &self.trace(b))
    }

    /// [`Self::alias`], for a `b` that is asked about again and again. So too for the other `_traced` methods.
    pub fn alias_traced(self, a: Location, b: &Traced) -> Alias {
        self.compare(&self.trace(a), b)
    }

    fn are_disjoint(self, a: Tags, b: Tags) -> bool {
        a.are_disjoint(self.ctx, b, self.memo)
    }

    fn is_same(self, a: Value, b: Value) -> bool {
        a == b && (!self.across_turns || a.as_inst().is_none_or(|inst| self.f.block_of(inst) == self.f.entry()))
    }

    /// [`Self::alias`], where both have been traced.
    pub fn compare(self, a: &Traced, b: &Traced) -> Alias {
        let is_nothing =
            |it: &Traced| it.size == Some(0) || it.pointer.as_const().is_some_and(|it| self.ctx.is_undef_or_poison(it));
        if is_nothing(a) || is_nothing(b) {
            return Alias::No;
        }
        if self.is_same(a.pointer, b.pointer) {
            return Alias::Must;
        }
        if self.is_apart(a.object, b.object, b.size) || self.is_apart(b.object, a.object, a.size) {
            return Alias::No;
        }
        if a.root == b.root && self.is_same(self.parts(a).base, self.parts(b).base) {
            return match self.by_offset(self.parts(a), a.size, self.parts(b), b.size) {
                Alias::May if self.are_disjoint(a.tags, b.tags) => Alias::No,
                verdict => verdict,
            };
        }
        let by_choices = || self.depth < MAX_DEPTH && (self.is_no_choice(a, b) || self.is_no_choice(b, a));
        if self.are_disjoint(a.tags, b.tags) || by_choices() { Alias::No } else { Alias::May }
    }

    /// Whether an access of `size` bytes based on `other` cannot be to `object`.
    fn is_apart(self, object: Value, other: Value, size: Option<u64>) -> bool {
        let Self { ctx, f, .. } = self;
        if object.as_const().is_some_and(|it| ctx.is_zero(it)) && !null_is_valid(ctx, f, f.type_of(ctx, object)) {
            return true;
        }
        if object == other || !is_identified_object(ctx, f, object) {
            return false;
        }
        let is_local = is_function_local_object(ctx, f, object);
        let comes_from_outside = || {
            other.as_inst().filter(|&inst| match f.op(inst) {
                Op::Load(_) | Op::Cast(CastOp::IntToPtr) => true,
                op => op.call_site().is_some() && f.intrinsic(ctx, inst).is_none(),
            })
        };
        is_identified_object(ctx, f, other)
            || (is_local && matches!(other, Value::Arg(_)))
            || (is_local && comes_from_outside().is_some_and(|source| !self.may_be_known_at(object, source)))
            || size
                .zip(object_size(ctx, f, object))
                .is_some_and(|(size, whole)| size > whole.saturating_add(MAX_PADDING))
    }

    /// For two pointers with one base.
    fn by_offset(self, a: &Decomposed, a_size: Option<u64>, b: &Decomposed, b_size: Option<u64>) -> Alias {
        let mut a = Cow::Borrowed(a);
        for (index, scale) in &b.terms {
            if !self.is_same(*index, *index) {
                return Alias::May;
            }
            a.to_mut().add_term(*index, -scale);
        }
        let distance = &a.offset - &b.offset;
        if a.terms.is_empty() && distance.is_zero() {
            return Alias::Must;
        }
        let (Some(a_size), Some(b_size)) = (a_size, b_size) else { return Alias::May };
        // The distance is known modulo the largest power of two that divides all the scales.
        let known_bits = a.terms.iter().map(|(_, scale)| scale.trailing_zeros()).fold(distance.width(), u32::min);
        let mask = ApInt::low_bits(distance.width(), known_bits);
        let at_least = |gap: ApInt, size: u64| (gap & &mask).to_u64().is_none_or(|gap| gap >= size);
        match at_least(-&distance, a_size) && at_least(distance, b_size) {
            true => Alias::No,
            false if a.terms.is_empty() => Alias::Partial,
            false => Alias::May,
        }
    }

    /// Whether the base of `own` is a `select` or a phi of which no choice aliases `other`.
    fn is_no_choice(self, own: &Traced, other: &Traced) -> bool {
        let (Self { ctx, f, .. }, base) = (self, own.root);
        let Some(inst) = base.as_inst() else { return false };
        let choices = match f.op(inst) {
            Op::Select => &f.operands(inst)[1..],
            Op::Phi if f.operands(inst).len() <= MAX_PHI_OPERANDS => f.operands(inst),
            _ => return false,
        };
        let is_step = |choice: Value| underlying_object(ctx, f, choice) == base;
        let size = own.size.filter(|_| own.pointer == base && !choices.iter().any(|&choice| is_step(choice)));
        let inner = Self { depth: self.depth + 1, across_turns: self.across_turns || f.op(inst) == Op::Phi, ..self };
        other.object != base
            && choices
                .iter()
                .all(|&choice| is_step(choice) || inner.alias_traced(Location::new(choice, size), other) == Alias::No)
            && self.parts(own).base == base
    }

    /// Whether other code may come to know the address of `object` while the function runs.
    pub fn may_escape(self, object: Value) -> bool {
        self.may_escape_through(object, |_| true)
    }

    /// [`Self::may_escape`], at `place` or before some run of it.
    pub fn may_escape_before(self, object: Value, place: Inst) -> bool {
        self.may_escape_through(object, |user| may_lead_to(self.f, user, place))
    }

    fn may_escape_through(self, object: Value, counts: impl Fn(Inst) -> bool) -> bool {
        let Self { ctx, f, .. } = self;
        let mut pending = vec![object];
        let mut derived = FxHashSet::default();
        let mut budget = MAX_USES;
        while let Some(pointer) = pending.pop() {
            for slot in f.uses(pointer) {
                let (user, index) = (f.user(slot), f.operand_index(slot));
                let is_harmless = match f.op(user) {
                    Op::Load(access) => !access.volatile,
                    Op::Store(access) => index == 1 && !access.volatile,
                    Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => index == 0 && !access.volatile,
                    Op::ICmp(_) | Op::Ret => true,
                    Op::Gep(_) | Op::Phi | Op::Select | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {
                        pending.extend(derived.insert(user).then_some(Value::Inst(user)));
                        true
                    }
                    _ => index < f.call_args(ctx, user).len() && keeps_no_copy(ctx, f, user, index),
                };
                budget -= 1;
                if budget == 0 || (!is_harmless && counts(user)) {
                    return true;
                }
            }
        }
        false
    }

    /// Whether nothing can write there while the function runs.
    pub fn is_constant(self, location: Location) -> bool {
        self.is_constant_traced(&self.trace(location))
    }

    pub fn is_constant_traced(self, location: &Traced) -> bool {
        let Self { ctx, f, .. } = self;
        match location.object {
            _ if location.tags.is_immutable(ctx) => true,
            Value::Const(constant) => ctx
                .as_global(constant)
                .and_then(|global| ctx.global(global).as_variable())
                .is_some_and(|it| it.constant),
            Value::Arg(index) => {
                let attrs = f.attrs(ctx, AttrPlace::Param(index as usize));
                ctx.has_attr(attrs, AttrKind::NoAlias) && ctx.has_attr(attrs, AttrKind::ReadOnly)
            }
            _ => false,
        }
    }

    /// How an instruction may access a location.
    pub fn access(self, inst: Inst, location: Location) -> ModRef {
        self.access_traced(inst, &self.trace(location))
    }

    pub fn access_traced(self, inst: Inst, location: &Traced) -> ModRef {
        let Self { ctx, f, .. } = self;
        let op = f.op(inst);
        let access = match (op.access(), Location::of(ctx, f, inst)) {
            (Some(access), _) if access.ordering > AtomicOrdering::Monotonic => ModRef::all(),
            (Some(access), _)
                if access.ordering == AtomicOrdering::Monotonic && matches!(op, Op::Load(_) | Op::Store(_)) =>
            {
                ModRef::all()
            }
            (_, Some(own)) if self.alias_traced(own, location) == Alias::No => ModRef::empty(),
            _ if matches!(op, Op::Load(_)) => ModRef::READ,
            _ if matches!(op, Op::Store(_)) => ModRef::WRITE,
            _ if op.call_site().is_some() => self.access_of_call(inst, location),
            _ => memory_access(ctx, f, inst),
        };
        if access.contains(ModRef::WRITE) && self.is_constant_traced(location) { access & ModRef::READ } else { access }
    }

    pub fn may_modify(self, inst: Inst, location: Location) -> bool {
        self.access(inst, location).contains(ModRef::WRITE)
    }

    /// Whether `writer` may change memory that `other` accesses.
    pub fn affects(self, writer: Inst, other: Inst) -> bool {
        let Self { ctx, f, .. } = self;
        let is_plain = |inst: Inst| f.op(inst).access().is_some_and(|it| it.ordering <= AtomicOrdering::Unordered);
        let location = |inst: Inst| Location::of(ctx, f, inst).filter(|_| is_plain(inst));
        match (location(writer), location(other)) {
            _ if !may_write(ctx, f, writer) => false,
            (_, Some(accessed)) => self.may_modify(writer, accessed),
            (Some(written), _) => !self.access(other, written).is_empty(),
            _ if f.op(writer).call_site().is_some() && f.op(other).call_site().is_some() => {
                self.call_affects(writer, other)
            }
            _ => true,
        }
    }

    fn call_affects(self, writer: Inst, other: Inst) -> bool {
        let Self { ctx, f, .. } = self;
        let [writes, accesses] = [writer, other].map(|call| call_memory(ctx, f, call));
        let hidden = MemoryLocation::Inaccessible;
        if writes.at(hidden).contains(ModRef::WRITE) && !accesses.at(hidden).is_empty() {
            return true;
        }
        let [writes, accesses] = [writes, accesses].map(|effects| effects.with(hidden, ModRef::empty()));
        // What a call that accesses memory only through its arguments may reach in some way.
        let reached = |call: Inst, effects: MemoryEffects, way: ModRef| {
            let is_simple = f.call_args(ctx, call).iter().all(|&arg| !ctx.is_vector(f.type_of(ctx, arg)));
            let indices = (0..f.call_args(ctx, call).len()).filter(move |&index| {
                ctx.address_space(f.type_of(ctx, f.operand(call, index))).is_some()
                    && (argument_access(ctx, f, call, index) & effects.overall()).intersects(way)
            });
            let is_confined = is_simple && effects.with(MemoryLocation::Argument, ModRef::empty()).overall().is_empty();
            is_confined.then(|| indices.map(move |index| Location::of_argument(ctx, f, call, index)))
        };
        match (reached(other, accesses, ModRef::all()), reached(writer, writes, ModRef::WRITE)) {
            _ if self.are_disjoint(Tags::of(f.metadata(writer)), Tags::of(f.metadata(other))) => false,
            (Some(mut accessed), _) => accessed.any(|location| self.may_modify(writer, location)),
            (_, Some(mut written)) => written.any(|location| !self.access(other, location).is_empty()),
            _ => writes.overall().contains(ModRef::WRITE),
        }
    }

    fn access_of_call(self, call: Inst, location: &Traced) -> ModRef {
        let Self { ctx, f, .. } = self;
        let effects = call_memory(ctx, f, call).with(MemoryLocation::Inaccessible, ModRef::empty());
        let object = location.object;
        let intrinsic = f.intrinsic(ctx, call);
        if is_alloca(f, object) && intrinsic == Some(Intrinsic::StackRestore) {
            return ModRef::WRITE;
        }
        let data = f.call_data(ctx, call).expect("a call");
        let is_copied = || data.attrs.params().iter().any(|&set| ctx.has_attr(set, AttrKind::ByVal));
        let leaves_frame = is_alloca(f, object) && data.tail == TailKind::Tail && !is_copied();
        if effects.overall().is_empty() || leaves_frame || self.are_disjoint(Tags::of(f.metadata(call)), location.tags)
        {
            return ModRef::empty();
        }
        let is_private =
            || object != call.into() && is_function_local_object(ctx, f, object) && !self.may_be_known_at(object, call);
        let elsewhere = effects.with(MemoryLocation::Argument, ModRef::empty()).overall();
        let mut access = if elsewhere.is_empty() || is_private() { ModRef::empty() } else { elsewhere };
        let by_arguments = effects.at(MemoryLocation::Argument);
        for (index, &argument) in f.call_args(ctx, call).iter().enumerate() {
            let ty = f.type_of(ctx, argument);
            let may_reach = || {
                ctx.is_vector(ty)
                    || self.alias_traced(Location::of_argument(ctx, f, call, index), location) != Alias::No
            };
            if !access.contains(by_arguments) && ctx.address_space(ty).is_some() && may_reach() {
                access |= argument_access(ctx, f, call, index) & by_arguments;
            }
        }
        // These are said to write only so that writes do not pass them.
        if let Some(Intrinsic::Guard | Intrinsic::InvariantStart) = intrinsic { access & ModRef::READ } else { access }
    }
}

/// Whether `to` may be `from`, or run after it. Only a few blocks are searched.
fn may_lead_to(f: &Function, from: Inst, to: Inst) -> bool {
    const MAX_BLOCKS: usize = 32;
    let (start, goal) = (f.block_of(from), f.block_of(to));
    // So few blocks are found faster in a list than in a hash table. It is also the queue.
    let mut seen = SmallVec::<[Block; MAX_BLOCKS]>::new();
    let (mut block, mut searched) = (Some(start), 0);
    while let Some(current) = block {
        for (count, next) in f.successors(current).enumerate() {
            let is_new = !seen.contains(&next);
            if next == goal || count == MAX_BLOCKS || is_new && seen.len() == MAX_BLOCKS {
                return true;
            }
            if is_new {
                seen.push(next);
            }
        }
        (block, searched) = (seen.get(searched).copied(), searched + 1);
    }
    start == goal && !f.comes_before(to, from)
}

fn keeps_no_copy(ctx: &Context, f: &Function, call: Inst, index: usize) -> bool {
    let sets = f.call_attr_sets(ctx, call, AttrPlace::Param(index));
    sets.iter().any(|&set| {
        ctx.attr(set, AttrKind::Captures) == Some(&Attr::Captures(Captures::NONE)) || ctx.has_attr(set, AttrKind::ByVal)
    })
}

/// How a call may access memory through one argument, by that argument's attributes.
pub fn argument_access(ctx: &Context, f: &Function, call: Inst, index: usize) -> ModRef {
    use AttrKind::*;
    let limits =
        [(ReadNone, ModRef::empty()), (ReadOnly, ModRef::READ), (ByVal, ModRef::READ), (WriteOnly, ModRef::WRITE)];
    let applies = |&(kind, _): &(AttrKind, ModRef)| f.call_has_attr(ctx, call, AttrPlace::Param(index), kind);
    limits.into_iter().find(applies).map_or(ModRef::all(), |(_, access)| access)
}
