//! Which code runs each instruction.

use rir_ir::{CastOp, Flags, Inst, Op, Type, Value};

use super::value::{Lane, Scalar, Val, scalars};
use super::{Executor, Result, unsupported};
use crate::smt::term::{FALSE, hash_of};

impl Executor<'_, '_> {
    /// Any but a phi or a terminator.
    pub(super) fn instruction(&mut self, inst: Inst) -> Result<Val> {
        let (f, op) = (self.f, self.f.op(inst));
        match op {
            Op::Alloca { ty, align, inalloca: false, swifterror: false } => self.alloca(inst, ty, align),
            Op::Alloca { .. } => unsupported("inalloca and swifterror"),
            Op::Load(access) => self.load_instruction(inst, access),
            Op::Store(access) => self.store_instruction(inst, access),
            Op::Call(_) => self.call(inst),
            Op::Freeze => self.freeze(inst),
            Op::Fence { .. }
            | Op::CmpXchg { .. }
            | Op::AtomicRmw(..)
            | Op::VaArg
            | Op::LandingPad { .. }
            | Op::CatchPad
            | Op::CleanupPad => unsupported(format!("the instruction {}", op.name())),
            _ => {
                let args = f.operands(inst).iter().map(|&value| self.operand(value)).collect::<Result<_>>()?;
                let result = self.compute(op, f.flags(inst), f.ty(inst), f.operands(inst), args)?;
                if op == Op::Select { self.float_flags_on_choice(inst, result) } else { Ok(result) }
            }
        }
    }

    /// An operation that depends on its operands alone, in an instruction or a constant.
    pub(super) fn compute(
        &mut self,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: &[Value],
        args: Vec<Val>,
    ) -> Result<Val> {
        let t = self.t;
        let first_type = self.f.type_of(self.ctx, operands[0]);
        match op {
            Op::Select => {
                let pick = |index: usize| {
                    let condition = args[0][index % args[0].len()];
                    Lane::select(t, condition.bits, args[1][index], args[2][index]).poisoned_if(t, condition.poison)
                };
                Ok((0..args[1].len()).map(pick).collect())
            }
            Op::Gep(source) => self.gep(source, flags, ty, operands, &args),
            Op::Cast(CastOp::BitCast) => self.bitcast(&args[0], ty),
            Op::Bin(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) => {
                let types = [Scalar::of(self.ctx, first_type)?, Scalar::of(self.ctx, ty)?];
                args[0]
                    .iter()
                    .zip(&args[args.len() - 1])
                    .map(|(&a, &b)| self.lane_operation(op, flags, types, a, b))
                    .collect()
            }
            _ => self.rearrange(op, first_type, ty, args),
        }
    }

    fn lane_operation(&mut self, op: Op, flags: Flags, [from, to]: [Scalar; 2], a: Lane, b: Lane) -> Result<Lane> {
        Ok(match (op, from, to) {
            (Op::Bin(op), Scalar::Float(kind), _) => self.float_binary(op, flags, kind, a, b)?,
            (Op::Bin(op), ..) => self.int_binary(op, flags, a, b),
            (Op::FNeg, Scalar::Float(kind), _) => self.with_sign(flags, kind, a, self.t.not(self.t.sign(a.bits))),
            (Op::FCmp(pred), Scalar::Float(kind), _) => self.float_compare(pred, flags, kind, a, b)?,
            (Op::ICmp(pred), Scalar::Ptr { .. }, _) => self.pointer_compare(pred, flags, a, b),
            (Op::ICmp(pred), ..) => self.int_compare(pred, flags, a, b),
            (Op::Cast(op), Scalar::Int(_), Scalar::Int(width)) => self.int_cast(op, flags, a, width),
            (Op::Cast(op), Scalar::Float(_), _) | (Op::Cast(op), _, Scalar::Float(_)) => {
                self.float_cast(op, flags, from, to, a)?
            }
            (Op::Cast(op), ..) => self.pointer_cast(op, from, to, a)?,
            _ => return unsupported(format!("the operands of {}", op.name())),
        })
    }

    fn freeze(&mut self, inst: Inst) -> Result<Val> {
        let t = self.t;
        let mut lanes = self.unobserved(self.f.operand(inst, 0))?;
        for (index, (lane, scalar)) in lanes.iter_mut().zip(scalars(self.ctx, self.f.ty(inst))?).enumerate() {
            if lane.poison != FALSE {
                let any = self.w.undef(scalar, hash_of(index));
                *lane = Lane { poison: FALSE, via: lane.via, ..Lane::select(t, lane.poison, any, *lane) };
            }
        }
        self.w.fix(self.side, &mut lanes, self.mark);
        Ok(lanes)
    }
}
