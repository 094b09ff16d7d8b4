//! Why an `opt` run cannot be validated.

use std::path::PathBuf;

use rir_shell::Observed;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Obstacle {
    /// Holds the flag.
    #[error("-{0} changes what the input means")]
    Licence(String),
    #[error("it writes no IR")]
    NoOutput,
    #[error("it moves over {} MiB", Observed::LIMIT >> 20)]
    TooLarge,
    #[error("bash hides what it reads; set LIT_USE_INTERNAL_SHELL=1")]
    Hidden,
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    /// Holds the command.
    #[error("a second run failed: {0}")]
    SecondRun(String),
    /// Holds the validator's message, as for IR that it cannot read.
    #[error("{0}")]
    Rejected(String),
    #[error("the time ran out")]
    OutOfTime,
}
