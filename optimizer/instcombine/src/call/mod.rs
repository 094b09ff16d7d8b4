//! Calls: of intrinsics, of the C library, and of anything else.

mod assume;
mod bits;
mod integer;
pub mod library;
mod markers;
mod object_size;
mod pointer;
mod transfer;

use rir_analysis::effects::{call_is, function_is};
use rir_analysis::passes_on_poison;
use rir_analysis::pointer::{null_is_valid, object_size, returned_argument};
use rir_ir::Intrinsic::{Assume, FMulAdd, Fma, Memcpy, MemcpyInline, Memmove, Memset, MemsetInline};
use rir_ir::{Attr, AttrKind, AttrPlace, TailKind};

use super::prelude::*;
use super::{algebra, float, hoist, memory, vector};

pub fn visit(c: &mut Combiner, call: Inst) -> Option<Value> {
    rules! { c, call:
        try memory::slot::remove_if_unread(c, call);
        _ if function_is(c.ctx, c.f, AttrKind::NoUnwind) && !call_is(c.ctx, c.f, call, AttrKind::NoUnwind)
            => { c.add_call_attr(call, AttrPlace::Function, Attr::Flag(AttrKind::NoUnwind)) };
        { Intrinsic::ObjectSize }(_) => { object_size::visit(c, call)? };
    }
    if c.f.call_data(c.ctx, call)?.tail == TailKind::MustTail {
        return None;
    }
    rules! { c, call:
        try match c.f.intrinsic(c.ctx, call) { Some(op) => intrinsic(c, call, op), None => library::visit(c, call) };
        try pass_over_null(c, call);
        try mark_non_null(c, call);
        try mark_allocation(c, call);
        try mark_alignment(c, call);
        try returned(c, call);
    }
    None
}

fn intrinsic(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let args = c.f.call_args(c.ctx, call).to_vec();
    let commutes = Operator::from(op).commuted().is_some() || matches!(op, Fma | FMulAdd);
    let is_plain = passes_on_poison(op) && !c.ctx.is_aggregate(c.ty(call));
    rules! { c, call:
        ordered(op(x, y)) if commutes && x.is_const() && !y.is_const() => { c.swap_operands(call) };
        ordered(op(x, y)) if commutes && let Some(pair) = algebra::symmetric_pair(c, x, y)
            => { c.intrinsic(op, c.flags(call), c.ty(call), &[&pair, &args[2..]].concat()) };
        _ if matches!(op, Intrinsic::LifetimeEnd | Intrinsic::VaEnd) && let Some(gone) = markers::end(c, call, op) => gone;
        _ if op == Intrinsic::StackRestore && let Some(gone) = markers::restore_stack(c, call) => gone;
        _ if matches!(op, Memcpy | MemcpyInline | Memmove) && let Some(value) = transfer::copy(c, call) => value;
        _ if matches!(op, Memset | MemsetInline) && let Some(value) = transfer::fill(c, call) => value;
        try memory::masked::visit(c, call, op);
        try by_family(c, call, op, *args.first()?);
        _ if is_plain && let Some(value) = args.iter().find_map(|&arg| hoist::into_select(c, call, arg)) => value;
        _ if is_plain && let Some(value) = vector::binary::hoist_from_call(c, call, op) => value;
    }
    None
}

fn by_family(c: &mut Combiner, call: Inst, op: Intrinsic, first: Value) -> Option<Value> {
    match op {
        Intrinsic::PtrMask | Intrinsic::LaunderInvariantGroup | Intrinsic::StripInvariantGroup => {
            pointer::visit(c, call, op)
        }
        Assume => assume::visit(c, call),
        Ctlz | Cttz | Ctpop | Bswap | BitReverse | Fshl | Fshr => bits::visit(c, call, op),
        _ if op.name().starts_with("vector.") => vector::reduce::visit(c, call, op),
        _ if c.ctx.float_kind(c.ty(first)).is_some() => float::intrinsic::visit(c, call, op),
        _ => integer::visit(c, call, op),
    }
}

impl Combiner<'_> {
    /// Adds an attribute to a call, and returns what a rule returns for that.
    pub fn add_call_attr(&mut self, call: Inst, place: AttrPlace, attr: Attr) -> Value {
        let ctx = self.ctx;
        self.f.edit_call(ctx, call, |data| data.attrs.set(place, ctx.with_attr(data.attrs.at(place), attr)));
        call.into()
    }
}

/// An argument that must not be null is not the null of a select.
fn pass_over_null(c: &mut Combiner, call: Inst) -> Option<Value> {
    let (index, pointer) = c.f.call_args(c.ctx, call).iter().enumerate().find_map(|(index, &arg)| {
        let (_, a, b) = c.as_select(arg)?;
        let (_, kept) = both(a, b).into_iter().find(|&(null, _)| c.is_zero(null))?;
        c.f.call_has_attr(c.ctx, call, AttrPlace::Param(index), AttrKind::NonNull).then_some((index, kept))
    })?;
    Some(c.set_operand(call, index, pointer))
}

fn mark_non_null(c: &mut Combiner, call: Inst) -> Option<Value> {
    let is_unmarked = |&(index, &arg): &(usize, &Value)| {
        c.is_pointer(arg)
            && !c.is_vector(arg)
            && !c.f.call_has_attr(c.ctx, call, AttrPlace::Param(index), AttrKind::NonNull)
            && c.non_zero(arg)
    };
    let unmarked: Vec<usize> =
        c.f.call_args(c.ctx, call).iter().enumerate().filter(is_unmarked).map(|(index, _)| index).collect();
    unmarked
        .into_iter()
        .fold(None, |_, index| Some(c.add_call_attr(call, AttrPlace::Param(index), Attr::Flag(AttrKind::NonNull))))
}

/// Says of an allocation of a constant size that so many bytes can be accessed.
fn mark_allocation(c: &mut Combiner, call: Inst) -> Option<Value> {
    let size = object_size(c.ctx, c.f, call.into()).filter(|&size| size > 0 && c.is_pointer(call.into()))?;
    let is_non_null = c.f.call_has_attr(c.ctx, call, AttrPlace::Return, AttrKind::NonNull);
    // Either attribute would turn the poison of a broken `nonnull` into undefined behaviour.
    if is_non_null && !c.f.call_has_attr(c.ctx, call, AttrPlace::Return, AttrKind::NoUndef) {
        return None;
    }
    let kind = if is_non_null { AttrKind::Dereferenceable } else { AttrKind::DereferenceableOrNull };
    (!c.f.call_has_attr(c.ctx, call, AttrPlace::Return, kind))
        .then(|| c.add_call_attr(call, AttrPlace::Return, Attr::Int(kind, size)))
}

/// Says of an allocation that is asked for a constant alignment that it has that.
fn mark_alignment(c: &mut Combiner, call: Inst) -> Option<Value> {
    let asks =
        |&(index, _): &(usize, &Value)| c.f.call_has_attr(c.ctx, call, AttrPlace::Param(index), AttrKind::AllocAlign);
    let (_, &asked) = c.f.call_args(c.ctx, call).iter().enumerate().find(asks)?;
    let align = rir_ir::Align::new(c.int_of(asked)?.to_u64()?).filter(|align| align.log2() > 0)?;
    (c.is_pointer(call.into()) && !c.f.call_has_attr(c.ctx, call, AttrPlace::Return, AttrKind::Align))
        .then(|| c.add_call_attr(call, AttrPlace::Return, Attr::Int(AttrKind::Align, align.bytes())))
}

fn returned(c: &mut Combiner, call: Inst) -> Option<Value> {
    let argument = returned_argument(c.ctx, c.f, call.into())?;
    (c.f.has_uses(call) && c.ty(argument) == c.ty(call)).then_some(argument)
}

/// Says of a pointer argument that the call accesses the byte there.
fn mark_accessed(c: &mut Combiner, call: Inst, index: usize) -> Option<Value> {
    let (place, before) = (AttrPlace::Param(index), c.f.op(call));
    let may_be_null = null_is_valid(c.ctx, c.f, c.ty(c.f.operand(call, index)));
    for kind in [AttrKind::NoUndef].into_iter().chain((!may_be_null).then_some(AttrKind::NonNull)) {
        if !c.f.call_has_attr(c.ctx, call, place, kind) {
            c.add_call_attr(call, place, Attr::Flag(kind));
        }
    }
    if c.f.call_has_attr(c.ctx, call, place, AttrKind::NonNull) {
        mark_dereferenceable(c, call, index, 1);
    }
    (c.f.op(call) != before).then_some(call.into())
}

/// Says of a pointer argument that so many bytes are there.
fn mark_dereferenceable(c: &mut Combiner, call: Inst, index: usize, bytes: u64) -> Option<Value> {
    let (ctx, place) = (c.ctx, AttrPlace::Param(index));
    let mut set = c.f.call_data(ctx, call)?.attrs.at(place);
    let known = |kind| ctx.int_attr(set, kind).unwrap_or(0);
    let is_non_null = c.f.call_has_attr(ctx, call, place, AttrKind::NonNull);
    let bytes = bytes.max(if is_non_null { known(AttrKind::DereferenceableOrNull) } else { 0 });
    if known(AttrKind::Dereferenceable) >= bytes {
        return None;
    }
    set = ctx.without_attrs(set, |attr| is_non_null && attr.kind() == Some(AttrKind::DereferenceableOrNull));
    c.f.edit_call(ctx, call, |data| {
        data.attrs.set(place, ctx.with_attr(set, Attr::Int(AttrKind::Dereferenceable, bytes)))
    });
    Some(call.into())
}
