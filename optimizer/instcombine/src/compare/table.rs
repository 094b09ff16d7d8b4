//! A comparison of an entry of a constant table, as a test of its index.

use rir_analysis::pointer::{decompose, object_size};
use rir_analysis::simplify::constant;

use crate::prelude::*;

/// A longer table is not read.
const MAX_ENTRIES: u64 = 1024;

/// For an `icmp` or an `fcmp` of a load, which may be masked, with a constant.
pub fn visit(c: &mut Combiner, inst: Inst) -> Option<Value> {
    let [entry, bound] = c.operands(inst);
    let (load, mask) = c.operands_as(entry, And).map_or((entry, None), |[load, mask]| (load, Some(mask)));
    let (Op::Load(access), &[pointer]) = c.parts(load).filter(|_| bound.is_const() && !c.is_vector(inst))? else {
        return None;
    };
    let address = decompose(c.ctx, c.f, pointer);
    let (&[(index, ref stride)], table) = (&address.terms[..], address.base.as_const()?) else { return None };
    let (start, step) = (address.offset.to_u64()?, stride.to_u64()?);
    // An offset that may wrap can reach any byte, unless the stride is a power of two.
    let may_wrap = !address.flags.intersects(Flags::NUSW | NUW);
    if !access.is_simple()
        || start >= step
        || stride.is_negative()
        || c.width(index) != stride.width()
        || may_wrap && !step.is_power_of_two()
    {
        return None;
    }
    let room = object_size(c.ctx, c.f, address.base)?.checked_sub(start + c.ctx.store_size(c.ty(load))?.fixed()?)?;
    let holds = |place: u64| {
        let entry = constant::load(c.ctx, c.ty(load), table, (start + place * step) as i64)?.into();
        let entry = mask.map_or(Some(entry), |mask| c.fold(Op::Bin(And), c.ty(load), &[entry, mask]))?;
        Some(c.int_of(c.fold(c.f.op(inst), Type::I1, &[entry, bound])?)?.is_one())
    };
    let last = Some(room / step).filter(|&last| last < MAX_ENTRIES)?;
    let truths: Vec<bool> = (0..=last).map(holds).collect::<Option<_>>()?;
    let counted = ApInt::low_bits(stride.width(), stride.width() - stride.trailing_zeros());
    let index = if may_wrap && step > 1 { build!(c, index & counted) } else { index };
    test_of_index(c, index, &truths)
}

fn test_of_index(c: &mut Combiner, index: Value, truths: &[bool]) -> Option<Value> {
    let places = |truth: bool| -> Vec<i64> { (0..).zip(truths).filter(|it| *it.1 == truth).map(|it| it.0).collect() };
    let (passing, failing) = (places(true), places(false));
    let span = |places: &[i64]| {
        Some((places[0], places.len() as i64)).filter(|run| places.last() == Some(&(run.0 + run.1 - 1)))
    };
    let set = || passing.iter().fold(ApInt::zero(c.width(index)), |set, &place| set.with_bit(place as u32, true));
    let set = (truths.len() <= c.width(index) as usize).then(set);
    rules! { c, index:
        _ if passing.is_empty() || failing.is_empty() => { failing.is_empty() };
        n if let [only] = passing[..] => Eq(n, only);
        n if let [first, second] = passing[..] => Eq(n, first) | Eq(n, second);
        n if let [only] = failing[..] => Ne(n, only);
        n if let [first, second] = failing[..] => Ne(n, first) & Ne(n, second);
        n if let Some((first, count)) = span(&passing) => Ult(n - first, count);
        n if let Some((first, count)) = span(&failing) => Uge(n - first, count);
        n if let Some(set) = set => Ne(LShr(set, n) & 1, 0);
    }
    None
}
