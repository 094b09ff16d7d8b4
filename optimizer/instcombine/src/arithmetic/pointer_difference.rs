//! The distance between two pointers that are computed from one base.

use rir_analysis::pointer::operation;
use rir_ir::{GepStep, Size};

use crate::prelude::*;

/// How many `getelementptr`s are followed back from each pointer.
const MAX_CHAIN: usize = 8;

pub fn apply(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [left, right] = c.operands(inst);
    let truncated = c.operands_as(left, Trunc).zip(c.operands_as(right, Trunc));
    let (left, right) = truncated.map_or((left, right), |([left], [right])| (left, right));
    let pointer = |address| {
        operation(c.ctx, c.f, address).filter(|(op, ..)| *op == Op::Cast(PtrToInt)).map(|(.., operands)| operands[0])
    };
    let (p, q) = (pointer(left)?, pointer(right)?);
    let distance = (c.ty(p) == c.ty(q) && c.width(inst) <= c.width(p))
        .then(|| between(c, p, q, c.has(inst, NUW) && truncated.is_none()))??;
    Some(build!(c, SExt(distance)))
}

/// A constant pointer as a global, an offset and the flags of that step; any other as it is.
fn split_constant(c: &Combiner, pointer: Value) -> (Value, Option<Value>, Flags) {
    match operation(c.ctx, c.f, pointer) {
        Some((Op::Gep(Type::I8), flags, operands))
            if pointer.is_const() && operands.len() == 2 && c.ty(operands[1]) == c.ctx.index_type(c.ty(pointer)) =>
        {
            (operands[0], Some(operands[1]), flags)
        }
        _ => (pointer, None, Flags::all()),
    }
}

/// The steps that lead from a common base to each of two pointers, the last step first.
pub struct CommonBase {
    pub left: Vec<Inst>,
    pub right: Vec<Inst>,
}

impl CommonBase {
    pub fn of(c: &Combiner, left: Value, right: Value) -> Option<Self> {
        let ty = c.ty(left);
        let chain = |pointer| {
            let base = |&value: &Value| Some(c.f.operand(c.as_gep(value)?, 0)).filter(|&base| c.ty(base) == ty);
            std::iter::successors(Some(pointer), base).take(MAX_CHAIN).collect::<Vec<Value>>()
        };
        let (left, right) = (chain(left), chain(right));
        let (in_left, in_right) =
            right.iter().enumerate().find_map(|(at, base)| Some((left.iter().position(|other| other == base)?, at)))?;
        let steps = |chain: &[Value]| chain.iter().filter_map(|step| step.as_inst()).collect();
        Some(Self { left: steps(&left[..in_left]), right: steps(&right[..in_right]) })
    }

    /// Whether too much arithmetic that stays in use would be done a second time.
    pub fn is_expensive(&self, c: &Combiner) -> bool {
        let repeated = |steps: &[Inst]| {
            let kept = steps.iter().skip_while(|&&step| c.one_use(step));
            kept.filter(|&&step| !c.f.operands(step)[1..].iter().all(|index| index.is_const())).count()
        };
        repeated(&self.left).saturating_sub(1) + repeated(&self.right).saturating_sub(1) > 2
    }
}

/// The flags that all the steps have.
pub fn shared_flags(c: &Combiner, steps: &[Inst]) -> Flags {
    steps.iter().fold(Flags::INBOUNDS | Flags::NUSW | NUW, |flags, &step| flags & c.flags(step))
}

fn between(c: &mut Combiner, left: Value, right: Value, nuw: bool) -> Option<Value> {
    let ty = c.ctx.index_type(c.ty(left));
    let ((left, fixed_ahead, own), (right, fixed_behind, other)) = (split_constant(c, left), split_constant(c, right));
    let common = CommonBase::of(c, left, right)
        .filter(|common| !common.is_expensive(c) && c.ctx.int_width(ty) == Some(c.width(left)))?;
    let (left_flags, right_flags) = (shared_flags(c, &common.left) & own, shared_flags(c, &common.right) & other);
    let mark = c.f.inst_capacity();
    let ahead = fixed_ahead.or_else(|| total_offset(c, &common.left, ty))?;
    let behind = fixed_behind.or_else(|| total_offset(c, &common.right, ty))?;
    if common.right.is_empty() && fixed_behind.is_none() {
        if nuw
            && left_flags.contains(Flags::INBOUNDS)
            && c.is_newer(ahead, mark)
            && c.op(ahead) == Some(Op::Bin(Mul))
            && !c.f.has_uses(ahead)
            && let Some(product) = ahead.as_inst()
            && c.non_negative(c.f.operand(product, 1))
        {
            c.add_flags(product, NUW);
        }
        return Some(ahead);
    }
    let both = left_flags & right_flags;
    let flags = when(both.contains(Flags::INBOUNDS), NSW) | when(nuw && both.contains(NUW), NUW);
    let distance = build!(c, ahead -[flags] behind);
    Some(c.named(distance, "gepdiff"))
}

/// The bytes that the steps add up to. A step that stays in use is rewritten to use
/// the offset computed here.
pub fn total_offset(c: &mut Combiner, steps: &[Inst], ty: Type) -> Option<Value> {
    let all = shared_flags(c, steps);
    let flags = all & NUW | when(all.contains(Flags::INBOUNDS), NSW);
    let mut sum: Option<Value> = None;
    // Steps with one use go away together with the next step that is rewritten.
    let mut group: Option<(Value, Option<Value>, Flags)> = None;
    let last_shared = steps.iter().position(|&step| !c.one_use(step));
    for (index, &step) in steps.iter().enumerate().rev() {
        let kept = last_shared.is_some_and(|last| index >= last);
        let offset = if kept { c.before(step, |c| c.gep_offset(step))? } else { c.gep_offset(step)? };
        if !kept {
            sum = Some(sum.map_or(offset, |sum| build!(c, sum +[flags] offset)));
            continue;
        }
        let (base, so_far, group_flags) = group.take().unwrap_or((c.f.operand(step, 0), None, c.flags(step)));
        let group_flags = group_flags & c.flags(step);
        let add_flags = group_flags & NUW | when(group_flags.contains(Flags::INBOUNDS), NSW);
        let total = so_far.map_or(offset, |so_far| c.before(step, |c| build!(c, so_far +[add_flags] offset)));
        if c.one_use(step) {
            group = Some((base, Some(total), group_flags));
            continue;
        }
        if so_far.is_some() || (!total.is_const() && c.f.op(step) != Op::Gep(Type::I8)) {
            let kept_flags = if so_far.is_some() && !group_flags.contains(Flags::INBOUNDS) {
                group_flags & NUW
            } else {
                group_flags
            };
            let bytes = c.before(step, |c| c.emit(Op::Gep(Type::I8), kept_flags, c.ty(step), &[base, total]));
            c.replace_and_erase(step, bytes);
        }
        sum = Some(sum.map_or(total, |sum| build!(c, sum +[flags] total)));
    }
    Some(sum.unwrap_or(c.ctx.zero(ty).into()))
}

impl Combiner<'_> {
    /// Computes the bytes that a `getelementptr` adds to its base.
    pub fn gep_offset(&mut self, gep: Inst) -> Option<Value> {
        let c = self;
        let Op::Gep(source) = c.f.op(gep) else { return None };
        let (ty, indices) = (c.ctx.index_type(c.ty(gep)), c.f.operands(gep)[1..].to_vec());
        let flags = c.flags(gep) & NUW | when(c.has(gep, Flags::NUSW), NSW);
        let steps = c.ctx.gep_steps(source, &indices)?;
        let mut sum: Option<Value> = None;
        for (step, index) in steps.into_iter().zip(indices) {
            let part: Value = match step {
                _ if c.is(index, 0) => continue,
                GepStep::Field { offset, .. } if offset.min == 0 => continue,
                GepStep::Field { offset, .. } => c.size_value(offset, ty),
                GepStep::Element { stride: size, .. } => {
                    let index = c.splat_like(index, ty);
                    let index = if c.width(index) > c.ctx.scalar_bits(ty) {
                        build!(c, Trunc[flags](index, ty))
                    } else {
                        c.cast(SExt, index, ty)
                    };
                    let stride = c.size_value(size, ty);
                    let scaled = if c.is(stride, 1) { index } else { build!(c, index *[flags] stride) };
                    c.named_after(scaled, gep, ".idx")
                }
            };
            sum = Some(sum.map_or(part, |sum| {
                let sum = build!(c, sum +[flags] part);
                c.named_after(sum, gep, ".offs")
            }));
        }
        Some(sum.unwrap_or(c.ctx.zero(ty).into()))
    }

    /// A size as an integer of type `ty`; a scalable one is a multiple of `vscale`.
    pub fn size_value(&mut self, size: Size, ty: Type) -> Value {
        let c = self;
        if !size.scalable {
            return c.ctx.small_int(ty, size.min as i64).into();
        }
        let vscale = c.intrinsic(Intrinsic::VScale, Flags::empty(), c.ctx.scalar_type(ty), &[]);
        let scaled = build!(c, vscale *[NUW] { size.min as i64 });
        c.splat_like(scaled, ty)
    }

    /// A scalar in each lane, if `shape` is a vector; any other value as it is.
    pub fn splat_like(&mut self, value: Value, shape: Type) -> Value {
        let Some(lanes) = self.ctx.lanes(shape).filter(|_| !self.ctx.is_vector(self.ty(value))) else { return value };
        let ty = self.ctx.vector_type(self.ty(value), lanes);
        let (poison, first) = (self.ctx.poison(ty).into(), self.ctx.zero(Type::I64).into());
        let single = self.emit(Op::InsertElement, Flags::empty(), ty, &[poison, value, first]);
        let mask = self.ctx.index_list(&vec![0; lanes.count as usize]);
        self.emit(Op::ShuffleVector(mask), Flags::empty(), ty, &[single, poison])
    }
}
