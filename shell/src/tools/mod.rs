//! Small programs that run in this process, and may be part of a pipeline.

mod cat;
mod count;
mod diff;
mod hunks;
mod options;
mod split_file;

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;

use rir_tool::{Cancel, Invocation};

pub(crate) use options::Options;
pub use split_file::split_file_part;

use crate::host::standard_descriptor;
use crate::state::{Function, is_our_trouble};
use crate::{Environment, Launcher, Session, SystemHost};

/// Programs of LLVM's that the shell stands in for.
pub(crate) const LLVM_UTILITIES: [&str; 3] = ["not", "count", "split-file"];
/// Commands that lit has its own version of, or that are too simple to spawn.
pub(crate) const LIT_UTILITIES: [&str; 4] = ["cat", "diff", "echo", "env"];

/// Which of LLVM's utilities `program` is. It must lie beside a FileCheck: elsewhere, `count` is somebody else's program.
pub(crate) fn llvm_utility(program: &Path, launcher: &Launcher) -> Option<&'static str> {
    let name = LLVM_UTILITIES.into_iter().find(|name| program.ends_with(name))?;
    (program.is_absolute() && !launcher.is_scratch(program) && program.with_file_name("FileCheck").exists())
        .then_some(name)
}

/// A tool that fails with an error's text on stderr.
type Utility = fn(&mut Invocation<'_>, &SystemHost) -> io::Result<i32>;

/// The in-process version of the command, unless these arguments call for the real program.
pub(crate) fn find(
    name: &str,
    args: &[OsString],
    host: &SystemHost,
    session: &Session<'_>,
) -> Option<Function<'static>> {
    let utility: Utility = match name {
        "cat" if args[1..].iter().any(|arg| may_be_endless(Path::new(arg), host)) => return None,
        "cat" if session.cat_unifies_line_ends => |invocation, host| cat::run(invocation, host, true),
        "cat" => |invocation, host| cat::run(invocation, host, false),
        "count" => count::run,
        "diff" => diff::run,
        // Systems differ in the options and escapes that their echo knows.
        "echo" if args.get(1).is_none_or(|arg| !arg.as_encoded_bytes().starts_with(b"-")) => echo,
        "not" => |_, _| Ok(1),
        "split-file" if split_file::understands(args) => split_file::run,
        _ => return None,
    };
    let (name, host) = (name.to_owned(), host.clone());
    Some(Box::new(move |mut invocation| match utility(&mut invocation, &host) {
        Ok(status) => Ok(status),
        Err(error) if is_our_trouble(&error) => Err(error.into()),
        Err(error) => {
            let _ = writeln!(invocation.stderr, "{name}: error: {error}");
            Ok(1)
        }
    }))
}

/// `env` without a command.
pub(crate) fn print_env(env: Environment) -> Function<'static> {
    Box::new(move |invocation| {
        let mut variables: Vec<_> = env.iter().collect();
        variables.sort();
        let lines = variables.into_iter().map(|(name, value)| [name, "=".as_ref(), value, "\n".as_ref()]);
        let text: OsString = lines.flatten().collect();
        Ok(i32::from(invocation.stdout.write_all(text.as_encoded_bytes()).is_err()))
    })
}

/// A command that only fails with `message`.
pub(crate) fn failure(message: String) -> Function<'static> {
    Box::new(move |invocation| {
        let _ = invocation.stderr.write_all(message.as_bytes());
        Ok(1)
    })
}

/// A named pipe or a device may block or flow for good. A process can be killed, and is held back by its reader.
fn may_be_endless(path: &Path, host: &SystemHost) -> bool {
    standard_descriptor(path).is_none()
        && path != Path::new("/dev/null")
        && host.resolve(path).metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}

fn echo(invocation: &mut Invocation<'_>, _: &SystemHost) -> io::Result<i32> {
    let mut line = invocation.args[1..].join(" ".as_ref());
    line.push("\n");
    invocation.stdout.write_all(line.as_encoded_bytes())?;
    Ok(0)
}

/// Hands all of `input` to `each`, in pieces.
fn for_each_chunk(
    input: &mut dyn Read,
    cancel: &Cancel,
    mut each: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    while let count @ 1.. = input.read(&mut buffer)? {
        cancel.check().map_err(io::Error::other)?;
        each(&buffer[..count])?;
    }
    Ok(())
}

/// Adds the file's name to an error about it.
fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| match is_our_trouble(&error) {
        true => error,
        false => io::Error::new(error.kind(), format!("{}: {error}", path.display())),
    }
}
