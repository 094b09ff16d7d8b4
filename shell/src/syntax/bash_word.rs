//! One word as bash reads it. Whatever bash would expand in it, other than a glob, is refused.

use std::iter::Peekable;
use std::str::CharIndices;

use super::{SyntaxError, Word};

/// Reads the word that starts at byte `start` of `line`.
pub(super) fn read(line: &str, start: usize) -> Result<Word, SyntaxError> {
    let word = Word { text: String::new(), is_glob: false, span: start..line.len(), quoted: Vec::new() };
    let mut reader = Reader { chars: line[start..].char_indices().peekable(), word };
    reader.read().map_err(|message| SyntaxError { message, offset: start })?;
    reader.word.span.end = reader.chars.peek().map_or(line.len(), |(at, _)| start + at);
    Ok(reader.word)
}

/// What the word has that is not in the subset.
type Refusal = &'static str;

struct Reader<'a> {
    chars: Peekable<CharIndices<'a>>,
    word: Word,
}

impl Reader<'_> {
    fn peek(&mut self) -> Option<char> {
        self.chars.peek().map(|&(_, c)| c)
    }

    fn next(&mut self) -> Result<char, Refusal> {
        match self.chars.next().ok_or("a quote or a backslash that is left open")?.1 {
            // bash uses `\x01` and `\x7f` internally to mark quoted text, and some versions confuse them with the same
            // bytes in a script.
            '\0' | '\n' | '\x01' | '\x7f' => Err("a control character"),
            c => Ok(c),
        }
    }

    fn read(&mut self) -> Result<(), Refusal> {
        // The characters that are not quoted.
        let mut plain = String::new();
        while self.peek().is_some_and(|c| !matches!(c, ' ' | '\t' | '|' | '&' | ';' | '<' | '>')) {
            let (c, from) = (self.next()?, self.word.text.len());
            match c {
                '\'' | '"' => self.quoted(c)?,
                '\\' => {
                    let escaped = self.next()?;
                    self.word.text.push(escaped);
                }
                _ => {
                    self.check_plain(c)?;
                    self.word.text.push(c);
                    plain.push(c);
                    continue;
                }
            }
            self.word.quoted.push(from..self.word.text.len());
        }
        let after = |opening: char| plain.split_once(opening).map_or("", |(_, rest)| rest);
        let in_braces = after('{').rsplit_once('}').map_or("", |(inside, _)| inside);
        if in_braces.contains(',') || in_braces.contains("..") {
            return Err("a list in braces");
        }
        if plain.starts_with('{') && plain.ends_with('}') && matches!(self.peek(), Some('<' | '>')) {
            return Err("a redirection of another descriptor");
        }
        self.word.is_glob = plain.contains(['*', '?']) || after('[').contains(']');
        Ok(())
    }

    fn check_plain(&mut self, c: char) -> Result<(), Refusal> {
        let text = &self.word.text;
        match c {
            '(' | ')' => Err("parentheses"),
            '#' if text.is_empty() && self.word.quoted.is_empty() => Err("a comment"),
            '~' if text.is_empty() || text.ends_with(['=', ':']) => Err("a ~"),
            '$' if matches!(self.peek(), Some('\'' | '"')) => Err("a $ before a quote"),
            _ => self.check_expansion(c),
        }
    }

    /// A `$` before anything else stands for itself.
    fn check_expansion(&mut self, c: char) -> Result<(), Refusal> {
        let starts_name = |c: char| c.is_ascii_alphanumeric() || !c.is_ascii() || "_{[@*#?$!-".contains(c);
        match (c, self.peek()) {
            ('`', _) | ('$', Some('(')) => Err("a command substitution"),
            ('$', Some(next)) if starts_name(next) => Err("a shell variable"),
            _ => Ok(()),
        }
    }

    fn quoted(&mut self, quote: char) -> Result<(), Refusal> {
        loop {
            let c = match self.next()? {
                c if c == quote => return Ok(()),
                c if quote == '\'' => c,
                '\\' if matches!(self.peek(), Some('"' | '\\' | '$' | '`')) => self.next()?,
                c => self.check_expansion(c).map(|()| c)?,
            };
            self.word.text.push(c);
        }
    }
}
