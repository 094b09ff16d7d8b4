//! The functions of C's math library, as far as intrinsics stand for them.

use rir_ir::{AttrKind, Context, Float, FloatKind, FpClass, Function, Inst, Intrinsic, Value, eval};

use super::effects::{call_is, library_callee, may_write};

/// The name of the math function that is called, without its suffix for the type, if the first
/// argument and the result are floats of that type.
pub fn math_function<'c>(ctx: &'c Context, f: &Function, call: Inst) -> Option<&'c str> {
    let name = str::from_utf8(library_callee(ctx, f, call)?).ok()?;
    let name = name.strip_prefix("__").and_then(|name| name.strip_suffix("_finite")).unwrap_or(name);
    let ty = f.type_of(ctx, *f.call_args(ctx, call).first()?);
    match ctx.float_kind(ty).filter(|_| ty == f.ty(call) && !ctx.is_vector(ty))? {
        FloatKind::Double => Some(name),
        FloatKind::Single => name.strip_suffix('f'),
        FloatKind::Half | FloatKind::BFloat => None,
        _ => name.strip_suffix('l'),
    }
}

/// The intrinsic that gives the same value as a math function, and its number of arguments.
pub fn intrinsic_for(name: &str) -> Option<(Intrinsic, usize)> {
    use Intrinsic::*;
    let intrinsic = match name {
        "fmin" => MinNum,
        "fmax" => MaxNum,
        _ => Intrinsic::from_name(name)?,
    };
    match intrinsic {
        FAbs | Sqrt | Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt => Some((intrinsic, 1)),
        Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Tan => Some((intrinsic, 1)),
        CopySign | Pow => Some((intrinsic, 2)),
        MinNum | MaxNum if name.starts_with('f') => Some((intrinsic, 2)),
        _ => None,
    }
}

/// The intrinsic that can stand for a call of a math function, which must not set `errno`.
pub fn pure_intrinsic(ctx: &Context, f: &Function, call: Inst) -> Option<Intrinsic> {
    let (intrinsic, arity) = intrinsic_for(math_function(ctx, f, call)?)?;
    let args = f.call_args(ctx, call);
    let fits = args.len() == arity && args.iter().all(|&arg| f.type_of(ctx, arg) == f.ty(call));
    (fits && !may_write(ctx, f, call)).then_some(intrinsic)
}

/// Whether it calls a math function with constants for which that cannot set `errno`.
pub fn cannot_fail(ctx: &Context, f: &Function, call: Inst) -> bool {
    let Some(name) = math_function(ctx, f, call).filter(|_| !call_is(ctx, f, call, AttrKind::StrictFp)) else {
        return false;
    };
    let number = |arg: &Value| {
        ctx.as_float(arg.as_const()?).filter(|it| matches!(it.kind(), FloatKind::Single | FloatKind::Double))
    };
    let Some(args) = f.call_args(ctx, call).iter().map(|arg| Some(number(arg)?.to_f64())).collect::<Option<Vec<f64>>>()
    else {
        return false;
    };
    let is_single = ctx.float_kind(f.ty(call)) == Some(FloatKind::Single);
    // Overflow and underflow are errors too.
    let fits = |result: f64| if is_single { (result as f32).is_normal() } else { result.is_normal() };
    match (name, &args[..]) {
        ("log" | "log2" | "log10", &[x]) => x.is_nan() || x > 0.0,
        ("sqrt", &[x]) => x.is_nan() || x >= 0.0,
        ("exp", &[x]) => x.is_nan() || fits(x.exp()),
        ("exp2", &[x]) => x.is_nan() || fits(x.exp2()),
        ("sinh" | "cosh", &[x]) => x.is_nan() || fits(x.cosh()),
        ("sin" | "cos" | "tan", &[x]) => !x.is_infinite(),
        ("asin" | "acos", &[x]) => x.is_nan() || x.abs() <= 1.0,
        ("atan", [_]) => true,
        ("atan2", &[y, x]) => y != 0.0 || x != 0.0,
        ("pow", &[x, y]) => fits(x.powf(y)) || (x == 0.0 && y > 0.0) || !x.is_finite() || !y.is_finite(),
        ("fmod" | "remainder", &[x, y]) => x.is_nan() || y.is_nan() || (x.is_finite() && y != 0.0),
        _ => false,
    }
}

/// The value of a call of a math function on constants, unless that would set `errno`.
pub fn evaluate_call(ctx: &Context, f: &Function, call: Inst, args: &[Value]) -> Option<Float> {
    let float = |arg: &Value| ctx.as_float(arg.as_const()?).filter(|_| f.type_of(ctx, *arg) == f.ty(call));
    let args = args.iter().map(float).collect::<Option<Vec<Float>>>()?;
    let name = math_function(ctx, f, call).filter(|_| !call_is(ctx, f, call, AttrKind::StrictFp))?;
    match (name, &args[..]) {
        _ if args[0].kind().width() > 64 => None,
        ("fmod", &[x, y]) => Some(x % y).filter(|rest| !rest.is_nan() || x.is_nan() || y.is_nan()),
        _ => intrinsic_for(name)
            .and_then(|(intrinsic, _)| eval::float_intrinsic(intrinsic, &args))
            .or_else(|| approximate(name, &args)),
    }
}

/// The value of an intrinsic from floats to a float.
pub fn evaluate_intrinsic(intrinsic: Intrinsic, args: &[Float]) -> Option<Float> {
    eval::float_intrinsic(intrinsic, args).or_else(|| approximate(intrinsic.name(), args))
}

/// By this machine's library, in double precision, as LLVM does. `None` for a domain or range error.
fn approximate(name: &str, args: &[Float]) -> Option<Float> {
    let kind = args.first()?.kind();
    if kind.width() > 64 || !args.iter().all(|arg| arg.is_finite()) {
        return None;
    }
    let numbers: Vec<f64> = args.iter().map(|arg| arg.to_f64()).collect();
    let result = match (name, &numbers[..]) {
        ("sqrt", [x]) => x.sqrt(),
        ("exp", [x]) => x.exp(),
        ("exp2", [x]) => x.exp2(),
        ("exp10", [x]) => 10f64.powf(*x),
        ("log", [x]) => x.ln(),
        ("log2", [x]) => x.log2(),
        ("log10", [x]) => x.log10(),
        ("log1p", [x]) => x.ln_1p(),
        ("sin", [x]) => x.sin(),
        ("cos", [x]) => x.cos(),
        ("tan", [x]) => x.tan(),
        ("asin", [x]) => x.asin(),
        ("acos", [x]) => x.acos(),
        ("atan", [x]) => x.atan(),
        ("sinh", [x]) => x.sinh(),
        ("cosh", [x]) => x.cosh(),
        ("tanh", [x]) => x.tanh(),
        ("pow", [x, y]) => x.powf(*y),
        ("atan2", [y, x]) if *x != 0.0 || *y != 0.0 => y.atan2(*x),
        _ => return None,
    };
    let rounded = Float::from_f64(kind, result);
    let can_underflow = (name.starts_with("exp") || name == "pow") && (name != "pow" || numbers[0] != 0.0);
    let underflows = can_underflow && !FpClass::NORMAL.contains(rounded.class());
    (rounded.is_finite() && !underflows).then_some(rounded)
}
