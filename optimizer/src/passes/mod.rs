//! The passes, and their registry.

mod dce;

use crate::pass::Pass;

/// Every pass that `-passes=` can name.
pub const ALL: &[&Pass] = &[
    // One a line, by name.
    &dce::PASS,
];

pub fn find(name: &str) -> Option<&'static Pass> {
    ALL.iter().copied().find(|pass| pass.name == name)
}
