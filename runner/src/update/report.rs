//! What became of each file in an update, and how that is shown.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::proof::Unproved;
use crate::files;
use crate::record::{RunResult, Tally};
use crate::report::print;
use crate::schedule::Stop;

#[derive(Debug)]
pub enum Change {
    Updated {
        hand_written_replaced: usize,
    },
    /// `declined` changes were left out in a review, so that the test still fails.
    Repaired {
        diff: String,
        declined: usize,
    },
    /// It would be updated, but for `--check`.
    Stale {
        diff: String,
    },
    Unchanged,
    /// The file is sound, but not this run's to update.
    Skipped(String),
    /// Skipped under `--update-only`, which is not worth a line.
    NotGenerated,
    /// A generated file that `--check` had to skip, so that it may be stale.
    Unchecked(String),
    /// `detail` is what a tool printed, or a counterexample.
    Refused {
        line: Option<usize>,
        cause: String,
        detail: String,
    },
}

impl Change {
    pub(super) fn refused(line: Option<usize>, cause: impl Display) -> Self {
        Self::Refused { line, cause: cause.to_string(), detail: String::new() }
    }

    pub(super) fn stale(path: &Path, old: &[u8], new: &[u8]) -> Self {
        Self::Stale { diff: diff(path, old, new) }
    }

    pub(super) fn repaired(path: &Path, old: &[u8], new: &[u8], declined: usize) -> Self {
        Self::Repaired { diff: diff(path, old, new), declined }
    }

    /// In the order of the summary.
    const WORDS: [&'static str; 7] = ["updated", "repaired", "stale", "unchanged", "skipped", "unchecked", "refused"];

    fn word(&self) -> &'static str {
        Self::WORDS[match self {
            Self::Updated { .. } => 0,
            Self::Repaired { .. } => 1,
            Self::Stale { .. } => 2,
            Self::Unchanged => 3,
            Self::Skipped(_) | Self::NotGenerated => 4,
            Self::Unchecked(_) => 5,
            Self::Refused { .. } => 6,
        }]
    }
}

#[derive(Debug)]
pub struct Report {
    pub file: PathBuf,
    pub change: Change,
    pub warnings: Vec<String>,
    pub validation: Vec<RunResult>,
    pub unproved: Vec<Unproved>,
}

impl Report {
    pub(super) fn new(file: PathBuf) -> Self {
        Self { file, change: Change::Unchanged, warnings: Vec::new(), validation: Vec::new(), unproved: Vec::new() }
    }

    pub(super) fn warn(&mut self, warning: impl Display) {
        self.warnings.push(warning.to_string());
    }

    fn show(&self, verbose: bool, color: bool) {
        let (name, word) = (files::shortened(&self.file).display(), self.change.word());
        for warning in &self.warnings {
            crate::messages::Level::Warning.warn(format_args!("{name}: {warning}"));
        }
        print(&match &self.change {
            Change::Unchanged | Change::NotGenerated if !verbose => return,
            Change::NotGenerated => format!("{word}: {name}: its checks were not generated\n"),
            Change::Unchanged | Change::Updated { hand_written_replaced: 0 } => format!("{word}: {name}\n"),
            Change::Updated { hand_written_replaced: count } => {
                format!("{word}: {name}: replaced {count} hand-written check line(s)\n")
            }
            Change::Repaired { declined: count @ 1.., .. } => {
                format!("{word}: {name}: in part; it still fails without the {count} declined change(s)\n")
            }
            Change::Stale { diff } | Change::Repaired { diff, .. } => {
                format!("{word}: {name}\n{}", if color { colored(diff) } else { diff.clone() })
            }
            Change::Skipped(reason) | Change::Unchecked(reason) => format!("{word}: {name}: {reason}\n"),
            Change::Refused { line, cause, detail } => {
                let at_line = line.map(|line| format!(":{line}")).unwrap_or_default();
                let end = if detail.is_empty() { "" } else { "\n" };
                format!("{word}: {name}{at_line}: {cause}\n{}{end}", detail.trim_end())
            }
        });
        for alike in self.unproved.chunk_by(|one, next| one.reason == next.reason) {
            let names: Vec<String> = alike.iter().map(|it| format!("@{}", it.function)).collect();
            print(&format!("  no proof for {}: {}\n", names.join(", "), alike[0].reason));
        }
        if verbose {
            print(
                &self
                    .validation
                    .iter()
                    .flat_map(RunResult::describe)
                    .map(|line| format!("  {line}\n"))
                    .collect::<String>(),
            );
        }
    }
}

/// The reports of a run, by path.
#[derive(Debug)]
pub struct Reports {
    pub files: Vec<Report>,
    /// Set if some files had no turn.
    pub stop: Option<Stop>,
}

impl Reports {
    pub(super) fn new(mut files: Vec<Report>, stop: Option<Stop>) -> Self {
        files.sort_by(|a, b| a.file.cmp(&b.file));
        Self { files, stop }
    }

    /// Whether no file was refused or left failing, is stale or may be.
    pub fn is_clean(&self) -> bool {
        let is_red = |change: &Change| match change {
            Change::Repaired { declined, .. } => *declined > 0,
            _ => matches!(change, Change::Refused { .. } | Change::Stale { .. } | Change::Unchecked(_)),
        };
        !self.files.iter().any(|report| is_red(&report.change))
    }

    /// `verbose` also lists the files that did not change, and the functions that are not proved.
    pub fn show(&self, verbose: bool, color: bool) {
        self.files.iter().for_each(|report| report.show(verbose, color));
        let count = |word| self.files.iter().filter(|report| report.change.word() == word).count();
        let counts = Change::WORDS.into_iter().map(|word| (count(word), word)).filter(|(count, _)| *count > 0);
        let counts: Vec<String> = counts.map(|(count, word)| format!("{count} {word}")).collect();
        print(&format!("{} file(s): {}\n", self.files.len(), counts.join(", ")));
        let tally = Tally::of(self.files.iter().flat_map(|report| &report.validation));
        if !tally.is_empty() {
            print(&format!("Validated functions: {tally}\n"));
        }
        match self.files.iter().map(|report| report.unproved.len()).sum() {
            0usize => {}
            count => print(&format!("{count} function(s) changed without a proof\n")),
        }
    }
}

fn diff(path: &Path, old: &[u8], new: &[u8]) -> String {
    let name = files::shortened(path).to_string_lossy();
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let hunks = rir_tool::diff::unified(&old, &new, 3);
    if hunks.is_empty() { hunks } else { format!("--- {name}\n+++ {name}\n{hunks}") }
}

/// `diff` starts with two lines of heading.
pub(super) fn colored(diff: &str) -> String {
    let paint = |(index, line): (usize, &str)| {
        let style = match line.as_bytes().first() {
            _ if index < 2 => "1",
            Some(b'+') => "32",
            Some(b'-') => "31",
            Some(b'@') => "36",
            _ => return format!("{line}\n"),
        };
        format!("\x1b[{style}m{line}\x1b[0m\n")
    };
    diff.lines().enumerate().map(paint).collect()
}
