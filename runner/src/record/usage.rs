//! What ran a test and each of its commands, which decides how fast it can be.

use std::ffi::OsString;
use std::time::Duration;

use rir_shell::{Obstacle, Started, Transcript};

#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub helpers: Vec<Helper>,
    /// The name of each command's program, how it started, and how long it took.
    pub commands: Vec<(OsString, Started, Duration)>,
}

/// An interpreter that a test needed, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Helper {
    Bash(Obstacle),
    Python(String),
}

impl Usage {
    pub(crate) fn add(&mut self, transcript: &Transcript) {
        let programs = transcript.commands.iter().filter(|record| !record.program.is_empty());
        self.commands.extend(programs.map(|record| (record.program.clone(), record.started, record.elapsed)));
    }
}
