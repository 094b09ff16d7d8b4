//! Makes instructions constant, cheaper or more exact by what is known of their operands.

use rir_analysis::effects::{is_dead_if_unused, is_trivially_dead};
use rir_analysis::pattern::Matcher;
use rir_analysis::{ConstantRange, Query};
use rir_ir::{
    ApInt, BinOp, CastOp, Const, Context, Flags, Function, Inst, IntPred, Intrinsic, Op, TailKind, Type, Value,
};
use rir_transform::builder::Builder;
use rir_transform::dead::{erase, replace_and_erase};

use super::lattice::Lattice;
use super::solver::Solution;

pub struct Rewriter<'a> {
    pub ctx: &'a Context,
    pub f: &'a mut Function,
    pub solution: &'a mut Solution,
}

impl Rewriter<'_> {
    pub fn rewrite(&mut self, inst: Inst) {
        let ctx = self.ctx;
        if self.f.ty(inst) == Type::VOID {
            return;
        }
        if let Some(constant) = self.constant(inst).filter(|_| !self.is_pinned(inst)) {
            self.f.replace_all_uses(inst, constant);
            if is_trivially_dead(ctx, self.f, inst) {
                erase(ctx, self.f, inst);
            }
        } else if !self.make_unsigned(inst)
            && !self.add_flags(inst)
            && let Some(simpler) = self.simplify(inst)
        {
            replace_and_erase(ctx, self.f, inst, simpler);
        }
    }

    fn constant(&self, inst: Inst) -> Option<Const> {
        let (ctx, ty) = (self.ctx, self.f.ty(inst));
        let field = |index: usize, ty: Type| match self.solution.field(ctx, inst.into(), index) {
            state if state.is_open() => Some(ctx.undef(ty)),
            state => state.constant(ctx, ty),
        };
        let Some(whole) = ctx.as_struct(ty) else { return field(0, ty) };
        let fields: Option<Vec<Const>> = whole.fields.iter().enumerate().map(|(index, &ty)| field(index, ty)).collect();
        Some(ctx.aggregate(ty, &fields?))
    }

    /// Whether it is a call whose result must go on being used.
    fn is_pinned(&self, inst: Inst) -> bool {
        let (ctx, f) = (self.ctx, &*self.f);
        f.call_data(ctx, inst).is_some_and(|data| {
            (data.tail == TailKind::MustTail && !is_dead_if_unused(ctx, f, inst))
                || data.bundles.iter().any(|bundle| ctx.bytes(bundle.tag) == b"clang.arc.attachedcall")
        })
    }

    fn range(&self, value: Value) -> ConstantRange {
        self.solution.field(self.ctx, value, 0).range(self.ctx, self.ctx.scalar_bits(self.f.type_of(self.ctx, value)))
    }

    fn are_non_negative(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.range(value).is_all_non_negative())
    }

    fn make_unsigned(&mut self, inst: Inst) -> bool {
        let (op, flags, signed_operands) = match self.f.op(inst) {
            Op::Cast(CastOp::SExt) => (Op::Cast(CastOp::ZExt), Flags::NNEG, 1),
            Op::Cast(CastOp::SIToFP) => (Op::Cast(CastOp::UIToFP), Flags::NNEG, 1),
            Op::Bin(BinOp::AShr) => (Op::Bin(BinOp::LShr), self.f.flags(inst), 1),
            Op::Bin(BinOp::SDiv) => (Op::Bin(BinOp::UDiv), self.f.flags(inst), 2),
            Op::Bin(BinOp::SRem) => (Op::Bin(BinOp::URem), Flags::empty(), 2),
            _ => return false,
        };
        let is_unsigned = self.are_non_negative(&self.f.operands(inst)[..signed_operands]);
        if is_unsigned {
            self.f.set_op(inst, op);
            self.f.set_flags(inst, flags);
            // As in LLVM, its users learn nothing from it in this run.
            self.solution.set(inst, Lattice::Overdefined);
        }
        is_unsigned
    }

    /// Tells whether there were any to add.
    fn add_flags(&mut self, inst: Inst) -> bool {
        let (before, operands) = (self.f.flags(inst), self.f.operands(inst));
        let when = |holds: bool, flag: Flags| if holds { flag } else { Flags::empty() };
        let either_way = |fits: &dyn Fn(bool) -> bool| when(fits(false), Flags::NUW) | when(fits(true), Flags::NSW);
        let found = match self.f.op(inst) {
            Op::Bin(op @ (BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl)) => either_way(&|signed| {
                ConstantRange::no_wrap_region(op, signed, &self.range(operands[1]))
                    .contains_range(&self.range(operands[0]))
            }),
            Op::Cast(CastOp::Trunc) => either_way(&|signed| {
                let (all, range) =
                    (ConstantRange::full(self.ctx.scalar_bits(self.f.ty(inst))), self.range(operands[0]));
                if signed { all.sext(range.width()) } else { all.zext(range.width()) }.contains_range(&range)
            }),
            Op::Cast(CastOp::ZExt | CastOp::UIToFP) => when(self.are_non_negative(operands), Flags::NNEG),
            Op::Gep(_) => when(before.contains(Flags::NUSW) && self.are_non_negative(&operands[1..]), Flags::NUW),
            _ => Flags::empty(),
        };
        self.f.set_flags(inst, before | found);
        !before.contains(found)
    }

    fn simplify(&mut self, inst: Inst) -> Option<Value> {
        let (ctx, q) = (self.ctx, Query::new(self.ctx, self.f));
        if let Some((value, mask)) = q.binary_int(inst.into(), BinOp::And) {
            return (mask.is_mask() && self.range(value).umax().ule(mask)).then_some(value);
        }
        let made = match self.f.intrinsic(ctx, inst) {
            Some(Intrinsic::SCmp) => self.subtract_neighbours(inst, true),
            Some(Intrinsic::UCmp) => self.subtract_neighbours(inst, false),
            _ => self.relax_range_check(inst),
        }?;
        if let Some(made) = made.as_inst() {
            self.solution.set(made, Lattice::Overdefined);
        }
        Some(made)
    }

    /// A three-way comparison of numbers that are at most 1 apart is their difference.
    fn subtract_neighbours(&mut self, call: Inst, signed: bool) -> Option<Value> {
        let (left, right, ty) = (self.f.operand(call, 0), self.f.operand(call, 1), self.f.ty(call));
        let [a, b] = [left, right].map(|operand| self.range(operand));
        let wide = a.width() + 2;
        let [a, b] = [a, b].map(|range| if signed { range.sext(wide) } else { range.zext(wide) });
        let near = ConstantRange::inclusive(ApInt::all_ones(wide), ApInt::one(wide));
        if wide == 3 || !near.contains_range(&a.sub(&b)) {
            return None;
        }
        let mut builder = Builder::before(self.ctx, self.f, call);
        let difference = builder.flags(if signed { Flags::NSW } else { Flags::empty() }).sub(left, right);
        Some(builder.resize(difference, ty, true))
    }

    /// A test of `x + C` or of `x & -2^n` may come down to one of `x`, for the values that `x` can have.
    fn relax_range_check(&mut self, inst: Inst) -> Option<Value> {
        let (ctx, q) = (self.ctx, Query::new(self.ctx, self.f));
        let (pred, left, right) = q.as_icmp(inst.into()).filter(|&(_, left, _)| self.f.has_one_use(left))?;
        let (bound, flags) = (ctx.as_int(right.as_const()?)?, self.f.flags(left.as_inst()?));
        let as_sum = || q.binary_int(left, if flags.contains(Flags::DISJOINT) { BinOp::Or } else { BinOp::Add });
        let (value, accepted) = if let Some((value, offset)) = as_sum() {
            (value, ConstantRange::exact_icmp(pred, bound).offset(&-offset))
        } else {
            let (value, mask) = q.binary_int(left, BinOp::And)?;
            if !pred.is_equality() || !mask.is_negated_power_of_two() || !bound.is_subset_of(mask) {
                return None;
            }
            let equal = ConstantRange::new(bound.clone(), bound - mask);
            (value, if pred == IntPred::Eq { equal } else { equal.inverse() })
        };
        let possible = Some(self.range(value)).filter(|range| !range.is_full())?;
        let choices = [accepted.exact_intersect(&possible), accepted.exact_union(&possible.inverse())];
        let (pred, bound, _) = choices.iter().flatten().map(ConstantRange::as_icmp).find(|form| form.2.is_zero())?;
        let bound = ctx.int(self.f.type_of(ctx, value), bound);
        Some(Builder::before(ctx, self.f, inst).icmp(pred, value, bound))
    }
}
