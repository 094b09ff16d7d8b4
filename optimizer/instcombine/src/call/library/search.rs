//! `strlen`, `strchr`, `memchr` and the other functions that look for bytes.

use rir_analysis::pointer::object_size;

use super::text::{self, letter};
use super::*;

pub fn strlen(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s] = c.operands(call);
    let bytes = Op::Gep(Type::I8);
    rules! { c, s:
        _ if let Some(length) = text::length(c, s) => { size(c, length) };
        _ if is_only_zero_tested(c, call) => ZExt({ first_byte(c, s) });
        Select(test, a, b) if let Some((a, b)) = text::length(c, a).zip(text::length(c, b)) => Select(test, { size(c, a) }, { size(c, b) });
        bytes(start, n) if let Some(length) = text::length(c, start) && c.ty(n) == c.ty(call)
            && (object_size(c.ctx, c.f, start) == Some(length + 1) || c.known(n).umax().to_u64()? <= length) => { size(c, length) } - n;
    }
    None
}

pub fn strnlen(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, bound] = c.operands(call);
    rules! { c, bound:
        0 => 0;
        _ if let Some(text) = text::prefix(c, s) => UMin({ size(c, text.len() as u64) }, bound);
        _ if is_only_zero_tested(c, call) && c.non_zero(bound) => ZExt({ first_byte(c, s) });
        1 => ZExt(Ne({ first_byte(c, s) }, 0));
    }
    None
}

fn found(c: &mut Combiner, s: Value, position: Option<usize>) -> Value {
    position.map_or(c.ctx.zero(Type::PTR).into(), |index| at(c, s, index))
}

/// Whether it only matters if the search ends where it starts.
fn only_start_matters(c: &Combiner, call: Inst, s: Value) -> bool {
    is_only_compared(c, call, |pred, other| pred.is_equality() && other == s)
}

fn is_first(c: &mut Combiner, s: Value, wanted: Value) -> Value {
    build!(c, Eq({ first_byte(c, s) }, Trunc(wanted, { Type::I8 })))
}

pub fn strchr(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, wanted] = c.operands(call);
    rules! { c, wanted:
        C if let Some(text) = text::string(c, s) => { found(c, s, text.iter().chain(&[0]).position(|&it| it == letter(C))) };
        _ if only_start_matters(c, call, s) => Select({ is_first(c, s, wanted) }, s, 0);
        _ if !wanted.is_const() && let Some(length) = text::length(c, s) => { call_function(c, "memchr", &[s, wanted, size(c, length + 1)])? };
        // Every string has an end.
        0 if is_only_zero_tested(c, call) => IntToPtr({ c.ctx.bool(true) });
        0 if let Some(length) = call_function(c, "strlen", &[s]) => { past(c, s, length) };
    }
    None
}

pub fn strrchr(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, wanted] = c.operands(call);
    rules! { c, wanted:
        C if let Some(text) = text::string(c, s) => { found(c, s, [&text[..], &[0]].concat().iter().rposition(|&it| it == letter(C))) };
        _ if let Some(text) = text::string(c, s) => { call_function(c, "memrchr", &[s, wanted, size(c, text.len() as u64 + 1)])? };
        0 => { call_function(c, "strchr", &[s, wanted])? };
    }
    None
}

pub fn memchr(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, wanted, bound] = c.operands(call);
    rules! { c, bound:
        0 => 0;
        _ if c.is(bound, 1) || only_start_matters(c, call, s) && c.non_zero(bound) => Select({ is_first(c, s, wanted) }, s, 0);
    }
    let mut bytes = text::bytes(c, s)?;
    bytes.truncate(count(c, bound).map_or(usize::MAX, |count| count as usize));
    let runs: Vec<&[u8]> = bytes.chunk_by(u8::eq).collect();
    let sought = c.cast(Trunc, wanted, Type::I8);
    let is = |c: &mut Combiner, byte: u8| build!(c, Eq(sought, { u32::from(byte) }));
    rules! { c, wanted, bound:
        C, n if let Some(index) = bytes.iter().position(|&it| it == letter(C)) => Select(Ule(n, { index as i64 }), 0, { at(c, s, index) });
        x, _ if c.int_of(x).is_some() || bytes.is_empty() => 0;
        _, n if let [first, second] = runs[..] && let later = build!(c, Select({ is(c, second[0]) } & Ugt(n, { first.len() as i64 }), { at(c, s, first.len()) }, 0))
            && let starts = is(c, first[0]) => Select(Ne(n, 0) & starts, s, later);
        _, n if (runs.len() == 1 || only_start_matters(c, call, s)) && let starts = is(c, bytes[0])
            => Select({ if runs.len() == 1 { And.into() } else { Operator::Lazy(And) } }(Ne(n, 0), starts), s, 0);
        _, C if is_only_zero_tested(c, call) && !is_for_size(c) && let Some(test) = is_one_of(c, sought, bytes) => IntToPtr(test);
    }
    None
}

/// A test of one bit in a word, or else of at most two ranges.
fn is_one_of(c: &mut Combiner, wanted: Value, mut bytes: Vec<u8>) -> Option<Value> {
    bytes.sort_unstable();
    bytes.dedup();
    let greatest = u32::from(*bytes.last()?);
    if c.ctx.layout.native_widths.iter().any(|&width| greatest < width) {
        let width = (greatest + 1).max(8).next_power_of_two();
        let set = bytes.iter().fold(ApInt::zero(width), |set, &byte| set | ApInt::one_bit(width, byte.into()));
        let bit = build!(c, ZExt(wanted, { c.ctx.int_type(width) }));
        return Some(build!(c, { Operator::Lazy(And) }(Ult(bit, width), Ne((1 << bit) & set, 0))));
    }
    let ranges = Some(bytes.chunk_by(|a, b| a + 1 == *b).collect::<Vec<_>>()).filter(|ranges| ranges.len() <= 2)?;
    ranges.into_iter().fold(None, |earlier, run| {
        let [first, last] = [run[0], run[run.len() - 1]].map(|end| ApInt::new(8, end.into()));
        let test = c.range_test(wanted, &ConstantRange::inclusive(first, last));
        Some(earlier.map_or(test, |earlier: Value| build!(c, earlier | test)))
    })
}

pub fn memrchr(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, wanted, bound] = c.operands(call);
    rules! { c, bound:
        0 => 0;
        1 => Select({ is_first(c, s, wanted) }, s, 0);
    }
    let all = text::bytes(c, s)?;
    let bytes = all.get(..count(c, bound).map_or(all.len(), |count| count as usize))?;
    let places = |wanted: &ApInt| (0..bytes.len()).filter(|&index| bytes[index] == letter(wanted)).collect::<Vec<_>>();
    rules! { c, wanted, bound:
        C, n if c.int_of(n).is_some() || places(C).is_empty() => { found(c, s, places(C).pop()) };
        C, n if let [only] = places(C)[..] => Select(Ule(n, { only as i64 }), 0, { at(c, s, only) });
        x, n if let [run] = bytes.chunk_by(u8::eq).collect::<Vec<_>>()[..]
            && let test = build!(c, { Operator::Lazy(And) }(Ne(n, 0), Eq(Trunc(x, { Type::I8 }), { u32::from(run[0]) })))
            && let last = build!(c, n - 1) => Select(test, { past(c, s, last) }, 0);
    }
    None
}

pub fn strstr(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, wanted] = c.operands(call);
    let part = text::string(c, wanted);
    rules! { c, s:
        _ if s == wanted || text::is_empty(c, wanted) => s;
        _ if let Some((text, part)) = text::string(c, s).zip(part.as_ref()) => { found(c, s, text.windows(part.len()).position(|it| it == *part)) };
        try as_strchr(c, s, &part?);
    }
    None
}

fn as_strchr(c: &mut Combiner, s: Value, wanted: &[u8]) -> Option<Value> {
    let &[only] = wanted else { return None };
    call_function(c, "strchr", &[s, c.ctx.small_int(declare::int_type(c), only.into()).into()])
}

pub fn strpbrk(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, set] = c.operands(call);
    rules! { c, s:
        _ if text::is_empty(c, s) || text::is_empty(c, set) => 0;
        _ if let Some((text, set)) = text::string(c, s).zip(text::string(c, set)) => { found(c, s, text.iter().position(|it| set.contains(it))) };
        try as_strchr(c, s, &text::string(c, set)?);
    }
    None
}

/// How many bytes at the start of a constant string are, or are not, in a constant set.
fn span(c: &Combiner, s: Value, set: Value, are_in: bool) -> Option<Value> {
    let (text, set) = (text::string(c, s)?, text::string(c, set)?);
    Some(size(c, text.iter().take_while(|it| set.contains(it) == are_in).count() as u64))
}

pub fn strspn(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, set] = c.operands(call);
    rules! { c, s:
        _ if text::is_empty(c, s) || text::is_empty(c, set) => 0;
        try span(c, s, set, true);
    }
    None
}

pub fn strcspn(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, set] = c.operands(call);
    rules! { c, s:
        _ if text::is_empty(c, s) => 0;
        try span(c, s, set, false);
        _ if text::is_empty(c, set) => { call_function(c, "strlen", &[s])? };
    }
    None
}
