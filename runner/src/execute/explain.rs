//! A test's output: its commands, what they printed, what went wrong, and how to see it again.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use rir_checker::Style;
use rir_checker::lint::{self, Finding};
use rir_shell::{CommandRecord, Outcome, Transcript, quote};
use rir_updater::Origin;

use super::culprit::{Culprit, ending};
use super::expected::Obstacle;
use super::tools::CheckFailure;
use crate::files;
use crate::focus::Outline;
use crate::record::{Attempts, Code, Objection, Place, Record, RunResult, TO_REPRODUCE};
use crate::script::Command;
use crate::suite::Test;

/// How much of each end of a stream is shown.
const SHOWN_BYTES: usize = 32 << 10;
/// Past this much output, the streams of commands that succeeded are left out.
const CROWDED: usize = 256 << 10;
/// A failure in more functions than this is reproduced with the whole test.
const MOST_FUNCTIONS: usize = 3;

pub(super) struct Explanation<'t> {
    test: &'t Test,
    time_limit: Option<Duration>,
    text: String,
    places: Vec<Place>,
    /// The line of FileCheck's input that the first place failed on.
    pub input_line: Option<usize>,
    /// For each fault, the function that it lies in, if it lies in one.
    faulty: Vec<Option<String>>,
    /// The only functions that run, or that must run to show the failure. Empty for the whole test.
    pub functions: Vec<String>,
    /// The command that updates the test, without its path, if that may cure it.
    pub update: Option<String>,
}

impl<'t> Explanation<'t> {
    pub fn new(test: &'t Test, time_limit: Option<Duration>) -> Self {
        Self {
            test,
            time_limit,
            text: String::new(),
            places: Vec::new(),
            input_line: None,
            faulty: Vec::new(),
            functions: Vec::new(),
            update: None,
        }
    }

    /// `attempts` is set for a retried test.
    pub fn add_attempt(
        &mut self,
        commands: &[Command],
        transcript: &Transcript,
        check_failures: Vec<CheckFailure>,
        attempts: Option<Attempts>,
    ) {
        if let Some(Attempts { made, allowed }) = attempts {
            self.say(&format!("{}# Attempt {made} of {allowed}", if made > 1 { "\n" } else { "" }));
        }
        let fault = self.fault_of(&transcript.outcome);
        let culprit = Culprit::of(transcript, self.test.config.pipefail);
        let last_line = fault.as_ref().map_or(usize::MAX, |(line, _)| *line);
        // The shell kills the rest of a pipeline after a hard failure, which is nothing to explain.
        let is_hard = matches!(transcript.outcome, Outcome::HardFailure { .. });
        let mut records =
            transcript.commands.iter().filter(|record| !is_hard || record.status != -libc::SIGKILL).peekable();
        for command in commands.iter().take_while(|command| command.line.unwrap_or(0) <= last_line) {
            match command.line {
                Some(line) => self.text.extend(["# RUN: at line ", &line.to_string()]),
                None => self.text.push_str("# preamble command line"),
            }
            let separator = if command.text.is_empty() { " has no command after substitutions" } else { "\n" };
            self.text.extend([separator, &command.text, "\n"]);
            while let Some(record) = records.next_if(|record| record.line <= command.line.unwrap_or(0)) {
                if !culprit.as_ref().is_some_and(|culprit| culprit.outshines(record)) {
                    self.add_command(record);
                }
            }
        }
        self.places.clear();
        self.faulty.clear();
        self.input_line = None;
        let Some((line, message)) = fault else { return };
        // If a tool failed, the checks saw broken output, and their failures say nothing about the test.
        let are_checks_at_fault = culprit.is_none() && matches!(transcript.outcome, Outcome::Failed { .. });
        for failure in check_failures.into_iter().filter(|failure| are_checks_at_fault && failure.run == line) {
            if self.places.is_empty() {
                self.input_line = failure.input_line;
            }
            failure.place.into_iter().for_each(|place| self.add_place("error", place));
            self.faulty.push(failure.function);
        }
        let line = Some(line).filter(|&line| line > 0);
        if self.places.is_empty() {
            self.add_fault(line, &culprit.map_or(message, |culprit| culprit.headline()));
        } else {
            self.add_place("note", self.place_in_test(line, &message));
        }
    }

    fn fault_of(&self, outcome: &Outcome) -> Option<(usize, String)> {
        Some(match outcome {
            Outcome::Passed => return None,
            Outcome::Failed { line, status } => (*line, format!("command {}", ending(*status))),
            Outcome::TimedOut { line } => (*line, timeout_message(self.time_limit)),
            Outcome::Interrupted { line } => (*line, "interrupted".to_owned()),
            Outcome::SyntaxError { line, message } => (*line, format!("shell parser error: {message}")),
            Outcome::Unresolved { line, message } | Outcome::HardFailure { line, message } => (*line, message.clone()),
        })
    }

    fn add_command(&mut self, record: &CommandRecord) {
        let is_silent = record.stdout.is_empty() && record.stderr.is_empty();
        if record.status == 0 && (is_silent || self.text.len() > CROWDED) {
            return;
        }
        let program = record.words.first().map(|word| word.to_string_lossy()).unwrap_or_default();
        let program = program.rsplit('/').next().unwrap_or_default();
        for (path, start) in &record.redirected {
            self.add_stream(&format!("redirected output in {}", path.display()), start);
        }
        self.add_stream(&format!("stdout of {program}"), &record.stdout.bytes());
        self.add_stream(&format!("stderr of {program}"), &record.stderr.bytes());
        if record.status != 0 {
            let words: Vec<String> =
                record.words.iter().map(|word| quote(&word.to_string_lossy()).into_owned()).collect();
            self.say(&format!("# {}: {}", ending(record.status), words.join(" ")));
        }
    }

    fn add_stream(&mut self, title: &str, bytes: &[u8]) {
        if bytes.trim_ascii().is_empty() {
            return;
        }
        self.say(&format!("# {title}:"));
        let text = |bytes| String::from_utf8_lossy(bytes);
        if bytes.len() > 2 * SHOWN_BYTES {
            self.say(&text(&bytes[..SHOWN_BYTES]));
            self.say("# ... the middle of this output is left out ...");
            self.say(&text(&bytes[bytes.len() - SHOWN_BYTES..]));
        } else {
            self.say(&text(bytes));
        }
    }

    /// Says what is wrong, and where in the test.
    pub fn add_fault(&mut self, line: Option<usize>, message: &str) {
        let place = self.place_in_test(line, message);
        if line.is_some() {
            self.add_place("error", place);
        } else {
            self.say(&format!("{}: error: {message}", files::shortened(&place.file).display()));
            self.places.push(place);
        }
        self.faulty.push(None);
    }

    fn place_in_test(&self, line: Option<usize>, message: &str) -> Place {
        Place { file: self.test.source(), line: line.unwrap_or(1), column: None, message: message.to_owned() }
    }

    /// Writes a line in the form that editors take from compilers.
    fn add_place(&mut self, severity: &str, place: Place) {
        let Place { file, line, column, message } = &place;
        let column = column.map(|column| format!(":{column}")).unwrap_or_default();
        self.say(&format!("{}:{line}{column}: {severity}: {message}", files::shortened(file).display()));
        self.places.push(place);
    }

    /// The command of ours that may cure the test `source`, whose RUN line has failed.
    pub fn remedy(&self, source: &[u8]) -> Option<&'static str> {
        if matches!(Origin::of(source), Origin::Generated(_)) {
            return Some("update");
        }
        // This goes by the text of the message, since the FileCheck may not have been ours.
        let misses = ["expected string not found", "is not on the line after"];
        misses.iter().any(|message| self.text.contains(message)).then_some("update --repair")
    }

    pub fn add_findings(&mut self, source: &[u8], findings: &[Finding], style: Style) {
        let file = self.test.source();
        self.say("# checks that can never fail:");
        self.say(&lint::render(&files::shortened(&file).to_string_lossy(), source, findings, style));
        for Finding { line, column, message, .. } in findings {
            self.add_place("error", Place { column: Some(*column), ..self.place_in_test(Some(*line), message) });
        }
        self.faulty.push(None);
    }

    /// Says what is not proved, and then what fails the test.
    pub fn add_validation(&mut self, results: &[RunResult], objections: &[Objection<'_>]) {
        for run in results {
            self.text.extend(run.describe().map(|line| format!("# {line}\n")));
        }
        let others = std::mem::take(&mut self.places);
        for Objection { line, message, counterexample, function } in objections {
            self.add_place("error", self.place_in_test(Some(*line), message));
            self.faulty.push(function.map(String::from));
            counterexample.iter().for_each(|text| self.say(text));
        }
        self.places.extend(others);
    }

    pub fn add_unexpected_pass(&mut self, xfail_line: Option<usize>) {
        self.add_fault(xfail_line, "the test is expected to fail, but it passed");
    }

    /// Takes the result of [`renew`](super::expected::renew), and says whether a file was rewritten.
    pub fn add_renewal(&mut self, renewal: Option<Result<PathBuf, Obstacle>>) -> bool {
        match &renewal {
            Some(Ok(file)) => self.say(&format!("# updated what is expected in {}", files::shortened(file).display())),
            Some(Err(obstacle)) => self.say(&format!("# not updated: {obstacle}")),
            None => {}
        }
        matches!(renewal, Some(Ok(_)))
    }

    /// Narrows the command to reproduce, if every fault lies in one of a few functions of `source` and there are others.
    pub fn narrow_to_faults(&mut self, source: &[u8]) {
        let Some(faulty) = self.faulty.iter().cloned().collect::<Option<BTreeSet<String>>>() else { return };
        if self.functions.is_empty() && (1..=MOST_FUNCTIONS).contains(&faulty.len()) {
            let outline = Outline::of(&String::from_utf8_lossy(source));
            let (known, others): (Vec<&str>, Vec<&str>) = outline.names().partition(|name| faulty.contains(*name));
            if known.len() == faulty.len() && !others.is_empty() {
                self.functions.extend(faulty);
            }
        }
    }

    /// The record of a test that ran again after it was updated.
    pub fn continued_by(self, again: Record) -> Record {
        Record {
            code: if again.code.is_pass() { Code::Fixed } else { again.code },
            output: format!("{}\n{}", without_colors(&self.text), again.output),
            colored_output: again.colored_output.map(|output| format!("{}\n{output}", self.text)),
            ..again
        }
    }

    fn say(&mut self, text: &str) {
        self.text.extend([text.trim_end_matches('\n'), "\n"]);
    }

    /// `rerun` is the result of [`own_command`]. `has_color` says that the text may hold colours.
    pub fn into_record(mut self, code: Code, rerun: &str, has_color: bool) -> Record {
        let mut record = self.test.record(code, "");
        if code.is_failure() {
            let path = self.test.suite.home.join(&self.test.path);
            let path = files::shortened(&path).to_string_lossy();
            let guard = if path.starts_with(['-', '@']) { "./" } else { "" };
            let flags = String::from_iter(self.functions.iter().map(|name| format!(" --function={}", quote(name))));
            self.say(&format!("{TO_REPRODUCE}{rerun}{flags} {guard}{}", quote(&path)));
            if let Some(update) = self.update.take() {
                self.say(&format!("To update its checks: {update} {guard}{}", quote(&path)));
            }
            record.places = self.places;
        }
        if has_color && let Cow::Owned(plain) = without_colors(&self.text) {
            record.colored_output = Some(std::mem::replace(&mut self.text, plain));
        }
        Record { output: self.text, ..record }
    }
}

fn without_colors(text: &str) -> Cow<'_, str> {
    static COLOR: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").expect("a valid regex"));
    if text.contains('\x1b') { COLOR.replace_all(text, "") } else { Cow::Borrowed(text) }
}

pub(super) fn timeout_message(limit: Option<Duration>) -> String {
    format!("Reached timeout of {} seconds", limit.unwrap_or_default().as_secs_f64())
}

/// This program as it was called, with the words of `first` and `flags`.
pub(super) fn own_command(first: &str, flags: Vec<String>) -> String {
    let program = std::env::args_os().next().map_or("rir-lit".to_owned(), |name| name.to_string_lossy().into_owned());
    let words = [program].into_iter().chain(first.split(' ').map(String::from)).chain(flags);
    words.map(|word| quote(&word).into_owned()).collect::<Vec<_>>().join(" ")
}
