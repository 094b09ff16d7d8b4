//! The commands that the shell carries out itself. As in lit, only `echo` heeds redirections.

mod echo;
mod files;

use std::path::{Component, Path, PathBuf};

use rustix::process::Resource;

use crate::pipeline::{literal, update_env};
use crate::state::{Abort, State};
use crate::syntax::{Redirect, Word};
use crate::{CommandRecord, Environment, Session};

pub(crate) struct Context<'c> {
    pub session: &'c Session<'c>,
    pub state: &'c mut State,
    pub name: &'c str,
    pub args: &'c [Word],
    pub redirects: &'c [Redirect],
}

type Builtin = fn(Context<'_>) -> Result<CommandRecord, Abort>;

pub(crate) fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        ":" => |_| success(),
        "cd" | "pushd" => change_dir,
        "popd" => pop_dir,
        "echo" | "@echo" => echo::echo,
        "export" => export,
        "mkdir" => files::mkdir,
        "rm" => files::rm,
        "ulimit" => ulimit,
        "umask" => umask,
        _ => return None,
    })
}

/// `env` without a command.
pub(crate) fn print_env(env: &Environment, is_piped: bool) -> CommandRecord {
    let mut lines: Vec<String> =
        env.iter().map(|(name, value)| format!("{}={}\n", name.display(), value.display())).collect();
    lines.sort();
    let note = if is_piped { "note: as in lit, 'env' without a command skips the rest of its pipeline\n" } else { "" };
    CommandRecord { stdout: lines.concat().as_str().into(), stderr: note.into(), ..CommandRecord::default() }
}

fn success() -> Result<CommandRecord, Abort> {
    Ok(CommandRecord::default())
}

impl<'c> Context<'c> {
    fn only_argument(&self) -> Result<&'c str, Abort> {
        match self.args {
            [word] => literal(word),
            _ => Err(Abort::Refused(format!("'{}' supports only one argument", self.name))),
        }
    }
}

fn change_dir(context: Context<'_>) -> Result<CommandRecord, Abort> {
    let target = Path::new(context.only_argument()?);
    let state = context.state;
    let dir = if target.is_absolute() { target.to_owned() } else { resolve_links(&state.dir.join(target)) };
    let previous = std::mem::replace(&mut state.dir, dir);
    if context.name == "pushd" {
        state.dir_stack.push(previous);
    }
    success()
}

/// The real path of as much of `path` as exists, followed by the rest.
fn resolve_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut resolved = path.parent().map(resolve_links).unwrap_or_default();
        match path.components().next_back() {
            Some(Component::ParentDir) => drop(resolved.pop()),
            last => resolved.extend(last),
        }
        resolved
    })
}

fn pop_dir(context: Context<'_>) -> Result<CommandRecord, Abort> {
    if !context.args.is_empty() {
        return Err(Abort::Refused("'popd' does not support arguments".into()));
    }
    let state = context.state;
    state.dir = state.dir_stack.pop().ok_or_else(|| Abort::Refused("popd: directory stack empty".into()))?;
    success()
}

fn export(context: Context<'_>) -> Result<CommandRecord, Abort> {
    context.only_argument()?;
    update_env(&mut context.state.env, context.args)?;
    success()
}

fn umask(context: Context<'_>) -> Result<CommandRecord, Abort> {
    let text = context.only_argument()?;
    let mask = u32::from_str_radix(text.trim_start_matches("0o"), 8)
        .map_err(|_| Abort::Refused(format!("Error: 'umask': '{text}' is not an octal number")))?;
    context.state.umask = Some(mask & 0o777);
    success()
}

fn ulimit(context: Context<'_>) -> Result<CommandRecord, Abort> {
    let [option, value] = context.args else {
        return Err(Abort::Refused("'ulimit' requires two arguments".into()));
    };
    let amount = match literal(value)? {
        "unlimited" => None,
        text => Some(
            text.parse::<u64>().map_err(|_| Abort::Refused(format!("Error: 'ulimit': '{text}' is not a number")))?,
        ),
    };
    let (resource, unit) = match option.text.as_str() {
        "-f" => (Resource::Fsize, 1),
        "-n" => (Resource::Nofile, 1),
        "-s" => (Resource::Stack, 1024),
        "-v" => (Resource::As, 1024),
        other => return Err(Abort::Refused(format!("'ulimit' does not support option: {other}"))),
    };
    let limits = &mut context.state.limits;
    limits.retain(|(limited, _)| *limited != resource);
    limits.push((resource, amount.map(|amount| amount.saturating_mul(unit))));
    success()
}
