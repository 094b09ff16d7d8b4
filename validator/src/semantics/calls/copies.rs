//! C's functions that write bytes and strings, in terms of `memcpy`, `memset` and the length of a string.

use rir_ir::{Align, Attr, AttrKind, Type};
use smallvec::smallvec;

use super::library::{constant_string, has_types};
use super::strings::{length, offset};
use super::{Call, leave_if};
use crate::semantics::attributes::Contract;
use crate::semantics::memory::access;
use crate::semantics::{Approximation, Lane, Machine, Result, Val};
use crate::smt::term::{FALSE, TRUE, Term};

/// The types of each function, as [`has_types`] spells them.
const SIGNATURES: [(&str, &str); 8] = [
    ("memcpy memmove mempcpy strncpy stpncpy strncat", "pppz"),
    ("memset", "ppiz"),
    ("strcpy stpcpy strcat", "ppp"),
    ("bcopy", "vppz"),
    ("bzero", "vpz"),
    ("strlcpy", "zppz"),
    ("sprintf", "ipp."),
    ("snprintf", "ipzp."),
];

struct Writer<'a, 'w, 't> {
    m: &'a mut Machine<'w, 't>,
    call: &'a Call,
    to: Lane,
    /// For a `_chk` function: how many bytes it may write.
    room: Option<Lane>,
}

/// `None` if the call is to none of these functions, or has a format that is not modelled.
pub(super) fn copy_call(m: &mut Machine, call: &Call, args: &[Lane], types: &[Type]) -> Result<Option<Val>> {
    let (t, mut args, mut types) = (m.t, args.to_vec(), types.to_vec());
    let checked = call.name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
    let (name, mut room) = (checked.unwrap_or(&call.name), None);
    if checked.is_some() {
        // The room comes last, or with a flag before the format.
        let position = [("sprintf", 2), ("snprintf", 3)].iter().find(|row| row.0 == name).map(|row| row.1);
        let last = position.unwrap_or(args.len().saturating_sub(1));
        let asks_no_more = position.is_none() || args.get(last - 1).is_some_and(|flag| is_constant(m, *flag, 0));
        if types.get(last + 1) != Some(&m.ctx().int_ptr_type(Type::PTR)) || !asks_no_more {
            return Ok(None);
        }
        let first = last - usize::from(position.is_some());
        room = args.drain(first..=last).next_back();
        types.drain(first + 1..=last + 1);
    }
    let signature = SIGNATURES.iter().find(|(names, _)| crate::library_names::lists(names, name));
    if !signature.is_some_and(|(_, letters)| has_types(m, &types, letters)) {
        return Ok(None);
    }
    let to = args[usize::from(name == "bcopy")];
    let result = Writer { m, call, to, room }.write(name, &args)?;
    m.doubt(t.truth(result.is_some()), Approximation::Library(call.name.clone()));
    Ok(result.map(|result| if call.returns == Type::VOID { Val::new() } else { smallvec![result] }))
}

fn is_constant(m: &Machine, lane: Lane, value: u64) -> bool {
    !lane.is_pointer() && lane.poison == FALSE && m.t.small_value(lane.bits) == Some(value)
}

impl Writer<'_, '_, '_> {
    fn write(&mut self, name: &str, args: &[Lane]) -> Result<Option<Lane>> {
        let (t, to, zero) = (self.m.t, self.to, self.size(0));
        let (end, nul) = (|m: &Machine, len| Some(offset(m, to, len)), Lane::new(t.zero(8), FALSE));
        Ok(match name {
            "memcpy" | "memmove" | "mempcpy" | "bcopy" | "memset" | "bzero" => {
                let (from, len) = match name {
                    "memset" => (Lane { bits: t.trunc(args[1].bits, 8), ..args[1] }, args[2]),
                    "bzero" => (nul, args[1]),
                    _ => (args[usize::from(name != "bcopy")], args[2]),
                };
                let len = self.reserve(len)?;
                self.put(zero, from, len)?;
                end(self.m, if name == "mempcpy" { len } else { zero })
            }
            "strcpy" | "stpcpy" => {
                let len = self.put_string(zero, args[1])?;
                end(self.m, if name == "stpcpy" { len } else { zero })
            }
            "strncpy" | "stpncpy" => {
                let (limit, len) = (self.reserve(args[2])?, self.length(args[1], Some(args[2]))?);
                self.put(zero, args[1], len)?;
                self.put(len, nul, Lane::new(t.sub(limit.bits, len.bits), FALSE))?;
                end(self.m, if name == "stpncpy" { len } else { zero })
            }
            "strcat" | "strncat" => {
                let (start, len) = (self.length(to, None)?, self.length(args[1], args.get(2).copied())?);
                let whole = constant_string(self.m, args[1]).map(|text| self.size(text.len() as u64));
                if len == zero {
                    self.reserve(self.plus_one(start))?;
                } else if name == "strcat" || whole == Some(len) {
                    self.put_string(start, args[1])?;
                } else {
                    self.put_part(start, args[1], len)?;
                }
                Some(to)
            }
            "strlcpy" => Some(self.put_within(args[1], args[2])?),
            _ => self.print(name == "snprintf", args)?,
        })
    }

    /// `sprintf` and `snprintf`, for a format that is plain text, or one character or string.
    fn print(&mut self, has_limit: bool, args: &[Lane]) -> Result<Option<Lane>> {
        let (t, zero, rest) = (self.m.t, self.size(0), &args[1 + usize::from(has_limit)..]);
        // A larger limit is an error.
        let limit = t.small_value(args[1].bits).filter(|&limit| limit < 1 << 31 && args[1].poison == FALSE);
        let len = match (constant_string(self.m, rest[0]), rest.get(1)) {
            _ if has_limit && limit.is_none() => return Ok(None),
            (Some(b"%c"), Some(&byte)) if !byte.is_pointer() && t.width(byte.bits) == 32 => {
                let count = self.size(limit.filter(|_| has_limit).map_or(2, |limit| limit.min(2)));
                self.reserve(if has_limit { args[1] } else { count })?;
                self.put(zero, Lane::new(t.zero(8), FALSE), count)?;
                let written = self.size(u64::from(count == self.size(2)));
                self.put(zero, Lane { bits: t.trunc(byte.bits, 8), ..byte }, written)?;
                self.size(1)
            }
            (Some(format), argument) => {
                let text = match (format, argument) {
                    (b"%s", Some(&text)) if text.is_pointer() && t.width(text.bits) == t.width(zero.bits) => text,
                    _ if format.contains(&b'%') => return Ok(None),
                    _ => rest[0],
                };
                if has_limit { self.put_within(text, args[1])? } else { self.put_string(zero, text)? }
            }
            (None, _) => return Ok(None),
        };
        Ok(Some(Lane { bits: t.zext(len.bits, 32), ..len }))
    }

    fn size(&self, bytes: u64) -> Lane {
        Lane::new(self.m.t.int(self.m.t.width(self.to.bits), bytes), FALSE)
    }

    fn plus_one(&self, len: Lane) -> Lane {
        Lane::new(self.m.t.plus(len.bits, 1), FALSE)
    }

    fn sum(&self, a: Lane, b: Lane) -> Lane {
        Lane::new(self.m.t.add(a.bits, b.bits), FALSE)
    }

    fn length(&mut self, string: Lane, limit: Option<Lane>) -> Result<Lane> {
        let len = length(self.m, string, limit)?;
        Ok(self.m.require_defined(len, "a string holds poison or undef"))
    }

    /// Ends the program if a `_chk` function has no room for this many bytes.
    fn reserve(&mut self, len: Lane) -> Result<Lane> {
        let len = self.m.require_defined(len, "a length is poison or undef");
        let Some(room) = self.room else { return Ok(len) };
        let overflows: Term = self.m.t.ult(self.m.require_defined(room, "a length is poison or undef").bits, len.bits);
        let mut contract = Contract::new(0);
        contract.function.insert(Attr::Flag(AttrKind::NoUnwind));
        let (inst, name) = (self.call.inst, "overflow".to_owned());
        let abort = Call { inst, name, args: Vec::new(), returns: Type::VOID, signature: 0, contract };
        leave_if(self.m, overflows, abort).map(|()| len)
    }

    /// Copies from a pointer, or repeats a byte.
    fn put(&mut self, start: Lane, from: Lane, len: Lane) -> Result<()> {
        let may_overlap = self.call.name.contains("memmove") || self.call.name == "bcopy";
        let args = [offset(self.m, self.to, start), from, len].map(|lane| smallvec![lane]);
        if self.m.t.is_zero(len.bits) == TRUE {
            return Ok(());
        }
        access::bulk_access(self.m, self.call.inst, &args, [Align::ONE; 2], may_overlap)
    }

    /// Copies a string with its end, and returns its length.
    fn put_string(&mut self, start: Lane, from: Lane) -> Result<Lane> {
        let len = self.length(from, None)?;
        self.reserve(self.sum(start, self.plus_one(len)))?;
        self.put(start, from, self.plus_one(len)).map(|()| len)
    }

    /// Copies the first bytes of a string, and ends them.
    fn put_part(&mut self, start: Lane, from: Lane, len: Lane) -> Result<()> {
        self.reserve(self.sum(start, self.plus_one(len)))?;
        self.put(start, from, len)?;
        self.put(self.sum(start, len), Lane::new(self.m.t.zero(8), FALSE), self.size(1))
    }

    /// Copies as much of a string as leaves room for its end within `limit` bytes, and returns its whole length.
    fn put_within(&mut self, from: Lane, limit: Lane) -> Result<Lane> {
        let (t, limit, len) = (self.m.t, self.reserve(limit)?, self.length(from, None)?);
        let (zero, is_empty) = (self.size(0), t.is_zero(limit.bits));
        let kept = t.ite(is_empty, zero.bits, t.min(false, len.bits, t.sub(limit.bits, self.size(1).bits)));
        self.put(zero, from, Lane::new(kept, FALSE))?;
        let ends = Lane::new(t.zext(t.not(is_empty), t.width(kept)), FALSE);
        self.put(Lane::new(kept, FALSE), Lane::new(t.zero(8), FALSE), ends).map(|()| len)
    }
}
