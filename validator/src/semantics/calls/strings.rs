//! C's functions that search and compare bytes, where it is known how far they can read.

use rir_ir::{Align, ApInt, Inst, ModRef, Type};
use smallvec::smallvec;

use crate::semantics::memory::access::{self, Site};
use crate::semantics::memory::{Span, TagId, View};
use crate::semantics::{Approximation, Lane, Machine, Result, Val};
use crate::smt::term::{FALSE, TRUE, Term};

/// A function that may read further is taken as unknown.
const MAX_SCANNED: u64 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    Length,
    Order,
    Byte,
    LastByte,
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
            "memcmp" | "bcmp" => (Goal::Order, false, true),
            "strchr" => (Goal::Byte, true, false),
            "memchr" => (Goal::Byte, false, true),
            "strrchr" => (Goal::LastByte, true, false),
            "memrchr" => (Goal::LastByte, false, true),
            _ => return None,
        };
        Some(Self { goal, stops_at_nul, has_limit })
    }

    /// The types of the result and the parameters.
    fn signature(self, size: Type) -> Vec<Type> {
        let types = match self.goal {
            Goal::Length => &[size, Type::PTR][..],
            Goal::Order => &[Type::I32, Type::PTR, Type::PTR],
            Goal::Byte | Goal::LastByte => &[Type::PTR, Type::PTR, Type::I32],
        };
        types.iter().copied().chain(self.has_limit.then_some(size)).collect()
    }
}

/// `None` if the call is to none of these functions, or may read too far.
pub fn string_call(m: &mut Machine, inst: Inst, name: &str, args: &[Val]) -> Result<Option<Val>> {
    let (t, ctx, f) = (m.t, m.ctx(), m.f());
    let types = [f.ty(inst)].into_iter().chain(f.call_args(ctx, inst).iter().map(|&arg| f.type_of(ctx, arg)));
    let Some(kind) = Scan::named(name).filter(|scan| types.eq(scan.signature(ctx.int_ptr_type(Type::PTR)))) else {
        return Ok(None);
    };
    let args: Vec<Lane> = args.iter().map(|arg| arg[0]).collect();
    let limit = args.last().filter(|_| kind.has_limit).map(|&limit| m.w.settled(limit).bits);
    let mut bound = limit.and_then(|limit| t.small_value(limit));
    for &pointer in args.iter().filter(|arg| arg.is_pointer()) {
        let pointer = m.w.settled(pointer);
        bound = bound.into_iter().chain(readable(m, pointer, kind.stops_at_nul)?).min();
    }
    let Some(bound @ ..=MAX_SCANNED) = bound else { return Ok(None) };
    if !matches!(name, "strlen" | "memcmp") || limit.is_some_and(|limit| !t.is_const(limit)) {
        m.doubt(TRUE, Approximation::Library(name.to_owned()));
    }
    if kind.has_limit {
        m.require_defined(args[args.len() - 1], "a length is poison or undef");
    }
    let mut result = scan(m, kind, &args, limit, bound)?;
    if name == "bcmp" {
        let any = m.choose("difference", t.is_zero(result.bits), t.int(32, 1));
        result.bits = t.ite(t.or(t.is_zero(result.bits), t.is_zero(any)), result.bits, any);
    }
    Ok(Some(smallvec![result]))
}

/// How many bytes lie before the end of the object, or of the string, at most.
fn readable(m: &mut Machine, pointer: Lane, stops_at_nul: bool) -> Result<Option<u64>> {
    let (t, width) = (m.t, m.t.width(pointer.bits));
    let targets = m.w.targets(pointer.object);
    let size = |&number: &u16| t.small_value(m.w.size(m.side, m.w.number(number), width, access::null_is_valid(m, 0)));
    let sizes: Option<Vec<u64>> = targets.numbers.iter().map(size).collect();
    let size = sizes.filter(|_| !targets.is_open).and_then(|sizes| sizes.into_iter().max());
    if stops_at_nul && t.is_const(pointer.bits) && *m.w.memory.offset_bits.get_or_insert(width) == width {
        for index in 0..MAX_SCANNED.min(size.unwrap_or(u64::MAX)) {
            let span = Span {
                at: pointer.offset_by(t, index).into(),
                len: 1,
                align: Align::ONE,
                view: View::Data,
                tag: TagId::NONE,
                probes: false,
            };
            if t.is_zero(access::read(m, span)?.lane.bits) == TRUE {
                return Ok(Some(index + 1));
            }
        }
    }
    Ok(size)
}

fn scan(m: &mut Machine, scan: Scan, args: &[Lane], limit: Option<Term>, bound: u64) -> Result<Lane> {
    let (t, width) = (m.t, m.t.width(args[0].bits));
    let within = |index: u64| limit.map_or(TRUE, |limit| t.ult(t.int(width, index), limit));
    let mut pointers = Vec::new();
    for &arg in args.iter().filter(|arg| arg.is_pointer()) {
        let (undefined, pointer) = m.definedness(arg);
        m.undefined_if(t.and(within(0), undefined), "an access is through poison or undef");
        if let (Goal::Order, false, Some(len)) = (scan.goal, scan.stops_at_nul, limit) {
            access::check(m, Site::untagged(pointer, 0, Align::ONE), len, ModRef::READ)?;
        }
        pointers.push(pointer);
    }
    // Where it stops, and whether it then has found a difference or the byte, or the first string is less.
    let (mut going, mut poison, mut position, mut found, mut less) = (TRUE, FALSE, t.zero(width), FALSE, FALSE);
    for index in 0..bound {
        going = t.and(going, within(index));
        let load = |m: &mut Machine| {
            pointers
                .iter()
                .map(|at| Ok(access::load(m, Site::untagged(at.offset_by(t, index), 0, Align::ONE), Type::I8)?[0]))
                .collect()
        };
        let Some(mut bytes): Option<Vec<Lane>> = m.only_if(going, load)? else { break };
        for byte in &mut bytes {
            let undefined;
            (undefined, *byte) = m.definedness(*byte);
            poison = t.or(poison, t.and(going, undefined));
        }
        let hit = match scan.goal {
            Goal::Length => FALSE,
            Goal::Order => t.ne(bytes[0].bits, bytes[1].bits),
            Goal::Byte | Goal::LastByte => t.eq(bytes[0].bits, t.trunc(args[1].bits, 8)),
        };
        found = t.or(found, t.and(going, hit));
        less = t.or(less, t.and(going, t.ult(bytes[0].bits, bytes[bytes.len() - 1].bits)));
        let ends = t.and(t.truth(scan.stops_at_nul), t.is_zero(bytes[0].bits));
        if scan.goal == Goal::LastByte {
            position = t.ite(t.and(going, hit), t.int(width, index), position);
            going = t.and_not(going, ends);
        } else {
            going = t.and_not(going, t.or(hit, ends));
            position = t.ite(going, t.int(width, index + 1), position);
        }
    }
    m.undefined_if(t.all([going, within(bound), t.not(poison)]), "an access is out of bounds");
    m.doubt(t.and(poison, t.truth(scan.stops_at_nul)), Approximation::UndefinedString);
    let result = match scan.goal {
        Goal::Length => Lane::new(position, FALSE),
        Goal::Order => Lane::new(t.ite(found, any_number_of_sign(m, less), t.zero(32)), FALSE),
        Goal::Byte | Goal::LastByte => {
            let at = Lane { bits: t.add(pointers[0].bits, position), ..pointers[0] };
            Lane::select(t, found, at, m.w.pointer(m.w.number(0), t.zero(width))).poisoned_if(t, args[1].poison)
        }
    };
    Ok(result.poisoned_if(t, poison))
}

fn any_number_of_sign(m: &mut Machine, negative: Term) -> Term {
    let t = m.t;
    let any = m.choose("difference", negative, t.int(32, 1));
    let positive = t.ite(t.slt(t.zero(32), any), any, t.int(32, 1));
    t.ite(negative, t.or(any, t.constant(ApInt::signed_min(32))), positive)
}
