//! The passes, and their registry.

mod adce;
mod dce;
mod instsimplify;
mod objc_arc;

use crate::pass::Pass;

/// Every pass that `-passes=` can name.
pub const ALL: &[&Pass] = &[
    // One a line, by name.
    &adce::PASS,
    &dce::PASS,
    &instsimplify::PASS,
    &objc_arc::PASS,
];

pub fn find(name: &str) -> Option<&'static Pass> {
    ALL.iter().copied().find(|pass| pass.name == name)
}
