//! One stream of events, and the reporters that turn it into the terminal's output and into files.

mod baseline;
mod completeness;
pub mod github;
mod histogram;
mod html;
pub mod json;
mod junit;
mod left_out;
mod resultdb;
mod summary;
mod terminal;
mod trace;
mod usage;
mod validation;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use baseline::{Baseline, Comparison};
pub use completeness::Completeness;
pub use html::HtmlReport;
pub use json::JsonReport;
pub use junit::JunitReport;
pub use left_out::LeftOut;
pub use resultdb::ResultDbReport;
pub use summary::{Summary, SummaryOptions};
pub use terminal::{Detail, Terminal, TerminalOptions};
pub use trace::TimeTrace;
pub use validation::ValidationSummary;

use crate::error::{Error, Result};
pub(crate) use crate::log::print;
use crate::record::Record;
use crate::suite::Test;
use crate::{files, messages};

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// `tools` says which `opt` and which FileCheck are in use.
    Started { selected: usize, discovered: usize, workers: usize, tools: &'a str },
    /// A test from the queue has had its turn.
    Finished { test: &'a Test, record: &'a Record },
    /// A final result. Tests that never ran have one too, and a GoogleTest shard has one for each case.
    Recorded(&'a Record),
    /// A test that passed in the baseline no longer exists. Sent after `Ended`.
    Vanished(&'a Record),
    /// A test has been running for this long, and goes on.
    Slow { test: &'a Test, running_for: Duration },
    /// Sent several times a second.
    Tick,
    /// No test is running any more. `stopped_by` says why, if some had no turn.
    Ended { stopped_by: Option<&'a str> },
}

/// Workers call reporters one at a time, between two tests, so `event` should be quick.
pub trait Reporter: Send {
    fn event(&mut self, event: Event<'_>);

    /// Called once, after the last event. An error makes the run red.
    fn finish(&mut self, elapsed: Duration) -> Result<()>;
}

pub fn emit(reporters: &mut [Box<dyn Reporter>], event: Event<'_>) {
    reporters.iter_mut().for_each(|reporter| reporter.event(event));
}

/// Finishes each reporter, whatever happened to the one before, and says whether none had an error.
pub fn finish_all(reporters: &mut [Box<dyn Reporter>], elapsed: Duration) -> bool {
    reporters.iter_mut().filter_map(|reporter| reporter.finish(elapsed).err()).map(messages::error).count() == 0
}

/// The format of a report that is written to a file at the end.
pub trait Format: Send {
    /// Sees each event, before a record in it is added.
    fn observe(&mut self, _event: Event<'_>) {}

    fn add(&mut self, record: &Record) -> io::Result<()>;

    /// Takes a record that `--report-failures-only` keeps out of the report.
    fn omit(&mut self, _record: &Record) {}

    /// Takes the baseline's record of a test that no longer exists.
    fn add_vanished(&mut self, _record: &Record) -> io::Result<()> {
        Ok(())
    }

    fn write(&mut self, elapsed: Duration, out: &mut dyn Write) -> io::Result<()>;
}

/// What all report files have in common.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileOptions {
    pub failures_only: bool,
    /// Add a random part to the file's name, so that no earlier report is replaced.
    pub unique_name: bool,
}

/// Feeds a [`Format`] and writes its file.
pub struct ReportFile {
    path: PathBuf,
    options: FileOptions,
    format: Box<dyn Format>,
    failure: Option<io::Error>,
}

impl ReportFile {
    pub fn new(path: &Path, options: FileOptions, format: impl Format + 'static) -> Self {
        Self { path: path.to_owned(), options, format: Box::new(format), failure: None }
    }

    fn target(&self) -> io::Result<PathBuf> {
        if !self.options.unique_name {
            return Ok(self.path.clone());
        }
        let prefix = format!("{}.", self.path.file_stem().unwrap_or_default().display());
        let suffix = self.path.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
        let file =
            tempfile::Builder::new().prefix(&prefix).suffix(&suffix).tempfile_in(files::folder_of(&self.path))?;
        Ok(file.keep()?.1)
    }
}

impl Reporter for ReportFile {
    fn event(&mut self, event: Event<'_>) {
        self.format.observe(event);
        self.failure = match event {
            _ if self.failure.is_some() => return,
            Event::Recorded(record) if record.code.is_failure() || !self.options.failures_only => {
                self.format.add(record).err()
            }
            Event::Recorded(record) => return self.format.omit(record),
            Event::Vanished(record) => self.format.add_vanished(record).err(),
            _ => None,
        };
    }

    fn finish(&mut self, elapsed: Duration) -> Result<()> {
        let target = self.failure.take().map_or_else(|| self.target(), Err);
        let written = target.and_then(|target| files::replace(&target, |out| self.format.write(elapsed, out)));
        written.map_err(Error::io("write the report", &self.path))
    }
}
