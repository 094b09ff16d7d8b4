//! The address and the metadata of an access to a part of what another accesses.

use rir_analysis::effects::accessed_type;
use rir_ir::{ApInt, Context, Flags, Function, Inst, Md, MdKind, Type, Value};
use rir_transform::bits::stored_bytes;
use rir_transform::builder::Builder;

pub fn offset_pointer(builder: &mut Builder, pointer: Value, offset: u64) -> Value {
    if offset == 0 {
        return pointer;
    }
    let offset = builder.ctx.small_int(builder.ctx.index_type(builder.type_of(pointer)), offset as i64);
    builder.name_after(pointer, ".sroa_idx").flags(Flags::INBOUNDS | Flags::NUSW).gep(
        Type::I8,
        pointer,
        &[offset.into()],
    )
}

/// For `part`, which accesses what lies `offset` bytes into what `whole` does.
pub fn inherit_tags(ctx: &Context, f: &mut Function, whole: Inst, part: Inst, offset: u64) {
    if f.metadata(whole).is_empty() {
        return;
    }
    f.copy_metadata(whole, part, &[MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::NOALIAS_ADDRSPACE]);
    let fields = f.metadata(whole).get(MdKind::TBAA_STRUCT).and_then(|fields| shift_fields(ctx, fields, offset));
    let Some(ty) = accessed_type(ctx, f, part) else { return f.set_metadata(part, MdKind::TBAA_STRUCT, fields) };
    f.copy_metadata(whole, part, &[MdKind::PARALLEL_LOOP_ACCESS, MdKind::ACCESS_GROUP]);
    let number = |fields: Md, index: usize| ctx.md_int_at(fields, index).and_then(ApInt::to_u64);
    let exact = fields.filter(|&it| (number(it, 0), number(it, 1)) == (Some(0), Some(stored_bytes(ctx, ty))));
    if let Some(&tag) = exact.and_then(|it| ctx.md_items(it).get(2)).filter(|_| !f.metadata(part).has(MdKind::TBAA)) {
        f.set_metadata(part, MdKind::TBAA, tag);
    }
}

/// A `!tbaa.struct`, which lists an offset, a size and a tag for each field, without its first bytes.
fn shift_fields(ctx: &Context, fields: Md, offset: u64) -> Option<Md> {
    let mut shifted = Vec::new();
    for (index, field) in ctx.md_items(fields).chunks_exact(3).enumerate() {
        let [start, size] = [0, 1].map(|at| ctx.md_int_at(fields, 3 * index + at).and_then(ApInt::to_u64));
        let (begin, end) = (start?.saturating_sub(offset), start?.saturating_add(size?).saturating_sub(offset));
        let ty = ctx.const_type(ctx.md_as_const(field[0]?)?);
        if end > 0 {
            shifted.extend([begin, end - begin].map(|number| ctx.md_value(ctx.small_int(ty, number as i64))));
            shifted.push(field[2]?);
        }
    }
    Some(ctx.md_tuple(shifted))
}
