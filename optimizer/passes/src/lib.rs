//! Every pass but `instcombine`. Each has a `PASS`, which `rir_optimizer::passes` lists.

#![forbid(unsafe_code)]

pub mod adce;
pub mod dce;
pub mod early_cse;
pub mod gvn;
pub mod instsimplify;
pub mod loops;
pub mod mem2reg;
pub mod objc_arc;
pub mod print_evolution;
pub mod sccp;
mod scoped_map;
pub mod simplifycfg;
pub mod sroa;
