//! Reading constant strings.

use rir_analysis::pointer::{object_size, strip_constant_offset};
use rir_analysis::simplify::constant;
use rir_ir::ConstData;

use super::*;

/// The longest constant string that is read.
const MAX_LENGTH: usize = 4096;

/// The bytes at a pointer, up to and with the first that is `last`, or else to the end of its object.
fn read(c: &Combiner, pointer: Value, last: Option<u8>) -> Option<Vec<u8>> {
    let (object, start) = strip_constant_offset(c.ctx, c.f, pointer, false);
    let length = object_size(c.ctx, c.f, object)?.checked_sub(start.to_u64()?)?;
    // This also shows that an empty rest is that of a constant.
    let pointer = pointer.as_const().filter(|&pointer| constant::load(c.ctx, Type::I8, pointer, 0).is_some())?;
    let contents = c.ctx.as_global(object.as_const()?).and_then(|global| c.ctx.global(global).definitive_initializer());
    if let ConstData::Bytes(all) = c.ctx.const_data(contents?) {
        let rest = &all[all.len() - length as usize..];
        let end = rest.iter().take(MAX_LENGTH).position(|&byte| Some(byte) == last).map_or(rest.len(), |at| at + 1);
        return (end <= MAX_LENGTH).then(|| rest[..end].to_vec());
    }
    let mut bytes = Vec::new();
    while (bytes.len() as u64) < length && (last.is_none() || bytes.last().copied() != last) {
        let byte = constant::load(c.ctx, Type::I8, pointer, bytes.len() as i64).filter(|_| bytes.len() < MAX_LENGTH)?;
        bytes.push(c.ctx.as_int(byte)?.low_u64() as u8);
    }
    Some(bytes)
}

/// All the bytes from a pointer to the end of its object.
pub fn bytes(c: &Combiner, pointer: Value) -> Option<Vec<u8>> {
    read(c, pointer, None)
}

/// The bytes before the first zero, which must be there.
pub fn string(c: &Combiner, pointer: Value) -> Option<Vec<u8>> {
    let mut bytes = read(c, pointer, Some(0))?;
    (bytes.pop()? == 0).then_some(bytes)
}

/// The bytes before the first zero or the end of the object, for a function that has a bound.
pub fn prefix(c: &Combiner, pointer: Value) -> Option<Vec<u8>> {
    let mut bytes = read(c, pointer, Some(0))?;
    bytes.pop_if(|last| *last == 0);
    Some(bytes)
}

pub fn is_empty(c: &Combiner, pointer: Value) -> bool {
    length(c, pointer) == Some(0)
}

/// The length of a constant string, or of two that are equally long.
pub fn length(c: &Combiner, pointer: Value) -> Option<u64> {
    let of_constant = |pointer| Some(string(c, pointer)?.len() as u64);
    match c.as_select(pointer) {
        Some((_, a, b)) => of_constant(a).filter(|&length| of_constant(b) == Some(length)),
        None => of_constant(pointer),
    }
}

/// The `char` that an `int` argument is converted to.
pub fn letter(int: &ApInt) -> u8 {
    int.low_u64() as u8
}
