//! Running one test: from its file to its [`Record`].
//!
//! [`Executor::run`] is the whole way. A caller that wants something else of a test, such as what
//! would have reached FileCheck, takes the same steps with a hook of its own: [`Executor::prepare`],
//! [`Prepared::expand`], and [`Executor::attempt_in`] with a hook that wraps [`Executor::tools`].

mod bash;
mod culprit;
mod delegate;
mod expected;
mod explain;
mod faults;
mod options;
mod prepare;
mod tools;

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

pub(crate) use culprit::ending;
pub use options::ExecutionOptions;
pub(crate) use options::seconds;
use rir_checker::{Format, Style};
use rir_shell::{Hook, Launcher, LauncherOptions, Line, Outcome, Session, Shell, Transcript};
use rir_tool::Cancel;
pub use tools::TestTools;

use self::explain::Explanation;
use self::options::Marks;
use self::prepare::Runnable;
use self::tools::ToolPolicy;
use crate::evidence::{Sightings, Witness};
use crate::prepared::{Prepared, Refusal};
use crate::record::{Attempts, Code, Helper, LISTED_AS_UNSUPPORTED, Record, RunResult, Usage};
use crate::script::Command;
use crate::suite::{Discovered, Kind, Mode, SuiteOptions, Test};
use crate::validate::{Cache, Means, Validation};
use crate::{focus, lint};

/// What the tests of a run share.
pub struct Executor<'a> {
    found: &'a Discovered,
    options: &'a ExecutionOptions,
    marks: Marks,
    launcher: Launcher,
    policy: ToolPolicy,
    cache: std::sync::OnceLock<Option<Cache>>,
    cancel: Cancel,
    /// How diagnostics that people will read are rendered.
    style: Style,
    /// The command that runs a test again, without the test's path.
    rerun: String,
    suites: &'a SuiteOptions,
    keeps_evidence: bool,
    updates_expected: bool,
}

/// A test whose commands have run, and whose output may still grow.
struct Run<'t> {
    /// All but the output and what goes with it.
    record: Record,
    /// Of the last attempt.
    transcript: Transcript,
    explanation: Explanation<'t>,
    sightings: Option<Sightings>,
    /// Whether validation fails the test.
    is_objected: bool,
}

impl<'a> Executor<'a> {
    /// `color` says whether records carry a coloured copy of their output.
    pub fn new(found: &'a Discovered, suites: &'a SuiteOptions, options: &'a ExecutionOptions, color: bool) -> Self {
        let mut warm_names = options.warm.clone();
        for name in found.tests.iter().flat_map(|test| &test.config.warm) {
            if !warm_names.contains(name) {
                warm_names.push(name.clone());
            }
        }
        let scratch_dirs = [found.scratch.path()].into_iter().chain(suites.output_dir.as_deref()).map(Into::into);
        let launcher = LauncherOptions { warm: !options.no_warm, warm_names, scratch_dirs: scratch_dirs.collect() };
        Self {
            found,
            options,
            marks: options.marks(),
            launcher: Launcher::new(launcher),
            policy: ToolPolicy::default(),
            cache: Default::default(),
            cancel: Cancel::new(),
            style: Style { format: Format::Rich, color, ..Style::default() },
            rerun: explain::own_command("-v", [suites.words(), options.words()].concat()),
            suites,
            keeps_evidence: false,
            updates_expected: false,
        }
    }

    /// Says whether the records of failures get [`Evidence`](crate::record::Evidence), which costs copies of all IR.
    pub fn keeping_evidence(self, keeps_evidence: bool) -> Self {
        Self { keeps_evidence, ..self }
    }

    /// Says whether a `diff` that fails a test gets its expected file rewritten.
    pub fn updating_expected(self, updates_expected: bool) -> Self {
        Self { updates_expected, ..self }
    }

    pub fn found(&self) -> &'a Discovered {
        self.found
    }

    pub fn launcher(&self) -> &Launcher {
        &self.launcher
    }

    /// Set once the whole run is to end.
    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    pub fn style(&self) -> Style {
        self.style
    }

    /// Whether `opt` is the bundled one only because neither a flag nor a config says anything.
    pub fn assumes_opt(&self, test: &Test) -> bool {
        test.suite.kind == Kind::Bare && self.suites.opt.is_none()
    }

    /// Stops every running test, which then counts as skipped.
    pub fn abort(&self) {
        self.cancel.cancel();
        self.launcher.kill_all();
    }

    pub fn run(&self, test: &Test) -> Record {
        if self.marks.unsupported.has(test) && !self.marks.unsupported_not.has(test) {
            return test.record(Code::Unsupported, LISTED_AS_UNSUPPORTED);
        }
        let run = || match test.python.zip(self.found.python.as_ref()) {
            Some((handle, python)) => self.delegate(test, handle, python),
            None => self.run_script(test, 0).unwrap_or_else(|refusal| self.refused(test, refusal)),
        };
        let mut record = panic::catch_unwind(AssertUnwindSafe(run))
            .unwrap_or_else(|_| test.record(Code::Unresolved, "rir-lit panicked. Please report this as a bug."));
        // Under a name of its own, so that no reader of a report takes it for the whole test's result.
        for function in focus::present(test, &self.options.functions) {
            record.name.extend([":@", function]);
        }
        record.explains_itself = !test.suite.kind.is_lit() || record.is_miscompile();
        record
    }

    /// Runs `commands` once, in the test's folder and environment, until they end or `cancel` stops them.
    pub fn attempt_in(
        &self,
        shell: Shell,
        prepared: &Prepared<'_>,
        commands: &[Command],
        hook: &dyn Hook,
        cancel: &Cancel,
    ) -> Transcript {
        let Prepared { test, paths, .. } = prepared;
        let unresolved =
            |message| Transcript { commands: Vec::new(), outcome: Outcome::Unresolved { line: 0, message } };
        if let Err(cause) = fs::create_dir_all(paths.scratch_folder()) {
            return unresolved(format!("cannot create {}: {cause}", paths.scratch_folder()));
        }
        let faults = faults::folder_in(self.found.scratch.path());
        let mut env = test.config.environment.clone();
        env.set(rir_program::FAULT_FOLDER, &faults);
        env.set("LIT_CURRENT_TESTCASE", test.name());
        let external = self.external_tools(test);
        let mut session = Session::new(&self.launcher, paths.working_folder(), env);
        session.pipefail = test.config.pipefail;
        session.cancel = cancel.clone();
        session.hook = Some(hook);
        session.external = &external;
        session.not_accepts_crash = test.suite.kind.predates(22);
        session.cat_unifies_line_ends = test.suite.kind.predates(23);
        session.shell = shell;
        let mut transcript = session.run(&lines(commands));
        faults::collect(&faults, commands, &mut transcript);
        transcript
    }

    /// A token that stops at the test's time limit, counted from now, or when the run is aborted.
    pub fn cancel_for(&self, test: &Test) -> Cancel {
        let deadline = self.time_limit(test).and_then(|limit| Instant::now().checked_add(limit));
        deadline.map_or_else(|| self.cancel.clone(), |deadline| self.cancel.with_deadline(deadline))
    }

    fn time_limit(&self, test: &Test) -> Option<Duration> {
        let of_lit = test.suite.kind.is_lit().then(|| Duration::from_secs(self.found.lit.timeout));
        self.options.timeout.or(test.config.timeout).or(of_lit).filter(|limit| !limit.is_zero())
    }

    /// `updates` is how many of the test's expected files have been rewritten so far.
    fn run_script(&self, test: &Test, updates: u32) -> Result<Record, Refusal> {
        if test.config.unsupported {
            return Err(Refusal::unsupported("Test is unsupported"));
        }
        let prepared = self.prepare(test)?;
        let expects_failure = self.expects_failure(&prepared)?;
        if expects_failure && self.options.exclude_xfail {
            return Ok(test.record(Code::Excluded, "excluding XFAIL tests"));
        }
        prepared.check_applies(!self.marks.unsupported_not.has(test))?;
        if self.options.no_execute || test.suite.kind.is_lit() && self.found.lit.no_execute {
            return Ok(test.record(if expects_failure { Code::XPass } else { Code::Pass }, ""));
        }
        let mut runnable = self.runnable(&prepared, prepared.expand()?)?;
        self.slice(&prepared, &mut runnable)?;
        let mut run = self.run_commands(&prepared, &runnable, expects_failure, &|| self.cancel_for(test))?;
        let Run { record: Record { code, .. }, transcript, explanation, is_objected, .. } = &mut run;
        if *code == Code::XPass {
            explanation.add_unexpected_pass(prepared.script.xfail.first().map(|condition| condition.line));
        }
        let is_plain_failure = *code == Code::Fail && !*is_objected;
        if is_plain_failure
            && matches!(transcript.outcome, Outcome::Failed { .. })
            && let Some(verb) = explanation.remedy(&prepared.source)
        {
            let opt = self.assumes_opt(test).then(|| "--opt=builtin".to_owned());
            explanation.update = Some(explain::own_command(verb, self.suites.words().into_iter().chain(opt).collect()));
        }
        if self.updates_expected && is_plain_failure {
            let is_renewed = explanation.add_renewal(expected::renew(&prepared, transcript));
            if is_renewed && updates < self.retries(&prepared) {
                let again = self.run_script(test, updates + 1)?;
                return Ok(run.explanation.continued_by(again));
            }
        }
        let is_strict = (self.options.strict || test.config.strict) && !self.options.no_strict;
        let findings =
            if is_strict && code.had_turn() { lint::findings(&prepared, Some(&runnable.commands)) } else { Vec::new() };
        if !findings.is_empty() {
            explanation.add_findings(&prepared.source, &findings, self.style);
            *code = if code.is_failure() { *code } else { Code::Fail };
        }
        explanation.narrow_to_faults(&prepared.source);
        Ok(self.record_of(run))
    }

    /// Under `--function`, keeps the other functions from `opt`. A real bash runs the whole test, with its own FileCheck.
    fn slice(&self, prepared: &Prepared<'_>, runnable: &mut Runnable) -> Result<(), Refusal> {
        if self.options.functions.is_empty() || runnable.obstacle.is_some() {
            return Ok(());
        }
        let test = prepared.test;
        let narrows = &|program: &str| self.stands_in_for_filecheck(test, program.as_ref(), &test.config.environment);
        focus::slice(prepared, &mut runnable.commands, &self.options.functions, narrows)
            .map_err(|cause| Refusal::unresolved(format!("cannot write a copy of the test: {cause}")))
    }

    /// Runs the commands, again if they fail and may be retried, and validates them. Each attempt gets a `cancel` token.
    fn run_commands<'t>(
        &self,
        prepared: &Prepared<'t>,
        runnable: &Runnable,
        expects_failure: bool,
        cancel: &dyn Fn() -> Cancel,
    ) -> Result<Run<'t>, Refusal> {
        let test = prepared.test;
        let mut explanation = Explanation::new(test, self.time_limit(test));
        explanation.functions = focus::present(test, &self.options.functions).into_iter().cloned().collect();
        let validation = Validation::new(self.validation_mode(test).unwrap_or(Mode::Off), prepared)?;
        let sightings = self.keeps_evidence.then(Sightings::default);
        let mut usage =
            Usage { helpers: runnable.obstacle.iter().cloned().map(Helper::Bash).collect(), commands: vec![] };
        let mut attempts = Attempts { made: 0, allowed: self.retries(prepared).saturating_add(1) };
        let (transcript, attempts, calls_counted) = loop {
            attempts.made += 1;
            let (tools, cancel) = (self.tools(test), cancel());
            sightings.iter().for_each(Sightings::clear);
            let witness = Witness { inner: &validation.watch(&tools), tools: &tools, sightings: sightings.as_ref() };
            let mut transcript =
                self.attempt_in(runnable.shell.clone(), prepared, &runnable.commands, &witness, &cancel);
            transcript.outcome = self.blame_stop(transcript.outcome, &cancel);
            usage.add(&transcript);
            let will_retry = matches!(transcript.outcome, Outcome::Failed { .. }) && attempts.made < attempts.allowed;
            let counted = (will_retry || attempts.made > 1).then_some(attempts);
            let checks = tools.into_checks();
            explanation.add_attempt(&runnable.commands, &transcript, checks.failures, counted);
            if !will_retry {
                break (transcript, counted, checks.counted);
            }
        };
        if runnable.obstacle.is_some() {
            validation.add_script(prepared);
        }
        let (results, is_objected) = self.validate(prepared, &validation, &transcript.outcome, &mut explanation);
        let code = if is_objected {
            Code::Fail
        } else if !results.is_empty() && self.cancel.is_cancelled() {
            Code::Skipped
        } else if transcript.outcome == Outcome::Passed && !calls_counted.is_empty() && !calls_counted.contains(&true) {
            explanation.add_fault(None, &format!("no check is about @{}", explanation.functions.join(" or @")));
            Code::Unresolved
        } else {
            code_of(&transcript.outcome, expects_failure, attempts.is_some())
        };
        let record = Record { code, attempts, validation: results, usage, ..Record::default() };
        Ok(Run { record, transcript, explanation, sightings, is_objected })
    }

    fn record_of(&self, run: Run<'_>) -> Record {
        let Record { code, attempts, validation, usage, .. } = run.record;
        let input_line = run.explanation.input_line;
        let told = run.explanation.into_record(code, &self.rerun, self.style.color);
        let record = Record { attempts, validation, usage, ..told };
        Record { evidence: run.sightings.and_then(|it| it.into_evidence(&record, input_line)).map(Box::new), ..record }
    }

    /// The verdicts on the `opt` runs that `validation` has seen. What is left when `cancel` stops it is unknown.
    pub fn judge(&self, validation: &Validation, test: &Test, cancel: &Cancel) -> Vec<RunResult> {
        validation.judge(&Means {
            launcher: &self.launcher,
            tools: &self.tools(test),
            options: &self.options.validation,
            cache: &self.cache,
            functions: &self.options.functions,
            cancel,
        })
    }

    /// What the flags or else the test's config say about validation.
    pub fn validation_mode(&self, test: &Test) -> Option<Mode> {
        self.options.validation.mode().or(test.config.validate).or(self.options.validate_by_default.then_some(Mode::On))
    }

    /// The verdicts on the test's `opt` runs, and whether they fail it. They get the test's time limit anew.
    fn validate(
        &self,
        prepared: &Prepared<'_>,
        validation: &Validation,
        outcome: &Outcome,
        explanation: &mut Explanation<'_>,
    ) -> (Vec<RunResult>, bool) {
        if matches!(outcome, Outcome::TimedOut { .. } | Outcome::Interrupted { .. }) {
            return (Vec::new(), false);
        }
        let results = self.judge(validation, prepared.test, &self.cancel_for(prepared.test));
        let objections = validation.objections(&results);
        explanation.add_validation(&results, &objections);
        let is_objected = !objections.is_empty();
        (results, is_objected)
    }

    fn retries(&self, prepared: &Prepared<'_>) -> u32 {
        prepared.script.retries.or(prepared.test.config.retries).or(self.options.max_retries_per_test).unwrap_or(0)
    }

    /// An in-process tool that was stopped fails hard, so that `not` cannot turn that into a pass. This reports the
    /// time-out or the interrupt as the cause, in place of the tool.
    fn blame_stop(&self, outcome: Outcome, cancel: &Cancel) -> Outcome {
        match outcome {
            Outcome::HardFailure { line, .. } if self.cancel.is_cancelled() => Outcome::Interrupted { line },
            Outcome::HardFailure { line, .. } if cancel.is_cancelled() => Outcome::TimedOut { line },
            other => other,
        }
    }

    fn expects_failure(&self, prepared: &Prepared<'_>) -> Result<bool, Refusal> {
        let by_script = prepared.script.expects_failure(&prepared.test.config.features)?;
        // Under `--function`, XFAIL is ignored: it says that some function fails, but not which.
        let is_overruled = self.marks.xfail_not.has(prepared.test) || !self.options.functions.is_empty();
        Ok((by_script || self.marks.xfail.has(prepared.test)) && !is_overruled)
    }

    fn refused(&self, test: &Test, refusal: Refusal) -> Record {
        if !refusal.code.is_failure() {
            return test.record(refusal.code, refusal.message);
        }
        let mut explanation = Explanation::new(test, None);
        explanation.add_fault(refusal.line, &refusal.message);
        explanation.into_record(refusal.code, &self.rerun, false)
    }
}

/// XFAIL excuses a command that failed, and nothing else.
fn code_of(outcome: &Outcome, expects_failure: bool, was_retried: bool) -> Code {
    match outcome {
        Outcome::Passed if was_retried => Code::FlakyPass,
        Outcome::Passed if expects_failure => Code::XPass,
        Outcome::Passed => Code::Pass,
        Outcome::Failed { .. } if expects_failure => Code::XFail,
        Outcome::Failed { .. } | Outcome::HardFailure { .. } => Code::Fail,
        Outcome::TimedOut { .. } => Code::Timeout,
        Outcome::Interrupted { .. } => Code::Skipped,
        Outcome::SyntaxError { .. } | Outcome::Unresolved { .. } => Code::Unresolved,
    }
}

fn lines(commands: &[Command]) -> Vec<Line<'_>> {
    commands.iter().map(|command| Line { number: command.line.unwrap_or(0), text: &command.text }).collect()
}
