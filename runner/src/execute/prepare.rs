//! Getting a test ready to run: reading it, and choosing its shell.

use std::path::Path;

use rir_shell::{Obstacle, Shell};

use super::{Executor, bash};
use crate::prepared::{Prepared, Refusal};
use crate::script::Command;
use crate::suite::Test;

/// Command lines, and the shell that is to run them.
pub(super) struct Runnable {
    pub commands: Vec<Command>,
    pub shell: Shell,
    /// Set if that is a real bash: the reason why our shell cannot run them.
    pub obstacle: Option<Obstacle>,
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

    /// The shell to use when a hook must see each command: the test's own, or the most similar one if that is a real
    /// bash.
    pub fn hooked_shell(&self, test: &Test, commands: &[Command]) -> Shell {
        let bash = test.config.bash.clone().filter(|bash| self.need_of_bash(test, bash, commands).is_none());
        bash.map_or(Shell::Internal, |bash| Shell::LikeBash { bash })
    }
}
