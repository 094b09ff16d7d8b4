//! Writing a test's CHECK lines from what its RUN lines print.
//!
//! `plan` picks the RUN lines, and `capture` keeps what would have reached FileCheck. The `rir-updater` crate
//! makes the new text of that. It is written only if no function is refuted and the new checks pass.

mod capture;
mod plan;
mod proof;
mod report;

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rir_shell::{Outcome, Shell, Transcript};
use rir_tool::{Cancel, Cancelled};
use rir_updater::{Flags, Origin, RunOutput, Stage, TestFile, Update};

pub use report::{Change, Report, Reports};

use self::capture::{Capture, Postponed};
use self::plan::{Plan, Subject};
use crate::error::Result;
use crate::execute::{Executor, Prepared, Refusal};
use crate::files;
use crate::record::{Code, Record};
use crate::schedule::{Limits, Schedule};
use crate::script::ScriptError;
use crate::suite::{Kind, Test};
use crate::validate::{Mode, Objection, Validation};

/// Whether an update would renew the checks of this test, and lose nothing.
pub fn is_generated(source: &[u8]) -> bool {
    matches!(Origin::of(source), Origin::Generated(_))
}

/// What the updates of a run share.
pub struct Updater<'a> {
    pub executor: &'a Executor<'a>,
    pub flags: &'a Flags,
    /// The names and programs of the tools other than `opt` that flags choose.
    pub programs: &'a [(String, PathBuf)],
    /// Write nothing, and make a diff.
    pub only_check: bool,
    /// The real paths of the files that the user named one by one.
    pub named: &'a [PathBuf],
}

/// A file is left as it is, for a reason that ends up in its [`Change`].
type Step<T> = std::result::Result<T, Change>;

impl From<Refusal> for Change {
    fn from(refusal: Refusal) -> Self {
        Self::Refused { line: refusal.line, cause: refusal.message, detail: String::new() }
    }
}

impl From<ScriptError> for Change {
    fn from(error: ScriptError) -> Self {
        Refusal::from(error).into()
    }
}

impl From<rir_updater::Refusal> for Change {
    fn from(refusal: rir_updater::Refusal) -> Self {
        if refusal.is_skip() { Self::Skipped(refusal.to_string()) } else { Self::refused(refusal.line(), refusal) }
    }
}

impl From<Cancelled> for Change {
    fn from(_: Cancelled) -> Self {
        Self::refused(None, "the update was interrupted, or ran out of time")
    }
}

impl Updater<'_> {
    /// Updates `tests` on `workers` threads, until they are done or a signal comes.
    pub fn run(&self, tests: &[&Test], workers: usize) -> Result<Reports> {
        let reports = Mutex::new(Vec::with_capacity(tests.len()));
        let run_test = &|test: &Test| {
            let report = self.update(test);
            reports.lock().unwrap_or_else(PoisonError::into_inner).push(report);
            Record { code: Code::Pass, ..Record::default() }
        };
        let limits = Limits { workers, max_failures: None, max_time: None, slow_after: Duration::MAX };
        let abort = &|| self.executor.abort();
        let ending = Schedule { tests, groups: &self.executor.found().groups, limits, run_test, abort }.run(&mut [])?;
        Ok(Reports::new(reports.into_inner().unwrap_or_else(PoisonError::into_inner), ending.stop))
    }

    fn update(&self, test: &Test) -> Report {
        let mut report = Report::new(test.source());
        // If the file cannot be read, the update itself says so.
        let origin = fs::read(&report.file).ok().map(|source| Origin::of(&source));
        if self.flags.options().update_only && origin.as_ref().is_some_and(|origin| !origin.has_note()) {
            return Report { change: Change::NotGenerated, ..report };
        }
        let update = std::panic::AssertUnwindSafe(|| self.try_update(test, &mut report));
        let panicked = |_| Err(Change::refused(None, "rir-lit panicked. Please report this as a bug."));
        let change = match std::panic::catch_unwind(update).unwrap_or_else(panicked) {
            Err(Change::Skipped(reason)) if self.only_check && origin.is_some_and(|origin| origin.has_note()) => {
                Change::Unchecked(reason)
            }
            Ok(change) | Err(change) => change,
        };
        Report { change, ..report }
    }

    fn try_update(&self, test: &Test, report: &mut Report) -> Step<Change> {
        if test.python.is_some() {
            return Err(Change::Skipped("its format is one that only Python's lit can run".to_owned()));
        }
        let is_named = self.is_named(test);
        // What does not apply to a file is an error only if the user named that file.
        let inapplicable = |change| match change {
            Change::Refused { cause, .. } if !is_named => Change::Skipped(cause),
            other => other,
        };
        let mut prepared = Prepared::read(test)?;
        if let Some(script) = plan::script_of(&prepared)? {
            prepared.script = script;
        }
        let file = TestFile::parse(&test.path, &prepared.source, self.flags)?;
        file.ensure_updatable()?;
        let mut plan = Plan::new(Subject { source: &prepared.paths.source }, &prepared, &file)
            .map_err(|change| if file.origin().has_note() { change } else { inapplicable(change) })?;
        ensure_wanted(&prepared, &file, &plan, is_named).map_err(inapplicable)?;
        for line in &plan.passed_over {
            let dialect = plan.dialect.name();
            report.warn(format!("the RUN line at line {line} gives no checks: the {dialect} dialect is not for it"));
        }

        let cancel = self.executor.cancel_for(test);
        let validation = Validation::new(self.executor.validation_mode(test).unwrap_or(Mode::On), &prepared)?;
        let calls = self.capture(&prepared, &file, &mut plan, &validation, &cancel)?;
        report.validation = validation.judge(self.executor, test, &cancel);
        cancel.check()?;
        ensure_valid(&validation.objections(&report.validation))?;
        let runs: Vec<RunOutput<'_>> = calls.iter().filter_map(Postponed::output).collect();
        let update = file.update(plan.dialect, &runs).map_err(|refusal| match refusal {
            rir_updater::Refusal::NoSuchFunction(_) => inapplicable(refusal.into()),
            _ => refusal.into(),
        })?;
        update.warnings.iter().for_each(|warning| report.warn(warning));
        self.try_checks(&calls, &prepared.source, &update, report, &cancel)?;
        if update.text.as_bytes() == prepared.source || (self.only_check && file.is_older_spelling(&update, &runs)) {
            return Ok(Change::Unchanged);
        }
        if self.executor.validation_mode(test) != Some(Mode::Off) {
            report.unproved = proof::unproved(&update.changed_functions, &plan.feeding, &report.validation);
        }
        if self.only_check {
            return Ok(Change::stale(&report.file, &prepared.source, update.text.as_bytes()));
        }
        write(&report.file, &prepared.source, update.text.as_bytes())?;
        Ok(Change::Updated { hand_written_replaced: update.hand_written_replaced })
    }

    fn is_named(&self, test: &Test) -> bool {
        [test.source(), test.suite.home.join(&test.path)].iter().any(|path| self.named.contains(&files::real(path)))
    }

    /// Runs the plan, and returns the calls of FileCheck on the lines that did not fail.
    fn capture(
        &self,
        prepared: &Prepared<'_>,
        file: &TestFile<'_>,
        plan: &mut Plan,
        validation: &Validation,
        cancel: &Cancel,
    ) -> Step<Vec<Postponed>> {
        let tools = self.executor.tools(prepared.test);
        let dialect = plan.dialect;
        let capture = Capture {
            subject: Subject { source: &prepared.paths.source },
            takes: &|pipeline: &[Stage]| dialect.takes(pipeline, file.options()),
            programs: self.programs,
            has_opt: !self.executor.assumes_opt(prepared.test),
            inner: &validation.watch(&tools),
            calls: RefCell::default(),
        };
        let transcript = loop {
            // bash would ask no hook.
            let transcript = self.executor.attempt_in(Shell::Internal, prepared, &plan.commands, &capture, cancel);
            match transcript.outcome {
                Outcome::Failed { line, .. } if plan.give_up(line) => capture.calls.borrow_mut().clear(),
                _ => break transcript,
            }
        };
        ensure_fed(&transcript, plan)?;
        let mut calls = capture.calls.into_inner();
        let failed = |line| transcript.commands.iter().any(|record| record.line == line && record.status != 0);
        calls.retain(|call| !failed(call.line));
        Ok(calls)
    }

    /// Fails if a RUN line would fail the new checks. After `--function`, others may go on failing as they did.
    fn try_checks(
        &self,
        calls: &[Postponed],
        old: &[u8],
        update: &Update,
        report: &mut Report,
        cancel: &Cancel,
    ) -> Step<()> {
        let (new, style) = (update.text.as_bytes(), self.executor.style());
        fn line_of(text: &[u8], number: usize) -> Option<&[u8]> {
            Some(text.split(|&byte| byte == b'\n').nth(number.checked_sub(1)?)?.trim_ascii())
        }
        for call in calls {
            let Some(complaint) = call.complaint(new, style, cancel)? else { continue };
            if let Some(renewed) = &update.renewed_lines
                && let Some(before) = call.complaint(old, style, cancel)?
                && complaint.failures.iter().all(|failure| {
                    !renewed.iter().any(|lines| lines.contains(&failure.line))
                        && before.failures.iter().any(|it| line_of(old, it.line) == line_of(new, failure.line))
                })
            {
                report.warn(format!("the RUN line at line {} still fails the checks of other functions", call.line));
                continue;
            }
            let cause = "this RUN line would fail the new checks".to_owned();
            return Err(Change::Refused { line: Some(call.line), cause, detail: complaint.said });
        }
        Ok(())
    }
}

/// Fails if the file has nothing to update, or if it was only found in a folder and an update might be unwelcome.
fn ensure_wanted(prepared: &Prepared<'_>, file: &TestFile<'_>, plan: &Plan, is_named: bool) -> Step<()> {
    let test = prepared.test;
    let prefixes: Vec<&str> = plan.prefixes.iter().map(String::as_str).chain(["CHECK"]).collect();
    let is_unmarked = *file.origin() == Origin::Unmarked;
    let has_checks = || file.has_checks(&prefixes);
    // Without a config, nothing says which features the tool has.
    let applies = test.suite.kind == Kind::Bare || !test.config.unsupported && prepared.check_applies(true).is_ok();
    let cause = if plan.feeding.is_empty() && (!plan.passed_over.is_empty() || has_checks() || is_unmarked && !is_named)
    {
        format!("no RUN line pipes into FileCheck what the {} dialect has checks for", plan.dialect.name())
    } else if is_named {
        return Ok(());
    } else if is_unmarked && has_checks() {
        "its checks are hand-written; name the file to replace them".to_owned()
    } else if !applies {
        "it is unsupported in this configuration; name the file to try all the same".to_owned()
    } else {
        return Ok(());
    };
    Err(Change::refused(None, cause))
}

/// Fails unless each command that new checks rest on ran and succeeded.
fn ensure_fed(transcript: &Transcript, plan: &Plan) -> Step<()> {
    let matters = |line: usize| match &transcript.outcome {
        Outcome::Failed { line: last, .. } if line == *last => true,
        _ => plan.feeding.contains(&line),
    };
    match &transcript.outcome {
        Outcome::Passed | Outcome::Failed { .. } => {}
        Outcome::TimedOut { .. } | Outcome::Interrupted { .. } => return Err(Cancelled.into()),
        Outcome::SyntaxError { line, message }
        | Outcome::Unresolved { line, message }
        | Outcome::HardFailure { line, message } => return Err(Change::refused(Some(*line), message)),
    }
    let Some(record) = transcript.commands.iter().find(|record| record.status != 0 && matters(record.line)) else {
        return Ok(());
    };
    let program = record.words.first().map(|word| word.to_string_lossy()).unwrap_or_default();
    let cause = format!("{program} {}", crate::execute::ending(record.status));
    Err(Change::Refused { line: Some(record.line), cause, detail: record.stderr.text() })
}

fn ensure_valid(objections: &[Objection<'_>]) -> Step<()> {
    let Some(first) = objections.first() else { return Ok(()) };
    let show = |it: &Objection<'_>| format!("{}\n{}", it.message, it.counterexample.unwrap_or_default());
    let cause = "the output failed validation; --no-validate writes checks for it all the same".into();
    Err(Change::Refused { line: Some(first.line), cause, detail: objections.iter().map(show).collect() })
}

fn write(path: &Path, old: &[u8], new: &[u8]) -> Step<()> {
    let failed = |cause: std::io::Error| Change::refused(None, format_args!("cannot write it: {cause}"));
    if fs::read(path).map_err(failed)? != old {
        return Err(Change::refused(None, "it was edited while its RUN lines ran"));
    }
    files::replace(path, |out| out.write_all(new)).map_err(failed)
}
