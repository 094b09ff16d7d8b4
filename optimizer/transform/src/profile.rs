//! The branch weights of `!prof`.

use rir_ir::{ApInt, Context, Function, Inst, MdKind, Type};

/// One for each successor of a terminator, a switch's default first; two for a `select`.
pub fn weights(ctx: &Context, f: &Function, inst: Inst) -> Option<Vec<u64>> {
    let md = f.metadata(inst).get(MdKind::PROF)?;
    let items = ctx.md_items(md);
    let is_weights = ctx.md_as_bytes((*items.first()?)?)? == b"branch_weights";
    let weights: Vec<u64> = (1..items.len()).filter_map(|index| ctx.md_int_at(md, index)?.to_u64()).collect();
    (is_weights && !weights.is_empty()).then_some(weights)
}

/// The weights of a conditional branch or a `select`: if true, and if false.
pub fn two_weights(ctx: &Context, f: &Function, inst: Inst) -> Option<[u64; 2]> {
    weights(ctx, f, inst)?.try_into().ok()
}

/// Scales the weights down to 32 bits if need be. Weights that are all zero say nothing, and are dropped.
pub fn set_weights(ctx: &Context, f: &mut Function, inst: Inst, weights: &[u64]) {
    let largest = weights.iter().copied().max().unwrap_or(0);
    let excess = (u64::BITS - largest.leading_zeros()).saturating_sub(32);
    let numbers = weights.iter().map(|weight| ctx.md_value(ctx.int(Type::I32, ApInt::new(32, weight >> excess))));
    let md = (largest > 0).then(|| ctx.md_tuple([ctx.md_string("branch_weights")].into_iter().chain(numbers)));
    f.set_metadata(inst, MdKind::PROF, md);
}

/// After the two arms of a branch or a `select` have been exchanged.
pub fn swap_weights(ctx: &Context, f: &mut Function, inst: Inst) {
    let Some(md) = two_weights(ctx, f, inst).and(f.metadata(inst).get(MdKind::PROF)) else { return };
    let mut items: Vec<_> = ctx.md_items(md).iter().flatten().copied().collect();
    let last = items.len() - 1;
    items.swap(last - 1, last);
    f.set_metadata(inst, MdKind::PROF, Some(ctx.md_tuple(items)));
}
