//! Constants as the bits that they are in memory: bitcasts of vectors, and loads.

use rir_ir::{ApInt, CastOp, Const, ConstData, Context, Flags, Float, FloatKind, GlobalKind, Op, Type, TypeData, fold};

use super::address;

/// The widest load or bitcast that is folded bit by bit.
const MAX_BYTES: u64 = 1024;

fn bits_of(ctx: &Context, scalar: Const) -> Option<ApInt> {
    let of_float =
        || ctx.as_float(scalar).filter(|float| float.kind() != FloatKind::PpcDoubleDouble).map(Float::to_bits);
    ctx.as_int(scalar).cloned().or_else(of_float)
}

fn from_bits(ctx: &Context, ty: Type, bits: ApInt) -> Option<Const> {
    match *ctx.type_data(ty) {
        TypeData::Int(_) => Some(ctx.int(ty, bits)),
        TypeData::Float(kind) if kind != FloatKind::PpcDoubleDouble => {
            Some(ctx.float(ty, Float::from_bits(kind, &bits)))
        }
        TypeData::Ptr(space) if bits.is_zero() || !ctx.layout.is_non_integral(space) => {
            fold::constant(ctx, Op::Cast(CastOp::IntToPtr), Flags::empty(), ty, &[ctx.int(ctx.int_ptr_type(ty), bits)])
        }
        _ => None,
    }
}

/// A `bitcast` that changes the number of lanes. Undef and poison count as zeros, except where they
/// make up a whole lane of the result.
pub fn reinterpret(ctx: &Context, ty: Type, value: Const) -> Option<Const> {
    let from = ctx.const_type(value);
    let total =
        ctx.primitive_bits(ty).filter(|&bits| bits <= 8 * MAX_BYTES && ctx.lanes(from) != ctx.lanes(ty))? as u32;
    if ctx.is_undef_or_poison(value) || ctx.lanes(ty).is_some_and(|lanes| lanes.scalable) {
        return None;
    }
    let lanes = if ctx.is_vector(from) { ctx.members(value)? } else { vec![value] };
    let (narrow, wide) = (ctx.scalar_bits(from), ctx.scalar_bits(ty));
    let place =
        |index: u32, width: u32| if ctx.layout.big_endian { total - (index + 1) * width } else { index * width };
    let mut whole = ApInt::zero(total);
    for (index, &lane) in (0..).zip(&lanes).filter(|(_, lane)| !ctx.is_undef_or_poison(**lane)) {
        whole = whole | bits_of(ctx, lane)?.zext(total).shl(place(index, narrow));
    }
    let scalar = ctx.scalar_type(ty);
    let lane = |index: u32| {
        let source = lanes[(index * wide / narrow) as usize];
        match ctx.const_data(source) {
            ConstData::Undef | ConstData::Poison if narrow % wide == 0 => Some(ctx.undef(scalar)),
            _ => from_bits(ctx, scalar, whole.extract(place(index, wide), wide)),
        }
    };
    let result = (0..total / wide).map(lane).collect::<Option<Vec<_>>>()?;
    Some(if ctx.is_vector(ty) { ctx.aggregate(ty, &result) } else { result[0] })
}

/// The contents of a global that never changes.
fn contents(ctx: &Context, object: Const) -> Option<Const> {
    let data = ctx.global(ctx.as_global(object)?);
    data.definitive_initializer().filter(|_| data.as_variable().is_some_and(|variable| variable.constant))
}

/// What a load from anywhere in an object gives, if its bytes are all alike.
pub fn load_anywhere(ctx: &Context, ty: Type, object: Const) -> Option<Const> {
    uniform(ctx, ty, contents(ctx, object)?)
}

fn uniform(ctx: &Context, ty: Type, whole: Const) -> Option<Const> {
    let own = ctx.const_type(whole);
    let has_padding = ctx.size_in_bits(own).is_none_or(|bits| bits.min % 8 != 0);
    match ctx.const_data(whole) {
        ConstData::Poison => Some(ctx.poison(ty)),
        ConstData::Undef => Some(ctx.undef(ty)),
        _ if has_padding || matches!(ctx.type_data(ty), TypeData::X86Amx | TypeData::Target { .. }) => None,
        _ if ctx.is_zero(whole) => Some(ctx.zero(ty)),
        _ => (ctx.primitive_bits(ty).is_some() && bits_of(ctx, whole)?.is_all_ones()).then(|| ctx.all_ones(ty)),
    }
}

/// What a load from `offset` bytes past a pointer gives, if that is in a constant global.
pub fn load(ctx: &Context, ty: Type, mut pointer: Const, mut offset: i64) -> Option<Const> {
    for _ in 0..16 {
        let (base, more, _) = address::split(ctx, pointer);
        offset = offset.checked_add(more.to_i64()?)?;
        pointer = match (ctx.as_global(base).map(|global| ctx.global(global)), ctx.as_expr(base)) {
            (Some(data), _) => match data.kind {
                GlobalKind::Alias(target) if !data.linkage.is_interposable() => target,
                _ => return load_from(ctx, ty, contents(ctx, base)?, offset),
            },
            (_, Some(cast)) if cast.op == Op::Cast(CastOp::AddrSpaceCast) => cast.operands[0],
            _ => return None,
        };
    }
    None
}

/// What a load gives from `offset` bytes into memory that holds a constant.
pub fn load_from(ctx: &Context, ty: Type, whole: Const, offset: i64) -> Option<Const> {
    let size = ctx.alloc_size(ctx.const_type(whole))?.fixed()?;
    if let Some(member) = u64::try_from(offset).ok().and_then(|offset| member_as(ctx, ty, whole, offset)) {
        return Some(member);
    }
    if i128::from(offset) >= i128::from(size) {
        return Some(ctx.poison(ty));
    }
    uniform(ctx, ty, whole).or_else(|| {
        let count = ctx.store_size(ty)?.fixed().filter(|&count| count <= MAX_BYTES && !ctx.is_aggregate(ty))?;
        if offset <= -(count as i64) {
            return Some(ctx.poison(ty));
        }
        let bytes =
            (offset..offset + count as i64).map(|at| u64::try_from(at).map_or(Some(0), |at| byte_at(ctx, whole, at)));
        let mut bytes = bytes.collect::<Option<Vec<u8>>>()?;
        if !ctx.layout.big_endian {
            bytes.reverse();
        }
        let width = ctx.size_in_bits(ty)?.min as u32;
        let bits = bytes
            .into_iter()
            .map(|byte| ApInt::new(8, byte.into()))
            .reduce(|high, low| high.concat(&low))?
            .trunc(width);
        if ctx.is_vector(ty) {
            reinterpret(ctx, ty, ctx.int(ctx.int_type(width), bits))
        } else {
            from_bits(ctx, ty, bits)
        }
    })
}

/// The member of an aggregate or a vector in which an offset lies, and the offset within it.
fn member_at(ctx: &Context, whole: Const, offset: u64) -> Option<(Const, u64)> {
    let ty = ctx.const_type(whole);
    let (index, start) = match ctx.struct_layout(ty) {
        Some(layout) => {
            let index = layout.offsets.partition_point(|&start| start <= offset).checked_sub(1)?;
            (index as u64, layout.offsets[index])
        }
        None => {
            let element = ctx.member_type(ty, 0)?;
            let stride = ctx.alloc_size(element)?.fixed()?;
            let is_dense = !ctx.is_vector(ty) || u64::from(ctx.scalar_bits(element)) == 8 * stride;
            let index = offset.checked_div(stride).filter(|_| is_dense)?;
            (index, index * stride)
        }
    };
    Some((ctx.member(whole, index)?, offset - start))
}

/// The member that starts at `offset` and has the size of `ty`, as that type.
fn member_as(ctx: &Context, ty: Type, whole: Const, offset: u64) -> Option<Const> {
    let own = ctx.const_type(whole);
    if offset == 0 && own == ty {
        return Some(whole);
    }
    if offset == 0
        && ctx.size_in_bits(own) == ctx.size_in_bits(ty)
        && ctx.scalar_bits(own) > 0
        && ctx.scalar_bits(ty) > 0
    {
        let is_plain = |pointer: u32| !ctx.layout.is_non_integral(pointer) && ctx.lanes(own) == ctx.lanes(ty);
        let op = match (ctx.address_space(own), ctx.address_space(ty)) {
            (None, None) => CastOp::BitCast,
            (Some(space), None) if is_plain(space) && ctx.int_width(ty).is_some() => CastOp::PtrToInt,
            (None, Some(space)) if is_plain(space) && ctx.int_width(own).is_some() => CastOp::IntToPtr,
            _ => return None,
        };
        return super::fold(ctx, Op::Cast(op), Flags::empty(), ty, &[whole]);
    }
    let (member, within) = member_at(ctx, whole, offset)?;
    member_as(ctx, ty, member, within)
}

/// Padding, undef and what lies past the end read as zero.
fn byte_at(ctx: &Context, whole: Const, offset: u64) -> Option<u8> {
    let ty = ctx.const_type(whole);
    let size = ctx.store_size(ty)?.fixed()?;
    if offset >= size || ctx.is_zero(whole) || ctx.is_undef_or_poison(whole) {
        return Some(0);
    }
    if ctx.member_count(ty).is_some() {
        let (member, within) = member_at(ctx, whole, offset)?;
        return byte_at(ctx, member, within);
    }
    let number =
        ctx.as_expr(whole).filter(|cast| cast.op == Op::Cast(CastOp::IntToPtr)).map_or(whole, |cast| cast.operands[0]);
    let bits = bits_of(ctx, number).filter(|bits| u64::from(bits.width()) == 8 * size)?;
    let index = if ctx.layout.big_endian { size - 1 - offset } else { offset };
    Some(bits.extract(8 * index as u32, 8).low_u64() as u8)
}
