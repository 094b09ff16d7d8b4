//! What the two functions share: inputs, objects and memory.

use std::hash::Hash;

use super::choices::Choices;
use super::memory::{Memory, OBJECT_BITS, Objects, Tags, VIA_BITS};
use super::ops::{Algebra, Payloads};
use super::value::{Lane, Scalar};
use super::{Approximation, Pair, Result, State, Stop};
use crate::budget::Budget;
use crate::smt::Lemmas;
use crate::smt::term::{Chosen, Domain, FALSE, TRUE, Term, Terms, hash_of};

/// However large the budget, memory use stays bounded.
const MAX_TERMS: usize = 4_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Source,
    Target,
}

/// How much the terms say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Enough for a counterexample. Each choice is a variable of the side that makes it, and each use of undef is one.
    Exact,
    /// Enough for a proof, at a cost that suits large functions. The source chooses as the target did, and an input that
    /// may be undef is one symbol, so the caller must see to it that the target draws on none twice.
    Paired(Detail),
}

/// How closely a read looks at a store that it may or may not overlap. Less is quicker, and proves less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Not at all: it finds unknown bytes.
    Coarse,
    /// It finds the stored value if the two coincide. Reads of different sizes from unknown memory are unrelated.
    Words,
    Bytes,
}

pub struct World<'t> {
    pub t: &'t Terms,
    pub budget: &'t Budget,
    /// How many of the terms the budget has paid for.
    paid_terms: usize,
    pub mode: Mode,
    /// Whether inputs may be undef.
    pub undef: bool,
    pub tags: &'t Tags,
    /// How many events that may free memory there have been, on any path.
    epochs: u64,
    pub objects: Objects,
    pub memory: Memory,
    pub choices: Choices,
    pub algebra: Algebra,
    pub payloads: Payloads,
    pub lemmas: Lemmas<'t>,
    /// The conditions under which an approximation is used.
    pub doubts: Vec<(Term, Approximation)>,
}

impl<'t> World<'t> {
    pub fn new(t: &'t Terms, budget: &'t Budget, pair: &'t Pair, mode: Mode, undef: bool) -> Self {
        let (mut memory, choices, algebra, payloads, doubts): (Memory, _, _, _, _) = Default::default();
        memory.offset_bits = pair.offset_bits;
        let (tags, objects, lemmas) = (&pair.tags, pair.objects(), Lemmas::new(t, budget));
        Self {
            t,
            budget,
            paid_terms: 0,
            mode,
            undef,
            tags,
            epochs: 0,
            objects,
            memory,
            choices,
            algebra,
            payloads,
            lemmas,
            doubts,
        }
    }

    pub fn detail(&self) -> Detail {
        if let Mode::Paired(detail) = self.mode { detail } else { Detail::Bytes }
    }

    /// A time after `epoch`. A counterexample must replay without the paths that it does not take, so there it counts
    /// along the path.
    pub fn later_epoch(&mut self, epoch: Term) -> Term {
        self.epochs += 1;
        if self.is_exact() { self.t.plus(epoch, 1) } else { self.t.int(32, self.epochs) }
    }

    pub fn note_escape(&mut self, locals: &[u16]) {
        for local in locals {
            if let Err(position) = self.memory.escaped.binary_search(local) {
                self.memory.escaped.insert(position, *local);
            }
        }
    }

    /// Those of the target's states that can be reached together with `own` and after the same event, each with the
    /// condition under which it is.
    pub fn counterparts<'s>(
        &mut self,
        own: &State,
        others: impl Iterator<Item = (usize, &'s State)> + Clone,
    ) -> Result<Vec<(usize, Term)>> {
        let (t, count) = (self.t, others.clone().count() as u64);
        if let Some((index, _)) =
            others.clone().find(|(_, other)| (other.guard, other.last_event) == (own.guard, own.last_event))
        {
            return self.pay(count / 8).map(|()| vec![(index, TRUE)]);
        }
        let mut found = Vec::new();
        for (index, other) in others {
            let condition = t.and(self.lemmas.same_case(own.last_event, other.last_event), other.guard);
            if condition != FALSE && self.lemmas.may_meet(own.guard, condition) {
                found.push((index, if self.lemmas.may_meet(own.guard, t.not(condition)) { condition } else { TRUE }));
            }
        }
        self.lemmas.pay()?;
        self.pay(count).map(|()| found)
    }

    pub fn is_exact(&self) -> bool {
        self.mode == Mode::Exact
    }

    /// Pays for the terms made since the last time, and for `steps` that made none.
    pub fn pay(&mut self, steps: u64) -> Result<()> {
        let count = self.t.count();
        let new = count - std::mem::replace(&mut self.paid_terms, count);
        let steps = steps + self.memory.visited.take();
        self.budget.spend(new as u64 * Budget::PER_NEW_TERM + steps * Budget::PER_TERM)?;
        if count > MAX_TERMS { Err(Stop::TooLarge) } else { Ok(()) }
    }

    pub fn doubt(&mut self, condition: Term, reason: Approximation) {
        if condition != FALSE && self.is_exact() {
            self.doubts.push((condition, reason));
        }
    }

    pub fn pointer(&self, object: Term, offset: Term) -> Lane {
        Lane { object, via: self.t.zero(VIA_BITS), ..Lane::new(offset, FALSE) }
    }

    pub fn number(&self, object: u16) -> Term {
        self.t.int(OBJECT_BITS, object.into())
    }

    pub fn zero(&self, scalar: Scalar) -> Lane {
        let bits = self.t.zero(scalar.width());
        if scalar.is_pointer() { self.pointer(self.number(0), bits) } else { Lane::new(bits, FALSE) }
    }

    /// The flags for the symbols of an input.
    fn flags(&self, may_be_undef: bool) -> Chosen {
        if may_be_undef && self.undef && !self.is_exact() { Chosen::VARYING } else { Chosen::empty() }
    }

    /// An arbitrary value, as a function of `args`. It is there from the start unless `locals` says which locals a
    /// pointer may be to.
    pub fn unknown(&mut self, input: Input<impl Hash + Copy>, scalar: Scalar, locals: Option<&[u16]>) -> Lane {
        let mut lane = self.plain_bits(input, scalar.domain(), scalar.width());
        if scalar.is_pointer() {
            lane = self.with_unknown_provenance(lane, input, locals);
        }
        self.maybe_undef(lane, input, scalar)
    }

    pub fn unknown_bits(&mut self, input: Input<impl Hash + Copy>, domain: Domain, width: u32) -> Lane {
        let lane = self.plain_bits(input, domain, width);
        self.maybe_undef(lane, input, Scalar::Int(width))
    }

    fn plain_bits(
        &self,
        Input { label, id, args, may_be_undef }: Input<impl Hash + Copy>,
        domain: Domain,
        width: u32,
    ) -> Lane {
        let t = self.t;
        let bits = t.flagged_input(label, id, domain, width, args, self.flags(may_be_undef));
        Lane {
            draws: t.varies_if_input(bits),
            ..Lane::new(bits, t.input("is poison", (label, id), Domain::Rare, 1, args))
        }
    }

    fn maybe_undef(&mut self, lane: Lane, input: Input<impl Hash + Copy>, scalar: Scalar) -> Lane {
        if input.may_be_undef {
            self.or_undef(lane, scalar, (input.label, input.id), input.args, input.label != "argument")
        } else {
            lane
        }
    }

    pub fn with_unknown_provenance(&mut self, mut lane: Lane, input: Input<impl Hash>, locals: Option<&[u16]>) -> Lane {
        let (t, id, args) = (self.t, hash_of((input.label, input.id)), input.args);
        let outside =
            t.flagged_input("object", id, self.objects.domain(), OBJECT_BITS - 1, args, self.flags(input.may_be_undef));
        let mut is_local = FALSE;
        if let Some(locals @ [_, ..]) = locals {
            let mut locals = locals.to_vec();
            locals.sort_unstable();
            locals.dedup();
            is_local = t.input("points to a local", (id, &locals), Domain::Rare, 1, args);
            self.doubt(is_local, Approximation::ReachesLocal);
            self.objects.pointees.entry(is_local).or_insert(locals);
            self.objects.pointees.remove(&FALSE);
        }
        (lane.object, lane.via) = (t.concat(is_local, outside), t.zero(VIA_BITS));
        lane.draws = t.or(lane.draws, t.varies_if_input(outside));
        if self.objects.tracks_parameters && locals.is_some() {
            let is_based = t.input("is based on a parameter", id, Domain::Rare, 1, args);
            self.doubt(is_based, Approximation::BasedOnParameter);
            lane.via = t.ite(is_based, t.input("parameter", id, Domain::Integer, VIA_BITS, args), lane.via);
        }
        lane
    }
}

/// What names an input. With arguments it is a function of them.
#[derive(Clone, Copy)]
pub struct Input<'a, Id> {
    pub label: &'static str,
    pub id: Id,
    pub args: &'a [Term],
    pub may_be_undef: bool,
}
