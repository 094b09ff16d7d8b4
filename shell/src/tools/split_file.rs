//! LLVM's `split-file`: writes the parts of a file that start with `;--- NAME` into a folder.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use rir_tool::Invocation;

use super::about;
use crate::SystemHost;

struct Request<'a> {
    input: &'a Path,
    output: &'a Path,
    leading_lines: bool,
}

struct Part<'a> {
    name: &'a [u8],
    /// How many lines of the input come before it.
    lines_before: usize,
    contents: std::ops::Range<usize>,
}

impl Part<'_> {
    /// An absolute name still lands inside the folder.
    fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(self.name.trim_start_with(|c| c == '/')))
    }
}

/// Anything but the plain use, such as `--help` or a mistake, is left to the real program.
pub(super) fn understands(args: &[OsString]) -> bool {
    request(args).is_some()
}

fn request(args: &[OsString]) -> Option<Request<'_>> {
    let (mut operands, mut leading_lines) = (Vec::new(), false);
    for arg in &args[1..] {
        match arg.as_bytes() {
            b"--leading-lines" | b"-leading-lines" => leading_lines = true,
            b"--no-leading-lines" | b"-no-leading-lines" => {}
            [] | [b'-', _, ..] | [b'@', ..] => return None,
            _ => operands.push(Path::new(arg)),
        }
    }
    let [input, output] = operands[..] else { return None };
    Some(Request { input, output, leading_lines })
}

pub(super) fn run(invocation: &mut Invocation<'_>, host: &SystemHost) -> io::Result<i32> {
    let Request { input, output, leading_lines } = request(invocation.args).ok_or(ErrorKind::InvalidInput)?;
    let source = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
    let text = invocation.host.read(source).map_err(about(input))?;
    clear_the_way(&host.resolve(output)).map_err(about(output))?;

    let (parts, errors) = split(&text);
    for (line, message) in &errors {
        writeln!(invocation.stderr, "split-file: error: {}:{line}: {message}", input.display())?;
    }
    if parts.is_empty() {
        return Err(about(input)(io::Error::other("no part separator was found")));
    }
    if !errors.is_empty() {
        return Ok(1);
    }
    let line_end = match text.find_byte(b'\r') {
        Some(at) if text.get(at + 1) == Some(&b'\n') => "\r\n",
        Some(at) if text[..at].ends_with(b"\n") => "\n\r",
        Some(_) => "\r",
        None => "\n",
    };
    for part in parts {
        let path = output.join(part.path());
        let padding = line_end.repeat(if leading_lines { part.lines_before } else { 0 });
        let contents = [padding.as_bytes(), &text[part.contents]].concat();
        let written =
            host.create_dir_all(path.parent().unwrap_or(output)).and_then(|()| invocation.host.write(&path, &contents));
        written.map_err(about(&path))?;
    }
    Ok(0)
}

/// Which bytes of `text` `split-file` writes to the file `name`.
pub fn split_file_part(text: &[u8], name: &Path) -> Option<std::ops::Range<usize>> {
    let is_sought = |part: &Part<'_>| Path::new(".").join(part.path()) == Path::new(".").join(name);
    split(text).0.into_iter().find(is_sought).map(|part| part.contents)
}

/// A file where the folder should be is replaced.
fn clear_the_way(output: &Path) -> io::Result<()> {
    match output.metadata() {
        Ok(metadata) if metadata.is_file() => fs::remove_file(output),
        Ok(metadata) if !metadata.is_dir() => Err(io::Error::other("output cannot be a special file")),
        _ => Ok(()),
    }
}

/// The parts, and the faulty separators by line number.
fn split(text: &[u8]) -> (Vec<Part<'_>>, Vec<(usize, String)>) {
    let (mut parts, mut errors) = (Vec::<Part<'_>>::new(), Vec::new());
    let mut names = HashSet::new();
    let mut end = 0;
    for (line, number) in text.lines_with_terminator().zip(1..) {
        let start = end;
        end += line.len();
        let line = line.lines().next().unwrap_or_default();
        let after_comment = line.strip_prefix(b"//").or(line.get(1..)).unwrap_or_default();
        let Some(name) = after_comment.strip_prefix(b"--- ") else { continue };
        if name.is_empty() {
            errors.push((number, "empty part name".into()));
        } else if name.trim_ascii() != name {
            errors.push((number, "part name cannot have leading or trailing space".into()));
        } else if !names.insert(name) {
            errors.push((number, format!("'{}' occurs more than once", line.as_bstr())));
        } else {
            if let Some(previous) = parts.last_mut() {
                previous.contents.end = start;
            }
            parts.push(Part { name, lines_before: number, contents: end..text.len() });
        }
    }
    (parts, errors)
}
