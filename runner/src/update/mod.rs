//! Writing a test's CHECK lines from what its RUN lines print.
//!
//! `plan` picks the RUN lines, and `capture` keeps what would have reached FileCheck. The `rir-updater` crate
//! makes the new text of that. It is written only if no function is refuted and the new checks pass.

mod capture;
mod plan;
mod report;

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rir_shell::{Outcome, Shell, Transcript};
use rir_tool::{Cancel, Cancelled};
use rir_updater::{Flags, Origin, RunOutput, TestFile};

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
    TestFile::parse(source, &Flags::default()).is_ok_and(|file| matches!(file.origin(), Origin::Generated(_)))
}

/// What the updates of a run share.
pub struct Updater<'a> {
    pub executor: &'a Executor<'a>,
    pub flags: &'a Flags,
    /// The name and the program of a tool other than `opt`.
    pub tool: Option<(&'a str, &'a Path)>,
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
        if refusal.is_skip() { Self::Skipped(refusal.to_string()) } else { Self::refused(None, refusal) }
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
        let update = std::panic::AssertUnwindSafe(|| self.try_update(test, &mut report));
        let panicked = |_| Err(Change::refused(None, "rir-lit panicked. Please report this as a bug."));
        let (Ok(change) | Err(change)) = std::panic::catch_unwind(update).unwrap_or_else(panicked);
        Report { change, ..report }
    }

    fn try_update(&self, test: &Test, report: &mut Report) -> Step<Change> {
        if test.python.is_some() {
            return Err(Change::Skipped("its format is one that only Python's lit can run".to_owned()));
        }
        let mut prepared = Prepared::read(test)?;
        if let Some(script) = plan::script_of(&prepared)? {
            prepared.script = script;
        }
        let file = TestFile::parse(&prepared.source, self.flags)?;
        file.ensure_updatable()?;
        let subject = Subject { source: &prepared.paths.source, tool: &file.options().tool };
        let mut plan = Plan::new(subject, &prepared)?;
        if let Some(reason) = reason_to_leave(&prepared, &file, &plan).filter(|_| !self.is_named(test)) {
            return Err(Change::Skipped(reason));
        }
        for line in &plan.passed_over {
            let tool = subject.tool;
            report.warn(format!("the RUN line at line {line} gives no checks: it does not pipe {tool} into FileCheck"));
        }

        let cancel = self.executor.cancel_for(test);
        let validation = Validation::new(self.executor.validation_mode(test).unwrap_or(Mode::On), &prepared)?;
        let calls = self.capture(subject, &prepared, &mut plan, &validation, &cancel)?;
        report.validation = validation.judge(self.executor, test, &cancel);
        cancel.check()?;
        ensure_valid(&validation.objections(&report.validation))?;
        let outputs = calls.iter().filter_map(|Postponed { line, producer, prefixes, input, .. }| {
            Some(RunOutput { line: *line, prefixes, arguments: producer.as_deref()?, output: input })
        });
        let update = file.update(&outputs.collect::<Vec<_>>())?;
        update.warnings.iter().for_each(|warning| report.warn(warning));
        self.try_checks(&calls, &update.text, &cancel)?;
        if update.text.as_bytes() == prepared.source {
            Ok(Change::Unchanged)
        } else if self.only_check {
            Ok(Change::stale(&report.file, &prepared.source, &update.text))
        } else {
            write(&report.file, &prepared.source, &update.text)?;
            Ok(Change::Updated { hand_written_replaced: update.hand_written_replaced })
        }
    }

    fn is_named(&self, test: &Test) -> bool {
        [test.source(), test.suite.home.join(&test.path)].iter().any(|path| self.named.contains(&files::real(path)))
    }

    /// Runs the plan, and returns the calls of FileCheck on the lines that did not fail.
    fn capture(
        &self,
        subject: Subject<'_>,
        prepared: &Prepared<'_>,
        plan: &mut Plan,
        validation: &Validation,
        cancel: &Cancel,
    ) -> Step<Vec<Postponed>> {
        let tools = self.executor.tools(prepared.test);
        let tool_binary = self.tool.filter(|(name, _)| *name == subject.tool).map(|(_, program)| program);
        let has_opt = !self.executor.assumes_opt(prepared.test);
        let capture =
            Capture { subject, tool_binary, has_opt, inner: &validation.watch(&tools), calls: RefCell::default() };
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

    fn try_checks(&self, calls: &[Postponed], text: &str, cancel: &Cancel) -> Step<()> {
        for call in calls {
            if let Some(detail) = call.complaint(text, self.executor.style(), cancel)? {
                let cause = "this RUN line would fail the new checks".to_owned();
                return Err(Change::Refused { line: Some(call.line), cause, detail });
            }
        }
        Ok(())
    }
}

/// Why a file that was found in a folder is not updated.
fn reason_to_leave(prepared: &Prepared<'_>, file: &TestFile<'_>, plan: &Plan) -> Option<String> {
    let test = prepared.test;
    // Without a config, nothing says which features the tool has.
    let applies = test.suite.kind == Kind::Bare || !test.config.unsupported && prepared.check_applies(true).is_ok();
    if plan.feeding.is_empty() {
        Some(format!("no RUN line pipes {} into FileCheck", file.options().tool))
    } else if *file.origin() == Origin::HandWritten {
        Some("its checks are hand-written; name the file to replace them".to_owned())
    } else {
        (!applies).then(|| "it is unsupported in this configuration; name the file to try all the same".to_owned())
    }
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

fn write(path: &Path, old: &[u8], new: &str) -> Step<()> {
    let failed = |cause: std::io::Error| Change::refused(None, format_args!("cannot write it: {cause}"));
    if fs::read(path).map_err(failed)? != old {
        return Err(Change::refused(None, "it was edited while its RUN lines ran"));
    }
    files::replace(path, |out| out.write_all(new.as_bytes())).map_err(failed)
}
