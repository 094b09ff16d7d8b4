//! The range of a value, and whether arithmetic on values can overflow.

use rir_ir::{
    ApInt, Attr, AttrKind, AttrPlace, BinOp, CastOp, Flags, FloatKind, IntPred, Intrinsic, MdKind, Op, Value,
};

use super::pointer::value_attr;
use super::{ConstantRange, Overflow, Prefer, Query};
use crate::pattern::{Matcher, both, min_max_predicate};

impl Query<'_> {
    /// The range of an integer, by its last operation and the conditions on it. Where there is a
    /// choice, it is one that does not wrap as `signed` says.
    pub fn range(self, value: Value, signed: bool) -> ConstantRange {
        if let Some(int) = self.int_of(value) {
            return ConstantRange::single(int);
        }
        let full = || ConstantRange::full(self.width(value));
        let Some(inner) = self.deeper() else { return full() };
        let by_condition = |fact| {
            let (pred, bound) = self.fact_about(value, fact)?;
            // A bound with conditions of its own would lead back here.
            let bound = self
                .int_of(bound)
                .map(ConstantRange::single)
                .or_else(|| inner.range_by_definition(bound, pred.is_signed()));
            Some(ConstantRange::allowed_icmp(pred, &bound.unwrap_or_else(full)))
        };
        let conditions = self.conditions_on(value).into_iter().filter_map(by_condition);
        let ranges = inner.range_by_definition(value, signed).into_iter().chain(self.declared_range(value));
        ranges.chain(conditions).reduce(|a, b| a.intersect_with(&b, Prefer::sign(signed))).unwrap_or_else(full)
    }

    /// [`Self::range`], narrowed by the known bits.
    pub fn tight_range(self, value: Value, signed: bool) -> ConstantRange {
        let by_bits = ConstantRange::from_known_bits(&self.known_bits(value), signed);
        by_bits.intersect_with(&self.range(value, signed), Prefer::sign(signed))
    }

    /// What a `range` attribute or `!range` promises.
    #[inline]
    pub fn declared_range(self, value: Value) -> Option<ConstantRange> {
        let may_declare = match value {
            Value::Inst(inst) if let Op::Load(_) = self.f.op(inst) => self.f.metadata(inst).has(MdKind::RANGE),
            Value::Inst(inst) => matches!(self.f.op(inst), Op::Call(_) | Op::Invoke(_)),
            _ => matches!(value, Value::Arg(_)),
        };
        may_declare.then(|| self.read_declared_range(value))?
    }

    fn read_declared_range(&self, value: Value) -> Option<ConstantRange> {
        let by_attr = match value_attr(self.ctx, self.f, value, AttrKind::Range) {
            Some(Attr::Range(lower, upper)) => Some(ConstantRange::new(lower.clone(), upper.clone())),
            _ => None,
        };
        let listed = value.as_inst().and_then(|inst| self.f.metadata(inst).get(MdKind::RANGE));
        let by_metadata = listed.and_then(|md| ConstantRange::listed_in(self.ctx, md).reduce(|a, b| a.union(&b)));
        let ranges = by_attr.into_iter().chain(by_metadata).filter(|range| range.width() == self.width(value));
        ranges.reduce(|a, b| a.intersect(&b))
    }

    pub fn vscale_range(self, width: u32) -> ConstantRange {
        let attrs = self.f.attrs(self.ctx, AttrPlace::Function);
        let (min, max) = match self.ctx.attr(attrs, AttrKind::VScaleRange) {
            Some(&Attr::VScaleRange(min, max)) => (min, max),
            _ => (1, 0),
        };
        let fit = |bound: u32| (bound > 0 && bound.ilog2() < width).then(|| ApInt::new(width, bound.into()));
        let last = fit(max).unwrap_or_else(|| ApInt::all_ones(width));
        fit(min).map_or(ConstantRange::empty(width), |first| ConstantRange::inclusive(first, last))
    }

    /// The range of `smax(smin(x, high), low)`, or of the same the other way round.
    pub(super) fn clamp_range(self, value: Value) -> Option<ConstantRange> {
        let (outer, inner, first) = self.as_min_max(value)?;
        let (inner, _, second) = self.as_min_max(inner)?;
        let (low, high) = match (outer, inner) {
            (Intrinsic::SMax, Intrinsic::SMin) => (self.int_of(first)?, self.int_of(second)?),
            (Intrinsic::SMin, Intrinsic::SMax) => (self.int_of(second)?, self.int_of(first)?),
            _ => return None,
        };
        low.sle(high).then(|| ConstantRange::inclusive(low.clone(), high.clone()))
    }

    /// If it is a `select` that gives `|x|` or `-|x|`: `x`, and whether it is the latter.
    pub fn as_select_abs(self, value: Value) -> Option<(Value, bool)> {
        let (condition, a, b) = self.as_select(value)?;
        let (pred, x, bound) = self.as_icmp(condition)?;
        let is_either = |arm| arm == x || self.as_cast(arm, CastOp::SExt) == Some(x);
        let (own, _) =
            both(a, b).into_iter().find(|&(own, negated)| is_either(own) && self.is_negation(own, negated, false))?;
        // Zero may go either way.
        let when_negative = match (pred, self.loose_int_of(bound)?.to_i64()?) {
            (IntPred::Slt | IntPred::Sge, 0 | 1) | (IntPred::Sgt | IntPred::Sle, 0 | -1) => pred.is_less(),
            _ => return None,
        };
        Some((own, when_negative == (own == a)))
    }

    fn range_by_definition(self, value: Value, signed: bool) -> Option<ConstantRange> {
        let width = self.width(value);
        let shallow = |operand: Value| match operand {
            Value::Const(_) => self.range(operand, signed),
            _ => ConstantRange::full(self.width(operand)),
        };
        if value.is_const() {
            let lanes = self.lanes_of(value).filter(|&lane| !self.ctx.is_poison(lane));
            let ranges =
                lanes.map(|lane| self.ctx.as_int(lane).map_or(ConstantRange::full(width), ConstantRange::single));
            return ranges.reduce(|a, b| a.union(&b));
        }
        if let Some((intrinsic, a, b)) = self.as_min_max(value) {
            // LLVM takes no bound from a vector whose lanes differ, and its tests show that in flags.
            if b.is_const() && self.int_of(b).is_none() {
                return None;
            }
            return self
                .clamp_range(value)
                .or_else(|| Some(shallow(a).extreme(min_max_predicate(intrinsic)?, &shallow(b))));
        }
        if let Some((x, negated)) = self.as_select_abs(value).filter(|&(x, _)| self.uses_agree(x)) {
            let (_, a, b) = self.as_select(value)?;
            let magnitude = shallow(x)
                .abs(!negated && [a, b].iter().any(|&arm| self.as_neg(arm) == Some(x) && self.has(arm, Flags::NSW)));
            return Some(if negated { magnitude.negate() } else { magnitude });
        }
        match self.parts(value)? {
            (Op::Bin(BinOp::And), &[a, b]) if self.is_negation(a, b, false) && self.uses_agree(a) => {
                Some(ConstantRange::inclusive(ApInt::zero(width), ApInt::signed_min(width)))
            }
            (Op::Bin(op), &[a, _]) if op.is_shift() && a.is_const() => {
                Some(shifts_of(op, self.flags(value), self.int_of(a)?))
            }
            (Op::Bin(op @ (BinOp::Add | BinOp::Sub)), &[a, b]) if self.has(value, Flags::NUW | Flags::NSW) => {
                Some(shallow(a).binary(op, if signed { Flags::NSW } else { Flags::NUW }, &shallow(b)))
            }
            (Op::Bin(BinOp::Mul | BinOp::Xor), _) => None,
            (Op::Bin(op), &[a, b]) if a.is_const() || b.is_const() => {
                Some(shallow(a).binary(op, self.flags(value), &shallow(b)))
            }
            (Op::Select, &[_, a, b]) => Some(self.range(a, signed).union(&self.range(b, signed))),
            (Op::Cast(op @ (CastOp::FPToSI | CastOp::FPToUI)), &[x]) => {
                let is_half = self.ctx.float_kind(self.ty(x)) == Some(FloatKind::Half);
                let least = if op == CastOp::FPToSI { -65504 } else { 0 };
                (is_half && width > 16)
                    .then(|| ConstantRange::inclusive(ApInt::from_i64(width, least), ApInt::new(width, 65504)))
            }
            _ => {
                let between = |low, high: u32| {
                    ConstantRange::inclusive(ApInt::from_i64(width, low), ApInt::new(width, high.into()))
                };
                match self.as_any_intrinsic(value)? {
                    (Intrinsic::Ctlz | Intrinsic::Cttz, &[_, poisons]) => {
                        Some(between(0, width - u32::from(self.is_one(poisons))))
                    }
                    (Intrinsic::Ctpop, _) => Some(between(0, width)),
                    (Intrinsic::SCmp | Intrinsic::UCmp, _) => Some(between(-1, 1)),
                    (Intrinsic::Abs, &[x, poisons]) => Some(shallow(x).abs(self.is_one(poisons))),
                    (Intrinsic::VScale, _) => Some(self.vscale_range(width)),
                    (intrinsic, &[a, b]) if self.is_int(a) && self.is_int(b) => {
                        shallow(a).intrinsic(intrinsic, &shallow(b))
                    }
                    _ => None,
                }
            }
        }
    }

    /// For `add`, `sub` and `mul`.
    pub fn overflow(self, op: BinOp, signed: bool, a: Value, b: Value) -> Overflow {
        let takes_part = |op| self.binary_with(b, op, a).is_some() && self.is_never_undef(a);
        let is_safe = match (op, signed) {
            (BinOp::Add, true) => self.sign_bits(b) > 1 && self.sign_bits(a) > 1,
            (BinOp::Sub, true) => {
                takes_part(BinOp::SRem)
                    || takes_part(BinOp::Sub) && self.has(b, Flags::NSW)
                    || self.sign_bits(b) > 1 && self.sign_bits(a) > 1
            }
            (BinOp::Sub, false) => match self.dominating_icmp(IntPred::Uge, a, b) {
                Some(false) => return Overflow::AlwaysLow,
                known => {
                    known.is_some() || takes_part(BinOp::URem) || takes_part(BinOp::Sub) && self.has(b, Flags::NUW)
                }
            },
            (BinOp::Mul, true) => {
                let (total, width) = (self.sign_bits(a) + self.sign_bits(b), self.width(a));
                let fits =
                    total > width + 1 || total == width + 1 && (self.is_non_negative(a) || self.is_non_negative(b));
                return if fits { Overflow::Never } else { Overflow::Maybe };
            }
            _ => false,
        };
        if is_safe {
            Overflow::Never
        } else {
            self.tight_range(a, signed).overflow(op, signed, &self.tight_range(b, signed))
        }
    }
}

/// The range of a constant that is shifted by any amount.
fn shifts_of(op: BinOp, flags: Flags, value: &ApInt) -> ConstantRange {
    let width = value.width();
    let most = if flags.contains(Flags::EXACT) { value.trailing_zeros().min(width - 1) } else { width - 1 };
    let last = match op {
        BinOp::LShr => value.lshr(most),
        BinOp::AShr => value.ashr(most),
        _ if flags.contains(Flags::NUW) && (value.is_negative() || !flags.contains(Flags::NSW)) => {
            value.shl(value.leading_zeros())
        }
        _ if flags.contains(Flags::NSW) => value.shl(value.sign_bits() - 1),
        _ => {
            return ConstantRange::inclusive(
                ApInt::new(width, value.bit(0).into()),
                ApInt::high_bits(width, value.count_ones()),
            );
        }
    };
    ConstantRange::inclusive(value.umin(&last), value.umax(&last))
}
