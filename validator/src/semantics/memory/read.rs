//! Reading memory: walking its changes back until the bytes are found.

use rir_ir::{Align, ApInt};
use rustc_hash::FxHashMap;

use super::{Change, Clobber, MemoryId, Piece, Place, Reach, Span, TagId, View, Write};
use crate::semantics::world::Input;
use crate::semantics::{Approximation, Detail, Lane, Result, Scalar, Side, Stop, World};
use crate::smt::term::{Domain, FALSE, Op, TRUE, Term, Terms, hash_of};

/// Reads recurse once for each change that may touch them.
const MAX_DEPTH: u32 = 250;
/// A larger constant is read only at known offsets.
pub const MAX_TABLE: u64 = 4096;

impl Piece {
    pub fn of(lane: Lane) -> Self {
        Self { lane, forged: FALSE }
    }

    pub fn select(t: &Terms, condition: Term, then: Self, otherwise: Self) -> Self {
        Self {
            lane: Lane::select(t, condition, then.lane, otherwise.lane),
            forged: t.ite(condition, then.forged, otherwise.forged),
        }
    }

    fn slice(self, t: &Terms, start: u64, len: u64) -> Self {
        Self { lane: Lane { bits: t.extract(self.lane.bits, 8 * start as u32, 8 * len as u32), ..self.lane }, ..self }
    }
}

impl Span {
    fn part(self, t: &Terms, start: u64, len: u64) -> Self {
        Self { at: self.at.plus(t, start), len, align: self.align.at_offset(start), ..self }
    }
}

impl World<'_> {
    /// Where a pointer points. Narrow offsets are extended, but for their constant part, so that those a known distance
    /// apart stay so. That is exact inside an object, which fills less than half of the addresses.
    pub fn place(&self, pointer: Lane) -> Place {
        let (t, width) = (self.t, self.memory.offset_bits);
        if t.width(pointer.bits) == width {
            return pointer.into();
        }
        let constant = Some(t.constant_part(pointer.bits)).filter(|it| !it.is_negative());
        let constant = constant.map_or(t.zero(t.width(pointer.bits)), |it| t.constant(it));
        let offset = t.add(t.sext(t.sub(pointer.bits, constant), width), t.zext(constant, width));
        Place { object: pointer.object, offset }
    }

    /// A length, as wide as offsets are.
    pub fn widened(&self, len: Term) -> Term {
        self.t.zext(len, self.memory.offset_bits)
    }

    /// An object has a size and an address for each width of pointer, so a counterexample must use it through only one.
    pub(super) fn note_width(&mut self, pointer: Lane) {
        let access = (pointer.object, self.t.width(pointer.bits));
        if self.is_exact() && !self.memory.widths.contains(&access) {
            let others = self.memory.widths.iter().filter(|&&(_, width)| width != access.1);
            let is_mixed = self.t.any(others.map(|&(other, _)| self.same_object(other, access.0)));
            self.doubt(is_mixed, Approximation::AddressSpaceCast);
            self.memory.widths.push(access);
        }
    }

    pub fn seen_as(&self, view: View, data: Lane, pointer: Option<Lane>) -> Piece {
        match (view, pointer) {
            (View::Data, _) => Piece::of(data),
            (View::Pointer, Some(pointer)) => Piece::of(pointer),
            (View::Pointer, None) => {
                let lane = Lane { poison: data.poison, draws: data.draws, ..self.pointer(self.number(0), data.bits) };
                let is_null = self.t.is_zero(data.bits) == TRUE;
                Piece { lane, forged: self.t.truth(!is_null) }
            }
        }
    }

    pub fn reaches(&self, reach: &Reach, object: Term) -> Term {
        let t = self.t;
        let non_local = t.and_not(t.truth(reach.non_locals), self.is_local(object));
        if non_local == TRUE {
            return TRUE;
        }
        let targets = self.targets(object);
        // An unknown pointer is to no other local than those that it lists.
        if reach.non_locals && targets.is_within(|local| reach.objects.contains(&self.number(local))) {
            return TRUE;
        }
        t.or(non_local, t.any(reach.objects.iter().map(|&other| self.same_object(other, object))))
    }

    /// Whether two ranges, each a start and a length, share a byte.
    pub fn overlap(&self, (a, a_len): (Place, Term), (b, b_len): (Place, Term)) -> Term {
        let t = self.t;
        match self.same_object(a.object, b.object) {
            FALSE => FALSE,
            same => t.and(same, t.or(t.ult(t.sub(a.offset, b.offset), b_len), t.ult(t.sub(b.offset, a.offset), a_len))),
        }
    }

    pub fn read(&mut self, memory: MemoryId, span: Span) -> Result<Piece> {
        self.read_at_depth(memory, span, 0)
    }

    fn read_at_depth(&mut self, mut memory: MemoryId, span: Span, depth: u32) -> Result<Piece> {
        let t = self.t;
        if depth > MAX_DEPTH {
            return if self.is_exact() { Err(Stop::TooLarge) } else { Ok(self.unexamined(memory, span)) };
        }
        if t.is_const(span.at.object) && self.is_constant_global(span.at.object) == TRUE {
            memory = MemoryId::INITIAL;
        }
        let mut skipped = 0;
        while let Some((before, change)) = self.memory.last_change(memory)
            && self.misses(change, span)
        {
            (memory, skipped) = (*before, skipped + 1);
        }
        self.pay(2 * skipped + 4)?;
        if let Some(&known) = self.memory.reads.get(&(memory, span)) {
            return Ok(known);
        }
        let piece = match (t.view(span.at.object), self.memory.last_change(memory).cloned()) {
            // The store that was just made through the same pointer needs no case split.
            (_, Some((before, change @ Change::Store(Write { at, .. })))) if at == span.at => {
                self.read_change([before, memory], &change, span, depth + 1)?
            }
            ((Op::Ite, [condition, then, otherwise]), _)
                if t.is_const(then) || t.is_const(otherwise) || self.splits_offset(span.at) =>
            {
                let offsets = match t.view(span.at.offset) {
                    (Op::Ite, [same, then, otherwise]) if same == condition => [then, otherwise],
                    _ => [span.at.offset; 2],
                };
                let mut arm = |object, offset| {
                    self.read_at_depth(memory, Span { at: Place { object, offset }, ..span }, depth + 1)
                };
                Piece::select(t, condition, arm(then, offsets[0])?, arm(otherwise, offsets[1])?)
            }
            (_, Some((before, change))) => self.read_change([before, memory], &change, span, depth + 1)?,
            (_, None) => self.read_initial(span),
        };
        self.memory.reads.insert((memory, span), piece);
        Ok(piece)
    }

    /// Passes turn a load through a phi into a phi of loads, and back.
    fn splits_offset(&self, at: Place) -> bool {
        let [(_, [condition, ..]), (op, [own, ..])] = [at.object, at.offset].map(|term| self.t.view(term));
        self.mode == crate::semantics::Mode::Paired(Detail::Words) && op == Op::Ite && own == condition
    }

    /// Whether a change is certain to leave a span alone.
    fn misses(&self, change: &Change, span: Span) -> bool {
        let t = self.t;
        let (at, len) = match change {
            Change::Store(write) if !self.tags.may_alias(write.tag, span.tag) => return true,
            Change::Store(write) => (write.at, Some(u64::from(t.width(write.data.bits) / 8))),
            Change::Fill { at, len, .. } | Change::Copy { at, len, .. } => (*at, t.small_value(*len)),
            Change::Forget(object) => return self.same_object(*object, span.at.object) == FALSE,
            Change::Free(_) => return true,
            Change::Clobber(clobber) => return self.is_reached(clobber, span) == FALSE,
            Change::Merge { .. } => return false,
        };
        let apart = |len: u64| {
            let distance = i128::from(t.distance(span.at.offset, at.offset)?.to_i64()?);
            Some(distance >= len.into() || distance + i128::from(span.len) <= 0)
        };
        len.and_then(apart) == Some(true) || !self.may_be_same(at.object, span.at.object)
    }

    fn is_reached(&self, clobber: &Clobber, span: Span) -> Term {
        let writes = clobber.writes.iter().filter(|(_, tag)| self.tags.may_alias(*tag, span.tag));
        self.t.any(writes.map(|(reach, _)| self.reaches(reach, span.at.object)))
    }

    fn read_change(
        &mut self,
        [before, after]: [MemoryId; 2],
        change: &Change,
        span: Span,
        depth: u32,
    ) -> Result<Piece> {
        let (hit, new) = match *change {
            Change::Store(Write { at, .. }) | Change::Fill { at, .. } | Change::Copy { at, .. } => {
                return self.read_range([before, after], change, at, span, depth);
            }
            Change::Forget(object) => (self.same_object(object, span.at.object), self.undef_piece(span)),
            Change::Free(_) => unreachable!("it misses every span"),
            Change::Clobber(ref clobber) if clobber.keeps_bytes && span.len > 1 => {
                return self.read_halves(after, span, span.len.next_power_of_two() / 2, depth);
            }
            Change::Clobber(ref clobber) => {
                (self.is_written(clobber, span), self.unknown_piece(span, clobber.id, Some(&clobber.locals)))
            }
            Change::Merge { condition, other } => (condition, self.read_at_depth(other, span, depth)?),
        };
        self.or_before(hit, new, before, span, depth)
    }

    fn or_before(&mut self, hit: Term, new: Piece, before: MemoryId, span: Span, depth: u32) -> Result<Piece> {
        Ok(if hit == TRUE { new } else { Piece::select(self.t, hit, new, self.read_at_depth(before, span, depth)?) })
    }

    fn is_written(&mut self, clobber: &Clobber, span: Span) -> Term {
        let (t, object) = (self.t, span.at.object);
        let mut reached = self.is_reached(clobber, span);
        if clobber.keeps_bytes {
            reached =
                t.and(reached, t.input("writes the byte", clobber.id, Domain::Integer, 1, &[object, span.at.offset]));
        }
        let uncertain = t.or(t.truth(clobber.is_doubtful), self.is_local(object));
        if uncertain == FALSE || !self.is_exact() {
            return reached;
        }
        let writes = t.and(uncertain, t.input("writes", clobber.id, Domain::Rare, 1, &[object]));
        self.doubt(writes, Approximation::CalleeWrites);
        t.and(reached, t.implies(uncertain, writes))
    }

    /// Reads across a store, a fill or a copy that starts at `at`.
    fn read_range(
        &mut self,
        [before, after]: [MemoryId; 2],
        change: &Change,
        at: Place,
        span: Span,
        depth: u32,
    ) -> Result<Piece> {
        let (t, width) = (self.t, self.t.width(at.offset));
        let len = match *change {
            Change::Store(write) => t.int(width, u64::from(t.width(write.data.bits) / 8)),
            Change::Fill { len, .. } | Change::Copy { len, .. } => len,
            _ => unreachable!("it has a range"),
        };
        let same = self.same_object(at.object, span.at.object);
        let known = t.distance(span.at.offset, at.offset).and_then(|start| start.to_i64()).zip(t.small_value(len));
        if self.detail() == Detail::Coarse && (same != TRUE || known.is_none()) {
            return Ok(self.unexamined(after, span));
        }
        let step = if let Change::Store(write) = change { write.align.min(span.align).bytes() } else { 1 };
        let (hit, new) = match (known, change) {
            (Some((start, _)), _) if start < 0 => (same, self.read_halves(after, span, start.unsigned_abs(), depth)?),
            (Some((start, len)), _) if start as u64 + span.len > len => {
                (same, self.read_halves(after, span, len - start as u64, depth)?)
            }
            (Some((start, _)), Change::Store(write)) => {
                (same, self.seen_as(span.view, write.data, write.pointer).slice(t, start as u64, span.len))
            }
            (Some(_), _) => (same, self.read_bulk(change, span, depth)?),
            // Both are aligned, so the span is one of the parts of the store, or is apart from it.
            (None, Change::Store(write))
                if span.len <= step
                    && u64::from(t.width(write.data.bits)).is_multiple_of(8 * span.len)
                    && span.len.is_power_of_two() =>
            {
                let whole = self.seen_as(span.view, write.data, write.pointer);
                let starts = (0..u64::from(t.width(write.data.bits) / 8)).step_by(step as usize);
                let options = starts
                    .map(|start| (t.eq(span.at.offset, t.plus(at.offset, start)), whole.slice(t, start, span.len)));
                let merged =
                    options.reduce(|(hit, old), (here, new)| (t.or(hit, here), Piece::select(t, here, new, old)));
                merged.map(|(hit, new)| (t.and(same, hit), new)).expect("a store has a byte")
            }
            (None, _) if span.len == 1 => {
                (t.and(same, t.ult(t.sub(span.at.offset, at.offset), len)), self.read_bulk(change, span, depth)?)
            }
            (None, _) => {
                let overlaps = t.and_not(self.overlap((at, len), (span.at, t.int(width, span.len))), t.is_zero(len));
                let new = match self.detail() {
                    Detail::Bytes => self.read_halves(after, span, span.len.next_power_of_two() / 2, depth)?,
                    _ => self.unexamined(after, span),
                };
                // Bytes of data that are read apart are the same as when they are read together.
                (if self.detail() == Detail::Bytes && span.view == View::Data { TRUE } else { overlaps }, new)
            }
        };
        self.or_before(hit, new, before, span, depth)
    }

    /// What a fill or a copy put into a span that lies inside it.
    fn read_bulk(&mut self, change: &Change, span: Span, depth: u32) -> Result<Piece> {
        let t = self.t;
        match *change {
            Change::Fill { byte, .. } => {
                let byte = self.seen_as(span.view, byte, None);
                Ok((1..span.len).fold(byte, |low, _| self.joined(span, low, byte)))
            }
            Change::Copy { at, from, source, .. } => {
                let at = Place { offset: t.add(from.offset, t.sub(span.at.offset, at.offset)), ..from };
                self.read_at_depth(source, Span { at, align: Align::ONE, tag: TagId::NONE, ..span }, depth)
            }
            _ => unreachable!("a store is read by its parts"),
        }
    }

    fn read_halves(&mut self, memory: MemoryId, span: Span, split: u64, depth: u32) -> Result<Piece> {
        let low = self.read_at_depth(memory, span.part(self.t, 0, split), depth)?;
        let high = self.read_at_depth(memory, span.part(self.t, split, span.len - split), depth)?;
        Ok(self.joined(span, low, high))
    }

    fn joined(&self, span: Span, low: Piece, high: Piece) -> Piece {
        let (t, a, b) = (self.t, low.lane, high.lane);
        let poison = match span.probes && a.poison != b.poison {
            true => t.ite(
                t.input("probes the lower part", (span.len, t.width(a.bits)), Domain::Integer, 1, &[span.at.offset]),
                a.poison,
                b.poison,
            ),
            false => t.or(a.poison, b.poison),
        };
        let mut lane = Lane { bits: t.concat(b.bits, a.bits), poison, draws: t.or(a.draws, b.draws), ..a };
        // Undef that was stored twice need not be the same in both places.
        if t.view(lane.bits).0 == Op::Concat && t.shares_draws(a.draws, b.draws) && !t.is_undef_part(b.bits) {
            let again = t.second_draw(b.bits, a.bits);
            lane = Lane { bits: t.concat(again.0, a.bits), draws: t.or(lane.draws, again.1), ..lane };
        }
        Piece { lane, forged: t.any([low.forged, high.forged, t.ne(a.object, b.object)]) }
    }

    fn scalar_for(span: Span) -> Scalar {
        let width = 8 * span.len as u32;
        if span.view == View::Data { Scalar::Int(width) } else { Scalar::Ptr { space: 0, width } }
    }

    fn undef_piece(&mut self, span: Span) -> Piece {
        Piece::of(Lane { poison: self.uninitialised(), ..self.undef(Self::scalar_for(span), hash_of(span.at)) })
    }

    /// Whatever a memory holds, without a look at how it came about.
    fn unexamined(&mut self, memory: MemoryId, span: Span) -> Piece {
        let locals = self.memory.escaped_by.entry(memory).or_insert_with(|| self.memory.escaped.clone()).clone();
        self.unknown_piece(span, hash_of(memory), Some(&locals))
    }

    /// Arbitrary bytes: those at the start, or with `locals` those that something has left since.
    fn unknown_piece(&mut self, span: Span, id: u64, locals: Option<&[u16]>) -> Piece {
        let t = self.t;
        if span.view == View::Data && span.len > 1 && self.detail() == Detail::Bytes {
            let bytes: Vec<Piece> =
                (0..span.len).map(|index| self.unknown_piece(span.part(t, index, 1), id, locals)).collect();
            return bytes.into_iter().reduce(|low, high| self.joined(span, low, high)).expect("a span has a byte");
        }
        let args = &[span.at.object, span.at.offset];
        let input = Input { label: "memory", id: (id, span.len, span.view), args, may_be_undef: true };
        let mut lane = self.unknown(input, Self::scalar_for(span), locals);
        if span.probes && span.len > 1 {
            lane.poison = t.and(lane.poison, t.input("probes poison", input.id, Domain::Usual, 1, args));
        }
        Piece::of(lane)
    }

    fn read_initial(&mut self, span: Span) -> Piece {
        let (t, targets) = (self.t, self.targets(span.at.object));
        if targets.is_open {
            self.doubt(self.is_constant_global(span.at.object), Approximation::UnknownConstant);
        }
        let mut piece = None;
        let own: Vec<(u16, Option<Piece>)> =
            targets.numbers.iter().map(|&number| (number, self.initial_contents(number, span))).collect();
        if targets.is_open || own.iter().any(|(_, known)| known.is_none()) {
            piece = Some(self.unknown_piece(span, 0, None));
        }
        for (number, known) in own.into_iter().filter_map(|(number, known)| Some((number, known?))) {
            piece = Some(
                piece.map_or(known, |others| Piece::select(t, t.is(span.at.object, number.into()), known, others)),
            );
        }
        piece.expect("an object has a number")
    }

    fn initial_contents(&mut self, number: u16, span: Span) -> Option<Piece> {
        let t = self.t;
        if let Some(local) = [Side::Target, Side::Source].into_iter().find_map(|side| self.objects.local(side, number))
        {
            return local.is_blank.then(|| self.undef_piece(span));
        }
        let global = self.objects.global(number.into()).filter(|global| global.has_contents)?;
        let is_spelled_out = t.is_const(span.at.offset) || self.detail() != Detail::Coarse && global.size <= MAX_TABLE;
        let Some(contents) = global.contents.as_ref().filter(|contents| is_spelled_out && !contents.is_empty()) else {
            self.doubt(t.is(span.at.object, number.into()), Approximation::UnknownConstant);
            return None;
        };
        // Out of bounds the read is undefined anyway, so any bytes will do.
        let at = |start: i64| {
            let byte = |index: u64| {
                let (data, pointer) =
                    contents[start.saturating_add(index as i64).clamp(0, contents.len() as i64 - 1) as usize];
                self.seen_as(span.view, data, pointer)
            };
            (1..span.len).fold(byte(0), |low, index| self.joined(span, low, byte(index)))
        };
        if let Some(start) = t.value(span.at.offset) {
            return Some(at(start.to_i64().unwrap_or(0)));
        }
        let is_at = |start| t.eq(span.at.offset, t.constant(ApInt::from_i64(t.width(span.at.offset), start)));
        let step = span.align.min(global.align).bytes() as usize;
        let starts = (0..contents.len() as i64)
            .step_by(step)
            .map(|start| (start, is_at(start)))
            .filter(|&(_, here)| here != FALSE);
        Some(starts.fold(at(0), |rest, (start, here)| Piece::select(t, here, at(start), rest)))
    }

    /// Whether `free` has been called on an object, as far as it is modelled.
    pub fn is_freed(&self, memory: MemoryId, object: Term) -> Term {
        let mut freed = FxHashMap::default();
        let of = |freed: &FxHashMap<MemoryId, Term>, memory| freed.get(&memory).copied().unwrap_or(FALSE);
        for (after, before, change) in self.memory.history(memory, |_| !self.memory.has_frees) {
            let is = match *change {
                Change::Free(other) => self.t.or(of(&freed, before), self.same_object(other, object)),
                Change::Merge { condition, other } => self.t.ite(condition, of(&freed, other), of(&freed, before)),
                _ => of(&freed, before),
            };
            freed.insert(after, is);
        }
        of(&freed, memory)
    }

    /// A number that is the same for two memories only if they agree within `reach`.
    pub fn version(&mut self, memory: MemoryId, reach: &Reach) -> Term {
        let t = self.t;
        let mut versions = self.memory.versions.remove(reach).unwrap_or_default();
        let of =
            |versions: &FxHashMap<MemoryId, Term>, memory| versions.get(&memory).copied().unwrap_or_else(|| t.zero(64));
        for (after, before, change) in self.memory.history(memory, |memory| versions.contains_key(&memory)) {
            let old = of(&versions, before);
            let is_seen = |object| self.reaches(reach, object) != FALSE;
            let is_touched = |(other, _): &(Reach, TagId)| {
                other.objects.iter().any(|&object| is_seen(object))
                    || other.non_locals
                        && (reach.non_locals || reach.objects.iter().any(|&object| self.is_local(object) != TRUE))
            };
            let new = match *change {
                Change::Merge { condition, other } => t.ite(condition, of(&versions, other), old),
                Change::Store(Write { at, .. }) | Change::Fill { at, .. } | Change::Copy { at, .. }
                    if !is_seen(at.object) =>
                {
                    old
                }
                Change::Forget(object) | Change::Free(object) if !is_seen(object) => old,
                Change::Clobber(ref clobber) if !clobber.writes.iter().any(is_touched) => old,
                _ => t.int(64, hash_of((old, change))),
            };
            versions.insert(after, new);
        }
        let version = of(&versions, memory);
        self.memory.versions.insert(reach.clone(), versions);
        version
    }
}
