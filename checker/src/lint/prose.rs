//! Telling a pattern from a sentence that happens to start like a directive.

use bstr::ByteSlice;

use super::comment::Comment;
use crate::parse::has_blocks;

/// Words that sentences have and compiler output hardly does.
const ENGLISH: &str = "the that this these those is are was were be been we it its should would will can cannot \
    could must does do doesn don has have had if whether when which because but than of only also there here how \
    what why lines directive directives checks above below";
/// Words that say little inside a line, but give a sentence away when they come right after its subject.
const CONNECTIVES: &str = "a an and or to in on for with without as by from all no not both each line uses needs";

fn is_among(word: &[u8], list: &str) -> bool {
    list.split(' ').any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

/// The parts of `text` that could be English words.
fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.fields().map(|field| field.split_str("'").next().unwrap_or(field).trim_end_with(|end| ".,:;?!".contains(end)))
}

pub fn has_english(text: &[u8]) -> bool {
    words(text).any(|word| is_among(word, ENGLISH))
}

/// Whether `text` has what only a pattern would: a block, or a name with a sigil.
pub fn looks_like_pattern(text: &[u8]) -> bool {
    let has_sigil = text.windows(2).any(|pair| b"%@".contains(&pair[0]) && pair[1].is_ascii_alphanumeric());
    has_blocks(text) || has_sigil && !has_english(text)
}

/// Whether a comment whose first word could be a directive goes on as a sentence.
pub fn is_sentence(comment: &Comment) -> bool {
    if has_blocks(comment.rest) {
        return false;
    }
    let continues_sentence = comment.text_above.is_some_and(|above| {
        has_english(above)
            && above.trim_ascii_end().last().is_some_and(|last| last.is_ascii_alphabetic() || *last == b',')
    });
    let is_heading = !comment.is_among_directives
        && matches!(comment.rest.trim_ascii_end(), [b'.'] | [b' ', b'(', b'a'..=b'z', b'a'..=b'z', ..]);
    let starts_like_one = is_heading
        || comment.rest.starts_with(b"'")
        || comment.rest.starts_with(b",")
        || words(comment.rest).next().is_some_and(|word| is_among(word, CONNECTIVES));
    has_english(comment.rest) || (starts_like_one || continues_sentence) && !looks_like_pattern(comment.rest)
}

/// Whether a comment that starts with a prefix is the title of what follows, as `;; AVX Lowering` is.
pub fn is_title(comment: &Comment) -> bool {
    let is_plain = |word: &[u8]| word.iter().all(|&byte| byte.is_ascii_alphabetic() || b"-()/".contains(&byte));
    comment.may_be_heading && words(comment.rest).all(is_plain) && !looks_like_code(comment.rest)
}

/// Whether `text` has a pattern's marks, or words that only IR and assembly have.
pub fn looks_like_code(text: &[u8]) -> bool {
    let is_type = |word: &[u8]| matches!(word, [b'i', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit));
    looks_like_pattern(text) || words(text).any(|word| is_type(word) || is_among(word, "void ptr ret define"))
}

/// Whether what follows a comment's first word and colon has nothing of a sentence about it.
pub fn could_be_pattern(comment: &Comment) -> bool {
    let text = comment.after_colon().unwrap_or_default().trim_ascii();
    let is_capitalized = matches!(text, [b'A'..=b'Z', b'a'..=b'z' | b' ', ..]);
    let has_connective = words(text).skip(1).any(|word| is_among(word, "an in on for with from by"));
    !(text.is_empty() || is_capitalized || text.ends_with(b".") || has_connective || is_sentence(comment))
}
