//! Attributes of functions, parameters, results and calls.

use std::borrow::Borrow;

use crate::keyword::keywords;
use crate::{ApInt, AttrSet, Context, FpClass, Sym, Type};

keywords! {
    /// In the order of printing: flags, then those with a type, a number or ranges.
    AttrKind {
        AllocAlign = "allocalign", AllocPtr = "allocptr", AlwaysInline = "alwaysinline", Builtin = "builtin",
        Cold = "cold", Convergent = "convergent", CoroOnlyDestroyWhenComplete = "coro_only_destroy_when_complete",
        CoroElideSafe = "coro_elide_safe", DeadOnReturn = "dead_on_return", DeadOnUnwind = "dead_on_unwind",
        DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation", FnRetThunkExtern = "fn_ret_thunk_extern",
        Hot = "hot", HybridPatchable = "hybrid_patchable", ImmArg = "immarg", InReg = "inreg", InlineHint = "inlinehint",
        JumpTable = "jumptable", MinSize = "minsize", MustProgress = "mustprogress", Naked = "naked", Nest = "nest",
        NoAlias = "noalias", NoBuiltin = "nobuiltin", NoCallback = "nocallback", NoCfCheck = "nocf_check",
        NoCreateUndefOrPoison = "nocreateundeforpoison", NoDivergenceSource = "nodivergencesource",
        NoDuplicate = "noduplicate", NoExt = "noext", NoFree = "nofree", NoImplicitFloat = "noimplicitfloat",
        NoInline = "noinline", NoMerge = "nomerge", NoProfile = "noprofile", NoRecurse = "norecurse",
        NoRedZone = "noredzone", NoReturn = "noreturn", NoSanitizeBounds = "nosanitize_bounds",
        NoSanitizeCoverage = "nosanitize_coverage", NoSync = "nosync", NoUndef = "noundef", NoUnwind = "nounwind",
        NonLazyBind = "nonlazybind", NonNull = "nonnull", NullPointerIsValid = "null_pointer_is_valid",
        OptForFuzzing = "optforfuzzing", OptDebug = "optdebug", OptSize = "optsize", OptNone = "optnone",
        PresplitCoroutine = "presplitcoroutine", ReadNone = "readnone", ReadOnly = "readonly", Returned = "returned",
        ReturnsTwice = "returns_twice", SignExt = "signext", SafeStack = "safestack",
        SanitizeAddress = "sanitize_address", SanitizeAllocToken = "sanitize_alloc_token",
        SanitizeHwAddress = "sanitize_hwaddress", SanitizeMemTag = "sanitize_memtag", SanitizeMemory = "sanitize_memory",
        SanitizeNumericalStability = "sanitize_numerical_stability", SanitizeRealtime = "sanitize_realtime",
        SanitizeRealtimeBlocking = "sanitize_realtime_blocking", SanitizeThread = "sanitize_thread",
        SanitizeType = "sanitize_type", ShadowCallStack = "shadowcallstack", SkipProfile = "skipprofile",
        Speculatable = "speculatable", SpeculativeLoadHardening = "speculative_load_hardening", Ssp = "ssp",
        SspReq = "sspreq", SspStrong = "sspstrong", StrictFp = "strictfp", SwiftAsync = "swiftasync",
        SwiftError = "swifterror", SwiftSelf = "swiftself", WillReturn = "willreturn", Writable = "writable",
        WriteOnly = "writeonly", ZeroExt = "zeroext",
        ByRef = "byref", ByVal = "byval", ElementType = "elementtype", InAlloca = "inalloca",
        Preallocated = "preallocated", StructRet = "sret",
        Align = "align", AllocKind = "allockind", AllocSize = "allocsize", Captures = "captures",
        Dereferenceable = "dereferenceable", DereferenceableOrNull = "dereferenceable_or_null", Memory = "memory",
        NoFpClass = "nofpclass", AlignStack = "alignstack", UwTable = "uwtable", VScaleRange = "vscale_range",
        Range = "range", Initializes = "initializes",
    }
}

impl AttrKind {
    pub fn takes_type(self) -> bool {
        (AttrKind::ByRef..=AttrKind::StructRet).contains(&self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    Flag(AttrKind),
    /// `byval`, `sret` and the like.
    Type(AttrKind, Type),
    /// `align`, `alignstack` and `dereferenceable(_or_null)` in bytes; `uwtable` (1 is sync, 2 async);
    /// `allockind`, as bits in the order of [`ALLOC_KINDS`].
    Int(AttrKind, u64),
    /// The positions of the parameters that hold an element's size and the number of elements.
    AllocSize(u32, Option<u32>),
    Captures(Captures),
    Memory(MemoryEffects),
    NoFpClass(FpClass),
    /// The least and the greatest `vscale`; 0 for no greatest.
    VScaleRange(u32, u32),
    /// From the first up to, but without, the second; it may wrap.
    Range(ApInt, ApInt),
    Initializes(Box<[(i64, i64)]>),
    /// `"key"="value"`
    String(Sym, Sym),
}

pub const ALLOC_KINDS: [&str; 6] = ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"];

impl Attr {
    /// `None` for a string attribute.
    pub fn kind(&self) -> Option<AttrKind> {
        Some(match self {
            Attr::Flag(kind) | Attr::Type(kind, _) | Attr::Int(kind, _) => *kind,
            Attr::AllocSize(..) => AttrKind::AllocSize,
            Attr::Captures(_) => AttrKind::Captures,
            Attr::Memory(_) => AttrKind::Memory,
            Attr::NoFpClass(_) => AttrKind::NoFpClass,
            Attr::VScaleRange(..) => AttrKind::VScaleRange,
            Attr::Range(..) => AttrKind::Range,
            Attr::Initializes(_) => AttrKind::Initializes,
            Attr::String(..) => return None,
        })
    }
}

bitflags::bitflags! {
    /// The ways in which memory may be accessed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ModRef: u8 {
        const READ = 1;
        const WRITE = 2;
    }
}

impl ModRef {
    pub fn name(self) -> &'static str {
        ["none", "read", "write", "readwrite"][usize::from(self.bits())]
    }
}

keywords! {
    /// The kinds of memory that the `memory` attribute tells apart.
    MemoryLocation {
        Argument = "argmem", Inaccessible = "inaccessiblemem", Errno = "errnomem", Other = "",
        Target0 = "target_mem0", Target1 = "target_mem1",
    }
}

/// A [`ModRef`] for each [`MemoryLocation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    pub const NONE: Self = Self(0);
    pub const ANY: Self = Self(0xfff);

    pub fn everywhere(access: ModRef) -> Self {
        Self(u16::from(access.bits()) * 0x555)
    }

    pub fn at(self, location: MemoryLocation) -> ModRef {
        ModRef::from_bits_truncate((self.0 >> (2 * location as u16)) as u8)
    }

    pub fn with(self, location: MemoryLocation, access: ModRef) -> Self {
        let shift = 2 * location as u16;
        Self(self.0 & !(3 << shift) | u16::from(access.bits()) << shift)
    }

    /// The access to any location.
    pub fn overall(self) -> ModRef {
        MemoryLocation::ALL.iter().map(|&location| self.at(location)).collect()
    }

    pub fn only_at(self, location: MemoryLocation) -> bool {
        self.with(location, ModRef::empty()) == Self::NONE
    }

    pub fn intersect(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

bitflags::bitflags! {
    /// The parts of a pointer that may escape.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct CaptureParts: u8 {
        const ADDRESS_IS_NULL = 1;
        const ADDRESS = 3;
        const READ_PROVENANCE = 4;
        const PROVENANCE = 12;
    }
}

impl CaptureParts {
    /// The words of `captures`, in the order of printing.
    pub const WORDS: [(&str, CaptureParts); 4] = [
        ("address", Self::ADDRESS),
        ("address_is_null", Self::ADDRESS_IS_NULL),
        ("provenance", Self::PROVENANCE),
        ("read_provenance", Self::READ_PROVENANCE),
    ];
}

/// What escapes of a pointer argument through the result, and in any other way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Captures {
    pub ret: CaptureParts,
    pub other: CaptureParts,
}

impl Captures {
    pub const NONE: Self = Self { ret: CaptureParts::empty(), other: CaptureParts::empty() };
}

impl AttrSet {
    pub const EMPTY: AttrSet = AttrSet(0);
}

impl Default for AttrSet {
    fn default() -> Self {
        AttrSet::EMPTY
    }
}

/// Where an attribute stands on a function or a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrPlace {
    Function,
    Return,
    Param(usize),
}

/// The attributes of a function or a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attrs {
    pub function: AttrSet,
    pub ret: AttrSet,
    /// Without trailing empty sets, so that equal lists compare equal.
    params: Vec<AttrSet>,
}

impl Attrs {
    pub fn at(&self, place: AttrPlace) -> AttrSet {
        match place {
            AttrPlace::Function => self.function,
            AttrPlace::Return => self.ret,
            AttrPlace::Param(index) => self.param(index),
        }
    }

    #[inline]
    pub fn param(&self, index: usize) -> AttrSet {
        self.params.get(index).copied().unwrap_or_default()
    }

    /// The sets of the parameters, up to the last that is not empty.
    pub fn params(&self) -> &[AttrSet] {
        &self.params
    }

    pub fn set(&mut self, place: AttrPlace, set: AttrSet) {
        match place {
            AttrPlace::Function => self.function = set,
            AttrPlace::Return => self.ret = set,
            AttrPlace::Param(_) if self.at(place) == set => {}
            AttrPlace::Param(index) => {
                self.params.resize(self.params.len().max(index + 1), AttrSet::EMPTY);
                self.params[index] = set;
                while self.params.pop_if(|last| *last == AttrSet::EMPTY).is_some() {}
            }
        }
    }
}

/// The attributes of one set: sorted by kind, then those that are strings.
pub(crate) struct AttrList {
    attrs: Box<[Attr]>,
    /// A bit for each kind that is there. Most questions are about one that is not.
    kinds: u128,
}

const _: () = assert!(AttrKind::ALL.len() <= u128::BITS as usize);

impl AttrList {
    fn new(attrs: Vec<Attr>) -> Self {
        let kinds = attrs.iter().filter_map(Attr::kind).fold(0, |kinds, kind| kinds | 1 << kind as u32);
        Self { attrs: attrs.into(), kinds }
    }
}

impl Borrow<[Attr]> for AttrList {
    fn borrow(&self) -> &[Attr] {
        &self.attrs
    }
}

impl Context {
    /// Of several attributes of one kind or key, the last counts.
    pub fn attr_set(&self, attrs: impl IntoIterator<Item = Attr>) -> AttrSet {
        let key = |attr: &Attr| match attr {
            Attr::String(key, _) => (true, None, self.bytes(*key)),
            _ => (false, attr.kind(), &[][..]),
        };
        let mut attrs: Vec<Attr> = attrs.into_iter().collect();
        attrs.reverse();
        attrs.sort_by_key(key);
        attrs.dedup_by_key(|attr| key(attr));
        AttrSet(self.attr_sets.intern_as::<[Attr], _>(attrs, AttrList::new))
    }

    pub fn attrs(&self, set: AttrSet) -> &[Attr] {
        &self.attr_sets.get(set.0).attrs
    }

    #[inline]
    pub fn attr(&self, set: AttrSet, kind: AttrKind) -> Option<&Attr> {
        self.has_attr(set, kind).then(|| self.attrs(set).iter().find(|attr| attr.kind() == Some(kind)))?
    }

    #[inline]
    pub fn has_attr(&self, set: AttrSet, kind: AttrKind) -> bool {
        self.attr_sets.get(set.0).kinds >> kind as u32 & 1 != 0
    }

    #[inline]
    pub fn int_attr(&self, set: AttrSet, kind: AttrKind) -> Option<u64> {
        if let Attr::Int(_, value) = self.attr(set, kind)? { Some(*value) } else { None }
    }

    pub fn type_attr(&self, set: AttrSet, kind: AttrKind) -> Option<Type> {
        if let Attr::Type(_, ty) = self.attr(set, kind)? { Some(*ty) } else { None }
    }

    pub fn string_attr(&self, set: AttrSet, key: &str) -> Option<&[u8]> {
        self.attrs(set).iter().find_map(|attr| match attr {
            Attr::String(name, value) if self.bytes(*name) == key.as_bytes() => Some(self.bytes(*value)),
            _ => None,
        })
    }

    /// What a set of function attributes allows to be done to memory.
    pub fn memory_attr(&self, set: AttrSet) -> MemoryEffects {
        if let Some(Attr::Memory(effects)) = self.attr(set, AttrKind::Memory) { *effects } else { MemoryEffects::ANY }
    }

    pub fn with_attr(&self, set: AttrSet, attr: Attr) -> AttrSet {
        self.attr_set(self.attrs(set).iter().cloned().chain([attr]))
    }

    pub fn without_attrs(&self, set: AttrSet, drop: impl Fn(&Attr) -> bool) -> AttrSet {
        self.attr_set(self.attrs(set).iter().filter(|attr| !drop(attr)).cloned())
    }
}
