//! Symbolic values: a vector or an aggregate is the list of its scalars.

use rir_ir::{Context, FloatKind, Type, TypeData};
use smallvec::SmallVec;

use super::{Result, unsupported};
use crate::smt::term::{Domain, FALSE, Term, Terms};

const MAX_LANES: usize = 512;
const MAX_INTEGER_BITS: u32 = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Int(u32),
    Float(FloatKind),
    Ptr { space: u32, width: u32 },
}

impl Scalar {
    pub fn width(self) -> u32 {
        match self {
            Scalar::Int(width) | Scalar::Ptr { width, .. } => width,
            Scalar::Float(kind) => kind.width(),
        }
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Scalar::Ptr { .. })
    }

    pub fn domain(self) -> Domain {
        match self {
            Scalar::Int(_) => Domain::Integer,
            Scalar::Float(kind) => Domain::Float(kind),
            Scalar::Ptr { .. } => Domain::Offset,
        }
    }

    /// The type of a scalar, or of the lanes of a vector.
    pub fn of(ctx: &Context, ty: Type) -> Result<Self> {
        if ctx.lanes(ty).is_some_and(|lanes| lanes.scalable) {
            return unsupported("scalable vectors");
        }
        match *ctx.type_data(ctx.scalar_type(ty)) {
            TypeData::Int(width) if width <= MAX_INTEGER_BITS => Ok(Scalar::Int(width)),
            TypeData::Int(_) => unsupported(format!("integers of more than {MAX_INTEGER_BITS} bits")),
            TypeData::Float(kind) if kind.is_ieee() => Ok(Scalar::Float(kind)),
            TypeData::Float(kind) => unsupported(format!("the type {}", kind.name())),
            TypeData::Ptr(space) => match ctx.layout.pointer_bits(space) {
                width if width != ctx.layout.index_bits(space) => unsupported("pointers wider than their index"),
                width if width % 8 != 0 || width < 16 => unsupported(format!("pointers of {width} bits")),
                width => Ok(Scalar::Ptr { space, width }),
            },
            TypeData::Metadata => unsupported("metadata arguments"),
            TypeData::Token => unsupported("the type token"),
            _ => unsupported("target-specific and opaque types"),
        }
    }
}

/// The scalars of a type, in order.
pub fn scalars(ctx: &Context, ty: Type) -> Result<SmallVec<[Scalar; 2]>> {
    let mut found = SmallVec::new();
    let mut work: SmallVec<[Type; 8]> = smallvec::smallvec![ty];
    for _ in 0..8 * MAX_LANES {
        let Some(ty) = work.pop() else { return Ok(found) };
        match ctx.member_count(ty) {
            Some(count) if count.saturating_add(found.len() as u64) > MAX_LANES as u64 => break,
            Some(count) => work.extend((0..count).rev().filter_map(|index| ctx.member_type(ty, index))),
            None if ty == Type::VOID => {}
            None => found.push(Scalar::of(ctx, ty)?),
        }
    }
    unsupported(format!("values of more than {MAX_LANES} elements"))
}

/// One scalar. For all but pointers, `object` and `via` are [`FALSE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    /// For a pointer, the offset into its object.
    pub bits: Term,
    pub poison: Term,
    pub object: Term,
    /// One more than the position of the parameter that a pointer is based on, where attributes
    /// make that matter; else zero.
    pub via: Term,
}

pub type Val = SmallVec<[Lane; 1]>;

impl Lane {
    pub fn new(bits: Term, poison: Term) -> Self {
        Self { bits, poison, object: FALSE, via: FALSE }
    }

    pub fn is_pointer(self) -> bool {
        self.object != FALSE
    }

    pub fn terms(self) -> [Term; 4] {
        [self.bits, self.poison, self.object, self.via]
    }

    pub fn from_terms([bits, poison, object, via]: [Term; 4]) -> Self {
        Self { bits, poison, object, via }
    }

    pub fn poisoned_if(self, t: &Terms, condition: Term) -> Self {
        Self { poison: t.or(self.poison, condition), ..self }
    }

    pub fn select(t: &Terms, condition: Term, then: Self, otherwise: Self) -> Self {
        let (then, otherwise) = (then.terms(), otherwise.terms());
        Self::from_terms([0, 1, 2, 3].map(|field| t.ite(condition, then[field], otherwise[field])))
    }

    pub fn offset_by(self, t: &Terms, bytes: u64) -> Self {
        Self { bits: t.plus(self.bits, bytes), ..self }
    }
}

pub fn select(t: &Terms, condition: Term, then: &[Lane], otherwise: &[Lane]) -> Val {
    then.iter().zip(otherwise).map(|(&a, &b)| Lane::select(t, condition, a, b)).collect()
}

pub fn any_poison(t: &Terms, lanes: &[Lane]) -> Term {
    t.any(lanes.iter().map(|lane| lane.poison))
}

/// Whether some of the lanes are poison, but not all.
pub fn partly_poison(t: &Terms, lanes: &[Lane]) -> Term {
    t.and_not(any_poison(t, lanes), t.all(lanes.iter().map(|lane| lane.poison)))
}
