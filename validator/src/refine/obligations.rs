//! What must hold for the target to refine the source, given what each does.
//!
//! The obligations are the same for a proof by alignment and for the search for a counterexample. Only how they are
//! decided differs.

use rir_ir::{AttrKind, Inst};

use super::memories::Scope;
use crate::semantics::{
    Approximation, Behaviour, Ending, Event, Exit, Lane, LocalKind, Pair, Place, Reach, Result, Scalar, Side, State,
    World,
};
use crate::smt::term::{FALSE, TRUE, Term, Terms};

/// What is being compared. An instruction is the target's.
#[derive(Clone, Copy, Debug)]
pub enum Observed {
    Result,
    Argument(Inst),
    /// On leaving the function, or at a call.
    Memory(Place, Option<Inst>),
}

#[derive(Clone, Debug)]
pub enum Failure {
    Undefined(Option<Inst>, &'static str),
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
    Doubtful(Approximation),
}

#[derive(Clone, Debug)]
pub enum Demand {
    /// This condition does not hold.
    Never(Term, Failure),
    /// One of these paths is taken.
    Taken(Term, Failure),
    /// The second is a value that the first allows.
    Allows(Lane, Lane, Observed),
}

pub struct Obligation {
    pub guard: Term,
    pub demand: Demand,
    /// Where this holds, a failure is no counterexample.
    pub caveat: Option<(Term, Approximation)>,
}

pub struct Comparison<'w, 't> {
    pub t: &'t Terms,
    pub w: &'w mut World<'t>,
    caveat: Option<(Term, Approximation)>,
    pub found: Vec<Obligation>,
}

pub fn obligations(pair: &Pair, w: &mut World, [source, target]: [&Behaviour; 2]) -> Result<Vec<Obligation>> {
    let mut comparison = Comparison::new(w);
    pair.unchecked_difference().into_iter().for_each(|difference| comparison.doubtful(TRUE, TRUE, difference));
    comparison.locals();
    comparison.events(source, target)?;
    comparison.exits(pair, source, target)?;
    comparison.faults(source, target);
    Ok(comparison.found)
}

impl<'w, 't> Comparison<'w, 't> {
    pub fn new(w: &'w mut World<'t>) -> Self {
        Self { t: w.t, w, caveat: None, found: Vec::new() }
    }

    fn demand(&mut self, guard: Term, demand: Demand) {
        if guard != FALSE {
            self.found.push(Obligation { guard, demand, caveat: self.caveat.clone() });
        }
    }

    pub fn never(&mut self, guard: Term, condition: Term, failure: Failure) {
        if condition != FALSE {
            self.demand(guard, Demand::Never(condition, failure));
        }
    }

    fn taken(&mut self, guard: Term, paths: Term, failure: Failure) {
        if paths != TRUE && paths != guard {
            self.demand(guard, Demand::Taken(paths, failure));
        }
    }

    pub fn doubtful(&mut self, guard: Term, condition: Term, reason: Approximation) {
        self.never(guard, condition, Failure::Doubtful(reason));
    }

    /// Each lane of `after` must be one that the lane of `before` allows.
    pub fn values(&mut self, guard: Term, before: &[Lane], after: &[Lane], observed: Observed) {
        for (&a, &b) in before.iter().zip(after).filter(|(a, b)| a != b) {
            self.demand(guard, Demand::Allows(a, b, observed));
        }
    }

    pub fn with_caveat<T>(&mut self, applies: Term, reason: Approximation, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.caveat.clone();
        if applies != FALSE && self.w.is_exact() {
            self.caveat = Some((self.t.or(outer.as_ref().map_or(FALSE, |(applies, _)| *applies), applies), reason));
        }
        let result = work(self);
        self.caveat = outer;
        result
    }

    fn faults(&mut self, source: &Behaviour, target: &Behaviour) {
        for fault in &target.undefined {
            self.never(fault.guard, fault.condition, Failure::Undefined(fault.inst, fault.what));
        }
        for (condition, reason) in source.gaps.iter().chain(&target.gaps) {
            self.doubtful(*condition, TRUE, reason.clone());
        }
        let unfinished = self.t.any(target.unfinished.iter().copied());
        self.w.doubt(unfinished, Approximation::Outlasts);
        self.doubtful(unfinished, TRUE, Approximation::Outlasts);
    }

    fn events(&mut self, source: &Behaviour, target: &Behaviour) -> Result<()> {
        let t = self.t;
        let movable = if self.w.is_exact() { self.note_doubts(source, target) } else { FALSE };
        let mut answered = vec![FALSE; target.events.len()];
        self.with_caveat(movable, Approximation::MovableCall, |this| {
            for before in &source.events {
                for &(index, condition) in &before.partners {
                    let guard = t.and(before.before.guard, condition);
                    answered[index] = t.or(answered[index], guard);
                    this.event(guard, before, &target.events[index])?;
                }
                let partnered = t.any(before.partners.iter().map(|&(_, condition)| condition));
                if partnered != TRUE && this.w.is_exact() {
                    this.other_calls(before, target)?;
                }
                this.taken(before.before.guard, partnered, Failure::MissingCall(before.inst));
            }
            for (after, answered) in target.events.iter().zip(answered) {
                this.taken(after.before.guard, answered, Failure::ExtraCall(after.inst));
            }
            Ok(())
        })
    }

    /// Returns the condition under which a call runs that passes may move or drop.
    fn note_doubts(&mut self, source: &Behaviour, target: &Behaviour) -> Term {
        let (t, all) = (self.t, || source.events.iter().chain(&target.events));
        let is_sometimes_silent =
            |event: &Event| [source, target].iter().any(|side| side.silent_callees.contains(&event.name));
        let movable =
            t.any(all().filter(|event| event.is_movable || is_sometimes_silent(event)).map(|event| event.before.guard));
        let names = |side: &Behaviour| side.events.iter().map(|event| event.name.clone()).collect::<Vec<_>>();
        if names(source) != names(target) {
            // A dropped call leaves those after it without partners.
            self.w.doubt(movable, Approximation::MovableCall);
            let indirect =
                [source, target].map(|side| side.events.iter().filter(|event| event.name.is_empty()).count());
            let guards = all()
                .filter(|event| event.name.is_empty() && indirect[0] != indirect[1])
                .map(|event| event.before.guard);
            // Where the source calls nothing, no call of the target can be another form of one.
            let calls = t.any(source.events.iter().map(|event| event.before.guard));
            self.w.doubt(t.and(calls, t.any(guards)), Approximation::IndirectCall);
        }
        movable
    }

    /// For a clearer message than that a call is missing.
    fn other_calls(&mut self, before: &Event, target: &Behaviour) -> Result<()> {
        let others = target
            .events
            .iter()
            .enumerate()
            .filter(|(_, after)| (&after.name, after.signature) != (&before.name, before.signature));
        for (index, condition) in
            self.w.counterparts(&before.before, others.map(|(index, after)| (index, &after.before)))?
        {
            let after = &target.events[index];
            if after.name == before.name
                && [before, after].map(|event| event.contract.function.has(AttrKind::Convergent)) == [true, false]
            {
                self.w.doubt(TRUE, Approximation::Convergence);
            }
            self.never(before.before.guard, condition, Failure::OtherCall { source: before.inst, target: after.inst });
        }
        Ok(())
    }

    fn event(&mut self, guard: Term, before: &Event, after: &Event) -> Result<()> {
        if before.contract != after.contract {
            if let Some((_, kind)) = after.contract.added_promises(&before.contract).next() {
                self.doubtful(guard, TRUE, Approximation::Added(format!("attribute {} on a call", kind.name())));
            }
            if !before.contract.passes_alike(&after.contract) || !before.contract.has_settings_of(&after.contract) {
                self.doubtful(guard, TRUE, Approximation::Convention);
            }
            if before.contract.promises() != after.contract.promises() {
                self.w.doubt(guard, Approximation::CallAttributes);
            }
        }
        if before.contract.function.has(AttrKind::Convergent) {
            // The same threads must make the call together, so it may be neither split nor merged.
            self.doubtful(TRUE, self.t.xor(before.before.guard, after.before.guard), Approximation::Convergence);
        }
        self.values(guard, &before.args, &after.args, Observed::Argument(after.inst));
        self.lives(guard, [&before.before, &after.before], &after.reach);
        // If the source went on with the target's memory, that has been compared.
        if before.response.memory == after.response.memory {
            return Ok(());
        }
        let reads_less = self
            .t
            .truth(before.contract.function.memory() != rir_ir::MemoryEffects::ANY || before.reach != after.reach);
        self.with_caveat(reads_less, Approximation::CalleeReads, |this| {
            this.memories(
                guard,
                [before.before.memory, after.before.memory],
                Scope { source: &before.before, reach: Some(&after.reach), call: Some(after.inst) },
            )
        })
    }

    /// A local that other code can use in the source must be there in the target.
    fn lives(&mut self, guard: Term, [before, after]: [&State; 2], reach: &Reach) {
        for &object in &reach.objects {
            for local in
                self.w.targets(object).locals().filter(|&local| before.local(local).alive != after.local(local).alive)
            {
                self.doubtful(
                    guard,
                    self.t.and_not(before.local(local).alive, after.local(local).alive),
                    Approximation::LocalLifetime,
                );
            }
        }
    }

    fn exits(&mut self, pair: &Pair, source: &Behaviour, target: &Behaviour) -> Result<()> {
        let t = self.t;
        let mut answered = vec![FALSE; target.exits.len()];
        for before in &source.exits {
            let alike = target.exits.iter().enumerate().filter(|(_, after)| after.ending == before.ending);
            let partners = self.w.counterparts(&before.state, alike.map(|(index, after)| (index, &after.state)))?;
            for &(index, condition) in &partners {
                let guard = t.and(before.state.guard, condition);
                answered[index] = t.or(answered[index], guard);
                self.exit(pair, guard, before, &target.exits[index], &target.args)?;
            }
            self.taken(
                before.state.guard,
                t.any(partners.iter().map(|&(_, condition)| condition)),
                Failure::OtherEnding,
            );
        }
        target
            .exits
            .iter()
            .zip(answered)
            .for_each(|(after, answered)| self.taken(after.state.guard, answered, Failure::OtherEnding));
        Ok(())
    }

    fn exit(
        &mut self,
        pair: &Pair,
        guard: Term,
        before: &Exit,
        after: &Exit,
        args: &[crate::semantics::Val],
    ) -> Result<()> {
        let t = self.t;
        let shape = |exit: &Exit| -> Vec<Scalar> {
            let scalar = |lane: &Lane| {
                if lane.is_pointer() {
                    Scalar::Ptr { space: 0, width: t.width(lane.bits) }
                } else {
                    Scalar::Int(t.width(lane.bits))
                }
            };
            exit.value.iter().map(scalar).collect()
        };
        match (before.value.is_empty(), after.value.is_empty()) {
            (true, false) | (false, true) => {
                let resumed = if before.value.is_empty() { after } else { before };
                let thrown = self.w.exception(resumed.state.last_event, shape(resumed), 0);
                self.values(guard, &thrown, &resumed.value, Observed::Result);
                self.values(guard, &resumed.value, &thrown, Observed::Result);
            }
            _ if shape(before) != shape(after) => self.doubtful(guard, TRUE, Approximation::Exceptions),
            _ => self.values(guard, &before.value, &after.value, Observed::Result),
        }
        if before.state.memory == after.state.memory {
            return Ok(());
        }
        let kind = |local: u16| self.w.objects.local(Side::Target, local).map(|local| local.kind);
        let dies = if before.ending == Ending::Unwind { AttrKind::DeadOnUnwind } else { AttrKind::DeadOnReturn };
        let kept = args
            .iter()
            .zip(&pair.source.contract.params)
            .filter(|(_, facts)| !facts.has(dies) && !facts.has(AttrKind::DeadOnReturn))
            .flat_map(|(arg, _)| arg);
        let borrowed = kept
            .filter(|lane| lane.is_pointer())
            .flat_map(|lane| self.w.targets(lane.object).locals().collect::<Vec<_>>());
        let outliving = borrowed
            .filter(|&local| kind(local) == Some(LocalKind::Borrowed))
            .chain(after.state.escaped.iter().copied().filter(|&local| kind(local).is_some_and(LocalKind::is_on_heap)));
        let reach = Reach { non_locals: true, objects: outliving.map(|local| self.w.number(local)).collect() };
        self.memories(
            guard,
            [before.state.memory, after.state.memory],
            Scope { source: &before.state, reach: Some(&reach), call: None },
        )
    }

    /// A local that others can see stands for its twin only if it could be that object.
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
                self.doubtful(
                    TRUE,
                    if is_unlike { TRUE } else { t.ne(before.size, after.size) },
                    Approximation::ChangedLocal,
                );
            }
        }
    }
}
