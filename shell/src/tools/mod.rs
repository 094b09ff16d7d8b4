//! Small programs that run in this process, and may be part of a pipeline.

mod cat;
mod count;
mod diff;
mod hunks;
mod options;
mod split_file;

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use rir_tool::{Cancel, Invocation};

pub(crate) use options::Options;

use crate::pipeline::standard_descriptor;
use crate::{SystemHost, Tool};

/// Programs of LLVM's that the shell stands in for.
pub(crate) const LLVM_UTILITIES: [&str; 3] = ["not", "count", "split-file"];
/// Commands that lit has its own version of, or that are too simple to spawn.
pub(crate) const LIT_UTILITIES: [&str; 3] = ["cat", "diff", "echo"];

/// A tool that fails with an error's text on stderr.
type Utility = fn(&mut Invocation<'_>, &SystemHost) -> io::Result<i32>;

/// The in-process version of the command, unless these arguments call for the real program.
pub(crate) fn find(name: &str, args: &[OsString], host: &SystemHost) -> Option<Tool<'static>> {
    let utility: Utility = match name {
        "cat" | "diff" if args[1..].iter().any(|arg| may_block(Path::new(arg), host)) => return None,
        "cat" => cat::run,
        "count" => count::run,
        "diff" => diff::run,
        // Systems differ in the options and escapes that their echo knows.
        "echo" if args.get(1).is_none_or(|arg| !arg.as_encoded_bytes().starts_with(b"-")) => echo,
        "not" => |_, _| Ok(1),
        "split-file" if split_file::understands(args) => split_file::run,
        _ => return None,
    };
    let (name, host) = (name.to_owned(), host.clone());
    Some(Box::new(move |mut invocation| {
        Ok(utility(&mut invocation, &host).unwrap_or_else(|error| {
            let _ = writeln!(invocation.stderr, "{name}: error: {error}");
            1
        }))
    }))
}

/// A command that only fails with `message`.
pub(crate) fn failure(message: String) -> Tool<'static> {
    Box::new(move |invocation| {
        let _ = invocation.stderr.write_all(message.as_bytes());
        Ok(1)
    })
}

/// Reading a named pipe can block for good, and only a process can be killed.
fn may_block(path: &Path, host: &SystemHost) -> bool {
    standard_descriptor(path).is_none() && host.resolve(path).metadata().is_ok_and(|file| file.file_type().is_fifo())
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
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
