//! FileCheck as a library, with a lint for checks that cannot fail.
//!
//! - [`FileCheck`] checks text from a Rust test.
//! - [`run`] is the whole tool, and [`CommandLine`] its flags without running it.
//! - [`run_blocks`] gives the verdict on only some [`Block`]s, such as those of one function.
//! - [`lint`] finds the directives that FileCheck would ignore.
//! - [`repair`] mends those that an intended change of the output has broken.
//!
//! ```
//! rir_checker::FileCheck::new("CHECK: mov [[REG:r[0-9]+]], 1\nCHECK-NEXT: push [[REG]]\n")
//!     .assert("mov r7, 1\npush r7\n");
//! ```
//!
//! Inside, `parse` turns a check file into a script, `matching` runs that on an input with the
//! help of `regex`, and `report` renders the findings.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod api;
mod blocks;
mod check;
mod cli;
pub mod lint;
mod matching;
mod number;
mod options;
mod parse;
mod regex;
pub mod repair;
mod report;
mod source;
mod text;

pub use api::{CheckError, FileCheck};
pub use blocks::{Block, Check};
pub use check::Outcome;
pub use cli::{CommandLine, UsageError, run, run_blocks};
pub use options::Options;
pub use report::{Format, Style, annotate};
pub use source::Failure;
