//! Comparing two memories, at the places where either side wrote since they were last the same.

use std::collections::BTreeMap;

use rir_ir::{Align, Inst};
use rustc_hash::{FxHashMap, FxHashSet};

use super::obligations::{Comparison, Failure, Observed};
use crate::semantics::{
    Approximation, Change, Detail, Lane, LocalKind, MemoryId, Piece, Place, Reach, Result, Side, Span, State, TagId,
    View, World, Write,
};
use crate::smt::Effort;
use crate::smt::term::{Chosen, Domain, FALSE, TRUE, Term, hash_of};

/// A longer range is compared at one arbitrary offset, unless stores divide it.
const MAX_SPELLED_OUT: u64 = 64;

/// How many pairs of memories are walked through, and how many stores that follow them are kept in mind.
const MAX_STEPS: u32 = 2000;
const MAX_LATER: usize = 16;

/// What one change covers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Range {
    at: Place,
    len: Term,
    align: Align,
    tag: TagId,
    holds: Holds,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Holds {
    Data,
    Anything,
    Pointer,
}

/// What is being compared: that which is within `reach`, or everything, and is alive in `source`.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub source: &'a State,
    pub reach: Option<&'a Reach>,
    pub call: Option<Inst>,
}

impl Comparison<'_, '_> {
    /// Walks back through both memories for as long as they make the same changes, path by path. What is left is
    /// compared byte by byte.
    pub fn memories(&mut self, guard: Term, memories: [MemoryId; 2], scope: Scope) -> Result<()> {
        let (t, mut steps) = (self.t, if self.w.is_exact() { 0 } else { MAX_STEPS });
        // Each pair comes after all that lead to it, with its paths and the stores that follow it on all of them.
        let mut pending = BTreeMap::from([(memories, (guard, Vec::<Write>::new()))]);
        while let Some((pair @ [a, b], (guard, later))) = pending.pop_last() {
            if a == b {
                continue;
            }
            self.w.pay(8)?;
            let mut next = |w: &mut World, pair, condition, later: Vec<Write>| {
                if condition == TRUE || w.lemmas.may_meet(guard, condition) {
                    let (paths, stores) = pending.entry(pair).or_insert((FALSE, later.clone()));
                    *paths = t.or(*paths, t.and(guard, condition));
                    stores.retain(|store| later.contains(store));
                }
            };
            steps = steps.saturating_sub(1);
            match pair.map(|memory| self.w.memory.last_change(memory).filter(|_| steps > 0).cloned()) {
                [Some((x, own)), Some((y, other))] if own == other && !matches!(own, Change::Merge { .. }) => {
                    let stored = if let Change::Store(write) = own { Some(write) } else { None };
                    next(self.w, [x, y], TRUE, later.into_iter().chain(stored).take(MAX_LATER).collect());
                }
                [
                    Some((x, Change::Merge { condition, other })),
                    Some((y, Change::Merge { condition: same, other: another })),
                ] if condition == same => {
                    next(self.w, [x, y], t.not(condition), later.clone());
                    next(self.w, [other, another], condition, later);
                }
                [Some((x, Change::Merge { condition, other })), _] if a > b || !self.is_merge(b) => {
                    next(self.w, [x, b], t.not(condition), later.clone());
                    next(self.w, [other, b], condition, later);
                }
                [_, Some((y, Change::Merge { condition, other }))] => {
                    next(self.w, [a, y], t.not(condition), later.clone());
                    next(self.w, [a, other], condition, later);
                }
                [Some((x, Change::Store(own))), Some((y, Change::Store(other)))]
                    if self.coincide(guard, own, other)? =>
                {
                    let seen = if later
                        .iter()
                        .any(|store| store.at == other.at && t.width(store.data.bits) >= t.width(other.data.bits))
                    {
                        FALSE
                    } else {
                        self.is_seen(own.at.object, scope)
                    };
                    self.values(
                        t.and(guard, seen),
                        &[own.pointer.unwrap_or(own.data)],
                        &[other.pointer.unwrap_or(other.data)],
                        Observed::Memory(own.at, scope.call),
                    );
                    next(self.w, [x, y], TRUE, later.into_iter().chain([other]).take(MAX_LATER).collect());
                }
                _ => self.differences(guard, pair, &later, scope)?,
            }
        }
        Ok(())
    }

    fn is_merge(&self, memory: MemoryId) -> bool {
        matches!(self.w.memory.last_change(memory), Some((_, Change::Merge { .. })))
    }

    /// Whether two stores write the same bytes, in the same way.
    fn coincide(&mut self, guard: Term, a: Write, b: Write) -> Result<bool> {
        let (t, lemmas) = (self.t, &mut self.w.lemmas);
        Ok(t.width(a.data.bits) == t.width(b.data.bits)
            && a.pointer.is_some() == b.pointer.is_some()
            && lemmas.equal(guard, a.at.object, b.at.object, Effort::Glance)?
            && lemmas.equal(guard, a.at.offset, b.at.offset, Effort::Glance)?)
    }

    fn is_seen(&self, object: Term, scope: Scope) -> Term {
        let (t, reached) = (self.t, scope.reach.map_or(TRUE, |reach| self.w.reaches(reach, object)));
        let may_be_dead = self.w.is_exact() || t.is_const(object) && self.w.is_on_stack(Side::Source, object) == TRUE;
        if may_be_dead { t.and_not(reached, self.w.is_dead(Side::Source, scope.source, object)) } else { reached }
    }

    /// Compares where either side has written since the two were last the same, unless a `later` store covers that.
    fn differences(
        &mut self,
        guard: Term,
        memories: [MemoryId; 2],
        later: &[Write],
        scope @ Scope { reach, call, .. }: Scope,
    ) -> Result<()> {
        let t = self.t;
        let (mut ranges, mut seen) = (Vec::new(), FxHashSet::default());
        for change in self.w.memory.changes_apart(memories, usize::MAX).into_iter().flatten() {
            let bulk = |at, len, holds| Range { at, len, align: Align::ONE, tag: TagId::NONE, holds };
            let range = match change {
                Change::Store(write) => {
                    let len = t.int(t.width(write.at.offset), u64::from(t.width(write.data.bits) / 8));
                    let tag = if self.w.is_exact() { TagId::NONE } else { write.tag };
                    Range {
                        align: write.align,
                        tag,
                        ..bulk(write.at, len, if write.pointer.is_some() { Holds::Pointer } else { Holds::Data })
                    }
                }
                Change::Fill { at, len, .. } => bulk(at, len, Holds::Data),
                Change::Copy { at, len, .. } => bulk(at, len, Holds::Anything),
                Change::Forget(object) => {
                    let width = self.w.memory.offset_bits;
                    bulk(
                        Place { object, offset: t.zero(width) },
                        self.w.size(Side::Source, object, width, false),
                        Holds::Data,
                    )
                }
                Change::Free(object) => {
                    self.frees(
                        t.and(guard, reach.map_or(TRUE, |reach| self.w.reaches(reach, object))),
                        memories,
                        object,
                    );
                    continue;
                }
                Change::Clobber(_) | Change::Merge { .. } => continue,
            };
            let is_foreign = t.small_value(range.at.object).is_some_and(|number| {
                crate::semantics::is_local(number) && self.w.objects.local(Side::Source, number).is_none()
            });
            ranges.extend((!is_foreign && seen.insert(range)).then_some(range));
        }
        for range in self.divided(ranges)? {
            let object = range.at.object;
            let covers = |store: &Write| {
                let start = t
                    .distance(range.at.offset, store.at.offset)
                    .and_then(|start| start.to_u64())
                    .filter(|_| store.at.object == object);
                start
                    .zip(t.small_value(range.len))
                    .is_some_and(|(start, len)| start.saturating_add(len) <= u64::from(t.width(store.data.bits) / 8))
            };
            let guard = if later.iter().any(covers) { FALSE } else { t.and(guard, self.is_seen(object, scope)) };
            let is_local = self.w.is_local_that(Side::Source, object, |local| local.kind != LocalKind::Borrowed);
            if guard != FALSE {
                self.with_caveat(is_local, Approximation::CalleeReads, |this| {
                    this.range(guard, memories, range, call)
                })?;
            }
        }
        Ok(())
    }

    /// The ranges, cut wherever another is known to start or end inside one.
    fn divided(&mut self, ranges: Vec<Range>) -> Result<Vec<Range>> {
        let t = self.t;
        let mut by_object = FxHashMap::<Term, Vec<Range>>::default();
        ranges.iter().for_each(|range| by_object.entry(range.at.object).or_default().push(*range));
        let (mut parts, mut seen) = (Vec::new(), FxHashSet::default());
        for range in ranges {
            let Some(len) = t.small_value(range.len) else {
                parts.push(range);
                continue;
            };
            let neighbours = &by_object[&range.at.object];
            self.w.pay(neighbours.len() as u64)?;
            let extent = |other: &Range| {
                let start = i128::from(t.distance(other.at.offset, range.at.offset)?.to_i64()?);
                Some((start, start + i128::from(t.small_value(other.len)?), other.holds))
            };
            let extents: Vec<_> = neighbours.iter().filter_map(extent).collect();
            let mut cuts: Vec<u64> = extents
                .iter()
                .flat_map(|&(start, end, _)| [start, end])
                .map(|cut| cut.clamp(0, len.into()) as u64)
                .collect();
            cuts.sort_unstable();
            cuts.dedup();
            for pair in cuts.windows(2) {
                let (start, end) = (i128::from(pair[0]), i128::from(pair[1]));
                let held = |&(from, to, holds): &(i128, i128, Holds)| {
                    if (from, to) == (start, end) { holds } else { holds.min(Holds::Anything) }
                };
                let holds = extents
                    .iter()
                    .filter(|&&(from, to, _)| from <= start && end <= to)
                    .map(held)
                    .max()
                    .unwrap_or(range.holds);
                let part = Range {
                    at: range.at.plus(t, pair[0]),
                    len: t.int(t.width(range.len), pair[1] - pair[0]),
                    align: range.align.at_offset(pair[0]),
                    holds,
                    ..range
                };
                parts.extend(seen.insert(part).then_some(part));
            }
        }
        Ok(parts)
    }

    fn frees(&mut self, guard: Term, memories: [MemoryId; 2], object: Term) {
        let (t, [was, is]) = (self.t, memories.map(|memory| self.w.is_freed(memory, object)));
        let is_local = self.w.is_local(object);
        self.with_caveat(is_local, Approximation::LocalLifetime, |this| {
            this.never(guard, t.and_not(is, was), Failure::Freed)
        });
        let is_own = self.w.is_local_that(Side::Source, object, |local| local.kind == LocalKind::Heap);
        let is_null = t.eq(object, t.ones(t.width(object)));
        self.doubtful(guard, t.and_not(was, t.any([is, is_own, is_null])), Approximation::LostFree);
    }

    fn range(
        &mut self,
        mut guard: Term,
        memories: [MemoryId; 2],
        Range { at, len, align, tag, holds }: Range,
        call: Option<Inst>,
    ) -> Result<()> {
        let t = self.t;
        if let Some(len @ ..=MAX_SPELLED_OUT) = t.small_value(len) {
            // A store that ran was aligned, and one that did not needs no comparing.
            let align = if self.w.is_exact() && self.w.is_local(at.object) != FALSE { Align::ONE } else { align };
            if self.w.is_exact() {
                guard =
                    t.and_not(guard, self.w.is_misaligned(Side::Source, self.w.pointer(at.object, at.offset), align));
            }
            return self
                .span(guard, memories, Span { at, len, align, view: View::Data, tag, probes: true }, holds, call)
                .map(drop);
        }
        let probe = t.input("offset compared", (), Domain::Offset, t.width(len), &[]);
        let span = Span {
            at: Place { offset: t.add(at.offset, probe), ..at },
            len: 1,
            align: Align::ONE,
            view: View::Data,
            tag,
            probes: true,
        };
        if self.span(t.and(guard, t.ult(probe, len)), memories, span, holds, call)? {
            // The source would get to choose after seeing which byte is compared.
            self.doubtful(guard, TRUE, Approximation::LongFrozenRange);
        }
        Ok(())
    }

    fn read_both(&mut self, memories: [MemoryId; 2], span: Span) -> Result<[Piece; 2]> {
        Ok([self.w.read(memories[0], span)?, self.w.read(memories[1], span)?])
    }

    /// Compares what two lists of lanes hold. Returns whether the source's depends on a `freeze`.
    fn contents(
        &mut self,
        guard: Term,
        [mut before, mut after]: [Vec<Lane>; 2],
        at: Place,
        call: Option<Inst>,
    ) -> bool {
        let t = self.t;
        if before == after {
            return false;
        }
        self.w.observe(Side::Source, &mut before, hash_of(at));
        self.w.observe(Side::Target, &mut after, hash_of(at));
        // Bytes that stand or fall together are compared as one word.
        let positions: Vec<usize> = (0..before.len()).collect();
        for run in positions
            .chunk_by(|&a, &b| {
                self.w.is_exact() && (before[a].poison, after[a].poison) == (before[b].poison, after[b].poison)
            })
            .collect::<Vec<_>>()
        {
            let [a, b] = [&before, &after]
                .map(|lanes| Lane { bits: t.join(run.iter().map(|&index| lanes[index].bits)), ..lanes[run[0]] });
            let drops_undef = t.and(t.truth(t.chosen(a.bits).contains(Chosen::EACH_USE)), b.poison);
            self.with_caveat(drops_undef, Approximation::UndefStore, |this| {
                this.values(guard, &[a], &[b], Observed::Memory(at.plus(t, run[0] as u64), call))
            });
        }
        before.iter().flat_map(|lane| lane.terms()).any(|term| t.chosen(term).contains(Chosen::FROZEN))
    }

    /// Returns whether the source's bytes depend on a `freeze`.
    fn span(
        &mut self,
        guard: Term,
        memories: [MemoryId; 2],
        span: Span,
        holds: Holds,
        call: Option<Inst>,
    ) -> Result<bool> {
        let t = self.t;
        if holds != Holds::Data {
            let [a, b] = self.read_both(memories, Span { view: View::Pointer, ..span })?;
            if holds == Holds::Pointer && a.forged == FALSE && b.forged == FALSE {
                return Ok(self.contents(guard, [vec![a.lane], vec![b.lane]], span.at, call));
            }
            // Where the source holds a pointer into an object, the target must hold it too, and not only its address.
            let mut seen = [a.lane];
            self.w.observe(Side::Source, &mut seen, hash_of(span.at));
            let is_plain = t.any([a.forged, seen[0].poison, t.is_zero(seen[0].object), t.where_undef(a.lane.bits)]);
            if a != b {
                self.with_caveat(TRUE, Approximation::StoredProvenance, |this| {
                    this.never(
                        t.and_not(guard, is_plain),
                        b.forged,
                        Failure::OtherValue(Observed::Memory(span.at, call)),
                    );
                    this.contents(t.and_not(guard, is_plain), [seen.to_vec(), vec![b.lane]], span.at, call);
                });
            }
        }
        let step = if self.w.detail() == Detail::Bytes { 1 } else { span.len.max(1) };
        let mut sides = [Vec::new(), Vec::new()];
        for start in (0..span.len).step_by(step as usize) {
            let pieces = self.read_both(
                memories,
                Span { at: span.at.plus(t, start), len: step, align: span.align.at_offset(start), ..span },
            )?;
            sides.iter_mut().zip(pieces).for_each(|(lanes, piece)| lanes.push(piece.lane));
        }
        Ok(self.contents(guard, sides, span.at, call))
    }
}
