//! Operations on floats. A result is known only where IEEE 754 and LangRef leave no choice.

use rir_ir::eval::{self, Outcome};
use rir_ir::{Attr, AttrSet, BinOp, CastOp, Context, Flags, Float, FloatKind, FloatPred, FpClass, Intrinsic};
use smallvec::SmallVec;

use super::arithmetic::spread;
use super::lane::{Lane, Scalar, State, signed};
use super::machine::Machine;
use super::tape::Operation;
use super::world::World;
use super::{Side, Stop};

/// The flags that allow another value than IEEE's.
const REWRITES: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

/// Software floats are slow.
const TICKS: u64 = 8;

/// Whether a function's attributes, such as `"no-nans-fp-math"`, change what its float operations mean.
pub fn are_loose(ctx: &Context, attrs: AttrSet) -> bool {
    ctx.attrs(attrs).iter().any(|attr| match attr {
        Attr::String(key, value) => {
            ctx.text(*key).contains("fp-math") && !matches!(ctx.bytes(*value), b"false" | b"ieee" | b"ieee,ieee")
        }
        attr => attr.kind() == Some(rir_ir::AttrKind::StrictFp),
    })
}

fn value(lane: Lane, scalar: Scalar) -> Option<Float> {
    match (scalar, lane.state) {
        (Scalar::Float(kind), State::Known) if kind.is_ieee() => Some(Float::from_raw(kind, lane.bits)),
        (Scalar::Float(kind), State::Nan) => Some(Float::nan(kind)),
        _ => None,
    }
}

fn computed(result: Outcome<Float>) -> Lane {
    match result {
        Ok(value) if !value.kind().is_ieee() => Lane::UNSURE,
        Ok(value) if value.is_nan() => Lane::in_state(State::Nan),
        Ok(value) => Lane::known(value.raw()),
        Err(_) => Lane::POISON,
    }
}

impl<'m> Machine<'m> {
    /// Computes from float operands, and applies what the flags promise and allow.
    fn on_floats(
        &mut self,
        w: &mut World<'m>,
        flags: Flags,
        (from, to): (Scalar, Scalar),
        operands: &[Lane],
        compute: impl FnOnce(&[Float]) -> Lane,
    ) -> Result<Lane, Stop> {
        w.work += TICKS;
        let (mut values, mut worst) = (SmallVec::<[Float; 3]>::new(), State::Known);
        for (position, &operand) in operands.iter().enumerate() {
            let operand = self.settle(w, operand, from, position)?;
            worst = worst.max(operand.state);
            values.extend(value(operand, from));
        }
        let origin = w.tape.opaque(operands[0], operands[operands.len() - 1]);
        // A rewrite may overflow, but that is poison only under a flag.
        let may_be_poison = flags.intersects(Flags::NNAN | Flags::NINF) || self.body().has_loose_floats;
        if values.len() < operands.len() {
            return Ok(spread(worst, may_be_poison && !flags.is_empty()).from(origin));
        } else if values.iter().any(|&value| eval::check_float(flags, value).is_err()) {
            return Ok(Lane::POISON.from(origin));
        }
        let result = self.pass_float(flags, to, compute(&values));
        // The sign of a zero operand may show in a quotient or a `copysign`.
        let is_open =
            flags.intersects(REWRITES) || flags.contains(Flags::NSZ) && values.iter().any(|value| value.is_zero());
        Ok(if is_open { spread(result.state, may_be_poison) } else { result }.from(origin))
    }

    /// The result of an instruction that has fast-math flags.
    #[inline]
    pub fn pass_float(&self, flags: Flags, scalar: Scalar, lane: Lane) -> Lane {
        if flags.is_empty() || lane.is_poison() || !matches!(scalar, Scalar::Float(_)) {
            return lane;
        }
        match value(lane, scalar).map(|value| eval::check_float(flags, value)) {
            Some(Err(_)) => Lane::POISON.from(lane.origin),
            Some(Ok(value)) if !(value.is_zero() && flags.contains(Flags::NSZ) && self.side == Side::Source) => lane,
            _ => Lane::UNSURE.from(lane.origin),
        }
    }

    pub fn float_binary(
        &mut self,
        w: &mut World<'m>,
        op: BinOp,
        flags: Flags,
        scalar: Scalar,
        a: Lane,
        b: Lane,
    ) -> Result<Lane, Stop> {
        self.on_floats(w, flags, (scalar, scalar), &[a, b], |x| computed(eval::float_binary(op, flags, x[0], x[1])))
    }

    pub fn float_compare(
        &mut self,
        w: &mut World<'m>,
        pred: FloatPred,
        flags: Flags,
        scalar: Scalar,
        a: Lane,
        b: Lane,
    ) -> Result<Lane, Stop> {
        let holds = |x: &[Float]| Lane::known(pred.holds(x[0].compare(x[1])).into());
        let result = self.on_floats(w, flags, (scalar, Scalar::Int(1)), &[a, b], holds)?;
        Ok(result.from(w.tape.record(Operation::CompareFloats, scalar.width(), a, b)))
    }

    pub fn negate(&mut self, w: &mut World<'m>, flags: Flags, scalar: Scalar, a: Lane) -> Result<Lane, Stop> {
        self.on_floats(w, flags, (scalar, scalar), &[a], |x| {
            if a.state == State::Nan { a } else { Lane::known((-x[0]).raw()) }
        })
    }

    /// A cast from or to a float, of an operand that is not undef.
    pub fn float_cast(
        &mut self,
        w: &mut World<'m>,
        op: CastOp,
        flags: Flags,
        from: Scalar,
        to: Scalar,
        lane: Lane,
    ) -> Lane {
        w.work += TICKS;
        let result = match (value(lane, from), from, to) {
            (Some(_), ..) if flags.intersects(REWRITES) => Lane::UNSURE,
            (Some(value), _, Scalar::Float(kind)) => {
                self.pass_float(flags, to, computed(eval::float_cast(flags, value, kind)))
            }
            (Some(value), ..) => {
                eval::float_to_int(op, value, to.width()).map_or(Lane::POISON, |value| Lane::of_int(&value))
            }
            (None, Scalar::Int(width), Scalar::Float(kind)) if lane.is_known() => {
                computed(eval::int_to_float(op, flags, &lane.to_int(width), kind))
            }
            _ => spread(lane.state, true),
        };
        result.from(w.tape.opaque(lane, Lane::known(0)))
    }

    /// One lane of an intrinsic whose first operand is a float.
    pub fn float_intrinsic(
        &mut self,
        w: &mut World<'m>,
        intrinsic: Intrinsic,
        flags: Flags,
        args: &[(Lane, Scalar)],
        to: Scalar,
    ) -> Result<Lane, Stop> {
        use Intrinsic::*;
        let ((first, from), (last, last_scalar)) = (args[0], args[args.len() - 1]);
        let floats: SmallVec<[Lane; 3]> =
            args.iter().filter(|(_, scalar)| *scalar == from).map(|&(lane, _)| lane).collect();
        let has_open_nan = floats.iter().any(|lane| lane.state == State::Nan);
        let is_source = self.side == Side::Source;
        let result = self.on_floats(w, flags, (from, to), &floats, |x| {
            let exact = || eval::float_intrinsic(intrinsic, x);
            match intrinsic {
                FAbs | CopySign if first.state == State::Nan => first,
                CopySign if has_open_nan => Lane::UNKNOWN,
                FAbs | CopySign => exact().map_or(Lane::UNSURE, |value| Lane::known(value.raw())),
                // The source may round the product or not. The target is free to choose, and does not.
                FMulAdd if is_source && exact() != Some(x[0] * x[1] + x[2]) => Lane::UNSURE,
                MinNum | MaxNum if x.iter().all(|x| x.is_zero()) => Lane::UNSURE,
                MinNum | MaxNum | MinimumNum | MaximumNum
                    if has_open_nan || x.iter().any(|x| x.is_nan() && x.quiet() != *x) =>
                {
                    Lane::UNSURE
                }
                IsFpClass if has_open_nan => Lane::UNKNOWN,
                IsFpClass => Lane::known(x[0].class().intersects(FpClass::from_bits_truncate(last.bits as u16)).into()),
                FpToSiSat | FpToUiSat => {
                    Lane::of_int(&eval::float_to_int_saturating(x[0], to.width(), intrinsic == FpToSiSat))
                }
                // A double has more than twice the precision of these, so rounding twice does no harm.
                Sqrt if x[0].kind() != FloatKind::Quad => {
                    computed(Ok(Float::from_f64(x[0].kind(), x[0].to_f64().sqrt())))
                }
                Ldexp if last.is_plain() => {
                    computed(Ok(x[0].scale(signed(last.bits, last_scalar.width()).clamp(-50_000, 50_000) as i32)))
                }
                ArithmeticFence => first,
                _ => exact().map_or(Lane::UNSURE, |value| computed(Ok(value))),
            }
        })?;
        // Whether each operand of an intrinsic that is not modelled spreads its poison is not known.
        let is_modelled = !matches!(intrinsic, Other);
        Ok(if is_modelled && (last.is_known() || last_scalar == from) { result } else { Lane::UNSURE })
    }
}
