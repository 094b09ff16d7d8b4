//! Memory: addresses, loads, stores and stack slots.

pub mod access;
pub mod address;
mod aggregate;
pub mod atomic;
pub mod masked;
pub mod merge;
pub mod slot;

use super::prelude::*;

/// A load or a store in place of a call, with what that says of aliasing.
pub fn access_like(c: &mut Combiner, call: Inst, op: Op, ty: Type, operands: &[Value]) -> Value {
    let inst = c.with_builder(|builder| builder.insert(op, ty, operands));
    c.f.copy_metadata(
        call,
        inst,
        &[MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::ACCESS_GROUP, MdKind::PARALLEL_LOOP_ACCESS],
    );
    inst.into()
}
