//! The functions of integers, and those that read an integer from a string.

use rir_ir::{Attr, AttrPlace, Captures};

use super::*;

pub fn magnitude(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [x] = c.operands(call);
    (c.ty(x) == c.ty(call)).then(|| build!(c, Abs(x, true)))
}

pub fn is_digit(c: &mut Combiner, call: Inst) -> Option<Value> {
    Some(build!(c, ZExt(Ult({ c.f.operand(call, 0) } - 48, 10))))
}

pub fn is_ascii(c: &mut Combiner, call: Inst) -> Option<Value> {
    Some(build!(c, ZExt(Ult({ c.f.operand(call, 0) }, 128))))
}

pub fn to_ascii(c: &mut Combiner, call: Inst) -> Option<Value> {
    Some(build!(c, { c.f.operand(call, 0) } & 127))
}

pub fn lowest_bit(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [x] = c.operands(call);
    let place = build!(c, ZExt(Cttz(x, true) + 1));
    Some(build!(c, Select(Ne(x, 0), place, 0)))
}

/// `atoi` and its kin.
pub fn decimal(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s] = c.operands(call);
    Some(c.int_like(call, parse(&text::string(c, s)?, 10, c.width(call), true)?))
}

pub fn signed(c: &mut Combiner, call: Inst) -> Option<Value> {
    in_base(c, call, true)
}

pub fn unsigned(c: &mut Combiner, call: Inst) -> Option<Value> {
    in_base(c, call, false)
}

fn in_base(c: &mut Combiner, call: Inst, is_signed: bool) -> Option<Value> {
    let [s, end, base] = c.operands(call);
    let text = text::string(c, s);
    let number = text.as_ref().and_then(|text| parse(text, c.int_of(base)?.limited(64), c.width(call), is_signed));
    rules! { c, end:
        0 if let Some(number) = &number => number;
        0 => { mark_uncaptured(c, call)? };
        _ if c.non_zero(end) && let Some((number, text)) = number.zip(text) && let rest = at(c, s, text.len())
            && let align = c.ctx.abi_align(Type::PTR) && let _ = c.with_builder(|builder| builder.store(rest, end, align)) => number;
    }
    None
}

fn mark_uncaptured(c: &mut Combiner, call: Inst) -> Option<Value> {
    let place = AttrPlace::Param(0);
    (!c.f.call_has_attr(c.ctx, call, place, AttrKind::Captures))
        .then(|| c.add_call_attr(call, place, Attr::Captures(Captures::NONE)))
}

/// The number that all of the text spells, unless it is out of range, which would set `errno`.
fn parse(text: &[u8], base: u32, width: u32, is_signed: bool) -> Option<ApInt> {
    let text = str::from_utf8(text).ok()?.trim_start_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
    let (is_negative, unsigned) = (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text));
    let (base, digits) = match (base, unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X"))) {
        (0 | 16, Some(digits)) => (16, digits),
        (0, None) => (if unsigned.starts_with('0') { 8 } else { 10 }, unsigned),
        (2..=36, _) => (base, unsigned),
        _ => return None,
    };
    let size = u64::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with('+') && width <= 64)?;
    let most = (u64::MAX >> (64 - width + u32::from(is_signed))) + u64::from(is_signed && is_negative);
    let number = Some(ApInt::new(width, size)).filter(|_| size <= most)?;
    Some(if is_negative { -number } else { number })
}
