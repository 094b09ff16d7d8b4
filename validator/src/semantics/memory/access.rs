//! Loads, stores, fills and copies.

use rir_ir::{Access, Align, Inst, MdKind, MemoryLocation, ModRef, Type};
use smallvec::{SmallVec, smallvec};

use super::graph::Logged;
use super::tags::is_mistagged;
use super::{Change, LocalKind, MemoryId, Piece, Place, Reach, Span, TagId, View, Write, is_plain, races};
use crate::semantics::ops::{Capture, capture, is_based_on, lay_out_constants, pointer_at, regroup};
use crate::semantics::value::partly_poison;
use crate::semantics::{Approximation, Lane, Layout, Machine, Result, Scalar, Side, Stop, Val, calls, unsupported};
use crate::smt::term::{FALSE, Op, TRUE, Term, hash_of};

/// Every pair of accesses is checked for what a counterexample must avoid.
const MAX_LOGGED: usize = 200;
const MAX_ACCESS_BYTES: u64 = 1 << 14;

/// Where an access goes, once its pointer is known to be defined.
#[derive(Clone, Copy)]
pub struct Site {
    pub pointer: Lane,
    pub space: u32,
    pub align: Align,
    pub tag: TagId,
}

impl Site {
    pub fn untagged(pointer: Lane, space: u32, align: Align) -> Self {
        Self { pointer, space, align, tag: TagId::NONE }
    }

    fn at_offset(self, m: &Machine, offset: u64) -> Self {
        Self { pointer: self.pointer.offset_by(m.t, offset), align: self.align.at_offset(offset), ..self }
    }

    /// An access through null is undefined, so one through "null or this object" is to the object.
    pub fn place(self, m: &Machine) -> Place {
        let (null, mut place) = (m.w.number(0), m.w.place(self.pointer));
        if let (Op::Ite, [_, then, otherwise]) = m.t.view(place.object)
            && !null_is_valid(m, self.space)
            && (then == null || otherwise == null)
        {
            place.object = if then == null { otherwise } else { then };
        }
        place
    }
}

pub fn null_is_valid(m: &Machine, space: u32) -> bool {
    space != 0 || m.w.objects.null_is_valid
}

pub fn space_of(m: &Machine, inst: Inst, operand: usize) -> u32 {
    m.ctx().address_space(m.type_of(m.f().operand(inst, operand))).unwrap_or(0)
}

/// The memories that an object may be in, each with the condition that it is. `None` is the shared one.
fn homes(m: &Machine, object: Term) -> SmallVec<[(Term, Option<u16>); 2]> {
    let (t, targets) = (m.t, m.w.targets(object));
    let private = targets.numbers.iter().filter(|&&number| m.w.objects.is_private(m.side, number));
    let mut homes: SmallVec<[_; 2]> =
        private.map(|&number| (m.w.same_object(object, m.w.number(number)), Some(number))).collect();
    if targets.is_open || homes.len() < targets.numbers.len() {
        homes.push((t.not(t.any(homes.iter().map(|&(here, _)| here))), None));
    }
    homes
}

/// The memory of a home, and the place as it is there.
fn enter_home(m: &Machine, home: Option<u16>, at: Place) -> (MemoryId, Place) {
    home.map_or((m.state.memory, at), |number| {
        (m.state.local(number).memory, Place { object: m.w.number(number), ..at })
    })
}

pub fn read(m: &mut Machine, span: Span) -> Result<Piece> {
    lay_out_constants(m, span.at.object, m.t.is_const(span.at.offset))?;
    let mut found = None;
    for (here, home) in homes(m, span.at.object).into_iter().rev() {
        let (memory, at) = enter_home(m, home, span.at);
        let piece = m.w.read(memory, Span { at, tag: if home.is_some() { TagId::NONE } else { span.tag }, ..span })?;
        found = Some(found.map_or(piece, |others| Piece::select(m.t, here, piece, others)));
    }
    Ok(found.expect("an object has a home"))
}

/// A number that is the same at two times only if the memory within `reach` is.
pub fn version(m: &mut Machine, reach: &Reach) -> Term {
    let is_private = |&object: &Term| m.w.is_local_that(m.side, object, |local| local.is_private) != FALSE;
    if reach.objects.iter().any(is_private) {
        // It may lead to other private locals, so no two times are taken to be alike.
        return m.t.int(64, hash_of((m.side, m.at.inst, m.at.iteration, m.t.count())));
    }
    m.w.version(m.state.memory, reach)
}

pub fn change_shared(m: &mut Machine, mut change: Change) -> Result<()> {
    m.consult(|guide, m| guide.write(m, &mut change))?;
    m.state.memory = m.w.memory.after(m.state.memory, change);
    Ok(())
}

/// Makes a change where `condition` holds, in each memory that `at` may be in.
fn change(m: &mut Machine, condition: Term, at: Place, make: impl Fn(Place) -> Change) -> Result<()> {
    for (here, home) in homes(m, at.object) {
        let ((before, at), condition) = (enter_home(m, home, at), m.t.and(condition, here));
        if home.is_none() && condition == TRUE {
            return change_shared(m, make(at));
        }
        let mut after = m.w.memory.after(before, make(at));
        if condition != TRUE {
            after = m.w.memory.after(before, Change::Merge { condition, other: after });
        }
        *(if let Some(number) = home { &mut m.state.local_mut(number).memory } else { &mut m.state.memory }) = after;
    }
    Ok(())
}

fn out_of_bounds(m: &Machine, pointer: Lane, space: u32, len: Term) -> Term {
    let t = m.t;
    let size = m.w.size(m.side, pointer.object, t.width(len), null_is_valid(m, space));
    // Offsets past the middle of the address space are in no object, so the sum cannot wrap.
    t.any([t.sign(pointer.bits), t.sign(len), t.ult(size, t.add(pointer.bits, len))])
}

fn is_dead(m: &mut Machine, object: Term) -> Term {
    let (t, dead) = (m.t, m.w.is_dead(m.side, &m.state, object));
    if m.w.is_exact() {
        let lasts = t.any(m.w.objects.lasting.iter().map(|&other| t.eq(other, object)));
        m.doubt(t.and(dead, lasts), Approximation::StaysDereferenceable);
        let is_restricted =
            m.subject.contract.has_anywhere(rir_ir::AttrKind::NoFree) || m.subject.contract.restricts_parameters();
        // Which call frees what is not held against the attributes of either.
        m.doubt(t.and(dead, t.truth(is_restricted || m.out.has_limited_events)), Approximation::CalleeFrees);
    }
    dead
}

pub fn not_dereferenceable(m: &mut Machine, pointer: Lane, space: u32, bytes: u64) -> Term {
    let (t, width) = (m.t, m.t.width(pointer.bits));
    if width < 64 && bytes >> width != 0 {
        return TRUE;
    }
    t.or(out_of_bounds(m, pointer, space, t.int(width, bytes)), is_dead(m, pointer.object))
}

pub fn misalignment(m: &mut Machine, pointer: Lane, align: Align) -> Term {
    if m.side == Side::Source && m.w.is_exact() {
        let by_luck =
            m.w.is_local_that(m.side, pointer.object, |local| local.kind != LocalKind::Borrowed && local.align < align);
        m.doubt(by_luck, Approximation::LocalAddress);
    }
    m.w.is_misaligned(m.side, pointer, align)
}

/// Checks that `len` bytes may be accessed. Returns whether a load finds them poison.
pub fn check(m: &mut Machine, site: Site, len: Term, mode: ModRef) -> Result<Term> {
    let (poison, writes) = (check_range(m, site, len, mode)?, mode == ModRef::WRITE);
    Ok(m.t.any([poison, check_tag(m, site, len, writes), races::check(m, site.place(m), len, writes)]))
}

/// [`check`], but for the tag and for other threads.
fn check_range(m: &mut Machine, site: Site, len: Term, mode: ModRef) -> Result<Term> {
    let (t, pointer, at) = (m.t, site.pointer, site.place(m));
    m.w.note_width(pointer);
    // The contents of a private local are found only through a pointer that names it.
    if m.w.targets(pointer.object).hidden.iter().any(|&local| m.w.objects.is_private(m.side, local)) {
        return Err(Stop::TooLarge);
    }
    let (happens, writes) = (t.not(t.is_zero(len)), mode == ModRef::WRITE);
    let misaligned = misalignment(m, pointer, site.align);
    m.undefined_if(t.and(happens, misaligned), "an access is misaligned");
    m.undefined_if(t.and(happens, out_of_bounds(m, pointer, site.space, len)), "an access is out of bounds");
    let dead = t.and(happens, is_dead(m, at.object));
    let poison = if writes { FALSE } else { t.and(dead, m.w.is_on_stack(m.side, at.object)) };
    m.undefined_if(t.and_not(dead, poison), "an access is to a dead object");
    m.doubt(poison, Approximation::DeadStack);
    if null_is_valid(m, site.space) || m.w.objects.casts_addresses[1] {
        m.doubt(t.is_zero(pointer.object), Approximation::NullAccess);
    }
    log(
        m,
        Logged { guard: t.and(m.state.guard, happens), at, len: m.w.widened(len), tag: site.tag, view: None, writes },
    );
    if writes {
        m.undefined_if(t.and(happens, m.w.is_read_only(at.object)), "a store is to constant memory");
    }
    if m.w.objects.tracks_parameters {
        check_promises(m, pointer, mode, happens);
    }
    Ok(poison)
}

/// Returns whether a load finds poison because its tag is wrong.
fn check_tag(m: &mut Machine, site: Site, len: Term, writes: bool) -> Term {
    let (at, len) = (site.place(m), m.w.widened(len));
    if m.w.is_local_that(m.side, at.object, |local| local.ignores_tags) == TRUE {
        return FALSE;
    }
    let mistagged = is_mistagged(m, site.tag, at, len, writes);
    if writes {
        m.undefined_if(mistagged, "a promise is broken");
    }
    if writes { FALSE } else { mistagged }
}

/// [`check`] for a load or a store. Returns for each scalar whether a load finds it poison.
fn check_value(m: &mut Machine, site: Site, ty: Type, mode: ModRef) -> Result<SmallVec<[Term; 2]>> {
    let (len, lanes) = (access_size(m, site, ty)?, parts(m.layout(), ty));
    if !m.pair.vectorizes || !m.ctx().is_vector(ty) || lanes.len() == 1 || m.pair.has_unordered {
        return Ok(smallvec![check(m, site, len, mode)?; m.layout().scalars(ty)?.len()]);
    }
    // Each lane is an access of its own, as it was before the vector was made. The source's tag covers any part.
    let (mut poison, writes, is_source) =
        (check_range(m, site, len, mode)?, mode == ModRef::WRITE, m.side == Side::Source);
    if is_source {
        poison = m.t.or(poison, check_tag(m, site, len, writes));
    }
    let each = lanes.into_iter().map(|(offset, lane)| {
        let (site, len) = (site.at_offset(m, offset), access_size(m, site, lane)?);
        let mistagged = if is_source { FALSE } else { check_tag(m, site, len, writes) };
        Ok(m.t.any([poison, mistagged, races::check(m, site.place(m), len, writes)]))
    });
    each.collect()
}

/// Holds an access to the function's own attributes.
fn check_promises(m: &mut Machine, pointer: Lane, mode: ModRef, happens: Term) {
    let (t, contract) = (m.t, &m.subject.contract);
    let forbids = |location| t.truth(!contract.function.memory().at(location).contains(mode));
    let by_function = t.ite(t.is_zero(pointer.via), forbids(MemoryLocation::Other), forbids(MemoryLocation::Argument));
    let is_own = m.w.is_local_that(m.side, pointer.object, |local| !local.kind.is_passed_in());
    let exempt = t.or(is_own, m.w.is_constant_global(pointer.object));
    let by_parameter =
        is_based_on(m, pointer, |_, facts| if mode == ModRef::READ { !facts.may_read() } else { !facts.may_write() });
    let is_forbidden = t.and(happens, t.or(t.and_not(by_function, exempt), by_parameter));
    m.breach_if(is_forbidden, Approximation::ForbiddenAccess);
    // A forbidden read may only give poison, and a `byval` parameter is the function's own copy.
    if mode == ModRef::WRITE && m.side == Side::Source {
        let is_copy = m.w.is_local_that(m.side, pointer.object, |local| local.kind == LocalKind::Copied);
        m.undefined_if(t.and_not(is_forbidden, is_copy), "a store is to memory that the attributes forbid");
    }
}

/// A counterexample must keep what tags promise, and must not see one place both as a pointer and as data.
fn log(m: &mut Machine, access: Logged) {
    if !m.w.is_exact() || access.tag == TagId::NONE && access.view.is_none() {
        return;
    }
    let (t, tags, log) = (m.t, m.w.tags, &m.w.memory.log);
    let clashes = |other: &&Logged| match (access.view, other.view) {
        (Some(own), Some(other)) => own != other,
        _ => (access.writes || other.writes) && tags.conflict(access.tag, other.tag, true),
    };
    let overlaps = |other: &Logged| t.and(other.guard, m.w.overlap((other.at, other.len), (access.at, access.len)));
    let clash = match log.iter().filter(clashes).count() {
        // A copy may have brought the same bytes to two places.
        _ if access.view.is_some()
            && m.w.memory.has_copies
            && log.iter().filter(clashes).any(|other| other.len == access.len) =>
        {
            TRUE
        }
        count if count > MAX_LOGGED || tags.says_more(access.tag) => TRUE,
        _ => t.any(log.iter().filter(clashes).map(overlaps)),
    };
    m.w.doubt(
        t.and(access.guard, clash),
        if access.view.is_some() { Approximation::PointerAsData } else { Approximation::Aliasing },
    );
    m.w.memory.log.push(access);
}

fn log_view(m: &mut Machine, at: Place, len: u64, view: View) {
    let len = m.t.int(m.t.width(at.offset), len);
    log(m, Logged { guard: m.state.guard, at, len, tag: TagId::NONE, view: Some(view), writes: false });
}

fn site_of(m: &mut Machine, inst: Inst, operand: usize, access: Access) -> Result<Site> {
    let pointer = m.defined_operand(m.f().operand(inst, operand), "an access is through poison or undef")?;
    Ok(Site { pointer, space: space_of(m, inst, operand), align: access.align, tag: m.w.tags.of(m.side, inst) })
}

pub fn load_instruction(m: &mut Machine, inst: Inst, access: Access) -> Result<Val> {
    if !is_plain(access) {
        return calls::ordered_access(m, inst);
    }
    let site = site_of(m, inst, 0, access)?;
    let mut lanes = load(m, site, m.f().ty(inst))?;
    if !access.is_simple() {
        let (at, len) = (site.place(m), access_size(m, site, m.f().ty(inst))?);
        lanes.iter_mut().for_each(|lane| *lane = races::atomic_value(m, at, len, *lane));
    }
    Ok(lanes)
}

pub fn store_instruction(m: &mut Machine, inst: Inst, access: Access) -> Result<Val> {
    if !is_plain(access) {
        return calls::ordered_access(m, inst);
    }
    if m.at.summarised == Some(inst) {
        return Ok(Val::new());
    }
    let (value, site) = (m.f().operand(inst, 0), site_of(m, inst, 1, access)?);
    let lanes = m.operand(value)?;
    store(m, site, m.type_of(value), &lanes).map(|()| Val::new())
}

fn access_size(m: &Machine, site: Site, ty: Type) -> Result<Term> {
    m.layout().scalars(ty)?;
    match m.layout().store_size(ty) {
        len @ ..=MAX_ACCESS_BYTES => Ok(m.t.int(m.t.width(site.pointer.bits), len)),
        _ => unsupported(format!("values of more than {MAX_ACCESS_BYTES} bytes in memory")),
    }
}

pub fn load(m: &mut Machine, site: Site, ty: Type) -> Result<Val> {
    let poison = check_value(m, site, ty, ModRef::READ)?;
    let lanes = read_value(m, site, ty)?.into_iter().zip(poison);
    let mut lanes: Val = lanes.map(|(lane, poison)| lane.poisoned_if(m.t, poison)).collect();
    m.w.observe(m.side, &mut lanes, m.at.mark);
    Ok(lanes)
}

/// Where a load or a store would access now, and the type that it does.
pub fn accessed(m: &mut Machine, inst: Inst) -> Result<(Site, Type)> {
    let (f, operand) = (m.f(), usize::from(matches!(m.f().op(inst), rir_ir::Op::Store(_))));
    let (pointer, align) = (
        m.unobserved(f.operand(inst, operand))?[0],
        f.op(inst).access().map(|access| access.align).unwrap_or_default(),
    );
    let site = Site { pointer, space: space_of(m, inst, operand), align, tag: m.w.tags.of(m.side, inst) };
    Ok((site, if operand == 0 { f.ty(inst) } else { m.type_of(f.operand(inst, 0)) }))
}

/// What a load would give where this load or store accesses, were it defined.
pub fn peek(m: &mut Machine, inst: Inst) -> Result<Val> {
    let (site, ty) = accessed(m, inst)?;
    let mistagged = is_mistagged(m, site.tag, site.place(m), m.w.widened(access_size(m, site, ty)?), false);
    Ok(read_value(m, site, ty)?.into_iter().map(|lane| lane.poisoned_if(m.t, mistagged)).collect())
}

/// What a load would give, with no check.
pub fn read_value(m: &mut Machine, site: Site, ty: Type) -> Result<Val> {
    let mut lanes = Val::new();
    for (offset, part) in parts(m.layout(), ty) {
        lanes.extend(read_part(m, site.at_offset(m, offset), part)?);
    }
    Ok(lanes)
}

/// The scalars of a type with their offsets. A vector whose lanes are not whole bytes stays in one piece.
fn parts(layout: Layout, ty: Type) -> SmallVec<[(u64, Type); 2]> {
    let ctx = layout.ctx;
    let (mut found, mut work): (SmallVec<[_; 2]>, SmallVec<[_; 4]>) = (SmallVec::new(), smallvec![(0, ty)]);
    while let Some((offset, ty)) = work.pop() {
        let bits = u64::from(ctx.scalar_bits(ty));
        let Some(count) = layout.member_count(ty).filter(|_| bits % 8 == 0) else {
            found.push((offset, ty));
            continue;
        };
        let start = |index| {
            offset + if ctx.is_vector(ty) { index * bits / 8 } else { layout.member_offset(ty, index as usize) }
        };
        work.extend(
            (0..count).rev().filter_map(|index| {
                Some((start(index), ctx.member_type(ty, if ctx.is_vector(ty) { 0 } else { index })?))
            }),
        );
    }
    found
}

/// A number as its bytes lie in memory, or the other way round.
fn in_memory_order(m: &Machine, lane: Lane) -> Lane {
    let bytes = (0..m.t.width(lane.bits) / 8).rev().map(|index| m.t.extract(lane.bits, 8 * index, 8));
    if m.ctx().layout.big_endian { Lane { bits: m.t.join(bytes), ..lane } } else { lane }
}

fn read_part(m: &mut Machine, site: Site, ty: Type) -> Result<Val> {
    let (t, layout) = (m.t, m.layout());
    let (scalar, len) = (layout.scalar(ty)?, layout.store_size(ty));
    let span = Span { at: site.place(m), len, align: site.align, view: View::Data, tag: site.tag, probes: false };
    if scalar.is_pointer() {
        log_view(m, span.at, len, View::Pointer);
        let Piece { lane, forged } = read(m, Span { view: View::Pointer, ..span })?;
        if forged == FALSE {
            return Ok(smallvec![lane]);
        }
        // Bytes that were not stored as a pointer count as `inttoptr` does.
        let data = read(m, span)?.lane;
        let data = in_memory_order(m, data);
        m.doubt(t.and(forged, t.truth(m.side == Side::Source)), Approximation::PointerAsData);
        let cast = m.only_if(forged, |m| Ok(pointer_at(m, data)))?.unwrap_or(lane);
        return Ok(smallvec![Lane::select(t, forged, cast, lane)]);
    }
    log_view(m, span.at, len, View::Data);
    let whole = read(m, span)?.lane;
    if m.side == Side::Target && m.w.is_exact() && len > 1 && whole.poison != FALSE {
        let bytes: Result<Val> = (0..len)
            .map(|index| {
                Ok(read(m, Span { at: span.at.plus(t, index), len: 1, align: site.align.at_offset(index), ..span })?
                    .lane)
            })
            .collect();
        m.doubt(partly_poison(t, &bytes?), Approximation::PartlyPoisonLoad);
    }
    let (whole, width) = (in_memory_order(m, whole), scalar.width() * layout.member_count(ty).unwrap_or(1) as u32);
    m.doubt(t.truth(!width.is_multiple_of(8) && width > 1 || m.ctx().is_vector(ty)), Approximation::OddSize);
    let whole = Lane { bits: t.extract(whole.bits, 0, width), ..whole };
    Ok(if width == scalar.width() { smallvec![whole] } else { regroup(m, &[whole], scalar.width()) })
}

/// A value as the scalars that it puts in memory: the offset of each, its data, and the pointer if it is one.
/// Padding is undef.
pub fn stored_parts(m: &mut Machine, ty: Type, mut lanes: &[Lane]) -> Result<Vec<(u64, Lane, Option<Lane>)>> {
    let (t, layout) = (m.t, m.layout());
    let (mut stored, mut end) = (Vec::new(), 0);
    for (offset, part) in parts(layout, ty).into_iter().chain([(layout.store_size(ty), Type::VOID)]) {
        if end < offset {
            stored.push((end, m.w.undef(Scalar::Int(8 * (offset - end) as u32), hash_of(end)), None));
        }
        let own;
        (own, lanes) = lanes.split_at(layout.scalars(part)?.len());
        let Some(&first) = own.first() else { break };
        let mut data = match own {
            [pointer] if pointer.is_pointer() => {
                Lane { draws: first.draws, ..Lane::new(m.w.raw_address(m.side, first), first.poison) }
            }
            [_] => first,
            _ => regroup(m, own, t.width(first.bits) * own.len() as u32)[0],
        };
        m.breach_if(partly_poison(t, own), Approximation::PartlyPoisonByte);
        if let spare @ 1.. = t.width(data.bits).wrapping_neg() % 8 {
            m.doubt(t.truth(t.width(data.bits) > 1), Approximation::OddSize);
            let padding = m.w.undef(Scalar::Int(spare), if m.w.is_exact() { m.at.mark } else { 0 });
            (data.bits, data.draws) = (t.concat(padding.bits, data.bits), t.or(data.draws, padding.draws));
        }
        end = offset + u64::from(t.width(data.bits) / 8);
        stored.push((offset, in_memory_order(m, data), first.is_pointer().then_some(first)));
    }
    Ok(stored)
}

pub fn store(m: &mut Machine, site: Site, ty: Type, lanes: &[Lane]) -> Result<()> {
    check_value(m, site, ty, ModRef::WRITE)?;
    let is_private = m.w.is_local_that(m.side, site.pointer.object, |local| local.is_private) == TRUE;
    for &stored in lanes.iter().filter(|lane| lane.is_pointer()) {
        capture(m, stored, if is_private { Capture::Privately } else { Capture::Wholly });
    }
    write_value(m, site, ty, lanes)
}

/// What a store does, with no check.
pub fn write_value(m: &mut Machine, site: Site, ty: Type, lanes: &[Lane]) -> Result<()> {
    for (offset, data, pointer) in stored_parts(m, ty, lanes)? {
        let site = site.at_offset(m, offset);
        if pointer.is_some_and(|pointer| pointer.object != m.w.number(0)) {
            log_view(m, site.place(m), u64::from(m.t.width(data.bits) / 8), View::Pointer);
        }
        change(m, TRUE, site.place(m), |at| {
            Change::Store(Write { at, align: site.align, tag: site.tag, data, pointer })
        })?;
    }
    Ok(())
}

/// `llvm.memset`, `llvm.memcpy` and their kin, if not volatile. The second argument is a byte or a pointer.
pub fn bulk_access(m: &mut Machine, inst: Inst, args: &[Val], aligns: [Align; 2], may_overlap: bool) -> Result<()> {
    let t = m.t;
    let [destination, source, count] = [0, 1, 2].map(|index| args[index][0]);
    let count = m.require_defined(count, "a length is poison or undef").bits;
    let (happens, width) = (t.not(t.is_zero(count)), t.width(destination.bits));
    m.undefined_if(t.loses_bits(false, count, width), "an access is out of bounds");
    let len = m.w.widened(t.zext(count, width));
    let access = |m: &mut Machine, index: usize, mode| {
        let (undefined, pointer) = m.definedness(args[index][0]);
        m.undefined_if(t.and(happens, undefined), "an access is through poison or undef");
        let site =
            Site { pointer, space: space_of(m, inst, index), align: aligns[index], tag: m.w.tags.of(m.side, inst) };
        m.undefined_if(t.loses_bits(false, len, t.width(pointer.bits)), "an access is out of bounds");
        let poison = check(m, site, t.zext(len, t.width(pointer.bits)), mode)?;
        m.breach_if(poison, Approximation::DeadStack);
        check_fields(m, inst, site.place(m), mode);
        Ok::<_, Stop>(if happens == TRUE { site.place(m) } else { m.w.place(pointer) })
    };
    let at = access(m, 0, ModRef::WRITE)?;
    if !source.is_pointer() {
        // Whether each byte draws on an undef value anew is not said anywhere.
        m.doubt(t.truth(m.w.has_undef(&source)), Approximation::UndefInMemory);
        return fill(m, at, len, source);
    }
    let from = access(m, 1, ModRef::READ)?;
    if !may_overlap {
        let overlap = t.and(happens, m.w.overlap((at, len), (from, len)));
        m.undefined_if(t.and(t.ne(at.offset, from.offset), overlap), "the ranges of a memcpy overlap");
    }
    copy(m, at, from, len)
}

/// What `memset` does, with no check.
pub fn fill(m: &mut Machine, at: Place, len: Term, byte: Lane) -> Result<()> {
    let len = m.w.widened(len);
    change(m, TRUE, at, |at| Change::Fill { at, len, byte })
}

/// What `memmove` does, with no check.
pub fn copy(m: &mut Machine, at: Place, from: Place, len: Term) -> Result<()> {
    let len = m.w.widened(len);
    lay_out_constants(m, from.object, true)?;
    let sources: Vec<_> =
        homes(m, from.object).into_iter().map(|(here, home)| (here, enter_home(m, home, from))).collect();
    sources
        .into_iter()
        .try_for_each(|(here, (source, from))| change(m, here, at, |at| Change::Copy { at, len, from, source }))
}

/// `!tbaa.struct` gives each field of a copy a tag.
fn check_fields(m: &mut Machine, inst: Inst, at: Place, mode: ModRef) {
    let (t, ctx) = (m.t, m.ctx());
    let Some(fields) = m.f().metadata(inst).get(MdKind::TBAA_STRUCT) else { return };
    if m.w.is_local_that(m.side, at.object, |local| local.ignores_tags) == TRUE {
        return;
    }
    m.doubt(TRUE, Approximation::Aliasing);
    for (index, tag) in ctx.md_items(fields).iter().enumerate().skip(2).step_by(3) {
        let [offset, len] =
            [index - 2, index - 1].map(|index| ctx.md_int_at(fields, index).map_or(0, |number| number.low_u64()));
        let Some(tag) = tag.map(|tag| m.w.tags.of_field(m.side, tag)) else { continue };
        let mistagged = is_mistagged(m, tag, at.plus(t, offset), t.int(t.width(at.offset), len), mode == ModRef::WRITE);
        m.undefined_if(mistagged, "a promise is broken");
    }
}
