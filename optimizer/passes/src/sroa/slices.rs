//! Which bytes of an alloca each of its uses touches, and where the alloca can be cut.

use std::ops::Range;

use rir_analysis::alias::argument_access;
use rir_analysis::effects::{accessed_type, is_lifetime_marker, is_volatile};
use rir_analysis::pointer::{constant_step, strip_casts};
use rir_ir::{Attr, AttrKind, AttrPlace, CaptureParts, CastOp, Context, Function, Inst, Intrinsic, ModRef, Op, Value};
use rir_transform::bits::{fills_bytes, is_integer};
use rir_transform::blocks::only_incoming;
use rustc_hash::{FxHashMap, FxHashSet};

/// An instruction and the position of one of its operands.
pub type Operand = (Inst, usize);

#[derive(Clone, Copy)]
pub struct Slice {
    pub begin: u64,
    pub end: u64,
    pub user: Inst,
    pub operand: usize,
    /// Whether the user can be rewritten as several that each touch a part.
    pub splittable: bool,
}

/// Some bytes that become one new alloca.
pub struct Partition {
    pub begin: u64,
    pub end: u64,
    /// The slices that start here.
    pub own: Vec<Slice>,
    /// The splittable slices that reach in from earlier partitions.
    pub tails: Vec<Slice>,
}

impl Partition {
    pub fn size(&self) -> u64 {
        self.end - self.begin
    }

    pub fn slices(&self) -> impl Iterator<Item = &Slice> {
        self.tails.iter().chain(&self.own)
    }

    /// The bytes of the partition that a slice touches.
    pub fn overlap(&self, slice: &Slice) -> Range<u64> {
        slice.begin.max(self.begin) - self.begin..slice.end.min(self.end) - self.begin
    }

    pub fn splits(&self, slice: &Slice) -> bool {
        slice.begin < self.begin || slice.end > self.end
    }
}

#[derive(Default)]
pub struct Slices {
    pub slices: Vec<Slice>,
    /// They do nothing, or are undefined.
    pub dead_users: Vec<Inst>,
    /// Operands of phis and selects that are never chosen, or are never to be accessed.
    pub dead_operands: Vec<Operand>,
    /// The assumptions that mention the alloca, with the pointer that they use.
    pub assumptions: Vec<(Inst, Inst)>,
    /// Whether something reads it in a way that no slice shows.
    pub has_hidden_reads: bool,
}

impl Slices {
    /// `None` if the address escapes, or something may write at an unknown place.
    pub fn of(ctx: &Context, f: &Function, alloca: Inst, size: u64) -> Option<Self> {
        let mut walk = Walk {
            ctx,
            f,
            size,
            index_bits: ctx.layout.index_bits(ctx.address_space(f.ty(alloca))?),
            found: Self::default(),
            pending: Vec::new(),
            followed: FxHashSet::default(),
            dead: FxHashSet::default(),
            transfers: FxHashMap::default(),
            choices: FxHashMap::default(),
        };
        walk.follow(alloca, Some(0));
        while let Some((operand, offset)) = walk.pending.pop() {
            walk.visit(operand, offset)?;
        }
        walk.found.slices.retain(|slice| !walk.dead.contains(&slice.user));
        walk.found.sort();
        Some(walk.found)
    }

    pub fn sort(&mut self) {
        self.slices.sort_by_key(|slice| (slice.begin, slice.splittable, std::cmp::Reverse(slice.end)));
    }

    /// A load or a store stays splittable only if neither of its ends lies within another slice.
    pub fn pin_straddlers(&mut self, f: &Function, size: u64) {
        const MAX_EXAMINED: u64 = 1024;
        let mut is_inside = vec![false; if size <= MAX_EXAMINED { size as usize + 1 } else { 0 }];
        for slice in self.slices.iter().filter(|_| size <= MAX_EXAMINED) {
            is_inside[slice.begin as usize + 1..slice.end as usize].fill(true);
        }
        let is_boundary = |at: u64| at == 0 || at == size || is_inside.get(at as usize) == Some(&false);
        for slice in self.slices.iter_mut().filter(|slice| f.op(slice.user).access().is_some()) {
            slice.splittable &= is_boundary(slice.begin) && is_boundary(slice.end);
        }
        self.sort();
    }

    /// Unsplittable slices that overlap share a partition. Splittable ones fill the gaps between those.
    pub fn partitions(&self) -> impl Iterator<Item = Partition> + '_ {
        let (mut rest, mut tails, mut position) = (&self.slices[..], Vec::<Slice>::new(), 0);
        std::iter::from_fn(move || {
            let (begin, end, count) = match rest.first() {
                None => (position, tails.iter().map(|tail| tail.end).max()?, 0),
                Some(first) if !tails.is_empty() && !first.splittable && first.begin != position => {
                    (position, first.begin, 0)
                }
                Some(first) => {
                    let (end, count) = extent(rest);
                    (if tails.is_empty() { first.begin } else { position }, end, count)
                }
            };
            let partition = Partition { begin, end, own: rest[..count].to_vec(), tails: tails.clone() };
            tails.extend(&partition.own);
            tails.retain(|tail| tail.end > end);
            (rest, position) = (&rest[count..], end);
            Some(partition)
        })
    }
}

/// Where the partition that starts with the first of these ends, and how many of them it takes.
fn extent(slices: &[Slice]) -> (u64, usize) {
    let (mut end, splittable) = (slices[0].end, slices[0].splittable);
    for (index, slice) in slices.iter().enumerate() {
        match slice.splittable {
            _ if slice.begin >= end => return (end, index),
            false if splittable => return (slice.begin, index),
            kind if kind == splittable => end = end.max(slice.end),
            _ => {}
        }
    }
    (end, slices.len())
}

/// The length of a `memset`, a `memcpy` or a `memmove`, if it is constant.
pub fn constant_length(ctx: &Context, f: &Function, call: Inst) -> Option<u64> {
    Some(ctx.as_int(f.operand(call, 2).as_const()?)?.to_u64().unwrap_or(u64::MAX))
}

struct Walk<'a> {
    ctx: &'a Context,
    f: &'a Function,
    size: u64,
    index_bits: u32,
    found: Slices,
    /// Uses of pointers into the alloca, with their offset if it is known.
    pending: Vec<(Operand, Option<u64>)>,
    followed: FxHashSet<Inst>,
    dead: FxHashSet<Inst>,
    /// The slice of each copy of which one side has been seen.
    transfers: FxHashMap<Inst, usize>,
    /// The most bytes that are accessed through each phi and select.
    choices: FxHashMap<Inst, u64>,
}

impl Walk<'_> {
    fn follow(&mut self, pointer: Inst, offset: Option<u64>) {
        if self.followed.insert(pointer) {
            self.pending.extend(self.f.uses(pointer).map(|it| ((self.f.user(it), self.f.operand_index(it)), offset)));
        }
    }

    fn kill(&mut self, user: Inst) {
        if self.dead.insert(user) {
            self.found.dead_users.push(user);
        }
    }

    fn add(&mut self, (user, operand): Operand, begin: u64, size: u64, splittable: bool) {
        if size == 0 || begin >= self.size {
            return self.kill(user);
        }
        self.found.slices.push(Slice { begin, end: begin + size.min(self.size - begin), user, operand, splittable });
    }

    fn visit(&mut self, at @ (user, index): Operand, offset: Option<u64>) -> Option<()> {
        use Intrinsic::*;
        let (ctx, f) = (self.ctx, self.f);
        match (f.op(user), f.intrinsic(ctx, user)) {
            (Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) | Op::Phi | Op::Select, _)
                if !f.has_uses(user) =>
            {
                self.kill(user)
            }
            (Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast), _) => self.follow(user, offset),
            (Op::Gep(_), _) => {
                let step = constant_step(ctx, f, user).and_then(|step| step.to_i64());
                let mask = u64::MAX >> 64u32.saturating_sub(self.index_bits);
                self.follow(user, offset.zip(step).map(|(offset, step)| offset.wrapping_add_signed(step) & mask));
            }
            (Op::Load(_), _) if offset.is_none() => self.found.has_hidden_reads = true,
            (Op::Store(_), _) if index == 0 => return None,
            (Op::Load(access) | Op::Store(access), _) => {
                let (ty, offset) = (accessed_type(ctx, f, user)?, offset?);
                let size = ctx.store_size(ty)?.fixed()?;
                match index == 1 && offset.saturating_add(size) > self.size {
                    true => self.kill(user),
                    false => {
                        self.add(at, offset, size, is_integer(ctx, ty) && !access.volatile && fills_bytes(ctx, ty))
                    }
                }
            }
            (Op::Phi | Op::Select, _) => self.visit_choice(at, offset)?,
            (Op::Call(_), Some(Memset | MemsetInline)) if index == 0 => match constant_length(ctx, f, user) {
                Some(0) => self.kill(user),
                length => self.add(at, offset?, length.unwrap_or(u64::MAX), length.is_some()),
            },
            (Op::Call(_), Some(Memcpy | MemcpyInline | Memmove)) if index < 2 => self.visit_transfer(at, offset)?,
            (_, Some(Assume)) => self.found.assumptions.push((user, f.operand(user, index).as_inst()?)),
            _ if is_lifetime_marker(ctx, f, user) => self.add(at, offset?, self.size, true),
            _ if index < f.call_args(ctx, user).len() && only_reads(ctx, f, user, index) => {
                self.found.has_hidden_reads = true
            }
            _ => return None,
        }
        Some(())
    }

    fn visit_transfer(&mut self, at @ (call, _): Operand, offset: Option<u64>) -> Option<()> {
        let length = constant_length(self.ctx, self.f, call);
        if length == Some(0) || self.dead.contains(&call) || offset? >= self.size {
            self.kill(call);
            return Some(());
        }
        let other_side = self.transfers.insert(call, self.found.slices.len()).map(|it| &mut self.found.slices[it]);
        let splittable = length.is_some() && other_side.is_none();
        if let Some(other) = other_side {
            other.splittable = false;
            if other.begin == offset? && !is_volatile(self.ctx, self.f, call) {
                self.kill(call);
            }
        }
        self.add(at, offset?, length.unwrap_or(u64::MAX), splittable);
        Some(())
    }

    fn visit_choice(&mut self, at @ (choice, index): Operand, offset: Option<u64>) -> Option<()> {
        let (ctx, f) = (self.ctx, self.f);
        f.first_insertion_point(f.block_of(choice))?;
        let only = match (f.op(choice), f.operands(choice)) {
            (Op::Select, &[test, a, b]) => match test.as_const().and_then(|it| ctx.as_int(it)) {
                Some(truth) => Some(if truth.is_zero() { b } else { a }),
                None => (a == b).then_some(a),
            },
            _ if self.choices.contains_key(&choice) => None,
            _ if self.followed.contains(&choice) => return Some(()),
            _ => only_incoming(ctx, f, choice),
        };
        match only {
            Some(only) if only == f.operand(choice, index) => self.follow(choice, offset),
            Some(_) => self.found.dead_operands.push(at),
            None => {
                let known = self.choices.get(&choice).copied();
                let size = known.or_else(|| {
                    let sizes = accesses_through(ctx, f, choice)?.into_iter();
                    let mut sizes = sizes.map(|access| ctx.store_size(accessed_type(ctx, f, access)?)?.fixed());
                    sizes.try_fold(0, |most, size| Some(size?.max(most)))
                })?;
                self.choices.insert(choice, size);
                if offset? >= self.size {
                    self.found.dead_operands.push(at)
                } else {
                    self.add(at, offset?, size, false)
                }
            }
        }
        Some(())
    }
}

/// The loads and stores of the address that a phi or a select gives; `None` if it has any other use, or very many.
pub fn accesses_through(ctx: &Context, f: &Function, choice: Inst) -> Option<Vec<Inst>> {
    const MAX_POINTERS: usize = 256;
    let (mut accesses, mut seen, mut pending) = (Vec::new(), FxHashSet::from_iter([choice]), vec![choice]);
    while let Some(pointer) = pending.pop() {
        for user in f.users(pointer) {
            match f.op(user) {
                Op::Store(_) if f.operand(user, 0) == pointer.into() => return None,
                Op::Load(_) | Op::Store(_) => accesses.push(user),
                Op::Gep(_) if strip_casts(ctx, f, user.into()) == Value::Inst(user) => return None,
                Op::Gep(_) | Op::Phi | Op::Select | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {
                    pending.extend(seen.insert(user).then_some(user))
                }
                _ => return None,
            }
        }
        if seen.len() > MAX_POINTERS {
            return None;
        }
    }
    Some(accesses)
}

/// Whether a call can only read through an argument, now and later.
fn only_reads(ctx: &Context, f: &Function, call: Inst, index: usize) -> bool {
    let may_write_later = match f.call_attr(ctx, call, AttrPlace::Param(index), AttrKind::Captures) {
        Some(Attr::Captures(captures)) => (captures.ret | captures.other).contains(CaptureParts::PROVENANCE),
        _ => !f.call_has_attr(ctx, call, AttrPlace::Param(index), AttrKind::ByVal),
    };
    !may_write_later && !argument_access(ctx, f, call, index).contains(ModRef::WRITE)
}
