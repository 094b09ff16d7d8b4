//! Moving lanes about: vectors, aggregates and bit casts.

use rir_ir::{BinOp, Flags, Intrinsic, Op, POISON_LANE, Type};
use smallvec::smallvec;

use super::{int_binary, int_intrinsic, poison};
use crate::semantics::value::any_poison;
use crate::semantics::{Approximation, Lane, Machine, Result, Scalar, Side, Val, unsupported};
use crate::smt::term::{self, FALSE};

/// An instruction on vectors or aggregates; `from` is the type of its first operand.
pub fn rearrange(m: &mut Machine, op: Op, from: Type, ty: Type, mut args: Vec<Val>) -> Result<Val> {
    let (t, ctx) = (m.t, m.ctx());
    let (count, result_count) = (args[0].len(), m.layout().scalars(ty)?.len());
    let can_hold = |index: Lane, position: usize| t.width(index.bits) >= 32 || position >> t.width(index.bits) == 0;
    let is_at =
        |index: Lane, position| if can_hold(index, position) { t.is(index.bits, position as u64) } else { FALSE };
    let invalid = |index: Lane| {
        let past_end = t.ule(t.int(t.width(index.bits), count as u64), index.bits);
        t.or(index.poison, t.and(t.truth(can_hold(index, count)), past_end))
    };
    Ok(match op {
        Op::ExtractElement => {
            let index = args[1][0];
            let lane = (1..count)
                .fold(args[0][0], |rest, position| Lane::select(t, is_at(index, position), args[0][position], rest));
            smallvec![lane.poisoned_if(t, invalid(index))]
        }
        Op::InsertElement => {
            let (index, poison) = (args[2][0], invalid(args[2][0]));
            let lane = |position| {
                Lane::select(t, is_at(index, position), args[1][0], args[0][position]).poisoned_if(t, poison)
            };
            (0..count).map(lane).collect()
        }
        Op::ShuffleVector(mask) => {
            let poison = poison(m, m.layout().scalar(ty)?);
            let lane = |&index: &u32| {
                if index == POISON_LANE { poison } else { args[index as usize / count][index as usize % count] }
            };
            let mut lanes: Val = ctx.indices(mask).iter().cycle().take(result_count).map(lane).collect();
            observe_each(m, &mut lanes);
            lanes
        }
        Op::ExtractValue(path) => args[0][first_lane(m, from, ctx.indices(path))?..][..result_count].into(),
        Op::InsertValue(path) => {
            let mut whole = args.remove(0);
            whole[first_lane(m, from, ctx.indices(path))?..][..args[0].len()].copy_from_slice(&args[0]);
            whole
        }
        _ => return unsupported(format!("the instruction {}", op.name())),
    })
}

/// Copies of one undef lane are each undef.
pub fn observe_each(m: &mut Machine, lanes: &mut [Lane]) {
    let is_repeat = |index: usize| m.w.has_undef(&lanes[index]) && lanes[..index].contains(&lanes[index]);
    if m.w.undef && m.side == Side::Target && (0..lanes.len()).any(is_repeat) {
        m.doubt(term::TRUE, Approximation::UndefSplat);
    }
    for (position, lane) in lanes.chunks_mut(1).enumerate() {
        m.w.observe(m.side, lane, term::hash_of(position));
    }
}

/// How many scalars of an aggregate come before the member at `path`.
fn first_lane(m: &Machine, mut ty: Type, path: &[u32]) -> Result<usize> {
    let ctx = m.ctx();
    let mut before = 0;
    for &index in path {
        for member in (0..index).filter_map(|earlier| ctx.member_type(ty, earlier.into())) {
            before += m.layout().scalars(member)?.len();
        }
        ty = ctx.member_type(ty, index.into()).expect("a verified index");
    }
    Ok(before)
}

/// The same bits in lanes of `width` bits. A lane is poison if any of its bits came from one.
pub fn regroup(m: &Machine, lanes: &[Lane], width: u32) -> Val {
    let t = m.t;
    let mut lanes = lanes.to_vec();
    let (old, flip) = (t.width(lanes[0].bits), m.ctx().layout.big_endian);
    if flip {
        lanes.reverse();
    }
    let group = |index: u32| {
        let (start, end) = (index * width, (index + 1) * width);
        let sources = start / old..end.div_ceil(old);
        let piece = |source: u32| {
            let (low, high) = (start.max(source * old), end.min((source + 1) * old));
            t.extract(lanes[source as usize].bits, low - source * old, high - low)
        };
        let poison = any_poison(t, &lanes[sources.start as usize..sources.end as usize]);
        let draws = t.any(lanes[sources.start as usize..sources.end as usize].iter().map(|lane| lane.draws));
        Lane { draws, ..Lane::new(t.join(sources.map(piece)), poison) }
    };
    let mut groups: Val = (0..lanes.len() as u32 * old / width).map(group).collect();
    if flip {
        groups.reverse();
    }
    groups
}

pub fn bitcast(m: &mut Machine, lanes: &[Lane], to: Type) -> Result<Val> {
    Ok(match m.layout().scalars(to)?[0] {
        Scalar::Ptr { .. } => lanes.into(),
        scalar => regroup(m, lanes, scalar.width()),
    })
}

/// An intrinsic that works across lanes; `None` for any other.
pub fn vector_intrinsic(
    m: &mut Machine,
    intrinsic: Intrinsic,
    [ty, part]: [Type; 2],
    args: &[Val],
) -> Result<Option<Val>> {
    use Intrinsic::*;
    let t = m.t;
    let scale = if m.ctx().lanes(part).is_some_and(|lanes| lanes.scalable) { m.layout().vscale as usize } else { 1 };
    let start =
        || (args.last().and_then(|index| t.small_value(index[0].bits)).unwrap_or(0) as usize).saturating_mul(scale);
    let positions = || Ok::<_, crate::semantics::Stop>(m.layout().scalars(ty)?.into_iter().zip(0..));
    let (op, extremum) = match intrinsic {
        VScale | StepVector => {
            let value = |position| if intrinsic == VScale { m.layout().vscale.into() } else { position };
            let lane = |(scalar, position): (Scalar, u64)| {
                let is_lost = intrinsic == VScale && scalar.width() < 32 && value(position) >> scalar.width() != 0;
                Lane::new(t.int(scalar.width(), value(position)), t.truth(is_lost))
            };
            return Ok(Some(positions()?.map(lane).collect()));
        }
        GetActiveLaneMask => {
            let (base, count) = (args[0][0], args[1][0]);
            let wide = |lane: Lane| t.zext(lane.bits, t.width(lane.bits).max(16) + 1);
            let lane = |(_, position)| {
                Lane::new(t.ult(t.plus(wide(base), position), wide(count)), t.or(base.poison, count.poison))
            };
            return Ok(Some(positions()?.map(lane).collect()));
        }
        VectorReverse => return Ok(Some(args[0].iter().rev().copied().collect())),
        VectorExtract => {
            return Ok(args[0].get(start()..start().saturating_add(m.layout().scalars(ty)?.len())).map(Val::from));
        }
        VectorInsert => {
            let mut whole = args[0].clone();
            let part = whole.get_mut(start()..start().saturating_add(args[1].len()));
            return Ok(part.map(|part| part.copy_from_slice(&args[1])).map(|()| whole));
        }
        ReduceAdd => (BinOp::Add, Other),
        ReduceMul => (BinOp::Mul, Other),
        ReduceAnd => (BinOp::And, Other),
        ReduceOr => (BinOp::Or, Other),
        ReduceXor => (BinOp::Xor, Other),
        ReduceSMax => (BinOp::Add, SMax),
        ReduceSMin => (BinOp::Add, SMin),
        ReduceUMax => (BinOp::Add, UMax),
        ReduceUMin => (BinOp::Add, UMin),
        _ => return Ok(None),
    };
    let combine = |a: Lane, b| {
        int_intrinsic(m, extremum, &[a, b], t.width(a.bits)).unwrap_or_else(|| int_binary(m, op, Flags::empty(), a, b))
    };
    Ok(args[0].iter().copied().reduce(combine).map(|lane| smallvec![lane]))
}
