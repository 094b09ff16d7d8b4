//! The known bits of a value.

use rir_ir::{ApInt, BinOp, CastOp, Flags, FpClass, GepStep, Inst, IntPred, Intrinsic, Op, POISON_LANE, Type, Value};
use smallvec::SmallVec;

use super::conditions::Conditions;
use super::pointer::{base_alignment, operation, returned_argument};
use super::{ConstantRange, KnownBits, Query};
use crate::pattern::{Matcher, both, min_max_predicate};

impl Query<'_> {
    /// For an integer or a pointer, or a vector of those.
    pub fn known_bits(self, value: Value) -> KnownBits {
        match (value, self.memo) {
            (Value::Const(_), _) if let Some(number) = self.number(value) => KnownBits::constant(&number),
            (_, Some(memo)) => memo.known_bits.get_or(self, value, || self.find_known_bits(value)),
            (_, None) => self.find_known_bits(value),
        }
    }

    fn find_known_bits(&self, value: Value) -> KnownBits {
        let width = self.width(value);
        let by_definition = self.deeper().and_then(|inner| inner.bits_by_definition(value));
        let mut known = by_definition.unwrap_or_else(|| KnownBits::unknown(width));
        if self.is_pointer(value) {
            let mut log2 = base_alignment(self.ctx, self.f, value).log2();
            self.assumed_bundles(value, "align", |rest| {
                if let [align] = *rest {
                    log2 = log2.max(self.int_of(align).and_then(ApInt::exact_log2).unwrap_or(0));
                }
            });
            known.zero = &known.zero | ApInt::low_bits(width, log2);
        } else if let Some(range) = self.declared_range(value) {
            known = known.combined(&range.to_known_bits());
        }
        if !value.is_const() {
            self.refine(&mut known, value, &self.conditions_on(value));
        }
        // Facts contradict each other only in code that does not run, or for poison.
        if known.has_conflict() { KnownBits::unknown(width) } else { known }
    }

    /// Whether the bits of `mask` are all zero in `value`.
    pub fn masked_is_zero(self, value: Value, mask: &ApInt) -> bool {
        mask.is_subset_of(&self.known_bits(value).zero)
    }

    pub fn is_non_negative(self, value: Value) -> bool {
        self.known_bits(value).is_non_negative()
    }

    pub fn is_negative(self, value: Value) -> bool {
        self.known_bits(value).is_negative()
    }

    pub fn is_positive(self, value: Value) -> bool {
        self.is_non_negative(value) && self.is_non_zero(value)
    }

    /// Whether `a & b` is zero.
    pub fn have_no_common_bits(self, a: Value, b: Value) -> bool {
        both(a, b).into_iter().any(|(a, b)| self.excludes(a, b))
            || (self.known_bits(a).zero | self.known_bits(b).zero).is_all_ones()
    }

    /// Whether `a` is masked with the complement of `b`, or of a mask of `b`.
    fn excludes(self, a: Value, b: Value) -> bool {
        let factors = |value| self.as_binary(value, BinOp::And).into_iter().flat_map(|(x, y)| [x, y]).chain([value]);
        let is_complement = |x, y| {
            let (x, y) = self.as_extension(x).zip(self.as_extension(y)).unwrap_or((x, y));
            self.as_not(x) == Some(y) && self.is_never_undef(y)
        };
        // `(x & b) ^ x` is the canonical form of `x & ~b`.
        let is_cleared = |(masked, x)| self.binary_with(masked, BinOp::And, b) == Some(x) && self.is_never_undef(x);
        let is_nor_of = |(x, y)| {
            let inner = self.as_not(a).and_then(|inner| self.binary_with(inner, BinOp::Or, x));
            inner == Some(y) && self.is_never_undef(x) && self.is_never_undef(y)
        };
        factors(a).any(|x| factors(b).any(|y| is_complement(x, y)))
            || self.as_binary(a, BinOp::Xor).is_some_and(|(x, y)| both(x, y).into_iter().any(is_cleared))
                && self.is_never_undef(b)
            || self.as_binary(b, BinOp::And).is_some_and(is_nor_of)
    }

    fn common_bits(self, values: impl IntoIterator<Item = Value>) -> Option<KnownBits> {
        let defined = values.into_iter().filter(|&value| !self.is_poison(value));
        defined.map(|value| self.known_bits(value)).reduce(|a, b| a.common(&b))
    }

    /// The values whose lanes are all that the lanes of this one can be.
    pub(super) fn lane_sources(self, value: Value) -> Option<SmallVec<[Value; 4]>> {
        if value.is_const() {
            let lanes: SmallVec<_> = self.lanes_of(value).map(Value::from).collect();
            return (lanes[..] != [value]).then_some(lanes);
        }
        Some(match self.parts(value)? {
            (Op::ExtractElement, &[vector, index]) => {
                let lane = self.int_of(index).and_then(|index| self.find_lane(vector, index.limited(u32::MAX)));
                [lane.unwrap_or(vector)][..].into()
            }
            (Op::InsertElement, &[vector, lane, _]) => [vector, lane][..].into(),
            (Op::ShuffleVector(_), _) if let Some(scalar) = self.splat_scalar(value) => [scalar][..].into(),
            (Op::ShuffleVector(mask), &[a, b]) => {
                let count = self.ctx.lanes(self.ty(a))?.count;
                let picks = self.ctx.indices(mask).iter().filter(|&&pick| pick != POISON_LANE);
                let is_used = |second: bool| picks.clone().any(|&pick| (pick >= count) == second);
                [(a, false), (b, true)].into_iter().filter(|side| is_used(side.1)).map(|side| side.0).collect()
            }
            (Op::Call(_), _) => [self.as_unary(value, Intrinsic::VectorReverse)?][..].into(),
            _ => return None,
        })
    }

    /// The scalar in one lane of a vector, if it exists as a value.
    pub fn find_lane(self, mut vector: Value, mut lane: u32) -> Option<Value> {
        let poison = || Some(self.ctx.poison(self.ctx.scalar_type(self.ty(vector))).into());
        let poison = poison();
        for _ in 0..256 {
            let lanes = self.ctx.lanes(self.ty(vector))?;
            if lane >= lanes.count {
                return poison.filter(|_| !lanes.scalable);
            }
            if let Value::Const(constant) = vector {
                return self.ctx.member(constant, lane.into()).map(Value::from);
            }
            match self.parts(vector)? {
                (Op::InsertElement, &[_, scalar, at]) if self.int_of(at)?.limited(u32::MAX) == lane => {
                    return Some(scalar);
                }
                (Op::InsertElement, &[rest, ..]) => vector = rest,
                (Op::ShuffleVector(mask), &[a, b]) => {
                    let count = self.ctx.lanes(self.ty(a))?.count;
                    (vector, lane) = match *self.ctx.indices(mask).get(lane as usize)? {
                        POISON_LANE => return poison,
                        pick if pick < count => (a, pick),
                        pick => (b, pick - count),
                    };
                }
                (Op::Bin(BinOp::Add), &[x, Value::Const(c)]) if self.ctx.is_zero(self.ctx.member(c, lane.into())?) => {
                    vector = x
                }
                _ => return None,
            }
        }
        None
    }

    fn bits_by_definition(self, value: Value) -> Option<KnownBits> {
        // Most values are one of these.
        match self.parts(value) {
            Some((Op::Load(_), _)) => return None,
            Some((Op::Phi, _)) => return self.bits_of_phi(value.as_inst()?),
            Some((Op::Bin(op), &[a, b])) => return Some(self.bits_of_binary(op, self.f.flags(value.as_inst()?), a, b)),
            _ => {}
        }
        if let Some(sources) = self.lane_sources(value) {
            return self.common_bits(sources);
        }
        if let Some(global) = value.as_const().and_then(|constant| self.ctx.as_global(constant)) {
            let data = self.ctx.global(global);
            let rir_ir::GlobalKind::Alias(target) = data.kind else { return None };
            return (!data.linkage.is_interposable()).then(|| self.known_bits(target.into()));
        }
        let (op, flags, operands) = operation(self.ctx, self.f, value)?;
        let width = self.width(value);
        match (op, &operands[..]) {
            (Op::Bin(op), &[a, b]) => Some(self.bits_of_binary(op, flags, a, b)),
            (Op::Cast(op), &[source]) => self.bits_of_cast(op, flags, source, self.ty(value)),
            (Op::Select, &[condition, a, b]) => {
                Some(self.bits_of_arm(a, condition, true).common(&self.bits_of_arm(b, condition, false)))
            }
            (Op::Gep(source), [base, indices @ ..]) => self.bits_of_gep(source, *base, indices),
            (Op::Freeze, &[source]) => self.is_never_poison(source).then(|| self.known_bits(source)),
            (Op::ExtractValue(_), _) => {
                let (intrinsic, a, b) = self.overflow_result(value, 0)?;
                Some(self.bits_of_binary(intrinsic.overflow_operation()?.0, Flags::empty(), a, b))
            }
            _ => match self.as_any_intrinsic(value) {
                Some((intrinsic, args)) => self.bits_of_intrinsic(intrinsic, args, width),
                None => returned_argument(self.ctx, self.f, value)
                    .filter(|&argument| self.ty(argument) == self.ty(value))
                    .map(|argument| self.known_bits(argument)),
            },
        }
    }

    /// The known bits of an operation that need not exist.
    pub fn bits_of_binary(self, op: BinOp, flags: Flags, a: Value, b: Value) -> KnownBits {
        let (left, right) = (self.known_bits(a), self.known_bits(b));
        if op.is_shift() {
            let non_zero =
                right.is_non_zero() || right.umax().limited(left.width()) < left.width() && self.is_non_zero(b);
            return left.shifted(op, flags, &right, non_zero);
        }
        let known = left.binary(op, flags, &right);
        let width = known.width();
        if op == BinOp::Mul && a == b {
            // A square is 0 or 1 modulo 4.
            let zero = if self.is_never_undef(a) { known.zero.with_bit(1, true) } else { known.zero };
            let known = KnownBits { zero, one: known.one };
            return if flags.contains(Flags::NSW) && self.uses_agree(a) { known.with_sign(false) } else { known };
        }
        if !op.is_bitwise() {
            return known;
        }
        let pairs = [(a, b, &left), (b, a, &right)];
        pairs.into_iter().fold(known, |known, (x, y, bits)| {
            let up_to_lowest = KnownBits::below(width, bits.max_trailing_zeros() + 1);
            let step = [BinOp::Add, BinOp::Sub].into_iter().find_map(|op| self.binary_with(y, op, x));
            match (op, step) {
                _ if (step.is_some() || self.as_neg(y) == Some(x)) && !self.uses_agree(x) => known,
                (BinOp::And, _) if self.as_neg(y) == Some(x) => known.combined(&up_to_lowest),
                (BinOp::Xor, Some(step)) if self.is_all_ones(step) && self.as_binary(y, BinOp::Add).is_some() => known
                    .combined(&KnownBits {
                        one: ApInt::low_bits(width, bits.min_trailing_zeros() + 1),
                        ..up_to_lowest
                    }),
                // One of `x` and `x + odd` is odd, and the other even.
                (_, Some(step)) if self.known_bits(step).one.bit(0) => {
                    let low = KnownBits::constant(&ApInt::from_bool(op != BinOp::And));
                    known.combined(&low.map(|bit| bit.zext(width)))
                }
                _ => known,
            }
        })
    }

    fn bits_of_cast(self, op: CastOp, flags: Flags, source: Value, ty: Type) -> Option<KnownBits> {
        let (width, from) = (self.ctx.scalar_bits(ty), self.width(source));
        let is_float = self.ctx.float_kind(self.ty(source)).is_some();
        Some(match op {
            CastOp::SExt => self.known_bits(source).sext(width),
            CastOp::ZExt if flags.contains(Flags::NNEG) => self.known_bits(source).with_sign(false).zext(width),
            CastOp::ZExt | CastOp::Trunc | CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr => {
                self.known_bits(source).zext(width)
            }
            CastOp::BitCast if is_float && from == width => self.bits_of_float(source)?,
            CastOp::BitCast if is_float || from == 0 => return None,
            CastOp::BitCast if width % from == 0 => {
                let lane = self.known_bits(source);
                lane.map(|bits| (1..width / from).fold(bits.clone(), |whole, _| whole.concat(bits)))
            }
            CastOp::BitCast if from % width == 0 => {
                let whole = self.known_bits(source);
                (0..from / width)
                    .map(|at| whole.map(|bits| bits.extract(at * width, width)))
                    .reduce(|a, b| a.common(&b))?
            }
            _ => return None,
        })
    }

    fn bits_of_float(self, value: Value) -> Option<KnownBits> {
        let kind = self.ctx.float_kind(self.ty(value)).filter(|kind| kind.is_ieee())?;
        let (class, width) = (self.fp_class(value), kind.width());
        let patterns =
            [(FpClass::ZERO, ApInt::zero(width)), (FpClass::INF, rir_ir::Float::infinity(kind, false).to_bits())];
        let possible = patterns.iter().filter(|(own, _)| class.may_be(*own)).map(|(_, bits)| KnownBits::constant(bits));
        let magnitude = possible.reduce(|a, b| a.common(&b)).filter(|_| class.is_only(FpClass::ZERO | FpClass::INF));
        let known =
            magnitude.map_or(KnownBits::unknown(width), |known| known.map(|bits| bits.with_bit(width - 1, false)));
        Some(class.sign.map_or(known.clone(), |negative| known.with_sign(negative)))
    }

    /// The known bits of an arm of a select, where that arm is chosen.
    pub fn bits_of_arm(self, arm: Value, condition: Value, truth: bool) -> KnownBits {
        let known = self.known_bits(arm);
        if arm.is_const() {
            return known;
        }
        let mut conditions = Conditions::new();
        self.split_condition(condition, truth, &mut conditions);
        let mut refined = known.clone();
        self.refine(&mut refined, arm, &conditions);
        if refined == known || refined.has_conflict() || !self.is_never_undef(arm) { known } else { refined }
    }

    fn bits_of_gep(self, source: Type, base: Value, indices: &[Value]) -> Option<KnownBits> {
        let mut known = self.known_bits(base);
        let width = self.ctx.scalar_bits(self.ctx.index_type(self.ty(base)));
        if known.is_unknown() || width > known.width() {
            return None;
        }
        let high = known.map(|bits| bits & !ApInt::low_bits(bits.width(), width));
        known = known.zext(width);
        for (step, &index) in self.ctx.gep_steps(source, indices)?.into_iter().zip(indices) {
            let (size, count) = match step {
                GepStep::Field { offset, .. } => (offset, KnownBits::constant(&ApInt::one(width))),
                GepStep::Element { stride, .. } => (stride, self.known_bits(index).sext(width)),
            };
            let mut offset =
                count.binary(BinOp::Mul, Flags::empty(), &KnownBits::constant(&ApInt::new(width, size.min)));
            if size.scalable {
                offset = offset.binary(BinOp::Mul, Flags::empty(), &KnownBits::unknown(width));
            }
            known = known.binary(BinOp::Add, Flags::empty(), &offset);
        }
        Some(high.combined(&known.map(|bits| bits.zext(high.width()))))
    }

    fn bits_of_phi(self, phi: Inst) -> Option<KnownBits> {
        if let Some(known) = self.bits_of_recurrence(phi).filter(|known| !known.is_unknown()) {
            return Some(known);
        }
        let mut result: Option<KnownBits> = None;
        for (value, from) in self.inputs(phi)? {
            let mut q = self.on_edge(from);
            q.given = self.edge_condition(from, self.f.block_of(phi));
            let known = match self.beside(phi, value) {
                Some(other) => Self { place: None, given: None, ..q }.known_bits(other),
                None => q.known_bits(value),
            };
            result = Some(result.map_or(known.clone(), |result| result.common(&known))).filter(|it| !it.is_unknown());
            result.as_ref()?;
        }
        result
    }

    /// The other choice of a select or a phi that may just hand `phi` its own value back.
    fn beside(self, phi: Inst, input: Value) -> Option<Value> {
        let ((Op::Select, &[_, a, b]) | (Op::Phi, &[a, b])) = self.parts(input)? else { return None };
        crate::pattern::other((a, b), phi.into())
    }

    fn bits_of_recurrence(self, phi: Inst) -> Option<KnownBits> {
        use BinOp::*;
        let it = self.recurrence(phi)?;
        let start = Self { depth: self.depth, ..self.on_edge(it.start_block) }.known_bits(it.start);
        let width = start.width();
        let low_zeros = |count| KnownBits { zero: ApInt::low_bits(width, count), one: ApInt::zero(width) };
        let high_zeros = KnownBits::below(width, start.max_active_bits());
        Some(match it.op {
            Shl if it.phi_is_left => low_zeros(start.min_trailing_zeros()),
            LShr | UDiv if it.phi_is_left => high_zeros,
            URem => high_zeros,
            AShr if it.phi_is_left => {
                KnownBits { one: ApInt::high_bits(width, start.min_leading_ones()), ..high_zeros }
            }
            Add | Sub | And | Or | Mul => {
                let step = Self { place: it.next.as_inst(), given: None, ..self }.known_bits(it.step);
                let known = low_zeros(start.min_trailing_zeros().min(step.min_trailing_zeros()));
                let (keeps_clear, keeps_set) = match it.op {
                    _ if !self.has(it.next, Flags::NSW) => (false, false),
                    Add => (step.is_non_negative(), step.is_negative()),
                    Sub if it.phi_is_left => (step.is_negative(), step.is_non_negative()),
                    Mul => (step.is_non_negative(), false),
                    _ => (false, false),
                };
                let keeps_sign = keeps_clear && start.is_non_negative() || keeps_set && start.is_negative();
                if keeps_sign { known.with_sign(start.is_negative()) } else { known }
            }
            _ => return None,
        })
    }

    fn bits_of_intrinsic(self, intrinsic: Intrinsic, args: &[Value], width: u32) -> Option<KnownBits> {
        use Intrinsic::*;
        let bits = |index: usize| self.known_bits(args[index]);
        let up_to = |count: u32| KnownBits::below(width, u32::BITS - count.leading_zeros());
        let count_limit = || width - u32::from(self.is_one(args[1]));
        Some(match intrinsic {
            Abs => {
                let copies = KnownBits::below(width, width + 1 - self.sign_bits(args[0]));
                bits(0).abs(self.is_one(args[1])).combined(&copies)
            }
            BitReverse => bits(0).map(ApInt::reverse_bits),
            Bswap => bits(0).map(ApInt::swap_bytes),
            Ctlz => up_to(bits(0).max_leading_zeros().min(count_limit())),
            Cttz => up_to(bits(0).max_trailing_zeros().min(count_limit())),
            Ctpop => up_to(bits(0).max_ones()),
            Fshl | Fshr => {
                let amount = self
                    .int_of(args[2])?
                    .urem(&ApInt::new(width, width.into()).umax(&ApInt::one(width)))
                    .limited(width);
                let left = if intrinsic == Fshl { amount } else { width - amount };
                bits(0).map(|bits| bits.shl(left)).combined(&bits(1).map(|bits| bits.lshr(width - left)))
            }
            UAddSat | USubSat | SAddSat | SSubSat => {
                let range =
                    |index| ConstantRange::from_known_bits(&bits(index), matches!(intrinsic, SAddSat | SSubSat));
                range(0).intrinsic(intrinsic, &range(1))?.to_known_bits()
            }
            SMax | SMin | UMax | UMin => bits(0).extreme(min_max_predicate(intrinsic)?, &bits(1)),
            PtrMask => {
                let mask = bits(1);
                let mask = KnownBits { zero: mask.zero.zext(width), one: !(!mask.one).zext(width) };
                bits(0).binary(BinOp::And, Flags::empty(), &mask)
            }
            ReduceAnd | ReduceOr | ReduceSMax | ReduceSMin | ReduceUMax | ReduceUMin => bits(0),
            ReduceXor => KnownBits { one: ApInt::zero(width), ..bits(0) },
            VScale => self.vscale_range(width).to_known_bits(),
            _ => return None,
        })
    }

    /// Adds to what is known of a value what these conditions say of it.
    #[inline]
    fn refine(&self, known: &mut KnownBits, value: Value, conditions: &[(Value, bool)]) {
        for &(condition, truth) in conditions {
            if let Some(more) = self.bits_by_condition(value, condition, truth) {
                *known = known.combined(&more);
            }
        }
    }

    fn bits_by_condition(self, value: Value, condition: Value, truth: bool) -> Option<KnownBits> {
        if condition == value || self.as_cast(condition, CastOp::Trunc) == Some(value) {
            let truth_bit = KnownBits::constant(&ApInt::from_bool(truth));
            return Some(self.bits_before_trunc(condition, &truth_bit, self.width(value)));
        }
        let (pred, subject, bound) = self.as_fact(condition, truth)?;
        let bound = self.number(bound)?;
        if self.as_cast(subject, CastOp::Trunc) == Some(value) {
            let narrow = ConstantRange::exact_icmp(pred, &bound).to_known_bits();
            return Some(self.bits_before_trunc(subject, &narrow, self.width(value)));
        }
        self.bits_by_comparison(value, pred, subject, &bound)
    }

    fn bits_before_trunc(self, trunc: Value, narrow: &KnownBits, width: u32) -> KnownBits {
        if self.has(trunc, Flags::NUW) { narrow.zext(width) } else { narrow.map(|bits| bits.zext(width)) }
    }

    /// What `subject pred bound` says of `value`, which is the subject or an operand of it.
    fn bits_by_comparison(self, value: Value, pred: IntPred, subject: Value, bound: &ApInt) -> Option<KnownBits> {
        let region = ConstantRange::exact_icmp(pred, bound);
        let known = region.to_known_bits();
        if subject == value {
            return Some(known);
        }
        let (op, ..) = self.as_any_binary(subject)?;
        let operand = self.int_of(self.binary_with(subject, op, value)?);
        let none = ApInt::zero(bound.width());
        let is_sum = op == BinOp::Add || self.has(subject, Flags::DISJOINT);
        let amount = || operand.map(|amount| amount.limited(bound.width()));
        Some(match (op, operand) {
            (BinOp::And, Some(mask)) if pred == IntPred::Ne && bound.is_zero() && mask.is_power_of_two() => {
                KnownBits { zero: none, one: mask.clone() }
            }
            (BinOp::And, _) => KnownBits { zero: operand.map_or(none, |mask| known.zero & mask), one: known.one },
            (_, Some(offset)) if is_sum && pred != IntPred::Eq => region.offset(&-offset).to_known_bits(),
            (BinOp::Or, _) => KnownBits { zero: known.zero, one: operand.map_or(none, |mask| known.one & !mask) },
            (BinOp::Xor, Some(mask)) => known.binary(op, Flags::empty(), &KnownBits::constant(mask)),
            (BinOp::Shl, _) => amount().map(|by| known.map(|bits| bits.lshr(by)))?,
            (BinOp::LShr | BinOp::AShr, _) => amount().map(|by| known.map(|bits| bits.shl(by)))?,
            (BinOp::Add, _) if self.has(subject, Flags::NUW) => {
                KnownBits::below(bound.width(), known.max_active_bits())
            }
            _ => return None,
        })
    }
}
