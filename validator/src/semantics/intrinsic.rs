//! The intrinsics that are modelled. Any other is a call to an unknown function.

use rir_ir::{Align, Attr, AttrKind, BinOp, Flags, Inst, Intrinsic};

use super::attributes::{Contract, Facts};
use super::memory::Change;
use super::value::{Lane, Scalar, Val};
use super::{Executor, Result, unsupported};
use crate::smt::term::{FALSE, TRUE, Term};

impl Executor<'_, '_> {
    /// `None` if the intrinsic is not modelled.
    pub(super) fn intrinsic(
        &mut self,
        inst: Inst,
        intrinsic: Intrinsic,
        name: &str,
        args: &[Val],
        contract: &Contract,
    ) -> Result<Option<Val>> {
        use Intrinsic::*;
        let (t, ty) = (self.t, self.f.ty(inst));
        let align =
            |index: usize| contract.params[index].number(AttrKind::Align).and_then(Align::new).unwrap_or_default();
        match intrinsic {
            Assume => self.assume(inst, args[0][0])?,
            DoNothing => {}
            Expect | ExpectWithProbability | SsaCopy | ArithmeticFence => return Ok(Some(args[0].clone())),
            LifetimeStart | LifetimeEnd => self.mark_lifetime(args[args.len() - 1][0], intrinsic == LifetimeStart)?,
            Memset | MemsetInline | Memcpy | MemcpyInline | Memmove if args.len() == 4 => {
                self.bulk_access(inst, args, [align(0), align(1)], intrinsic == Memmove)?;
            }
            MaskedLoad if args.len() == 3 => return self.masked_access(inst, args, 0, align(0)).map(Some),
            MaskedStore if args.len() == 3 => return self.masked_access(inst, args, 1, align(1)).map(Some),
            PtrMask if t.width(args[0][0].bits) == t.width(args[1][0].bits) => {
                let mask = |(&pointer, mask): (&Lane, &Lane)| {
                    let address = self.w.address(self.side, pointer);
                    self.doubt(self.w.is_local(pointer.object), "the address of a local object");
                    Lane { bits: t.sub(pointer.bits, t.and_not(address, mask.bits)), ..pointer }
                        .poisoned_if(t, mask.poison)
                };
                return Ok(Some(args[0].iter().zip(&args[1]).map(mask).collect()));
            }
            Other => return Ok(name.strip_prefix("llvm.x86.").and_then(|name| self.x86_intrinsic(name, args))),
            _ if let Some((op, signed)) = intrinsic.overflow_operation() => {
                return Ok(Some(self.with_overflow(op, signed, args)));
            }
            _ if let Some(result) = self.vector_intrinsic(intrinsic, ty, args)? => return Ok(Some(result)),
            _ => return self.lanewise_intrinsic(inst, intrinsic, args),
        }
        Ok(Some(Val::new()))
    }

    fn lanewise_intrinsic(&mut self, inst: Inst, intrinsic: Intrinsic, args: &[Val]) -> Result<Option<Val>> {
        let (ctx, f) = (self.ctx, self.f);
        let (Some(first), Ok(to)) = (args.first(), Scalar::of(ctx, f.ty(inst))) else { return Ok(None) };
        let Ok(from) = Scalar::of(ctx, f.type_of(ctx, f.operand(inst, 0))) else { return Ok(None) };
        let lane = |position| {
            let lanes: Vec<Lane> = args.iter().filter_map(|arg| arg.get(position).or(arg.first()).copied()).collect();
            match from {
                Scalar::Float(kind) => self.float_intrinsic(intrinsic, f.flags(inst), kind, &lanes, to.width()),
                _ => Ok(self.int_intrinsic(intrinsic, &lanes, to.width())),
            }
        };
        (0..first.len()).map(lane).collect()
    }

    fn with_overflow(&mut self, op: BinOp, signed: bool, args: &[Val]) -> Val {
        let pairs = || args[0].iter().zip(&args[1]);
        let mut result: Val = pairs().map(|(&a, &b)| self.int_binary(op, Flags::empty(), a, b)).collect();
        result.extend(
            pairs().map(|(a, b)| Lane::new(self.overflows(op, signed, a.bits, b.bits), self.t.or(a.poison, b.poison))),
        );
        result
    }

    fn assume(&mut self, inst: Inst, condition: Lane) -> Result<()> {
        let (t, ctx, f) = (self.t, self.ctx, self.f);
        let condition = self.require_defined(condition, "an assumption is poison or undef");
        self.undefined_if(t.not(condition.bits), "an assumption is false");
        for (tag, operands) in f.bundles(ctx, inst) {
            let number = operands.get(1).and_then(|value| ctx.as_int(value.as_const()?)?.to_u64());
            let attr = match (ctx.bytes(tag), operands.len(), number) {
                (b"ignore" | b"cold", ..) => continue,
                (b"nonnull", 1, _) => Attr::Flag(AttrKind::NonNull),
                (b"noundef", 1, _) => Attr::Flag(AttrKind::NoUndef),
                (b"dereferenceable", 2, Some(bytes @ 1..)) => Attr::Int(AttrKind::Dereferenceable, bytes),
                (b"align", 2 | 3, Some(bytes)) if Align::new(bytes).is_some() => Attr::Int(AttrKind::Align, bytes),
                _ => return unsupported(format!("the assumption \"{}\"", ctx.text(tag))),
            };
            let mut subject = self.operand(operands[0])?;
            if let Some(&offset) = operands.get(2) {
                let offset = self.defined_operand(offset, "an assumption is poison or undef")?.bits;
                subject[0].bits = t.sub(subject[0].bits, t.sext(offset, t.width(subject[0].bits)));
            }
            let facts = Facts(vec![attr, Attr::Flag(AttrKind::NoUndef)]);
            self.constrain_result(&mut subject, f.type_of(ctx, operands[0]), &facts)?;
        }
        Ok(())
    }

    /// A load if the pointer is the first argument, a store if it is the second.
    fn masked_access(&mut self, inst: Inst, args: &[Val], at: usize, align: Align) -> Result<Val> {
        let (t, ctx, space) = (self.t, self.ctx, self.space_of(inst, at));
        let data_index = 2 - 2 * at;
        let element = ctx.scalar_type(self.f.type_of(ctx, self.f.operand(inst, data_index)));
        let bits = Scalar::of(ctx, element)?.width();
        if bits % 8 != 0 {
            return unsupported("masked accesses to parts of bytes");
        }
        let mut result = Val::new();
        for (index, (mask, &data)) in args[at + 1].iter().zip(&args[data_index]).enumerate() {
            let (undefined, mask) = self.w.definedness(self.side, *mask, self.mark);
            self.breach_if(undefined, "a mask that is poison or undef");
            if at == 0 && self.w.has_undef(&data) {
                self.doubt(t.not(mask.bits), "an undef pass-through lane, which passes take for poison");
            }
            let offset = index as u64 * u64::from(bits / 8);
            let loaded = self.only_if(mask.bits, |this| {
                let pointer =
                    this.require_defined(args[at][0], "an access is through poison or undef").offset_by(t, offset);
                match at {
                    0 => this.load(pointer, space, element, align.at_offset(offset)).map(|loaded| loaded[0]),
                    _ => this.store(pointer, space, element, &[data], align.at_offset(offset)).map(|()| data),
                }
            })?;
            result.push(Lane::select(t, mask.bits, loaded.unwrap_or(data), data));
        }
        Ok(if at == 0 { result } else { Val::new() })
    }

    /// Runs `work`, which makes no calls, only where `condition` holds.
    pub(super) fn only_if<T>(
        &mut self,
        condition: Term,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if condition == FALSE {
            return Ok(None);
        }
        let before = self.state.clone();
        self.state.assume(self.t, condition);
        let result = work(self)?;
        let after = std::mem::replace(&mut self.state, before);
        self.state.escaped = after.escaped;
        if condition == TRUE {
            self.state.memory = after.memory;
        } else if after.memory != self.state.memory {
            self.change(Change::Merge { condition, other: after.memory });
        }
        Ok(Some(result))
    }
}
