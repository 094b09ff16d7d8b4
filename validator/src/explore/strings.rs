//! The string functions of the C library that runs carry out, so that it does not matter what opt turns them into.

use rir_ir::{BinOp, Flags, Inst, IntPred, ModRef, Op};

use super::aliasing::Tag;
use super::inputs::Choice;
use super::lane::{Lane, Scalar, mask};
use super::machine::Machine;
use super::program::{Call, Step};
use super::tape::{Operation, Origin};
use super::world::World;
use super::{Side, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text {
    /// With the width of a character.
    Length(u32),
    /// `strcmp` and its kin: whether it stops at a zero, and whether it has a limit.
    Compare {
        is_text: bool,
        is_bounded: bool,
    },
    /// `strchr` or `memchr`.
    Find {
        is_text: bool,
    },
    FindLast,
    FindString,
    /// `strspn` or `strcspn`.
    Span {
        is_inside: bool,
    },
    FindAny,
    /// `strcpy`, `stpcpy` or `strcat`.
    Copy {
        appends: bool,
        gives_end: bool,
    },
}

impl Text {
    /// `letters` has `p` for a pointer and `i` for an integer, for the result and each parameter.
    pub fn named(name: &str, letters: &str) -> Option<Text> {
        Some(match (name, letters) {
            ("strlen", "ip") => Text::Length(8),
            ("strcmp", "ipp") => Text::Compare { is_text: true, is_bounded: false },
            ("strncmp", "ippi") => Text::Compare { is_text: true, is_bounded: true },
            ("memcmp" | "bcmp", "ippi") => Text::Compare { is_text: false, is_bounded: true },
            ("strchr", "ppi") => Text::Find { is_text: true },
            ("memchr", "ppii") => Text::Find { is_text: false },
            ("strrchr", "ppi") => Text::FindLast,
            ("strstr", "ppp") => Text::FindString,
            ("strspn" | "strcspn", "ipp") => Text::Span { is_inside: name == "strspn" },
            ("strpbrk", "ppp") => Text::FindAny,
            ("strcpy" | "stpcpy" | "strcat", "ppp") => {
                Text::Copy { appends: name == "strcat", gives_end: name == "stpcpy" }
            }
            _ => return None,
        })
    }
}

/// The longest limit that is followed.
const MAX_TEXT: u64 = 4096;

fn advanced(pointer: Lane, bytes: u128) -> Lane {
    Lane { bits: pointer.bits + bytes, ..pointer }
}

impl<'m> Machine<'m> {
    pub fn string_call(
        &mut self,
        w: &mut World<'m>,
        text: Text,
        [first, second, third]: [Lane; 3],
        step: &Step,
        call: &Call,
    ) -> Result<Lane, Stop> {
        let (tag, null) = (call.tag, Lane::known(0));
        let result = match text {
            Text::Length(width) => self.scan(w, first, width, None, |unit| unit == 0, tag)?.1,
            Text::Find { is_text } => {
                let wanted = Lane { bits: self.number(w, second)?.bits & 0xff, ..second };
                let stops = |unit| unit == wanted.bits || is_text && unit == 0;
                let (last, length) = self.scan(w, first, 8, (!is_text).then_some(third), stops, tag)?;
                let is_found = if last.is_known() {
                    self.compare(w, IntPred::Eq, Flags::empty(), Scalar::Int(8), last, wanted)?
                } else {
                    null
                };
                self.select(w, is_found, advanced(first, length.bits), null)?
            }
            Text::Compare { is_text, is_bounded } => {
                let order = self.compare_bytes(w, [first, second], is_bounded.then_some(third), is_text, tag)?;
                if order.bits == 0 || self.needs_only_sign(step.inst) { order } else { Lane::UNKNOWN }
            }
            Text::FindLast => {
                let (wanted, (mut string, length)) = (self.number(w, second)?.bits as u8, self.string(w, first, tag)?);
                string.push(0);
                let found = string.iter().rposition(|&unit| unit == wanted);
                found.map_or(null, |at| advanced(first, at as u128)).from(w.tape.opaque(length, second))
            }
            Text::FindString | Text::FindAny | Text::Span { .. } => {
                let ((string, a), (other, b)) = (self.string(w, first, tag)?, self.string(w, second, tag)?);
                w.charge((string.len() * other.len() / 16) as u64, a.origin)?;
                let span = |is_inside| string.iter().take_while(|unit| other.contains(unit) == is_inside).count();
                let pointer = |found: Option<usize>| found.map_or(null, |at| advanced(first, at as u128));
                let result = match text {
                    Text::Span { is_inside } => Lane::known(span(is_inside) as u128),
                    Text::FindAny => pointer(Some(span(false)).filter(|&at| at < string.len())),
                    _ => pointer((0..=string.len()).find(|&at| string[at..].starts_with(&other))),
                };
                result.from(w.tape.opaque(a, b))
            }
            Text::Copy { appends, gives_end } => {
                let start = if appends { self.string(w, first, tag)?.1.bits } else { 0 };
                let (_, length) = self.string(w, second, tag)?;
                if self.side == Side::Source && w.objects.of(first.provenance) == w.objects.of(second.provenance) {
                    // The strings may overlap.
                    return Err(Stop::Unclear(w.tape.opaque(first, second)));
                }
                self.copy(w, advanced(first, start), second, advanced(length, 1), tag, true)?;
                advanced(first, if gives_end { length.bits } else { 0 })
            }
        };
        Ok(Lane { bits: result.bits & mask(call.result.parts[0].scalar.width()), ..result })
    }

    /// The characters of a string, and its length.
    fn string(&mut self, w: &mut World<'m>, pointer: Lane, tag: Tag) -> Result<(Vec<u8>, Lane), Stop> {
        let mut string = Vec::new();
        let ends = |unit: u128| {
            string.extend((unit != 0).then_some(unit as u8));
            unit == 0
        };
        let (_, length) = self.scan(w, pointer, 8, None, ends, tag)?;
        Ok((string, length))
    }

    /// Whether the result of a comparison of strings is only compared with zero. Its magnitude is up to the library.
    fn needs_only_sign(&self, call: Inst) -> bool {
        let (f, ctx) = (self.body().f, self.program.ctx);
        f.users(call).all(|user| {
            matches!(f.op(user), Op::ICmp(_)) && f.operand(user, 1).as_const().is_some_and(|zero| ctx.is_zero(zero))
        })
    }

    pub fn character(
        &mut self,
        w: &mut World<'m>,
        pointer: Lane,
        index: u64,
        width: u32,
        tag: Tag,
    ) -> Result<Lane, Stop> {
        w.charge(1, Origin::NONE)?;
        let bytes = u64::from(width / 8);
        let place = self.access(
            w,
            Lane { bits: pointer.bits + u128::from(index * bytes), ..pointer },
            bytes,
            bytes,
            ModRef::READ,
            tag,
        )?;
        let character = self.read_scalar(w, place, Scalar::Int(width))?;
        self.number(w, character)
    }

    /// How many bytes may be looked at. The source must have them all, as opt may load them at once.
    fn limit(&mut self, w: &mut World<'m>, pointer: Lane, limit: Option<Lane>) -> Result<u64, Stop> {
        let Some(limit) = limit else { return Ok(u64::MAX) };
        let bytes = self.number(w, limit)?.address();
        if bytes > MAX_TEXT {
            return Err(Stop::TooLarge(limit.origin));
        } else if self.side == Side::Source && bytes != 0 {
            self.locate(w, pointer, bytes, 1)?;
        }
        Ok(bytes)
    }

    /// The last character that is looked at, up to one that `stops`, and how many come before that.
    fn scan(
        &mut self,
        w: &mut World<'m>,
        pointer: Lane,
        width: u32,
        limit: Option<Lane>,
        mut stops: impl FnMut(u128) -> bool,
        tag: Tag,
    ) -> Result<(Lane, Lane), Stop> {
        let (limit, mut length, mut last) = (self.limit(w, pointer, limit)?, Lane::known(0), Lane::UNSURE);
        for index in 0..limit {
            last = self.character(w, pointer, index, width, tag)?;
            length.origin = w.tape.opaque(last, length);
            if stops(last.bits) {
                break;
            } else if index == 24 && last.origin.is_some() {
                // Makes the search end the strings that it makes up.
                w.inputs.hint(self.site(), Choice::Bits(0));
            }
            length.bits += 1;
        }
        Ok((last, length))
    }

    /// The difference of the first bytes that differ.
    fn compare_bytes(
        &mut self,
        w: &mut World<'m>,
        pointers: [Lane; 2],
        limit: Option<Lane>,
        is_text: bool,
        tag: Tag,
    ) -> Result<Lane, Stop> {
        let limit = self.limit(w, pointers[0], limit)?.min(self.limit(w, pointers[1], limit)?);
        let mut difference = Lane::known(0);
        for index in 0..limit {
            let (a, b) =
                (self.character(w, pointers[0], index, 8, tag)?, self.character(w, pointers[1], index, 8, tag)?);
            if difference.bits == 0 {
                difference = Lane::known(a.bits.wrapping_sub(b.bits)).from(w.tape.record(
                    Operation::Binary(BinOp::Sub),
                    8,
                    a,
                    b,
                ));
            }
            // `memcmp` goes on, since a wide load in its place would see a later byte that is poison.
            if is_text && (difference.bits != 0 || a.bits == 0) {
                break;
            }
        }
        Ok(difference)
    }
}
