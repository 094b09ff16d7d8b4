//! Concrete values. A vector or an aggregate is a row of lanes, one for each scalar.

use rir_ir::{ApInt, FloatKind};

use super::objects::Provenance;
use super::tape::Origin;

/// The widest scalar that a lane holds.
pub const MAX_WIDTH: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int(u32),
    Float(FloatKind),
    Pointer(u32),
}

impl Scalar {
    pub fn width(self) -> u32 {
        match self {
            Scalar::Int(width) | Scalar::Pointer(width) => width,
            Scalar::Float(kind) => kind.width(),
        }
    }

    pub fn bytes(self) -> usize {
        self.width().div_ceil(8) as usize
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Scalar::Pointer(_))
    }
}

/// How much a run knows of a value. A later state wins when an operation has operands in two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    #[default]
    Known,
    /// A NaN whose sign and payload are open.
    Nan,
    /// One value that is neither undef nor poison, such as a frozen one; the run cannot tell which.
    Unknown,
    /// The bytes in [`Lane::undef`] are undef, and the others known.
    Undef,
    /// Anything, undef and poison included.
    Unsure,
    Poison,
}

#[derive(Clone, Copy, Debug, Default)]
// Without this, the alignment of `u128` makes it a third larger.
#[repr(C, packed(8))]
pub struct Lane {
    /// Zero above the scalar's width. For a pointer, its address.
    pub bits: u128,
    /// An integer keeps the provenance of the pointer that it was made from, through sums and copies.
    pub provenance: Provenance,
    pub origin: Origin,
    /// A bit for each byte, the least significant first.
    pub undef: u16,
    pub state: State,
}

impl Lane {
    pub const POISON: Lane = Lane::in_state(State::Poison);
    pub const UNSURE: Lane = Lane::in_state(State::Unsure);
    pub const UNKNOWN: Lane = Lane::in_state(State::Unknown);

    pub const fn in_state(state: State) -> Self {
        Self { bits: 0, provenance: Provenance::NONE, origin: Origin::NONE, undef: 0, state }
    }

    pub const fn known(bits: u128) -> Self {
        Self { bits, ..Self::in_state(State::Known) }
    }

    pub fn undef(scalar: Scalar) -> Self {
        Self { undef: mask(scalar.bytes() as u32) as u16, ..Self::in_state(State::Undef) }
    }

    pub fn pointer(address: u64, provenance: Provenance) -> Self {
        Self { provenance, ..Self::known(address.into()) }
    }

    pub fn from(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub fn is_known(self) -> bool {
        self.state == State::Known
    }

    /// Known, and not derived from a pointer.
    pub fn is_plain(self) -> bool {
        self.is_known() && self.provenance == Provenance::NONE
    }

    pub fn is_poison(self) -> bool {
        self.state == State::Poison
    }

    pub fn is_null(self) -> bool {
        self.is_known() && self.bits == 0
    }

    pub fn address(self) -> u64 {
        self.bits as u64
    }

    /// Equal in all but their origins.
    pub fn is_same(self, other: Lane) -> bool {
        (self.bits, self.provenance, self.undef, self.state) == (other.bits, other.provenance, other.undef, other.state)
    }

    /// The bits of the bytes that are undef.
    pub fn undef_bits(self) -> u128 {
        (0..16).filter(|byte| self.undef >> byte & 1 == 1).fold(0, |bits, byte| bits | 0xff << (8 * byte))
    }

    pub fn to_int(self, width: u32) -> ApInt {
        if width <= 64 { ApInt::new(width, self.bits as u64) } else { ApInt::from_u128(width, self.bits) }
    }

    pub fn of_int(value: &ApInt) -> Self {
        value.to_u128().map_or(Lane::UNSURE, Lane::known)
    }
}

/// The lowest `width` bits, for a width from 1 to 128.
pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}
