//! What attributes and metadata promise of a value, of a function and of a call.

use std::rc::Rc;

use rir_ir::{
    Attachments, Attr, AttrKind, AttrPlace, AttrSet, CallConv, CaptureParts, ConstData, Context, FpClass, Function,
    Global, Inst, Intrinsic, MdKind, MemoryEffects, MemoryLocation, ModRef, TailKind,
};

use super::Side;
use super::lane::mask;
use super::library::{self, Library};
use super::machine::Machine;
use super::program::Body;
use super::random::{mix, mix_bytes};
use super::world::World;

bitflags::bitflags! {
    /// The attributes that take no argument, of values and of functions.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Has: u32 {
        const NOUNDEF = 1;
        const NONNULL = 1 << 1;
        const NOALIAS = 1 << 2;
        const NO_READ = 1 << 3;
        const NO_WRITE = 1 << 4;
        /// No provenance escapes, other than through the result.
        const NO_CAPTURE = 1 << 5;
        const NOT_RETURNED = 1 << 6;
        const RETURNED = 1 << 7;
        const DEAD_ON_RETURN = 1 << 8;
        const DEAD_ON_UNWIND = 1 << 9;
        const WRITABLE = 1 << 10;
        const ZEROEXT = 1 << 11;
        const SIGNEXT = 1 << 12;
        /// Passed or used in a way that runs do not model.
        const EXOTIC = 1 << 13;
        const NOFREE = 1 << 14;
        const NOUNWIND = 1 << 15;
        const WILLRETURN = 1 << 16;
        const NORETURN = 1 << 17;
        const MUSTPROGRESS = 1 << 18;

        const NORECURSE = 1 << 19;
        const SPECULATABLE = 1 << 20;
        /// Less than all of the pointer escapes.
        const LIMITED_CAPTURE = 1 << 21;
        /// `allocalign`
const ALIGNMENT = 1 << 22;
    }
}

impl Has {
    fn of(kind: AttrKind) -> Has {
        match kind {
            AttrKind::NoUndef => Has::NOUNDEF,
            AttrKind::NonNull => Has::NONNULL,
            AttrKind::NoAlias => Has::NOALIAS,
            AttrKind::ReadNone => Has::NO_READ | Has::NO_WRITE,
            AttrKind::ReadOnly => Has::NO_WRITE,
            AttrKind::WriteOnly => Has::NO_READ,
            AttrKind::Returned => Has::RETURNED,
            AttrKind::DeadOnReturn => Has::DEAD_ON_RETURN,
            AttrKind::DeadOnUnwind => Has::DEAD_ON_UNWIND,
            AttrKind::Writable => Has::WRITABLE,
            AttrKind::ZeroExt => Has::ZEROEXT,
            AttrKind::SignExt => Has::SIGNEXT,
            AttrKind::NoFree => Has::NOFREE,
            AttrKind::NoUnwind => Has::NOUNWIND,
            AttrKind::WillReturn => Has::WILLRETURN,
            AttrKind::NoReturn => Has::NORETURN,
            AttrKind::MustProgress => Has::MUSTPROGRESS,

            AttrKind::NoRecurse => Has::NORECURSE,
            AttrKind::AllocAlign => Has::ALIGNMENT,
            AttrKind::Speculatable => Has::SPECULATABLE,
            AttrKind::InAlloca | AttrKind::Preallocated | AttrKind::SwiftError | AttrKind::Naked => Has::EXOTIC,
            AttrKind::PresplitCoroutine => Has::EXOTIC,
            _ => Has::empty(),
        }
    }

    /// The accesses that it allows through a pointer.
    pub fn allows(self) -> ModRef {
        let mut access = ModRef::all();
        access.set(ModRef::READ, !self.contains(Has::NO_READ));
        access.set(ModRef::WRITE, !self.contains(Has::NO_WRITE));
        access
    }
}

/// Of one parameter, result or loaded value.
#[derive(Clone, Debug, Default)]
pub struct Promises {
    pub has: Has,
    pub align: u64,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    /// The value lies in one of the half-open, wrapping ranges of each list.
    pub ranges: Vec<Vec<(u128, u128)>>,
    pub excluded: FpClass,
    /// The size of the copy.
    pub byval: Option<u64>,
    /// A bit for each of the first 128 bytes that is written before it is read.
    pub initializes: Option<u128>,
}

impl Promises {
    pub fn of_metadata(ctx: &Context, metadata: &Attachments) -> Self {
        let mut promises = Promises::default();
        for (kind, md) in metadata.iter() {
            let int = |index| ctx.md_int_at(md, index).and_then(|value| value.to_u128()).unwrap_or(0);
            match kind {
                MdKind::NOUNDEF => promises.has |= Has::NOUNDEF,
                MdKind::NONNULL => promises.has |= Has::NONNULL,
                MdKind::ALIGN => promises.align = int(0) as u64,
                MdKind::DEREFERENCEABLE => promises.dereferenceable = int(0) as u64,
                MdKind::DEREFERENCEABLE_OR_NULL => promises.dereferenceable_or_null = int(0) as u64,
                MdKind::RANGE => {
                    promises
                        .ranges
                        .push((0..ctx.md_items(md).len() / 2).map(|pair| (int(2 * pair), int(2 * pair + 1))).collect());
                }
                _ => {}
            }
        }
        promises
    }

    fn add(&mut self, ctx: &Context, set: AttrSet) {
        for attr in ctx.attrs(set) {
            self.has |= attr.kind().map_or(Has::empty(), Has::of);
            match attr {
                &Attr::Int(AttrKind::Align, bytes) => self.align = self.align.max(bytes),
                &Attr::Int(AttrKind::Dereferenceable, bytes) => self.dereferenceable = self.dereferenceable.max(bytes),
                &Attr::Int(AttrKind::DereferenceableOrNull, bytes) => {
                    self.dereferenceable_or_null = self.dereferenceable_or_null.max(bytes);
                }
                &Attr::Type(AttrKind::ByVal, ty) => self.byval = ctx.alloc_size(ty).and_then(|size| size.fixed()),
                &Attr::Type(AttrKind::StructRet, ty) => {
                    self.dereferenceable = self.dereferenceable.max(ctx.store_size(ty).map_or(0, |size| size.min));
                    // opt takes it to be aligned for its type, unless it says otherwise.
                    if ctx.is_sized(ty) && !ctx.has_attr(set, AttrKind::Align) {
                        self.align = self.align.max(ctx.abi_align(ty).bytes());
                    }
                }
                Attr::Range(low, high) => {
                    self.ranges.extend(low.to_u128().zip(high.to_u128()).map(|range| vec![range]))
                }
                &Attr::NoFpClass(classes) => self.excluded |= classes,
                Attr::Captures(captures) => {
                    self.has |= Has::LIMITED_CAPTURE;
                    if !captures.other.intersects(CaptureParts::PROVENANCE) {
                        self.has |= Has::NO_CAPTURE;
                        self.has.set(Has::NOT_RETURNED, !captures.ret.intersects(CaptureParts::PROVENANCE));
                    }
                }
                Attr::Initializes(ranges) => {
                    let below = |end: i64| if end <= 0 { 0 } else { mask(end.min(128) as u32) };
                    let bytes = ranges.iter().fold(0, |bytes, &(start, end)| bytes | below(end) & !below(start));
                    self.initializes = Some(self.initializes.unwrap_or(0) | bytes);
                }
                _ => {}
            }
        }
    }

    /// Whether some values break it.
    pub fn restricts_value(&self) -> bool {
        self.has.intersects(Has::NOUNDEF | Has::NONNULL)
            || self.align > 1
            || self.dereferenceable | self.dereferenceable_or_null != 0
            || !self.ranges.is_empty()
            || !self.excluded.is_empty()
    }
}

#[derive(Clone, Copy)]
pub enum Callee<'m> {
    Intrinsic(Intrinsic),
    /// A function whose body is run.
    Body(&'m Function),
    Library(Library),
    Unknown,
    /// Inline assembly with this hash.
    Assembly(u64),
    /// One that the two sides cannot treat alike.
    Unsupported,
}

/// All that a call, or the entry to a function, promises: its own attributes with those of the callee.
pub struct Contract<'m> {
    pub callee: Callee<'m>,
    pub global: Option<Global>,
    pub has: Has,
    pub memory: MemoryEffects,
    pub params: Vec<Promises>,
    pub result: Promises,
    /// The positions of the arguments whose product is the size of the result.
    pub size: Option<(u32, Option<u32>)>,
    pub conv: CallConv,
    pub is_tail: bool,
    /// Whether the callee has vector forms, or is one.
    pub has_variants: bool,
    /// Whether the callee has another type or calling convention than the call.
    pub is_mismatched: bool,
}

impl<'m> Contract<'m> {
    fn new(ctx: &Context, count: usize, sets: impl Fn(AttrPlace) -> [AttrSet; 2]) -> Self {
        let promises = |place| {
            let mut promises = Promises::default();
            sets(place).into_iter().for_each(|set| promises.add(ctx, set));
            promises
        };
        let [own, declared] = sets(AttrPlace::Function).map(|set| ctx.memory_attr(set));
        Self {
            callee: Callee::Unknown,
            global: None,
            has: promises(AttrPlace::Function).has,
            memory: own.intersect(declared),
            params: (0..count).map(|index| promises(AttrPlace::Param(index))).collect(),
            result: promises(AttrPlace::Return),
            size: sets(AttrPlace::Function).into_iter().find_map(|set| match ctx.attr(set, AttrKind::AllocSize)? {
                &Attr::AllocSize(size, count) => Some((size, count)),
                _ => None,
            }),
            conv: CallConv(0),
            is_tail: false,
            has_variants: sets(AttrPlace::Function)
                .into_iter()
                .any(|set| ctx.string_attr(set, "vector-function-abi-variant").is_some()),
            is_mismatched: false,
        }
    }

    pub fn of_entry(ctx: &Context, side: Side, f: &'m Function) -> Self {
        let mut contract = Self::new(ctx, f.args().len(), |place| [f.attrs(ctx, place), AttrSet::EMPTY]);
        if side == Side::Target && crate::library_names::is_known(&ctx.text(ctx.global(f.global).name)) {
            contract.forget_inferred();
        }
        Self { callee: Callee::Body(f), global: Some(f.global), ..contract }
    }

    /// Drops what opt may add to a call of a library function from its knowledge of that function.
    fn forget_inferred(&mut self) {
        for promises in self.params.iter_mut().chain([&mut self.result]) {
            *promises = Promises {
                has: promises.has & !(Has::NOUNDEF | Has::NONNULL),
                byval: promises.byval,
                ..Promises::default()
            };
        }
    }

    pub fn is_exotic(&self) -> bool {
        self.has.contains(Has::EXOTIC) || self.params.iter().any(|param| param.has.contains(Has::EXOTIC))
    }

    /// The access to memory that is neither an argument's nor out of the module's reach.
    pub fn other_memory(&self) -> ModRef {
        self.memory.at(MemoryLocation::Other)
    }
}

impl<'m> Machine<'m> {
    /// The contract of a call that turns out to go to `global`.
    pub fn contract(
        &mut self,
        w: &mut World<'m>,
        body: &Body<'m>,
        inst: Inst,
        global: Option<Global>,
    ) -> Rc<Contract<'m>> {
        if let Some(contract) = self.program.contracts.get(&(body.id, inst, global)) {
            return contract.clone();
        }
        let (f, ctx) = (body.f, self.program.ctx);
        let site = f.call_data(ctx, inst).expect("a call");
        let callee = global.or_else(|| f.called_function(ctx, inst));
        let data = callee.map(|global| ctx.global(global));
        let declared = |place| data.map_or(AttrSet::EMPTY, |data| data.attrs.at(place));
        let mut contract =
            Contract::new(ctx, f.call_args(ctx, inst).len(), |place| [site.attrs.at(place), declared(place)]);
        let attached = Promises::of_metadata(ctx, f.metadata(inst));
        contract.result.ranges.extend(attached.ranges);
        contract.result.has |= attached.has;
        if contract.has.contains(Has::SPECULATABLE) {
            contract.has |= Has::WILLRETURN | Has::NOUNWIND;
            contract.memory = contract.memory.intersect(MemoryEffects::everywhere(ModRef::READ));
        }
        // A function that only the target declares may be a vector form too.
        contract.has_variants |=
            self.side == Side::Target && callee.is_some_and(|callee| w.globals.namesake(self.side, callee).is_none());
        contract.global = callee;
        contract.conv = site.conv;
        contract.is_tail = matches!(site.tail, TailKind::Tail | TailKind::MustTail);
        contract.is_mismatched = data.is_some_and(|data| {
            data.value_type != site.signature || data.as_function().is_none_or(|info| info.conv != site.conv)
        });
        contract.callee = match (callee, f.callee(inst).as_const().map(|constant| ctx.const_data(constant))) {
            (Some(global), _) => self.classify(w, f, inst, global),
            (None, Some(ConstData::InlineAsm(asm))) => {
                contract.has.set(Has::NOUNWIND, !asm.unwinds);
                contract.has |= Has::WILLRETURN;
                Callee::Assembly(mix(mix_bytes(ctx.bytes(asm.text)), mix_bytes(ctx.bytes(asm.constraints))))
            }
            (None, _) => Callee::Unknown,
        };
        let is_assumption = matches!(contract.callee, Callee::Intrinsic(Intrinsic::Assume | Intrinsic::Guard));
        if !site.bundles.is_empty() && !is_assumption || contract.is_exotic() || f.metadata(inst).has(MdKind::CALLEES) {
            contract.callee = Callee::Unsupported;
        }
        if self.side == Side::Target && matches!(contract.callee, Callee::Library(_)) {
            contract.forget_inferred();
        }
        let contract = Rc::new(contract);
        self.program.contracts.insert((body.id, inst, global), contract.clone());
        contract
    }

    fn classify(&self, w: &World<'m>, caller: &Function, call: Inst, global: Global) -> Callee<'m> {
        let (ctx, side) = (self.program.ctx, self.side);
        let data = ctx.global(global);
        if let Some(intrinsic) = data.intrinsic() {
            return Callee::Intrinsic(intrinsic);
        }
        let twin = w.globals.namesake(side, global).map(|twin| w.globals.ctx(side.other()).global(twin));
        if let Some(library) = library::classify(w, side, self.subjects, caller, call, global) {
            return if data.is_declaration() { Callee::Library(library) } else { Callee::Unsupported };
        }
        let is_subject = self.subjects[side as usize].global == global;
        // Even a function pass may give a function attributes from its body, which its callers then rely on.
        let must_run = w.globals.interprocedural
            || is_subject
            || twin.is_none()
            || !data.is_declaration() && w.globals.is_redeclared(side, global);
        let is_exact = |data: &rir_ir::GlobalData| !data.is_declaration() && !data.linkage.is_interposable();
        match w.globals.modules[side as usize].body(global) {
            _ if must_run && twin.is_some_and(|twin| is_exact(twin) != is_exact(data)) => Callee::Unsupported,
            Some(f) if is_exact(data) && must_run => Callee::Body(f),
            // Its body may have been inlined all the same.
            Some(_) if is_subject || caller.call_has_attr(ctx, call, AttrPlace::Function, AttrKind::AlwaysInline) => {
                Callee::Unsupported
            }
            _ => Callee::Unknown,
        }
    }
}
