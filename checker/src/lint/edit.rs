//! The fixes that are certain: those that change only punctuation, case and characters that cannot be seen.
//! Where a letter would have to be guessed, the finding gives advice and no edit.

use std::ops::Range;

use super::Finding;
use crate::text::is_blank;

/// A change to the text of a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The bytes to replace.
    pub span: Range<usize>,
    /// What takes their place.
    pub text: String,
}

/// An [`Edit`] whose place is still a slice of the test.
pub type Replacement<'a> = (&'a [u8], String);

/// `text` with the edits of its `findings` made. Of two that overlap, the first is made.
pub fn apply_edits(text: &[u8], findings: &[Finding]) -> Vec<u8> {
    let mut edits: Vec<&Edit> = findings.iter().filter_map(|finding| finding.edit.as_ref()).collect();
    edits.sort_by_key(|edit| edit.span.start);
    let (mut edited, mut copied) = (Vec::new(), 0);
    for edit in edits {
        if let Some(between) = text.get(copied..edit.span.start) {
            edited.extend([between, edit.text.as_bytes()].concat());
            copied = edit.span.end;
        }
    }
    edited.extend(&text[copied..]);
    edited
}

/// Makes `line` start with `name` and a colon, if it starts with the same letters and digits.
pub fn respell<'a>(line: &'a [u8], name: &str) -> Option<Replacement<'a>> {
    let mut written = line.iter().zip(1..).filter(|(byte, _)| byte.is_ascii_alphanumeric());
    let mut length = 0;
    for wanted in name.bytes().filter(u8::is_ascii_alphanumeric) {
        length = written.next().filter(|(byte, _)| byte.eq_ignore_ascii_case(&wanted))?.1;
    }
    let rest = &line[length..];
    let blanks = rest.iter().take_while(|&&byte| is_blank(byte)).count();
    let punctuation = match &rest[blanks..] {
        [b':', ..] => blanks + 1,
        after if after.starts_with(b"{LITERAL}:") => return Some((&line[..length + blanks], name.to_owned())),
        [b';', ..] if blanks == 0 => 1,
        after if after.is_empty() || blanks > 0 => 0,
        _ => return None,
    };
    // FileCheck rejects a directive without a pattern.
    let is_whole = name.ends_with("-EMPTY") == rest[punctuation..].trim_ascii().is_empty();
    is_whole.then(|| (&line[..length + punctuation], format!("{name}:")))
}
