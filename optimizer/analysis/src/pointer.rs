//! Taking pointers apart: the object, the offset into it, its size and its alignment.

use rir_ir::{
    Align, ApInt, Attr, AttrKind, AttrPlace, AttrSet, Attrs, BinOp, CastOp, Context, Flags, Function, GepStep,
    GlobalKind, Inst, Intrinsic, Linkage, MdKind, Op, Type, Value,
};
use smallvec::SmallVec;

use super::effects::function_is;

/// How many steps any walk here takes. Unreachable code can define a pointer by itself.
const MAX_STEPS: usize = 32;

/// The operation, the flags and the operands of an instruction or a constant expression.
pub fn operation(ctx: &Context, f: &Function, value: Value) -> Option<(Op, Flags, SmallVec<[Value; 4]>)> {
    match value {
        Value::Inst(inst) if f.op(inst) == Op::Phi => Some((Op::Phi, f.flags(inst), SmallVec::new())),
        Value::Inst(inst) => Some((f.op(inst), f.flags(inst), SmallVec::from_slice(f.operands(inst)))),
        Value::Const(constant) => {
            ctx.as_expr(constant).map(|expr| (expr.op, expr.flags, expr.operands.iter().map(|&it| it.into()).collect()))
        }
        _ => None,
    }
}

/// The operation and the first operand of an instruction or a constant expression. Cheaper than [`operation`].
#[inline(always)]
fn leading(ctx: &Context, f: &Function, value: Value) -> Option<(Op, Value)> {
    match value {
        Value::Inst(inst) => Some((f.op(inst), *f.operands(inst).first()?)),
        Value::Const(constant) => ctx.as_expr(constant).map(|expr| (expr.op, expr.operands[0].into())),
        _ => None,
    }
}

/// Follows `step` for as long as it leads to another pointer with as many lanes.
fn walk(ctx: &Context, f: &Function, mut pointer: Value, step: impl Fn(Value) -> Option<Value>) -> Value {
    for _ in 1..MAX_STEPS {
        match step(pointer) {
            Some(inner) if has_same_shape(ctx, f, inner, pointer) => pointer = inner,
            _ => break,
        }
    }
    pointer
}

/// The argument that a call is declared to return.
pub fn returned_argument(ctx: &Context, f: &Function, value: Value) -> Option<Value> {
    let call = value.as_inst()?;
    let own = &f.call_data(ctx, call)?.attrs;
    let declared = f.called_function(ctx, call).map(|callee| &ctx.global(callee).attrs);
    let marked = |attrs: &Attrs| attrs.params().iter().position(|&set| ctx.has_attr(set, AttrKind::Returned));
    let index = marked(own).into_iter().chain(declared.and_then(marked)).min()?;
    f.call_args(ctx, call).get(index).copied()
}

/// Looks through pointer casts, `getelementptr`s of zeros, and calls that return their argument.
pub fn strip_casts(ctx: &Context, f: &Function, pointer: Value) -> Value {
    let adds_nothing = |gep: Value| match gep {
        Value::Inst(inst) => {
            f.operands(inst)[1..].iter().all(|index| index.as_const().is_some_and(|it| ctx.is_zero(it)))
        }
        _ => gep.as_const().is_some_and(|it| ctx.const_operands(it)[1..].iter().all(|&index| ctx.is_zero(index))),
    };
    walk(ctx, f, pointer, |pointer| match leading(ctx, f, pointer)? {
        (Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast), inner) => Some(inner),
        (Op::Gep(_), base) => adds_nothing(pointer).then_some(base),
        (op, _) => op.call_site().and_then(|_| returned_argument(ctx, f, pointer)),
    })
}

/// Looks through all `getelementptr`s, without working out what they add.
pub fn strip_offsets(ctx: &Context, f: &Function, pointer: Value) -> Value {
    walk(ctx, f, pointer, |pointer| if let (Op::Gep(_), base) = leading(ctx, f, pointer)? { Some(base) } else { None })
}

#[inline(always)]
fn has_same_shape(ctx: &Context, f: &Function, inner: Value, outer: Value) -> bool {
    let (inner, outer) = (f.type_of(ctx, inner), f.type_of(ctx, outer));
    (inner, outer) == (Type::PTR, Type::PTR) || is_pointer_like(ctx, inner, outer)
}

fn is_pointer_like(ctx: &Context, ty: Type, model: Type) -> bool {
    ctx.address_space(ty).is_some() && ctx.lanes(ty) == ctx.lanes(model)
}

/// The pointer from which this one is derived by offsets and casts, as far as can be seen.
pub fn underlying_object(ctx: &Context, f: &Function, pointer: Value) -> Value {
    walk(ctx, f, pointer, |pointer| match leading(ctx, f, pointer) {
        Some((Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast), inner)) => Some(inner),
        Some((Op::Phi, only)) => is_single_phi(f, pointer).then_some(only),
        Some((Op::Call(_) | Op::Invoke(_) | Op::CallBr(_), first)) => match f.intrinsic(ctx, pointer.as_inst()?) {
            Some(Intrinsic::LaunderInvariantGroup | Intrinsic::StripInvariantGroup | Intrinsic::PtrMask) => Some(first),
            _ => returned_argument(ctx, f, pointer),
        },
        Some(_) => None,
        None => {
            let data = ctx.global(ctx.as_global(pointer.as_const()?)?);
            let GlobalKind::Alias(target) = data.kind else { return None };
            (!data.linkage.is_interposable()).then_some(target.into())
        }
    })
}

fn is_single_phi(f: &Function, value: Value) -> bool {
    value.as_inst().is_some_and(|phi| f.operands(phi).len() == 1)
}

/// A pointer as `base + offset + the sum of index * scale`, in the width of its address space's indices.
#[derive(Clone, Debug)]
pub struct Decomposed {
    pub base: Value,
    pub offset: ApInt,
    /// Each index, which is sign-extended or truncated to that width, with its scale.
    pub terms: SmallVec<[(Value, ApInt); 2]>,
    /// The flags that all the `getelementptr`s have.
    pub flags: Flags,
}

impl Decomposed {
    pub fn add_term(&mut self, index: Value, scale: ApInt) {
        match self.terms.iter_mut().find(|(own, _)| *own == index) {
            Some((_, sum)) => *sum = &*sum + scale,
            None => self.terms.push((index, scale)),
        }
        self.terms.retain(|(_, scale)| !scale.is_zero());
    }

    /// With the extensions and the constant terms and factors of the indices taken in, so that `p[i + 1]` has the same
    /// term as `p[i]`.
    pub fn expanded(mut self, ctx: &Context, f: &Function) -> Self {
        if self.terms.is_empty() {
            return self;
        }
        let width = self.offset.width();
        for (mut index, mut scale) in std::mem::take(&mut self.terms) {
            for _ in 0..MAX_STEPS {
                let Some(inst) = index.as_inst().filter(|&inst| ctx.scalar_bits(f.ty(inst)) <= width) else { break };
                let is_exact =
                    ctx.scalar_bits(f.ty(inst)) == width || f.flags(inst).intersects(Flags::NSW | Flags::DISJOINT);
                let constant = f.operands(inst).get(1).and_then(|it| ctx.as_int(it.as_const()?)).filter(|_| is_exact);
                match (f.op(inst), constant) {
                    (Op::Cast(CastOp::SExt), _) => {}
                    (Op::Bin(BinOp::Add), Some(term)) => self.offset = &self.offset + term.sext(width) * &scale,
                    (Op::Bin(BinOp::Or), Some(term)) if f.flags(inst).contains(Flags::DISJOINT) => {
                        self.offset = &self.offset + term.sext(width) * &scale
                    }
                    (Op::Bin(BinOp::Mul), Some(factor)) => scale = scale * factor.sext(width),
                    (Op::Bin(BinOp::Shl), Some(amount)) if amount.limited(width) < width => {
                        scale = scale.shl(amount.limited(width))
                    }
                    _ => break,
                }
                index = f.operand(inst, 0);
            }
            self.add_term(index, scale);
        }
        self
    }

    /// Adds what a `getelementptr` over `source` does; `None` if that depends on `vscale`.
    fn advance(&mut self, ctx: &Context, source: Type, flags: Flags, indices: &[Value]) -> Option<()> {
        let width = self.offset.width();
        self.flags &= flags;
        for (&step, &index) in ctx.gep_steps(source, indices)?.iter().zip(indices) {
            match (step, index.as_const().and_then(|index| ctx.as_int(index))) {
                (GepStep::Field { offset, .. }, _) => self.offset = &self.offset + ApInt::new(width, offset.fixed()?),
                (GepStep::Element { .. }, Some(count)) if count.is_zero() => {}
                (GepStep::Element { stride, .. }, Some(count)) => {
                    self.offset = &self.offset + count.sext(width) * ApInt::new(width, stride.fixed()?);
                }
                (GepStep::Element { stride, .. }, None) => self.add_term(index, ApInt::new(width, stride.fixed()?)),
            }
        }
        Some(())
    }

    /// `base` itself.
    #[inline]
    fn at(ctx: &Context, f: &Function, base: Value) -> Self {
        let width = ctx.layout.index_bits(ctx.address_space(f.type_of(ctx, base)).unwrap_or(0));
        let flags = Flags::INBOUNDS | Flags::NUSW | Flags::NUW;
        Self { base, offset: ApInt::zero(width), terms: SmallVec::new(), flags }
    }
}

/// Takes one `getelementptr` off a pointer; `None` if it is none, or cannot be taken apart.
pub fn decompose_once(ctx: &Context, f: &Function, pointer: Value) -> Option<Decomposed> {
    let (Op::Gep(source), base) = leading(ctx, f, pointer)? else { return None };
    let mut parts = has_same_shape(ctx, f, base, pointer).then(|| Decomposed::at(ctx, f, base))?;
    match pointer {
        Value::Inst(gep) => parts.advance(ctx, source, f.flags(gep), &f.operands(gep)[1..]),
        _ => operation(ctx, f, pointer).and_then(|(_, flags, all)| parts.advance(ctx, source, flags, &all[1..])),
    }?;
    Some(parts)
}

/// Takes `getelementptr`s off a pointer for as long as `accept` holds for each.
fn decompose_while(ctx: &Context, f: &Function, pointer: Value, accept: impl Fn(&Decomposed) -> bool) -> Decomposed {
    let step = |pointer| decompose_once(ctx, f, pointer).filter(&accept);
    let Some(mut parts) = step(pointer) else { return Decomposed::at(ctx, f, pointer) };
    for _ in 1..MAX_STEPS {
        let Some(inner) = step(parts.base) else { break };
        (parts.base, parts.offset, parts.flags) = (inner.base, &parts.offset + inner.offset, parts.flags & inner.flags);
        inner.terms.into_iter().for_each(|(index, scale)| parts.add_term(index, scale));
    }
    parts
}

pub fn decompose(ctx: &Context, f: &Function, pointer: Value) -> Decomposed {
    decompose_while(ctx, f, pointer, |_| true)
}

/// The bytes that one `getelementptr` adds, if they are constant.
pub fn constant_step(ctx: &Context, f: &Function, gep: Inst) -> Option<ApInt> {
    decompose_once(ctx, f, gep.into()).filter(|parts| parts.terms.is_empty()).map(|parts| parts.offset)
}

/// A pointer as a base and a constant number of bytes. With `inbounds`, other `getelementptr`s are bases.
pub fn strip_constant_offset(ctx: &Context, f: &Function, pointer: Value, inbounds: bool) -> (Value, ApInt) {
    let accept = |step: &Decomposed| step.terms.is_empty() && (!inbounds || step.flags.contains(Flags::INBOUNDS));
    let parts = decompose_while(ctx, f, pointer, accept);
    (parts.base, parts.offset)
}

/// Whether an object may lie at the null pointer of this type.
pub fn null_is_valid(ctx: &Context, f: &Function, pointer: Type) -> bool {
    ctx.address_space(pointer) != Some(0) || function_is(ctx, f, AttrKind::NullPointerIsValid)
}

/// The attributes of an argument, or of the result of a call.
#[inline]
fn attr_sets(ctx: &Context, f: &Function, value: Value) -> [AttrSet; 2] {
    match value {
        Value::Arg(index) => [f.attrs(ctx, AttrPlace::Param(index as usize)), AttrSet::EMPTY],
        Value::Inst(inst) => f.call_attr_sets(ctx, inst, AttrPlace::Return),
        _ => [AttrSet::EMPTY; 2],
    }
}

/// An attribute of an argument, or of the result of a call.
pub fn value_attr<'c>(ctx: &'c Context, f: &Function, value: Value, kind: AttrKind) -> Option<&'c Attr> {
    let [own, declared] = attr_sets(ctx, f, value);
    ctx.attr(own, kind).or_else(|| ctx.attr(declared, kind))
}

/// A number that an attribute, or the metadata of an instruction, gives for a value.
fn promised_number(ctx: &Context, f: &Function, value: Value, attr: AttrKind, md: MdKind) -> Option<u64> {
    let by_attr = attr_sets(ctx, f, value).into_iter().filter_map(|set| ctx.int_attr(set, attr)).max();
    by_attr.or_else(|| ctx.md_int_at(f.metadata(value.as_inst()?).get(md)?, 0)?.to_u64())
}

pub fn is_alloca(f: &Function, value: Value) -> bool {
    value.as_inst().is_some_and(|inst| matches!(f.op(inst), Op::Alloca { .. }))
}

/// Whether it is an object that no pointer from outside the function reaches at its start.
pub fn is_function_local_object(ctx: &Context, f: &Function, object: Value) -> bool {
    let is_own =
        |set| set != AttrSet::EMPTY && (ctx.has_attr(set, AttrKind::NoAlias) || ctx.has_attr(set, AttrKind::ByVal));
    is_alloca(f, object) || attr_sets(ctx, f, object).into_iter().any(is_own)
}

/// Whether it is the start of an object that differs from every other such object.
pub fn is_identified_object(ctx: &Context, f: &Function, object: Value) -> bool {
    match object.as_const().and_then(|constant| ctx.as_global(constant)) {
        Some(global) => matches!(ctx.global(global).kind, GlobalKind::Variable(_) | GlobalKind::Function(_)),
        None => is_function_local_object(ctx, f, object),
    }
}

/// Whether the memory at a pointer may be freed while the function runs.
pub fn can_be_freed(ctx: &Context, f: &Function, pointer: Value) -> bool {
    use AttrKind::*;
    let keeps_all = [NoFree, NoSync].iter().all(|&kind| ctx.has_attr(f.attrs(ctx, AttrPlace::Function), kind));
    let collector = ctx.global(f.global).as_function().and_then(|info| info.gc).map(|name| ctx.bytes(name));
    // What this collector manages is freed only at safepoints, of which there are none before they are made explicit.
    let is_managed = collector == Some(b"statepoint-example")
        && ctx.address_space(f.type_of(ctx, pointer)) == Some(1)
        && ctx.find_global("llvm.experimental.gc.statepoint.p0").is_none();
    let is_copy = || [ByVal, StructRet].into_iter().any(|kind| value_attr(ctx, f, pointer, kind).is_some());
    !(pointer.is_const() || is_managed || (matches!(pointer, Value::Arg(_)) && (keeps_all || is_copy())))
}

/// The exact bytes of the object that starts at `object`.
pub fn object_size(ctx: &Context, f: &Function, object: Value) -> Option<u64> {
    let number = |value: Value| ctx.as_int(value.as_const()?)?.to_u64();
    match object {
        Value::Const(constant) => {
            let data = ctx.global(ctx.as_global(constant)?);
            data.definitive_initializer().and(ctx.alloc_size(data.value_type)?.fixed())
        }
        Value::Inst(inst) => match (f.op(inst), f.call_attr(ctx, inst, AttrPlace::Function, AttrKind::AllocSize)) {
            (Op::Alloca { ty, .. }, _) => ctx.alloc_size(ty)?.fixed()?.checked_mul(number(f.operand(inst, 0))?),
            (_, Some(&Attr::AllocSize(size, count))) => {
                let arg = |index: u32| number(*f.call_args(ctx, inst).get(index as usize)?);
                arg(size)?.checked_mul(count.map_or(Some(1), arg)?)
            }
            _ => None,
        },
        _ => match value_attr(ctx, f, object, AttrKind::ByVal)? {
            Attr::Type(_, ty) => ctx.alloc_size(*ty)?.fixed(),
            _ => None,
        },
    }
}

/// How many bytes may be read at `base` itself, by what defines it.
pub fn dereferenceable_bytes(ctx: &Context, f: &Function, base: Value) -> u64 {
    use AttrKind::*;
    let stored = |ty: Type| ctx.store_size(ty).map(|size| size.min);
    if let Some(global) = base.as_const().and_then(|constant| ctx.as_global(constant)) {
        let data = ctx.global(global);
        let is_there = data.as_variable().is_some() && data.linkage != Linkage::ExternWeak;
        return stored(data.value_type).filter(|_| is_there).unwrap_or(0);
    }
    if is_alloca(f, base) {
        return object_size(ctx, f, base).unwrap_or(0);
    }
    let sets = attr_sets(ctx, f, base);
    let pointee = [ByVal, ByRef, InAlloca, Preallocated, StructRet]
        .into_iter()
        .find_map(|kind| stored(sets.into_iter().find_map(|set| ctx.type_attr(set, kind))?));
    let is_non_null = value_attr(ctx, f, base, NonNull).is_some()
        || base.as_inst().is_some_and(|inst| f.metadata(inst).has(MdKind::NONNULL));
    let unless_null =
        || is_non_null.then(|| dereferenceable_unless_null(ctx, f, base).or_else(|| object_size(ctx, f, base)))?;
    promised_number(ctx, f, base, Dereferenceable, MdKind::DEREFERENCEABLE)
        .or(pointee)
        .or_else(unless_null)
        .unwrap_or(0)
}

/// What `dereferenceable_or_null` promises.
pub fn dereferenceable_unless_null(ctx: &Context, f: &Function, base: Value) -> Option<u64> {
    promised_number(ctx, f, base, AttrKind::DereferenceableOrNull, MdKind::DEREFERENCEABLE_OR_NULL)
}

/// The alignment that what defines `base` promises for it.
pub fn base_alignment(ctx: &Context, f: &Function, base: Value) -> Align {
    if let Some(global) = base.as_const().and_then(|constant| ctx.as_global(constant)) {
        return ctx.global_alignment(global);
    }
    if let Some(Op::Alloca { align, .. }) = base.as_inst().map(|inst| f.op(inst)) {
        return align;
    }
    let by_type = || match value_attr(ctx, f, base, AttrKind::StructRet)? {
        Attr::Type(_, ty) if ctx.is_sized(*ty) => Some(ctx.abi_align(*ty)),
        _ => None,
    };
    promised_number(ctx, f, base, AttrKind::Align, MdKind::ALIGN)
        .and_then(Align::new)
        .or_else(by_type)
        .unwrap_or_default()
}

/// Whether a `ty` can be loaded from `pointer` with this alignment, wherever the pointer is defined.
pub fn is_dereferenceable(ctx: &Context, f: &Function, pointer: Value, ty: Type, align: Align) -> bool {
    let size = ctx.store_size(ty).and_then(|size| size.fixed());
    size.is_some_and(|size| is_dereferenceable_for(ctx, f, pointer, size, align, 4))
}

fn is_dereferenceable_for(ctx: &Context, f: &Function, pointer: Value, size: u64, align: Align, depth: u32) -> bool {
    let (base, offset) = strip_constant_offset(ctx, f, pointer, false);
    let Some(offset) = offset.to_u64().filter(|_| !offset.is_negative()) else { return false };
    let Some(end) = offset.checked_add(size).filter(|_| offset % align.bytes() == 0) else { return false };
    if end <= dereferenceable_bytes(ctx, f, base) && base_alignment(ctx, f, base) >= align {
        return true;
    }
    let holds = |inner: Value| depth > 0 && is_dereferenceable_for(ctx, f, inner, end, align, depth - 1);
    match operation(ctx, f, base) {
        Some((Op::Select, _, operands)) => holds(operands[1]) && holds(operands[2]),
        Some((Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast), _, operands)) => holds(operands[0]),
        _ => returned_argument(ctx, f, base).is_some_and(holds),
    }
}
