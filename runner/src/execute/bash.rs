//! What the internal shell does while it runs, written into the commands for bash, which asks no hook.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rir_shell::program::FAULT_FOLDER;
use rir_shell::quote;

use super::{Refusal, Role, command_text};
use crate::files;
use crate::script::Command;
use crate::suite::Opt;

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[^ \t|&;()<>]+").expect("a valid regex"));
/// `env -i`, with the options that follow it.
static CLEARED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\benv(\s+-u\s*\w+)*\s+(-i|-|--ignore-environment)(\s+(-u\s+\w+|-\S*))*\s").expect("a valid regex")
});
static READ_FILE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%\{readfile:([^}]*)\}").expect("a valid regex"));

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

/// Neither `env -i` nor a missing `program` may keep a failure of the bundled optimizer from the runner.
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
