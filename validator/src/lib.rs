//! Translation validation for LLVM IR: does a function still do only what it was allowed to before?
//!
//! `semantics` runs both functions on the symbolic terms of `term`. `refine` states how they can differ,
//! and `solve` shows that they cannot or finds inputs for which they do. Nothing is shared between
//! calls, so any number of threads may validate functions of the same modules at once.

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
#[expect(unused_imports, reason = "it exports `outline` and `global_label`, which only it uses")]
mod semantics;
mod smt;

pub use cli::{Command, System, run};
pub use counterexample::Counterexample;
pub use module::{Comparison, FunctionPair, Prover, Selection, VerdictStore, changed_functions, namesakes};
pub use report::{Report, Subject, Verdict};
use rir_ir::{Module, ParseError, ParseOptions};
use rir_tool::Cancel;

use crate::explore::Explorer;
use crate::refine::{Checker, Finding};
use crate::semantics::{Pair, Stop};
use crate::smt::solve::{Budget, GaveUp};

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

impl FunctionPair<'_> {
    fn with_checker<T>(
        &self,
        options: &Options,
        cancel: &Cancel,
        ask: impl FnOnce(&Checker) -> semantics::Result<T>,
    ) -> semantics::Result<T> {
        ask(&Checker {
            pair: &Pair::new(self.source, self.target)?,
            options,
            budget: &Budget::new(options.budget, cancel),
        })
    }

    /// Whether the target refines the source. Both must have passed the verifier.
    /// If `cancel` stops the work, the verdict is [`Verdict::Unknown`].
    pub fn validate(&self, options: &Options, cancel: &Cancel) -> Report {
        // Most faults show in the first few runs. The long search is for what the solver leaves open.
        let mut explorer = Explorer::new(*self, options);
        let mut search = |ticks: u64| {
            let found = explorer.search(&Budget::new(ticks, cancel))?;
            let report = Report::new(self.name(), Verdict::Refuted, &found.summary);
            Some(Report { counterexample: Some(found), ..report })
        };
        let report = search((options.budget / 100).min(10_000)).unwrap_or_else(|| self.prove(options, cancel));
        if matches!(report.verdict, Verdict::Proved | Verdict::Refuted) {
            return report;
        }
        search(options.budget)
            .unwrap_or_else(|| Report { reason: format!("{}; {}", report.reason, explorer.summary()), ..report })
    }

    fn prove(&self, options: &Options, cancel: &Cancel) -> Report {
        let mut counterexample = None;
        let (verdict, reason) = match self.with_checker(options, cancel, |checker| checker.decide()) {
            Ok(Finding::Proved) => (Verdict::Proved, String::new()),
            Ok(Finding::Bounded) => {
                (Verdict::Bounded, format!("for up to {} iterations of each loop", options.unroll + 1))
            }
            Ok(Finding::Refuted(found)) => (Verdict::Refuted, counterexample.insert(found).summary.clone()),
            Ok(Finding::Unknown(reason)) => (Verdict::Unknown, reason),
            Err(stop) => explain(stop),
        };
        Report { counterexample, ..Report::new(self.name(), verdict, reason) }
    }

    /// An SMT-LIB script that is unsatisfiable if the target refines the source within the unrolling
    /// bound; or why there is none.
    pub fn smt_script(&self, options: &Options, cancel: &Cancel) -> Result<String, String> {
        self.with_checker(options, cancel, |checker| checker.script()).map_err(|stop| explain(stop).1)
    }
}

fn explain(stop: Stop) -> (Verdict, String) {
    match stop {
        Stop::Unsupported(what) => (Verdict::Unsupported, what),
        Stop::TooLarge => (Verdict::Unknown, "the query is too large".to_owned()),
        Stop::GaveUp(GaveUp::Budget) => (Verdict::Unknown, "the budget ran out".to_owned()),
        Stop::GaveUp(GaveUp::Cancelled) => (Verdict::Unknown, "the time ran out".to_owned()),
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
