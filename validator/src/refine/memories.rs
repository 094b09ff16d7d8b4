//! Comparing two memories, at the places where either side wrote since they were last the same.

use rir_ir::{Align, Inst};
use rustc_hash::FxHashSet;

use super::obligations::{Comparison, Failure, Observed};
use crate::semantics::{Change, Lane, MemoryId, Place, Reach, Result, Side, Span, View};
use crate::smt::term::{Chosen, Domain, FALSE, Term};

/// A longer range is compared at one arbitrary offset.
const MAX_SPELLED_OUT: u64 = 64;

const DROPPED_UNDEF: &str = "a store of undef, which passes drop even over poison";

impl Comparison<'_, '_> {
    pub fn memories(&mut self, guard: Term, memories: [MemoryId; 2], reach: &Reach, call: Option<Inst>) -> Result<()> {
        let t = self.t;
        let mut seen = FxHashSet::default();
        for change in self.w.memory.changes_apart(memories) {
            let (at, len, align) = match change {
                Change::Store { at, align, bytes } => (at, t.int(t.width(at.offset), bytes.len() as u64), align),
                Change::Fill { at, len, .. } | Change::Copy { at, len, .. } => (at, len, Align::ONE),
                Change::Life { object, .. } => {
                    self.lives(t.and(guard, self.w.reaches(reach, object)), memories, object);
                    let Some(width) =
                        self.w.memory.offset_bits.filter(|_| self.w.is_on_stack(Side::Source, object) != FALSE)
                    else {
                        continue;
                    };
                    (
                        Place { object, offset: t.zero(width) },
                        self.w.size(Side::Source, object, width, false),
                        Align::ONE,
                    )
                }
                Change::Clobber(_) | Change::Merge { .. } => continue,
            };
            self.w.pay(4)?;
            let guard = t.and(guard, self.w.reaches(reach, at.object));
            if guard != FALSE && seen.insert((at, len, align)) {
                let guard = t.and(guard, self.w.is_alive(Side::Source, memories[0], at.object));
                let is_local = self.w.is_local(at.object);
                self.with_caveat(is_local, "what other code reads of a local object", |this| {
                    this.range(guard, memories, (at, len), if is_local == FALSE { align } else { Align::ONE }, call)
                })?;
            }
        }
        Ok(())
    }

    fn lives(&mut self, guard: Term, [before, after]: [MemoryId; 2], object: Term) {
        let t = self.t;
        if guard != FALSE {
            let (was, is) =
                (self.w.is_alive(Side::Source, before, object), self.w.is_alive(Side::Target, after, object));
            let is_local = self.w.is_local(object);
            self.with_caveat(is_local, "the lifetime of a local object", |this| {
                this.fails(t.and_not(t.and(guard, was), is), Failure::Freed)
            });
            self.doubtful(t.and_not(t.and(guard, is), t.or(was, is_local)), "an object that only the source frees");
        }
    }

    fn range(
        &mut self,
        guard: Term,
        memories: [MemoryId; 2],
        (at, len): (Place, Term),
        align: Align,
        call: Option<Inst>,
    ) -> Result<()> {
        let t = self.t;
        if let Some(len @ ..=MAX_SPELLED_OUT) = t.small_value(len) {
            // A store that ran was aligned, and one that did not needs no comparing.
            let misaligned = self.w.is_misaligned(Side::Source, self.w.pointer(at.object, at.offset), align);
            return self
                .bytes(t.and_not(guard, misaligned), memories, Span { at, len, align, view: View::Data }, call)
                .map(drop);
        }
        let probe = t.input("offset compared", (), Domain::Offset, t.width(len), &[]);
        let span =
            Span { at: Place { offset: t.add(at.offset, probe), ..at }, len: 1, align: Align::ONE, view: View::Data };
        if self.bytes(t.and(guard, t.ult(probe, len)), memories, span, call)? {
            // The source would get to choose after seeing which byte is compared.
            self.doubtful(guard, "a long range of memory that depends on a freeze");
        }
        Ok(())
    }

    /// Returns whether the source's bytes depend on a `freeze`.
    fn bytes(&mut self, guard: Term, memories: [MemoryId; 2], span: Span, call: Option<Inst>) -> Result<bool> {
        let (t, len) = (self.t, span.len as usize);
        let views = &[View::Data, View::Pointer][..1 + usize::from(self.w.memory.holds_pointers)];
        let mut sides = [Vec::new(), Vec::new()];
        for (lanes, memory) in sides.iter_mut().zip(memories) {
            for &view in views.iter().filter(|_| len > 0) {
                lanes.extend(self.w.read(memory, Span { view, ..span })?.iter());
            }
        }
        let [mut before, mut after] = sides;
        if before == after {
            return Ok(false);
        }
        let mark = crate::smt::term::hash_of(span.at);
        self.w.observe(Side::Source, &mut before, mark);
        self.w.observe(Side::Target, &mut after, mark);
        // Bytes that stand or fall together are compared as one word.
        let key = |index: usize| {
            let object = |lanes: &[Lane]| lanes.get(len + index).map(|lane| lane.object);
            (before[index].poison, after[index].poison, object(&before), object(&after))
        };
        let positions: Vec<usize> = (0..len).collect();
        for run in positions.chunk_by(|&a, &b| key(a) == key(b)) {
            let observed = Observed::Memory(Place { offset: t.plus(span.at.offset, run[0] as u64), ..span.at }, call);
            let words = |start| [&before, &after].map(|lanes| self.word(&lanes[start + run[0]..][..run.len()]));
            let data = words(0);
            match Some(len).filter(|_| views.len() == 2).map(words) {
                Some(pointers)
                    if t.and(t.is_zero(pointers[0].object), t.is_zero(pointers[1].object))
                        != crate::smt::term::TRUE =>
                {
                    self.stored_pointers(guard, data, pointers, observed);
                }
                _ if t.chosen(data[0].bits).contains(Chosen::EACH_USE) => {
                    self.with_caveat(data[1].poison, DROPPED_UNDEF, |this| {
                        this.values(guard, &data[..1], &data[1..], observed)
                    });
                }
                _ => self.values(guard, &data[..1], &data[1..], observed),
            }
        }
        Ok(before.iter().flat_map(|lane| lane.terms()).any(|term| t.chosen(term).contains(Chosen::FROZEN)))
    }

    fn word(&self, bytes: &[Lane]) -> Lane {
        let bits = bytes.iter().map(|byte| byte.bits);
        Lane { bits: if self.big_endian { self.t.join(bits.rev()) } else { self.t.join(bits) }, ..bytes[0] }
    }

    /// The target must hold the same pointer, or where the source holds plain data the same bits.
    fn stored_pointers(&mut self, guard: Term, [x, y]: [Lane; 2], [a, b]: [Lane; 2], observed: Observed) {
        let t = self.t;
        self.w.hints.goals.extend([(a.bits, b.bits), (a.object, b.object), (x.bits, y.bits)]);
        let guard = t.and_not(guard, x.poison);
        self.with_caveat(t.truth(self.w.has_undef(&a)), DROPPED_UNDEF, |this| {
            this.fails(t.and(guard, y.poison), Failure::MorePoison(observed))
        });
        let same_data = t.eq(x.bits, y.bits);
        let same = t.or(t.and(t.eq(a.object, b.object), t.eq(a.bits, b.bits)), t.and(t.is_zero(a.object), same_data));
        let is_other_local = t.and(self.w.is_local(b.object), t.ne(a.object, b.object));
        self.with_caveat(t.or(same_data, is_other_local), "the provenance of a pointer in memory", |this| {
            this.fails(t.and_not(guard, same), Failure::OtherValue(observed));
        });
        if t.chosen(a.bits).contains(Chosen::FROZEN) && t.chosen(b.bits).contains(Chosen::EACH_USE) {
            self.values(guard, &[Lane::new(a.bits, FALSE)], &[Lane::new(b.bits, FALSE)], observed);
        }
    }
}
