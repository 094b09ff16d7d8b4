//! Finding the tool that is to blame for a failed RUN line.
//!
//! When `opt` crashes, the FileCheck behind it fails too, for want of input, and the shell reports the last status of the
//! pipeline. What the user needs to read first is the error of the tool.

use std::path::Path;

use rir_shell::{CommandRecord, Outcome, Transcript};

use crate::role::Role;

/// How much of a tool's error goes into a headline.
const MOST_BYTES: usize = 300;
/// The status of LLVM's tools after a broken pipe.
const EXIT_IO_ERROR: i32 = 74;

pub(super) struct Culprit<'t> {
    record: &'t CommandRecord,
}

impl<'t> Culprit<'t> {
    /// The first command of the failed pipeline that failed, unless it is FileCheck or has nothing to add to the status.
    pub fn of(transcript: &'t Transcript, pipefail: bool) -> Option<Self> {
        let Outcome::Failed { .. } = transcript.outcome else { return None };
        let last = transcript.commands.last()?;
        let pipeline = transcript.commands.get(transcript.commands.len().checked_sub(last.position + 1)?..)?;
        // A broken pipe is the reader's fault, not the writer's. And without pipefail, a test may expect its tool to
        // fail.
        let has_failed = |record: &&CommandRecord| {
            ![0, -libc::SIGPIPE, 128 + libc::SIGPIPE, EXIT_IO_ERROR].contains(&record.status)
                && (pipefail || !record.stderr.is_empty())
        };
        let record = pipeline.iter().find(has_failed)?;
        let is_telling = record.position < last.position || !record.stderr.is_empty();
        // A real bash runs the whole script as one command, whose output is that of all.
        let is_tool =
            Role::of(&record.program) != Role::FileCheck && !["bash", "sh"].iter().any(|it| record.program == *it);
        (is_telling && is_tool).then_some(Self { record })
    }

    /// `opt failed with exit status 1: ...`, with the first line of its error.
    pub fn headline(&self) -> String {
        let CommandRecord { words, program, status, stderr, .. } = self.record;
        let first = words.first().and_then(|word| Path::new(word).file_name()).unwrap_or_default();
        let name = match first.to_str() {
            Some("not") => format!("not {}", program.display()),
            Some("env") if !program.is_empty() => program.display().to_string(),
            _ => first.display().to_string(),
        };
        let stderr = stderr.text();
        let lines = || stderr.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_error =
            |line: &&str| ["error", "ERROR", "Error", "Assertion", "UNREACHABLE"].iter().any(|it| line.contains(it));
        let said = lines().find(is_error).or_else(|| lines().next());
        let said = said.map(|line| format!(": {}", &line[..line.floor_char_boundary(MOST_BYTES)]));
        format!("{name} {}{}", ending(*status), said.unwrap_or_default())
    }

    /// Whether the output of `record` is not worth showing: it is a FileCheck later in the pipeline, and the tool has
    /// printed an error of its own.
    pub fn outshines(&self, record: &CommandRecord) -> bool {
        let is_behind = record.line == self.record.line && record.position > self.record.position;
        is_behind && Role::of(&record.program) == Role::FileCheck && !self.record.stderr.is_empty()
    }
}

/// How a command with this status ended.
pub fn ending(status: i32) -> String {
    if status < 0 { format!("was killed by signal {}", -status) } else { format!("failed with exit status {status}") }
}
