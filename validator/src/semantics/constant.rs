//! Operands, and the contents of constant globals.

use rir_ir::{Const, ConstData, Type, Value};
use smallvec::smallvec;

use super::memory::Byte;
use super::objects::OBJECT_BITS;
use super::pair::constant_contents;
use super::value::{Lane, Scalar, Val, scalars};
use super::{Executor, Result, unsupported};
use crate::smt::term::{FALSE, TRUE, hash_of};

/// The contents of a larger constant are taken to be unknown.
const MAX_CONTENTS: u64 = 4096;
const MAX_NESTING: u32 = 64;

impl Executor<'_, '_> {
    /// One use of a value.
    pub(super) fn operand(&mut self, value: Value) -> Result<Val> {
        let mut lanes = self.unobserved(value)?;
        self.w.observe(self.side, &mut lanes, self.mark);
        Ok(lanes)
    }

    /// A scalar for which poison and undef are undefined behaviour.
    pub(super) fn defined_operand(&mut self, value: Value, what: &'static str) -> Result<Lane> {
        let lane = self.unobserved(value)?[0];
        Ok(self.require_defined(lane, what))
    }

    /// A value whose undef parts the caller will pick itself.
    pub(super) fn unobserved(&mut self, value: Value) -> Result<Val> {
        match value {
            Value::Const(constant) => self.constant(constant),
            Value::Arg(index) => Ok(self.args[index as usize].clone()),
            Value::Inst(inst) => {
                self.values.get(&inst).cloned().map_or_else(|| unsupported("a use before its definition"), Ok)
            }
            Value::Block(_) => unsupported("labels as values"),
        }
    }

    pub(super) fn poison(&self, scalar: Scalar) -> Lane {
        Lane { poison: TRUE, ..self.w.zero(scalar) }
    }

    pub(super) fn constant(&mut self, constant: Const) -> Result<Val> {
        self.nested_constant(constant, 0)
    }

    fn nested_constant(&mut self, constant: Const, depth: u32) -> Result<Val> {
        let (t, ctx) = (self.t, self.ctx);
        if depth > MAX_NESTING {
            return unsupported(format!("constants nested more than {MAX_NESTING} deep"));
        }
        let ty = ctx.const_type(constant);
        let types = scalars(ctx, ty)?;
        let parts = ctx.const_operands(constant);
        let inner: Vec<Val> = parts.iter().map(|&part| self.nested_constant(part, depth + 1)).collect::<Result<_>>()?;
        Ok(match ctx.const_data(constant) {
            ConstData::Int(value) => smallvec![Lane::new(t.constant(value.clone()), FALSE)],
            ConstData::Float(value) => smallvec![Lane::new(t.constant(value.to_bits()), FALSE)],
            ConstData::Zero => types.iter().map(|&scalar| self.w.zero(scalar)).collect(),
            ConstData::Poison => types.iter().map(|&scalar| self.poison(scalar)).collect(),
            ConstData::Undef => {
                types.iter().enumerate().map(|(index, &scalar)| self.w.undef(scalar, hash_of(index))).collect()
            }
            ConstData::Splat(_) => smallvec![inner[0][0]; types.len()],
            ConstData::Aggregate(_) => inner.into_iter().flatten().collect(),
            ConstData::Bytes(bytes) => bytes.iter().map(|&byte| Lane::new(t.int(8, byte.into()), FALSE)).collect(),
            ConstData::Global(global) => {
                smallvec![
                    self.w.pointer(t.int(OBJECT_BITS, self.subject.globals[global].into()), t.zero(types[0].width()))
                ]
            }
            ConstData::Expr(expr) if expr.in_range.is_some() => return unsupported("inrange"),
            ConstData::Expr(expr) => {
                let operands: Vec<Value> = parts.iter().map(|&part| part.into()).collect();
                self.compute(expr.op, expr.flags, ty, &operands, inner)?
            }
            ConstData::InlineAsm(_) => return unsupported("inline assembly"),
            ConstData::BlockAddress(..) => return unsupported("blockaddress"),
            _ => return unsupported("dso_local_equivalent, no_cfi and ptrauth constants"),
        })
    }

    /// Spells out the constant globals that this side can reach, unless the other side has.
    pub(super) fn load_constants(&mut self) -> Result<()> {
        let mut globals: Vec<_> = self.subject.globals.iter().map(|(&global, &number)| (number, global)).collect();
        globals.sort_unstable();
        for (number, global) in globals {
            let index = usize::from(number) - 1;
            let object = &self.w.objects.globals[index];
            let Some(initializer) = constant_contents(self.ctx, global).filter(|_| object.contents.is_none()) else {
                continue;
            };
            if object.size > MAX_CONTENTS {
                self.doubt(TRUE, "the contents of a large constant");
                continue;
            }
            // Passes read the padding of a constant as zero.
            let mut bytes = vec![self.w.data_byte(self.t.zero(8), FALSE); object.size as usize];
            self.lay_out(initializer, &mut bytes)?;
            self.w.objects.globals[index].contents = Some(bytes);
        }
        Ok(())
    }

    fn lay_out(&mut self, initializer: Const, bytes: &mut [Byte]) -> Result<()> {
        let ctx = self.ctx;
        let mut work = vec![(initializer, 0)];
        while let Some((constant, offset)) = work.pop() {
            let ty = ctx.const_type(constant);
            if ctx.is_zero(constant) || self.store_size(ty)? == 0 {
                continue;
            }
            if let Some(members) =
                ctx.members(constant).filter(|_| ctx.is_aggregate(ty) && !ctx.is_undef_or_poison(constant))
            {
                work.extend(
                    members
                        .into_iter()
                        .enumerate()
                        .map(|(index, member)| (member, offset + self.member_offset(ty, index))),
                );
            } else {
                let lanes = self.constant(constant)?;
                let encoded = self.bytes_of(ty, &lanes)?;
                bytes[offset as usize..][..encoded.len()].copy_from_slice(&encoded);
            }
        }
        Ok(())
    }

    pub(super) fn store_size(&self, ty: Type) -> Result<u64> {
        self.ctx.store_size(ty).and_then(|size| size.fixed()).map_or_else(|| unsupported("scalable vectors"), Ok)
    }

    /// Where a member of a struct or an array starts.
    pub(super) fn member_offset(&self, ty: Type, index: usize) -> u64 {
        let ctx = self.ctx;
        let stride = || ctx.member_type(ty, 0).and_then(|element| ctx.alloc_size(element)).map_or(0, |size| size.min);
        ctx.struct_layout(ty).map_or_else(|| stride() * index as u64, |layout| layout.offsets[index])
    }
}
