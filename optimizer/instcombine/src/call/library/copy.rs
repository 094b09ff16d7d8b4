//! The functions that copy and fill, which become intrinsics once the length is known.

use super::declare::copy_promises;
use super::*;

/// The longest string that is padded with zeros in a new constant.
const MAX_PADDED: u64 = 128;

/// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`. Returns `to`.
pub fn transfer(c: &mut Combiner, op: Intrinsic, [to, from, length]: [Value; 3]) -> Value {
    let (call, made) = (c.root, c.intrinsic(op, NO_FLAGS, Type::VOID, &[to, from, length, c.ctx.bool(false).into()]));
    for (index, pointer) in [to, from].into_iter().enumerate() {
        if c.is_pointer(pointer) && c.f.operand(call, index) == pointer {
            copy_promises(c, (call, index), (made, index));
        }
    }
    if let (Some(data), Some(made)) = (c.f.call_data(c.ctx, call), made.as_inst()) {
        c.f.edit_call(c.ctx, made, |own| (own.tail, own.attrs.function) = (data.tail, data.attrs.function));
    }
    to
}

/// Copies a string of this length, with its zero.
pub fn whole(c: &mut Combiner, to: Value, from: Value, length: u64) -> Value {
    transfer(c, Intrinsic::Memcpy, [to, from, size(c, length + 1)])
}

pub fn memcpy(c: &mut Combiner, call: Inst) -> Option<Value> {
    Some(transfer(c, Intrinsic::Memcpy, c.operands(call)))
}

pub fn memmove(c: &mut Combiner, call: Inst) -> Option<Value> {
    Some(transfer(c, Intrinsic::Memmove, c.operands(call)))
}

pub fn mempcpy(c: &mut Combiner, call: Inst) -> Option<Value> {
    let to = memcpy(c, call)?;
    Some(past(c, to, c.f.operand(call, 2)))
}

pub fn bcopy(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [from, to, length] = c.operands(call);
    Some(transfer(c, Intrinsic::Memmove, [to, from, length]))
}

pub fn memset(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [to, filler, length] = c.operands(call);
    let byte = c.cast(Trunc, filler, Type::I8);
    Some(transfer(c, Intrinsic::Memset, [to, byte, length]))
}

pub fn strcpy(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [to, from] = c.operands(call);
    rules! { c, to, from:
        x, x => x;
        _, _ if let Some(length) = text::length(c, from) => { whole(c, to, from, length) };
    }
    None
}

pub fn stpcpy(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [to, from] = c.operands(call);
    rules! { c, to, from:
        _, _ if !c.f.has_uses(call) => { call_function(c, "strcpy", &[to, from])? };
        x, x if let Some(length) = call_function(c, "strlen", &[x]) => { past(c, x, length) };
        _, _ if let Some(length) = text::length(c, from) && let end = past(c, to, size(c, length)) && let _ = whole(c, to, from, length) => end;
    }
    None
}

pub fn strncpy(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [to] = c.operands(call);
    bounded(c, call).map(|_| to)
}

pub fn stpncpy(c: &mut Combiner, call: Inst) -> Option<Value> {
    let ([to], copied) = (c.operands(call), bounded(c, call)?);
    Some(past(c, to, copied))
}

/// Does what `strncpy` does, and returns how many bytes of the string that copies.
fn bounded(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [to, from, bound] = c.operands(call);
    let zero = c.ctx.zero(Type::I8).into();
    rules! { c, bound:
        0 => bound;
        1 if let byte = first_byte(c, from) && let () = store(c, byte, to) => ZExt(Ne(byte, 0), bound);
        _ if text::is_empty(c, from) && let _ = transfer(c, Intrinsic::Memset, [to, zero, bound]) => { size(c, 0) };
        C if let Some(length) = text::length(c, from) && let Some(source) = padded(c, from, length, C.to_u64()?)
            && let _ = transfer(c, Intrinsic::Memcpy, [to, source, bound]) => UMin(bound, { size(c, length) });
    }
    None
}

/// A string with enough zeros after it for `bytes` to be read.
fn padded(c: &Combiner, string: Value, length: u64, bytes: u64) -> Option<Value> {
    if bytes <= length + 1 {
        return Some(string);
    }
    let mut text = text::string(c, string).filter(|_| bytes <= MAX_PADDED)?;
    text.resize(bytes as usize + 1, 0);
    Some(declare::constant(c, &text))
}

pub fn strcat(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [to, from] = c.operands(call);
    rules! { c, from:
        _ if text::is_empty(c, from) => to;
        _ if let Some(length) = text::length(c, from) && let Some(used) = call_function(c, "strlen", &[to])
            && let end = past(c, to, used) && let _ = whole(c, end, from, length) => to;
    }
    None
}

pub fn strncat(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [to, from, bound] = c.operands(call);
    rules! { c, bound:
        0 => to;
        C if text::length(c, from)? <= C.to_u64()? => { strcat(c, call)? };
    }
    None
}

pub fn strndup(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [from, bound] = c.operands(call);
    (text::length(c, from)? <= count(c, bound)?).then(|| call_function(c, "strdup", &[from]))?
}
