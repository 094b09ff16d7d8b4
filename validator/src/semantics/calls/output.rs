//! C's output functions, which passes put in place of each other: `printf("a\n")` is `puts("a")`.
//!
//! A call whose result is not used becomes an event that says only what is written, and to which stream.

use rir_ir::{Align, Attr, AttrKind, Captures, Context, Function, Type};
use smallvec::smallvec;

use super::Call;
use super::library::{constant_bytes, constant_string};
use crate::library_names::lists;
use crate::semantics::attributes::Contract;
use crate::semantics::memory::access::{self, Site};
use crate::semantics::{Lane, Machine, Val};
use crate::smt::term::{FALSE, hash_of};

const NAMES: &str = "printf puts putchar fprintf fputs fputc fwrite";

#[derive(Clone, Copy)]
enum Piece<'m> {
    Text(&'m [u8]),
    Character(Lane),
    /// Where the pointer points.
    Byte(Lane),
    String(Lane),
}

/// The names of those that a function calls, sorted, with their repeats.
pub fn output_functions<'m>(ctx: &'m Context, f: &Function) -> Vec<&'m [u8]> {
    let names = f.all_insts().filter_map(|inst| f.called_function(ctx, inst)).map(|callee| ctx.global_name(callee));
    let mut names: Vec<&[u8]> =
        names.filter(|name| str::from_utf8(name).is_ok_and(|name| lists(NAMES, name))).collect();
    names.sort_unstable();
    names
}

fn string<'m>(m: &Machine<'m, '_>, pointer: Lane) -> Option<Piece<'m>> {
    pointer.is_pointer().then(|| constant_string(m, pointer).map_or(Piece::String(pointer), Piece::Text))
}

fn formatted<'m>(m: &Machine<'m, '_>, format: Lane, args: &[Lane]) -> Option<(Piece<'m>, bool)> {
    let Piece::Text(format) = string(m, format)? else { return None };
    Some(match (format, args.first()) {
        (b"%%", _) => (Piece::Text(b"%"), false),
        (b"%c", Some(&arg)) => (Piece::Character(arg), false),
        (b"%s" | b"%s\n", Some(&arg)) => (string(m, arg)?, format.len() == 3),
        _ if format.contains(&b'%') => return None,
        _ => (Piece::Text(format), false),
    })
}

/// What a call to one of these functions comes to. `Some(None)` if it writes nothing.
pub(super) fn plain_form(m: &mut Machine, call: &Call) -> Option<Option<Call>> {
    let t = m.t;
    // The plain form would lose a promise to return, or one about the result.
    let has_promise =
        [AttrKind::WillReturn, AttrKind::MustProgress].iter().any(|&kind| call.contract.function.has(kind))
            || call.contract.ret.attrs.iter().any(|attr| attr.kind() != Some(AttrKind::NoUndef));
    if !m.pair.rewrites_output || has_promise || !call.contract.passes_alike(&Contract::new(call.args.len())) {
        return None;
    }
    let args: Vec<Lane> =
        call.args.iter().map(|arg| if let [lane] = arg[..] { Some(lane) } else { None }).collect::<Option<_>>()?;
    let number = |lane: Lane| t.small_value(lane.bits).filter(|_| !lane.is_pointer() && lane.poison == FALSE);
    // The stream, what is written, and whether a line feed follows.
    let (stream, (piece, ends_line)) = match (call.name.as_str(), &args[..]) {
        ("printf", &[format, ref rest @ ..]) => (None, formatted(m, format, rest)?),
        ("fprintf", &[stream, format, ref rest @ ..]) => (Some(stream), formatted(m, format, rest)?),
        ("puts", &[text]) => (None, (string(m, text)?, true)),
        ("fputs", &[text, stream]) => (Some(stream), (string(m, text)?, false)),
        ("putchar", &[byte]) => (None, (Piece::Character(byte), false)),
        ("fputc", &[byte, stream]) => (Some(stream), (Piece::Character(byte), false)),
        ("fwrite", &[data, size, count, stream]) => {
            let len = match [size, count].map(number) {
                [Some(0), _] | [_, Some(0)] => 0,
                [size, count] => usize::try_from(size?.checked_mul(count?)?).ok()?,
            };
            let piece = match constant_bytes(m, data).and_then(|bytes| bytes.get(..len)) {
                _ if len == 0 => Piece::Text(&[]),
                None if len == 1 && data.is_pointer() && !m.f().has_uses(call.inst) => Piece::Byte(data),
                text => Piece::Text(text?),
            };
            (Some(stream), (piece, false))
        }
        _ => return None,
    };
    let (mut text, value) = match piece {
        Piece::Text(text) => (text.to_vec(), None),
        Piece::Character(byte) if byte.is_pointer() || t.width(byte.bits) < 8 => return None,
        Piece::Character(byte) if let Some(known) = number(byte) => (vec![known as u8], None),
        Piece::Character(byte) => {
            let byte = m.require_defined(byte, "poison or undef is written out");
            (Vec::new(), Some(Lane { bits: t.trunc(byte.bits, 8), ..byte }))
        }
        Piece::Byte(pointer) => {
            let pointer = m.require_defined(pointer, "an access is through poison or undef");
            (Vec::new(), Some(access::load(m, Site::untagged(pointer, 0, Align::ONE), Type::I8).ok()?[0]))
        }
        Piece::String(pointer) => (Vec::new(), Some(pointer)),
    };
    text.extend(ends_line.then_some(b'\n'));
    let is_empty = text.is_empty() && value.is_none();
    // These three give the number of bytes or items that they wrote.
    if m.f().has_uses(call.inst) && !(is_empty && lists("printf fprintf fwrite", &call.name)) {
        return None;
    } else if is_empty {
        return Some(None);
    }
    let used = value.into_iter().chain(stream);
    let args: Vec<Val> =
        used.map(|lane| smallvec![m.require_defined(lane, "poison or undef is written out")]).collect();
    let mut contract = Contract::new(args.len());
    contract.function.attrs = [AttrKind::NoUnwind, AttrKind::NoFree].map(Attr::Flag).into();
    contract.params.iter_mut().for_each(|facts| facts.attrs.push(Attr::Captures(Captures::NONE)));
    let shape = |lane: Lane| (t.width(lane.bits), lane.is_pointer());
    let signature = hash_of((text, value.map(shape), stream.map(shape)));
    Some(Some(Call { inst: call.inst, name: "output".to_owned(), args, returns: Type::VOID, signature, contract }))
}
