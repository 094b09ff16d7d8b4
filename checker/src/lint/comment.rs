//! The first words of comments, which is where people mean to write directives.

use bstr::ByteSlice;

use super::lookalike::skip_spaces;
use super::names::Names;
use crate::text::{Consume, is_word_byte};

/// A comment that does not start with a working directive.
pub struct Comment<'a> {
    /// From the first word to the end of the line.
    pub text: &'a [u8],
    pub word: &'a [u8],
    /// What follows the word.
    pub rest: &'a [u8],
    /// False for a bare line, as in tests that are not programs. Such a line may also be code.
    pub has_leader: bool,
    /// Whether the line before or after has a working directive. If this line has no comment leader, that line must
    /// have none either.
    pub is_among_directives: bool,
    /// Whether it stands where a heading would: it opens a paragraph, or has the `;;` or `##` of a remark.
    pub may_be_heading: bool,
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

/// A line from where a directive would start.
#[derive(Clone, Copy, Default)]
pub struct Line<'a> {
    /// What opens the comment, such as `; `. Empty for a bare line.
    leader: &'a [u8],
    pub text: &'a [u8],
}

/// The lines as FileCheck has them, for which a lone CR ends one too.
pub fn lines(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    text.lines().flat_map(|line| line.split(|&byte| byte == b'\r')).map(Line::new)
}

impl<'a> Line<'a> {
    fn new(mut text: &'a [u8]) -> Self {
        skip_spaces(&mut text);
        let is_whole_line = matches!(
            text,
            [b';' | b'#', ..] | [b'/', b'/' | b'*', ..] | [b'*' | b'!' | b'@', b' ', ..] | [b'-', b'-', ..]
        );
        if !is_whole_line {
            match trailing_comment(text) {
                Some(comment) if !starts_upper(text) => text = comment,
                _ => return Self { leader: &[], text },
            }
        }
        let comment = text;
        loop {
            skip_spaces(&mut text);
            // A hyphen that touches a word is part of it, as in the prefix `-O0`.
            let hyphens = text.iter().take_while(|&&byte| byte == b'-').count();
            if !text.get(hyphens).is_some_and(|&next| is_word_byte(next)) && hyphens > 0 {
                text.advance(hyphens);
            } else if text.take_while(|byte| b";#/*!@".contains(&byte)).is_empty() {
                return Self { leader: &comment[..comment.len() - text.len()], text };
            }
        }
    }

    fn has_leader(&self) -> bool {
        !self.leader.is_empty()
    }
}

/// The comment that ends a line of code. What is inside a string is not one.
fn trailing_comment(mut code: &[u8]) -> Option<&[u8]> {
    let mut in_string = false;
    loop {
        match code {
            [] => return None,
            [b';', ..] | [b'/', b'/', ..] | [b'#', b' ', ..] if !in_string => return Some(code),
            [b'\\', _, ..] if in_string => code = &code[1..],
            [b'"', ..] => in_string = !in_string,
            _ => {}
        }
        code = &code[1..];
    }
}

fn starts_upper(text: &[u8]) -> bool {
    matches!(text.trim_start_with(|first| first == '-'), [b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9', ..])
}

pub fn comments<'a>(text: &'a [u8], names: &Names) -> impl Iterator<Item = Comment<'a>> {
    let mut lines = lines(text).map(|line| (line, names.starts_directive(line.text))).peekable();
    let (mut previous, mut is_parked) = ((Line::default(), false), false);
    std::iter::from_fn(move || {
        loop {
            let (line, is_directive) = lines.next()?;
            let (above, follows_directive) = std::mem::replace(&mut previous, (line, is_directive));
            let has_leader = line.has_leader();
            let parks = matches!(line.text.trim_ascii_end(), b"TODO" | b"TODO:" | b"FIXME" | b"FIXME:");
            is_parked = has_leader && !is_directive && (is_parked || parks);
            let mut rest = line.text;
            let word = rest.take_while(is_word_byte);
            if is_directive || word.is_empty() || !(has_leader || starts_upper(word) || names.resembles(word)) {
                continue;
            }
            let counts = |&(other, is_directive): &(Line, bool)| is_directive && (has_leader || !other.has_leader());
            let text_above = (above.has_leader() && !follows_directive).then_some(above.text);
            let is_remark = line.leader.starts_with(b";;") || line.leader.starts_with(b"##");
            return Some(Comment {
                text: line.text,
                word,
                rest,
                has_leader,
                is_among_directives: counts(&(above, follows_directive)) || lines.peek().is_some_and(counts),
                may_be_heading: is_remark || above.text.is_empty() || text_above.is_some(),
                is_parked,
                text_above,
            });
        }
    })
}
