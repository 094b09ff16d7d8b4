//! The passes, and their registry.

mod adce;
mod dce;
mod early_cse;
mod gvn;
mod instcombine;
mod instsimplify;
mod loops;
mod mem2reg;
mod objc_arc;
mod print_evolution;
mod sccp;
mod simplifycfg;
mod sroa;

use crate::pass::Pass;

/// Every pass that `-passes=` can name.
pub const ALL: &[&Pass] = &[
    // One a line, by name.
    &adce::PASS,
    &dce::PASS,
    &early_cse::PASS,
    &gvn::PASS,
    &instcombine::PASS,
    &instsimplify::PASS,
    &loops::indvars::PASS,
    &loops::lcssa::PASS,
    &loops::licm::PASS,
    &loops::print::PASS,
    &loops::rotate::PASS,
    &loops::simplify::PASS,
    &loops::unswitch::PASS,
    &mem2reg::PASS,
    &objc_arc::PASS,
    &print_evolution::PASS,
    &sccp::PASS,
    &simplifycfg::PASS,
    &sroa::PASS,
];

pub fn find(name: &str) -> Option<&'static Pass> {
    ALL.iter().copied().find(|pass| pass.name == name)
}
