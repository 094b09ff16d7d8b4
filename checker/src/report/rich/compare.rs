//! How a line differs from a pattern that does not match it.
//!
//! This is an edit distance over bytes, in which the pattern may start and end anywhere in the line, and a block
//! matches any text at no cost. Walking back through the table marks the bytes that differ, and the marks are widened
//! to whole words.

use std::ops::Range;

use crate::matching::Matcher;
use crate::parse::{Directive, Piece, Script};

/// Bytes past this many, of a pattern or a line, are not compared.
pub const MAX_LENGTH: usize = 400;

/// A pattern as a reader wants to see it: with the values of its variables filled in.
#[derive(Default)]
pub struct Expected {
    pub text: Vec<u8>,
    /// `text` in order: single bytes, and whole blocks that stand for any text.
    atoms: Vec<Range<usize>>,
}

/// Which bytes of each side are at fault.
pub struct Difference {
    pub expected: Vec<bool>,
    pub actual: Vec<bool>,
}

impl Expected {
    pub fn append<'a>(&mut self, script: &Script<'a>, matcher: &Matcher<'a>, directive: &Directive<'a>) {
        if !self.text.is_empty() {
            self.push_block(&[" … ".as_bytes()]);
        }
        let mut definition = None;
        for piece in script.written_pieces(directive) {
            match (*piece, matcher.value(piece, &mut Vec::new())) {
                (Piece::Text(text), _) => self.push_text(text),
                (_, Some((_, value))) => self.push_text(value.as_bytes()),
                (Piece::Open { name, .. }, _) => definition = Some(name),
                (Piece::Close, _) => definition = None,
                (Piece::Regex { index, .. }, _) => match (definition, &*script.patterns.regexes[index].source) {
                    (Some(name), source) => self.push_block(&[b"[[", name, b":", source, b"]]"]),
                    (None, source) => self.push_block(&[b"{{", source, b"}}"]),
                },
                (Piece::Use { name, .. } | Piece::Repeat { name, .. }, _) => self.push_block(&[b"[[", name, b"]]"]),
                (Piece::Number(index), _) => self.push_block(&[b"[[#", script.patterns.expressions[index].text, b"]]"]),
            }
        }
    }

    fn push_text(&mut self, text: &[u8]) {
        self.atoms.extend((self.text.len()..).take(text.len()).map(|at| at..at + 1));
        self.text.extend(text);
    }

    fn push_block(&mut self, parts: &[&[u8]]) {
        let start = self.text.len();
        self.text.extend(parts.concat());
        self.atoms.push(start..self.text.len());
    }

    fn atoms(&self) -> &[Range<usize>] {
        &self.atoms[..self.atoms.len().min(MAX_LENGTH)]
    }

    /// The edits that turn each prefix of the pattern into a stretch of `line` ending at each place.
    fn table(&self, line: &[u8]) -> Vec<usize> {
        let width = line.len() + 1;
        let mut table = vec![0; width];
        for (row, atom) in self.atoms().iter().enumerate() {
            let is_block = atom.len() > 1;
            table.push(table[row * width] + usize::from(!is_block));
            for (&byte, above) in line.iter().zip(row * width + 1..) {
                let (left, up) = (table[table.len() - 1], table[above]);
                let replaced = table[above - 1] + usize::from(byte != self.text[atom.start]);
                table.push(if is_block { left.min(up) } else { replaced.min(left.min(up) + 1) });
            }
        }
        table
    }

    /// The fewest edits that make the pattern match in `line`, if they are few enough that the two
    /// look alike.
    pub fn distance(&self, line: &[u8]) -> Option<usize> {
        let line = &line[..line.len().min(MAX_LENGTH)];
        let edits = self.table(line).into_iter().rev().take(line.len() + 1).min()?;
        let fixed = self.atoms().iter().filter(|atom| atom.len() == 1).count();
        (fixed > 0 && 2 * edits <= fixed).then_some(edits)
    }

    pub fn difference(&self, whole_line: &[u8]) -> Difference {
        let line = &whole_line[..whole_line.len().min(MAX_LENGTH)];
        let table = self.table(line);
        let cost = |row: usize, column: usize| table[row * (line.len() + 1) + column];
        let mut row = self.atoms().len();
        let mut column = (0..=line.len()).rev().min_by_key(|&column| cost(row, column)).unwrap_or(0);
        // If all the fixed text is there, it is a block that does not match.
        let blames_blocks = cost(row, column) == 0;
        let (mut expected, mut actual) = (vec![false; self.text.len()], vec![false; whole_line.len()]);
        while row > 0 {
            let (atom, here) = (self.atoms[row - 1].clone(), cost(row, column));
            let differs = column > 0 && line[column - 1] != self.text[atom.start];
            let (up, left, is_wrong) = match () {
                () if atom.len() > 1 && (column == 0 || cost(row, column - 1) != here) => (1, 0, blames_blocks),
                () if atom.len() > 1 => (0, 1, blames_blocks),
                () if column > 0 && cost(row - 1, column - 1) + usize::from(differs) == here => (1, 1, differs),
                () if cost(row - 1, column) + 1 == here => (1, 0, true),
                () => (0, 1, true),
            };
            expected[atom].iter_mut().for_each(|mark| *mark |= is_wrong && up == 1);
            actual[column - left..column].fill(is_wrong);
            (row, column) = (row - up, column - left);
        }
        widen_to_words(&self.text, &mut expected);
        widen_to_words(whole_line, &mut actual);
        Difference { expected, actual }
    }
}

fn widen_to_words(text: &[u8], marks: &mut [bool]) {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_%@.".contains(byte);
    let mut start = 0;
    for word in text.chunk_by(|one, next| in_word(one) && in_word(next)) {
        let marks = &mut marks[start..start + word.len()];
        marks.fill(marks.contains(&true));
        start += word.len();
    }
}
