//! The commands that the shell carries out itself.

mod echo;
mod files;

use std::path::Path;

use rustix::process::Resource;

use crate::prefix::{literal, update_env};
use crate::redirect::{Output, Redirections};
use crate::state::{Abort, State};
use crate::syntax::Word;
use crate::{CommandRecord, Session};

pub(crate) struct Context<'c> {
    pub state: &'c mut State,
    pub name: &'c str,
    pub args: &'c [Word],
    pub redirections: &'c Redirections,
}

/// What a builtin has to say. It has failed if there are errors.
#[derive(Default)]
pub(crate) struct Reply {
    output: String,
    errors: String,
}

impl Reply {
    fn with_errors(errors: String) -> Self {
        Self { output: String::new(), errors }
    }

    pub fn deliver(self, redirections: &Redirections, session: &Session<'_>) -> Result<CommandRecord, Abort> {
        let mut record = CommandRecord { status: i32::from(!self.errors.is_empty()), ..CommandRecord::default() };
        for (text, output) in [(self.output, &redirections.stdout), (self.errors, &redirections.stderr)] {
            match output {
                Output::Onward => record.stdout.push(text.as_bytes()),
                Output::Stderr => record.stderr.push(text.as_bytes()),
                Output::File(open) => match open.write(text.as_bytes(), &mut |awaited| session.wait(awaited)) {
                    Ok(()) => {}
                    Err(_) if session.is_stopped() => return Err(Abort::Stopped),
                    Err(error) => {
                        return Err(Abort::Unresolved(format!("cannot write {}: {error}", open.path.display())));
                    }
                },
            }
        }
        Ok(record)
    }
}

type Builtin = fn(Context<'_>) -> Result<Reply, Abort>;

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

fn success() -> Result<Reply, Abort> {
    Ok(Reply::default())
}

impl<'c> Context<'c> {
    fn only_argument(&self) -> Result<&'c str, Abort> {
        match self.args {
            [word] => literal(word),
            _ => Err(Abort::Refused(format!("'{}' supports only one argument", self.name))),
        }
    }
}

fn change_dir(context: Context<'_>) -> Result<Reply, Abort> {
    let target = Path::new(context.only_argument()?);
    let state = context.state;
    let dir = if target.is_absolute() { Ok(target.to_owned()) } else { state.dir.join(target).canonicalize() };
    let Some(dir) = dir.ok().filter(|dir| dir.is_dir()) else {
        return Ok(Reply::with_errors(format!("{}: there is no folder {}\n", context.name, target.display())));
    };
    let previous = std::mem::replace(&mut state.dir, dir);
    if context.name == "pushd" {
        state.dir_stack.push(previous);
    }
    success()
}

fn pop_dir(context: Context<'_>) -> Result<Reply, Abort> {
    if !context.args.is_empty() {
        return Err(Abort::Refused("'popd' does not support arguments".into()));
    }
    let state = context.state;
    state.dir = state.dir_stack.pop().ok_or_else(|| Abort::Refused("popd: directory stack empty".into()))?;
    success()
}

fn export(context: Context<'_>) -> Result<Reply, Abort> {
    context.only_argument()?;
    update_env(&mut context.state.env, context.args)?;
    success()
}

fn umask(context: Context<'_>) -> Result<Reply, Abort> {
    let text = context.only_argument()?;
    let mask = u32::from_str_radix(text.trim_start_matches("0o"), 8)
        .map_err(|_| Abort::Refused(format!("Error: 'umask': '{text}' is not an octal number")))?;
    context.state.umask = Some(mask & 0o777);
    success()
}

fn ulimit(context: Context<'_>) -> Result<Reply, Abort> {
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
