//! Calls that may write, and volatile and atomic accesses.
//!
//! What the outside world does at an event of the target is an input. An event of the source gets the response of its
//! *partners*: the target's events that have the same callee and can come at the same turn. That the arguments and the
//! memory agree, and that each event has a partner, is left to the obligations.

use std::iter::successors;
use std::rc::Rc;

use rir_ir::{AtomicOrdering, Attr, AttrKind, Function, Inst, MemoryEffects, MemoryLocation, ModRef, Op};

use super::{Call, Outcome, allocators, promises, reach};
use crate::semantics::attributes::Contract;
use crate::semantics::behaviour::Response;
use crate::semantics::memory::{Change, Clobber, access, allocation};
use crate::semantics::world::Input;
use crate::semantics::{Approximation, Event, Machine, Result, Side, Val, ops, value};
use crate::smt::term::{Domain, FALSE, TRUE, Term, hash_of};

pub(super) fn event(m: &mut Machine, call: Call) -> Result<Outcome> {
    let (t, before) = (m.t, m.state.clone());
    let (facts, effects) = (&call.contract.function, call.contract.function.memory());
    // A call that may not return stays where it is, though it may be merged with a repeat if it reads nothing that it writes.
    let feeds_back = MemoryLocation::ALL.iter().any(|&location| effects.at(location) == ModRef::all());
    let is_movable = effects != MemoryEffects::ANY
        && !facts.has(AttrKind::NoReturn)
        && (facts.has(AttrKind::WillReturn) || !feeds_back);
    m.out.has_limited_events |= effects != MemoryEffects::ANY;
    let compared = if only_writes(m, &call) { ModRef::READ } else { ModRef::all() };
    let (partners, reach) = (partners(m, &call)?, reach(m, &call, compared));
    let response = match m.leader.filter(|_| !partners.is_empty()) {
        Some(leader) => follow(m, &leader.events, &partners)?,
        None => respond(m, &call)?,
    };
    (m.state.memory, m.state.last_event, m.state.epoch) = (response.memory, response.id, response.epoch);
    for &(local, freed) in &response.freed {
        m.state.local_mut(local).alive = t.and_not(m.state.local(local).alive, freed);
    }
    response.born.iter().for_each(|&local| m.state.local_mut(local).alive = TRUE);
    // The target's call may promise less.
    let Response { returns, unwinds, .. } = response;
    let stalls = t.not(t.or(returns, unwinds));
    for (kind, broken) in [(AttrKind::NoReturn, returns), (AttrKind::NoUnwind, unwinds), (AttrKind::WillReturn, stalls)]
    {
        m.undefined_if(t.and(t.truth(facts.has(kind)), broken), "a callee breaks its promise");
    }
    m.doubt(
        t.and(t.truth(m.subject.contract.function.has(AttrKind::WillReturn)), stalls),
        Approximation::CalleeReturns,
    );
    let unwinding = (unwinds != FALSE).then(|| m.state.assuming(t, unwinds));
    m.state.assume(t, returns);
    let (result, Call { inst, name, args, signature, contract, .. }) = (response.result.clone(), call);
    m.out.events_by_callee.entry(hash_of((&name, signature))).or_default().push(m.out.events.len());
    let args = args.into_iter().flatten().collect();
    m.out.events.push(Event { before, inst, name, args, signature, contract, reach, is_movable, response, partners });
    Ok(Outcome { result, unwinding })
}

/// Whether memory may differ between the sides at a call, because the callee cannot tell. That is dear to model, so it is
/// only where stores have been dropped.
fn only_writes(m: &Machine, call: &Call) -> bool {
    m.pair.drops_stores && call.contract.function.memory().overall() == ModRef::WRITE
}

/// The target's events that can be this one, each with the condition under which it is.
fn partners(m: &mut Machine, call: &Call) -> Result<Vec<(usize, Term)>> {
    let Some((leader, alike)) = m
        .leader
        .and_then(|leader| Some((leader, leader.events_by_callee.get(&hash_of((&call.name, call.signature)))?)))
    else {
        return Ok(Vec::new());
    };
    let states = alike.iter().map(|&index| (index, &leader.events[index].before));
    m.w.counterparts(&m.state, states)
}

fn follow(m: &mut Machine, events: &[Event], partners: &[(usize, Term)]) -> Result<Response> {
    let (t, mut merged) = (m.t, None::<Response>);
    for &(index, condition) in partners {
        let (partner, mut own) = (&events[index], events[index].response.clone());
        let guard = if merged.is_some() {
            t.and(m.state.guard, condition)
        } else {
            t.and_not(m.state.guard, t.any(partners[1..].iter().map(|&(_, other)| other)))
        };
        if m.state.memory != partner.before.memory
            && !m.consult(|guide, m| guide.allows_memory(m, guard, partner.before.memory))?
        {
            own.memory = m.w.memory.after(m.state.memory, Change::Clobber(Rc::clone(&own.clobber)));
        }
        own.freed
            .iter_mut()
            .for_each(|(_, freed)| *freed = t.and(*freed, if partners.len() == 1 { TRUE } else { condition }));
        merged = Some(match merged {
            None => own,
            Some(rest) => Response {
                id: t.ite(condition, own.id, rest.id),
                result: value::select(t, condition, &own.result, &rest.result),
                returns: t.ite(condition, own.returns, rest.returns),
                unwinds: t.ite(condition, own.unwinds, rest.unwinds),
                memory: m.w.memory.after(rest.memory, Change::Merge { condition, other: own.memory }),
                epoch: t.ite(condition, own.epoch, rest.epoch),
                freed: [own.freed, rest.freed].concat(),
                born: [own.born, rest.born].concat(),
                clobber: rest.clobber,
            },
        });
    }
    Ok(merged.expect("it has a partner"))
}

/// Anything that the attributes allow.
fn respond(m: &mut Machine, call: &Call) -> Result<Response> {
    let (t, facts, inst) = (m.t, &call.contract.function, call.inst);
    let id = hash_of((m.side, inst, m.at.iteration));
    let (writes, locals) = (reach(m, call, ModRef::WRITE), m.state.escaped.clone());
    let (mut epoch, mut freed) = (m.state.epoch, Vec::new());
    if !facts.has(AttrKind::NoFree) {
        epoch = m.w.later_epoch(epoch);
        let reached = writes.objects.iter().flat_map(|&object| m.w.targets(object).locals().collect::<Vec<_>>());
        let on_heap: Vec<u16> = reached
            .filter(|&local| m.w.objects.local(m.side, local).is_some_and(|local| local.kind.is_on_heap()))
            .collect();
        freed.extend(on_heap.into_iter().map(|local| (local, t.input("frees", (id, local), Domain::Rare, 1, &[]))));
        freed.iter().for_each(|&(_, freed)| m.w.doubt(freed, Approximation::CalleeFrees));
    }
    let is_doubtful = has_doubtful_writes(m, facts.memory());
    let clobber = Rc::new(Clobber {
        id,
        writes: vec![(writes, m.w.tags.of(m.side, inst))],
        locals,
        keeps_bytes: only_writes(m, call),
        is_doubtful,
    });
    let types = m.layout().scalars(call.returns)?.into_iter().enumerate();
    let input = |index| Input { label: "result", id: (id, index), args: &[], may_be_undef: true };
    let mut result: Val =
        types.map(|(index, scalar)| m.w.unknown(input(index), scalar, Some(&clobber.locals))).collect();
    let (mut born, mut clobber) = (Vec::new(), clobber);
    if call.contract.ret.has(AttrKind::NoAlias) && result.len() == 1 && result[0].is_pointer() {
        let block = allocators::block(m, call);
        let local;
        (local, result[0]) = allocation::returned_object(m, inst, id, block, result[0])?;
        Rc::make_mut(&mut clobber).writes[0].0.objects.extend((!block.is_blank).then(|| m.w.number(local)));
        born.push(local);
    }
    let unwinds = if facts.has(AttrKind::NoUnwind) { FALSE } else { t.input("unwinds", id, Domain::Rare, 1, &[]) };
    let stalls = if facts.has(AttrKind::WillReturn) { FALSE } else { t.input("stalls", id, Domain::Rare, 1, &[]) };
    [unwinds, stalls].into_iter().for_each(|condition| m.w.lemmas.note_branch(condition));
    let returns = if facts.has(AttrKind::NoReturn) { FALSE } else { t.and_not(t.not(unwinds), stalls) };
    let memory = m.w.memory.after(m.state.memory, Change::Clobber(Rc::clone(&clobber)));
    Ok(Response { id: t.int(64, id), result, returns, unwinds, clobber, memory, epoch, freed, born })
}

/// Whether the attributes of this function, or a callee's right to `errno` alone, may rule out a callee's writes.
fn has_doubtful_writes(m: &Machine, effects: MemoryEffects) -> bool {
    let own = &m.pair.source.contract;
    own.function.memory() != MemoryEffects::ANY
        || own.params.iter().any(|facts| !facts.may_write())
        || (effects.at(MemoryLocation::Errno) - effects.at(MemoryLocation::Other)).contains(ModRef::WRITE)
}

/// Whether it is one of several fences in a row, of which another orders all that it does.
fn is_redundant_fence(f: &Function, inst: Inst) -> bool {
    let fence = |inst| if let Op::Fence { ordering, scope } = f.op(inst) { Some((ordering, scope)) } else { None };
    let Some((ordering, scope)) = fence(inst) else { return false };
    let is_stronger = |(other, within)| {
        within == scope && matches!(other, AtomicOrdering::AcqRel | AtomicOrdering::SeqCst) && other > ordering
    };
    let mut earlier = successors(f.prev_inst(inst), |&it| f.prev_inst(it)).map_while(fence);
    let mut later = successors(f.next_inst(inst), |&it| f.next_inst(it)).map_while(fence);
    earlier.any(|other| other == (ordering, scope) || is_stronger(other)) || later.any(is_stronger)
}

/// A volatile or atomic access, a fence, or `va_arg`. It may do anything to the object that it accesses, and if it
/// synchronises then to all that other threads can reach.
pub fn ordered_access(m: &mut Machine, inst: Inst) -> Result<Val> {
    let (ctx, f, op) = (m.ctx(), m.f(), m.f().op(inst));
    m.doubt(TRUE, Approximation::Ordering);
    if is_redundant_fence(f, inst) {
        return Ok(Val::new());
    }
    let (mut args, mut types) = (Vec::new(), vec![m.layout().scalars(f.ty(inst))?]);
    let mut contract = Contract::new(f.operands(inst).len());
    for (index, &operand) in f.operands(inst).iter().enumerate() {
        let mut lanes = m.operand(operand)?;
        if index == usize::from(matches!(op, Op::Store(_))) {
            lanes[0] = m.require_defined(lanes[0], "an access is through poison or undef");
            let misaligned =
                access::misalignment(m, lanes[0], op.access().map(|access| access.align).unwrap_or_default());
            m.undefined_if(misaligned, "an access is misaligned");
            contract.params[index].attrs.extend((op != Op::VaArg).then_some(Attr::Captures(rir_ir::Captures::NONE)));
        } else {
            lanes.iter().for_each(|&lane| ops::capture(m, lane, ops::Capture::Wholly));
        }
        args.push(lanes);
        types.push(m.layout().scalars(m.type_of(operand))?);
    }
    let (ordering, scope, detail) = match op {
        Op::Fence { ordering, scope } => (ordering, ctx.bytes(scope), 0),
        Op::CmpXchg { access, failure, weak } => {
            (access.ordering.max(failure), ctx.bytes(access.scope), hash_of((access.ordering, failure, weak)))
        }
        Op::AtomicRmw(operation, access) => (access.ordering, ctx.bytes(access.scope), hash_of(operation)),
        Op::Load(access) | Op::Store(access) => (access.ordering, ctx.bytes(access.scope), 0),
        _ => (AtomicOrdering::SeqCst, &b""[..], 0),
    };
    if ordering > AtomicOrdering::Monotonic && op != Op::VaArg {
        // What is released now may be read through a pointer that is published later.
        for local in
            m.w.objects
                .locals_of(m.side)
                .into_iter()
                .filter(|&local| m.w.objects.locals[&(m.side, local)].kind.is_on_heap())
                .collect::<Vec<_>>()
        {
            ops::capture(m, m.w.pointer(m.w.number(local), FALSE), ops::Capture::Privately);
        }
    }
    let is_volatile = op.access().is_some_and(|access| access.volatile);
    let facts = &mut contract.function.attrs;
    facts.extend([AttrKind::NoUnwind, AttrKind::NoCallback].map(Attr::Flag));
    if ordering <= AtomicOrdering::Monotonic {
        let locations = [MemoryLocation::Argument, MemoryLocation::Inaccessible].into_iter();
        facts.push(Attr::Memory(
            locations.fold(MemoryEffects::NONE, |effects, location| effects.with(location, ModRef::all())),
        ));
        facts.push(Attr::Flag(AttrKind::NoFree));
        facts.extend((!is_volatile).then_some(Attr::Flag(AttrKind::NoSync)));
    }
    facts.extend((!is_volatile || matches!(op, Op::Load(_))).then_some(Attr::Flag(AttrKind::WillReturn)));
    let name = format!("{} {}", if is_volatile { "volatile" } else { "atomic" }, op.name());
    let call =
        Call { inst, name, args, returns: f.ty(inst), signature: hash_of((types, ordering, scope, detail)), contract };
    if m.side == Side::Target {
        promises::check_call(m, &call);
    }
    event(m, call).map(|outcome| outcome.result)
}
