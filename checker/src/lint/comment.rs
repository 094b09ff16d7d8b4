//! The first words of comments, which is where people mean to write directives.

use bstr::ByteSlice;
use memchr::memchr3;

use super::spelling::Names;
use crate::text::{Consume, is_blank, is_word_byte};

/// A comment that does not start with a working directive.
pub struct Comment<'a> {
    pub word: &'a [u8],
    /// The rest of the line.
    pub rest: &'a [u8],
    /// False for a bare line, as in tests that are not programs. Such a line may also be code.
    pub has_leader: bool,
    /// Whether the line before or the line after has a working directive.
    pub is_among_directives: bool,
    /// Whether it is in a run of comments that starts with a bare `TODO` or `FIXME`.
    pub is_parked: bool,
    /// The line before, if that is a comment of other text.
    pub text_above: Option<&'a [u8]>,
}

impl<'a> Comment<'a> {
    /// What comes after the word's colon, if blanks are all that is between them.
    pub fn after_colon(&self) -> Option<&'a [u8]> {
        self.rest.trim_ascii_start().strip_prefix(b":")
    }
}

/// Where the text of a line's comment starts, and whether a comment leader comes before it.
fn comment_text(line: &[u8]) -> (&[u8], bool) {
    let mut rest = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line);
    rest.skip_blanks();
    let is_whole_line = matches!(rest, [b';' | b'#', ..] | [b'/', b'/' | b'*', ..] | [b'*' | b'!' | b'@', b' ', ..])
        || rest.starts_with(b"--");
    if !is_whole_line {
        match memchr3(b';', b'/', b'#', rest).map(|at| &rest[at..]) {
            Some(trailing @ ([b';', ..] | [b'/', b'/', ..] | [b'#', b' ', ..])) if !starts_upper(rest) => {
                rest = trailing
            }
            _ => return (rest, false),
        }
    }
    rest.take_while(|byte| is_blank(byte) || b";#/*!@-".contains(&byte));
    (rest, true)
}

fn starts_upper(text: &[u8]) -> bool {
    text.len() > 1 && text[..2].iter().all(|byte| byte.is_ascii_uppercase())
}

pub fn comments<'a>(text: &'a [u8], names: &Names) -> impl Iterator<Item = Comment<'a>> {
    let mut lines =
        (text.lines().map(comment_text)).map(|(text, led)| (text, led, names.starts_directive(text))).peekable();
    let (mut after_directive, mut above, mut is_parked) = (false, None, false);
    std::iter::from_fn(move || {
        loop {
            let (mut rest, has_leader, is_directive) = lines.next()?;
            let follows_directive = std::mem::replace(&mut after_directive, is_directive);
            let text_above = std::mem::replace(&mut above, (has_leader && !is_directive).then_some(rest));
            is_parked = above.is_some_and(|text| {
                is_parked || matches!(text.trim_ascii_end(), b"TODO" | b"TODO:" | b"FIXME" | b"FIXME:")
            });
            if is_directive || !(has_leader || starts_upper(rest)) {
                continue;
            }
            let word = rest.take_while(is_word_byte);
            if !word.is_empty() {
                let is_among_directives = follows_directive || lines.peek().is_some_and(|next| next.2);
                return Some(Comment { word, rest, has_leader, is_among_directives, is_parked, text_above });
            }
        }
    })
}
