//! The LLVM IR optimizer bundled with rir-lit.
//!
//! [`run`] is `opt`'s command line. A pass is a function of one body, listed in [`passes`]. The passes are in
//! `rir_instcombine` and `rir_passes`. They learn facts from `rir_analysis` and `rir_evolution`, which change nothing,
//! and edit through `rir_transform`.

#![forbid(unsafe_code)]

mod driver;
pub mod passes;

pub use driver::{Stop, Survey, Teardown, run, survey};
