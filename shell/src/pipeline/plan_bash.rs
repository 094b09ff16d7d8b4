//! Deciding what each command of a pipeline is, as bash would.
//!
//! `not` and `env` are programs there. Where they would just run another program, they are peeled off, so that this one
//! can start warm and the hook sees it. A command with anything odd about it, such as a program that is missing or has
//! no `#!` line, is handed to a bash of its own, which knows what to say and which status to give.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::negation::Negation;
use super::plan::{Place, Plan, Stage, Work};
use crate::bash::{builtins, subset};
use crate::process::{Launch, Limit};
use crate::redirect::Redirections;
use crate::state::{Abort, Function, State};
use crate::syntax::{Dialect, Pipeline};
use crate::{Action, CommandRecord, Environment, Observer, Session, glob, tools};

pub(super) fn plan<'h>(
    session: &Session<'h>,
    state: &mut State,
    pipeline: &Pipeline,
    bash: &Path,
) -> Result<Plan<'h>, Abort> {
    builtins::follow_dir(state);
    let mut stages: Vec<Stage<'h>> = Vec::with_capacity(pipeline.commands.len());
    for (position, command) in pipeline.commands.iter().enumerate() {
        let subset::Parts { assignments, words } = subset::parts(pipeline, position);
        let written: Vec<OsString> = words.iter().map(|word| word.text.as_str().into()).collect();
        if let Some(record) = builtins::change_state(state, words)? {
            return Ok(Plan::Done(CommandRecord { line: state.line, words: written, ..record }));
        }
        let args = words.iter().map(|word| glob::expand(Dialect::Bash, word, &state.dir));
        let args = args.collect::<std::io::Result<Vec<_>>>()?.concat();
        let (redirections, complaint) = Redirections::open_in_order(&command.redirects, &state.dir, session)?;
        let mut env = state.env.clone();
        assignments.iter().filter_map(subset::assignment).for_each(|(name, value)| env.set(name, value));

        let place = Place::after(&stages, pipeline, &redirections);
        let mut planner = Planner::new(session, state, bash, args, env);
        let (work, observer) = match complaint.map(tools::failure).or_else(|| builtins::find(&planner.args, state)) {
            Some(builtin) => (planner.in_process(builtin), None),
            None => planner.work(&place, subset::is_inverted(pipeline)),
        };
        stages.push(Stage { words: written, negation: planner.negation, redirections, work: Some(work), observer });
    }
    Ok(Plan::Stages(stages))
}

struct Planner<'p, 'h> {
    session: &'p Session<'h>,
    state: &'p State,
    bash: &'p Path,
    /// The whole command, and the environment that bash gives it.
    args: Vec<OsString>,
    outer_env: Environment,
    /// Where in `args` the command starts that is left after peeling, and what it runs with.
    start: usize,
    env: Environment,
    limits: Vec<Limit>,
    negation: Negation,
}

impl<'p, 'h> Planner<'p, 'h> {
    fn new(session: &'p Session<'h>, state: &'p State, bash: &'p Path, args: Vec<OsString>, env: Environment) -> Self {
        let (outer_env, negation) = (env.clone(), Negation::default());
        Self { session, state, bash, args, outer_env, start: 0, env, limits: Vec::new(), negation }
    }

    fn work(&mut self, place: &Place<'_>, is_inverted: bool) -> (Work<'h>, Option<Observer<'h>>) {
        if builtins::STATELESS.iter().any(|name| self.args[0] == *name) {
            return (self.by_bash(), None);
        }
        let mut program = self.locate();
        program.iter().for_each(|path| self.env.set("_", path));
        while program.as_deref().is_some_and(|path| self.peel(path)) {
            program = self.locate();
        }
        let (args, negated) = (&self.args[self.start..], is_inverted || self.negation.is_present());
        let dispatch = place.dispatch(self.session, self.state, args, &self.env, negated);
        let tool = match dispatch.action {
            Action::InProcess(tool) => Some(Work::function(tool)),
            Action::Program(path) => {
                self.args[self.start] = path.into();
                program = self.locate();
                None
            }
            Action::Usual => program
                .as_deref()
                .and_then(|path| self.utility_name(path))
                .and_then(|name| tools::find(name, args, &self.state.host(&self.env), self.session)),
        };
        match (tool, program.map(|path| self.state.dir.join(path)).filter(|path| has_header(path))) {
            (Some(tool), _) => (self.in_process(tool), dispatch.observer),
            (None, Some(program)) => {
                let (args, limits) = (self.args.split_off(self.start), std::mem::take(&mut self.limits));
                (self.process(program, args, self.env.clone(), limits), dispatch.observer)
            }
            (None, None) => {
                let observer = dispatch.observer.filter(|_| !self.negation.is_present());
                (self.by_bash(), observer)
            }
        }
    }

    /// The file that the command names, as bash, `env` and `not` all find it. `None` also if that is in any doubt.
    fn locate(&self) -> Option<PathBuf> {
        let name = &self.args[self.start];
        let can_run = |path: &Path| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok();
        if name.as_encoded_bytes().contains(&b'/') {
            return can_run(&self.state.dir.join(name)).then(|| name.into());
        }
        let mut paths = std::env::split_paths(self.env.get("PATH")?).map(|folder| folder.join(name));
        paths.find(|path| can_run(&self.state.dir.join(path))).filter(|path| path.is_absolute())
    }

    /// Takes `not` or `env` off the front, if `program` is one of them and has a command to run.
    fn peel(&mut self, program: &Path) -> bool {
        let args = &self.args[self.start..];
        let length = if self.utility_name(program) == Some("not") {
            self.negation.peel_program(args, &mut self.env, &mut self.limits)
        } else if ["/usr/bin/env", "/bin/env"].iter().any(|env| program == Path::new(env)) {
            peel_env(args, &mut self.env)
        } else {
            None
        };
        self.start += length.unwrap_or(0);
        length.is_some()
    }

    fn utility_name(&self, program: &Path) -> Option<&'static str> {
        tools::llvm_utility(program, self.session.launcher).filter(|name| !self.session.is_external(name))
    }

    fn in_process(&mut self, tool: Function<'h>) -> Work<'h> {
        Work::Tool { tool, host: self.state.host(&self.env), args: self.args.split_off(self.start) }
    }

    fn process(&self, program: PathBuf, args: Vec<OsString>, env: Environment, limits: Vec<Limit>) -> Work<'h> {
        Work::Process(Launch { program, args, dir: self.state.dir.clone(), env, umask: None, limits })
    }

    fn by_bash(&mut self) -> Work<'h> {
        self.negation = Negation::default();
        let start = ["bash", "--norc", "-c", r#""$@""#, "bash"].map(OsString::from);
        let args = start.into_iter().chain(std::mem::take(&mut self.args)).collect();
        self.process(self.bash.to_owned(), args, self.outer_env.clone(), Vec::new())
    }
}

/// Applies `env [-i] [-u NAME]... [NAME=VALUE]...` and says how many words that is, if a command follows.
fn peel_env(args: &[OsString], env: &mut Environment) -> Option<usize> {
    let (mut changed, mut rest) = (env.clone(), &args[1..]);
    let is_name = |name: &OsStr| !name.is_empty() && !name.as_encoded_bytes().contains(&b'=');
    loop {
        match rest {
            [option, later @ ..] if option == "-i" => (changed, rest) = (Environment::default(), later),
            [option, name, later @ ..] if option == "-u" && is_name(name) => {
                changed.remove(name);
                rest = later;
            }
            [option, ..] if option.as_encoded_bytes().starts_with(b"-") => return None,
            _ => break,
        }
    }
    while let Some((name, value)) = rest.first()?.to_str()?.split_once('=') {
        changed.set(Some(name).filter(|name| !name.is_empty())?, value);
        rest = &rest[1..];
    }
    *env = changed;
    Some(args.len() - rest.len())
}

/// Whether the system knows how to start the file: it has a `#!` line, or the magic number of ELF or Mach-O.
fn has_header(program: &Path) -> bool {
    let mut start = [0; 4];
    File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && matches!(&start, [b'#', b'!', ..] | b"\x7fELF" | b"\xcf\xfa\xed\xfe" | b"\xca\xfe\xba\xbe")
}
