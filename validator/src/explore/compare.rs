//! Whether what the target shows at an event is allowed by what the source shows: values, and the memory that a callee
//! or the caller can see.

use rir_ir::{Float, ModRef};
use smallvec::SmallVec;

use super::Side;
use super::lane::{Lane, Scalar, State};
use super::lockstep::Lockstep;
use super::memory::{Byte, Place};
use super::objects::{Class, Fill, ObjectId};
use super::promises::views_of;

/// What is compared.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    Result,
    Argument(usize),
    Callee,
    Address,
    Stored,
    /// On each side.
    Memory([Place; 2]),
}

#[derive(Clone, Copy, Debug)]
pub enum How {
    Poison,
    Undef,
    /// A NaN whose bits are open, where the source passes one on.
    Nan,
    /// Poison where the source has undef.
    Worse,
    /// The source's value and the target's.
    Other([Lane; 2], Scalar),
    /// It points to an object that is not as the source's is.
    Object(&'static str),
}

/// Why the target does not refine the source.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Undefined(&'static str),
    Differs(Subject, How),
    /// The sides are at events of different kinds, or call different functions.
    OtherEvent,
    /// The target's call promises this, and the source's does not.
    Promise(&'static str),
    /// The target has made a call that is no event, and the source has made none like it.
    Speculated,
    Freed(ObjectId),
    Kept(ObjectId),
    /// Only the source has called `llvm.sideeffect`.
    NoSideEffect,
    Race(Place),
}

/// Why the two sides cannot go on together.
#[derive(Clone, Copy, Debug)]
pub enum Parting {
    Fault(Fault),
    /// They differ in a way that may be right.
    Unclear,
}

pub type Agreement = Result<(), Parting>;

/// How a value is handed over.
#[derive(Clone, Copy)]
pub struct Handover {
    pub subject: Subject,
    pub access: ModRef,
    pub escapes: bool,
}

impl Handover {
    pub fn for_good(subject: Subject) -> Self {
        Self { subject, access: ModRef::all(), escapes: true }
    }
}

/// An object that a callee is given a pointer into.
#[derive(Clone, Copy)]
pub struct Loan {
    pub objects: [ObjectId; 2],
    pub access: ModRef,
}

/// Who looks at memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Viewer {
    /// A callee, and whether it reads more than it is given.
    Callee(bool),
    Caller,
}

/// How much of two constants is compared.
const MAX_CONSTANT: i64 = 256;

impl Lockstep<'_> {
    pub fn compare(&mut self, [source, target]: [Lane; 2], scalar: Scalar, handover: Handover) -> Agreement {
        let fault = |how| Err(Parting::Fault(Fault::Differs(handover.subject, how)));
        let other = fault(How::Other([source, target], scalar));
        let is_nan = |lane: Lane| matches!(scalar, Scalar::Float(kind) if Float::from_raw(kind, lane.bits).is_nan());
        match (source.state, target.state) {
            (State::Undef, State::Poison)
                if self.counts_undef && !target.origin.is_some() && matches!(handover.subject, Subject::Result) =>
            {
                fault(How::Worse)
            }
            (State::Undef | State::Unsure | State::Poison, _) => Ok(()),
            (_, State::Poison) => fault(How::Poison),
            (_, State::Undef) => fault(How::Undef),
            (State::Nan, State::Known) if !is_nan(target) => other,
            (State::Known, State::Nan) if !is_nan(source) => other,
            (State::Known, State::Nan) => fault(How::Nan),
            (State::Known, State::Known) => match self.w.objects.of(source.provenance) {
                Some(id) if self.w.objects[id].floats => self.compare_pointers(id, [source, target], scalar, handover),
                _ if source.bits != target.bits => other,
                Some(id) => {
                    self.lend([id, id], source, handover);
                    Ok(())
                }
                None => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn lend(&mut self, objects: [ObjectId; 2], pointer: Lane, handover: Handover) {
        let w = &mut self.w;
        // With `noalias`, the callee may access it only by a pointer that is based on each such parameter.
        let based: SmallVec<[usize; 4]> = views_of(w, pointer.provenance).collect();
        let mut exclusive =
            self.machines[0].watch.exclusive_views.iter().filter(|&&view| w.objects.views[view].object == objects[0]);
        let is_barred = exclusive.any(|view| !based.contains(view) || w.objects.views[*view].is_bypassed);
        if !handover.access.is_empty() && !is_barred && matches!(handover.subject, Subject::Argument(_)) {
            based.into_iter().for_each(|view| w.objects.views[view].is_lent = true);
            self.loans.push(Loan { objects, access: handover.access });
        }
    }

    /// The source points into an object whose address the program chooses.
    fn compare_pointers(&mut self, id: ObjectId, lanes: [Lane; 2], scalar: Scalar, handover: Handover) -> Agreement {
        let (objects, fault) = (&self.w.objects, |how| Err(Parting::Fault(Fault::Differs(handover.subject, how))));
        let other = fault(How::Other(lanes, scalar));
        let is_stale = !objects[id].on(Side::Source).alive;
        if is_stale
            && matches!(handover.subject, Subject::Memory(_))
            && lanes[1].bits != 0
            && !objects.near(lanes[1].address()).is_some_and(|id| objects[id].floats)
        {
            return other;
        } else if is_stale || handover.access.is_empty() && !handover.escapes {
            return Ok(());
        }
        let Some(twin) = objects.of(lanes[1].provenance).or_else(|| objects.near(lanes[1].address())) else {
            return other;
        };
        let offsets = [objects.offset(id, lanes[0].address()), objects.offset(twin, lanes[1].address())];
        let (ours, theirs) = (&objects[id], &objects[twin]);
        let (source, target) = (ours.on(Side::Source), theirs.on(Side::Target));
        let is_on_both = |id| Side::BOTH.iter().all(|&side| self.w.globals.of(id, side).is_some());
        if id == twin && offsets[0] != offsets[1] {
            return other;
        } else if ours.class == Class::Global && id != twin {
            return if source.fill == Fill::Initializer && source.constant && target.fill == Fill::Initializer {
                self.compare_constants([0, 1].map(|side| Place { object: [id, twin][side], offset: offsets[side] }))
                    .or(other)
            } else if is_on_both(id) && (theirs.class != Class::Global || is_on_both(twin) && !source.bounds.is_empty())
            {
                other
            } else {
                Err(Parting::Unclear)
            };
        } else if id != twin {
            // A temporary may be replaced by what it is copied from or to.
            let is_replaceable = !handover.escapes || target.constant || target.exclusive != 0 || theirs.floats;
            let is_taken =
                |object: ObjectId, by: ObjectId| self.w.objects[object].partner.is_some_and(|partner| partner != by);
            let is_lent_otherwise = self.loans.iter().any(|loan| (loan.objects[0] == id) != (loan.objects[1] == twin));
            if source.bounds.is_empty() {
                return Err(Parting::Unclear);
            } else if theirs.is_shared() {
                return if is_replaceable { Err(Parting::Unclear) } else { other };
            } else if is_taken(id, twin) || is_taken(twin, id) {
                return if handover.escapes { other } else { Err(Parting::Unclear) };
            } else if offsets[0] != offsets[1] {
                return if source.bounds == target.bounds { other } else { Err(Parting::Unclear) };
            } else if !target.alive {
                return fault(How::Object("is dead"));
            } else if target.bounds.end < source.bounds.end && handover.escapes {
                return fault(How::Object("is smaller than the source's"));
            } else if target.bounds != source.bounds || is_lent_otherwise {
                return Err(Parting::Unclear);
            } else if target.align < source.align && ours.class == Class::Stack && handover.escapes {
                return fault(How::Object("is less aligned than the source's"));
            }
        }
        if handover.escapes && views_of(&self.w, lanes[0].provenance).next().is_none() && !source.constant {
            let is_new = !ours.exposed;
            let cleared = if is_new && source.fill == Fill::Zero && target.fill == Fill::Undef {
                source.bounds.end.min(MAX_CONSTANT)
            } else {
                0
            };
            self.has_exposed |= is_new;
            if is_new && id != twin {
                self.pairs.push([id, twin]);
            }
            for (own, other) in [(id, twin), (twin, id)] {
                self.w.objects[own].exposed = true;
                self.w.objects[own].partner = (own != other).then_some(other);
            }
            // Bytes that neither side has written are not compared otherwise.
            self.compare_range([id, twin].map(|object| Place { object, offset: 0 }), cleared as usize)?;
        }
        self.lend([id, twin], lanes[0], handover);
        Ok(())
    }

    /// Constants may be merged, renamed and rebuilt, so they count as the same if they hold the same.
    fn compare_constants(&mut self, places: [Place; 2]) -> Agreement {
        let left = Side::BOTH.map(|side| {
            self.w.objects[places[side as usize].object].on(side).bounds.end - places[side as usize].offset
        });
        for index in
            0..left[0].min(left[1]).min(MAX_CONSTANT) * i64::from(places[0].offset >= 0 && places[1].offset >= 0)
        {
            let [source, target] = self.bytes_at(places.map(|place| place.plus(index as usize)))?;
            let is_plain = |byte: Byte| byte.state == Some(State::Known) && byte.provenance == Default::default();
            if is_plain(source) && is_plain(target) && source.data != target.data {
                return Err(Parting::Unclear);
            }
        }
        Ok(())
    }

    fn bytes_at(&mut self, places: [Place; 2]) -> Result<[Byte; 2], Parting> {
        let mut bytes = [Byte::default(); 2];
        for (side, machine) in self.machines.iter_mut().enumerate() {
            machine.read_raw(&mut self.w, places[side], &mut bytes[side..=side]).map_err(|_| Parting::Unclear)?;
        }
        Ok(bytes)
    }

    /// Compares `len` bytes.
    pub fn compare_range(&mut self, places: [Place; 2], len: usize) -> Agreement {
        (0..len).try_for_each(|index| {
            let places = places.map(|place| place.plus(index));
            let bytes = self.bytes_at(places)?;
            self.compare_bytes(places, bytes)
        })
    }

    fn compare_bytes(&mut self, places: [Place; 2], bytes: [Byte; 2]) -> Agreement {
        let handover = Handover::for_good(Subject::Memory(places));
        if self.w.objects.floats(bytes[0].provenance) {
            let scalar = Scalar::Pointer(self.w.globals.pointer_bits);
            let first = if self.machines[0].program.big_endian { scalar.bytes() - 1 } else { 0 };
            if usize::from(bytes[0].part) != first {
                return Ok(());
            }
            let mut read = |side: usize| {
                self.machines[side].read_scalar(&mut self.w, places[side], scalar).map_err(|_| Parting::Unclear)
            };
            let lanes = [read(0)?, read(1)?];
            return self.compare(lanes, scalar, handover);
        } else if bytes[0].is_padded {
            return if bytes[1].is_padded {
                self.compare_bytes(places, bytes.map(|byte| Byte { is_padded: false, ..byte }))
            } else {
                Ok(())
            };
        }
        let lanes =
            bytes.map(|byte| Lane { state: byte.state.unwrap_or(State::Unsure), ..Lane::known(byte.data.into()) });
        self.compare(lanes, Scalar::Int(8), handover)
    }

    /// The objects on both sides that `id` is one of, if the viewer sees them; and whether they stay paired.
    fn visible(&self, side: Side, id: ObjectId, viewer: Viewer) -> Option<([ObjectId; 2], bool)> {
        let (objects, object) = (&self.w.objects, &self.w.objects[id]);
        let mut pair = [object.partner.unwrap_or(id); 2];
        pair[side as usize] = id;
        let is_paired = object.is_shared() || object.partner.is_some();
        let source = &objects[pair[0]];
        let is_seen = match viewer {
            Viewer::Callee(reads_all) => {
                reads_all
                    && source.exposed
                    && source.on(Side::Source).exclusive == 0
                    && !(self.is_tail_call && source.class == Class::Stack)
            }
            Viewer::Caller => source.exposed || source.class == Class::Global && self.w.globals.is_state(objects, id),
        };
        let lent =
            self.loans.iter().find(|loan| loan.objects[side as usize] == id && loan.access.contains(ModRef::READ));
        let pair = if is_paired && is_seen { pair } else { lent?.objects };
        (objects[pair[0]].on(Side::Source).alive && !self.unseen.contains(&pair[0])).then_some((pair, is_paired))
    }

    /// Compares what either side has written since it was last compared.
    pub fn compare_memory(&mut self, viewer: Viewer) -> Agreement {
        let objects = &self.w.objects;
        self.pairs.retain(|&[id, twin]| objects[id].partner == Some(twin) && objects[id].on(Side::Source).alive);
        let is_lost = |pair: &&[ObjectId; 2]| {
            !objects[pair[1]].on(Side::Target).alive && self.visible(Side::Source, pair[0], viewer).is_some()
        };
        if let Some(&[id, _]) = self.pairs.iter().find(is_lost) {
            return Err(Parting::Fault(Fault::Freed(id)));
        }
        // A pointer in that memory may bring another object into sight.
        loop {
            self.has_exposed = false;
            for side in Side::BOTH {
                let mut dirty = std::mem::take(&mut self.machines[side as usize].memory.dirty);
                self.w.work += dirty.len() as u64 / 2;
                let mut outcome = Ok(());
                dirty.retain(|&index| {
                    outcome.is_err()
                        || self.compare_word(side, index as usize, viewer).unwrap_or_else(|parting| {
                            outcome = Err(parting);
                            true
                        })
                });
                self.machines[side as usize].memory.dirty = dirty;
                outcome?;
            }
            if !self.has_exposed {
                return Ok(());
            }
        }
    }

    /// Tells whether the word is still to be compared later.
    fn compare_word(&mut self, side: Side, index: usize, viewer: Viewer) -> Result<bool, Parting> {
        let word = &self.machines[side as usize].memory.words[index];
        let (place, instance) = (word.place, self.w.objects[word.place.object].on(side));
        if instance.version != word.version || !instance.alive {
            return Ok(false);
        }
        let Some((objects, is_paired)) = self.visible(side, place.object, viewer) else { return Ok(true) };
        let places = objects.map(|object| Place { object, ..place });
        let indices =
            Side::BOTH.map(|side| self.machines[side as usize].memory.word(&mut self.w, side, places[side as usize]));
        let words = [0, 1].map(|side| &self.machines[side].memory.words[indices[side]]);
        let (written, bytes) = (words[0].written | words[1].written, words.map(|word| word.bytes));
        self.w.work += 4;
        for at in (0..8).filter(|at| written >> at & 1 == 1) {
            let (places, mut bytes) = (places.map(|place| place.plus(at)), bytes.map(|bytes| bytes[at]));
            if bytes[0].state.is_none() || bytes[1].state.is_none() {
                bytes = self.bytes_at(places)?;
            }
            if !bytes[0].is_same(bytes[1]) || bytes[0].provenance != Default::default() {
                self.compare_bytes(places, bytes)?;
            }
        }
        self.machines[side as usize].memory.words[index].is_dirty = !is_paired;
        Ok(!is_paired)
    }
}
