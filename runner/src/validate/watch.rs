//! Noting what goes into and comes out of each `opt` that a test runs.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use rir_optimizer::{Survey, survey};
use rir_shell::syntax::{self, RedirectOperator};
use rir_shell::{Call, Dispatch, Environment, Hook, Observed, Stream};

use super::obstacle::Obstacle;
use super::pipeline;
use crate::prepared::Prepared;
use crate::role::{Role, Tools};
use crate::script::Command;
use crate::suite::Settings;

/// One `opt` that ran to its end.
pub struct OptRun {
    pub(super) line: usize,
    pub(super) args: Vec<OsString>,
    pub(super) survey: Survey,
    pub(super) dir: PathBuf,
    pub(super) env: Environment,
    /// Or why the run cannot be validated.
    pub(super) seen: Result<Seen, Obstacle>,
}

#[derive(PartialEq)]
pub(super) struct Seen {
    pub input: Vec<u8>,
    /// `None` if it could not be told from the rest of the test's output, so that `opt` must run again.
    pub output: Option<Vec<u8>>,
}

/// Leaves each command to the test's tools, and adds each `opt` to `runs`.
pub struct Watch<'a> {
    pub tools: &'a dyn Tools,
    pub settings: &'a Settings,
    /// `None` if validation is off.
    pub runs: Option<&'a RefCell<Vec<OptRun>>>,
}

impl Hook for Watch<'_> {
    fn dispatch<'h>(&'h self, call: &Call<'_>) -> Dispatch<'h> {
        let dispatch = self.tools.dispatch(call);
        let is_opt = || self.tools.role(call) == Role::Opt || self.settings.behaves_as_opt(&call.args[0]);
        let Some(runs) = self.runs.filter(|_| is_opt()) else { return dispatch };
        let Some(mut run) = OptRun::start(call.line, call.args.to_vec(), call.dir, call.env) else { return dispatch };
        if run.seen.is_err() {
            run.add_to(runs);
            return dispatch;
        }
        // Now, since the output may replace it.
        let input_file = run.survey.input.as_ref().filter(|file| !file.ends_with("dev/stdin"));
        let input_file = input_file.map(|file| read(&call.dir.join(file)));
        let is_mixed = call.stderr == call.stdout && *call.stdout != Stream::Default;
        dispatch.observed(move |Observed { stdin, stdout, status }| {
            let whole = |stream: Option<Vec<u8>>| stream.ok_or(Obstacle::TooLarge);
            let output = match run.survey.output.as_ref().map(|file| run.dir.join(file)) {
                Some(file) if file.starts_with("/dev") => Ok(None),
                Some(file) => read(&file).map(Some),
                None if is_mixed => Ok(None),
                None => whole(stdout).map(Some),
            };
            let input = input_file.unwrap_or_else(|| whole(stdin));
            run.seen = input.and_then(|input| Ok(Seen { input, output: output? }));
            // A run that failed has no result, and its test says whether that is right.
            if status == 0 {
                run.add_to(runs);
            }
        })
    }
}

impl OptRun {
    /// `None` if the command transforms nothing and prints no IR.
    fn start(line: usize, args: Vec<OsString>, dir: &Path, env: &Environment) -> Option<Self> {
        let survey = survey(&args);
        let only_informs = |option: &String| ["version", "help", "h", "print-passes"].contains(&option.as_str());
        let is_idle = pipeline::changes_nothing(&survey) && (survey.disable_output || !survey.passes.is_empty());
        if is_idle || survey.options.iter().any(only_informs) {
            return None;
        }
        let obstacle = pipeline::obstacle(&survey).or_else(|| survey.disable_output.then_some(Obstacle::NoOutput));
        let seen = obstacle.map_or(Ok(Seen { input: Vec::new(), output: None }), Err);
        Some(Self { line, args, survey, dir: dir.to_owned(), env: env.clone(), seen })
    }

    /// A retried test repeats its runs.
    fn add_to(self, runs: &RefCell<Vec<Self>>) {
        let mut runs = runs.borrow_mut();
        if !runs.iter().any(|known| (known.line, &known.args, &known.seen) == (self.line, &self.args, &self.seen)) {
            runs.push(self);
        }
    }

    /// The runs in a test that bash ran, which asks no hook. Those that read the test can run again.
    pub fn in_script(prepared: &Prepared<'_>) -> Vec<Self> {
        let mut runs = Vec::new();
        let (dir, env) = (Path::new(prepared.paths.working_folder()), &prepared.test.config.environment);
        let is_opt =
            |word: &OsString| Role::of(word) == Role::Opt || prepared.test.config.validation.behaves_as_opt(word);
        // Expand the RUN lines afresh: in the commands that bash got, `opt` may have become a program of any name.
        let commands = prepared.expand().unwrap_or_default();
        for Command { line, text } in commands.iter().filter(|command| !command.text.is_empty()) {
            let (line, list) = (line.unwrap_or(0), rir_shell::parse(text));
            let pipelines = list.iter().flat_map(|list| list.pipelines());
            let mut calls: Vec<_> = pipelines.flat_map(|pipeline| &pipeline.commands).map(words_and_stdin).collect();
            if list.is_err() {
                calls.push((text.split_whitespace().map(OsString::from).collect(), None));
            }
            for (words, stdin) in calls {
                let Some(at) = words.iter().position(is_opt) else { continue };
                let Some(mut run) = Self::start(line, words[at..].to_vec(), dir, env) else { continue };
                let input = run.survey.input.as_deref().or(stdin);
                let is_plain = at == 0 && list.is_ok() && input == Some(Path::new(&prepared.paths.source));
                run.seen = run.seen.and_then(|_| match is_plain {
                    true => Ok(Seen { input: prepared.source.clone(), output: None }),
                    false => Err(Obstacle::Hidden),
                });
                runs.extend((at == 0 || words[0] != "not").then_some(run));
            }
        }
        runs
    }
}

fn words_and_stdin(command: &syntax::Command) -> (Vec<OsString>, Option<&Path>) {
    let stdin = command.redirects.iter().rfind(|redirect| redirect.operator == RedirectOperator::Read);
    (command.words.iter().map(|word| (&word.text).into()).collect(), stdin.map(|file| Path::new(&file.target.text)))
}

/// Only a regular file: reading a pipe would take its contents from the test.
fn read(path: &Path) -> Result<Vec<u8>, Obstacle> {
    let contents = if path.is_file() { fs::read(path) } else { Err(std::io::Error::other("not a file")) };
    contents.map_err(|cause| Obstacle::Unreadable { path: path.to_owned(), cause: cause.to_string() })
}
