//! Keeps a location in a value while the loop runs: it is loaded in the preheader, and stored in each exit.
//!
//! Where those stores would be new to some path, or another part of the loop reads the location, the loop's stores stay
//! and only its loads go.

use rir_analysis::alias::{Alias, Location, Traced};
use rir_analysis::effects::{accessed_type, always_continues};
use rir_analysis::pointer::{is_alloca, is_dereferenceable, is_function_local_object, underlying_object, value_attr};
use rir_ir::{Access, Align, AttrKind, Block, Inst, MdKind, ModRef, Op, Position, Type, Value};
use rir_tool::Cancelled;
use rir_transform::bits::stored_bytes;
use rir_transform::builder::Builder;
use rir_transform::facts::copy_common_tags;
use rir_transform::promote::Forwarded;
use rir_transform::ssa::SsaUpdater;
use rustc_hash::FxHashSet;

use super::Motion;
use super::memory::{Accesses, MAX_ACCESSES};

/// All the loads and stores of one location.
struct Group {
    members: Vec<Inst>,
    is_read_otherwise: bool,
}

/// What holds for all groups of a loop.
struct Setting {
    preheader: Block,
    exits: Vec<Block>,
    /// In each exit, what the new stores come before.
    places: Vec<Inst>,
    certain: FxHashSet<Inst>,
    may_unwind: bool,
}

impl Motion<'_, '_> {
    pub(super) fn promote_all(&mut self, order: &[Block], preheader: Block) -> Result<(), Cancelled> {
        let (ctx, f, own) = (self.editor.ctx, &*self.editor.f, self.own);
        let exits = self.editor.loops.exits(f, own);
        let suspends =
            |&inst: &Inst| f.called_function(ctx, inst).is_some_and(|it| ctx.global_name(it) == b"llvm.coro.suspend");
        let places = exits.iter().map(|&exit| f.first_insertion_point(exit)).collect::<Option<Vec<_>>>();
        let Some(places) =
            places.filter(|_| self.accesses.all.len() <= MAX_ACCESSES && !self.accesses.all.iter().any(suspends))
        else {
            return Ok(());
        };
        let may_unwind = order.iter().flat_map(|&block| f.insts(block)).any(|inst| !always_continues(ctx, f, inst));
        let setting =
            Setting { preheader, exits, places, certain: self.editor.certain_insts(own).collect(), may_unwind };
        let mut has_changed = false;
        // A promoted pointer can make the address of another location invariant.
        loop {
            self.accesses = Accesses::of(self.editor, own);
            if self.groups().iter().filter_map(|group| self.promote(group, &setting)).count() == 0 {
                break;
            }
            has_changed = true;
        }
        if has_changed {
            for inner in self.editor.loops.nests(&[own]).into_iter().rev() {
                self.editor.close(inner)?;
            }
        }
        Ok(())
    }

    /// The invariant locations that are stored to, and that nothing else may write.
    fn groups(&self) -> Vec<Group> {
        let (ctx, f, aliasing) = (self.editor.ctx, &*self.editor.f, self.aliasing());
        let candidate = |inst: Inst| {
            let location = Location::of(ctx, f, inst).filter(|_| accessed_type(ctx, f, inst).is_some())?;
            let is_nowhere =
                location.pointer.as_const().is_some_and(|it| ctx.is_zero(it) || ctx.is_undef_or_poison(it));
            (!is_nowhere && self.editor.loops.is_invariant(f, self.own, location.pointer)).then_some((inst, location))
        };
        let candidates: Vec<(Inst, Location)> = self.accesses.all.iter().filter_map(|&inst| candidate(inst)).collect();
        let others: Vec<Inst> = self.accesses.all.iter().copied().filter(|&inst| candidate(inst).is_none()).collect();
        let (mut groups, mut taken) = (Vec::new(), FxHashSet::default());
        for &(first, location) in &candidates {
            if taken.contains(&first) {
                continue;
            }
            let traced = aliasing.trace(location);
            let is_member = |it: Location| {
                aliasing.shares_root(it.pointer, &traced) && aliasing.alias_traced(it, &traced) == Alias::Must
            };
            let (members, rest): (Vec<_>, Vec<_>) = candidates.iter().partition(|it| is_member(it.1));
            taken.extend(members.iter().map(|member: &&(Inst, Location)| member.0));
            let locations: FxHashSet<Location> = members.iter().map(|member| member.1).collect();
            let stores = members.iter().filter(|member| matches!(f.op(member.0), Op::Store(_))).count();
            let locations: Vec<Traced> = locations.into_iter().map(|own| aliasing.trace(own)).collect();
            let overlaps =
                |it: &&(Inst, Location)| locations.iter().any(|own| aliasing.alias_traced(it.1, own) != Alias::No);
            if stores == 0 || rest.iter().any(overlaps) {
                continue;
            }
            let otherwise: ModRef = others
                .iter()
                .flat_map(|&inst| locations.iter().map(move |own| aliasing.access_traced(inst, own)))
                .collect();
            if otherwise.is_empty() || (otherwise == ModRef::READ && stores < members.len()) {
                groups.push(Group {
                    members: members.iter().map(|it| it.0).collect(),
                    is_read_otherwise: !otherwise.is_empty(),
                });
            }
        }
        groups
    }

    fn promote(&mut self, group: &Group, setting: &Setting) -> Option<()> {
        let (ctx, f, first) = (self.editor.ctx, &*self.editor.f, group.members[0]);
        let (ty, pointer) = (accessed_type(ctx, f, first)?, Location::of(ctx, f, first)?.pointer);
        let manner = |inst: Inst| f.op(inst).access().unwrap_or_default();
        let is_alike = |&inst: &Inst| {
            accessed_type(ctx, f, inst) == Some(ty)
                && manner(inst).is_unordered()
                && manner(inst).ordering == manner(first).ordering
        };
        let (loads, stores): (Vec<Inst>, Vec<Inst>) =
            group.members.iter().partition(|&&it| matches!(f.op(it), Op::Load(_)));
        let is_certain = |inst: &Inst| setting.certain.contains(inst);
        let vouches =
            |inst: &&Inst| is_certain(inst) || (loads.contains(inst) && self.can_speculate(**inst, setting.preheader));
        let is_there = |&store: &Inst| is_dereferenceable(ctx, f, f.operand(store, 1), ty, manner(store).align);
        let align = group.members.iter().filter(vouches).map(|&inst| manner(inst).align).max();
        let align = align.or_else(|| stores.iter().any(is_there).then_some(Align::ONE))?;
        let access = Access { align, ordering: manner(first).ordering, ..Access::default() };
        let (always_loads, always_stores) = (loads.iter().any(is_certain), stores.iter().any(is_certain));
        let moves_stores = !group.is_read_otherwise && self.may_store_in_exits(pointer, ty, &stores, setting);
        if !group.members.iter().all(is_alike)
            || (access.is_atomic() && align.bytes() < stored_bytes(ctx, ty))
            || (!moves_stores && loads.is_empty())
        {
            return None;
        }

        let f = &mut *self.editor.f;
        let mut ssa = SsaUpdater::new(ty, ctx.bytes(f.name(loads.first().copied().unwrap_or(first))));
        let initial = (!loads.is_empty() || !always_stores).then(|| {
            let mut builder = Builder::new(ctx, f, Position::Before(f.terminator(setting.preheader)));
            builder.name_after(pointer, ".promoted").insert(Op::Load(access), ty, &[pointer])
        });
        ssa.define(setting.preheader, initial.map_or(ctx.poison(ty).into(), Value::Inst));
        if let Some(initial) = initial.filter(|_| always_loads) {
            copy_common_tags(ctx, f, &group.members, initial);
        }
        let forwarded = Forwarded::new(ctx, f, &mut ssa, &group.members);
        if moves_stores {
            for store in self.store_in_exits(&mut ssa, pointer, access, setting) {
                let f = &mut *self.editor.f;
                f.copy_metadata(stores[0], store, if stores.len() == 1 { &[MdKind::DBG] } else { &[] });
                copy_common_tags(ctx, f, if always_stores { &group.members } else { &[] }, store);
            }
            stores.iter().for_each(|&store| self.editor.f.erase(ctx, store));
        }
        forwarded.replace_loads(ctx, self.editor.f);
        if let Some(unused) = initial.filter(|&load| !self.editor.f.has_uses(load)) {
            self.editor.f.erase(ctx, unused);
        }
        Some(())
    }

    fn store_in_exits(&mut self, ssa: &mut SsaUpdater, pointer: Value, access: Access, setting: &Setting) -> Vec<Inst> {
        let ctx = self.editor.ctx;
        let store = |(&exit, &place): (&Block, &Inst)| {
            let sources: Vec<Block> = self.editor.f.predecessors(exit).collect();
            let value = ssa.value_at_start(ctx, self.editor.f, exit);
            let operands = [value, pointer].map(|operand| self.bring_to_exit(operand, exit, &sources));
            self.editor.f.insert(Position::Before(place), Op::Store(access), Type::VOID, &operands)
        };
        setting.exits.iter().zip(&setting.places).map(store).collect()
    }

    /// Whether no other thread, and no handler of an exception, can tell that the stores have moved.
    fn may_store_in_exits(&self, pointer: Value, ty: Type, stores: &[Inst], setting: &Setting) -> bool {
        let (ctx, f) = (self.editor.ctx, &*self.editor.f);
        let object = underlying_object(ctx, f, pointer);
        let has = |kind: AttrKind| value_attr(ctx, f, object, kind).is_some();
        let is_own_copy = is_alloca(f, object) || has(AttrKind::ByVal);
        let is_private = || {
            let place = f.terminator(self.editor.loops.header(self.own));
            is_function_local_object(ctx, f, object) && !self.aliasing().may_escape_before(object, place)
        };
        let is_fresh = object.as_inst().is_some() && has(AttrKind::NoAlias);
        if setting.may_unwind && !(is_own_copy || has(AttrKind::DeadOnUnwind) || (is_fresh && is_private())) {
            return false;
        }
        let is_writable =
            is_own_copy || is_fresh || (has(AttrKind::Writable) && is_dereferenceable(ctx, f, pointer, ty, Align::ONE));
        let precedes_exits = |&store: &Inst| {
            let mut edges = self.editor.loops.exit_edges(f, self.own);
            edges.all(|(from, _)| self.dom.is_reachable(from) && self.dom.dominates(f.block_of(store), from))
        };
        stores.iter().any(|store| setting.certain.contains(store))
            || stores.iter().any(precedes_exits)
            || (is_writable && is_private())
    }
}
