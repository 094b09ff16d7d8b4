//! Moving lanes about: vectors, aggregates and bit casts.

use rir_ir::{BinOp, Flags, Intrinsic, Op, POISON_LANE, Type};
use smallvec::smallvec;

use super::value::{Lane, Scalar, Val, any_poison, scalars};
use super::world::Side;
use super::{Executor, Result, unsupported};
use crate::smt::term::{self, FALSE, Term};

impl Executor<'_, '_> {
    /// An instruction on vectors or aggregates; `from` is the type of its first operand.
    pub(super) fn rearrange(&mut self, op: Op, from: Type, ty: Type, mut args: Vec<Val>) -> Result<Val> {
        let (t, ctx) = (self.t, self.ctx);
        let (count, result_count) = (args[0].len(), scalars(ctx, ty)?.len());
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
                let lane = (1..count).fold(args[0][0], |rest, position| {
                    Lane::select(t, is_at(index, position), args[0][position], rest)
                });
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
                let poison = self.poison(Scalar::of(ctx, ty)?);
                let lane = |&index: &u32| {
                    if index == POISON_LANE { poison } else { args[index as usize / count][index as usize % count] }
                };
                let mut lanes: Val = ctx.indices(mask).iter().map(lane).collect();
                self.observe_each(&mut lanes);
                lanes
            }
            Op::ExtractValue(path) => args[0][self.first_lane(from, ctx.indices(path))?..][..result_count].into(),
            Op::InsertValue(path) => {
                let mut whole = args.remove(0);
                whole[self.first_lane(from, ctx.indices(path))?..][..args[0].len()].copy_from_slice(&args[0]);
                whole
            }
            _ => return unsupported(format!("the instruction {}", op.name())),
        })
    }

    /// Copies of one undef lane are each undef.
    pub(super) fn observe_each(&mut self, lanes: &mut [Lane]) {
        let is_repeat = |index: usize| self.w.has_undef(&lanes[index]) && lanes[..index].contains(&lanes[index]);
        if self.with_undef && self.side == Side::Target && (0..lanes.len()).any(is_repeat) {
            self.doubt(term::TRUE, "a splat of undef, whose lanes passes take to be equal");
        }
        for (position, lane) in lanes.chunks_mut(1).enumerate() {
            self.w.observe(self.side, lane, term::hash_of(position));
        }
    }

    /// How many scalars of an aggregate come before the member at `path`.
    fn first_lane(&self, mut ty: Type, path: &[u32]) -> Result<usize> {
        let ctx = self.ctx;
        let mut before = 0;
        for &index in path {
            for member in (0..index).filter_map(|earlier| ctx.member_type(ty, earlier.into())) {
                before += scalars(ctx, member)?.len();
            }
            ty = ctx.member_type(ty, index.into()).expect("a verified index");
        }
        Ok(before)
    }

    /// The same bits in lanes of `width` bits. A lane is poison if any of its bits came from one.
    pub(super) fn regroup(&self, lanes: &[Lane], width: u32) -> Val {
        let t = self.t;
        let mut lanes = lanes.to_vec();
        let (old, flip) = (t.width(lanes[0].bits), self.ctx.layout.big_endian);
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
            Lane::new(t.join(sources.map(piece)), poison)
        };
        let mut groups: Val = (0..lanes.len() as u32 * old / width).map(group).collect();
        if flip {
            groups.reverse();
        }
        groups
    }

    pub(super) fn bitcast(&mut self, lanes: &[Lane], to: Type) -> Result<Val> {
        Ok(match scalars(self.ctx, to)?[0] {
            Scalar::Ptr { .. } => lanes.into(),
            scalar => self.regroup(lanes, scalar.width()),
        })
    }

    /// An intrinsic that works across lanes; `None` for any other.
    pub(super) fn vector_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Val]) -> Result<Option<Val>> {
        use Intrinsic::*;
        let t = self.t;
        let start = || args.last().and_then(|index| t.small_value(index[0].bits)).unwrap_or(0) as usize;
        let (op, extremum) = match intrinsic {
            VectorReverse => return Ok(Some(args[0].iter().rev().copied().collect())),
            VectorExtract => {
                return Ok(args[0].get(start()..start().saturating_add(scalars(self.ctx, ty)?.len())).map(Val::from));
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
            self.int_intrinsic(extremum, &[a, b], t.width(a.bits))
                .unwrap_or_else(|| self.int_binary(op, Flags::empty(), a, b))
        };
        Ok(args[0].iter().copied().reduce(combine).map(|lane| smallvec![lane]))
    }

    /// x86's packed shifts and averages, by the name after `llvm.x86.`; `None` for any other.
    pub(super) fn x86_intrinsic(&self, name: &str, args: &[Val]) -> Option<Val> {
        let t = self.t;
        let (family, operation) =
            name.split_once('.').and_then(|(family, rest)| Some((family, rest.split_once('.')?.0)))?;
        let ([values, other], "sse2" | "avx2" | "avx512") = (args, family) else { return None };
        let width = t.width(values.first()?.bits);
        let (op, form) = match operation.split_at_checked(4)? {
            ("pavg", "") if values.len() == other.len() => {
                let average = |(a, b): (&Lane, &Lane)| {
                    let sum = t.plus(t.add(t.zext(a.bits, width + 1), t.zext(b.bits, width + 1)), 1);
                    Lane::new(t.extract(sum, 1, width), t.or(a.poison, b.poison))
                };
                return Some(values.iter().zip(other).map(average).collect());
            }
            ("psll", form) => (term::Op::Shl, form),
            ("psrl", form) => (term::Op::LShr, form),
            ("psra", form) => (term::Op::AShr, form),
            _ => return None,
        };
        let count = |index: usize| match form {
            "" if !other.is_empty() => self.regroup(other, 64).first().copied(),
            "i" => other.first().copied(),
            "v" => other.get(index).copied(),
            _ => None,
        };
        let clamped = |count: Term| t.zext(t.min(false, count, t.int(t.width(count), width.into())), width);
        let shift = |(index, value): (usize, &Lane)| {
            count(index)
                .map(|count| Lane::new(t.shift(op, value.bits, clamped(count.bits)), t.or(value.poison, count.poison)))
        };
        values.iter().enumerate().map(shift).collect()
    }
}
