//! `strcmp`, `strncmp`, `memcmp` and `bcmp`. Only the sign of their result is fixed.

use rir_analysis::pointer::is_dereferenceable;
use rir_analysis::simplify::constant;
use rir_ir::Align;

use super::*;

pub fn strcmp(c: &mut Combiner, call: Inst) -> Option<Value> {
    strings(c, call, size(c, u64::MAX))
}

pub fn strncmp(c: &mut Combiner, call: Inst) -> Option<Value> {
    strings(c, call, c.f.operand(call, 2))
}

fn strings(c: &mut Combiner, call: Inst, bound: Value) -> Option<Value> {
    let [a, b] = c.operands(call);
    let ended = |c: &Combiner, s| Some([text::prefix(c, s)?, vec![0]].concat());
    // Both can be read that far, and the constant ends there.
    let reach = |c: &Combiner, constant, other| {
        let bytes = (text::length(c, constant)? + 1).min(count(c, bound)?);
        let is_readable = is_dereferenceable(c.ctx, c.f, other, c.ctx.array_type(Type::I8, bytes), Align::ONE)
            && is_only_compared(c, call, |_, other| c.is_zero(other))
            && !function_is(c.ctx, c.f, AttrKind::SanitizeMemory);
        (is_readable || text::length(c, other).is_some_and(|length| length + 1 >= bytes)).then_some(bytes)
    };
    rules! { c, bound:
        _ if a == b || c.is(bound, 0) => 0;
        _ if let Some((x, y)) = ended(c, a).zip(ended(c, b)) => { of_constants(c, &x, &y, bound) };
        1 => { of_first_bytes(c, a, b) };
        C if text::is_empty(c, a) => -ZExt({ first_byte(c, b) });
        C if text::is_empty(c, b) => ZExt({ first_byte(c, a) });
        _ if let Some(bytes) = reach(c, b, a).or_else(|| reach(c, a, b)) => { call_function(c, "memcmp", &[a, b, size(c, bytes)])? };
    }
    None
}

/// Where one of the two ends, so must the comparison.
fn of_constants(c: &mut Combiner, a: &[u8], b: &[u8], bound: Value) -> Value {
    match a.iter().zip(b).position(|(x, y)| x != y) {
        Some(index) => build!(c, Select(Ule(bound, { index as i64 }), 0, { a[index].cmp(&b[index]) as i64 })),
        None => build!(c, 0),
    }
}

fn of_first_bytes(c: &mut Combiner, a: Value, b: Value) -> Value {
    build!(c, ZExt({ first_byte(c, a) }) - ZExt({ first_byte(c, b) }))
}

pub fn memcmp(c: &mut Combiner, call: Inst) -> Option<Value> {
    let args: [Value; 3] = c.operands(call);
    rules! { c, call:
        try memory(c, call);
        _ if is_only_zero_tested(c, call) => { call_function(c, "bcmp", &args)? };
    }
    None
}

/// What holds for both `memcmp` and `bcmp`.
pub fn memory(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [a, b, bound] = c.operands(call);
    rules! { c, bound:
        _ if a == b || c.is(bound, 0) => 0;
        _ if let Some((x, y)) = text::bytes(c, a).zip(text::bytes(c, b)) => { of_constants(c, &x, &y, bound) };
        1 => { of_first_bytes(c, a, b) };
        C if let width = 8 * C.limited(1024) && c.ctx.layout.is_native_width(width) && is_only_zero_tested(c, call)
            && let Some(x) = word(c, a, width) && let Some(y) = word(c, b, width) => ZExt(Ne(x, y));
    }
    None
}

/// The integer at a pointer, if that is constant or can be had by an aligned load.
fn word(c: &mut Combiner, pointer: Value, width: u32) -> Option<Value> {
    let ty = c.ctx.int_type(width);
    if let Some(constant) = pointer.as_const().and_then(|pointer| constant::load(c.ctx, ty, pointer, 0)) {
        return Some(constant.into());
    }
    let is_aligned = Align::from_log2(c.known(pointer).min_trailing_zeros()) >= c.ctx.preferred_align(ty);
    let align = c.ctx.abi_align(ty);
    is_aligned.then(|| c.with_builder(|builder| builder.load(ty, pointer, align)).into())
}
