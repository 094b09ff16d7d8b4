//! `load` and `store`.

use rir_analysis::alias::{Aliasing, Location};
use rir_analysis::effects::{may_access_memory, may_throw, will_return};
use rir_analysis::pointer::{is_dereferenceable, null_is_valid, object_size, strip_casts, strip_constant_offset};
use rir_analysis::simplify::constant::load_from;
use rir_ir::Access;
use rir_transform::facts::{Kept, merge_metadata};

use crate::control::{erase_before_unreachable, mark_unreachable_from};
use crate::prelude::*;

/// How far back the last access of an address is looked for.
const MAX_SCAN: usize = 6;

/// The metadata that stays true when an access changes its type.
const TYPELESS: [MdKind; 9] = [
    MdKind::TBAA,
    MdKind::ALIAS_SCOPE,
    MdKind::NOALIAS,
    MdKind::NONTEMPORAL,
    MdKind::INVARIANT_LOAD,
    MdKind::INVARIANT_GROUP,
    MdKind::ACCESS_GROUP,
    MdKind::PARALLEL_LOOP_ACCESS,
    MdKind::NOUNDEF,
];

fn earlier<'f>(c: &'f Combiner, inst: Inst) -> impl Iterator<Item = Inst> + 'f {
    std::iter::successors(c.f.prev_inst(inst), |&inst| c.f.prev_inst(inst)).take(MAX_SCAN)
}

fn is_same_address(c: &Combiner, a: Value, b: Value) -> bool {
    let (a, b) = (strip_casts(c.ctx, c.f, a), strip_casts(c.ctx, c.f, b));
    a == b || matches!(c.parts(a), Some((Op::Gep(_), _))) && c.parts(a) == c.parts(b) && c.flags(a) == c.flags(b)
}

fn is_null(c: &Combiner, pointer: Value) -> bool {
    let base = match c.parts(pointer) {
        Some((Op::Gep(_), &[base, ..])) if c.has(pointer, Flags::INBOUNDS) => base,
        _ => pointer,
    };
    c.is_zero(base) && !null_is_valid(c.ctx, c.f, c.ty(pointer))
}

/// The object that a pointer indexes, if an access can only be to its first element.
fn only_element(c: &Combiner, pointer: Value, accessed: Type) -> Option<Value> {
    let (Op::Gep(element), &[object, _]) = c.parts(pointer).filter(|_| c.has(pointer, Flags::INBOUNDS))? else {
        return None;
    };
    let is_single = object_size(c.ctx, c.f, object)? <= c.ctx.alloc_size(element)?.fixed()?;
    (is_single && c.ctx.store_size(accessed)?.min > 0).then_some(object)
}

/// Whether a `bitcast` can turn one type into the other.
fn has_same_bits(c: &Combiner, from: Type, to: Type) -> bool {
    from == to
        || c.ctx.primitive_bits(from).is_some()
            && c.ctx.primitive_bits(to).is_some()
            && c.ctx.size_in_bits(from) == c.ctx.size_in_bits(to)
}

pub fn load(c: &mut Combiner, inst: Inst, access: Access) -> Option<Value> {
    let ([pointer], ty) = (c.operands(inst), c.ty(inst));
    if !access.is_unordered() {
        return None;
    }
    let reload =
        |c: &mut Combiner, ty, pointer| c.with_builder(|builder| builder.insert(Op::Load(access), ty, &[pointer]));
    let only_user = c.f.users(inst).next().filter(|_| c.one_use(inst) && access.is_simple());
    if let Some(cast) = only_user.filter(|&user| c.f.op(user) == Op::Cast(BitCast) && has_same_bits(c, ty, c.ty(user)))
    {
        let retyped = reload(c, c.ty(cast), pointer);
        c.f.copy_metadata(inst, retyped, &TYPELESS);
        c.f.take_name(retyped, inst);
        c.replace_and_erase(cast, retyped.into());
        return Some(c.erase(inst));
    }
    let can_load = |c: &Combiner, pointer| is_dereferenceable(c.ctx, c.f, pointer, ty, access.align);
    rules! { c, pointer:
        _ if let Some(start) = only_element(c, pointer, ty) => { c.set_operand(inst, 0, start) };
        try super::aggregate::load(c, inst, access);
        try forwarded(c, inst, access);
        p if is_null(c, p) || c.is_undef(p) => { unreachable_here(c, inst) };
        one(Select(test, a, b)) if can_load(c, a) && can_load(c, b)
            => Select(test, { reload(c, ty, a) }, { reload(c, ty, b) });
        one(Select(_, a, b)) if is_null(c, a) => { c.set_operand(inst, 0, b) };
        one(Select(_, a, b)) if is_null(c, b) => { c.set_operand(inst, 0, a) };
    }
    None
}

/// Replaces an instruction by the store to poison that marks a place as unreachable.
pub fn unreachable_here(c: &mut Combiner, inst: Inst) -> Value {
    let (truth, nowhere) = (c.ctx.bool(true).into(), c.ctx.poison(Type::PTR).into());
    c.with_builder(|builder| builder.store(truth, nowhere, rir_ir::Align::ONE));
    mark_unreachable_from(c, inst);
    inst.into()
}

/// What a `memset` leaves at a location.
fn filled(c: &Combiner, call: Inst, location: Location, ty: Type) -> Option<Value> {
    let &[start, byte, length, _] = c.as_intrinsic(call.into(), Intrinsic::Memset)? else { return None };
    let (base, offset) = strip_constant_offset(c.ctx, c.f, location.pointer, false);
    let size = location.size.filter(|&size| size <= 64 && base == start)?;
    let is_inside = offset.to_u64()?.checked_add(size)? <= c.int_of(length)?.to_u64()?;
    let bytes = c.ctx.byte_array(&vec![c.int_of(byte)?.low_u64() as u8; size as usize]);
    load_from(c.ctx, ty, bytes, 0).filter(|_| is_inside).map(Value::from)
}

/// The value that has just been stored there, or loaded from there.
fn forwarded(c: &mut Combiner, load: Inst, access: Access) -> Option<Value> {
    let (location, ty) = (Location::of(c.ctx, c.f, load)?, c.ty(load));
    let value_of = |inst: Inst| {
        let (own, value, pointer) = match (c.f.op(inst), c.f.operands(inst)) {
            (Op::Load(own), &[pointer]) => (own, inst.into(), pointer),
            (Op::Store(own), &[value, pointer]) => (own, value, pointer),
            _ => return filled(c, inst, location, ty).filter(|_| !access.is_atomic()),
        };
        (is_same_address(c, pointer, location.pointer) && own.is_atomic() >= access.is_atomic()).then_some(value)
    };
    let (distance, source, value) =
        earlier(c, load).enumerate().find_map(|(at, inst)| Some((at, inst, value_of(inst)?)))?;
    if earlier(c, load).take(distance).any(|inst| Aliasing::new(c.ctx, c.f).may_modify(inst, location)) {
        return None;
    }
    if !has_same_bits(c, c.ty(value), ty) {
        let fits = c.ctx.size_in_bits(ty)?.fixed()? <= c.ctx.size_in_bits(c.ty(value))?.fixed()?
            && c.width(value).is_multiple_of(8);
        return load_from(c.ctx, ty, value.as_const().filter(|_| fits)?, 0).map(Value::from);
    }
    match value == source.into() {
        true if c.ty(value) == ty => merge_metadata(c.ctx, c.f, source, load, Kept::InPlace),
        true => c.drop_result_promises(source),
        false => {}
    }
    Some(c.cast(BitCast, value, ty))
}

pub fn store(c: &mut Combiner, inst: Inst, access: Access) -> Option<Value> {
    let [value, pointer] = c.operands(inst);
    if !access.is_unordered() {
        return None;
    }
    rules! { c, value:
        BitCast(x) if access.is_simple() && has_same_bits(c, c.ty(x), c.ty(value)) => { c.set_operand(inst, 0, x) };
    }
    if c.is_undef(pointer) {
        let next = c.f.next_inst(inst).filter(|&next| !c.f.op(next).is_terminator());
        return erase_before_unreachable(c, inst).or_else(|| next.map(|next| mark_unreachable_from(c, next)).and(None));
    }
    let is_constant =
        |c: &Combiner| Location::of(c.ctx, c.f, inst).is_some_and(|it| Aliasing::new(c.ctx, c.f).is_constant(it));
    rules! { c, value, pointer:
        x, p if is_null(c, p) => { (!c.is_poison(x)).then(|| c.set_operand(inst, 0, c.ctx.poison(c.ty(x))))? };
        x, p if let Some(start) = only_element(c, p, c.ty(x)) => { c.set_operand(inst, 1, start) };
        x, _ if c.is_poison(x) || is_constant(c) => { c.erase(inst) };
        x, _ if c.ctx.is_aggregate(c.ty(x)) => { super::aggregate::store(c, inst, access)? };
        try after_access(c, inst);
        try super::merge::into_successor(c, inst);
    }
    None
}

/// A store that overwrites the one before it, or that writes back what has just been loaded.
fn after_access(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [value, pointer] = c.operands(inst);
    let previous = earlier(c, inst)
        .find(|&it| may_access_memory(c.ctx, c.f, it) || may_throw(c.ctx, c.f, it) || !will_return(c.ctx, c.f, it))?;
    match (c.f.op(previous), c.f.operands(previous)) {
        (Op::Store(own), &[old, place])
            if own.is_unordered() && is_same_address(c, place, pointer) && c.ty(old) == c.ty(value) =>
        {
            c.erase(previous);
            Some(inst.into())
        }
        (Op::Load(_), &[place]) if value == previous.into() && is_same_address(c, place, pointer) => {
            Some(c.erase(inst))
        }
        _ => None,
    }
}
