//! The canonical order of the operands of a commutative operation, which is LLVM's.

use std::cmp::Ordering;

use rir_ir::{ConstData, GlobalKind, IntPred, Value};

use super::Evolution;
use super::expr::{Expr, Exprs, Kind};

const OPCODES: &str = "invoke callbr fneg add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr and or \
    xor alloca load getelementptr cmpxchg atomicrmw trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint \
    ptrtoaddr inttoptr bitcast addrspacecast icmp fcmp phi call select va_arg extractelement insertelement \
    shufflevector extractvalue insertvalue landingpad freeze";

fn rank(kind: &Kind) -> u8 {
    match kind {
        Kind::Constant(_) => 0,
        Kind::VScale => 1,
        Kind::Truncate => 2,
        Kind::Extend { signed } => 3 + u8::from(*signed),
        Kind::Add => 5,
        Kind::Mul => 6,
        Kind::UDiv => 7,
        Kind::Recurrence(_) => 8,
        Kind::Extreme(IntPred::Ugt) => 9,
        Kind::Extreme(IntPred::Sgt) => 10,
        Kind::Extreme(IntPred::Ult) => 11,
        Kind::Extreme(_) => 12,
        Kind::SequentialMin => 13,
        Kind::PtrToInt => 14,
        Kind::Unknown(_) => 15,
    }
}

/// Shorter lists first, then by the first pair that differs.
fn compare_lists<T: Copy>(a: &[T], b: &[T], compare: impl Fn(T, T) -> Ordering) -> Ordering {
    let first_difference = || a.iter().zip(b).map(|(&a, &b)| compare(a, b)).find(|order| order.is_ne());
    a.len().cmp(&b.len()).then_with(|| first_difference().unwrap_or(Ordering::Equal))
}

impl<'a> Evolution<'a> {
    /// Sorts stably and brings repeats together. The order is only partial, which `sort_by` does not allow.
    pub fn sort(&self, operands: &mut Exprs<'a>) {
        for next in 1..operands.len() {
            let (sorted, new) = (&operands[..next], operands[next]);
            let place = match sorted.iter().rposition(|&earlier| earlier == new) {
                Some(twin) => twin + 1,
                None if self.compare(sorted[next - 1], new, 0).is_le() => next,
                None => sorted.partition_point(|&earlier| self.compare(earlier, new, 0).is_le()),
            };
            operands[place..=next].rotate_right(1);
        }
    }

    fn compare(&self, a: Expr<'a>, b: Expr<'a>, depth: u32) -> Ordering {
        if a == b || depth > 32 {
            return rank(&a.kind).cmp(&rank(&b.kind));
        }
        rank(&a.kind).cmp(&rank(&b.kind)).then_with(|| match (&a.kind, &b.kind) {
            (Kind::Constant(x), Kind::Constant(y)) => a.width.cmp(&b.width).then_with(|| x.ucmp(y)),
            (Kind::VScale, _) => a.width.cmp(&b.width),
            (&Kind::Unknown(x), &Kind::Unknown(y)) => self.compare_values(x, y, depth + 1),
            // Inner and later loops come first.
            (&Kind::Recurrence(x), &Kind::Recurrence(y)) if x != y => {
                let index = |of| self.dom.pre_order_index(self.loops.header(of));
                index(y).cmp(&index(x))
            }
            _ => compare_lists(&a.operands, &b.operands, |a, b| self.compare(a, b, depth + 1)),
        })
    }

    fn compare_values(&self, a: Value, b: Value, depth: u32) -> Ordering {
        if depth > 2 || a == b {
            return Ordering::Equal;
        }
        let is_pointer = |value| !matches!(value, Value::Block(_)) && self.is_pointer(value);
        let class = |value| (is_pointer(value), self.value_rank(value));
        class(a).cmp(&class(b)).then_with(|| match (a, b) {
            (Value::Arg(a), Value::Arg(b)) => a.cmp(&b),
            (Value::Const(a), Value::Const(b)) => match (self.ctx.as_global(a), self.ctx.as_global(b)) {
                (Some(a), Some(b)) => {
                    let linkage = |global| self.ctx.global(global).linkage;
                    let name = |global| (!linkage(global).is_local()).then(|| self.ctx.global_name(global));
                    (linkage(a) as u8, name(a)).cmp(&(linkage(b) as u8, name(b)))
                }
                _ => Ordering::Equal,
            },
            (Value::Inst(a), Value::Inst(b)) => {
                let nesting = |inst| self.loop_of(inst).map_or(0, |of| self.loops.depth(of));
                let operands = |a, b| self.compare_values(a, b, depth + 1);
                nesting(a)
                    .cmp(&nesting(b))
                    .then_with(|| compare_lists(self.f.operands(a), self.f.operands(b), operands))
            }
            _ => Ordering::Equal,
        })
    }

    fn value_rank(&self, value: Value) -> usize {
        match value {
            Value::Const(constant) => match self.ctx.const_data(constant) {
                ConstData::Undef => 0,
                ConstData::Poison => 1,
                ConstData::Int(_) => 2,
                ConstData::Zero => 3,
                ConstData::Global(global) if matches!(self.ctx.global(*global).kind, GlobalKind::Function(_)) => 5,
                ConstData::Global(_) => 6,
                ConstData::Expr(_) => 7,
                _ => 4,
            },
            Value::Arg(_) => 8,
            Value::Block(_) => 9,
            Value::Inst(inst) => {
                let name = self.f.op(inst).name();
                10 + OPCODES.split(' ').position(|opcode| opcode == name).unwrap_or(0)
            }
        }
    }
}
