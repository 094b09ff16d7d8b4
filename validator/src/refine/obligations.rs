//! The ways in which the target can fail to refine the source, each as a condition on the inputs.

use std::borrow::Cow;

use rir_ir::Inst;

use crate::semantics::{Behaviour, Event, Lane, LocalKind, OBJECT_BITS, Pair, Place, Reach, Result, Side, World};
use crate::smt::term::{Chosen, FALSE, TRUE, Term, Terms};

/// What is being compared. An instruction is the target's.
#[derive(Clone, Copy)]
pub enum Observed {
    Result,
    Argument(Inst),
    /// On return, or at a call.
    Memory(Place, Option<Inst>),
    LoopState,
}

#[derive(Clone)]
pub enum Failure {
    Undefined(Option<Inst>, Cow<'static, str>),
    MorePoison(Observed),
    MoreUndef(Observed),
    OtherValue(Observed),
    OtherCall {
        source: Inst,
        target: Inst,
    },
    ExtraCall(Inst),
    MissingCall(Inst),
    OtherEnding,
    Freed,
    /// It cannot be proved absent, but it is no counterexample, for this reason.
    Doubtful(Cow<'static, str>),
}

pub struct Obligation {
    pub condition: Term,
    pub failure: Failure,
}

pub struct Comparison<'w, 't> {
    pub t: &'t Terms,
    pub w: &'w mut World<'t>,
    pub big_endian: bool,
    /// While set, whatever is found is doubtful where this condition holds.
    pub caveat: Option<(Term, &'static str)>,
    found: Vec<Obligation>,
}

pub fn obligations(pair: &Pair, w: &mut World, [source, target]: &[Behaviour; 2]) -> Result<Vec<Obligation>> {
    let mut comparison =
        Comparison { t: w.t, w, big_endian: pair.source.ctx().layout.big_endian, caveat: None, found: Vec::new() };
    comparison.faults(source, target);
    comparison.events(source, target)?;
    comparison.cuts(source, target)?;
    comparison.endings(source, target)?;
    comparison.locals();
    if let Some(promise) = pair.unchecked_promise(target) {
        comparison.doubtful(TRUE, promise);
    }
    Ok(comparison.found)
}

impl Comparison<'_, '_> {
    pub fn fails(&mut self, mut condition: Term, failure: Failure) {
        if let Some((applies, reason)) = self.caveat {
            self.doubtful(self.t.and(condition, applies), reason);
            condition = self.t.and_not(condition, applies);
        }
        if condition != FALSE {
            self.found.push(Obligation { condition, failure });
        }
    }

    pub fn doubtful(&mut self, condition: Term, reason: impl Into<Cow<'static, str>>) {
        if condition != FALSE {
            self.found.push(Obligation { condition, failure: Failure::Doubtful(reason.into()) });
        }
    }

    pub fn with_caveat<T>(&mut self, applies: Term, reason: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.caveat;
        if applies != FALSE {
            self.caveat = Some((self.t.or(outer.map_or(FALSE, |(applies, _)| applies), applies), reason));
        }
        let result = work(self);
        self.caveat = outer;
        result
    }

    fn faults(&mut self, source: &Behaviour, target: &Behaviour) {
        let t = self.t;
        for fault in &target.undefined {
            self.fails(fault.condition, Failure::Undefined(fault.inst, fault.what.clone()));
        }
        source.breaches.iter().for_each(|fault| self.w.doubt(fault.condition, fault.what.clone()));
        for fault in &target.breaches {
            let excused = t.any(source.breaches.iter().filter(|own| own.what == fault.what).map(|own| own.condition));
            self.doubtful(t.and_not(fault.condition, excused), fault.what.clone());
        }
        for (key, pointer, fault) in &target.annotated {
            let alike =
                source.annotated.iter().filter(|(own, at, _)| own == key && t.width(at.bits) == t.width(pointer.bits));
            let kept = t.any(alike.map(|(_, at, own)| {
                t.all([own.condition, t.eq(at.object, pointer.object), t.eq(at.bits, pointer.bits)])
            }));
            self.doubtful(t.and_not(fault.condition, kept), fault.what.clone());
        }
        self.doubtful(t.any(target.unfinished.iter().copied()), "a loop of the target that outlasts the source's");
    }

    /// Each lane of `after` must be one that the lane of `before` allows.
    pub fn values(&mut self, guard: Term, before: &[Lane], after: &[Lane], observed: Observed) {
        let t = self.t;
        for (&a, &b) in before.iter().zip(after).filter(|(a, b)| a != b) {
            let guard = t.and_not(guard, a.poison);
            self.w.hints.goals.push((a.bits, b.bits));
            self.fails(t.and(guard, b.poison), Failure::MorePoison(observed));
            if a.is_pointer() {
                self.pointers(guard, a, b, observed);
            } else {
                self.fails(t.and(guard, t.ne(a.bits, b.bits)), Failure::OtherValue(observed));
            }
            // One look at a frozen value cannot tell it from undef; two can.
            if t.chosen(a.bits).contains(Chosen::FROZEN) && t.chosen(b.bits).contains(Chosen::EACH_USE) {
                let [is_steady, stays] = [(Side::Source, a), (Side::Target, b)].map(|(side, lane)| {
                    let mut again = [lane];
                    self.w.observe(side, &mut again, 0);
                    t.and_not(t.eq(lane.bits, again[0].bits), again[0].poison)
                });
                self.fails(t.and_not(t.and(guard, is_steady), stays), Failure::MoreUndef(observed));
            }
        }
    }

    fn pointers(&mut self, guard: Term, a: Lane, b: Lane, observed: Observed) {
        let t = self.t;
        self.w.hints.goals.push((a.object, b.object));
        let mut differ = t.or(t.ne(a.object, b.object), t.ne(a.bits, b.bits));
        if matches!(observed, Observed::LoopState) {
            differ = t.or(differ, t.ne(a.via, b.via));
        } else if t.eq(a.object, b.object) != TRUE {
            // A pointer into no object is only its address.
            differ = t.and_not(differ, t.and(t.is_zero(a.object), t.eq(a.bits, self.w.raw_address(Side::Target, b))));
        }
        let stands_in = |local: Lane, other: Lane| t.and_not(self.w.is_local(local.object), t.is_zero(other.object));
        let is_swapped = t.and(t.ne(a.object, b.object), t.or(stands_in(a, b), stands_in(b, a)));
        let is_open = t.and(
            self.w.is_local(b.object),
            t.truth(t.chosen(a.object).contains(Chosen::BY_SOURCE) && !t.is_const(a.bits)),
        );
        self.with_caveat(t.or(is_swapped, is_open), "which object stands for a local one", |this| {
            this.fails(t.and(guard, differ), Failure::OtherValue(observed));
        });
        if matches!(observed, Observed::Argument(_)) {
            self.doubtful(
                t.all([guard, t.ne(a.via, b.via), t.not(t.is_zero(b.via))]),
                "which parameter an argument is based on",
            );
        }
    }

    fn events(&mut self, source: &Behaviour, target: &Behaviour) -> Result<()> {
        let t = self.t;
        let all = || source.events.iter().chain(&target.events);
        let is_sometimes_silent =
            |event: &Event| [source, target].iter().any(|side| side.silent_callees.contains(&event.name));
        let movable =
            t.any(all().filter(|event| event.is_movable || is_sometimes_silent(event)).map(|event| event.state.guard));
        let mut answered = vec![FALSE; source.events.len()];
        for after in &target.events {
            let (least, most) = after.state.event_range;
            let mut asked = FALSE;
            self.w.pay(source.events.len() as u64 / 4)?;
            for (before, answered) in source.events.iter().zip(&mut answered) {
                if before.state.event_range.0 > most || before.state.event_range.1 < least {
                    continue;
                }
                let same_turn = t.eq(before.state.events, after.state.events);
                asked = t.or(asked, t.and(before.state.guard, same_turn));
                *answered = t.or(*answered, t.and(after.state.guard, same_turn));
                let together = t.all([before.state.guard, after.state.guard, same_turn]);
                self.w.pay(if together == FALSE { 4 } else { 40 })?;
                if together != FALSE {
                    self.with_caveat(movable, MOVABLE, |this| this.event(together, before, after))?;
                }
            }
            self.with_caveat(movable, MOVABLE, |this| {
                this.fails(t.and_not(after.state.guard, asked), Failure::ExtraCall(after.inst))
            });
        }
        for (before, answered) in source.events.iter().zip(answered) {
            self.with_caveat(movable, MOVABLE, |this| {
                this.fails(t.and_not(before.state.guard, answered), Failure::MissingCall(before.inst))
            });
        }
        let names = |side: &Behaviour| {
            side.events.iter().map(|event| crate::smt::term::hash_of(&event.name)).collect::<Vec<u64>>()
        };
        if names(source) != names(target) {
            // What each call does goes by its turn, which a dropped call shifts.
            self.w.doubt(movable, MOVABLE);
        }
        Ok(())
    }

    fn event(&mut self, guard: Term, before: &Event, after: &Event) -> Result<()> {
        let t = self.t;
        if before.name.is_empty() != after.name.is_empty() {
            self.doubtful(guard, "whether an indirect call is to the function that the other side names");
            self.w.doubt(guard, "whether an indirect call is to the function that the other side names");
            return Ok(());
        }
        if before.name != after.name || before.signature != after.signature {
            self.fails(guard, Failure::OtherCall { source: before.inst, target: after.inst });
            return Ok(());
        }
        if let Some(kind) = after.contract.added_promises(&before.contract).next() {
            self.doubtful(guard, format!("the attribute {} that the target adds to a call", kind.name()));
        }
        if !before.contract.passes_alike(&after.contract) {
            self.doubtful(guard, "a change in how a call passes its arguments");
        }
        if before.contract.promises() != after.contract.promises() {
            self.w.doubt(guard, "a change in the attributes of a call");
        }
        self.values(guard, &before.args, &after.args, Observed::Argument(after.inst));
        let objects =
            [&before.reads, &before.touches, &after.reads, &after.touches].map(|reach| &reach.objects[..]).concat();
        let reach = Reach { non_locals: before.reads.non_locals || before.touches.non_locals, objects };
        let reads_less = t.truth(before.reads != before.touches && !before.reads.non_locals);
        self.with_caveat(reads_less, "memory that a call does not read", |this| {
            this.memories(guard, [before.state.memory, after.state.memory], &reach, Some(after.inst))
        })
    }

    fn cuts(&mut self, source: &Behaviour, target: &Behaviour) -> Result<()> {
        let t = self.t;
        for (own, other) in [(source, target), (target, source)] {
            for cut in own.cuts.iter().filter(|cut| other.cuts.iter().all(|twin| twin.key != cut.key)) {
                self.fails(cut.state.guard, Failure::OtherEnding);
            }
        }
        let shared = self
            .w
            .objects
            .locals_of(Side::Source)
            .into_iter()
            .filter(|&number| self.w.objects.local(Side::Target, number).is_some());
        let reach =
            Reach { non_locals: true, objects: shared.map(|number| t.int(OBJECT_BITS, number.into())).collect() };
        for before in &source.cuts {
            let Some(after) = target.cuts.iter().find(|twin| twin.key == before.key) else { continue };
            let guard = before.state.guard;
            self.fails(t.xor(guard, after.state.guard), Failure::OtherEnding);
            self.fails(t.and(guard, t.ne(before.state.events, after.state.events)), Failure::OtherEnding);
            self.values(guard, &before.phis, &after.phis, Observed::LoopState);
            if before.forgets_memory {
                self.memories(guard, [before.state.memory, after.state.memory], &reach, None)?;
            }
        }
        Ok(())
    }

    fn endings(&mut self, source: &Behaviour, target: &Behaviour) -> Result<()> {
        let t = self.t;
        let [returns, also_returns] =
            [source, target].map(|side| side.returned.as_ref().map_or(FALSE, |(state, _)| state.guard));
        let unfinished = t.any(target.unfinished.iter().copied());
        self.w.doubt(unfinished, "a loop of the target that outlasts the source's");
        self.fails(t.xor(returns, also_returns), Failure::OtherEnding);
        let (Some((before, result)), Some((after, new_result))) = (&source.returned, &target.returned) else {
            return Ok(());
        };
        let guard = t.and(returns, also_returns);
        self.values(guard, result, new_result, Observed::Result);
        let outlives = |&&number: &&u16| {
            self.w.objects.local(Side::Source, number).is_some_and(|local| local.kind == LocalKind::Heap)
        };
        let objects = before.escaped.iter().filter(outlives).map(|&number| t.int(OBJECT_BITS, number.into())).collect();
        self.memories(guard, [before.memory, after.memory], &Reach { non_locals: true, objects }, None)
    }

    /// A local that others can see stands for its counterpart only if it could be that object.
    fn locals(&mut self) {
        let t = self.t;
        for number in self.w.objects.locals_of(Side::Target) {
            let [Some(before), Some(after)] =
                [Side::Source, Side::Target].map(|side| self.w.objects.local(side, number))
            else {
                continue;
            };
            if !after.is_private {
                let is_unlike = after.align < before.align || t.width(before.size) != t.width(after.size);
                let differs = if is_unlike { TRUE } else { t.ne(before.size, after.size) };
                self.doubtful(differs, "a change in the size or the alignment of a local object");
            }
        }
    }
}

const MOVABLE: &str = "whether a call with limited effects may be moved or dropped";
