//! Directives under a prefix that no RUN line uses.
//!
//! Notes such as `TODO:` have the same shape, so the comments are grouped by their prefix and judged together. A prefix
//! is reported if one of its lines is clearly a directive, or if it has several lines and all could be directives.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::comment::Comment;
use super::prose::{could_be_pattern, has_english, looks_like_code};
use super::run_line::is_command;
use super::{Kind, Mistake, Uses};
use crate::parse::has_blocks;
use crate::text::{is_word_byte, line_around};

/// Words that head a note or switch a directive off on purpose, and lit's own keywords.
const NOT_PREFIXES: &str = "TODO FIXME XXX NOTE NB BUG HACK DISABLED DISABLE XFAIL REQUIRES UNSUPPORTED DEFINE \
    REDEFINE RUN RUNX XUN COM UTC ALLOW WARNING IMPORTANT CAUTION EXAMPLE CASE TEST STEP SPDX URL SHOULDBE";

/// So many lines under one name in capitals, none of them a sentence, are directives.
const PLAUSIBLE_LINES: usize = 4;

/// A comment that starts with a word and a colon, but not with a prefix in use.
pub struct Stranger<'a> {
    word: &'a [u8],
    prefix: &'a str,
    /// Whether this is clearly a directive. One such line is enough to report its prefix.
    is_directive: bool,
    /// Whether it could be one. Its prefix is then reported if it has several lines, and all are plausible.
    is_plausible: bool,
}

impl<'a> Stranger<'a> {
    pub fn new(comment: &Comment<'a>, prefix: &'a str, in_use: &[&str]) -> Self {
        let has_suffix = prefix.len() < comment.word.len();
        let is_shouted = prefix.len() > 1
            && prefix.trim_start_matches('-').starts_with(|first: char| first.is_ascii_uppercase())
            && !prefix.bytes().any(|byte| byte.is_ascii_lowercase());
        let is_related = prefix.starts_with("CHECK")
            || in_use.iter().any(|known| prefix.strip_prefix(known).is_some_and(|tail| tail.starts_with('-')));
        let is_plausible = is_shouted && comment.has_leader && could_be_pattern(comment);
        let is_likely = has_suffix
            || is_shouted && has_blocks(comment.rest)
            || is_related && !has_english(comment.rest)
            || is_plausible && (comment.is_among_directives || looks_like_code(comment.rest));
        let is_crossed_out =
            prefix.strip_prefix(['X', 'x']).is_some_and(|rest| rest.len() > 2 && in_use.contains(&rest));
        let is_note = is_note(prefix) || is_crossed_out || !has_suffix && is_command(comment.rest);
        Self {
            word: comment.word,
            prefix,
            is_directive: is_likely && !is_note || prefix == "CHECK",
            is_plausible: is_plausible && !is_note,
        }
    }
}

/// Whether a word heads a note: it is a known one, or names a bug, as `PR1234` and `D56789` do.
fn is_note(prefix: &str) -> bool {
    let name = prefix.trim_end_matches(|last: char| last.is_ascii_digit());
    let names_bug = name.len() < prefix.len() && ["PR", "D", "GH", "CVE-"].contains(&name);
    names_bug || name.split(['-', '_']).any(|part| NOT_PREFIXES.split(' ').any(|word| word == part))
}

/// Whether the test shows what else the prefix is for: a RUN line names `PREFIX:`, as for `sed` to
/// turn such comments into code, or a FileCheck command that is switched off, or is to be run by hand, has it.
fn has_other_use(text: &[u8], prefix: &str) -> bool {
    let marker = format!("{prefix}:");
    let lines_with = |word: &'static str| text.find_iter(word).map(|at| &text[line_around(text, at)]);
    let has_flag = |line: &[u8]| {
        let flags = line.split_once_str("check-prefix").unwrap_or_default().1;
        flags.split(|&byte| !is_word_byte(byte)).any(|word| word == prefix.as_bytes())
    };
    let is_run = |line: &[u8]| line.contains_str("RUN:") || line.contains_str("RUN ");
    lines_with("RUN:").any(|line| line.contains_str(&marker))
        || lines_with("FileCheck").any(|line| !is_run(line) && has_flag(line))
}

/// One finding for each prefix, at its first directive.
pub fn check<'a>(text: &[u8], strangers: &[Stranger<'a>], uses: &Uses) -> Vec<Mistake<'a>> {
    let mut by_prefix: FxHashMap<&str, Vec<&Stranger>> = FxHashMap::default();
    for stranger in strangers {
        by_prefix.entry(stranger.prefix).or_default().push(stranger);
    }
    let groups = by_prefix.into_iter().filter(|(_, group)| {
        group.iter().any(|one| one.is_directive)
            || group.len() >= PLAUSIBLE_LINES && group.iter().all(|one| one.is_plausible)
    });
    groups
        .filter(|(prefix, _)| !has_other_use(text, prefix))
        .map(|(prefix, group)| mistake(prefix, group[0].word, group.len(), uses))
        .collect()
}

fn mistake<'a>(prefix: &str, at: &'a [u8], count: usize, uses: &Uses) -> Mistake<'a> {
    let (directives, them) = match count {
        1 => (format!("this `{prefix}` directive is"), "it"),
        _ => (format!("the {count} `{prefix}` directives are"), "them"),
    };
    if uses.known.is_empty() {
        let flag = if prefix == "CHECK" { String::new() } else { format!(" --check-prefix={prefix}") };
        let message = format!("nothing runs FileCheck on this file, so {directives} never checked");
        let fix = format!("pipe a RUN line into `FileCheck %s{flag}`, or delete {them}");
        return Mistake { at, kind: Kind::NeverChecked, message, fix, edit: None };
    }
    let in_use = uses.known.iter().flat_map(|one| &one.prefixes).map(String::as_str);
    let rename = rir_tool::nearest(prefix, in_use).map(|near| format!("rename {them} to `{near}`, "));
    let message = format!("no RUN line uses this prefix, so {directives} never checked");
    let fix =
        format!("{}add `{prefix}` to a RUN line's --check-prefixes, or delete {them}", rename.unwrap_or_default());
    Mistake { at, kind: Kind::UnusedPrefix, message, fix, edit: None }
}
