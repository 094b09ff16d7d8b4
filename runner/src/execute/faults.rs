//! Finding the [`FaultMarker`](rir_program::FaultMarker) that the bundled optimizer left when bash ran it.

use std::fs;
use std::path::Path;

use rir_shell::{Outcome, Transcript};

use crate::script::Command;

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
