//! What a function is free to pick: the values of undef and of `freeze`, the bits of a NaN, and so on.
//!
//! Whatever the target picks, the source must have a choice that matches. In [`Mode::Exact`] each choice is a variable,
//! and the solver looks for the source's. In [`Mode::Paired`] the source takes the target's variable for the same
//! operation on the same terms, or else a fixed value; that is always one of its choices, if not always the best.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

#[cfg(doc)]
use super::Mode;
use super::memory::OBJECT_BITS;
use super::value::{Lane, Scalar};
use super::{Approximation, Side, World};
use crate::smt::solve::{Hints, Site};
use crate::smt::term::{Chosen, Domain, FALSE, Op, TRUE, Term, hash_of};

const UNINITIALISED: &str = "uninitialised";
/// Through how many operations it is seen that a value varies with an undef one.
const MAX_MIRRORED: u32 = 8;

/// Something of the target's, and the innermost loop that it is made in. It means nothing outside that loop.
pub type InLoop<T> = (T, Option<u32>);

#[derive(Default)]
pub struct Choices {
    pub hints: Hints,
    /// For each input that may be undef: whether it is, and the origin of its choices.
    pub undef_inputs: Vec<(Term, u64)>,
    /// The origins of the undef values that the target requires to be defined.
    pub checked_origins: FxHashSet<u64>,
    /// The target's loops that are being run for one arbitrary iteration, the innermost last.
    pub loops: Vec<u32>,
    /// Whether the target has frozen a value that may be undef.
    has_frozen: bool,
    /// What the target picked for each key, in order.
    picked: FxHashMap<u64, Vec<InLoop<Pick>>>,
    /// The bits that the target has frozen, each with its key.
    frozen: FxHashMap<Term, u64>,
    /// For the bits and the object of a value that the target uses only frozen: what that is.
    only_frozen: FxHashMap<(Term, Term), Option<InLoop<Lane>>>,
    /// How often the source has asked for each key.
    asked: FxHashMap<u64, usize>,
}

#[derive(Clone, Copy)]
struct Pick {
    value: Lane,
    /// For a `freeze`: whether its operand was poison.
    was_poison: Term,
}

impl Side {
    fn chooser(self) -> Chosen {
        if self == Side::Source { Chosen::BY_SOURCE } else { Chosen::BY_TARGET }
    }
}

impl Choices {
    fn count(&self, key: u64) -> usize {
        self.picked.get(&key).map_or(0, Vec::len)
    }

    fn record(&mut self, key: u64, pick: Pick) {
        self.picked.entry(key).or_default().push((pick, self.loops.last().copied()));
    }

    /// Notes that all that the target does with a value is to freeze it once.
    pub fn note_only_frozen(&mut self, lane: Lane, frozen: Lane) {
        let pick = Some((Lane { poison: lane.poison, ..frozen }, self.loops.last().copied()));
        self.only_frozen.entry((lane.bits, lane.object)).and_modify(|other| *other = None).or_insert(pick);
    }

    /// At each use of such a value the source may take the same bits: any will do for poison, and of undef they are among
    /// those that it can have.
    pub fn as_frozen(&self, lane: Lane) -> Lane {
        match self.only_frozen.get(&(lane.bits, lane.object)).copied().flatten() {
            Some((frozen, within))
                if within.is_none_or(|own| self.loops.contains(&own)) && frozen.poison == lane.poison =>
            {
                Lane { via: lane.via, ..frozen }
            }
            _ => lane,
        }
    }

    /// A choice that the target makes anew in each iteration is no answer for the source outside that loop.
    fn follow(&mut self, key: u64) -> Option<Pick> {
        let (picks, asked) = (self.picked.get(&key)?, self.asked.entry(key).or_default());
        let (pick, within) = picks[(*asked).min(picks.len() - 1)];
        *asked += 1;
        within.is_none_or(|own| self.loops.contains(&own)).then_some(pick)
    }
}

impl World<'_> {
    fn variable(&mut self, label: &'static str, chosen: Chosen, domain: Domain, site: Site) -> Term {
        let variable = self.t.choice(label, chosen, domain, self.t.width(site.fallback));
        self.choices.hints.sites.insert(variable, site);
        variable
    }

    fn site(&self, label: &'static str, marks: &[u64], fallback: Term) -> Site {
        Site { origin: hash_of((label, self.t.width(fallback))), trail: marks.into(), fallback }
    }

    /// A value that `side` picks once, such as the sign of a NaN. The last of `marks` identifies the operation.
    pub fn choose(&mut self, side: Side, label: &'static str, marks: &[u64], fallback: Term) -> Term {
        if self.is_exact() {
            return self.variable(label, side.chooser(), Domain::Integer, self.site(label, marks, fallback));
        }
        let width = self.t.width(fallback);
        let key = hash_of((label, marks.last(), width));
        if side == Side::Source {
            return self.choices.follow(key).map_or(fallback, |pick| pick.value.bits);
        }
        let bits = self.t.input(label, (key, self.choices.count(key)), Domain::Integer, width, &[]);
        self.choices.record(key, Pick { value: Lane::new(bits, FALSE), was_poison: FALSE });
        bits
    }

    /// Lets the source's choices that have this label follow a term of the target.
    pub fn offer(&mut self, label: &'static str, marks: &[u64], term: Term) {
        self.choices.hints.offers.push((term, self.site(label, marks, term)));
    }

    /// Undef bits, which belong to neither side until they are used. `position` tells apart the lanes of one value.
    fn undef_bits(&mut self, width: u32, domain: Domain, position: u64) -> Lane {
        let t = self.t;
        if self.is_exact() {
            let site = self.site("undef", &[position], t.zero(width));
            return Lane::new(self.variable("undef", Chosen::EACH_USE, domain, site), FALSE);
        }
        let bits = t.flagged_input("undef", position, Domain::Integer, width, &[], Chosen::VARYING | Chosen::UNDEF);
        Lane { draws: t.variation_flag(bits), ..Lane::new(bits, FALSE) }
    }

    pub fn undef(&mut self, scalar: Scalar, position: u64) -> Lane {
        let lane = self.undef_bits(scalar.width(), scalar.domain(), position);
        if !scalar.is_pointer() {
            return lane;
        }
        let object = self.undef_bits(OBJECT_BITS - 1, self.objects.domain(), position).bits;
        Lane { draws: lane.draws, ..self.pointer(self.t.concat(FALSE, object), lane.bits) }
    }

    /// Whether uninitialised memory is poison. It is not, but a counterexample must hold even if the source's were.
    pub fn uninitialised(&mut self) -> Term {
        if !self.is_exact() {
            return FALSE;
        }
        self.variable(UNINITIALISED, Chosen::EACH_USE, Domain::Rare, self.site(UNINITIALISED, &[], FALSE))
    }

    /// The input `lane`, or undef in its place.
    pub fn or_undef(
        &mut self,
        lane: Lane,
        scalar: Scalar,
        id: impl Hash + Copy,
        args: &[Term],
        is_doubtful: bool,
    ) -> Lane {
        let t = self.t;
        if !self.undef || !self.is_exact() {
            return lane;
        }
        let is_undef = t.input("is undef", id, Domain::Rare, 1, args);
        if is_doubtful {
            self.doubt(is_undef, Approximation::UndefInMemory);
        }
        let mut either = |fallback, domain, field: u8| {
            let origin = hash_of((id, field, args));
            self.choices.undef_inputs.push((is_undef, origin));
            let site = Site { origin, trail: smallvec![], fallback };
            t.ite(is_undef, self.variable("undef", Chosen::EACH_USE | Chosen::OF_INPUT, domain, site), fallback)
        };
        let bits = either(lane.bits, scalar.domain(), 0);
        let (Op::Concat, [is_local, outside, _]) = t.view(lane.object) else { return Lane { bits, ..lane } };
        Lane { bits, object: t.concat(is_local, either(outside, Domain::Integer, 1)), ..lane }
    }

    pub fn has_undef(&self, lane: &Lane) -> bool {
        self.is_exact() && lane.terms().iter().any(|&term| self.t.chosen(term).contains(Chosen::EACH_USE))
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
                let site = world.choices.hints.sites[&undef].through(mark);
                world.variable("undef", chosen | symbol.chosen & Chosen::OF_INPUT, symbol.domain, site)
            }
            _ if chosen.contains(Chosen::BY_TARGET) => FALSE,
            _ => {
                let is_poison = world.t.input(UNINITIALISED, (), Domain::Usual, 1, &[]);
                world.doubt(world.t.not(is_poison), Approximation::Uninitialised);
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

    pub fn freeze(&mut self, side: Side, lanes: &mut [Lane], types: &[Scalar], mark: u64) {
        let t = self.t;
        for (index, (lane, &scalar)) in lanes.iter_mut().zip(types).enumerate() {
            if !self.is_exact() {
                *lane = Lane { poison: FALSE, draws: FALSE, ..self.paired_freeze(side, *lane, scalar) };
            } else if lane.poison != FALSE {
                let any = self.undef(scalar, hash_of(index));
                *lane = Lane { poison: FALSE, via: lane.via, ..Lane::select(t, lane.poison, any, *lane) };
            }
        }
        self.fix(side, lanes, mark);
    }

    fn paired_freeze(&mut self, side: Side, lane: Lane, scalar: Scalar) -> Lane {
        let (t, key) = (self.t, hash_of(("freeze", lane.bits, lane.object)));
        let varies = t.or(self.varies(lane), if lane.draws == FALSE { FALSE } else { t.varies(lane.poison) });
        let locals: Vec<u16> =
            if lane.is_pointer() { self.targets(lane.object).locals().collect() } else { Vec::new() };
        let input = super::world::Input {
            label: "frozen",
            id: (key, side, self.choices.count(key)),
            args: &[],
            may_be_undef: false,
        };
        let any = Lane { via: lane.via, ..self.unknown(input, scalar, Some(&locals)) };
        if side == Side::Target {
            self.choices.has_frozen |= lane.draws != FALSE;
            let value = Lane::select(t, t.or(lane.poison, varies), any, lane);
            self.choices.record(key, Pick { value, was_poison: lane.poison });
            self.choices.frozen.extend((!lane.is_pointer() && !t.is_const(lane.bits)).then_some((lane.bits, key)));
            return value;
        }
        // Of undef the source may take any value. Of another varying term it takes one that is not known here.
        let alone = if t.is_undef(lane.bits) { self.zero(scalar) } else { Lane::select(t, varies, any, lane) };
        match self.choices.follow(key) {
            Some(pick) if pick.was_poison == lane.poison => pick.value,
            Some(pick) => Lane::select(t, t.implies(pick.was_poison, lane.poison), pick.value, alone),
            None => self.with_frozen_operands(lane, alone),
        }
    }

    /// Passes push a `freeze` up to the operands. The source can take the value that it has for those frozen operands,
    /// unless one of them was poison and it is not.
    fn with_frozen_operands(&mut self, lane: Lane, otherwise: Lane) -> Lane {
        let (t, mut was_poison) = (self.t, FALSE);
        if self.choices.frozen.is_empty() || lane.is_pointer() {
            return otherwise;
        }
        let bits = t.map(lane.bits, |term| {
            let Some(pick) = self.choices.frozen.get(&term).copied().and_then(|key| self.choices.follow(key)) else {
                return term;
            };
            was_poison = t.or(was_poison, pick.was_poison);
            pick.value.bits
        });
        if bits == lane.bits {
            return otherwise;
        }
        let is_allowed = t.or(lane.poison, t.not(was_poison));
        Lane { bits: t.ite(t.and_not(is_allowed, t.varies(bits)), bits, otherwise.bits), ..otherwise }
    }

    /// In [`Mode::Paired`]: whether a value depends on undef.
    pub fn varies(&self, lane: Lane) -> Term {
        if lane.draws == FALSE { FALSE } else { self.t.or(self.t.varies(lane.bits), self.t.varies(lane.object)) }
    }

    /// One of the values that `lane` can have, the same on both sides.
    pub fn settled(&mut self, lane: Lane) -> Lane {
        let mut plain = [lane];
        self.replace_undef(&mut plain, |world, undef| world.choices.hints.sites[&undef].fallback);
        plain[0]
    }

    /// Whether a value is poison or depends on undef, and the value that it has otherwise.
    pub fn definedness(&mut self, side: Side, lane: Lane, mark: u64) -> (Term, Lane) {
        let t = self.t;
        if !self.has_undef(&lane) {
            // This follows from its never being poison, but is the form in which a `freeze` asks.
            let is_ever_poison =
                if side == Side::Source && self.choices.has_frozen { t.varies(lane.poison) } else { FALSE };
            return (
                t.any([lane.poison, self.varies(lane), is_ever_poison]),
                Lane { poison: FALSE, draws: FALSE, ..lane },
            );
        }
        if side == Side::Target {
            let undefs = t.choices_in(&lane.terms(), Chosen::EACH_USE);
            self.choices.checked_origins.extend(undefs.iter().map(|undef| self.choices.hints.sites[undef].origin));
        }
        let (plain, mut seen) = (self.settled(lane), [lane]);
        self.observe(side, &mut seen, mark);
        let [seen] = seen;
        let varies = self.mirrors_undef(side, lane.bits).unwrap_or_else(|| t.ne(seen.bits, plain.bits));
        let moves = self.mirrors_undef(side, lane.object).unwrap_or_else(|| t.ne(seen.object, plain.object));
        (t.any([plain.poison, varies, moves, seen.poison]), Lane { poison: FALSE, ..plain })
    }

    /// If the term varies whenever the one undef in it does: the condition under which that is undef.
    fn mirrors_undef(&self, side: Side, mut term: Term) -> Option<Term> {
        let t = self.t;
        let has_undef = |term| t.chosen(term).contains(Chosen::EACH_USE);
        // An input with only some values may never be equal to the other operand.
        if let (Op::Eq, [a, b, _]) = t.view(t.strip_not(term).0)
            && has_undef(a) != has_undef(b)
            && (side == Side::Target || !t.chosen(term).contains(Chosen::OF_INPUT))
        {
            term = if has_undef(a) { a } else { b };
        }
        self.passes_undef_on(term, MAX_MIRRORED).filter(|_| has_undef(term))
    }

    fn passes_undef_on(&self, term: Term, depth: u32) -> Option<Term> {
        let t = self.t;
        let has_undef = |term| t.chosen(term).contains(Chosen::EACH_USE);
        let inner = |term| self.passes_undef_on(term, depth.checked_sub(1)?);
        match t.view(term) {
            _ if !has_undef(term) => Some(FALSE),
            (Op::Symbol(_), _) if t.node(term).args().is_empty() => Some(TRUE),
            (Op::Ite, [test, then, otherwise]) if !has_undef(test) => {
                Some(t.ite(test, inner(then)?, inner(otherwise)?))
            }
            (Op::Not | Op::SExt, [a, ..]) => inner(a),
            (Op::Concat, [a, b, _]) => Some(t.or(inner(a)?, inner(b)?)),
            (Op::Add | Op::Sub | Op::Xor, [a, b, _]) if !has_undef(b) => inner(a),
            (Op::Add | Op::Sub | Op::Xor, [a, b, _]) if !has_undef(a) => inner(b),
            _ => None,
        }
    }
}
