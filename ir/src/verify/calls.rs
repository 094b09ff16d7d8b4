//! Calls: attributes, operand bundles, `musttail`, and the rules of single intrinsics.

use rustc_hash::FxHashSet;

use super::{Check, attributes, globals, require};
use crate::intrinsic::is_target_intrinsic;
use crate::intrinsic::table::Row;
use crate::{
    AttrKind, CallData, CallSite, CastOp, ConstData, Context, Function, Global, Inst, Intrinsic, Op, TailKind, Type,
    Value,
};

/// The call sites whose signature and attributes have passed, each with the intrinsic that it called.
pub(super) type Passed = FxHashSet<(CallSite, Option<Global>)>;

/// A call may have one bundle at most with each of these tags.
const SINGLE_BUNDLES: [&str; 9] = [
    "deopt",
    "funclet",
    "gc-transition",
    "gc-live",
    "cfguardtarget",
    "ptrauth",
    "kcfi",
    "preallocated",
    "clang.arc.attachedcall",
];

pub(super) fn check(ctx: &Context, f: &Function, call: Inst, site: CallSite, passed: &mut Passed) -> Check {
    let data = ctx.call_data(site);
    let signature = ctx.as_function(data.signature).expect("the types have been checked");
    let callee = f.callee(call).as_const().and_then(|callee| ctx.as_global(callee));
    let intrinsic = callee.filter(|&callee| ctx.global(callee).intrinsic().is_some());
    if passed.insert((site, intrinsic)) || signature.variadic {
        let extra = f.call_args(ctx, call)[signature.params.len()..].iter().map(|&arg| f.type_of(ctx, arg));
        let types: Vec<Type> = signature.params.iter().copied().chain(extra).collect();
        attributes::check(ctx, &data.attrs, signature.ret, &types)?;
        check_signature(ctx, data, intrinsic)?;
    }
    if data.tail == TailKind::MustTail {
        check_must_tail(ctx, f, call, data)?;
    }
    if let Some(ConstData::InlineAsm(asm)) = f.callee(call).as_const().map(|callee| ctx.const_data(callee)) {
        check_constraints(ctx, data, ctx.bytes(asm.constraints))?;
    }
    intrinsic.map_or(Ok(()), |callee| check_intrinsic(ctx, f, call, callee))
}

fn check_signature(ctx: &Context, data: &CallData, intrinsic: Option<Global>) -> Check {
    for tag in SINGLE_BUNDLES.iter().filter(|_| data.bundles.len() > 1) {
        if data.bundles.iter().filter(|bundle| ctx.bytes(bundle.tag) == tag.as_bytes()).count() > 1 {
            return Err(format!("Multiple {tag} operand bundles"));
        }
    }
    let Some(callee) = intrinsic.map(|callee| ctx.global(callee)) else {
        let fixed = ctx.subtypes(data.signature).count() - 1;
        let returns_through_extra =
            data.attrs.params().iter().skip(fixed).any(|&set| ctx.has_attr(set, AttrKind::StructRet));
        require(!returns_through_extra, "Attribute 'sret' cannot be used for vararg call arguments!")?;
        let special = ctx.subtypes(data.signature).any(|ty| globals::is_for_intrinsics(ctx, ty));
        return require(!special, "Only an intrinsic may take or return a token, metadata or x86_amx");
    };
    require(callee.value_type == data.signature, "Intrinsic called with incompatible signature")?;
    // A target's intrinsic may be in an old form, which LLVM would upgrade and we keep.
    let row = Row::for_function(&ctx.text(callee.name)).filter(|_| !is_target_intrinsic(ctx.bytes(callee.name)));
    let fits = row.is_none_or(|row| row.accepts(ctx, data.signature));
    require(fits, "Intrinsic has incorrect return or argument type!")
}

fn check_must_tail(ctx: &Context, f: &Function, call: Inst, data: &CallData) -> Check {
    let caller = ctx.global(f.global);
    let (own, called) =
        ctx.as_function(caller.value_type).zip(ctx.as_function(data.signature)).expect("function types");
    require(
        own.variadic == called.variadic && own.ret == called.ret,
        "cannot guarantee tail call due to mismatched varargs or return types",
    )?;
    require(
        caller.as_function().is_some_and(|info| info.conv == data.conv),
        "cannot guarantee tail call due to mismatched calling conv",
    )?;
    let is_cast = |&inst: &Inst| f.op(inst) == Op::Cast(CastOp::BitCast) && f.operand(inst, 0) == call.into();
    let last = f.next_inst(call).filter(is_cast).unwrap_or(call);
    let is_result =
        |value: &Value| *value == last.into() || value.as_const().is_some_and(|value| ctx.is_undef_or_poison(value));
    let returns = f.next_inst(last).is_some_and(|next| f.op(next) == Op::Ret && f.operands(next).iter().all(is_result));
    require(returns, "musttail call must precede a ret of its result, with an optional bitcast")
}

/// Each input and each indirect output of inline assembly is an argument.
fn check_constraints(ctx: &Context, data: &CallData, constraints: &[u8]) -> Check {
    let takes_argument = |constraint: &&[u8]| {
        !matches!(constraint, [] | [b'~' | b'!', ..]) && (constraint[0] != b'=' || constraint.contains(&b'*'))
    };
    let inputs: Vec<&[u8]> = constraints.split(|&byte| byte == b',').filter(takes_argument).collect();
    require(
        inputs.len() + 1 == ctx.subtypes(data.signature).count(),
        "number of input constraints does not match number of parameters",
    )?;
    inputs.iter().enumerate().try_for_each(|(index, constraint)| {
        let indirect = matches!(constraint, [b'*', ..] | [b'=', b'*', ..]);
        require(
            indirect == ctx.has_attr(data.attrs.param(index), AttrKind::ElementType),
            "Exactly the operands of indirect constraints have an elementtype",
        )
    })
}

fn check_intrinsic(ctx: &Context, f: &Function, call: Inst, callee: Global) -> Check {
    let (args, declared) = (f.call_args(ctx, call), ctx.global(callee));
    let is_number =
        |arg: &Value| arg.as_const().is_some_and(|arg| ctx.as_int(arg).is_some() || ctx.as_float(arg).is_some());
    for (arg, &set) in args.iter().zip(declared.attrs.params()) {
        require(is_number(arg) || !ctx.has_attr(set, AttrKind::ImmArg), "immarg operand has non-immediate parameter")?;
    }
    let int = |index: usize| ctx.as_int(args[index].as_const()?)?.to_u64();
    let deopt_bundles = || f.bundles(ctx, call).filter(|(tag, _)| ctx.bytes(*tag) == b"deopt").count();
    let own = ctx.global(f.global);
    match declared.intrinsic().unwrap_or(Intrinsic::Other) {
        Intrinsic::Bswap => {
            require(ctx.scalar_bits(f.ty(call)).is_multiple_of(16), "bswap must be an even number of bytes")
        }
        Intrinsic::SCmp | Intrinsic::UCmp => {
            let same_shape = ctx.lanes(f.ty(call)) == ctx.lanes(f.type_of(ctx, args[0]));
            require(
                same_shape && ctx.scalar_bits(f.ty(call)) >= 2,
                "result must have the lanes of the arguments, and at least 2 bits",
            )
        }
        Intrinsic::IsFpClass => {
            require(int(1).is_some_and(|mask| mask < 1 << 10), "unsupported bits for llvm.is.fpclass test mask")
        }
        Intrinsic::PtrMask => {
            let pointer = f.ty(call);
            let fits = ctx.address_space(pointer).is_some() && f.type_of(ctx, args[1]) == ctx.index_type(pointer);
            require(fits, "llvm.ptrmask takes a pointer and a mask of its index type")
        }
        Intrinsic::GetActiveLaneMask => {
            require(ctx.scalar_type(f.ty(call)) == Type::I1, "get_active_lane_mask: element type is not i1")
        }
        intrinsic @ (Intrinsic::VectorExtract | Intrinsic::VectorInsert) => {
            let (whole, part) = match intrinsic {
                Intrinsic::VectorExtract => (f.type_of(ctx, args[0]), f.ty(call)),
                _ => (f.ty(call), f.type_of(ctx, args[1])),
            };
            let fits =
                ctx.lanes(whole).zip(ctx.lanes(part)).zip(int(args.len() - 1)).is_some_and(|((whole, part), index)| {
                    let inside = whole.scalable != part.scalable
                        || index.saturating_add(part.count.into()) <= whole.count.into();
                    inside && index.is_multiple_of(part.count.into())
                });
            require(
                fits && ctx.scalar_type(whole) == ctx.scalar_type(part),
                "subvector must have the vector's element type, and lie in it at a multiple of its length",
            )
        }
        Intrinsic::VaStart => require(
            ctx.as_function(own.value_type).is_some_and(|own| own.variadic),
            "va_start called in a non-varargs function",
        ),
        Intrinsic::Guard => {
            require(deopt_bundles() == 1, "experimental_guard must have exactly one \"deopt\" operand bundle")
        }
        Intrinsic::Deoptimize => {
            let returns = f.next_inst(call).is_some_and(|next| {
                f.op(next) == Op::Ret && f.operands(next).iter().all(|&value| value == call.into())
            });
            require(
                returns && deopt_bundles() == 1,
                "experimental_deoptimize must have one \"deopt\" operand bundle, and be followed by a return of its value",
            )
        }
        Intrinsic::LocalEscape => {
            require(f.block_of(call) == f.entry(), "llvm.localescape used outside of entry block")
        }
        Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => {
            let is_poison = args[0].as_const().is_some_and(|pointer| ctx.is_poison(pointer));
            let is_alloca = args[0].as_inst().is_some_and(|inst| matches!(f.op(inst), Op::Alloca { .. }));
            require(is_alloca || is_poison, "llvm.lifetime.start/end can only be used on alloca or poison")
        }
        Intrinsic::Assume => f.bundles(ctx, call).try_for_each(|(tag, _)| {
            let tag = ctx.text(tag);
            require(
                AttrKind::from_name(&tag).is_some() || matches!(&*tag, "ignore" | "separate_storage"),
                "tags must be valid attribute names",
            )?;
            require(int(0) == Some(1), "assume with operand bundles must have i1 true condition")
        }),
        Intrinsic::Other if matches!(ctx.bytes(declared.name), b"llvm.gcroot" | b"llvm.gcread" | b"llvm.gcwrite") => {
            require(own.as_function().is_some_and(|info| info.gc.is_some()), "Enclosing function does not use GC.")
        }
        _ => Ok(()),
    }
}
