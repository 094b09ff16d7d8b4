//! Splits IR text into tokens, without copying any of it.

use std::borrow::Cow;

/// What follows a `%`, an `@` or a `$`, or stands before the colon of a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Name<'a> {
    Number(u32),
    /// Without quotes, but still with its escapes.
    Text(&'a [u8]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    End,
    Punct(u8),
    Ellipsis,
    Word(&'a str),
    Label(Name<'a>),
    Local(Name<'a>),
    Global(Name<'a>),
    Comdat(Name<'a>),
    /// `!name`
    MdName(&'a [u8]),
    /// `#0`
    AttrGroup(u32),
    /// `#dbg_value`
    Record(&'a str),
    /// Without quotes, but still with its escapes.
    String(&'a [u8]),
    /// Decimal, or hexadecimal after `u0x` or `s0x`.
    Int(&'a str),
    Float(&'a str),
    /// Nothing expects this token, so the parser reports it with its message.
    Invalid(&'static str),
}

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
}

/// The bytes of a keyword or a number, and those that only names have besides.
const WORD: u8 = 1;
const NAME: u8 = 2;

const CLASSES: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD,
            b'-' | b'$' | b'.' => NAME,
            _ => 0,
        };
        byte += 1;
    }
    table
};

fn is_name_byte(byte: u8) -> bool {
    CLASSES[usize::from(byte)] != 0
}

fn number(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0u32, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))
}

/// Replaces `\\` and `\XX`.
pub(super) fn unescape(raw: &[u8]) -> Cow<'_, [u8]> {
    if !raw.contains(&b'\\') {
        return Cow::Borrowed(raw);
    }
    let hex = |byte: u8| char::from(byte).to_digit(16);
    let (mut bytes, mut rest) = (Vec::with_capacity(raw.len()), raw);
    loop {
        let (byte, length) = match *rest {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => {
                hex(high).zip(hex(low)).map_or((b'\\', 1), |(high, low)| ((high * 16 + low) as u8, 3))
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(0)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.at += usize::from(found);
        found
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let length = rest.iter().position(|&byte| !test(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// The text from `start` up to here, all of which was taken as name bytes, digits or signs.
    fn ascii_since(&self, start: usize) -> &'a str {
        let bytes = &self.text[start..self.at];
        debug_assert!(bytes.is_ascii());
        // SAFETY: those bytes are ASCII. Checking them again is a twentieth of the time to read a file.
        unsafe { std::str::from_utf8_unchecked(bytes) }
    }

    /// The next token and its offset.
    pub fn next(&mut self) -> (Token<'a>, usize) {
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\n' | b'\t' | b'\r' | 0));
            let (start, rest) = (self.at, &self.text[self.at..]);
            match rest {
                [] => return (Token::End, start),
                [b';', ..] => self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', comment @ ..] => match memchr::memmem::find(comment, b"*/") {
                    Some(length) => self.at += length + 4,
                    None => return (Token::Invalid("unterminated comment"), start),
                },
                [first, ..] => return (self.token(*first), start),
            }
        }
    }

    /// Whether the next token is the name of an attachment.
    pub fn is_before_metadata(&self) -> bool {
        match self.text[self.at..] {
            [b' ', first, ..] if first.is_ascii_alphabetic() => false,
            _ => matches!(Self { ..*self }.next().0, Token::MdName(_)),
        }
    }

    fn token(&mut self, first: u8) -> Token<'a> {
        if first.is_ascii_digit()
            && let Some(number) = self.plain_number()
        {
            return number;
        }
        if first == b'+' || is_name_byte(first) {
            return self.bare();
        }
        self.at += 1;
        match first {
            b'=' | b',' | b'*' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'|' | b':' | b'^' => {
                Token::Punct(first)
            }
            b'%' => self.name(Token::Local),
            b'@' => self.name(Token::Global),
            b'"' => match self.string() {
                Some(text) if self.eat(b':') => Token::Label(Name::Text(text)),
                Some(text) => Token::String(text),
                None => Token::Invalid("end of file in string constant"),
            },
            b'!' if self.peek().is_ascii_digit() => Token::Punct(b'!'),
            b'!' => match self.take_while(|byte| is_name_byte(byte) || byte == b'\\') {
                [] => Token::Punct(b'!'),
                name => Token::MdName(name),
            },
            b'#' if self.peek().is_ascii_digit() => self.numbered(Token::AttrGroup),
            b'#' => Token::Record(self.word()),
            0xef if self.text[self.at..].starts_with(b"\xbb\xbf") => {
                Token::Invalid("unexpected byte order mark; save the file without one")
            }
            _ => Token::Invalid("unexpected character"),
        }
    }

    /// After the opening quote.
    fn string(&mut self) -> Option<&'a [u8]> {
        let rest = &self.text[self.at..];
        let length = memchr::memchr(b'"', rest)?;
        self.at += length + 1;
        Some(&rest[..length])
    }

    fn numbered(&mut self, make: impl Fn(u32) -> Token<'a>) -> Token<'a> {
        number(self.take_while(|byte| byte.is_ascii_digit()))
            .map_or(Token::Invalid("invalid value number (too large)"), make)
    }

    fn name(&mut self, make: impl Fn(Name<'a>) -> Token<'a>) -> Token<'a> {
        if self.peek().is_ascii_digit() {
            return self.numbered(|number| make(Name::Number(number)));
        }
        if !self.eat(b'"') {
            let name = self.take_while(is_name_byte);
            return if name.is_empty() { Token::Invalid("expected a name") } else { make(Name::Text(name)) };
        }
        match self.string() {
            Some(name) if memchr::memchr(0, &unescape(name)).is_some() => {
                Token::Invalid("NUL character is not allowed in names")
            }
            Some(name) => make(Name::Text(name)),
            None => Token::Invalid("end of file in a name"),
        }
    }

    /// Digits that nothing joins to a longer token, as with nearly all numbers. Else it takes nothing.
    fn plain_number(&mut self) -> Option<Token<'a>> {
        let start = self.at;
        self.take_while(|byte| byte.is_ascii_digit());
        if self.peek() == b':' || is_name_byte(self.peek()) {
            self.at = start;
            return None;
        }
        Some(Token::Int(self.ascii_since(start)))
    }

    /// A label, a word, a number, a comdat or an ellipsis.
    fn bare(&mut self) -> Token<'a> {
        let start = self.at;
        let word = self.word();
        // Most tokens are keywords, which this one pass settles.
        let is_keyword = matches!(word.as_bytes(), [b'a'..=b'z', second, ..] if *second != b'0');
        if is_keyword && self.peek() != b':' && !is_name_byte(self.peek()) {
            return Token::Word(word);
        }
        self.take_while(is_name_byte);
        let run = &self.text[start..self.at];
        if !run.is_empty() && self.eat(b':') {
            let numbered = run.iter().all(u8::is_ascii_digit).then(|| number(run)).flatten();
            return Token::Label(numbered.map_or(Name::Text(run), Name::Number));
        }
        self.at = start;
        match run {
            [b'.', b'.', b'.', ..] => {
                self.at += 3;
                Token::Ellipsis
            }
            [b'$', ..] => {
                self.at += 1;
                self.name(Token::Comdat)
            }
            [b'u' | b's', b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => Token::Int(self.word()),
            [b'0', b'x', ..] => Token::Float(self.word()),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => Token::Word(self.word()),
            _ => self.decimal(),
        }
    }

    fn word(&mut self) -> &'a str {
        let start = self.at;
        self.take_while(|byte| CLASSES[usize::from(byte)] == WORD);
        self.ascii_since(start)
    }

    fn decimal(&mut self) -> Token<'a> {
        let start = self.at;
        let digits = |lexer: &mut Self| !lexer.take_while(|byte| byte.is_ascii_digit()).is_empty();
        let plus = !self.eat(b'-') && self.eat(b'+');
        if !digits(self) || plus && self.peek() != b'.' {
            self.at = start + 1;
            return Token::Invalid("malformed number");
        }
        if !self.eat(b'.') {
            return Token::Int(self.ascii_since(start));
        }
        digits(self);
        let mantissa_end = self.at;
        if self.eat(b'e') || self.eat(b'E') {
            let _sign = self.eat(b'-') || self.eat(b'+');
            if !digits(self) {
                self.at = mantissa_end;
            }
        }
        Token::Float(self.ascii_since(start))
    }
}
