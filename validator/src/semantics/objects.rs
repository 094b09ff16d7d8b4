//! Allocated objects: their numbers, sizes and addresses.
//!
//! A pointer is an object's number and an offset. Number 0 is the null object, then come the globals
//! that the functions name, then objects known only through pointers. Locals have the top bit set.

use rir_ir::Align;
use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Byte;
use super::value::Lane;
use super::world::{Side, World};
use super::{Result, unsupported};
use crate::smt::term::{Domain, FALSE, Op, TRUE, Term, Terms};

pub const OBJECT_BITS: u32 = 12;
pub const VIA_BITS: u32 = 8;
const FIRST_LOCAL: u16 = 1 << (OBJECT_BITS - 1);
const MAX_LOCALS: u16 = 2000;
pub const MAX_GLOBALS: usize = 1000;
/// Beyond this many, objects whose address is taken are not held apart from each other.
const MAX_PLACED: usize = 24;

pub struct GlobalObject {
    pub name: String,
    /// The bytes of its type; a declared or replaceable global may be larger.
    pub size: u64,
    pub size_is_exact: bool,
    pub align: Align,
    pub is_constant: bool,
    pub is_function: bool,
    /// What a constant holds, if that is known.
    pub contents: Option<Vec<Byte>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocalKind {
    Stack,
    /// On the stack, and dead until `llvm.lifetime.start`.
    Scoped,
    Heap,
    /// The copy that a `byval` parameter points to.
    Copied,
}

#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub kind: LocalKind,
    pub size: Term,
    pub align: Align,
    pub base: Term,
    /// Whether it is only ever accessed: its address is not compared, stored or passed on.
    pub is_private: bool,
}

#[derive(Default)]
pub struct Objects {
    /// The one at index `n` has the number `n + 1`.
    pub globals: Vec<GlobalObject>,
    /// Locals of the two sides that have one key get one number.
    numbers: FxHashMap<u64, u16>,
    pub locals: FxHashMap<(Side, u16), Local>,
    pub axioms: Vec<Term>,
    described: FxHashSet<(Term, Term)>,
    /// The number, start and size of each object whose address is observed, and whether it may die early.
    placed: Vec<(Term, Term, Term, bool)>,
    pub null_is_valid: bool,
}

pub fn is_local(number: u64) -> bool {
    number >= FIRST_LOCAL.into()
}

/// The constants among the values that an object's number can have, and whether it has others too.
pub fn possible_numbers(t: &Terms, object: Term) -> (Vec<u16>, bool) {
    let (mut numbers, mut open, mut seen, mut work) = (Vec::new(), false, FxHashSet::default(), vec![object]);
    while let Some(term) = work.pop() {
        match (t.small_value(term), t.view(term)) {
            (Some(number), _) => numbers.push(number as u16),
            (_, (Op::Ite, [_, then, otherwise])) => {
                work.extend([then, otherwise].into_iter().filter(|&arm| seen.insert(arm)))
            }
            _ => open = true,
        }
    }
    (numbers, open)
}

pub fn possible_locals(t: &Terms, object: Term) -> impl Iterator<Item = u16> + use<> {
    possible_numbers(t, object).0.into_iter().filter(|&number| is_local(number.into()))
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
    /// A property of an object: `known` gives it by number, and `other` for the anonymous ones.
    fn property(&self, object: Term, known: &dyn Fn(u64) -> Option<Term>, other: &dyn Fn(Term) -> Term) -> Term {
        let t = self.t;
        let is_branch = |term| t.width(term) == OBJECT_BITS && t.view(term).0 == Op::Ite;
        let leaf = |object| match t.small_value(object) {
            Some(number) => known(number).unwrap_or_else(|| other(object)),
            None => (0..=self.objects.globals.len() as u64).fold(other(object), |rest, number| {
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
        self.is_local_that(side, object, |local| local.kind != LocalKind::Heap)
    }

    pub fn is_constant_global(&self, object: Term) -> Term {
        let known = |number| self.objects.global(number).filter(|global| global.is_constant).map(|_| TRUE);
        self.property(object, &known, &|_| FALSE)
    }

    pub fn is_read_only(&self, object: Term) -> Term {
        let t = self.t;
        let known = |number| match self.objects.global(number) {
            Some(global) => Some(t.truth(global.is_constant)),
            None => is_local(number).then_some(FALSE),
        };
        self.property(object, &known, &|object| t.input("is read-only", (), Domain::Rare, 1, &[object]))
    }

    /// A truth about objects that is `named` for null and the globals, and usually holds of anonymous ones.
    fn usual_property(
        &self,
        side: Side,
        object: Term,
        label: &'static str,
        named: Term,
        test: fn(LocalKind) -> bool,
    ) -> Term {
        let t = self.t;
        let known = |number| match self.objects.local(side, number) {
            Some(local) => Some(t.truth(test(local.kind))),
            None => (number as usize <= self.objects.globals.len()).then_some(named),
        };
        self.property(object, &known, &|object| t.input(label, (), Domain::Usual, 1, &[object]))
    }

    /// Whether `free` may be called on it.
    pub fn is_on_heap(&self, side: Side, object: Term) -> Term {
        self.usual_property(side, object, "is on the heap", FALSE, |kind| kind == LocalKind::Heap)
    }

    pub fn starts_alive(&self, side: Side, object: Term) -> Term {
        self.usual_property(side, object, "is alive", TRUE, |kind| kind != LocalKind::Scoped)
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

    /// The address, without the facts that [`Self::address`] adds.
    pub fn raw_address(&self, side: Side, pointer: Lane) -> Term {
        self.t.add(self.base(side, pointer.object, self.t.width(pointer.bits)), pointer.bits)
    }

    /// The address, with the facts that its object neither holds null nor wraps around.
    pub fn address(&mut self, side: Side, pointer: Lane) -> Term {
        let (t, object, width) = (self.t, self.settled(pointer).object, self.t.width(pointer.bits));
        let base = self.base(side, object, width);
        if self.is_local_that(side, object, |local| local.is_private) == FALSE
            && self.objects.described.insert((object, base))
        {
            let wraps = t.add_overflows(false, base, self.size(side, object, width, true));
            self.objects.axioms.push(t.and_not(t.eq(t.is_zero(object), t.is_zero(base)), wraps));
        }
        self.raw_address(side, pointer)
    }

    /// The address, with the facts that its object overlaps no other whose address is taken.
    pub fn placed_address(&mut self, side: Side, pointer: Lane) -> Term {
        let (t, object, width) = (self.t, self.settled(pointer).object, self.t.width(pointer.bits));
        let (base, size) = (self.base(side, object, width), self.size(side, object, width, self.objects.null_is_valid));
        let dies_early = self
            .is_local_that(side, object, |local| matches!(local.kind, LocalKind::Scoped | LocalKind::Heap))
            != FALSE;
        let entry = (object, base, size, dies_early);
        if self.objects.placed.len() >= MAX_PLACED {
            self.doubt(TRUE, "the addresses of very many objects");
        } else if !self.objects.placed.contains(&entry) {
            for &(other, start, length, other_dies_early) in &self.objects.placed {
                if t.width(start) == width && !(dies_early && other_dies_early) {
                    let apart = t.or(t.ule(t.add(base, size), start), t.ule(t.add(start, length), base));
                    self.objects.axioms.push(t.or(t.eq(object, other), apart));
                }
            }
            self.objects.placed.push(entry);
        }
        self.address(side, pointer)
    }

    pub fn is_null(&mut self, side: Side, pointer: Lane) -> Term {
        let t = self.t;
        let size = self.size(side, pointer.object, t.width(pointer.bits), false);
        let (inside, at_zero) = (t.ule(pointer.bits, size), t.is_zero(self.address(side, pointer)));
        // The same as `at_zero`, but the solver need not add to find that.
        t.ite(inside, t.is_zero(pointer.object), at_zero)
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
