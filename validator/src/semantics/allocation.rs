//! Making and ending objects: `alloca`, lifetimes, `byval`, and the C heap.

use rir_ir::{Align, ApInt, AttrKind, CastOp, Context, Flags, Function, Inst, Intrinsic, Op, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::memory::Change;
use super::objects::{Local, LocalKind, OBJECT_BITS};
use super::value::{Lane, Scalar, Val};
use super::world::Side;
use super::{Executor, Result, unsupported};
use crate::smt::term::{Domain, FALSE, TRUE, Term, hash_of};

/// The alignment that every allocator gives.
const HEAP_ALIGN_LOG2: u32 = 3;

/// Whether the instruction makes an object or ends its life.
pub fn changes_lifetimes(ctx: &Context, f: &Function, inst: Inst) -> bool {
    let callee = f.called_function(ctx, inst).map(|callee| ctx.global_name(callee));
    matches!(f.op(inst), Op::Alloca { .. })
        || matches!(f.intrinsic(ctx, inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
        || matches!(callee, Some(b"malloc" | b"calloc" | b"free"))
}

/// Whether an alloca is only ever accessed, and whether it has lifetime markers.
fn survey(ctx: &Context, f: &Function, alloca: Inst) -> (bool, bool) {
    use Intrinsic::*;
    let (mut is_private, mut is_scoped) = (true, false);
    let (mut seen, mut work) = (FxHashSet::default(), vec![alloca]);
    while let Some(pointer) = work.pop() {
        for user in f.users(pointer) {
            match (f.op(user), f.intrinsic(ctx, user)) {
                // Alone, these flags speak of the address.
                (Op::Gep(_), _) if !f.flags(user).is_empty() && !f.flags(user).contains(Flags::INBOUNDS) => {
                    is_private = false
                }
                (Op::Gep(_) | Op::Phi | Op::Select | Op::Cast(CastOp::BitCast), _) => {
                    work.extend(seen.insert(user).then_some(user))
                }
                (Op::Load(access), _) => is_private &= access.is_simple(),
                (Op::Store(access), _) => {
                    is_private &= access.is_simple() && f.operand(user, 0) != Value::Inst(pointer)
                }
                (_, Some(LifetimeStart)) => is_scoped = true,
                (_, Some(LifetimeEnd | Memcpy | MemcpyInline | Memmove | Memset | MemsetInline)) => {}
                _ => is_private = false,
            }
        }
    }
    (is_private, is_scoped)
}

impl Executor<'_, '_> {
    /// A pointer to a new object. The other side's object with the same `key` is its counterpart.
    fn allocate(&mut self, key: u64, mut local: Local) -> Result<Lane> {
        let t = self.t;
        let count = self.allocations.entry(key).or_default();
        *count += 1;
        let number = self.w.objects.local_number(hash_of((key, *count)))?;
        let width = t.width(local.size);
        local.size = t.and(local.size, t.constant(ApInt::signed_max(width)));
        let twin = self.w.objects.local(Side::Target, number).map(|twin| twin.align);
        local.base = if local.is_private {
            // Only its alignment can be seen, and that is this side's choice.
            let zeros = local.align.log2().min(width - 1);
            let high = self.w.choose(self.side, "stack address", &[key], t.int(width - zeros, 1));
            if zeros == 0 { high } else { t.concat(high, t.zero(zeros)) }
        } else {
            self.w.aligned_base(number.into(), local.align.max(twin.unwrap_or_default()), width)
        };
        self.w.objects.locals.insert((self.side, number), local);
        Ok(self.w.pointer(t.int(OBJECT_BITS, number.into()), t.zero(width)))
    }

    fn local(&self, value: impl Into<Value>, kind: LocalKind, size: Term, align: Align) -> Local {
        Local {
            name: self.ctx.text(self.f.name(value)).into_owned(),
            kind,
            size,
            align,
            base: FALSE,
            is_private: false,
        }
    }

    pub(super) fn alloca(&mut self, inst: Inst, ty: Type, align: Align) -> Result<Val> {
        let t = self.t;
        let width = Scalar::of(self.ctx, self.f.ty(inst))?.width();
        let Some(stride) = self.ctx.alloc_size(ty).and_then(|size| size.fixed()) else {
            return unsupported("scalable vectors");
        };
        let count = self.unobserved(self.f.operand(inst, 0))?[0];
        let (undefined, count) = self.w.definedness(self.side, count, self.mark);
        let (narrow, stride) = (t.zext(count.bits, width), t.int(width, stride));
        let size = t.mul(narrow, stride);
        let absurd = t.any([
            undefined,
            t.loses_bits(false, count.bits, width),
            t.mul_overflows(false, narrow, stride),
            t.sign(size),
        ]);
        self.undefined_if(absurd, "the size of an alloca is undefined or too large");
        self.doubt(t.or(absurd, t.is_zero(size)), "an alloca that is empty or too large");
        let (is_private, is_scoped) = survey(self.ctx, self.f, inst);
        let local = Local {
            is_private,
            ..self.local(inst, if is_scoped { LocalKind::Scoped } else { LocalKind::Stack }, size, align)
        };
        Ok(smallvec![self.allocate(hash_of((&local.name, local.name.is_empty() && is_private)), local)?])
    }

    pub(super) fn copied_argument(
        &mut self,
        index: usize,
        size: u64,
        align: Option<u64>,
        scalar: Scalar,
    ) -> Result<Lane> {
        if align.is_none() {
            self.doubt(TRUE, "the alignment of a byval parameter");
        }
        let (size, align) = (self.t.int(scalar.width(), size), align.and_then(Align::new).unwrap_or_default());
        self.allocate(hash_of(index), self.local(Value::Arg(index as u32), LocalKind::Copied, size, align))
    }

    pub(super) fn mark_lifetime(&mut self, pointer: Lane, alive: bool) -> Result<()> {
        match self.t.small_value(pointer.object) {
            _ if pointer.poison == TRUE => {}
            Some(number) if super::is_local(number) => self.change(Change::Life { object: pointer.object, alive }),
            _ => return unsupported("lifetime markers on what is not an alloca"),
        }
        Ok(())
    }

    /// `malloc`, `calloc` or `free`; `None` if the call is to none of them.
    pub(super) fn heap_call(&mut self, inst: Inst, name: &str, args: &[Val]) -> Result<Option<Val>> {
        let type_of = |index| self.f.type_of(self.ctx, self.f.operand(inst, index));
        let allocates = self.f.ty(inst) == Type::PTR
            && (0..args.len()).all(|index| type_of(index) == self.ctx.int_ptr_type(Type::PTR));
        match (name, args) {
            ("malloc", [_]) | ("calloc", [_, _]) if allocates => self.heap_object(inst, args).map(Some),
            ("free", [pointer]) if self.f.ty(inst) == Type::VOID && type_of(0) == Type::PTR => {
                self.free(pointer[0]);
                Ok(Some(Val::new()))
            }
            _ => Ok(None),
        }
    }

    fn heap_object(&mut self, inst: Inst, args: &[Val]) -> Result<Val> {
        let t = self.t;
        let factors: Vec<Term> =
            args.iter().map(|arg| self.require_defined(arg[0], "a size is poison or undef").bits).collect();
        let (size, overflows) = match factors[..] {
            [a, b] => (t.mul(a, b), t.mul_overflows(false, a, b)),
            _ => (factors[0], FALSE),
        };
        // The source may not count on failing, but it may on succeeding: passes drop unused allocations.
        let is_scarce = t.input("memory is scarce", (), Domain::Rare, 1, &[]);
        let fails = t.any([overflows, t.sign(size), t.and(is_scarce, self.choose("allocation fails", size, FALSE))]);
        self.doubt(
            t.and_not(t.or(t.is_zero(size), t.sign(size)), overflows),
            "an allocation that is empty or too large",
        );
        if self.side == Side::Source {
            // Passes drop an unused allocation as if it could not fail.
            self.doubt(
                t.and_not(overflows, t.truth(t.is_const(overflows))),
                "an allocation that is empty or too large",
            );
        }
        let pointer =
            self.allocate(hash_of("heap"), self.local(inst, LocalKind::Heap, size, Align::from_log2(HEAP_ALIGN_LOG2)))?;
        if factors.len() == 2 {
            self.w.memory.offset_bits.get_or_insert(t.width(size));
            self.change(Change::Fill { at: pointer.into(), len: size, byte: self.w.data_byte(t.zero(8), FALSE) });
        }
        Ok(smallvec![Lane { object: t.ite(fails, t.zero(OBJECT_BITS), pointer.object), ..pointer }])
    }

    fn free(&mut self, pointer: Lane) {
        let t = self.t;
        let pointer = self.require_defined(pointer, "poison or undef is freed");
        let is_null = self.w.is_null(self.side, pointer);
        let alive = self.w.is_alive(self.side, self.state.memory, pointer.object);
        let valid = t.all([t.is_zero(pointer.bits), alive, self.w.is_on_heap(self.side, pointer.object)]);
        self.undefined_if(t.not(t.or(is_null, valid)), "what is freed is no live allocation");
        self.doubt(t.and_not(is_null, t.is_zero(pointer.object)), "equal addresses in different objects");
        let is_restricted =
            self.subject.contract.has_anywhere(AttrKind::NoFree) || self.subject.contract.restricts_parameters();
        self.breach_if(
            t.and_not(t.truth(is_restricted), t.or(is_null, self.w.is_local(pointer.object))),
            "freeing under attributes",
        );
        self.change(Change::Life { object: t.ite(is_null, t.ones(OBJECT_BITS), pointer.object), alive: false });
        self.out.calls_out = true;
    }
}
