//! Loads, stores, fills and copies.

use rir_ir::{Access, Align, AttrKind, Context, Inst, Md, MdData, MdKind, MemoryLocation, ModRef, Op, Type};

use super::memory::{Byte, Change, Place, Span, View};
use super::objects::possible_locals;
use super::value::{Lane, Scalar, Val, partly_poison, scalars};
use super::world::Side;
use super::{Executor, Fault, Result, unsupported};
use crate::smt::term::{Domain, FALSE, TRUE, Term, Terms, hash_of};

/// Every pair of accesses is checked against `noalias`.
const MAX_LOGGED: usize = 200;
const MAX_ACCESS_BYTES: u64 = 1 << 14;

/// An access in a function that has `noalias` parameters.
pub struct Logged {
    guard: Term,
    pointer: Lane,
    len: Term,
    mode: ModRef,
}

/// Whether two ranges, each a start and a length, share a byte.
fn overlap(t: &Terms, (a, a_len): (Place, Term), (b, b_len): (Place, Term)) -> Term {
    match t.eq(a.object, b.object) {
        FALSE => FALSE,
        same => t.and(same, t.or(t.ult(t.sub(a.offset, b.offset), b_len), t.ult(t.sub(b.offset, a.offset), a_len))),
    }
}

impl Executor<'_, '_> {
    pub(super) fn change(&mut self, change: Change) {
        self.state.memory = self.w.memory.after(self.state.memory, change);
    }

    fn out_of_bounds(&self, pointer: Lane, space: u32, len: Term) -> Term {
        let t = self.t;
        let size = self.w.size(self.side, pointer.object, t.width(len), self.null_is_valid(space));
        // Offsets past the middle of the address space are in no object, so the sum cannot wrap.
        t.any([t.sign(pointer.bits), t.sign(len), t.ult(size, t.add(pointer.bits, len))])
    }

    fn is_dead(&mut self, object: Term) -> Term {
        let t = self.t;
        let dead = t.not(self.w.is_alive(self.side, self.state.memory, object));
        let lasts = t.any(self.lasting.iter().map(|&other| t.eq(other, object)));
        self.doubt(t.and(dead, lasts), "how long a pointer stays dereferenceable");
        dead
    }

    pub(super) fn not_dereferenceable(&mut self, pointer: Lane, space: u32, bytes: u64) -> Term {
        let (t, width) = (self.t, self.t.width(pointer.bits));
        if width < 64 && bytes >> width != 0 {
            return TRUE;
        }
        t.or(self.out_of_bounds(pointer, space, t.int(width, bytes)), self.is_dead(pointer.object))
    }

    /// Checks that `len` bytes may be accessed. Returns whether a load finds them poison.
    pub(super) fn check_access(
        &mut self,
        pointer: Lane,
        space: u32,
        len: Term,
        align: Align,
        mode: ModRef,
    ) -> Result<Term> {
        let t = self.t;
        if *self.w.memory.offset_bits.get_or_insert(t.width(len)) != t.width(len) {
            return unsupported("memory behind pointers of several widths");
        }
        let happens = t.not(t.is_zero(len));
        let misaligned = self.misalignment(pointer, align);
        self.undefined_if(t.and(happens, misaligned), "an access is misaligned");
        self.undefined_if(t.and(happens, self.out_of_bounds(pointer, space, len)), "an access is out of bounds");
        let dead = t.and(happens, self.is_dead(pointer.object));
        let excused =
            if mode == ModRef::READ { t.and(dead, self.w.is_on_stack(self.side, pointer.object)) } else { FALSE };
        self.undefined_if(t.and_not(dead, excused), "an access is to a dead object");
        self.doubt(excused, "a load from a dead stack object");
        if mode == ModRef::WRITE {
            self.undefined_if(t.and(happens, self.w.is_read_only(pointer.object)), "a store is to constant memory");
        }
        if self.null_is_valid(space) || self.w.casts_addresses[1] {
            self.doubt(t.is_zero(pointer.object), "an access through a pointer based on null or on an integer");
        }
        if self.w.tracks_parameters {
            self.check_promises(pointer, len, mode, happens);
        }
        Ok(excused)
    }

    /// Holds an access to the function's own attributes.
    fn check_promises(&mut self, pointer: Lane, len: Term, mode: ModRef, happens: Term) {
        let (t, contract) = (self.t, &self.subject.contract);
        let forbids = |location| t.truth(!contract.function.memory().at(location).contains(mode));
        let by_function =
            t.ite(t.is_zero(pointer.via), forbids(MemoryLocation::Other), forbids(MemoryLocation::Argument));
        let exempt = t.or(self.w.is_local(pointer.object), self.w.is_constant_global(pointer.object));
        let by_parameter = self
            .is_based_on(pointer, |facts| if mode == ModRef::READ { !facts.may_read() } else { !facts.may_write() });
        self.breach_if(
            t.and(happens, t.or(t.and_not(by_function, exempt), by_parameter)),
            "an access that the attributes forbid",
        );
        if contract.params.iter().any(|facts| facts.has(AttrKind::NoAlias)) && self.w.is_local(pointer.object) != TRUE {
            self.accesses.push(Logged { guard: t.and(self.state.guard, happens), pointer, len, mode });
        }
    }

    /// Memory that is written and is accessed through a `noalias` parameter is accessed in no other way.
    pub(super) fn check_noalias(&mut self) -> Result<()> {
        let t = self.t;
        if self.accesses.len() > MAX_LOGGED {
            return unsupported(format!("noalias with more than {MAX_LOGGED} accesses"));
        }
        let is_exclusive = |access: &Logged| self.is_based_on(access.pointer, |facts| facts.has(AttrKind::NoAlias));
        let mut conflict = FALSE;
        for (index, a) in self.accesses.iter().enumerate() {
            for b in self.accesses[..index]
                .iter()
                .filter(|b| (a.mode | b.mode).contains(ModRef::WRITE) && a.pointer.via != b.pointer.via)
            {
                let overlap = overlap(t, (a.pointer.into(), a.len), (b.pointer.into(), b.len));
                let exclusive = t.and(t.or(is_exclusive(a), is_exclusive(b)), t.ne(a.pointer.via, b.pointer.via));
                conflict = t.or(conflict, t.all([a.guard, b.guard, exclusive, overlap]));
            }
        }
        if !self.accesses.is_empty() && self.out.calls_out {
            self.w.doubt(TRUE, "what noalias forbids a callee");
        }
        if conflict != FALSE {
            let fault = Fault {
                condition: conflict,
                inst: None,
                what: "accesses that noalias forbids".into(),
                step: self.out.trace.len(),
            };
            if self.side == Side::Source { &mut self.out.undefined } else { &mut self.out.breaches }.push(fault);
        }
        Ok(())
    }

    /// Metadata that only adds undefined behaviour to an access: the target may keep it but not add it.
    pub(super) fn opaque_metadata(&mut self, inst: Inst, kind: MdKind, md: Md) -> Result<()> {
        let what = format!("the metadata !{}", String::from_utf8_lossy(self.ctx.md_kind_name(kind)));
        self.doubt(TRUE, what.clone());
        let about_aliasing =
            [MdKind::TBAA, MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::INVARIANT_LOAD, MdKind::INVARIANT_GROUP];
        let (operand, ty) = match self.f.op(inst) {
            Op::Load(_) if about_aliasing.contains(&kind) => (0, self.f.ty(inst)),
            Op::Store(_) if about_aliasing.contains(&kind) => (1, self.f.type_of(self.ctx, self.f.operand(inst, 0))),
            // Without it the source can only seem more defined than it is.
            _ if self.side == Side::Source => return Ok(()),
            _ => return unsupported(what),
        };
        let pointer = self.unobserved(self.f.operand(inst, operand))?[0];
        let (pointer, key) =
            (self.w.settled(pointer), hash_of((&what, operand, self.store_size(ty)?, outline(self.ctx, md))));
        self.out.annotated.extend(self.fault(TRUE, what).map(|fault| (key, pointer, fault)));
        Ok(())
    }

    fn accessed_pointer(&mut self, inst: Inst, operand: usize, access: Access) -> Result<(Lane, u32)> {
        if access.is_atomic() {
            return unsupported("atomic accesses");
        }
        let pointer = self.defined_operand(self.f.operand(inst, operand), "an access is through poison or undef")?;
        Ok((pointer, self.space_of(inst, operand)))
    }

    pub(super) fn space_of(&self, inst: Inst, operand: usize) -> u32 {
        self.ctx.address_space(self.f.type_of(self.ctx, self.f.operand(inst, operand))).unwrap_or(0)
    }

    pub(super) fn load_instruction(&mut self, inst: Inst, access: Access) -> Result<Val> {
        let (pointer, space) = self.accessed_pointer(inst, 0, access)?;
        if access.volatile {
            return self.volatile_access(inst, pointer, &[], access.align);
        }
        self.load(pointer, space, self.f.ty(inst), access.align)
    }

    pub(super) fn store_instruction(&mut self, inst: Inst, access: Access) -> Result<Val> {
        let (value, (pointer, space)) = (self.f.operand(inst, 0), self.accessed_pointer(inst, 1, access)?);
        let lanes = self.operand(value)?;
        if access.volatile {
            return self.volatile_access(inst, pointer, &lanes, access.align);
        }
        self.store(pointer, space, self.f.type_of(self.ctx, value), &lanes, access.align)?;
        Ok(Val::new())
    }

    fn access_size(&self, pointer: Lane, ty: Type) -> Result<Term> {
        scalars(self.ctx, ty)?;
        match self.store_size(ty)? {
            len @ ..=MAX_ACCESS_BYTES => Ok(self.t.int(self.t.width(pointer.bits), len)),
            _ => unsupported(format!("values of more than {MAX_ACCESS_BYTES} bytes in memory")),
        }
    }

    pub(super) fn load(&mut self, pointer: Lane, space: u32, ty: Type, align: Align) -> Result<Val> {
        let t = self.t;
        let dead = self.check_access(pointer, space, self.access_size(pointer, ty)?, align, ModRef::READ)?;
        let mut lanes = Val::new();
        for (offset, part) in self.parts(ty) {
            let loaded = self.load_part(pointer.offset_by(t, offset), part, align.at_offset(offset))?;
            lanes.extend(loaded.into_iter().map(|lane| lane.poisoned_if(t, dead)));
        }
        self.w.observe(self.side, &mut lanes, self.mark);
        Ok(lanes)
    }

    /// The scalars of a type with their offsets. A vector whose lanes are not whole bytes stays in one piece.
    fn parts(&self, ty: Type) -> Vec<(u64, Type)> {
        let ctx = self.ctx;
        let (mut found, mut work) = (Vec::new(), vec![(0, ty)]);
        while let Some((offset, ty)) = work.pop() {
            let bits = u64::from(ctx.scalar_bits(ty));
            let Some(count) = ctx.member_count(ty).filter(|_| bits % 8 == 0) else {
                found.push((offset, ty));
                continue;
            };
            let start = |index| {
                offset + if ctx.is_vector(ty) { index * bits / 8 } else { self.member_offset(ty, index as usize) }
            };
            work.extend((0..count).rev().filter_map(|index| Some((start(index), ctx.member_type(ty, index)?))));
        }
        found
    }

    fn load_part(&mut self, pointer: Lane, ty: Type, align: Align) -> Result<Val> {
        let (t, scalar, len) = (self.t, Scalar::of(self.ctx, ty)?, self.store_size(ty)?);
        let view = if scalar.is_pointer() { View::Pointer } else { View::Data };
        let bytes = self.w.read(self.state.memory, Span { at: pointer.into(), len, align, view })?;
        let whole = self.regroup(&bytes, 8 * len as u32)[0];
        if self.side == Side::Target {
            self.doubt(partly_poison(t, &bytes), "a load of bytes of which only some are poison");
        }
        self.note_view(pointer, len, view);
        if view == View::Pointer {
            let mixed = t.any(bytes.iter().map(|byte| t.ne(byte.object, bytes[0].object)));
            let forged = t.and_not(t.is_zero(bytes[0].object), t.is_zero(whole.bits));
            if !self.w.has_undef(&bytes[0]) {
                self.doubt(t.or(mixed, forged), "a pointer loaded from bytes that were not stored as one");
            }
            return Ok(smallvec::smallvec![Lane { bits: whole.bits, poison: t.or(whole.poison, mixed), ..bytes[0] }]);
        }
        let width = scalar.width() * self.ctx.fixed_lanes(ty).unwrap_or(1);
        if !width.is_multiple_of(8) && width > 1 || self.ctx.is_vector(ty) {
            self.doubt(TRUE, "a load of a value that is not made of whole bytes");
        }
        Ok(self.regroup(&[Lane::new(t.extract(whole.bits, 0, width), whole.poison)], scalar.width()))
    }

    /// The two views of unknown memory are unrelated here, so a counterexample must not use both on one place.
    fn note_view(&mut self, pointer: Lane, len: u64, view: View) {
        let t = self.t;
        let own = (self.state.guard, pointer.into(), t.int(t.width(pointer.bits), len));
        let [same, other] = if view == View::Data { [0, 1] } else { [1, 0] };
        self.w.memory.loads[same].push(own);
        let overlaps = |&(guard, at, len): &(Term, Place, Term)| t.and(guard, overlap(t, (at, len), (own.1, own.2)));
        let mixes = match &self.w.memory.loads[other] {
            loads if loads.len() > MAX_LOGGED => TRUE,
            loads => t.any(loads.iter().map(overlaps)),
        };
        self.doubt(mixes, "memory that is used both as a pointer and as data");
    }

    /// The bytes of a value, with undef for padding.
    pub(super) fn bytes_of(&mut self, ty: Type, mut lanes: &[Lane]) -> Result<Vec<Byte>> {
        let t = self.t;
        let mut bytes = Vec::new();
        for (offset, part) in self.parts(ty).into_iter().chain([(self.store_size(ty)?, Type::VOID)]) {
            while (bytes.len() as u64) < offset {
                let padding = self.w.undef_bits(8, Domain::Integer, hash_of(bytes.len()));
                bytes.push(self.w.data_byte(padding, FALSE));
            }
            let own;
            (own, lanes) = lanes.split_at(scalars(self.ctx, part)?.len());
            let Some(&first) = own.first() else { break };
            if first.is_pointer() {
                self.w.memory.holds_pointers = true;
                let address = self.w.raw_address(self.side, first);
                let [data, offsets] =
                    [address, first.bits].map(|bits| self.regroup(&[Lane::new(bits, first.poison)], 8));
                let byte =
                    |(as_data, offset): (Lane, Lane)| Byte { as_data, as_pointer: Lane { bits: offset.bits, ..first } };
                bytes.extend(data.into_iter().zip(offsets).map(byte));
                continue;
            }
            self.breach_if(partly_poison(t, own), "a store of part of a byte as poison");
            let mut whole = self.regroup(own, t.width(first.bits) * own.len() as u32)[0];
            if let spare @ 1.. = t.width(whole.bits).wrapping_neg() % 8 {
                self.doubt(t.truth(t.width(whole.bits) > 1), "a store of a value that is not made of whole bytes");
                whole.bits = t.concat(self.w.undef_bits(spare, Domain::Integer, self.mark), whole.bits);
            }
            bytes.extend(self.regroup(&[whole], 8).into_iter().map(|byte| self.w.data_byte(byte.bits, byte.poison)));
        }
        Ok(bytes)
    }

    pub(super) fn store(&mut self, pointer: Lane, space: u32, ty: Type, lanes: &[Lane], align: Align) -> Result<()> {
        self.check_access(pointer, space, self.access_size(pointer, ty)?, align, ModRef::WRITE)?;
        for &stored in lanes.iter().filter(|lane| lane.is_pointer()) {
            if self.is_private(pointer) {
                self.stashed.extend(possible_locals(self.t, stored.object));
            } else {
                self.capture(stored);
            }
        }
        if lanes.iter().any(|lane| lane.is_pointer() && self.t.is_zero(lane.object) != TRUE) {
            self.note_view(pointer, self.store_size(ty)?, View::Pointer);
        }
        let bytes = self.bytes_of(ty, lanes)?;
        if !bytes.is_empty() {
            self.change(Change::Store { at: pointer.into(), align, bytes: bytes.into() });
        }
        Ok(())
    }

    fn is_private(&self, pointer: Lane) -> bool {
        self.w.is_local_that(self.side, pointer.object, |local| local.is_private) == TRUE
    }

    /// `llvm.memset`, `llvm.memcpy` and their kin. The second argument is a byte or a pointer.
    pub(super) fn bulk_access(
        &mut self,
        inst: Inst,
        args: &[Val],
        aligns: [Align; 2],
        may_overlap: bool,
    ) -> Result<()> {
        let t = self.t;
        let [destination, source, count, volatile] = [0, 1, 2, 3].map(|index| args[index][0]);
        if volatile.bits != FALSE {
            return unsupported("volatile memory intrinsics");
        }
        let count = self.require_defined(count, "a length is poison or undef").bits;
        let (happens, width) = (t.not(t.is_zero(count)), t.width(destination.bits));
        self.undefined_if(t.loses_bits(false, count, width), "an access is out of bounds");
        let len = t.zext(count, width);
        let mut access = |index: usize, mode| {
            let (undefined, pointer) = self.w.definedness(self.side, args[index][0], self.mark);
            self.undefined_if(t.and(happens, undefined), "an access is through poison or undef");
            let len = t.zext(len, t.width(pointer.bits));
            self.check_access(pointer, self.space_of(inst, index), len, aligns[index], mode).map(|dead| (pointer, dead))
        };
        let (at, _) = access(0, ModRef::WRITE)?;
        if !source.is_pointer() {
            self.change(Change::Fill { at: at.into(), len, byte: self.w.data_byte(source.bits, source.poison) });
            return Ok(());
        }
        let (from, dead) = access(1, ModRef::READ)?;
        self.breach_if(dead, "a copy from a dead stack object");
        if !may_overlap {
            let overlap = overlap(t, (at.into(), len), (from.into(), len));
            self.undefined_if(t.and(t.ne(at.bits, from.bits), overlap), "the ranges of a memcpy overlap");
        }
        if !self.is_private(at) {
            self.state.escape(self.stashed.iter().copied());
        }
        self.w.memory.holds_pointers = true;
        self.change(Change::Copy { at: at.into(), len, from: from.into() });
        Ok(())
    }
}

/// A hash of the shape of some metadata, which does not depend on its module.
pub fn outline(ctx: &Context, root: Md) -> u64 {
    let (mut hash, mut seen, mut work) = (0, rustc_hash::FxHashMap::default(), vec![root]);
    while let Some(md) = work.pop() {
        let next = seen.len();
        let rank = *seen.entry(md).or_insert(next);
        hash =
            hash_of((hash, rank, ctx.md_as_bytes(md), ctx.md_as_const(md).and_then(|constant| ctx.as_int(constant))));
        if let (true, data @ MdData::Tuple { items, .. }) = (rank == next, ctx.md_data(md)) {
            hash = hash_of((hash, items.len()));
            work.extend(data.references());
        }
    }
    hash
}
