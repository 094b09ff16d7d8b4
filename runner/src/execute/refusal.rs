//! The result of a test that does not get as far as running.

use crate::record::Code;
use crate::script::ScriptError;

/// Why a test is not run.
#[derive(Debug)]
pub struct Refusal {
    pub code: Code,
    pub line: Option<usize>,
    pub message: String,
}

impl Refusal {
    pub(super) fn unresolved(message: impl Into<String>) -> Self {
        Self { code: Code::Unresolved, line: None, message: message.into() }
    }

    pub(super) fn unsupported(message: impl Into<String>) -> Self {
        Self { code: Code::Unsupported, line: None, message: message.into() }
    }
}

impl From<ScriptError> for Refusal {
    fn from(error: ScriptError) -> Self {
        Self { line: error.line, ..Self::unresolved(error.message) }
    }
}
