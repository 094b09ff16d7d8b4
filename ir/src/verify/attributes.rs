//! Where each attribute may stand, on which types, and beside which others.

use super::{Check, require};
use crate::AttrKind::*;
use crate::{Attr, AttrKind, AttrPlace, AttrSet, Attrs, Context, Type, TypeData};

const ON_VALUES: &[AttrKind] = &[
    Align,
    AlignStack,
    Dereferenceable,
    DereferenceableOrNull,
    InReg,
    NoAlias,
    NoExt,
    NoFpClass,
    NoUndef,
    NonNull,
    Range,
    SignExt,
    ZeroExt,
];

/// Those of parameters that apply to pointers alone.
const ON_POINTER_PARAMETERS: &[AttrKind] = &[
    AllocPtr,
    ByRef,
    ByVal,
    Captures,
    DeadOnReturn,
    DeadOnUnwind,
    ElementType,
    InAlloca,
    Initializes,
    Nest,
    Preallocated,
    ReadNone,
    ReadOnly,
    StructRet,
    SwiftError,
    Writable,
    WriteOnly,
];

const ON_OTHER_PARAMETERS: &[AttrKind] = &[AllocAlign, ImmArg, NoFree, Returned, SwiftAsync, SwiftSelf];

/// Of each list, a set may have one at most.
const EXCLUSIVE: &[&[AttrKind]] = &[
    &[ByVal, InAlloca, Preallocated, Nest, ByRef, StructRet],
    &[ByVal, InAlloca, Preallocated, Nest, ByRef, InReg],
    &[ReadNone, ReadOnly, WriteOnly],
    &[ReadNone, ReadOnly, Writable],
    &[InAlloca, ReadOnly],
    &[StructRet, Returned],
    &[ZeroExt, SignExt, NoExt],
    &[NoInline, AlwaysInline],
    &[OptNone, OptSize, OptDebug],
    &[OptNone, MinSize, OptDebug],
    &[SanitizeRealtime, SanitizeRealtimeBlocking],
];

/// One parameter at most may have each of these.
const ONCE: &[AttrKind] = &[Nest, Returned, StructRet, SwiftSelf, SwiftAsync, SwiftError];

const BOOLEAN_KEYS: &[&str] = &[
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "no-jump-tables",
    "no-inline-line-tables",
    "profile-sample-accurate",
    "use-sample-profile",
];

/// The attributes of a function or a call, whose parameters or arguments have these types.
pub(super) fn check(ctx: &Context, attrs: &Attrs, ret: Type, params: &[Type]) -> Check {
    require(attrs.params().len() <= params.len(), "Attribute after last parameter!")?;
    check_set(ctx, attrs.function, AttrPlace::Function, Type::VOID)?;
    check_set(ctx, attrs.ret, AttrPlace::Return, ret)?;
    for (index, (&set, &ty)) in
        attrs.params().iter().zip(params).enumerate().filter(|(_, (set, _))| **set != AttrSet::EMPTY)
    {
        check_set(ctx, set, AttrPlace::Param(index), ty)?;
        for kind in ctx.attrs(set).iter().filter_map(Attr::kind) {
            if ONCE.contains(&kind) && attrs.params()[..index].iter().any(|&earlier| ctx.has_attr(earlier, kind)) {
                return Err(format!("Cannot have multiple '{}' parameters!", kind.name()));
            }
            match kind {
                StructRet => require(index < 2, "Attribute 'sret' is not on first or second parameter!"),
                InAlloca => require(index + 1 == params.len(), "inalloca isn't on the last parameter!"),
                Returned => require(
                    crate::is_valid_cast(ctx, crate::CastOp::BitCast, ty, ret) || ty == ret,
                    "Incompatible argument and return types for 'returned' attribute",
                ),
                ImmArg => require(
                    ctx.attrs(set).iter().all(|attr| matches!(attr.kind(), Some(ImmArg | Range))),
                    "Attribute 'immarg' is incompatible with other attributes except the 'range' attribute",
                ),
                _ => Ok(()),
            }?;
        }
    }
    if let Some(&Attr::AllocSize(size, count)) = ctx.attr(attrs.function, AllocSize) {
        let is_integer =
            |index: u32| params.get(index as usize).is_some_and(|&ty| matches!(ctx.type_data(ty), TypeData::Int(_)));
        require(
            is_integer(size) && count.is_none_or(is_integer),
            "'allocsize' arguments must refer to integer parameters",
        )?;
    }
    Ok(())
}

fn check_set(ctx: &Context, set: AttrSet, place: AttrPlace, ty: Type) -> Check {
    let attrs = ctx.attrs(set);
    let mut present = 0u128;
    for attr in attrs {
        check_value(ctx, attr)?;
        let Some(kind) = attr.kind() else { continue };
        present |= 1 << kind as u32;
        let on_parameters =
            || [ON_VALUES, ON_POINTER_PARAMETERS, ON_OTHER_PARAMETERS].iter().any(|kinds| kinds.contains(&kind));
        let (applies, places) = match place {
            AttrPlace::Function => {
                (!on_parameters() || matches!(kind, AlignStack | NoFree | Preallocated), "functions")
            }
            AttrPlace::Return => (ON_VALUES.contains(&kind), "return values"),
            AttrPlace::Param(_) => (on_parameters(), "parameters"),
        };
        if !applies {
            return Err(format!("Attribute '{}' does not apply to {places}!", kind.name()));
        }
        if place != AttrPlace::Function && !fits_type(ctx, attr, kind, ty) {
            return Err(format!("Attribute '{}' applied to incompatible type!", kind.name()));
        }
    }
    let has = |kind: &&AttrKind| present >> **kind as u32 & 1 != 0;
    for kinds in EXCLUSIVE.iter().filter(|_| present.count_ones() > 1) {
        let mut found = kinds.iter().filter(has);
        if let (Some(first), Some(second)) = (found.next(), found.next()) {
            return Err(format!("Attributes '{}' and '{}' are incompatible!", first.name(), second.name()));
        }
    }
    require(!has(&&OptNone) || has(&&NoInline), "Attribute 'optnone' requires 'noinline'!")
}

/// Whether an attribute of a parameter or a result makes sense for its type.
fn fits_type(ctx: &Context, attr: &Attr, kind: AttrKind, ty: Type) -> bool {
    let is_pointer = matches!(ctx.type_data(ty), TypeData::Ptr(_));
    match (attr, kind) {
        (Attr::Range(lower, _), _) => ctx.int_width(ty) == Some(lower.width()),
        (_, SignExt | ZeroExt | AllocAlign) => matches!(ctx.type_data(ty), TypeData::Int(_)),
        (_, Align) => ctx.address_space(ty).is_some(),
        (_, NoFpClass) => ctx.takes_fast_math(ty),
        (_, NoUndef) => ty != Type::VOID,
        (_, NoAlias | NonNull | Dereferenceable | DereferenceableOrNull) => is_pointer,
        (_, WriteOnly) => true,
        _ => is_pointer || !ON_POINTER_PARAMETERS.contains(&kind),
    }
}

fn check_value(ctx: &Context, attr: &Attr) -> Check {
    match *attr {
        Attr::Type(ByVal | ByRef | InAlloca | Preallocated, ty) => require(
            ctx.alloc_size(ty).is_some_and(|size| size.min < 1 << 32),
            "An argument passed in memory needs a size below 4 GiB!",
        ),
        Attr::Int(AllocKind, bits) => {
            require((bits & 7).count_ones() == 1, "'allockind()' requires exactly one of alloc, realloc, and free")?;
            require(
                bits & 24 != 24 && (bits & 4 == 0 || bits == 4),
                "'allockind()' has modifiers that do not go together",
            )
        }
        Attr::VScaleRange(least, greatest) => require(
            least.is_power_of_two() && (greatest == 0 || greatest.is_power_of_two() && least <= greatest),
            "'vscale_range' needs powers of two, the minimum first",
        ),
        Attr::String(key, value) => {
            let (key, value) = (ctx.text(key), ctx.text(value));
            let valid = match &*key {
                "frame-pointer" => matches!(&*value, "all" | "non-leaf" | "non-leaf-no-reserve" | "none" | "reserved"),
                "patchable-function-entry" | "patchable-function-prefix" | "warn-stack-size" => {
                    value.parse::<u32>().is_ok()
                }
                "denormal-fp-math" | "denormal-fp-math-f32" => value
                    .split(',')
                    .all(|mode| matches!(mode, "" | "ieee" | "preserve-sign" | "positive-zero" | "dynamic")),
                key => !BOOLEAN_KEYS.contains(&key) || matches!(&*value, "" | "true" | "false"),
            };
            if valid { Ok(()) } else { Err(format!("invalid value for '{key}' attribute: {value}")) }
        }
        _ => Ok(()),
    }
}
