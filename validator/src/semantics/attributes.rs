//! Attributes, sorted by what they mean for refinement. None goes unclassified.

use rir_ir::{
    Align, ApInt, Attr, AttrKind, AttrPlace, AttrSet, Attrs, CaptureParts, Captures, Context, MemoryEffects, Type,
};

use super::memory::access::{misalignment, not_dereferenceable};
use super::ops::in_classes;
use super::{Lane, Machine, Result, Scalar, unsupported};
use crate::smt::term::{FALSE, Term, Terms, hash_of};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    /// Makes a value poison or its use undefined; see [`constrain`].
    Value,
    /// How a value is passed, which both sides must agree on.
    Convention,
    /// What passes and code generators must or must not do, which both sides must agree on.
    Setting,
    /// A promise about behaviour, which the target may add only if it is checked.
    Promise,
    /// A promise that passes exploit and the model does not.
    OpaquePromise,
    /// Only steers the choice among right transformations.
    Hint,
    Unsupported,
}

fn class(kind: AttrKind) -> Class {
    use AttrKind::*;
    match kind {
        NonNull | Align | Range | NoFpClass | NoUndef | Dereferenceable | DereferenceableOrNull => Class::Value,
        InReg | Nest | SignExt | ZeroExt | NoExt | SwiftAsync | SwiftSelf | ByRef | ByVal | ElementType | StructRet
        | AlignStack => Class::Convention,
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
        | NoCreateUndefOrPoison
        | NoDivergenceSource
        | CoroOnlyDestroyWhenComplete
        | CoroElideSafe => Class::OpaquePromise,
        InAlloca | Preallocated | ReturnsTwice | Naked | PresplitCoroutine | SwiftError => Class::Unsupported,
        AlwaysInline | Cold | Hot | ImmArg | InlineHint | MinSize | NoInline | NoMerge | NoProfile | NonLazyBind
        | OptForFuzzing | OptDebug | OptSize | OptNone | SkipProfile => Class::Hint,
        Convergent
        | DisableSanitizerInstrumentation
        | FnRetThunkExtern
        | HybridPatchable
        | JumpTable
        | NoBuiltin
        | NoCfCheck
        | NoDuplicate
        | NoImplicitFloat
        | NoRedZone
        | NoSanitizeBounds
        | NoSanitizeCoverage
        | NullPointerIsValid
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
        | SpeculativeLoadHardening
        | Ssp
        | SspReq
        | SspStrong
        | StrictFp
        | UwTable
        | VScaleRange => Class::Setting,
    }
}

/// String attributes that only steer inlining, vectorizing and scheduling. Any other is a setting.
const STRING_HINTS: [&str; 5] =
    ["min-legal-vector-width", "prefer-vector-width", "tune-cpu", "inline-remark", "vector-function-abi-variant"];

/// The attributes at one place, in a form that does not depend on the module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    pub attrs: Vec<Attr>,
    /// A hash of each string attribute.
    pub strings: Vec<u64>,
}

impl Facts {
    fn add(&mut self, ctx: &Context, set: AttrSet, keeps: impl Fn(Option<AttrKind>) -> bool) -> Result<()> {
        for attr in ctx.attrs(set).iter().filter(|attr| keeps(attr.kind())) {
            match (attr.kind().map(|kind| (class(kind), kind)), attr) {
                (_, Attr::String(key, _)) if STRING_HINTS.contains(&&*ctx.text(*key)) => {}
                (_, Attr::String(key, value)) => self.strings.push(hash_of((ctx.bytes(*key), ctx.bytes(*value)))),
                (Some((Class::Unsupported, kind)), _) => return unsupported(format!("the attribute {}", kind.name())),
                (Some((Class::Hint, _)), _) => {}
                (_, Attr::Type(kind, ty)) => {
                    self.insert(Attr::Int(*kind, ctx.alloc_size(*ty).map_or(0, |size| size.min)))
                }
                _ => self.insert(attr.clone()),
            }
        }
        Ok(())
    }

    pub fn insert(&mut self, attr: Attr) {
        if !self.attrs.contains(&attr) {
            self.attrs.push(attr);
        }
    }

    pub fn has(&self, kind: AttrKind) -> bool {
        self.attrs.iter().any(|attr| attr.kind() == Some(kind))
    }

    pub fn number(&self, kind: AttrKind) -> Option<u64> {
        self.attrs
            .iter()
            .filter_map(|attr| if let Attr::Int(own, value) = attr { (*own == kind).then_some(*value) } else { None })
            .max()
    }

    pub fn memory(&self) -> MemoryEffects {
        let each =
            self.attrs.iter().filter_map(|attr| if let Attr::Memory(effects) = attr { Some(*effects) } else { None });
        each.fold(MemoryEffects::ANY, MemoryEffects::intersect)
    }

    pub fn captures(&self) -> Captures {
        let all = Captures { ret: CaptureParts::all(), other: CaptureParts::all() };
        let each = self
            .attrs
            .iter()
            .filter_map(|attr| if let Attr::Captures(captures) = attr { Some(*captures) } else { None });
        each.fold(all, |a, b| Captures { ret: a.ret & b.ret, other: a.other & b.other })
    }

    pub fn captures_nothing(&self) -> bool {
        self.captures() == Captures::NONE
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
        self.attrs.iter().filter_map(|attr| Some((attr.kind()?, attr))).filter(move |&(kind, _)| class(kind) == wanted)
    }

    fn promises(&self) -> impl Iterator<Item = (AttrKind, &Attr)> {
        self.of_class(Class::Promise).chain(self.of_class(Class::OpaquePromise))
    }

    fn implies(&self, promise: &Attr) -> bool {
        match promise {
            Attr::Memory(effects) => self.memory().union(*effects) == *effects,
            Attr::Captures(allowed) => {
                allowed.ret.contains(self.captures().ret) && allowed.other.contains(self.captures().other)
            }
            Attr::Flag(AttrKind::ReadOnly) => !self.may_write(),
            Attr::Flag(AttrKind::WriteOnly) => !self.may_read(),
            Attr::Flag(AttrKind::MustProgress) if self.has(AttrKind::WillReturn) => true,
            _ => self.attrs.contains(promise),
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

    pub fn with(self, ctx: &Context, attrs: &Attrs) -> Result<Self> {
        self.with_some(ctx, attrs, |_| true)
    }

    /// Most settings of a function are about its body, and not about calls to it.
    pub fn with_callee(self, ctx: &Context, attrs: &Attrs) -> Result<Self> {
        let is_about_calls = |kind| {
            class(kind) != Class::Setting && kind != AttrKind::Naked && kind != AttrKind::PresplitCoroutine
                || matches!(kind, AttrKind::Convergent | AttrKind::NoBuiltin)
        };
        self.with_some(ctx, attrs, |kind| kind.is_some_and(is_about_calls))
    }

    fn with_some(mut self, ctx: &Context, attrs: &Attrs, keeps: impl Fn(Option<AttrKind>) -> bool) -> Result<Self> {
        self.function.add(ctx, attrs.function, &keeps)?;
        self.ret.add(ctx, attrs.ret, &keeps)?;
        self.params.iter_mut().zip(attrs.params()).try_for_each(|(facts, &set)| facts.add(ctx, set, &keeps))?;
        Ok(self)
    }

    fn places(&self) -> impl Iterator<Item = &Facts> {
        [&self.function, &self.ret].into_iter().chain(&self.params)
    }

    fn named_places(&self) -> impl Iterator<Item = (AttrPlace, &Facts)> {
        [AttrPlace::Function, AttrPlace::Return].into_iter().chain((0..).map(AttrPlace::Param)).zip(self.places())
    }

    pub fn has_anywhere(&self, kind: AttrKind) -> bool {
        self.places().any(|facts| facts.has(kind))
    }

    /// A hash of each attribute of a class, with its place.
    fn keys(&self, class: Class) -> impl Iterator<Item = u64> {
        self.places()
            .enumerate()
            .flat_map(move |(place, facts)| facts.of_class(class).map(move |(_, attr)| hash_of((place, attr))))
    }

    pub fn passes_alike(&self, other: &Self) -> bool {
        let copied = |contract: &Self| {
            contract
                .params
                .iter()
                .map(|facts| facts.number(AttrKind::Align).filter(|_| facts.has(AttrKind::ByVal)))
                .collect::<Vec<_>>()
        };
        self.keys(Class::Convention).fold(0, u64::wrapping_add)
            == other.keys(Class::Convention).fold(0, u64::wrapping_add)
            && copied(self) == copied(other)
    }

    /// A hash of each setting, and of each attribute that says how a value is passed.
    pub fn settings(&self) -> impl Iterator<Item = u64> {
        let strings = self
            .places()
            .enumerate()
            .flat_map(|(place, facts)| facts.strings.iter().map(move |string| hash_of((place, string))));
        self.keys(Class::Setting).chain(self.keys(Class::Convention)).chain(strings)
    }

    pub fn has_settings_of(&self, other: &Self) -> bool {
        self.settings().fold(0, u64::wrapping_add) == other.settings().fold(0, u64::wrapping_add)
    }

    /// A hash of the attributes of one kind at one place.
    pub fn key_of(&self, place: AttrPlace, kind: AttrKind) -> u64 {
        let places = self.named_places().enumerate().filter(|(_, (own, _))| *own == place);
        hash_of(
            places
                .map(|(index, (_, facts))| {
                    (index, facts.attrs.iter().filter(|attr| attr.kind() == Some(kind)).collect::<Vec<_>>())
                })
                .collect::<Vec<_>>(),
        )
    }

    /// The promises made here that `before` does not make.
    pub fn added_promises<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = (AttrPlace, AttrKind)> {
        let added = |((place, own), old): ((AttrPlace, &'a Facts), &'a Facts)| {
            own.promises().filter(|(_, attr)| !old.implies(attr)).map(move |(kind, _)| (place, kind))
        };
        self.named_places().zip(before.places()).flat_map(added)
    }

    /// A hash of all but what is said of values. Of several `memory` attributes only what they come to counts.
    pub fn promises(&self) -> u64 {
        let effects = self
            .function
            .attrs
            .iter()
            .filter(|attr| attr.kind() == Some(AttrKind::Memory))
            .map(|attr| hash_of((0usize, attr)));
        let keys = [Class::Promise, Class::OpaquePromise].into_iter().flat_map(|class| self.keys(class));
        keys.chain(self.settings())
            .chain(effects.map(u64::wrapping_neg))
            .fold(hash_of(self.function.memory()), u64::wrapping_add)
    }

    /// An attribute that passes may exploit and the model does not, among them any of `also`.
    pub fn opaque(&self, also: &[AttrKind]) -> Option<AttrKind> {
        let promises = self.places().flat_map(|facts| facts.of_class(Class::OpaquePromise)).map(|(kind, _)| kind);
        promises.chain(also.iter().copied().filter(|&kind| self.has_anywhere(kind))).next()
    }

    /// Whether it restricts what may be done through a pointer parameter.
    pub fn restricts_parameters(&self) -> bool {
        let restricted = |facts: &Facts| {
            !facts.may_read() || !facts.may_write() || facts.has(AttrKind::Captures) || facts.has(AttrKind::NoFree)
        };
        self.function.memory() != MemoryEffects::ANY || self.params.iter().any(restricted)
    }
}

pub fn in_range(t: &Terms, bits: Term, low: &ApInt, high: &ApInt) -> Term {
    t.ult(t.sub(bits, t.constant(low.clone())), t.constant(high - low))
}

/// [`constrain`], where passes take `dereferenceable` to last to the end of the function.
pub fn constrain_later(m: &mut Machine, lanes: &mut [Lane], ty: Type, facts: &Facts) -> Result<()> {
    constrain(m, lanes, ty, facts)?;
    if facts.is_dereferenceable() {
        m.w.objects.lasting.extend(lanes.iter().filter(|lane| lane.is_pointer()).map(|lane| lane.object));
    }
    Ok(())
}

/// Applies the attributes of the class [`Class::Value`].
pub fn constrain(m: &mut Machine, lanes: &mut [Lane], ty: Type, facts: &Facts) -> Result<()> {
    if facts.attrs.is_empty() {
        return Ok(());
    }
    let t = m.t;
    for (lane, scalar) in lanes.iter_mut().zip(m.layout().scalars(ty)?) {
        for attr in &facts.attrs {
            let broken = match (attr, scalar) {
                (Attr::Flag(AttrKind::NonNull), Scalar::Ptr { .. }) => m.w.is_null(m.side, *lane),
                (Attr::Int(AttrKind::Align, bytes), Scalar::Ptr { .. }) if !facts.has(AttrKind::ByVal) => {
                    misalignment(m, *lane, Align::new(*bytes).unwrap_or_default())
                }
                (Attr::Range(low, high), Scalar::Int(width)) if low.width() == width => {
                    t.not(in_range(t, lane.bits, low, high))
                }
                (Attr::Range(..), _) => return unsupported("a range of another type than its value"),
                (Attr::NoFpClass(classes), Scalar::Float(kind)) => in_classes(m, kind, lane.bits, *classes),
                _ => FALSE,
            };
            *lane = lane.poisoned_if(t, broken);
        }
        if facts.requires_defined() {
            *lane = m.require_defined(*lane, "a value that must be defined is poison or undef");
        }
        let Scalar::Ptr { space, .. } = scalar else { continue };
        if let Some(bytes) = facts.number(AttrKind::Dereferenceable) {
            let invalid = not_dereferenceable(m, *lane, space, bytes);
            m.undefined_if(invalid, "a pointer is not dereferenceable");
        }
        if let Some(bytes) = facts.number(AttrKind::DereferenceableOrNull) {
            let invalid = t.and_not(not_dereferenceable(m, *lane, space, bytes), m.w.is_null(m.side, *lane));
            m.undefined_if(invalid, "a pointer is neither dereferenceable nor null");
        }
    }
    Ok(())
}
