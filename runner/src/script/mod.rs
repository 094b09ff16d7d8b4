//! RUN scripts: from the text of a test to the command lines that the shell runs.

mod conditional;
mod features;
mod keywords;
mod paths;
mod pattern;
mod quoting;
mod substitute;

pub use features::Features;
pub use keywords::{Condition, Script};
pub use paths::TestPaths;
pub use pattern::Pattern;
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
