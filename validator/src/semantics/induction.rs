//! One arbitrary iteration of a loop, from a state that both sides share.
//!
//! If the sides agree on entering the loop, and each iteration keeps them in step, they agree for any number.

use rir_ir::{AttrPlace, Function, Inst, Intrinsic, Loop, ModRef, Op, Value};
use rustc_hash::FxHashSet;

use super::allocation::changes_lifetimes;
use super::control::Edge;
use super::memory::{Change, Clobber, Reach};
use super::objects::{OBJECT_BITS, VIA_BITS};
use super::pair::Subject;
use super::value::{Lane, Val, scalars};
use super::{Cut, Executor, Result, unsupported};
use crate::smt::term::{FALSE, hash_of};

/// The pointer that `value` is an offset from.
fn underlying(f: &Function, mut value: Value) -> Value {
    // Unreachable code can hold a cycle.
    for _ in 0..64 {
        match value {
            Value::Inst(inst) if matches!(f.op(inst), Op::Gep(_)) => value = f.operand(inst, 0),
            _ => break,
        }
    }
    value
}

fn may_be_event(subject: &Subject, inst: Inst) -> bool {
    let (ctx, f) = (subject.ctx(), subject.f);
    match f.op(inst) {
        Op::Call(_) => {
            // A callee with a body may have other attributes in the other module.
            let is_defined = f.called_function(ctx, inst).is_some_and(|callee| !ctx.global(callee).is_declaration());
            let [own, declared] = f.call_attr_sets(ctx, inst, AttrPlace::Function).map(|set| ctx.memory_attr(set));
            is_defined
                || own.intersect(declared).overall().contains(ModRef::WRITE)
                    && f.intrinsic(ctx, inst) != Some(Intrinsic::Assume)
        }
        op => op.access().is_some_and(|access| !access.is_simple()),
    }
}

impl Executor<'_, '_> {
    pub(super) fn induct(&mut self, own: Loop) -> Result<()> {
        let subject = self.subject;
        let header = subject.loops.header(own);
        let Some(entry) = self.take_edges(header) else { return Ok(()) };
        let index = subject.loop_order.iter().position(|&other| other == own).expect("a loop of this function");
        let phis: Vec<Inst> = self.f.phis(header).collect();
        self.state = entry.state.clone();
        self.out.loop_starts.push((index, self.t.count()));
        let forgets_memory = self.forget_iterations(index)?;
        let values = phis
            .iter()
            .zip(&entry.values)
            .map(|(&phi, initial)| self.any_value_of(phi, own, initial))
            .collect::<Result<_>>()?;
        self.cut((index, false), forgets_memory, &phis, entry);
        self.pending.insert(header, vec![Edge { state: self.state.clone(), values }]);
        self.run_blocks(subject.loops.blocks(own), Some(own))?;
        if let Some(back) = self.take_edges(header) {
            self.cut((index, true), forgets_memory, &phis, back);
        }
        Ok(())
    }

    /// A phi and its counterpart get one value. That the source's may be more poisonous only makes it freer.
    fn any_value_of(&mut self, phi: Inst, own: Loop, initial: &[Lane]) -> Result<Val> {
        let (f, subject) = (self.f, self.subject);
        let id = subject.paired_phis.get(&phi).map_or((Some((self.side, phi)), 0), |&number| (None, number));
        let from_inside =
            || f.incoming(phi).filter(|&(_, from)| subject.loops.contains(own, from)).map(|(value, _)| value);
        let stays_in_object = from_inside().all(|value| underlying(f, value) == Value::Inst(phi));
        let may_be_undef =
            initial.iter().any(|lane| self.w.has_undef(lane)) || self.draws_on_undef(phi, own, from_inside().collect());
        let locals = self.w.objects.locals_of(self.side);
        let mut lanes = Val::new();
        for (position, (scalar, initial)) in scalars(self.ctx, f.ty(phi))?.into_iter().zip(initial).enumerate() {
            let mut lane = self.w.unknown("phi", (id, position), scalar, &[], &locals);
            if stays_in_object {
                (lane.object, lane.via) = (self.w.settled(*initial).object, initial.via);
            } else if lane.is_pointer() && self.w.tracks_parameters {
                lane.via = self.t.input("parameter", (id, position), scalar.domain(), VIA_BITS, &[]);
            }
            if self.with_undef && may_be_undef {
                lane.bits = self.w.or_undef(Lane::new(lane.bits, FALSE), scalar, ("phi", id, position)).bits;
            }
            lanes.push(lane);
        }
        Ok(lanes)
    }

    /// Whether anything that the values in `work` are computed from can be undef.
    fn draws_on_undef(&self, phi: Inst, own: Loop, mut work: Vec<Value>) -> bool {
        let (f, loops) = (self.f, &self.subject.loops);
        let has_undef = |lanes: &Val| lanes.iter().any(|lane| self.w.has_undef(lane));
        let mut seen = FxHashSet::from_iter([Value::Inst(phi)]);
        while let Some(value) = work.pop() {
            match value {
                _ if !seen.insert(value) => {}
                Value::Arg(index) if has_undef(&self.args[index as usize]) => return true,
                Value::Const(constant) if self.ctx.is_undef_or_poison(constant) && !self.ctx.is_poison(constant) => {
                    return true;
                }
                Value::Inst(inst) if self.values.get(&inst).is_some_and(has_undef) => return true,
                Value::Inst(inst) if !loops.contains(own, f.block_of(inst)) => {}
                Value::Inst(inst) if !matches!(f.op(inst), Op::Freeze | Op::Load(_)) => work.extend(f.operands(inst)),
                _ => {}
            }
        }
        false
    }

    /// Makes unknown all that the iterations of either side's loop may have changed. Returns whether memory is.
    fn forget_iterations(&mut self, index: usize) -> Result<bool> {
        let (t, pair) = (self.t, self.pair);
        let either_has = |test: fn(&Subject, Inst) -> bool| {
            pair.both().into_iter().any(|subject| subject.loop_body(index).any(|inst| test(subject, inst)))
        };
        if either_has(|subject, inst| changes_lifetimes(subject.ctx(), subject.f, inst)) {
            return unsupported("induction over allocation");
        }
        let has_events = either_has(may_be_event);
        let first_event = (index as u32 + 1) << 16;
        if has_events {
            (self.state.events, self.state.event_range) = (t.int(32, first_event.into()), (first_event, first_event));
        }
        let writes = has_events || either_has(|subject, inst| matches!(subject.f.op(inst), Op::Store(_)));
        if writes {
            let locals = self.w.objects.locals_of(self.side);
            let is_public =
                |&number: &u16| self.w.objects.local(self.side, number).is_some_and(|local| !local.is_private);
            self.state.escape(locals.iter().copied().filter(is_public));
            let reach = Reach {
                non_locals: true,
                objects: locals.iter().map(|&number| t.int(OBJECT_BITS, number.into())).collect(),
            };
            let index = t.int(32, (first_event - 1).into());
            self.change(Change::Clobber(Clobber { index, reach, locals, frees: has_events, is_doubtful: false }));
        }
        Ok(writes)
    }

    fn cut(&mut self, key: (usize, bool), forgets_memory: bool, phis: &[Inst], edge: Edge) {
        let paired =
            phis.iter().zip(edge.values).filter_map(|(phi, lanes)| Some((*self.subject.paired_phis.get(phi)?, lanes)));
        let mut paired: Vec<(usize, Val)> = paired.collect();
        paired.sort_by_key(|&(number, _)| number);
        for (number, lanes) in &mut paired {
            self.w.observe(self.side, lanes, hash_of((*number, key)));
        }
        let phis = paired.into_iter().flat_map(|(_, lanes)| lanes).collect();
        self.out.cuts.push(Cut { state: edge.state, key, phis, forgets_memory });
    }
}
