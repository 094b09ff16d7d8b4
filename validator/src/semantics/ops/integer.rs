//! Integer instructions and intrinsics, on one lane.

use rir_ir::{ApInt, BinOp, CastOp, Flags, IntPred, Intrinsic};

use crate::semantics::value::any_poison;
use crate::semantics::{Approximation, Lane, Machine};
use crate::smt::term::{FALSE, Op, Term};

pub fn int_binary(m: &mut Machine, op: BinOp, flags: Flags, left: Lane, right: Lane) -> Lane {
    let (t, a, b) = (m.t, left.bits, right.bits);
    let width = t.width(a);
    let operation = match op {
        BinOp::Add => Op::Add,
        BinOp::Sub => Op::Sub,
        BinOp::Mul => Op::Mul,
        BinOp::UDiv => Op::UDiv,
        BinOp::SDiv => Op::SDiv,
        BinOp::URem => Op::URem,
        BinOp::SRem => Op::SRem,
        BinOp::Shl => Op::Shl,
        BinOp::LShr => Op::LShr,
        BinOp::AShr => Op::AShr,
        BinOp::And => Op::And,
        BinOp::Or => Op::Or,
        _ => Op::Xor,
    };
    let bits = t.build(operation, width, &[a, b]);
    if op.is_division() {
        m.undefined_if(t.or(right.poison, t.is_zero(b)), "division by zero or by poison");
    }
    if matches!(op, BinOp::SDiv | BinOp::SRem) {
        let is_least = t.or(left.poison, t.eq(a, t.constant(ApInt::signed_min(width))));
        m.undefined_if(t.and(is_least, t.eq(b, t.ones(width))), "signed division overflows");
    }
    let broken = |flag| match (flag, op) {
        (Flags::NUW | Flags::NSW, _) => overflows(m, op, flag == Flags::NSW, a, b),
        (Flags::EXACT, BinOp::UDiv) => t.not(t.is_zero(t.divide(Op::URem, a, b))),
        (Flags::EXACT, BinOp::SDiv) => t.not(t.is_zero(t.divide(Op::SRem, a, b))),
        (Flags::EXACT, _) => t.not(t.is_zero(t.and_not(a, t.shift(Op::Shl, t.ones(width), b)))),
        _ => t.not(t.is_zero(t.and(a, b))),
    };
    let too_far = if op.is_shift() { shifts_too_far(m, b) } else { FALSE };
    Lane::new(bits, t.any([left.poison, right.poison, too_far].into_iter().chain(flags.iter().map(broken))))
}

fn shifts_too_far(m: &Machine, amount: Term) -> Term {
    let width = m.t.width(amount);
    m.t.ule(m.t.int(width, width.into()), amount)
}

pub fn overflows(m: &Machine, op: BinOp, signed: bool, a: Term, b: Term) -> Term {
    let t = m.t;
    let width = t.width(a);
    match (op, t.value(b).map(|amount| amount.limited(width))) {
        (BinOp::Add, _) => t.add_overflows(signed, a, b),
        (BinOp::Sub, _) => t.sub_overflows(signed, a, b),
        (BinOp::Mul, _) => t.mul_overflows(signed, a, b),
        (_, Some(amount)) if amount < width => t.loses_bits(signed, a, width - amount),
        _ => t.ne(t.shift(if signed { Op::AShr } else { Op::LShr }, t.shift(Op::Shl, a, b), b), a),
    }
}

pub fn int_compare(m: &Machine, pred: IntPred, flags: Flags, a: Lane, b: Lane) -> Lane {
    let t = m.t;
    let mixed = if flags.contains(Flags::SAMESIGN) { t.xor(t.sign(a.bits), t.sign(b.bits)) } else { FALSE };
    Lane::new(t.compare(pred, a.bits, b.bits), t.any([a.poison, b.poison, mixed]))
}

pub fn int_cast(m: &Machine, op: CastOp, flags: Flags, a: Lane, width: u32) -> Lane {
    let t = m.t;
    let broken =
        |flag| if flag == Flags::NNEG { t.sign(a.bits) } else { t.loses_bits(flag == Flags::NSW, a.bits, width) };
    Lane::new(t.extend(op == CastOp::SExt, a.bits, width), t.or(a.poison, t.any(flags.iter().map(broken))))
}

/// An intrinsic from integers to an integer of `width` bits; `None` for any other.
pub fn int_intrinsic(m: &mut Machine, intrinsic: Intrinsic, args: &[Lane], width: u32) -> Option<Lane> {
    use Intrinsic::*;
    let t = m.t;
    let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(FALSE, |lane| lane.bits));
    let signed = matches!(intrinsic, SMax | SMin | SCmp | SAddSat | SSubSat | SShlSat);
    let reversed = |size: u32| t.join((0..width / size).rev().map(|index| t.extract(a, index * size, size)));
    let (bits, poison) = match intrinsic {
        Abs => (t.abs(a), t.and(b, t.eq(a, t.constant(ApInt::signed_min(width))))),
        SMax | UMax => (t.max(signed, a, b), FALSE),
        SMin | UMin => (t.min(signed, a, b), FALSE),
        SCmp | UCmp => (t.ite(t.less(signed, a, b), t.ones(width), t.zext(t.less(signed, b, a), width)), FALSE),
        Ctlz | Cttz => (t.count_zeros(a, intrinsic == Ctlz), t.and(b, t.is_zero(a))),
        Ctpop => (t.count_ones(a), FALSE),
        Bswap if width.is_multiple_of(8) => (reversed(8), FALSE),
        BitReverse => (reversed(1), FALSE),
        Fshl | Fshr => (funnel_shift(m, intrinsic == Fshl, a, b, c), FALSE),
        SAddSat | UAddSat => (saturate(m, BinOp::Add, signed, a, b, t.add(a, b)), FALSE),
        SSubSat | USubSat => (saturate(m, BinOp::Sub, signed, a, b, t.sub(a, b)), FALSE),
        SShlSat | UShlSat => (saturate(m, BinOp::Shl, signed, a, b, t.shift(Op::Shl, a, b)), shifts_too_far(m, b)),
        SMulFix | UMulFix | SMulFixSat | UMulFixSat => {
            fixed_point_product(m, intrinsic, a, b, t.small_value(c)? as u32)
        }
        _ => return None,
    };
    Some(Lane::new(bits, t.or(any_poison(t, args), poison)))
}

/// The product, which may be rounded either way, and whether it is poison.
fn fixed_point_product(m: &mut Machine, intrinsic: Intrinsic, a: Term, b: Term, scale: u32) -> (Term, Term) {
    use Intrinsic::*;
    let (t, width, signed) = (m.t, m.t.width(a), matches!(intrinsic, SMulFix | SMulFixSat));
    let exact = t.mul(t.extend(signed, a, 2 * width), t.extend(signed, b, 2 * width));
    let is_inexact = t.not(t.is_zero(t.and(exact, t.constant(ApInt::low_bits(2 * width, scale.min(width))))));
    let goes_up = t.and(is_inexact, m.choose("rounds up", exact, FALSE));
    let wide = t.add(t.shift_by(if signed { Op::AShr } else { Op::LShr }, exact, scale), t.zext(goes_up, 2 * width));
    let (bits, overflows) = (t.extract(wide, 0, width), t.loses_bits(signed, wide, width));
    if matches!(intrinsic, SMulFix | UMulFix) {
        m.doubt(overflows, Approximation::Intrinsic(format!("llvm.{}", intrinsic.name())));
        return (bits, overflows);
    }
    let greatest = t.constant(if signed { ApInt::signed_max(width) } else { ApInt::all_ones(width) });
    (t.ite(overflows, t.ite(t.and(t.truth(signed), t.sign(wide)), t.not(greatest), greatest), bits), FALSE)
}

fn saturate(m: &Machine, op: BinOp, signed: bool, a: Term, b: Term, wrapped: Term) -> Term {
    let (t, width) = (m.t, m.t.width(a));
    let limit = match signed {
        true => t.ite(t.sign(a), t.constant(ApInt::signed_min(width)), t.constant(ApInt::signed_max(width))),
        false => t.not_if(op != BinOp::Sub, t.zero(width)),
    };
    t.ite(overflows(m, op, signed, a, b), limit, wrapped)
}

fn funnel_shift(m: &Machine, left: bool, high: Term, low: Term, amount: Term) -> Term {
    let (t, width) = (m.t, m.t.width(high));
    let full = t.int(width, width.into());
    let amount = t.divide(Op::URem, amount, full);
    let rest = t.sub(full, amount);
    let (up, down) = if left { (amount, rest) } else { (rest, amount) };
    t.or(t.shift(Op::Shl, high, up), t.shift(Op::LShr, low, down))
}
