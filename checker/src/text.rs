//! Byte-string helpers: whitespace, searching, lines, and reading from the front of a slice.

use std::cell::OnceCell;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr2, memchr2_iter, memmem, memrchr2};

pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Whether `byte` can be part of a prefix or a directive.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// Turns CRLF into LF and, unless whitespace is strict, each run of blanks into one space.
pub fn canonicalize(text: &mut Vec<u8>, strict_whitespace: bool) {
    if memchr(b'\r', text).is_some() {
        let mut kept = 0;
        for index in 0..text.len() {
            let is_dropped = text[index] == b'\r' && text.get(index + 1) == Some(&b'\n');
            text[kept] = text[index];
            kept += usize::from(!is_dropped);
        }
        text.truncate(kept);
    }
    if !strict_whitespace {
        // Written without branches: indentation makes them unpredictable.
        let bytes = text.as_mut_slice();
        let (mut kept, mut after_blank) = (0, false);
        for index in 0..bytes.len() {
            let byte = if bytes[index] == b'\t' { b' ' } else { bytes[index] };
            bytes[kept] = byte;
            kept += usize::from(!(after_blank & (byte == b' ')));
            after_blank = byte == b' ';
        }
        text.truncate(kept);
    }
}

#[inline]
pub fn starts_with(text: &[u8], prefix: &[u8], ignore_case: bool) -> bool {
    text.get(..prefix.len()).is_some_and(|front| match (front, prefix) {
        _ if ignore_case => front.eq_ignore_ascii_case(prefix),
        ([one], [other]) => one == other,
        _ => front == prefix,
    })
}

/// The first occurrence of `needle`.
#[inline]
pub fn find_literal(text: &[u8], needle: &[u8], ignore_case: bool) -> Option<usize> {
    let Some(&first) = needle.first() else { return Some(0) };
    if ignore_case {
        return memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), text)
            .find(|&at| starts_with(&text[at..], needle, true));
    }
    // Most needles are a few bytes ahead, where preparing a real search costs more than it saves.
    let near = text.len().min(64);
    let is_at = |&at: &usize| text[at] == first && text[at..].starts_with(needle);
    (0..near).find(is_at).or_else(|| Some(near + memmem::find(&text[near..], needle)?))
}

/// Splits `range` where `test` changes, and gives its answer for each part.
pub fn stretches(mut range: Range<usize>, test: impl Fn(usize) -> bool) -> impl Iterator<Item = (Range<usize>, bool)> {
    std::iter::from_fn(move || {
        let start = range.next()?;
        let answer = test(start);
        range.start = range.clone().find(|&at| test(at) != answer).unwrap_or(range.end);
        Some((start..range.start, answer))
    })
}

/// The first line break. A CR and an LF side by side are one.
pub fn line_break(text: &[u8]) -> Option<Range<usize>> {
    let start = memchr2(b'\n', b'\r', text)?;
    Some(start..start + 1 + usize::from(matches!(text[start..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..])))
}

pub fn count_newlines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

/// Where `part`, which must be a slice of `whole`, starts in it.
pub fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// The line around `at`, without its end. As in LLVM's messages, a lone CR also ends one.
pub fn line_around(text: &[u8], at: usize) -> Range<usize> {
    let start = memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |index| index + 1);
    start..memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length)
}

/// Line numbers of a text, from an index that is tiny and is built only when first needed.
#[derive(Debug, Default)]
pub struct LineNumbers {
    newlines_before_block: OnceCell<Vec<usize>>,
}

impl LineNumbers {
    const BLOCK: usize = 1024;

    /// `text` must be the same in every call, here and below.
    fn blocks(&self, text: &[u8]) -> &[usize] {
        self.newlines_before_block.get_or_init(|| {
            let totals = text.chunks(Self::BLOCK).scan(0, |total, block| {
                *total += count_newlines(block);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        })
    }

    /// The line, from 1, that holds `at`.
    pub fn at(&self, text: &[u8], at: usize) -> usize {
        1 + self.blocks(text)[at / Self::BLOCK] + count_newlines(&text[at - at % Self::BLOCK..at])
    }

    /// Where `line` starts, or the end of the text if it has no such line.
    pub fn start_of(&self, text: &[u8], line: usize) -> usize {
        let Some(earlier_newlines) = line.checked_sub(2) else { return 0 };
        let blocks = self.blocks(text);
        let block = blocks.partition_point(|&newlines| newlines <= earlier_newlines) - 1;
        let start = text.len().min(block * Self::BLOCK);
        let newline = memchr_iter(b'\n', &text[start..]).nth(earlier_newlines - blocks[block]);
        newline.map_or(text.len(), |offset| start + offset + 1)
    }
}

/// Reading from the front of a slice. What is left is always a slice of the original, even when
/// empty, so it can serve as the place of an error.
pub trait Consume<'a> {
    fn advance(&mut self, length: usize) -> &'a [u8];
    fn eat(&mut self, expected: &str) -> bool;
    fn next_byte(&mut self) -> Option<u8>;
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8];
    /// Takes a decimal number. Takes nothing if there is none or it does not fit.
    fn decimal(&mut self) -> Option<usize>;

    fn skip_blanks(&mut self) {
        self.take_while(is_blank);
    }
}

impl<'a> Consume<'a> for &'a [u8] {
    #[inline]
    fn advance(&mut self, length: usize) -> &'a [u8] {
        let (front, rest) = self.split_at(length);
        *self = rest;
        front
    }

    #[inline]
    fn eat(&mut self, expected: &str) -> bool {
        self.strip_prefix(expected.as_bytes()).map(|rest| *self = rest).is_some()
    }

    fn next_byte(&mut self) -> Option<u8> {
        self.split_off_first().copied()
    }

    #[inline]
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.advance(self.iter().position(|&byte| !wanted(byte)).unwrap_or(self.len()))
    }

    fn decimal(&mut self) -> Option<usize> {
        let mut rest = *self;
        let value = str::from_utf8(rest.take_while(|byte| byte.is_ascii_digit())).ok()?.parse().ok()?;
        *self = rest;
        Some(value)
    }
}

pub fn trim_blanks_end(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)]
}
