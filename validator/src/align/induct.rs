//! The loops of the source, each run in step with one of the target.
//!
//! If the two agree on entering, and one arbitrary iteration keeps them in step, they agree for any number. Both are
//! proved on the spot, since the facts that come later rest on them.

use rir_ir::{ApInt, Block};

use super::invariants::{Invariants, Iteration, counts_to_an_end};
use super::judge::{allows, allows_memory, implies};
use super::lead::{Lead, promises};
use super::plan::{Mark, Plan, Tie};
use super::shapes::{Shape, Treatment};
use super::variables::{Frame, Part, Variable};
use crate::semantics::{CycleId, Edge, Lane, Looping, Machine, Result, Scalar, Side, State, Walker};
use crate::smt::term::{FALSE, Substitution, TRUE, Term, Terms, hash_of};
use crate::smt::{Effort, members};

/// How many iterations of a loop that the target has unrolled in full are run.
const MAX_UNROLLED: u32 = 64;

pub struct Inductor<'a> {
    pub plan: &'a mut Plan,
    pub shape: &'a Shape,
    pub leads: &'a [Lead],
    /// For each loop of the target, the paths on which the source has followed it.
    pub followed: Vec<Term>,
    /// Whether something was not proved that no revision of the plan would help.
    pub has_failed: bool,
}

impl Looping for Inductor<'_> {
    fn run(&mut self, walker: &mut Walker, cycle: CycleId, mut entry: Edge) -> Result<()> {
        if self.has_failed && walker.m.w.choices.loops.is_empty() {
            return Ok(());
        }
        let (t, treatment) = (walker.m.t, self.shape.treatment(walker.schedule.cycles[cycle].header));
        let first = match treatment {
            Treatment::Peeled(count) => count,
            Treatment::Unrolled => MAX_UNROLLED,
            _ => 0,
        };
        for iteration in 0..first {
            let Some(next) = walker.go_round(self, cycle, entry, iteration + 1)? else { return Ok(()) };
            entry = next;
        }
        let entries = self
            .leads
            .iter()
            .map(|lead| &lead.entry)
            .enumerate()
            .filter(|_| !matches!(treatment, Treatment::Deleted | Treatment::Unrolled));
        let mut partners = walker.m.w.counterparts(&entry.state, entries)?;
        let covered = t.any(partners.iter().map(|&(_, condition)| condition));
        if !implies(walker.m.w, entry.state.guard, covered, Effort::Guess)? {
            let rest = Edge { state: entry.state.assuming(t, t.not(covered)), ..entry.clone() };
            let key = (Side::Source, walker.schedule.cycles[cycle].header);
            if self.plan.has(key, Mark::Repeats) {
                self.alone(walker, cycle, rest)?;
            } else if let Some(back) = walker.go_round(self, cycle, rest, first + 1)?
                && !implies(walker.m.w, back.state.guard, FALSE, Effort::Guess)?
            {
                // It was taken for a loop that never goes round, as one copy of an unswitched loop often is.
                self.plan.revise(key, Mark::Repeats);
            }
        } else if let [(_, condition)] = &mut partners[..] {
            *condition = TRUE;
        }
        for (index, condition) in partners {
            let edge = Edge { state: entry.state.assuming(t, condition), ..entry.clone() };
            if let Some(astray) = self.in_step(walker, cycle, edge, index)? {
                // The source must not go round again where the target does not.
                self.has_failed |= !walker.m.w.lemmas.implies(astray.state.guard, FALSE, self.effort())?;
            }
        }
        Ok(())
    }
}

/// The value that a tie gives a variable of the source, when that of the target is `other`.
fn tied_value(t: &Terms, tie: Tie, own: &Variable, start: Lane, other: Lane) -> Lane {
    let Tie::Linear(_, factor) = tie else { return other };
    let width = own.scalar.width();
    let is_signed = own.entry.bits == t.sext(start.bits, width) || own.entry.bits != t.zext(start.bits, width);
    let moved = t.mul(
        t.sub(t.extend(is_signed, other.bits, width), t.extend(is_signed, start.bits, width)),
        t.constant(ApInt::from_i64(width, factor)),
    );
    Lane {
        bits: t.add(own.entry.bits, moved),
        poison: t.or(other.poison, own.entry.poison),
        draws: t.or(own.entry.draws, other.draws),
        ..own.entry
    }
}

impl Inductor<'_> {
    /// A loop that the target does not have. It must come to an end and leave no trace but its variables.
    fn alone(&mut self, walker: &mut Walker, id: CycleId, entry: Edge) -> Result<()> {
        let (cycle, m) = (&walker.schedule.cycles[id], &mut walker.m);
        m.state = entry.state.clone();
        let (frame, identity, born) = (
            Frame::new(m, cycle, self.plan),
            hash_of((Side::Source, cycle.header, entry.state.guard)),
            m.out.allocas.len(),
        );
        let (mut variables, must_progress) = (frame.variables(m, &entry)?, promises(m, cycle).must_progress);
        let first_term = m.t.count();
        variables.iter_mut().for_each(|variable| variable.head = frame.any_value(m, self.plan, identity, variable));
        frame.locals.iter().for_each(|&(local, _)| frame.clobber(m, local, identity));
        let start = frame.start(m, &variables)?;
        let head = start.state.clone();
        let Some(back) = walker.go_round(self, id, start, 0)? else { return Ok(()) };
        let m = &mut walker.m;
        for (variable, (.., next)) in variables.iter_mut().zip(frame.read(m, &back)?) {
            variable.next = next;
            let is_covered = frame.check_value(m, self.plan, variable)?;
            self.has_failed |= !is_covered;
        }
        // The iteration has run without them, but they still say what the loop leaves.
        let (iteration, end) = (
            Iteration { variables: &variables, first_term, back: back.state.guard },
            std::mem::replace(&mut m.state, head.clone()),
        );
        let invariants = Invariants::assume(m, self.plan, [cycle.header; 2], iteration, |_| Vec::new())?;
        m.state = end;
        invariants.check(m, self.plan)?;
        frame.check_parts(m, self.plan, born, [&head, &back.state]);
        self.has_failed |= (head.memory, head.last_event) != (back.state.memory, back.state.last_event);
        self.has_failed |= !(must_progress || counts_to_an_end(m, &variables, [head.guard, back.state.guard])?);
        // Let the iteration be the last.
        m.w.lemmas.rule_out(back.state.guard, TRUE);
        Ok(())
    }

    /// Runs an iteration beside one of the target's loop at `index`. Returns the part of the way back that the target's
    /// loop does not take.
    fn in_step(&mut self, walker: &mut Walker, id: CycleId, entry: Edge, index: usize) -> Result<Option<Edge>> {
        let (lead, cycle, m) = (&self.leads[index], &walker.schedule.cycles[id], &mut walker.m);
        let (t, guard, own) = (m.t, entry.state.guard, promises(m, cycle));
        self.followed[index] = t.or(self.followed[index], guard);
        self.has_failed |=
            lead.promises.must_progress && !own.must_progress || lead.promises.is_parallel && !own.is_parallel;
        m.state = entry.state.clone();
        let (mut frame, born) = (Frame::new(m, cycle, self.plan), m.out.allocas.len());
        let blocks: Vec<u16> =
            lead.blocks.iter().copied().filter(|&local| m.w.objects.local(Side::Source, local).is_some()).collect();
        blocks.iter().for_each(|&local| frame.keep_whole(local));
        if self.plan.guesses_invariants {
            frame.promote_stores(m, cycle, &lead.stored)?;
        }
        let mut variables = frame.variables(m, &entry)?;
        let agrees = self.memory_agrees(m, &frame, &blocks, &lead.entry)?;
        self.has_failed |= !agrees;
        let identity = hash_of((Side::Source, cycle.header, lead.id));
        let ties = self.ties(m, cycle.header, lead, &variables)?;
        for (variable, &tie) in variables.iter_mut().zip(&ties) {
            variable.head = match partner(lead, tie) {
                Some(other) => tied_value(t, tie, variable, other.entry, other.head),
                None => frame.any_value(m, self.plan, identity, variable),
            };
        }
        let narrower = |variable: &Variable| {
            let is_tied = |(_, tie): &(_, &Tie)| partner(lead, **tie).is_some_and(|other| other.slot == variable.slot);
            variables.iter().zip(&ties).filter(is_tied).map(|(own, _)| own.scalar.width()).collect()
        };
        let iteration = Iteration {
            variables: &lead.variables,
            first_term: lead.first_term,
            back: lead.back.as_ref().map_or(FALSE, |back| back.guard),
        };
        let invariants = Invariants::assume(m, self.plan, [cycle.header, lead.header], iteration, narrower)?;
        if guard != lead.entry.guard && m.w.lemmas.path_key(guard) == m.w.lemmas.path_key(lead.entry.guard) {
            m.state.take_path_of(&lead.entry);
        }
        (m.state.memory, m.state.last_event, m.state.epoch) = (lead.head.memory, lead.head.last_event, lead.head.epoch);
        m.state.escape(lead.head.escaped.iter().copied());
        for &(local, _) in &frame.locals {
            if blocks.contains(&local) {
                m.state.local_mut(local).memory = lead.head.local(local).memory
            } else {
                frame.clobber(m, local, identity)
            }
        }
        let start = frame.start(m, &variables)?;
        let head = start.state.clone();
        let faults = m.out.undefined.len();
        m.w.choices.loops.push(lead.id as u32);
        // The target may have made two loops, one inside the other, of this one.
        let is_split = lead.is_hollow
            && self.shape.splits
            && super::shapes::hollow_successor(m.f(), walker.schedule, id).is_none();
        let back =
            if is_split { self.in_step(walker, id, start, index + 1)? } else { walker.go_round(self, id, start, 0)? };
        let m = &mut walker.m;
        m.w.choices.loops.pop();
        if self.plan.guesses_invariants {
            learn_from_first_iteration(m, lead, faults)?;
        }
        let Some(other) = &lead.back else { return Ok(back) };
        let together = back.as_ref().map_or(FALSE, |back| {
            t.and(back.state.guard, m.w.lemmas.same_case(back.state.last_event, other.last_event))
        });
        let is_followed = implies(m.w, t.and(head.guard, other.guard), together, self.effort())?;
        self.has_failed |= !is_followed;
        let Some(back) = back else { return Ok(None) };
        let same = t.and(other.guard, m.w.lemmas.same_case(back.state.last_event, other.last_event));
        let is_whole = !m.w.lemmas.may_meet(back.state.guard, t.not(same));
        let edge = Edge { state: back.state.assuming(t, if is_whole { TRUE } else { same }), ..back.clone() };
        for (variable, (.., mut next)) in variables.iter_mut().zip(frame.read(m, &edge)?) {
            if !is_whole {
                next = Lane::from_terms(next.terms().map(|term| m.w.lemmas.pruned(edge.state.guard, term)));
            }
            variable.next = next;
        }
        let untied = variables.iter().zip(&ties).filter(|(_, tie)| **tie == Tie::None).map(|(own, _)| own);
        learn_from_fixed_conditions(m, lead, [head.guard, back.state.guard], untied);
        for (variable, &tie) in variables.iter().zip(&ties) {
            self.check_tie(m, &frame, lead, variable, tie)?;
        }
        frame.check_parts(m, self.plan, born, [&head, &edge.state]);
        invariants.check(m, self.plan)?;
        if !self.plan.is_revised {
            let agrees = self.memory_agrees(m, &frame, &blocks, other)?;
            self.has_failed |= !agrees;
        }
        Ok((!is_whole).then(|| Edge { state: back.state.assuming(t, t.not(same)), ..back }))
    }

    /// Whether the shared memory of `m`, and that of these private locals, allow the target's.
    fn memory_agrees(&self, m: &mut Machine, frame: &Frame, blocks: &[u16], other: &State) -> Result<bool> {
        let shared = if m.state.memory == other.memory {
            [other.memory; 2]
        } else {
            [frame.masked(m, m.state.memory)?, frame.masked(m, other.memory)?]
        };
        let own = blocks.iter().map(|&local| [m.state.local(local).memory, other.local(local).memory]);
        for memories in own.chain([shared]).collect::<Vec<_>>() {
            if !allows_memory(m.w, m.state.guard, &m.state, memories, self.effort())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A run that can no longer be a proof is of use only for revising the plan.
    fn effort(&self) -> Effort {
        if self.plan.is_revised || self.has_failed { Effort::Glance } else { Effort::Full }
    }

    /// A tie for each variable. Those that are left over on both sides likely stand for each other in another form.
    fn ties(&mut self, m: &mut Machine, header: Block, lead: &Lead, variables: &[Variable]) -> Result<Vec<Tie>> {
        let ties = variables.iter().enumerate().map(|(position, own)| self.tie(m, header, lead, own, position));
        let mut ties: Vec<Tie> = ties.collect::<Result<_>>()?;
        for (position, own) in variables.iter().enumerate().filter(|(_, own)| matches!(own.slot.0, Part::Value(_))) {
            if ties[position] != Tie::None || self.plan.ties.contains_key(&(header, lead.header, own.slot)) {
                continue;
            }
            let is_free = |other: &&Variable| {
                ties.iter().all(|&tie| partner(lead, tie).is_none_or(|tied| tied.head != other.head))
            };
            let is_number = |variable: &Variable| !matches!(variable.scalar, Scalar::Float(_) | Scalar::Int(1));
            let free = lead.variables.iter().filter(is_free).find(|other| is_number(own) && is_number(other));
            if let Some(tie) = free.map(|other| Tie::Linear(other.slot, 1))
                && holds_on_entry(m, lead, own, tie)?
            {
                ties[position] = tie;
            }
        }
        Ok(ties)
    }

    /// The tie that the plan has for a variable, or else the likeliest, provided that it holds on entry.
    fn tie(&mut self, m: &mut Machine, header: Block, lead: &Lead, own: &Variable, position: usize) -> Result<Tie> {
        let (t, guard) = (m.t, m.state.guard);
        if let Some(&tie) = self.plan.ties.get(&(header, lead.header, own.slot)) {
            return Ok(if holds_on_entry(m, lead, own, tie)? { tie } else { Tie::None });
        }
        let mut others: Vec<(usize, &Variable)> =
            lead.variables.iter().enumerate().filter(|(_, other)| other.scalar == own.scalar).collect();
        let is_undef = t.is_undef_part(own.entry.bits);
        let is_same = |other: &Variable| {
            if is_undef {
                t.is_undef_part(other.entry.bits)
            } else {
                (other.entry.bits, other.entry.object) == (own.entry.bits, own.entry.object)
            }
        };
        let is_in_place = |index: usize| index == position && !self.plan.merges_variables;
        others.retain(|&(index, other)| {
            is_same(other)
                || is_in_place(index)
                || !is_undef
                    && !t.is_const(own.entry.bits)
                    && m.w.lemmas.signature(other.entry.bits) == m.w.lemmas.signature(own.entry.bits)
                || !is_undef && t.view(own.entry.bits).0 == crate::smt::term::Op::Ite
        });
        others.sort_by_key(|&(index, other)| {
            (!is_in_place(index), !is_same(other), other.entry.poison != own.entry.poison, index.abs_diff(position))
        });
        for (rank, (_, other)) in others.into_iter().enumerate() {
            if allows(m.w, guard, own.entry, other.entry, if rank < 2 { Effort::Guess } else { Effort::Glance })? {
                return Ok(Tie::Same(other.slot));
            }
        }
        Ok(Tie::None)
    }

    /// Revises the plan unless the tie holds after an iteration too, and is the best.
    fn check_tie(&mut self, m: &mut Machine, frame: &Frame, lead: &Lead, own: &Variable, tie: Tie) -> Result<()> {
        let (t, guard, key) = (m.t, m.state.guard, frame.key);
        let is_untried = |plan: &Plan, tie| !plan.has(key, Mark::Tried(lead.header, own.slot, tie));
        let starts_alike = |other: &&Variable| {
            partner(lead, tie).is_some_and(|old| old.head == other.head)
                || t.is_undef_part(own.entry.bits)
                || other.entry.bits == own.entry.bits
        };
        let ends_alike = |other: &&Variable| {
            other.scalar == own.scalar && (other.next.bits, other.next.object) == (own.next.bits, own.next.object)
        };
        let mut better = lead
            .variables
            .iter()
            .filter(starts_alike)
            .find(|other| ends_alike(other) && is_untried(self.plan, Tie::Same(other.slot)))
            .map(|other| Tie::Same(other.slot));
        if let Some(old) = partner(lead, tie) {
            let class = lead
                .variables
                .iter()
                .filter(|other| other.head == old.head && other.slot != old.slot && matches!(tie, Tie::Same(_)));
            let mut options: Vec<(Tie, Lane)> = [(tie, tied_value(t, tie, own, old.entry, old.next))]
                .into_iter()
                .chain(class.map(|other| (Tie::Same(other.slot), other.next)))
                .collect();
            options.sort_by_key(|&(_, next)| {
                (next.bits != own.next.bits, m.w.lemmas.signature(next.bits) != m.w.lemmas.signature(own.next.bits))
            });
            for (option, next) in options {
                if allows(m.w, guard, own.next, next, Effort::Guess)? {
                    // If this is not the one that it was tied to, their class is being split.
                    self.plan.ties.insert((key.1, lead.header, own.slot), option);
                    self.plan.is_revised |= option != tie;
                    return Ok(());
                }
            }
            self.plan.foresee(key, Mark::Tried(lead.header, own.slot, tie));
            better = better.filter(|&better| better != tie);
        } else {
            let is_covered = frame.check_value(m, self.plan, own)?;
            self.has_failed |= !is_covered;
            if own.head != own.entry && (own.next == own.head || own.next.terms()[..4] == own.entry.terms()[..4]) {
                self.plan.revise(key, Mark::Stays(own.slot));
            }
        }
        let step = |variable: &Variable| {
            t.distance(variable.next.bits, variable.head.bits)?
                .to_i64()
                .filter(|&step| step != 0 && !matches!(variable.scalar, Scalar::Float(_)))
        };
        let linear = |other: &Variable| {
            let (own_step, other_step) = (step(own)?, step(other)?);
            (own_step.checked_rem(other_step)? == 0).then(|| Tie::Linear(other.slot, own_step / other_step))
        };
        let mut linear: Vec<Tie> =
            lead.variables.iter().filter_map(linear).filter(|&tie| is_untried(self.plan, tie)).collect();
        linear.sort_by_key(|tie| !matches!(tie, Tie::Linear(_, 1)));
        let is_twin = |other: &&Variable| other.scalar == own.scalar && other.entry.bits == own.entry.bits;
        let twin = lead
            .variables
            .iter()
            .filter(is_twin)
            .map(|other| Tie::Same(other.slot))
            .find(|&tie| is_untried(self.plan, tie));
        let new =
            better.or(linear.first().copied()).or(twin.filter(|_| self.plan.guesses_invariants)).unwrap_or(Tie::None);
        if new != tie {
            self.plan.ties.insert((key.1, lead.header, own.slot), new);
            self.plan.foresee(key, Mark::Tried(lead.header, own.slot, new));
            self.plan.is_revised = true;
            self.plan.has_retied |= matches!(new, Tie::Linear(..));
            self.plan.has_mistied |= matches!(tie, Tie::Same(_));
        }
        Ok(())
    }
}

/// What the first iteration is certain to do, the target may do before the loop. So the source's faults from the position
/// `faults` on are taken again for the first iteration, as far as they then speak only of what was there before it.
fn learn_from_first_iteration(m: &mut Machine, lead: &Lead, faults: usize) -> Result<()> {
    let (t, is_old) = (m.t, |term: Term| term.index() < lead.first_term);
    let starts = lead.variables.iter().flat_map(|own| own.head.terms().into_iter().zip(own.entry.terms()));
    let starts: Substitution = starts.filter(|&(head, _)| !is_old(head) && t.symbol(head).is_some()).collect();
    let mut guards = Substitution::default();
    for fault in &m.out.undefined[faults..] {
        for condition in members(t, fault.condition).into_iter().filter(|&member| is_old(member) && member != TRUE) {
            let guard = *guards.entry(fault.guard).or_insert_with(|| {
                let first = t.replace_from(fault.guard, lead.first_term, &starts);
                let new = t.cone(&[first], |term| !is_old(term));
                if new.iter().any(|&term| t.symbol(term).is_some()) { FALSE } else { first }
            });
            if guard != FALSE && guard != fault.guard {
                m.w.lemmas.rule_out(guard, condition);
            }
        }
    }
    m.w.pay(guards.len() as u64 * 16)
}

/// If going round takes a condition from before the loop, and that fails, the variables are as they started.
fn learn_from_fixed_conditions<'v>(
    m: &mut Machine,
    lead: &Lead,
    [head, back]: [Term; 2],
    variables: impl Iterator<Item = &'v Variable>,
) {
    let t = m.t;
    let mut variables = variables.filter(|own| own.head != own.entry && own.entry.draws == FALSE).peekable();
    let conditions = if variables.peek().is_some() { t.conjuncts(back, true) } else { return };
    let fixed = conditions.into_iter().filter(|(term, _)| term.index() < lead.first_term);
    let stuck = t.and_not(head, t.all(fixed.map(|(term, holds)| t.not_if(!holds, term))));
    if m.w.lemmas.may_meet(stuck, TRUE) {
        for Variable { head, entry, .. } in variables {
            let moved =
                [t.ne(head.bits, entry.bits), t.ne(head.object, entry.object), t.xor(head.poison, entry.poison)];
            m.w.lemmas.rule_out(stuck, t.any(moved));
        }
    }
}

fn holds_on_entry(m: &mut Machine, lead: &Lead, own: &Variable, tie: Tie) -> Result<bool> {
    let (t, guard) = (m.t, m.state.guard);
    let Some(other) = partner(lead, tie).filter(|other| other.scalar == own.scalar || matches!(tie, Tie::Linear(..)))
    else {
        return Ok(false);
    };
    // The distance between the two must be one number, and not undef.
    let at_zero = tied_value(t, tie, own, other.entry, Lane::new(t.zero(other.scalar.width()), FALSE));
    let is_steady = matches!(tie, Tie::Same(_))
        || other.head.draws == FALSE
        || m.w.lemmas.never(guard, t.varies(at_zero.bits), Effort::Guess)?;
    Ok(is_steady && allows(m.w, guard, own.entry, tied_value(t, tie, own, other.entry, other.entry), Effort::Guess)?)
}

pub fn partner(lead: &Lead, tie: Tie) -> Option<&Variable> {
    let (Tie::Same(slot) | Tie::Linear(slot, _)) = tie else { return None };
    lead.variables.iter().find(|variable| variable.slot == slot)
}
