//! `getelementptr`.

use rir_analysis::pointer::{constant_step, dereferenceable_bytes, is_alloca, strip_constant_offset, strip_offsets};
use rir_ir::GepStep;
use smallvec::SmallVec;

use crate::prelude::*;
use crate::{hoist, vector};

const INBOUNDS: Flags = Flags::INBOUNDS.union(Flags::NUSW);

pub fn visit(c: &mut Combiner, gep: Inst, source: Type) -> Option<Value> {
    let operands = SmallVec::<[Value; 4]>::from_slice(c.f.operands(gep));
    let (&base, indices) = operands.split_first()?;
    let (steps, flags) = (c.ctx.gep_steps(source, indices)?, c.f.flags(gep));
    let index_width = c.ctx.scalar_bits(c.ctx.index_type(c.ty(base)));
    for (position, (step, &index)) in steps.iter().zip(indices).enumerate() {
        let GepStep::Element { stride, .. } = step else { continue };
        let ty = c.ctx.with_scalar(c.ty(index), c.ctx.int_type(index_width));
        if stride.min == 0 && !c.is_zero(index) {
            return Some(c.set_operand(gep, position + 1, c.ctx.zero(ty)));
        }
        if c.ty(index) != ty {
            let resized = match c.width(index) < index_width {
                true if flags.contains(NUW | Flags::NUSW) => build!(c, ZExt[NNEG](index, ty)),
                true => build!(c, SExt(index, ty)),
                false => build!(c, Trunc[flags & NUW | when(flags.contains(Flags::NUSW), NSW)](index, ty)),
            };
            return Some(c.set_operand(gep, position + 1, resized));
        }
    }
    if c.is_vector(gep) {
        return vector::demanded::simplify(c, gep);
    }
    rules! { c, gep:
        try in_bytes(c, gep, source);
        try one_index(c, gep, source, &steps);
        try of_gep(c, gep, source);
        try indices.iter().all(|index| index.is_const()).then(|| of_constants(c, gep, base)).flatten();
    }
    let is_forward =
        flags.contains(Flags::NUSW) && !flags.contains(NUW) && indices.iter().all(|&index| c.non_negative(index));
    c.add_flags(gep, when(is_forward, NUW) | when(is_inside_slot(c, gep), INBOUNDS))
}

fn step(c: &mut Combiner, source: Type, flags: Flags, operands: &[Value]) -> Value {
    c.emit(Op::Gep(source), flags, c.ty(operands[0]), operands)
}

/// A constant offset is written in bytes.
fn in_bytes(c: &mut Combiner, gep: Inst, source: Type) -> Option<Value> {
    let [base] = c.operands(gep);
    if source == Type::I8 {
        return None;
    }
    let is_constant = c.f.operands(gep)[1..].iter().all(|&index| c.int_of(index).is_some());
    let is_scaled = matches!(c.f.operands(gep), &[_, index] if c.one_use(index)
        && matches!(c.with_int(index), Some((Mul | Shl, ..))));
    let is_scalable = c.ctx.alloc_size(source)?.scalable;
    let offset = (is_constant || is_scaled || is_scalable).then(|| c.gep_offset(gep))??;
    Some(step(c, Type::I8, c.f.flags(gep), &[base, offset]))
}

/// Drops leading and trailing zeros, and splits the rest so that each instruction has one index.
fn one_index(c: &mut Combiner, gep: Inst, source: Type, steps: &[GepStep]) -> Option<Value> {
    let (operands, flags) = (SmallVec::<[Value; 4]>::from_slice(c.f.operands(gep)), c.f.flags(gep));
    let &[base, first, _, ..] = &operands[..] else { return None };
    let (GepStep::Element { ty, .. } | GepStep::Field { ty, .. }) = steps[1];
    let zero = c.int_like(first, 0);
    if c.is_zero(*operands.last()?) {
        return Some(step(c, source, flags, &operands[..operands.len() - 1]));
    }
    if first != zero {
        let front = step(c, source, flags, &[base, first]);
        return Some(step(c, source, flags, &[&[front, zero], &operands[2..]].concat()));
    }
    match steps[1] {
        GepStep::Element { stride, .. } if Some(stride) == c.ctx.alloc_size(ty) => {
            Some(step(c, ty, flags, &[&[base], &operands[2..]].concat()))
        }
        GepStep::Field { .. } if operands.len() > 3 => {
            let front = step(c, source, flags, &operands[..3]);
            Some(step(c, ty, flags, &[&[front, zero], &operands[3..]].concat()))
        }
        _ => None,
    }
}

fn of_gep(c: &mut Combiner, gep: Inst, source: Type) -> Option<Value> {
    let &[base, index] = c.f.operands(gep) else { return None };
    let (same, flags) = (Op::Gep(source), c.f.flags(gep));
    // Two steps that each stay in one object also do so together; without that, their sum may wrap.
    let shared = flags & c.flags(base);
    let joined = if shared.contains(INBOUNDS) { shared } else { shared & NUW };
    let bytes = Op::Gep(Type::I8);
    let is_forward = |c: &Combiner, x, y| c.has(index, NSW) && c.non_negative(x) && c.non_negative(y);
    rules! { c, base, index:
        same(p, x), y
            if base.as_inst().is_some_and(|it| c.f.operands(it).len() == 2) && c.ty(x) == c.ty(y)
            && let Some(sum) = c.simplify_bin(Add, x, y)
            => { step(c, source, joined, &[p, sum]) };
        bytes(p, C1), x + C2 if let Some(size) = c.ctx.alloc_size(source).and_then(|size| size.fixed()) && C1.width() == C2.width()
            && let offset = C1 + C2 * ApInt::new(C2.width(), size) && (offset.is_zero() || c.one_use(base) && c.one_use(index))
            => { let front = step(c, Type::I8, NO_FLAGS, &[p, c.int_like(x, offset)]); step(c, source, NO_FLAGS, &[front, x]) };
        p, one(SExtLike(x +[NSW] C))
            => { let wide = build!(c, SExt(x, { c.ty(index) })); let front = step(c, source, NO_FLAGS, &[p, wide]);
                 step(c, source, NO_FLAGS, &[front, c.int_like(index, C.sext(c.width(index)))]) };
        one(middle), C
            if source == Type::I8 && let Some((inner @ Op::Gep(_), &[start, i])) = c.parts(middle)
            && let Some([p, first]) = c.operands_as(start, same)
            && c.one_use(start) && c.ty(first) == c.ty(index) && c.parts(start).is_some_and(|parts| parts.1.len() == 2)
            && let Some(first) = c.int_of(first)
            => { let front = c.emit(inner, NO_FLAGS, c.ty(p), &[p, i]);
                 step(c, source, NO_FLAGS, &[front, c.int_like(index, first + C)]) };
        p, one(ordered(x + y)) if let kept = if (flags & c.flags(index)).contains(NUW) { flags } else { when(is_forward(c, x, y), flags - NUW) }
            => { let front = step(c, source, kept, &[p, x]); step(c, source, kept, &[front, y]) };
    }
    None
}

/// An offset from one of two constant pointers.
fn of_constants(c: &mut Combiner, gep: Inst, base: Value) -> Option<Value> {
    let (_, a, b) = c.as_select(base)?;
    (a.is_const() && b.is_const()).then(|| hoist::into_shared_select(c, gep, base))?
}

fn is_inside_slot(c: &Combiner, gep: Inst) -> bool {
    let [base] = c.operands(gep);
    if !is_alloca(c.f, strip_offsets(c.ctx, c.f, base)) {
        return false;
    }
    let (object, start) = strip_constant_offset(c.ctx, c.f, base, true);
    let size = dereferenceable_bytes(c.ctx, c.f, object);
    let is_inside = |offset: &ApInt| !offset.is_negative() && offset.to_u64().is_some_and(|offset| offset <= size);
    let ends_inside = constant_step(c.ctx, c.f, gep).is_some_and(|step| is_inside(&(&start + step)));
    is_alloca(c.f, object) && size > 0 && is_inside(&start) && ends_inside
}
