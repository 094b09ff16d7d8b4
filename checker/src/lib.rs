//! FileCheck as a library, with a lint for checks that cannot fail.

mod check;
mod cli;
mod matching;
mod number;
mod options;
mod parse;
mod regex;
mod report;
mod source;
mod text;

pub use check::{Failure, Outcome};
pub use cli::{CommandLine, UsageError, run};
pub use options::Options;
pub use report::{Format, Style};
