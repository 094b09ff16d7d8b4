//! The expression of each value of the function.

mod arithmetic;
mod bitwise;
mod phi;
mod select;

use rir_analysis::pattern::Matcher;
use rir_analysis::pointer::{operation, returned_argument};
use rir_ir::{BinOp, CastOp, Flags, GepStep, Inst, IntPred, Intrinsic, Op, Size, Type, TypeData, Value};

use super::Evolution;
use super::expr::{Expr, Exprs, Kind, NoWrap};

/// A value whose expression would be larger or higher than this stands for itself.
const MAX_SIZE: u32 = 1 << 14;
const MAX_HEIGHT: u32 = 200;

impl<'a> Evolution<'a> {
    pub fn is_pointer(&self, value: Value) -> bool {
        matches!(self.ctx.type_data(self.f.type_of(self.ctx, value)), TypeData::Ptr(_))
    }

    pub fn is_analysable(&self, value: Value) -> bool {
        !matches!(value, Value::Block(_))
            && matches!(self.ctx.type_data(self.f.type_of(self.ctx, value)), TypeData::Int(_) | TypeData::Ptr(_))
    }

    pub fn width_of(&self, ty: Type) -> u32 {
        self.ctx.address_space(ty).map_or_else(|| self.ctx.scalar_bits(ty), |space| self.ctx.layout.index_bits(space))
    }

    pub fn is_manageable(&self, expr: Expr<'a>) -> bool {
        expr.size <= MAX_SIZE && expr.height <= MAX_HEIGHT
    }

    pub fn try_of(&self, value: Value) -> Option<Expr<'a>> {
        self.is_analysable(value).then(|| self.of(value))
    }

    /// The expression of an integer or a pointer.
    pub fn of(&self, value: Value) -> Expr<'a> {
        self.values
            .get(&value)
            .or_else(|| self.nested(|| self.build_upwards(value)))
            .unwrap_or_else(|| self.unknown(value))
    }

    /// Builds operands before their users, with a stack of its own, as chains of them may be very long.
    fn build_upwards(&self, root: Value) -> Expr<'a> {
        let mut work = vec![(root, false)];
        loop {
            let (value, is_ready) = work.pop().expect("the root is at the bottom");
            let known = self.values.get(&value);
            if known.is_none() && !is_ready {
                work.push((value, true));
                work.extend(self.prerequisites(value).into_iter().map(|operand| (operand, false)));
                continue;
            }
            let expr = known.unwrap_or_else(|| {
                let may_build = value.is_const() || self.spend_on(&[]);
                let built = may_build.then(|| self.build(value)).flatten().filter(|&expr| self.is_manageable(expr));
                self.bind(value, built.unwrap_or_else(|| self.unknown(value)))
            });
            if work.is_empty() {
                return expr;
            }
        }
    }

    /// Gives a value its expression, unless it has got one meanwhile.
    fn bind(&self, value: Value, expr: Expr<'a>) -> Expr<'a> {
        self.values.get_or(value, || {
            expr.facts.borrow_mut().values.push(value);
            expr
        })
    }

    fn is_unreachable(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| !self.dom.is_reachable(self.f.block_of(inst)))
    }

    fn prerequisites(&self, value: Value) -> Vec<Value> {
        let Some(inst) = value.as_inst().filter(|_| !self.is_unreachable(value)) else { return Vec::new() };
        if let Some(binary) = self.as_arithmetic(value) {
            return self.arithmetic_prerequisites(binary);
        }
        let is_modelled = match self.f.op(inst) {
            Op::Cast(_) | Op::Gep(_) | Op::Select | Op::Bin(BinOp::SDiv | BinOp::SRem) => true,
            _ => self.q.as_min_max(value).is_some(),
        };
        self.f.operands(inst).iter().copied().filter(|&operand| is_modelled && self.is_analysable(operand)).collect()
    }

    /// `None` if the value can only stand for itself.
    fn build(&self, value: Value) -> Option<Expr<'a>> {
        let ty = self.f.type_of(self.ctx, value);
        if self.is_unreachable(value) {
            return Some(self.unknown(self.ctx.poison(ty).into()));
        }
        if let Some(number) = value.as_const().and_then(|constant| self.ctx.as_int(constant)) {
            return Some(self.constant(number.clone()));
        }
        if let Some(binary) = self.as_arithmetic(value) {
            return self.build_arithmetic(binary);
        }
        let (op, flags, operands) = operation(self.ctx, self.f, value)?;
        match (op, &operands[..]) {
            (Op::Cast(op), &[source]) => self.build_cast(op, source, self.width_of(ty)),
            (Op::Bin(op @ (BinOp::SDiv | BinOp::SRem)), &[a, b]) => {
                let (a, b) = (self.of(a), self.of(b));
                let unsigned = || if op == BinOp::SDiv { self.udiv(a, b) } else { self.urem(a, b) };
                (self.is_non_negative(a) && self.is_non_negative(b)).then(unsigned)
            }
            (Op::Gep(source), _) => self.build_address(value, source, flags, &operands),
            (Op::Phi, _) => self.build_phi(value.as_inst()?),
            (Op::Select, &[condition, yes, no]) => self.build_select(condition, yes, no),
            (Op::Call(_) | Op::Invoke(_), _) => self.build_call(value.as_inst()?),
            _ => None,
        }
    }

    fn build_cast(&self, op: CastOp, source: Value, width: u32) -> Option<Expr<'a>> {
        // Keep the `nsw` of a subtraction, which is lost when that becomes `a + -1 * b`.
        let exact_difference =
            self.as_arithmetic(source).filter(|sub| sub.op == BinOp::Sub && sub.flags.contains(NoWrap::SIGNED));
        match (op, exact_difference) {
            (CastOp::SExt, Some(sub)) => {
                let (a, b) = (self.of(sub.left), self.of(sub.right));
                Some(self.sub_with(self.extend(a, width, true), self.extend(b, width, true), NoWrap::SIGNED))
            }
            (CastOp::Trunc | CastOp::ZExt | CastOp::SExt, _) => {
                Some(self.extend(self.of(source), width, op == CastOp::SExt))
            }
            (CastOp::PtrToInt, _) => Some(self.extend(self.as_integer(self.of(source))?, width, false)),
            (CastOp::BitCast, _) => self.try_of(source),
            _ => None,
        }
    }

    fn size(&self, size: Size, width: u32) -> Expr<'a> {
        let bytes = self.constant(rir_ir::ApInt::new(width, size.min));
        if size.scalable { self.mul(bytes, self.intern(Kind::VScale, width, &[])) } else { bytes }
    }

    fn build_address(&self, value: Value, source: Type, flags: Flags, operands: &[Value]) -> Option<Expr<'a>> {
        let (base, indices) = (self.of(operands[0]), &operands[1..]);
        let promised =
            NoWrap::SIGNED.when(flags.contains(Flags::NUSW)) | NoWrap::UNSIGNED.when(flags.contains(Flags::NUW));
        let flags = self.trusted(value, promised);
        let offsets = self.ctx.gep_steps(source, indices)?.into_iter().zip(indices).map(|(step, &index)| match step {
            GepStep::Field { offset, .. } => self.size(offset, base.width),
            GepStep::Element { stride, .. } => {
                self.product(&[self.extend(self.of(index), base.width, true), self.size(stride, base.width)], flags)
            }
        });
        let offsets: Exprs = offsets.collect();
        if offsets.is_empty() {
            return Some(base);
        }
        let offset = self.sum(&offsets, flags);
        let moves_up = flags.contains(NoWrap::UNSIGNED) || !flags.is_empty() && self.is_non_negative(offset);
        Some(self.sum(&[base, offset], NoWrap::UNSIGNED.when(moves_up)))
    }

    fn build_call(&self, call: Inst) -> Option<Expr<'a>> {
        let (ctx, f) = (self.ctx, self.f);
        if let Some(returned) = returned_argument(ctx, f, call.into()) {
            return (f.type_of(ctx, returned) == f.ty(call)).then(|| self.of(returned));
        }
        let intrinsic = f.intrinsic(ctx, call)?;
        let arg = |at| self.of(f.operand(call, at));
        if let Some(pred) = rir_analysis::pattern::min_max_predicate(intrinsic) {
            return Some(self.extreme(pred, &[arg(0), arg(1)]));
        }
        match intrinsic {
            Intrinsic::Abs => {
                let promised = NoWrap::SIGNED.when(arg(1).is_one());
                let negation = self.product(&[arg(0), self.number(arg(0).width, -1)], promised);
                Some(self.extreme(IntPred::Sgt, &[arg(0), negation]))
            }
            Intrinsic::USubSat => Some(self.sub(arg(0), self.extreme(IntPred::Ult, &[arg(0), arg(1)]))),
            Intrinsic::UAddSat => {
                Some(self.sum(&[self.extreme(IntPred::Ult, &[arg(0), self.not(arg(1))]), arg(1)], NoWrap::UNSIGNED))
            }
            Intrinsic::VScale => Some(self.intern(Kind::VScale, self.width_of(f.ty(call)), &[])),
            _ => {
                let name = ctx.global_name(f.called_function(ctx, call)?);
                let identities = ["llvm.annotation.", "llvm.ptr.annotation.", "llvm.start.loop.iterations."];
                identities.iter().any(|prefix| name.starts_with(prefix.as_bytes())).then(|| arg(0))
            }
        }
    }

    /// The flags of an instruction hold for its expression, which other instructions share, only if
    /// the instruction runs wherever the operands are defined and its poison is undefined behaviour.
    fn trusted(&self, value: Value, flags: NoWrap) -> NoWrap {
        let is_trusted = |inst| {
            let operands =
                || self.f.operands(inst).iter().filter_map(|&operand| self.try_of(operand)).collect::<Exprs>();
            self.q.is_soon_required(value, true) && self.is_reached_with(&operands(), inst)
        };
        flags.when(!flags.is_empty() && value.as_inst().is_some_and(is_trusted))
    }
}
