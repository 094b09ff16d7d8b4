//! lit's `cat`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use bstr::ByteSlice;
use rir_tool::{Cancel, Invocation};

use super::{Options, about, for_each_chunk};
use crate::SystemHost;
use crate::host::standard_descriptor;

pub(super) fn run(invocation: &mut Invocation<'_>, host: &SystemHost, unifies_line_ends: bool) -> io::Result<i32> {
    let Invocation { args, stdin, stdout, cancel, .. } = invocation;
    let options = Options::parse(&args[1..], "v", &["--show-nonprinting"]).map_err(io::Error::other)?;
    let shows_all = options.has("-v") || options.has("--show-nonprinting");
    let mut show =
        |chunk: &[u8]| if shows_all { stdout.write_all(&make_visible(chunk)) } else { stdout.write_all(chunk) };
    if options.operands.is_empty() {
        for_each_chunk(stdin, cancel, &mut show)?;
    }
    for path in options.operands.iter().map(Path::new) {
        let mut file;
        let (input, is_text): (&mut dyn Read, _) = if standard_descriptor(path) == Some(0) {
            (stdin, unifies_line_ends)
        } else {
            file = File::open(host.resolve(path)).map_err(about(path))?;
            let is_text = unifies_line_ends && is_text(&mut file, cancel).map_err(about(path))?;
            (&mut file, is_text)
        };
        let mut after_return = false;
        for_each_chunk(input, cancel, |chunk| {
            show(&if is_text { unify_line_ends(chunk, &mut after_return) } else { chunk.into() })
        })
        .map_err(about(path))?;
    }
    Ok(0)
}

/// Whether lit would read the file as text, which is when all of it is UTF-8.
fn is_text(file: &mut File, cancel: &Cancel) -> io::Result<bool> {
    if !file.metadata()?.is_file() {
        return Ok(false);
    }
    // A character may straddle two chunks.
    let (mut pending, mut is_valid) = (Vec::new(), true);
    for_each_chunk(file, cancel, |chunk| {
        pending.extend_from_slice(chunk);
        match std::str::from_utf8(&pending) {
            Err(error) if error.error_len().is_none() => drop(pending.drain(..error.valid_up_to())),
            result => {
                is_valid &= result.is_ok();
                pending.clear();
            }
        }
        Ok(())
    })?;
    file.rewind()?;
    Ok(is_valid && pending.is_empty())
}

/// Turns CRLF and a lone CR into LF, as Python does for text.
fn unify_line_ends<'a>(chunk: &'a [u8], after_return: &mut bool) -> Cow<'a, [u8]> {
    let continues = std::mem::replace(after_return, chunk.ends_with(b"\r"));
    let chunk = chunk.strip_prefix(b"\n").filter(|_| continues).unwrap_or(chunk);
    if chunk.find_byte(b'\r').is_none() { chunk.into() } else { chunk.replace("\r\n", "\n").replace("\r", "\n").into() }
}

/// The `^` and `M-` notation.
fn make_visible(chunk: &[u8]) -> Vec<u8> {
    let mut visible = Vec::with_capacity(chunk.len());
    for &byte in chunk {
        if !byte.is_ascii() {
            visible.extend(b"M-");
        }
        match byte & 0x7f {
            low if low.is_ascii_control() && !matches!(byte, b'\t' | b'\n') => visible.extend([b'^', low ^ 0x40]),
            low => visible.push(low),
        }
    }
    visible
}
