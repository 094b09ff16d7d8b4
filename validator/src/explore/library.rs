//! Calls of the C and C++ libraries, which opt may fold, replace or remove because it knows what they do.
//!
//! The heap and the common string functions are carried out. Output is an event, in whichever function it ends up.
//! What else opt can fold is an ordinary call if both sides have equally many calls of that function; if not, one
//! may have been rewritten, and all that it may affect becomes unsure.

use rir_ir::{ALLOC_KINDS, Attr, AttrKind, AttrPlace, Function, Global, Inst, ModRef};

use super::aliasing::Tag;
use super::calls::{Argument, Request};
use super::contract::Has;
use super::lane::{Lane, mask, signed};
use super::machine::{Flow, Lanes, Machine};
use super::objects::{Class, Fill};
use super::program::{Call, Step};
use super::promises::views_of;
use super::strings::Text;
use super::tape::Origin;
use super::world::World;
use super::{Side, Stop};
use crate::library_names::{is_known, is_math, is_runtime, lists, plain};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    /// The positions of the factors of the size.
    Allocate {
        size: (u32, Option<u32>),
        is_zeroed: bool,
    },
    Free,
    Reallocate,
    /// Any other function that allocates, frees or synchronizes.
    Manager,
    Text(Text),
    /// A function from an integer to an integer.
    Integer(Integer),
    Copy {
        may_overlap: bool,
    },
    Set,
    /// `printf` and all that it may become.
    Output,
    /// An ordinary call with an unsure result.
    Math,
    /// An ordinary call, whose arguments opt may rewrite.
    Foldable,
    /// An ordinary call, to which opt may add attributes.
    Known,
    /// May have been rewritten into anything.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integer {
    Magnitude,
    FirstSet,
    LastSet,
    IsAscii,
    ToAscii,
}

impl Integer {
    fn named(name: &str) -> Option<Integer> {
        Some(match name {
            "abs" | "labs" | "llabs" => Integer::Magnitude,
            "ffs" | "ffsl" | "ffsll" => Integer::FirstSet,
            "fls" | "flsl" | "flsll" => Integer::LastSet,
            "isascii" => Integer::IsAscii,
            "toascii" => Integer::ToAscii,
            _ => return None,
        })
    }

    /// `None` if the result does not fit.
    fn of(self, bits: u128, width: u32) -> Option<u128> {
        Some(match self {
            Integer::Magnitude => {
                Some(signed(bits, width).unsigned_abs()).filter(|&value| value >> (width - 1) == 0)?
            }
            Integer::FirstSet if bits == 0 => 0,
            Integer::FirstSet => u128::from(bits.trailing_zeros()) + 1,
            Integer::LastSet => (u128::BITS - bits.leading_zeros()).into(),
            Integer::IsAscii => (bits < 128).into(),
            Integer::ToAscii => bits & 127,
        })
    }
}

const OUTPUT: &str = "printf iprintf small_printf fprintf fiprintf small_fprintf puts putchar fputs fputc putc fwrite";

const FOLDABLE: &str = "abs labs llabs atoi atol atoll atof bcopy bzero ffs ffsl ffsll fls flsl flsll isascii isdigit \
    toascii aligned_alloc memalign posix_memalign valloc pvalloc realloc reallocf reallocarray sprintf siprintf snprintf \
    vsprintf vsnprintf wcslen atexit htonl htons ntohl ntohs";

fn is_foldable(name: &str) -> bool {
    let stem = plain(name);
    is_math(name)
        || is_runtime(name)
        || lists(FOLDABLE, stem)
        || ["str", "stp", "mem"].iter().any(|prefix| stem.starts_with(prefix))
            && !lists("strcoll strxfrm strtok strtok_r", stem)
}

/// `None` for a function that opt knows nothing of.
pub fn classify(
    w: &World,
    side: Side,
    subjects: [&Function; 2],
    caller: &Function,
    call: Inst,
    global: Global,
) -> Option<Library> {
    let ctx = w.globals.ctx(side);
    let (data, attr) = (ctx.global(global), |kind| caller.call_attr(ctx, call, AttrPlace::Function, kind));
    let (name, signature) = (ctx.text(data.name), ctx.as_function(data.value_type)?);
    let letter = |ty| {
        if ctx.address_space(ty).is_some() {
            'p'
        } else if ctx.int_width(ty).is_some() {
            'i'
        } else {
            '-'
        }
    };
    let letters: String = [signature.ret].iter().chain(&signature.params).map(|&ty| letter(ty)).collect();
    if let Some(&Attr::Int(_, kinds)) = attr(AttrKind::AllocKind).filter(|_| data.is_declaration()) {
        let is = |kind| ALLOC_KINDS.iter().position(|&own| own == kind).is_some_and(|bit| kinds >> bit & 1 == 1);
        return Some(match attr(AttrKind::AllocSize) {
            Some(&Attr::AllocSize(size, count))
                if is("alloc") && (is("zeroed") || is("uninitialized")) && letters.starts_with('p') =>
            {
                Library::Allocate { size: (size, count), is_zeroed: is("zeroed") }
            }
            _ if is("free")
                && (name == "free" || caller.call_has_attr(ctx, call, AttrPlace::Param(0), AttrKind::AllocPtr)) =>
            {
                Library::Free
            }
            _ => Library::Manager,
        });
    }
    let own = caller.attrs(ctx, AttrPlace::Function);
    let is_opted_out = attr(AttrKind::NoBuiltin).is_some() && attr(AttrKind::Builtin).is_none()
        || ["no-builtins", &format!("no-builtin-{name}")].iter().any(|key| ctx.string_attr(own, key).is_some());
    let twin = w.globals.namesake(side, global);
    let is_redeclared = w.globals.is_redeclared(side, global);
    if !is_known(&name) || data.linkage.is_local() || is_opted_out && !is_redeclared {
        return None;
    }
    let wide_character =
        || ctx.as_int(ctx.md_as_const(w.globals.modules[side as usize].flag("wchar_size")?)?)?.to_u64();
    Some(match (&*name, &*letters) {
        _ if is_opted_out => Library::Opaque,
        ("malloc" | "_Znwm" | "_Znam" | "_Znwj" | "_Znaj", "pi") => {
            Library::Allocate { size: (0, None), is_zeroed: false }
        }
        ("calloc", "pii") => Library::Allocate { size: (0, Some(1)), is_zeroed: true },
        ("free" | "_ZdlPv" | "_ZdaPv", "-p") | ("_ZdlPvm" | "_ZdaPvm", "-pi") => Library::Free,
        (name, "ii") if let Some(function) = Integer::named(name) => Library::Integer(function),
        ("realloc", "ppi") => Library::Reallocate,
        _ if name.contains("alloc")
            || name.contains("memalign")
            || name.starts_with("_Zd")
            || name.starts_with("_Zn")
            || name.starts_with("__atomic") =>
        {
            Library::Manager
        }
        ("wcslen", "ip") if let Some(bytes @ (2 | 4)) = wide_character() => {
            Library::Text(Text::Length(8 * bytes as u32))
        }
        (name, letters) if let Some(text) = Text::named(name, letters) => Library::Text(text),
        ("memcpy" | "memmove", "pppi") => Library::Copy { may_overlap: name == "memmove" },
        ("memset", "ppii") => Library::Set,
        _ if lists(OUTPUT, plain(&name)) => Library::Output,
        _ if is_redeclared || twin.is_none() && is_foldable(&name) => Library::Opaque,
        _ if !is_foldable(&name) => Library::Known,
        _ if !w.globals.is_called_alike(&name, subjects) || is_runtime(&name) => Library::Opaque,
        _ if is_math(&name) || letters.chars().all(|letter| letter != 'p') => Library::Math,
        _ => Library::Foldable,
    })
}

impl<'m> Machine<'m> {
    /// `None` if it is to be treated as a call of an unknown function.
    pub fn library_call(
        &mut self,
        w: &mut World<'m>,
        library: Library,
        step: &Step,
        call: &Call,
        request: &mut Request<'m>,
    ) -> Result<Option<Flow<'m>>, Stop> {
        let arg = |position: usize| request.args.get(position).map_or(Lane::UNSURE, |arg| arg.lane);

        let result = match library {
            Library::Allocate { size: (size, count), is_zeroed } => {
                let (size, count) = (
                    self.number(w, arg(size as usize))?,
                    self.number(w, count.map_or(Lane::known(1), |count| arg(count as usize)))?,
                );
                let size = Lane::known(size.bits.saturating_mul(count.bits)).from(w.tape.opaque(size, count));
                if size.bits >> (w.globals.pointer_bits - 1) != 0 && self.side == Side::Source {
                    // It fails, unless opt removes it and takes it to succeed.
                    return self.finish(w, &[Lane::UNKNOWN.from(size.origin)]).map(Some);
                }
                let is_alignment = |arg: &&Argument| request.contract.params[arg.position].has.contains(Has::ALIGNMENT);
                let align =
                    self.number(w, request.args.iter().find(is_alignment).map_or(Lane::known(1), |arg| arg.lane))?;
                if !align.bits.is_power_of_two() || align.bits > 1 << 12 {
                    return Err(Stop::Unclear(align.origin));
                }
                let id = self.allocate(
                    w,
                    Class::Heap,
                    size,
                    request.contract.result.align.max(16).max(align.address()),
                    if is_zeroed { Fill::Zero } else { Fill::Undef },
                )?;
                Lane::pointer(w.objects.base(id), id.into())
            }
            Library::Free if !request.contract.memory.overall().contains(ModRef::WRITE) => {
                return Err(Stop::Unclear(Origin::NONE));
            }
            Library::Free if request.contract.has.contains(Has::NOFREE) && !arg(0).is_null() => {
                return Err(Stop::Undefined("a call that is nofree frees memory", Origin::NONE));
            }
            Library::Free => self.free(w, arg(0)).map(|()| Lane::UNSURE)?,
            Library::Integer(function) => {
                let result = function.of(self.number(w, arg(0))?.bits, request.args[0].scalar.width());
                result
                    .map_or(Lane::UNSURE, |bits| Lane::known(bits & mask(call.result.parts[0].scalar.width())))
                    .from(w.tape.opaque(arg(0), arg(0)))
            }
            Library::Text(text) => self.string_call(w, text, [0, 1, 2].map(arg), step, call)?,
            Library::Copy { may_overlap } => {
                self.copy(w, arg(0), arg(1), arg(2), call.tag, may_overlap).map(|()| arg(0))?
            }
            Library::Set => self.fill_with(w, arg(0), arg(1), arg(2), call.tag).map(|()| arg(0))?,
            Library::Reallocate => self.reallocate(w, arg(0), arg(1))?,
            Library::Manager => return Err(Stop::Unsupported),
            Library::Known => {
                // Until opt has added what it knows, any argument may be one that is only read.
                let is_described =
                    |position: usize| request.contract.params[position].has.contains(Has::LIMITED_CAPTURE);
                request
                    .args
                    .iter_mut()
                    .filter(|arg| !is_described(arg.position))
                    .for_each(|arg| (arg.access, arg.escapes) = (arg.access & ModRef::READ, false));
                return Ok(None);
            }
            Library::Output | Library::Math | Library::Foldable | Library::Opaque => {
                return self.rewritable_call(w, library, request);
            }
        };
        let result = Lanes::from_elem(result, call.result.parts.len());
        self.answer(w, &request.contract, result).map(Some)
    }

    fn rewritable_call(
        &mut self,
        w: &mut World<'m>,
        library: Library,
        request: &mut Request<'m>,
    ) -> Result<Option<Flow<'m>>, Stop> {
        let name = request.contract.global.map_or(&[][..], |global| self.program.ctx.global_name(global));
        let mut does_nothing = false;
        for arg in &mut request.args {
            if self.side == Side::Source && arg.scalar.is_pointer() && (library != Library::Output || arg.position == 0)
            {
                // opt may add that it is dereferenceable.
                self.locate(w, arg.lane, 1, 1)?;
            }
            w.source_may_be_undefined |=
                self.side == Side::Source && library != Library::Output && arg.scalar.is_pointer();
            let constant = w.objects.of(arg.lane.provenance).filter(|&id| w.objects[id].on(self.side).constant);
            let is_text = if name.ends_with(b"printf") {
                arg.position > 0 || !name.starts_with(b"f")
            } else {
                name.starts_with(b"fputs") && arg.position == 0
            };
            does_nothing |= is_text
                && constant.is_some()
                && self.character(w, arg.lane, 0, 8, Tag::default()).is_ok_and(|byte| byte.is_null());
            if library == Library::Output {
                // None of these writes what the module can see, short of `%n`, and opt adds that it keeps no pointer.
                (arg.access, arg.escapes) = (arg.access & ModRef::READ, false);
            }
        }

        let is_fwrite = name.starts_with(b"fwrite") && request.args.len() == 4;
        if is_fwrite {
            does_nothing = request.args[1..3].iter().any(|arg| arg.lane.is_null());
        }
        match library {
            Library::Output if !does_nothing => {
                (request.other, request.hidden) = (ModRef::empty(), ModRef::all());
                return Ok(None);
            }
            Library::Foldable => return Ok(None),
            _ if request.has.contains(Has::NORETURN)
                || request.contract.global.is_some_and(|global| self.may_be_noreturn(w, global)) =>
            {
                return Err(Stop::Unsupported);
            }
            _ => {}
        }
        for arg in request.args.iter().filter(|arg| arg.access.contains(ModRef::WRITE)) {
            if let Some(id) = w.objects.of(arg.lane.provenance).filter(|&id| !w.objects[id].on(self.side).constant) {
                w.refill(id, self.side, Fill::Unsure);
            }
        }
        // It is not known to be poison, so that a `noundef` on it holds.
        let result = self
            .result_scalars()
            .iter()
            .map(|_| if request.contract.result.has.contains(Has::NOUNDEF) { Lane::UNKNOWN } else { Lane::UNSURE })
            .collect::<Lanes>();
        self.memory.changes += 1;
        self.finish(w, &result).map(Some)
    }

    fn may_be_noreturn(&self, w: &World, global: Global) -> bool {
        let other = w.globals.ctx(self.side.other());
        w.globals
            .namesake(self.side, global)
            .is_some_and(|twin| other.has_attr(other.global(twin).attrs.function, AttrKind::NoReturn))
    }

    fn reallocate(&mut self, w: &mut World<'m>, old: Lane, size: Lane) -> Result<Lane, Stop> {
        if self.number(w, size)?.bits == 0 {
            return Err(Stop::Unclear(size.origin));
        }
        let id = self.allocate(w, Class::Heap, size, 16, Fill::Undef)?;
        let new = Lane::pointer(w.objects.base(id), id.into());
        if let Some(id) = w.objects.of(old.provenance) {
            let kept = size.bits.min(w.objects[id].on(self.side).bounds.end.max(0) as u128);
            self.copy(w, new, old, Lane { bits: kept, ..size }, Tag::default(), true)?;
        }
        self.free(w, old).map(|()| new)
    }

    fn free(&mut self, w: &mut World<'m>, pointer: Lane) -> Result<(), Stop> {
        if self.defined(pointer, "poison is freed", "undef is freed")?.is_null() {
            return Ok(());
        }
        let place = self.locate(w, pointer, 0, 1)?;
        let object = &w.objects[place.object];
        let is_block = object.class == Class::Heap || object.class == Class::Outside && object.needed.start == 0;
        let is_kept = views_of(w, pointer.provenance)
            .any(|view| w.objects.views[view].has.intersects(Has::NOFREE | Has::NO_WRITE));
        let is_new = self
            .frames
            .iter()
            .all(|frame| !frame.contract.has.contains(Has::NOFREE) || w.objects.is_newer(place.object, frame.clock));
        if !is_block || place.offset != 0 || !object.on(self.side).alive {
            return Err(Stop::Undefined("what is freed is not a live heap block", pointer.origin));
        } else if is_kept || !is_new || !self.allowed_by_frames(w, pointer.provenance).contains(ModRef::WRITE) {
            return Err(Stop::Undefined("memory is freed against a promise", pointer.origin));
        }
        w.objects[place.object].on_mut(self.side).alive = false;
        Ok(())
    }
}
