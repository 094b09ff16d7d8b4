//! Memory as a graph of changes, which a read walks back until it finds its bytes.
//!
//! Equal changes to equal memories are one node, so what the two sides do alike needs no proof.

use std::rc::Rc;

use rir_ir::Align;
use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{LocalKind, OBJECT_BITS, VIA_BITS, is_local, possible_numbers};
use super::value::{Lane, Scalar};
use super::world::{Side, World};
use super::{Result, Stop};
use crate::smt::term::{Domain, FALSE, Op, TRUE, Term, hash_of};

/// Reads recurse once for each change that may touch them.
const MAX_READ_DEPTH: u32 = 300;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemoryId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub object: Term,
    pub offset: Term,
}

impl From<Lane> for Place {
    fn from(pointer: Lane) -> Self {
        Self { object: pointer.object, offset: pointer.bits }
    }
}

/// A byte as the two kinds of load see it. Only the view that a load needs is ever built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Byte {
    /// For part of a pointer, a byte of its address.
    pub as_data: Lane,
    /// A byte of the offset, with the object; data points into the null object.
    pub as_pointer: Lane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Data,
    Pointer,
}

impl Byte {
    fn seen_as(self, view: View) -> Lane {
        if view == View::Data { self.as_data } else { self.as_pointer }
    }
}

/// The objects that a callee, or the iterations of a loop, can get at.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reach {
    pub non_locals: bool,
    pub objects: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Clobber {
    /// Which call or loop it is.
    pub index: Term,
    pub reach: Reach,
    /// The locals that the pointers it writes may point into.
    pub locals: Vec<u16>,
    pub frees: bool,
    /// Whether attributes that are not modelled may forbid it.
    pub is_doubtful: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Store {
        at: Place,
        align: Align,
        bytes: Rc<[Byte]>,
    },
    Fill {
        at: Place,
        len: Term,
        byte: Byte,
    },
    Copy {
        at: Place,
        len: Term,
        from: Place,
    },
    /// The object comes to life with undef contents, or dies.
    Life {
        object: Term,
        alive: bool,
    },
    Clobber(Clobber),
    /// The other memory if the condition holds.
    Merge {
        condition: Term,
        other: MemoryId,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    pub at: Place,
    pub len: u64,
    pub align: Align,
    pub view: View,
}

type Bytes = Rc<[Lane]>;

#[derive(Default)]
pub struct Memory {
    /// Each change with the memory before it. Memory `n` is the result of change `n - 1`.
    changes: Vec<(MemoryId, Change)>,
    ids: FxHashMap<(MemoryId, Change), MemoryId>,
    reads: FxHashMap<(MemoryId, Span), Bytes>,
    lives: FxHashMap<(MemoryId, Side, Term), Term>,
    /// Objects that a `dereferenceable` attribute keeps from being freed.
    pub kept_alive: Vec<Term>,
    pub holds_pointers: bool,
    /// The work of walking the graph that the budget has not paid for yet.
    pub visited: std::cell::Cell<u64>,
    /// Whether any change can begin or end the life of an object.
    has_deaths: bool,
    /// The width of the pointers through which it is accessed.
    pub offset_bits: Option<u32>,
    /// The loads of data, and the loads and stores of pointers: when, where and how many bytes.
    pub loads: [Vec<(Term, Place, Term)>; 2],
}

impl Memory {
    pub fn after(&mut self, before: MemoryId, change: Change) -> MemoryId {
        self.has_deaths |= matches!(change, Change::Life { .. } | Change::Clobber(Clobber { frees: true, .. }));
        *self.ids.entry((before, change)).or_insert_with_key(|entry| {
            self.changes.push(entry.clone());
            MemoryId(self.changes.len() as u32)
        })
    }

    fn last_change(&self, memory: MemoryId) -> Option<&(MemoryId, Change)> {
        self.changes.get((memory.0 as usize).checked_sub(1)?)
    }

    /// The changes to either memory since the last one that all paths to both pass through.
    pub fn changes_apart(&self, memories: [MemoryId; 2]) -> Vec<Change> {
        let (mut frontier, mut found) = (std::collections::BTreeSet::from(memories), Vec::new());
        while frontier.len() > 1
            && let Some((before, change)) = frontier.pop_last().and_then(|newest| self.last_change(newest))
        {
            frontier.insert(*before);
            frontier.extend(if let Change::Merge { other, .. } = change { Some(*other) } else { None });
            found.push(change.clone());
        }
        self.visited.set(self.visited.get() + 4 * found.len() as u64);
        found
    }

    /// The changes that lead to any of `ends`, oldest first, each with the memory after and before it.
    /// It looks no further back than a change for which `stop` holds.
    pub fn history(
        &self,
        ends: &[MemoryId],
        stop: impl Fn(MemoryId, &Change) -> bool,
    ) -> Vec<(MemoryId, MemoryId, Change)> {
        let (mut seen, mut found, mut work) = (FxHashSet::default(), Vec::new(), ends.to_vec());
        while let Some(memory) = work.pop() {
            let Some((before, change)) = self.last_change(memory).filter(|_| seen.insert(memory)) else { continue };
            found.push((memory, *before, change.clone()));
            if !stop(memory, change) {
                work.push(*before);
                work.extend(if let Change::Merge { other, .. } = change { Some(*other) } else { None });
            }
        }
        self.visited.set(self.visited.get() + 4 * found.len() as u64);
        found.sort_unstable_by_key(|&(memory, ..)| memory);
        found
    }
}

impl World<'_> {
    pub fn data_byte(&self, bits: Term, poison: Term) -> Byte {
        let as_pointer = Lane { poison, ..self.pointer(self.t.zero(OBJECT_BITS), bits) };
        Byte { as_data: Lane::new(bits, poison), as_pointer }
    }

    pub fn reaches(&self, reach: &Reach, object: Term) -> Term {
        let t = self.t;
        let non_local = t.and_not(t.truth(reach.non_locals), self.is_local(object));
        t.or(non_local, t.any(reach.objects.iter().map(|&other| t.eq(other, object))))
    }

    /// The bytes of a span, in the order of their addresses.
    pub fn read(&mut self, memory: MemoryId, span: Span) -> Result<Bytes> {
        self.read_at_depth(memory, span, 0)
    }

    fn read_at_depth(&mut self, mut memory: MemoryId, span: Span, depth: u32) -> Result<Bytes> {
        let t = self.t;
        if depth > MAX_READ_DEPTH {
            return Err(Stop::TooLarge);
        }
        if let (Op::Ite, [condition, then, otherwise]) = t.view(span.at.object)
            && (t.is_const(then) || t.is_const(otherwise))
        {
            let offsets = match t.view(span.at.offset) {
                (Op::Ite, [same, then, otherwise]) if same == condition => [then, otherwise],
                _ => [span.at.offset; 2],
            };
            let mut arm =
                |object, offset| self.read_at_depth(memory, Span { at: Place { object, offset }, ..span }, depth + 1);
            let (then, otherwise) = (arm(then, offsets[0])?, arm(otherwise, offsets[1])?);
            return Ok(self.either(condition, &then, &otherwise));
        }
        if t.is_const(span.at.object) && self.is_constant_global(span.at.object) == TRUE {
            memory = MemoryId::default();
        }
        let mut skipped = 0;
        while let Some((before, change)) = self.memory.last_change(memory)
            && self.misses(change, span)
        {
            (memory, skipped) = (*before, skipped + 1);
        }
        self.pay(skipped + span.len)?;
        if let Some(known) = self.memory.reads.get(&(memory, span)) {
            return Ok(Rc::clone(known));
        }
        let bytes = match self.memory.last_change(memory).cloned() {
            Some((before, change)) => self.read_change(before, &change, span, depth + 1)?,
            None => self.read_initial(span),
        };
        self.memory.reads.insert((memory, span), Rc::clone(&bytes));
        Ok(bytes)
    }

    fn either(&self, condition: Term, then: &[Lane], otherwise: &[Lane]) -> Bytes {
        super::value::select(self.t, condition, then, otherwise).as_slice().into()
    }

    /// Whether a change is certain to leave a span alone.
    fn misses(&self, change: &Change, span: Span) -> bool {
        let t = self.t;
        let (at, len) = match change {
            Change::Store { at, bytes, .. } => (at, Some(bytes.len() as u64)),
            Change::Fill { at, len, .. } | Change::Copy { at, len, .. } => (at, t.small_value(*len)),
            Change::Life { object, alive } => return !alive || t.eq(*object, span.at.object) == FALSE,
            Change::Clobber(clobber) => return self.reaches(&clobber.reach, span.at.object) == FALSE,
            Change::Merge { .. } => return false,
        };
        let apart = |len: u64| {
            let distance = i128::from(t.distance(span.at.offset, at.offset)?.to_i64()?);
            Some(distance >= len.into() || distance + i128::from(span.len) <= 0)
        };
        len.and_then(apart) == Some(true) || t.eq(at.object, span.at.object) == FALSE
    }

    fn read_change(&mut self, before: MemoryId, change: &Change, span: Span, depth: u32) -> Result<Bytes> {
        let t = self.t;
        let each = || 0..span.len;
        let distance = |at: &Place, index| t.sub(t.plus(span.at.offset, index), at.offset);
        let inside = |at: &Place, len, index| t.and(t.eq(at.object, span.at.object), t.ult(distance(at, index), len));
        let everywhere = |condition| vec![condition; span.len as usize];
        let (hits, new): (Vec<Term>, Bytes) = match change {
            Change::Store { at, align, bytes } => self.read_store(*at, *align, bytes, span),
            Change::Fill { at, len, byte } => (
                each().map(|index| inside(at, *len, index)).collect(),
                each().map(|_| byte.seen_as(span.view)).collect(),
            ),
            Change::Copy { at, len, from } => {
                let source = Place { offset: t.add(from.offset, distance(at, 0)), ..*from };
                let copied = self.read_at_depth(before, Span { at: source, align: Align::ONE, ..span }, depth)?;
                (each().map(|index| inside(at, *len, index)).collect(), copied)
            }
            Change::Life { object, .. } => (everywhere(t.eq(*object, span.at.object)), self.undef_bytes(span)),
            Change::Clobber(clobber) => {
                let written = self.is_written(clobber, span.at.object);
                (everywhere(written), self.unknown_bytes(span, Some(clobber.index), &clobber.locals))
            }
            Change::Merge { condition, other } => (everywhere(*condition), self.read_at_depth(*other, span, depth)?),
        };
        if hits.iter().all(|&hit| hit == TRUE) {
            return Ok(new);
        }
        let old = self.read_at_depth(before, span, depth)?;
        Ok(hits
            .iter()
            .zip(new.iter().zip(old.iter()))
            .map(|(&hit, (&new, &old))| Lane::select(t, hit, new, old))
            .collect())
    }

    fn is_written(&mut self, clobber: &Clobber, object: Term) -> Term {
        let t = self.t;
        let reached = self.reaches(&clobber.reach, object);
        let uncertain = t.or(t.truth(clobber.is_doubtful), self.is_local(object));
        if uncertain == FALSE {
            return reached;
        }
        let writes = t.and(uncertain, t.input("writes", (), Domain::Rare, 1, &[clobber.index, object]));
        self.doubt(writes, "whether a call may write to an object");
        t.and(reached, t.implies(uncertain, writes))
    }

    /// For each byte of the span: whether the store covers it, and with what.
    fn read_store(&self, at: Place, align: Align, bytes: &[Byte], span: Span) -> (Vec<Term>, Bytes) {
        let t = self.t;
        let (same_object, len) = (t.eq(at.object, span.at.object), bytes.len() as u64);
        let distance = t.distance(span.at.offset, at.offset);
        // Both are aligned, so they can be only a multiple of this apart.
        let step = align.min(span.align).bytes();
        let byte = |index: u64| {
            if let Some(position) = distance.as_ref().and_then(|distance| distance.plus(index as i64).to_u64()) {
                let byte = bytes[position.min(len - 1) as usize].seen_as(span.view);
                return (t.and(same_object, t.truth(position < len)), byte);
            }
            let options = (index % step..len).step_by(step as usize).map(|position| {
                let common = index.min(position);
                let here = t.eq(t.plus(span.at.offset, index - common), t.plus(at.offset, position - common));
                (here, bytes[position as usize].seen_as(span.view))
            });
            let merged = options.reduce(|(hit, old), (here, new)| (t.or(hit, here), Lane::select(t, here, new, old)));
            merged.map_or((FALSE, bytes[0].seen_as(span.view)), |(hit, byte)| (t.and(same_object, hit), byte))
        };
        let (hits, new): (Vec<Term>, Vec<Lane>) = (0..span.len).map(byte).unzip();
        (hits, new.into())
    }

    fn undef_bytes(&mut self, span: Span) -> Bytes {
        let t = self.t;
        let width = 8 * span.len as u32;
        let scalar = if span.view == View::Data { Scalar::Int(width) } else { Scalar::Ptr { space: 0, width } };
        let whole = Lane { poison: self.uninitialised(), ..self.undef(scalar, hash_of(span.at)) };
        (0..span.len as u32).map(|index| Lane { bits: t.extract(whole.bits, 8 * index, 8), ..whole }).collect()
    }

    /// Arbitrary bytes: those at the start, or those that the call or loop `index` leaves.
    fn unknown_bytes(&mut self, span: Span, index: Option<Term>, locals: &[u16]) -> Bytes {
        let t = self.t;
        let byte = |position| {
            let args = [span.at.object, t.plus(span.at.offset, position), index.unwrap_or(FALSE)];
            let args = &args[..2 + usize::from(index.is_some())];
            let poison = t.input("byte is poison", (), Domain::Rare, 1, args);
            if span.view == View::Data {
                return Lane::new(t.input("byte", (), Domain::Integer, 8, args), poison);
            }
            let (object, via) = self.unknown_provenance(0, args, locals);
            let via = if index.is_some() { via } else { t.zero(VIA_BITS) };
            Lane { bits: t.input("offset byte", (), Domain::OffsetByte, 8, args), poison, object, via }
        };
        (0..span.len).map(byte).collect()
    }

    fn read_initial(&mut self, span: Span) -> Bytes {
        let t = self.t;
        let (numbers, open) = possible_numbers(t, span.at.object);
        let mut bytes = None;
        if open {
            self.doubt(self.is_constant_global(span.at.object), "an unknown pointer into a constant");
        }
        if open || numbers.iter().any(|&number| self.initial_contents(number).is_none()) {
            bytes = Some(self.unknown_bytes(span, None, &[]));
        }
        for number in numbers {
            let own = match self.initial_contents(number) {
                Some([]) => self.undef_bytes(span),
                Some(contents) => self.read_table(contents, span),
                None => continue,
            };
            let here = t.is(span.at.object, number.into());
            bytes = Some(bytes.map_or_else(|| Rc::clone(&own), |others| self.either(here, &own, &others)));
        }
        bytes.expect("an object has a number")
    }

    /// Empty if the object starts out undef.
    fn initial_contents(&self, number: u16) -> Option<&[Byte]> {
        let is_copy = self.objects.local(Side::Target, number).is_some_and(|local| local.kind == LocalKind::Copied);
        if is_local(number.into()) && !is_copy {
            return Some(&[]);
        }
        self.objects.global(number.into())?.contents.as_deref()
    }

    /// Out of bounds the read is undefined anyway, so any bytes will do. A copy may start before the table.
    fn read_table(&self, contents: &[Byte], span: Span) -> Bytes {
        let t = self.t;
        let byte = |start: i64, index: u64| {
            contents[start.saturating_add(index as i64).clamp(0, contents.len() as i64 - 1) as usize].seen_as(span.view)
        };
        if let Some(start) = t.value(span.at.offset).and_then(|start| start.to_i64()) {
            return (0..span.len).map(|index| byte(start, index)).collect();
        }
        let is_at = |start| t.eq(span.at.offset, t.constant(rir_ir::ApInt::from_i64(t.width(span.at.offset), start)));
        let starts = (1 - span.len as i64..contents.len() as i64).map(|start| (start, is_at(start)));
        let starts: Vec<(i64, Term)> = starts.filter(|&(_, here)| here != FALSE).collect();
        let pick = |index| {
            starts.iter().fold(byte(0, index), |rest, &(start, here)| Lane::select(t, here, byte(start, index), rest))
        };
        (0..span.len).map(pick).collect()
    }

    pub fn is_alive(&mut self, side: Side, memory: MemoryId, object: Term) -> Term {
        let t = self.t;
        let initially = self.starts_alive(side, object);
        if !self.memory.has_deaths {
            return initially;
        }
        let is_known = |memory| self.memory.lives.contains_key(&(memory, side, object));
        for (after, before, change) in self.memory.history(&[memory], |memory, _| is_known(memory)) {
            if self.memory.lives.contains_key(&(after, side, object)) {
                continue;
            }
            let life = |memory| self.memory.lives.get(&(memory, side, object)).copied().unwrap_or(initially);
            let was = life(before);
            let is = match change {
                Change::Life { object: other, alive } => t.ite(t.eq(other, object), t.truth(alive), was),
                Change::Merge { condition, other } => t.ite(condition, life(other), was),
                Change::Clobber(clobber) if clobber.frees => t.and_not(was, self.is_freed(side, &clobber, object)),
                _ => was,
            };
            self.memory.lives.insert((after, side, object), is);
        }
        self.memory.lives.get(&(memory, side, object)).copied().unwrap_or(initially)
    }

    fn is_freed(&mut self, side: Side, clobber: &Clobber, object: Term) -> Term {
        let t = self.t;
        let kept = t.any(self.memory.kept_alive.iter().map(|&other| t.eq(other, object)));
        let reached = self.reaches(&clobber.reach, object);
        let may = t.and_not(t.and(t.implies(self.is_local(object), reached), self.is_on_heap(side, object)), kept);
        if may == FALSE {
            return FALSE;
        }
        let freed = t.and(may, t.input("frees", (), Domain::Rare, 1, &[clobber.index, object]));
        self.doubt(
            t.and(freed, t.any([t.truth(clobber.is_doubtful), self.is_local(object), t.not(reached)])),
            "whether a call may free an object",
        );
        freed
    }

    /// A number that is the same for two memories if they are sure to agree within `reach`.
    /// With `hidden`, what the program cannot see counts too, and so does every call.
    pub fn version(&self, memory: MemoryId, reach: &Reach, hidden: bool) -> Term {
        let t = self.t;
        let mut versions = FxHashMap::default();
        let of =
            |versions: &FxHashMap<MemoryId, Term>, memory| versions.get(&memory).copied().unwrap_or_else(|| t.zero(64));
        for (after, before, change) in self.memory.history(&[memory], |_, _| false) {
            let old = of(&versions, before);
            let is_seen = |object| self.reaches(reach, object) != FALSE;
            let new = match &change {
                Change::Merge { condition, other } => t.ite(*condition, of(&versions, *other), old),
                Change::Store { at, .. } | Change::Fill { at, .. } | Change::Copy { at, .. } if !is_seen(at.object) => {
                    old
                }
                Change::Life { object, .. } if !is_seen(*object) => old,
                Change::Clobber(clobber) if !hidden && clobber.reach == Reach::default() => old,
                // What it copies may lie out of reach, so the whole memory before it counts.
                Change::Copy { .. } => t.int(64, hash_of(after)),
                _ => t.int(64, hash_of((old, &change))),
            };
            versions.insert(after, new);
        }
        of(&versions, memory)
    }
}
