//! Repair of a test whose only check is for the only error that its tool reports.
//!
//! There is no doubt then which line the check is for, even if few of its words are left. But the tool may now reject
//! the test for another reason. So the old and the new message must have something in common, unless the test has just
//! one line that could be rejected, and the new one must not be a mere syntax error.

use std::ops::Range;

use bstr::ByteSlice;

use super::rewrite::{Hunk, Rewrite};
use super::scene::Scene;
use super::words::{Bag, ERROR_MARKER, in_word, tokens};
use crate::parse::Piece;
use crate::parse::directive::Kind;
use crate::text::{line_around, offset_in};

const SYNTAX_ERROR: &[u8] = b"expected ";
/// Words that agree in this many first letters count as the same. Shorter words are ignored.
const STEM: usize = 4;
/// A check with fewer such words is not known to be for a message.
const LEAST_PROSE: usize = 3;
const EMPTY_WORDS: [&[u8]; 6] = [b"must", b"with", b"that", b"this", b"from", b"have"];

/// The rewrite that puts the new message in the place of the old, if this is such a test.
pub fn reworded<'a>(scene: &Scene<'a>) -> Option<Rewrite<'a>> {
    let mut positive = scene.script.directives.iter().filter(|it| !matches!(it.form.kind, Kind::Not | Kind::End));
    let directive = positive.next().filter(|it| it.form.kind == Kind::Plain && positive.next().is_none())?;
    let [Piece::Text(pattern)] = scene.script.pieces(directive) else { return None };
    let old = pattern.strip_prefix(ERROR_MARKER.as_bytes()).unwrap_or(pattern);
    let range =
        only_error(&scene.input.text).filter(|_| !scene.failure.was_found() && !old.contains_str(ERROR_MARKER))?;
    let new = &scene.input.text[range.clone()];
    let line = &scene.input.text[line_around(&scene.input.text, range.start)];
    let is_kin = stems(old).any(|stem| stems(new).any(|other| stem == other))
        || stems(old).count() >= LEAST_PROSE && has_one_statement(&scene.sources.checks.text, directive.prefix);
    let is_loosened = old.contains_str(new);
    (is_kin && !is_loosened && !is_new_syntax_error(old, line)).then(|| Rewrite {
        old: pattern,
        hunks: vec![Hunk { old, new: range.clone(), ends_line: false }],
        matched: range,
        likeness: Bag::of(old).likeness(&Bag::of(new)),
        loosens: false,
    })
}

/// Whether the line says that the tool could not parse the test, and the pattern is not for such a line.
pub fn is_new_syntax_error(pattern: &[u8], line: &[u8]) -> bool {
    line.split_once_str(ERROR_MARKER).is_some_and(|(_, message)| message.starts_with(SYNTAX_ERROR))
        && !pattern.contains_str(SYNTAX_ERROR)
}

fn only_error(output: &[u8]) -> Option<Range<usize>> {
    let mut messages = output.lines().filter_map(|line| Some(line.split_once_str(ERROR_MARKER)?.1.trim_ascii()));
    let message = messages.next().filter(|message| !message.is_empty() && messages.next().is_none())?;
    Some(offset_in(output, message)..offset_in(output, message) + message.len())
}

/// Whether all lines but one are blank, or start as the comment does that has `prefix` in it.
fn has_one_statement(test: &[u8], prefix: &[u8]) -> bool {
    let start = offset_in(test, prefix);
    let leader = test[line_around(test, start).start..start].trim_ascii();
    test.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty() && !line.starts_with(leader)).count() == 1
}

fn stems(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let words = tokens(text).filter(|word| word.len() >= STEM && in_word(word[0]) && !EMPTY_WORDS.contains(word));
    words.map(|word| word[..STEM].to_ascii_lowercase())
}
