//! Allocated objects: their numbers, sizes and addresses.
//!
//! A pointer is an object's number and an offset. Number 0 is the null object, then come the globals
//! that the functions name, then objects known only through pointers. Locals have the top bit set.

use std::cell::RefCell;
use std::rc::Rc;

use rir_ir::Align;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::semantics::{Approximation, Lane, Result, Side, State, World, unsupported};
use crate::smt::term::{Domain, FALSE, Op, TRUE, Term};

pub const OBJECT_BITS: u32 = 14;
pub const VIA_BITS: u32 = 8;
const FIRST_LOCAL: u16 = 1 << (OBJECT_BITS - 1);
const MAX_LOCALS: u16 = FIRST_LOCAL - 1;
pub const MAX_GLOBALS: usize = 7000;
/// Beyond this many, objects whose address is taken are not held apart from each other.
const MAX_PLACED: usize = 24;
const MAX_OBSERVED: usize = 6;

#[derive(Clone)]
pub struct GlobalObject {
    pub name: String,
    /// The bytes of its type; a declared or replaceable global may be larger.
    pub size: u64,
    pub size_is_exact: bool,
    pub align: Align,
    pub is_constant: bool,
    pub is_function: bool,
    /// Whether it may lie at address zero, and whether at the address of another.
    pub may_be_null: bool,
    pub may_be_merged: bool,
    /// Whether it is a constant whose initializer is known.
    pub has_contents: bool,
    /// Its bytes as data, and as parts of pointers, once they have been needed.
    pub contents: Option<Vec<(Lane, Option<Lane>)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocalKind {
    Stack,
    /// On the stack, and dead until `llvm.lifetime.start`.
    Scoped,
    /// The copy that a `byval` parameter points to.
    Copied,
    /// From `malloc` or `calloc`, where those are modelled.
    Heap,
    /// From any other call whose result is `noalias`.
    Returned,
    /// What a `noalias` parameter points to. It is the caller's, but no other pointer leads to what is written in it.
    Borrowed,
}

impl LocalKind {
    pub fn is_passed_in(self) -> bool {
        matches!(self, Self::Copied | Self::Borrowed)
    }

    /// Whether a call may free it.
    pub fn is_on_heap(self) -> bool {
        matches!(self, Self::Heap | Self::Returned)
    }

    pub fn is_on_stack(self) -> bool {
        matches!(self, Self::Stack | Self::Scoped | Self::Copied)
    }
}

#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub kind: LocalKind,
    pub size: Term,
    pub align: Align,
    pub base: Term,
    /// Whether it starts out uninitialised.
    pub is_blank: bool,
    pub is_private: bool,
    /// Whether it is private, and no two of the target's accesses to it have tags that conflict.
    pub ignores_tags: bool,
}

/// The objects that a pointer may point into.
#[derive(Default)]
pub struct Targets {
    /// Those that it names, sorted.
    pub numbers: Vec<u16>,
    /// Whether it may also be any object that is not local, or one of `hidden`.
    pub is_open: bool,
    pub hidden: Vec<u16>,
    /// Whether it may be any local at all.
    is_wild: bool,
}

impl Targets {
    pub fn locals(&self) -> impl Iterator<Item = u16> + '_ {
        self.numbers.iter().chain(&self.hidden).copied().filter(|&number| is_local(number.into()))
    }

    /// Whether each local that it may be passes the test.
    pub fn is_within(&self, test: impl Fn(u16) -> bool) -> bool {
        !self.is_wild && self.locals().all(test)
    }

    fn allows(&self, number: u16) -> bool {
        self.numbers.binary_search(&number).is_ok()
            || self.is_open && (!is_local(number.into()) || self.is_wild || self.hidden.binary_search(&number).is_ok())
    }
}

#[derive(Default)]
pub struct Objects {
    /// The one at index `n` has the number `n + 1`.
    pub globals: Vec<GlobalObject>,
    /// Locals of the two sides that have one key get one number. They are called twins.
    numbers: FxHashMap<u64, u16>,
    pub locals: FxHashMap<(Side, u16), Local>,
    /// For each input that says whether an unknown pointer is to a local: the locals that it can be.
    pub pointees: FxHashMap<Term, Vec<u16>>,
    targets: RefCell<FxHashMap<Term, Rc<Targets>>>,
    pub axioms: Vec<Term>,
    described: FxHashSet<(Term, Term)>,
    /// The first few unknown objects whose address is observed, each with its start.
    observed: Vec<(Term, Term)>,
    /// The number, start and size of each object whose address is observed, and whether it may die early.
    placed: Vec<(Term, Term, Term, bool)>,
    /// Objects that a `dereferenceable` parameter keeps from being freed.
    pub kept_alive: Vec<Term>,
    /// Objects that were said to be dereferenceable after the entry.
    pub lasting: Vec<Term>,
    pub null_is_valid: bool,
    /// Whether attributes make it matter which parameter a pointer is based on.
    pub tracks_parameters: bool,
    /// Whether a pointer has been cast to an integer, and an integer to a pointer.
    pub casts_addresses: [bool; 2],
}

pub fn is_local(number: u64) -> bool {
    number >= FIRST_LOCAL.into()
}

pub fn local_number(index: usize) -> u16 {
    FIRST_LOCAL + index as u16
}

pub fn local_index(number: u16) -> usize {
    usize::from(number - FIRST_LOCAL)
}

impl Objects {
    pub fn domain(&self) -> Domain {
        Domain::Object(self.globals.len() as u16 + 1)
    }

    pub fn global(&self, number: u64) -> Option<&GlobalObject> {
        self.globals.get((number as usize).checked_sub(1)?)
    }

    pub fn local(&self, side: Side, number: impl Into<u64>) -> Option<&Local> {
        self.locals.get(&(side, number.into() as u16))
    }

    pub fn is_private(&self, side: Side, number: u16) -> bool {
        self.local(side, number).is_some_and(|local| local.is_private)
    }

    pub fn locals_of(&self, side: Side) -> Vec<u16> {
        let mut numbers: Vec<u16> =
            self.locals.keys().filter(|(own, _)| *own == side).map(|&(_, number)| number).collect();
        numbers.sort_unstable();
        numbers
    }

    pub fn local_number(&mut self, key: u64) -> Result<u16> {
        let next = self.numbers.len() as u16;
        if next >= MAX_LOCALS {
            return unsupported(format!("more than {MAX_LOCALS} local objects"));
        }
        Ok(*self.numbers.entry(key).or_insert(FIRST_LOCAL + next))
    }
}

impl World<'_> {
    pub fn targets(&self, object: Term) -> Rc<Targets> {
        let t = self.t;
        if let Some(known) = self.objects.targets.borrow().get(&object) {
            return Rc::clone(known);
        }
        let (mut found, mut seen, mut work) = (Targets::default(), FxHashSet::default(), vec![object]);
        while let Some(term) = work.pop() {
            match (t.small_value(term), t.view(term)) {
                (Some(number), _) => found.numbers.push(number as u16),
                (_, (Op::Ite, [_, then, otherwise])) => {
                    work.extend([then, otherwise].into_iter().filter(|&arm| seen.insert(arm)))
                }
                _ => {
                    found.is_open = true;
                    match self.objects.pointees.get(&t.sign(term)) {
                        Some(locals) => found.hidden.extend(locals),
                        None => found.is_wild |= t.sign(term) != FALSE,
                    }
                }
            }
        }
        for list in [&mut found.numbers, &mut found.hidden] {
            list.sort_unstable();
            list.dedup();
        }
        self.memory.visited.set(self.memory.visited.get() + seen.len() as u64);
        Rc::clone(self.objects.targets.borrow_mut().entry(object).or_insert(Rc::new(found)))
    }

    pub fn may_be_same(&self, a: Term, b: Term) -> bool {
        let meets = |x: &Targets, y: &Targets| x.numbers.iter().any(|&number| y.allows(number));
        a == b || {
            let [x, y] = [a, b].map(|object| self.targets(object));
            x.is_open && y.is_open || meets(&x, &y) || meets(&y, &x)
        }
    }

    pub fn same_object(&self, a: Term, b: Term) -> Term {
        let (choice, number) = if self.t.is_const(a) { (b, a) } else { (a, b) };
        match self.may_be_same(a, b) {
            false => FALSE,
            true if self.t.is_const(number) && self.t.view(choice).0 == Op::Ite => {
                self.property(choice, &|_| None, &|arm| self.same_object(arm, number))
            }
            true => self.t.eq(a, b),
        }
    }

    /// A property of an object: `known` gives it by number, and `other` for the anonymous ones.
    fn property(&self, object: Term, known: &dyn Fn(u64) -> Option<Term>, other: &dyn Fn(Term) -> Term) -> Term {
        let t = self.t;
        let is_branch = |term| t.width(term) == OBJECT_BITS && t.view(term).0 == Op::Ite;
        let leaf = |object| match t.small_value(object) {
            Some(number) => known(number).unwrap_or_else(|| other(object)),
            // A proof seldom needs to know that an unknown pointer may be to a global, and there may be very many.
            None => (0..=if self.is_exact() { self.objects.globals.len() as u64 } else { 0 })
                .fold(other(object), |rest, number| {
                    known(number).map_or(rest, |value| t.ite(t.is(object, number), value, rest))
                }),
        };
        if !is_branch(object) {
            return leaf(object);
        }
        let mut results = FxHashMap::default();
        for branch in t.cone(&[object], is_branch) {
            let (_, [condition, then, otherwise]) = t.view(branch);
            let [then, otherwise] =
                [then, otherwise].map(|arm| results.get(&arm).copied().unwrap_or_else(|| leaf(arm)));
            results.insert(branch, t.ite(condition, then, otherwise));
        }
        results[&object]
    }

    pub fn is_local(&self, object: Term) -> Term {
        self.property(object, &|_| None, &|object| self.t.sign(object))
    }

    /// Whether it is one of this side's locals for which `test` holds.
    pub fn is_local_that(&self, side: Side, object: Term, test: impl Fn(&Local) -> bool) -> Term {
        self.property(
            object,
            &|number| self.objects.local(side, number).map(|local| self.t.truth(test(local))),
            &|_| FALSE,
        )
    }

    pub fn is_on_stack(&self, side: Side, object: Term) -> Term {
        self.is_local_that(side, object, |local| local.kind.is_on_stack())
    }

    pub fn is_constant_global(&self, object: Term) -> Term {
        let known = |number| self.objects.global(number).filter(|global| global.is_constant).map(|_| TRUE);
        self.property(object, &known, &|_| FALSE)
    }

    pub fn is_read_only(&self, object: Term) -> Term {
        let t = self.t;
        let known = |number| match self.objects.global(number) {
            Some(global) => Some(t.truth(global.is_constant)),
            None => (is_local(number) && !self.is_borrowed(number)).then_some(FALSE),
        };
        self.property(object, &known, &|object| t.input("is read-only", (), Domain::Rare, 1, &[object]))
    }

    fn is_borrowed(&self, number: u64) -> bool {
        self.objects.local(Side::Target, number).is_some_and(|local| local.kind == LocalKind::Borrowed)
    }

    /// Whether `free` may be called on it.
    pub fn is_on_heap(&self, side: Side, object: Term) -> Term {
        let t = self.t;
        let known = |number| match self.objects.local(side, number) {
            Some(local) if local.kind.is_on_stack() => Some(FALSE),
            Some(local) => (local.kind == LocalKind::Heap).then_some(TRUE),
            None => (number as usize <= self.objects.globals.len()).then_some(FALSE),
        };
        self.property(object, &known, &|object| t.input("is on the heap", (), Domain::Usual, 1, &[object]))
    }

    /// An object from outside dies at some epoch, if at all. That of a local is kept in the state.
    pub fn is_dead(&self, side: Side, state: &State, object: Term) -> Term {
        let t = self.t;
        let known = |number| match self.objects.local(side, number) {
            Some(local) => (local.kind != LocalKind::Borrowed).then(|| t.not(state.local(number as u16).alive)),
            None => (number as usize <= self.objects.globals.len()).then_some(FALSE),
        };
        let other = |object| {
            if self.objects.kept_alive.contains(&object) {
                return FALSE;
            }
            let death = t.input("death", (), Domain::Never, t.width(state.epoch), &[object]);
            let kept = self.objects.kept_alive.iter().filter(|_| self.is_exact()).map(|&other| t.eq(other, object));
            let targets = self.targets(object);
            let hidden = targets.hidden.iter().filter_map(|&local| {
                Some(t.and(known(local.into()).filter(|&dead| dead != FALSE)?, t.is(object, local.into())))
            });
            t.or(t.and_not(t.ule(death, state.epoch), t.any(kept)), t.any(hidden))
        };
        t.or(self.property(object, &known, &other), self.is_freed(state.memory, object))
    }

    /// The size in bytes; no object fills half of the address space.
    pub fn size(&self, side: Side, object: Term, width: u32, null_is_valid: bool) -> Term {
        let t = self.t;
        let unknown = |object| t.concat(FALSE, t.input("size", (), Domain::Size, width - 1, &[object]));
        let known = |number| match (self.objects.global(number), self.objects.local(side, number)) {
            (Some(global), _) if global.size_is_exact => Some(t.int(width, global.size)),
            (Some(global), _) => {
                let larger = t.max(false, t.int(width, global.size), unknown(t.int(OBJECT_BITS, number)));
                Some(t.ite(self.may_be_larger(global), larger, t.int(width, global.size)))
            }
            (_, Some(local)) => Some(t.zext(local.size, width)),
            _ => (number == 0 && !null_is_valid).then(|| t.zero(width)),
        };
        self.property(object, &known, &unknown)
    }

    /// A global of size zero is C's array of unknown bound.
    pub fn may_be_larger(&self, global: &GlobalObject) -> Term {
        if global.size == 0 { TRUE } else { self.t.input("globals are larger than declared", (), Domain::Rare, 1, &[]) }
    }

    pub fn aligned_base(&self, number: u64, align: Align, width: u32) -> Term {
        let t = self.t;
        let free = t.input("address", (), Domain::Address, width, &[t.int(OBJECT_BITS, number)]);
        match align.log2().min(width - 1) {
            0 => free,
            zeros => t.concat(t.extract(free, zeros, width - zeros), t.zero(zeros)),
        }
    }

    pub fn base(&self, side: Side, object: Term, width: u32) -> Term {
        let t = self.t;
        let known = |number| match (self.objects.global(number), self.objects.local(side, number)) {
            (Some(global), _) => Some(self.aligned_base(number, global.align, width)),
            (_, Some(local)) => Some(t.zext(local.base, width)),
            _ => (number == 0).then(|| t.zero(width)),
        };
        self.property(object, &known, &|object| t.input("address", (), Domain::Address, width, &[object]))
    }

    fn may_be_null(&self, object: Term) -> Term {
        self.property(
            object,
            &|number| self.objects.global(number).filter(|global| global.may_be_null).map(|_| TRUE),
            &|_| FALSE,
        )
    }

    fn add_axiom(&mut self, axiom: Term) {
        if self.is_exact() { self.objects.axioms.push(axiom) } else { self.lemmas.rule_out(TRUE, self.t.not(axiom)) }
    }

    /// The address, without the facts that [`Self::address`] adds.
    pub fn raw_address(&self, side: Side, pointer: Lane) -> Term {
        self.t.add(self.base(side, pointer.object, self.t.width(pointer.bits)), pointer.bits)
    }

    /// The address, with the facts that its object neither holds null nor wraps around.
    pub fn address(&mut self, side: Side, pointer: Lane) -> Term {
        let (t, object, width) = (self.t, self.settled(pointer).object, self.t.width(pointer.bits));
        let base = self.base(side, object, width);
        if self.objects.described.insert((object, base)) {
            let wraps = t.add_overflows(false, base, self.size(side, object, width, true));
            let avoids_null = t.or(self.may_be_null(object), t.eq(t.is_zero(object), t.is_zero(base)));
            self.add_axiom(t.and_not(avoids_null, wraps));
            if !self.is_exact() && !t.is_const(object) && self.objects.observed.len() < MAX_OBSERVED {
                // Alignment's solver does not know that a function has one value for one argument.
                for (other, start) in self.objects.observed.clone().into_iter().filter(|it| t.width(it.1) == width) {
                    self.add_axiom(t.implies(self.same_object(other, object), t.eq(start, base)));
                }
                self.objects.observed.push((object, base));
            }
        }
        self.raw_address(side, pointer)
    }

    /// The address, with the facts that its object overlaps no other whose address is taken.
    pub fn placed_address(&mut self, side: Side, pointer: Lane) -> Term {
        let (t, object, width) = (self.t, self.settled(pointer).object, self.t.width(pointer.bits));
        let (base, size) = (self.base(side, object, width), self.size(side, object, width, self.objects.null_is_valid));
        let dies_early = self
            .is_local_that(side, object, |local| !matches!(local.kind, LocalKind::Stack | LocalKind::Copied))
            != FALSE;
        let (entry, targets) = ((object, base, size, dies_early), self.targets(object));
        // What is borrowed may be part of any other object.
        let is_distinct = targets.hidden.is_empty() && targets.is_within(|local| !self.is_borrowed(local.into()));
        let may_be_merged = targets
            .numbers
            .iter()
            .any(|&number| self.objects.global(number.into()).is_some_and(|global| global.may_be_merged));
        if self.objects.placed.len() >= MAX_PLACED || may_be_merged || !is_distinct && !targets.is_open {
            self.doubt(
                TRUE,
                if self.objects.placed.len() >= MAX_PLACED {
                    Approximation::ManyAddresses
                } else {
                    Approximation::EqualAddresses
                },
            );
        } else if !self.objects.placed.contains(&entry) && (self.is_exact() || !targets.is_open) {
            let is_known = if is_distinct { TRUE } else { t.not(self.is_local(object)) };
            for (other, start, length, other_dies_early) in self.objects.placed.clone() {
                if t.width(start) == width && !(dies_early && other_dies_early) {
                    let apart = t.or(t.ule(t.add(base, size), start), t.ule(t.add(start, length), base));
                    self.add_axiom(t.implies(is_known, t.or(t.eq(object, other), apart)));
                }
            }
            self.objects.placed.extend(is_distinct.then_some(entry));
        }
        self.address(side, pointer)
    }

    pub fn is_null(&mut self, side: Side, pointer: Lane) -> Term {
        let t = self.t;
        let size = self.size(side, pointer.object, t.width(pointer.bits), false);
        let (inside, at_zero) = (t.ule(pointer.bits, size), t.is_zero(self.address(side, pointer)));
        // The same as `at_zero`, but the solver need not add to find that.
        t.ite(t.and_not(inside, self.may_be_null(pointer.object)), t.is_zero(pointer.object), at_zero)
    }

    pub fn is_misaligned(&self, side: Side, pointer: Lane, align: Align) -> Term {
        let (t, width) = (self.t, self.t.width(pointer.bits));
        let zeros = align.log2().min(width);
        if zeros == 0 {
            return FALSE;
        }
        let base = t.trunc(self.base(side, pointer.object, width), zeros);
        t.not(t.is_zero(t.add(base, t.trunc(pointer.bits, zeros))))
    }
}
