//! Finding the directives in a check file.

use memchr::memchr2;
use memchr::memmem::Finder;

use crate::text::{Consume, count_newlines, is_word_byte};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
    /// The end of the input, which closes the `NOT`s and `DAG`s after the last positive directive.
    End,
}

/// The suffixes, but for `COUNT-n`.
pub const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("LABEL", Kind::Label),
    ("SAME", Kind::Same),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("EMPTY", Kind::Empty),
];

impl Kind {
    pub fn suffix(self) -> Option<&'static str> {
        SUFFIXES.iter().find(|(_, kind)| *kind == self).map(|(suffix, _)| *suffix)
    }

    /// Whether the match must be on a given line relative to the one before.
    pub fn is_adjacent(self) -> bool {
        matches!(self, Self::Next | Self::Same | Self::Empty)
    }
}

/// All that comes between a directive's prefix and its colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub kind: Kind,
    pub count: usize,
    pub literal: bool,
}

impl Form {
    pub fn of(kind: Kind) -> Self {
        Self { kind, count: 1, literal: false }
    }
}

/// What a check prefix turned out to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    Valid(Form),
    /// An underscore stands for the hyphen.
    Misspelled,
    BadNot,
    BadCount,
}

/// Reads what follows a check prefix, through the colon or up to the error.
pub fn read_head(rest: &mut &[u8]) -> Option<Head> {
    if rest.eat("_") {
        read_suffix(rest).map(|_| Head::Misspelled)
    } else if rest.eat("-") {
        read_suffix(rest)
    } else {
        read_modifiers(rest, Form::of(Kind::Plain))
    }
}

fn read_suffix(rest: &mut &[u8]) -> Option<Head> {
    if rest.eat("COUNT-") {
        return match rest.decimal() {
            Some(count @ 1..=0x7fff_ffff) if matches!(rest.first(), Some(b':' | b'{')) => {
                read_modifiers(rest, Form { count, ..Form::of(Kind::Plain) })
            }
            _ => Some(Head::BadCount),
        };
    }
    let eat_suffix = |text: &mut &[u8]| SUFFIXES.iter().find(|(suffix, _)| text.eat(suffix)).map(|(_, kind)| *kind);
    let mut after = *rest;
    let kind = eat_suffix(&mut after)?;
    if after.eat("-") {
        let pair = [kind, eat_suffix(&mut after)?];
        let negates = pair.contains(&Kind::Not) && pair.iter().any(|kind| kind.is_adjacent() || *kind == Kind::Dag);
        return (negates && after.eat(":")).then_some(Head::BadNot);
    }
    *rest = after;
    read_modifiers(rest, Form::of(kind))
}

fn read_modifiers(rest: &mut &[u8], form: Form) -> Option<Head> {
    if rest.eat(":") {
        return Some(Head::Valid(form));
    }
    let mut separator = "{";
    while rest.eat(separator) {
        *rest = rest.trim_ascii_start();
        rest.eat("LITERAL").then_some(())?;
        *rest = rest.trim_ascii_start();
        separator = ",";
    }
    (separator == "," && rest.eat("}:")).then_some(Head::Valid(Form { literal: true, ..form }))
}

pub struct Found<'a> {
    /// Which of the check prefixes.
    pub prefix_index: usize,
    pub prefix: &'a [u8],
    /// The prefix and all that [`read_head`] read.
    pub written: &'a [u8],
    pub head: Head,
    /// The rest of the line.
    pub body: &'a [u8],
    pub line: usize,
}

struct Prefix<'a> {
    finder: Finder<'a>,
    /// `None` for a comment prefix.
    check_index: Option<usize>,
    next: Option<usize>,
}

/// Iterates over the directives of a text, less those in comments.
pub struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    /// Longest first, so that `A-B` wins over `A`.
    prefixes: Vec<Prefix<'a>>,
    line: usize,
    counted_to: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], checks: &[&'a str], comments: &[&'a str]) -> Self {
        let checks = checks.iter().enumerate().map(|(index, name)| (*name, Some(index)));
        let mut prefixes: Vec<_> = (checks.chain(comments.iter().map(|name| (*name, None))))
            .map(|(name, check_index)| {
                let finder = Finder::new(name);
                Prefix { next: finder.find(text), finder, check_index }
            })
            .collect();
        prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.finder.needle().len()));
        Self { text, at: 0, prefixes, line: 1, counted_to: 0 }
    }

    /// What has not been scanned yet.
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// The start, length and check index of the next prefix.
    fn next_prefix(&mut self) -> Option<(usize, usize, Option<usize>)> {
        let (at, rest) = (self.at, self.rest());
        let occurrences = self.prefixes.iter_mut().filter_map(|prefix| {
            if prefix.next? < at {
                prefix.next = prefix.finder.find(rest).map(|offset| at + offset);
            }
            Some((prefix.next?, prefix.finder.needle().len(), prefix.check_index))
        });
        occurrences.min_by_key(|&(start, ..)| start)
    }

    /// Moves to the end of the line that `rest`, a tail of the text, is on, and gives what is between.
    fn finish_line(&mut self, rest: &'a [u8]) -> &'a [u8] {
        let body = &rest[..memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        self.at = self.text.len() - rest.len() + body.len();
        body
    }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Found<'a>;

    fn next(&mut self) -> Option<Found<'a>> {
        loop {
            let (start, length, check_index) = self.next_prefix()?;
            let mut rest = &self.text[start..];
            let prefix = rest.advance(length);
            let starts_word = start == 0 || !is_word_byte(self.text[start - 1]);
            let mut after = rest;
            match check_index {
                None if starts_word && after.eat(":") => drop(self.finish_line(after)),
                Some(prefix_index) if starts_word && let Some(head) = read_head(&mut after) => {
                    self.line += count_newlines(&self.text[self.counted_to..start]);
                    self.counted_to = start;
                    let written = &self.text[start..self.text.len() - after.len()];
                    // When the file ends right at the colon, LLVM takes all after the prefix for the pattern.
                    let body = self.finish_line(if after.is_empty() { rest } else { after });
                    return Some(Found { prefix_index, prefix, written, head, body, line: self.line });
                }
                _ => self.at = start + length + rest.take_while(is_word_byte).len(),
            }
        }
    }
}
