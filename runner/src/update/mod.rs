//! Writing a test's CHECK lines from what its RUN lines print.
//!
//! `plan` picks the RUN lines, and `capture` runs them and keeps what would have reached FileCheck. From that,
//! `generate` or `repair` makes a draft of the new text. It is written only if no function is refuted and the new checks
//! pass, and put back if they do not once they are in the file.

mod bystanders;
mod capture;
mod commands;
mod generate;
mod plan;
mod proof;
mod repair;
mod report;
mod review;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

pub use plan::runs_opt;
pub use report::{Change, Report, Reports};
pub use review::Review;
use rir_tool::{Cancel, Cancelled};
use rir_updater::{Flags, Origin, Stage};

use self::bystanders::Bystanders;
use self::capture::Postponed;
use self::commands::Commands;
use crate::error::Result;
use crate::execute::Executor;
use crate::files;
use crate::prepared::{Prepared, Refusal};
use crate::record::{Code, Objection, Record};
use crate::schedule::{Limits, Schedule};
use crate::script::ScriptError;
use crate::suite::{Kind, Mode, Test};
use crate::validate::Validation;

/// How often a file is written before its checks must have stopped changing its tool's output.
const MOST_ROUNDS: usize = 3;
const UNSUPPORTED: &str = "it is unsupported in this configuration; name the file to try all the same";

/// Whether an update would renew the checks of this test, and lose nothing.
pub fn is_generated(source: &[u8]) -> bool {
    matches!(Origin::of(source), Origin::Generated(_))
}

/// What the updates of a run share.
pub struct Updater<'a> {
    pub executor: &'a Executor<'a>,
    /// An executor that starts every program afresh. Warm copies of a tool share their addresses, which would hide that
    /// the order of an output depends on addresses.
    pub cold_executor: &'a Executor<'a>,
    pub flags: &'a Flags,
    /// The names and programs of the tools other than `opt` that flags choose.
    pub programs: &'a [(String, PathBuf)],
    /// Mend the checks that fail, and generate none.
    pub repairs: bool,
    /// Ask before each change of a repair.
    pub review: Option<&'a Review>,
    /// Write nothing, and make a diff.
    pub only_check: bool,
    /// The real paths of the files that the user named one by one.
    pub named: &'a [PathBuf],
}

/// A file is left as it is, for a reason that ends up in its [`Change`].
type Step<T> = std::result::Result<T, Change>;

/// The new text of a test, which passes on the output that the old one gave.
struct Draft {
    old: Vec<u8>,
    new: Vec<u8>,
    /// The calls of FileCheck that it was made from.
    calls: Vec<Postponed>,
    /// The new text might give another output.
    needs_rerun: bool,
    /// The tool is not known, so it may print something else each time.
    is_for_any_tool: bool,
    /// The RUN lines that gave no checks, and that the new text might break all the same.
    bystanders: Option<Bystanders>,
    /// What to report once it is written.
    change: Change,
}

impl Draft {
    fn unchanged(prepared: &Prepared<'_>) -> Self {
        let (old, new) = (prepared.source.clone(), prepared.source.clone());
        Self {
            old,
            new,
            calls: Vec::new(),
            needs_rerun: false,
            is_for_any_tool: false,
            bystanders: None,
            change: Change::Unchanged,
        }
    }
}

/// One run of a test's RUN lines towards a draft.
#[derive(Clone, Copy)]
struct Round<'a> {
    /// The user named the file, and not just its folder.
    is_named: bool,
    mode: Mode,
    cancel: &'a Cancel,
    /// The draft that the file now holds.
    previous: Option<&'a Draft>,
}

impl Round<'_> {
    /// What does not apply to a file is an error only if the user named that file.
    fn inapplicable(self, change: Change) -> Change {
        match change {
            Change::Refused { cause, .. } if !self.is_named => Change::Skipped(cause),
            other => other,
        }
    }

    fn is_validated(self) -> bool {
        self.mode != Mode::Off
    }

    /// Whether the previous draft was made from the same output, and so needs no change.
    fn has_seen(self, calls: &[Postponed]) -> bool {
        self.previous.is_some_and(|draft| draft.calls.iter().map(|it| &it.input).eq(calls.iter().map(|it| &it.input)))
    }

    /// Whether the previous draft has changed the output by more than moving line numbers would.
    fn has_disturbed(self, calls: &[Postponed]) -> bool {
        fn wording(calls: &[Postponed]) -> impl Iterator<Item = &u8> {
            calls.iter().flat_map(|it| &it.input).filter(|byte| !byte.is_ascii_digit() && !byte.is_ascii_whitespace())
        }
        self.previous.is_some_and(|draft| !wording(&draft.calls).eq(wording(calls)))
    }
}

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
        let abort = &|| [self.executor, self.cold_executor].into_iter().for_each(Executor::abort);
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
        let is_marked = origin.is_some_and(|origin| origin.has_note());
        let update = std::panic::AssertUnwindSafe(|| self.try_update(test, &mut report));
        let panicked = |_| Err(Change::refused(None, "rir-lit panicked. Please report this as a bug."));
        let change = match std::panic::catch_unwind(update).unwrap_or_else(panicked) {
            Err(Change::Skipped(reason)) if self.only_check && !self.repairs && is_marked => Change::Unchecked(reason),
            Ok(change) | Err(change) => change,
        };
        Report { change, ..report }
    }

    fn try_update(&self, test: &Test, report: &mut Report) -> Step<Change> {
        if test.python.is_some() {
            return Err(Change::Skipped("its format is one that only Python's lit can run".to_owned()));
        }
        let cancel = &self.executor.cancel_for(test);
        let mode = self.executor.validation_mode(test).unwrap_or(Mode::On);
        let round = Round { is_named: self.is_named(test), mode, cancel, previous: None };
        let mut draft = self.draft(test, round, report)?;
        if draft.new == draft.old {
            return Ok(Change::Unchanged);
        } else if self.only_check {
            return Ok(Change::stale(&report.file, &draft.old, &draft.new));
        }
        if let Some(review) = self.review {
            let color = self.executor.style().color;
            let (chosen, declined) = review.choose(&report.file, &draft.old, &draft.new, color, self.executor.cancel());
            self.executor.cancel().check()?;
            if chosen == draft.old {
                return Err(Change::refused(None, "its repair was declined"));
            }
            // If a change that the test needs was declined, it is known to fail, and is not run again.
            let change = Change::repaired(&report.file, &draft.old, &chosen, declined);
            draft = Draft { new: chosen, needs_rerun: declined == 0, change, ..draft };
        }
        write(&report.file, &draft.old, &draft.new)?;
        let (original, change) = (draft.old.clone(), std::mem::replace(&mut draft.change, Change::Unchanged));
        let (bystanders, cancel) = (draft.bystanders.take(), &self.executor.cancel_for(test));
        let failing = || bystanders.as_ref().map_or(Ok(Vec::new()), |it| self.failing(test, it, cancel));
        let failing_now = self.settle(test, &mut draft, cancel).and_then(|()| failing());
        if failing_now.as_ref().is_ok_and(Vec::is_empty) {
            return Ok(change);
        }
        write(&report.file, &draft.new, &original)?;
        // What fails with the old text too is not this update's doing.
        let (failing_now, failing_before) = (failing_now?, failing()?);
        if let Some(broken) = failing_now.into_iter().find(|index| !failing_before.contains(index)) {
            let line = bystanders.and_then(|it| it.line_of(broken));
            return Err(Change::refused(
                line,
                "this RUN line gives no checks, and fails once the new ones are in the file",
            ));
        }
        write(&report.file, &original, &draft.new)?;
        Ok(change)
    }

    fn draft(&self, test: &Test, round: Round<'_>, report: &mut Report) -> Step<Draft> {
        let prepared = Prepared::read(test)?;
        if self.repairs { self.repair(prepared, round, report) } else { self.generate(prepared, round, report) }
    }

    /// Runs the test with its new text on disk, and updates it again, until its output stays the same. New checks move
    /// the code, which can show in line numbers. It must be the real file, since the tool may use its path and the
    /// files beside it.
    fn settle(&self, test: &Test, written: &mut Draft, cancel: &Cancel) -> Step<()> {
        if !written.needs_rerun {
            return Ok(());
        }
        for _ in 0..MOST_ROUNDS {
            let round = Round { is_named: true, mode: Mode::Off, cancel, previous: Some(written) };
            let updater =
                Self { executor: if written.is_for_any_tool { self.cold_executor } else { self.executor }, ..*self };
            let next = updater.draft(test, round, &mut Report::new(test.source())).map_err(|change| match change {
                Change::Refused { cause, detail, .. } => {
                    Change::Refused { line: None, cause: format!("with the new checks in the file, {cause}"), detail }
                }
                other => other,
            })?;
            if next.new == next.old {
                return Ok(());
            }
            write(&test.source(), &written.new, &next.new)?;
            *written = next;
        }
        Err(Change::refused(None, "its output changes every time, so that no checks would hold"))
    }

    fn is_named(&self, test: &Test) -> bool {
        [test.source(), test.suite.home.join(&test.path)].iter().any(|path| self.named.contains(&files::real(path)))
    }

    /// Runs the commands, and fails if their output `is_wanted` and validation objects to it.
    fn run_validated(
        &self,
        prepared: &Prepared<'_>,
        script: &mut Commands,
        takes: &dyn Fn(&[Stage]) -> bool,
        is_wanted: &mut dyn FnMut(&[Postponed]) -> Step<bool>,
        round: Round<'_>,
        report: &mut Report,
    ) -> Step<Vec<Postponed>> {
        let validation = Validation::new(round.mode, prepared)?;
        let tools = self.executor.tools(prepared.test);
        let calls = self.capture(prepared, script, takes, &validation.watch(&tools), round.cancel)?;
        if !is_wanted(&calls)? {
            return Ok(calls);
        }
        report.validation = self.executor.judge(&validation, prepared.test, round.cancel);
        round.cancel.check()?;
        ensure_valid(&validation.objections(&report.validation))?;
        Ok(calls)
    }
}

/// Whether the suite would run the test. Without a config, nothing says which features the tool has.
fn applies(prepared: &Prepared<'_>) -> bool {
    let test = prepared.test;
    test.suite.kind == Kind::Bare || !test.config.unsupported && prepared.check_applies(true).is_ok()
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
