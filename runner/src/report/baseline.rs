//! `--baseline`: judging a run by what has changed since an earlier one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rir_validator::Verdict;
use rustc_hash::FxHashMap;

use super::json::SavedReport;
use super::{Event, LeftOut, Reporter, emit, finish_all, print};
use crate::error::{Error, Result};
use crate::record::{CUSTOM_CODE, Change, Code, Record};

/// An earlier run.
pub struct Baseline {
    path: PathBuf,
    /// By name, each with whether this run has it too.
    tests: FxHashMap<String, (Record, bool)>,
    allows_loss: bool,
}

impl Baseline {
    pub fn read(path: &Path, allows_loss: bool) -> Result<Self> {
        let mut tests = SavedReport::read(path)?.tests;
        // Of two tests with one name the last is kept. So passes go last: a pass in the baseline excuses no failure
        // now.
        tests.sort_by_key(|test| test.code.is_pass());
        let entry = |test: Record| {
            let output = test.custom_code().map(|code| format!("{CUSTOM_CODE}{code}")).unwrap_or_default();
            (test.name.clone(), (Record { output, evidence: None, ..test }, false))
        };
        Ok(Self { path: path.to_owned(), tests: tests.into_iter().map(entry).collect(), allows_loss })
    }

    pub fn spare(&mut self, left_out: &LeftOut) {
        for name in &left_out.tests {
            self.find(name);
        }
        for (before, exists) in self.tests.values_mut() {
            *exists |= left_out.suites.iter().any(|suite| suite == before.suite_and_path().0);
        }
    }

    fn find(&mut self, name: &str) -> Option<&Record> {
        let (before, exists) = self.tests.get_mut(name)?;
        *exists = true;
        Some(before)
    }

    fn change_of(&mut self, now: &Record) -> Option<Change> {
        for micro in &now.micro {
            self.find(&micro.name);
        }
        let before = self.find(&now.name);
        // lit's report does not say whether a custom code is a failure. If the test fails now with the same code, it
        // was one.
        let fails_alike =
            |it: &Record| now.code.is_failure() && it.custom_code().is_some() && it.custom_code() == now.custom_code();
        let passed = before.is_some_and(|it| it.code.is_pass());
        let failed = before.filter(|it| it.code.is_failure() || fails_alike(it));
        let was_refuted = |name: &str| failed.is_some_and(|before| before.refuted().any(|(_, it)| it.function == name));
        match now.code {
            // A test that failed then, perhaps only for stale checks, is still a regression if it has a new miscompile.
            _ if now.refuted().any(|(_, it)| !was_refuted(&it.function)) => Some(Change::NewFailure),
            code if code.is_failure() && failed.is_some() => Some(Change::KnownFailure),
            code if code.is_failure() => Some(Change::NewFailure),
            code if code.is_pass() && failed.is_some() => Some(Change::Fixed),
            Code::Unsupported | Code::XFail if passed => Some(Change::Disabled),
            _ => None,
        }
    }

    /// A line for each function of this test that was proved then, and is left open now.
    fn lost_proofs(&mut self, now: &Record) -> Vec<String> {
        let Some(before) = self.find(&now.name) else { return Vec::new() };
        let results = || before.validation.iter().flat_map(|run| &run.functions);
        let is_proved = |name: &&String| results().all(|it| it.function != **name || it.verdict == Verdict::Proved);
        let doubt = |name: &String| {
            let mut own =
                now.validation.iter().flat_map(|run| &run.functions).filter(|it| it.function == *name).peekable();
            let why = match own.peek() {
                Some(_) => {
                    own.find(|it| it.verdict != Verdict::Proved).map(|it| format!("{}: {}", it.verdict, it.reason))
                }
                None => now
                    .validation
                    .iter()
                    .find_map(|run| Some(format!("not validated: {}", run.not_validated.as_ref()?))),
            };
            Some(format!("    {}: @{name}: {}\n", now.name, why?))
        };
        BTreeSet::from_iter(results().map(|it| &it.function).filter(is_proved)).into_iter().filter_map(doubt).collect()
    }

    /// The tests that passed then, and are gone now.
    fn vanished(&mut self) -> Vec<Record> {
        let gone = self.tests.drain().filter(|(_, (before, exists))| !exists && before.code.is_pass());
        let mut gone: Vec<_> =
            gone.map(|(_, (before, _))| Record { change: Some(Change::Vanished), ..before }).collect();
        gone.sort_by(|a, b| a.name.cmp(&b.name));
        gone
    }
}

/// Marks each record with its [`Change`] before the other reporters get it. It is red for a regression.
pub struct Comparison {
    baseline: Baseline,
    reporters: Vec<Box<dyn Reporter>>,
    changes: BTreeMap<Change, Vec<String>>,
    lost_proofs: Vec<String>,
    skipped: usize,
}

impl Comparison {
    pub fn new(baseline: Baseline, reporters: Vec<Box<dyn Reporter>>) -> Self {
        Self { baseline, reporters, changes: BTreeMap::new(), lost_proofs: Vec::new(), skipped: 0 }
    }

    fn show(&mut self) {
        let mut text = format!("\nAgainst the baseline {}:\n", self.baseline.path.display());
        if self.changes.is_empty() && self.lost_proofs.is_empty() {
            text.push_str("  Nothing has changed\n");
        }
        for (&change, names) in &mut self.changes {
            text += &format!("  {}: {}\n", change.label(), names.len());
            names.sort();
            text.extend(names.iter().filter(|_| change != Change::KnownFailure).flat_map(|name| ["    ", name, "\n"]));
        }
        if !self.lost_proofs.is_empty() {
            self.lost_proofs.sort();
            text += &format!("  No longer proved: {}\n{}", self.lost_proofs.len(), self.lost_proofs.concat());
        }
        print(&text);
    }

    fn objections(&self) -> Vec<String> {
        let count = |change| self.changes.get(&change).map_or(0, Vec::len);
        let lost = if self.baseline.allows_loss { 0 } else { count(Change::Disabled) + count(Change::Vanished) };
        let counts = [
            (count(Change::NewFailure), "newly fail"),
            (lost, "passed before and are gone or disabled (--allow-lost-tests accepts that)"),
            (self.skipped, "were skipped, and cannot be compared"),
        ];
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} test(s) {what}")).collect()
    }
}

impl Reporter for Comparison {
    fn event(&mut self, event: Event<'_>) {
        let Event::Recorded(record) = event else { return emit(&mut self.reporters, event) };
        self.skipped += usize::from(record.code == Code::Skipped);
        self.lost_proofs.extend(self.baseline.lost_proofs(record));
        let Some(change) = self.baseline.change_of(record) else { return emit(&mut self.reporters, event) };
        self.changes.entry(change).or_default().push(record.name.clone());
        emit(&mut self.reporters, Event::Recorded(&Record { change: Some(change), ..record.clone() }));
    }

    fn finish(&mut self, elapsed: Duration) -> Result<()> {
        for record in self.baseline.vanished() {
            emit(&mut self.reporters, Event::Vanished(&record));
            self.changes.entry(Change::Vanished).or_default().push(record.name);
        }
        let are_written = finish_all(&mut self.reporters, elapsed);
        self.show();
        let mut objections = self.objections();
        objections.extend((!are_written).then(|| "a report is missing".to_owned()));
        if objections.is_empty() { Ok(()) } else { Err(Error::new(objections.join("; "))) }
    }
}
