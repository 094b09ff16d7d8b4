//! `extractvalue` and `insertvalue`.

use rir_ir::Op::{ExtractValue, InsertValue};

use crate::hoist;
use crate::prelude::*;

pub fn extract(c: &mut Combiner, inst: Inst, path: &[u32]) -> Option<Value> {
    let ([aggregate], ty) = (c.operands(inst), c.ty(inst));
    if let Some((InsertValue(own), &[rest, member])) = c.parts(aggregate) {
        let own = c.ctx.indices(own);
        return match path.strip_prefix(own) {
            Some(within) => Some(c.emit(ExtractValue(c.ctx.index_list(within)), NO_FLAGS, ty, &[member])),
            None => (!own.starts_with(path)).then(|| c.set_operand(inst, 0, rest)),
        };
    }
    rules! { c, inst:
        try of_overflow(c, aggregate, path == [1]);
        try of_load(c, aggregate, path, ty);
        try hoist::into_phi(c, inst, aggregate);
        try hoist::into_shared_select(c, inst, aggregate);
    }
    None
}

/// Loads just the member that is used.
fn of_load(c: &mut Combiner, aggregate: Value, path: &[u32], ty: Type) -> Option<Value> {
    let (Op::Load(access), &[pointer]) = c.parts(aggregate).filter(|_| c.one_use(aggregate))? else { return None };
    let whole = Some(c.ty(aggregate))
        .filter(|&whole| access.is_simple() && c.ctx.alloc_size(whole).is_some_and(|size| !size.scalable))?;
    let indices = [0].iter().chain(path).map(|&index| Value::from(c.ctx.small_int(Type::I32, index.into())));
    let operands: Vec<Value> = [pointer].into_iter().chain(indices).collect();
    let align = access.align.min(c.ctx.abi_align(ty)).min(c.ctx.abi_align(whole));
    let is_packed = |depth| {
        c.ctx.extracted_type(whole, &path[..depth]).and_then(|it| c.ctx.as_struct(it)).is_some_and(|it| it.packed)
    };
    if (0..path.len()).any(is_packed) || path.iter().any(|&index| i32::try_from(index).is_err()) {
        return None;
    }
    c.before(aggregate.as_inst()?, |c| {
        let address = c.emit(Op::Gep(whole), Flags::INBOUNDS | Flags::NUSW, c.ty(pointer), &operands);
        Some(c.with_builder(|builder| builder.load(ty, address, align)).into())
    })
}

/// One result of an `llvm.*.with.overflow`, which needs no call if the other is not used.
fn of_overflow(c: &mut Combiner, call: Value, wants_flag: bool) -> Option<Value> {
    let (intrinsic, &[left, right]) = c.as_any_intrinsic(call)? else { return None };
    let (op, signed) = intrinsic.overflow_operation()?;
    let is_alone = c.one_use(call);
    rules! { c, left, right:
        x, -1 if !wants_flag && op == Mul => -x;
        x, D if !wants_flag && op == Mul && let Some(log) = D.exact_log2() => x << log;
        x, y if !wants_flag && is_alone => op(x, y);
        x, y if is_alone && op == Sub && !signed => Ult(x, y);
        x, y if is_alone && op == Mul && signed && c.is_bool(x) => x & y;
        x, x if is_alone && op == Mul && !signed && let width = c.width(x) && width.is_multiple_of(2)
            => Ugt(x, { ApInt::low_bits(width, width / 2) });
        x, D if is_alone
            && let (pred, bound, offset) = ConstantRange::no_wrap_region(op, signed,
            &ConstantRange::single(D)).as_icmp()
            => { pred.inverse() }({ if offset.is_zero() { x } else { build!(c, x + { &offset }) } }, bound);
    }
    None
}

/// An insertion that a later one overwrites, or that puts an aggregate together from its own members.
pub fn insert(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let later = |&inst: &Inst| {
        c.f.users(inst).next().filter(|&user| {
            c.one_use(inst) && matches!(c.f.op(user), InsertValue(_)) && c.f.operand(user, 0) == inst.into()
        })
    };
    if std::iter::successors(later(&inst), later).take(10).any(|user| c.f.op(user) == c.f.op(inst)) {
        return Some(c.f.operand(inst, 0));
    }
    let count = c.ctx.member_count(c.ty(inst)).filter(|&count| count <= 2)? as u32;
    let mut sources = (0..count).map(|index| {
        let extract = ExtractValue(c.ctx.index_list(&[index]));
        let member =
            c.query().simplify(extract, NO_FLAGS, c.ctx.member_type(c.ty(inst), index.into())?, &[inst.into()])?;
        c.operands_as(member, extract).map(|[source]| source)
    });
    let first = sources.next()?;
    first.filter(|&source| c.ty(source) == c.ty(inst) && sources.all(|other| other == first))
}
