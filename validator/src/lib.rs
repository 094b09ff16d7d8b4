//! Translation validation for LLVM IR: does a function still do only what it was allowed to before?
//!
//! `module` finds what has changed between two modules. For each changed function, `strategy` tries three methods.
//! `explore` runs both sides on concrete inputs, and can only refute. `align` brings the two into step, and can only
//! prove. `refine` searches all inputs with loops unrolled, and can do either. The last two get their terms from
//! `semantics` and decide them with `smt`.
//!
//! Nothing is shared between calls, so any number of threads may validate functions of the same modules at once.

#![forbid(unsafe_code)]

mod align;
mod budget;
mod cli;
mod counterexample;
mod explore;
mod library_names;
mod module;
pub mod pipeline;
mod reduce;
mod refine;
mod report;
mod semantics;
mod smt;
mod strategy;

pub use cli::{Command, System, run};
pub use counterexample::Counterexample;
pub use module::{Comparison, FunctionPair, Prover, Selection, VerdictStore, changed_functions, namesakes};
pub use report::{Report, Subject, Verdict};
use rir_ir::{Module, ParseError, ParseOptions};
use rir_tool::Cancel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The work allowed for one function, in the solver's ticks.
    pub budget: u64,
    /// How many times a loop may go round after the first, where induction fails.
    pub unroll: u32,
    /// Whether arguments, memory and the results of calls may be undef, as LangRef has it. They may always be poison.
    pub undef: bool,
    /// Whether the transformation may have used what it knows of other functions: the bodies of callees, the arguments
    /// that an internal function is given, the values that an internal global can hold.
    pub interprocedural: bool,
    /// Whether a counterexample shows the whole of both runs, not only what leads to the difference.
    pub trace: bool,
}

impl Options {
    /// For validating every test of a suite: a hard function is soon given up.
    pub const QUICK: Self = Self { budget: 500_000, unroll: 2, undef: true, interprocedural: true, trace: false };
}

impl Default for Options {
    fn default() -> Self {
        Self { budget: 40_000_000, ..Self::QUICK }
    }
}

/// All the reports of [`Comparison::validate`].
pub fn validate_modules(source: &Module, target: &Module, options: &Options, cancel: &Cancel) -> Vec<Report> {
    Comparison::new(source, target).validate(&Prover::new(*options, cancel), Selection::default())
}

/// [`validate_modules`] on text.
pub fn validate_texts(
    source: &[u8],
    target: &[u8],
    options: &Options,
    cancel: &Cancel,
) -> Result<Vec<Report>, ParseError> {
    let read = |text| rir_ir::read(text, &ParseOptions::default(), cancel);
    Ok(validate_modules(&read(source)?, &read(target)?, options, cancel))
}
