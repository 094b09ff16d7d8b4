//! RUN lines that lit does not see.

use bstr::ByteSlice;

use super::comment::Comment;
use super::prose::has_english;
use super::{Kind, Mistake};

pub fn check<'a>(comment: &Comment<'a>) -> Option<Mistake<'a>> {
    let Comment { word, rest, .. } = *comment;
    // lit finds `RUN:` anywhere in a line, even at the end of a word.
    if !(2..=4).contains(&word.len()) || word.ends_with(b"RUN") && rest.starts_with(b":") || rest.contains_str("RUN:") {
        return None;
    }
    let has_colon = comment.after_colon().is_some();
    let upper = word.to_ascii_uppercase();
    let is_meant = match &upper[..] {
        b"RUN" => has_colon || word == b"RUN" || !has_english(rest) && rest.contains_str("FileCheck %s"),
        // These are how people switch a line off.
        b"RUNX" | b"XRUN" | b"XUN" | b"RUX" | b"UN" | b"RUN-" | b"RUN_" => false,
        _ => has_colon && upper == word && strsim::osa_distance(&word.to_str_lossy(), "RUN") == 1,
    };
    let has_flag =
        upper == word && rest.fields().any(|field| matches!(field, [b'-', b'-' | b'a'..=b'z' | b'A'..=b'Z', ..]));
    let is_command = has_flag || ["%s", "%t", "| FileCheck"].iter().any(|sign| rest.contains_str(sign));
    (is_meant && is_command && (has_colon || !has_english(rest))).then(|| Mistake {
        at: word,
        kind: Kind::MistypedRun,
        message: "this is not a RUN line, so its command never runs".to_owned(),
        fix: "write `RUN:`".to_owned(),
    })
}
