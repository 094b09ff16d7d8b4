//! What is known of one value. Merging only ever moves it towards `Overdefined`.

use rir_analysis::ConstantRange;
use rir_ir::{Const, Context, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Lattice {
    /// Not seen to be computed yet, or only ever poison.
    #[default]
    Unknown,
    Undef,
    /// Any constant but a scalar integer, which is a range of one member.
    Constant(Const),
    NotConstant(Const),
    /// Neither full nor empty. It holds for each lane of a vector.
    Range {
        range: ConstantRange,
        or_undef: bool,
    },
    Overdefined,
}

impl Lattice {
    pub fn of_constant(ctx: &Context, constant: Const) -> Self {
        match ctx.as_int(constant) {
            _ if ctx.is_undef_or_poison(constant) => Self::Undef,
            Some(int) if !ctx.is_vector(ctx.const_type(constant)) => Self::of_range(ConstantRange::single(int)),
            _ => Self::Constant(constant),
        }
    }

    pub fn of_range(range: ConstantRange) -> Self {
        match range {
            _ if range.is_full() => Self::Overdefined,
            _ if range.is_empty() => Self::Unknown,
            _ => Self::Range { range, or_undef: false },
        }
    }

    /// Whether it may yet become any constant.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Unknown | Self::Undef)
    }

    pub fn is_not_null(&self, ctx: &Context) -> bool {
        matches!(self, &Self::NotConstant(it) if ctx.is_zero(it) && ctx.address_space(ctx.const_type(it)).is_some())
    }

    pub fn constant(&self, ctx: &Context, ty: Type) -> Option<Const> {
        match self {
            Self::Constant(constant) => Some(*constant),
            _ => Some(ctx.int(ty, self.as_range()?.as_single()?.clone())),
        }
    }

    /// The range of the values other than undef.
    pub fn as_range(&self) -> Option<&ConstantRange> {
        if let Self::Range { range, .. } = self { Some(range) } else { None }
    }

    /// A range around all that an integer may be, undef included.
    pub fn range(&self, ctx: &Context, width: u32) -> ConstantRange {
        match self {
            Self::Unknown => ConstantRange::empty(width),
            // A value with one member is replaced by that, so it is no longer undef.
            Self::Range { range, or_undef } if !or_undef || range.as_single().is_some() => range.clone(),
            &Self::Constant(vector) => range_of_lanes(ctx, vector, width).unwrap_or(ConstantRange::full(width)),
            _ => ConstantRange::full(width),
        }
    }

    pub fn or_undef(self) -> Self {
        if let Self::Range { range, .. } = self { Self::Range { range, or_undef: true } } else { self }
    }

    /// What is known of a value that is either this or `other`.
    pub fn join(&self, ctx: &Context, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Unknown, known) | (known, Self::Unknown) => known.clone(),
            (Self::Undef, known) | (known, Self::Undef) => match known {
                Self::NotConstant(_) => Self::Overdefined,
                _ => known.clone().or_undef(),
            },
            _ => {
                let as_range = |side: &Self| match *side {
                    Self::Range { ref range, or_undef } => Some((range.clone(), or_undef)),
                    Self::Constant(vector) => Some((side.range(ctx, ctx.int_width(ctx.const_type(vector))?), false)),
                    _ => None,
                };
                let Some(((a, a_undef), (b, b_undef))) = as_range(self).zip(as_range(other)) else {
                    return Self::Overdefined;
                };
                let joined = Self::of_range(a.union(&b));
                if a_undef || b_undef { joined.or_undef() } else { joined }
            }
        }
    }
}

fn range_of_lanes(ctx: &Context, vector: Const, width: u32) -> Option<ConstantRange> {
    if let Some(lane) = ctx.as_int(vector) {
        return Some(ConstantRange::single(lane));
    }
    let mut lanes = ctx.members(vector)?.into_iter().filter(|&lane| !ctx.is_poison(lane));
    lanes.try_fold(ConstantRange::empty(width), |all, lane| Some(all.union(&ConstantRange::single(ctx.as_int(lane)?))))
}
