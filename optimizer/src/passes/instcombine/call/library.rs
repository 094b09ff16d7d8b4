//! Calls of the C library.

use rir_ir::Intrinsic::{Ceil, CopySign, FAbs, Floor, MaxNum, MinNum, NearbyInt, Rint, Round, RoundEven};
use rir_ir::{AttrKind, CallConv, TailKind};

use crate::analysis::effects::{call_is, library_callee, may_write};
use crate::analysis::math_library::{intrinsic_for, math_function};
use crate::passes::instcombine::prelude::*;
use crate::simplify::constant;

/// The longest constant string that is read.
const MAX_LENGTH: u64 = 4096;

pub fn visit(c: &mut Combiner, call: Inst) -> Option<Value> {
    rules! { c, call:
        try replacement(c, call).map(|value| { c.replace_and_erase(call, value); call.into() });
        try symmetric(c, call);
        try length(c, call);
        try mark_strings(c, call);
    }
    None
}

/// What does all that the call does.
fn replacement(c: &mut Combiner, call: Inst) -> Option<Value> {
    let name = library_callee(c.ctx, c.f, call)
        .filter(|_| c.f.call_data(c.ctx, call).is_some_and(|it| it.conv == CallConv(0)))?;
    let args = c.f.call_args(c.ctx, call).to_vec();
    rules! { c, call:
        try math(c, call, &args);
        try integers(c, call, name, &args);
        try strings(c, call, name, &args);
        try transfer(c, call, name, &args);
    }
    None
}

/// The math functions that do not set `errno` become intrinsics.
fn math(c: &mut Combiner, call: Inst, args: &[Value]) -> Option<Value> {
    let (op, arity) = intrinsic_for(math_function(c.ctx, c.f, call)?)?;
    let never_fails = matches!(
        op,
        FAbs | CopySign | MinNum | MaxNum | Ceil | Floor | Intrinsic::Trunc | Round | RoundEven | Rint | NearbyInt
    );
    if !never_fails && may_write(c.ctx, c.f, call)
        || args.len() != arity
        || args.iter().any(|&arg| c.ty(arg) != c.ty(call))
        || call_is(c.ctx, c.f, call, AttrKind::StrictFp)
    {
        return None;
    }
    let made = c.intrinsic(op, c.flags(call) | when(matches!(op, MinNum | MaxNum), Flags::NSZ), c.ty(call), args);
    copy_tail(c, call, made.as_inst()?);
    Some(made)
}

fn copy_tail(c: &mut Combiner, from: Inst, to: Inst) {
    let tail = c.f.call_data(c.ctx, from).map_or(TailKind::None, |data| data.tail);
    c.f.edit_call(c.ctx, to, |data| data.tail = tail);
}

/// `memcpy`, `memmove` and `memset` become intrinsics, and so does `strcpy` of a constant.
fn transfer(c: &mut Combiner, call: Inst, name: &[u8], args: &[Value]) -> Option<Value> {
    let size_type = c.ctx.index_type(Type::PTR);
    let (op, to, source, length) = match (name, args) {
        (b"memcpy", &[to, from, length]) => (Intrinsic::Memcpy, to, from, length),
        (b"memmove", &[to, from, length]) => (Intrinsic::Memmove, to, from, length),
        (b"memset", &[to, byte, length]) => (Intrinsic::Memset, to, byte, length),
        (b"strcpy", &[to, from]) if c.ty(from) == Type::PTR => {
            let length = bytes_at(c, from, u64::MAX, Some(0))?.len();
            (Intrinsic::Memcpy, to, from, c.ctx.small_int(size_type, length as i64).into())
        }
        _ => return None,
    };
    let source_type = if op == Intrinsic::Memset { Type::I32 } else { Type::PTR };
    if [c.ty(call), c.ty(to), c.ty(source), c.ty(length)] != [Type::PTR, Type::PTR, source_type, size_type] {
        return None;
    }
    let source = if op == Intrinsic::Memset { c.cast(Trunc, source, Type::I8) } else { source };
    let made = c.intrinsic(op, NO_FLAGS, Type::VOID, &[to, source, length, c.ctx.bool(false).into()]).as_inst()?;
    let attrs = c.f.call_data(c.ctx, call)?.attrs.function;
    c.f.edit_call(c.ctx, made, |data| data.attrs.function = attrs);
    copy_tail(c, call, made);
    Some(to)
}

/// The sign of the argument of an even or an odd function.
fn symmetric(c: &mut Combiner, call: Inst) -> Option<Value> {
    let name = math_function(c.ctx, c.f, call).filter(|_| !call_is(c.ctx, c.f, call, AttrKind::StrictFp))?;
    let &[argument, callee] = c.f.operands(call) else { return None };
    match name {
        "cos" | "cosh" => {
            let x = c
                .as_fneg(argument)
                .or_else(|| c.as_unary(argument, FAbs))
                .or_else(|| c.as_unary(argument, CopySign))?;
            Some(c.set_operand(call, 0, x))
        }
        "sin" | "sinh" | "tan" | "tanh" => {
            let positive = c.copy_with(call, &[c.as_fneg(argument).filter(|_| c.one_use(argument))?, callee]);
            let result = build!(c, { Op::FNeg }[c.flags(call)](positive));
            c.replace_and_erase(call, result);
            Some(call.into())
        }
        _ => None,
    }
}

fn integers(c: &mut Combiner, call: Inst, name: &[u8], args: &[Value]) -> Option<Value> {
    let &[x] = args else { return None };
    let is_same = c.ty(x) == c.ty(call);
    if !c.is_int(x) || !c.is_int(call) || c.is_vector(x) || c.width(x) < 16 {
        return None;
    }
    Some(match name {
        b"abs" | b"labs" | b"llabs" if is_same => build!(c, Abs(x, true)),
        b"isdigit" if is_same => build!(c, ZExt(Ult(x - 48, 10))),
        b"isascii" if is_same => build!(c, ZExt(Ult(x, 128))),
        b"toascii" if is_same => build!(c, x & 127),
        _ => return None,
    })
}

/// The constant bytes at a pointer: `limit` of them, or fewer up to and with the first `stop`.
fn bytes_at(c: &Combiner, pointer: Value, limit: u64, stop: Option<u8>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while (bytes.len() as u64) < limit && (stop.is_none() || bytes.last().copied() != stop) {
        let byte = constant::load(c.ctx, Type::I8, pointer.as_const()?, bytes.len() as i64)
            .filter(|_| (bytes.len() as u64) < MAX_LENGTH)?;
        bytes.push(c.ctx.as_int(byte)?.low_u64() as u8);
    }
    Some(bytes)
}

fn strings(c: &mut Combiner, call: Inst, name: &[u8], args: &[Value]) -> Option<Value> {
    let first = *args.first().filter(|&&first| c.ty(first) == Type::PTR)?;
    let (ty, size_type) = (c.ty(call), c.ctx.index_type(Type::PTR));
    let size = |value: Value| c.int_of(value).filter(|_| c.ty(value) == size_type)?.to_u64();
    let text = |pointer, limit| bytes_at(c, pointer, limit, Some(0));
    let order = |a: Vec<u8>, b: Vec<u8>| Some(c.ctx.small_int(ty, a.cmp(&b) as i64).into());
    let found = |position: Option<usize>| match position {
        Some(at) => c.query().simplify(
            Op::Gep(Type::I8),
            Flags::INBOUNDS | Flags::NUSW,
            ty,
            &[first, c.ctx.small_int(size_type, at as i64).into()],
        ),
        None => Some(c.ctx.zero(ty).into()),
    };
    let letter = |value: Value| Some(c.int_of(value)?.low_u64() as u8);
    let compares = ty == Type::I32 && args.get(1).is_some_and(|&second| c.is_pointer(second));
    match (name, args) {
        (b"strlen", [_]) if ty == size_type => {
            Some(c.ctx.small_int(ty, text(first, u64::MAX)?.len() as i64 - 1).into())
        }
        (b"strcmp", &[a, b]) | (b"strncmp" | b"memcmp" | b"bcmp", &[a, b, _]) if compares && a == b => {
            Some(c.ctx.zero(ty).into())
        }
        (b"strcmp", &[a, b]) if compares => order(text(a, u64::MAX)?, text(b, u64::MAX)?),
        (b"strncmp", &[a, b, n]) if compares => order(text(a, size(n)?)?, text(b, size(n)?)?),
        (b"memcmp" | b"bcmp", &[a, b, n]) if compares => {
            order(bytes_at(c, a, size(n)?, None)?, bytes_at(c, b, size(n)?, None)?)
        }
        (b"strchr", &[_, wanted]) if ty == Type::PTR => {
            letter(wanted).and_then(|wanted| found(text(first, u64::MAX)?.iter().position(|&it| it == wanted)))
        }
        (b"strrchr", &[_, wanted]) if ty == Type::PTR => {
            letter(wanted).and_then(|wanted| found(text(first, u64::MAX)?.iter().rposition(|&it| it == wanted)))
        }
        (b"memchr", &[_, wanted, n]) if ty == Type::PTR => {
            let wanted = letter(wanted)?;
            found(bytes_at(c, first, size(n)?, Some(wanted))?.iter().position(|&it| it == wanted))
        }
        _ => None,
    }
}

/// `strlen` of one of two constants, or where it only matters whether the result is zero.
fn length(c: &mut Combiner, call: Inst) -> Option<Value> {
    let (b"strlen", &[string]) = (library_callee(c.ctx, c.f, call)?, c.f.call_args(c.ctx, call)) else { return None };
    let ty = Some(c.ty(call)).filter(|&ty| ty == c.ctx.index_type(Type::PTR) && c.ty(string) == Type::PTR)?;
    let length = |c: &Combiner, string| Some(bytes_at(c, string, u64::MAX, Some(0))?.len() as i64 - 1);
    let tests_zero = |user: Inst| matches!(c.as_icmp(user.into()), Some((Eq | Ne, _, zero)) if c.is_zero(zero));
    let value = match c.as_select(string).and_then(|(test, a, b)| Some((test, length(c, a)?, length(c, b)?))) {
        Some((test, a, b)) => build!(c, Select(test, a, b)),
        None if c.f.has_uses(call) && c.few_users(call.into())?.into_iter().all(tests_zero) => {
            let first = c.with_builder(|builder| builder.name("char0").load(Type::I8, string, rir_ir::Align::ONE));
            c.cast(ZExt, first.into(), ty)
        }
        None => return None,
    };
    c.replace_and_erase(call, value);
    Some(call.into())
}

/// Says of the strings that a function reads that they are there.
fn mark_strings(c: &mut Combiner, call: Inst) -> Option<Value> {
    let args = c.f.call_args(c.ctx, call);
    let positions: &[usize] = match (library_callee(c.ctx, c.f, call)?, args) {
        (b"strlen", [_]) if c.ty(call) == c.ctx.index_type(Type::PTR) => &[0],
        (b"printf", [_, ..]) | (b"puts", [_]) if c.ty(call) == Type::I32 => &[0],
        (b"strchr" | b"strrchr", [_, _]) if c.ty(call) == Type::PTR => &[0],
        (b"strcmp", [_, _]) if c.ty(call) == Type::I32 => &[0, 1],
        (b"strncmp", &[_, _, count]) if c.ty(call) == Type::I32 && c.is_int(count) && c.non_zero(count) => &[0, 1],
        _ => return None,
    };
    positions
        .iter()
        .all(|&at| c.ty(args[at]) == Type::PTR)
        .then(|| super::mark_dereferenceable(c, call, positions, 1))?
}
