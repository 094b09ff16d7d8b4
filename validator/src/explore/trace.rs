//! The steps of a run that is repeated for a reader, and the few of them that lead to its last.

use std::collections::VecDeque;
use std::rc::Rc;

use rir_ir::{Inst, Value};
use rustc_hash::FxHashSet;

use super::lane::Lane;
use super::machine::Lanes;
use super::memory::Place;
use super::program::{Action, Body};

/// One instruction as it ran.
pub struct Line<'m> {
    pub body: Rc<Body<'m>>,
    pub inst: Inst,
    /// Its result; for a store, a branch or a return, its first operand. `None` while it has not ended.
    pub value: Option<(Value, Lanes)>,
    /// The instructions whose values it used.
    uses: Vec<Inst>,
    written: Option<(Place, usize)>,
    is_fork: bool,
}

#[derive(Default)]
pub struct Trace<'m> {
    pub lines: VecDeque<Line<'m>>,
    /// How many lines were dropped from the start.
    pub dropped: usize,
    /// The step whose result the last line waits for.
    open: Option<usize>,
}

const MAX_LINES: usize = 100_000;

impl<'m> Trace<'m> {
    fn push(&mut self, body: &Rc<Body<'m>>, inst: Inst, uses: &[Value], value: Option<(Value, Lanes)>) {
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
            self.dropped += 1;
        }
        let (uses, is_fork) = (
            uses.iter().filter_map(|value| value.as_inst()).collect(),
            body.f.successors(body.f.block_of(inst)).count() > 1,
        );
        let is_fork = is_fork && body.f.op(inst).is_terminator();
        self.lines.push_back(Line { body: body.clone(), inst, value, uses, written: None, is_fork });
    }

    /// A step is about to run, so the one before has its result.
    pub fn begin(&mut self, body: &Rc<Body<'m>>, pc: usize, registers: &[Lane]) {
        if let (Some(open), Some(line)) = (self.open.take(), self.lines.back_mut()) {
            let step = &line.body.steps[open];
            line.value = Some((step.inst.into(), registers[step.result..step.result + step.lanes].into()));
        }
        let step = &body.steps[pc];
        let lanes = match &step.action {
            Action::Store(transfer) => transfer.shape.parts.len(),
            Action::Branch(_) | Action::Switch(..) => 1,
            &Action::Return(lanes) => lanes,
            _ => 0,
        };
        let operand =
            (lanes != 0).then(|| (body.f.operand(step.inst, 0), registers[step.operands[0]..][..lanes].into()));
        self.open = (step.lanes != 0 && !matches!(step.action, Action::Call(_))).then_some(pc);
        self.push(body, step.inst, body.f.operands(step.inst), operand);
    }

    pub fn note_write(&mut self, place: Place, len: usize) {
        if let Some(line) = self.lines.back_mut() {
            let start = line.written.map_or(place, |(start, _)| start);
            line.written = Some((start, (place.offset - start.offset).max(0) as usize + len));
        }
    }

    /// The call at `pc` has returned.
    pub fn note_result(&mut self, body: &Rc<Body<'m>>, pc: usize, registers: &[Lane]) {
        let step = &body.steps[pc];
        let value = Some((step.inst.into(), registers[step.result..step.result + step.lanes].into()));
        match self.lines.back_mut() {
            Some(line) if line.inst == step.inst && line.body.id == body.id => line.value = value,
            _ => self.push(body, step.inst, body.f.operands(step.inst), value),
        }
    }

    /// An edge is about to be taken.
    pub fn note_edge(&mut self, body: &Rc<Body<'m>>, edge: usize, registers: &[Lane]) {
        let edge = &body.edges[edge];
        let starts: Vec<_> =
            body.f.phis(edge.to).filter_map(|phi| Some((phi, *body.slots.get(&phi.into())?))).collect();
        for (index, &(phi, start)) in starts.iter().enumerate() {
            let slots = start..starts.get(index + 1).map_or(usize::MAX, |&(_, next)| next);
            let lanes =
                edge.moves.iter().filter(|(into, _)| slots.contains(into)).map(|&(_, from)| registers[from]).collect();
            self.push(body, phi, body.f.incoming_value(phi, edge.from).as_slice(), Some((phi.into(), lanes)));
        }
    }

    /// The indices of at most `count` lines: the last, the last write to `place`, the last branch, and what they use.
    pub fn slice(&self, mut place: Option<Place>, count: usize) -> Vec<usize> {
        let (mut chosen, mut wanted, mut forks) = (Vec::new(), FxHashSet::default(), 0);
        let follows_last = place.is_none();
        for (index, line) in self.lines.iter().enumerate().rev() {
            let covers = |(start, len): (Place, usize)| {
                place.is_some_and(|place| {
                    place.object == start.object && (0..len as i64).contains(&(place.offset - start.offset))
                })
            };
            let is_write = line.written.is_some_and(covers);
            let is_wanted = wanted.remove(&(line.body.id, line.inst)) || line.is_fork && forks == 0;
            // Two rounds of a loop are enough to show how it goes.
            let is_like =
                |&&other: &&usize| self.lines[other].inst == line.inst && self.lines[other].body.id == line.body.id;
            let is_wanted = is_wanted && chosen.iter().filter(is_like).count() < 2;
            if chosen.is_empty() || is_write || is_wanted && chosen.len() + usize::from(place.is_some()) < count {
                if follows_last || !chosen.is_empty() {
                    wanted.extend(line.uses.iter().map(|&inst| (line.body.id, inst)));
                }
                forks += usize::from(line.is_fork);
                place = place.filter(|_| !is_write);
                chosen.push(index);
            }
        }
        chosen.reverse();
        chosen
    }
}
