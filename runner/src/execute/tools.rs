//! Which commands of a test run in this process, and which program `opt` is.

use std::cell::{LazyCell, RefCell};
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rir_checker::{Failure, Style};
use rir_shell::{Call, Dispatch, Environment, HardFailure, Hook, Stream};
use rir_tool::{Cancelled, Invocation};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Executor;
use crate::files;
use crate::focus::CheckFile;
use crate::record::Place;
use crate::role::{FILECHECK, Role, Tools};
use crate::script::Pattern;
use crate::suite::{Opt, Test};

pub(super) const BASH: &str = "bash";
/// LLVM's utilities, for which we stand in.
const UTILITIES: [&str; 4] = [FILECHECK, "not", "count", "split-file"];
/// All that `--external` can name: LLVM's utilities, the programs that lit's shell has built in, and bash.
pub(super) const STAND_INS: [&str; 7] = [FILECHECK, "not", "count", "split-file", "cat", "diff", BASH];
/// For failed checks past this many, the function that they are about is not looked up.
const MOST_ATTRIBUTED: usize = 20;

/// What a run has learnt about the programs that tests call FileCheck.
#[derive(Default)]
pub(super) struct ToolPolicy {
    /// By the program as written and, for a bare name, the `PATH` that it was looked up in.
    is_replaceable: Mutex<FxHashMap<(OsString, OsString), bool>>,
}

/// Only a real binary is replaced by our FileCheck. A script of that name is a wrapper that changes what FileCheck
/// does, and a missing file must fail the test.
fn is_binary(path: &Path) -> bool {
    let mut start = [0; 2];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start != *b"#!"
}

impl Executor<'_> {
    /// The hook for one attempt at `test`.
    pub fn tools<'t>(&'t self, test: &'t Test) -> TestTools<'t> {
        TestTools { executor: self, test, checks: RefCell::default() }
    }

    /// The tools that are spawned for `test`, although they could run in-process.
    pub(super) fn external_tools(&self, test: &Test) -> Vec<String> {
        STAND_INS.into_iter().filter(|tool| self.is_external(test, tool)).map(String::from).collect()
    }

    pub(super) fn is_external(&self, test: &Test, tool: &str) -> bool {
        let names = |list: &[String]| list.iter().any(|name| name == tool);
        // A project's tests of its own FileCheck must turn red when that FileCheck breaks.
        let is_under_test = || {
            let mut folders = test.path.split('/').rev().skip(1);
            let is_its_suite = test.suite.name == tool || test.suite.source_root.ends_with(tool);
            test.suite.kind.is_lit() && UTILITIES.contains(&tool) && (is_its_suite || folders.any(|name| name == tool))
        };
        let is_configured = || names(&test.config.external) || test.config.tools.iter().any(|(name, _)| name == tool);
        names(&self.options.external) || !names(&self.options.in_process) && (is_configured() || is_under_test())
    }

    /// Whether ours runs where `test` calls `program`. In a native suite, a bare `FileCheck` is ours by definition.
    pub(super) fn stands_in_for_filecheck(&self, test: &Test, program: &OsStr, env: &Environment) -> bool {
        let is_bare = Path::new(program).is_relative();
        let is_replaceable = || {
            let key = (program.to_owned(), env.get("PATH").filter(|_| is_bare).unwrap_or_default().to_owned());
            let file = || if is_bare { self.launcher.which(program, env) } else { Some(program.into()) };
            let mut known = self.policy.is_replaceable.lock().unwrap_or_else(PoisonError::into_inner);
            *known.entry(key).or_insert_with(|| file().is_none_or(|file| is_binary(&file)))
        };
        !self.is_external(test, FILECHECK) && (is_bare && !test.suite.kind.is_lit() || is_replaceable())
    }

    /// Which `opt` and which FileCheck `tests` use, for the first line of a run.
    pub fn describe_tools(&self, tests: &[&Test]) -> String {
        let (mut opts, mut filechecks, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for test in tests {
            let is_external = test.config.bash.is_some() && self.is_external(test, BASH)
                || test.config.python.is_some_and(|config| !config.hands_back)
                || self.is_external(test, FILECHECK);
            if seen.insert((Arc::as_ptr(&test.config), is_external)) {
                let is_external =
                    is_external || !self.stands_in_for_filecheck(test, FILECHECK.as_ref(), &test.config.environment);
                opts.push(match &test.config.opt {
                    Some(Opt::Builtin) => "bundled".to_owned(),
                    Some(Opt::Program(program)) => program.display().to_string(),
                    None => self.own_program(test, "opt"),
                });
                filechecks.push(if is_external { self.own_program(test, FILECHECK) } else { "built in".to_owned() });
            }
        }
        let [opts, filechecks] = [opts, filechecks].map(|mut list| {
            list.sort();
            list.dedup();
            list.join(", ")
        });
        format!("opt: {opts}; FileCheck: {filechecks}")
    }

    /// The program that the suite's config makes of `name`.
    fn own_program(&self, test: &Test, name: &str) -> String {
        let config = &test.config;
        let configured = config.tools.iter().find(|(known, _)| known == name).map(|(_, program)| program.clone());
        let substituted = || {
            let replaces = |pattern: &Pattern| pattern.search(&format!(" {name} ")) == Ok(true);
            config
                .substitutions
                .iter()
                .find(|each| replaces(&each.pattern))
                .map(|each| each.replacement.to_string().into())
        };
        let program = configured.or_else(substituted).or_else(|| self.launcher.which(name, &config.environment));
        program.map_or("none".to_owned(), |program| program.display().to_string())
    }
}

/// Supplies FileCheck, `opt` and the suite's named tools to one test's shell.
pub struct TestTools<'t> {
    executor: &'t Executor<'t>,
    test: &'t Test,
    checks: RefCell<Checks>,
}

/// The results of the calls of our FileCheck in one attempt.
#[derive(Default)]
pub(super) struct Checks {
    pub failures: Vec<CheckFailure>,
    /// Under `--function`, for each call: whether any of its checks counted.
    pub counted: Vec<bool>,
}

pub(super) struct CheckFailure {
    /// The line of the RUN that called FileCheck.
    pub run: usize,
    /// `None` for a pattern that is in no file, and for an error that is about no pattern.
    pub place: Option<Place>,
    /// The line of FileCheck's input at which the first failure of this call lies.
    pub input_line: Option<usize>,
    /// The function that the check is about.
    pub function: Option<String>,
}

impl Tools for TestTools<'_> {
    fn role(&self, call: &Call<'_>) -> Role {
        let (role, program) = (Role::of(&call.args[0]), Path::new(&call.args[0]));
        let is_installed = || program.is_absolute() && !self.executor.launcher.is_scratch(program);
        if role == Role::Other || call.name() == program || is_installed() { role } else { Role::Other }
    }
}

impl TestTools<'_> {
    pub(super) fn into_checks(self) -> Checks {
        self.checks.into_inner()
    }

    fn filecheck<'h>(&'h self, call: &Call<'_>) -> Dispatch<'h> {
        let is_for_people = *call.stderr == Stream::Default && !call.negated;
        let style = if is_for_people { self.executor.style } else { Style::default() };
        let (run, folder, is_negated) = (call.line, call.dir.to_owned(), call.negated);
        let functions = &self.executor.options.functions;
        Dispatch::in_process(move |invocation: Invocation<'_>| {
            let Invocation { args, host, .. } = invocation;
            let file = LazyCell::new(|| CheckFile::of(args, host));
            let mut chosen = Vec::new();
            if !functions.is_empty() {
                // A call that is meant to fail, or whose errors the test reads, needs all its checks.
                chosen = file.as_ref().filter(|_| is_for_people).map(|file| file.chosen(functions)).unwrap_or_default();
                self.checks.borrow_mut().counted.push(chosen.is_empty() || chosen.contains(&true));
            }
            let outcome = rir_checker::run_blocks(invocation, style, &chosen).map_err(stopped)?;
            for Failure { file: name, line, column, message } in outcome.failures.into_iter().filter(|_| !is_negated) {
                let place =
                    Place { file: files::absolute(&folder, Path::new(&name)), line, column: Some(column), message };
                let place = Some(place).filter(|place| line > 0 && place.file.is_file());
                let mut checks = self.checks.borrow_mut();
                let is_wanted = place.is_some() && checks.failures.len() < MOST_ATTRIBUTED;
                let function = is_wanted.then(|| file.as_ref()?.function_at(line)).flatten();
                checks.failures.push(CheckFailure { run, place, input_line: outcome.input_line, function });
            }
            Ok(outcome.code.into())
        })
    }
}

impl Hook for TestTools<'_> {
    fn dispatch<'h>(&'h self, call: &Call<'_>) -> Dispatch<'h> {
        let config = &self.test.config;
        match (self.role(call), &config.opt) {
            (Role::FileCheck, _) if self.executor.stands_in_for_filecheck(self.test, &call.args[0], call.env) => {
                self.filecheck(call)
            }
            (Role::Opt, Some(Opt::Builtin)) => Dispatch::in_process(bundled_opt),
            (Role::Opt, Some(Opt::Program(program))) => Dispatch::program(program),
            _ => {
                let named = config.tools.iter().find(|(name, _)| call.args[0] == name.as_str());
                named.map_or_else(Dispatch::default, |(_, program)| Dispatch::program(program))
            }
        }
    }
}

fn bundled_opt(invocation: Invocation<'_>) -> Result<i32, HardFailure> {
    let code = rir_optimizer::run(invocation, rir_optimizer::Teardown::Free);
    code.map(i32::from).map_err(|stop| HardFailure(stop.to_string()))
}

fn stopped(cause: Cancelled) -> HardFailure {
    HardFailure(cause.to_string())
}
