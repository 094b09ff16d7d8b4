//! Turning a value into another type of the same bits, and taking bytes out of it or putting them in, as a store and
//! a load would.

use rir_ir::{ApInt, CastOp, Const, Context, Lanes, POISON_LANE, Type, TypeData, Value};

use crate::builder::Builder;

/// The bytes that a store of a sized type writes; the least, if it is scalable.
pub fn stored_bytes(ctx: &Context, ty: Type) -> u64 {
    ctx.store_size(ty).map_or(0, |size| size.min)
}

/// Whether its bits fill whole bytes.
pub fn fills_bytes(ctx: &Context, ty: Type) -> bool {
    ctx.size_in_bits(ty).is_some_and(|bits| bits.min % 8 == 0)
}

pub fn is_integer(ctx: &Context, ty: Type) -> bool {
    matches!(ctx.type_data(ty), TypeData::Int(_))
}

pub fn is_non_integral(ctx: &Context, ty: Type) -> bool {
    ctx.address_space(ty).is_some_and(|space| ctx.layout.is_non_integral(space))
}

/// Whether it is an integer, a float, a pointer or a vector of those.
pub fn is_plain(ctx: &Context, ty: Type) -> bool {
    matches!(ctx.type_data(ctx.scalar_type(ty)), TypeData::Int(_) | TypeData::Float(_) | TypeData::Ptr(_))
}

impl Builder<'_> {
    /// `value` as another plain type of the same size. Pointers go through integers.
    pub fn reinterpret(&mut self, mut value: Value, ty: Type) -> Value {
        let (ctx, from) = (self.ctx, self.type_of(value));
        if ctx.address_space(from) == ctx.address_space(ty) {
            return self.cast(CastOp::BitCast, value, ty);
        }
        if ctx.address_space(from).is_some() {
            value = self.cast(CastOp::PtrToInt, value, ctx.int_ptr_type(from));
        }
        if ctx.address_space(ty).is_none() {
            return self.cast(CastOp::BitCast, value, ty);
        }
        value = self.cast(CastOp::BitCast, value, ctx.int_ptr_type(ty));
        self.cast(CastOp::IntToPtr, value, ty)
    }

    /// How far up in an integer of type `whole` lies the `part` that is stored `offset` bytes into it.
    fn bit_position(&self, whole: Type, part: Type, offset: u64) -> u32 {
        let after = stored_bytes(self.ctx, whole) - stored_bytes(self.ctx, part) - offset;
        8 * if self.ctx.layout.big_endian { after } else { offset } as u32
    }

    /// The integer of type `ty` that lies `offset` bytes into the integer `whole`.
    pub fn extract_bytes(&mut self, mut whole: Value, ty: Type, offset: u64) -> Value {
        let wide = self.type_of(whole);
        let shift = self.bit_position(wide, ty, offset);
        if shift > 0 {
            whole = self.lshr(whole, self.ctx.small_int(wide, shift.into()));
        }
        self.cast(CastOp::Trunc, whole, ty)
    }

    /// The integer `whole`, with the integer `part` in place of what lies `offset` bytes into it.
    pub fn insert_bytes(&mut self, whole: Value, part: Value, offset: u64) -> Value {
        let (ctx, wide, narrow) = (self.ctx, self.type_of(whole), self.type_of(part));
        if wide == narrow {
            return part;
        }
        let shift = self.bit_position(wide, narrow, offset);
        let mut part = self.cast(CastOp::ZExt, part, wide);
        if shift > 0 {
            part = self.shl(part, ctx.small_int(wide, shift.into()));
        }
        let mask = ApInt::low_bits(ctx.scalar_bits(wide), ctx.scalar_bits(narrow)).shl(shift);
        let rest = self.and(whole, ctx.int(wide, !mask));
        self.or(rest, part)
    }

    /// `count` lanes of a fixed vector; a scalar if that is 1 of several.
    pub fn extract_lanes(&mut self, vector: Value, first: u32, count: u32) -> Value {
        let ty = self.type_of(vector);
        match count {
            _ if self.ctx.fixed_lanes(ty) == Some(count) => vector,
            1 => self.extract_element(vector, self.ctx.small_int(Type::I32, first.into())),
            _ => self.shuffle(vector, self.ctx.poison(ty), &(first..first + count).collect::<Vec<_>>()),
        }
    }

    /// A fixed vector with `part`, a scalar or a vector, in place of the lanes from `first` on.
    pub fn insert_lanes(&mut self, vector: Value, part: Value, first: u32) -> Value {
        let (ctx, narrow) = (self.ctx, self.type_of(part));
        let all = ctx.fixed_lanes(self.type_of(vector)).expect("a fixed vector");
        let covered = match ctx.fixed_lanes(narrow) {
            None => return self.insert_element(vector, part, ctx.small_int(Type::I32, first.into())),
            Some(count) if count == all => return part,
            Some(count) => first..first + count,
        };
        let mask: Vec<u32> = (0..all).map(|at| if covered.contains(&at) { at - first } else { POISON_LANE }).collect();
        let spread = self.shuffle(part, ctx.poison(narrow), &mask);
        let choice: Vec<Const> = (0..all).map(|at| ctx.bool(covered.contains(&at))).collect();
        self.select(ctx.aggregate(ctx.vector_type(Type::I1, Lanes::fixed(all)), &choice).into(), spread, vector)
    }

    /// `scalar` in each lane of the fixed vector type `ty`; `scalar` itself if `ty` is no vector.
    pub fn fill_lanes(&mut self, scalar: Value, ty: Type) -> Value {
        let Some(count) = self.ctx.fixed_lanes(ty) else { return scalar };
        let first = self.insert_element(self.ctx.poison(ty), scalar, self.ctx.zero(Type::I64));
        self.shuffle(first, self.ctx.poison(ty), &vec![0; count as usize])
    }

    /// The integer of `count` bytes that are all `byte`.
    pub fn repeat_byte(&mut self, byte: Value, count: u64) -> Value {
        if count == 1 {
            return byte;
        }
        let (width, ty) = (8 * count as u32, self.ctx.int_type(8 * count as u32));
        let wide = self.cast(CastOp::ZExt, byte, ty);
        self.mul(wide, self.ctx.int(ty, ApInt::all_ones(width).udiv(&ApInt::new(width, 0xff))))
    }
}
