//! Which allocas can be promoted, and how they are used.

use rir_analysis::effects::is_lifetime_marker;
use rir_analysis::pointer::strip_casts;
use rir_ir::{Block, Bundle, CastOp, Context, Function, Inst, Intrinsic, Op, Record, Type};
use rir_transform::terminators::discard;
use rustc_hash::{FxHashMap, FxHashSet};

use super::debug;

pub struct Slot {
    pub alloca: Inst,
    pub ty: Type,
    pub loads: Vec<Inst>,
    pub stores: Vec<Inst>,
    /// The debug records that say that a variable lives here.
    pub records: Vec<Record>,
}

pub fn is_promotable(ctx: &Context, f: &Function, alloca: Inst) -> bool {
    let Op::Alloca { ty, .. } = f.op(alloca) else { return false };
    f.users(alloca).all(|user| match f.op(user) {
        Op::Load(access) => !access.volatile && f.ty(user) == ty,
        Op::Store(access) => {
            !access.volatile && f.operand(user, 0) != alloca.into() && f.type_of(ctx, f.operand(user, 0)) == ty
        }
        Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {
            strip_casts(ctx, f, user.into()) == alloca.into() && f.users(user).all(|user| is_hint(ctx, f, user))
        }
        _ => is_hint(ctx, f, user),
    })
}

/// A use that can be forgotten.
fn is_hint(ctx: &Context, f: &Function, user: Inst) -> bool {
    is_lifetime_marker(ctx, f, user) || matches!(f.intrinsic(ctx, user), Some(Intrinsic::Assume | Intrinsic::FakeUse))
}

/// Removes what uses `pointer`, other than loads and stores.
fn drop_hints(ctx: &Context, f: &mut Function, pointer: Inst) {
    for user in f.users(pointer).collect::<Vec<_>>() {
        if !f.is_placed(user) || f.op(user).access().is_some() {
            continue;
        }
        if f.intrinsic(ctx, user) == Some(Intrinsic::Assume) {
            forget_in_assumption(ctx, f, user, pointer);
        } else {
            drop_hints(ctx, f, user);
            f.erase(ctx, user);
        }
    }
}

/// Makes the operand bundles of an `llvm.assume` say nothing about `pointer`.
pub fn forget_in_assumption(ctx: &Context, f: &mut Function, assumption: Inst, pointer: Inst) {
    let neutral = |(tag, operands): (_, &[_])| Bundle {
        tag: if operands.contains(&pointer.into()) { ctx.sym("ignore") } else { tag },
        len: operands.len() as u32,
    };
    let bundles = f.bundles(ctx, assumption).map(neutral).collect();
    f.edit_call(ctx, assumption, |data| data.bundles = bundles);
    f.replace_operand(assumption, pointer, ctx.poison(f.ty(pointer)));
}

impl Slot {
    /// `alloca` is promotable. Afterwards only loads and stores use it.
    pub fn new(ctx: &Context, f: &mut Function, alloca: Inst) -> Self {
        let Op::Alloca { ty, .. } = f.op(alloca) else { unreachable!("a slot is an alloca") };
        drop_hints(ctx, f, alloca);
        let (loads, stores) = f.users(alloca).partition(|&user| matches!(f.op(user), Op::Load(_)));
        Self { alloca, ty, loads, stores, records: debug::records_of_variable(ctx, f, alloca) }
    }

    /// The blocks that store, and those at whose start the contents may yet be read.
    pub fn defining_and_live_in(&self, f: &Function) -> (Vec<Block>, FxHashSet<Block>) {
        let mut first_store = FxHashMap::<Block, Inst>::default();
        for &store in &self.stores {
            let first = first_store.entry(f.block_of(store)).or_insert(store);
            *first = if f.comes_before(store, *first) { store } else { *first };
        }
        let is_exposed =
            |&&load: &&Inst| first_store.get(&f.block_of(load)).is_none_or(|&store| f.comes_before(load, store));
        let mut pending: Vec<Block> = self.loads.iter().filter(is_exposed).map(|&load| f.block_of(load)).collect();
        let mut live_in = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if live_in.insert(block) {
                pending.extend(f.predecessors(block).filter(|pred| !first_store.contains_key(pred)));
            }
        }
        (first_store.into_keys().collect(), live_in)
    }

    /// Accesses that are left are in code that cannot run.
    pub fn erase(&self, ctx: &Context, f: &mut Function) {
        self.records.iter().for_each(|&record| f.remove_record(record));
        discard(ctx, f, self.alloca);
    }
}
