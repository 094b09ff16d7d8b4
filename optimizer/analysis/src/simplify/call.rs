//! Calls: of intrinsics, of math functions, and of nothing.

use rir_ir::{ConstData, Float, FpClass, Inst, Intrinsic::*, TailKind};

use super::float::{self, Environment};
use super::prelude::*;
use super::{constant, constants};
use crate::effects::float_exceptions;
use crate::{ConstantRange, math_library, passes_on_poison};

pub fn simplify(s: Simplifier, call: Inst, operands: &[Value]) -> Option<Value> {
    let (ctx, f) = (s.ctx, s.f);
    let (args, callee) = (&operands[..f.call_args(ctx, call).len()], *operands.last()?);
    if f.call_data(ctx, call)?.tail == TailKind::MustTail {
        return None;
    }
    if s.is_undef(callee) || s.is_zero(callee) && !crate::pointer::null_is_valid(ctx, f, s.ty(callee)) {
        return Some(s.poison());
    }
    match f.intrinsic(ctx, call) {
        Some(Other) => constrained(s, call, args),
        Some(known) => intrinsic(s, known, args),
        None => math_library::evaluate_call(ctx, f, call, args).map(|value| s.float_result(value)),
    }
}

/// `llvm.experimental.constrained.fadd` and its kin.
fn constrained(s: Simplifier, call: Inst, args: &[Value]) -> Option<Value> {
    let name = s.ctx.text(s.ctx.global(s.f.called_function(s.ctx, call)?).name);
    let (name, _) = name.strip_prefix("llvm.experimental.constrained.")?.split_once('.')?;
    let (operands, &[rounding, _]) = args.split_last_chunk()?;
    let ConstData::Metadata(rounding) = s.ctx.const_data(rounding.as_const()?) else { return None };
    let environment =
        Environment { rounding: s.ctx.md_as_bytes(*rounding)?, exceptions: float_exceptions(s.ctx, s.f, call)? };
    match (BinOp::from_name(name), operands) {
        (Some(op), _) if environment == Environment::DEFAULT => {
            s.operation(Op::Bin(op), s.promised, s.result, operands)
        }
        (Some(op), &[a, b]) => float::binary(s, op, a, b, environment),
        _ if name == "fma" => float::special_operand(s, operands, environment),
        _ => None,
    }
}

fn intrinsic(s: Simplifier, intrinsic: Intrinsic, args: &[Value]) -> Option<Value> {
    if let Some(folded) = constants(args).and_then(|args| constant::intrinsic(s.ctx, intrinsic, s.result, &args)) {
        return Some(folded.into());
    }
    if passes_on_poison(intrinsic) && args.iter().any(|&arg| s.is_poison(arg)) {
        return Some(s.poison());
    }
    match (intrinsic, args) {
        (VScale, _) => s.vscale_range(s.ctx.scalar_bits(s.result)).as_single().map(|value| s.value(value)),
        (SMax | SMin | UMax | UMin, &[a, b]) => both(a, b).into_iter().find_map(|(a, b)| min_max(s, intrinsic, a, b)),
        (MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum, &[a, b]) => {
            both(a, b).into_iter().find_map(|(a, b)| float_min_max(s, intrinsic, a, b))
        }
        // As in LLVM, a NaN stays one here even under `nnan`.
        (Fma | FMulAdd, _) => {
            float::special_operand(Simplifier { promised: Flags::empty(), ..s }, args, Environment::DEFAULT)
        }
        (_, &[a]) => unary(s, intrinsic, a),
        (_, &[a, b]) => on_integers(s, intrinsic, a, b).or_else(|| on_others(s, intrinsic, a, b)),
        (_, &[a, b, c]) => ternary(s, intrinsic, a, b, c),
        _ => None,
    }
}

fn unary(s: Simplifier, intrinsic: Intrinsic, a: Value) -> Option<Value> {
    let rounds = |it| matches!(it, Floor | Ceil | Intrinsic::Trunc | Round | RoundEven | Rint | NearbyInt);
    let inverse = [(Exp, Log), (Exp2, Log2), (Exp10, Log10)]
        .into_iter()
        .flat_map(|(f, g)| both(f, g))
        .find(|pair| pair.0 == intrinsic);
    let may_cancel = s.promises(Flags::REASSOC);
    let is_base = |base| intrinsic == Log2 && s.is_float(base, 2.0) || intrinsic == Log10 && s.is_float(base, 10.0);
    rules! { s, a:
        inner:intrinsic(_) if inner == intrinsic && matches!(inner, FAbs | Canonicalize | ArithmeticFence)
            && (inner != FAbs || s.promises(Flags::NSZ) || !s.has(a, Flags::NSZ)) => a;
        inner:intrinsic(x) if inner == intrinsic && matches!(inner, Bswap | BitReverse | VectorReverse) => x;
        inner:intrinsic(_) if rounds(inner) && rounds(intrinsic) => a;
        op:cast(_) if matches!(op, SIToFP | UIToFP) && rounds(intrinsic) => a;
        inner:intrinsic(x) if may_cancel && inverse == Some((intrinsic, inner)) => x;
        Pow(base, x) if may_cancel && is_base(base) => x;
    }
    match intrinsic {
        FAbs => (s.fp_class(a).sign == Some(false)).then_some(a),
        Ctpop if s.is_power_of_two(a, false) => Some(s.value(1)),
        Ctpop => (s.known_bits(a).max_active_bits() <= 1).then_some(a),
        BitReverse => s.is_bool(a).then_some(a),
        VectorReverse => s
            .splat_scalar(a)
            .filter(|_| s.as_shuffle(a).is_none_or(|(.., mask)| mask.iter().all(|&pick| pick == 0)))
            .map(|_| a),
        LaunderInvariantGroup | StripInvariantGroup => {
            let is_no_address = s.is_zero(a) && !crate::pointer::null_is_valid(s.ctx, s.f, s.result);
            (s.is_undef(a) || is_no_address).then_some(a)
        }
        IsConstant => s.immediate(a).map(|_| s.value(true)),
        Canonicalize => canonical_subnormal(s, s.float_of(a)?),
        _ => None,
    }
}

fn canonical_subnormal(s: Simplifier, x: Float) -> Option<Value> {
    if !FpClass::SUBNORMAL.contains(x.class()) || !x.kind().is_ieee() {
        return None;
    }
    let zero = |negative| Some(s.float_result(Float::zero(x.kind(), negative)));
    match s.denormal_mode(s.result) {
        (b"ieee", b"ieee") => Some(s.float_result(x)),
        (_, b"dynamic") | (b"dynamic", b"ieee") => None,
        (_, b"positive-zero") | (b"positive-zero", b"ieee") => zero(false),
        _ => zero(x.is_negative()),
    }
}

fn min_max(s: Simplifier, intrinsic: Intrinsic, a: Value, b: Value) -> Option<Value> {
    let pred = min_max_predicate(intrinsic)?.non_strict();
    let (min, max) = ConstantRange::full(s.width(a)).bounds(pred.is_signed());
    let (winner, loser) = if pred.is_less() { (min, max) } else { (max, min) };
    rules! { s, a, b:
        x, x => x;
        _, y if s.is_free(y) || s.is(y, &winner) => winner;
        x, y if s.is(y, &loser) => x;
    }
    if let Some((inner, x, y)) = s.as_min_max(a) {
        let is_within =
            other((x, y), b).is_some() || s.as_min_max(b).is_some_and(|(_, z, w)| other((x, y), z) == Some(w));
        if is_within && inner == intrinsic {
            return Some(a);
        }
        if is_within && min_max_for(pred.swapped()) == Some(inner) {
            return Some(b);
        }
    }
    let has_poison_lane = s.lanes_of(a).any(|lane| s.ctx.is_poison(lane));
    (!has_poison_lane && s.keeping_undef().proves(pred, a, b)).then_some(a)
}

fn float_min_max(s: Simplifier, intrinsic: Intrinsic, a: Value, b: Value) -> Option<Value> {
    let keeps_nan = matches!(intrinsic, Minimum | Maximum);
    let is_min = matches!(intrinsic, MinNum | Minimum | MinimumNum);
    let is_limit = |limit: Float, negative| {
        limit.is_negative() == negative
            && (limit.is_infinite() || s.promises(Flags::NINF) && limit.abs() == Float::largest(limit.kind()))
    };
    if matches!(intrinsic, MinNum | MaxNum)
        && [a, b].into_iter().any(|it| s.all_floats(it, |it| it.class() == FpClass::SNAN))
    {
        return None;
    }
    let no_nans = s.promises(Flags::NNAN);
    rules! { s, a, b:
        x, y if x == y || s.is_free(y) => x;
        x, y if s.all_floats(y, Float::is_nan) => { if keeps_nan { s.quieted(y)? } else { x } };
        _, y if s.all_floats(y, |it| is_limit(it, is_min)) && (!keeps_nan || no_nans) => y;
        x, y if s.all_floats(y, |it| is_limit(it, !is_min)) && (keeps_nan || no_nans) => x;
        intrinsic(x, _), x => a;
        intrinsic(x, y), intrinsic(x, y) => a;
    }
    None
}

fn on_integers(s: Simplifier, intrinsic: Intrinsic, a: Value, b: Value) -> Option<Value> {
    let is_free = s.is_free(a) || s.is_free(b);
    let pair = |first: i64| {
        let fields = &s.ctx.as_struct(s.result)?.fields;
        Some(s.ctx.aggregate(s.result, &[s.ctx.small_int(fields[0], first), s.ctx.zero(fields[1])]).into())
    };
    match intrinsic {
        Abs => s.as_unary(a, Abs).map(|_| a),
        Cttz => s.as_binary(a, Shl).filter(|&(one, _)| s.is_one(one)).map(|(_, x)| x),
        Ctlz => {
            let (op, _, by) = s.as_any_binary(a).filter(|&(_, x, _)| s.all_ints(x, ApInt::is_negative))?;
            if op == LShr { Some(by) } else { (op == AShr).then(|| s.value(0)) }
        }
        SCmp | UCmp => {
            let less = if intrinsic == SCmp { Slt } else { Ult };
            let outcomes = [(Eq, 0), (less.swapped(), 1), (less, -1)];
            outcomes.into_iter().find(|&(pred, _)| s.proves(pred, a, b)).map(|(_, outcome)| s.value(outcome))
        }
        SSubWithOverflow | USubWithOverflow if a == b || is_free => pair(0),
        SAddWithOverflow | UAddWithOverflow if is_free => pair(-1),
        SMulWithOverflow | UMulWithOverflow if is_free || s.is_zero(a) || s.is_zero(b) => pair(0),
        UAddSat if s.is_all_ones(a) || s.is_all_ones(b) => Some(s.value(-1)),
        UAddSat | SAddSat if is_free => Some(s.value(-1)),
        UAddSat | SAddSat if s.is_zero(a) => Some(b),
        USubSat if s.is_zero(a) || s.is_all_ones(b) => Some(s.value(0)),
        USubSat | SSubSat if a == b || is_free => Some(s.value(0)),
        UAddSat | SAddSat | USubSat | SSubSat if s.is_zero(b) => Some(a),
        _ => None,
    }
}

fn on_others(s: Simplifier, intrinsic: Intrinsic, a: Value, b: Value) -> Option<Value> {
    match intrinsic {
        PtrMask if s.is_free(a) || s.is_zero(a) => Some(s.value(0)),
        PtrMask => {
            let is_aligned = || s.all_ints(b, |mask| s.masked_is_zero(a, &(!mask).zext(s.width(a))));
            (s.as_address(b) == Some(a) || s.is_free(b) || is_aligned()).then_some(a)
        }
        Powi if s.is_zero(b) => Some(s.number(1.0)),
        Powi => s.is_one(b).then_some(a),
        CopySign if a == b => Some(a),
        CopySign => (s.as_fneg(a) == Some(b) || s.as_fneg(b) == Some(a)).then_some(b),
        IsFpClass => match FpClass::from_bits_truncate(s.int_of(b)?.low_u64() as u16) {
            mask if mask.is_all() || mask.is_empty() => Some(s.value(mask.is_all())),
            _ => s.is_free(a).then(|| s.undef()),
        },
        Ldexp if s.is_free(a) => Some(s.number(f64::NAN)),
        Ldexp if s.all_floats(a, Float::is_nan) => s.quieted(a),
        Ldexp => (s.is_free(b) || s.is_zero(b) || s.all_floats(a, |it| it.is_zero() || it.is_infinite())).then_some(a),
        VectorExtract => {
            let &[_, part, at] = s.as_intrinsic(a, VectorInsert)? else { return None };
            (at == b && s.ty(part) == s.result).then_some(part)
        }
        GetActiveLaneMask => s.is_zero(b).then(|| s.value(0)),
        _ => None,
    }
}

fn ternary(s: Simplifier, intrinsic: Intrinsic, a: Value, b: Value, c: Value) -> Option<Value> {
    match intrinsic {
        Fshl | Fshr => {
            let unshifted = if intrinsic == Fshl { a } else { b };
            rules! { s, a, b, c:
                x, y, _ if s.is_free(x) && s.is_free(y) => { s.undef() };
                _, _, by if s.is_free(by) => unshifted;
                _, _, D if D.to_unsigned() % D.width() == 0u8.into() => unshifted;
                0, 0, _ => 0;
                -1, -1, _ => -1;
            }
            None
        }
        SMulFix | SMulFixSat => both(a, b).into_iter().find_map(|(x, factor)| {
            let (width, scale) = (s.width(x), s.int_of(c)?.limited(u32::MAX));
            let is_unit = scale < width - 1 && s.is(factor, ApInt::one_bit(width, scale));
            if s.is_zero(factor) || s.is_free(factor) { Some(s.value(0)) } else { is_unit.then_some(x) }
        }),
        MaskedLoad | MaskedGather => {
            (s.is_undef(b) || s.all_lanes(b, &|lane| s.ctx.is_zero(lane) || s.is_undef(lane.into()))).then_some(c)
        }
        VectorInsert => {
            let &[whole, at] = s.as_intrinsic(b, VectorExtract)? else { return None };
            (at == c
                && s.ty(whole) == s.result
                && (a == whole || s.is_poison(a) || s.is_free(a) && s.is_never_poison(whole)))
            .then_some(whole)
        }
        _ => None,
    }
}
