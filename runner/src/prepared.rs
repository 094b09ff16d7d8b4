//! A test that has been read: its keywords, its conditions and its substitutions, or why it cannot run.

use std::path::Path;

use crate::files;
use crate::record::{Code, MISSING_FEATURES};
use crate::script::{Command, Condition, Expansion, Features, Script, ScriptError, TestPaths};
use crate::suite::Test;

/// A test whose keywords have been read.
pub struct Prepared<'t> {
    pub test: &'t Test,
    pub source: Vec<u8>,
    pub script: Script,
    pub paths: TestPaths,
}

impl<'t> Prepared<'t> {
    /// Reads a test, which need not have a RUN line.
    pub fn read(test: &'t Test) -> Result<Self, Refusal> {
        let source = files::read_regular(&test.source()).map_err(|cause| {
            let is_garbled = test.path.contains(char::REPLACEMENT_CHARACTER);
            let cause = if is_garbled { "its name is not valid UTF-8".to_owned() } else { cause.to_string() };
            Refusal::unresolved(format!("cannot read the test: {cause}"))
        })?;
        let script = Script::parse(&source)?;
        let exec_root = command_text(&test.suite.exec_root)?.trim_end_matches('/');
        let (folder, name) = test.path.split_at(test.path.rfind('/').map_or(0, |slash| slash + 1));
        Self::new(test, source, script, [exec_root, "/", folder, "Output/", name].concat())
    }

    /// `scratch_stem` is `%t` without its `.tmp`.
    pub(crate) fn new(test: &'t Test, source: Vec<u8>, script: Script, scratch_stem: String) -> Result<Self, Refusal> {
        let paths = TestPaths {
            source: command_text(&test.source())?.to_owned(),
            scratch_stem,
            lit_version: test.suite.kind.lit_version(),
            is_for_bash: test.config.bash.is_some(),
            awkward_folders: test.config.awkward_folders.clone(),
        };
        Ok(Self { test, source, script, paths })
    }

    /// The RUN lines with their substitutions done, after the suite's preamble.
    pub fn expand(&self) -> Result<Vec<Command>, ScriptError> {
        let config = &self.test.config;
        if let Some(fault) = &config.fault {
            return Err(ScriptError { line: None, message: fault.clone() });
        }
        let expansion = Expansion {
            substitutions: &config.substitutions,
            features: &config.features,
            recursion_limit: config.recursion_limit,
            preamble: &config.preamble,
            paths: &self.paths,
        };
        expansion.commands(&self.script)
    }

    /// Fails if REQUIRES, UNSUPPORTED or the suite's `limit_to_features` rule the test out.
    pub fn check_applies(&self, heeds_unsupported: bool) -> Result<(), Refusal> {
        let (script, config) = (&self.script, &self.test.config);
        let missing = Condition::those(&script.requires, &config.features, false)?;
        let unsupported = Condition::those(&script.unsupported, &config.features, true)?;
        if !missing.is_empty() {
            return Err(Refusal::unsupported(format!("{MISSING_FEATURES}{}", missing.join(", "))));
        }
        if heeds_unsupported && !unsupported.is_empty() {
            let list = unsupported.join(", ");
            return Err(Refusal::unsupported(format!(
                "Test does not support the following features and/or targets: {list}"
            )));
        }
        let limits = &config.limit_to_features;
        if !limits.is_empty() {
            let others: Features =
                config.features.names().filter(|name| !limits.iter().any(|limit| limit == name)).collect();
            if Condition::those(&script.requires, &others, false)?.is_empty() {
                let problem = "Test does not require any of the features specified in limit_to_features";
                return Err(Refusal::unsupported(format!("{problem}: {}", limits.join(", "))));
            }
        }
        Ok(())
    }
}

/// Why a test is not run.
#[derive(Debug)]
pub struct Refusal {
    pub code: Code,
    pub line: Option<usize>,
    pub message: String,
}

impl Refusal {
    pub(crate) fn unresolved(message: impl Into<String>) -> Self {
        Self { code: Code::Unresolved, line: None, message: message.into() }
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self { code: Code::Unsupported, line: None, message: message.into() }
    }
}

impl From<ScriptError> for Refusal {
    fn from(error: ScriptError) -> Self {
        Self { line: error.line, ..Self::unresolved(error.message) }
    }
}

/// `path` as text for a command line.
pub(crate) fn command_text(path: &Path) -> Result<&str, Refusal> {
    path.to_str().ok_or_else(|| Refusal::unresolved(format!("the path {} is not valid UTF-8", path.display())))
}
