//! Translation validation of the `opt` runs in a test.
//!
//! While the test runs, [`Watch`] notes what each `opt` read and wrote. Afterwards [`Validation::judge`] has the
//! `rir-validator` crate compare the two, step by step where that says more.

mod cache;
mod compare;
mod obstacle;
mod options;
mod pipeline;
mod rerun;
mod waiver;
mod watch;

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::OnceLock;

pub use cache::Cache;
pub use options::ValidationOptions;
pub use pipeline::sees_one_function_at_a_time;
use rir_shell::{Hook, Launcher};
use rir_tool::Cancel;
use rir_validator::pipeline::{Pipeline, Target};
use rir_validator::{Options, Prover, VerdictStore};
pub use watch::{OptRun, Watch};

use self::compare::Comparison;
use self::obstacle::Obstacle;
use self::pipeline::Filter;
use self::rerun::Rerun;
use self::waiver::Waivers;
use crate::prepared::Prepared;
use crate::record::{Objection, RunResult};
use crate::role::Tools;
use crate::script::ScriptError;
use crate::suite::{Config, Mode};

/// What judging needs of the run that a test is part of.
pub struct Means<'a> {
    pub launcher: &'a Launcher,
    /// The test's tools, with which its `opt` runs again.
    pub tools: &'a dyn Hook,
    pub options: &'a ValidationOptions,
    /// Opened by the first test that has something to validate.
    pub cache: &'a OnceLock<Option<Cache>>,
    /// Those that `--function` names.
    pub functions: &'a [String],
    pub cancel: &'a Cancel,
}

/// The validation of one test.
pub struct Validation {
    mode: Mode,
    config: std::sync::Arc<Config>,
    waivers: Waivers,
    runs: RefCell<Vec<OptRun>>,
}

impl Validation {
    pub fn new(mode: Mode, prepared: &Prepared<'_>) -> Result<Self, ScriptError> {
        let waivers = if mode == Mode::Off { Waivers::default() } else { Waivers::of(prepared)? };
        Ok(Self { mode, config: prepared.test.config.clone(), waivers, runs: RefCell::default() })
    }

    /// The hook under which the test must run.
    pub fn watch<'a>(&'a self, tools: &'a dyn Tools) -> Watch<'a> {
        Watch { tools, settings: &self.config.validation, runs: (self.mode != Mode::Off).then_some(&self.runs) }
    }

    /// In place of [`Self::watch`], for a test that bash ran.
    pub fn add_script(&self, prepared: &Prepared<'_>) {
        if self.mode != Mode::Off {
            self.runs.borrow_mut().extend(OptRun::in_script(prepared));
        }
    }

    /// Validates the runs so far.
    pub fn judge(&self, means: &Means<'_>) -> Vec<RunResult> {
        let &Means { launcher, tools, cancel, .. } = means;
        let judge = |run: &OptRun| {
            let filter = Filter::new(&run.args, &run.survey);
            let rerun = Rerun { launcher, tools, run, filter: &filter, cancel };
            let result = self.judge_run(means, &rerun);
            let result = result.map_err(|why| if cancel.is_cancelled() { Obstacle::OutOfTime } else { why });
            let result =
                result.unwrap_or_else(|why| RunResult { not_validated: Some(why.to_string()), ..RunResult::default() });
            RunResult { line: run.line, passes: filter.pipeline.clone(), ..result }
        };
        let mut results: Vec<RunResult> = self.runs.take().iter().map(judge).collect();
        self.waivers.apply(&mut results, means.functions);
        results
    }

    /// What fails the test among `results`.
    pub fn objections<'r>(&self, results: &'r [RunResult]) -> Vec<Objection<'r>> {
        results.iter().flat_map(|run| run.objections(self.mode == Mode::Strict)).collect()
    }

    fn judge_run(&self, means: &Means<'_>, rerun: &Rerun<'_>) -> Result<RunResult, Obstacle> {
        let (settings, survey) = (&self.config.validation, &rerun.run.survey);
        if let Some((pass, why)) = pipeline::exemption(&rerun.run.args, survey, &settings.exempt_passes) {
            return Ok(RunResult::default().exempt(&pass, why));
        }
        let seen = rerun.run.seen.as_ref().map_err(Obstacle::clone)?;
        let pipeline = Pipeline::new(&rerun.filter.pipeline, &settings.exempt_passes);
        let input = as_text(&seen.input, rerun)?;
        let output = match &seen.output {
            Some(output) => as_text(output, rerun)?,
            None => rerun.filter(&rerun.filter.words(&rerun.filter.passes()), &seen.input)?.into(),
        };
        // Where an undecided function fails its test, it is worth more work.
        let options = Options {
            undef: !settings.no_undef && !means.options.no_undef,
            interprocedural: pipeline.reads_other_functions()
                || survey.options.iter().any(|option| option.contains("globals-aa")),
            ..if self.mode == Mode::Strict { Options::default() } else { Options::QUICK }
        };
        let cache =
            means.cache.get_or_init(|| means.options.open_cache()).as_ref().map(|cache| cache as &dyn VerdictStore);
        let comparison = Comparison {
            optimizer: rerun,
            pipeline: &pipeline,
            target: Target::of(&survey.options),
            prover: Prover { cache, ..Prover::new(options, rerun.cancel) },
            waived: &self.waivers.names(),
            only: means.functions,
        };
        comparison.run(&input, &output).map_err(|error| Obstacle::Rejected(error.to_string()))
    }
}

/// A module as text. We cannot read bitcode, so the `opt` that read or wrote it is run to convert it.
fn as_text<'m>(module: &'m [u8], rerun: &Rerun<'_>) -> Result<Cow<'m, [u8]>, Obstacle> {
    if !rir_ir::is_bitcode(module) {
        return Ok(module.into());
    }
    rerun.filter(&[rerun.run.args[0].to_string_lossy().into_owned(), "-S".to_owned()], module).map(Cow::Owned)
}
