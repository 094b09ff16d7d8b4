//! What a test's commands did.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::ColdReason;

#[derive(Clone, Debug)]
pub struct Transcript {
    /// In the order of the script. A script that a real bash runs is a single command.
    pub commands: Vec<CommandRecord>,
    pub outcome: Outcome,
}

/// How a script ended. `line` is the number of a [`Line`](crate::Line).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// lit's FAIL. What the shell refuses, such as an unknown command, has status 127 and a record
    /// with the reason as its stderr.
    Failed {
        line: usize,
        status: i32,
    },
    /// The deadline of the session's cancel token passed.
    TimedOut {
        line: usize,
    },
    /// The token was cancelled, or the launcher told to kill everything.
    Interrupted {
        line: usize,
    },
    /// Nothing was run. lit's UNRESOLVED.
    SyntaxError {
        line: usize,
        message: String,
    },
    /// A command could not be set up, as when a redirection's file does not open. lit's UNRESOLVED.
    Unresolved {
        line: usize,
        message: String,
    },
    /// An in-process tool reported a [`HardFailure`](crate::HardFailure) or panicked.
    HardFailure {
        line: usize,
        message: String,
    },
}

#[derive(Clone, Debug, Default)]
pub struct CommandRecord {
    pub line: usize,
    /// How many commands come before it in its pipeline.
    pub position: usize,
    /// As written: unquoted, with `env`, `not` and glob patterns, without redirections.
    pub words: Vec<OsString>,
    /// After any `not`. Negative for the signal that ended the command.
    pub status: i32,
    /// Output that no other command read and no file took.
    pub stdout: Captured,
    pub stderr: Captured,
    /// If the command failed: the start of each file that its output was redirected to.
    pub redirected: Vec<(PathBuf, Vec<u8>)>,
    /// The folder that it ran in, unless it is a builtin.
    pub dir: PathBuf,
    /// The name of what ran, without its folder and after any `env` or `not`. Empty for a builtin of lit's shell.
    pub program: OsString,
    pub started: Started,
    /// From its start to its end. An in-process command's waiting for others is left out.
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Started {
    #[default]
    InProcess,
    Cold(ColdReason),
    Warm,
}

/// Output of any length in bounded memory: its start and its end.
#[derive(Clone, Debug, Default)]
pub struct Captured {
    /// Once output has been dropped, the gap is at `KEPT`.
    kept: Vec<u8>,
    omitted: u64,
}

impl Captured {
    /// At least this many bytes are kept from each end.
    pub const KEPT: usize = 256 << 10;

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    /// How many bytes were dropped from the middle.
    pub fn omitted(&self) -> u64 {
        self.omitted
    }

    /// The output, with a line that says so where some was dropped.
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        if self.omitted == 0 {
            return Cow::Borrowed(&self.kept);
        }
        let (head, tail) = self.kept.split_at(Self::KEPT);
        Cow::Owned([head, format!("\n[... {} bytes omitted ...]\n", self.omitted).as_bytes(), tail].concat())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(Self::KEPT) {
            self.kept.extend_from_slice(chunk);
            if self.kept.len() > 3 * Self::KEPT {
                let middle = Self::KEPT..self.kept.len() - Self::KEPT;
                self.omitted += middle.len() as u64;
                self.kept.drain(middle);
            }
        }
    }
}

impl From<&str> for Captured {
    fn from(text: &str) -> Self {
        let mut captured = Self::default();
        captured.push(text.as_bytes());
        captured
    }
}
