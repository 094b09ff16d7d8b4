//! Running one test's script.

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use rir_tool::Cancel;

use crate::state::{Abort, State};
use crate::syntax::Line;
use crate::syntax::{self, Connector, List};
use crate::whole_file::{self, Awaited};
use crate::{CommandRecord, Environment, Hook, Launcher, Outcome, Transcript, bash, pipeline};

#[derive(Clone, Debug, Default)]
pub enum Shell {
    #[default]
    Internal,
    /// As bash would, for a script in which [`obstacle`](crate::obstacle) finds nothing. `bash` runs odd commands.
    LikeBash { bash: PathBuf },
    /// The lines are written to the file `script`, which `bash` runs. Without a path for it, bash is
    /// looked up in this process's `PATH`, and `/bin/sh` is the last resort.
    External { bash: Option<PathBuf>, script: PathBuf },
}

/// The setting in which a test runs. Start from [`Session::new`] and set what differs.
#[derive(Clone)]
pub struct Session<'a> {
    pub launcher: &'a Launcher,
    /// The folder that the script starts in.
    pub dir: PathBuf,
    pub env: Environment,
    pub pipefail: bool,
    pub shell: Shell,
    /// Its deadline is the test's time limit.
    pub cancel: Cancel,
    pub hook: Option<&'a dyn Hook>,
    /// Those of `not`, `count`, `split-file`, `cat` and `diff` that are named here are spawned. As in
    /// lit, a bare `not` without `--crash` is always the shell's.
    pub external: &'a [String],
    /// Whether a bare `not` takes death by a signal for failure, as it did before lit 22.
    pub not_accepts_crash: bool,
    /// Whether `cat` turns CRLF and CR into LF in text files, as it did before lit 23.
    pub cat_unifies_line_ends: bool,
}

impl<'a> Session<'a> {
    /// The internal shell with `pipefail`, no time limit and no hook.
    pub fn new(launcher: &'a Launcher, dir: impl Into<PathBuf>, env: Environment) -> Self {
        Self {
            launcher,
            dir: dir.into(),
            env,
            pipefail: true,
            shell: Shell::Internal,
            cancel: Cancel::new(),
            hook: None,
            external: &[],
            not_accepts_crash: false,
            cat_unifies_line_ends: false,
        }
    }

    /// Runs the lines until one fails. Each call starts afresh, so a retry is another call.
    pub fn run(&self, lines: &[Line<'_>]) -> Transcript {
        self.launcher.progress.begin_session();
        let mut state = State::new(&self.dir, &self.env);
        let result = match &self.shell {
            Shell::Internal => Self::read(lines, &mut state).and_then(|lists| self.run_lists(&lists, &mut state)),
            Shell::LikeBash { .. } => {
                self.read_like_bash(lines, &mut state).and_then(|lists| self.run_lists(&lists, &mut state))
            }
            Shell::External { bash, script } => bash::script::run(self, &mut state, lines, bash.as_deref(), script),
        };
        let line = state.line;
        let outcome = match result {
            Ok(0) => Outcome::Passed,
            Ok(status) => Outcome::Failed { line, status },
            Err(Abort::Refused(message)) => {
                let (words, stderr) = (std::mem::take(&mut state.words), message.as_str().into());
                state.records.push(CommandRecord { line, words, status: 127, stderr, ..CommandRecord::default() });
                Outcome::Failed { line, status: 127 }
            }
            Err(Abort::Syntax(message)) => Outcome::SyntaxError { line, message },
            Err(Abort::Unresolved(message)) => Outcome::Unresolved { line, message },
            Err(Abort::Hard(message)) => Outcome::HardFailure { line, message },
            Err(Abort::Stopped) if self.is_overdue() => Outcome::TimedOut { line },
            Err(Abort::Stopped) => Outcome::Interrupted { line },
        };
        Transcript { commands: state.records, outcome }
    }

    fn read(lines: &[Line<'_>], state: &mut State) -> Result<Vec<(usize, List)>, Abort> {
        let mut lists = Vec::with_capacity(lines.len());
        for line in lines.iter().filter(|line| !line.text.trim().is_empty()) {
            state.line = line.number;
            lists.push((line.number, syntax::parse(line.text).map_err(|error| Abort::Syntax(error.to_string()))?));
        }
        Ok(lists)
    }

    fn read_like_bash(&self, lines: &[Line<'_>], state: &mut State) -> Result<Vec<(usize, List)>, Abort> {
        bash::builtins::start(state)?;
        bash::subset::read(lines, &self.env).map_err(|what| Abort::Unresolved(format!("only bash can run {what}")))
    }

    fn run_lists(&self, lists: &[(usize, List)], state: &mut State) -> Result<i32, Abort> {
        for (number, list) in lists {
            state.line = *number;
            let status = self.run_list(list, state)?;
            if status != 0 {
                return Ok(status);
            }
        }
        Ok(0)
    }

    fn run_list(&self, list: &List, state: &mut State) -> Result<i32, Abort> {
        if list.rest.iter().any(|(connector, _)| *connector == Connector::Background) {
            return Err(Abort::Unresolved("unsupported shell operator: '&'".into()));
        }
        let mut status = pipeline::run(self, state, &list.first)?;
        for (connector, next) in &list.rest {
            let runs = match connector {
                Connector::And => status == 0,
                Connector::Or => status != 0,
                Connector::Then | Connector::Background => true,
            };
            if runs {
                status = pipeline::run(self, state, next)?;
            }
        }
        Ok(status)
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.cancel.is_cancelled() || self.launcher.is_killed()
    }

    /// A [`Wait`](whole_file::Wait) for when no process runs.
    pub(crate) fn wait(&self, awaited: Awaited<'_>) -> io::Result<bool> {
        if self.is_stopped() { Err(io::Error::other("the test was stopped")) } else { whole_file::wait_a_tick(awaited) }
    }

    pub(crate) fn is_external(&self, name: &str) -> bool {
        self.external.iter().any(|external| external == name)
    }

    fn is_overdue(&self) -> bool {
        self.cancel.deadline().is_some_and(|deadline| Instant::now() >= deadline)
    }
}
