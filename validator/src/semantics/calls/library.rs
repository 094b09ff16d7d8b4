//! The functions of the C library that are modelled. Any other is a call to an unknown function.

use rir_ir::{
    Attr, AttrKind, BinOp, ConstData, FloatKind, FpClass, Intrinsic, MemoryEffects, MemoryLocation, ModRef, Type,
};
use smallvec::smallvec;

use super::{Call, copies, numbers, strings, unknown_call};
use crate::library_names::lists;
use crate::semantics::attributes::Contract;
use crate::semantics::memory::allocation;
use crate::semantics::ops::{
    Mixing, float_binary, float_intrinsic, in_classes, is_modelled_float, math_function, with_draws,
};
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

/// A constant string without its end.
pub(super) fn constant_string<'m>(m: &Machine<'m, '_>, pointer: Lane) -> Option<&'m [u8]> {
    constant_bytes(m, pointer).and_then(|bytes| Some(&bytes[..memchr::memchr(0, bytes)?]))
}

/// Whether a result and arguments have these types: `v`oid, `p`ointer, `i`nt, si`z`e_t or any i`n`teger. After a dot, any
/// others may follow.
pub(super) fn has_types(m: &Machine, types: &[Type], letters: &str) -> bool {
    let fixed = letters.trim_end_matches('.');
    let is = |(&ty, letter): (&Type, char)| match letter {
        'v' => ty == Type::VOID,
        'p' => ty == Type::PTR,
        'i' => ty == Type::I32,
        'z' => ty == m.ctx().int_ptr_type(Type::PTR),
        _ => m.ctx().int_width(ty).is_some(),
    };
    (types.len() == fixed.len() || types.len() > fixed.len() && fixed != letters)
        && types.iter().zip(fixed.chars()).all(is)
}

/// The type of a call, then those of its arguments.
fn types(m: &Machine, call: &Call) -> Vec<Type> {
    [call.returns].into_iter().chain(m.f().call_args(m.ctx(), call.inst).iter().map(|&arg| m.type_of(arg))).collect()
}

/// [`has_types`] for a call.
pub(super) fn takes(m: &Machine, call: &Call, letters: &str) -> bool {
    has_types(m, &types(m, call), letters)
}

/// A call to a function that passes [may know](may_know); `None` unless it is modelled.
pub(super) fn library_call(m: &mut Machine, call: &Call) -> Result<Option<Val>> {
    let Call { inst, name, args, contract, .. } = call;
    let types = types(m, call);
    if types.iter().any(|&ty| m.ctx().member_count(ty).is_some()) || args.iter().any(|arg| arg.len() != 1) {
        return Ok(None);
    }
    let computed = with_draws(m, Mixing::Lanewise, args.clone(), |m, args| {
        let lanes: Val = args.iter().flatten().copied().collect();
        let result = match m.layout().scalar(call.returns) {
            Ok(Scalar::Float(kind)) => math(m, call, kind, &types[1..], &lanes)?,
            Ok(Scalar::Int(width @ 16..)) => integer(m, name, width, &types[1..], &lanes),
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
        let lanes: Val = args.iter().flatten().copied().collect();
        for family in [strings::string_call, numbers::number_call] {
            if let Some(result) = family(m, call, &lanes)? {
                return Ok(Some(smallvec![result]));
            }
        }
        return copies::copy_call(m, call, &lanes, &types);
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

/// Alignment leaves one that may set `errno` as an unknown call.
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
    if !is_modelled_float(kind) || !is_pure && !is_constant && !m.w.is_exact() {
        return Ok(None);
    }
    let result = match (name, args) {
        ("fmod", &[a, b]) => Some(float_binary(m, BinOp::FRem, flags, kind, a, b)),
        _ => math_function(m, name, flags, kind, args),
    };
    let Some(result) = result.filter(|_| !is_pure) else { return Ok(result) };
    let floats = &args[..if name == "ldexp" { 1 } else { args.len() }];
    let error = errno(m, name, kind, floats, result);
    if is_constant && !m.w.is_exact() && t.is_zero(error) != TRUE {
        return Ok(None);
    }
    // Setting `errno` is an event, so both sides must set it alike.
    let mut contract = Contract::new(1);
    contract.function.attrs =
        [AttrKind::NoUnwind, AttrKind::NoFree, AttrKind::NoSync, AttrKind::WillReturn, AttrKind::NoCallback]
            .map(Attr::Flag)
            .into();
    contract.function.insert(Attr::Memory(MemoryEffects::NONE.with(MemoryLocation::Errno, ModRef::WRITE)));
    let args = vec![smallvec![Lane::new(error, FALSE)]];
    let report = Call { inst: call.inst, name: "errno".to_owned(), args, returns: Type::VOID, signature: 0, contract };
    m.only_if(t.not(t.is_zero(error)), |m| unknown_call(m, report))?;
    Ok(Some(result))
}

/// What a math function that gives `result` sets `errno` to: nothing (0), `EDOM` (1) or `ERANGE` (2).
fn errno(m: &mut Machine, name: &str, kind: FloatKind, args: &[Lane], result: Lane) -> Term {
    let (t, mut lanes) = (m.t, [&[result], args].concat());
    m.w.fix(m.side, &mut lanes, m.at.mark);
    let (result, args) = (lanes[0], Vec::from_iter(lanes[1..].iter().map(|arg| arg.bits)));
    let any_is = |class| t.any(args.iter().map(|&arg| in_classes(m, kind, arg, class)));
    let is = |class| in_classes(m, kind, result.bits, class);
    let domain = t.and_not(is(FpClass::NAN), any_is(FpClass::NAN));
    // A result that is the first operand over again is exact.
    let is_exact = t.eq(t.number(kind, result.bits).1, t.number(kind, args[0]).1);
    let is_exact = t
        .and_not(is_exact, t.truth(name.starts_with("exp") && name != "expm1" || name == "pow" && t.is_const(args[0])));
    let extreme = FpClass::INF | FpClass::ZERO | FpClass::SUBNORMAL;
    let range =
        t.and_not(is(extreme), t.any([is_exact, any_is(FpClass::INF), t.truth(matches!(name, "sqrt" | "fmod"))]));
    t.concat(range, domain)
}
