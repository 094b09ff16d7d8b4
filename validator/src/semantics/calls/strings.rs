//! C's functions that search and compare bytes.
//!
//! Each is a scan that stops at some byte. The bytes are spelled out as far as the scan is known to go. Where that is not
//! known, the first few are, and where it stops after those is an unknown function of the pointers and of memory.

use rir_ir::{Align, ApInt, ModRef, Type};

use super::Call;
use super::library::{constant_string, takes};
use crate::semantics::memory::access::{self, Site};
use crate::semantics::memory::{Reach, Span, TagId, View};
use crate::semantics::{Approximation, Lane, Machine, Result};
use crate::smt::term::{Domain, FALSE, TRUE, Term};

/// How many bytes are spelled out at most, and how many of a scan that may go further.
const MAX_SCANNED: u64 = 128;
const FIRST_BYTES: u64 = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    /// A place where the two strings differ.
    Difference,
    /// The first or the last byte that is in the set, or the first that is not.
    First,
    Last,
    Outsider,
}

struct Scan<'a> {
    goal: Goal,
    pointers: &'a [Lane],
    set: Vec<Term>,
    stops_at_nul: bool,
    limit: Option<Lane>,
}

/// Where a scan stops, whether it has met its goal there, and whether the first string is the lesser.
struct Stop {
    position: Term,
    is_met: Term,
    is_less: Term,
    poison: Term,
}

/// The length of a string, or `limit` if that is less.
pub(super) fn length(m: &mut Machine, string: Lane, limit: Option<Lane>) -> Result<Lane> {
    if let Some(text) = constant_string(m, string).filter(|_| limit.is_none()) {
        return Ok(Lane::new(m.t.int(m.t.width(string.bits), text.len() as u64), FALSE));
    }
    let stop = Scan { goal: Goal::First, pointers: &[string], set: Vec::new(), stops_at_nul: true, limit }.run(m)?;
    Ok(Lane::new(stop.position, stop.poison))
}

/// `None` if the call is to none of these functions.
pub(super) fn string_call(m: &mut Machine, call: &Call, args: &[Lane]) -> Result<Option<Lane>> {
    let (t, name) = (m.t, call.name.as_str());
    let text = |position: usize| constant_string(m, *args.get(position)?);
    let (first, second) = (text(0), text(1));
    let bytes = |text: &[u8]| text.iter().map(|&byte| t.int(8, byte.into())).collect::<Vec<Term>>();
    let scan = |goal, count: usize, set, limit: Option<usize>| Scan {
        goal,
        pointers: &args[..count],
        set,
        stops_at_nul: name.starts_with("str"),
        limit: limit.map(|position| args[position]),
    };
    let result = match name {
        "strlen" if takes(m, call, "zp") => length(m, args[0], None)?,
        "strnlen" if takes(m, call, "zpz") => length(m, args[0], Some(args[1]))?,
        "strcmp" if takes(m, call, "ipp") => order(m, name, scan(Goal::Difference, 2, vec![], None))?,
        "strncmp" | "memcmp" | "bcmp" if takes(m, call, "ippz") => {
            order(m, name, scan(Goal::Difference, 2, vec![], Some(2)))?
        }
        "strchr" | "strrchr" if takes(m, call, "ppi") && t.is_zero(t.trunc(args[1].bits, 8)) == TRUE => {
            let len = length(m, args[0], None)?;
            offset(m, args[0], len).poisoned_if(t, args[1].poison)
        }
        "strchr" | "strrchr" | "memchr" | "memrchr"
            if takes(m, call, if name.starts_with('s') { "ppi" } else { "ppiz" }) =>
        {
            let goal = if name.ends_with("rrchr") || name == "memrchr" { Goal::Last } else { Goal::First };
            let scan = scan(goal, 1, vec![t.trunc(args[1].bits, 8)], (args.len() == 3).then_some(2));
            place(m, scan)?.poisoned_if(t, args[1].poison)
        }
        "strspn" | "strcspn" | "strpbrk" if takes(m, call, if name == "strpbrk" { "ppp" } else { "zpp" }) => {
            // Nothing is found in an empty string, whatever the set is.
            let Some(set) = second.or(first.filter(|text| text.is_empty())) else { return Ok(None) };
            let scan = scan(if name == "strspn" { Goal::Outsider } else { Goal::First }, 1, bytes(set), None);
            let unread = length(m, args[1], None)?.poison;
            let result = match name {
                "strpbrk" => place(m, scan)?,
                _ => scan.run(m).map(|stop| Lane::new(stop.position, stop.poison))?,
            };
            result.poisoned_if(t, unread)
        }
        "strstr" if takes(m, call, "ppp") => match (first, second) {
            (Some(whole), Some(part)) => match memchr::memmem::find(whole, part) {
                Some(position) => args[0].offset_by(t, position as u64),
                None => null(m, args[0]),
            },
            (_, Some(part @ [_])) => place(m, scan(Goal::First, 1, bytes(part), None))?,
            _ if second.is_some_and(<[u8]>::is_empty) || m.w.settled(args[0]) == m.w.settled(args[1]) => {
                let unread = [length(m, args[0], None)?, length(m, args[1], None)?];
                args[0].poisoned_if(t, t.or(unread[0].poison, unread[1].poison))
            }
            _ => return Ok(None),
        },
        _ => return Ok(None),
    };
    let has_open_limit = name != "strlen" && !t.is_const(m.w.settled(args[args.len() - 1]).bits);
    if !matches!(name, "strlen" | "strnlen" | "memcmp") || has_open_limit {
        m.doubt(TRUE, Approximation::Library(name.to_owned()));
    }
    Ok(Some(result))
}

/// A pointer that many bytes further on.
pub(super) fn offset(m: &Machine, pointer: Lane, bytes: Lane) -> Lane {
    Lane { bits: m.t.add(pointer.bits, bytes.bits), ..pointer }.poisoned_if(m.t, bytes.poison)
}

fn null(m: &Machine, like: Lane) -> Lane {
    m.w.pointer(m.w.number(0), m.t.zero(m.t.width(like.bits)))
}

/// A pointer to where the scan meets its goal, or null.
fn place(m: &mut Machine, scan: Scan) -> Result<Lane> {
    let (start, stop) = (Lane { poison: FALSE, ..m.w.settled(scan.pointers[0]) }, scan.run(m)?);
    let found = offset(m, start, Lane::new(stop.position, FALSE));
    Ok(Lane::select(m.t, stop.is_met, found, null(m, start)).poisoned_if(m.t, stop.poison))
}

/// Zero for equal strings, and else any number of the right sign; for `bcmp`, of either.
fn order(m: &mut Machine, name: &str, scan: Scan) -> Result<Lane> {
    let (t, stop) = (m.t, scan.run(m)?);
    let (one, any) = (t.int(32, 1), m.choose("difference", stop.is_less, t.int(32, 1)));
    let nonzero = match name {
        "bcmp" => t.ite(t.is_zero(any), one, any),
        _ => t.ite(stop.is_less, t.or(any, t.constant(ApInt::signed_min(32))), t.ite(t.slt(t.zero(32), any), any, one)),
    };
    Ok(Lane::new(t.ite(stop.is_met, nonzero, t.zero(32)), stop.poison))
}

/// How many bytes lie before the end of the object, or of the string, at most.
fn readable(m: &mut Machine, pointer: Lane, stops_at_nul: bool) -> Result<Option<u64>> {
    let (t, width) = (m.t, m.t.width(pointer.bits));
    let targets = m.w.targets(pointer.object);
    let size = |&number: &u16| t.small_value(m.w.size(m.side, m.w.number(number), width, access::null_is_valid(m, 0)));
    let sizes: Option<Vec<u64>> = targets.numbers.iter().map(size).collect();
    let size = sizes.filter(|_| !targets.is_open).and_then(|sizes| sizes.into_iter().max());
    if stops_at_nul && t.is_const(pointer.bits) {
        for index in 0..MAX_SCANNED.min(size.unwrap_or(u64::MAX)) {
            let span = Span {
                at: m.w.place(pointer.offset_by(t, index)),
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

impl Scan<'_> {
    fn run(&self, m: &mut Machine) -> Result<Stop> {
        let (t, width) = (m.t, m.t.width(self.pointers[0].bits));
        let limit = self.limit.map(|limit| m.require_defined(limit, "a length is poison or undef").bits);
        let within = |index: u64| limit.map_or(TRUE, |limit| t.ult(t.int(width, index), limit));
        let (mut pointers, mut bound) = (Vec::new(), limit.and_then(|limit| t.small_value(limit)));
        for &pointer in self.pointers {
            let (undefined, pointer) = m.definedness(pointer);
            m.undefined_if(t.and(within(0), undefined), "an access is through poison or undef");
            if let (Goal::Difference, false, Some(len)) = (self.goal, self.stops_at_nul, limit) {
                access::check(m, Site::untagged(pointer, 0, Align::ONE), len, ModRef::READ)?;
            }
            bound = bound.into_iter().chain(readable(m, pointer, self.stops_at_nul)?).min();
            pointers.push(pointer);
        }
        let bound = bound.filter(|&bound| bound <= MAX_SCANNED);
        let mut stop = Stop { position: t.zero(width), is_met: FALSE, is_less: FALSE, poison: FALSE };
        let (mut going, count) = (TRUE, bound.unwrap_or(FIRST_BYTES));
        for index in 0..count {
            going = t.and(going, within(index));
            let load = |m: &mut Machine| {
                let site = |at: &Lane| Site::untagged(at.offset_by(t, index), 0, Align::ONE);
                pointers.iter().map(|at| Ok(access::load(m, site(at), Type::I8)?[0])).collect()
            };
            let Some(mut bytes): Option<Vec<Lane>> = m.only_if(going, load)? else { break };
            for byte in &mut bytes {
                let undefined;
                (undefined, *byte) = m.definedness(*byte);
                stop.poison = t.or(stop.poison, t.and(going, undefined));
            }
            let (own, other) = (bytes[0].bits, bytes[bytes.len() - 1].bits);
            let is_member = t.any(self.set.iter().map(|&member| t.eq(own, member)));
            let hit = if self.goal == Goal::Difference {
                t.ne(own, other)
            } else {
                t.not_if(self.goal == Goal::Outsider, is_member)
            };
            stop.is_met = t.or(stop.is_met, t.and(going, hit));
            stop.is_less = t.or(stop.is_less, t.and(going, t.ult(own, other)));
            let ends = t.and(t.truth(self.stops_at_nul), t.is_zero(own));
            if self.goal == Goal::Last {
                stop.position = t.ite(t.and(going, hit), t.int(width, index), stop.position);
                going = t.and_not(going, ends);
            } else {
                going = t.and_not(going, t.or(hit, ends));
                stop.position = t.ite(going, t.int(width, index + 1), stop.position);
            }
        }
        going = t.and(going, within(count));
        match bound {
            Some(_) => m.undefined_if(t.and_not(going, stop.poison), "an access is out of bounds"),
            None => _ = m.only_if(going, |m| self.go_on(m, &pointers, limit, going, &mut stop))?,
        }
        m.doubt(t.and(stop.poison, t.truth(self.stops_at_nul)), Approximation::UndefinedString);
        Ok(stop)
    }

    /// The rest of a scan that is still `going` after its first bytes.
    fn go_on(
        &self,
        m: &mut Machine,
        pointers: &[Lane],
        limit: Option<Term>,
        going: Term,
        stop: &mut Stop,
    ) -> Result<()> {
        let (t, width) = (m.t, m.t.width(pointers[0].bits));
        m.doubt(TRUE, Approximation::LongString);
        let version =
            access::version(m, &Reach { non_locals: false, objects: pointers.iter().map(|at| at.object).collect() });
        let mut set = Lane::new(t.join([FALSE].into_iter().chain(self.set.iter().copied())), FALSE);
        m.w.fix(m.side, std::slice::from_mut(&mut set), m.at.mark);
        let what = t.join(pointers.iter().flat_map(|at| [at.object, at.bits]).chain([set.bits]));
        let (id, limited) = ((self.goal, self.stops_at_nul), [what, version, limit.unwrap_or(FALSE)]);
        // Where a search for the first of something stops does not depend on how far it may go.
        let key = if self.goal == Goal::Last { &limited[..] } else { &limited[..2] };
        let further = |label| t.plus(t.zext(t.input(label, id, Domain::Size, width - 1, key), width), FIRST_BYTES);
        let end = further("end of a scan");
        let is_reached = limit.map_or(TRUE, |limit| t.ult(end, limit));
        let read = t.ite(is_reached, t.plus(end, 1), limit.unwrap_or(end));
        for &pointer in pointers {
            let is_dead = access::check(m, Site::untagged(pointer, 0, Align::ONE), read, ModRef::READ)?;
            stop.poison = t.or(stop.poison, t.and(going, is_dead));
        }
        let flag = |label, key| t.input(label, id, Domain::Integer, 1, key);
        let can_meet = match (self.goal, pointers) {
            (Goal::Difference, [a, b]) => t.or(t.ne(a.object, b.object), t.ne(a.bits, b.bits)),
            _ => t.truth(!self.set.is_empty() || self.goal == Goal::Outsider),
        };
        let is_met =
            t.all([going, can_meet, t.or(is_reached, t.truth(self.goal == Goal::Last)), flag("scan meets", key)]);
        stop.position = match self.goal {
            Goal::Last => t.ite(is_met, further("last find"), stop.position),
            _ => t.ite(going, t.ite(is_reached, end, read), stop.position),
        };
        stop.is_met = t.or(stop.is_met, is_met);
        stop.is_less = t.or(stop.is_less, t.and(is_met, flag("scan finds less", key)));
        stop.poison = t.or(stop.poison, t.and(going, flag("scan meets poison", &limited)));
        Ok(())
    }
}
