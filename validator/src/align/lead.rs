//! One arbitrary iteration of each loop of the target.

use std::rc::Rc;

use rir_ir::{Block, Inst, Op, Value};

use super::judge::allows;
use super::plan::{Mark, Plan, Writes};
use super::variables::{Frame, Part, Variable, is_fixed};
use crate::semantics::memory::access::peek;
use crate::semantics::{
    Change, Clobber, Cycle, CycleId, Detail, Edge, LoopPromises, Looping, Machine, Place, Reach, Result, Side, State,
    TagId, Walker, may_be_event,
};
use crate::smt::Effort;
use crate::smt::term::{FALSE, Substitution, Term, hash_of};

/// How many values that flow into a phi are searched for a load or a store.
const MAX_WEB: usize = 32;

/// A loop of the target, as the source must follow it.
pub struct Lead {
    pub header: Block,
    pub id: u64,
    pub promises: LoopPromises,
    pub entry: State,
    pub head: State,
    pub back: Option<State>,
    pub variables: Vec<Variable>,
    /// The private locals that are taken as blocks of memory.
    pub blocks: Vec<u16>,
    /// The places in shared memory that an iteration stores to.
    pub stored: Vec<Place>,
    /// The terms from this one on may differ between iterations.
    pub first_term: usize,
    /// Whether its header only leads on into a loop inside it.
    pub is_hollow: bool,
}

pub struct Leader<'p> {
    pub plan: &'p mut Plan,
    pub loops: Vec<Lead>,
    /// Whether some variables were merged, so that the source must see how they part.
    pub has_merged: bool,
    pub has_failed: bool,
}

/// What the branches back to the header of a loop promise.
pub fn promises(m: &Machine, cycle: &Cycle) -> LoopPromises {
    let f = m.f();
    m.subject.loop_promises(
        f.predecessors(cycle.header).filter(|&block| cycle.contains(block)).map(|block| f.terminator(block)),
    )
}

impl Looping for Leader<'_> {
    fn run(&mut self, walker: &mut Walker, id: CycleId, entry: Edge) -> Result<()> {
        if self.plan.has((Side::Target, walker.schedule.cycles[id].header), Mark::RunsOnce) {
            let back = walker.go_round(self, id, entry, 0)?;
            self.has_failed |= back.is_some();
            return Ok(());
        }
        let (schedule, m) = (walker.schedule, &mut walker.m);
        let (t, cycle) = (m.t, &schedule.cycles[id]);
        m.state = entry.state.clone();
        let (frame, identity, born) =
            (Frame::new(m, cycle, self.plan), hash_of((Side::Target, cycle.header)), m.out.allocas.len());
        let mut variables = frame.variables(m, &entry)?;
        let first_term = t.count();
        let classes = self.classes(cycle.header, &variables);
        for (index, &class) in classes.iter().enumerate() {
            variables[index].head = if class == index {
                frame.any_value(m, self.plan, identity, &variables[index])
            } else {
                variables[class].head
            };
        }
        frame.keep_pace(t, self.plan, &mut variables);
        self.forget_iterations(m, cycle, &frame, identity);
        let mirrors = self.mirror_memory(m, cycle, &entry.state, &mut variables)?;
        for mirrored in (0..variables.len()).filter(|&index| mirrors[index].is_some()) {
            let (class, head) = (classes[mirrored], variables[mirrored].head);
            let twins = variables.iter_mut().zip(&classes).zip(&mirrors);
            twins
                .filter(|((_, own), mirror)| **own == class && mirror.is_none())
                .for_each(|((twin, _), _)| twin.head = head);
        }
        let start = frame.start(m, &variables)?;
        let (head, position) = (start.state.clone(), self.loops.len());
        let blocks = frame.locals.iter().filter(|&&(_, has_cells)| !has_cells).map(|&(local, _)| local).collect();
        let (promises, is_hollow) =
            (promises(m, cycle), super::shapes::hollow_successor(m.f(), schedule, id).is_some());
        self.loops.push(Lead {
            header: cycle.header,
            id: identity,
            promises,
            entry: entry.state,
            head: head.clone(),
            back: None,
            variables: Vec::new(),
            blocks,
            stored: Vec::new(),
            first_term,
            is_hollow,
        });
        m.w.choices.loops.push(identity as u32);
        let back = walker.go_round(self, id, start, 0)?;
        let m = &mut walker.m;
        m.w.choices.loops.pop();
        if let Some(back) = back {
            for (variable, (.., next)) in variables.iter_mut().zip(frame.read(m, &back)?) {
                variable.next = next;
            }
            self.split_classes(cycle.header, &variables, &classes);
            for (index, variable) in
                variables.iter().enumerate().filter(|&(index, _)| classes[index] == index || mirrors[index].is_some())
            {
                if let Some(access) = mirrors[index] {
                    let held = peek(m, access)?[0];
                    if !allows(m.w, back.state.guard, held, variable.next, Effort::Guess)? {
                        self.plan.revise(frame.key, Mark::Unlike(variable.slot, access));
                    }
                    continue;
                }
                self.has_failed |= !frame.check_value(m, self.plan, variable)?;
                let start = Substitution::from_iter([(variable.head.bits, variable.entry.bits)]);
                let comes_back = self.plan.guesses_invariants
                    && t.is_const(variable.entry.bits)
                    && t.replace_from(variable.next.bits, first_term, &start) == variable.entry.bits;
                if (variable.next == variable.head || comes_back) && variable.head != variable.entry {
                    self.plan.revise(frame.key, Mark::Stays(variable.slot));
                }
            }
            self.has_failed |= !frame.check_pace(t, self.plan, &variables);
            frame.check_parts(m, self.plan, born, [&head, &back.state]);
            self.loops[position].stored = self.check_effects(m, &frame, [&head, &back.state]);
            self.loops[position].back = Some(back.state);
        } else if self.plan.guesses_invariants && !self.plan.is_revised {
            self.plan.revise(frame.key, Mark::RunsOnce);
        }
        self.loops[position].variables = variables;
        Ok(())
    }
}

impl Leader<'_> {
    /// For each variable, the first that it is taken to be equal to.
    fn classes(&mut self, header: Block, variables: &[Variable]) -> Vec<usize> {
        let key =
            |variable: &Variable| (variable.scalar, variable.entry, self.plan.colours.get(&(header, variable.slot)));
        let class = |(index, own): (usize, &Variable)| {
            variables.iter().position(|other| self.plan.merges_variables && key(other) == key(own)).unwrap_or(index)
        };
        let classes: Vec<usize> = variables.iter().enumerate().map(class).collect();
        self.has_merged |= classes.iter().enumerate().any(|(index, &class)| index != class);
        classes
    }

    /// Passes keep in a phi what a loop would load again. Such a variable is taken to be what memory holds, and for each
    /// this returns the load or store that says where.
    fn mirror_memory(
        &mut self,
        m: &mut Machine,
        cycle: &Cycle,
        entry: &State,
        variables: &mut [Variable],
    ) -> Result<Vec<Option<Inst>>> {
        let (f, mut found) = (m.f(), vec![None; variables.len()]);
        for (variable, mirror) in variables.iter_mut().zip(&mut found).filter(|_| self.plan.guesses_invariants) {
            let (Part::Value(phi), 0) = variable.slot else { continue };
            let (mut web, mut next) = (vec![Value::Inst(phi)], 0);
            while let Some(&value) = web.get(next).filter(|_| next < MAX_WEB) {
                let incoming =
                    value.as_inst().filter(|&inst| f.op(inst) == Op::Phi).into_iter().flat_map(|inst| f.operands(inst));
                web.extend(incoming.copied().filter(|value| !web.contains(value)).collect::<Vec<_>>());
                next += 1;
            }
            let insts = || web.iter().filter_map(|value| value.as_inst());
            let loads =
                insts().filter(|&inst| matches!(f.op(inst), Op::Load(_))).map(|load| (load, f.operand(load, 0)));
            let stores = insts()
                .flat_map(|inst| f.users(inst))
                .filter(|&user| matches!(f.op(user), Op::Store(_)) && web.contains(&f.operand(user, 0)))
                .map(|store| (store, f.operand(store, 1)));
            for (access, pointer) in loads.chain(stores) {
                let is_known =
                    is_fixed(f, cycle, pointer) && (pointer.as_inst().is_none() || m.values.contains_key(&pointer));
                if mirror.is_some()
                    || !is_known
                    || m.ctx().member_count(f.ty(phi)).is_some()
                    || self.plan.has((m.side, cycle.header), Mark::Unlike(variable.slot, access))
                {
                    continue;
                }
                let head = std::mem::replace(&mut m.state, entry.clone());
                let held = peek(m, access)?[0];
                m.state = head;
                if allows(m.w, entry.guard, held, variable.entry, Effort::Glance)? {
                    (variable.head, *mirror) = (peek(m, access)?[0], Some(access));
                }
            }
        }
        Ok(found)
    }

    /// Gives a new colour to the variables that part from the first of their class.
    fn split_classes(&mut self, header: Block, variables: &[Variable], classes: &[usize]) {
        for (variable, &class) in
            variables.iter().zip(classes).filter(|&(variable, &class)| variable.next != variables[class].next)
        {
            let first =
                variables.iter().zip(classes).position(|(other, &own)| own == class && other.next == variable.next);
            let colour = self.plan.colours.entry((header, variable.slot)).or_default();
            *colour = hash_of((*colour, first));
            self.plan.is_revised = true;
        }
    }

    /// Makes unknown all that earlier iterations may have changed, other than the variables.
    fn forget_iterations(&mut self, m: &mut Machine, cycle: &Cycle, frame: &Frame, id: u64) {
        let (ctx, f) = (m.ctx(), m.f());
        let has_events = cycle.insts(f).any(|inst| may_be_event(ctx, f, inst));
        let writes = self.plan.writes.entry(cycle.header).or_default();
        if m.w.detail() == Detail::Coarse
            && (has_events || cycle.insts(f).any(|inst| matches!(f.op(inst), Op::Store(_))))
        {
            let (non_locals, locals) = writes.entry(TagId::NONE).or_default();
            *non_locals = true;
            locals.extend(&frame.public);
        }
        let reach = |(&tag, (non_locals, numbers)): (&TagId, &(bool, std::collections::BTreeSet<u16>))| {
            (
                Reach { non_locals: *non_locals, objects: numbers.iter().map(|&number| m.w.number(number)).collect() },
                tag,
            )
        };
        let writes: Vec<(Reach, TagId)> = writes.iter().map(reach).collect();
        if has_events {
            self.plan.foresee(frame.key, Mark::Frees);
        }
        let escaping: Vec<u16> = self
            .plan
            .marks(frame.key)
            .iter()
            .filter_map(|mark| if let Mark::Escapes(local) = mark { Some(*local) } else { None })
            .collect();
        m.w.note_escape(&escaping);
        m.state.escape(escaping);
        if !writes.is_empty() {
            let clobber =
                Clobber { id, writes, locals: m.state.escaped.clone(), keeps_bytes: false, is_doubtful: false };
            m.state.memory = m.w.memory.after(m.state.memory, Change::Clobber(Rc::new(clobber)));
        }
        if self.plan.has(frame.key, Mark::Frees) {
            m.state.epoch = m.w.later_epoch(m.state.epoch);
        }
        m.state.last_event = m.t.int(64, id);
        frame.locals.iter().for_each(|&(local, _)| frame.clobber(m, local, id));
    }

    /// Revises the plan if an iteration does more to shared memory than was allowed for. Returns where it stores.
    fn check_effects(&mut self, m: &mut Machine, frame: &Frame, [head, back]: [&State; 2]) -> Vec<Place> {
        if head.epoch != back.epoch {
            self.plan.revise(frame.key, Mark::Frees);
        }
        for &local in back.escaped.iter().filter(|local| !head.escaped.contains(local) && frame.public.contains(local))
        {
            self.plan.revise(frame.key, Mark::Escapes(local));
        }
        let (mut written, mut stored) = (Vec::<(bool, Term, TagId)>::new(), Vec::new());
        for change in m.w.memory.changes_apart([head.memory, back.memory], usize::MAX).into_iter().flatten() {
            match change {
                Change::Store(write) => {
                    written.push((false, write.at.object, write.tag));
                    stored.push(write.at);
                }
                Change::Fill { at, .. } | Change::Copy { at, .. } => written.push((false, at.object, TagId::NONE)),
                // What is dead between iterations holds nothing.
                Change::Forget(object)
                    if m.w.is_dead(m.side, back, object) != FALSE
                        && m.w.is_dead(m.side, head, object) == crate::smt::term::TRUE => {}
                Change::Forget(object) | Change::Free(object) => written.push((false, object, TagId::NONE)),
                Change::Clobber(clobber) => {
                    for (reach, tag) in &clobber.writes {
                        written.extend(
                            reach
                                .objects
                                .iter()
                                .map(|&object| (false, object, *tag))
                                .chain(reach.non_locals.then_some((true, m.w.number(0), *tag))),
                        );
                    }
                }
                Change::Merge { .. } => {}
            }
        }
        let writes: &mut Writes = self.plan.writes.entry(frame.key.1).or_default();
        for (anywhere, object, tag) in written {
            let targets = m.w.targets(object);
            let is_old = |number: &u16| !crate::semantics::is_local((*number).into()) || frame.public.contains(number);
            let numbers: Vec<u16> = if targets.is_within(|_| true) {
                targets.numbers.iter().chain(&targets.hidden).copied().collect()
            } else {
                frame.public.clone()
            };
            // What an earlier iteration allocated is like any object from outside.
            let anywhere = anywhere || targets.is_open || !numbers.iter().all(is_old);
            let covers = |number: Option<u16>, tag| {
                writes.get(&tag).is_some_and(|(non_locals, known)| {
                    number.is_some_and(|number| known.contains(&number))
                        || *non_locals && number.is_none_or(|number| !crate::semantics::is_local(number.into()))
                })
            };
            let needed = numbers
                .into_iter()
                .filter(|number| *number != 0 && is_old(number))
                .map(Some)
                .chain(anywhere.then_some(None));
            for number in
                needed.filter(|&number| !covers(number, tag) && !covers(number, TagId::NONE)).collect::<Vec<_>>()
            {
                let (non_locals, known) = writes.entry(tag).or_default();
                *non_locals |= number.is_none();
                known.extend(number);
                self.plan.is_revised = true;
            }
        }
        stored
    }
}
