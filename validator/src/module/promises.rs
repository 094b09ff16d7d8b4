//! What the attributes of a function tell its callers, and which of them the target adds.

use rir_ir::print::Printer;
use rir_ir::{ApInt, Attr, AttrKind, AttrPlace, AttrSet, Attrs, CaptureParts, Context, ModRef};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A fact that callers may rely on, or a demand on them. Dropping it is safe.
    Promise,
    /// Advice to the optimizer or the code generator, which callers cannot observe.
    Hint,
    /// Part of how the function is called or of what its calls mean. It must stay as it is.
    Binding,
}

pub(super) fn role(attr: &Attr) -> Role {
    use AttrKind::*;
    let Some(kind) = attr.kind() else { return Role::Binding };
    match kind {
        AllocAlign
        | AllocKind
        | AllocPtr
        | AllocSize
        | Align
        | Captures
        | DeadOnReturn
        | DeadOnUnwind
        | Dereferenceable
        | DereferenceableOrNull
        | Initializes
        | Memory
        | MustProgress
        | NoAlias
        | NoCallback
        | NoCreateUndefOrPoison
        | NoDivergenceSource
        | NoFpClass
        | NoFree
        | NoRecurse
        | NoReturn
        | NoSync
        | NoUndef
        | NoUnwind
        | NonNull
        | Range
        | ReadNone
        | ReadOnly
        | Returned
        | Speculatable
        | VScaleRange
        | WillReturn
        | Writable
        | WriteOnly => Role::Promise,
        AlwaysInline | Cold | Hot | InlineHint | MinSize | NoInline | NoMerge | NoProfile | NonLazyBind | OptDebug
        | OptForFuzzing | OptNone | OptSize | SkipProfile => Role::Hint,
        AlignStack
        | Builtin
        | ByRef
        | ByVal
        | Convergent
        | CoroElideSafe
        | CoroOnlyDestroyWhenComplete
        | DisableSanitizerInstrumentation
        | ElementType
        | FnRetThunkExtern
        | HybridPatchable
        | ImmArg
        | InAlloca
        | InReg
        | JumpTable
        | Naked
        | Nest
        | NoBuiltin
        | NoCfCheck
        | NoDuplicate
        | NoExt
        | NoImplicitFloat
        | NoRedZone
        | NoSanitizeBounds
        | NoSanitizeCoverage
        | NullPointerIsValid
        | Preallocated
        | PresplitCoroutine
        | ReturnsTwice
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
        | SignExt
        | SpeculativeLoadHardening
        | Ssp
        | SspReq
        | SspStrong
        | StrictFp
        | StructRet
        | SwiftAsync
        | SwiftError
        | SwiftSelf
        | UwTable
        | ZeroExt => Role::Binding,
    }
}

/// The attributes of a function or a call, in their module.
#[derive(Clone, Copy)]
pub(super) struct Header<'a> {
    pub ctx: &'a Context,
    pub attrs: &'a Attrs,
}

impl<'a> Header<'a> {
    pub fn all(self) -> impl Iterator<Item = (AttrPlace, &'a Attr)> {
        let params = (0..self.attrs.params().len()).map(AttrPlace::Param);
        let places = [AttrPlace::Function, AttrPlace::Return].into_iter().chain(params);
        places.flat_map(move |place| self.ctx.attrs(self.attrs.at(place)).iter().map(move |attr| (place, attr)))
    }

    pub fn with_role(self, wanted: Role) -> impl Iterator<Item = (AttrPlace, &'a Attr)> {
        self.all().filter(move |(_, attr)| role(attr) == wanted)
    }

    /// Its promises that do not follow from those of `before`.
    pub fn promises_beyond(self, before: Header<'a>) -> impl Iterator<Item = (AttrPlace, &'a Attr)> {
        self.with_role(Role::Promise).filter(move |&(place, attr)| !before.implies(place, attr))
    }

    /// Whether `promise`, which may be of another module, holds wherever these attributes do.
    pub fn implies(self, place: AttrPlace, promise: &Attr) -> bool {
        use AttrKind::*;
        let (ctx, set) = (self.ctx, self.attrs.at(place));
        let (has, memory) = (|kind| ctx.has_attr(set, kind), ctx.memory_attr(self.attrs.function));
        let at_least = |kind, least| ctx.int_attr(set, kind).is_some_and(|own| own >= least);
        match (promise, promise.kind().and_then(|kind| ctx.attr(set, kind))) {
            (_, Some(own)) if own == promise => true,
            (Attr::Memory(effects), _) => memory.union(*effects) == *effects,
            (Attr::Captures(new), Some(Attr::Captures(own))) => {
                new.ret.contains(own.ret) && new.other.contains(own.other)
            }
            (Attr::Captures(new), None) => new.ret == CaptureParts::all() && new.other == CaptureParts::all(),
            (Attr::NoFpClass(new), Some(Attr::NoFpClass(own))) => own.contains(*new),
            (Attr::Range(low, high), Some(Attr::Range(own_low, own_high))) => {
                includes([low, high], [own_low, own_high])
            }
            (Attr::Int(kind @ (Align | Dereferenceable), least), _) => at_least(*kind, *least),
            (Attr::Int(DereferenceableOrNull, least), _) => {
                at_least(DereferenceableOrNull, *least) || at_least(Dereferenceable, *least)
            }
            (Attr::Flag(ReadOnly | WriteOnly), _) => has(ReadNone),
            (Attr::Flag(MustProgress), _) => has(WillReturn),
            (Attr::Flag(NoFree), _) => !memory.overall().contains(ModRef::WRITE),
            (Attr::Flag(NoSync), _) => memory.overall().is_empty() && !has(Convergent),
            _ => false,
        }
    }

    /// `nonnull on parameter 1`
    pub fn describe(self, (place, attr): (AttrPlace, &Attr)) -> String {
        let alone: AttrSet = self.ctx.attr_set([attr.clone()]);
        let text = Printer::new(self.ctx).text(|printer| _ = printer.attr_set(alone));
        match place {
            AttrPlace::Function => text.trim().to_owned(),
            AttrPlace::Return => format!("{} on its result", text.trim()),
            AttrPlace::Param(index) => format!("{} on parameter {}", text.trim(), index + 1),
        }
    }
}

/// For half-open ranges, which may wrap.
fn includes([low, high]: [&ApInt; 2], [inner_low, inner_high]: [&ApInt; 2]) -> bool {
    if low.width() != inner_low.width() {
        return false;
    }
    let [size, start, end] = [high, inner_low, inner_high].map(|bound| bound - low);
    start.ucmp(&end).is_lt() && end.ucmp(&size).is_le()
}
