//! `or`s that only move bits about: funnel shifts, byte swaps and bit reversals.

use rustc_hash::FxHashMap;

use crate::prelude::*;

pub fn funnel_shift(c: &mut Combiner, inst: Inst) -> Option<Value> {
    rules! { c, inst:
        one(x << n) | one(LShr(y, m)) if let Some(n) = complementary(c, n, m, x == y) => Fshl(x, y, n);
        one(x << n) | one(LShr(y, m)) if let Some(m) = complementary(c, m, n, x == y) => Fshr(x, y, m);
    }
    None
}

/// The amount of the funnel shift whose halves move by `amount` and by `rest`.
fn complementary(c: &mut Combiner, amount: Value, rest: Value, rotates: bool) -> Option<Value> {
    let width = c.width(amount);
    let (in_range, mask) = (|n: &ApInt| shift_amount(n).is_some(), width - 1);
    rules! { c, amount, rest:
        K1, K2 if c.all_ints(K1, in_range) && c.all_ints(K2, in_range) && let sum = build!(c, K1 + K2) && c.is(sum, width) => { c.loose_int_of(K1).map_or(K1, |n| c.int_like(K1, n)) };
        n, one({ width } - n) if in_range(&c.known(n).umax()) => n;
    }
    if rotates && width.is_power_of_two() {
        rules! { c, amount, rest:
            n & { mask }, -n & { mask } => n;
            n, -n & { mask } => n;
            ZExt(n & { mask }), ZExt(-n & { mask }) => amount;
        }
    }
    None
}

/// Two halves that are each reversed, and then joined.
pub fn concatenation(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let half = c.width(inst) / 2;
    rules! { c, inst:
        one(ZExt(op:intrinsic(x))) | one(one(ZExt(op(y))) << { half }) if matches!(op, Bswap | BitReverse) && c.width(x) * 2 == c.width(inst) && c.ty(x) == c.ty(y)
            => op(ZExt(y) | (ZExt(x) << half));
    }
    None
}

/// For each bit of a value, the bit of `source` that it is; `None` for a zero.
#[derive(Clone)]
struct Origin {
    source: Value,
    bits: Vec<Option<u8>>,
}

const MAX_WIDTH: u32 = 128;
const MAX_DEPTH: u32 = 48;
const MAX_NODES: usize = 512;

pub fn reversal(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let Origin { source, mut bits } = trace(c, inst.into(), 0, &mut FxHashMap::default())?;
    while bits.last() == Some(&None) {
        bits.pop();
    }
    let width = bits.len();
    let all = |place: &dyn Fn(usize) -> usize| {
        bits.iter().enumerate().all(|(to, from)| from.is_none_or(|from| usize::from(from) == place(to)))
    };
    let op = match () {
        _ if width < 2 || source == inst.into() => return None,
        _ if width.is_multiple_of(16) && all(&|to| (width / 8 - 1 - to / 8) * 8 + to % 8) => Bswap,
        _ if all(&|to| width - 1 - to) => BitReverse,
        _ => return None,
    };
    let mask = bits.iter().rev().fold(0, |mask, from| mask << 1 | u128::from(from.is_some()));
    let (mask, ty) =
        (ApInt::from_u128(width as u32, mask), c.ctx.with_scalar(c.ty(inst), c.ctx.int_type(width as u32)));
    let reversed = build!(c, op(ZExt(source, ty)));
    Some(if mask.is_all_ones() { build!(c, ZExt(reversed)) } else { build!(c, ZExt(reversed & mask)) })
}

fn trace(c: &Combiner, value: Value, depth: u32, seen: &mut FxHashMap<Value, Option<Origin>>) -> Option<Origin> {
    if let Some(known) = seen.get(&value) {
        return known.clone();
    }
    let within = c.width(value) <= MAX_WIDTH && depth < MAX_DEPTH && seen.len() < MAX_NODES;
    let origin = within.then(|| trace_step(c, value, &mut |operand| trace(c, operand, depth + 1, seen)))?;
    seen.insert(value, origin.clone());
    origin
}

fn trace_step(c: &Combiner, value: Value, inner: &mut dyn FnMut(Value) -> Option<Origin>) -> Option<Origin> {
    let width = c.width(value) as usize;
    let moved = |origin: Origin, from: &dyn Fn(usize) -> Option<usize>| {
        Some(Origin { source: origin.source, bits: (0..width).map(|to| *origin.bits.get(from(to)?)?).collect() })
    };
    let merged = |a: Origin, b: Origin| {
        let bit = |(x, y): (&Option<u8>, &Option<u8>)| (x.is_none() || y.is_none() || x == y).then_some(x.or(*y));
        Some(Origin { source: a.source, bits: a.bits.iter().zip(&b.bits).map(bit).collect::<Option<_>>()? })
            .filter(|_| a.source == b.source)
    };
    if let Some([x, y]) = c.operands_as(value, Or) {
        return merged(inner(x)?, inner(y)?);
    }
    let amount = |n: &ApInt| shift_amount(n).map(|n| n as usize);
    match (c.with_int(value), c.operands_in(value, class::cast), c.operands_in(value, class::intrinsic)) {
        (Some((Shl, x, n)), ..) => amount(n).and_then(|n| moved(inner(x)?, &|to| to.checked_sub(n))),
        (Some((LShr, x, n)), ..) => amount(n).and_then(|n| moved(inner(x)?, &|to| Some(to + n))),
        (Some((And, x, mask)), ..) => moved(inner(x)?, &|to| mask.bit(to as u32).then_some(to)),
        (_, Some((ZExt | Trunc, [x])), _) => moved(inner(x)?, &Some),
        (.., Some((BitReverse, [x]))) => moved(inner(x)?, &|to| Some(width - 1 - to)),
        (.., Some((Bswap, [x]))) => moved(inner(x)?, &|to| Some((width / 8 - 1 - to / 8) * 8 + to % 8)),
        _ if let Some([x, y, n]) = c.operands_as(value, Fshl)
            && let Some(n) = c.int_of(n).and_then(amount) =>
        {
            merged(moved(inner(x)?, &|to| to.checked_sub(n))?, moved(inner(y)?, &|to| Some(to + width - n))?)
        }
        _ => Some(Origin { source: value, bits: (0..width).map(|bit| Some(bit as u8)).collect() }),
    }
}
