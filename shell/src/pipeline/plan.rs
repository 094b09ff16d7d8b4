//! Deciding what each command of a pipeline is, before any of them starts.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rir_tool::Invocation;
use rustix::process::Resource;

use super::negation::{Negation, NotProgram};
use super::prefix::{self, Peeled};
use super::redirect::{Output, Redirections};
use crate::process::{Launch, Limit};
use crate::state::{Abort, State};
use crate::syntax::{Command, Pipeline};
use crate::{Action, Call, CommandRecord, Environment, HardFailure, Observer, Session, Stream, SystemHost};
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

/// An in-process command, of the hook's or of the shell's own. It returns its exit status.
pub(crate) type Function<'h> = Box<dyn FnOnce(Invocation<'_>) -> Result<i32, Abort> + 'h>;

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
        let is_fed = stages.last().is_some_and(|stage| stage.redirections.writes_onward());
        let (work, observer) = planner.work(pipeline, stages.len(), is_fed, &redirections)?;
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
            args.extend(glob::expand(word, &state.dir)?.into_iter().take(if index == 0 { 1 } else { usize::MAX }));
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
        while self.utility_name() == Some("not") {
            let crash = self.args.get(1).is_some_and(|arg| arg == "--crash");
            let length = if crash { 2 } else { 1 };
            if self.args.len() == length {
                return;
            }
            self.args.drain(..length);
            self.is_run_by_not = true;
            self.negation.programs.push(if crash { NotProgram::Crash } else { NotProgram::Plain });
            if crash {
                self.silence_crash();
            }
        }
    }

    /// An expected crash needs no core file, and no slow stack trace.
    fn silence_crash(&mut self) {
        for name in ["LLVM_DISABLE_CRASH_REPORT", "LLVM_DISABLE_SYMBOLIZATION"] {
            if self.env.get(name).is_none() {
                self.env.set(name, "1");
            }
        }
        if rustix::process::getrlimit(Resource::Core).current != Some(0) {
            self.limits.push((Resource::Core, Some(0)));
        }
    }

    /// The command's name, if it means a program that we can stand in for. A path counts only for
    /// LLVM's utilities, and only beside a FileCheck: elsewhere, `count` is somebody else's program.
    fn utility_name(&self) -> Option<&'static str> {
        let path = Path::new(&self.args[0]);
        let name = path.file_name()?;
        let is_bare = name == path;
        let known = match tools::LLVM_UTILITIES.into_iter().find(|known| name == *known) {
            Some(known) if is_bare || self.is_in_llvm(path) => known,
            None if is_bare && !self.is_run_by_not => tools::LIT_UTILITIES.into_iter().find(|known| name == *known)?,
            _ => return None,
        };
        (!self.session.is_external(known)).then_some(known)
    }

    fn is_in_llvm(&self, path: &Path) -> bool {
        path.is_absolute() && !self.session.launcher.is_scratch(path) && path.with_file_name("FileCheck").exists()
    }

    fn work(
        &mut self,
        pipeline: &Pipeline,
        position: usize,
        is_fed: bool,
        redirections: &Redirections,
    ) -> Result<(Work<'h>, Option<Observer<'h>>), Abort> {
        let dispatch = self.session.hook.map(|hook| {
            let describe = |output: &Output| match output {
                Output::File(open) => Stream::File(open.path.clone()),
                Output::Onward if position + 1 < pipeline.commands.len() => Stream::Pipe,
                Output::Onward | Output::Stderr => Stream::Default,
            };
            let piped = if is_fed { Stream::Pipe } else { Stream::Default };
            hook.dispatch(&Call {
                line: self.state.line,
                args: &self.args,
                dir: &self.state.dir,
                env: &self.env,
                pipeline,
                position,
                stdin: &redirections.stdin.as_ref().map_or(piped, |open| Stream::File(open.path.clone())),
                stdout: &describe(&redirections.stdout),
                stderr: &describe(&redirections.stderr),
                negated: self.negation.is_present(),
            })
        });
        let dispatch = dispatch.unwrap_or_default();
        let work = match dispatch.action {
            Action::InProcess(tool) => {
                self.in_process(Box::new(|invocation| tool(invocation).map_err(|HardFailure(why)| Abort::Hard(why))))?
            }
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
            name => tools::find(name, &self.args, &self.host(), self.session),
        }
    }

    fn host(&self) -> SystemHost {
        SystemHost::new(&self.state.dir, self.env.clone()).with_umask(self.state.umask)
    }

    fn in_process(&mut self, tool: Function<'h>) -> Result<Work<'h>, Abort> {
        // The test may have removed it.
        if self.state.dir != self.session.dir && !self.state.dir.is_dir() {
            return Err(Abort::Refused(format!("Could not create process: no folder {}", self.state.dir.display())));
        }
        Ok(Work::Tool { tool, host: self.host(), args: std::mem::take(&mut self.args) })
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
