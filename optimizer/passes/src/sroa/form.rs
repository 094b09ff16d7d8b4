//! The type of the alloca that a partition becomes. It is chosen so that, if at all possible, every use can be
//! rewritten as a load or a store of the whole.

use rir_analysis::effects::{accessed_type, is_lifetime_marker, is_volatile};
use rir_ir::{Context, Function, Lanes, Op, Type, TypeData};
use rir_transform::bits::{fills_bytes, is_integer, is_non_integral, is_plain, stored_bytes};

use super::slices::{Partition, Slice};

const MAX_INTEGER_BITS: u64 = 1 << 23;
const MAX_LANES: u32 = 65535;

/// How the uses that touch only a part of the new alloca get at it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// As lanes, of this many bytes each.
    Vector(u64),
    /// By shifts and masks of an integer of type `ty`. It `is_patched` if some use writes only a part.
    Integer { ty: Type, is_patched: bool },
    /// By address, which keeps it in memory.
    Memory,
}

/// Whether what is stored as one type can be given to a load of the other by casts.
pub fn is_convertible(ctx: &Context, from: Type, to: Type) -> bool {
    let is_number =
        |ty: Type| ctx.int_width(ty).is_some() || (ctx.address_space(ty).is_some() && !is_non_integral(ctx, ty));
    let kinds_fit = match (ctx.address_space(from), ctx.address_space(to)) {
        (a, b) if a == b => true,
        (Some(_), Some(_)) if ctx.scalar_bits(from) != ctx.scalar_bits(to) => false,
        _ => is_number(from) && is_number(to),
    };
    from == to
        || (is_plain(ctx, from) && is_plain(ctx, to) && ctx.size_in_bits(from) == ctx.size_in_bits(to) && kinds_fit)
}

/// `count` lanes like those of `vector`, or the lane's type for one.
pub fn lanes_type(ctx: &Context, vector: Type, count: u32) -> Type {
    let lane = ctx.scalar_type(vector);
    if count == 1 { lane } else { ctx.vector_type(lane, Lanes::fixed(count)) }
}

pub fn bytes_type(ctx: &Context, bytes: u64) -> Type {
    ctx.int_type(8 * bytes as u32)
}

fn allocated_bytes(ctx: &Context, ty: Type) -> u64 {
    ctx.alloc_size(ty).map_or(0, |size| size.min)
}

fn bits(ctx: &Context, ty: Type) -> u64 {
    ctx.size_in_bits(ty).map_or(0, |size| size.min)
}

pub struct Chooser<'a> {
    pub ctx: &'a Context,
    pub f: &'a Function,
    pub partition: &'a Partition,
}

impl Chooser<'_> {
    /// `declared` is the type of the old alloca.
    pub fn choose(&self, declared: Type) -> (Type, Form) {
        let (ctx, size) = (self.ctx, self.partition.size());
        let vector = self.vector_type().map(|ty| (ty, Form::Vector(u64::from(ctx.scalar_bits(ty)) / 8)));
        let widened =
            |ty: Type| Some((ty, Form::Integer { ty: self.integer_type(ty)?, is_patched: self.is_patched() }));
        let is_floats = |&(ty, _): &(Type, Form)| ctx.float_kind(ty).is_some() && ctx.fixed_lanes(ty) > Some(1);
        if let Some(floats) = vector.filter(is_floats) {
            return floats;
        }
        let [common, widest] = self.used_types().map(|ty| ty.filter(|&ty| allocated_bytes(ctx, ty) >= size));
        if let Some(common) = common {
            return vector.or_else(|| widened(common)).unwrap_or((common, Form::Memory));
        }
        let native = (size <= 256 && ctx.layout.is_native_width(8 * size as u32)).then(|| bytes_type(ctx, size));
        let Some(member) = member_type(ctx, declared, self.partition.begin, size) else {
            return (widest.or(native).unwrap_or_else(|| ctx.array_type(Type::I8, size)), Form::Memory);
        };
        let is_integers = matches!(ctx.type_data(member), &TypeData::Array { element, .. } if is_integer(ctx, element));
        let member = native.filter(|_| is_integers).unwrap_or(member);
        widened(member).or(vector).or_else(|| widened(widest?)).unwrap_or((member, Form::Memory))
    }

    /// Of the accesses of the whole partition: the type that all have, and the widest integer.
    fn used_types(&self) -> [Option<Type>; 2] {
        let (ctx, Partition { own, end, .. }) = (self.ctx, self.partition);
        let is_whole = |slice: &&Slice| slice.begin == own[0].begin && slice.end == *end;
        let accesses = own.iter().filter(is_whole).filter(|slice| !matches!(self.f.op(slice.user), Op::Call(_)));
        let is_ragged =
            |ty: Type| is_integer(ctx, ty) && (!fills_bytes(ctx, ty) || bits(ctx, ty) / 8 > end - own[0].begin);
        let mut types = accesses.map(|it| accessed_type(ctx, self.f, it.user)).filter(|ty| !ty.is_some_and(is_ragged));
        let widest = types.clone().flatten().filter(|&ty| is_integer(ctx, ty)).max_by_key(|&ty| bits(ctx, ty));
        [types.next().flatten().filter(|&first| types.all(|ty| ty == Some(first))), widest]
    }

    /// The bits of the narrowest scalar or lane that is read. A copy reads single bytes.
    pub fn finest_read(&self) -> u32 {
        let read = |slice: &Slice| match self.f.op(slice.user) {
            Op::Load(_) if self.partition.splits(slice) => Some(8 * self.partition.size() as u32),
            Op::Load(_) => Some(self.ctx.scalar_bits(self.f.ty(slice.user))),
            Op::Call(_) => (slice.operand == 1).then_some(8),
            Op::Store(_) => None,
            _ => Some(8),
        };
        self.partition.slices().filter_map(read).min().unwrap_or(u32::MAX)
    }

    fn is_patched(&self) -> bool {
        let writes = |slice: &&Slice| {
            slice.operand == usize::from(matches!(self.f.op(slice.user), Op::Store(_)))
                && self.f.ty(slice.user) == Type::VOID
        };
        self.partition.slices().filter(writes).any(|slice| self.partition.overlap(slice) != (0..self.partition.size()))
    }

    /// Whether a use that is no load or store can be rewritten in terms of values.
    fn is_harmless_call(&self, slice: &Slice) -> bool {
        matches!(self.f.op(slice.user), Op::Call(_)) && slice.splittable
    }

    /// The integer as which all uses can work on a `ty`. That pays only if one of them takes the whole.
    fn integer_type(&self, ty: Type) -> Option<Type> {
        let (ctx, f, partition, size) = (self.ctx, self.f, self.partition, stored_bytes(self.ctx, ty));
        let integer =
            (fills_bytes(ctx, ty) && (1..=MAX_INTEGER_BITS / 8).contains(&size)).then(|| bytes_type(ctx, size));
        let integer = integer.filter(|&integer| is_convertible(ctx, ty, integer))?;
        let mut has_whole_access = partition.own.is_empty() && ctx.layout.is_native_width(8 * size as u32);
        for slice in partition.slices().filter(|slice| !is_lifetime_marker(ctx, f, slice.user)) {
            let is_whole = (slice.begin, slice.end) == (partition.begin, partition.begin + size);
            let fits = match accessed_type(ctx, f, slice.user) {
                None => self.is_harmless_call(slice),
                Some(used) => {
                    has_whole_access |= is_whole && !ctx.is_vector(used);
                    let is_usable = if is_integer(ctx, used) {
                        fills_bytes(ctx, used)
                    } else {
                        is_whole && is_convertible(ctx, ty, used)
                    };
                    is_usable && stored_bytes(ctx, used) <= size && slice.begin >= partition.begin
                }
            };
            if !fits || slice.end - partition.begin > size || is_volatile(ctx, f, slice.user) {
                return None;
            }
        }
        has_whole_access.then_some(integer)
    }

    /// A vector as whose lanes all uses can work. The candidates are the vectors that take the whole partition, and
    /// vectors of the scalars that take a part; those of pointers only if nothing else will do.
    fn vector_type(&self) -> Option<Type> {
        let (ctx, partition) = (self.ctx, self.partition);
        let (mut whole, mut parts, mut pointers) = (Vec::new(), Vec::new(), Vec::new());
        for slice in &partition.own {
            let Some(ty) = accessed_type(ctx, self.f, slice.user) else { continue };
            let list = match (slice.begin, slice.end) == (partition.begin, partition.end) {
                true if ctx.fixed_lanes(ty).is_some() => &mut whole,
                _ if ctx.is_vector(ty) || !is_plain(ctx, ty) => continue,
                false if ctx.address_space(ty).is_some() => &mut pointers,
                _ => &mut parts,
            };
            list.extend((!list.contains(&ty)).then_some(ty));
        }
        let size = bits(ctx, *whole.first()?);
        if whole.iter().any(|&ty| bits(ctx, ty) != size) {
            return None;
        }
        let filled_with = |scalars: Vec<Type>| {
            let is_new = |width: u64| whole.iter().any(|&ty| u64::from(ctx.scalar_bits(ty)) != width);
            let widths = scalars.into_iter().map(|ty| (ty, bits(ctx, ty)));
            let fitting = widths.filter(|&(_, width)| width != size && size.is_multiple_of(width) && is_new(width));
            fitting.map(|(ty, width)| ctx.vector_type(ty, Lanes::fixed((size / width) as u32))).collect::<Vec<_>>()
        };
        let mut candidates = [whole.clone(), filled_with(parts)].concat();
        self.best_vector(&candidates).or_else(|| {
            candidates.extend(filled_with(pointers));
            self.best_vector(&candidates)
        })
    }

    fn best_vector(&self, candidates: &[Type]) -> Option<Type> {
        let ctx = self.ctx;
        let mut pointers = candidates.iter().copied().filter(|&ty| ctx.address_space(ty).is_some());
        let mut ranked = match pointers.next() {
            Some(first) => vec![Some(first).filter(|_| pointers.all(|ty| ty == first))?],
            None if candidates.iter().all(|&ty| ty == candidates[0]) => vec![candidates[0]],
            None => candidates.iter().map(|&ty| ctx.with_scalar(ty, ctx.int_type(ctx.scalar_bits(ty)))).collect(),
        };
        ranked.sort_by_key(|&ty| ctx.fixed_lanes(ty));
        ranked.into_iter().find(|&ty| {
            ctx.scalar_bits(ty).is_multiple_of(8)
                && ctx.fixed_lanes(ty) <= Some(MAX_LANES)
                && self.partition.slices().all(|slice| self.takes_lanes(slice, ty))
        })
    }

    fn takes_lanes(&self, slice: &Slice, vector: Type) -> bool {
        let (ctx, bytes) = (self.ctx, self.partition.overlap(slice));
        let (lane, size) = (u64::from(ctx.scalar_bits(vector)) / 8, bytes.end - bytes.start);
        let is_aligned = bytes.start.is_multiple_of(lane) && size.is_multiple_of(lane);
        if !is_aligned || bytes.end > bits(ctx, vector) / 8 || is_volatile(ctx, self.f, slice.user) {
            return false;
        }
        accessed_type(ctx, self.f, slice.user).map_or(self.is_harmless_call(slice), |used| {
            let used = if self.partition.splits(slice) { bytes_type(ctx, size) } else { used };
            is_convertible(ctx, lanes_type(ctx, vector, (size / lane) as u32), used)
        })
    }
}

/// The position, the offset and the type of the member in which a byte lies, or whose padding it is.
fn member_at(ctx: &Context, ty: Type, offset: u64) -> Option<(u64, u64, Type)> {
    if let Some(layout) = ctx.struct_layout(ty) {
        let index = layout.offsets.partition_point(|&start| start <= offset).checked_sub(1)?;
        return Some((index as u64, layout.offsets[index], ctx.member_type(ty, index as u64)?));
    }
    let (count, element) = ctx.member_count(ty).zip(ctx.member_type(ty, 0))?;
    let index = offset.checked_div(allocated_bytes(ctx, element)).filter(|&index| index < count)?;
    Some((index, index * allocated_bytes(ctx, element), element))
}

/// The innermost member of `ty`, or the run of members, that takes up just these bytes.
fn member_type(ctx: &Context, mut ty: Type, mut offset: u64, size: u64) -> Option<Type> {
    loop {
        let is_exact = offset == 0 && allocated_bytes(ctx, ty) == size;
        let inner = member_at(ctx, ty, offset);
        let is_wrapper = |member: Type| ctx.is_aggregate(ty) && bits(ctx, member) >= bits(ctx, ty);
        if is_exact && !inner.is_some_and(|(_, _, member)| is_wrapper(member)) {
            return Some(ty);
        }
        let (index, start, member) = inner.filter(|_| offset + size <= allocated_bytes(ctx, ty))?;
        if offset + size > start + allocated_bytes(ctx, member) {
            let run = match ctx.as_struct(ty).filter(|_| offset == start) {
                Some(whole) if offset + size == allocated_bytes(ctx, ty) => {
                    ctx.struct_type(&whole.fields[index as usize..], whole.packed)
                }
                Some(whole) => {
                    let (last, ..) = member_at(ctx, ty, offset + size).filter(|next| next.1 == offset + size)?;
                    ctx.struct_type(&whole.fields[index as usize..last as usize], whole.packed)
                }
                None => ctx.array_type(member, size.checked_div(allocated_bytes(ctx, member))?),
            };
            return (offset == start && allocated_bytes(ctx, run) == size).then_some(run);
        }
        (ty, offset) = (member, offset - start);
    }
}
