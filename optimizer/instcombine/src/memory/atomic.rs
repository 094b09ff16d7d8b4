//! `atomicrmw` and `fence`.

use rir_ir::{Access, AtomicOrdering, RmwOp};

use crate::prelude::*;

pub fn visit(c: &mut Combiner, inst: Inst, op: RmwOp, access: Access) -> Option<Value> {
    let [_, value] = c.operands(inst);
    if access.volatile || c.is_vector(value) {
        return None;
    }
    let (overwrites, keeps) = match (c.int_of(value), c.float_of(value)) {
        (Some(int), _) => match op {
            RmwOp::Or | RmwOp::UMax => (int.is_all_ones(), int.is_zero()),
            RmwOp::And | RmwOp::UMin => (int.is_zero(), int.is_all_ones()),
            RmwOp::Min => (int.is_signed_min(), int.is_signed_max()),
            RmwOp::Max => (int.is_signed_max(), int.is_signed_min()),
            RmwOp::Add | RmwOp::Sub | RmwOp::Xor => (false, int.is_zero()),
            _ => return None,
        },
        (_, Some(float)) => match op {
            RmwOp::FAdd | RmwOp::FSub => (float.is_nan(), op == RmwOp::FSub && float.is(0.0)),
            RmwOp::FMax | RmwOp::FMin => (float.is_infinite() && float.is_negative() == (op == RmwOp::FMin), false),
            _ => return None,
        },
        _ => return None,
    };
    // Of the ways to leave memory as it is, `or 0` and `fadd -0.0` are canonical.
    let (op, value) = match () {
        _ if overwrites => (RmwOp::Xchg, value),
        _ if !keeps || op == RmwOp::Or => return None,
        _ if op.is_float() => (RmwOp::FAdd, c.float_like(value, -0.0)),
        _ => (RmwOp::Or, c.int_like(value, 0)),
    };
    c.f.set_op(inst, Op::AtomicRmw(op, access));
    Some(c.set_operand(inst, 1, value))
}

/// A fence beside one that is at least as strong.
pub fn fence(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let covers = |other: Inst| match (c.f.op(other), c.f.op(inst)) {
        (Op::Fence { ordering: strong, scope }, Op::Fence { ordering: weak, scope: own }) if scope == own => {
            let is_portable = matches!(c.ctx.bytes(scope), b"" | b"singlethread");
            strong == weak || is_portable && strong >= AtomicOrdering::AcqRel && strong > weak
        }
        _ => false,
    };
    (c.f.next_inst(inst).is_some_and(covers) || c.f.prev_inst(inst).is_some_and(covers)).then(|| c.erase(inst))
}
