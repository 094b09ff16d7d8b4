//! What is known of an iteration because the earlier ones went round.
//!
//! An arbitrary iteration is either the first, or it follows both the first and another. A counter had a known value in
//! those two, so whatever the way back asks of counters held there. Unlike a guessed invariant, this needs no proof.

use super::invariants::Iteration;
use crate::semantics::Machine;
use crate::smt::term::{Domain, FALSE, Substitution};

/// `m` is at the entry of a loop, and `id` names that loop.
pub fn learn(m: &mut Machine, iteration: &Iteration, id: u64) {
    let (t, guard) = (m.t, m.state.guard);
    let is_first = t.input("is the first iteration", id, Domain::Integer, 1, &[]);
    let new_symbols = |root| {
        let mut found = t.cone(&[root], |term| term.index() >= iteration.first_term);
        found.retain(|&term| t.symbol(term).is_some());
        found
    };
    let (mut first, mut previous) = (Substitution::default(), Substitution::default());
    for variable in iteration.variables {
        let (entry, head) = (variable.entry, variable.head);
        let is_own_symbol = head.bits.index() >= iteration.first_term && t.node(head.bits).args().is_empty();
        if !is_own_symbol || t.is_const(head.bits) || first.contains_key(&head.bits) {
            continue;
        }
        first.insert(head.bits, entry.bits);
        let step = t.sub(variable.next.bits, head.bits);
        if new_symbols(step).is_empty() && t.varies(step) == FALSE {
            previous.insert(head.bits, t.sub(head.bits, step));
        }
        // Of a start that is undef, the variable need not be seen with the same value.
        let is_as_it_started = t.and_not(t.eq(head.bits, entry.bits), t.varies(head.bits));
        let is_excused = t.any([entry.poison, m.w.varies(entry), is_as_it_started]);
        m.w.lemmas.rule_out(guard, t.and_not(is_first, is_excused));
    }
    for (condition, holds) in t.conjuncts(iteration.back, true) {
        let symbols = new_symbols(condition);
        for values in [&first, &previous].into_iter().filter(|values| symbols.iter().all(|it| values.contains_key(it)))
        {
            let failed = t.not_if(holds, t.replace_from(condition, iteration.first_term, values));
            if failed != FALSE && m.w.lemmas.may_meet(guard, failed) {
                m.w.lemmas.rule_out(guard, t.and_not(failed, is_first));
            }
        }
    }
}
