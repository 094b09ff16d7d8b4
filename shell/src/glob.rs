//! File name patterns, as Python's `glob` or bash reads them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;

use crate::state::is_our_trouble;
use crate::syntax::{Dialect, Word};

/// One character of a pattern.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Item {
    Plain(char),
    /// It stands only for itself.
    Quoted(char),
}

use Item::{Plain, Quoted};

impl Item {
    fn char(self) -> char {
        let (Plain(c) | Quoted(c)) = self;
        c
    }
}

/// What `word` stands for: the sorted paths that it matches, or else itself. For lit they are absolute.
pub(crate) fn expand(dialect: Dialect, word: &Word, dir: &Path) -> io::Result<Vec<OsString>> {
    let mut paths = if word.is_glob { matching_paths(dialect, word, dir)? } else { Vec::new() };
    paths.sort();
    if paths.is_empty() {
        paths.push(word.text.as_str().into());
    }
    Ok(paths)
}

fn matching_paths(dialect: Dialect, word: &Word, dir: &Path) -> io::Result<Vec<OsString>> {
    let start = match dialect {
        _ if word.text.starts_with('/') => Path::new("/"),
        Dialect::Lit => dir,
        Dialect::Bash => Path::new(""),
    };
    let mut paths = vec![start.to_owned()];
    let mut at = word.text.len() - word.text.trim_start_matches('/').len();
    for part in word.text[at..].split('/') {
        let item = |(offset, c)| if word.is_quoted(at + offset) { Quoted(c) } else { Plain(c) };
        let pattern: Vec<Item> = characters(dialect, part.as_bytes()).into_iter().map(item).collect();
        at += part.len() + 1;
        paths = if pattern.iter().any(|item| matches!(item, Plain('*' | '?' | '['))) {
            let entries = |folder: &PathBuf| matching_entries(dialect, dir, folder, &pattern);
            paths.iter().map(entries).collect::<io::Result<Vec<_>>>()?.concat()
        } else {
            let exists = |path: &PathBuf| dir.join(path).symlink_metadata().is_ok();
            paths.iter().map(|folder| folder.join(part)).filter(exists).collect()
        };
    }
    Ok(paths.into_iter().map(PathBuf::into_os_string).collect())
}

/// The characters of `text` and their offsets. To bash in the C locale, each byte is one.
fn characters(dialect: Dialect, text: &[u8]) -> Vec<(usize, char)> {
    match dialect {
        Dialect::Lit => text.char_indices().map(|(at, _, c)| (at, c)).collect(),
        Dialect::Bash => text.iter().copied().map(char::from).enumerate().collect(),
    }
}

fn matching_entries(dialect: Dialect, dir: &Path, folder: &Path, pattern: &[Item]) -> io::Result<Vec<PathBuf>> {
    let is_match = |name: &OsString| {
        let name: Vec<char> = characters(dialect, name.as_encoded_bytes()).into_iter().map(|(_, c)| c).collect();
        (name[0] != '.' || pattern[0].char() == '.') && matches(dialect, pattern, &name)
    };
    let entries = match fs::read_dir(dir.join(folder)) {
        Err(error) if is_our_trouble(&error) => return Err(error),
        entries => entries.into_iter().flatten().flatten(),
    };
    Ok(entries.map(|entry| entry.file_name()).filter(is_match).map(|name| folder.join(name)).collect())
}

fn matches(dialect: Dialect, mut pattern: &[Item], mut name: &[char]) -> bool {
    // Only the latest `*` is ever retried, which keeps this quadratic at worst.
    let mut retry = None;
    loop {
        if let [Plain('*'), rest @ ..] = pattern {
            pattern = rest;
            retry = Some((pattern, name));
        } else if pattern.is_empty() && name.is_empty() {
            return true;
        } else if let Some(rest) = name.first().and_then(|&c| match_one(dialect, pattern, c)) {
            (pattern, name) = (rest, &name[1..]);
        } else if let Some((after_star, [_, later @ ..])) = retry {
            (pattern, name) = (after_star, later);
            retry = Some((pattern, name));
        } else {
            return false;
        }
    }
}

/// The rest of `pattern`, if its first item matches `c`.
fn match_one(dialect: Dialect, pattern: &[Item], c: char) -> Option<&[Item]> {
    let (&first, rest) = pattern.split_first()?;
    if first == Plain('[') {
        let negated = matches!((rest.first(), dialect), (Some(Plain('!')), _) | (Some(Plain('^')), Dialect::Bash));
        let body = &rest[usize::from(negated)..];
        if let Some(close) = body.iter().skip(1).position(|&item| item == Plain(']')) {
            return (set_contains(&body[..=close], c) != negated).then(|| &body[close + 2..]);
        }
    }
    (first == Plain('?') || first.char() == c).then_some(rest)
}

fn set_contains(mut set: &[Item], c: char) -> bool {
    loop {
        let (range, rest) = match set {
            [low, Plain('-'), high, rest @ ..] => (low.char()..=high.char(), rest),
            [only, rest @ ..] => (only.char()..=only.char(), rest),
            [] => return false,
        };
        if range.contains(&c) {
            return true;
        }
        set = rest;
    }
}
