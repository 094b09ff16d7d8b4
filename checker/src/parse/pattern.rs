//! The parser of patterns: literal text with `{{regex}}` and `[[variable]]` blocks.

use std::borrow::Cow;

use bstr::ByteSlice;
use memchr::memchr2_iter;
use rustc_hash::FxHashMap;

use super::numeric;
use super::symbols::{Symbols, is_pseudo, take_name};
use crate::number::{Expression, NumberFormat};
use crate::regex::{self, Fragment};
use crate::source::Fault;
use crate::text::{Consume, is_blank};

/// The most automaton states for the regular expressions of one pattern together, and for the distinct ones of a check
/// file. Each has a limit of its own, but with counts a few bytes reach it, so a small file could fill the memory.
const MAX_STATES: usize = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    String(usize),
    Number(usize, NumberFormat),
}

/// A part of a pattern. Indices refer to the tables of the [`Patterns`] that parsed it.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    Text(&'a [u8]),
    /// LLVM puts some in parentheses, which shifts the numbers that `\1` to `\9` refer to.
    Regex {
        index: usize,
        parenthesized: bool,
    },
    /// The value of a string variable.
    Use {
        name: &'a [u8],
        slot: usize,
    },
    /// A string variable that the same pattern has just defined.
    Repeat {
        name: &'a [u8],
        slot: usize,
    },
    /// The value of the expression with this index.
    Number(usize),
    /// What matches between this and the next `Close` defines a variable.
    Open {
        name: &'a [u8],
        capture: Capture,
    },
    Close,
}

#[derive(Debug)]
pub struct Regex<'a> {
    pub source: Cow<'a, [u8]>,
    pub fragment: Fragment,
    states: usize,
}

/// All the patterns of a check file. They share tables, so that a pattern allocates nothing of its
/// own and each distinct regular expression is compiled once.
#[derive(Debug)]
pub struct Patterns<'a> {
    pub pieces: Vec<Piece<'a>>,
    pub regexes: Vec<Regex<'a>>,
    pub expressions: Vec<Expression<'a>>,
    pub symbols: Symbols<'a>,
    regex_indices: FxHashMap<Cow<'a, [u8]>, usize>,
    /// Of all `regexes` together.
    states: usize,
    ignore_case: bool,
}

type Parsed<'a, T = ()> = Result<T, Fault<'a>>;

pub const UNOPENED_BRACKET: &str = "missing closing \"]\" for regex variable";

impl<'a> Patterns<'a> {
    pub fn new(ignore_case: bool) -> Self {
        Self {
            pieces: Vec::new(),
            regexes: Vec::new(),
            expressions: Vec::new(),
            symbols: Symbols::new(),
            regex_indices: FxHashMap::default(),
            states: 0,
            ignore_case,
        }
    }

    /// Appends the pieces of the pattern `rest`, which is on `line` of the check file if anywhere.
    pub fn parse(&mut self, mut rest: &'a [u8], line: Option<usize>) -> Parsed<'a> {
        let (whole, first_piece) = (rest, self.pieces.len());
        let last_bar = memchr::memrchr(b'|', rest).map(|bar| rest.len() - bar);
        while !rest.is_empty() {
            let start = rest;
            if rest.eat("{{") {
                let end = rest.windows(2).position(|pair| pair == b"}}");
                let end = end.ok_or_else(|| Fault::new(start, "found start of regex string with no end '}}'"))?;
                let source = &rest.advance(end + 2)[..end];
                self.push_regex(source.into(), source, last_bar.is_some_and(|from_end| from_end <= start.len()))?;
            } else if !rest.starts_with(b"[[[") && rest.eat("[[") {
                let end =
                    block_end(rest)?.ok_or_else(|| Fault::new(start, "Invalid substitution block, no ]] found"))?;
                let mut block = &rest.advance(end + 2)[..end];
                if block.eat("#") {
                    self.numeric_block(block, false, line)?;
                } else {
                    self.string_block(block, line, first_piece)?;
                }
            } else {
                let opens_block = |&at: &usize| at > 0 && rest.get(at + 1) == Some(&rest[at]);
                let length = memchr2_iter(b'{', b'[', rest).find(opens_block).unwrap_or(rest.len());
                self.pieces.push(Piece::Text(rest.advance(length)));
            }
        }
        let states = self.pieces[first_piece..].iter().map(|piece| match piece {
            Piece::Regex { index, .. } => self.regexes[*index].states,
            _ => 0,
        });
        if states.sum::<usize>() > MAX_STATES {
            return Err(too_many_states(whole, "pattern"));
        }
        Ok(())
    }

    /// Appends a regular expression. An error in it is reported `at` that place.
    pub fn push_regex(&mut self, source: Cow<'a, [u8]>, at: &'a [u8], parenthesized: bool) -> Parsed<'a> {
        let index = match self.regex_indices.get(&*source) {
            Some(&index) => index,
            None => {
                let fragment = Fragment::compile(&source, self.ignore_case).map_err(|reason| Fault {
                    is_past_limit: regex::LIMITS.contains(&reason),
                    ..Fault::new(at, format!("invalid regex: {reason}"))
                })?;
                let states = fragment.root.size();
                if self.states + states > MAX_STATES {
                    return Err(too_many_states(at, "file"));
                }
                self.states += states;
                self.regex_indices.insert(source.clone(), self.regexes.len());
                self.regexes.push(Regex { source, fragment, states });
                self.regexes.len() - 1
            }
        };
        self.pieces.push(Piece::Regex { index, parenthesized });
        Ok(())
    }

    fn string_block(&mut self, block: &'a [u8], line: Option<usize>, first_piece: usize) -> Parsed<'a> {
        let stop = block.iter().position(|&byte| byte == b':' || is_blank(byte));
        if let Some(blank) = stop.filter(|&stop| block[stop] != b':') {
            return Err(Fault::new(&block[blank..], "unexpected whitespace"));
        }
        let mut rest = block;
        let name = take_name(&mut rest)?;
        if stop.is_some() {
            if is_pseudo(name) || !rest.eat(":") {
                return Err(Fault::new(name, "invalid name in string variable definition"));
            }
            let capture = Capture::String(self.symbols.define_string(name)?);
            self.pieces.push(Piece::Open { name, capture });
            if !rest.is_empty() {
                self.push_regex(rest.into(), rest, false)?;
            }
            self.pieces.push(Piece::Close);
        } else if is_pseudo(name) {
            self.numeric_block(block, true, line)?;
        } else if rest.is_empty() {
            let slot = self.symbols.use_string(name);
            let defines_it =
                |piece: &Piece| matches!(piece, Piece::Open { capture: Capture::String(own), .. } if *own == slot);
            let is_repeat = self.pieces[first_piece..].iter().any(defines_it);
            self.pieces.push(if is_repeat { Piece::Repeat { name, slot } } else { Piece::Use { name, slot } });
        } else {
            return Err(Fault::new(name, "invalid name in string variable use"));
        }
        Ok(())
    }

    fn numeric_block(&mut self, block: &'a [u8], legacy: bool, line: Option<usize>) -> Parsed<'a> {
        let numeric::Block { expression, defines } = numeric::parse(block, legacy, line, &mut self.symbols)?;
        if let Some((name, slot)) = defines {
            self.pieces.push(Piece::Open { name, capture: Capture::Number(slot, expression.format) });
        }
        if expression.terms.is_empty() {
            self.push_regex(expression.format.wildcard().into_bytes().into(), block, false)?;
        } else {
            self.pieces.push(Piece::Number(self.expressions.len()));
            self.expressions.push(expression);
        }
        self.pieces.extend(defines.map(|_| Piece::Close));
        Ok(())
    }
}

fn too_many_states<'a>(at: &'a [u8], scope: &str) -> Fault<'a> {
    let size = format!("more than {MAX_STATES} states once their repetition counts are written out");
    Fault::new(at, format!("the regular expressions of this {scope} have {size}")).past_limit()
}

/// Where the `]]` is that closes a block, passing over the brackets of its regular expression.
fn block_end(text: &[u8]) -> Parsed<'_, Option<usize>> {
    let (mut at, mut depth) = (0, 0usize);
    while let Some(byte) = text.get(at) {
        match byte {
            b'\\' => at += 1,
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if text.get(at + 1) == Some(&b']') => return Ok(Some(at)),
            b']' => return Err(Fault::new(&text[at..], UNOPENED_BRACKET)),
            _ => {}
        }
        at += 1;
    }
    Ok(None)
}

/// Whether `pattern` has any block, or just looks as if it had.
pub fn has_blocks(pattern: &[u8]) -> bool {
    pattern.contains_str("{{") || pattern.contains_str("[[")
}
