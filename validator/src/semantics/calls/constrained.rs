//! Float arithmetic that says how it rounds and whether its exceptions matter.

use rir_ir::{BinOp, ConstData, Inst, Intrinsic};

use crate::semantics::ops::{Mixing, float_binary, float_intrinsic, is_modelled_float, rounded_otherwise, with_draws};
use crate::semantics::{Approximation, Lane, Machine, Result, Scalar, Val};
use crate::smt::term::{FALSE, TRUE, hash_of};

const BINARY: [BinOp; 5] = [BinOp::FAdd, BinOp::FSub, BinOp::FMul, BinOp::FDiv, BinOp::FRem];

/// The intrinsic with this name after `llvm.experimental.constrained.`. `None` leaves it an event, as it must be if its
/// exceptions are strict.
pub(super) fn operation(m: &mut Machine, inst: Inst, name: &str, args: &[Val]) -> Result<Option<Val>> {
    let (t, ctx, f) = (m.t, m.ctx(), m.f());
    let text = |value: &rir_ir::Value| match ctx.const_data(value.as_const()?) {
        ConstData::Metadata(md) => str::from_utf8(ctx.md_as_bytes(*md)?).ok(),
        _ => None,
    };
    let (name, flags) = (name.split('.').next().unwrap_or_default(), f.flags(inst));
    let settings: Vec<&str> = f.call_args(ctx, inst).iter().filter_map(text).collect();
    let (&[rounding, exceptions @ ("fpexcept.ignore" | "fpexcept.maytrap")], Ok(Scalar::Float(kind))) =
        (&settings[..], m.layout().scalar(f.ty(inst)))
    else {
        return Ok(None);
    };
    let (binary, values) = (BINARY.into_iter().find(|op| op.name() == name), &args[..args.len() - 2]);
    let arity = if binary.is_some() { 2 } else { 3 };
    if binary.is_none() && name != "fma" || values.len() != arity || !is_modelled_float(kind) {
        return Ok(None);
    }
    let is_nearest = rounding == "round.tonearest";
    let what = || Approximation::Intrinsic(format!("llvm.experimental.constrained.{name}"));
    m.doubt(t.truth(!is_nearest || exceptions != "fpexcept.ignore"), what());
    if exceptions == "fpexcept.maytrap" {
        // It may be dropped, but not added.
        let operands = t.join(values.iter().flatten().map(|&lane| m.w.settled(lane).bits).collect::<Vec<_>>());
        m.claim((name, rounding), &[operands], FALSE, what);
    }
    // Only a call can change the way of rounding.
    let time = if rounding == "round.dynamic" { m.state.last_event } else { TRUE };
    let lane = |m: &mut Machine, lanes: &[Lane]| {
        let nearest = match binary {
            Some(op) => float_binary(m, op, flags, kind, lanes[0], lanes[1]),
            None => float_intrinsic(m, Intrinsic::Fma, flags, kind, lanes, kind.width())?.expect("it is modelled"),
        };
        Ok(if is_nearest {
            nearest
        } else {
            rounded_otherwise(m, nearest, (hash_of((name, rounding, flags)), time), kind, lanes)
        })
    };
    let each = |m: &mut Machine, args: &[Val]| {
        (0..args[0].len()).map(|at| lane(m, &args.iter().map(|arg| arg[at]).collect::<Val>())).collect::<Result<Val>>()
    };
    with_draws(m, Mixing::Lanewise, values.to_vec(), each).map(Some)
}
