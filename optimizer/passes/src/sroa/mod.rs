//! `sroa`: scalar replacement of aggregates.
//!
//! Each use of an alloca touches a *slice* of its bytes. Slices that overlap and cannot be split form a *partition*
//! ([`slices`]), and each partition becomes an alloca of its own, of a type that suits its uses ([`form`]). The uses are
//! rewritten as loads and stores of a whole new alloca where that is possible ([`rewrite`]), and `mem2reg` turns those
//! allocas into values. One that stays in memory is looked at again, as its uses may have become simpler.

mod form;
mod parts;
mod prepare;
mod rewrite;
mod slices;
mod speculate;

use indexmap::IndexSet;
use rir_analysis::effects::{accessed_type, is_lifetime_marker, is_trivially_dead};
use rir_analysis::pointer::{is_alloca, object_size, underlying_object};
use rir_ir::{Align, Block, Context, DomTree, Function, Inst, Op, Type, Value};
use rir_transform::builder::Builder;
use rir_transform::dead::erase;
use rir_transform::pass::{Env, Pass, PassResult};
use rir_transform::promote::Forwarded;
use rir_transform::ssa::SsaUpdater;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::mem2reg;
use form::Chooser;
use rewrite::{Rewriter, Target};
use slices::{Partition, Slices};

pub const PASS: Pass = Pass {
    parameters: &["modify-cfg", "preserve-cfg"],
    ..Pass::new("sroa", "Cuts stack slots into the parts that are used, and turns those into SSA values", run)
};

/// How often the allocas of a function are looked at, on average. It only guards against rewriting without end.
const MAX_VISITS_PER_INST: usize = 64;

type InstSet = IndexSet<Inst, FxBuildHasher>;

#[derive(Default)]
struct Work {
    allocas: InstSet,
    promotable: InstSet,
    /// Allocas whose address is stored in one that is about to be promoted.
    after_promotion: InstSet,
    /// The phis and selects that use the partition being rewritten.
    choices: InstSet,
    /// The new pointer that a phi takes from a block, as all its entries for that block must agree.
    phi_entries: FxHashMap<(Inst, Block), Value>,
    /// Users that have been rewritten.
    dead: Vec<Inst>,
    maybe_dead: Vec<Value>,
}

struct Sroa<'a> {
    ctx: &'a Context,
    f: &'a mut Function,
    work: Work,
    may_branch: bool,
}

fn run(f: &mut Function, env: &mut Env) -> PassResult {
    let (ctx, may_branch) = (env.ctx, env.parameters.switch("preserve-cfg") != Some(true));
    let mut visits = 0..MAX_VISITS_PER_INST * f.inst_capacity();
    let allocas = f.insts(f.entry()).filter(|&inst| is_alloca(f, inst.into())).collect();
    let mut pass = Sroa { ctx, f, work: Work { allocas, ..Work::default() }, may_branch };
    while !pass.work.allocas.is_empty() {
        while let Some(alloca) = pass.work.allocas.pop() {
            env.cancel.check()?;
            if pass.f.is_placed(alloca) && visits.next().is_some() {
                pass.visit(alloca);
                pass.delete_dead();
            }
        }
        let promotable = std::mem::take(&mut pass.work.promotable).into_iter();
        let promotable: Vec<Inst> =
            promotable.filter(|&it| pass.f.is_placed(it) && mem2reg::is_promotable(ctx, pass.f, it)).collect();
        if !promotable.is_empty() {
            let dom = DomTree::new(pass.f);
            mem2reg::promote(pass.f, &dom, promotable, env)?;
        }
        pass.work.allocas = std::mem::take(&mut pass.work.after_promotion);
    }
    Ok(())
}

/// The type and the alignment of an alloca.
fn shape(f: &Function, alloca: Inst) -> (Type, Align) {
    let Op::Alloca { ty, align, .. } = f.op(alloca) else { unreachable!("an alloca") };
    (ty, align)
}

/// The alloca of the entry block into which a value points.
fn alloca_under(ctx: &Context, f: &Function, value: Value) -> Option<Inst> {
    ctx.address_space(f.type_of(ctx, value))?;
    underlying_object(ctx, f, value).as_inst().filter(|&it| is_alloca(f, it.into()) && f.block_of(it) == f.entry())
}

impl Sroa<'_> {
    fn visit(&mut self, alloca: Inst) -> Option<()> {
        let (ctx, (ty, _)) = (self.ctx, shape(self.f, alloca));
        self.work.maybe_dead.push(alloca.into());
        if ctx.alloc_size(ty)?.scalable {
            self.work.promotable.insert(alloca);
            return None;
        }
        ctx.as_int(self.f.operand(alloca, 0).as_const()?).filter(|count| count.is_one())?;
        let size = object_size(ctx, self.f, alloca.into()).filter(|&size| size > 0)?;
        prepare::split_aggregate_accesses(ctx, self.f, alloca);
        let mut slices = Slices::of(ctx, self.f, alloca, size)?;
        if slices.has_hidden_reads {
            self.forward_stores(alloca, &slices);
            return None;
        }
        self.remove_dead_uses(&slices);
        let pieces = prepare::split_copies(ctx, self.f, &slices, &mut self.work);
        if !pieces.is_empty() {
            self.delete_dead();
            slices = Slices::of(ctx, self.f, Some(alloca).filter(|&it| self.f.is_placed(it))?, size)?;
            self.remove_dead_uses(&slices);
            slices.slices.iter_mut().for_each(|slice| slice.splittable &= !pieces.contains(&slice.user));
        }
        slices.pin_straddlers(self.f, size);
        let mut choices = InstSet::default();
        for (number, partition) in slices.partitions().enumerate() {
            choices.extend(self.rewrite_partition(alloca, &slices, &partition, number));
        }
        // The rewritten users go first, so that they do not count as users of a phi or a select.
        self.delete_dead();
        let (phis, selects): (Vec<Inst>, Vec<Inst>) =
            choices.into_iter().rev().partition(|&it| self.f.op(it) == Op::Phi);
        for choice in phis.into_iter().chain(selects) {
            if self.f.is_placed(choice) && speculate::can_unfold(ctx, self.f, choice, self.may_branch) {
                speculate::unfold(ctx, self.f, choice);
            }
        }
        Some(())
    }

    fn remove_dead_uses(&mut self, slices: &Slices) {
        for &user in &slices.dead_users {
            if self.f.has_uses(user) {
                self.f.replace_all_uses(user, self.ctx.poison(self.f.ty(user)));
            }
            self.work.maybe_dead.extend(self.f.operands(user));
            self.f.erase(self.ctx, user);
        }
        for &(user, index) in &slices.dead_operands {
            if self.f.is_placed(user) {
                let old = self.f.operand(user, index);
                self.f.set_operand(user, index, self.ctx.poison(self.f.type_of(self.ctx, old)));
                self.work.maybe_dead.push(old);
            }
        }
    }

    /// Returns the phis and selects that must be unfolded before the new alloca can be promoted.
    fn rewrite_partition(&mut self, old: Inst, slices: &Slices, partition: &Partition, number: usize) -> InstSet {
        let (ctx, (declared, old_align)) = (self.ctx, shape(self.f, old));
        let chooser = Chooser { ctx, f: self.f, partition };
        let ((ty, form), finest_read) = (chooser.choose(declared), chooser.finest_read());
        let mut slot = old;
        if ty != declared || partition.begin != 0 {
            let align = Some(old_align.at_offset(partition.begin)).filter(|&align| align > ctx.abi_align(ty));
            let op =
                Op::Alloca { ty, align: align.unwrap_or(ctx.preferred_align(ty)), inalloca: false, swifterror: false };
            let (pointer, one) = (self.f.ty(old), ctx.small_int(Type::I32, 1).into());
            slot = Builder::before(ctx, self.f, old).name_after(old, &format!(".sroa.{number}")).insert(
                op,
                pointer,
                &[one],
            );
            mem2reg::declare_fragment(ctx, self.f, old, slot, partition.begin..partition.end);
        }
        let target = Target { slot, is_new: slot != old, form, finest_read };
        let (waiting, mut is_promotable) = (self.work.after_promotion.len(), true);
        for &slice in partition.slices() {
            let builder = Builder::before(ctx, self.f, slice.user);
            is_promotable &= Rewriter::new(builder, &mut self.work, partition, slice, target).rewrite();
        }
        self.work.phi_entries.clear();
        let choices = std::mem::take(&mut self.work.choices);
        if !is_promotable || !choices.iter().all(|&it| speculate::can_unfold(ctx, self.f, it, self.may_branch)) {
            self.work.after_promotion.truncate(waiting);
            self.work.allocas.extend((slot != old).then_some(slot));
            return InstSet::default();
        }
        for &(assumption, pointer) in &slices.assumptions {
            mem2reg::forget_in_assumption(ctx, self.f, assumption, pointer);
            self.work.maybe_dead.push(pointer.into());
        }
        if choices.is_empty() {
            self.work.promotable.insert(slot)
        } else {
            self.work.allocas.insert(slot)
        };
        choices
    }

    /// For an alloca that must stay because others read it: its loads can still take what its stores write.
    fn forward_stores(&mut self, alloca: Inst, slices: &Slices) {
        let ctx = self.ctx;
        let mut rest: Vec<_> =
            slices.slices.iter().filter(|slice| !is_lifetime_marker(ctx, self.f, slice.user)).collect();
        rest.reverse();
        while let Some(first) = rest.pop() {
            let (mut group, mut end) = (vec![first], first.end);
            while let Some(next) = rest.pop_if(|next| next.begin < end) {
                end = end.max(next.end);
                group.push(next);
            }
            let simple_type = |user: Inst| {
                accessed_type(ctx, self.f, user).filter(|_| self.f.op(user).access().is_some_and(|it| it.is_simple()))
            };
            let Some(ty) = simple_type(first.user) else { continue };
            if group.iter().all(|it| it.begin == first.begin && simple_type(it.user) == Some(ty)) {
                let mut ssa = SsaUpdater::new(ty, "");
                let initial = Builder::new(ctx, self.f, rir_ir::Position::After(alloca)).store(
                    ctx.undef(ty).into(),
                    alloca.into(),
                    Align::ONE,
                );
                let accesses: Vec<Inst> = group.iter().map(|it| it.user).chain([initial]).collect();
                Forwarded::new(ctx, self.f, &mut ssa, &accesses).replace_loads(ctx, self.f);
                self.f.erase(ctx, initial);
            }
        }
    }

    fn delete_dead(&mut self) {
        let (ctx, f, work) = (self.ctx, &mut *self.f, &mut self.work);
        loop {
            let inst = match work.dead.pop() {
                Some(inst) => Some(inst).filter(|&inst| f.is_placed(inst)),
                None => match work.maybe_dead.pop() {
                    Some(value) => value.as_inst().filter(|&inst| f.is_placed(inst) && is_trivially_dead(ctx, f, inst)),
                    None => return,
                },
            };
            let Some(inst) = inst else { continue };
            if f.has_uses(inst) {
                f.replace_all_uses(inst, ctx.undef(f.ty(inst)));
            }
            if is_alloca(f, inst.into()) {
                f.records_of(inst).into_iter().for_each(|record| f.remove_record(record));
            }
            work.maybe_dead.extend(f.operands(inst));
            erase(ctx, f, inst);
        }
    }
}
