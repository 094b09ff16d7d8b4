//! Entering and leaving the function.

use rir_ir::{Attr, AttrKind, Inst, Value};

use crate::semantics::attributes::constrain;
use crate::semantics::memory::VIA_BITS;
use crate::semantics::memory::allocation::{borrowed_argument, copied_argument};
use crate::semantics::ops::{Capture, capture};
use crate::semantics::world::Input;
use crate::semantics::{Approximation, Lane, Machine, Result, Side, Val, unsupported};
use crate::smt::term::{FALSE, TRUE};

pub fn enter(m: &mut Machine) -> Result<()> {
    let (t, contract) = (m.t, &m.subject.contract);
    if m.side == Side::Source && m.w.is_exact() {
        note_doubts(m);
    }
    for (index, facts) in contract.params.iter().enumerate() {
        let (arg, original) = (Value::Arg(index as u32), &m.pair.source.contract.params[index]);
        let mut lanes = Val::new();
        for (position, scalar) in m.layout().scalars(m.type_of(arg))?.into_iter().enumerate() {
            let input = Input {
                label: "argument",
                id: (index, position),
                args: &[],
                may_be_undef: !original.requires_defined(),
            };
            let mut lane = match facts.number(AttrKind::ByVal) {
                Some(size) => copied_argument(m, index, size, facts.number(AttrKind::Align), scalar)?,
                None if original.has(AttrKind::NoAlias) && scalar.is_pointer() => {
                    borrowed_argument(m, input, scalar, original)?
                }
                None => m.w.unknown(input, scalar, None),
            };
            if original.requires_defined() {
                lane.poison = FALSE;
            }
            if lane.is_pointer() && m.w.objects.tracks_parameters {
                if index + 1 >= 1 << VIA_BITS {
                    return unsupported("restricted pointers among very many parameters");
                }
                lane.via = t.int(VIA_BITS, index as u64 + 1);
            }
            if lane.is_pointer() && original.is_dereferenceable() && m.side == Side::Target {
                let targets = m.w.targets(lane.object);
                let object = targets.locals().next().map_or(lane.object, |local| m.w.number(local));
                m.w.objects.kept_alive.push(object);
            }
            lanes.push(lane);
        }
        m.out.args.push(lanes.clone());
        constrain(m, &mut lanes, m.type_of(arg), facts)?;
        m.values.insert(arg, lanes);
    }
    Ok(())
}

/// What passes may know of the function as a whole.
fn note_doubts(m: &mut Machine) {
    let (ctx, f) = (m.ctx(), m.f());
    let own = ctx.global(f.global);
    if m.subject.flags.intersects(crate::semantics::ops::REWRITING) {
        m.doubt(TRUE, Approximation::FastMath);
    }
    let is_loose = |attr: &Attr| matches!(attr, Attr::String(key, value) if ctx.bytes(*key).ends_with(b"-fp-math") && ctx.bytes(*value) == b"true");
    let has_floats = || {
        f.all_insts().any(|inst| f.operands(inst).iter().any(|&value| ctx.float_kind(f.type_of(ctx, value)).is_some()))
    };
    if ctx.attrs(own.attrs.function).iter().any(is_loose) && has_floats() {
        m.doubt(TRUE, Approximation::FloatEnvironment);
    }
    if m.pair.knows_globals() {
        m.doubt(TRUE, Approximation::InternalGlobal);
    }
    let inexact = m.w.objects.globals.iter().find(|global| !global.size_is_exact && global.size > 0);
    m.doubt(inexact.map_or(FALSE, |global| m.w.may_be_larger(global)), Approximation::DeclaredSize);
    if crate::library_names::is_known(&ctx.text(own.name)) {
        m.doubt(TRUE, Approximation::OwnName);
    }
    if let Some(kind) = m.subject.contract.opaque(&[AttrKind::StructRet, AttrKind::ByRef]) {
        m.doubt(TRUE, Approximation::Attribute(kind.name().to_owned()));
    }
}

/// The result that `ret` gives the caller.
pub fn leave(m: &mut Machine, ret: Inst) -> Result<Val> {
    let (t, contract) = (m.t, &m.subject.contract);
    m.undefined_if(t.truth(contract.function.has(AttrKind::NoReturn)), "a noreturn function returns");
    let mut result = m.f().operands(ret).first().map(|&value| m.operand(value)).transpose()?.unwrap_or_default();
    for lane in result.clone().into_iter().filter(|lane| lane.is_pointer()) {
        capture(m, lane, Capture::ByReturn);
        if contract.ret.is_dereferenceable() {
            m.undefined_if(
                m.w.is_on_stack(m.side, lane.object),
                "a pointer to the stack is returned as dereferenceable",
            );
        }
    }
    if let Some(index) = contract.params.iter().position(|facts| facts.has(AttrKind::Returned)) {
        let differs =
            |(a, b): (&Lane, &Lane)| match t.width(a.bits) == t.width(b.bits) && a.is_pointer() == b.is_pointer() {
                true => t.any([t.ne(a.bits, b.bits), t.ne(a.object, b.object), t.ne(a.poison, b.poison)]),
                false => TRUE,
            };
        let differs = t.any(result.iter().zip(&m.values[&Value::Arg(index as u32)]).map(differs));
        m.breach_if(differs, Approximation::Returned);
    }
    constrain(m, &mut result, m.f().return_type(m.ctx()), &contract.ret)?;
    Ok(result)
}
