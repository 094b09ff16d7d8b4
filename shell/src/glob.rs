//! File name patterns, as Python's `glob` reads them.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::syntax::Word;

/// What `word` stands for: the sorted absolute paths that it matches, or else itself.
pub(crate) fn expand(word: &Word, dir: &Path) -> Vec<OsString> {
    let mut paths = if word.is_glob { matching_paths(&word.text, dir) } else { Vec::new() };
    paths.sort();
    if paths.is_empty() {
        paths.push(word.text.as_str().into());
    }
    paths
}

fn matching_paths(pattern: &str, dir: &Path) -> Vec<OsString> {
    let mut paths = vec![if pattern.starts_with('/') { PathBuf::from("/") } else { dir.to_owned() }];
    for part in pattern.trim_start_matches('/').split('/') {
        paths = if part.contains(['*', '?', '[']) {
            let part: Vec<char> = part.chars().collect();
            paths.iter().flat_map(|folder| matching_entries(folder, &part)).collect()
        } else {
            paths.iter().map(|folder| folder.join(part)).filter(|path| path.symlink_metadata().is_ok()).collect()
        };
    }
    paths.into_iter().map(PathBuf::into_os_string).collect()
}

fn matching_entries(folder: &Path, pattern: &[char]) -> Vec<PathBuf> {
    let is_match = |entry: &fs::DirEntry| {
        let name: Vec<char> = entry.file_name().to_string_lossy().chars().collect();
        (name.first() != Some(&'.') || pattern.first() == Some(&'.')) && matches(pattern, &name)
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter(is_match).map(|entry| entry.path()).collect()
}

fn matches(mut pattern: &[char], mut name: &[char]) -> bool {
    // Only the latest `*` is ever retried, which keeps this quadratic at worst.
    let mut retry = None;
    loop {
        if let ['*', rest @ ..] = pattern {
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
fn match_one(pattern: &[char], c: char) -> Option<&[char]> {
    let (&first, rest) = pattern.split_first()?;
    if first == '[' {
        let negated = rest.first() == Some(&'!');
        let body = &rest[usize::from(negated)..];
        if let Some(close) = body.iter().skip(1).position(|&c| c == ']') {
            return (set_contains(&body[..=close], c) != negated).then(|| &body[close + 2..]);
        }
    }
    (first == '?' || first == c).then_some(rest)
}

fn set_contains(mut set: &[char], c: char) -> bool {
    loop {
        let (range, rest) = match set {
            [low, '-', high, rest @ ..] => (*low..=*high, rest),
            [only, rest @ ..] => (*only..=*only, rest),
            [] => return false,
        };
        if range.contains(&c) {
            return true;
        }
        set = rest;
    }
}
