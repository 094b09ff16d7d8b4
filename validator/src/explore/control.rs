//! Following edges: phis, coverage, and noticing that a run will never end.
//!
//! A run loops for ever if it comes back to an edge with the same registers and no change to memory. Brent's method
//! finds that with one saved state, which is replaced whenever the count of back edges reaches a power of two.

use std::rc::Rc;

use super::contract::Has;
use super::lane::Lane;
use super::machine::{Event, Flow, Lanes, Machine};
use super::program::Body;
use super::tape::Origin;
use super::world::World;
use super::{Side, Stop};

/// A branch or a switch that a run went through, on a value that depends on inputs.
#[derive(Clone)]
pub struct Fork<'m> {
    pub body: Rc<Body<'m>>,
    pub pc: usize,
    pub taken: usize,
    pub origin: Origin,
}

/// What one run has touched.
#[derive(Default)]
pub struct Coverage<'m> {
    /// By the number of the edge among all of the side.
    pub hits: Vec<u32>,
    pub edges: Vec<usize>,
    pub forks: Vec<Fork<'m>>,
    /// A sample of the operands of changed instructions.
    pub probes: Vec<Origin>,
    probed: usize,
    /// For each loop, by its number past the first edge of its body.
    trips: Vec<Trips>,
    /// How often the source may go round a loop that only inputs end.
    pub patience: u32,
    /// Whether the run was cut short at its last fork for that.
    pub is_cut: bool,
    /// The most times that it has gone round such a loop.
    pub longest: u32,
    /// A value that would have kept the last promise that was broken.
    pub remedy: Option<(Origin, u64)>,
    /// Whether the run has met a pointer to no object.
    pub wants_object: bool,
    /// Whether the function that is being validated has run.
    pub ran_subject: bool,
}

/// Since a loop was last entered.
#[derive(Clone, Copy, Default)]
struct Trips {
    count: u32,
    /// Whether it has an exit test that depends on no input, so that it is likely to end whatever they are.
    is_counted: bool,
}

const MAX_PROBES: usize = 48;

impl Coverage<'_> {
    pub fn reset(&mut self) {
        self.edges.drain(..).for_each(|edge| self.hits[edge] = 0);
        self.forks.clear();
        self.probes.clear();
        (self.remedy, self.wants_object) = (None, false);
        (self.probed, self.ran_subject, self.is_cut, self.longest) = (0, false, false, 0);
    }

    pub fn probe(&mut self, origins: [Origin; 3], w: &mut World) {
        for origin in origins.into_iter().filter(|origin| origin.is_some()) {
            self.probed += 1;
            if self.probes.len() < MAX_PROBES {
                self.probes.push(origin);
            } else if let Some(slot) = self.probes.get_mut(w.inputs.random.below(self.probed)) {
                *slot = origin;
            }
        }
    }
}

#[derive(Default)]
pub struct Cycle {
    back_edges: u64,
    /// The activation, the edge, and the counts of changes to memory and of objects.
    position: (u32, usize, u64, u16),
    registers: Vec<Lane>,
    /// Whether a back edge since then was of a loop that may be endless, and of one that may not.
    has_seen: [bool; 2],
}

impl Cycle {
    pub fn reset(&mut self) {
        (self.back_edges, self.position) = (0, Default::default());
    }
}

impl<'m> Machine<'m> {
    pub fn fork(
        &mut self,
        w: &mut World<'m>,
        body: &Rc<Body<'m>>,
        edge: usize,
        origin: Origin,
    ) -> Result<Flow<'m>, Stop> {
        let hits = self.coverage.hits.get(body.first_edge + edge).copied().unwrap_or(0);
        let mut is_early = false;
        if let Some(trips) =
            body.edges[edge].stays_in.and_then(|own| self.coverage.trips.get_mut(body.first_edge + own))
        {
            trips.is_counted |= !origin.is_some();
            is_early = trips.count == 1 && hits < 64;
            self.coverage.longest = self.coverage.longest.max(if trips.is_counted { 0 } else { trips.count });
            self.coverage.is_cut = self.coverage.longest > self.coverage.patience;
        }
        if origin.is_some() && (hits < 3 || hits.is_power_of_two() || is_early || self.coverage.is_cut) {
            w.work += 1;
            self.coverage.forks.push(Fork { body: body.clone(), pc: self.pc, taken: edge, origin });
        }
        if self.coverage.is_cut { Err(Stop::TooLong) } else { self.follow(w, body, edge) }
    }

    #[inline]
    pub fn follow(&mut self, w: &mut World<'m>, body: &Rc<Body<'m>>, index: usize) -> Result<Flow<'m>, Stop> {
        let (edge, number) = (&body.edges[index], body.first_edge + index);
        if self.coverage.hits.len() <= number {
            self.coverage.hits.resize(self.program.edge_count, 0);
            self.coverage.trips.resize(self.program.edge_count, Trips::default());
        }
        if self.coverage.hits[number] == 0 {
            self.coverage.edges.push(number);
        }
        self.coverage.hits[number] += 1;
        if let Some(own) = edge.header_of {
            let trips = &mut self.coverage.trips[body.first_edge + own];
            *trips = if edge.is_back { Trips { count: trips.count + 1, ..*trips } } else { Trips::default() };
        }
        if let Some(trace) = &mut self.trace {
            trace.note_edge(body, index, &self.program.registers);
        }
        w.work += edge.moves.len() as u64 / 2;
        match *edge.moves {
            [] => {}
            [(into, from)] => self.set(into, self.get(from)),
            _ => {
                let values: Lanes = edge.moves.iter().map(|&(_, from)| self.get(from)).collect();
                edge.moves.iter().zip(values).for_each(|(&(into, _), value)| self.set(into, value));
            }
        }
        for &(slot, scalar, flags) in &edge.flagged {
            self.set(slot, self.pass_float(flags, scalar, self.get(slot)));
        }
        self.pc = edge.pc;
        if edge.is_back && self.has_come_round(w, body, index) {
            return self.hang();
        }
        Ok(Flow::Moved)
    }

    fn has_come_round(&mut self, w: &mut World, body: &Body, index: usize) -> bool {
        let activation = self.frames.last().map_or(0, |frame| frame.activation);
        let position = (activation, index, self.memory.changes, w.objects.clock());
        let (cycle, registers) = (&mut self.cycle, &self.program.registers[body.registers.clone()]);
        cycle.back_edges += 1;
        cycle.has_seen[usize::from(body.edges[index].must_progress)] = true;
        if position == cycle.position {
            let is_same = |slot: usize| registers[slot].is_same(cycle.registers[slot]);
            // The phis are the likeliest to differ.
            if body.edges[index].moves.iter().all(|&(into, _)| is_same(into - body.registers.start)) {
                w.work += registers.len() as u64 / 16;
                if (0..registers.len()).all(is_same) {
                    return true;
                }
            }
        }
        if cycle.back_edges.is_power_of_two() && cycle.back_edges >= 8 + registers.len() as u64 / 64 {
            w.work += registers.len() as u64 / 16;
            (cycle.position, cycle.has_seen) = (position, [false; 2]);
            registers.clone_into(&mut cycle.registers);
        }
        false
    }

    fn hang(&self) -> Result<Flow<'m>, Stop> {
        let [may_be_endless, must_end] = self.cycle.has_seen;
        // Which of the loops on the way round is the endless one is not known: doubt goes against a refutation.
        let loop_must_end = must_end && (self.side == Side::Source || !may_be_endless);
        if loop_must_end || self.frames_have().intersects(Has::MUSTPROGRESS | Has::WILLRETURN) {
            return Err(Stop::Undefined("an endless loop where progress is promised", Origin::NONE));
        }
        Ok(Flow::Event(Event::Hang))
    }
}
