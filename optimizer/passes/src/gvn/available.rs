//! The value that a load has by what it depends on, and the instructions that bring that into its type.

use rir_analysis::effects::{accessed_type, initial_contents};
use rir_analysis::pointer::{is_alloca, strip_constant_offset};
use rir_analysis::simplify::constant;
use rir_ir::{CastOp, Const, Inst, Intrinsic, MdKind, Op, Type, Value};
use rir_transform::bits::{fills_bytes, is_non_integral, is_plain, stored_bytes};
use rir_transform::builder::Builder;
use rir_transform::facts::{Kept, merge_metadata};

use super::Gvn;
use super::dependence::Dependence;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Available {
    /// What lies so many bytes into a value that was stored.
    Stored(Value, u64),
    /// Likewise, into what another load has read.
    Loaded(Inst, u64),
    /// Each byte is this.
    Filled(Value),
    /// The address is a select, and these are loads of its arms.
    Chosen(Inst, [Inst; 2]),
}

impl Gvn<'_> {
    /// `address` is that of the load, as it is written at the instruction that it depends on.
    pub(super) fn available(&self, load: Inst, on: Dependence, address: Value) -> Option<Available> {
        let (ctx, f, ty) = (self.ctx, &*self.f, self.f.ty(load));
        let (Dependence::Exact(inst) | Dependence::Overlap(inst), is_exact) = (on, matches!(on, Dependence::Exact(_)))
        else {
            return None;
        };
        let is_atomic = |inst: Inst| f.op(inst).access().is_some_and(|access| access.is_atomic());
        let constant = |constant: Const| Available::Stored(constant.into(), 0);
        match (f.op(inst), f.intrinsic(ctx, inst)) {
            (Op::Load(_) | Op::Store(_), _) if is_atomic(inst) >= is_atomic(load) => {
                let (source, is_load) = (accessed_type(ctx, f, inst)?, matches!(f.op(inst), Op::Load(_)));
                let value = if is_load { inst.into() } else { f.operand(inst, 0) };
                let offset = match is_exact {
                    true => 0,
                    false => {
                        self.offset_in(ty, address, *f.operands(inst).last()?, ctx.store_size(source)?.fixed()?)?
                    }
                };
                let available =
                    if is_load { Available::Loaded(inst, offset) } else { Available::Stored(value, offset) };
                // A lane that is loaded is poison if any of its bytes is, so it says nothing of a part of them.
                let is_whole =
                    !is_load || self.keeps_lanes(source, ty, offset) || self.query().at(load).is_never_poison(value);
                (self.can_extract(value, ty) && is_whole && (is_exact || inst != load)).then_some(available)
            }
            (Op::Select, _) => {
                let [if_true, if_false] = [1, 2].map(|arm| self.earlier_load(load, f.operand(inst, arm), inst));
                Some(Available::Chosen(inst, [if_true?, if_false?]))
            }
            (_, Some(Intrinsic::LifetimeStart)) => Some(constant(ctx.undef(ty))),
            _ if is_alloca(f, inst.into()) => Some(constant(ctx.undef(ty))),
            _ if is_exact => initial_contents(ctx, f, inst, ty).map(constant),
            (_, Some(intrinsic)) if !is_atomic(load) => self.written_by(inst, intrinsic, ty, address),
            _ => None,
        }
    }

    fn written_by(&self, call: Inst, intrinsic: Intrinsic, ty: Type, address: Value) -> Option<Available> {
        use Intrinsic::*;
        let (ctx, &[target, source, length, ..]) = (self.ctx, self.f.operands(call)) else { return None };
        let offset = || self.offset_in(ty, address, target, ctx.as_int(length.as_const()?)?.to_u64()?);
        match intrinsic {
            Memset | MemsetInline if source.as_const().is_some_and(|it| ctx.is_zero(it)) => {
                offset().map(|_| Available::Stored(ctx.zero(ty).into(), 0))
            }
            Memset | MemsetInline if !is_non_integral(ctx, ty) => offset().map(|_| Available::Filled(source)),
            Memcpy | MemcpyInline | Memmove => Some(Available::Stored(
                constant::load(ctx, ty, source.as_const()?, offset()?.try_into().ok()?)?.into(),
                0,
            )),
            _ => None,
        }
    }

    /// Where a `ty` at `address` lies in the `size` bytes at `start`, if wholly inside them.
    fn offset_in(&self, ty: Type, address: Value, start: Value, size: u64) -> Option<u64> {
        let [(base, inner), (other, outer)] =
            [address, start].map(|it| strip_constant_offset(self.ctx, self.f, it, false));
        let offset = (base == other).then(|| (inner - outer).to_u64())??;
        let end = offset.checked_add(self.ctx.store_size(ty)?.fixed()?)?;
        (end <= size && is_plain(self.ctx, ty) && fills_bytes(self.ctx, ty)).then_some(offset)
    }

    /// Whether each lane of a `part` at this offset is made of whole lanes of a `source`.
    fn keeps_lanes(&self, source: Type, part: Type, offset: u64) -> bool {
        let bits = |ty| self.ctx.size_in_bits(self.ctx.scalar_type(ty)).map_or(0, |bits| bits.min);
        source == part || [bits(part), 8 * offset].iter().all(|at| at.is_multiple_of(bits(source)))
    }

    /// Whether casts and shifts can take a `ty` out of the bytes of `value`.
    fn can_extract(&self, value: Value, ty: Type) -> bool {
        let (ctx, source) = (self.ctx, self.f.type_of(self.ctx, value));
        let Some((have, want)) = ctx.size_in_bits(source).zip(ctx.size_in_bits(ty)) else { return false };
        let is_opaque = is_non_integral(ctx, source) || is_non_integral(ctx, ty);
        let fits = match have.scalable || want.scalable {
            true => have == want && !is_opaque,
            false if is_opaque && have == want && ctx.address_space(source) == ctx.address_space(ty) => true,
            false => have.min >= want.min && (!is_opaque || value.as_const().is_some_and(|it| ctx.is_zero(it))),
        };
        source == ty || (is_plain(ctx, source) && is_plain(ctx, ty) && fills_bytes(ctx, source) && fits)
    }

    /// The load's value, computed before `place`.
    pub(super) fn materialize(&mut self, load: Inst, available: Available, place: Inst) -> Value {
        let (ctx, ty) = (self.ctx, self.f.ty(load));
        let (whole, offset) = match available {
            Available::Stored(value, offset) => (value, offset),
            Available::Loaded(other, 0) if self.f.ty(other) == ty => {
                merge_metadata(ctx, self.f, other, load, Kept::InPlace);
                return other.into();
            }
            Available::Loaded(other, offset) => {
                if !self.f.metadata(other).has(MdKind::NOUNDEF) {
                    let poisons = [MdKind::RANGE, MdKind::NONNULL, MdKind::ALIGN];
                    self.f.metadata_mut(other).retain(|kind| !poisons.contains(&kind));
                }
                (other.into(), offset)
            }
            Available::Filled(byte) => {
                (Builder::before(ctx, self.f, place).repeat_byte(byte, stored_bytes(ctx, ty)), 0)
            }
            Available::Chosen(select, loads) => {
                loads.into_iter().for_each(|other| merge_metadata(ctx, self.f, other, load, Kept::InPlace));
                let test = self.f.operand(select, 0);
                return Builder::before(ctx, self.f, select).located_as(load).select(test, loads[0], loads[1]);
            }
        };
        if whole.as_const().is_some_and(|it| ctx.is_zero(it)) {
            return ctx.zero(ty).into();
        }
        // In memory a poison lane spoils only its own bytes, but in one integer it would spoil all.
        let source = self.f.type_of(ctx, whole);
        let has_poison_lanes = source != ty && ctx.is_vector(source) && !self.query().at(place).is_never_poison(whole);
        let mut builder = Builder::before(ctx, self.f, place);
        let value = match has_poison_lanes {
            true if ctx.size_in_bits(source) == ctx.size_in_bits(ty) && ctx.is_vector(ty) => {
                builder.reinterpret(whole, ty)
            }
            true if ctx.size_in_bits(source) != ctx.size_in_bits(ty) => {
                let frozen = builder.freeze(whole);
                extract(&mut builder, frozen, ty, offset)
            }
            _ => extract(&mut builder, whole, ty, offset),
        };
        value.as_const().filter(|_| value != whole).map_or(value, |it| constant::refold(ctx, it).into())
    }
}

fn extract(builder: &mut Builder, whole: Value, ty: Type, offset: u64) -> Value {
    let (ctx, source) = (builder.ctx, builder.type_of(whole));
    let integer = |ty: Type| ctx.int_type(ctx.size_in_bits(ty).map_or(0, |bits| bits.min as u32));
    let are_pointers = ctx.address_space(source).is_some() && ctx.address_space(source) == ctx.address_space(ty);
    if source == ty
        || ctx.store_size(ty).is_some_and(|size| size.scalable)
        || (are_pointers && integer(source) == integer(ty))
    {
        return builder.reinterpret(whole, ty);
    }
    let whole = builder.reinterpret(whole, integer(source));
    let bytes = builder.extract_bytes(whole, ctx.int_type(8 * stored_bytes(ctx, ty) as u32), offset);
    let bits = builder.cast(CastOp::Trunc, bytes, integer(ty));
    builder.reinterpret(bits, ty)
}
