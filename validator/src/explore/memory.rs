//! The memory of one side: a sparse table of 8-byte words, each made when it is first touched.

use rustc_hash::FxHashMap;

use super::inputs::{Kind, Site};
use super::lane::{Lane, Scalar, State, mask};
use super::machine::Machine;
use super::objects::{Fill, ObjectId, Provenance};
use super::random::mix;
use super::tape::{Operation, Origin};
use super::world::{Label, World, empty};
use super::{Side, Stop};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Byte {
    pub data: u8,
    /// `None` until the byte is written or read.
    pub state: Option<State>,
    /// Which byte of its value this is, the least significant first.
    pub part: u8,
    /// Whether its value does not fill whole bytes, which leaves some bits unspecified.
    pub is_padded: bool,
    pub provenance: Provenance,
    pub origin: Origin,
}

impl Byte {
    pub fn in_state(state: State) -> Self {
        Self { state: Some(state), ..Self::default() }
    }

    pub fn is_same(self, other: Byte) -> bool {
        (self.data, self.state, self.provenance) == (other.data, other.state, other.provenance)
    }
}

/// The bytes of a scalar, in the order of their addresses.
pub type Bytes = [Byte; 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub object: ObjectId,
    pub offset: i64,
}

impl Place {
    pub fn plus(self, bytes: usize) -> Place {
        Place { offset: self.offset + bytes as i64, ..self }
    }
}

pub struct Word {
    pub bytes: [Byte; 8],
    pub place: Place,
    pub version: u32,
    /// A bit for each byte that this side has written.
    pub written: u8,
    /// Whether it is in [`Memory::dirty`].
    pub is_dirty: bool,
    /// The head of its list of tagged accesses.
    pub marks: u32,
}

#[derive(Default)]
pub struct Memory {
    index: FxHashMap<u64, u32>,
    pub words: Vec<Word>,
    /// The words that were written since they were last compared.
    pub dirty: Vec<u32>,
    /// Counts the writes that changed something.
    pub changes: u64,
}

impl Memory {
    pub fn reset(&mut self) {
        empty(&mut self.index);
        self.words.clear();
        self.dirty.clear();
    }

    /// The index of the word that holds `place`.
    #[inline]
    pub fn word(&mut self, w: &mut World, side: Side, place: Place) -> usize {
        let key = w.objects.word_key(place.object, side, place.offset >> 3);
        *self.index.entry(mix(0, key)).or_insert_with(|| {
            w.work += 5;
            let instance = w.objects[place.object].on(side);
            let byte = match instance.fill {
                Fill::Inputs(_) | Fill::Initializer => Byte::default(),
                Fill::Zero => Byte::in_state(State::Known),
                Fill::Undef => Byte::in_state(State::Undef),
                Fill::Unsure => Byte::in_state(State::Unsure),
            };
            let place = Place { offset: place.offset & !7, ..place };
            let version = instance.version;
            self.words.push(Word { bytes: [byte; 8], place, version, written: 0, is_dirty: false, marks: 0 });
            self.words.len() as u32 - 1
        }) as usize
    }
}

/// Splits `len` bytes from `place` at the borders of words: where each piece starts, in memory and among the bytes,
/// and its length.
pub fn pieces(place: Place, len: usize) -> impl Iterator<Item = (Place, usize, usize)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (at, start) = (place.plus(done), done);
        done += (8 - (at.offset & 7) as usize).min(len - done);
        (start < len).then_some((at, start, done - start))
    })
}

pub fn encode(lane: Lane, scalar: Scalar, big_endian: bool) -> Bytes {
    let mut bytes = Bytes::default();
    let (len, data) = (scalar.bytes(), lane.bits.to_le_bytes());
    for (part, byte) in bytes[..len].iter_mut().enumerate() {
        let state = match lane.state {
            State::Undef if lane.undef >> part & 1 == 0 => State::Known,
            State::Nan => State::Unknown,
            state => state,
        };
        let (provenance, origin) = (lane.provenance, lane.origin);
        *byte = Byte {
            data: data[part],
            state: Some(state),
            part: part as u8,
            is_padded: !scalar.width().is_multiple_of(8),
            provenance,
            origin,
        };
    }

    if big_endian {
        bytes[..len].reverse();
    }
    bytes
}

impl<'m> Machine<'m> {
    /// Reads bytes. Those that nothing has touched yet become an input of this kind.
    pub fn read(&mut self, w: &mut World<'m>, place: Place, out: &mut [Byte], kind: Kind) -> Result<(), Stop> {
        w.work += 2;
        for (at, start, len) in pieces(place, out.len()) {
            let word = self.memory.word(w, self.side, at);
            let first = (at.offset & 7) as usize;
            out[start..start + len].copy_from_slice(&self.memory.words[word].bytes[first..first + len]);
        }
        if out.iter().any(|byte| byte.state.is_none()) {
            self.fill(w, place, out, kind)?;
        }
        Ok(())
    }

    #[cold]
    fn fill(&mut self, w: &mut World<'m>, place: Place, out: &mut [Byte], kind: Kind) -> Result<(), Stop> {
        let instance = w.objects[place.object].on(self.side);
        let (fill, is_rewritten) = (instance.fill, instance.version != 0);
        let (mut fresh, size) = (None, out.len());
        for (at, start, len) in pieces(place, size) {
            let first = (at.offset & 7) as usize;
            let mut given = match fill {
                Fill::Inputs(key) => w.contents.get(&(key, at.offset >> 3)).copied().unwrap_or_default(),
                _ => self.program.initial_word(w, at),
            };
            if let Fill::Inputs(key) = fill
                && (0..len).any(|index| out[start + index].state.is_none() && given[first + index].state.is_none())
            {
                let bytes = match fresh {
                    Some(bytes) => bytes,
                    None => {
                        let label = Label::Memory { object: place.object, offset: place.offset, is_rewritten };
                        let name = mix(key, (place.offset as u64) << 5 | size as u64);
                        let lane = w.draw(name, self.site(), kind, label)?;
                        let scalar = if let Kind::Value(scalar) = kind { scalar } else { Scalar::Int(8 * size as u32) };
                        *fresh.insert(encode(lane, scalar, self.program.big_endian))
                    }
                };
                for index in (0..len).filter(|index| out[start + index].state.is_none()) {
                    if given[first + index].state.is_none() {
                        given[first + index] = Byte { is_padded: false, ..bytes[start + index] };
                    }
                }
                w.contents.insert((key, at.offset >> 3), given);
            }
            let word = self.memory.word(w, self.side, at);
            for index in 0..len {
                if out[start + index].state.is_none() {
                    out[start + index] = given[first + index];
                    self.memory.words[word].bytes[first + index] = given[first + index];
                }
            }
            w.work += 5;
        }
        Ok(())
    }

    /// Reads any number of bytes whose type is not known.
    pub fn read_raw(&mut self, w: &mut World<'m>, place: Place, out: &mut [Byte]) -> Result<(), Stop> {
        pieces(place, out.len())
            .try_for_each(|(at, start, len)| self.read(w, at, &mut out[start..start + len], Kind::Raw(8 * len as u32)))
    }

    pub fn write(&mut self, w: &mut World, place: Place, bytes: &[Byte]) {
        for (at, start, len) in pieces(place, bytes.len()) {
            w.work += 3;
            let index = self.memory.word(w, self.side, at);
            let (word, first) = (&mut self.memory.words[index], (at.offset & 7) as usize);
            let (old, new) = (&mut word.bytes[first..first + len], &bytes[start..start + len]);
            self.memory.changes += u64::from(!old.iter().zip(new).all(|(old, new)| old.is_same(*new)));
            old.copy_from_slice(new);
            word.written |= (mask(len as u32) as u8) << first;
            if !word.is_dirty {
                word.is_dirty = true;
                self.memory.dirty.push(index as u32);
            }
        }
        if let Some(trace) = &mut self.trace {
            trace.note_write(place, bytes.len());
        }
    }

    pub fn read_scalar(&mut self, w: &mut World<'m>, place: Place, scalar: Scalar) -> Result<Lane, Stop> {
        let mut bytes = Bytes::default();
        let bytes = &mut bytes[..scalar.bytes()];
        self.read(w, place, bytes, Kind::Value(scalar))?;
        Ok(self.decode(w, bytes, scalar))
    }

    pub fn write_scalar(&mut self, w: &mut World, place: Place, scalar: Scalar, lane: Lane) {
        self.write(w, place, &encode(lane, scalar, self.program.big_endian)[..scalar.bytes()]);
    }

    pub fn decode(&mut self, w: &mut World, bytes: &mut [Byte], scalar: Scalar) -> Lane {
        if self.program.big_endian {
            bytes.reverse();
        }
        let (first, mut data) = (bytes[0], [0; 16]);
        let (mut is_known, mut is_whole) = (true, true);
        for (part, byte) in bytes.iter().enumerate() {
            data[part] = byte.data;
            is_known &= byte.state == Some(State::Known) && !byte.is_padded;
            is_whole &= byte.provenance == first.provenance && usize::from(byte.part) == part;
            is_whole &= byte.provenance != Provenance::NONE || byte.origin == first.origin;
        }
        let bits = u128::from_le_bytes(data);
        let mut lane = Lane::known(bits).from(first.origin);
        if first.part != 0 && first.part < 8 {
            let shift = 8 * u32::from(first.part);
            let whole = Lane::known(bits << shift).from(first.origin);
            lane.origin = w.tape.record(Operation::Extract, scalar.width(), whole, Lane::known(shift.into()));
        }
        if !is_known || bits > mask(scalar.width()) {
            lane = blend(lane, bytes, scalar);
        }
        if is_whole && scalar.width() == w.globals.pointer_bits && !matches!(scalar, Scalar::Float(_)) {
            lane.provenance = first.provenance;
        } else if scalar.is_pointer() && lane.is_known() && bits != 0
            || bytes.iter().any(|byte| w.objects.floats(byte.provenance))
        {
            // A pointer that is put together from pieces, or part of an address that the program chooses.
            self.coverage.wants_object = true;
            return Lane::UNSURE.from(lane.origin);
        }
        if scalar.is_pointer() && lane.provenance == Provenance::NONE { self.pointer_from(w, lane) } else { lane }
    }

    /// Tells the instruction that is running from all others.
    pub fn site(&self) -> Site {
        self.frames.last().map_or(0, |frame| (self.side as u64 + 1) << 60 | u64::from(frame.body.id) << 32)
            | self.pc as u64
    }
}

impl Lane {
    /// For a value whose undef bytes are no longer told apart.
    pub fn vague(self) -> Lane {
        if self.state == State::Undef { Lane::UNSURE.from(self.origin) } else { self }
    }
}

/// The value of bytes of which some are not plainly known.
fn blend(lane: Lane, bytes: &[Byte], scalar: Scalar) -> Lane {
    let states = || bytes.iter().map(|byte| byte.state.unwrap_or(State::Unsure));
    let is_padded = !scalar.width().is_multiple_of(8);
    let fits = lane.bits <= mask(scalar.width()) && (is_padded || bytes.iter().all(|byte| !byte.is_padded));
    let state = match states().max().unwrap_or_default() {
        // LLVM copies memory as integers, and does not mean one poison byte to spoil the others.
        State::Poison if states().any(|state| state != State::Poison) => State::Unsure,
        State::Undef if states().any(|state| state == State::Unknown) => State::Unsure,
        State::Known | State::Undef if !fits => State::Unsure,
        state => state,
    };
    match state {
        State::Known => lane,
        State::Undef => {
            let undef = states().enumerate().fold(0, |undef, (part, own)| undef | u16::from(own == state) << part);
            Lane { undef, state, ..lane }
        }
        _ => Lane::in_state(state).from(lane.origin),
    }
}
