//! All that happens to a test before a command runs: reading it, its conditions, its substitutions.

use std::path::Path;

use rir_shell::{Obstacle, Shell};

use super::{Executor, Refusal, bash, command_text};
use crate::files;
use crate::record::MISSING_FEATURES;
use crate::script::{Command, Condition, Expansion, Features, Script, ScriptError, TestPaths};
use crate::suite::Test;

/// A test whose keywords have been read.
pub struct Prepared<'t> {
    pub test: &'t Test,
    pub source: Vec<u8>,
    pub script: Script,
    pub paths: TestPaths,
}

/// Command lines, and the shell that is to run them.
pub(super) struct Runnable {
    pub commands: Vec<Command>,
    pub shell: Shell,
    /// Set if that is a real bash: what keeps us from standing in for it.
    pub obstacle: Option<Obstacle>,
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
    pub(super) fn new(test: &'t Test, source: Vec<u8>, script: Script, scratch_stem: String) -> Result<Self, Refusal> {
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

impl Executor<'_> {
    /// Reads a test that is to be run.
    pub fn prepare<'t>(&self, test: &'t Test) -> Result<Prepared<'t>, Refusal> {
        let prepared = Prepared::read(test)?;
        if !prepared.script.has_commands() && test.config.preamble.is_empty() {
            let is_wide = prepared.source.windows(7).any(|bytes| bytes == b"R\0U\0N\0:");
            let cause = if is_wide { ": the file is UTF-16, and must be UTF-8" } else { "" };
            return Err(Refusal::unresolved(format!("Test has no 'RUN:' line{cause}")));
        }
        Ok(prepared)
    }

    /// Chooses the shell for `commands`, whose substitutions are done, and fits them to it.
    pub(super) fn runnable(&self, prepared: &Prepared<'_>, mut commands: Vec<Command>) -> Result<Runnable, Refusal> {
        let test = prepared.test;
        if self.options.per_test_coverage || test.suite.kind.is_lit() && self.found.lit.per_test_coverage {
            let stem = match test.suite.kind.predates(23) {
                true => Path::new(&test.path).file_stem().unwrap_or_default().display().to_string(),
                false => format!("{}-%p-%m", test.path.replace('/', "_")),
            };
            for (index, command) in commands.iter_mut().enumerate().filter(|(_, command)| !command.text.is_empty()) {
                let variable = format!("LLVM_PROFILE_FILE={stem}{index}.profraw");
                command.text = format!("export {}; {}", rir_shell::quote(&variable), command.text);
            }
        }
        let Some(bash) = test.config.bash.clone() else {
            return Ok(Runnable { commands, shell: Shell::Internal, obstacle: None });
        };
        let Some(obstacle) = self.need_of_bash(test, &bash, &commands) else {
            return Ok(Runnable { commands, shell: Shell::LikeBash { bash }, obstacle: None });
        };
        bash::adapt(test.config.opt.as_ref(), &mut commands)?;
        let script = format!("{}.script", prepared.paths.scratch_stem).into();
        Ok(Runnable { commands, shell: Shell::External { bash: Some(bash), script }, obstacle: Some(obstacle) })
    }

    /// The shell nearest to the test's own that asks a hook about each command, which a real bash does not.
    pub fn hooked_shell(&self, test: &Test, commands: &[Command]) -> Shell {
        let bash = test.config.bash.clone().filter(|bash| self.need_of_bash(test, bash, commands).is_none());
        bash.map_or(Shell::Internal, |bash| Shell::LikeBash { bash })
    }
}
