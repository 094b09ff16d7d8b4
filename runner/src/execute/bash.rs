//! Suites that ask for the external shell: whether a script needs a real bash, and fitting it to one.
//!
//! Our own shell asks a [hook](rir_shell::Hook) how to run each command. A real bash cannot, so what the hook would do,
//! such as choosing `opt`, is written into the text of the commands beforehand.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rir_program::FAULT_FOLDER;
use rir_shell::syntax::{self, Dialect};
use rir_shell::{Obstacle, quote};

use super::tools::BASH;
use super::{Executor, lines};
use crate::files;
use crate::prepared::{Refusal, command_text};
use crate::role::Role;
use crate::script::Command;
use crate::suite::{Mode, Opt, Test};

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[^ \t|&;()<>]+").expect("a valid regex"));
/// `env -i`, with the options that follow it.
static CLEARED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\benv(\s+-u\s*\w+)*\s+(-i|-|--ignore-environment)(\s+(-u\s+\w+|-\S*))*\s").expect("a valid regex")
});
static READ_FILE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%\{readfile:([^}]*)\}").expect("a valid regex"));

impl Executor<'_> {
    /// What keeps our shell from running `commands` in the place of the suite's `shell`.
    pub(super) fn need_of_bash(&self, test: &Test, shell: &Path, commands: &[Command]) -> Option<Obstacle> {
        if self.is_external(test, BASH) {
            return Some(Obstacle::new("--external bash"));
        }
        if !shell.ends_with(BASH) {
            return Some(Obstacle::new("a shell other than bash"));
        }
        let minds_opt = test.config.opt.is_some() || self.validation_mode(test).is_some_and(|mode| mode != Mode::Off);
        let is_hidden = || minds_opt && commands.iter().any(|command| hides_opt(&command.text));
        rir_shell::obstacle(&lines(commands), &test.config.environment)
            .or_else(|| is_hidden().then(|| Obstacle::new("an opt that another program starts")))
    }
}

/// Whether `opt` is named where no hook sees it, as in `timeout 5 opt`. In a script for bash it is still replaced, and
/// counted as not validated.
fn hides_opt(text: &str) -> bool {
    let is_prefix = |word: &&syntax::Word| {
        let name = word.text.rsplit('/').next().unwrap_or_default();
        matches!(name, "!" | "not" | "--crash" | "env" | "-i") || word.text.contains('=') && !word.text.starts_with('-')
    };
    let Ok(list) = syntax::parse_as(Dialect::Bash, text) else { return false };
    let commands = list.pipelines().flat_map(|pipeline| &pipeline.commands);
    let mut arguments = commands.flat_map(|command| command.words.iter().skip_while(is_prefix).skip(1));
    arguments.any(|word| with_opt(&word.text, "") != word.text)
}

pub(super) fn adapt(opt: Option<&Opt>, commands: &mut [Command]) -> Result<(), Refusal> {
    let program = opt.map(|opt| match opt {
        Opt::Program(program) => program.clone(),
        Opt::Builtin => std::env::current_exe().unwrap_or_default().with_file_name("rir-opt"),
    });
    for Command { text, .. } in commands {
        if let Some(program) = &program {
            let replaced = with_opt(text, &quote(command_text(program)?));
            let calls_bundled = opt == Some(&Opt::Builtin) && replaced != *text;
            *text = if calls_bundled { with_faults_reported(&replaced, program)? } else { replaced };
        }
        if text.contains("%{readfile:") {
            *text = with_files_read(text);
        }
    }
    Ok(())
}

/// Replaces the word `opt`, and each path of a program of that name.
fn with_opt(text: &str, program: &str) -> String {
    const QUOTES: [char; 2] = ['"', '\''];
    let replace = |found: &Captures<'_>| {
        let word = Path::new(found[0].trim_matches(QUOTES));
        let is_whole = found[0].matches(QUOTES).count().is_multiple_of(2);
        let is_program = || word.as_os_str() == "opt" || word.is_absolute() && files::is_executable(word);
        if is_whole && Role::of(word.as_os_str()) == Role::Opt && is_program() { program } else { &found[0] }.to_owned()
    };
    WORD.replace_all(text, replace).into_owned()
}

/// Rewrites a command so that the runner hears of a failure of the bundled optimizer, even under `env -i` or when
/// `program` is missing.
fn with_faults_reported(text: &str, program: &Path) -> Result<String, Refusal> {
    if !files::is_executable(program) {
        let problem = format!("bash needs the bundled optimizer as a program, and {} is missing", program.display());
        return Err(Refusal::unresolved(problem));
    }
    let keep = |found: &Captures<'_>| format!("{}{name}=\"${name}\" ", &found[0], name = FAULT_FOLDER);
    Ok(CLEARED.replace_all(text, keep).into_owned())
}

/// bash ignores a failure inside `$(...)`, so the files are also tested for.
fn with_files_read(text: &str) -> String {
    // A substituted path may have its quotes already.
    let file =
        |found: &Captures<'_>| if found[1].contains('\'') { found[1].to_owned() } else { quote(&found[1]).into() };
    let read = READ_FILE.replace_all(text, |found: &Captures<'_>| format!("$(cat {})", file(found)));
    let tests = READ_FILE.captures_iter(text).map(|found| format!(" && test -e {}", file(&found)));
    read.into_owned() + &tests.collect::<String>()
}
