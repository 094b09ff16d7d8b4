//! The attachments that passes rely on, and the named metadata with a fixed form.

use rustc_hash::FxHashSet;

use super::{Check, require};
use crate::{Context, Function, Inst, Md, MdKind, Module, Op, Type};

pub(super) fn check_attachment(ctx: &Context, f: &Function, inst: Inst, kind: MdKind, md: Md) -> Check {
    let (op, ty) = (f.op(inst), f.ty(inst));
    let (is_load, is_call, is_pointer) =
        (matches!(op, Op::Load(_)), op.call_site().is_some(), ctx.address_space(ty).is_some());
    let items = ctx.md_items(md);
    let one_i64 = || ctx.md_int_at(md, 0).filter(|value| value.width() == 64 && items.len() == 1);
    let valid = match kind {
        MdKind::RANGE => (is_load || is_call) && is_range(ctx, md, ty),
        MdKind::NONNULL => is_load && is_pointer && items.is_empty(),
        MdKind::ALIGN => {
            is_load && is_pointer && one_i64().is_some_and(|align| crate::Align::new(align.low_u64()).is_some())
        }
        MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => {
            (is_load || op == Op::Cast(crate::CastOp::IntToPtr)) && is_pointer && one_i64().is_some()
        }
        MdKind::INVARIANT_GROUP => is_load || matches!(op, Op::Store(_)),
        MdKind::FPMATH => {
            let accuracy = items.first().copied().flatten().and_then(|item| ctx.as_float(ctx.md_as_const(item)?));
            ctx.float_kind(ty).is_some()
                && items.len() == 1
                && accuracy.is_some_and(|ulps| ulps.is_finite() && ulps.to_f64() > 0.0)
        }
        MdKind::ANNOTATION => !items.is_empty(),
        MdKind::MMRA => is_call || op.access().is_some() || matches!(op, Op::Fence { .. }),
        MdKind::PROF => has_valid_weights(ctx, f, inst, md),
        _ => true,
    };
    if valid {
        Ok(())
    } else {
        Err(format!(
            "This !{} is malformed, or does not apply to the instruction!",
            String::from_utf8_lossy(ctx.md_kind_name(kind))
        ))
    }
}

/// Pairs of bounds of the type's width, none empty, in ascending order.
fn is_range(ctx: &Context, md: Md, ty: Type) -> bool {
    let count = ctx.md_items(md).len();
    let bounds: Option<Vec<_>> = (0..count)
        .map(|index| ctx.md_int_at(md, index).filter(|bound| Some(bound.width()) == ctx.int_width(ty)))
        .collect();
    bounds.filter(|_| count > 0 && count.is_multiple_of(2)).is_some_and(|bounds| {
        bounds.chunks(2).all(|pair| pair[0] != pair[1]) && bounds.iter().step_by(2).is_sorted_by(|a, b| a.slt(b))
    })
}

fn has_valid_weights(ctx: &Context, f: &Function, inst: Inst, md: Md) -> bool {
    let items = ctx.md_items(md);
    let text = |index: usize| ctx.md_as_bytes((*items.get(index)?)?);
    if text(0) != Some(b"branch_weights") {
        return text(0).is_some();
    }
    let weights = 1 + usize::from(text(1).is_some())..items.len();
    let count_fits = match f.op(inst) {
        Op::Invoke(_) => matches!(weights.len(), 1 | 2),
        Op::Call(_) => weights.len() == 1,
        Op::Select => weights.len() == 2,
        op => op.is_terminator() && weights.len() == f.successors(f.block_of(inst)).count(),
    };
    count_fits && weights.into_iter().all(|index| ctx.md_int_at(md, index).is_some())
}

pub(super) fn check_named(module: &Module) -> Check {
    const REQUIRE: u64 = 3;
    let ctx = &module.ctx;
    for &entry in ["llvm.ident", "llvm.commandline"].iter().flat_map(|name| module.named(name)) {
        let is_string = matches!(*ctx.md_items(entry), [Some(text)] if ctx.md_as_bytes(text).is_some());
        require(is_string, "each entry of llvm.ident and llvm.commandline must hold one string")?;
    }
    let mut keys = FxHashSet::default();
    module.named("llvm.module.flags").iter().try_for_each(|&flag| {
        let [_, Some(key), _] = *ctx.md_items(flag) else {
            return Err("incorrect number of operands in module flag".into());
        };
        let behaviour = ctx
            .md_int_at(flag, 0)
            .and_then(|behaviour| behaviour.to_u64())
            .filter(|behaviour| (1..=8).contains(behaviour));
        require(behaviour.is_some(), "invalid behavior operand in module flag")?;
        require(ctx.md_as_bytes(key).is_some(), "invalid ID operand in module flag (expected metadata string)")?;
        require(
            behaviour == Some(REQUIRE) || keys.insert(key),
            "module flag identifiers must be unique (or of 'require' type)",
        )
    })
}
