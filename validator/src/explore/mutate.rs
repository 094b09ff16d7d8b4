//! Making the plan of a new run from the record of an earlier one.

use std::ops::Range;
use std::rc::Rc;

use rir_ir::BinOp;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::Stop;
use super::control::Fork;
use super::inputs::{Choice, Flat, Input, Key, Kind, PATIENCE, Plan, Site, Style};
use super::lane::{Scalar, mask};
use super::lockstep::Lockstep;
use super::objects::Class;
use super::program::Action;
use super::tape::{Operation, Origin, Tape, Wish};
use super::world::World;

/// What is kept of a run.
pub struct Record<'m> {
    pub plan: Plan,
    /// The ticks that it took.
    pub cost: u64,
    is_cut: bool,
    inputs: Vec<Input>,
    tape: Tape,
    pub forks: [Vec<Fork<'m>>; 2],
    pub probes: Vec<Origin>,
    /// See [`Objects::homes`](super::objects::Objects::homes).
    homes: Vec<Key>,
    /// The changes that shrink each object of the surroundings to what the source needed.
    tight: Vec<(Key, Choice)>,
}

impl<'m> Record<'m> {
    pub fn of(lockstep: &mut Lockstep<'m>, cost: u64) -> Self {
        let (w, coverage) = (&mut lockstep.w, lockstep.machines.each_ref().map(|machine| &machine.coverage));
        let outside = w.objects.ids().map(|id| &w.objects[id]).filter(|object| object.class == Class::Outside);
        let record = Self {
            plan: w.inputs.replay(),
            cost,
            is_cut: coverage[0].is_cut,
            inputs: w.inputs.drawn.clone(),
            tape: w.tape.clone(),
            forks: coverage.map(|coverage| coverage.forks.clone()),
            probes: coverage.iter().flat_map(|coverage| &coverage.probes).copied().collect(),
            homes: w.objects.homes(),
            tight: outside.map(World::tightened).collect(),
        };
        w.work += 30 + (record.tape.len() / 8 + 2 * record.inputs.len() + record.homes.len() / 2) as u64;
        record
    }

    /// Its plan with each of the decisions at the `wanted` sites changed to those of its values that do the most.
    pub fn alternatives(&self, mut wanted: impl FnMut(Site) -> bool) -> Vec<Plan> {
        let mut plans = Vec::new();
        for input in &self.inputs {
            if let Kind::Decision { count, .. } = input.kind
                && wanted(input.site)
            {
                let values = (count.saturating_sub(2).max(1)..count).map(|value| Choice::Bits(value.into()));
                plans
                    .extend(values.map(|choice| Plan { changes: smallvec![(input.key, choice)], ..self.plan.clone() }));
            }
        }
        plans
    }

    /// A measure of its memory, in nodes of tape.
    pub fn size(&self) -> usize {
        20 + self.tape.len() + 5 * self.inputs.len() + self.forks[0].len() + self.forks[1].len() + self.homes.len() / 3
    }
}

impl Fork<'_> {
    pub fn edges(&self) -> Range<usize> {
        match &self.body.steps[self.pc].action {
            Action::Switch(first, cases) => *first..first + cases.len() + 1,
            &Action::Branch(first) => first..first + 2,
            _ => 0..0,
        }
    }
}

pub struct Mutator<'a, 'm> {
    record: &'a Record<'m>,
    w: &'a mut World<'m>,
    plan: Plan,
}

impl<'a, 'm> Mutator<'a, 'm> {
    pub fn new(record: &'a Record<'m>, w: &'a mut World<'m>) -> Self {
        w.work += 20;
        Self { record, w, plan: record.plan.clone() }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.w.inputs.random.below(bound)
    }

    fn set(&mut self, index: usize, choice: Choice) {
        self.plan.changes.push((self.record.inputs[index].key, choice));
    }

    /// Asks for a value. With `is_worth_learning`, later runs try the same at the same instructions.
    fn wish(&mut self, origin: Origin, value: u64, is_worth_learning: bool) {
        for wish in self.record.tape.solve(origin, value, &mut self.w.inputs.random) {
            match wish {
                Wish::Value(index, value) => {
                    let (input, choice) = (self.record.inputs[index], self.choice_for(index, value));
                    self.set(index, choice);
                    if is_worth_learning {
                        self.w.inputs.hint(input.site, choice);
                    }
                }
                Wish::Other(index) => {
                    let style = self.w.inputs.random.among([Style::Small, Style::Medium, Style::Medium, Style::Wild]);
                    self.redraw(index, style);
                }
            }
        }
    }

    /// The choice that gives an input this value, which may be an address.
    fn choice_for(&mut self, index: usize, value: u64) -> Choice {
        let input = self.record.inputs[index];
        let (number, offset) = self.w.objects.locate(value);
        let width = match input.kind {
            Kind::Value(scalar) => scalar.width(),
            Kind::Raw(width) => width,
            Kind::Decision { .. } | Kind::Extent => 64,
        };
        let is_pointer = matches!(input.kind, Kind::Value(Scalar::Pointer(_)));
        match self.record.homes.get(number).filter(|&&home| home != 0 && width == self.w.globals.pointer_bits) {
            // A pointer that is to differ from another is better off in an object of its own.
            Some(&home) if is_pointer && offset.unsigned_abs() < 8 && offset != 0 && self.below(2) == 0 => {
                Choice::Pointer { home, offset: 8 * offset }
            }
            Some(&home) if is_pointer && offset == 0 && number % 2 == 1 && self.below(4) == 0 => Choice::Before(home),
            Some(&home) => Choice::Pointer { home, offset },
            None if is_pointer && value != 0 => Choice::Fresh,
            None => Choice::Bits(value as i64 as u128 & mask(width)),
        }
    }

    fn redraw(&mut self, index: usize, style: Style) {
        let choice = match self.record.inputs[index].kind {
            Kind::Decision { count, .. } => Choice::Bits(self.below(count.into()) as u128),
            Kind::Raw(width) => self.w.inputs.make_up(Kind::Value(Scalar::Int(width)), style),
            kind => self.w.inputs.make_up(kind, style),
        };
        self.set(index, choice);
    }

    fn take_edge(&mut self, fork: &Fork, edge: usize, is_worth_learning: bool) {
        let value = match &fork.body.steps[fork.pc].action {
            Action::Switch(first, cases) if edge > *first => cases[edge - first - 1],
            Action::Switch(_, cases) => (self.below(4) as u128..).find(|value| !cases.contains(value)).unwrap_or(0),
            _ => (edge == fork.edges().start).into(),
        };
        self.wish(fork.origin, value as u64, is_worth_learning);
    }

    fn leave_path(&mut self, fork: &Fork, is_worth_learning: bool) {
        let edges = fork.edges();
        let edge = edges.start + (fork.taken - edges.start + 1 + self.below(edges.len().max(2) - 1)) % edges.len();
        self.take_edge(fork, edge, is_worth_learning);
    }

    /// A plan that may take this edge at the fork.
    pub fn steer(mut self, fork: &Fork, edge: usize) -> Plan {
        self.take_edge(fork, edge, true);
        self.plan
    }

    /// A plan that may get the source past what stopped it.
    pub fn mend(mut self, stop: Stop, remedy: Option<(Origin, u64)>, wants_object: bool) -> Option<Plan> {
        let (record, forks) = (self.record, &self.record.forks[0]);
        let origin = match stop {
            Stop::Undefined(_, origin) | Stop::Unclear(origin) | Stop::TooLarge(origin) => origin,
            Stop::TooLong | Stop::Unsupported => Origin::NONE,
        };
        let base = record
            .tape
            .base_of(origin)
            .filter(|&index| wants_object && matches!(record.inputs[index].choice, Choice::Bits(_)));
        if let Some((origin, value)) = remedy.filter(|(origin, _)| origin.is_some() && self.below(4) != 0) {
            self.wish(origin, value, true);
        } else if let Some(index) = base.filter(|_| self.below(8) != 0) {
            self.set(index, Choice::Fresh);
            self.w.inputs.hint(record.inputs[index].site, Choice::Fresh);
        } else if origin.is_some() && self.below(6) != 0 {
            self.calm(origin);
        }
        if record.is_cut {
            self.leave_loop()?;
        } else if self.plan.changes.is_empty() {
            // Go another way, mostly at one of the last branches.
            let reach = self.w.inputs.random.among([1, 1, 2, 6, forks.len()]);
            let fork = forks.iter().rev().nth(self.below(reach.min(forks.len())))?;
            self.leave_path(fork, true);
        }
        (!self.plan.changes.is_empty()).then_some(self.plan)
    }

    /// Ends the loop in which the run was cut short, at one of its exit tests.
    fn leave_loop(&mut self) -> Option<()> {
        self.plan.flat = None;
        let forks = &self.record.forks[0];
        let place = |fork: &Fork| (fork.body.id, fork.body.edges[fork.taken].stays_in);
        let last = forks.last()?;
        let tests: Vec<&Fork> = forks.iter().rev().filter(|fork| place(fork) == place(last)).take(8).collect();
        let fork = self.w.inputs.random.pick(&tests)?;
        let exits: Vec<usize> = fork.edges().filter(|&edge| fork.body.edges[edge].stays_in.is_none()).collect();
        let exit = self.w.inputs.random.pick(&exits)?;
        if self.below(4) == 0 {
            self.calm(fork.origin)
        } else {
            self.take_edge(fork, exit, true)
        }
        Some(())
    }

    /// Makes a value small, by resetting inputs that it depends on, the unusual ones first.
    fn calm(&mut self, origin: Origin) {
        let (record, tape) = (self.record, &self.record.tape);
        // The distance between two objects is a huge number, unless they are made one.
        let is_distance = |origin: &Origin| {
            tape.node(*origin).is_some_and(|node| {
                let [a, b] = node.values.map(|value| self.w.objects.locate(value).0);
                node.operation == Operation::Binary(BinOp::Sub)
                    && a != b
                    && a != 0
                    && b != 0
                    && a.max(b) < record.homes.len()
            })
        };
        if let Some(distance) = tape.walk(origin).into_iter().find(is_distance).filter(|_| self.below(4) != 0) {
            let bytes = 16 * self.below(6) as u64;
            return self.wish(distance, bytes, true);
        }
        let inputs = tape.inputs_of(origin);
        let is_unusual = |index: &usize| !matches!(record.inputs[*index].choice, Choice::Fresh | Choice::Bits(1..16));
        let is_number = |index: &usize| matches!(record.inputs[*index].choice, Choice::Bits(_));
        let unusual: Vec<usize> = inputs.iter().copied().filter(is_unusual).collect();
        let pool = if unusual.is_empty() || self.below(4) == 0 {
            inputs.into_iter().filter(is_number).collect()
        } else {
            unusual
        };
        if let Some(index) = self.w.inputs.random.pick(&pool) {
            let style = self.w.inputs.random.among([Style::Small, Style::Tiny]);
            self.redraw(index, style);
        }
    }

    /// A plan with a few random changes, most of them near the changed instructions.
    pub fn havoc(mut self) -> Plan {
        for _ in 0..self.w.inputs.random.among([1, 1, 1, 2, 2, 4]) {
            self.change();
        }
        if self.below(4) == 0 {
            self.plan.style = self.w.inputs.random.among([Style::Small, Style::Tiny, Style::Medium, Style::Mixed]);
        }
        self.plan
    }

    fn change(&mut self) {
        let (record, random) = (self.record, &mut self.w.inputs.random);
        let probe =
            random.pick(&record.probes).filter(|_| !random.one_in(4)).unwrap_or_else(|| record.tape.any(random));
        let near = random.pick(&record.tape.inputs_of(probe)).filter(|_| !random.one_in(4));
        let index = near.unwrap_or_else(|| random.below(record.inputs.len()));
        let Some(&input) = record.inputs.get(index) else { return };
        match random.below(16) {
            0..=2 => {
                let forks = &record.forks[random.below(2)];
                if let Some(fork) = forks.get(random.below(forks.len())) {
                    self.leave_path(fork, false);
                }
            }
            3..=5 => self.probe_edge_case(probe),
            11 if matches!(input.kind, Kind::Value(Scalar::Int(_))) => self.flatten(input),
            6 => self.plan.changes.extend(record.tight.iter().copied()),
            7 if matches!(input.kind, Kind::Value(_)) => self.set(index, Choice::Poison),
            8 | 9 => {
                let decisions: Vec<usize> = (0..record.inputs.len())
                    .filter(|&index| matches!(record.inputs[index].kind, Kind::Decision { .. }))
                    .collect();
                let index = random.pick(&decisions).unwrap_or(index);
                self.redraw(index, Style::Wild);
            }
            _ if matches!(input.kind, Kind::Value(Scalar::Pointer(_))) => {
                let offset = random.among([0, 0, 0, 0, 1, 2, 4, 4, 8, 8, 16, -4, -8]);
                let homes: Vec<Key> = record.homes.iter().copied().filter(|&home| home != 0).collect();
                let choice = match random.pick(&homes).filter(|_| !random.one_in(6)) {
                    Some(home) => Choice::Pointer { home, offset },
                    None => random.among([Choice::Bits(0), Choice::Fresh]),
                };
                self.set(index, choice);
            }
            10 if let Choice::Bits(bits) = input.choice => {
                let other = random.pick(&record.inputs).map_or(input.choice, |other| other.choice);
                let step = random.among([1, u128::MAX, bits, 2]);
                let choice = random.among([other, Choice::Bits(bits.wrapping_add(step))]);
                self.set(index, if matches!(input.kind, Kind::Value(_)) { choice } else { input.choice });
            }
            _ => {
                let style = random.among([Style::Small, Style::Medium, Style::Wild, Style::Wild]);
                self.redraw(index, style);
            }
        }
    }

    /// Gives one value to all inputs like this one, which makes for long runs of equal data.
    fn flatten(&mut self, input: Input) {
        let random = &mut self.w.inputs.random;
        let flat = random.among([Flat::Site(input.site), Flat::Site(input.site), Flat::Kind(input.kind)]);
        let choice = random.among([input.choice, input.choice, Choice::Bits(0), Choice::Bits(1)]);
        // Some keep their values, so that the run of equal ones may also end.
        let spared = if random.one_in(2) { random.below(self.record.inputs.len()) } else { usize::MAX };
        let like = self
            .record
            .inputs
            .iter()
            .enumerate()
            .filter(|(index, other)| flat.covers(other.site, other.kind) && *index != spared);
        let changed: FxHashMap<Key, Choice> = like.map(|(_, other)| (other.key, choice)).collect();
        self.w.work += 2 * self.record.inputs.len() as u64;
        Rc::make_mut(&mut self.plan.base).extend(changed);
        self.plan.flat = Some((flat, choice));
        self.plan.patience = self.plan.patience.max(random.among([0, PATIENCE[1]]));
    }

    /// Steers a comparison to its boundary, or another value to an extreme.
    fn probe_edge_case(&mut self, origin: Origin) {
        let random = &mut self.w.inputs.random;
        let Some(node) = self.record.tape.node(origin) else { return };
        let (side, around) = (random.below(2), random.among([0, 0, 1, u64::MAX]));
        let side = if node.operands[side].is_some() { side } else { 1 - side };
        match node.operation {
            Operation::Compare(_) | Operation::CompareFloats => {
                self.wish(node.operands[side], node.values[1 - side].wrapping_add(around), false)
            }
            _ => {
                let constant = random.pick(&self.w.inputs.constants).unwrap_or(0);
                let value = random.among([0, constant, constant, constant, 1 << (node.width - 1)]).wrapping_add(around);
                self.wish(origin, value, false);
            }
        }
    }
}
