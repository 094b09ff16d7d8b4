//! What is known of an instruction's result, given what is known of its operands.

use rir_analysis::pattern::Matcher;
use rir_analysis::pointer::{dereferenceable_bytes, null_is_valid, value_attr};
use rir_analysis::simplify::constant;
use rir_analysis::{ConstantRange, Overflow, Query, math_library};
use rir_ir::{
    ApInt, AttrKind, BinOp, CastOp, Const, ConstData, Flags, FloatPred, FpClass, Inst, IntPred, Intrinsic, MdKind, Op,
    Value,
};
use smallvec::SmallVec;

use super::lattice::Lattice::{self, Constant, NotConstant, Overdefined, Unknown};
use super::predicates::Constraint;
use super::solver::Solver;

impl Solver<'_> {
    fn query(&self) -> Query<'_> {
        Query::new(self.ctx, self.f)
    }

    fn constant(&self, value: Value) -> Option<Const> {
        let ty = Some(self.f.type_of(self.ctx, value)).filter(|&ty| self.ctx.as_struct(ty).is_none())?;
        self.state(value).constant(self.ctx, ty)
    }

    fn range(&self, value: Value) -> ConstantRange {
        self.state(value).range(self.ctx, self.ctx.scalar_bits(self.f.type_of(self.ctx, value)))
    }

    fn is_waiting(&self, operands: &[Value]) -> bool {
        operands.iter().any(|&operand| self.state(operand).is_open())
    }

    /// The values besides its operands that [`Self::transfer`] reads.
    pub fn hidden_operands(&self, inst: Inst) -> SmallVec<[Value; 2]> {
        let checked = self.checked_arithmetic(inst).map(|(_, _, left, right)| [left, right]);
        self.predicates.copies.get(&inst).map(|it| it.other).into_iter().chain(checked.into_iter().flatten()).collect()
    }

    /// For a field of an `llvm.*.with.overflow`: the operation, whether it is signed, and its operands.
    fn checked_arithmetic(&self, inst: Inst) -> Option<(BinOp, bool, Value, Value)> {
        let call =
            self.f.operands(inst).first().filter(|_| matches!(self.f.op(inst), Op::ExtractValue(_)))?.as_inst()?;
        let (op, signed) = self.f.intrinsic(self.ctx, call)?.overflow_operation()?;
        Some((op, signed, self.f.operand(call, 0), self.f.operand(call, 1)))
    }

    /// What attributes and metadata promise of an argument, a load or a call.
    pub fn declared(&self, value: Value) -> Lattice {
        let (ctx, f, ty) = (self.ctx, self.f, self.f.type_of(self.ctx, value));
        let is_not_null = || {
            let by_metadata = value.as_inst().is_some_and(|inst| f.metadata(inst).has(MdKind::NONNULL));
            let is_there = || value_attr(ctx, f, value, AttrKind::Dereferenceable).is_some();
            by_metadata
                || value_attr(ctx, f, value, AttrKind::NonNull).is_some()
                || (is_there() && dereferenceable_bytes(ctx, f, value) > 0 && !null_is_valid(ctx, f, ty))
        };
        match self.query().declared_range(value) {
            Some(range) if !range.is_empty() => Lattice::of_range(range),
            _ if ctx.address_space(ty).is_some() && !ctx.is_vector(ty) && is_not_null() => NotConstant(ctx.zero(ty)),
            _ => Overdefined,
        }
    }

    pub fn transfer(&self, inst: Inst, field: usize) -> Lattice {
        let (ctx, f) = (self.ctx, self.f);
        let (op, ty, operands) = (f.op(inst), f.ty(inst), f.operands(inst));
        let is_struct = |value: Value| ctx.as_struct(f.type_of(ctx, value)).is_some();
        if let Some(&constraint) = self.predicates.copies.get(&inst) {
            return self.constrained(operands[0], constraint);
        }
        match (op, operands) {
            (Op::InsertValue(path), &[whole, member]) if is_struct(whole) => match ctx.indices(path) {
                &[index] if index as usize != field => self.solution.field(ctx, whole, field),
                [_] if !is_struct(member) => self.state(member),
                _ => Overdefined,
            },
            _ if is_struct(inst.into()) => Overdefined,
            (Op::ExtractValue(path), &[whole]) if is_struct(whole) => match ctx.indices(path) {
                &[index] => self.extracted(inst, whole, index as usize),
                _ => Overdefined,
            },
            (Op::Select, &[test, if_true, if_false]) => match self.constant(test).and_then(|it| ctx.as_int(it)) {
                _ if self.is_waiting(&[test]) => Unknown,
                Some(truth) => self.state(if truth.is_zero() { if_false } else { if_true }),
                None => self.state(if_true).join(ctx, &self.state(if_false)),
            },
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) => self.compare(inst, left, right),
            (Op::Alloca { .. }, _) if !null_is_valid(ctx, f, ty) => NotConstant(ctx.zero(ty)),
            (Op::Load(access), _) if access.volatile => Overdefined,
            (Op::Call(_) | Op::Invoke(_) | Op::CallBr(_), _) => self.call(inst),
            (Op::Gep(_), &[base, ..]) if self.state(base).is_not_null(ctx) && !ctx.is_vector(ty) => {
                let stays_in_object = f.flags(inst).contains(Flags::INBOUNDS) && !null_is_valid(ctx, f, ty);
                if stays_in_object || f.flags(inst).contains(Flags::NUW) { self.state(base) } else { Overdefined }
            }
            (Op::Gep(_), &[base, ..]) if self.state(base) == Overdefined => Overdefined,
            (Op::Bin(_) | Op::Cast(_) | Op::FNeg | Op::Freeze | Op::Gep(_) | Op::Load(_), _)
                if self.is_waiting(operands) =>
            {
                Unknown
            }
            (Op::Bin(op), &[left, right]) => self.binary(inst, op, left, right),
            (Op::Cast(op), &[source]) => self.fold(inst).unwrap_or_else(|| self.cast(inst, op, source)),
            (Op::FNeg | Op::Gep(_), _) => self.fold(inst).unwrap_or(Overdefined),
            (Op::Freeze, &[source]) => (self.constant(source).filter(|&it| self.query().is_well_defined(it.into())))
                .map_or(Overdefined, |it| Lattice::of_constant(ctx, it)),
            (Op::Load(_), &[pointer]) => match self.constant(pointer).filter(|&it| ctx.is_zero(it)) {
                Some(null) if !null_is_valid(ctx, f, ctx.const_type(null)) => Unknown,
                _ => self.fold(inst).unwrap_or_else(|| self.declared(inst.into())),
            },
            _ => Overdefined,
        }
    }

    /// The result, if all operands are constants.
    fn fold(&self, inst: Inst) -> Option<Lattice> {
        let (ctx, f) = (self.ctx, self.f);
        let operands = f.operands(inst).iter().map(|&operand| self.constant(operand));
        let operands: SmallVec<[Const; 4]> = operands.collect::<Option<_>>()?;
        Some(Lattice::of_constant(ctx, constant::fold(ctx, f.op(inst), f.flags(inst), f.ty(inst), &operands)?))
    }

    /// The constant that the instruction is once those of its operands that are constants are put in.
    fn simplify(&self, inst: Inst) -> Option<Lattice> {
        let known = |&operand: &Value| self.constant(operand).map_or(operand, Value::Const);
        let operands: SmallVec<[Value; 4]> = self.f.operands(inst).iter().map(known).collect();
        let simpler = self.query().simplify(self.f.op(inst), Flags::empty(), self.f.ty(inst), &operands)?;
        Some(Lattice::of_constant(self.ctx, simpler.as_const()?))
    }

    fn binary(&self, inst: Inst, op: BinOp, left: Value, right: Value) -> Lattice {
        let states = [left, right].map(|operand| self.state(operand));
        if states.iter().any(|state| matches!(state, Constant(_)))
            && let Some(result) = self.simplify(inst)
        {
            return result.or_undef();
        }
        if op.is_float() || states == [Overdefined, Overdefined] {
            return Overdefined;
        }
        let flags = self.f.flags(inst) & (Flags::NUW | Flags::NSW);
        let (left, right) = (self.range(left), self.range(right));
        Lattice::of_range(if op.is_shift() {
            shifted(op, flags, &left, &right)
        } else {
            left.binary(op, flags, &right)
        })
    }

    fn cast(&self, inst: Inst, op: CastOp, source: Value) -> Lattice {
        let width = self.ctx.scalar_bits(self.f.ty(inst));
        Lattice::of_range(match op {
            CastOp::ZExt => self.range(source).zext(width),
            CastOp::SExt => self.range(source).sext(width),
            CastOp::Trunc if self.f.flags(inst).contains(Flags::NUW) => {
                let range = self.range(source);
                range.intersect(&ConstantRange::full(width).zext(range.width())).trunc(width)
            }
            CastOp::Trunc => self.range(source).trunc(width),
            _ => return Overdefined,
        })
    }

    fn compare(&self, inst: Inst, left: Value, right: Value) -> Lattice {
        let ctx = self.ctx;
        let truth = match (self.f.op(inst), self.state(left), self.state(right)) {
            (_, a, b) if a.is_open() || b.is_open() => return Unknown,
            (_, Constant(_), Constant(_)) => return self.simplify(inst).unwrap_or(Overdefined),
            (Op::ICmp(pred), NotConstant(a), Constant(b)) | (Op::ICmp(pred), Constant(a), NotConstant(b)) => {
                (a == b && pred.is_equality()).then_some(pred == IntPred::Ne)
            }
            (Op::ICmp(pred), a, b) => a.as_range().zip(b.as_range()).and_then(|(a, b)| a.compare(pred, b)),
            _ => None,
        };
        truth.map_or(Overdefined, |truth| Lattice::of_constant(ctx, ctx.splat(self.f.ty(inst), ctx.bool(truth))))
    }

    fn extracted(&self, inst: Inst, whole: Value, field: usize) -> Lattice {
        match self.checked_arithmetic(inst) {
            None => self.solution.field(self.ctx, whole, field),
            Some((_, _, left, right)) if self.is_waiting(&[left, right]) => Unknown,
            Some((op, _, left, right)) if field == 0 => {
                Lattice::of_range(self.range(left).binary(op, Flags::empty(), &self.range(right)))
            }
            Some((op, signed, left, right)) => match self.range(left).overflow(op, signed, &self.range(right)) {
                Overflow::Never => Lattice::of_constant(self.ctx, self.ctx.zero(self.f.ty(inst))),
                _ => Overdefined,
            },
        }
    }

    fn call(&self, call: Inst) -> Lattice {
        use Intrinsic::*;
        let (ctx, f) = (self.ctx, self.f);
        let (args, intrinsic) = (f.call_args(ctx, call), f.intrinsic(ctx, call));
        match (intrinsic, args) {
            (Some(VScale), _) => return Lattice::of_range(self.query().vscale_range(ctx.scalar_bits(f.ty(call)))),
            (Some(SCmp | UCmp), _) if args.iter().any(|&arg| self.state(arg) == Overdefined) => return Overdefined,
            (Some(known), _) if known != Other && self.is_waiting(args) => return Unknown,
            (Some(Abs), &[value, poisons]) => {
                return Lattice::of_range(self.range(value).abs(!self.query().is_zero(poisons)));
            }
            (Some(count @ (Ctlz | Cttz | Ctpop)), &[value, ref poisons @ ..]) => {
                let zero_is_poison = poisons.iter().any(|&flag| !self.query().is_zero(flag));
                return Lattice::of_range(self.range(value).bit_count(count, zero_is_poison));
            }
            (Some(known @ (UAddSat | SAddSat | USubSat | SSubSat | SMax | SMin | UMax | UMin)), &[left, right]) => {
                return self.range(left).intrinsic(known, &self.range(right)).map_or(Overdefined, Lattice::of_range);
            }
            _ => {}
        }
        let fold = || {
            let known: Vec<Const> = args.iter().map(|&arg| self.constant(arg)).collect::<Option<_>>()?;
            let values: Vec<Value> = known.iter().map(|&it| it.into()).collect();
            match intrinsic {
                Some(Other) => self.constrained_comparison(call, &known),
                Some(intrinsic) => constant::intrinsic(ctx, intrinsic, f.ty(call), &known),
                None => Some(ctx.float(f.ty(call), math_library::evaluate_call(ctx, f, call, &values)?)),
            }
        };
        fold().map_or_else(|| self.declared(call.into()), |it| Lattice::of_constant(ctx, it))
    }

    /// `llvm.experimental.constrained.fcmp` and `fcmps` of constants, if that raises no exception.
    fn constrained_comparison(&self, call: Inst, args: &[Const]) -> Option<Const> {
        let ctx = self.ctx;
        let name = ctx.global_name(self.f.called_function(ctx, call)?);
        let (&[left, right, pred, _], true) = (args, name.starts_with(b"llvm.experimental.constrained.fcmp")) else {
            return None;
        };
        let &ConstData::Metadata(pred) = ctx.const_data(pred) else { return None };
        let pred = FloatPred::from_name(str::from_utf8(ctx.md_as_bytes(pred)?).ok()?)?;
        let is_plain =
            |it| ctx.as_float(it).is_some_and(|it| !(FpClass::NAN | FpClass::SUBNORMAL).contains(it.class()));
        let result = constant::fold(ctx, Op::FCmp(pred), Flags::empty(), self.f.ty(call), &[left, right]);
        result.filter(|_| is_plain(left) && is_plain(right))
    }

    /// What is known of `value` where a constraint holds.
    fn constrained(&self, value: Value, Constraint { pred, other }: Constraint) -> Lattice {
        let (own, bound) = (self.state(value), self.state(other));
        match (&own, &bound) {
            (_, Unknown) => Unknown,
            (Lattice::Range { range, .. }, _) | (_, Lattice::Range { range, .. }) => {
                let full = ConstantRange::full(range.width());
                let imposed = bound.as_range().map_or(full.clone(), |it| ConstantRange::allowed_icmp(pred, it));
                let before = own.as_range().unwrap_or(&full);
                let after = imposed.intersect(before);
                // That a value is not some constant tends to be worth more than a smaller range that forgets it.
                let forgets = !before.contains_range(&after) && before.inverse().as_single().is_some();
                Lattice::of_range(if forgets { before.clone() } else { after })
            }
            // Equal pointers need not be able to access the same memory.
            (_, &Constant(it)) if pred == IntPred::Eq && self.ctx.is_zero(it) => bound,
            (_, NotConstant(_)) if pred == IntPred::Eq => bound,
            (_, &Constant(it)) if pred == IntPred::Ne => NotConstant(it),
            _ => own,
        }
    }
}

/// The range of a shift. It ends up in the function's attributes, so it is LLVM's: that takes an amount of the width or
/// more to shift all bits out, and gives up on a left shift that may lose bits.
fn shifted(op: BinOp, flags: Flags, value: &ConstantRange, amount: &ConstantRange) -> ConstantRange {
    let (width, (min, max)) = (value.width(), value.bounds(false));
    let (least, most) = (amount.umin().limited(width), amount.umax().limited(width));
    let exact = value.binary(op, Flags::empty(), amount);
    let keeps_bits = flags.contains(Flags::NUW) || (flags.contains(Flags::NSW) && value.is_all_non_negative());
    match op {
        BinOp::LShr => ConstantRange::inclusive(min.lshr(most), max.lshr(least)),
        BinOp::AShr => {
            let [least, most] = [least, most].map(|it| ApInt::new(width, it.min(width - 1).into()));
            value.binary(op, Flags::empty(), &ConstantRange::inclusive(least, most))
        }
        _ if keeps_bits => {
            // A shift that does not wrap leaves the sign bit alone, if that was clear.
            let spare = u32::from(flags.contains(Flags::NSW) && value.is_all_non_negative());
            let [room, most_room] = [&max, &min].map(|it| (it.leading_zeros() - spare).min(width - 1));
            if least > most_room {
                return ConstantRange::empty(width);
            }
            let of_max = if least <= room { max.shl(most.min(room)) } else { min.shl(least) };
            let further = Some(least.max(room + 1)).filter(|&by| by <= most.min(most_room));
            let of_smaller = further.map(|by| ApInt::all_ones(width).lshr(spare).lshr(by).shl(by));
            ConstantRange::inclusive(min.shl(least), of_smaller.map_or(of_max.clone(), |it| it.umax(&of_max)))
        }
        _ if least == most || most <= max.leading_zeros() || most < min.leading_ones() => exact,
        _ => ConstantRange::full(width),
    }
}
