//! Taking pointers apart: the object, the offset into it, its size and its alignment.

use rir_ir::{
    Align, ApInt, Attr, AttrKind, AttrPlace, AttrSet, BinOp, CastOp, Context, Flags, Function, GepStep, GlobalKind,
    Inst, Intrinsic, Linkage, MdKind, Op, Type, Value,
};
use smallvec::SmallVec;

use super::effects::function_is;

/// How many steps any walk here takes. Unreachable code can define a pointer by itself.
const MAX_STEPS: usize = 32;

/// The operation, the flags and the operands of an instruction or a constant expression.
pub fn operation(ctx: &Context, f: &Function, value: Value) -> Option<(Op, Flags, SmallVec<[Value; 4]>)> {
    match value {
        Value::Inst(inst) if f.op(inst) == Op::Phi => Some((Op::Phi, f.flags(inst), SmallVec::new())),
        Value::Inst(inst) => Some((f.op(inst), f.flags(inst), f.operands(inst).into())),
        Value::Const(constant) => {
            ctx.as_expr(constant).map(|expr| (expr.op, expr.flags, expr.operands.iter().map(|&it| it.into()).collect()))
        }
        _ => None,
    }
}

fn walk(pointer: Value, step: impl Fn(Value) -> Option<Value>) -> Value {
    std::iter::successors(Some(pointer), |&pointer| step(pointer)).take(MAX_STEPS).last().unwrap_or(pointer)
}

/// The argument that a call is declared to return.
pub fn returned_argument(ctx: &Context, f: &Function, value: Value) -> Option<Value> {
    let call = value.as_inst()?;
    let args = f.call_args(ctx, call);
    (0..args.len()).find(|&at| f.call_has_attr(ctx, call, AttrPlace::Param(at), AttrKind::Returned)).map(|at| args[at])
}

/// Looks through pointer casts, `getelementptr`s of zeros, and calls that return their argument.
pub fn strip_casts(ctx: &Context, f: &Function, pointer: Value) -> Value {
    walk(pointer, |pointer| {
        let (op, _, operands) = operation(ctx, f, pointer)?;
        let is_zero = |index: &Value| index.as_const().is_some_and(|index| ctx.is_zero(index));
        let inner = match op {
            Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => operands[0],
            Op::Gep(_) if operands[1..].iter().all(is_zero) => operands[0],
            _ => returned_argument(ctx, f, pointer)?,
        };
        has_same_shape(ctx, f, inner, pointer).then_some(inner)
    })
}

fn has_same_shape(ctx: &Context, f: &Function, inner: Value, outer: Value) -> bool {
    let (inner, outer) = (f.type_of(ctx, inner), f.type_of(ctx, outer));
    ctx.address_space(inner).is_some() && ctx.lanes(inner) == ctx.lanes(outer)
}

/// The pointer from which this one is derived by offsets and casts, as far as can be seen.
pub fn underlying_object(ctx: &Context, f: &Function, pointer: Value) -> Value {
    walk(pointer, |pointer| {
        if let Some(global) = pointer.as_const().and_then(|constant| ctx.as_global(constant)) {
            let data = ctx.global(global);
            let GlobalKind::Alias(target) = data.kind else { return None };
            return (!data.linkage.is_interposable()).then_some(target.into());
        }
        let (op, _, operands) = operation(ctx, f, pointer)?;
        let inner = match (op, pointer.as_inst().and_then(|inst| f.intrinsic(ctx, inst))) {
            (Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast), _) => operands[0],
            (Op::Phi, _) => *f.operands(pointer.as_inst()?).first().filter(|_| is_single_phi(f, pointer))?,
            (_, Some(Intrinsic::LaunderInvariantGroup | Intrinsic::StripInvariantGroup | Intrinsic::PtrMask)) => {
                operands[0]
            }
            _ => returned_argument(ctx, f, pointer)?,
        };
        has_same_shape(ctx, f, inner, pointer).then_some(inner)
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

    /// Takes in the `getelementptr` that the base is; `None` if it is none, or cannot be taken apart.
    fn step(&self, ctx: &Context, f: &Function) -> Option<Self> {
        let (Op::Gep(source), flags, operands) = operation(ctx, f, self.base)? else { return None };
        let width = self.offset.width();
        let mut next = Self { base: operands[0], flags: self.flags & flags, ..self.clone() };
        for (step, &index) in ctx.gep_steps(source, &operands[1..])?.into_iter().zip(&operands[1..]) {
            match (step, index.as_const().and_then(|index| ctx.as_int(index))) {
                (GepStep::Field { offset, .. }, _) => next.offset = &next.offset + ApInt::new(width, offset.fixed()?),
                (GepStep::Element { .. }, Some(count)) if count.is_zero() => {}
                (GepStep::Element { stride, .. }, Some(count)) => {
                    let count = if count.width() < width { count.sext(width) } else { count.trunc(width) };
                    next.offset = &next.offset + count * ApInt::new(width, stride.fixed()?);
                }
                (GepStep::Element { stride, .. }, None) => next.add_term(index, ApInt::new(width, stride.fixed()?)),
            }
        }
        has_same_shape(ctx, f, next.base, self.base).then_some(next)
    }
}

/// Takes `getelementptr`s off a pointer for as long as `accept` holds for the result.
pub fn decompose_while(
    ctx: &Context,
    f: &Function,
    pointer: Value,
    accept: impl Fn(&Decomposed) -> bool,
) -> Decomposed {
    let width = ctx.layout.index_bits(ctx.address_space(f.type_of(ctx, pointer)).unwrap_or(0));
    let flags = Flags::INBOUNDS | Flags::NUSW | Flags::NUW;
    let mut parts = Decomposed { base: pointer, offset: ApInt::zero(width), terms: SmallVec::new(), flags };
    for _ in 0..MAX_STEPS {
        match parts.step(ctx, f).filter(&accept) {
            Some(next) => parts = next,
            None => break,
        }
    }
    parts
}

pub fn decompose(ctx: &Context, f: &Function, pointer: Value) -> Decomposed {
    decompose_while(ctx, f, pointer, |_| true)
}

/// The bytes that one `getelementptr` adds, if they are constant.
pub fn constant_step(ctx: &Context, f: &Function, gep: Inst) -> Option<ApInt> {
    let base = f.operand(gep, 0);
    let parts = decompose_while(ctx, f, gep.into(), |parts| parts.base == base && parts.terms.is_empty());
    (parts.base == base).then_some(parts.offset)
}

/// A pointer as a base and a constant number of bytes. With `inbounds`, other `getelementptr`s are bases.
pub fn strip_constant_offset(ctx: &Context, f: &Function, pointer: Value, inbounds: bool) -> (Value, ApInt) {
    let accept = |parts: &Decomposed| parts.terms.is_empty() && (!inbounds || parts.flags.contains(Flags::INBOUNDS));
    let parts = decompose_while(ctx, f, pointer, accept);
    (parts.base, parts.offset)
}

/// Whether an object may lie at the null pointer of this type.
pub fn null_is_valid(ctx: &Context, f: &Function, pointer: Type) -> bool {
    ctx.address_space(pointer) != Some(0) || function_is(ctx, f, AttrKind::NullPointerIsValid)
}

/// The attributes of an argument, or of the result of a call.
fn attr_sets(ctx: &Context, f: &Function, value: Value) -> [AttrSet; 2] {
    match value {
        Value::Arg(index) => [f.attrs(ctx, AttrPlace::Param(index as usize)), AttrSet::EMPTY],
        Value::Inst(inst) => f.call_attr_sets(ctx, inst, AttrPlace::Return),
        _ => [AttrSet::EMPTY; 2],
    }
}

/// An attribute of an argument, or of the result of a call.
pub fn value_attr<'c>(ctx: &'c Context, f: &Function, value: Value, kind: AttrKind) -> Option<&'c Attr> {
    attr_sets(ctx, f, value).into_iter().find_map(|set| ctx.attr(set, kind))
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
    is_alloca(f, object)
        || [AttrKind::NoAlias, AttrKind::ByVal].iter().any(|&it| value_attr(ctx, f, object, it).is_some())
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
    let pointee = [ByVal, ByRef, InAlloca, Preallocated, StructRet]
        .into_iter()
        .find_map(|kind| if let Attr::Type(_, ty) = value_attr(ctx, f, base, kind)? { stored(*ty) } else { None });
    let is_non_null = value_attr(ctx, f, base, NonNull).is_some()
        || base.as_inst().is_some_and(|inst| f.metadata(inst).has(MdKind::NONNULL));
    let unless_null =
        || dereferenceable_unless_null(ctx, f, base).or_else(|| object_size(ctx, f, base)).filter(|_| is_non_null);
    promised_number(ctx, f, base, Dereferenceable, MdKind::DEREFERENCEABLE)
        .or(pointee)
        .or_else(unless_null)
        .unwrap_or(0)
}

/// The alignment that what defines `base` promises for it.
/// What `dereferenceable_or_null` promises.
pub fn dereferenceable_unless_null(ctx: &Context, f: &Function, base: Value) -> Option<u64> {
    promised_number(ctx, f, base, AttrKind::DereferenceableOrNull, MdKind::DEREFERENCEABLE_OR_NULL)
}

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
