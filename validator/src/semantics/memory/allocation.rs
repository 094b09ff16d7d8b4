//! Making and ending objects: `alloca`, lifetimes, `byval`, `noalias`, and the C heap.

use std::hash::Hash;

use rir_ir::{Align, ApInt, AttrKind, Inst, Type, Value};
use smallvec::smallvec;

use super::access::change_shared;
use super::{Change, Local, LocalKind, MemoryId, is_local};
use crate::semantics::attributes::Facts;
use crate::semantics::world::Input;
use crate::semantics::{Approximation, Lane, Machine, Result, Scalar, Side, Val, unsupported};
use crate::smt::term::{Domain, FALSE, TRUE, Term, hash_of};

/// The alignment that every allocator gives.
const HEAP_ALIGN_LOG2: u32 = 3;

/// A pointer to a new object. The other side's object with the same `key` is its twin.
fn allocate(m: &mut Machine, key: impl Hash, mut local: Local) -> Result<Lane> {
    let (t, width) = (m.t, m.t.width(local.size));
    let number = m.w.objects.local_number(hash_of(key))?;
    local.size = t.and(local.size, t.constant(ApInt::signed_max(width)));
    // The source may have put it wherever the target did.
    let twin = m.w.objects.local(Side::Target, number).map(|twin| twin.align);
    local.base = m.w.aligned_base(number.into(), local.align.max(twin.unwrap_or_default()), width);
    let state = m.state.local_mut(number);
    (state.memory, state.alive) = (MemoryId::INITIAL, t.truth(local.kind != LocalKind::Scoped));
    m.w.objects.locals.insert((m.side, number), local);
    Ok(m.w.pointer(m.w.number(number), t.zero(width)))
}

fn local(m: &Machine, value: impl Into<Value>, kind: LocalKind, size: Term, align: Align) -> Local {
    Local {
        name: m.ctx().text(m.f().name(value)).into_owned(),
        kind,
        size,
        align,
        base: FALSE,
        is_blank: matches!(kind, LocalKind::Stack | LocalKind::Scoped | LocalKind::Heap),
        is_private: false,
        ignores_tags: false,
    }
}

/// How often this side has asked for `key` before, on any path.
fn occurrence(m: &mut Machine, key: u64) -> u32 {
    *m.occurrences.entry(key).and_modify(|count| *count += 1).or_default()
}

pub fn alloca(m: &mut Machine, inst: Inst, ty: Type, align: Align) -> Result<Val> {
    let (t, width) = (m.t, m.layout().scalar(m.f().ty(inst))?.width());
    let count = m.unobserved(m.f().operand(inst, 0))?[0];
    let (undefined, count) = m.definedness(count);
    let (narrow, stride) = (t.zext(count.bits, width), t.int(width, m.layout().alloc_size(ty)));
    let size = t.mul(narrow, stride);
    let absurd = t.any([
        undefined,
        t.loses_bits(false, count.bits, width),
        t.mul_overflows(false, narrow, stride),
        t.sign(size),
    ]);
    m.undefined_if(absurd, "the size of an alloca is undefined or too large");
    m.doubt(t.or(absurd, t.is_zero(size)), Approximation::OddAllocation);
    let survey = m.pair.surveys.of(m.side, inst);
    let kind = if survey.is_scoped { LocalKind::Scoped } else { LocalKind::Stack };
    // One that is made in each iteration is no twin of one that is made once.
    let key = (survey.key, occurrence(m, survey.key), m.w.choices.loops.clone());
    let pointer = allocate(
        m,
        key,
        Local {
            is_private: survey.is_private,
            ignores_tags: survey.is_private && !survey.has_conflicts,
            ..local(m, inst, kind, size, align)
        },
    )?;
    m.out.allocas.extend(t.small_value(pointer.object).map(|number| (number as u16, inst)));
    Ok(smallvec![pointer])
}

pub fn copied_argument(m: &mut Machine, index: usize, size: u64, align: Option<u64>, scalar: Scalar) -> Result<Lane> {
    m.doubt(m.t.truth(align.is_none()), Approximation::ByvalAlignment);
    let (size, align) = (m.t.int(scalar.width(), size), align.and_then(Align::new).unwrap_or_default());
    allocate(m, ("byval", index), local(m, Value::Arg(index as u32), LocalKind::Copied, size, align))
}

fn unknown_size(m: &Machine, key: impl Hash, width: u32) -> Term {
    m.t.zext(m.t.input("size", key, Domain::Size, width - 1, &[]), width)
}

/// A `noalias` argument: null, or a pointer into an object that no other pointer leads to.
pub fn borrowed_argument(m: &mut Machine, input: Input<(usize, usize)>, scalar: Scalar, facts: &Facts) -> Result<Lane> {
    let (t, key) = (m.t, ("noalias", input.id));
    let size = unknown_size(m, key, scalar.width());
    let object =
        allocate(m, key, local(m, Value::Arg(input.id.0 as u32), LocalKind::Borrowed, size, Align::ONE))?.object;
    let never_null = facts.has(AttrKind::Dereferenceable) && !m.w.objects.null_is_valid;
    let is_null = if never_null { FALSE } else { t.input("is null", key, Domain::Rare, 1, &[]) };
    let offset = m.w.unknown_bits(input, Domain::Offset, scalar.width());
    Ok(Lane {
        poison: offset.poison,
        draws: offset.draws,
        ..m.w.pointer(t.ite(is_null, m.w.number(0), object), offset.bits)
    })
}

/// What is known of an object that a call makes.
#[derive(Clone, Copy)]
pub struct Block {
    pub size: Option<Term>,
    pub align: Align,
    /// Whether the result points to its start, and whether it holds undef.
    pub is_whole: bool,
    pub is_blank: bool,
}

/// The result of the event `id` if that is `noalias`: null, or a new object. Both sides get the object.
pub fn returned_object(
    m: &mut Machine,
    inst: Inst,
    id: u64,
    Block { size, align, is_whole, is_blank }: Block,
    result: Lane,
) -> Result<(u16, Lane)> {
    let (t, width) = (m.t, m.t.width(result.bits));
    let offset = if is_whole { t.zero(width) } else { result.bits };
    let size = size.map_or_else(|| unknown_size(m, id, width), |size| t.zext(size, width));
    let object = allocate(m, id, Local { is_blank, ..local(m, inst, LocalKind::Returned, size, align) })?.object;
    let number = t.small_value(object).expect("a new object has a number") as u16;
    let twin = m.w.objects.locals[&(m.side, number)].clone();
    m.w.objects.locals.insert((Side::Source, number), twin);
    let is_null = t.or(t.input("is null", id, Domain::Rare, 1, &[]), t.sign(size));
    Ok((
        number,
        Lane {
            bits: offset,
            object: t.ite(is_null, m.w.number(0), object),
            via: m.w.pointer(object, offset).via,
            ..result
        },
    ))
}

pub fn mark_lifetime(m: &mut Machine, pointer: Lane, alive: bool) -> Result<()> {
    let number = match m.t.small_value(pointer.object) {
        _ if pointer.poison == TRUE => return Ok(()),
        Some(number) if is_local(number) && m.w.is_on_stack(m.side, pointer.object) == TRUE => number as u16,
        _ => return unsupported("lifetime markers on what is not an alloca"),
    };
    let state = m.state.local_mut(number);
    (state.alive, state.memory) = (m.t.truth(alive), MemoryId::INITIAL);
    if alive && m.w.is_local_that(m.side, pointer.object, |local| local.is_private) == FALSE {
        change_shared(m, Change::Forget(pointer.object))?;
    }
    Ok(())
}

/// `malloc`, `calloc` or `free`; `None` if the call is to none of them.
pub fn heap_call(m: &mut Machine, inst: Inst, name: &str, args: &[Val]) -> Result<Option<Val>> {
    let (ctx, f) = (m.ctx(), m.f());
    let type_of = |index| f.type_of(ctx, f.operand(inst, index));
    let allocates =
        f.ty(inst) == Type::PTR && (0..args.len()).all(|index| type_of(index) == ctx.int_ptr_type(Type::PTR));
    match (name, args) {
        ("malloc", [_]) | ("calloc", [_, _]) if allocates => heap_object(m, inst, args).map(Some),
        ("free", [pointer]) if f.ty(inst) == Type::VOID && type_of(0) == Type::PTR => {
            free(m, pointer[0]).map(|()| Some(Val::new()))
        }
        _ => Ok(None),
    }
}

fn heap_object(m: &mut Machine, inst: Inst, args: &[Val]) -> Result<Val> {
    let t = m.t;
    let factors: Vec<Term> =
        args.iter().map(|arg| m.require_defined(arg[0], "a size is poison or undef").bits).collect();
    let (size, overflows) = match factors[..] {
        [a, b] => (t.mul(a, b), t.mul_overflows(false, a, b)),
        _ => (factors[0], FALSE),
    };
    // The source may not count on failing, but it may on succeeding: passes drop unused allocations.
    let is_scarce = t.input("memory is scarce", (), Domain::Rare, 1, &[]);
    let fails = t.any([overflows, t.sign(size), t.and(is_scarce, m.choose("allocation fails", size, FALSE))]);
    m.doubt(t.and_not(t.or(t.is_zero(size), t.sign(size)), overflows), Approximation::OddAllocation);
    if m.side == Side::Source {
        // Passes drop an unused allocation as if it could not fail.
        m.doubt(t.and_not(overflows, t.truth(t.is_const(overflows))), Approximation::OddAllocation);
    }
    let key = ("heap", occurrence(m, 0));
    let pointer = allocate(m, key, local(m, inst, LocalKind::Heap, size, Align::from_log2(HEAP_ALIGN_LOG2)))?;
    if factors.len() == 2 {
        let (at, len) = (m.w.place(pointer), m.w.widened(size));
        change_shared(m, Change::Fill { at, len, byte: Lane::new(t.zero(8), FALSE) })?;
    }
    Ok(smallvec![Lane { object: t.ite(fails, m.w.number(0), pointer.object), ..pointer }])
}

fn free(m: &mut Machine, pointer: Lane) -> Result<()> {
    let (t, contract) = (m.t, &m.subject.contract);
    let pointer = m.require_defined(pointer, "poison or undef is freed");
    let (is_null, dead) = (m.w.is_null(m.side, pointer), m.w.is_dead(m.side, &m.state, pointer.object));
    let valid = t.all([t.is_zero(pointer.bits), t.not(dead), m.w.is_on_heap(m.side, pointer.object)]);
    m.undefined_if(t.not(t.or(is_null, valid)), "what is freed is no live allocation");
    m.doubt(t.and_not(is_null, t.is_zero(pointer.object)), Approximation::EqualAddresses);
    let is_own = m.w.is_local_that(m.side, pointer.object, |local| local.kind == LocalKind::Heap);
    let is_restricted = contract.has_anywhere(AttrKind::NoFree) || contract.restricts_parameters();
    m.breach_if(t.and_not(t.truth(is_restricted), t.or(is_null, is_own)), Approximation::ForbiddenFree);
    let nothing = t.ones(t.width(pointer.object));
    change_shared(m, Change::Free(t.ite(is_null, nothing, pointer.object)))
}
