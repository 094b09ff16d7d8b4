//! Phis that have one value.

use rir_ir::Inst;

use super::distribute::dominates_phi;
use super::prelude::*;

pub fn simplify(s: Simplifier, phi: Inst, incoming: &[Value]) -> Option<Value> {
    let (mut common, mut has_poison, mut has_undef) = (None, false, false);
    for &value in incoming.iter().filter(|&&value| value != phi.into()) {
        if s.is_poison(value) {
            has_poison = true;
        } else if s.is_free(value) {
            has_undef = true;
        } else if *common.get_or_insert(value) != value {
            return None;
        }
    }
    let Some(common) = common else { return Some(if has_undef { s.undef() } else { s.poison() }) };
    let is_usable = !(has_poison || has_undef) || dominates_phi(s, common, phi);
    (is_usable && (!has_undef || s.is_never_poison(common))).then_some(common)
}
