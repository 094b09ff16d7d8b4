//! Variables, aliases, ifuncs and the signatures of functions.

use super::{Check, attributes, require};
use crate::{
    AttrKind, CallConv, Const, ConstData, Context, DllStorage, FunctionInfo, GlobalData, GlobalKind, Linkage, Type,
    TypeData, VariableInfo, Visibility,
};

/// How many aliases may stand between one and what it names; a longer chain counts as a cycle.
const MAX_ALIAS_CHAIN: usize = 1000;

pub(super) fn check(ctx: &Context, data: &GlobalData) -> Check {
    require(
        data.comdat.is_none() || !data.is_declaration() && data.linkage != Linkage::AvailableExternally,
        "Declaration may not be in a Comdat!",
    )?;
    let is_array = data.as_variable().is_some() && matches!(ctx.type_data(data.value_type), TypeData::Array { .. });
    require(data.linkage != Linkage::Appending || is_array, "Only global arrays can have appending linkage!")?;
    match data.dll_storage {
        Some(DllStorage::Export) => require(
            data.visibility != Visibility::Hidden,
            "dllexport GlobalValue must have default or protected visibility",
        )?,
        Some(DllStorage::Import) => {
            let external = data.is_declaration() || data.linkage == Linkage::AvailableExternally;
            require(
                external && data.visibility == Visibility::Default,
                "dllimport GlobalValue must be external, with default visibility",
            )?;
        }
        None => {}
    }
    match &data.kind {
        GlobalKind::Function(info) => function(ctx, data, info),
        GlobalKind::Variable(info) => variable(ctx, data, info),
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
            require(
                !matches!(data.linkage, Linkage::Common | Linkage::ExternWeak),
                "Invalid linkage for an alias or an ifunc!",
            )?;
            let named = aliasee(ctx, *target)?;
            let is_external = data.linkage == Linkage::AvailableExternally;
            if let GlobalKind::Alias(_) = data.kind {
                return require(
                    named.is_none_or(|named| is_external || !named.is_declaration()),
                    "Alias must point to a definition",
                );
            }
            let resolver =
                named.filter(|named| !named.is_declaration()).and_then(|named| ctx.as_function(named.value_type));
            let returns_pointer = resolver.is_some_and(|resolver| ctx.address_space(resolver.ret).is_some());
            require(
                returns_pointer && !is_external,
                "IFunc must have a resolver that is defined here and returns a pointer",
            )
        }
    }
}

/// The variable or function that a constant leads to, through expressions and aliases.
fn aliasee(ctx: &Context, mut constant: Const) -> Result<Option<&GlobalData>, String> {
    for _ in 0..MAX_ALIAS_CHAIN {
        constant = match ctx.const_data(constant) {
            ConstData::Expr(expr) => expr.operands[0],
            ConstData::Global(global) => match ctx.global(*global) {
                data @ GlobalData { kind: GlobalKind::Alias(target), .. } => {
                    require(!data.linkage.is_interposable(), "Alias cannot point to an interposable alias")?;
                    *target
                }
                data => return Ok(Some(data)),
            },
            _ => return Ok(None),
        };
    }
    Err("Aliases cannot form a cycle".into())
}

fn variable(ctx: &Context, data: &GlobalData, info: &VariableInfo) -> Check {
    let size = ctx.size_in_bits(data.value_type);
    require(size.is_none_or(|size| !size.scalable), "Globals cannot contain scalable types")?;
    require(size.is_some() || info.initializer.is_none(), "Global variable initializer must be sized")?;
    if data.linkage == Linkage::Common {
        let is_blank =
            info.initializer.is_some_and(|value| ctx.is_zero(value)) && !info.constant && data.comdat.is_none();
        require(is_blank, "'common' global must have a zero initializer, and be neither constant nor in a Comdat!")?;
    }
    let element = ctx.member_type(data.value_type, 0);
    let fits = match ctx.bytes(data.name) {
        b"llvm.global_ctors" | b"llvm.global_dtors" => {
            element.and_then(|element| ctx.as_struct(element)).is_some_and(|entry| {
                *entry.fields
                    == [
                        Type::I32,
                        ctx.ptr_type(ctx.layout.program_space),
                        entry.fields.last().copied().unwrap_or(Type::PTR),
                    ]
            })
        }
        b"llvm.used" | b"llvm.compiler.used" => {
            element.is_some_and(|element| ctx.address_space(element).is_some())
                && info.initializer.is_none_or(|list| !ctx.is_zero(list))
        }
        _ => return Ok(()),
    };
    require(
        data.is_declaration() || data.linkage == Linkage::Appending,
        "invalid linkage for intrinsic global variable",
    )?;
    require(fits, "wrong type or initializer for intrinsic global variable")
}

fn function(ctx: &Context, data: &GlobalData, info: &FunctionInfo) -> Check {
    let signature = ctx.as_function(data.value_type).ok_or("A function needs a function type!")?;
    attributes::check(ctx, &data.attrs, signature.ret, &signature.params)?;
    let has = |kind| ctx.has_attr(data.attrs.function, kind);
    require(!has(AttrKind::Builtin), "Attribute 'builtin' can only be applied to a callsite.")?;
    require(!has(AttrKind::JumpTable) || data.unnamed_addr.is_some(), "Attribute 'jumptable' requires 'unnamed_addr'")?;
    require(info.has_body || info.personality.is_none(), "Function declaration shouldn't have a personality routine")?;
    let any_parameter = |kind| data.attrs.params().iter().any(|&set| ctx.has_attr(set, kind));
    require(signature.ret == Type::VOID || !any_parameter(AttrKind::StructRet), "Invalid struct return type!")?;
    if ctx.bytes(data.name).starts_with(b"llvm.") {
        return require(!info.has_body, "llvm intrinsics cannot be defined!");
    }
    require(
        !any_parameter(AttrKind::ImmArg) && !any_parameter(AttrKind::ElementType),
        "'immarg' and 'elementtype' only apply to intrinsics",
    )?;
    require(
        !ctx.subtypes(data.value_type).any(|ty| is_for_intrinsics(ctx, ty)),
        "Only an intrinsic may take or return a token, metadata or x86_amx",
    )?;
    let is = |names: &[&str]| names.iter().any(|name| CallConv::from_name(name) == Some(info.conv));
    if info.conv != CallConv::default() {
        require(
            signature.ret == Type::VOID || !is(&["amdgpu_kernel", "spir_kernel"]),
            "Calling convention requires void return type",
        )?;
        require(
            !signature.variadic || !is(&["fastcc", "coldcc", "ptx_kernel", "ptx_device"]),
            "Calling convention does not support varargs",
        )?;
        let by_value = signature.params.is_empty() || ctx.has_attr(data.attrs.param(0), AttrKind::ByVal);
        require(by_value || !is(&["x86_intrcc"]), "Calling convention parameter requires byval")?;
    }
    Ok(())
}

pub(super) fn is_for_intrinsics(ctx: &Context, ty: Type) -> bool {
    matches!(ctx.type_data(ty), TypeData::Token | TypeData::Metadata | TypeData::X86Amx)
}
