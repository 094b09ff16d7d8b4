//! The counters of a loop, as its instructions show them before it is run.

use rir_ir::{AttrKind, AttrPlace, BinOp, CastOp, Inst, IntPred, Intrinsic, Op, Value};

use super::variables::is_fixed;
use crate::semantics::{CycleId, Edge, Lane, Machine, Result, Schedule, Subject, may_be_event};
use crate::smt::Effort;
use crate::smt::term::{FALSE, Term};

/// Through how many additions a counter is followed.
const MAX_CHAIN: usize = 64;

/// A value as another plus a constant.
pub fn split_offset(subject: &Subject, mut value: Value) -> Option<(Value, i64)> {
    let (f, mut offset) = (subject.f, 0_i64);
    for _ in 0..MAX_CHAIN {
        let Some((inst, Op::Bin(op @ (BinOp::Add | BinOp::Sub)))) = value.as_inst().map(|inst| (inst, f.op(inst)))
        else {
            break;
        };
        let Some(amount) = f.operand(inst, 1).as_const().and_then(|constant| subject.ctx().as_int(constant)) else {
            break;
        };
        let amount = amount.to_i64()?;
        offset = if op == BinOp::Add { offset.checked_add(amount) } else { offset.checked_sub(amount) }?;
        value = f.operand(inst, 0);
    }
    Some((value, offset))
}

/// What each iteration adds to a phi of the header, if that is one constant.
pub fn step_of(subject: &Subject, schedule: &Schedule, id: CycleId, phi: Inst) -> Option<i64> {
    let step = |(value, _)| split_offset(subject, value).filter(|&(base, _)| base == Value::Inst(phi)).map(|it| it.1);
    let mut steps = subject.f.incoming(phi).filter(|&(_, from)| schedule.cycles[id].contains(from)).map(step);
    let first = steps.next()??;
    (first != 0 && steps.all(|other| other == Some(first))).then_some(first)
}

/// The only way out of a loop: it goes on for as long as `phi + offset` compares so with the bound.
#[derive(Clone, Copy)]
pub struct Test {
    pub phi: Inst,
    pub step: i64,
    pub offset: i64,
    pub pred: IntPred,
    pub bound: Value,
}

impl Test {
    /// The counter on entering the loop, and what the first iteration compares with the bound.
    pub fn start(self, m: &Machine, entry: &Edge) -> (Lane, Term) {
        let (t, f) = (m.t, m.f());
        let position = f.phis(f.block_of(self.phi)).position(|other| other == self.phi);
        let start = entry.values[position.expect("it is a phi of the header")][0];
        (start, t.add(start.bits, t.signed_int(t.width(start.bits), self.offset)))
    }
}

/// Whether it is `memset`, `memcpy` or `memmove`.
pub fn is_bulk_write(subject: &Subject, inst: Inst) -> bool {
    matches!(subject.f.intrinsic(subject.ctx(), inst), Some(Intrinsic::Memset | Intrinsic::Memcpy | Intrinsic::Memmove))
}

/// The test, if every iteration is certain to come to it, and does nothing on the way that others could see.
pub fn only_test(subject: &Subject, schedule: &Schedule, id: CycleId) -> Option<Test> {
    let (ctx, f, cycle) = (subject.ctx(), subject.f, &schedule.cycles[id]);
    let goes_on = |inst| {
        let promises = |kind| f.call_has_attr(ctx, inst, AttrPlace::Function, kind);
        let may_be_volatile = is_bulk_write(subject, inst);
        !may_be_event(ctx, f, inst)
            && !may_be_volatile
            && (f.call_data(ctx, inst).is_none() || promises(AttrKind::WillReturn) && promises(AttrKind::NoUnwind))
    };
    let is_innermost = schedule.cycles.iter().all(|inner| inner.parent != Some(id));
    let mut exiting = cycle.blocks.iter().copied().filter(|&block| f.successors(block).any(|it| !cycle.contains(it)));
    let block = exiting.next().filter(|_| is_innermost && exiting.next().is_none() && cycle.cut == cycle.header)?;
    let is_only_latch = f.predecessors(cycle.header).all(|before| before == block || !cycle.contains(before));
    let branch = f.terminator(block);
    if block != cycle.header && !is_only_latch || f.op(branch) != Op::CondBr || !cycle.insts(f).all(goes_on) {
        return None;
    }
    let comparison = f.operand(branch, 0).as_inst()?;
    let Op::ICmp(pred) = f.op(comparison) else { return None };
    let pred = if cycle.contains(f.successors(block).next()?) { pred } else { pred.inverse() };
    let [a, b] = [0, 1].map(|index| f.operand(comparison, index));
    let (mut counter, pred, bound) = if is_fixed(f, cycle, b) { (a, pred, b) } else { (b, pred.swapped(), a) };
    if let Some(cast) = counter.as_inst().filter(|&inst| f.op(inst) == Op::Cast(CastOp::Trunc)) {
        counter = f.operand(cast, 0);
    }
    let (phi, offset) = split_offset(subject, counter)?;
    let phi = phi.as_inst().filter(|&phi| f.op(phi) == Op::Phi && f.block_of(phi) == cycle.header)?;
    is_fixed(f, cycle, bound).then_some(Test { phi, step: step_of(subject, schedule, id, phi)?, offset, pred, bound })
}

/// A counter that takes every value in turn comes to one at which two values of an undef bound disagree, and the branch
/// is undefined then. So the target may count on one bound from the start, as it does to work out the trip count.
pub fn learn_of_bound(m: &mut Machine, schedule: &Schedule, id: CycleId, entry: &Edge) -> Result<()> {
    use IntPred::*;
    let Some(test @ Test { step, pred, bound, .. }) = only_test(m.subject, schedule, id) else { return Ok(()) };
    m.state = entry.state.clone();
    let (t, guard, limit) = (m.t, m.state.guard, m.unobserved(bound)?[0]);
    let (start, first) = test.start(m, entry);
    let first = t.trunc(first, t.width(limit.bits));
    m.w.lemmas.rule_out(guard, t.or(limit.poison, start.poison));
    let varying = match (pred, step) {
        (Ne, _) if step % 2 != 0 => t.or(t.varies(limit.bits), t.varies(first)),
        (Slt | Ult | Sle | Ule, 1) | (Sgt | Ugt | Sge | Uge, -1) if m.w.varies(start) == FALSE => {
            let (signed, is_strict) = (pred.is_signed(), matches!(pred, Slt | Ult | Sgt | Ugt));
            let (low, high) = if step == 1 { (first, limit.bits) } else { (limit.bits, first) };
            // All bounds that the counter starts beyond end the loop at once.
            if t.varies(limit.bits) != FALSE && m.w.lemmas.never(guard, t.less(signed, high, low), Effort::Guess)? {
                t.varies(limit.bits)
            } else if is_strict {
                t.varies(if step == 1 { t.max(signed, low, high) } else { t.min(signed, low, high) })
            } else {
                return Ok(());
            }
        }
        _ => return Ok(()),
    };
    m.w.lemmas.rule_out(guard, varying);
    Ok(())
}
