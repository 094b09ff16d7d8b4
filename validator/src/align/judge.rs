//! Deciding obligations one at a time, from the facts that the source's run has given.

use crate::refine::{Comparison, Demand, Obligation, Scope};
use crate::semantics::{Lane, MemoryId, Result, State, World};
use crate::smt::Effort;
use crate::smt::term::{FALSE, Term};

/// Memories that have been apart for more changes than this are compared only where they must be.
const MAX_CHANGES: usize = 200;

pub fn holds(w: &mut World, Obligation { guard, demand, .. }: &Obligation, effort: Effort) -> Result<bool> {
    match *demand {
        Demand::Never(condition, _) => Ok(w.lemmas.never(*guard, condition, effort)?),
        Demand::Taken(paths, _) => implies(w, *guard, paths, effort),
        Demand::Allows(before, after, _) => allows(w, *guard, before, after, effort),
    }
}

/// Whether one condition on paths follows from another.
pub fn implies(w: &mut World, guard: Term, paths: Term, effort: Effort) -> Result<bool> {
    Ok(guard == paths || w.lemmas.implies(guard, paths, effort)?)
}

/// Whether `after` is a value that `before` allows.
pub fn allows(w: &mut World, guard: Term, before: Lane, after: Lane, effort: Effort) -> Result<bool> {
    let t = w.t;
    Ok(has_bits_of(w, guard, before, after, effort)?
        && (after.poison == before.poison || w.lemmas.never(t.and_not(guard, before.poison), after.poison, effort)?))
}

/// Whether `before` can have the bits of `after`, unless it is poison.
pub fn has_bits_of(w: &mut World, guard: Term, before: Lane, after: Lane, effort: Effort) -> Result<bool> {
    let t = w.t;
    if (before.bits, before.object) == (after.bits, after.object) {
        return Ok(true);
    }
    if t.width(before.bits) != t.width(after.bits) || before.is_pointer() != after.is_pointer() {
        return Ok(false);
    }
    let guard = t.and_not(guard, t.or(before.poison, t.where_undef(before.bits)));
    Ok(guard == FALSE
        || w.lemmas.equal(guard, before.object, after.object, effort)?
            && w.lemmas.allows(guard, before.bits, after.bits, effort)?)
}

/// Whether all of the second memory is allowed by the first, which is that of `source` or one of its locals.
pub fn allows_memory(
    w: &mut World,
    guard: Term,
    source: &State,
    memories: [MemoryId; 2],
    effort: Effort,
) -> Result<bool> {
    if memories[0] == memories[1] {
        return Ok(true);
    }
    if effort < Effort::Full && w.memory.changes_apart(memories, MAX_CHANGES).is_none() {
        return Ok(false);
    }
    let mut comparison = Comparison::new(w);
    comparison.memories(guard, memories, Scope { source, reach: None, call: None })?;
    let obligations = comparison.found;
    // What is plainly different is found before the solver is asked about the rest.
    let differs = |obligation: &Obligation| {
        let Demand::Allows(before, after, _) = obligation.demand else { return false };
        let is_plain =
            w.t.where_undef(before.bits) == FALSE && w.t.is_const(before.poison) == w.t.is_const(after.poison);
        is_plain && w.lemmas.differ_on_a_sample(obligation.guard, before.bits, after.bits)
    };
    if effort < Effort::Full && obligations.iter().any(differs) {
        return Ok(false);
    }
    for obligation in &obligations {
        if !holds(w, obligation, effort)? {
            return Ok(false);
        }
    }
    Ok(true)
}
