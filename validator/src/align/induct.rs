//! The loops of the source, each run in step with one of the target.
//!
//! If the two agree on entering, and one arbitrary iteration keeps them in step, they agree for any number. Both are
//! proved on the spot, since the facts that come later rest on them.

use super::invariants::{Invariants, Iteration, counts_to_an_end};
use super::judge::{allows_memory, implies};
use super::lead::{Lead, promises};
use super::plan::{Mark, Plan, Tie};
use super::shapes::{Shape, Treatment};
use super::ties::{partner, tied_value};
use super::variables::{Frame, Variable};
use super::{counters, history, idioms};
use crate::semantics::{CycleId, Edge, Lane, Looping, Machine, Result, Side, State, Walker};
use crate::smt::term::{FALSE, Substitution, TRUE, Term, hash_of};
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
        let treatment = self.shape.treatment(walker.schedule.cycles[cycle].header);
        if self.plan.guesses_invariants {
            counters::learn_of_bound(&mut walker.m, walker.schedule, cycle, &entry)?;
        }
        match treatment {
            Treatment::Strided => self.in_turn(walker, cycle, entry),
            Treatment::Summarised => {
                let idiom = idioms::find(walker.m.subject, walker.schedule, cycle);
                walker.m.at.summarised = idiom.map(|it| it.summarise(&mut walker.m, &mut entry)).transpose()?.flatten();
                let result = self.side_by_side(walker, cycle, entry, treatment);
                walker.m.at.summarised = None;
                result
            }
            _ => self.side_by_side(walker, cycle, entry, treatment),
        }
    }
}

impl Inductor<'_> {
    /// Runs beside the loop that the target enters on the same path, or beside each of several.
    fn side_by_side(
        &mut self,
        walker: &mut Walker,
        cycle: CycleId,
        mut entry: Edge,
        treatment: Treatment,
    ) -> Result<()> {
        let t = walker.m.t;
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
            self.unaccompanied(walker, cycle, rest, first + 1)?;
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

    /// Runs beside one loop of the target after another, as when that has a vector loop and then one for the remainder.
    fn in_turn(&mut self, walker: &mut Walker, cycle: CycleId, mut edge: Edge) -> Result<()> {
        let t = walker.m.t;
        for (index, lead) in self.leads.iter().enumerate() {
            let w = &mut *walker.m.w;
            let [(_, condition)] = w.counterparts(&edge.state, [(index, &lead.entry)].into_iter())?[..] else {
                continue;
            };
            if implies(w, edge.state.guard, FALSE, Effort::Guess)? {
                return Ok(());
            }
            let mut left = Vec::new();
            if !implies(w, edge.state.guard, condition, Effort::Guess)? {
                left.push(Edge { state: edge.state.assuming(t, t.not(condition)), ..edge.clone() });
            }
            edge.state.assume(t, condition);
            // The two sides come here by other tests, and facts are found more easily under the target's.
            if implies(w, lead.entry.guard, edge.state.guard, Effort::Guess)? {
                edge.state.take_path_of(&lead.entry);
            }
            left.extend(self.in_step(walker, cycle, edge, index)?);
            let Some(rest) = Edge::merge(walker.m.w, left) else { return Ok(()) };
            edge = rest;
        }
        if implies(walker.m.w, edge.state.guard, FALSE, self.effort())? {
            return Ok(());
        }
        self.unaccompanied(walker, cycle, edge, 1)
    }

    /// The paths on which the target has no loop.
    fn unaccompanied(&mut self, walker: &mut Walker, cycle: CycleId, entry: Edge, iteration: u32) -> Result<()> {
        let key = (Side::Source, walker.schedule.cycles[cycle].header);
        if self.plan.has(key, Mark::Repeats) {
            self.alone(walker, cycle, entry)?;
        } else if let Some(back) = walker.go_round(self, cycle, entry, iteration)?
            && !implies(walker.m.w, back.state.guard, FALSE, Effort::Guess)?
        {
            // It was taken for a loop that never goes round, as one copy of an unswitched loop often is.
            self.plan.revise(key, Mark::Repeats);
        }
        Ok(())
    }

    /// A loop that the target does not have. It must come to an end and leave no trace but its variables.
    fn alone(&mut self, walker: &mut Walker, id: CycleId, entry: Edge) -> Result<()> {
        let (cycle, m) = (&walker.schedule.cycles[id], &mut walker.m);
        m.state = entry.state.clone();
        let (frame, identity, born) = (
            Frame::new(m, cycle, self.plan),
            hash_of((Side::Source, cycle.header, entry.state.guard, m.at.iteration)),
            m.out.allocas.len(),
        );
        let (mut variables, must_progress) = (frame.variables(m, &entry)?, promises(m, cycle).must_progress);
        let first_term = m.t.count();
        variables.iter_mut().for_each(|variable| variable.head = frame.any_value(m, self.plan, identity, variable));
        frame.keep_pace(m.t, self.plan, &mut variables);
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
        self.has_failed |= !frame.check_pace(m.t, self.plan, &variables);
        // The iteration has run without them, but they still say what the loop leaves.
        let (iteration, end) = (
            Iteration { variables: &variables, first_term, back: back.state.guard, has_strides: false },
            std::mem::replace(&mut m.state, head.clone()),
        );
        if self.plan.guesses_invariants {
            history::learn(m, &iteration, identity);
        }
        let invariants = Invariants::assume(m, self.plan, [cycle.header; 2], &iteration, |_| Vec::new())?;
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
            let tied = tied_value(t, lead, tie, variable, |other| other.head);
            variable.head = tied.unwrap_or_else(|| frame.any_value(m, self.plan, identity, variable));
        }
        let narrower = |variable: &Variable| {
            let is_tied = |(_, tie): &(_, &Tie)| partner(lead, **tie).is_some_and(|other| other.slot == variable.slot);
            variables.iter().zip(&ties).filter(is_tied).map(|(own, _)| own.scalar.width()).collect()
        };
        let iteration = Iteration {
            variables: &lead.variables,
            first_term: lead.first_term,
            back: lead.back.as_ref().map_or(FALSE, |back| back.guard),
            has_strides: self.shape.has_strides(),
        };
        if self.plan.guesses_invariants {
            history::learn(m, &iteration, lead.id);
        }
        let invariants = Invariants::assume(m, self.plan, [cycle.header, lead.header], &iteration, narrower)?;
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
        let back = if is_split {
            self.in_step(walker, id, start, index + 1)?
        } else {
            self.stride(walker, id, start, self.shape.stride(lead.header))?
        };
        let m = &mut walker.m;
        m.w.choices.loops.pop();
        if self.plan.guesses_invariants {
            learn_from_first_iteration(m, lead, faults)?;
        }
        let Some(other) = &lead.back else { return Ok(back) };
        if let Some(back) = back.as_ref().filter(|_| self.plan.guesses_invariants && !is_split) {
            // What only the source counts or tests has a history too.
            let mut all = lead.variables.clone();
            for ((variable, (.., next)), &tie) in variables.iter().zip(frame.read(m, back)?).zip(&ties) {
                all.extend((tie == Tie::None).then_some(Variable { next, ..*variable }));
            }
            m.state = head.clone();
            history::learn(m, &Iteration { variables: &all, back: back.state.guard, ..iteration }, lead.id);
        }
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

    /// Runs so many iterations, and returns the way back from the last.
    fn stride(&mut self, walker: &mut Walker, id: CycleId, mut edge: Edge, count: u32) -> Result<Option<Edge>> {
        if count == 1 {
            return walker.go_round(self, id, edge, 0);
        }
        for rest in (0..count).rev() {
            walker.m.at.rest_of_stride = Some(rest);
            let back = walker.go_round(self, id, edge, rest)?;
            walker.m.at.rest_of_stride = None;
            let Some(back) = back else { return Ok(None) };
            edge = back;
        }
        Ok(Some(edge))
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
