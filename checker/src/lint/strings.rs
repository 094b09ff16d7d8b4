//! String literals that span lines. A line in one can look like a comment, and is only text.
//!
//! The test's language is not known, so only forms that mean the same wherever they occur are read: C++'s and Rust's
//! raw strings, triple quotes, and a quoted line that a backslash continues.

use std::ops::Range;

use bstr::ByteSlice;

/// The places of those strings, in order.
pub fn spanning_lines(text: &[u8]) -> Vec<Range<usize>> {
    let (mut strings, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let rest = &text[at..];
        let starts_line = || text[..at].iter().rev().take_while(|&&byte| byte != b'\n').all(u8::is_ascii_whitespace);
        at += match rest {
            // A quote in a comment opens nothing. After code, a `;` is more likely the end of a statement.
            [b'/', b'/', ..] | [b'#', b' ', ..] => line_length(rest),
            [b';', ..] if starts_line() => line_length(rest),
            [b'"', ..] | [b'\'', b'\'', b'\'', ..] => {
                let Some(length) = string_length(&text[..at], rest) else { break };
                if rest[..length].contains(&b'\n') {
                    strings.push(at..at + length);
                }
                length
            }
            _ => 1,
        };
    }
    strings
}

fn line_length(text: &[u8]) -> usize {
    text.find_byte(b'\n').unwrap_or(text.len())
}

/// Of the string that `text` starts with. `None` if it may span lines and has no end, so that the guess was wrong.
fn string_length(before: &[u8], text: &[u8]) -> Option<usize> {
    /// The most that C++ allows between `R"` and `(`.
    const LONGEST_TAG: usize = 16;
    let through = |from: usize, end: &[u8]| text[from..].find(end).map(|at| from + at + end.len());
    if text.starts_with(b"\"\"\"") || text.starts_with(b"'''") {
        return through(3, &text[..3]);
    }
    let tag = text[1..].iter().take(LONGEST_TAG).take_while(|byte| !b"()\" \n".contains(byte)).count();
    if before.ends_with(b"R") && text.get(1 + tag) == Some(&b'(') {
        return through(1 + tag, &[b")", &text[1..=tag], b"\""].concat());
    }
    let (front, hashes) = before.split_at(before.rfind_not_byteset("#").map_or(0, |at| at + 1));
    if front.ends_with(b"r") && !hashes.is_empty() {
        return through(1, &[b"\"", hashes].concat());
    }
    let mut at = 1;
    loop {
        at += match &text[at..] {
            [] | [b'\n', ..] => return Some(at),
            [b'"', ..] => return Some(at + 1),
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
    }
}
