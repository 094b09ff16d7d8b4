//! Intrinsics on constants.

use rir_ir::{ApInt, BinOp, Const, Context, Flags, Float, FpClass, Intrinsic, Op, Rounding, Type, eval, fold};
use smallvec::SmallVec;

use crate::math_library;

/// The value of an intrinsic with a result of type `ty`.
pub fn intrinsic(ctx: &Context, intrinsic: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
    let on_lanes = |ty, args: &[Const]| scalar(ctx, intrinsic, ty, args);
    let Some(pair) = ctx.as_struct(ty) else {
        return whole_vector(ctx, intrinsic, ty, args).or_else(|| per_lane(ctx, ty, args, &on_lanes));
    };
    let field =
        |(index, &ty): (usize, &Type)| per_lane(ctx, ty, args, &|ty, args| pair_field(ctx, intrinsic, index, ty, args));
    Some(ctx.aggregate(ty, &pair.fields.iter().enumerate().map(field).collect::<Option<Vec<_>>>()?))
}

fn per_lane(ctx: &Context, ty: Type, args: &[Const], fold: &dyn Fn(Type, &[Const]) -> Option<Const>) -> Option<Const> {
    if ctx.is_vector(ty) { fold::lanewise(ctx, ty, args, fold) } else { fold(ty, args) }
}

fn whole_vector(ctx: &Context, intrinsic: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
    use Intrinsic::*;
    let lane_type = ctx.scalar_type(ty);
    let reduce = |join: &dyn Fn(Const, Const) -> Option<Const>| {
        let lanes = ctx.members(args[0])?;
        if lanes.iter().any(|&lane| ctx.is_poison(lane)) {
            return Some(ctx.poison(ty));
        }
        lanes.iter().try_for_each(|&lane| ctx.as_int(lane).map(drop))?;
        lanes[1..].iter().try_fold(lanes[0], |sum, &lane| join(sum, lane))
    };
    let by_op = |op| reduce(&|a, b| fold::constant(ctx, Op::Bin(op), Flags::empty(), ty, &[a, b]));
    let by_call = |call| reduce(&|a, b| scalar(ctx, call, ty, &[a, b]));
    let index = |at: usize| usize::try_from(ctx.as_int(args[at])?.to_u64()?).ok();
    let lanes = match intrinsic {
        ReduceAdd => return by_op(BinOp::Add),
        ReduceMul => return by_op(BinOp::Mul),
        ReduceAnd => return by_op(BinOp::And),
        ReduceOr => return by_op(BinOp::Or),
        ReduceXor => return by_op(BinOp::Xor),
        ReduceSMax => return by_call(SMax),
        ReduceSMin => return by_call(SMin),
        ReduceUMax => return by_call(UMax),
        ReduceUMin => return by_call(UMin),
        GetActiveLaneMask => {
            let active = ctx.as_int(args[1])?.saturating_usub(ctx.as_int(args[0])?).limited(u32::MAX);
            (0..ctx.members(ctx.zero(ty))?.len() as u32)
                .map(|lane| ctx.small_int(lane_type, (lane < active).into()))
                .collect()
        }
        VectorExtract => ctx.members(args[0])?.get(index(1)?..)?.get(..ctx.fixed_lanes(ty)? as usize)?.to_vec(),
        VectorInsert => {
            let (mut lanes, part) = (ctx.members(args[0])?, ctx.members(args[1])?);
            lanes.get_mut(index(2)?..)?.get_mut(..part.len())?.copy_from_slice(&part);
            lanes
        }
        _ => return None,
    };
    Some(ctx.aggregate(ty, &lanes))
}

/// One of the two results of `*.with.overflow` or `frexp`.
fn pair_field(ctx: &Context, intrinsic: Intrinsic, index: usize, ty: Type, args: &[Const]) -> Option<Const> {
    if (intrinsic == Intrinsic::Frexp || intrinsic.overflow_operation().is_some())
        && args.iter().any(|&arg| ctx.is_poison(arg))
    {
        return Some(ctx.poison(ty));
    }
    if intrinsic == Intrinsic::Frexp {
        let x = ctx.as_float(args[0])?;
        let exponent = if x.is_finite() && !x.is_zero() { x.exponent() + 1 } else { 0 };
        return Some(if index == 0 {
            ctx.float(ty, x.scale(-exponent).quiet())
        } else {
            ctx.small_int(ty, exponent.into())
        });
    }
    let (op, _) = intrinsic.overflow_operation()?;
    if args.iter().any(|&arg| ctx.is_undef_or_poison(arg)) {
        return Some(if op == BinOp::Add && index == 0 { ctx.all_ones(ty) } else { ctx.zero(ty) });
    }
    let (value, wrapped) = eval::overflow_intrinsic(intrinsic, ctx.as_int(args[0])?, ctx.as_int(args[1])?)?;
    Some(ctx.int(ty, if index == 0 { value } else { ApInt::from_bool(wrapped) }))
}

fn scalar(ctx: &Context, intrinsic: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
    if args.iter().any(|&arg| ctx.is_undef_or_poison(arg)) {
        return with_undef(ctx, intrinsic, ty, args);
    }
    match ctx.as_float(*args.first()?) {
        Some(x) => of_floats(ctx, intrinsic, ty, x, args),
        None => {
            of_ints(ctx, intrinsic, ty, &args.iter().map(|&arg| ctx.as_int(arg)).collect::<Option<SmallVec<[_; 3]>>>()?)
        }
    }
}

fn with_undef(ctx: &Context, intrinsic: Intrinsic, ty: Type, args: &[Const]) -> Option<Const> {
    use Intrinsic::*;
    let defined = args.iter().copied().find(|&arg| !ctx.is_undef_or_poison(arg));
    if args.iter().any(|&arg| ctx.is_poison(arg)) && crate::passes_on_poison(intrinsic) {
        return Some(ctx.poison(ty));
    }
    Some(match intrinsic {
        Bswap | BitReverse => args[0],
        SMax | SMin | UMax | UMin | SAddSat | UAddSat | SSubSat | USubSat if defined.is_none() => args[0],
        MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => defined.unwrap_or(args[0]),
        Abs | Ctlz | Cttz if !ctx.is_zero(args[1]) => ctx.poison(ty),
        SMax => ctx.int(ty, ApInt::signed_max(ctx.int_width(ty)?)),
        SMin => ctx.int(ty, ApInt::signed_min(ctx.int_width(ty)?)),
        UMax | SAddSat | UAddSat => ctx.all_ones(ty),
        UMin | SSubSat | USubSat | SCmp | UCmp | Abs | Ctlz | Cttz | Ctpop | Cos | Canonicalize | FpToSiSat
        | FpToUiSat => ctx.zero(ty),
        SMulFix | SMulFixSat if !args.iter().any(|&arg| ctx.is_poison(arg)) => ctx.zero(ty),
        SMulFix | SMulFixSat => ctx.poison(ty),
        Fshl | Fshr if ctx.is_undef_or_poison(args[2]) => args[usize::from(intrinsic == Fshr)],
        Fshl | Fshr if args[0] == args[1] => args[0],
        Fshl | Fshr => {
            let zeroed: Vec<Const> =
                args.iter().map(|&arg| if ctx.is_undef_or_poison(arg) { ctx.zero(ty) } else { arg }).collect();
            let is_unshifted = ctx.as_int(args[2])?.to_unsigned() % ctx.int_width(ty)? == 0u8.into();
            if is_unshifted { args[usize::from(intrinsic == Fshr)] } else { scalar(ctx, intrinsic, ty, &zeroed)? }
        }
        _ => return None,
    })
}

fn of_ints(ctx: &Context, intrinsic: Intrinsic, ty: Type, args: &[&ApInt]) -> Option<Const> {
    let width = ctx.int_width(ty)?;
    if let (Intrinsic::SMulFix | Intrinsic::SMulFixSat, [a, b, scale]) = (intrinsic, args) {
        let product = (a.sext(2 * width) * b.sext(2 * width)).ashr(scale.limited(width));
        let (min, max) = (ApInt::signed_min(width).sext(2 * width), ApInt::signed_max(width).sext(2 * width));
        let product = if intrinsic == Intrinsic::SMulFixSat { product.smax(&min).smin(&max) } else { product };
        return Some(ctx.int(ty, product.trunc(width)));
    }
    Some(eval::int_intrinsic(intrinsic, args, width)?.map_or_else(|_| ctx.poison(ty), |value| ctx.int(ty, value)))
}

fn of_floats(ctx: &Context, intrinsic: Intrinsic, ty: Type, x: Float, args: &[Const]) -> Option<Const> {
    use Intrinsic::*;
    let exponent = || Some(ctx.as_int(args[1])?.to_i64()?.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
    let int = |value| Some(ctx.int(ty, value));
    let result = match intrinsic {
        FpToSiSat | FpToUiSat => {
            return int(eval::float_to_int_saturating(x, ctx.int_width(ty)?, intrinsic == FpToSiSat));
        }
        LRound | LLRound => {
            return int(x.round_to_integral(Rounding::NearestTiesToAway).to_int(ctx.int_width(ty)?, true)?);
        }
        IsFpClass => return int(ApInt::from_bool(u64::from(x.class().bits()) & ctx.as_int(args[1])?.low_u64() != 0)),
        Ldexp => x.scale(exponent()?),
        Powi if x.kind().width() <= 64 => Float::from_f64(x.kind(), x.to_f64().powf(exponent()?.into())),
        // Targets differ in what these make of a signalling NaN.
        MinNum | MaxNum if args.iter().any(|&arg| ctx.as_float(arg).is_some_and(|it| it.class() == FpClass::SNAN)) => {
            return None;
        }
        Canonicalize if x.is_zero() && x.kind().is_ieee() => x,
        Canonicalize if x.kind().is_ieee() && (FpClass::NORMAL | FpClass::INF).contains(x.class()) => x,
        _ => math_library::evaluate_intrinsic(
            intrinsic,
            &args.iter().map(|&arg| ctx.as_float(arg)).collect::<Option<Vec<_>>>()?,
        )?,
    };
    Some(ctx.float(ty, result))
}
