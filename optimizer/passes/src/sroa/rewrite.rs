//! Makes one use of the old alloca use a new one, as a load or a store of the whole where it can.

use rir_analysis::Query;
use rir_analysis::effects::{is_lifetime_marker, is_volatile};
use rir_ir::{Access, Align, Attr, AttrKind, AttrPlace, CastOp, Inst, Intrinsic, MdKind, Op, Position, Type, Value};
use rir_transform::bits::{fills_bytes, is_integer, stored_bytes};
use rir_transform::builder::Builder;

use super::form::{Form, bytes_type, is_convertible, lanes_type};
use super::parts::{inherit_tags, offset_pointer};
use super::slices::{Partition, Slice, accesses_through, constant_length};
use super::{Work, shape};

/// The alloca that a partition becomes.
#[derive(Clone, Copy)]
pub struct Target {
    /// It may be the old one.
    pub slot: Inst,
    pub is_new: bool,
    pub form: Form,
    /// The bits of the narrowest scalar or lane that is read from it.
    pub finest_read: u32,
}

pub struct Rewriter<'a> {
    /// Stands before the user.
    b: Builder<'a>,
    work: &'a mut Work,
    slice: Slice,
    user: Inst,
    slot: Inst,
    is_new: bool,
    ty: Type,
    align: Align,
    form: Form,
    finest_read: u32,
    /// Where in the new alloca the user's bytes start, and how many lie in it.
    offset: u64,
    size: u64,
    /// How many of the user's bytes lie before the new alloca.
    skipped: u64,
    is_whole: bool,
    is_split: bool,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        b: Builder<'a>,
        work: &'a mut Work,
        partition: &Partition,
        slice: Slice,
        Target { slot, is_new, form, finest_read }: Target,
    ) -> Self {
        let ((ty, align), bytes) = (shape(b.f, slot), partition.overlap(&slice));
        let (offset, size, skipped) =
            (bytes.start, bytes.end - bytes.start, partition.begin.saturating_sub(slice.begin));
        let (is_whole, is_split) = (size == partition.size(), partition.splits(&slice));
        Self {
            b,
            work,
            slice,
            user: slice.user,
            slot,
            is_new,
            ty,
            align,
            form,
            finest_read,
            offset,
            size,
            skipped,
            is_whole,
            is_split,
        }
    }

    /// Tells whether the new alloca can still become a value.
    pub fn rewrite(mut self) -> bool {
        let (ctx, user) = (self.b.ctx, self.user);
        let old_pointer = self.b.f.operand(user, self.slice.operand);
        let is_promotable = match (self.b.f.op(user), self.b.f.intrinsic(ctx, user)) {
            (Op::Load(access), _) => self.load(access),
            (Op::Store(access), _) => self.store(access),
            (Op::Phi | Op::Select, _) => self.choice(),
            _ if is_lifetime_marker(ctx, self.b.f, user) => self.marker(),
            _ if !self.slice.splittable => self.redirect(),
            (_, Some(Intrinsic::Memset | Intrinsic::MemsetInline)) => self.fill(),
            _ => self.transfer(),
        };
        self.work.maybe_dead.push(old_pointer);
        is_promotable && !is_volatile(ctx, self.b.f, user)
    }

    fn pointer_type(&self) -> Type {
        self.b.type_of(self.b.f.operand(self.user, self.slice.operand))
    }

    /// The address of the user's bytes, in the address space that it used.
    fn address(&mut self) -> Value {
        let pointer = offset_pointer(&mut self.b, self.slot.into(), self.offset);
        self.b.cast(CastOp::AddrSpaceCast, pointer, self.pointer_type())
    }

    /// The address for an access of the whole. Only a volatile one must keep its address space.
    fn base(&mut self) -> Value {
        if is_volatile(self.b.ctx, self.b.f, self.user) { self.address() } else { self.slot.into() }
    }

    /// How the user's bytes are accessed. No other thread sees the alloca, so only a volatile access stays atomic.
    fn manner(&self, old: Access) -> Access {
        match old.volatile {
            true if old.is_atomic() => old,
            volatile => Access { volatile, ..Access::plain(self.align.at_offset(self.offset)) },
        }
    }

    fn emit_load(&mut self, ty: Type, pointer: Value, access: Access) -> Inst {
        let load = self.b.insert(Op::Load(access), ty, &[pointer]);
        inherit_tags(self.b.ctx, self.b.f, self.user, load, self.skipped);
        load
    }

    fn emit_store(&mut self, value: Value, pointer: Value, access: Access) {
        let store = self.b.insert(Op::Store(access), Type::VOID, &[value, pointer]);
        inherit_tags(self.b.ctx, self.b.f, self.user, store, self.skipped);
    }

    /// The type that [`Self::read_part`] gives, and [`Self::with_part`] takes.
    fn part_type(&self) -> Type {
        match self.form {
            Form::Vector(lane) => lanes_type(self.b.ctx, self.ty, (self.size / lane) as u32),
            _ => bytes_type(self.b.ctx, self.size),
        }
    }

    fn contents(&mut self) -> Value {
        let whole = self.b.load(self.ty, self.slot.into(), self.align).into();
        if let Form::Integer { ty, .. } = self.form { self.b.reinterpret(whole, ty) } else { whole }
    }

    fn read_part(&mut self) -> Value {
        let whole = self.contents();
        match self.form {
            Form::Vector(lane) => self.b.extract_lanes(whole, (self.offset / lane) as u32, (self.size / lane) as u32),
            _ => self.b.extract_bytes(whole, self.part_type(), self.offset),
        }
    }

    /// The new alloca's contents once the user's bytes are `part`.
    fn with_part(&mut self, part: Value) -> Value {
        let whole = match self.form {
            _ if self.b.type_of(part) == self.ty => part,
            Form::Integer { ty, .. } if self.b.type_of(part) == ty => part,
            Form::Vector(lane) => {
                let part = self.b.reinterpret(part, self.part_type());
                let old = self.contents();
                self.b.insert_lanes(old, part, (self.offset / lane) as u32)
            }
            _ => {
                let part = self.without_poison(part);
                let old = self.contents();
                self.b.insert_bytes(old, part, self.offset)
            }
        };
        self.b.reinterpret(whole, self.ty)
    }

    /// In memory, poison spoils only its own bytes, and only until they are overwritten. In an integer that is patched
    /// together it would spoil all of them for good, and a poison lane would spoil those that it is merged with.
    fn without_poison(&mut self, value: Value) -> Value {
        let (ctx, ty) = (self.b.ctx, self.b.type_of(value));
        let worked_as = if let Form::Integer { ty, .. } = self.form { ty } else { self.ty };
        let merges_lanes = ctx.is_vector(ty) && ctx.scalar_bits(ty).max(self.finest_read) < ctx.scalar_bits(worked_as);
        let is_harmless = !(merges_lanes || matches!(self.form, Form::Integer { is_patched: true, .. }))
            || Query::new(ctx, self.b.f).at(self.user).is_never_poison(value);
        if is_harmless { value } else { self.b.freeze(value) }
    }

    fn works_on_values(&self, used: Type) -> bool {
        matches!(self.form, Form::Vector(_)) || (self.form != Form::Memory && is_integer(self.b.ctx, used))
    }

    fn load(&mut self, access: Access) -> bool {
        let (ctx, load, loaded) = (self.b.ctx, self.user, self.b.f.ty(self.user));
        let wanted = if self.is_split { bytes_type(ctx, self.size) } else { loaded };
        let are_integers = is_integer(ctx, self.ty) && is_integer(ctx, wanted);
        let reads_past_end = are_integers && stored_bytes(ctx, wanted) > self.size && !access.volatile;
        // Loaded as one number from memory that may be cut later, a vector would take on the poison of any lane.
        let merges_lanes =
            self.form == Form::Memory && ctx.is_vector(wanted) && ctx.scalar_bits(wanted) < ctx.scalar_bits(self.ty);
        let takes_whole = self.is_whole && !merges_lanes && (is_convertible(ctx, self.ty, wanted) || reads_past_end);
        let mut value = if self.works_on_values(loaded) {
            self.read_part()
        } else if takes_whole {
            let base = self.base();
            let new = self.emit_load(self.ty, base, self.manner(access));
            self.inherit_promises(new);
            new.into()
        } else {
            let address = self.address();
            self.emit_load(wanted, address, self.manner(access)).into()
        };
        let missing = ctx.scalar_bits(wanted).saturating_sub(ctx.scalar_bits(self.b.type_of(value)));
        if is_integer(ctx, wanted) && is_integer(ctx, self.b.type_of(value)) && missing > 0 {
            value = self.b.cast(CastOp::ZExt, value, wanted);
            if ctx.layout.big_endian {
                value = self.b.shl(value, ctx.small_int(wanted, missing.into()));
            }
        }
        value = self.b.reinterpret(value, wanted);
        if self.is_split {
            // The old load stands for the bytes of the other partitions, and is undef once all have been put in.
            self.b.at = Position::After(load);
            let rest = self.b.f.create_inst(Op::Freeze, loaded, &[]);
            value = self.b.insert_bytes(rest.into(), value, self.skipped);
            self.b.f.replace_all_uses(load, value);
            self.b.f.replace_all_uses(rest, load);
        } else {
            self.b.f.replace_all_uses(load, value);
        }
        self.work.dead.push(load);
        takes_whole || self.works_on_values(loaded)
    }

    /// What the old load's metadata says of its result, as far as that holds of the new one's.
    fn inherit_promises(&mut self, new: Inst) {
        use MdKind as Kind;
        let f = &mut *self.b.f;
        f.copy_metadata(self.user, new, &[Kind::NOUNDEF, Kind::NONTEMPORAL, Kind::INVARIANT_LOAD]);
        if f.ty(new) == f.ty(self.user) {
            let kinds = [Kind::RANGE, Kind::NONNULL, Kind::ALIGN, Kind::DEREFERENCEABLE, Kind::DEREFERENCEABLE_OR_NULL];
            f.copy_metadata(self.user, new, &kinds);
        }
    }

    fn store(&mut self, access: Access) -> bool {
        let (ctx, mut value) = (self.b.ctx, self.b.f.operand(self.user, 0));
        self.work.after_promotion.extend(super::alloca_under(ctx, self.b.f, value));
        if self.is_split {
            value = self.b.extract_bytes(value, bytes_type(ctx, self.size), self.skipped);
        }
        let stored = self.b.type_of(value);
        if self.is_whole || matches!(self.form, Form::Vector(_)) {
            value = self.without_poison(value);
        }
        self.work.dead.push(self.user);
        if self.works_on_values(stored) {
            let whole = self.with_part(value);
            self.emit_store(whole, self.slot.into(), Access::plain(self.align));
            return true;
        }
        let takes_whole = self.is_whole && is_convertible(ctx, stored, self.ty);
        let (value, pointer) =
            if takes_whole { (self.b.reinterpret(value, self.ty), self.base()) } else { (value, self.address()) };
        self.emit_store(value, pointer, self.manner(access));
        pointer == self.slot.into() && self.b.type_of(value) == self.ty
    }

    fn choice(&mut self) -> bool {
        let (ctx, choice) = (self.b.ctx, self.user);
        let old = self.b.f.operand(choice, self.slice.operand).as_inst().expect("a pointer into an alloca");
        if self.b.f.op(choice) == Op::Phi {
            // There it dominates all the edges that bring it.
            let after_phis = self.b.f.first_insertion_point(self.b.f.block_of(old));
            self.b.at = Position::Before(after_phis.filter(|_| self.b.f.op(old) == Op::Phi).unwrap_or(old));
            if old == self.slot {
                self.b.at = Position::After(old);
            }
        }
        let f = &*self.b.f;
        let from = f.phi_blocks(choice).get(self.slice.operand).copied();
        let twin = from.and_then(|from| self.work.phi_entries.get(&(choice, from)).copied());
        let address = twin.unwrap_or_else(|| self.address());
        self.work.phi_entries.extend(from.map(|from| ((choice, from), address)));
        self.b.f.set_operand(choice, self.slice.operand, address);
        if self.work.choices.insert(choice) || self.offset > 0 {
            let most = self.align.at_offset(self.offset);
            for inst in accesses_through(ctx, self.b.f, choice).unwrap_or_default() {
                let mut op = self.b.f.op(inst);
                if let Op::Load(access) | Op::Store(access) = &mut op {
                    access.align = access.align.min(most);
                }
                self.b.f.set_op(inst, op);
            }
        }
        true
    }

    fn marker(&mut self) -> bool {
        let (ctx, f) = (self.b.ctx, &*self.b.f);
        let (old, intrinsic) = f.called_function(ctx, self.user).zip(f.intrinsic(ctx, self.user)).expect("a marker");
        // Finding a declaration by its name is slow, and there are two markers for each variable.
        let fits = self.pointer_type() == f.ty(self.slot);
        let callee = if fits { old } else { ctx.declare_intrinsic(intrinsic, Type::VOID, &[f.ty(self.slot)]) };
        self.b.call(callee, &[self.slot.into()]);
        self.work.dead.push(self.user);
        true
    }

    /// For a call that stays as it is, but for its pointer.
    fn redirect(&mut self) -> bool {
        let address = self.address();
        self.b.f.set_operand(self.user, self.slice.operand, address);
        self.set_alignment(self.user, self.slice.operand, self.align.at_offset(self.offset));
        false
    }

    fn set_alignment(&mut self, call: Inst, index: usize, align: Align) {
        let (ctx, place) = (self.b.ctx, AttrPlace::Param(index));
        let attr = Attr::Int(AttrKind::Align, align.bytes());
        self.b.f.edit_call(ctx, call, |data| data.attrs.set(place, ctx.with_attr(data.attrs.at(place), attr)));
    }

    fn length(&self) -> Value {
        self.b.ctx.small_int(self.b.type_of(self.b.f.operand(self.user, 2)), self.size as i64).into()
    }

    /// A `memset` or a `memcpy` of the user's bytes.
    fn emit_call(&mut self, intrinsic: Intrinsic, [first, second]: [Value; 2], aligns: &[Align]) -> bool {
        let args = [first, second, self.length(), self.b.f.operand(self.user, 3)];
        let call = self.b.intrinsic(intrinsic, Type::VOID, &args);
        aligns.iter().enumerate().for_each(|(index, &align)| self.set_alignment(call, index, align));
        inherit_tags(self.b.ctx, self.b.f, self.user, call, self.skipped);
        false
    }

    fn call_manner(&self, align: Align) -> Access {
        Access { volatile: is_volatile(self.b.ctx, self.b.f, self.user), ..Access::plain(align) }
    }

    fn fill(&mut self) -> bool {
        let (ctx, byte) = (self.b.ctx, self.b.f.operand(self.user, 1));
        self.work.dead.push(self.user);
        let scalar = ctx.scalar_type(self.ty);
        let takes_whole = self.is_whole
            && constant_length(ctx, self.b.f, self.user) == Some(self.size)
            && ctx.layout.is_native_width(ctx.scalar_bits(scalar))
            && is_convertible(ctx, bytes_type(ctx, self.size), self.ty);
        let part = match self.form {
            Form::Memory if !takes_whole => {
                let address = self.address();
                return self.emit_call(Intrinsic::Memset, [address, byte], &[self.align.at_offset(self.offset)]);
            }
            Form::Integer { .. } => self.b.repeat_byte(byte, self.size),
            form => {
                let bytes = self.b.repeat_byte(byte, stored_bytes(ctx, scalar));
                let lane = self.b.reinterpret(bytes, scalar);
                self.b.fill_lanes(lane, if form == Form::Memory { self.ty } else { self.part_type() })
            }
        };
        let (whole, base) = (self.with_part(part), self.base());
        self.emit_store(whole, base, self.call_manner(self.align));
        true
    }

    /// A `memcpy` or a `memmove` whose other side is not in the old alloca.
    fn transfer(&mut self) -> bool {
        let (ctx, call, is_target) = (self.b.ctx, self.user, self.slice.operand == 0);
        let is_one_value =
            !ctx.is_aggregate(self.ty) && fills_bytes(ctx, self.ty) && stored_bytes(ctx, self.ty) == self.size;
        let stays_call = self.form == Form::Memory && !(self.is_whole && is_one_value);
        if stays_call && !self.is_new {
            if self.is_split {
                self.b.f.set_operand(call, 2, self.length());
            }
            return false;
        }
        self.work.dead.push(call);
        let other_index = usize::from(is_target);
        let other = self.b.f.operand(call, other_index);
        self.work.allocas.extend(super::alloca_under(ctx, self.b.f, other));
        let [promised, _] = self.b.f.call_attr_sets(ctx, call, AttrPlace::Param(other_index));
        let other_align = ctx.int_attr(promised, AttrKind::Align).and_then(Align::new).unwrap_or_default();
        let (other_align, own_align) = (other_align.at_offset(self.skipped), self.align.at_offset(self.offset));
        let other = offset_pointer(&mut self.b, other, self.skipped);
        if stays_call {
            let own = self.address();
            return match is_target {
                true => self.emit_call(Intrinsic::Memcpy, [own, other], &[own_align, other_align]),
                false => self.emit_call(Intrinsic::Memcpy, [other, own], &[other_align, own_align]),
            };
        }
        let (base, is_whole) = (self.base(), self.size == stored_bytes(ctx, self.ty));
        let (own_manner, other_manner) = (self.call_manner(own_align), self.call_manner(other_align));
        if is_target {
            let part = self.emit_load(if is_whole { self.ty } else { self.part_type() }, other, other_manner);
            let whole = self.with_part(part.into());
            self.emit_store(whole, base, own_manner);
        } else {
            let part = if is_whole { self.emit_load(self.ty, base, own_manner).into() } else { self.read_part() };
            self.emit_store(part, other, other_manner);
        }
        true
    }
}
