//! Finding the [`FaultMarker`](rir_program::FaultMarker) that the bundled optimizer left when it ran as a program.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rir_shell::{Outcome, Transcript};

use crate::script::Command;

/// A name for one script's markers. Few scripts start `rir-opt` as a program, so that creates the folder.
pub(super) fn folder_in(scratch: &Path) -> PathBuf {
    static SCRIPTS: AtomicU64 = AtomicU64::new(0);
    scratch.join(format!("faults-{}", SCRIPTS.fetch_add(1, Ordering::Relaxed)))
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
    let line = calls.max_by_key(likeness).and_then(|command| command.line);
    let line = line.or(transcript.commands.last().map(|record| record.line)).unwrap_or(0);
    // A script that bash ran is one record.
    if let [record] = &mut transcript.commands[..] {
        record.line = line;
    }
    transcript.outcome = Outcome::HardFailure { line, message: message.to_owned() };
}
