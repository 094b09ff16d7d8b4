//! How the bundled optimizer, when bash runs it as a program, tells the runner of a failure that nothing may excuse.
//!
//! The runner names a folder in [`VARIABLE`]. `rir-opt` puts a file there when it starts and removes it when it ends
//! in order, so that a crash is noticed as well as a missing pass.

use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use rir_shell::{Outcome, Transcript};

use crate::script::Command;

pub(super) const VARIABLE: &str = "RIR_FAULT_FOLDER";

/// The file of one running program. It holds the arguments, each ended by a zero byte, and then the message.
pub struct FaultMarker(Option<PathBuf>);

impl FaultMarker {
    /// Until [`Self::clear`], the program counts as crashed.
    pub fn place() -> io::Result<Self> {
        let marker = Self(env::var_os(VARIABLE).map(|folder| Path::new(&folder).join(process::id().to_string())));
        marker.say("the bundled optimizer crashed. Please report this as a bug.")?;
        Ok(marker)
    }

    pub fn say(&self, message: &str) -> io::Result<()> {
        let Some(file) = &self.0 else { return Ok(()) };
        let words: String = env::args_os().skip(1).map(|word| format!("{}\0", word.display())).collect();
        fs::write(file, words + message)
    }

    pub fn clear(self) -> io::Result<()> {
        self.0.map_or(Ok(()), fs::remove_file)
    }
}

/// Turns the outcome of a script that ran to its end into a hard failure, if a marker is left in `folder`.
pub(super) fn collect(folder: &Path, commands: &[Command], transcript: &mut Transcript) {
    if !matches!(transcript.outcome, Outcome::Passed | Outcome::Failed { .. }) {
        return;
    }
    let Some(marker) = fs::read_dir(folder).into_iter().flatten().flatten().next() else { return };
    let text = fs::read_to_string(marker.path()).unwrap_or_default();
    let (words, message) = text.rsplit_once('\0').unwrap_or(("", &text));
    let likeness = |command: &&Command| words.split('\0').filter(|word| command.text.contains(word)).count();
    let calls = commands.iter().rev().filter(|command| command.text.contains("rir-opt"));
    let line = calls.max_by_key(likeness).and_then(|command| command.line).unwrap_or(0);
    transcript.commands.iter_mut().for_each(|record| record.line = line);
    transcript.outcome = Outcome::HardFailure { line, message: message.to_owned() };
}
