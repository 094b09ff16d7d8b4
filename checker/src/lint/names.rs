//! The prefixes that a test's calls of FileCheck use, and what FileCheck makes of a text under them.

use bstr::ByteSlice;

use super::Uses;
use crate::parse::directive::{Head, SUFFIXES, read_head};
use crate::text::is_word_byte;

/// The prefixes of all the uses of a test.
pub struct Names<'u> {
    /// Longest first.
    pub prefixes: Vec<&'u str>,
    pub comment_prefixes: Vec<&'u str>,
    pub is_complete: bool,
}

impl<'u> Names<'u> {
    pub fn new(uses: &'u Uses) -> Self {
        let mut prefixes: Vec<&str> = uses.known.iter().flat_map(|one| &one.prefixes).map(String::as_str).collect();
        let comments = uses.known.iter().flat_map(|one| &one.comment_prefixes).map(String::as_str);
        if !uses.complete {
            prefixes.push("CHECK");
        }
        prefixes.retain(|prefix| !prefix.is_empty());
        prefixes.sort_by_key(|prefix| (std::cmp::Reverse(prefix.len()), *prefix));
        prefixes.dedup();
        Self { prefixes, comment_prefixes: comments.chain(["COM", "RUN"]).collect(), is_complete: uses.complete }
    }

    /// What FileCheck makes of the start of `text`.
    pub fn head(&self, text: &[u8]) -> Option<Head> {
        let mut tails = self.prefixes.iter().filter_map(|prefix| text.strip_prefix(prefix.as_bytes()));
        tails.find_map(|mut tail| read_head(&mut tail))
    }

    /// Whether `text` starts with the name of a directive, be its count or its `NOT` allowed or not.
    pub fn starts_directive(&self, text: &[u8]) -> bool {
        self.head(text).is_some_and(|head| head != Head::Misspelled)
    }

    /// Whether `word` is a prefix in use and a suffix, but for their case and an underscore between them.
    pub fn resembles(&self, word: &[u8]) -> bool {
        let Some((front, last)) = word.rfind_byteset("-_").map(|at| (&word[..at], &word[at + 1..])) else {
            return false;
        };
        SUFFIXES.iter().any(|(suffix, _)| last.eq_ignore_ascii_case(suffix.as_bytes()))
            && self.prefixes.iter().any(|known| front.eq_ignore_ascii_case(known.as_bytes()))
    }

    /// Whether a working directive comes later in the line, as in `AVX only: CHECK: ...`.
    pub fn has_directive(&self, text: &[u8]) -> bool {
        (1..text.len()).any(|at| !is_word_byte(text[at - 1]) && self.starts_directive(&text[at..]))
    }
}
