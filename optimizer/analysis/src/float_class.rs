//! Which classes a float can be in: NaN, infinite, zero and so on, with its sign.

use rir_ir::{
    Attr, AttrKind, AttrPlace, BinOp, CastOp, Flags, Float, FloatKind, FloatPred, FpClass, Intrinsic, Op, Type, Value,
};

use super::Query;
use super::conditions::Conditions;
use super::pointer::value_attr;
use crate::pattern::{Matcher, sign_test};

const NAN: FpClass = FpClass::NAN;
const INF: FpClass = FpClass::INF;
/// Less than zero.
pub const BELOW_ZERO: FpClass = FpClass::NEGATIVE.difference(FpClass::NEG_ZERO);
/// Greater than zero.
pub const ABOVE_ZERO: FpClass = FpClass::POSITIVE.difference(FpClass::POS_ZERO);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownFloat {
    /// The classes that it may be in.
    pub classes: FpClass,
    /// Whether the sign bit is set, if that is known. This holds for a NaN too.
    pub sign: Option<bool>,
}

impl KnownFloat {
    const ANY: Self = Self { classes: FpClass::all(), sign: None };

    fn of(classes: FpClass) -> Self {
        Self::ANY.within(classes)
    }

    pub fn may_be(self, classes: FpClass) -> bool {
        self.classes.intersects(classes)
    }

    pub fn is_never(self, classes: FpClass) -> bool {
        !self.may_be(classes)
    }

    pub fn is_only(self, classes: FpClass) -> bool {
        classes.contains(self.classes)
    }

    fn within(self, allowed: FpClass) -> Self {
        let classes = self.classes & allowed;
        let by_class =
            [(FpClass::POSITIVE, false), (FpClass::NEGATIVE, true)].into_iter().find(|side| side.0.contains(classes));
        Self { classes, sign: self.sign.or(by_class.map(|side| side.1)) }
    }

    fn without(self, classes: FpClass, condition: bool) -> Self {
        if condition { self.within(!classes) } else { self }
    }

    fn either(self, other: Self) -> Self {
        match () {
            _ if self.classes.is_empty() => other,
            _ if other.classes.is_empty() => self,
            _ => Self { classes: self.classes | other.classes, sign: self.sign.filter(|_| self.sign == other.sign) },
        }
    }

    fn negated(self) -> Self {
        Self { classes: self.classes.negated(), sign: self.sign.map(|negative| !negative) }
    }

    fn with_sign(self, sign: Option<bool>) -> Self {
        let side =
            sign.map_or(FpClass::all(), |negative| NAN | if negative { FpClass::NEGATIVE } else { FpClass::POSITIVE });
        Self { classes: (self.classes | self.classes.negated()) & side, sign }
    }

    /// A result that is a NaN just when this is, and otherwise has its sign.
    fn same_side(self) -> Self {
        let sides = [NAN, FpClass::POSITIVE, FpClass::NEGATIVE];
        Self::of(sides.into_iter().filter(|&side| self.may_be(side)).collect())
    }
}

/// The classes with a member `x` for which `x pred bound` holds. With `flushes`, a subnormal may count as zero.
pub fn classes_allowed(pred: FloatPred, bound: Float, flushes: bool) -> FpClass {
    let kind = bound.kind();
    let (zero, normal, infinity) =
        (Float::zero(kind, false), Float::smallest_normal(kind), Float::infinity(kind, false));
    let spans = [
        (FpClass::POS_ZERO, zero, zero),
        (FpClass::POS_SUBNORMAL, if flushes { zero } else { zero.next_up() }, -(-normal).next_up()),
        (FpClass::POS_NORMAL, normal, Float::largest(kind)),
        (FpClass::POS_INF, infinity, infinity),
    ];
    if flushes && FpClass::SUBNORMAL.contains(bound.class()) {
        return FpClass::all();
    }
    let spans = spans.into_iter().flat_map(|(class, low, high)| [(class, low, high), (class.negated(), -high, -low)]);
    let holds_in = |&(_, low, high): &(FpClass, Float, Float)| {
        let (first, last) = (low.compare(bound), high.compare(bound));
        pred.holds(first) || pred.holds(last) || first != last && pred.holds(Some(std::cmp::Ordering::Equal))
    };
    spans.filter(holds_in).map(|span| span.0).chain(pred.holds(None).then_some(NAN)).collect()
}

impl Query<'_> {
    /// The `denormal-fp-math` of the function for a type: what becomes of results, and of operands.
    pub fn denormal_mode(&self, ty: Type) -> (&[u8], &[u8]) {
        let attr = |key| self.ctx.string_attr(self.f.attrs(self.ctx, AttrPlace::Function), key);
        let own = attr("denormal-fp-math-f32").filter(|_| self.ctx.float_kind(ty) == Some(FloatKind::Single));
        let mut parts = own.or_else(|| attr("denormal-fp-math")).unwrap_or(b"ieee").split(|&byte| byte == b',');
        let results = parts.next().unwrap_or_default();
        (results, parts.next().unwrap_or(results))
    }

    /// Whether operations on this type may take subnormal operands as zero.
    pub fn flushes_operands(self, ty: Type) -> bool {
        self.denormal_mode(ty).1 != b"ieee"
    }

    /// Whether they may also give zero for a subnormal result.
    pub fn flushes(self, ty: Type) -> bool {
        self.denormal_mode(ty) != (b"ieee", b"ieee")
    }

    /// For a float, or a vector of floats.
    pub fn fp_class(self, value: Value) -> KnownFloat {
        if let Some(float) = self.float_of(value) {
            return KnownFloat { classes: float.class(), sign: Some(float.is_negative()) };
        }
        if self.is_poison(value) {
            return KnownFloat::of(FpClass::empty());
        }
        let mut known = self.deeper().and_then(|inner| inner.class_by_definition(value)).unwrap_or(KnownFloat::ANY);
        // With `nsz` a zero has either sign, even that of an `fabs`.
        if self.has(value, Flags::NSZ) && known.may_be(FpClass::ZERO) {
            known = KnownFloat::of(known.classes | FpClass::ZERO);
        }
        if let Some(Attr::NoFpClass(excluded)) = value_attr(self.ctx, self.f, value, AttrKind::NoFpClass) {
            known = known.within(!*excluded);
        }
        self.class_given(value, known, self.conditions_on(value)).within(classes_promised(self.flags(value)))
    }

    /// [`Self::fp_class`] of an operand of an operation with these flags.
    pub fn fp_class_under(self, value: Value, flags: Flags) -> KnownFloat {
        self.fp_class(value).within(classes_promised(flags))
    }

    /// The classes of an operand as arithmetic sees it.
    fn operand_class(self, value: Value) -> KnownFloat {
        self.flushed(self.fp_class(value), self.ty(value))
    }

    fn flushed(self, known: KnownFloat, ty: Type) -> KnownFloat {
        let mut classes = known.classes;
        if known.may_be(FpClass::SUBNORMAL) && self.flushes(ty) {
            classes |= if known.may_be(FpClass::NEG_SUBNORMAL) { FpClass::ZERO } else { FpClass::POS_ZERO };
        }
        if classes == known.classes { known } else { KnownFloat::of(classes) }
    }

    /// If a condition tests a float against a constant: that float, and its classes when the
    /// condition is true and when it is false.
    pub fn class_test(self, condition: Value) -> Option<(Value, FpClass, FpClass)> {
        let (x, yes, no) = match self.as_intrinsic(condition, Intrinsic::IsFpClass) {
            Some(&[x, mask]) => {
                let mask = FpClass::from_bits_truncate(self.int_of(mask)?.low_u64() as u16);
                (x, mask, !mask)
            }
            _ => match self.as_fcmp(condition)? {
                (pred, x, y) if x == y => {
                    let allowed = |pred: FloatPred| {
                        let parts = [(None, NAN), (Some(std::cmp::Ordering::Equal), !NAN)];
                        parts.into_iter().filter(|part| pred.holds(part.0)).map(|part| part.1).collect()
                    };
                    (x, allowed(pred), allowed(pred.inverse()))
                }
                (pred, x, y) => {
                    let (bound, flushes) = (self.loose_float_of(y)?, self.flushes_operands(self.ty(x)));
                    (x, classes_allowed(pred, bound, flushes), classes_allowed(pred.inverse(), bound, flushes))
                }
            },
        };
        let unsigned = |classes: FpClass| (classes & !FpClass::NEGATIVE) | (classes & FpClass::POSITIVE).negated();
        Some(self.as_unary(x, Intrinsic::FAbs).map_or((x, yes, no), |inner| (inner, unsigned(yes), unsigned(no))))
    }

    fn class_given(self, value: Value, known: KnownFloat, conditions: Conditions) -> KnownFloat {
        conditions.into_iter().fold(known, |known, (condition, truth)| {
            if let Some((_, yes, no)) = self.class_test(condition).filter(|test| test.0 == value) {
                known.within(if truth { yes } else { no })
            } else if let Some((pred, x, y)) = self.as_fcmp(condition) {
                known.without(NAN, (x == value || y == value) && pred.holds(None) != truth)
            } else if let Some((pred, bits, bound)) = self.as_fact(condition, truth)
                && self.as_cast(bits, CastOp::BitCast) == Some(value)
                && self.width(bits) == self.width(value)
                && self.ctx.float_kind(self.ty(value)).is_some_and(FloatKind::is_ieee)
                && let Some(negative) = self.int_of(bound).and_then(|bound| sign_test(pred, bound))
            {
                known.with_sign(Some(negative)).within(known.classes)
            } else {
                known
            }
        })
    }

    fn class_by_definition(self, value: Value) -> Option<KnownFloat> {
        if let Some(sources) = self.lane_sources(value) {
            return sources.into_iter().map(|source| self.fp_class(source)).reduce(KnownFloat::either);
        }
        let kind = self.ctx.float_kind(self.ty(value))?;
        let known = match self.parts(value)? {
            (Op::FNeg, &[x]) => self.fp_class(x).negated(),
            (Op::Bin(op), &[a, b]) => self.flushed(self.class_of_binary(op, a, b), self.ty(value)),
            (Op::Cast(op), &[x]) => self.class_of_cast(op, x, kind)?,
            (Op::Select, &[condition, a, b]) => {
                let arm = |arm, truth| {
                    let mut conditions = Conditions::new();
                    if self.uses_agree(arm) {
                        self.split_condition(condition, truth, &mut conditions);
                    }
                    self.class_given(arm, self.fp_class(arm), conditions)
                };
                arm(a, true).either(arm(b, false))
            }
            (Op::Phi, _) => {
                let inputs = self.inputs(value.as_inst()?)?;
                inputs.map(|(input, from)| self.on_edge(from).fp_class(input)).reduce(KnownFloat::either)?
            }
            (Op::ExtractValue(_), &[call]) => {
                let source = self.operand_class(self.as_unary(call, Intrinsic::Frexp)?);
                source.same_side().without(FpClass::SUBNORMAL, true).within(source.classes | !(INF | FpClass::ZERO))
            }
            _ => {
                let (intrinsic, args) = self.float_call(value)?;
                self.class_of_intrinsic(intrinsic, args, kind)?
            }
        };
        Some(known)
    }

    /// A call of a float intrinsic, of its constrained twin or of the library function that it stands for.
    fn float_call(&self, value: Value) -> Option<(Intrinsic, &[Value])> {
        let (ctx, f, call) = (self.ctx, self.f, value.as_inst()?);
        let intrinsic = match f.intrinsic(ctx, call) {
            Some(Intrinsic::Other) => {
                let name = ctx.global_name(f.called_function(ctx, call)?);
                name.starts_with(b"llvm.experimental.constrained.sqrt.").then_some(Intrinsic::Sqrt)?
            }
            Some(intrinsic) => intrinsic,
            None => super::math_library::pure_intrinsic(ctx, f, call)?,
        };
        Some((intrinsic, f.call_args(ctx, call)))
    }

    fn class_of_binary(self, op: BinOp, a: Value, b: Value) -> KnownFloat {
        use FpClass as C;
        let (x, y) = (self.operand_class(a), self.operand_class(b));
        let both_may = |first, second| x.may_be(first) && y.may_be(second);
        let never_nan = x.is_never(NAN) && y.is_never(NAN);
        let is_same = a == b && self.uses_agree(a);
        let by_signs = KnownFloat::ANY
            .without(C::POSITIVE, !both_may(C::POSITIVE, C::POSITIVE) && !both_may(C::NEGATIVE, C::NEGATIVE))
            .without(
                C::NEGATIVE,
                is_same || !both_may(C::POSITIVE, C::NEGATIVE) && !both_may(C::NEGATIVE, C::POSITIVE),
            );
        match op {
            BinOp::FAdd | BinOp::FSub => {
                let y = if op == BinOp::FSub { y.negated() } else { y };
                let cancels =
                    x.may_be(C::POS_INF) && y.may_be(C::NEG_INF) || x.may_be(C::NEG_INF) && y.may_be(C::POS_INF);
                KnownFloat::ANY
                    .without(NAN, never_nan && (!cancels || is_same && op == BinOp::FAdd))
                    .without(BELOW_ZERO, x.is_never(BELOW_ZERO) && y.is_never(BELOW_ZERO))
                    .without(ABOVE_ZERO, x.is_never(ABOVE_ZERO) && y.is_never(ABOVE_ZERO))
                    .without(C::NEG_ZERO, x.is_never(C::NEG_ZERO) || y.is_never(C::NEG_ZERO))
            }
            BinOp::FMul => {
                by_signs.without(NAN, never_nan && (is_same || !both_may(INF, C::ZERO) && !both_may(C::ZERO, INF)))
            }
            BinOp::FDiv => by_signs
                .without(NAN, never_nan && !both_may(INF, INF) && !both_may(C::ZERO, C::ZERO))
                .without(!(NAN | C::POS_NORMAL), a == b && self.is_never_undef(a)),
            _ => x
                .same_side()
                .either(KnownFloat::of(NAN))
                .without(INF, true)
                .without(NAN, never_nan && x.is_never(INF) && y.is_never(C::ZERO)),
        }
    }

    fn class_of_cast(self, op: CastOp, source: Value, kind: FloatKind) -> Option<KnownFloat> {
        use FpClass as C;
        Some(match op {
            CastOp::FPExt => {
                let x = self.operand_class(source);
                let spreads = self.ctx.float_kind(self.ty(source))?.max_exponent() < kind.max_exponent();
                x.same_side().within(x.classes | NAN | C::NORMAL).without(C::SUBNORMAL, spreads)
            }
            CastOp::FPTrunc => self.operand_class(source).same_side(),
            CastOp::SIToFP | CastOp::UIToFP => {
                let magnitude_bits = self.width(source) - u32::from(op == CastOp::SIToFP);
                KnownFloat::of(C::POS_ZERO | C::NORMAL | INF)
                    .without(C::NEGATIVE, op == CastOp::UIToFP)
                    .without(INF, magnitude_bits as i32 <= kind.max_exponent())
            }
            CastOp::BitCast if self.is_int(source) && self.width(source) == kind.width() && kind.is_ieee() => {
                let (bits, exponent) = (self.known_bits(source), Float::infinity(kind, false).to_bits());
                let sign = if bits.is_negative() { Some(true) } else { bits.is_non_negative().then_some(false) };
                KnownFloat::ANY
                    .with_sign(sign)
                    .without(NAN | INF, bits.zero.intersects(&exponent))
                    .without(C::ZERO | C::SUBNORMAL, bits.one.intersects(&exponent))
            }
            _ => return None,
        })
    }

    fn class_of_intrinsic(self, intrinsic: Intrinsic, args: &[Value], kind: FloatKind) -> Option<KnownFloat> {
        use FpClass as C;
        use Intrinsic::*;
        let source = *args.first().filter(|&&first| self.ctx.float_kind(self.ty(first)) == Some(kind))?;
        let exact = self.fp_class(source);
        let (x, any) = (self.flushed(exact, self.ty(source)), KnownFloat::ANY);
        Some(match intrinsic {
            FAbs => exact.with_sign(Some(false)),
            CopySign => exact.with_sign(self.fp_class(args[1]).sign),
            ArithmeticFence => exact,
            Canonicalize | ReduceFMax | ReduceFMin | ReduceFMaximum | ReduceFMinimum => {
                x.same_side().within(x.classes | NAN).without(C::SNAN, intrinsic == Canonicalize)
            }
            Sqrt => KnownFloat::of(x.classes & (C::POS_INF | C::ZERO) | C::POS_NORMAL | NAN)
                .without(NAN, x.is_never(NAN | BELOW_ZERO)),
            Sin | Cos => any.without(INF, true).without(NAN, x.is_never(NAN | INF)),
            Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt => x.same_side().within(
                x.classes & INF
                    | !(C::SUBNORMAL | INF)
                    | if kind == FloatKind::PpcDoubleDouble && intrinsic != Trunc { INF } else { C::empty() },
            ),
            Exp | Exp2 | Exp10 => any.without(C::NEGATIVE, true).without(NAN, x.is_never(NAN)),
            Log | Log2 | Log10 => any
                .without(C::POS_INF, x.is_never(C::POS_INF))
                .without(C::NEG_INF, x.is_never(C::ZERO))
                .without(NAN, x.is_never(NAN | BELOW_ZERO)),
            Powi => any.without(C::NEGATIVE, x.is_never(C::NEGATIVE) || self.known_bits(args[1]).zero.bit(0)),
            Ldexp => self.flushed(x.same_side(), self.ty(source)),
            Fma | FMulAdd if args[0] == args[1] && self.uses_agree(source) => {
                any.without(C::NEGATIVE, self.fp_class(args[2]).is_never(BELOW_ZERO))
            }
            MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => {
                let y = self.operand_class(args[1]);
                let keeps_nan = matches!(intrinsic, Minimum | Maximum);
                let is_max = matches!(intrinsic, MaxNum | Maximum | MaximumNum);
                let losers = if is_max { BELOW_ZERO } else { ABOVE_ZERO };
                let beats = |side: KnownFloat| side.is_never(losers) && (keeps_nan || side.is_never(NAN));
                let never_nan = if keeps_nan { x.either(y).is_never(NAN) } else { x.is_never(NAN) || y.is_never(NAN) };
                KnownFloat::of(x.classes | y.classes | NAN)
                    .without(NAN, never_nan)
                    .without(losers, beats(x) || beats(y))
            }
            _ => return None,
        })
    }
}

/// The classes that `nnan` and `ninf` leave.
fn classes_promised(flags: Flags) -> FpClass {
    KnownFloat::ANY.without(NAN, flags.contains(Flags::NNAN)).without(INF, flags.contains(Flags::NINF)).classes
}
