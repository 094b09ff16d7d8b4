//! RUN lines that lit does not see.

use bstr::ByteSlice;

use super::comment::Comment;
use super::edit::respell;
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
    let has_sign = ["%s", "%t", "| FileCheck"].iter().any(|sign| rest.contains_str(sign));
    (is_meant && (has_sign || upper == word && has_flag(rest)) && (has_colon || !has_english(rest))).then(|| Mistake {
        at: word,
        kind: Kind::MistypedRun,
        message: "this is not a RUN line, so its command never runs".to_owned(),
        fix: "write `RUN:`".to_owned(),
        edit: respell(comment.text, "RUN"),
    })
}

/// Whether what follows a word is the command of a RUN line, which that word then switches off.
pub fn is_command(text: &[u8]) -> bool {
    let has_file = text.fields().any(|field| matches!(field, b"%s" | b"<%s"));
    text.contains_str("| FileCheck") || has_file && (has_flag(text) || text.contains_str("FileCheck"))
}

fn has_flag(text: &[u8]) -> bool {
    text.fields().any(|field| matches!(field, [b'-', b'-' | b'a'..=b'z' | b'A'..=b'Z', ..]))
}

/// The RUN lines that a lone CR hides. An editor shows one as a line break, but for lit the line goes on, and only
/// its first keyword counts.
pub fn hidden(text: &[u8]) -> Vec<Mistake<'_>> {
    const KEYWORDS: [&str; 6] = ["RUN:", "DEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "ALLOW_RETRIES:"];
    let mut mistakes = Vec::new();
    if text.find_byte(b'\r').is_none() {
        return mistakes;
    }
    let ending = if text.contains_str("\r\n") { "\r\n" } else { "\n" };
    for line in text.lines() {
        // The CR that seems to end the latest part with a keyword.
        let mut false_end = None;
        for part in line.split_inclusive(|&byte| byte == b'\r') {
            if let (Some(end), Some(at)) = (false_end, part.find("RUN:")) {
                mistakes.push(Mistake {
                    at: &part[at..at + "RUN".len()],
                    kind: Kind::HiddenRun,
                    message: "a lone CR does not end a line, so this command never runs".to_owned(),
                    fix: "end the line before it with LF or CRLF".to_owned(),
                    edit: Some((end, ending.to_owned())),
                });
            }
            if KEYWORDS.iter().any(|keyword| part.contains_str(keyword)) {
                false_end = Some(&part[part.len() - 1..]);
            }
        }
    }
    mistakes
}
