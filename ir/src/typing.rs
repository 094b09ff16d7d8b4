//! Which operands each operation takes, and what type its result has. Parser and verifier share it.

use rustc_hash::FxHashSet;

use crate::print::type_text;
use crate::{AtomicOrdering, CallData, CastOp, Context, GepStep, Lanes, Op, POISON_LANE, RmwOp, Type, TypeData, Value};

type Result<T> = std::result::Result<T, String>;

fn require(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(cause.to_owned()) }
}

/// The type of the result, or why the operands do not fit. `given` is the type that the text
/// states for a cast, a load, an `alloca`, a phi, a `va_arg` or a `landingpad`.
pub(crate) fn result_type(
    ctx: &Context,
    op: Op,
    given: Type,
    operands: &[Value],
    type_of: &dyn Fn(Value) -> Type,
) -> Result<Type> {
    let mut types = smallvec::SmallVec::<[Type; 8]>::new();
    operands.iter().for_each(|&operand| types.push(type_of(operand)));
    let is_int = |ty| matches!(ctx.type_data(ty), TypeData::Int(_));
    let is_ptr = |ty| matches!(ctx.type_data(ty), TypeData::Ptr(_));
    let all_labels = |types: &[Type]| types.iter().all(|&ty| ty == Type::LABEL);
    let (fits, ty) = match (op, &*types) {
        (Op::Bin(op), &[a, b]) => {
            (a == b && if op.is_float() { ctx.float_kind(a).is_some() } else { ctx.int_width(a).is_some() }, a)
        }
        (Op::FNeg, &[a]) => (ctx.float_kind(a).is_some(), a),
        (Op::Freeze, &[a]) => (a != Type::LABEL, a),
        (Op::Cast(cast), &[from]) if !is_valid_cast(ctx, cast, from, given) => {
            return Err(format!(
                "invalid cast opcode for cast from '{}' to '{}'",
                type_text(ctx, from),
                type_text(ctx, given)
            ));
        }
        (Op::Cast(_) | Op::VaArg, [_]) | (Op::LandingPad { .. }, _) => (true, given),
        (Op::ICmp(_), &[a, b]) => {
            (a == b && ctx.int_width(a).or(ctx.address_space(a)).is_some(), ctx.with_scalar(a, Type::I1))
        }
        (Op::FCmp(_), &[a, b]) => (a == b && ctx.float_kind(a).is_some(), ctx.with_scalar(a, Type::I1)),
        (Op::Select, &[condition, a, b]) => {
            let fits = condition == Type::I1 || condition == ctx.with_scalar(a, Type::I1);
            (fits && a == b && !matches!(a, Type::TOKEN | Type::LABEL), a)
        }
        (Op::Phi, _) => (!matches!(given, Type::TOKEN | Type::LABEL) && types.iter().all(|&ty| ty == given), given),
        (Op::Gep(source), [_, ..]) => return gep_type(ctx, source, &operands[1..], &types),
        (Op::ExtractElement, &[vector, index]) => (ctx.is_vector(vector) && is_int(index), ctx.scalar_type(vector)),
        (Op::InsertElement, &[vector, lane, index]) => {
            (ctx.is_vector(vector) && ctx.scalar_type(vector) == lane && is_int(index), vector)
        }
        (Op::ShuffleVector(mask), &[a, b]) if a == b => return shuffle_type(ctx, a, ctx.indices(mask)),
        (Op::ExtractValue(path), &[aggregate]) => {
            let member = ctx.extracted_type(aggregate, ctx.indices(path));
            (member.is_some() && !ctx.indices(path).is_empty(), member.unwrap_or(aggregate))
        }
        (Op::InsertValue(path), &[aggregate, member]) => (
            ctx.extracted_type(aggregate, ctx.indices(path)) == Some(member) && !ctx.indices(path).is_empty(),
            aggregate,
        ),
        (Op::Alloca { ty, .. }, &[count]) => {
            (require(ctx.is_sized(ty), "cannot allocate unsized type").map(|()| is_int(count))?, given)
        }
        (Op::Load(_), &[pointer]) => (check_access(ctx, op, given).map(|()| is_ptr(pointer))?, given),
        (Op::Store(_), &[value, pointer]) => (check_access(ctx, op, value).map(|()| is_ptr(pointer))?, Type::VOID),
        (Op::AtomicRmw(..), &[pointer, value]) => (check_access(ctx, op, value).map(|()| is_ptr(pointer))?, value),
        (Op::CmpXchg { .. }, &[pointer, old, new]) => (
            check_access(ctx, op, new).map(|()| is_ptr(pointer) && old == new)?,
            ctx.struct_type(&[new, Type::I1], false),
        ),
        (Op::Fence { ordering, .. }, []) => {
            (require(ordering > AtomicOrdering::Monotonic, "fence must acquire or release").map(|()| true)?, Type::VOID)
        }
        (Op::Call(site) | Op::Invoke(site) | Op::CallBr(site), [rest @ .., callee]) if is_ptr(*callee) => {
            return call_type(ctx, op, ctx.call_data(site), operands, rest);
        }
        (Op::CatchPad | Op::CleanupPad, [Type::TOKEN, ..]) => (true, Type::TOKEN),
        (Op::CatchSwitch { unwinds }, [Type::TOKEN, rest @ ..]) => {
            (all_labels(rest) && rest.len() > usize::from(unwinds), Type::TOKEN)
        }
        (Op::Switch, &[value, Type::LABEL, ..]) => {
            (check_cases(ctx, value, &operands[2..]).map(|()| is_int(value))?, Type::VOID)
        }
        (Op::IndirectBr, [address, rest @ ..]) => (is_ptr(*address) && all_labels(rest), Type::VOID),
        (Op::Ret, [] | [_])
        | (Op::Br, [Type::LABEL])
        | (Op::CondBr, [Type::I1, Type::LABEL, Type::LABEL])
        | (Op::Resume, [_])
        | (Op::CatchRet, [Type::TOKEN, Type::LABEL])
        | (Op::CleanupRet, [Type::TOKEN] | [Type::TOKEN, Type::LABEL])
        | (Op::Unreachable, []) => (true, Type::VOID),
        _ => (false, given),
    };
    if fits {
        return Ok(ty);
    }
    let types: Vec<String> = types.iter().take(8).map(|&ty| type_text(ctx, ty)).collect();
    Err(format!("invalid operands for {}: {}", op.name(), types.join(", ")))
}

/// Whether a cast takes a value of type `from` to type `to`.
pub fn is_valid_cast(ctx: &Context, cast: CastOp, from: Type, to: Type) -> bool {
    use CastOp::*;
    let [int_from, int_to] = [from, to].map(|ty| ctx.int_width(ty));
    let [float_from, float_to] = [from, to].map(|ty| ctx.float_kind(ty).map(|kind| kind.width()));
    let [space_from, space_to] = [from, to].map(|ty| ctx.address_space(ty));
    let rises = |from: Option<u32>, to: Option<u32>| from.is_some() && from < to;
    let scalars_fit = match cast {
        Trunc => rises(int_to, int_from),
        ZExt | SExt => rises(int_from, int_to),
        FPTrunc => rises(float_to, float_from),
        FPExt => rises(float_from, float_to),
        FPToUI | FPToSI => float_from.and(int_to).is_some(),
        UIToFP | SIToFP => int_from.and(float_to).is_some(),
        PtrToInt => space_from.and(int_to).is_some(),
        PtrToAddr => space_from.is_some_and(|space| int_to == Some(ctx.layout.index_bits(space))),
        IntToPtr => int_from.and(space_to).is_some(),
        AddrSpaceCast => space_from.and(space_to).is_some() && space_from != space_to,
        BitCast => {
            let [lanes_from, lanes_to] = [from, to].map(|ty| ctx.lanes(ty).unwrap_or(Lanes::fixed(1)));
            let bits = |ty| ctx.primitive_bits(ty).or((*ctx.type_data(ty) == TypeData::X86Amx).then_some(8192));
            return match space_from.or(space_to) {
                Some(_) => space_from == space_to && lanes_from == lanes_to,
                None if bits(from).is_none() => from == to && matches!(ctx.type_data(from), TypeData::Target { .. }),
                None => bits(from) == bits(to) && lanes_from.scalable == lanes_to.scalable,
            };
        }
    };
    scalars_fit && ctx.lanes(from) == ctx.lanes(to)
}

fn gep_type(ctx: &Context, source: Type, indices: &[Value], types: &[Type]) -> Result<Type> {
    require(ctx.address_space(types[0]).is_some(), "base of getelementptr must be a pointer")?;
    require(types[1..].iter().all(|&ty| ctx.int_width(ty).is_some()), "getelementptr index must be an integer")?;
    require(indices.is_empty() || ctx.is_sized(source), "base element of getelementptr must be sized")?;
    let steps = ctx.gep_steps(source, indices).ok_or("invalid getelementptr indices")?;
    let scalable_struct = |step: &GepStep| matches!(step, GepStep::Element { stride, ty } if stride.scalable && ctx.as_struct(*ty).is_some());
    require(
        !steps.iter().any(scalable_struct),
        "getelementptr cannot target structure that contains scalable vector type",
    )?;
    let mut lanes = types.iter().filter_map(|&ty| ctx.lanes(ty));
    let Some(first) = lanes.next() else { return Ok(types[0]) };
    require(lanes.all(|other| other == first), "getelementptr vector index has a wrong number of elements")?;
    Ok(ctx.vector_type(ctx.scalar_type(types[0]), first))
}

fn shuffle_type(ctx: &Context, operand: Type, mask: &[u32]) -> Result<Type> {
    let lanes = ctx.lanes(operand).ok_or("shufflevector takes vectors")?;
    let fits = |&index: &u32| match lanes.scalable {
        true => index == mask[0] && matches!(index, 0 | POISON_LANE),
        false => index == POISON_LANE || index / 2 < lanes.count,
    };
    require(!mask.is_empty() && mask.iter().all(fits), "invalid shufflevector mask")?;
    Ok(ctx.vector_type(ctx.scalar_type(operand), Lanes { count: mask.len() as u32, ..lanes }))
}

/// Holds the ordering of a memory access against its kind and the type of its value.
fn check_access(ctx: &Context, op: Op, value: Type) -> Result<()> {
    use AtomicOrdering::*;
    let size = ctx.size_in_bits(value).ok_or("memory cannot be accessed with an unsized type")?;
    let ordering = op.access().expect("a memory access").ordering;
    if ordering == NotAtomic && matches!(op, Op::Load(_) | Op::Store(_)) {
        return Ok(());
    }
    let is_scalar = !ctx.is_vector(value);
    let (int, float, pointer) =
        (ctx.int_width(value).is_some(), ctx.float_kind(value).is_some(), ctx.address_space(value).is_some());
    let (ordering_fits, type_fits) = match op {
        Op::Load(_) => (!matches!(ordering, Release | AcqRel), int || float || pointer),
        Op::Store(_) => (!matches!(ordering, Acquire | AcqRel), int || float || pointer),
        Op::CmpXchg { failure, .. } => {
            (ordering > Unordered && matches!(failure, Monotonic | Acquire | SeqCst), is_scalar && (int || pointer))
        }
        Op::AtomicRmw(RmwOp::Xchg, _) => (ordering > Unordered, is_scalar && (int || float || pointer)),
        Op::AtomicRmw(update, _) if update.is_float() => (ordering > Unordered, float),
        _ => (ordering > Unordered, is_scalar && int),
    };
    require(ordering_fits, "invalid ordering for this atomic operation")?;
    require(type_fits, "invalid operand type for this atomic operation")?;
    require(
        !size.scalable && size.min >= 8 && size.min.is_power_of_two(),
        "atomic memory access must have a power-of-two size in bytes",
    )
}

/// `types` are those of all operands but the callee.
fn call_type(ctx: &Context, op: Op, data: &CallData, operands: &[Value], types: &[Type]) -> Result<Type> {
    let signature = ctx.as_function(data.signature).ok_or("a call needs a function type")?;
    let destinations = match op {
        Op::Call(_) => 0,
        Op::Invoke(_) => 2,
        _ => types.iter().rev().take_while(|&&ty| ty == Type::LABEL).count(),
    };
    let others = destinations + data.bundles.iter().map(|bundle| bundle.len as usize).sum::<usize>();
    let count = types.len().checked_sub(others).filter(|&count| count >= signature.params.len());
    let count = count.ok_or("not enough parameters specified for call")?;
    require(signature.variadic || count == signature.params.len(), "too many arguments specified")?;
    require(!types[..types.len() - destinations].contains(&Type::LABEL), "a block cannot be an argument")?;
    for ((&expected, &found), operand) in signature.params.iter().zip(types).zip(operands) {
        if found != expected && (expected != Type::METADATA || operand.is_const()) {
            return Err(format!("argument is not of expected type '{}'", type_text(ctx, expected)));
        }
    }
    Ok(signature.ret)
}

fn check_cases(ctx: &Context, value: Type, cases: &[Value]) -> Result<()> {
    let mut seen = FxHashSet::default();
    cases.chunks(2).try_for_each(|case| match *case {
        [Value::Const(constant), Value::Block(_)]
            if ctx.const_type(constant) == value && ctx.as_int(constant).is_some() =>
        {
            require(seen.insert(constant), "duplicate case value in switch")
        }
        _ => Err("a case must be a constant integer of the switch's type, and a block".into()),
    })
}
