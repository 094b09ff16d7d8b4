//! Running one test's script: its lines in turn, and the pipelines of each as `&&`, `||` and `;` join them.

use std::time::Instant;

use crate::state::{Abort, State};
use crate::syntax::{self, Connector, Line, List};
use crate::{CommandRecord, Outcome, Session, Shell, Transcript, bash, external, pipeline};

impl Session<'_> {
    /// Runs the lines until one fails. Each call starts afresh, so a retry is another call.
    pub fn run(&self, lines: &[Line<'_>]) -> Transcript {
        self.launcher.progress.begin_session();
        let mut state = State::new(&self.dir, &self.env);
        let result = match &self.shell {
            Shell::Internal => Self::read(lines, &mut state).and_then(|lists| self.run_lists(&lists, &mut state)),
            Shell::LikeBash { .. } => {
                self.read_like_bash(lines, &mut state).and_then(|lists| self.run_lists(&lists, &mut state))
            }
            Shell::External { bash, script } => external::run(self, &mut state, lines, bash.as_deref(), script),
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

    fn is_overdue(&self) -> bool {
        self.cancel.deadline().is_some_and(|deadline| Instant::now() >= deadline)
    }
}
