//! Holding a run to its promises: of values, and of what is done through pointers.
//!
//! A pointer parameter that promises something gets a [`View`] as its provenance, which all pointers based on it
//! inherit. So an access knows which parameters it goes through, however the pointer got there.

use rir_ir::{Float, MemoryLocation, ModRef};
use rustc_hash::FxHashMap;

use super::aliasing::{Marks, Tag};
use super::contract::{Has, Promises};
use super::lane::{Lane, Scalar, State, mask};
use super::machine::Machine;
use super::memory::{Place, pieces};
use super::objects::{Class, ObjectId, Provenance};
use super::tape::Origin;
use super::world::World;
use super::{Side, Stop};

/// A pointer parameter of one activation of a function.
pub struct View {
    pub object: ObjectId,
    pub parent: Provenance,

    /// The index of the activation's frame; `None` once it has ended.
    pub frame: Option<usize>,
    pub has: Has,
    /// The offset of the parameter in its object.
    pub start: i64,
    /// A bit for each byte from there that `initializes` names and that is not written yet.
    pub uninitialized: u128,
    /// For `noalias`: of each word, the bytes that are read and written through the parameter, and otherwise.
    pub touched: FxHashMap<i64, [[u8; 2]; 2]>,
    /// Whether a callee was given the parameter, and whether the object was accessed otherwise.
    pub is_lent: bool,
    pub is_bypassed: bool,
}

/// What the running functions of one side have promised.
#[derive(Default)]
pub struct Watch {
    /// How many frames have a `memory` attribute.
    pub restricted_frames: usize,
    /// The `noalias` parameters of the frames.
    pub exclusive_views: Vec<usize>,
    /// The aliasing metadata of the calls that made the frames, with the activation that each is in.
    pub inherited_tags: Vec<(Tag, u32)>,
    /// Whether a pointer was made from a bare integer, so that the run may have it based on too little.
    pub has_guessed_provenance: bool,
    pub marks: Marks,
}

impl Watch {
    pub fn reset(&mut self) {
        self.exclusive_views.clear();
        self.inherited_tags.clear();
        self.marks.reset();
        (self.restricted_frames, self.has_guessed_provenance) = (0, false);
    }
}

const EXCLUDED: &str = "an access that the function's memory attribute excludes";

/// The indices of the views that a pointer is based on and whose functions still run.
pub fn views_of<'a>(w: &'a World, provenance: Provenance) -> impl Iterator<Item = usize> + 'a {
    let views = &w.objects.views;
    std::iter::successors(provenance.view(), |&view| views[view].parent.view())
        .filter(|&view| views[view].frame.is_some())
}

impl<'m> Machine<'m> {
    /// A value that an instruction is undefined without.
    #[inline]
    pub fn defined(&self, lane: Lane, poison: &'static str, undef: &'static str) -> Result<Lane, Stop> {
        match lane.state {
            State::Known => Ok(lane),
            State::Poison => Err(Stop::Undefined(poison, lane.origin)),
            State::Undef => Err(Stop::Undefined(undef, lane.origin)),
            State::Nan | State::Unknown | State::Unsure => Err(Stop::Unclear(lane.origin)),
        }
    }

    /// The alignment that a pointer is certain to have.
    pub fn is_aligned(&self, w: &World, pointer: Lane, align: u64) -> bool {
        let chosen = w.objects.of(pointer.provenance).map(|id| &w.objects[id]).filter(|object| object.floats);
        pointer.address() & (align.max(1) - 1) == 0 && chosen.is_none_or(|object| object.on(self.side).align >= align)
    }

    /// The value, or poison if it breaks a promise.
    pub fn hold(
        &mut self,
        w: &mut World<'m>,
        mut lane: Lane,
        scalar: Scalar,
        promises: &Promises,
    ) -> Result<Lane, Stop> {
        let is_restricted = promises.has.contains(Has::NONNULL)
            || promises.align > 1
            || !promises.ranges.is_empty()
            || !promises.excluded.is_empty();
        // The formats that are not IEEE's have bit patterns that are no value of any class.
        let is_odd = matches!(scalar, Scalar::Float(kind) if !kind.is_ieee());
        if is_restricted && lane.is_known() && !is_odd {
            let is_in = |&(low, high): &(u128, u128)| {
                lane.bits.wrapping_sub(low) & mask(scalar.width()) < high.wrapping_sub(low) & mask(scalar.width())
            };
            let holds = match scalar {
                Scalar::Pointer(_) => {
                    !(promises.has.contains(Has::NONNULL) && lane.bits == 0)
                        && (promises.byval.is_some() || self.is_aligned(w, lane, promises.align))
                }
                Scalar::Int(_) => promises.ranges.iter().all(|ranges| ranges.iter().any(is_in)),
                Scalar::Float(kind) => !Float::from_raw(kind, lane.bits).class().intersects(promises.excluded),
            };
            if !holds {
                if let Some(&(low, high)) = promises.ranges.first().and_then(|ranges| ranges.first()) {
                    let span = (high.wrapping_sub(low) & mask(scalar.width())).clamp(1, 16) as usize;
                    self.coverage.remedy =
                        Some((lane.origin, (low as u64).wrapping_add(w.inputs.random.below(span) as u64)));
                }
                lane = Lane::POISON.from(lane.origin);
            }
        } else if is_restricted && !lane.is_poison() {
            lane = Lane::UNSURE.from(lane.origin);
        }
        let bytes = if lane.is_null() {
            promises.dereferenceable
        } else {
            promises.dereferenceable.max(promises.dereferenceable_or_null)
        };
        if promises.has.contains(Has::NOUNDEF) && !matches!(lane.state, State::Nan | State::Unknown) {
            self.defined(lane, "poison where a value is noundef", "undef where a value is noundef")?;
        }
        if bytes != 0 && scalar.is_pointer() {
            let place = self.locate(w, lane, bytes, 1).map_err(|stop| match stop {
                Stop::Undefined(_, origin) => Stop::Undefined("a pointer is not dereferenceable as promised", origin),
                stop => stop,
            })?;
            if self.side == Side::Source && !w.objects[place.object].on(self.side).alive {
                return Err(Stop::Unclear(lane.origin));
            }
        }
        Ok(lane)
    }

    /// Where `len` bytes at a pointer lie, if they are in bounds and aligned. The object may be dead.
    #[inline]
    pub fn locate(&mut self, w: &mut World, pointer: Lane, len: u64, align: u64) -> Result<Place, Stop> {
        self.defined(pointer, "an access through a poison pointer", "an access through an undef pointer")?;
        let Some(id) = w.objects.of(pointer.provenance) else {
            let is_null = pointer.bits == 0 && self.frames.last().is_some_and(|frame| !frame.body.null_is_valid);
            self.coverage.wants_object = true;
            // Any other address may be that of an object that the run does not know of.
            return Err(if is_null {
                Stop::Undefined("an access through a null pointer", pointer.origin)
            } else {
                Stop::Unclear(pointer.origin)
            });
        };
        let offset = w.objects.offset(id, pointer.address());
        let end = offset.saturating_add_unsigned(len);
        let object = &mut w.objects[id];
        let bounds = &object.on(self.side).bounds;
        if offset < bounds.start || end > bounds.end {
            return Err(Stop::Undefined("an access out of bounds", pointer.origin));
        }
        if self.side == Side::Source {
            object.needed = object.needed.start.min(offset)..object.needed.end.max(end);
        }
        if !self.is_aligned(w, pointer, align) {
            return Err(Stop::Undefined("a misaligned access", pointer.origin));
        }
        Ok(Place { object: id, offset })
    }

    /// Checks a read or a write against all that is promised, and gives its place.
    pub fn access(
        &mut self,
        w: &mut World,
        pointer: Lane,
        len: u64,
        align: u64,
        how: ModRef,
        tag: Tag,
    ) -> Result<Place, Stop> {
        let place = self.locate(w, pointer, len, align)?;
        let (object, writes) = (&w.objects[place.object], how.contains(ModRef::WRITE));
        let (instance, len) = (object.on(self.side), len as usize);
        let broken = |what| Err(Stop::Undefined(what, pointer.origin));
        if !instance.alive {
            // A load from a dead local is only poison, and may have been moved there.
            let is_harmless = object.class == Class::Stack && !writes;
            return if is_harmless { Err(Stop::Unclear(pointer.origin)) } else { broken("an access to a dead object") };
        } else if writes && instance.constant {
            return broken("a store to a constant");
        } else if writes && object.invariant && self.side == Side::Source {
            return Err(Stop::Unclear(pointer.origin));
        }
        let is_watched =
            instance.exclusive != 0 || pointer.provenance.view().is_some() || self.watch.restricted_frames != 0;
        if is_watched
            && let Some(what) = self.check_parameters(w, pointer.provenance, place, len, how)
            && (self.side == Side::Source || !self.watch.has_guessed_provenance)
        {
            // opt moves loads without a look at what the function may read.
            return if !writes && what == EXCLUDED && w.has_same_memory_attribute {
                Err(Stop::Unclear(pointer.origin))
            } else {
                broken(what)
            };
        }
        let own = (tag, self.frames.last().map_or(0, |frame| frame.activation));
        for index in 0..=self.watch.inherited_tags.len() {
            let tag = self.watch.inherited_tags.get(index).copied().unwrap_or(own);
            if tag.0.is_some()
                && let Some(what) = self.mark(w, place, len, writes, tag)
            {
                return broken(what);
            }
        }
        Ok(place)
    }

    /// The accesses through a pointer that the `memory` attributes of the running functions allow.
    pub fn allowed_by_frames(&self, w: &World, provenance: Provenance) -> ModRef {
        let mut allowed = ModRef::all();
        let id = w.objects.of(provenance);
        for (index, frame) in self.frames.iter().enumerate().filter(|(_, frame)| frame.is_restricted) {
            let is_argument = views_of(w, provenance).any(|view| w.objects.views[view].frame == Some(index));
            if !id.is_some_and(|id| w.objects.is_newer(id, frame.clock)) || is_argument {
                allowed &= frame.contract.memory.at(if is_argument {
                    MemoryLocation::Argument
                } else {
                    MemoryLocation::Other
                });
            }
        }
        // Reading a constant has no effect.
        if id.is_some_and(|id| w.objects[id].on(self.side).constant) { allowed | ModRef::READ } else { allowed }
    }

    fn check_parameters(
        &mut self,
        w: &mut World,
        provenance: Provenance,
        place: Place,
        len: usize,
        how: ModRef,
    ) -> Option<&'static str> {
        w.work += 2;
        let writes = how.contains(ModRef::WRITE);
        if self.watch.restricted_frames != 0 && !self.allowed_by_frames(w, provenance).contains(how) {
            return Some(EXCLUDED);
        }
        let mut next = provenance.view();
        while let Some(view) = next.map(|view| &mut w.objects.views[view]) {
            next = view.parent.view();
            if view.frame.is_none() {
                continue;
            } else if !view.has.allows().contains(how) {
                return Some(if writes {
                    "a write through a read-only parameter"
                } else {
                    "a read through a write-only parameter"
                });
            } else if view.uninitialized != 0 {
                let below = |end: i64| if end <= 0 { 0 } else { mask(end.min(128) as u32) };
                let bytes = below(place.offset - view.start + len as i64) & !below(place.offset - view.start);
                if how.contains(ModRef::READ) && view.uninitialized & bytes != 0 {
                    return Some("a read of what the parameter promises to initialize");
                }
                view.uninitialized &= !bytes;
            }
        }
        if w.objects[place.object].on(self.side).exclusive == 0 {
            return None;
        }
        for &index in &self.watch.exclusive_views {
            if w.objects.views[index].object != place.object {
                continue;
            }
            let is_foreign = !views_of(w, provenance).any(|view| view == index);
            let view = &mut w.objects.views[index];
            view.is_bypassed |= is_foreign;
            let mut is_broken = view.is_bypassed && view.is_lent && self.side == Side::Source;
            for (at, _, len) in pieces(place, len) {
                w.work += 2;
                let bytes = (mask(len as u32) as u8) << (at.offset & 7);
                let touched = view.touched.entry(at.offset >> 3).or_default();
                touched[usize::from(is_foreign)][usize::from(writes)] |= bytes;
                let [read, written] = touched[usize::from(!is_foreign)];
                is_broken |= bytes & (written | if writes { read } else { 0 }) != 0;
            }
            if is_broken {
                return Some("memory is accessed both through a noalias parameter and otherwise");
            }
        }
        None
    }

    /// Gives a pointer argument of the newest frame its view.
    pub fn open_view(&mut self, w: &mut World, pointer: Lane, promises: &Promises) -> Result<Lane, Stop> {
        const WATCHED: Has =
            Has::NOALIAS.union(Has::NO_READ).union(Has::NO_WRITE).union(Has::LIMITED_CAPTURE).union(Has::NOFREE);
        let index = self.frames.len() - 1;
        let is_needed =
            promises.has.intersects(WATCHED) || promises.initializes.is_some() || self.frames[index].is_restricted;
        let Some(object) = w.objects.of(pointer.provenance).filter(|_| is_needed && pointer.is_known()) else {
            return Ok(pointer);
        };
        let provenance = w.objects.add_view(View {
            object,
            parent: pointer.provenance,

            frame: Some(index),
            has: promises.has,
            start: w.objects.offset(object, pointer.address()),
            uninitialized: promises.initializes.unwrap_or(0),
            touched: FxHashMap::default(),
            is_lent: false,
            is_bypassed: false,
        })?;
        self.frames[index].views.extend(provenance.view());
        if promises.has.contains(Has::NOALIAS) {
            w.objects[object].on_mut(self.side).exclusive += 1;
            self.watch.exclusive_views.extend(provenance.view());
        }
        Ok(Lane { provenance, ..pointer })
    }

    pub fn close_view(&mut self, w: &mut World, index: usize, returns: bool) -> Result<(), Stop> {
        let view = &mut w.objects.views[index];
        view.frame = None;
        let (object, is_incomplete) = (view.object, view.uninitialized != 0);
        if view.has.contains(Has::NOALIAS) {
            w.objects[object].on_mut(self.side).exclusive -= 1;
            self.watch.exclusive_views.retain(|&other| other != index);
        }
        if is_incomplete && returns && (self.side == Side::Source || !self.watch.has_guessed_provenance) {
            return Err(Stop::Undefined(
                "a return before all that a parameter promises to initialize is written",
                Origin::NONE,
            ));
        }
        Ok(())
    }

    /// Checks that a pointer may be stored at `place`.
    pub fn check_capture(&self, w: &World, pointer: Lane, place: Place) -> Result<(), Stop> {
        let outlives = |view: &View| {
            view.has.contains(Has::NO_CAPTURE)
                && view.frame.is_some_and(|frame| !w.objects.is_newer(place.object, self.frames[frame].clock))
        };
        if views_of(w, pointer.provenance).any(|view| outlives(&w.objects.views[view])) {
            // A pass that sees all the readers may know that the copy is never used.
            let is_seen = w.objects[place.object].exposed;
            return Err(if is_seen {
                Stop::Undefined("a pointer that is promised not to be captured is stored", Origin::NONE)
            } else {
                Stop::Unclear(Origin::NONE)
            });
        }
        Ok(())
    }
}
