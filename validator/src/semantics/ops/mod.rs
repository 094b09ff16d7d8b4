//! The instructions that compute a value from their operands, and which code runs each of the others.

mod algebra;
mod constant;
mod denormal;
mod float;
mod integer;
mod math;
mod nans;
mod pointer;
mod vector;
mod x86;
mod x86_floats;

pub use algebra::Algebra;
pub use constant::{block_address, constant, lay_out_constants, poison};
pub use denormal::Denormals;
pub use float::{
    REWRITING, breaks_flags, float_binary, float_flags_on_choice, float_intrinsic, in_classes,
    is_modelled as is_modelled_float, rewriting_promises,
};
pub use integer::{int_binary, int_intrinsic, overflows};
pub use math::{function as math_function, rounded_otherwise};
pub use nans::Payloads;
pub use pointer::{Capture, capture, gep, is_based_on, pointer_at};
use rir_ir::{CastOp, Flags, Inst, Op, Type, Value};
pub use vector::{regroup, vector_intrinsic};
pub use x86::x86_intrinsic;
pub use x86_floats::x86_float_intrinsic;

use super::memory::{access, allocation};
use super::{Approximation, Lane, Machine, Result, Scalar, Side, Val, calls, unsupported};
use crate::smt::term::{FALSE, TRUE, Term};

/// Any but a phi or a terminator.
pub fn instruction(m: &mut Machine, inst: Inst) -> Result<Val> {
    let (f, op) = (m.f(), m.f().op(inst));
    match op {
        Op::Alloca { ty, align, inalloca: false, swifterror: false } => allocation::alloca(m, inst, ty, align),
        Op::Alloca { .. } => unsupported("inalloca and swifterror"),
        Op::Load(kind) => access::load_instruction(m, inst, kind),
        Op::Store(kind) => access::store_instruction(m, inst, kind),
        Op::Call(_) => calls::call(m, inst, None).map(|(result, _)| result),
        Op::Freeze => {
            let (mut lanes, types) = (m.unobserved(f.operand(inst, 0))?, m.layout().scalars(f.ty(inst))?);
            let before = lanes.clone();
            m.w.freeze(m.side, &mut lanes, &types, m.at.mark);
            if m.side == Side::Target && !f.operand(inst, 0).is_const() && f.users(f.operand(inst, 0)).count() == 1 {
                before.iter().zip(&lanes).for_each(|(&lane, &frozen)| m.w.choices.note_only_frozen(lane, frozen));
            }
            Ok(lanes)
        }
        Op::Fence { .. } | Op::CmpXchg { .. } | Op::AtomicRmw(..) | Op::VaArg => calls::ordered_access(m, inst),
        Op::LandingPad { .. } => calls::landing_pad(m, inst),
        Op::CatchPad | Op::CleanupPad => unsupported(format!("the instruction {}", op.name())),
        _ => {
            let args = f.operands(inst).iter().map(|&value| m.operand(value)).collect::<Result<_>>()?;
            let result = compute(m, op, f.flags(inst), f.ty(inst), f.operands(inst), args)?;
            if op == Op::Select { float_flags_on_choice(m, inst, result) } else { Ok(result) }
        }
    }
}

/// Which lanes of its operands an operation puts together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mixing {
    /// Those at one position.
    Lanewise,
    All,
}

/// Runs an operation, and notes in its result which varying inputs that draws on.
pub fn with_draws<R: AsMut<[Lane]>>(
    m: &mut Machine,
    mixing: Mixing,
    mut args: Vec<Val>,
    operation: impl FnOnce(&mut Machine, &[Val]) -> Result<R>,
) -> Result<R> {
    if args.iter().flatten().all(|lane| lane.draws == FALSE) {
        return operation(m, &args);
    }
    let count = if mixing == Mixing::Lanewise
        && args.iter().all(|arg| arg.len() == args[0].len() || arg.iter().all(|lane| lane.draws == FALSE))
    {
        args[0].len()
    } else {
        1
    };
    let mut combine = |position: usize| {
        let mut places: Vec<&mut Lane> =
            args.iter_mut().flat_map(|arg| arg.iter_mut().skip(position).step_by(count)).collect();
        let mut lanes: Val = places.iter().map(|lane| **lane).collect();
        let draws = m.combine(&mut lanes);
        places.iter_mut().zip(lanes).for_each(|(place, lane)| **place = lane);
        draws
    };
    let draws: Vec<Term> = (0..count).map(&mut combine).collect();
    let mut result = operation(m, &args)?;
    result
        .as_mut()
        .iter_mut()
        .zip(draws.iter().cycle())
        .for_each(|(lane, &draws)| lane.draws = m.t.or(lane.draws, draws));
    Ok(result)
}

/// An operation that depends on its operands alone, in an instruction or a constant.
fn compute(m: &mut Machine, op: Op, flags: Flags, ty: Type, operands: &[Value], args: Vec<Val>) -> Result<Val> {
    let (t, first_type) = (m.t, m.type_of(operands[0]));
    if matches!(op, Op::FNeg | Op::FCmp(_)) {
        rewriting_promises(m, flags);
    }
    match op {
        Op::Select => {
            let pick = |index: usize| {
                let condition = args[0][index % args[0].len()];
                let [then, otherwise] = [1, 2].map(|arm| {
                    let mut pair = [condition, args[arm][index]];
                    Lane { draws: m.combine(&mut pair), ..pair[1] }
                });
                Lane::select(t, condition.bits, then, otherwise).poisoned_if(t, condition.poison)
            };
            Ok((0..args[1].len()).map(pick).collect())
        }
        Op::Gep(source) => {
            with_draws(m, Mixing::Lanewise, args, |m, args| pointer::gep(m, source, flags, ty, operands, args))
        }
        Op::Cast(CastOp::BitCast) => {
            let mixing = if args[0].len() == m.layout().scalars(ty)?.len() { Mixing::Lanewise } else { Mixing::All };
            with_draws(m, mixing, args, |m, args| vector::bitcast(m, &args[0], ty))
        }
        Op::Bin(_) | Op::FNeg | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) => {
            let types = [m.layout().scalar(first_type)?, m.layout().scalar(ty)?];
            with_draws(m, Mixing::Lanewise, args, |m, args| {
                args[0]
                    .iter()
                    .zip(&args[args.len() - 1])
                    .map(|(&a, &b)| lane_operation(m, op, flags, types, a, b))
                    .collect()
            })
        }
        Op::ExtractElement | Op::InsertElement if args[args.len() - 1][0].draws != FALSE => {
            with_draws(m, Mixing::All, args, |m, args| vector::rearrange(m, op, first_type, ty, args.to_vec()))
        }
        _ => vector::rearrange(m, op, first_type, ty, args),
    }
}

fn lane_operation(m: &mut Machine, op: Op, flags: Flags, [from, to]: [Scalar; 2], a: Lane, b: Lane) -> Result<Lane> {
    Ok(match (op, from, to) {
        (Op::Bin(_) | Op::FCmp(_) | Op::Cast(_), Scalar::Float(kind), _) | (Op::Cast(_), _, Scalar::Float(kind))
            if !float::is_modelled(kind) || matches!(to, Scalar::Float(kind) if !float::is_modelled(kind)) =>
        {
            opaque(
                m,
                (op.name(), if let Op::FCmp(pred) = op { Some(pred) } else { None }, flags, from),
                &[a, b],
                to,
                Approximation::FloatEnvironment,
            )
        }
        (Op::FNeg, Scalar::Float(rir_ir::FloatKind::PpcDoubleDouble), _) => {
            opaque(m, flags, &[a], to, Approximation::FloatEnvironment)
        }
        (Op::Bin(op), Scalar::Float(kind), _) => float::float_binary(m, op, flags, kind, a, b),
        (Op::Bin(op), ..) => int_binary(m, op, flags, a, b),
        (Op::FNeg, Scalar::Float(kind), _) => {
            let exact = float::with_sign(m, flags, kind, a, m.t.not(m.t.sign(a.bits)));
            algebra::rewritten(m, algebra::Operation::Negation, flags, kind, &[a], exact)
        }
        (Op::FCmp(pred), Scalar::Float(kind), _) => float::float_compare(m, pred, flags, kind, a, b),
        (Op::ICmp(pred), Scalar::Ptr { .. }, _) => pointer::pointer_compare(m, pred, flags, a, b),
        (Op::ICmp(pred), ..) => integer::int_compare(m, pred, flags, a, b),
        (Op::Cast(op), Scalar::Int(_), Scalar::Int(width)) => integer::int_cast(m, op, flags, a, width),
        (Op::Cast(op), Scalar::Float(_), _) | (Op::Cast(op), _, Scalar::Float(_)) => {
            float::float_cast(m, op, flags, from, to, a)
        }
        (Op::Cast(op), ..) => pointer::pointer_cast(m, op, from, to, a)?,
        _ => return unsupported(format!("the operands of {}", op.name())),
    })
}

/// An operation of which it is only known that equal operands give equal results.
pub fn opaque(
    m: &mut Machine,
    id: impl std::hash::Hash + Copy,
    args: &[Lane],
    to: Scalar,
    what: Approximation,
) -> Lane {
    let t = m.t;
    m.doubt(TRUE, what);
    let key = t.join(args.iter().flat_map(|arg| [arg.bits, arg.object]));
    let input = super::world::Input { label: "result", id, args: &[key], may_be_undef: false };
    let locals: Vec<u16> = args
        .iter()
        .filter(|arg| arg.is_pointer())
        .flat_map(|arg| m.w.targets(arg.object).locals().collect::<Vec<_>>())
        .collect();
    m.w.unknown(input, to, Some(&locals)).poisoned_if(t, super::value::any_poison(t, args))
}
