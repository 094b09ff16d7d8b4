//! Finding `retain(new); old = *slot; *slot = new; release(old)`, in any order that is safe to fuse.

use std::iter::successors;

use rir_analysis::alias::{Aliasing, Location};
use rir_analysis::pointer::strip_casts;
use rir_ir::{Context, Function, Inst, Op, Value};

use super::classify::{Class, argument_root, classify, identity_root};
use super::provenance::{may_release, may_use};

const MAX_SCANNED: usize = 2000;

pub struct Assignment {
    pub retain: Inst,
    pub load: Inst,
    pub store: Inst,
    pub new: Value,
}

/// The fused call takes the place of the store, so the other three must be able to move there.
pub fn find(ctx: &Context, f: &Function, release: Inst) -> Option<Assignment> {
    let load = argument_root(ctx, f, release).as_inst().filter(|&load| f.block_of(load) == f.block_of(release))?;
    if !matches!(f.op(load), Op::Load(access) if access.is_simple())
        || f.type_of(ctx, f.operand(load, 0)) != rir_ir::Type::PTR
    {
        return None;
    }
    let store = find_store(ctx, f, load, release)?;
    let between =
        successors(Some(store), |&inst| f.next_inst(inst)).skip(1).take_while(|&inst| f.comes_before(inst, release));
    if between.enumerate().any(|(count, inst)| count > MAX_SCANNED || may_use(ctx, f, inst, load.into())) {
        return None;
    }
    let new = identity_root(ctx, f, f.operand(store, 0));
    let retain = successors(Some(store), |&inst| f.prev_inst(inst))
        .take(MAX_SCANNED)
        .find(|&inst| classify(ctx, f, inst) == Class::Retain || (inst != release && may_release(ctx, f, inst, new)))?;
    let is_match = classify(ctx, f, retain) == Class::Retain && argument_root(ctx, f, retain) == new;
    is_match.then_some(Assignment { retain, load, store, new })
}

/// The next write of what `load` read, if it is a plain store to the same place.
fn find_store(ctx: &Context, f: &Function, load: Inst, release: Inst) -> Option<Inst> {
    let slot = Location::of(ctx, f, load)?;
    let writes = |&inst: &Inst| {
        inst != release
            && !matches!(classify(ctx, f, inst), Class::Retain | Class::RetainResult)
            && Aliasing::new(ctx, f).may_modify(inst, slot)
    };
    let store = successors(f.next_inst(load), |&inst| f.next_inst(inst)).take(MAX_SCANNED).find(writes)?;
    let is_plain = matches!(f.op(store), Op::Store(access) if access.is_simple());
    (is_plain && strip_casts(ctx, f, f.operand(store, 1)) == strip_casts(ctx, f, slot.pointer)).then_some(store)
}
