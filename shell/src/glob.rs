//! File name patterns, as Python's `glob` reads them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::state::is_our_trouble;
use crate::syntax::Word;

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

/// What `word` stands for: the sorted absolute paths that it matches, or else itself.
pub(crate) fn expand(word: &Word, dir: &Path) -> io::Result<Vec<OsString>> {
    let mut paths = if word.is_glob { matching_paths(word, dir)? } else { Vec::new() };
    paths.sort();
    if paths.is_empty() {
        paths.push(word.text.as_str().into());
    }
    Ok(paths)
}

fn matching_paths(word: &Word, dir: &Path) -> io::Result<Vec<OsString>> {
    let mut paths = vec![if word.text.starts_with('/') { PathBuf::from("/") } else { dir.to_owned() }];
    let items = word.text.char_indices().map(|(at, c)| if word.is_quoted(at) { Quoted(c) } else { Plain(c) });
    let pattern: Vec<Item> = items.skip_while(|item| item.char() == '/').collect();
    for part in pattern.split(|item| item.char() == '/') {
        paths = if part.iter().any(|item| matches!(item, Plain('*' | '?' | '['))) {
            paths.iter().map(|folder| matching_entries(folder, part)).collect::<io::Result<Vec<_>>>()?.concat()
        } else {
            let name: String = part.iter().map(|item| item.char()).collect();
            paths.iter().map(|folder| folder.join(&name)).filter(|path| path.symlink_metadata().is_ok()).collect()
        };
    }
    Ok(paths.into_iter().map(PathBuf::into_os_string).collect())
}

fn matching_entries(folder: &Path, pattern: &[Item]) -> io::Result<Vec<PathBuf>> {
    let is_match = |entry: &fs::DirEntry| {
        let name: Vec<char> = entry.file_name().to_string_lossy().chars().collect();
        (name[0] != '.' || pattern[0].char() == '.') && matches(pattern, &name)
    };
    match fs::read_dir(folder) {
        Err(error) if is_our_trouble(&error) => Err(error),
        entries => Ok(entries.into_iter().flatten().flatten().filter(is_match).map(|entry| entry.path()).collect()),
    }
}

fn matches(mut pattern: &[Item], mut name: &[char]) -> bool {
    // Only the latest `*` is ever retried, which keeps this quadratic at worst.
    let mut retry = None;
    loop {
        if let [Plain('*'), rest @ ..] = pattern {
            pattern = rest;
            retry = Some((pattern, name));
        } else if pattern.is_empty() && name.is_empty() {
            return true;
        } else if let Some(rest) = name.first().and_then(|&c| match_one(pattern, c)) {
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
fn match_one(pattern: &[Item], c: char) -> Option<&[Item]> {
    let (&first, rest) = pattern.split_first()?;
    if first == Plain('[') {
        let negated = rest.first() == Some(&Plain('!'));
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
