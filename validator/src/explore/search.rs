//! Choosing the inputs of the next run.
//!
//! A run that takes a new edge is kept. Each branch of it with an edge that no run has taken becomes a goal, and the
//! goals nearest to a changed instruction come first. A run in which the source is undefined is mended and tried
//! again, since only a defined run can refute. The remaining effort goes to random changes of kept runs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use rir_ir::{Block, Inst};
use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::distances;

use super::inputs::{PATIENCE, Plan, Site, Style};
use super::lockstep::{Lockstep, Outcome};
use super::mutate::{Mutator, Record};
use super::program::Body;
use super::{Side, Stop};

/// An edge to take, from a fork of a kept run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Goal {
    rank: Reverse<u32>,
    record: usize,
    side: Side,
    fork: usize,
    edge: usize,
    tries: u32,
}

struct Attempt {
    plan: Plan,
    /// How many mends in a row have led nowhere new.
    mends: u32,
    /// The ticks of the run that it is derived from.
    expected: u64,
}

/// What all runs so far have reached on one side.
struct Reach<'m> {
    subject: Rc<Body<'m>>,
    /// For each edge, a bit for each class of counts that a run has taken it with, and [`AGREED`].
    seen: Vec<u8>,
    /// How often each edge has been a goal.
    tries: FxHashMap<usize, u32>,
    /// The blocks with a changed instruction.
    changed: FxHashSet<Block>,
    /// Those that no run has both reached and ended in agreement.
    missing: FxHashSet<Block>,
    distances: FxHashMap<Block, u32>,
    /// How many were missing when the distances were computed.
    measured: usize,
}

/// An edge was taken in a run that came to its end.
const AGREED: u8 = 1 << 7;

/// The distance of a block that leads to no change.
const FAR: u32 = 24;

const MAX_TRIES: u32 = 3;
const MAX_MENDS: u32 = 10;

/// Kept runs are dropped beyond about this many nodes of tape.
const MAX_KEPT: usize = 2_000_000;

pub struct Search<'m> {
    pub lockstep: Lockstep<'m>,
    reach: [Reach<'m>; 2],
    records: Vec<Rc<Record<'m>>>,
    /// The kept runs that came to their end, and those of them that ran a changed instruction.
    whole: Vec<usize>,
    telling: Vec<usize>,
    kept: usize,
    goals: BinaryHeap<Goal>,
    /// Kept runs with one decision of the surroundings changed, and the sites whose decisions have been.
    alternatives: Vec<Attempt>,
    decided: FxHashSet<Site>,
    /// How often a run was cut short at each branch, by its body and step, while no run had left its loop there.
    cuts: FxHashMap<(u32, usize), u32>,
    /// The last run, mended.
    next: Option<Attempt>,
    /// The ticks that the source gets in any run.
    least_limit: u64,
    spent_on_long_runs: u64,
    pub runs: u64,
    pub agreed: u64,
    /// How many runs in a row have reached nothing new.
    stale: u64,
    /// The work at the last run that did.
    last_news: u64,
    /// Whether a long run has used no input, so that all others would be the same.
    is_inert: bool,
    /// Whether a run has met an instruction that runs cannot carry out.
    pub met_unsupported: bool,
}

impl<'m> Search<'m> {
    pub fn new(lockstep: Lockstep<'m>, subjects: [Rc<Body<'m>>; 2], changed: &[FxHashSet<Inst>; 2]) -> Self {
        let least_limit = 3000 + 4 * subjects[0].steps.len().min(2000) as u64;
        let reach = [0, 1].map(|side| {
            let subject = subjects[side].clone();
            let live: FxHashSet<Block> = subject.edges.iter().map(|edge| edge.to).chain([subject.f.entry()]).collect();
            let changed: FxHashSet<Block> = changed[side]
                .iter()
                .map(|&inst| subject.f.block_of(inst))
                .filter(|block| live.contains(block))
                .collect();
            let (seen, tries, distances) = Default::default();
            Reach { subject, seen, tries, missing: changed.clone(), changed, distances, measured: usize::MAX }
        });
        let (records, whole, telling, goals, alternatives, decided, cuts) = Default::default();
        Self {
            lockstep,
            reach,
            records,
            whole,
            telling,
            kept: 0,
            goals,
            alternatives,
            decided,
            cuts,
            next: None,
            least_limit,
            spent_on_long_runs: 0,
            runs: 0,
            agreed: 0,
            stale: 0,
            last_news: 0,
            is_inert: false,
            met_unsupported: false,
        }
    }

    /// How many blocks have a changed instruction, and how many of them no agreeing run has reached.
    pub fn changed_blocks(&self) -> (usize, usize) {
        self.reach
            .iter()
            .fold((0, 0), |(all, missing), reach| (all + reach.changed.len(), missing + reach.missing.len()))
    }

    /// Whether so many runs in a row have reached nothing new that more are unlikely to.
    pub fn is_exhausted(&self) -> bool {
        let (work, has_reached_all) = (self.lockstep.w.work, self.agreed != 0 && self.changed_blocks().1 == 0);
        self.is_inert
            || self.stale > 2000 + 200 * self.reach[0].seen.len() as u64
            || has_reached_all && self.stale > 200 && work > 4_000_000 + 4 * self.last_news
    }

    /// Makes one run, of which a long one takes a part of the `available` ticks. For a refutation, gives the plan that
    /// repeats it.
    pub fn step(&mut self, available: u64) -> Option<Plan> {
        let mut goal = None;
        let wants_alternative =
            self.next.is_none() && self.lockstep.w.inputs.random.one_in(if self.goals.is_empty() { 2 } else { 6 });
        let mut attempt =
            self.next.take().or_else(|| self.alternatives.pop_if(|_| wants_alternative)).unwrap_or_else(|| {
                goal = self.pick_goal();
                self.attempt(goal)
            });
        let may_be_long = self.may_be_long();
        let limit = (self.least_limit + 2 * attempt.expected).max(if may_be_long { available / 4 } else { 0 });
        if !may_be_long {
            attempt.plan.patience = attempt.plan.patience.min(PATIENCE[1]);
        }
        let (before, mends, is_patient) = (self.lockstep.w.work, attempt.mends, attempt.plan.patience > PATIENCE[1]);
        let outcome = self.lockstep.run(attempt.plan, limit.min(available.max(self.least_limit)));
        let cost = self.lockstep.w.work - before;
        self.runs += 1;
        let agreed = matches!(outcome, Outcome::Agreed);
        match outcome {
            Outcome::Refuted(_) => return Some(self.lockstep.w.inputs.replay()),
            Outcome::Void(Stop::Unsupported) => self.met_unsupported = true,
            _ => self.agreed += u64::from(agreed && self.lockstep.machines[0].coverage.ran_subject),
        }
        let (is_new, has_new_edge) = self.note_coverage(agreed);
        let is_timed_out =
            matches!(outcome, Outcome::Void(Stop::TooLong)) && !self.lockstep.machines[0].coverage.is_cut;
        if cost > 4 * self.least_limit && (is_timed_out || is_patient || !is_new) {
            self.spent_on_long_runs += cost;
        }
        (self.stale, self.last_news) =
            if is_new { (0, self.lockstep.w.work) } else { (self.stale + 1, self.last_news) };
        let has_choices = self.lockstep.arguments.len() + self.lockstep.w.contents.len() != 0
            || self.lockstep.entries.len() > 1
            || self.lockstep.w.tape.len() > self.lockstep.w.inputs.drawn.len();
        if !has_choices && cost > 10 * self.least_limit {
            self.is_inert = !is_timed_out;
            self.next = Some(Attempt { plan: self.lockstep.w.inputs.replay(), mends: 0, expected: available });
            return None;
        }
        if let Some(goal) = goal.filter(|goal| goal.tries + 1 < MAX_TRIES && !self.is_reached(goal)) {
            self.goals.push(Goal { rank: Reverse(goal.rank.0 + 6), tries: goal.tries + 1, ..goal });
        }
        let stop = match outcome {
            Outcome::Void(stop) if mends < MAX_MENDS && (has_new_edge || self.is_promising()) => Some(stop),
            _ => None,
        };
        // Now and then a run that shows nothing new is kept too, so that changes can build on each other.
        let is_kept = is_new || agreed && self.lockstep.w.inputs.random.one_in(16);
        if is_kept || stop.is_some() {
            let mut record = Record::of(&mut self.lockstep, cost);
            let longest = if matches!(outcome, Outcome::Void(Stop::TooLong)) {
                0
            } else {
                self.lockstep.machines[0].coverage.longest
            };
            // Runs that are derived from it get the patience that it has turned out to need.
            record.plan.patience = PATIENCE.into_iter().find(|&patience| patience >= longest).unwrap_or(u32::MAX);

            if let Some(plan) = stop.and_then(|stop| self.mend(&record, stop)) {
                let mends = if has_new_edge {
                    0
                } else {
                    mends + if matches!(outcome, Outcome::Void(Stop::TooLong)) { 3 } else { 1 }
                };
                self.next = Some(Attempt { plan, mends, expected: if is_timed_out { 0 } else { cost } });
            }
            if is_kept {
                self.keep(Rc::new(record), agreed, has_new_edge);
            }
        }
        None
    }

    /// Long runs that show nothing new get about half of the effort.
    fn may_be_long(&self) -> bool {
        self.spent_on_long_runs <= self.lockstep.w.work / 2
    }

    /// Whether the last run took an edge that no whole run has, or the search is short of whole runs.
    fn is_promising(&mut self) -> bool {
        let coverage = &self.lockstep.machines[0].coverage;
        self.whole.is_empty()
            || coverage.edges.iter().any(|&edge| self.reach[0].seen[edge] & AGREED == 0)
            || self.lockstep.w.inputs.random.one_in(3)
    }

    fn mend(&mut self, record: &Record<'m>, stop: Stop) -> Option<Plan> {
        let (source, may_be_long) = (&self.lockstep.machines[0], self.may_be_long());
        // A loop that no run has left may need many iterations. Otherwise, until some run has come to its end, ending loops
        // matters more.
        if let Some(fork) = source.coverage.forks.last().filter(|_| source.coverage.is_cut) {
            let is_left = |edge: usize| {
                fork.body.edges[edge].stays_in.is_none() && self.reach[0].seen[fork.body.first_edge + edge] != 0
            };
            let cuts = self.cuts.entry((fork.body.id, fork.pc)).or_default();
            *cuts += u32::from(!fork.edges().any(is_left));
            if *cuts % 4 == 3 && !fork.edges().any(is_left) {
                return Some(Plan { patience: PATIENCE[2], ..record.plan.clone() });
            }
        }
        let odds = if self.whole.is_empty() { 16 } else { 5 };
        let more = PATIENCE.into_iter().find(|&more| more > source.coverage.patience);
        if let Some(patience) =
            more.filter(|_| source.coverage.is_cut && may_be_long && self.lockstep.w.inputs.random.one_in(odds))
        {
            return Some(Plan { patience, ..record.plan.clone() });
        }
        let (remedy, wants_object) = (source.coverage.remedy, source.coverage.wants_object);
        Mutator::new(record, &mut self.lockstep.w).mend(stop, remedy, wants_object)
    }

    fn is_reached(&self, goal: &Goal) -> bool {
        let fork = &self.records[goal.record].forks[goal.side as usize][goal.fork];
        self.reach[goal.side as usize].seen.get(fork.body.first_edge + goal.edge).is_some_and(|&seen| seen != 0)
    }

    fn pick_goal(&mut self) -> Option<Goal> {
        if self.lockstep.w.inputs.random.one_in(4) {
            return None;
        }
        loop {
            let goal = self.goals.pop()?;
            if !self.is_reached(&goal) {
                return Some(goal);
            }
        }
    }

    fn attempt(&mut self, goal: Option<Goal>) -> Attempt {
        let w = &mut self.lockstep.w;
        if let Some(goal) = goal {
            let record = &self.records[goal.record];
            let fork = &record.forks[goal.side as usize][goal.fork];
            *self.reach[goal.side as usize].tries.entry(fork.body.first_edge + goal.edge).or_default() += 1;
            let mut plan = Mutator::new(record, w).steer(fork, goal.edge);
            // The edge may lie beyond a long loop.
            plan.patience = plan.patience.max(PATIENCE[goal.tries as usize]);
            return Attempt { plan, mends: 0, expected: record.cost };
        }
        let random = &mut w.inputs.random;
        if self.records.is_empty() || random.one_in(if self.runs < 16 { 2 } else { 8 }) {
            let styles =
                [Style::Small, Style::Mixed, Style::Wild, Style::Tiny, Style::Medium, Style::Small, Style::Wild];
            let style = if self.runs == 0 { Style::Small } else { random.among(styles) };
            return Attempt { plan: Plan { style, patience: PATIENCE[0], ..Plan::default() }, mends: 0, expected: 0 };
        }
        let pool = random.among([&self.telling[..], &self.telling, &self.whole, &[]]);
        // Later runs have reached rarer places, and of two such the cheaper is taken.
        let mut late = |count: usize| random.below(count).max(random.below(count));
        let picks = [(); 2]
            .map(|()| &self.records[pool.get(late(pool.len())).copied().unwrap_or_else(|| late(self.records.len()))]);
        let record = picks[usize::from(picks[0].cost > 2 * picks[1].cost)];
        Attempt { plan: Mutator::new(record, w).havoc(), mends: 0, expected: record.cost }
    }

    /// Tells whether the run did anything new, and whether it took a new edge.
    fn note_coverage(&mut self, agreed: bool) -> (bool, bool) {
        let (mut is_new, mut has_new_edge) = (agreed && self.whole.is_empty(), self.runs == 1);
        for (reach, machine) in self.reach.iter_mut().zip(&self.lockstep.machines) {
            let (coverage, subject) = (&machine.coverage, &reach.subject);
            reach.seen.resize(machine.program.edge_count, 0);
            self.lockstep.w.work += coverage.edges.len() as u64 / 2;
            if agreed && coverage.ran_subject {
                reach.missing.remove(&subject.f.entry());
            }
            for &edge in &coverage.edges {
                let class = [1, 2, 4, 4, 8, 8, 8, 8, 16][(coverage.hits[edge] as usize - 1).min(8)];
                let bits = class | if agreed { AGREED } else { 0 };
                if bits & !reach.seen[edge] != 0 {
                    (is_new, has_new_edge) = (true, has_new_edge || reach.seen[edge] == 0);
                    reach.seen[edge] |= bits;
                    if let Some(edge) = subject.edges.get(edge.wrapping_sub(subject.first_edge)).filter(|_| agreed) {
                        reach.missing.remove(&edge.to);
                    }
                }
            }
        }
        (is_new || has_new_edge, has_new_edge)
    }

    fn keep(&mut self, record: Rc<Record<'m>>, agreed: bool, has_new_edge: bool) {
        self.kept += record.size();
        if self.kept > MAX_KEPT {
            (self.records, self.whole, self.telling, self.goals) = Default::default();
            self.kept = record.size();
        }
        let index = self.records.len();
        if agreed {
            self.whole.push(index);
            self.telling.extend((!record.probes.is_empty()).then_some(index));
        }
        for (side, reach) in Side::BOTH.into_iter().zip(&mut self.reach) {
            self.lockstep.w.work += reach.measure();
            let mut added = FxHashSet::default();
            for (position, fork) in record.forks[side as usize].iter().enumerate() {
                for edge in fork.edges().filter(|edge| reach.seen[fork.body.first_edge + edge] == 0) {
                    let number = fork.body.first_edge + edge;
                    let tries = reach.tries.get(&number).copied().unwrap_or(0);
                    if (has_new_edge || tries < 12) && added.insert(number) {
                        let distance =
                            reach.distances.get(&fork.body.edges[edge].to).filter(|_| fork.body.id == reach.subject.id);
                        let rank = Reverse(
                            distance.map_or(FAR, |&distance| distance.min(FAR - 1))
                                + 2 * tries
                                + u32::from(!agreed)
                                + 2 * (1 + record.cost / self.least_limit).ilog2(),
                        );
                        self.goals.push(Goal { rank, record: index, side, fork: position, edge, tries: 0 });
                    }
                }
                self.lockstep.w.work += 1 + fork.edges().len() as u64 / 4;
            }
        }
        let alternatives = record.alternatives(|site| self.decided.insert(site));
        self.alternatives.extend(alternatives.into_iter().map(|plan| Attempt {
            plan,
            mends: 0,
            expected: record.cost,
        }));
        self.records.push(record);
    }
}

impl Reach<'_> {
    /// Brings the distances up to date if enough has changed, and gives the cost.
    fn measure(&mut self) -> u64 {
        if self.missing.len() * 8 >= self.measured.saturating_mul(7) {
            return 0;
        }
        self.measured = self.missing.len();
        let goals = if self.missing.is_empty() { &self.changed } else { &self.missing };
        self.distances = distances(self.subject.f, goals.iter().copied());
        3 * self.distances.len() as u64
    }
}
