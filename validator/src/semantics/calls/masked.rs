//! Loads and stores of those lanes of a vector that a mask picks.

use rir_ir::{Align, Inst, Intrinsic};

use crate::semantics::memory::access::{self, Site};
use crate::semantics::ops::float_flags_on_choice;
use crate::semantics::{Approximation, Lane, Machine, Result, Val, unsupported};
use crate::smt::term::TRUE;

/// Where the lanes lie.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Places {
    /// Where they would in a whole vector.
    InPlace,
    /// Next to each other, with no room for the others.
    Packed,
    /// Each at its own pointer.
    Scattered,
}

/// The positions of the operands. A load has `data` for the other lanes, or else zeros.
struct Form {
    stores: bool,
    places: Places,
    pointer: usize,
    mask: usize,
    data: Option<usize>,
}

fn form(intrinsic: Intrinsic, name: &str) -> Option<Form> {
    let load = |places| Form { stores: false, places, pointer: 0, mask: 1, data: Some(2) };
    let store = |places| Form { stores: true, places, pointer: 1, mask: 2, data: Some(0) };
    let is = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    Some(match intrinsic {
        Intrinsic::MaskedLoad => load(Places::InPlace),
        Intrinsic::MaskedStore => store(Places::InPlace),
        Intrinsic::MaskedGather => load(Places::Scattered),
        Intrinsic::MaskedScatter => store(Places::Scattered),
        _ if is(&["llvm.masked.expandload."]) => load(Places::Packed),
        _ if is(&["llvm.masked.compressstore."]) => store(Places::Packed),
        _ if is(&["llvm.x86.avx.maskload.", "llvm.x86.avx2.maskload."]) => Form { data: None, ..load(Places::InPlace) },
        _ if is(&["llvm.x86.avx.maskstore.", "llvm.x86.avx2.maskstore."]) => {
            Form { pointer: 0, mask: 1, data: Some(2), ..store(Places::InPlace) }
        }
        _ => return None,
    })
}

/// `None` for any other intrinsic. `align` gives the alignment that an operand has.
pub(super) fn access(
    m: &mut Machine,
    inst: Inst,
    intrinsic: Intrinsic,
    name: &str,
    args: &[Val],
    align: impl Fn(usize) -> Align,
) -> Result<Option<Val>> {
    let Some(form) = form(intrinsic, name).filter(|form| args.len() == 2 + usize::from(form.data.is_some())) else {
        return Ok(None);
    };
    let (t, f, space, align) = (m.t, m.f(), access::space_of(m, inst, form.pointer), align(form.pointer));
    let ty = form.data.map_or(f.ty(inst), |data| m.type_of(f.operand(inst, data)));
    let (element, pointers) = (m.ctx().scalar_type(ty), &args[form.pointer]);
    let scalar = m.layout().scalar(element)?;
    if scalar.width() % 8 != 0 {
        return unsupported("masked accesses to parts of bytes");
    }
    let (size, width) = (u64::from(scalar.width() / 8), t.width(pointers[0].bits));
    let (mut result, mut offset) = (Val::new(), t.zero(width));
    for (index, &mask) in args[form.mask].iter().enumerate() {
        let (undefined, mask) = m.definedness(Lane { bits: t.sign(mask.bits), ..mask });
        m.breach_if(undefined, Approximation::UndefinedMask);
        let data = form.data.map_or_else(|| m.w.zero(scalar), |data| args[data][index]);
        if !form.stores && m.w.has_undef(&data) {
            m.doubt(t.not(mask.bits), Approximation::UndefPassThrough);
        }
        let (pointer, align) = match (form.places, t.small_value(offset)) {
            (Places::Scattered, _) => (pointers[index], align),
            (_, known) => (pointers[0], align.at_offset(known.unwrap_or(size))),
        };
        let loaded = m.only_if(mask.bits, |m| {
            let pointer = m.require_defined(pointer, "an access is through poison or undef");
            let site = Site::untagged(Lane { bits: t.add(pointer.bits, offset), ..pointer }, space, align);
            match form.stores {
                true => access::store(m, site, element, &[data]).map(|()| data),
                false => access::load(m, site, element).map(|loaded| loaded[0]),
            }
        })?;
        result.push(Lane::select(t, mask.bits, loaded.unwrap_or(data), data));
        if form.places != Places::Scattered {
            let moves = if form.places == Places::Packed { mask.bits } else { TRUE };
            offset = t.ite(moves, t.plus(offset, size), offset);
        }
    }
    if form.stores { Ok(Some(Val::new())) } else { float_flags_on_choice(m, inst, result).map(Some) }
}
