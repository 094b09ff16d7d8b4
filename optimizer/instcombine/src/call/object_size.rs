//! `llvm.objectsize`, where the size is a constant.

use rir_analysis::pointer::{null_is_valid, object_size, strip_casts, strip_constant_offset};

use crate::prelude::*;

pub fn visit(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [pointer, wants_least, null_is_unknown] = c.operands(call);
    let room = |pointer| {
        let (base, offset) = strip_constant_offset(c.ctx, c.f, pointer, false);
        let object = strip_casts(c.ctx, c.f, base);
        let is_empty = c.is_zero(base) && c.is_zero(null_is_unknown) && !null_is_valid(c.ctx, c.f, c.ty(base));
        let size = if is_empty { 0 } else { object_size(c.ctx, c.f, object)? };
        Some(if offset.is_negative() { 0 } else { size.saturating_sub(offset.to_u64()?) })
    };
    let bytes = match c.as_select(pointer) {
        Some((_, a, b)) if c.is_one(wants_least) => room(a)?.min(room(b)?),
        Some((_, a, b)) => room(a)?.max(room(b)?),
        None => room(pointer)?,
    };
    let result = ApInt::new(c.width(call), bytes);
    (result.to_u64() == Some(bytes)).then(|| c.int_like(call, result))
}
