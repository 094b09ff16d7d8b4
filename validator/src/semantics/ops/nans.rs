//! The payload of a NaN that arithmetic gives: the preferred one, or that of an operand, quieted or not.

use std::rc::Rc;

use rir_ir::{Float, FloatKind, Inst};
use rustc_hash::FxHashMap;

use crate::semantics::{Lane, Machine, Side};
use crate::smt::term::{FALSE, TRUE, Term};

const MAX_DONORS: usize = 6;

/// A float whose payload a result may have, and the condition under which that has come so far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Donor {
    kind: FloatKind,
    magnitude: Term,
    condition: Term,
}

/// For the magnitude of each result of the source: if only one instruction sees it, that instruction and its donors.
/// The source may then put off choosing its payload until there, which spares the guess of a choice for each operation
/// in a chain.
#[derive(Default)]
pub struct Payloads(FxHashMap<Term, Option<PutOff>>);

type PutOff = (Inst, Rc<[Donor]>);

pub(super) fn donors(m: &Machine, kind: FloatKind, inputs: &[Lane]) -> Vec<Donor> {
    let mut found = Vec::new();
    for magnitude in inputs.iter().map(|input| m.t.magnitude(input.bits)) {
        match m.w.payloads.0.get(&magnitude).and_then(Option::as_ref) {
            Some((user, earlier)) if Some(*user) == m.at.inst && m.side == Side::Source => found.extend(earlier.iter()),
            _ => found.push(Donor { kind, magnitude, condition: TRUE }),
        }
    }
    found
}

pub(super) fn note_result(m: &mut Machine, kind: FloatKind, magnitude: Term, mut donors: Vec<Donor>) {
    let (t, f, Some(inst), Side::Source) = (m.t, m.f(), m.at.inst, m.side) else { return };
    let mut users = f.users(inst);
    let user = users.next().filter(|&user| users.next().is_none() && f.block_of(user) == f.block_of(inst));
    // Only widening and narrowing again is put off. In other chains the target has the same choices to follow.
    let is_kept = donors.len() <= MAX_DONORS
        && donors.iter().all(|donor| donor.kind.precision() <= kind.precision() && donor.magnitude != magnitude)
        && user.is_some_and(|user| {
            narrows(m, user) || f.ty(user) == f.ty(inst) && donors.iter().all(|it| it.kind != kind)
        })
        && m.pair.narrows_floats;
    for donor in &mut donors {
        let is_nan = t.is_nan(kind, magnitude);
        if t.and_not(t.is_nan(donor.kind, donor.magnitude), is_nan) != FALSE {
            donor.condition = t.and(donor.condition, is_nan);
        }
    }
    let entry = user.filter(|_| is_kept).map(|user| (user, Rc::from(donors)));
    m.w.payloads
        .0
        .entry(magnitude)
        .and_modify(|old| *old = old.take().filter(|old| Some(old) == entry.as_ref()))
        .or_insert(entry);
}

fn narrows(m: &Machine, inst: Inst) -> bool {
    m.f().op(inst) == rir_ir::Op::Cast(rir_ir::CastOp::FPTrunc)
}

/// The magnitude of the NaN that an operation gives. `about` is its magnitude where it gives a number.
pub(super) fn payload(m: &mut Machine, kind: FloatKind, about: Term, donors: &[Donor]) -> Term {
    let (t, preferred) = (m.t, m.t.magnitude_of(Float::nan(kind)));
    // An operation that passes drop, such as a product with one, is to leave its operand as it is.
    let operand = t.with_any_nan(kind, about);
    let is_operand = |donor: &Donor| (donor.kind, donor.magnitude, donor.condition) == (kind, operand, TRUE);
    let is_identity = !m.w.is_exact() && donors.iter().any(is_operand);
    let wanted = m.choose("nan", about, if is_identity { operand } else { preferred });
    if is_identity && wanted == operand {
        return operand;
    }
    let new = kind.precision() - 1;
    let with_exponent = |fraction| t.concat(t.ones(kind.width() - 1 - new), fraction);
    let is_from = |&Donor { kind: from, magnitude, condition }: &Donor| {
        let old = from.precision() - 1;
        let kept = match new.checked_sub(old) {
            Some(0) => magnitude,
            Some(more) => with_exponent(t.concat(t.extract(magnitude, 0, old), t.zero(more))),
            None => with_exponent(t.extract(magnitude, old - new, new)),
        };
        let unchanged = t.and(t.eq(wanted, kept), t.is_nan(kind, kept));
        t.all([t.is_nan(from, magnitude), t.or(unchanged, t.eq(wanted, t.or(kept, preferred))), condition])
    };
    t.ite(t.any(donors.iter().map(is_from)), wanted, preferred)
}
