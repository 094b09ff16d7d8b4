//! The math library. A function that cannot set `errno` becomes an intrinsic; one that can stays a call of the library.

use rir_analysis::effects::{call_is, may_write};
use rir_analysis::math_library::{intrinsic_for, math_function};
use rir_ir::Intrinsic::{Ceil, CopySign, Exp, Exp2, FAbs, Floor, Ldexp, Log, Log2, Log10, MaxNum, MinNum, NearbyInt};
use rir_ir::Intrinsic::{Pow, Powi, Rint, Round, RoundEven, Sqrt};
use rir_ir::{Float, FloatKind, FpClass, Op::FNeg};

use super::*;

/// The functions of one argument that have a version for `float`, besides those that are exact.
const NARROWABLE: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "cosh", "exp", "exp2", "expm1", "log", "log10",
    "log1p", "log2", "logb", "sin", "sinh", "sqrt", "tan", "tanh",
];

pub fn library_call(c: &mut Combiner, call: Inst) -> Option<Value> {
    let name = math_function(c.ctx, c.f, call).filter(|_| !call_is(c.ctx, c.f, call, AttrKind::StrictFp))?;
    let (args, f) = (c.f.call_args(c.ctx, call).to_vec(), c.flags(call));
    let (x, is_unary) = (args[0], args.len() == 1);
    let op = intrinsic_for(name).filter(|&(_, arity)| arity == args.len()).map(|(op, _)| op);
    let never_fails = |op| {
        matches!(op, FAbs | CopySign | MinNum | MaxNum)
            || matches!(op, Ceil | Floor | Intrinsic::Trunc | Round | RoundEven | Rint | NearbyInt)
            || matches!(op, Log | Log2 | Log10) && f.contains(Flags::NNAN | Flags::NINF)
    };
    args.iter().all(|&arg| c.ty(arg) == c.ty(call)).then_some(())?;
    rules! { c, x:
        _ if is_unary && NARROWABLE.contains(&name) && (name == "sqrt" || f.contains(Flags::FAST)) && let Some(y) = narrow_argument(c, call)
            => FPExt({ call_library(c, call, name, &[y])? });
        _ if let Some(op) = op.filter(|&op| never_fails(op) || !may_write(c.ctx, c.f, call))
            => { c.intrinsic(op, f | when(matches!(op, MinNum | MaxNum), Flags::NSZ), c.ty(call), &args) };
        try exponential(c, call, op?);
    }
    None
}

/// The sign of the argument of an even or an odd function.
pub fn symmetric(c: &mut Combiner, call: Inst) -> Option<Value> {
    let name = math_function(c.ctx, c.f, call).filter(|_| !call_is(c.ctx, c.f, call, AttrKind::StrictFp))?;
    let &[argument, callee] = c.f.operands(call) else { return None };
    let unsigned = c.as_fneg(argument).or_else(|| c.as_unary(argument, FAbs).or(c.as_unary(argument, CopySign)));
    rules! { c, argument:
        _ if matches!(name, "cos" | "cosh") && let Some(x) = unsigned => { c.set_operand(call, 0, x) };
        one(_) if matches!(name, "sin" | "sinh" | "tan" | "tanh") && let Some(x) = c.as_fneg(argument)
            => FNeg[c.flags(call)]({ c.copy_with(call, &[x, callee]) });
    }
    None
}

/// The `float` that a call of doubles is given, if each user also wants a `float`.
fn narrow_argument(c: &Combiner, call: Inst) -> Option<Value> {
    let is_single = |value: Value| c.ctx.float_kind(c.ty(value)) == Some(FloatKind::Single);
    let narrows = |user: Inst| c.f.op(user) == Op::Cast(FPTrunc) && is_single(user.into());
    let is_narrowed = c.ctx.float_kind(c.ty(call)) == Some(FloatKind::Double)
        && c.f.has_uses(call)
        && c.few_users(call.into())?.into_iter().all(narrows);
    c.as_cast(c.f.operand(call, 0), FPExt).filter(|&x| is_single(x) && is_narrowed)
}

/// Calls the version of a function for the type of its first argument, with the flags of `model`.
fn call_library(c: &mut Combiner, model: Inst, name: &str, args: &[Value]) -> Option<Value> {
    let types: Vec<Type> = args.iter().map(|&arg| c.ty(arg)).collect();
    let suffix = match c.ctx.float_kind(types[0])? {
        FloatKind::Double => "",
        // Microsoft's library has only some of the others.
        _ if declare::target_is(c, &["windows", "win32"]) => return None,
        FloatKind::Single => "f",
        _ => "l",
    };
    let made =
        declare::call_with_type(c, &format!("{name}{suffix}"), c.ctx.function_type(types[0], &types, false), args)?;
    c.f.set_flags(made.as_inst()?, c.flags(model));
    copy_tail(c, model, made);
    Some(made)
}

/// An intrinsic if `model` is one, or else the library's function, which sets `errno` as `model` would.
fn call_like(c: &mut Combiner, model: Inst, op: Intrinsic, args: &[Value]) -> Option<Value> {
    if c.f.intrinsic(c.ctx, model).is_none() {
        return call_library(c, model, op.name(), args);
    }
    Some(c.intrinsic(op, c.flags(model), c.ty(model), args))
}

/// Powers, roots and logarithms, as intrinsics or as functions of the library.
pub fn exponential(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let (mark, [x]) = (c.f.inst_capacity(), c.operands(call));
    let result = match op {
        Pow => power(c, call),
        Exp2 => power_of_two(c, call, x),
        Log | Log2 | Log10 => logarithm(c, call, op),
        Sqrt if c.f.intrinsic(c.ctx, call).is_some() => {
            narrow_argument(c, call).map(|y| build!(c, FPExt(Sqrt[c.flags(call)](y))))
        }
        _ => None,
    }?;
    if c.is_newer(result, mark) {
        copy_tail(c, call, result);
    }
    Some(result)
}

/// The integer that an exponent was converted from, as a C `int`.
fn whole_exponent(c: &mut Combiner, exponent: Value) -> Option<Value> {
    let ty = c.ctx.with_scalar(c.ty(exponent), declare::int_type(c));
    let width = c.ctx.scalar_bits(ty);
    rules! { c, exponent:
        SIToFP(n) if c.width(n) <= width => SExt(n, ty);
        UIToFP(n) if c.width(n) < width => ZExt(n, ty);
    }
    None
}

fn power_of_two(c: &mut Combiner, call: Inst, exponent: Value) -> Option<Value> {
    let n = whole_exponent(c, exponent)?;
    call_like(c, call, Ldexp, &[c.float_like(call, 1.0), n])
}

fn power(c: &mut Combiner, call: Inst) -> Option<Value> {
    let ([base, exponent], f) = (c.operands(call), c.flags(call));
    let (is_pure, unit) = (c.f.intrinsic(c.ctx, call).is_some(), c.float_like(call, 1.0));
    let whole = |k: Float| k.to_int(32, true).filter(|n| Float::from_int(k.kind(), n, true) == k);
    let is_even = |k: Float| whole(k).is_some_and(|n| !n.bit(0));
    let is_root = |c: &Combiner, y| {
        c.is_float(y, 0.5) || c.is_float(y, -0.5) && f.intersects(Flags::AFN | Flags::REASSOC) && is_pure
    };
    rules! { c, base, exponent:
        x, y if c.is_float(x, 1.0) || c.is_float(y, 1.0) => x;
        _, y if c.is_float_zero(y) => unit;
        one(op:intrinsic(x)), y if matches!(op, Exp | Exp2) && (f & c.flags(base)).contains(Flags::FAST) => op[f](FMul[f](x, y));
        x, y if c.is_float(x, 2.0) => { call_like(c, call, Exp2, &[y])? };
        K, y if let Some(factor) = binary_logarithm(c.float_of(K), f) && let y = build!(c, FMul[f](y, { c.float_like(y, factor) }))
            => { call_like(c, call, Exp2, &[y])? };
        x, y if c.is_float(y, -1.0) && (is_pure || f.contains(Flags::NINF)) => FDiv[f](unit, x);
        x, y if c.is_float(y, 2.0) && is_pure && c.not_undef(x) => FMul[f](x, x);
        // Unlike a root, a power of `-0.0` or of minus infinity is positive.
        x, y if is_root(c, y) && (f.contains(Flags::NINF) || c.query().fp_class(x).is_never(FpClass::NEG_INF))
            && let Some(root) = call_like(c, call, Sqrt, &[x])
            && let root = if f.contains(Flags::NSZ) { root } else { build!(c, FAbs[f](root)) }
            => { if c.is_float(y, 0.5) { root } else { build!(c, FDiv[f](unit, root)) } };
        x, K if is_pure && f.contains(Flags::AFN) && let Some(n) = c.float_of(K).and_then(whole) => Powi[f](x, { c.ctx.int(Type::I32, n) });
        x, y if is_pure && f.contains(Flags::AFN) && !c.is_vector(y) && let Some(n) = whole_exponent(c, y) => Powi[f](x, n);
        FNeg(x), y if c.all_floats(y, is_even) => { c.set_operand(call, 0, x) };
        FAbs(x), y if c.all_floats(y, is_even) => { c.set_operand(call, 0, x) };
    }
    None
}

/// The logarithm of a base, if an exponent can be multiplied by it: exactly, or as closely as the flags ask.
fn binary_logarithm(base: Option<Float>, flags: Flags) -> Option<f64> {
    let base = base.filter(|base| base.kind().width() <= 64 && base.is_finite() && base.to_f64() > 0.0)?;
    let log = base.to_f64().log2();
    let is_whole = base.exact_inverse().is_some();
    let is_exact = is_whole && (log.abs() as u32).is_power_of_two();
    let may_round = flags.contains(Flags::AFN) && (is_whole || flags.contains(Flags::NNAN));
    (is_exact || may_round).then_some(log)
}

fn logarithm(c: &mut Combiner, call: Inst, op: Intrinsic) -> Option<Value> {
    let ([argument], f) = (c.operands(call), c.flags(call));
    if !(f & c.flags(argument)).contains(Flags::FAST) {
        return None;
    }
    rules! { c, argument:
        one(Pow(x, y)) if let log = build!(c, op[f](x)) => FMul[f](y, log);
        one(Powi(x, n)) if !c.is_vector(x) && let log = build!(c, op[f](x)) => FMul[f](log, SIToFP(n));
        one(Exp(y)) => FMul[f](y, op[f]({ c.float_like(y, std::f64::consts::E) }));
        one(Exp2(y)) => FMul[f](y, op[f]({ c.float_like(y, 2.0) }));
    }
    None
}
