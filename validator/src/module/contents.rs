//! Comparing two initializers byte by byte, so that their types need not agree.

use rir_ir::{ApInt, Const, ConstData, Context};

use super::fingerprint::{Fingerprint, Fingerprinter};
use super::symbols::Symbols;

/// Larger initializers are only compared as a whole.
const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Known(u8),
    Undef,
    Poison,
    /// Part of the address of a global whose address no other has.
    Address(Fingerprint, u8),
    /// Part of a constant that only the linker can evaluate.
    Opaque(Fingerprint, u64),
}

pub(super) enum Contents {
    /// The target's are the same, or more defined.
    Refined,
    /// They are certain to differ at this offset, in the way described.
    Differ(usize, String),
    Undecided,
}

/// Compares as many bytes as both have.
pub(super) fn compare(sides: [&Symbols<'_>; 2], initializers: [Const; 2]) -> Contents {
    let [Some(before), Some(after)] = [0, 1].map(|side| image(sides[side], initializers[side])) else {
        return Contents::Undecided;
    };
    let mut result = Contents::Refined;
    for (offset, pair) in before.into_iter().zip(after).enumerate() {
        let how = match pair {
            (old, new) if old == new => continue,
            (Byte::Poison, _) => continue,
            (Byte::Undef, Byte::Known(_) | Byte::Address(..)) => continue,
            (Byte::Known(old), Byte::Known(new)) => format!("is {new} in the target and {old} in the source"),
            (Byte::Known(_) | Byte::Address(..), Byte::Undef | Byte::Poison) => {
                "is not defined in the target".to_owned()
            }
            (Byte::Known(_) | Byte::Address(..), Byte::Known(_) | Byte::Address(..)) => {
                "is part of another address".to_owned()
            }
            (Byte::Undef, Byte::Undef | Byte::Poison) | (Byte::Opaque(..), _) | (_, Byte::Opaque(..)) => {
                result = Contents::Undecided;
                continue;
            }
        };
        return Contents::Differ(offset, how);
    }
    result
}

fn image(side: &Symbols<'_>, initializer: Const) -> Option<Vec<Byte>> {
    let (ctx, mut prints) = (side.ctx(), Fingerprinter::of(side));
    let size = ctx.alloc_size(ctx.const_type(initializer))?.fixed().filter(|&size| size <= MAX_BYTES)?;
    let (mut bytes, mut work) = (vec![Byte::Undef; size as usize], vec![(initializer, 0)]);
    while let Some((constant, offset)) = work.pop() {
        let ty = ctx.const_type(constant);
        let len = ctx.store_size(ty)?.fixed()?;
        let mut fill = |byte: &dyn Fn(u64) -> Byte| (0..len).for_each(|at| bytes[(offset + at) as usize] = byte(at));
        let is_whole_bytes = ctx.is_aggregate(ty) || ctx.size_in_bits(ctx.scalar_type(ty))?.min % 8 == 0;
        match ctx.const_data(constant) {
            ConstData::Undef => {}
            ConstData::Poison => fill(&|_| Byte::Poison),
            ConstData::Zero => fill(&|_| Byte::Known(0)),
            ConstData::Bytes(text) => fill(&|at| Byte::Known(text[at as usize])),
            ConstData::Int(value) if is_whole_bytes => fill(&|at| byte_of(ctx, value, at)),
            ConstData::Float(value) => fill(&|at| byte_of(ctx, &value.to_bits(), at)),
            ConstData::Aggregate(_) | ConstData::Splat(_) if is_whole_bytes => {
                let layout = ctx.as_struct(ty).and_then(|_| ctx.struct_layout(ty));
                for index in 0..ctx.member_count(ty)? {
                    let member = ctx.member(constant, index)?;
                    let own = ctx.const_type(member);
                    let stride = if ctx.is_vector(ty) { ctx.store_size(own) } else { ctx.alloc_size(own) }?.min;
                    let start = layout.as_ref().map_or(index * stride, |layout| layout.offsets[index as usize]);
                    work.push((member, offset + start));
                }
            }
            data => {
                let print = prints.constant(constant);
                match *data {
                    ConstData::Global(global) if has_own_address(side, global) => {
                        fill(&|at| Byte::Address(print, at as u8))
                    }
                    _ => fill(&|at| Byte::Opaque(print, at)),
                }
            }
        }
    }
    Some(bytes)
}

/// Whether `global` is certain to differ from null and from each other global of which this holds.
pub(super) fn has_own_address(side: &Symbols<'_>, global: rir_ir::Global) -> bool {
    let symbol = &side[global];
    let is_object = symbol.data.as_function().is_some() || symbol.data.as_variable().is_some();
    let is_lost = symbol.identity.starts_with('\0');
    is_object
        && !is_lost
        && !symbol.data.linkage.is_interposable()
        && symbol.data.unnamed_addr != Some(rir_ir::UnnamedAddr::Global)
}

fn byte_of(ctx: &Context, value: &ApInt, at: u64) -> Byte {
    let bit = if ctx.layout.big_endian { value.width() - 8 - 8 * at as u32 } else { 8 * at as u32 };
    Byte::Known(value.extract(bit, 8).low_u64() as u8)
}
