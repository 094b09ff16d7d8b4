//! Symbolic values: a vector or an aggregate is the list of its scalars.

use rir_ir::{Context, FloatKind, Size, Type, TypeData};
use smallvec::SmallVec;

use super::{Result, unsupported};
use crate::smt::term::{Domain, FALSE, Term, Terms};

const MAX_LANES: usize = 512;
const MAX_INTEGER_BITS: u32 = 1 << 14;
/// The width of the number that stands for a token or for a value of a target's own type.
const OPAQUE_BITS: u32 = 64;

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
}

/// The shapes and sizes of a module's types, for one value of `vscale`.
#[derive(Clone, Copy)]
pub struct Layout<'m> {
    pub ctx: &'m Context,
    pub vscale: u32,
}

impl Layout<'_> {
    /// The type of a scalar, or of the lanes of a vector.
    pub fn scalar(self, ty: Type) -> Result<Scalar> {
        let ctx = self.ctx;
        match *ctx.type_data(ctx.scalar_type(ty)) {
            TypeData::Int(width) if width <= MAX_INTEGER_BITS => Ok(Scalar::Int(width)),
            TypeData::Int(_) => unsupported(format!("integers of more than {MAX_INTEGER_BITS} bits")),
            TypeData::Float(kind) => Ok(Scalar::Float(kind)),
            TypeData::Ptr(space) => match ctx.layout.pointer_bits(space) {
                width if width != ctx.layout.index_bits(space) => unsupported("pointers wider than their index"),
                width if width % 8 != 0 || width < 16 => unsupported(format!("pointers of {width} bits")),
                width => Ok(Scalar::Ptr { space, width }),
            },
            TypeData::Token => Ok(Scalar::Int(OPAQUE_BITS)),
            _ => unsupported("target-specific and opaque types"),
        }
    }

    pub fn member_count(self, ty: Type) -> Option<u64> {
        match self.ctx.lanes(ty) {
            Some(lanes) if lanes.scalable => Some(u64::from(lanes.count) * u64::from(self.vscale)),
            _ => self.ctx.member_count(ty),
        }
    }

    /// The scalars of a type, in order.
    pub fn scalars(self, ty: Type) -> Result<SmallVec<[Scalar; 2]>> {
        let mut found = SmallVec::new();
        let mut work: SmallVec<[Type; 8]> = smallvec::smallvec![ty];
        for _ in 0..8 * MAX_LANES {
            let Some(ty) = work.pop() else { return Ok(found) };
            match self.member_count(ty) {
                Some(count) if count.saturating_add(found.len() as u64) > MAX_LANES as u64 => break,
                Some(count) => work.extend(
                    (0..count)
                        .rev()
                        .filter_map(|index| self.ctx.member_type(ty, if self.ctx.is_vector(ty) { 0 } else { index })),
                ),
                None if ty == Type::VOID || ty == Type::METADATA => {}
                None => found.push(self.scalar(ty)?),
            }
        }
        unsupported(format!("values of more than {MAX_LANES} elements"))
    }

    pub fn bytes(self, size: Size) -> u64 {
        size.fixed().unwrap_or_else(|| size.min.saturating_mul(self.vscale.into()))
    }

    pub fn store_size(self, ty: Type) -> u64 {
        self.ctx.store_size(ty).map_or(0, |size| self.bytes(size))
    }

    pub fn alloc_size(self, ty: Type) -> u64 {
        self.ctx.alloc_size(ty).map_or(0, |size| self.bytes(size))
    }

    /// Where a member of a struct or an array starts.
    pub fn member_offset(self, ty: Type, index: usize) -> u64 {
        let ctx = self.ctx;
        let scale = if ctx.alloc_size(ty).is_some_and(|size| size.fixed().is_none()) { self.vscale.into() } else { 1 };
        let stride = || ctx.member_type(ty, 0).map_or(0, |element| self.alloc_size(element));
        ctx.struct_layout(ty).map_or_else(|| stride() * index as u64, |layout| layout.offsets[index] * scale)
    }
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
    /// The flags of the varying inputs that it is computed from; see [`super::Mode::Paired`].
    pub draws: Term,
}

pub type Val = SmallVec<[Lane; 1]>;

impl Lane {
    pub fn new(bits: Term, poison: Term) -> Self {
        Self { bits, poison, object: FALSE, via: FALSE, draws: FALSE }
    }

    pub fn is_pointer(self) -> bool {
        self.object != FALSE
    }

    pub fn terms(self) -> [Term; 5] {
        [self.bits, self.poison, self.object, self.via, self.draws]
    }

    pub fn from_terms([bits, poison, object, via, draws]: [Term; 5]) -> Self {
        Self { bits, poison, object, via, draws }
    }

    pub fn poisoned_if(self, t: &Terms, condition: Term) -> Self {
        Self { poison: t.or(self.poison, condition), ..self }
    }

    pub fn select(t: &Terms, condition: Term, then: Self, otherwise: Self) -> Self {
        if then == otherwise || t.is_const(condition) {
            return if condition == FALSE { otherwise } else { then };
        }
        let pick = |field: fn(Self) -> Term| t.ite(condition, field(then), field(otherwise));
        Self {
            bits: pick(|lane| lane.bits),
            poison: pick(|lane| lane.poison),
            object: pick(|lane| lane.object),
            via: pick(|lane| lane.via),
            draws: t.or(then.draws, otherwise.draws),
        }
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
