//! The result of one test, as every report sees it and as the JSON report stores it.

mod evidence;
mod usage;
mod validation;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use evidence::{Evidence, Excerpt, Transform};
use rir_validator::Verdict;
use serde::{Deserialize, Serialize, Serializer};
pub use usage::{Helper, Usage};
pub use validation::{FunctionResult, Objection, RunResult, Standing, Tally};

/// How the output of a test starts when its REQUIRES lines are not met.
pub const MISSING_FEATURES: &str = "Test requires the following unavailable features: ";
/// The output of a test that `--unsupported` names.
pub const LISTED_AS_UNSUPPORTED: &str = "Test is listed in --unsupported";
/// What comes before the last lines of a failure's output: the commands that run it again, or update it.
pub const TO_REPRODUCE: &str = "\nTo reproduce: ";
/// How the output of a test starts when its format gave it a result code of its own. The code follows.
pub const CUSTOM_CODE: &str = "Result code: ";

/// lit's result codes, in the order of its summary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Code {
    Excluded,
    Skipped,
    Unsupported,
    Pass,
    FlakyPass,
    /// It passed on a retry, after `--update-tests` had rewritten what it expects.
    Fixed,
    XFail,
    #[default]
    Unresolved,
    Timeout,
    Fail,
    XPass,
}

impl Code {
    /// The word that starts a result line, and the heading in the summary.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Excluded => ("EXCLUDED", "Excluded"),
            Self::Skipped => ("SKIPPED", "Skipped"),
            Self::Unsupported => ("UNSUPPORTED", "Unsupported"),
            Self::Pass => ("PASS", "Passed"),
            Self::FlakyPass => ("FLAKYPASS", "Passed With Retry"),
            Self::Fixed => ("FIXED", "Passed After Update"),
            Self::XFail => ("XFAIL", "Expectedly Failed"),
            Self::Unresolved => ("UNRESOLVED", "Unresolved"),
            Self::Timeout => ("TIMEOUT", "Timed Out"),
            Self::Fail => ("FAIL", "Failed"),
            Self::XPass => ("XPASS", "Unexpectedly Passed"),
        }
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn label(self) -> &'static str {
        self.words().1
    }

    pub fn is_failure(self) -> bool {
        self >= Self::Unresolved
    }

    pub fn is_pass(self) -> bool {
        matches!(self, Self::Pass | Self::FlakyPass | Self::Fixed)
    }

    /// Whether the runner got to the test and came to a result. It did for an unsupported test, but not for one that
    /// was left out or interrupted.
    pub fn had_turn(self) -> bool {
        !matches!(self, Self::Excluded | Self::Skipped)
    }
}

/// How a result differs from that in the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    NewFailure,
    /// It passed, and is now unsupported or expected to fail.
    Disabled,
    /// It passed, and no longer exists.
    Vanished,
    Fixed,
    KnownFailure,
}

impl Change {
    pub fn label(self) -> &'static str {
        match self {
            Self::NewFailure => "Newly failing",
            Self::Disabled => "Newly disabled",
            Self::Vanished => "Vanished",
            Self::Fixed => "Fixed",
            Self::KnownFailure => "Still failing",
        }
    }
}

/// A line that a failure points at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    #[serde(serialize_with = "as_text")]
    pub file: PathBuf,
    pub line: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    pub message: String,
}

/// `name`, `code`, `output`, `elapsed` and `metrics` are lit's fields. The others are optional when
/// read, so that a report written by lit can be read too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// `suite :: path`.
    pub name: String,
    #[serde(default)]
    pub code: Code,
    #[serde(default)]
    pub output: String,
    /// Seconds, if the test had its turn.
    pub elapsed: Option<f64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub metrics: BTreeMap<String, serde_json::Value>,
    /// The test's source.
    #[serde(default, serialize_with = "as_text")]
    pub file: PathBuf,
    /// Seconds since the run began.
    #[serde(default)]
    pub start: f64,
    #[serde(default)]
    pub worker: usize,
    /// Set if there is a baseline, and the test fails or differs from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// Set if the test was run more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempts: Option<Attempts>,
    /// Where the test failed, the most telling place first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Place>,
    /// What is known of each `opt` run, if validation was on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub validation: Vec<RunResult>,
    /// Set for a failure, if a report may show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Box<Evidence>>,
    /// lit's micro-results: named measurements that a Python format attaches to a test.
    #[serde(default, skip_serializing)]
    pub micro: Vec<Record>,
    /// The results that stand for this one in reports, as the cases of a GoogleTest shard do.
    #[serde(default, skip_serializing)]
    pub parts: Option<Vec<Record>>,
    /// What ran the test and its commands, for `--time-tests`.
    #[serde(skip)]
    pub usage: Usage,
    /// `output` with colours, when the terminal takes them.
    #[serde(skip)]
    pub colored_output: Option<String>,
    /// Whether the terminal shows the output of a failure without being asked to.
    #[serde(skip)]
    pub explains_itself: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempts {
    pub made: u32,
    pub allowed: u32,
}

/// A path that is not UTF-8 must not cost the whole report.
fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Record {
    /// Whether a function was refuted. The code is then [`Code::Fail`], since lit's formats have no other for it.
    pub fn is_miscompile(&self) -> bool {
        self.refuted().next().is_some()
    }

    /// The refuted functions, each with the line of its RUN.
    pub fn refuted(&self) -> impl Iterator<Item = (usize, &FunctionResult)> {
        let functions = self.validation.iter().flat_map(|run| run.functions.iter().map(|result| (run.line, result)));
        functions.filter(|(_, result)| result.verdict == Verdict::Refuted)
    }

    /// Places the test on the run's timeline, and its parts one after another within it.
    pub fn set_time(&mut self, worker: usize, start: Duration, elapsed: Duration) {
        (self.worker, self.start, self.elapsed) = (worker, start.as_secs_f64(), Some(elapsed.as_secs_f64()));
        let mut start = self.start;
        for part in self.parts.iter_mut().flatten() {
            (part.worker, part.start) = (worker, start);
            start += part.elapsed.unwrap_or_default();
        }
    }

    /// The result code that the test's format defines, and that [`Self::code`] stands for.
    pub fn custom_code(&self) -> Option<&str> {
        self.output.strip_prefix(CUSTOM_CODE)?.lines().next()
    }

    /// What people are told of the result.
    pub fn word(&self) -> &'static str {
        if self.is_miscompile() { "MISCOMPILE" } else { self.code.name() }
    }

    /// The suite's name and the path within it.
    pub fn suite_and_path(&self) -> (&str, &str) {
        self.name.split_once(" :: ").unwrap_or(("", &self.name))
    }
}
