//! What an instruction may do besides yielding its result.

use rir_ir::{
    Access, Align, Attr, AttrKind, AttrPlace, BinOp, Const, ConstData, Context, Function, Inst, Intrinsic,
    MemoryEffects, ModRef, Op, Type, Value,
};

use super::Query;
use super::math_library::cannot_fail;
use super::pointer::{
    base_alignment, dereferenceable_unless_null, is_dereferenceable, object_size, strip_casts, strip_constant_offset,
};

/// Whether a call, or the function that it calls, has a function attribute.
pub fn call_is(ctx: &Context, f: &Function, inst: Inst, kind: AttrKind) -> bool {
    f.call_has_attr(ctx, inst, AttrPlace::Function, kind)
}

/// Whether the function itself has a function attribute.
pub fn function_is(ctx: &Context, f: &Function, kind: AttrKind) -> bool {
    ctx.has_attr(f.attrs(ctx, AttrPlace::Function), kind)
}

/// What a call may do to memory. Its operand bundles can add to what the callee declares.
pub fn call_memory(ctx: &Context, f: &Function, call: Inst) -> MemoryEffects {
    let [own, declared] = f.call_attr_sets(ctx, call, AttrPlace::Function).map(|set| ctx.memory_attr(set));
    let bundles = f.call_data(ctx, call).map_or(&[][..], |data| &data.bundles);
    if bundles.is_empty() {
        return own.intersect(declared);
    }
    let by_bundles = bundles.iter().map(|bundle| match ctx.bytes(bundle.tag) {
        _ if f.intrinsic(ctx, call) == Some(Intrinsic::Assume) => ModRef::empty(),
        b"ptrauth" | b"kcfi" | b"convergencectrl" | b"deactivation-symbol" => ModRef::empty(),
        b"deopt" | b"funclet" => ModRef::READ,
        _ => ModRef::all(),
    });
    own.intersect(declared.union(MemoryEffects::everywhere(by_bundles.collect())))
}

/// How an instruction may access any memory. Volatile and ordered accesses count as both ways.
pub fn memory_access(ctx: &Context, f: &Function, inst: Inst) -> ModRef {
    match f.op(inst) {
        Op::Load(access) if access.is_unordered() => ModRef::READ,
        Op::Store(access) if access.is_unordered() => ModRef::WRITE,
        Op::Load(_) | Op::Store(_) | Op::Fence { .. } | Op::CmpXchg { .. } | Op::AtomicRmw(..) => ModRef::all(),
        Op::VaArg | Op::CatchPad | Op::CatchRet => ModRef::all(),
        Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) => call_memory(ctx, f, inst).overall(),
        _ => ModRef::empty(),
    }
}

pub fn may_read(ctx: &Context, f: &Function, inst: Inst) -> bool {
    memory_access(ctx, f, inst).contains(ModRef::READ)
}

pub fn may_write(ctx: &Context, f: &Function, inst: Inst) -> bool {
    memory_access(ctx, f, inst).contains(ModRef::WRITE)
}

pub fn may_access_memory(ctx: &Context, f: &Function, inst: Inst) -> bool {
    !memory_access(ctx, f, inst).is_empty()
}

/// Whether an exception may leave the function from here.
pub fn may_throw(ctx: &Context, f: &Function, inst: Inst) -> bool {
    match f.op(inst) {
        Op::Call(_) => !call_is(ctx, f, inst, AttrKind::NoUnwind),
        Op::Resume | Op::CatchSwitch { unwinds: false } => true,
        Op::CleanupRet => f.operands(inst).len() == 1,
        _ => false,
    }
}

/// Whether it ends, by returning or by unwinding.
pub fn will_return(ctx: &Context, f: &Function, inst: Inst) -> bool {
    match f.op(inst) {
        Op::Store(access) => !access.volatile,
        op => op.call_site().is_none() || call_is(ctx, f, inst, AttrKind::WillReturn),
    }
}

pub fn has_side_effects(ctx: &Context, f: &Function, inst: Inst) -> bool {
    !will_return(ctx, f, inst) || may_write(ctx, f, inst) || may_throw(ctx, f, inst)
}

/// Whether, once it starts, the next instruction or one of its successors is certain to.
pub fn always_continues(ctx: &Context, f: &Function, inst: Inst) -> bool {
    !matches!(f.op(inst), Op::Ret | Op::Unreachable | Op::CatchPad)
        && !may_throw(ctx, f, inst)
        && will_return(ctx, f, inst)
}

/// The type that a load or a store accesses.
pub fn accessed_type(ctx: &Context, f: &Function, inst: Inst) -> Option<Type> {
    match f.op(inst) {
        Op::Load(_) => Some(f.ty(inst)),
        Op::Store(_) => Some(f.type_of(ctx, f.operand(inst, 0))),
        _ => None,
    }
}

/// Whether it is said to access memory only so that it stays in its place, and is in the way of no access.
pub fn is_memory_hint(ctx: &Context, f: &Function, inst: Inst) -> bool {
    use Intrinsic::*;
    matches!(
        f.intrinsic(ctx, inst),
        Some(Assume | NoAliasScopeDecl | PseudoProbe | AllowRuntimeCheck | AllowUbsanCheck)
    )
}

pub fn is_volatile(ctx: &Context, f: &Function, inst: Inst) -> bool {
    use Intrinsic::*;
    match f.intrinsic(ctx, inst) {
        Some(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline) => !is_zero(ctx, f.operand(inst, 3)),
        _ => f.op(inst).access().is_some_and(|access| access.volatile),
    }
}

pub fn is_lifetime_marker(ctx: &Context, f: &Function, inst: Inst) -> bool {
    matches!(f.intrinsic(ctx, inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
}

/// Whether it has no uses and can simply be deleted.
#[inline]
pub fn is_trivially_dead(ctx: &Context, f: &Function, inst: Inst) -> bool {
    !f.has_uses(inst) && is_dead_if_unused(ctx, f, inst)
}

pub fn is_dead_if_unused(ctx: &Context, f: &Function, inst: Inst) -> bool {
    match f.op(inst) {
        op if op.is_terminator() || op.is_exception_pad() => false,
        Op::Call(_) => !has_side_effects(ctx, f, inst) || is_needless_call(ctx, f, inst),
        Op::Load(access) if !access.is_unordered() => {
            let global = strip_casts(ctx, f, f.operand(inst, 0)).as_const().and_then(|pointer| ctx.as_global(pointer));
            !access.volatile && global.and_then(|global| ctx.global(global).as_variable()).is_some_and(|it| it.constant)
        }
        _ => !has_side_effects(ctx, f, inst),
    }
}

/// A call whose declared effects are only there to keep it in its place, or are void for these arguments.
fn is_needless_call(ctx: &Context, f: &Function, call: Inst) -> bool {
    use Intrinsic::*;
    let args = f.call_args(ctx, call);
    let is_true = |value: Value| value == ctx.bool(true).into();
    match (f.intrinsic(ctx, call), args) {
        (Some(StackSave | LaunderInvariantGroup | AllowRuntimeCheck | AllowUbsanCheck), _) => true,
        (Some(Guard), &[condition, ..]) => is_true(condition),
        (Some(Assume), &[condition]) => {
            is_true(condition) && f.bundles(ctx, call).all(|(tag, _)| ctx.bytes(tag) == b"ignore")
        }
        (Some(LifetimeStart | LifetimeEnd), &[.., object]) => match object {
            Value::Const(constant) => ctx.is_undef_or_poison(constant),
            _ => f.users(object).all(|user| is_lifetime_marker(ctx, f, user)),
        },
        (Some(_), _) => float_exceptions(ctx, f, call).is_some_and(|mode| mode != b"fpexcept.strict"),
        (None, _) => {
            let is_nothing =
                |pointer: Value| pointer.as_const().is_some_and(|it| ctx.is_zero(it) || ctx.is_undef_or_poison(it));
            is_allocation(ctx, f, call)
                || will_return(ctx, f, call)
                    && (freed_pointer(ctx, f, call).is_some_and(is_nothing) || cannot_fail(ctx, f, call))
        }
    }
}

/// The exception mode of an `llvm.experimental.constrained.*` call, such as `fpexcept.strict`.
pub fn float_exceptions<'c>(ctx: &'c Context, f: &Function, call: Inst) -> Option<&'c [u8]> {
    let name = ctx.global_name(f.called_function(ctx, call)?);
    let last = f.call_args(ctx, call).last().filter(|_| name.starts_with(b"llvm.experimental.constrained."))?;
    if let ConstData::Metadata(mode) = ctx.const_data(last.as_const()?) { ctx.md_as_bytes(*mode) } else { None }
}

/// The name of the library function that is called, unless the call must be taken as any other.
pub fn library_callee<'c>(ctx: &'c Context, f: &Function, call: Inst) -> Option<&'c [u8]> {
    let callee = f.called_function(ctx, call)?;
    let disabled = call_is(ctx, f, call, AttrKind::NoBuiltin) && !call_is(ctx, f, call, AttrKind::Builtin);
    let none_here = ctx.string_attr(f.attrs(ctx, AttrPlace::Function), "no-builtins").is_some();
    (!disabled && !none_here && !ctx.global(callee).linkage.is_local()).then(|| ctx.global_name(callee))
}

fn has_alloc_kind(ctx: &Context, f: &Function, call: Inst, word: &str) -> bool {
    let bit = rir_ir::ALLOC_KINDS.iter().position(|&kind| kind == word).expect("a kind of allocation");
    let attr = f.call_attr(ctx, call, AttrPlace::Function, AttrKind::AllocKind);
    matches!(attr, Some(Attr::Int(_, kinds)) if kinds >> bit & 1 == 1)
}

/// Whether it is a call that allocates fresh memory, which may be left out if that is not used.
pub fn is_allocation(ctx: &Context, f: &Function, call: Inst) -> bool {
    let is_known = |name: &[u8]| {
        let is_new = [b"_Znwm", b"_Znam", b"_Znwj", b"_Znaj"].iter().any(|prefix| name.starts_with(*prefix));
        // Placement `new` returns what it is given.
        (is_new && (name.len() == 5 || name[5..].starts_with(b"St11align_val_t") || &name[5..] == b"RKSt9nothrow_t"))
            || matches!(name, b"strdup" | b"strndup")
    };
    has_alloc_kind(ctx, f, call, "alloc")
        || (ctx.address_space(f.ty(call)).is_some() && library_callee(ctx, f, call).is_some_and(is_known))
}

/// What a load of a `ty` gives from the memory that a call has just allocated.
pub fn initial_contents(ctx: &Context, f: &Function, call: Inst, ty: Type) -> Option<Const> {
    let is_new = library_callee(ctx, f, call).is_some_and(|name| name.starts_with(b"_Zn"));
    match is_allocation(ctx, f, call) {
        true if has_alloc_kind(ctx, f, call, "zeroed") => Some(ctx.zero(ty)),
        true if has_alloc_kind(ctx, f, call, "uninitialized") || is_new => Some(ctx.undef(ty)),
        _ => None,
    }
}

/// The pointer that a call of `free` or its kin releases.
pub fn freed_pointer(ctx: &Context, f: &Function, call: Inst) -> Option<Value> {
    let args = f.call_args(ctx, call);
    if has_alloc_kind(ctx, f, call, "free") {
        let marked = |&index: &usize| f.call_has_attr(ctx, call, AttrPlace::Param(index), AttrKind::AllocPtr);
        return (0..args.len()).find(marked).map(|index| args[index]);
    }
    let name = library_callee(ctx, f, call)?;
    let is_delete = (name.starts_with(b"_ZdlPv") || name.starts_with(b"_ZdaPv")) && !name.ends_with(b"S_");
    args.first().copied().filter(|_| is_delete)
}

/// Whether it may run where it would not have: it has no effect and cannot be undefined. Attributes
/// and metadata that could make it so are for whoever moves it to drop.
pub fn is_safe_to_speculate(ctx: &Context, f: &Function, inst: Inst) -> bool {
    let constant = |index| ctx.as_int(f.operand(inst, index).as_const()?);
    match f.op(inst) {
        Op::Bin(BinOp::UDiv | BinOp::URem) => constant(1).is_some_and(|divisor| !divisor.is_zero()),
        Op::Bin(BinOp::SDiv | BinOp::SRem) => constant(1).is_some_and(|divisor| {
            !divisor.is_zero() && (!divisor.is_all_ones() || constant(0).is_some_and(|it| !it.is_signed_min()))
        }),
        Op::Load(access) => {
            may_add_load(ctx, f, access) && is_dereferenceable(ctx, f, f.operand(inst, 0), f.ty(inst), access.align)
        }
        Op::Call(_) => f
            .called_function(ctx, inst)
            .is_some_and(|callee| ctx.has_attr(ctx.global(callee).attrs.function, AttrKind::Speculatable)),
        op => op.is_computation(),
    }
}

/// Whether a load of memory that is there may be added. A sanitizer would report it.
pub fn may_add_load(ctx: &Context, f: &Function, access: Access) -> bool {
    use AttrKind::*;
    access.is_unordered()
        && ![SanitizeAddress, SanitizeHwAddress, SanitizeThread].iter().any(|&it| function_is(ctx, f, it))
}

/// [`is_safe_to_speculate`] at the place of the query, where a pointer that may be null can be known not to be.
pub fn is_safe_to_speculate_at(q @ Query { ctx, f, .. }: Query, inst: Inst) -> bool {
    let is_there = |access: Access| {
        let (base, offset) = strip_constant_offset(ctx, f, f.operand(inst, 0), false);
        let offset = offset.to_u64().filter(|&it| base_alignment(ctx, f, base).at_offset(it) >= access.align)?;
        let end = offset.checked_add(ctx.store_size(f.ty(inst))?.fixed()?)?;
        let size = dereferenceable_unless_null(ctx, f, base).or_else(|| object_size(ctx, f, base))?;
        Some(end <= size && may_add_load(ctx, f, access) && q.with_branches().is_non_zero(base))
    };
    is_safe_to_speculate(ctx, f, inst) || matches!(f.op(inst), Op::Load(access) if is_there(access) == Some(true))
}

/// Whether a `ty` can be loaded from `pointer` just before `place`, by what the pointer is or by an access shortly before.
pub fn is_safe_to_load(ctx: &Context, f: &Function, pointer: Value, ty: Type, align: Align, place: Inst) -> bool {
    const MAX_DISTANCE: usize = 64;
    let size = |ty: Type| ctx.store_size(ty).and_then(|size| size.fixed());
    let may_free =
        |inst: Inst| f.op(inst).call_site().is_some() && may_write(ctx, f, inst) && !is_lifetime_marker(ctx, f, inst);
    let earlier = std::iter::successors(f.prev_inst(place), |&inst| f.prev_inst(inst)).take(MAX_DISTANCE);
    is_dereferenceable(ctx, f, pointer, ty, align)
        || earlier.take_while(|&inst| !may_free(inst)).any(|inst| {
            let (access, accessed, address) = match (f.op(inst), f.operands(inst)) {
                (Op::Load(access), &[address]) => (access, f.ty(inst), address),
                (Op::Store(access), &[value, address]) => (access, f.type_of(ctx, value), address),
                _ => return false,
            };
            let covers = size(ty).is_some() && size(accessed) >= size(ty) && access.align >= align;
            !access.volatile && covers && strip_casts(ctx, f, address) == strip_casts(ctx, f, pointer)
        })
}

/// [`is_safe_to_speculate`], whatever values its operands that are not constants may be given.
pub fn is_safe_with_any_operands(ctx: &Context, f: &Function, inst: Inst) -> bool {
    !matches!(f.op(inst), Op::Load(_)) && is_safe_to_speculate(ctx, f, inst)
}

fn is_zero(ctx: &Context, value: Value) -> bool {
    value.as_const().is_some_and(|constant| ctx.is_zero(constant))
}
