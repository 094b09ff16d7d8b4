//! Loads and stores of structs and arrays, which become one for each member.

use rir_ir::Access;

use crate::prelude::*;

/// Aggregates with more members are left whole.
const MAX_MEMBERS: u64 = 64;

/// The type and the offset of each member, unless that would lose sight of padding.
fn members(c: &Combiner, ty: Type) -> Option<Vec<(Type, u64)>> {
    let count = c.ctx.member_count(ty).filter(|&count| c.ctx.is_aggregate(ty) && (1..=MAX_MEMBERS).contains(&count))?;
    let (mut members, mut end) = (Vec::new(), 0u64);
    for index in 0..count {
        let member = c.ctx.member_type(ty, index)?;
        members.push((member, end));
        end = end.checked_add(c.ctx.alloc_size(member)?.fixed()?)?;
    }
    (end == c.ctx.alloc_size(ty)?.fixed()?).then_some(members)
}

fn address(c: &mut Combiner, pointer: Value, offset: u64, suffix: &str) -> Value {
    if offset == 0 {
        return pointer;
    }
    let offset = c.ctx.small_int(c.ctx.index_type(c.ty(pointer)), offset as i64).into();
    let gep = c.emit(Op::Gep(Type::I8), Flags::INBOUNDS, c.ty(pointer), &[pointer, offset]);
    c.named_after(gep, pointer, suffix)
}

pub fn load(c: &mut Combiner, inst: Inst, access: Access) -> Option<Value> {
    let ([pointer], ty) = (c.operands(inst), c.ty(inst));
    let mut whole = c.ctx.poison(ty).into();
    for (index, (member, offset)) in (0..).zip(members(c, ty).filter(|_| access.is_simple())?) {
        let address = address(c, pointer, offset, ".elt");
        let part = c.with_builder(|builder| {
            builder.name_after(inst, ".unpack").load(member, address, access.align.at_offset(offset))
        });
        whole = c.with_builder(|builder| builder.insert_value(whole, part, &[index]));
    }
    Some(whole)
}

pub fn store(c: &mut Combiner, inst: Inst, access: Access) -> Option<Value> {
    let [value, pointer] = c.operands(inst);
    for (index, (_, offset)) in (0..).zip(members(c, c.ty(value)).filter(|_| access.is_simple())?) {
        let address = address(c, pointer, offset, ".repack");
        let part = c.with_builder(|builder| builder.name_after(value, ".elt").extract_value(value, &[index]));
        c.with_builder(|builder| builder.store(part, address, access.align.at_offset(offset)));
    }
    Some(c.erase(inst))
}
