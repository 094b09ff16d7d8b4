//! The functions of the C library that are modelled. Any other is a call to an unknown function.

use rir_ir::{Align, AttrKind, BinOp, ConstData, Float, FloatKind, Intrinsic, MemoryEffects, Type};
use smallvec::smallvec;

use super::{Call, strings};
use crate::library_names::lists;
use crate::semantics::attributes::Contract;
use crate::semantics::memory::{access, allocation};
use crate::semantics::ops::{Mixing, float_binary, float_intrinsic, is_modelled_float, math_function, with_draws};
use crate::semantics::pair::constant_contents;
use crate::semantics::{Approximation, Lane, Machine, Result, Scalar, Side, Val};
use crate::smt::term::{FALSE, TRUE, Term, Terms};

/// A function of one integer, by what it gives at the width of its result.
type Integer = fn(&Terms, Term, u32) -> Term;

const INTEGERS: [(&str, Integer); 6] = [
    ("abs labs llabs", |t, x, width| t.zext(t.abs(x), width)),
    ("ffs ffsl ffsll", |t, x, width| {
        t.ite(t.is_zero(x), t.zero(width), t.zext(t.plus(t.count_zeros(x, false), 1), width))
    }),
    ("fls flsl flsll", |t, x, width| {
        t.zext(t.sub(t.int(t.width(x), t.width(x).into()), t.count_zeros(x, true)), width)
    }),
    ("toascii", |t, x, width| t.zext(t.trunc(x, 7), width)),
    ("isascii", |t, x, width| t.zext(t.ult(x, t.int(t.width(x), 128)), width)),
    ("isdigit", |t, x, width| t.zext(t.ult(t.sub(x, t.int(t.width(x), b'0'.into())), t.int(t.width(x), 10)), width)),
];

/// The math functions that never set `errno`, with their intrinsics and how many operands they have.
const EXACT_MATH: [(&str, Intrinsic, usize); 11] = [
    ("fabs", Intrinsic::FAbs, 1),
    ("floor", Intrinsic::Floor, 1),
    ("ceil", Intrinsic::Ceil, 1),
    ("trunc", Intrinsic::Trunc, 1),
    ("round", Intrinsic::Round, 1),
    ("roundeven", Intrinsic::RoundEven, 1),
    ("rint", Intrinsic::Rint, 1),
    ("nearbyint", Intrinsic::NearbyInt, 1),
    ("copysign", Intrinsic::CopySign, 2),
    ("fmin", Intrinsic::MinNum, 2),
    ("fmax", Intrinsic::MaxNum, 2),
];

/// Whether passes may go by the name of a declared function.
pub(super) fn may_know(m: &Machine, contract: &Contract, name: &str) -> bool {
    let own = m.ctx().global(m.f().global).attrs.function;
    let is_opted_out = || {
        contract.function.has(AttrKind::NoBuiltin) && !contract.function.has(AttrKind::Builtin)
            || ["no-builtins", &format!("no-builtin-{name}")].iter().any(|key| m.ctx().string_attr(own, key).is_some())
    };
    crate::library_names::is_known(name) && !is_opted_out()
}

/// The bytes from a pointer to the end of the constant string that it is into.
pub(super) fn constant_bytes<'m>(m: &Machine<'m, '_>, pointer: Lane) -> Option<&'m [u8]> {
    let number = m.t.small_value(pointer.object).filter(|_| pointer.is_pointer() && pointer.poison == FALSE)?;
    let size = m.w.objects.global(number)?.size;
    let bytes = match m.ctx().const_data(constant_contents(m.ctx(), m.pair.global(m.side, number as u16)?)?) {
        ConstData::Bytes(bytes) => &bytes[..],
        ConstData::Zero if size > 0 => &[0],
        _ => return None,
    };
    bytes.get(usize::try_from(m.t.small_value(pointer.bits)?).ok()?..)
}

/// A call to a function that passes [may know](may_know); `None` unless it is modelled.
pub(super) fn library_call(m: &mut Machine, call: &Call) -> Result<Option<Val>> {
    let Call { inst, name, args, contract, .. } = call;
    let types: Vec<Type> = m.f().call_args(m.ctx(), *inst).iter().map(|&arg| m.type_of(arg)).collect();
    if types.iter().chain([&call.returns]).any(|&ty| m.ctx().member_count(ty).is_some())
        || args.iter().any(|arg| arg.len() != 1)
    {
        return Ok(None);
    }
    let computed = with_draws(m, Mixing::Lanewise, args.clone(), |m, args| {
        let lanes: Val = args.iter().flatten().copied().collect();
        let result = match m.layout().scalar(call.returns) {
            Ok(Scalar::Float(kind)) => math(m, call, kind, &types, &lanes)?,
            Ok(Scalar::Int(width @ 16..)) => integer(m, name, width, &types, &lanes),
            _ => None,
        };
        Ok(Val::from_iter(result))
    })?;
    if !computed.is_empty() {
        m.doubt(m.t.truth(m.ctx().float_kind(call.returns).is_some()), Approximation::Library(name.clone()));
        return Ok(Some(computed));
    }
    // Attributes that contradict the function's name.
    let is_odd = contract.function.memory() == MemoryEffects::NONE
        || name == "free" && contract.function.has(AttrKind::AllocKind) && !contract.has_anywhere(AttrKind::AllocPtr);
    if !m.w.is_exact() || is_odd {
        return Ok(None);
    }
    let Some(result) = allocation::heap_call(m, *inst, name, args)? else {
        return transfer(m, call, &types)?
            .map_or_else(|| strings::string_call(m, *inst, name, args), |result| Ok(Some(result)));
    };
    if let Some(pointer) = result.first().filter(|_| contract.ret.has(AttrKind::NonNull)) {
        m.doubt(m.t.is_zero(pointer.object), Approximation::FailedAllocation);
    }
    m.gap(
        m.t.truth(m.side == Side::Target && m.pair.adds(AttrKind::Memory)),
        Approximation::Added("attribute memory".to_owned()),
    );
    Ok(Some(result))
}

fn integer(m: &mut Machine, name: &str, width: u32, types: &[Type], args: &[Lane]) -> Option<Lane> {
    let (t, (_, meaning)) = (m.t, INTEGERS.iter().find(|(names, _)| lists(names, name))?);
    let (&[ty], &[x]) = (types, args) else { return None };
    let Ok(Scalar::Int(own @ 16..)) = m.layout().scalar(ty) else { return None };
    m.doubt(t.or(x.poison, t.truth(m.w.has_undef(&x))), Approximation::Library(name.to_owned()));
    let mut result = Lane::new(meaning(t, x.bits, width), x.poison);
    if name.ends_with("abs") {
        result = result.poisoned_if(t, t.sign(t.abs(x.bits)));
    } else if name.starts_with("is") {
        // Any number but zero may stand for yes.
        let yes = m.choose("yes", x.bits, t.int(width, 1));
        result.bits = t.ite(t.or(t.is_zero(result.bits), t.is_zero(yes)), result.bits, yes);
    }
    (own == width || name.starts_with('f')).then_some(result)
}

/// One that may set `errno` is modelled only if its attributes or its constant arguments say that it does not.
fn math(m: &mut Machine, call: &Call, kind: FloatKind, types: &[Type], args: &[Lane]) -> Result<Option<Lane>> {
    let (t, flags) = (m.t, m.f().flags(call.inst));
    let name = match kind {
        FloatKind::Single => call.name.strip_suffix('f'),
        FloatKind::Double => Some(call.name.as_str()),
        _ => call.name.strip_suffix('l').filter(|_| kind.width() > 64),
    };
    let has_type = |(position, &ty): (usize, &Type)| match (name, position) {
        (Some("ldexp"), 1) => matches!(m.layout().scalar(ty), Ok(Scalar::Int(16..))),
        _ => ty == call.returns,
    };
    let is_plain =
        !args.is_empty() && types.iter().enumerate().all(has_type) && !call.contract.function.has(AttrKind::StrictFp);
    let Some(name) = name.filter(|_| is_plain) else { return Ok(None) };
    if let Some(&(_, intrinsic, _)) = EXACT_MATH.iter().find(|row| (row.0, row.2) == (name, args.len())) {
        return float_intrinsic(m, intrinsic, flags, kind, args, kind.width());
    }
    let is_pure = call.contract.function.memory() == MemoryEffects::NONE;
    let is_constant = args.iter().all(|arg| t.is_const(arg.bits) && arg.poison == FALSE);
    if !is_modelled_float(kind) || !is_pure && !is_constant {
        return Ok(None);
    }
    let result = match (name, args) {
        ("fmod", &[a, b]) => Some(float_binary(m, BinOp::FRem, flags, kind, a, b)),
        _ => math_function(m, name, flags, kind, args),
    };
    // An error shows in a result that is not a normal number.
    let is_in_range = |result: &Lane| {
        let [least, infinity] =
            [Float::smallest_normal(kind), Float::infinity(kind, false)].map(|it| t.magnitude_of(it));
        let magnitude = t.magnitude(result.bits);
        let is_exact_zero = t.and(t.is_zero(magnitude), t.is_zero(t.magnitude(args[0].bits)));
        t.or(is_exact_zero, t.and(t.ule(least, magnitude), t.ult(magnitude, infinity))) == TRUE
    };
    Ok(result.filter(|result| is_pure || is_in_range(result)))
}

/// `memcpy` and its kin, and the copying of a constant string. A `_chk` form is the plain one if its check must pass.
fn transfer(m: &mut Machine, call: &Call, types: &[Type]) -> Result<Option<Val>> {
    let (t, size) = (m.t, m.ctx().int_ptr_type(Type::PTR));
    let (mut args, mut types): (Val, _) = (call.args.iter().flatten().copied().collect(), types);
    let checked = call.name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
    let room = checked.filter(|_| types.last() == Some(&size)).and_then(|_| args.pop());
    types = &types[..args.len()];
    let (name, width) = (checked.filter(|_| room.is_some()).unwrap_or(&call.name), m.layout().scalar(size)?.width());
    let number = |value: usize| Lane::new(t.int(width, value as u64), FALSE);
    let string = args.get(1).and_then(|&from| memchr::memchr(0, constant_bytes(m, from)?));
    let limit =
        args.get(2).filter(|len| len.poison == FALSE).and_then(|len| usize::try_from(t.small_value(len.bits)?).ok());
    // How many bytes are copied or set, how many are written in all, and how far the result is from the first.
    let (copied, written, end) = match (name, types, string, limit) {
        ("memcpy" | "memmove" | "mempcpy", &[Type::PTR, Type::PTR, len], ..)
        | ("memset", &[Type::PTR, Type::I32, len], ..)
            if len == size =>
        {
            (args[2], args[2], if name == "mempcpy" { args[2] } else { number(0) })
        }
        ("strcpy" | "stpcpy", &[Type::PTR, Type::PTR], Some(len), _) => {
            (number(len + 1), number(len + 1), number(if name == "stpcpy" { len } else { 0 }))
        }
        ("strncpy" | "stpncpy", &[Type::PTR, Type::PTR, ty], Some(len), Some(limit)) if ty == size => {
            (number(len.min(limit)), number(limit), number(if name == "stpncpy" { len.min(limit) } else { 0 }))
        }
        _ => return Ok(None),
    };
    let fits = |room: Lane| {
        room.poison == written.poison && t.ule(written.bits, room.bits) == TRUE
            || t.eq(room.bits, t.ones(width)) == TRUE
    };
    if call.returns != Type::PTR || !room.is_none_or(fits) {
        return Ok(None);
    }
    m.doubt(TRUE, Approximation::Library(call.name.clone()));
    let from = if name == "memset" { Lane { bits: t.trunc(args[1].bits, 8), ..args[1] } } else { args[1] };
    let at = |offset: Lane| Lane { bits: t.add(args[0].bits, offset.bits), ..args[0] };
    let mut write = |lanes: [Lane; 3]| {
        access::bulk_access(m, call.inst, &lanes.map(|lane| smallvec![lane]), [Align::ONE; 2], name == "memmove")
    };
    write([args[0], from, copied])?;
    if written != copied {
        write([at(copied), Lane::new(t.zero(8), FALSE), Lane::new(t.sub(written.bits, copied.bits), FALSE)])?;
    }
    Ok(Some(smallvec![at(end)]))
}
