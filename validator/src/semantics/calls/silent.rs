//! Calls that write nothing.

use rir_ir::{AttrKind, MemoryLocation, ModRef};

use super::{Call, Outcome, reach};
use crate::semantics::memory::{Reach, access};
use crate::semantics::value::any_poison;
use crate::semantics::world::Input;
use crate::semantics::{Approximation, Lane, Machine, Result, Side, Val};
use crate::smt::term::{Domain, FALSE, TRUE, Term, hash_of};

pub(super) fn silent_call(m: &mut Machine, call: Call) -> Result<Outcome> {
    let (t, facts, id) = (m.t, &call.contract.function, hash_of((&call.name, call.signature)));
    let mut lanes: Val = call.args.iter().flatten().copied().collect();
    let draws = m.combine(&mut lanes);
    let parts: Vec<Term> =
        lanes.iter().enumerate().flat_map(|(position, &lane)| argument_key(m, lane, hash_of((id, position)))).collect();
    // A result is never undef, so the call sees one choice of whatever is.
    let mut joined = [Lane::new(t.join([FALSE].into_iter().chain(parts)), FALSE)];
    m.w.fix(m.side, &mut joined, m.at.mark);
    let mut arguments = joined[0].bits;
    m.consult(|guide, m| guide.silent_call(m, id, &lanes, &mut arguments))?;
    let key = &[arguments, memory_key(m, &call)];
    if m.w.is_exact() {
        m.out.silent_callees.push(call.name.clone());
        m.doubt(t.truth(lanes.iter().any(|lane| m.w.has_undef(lane))), Approximation::CalleeGivenUndef);
    }
    let mut unwinding = None;
    // The target may make the call, with its promises, only where the source does.
    if !facts.has(AttrKind::Speculatable) {
        m.claim((id, call.contract.promises()), key, FALSE, || Approximation::CalleeRequires);
        let fails = |label, promise| if facts.has(promise) { FALSE } else { t.input(label, id, Domain::Rare, 1, key) };
        let (unwinds, stalls) = (fails("unwinds", AttrKind::NoUnwind), fails("stalls", AttrKind::WillReturn));
        m.doubt(t.or(unwinds, stalls), Approximation::CalleeReturns);
        unwinding = (unwinds != FALSE).then(|| m.state.assuming(t, unwinds));
        if let Some(state) = &mut unwinding {
            state.last_event = t.input("exception", id, Domain::Integer, 64, &[key[0], key[1], state.last_event]);
        }
        m.state.assume(t, if facts.has(AttrKind::NoReturn) { FALSE } else { t.and_not(t.not(unwinds), stalls) });
    }
    let types = m.layout().scalars(m.f().ty(call.inst))?;
    let mut locals = Vec::new();
    if types.iter().any(|scalar| scalar.is_pointer()) {
        locals.extend(&m.state.escaped);
        lanes.iter().filter(|lane| lane.is_pointer()).for_each(|lane| locals.extend(m.w.targets(lane.object).locals()));
    }
    let may_be_undef = !call.name.starts_with("llvm.") && !facts.has(AttrKind::NoCreateUndefOrPoison);
    let result = |(index, scalar)| {
        let lane =
            m.w.unknown(Input { label: "result", id: (id, index), args: key, may_be_undef }, scalar, Some(&locals));
        let poison = if facts.has(AttrKind::NoCreateUndefOrPoison) {
            t.and(lane.poison, any_poison(t, &lanes))
        } else {
            lane.poison
        };
        Lane { poison, draws: t.or(lane.draws, draws), ..lane }
    };
    Ok(Outcome { result: types.into_iter().enumerate().map(result).collect(), unwinding })
}

/// A term that is the same whenever all that the call can read is.
fn memory_key(m: &mut Machine, call: &Call) -> Term {
    let (t, reach) = (m.t, reach(m, call, ModRef::READ));
    let reads_hidden = [MemoryLocation::Inaccessible, MemoryLocation::Target0, MemoryLocation::Target1]
        .iter()
        .any(|&location| call.contract.function.memory().at(location).contains(ModRef::READ));
    if !reads_hidden && reach == Reach::default() {
        return FALSE;
    }
    let version = t.concat(access::version(m, &reach), if reads_hidden { m.state.last_event } else { t.zero(64) });
    if !m.w.is_exact() {
        return version;
    }
    let is_sensitive = t.input("calls depend on memory", (), Domain::Rare, 1, &[]);
    m.doubt(is_sensitive, Approximation::CalleeReads);
    t.ite(is_sensitive, version, t.zero(128))
}

/// The terms that a callee can tell an argument by. For poison, the source may pass anything.
fn argument_key(m: &mut Machine, lane: Lane, mark: u64) -> Vec<Term> {
    let t = m.t;
    let key = |(field, term): (usize, Term)| {
        let marks = [m.at.mark, hash_of((mark, field))];
        let (if_poison, otherwise) = if field == 0 { (TRUE, FALSE) } else { (t.zero(t.width(term)), term) };
        if !m.w.is_exact() {
            return term;
        }
        if m.side == Side::Source && lane.poison != FALSE {
            return t.ite(lane.poison, m.w.choose(m.side, "argument", &marks, if_poison), otherwise);
        }
        let plain = t.ite(lane.poison, if_poison, otherwise);
        if m.side == Side::Target {
            let settled = m.w.settled(Lane::new(plain, FALSE)).bits;
            m.w.offer("argument", &marks, settled);
        }
        plain
    };
    [lane.poison, lane.bits, lane.object]
        .into_iter()
        .take(if lane.is_pointer() { 3 } else { 2 })
        .enumerate()
        .map(key)
        .collect()
}
