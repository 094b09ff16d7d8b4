//! The value of each operation on numbers, as the language reference defines it.
//!
//! Undef, vectors and constant expressions are the business of [`fold`](crate::fold).

use crate::{ApInt, BinOp, CastOp, Flags, Float, FloatKind, FloatPred, IntPred, Intrinsic, Rounding};

/// Why an operation has no ordinary value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Poison,
    /// Immediate undefined behaviour.
    Undefined,
}

pub type Outcome<T> = Result<T, Fault>;

fn poison_if<T>(broken: bool, value: T) -> Outcome<T> {
    if broken { Err(Fault::Poison) } else { Ok(value) }
}

/// `op` must be an integer operation.
pub fn int_binary(op: BinOp, flags: Flags, a: &ApInt, b: &ApInt) -> Outcome<ApInt> {
    use BinOp::*;
    let amount = b.limited(a.width());
    if op.is_division() && (b.is_zero() || matches!(op, SDiv | SRem) && a.is_signed_min() && b.is_all_ones()) {
        return Err(Fault::Undefined);
    }
    poison_if(op.is_shift() && amount == a.width(), ())?;
    let (nuw, nsw, exact) = (flags.contains(Flags::NUW), flags.contains(Flags::NSW), flags.contains(Flags::EXACT));
    match op {
        Add => poison_if(nuw && a.overflowing_uadd(b).1 || nsw && a.overflowing_sadd(b).1, a + b),
        Sub => poison_if(nuw && a.overflowing_usub(b).1 || nsw && a.overflowing_ssub(b).1, a - b),
        Mul => poison_if(nuw && a.overflowing_umul(b).1 || nsw && a.overflowing_smul(b).1, a * b),
        Shl => poison_if(nuw && a.overflowing_ushl(amount).1 || nsw && a.overflowing_sshl(amount).1, a.shl(amount)),
        UDiv => poison_if(exact && !a.urem(b).is_zero(), a.udiv(b)),
        SDiv => poison_if(exact && !a.srem(b).is_zero(), a.sdiv(b)),
        URem => Ok(a.urem(b)),
        SRem => Ok(a.srem(b)),
        LShr => poison_if(exact && a.trailing_zeros() < amount, a.lshr(amount)),
        AShr => poison_if(exact && a.trailing_zeros() < amount, a.ashr(amount)),
        And => Ok(a & b),
        Or => poison_if(flags.contains(Flags::DISJOINT) && a.intersects(b), a | b),
        Xor => Ok(a ^ b),
        FAdd | FSub | FMul | FDiv | FRem => unreachable!("{} is not an integer operation", op.name()),
    }
}

pub fn int_compare(pred: IntPred, flags: Flags, a: &ApInt, b: &ApInt) -> Outcome<bool> {
    poison_if(flags.contains(Flags::SAMESIGN) && a.is_negative() != b.is_negative(), pred.holds(a, b))
}

/// An operand or a result, held to `nnan` and `ninf`.
pub fn check_float(flags: Flags, value: Float) -> Outcome<Float> {
    poison_if(
        flags.contains(Flags::NNAN) && value.is_nan() || flags.contains(Flags::NINF) && value.is_infinite(),
        value,
    )
}

/// `op` must be a float operation. Where several results are allowed (NaNs, `nsz`), this is IEEE's.
pub fn float_binary(op: BinOp, flags: Flags, a: Float, b: Float) -> Outcome<Float> {
    let (a, b) = (check_float(flags, a)?, check_float(flags, b)?);
    let result = match op {
        BinOp::FAdd => a + b,
        BinOp::FSub => a - b,
        BinOp::FMul => a * b,
        BinOp::FDiv => a / b,
        BinOp::FRem => a % b,
        _ => unreachable!("{} is not a float operation", op.name()),
    };
    check_float(flags, result)
}

pub fn float_compare(pred: FloatPred, flags: Flags, a: Float, b: Float) -> Outcome<bool> {
    Ok(pred.holds(check_float(flags, a)?.compare(check_float(flags, b)?)))
}

/// `trunc`, `zext` or `sext`.
pub fn int_cast(op: CastOp, flags: Flags, value: &ApInt, width: u32) -> Outcome<ApInt> {
    let broken = flags.contains(Flags::NUW) && value.active_bits() > width
        || flags.contains(Flags::NSW) && value.significant_bits() > width
        || flags.contains(Flags::NNEG) && value.is_negative();
    poison_if(broken, if op == CastOp::SExt { value.sext(width) } else { value.zext(width) })
}

/// `uitofp` or `sitofp`.
pub fn int_to_float(op: CastOp, flags: Flags, value: &ApInt, kind: FloatKind) -> Outcome<Float> {
    poison_if(flags.contains(Flags::NNEG) && value.is_negative(), Float::from_int(kind, value, op == CastOp::SIToFP))
}

/// `fptoui` or `fptosi`.
pub fn float_to_int(op: CastOp, value: Float, width: u32) -> Outcome<ApInt> {
    value.to_int(width, op == CastOp::FPToSI).ok_or(Fault::Poison)
}

/// `llvm.fptoui.sat` or `llvm.fptosi.sat`.
pub fn float_to_int_saturating(value: Float, width: u32, signed: bool) -> ApInt {
    value.to_int(width, signed).unwrap_or_else(|| match (signed, value.is_negative()) {
        _ if value.is_nan() => ApInt::zero(width),
        (false, true) => ApInt::zero(width),
        (false, false) => ApInt::all_ones(width),
        (true, true) => ApInt::signed_min(width),
        (true, false) => ApInt::signed_max(width),
    })
}

/// `fptrunc` or `fpext`.
pub fn float_cast(flags: Flags, value: Float, kind: FloatKind) -> Outcome<Float> {
    check_float(flags, check_float(flags, value)?.convert(kind).0)
}

/// An intrinsic from integers to an integer of `width` bits; `None` for any other.
pub fn int_intrinsic(intrinsic: Intrinsic, args: &[&ApInt], width: u32) -> Option<Outcome<ApInt>> {
    use Intrinsic::*;
    let count = |bits: u32| ApInt::new(width, bits.into());
    let funnel = |amount: &ApInt| (amount.to_unsigned() % width).try_into().unwrap_or(0u32);
    Some(match (intrinsic, args) {
        (Abs, [a, poisons]) => poison_if(poisons.is_one() && a.is_signed_min(), a.abs()),
        (Ctlz, [a, poisons]) => poison_if(poisons.is_one() && a.is_zero(), count(a.leading_zeros())),
        (Cttz, [a, poisons]) => poison_if(poisons.is_one() && a.is_zero(), count(a.trailing_zeros())),
        (Ctpop, [a]) => Ok(count(a.count_ones())),
        (Bswap, [a]) => Ok(a.swap_bytes()),
        (BitReverse, [a]) => Ok(a.reverse_bits()),
        (SMax, [a, b]) => Ok(a.smax(b)),
        (SMin, [a, b]) => Ok(a.smin(b)),
        (UMax, [a, b]) => Ok(a.umax(b)),
        (UMin, [a, b]) => Ok(a.umin(b)),
        (SCmp, [a, b]) => Ok(ApInt::from_i64(width, a.scmp(b) as i64)),
        (UCmp, [a, b]) => Ok(ApInt::from_i64(width, a.ucmp(b) as i64)),
        (SAddSat, [a, b]) => Ok(a.saturating_sadd(b)),
        (UAddSat, [a, b]) => Ok(a.saturating_uadd(b)),
        (SSubSat, [a, b]) => Ok(a.saturating_ssub(b)),
        (USubSat, [a, b]) => Ok(a.saturating_usub(b)),
        (SShlSat, [a, b]) => poison_if(b.limited(width) == width, a.saturating_sshl(b.limited(width))),
        (UShlSat, [a, b]) => poison_if(b.limited(width) == width, a.saturating_ushl(b.limited(width))),
        (Fshl, [a, b, c]) => Ok(a.shl(funnel(c)) | b.lshr(width - funnel(c))),
        (Fshr, [a, b, c]) => Ok(a.shl(width - funnel(c)) | b.lshr(funnel(c))),
        _ => return None,
    })
}

/// The two results of an `llvm.*.with.overflow`; `None` for any other intrinsic.
pub fn overflow_intrinsic(intrinsic: Intrinsic, a: &ApInt, b: &ApInt) -> Option<(ApInt, bool)> {
    Some(match intrinsic.overflow_operation()? {
        (BinOp::Add, true) => a.overflowing_sadd(b),
        (BinOp::Add, false) => a.overflowing_uadd(b),
        (BinOp::Sub, true) => a.overflowing_ssub(b),
        (BinOp::Sub, false) => a.overflowing_usub(b),
        (_, true) => a.overflowing_smul(b),
        (_, false) => a.overflowing_umul(b),
    })
}

/// An intrinsic from floats to a float whose result IEEE 754 fixes; `None` for any other.
pub fn float_intrinsic(intrinsic: Intrinsic, args: &[Float]) -> Option<Float> {
    use Intrinsic::*;
    Some(match (intrinsic, args) {
        (FAbs, &[a]) => a.abs(),
        (CopySign, &[a, b]) => a.with_sign(b.is_negative()),
        (Floor, &[a]) => a.round_to_integral(Rounding::TowardNegative),
        (Ceil, &[a]) => a.round_to_integral(Rounding::TowardPositive),
        (Trunc, &[a]) => a.round_to_integral(Rounding::TowardZero),
        (Round, &[a]) => a.round_to_integral(Rounding::NearestTiesToAway),
        (RoundEven | Rint | NearbyInt, &[a]) => a.round_to_integral(Rounding::NearestTiesToEven),
        (Fma | FMulAdd, &[a, b, c]) => a.mul_add(b, c),
        (Minimum | Maximum, &[a, b]) if a.is_nan() || b.is_nan() => if a.is_nan() { a } else { b }.quiet(),
        (MinNum | MaxNum | MinimumNum | MaximumNum, &[a, b]) if a.is_nan() || b.is_nan() => {
            if a.is_nan() { b } else { a }.quiet()
        }
        (Minimum | MinNum | MinimumNum, &[a, b]) => {
            if is_below(b, a) {
                b
            } else {
                a
            }
        }
        (Maximum | MaxNum | MaximumNum, &[a, b]) => {
            if is_below(a, b) {
                b
            } else {
                a
            }
        }
        _ => return None,
    })
}

/// `<`, with `-0.0` below `+0.0`.
fn is_below(a: Float, b: Float) -> bool {
    a.compare(b).is_some_and(|order| order.then(b.is_negative().cmp(&a.is_negative())).is_lt())
}
