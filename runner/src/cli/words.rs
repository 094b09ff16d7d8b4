//! The words of the command line, with `@FILE` and `LIT_OPTS` expanded as lit does.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::files;

const MAX_NESTING: usize = 16;

/// `LIT_OPTS` holds flags for running tests, so the other commands do not get it.
pub(super) fn expanded(is_command: impl Fn(&OsStr) -> bool) -> Result<Vec<OsString>> {
    let mut given: Vec<OsString> = env::args_os().collect();
    if let Some(extra) = env::var_os("LIT_OPTS").filter(|_| !given.get(1).is_some_and(|word| is_command(word))) {
        let extra =
            shlex::bytes::split(extra.as_bytes()).ok_or_else(|| Error::new("LIT_OPTS has an unclosed quote"))?;
        given.extend(extra.iter().map(|word| OsStr::from_bytes(word).to_owned()));
    }
    let mut words = Vec::with_capacity(given.len());
    given.into_iter().try_for_each(|word| push(word, 0, &mut words))?;
    Ok(words)
}

/// A file of arguments has one on each line. `--function @f` names no file.
fn push(word: OsString, depth: usize, words: &mut Vec<OsString>) -> Result<()> {
    let is_function = words.last().is_some_and(|flag| flag == "--function");
    let file = word.as_bytes().strip_prefix(b"@").filter(|_| !is_function);
    let Some(path) = file.map(|path| Path::new(OsStr::from_bytes(path))) else {
        words.push(word);
        return Ok(());
    };
    if depth == MAX_NESTING {
        return Err(Error::new(format!("files of arguments nest more than {MAX_NESTING} deep at {}", path.display())));
    }
    let bytes = files::read(path).map_err(Error::io("read arguments from", path))?;
    let lines = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).lines();
    lines
        .filter(|line| !line.is_empty())
        .try_for_each(|line| push(OsStr::from_bytes(line).to_owned(), depth + 1, words))
}
