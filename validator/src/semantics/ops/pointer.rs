//! Pointer arithmetic, comparison and casts.

use rir_ir::{ApInt, AttrKind, AttrPlace, CaptureParts, CastOp, Flags, GepStep, IntPred, Op, Type, Value};

use super::integer::int_compare;
use super::vector::observe_each;
use crate::semantics::attributes::Facts;
use crate::semantics::memory::access;
use crate::semantics::value::any_poison;
use crate::semantics::world::Input;
use crate::semantics::{Approximation, Lane, Machine, Result, Scalar, Side, Val, unsupported};
use crate::smt::term::{FALSE, TRUE, Term};

/// How much of a pointer other code may learn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Capture {
    /// It is put where the attributes of parameters are not concerned, or are checked apart.
    Privately,
    WhetherNull,
    Address,
    Wholly,
    ByReturn,
}

pub fn gep(m: &mut Machine, source: Type, flags: Flags, ty: Type, operands: &[Value], args: &[Val]) -> Result<Val> {
    let Some(steps) = m.ctx().gep_steps(source, &operands[1..]) else {
        return unsupported("an ill-typed getelementptr");
    };
    let space = m.ctx().address_space(ty).unwrap_or(0);
    let lanes = |position: usize| args.iter().map(|arg| arg[position % arg.len()]).collect::<Vec<Lane>>();
    let each = (0..m.layout().scalars(ty)?.len()).map(|position| gep_lane(m, &steps, flags, space, &lanes(position)));
    let mut result: Val = each.collect::<Result<_>>()?;
    if result.len() > 1 {
        observe_each(m, &mut result);
    }
    Ok(result)
}

fn gep_lane(m: &mut Machine, steps: &[GepStep], flags: Flags, space: u32, lanes: &[Lane]) -> Result<Lane> {
    let (t, base) = (m.t, lanes[0]);
    let width = t.width(base.bits);
    let in_bounds = flags.contains(Flags::INBOUNDS);
    let size = in_bounds.then(|| m.w.size(m.side, base.object, width, access::null_is_valid(m, space)));
    let outside = |offset| size.map_or(FALSE, |size| t.ult(size, offset));
    let promised = [(Flags::NUSW, true), (Flags::NUW, false)].into_iter().filter(|&(flag, _)| flags.contains(flag));
    let (mut pointer, mut total, mut moves) = (base, t.zero(width), FALSE);
    let (mut poison, mut strays) = (any_poison(t, lanes), outside(base.bits));
    for (step, index) in steps.iter().zip(&lanes[1..]) {
        let (count, stride) = match *step {
            GepStep::Field { offset, .. } => (t.int(width, 1), offset),
            GepStep::Element { stride, .. } => (index.bits, stride),
        };
        let stride = t.int(width, m.layout().bytes(stride));
        let narrow = t.sext(count, width);
        let amount = t.mul(narrow, stride);
        for (_, signed) in promised.clone() {
            // Staying inside an object, which is smaller than half of all addresses, implies most of the rest.
            let wraps = match (in_bounds, signed) {
                (true, true) => FALSE,
                (true, false) => t.sign(amount),
                (false, _) => t.or(t.add_overflows(signed, total, amount), address_wraps(m, pointer, amount, signed)),
            };
            poison =
                t.any([poison, t.loses_bits(signed, count, width), t.mul_overflows(signed, narrow, stride), wraps]);
        }
        (pointer.bits, total) = (t.add(pointer.bits, amount), t.add(total, amount));
        moves = t.or(moves, t.not(t.is_zero(index.bits)));
        strays = t.or(strays, outside(pointer.bits));
    }
    if m.w.objects.casts_addresses[1] {
        m.doubt(t.is_zero(base.object), Approximation::IntToPtr);
    }
    if m.side == Side::Target && in_bounds {
        m.doubt(t.all([t.is_zero(total), moves, strays]), Approximation::StrayZeroOffset);
    }
    Ok(Lane { poison: t.or(poison, t.and(moves, strays)), ..pointer })
}

fn address_wraps(m: &mut Machine, pointer: Lane, amount: Term, signed: bool) -> Term {
    let t = m.t;
    let carries = t.add_overflows(false, m.w.address(m.side, pointer), amount);
    if signed { t.xor(carries, t.sign(amount)) } else { carries }
}

pub fn pointer_compare(m: &mut Machine, pred: IntPred, flags: Flags, a: Lane, b: Lane) -> Lane {
    let t = m.t;
    let is_null = |pointer: Lane| t.is_zero(pointer.object) == TRUE && t.is_zero(pointer.bits) == TRUE;
    let (same_object, poison) = (m.w.same_object(a.object, b.object), t.or(a.poison, b.poison));
    for (own, other) in [(a, b), (b, a)] {
        if same_object != TRUE || !pred.is_equality() {
            capture(m, own, if is_null(other) && pred.is_equality() { Capture::WhetherNull } else { Capture::Address });
        }
    }
    let is_equality = pred.is_equality() && flags.is_empty();
    let (equal, result) = if is_equality && (same_object == TRUE || is_null(a) || is_null(b)) {
        let equal = if same_object == TRUE {
            t.eq(a.bits, b.bits)
        } else {
            m.w.is_null(m.side, if is_null(a) { b } else { a })
        };
        (equal, Lane::new(t.not_if(pred == IntPred::Ne, equal), poison))
    } else {
        let [x, y] = [a, b].map(|pointer| Lane::new(m.w.placed_address(m.side, pointer), pointer.poison));
        if !is_equality {
            let is_local = t.or(m.w.is_local(a.object), m.w.is_local(b.object));
            m.doubt(is_local, Approximation::LocalAddress);
        }
        let mut result = int_compare(m, pred, flags, x, y);
        if same_object == TRUE && !pred.is_signed() {
            // No object wraps around, so inside one the offsets are in the order of the addresses.
            let size = m.w.size(m.side, a.object, t.width(a.bits), false);
            result.bits =
                t.ite(t.and(t.ule(a.bits, size), t.ule(b.bits, size)), t.compare(pred, a.bits, b.bits), result.bits);
        }
        (t.eq(x.bits, y.bits), result)
    };
    m.doubt(t.and_not(equal, same_object), Approximation::EqualAddresses);
    result
}

pub fn pointer_cast(m: &mut Machine, op: CastOp, from: Scalar, to: Scalar, a: Lane) -> Result<Lane> {
    let t = m.t;
    match (from, to) {
        (Scalar::Ptr { space, .. }, _) | (_, Scalar::Ptr { space, .. }) if m.ctx().layout.is_non_integral(space) => {
            capture(m, a, Capture::Wholly);
            Ok(super::opaque(m, (op, from), &[a], to, Approximation::AddressSpaceCast))
        }
        (Scalar::Ptr { .. }, Scalar::Int(width)) => {
            note_address_cast(m, 0);
            capture(m, a, if op == CastOp::PtrToInt { Capture::Wholly } else { Capture::Address });
            let is_function = |number: u16| m.w.objects.global(number.into()).is_some_and(|global| global.is_function);
            if m.w.targets(a.object).numbers.iter().copied().any(is_function) {
                m.doubt(TRUE, Approximation::FunctionAlignment);
            }
            if !is_only_tested_for_zero(m) {
                m.doubt(m.w.is_local(a.object), Approximation::LocalAddress);
            }
            Ok(Lane::new(t.zext(m.w.placed_address(m.side, a), width), a.poison))
        }
        (Scalar::Int(_), _) => Ok(pointer_at(m, Lane { bits: t.zext(a.bits, to.width()), ..a })),
        _ => {
            capture(m, a, Capture::Wholly);
            Ok(super::opaque(m, (op, from), &[a], to, Approximation::AddressSpaceCast))
        }
    }
}

/// Whether nothing is asked of the current instruction's value but if it is zero.
fn is_only_tested_for_zero(m: &Machine) -> bool {
    let is_test = |user| {
        matches!(m.f().op(user), Op::ICmp(pred) if pred.is_equality())
            && m.f()
                .operand(user, 1)
                .as_const()
                .and_then(|constant| m.ctx().as_int(constant))
                .is_some_and(ApInt::is_zero)
    };
    m.at.inst.is_some_and(|inst| matches!(m.f().op(inst), Op::Cast(_)) && m.f().users(inst).all(is_test))
}

/// `inttoptr`: the object is some function of the address.
pub fn pointer_at(m: &mut Machine, address: Lane) -> Lane {
    let t = m.t;
    let input = Input { label: "inttoptr", id: (), args: &[address.bits], may_be_undef: false };
    let pointer = m.w.with_unknown_provenance(address, input, Some(&m.state.escaped));
    let object = t.ite(t.is_zero(address.bits), m.w.number(0), pointer.object);
    note_address_cast(m, 1);
    m.doubt(t.not(t.is_zero(object)), Approximation::IntToPtr);
    Lane { bits: t.sub(address.bits, m.w.base(m.side, object, t.width(address.bits))), object, ..pointer }
}

/// A counterexample may use a pointer made from an integer as a bare address, unless it can be a round trip.
fn note_address_cast(m: &mut Machine, direction: usize) {
    m.w.objects.casts_addresses[direction] = true;
    m.w.doubt(m.t.truth(m.w.objects.casts_addresses == [true; 2]), Approximation::IntToPtr);
}

/// Notes that other code may learn of a pointer, and holds that to the attributes of the parameter that it is based on.
pub fn capture(m: &mut Machine, pointer: Lane, how: Capture) {
    if !pointer.is_pointer() {
        return;
    }
    if !matches!(how, Capture::WhetherNull | Capture::Address) {
        let targets = m.w.targets(pointer.object);
        let own = targets.locals().filter_map(|local| Some((local, m.w.objects.local(m.side, local)?.is_private)));
        let (locals, private): (Vec<u16>, Vec<bool>) = own.unzip();
        if private.contains(&true) && how != Capture::Privately {
            m.gap(m.w.is_local(pointer.object), Approximation::ReachesLocal);
        }
        m.w.note_escape(&locals);
        m.state
            .escape(locals.into_iter().zip(private).filter_map(|(local, is_private)| (!is_private).then_some(local)));
    }
    if !m.w.objects.tracks_parameters || how == Capture::Privately {
        return;
    }
    let needed = match how {
        Capture::WhetherNull => CaptureParts::ADDRESS_IS_NULL,
        Capture::Address => CaptureParts::ADDRESS,
        _ => CaptureParts::all(),
    };
    for (index, facts) in m.subject.contract.params.iter().enumerate() {
        let is_based = m.t.is(pointer.via, index as u64 + 1);
        let allowed = if how == Capture::ByReturn { facts.captures().ret } else { facts.captures().other };
        // What must be dereferenceable if it is not null gives nothing away by being null.
        if !allowed.contains(needed) && (how != Capture::WhetherNull || !facts.is_dereferenceable()) {
            m.doubt(m.t.and(m.t.truth(m.side == Side::Source), is_based), Approximation::ForbiddenCapture);
            m.claim(("captures", index, allowed), &[], m.t.not(is_based), || Approximation::ForbiddenCapture);
        }
        // Through a copy, others could do what the parameter's attributes forbid.
        let limits = [AttrKind::ReadNone, AttrKind::ReadOnly, AttrKind::WriteOnly, AttrKind::NoFree];
        if let Some(kind) = limits.into_iter().find(|&kind| {
            how == Capture::Wholly && m.side == Side::Target && m.pair.added.contains(&(AttrPlace::Param(index), kind))
        }) {
            m.gap(is_based, Approximation::Added(format!("attribute {}", kind.name())));
        }
    }
}

/// Whether the pointer is based on a parameter whose position and attributes pass `test`.
pub fn is_based_on(m: &Machine, pointer: Lane, test: impl Fn(usize, &Facts) -> bool) -> Term {
    let params = m.subject.contract.params.iter().enumerate();
    m.t.any(params.filter(|&(index, facts)| test(index, facts)).map(|(index, _)| m.t.is(pointer.via, index as u64 + 1)))
}
