//! Whether a value is not zero, and whether two values differ.

use rir_ir::{ApInt, AttrKind, AttrPlace, BinOp, CastOp, Const, Flags, GepStep, Inst, IntPred, Intrinsic, Linkage};
use rir_ir::{MdKind, Op, Value};

use super::Query;
use super::conditions::MAX_USERS;
use super::pointer::{dereferenceable_bytes, null_is_valid, operation, returned_argument};
use super::pointer::{strip_constant_offset, value_attr};
use crate::pattern::{Matcher, Operator, both, other};

impl Query<'_> {
    /// For an integer or a pointer, or a vector of those.
    pub fn is_non_zero(self, value: Value) -> bool {
        if let Some(number) = self.number(value) {
            return !number.is_zero();
        }
        self.declared_range(value).is_some_and(|range| !range.contains(&ApInt::zero(range.width())))
            || self.is_pointer(value) && self.is_declared_non_null(value)
            || self.deeper().is_some_and(|inner| inner.is_non_zero_by_definition(value) == Some(true))
            || self.is_non_zero_here(value)
            || self.known_bits(value).is_non_zero()
    }

    fn is_declared_non_null(self, pointer: Value) -> bool {
        let (ctx, f) = (self.ctx, self.f);
        if let Some(global) = pointer.as_const().and_then(|constant: Const| ctx.as_global(constant)) {
            let data = ctx.global(global);
            return data.address_space == 0
                && data.linkage != Linkage::ExternWeak
                && !data.metadata.has(MdKind::ABSOLUTE_SYMBOL);
        }
        // Nothing can be declared of the result of a computation, but in metadata.
        if pointer.as_inst().is_some_and(|inst| f.op(inst).is_computation() && f.metadata(inst).is_empty()) {
            return false;
        }
        value_attr(ctx, f, pointer, AttrKind::NonNull).is_some()
            || pointer.as_inst().is_some_and(|inst| f.metadata(inst).has(MdKind::NONNULL))
            || matches!(self.op(pointer), Some(Op::Alloca { .. })) && ctx.address_space(self.ty(pointer)) == Some(0)
            || dereferenceable_bytes(ctx, f, pointer) > 0 && !null_is_valid(ctx, f, self.ty(pointer))
    }

    /// By a condition, or by an earlier use that would be undefined for zero.
    fn is_non_zero_here(self, value: Value) -> bool {
        let Some(place) = self.place_for(value).filter(|_| !value.is_const()) else { return false };
        let mut assumed = false;
        self.assumed_bundles(value, "nonnull", |_| assumed = true);
        self.assumed_bundles(value, "dereferenceable", |rest| {
            let is_sized = rest.first().and_then(|&size| self.int_of(size)).is_some_and(|size| !size.is_zero());
            assumed |= is_sized && !null_is_valid(self.ctx, self.f, self.ty(value));
        });
        let has_run = |user| self.f.is_placed(user) && self.runs_before(user, place);
        assumed
            || self.with_branches().conditions_on(value).into_iter().any(|fact| self.excludes_zero(value, fact))
            || self.f.users(value).take(MAX_USERS).any(|user| self.rejects_zero(user, value) && has_run(user))
    }

    fn rejects_zero(&self, user: Inst, value: Value) -> bool {
        let (ctx, f) = (self.ctx, self.f);
        match (f.op(user), f.operands(user)) {
            (Op::Bin(op), &[_, divisor]) => op.is_division() && divisor == value,
            (Op::Load(access), &[pointer]) | (Op::Store(access), &[_, pointer]) => {
                pointer == value && !access.volatile && !null_is_valid(ctx, f, self.ty(value))
            }
            _ => f.call_args(ctx, user).iter().enumerate().any(|(index, &argument)| {
                if argument != value {
                    return false;
                }
                let sets = f.call_attr_sets(ctx, user, AttrPlace::Param(index));
                let has = |kind| sets.iter().any(|&set| ctx.has_attr(set, kind));
                has(AttrKind::NonNull) && has(AttrKind::NoUndef)
                    || has(AttrKind::Dereferenceable) && !null_is_valid(ctx, f, self.ty(value))
            }),
        }
    }

    fn excludes_zero(self, value: Value, fact: (Value, bool)) -> bool {
        self.fact_about(value, fact).is_some_and(|(pred, bound)| {
            let fails_for_zero = |bound: &ApInt| !pred.holds(&ApInt::zero(bound.width()), bound);
            pred == IntPred::Ugt
                || self.number(bound).is_some_and(|it| fails_for_zero(&it))
                || self.all_ints(bound, fails_for_zero)
        })
    }

    fn is_non_zero_by_definition(self, value: Value) -> Option<bool> {
        if let Some(sources) = self.lane_sources(value) {
            return Some(sources.into_iter().all(|source| self.is_poison(source) || self.is_non_zero(source)));
        }
        if self.op(value) == Some(Op::Phi) {
            return self.is_phi_non_zero(value.as_inst()?);
        }
        let (op, flags, operands) = operation(self.ctx, self.f, value)?;
        let width = self.width(value);
        Some(match (op, &operands[..]) {
            (Op::Bin(op), &[a, b]) => self.is_binary_non_zero(op, flags, a, b),
            (Op::Cast(CastOp::Trunc), &[x]) => !flags.is_empty() && self.is_non_zero(x),
            (Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::IntToPtr | CastOp::PtrToInt | CastOp::PtrToAddr), &[x]) => {
                self.width(x) <= width && self.is_non_zero(x)
            }
            (Op::Cast(CastOp::BitCast), &[x]) => self.is_int(x) && width % self.width(x) == 0 && self.is_non_zero(x),
            (Op::Select, &[condition, a, b]) => [(a, true), (b, false)].into_iter().all(|(arm, truth)| {
                self.excludes_zero(arm, (condition, truth)) && self.uses_agree(arm) || self.is_non_zero(arm)
            }),
            (Op::Freeze, &[x]) => self.is_non_zero(x) && self.is_never_poison(x),
            (Op::Gep(source), [base, indices @ ..]) => {
                let cannot_reach_null = flags.contains(Flags::NUW)
                    || flags.contains(Flags::INBOUNDS) && !null_is_valid(self.ctx, self.f, self.ty(value));
                let moves = |(step, &index)| match step {
                    GepStep::Field { offset, .. } => offset.min > 0,
                    GepStep::Element { stride, .. } => stride.min > 0 && self.is_non_zero(index),
                };
                cannot_reach_null
                    && (self.is_non_zero(*base)
                        || self.ctx.gep_steps(source, indices)?.into_iter().zip(indices).any(moves))
            }
            (Op::ExtractValue(_), _) => {
                let (intrinsic, a, b) = self.overflow_result(value, 0)?;
                self.is_binary_non_zero(intrinsic.overflow_operation()?.0, Flags::empty(), a, b)
            }
            _ => match self.as_any_intrinsic(value) {
                Some((intrinsic, args)) => self.is_intrinsic_non_zero(intrinsic, args),
                None => returned_argument(self.ctx, self.f, value)
                    .is_some_and(|x| self.ty(x) == self.ty(value) && self.is_non_zero(x)),
            },
        })
    }

    fn is_phi_non_zero(self, phi: Inst) -> Option<bool> {
        if let Some(it) = self.recurrence(phi)
            && let Some(start) = self.int_of(it.start).filter(|start| !start.is_zero())
        {
            let (flags, step) = (self.flags(it.next), self.int_of(it.step));
            let never_wraps = flags.intersects(Flags::NUW | Flags::NSW);
            let moves_away = step.is_some_and(|step| step.is_negative() == start.is_negative());
            let stays = match it.op {
                BinOp::Add => flags.contains(Flags::NUW) || never_wraps && moves_away,
                BinOp::Mul => never_wraps && step.is_some_and(|step| !step.is_zero()),
                BinOp::Shl | BinOp::LShr | BinOp::AShr => it.phi_is_left && !flags.is_empty(),
                _ => false,
            };
            if stays {
                return Some(true);
            }
        }
        Some(self.inputs(phi)?.all(|(value, from)| {
            self.edge_condition(from, self.f.block_of(phi)).is_some_and(|fact| self.excludes_zero(value, fact))
                || self.on_edge(from).is_non_zero(value)
        }))
    }

    fn is_binary_non_zero(self, op: BinOp, flags: Flags, a: Value, b: Value) -> bool {
        use BinOp::*;
        // `x op ext(x == 0)`
        let fills_zero = |(x, y)| {
            let test = self.as_extension(y).and_then(|test| self.icmp_with(test, x));
            test.is_some_and(|(pred, zero)| pred == IntPred::Eq && self.is_zero(zero)) && self.uses_agree(x)
        };
        let is_lossless = flags.intersects(Flags::NUW | Flags::NSW | Flags::EXACT);
        match op {
            Add | Sub | Or | Xor if both(a, b).into_iter().any(fills_zero) => true,
            Sub if self.is_zero(a) => self.is_non_zero(b),
            Sub | Xor => self.are_unequal(a, b),
            Or => self.is_non_zero(b) || self.is_non_zero(a) || self.are_unequal(a, b),
            Add if flags.contains(Flags::NUW) => self.is_non_zero(b) || self.is_non_zero(a),
            Add => self.is_sum_non_zero(a, b),
            Mul if is_lossless => self.is_non_zero(a) && self.is_non_zero(b),
            Mul => {
                let [x, y] = [a, b].map(|factor| self.known_bits(factor).max_trailing_zeros());
                x + y < self.width(a) || x == 0 && self.is_non_zero(b) || y == 0 && self.is_non_zero(a)
            }
            Shl | LShr | AShr | UDiv | SDiv if is_lossless => self.is_non_zero(a),
            Shl | LShr | AShr => {
                let (known, width) = (self.known_bits(a), self.width(a));
                let most = self.known_bits(b).umax().limited(width - 1);
                let (survivor, spare) = match op {
                    Shl => (known.one.shl(most), known.min_leading_zeros()),
                    _ => (known.one.lshr(most), known.min_trailing_zeros()),
                };
                !survivor.is_zero() || spare >= most && self.is_non_zero(a)
            }
            UDiv => self.known_bits(a).compare(IntPred::Uge, &self.known_bits(b)) == Some(true),
            _ => false,
        }
    }

    fn is_sum_non_zero(self, a: Value, b: Value) -> bool {
        let (x, y) = (self.known_bits(a), self.known_bits(b));
        let is_above_min = |known: &super::KnownBits| known.max_trailing_zeros() + 1 < known.width();
        x.is_non_negative() && y.is_non_negative() && (self.is_non_zero(b) || self.is_non_zero(a))
            || x.is_negative() && y.is_negative() && (is_above_min(&x) || is_above_min(&y))
            || x.is_non_negative() && self.is_power_of_two(b, false)
            || y.is_non_negative() && self.is_power_of_two(a, false)
    }

    fn is_intrinsic_non_zero(self, intrinsic: Intrinsic, args: &[Value]) -> bool {
        use Intrinsic::*;
        match (intrinsic, args) {
            (Abs | BitReverse | Bswap | Ctpop | SShlSat | UShlSat, &[x, ..])
            | (ReduceOr | ReduceUMax | ReduceUMin | ReduceSMax | ReduceSMin, &[x]) => self.is_non_zero(x),
            (LaunderInvariantGroup | StripInvariantGroup | ThreadLocalAddress, &[x]) => {
                self.ctx.address_space(self.ty(x)) == Some(0) && self.is_non_zero(x)
            }
            (Fshl | Fshr, &[x, y, _]) => x == y && self.uses_agree(x) && self.is_non_zero(x),
            (SSubSat, &[x, y]) => self.are_unequal(x, y),
            (SAddSat, &[x, y]) => self.is_sum_non_zero(x, y) || self.is_negative(x) && self.is_negative(y),
            (UMax | UAddSat, &[x, y]) => self.is_binary_non_zero(BinOp::Or, Flags::empty(), x, y),
            (SMax, &[x, y]) if self.is_positive(y) || self.is_positive(x) => true,
            (SMin, &[x, y]) if self.is_negative(y) || self.is_negative(x) => true,
            (SMax | SMin | UMin, &[x, y]) => self.is_non_zero(y) && self.is_non_zero(x),
            (Cttz, &[x, _]) => self.known_bits(x).zero.bit(0),
            (Ctlz, &[x, _]) => self.is_non_negative(x),
            (VScale, _) => true,
            _ => false,
        }
    }

    /// Whether two integers or pointers differ, in every lane.
    pub fn are_unequal(self, a: Value, b: Value) -> bool {
        let Some(inner) = self.deeper().filter(|_| a != b && self.ty(a) == self.ty(b)) else { return false };
        if let Some((x, y)) = self.injective_operands(a, b) {
            return inner.are_unequal(x, y);
        }
        let known = self.known_bits(a);
        both(a, b).into_iter().any(|(a, b)| inner.differs_by_definition(a, b))
            || !known.is_unknown() && known.combined(&self.known_bits(b)).has_conflict()
            || inner.are_phis_unequal(a, b) == Some(true)
            || self.is_pointer(a) && self.are_offsets_unequal(a, b)
            || self
                .conditions_on(a)
                .into_iter()
                .any(|(test, truth)| inner.implies_icmp(test, truth, IntPred::Ne, a, b) == Some(true))
    }

    /// If both are the same one-to-one function of something: those two things.
    fn injective_operands(self, a: Value, b: Value) -> Option<(Value, Value)> {
        use BinOp::*;
        let ((op, left), (second_op, right)) = (self.parts(a)?, self.parts(b)?);
        let flags = self.flags(a) & self.flags(b);
        match (op, left, right) {
            _ if op != second_op => None,
            (Op::Cast(CastOp::ZExt | CastOp::SExt), &[x], &[y]) => Some((x, y)),
            (Op::Cast(CastOp::PtrToInt), &[x], &[y]) if self.width(x) == self.width(a) => Some((x, y)),
            (Op::Bin(op @ (Add | Xor | Or)), &[x, y], &[z, w]) if op != Or || flags.contains(Flags::DISJOINT) => {
                both(x, y)
                    .into_iter()
                    .find_map(|(shared, own)| Some((own, other((z, w), shared).filter(|_| self.uses_agree(shared))?)))
            }
            (Op::Bin(Sub), &[x, y], &[z, w]) => {
                if x == z && self.uses_agree(x) {
                    Some((y, w))
                } else {
                    (y == w && self.uses_agree(y)).then_some((x, z))
                }
            }
            (Op::Bin(op @ (Mul | Shl | LShr | AShr)), &[x, y], &[z, w])
                if y == w && !flags.is_empty() && self.uses_agree(y) =>
            {
                (op != Mul || self.all_ints(y, |factor| !factor.is_zero())).then_some((x, z))
            }
            _ => None,
        }
    }

    fn differs_by_definition(self, a: Value, b: Value) -> bool {
        let moved = self.operands_as(a, Operator::AddLike).and_then(|[x, y]| other((x, y), b));
        let moved = moved.or_else(|| self.binary_with(a, BinOp::Xor, b)).or_else(|| self.binary_with(a, BinOp::Sub, b));
        let grows = |op, least: u32| {
            self.binary_int(a, op).is_some_and(|(x, by)| x == b && by.active_bits() >= least)
                && self.flags(a).intersects(Flags::NUW | Flags::NSW)
        };
        let arms_differ = |(condition, x, y)| match self.as_select(b) {
            Some((same, z, w)) if same == condition && self.uses_agree(same) => {
                self.are_unequal(x, z) && self.are_unequal(y, w)
            }
            _ => self.are_unequal(x, b) && self.are_unequal(y, b),
        };
        moved.is_some_and(|amount| self.is_non_zero(amount) && self.uses_agree(b))
            || (grows(BinOp::Mul, 2) || grows(BinOp::Shl, 1)) && self.is_non_zero(b) && self.uses_agree(b)
            || self.as_select(a).is_some_and(arms_differ)
    }

    fn are_phis_unequal(self, a: Value, b: Value) -> Option<bool> {
        let phi = |value: Value| value.as_inst().filter(|&inst| self.f.op(inst) == Op::Phi);
        let (a, b) = (phi(a)?, phi(b)?);
        let same_edges = self.f.block_of(a) == self.f.block_of(b) && self.f.operands(a).len() <= 8;
        let differ = |(x, from)| self.f.incoming_value(b, from).is_some_and(|y| self.on_edge(from).are_unequal(x, y));
        Some(same_edges && self.f.incoming(a).all(differ))
    }

    fn are_offsets_unequal(self, a: Value, b: Value) -> bool {
        let [(base, x), (other_base, y)] = [a, b].map(|it| strip_constant_offset(self.ctx, self.f, it, false));
        base == other_base && x != y && self.uses_agree(base)
    }

    /// Whether `a` is `-b`; with `nsw`, also that this does not wrap.
    pub fn is_negation(self, a: Value, b: Value, nsw: bool) -> bool {
        let fits = |value| !nsw || self.has(value, Flags::NSW);
        both(a, b).into_iter().any(|(a, b)| self.as_neg(a) == Some(b) && fits(a))
            || self.as_binary(a, BinOp::Sub).is_some_and(|(x, y)| self.as_binary(b, BinOp::Sub) == Some((y, x)))
                && fits(a)
                && fits(b)
    }
}
