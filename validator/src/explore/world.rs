//! What the two sides of a run share: inputs, objects, the first contents of memory, and the count of work.

use rustc_hash::{FxHashMap, FxHashSet};

use super::globals::Globals;
use super::inputs::{Choice, Inputs, Key, Kind, Plan, Site};
use super::lane::{Lane, Scalar, mask};
use super::memory::Byte;
use super::objects::{Class, Fill, Instance, Object, ObjectId, Objects};
use super::random::mix;
use super::tape::{Origin, Tape};
use super::{Side, Stop};

/// Where the keys of inputs start from.
#[derive(Clone, Copy)]
pub enum Root {
    Entry,
    Argument,
    Response,
    Extent,
}

impl Root {
    pub fn key(self, number: u64) -> Key {
        mix(self as u64, number)
    }
}

/// What an input is, for a reader. Kept only when a run is traced.
#[derive(Clone, Debug)]
pub enum Label {
    Memory { object: ObjectId, offset: i64, is_rewritten: bool },
    Other,
}

pub struct World<'m> {
    pub globals: Globals<'m>,
    pub objects: Objects,
    pub inputs: Inputs,
    pub tape: Tape,
    /// The bytes that inputs have given to memory, by the key of the object's contents and the word.
    pub contents: FxHashMap<(Key, i64), [Byte; 8]>,
    /// The inputs that are asked for more than once.
    answers: FxHashMap<Key, Lane>,
    /// The callees that the source has called as functions of their arguments.
    pub quiet_callees: FxHashSet<u64>,
    /// For each side, the keys of such calls that may be undefined for some arguments.
    pub risky_calls: [FxHashSet<Key>; 2],
    /// Whether the source has made one with arguments that are not known.
    pub has_unsure_call: bool,
    /// What the source's calls have decided for the target's: to unwind, not to return, which argument to return.
    pub endings: FxHashMap<Key, u8>,
    /// The callee of the event at which the source waits.
    pub awaited_callee: Option<u64>,
    /// Set once the source has made a call that may have been undefined for all that the run knows.
    pub source_may_be_undefined: bool,
    /// Set once the source has made a volatile copy, which may be split into any accesses.
    pub ignores_volatile: bool,
    /// Of the two functions that are being validated.
    pub has_same_memory_attribute: bool,
    /// In ticks, over all runs.
    pub work: u64,
    /// The run stops when the work passes this.
    pub deadline: u64,
    /// Beside [`Inputs::drawn`], when the run is traced.
    pub labels: Option<Vec<(usize, Label, Lane)>>,
}

impl<'m> World<'m> {
    pub fn new(globals: Globals<'m>, pointer_bits: u32) -> Self {
        Self {
            globals,
            objects: Objects::new(pointer_bits),
            inputs: Inputs::default(),
            tape: Tape::default(),
            contents: FxHashMap::default(),
            answers: FxHashMap::default(),
            quiet_callees: FxHashSet::default(),
            risky_calls: Default::default(),
            has_unsure_call: false,
            endings: FxHashMap::default(),
            awaited_callee: None,
            source_may_be_undefined: false,
            ignores_volatile: false,
            has_same_memory_attribute: false,
            work: 0,
            deadline: 0,
            labels: None,
        }
    }

    pub fn reset(&mut self, plan: Plan) {
        self.work += 60 + self.objects.global_count() as u64;
        self.objects.reset();
        self.inputs.start(plan);
        self.tape.clear();
        empty(&mut self.contents);
        empty(&mut self.answers);
        self.quiet_callees.clear();
        self.endings.clear();
        self.risky_calls.iter_mut().for_each(FxHashSet::clear);
        self.has_unsure_call = false;
        self.awaited_callee = None;
        self.source_may_be_undefined = false;
        self.ignores_volatile = false;
    }

    /// Charges for work that is not a step of its own.
    pub fn charge(&mut self, ticks: u64, origin: Origin) -> Result<(), Stop> {
        if self.work.saturating_add(ticks) > self.deadline {
            return Err(Stop::TooLarge(origin));
        }
        self.work += ticks;
        Ok(())
    }

    /// The value of an input that this run has not asked for yet.
    pub fn draw(&mut self, key: Key, site: Site, kind: Kind, label: Label) -> Result<Lane, Stop> {
        self.work += 8;
        let index = self.inputs.drawn.len();
        let choice = self.inputs.draw(key, site, kind);
        let width = match kind {
            Kind::Value(scalar) => scalar.width(),
            Kind::Raw(width) => width,
            Kind::Decision { .. } | Kind::Extent => 128,
        };
        let holds_pointer = width == self.globals.pointer_bits && !matches!(kind, Kind::Value(Scalar::Float(_)));
        let lane = match choice {
            Choice::Bits(bits) => Lane::known(bits & mask(width)),
            Choice::Poison => Lane::POISON,
            Choice::Fresh if holds_pointer => self.point_into(key, 0)?,
            Choice::Pointer { home, offset } if holds_pointer => self.point_into(home, offset)?,
            Choice::Before(global) if holds_pointer => self.point_before(global)?,
            Choice::Fresh | Choice::Pointer { .. } | Choice::Before(_) => Lane::known(0),
        };
        if let Some(labels) = &mut self.labels {
            labels.push((index, label, lane));
        }
        Ok(lane.from(self.tape.input(index)))
    }

    /// The value of an input that may be asked for again.
    pub fn answer(&mut self, key: Key, site: Site, kind: Kind) -> Result<Lane, Stop> {
        if let Some(&lane) = self.answers.get(&key) {
            return Ok(lane);
        }
        let lane = self.draw(key, site, kind, Label::Other)?;
        self.answers.insert(key, lane);
        Ok(lane)
    }

    /// Which of `count` things the surroundings do.
    pub fn decide(&mut self, key: Key, site: Site, count: u8, usual: u8) -> Result<u8, Stop> {
        Ok(self.answer(key, site, Kind::Decision { count, usual })?.bits as u8 % count)
    }

    fn point_into(&mut self, home: Key, offset: i64) -> Result<Lane, Stop> {
        let id = match self.objects.at_home(home) {
            Some(id) => id,
            None => {
                let far = self.objects.max_size();
                let bounds = match self.inputs.draw(Root::Extent.key(home), 0, Kind::Extent) {
                    Choice::Bits(extent) if extent != 0 => (extent >> 64) as i64..extent as i64 - 1,
                    _ => -far..far,
                };
                self.work += 8;
                self.objects.add(Object::new(Class::Outside, home, Instance::new(bounds, 1, Fill::Inputs(home))))?
            }
        };
        Ok(Lane::pointer(self.objects.base(id).wrapping_add(offset as u64), id.into()))
    }

    fn point_before(&mut self, global: Key) -> Result<Lane, Stop> {
        const SIZE: i64 = 4096;
        let Some(next) = self
            .objects
            .at_home(global)
            .filter(|&id| self.globals.data(id, Side::Source).is_some_and(|data| data.as_variable().is_some()))
        else {
            return self.point_into(global, 0);
        };
        let (home, address) = (Root::Extent.key(!global), self.objects.base(next));
        let id = match self.objects.at_home(home) {
            Some(id) => id,
            None => self.objects.add(Object::new(Class::Outside, home, Instance::new(0..0, 1, Fill::Inputs(home))))?,
        };
        let end = self.objects.offset(id, address);
        self.objects[id].sides.iter_mut().for_each(|side| side.bounds = end - SIZE..end);
        Ok(Lane::pointer(address, id.into()))
    }

    /// The change to a plan that shrinks an object to what the source has needed of it.
    pub fn tightened(object: &Object) -> (Key, Choice) {
        let extent = u128::from(object.needed.start as u64) << 64 | u128::from(object.needed.end as u64 + 1);
        (Root::Extent.key(object.home), Choice::Bits(extent))
    }

    /// Replaces all the bytes that one side has of an object.
    pub fn refill(&mut self, id: ObjectId, side: Side, fill: Fill) {
        let version = self.objects.new_version();
        let instance = self.objects[id].on_mut(side);
        (instance.fill, instance.version) = (fill, version);
    }
}

/// Clears a table, which after one long run would otherwise be slow to clear for all the short ones.
pub fn empty<K, V>(table: &mut FxHashMap<K, V>) {
    if table.capacity() > 1024 && table.len() < table.capacity() / 16 {
        *table = FxHashMap::default();
    } else {
        table.clear();
    }
}
