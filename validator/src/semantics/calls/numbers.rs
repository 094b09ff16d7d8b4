//! C's functions that read an integer from a string, where that is constant and holds a number in range.

use rir_ir::{ApInt, Type};

use super::Call;
use super::library::{constant_string, takes};
use crate::library_names::lists;
use crate::semantics::memory::access::{self, Site};
use crate::semantics::{Approximation, Lane, Machine, Result};
use crate::smt::term::{FALSE, TRUE};

/// The sign and the size of the number that a text starts with, and where that ends.
fn read(text: &[u8], base: u32) -> Option<(bool, u128, usize)> {
    let mut rest = &text[text.iter().take_while(|byte| b" \t\n\x0b\x0c\r".contains(byte)).count()..];
    let is_negative = rest.starts_with(b"-");
    rest = rest.strip_prefix(if is_negative { b"-" } else { b"+" }).unwrap_or(rest);
    let (base, prefix) = match (base, rest) {
        (0 | 16, [b'0', b'x' | b'X', ..]) => (16, 2),
        // C23 reads this as a prefix, and earlier libraries do not.
        (0 | 2, [b'0', b'b' | b'B', ..]) | (1 | 37.., _) => return None,
        (0, [b'0', ..]) => (8, 0),
        (0, _) => (10, 0),
        _ => (base, 0),
    };
    rest = &rest[prefix..];
    let digits = &rest[..rest.iter().take_while(|&&byte| char::from(byte).is_digit(base)).count()];
    let size = u128::from_str_radix(str::from_utf8(digits).ok()?, base).ok()?;
    Some((is_negative, size, text.len() - rest.len() + digits.len()))
}

/// `None` if the call is to none of these functions, or may set `errno`.
pub(super) fn number_call(m: &mut Machine, call: &Call, args: &[Lane]) -> Result<Option<Lane>> {
    let (t, name) = (m.t, call.name.as_str());
    let base = if lists("atoi atol atoll", name) && takes(m, call, "np") {
        Some(10)
    } else if lists("strtol strtoll strtoul strtoull", name) && takes(m, call, "nppi") && args[2].poison == FALSE {
        t.small_value(args[2].bits)
    } else {
        None
    };
    let number = base.and_then(|base| read(constant_string(m, args[0])?, base as u32));
    let (Some((is_negative, size, end)), Some(width @ 16..=64)) = (number, m.ctx().int_width(call.returns)) else {
        return Ok(None);
    };
    let limit = if name.starts_with("strtou") { 1 << width } else { (1 << (width - 1)) + u128::from(is_negative) };
    if size >= limit {
        return Ok(None);
    }
    if let Some(&slot) = args.get(1) {
        let slot = m.require_defined(slot, "an access is through poison or undef");
        let (is_null, end) = (m.w.is_null(m.side, slot), args[0].offset_by(t, end as u64));
        let align = m.ctx().abi_align(Type::PTR);
        m.only_if(t.not(is_null), |m| access::store(m, Site::untagged(slot, 0, align), Type::PTR, &[end]))?;
    }
    m.doubt(TRUE, Approximation::Library(name.to_owned()));
    let size = t.constant(ApInt::from_u128(width, size));
    Ok(Some(Lane::new(if is_negative { t.neg(size) } else { size }, FALSE)))
}
