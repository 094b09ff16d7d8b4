//! The builtins of bash that are in the subset, and the variables that bash maintains.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::Access;

use super::subset::assignment;
use crate::CommandRecord;
use crate::state::{Abort, Function, State, is_our_trouble};
use crate::syntax::Word;

/// Builtins that do not change the state of the shell, so that a separate bash can run one with the same result.
pub(crate) const STATELESS: [&str; 4] = ["[", "echo", "printf", "test"];

/// Sets what bash sets when it starts.
pub(crate) fn start(state: &mut State) -> Result<(), Abort> {
    state.dir = state.dir.canonicalize()?;
    let inherited = |name| state.env.get(name).map(PathBuf::from);
    let is_here = |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|real| real == state.dir);
    let (here, before) = (inherited("PWD").filter(is_here), inherited("OLDPWD"));
    state.env.set("PWD", here.unwrap_or_else(|| state.dir.clone()));
    if before.is_some_and(|folder| !state.dir.join(folder).is_dir()) {
        state.env.remove("OLDPWD");
    }
    let level: i64 = state.env.get("SHLVL").and_then(|level| level.to_str()?.parse().ok()).unwrap_or(0);
    state.env.set("SHLVL", level.saturating_add(1).max(0).to_string());
    Ok(())
}

/// Runs `cd` or `export`, if `words` is one of them.
pub(crate) fn change_state(state: &mut State, words: &[Word]) -> Result<Option<CommandRecord>, Abort> {
    match (words[0].text.as_str(), &words[1..]) {
        ("cd", [target]) => change_dir(state, &target.text).map(Some),
        ("export", assignments) => {
            assignments.iter().filter_map(assignment).for_each(|(name, value)| state.env.set(name, value));
            Ok(Some(CommandRecord::default()))
        }
        _ => Ok(None),
    }
}

/// bash takes `..` to undo the step before it, also if that was a link. Only if that leads nowhere does it ask the system.
fn change_dir(state: &mut State, target: &str) -> Result<CommandRecord, Abort> {
    let before = PathBuf::from(state.env.get("PWD").unwrap_or_default());
    let can_enter = |dir: &PathBuf| dir.is_dir() && rustix::fs::access(dir, Access::EXEC_OK).is_ok();
    let logical = without_dots(&before.join(target)).filter(can_enter);
    let physical = || [before.join(target), state.dir.join(target)].into_iter().find(can_enter);
    let Some(dir) = logical.clone().or_else(physical) else {
        let stderr = format!("cd: {target}: No such file or directory\n").as_str().into();
        return Ok(CommandRecord { status: 1, stderr, ..CommandRecord::default() });
    };
    let held = match File::open(&dir) {
        Err(error) if is_our_trouble(&error) => return Err(error.into()),
        opened => opened.ok(),
    };
    // A folder that has been removed has no real path, and `follow_dir` finds it.
    state.dir = dir.canonicalize().unwrap_or_else(|_| before.join(target));
    state.held_dir = held;
    state.env.set("PWD", logical.unwrap_or_else(|| state.dir.clone()));
    state.env.set("OLDPWD", before);
    Ok(CommandRecord::default())
}

/// `None` if a `..` follows something that is no folder.
fn without_dots(path: &Path) -> Option<PathBuf> {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(clean.is_dir().then(|| clean.pop())?),
            other => clean.push(other),
        }
    }
    Some(clean)
}

/// A process stays in its folder when that is moved or removed, as by `cd %t && rm -rf %t`. So must the script.
pub(crate) fn follow_dir(state: &mut State) {
    let identity = |folder: Metadata| (folder.dev(), folder.ino());
    if let Some(held) = &state.held_dir
        && held.metadata().map(identity).ok() != state.dir.metadata().map(identity).ok()
    {
        state.dir = format!("/proc/{}/fd/{}", std::process::id(), held.as_raw_fd()).into();
    }
}

/// The builtin that `args` call, if it is simple enough to run in-process.
pub(crate) fn find(args: &[OsString], state: &State) -> Option<Function<'static>> {
    match args[0].to_str()? {
        ":" | "true" => Some(Box::new(|_| Ok(0))),
        "false" => Some(Box::new(|_| Ok(1))),
        "echo" => echo(&args[1..]),
        "pwd" => echo(&[state.env.get("PWD")?.to_owned()]),
        _ => None,
    }
}

/// `None` for the options that turn escapes on and off.
fn echo(args: &[OsString]) -> Option<Function<'static>> {
    let is_option = |arg: &&OsString| match arg.as_encoded_bytes() {
        [b'-', letters @ ..] => !letters.is_empty() && letters.iter().all(|letter| b"neE".contains(letter)),
        _ => false,
    };
    let (options, words) = args.split_at(args.iter().take_while(is_option).count());
    let mut text = words.join(OsStr::new(" "));
    text.push(if options.is_empty() { "\n" } else { "" });
    options.iter().all(|option| option == "-n").then_some(Box::new(move |invocation| {
        let Err(error) = invocation.stdout.write_all(text.as_encoded_bytes()) else { return Ok(0) };
        let _ = writeln!(invocation.stderr, "echo: write error: {error}");
        Ok(if error.kind() == std::io::ErrorKind::BrokenPipe { -libc::SIGPIPE } else { 1 })
    }))
}
