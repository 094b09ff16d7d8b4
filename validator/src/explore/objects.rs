//! The objects of a run, their addresses, and the provenance of pointers.
//!
//! Each object has a large stretch of the address space to itself, so an address tells which object it is near. The
//! objects of the surroundings and most globals are *shared*: one object, with a copy of its bytes on each side.
//! Locals and heap blocks belong to one side, and are paired with one of the other side when both show them to a callee.

use std::ops::{Index, IndexMut, Range};

use rustc_hash::FxHashMap;

use super::inputs::Key;
use super::promises::View;
use super::{Side, Stop};

/// Globals have the odd numbers, which last from run to run. Zero is no object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ObjectId(u16);

/// An object, or a [`View`] of one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Provenance(u16);

const FIRST_VIEW: u16 = 1 << 15;

impl Provenance {
    pub const NONE: Provenance = Provenance(0);

    pub fn view(self) -> Option<usize> {
        self.0.checked_sub(FIRST_VIEW).map(usize::from)
    }
}

impl From<ObjectId> for Provenance {
    fn from(object: ObjectId) -> Self {
        Provenance(object.0)
    }
}

impl ObjectId {
    /// Its index among the globals, if it is one.
    pub fn global(self) -> Option<usize> {
        (self.0 & 1 == 1).then_some(usize::from(self.0 / 2))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Made by the surroundings, before the run or in a callee.
    Outside,
    Global,
    Stack,
    Heap,
}

/// What the bytes that a side has not written hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Inputs(Key),
    Initializer,
    Zero,
    Undef,
    Unsure,
}

/// An object as one side has it.
#[derive(Clone, Debug)]
pub struct Instance {
    pub bounds: Range<i64>,
    /// What its address is certain to be a multiple of, if the program chooses that address.
    pub align: u64,
    pub alive: bool,
    pub constant: bool,
    pub fill: Fill,
    /// Names its bytes in the side's memory. A new number forgets them all.
    pub version: u32,
    /// How many `noalias` parameters of running functions point into it.
    pub exclusive: u16,
}

impl Instance {
    pub fn new(bounds: Range<i64>, align: u64, fill: Fill) -> Self {
        Self { bounds, align, alive: true, constant: false, fill, version: 0, exclusive: 0 }
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub class: Class,
    /// Names a shared object from run to run.
    pub home: Key,
    pub sides: [Instance; 2],
    /// Whether the program chooses its address, so that nothing may be concluded from it.
    pub floats: bool,
    /// Whether callees and the caller can reach it without being given a pointer.
    pub exposed: bool,
    /// For an exposed local or heap block, the object that stands for it on the other side.
    pub partner: Option<ObjectId>,
    /// The side that made a local or a heap block.
    pub owner: Side,
    /// The offsets that the source has needed to be in bounds.
    pub needed: Range<i64>,
    /// Whether the source has said that some of it never changes.
    pub invariant: bool,
}

impl Object {
    pub fn new(class: Class, home: Key, instance: Instance) -> Self {
        let is_own = matches!(class, Class::Stack | Class::Heap);
        let sides = [instance.clone(), instance];
        Self {
            class,
            home,
            sides,
            floats: is_own,
            exposed: !is_own,
            partner: None,
            owner: Side::Source,
            needed: 0..0,
            invariant: false,
        }
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.class, Class::Outside | Class::Global)
    }

    pub fn on(&self, side: Side) -> &Instance {
        &self.sides[side as usize]
    }

    pub fn on_mut(&mut self, side: Side) -> &mut Instance {
        &mut self.sides[side as usize]
    }
}

pub struct Objects {
    /// Each global as a run finds it.
    pristine: Vec<Object>,
    globals: Vec<Object>,
    others: Vec<Object>,
    homes: FxHashMap<Key, ObjectId>,
    global_homes: FxHashMap<Key, ObjectId>,
    pub views: Vec<View>,
    versions: u32,
    /// The logarithm of the distance between objects.
    spacing: u32,
    max_id: usize,
}

impl Objects {
    /// `pointer_bits` is from 32 to 64.
    pub fn new(pointer_bits: u32) -> Self {
        let spacing = (pointer_bits - 12).min(40);
        Self {
            pristine: Vec::new(),
            globals: Vec::new(),
            others: Vec::new(),
            homes: FxHashMap::default(),
            global_homes: FxHashMap::default(),
            views: Vec::new(),
            versions: 0,
            spacing,
            max_id: (1 << (pointer_bits - spacing).min(15)) - 1,
        }
    }

    pub fn reset(&mut self) {
        self.globals.clone_from(&self.pristine);
        self.others.clear();
        self.homes.clear();
        self.views.clear();
        self.versions = 0;
    }

    /// The greatest size of an object.
    pub fn max_size(&self) -> i64 {
        1 << (self.spacing - 2)
    }

    pub fn global_count(&self) -> usize {
        self.globals.len()
    }

    pub fn new_version(&mut self) -> u32 {
        self.versions += 1;
        self.versions
    }

    pub fn add(&mut self, object: Object) -> Result<ObjectId, Stop> {
        let is_global = object.class == Class::Global;
        let number = if is_global { 2 * self.globals.len() + 1 } else { 2 * self.others.len() + 2 };
        if number > self.max_id || object.sides.iter().any(|side| side.bounds.end > self.max_size()) {
            return Err(Stop::TooLong);
        }
        let id = ObjectId(number as u16);
        if is_global {
            self.global_homes.insert(object.home, id);
            self.pristine.push(object.clone());
            self.globals.push(object);
        } else {
            if object.class == Class::Outside {
                self.homes.insert(object.home, id);
            }
            self.others.push(object);
        }
        Ok(id)
    }

    pub fn add_view(&mut self, view: View) -> Result<Provenance, Stop> {
        let number = u16::try_from(self.views.len()).ok().and_then(|index| index.checked_add(FIRST_VIEW));
        self.views.push(view);
        number.map(Provenance).ok_or(Stop::TooLong)
    }

    /// Ends the exposure of a local: pointers to it that callees have kept are stale.
    pub fn withdraw(&mut self, id: ObjectId) {
        self[id].exposed = false;
        if let Some(partner) = self[id].partner.take() {
            self[partner].partner = None;
            self[partner].exposed = false;
        }
    }

    pub fn at_home(&self, home: Key) -> Option<ObjectId> {
        self.homes.get(&home).or_else(|| self.global_homes.get(&home)).copied()
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> + use<> {
        let globals = (0..self.globals.len()).map(|index| 2 * index + 1);
        globals.chain((0..self.others.len()).map(|index| 2 * index + 2)).map(|number| ObjectId(number as u16))
    }

    /// Objects other than globals are ordered by this, which rises as they are made.
    pub fn clock(&self) -> u16 {
        2 * self.others.len() as u16
    }

    pub fn is_newer(&self, id: ObjectId, clock: u16) -> bool {
        id.0 > clock && !self[id].is_shared()
    }

    #[inline]
    pub fn of(&self, provenance: Provenance) -> Option<ObjectId> {
        match provenance.view() {
            Some(view) => Some(self.views[view].object),
            None => (provenance != Provenance::NONE).then_some(ObjectId(provenance.0)),
        }
    }

    pub fn floats(&self, provenance: Provenance) -> bool {
        self.of(provenance).is_some_and(|id| self[id].floats)
    }

    pub fn base(&self, id: ObjectId) -> u64 {
        // The middle of its stretch, which is no power of two: integers that are tried as addresses should miss it.
        (2 * u64::from(id.0) + 1) << (self.spacing - 1)
    }

    pub fn offset(&self, id: ObjectId, address: u64) -> i64 {
        address.wrapping_sub(self.base(id)) as i64
    }

    /// The offset that a reader is to count from. It is zero, but for an object that lies in the stretch of another.
    pub fn anchor(&self, id: ObjectId) -> i64 {
        let end = self[id].on(Side::Source).bounds.end;
        if end.abs() > self.max_size() { end } else { 0 }
    }

    /// The number of the stretch that an address lies in, and its offset there.
    pub fn locate(&self, address: u64) -> (usize, i64) {
        ((address >> self.spacing) as usize, (address & ((1 << self.spacing) - 1)) as i64 - (1 << (self.spacing - 1)))
    }

    pub fn near(&self, address: u64) -> Option<ObjectId> {
        let (number, offset) = self.locate(address);
        let exists = if number & 1 == 1 { number / 2 < self.globals.len() } else { number / 2 <= self.others.len() };
        (number != 0 && exists && offset.abs() <= self.max_size()).then_some(ObjectId(number as u16))
    }

    /// The home of each shared object, by the number of its stretch; zero for the others.
    pub fn homes(&self) -> Vec<Key> {
        let mut homes = vec![0; 2 * self.globals.len().max(self.others.len()) + 1];
        // A global that the program keeps to itself is not for an input to point to.
        for id in self
            .ids()
            .filter(|&id| self[id].is_shared() && !self[id].floats && self[id].exposed && self.anchor(id) == 0)
        {
            homes[usize::from(id.0)] = self[id].home;
        }
        homes
    }

    /// A number that tells apart the words of all versions of all objects.
    pub fn word_key(&self, id: ObjectId, side: Side, word: i64) -> u64 {
        let version = self[id].on(side).version;
        let name = if version == 0 { u64::from(id.0) } else { u64::from(version) + u64::from(FIRST_VIEW) };
        name << 37 | word as u64 & ((1 << 37) - 1)
    }
}

impl Index<ObjectId> for Objects {
    type Output = Object;

    #[inline]
    fn index(&self, id: ObjectId) -> &Object {
        match id.global() {
            Some(index) => &self.globals[index],
            None => &self.others[usize::from(id.0 / 2) - 1],
        }
    }
}

impl IndexMut<ObjectId> for Objects {
    #[inline]
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        match id.global() {
            Some(index) => &mut self.globals[index],
            None => &mut self.others[usize::from(id.0 / 2) - 1],
        }
    }
}
