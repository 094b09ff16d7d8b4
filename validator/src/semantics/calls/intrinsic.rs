//! The intrinsics that are modelled. Any other is a call to an unknown function.

use rir_ir::{Align, Attr, AttrKind, BinOp, Flags, Inst, Intrinsic, MdKind};

use super::masked;
use crate::semantics::attributes::{Contract, Facts, constrain_later};
use crate::semantics::memory::access;
use crate::semantics::memory::allocation::mark_lifetime;
use crate::semantics::memory::atomic_unit;
use crate::semantics::ops::{
    Mixing, float_binary, float_flags_on_choice, float_intrinsic, int_binary, int_intrinsic, is_modelled_float,
    math_function, opaque, overflows, vector_intrinsic, with_draws, x86_float_intrinsic, x86_intrinsic,
};
use crate::semantics::{Approximation, Lane, Machine, Result, Scalar, Val, metadata};
use crate::smt::term::{Domain, FALSE, TRUE, Term};

/// `None` if the intrinsic is not modelled.
pub fn intrinsic(
    m: &mut Machine,
    inst: Inst,
    intrinsic: Intrinsic,
    name: &str,
    args: &[Val],
    contract: &Contract,
) -> Result<Option<Val>> {
    use Intrinsic::*;
    let (t, ty) = (m.t, m.f().ty(inst));
    let align = |index: usize| contract.params[index].number(AttrKind::Align).and_then(Align::new).unwrap_or_default();
    match intrinsic {
        Assume => assume(m, inst, args[0][0])?,
        DoNothing => {}
        NoAliasScopeDecl => {
            for scope in
                metadata::declared_scopes(m.ctx(), m.f(), inst).filter_map(|scope| m.w.tags.scope_number(m.side, scope))
            {
                m.state.set_scope(scope, t.plus(m.state.scope(t, scope), 1));
            }
        }
        StackSave => {
            let width = m.layout().scalar(ty)?.width();
            let mark = stack_mark(m, width, m.out.allocas.len());
            return Ok(Some(smallvec::smallvec![m.w.pointer(m.w.number(0), mark)]));
        }
        StackRestore => {
            let saved = m.require_defined(args[0][0], "the stack is restored to poison or undef").bits;
            let kept = t.sub(saved, stack_mark(m, t.width(saved), 0));
            for (position, (local, _)) in m.out.allocas.clone().into_iter().enumerate() {
                m.state.local_mut(local).alive =
                    t.and(m.state.local(local).alive, t.ult(t.int(t.width(saved), position as u64), kept));
            }
        }
        Expect | ExpectWithProbability | SsaCopy | ArithmeticFence => {
            return float_flags_on_choice(m, inst, args[0].clone()).map(Some);
        }
        // They matter only to accesses that are in an invariant group.
        LaunderInvariantGroup | StripInvariantGroup if !m.pair.has_metadata(MdKind::INVARIANT_GROUP) => {
            return Ok(Some(args[0].clone()));
        }
        Other if let Some(name) = name.strip_prefix("llvm.experimental.constrained.") => {
            return super::constrained::operation(m, inst, name, args);
        }
        LifetimeStart | LifetimeEnd => mark_lifetime(m, args[args.len() - 1][0], intrinsic == LifetimeStart)?,
        Memset | MemsetInline | Memcpy | MemcpyInline | Memmove if args.len() == 4 && args[3][0].bits == FALSE => {
            access::bulk_access(m, inst, args, [align(0), align(1)], intrinsic == Memmove)?;
        }
        Other if atomic_unit(m.ctx(), m.f(), inst).is_some() => {
            access::bulk_access(m, inst, args, [align(0), align(1)], name.starts_with("llvm.memmove"))?;
        }
        ObjectSize if args.len() == 4 => return Ok(Some(smallvec::smallvec![object_size(m, inst, args)?])),
        Fshl | Fshr if args[2].iter().all(|amount| t.is_const(amount.bits) && amount.poison == FALSE) => {
            return constant_funnel_shift(m, intrinsic, args).map(Some);
        }
        _ if let Some(result) = masked::access(m, inst, intrinsic, name, args, align)? => return Ok(Some(result)),
        _ => return pure_intrinsic(m, inst, intrinsic, name, args),
    }
    Ok(Some(Val::new()))
}

/// Any bound on the bytes from a pointer to the end of its object: a lower one if the second argument says so.
fn object_size(m: &mut Machine, inst: Inst, args: &[Val]) -> Result<Lane> {
    let (t, width, is_lower) = (m.t, m.layout().scalar(m.f().ty(inst))?.width(), args[1][0].bits == TRUE);
    m.doubt(TRUE, Approximation::Intrinsic("llvm.objectsize".to_owned()));
    let (is_undefined, pointer) = m.definedness(args[0][0]);
    let null_is_unknown = args[2][0].bits == TRUE || access::null_is_valid(m, access::space_of(m, inst, 0));
    let size = m.w.size(m.side, pointer.object, t.width(pointer.bits), null_is_unknown);
    let left = t.ite(t.ule(pointer.bits, size), t.sub(size, pointer.bits), t.zero(t.width(size)));
    let unknown = if is_lower { t.zero(width) } else { t.ones(width) };
    let (any, wide) = (m.choose("object size", left, unknown), width.max(t.width(left)));
    let [low, high] = if is_lower { [any, left] } else { [left, any] }.map(|term| t.zext(term, wide));
    Ok(Lane::new(t.ite(t.or(is_undefined, t.ule(low, high)), any, unknown), FALSE))
}

/// What `llvm.stacksave` gives after this many allocas.
fn stack_mark(m: &mut Machine, width: u32, allocas: usize) -> Term {
    m.doubt(TRUE, Approximation::LocalAddress);
    m.t.plus(m.t.input("bottom of the stack", (), Domain::Integer, width, &[]), allocas as u64)
}

/// As the two shifts and the `or` that passes make it of, so that it draws on an undef operand just as they do.
fn constant_funnel_shift(m: &mut Machine, intrinsic: Intrinsic, args: &[Val]) -> Result<Val> {
    let (t, width) = (m.t, m.t.width(args[0][0].bits));
    let mut shifted = |kept: usize| -> Val {
        let lane = |position: usize| {
            let mut lanes = [0, 1, 2].map(|index| args[index][position]);
            lanes[1 - kept] = Lane::new(t.zero(width), FALSE);
            int_intrinsic(m, intrinsic, &lanes, width).map(|lane| Lane { draws: lanes[kept].draws, ..lane })
        };
        (0..args[0].len()).filter_map(lane).collect()
    };
    let halves = vec![shifted(0), shifted(1)];
    with_draws(m, Mixing::Lanewise, halves, |m, halves| {
        Ok(halves[0].iter().zip(&halves[1]).map(|(&a, &b)| int_binary(m, BinOp::Or, Flags::empty(), a, b)).collect())
    })
}

/// An intrinsic that only computes.
fn pure_intrinsic(m: &mut Machine, inst: Inst, intrinsic: Intrinsic, name: &str, args: &[Val]) -> Result<Option<Val>> {
    let (t, f, ty) = (m.t, m.f(), m.f().ty(inst));
    let is_across =
        name.starts_with("llvm.vector.") || name.starts_with("llvm.x86.") || intrinsic == Intrinsic::GetActiveLaneMask;
    let result = with_draws(m, if is_across { Mixing::All } else { Mixing::Lanewise }, args.to_vec(), |m, args| {
        let part = if intrinsic == Intrinsic::VectorInsert { m.type_of(f.operand(inst, 1)) } else { ty };
        let result = match intrinsic {
            Intrinsic::PtrMask if t.width(args[0][0].bits) == t.width(args[1][0].bits) => {
                let mask = |(&pointer, mask): (&Lane, &Lane)| {
                    let address = m.w.address(m.side, pointer);
                    m.doubt(m.w.is_local(pointer.object), Approximation::LocalAddress);
                    Lane { bits: t.sub(pointer.bits, t.and_not(address, mask.bits)), ..pointer }
                        .poisoned_if(t, mask.poison)
                };
                Some(args[0].iter().zip(&args[1]).map(mask).collect())
            }
            Intrinsic::Other if let Some(name) = name.strip_prefix("llvm.x86.") => {
                let types = m.layout().scalars(ty)?;
                let first = f.call_args(m.ctx(), inst).first().and_then(|&arg| m.ctx().float_kind(m.type_of(arg)));
                let exact =
                    types.first().and_then(|scalar| x86_intrinsic(m, name, args, (types.len(), scalar.width())));
                exact.or_else(|| {
                    x86_float_intrinsic(m, name, first.filter(|&kind| is_modelled_float(kind))?, args, &types)
                })
            }
            _ if let Some(result) = float_reduction(m, inst, intrinsic, name, args)? => {
                Some(smallvec::smallvec![result])
            }
            _ if let Some((op, signed)) = intrinsic.overflow_operation() => Some(with_overflow(m, op, signed, args)),
            _ if let Some(result) = vector_intrinsic(m, intrinsic, [ty, part], args)? => Some(result),
            _ => lanewise_intrinsic(m, inst, intrinsic, name, args)?,
        };
        Ok(result.unwrap_or_default())
    })?;
    let result = if is_across && !result.is_empty() { float_flags_on_choice(m, inst, result)? } else { result };
    Ok((!result.is_empty()).then_some(result))
}

/// Takes the lanes in order, after the start value if there is one.
fn float_reduction(
    m: &mut Machine,
    inst: Inst,
    intrinsic: Intrinsic,
    name: &str,
    args: &[Val],
) -> Result<Option<Lane>> {
    use Intrinsic::*;
    let step = match intrinsic {
        ReduceFAdd => Ok(BinOp::FAdd),
        ReduceFMul => Ok(BinOp::FMul),
        ReduceFMin => Err(MinNum),
        ReduceFMax => Err(MaxNum),
        ReduceFMinimum => Err(Minimum),
        ReduceFMaximum => Err(Maximum),
        _ => return Ok(None),
    };
    let Some(kind) = m.ctx().float_kind(m.f().ty(inst)).filter(|&kind| is_modelled_float(kind)) else {
        return Ok(None);
    };
    // Another order may give another NaN or zero.
    m.doubt(TRUE, Approximation::Intrinsic(name.to_owned()));
    let (flags, mut lanes) = (m.f().flags(inst), args.iter().flatten().copied());
    let mut result = lanes.next();
    for lane in lanes {
        let Some(so_far) = result else { break };
        result = match step {
            Ok(op) => Some(float_binary(m, op, flags, kind, so_far, lane)),
            Err(extremum) => float_intrinsic(m, extremum, flags, kind, &[so_far, lane], kind.width())?,
        };
    }
    Ok(result)
}

fn lanewise_intrinsic(
    m: &mut Machine,
    inst: Inst,
    intrinsic: Intrinsic,
    name: &str,
    args: &[Val],
) -> Result<Option<Val>> {
    use Intrinsic::*;
    let f = m.f();
    let (Some(first), Ok(to)) = (args.first().filter(|arg| !arg.is_empty()), m.layout().scalar(f.ty(inst))) else {
        return Ok(None);
    };
    let Ok(from) = m.layout().scalar(m.type_of(f.operand(inst, 0))) else { return Ok(None) };
    let lane = |position| {
        let lanes: Vec<Lane> = args.iter().filter_map(|arg| arg.get(position).or(arg.first()).copied()).collect();
        match from {
            Scalar::Float(_) if matches!(intrinsic, LRound | LLRound | LRint | LLRint) => {
                Ok(Some(opaque(m, (intrinsic, from), &lanes, to, Approximation::Intrinsic(name.to_owned()))))
            }
            Scalar::Float(kind) if intrinsic == Other => {
                let name = name.split('.').nth(1).filter(|_| from == to && is_modelled_float(kind));
                Ok(name.and_then(|name| math_function(m, name, f.flags(inst), kind, &lanes)))
            }
            Scalar::Float(kind) => float_intrinsic(m, intrinsic, f.flags(inst), kind, &lanes, to.width()),
            _ => Ok(int_intrinsic(m, intrinsic, &lanes, to.width())),
        }
    };
    (0..first.len()).map(lane).collect()
}

fn with_overflow(m: &mut Machine, op: BinOp, signed: bool, args: &[Val]) -> Val {
    let pairs = || args[0].iter().zip(&args[1]);
    let mut result: Val = pairs().map(|(&a, &b)| int_binary(m, op, Flags::empty(), a, b)).collect();
    result
        .extend(pairs().map(|(a, b)| Lane::new(overflows(m, op, signed, a.bits, b.bits), m.t.or(a.poison, b.poison))));
    result
}

fn assume(m: &mut Machine, inst: Inst, condition: Lane) -> Result<()> {
    let (t, ctx, f) = (m.t, m.ctx(), m.f());
    let condition = m.require_defined(condition, "an assumption is poison or undef");
    m.undefined_if(t.not(condition.bits), "an assumption is false");
    for (tag, operands) in f.bundles(ctx, inst) {
        let number = operands.get(1).and_then(|value| ctx.as_int(value.as_const()?)?.to_u64());
        let attr = match (ctx.bytes(tag), operands.len(), number) {
            (b"ignore" | b"cold", ..) => continue,
            (b"nonnull", 1, _) => Attr::Flag(AttrKind::NonNull),
            (b"noundef", 1, _) => Attr::Flag(AttrKind::NoUndef),
            (b"dereferenceable", 2, Some(bytes @ 1..)) => Attr::Int(AttrKind::Dereferenceable, bytes),
            (b"align", 2 | 3, Some(bytes)) if Align::new(bytes).is_some() => Attr::Int(AttrKind::Align, bytes),
            _ => {
                let lanes: Vec<Val> = operands.iter().map(|&operand| m.unobserved(operand)).collect::<Result<_>>()?;
                let terms: Vec<Term> = lanes
                    .into_iter()
                    .flatten()
                    .flat_map(|lane| m.w.settled(lane).terms().into_iter().take(3))
                    .collect();
                let what = || Approximation::Operation(format!("the assumption \"{}\"", ctx.text(tag)));
                m.doubt(TRUE, what());
                m.claim(ctx.bytes(tag), &[t.join([FALSE].into_iter().chain(terms))], FALSE, what);
                continue;
            }
        };
        let mut subject = m.operand(operands[0])?;
        if let Some(&offset) = operands.get(2) {
            let offset = m.defined_operand(offset, "an assumption is poison or undef")?.bits;
            subject[0].bits = t.sub(subject[0].bits, t.sext(offset, t.width(subject[0].bits)));
        }
        let facts = Facts { attrs: vec![attr, Attr::Flag(AttrKind::NoUndef)], ..Facts::default() };
        constrain_later(m, &mut subject, f.type_of(ctx, operands[0]), &facts)?;
    }
    Ok(())
}
