//! The variables of a loop: all that one iteration hands to the next, other than shared memory.

use std::cmp::Reverse;
use std::rc::Rc;

use rir_ir::{Align, Function, Inst, Op, Type, Value};

use super::plan::{LoopKey, Mark, Plan};
use crate::semantics::memory::access::{Site, accessed, peek, read_value, write_value};
use crate::semantics::{
    Change, Clobber, Cycle, Edge, Input, Lane, Machine, MemoryId, Place, Reach, Result, Scalar, State, TagId, Val,
};
use crate::smt::term::{FALSE, Term, Terms, hash_of};

/// A part of the state that a loop may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// A phi of the block where the loop is cut, or another value that is live there.
    Value(Inst),
    /// The contents of a private local; as a variable, the scalar or vector at an offset.
    Contents(u16),
    Cell(u16, u64, Type),
    /// The shared memory that this store writes in every iteration, if the target keeps that in a register.
    Stored(Inst),
    Alive(u16),
    Scope(u32),
}

/// One lane of a part.
pub type Slot = (Part, usize);

#[derive(Clone, Copy)]
pub struct Variable {
    pub slot: Slot,
    pub scalar: Scalar,
    /// On entering the loop, at the start of an arbitrary iteration, and at the start of the one after that.
    pub entry: Lane,
    pub head: Lane,
    pub next: Lane,
}

/// What an iteration adds to a variable, if that is a constant.
pub fn step(t: &Terms, variable: &Variable) -> Option<i64> {
    t.distance(variable.next.bits, variable.head.bits)?.to_i64()
}

/// The parts of the state that one side's loop changes.
pub struct Frame {
    pub key: LoopKey,
    phis: Vec<Inst>,
    parts: Vec<Part>,
    /// The private locals whose contents change, and whether each is accessed only as its cells.
    pub locals: Vec<(u16, bool)>,
    /// The locals that a pointer which roams may be to.
    pub public: Vec<u16>,
    /// The private locals whose address other private locals may hold.
    pointed_at: Vec<u16>,
}

/// Whether a value is the same in every iteration, because it is made outside the loop.
pub fn is_fixed(f: &Function, cycle: &Cycle, value: Value) -> bool {
    value.as_inst().is_none_or(|inst| !cycle.contains(f.block_of(inst)))
}

impl Frame {
    /// `m` is at the entry of the loop.
    pub fn new(m: &Machine, cycle: &Cycle, plan: &mut Plan) -> Self {
        let (f, key) = (m.f(), (m.side, cycle.header));
        let is_private = |local: u16| m.w.objects.is_private(m.side, local);
        for &(local, alloca) in
            m.out.allocas.iter().filter(|&&(local, _)| is_private(local) && m.state.local(local).alive != FALSE)
        {
            if m.pair.surveys.of(m.side, alloca).writers.iter().any(|&writer| cycle.contains(f.block_of(writer))) {
                plan.foresee(key, Mark::Changes(Part::Contents(local)));
            }
        }
        let phis: Vec<Inst> = f.phis(cycle.cut).collect();
        let live = cycle.live.iter().filter(|&&inst| m.state.carried(inst).is_some());
        let mut frame = Self {
            key,
            parts: phis.iter().chain(live).map(|&inst| Part::Value(inst)).collect(),
            phis,
            locals: Vec::new(),
            public: Vec::new(),
            pointed_at: (m.out.allocas.iter())
                .filter(|&&(local, alloca)| is_private(local) && m.pair.surveys.of(m.side, alloca).is_stored)
                .map(|&(local, _)| local)
                .collect(),
        };
        for mark in plan.marks(key) {
            match *mark {
                Mark::Changes(Part::Contents(local))
                    if let Some(&(_, alloca)) = m.out.allocas.iter().find(|&&(own, _)| own == local) =>
                {
                    let cells = m.pair.surveys.of(m.side, alloca).cells.as_ref();
                    frame.locals.push((local, cells.is_some()));
                    frame.parts.extend(cells.into_iter().flatten().map(|&(offset, ty)| Part::Cell(local, offset, ty)));
                }
                Mark::Changes(part @ (Part::Alive(_) | Part::Scope(_))) => frame.parts.push(part),
                _ => {}
            }
        }
        frame.public = m.w.objects.locals_of(m.side).into_iter().filter(|&local| !is_private(local)).collect();
        frame
    }

    /// Takes a local as a block of memory, as the other side does.
    pub fn keep_whole(&mut self, local: u16) {
        self.parts.retain(|part| !matches!(part, Part::Cell(own, ..) if *own == local));
        self.locals.retain(|&(own, _)| own != local);
        self.locals.push((local, false));
    }

    /// Makes a variable of each place that the loop stores to through a fixed pointer, other than those in `kept`.
    pub fn promote_stores(&mut self, m: &mut Machine, cycle: &Cycle, kept: &[Place]) -> Result<()> {
        let (f, mut places) = (m.f(), kept.to_vec());
        for store in cycle.insts(f).filter(|&inst| {
            matches!(f.op(inst), Op::Store(access) if access.is_simple()) && is_fixed(f, cycle, f.operand(inst, 1))
        }) {
            let place = accessed(m, store)?.0.place(m);
            if !places.contains(&place) && m.w.is_local_that(m.side, place.object, |local| local.is_private) == FALSE {
                places.push(place);
                self.parts.push(Part::Stored(store));
            }
        }
        Ok(())
    }

    /// A shared memory with zeros in the places that are variables.
    pub fn masked(&self, m: &mut Machine, memory: MemoryId) -> Result<MemoryId> {
        let own = std::mem::replace(&mut m.state.memory, memory);
        for &part in &self.parts {
            let Part::Stored(store) = part else { continue };
            let (site, ty) = accessed(m, store)?;
            let zeros: Val = m.layout().scalars(ty)?.into_iter().map(|scalar| m.w.zero(scalar)).collect();
            write_value(m, site, ty, &zeros)?;
        }
        Ok(std::mem::replace(&mut m.state.memory, own))
    }

    fn site(m: &Machine, local: u16, offset: u64) -> Site {
        let width = m.w.objects.local(m.side, local).map_or(64, |local| m.t.width(local.size));
        Site::untagged(m.w.pointer(m.w.number(local), m.t.int(width, offset)), 0, Align::ONE)
    }

    /// The variables as they are on an edge into the cut. Leaves `m` in its state.
    pub fn read(&self, m: &mut Machine, edge: &Edge) -> Result<Vec<(Slot, Scalar, Lane)>> {
        m.state = edge.state.clone();
        let mut found = Vec::new();
        for &part in &self.parts {
            let plain = |bits: Term| {
                ([Scalar::Int(m.t.width(bits))].into_iter().collect(), Val::from_iter([Lane::new(bits, FALSE)]))
            };
            let (types, lanes) = match part {
                Part::Value(inst) => {
                    let lanes =
                        self.phis.iter().position(|&phi| phi == inst).map(|position| edge.values[position].clone());
                    (m.layout().scalars(m.f().ty(inst))?, lanes.map_or_else(|| m.unobserved(Value::Inst(inst)), Ok)?)
                }
                Part::Cell(local, offset, ty) => {
                    (m.layout().scalars(ty)?, read_value(m, Self::site(m, local, offset), ty)?)
                }
                Part::Stored(store) => (m.layout().scalars(m.type_of(m.f().operand(store, 0)))?, peek(m, store)?),
                Part::Alive(local) => plain(m.state.local(local).alive),
                Part::Scope(scope) => plain(m.state.scope(m.t, scope)),
                Part::Contents(_) => unreachable!("contents are cells or a block"),
            };
            found.extend(
                types.into_iter().zip(lanes).enumerate().map(|(index, (scalar, lane))| ((part, index), scalar, lane)),
            );
        }
        Ok(found)
    }

    pub fn variables(&self, m: &mut Machine, entry: &Edge) -> Result<Vec<Variable>> {
        Ok(self
            .read(m, entry)?
            .into_iter()
            .map(|(slot, scalar, entry)| Variable { slot, scalar, entry, head: entry, next: entry })
            .collect())
    }

    /// Forgets what a local holds.
    pub fn clobber(&self, m: &mut Machine, local: u16, id: u64) {
        let writes = vec![(Reach { non_locals: false, objects: vec![m.w.number(local)] }, TagId::NONE)];
        let locals = [&self.public[..], &self.pointed_at].concat();
        let clobber = Clobber { id: hash_of((id, local)), writes, locals, keeps_bytes: false, is_doubtful: false };
        m.state.local_mut(local).memory =
            m.w.memory.after(m.state.local(local).memory, Change::Clobber(Rc::new(clobber)));
    }

    /// The edge that starts an iteration from the state of `m`, with each variable at its `head`.
    pub fn start(&self, m: &mut Machine, variables: &[Variable]) -> Result<Edge> {
        let mut values = vec![Val::new(); self.phis.len()];
        for group in variables.chunk_by(|a, b| a.slot.0 == b.slot.0) {
            let lanes: Val = group.iter().map(|variable| variable.head).collect();
            match group[0].slot.0 {
                Part::Value(inst) if let Some(position) = self.phis.iter().position(|&phi| phi == inst) => {
                    values[position] = lanes
                }
                Part::Value(inst) => m.state.carry(inst, lanes),
                Part::Cell(local, offset, ty) => write_value(m, Self::site(m, local, offset), ty, &lanes)?,
                Part::Stored(store) => {
                    let (site, ty) = accessed(m, store)?;
                    write_value(m, site, ty, &lanes)?;
                }
                Part::Alive(local) => m.state.local_mut(local).alive = lanes[0].bits,
                Part::Scope(scope) => m.state.set_scope(scope, lanes[0].bits),
                Part::Contents(_) => unreachable!("contents are cells or a block"),
            }
        }
        Ok(Edge { state: m.state.clone(), values })
    }

    /// Any value that the plan allows a variable at the start of an iteration.
    pub fn any_value(&self, m: &mut Machine, plan: &Plan, id: u64, variable: &Variable) -> Lane {
        let Variable { slot, scalar, entry, .. } = *variable;
        if plan.has(self.key, Mark::Stays(slot)) && !plan.has(self.key, Mark::Moves(slot)) {
            return entry;
        }
        let may_be_undef = entry.draws != FALSE || plan.has(self.key, Mark::Varies(slot));
        let input = Input { label: "variable", id: (id, slot), args: &[], may_be_undef };
        match scalar {
            _ if matches!(slot.0, Part::Alive(_) | Part::Scope(_)) => {
                Lane::new(m.w.unknown(input, scalar, None).bits, FALSE)
            }
            Scalar::Ptr { width, .. } if !self.roams(m, plan, variable) => {
                let offset = m.w.unknown_bits(input, scalar.domain(), width);
                Lane { object: entry.object, via: entry.via, draws: m.t.or(offset.draws, entry.draws), ..offset }
            }
            _ => m.w.unknown(input, scalar, Some(&self.public)),
        }
    }

    /// Gives each counter that keeps pace with another its value in terms of that one.
    pub fn keep_pace(&self, t: &Terms, plan: &Plan, variables: &mut [Variable]) {
        for (own, base, factor) in self.paces(plan, variables) {
            let (Variable { entry, head, scalar, .. }, base) = (variables[own], variables[base]);
            let [now, start] = [base.head, base.entry].map(|lane| t.trunc(lane.bits, scalar.width()));
            let moved = t.mul(t.sub(now, start), t.signed_int(scalar.width(), factor));
            variables[own].head = Lane { bits: t.add(entry.bits, moved), draws: t.or(entry.draws, head.draws), ..head };
        }
    }

    /// The positions of a counter and of the one that it keeps pace with, and the factor.
    fn paces(&self, plan: &Plan, variables: &[Variable]) -> Vec<(usize, usize, i64)> {
        let position = |slot| variables.iter().position(|variable| variable.slot == slot);
        let pace = |mark: &Mark| match *mark {
            Mark::KeepsPace(own, base, factor) => Some((position(own)?, position(base)?, factor)),
            _ => None,
        };
        plan.marks(self.key).iter().filter_map(pace).collect()
    }

    /// Revises the plan if counters turn out to keep pace. Returns whether those that were taken to do.
    pub fn check_pace(&self, t: &Terms, plan: &mut Plan, variables: &[Variable]) -> bool {
        let step = |variable: &Variable| step(t, variable).filter(|&step| step != 0);
        // Of a counter that starts undef, it cannot be told how far it has come.
        let can_lead = |base: &Variable| base.head.draws == FALSE && matches!(base.scalar, Scalar::Int(_));
        let factor = |own: &Variable, base: &Variable| {
            let (own_step, base_step) = (step(own)?, step(base)?);
            let is_exact = own_step.checked_rem(base_step)? == 0 && own.scalar.width() <= base.scalar.width();
            let stays = !own.head.is_pointer() || own.head.object == own.entry.object;
            (is_exact && stays && can_lead(base)).then(|| own_step / base_step)
        };
        // The step of a variable that was wrongly taken to be equal to another means nothing.
        let is_parting =
            |own: &Variable| variables.iter().any(|other| other.head == own.head && other.next != own.next);
        let paces = self.paces(plan, variables);
        if paces.is_empty() && plan.guesses_invariants && variables.iter().all(|own| !is_parting(own)) {
            let rank = |base: &&Variable| (step(base).map(i64::unsigned_abs), Reverse(base.scalar.width()));
            let base = variables.iter().filter(|base| can_lead(base) && step(base).is_some()).min_by_key(rank);
            for (own, base) in variables.iter().filter_map(|own| Some((own, base?))) {
                if let Some(factor) = factor(own, base).filter(|_| own.head.bits != base.head.bits) {
                    plan.revise(self.key, Mark::KeepsPace(own.slot, base.slot, factor));
                }
            }
        }
        paces.into_iter().all(|(own, base, taken)| factor(&variables[own], &variables[base]) == Some(taken))
    }

    fn roams(&self, m: &Machine, plan: &Plan, Variable { slot, entry, .. }: &Variable) -> bool {
        let f = m.f();
        let comes_from_elsewhere = |phi: Inst| {
            let is_fresh = |value: Value| matches!(crate::semantics::memory::underlying(f, value), Value::Inst(inst) if matches!(f.op(inst), Op::Load(_) | Op::Call(_)));
            f.op(phi) == Op::Phi && f.incoming(phi).all(|(value, _)| is_fresh(value))
        };
        plan.has(self.key, Mark::Roams(*slot))
            || m.t.is_undef_part(entry.bits)
            || matches!(slot.0, Part::Value(phi) if comes_from_elsewhere(phi))
    }

    /// Revises the plan where an iteration does what [`Self::any_value`] did not allow for. Returns whether the variable
    /// can be stood for at all.
    pub fn check_value(&self, m: &mut Machine, plan: &mut Plan, variable: &Variable) -> Result<bool> {
        let (Variable { slot, entry, head, next, .. }, guard) = (*variable, m.state.guard);
        let is_same = |a: Lane, b: Lane| a.terms()[..4] == b.terms()[..4];
        if plan.has(self.key, Mark::Stays(slot)) && !plan.has(self.key, Mark::Moves(slot)) {
            if !is_same(next, entry) {
                plan.revise(self.key, Mark::Moves(slot));
            }
            return Ok(true);
        }
        if head.draws == FALSE && m.w.varies(next) != FALSE
            || head.draws == FALSE && next.draws != FALSE && m.t.varies(next.poison) != FALSE
        {
            plan.revise(self.key, Mark::Varies(slot));
        }
        if !head.is_pointer() {
            return Ok(true);
        }
        if !self.roams(m, plan, variable) {
            let stays = |m: &mut Machine, own, other| {
                m.w.lemmas.equal(m.t.and_not(guard, next.poison), own, other, crate::smt::Effort::Glance)
            };
            if !stays(m, next.object, head.object)? || !stays(m, next.via, head.via)? {
                plan.revise(self.key, Mark::Roams(slot));
            }
            return Ok(true);
        }
        // What was allocated in an earlier iteration is like any object from outside, unless it is on the stack.
        let is_covered = |local| self.public.contains(&local) || m.w.is_on_stack(m.side, m.w.number(local)) == FALSE;
        Ok([entry, next].iter().all(|lane| m.w.targets(lane.object).locals().all(is_covered)))
    }

    /// Revises the plan if an iteration changes a part of the state that was taken to stay.
    pub fn check_parts(&self, m: &Machine, plan: &mut Plan, born: usize, [head, back]: [&State; 2]) {
        for local in head.locals_apart(back) {
            let (before, after) = (head.local(local), back.local(local));
            // One that is made in the loop is made anew in each iteration.
            if m.out.allocas[born..].iter().any(|&(own, _)| own == local)
                || !self.public.contains(&local) && m.out.allocas.iter().all(|&(own, _)| own != local)
            {
                continue;
            }
            if before.alive != after.alive {
                plan.revise(self.key, Mark::Changes(Part::Alive(local)));
            }
            if before.memory != after.memory && after.alive != FALSE {
                plan.revise(self.key, Mark::Changes(Part::Contents(local)));
            }
        }
        for &(scope, _) in back.scopes.iter().filter(|&&(scope, instance)| head.scope(m.t, scope) != instance) {
            plan.revise(self.key, Mark::Changes(Part::Scope(scope)));
        }
    }
}
