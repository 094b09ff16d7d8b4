//! The texts that a check reads, and places in them.
//!
//! A place is simply a slice of one of these texts, so parsing and matching keep no positions.

use std::fmt;
use std::ops::Range;

use bstr::ByteSlice;

use crate::options::Options;
use crate::text::{self, Consume, LineNumbers, canonicalize, is_blank, offset_in};

/// A named text.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: Vec<u8>,
    lines: LineNumbers,
}

impl Source {
    pub fn new(name: impl Into<String>, mut text: Vec<u8>) -> Self {
        // Places are told apart by address. A spare byte keeps the end of one text from having the same address as the
        // start of another.
        text.reserve_exact(1);
        Self { name: name.into(), text, lines: LineNumbers::default() }
    }

    /// A text as matching sees it.
    pub fn canonical(name: impl Into<String>, mut text: Vec<u8>, options: &Options) -> Self {
        canonicalize(&mut text, options.strict_whitespace);
        Self::new(name, text)
    }

    pub fn line_of(&self, at: usize) -> usize {
        self.lines.at(&self.text, at)
    }

    pub fn start_of_line(&self, line: usize) -> usize {
        self.lines.start_of(&self.text, line)
    }

    pub fn column_of(&self, at: usize) -> usize {
        at - text::line_around(&self.text[..at], at).start + 1
    }

    pub fn holds(&self, part: &[u8]) -> bool {
        let Range { start, end } = self.text.as_ptr_range();
        (start..=end).contains(&part.as_ptr())
    }
}

/// Every text that holds patterns: the check file, and those made up for the command line so that
/// errors there have something to point at.
#[derive(Debug)]
pub struct Sources<'a> {
    pub checks: Source,
    /// The check file before its whitespace was made canonical.
    original: Source,
    pub options: &'a Options,
    defines: Source,
    define_ranges: Vec<Range<usize>>,
    implicit: Vec<Source>,
}

const IMPLICIT_FLAG: &[u8] = b"-implicit-check-not='";

impl<'a> Sources<'a> {
    pub fn new(name: &str, checks: Vec<u8>, options: &'a Options) -> Self {
        let (defines, define_ranges) = list_defines(&options.defines);
        let quoted = |pattern: &Vec<u8>| Source::new("command line", [IMPLICIT_FLAG, pattern, b"'"].concat());
        Self {
            checks: Source::canonical(name, checks.clone(), options),
            original: Source::new(name, checks),
            options,
            defines: Source::new("Global defines", defines),
            define_ranges,
            implicit: options.implicit_check_not.iter().map(quoted).collect(),
        }
    }

    /// Each `-D`, as `NAME=VALUE` or as the inside of a numeric block.
    pub fn defines(&self) -> impl Iterator<Item = &[u8]> {
        self.define_ranges.iter().map(|range| &self.defines.text[range.clone()])
    }

    pub fn implicit_patterns(&self) -> impl Iterator<Item = &[u8]> {
        self.implicit.iter().map(|source| &source.text[IMPLICIT_FLAG.len()..source.text.len() - 1])
    }

    /// Which `--implicit-check-not`, from 0, `part` belongs to.
    pub fn implicit_index(&self, part: &[u8]) -> Option<usize> {
        self.implicit.iter().position(|source| source.holds(part))
    }

    /// The text that `part` is a slice of, and where it starts there.
    pub fn locate(&self, part: &[u8]) -> (&Source, usize) {
        let source = self.implicit.iter().chain([&self.defines]).find(|source| source.holds(part));
        let source = source.unwrap_or(&self.checks);
        (source, offset_in(&source.text, part))
    }

    /// Like [`Self::locate`], but in the check file with its own whitespace.
    pub fn locate_as_written(&self, part: &[u8]) -> (&Source, Range<usize>) {
        let (source, start) = self.locate(part);
        if !self.checks.holds(part) {
            return (source, start..start + part.len());
        }
        let line_start = source.text[..start].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
        let written_start = self.skip_written(self.original.start_of_line(source.line_of(start)), start - line_start);
        (&self.original, written_start..self.skip_written(written_start, part.len()))
    }

    pub fn failure(&self, fault: &Fault) -> Failure {
        let (source, range) = self.locate_as_written(fault.at);
        let (line, column) = (source.line_of(range.start), source.column_of(range.start));
        Failure { file: source.name.clone(), line, column, message: fault.message.clone() }
    }

    /// Moves on from `at` in the file as written by `length` bytes of its canonical form.
    fn skip_written(&self, at: usize, length: usize) -> usize {
        let mut rest = &self.original.text[at..];
        for _ in 0..length {
            if rest.next_byte().is_some_and(is_blank) && !self.options.strict_whitespace {
                rest.skip_blanks();
            }
        }
        self.original.text.len() - rest.len()
    }
}

fn list_defines(defines: &[Vec<u8>]) -> (Vec<u8>, Vec<Range<usize>>) {
    let (mut listing, mut ranges) = (Vec::new(), Vec::new());
    for (define, number) in defines.iter().zip(1..) {
        listing.extend(format!("Global define #{number}: ").bytes());
        let mut start = listing.len();
        listing.extend(define);
        let is_numeric = define.starts_with(b"#");
        if is_numeric {
            listing.extend(b" (parsed as: [[");
            start = listing.len();
            listing.extend(define.replacen("=", ":", 1));
        }
        ranges.push(start..listing.len());
        listing.extend(if is_numeric { "]])\n" } else { "\n" }.bytes());
    }
    (listing, ranges)
}

/// An error in a pattern or a directive.
#[derive(Clone, Debug)]
pub struct Fault<'a> {
    /// The text at fault, a slice of one of the [`Sources`].
    pub at: &'a [u8],
    pub message: String,
    /// Whether LLVM prints an empty line after it, as it does for errors in names and numbers.
    pub spaced: bool,
    /// Whether the pattern is valid to LLVM, and only past one of our limits.
    pub is_past_limit: bool,
}

impl<'a> Fault<'a> {
    pub fn new(at: &'a [u8], message: impl Into<String>) -> Self {
        Self { at, message: message.into(), spaced: false, is_past_limit: false }
    }

    pub fn past_limit(self) -> Self {
        Self { is_past_limit: true, ..self }
    }

    pub fn spaced(at: &'a [u8], message: impl Into<String>) -> Self {
        Self { spaced: true, ..Self::new(at, message) }
    }
}

/// One error, for a caller that shows errors in its own way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The check file as it was named. For a pattern given by a flag, `command line` or
    /// `Global defines`; empty for an error that has to do with no file.
    pub file: String,
    /// From 1; 0 if the error has no place in the file.
    pub line: usize,
    /// In bytes from 1, in the line as it is written; 0 if the error has no place.
    pub column: usize,
    /// What is wrong, in LLVM's words unless the lint found it.
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { line: 0, message, .. } => f.write_str(message),
            Self { file, line, column, message } => write!(f, "{file}:{line}:{column}: {message}"),
        }
    }
}
