//! `mem2reg`: turns stack slots that are only loaded and stored into SSA values.

mod debug;
mod rename;
mod slot;

pub use debug::declare_fragment;
use rir_analysis::Query;
use rir_ir::{Align, Context, DomTree, Function, Inst, IntPred, Intrinsic, MdKind, Position, Type, Value};
use rir_transform::builder::Builder;
use rir_transform::dead::replace_and_erase;
use rir_transform::pass::{Env, Pass, PassResult};
use slot::Slot;
pub use slot::{forget_in_assumption, is_promotable};

pub const PASS: Pass = Pass::new("mem2reg", "Turns stack slots that are only loaded and stored into SSA values", run);

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let mut dom = None;
    // Promoting a slot that held the address of another frees that one too.
    loop {
        let allocas: Vec<Inst> = f.insts(f.entry()).filter(|&inst| is_promotable(env.ctx, f, inst)).collect();
        if allocas.is_empty() {
            return Ok(());
        }
        let dom = &*dom.get_or_insert_with(|| DomTree::new(f));
        promote(f, dom, allocas, env)?;
    }
}

/// Replaces allocas of the entry block, each of which [`is_promotable`], by values.
pub fn promote(f: &mut Function, dom: &DomTree, mut allocas: Vec<Inst>, env: &Env) -> PassResult {
    let ctx = env.ctx;
    // Taking out the easy ones by swapping gives the phis of the others LLVM's order.
    let mut hard = Vec::new();
    while let Some(&alloca) = allocas.get(hard.len()) {
        env.cancel.check()?;
        let mut slot = Slot::new(ctx, f, alloca);
        if forward_only_store(ctx, f, dom, &mut slot) || forward_within_block(ctx, f, dom, &slot) {
            for &store in &slot.stores {
                erase_store(ctx, f, &slot, store);
            }
            slot.erase(ctx, f);
            allocas.swap_remove(hard.len());
        } else {
            hard.push(slot);
        }
    }
    rename::promote(f, dom, hard, env)
}

/// For a slot that is stored once: replaces the loads that must see that. Tells whether all did.
fn forward_only_store(ctx: &Context, f: &mut Function, dom: &DomTree, slot: &mut Slot) -> bool {
    let [store] = slot.stores[..] else { return false };
    // A load that comes first gives undef, for which any value but poison may stand.
    let stored = f.operand(store, 0);
    let fits_anywhere = stored.as_inst().is_none() && Query::new(ctx, f).is_never_poison(stored);
    slot.loads.retain(|&load| {
        let sees_store = fits_anywhere || dom.value_dominates(f, store.into(), load);
        if sees_store {
            replace_load(ctx, f, dom, load, f.operand(store, 0));
        }
        !sees_store
    });
    slot.loads.is_empty()
}

/// For a slot that is used in one block, and not read there before it is written.
fn forward_within_block(ctx: &Context, f: &mut Function, dom: &DomTree, slot: &Slot) -> bool {
    let mut accesses: Vec<Inst> = slot.stores.iter().chain(&slot.loads).copied().collect();
    if accesses.iter().any(|&access| f.block_of(access) != f.block_of(accesses[0])) {
        return false;
    }
    accesses.sort_by(|&a, &b| f.comes_before(b, a).cmp(&f.comes_before(a, b)));
    let is_load = |f: &Function, access: Inst| f.ty(access) != Type::VOID;
    if !slot.stores.is_empty() && is_load(f, accesses[0]) {
        return false;
    }
    let mut value = ctx.undef(slot.ty).into();
    for access in accesses {
        if is_load(f, access) {
            replace_load(ctx, f, dom, access, value);
        } else {
            value = f.operand(access, 0);
        }
    }
    true
}

fn erase_store(ctx: &Context, f: &mut Function, slot: &Slot, store: Inst) {
    debug::describe_store(ctx, f, slot, store);
    f.erase(ctx, store);
}

/// What the load's metadata promised is kept as instructions.
fn replace_load(ctx: &Context, f: &mut Function, dom: &DomTree, load: Inst, value: Value) {
    let ty = f.ty(load);
    let value = if value == load.into() { ctx.poison(ty).into() } else { value };
    let is_defined = f.metadata(load).has(MdKind::NOUNDEF);
    if is_defined && value.as_const().is_some_and(|constant| ctx.is_undef_or_poison(constant)) {
        Builder::new(ctx, f, Position::Before(load)).store(
            ctx.bool(true).into(),
            ctx.poison(Type::PTR).into(),
            Align::ONE,
        );
    } else if is_defined
        && f.metadata(load).has(MdKind::NONNULL)
        && !Query::new(ctx, f).with_dom(dom).at(load).is_non_zero(value)
    {
        let mut builder = Builder::new(ctx, f, Position::After(load));
        let is_not_null = builder.icmp(IntPred::Ne, load, ctx.zero(ty));
        builder.intrinsic(Intrinsic::Assume, Type::VOID, &[is_not_null]);
    }
    replace_and_erase(ctx, f, load, value);
}
