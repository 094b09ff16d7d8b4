//! What the two functions share: inputs, objects and memory; and how each makes its choices.

use std::borrow::Cow;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::memory::Memory;
use super::objects::{OBJECT_BITS, Objects, VIA_BITS};
use super::value::{Lane, Scalar};
use super::{Result, Stop};
use crate::smt::solve::{Budget, Hints, Site};
use crate::smt::term::{Chosen, Domain, FALSE, Op, TRUE, Term, Terms, hash_of};

/// However large the budget, memory use stays bounded.
const MAX_TERMS: usize = 1_000_000;
const UNINITIALISED: &str = "uninitialised";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Source,
    Target,
}

impl Side {
    fn chooser(self) -> Chosen {
        if self == Side::Source { Chosen::BY_SOURCE } else { Chosen::BY_TARGET }
    }
}

/// A case in which the model may differ from LangRef. Proofs cover it; a counterexample must avoid it.
#[derive(Clone, Debug)]
pub struct Doubt {
    pub condition: Term,
    pub reason: Cow<'static, str>,
}

pub struct World<'a> {
    pub t: &'a Terms,
    budget: &'a Budget,
    /// How many of the terms the budget has paid for.
    paid_terms: usize,
    pub objects: Objects,
    pub memory: Memory,
    pub hints: Hints,
    pub doubts: Vec<Doubt>,
    /// For each input that may be undef: whether it is, and the origin of its choices.
    pub undef_inputs: Vec<(Term, u64)>,
    /// The origins of the undef values that the target requires to be defined.
    pub checked_origins: FxHashSet<u64>,
    /// Whether pointers record the parameter that they are based on.
    pub tracks_parameters: bool,
    /// For each callee met so far, whether it is a library function.
    pub library_names: FxHashMap<String, bool>,
    /// Whether either side casts pointers to integers, and integers to pointers.
    pub casts_addresses: [bool; 2],
}

impl<'a> World<'a> {
    pub fn new(t: &'a Terms, budget: &'a Budget, objects: Objects, tracks_parameters: bool) -> Self {
        Self {
            t,
            budget,
            paid_terms: 0,
            objects,
            memory: Memory::default(),
            hints: Hints::default(),
            doubts: Vec::new(),
            undef_inputs: Vec::new(),
            checked_origins: FxHashSet::default(),
            casts_addresses: [false; 2],
            library_names: FxHashMap::default(),
            tracks_parameters,
        }
    }

    /// Pays for the terms made since the last time, and for `steps` that made none.
    pub fn pay(&mut self, steps: u64) -> Result<()> {
        let count = self.t.count();
        let new = count - std::mem::replace(&mut self.paid_terms, count);
        let steps = steps + self.memory.visited.take();
        self.budget.spend(new as u64 * Budget::PER_NEW_TERM + steps * Budget::PER_TERM)?;
        if count > MAX_TERMS { Err(Stop::TooLarge) } else { Ok(()) }
    }

    pub fn doubt(&mut self, condition: Term, reason: impl Into<Cow<'static, str>>) {
        if condition != FALSE {
            self.doubts.push(Doubt { condition, reason: reason.into() });
        }
    }

    fn variable(&mut self, label: &'static str, chosen: Chosen, domain: Domain, site: Site) -> Term {
        let variable = self.t.choice(label, chosen, domain, self.t.width(site.fallback));
        self.hints.sites.insert(variable, site);
        variable
    }

    /// A value that `side` picks once, such as the sign of a NaN.
    pub fn choose(&mut self, side: Side, label: &'static str, marks: &[u64], fallback: Term) -> Term {
        self.variable(label, side.chooser(), Domain::Integer, self.site(label, marks, fallback))
    }

    /// Lets the source's choices that have this label follow a term of the target.
    pub fn offer(&mut self, label: &'static str, marks: &[u64], term: Term) {
        self.hints.offers.push((term, self.site(label, marks, term)));
    }

    fn site(&self, label: &'static str, marks: &[u64], fallback: Term) -> Site {
        Site { origin: hash_of((label, self.t.width(fallback))), trail: marks.into(), fallback }
    }

    /// Undef bits, which belong to neither side until they are used.
    pub fn undef_bits(&mut self, width: u32, domain: Domain, mark: u64) -> Term {
        self.variable("undef", Chosen::EACH_USE, domain, self.site("undef", &[mark], self.t.zero(width)))
    }

    pub fn undef(&mut self, scalar: Scalar, mark: u64) -> Lane {
        let bits = self.undef_bits(scalar.width(), scalar.domain(), mark);
        if !scalar.is_pointer() {
            return Lane::new(bits, FALSE);
        }
        let object = self.undef_bits(OBJECT_BITS - 1, self.objects.domain(), mark);
        self.pointer(self.t.concat(FALSE, object), bits)
    }

    /// Whether uninitialised memory is poison. It is not, but a counterexample must hold even if the source's were.
    pub fn uninitialised(&mut self) -> Term {
        self.variable(UNINITIALISED, Chosen::EACH_USE, Domain::Rare, self.site(UNINITIALISED, &[], FALSE))
    }

    pub fn pointer(&self, object: Term, offset: Term) -> Lane {
        Lane { bits: offset, poison: FALSE, object, via: self.t.zero(VIA_BITS) }
    }

    pub fn zero(&self, scalar: Scalar) -> Lane {
        let bits = self.t.zero(scalar.width());
        if scalar.is_pointer() { self.pointer(self.t.zero(OBJECT_BITS), bits) } else { Lane::new(bits, FALSE) }
    }

    /// An arbitrary value, as a function of `args`. A pointer may point into one of `locals`.
    pub fn unknown(
        &mut self,
        label: &'static str,
        id: impl Hash + Copy,
        scalar: Scalar,
        args: &[Term],
        locals: &[u16],
    ) -> Lane {
        let t = self.t;
        let bits = t.input(label, id, scalar.domain(), scalar.width(), args);
        let poison = t.input("is poison", (label, id), Domain::Rare, 1, args);
        if !scalar.is_pointer() {
            return Lane::new(bits, poison);
        }
        let (object, via) = self.unknown_provenance(hash_of((label, id)), args, locals);
        Lane { bits, poison, object, via }
    }

    pub fn unknown_provenance(&mut self, id: u64, args: &[Term], locals: &[u16]) -> (Term, Term) {
        let t = self.t;
        let mut object = t.concat(FALSE, t.input("object", id, self.objects.domain(), OBJECT_BITS - 1, args));
        for &local in locals {
            let is_local = t.input("points to local", (id, local), Domain::Rare, 1, args);
            self.doubt(is_local, "whether a pointer from elsewhere can reach a local object");
            object = t.ite(is_local, t.int(OBJECT_BITS, local.into()), object);
        }
        let mut via = t.zero(VIA_BITS);
        if self.tracks_parameters && !args.is_empty() {
            let is_based = t.input("is based on a parameter", id, Domain::Rare, 1, args);
            self.doubt(is_based, "whether a pointer from elsewhere is based on a parameter");
            via = t.ite(is_based, t.input("parameter", id, Domain::Integer, VIA_BITS, args), via);
        }
        (object, via)
    }

    /// The input `lane`, or undef in its place.
    pub fn or_undef(&mut self, lane: Lane, scalar: Scalar, id: impl Hash + Copy) -> Lane {
        let t = self.t;
        let is_undef = t.input("is undef", id, Domain::Rare, 1, &[]);
        let mut either = |fallback, domain, field: u8| {
            let origin = hash_of((id, field));
            self.undef_inputs.push((is_undef, origin));
            let undef = self.variable("undef", Chosen::EACH_USE, domain, Site { origin, trail: smallvec![], fallback });
            t.ite(is_undef, undef, fallback)
        };
        let bits = either(lane.bits, scalar.domain(), 0);
        if !lane.is_pointer() {
            return Lane { bits, ..lane };
        }
        let object = t.concat(FALSE, either(t.extract(lane.object, 0, OBJECT_BITS - 1), Domain::Integer, 1));
        Lane { bits, object, ..lane }
    }

    pub fn has_undef(&self, lane: &Lane) -> bool {
        lane.terms().iter().any(|&term| self.t.chosen(term).contains(Chosen::EACH_USE))
    }

    fn replace_undef(&mut self, lanes: &mut [Lane], mut replace: impl FnMut(&mut Self, Term) -> Term) {
        let t = self.t;
        if !lanes.iter().any(|lane| self.has_undef(lane)) {
            return;
        }
        let mut terms: Vec<Term> = lanes.iter().flat_map(|lane| lane.terms()).collect();
        t.replace_choices(&mut terms, Chosen::EACH_USE, |undef| replace(self, undef));
        lanes.iter_mut().zip(terms.as_chunks().0).for_each(|(lane, &terms)| *lane = Lane::from_terms(terms));
    }

    fn repick(&mut self, lanes: &mut [Lane], chosen: Chosen, mark: u64) {
        self.replace_undef(lanes, |world, undef| match world.t.symbol(undef).expect("a choice is a symbol") {
            symbol if symbol.label != UNINITIALISED => {
                world.variable("undef", chosen, symbol.domain, world.hints.sites[&undef].through(mark))
            }
            _ if chosen.contains(Chosen::BY_TARGET) => FALSE,
            _ => {
                let is_poison = world.t.input(UNINITIALISED, (), Domain::Usual, 1, &[]);
                world.doubt(world.t.not(is_poison), "a read of uninitialised memory, which passes may take for poison");
                is_poison
            }
        });
    }

    /// One use of a value: whatever is undef in it is picked anew.
    pub fn observe(&mut self, side: Side, lanes: &mut [Lane], mark: u64) {
        self.repick(lanes, side.chooser() | Chosen::EACH_USE, mark);
    }

    /// Picks what is undef once and for all.
    pub fn fix(&mut self, side: Side, lanes: &mut [Lane], mark: u64) {
        let frozen = if side == Side::Source { Chosen::FROZEN } else { Chosen::empty() };
        self.repick(lanes, side.chooser() | frozen, mark);
    }

    /// One of the values that `lane` can have, the same on both sides.
    pub fn settled(&mut self, lane: Lane) -> Lane {
        let mut plain = [lane];
        self.replace_undef(&mut plain, |world, undef| world.hints.sites[&undef].fallback);
        plain[0]
    }

    /// Whether a value is poison or depends on undef, and the value that it has otherwise.
    pub fn definedness(&mut self, side: Side, lane: Lane, mark: u64) -> (Term, Lane) {
        let t = self.t;
        if !self.has_undef(&lane) {
            return (lane.poison, Lane { poison: FALSE, ..lane });
        }
        if side == Side::Target {
            let undefs = t.choices_in(&lane.terms(), Chosen::EACH_USE);
            self.checked_origins.extend(undefs.iter().map(|undef| self.hints.sites[undef].origin));
        }
        let (plain, mut seen) = (self.settled(lane), [lane]);
        self.observe(side, &mut seen, mark);
        let [seen] = seen;
        let varies = self.mirrors_undef(lane.bits).unwrap_or_else(|| t.ne(seen.bits, plain.bits));
        let moves =
            if let (Op::Concat, [_, object, _]) = t.view(lane.object) { self.mirrors_undef(object) } else { None };
        let moves = moves.unwrap_or_else(|| t.ne(seen.object, plain.object));
        (t.any([plain.poison, varies, moves, seen.poison]), Lane { poison: FALSE, ..plain })
    }

    /// If the term varies whenever the one undef in it does: the condition under which that is undef.
    fn mirrors_undef(&self, mut term: Term) -> Option<Term> {
        let t = self.t;
        let has_undef = |term| t.chosen(term).contains(Chosen::EACH_USE);
        if let (Op::Eq, [a, b, _]) = t.view(t.strip_not(term).0)
            && has_undef(a) != has_undef(b)
        {
            term = if has_undef(a) { a } else { b };
        }
        let mut condition = TRUE;
        loop {
            term = match t.view(term) {
                _ if !has_undef(term) => return None,
                (Op::Symbol(_), _) if t.node(term).args().is_empty() => return Some(condition),
                (Op::Ite, [test, undef, other]) if !has_undef(test) && !has_undef(other) => {
                    condition = t.and(condition, test);
                    undef
                }
                (Op::Not, [inner, ..]) => inner,
                (Op::Add | Op::Sub | Op::Xor, [a, b, _]) if has_undef(a) != has_undef(b) => {
                    if has_undef(a) {
                        a
                    } else {
                        b
                    }
                }
                _ => return None,
            };
        }
    }
}
