//! C's functions that search and compare bytes, where it is known how far they can read.

use rir_ir::{Align, ApInt, Inst, ModRef, Type};
use smallvec::smallvec;

use super::memory::{Span, View};
use super::value::{Lane, Val};
use super::{Executor, Result};
use crate::smt::term::{FALSE, TRUE, Term};

/// A function that may read further is taken as unknown.
const MAX_SCANNED: u64 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Length,
    Order,
    Byte,
}

/// One of these functions, by what it does.
#[derive(Clone, Copy)]
struct Scan {
    goal: Goal,
    stops_at_nul: bool,
    has_limit: bool,
}

impl Scan {
    fn named(name: &str) -> Option<Self> {
        let (goal, stops_at_nul, has_limit) = match name {
            "strlen" => (Goal::Length, true, false),
            "strnlen" => (Goal::Length, true, true),
            "strcmp" => (Goal::Order, true, false),
            "strncmp" => (Goal::Order, true, true),
            "memcmp" => (Goal::Order, false, true),
            "strchr" => (Goal::Byte, true, false),
            "memchr" => (Goal::Byte, false, true),
            _ => return None,
        };
        Some(Self { goal, stops_at_nul, has_limit })
    }

    /// The types of the result and the parameters.
    fn signature(self, size: Type) -> Vec<Type> {
        let types = match self.goal {
            Goal::Length => &[size, Type::PTR][..],
            Goal::Order => &[Type::I32, Type::PTR, Type::PTR],
            Goal::Byte => &[Type::PTR, Type::PTR, Type::I32],
        };
        types.iter().copied().chain(self.has_limit.then_some(size)).collect()
    }
}

impl Executor<'_, '_> {
    /// `None` if the call is to none of these functions, or may read too far.
    pub(super) fn string_call(&mut self, inst: Inst, name: &str, args: &[Val]) -> Result<Option<Val>> {
        let (t, ctx, f) = (self.t, self.ctx, self.f);
        let types = [f.ty(inst)].into_iter().chain(f.call_args(ctx, inst).iter().map(|&arg| f.type_of(ctx, arg)));
        let Some(scan) = Scan::named(name).filter(|scan| types.eq(scan.signature(ctx.int_ptr_type(Type::PTR)))) else {
            return Ok(None);
        };
        let args: Vec<Lane> = args.iter().map(|arg| arg[0]).collect();
        let limit = args.last().filter(|_| scan.has_limit).map(|&limit| self.w.settled(limit).bits);
        let mut bound = limit.and_then(|limit| t.small_value(limit));
        for &pointer in args.iter().filter(|arg| arg.is_pointer()) {
            let pointer = self.w.settled(pointer);
            bound = bound.into_iter().chain(self.readable(pointer, scan.stops_at_nul)?).min();
        }
        let Some(bound @ ..=MAX_SCANNED) = bound else { return Ok(None) };
        if !matches!(name, "strlen" | "memcmp") || limit.is_some_and(|limit| !t.is_const(limit)) {
            self.doubt(TRUE, format!("how far the library function @{name} may read"));
        }
        if scan.has_limit {
            self.require_defined(args[args.len() - 1], "a length is poison or undef");
        }
        self.scan(scan, &args, limit, bound).map(|result| Some(smallvec![result]))
    }

    /// How many bytes lie before the end of the object, or of the string, at most.
    fn readable(&mut self, pointer: Lane, stops_at_nul: bool) -> Result<Option<u64>> {
        let (t, width) = (self.t, self.t.width(pointer.bits));
        let sizes = super::objects::possible_numbers(t, pointer.object);
        let size = |number: u16| {
            t.small_value(self.w.size(
                self.side,
                t.int(super::OBJECT_BITS, number.into()),
                width,
                self.null_is_valid(0),
            ))
        };
        let size = sizes
            .0
            .into_iter()
            .map(size)
            .collect::<Option<Vec<u64>>>()
            .filter(|_| !sizes.1)
            .and_then(|sizes| sizes.into_iter().max());
        if stops_at_nul && t.is_const(pointer.bits) && *self.w.memory.offset_bits.get_or_insert(width) == width {
            for index in 0..MAX_SCANNED.min(size.unwrap_or(u64::MAX)) {
                let span = Span { at: pointer.offset_by(t, index).into(), len: 1, align: Align::ONE, view: View::Data };
                if t.is_zero(self.w.read(self.state.memory, span)?[0].bits) == TRUE {
                    return Ok(Some(index + 1));
                }
            }
        }
        Ok(size)
    }

    fn scan(&mut self, scan: Scan, args: &[Lane], limit: Option<Term>, bound: u64) -> Result<Lane> {
        let (t, width) = (self.t, self.t.width(args[0].bits));
        let within = |index: u64| limit.map_or(TRUE, |limit| t.ult(t.int(width, index), limit));
        let mut pointers = Vec::new();
        for &arg in args.iter().filter(|arg| arg.is_pointer()) {
            let (undefined, pointer) = self.w.definedness(self.side, arg, self.mark);
            self.undefined_if(t.and(within(0), undefined), "an access is through poison or undef");
            if let (Goal::Order, false, Some(len)) = (scan.goal, scan.stops_at_nul, limit) {
                self.check_access(pointer, 0, len, Align::ONE, ModRef::READ)?;
            }
            pointers.push(pointer);
        }
        // Where it stops, and whether it then has found a difference or the byte, or the first string is less.
        let (mut going, mut poison, mut position, mut found, mut less) = (TRUE, FALSE, t.zero(width), FALSE, FALSE);
        for index in 0..bound {
            going = t.and(going, within(index));
            let load = |this: &mut Self| {
                pointers.iter().map(|at| Ok(this.load(at.offset_by(t, index), 0, Type::I8, Align::ONE)?[0])).collect()
            };
            let Some(mut bytes): Option<Vec<Lane>> = self.only_if(going, load)? else { break };
            for byte in &mut bytes {
                let undefined;
                (undefined, *byte) = self.w.definedness(self.side, *byte, self.mark);
                poison = t.or(poison, t.and(going, undefined));
            }
            let hit = match scan.goal {
                Goal::Length => FALSE,
                Goal::Order => t.ne(bytes[0].bits, bytes[1].bits),
                Goal::Byte => t.eq(bytes[0].bits, t.trunc(args[1].bits, 8)),
            };
            found = t.or(found, t.and(going, hit));
            less = t.or(less, t.and(going, t.ult(bytes[0].bits, bytes[bytes.len() - 1].bits)));
            going = t.and_not(going, t.or(hit, t.and(t.truth(scan.stops_at_nul), t.is_zero(bytes[0].bits))));
            position = t.ite(going, t.int(width, index + 1), position);
        }
        self.undefined_if(t.all([going, within(bound), t.not(poison)]), "an access is out of bounds");
        self.doubt(t.and(poison, t.truth(scan.stops_at_nul)), "a string that holds poison or undef");
        let result = match scan.goal {
            Goal::Length => Lane::new(position, FALSE),
            Goal::Order => Lane::new(t.ite(found, self.any_number_of_sign(less), t.zero(32)), FALSE),
            Goal::Byte => {
                let at = Lane { bits: t.add(pointers[0].bits, position), ..pointers[0] };
                Lane::select(t, found, at, self.w.pointer(t.zero(super::OBJECT_BITS), t.zero(width)))
                    .poisoned_if(t, args[1].poison)
            }
        };
        Ok(result.poisoned_if(t, poison))
    }

    fn any_number_of_sign(&mut self, negative: Term) -> Term {
        let t = self.t;
        let any = self.choose("difference", negative, t.int(32, 1));
        let positive = t.ite(t.slt(t.zero(32), any), any, t.int(32, 1));
        t.ite(negative, t.or(any, t.constant(ApInt::signed_min(32))), positive)
    }
}
