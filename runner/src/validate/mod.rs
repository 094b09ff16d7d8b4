//! Translation validation of the `opt` runs in a test.
//!
//! While the test runs, [`Watch`] notes what each `opt` read and wrote. Afterwards [`Validation::judge`] has the
//! `rir-validator` crate compare the two, and looks for the pass that broke a refuted function.

mod compare;
mod options;
mod pipeline;
mod rerun;
mod result;
mod waiver;
mod watch;

use std::borrow::Cow;
use std::cell::RefCell;

use rir_tool::Cancel;
use rir_validator::Options;

pub use options::{Mode, ValidationOptions};
pub use result::{FunctionResult, Objection, RunResult, Tally, Verdict};
pub use watch::{OptRun, Watch};

use self::compare::Comparison;
use self::pipeline::Filter;
use self::rerun::Rerun;
use self::waiver::Waivers;
use crate::execute::{Executor, Prepared, TestTools};
use crate::script::ScriptError;
use crate::suite::Test;

/// The validation of one test.
pub struct Validation {
    mode: Mode,
    waivers: Waivers,
    runs: RefCell<Vec<OptRun>>,
}

impl Validation {
    pub fn new(mode: Mode, prepared: &Prepared<'_>) -> Result<Self, ScriptError> {
        let waivers = if mode == Mode::Off { Waivers::default() } else { Waivers::read(&prepared.source)? };
        Ok(Self { mode, waivers, runs: RefCell::default() })
    }

    /// The hook under which the test must run.
    pub fn watch<'a>(&'a self, tools: &'a TestTools<'a>) -> Watch<'a> {
        Watch { tools, runs: (self.mode != Mode::Off).then_some(&self.runs) }
    }

    /// In place of [`Self::watch`], for a test that bash ran.
    pub fn add_script(&self, prepared: &Prepared<'_>) {
        if self.mode != Mode::Off {
            self.runs.borrow_mut().extend(OptRun::in_script(prepared));
        }
    }

    /// Validates the runs so far. What is left when `cancel` stops it is unknown.
    pub fn judge(&self, executor: &Executor<'_>, test: &Test, cancel: &Cancel) -> Vec<RunResult> {
        let judge = |run: &OptRun| {
            let rerun = Rerun { launcher: executor.launcher(), tools: executor.tools(test), run, cancel };
            let filter = Filter::new(&run.args, &run.survey);
            let result = self.judge_run(&rerun, &filter);
            let result = result.map_err(|why| if cancel.is_cancelled() { "the time ran out".to_owned() } else { why });
            let result = result.unwrap_or_else(|why| RunResult { not_validated: Some(why), ..RunResult::default() });
            RunResult { line: run.line, passes: filter.pipeline, ..result }
        };
        self.runs.take().iter().map(judge).collect()
    }

    /// What fails the test among `results`.
    pub fn objections<'r>(&self, results: &'r [RunResult]) -> Vec<Objection<'r>> {
        results.iter().flat_map(|run| run.objections(self.mode == Mode::Strict)).collect()
    }

    fn judge_run(&self, rerun: &Rerun<'_>, filter: &Filter) -> Result<RunResult, String> {
        let seen = rerun.run.seen.as_ref().map_err(String::clone)?;
        let run_passes = |pipeline: &str| rerun.filter(&filter.words(pipeline), &seen.input);
        let input = as_text(&seen.input, rerun)?;
        let output = match &seen.output {
            Some(output) => as_text(output, rerun)?,
            None => run_passes(&filter.pipeline)?.into(),
        };
        // Where an undecided function fails its test, it is worth more work.
        let options = if self.mode == Mode::Strict { Options::default() } else { Options::QUICK };
        let options = Options { interprocedural: false, ..options };
        let comparison = Comparison { survey: &rerun.run.survey, options, cancel: rerun.cancel };
        let mut result = comparison.all(&input, &output, &self.waivers)?;
        blame(&comparison, filter, &input, &run_passes, &mut result.functions);
        Ok(result)
    }
}

/// We read no bitcode, but the program that took or wrote it does.
fn as_text<'m>(module: &'m [u8], rerun: &Rerun<'_>) -> Result<Cow<'m, [u8]>, String> {
    if !rir_ir::is_bitcode(module) {
        return Ok(module.into());
    }
    rerun.filter(&[rerun.run.args[0].to_string_lossy().into_owned(), "-S".to_owned()], module).map(Cow::Owned)
}

/// Names, for each refuted function, the first pass whose output does not refine what that pass was given.
fn blame(
    comparison: &Comparison<'_>,
    filter: &Filter,
    input: &[u8],
    run_passes: &dyn Fn(&str) -> Result<Vec<u8>, String>,
    functions: &mut [FunctionResult],
) {
    let mut open: Vec<_> = functions.iter_mut().filter(|result| result.verdict == Verdict::Refuted).collect();
    let steps = filter.steps();
    if let [(only, _)] = steps[..] {
        return open.into_iter().for_each(|result| result.pass = Some(only.to_owned()));
    }
    let mut before = Cow::Borrowed(input);
    for (pass, pipeline) in steps {
        let Some(Ok(after)) = (!open.is_empty()).then(|| run_passes(&pipeline)) else { return };
        let refuted = comparison.refuted(&before, &after, &open.iter().map(|it| &*it.function).collect::<Vec<_>>());
        for result in open.extract_if(.., |result| refuted.contains(&result.function)) {
            result.pass = Some(pass.to_owned());
        }
        before = after.into();
    }
}
