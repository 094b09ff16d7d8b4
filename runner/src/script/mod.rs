//! RUN scripts: from the text of a test to the command lines that the shell runs.

mod conditional;
mod features;
mod keywords;
mod paths;
mod pattern;
mod quoting;
mod substitute;

pub use features::{ExpressionError, Features};
pub use keywords::{Condition, Script};
pub use paths::TestPaths;
pub use pattern::{Pattern, PatternError};
pub use substitute::{Command, Expansion, Replacement, Substitution};

/// Why a script cannot be run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptError {
    /// The line of the test that is at fault, if one is.
    pub line: Option<usize>,
    pub message: String,
}

impl ScriptError {
    fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }
}

/// Why the substitutions of one command line cannot be done.
#[derive(Debug, thiserror::Error)]
enum SubstitutionError {
    #[error("'{brace}' is missing for {keyword} substitution")]
    MissingBrace { brace: &'static str, keyword: &'static str },
    #[error("%if nests more than {0} deep")]
    TooDeep(usize),
    #[error("substitutions make this line longer than {0} MiB")]
    TooLong(usize),
    #[error("substitutions make over {0} MiB of text for this test")]
    TooMuch(usize),
    #[error("Recursive substitution of '{text}' did not complete in the provided recursion limit ({limit})")]
    Endless { text: String, limit: usize },
    #[error("the config replaces '{pattern}' by {value}, which is no string")]
    NoString { pattern: String, value: String },
    #[error("bad escape or group in the replacement '{0}'")]
    BadTemplate(String),
    #[error("%T is no longer supported. Please create directories with names based on %t.")]
    RemovedTempFolder,
    #[error(transparent)]
    Pattern(#[from] PatternError),
    #[error(transparent)]
    Condition(#[from] ExpressionError),
}
