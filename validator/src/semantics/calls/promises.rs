//! Holding the calls of the target to the promises that a pass has added.

use rir_ir::{AttrKind, AttrPlace, Global, MemoryLocation, ModRef, Module};
use rustc_hash::FxHashSet;

use super::{Call, has_exact_body};
use crate::semantics::attributes::{Contract, Facts};
use crate::semantics::ops::is_based_on;
use crate::semantics::{Approximation, Machine, Result, Side};
use crate::smt::term::{FALSE, TRUE, Term};

fn added(kind: AttrKind) -> Approximation {
    Approximation::Added(format!("attribute {}", kind.name()))
}

/// Nothing in the module bears out a promise about a callee whose body may be another. Nor is one checked at a call that
/// is modelled, unless the callee makes it.
pub(super) fn check_declaration(m: &mut Machine, call: &Call, is_modelled: bool) -> Result<()> {
    let (ctx, source) = (m.ctx(), m.pair.source.ctx());
    let Some(callee) = m.f().called_function(ctx, call.inst) else { return Ok(()) };
    let declared = |ctx: &rir_ir::Context, callee| {
        Contract::new(call.contract.params.len()).with_callee(ctx, &ctx.global(callee).attrs)
    };
    if is_modelled || call.contract.function.has(AttrKind::Speculatable) {
        let site = Contract::new(call.contract.params.len())
            .with(ctx, &m.f().call_data(ctx, call.inst).expect("a call").attrs)?;
        let promised = declared(ctx, callee)?;
        let is_news = |&(_, kind): &(AttrPlace, AttrKind)| {
            kind != AttrKind::Builtin && (kind != AttrKind::NoAlias || call.name.starts_with("llvm."))
        };
        let is_plain = |&(_, kind): &(AttrPlace, AttrKind)| {
            is_modelled && matches!(kind, AttrKind::NoUnwind | AttrKind::WillReturn | AttrKind::MustProgress)
        };
        let news: Vec<u64> = site
            .added_promises(&promised)
            .filter(is_news)
            .filter(|each| !is_plain(each))
            .map(|(place, kind)| site.key_of(place, kind))
            .chain(site.settings())
            .collect();
        for key in news {
            m.doubt(TRUE, Approximation::CallAttributes);
            m.claim((&call.name, key), &[], FALSE, || Approximation::CallAttributes);
        }
    }
    let twin =
        source.find_global(ctx.global_name(callee)).filter(|_| m.side == Side::Target && !has_exact_body(ctx, callee));
    if let Some(twin) = twin.filter(|_| !std::ptr::eq(ctx, source) && !call.name.starts_with("llvm."))
        && let Some((_, kind)) = declared(ctx, callee)?.added_promises(&declared(source, twin)?).next()
    {
        m.gap(TRUE, added(kind));
    }
    Ok(())
}

/// A call keeps a promise of the function only if the callee makes it too.
pub(super) fn check_call(m: &mut Machine, call: &Call) {
    let (t, facts) = (m.t, &call.contract.function);
    if m.side == Side::Source {
        let pointers = call
            .args
            .iter()
            .zip(&call.contract.params)
            .filter(|(_, facts)| !facts.captures_nothing())
            .flat_map(|(arg, _)| arg);
        let forbidden = t.any(
            pointers
                .filter(|lane| lane.is_pointer() && m.w.is_exact())
                .map(|&lane| is_based_on(m, lane, |_, facts| facts.has(AttrKind::Captures))),
        );
        return m.doubt(forbidden, Approximation::ForbiddenCapture);
    }
    let only_reads = !facts.memory().overall().contains(ModRef::WRITE);
    let may_come_back = || {
        m.f()
            .called_function(m.ctx(), call.inst)
            .map_or(!facts.has(AttrKind::NoCallback), |callee| may_call(m.subject.module, callee, m.f().global))
    };
    let mut gaps = Vec::new();
    for &(place, kind) in &m.pair.added {
        let broken = match (place, kind) {
            (AttrPlace::Function, AttrKind::Memory) => exceeds_memory(m, call),
            (AttrPlace::Function, AttrKind::NoFree) => t.truth(!facts.has(kind) && !only_reads),
            (AttrPlace::Function, AttrKind::NoSync) => {
                t.truth(!facts.has(kind) && (facts.has(AttrKind::Convergent) || !facts.memory().overall().is_empty()))
            }
            (AttrPlace::Function, AttrKind::NoRecurse | AttrKind::NoCallback) => t.truth(may_come_back()),
            (AttrPlace::Function, AttrKind::WillReturn | AttrKind::MustProgress) => {
                t.truth(!facts.has(AttrKind::WillReturn) || is_defined(m, call) && may_come_back())
            }
            (
                AttrPlace::Param(index),
                AttrKind::ReadNone | AttrKind::ReadOnly | AttrKind::WriteOnly | AttrKind::Captures | AttrKind::NoFree,
            ) => {
                let keeps = |passed: &Facts| {
                    let is_kept = passed.captures_nothing()
                        || only_reads && facts.has(AttrKind::NoUnwind) && kind != AttrKind::Captures;
                    let access = access_through(call, passed);
                    is_kept
                        && match kind {
                            AttrKind::ReadNone => access.is_empty(),
                            AttrKind::ReadOnly => !access.contains(ModRef::WRITE),
                            AttrKind::WriteOnly => !access.contains(ModRef::READ),
                            AttrKind::NoFree => only_reads || passed.has(kind) || facts.has(kind),
                            _ => true,
                        }
                };
                let args = call
                    .args
                    .iter()
                    .zip(&call.contract.params)
                    .filter(|(_, passed)| !keeps(passed))
                    .flat_map(|(arg, _)| arg);
                t.any(args.filter(|lane| lane.is_pointer()).map(|&lane| is_based_on(m, lane, |own, _| own == index)))
            }
            // `Pair::unchecked_promise` has the rest.
            _ => FALSE,
        };
        gaps.push((broken, kind));
    }
    gaps.into_iter().filter(|&(broken, _)| broken != FALSE).for_each(|(broken, kind)| m.gap(broken, added(kind)));
}

fn is_defined(m: &Machine, call: &Call) -> bool {
    m.f().called_function(m.ctx(), call.inst).is_some_and(|callee| !m.ctx().global(callee).is_declaration())
}

/// What a callee may do through an argument.
fn access_through(call: &Call, passed: &Facts) -> ModRef {
    let mut access = call.contract.function.memory().at(MemoryLocation::Argument);
    access.set(ModRef::READ, access.contains(ModRef::READ) && passed.may_read() || passed.has(AttrKind::ByVal));
    access.set(ModRef::WRITE, access.contains(ModRef::WRITE) && passed.may_write() && !passed.has(AttrKind::ByVal));
    access
}

/// Whether a call may do more to memory than the function's `memory` allows.
fn exceeds_memory(m: &Machine, call: &Call) -> Term {
    let (t, own, callee) = (m.t, m.subject.contract.function.memory(), call.contract.function.memory());
    let exceeds = |access: ModRef, location| t.truth(!own.at(location).contains(access));
    let elsewhere = MemoryLocation::ALL
        .iter()
        .filter(|&&location| location != MemoryLocation::Argument)
        .map(|&location| exceeds(callee.at(location), location));
    // What the callee reaches in other ways may be what an argument points to.
    let has_pointers = m.out.args.iter().flatten().any(|lane| lane.is_pointer());
    let mut broken = t.or(
        t.any(elsewhere),
        t.and(t.truth(has_pointers), exceeds(callee.at(MemoryLocation::Other), MemoryLocation::Argument)),
    );
    for (arg, passed) in call.args.iter().zip(&call.contract.params) {
        let access = access_through(call, passed);
        for lane in arg.iter().filter(|lane| lane.is_pointer()) {
            let is_own = m.w.is_local_that(m.side, lane.object, |local| !local.kind.is_passed_in());
            let is_exempt = t.or(is_own, m.w.is_constant_global(lane.object));
            let by_base = t.ite(
                t.is_zero(lane.via),
                exceeds(access, MemoryLocation::Other),
                exceeds(access, MemoryLocation::Argument),
            );
            broken = t.or(broken, t.and_not(by_base, is_exempt));
        }
    }
    broken
}

/// Whether running `from` can lead to a call of `to`. Attributes of defined functions are not trusted, since each of
/// two functions could otherwise be proved by the other's.
fn may_call(module: &Module, from: Global, to: Global) -> bool {
    let ctx = &module.ctx;
    let (mut seen, mut work) = (FxHashSet::from_iter([from]), vec![from]);
    while let Some(global) = work.pop() {
        let body = module.functions.iter().find(|f| f.global == global && has_exact_body(ctx, global));
        let says = |kind| ctx.has_attr(ctx.global(global).attrs.function, kind);
        let Some(body) = body.filter(|_| global != to) else {
            if global == to || !says(AttrKind::NoCallback) && !says(AttrKind::NoRecurse) {
                return true;
            }
            continue;
        };
        for call in body.all_insts().filter(|&inst| body.call_data(ctx, inst).is_some()) {
            let Some(callee) = body.called_function(ctx, call) else { return true };
            work.extend(seen.insert(callee).then_some(callee));
        }
    }
    false
}
