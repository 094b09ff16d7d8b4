//! Reads IR text by recursive descent, upgrading older spellings on the way.

mod attributes;
mod body;
mod calls;
mod constants;
mod debug_info;
mod globals;
mod instructions;
mod lexer;
mod metadata;
mod top_level;
mod types;
mod upgrade;

use std::fmt;
use std::str::FromStr;

use rir_tool::Cancel;
use rustc_hash::FxHashSet;

pub(crate) use attributes::parse_attr_set;
use lexer::{Lexer, Name, Token, unescape};

use crate::{Const, Module, Sym};

/// How deep types, constants and inline metadata may nest.
pub const MAX_NESTING: u32 = 256;

/// The longest text that is read, so that offsets and ids fit 32 bits.
pub const MAX_INPUT: usize = 1 << 31;

#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions<'a> {
    /// The module's id, and its source file name unless the text gives one.
    pub name: &'a str,
    /// Overrides the text's triple.
    pub triple: Option<&'a str>,
    /// Overrides the text's data layout.
    pub data_layout: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// From 1.
    pub line: usize,
    /// From 1, in bytes.
    pub column: usize,
    pub message: String,
    /// The line that the error is in, cut short if it is very long.
    pub source_line: String,
}

impl ParseError {
    pub(crate) fn new(text: &[u8], offset: usize, message: String) -> Self {
        let (before, after) = text.split_at(offset.min(text.len()));
        let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let end = before.len() + memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len());
        Self {
            line: memchr::memchr_iter(b'\n', before).count() + 1,
            column: before.len() - start + 1,
            message,
            source_line: String::from_utf8_lossy(&text[start..end.min(start + 1000)]).into_owned(),
        }
    }
}

/// `LINE:COLUMN: error: MESSAGE` and the line with a caret, to follow a file's name and a colon.
impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: error: {}", self.line, self.column, self.message)?;
        match self.source_line.get(..self.column - 1) {
            Some(before) if !self.source_line.is_empty() => {
                let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
                write!(f, "\n{}\n{indent}^", self.source_line)
            }
            _ => Ok(()),
        }
    }
}

impl std::error::Error for ParseError {}

/// Whether the bytes start as bitcode does, bare or in its wrapper.
pub fn is_bitcode(module: &[u8]) -> bool {
    module.starts_with(b"BC\xc0\xde") || module.starts_with(b"\xde\xc0\x17\x0b")
}

/// Reads a module without verifying it; [`read`](crate::read) does both.
pub fn parse(text: &[u8], options: &ParseOptions<'_>, cancel: &Cancel) -> std::result::Result<Module, ParseError> {
    if is_bitcode(text) {
        return Err(ParseError::new(
            b"",
            0,
            "this is LLVM bitcode, and only text IR is read; convert it with llvm-dis".into(),
        ));
    }
    if text.len() > MAX_INPUT {
        return Err(ParseError::new(b"", 0, "the input is larger than the limit of 2 GiB".into()));
    }
    let mut parser = Parser::new(text, cancel);
    parser.module(options).map_err(|error| ParseError::new(text, error.at, error.message))?;
    parser.module.ctx.settle();
    Ok(parser.module)
}

struct Error {
    at: usize,
    message: String,
}

type Result<T> = std::result::Result<T, Box<Error>>;

fn error<T>(at: usize, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Error { at, message: message.into() }))
}

/// A name or a number, as the key of a symbol table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Number(u32),
    Name(Sym),
}

impl Key {
    fn sym(self) -> Sym {
        if let Key::Name(sym) = self { sym } else { Sym::EMPTY }
    }
}

/// Something that may be used before it is defined.
#[derive(Clone, Copy)]
struct Symbol<T> {
    item: T,
    /// Where it was first used, while it has no definition.
    pending: Option<usize>,
}

/// The earliest use of a symbol that was never defined.
fn first_undefined<'t, K: Copy + 't, T: 't>(
    table: impl IntoIterator<Item = (&'t K, &'t Symbol<T>)>,
) -> Option<(usize, K)> {
    table.into_iter().filter_map(|(key, symbol)| Some((symbol.pending?, *key))).min_by_key(|&(at, _)| at)
}

/// Hands out the numbers of nameless values, which may skip but never go back.
#[derive(Default)]
struct Numbering(u32);

impl Numbering {
    fn key(&mut self, written: Option<Key>, at: usize, what: &str) -> Result<Key> {
        let number = match written {
            Some(Key::Name(name)) if name != Sym::EMPTY => return Ok(Key::Name(name)),
            Some(Key::Number(number)) if number < self.0 => {
                return error(at, format!("{what} expected to be numbered '{}' or greater", self.0));
            }
            Some(Key::Number(number)) => number,
            _ => self.0,
        };
        self.0 = number.saturating_add(1);
        Ok(Key::Number(number))
    }
}

/// The tokens and what can be read from them alone.
struct Tokens<'a> {
    lexer: Lexer<'a>,
    token: Token<'a>,
    /// The offset of `token`.
    at: usize,
}

struct Parser<'a> {
    t: Tokens<'a>,
    cancel: &'a Cancel,
    depth: u32,
    module: Module,
    types: types::TypeTable,
    globals: globals::GlobalSymbols,
    groups: attributes::Groups,
    nodes: metadata::NodeTable,
    block_addresses: body::BlockAddresses,
    /// Constant expressions that LLVM no longer has; they become instructions.
    obsolete: FxHashSet<Const>,
    /// The function being read.
    body: Option<body::Body>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a [u8], cancel: &'a Cancel) -> Self {
        Self {
            t: Tokens::new(text),
            cancel,
            depth: 0,
            module: Module::default(),
            types: Default::default(),
            globals: Default::default(),
            groups: Default::default(),
            nodes: Default::default(),
            block_addresses: Default::default(),
            obsolete: Default::default(),
            body: None,
        }
    }

    fn ctx(&self) -> &crate::Context {
        &self.module.ctx
    }

    /// Runs a rule that may call itself.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return self.t.fail(format!("nesting is deeper than the limit of {MAX_NESTING}"));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while self.t.next_item(items.is_empty(), close)? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn key(&self, name: Name<'_>) -> Key {
        match name {
            Name::Number(number) => Key::Number(number),
            Name::Text(raw) => Key::Name(self.ctx().sym(unescape(raw))),
        }
    }

    fn show_key(&self, sigil: char, key: Key) -> String {
        match key {
            Key::Number(number) => format!("'{sigil}{number}'"),
            Key::Name(name) => format!("'{sigil}{}'", self.ctx().text(name)),
        }
    }

    fn string(&mut self) -> Result<Sym> {
        let text = self.t.string()?;
        Ok(self.ctx().sym(text))
    }

    fn poll(&self) -> Result<()> {
        self.cancel.check().or_else(|cancelled| self.t.fail(cancelled.to_string()))
    }
}

impl<'a> Tokens<'a> {
    fn new(text: &'a [u8]) -> Self {
        let mut lexer = Lexer::new(text);
        let (token, at) = lexer.next();
        Self { lexer, token, at }
    }

    /// Moves on, and returns the token that was current.
    fn advance(&mut self) -> Token<'a> {
        let previous = self.token;
        (self.token, self.at) = self.lexer.next();
        previous
    }

    /// An error at the current token.
    fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        match self.token {
            Token::Invalid(cause) => error(self.at, cause),
            _ => error(self.at, message),
        }
    }

    fn is(&self, punct: u8) -> bool {
        matches!(self.token, Token::Punct(own) if own == punct)
    }

    fn advance_if(&mut self, found: bool) -> bool {
        if found {
            self.advance();
        }
        found
    }

    fn eat(&mut self, punct: u8) -> bool {
        self.advance_if(self.is(punct))
    }

    /// Takes a comma, unless it leads to an instruction's attachments.
    fn eat_operand_comma(&mut self) -> bool {
        self.advance_if(self.is(b',') && !self.lexer.is_before_metadata())
    }

    fn expect(&mut self, punct: u8) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.fail(format!("expected '{}'", char::from(punct))) }
    }

    /// The current word; empty if the token is none.
    fn word(&self) -> &'a str {
        if let Token::Word(word) = self.token { word } else { "" }
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.word() == word)
    }

    fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.fail(format!("expected '{word}'")) }
    }

    /// Takes the current word if `lookup` knows it.
    fn eat_keyword<T>(&mut self, lookup: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let Token::Word(word) = self.token else { return None };
        let found = lookup(word);
        self.advance_if(found.is_some());
        found
    }

    fn keyword<T>(&mut self, what: &str, lookup: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.eat_keyword(lookup).map_or_else(|| self.fail(format!("expected {what}")), Ok)
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        let Token::Int(text) = self.token else { return self.fail("expected integer") };
        let from_hex = || u64::from_str_radix(text.strip_prefix("u0x")?, 16).ok()?.to_string().parse().ok();
        let Some(value) = text.parse().ok().or_else(from_hex) else { return self.fail("integer is out of range") };
        self.advance();
        Ok(value)
    }

    fn in_parens<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let value = rule(self)?;
        self.expect(b')')?;
        Ok(value)
    }

    fn string(&mut self) -> Result<std::borrow::Cow<'a, [u8]>> {
        let Token::String(raw) = self.token else { return self.fail("expected string constant") };
        self.advance();
        Ok(unescape(raw))
    }

    /// Takes the comma before a list's next item, or else its end.
    fn next_item(&mut self, first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if first || self.eat(b',') {
            Ok(true)
        } else {
            self.fail(format!("expected ',' or '{}'", char::from(close)))
        }
    }
}
