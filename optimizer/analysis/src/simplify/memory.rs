//! Casts, addresses and loads.

use rir_ir::Type;
use rir_ir::fold::{self, PointerWidths};

use super::constant;
use super::prelude::*;
use crate::pointer::{operation, strip_constant_offset, underlying_object};

impl Simplifier<'_> {
    /// The pointer of a `ptrtoint` or a `ptrtoaddr`, which may be a constant expression.
    pub(super) fn as_address(self, value: Value) -> Option<Value> {
        if value.as_inst().is_some_and(|inst| !matches!(self.f.op(inst), Op::Cast(_))) {
            return None;
        }
        let (op, _, operands) = operation(self.ctx, self.f, value)?;
        matches!(op, Op::Cast(PtrToInt | PtrToAddr)).then(|| operands[0])
    }
}

pub fn cast(s: Simplifier, op: CastOp, a: Value) -> Option<Value> {
    let cancels = |first, x| {
        s.ty(x) == s.result
            && fold::cast_pair(s.ctx, [first, op], [s.result, s.ty(a), s.result], PointerWidths::Known) == Some(BitCast)
    };
    let bytes = Op::Gep(Type::I8);
    let is_index_wide = || s.ctx.index_type(s.ty(a)) == s.result;
    rules! { s, a:
        x if op == BitCast && s.ty(x) == s.result => x;
        first:cast(x) if cancels(first, x) => x;
        { bytes }(p, x - y)
            if matches!(op, PtrToInt | PtrToAddr) && s.as_address(y) == Some(p) && s.ty(x) == s.result
            && is_index_wide() => x;
    }
    None
}

pub fn gep(s: Simplifier, source: Type, base: Value, indices: &[Value]) -> Option<Value> {
    let keeps_type = s.ty(base) == s.result;
    if keeps_type && indices.iter().all(|&index| s.is_zero(index)) {
        return Some(base);
    }
    if s.is_poison(base) || indices.iter().any(|&index| s.is_poison(index)) {
        return Some(s.poison());
    }
    if s.is_free(base) {
        return Some(s.undef());
    }
    let (&[index], Some(size)) = (indices, s.ctx.alloc_size(source)?.fixed()) else { return None };
    let is_full_width = s.width(index) == s.width(base) && s.ctx.index_type(s.result) == s.ty(index);
    // The pointer that `x - y` bytes past the base is.
    let target = |x, y| {
        let target = s.as_address(x).filter(|&target| s.ty(target) == s.result && s.as_address(y) == Some(base))?;
        (is_full_width && underlying_object(s.ctx, s.f, target) == underlying_object(s.ctx, s.f, base))
            .then_some(target)
    };
    rules! { s, index:
        _ if size == 0 && keeps_type => base;
        x - y if size == 1 && let Some(target) = target(x, y) => target;
        AShr[EXACT](x - y, C) if Some(size) == 1u64.checked_shl(C.limited(64)) && let Some(target) = target(x, y)
            => target;
        SDiv[EXACT](x - y, C) if C.to_u64() == Some(size) && let Some(target) = target(x, y) => target;
    }
    // Subtracting an object's address from a pointer into it leaves the offset.
    let (address, borrowed) = s.as_neg(index).map(|it| (it, 0)).or_else(|| Some((s.as_not(index)?, -1)))?;
    let (object, offset) = strip_constant_offset(s.ctx, s.f, base, true);
    let offset = offset.plus(borrowed);
    if size != 1 || !is_full_width || s.as_address(address) != Some(object) || offset.is_zero() {
        return None;
    }
    fold::constant(s.ctx, Op::Cast(IntToPtr), Flags::empty(), s.result, &[s.ctx.int(s.ty(index), offset)])
        .map(Value::from)
}

pub fn load(s: Simplifier, mut pointer: Value) -> Option<Value> {
    let object = underlying_object(s.ctx, s.f, pointer).as_const()?;
    let mut offset = ApInt::zero(s.ctx.scalar_bits(s.ctx.index_type(s.ty(pointer))));
    for _ in 0..8 {
        let (base, more) = strip_constant_offset(s.ctx, s.f, pointer, false);
        offset = more.sext(offset.width()) + offset;
        pointer = match s.as_any_intrinsic(base) {
            Some((Intrinsic::LaunderInvariantGroup | Intrinsic::StripInvariantGroup, &[inner])) => inner,
            _ if base.is_const() => {
                return constant::load(s.ctx, s.result, base.as_const()?, offset.to_i64()?).map(Value::from);
            }
            _ => break,
        };
    }
    constant::load_anywhere(s.ctx, s.result, object).map(Value::from)
}
