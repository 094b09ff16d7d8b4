//! A hint for a pattern that is written in Perl's dialect of regular expressions.

use crate::parse::{Directive, Piece, Script};

/// The letters that mean something after a backslash in Perl, each with its spelling in POSIX.
const PERL_ESCAPES: [(u8, &str); 7] = [
    (b'd', "[0-9]"),
    (b'D', "[^0-9]"),
    (b's', "[[:space:]]"),
    (b'S', "[^[:space:]]"),
    (b'w', "[[:alnum:]_]"),
    (b'W', "[^[:alnum:]_]"),
    (b'b', "[[:<:]] or [[:>:]]"),
];

/// What to write in place of the first such escape in `directive`.
pub fn perl_escape(script: &Script, directive: &Directive) -> Option<String> {
    script.written_pieces(directive).iter().find_map(|piece| {
        let Piece::Regex { index, .. } = *piece else { return None };
        let mut bytes = script.patterns.regexes[index].source.iter();
        while bytes.any(|&byte| byte == b'\\') {
            let escaped = *bytes.next()?;
            if let Some((_, posix)) = PERL_ESCAPES.iter().find(|(letter, _)| *letter == escaped) {
                let letter = char::from(escaped);
                return Some(format!("\\{letter} is not POSIX, and matches the letter {letter}: write {posix}"));
            }
        }
        None
    })
}
