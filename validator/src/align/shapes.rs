//! How the loops of the source may lie against those of the target, going by their blocks alone.

use rir_ir::{Block, Function, Op};
use rustc_hash::FxHashMap;

use super::counters::{is_bulk_write, step_of};
use super::idioms;
use crate::semantics::{CycleId, Pair, Schedule, Subject};
use crate::smt::term::hash_of;

/// What the target is taken to have done with a loop of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Kept,
    /// It runs this many iterations before its loop.
    Peeled(u32),
    Unrolled,
    Deleted,
    /// It has one loop after another, each of which does some number of iterations at a time.
    Strided,
    /// It does the loop's stores before the loop, with `memset` or `memcpy`.
    Summarised,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// By header: where a loop of the source is cut, if not there.
    pub cuts: FxHashMap<Block, Block>,
    treatments: FxHashMap<Block, Treatment>,
    /// By header: for how many of the source's iterations one of a loop of the target stands, if for several.
    strides: FxHashMap<Block, u32>,
    /// Whether the target may have split a loop into two, one inside the other.
    pub splits: bool,
}

impl Shape {
    pub fn treatment(&self, header: Block) -> Treatment {
        self.treatments.get(&header).copied().unwrap_or(Treatment::Kept)
    }

    pub fn stride(&self, header: Block) -> u32 {
        self.strides.get(&header).copied().unwrap_or(1)
    }

    pub fn total_stride(&self) -> u64 {
        self.strides.values().copied().map(u64::from).sum()
    }

    pub fn has_strides(&self) -> bool {
        !self.strides.is_empty()
    }
}

/// The header of the inner loop that a loop's header leads straight to, doing nothing itself.
pub fn hollow_successor(f: &Function, schedule: &Schedule, id: CycleId) -> Option<Block> {
    let header = schedule.cycles[id].header;
    let next = f.single_successor(header).filter(|_| f.first_non_phi(header) == Some(f.terminator(header)))?;
    schedule.cycles.iter().any(|inner| inner.parent == Some(id) && inner.header == next).then_some(next)
}

/// If a loop tests at its top whether to leave: the block that it goes on to.
fn after_the_test(subject: &Subject, id: CycleId) -> Option<Block> {
    let (f, cycle) = (subject.f, &subject.schedule.cycles[id]);
    let mut inside = f.successors(cycle.header).filter(|&next| cycle.contains(next));
    let next = inside.next().filter(|&next| next != cycle.header && f.op(f.terminator(cycle.header)) == Op::CondBr)?;
    inside.next().is_none().then_some(next)
}

fn tests_at_its_end(subject: &Subject, id: CycleId) -> bool {
    let (f, cycle) = (subject.f, &subject.schedule.cycles[id]);
    f.predecessors(cycle.header).any(|latch| cycle.contains(latch) && f.successors(latch).any(|it| !cycle.contains(it)))
}

/// A hash of the operations in a loop, without those in loops inside it. With `ordered`, of its header alone.
fn fingerprint(subject: &Subject, id: CycleId, ordered: bool) -> u64 {
    let (f, schedule) = (subject.f, &subject.schedule);
    let own = schedule.cycles[id]
        .blocks
        .iter()
        .filter(|&&block| schedule.around(block).next() == Some(id))
        .take(if ordered { 1 } else { usize::MAX });
    let ops = own.flat_map(|&block| f.insts(block)).map(|inst| f.op(inst)).filter(|op| !matches!(op, Op::Phi | Op::Br));
    ops.fold(0, |sum: u64, op| sum.wrapping_add(hash_of(op.name())))
}

/// The loops of the source for which the target has none with the same fingerprint.
fn changed(pair: &Pair, print: impl Fn(&Subject, CycleId) -> u64) -> Vec<CycleId> {
    let [before, after] = pair
        .both()
        .map(|subject| (0..subject.schedule.cycles.len()).map(|id| print(subject, id)).collect::<Vec<u64>>());
    if before.len() == after.len() && (0..before.len()).filter(|&id| before[id] != after[id]).count() <= 1 {
        return (0..before.len()).filter(|&id| before[id] != after[id]).collect();
    }
    let mut left = after;
    (0..before.len())
        .filter(|&id| {
            left.iter().position(|&other| other == before[id]).map(|position| left.swap_remove(position)).is_none()
        })
        .collect()
}

/// Whether the headers of the two sides have phis of the same types, so that they likely go together by position.
pub fn phis_match(pair: &Pair) -> bool {
    let [before, after] = pair.both().map(|subject| {
        let types = |cycle: &crate::semantics::Cycle| {
            subject.f.phis(cycle.header).map(|phi| subject.layout.scalars(subject.f.ty(phi)).ok()).collect::<Vec<_>>()
        };
        let mut all: Vec<u64> = subject.schedule.cycles.iter().map(|cycle| hash_of(types(cycle))).collect();
        all.sort_unstable();
        all
    });
    before == after
}

/// The most iterations that one of the target's is taken to stand for.
const MAX_STRIDE: u64 = 64;

fn innermost<'a>(subject: &'a Subject) -> impl Iterator<Item = CycleId> + 'a {
    let cycles = &subject.schedule.cycles;
    (0..cycles.len()).filter(|&id| cycles.iter().all(|inner| inner.parent != Some(id)))
}

/// How much an iteration does, with each lane of a vector counted.
fn work(subject: &Subject, id: CycleId) -> u64 {
    let f = subject.f;
    let ty =
        |inst| if let Op::Store(_) = f.op(inst) { f.type_of(subject.ctx(), f.operand(inst, 0)) } else { f.ty(inst) };
    let lanes = |inst| subject.ctx().lanes(ty(inst)).map_or(1, |lanes| u64::from(lanes.count));
    subject.schedule.cycles[id].insts(f).map(lanes).sum()
}

fn least_step(subject: &Subject, id: CycleId) -> Option<u64> {
    let phis = subject.f.phis(subject.schedule.cycles[id].header);
    phis.filter_map(|phi| step_of(subject, &subject.schedule, id, phi)).map(i64::unsigned_abs).min()
}

/// If each side has one loop, and a counter of the target's starts some steps ahead of the source's: how many.
fn head_start(pair: &Pair) -> Option<u32> {
    let [before, after] = pair.both().map(|subject| {
        let (f, [cycle]) = (subject.f, &subject.schedule.cycles[..]) else { return None };
        f.phis(cycle.header).find_map(|phi| {
            let (start, _) = f.incoming(phi).find(|&(_, from)| !cycle.contains(from))?;
            Some((subject.ctx().as_int(start.as_const()?)?.to_i64()?, step_of(subject, &subject.schedule, 0, phi)?))
        })
    });
    let ((start, step), (later, _)) = before.zip(after).filter(|(before, after)| before.1 == after.1)?;
    let count = later.checked_sub(start)?.checked_div(step)?.try_into().ok();
    count.filter(|&count| (1..=MAX_STRIDE).contains(&u64::from(count)))
}

/// The shapes for a target that has unrolled a loop in part, or vectorized it. Its new loop counts either the source's
/// iterations, or with the source's counter.
pub fn strided(pair: &Pair) -> Vec<Shape> {
    let (source, target) = (&pair.source, &pair.target);
    let print = |subject: &Subject, id| (work(subject, id), least_step(subject, id));
    let old: Vec<(u64, Option<u64>)> = innermost(source).map(|id| print(source, id)).collect();
    let grown = |id| {
        let (work, step) = print(target, id);
        let has_grown = !old.contains(&(work, step)) && old.iter().any(|&(less, own)| less < work && own != step);
        Some((target.schedule.cycles[id].header, step.filter(|&step| has_grown && step > 1)?))
    };
    let new: Vec<(Block, u64)> = innermost(target).filter_map(grown).collect();
    let shape = |unit: u64| {
        let stride = |&(header, step): &(Block, u64)| {
            let stride = step / unit;
            (step % unit == 0 && (2..=MAX_STRIDE).contains(&stride)).then_some((header, stride as u32))
        };
        let treatments = innermost(source).map(|id| (source.schedule.cycles[id].header, Treatment::Strided));
        Shape { treatments: treatments.collect(), strides: new.iter().filter_map(stride).collect(), ..Shape::default() }
    };
    let units = [1].into_iter().chain(old.iter().find_map(|&(_, step)| step.filter(|&step| step > 1)));
    units.map(shape).filter(Shape::has_strides).collect()
}

fn bulk_writes(subject: &Subject) -> usize {
    subject.f.all_insts().filter(|&inst| is_bulk_write(subject, inst)).count()
}

/// The shapes that are worth a try, the likeliest first.
pub fn shapes(pair: &Pair) -> Vec<Shape> {
    let (source, [before, after]) = (&pair.source, pair.both().map(|subject| subject.schedule.cycles.len()));
    let header = |id: CycleId| source.schedule.cycles[id].header;
    let plain = Shape { splits: after > before, ..Shape::default() };
    let treated = |loops: &[CycleId], treatment| Shape {
        treatments: loops.iter().map(|&id| (header(id), treatment)).collect(),
        ..Shape::default()
    };
    let others = changed(pair, |subject, id| fingerprint(subject, id, false));
    let mut found = vec![plain.clone()];
    let retested = changed(pair, |subject, id| {
        hash_of((fingerprint(subject, id, true), after_the_test(subject, id).is_some(), tests_at_its_end(subject, id)))
    });
    let rotated = Shape {
        cuts: retested.iter().filter_map(|&id| Some((header(id), after_the_test(source, id)?))).collect(),
        ..plain.clone()
    };
    let [tested_before, tested_after] = pair.both().map(|subject| {
        let at_the_top =
            |id| usize::from(after_the_test(subject, id).is_some()) + usize::from(!tests_at_its_end(subject, id));
        (0..subject.schedule.cycles.len()).map(at_the_top).sum::<usize>()
    });
    found.insert(if tested_after < tested_before && before == after { 0 } else { 1 }, rotated);
    if after < before {
        let hollow = changed(pair, |subject, id| {
            hash_of((fingerprint(subject, id, false), hollow_successor(subject.f, &subject.schedule, id).is_some()))
        });
        let merged =
            hollow.iter().filter_map(|&id| Some((header(id), hollow_successor(source.f, &source.schedule, id)?)));
        let merged = Shape { cuts: merged.collect(), ..Shape::default() };
        let innermost: Vec<CycleId> = others
            .iter()
            .copied()
            .filter(|&id| after == 0 || others.iter().all(|&other| source.schedule.cycles[other].parent != Some(id)))
            .collect();
        let has_grown = pair.target.f.all_insts().count() > source.f.all_insts().count();
        let is_unrolled = has_grown && merged.cuts.is_empty() && innermost.len() == before - after;
        found.push(merged);
        found.insert(if is_unrolled { 0 } else { found.len() }, treated(&innermost, Treatment::Unrolled));
        found.push(treated(&innermost, Treatment::Deleted));
    } else if before > 0 && pair.target.f.all_insts().count() > source.f.all_insts().count() + 2 && before == after {
        let all: Vec<CycleId> = if before == 1 { vec![0] } else { others.clone() };
        found.extend([1, 2].map(|count| treated(&all, Treatment::Peeled(count))));
        found.splice(..0, head_start(pair).map(|count| treated(&all, Treatment::Peeled(count))));
    }
    if bulk_writes(&pair.target) > bulk_writes(source) {
        let is_idiom = |&id: &CycleId| idioms::find(source, &source.schedule, id).is_some();
        let loops: Vec<CycleId> = others.iter().copied().filter(is_idiom).collect();
        found.insert(0, treated(&loops, Treatment::Summarised));
    }
    let has_vectors = |subject: &Subject| subject.f.all_insts().any(|inst| subject.ctx().is_vector(subject.f.ty(inst)));
    match strided(pair) {
        strided if !strided.is_empty() && (after > before || has_vectors(&pair.target) && !has_vectors(source)) => {
            found = strided
        }
        strided => drop(found.splice(..0, strided)),
    }
    let mut distinct = Vec::new();
    found.into_iter().for_each(|shape| distinct.extend((!distinct.contains(&shape)).then_some(shape)));
    distinct
}
