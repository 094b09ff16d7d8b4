//! Splitting a line into words and operators, oddities of lit's included.

use super::{Connector, Dialect, RedirectOperator, SyntaxError, Word, bash_word};

#[derive(Debug)]
pub(super) enum Token {
    Word(Word),
    Pipe,
    Connector(Connector),
    Redirect(Option<u32>, RedirectOperator),
}

const REDIRECTS: [RedirectOperator; 7] = {
    use RedirectOperator::*;
    [Duplicate, Append, Write, DuplicateInput, ReadWrite, Read, WriteBoth]
};

const CONNECTORS: [(&str, Connector); 4] =
    [("&&", Connector::And), ("||", Connector::Or), (";", Connector::Then), ("&", Connector::Background)];

/// White space as Python has it.
pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

pub(super) struct Lexer<'a> {
    dialect: Dialect,
    line: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(dialect: Dialect, line: &'a str) -> Self {
        Self { dialect, line, at: 0 }
    }

    /// The next token and its offset.
    pub fn next(&mut self) -> Result<Option<(usize, Token)>, SyntaxError> {
        let is_blank = |c| if self.dialect == Dialect::Bash { matches!(c, ' ' | '\t') } else { is_space(c) };
        self.at = self.line.len() - self.rest().trim_start_matches(is_blank).len();
        let start = self.at;
        let token = match self.peek() {
            None => return Ok(None),
            Some('|' | '&' | ';' | '<' | '>') => self.operator(None),
            Some(_) if self.dialect == Dialect::Bash => self.bash_word()?,
            Some(_) => self.word()?,
        };
        Ok(Some((start, token)))
    }

    fn rest(&self) -> &'a str {
        &self.line[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn bump(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.at += text.len();
        }
        found
    }

    fn operator(&mut self, descriptor: Option<u32>) -> Token {
        if let Some(operator) = REDIRECTS.into_iter().find(|operator| self.eat(operator.as_str())) {
            Token::Redirect(descriptor, operator)
        } else if let Some((_, connector)) = CONNECTORS.into_iter().find(|(text, _)| self.eat(text)) {
            Token::Connector(connector)
        } else {
            self.at += 1;
            Token::Pipe
        }
    }

    fn bash_word(&mut self) -> Result<Token, SyntaxError> {
        let word = bash_word::read(self.line, self.at)?;
        self.at = word.span.end;
        let is_number = word.quoted.is_empty() && word.text.bytes().all(|byte| byte.is_ascii_digit());
        Ok(match self.peek() {
            Some('<' | '>') if is_number => self.operator(Some(word.text.parse().unwrap_or(u32::MAX))),
            _ => Token::Word(word),
        })
    }

    fn word(&mut self) -> Result<Token, SyntaxError> {
        let start = self.at;
        let is_special = |c| matches!(c, '|' | '&' | ';' | '<' | '>' | '\'' | '"' | '\\');
        let length = self.rest().find(|c| is_space(c) || is_special(c)).unwrap_or(self.rest().len());
        let (text, rest) = self.rest().split_at(length);
        if rest.starts_with(is_special) {
            return self.mixed_word();
        }
        self.at += length;
        Ok(Token::Word(Word {
            text: text.into(),
            is_glob: text.contains(['*', '?']),
            span: start..self.at,
            quoted: Vec::new(),
        }))
    }

    /// A word with quotes or escapes, or with an operator right behind it.
    fn mixed_word(&mut self) -> Result<Token, SyntaxError> {
        let start = self.at;
        let (mut text, mut quoted) = (String::new(), Vec::new());
        let (mut is_glob, mut quoted_glob) = (false, false);
        // To lit, the first character is never an escape or a wildcard.
        match self.bump() {
            Some(quote @ ('\'' | '"')) => {
                self.quoted(quote, &mut text)?;
                quoted.push(0..text.len());
            }
            first => text.extend(first),
        }
        while let Some(c) = self.peek().filter(|&c| !is_space(c) && !matches!(c, '|' | '&' | ';')) {
            if matches!(c, '<' | '>') {
                if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
                    return Ok(self.operator(Some(text.parse().unwrap_or(u32::MAX))));
                }
                break;
            }
            self.bump();
            let from = text.len();
            match c {
                '\'' | '"' => {
                    self.quoted(c, &mut text)?;
                    quoted_glob |= text[from..].contains(['*', '?']);
                    quoted.push(from..text.len());
                }
                '\\' => {
                    let error = SyntaxError { message: "a backslash ends the command", offset: self.at - 1 };
                    text.push(self.bump().ok_or(error)?);
                    quoted.push(from..text.len());
                }
                _ => {
                    is_glob |= matches!(c, '*' | '?');
                    text.push(c);
                }
            }
        }
        if is_glob && quoted_glob {
            return Err(SyntaxError { message: "a word has wildcards both inside and outside quotes", offset: start });
        }
        Ok(Token::Word(Word { text, is_glob, span: start..self.at, quoted }))
    }

    fn quoted(&mut self, quote: char, text: &mut String) -> Result<(), SyntaxError> {
        let offset = self.at - 1;
        while let Some(c) = self.bump() {
            if c == quote {
                return Ok(());
            }
            let escapes = c == '\\' && quote == '"' && matches!(self.peek(), Some('"' | '\\' | '$'));
            text.extend(if escapes { self.bump() } else { Some(c) });
        }
        Err(SyntaxError { message: "a quote is never closed", offset })
    }
}
