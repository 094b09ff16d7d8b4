//! Attributes and metadata, sorted by what they mean for refinement. None goes unclassified.

use rir_ir::{Align, ApInt, Attr, AttrKind, AttrSet, Attrs, Captures, Context, Inst, MdKind, MemoryEffects};

use super::value::{Lane, Scalar};
use super::world::Side;
use super::{Executor, Result, unsupported};
use crate::smt::term::{FALSE, Term, hash_of};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    /// Makes a value poison or its use undefined; see [`Executor::constrain`].
    Value,
    /// How a value is passed, which both sides must agree on.
    Convention,
    /// A promise about behaviour, which the target may not add.
    Promise,
    /// A promise that passes exploit and the model does not.
    OpaquePromise,
    /// No bearing on behaviour.
    Hint,
    Unsupported,
}

fn class(kind: AttrKind) -> Class {
    use AttrKind::*;
    match kind {
        NonNull | Align | Range | NoFpClass | NoUndef | Dereferenceable | DereferenceableOrNull => Class::Value,
        InReg | Nest | SignExt | ZeroExt | NoExt | SwiftAsync | SwiftSelf | ByRef | ByVal | ElementType | StructRet
        | AlignStack | StrictFp | NullPointerIsValid => Class::Convention,
        NoFree | NoSync | NoRecurse | NoCallback | NoUnwind | WillReturn | MustProgress | NoReturn | ReadNone
        | ReadOnly | WriteOnly | Captures | Memory | Returned | Speculatable | Builtin | NoAlias => Class::Promise,
        Writable
        | DeadOnReturn
        | DeadOnUnwind
        | Initializes
        | AllocKind
        | AllocSize
        | AllocAlign
        | AllocPtr
        | NoCreateUndefOrPoison => Class::OpaquePromise,
        InAlloca | Preallocated | ReturnsTwice | Naked | PresplitCoroutine | SwiftError => Class::Unsupported,
        AlwaysInline
        | Cold
        | Convergent
        | CoroOnlyDestroyWhenComplete
        | CoroElideSafe
        | DisableSanitizerInstrumentation
        | FnRetThunkExtern
        | Hot
        | HybridPatchable
        | ImmArg
        | InlineHint
        | JumpTable
        | MinSize
        | NoBuiltin
        | NoCfCheck
        | NoDivergenceSource
        | NoDuplicate
        | NoImplicitFloat
        | NoInline
        | NoMerge
        | NoProfile
        | NoRedZone
        | NoSanitizeBounds
        | NoSanitizeCoverage
        | NonLazyBind
        | OptForFuzzing
        | OptDebug
        | OptSize
        | OptNone
        | SafeStack
        | SanitizeAddress
        | SanitizeAllocToken
        | SanitizeHwAddress
        | SanitizeMemTag
        | SanitizeMemory
        | SanitizeNumericalStability
        | SanitizeRealtime
        | SanitizeRealtimeBlocking
        | SanitizeThread
        | SanitizeType
        | ShadowCallStack
        | SkipProfile
        | SpeculativeLoadHardening
        | Ssp
        | SspReq
        | SspStrong
        | UwTable
        | VScaleRange => Class::Hint,
    }
}

/// The attributes at one place, in a form that does not depend on the module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts(pub Vec<Attr>);

impl Facts {
    fn add(&mut self, ctx: &Context, set: AttrSet) -> Result<()> {
        for attr in ctx.attrs(set) {
            let Some(kind) = attr.kind() else { continue };
            let attr = match (class(kind), attr) {
                (Class::Unsupported, _) => return unsupported(format!("the attribute {}", kind.name())),
                (Class::Hint, _) if kind != AttrKind::NoBuiltin => continue,
                (_, Attr::Type(_, ty)) => Attr::Int(kind, ctx.alloc_size(*ty).map_or(0, |size| size.min)),
                _ => attr.clone(),
            };
            if !self.0.contains(&attr) {
                self.0.push(attr);
            }
        }
        Ok(())
    }

    pub fn has(&self, kind: AttrKind) -> bool {
        self.0.iter().any(|attr| attr.kind() == Some(kind))
    }

    pub fn number(&self, kind: AttrKind) -> Option<u64> {
        self.0
            .iter()
            .filter_map(|attr| if let Attr::Int(own, value) = attr { (*own == kind).then_some(*value) } else { None })
            .max()
    }

    pub fn memory(&self) -> MemoryEffects {
        let each =
            self.0.iter().filter_map(|attr| if let Attr::Memory(effects) = attr { Some(*effects) } else { None });
        each.fold(MemoryEffects::ANY, MemoryEffects::intersect)
    }

    pub fn captures_nothing(&self) -> bool {
        self.0.contains(&Attr::Captures(Captures::NONE))
    }

    pub fn may_read(&self) -> bool {
        !self.has(AttrKind::ReadNone) && !self.has(AttrKind::WriteOnly)
    }

    pub fn may_write(&self) -> bool {
        !self.has(AttrKind::ReadNone) && !self.has(AttrKind::ReadOnly)
    }

    pub fn is_dereferenceable(&self) -> bool {
        self.has(AttrKind::Dereferenceable) || self.has(AttrKind::DereferenceableOrNull)
    }

    pub fn requires_defined(&self) -> bool {
        self.has(AttrKind::NoUndef) || self.is_dereferenceable()
    }

    fn of_class(&self, wanted: Class) -> impl Iterator<Item = (AttrKind, &Attr)> {
        self.0.iter().filter_map(|attr| Some((attr.kind()?, attr))).filter(move |&(kind, _)| class(kind) == wanted)
    }

    fn promises(&self) -> impl Iterator<Item = (AttrKind, &Attr)> {
        self.of_class(Class::Promise).chain(self.of_class(Class::OpaquePromise))
    }

    fn implies(&self, promise: &Attr) -> bool {
        match promise {
            Attr::Memory(effects) => self.memory().union(*effects) == *effects,
            Attr::Captures(_) if self.captures_nothing() => true,
            _ => self.0.contains(promise),
        }
    }
}

/// The attributes of a function, or of a call together with its callee's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Contract {
    pub function: Facts,
    pub ret: Facts,
    pub params: Vec<Facts>,
}

impl Contract {
    pub fn new(arity: usize) -> Self {
        Self { params: vec![Facts::default(); arity], ..Self::default() }
    }

    pub fn with(mut self, ctx: &Context, attrs: &Attrs) -> Result<Self> {
        self.function.add(ctx, attrs.function)?;
        self.ret.add(ctx, attrs.ret)?;
        self.params.iter_mut().zip(attrs.params()).try_for_each(|(facts, &set)| facts.add(ctx, set))?;
        Ok(self)
    }

    fn places(&self) -> impl Iterator<Item = &Facts> {
        [&self.function, &self.ret].into_iter().chain(&self.params)
    }

    pub fn has_anywhere(&self, kind: AttrKind) -> bool {
        self.places().any(|facts| facts.has(kind))
    }

    pub fn passes_alike(&self, other: &Self) -> bool {
        let covers = |a: &Facts, b: &Facts| a.of_class(Class::Convention).all(|(_, attr)| b.0.contains(attr));
        self.places().zip(other.places()).all(|(a, b)| covers(a, b) && covers(b, a))
    }

    /// The promises made here that `before` does not make.
    pub fn added_promises<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = AttrKind> {
        let added = |(own, old): (&'a Facts, &'a Facts)| {
            own.promises().filter(|(_, attr)| !old.implies(attr)).map(|(kind, _)| kind)
        };
        self.places().zip(before.places()).flat_map(added)
    }

    /// A hash of all promises but `nounwind`, which a call may inherit from its function.
    pub fn promises(&self) -> u64 {
        let own = |facts: &Facts| {
            facts
                .promises()
                .filter(|&(kind, _)| kind != AttrKind::NoUnwind)
                .fold(0, |hash, (_, attr)| hash ^ hash_of(attr))
        };
        hash_of(self.places().map(own).collect::<Vec<u64>>())
    }

    /// An attribute that passes may exploit and the model does not, among them any of `also`.
    pub fn opaque(&self, also: &[AttrKind]) -> Option<AttrKind> {
        let promises = self.places().flat_map(|facts| facts.of_class(Class::OpaquePromise)).map(|(kind, _)| kind);
        promises.chain(also.iter().copied().filter(|&kind| self.has_anywhere(kind))).next()
    }

    /// Whether it restricts what may be done through a pointer parameter.
    pub fn restricts_parameters(&self) -> bool {
        let restricted = |facts: &Facts| {
            !facts.may_read() || !facts.may_write() || facts.has(AttrKind::Captures) || facts.has(AttrKind::NoAlias)
        };
        self.function.memory() != MemoryEffects::ANY || self.params.iter().any(restricted)
    }
}

/// Attachments that have no bearing on behaviour. A loop's `mustprogress` is checked apart.
const HINT_METADATA: [MdKind; 16] = [
    MdKind::DBG,
    MdKind::PROF,
    MdKind::NONTEMPORAL,
    MdKind::MAKE_IMPLICIT,
    MdKind::UNPREDICTABLE,
    MdKind::LOOP,
    MdKind::IRR_LOOP,
    MdKind::ACCESS_GROUP,
    MdKind::PARALLEL_LOOP_ACCESS,
    MdKind::ANNOTATION,
    MdKind::NOSANITIZE,
    MdKind::MEMPROF,
    MdKind::CALLSITE,
    MdKind::PCSECTIONS,
    MdKind::DI_ASSIGN_ID,
    MdKind::ALLOC_TOKEN,
];

impl Executor<'_, '_> {
    /// The result of an instruction under its metadata.
    pub(super) fn apply_metadata(&mut self, inst: Inst, lanes: &mut [Lane]) -> Result<()> {
        let (t, ctx) = (self.t, self.ctx);
        let mut facts = Facts::default();
        for (kind, md) in self.f.metadata(inst).iter() {
            let number = |kind| Attr::Int(kind, ctx.md_int_at(md, 0).map_or(0, ApInt::low_u64));
            match kind {
                MdKind::RANGE => {
                    let bounds: Vec<&ApInt> = (0..).map_while(|index| ctx.md_int_at(md, index)).collect();
                    for lane in lanes.iter_mut() {
                        if bounds.iter().any(|bound| bound.width() != t.width(lane.bits)) {
                            return unsupported("a range of another type than its value");
                        }
                        let within = bounds.as_chunks().0.iter().map(|[low, high]| self.in_range(lane.bits, low, high));
                        *lane = lane.poisoned_if(t, t.not(t.any(within)));
                    }
                }
                MdKind::NONNULL => facts.0.push(Attr::Flag(AttrKind::NonNull)),
                MdKind::NOUNDEF => facts.0.push(Attr::Flag(AttrKind::NoUndef)),
                MdKind::ALIGN => facts.0.push(number(AttrKind::Align)),
                MdKind::DEREFERENCEABLE => facts.0.push(number(AttrKind::Dereferenceable)),
                MdKind::DEREFERENCEABLE_OR_NULL => facts.0.push(number(AttrKind::DereferenceableOrNull)),
                _ if HINT_METADATA.contains(&kind) || ctx.md_kind_name(kind) == b"srcloc" => {}
                _ => self.opaque_metadata(inst, kind, md)?,
            }
        }
        if !facts.0.is_empty() {
            self.constrain_result(lanes, self.f.ty(inst), &facts)?;
        }
        Ok(())
    }

    fn in_range(&self, bits: Term, low: &ApInt, high: &ApInt) -> Term {
        let t = self.t;
        t.ult(t.sub(bits, t.constant(low.clone())), t.constant(high - low))
    }

    /// [`Self::constrain`], where passes take `dereferenceable` to last to the end of the function.
    pub(super) fn constrain_result(&mut self, lanes: &mut [Lane], ty: rir_ir::Type, facts: &Facts) -> Result<()> {
        self.constrain(lanes, ty, facts)?;
        if facts.is_dereferenceable() {
            self.lasting.extend(lanes.iter().filter(|lane| lane.is_pointer()).map(|lane| lane.object));
        }
        Ok(())
    }

    /// Applies the attributes of the class [`Class::Value`].
    pub(super) fn constrain(&mut self, lanes: &mut [Lane], ty: rir_ir::Type, facts: &Facts) -> Result<()> {
        if facts.0.is_empty() {
            return Ok(());
        }
        let t = self.t;
        for (lane, scalar) in lanes.iter_mut().zip(super::scalars(self.ctx, ty)?) {
            for attr in &facts.0 {
                let broken = match (attr, scalar) {
                    (Attr::Flag(AttrKind::NonNull), Scalar::Ptr { .. }) => self.w.is_null(self.side, *lane),
                    (Attr::Int(AttrKind::Align, bytes), Scalar::Ptr { .. }) if !facts.has(AttrKind::ByVal) => {
                        self.misalignment(*lane, Align::new(*bytes).unwrap_or_default())
                    }
                    (Attr::Range(low, high), Scalar::Int(width)) if low.width() == width => {
                        t.not(self.in_range(lane.bits, low, high))
                    }
                    (Attr::Range(..), _) => return unsupported("a range of another type than its value"),
                    (Attr::NoFpClass(classes), Scalar::Float(kind)) => self.in_classes(kind, lane.bits, *classes),
                    _ => FALSE,
                };
                *lane = lane.poisoned_if(t, broken);
            }
            if facts.requires_defined() {
                *lane = self.require_defined(*lane, "a value that must be defined is poison or undef");
            }
            let Scalar::Ptr { space, .. } = scalar else { continue };
            if let Some(bytes) = facts.number(AttrKind::Dereferenceable) {
                let invalid = self.not_dereferenceable(*lane, space, bytes);
                self.undefined_if(invalid, "a pointer is not dereferenceable");
            }
            if let Some(bytes) = facts.number(AttrKind::DereferenceableOrNull) {
                let invalid =
                    t.and_not(self.not_dereferenceable(*lane, space, bytes), self.w.is_null(self.side, *lane));
                self.undefined_if(invalid, "a pointer is neither dereferenceable nor null");
            }
        }
        Ok(())
    }

    pub(super) fn misalignment(&mut self, pointer: Lane, align: Align) -> Term {
        if self.side == Side::Source {
            let by_luck =
                self.w.is_local_that(self.side, pointer.object, |local| !local.is_private && local.align < align);
            self.doubt(by_luck, "the address of a local object");
        }
        self.w.is_misaligned(self.side, pointer, align)
    }
}
