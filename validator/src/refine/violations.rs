//! Each obligation as conditions on the inputs under which it fails.

use super::obligations::{Demand, Failure, Obligation, Observed};
use crate::semantics::{Approximation, Lane, Side, World};
use crate::smt::term::{Chosen, FALSE, TRUE, Term};

pub struct Violation {
    pub condition: Term,
    pub failure: Failure,
}

pub fn violations(w: &mut World, obligations: Vec<Obligation>) -> Vec<Violation> {
    let (t, mut found) = (w.t, Vec::new());
    for Obligation { guard, demand, caveat } in obligations {
        let failures = match demand {
            Demand::Never(condition, failure) => vec![(condition, failure)],
            Demand::Taken(paths, failure) if w.lemmas.may_meet(guard, t.not(paths)) => vec![(t.not(paths), failure)],
            Demand::Taken(..) => Vec::new(),
            Demand::Allows(before, after, observed) => differences(w, before, after, observed),
        };
        for (condition, failure) in failures {
            let (condition, applies) =
                (t.and(guard, condition), caveat.as_ref().map_or(FALSE, |(applies, _)| *applies));
            found.extend(caveat.iter().map(|(_, reason)| Violation {
                condition: t.and(condition, applies),
                failure: Failure::Doubtful(reason.clone()),
            }));
            found.push(Violation { condition: t.and_not(condition, applies), failure });
        }
    }
    found.retain(|violation| violation.condition != FALSE);
    found
}

/// The ways in which `b` can be a value that `a` does not allow.
fn differences(w: &mut World, a: Lane, b: Lane, observed: Observed) -> Vec<(Term, Failure)> {
    let t = w.t;
    w.choices.hints.goals.push((a.bits, b.bits));
    let mut found = vec![(b.poison, Failure::MorePoison(observed))];
    if a.is_pointer() {
        w.choices.hints.goals.push((a.object, b.object));
        let mut differ = t.or(t.ne(a.object, b.object), t.ne(a.bits, b.bits));
        if t.eq(a.object, b.object) != TRUE {
            // A pointer into no object is only its address.
            differ = t.and_not(differ, t.and(t.is_zero(a.object), t.eq(a.bits, w.raw_address(Side::Target, b))));
        }
        let stands_in = |local: Lane, other: Lane| t.and_not(w.is_local(local.object), t.is_zero(other.object));
        let is_swapped = t.and(t.ne(a.object, b.object), t.or(stands_in(a, b), stands_in(b, a)));
        let is_open =
            t.and(w.is_local(b.object), t.truth(t.chosen(a.object).contains(Chosen::BY_SOURCE) && !t.is_const(a.bits)));
        let is_doubtful = t.or(is_swapped, is_open);
        found.push((t.and(differ, is_doubtful), Failure::Doubtful(Approximation::LocalCounterpart)));
        found.push((t.and_not(differ, is_doubtful), Failure::OtherValue(observed)));
    } else {
        found.push((t.ne(a.bits, b.bits), Failure::OtherValue(observed)));
    }
    // One look at a frozen value cannot tell it from undef; two can.
    if t.chosen(a.bits).contains(Chosen::FROZEN) && t.chosen(b.bits).contains(Chosen::EACH_USE) {
        let [is_steady, stays] = [(Side::Source, a), (Side::Target, b)].map(|(side, lane)| {
            let mut again = [lane];
            w.observe(side, &mut again, 0);
            t.and_not(t.eq(lane.bits, again[0].bits), again[0].poison)
        });
        found.push((t.and_not(is_steady, stays), Failure::MoreUndef(observed)));
    }
    found.into_iter().map(|(condition, failure)| (t.and_not(condition, a.poison), failure)).collect()
}
