//! What is known of the object that a call gives as `noalias`, by the callee's attributes or by its name.

use rir_ir::{ALLOC_KINDS, Align, Attr, AttrKind};

use super::Call;
use super::library::may_know;
use crate::library_names::lists;
use crate::semantics::Machine;
use crate::semantics::memory::allocation::Block;
use crate::smt::term::{FALSE, Term};

/// The functions that give uninitialised memory: how many arguments they have, and the positions of the size and the
/// alignment among those.
const ALLOCATORS: [(&str, usize, u32, Option<u32>); 5] = [
    ("malloc valloc _Znwm _Znam _Znwj _Znaj", 1, 0, None),
    ("_ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t", 2, 0, None),
    ("_ZnwmSt11align_val_t _ZnamSt11align_val_t", 2, 0, Some(1)),
    ("_ZnwmSt11align_val_tRKSt9nothrow_t _ZnamSt11align_val_tRKSt9nothrow_t", 3, 0, Some(1)),
    ("aligned_alloc memalign", 2, 1, Some(0)),
];

pub(super) fn block(m: &Machine, call: &Call) -> Block {
    let (t, facts) = (m.t, &call.contract.function);
    let named = ALLOCATORS.iter().find(|row| row.1 == call.args.len() && lists(row.0, &call.name));
    let named = named.filter(|_| call.name == "malloc" || may_know(m, &call.contract, &call.name));
    let factors = facts
        .attrs
        .iter()
        .find_map(|attr| if let Attr::AllocSize(size, count) = *attr { Some((size, count)) } else { None });
    let factors = factors.or(named.map(|row| (row.2, None)));
    let arg = |position: u32| call.args.get(position as usize)?.first().filter(|lane| !lane.is_pointer()).copied();
    let number = |position: u32| -> Option<Term> {
        arg(position).filter(|lane| lane.poison == FALSE && !m.w.has_undef(lane)).map(|lane| lane.bits)
    };
    let size = factors.and_then(|(size, count)| match count {
        None => number(size),
        Some(count) => {
            number(size).zip(number(count)).filter(|&(a, b)| t.width(a) == t.width(b)).map(|(a, b)| t.mul(a, b))
        }
    });
    let aligning = call.contract.params.iter().position(|facts| facts.has(AttrKind::AllocAlign));
    let aligning = aligning.map(|position| position as u32).or(named.and_then(|row| row.3));
    let align = aligning.and_then(|position| Align::new(t.small_value(number(position)?)?)).unwrap_or_default();
    let is = |kind| {
        let bit = ALLOC_KINDS.iter().position(|&own| own == kind);
        bit.zip(facts.number(AttrKind::AllocKind)).is_some_and(|(bit, kinds)| kinds >> bit & 1 == 1)
    };
    let is_blank = is("alloc") && is("uninitialized") || named.is_some() && may_know(m, &call.contract, &call.name);
    Block { size, align, is_whole: factors.is_some(), is_blank }
}
