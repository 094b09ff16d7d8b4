//! Deciding what each command of a pipeline is, before any of them starts.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::negation::Negation;
use crate::prefix::{self, Peeled};
use crate::process::{Launch, Limit};
use crate::redirect::{Output, Redirections};
use crate::state::{Abort, Function, State};
use crate::syntax::{Command, Dialect, Pipeline};
use crate::{
    Action, Call, CommandRecord, Dispatch, Environment, HardFailure, Observer, Session, Stream, SystemHost, Tool,
};
use crate::{builtins, glob, tools};

pub(super) enum Plan<'h> {
    Stages(Vec<Stage<'h>>),
    /// A builtin, which has run.
    Done(CommandRecord),
}

pub(super) struct Stage<'h> {
    pub words: Vec<OsString>,
    pub negation: Negation,
    pub redirections: Redirections,
    /// Taken when it starts.
    pub work: Option<Work<'h>>,
    pub observer: Option<Observer<'h>>,
}

pub(super) enum Work<'h> {
    Process(Launch),
    Tool { tool: Function<'h>, args: Vec<OsString>, host: SystemHost },
}

impl<'h> Work<'h> {
    pub fn function(tool: Tool<'h>) -> Function<'h> {
        Box::new(|invocation| tool(invocation).map_err(|HardFailure(why)| Abort::Hard(why)))
    }
}

/// Where a command stands in its pipeline.
pub(super) struct Place<'a> {
    pipeline: &'a Pipeline,
    position: usize,
    is_fed: bool,
    redirections: &'a Redirections,
}

impl<'a> Place<'a> {
    pub fn after(before: &[Stage<'_>], pipeline: &'a Pipeline, redirections: &'a Redirections) -> Self {
        let is_fed = before.last().is_some_and(|stage| stage.redirections.writes_onward());
        Self { pipeline, position: before.len(), is_fed, redirections }
    }

    /// Asks the session's hook about the command.
    pub fn dispatch<'h>(
        &self,
        session: &Session<'h>,
        state: &State,
        args: &[OsString],
        env: &Environment,
        negated: bool,
    ) -> Dispatch<'h> {
        let Some(hook) = session.hook else { return Dispatch::default() };
        let Self { pipeline, position, is_fed, redirections } = *self;
        let describe = |output: &Output| match output {
            Output::File(open) => Stream::File(open.path.clone()),
            Output::Onward if position + 1 < pipeline.commands.len() => Stream::Pipe,
            Output::Onward | Output::Stderr => Stream::Default,
        };
        let piped = if is_fed { Stream::Pipe } else { Stream::Default };
        hook.dispatch(&Call {
            line: state.line,
            args,
            dir: &state.dir,
            env,
            pipeline,
            position,
            stdin: &redirections.stdin.as_ref().map_or(piped, |open| Stream::File(open.path.clone())),
            stdout: &describe(&redirections.stdout),
            stderr: &describe(&redirections.stderr),
            negated,
        })
    }
}

pub(super) fn plan<'h>(session: &Session<'h>, state: &mut State, pipeline: &Pipeline) -> Result<Plan<'h>, Abort> {
    let mut stages: Vec<Stage<'h>> = Vec::with_capacity(pipeline.commands.len());
    for command in &pipeline.commands {
        state.words = command.written();
        let words = prefix::read_files(&command.words, &state.dir, session)?;
        let peeled = prefix::peel(&words, &state.env)?;
        if let Some(record) = run_builtin(session, state, &peeled, command, pipeline.commands.len() > 1)? {
            return Ok(Plan::Done(CommandRecord {
                line: state.line,
                words: std::mem::take(&mut state.words),
                ..record
            }));
        }
        let redirections = Redirections::open(&command.redirects, &state.dir, session)?;
        let mut planner = Planner::new(session, state, peeled)?;
        let (work, observer) = planner.work(&Place::after(&stages, pipeline, &redirections))?;
        let negation = planner.negation;
        let words = std::mem::take(&mut state.words);
        stages.push(Stage { words, negation, redirections, work: Some(work), observer });
    }
    Ok(Plan::Stages(stages))
}

/// Runs the command if it is one that the shell itself carries out.
fn run_builtin(
    session: &Session<'_>,
    state: &mut State,
    peeled: &Peeled<'_>,
    command: &Command,
    is_piped: bool,
) -> Result<Option<CommandRecord>, Abort> {
    let Some((first, args)) = peeled.words.split_first() else { return Ok(None) };
    let name = first.text.as_str();
    let Some(builtin) = builtins::find(name).filter(|_| !(name == "echo" && is_piped)) else {
        return Ok(None);
    };
    if peeled.env.is_some() {
        return Err(Abort::Refused(format!("Error: 'env' cannot call '{name}'")));
    }
    if peeled.nots.contains(&"--crash") {
        return Err(Abort::Refused(format!("Error: 'not --crash' cannot call '{name}'")));
    }
    if is_piped {
        return Err(Abort::Refused(format!("Unsupported: '{name}' cannot be part of a pipeline")));
    }
    let redirections = Redirections::open(&command.redirects, &state.dir, session)?;
    let reply = builtin(builtins::Context { state, name, args, redirections: &redirections })?;
    let mut record = reply.deliver(&redirections, session)?;
    if peeled.nots.len() % 2 == 1 {
        record.status = i32::from(record.status == 0);
    }
    Ok(Some(record))
}

/// One command on its way from words to [`Work`].
struct Planner<'p, 'h> {
    session: &'p Session<'h>,
    state: &'p State,
    args: Vec<OsString>,
    env: Environment,
    limits: Vec<Limit>,
    negation: Negation,
    /// The program `not` looks for its command in its own way, and knows none of lit's builtins.
    is_run_by_not: bool,
}

impl<'p, 'h> Planner<'p, 'h> {
    fn new(session: &'p Session<'h>, state: &'p State, peeled: Peeled<'_>) -> Result<Self, Abort> {
        let mut args = Vec::with_capacity(peeled.words.len());
        for (index, word) in peeled.words.iter().enumerate() {
            args.extend(glob::expand(Dialect::Lit, word, &state.dir)?.into_iter().take(if index == 0 {
                1
            } else {
                usize::MAX
            }));
        }
        if args.is_empty() {
            args.push("env".into());
        }
        let limits = state.limits.clone();
        let mut negation =
            Negation { hides_signals: !limits.is_empty() && peeled.env.is_none(), ..Negation::default() };
        if peeled.nots.contains(&"--crash") {
            args.splice(0..0, peeled.nots.iter().map(OsString::from));
        } else {
            negation.count = peeled.nots.len();
            negation.rejects_crash = peeled.nots == ["not"] && !session.not_accepts_crash;
        }
        let env = peeled.env.unwrap_or_else(|| state.env.clone());
        let mut planner = Self { session, state, args, env, limits, negation, is_run_by_not: false };
        planner.stand_in_for_not();
        Ok(planner)
    }

    fn stand_in_for_not(&mut self) {
        while self.utility_name() == Some("not")
            && let Some(length) = self.negation.peel_program(&self.args, &mut self.env, &mut self.limits)
        {
            self.args.drain(..length);
            self.is_run_by_not = true;
        }
    }

    /// The command's name, if it means a program that we can stand in for.
    fn utility_name(&self) -> Option<&'static str> {
        let lits = tools::LIT_UTILITIES.into_iter().filter(|_| !self.is_run_by_not);
        let bare = tools::LLVM_UTILITIES.into_iter().chain(lits).find(|known| self.args[0] == *known);
        let known = bare.or_else(|| tools::llvm_utility(self.args[0].as_ref(), self.session.launcher))?;
        (!self.session.is_external(known)).then_some(known)
    }

    fn work(&mut self, place: &Place<'_>) -> Result<(Work<'h>, Option<Observer<'h>>), Abort> {
        let dispatch = place.dispatch(self.session, self.state, &self.args, &self.env, self.negation.is_present());
        let work = match dispatch.action {
            Action::InProcess(tool) => self.in_process(Work::function(tool))?,
            Action::Program(path) => {
                self.args[0] = path.into();
                self.process()?
            }
            Action::Usual => match self.utility() {
                Some(tool) => self.in_process(tool)?,
                None => self.process()?,
            },
        };
        Ok((work, dispatch.observer))
    }

    fn utility(&self) -> Option<Function<'h>> {
        match self.utility_name()? {
            "env" => Some(tools::print_env(self.env.clone())),
            name => tools::find(name, &self.args, &self.state.host(&self.env), self.session),
        }
    }

    fn in_process(&mut self, tool: Function<'h>) -> Result<Work<'h>, Abort> {
        // The test may have removed it.
        if self.state.dir != self.session.dir && !self.state.dir.is_dir() {
            return Err(Abort::Refused(format!("Could not create process: no folder {}", self.state.dir.display())));
        }
        Ok(Work::Tool { tool, host: self.state.host(&self.env), args: std::mem::take(&mut self.args) })
    }

    fn process(&mut self) -> Result<Work<'h>, Abort> {
        let Some(program) = self.locate(&self.args[0]) else {
            let name = self.args[0].to_string_lossy().into_owned();
            if !self.is_run_by_not {
                return Err(Abort::Refused(format!("'{name}': command not found")));
            }
            // The innermost `not` fails, whichever kind it is.
            self.negation.programs.pop();
            return self.in_process(tools::failure(format!(
                "error: unable to find `{name}' in PATH: No such file or directory\n"
            )));
        };
        Ok(Work::Process(Launch {
            program,
            args: std::mem::take(&mut self.args),
            dir: self.state.dir.clone(),
            env: self.env.clone(),
            umask: self.state.umask,
            limits: std::mem::take(&mut self.limits),
        }))
    }

    fn locate(&self, name: &OsStr) -> Option<PathBuf> {
        let bytes = name.as_encoded_bytes();
        if bytes.starts_with(b".") || (self.is_run_by_not && bytes.contains(&b'/')) {
            let path = self.state.dir.join(name);
            if path.is_file() {
                return Some(path);
            }
        }
        let env = if self.env.get("PATH").is_some() { &self.env } else { &self.state.env };
        self.session.launcher.which(name, env)
    }
}
