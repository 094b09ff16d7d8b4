//! Comments that are almost directives.
//!
//! A comment's first word is split into a prefix and a suffix. If the prefix is in use, the punctuation after the word
//! must be at fault. If not, and the comment has a colon, a suffix or a pattern's blocks, the word is compared with the
//! names in use. One that is close to none of them goes to `unused` as a `Stranger`.

use bstr::ByteSlice;
use strsim::osa_distance;

use super::comment::Comment;
use super::edit::respell;
use super::names::Names;
use super::prose::{has_english, is_sentence, is_title, looks_like_code, looks_like_pattern};
use super::unused::Stranger;
use super::{Kind, Mistake};
use crate::parse::directive::SUFFIXES;
use crate::parse::has_blocks;
use crate::text::is_blank;

pub enum Reading<'a> {
    Harmless,
    Mistake(Mistake<'a>),
    /// Has the shape of a directive, under a prefix that is not in use.
    Stranger(Stranger<'a>),
}

/// Splits `A-B-NEXT` into `A-B` and `-NEXT`. The suffix is empty if there is none.
fn split_suffix(word: &str) -> (&str, &str) {
    let is_count = |digits: &str| digits.parse::<u32>().is_ok();
    let prefix = match word.rsplit_once('-') {
        Some((front, last)) if SUFFIXES.iter().any(|(suffix, _)| *suffix == last) => front,
        Some((front, last)) if is_count(last) => front.strip_suffix("-COUNT").unwrap_or(word),
        _ => word,
    };
    word.split_at(prefix.len())
}

/// The suffix that `text`, which comes after a prefix and is in upper case, was meant to be.
fn nearest_suffix(text: &str) -> Option<String> {
    let bare = text.trim_matches(['-', '_']);
    if let Some(count) = bare.strip_prefix("COUNT").map(|rest| rest.trim_start_matches(['-', '_'])) {
        return count
            .bytes()
            .all(|byte| byte.is_ascii_digit())
            .then(|| format!("-COUNT-{}", if count.is_empty() { "n" } else { count }));
    }
    if let Some((name, count)) = bare.split_once('-') {
        return (osa_distance(name, "COUNT") == 1 && count.parse::<u32>().is_ok()).then(|| format!("-COUNT-{count}"));
    }
    let distances = SUFFIXES.iter().map(|(suffix, _)| (osa_distance(bare, suffix), suffix));
    distances.min().filter(|(distance, _)| *distance <= 1).map(|(_, suffix)| format!("-{suffix}"))
}

/// The first suffix, if `text` is two or more of them.
fn first_of_several(mut text: &str) -> Option<&str> {
    let mut suffixes = Vec::new();
    while let (front, suffix) = split_suffix(text)
        && !suffix.is_empty()
    {
        suffixes.push(suffix);
        text = front;
    }
    suffixes.last().copied().filter(|_| text.is_empty() && suffixes.len() > 1)
}

impl Names<'_> {
    pub fn read<'a>(&self, comment: &Comment<'a>) -> Reading<'a> {
        let Ok(word) = str::from_utf8(comment.word) else { return Reading::Harmless };
        let is_qualified_name = comment.rest.starts_with(b"::");
        if self.comment_prefixes.contains(&word) || comment.is_parked || is_qualified_name {
            return Reading::Harmless;
        }
        let (prefix, suffix) = split_suffix(word);
        let has_colon = comment.rest.starts_with(b":") || comment.rest.starts_with(b"{LITERAL}:");
        let has_suffix = !suffix.is_empty() || self.resembles(comment.word);
        let problem = if self.prefixes.contains(&prefix) {
            bad_punctuation(comment, word, has_suffix)
        } else if comment.after_colon().is_some() || has_colon || has_suffix || has_blocks(comment.rest) {
            self.bad_name(comment, word)
        } else if let Some(meant) = word.strip_suffix('L').filter(|it| self.prefixes.contains(it)) {
            // L is the key beside the colon.
            looks_like_pattern(comment.rest).then(|| Problem::new(Kind::MissingColon, "it has no colon", meant, ""))
        } else {
            return Reading::Harmless;
        };
        match problem {
            None if !has_colon => Reading::Harmless,
            _ if self.has_directive(comment.rest) => Reading::Harmless,
            None => Reading::Stranger(Stranger::new(comment, prefix, &self.prefixes)),
            Some(Problem { kind, reason, meant, is_certain }) => {
                let verb = if self.head(comment.text).is_some() { "rejects" } else { "ignores" };
                let message = format!("FileCheck {verb} `{word}`: {reason}");
                let advice = if kind == Kind::ImpossibleCombination { "use one suffix, such as" } else { "write" };
                let edit = respell(comment.text, &meant).filter(|_| is_certain);
                Reading::Mistake(Mistake { at: comment.word, kind, message, fix: format!("{advice} `{meant}:`"), edit })
            }
        }
    }

    /// What is wrong with a word that is no prefix in use, with or without a suffix.
    fn bad_name(&self, comment: &Comment, word: &str) -> Option<Problem> {
        let upper = word.to_ascii_uppercase();
        let (prefix, suffix) = split_suffix(&upper);
        let has_colon = comment.after_colon().is_some();
        if !has_colon && is_sentence(comment) {
            return None;
        }
        let is_pattern = looks_like_pattern(comment.rest) || comment.is_among_directives && !has_english(comment.rest);
        let is_shouted = word.bytes().filter(u8::is_ascii_uppercase).count() > 1;
        let mut alike = self.prefixes.iter().filter(|known| known.eq_ignore_ascii_case(prefix));
        if let Some(meant) = alike.next() {
            let is_directive = has_colon && (is_shouted || is_pattern) || !suffix.is_empty();
            let is_clear = is_shouted || has_colon && !suffix.is_empty() || has_blocks(comment.rest);
            let problem = Problem::new(Kind::WrongCase, "its case is wrong", meant, suffix);
            return is_directive.then(|| problem.certain_if(is_clear && alike.next().is_none()));
        }
        if !is_shouted {
            return None;
        }
        if let Some(meant) = self.prefixes.iter().find(|&&known| known == prefix.trim_start_matches('-')) {
            return Some(Problem::new(Kind::Typo, "the hyphen before it makes it another word", meant, suffix));
        }
        let mut tails = self.prefixes.iter().filter_map(|known| Some((known, word.strip_prefix(known)?)));
        let bad_suffix = tails.find_map(|(known, tail)| {
            let tail = tail.to_ascii_uppercase();
            if let Some(first) = first_of_several(&tail) {
                return Some(Problem::new(
                    Kind::ImpossibleCombination,
                    "a directive has only one suffix",
                    known,
                    first,
                ));
            }
            let meant = if tail == "-" { String::new() } else { nearest_suffix(&tail)? };
            let reason = if tail.starts_with('-') { "there is no such suffix" } else { "a suffix follows a hyphen" };
            // `ISELDAG` may be a prefix of its own.
            let is_suffix = tail.starts_with(['-', '_']) || *known == "CHECK";
            Some(Problem::new(Kind::Typo, reason, known, &meant).certain_if(is_suffix))
        });
        bad_suffix.or_else(|| {
            let meant = self.prefixes.iter().find(|known| self.is_slip(prefix, known))?;
            let is_directive = !suffix.is_empty() || is_pattern || *meant == "CHECK" && !has_english(comment.rest);
            is_directive.then(|| Problem::new(Kind::Typo, "no RUN line has that prefix", meant, suffix))
        })
    }

    /// Whether `written` is a slip of the fingers for `known` rather than a prefix of its own, as
    /// `AVX1` is beside `AVX2` and `CHECK-B` beside `CHECK-A`.
    fn is_slip(&self, written: &str, known: &str) -> bool {
        let letters = |text: &str| {
            let mut letters: Vec<_> = text.bytes().filter(|byte| !b"-_".contains(byte)).collect();
            letters.sort_unstable();
            letters
        };
        if known.len() < 4 || written.len().abs_diff(known.len()) > 1 {
            return false;
        }
        let distance = osa_distance(written, known);
        let has_digit = |text: &str| text.bytes().any(|byte| byte.is_ascii_digit());
        let is_affix =
            written.starts_with(known) && !written.ends_with(&known[known.len() - 1..]) || written.starts_with('X');
        let is_scrambled = distance <= 2 && letters(written) == letters(known);
        let is_near = distance == 1 && !has_digit(written) && !is_affix && known == "CHECK";
        is_near || is_scrambled && (self.is_complete || known == "CHECK")
    }
}

/// Why a comment is not the directive that it was meant to be.
struct Problem {
    kind: Kind,
    reason: &'static str,
    /// The name of that directive.
    meant: String,
    /// Whether the comment can be nothing else, such as prose or a directive of another prefix.
    is_certain: bool,
}

impl Problem {
    fn new(kind: Kind, reason: &'static str, prefix: &str, suffix: &str) -> Self {
        Self { kind, reason, meant: format!("{prefix}{suffix}"), is_certain: false }
    }

    fn certain_if(self, is_certain: bool) -> Self {
        Self { is_certain, ..self }
    }
}

/// What is wrong after a word that is a directive's name.
fn bad_punctuation(comment: &Comment, word: &str, has_suffix: bool) -> Option<Problem> {
    let rest = comment.rest;
    if comment.after_colon().is_some() {
        let problem = Problem::new(Kind::SpaceBeforeColon, "there is a space before its colon", word, "");
        return Some(problem.certain_if(has_suffix || !has_english(rest)));
    }
    if rest.starts_with(b"{") && !rest.starts_with(b"{{") && rest.contains_str("}:") {
        return Some(Problem::new(Kind::Typo, "the only modifier is LITERAL", word, "{LITERAL}"));
    }
    let (second, after) = rest.trim_ascii_start().split_once_str(":").unwrap_or_default();
    if !has_suffix
        && let Some((suffix, _)) =
            SUFFIXES.iter().find(|(suffix, _)| suffix.as_bytes() == second.trim_start_with(|c| "-_. ".contains(c)))
    {
        let problem = Problem::new(Kind::Typo, "its suffix needs a hyphen and no space", word, &format!("-{suffix}"));
        return (!has_english(after)).then(|| problem.certain_if(true));
    }
    let is_meant = match rest.trim_ascii() {
        [] => word.ends_with("-EMPTY") || has_suffix && comment.is_among_directives,
        _ if is_sentence(comment) => false,
        _ if has_suffix => true,
        _ if !word.starts_with("CHECK") && is_title(comment) => false,
        _ if !comment.has_leader => has_blocks(rest) || comment.is_among_directives && is_blank(rest[0]),
        text => {
            looks_like_pattern(text)
                || comment.is_among_directives
                || word.starts_with("CHECK") && !text.ends_with(b".")
        }
    };
    let problem = Problem::new(Kind::MissingColon, "it has no colon", word, "");
    is_meant.then(|| problem.certain_if(has_suffix || looks_like_code(rest)))
}
