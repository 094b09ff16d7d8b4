//! The registry of passes.

use rir_passes::{
    adce, dce, early_cse, gvn, instsimplify, loops, mem2reg, objc_arc, print_evolution, sccp, simplifycfg, sroa,
};
use rir_transform::pass::Pass;

/// Every pass that `-passes=` can name.
pub const ALL: &[&Pass] = &[
    // One a line, by name.
    &adce::PASS,
    &dce::PASS,
    &early_cse::PASS,
    &gvn::PASS,
    &rir_instcombine::PASS,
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
