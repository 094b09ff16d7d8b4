//! A loop of the source that fills or copies an array, where the target calls `memset` or `memcpy` before it.
//!
//! Such a loop is certain to write each element once, and nothing in it can tell when. So the source is taken to write them
//! all on entering the loop, and its store is passed over.

use rir_ir::{Access, CastOp, GepStep, Inst, IntPred, ModRef, Op, Value};
use smallvec::smallvec;

use super::counters::{Test, only_test, split_offset};
use super::variables::is_fixed;
use crate::semantics::memory::access::{self, Site};
use crate::semantics::{Approximation, Cycle, CycleId, Edge, Lane, Machine, Result, Schedule, Subject, ops};
use crate::smt::Effort;
use crate::smt::term::{FALSE, Term, Terms};

/// A load or a store of the elements of an array, one in each iteration.
#[derive(Clone, Copy)]
struct Sweep {
    access: Inst,
    address: Inst,
    /// The index that moves: its position among the operands, and what it is ahead of the counter by.
    index: usize,
    offset: i64,
    /// How that is extended to the width of an offset, and that width.
    is_signed: bool,
    width: u32,
}

pub struct Idiom {
    test: Test,
    size: u64,
    to: Sweep,
    from: Option<Sweep>,
}

/// The idiom, if the loop is one block that accesses no other memory.
pub fn find(subject: &Subject, schedule: &Schedule, id: CycleId) -> Option<Idiom> {
    let (ctx, f, cycle) = (subject.ctx(), subject.f, &schedule.cycles[id]);
    let test = only_test(subject, schedule, id).filter(|test| test.step.abs() == 1 && cycle.blocks.len() == 1)?;
    let accesses = cycle.insts(f).filter(|&inst| f.op(inst).access().is_some() || f.call_data(ctx, inst).is_some());
    let (load, store) = match accesses.collect::<Vec<Inst>>()[..] {
        [store] => (None, store),
        [load, store] if matches!(f.op(load), Op::Load(_)) => (Some(load), store),
        _ => return None,
    };
    let value = matches!(f.op(store), Op::Store(_)).then(|| f.operand(store, 0))?;
    let (ty, layout) = (f.type_of(ctx, value), subject.layout);
    let size = layout.store_size(ty);
    let is_whole = layout.member_count(ty).is_none() && u64::from(layout.scalar(ty).ok()?.width()) == 8 * size;
    let is_right_value = load.map_or_else(|| is_fixed(f, cycle, value), |load| value == Value::Inst(load));
    if !is_whole || !is_right_value || f.type_of(ctx, test.bound) != f.ty(test.phi) {
        return None;
    }
    let from = match load {
        Some(load) => Some(Sweep::of(subject, cycle, test.phi, size, load)?),
        None => None,
    };
    Some(Idiom { test, size, to: Sweep::of(subject, cycle, test.phi, size, store)?, from })
}

impl Sweep {
    /// If the address of an access moves by `size` bytes for each step of the counter `phi`.
    fn of(subject: &Subject, cycle: &Cycle, phi: Inst, size: u64, access: Inst) -> Option<Self> {
        let (ctx, f) = (subject.ctx(), subject.f);
        let address =
            f.operands(access).last()?.as_inst().filter(|_| f.op(access).access().is_some_and(Access::is_simple))?;
        let Op::Gep(source) = f.op(address) else { return None };
        let mut moving = f.operands(address).iter().enumerate().filter(|&(_, &value)| !is_fixed(f, cycle, value));
        let (index, &value) = moving.next().filter(|&(index, _)| index > 0 && moving.next().is_none())?;
        let steps = ctx.gep_steps(source, &f.operands(address)[1..])?;
        let width = subject.layout.scalar(f.ty(address)).ok()?.width();
        let (narrow, is_signed) = match value.as_inst().map(|inst| (inst, f.op(inst))) {
            Some((cast, Op::Cast(op @ (CastOp::SExt | CastOp::ZExt)))) => (f.operand(cast, 0), op == CastOp::SExt),
            _ => (value, true),
        };
        let (counter, offset) = split_offset(subject, narrow)?;
        let is_dense = matches!(steps[index - 1], GepStep::Element { stride, .. } if stride.fixed() == Some(size));
        (counter == Value::Inst(phi) && is_dense && ctx.scalar_bits(f.type_of(ctx, value)) <= width).then_some(Self {
            access,
            address,
            index,
            offset,
            is_signed,
            width,
        })
    }

    /// The index when the counter is `counter`.
    fn index_at(self, t: &Terms, counter: Term) -> Term {
        t.extend(self.is_signed, t.add(counter, t.signed_int(t.width(counter), self.offset)), self.width)
    }

    /// Where it accesses when the counter is `counter`.
    fn site(self, m: &mut Machine, counter: Term) -> Result<Site> {
        let (t, f) = (m.t, m.f());
        let Op::Gep(source) = f.op(self.address) else { unreachable!("it was checked") };
        let (moved, operands) = (Lane::new(self.index_at(t, counter), FALSE), f.operands(self.address));
        let arg = |(index, &value)| if index == self.index { Ok(smallvec![moved]) } else { m.unobserved(value) };
        let args = operands.iter().enumerate().map(arg).collect::<Result<Vec<_>>>()?;
        let pointer = ops::gep(m, source, f.flags(self.address), f.ty(self.address), operands, &args)?[0];
        let draws = t.any(args.iter().map(|arg| arg[0].draws));
        let align = f.op(self.access).access().map(|access| access.align).unwrap_or_default();
        let space = m.ctx().address_space(f.ty(self.address)).unwrap_or(0);
        Ok(Site { pointer: Lane { draws, ..pointer }, space, align, tag: m.w.tags.of(m.side, self.access) })
    }
}

impl Idiom {
    /// Makes the writes of the whole loop in `entry`. Returns the store that they stand for, unless they cannot.
    pub fn summarise(&self, m: &mut Machine, entry: &mut Edge) -> Result<Option<Inst>> {
        let (t, f, Test { step, pred, bound, .. }) = (m.t, m.f(), self.test);
        m.state = entry.state.clone();
        let limit = m.unobserved(bound)?[0];
        let (start, first) = self.test.start(m, entry);
        // How often the loop goes round after its first iteration.
        let (low, high) = if step == 1 { (first, limit.bits) } else { (limit.bits, first) };
        let rounds = match (pred, step) {
            (IntPred::Ne, _) => t.sub(high, low),
            (IntPred::Slt | IntPred::Ult, 1) | (IntPred::Sgt | IntPred::Ugt, -1) => {
                t.sub(t.max(pred.is_signed(), low, high), low)
            }
            _ => return Ok(None),
        };
        let lowest = if step == 1 { start.bits } else { t.sub(start.bits, rounds) };
        // An index that wraps in a narrow type goes on at another place.
        for sweep in self.from.into_iter().chain([self.to]) {
            let ends = [lowest, t.add(lowest, rounds)].map(|counter| sweep.index_at(t, counter));
            let wraps = t.ne(t.sub(ends[1], ends[0]), t.zext(rounds, sweep.width));
            if sweep.width != self.to.width || !m.w.lemmas.never(m.state.guard, wraps, Effort::Guess)? {
                return Ok(None);
            }
        }
        let (count, size) = (t.plus(t.zext(rounds, self.to.width), 1), t.int(self.to.width, self.size));
        let (to, len) = (self.to.site(m, lowest)?, t.mul(count, size));
        let from = self.from.map(|from| from.site(m, lowest)).transpose()?;
        let byte = if from.is_none() { repeated_byte(m, f.operand(self.to.access, 0))? } else { None };
        let is_apart = from.is_some_and(|from| !m.w.may_be_same(from.place(m).object, to.place(m).object));
        if byte.is_none() && !is_apart {
            return Ok(None);
        }
        // The bound and the pointers are used until the end, when undef in them has become undefined behaviour.
        let pointers = from.iter().chain([&to]).map(|site| site.pointer);
        for lane in pointers.chain([Lane { bits: len, draws: t.or(start.draws, limit.draws), ..limit }]) {
            m.require_defined(lane, "an access is through poison or undef");
        }
        // Whatever goes on for so long runs out of its object.
        m.undefined_if(t.or(t.is_zero(count), t.mul_overflows(false, count, size)), "an access is out of bounds");
        access::check(m, to, len, ModRef::WRITE)?;
        match (from, byte) {
            (Some(from), _) => {
                let reads_poison = access::check(m, from, len, ModRef::READ)?;
                m.breach_if(reads_poison, Approximation::DeadStack);
                access::copy(m, to.place(m), from.place(m), len)?;
            }
            (_, byte) => access::fill(m, to.place(m), len, byte.expect("it is a fill"))?,
        }
        entry.state = m.state.clone();
        Ok(Some(self.to.access))
    }
}

/// The byte that a value has in each of its places.
fn repeated_byte(m: &mut Machine, value: Value) -> Result<Option<Lane>> {
    let (t, lane) = (m.t, m.unobserved(value)?[0]);
    let byte = t.extract(lane.bits, 0, 8);
    let is_data = !lane.is_pointer() || lane.object == m.w.number(0);
    let repeats = (8..t.width(lane.bits)).step_by(8).all(|low| t.extract(lane.bits, low, 8) == byte);
    Ok((is_data && repeats).then_some(Lane { draws: lane.draws, ..Lane::new(byte, lane.poison) }))
}
