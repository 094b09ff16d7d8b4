//! Directives under a prefix that no RUN line uses.

use rustc_hash::FxHashMap;

use super::comment::Comment;
use super::prose::has_english;
use super::{Kind, Mistake, Uses};
use crate::parse::has_blocks;

/// Words that head a note or switch a directive off on purpose, and lit's own keywords.
const NOT_PREFIXES: &str = "TODO FIXME XXX NOTE NB BUG HACK DISABLED DISABLE XFAIL REQUIRES UNSUPPORTED DEFINE \
    REDEFINE RUN RUNX COM UTC ALLOW";

/// A comment that starts with a word and a colon, but not with a prefix in use.
pub struct Stranger<'a> {
    word: &'a [u8],
    prefix: &'a str,
    /// Whether this is clearly a directive. One such line speaks for all with the same prefix.
    is_directive: bool,
}

impl<'a> Stranger<'a> {
    pub fn new(comment: &Comment<'a>, prefix: &'a str, in_use: &[&str]) -> Self {
        let has_suffix = prefix.len() < comment.word.len();
        let is_shouted = prefix.starts_with(|first: char| first.is_ascii_uppercase())
            && !prefix.bytes().any(|byte| byte.is_ascii_lowercase());
        let is_related = prefix.starts_with("CHECK")
            || in_use.iter().any(|known| prefix.strip_prefix(known).is_some_and(|tail| tail.starts_with('-')));
        let is_note = prefix.split(['-', '_']).any(|part| NOT_PREFIXES.split(' ').any(|word| word == part));
        let has_pattern = has_blocks(comment.rest) && is_shouted;
        let is_directive = !is_note && (has_suffix || has_pattern || is_related && !has_english(comment.rest));
        Self { word: comment.word, prefix, is_directive: is_directive || prefix == "CHECK" }
    }
}

/// One finding for each prefix, at its first directive.
pub fn check<'a>(strangers: &[Stranger<'a>], uses: &Uses) -> Vec<Mistake<'a>> {
    let mut by_prefix: FxHashMap<&str, Vec<&Stranger>> = FxHashMap::default();
    for stranger in strangers {
        by_prefix.entry(stranger.prefix).or_default().push(stranger);
    }
    let groups = by_prefix.into_iter().filter(|(_, group)| group.iter().any(|stranger| stranger.is_directive));
    groups.map(|(prefix, group)| mistake(prefix, group[0].word, group.len(), uses)).collect()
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
        return Mistake { at, kind: Kind::NeverChecked, message, fix };
    }
    let in_use = uses.known.iter().flat_map(|one| &one.prefixes).map(String::as_str);
    let rename = rir_tool::nearest(prefix, in_use).map(|near| format!("rename {them} to `{near}`, "));
    let message = format!("no RUN line uses this prefix, so {directives} never checked");
    let fix =
        format!("{}add `{prefix}` to a RUN line's --check-prefixes, or delete {them}", rename.unwrap_or_default());
    Mistake { at, kind: Kind::UnusedPrefix, message, fix }
}
