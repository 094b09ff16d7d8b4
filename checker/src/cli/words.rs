//! The words of a command line, with `FILECHECK_OPTS` before them and `@file`s expanded.

use std::ffi::OsString;

use bstr::{BString, ByteSlice};
use rir_tool::Host;

const MAX_NESTING: usize = 16;

/// Holds the name of a file of arguments that leads back to itself.
#[derive(Debug, thiserror::Error)]
#[error("recursive expansion of: '{0}'")]
pub struct EndlessExpansion(BString);

pub fn expand(args: &[OsString], host: &dyn Host) -> Result<Vec<Vec<u8>>, EndlessExpansion> {
    let from_environment = host.var("FILECHECK_OPTS").map(|text| split(text.as_encoded_bytes())).unwrap_or_default();
    let mut words = Vec::new();
    for word in from_environment.into_iter().chain(args.iter().map(|arg| arg.as_encoded_bytes().to_vec())) {
        push(word, host, 0, &mut words)?;
    }
    Ok(words)
}

/// A word that names no readable file stays as it is, even if it starts with `@`.
fn push(word: Vec<u8>, host: &dyn Host, depth: usize, words: &mut Vec<Vec<u8>>) -> Result<(), EndlessExpansion> {
    match word.strip_prefix(b"@").and_then(|name| host.read(&name.to_path_lossy()).ok()) {
        None => words.push(word),
        Some(_) if depth == MAX_NESTING => return Err(EndlessExpansion(word[1..].into())),
        Some(text) => {
            for word in split(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text)) {
                push(word, host, depth + 1, words)?;
            }
        }
    }
    Ok(())
}

/// Splits at white space, except in quotes or after a backslash.
fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}
