//! Searching for one directive's pattern, with the variables filled in.
//!
//! `prepare` turns the pattern's pieces into a `Plan`, with the values that variables have at that moment. Plain text
//! needs only a substring search, and nearly all other patterns use the linear-time `Search`. Slower matchers take the
//! few with back-references or with one of LLVM's quirks. `find` runs the plan, and assigns what was captured.

use std::borrow::Cow;
use std::ops::Range;

use rir_tool::{Cancel, Cancelled};

use super::variables::{Value, Variables};
use crate::parse::directive::Kind;
use crate::parse::{Capture, Directive, Piece, Script};
use crate::regex::{Node, Quirks, Search, find_with_backrefs};
use crate::source::Fault;
use crate::text::find_literal;

/// How the prepared pattern is searched for.
enum Plan<'a> {
    End,
    Literal(&'a [u8]),
    Search,
    /// `Quirks` finds the bounds of the match, and the search only splits it among the variables.
    Quirks(Quirks),
    Backrefs(Tree),
    /// LLVM joins the pieces into one expression, and takes an error in that for no match.
    Never,
}

/// A whole pattern as one expression.
struct Tree {
    root: Node,
    groups: usize,
    /// The group of each definition.
    captures: Vec<usize>,
}

pub struct Matcher<'a> {
    pub variables: Variables<'a>,
    script: &'a Script<'a>,
    cancel: &'a Cancel,
    plan: Plan<'a>,
    search: Search<'a>,
    /// The definitions of the prepared pattern, each with what it last matched.
    definitions: Vec<(&'a [u8], Capture, &'a [u8])>,
    /// An empty line is found by the newline before it, which is no part of the match.
    skips_newline: bool,
}

impl<'a> Matcher<'a> {
    pub fn new(script: &'a Script<'a>, variables: Variables<'a>, cancel: &'a Cancel) -> Self {
        let search = Search::new(script.options.ignore_case, cancel);
        Self { variables, script, cancel, plan: Plan::End, search, definitions: Vec::new(), skips_newline: false }
    }

    /// Makes `directive` the one to search for, with the values that variables have now.
    ///
    /// A use that has no value is reported, and matches any text.
    pub fn prepare(&mut self, directive: &Directive<'a>) -> Vec<Fault<'a>> {
        let faults = self.prepare_pieces(self.script.pieces(directive), directive.line);
        self.skips_newline = directive.form.kind == Kind::Empty;
        faults
    }

    /// The same for a part of the pattern on `line` of the check file.
    pub fn prepare_pieces(&mut self, pieces: &[Piece<'a>], line: Option<usize>) -> Vec<Fault<'a>> {
        let mut faults = Vec::new();
        self.definitions.clear();
        self.skips_newline = false;
        self.plan = match pieces {
            [] => Plan::End,
            [Piece::Text(text)] => Plan::Literal(text),
            pieces => self.assemble(pieces, line, &mut faults),
        };
        faults
    }

    /// What a directive that is passed over would have defined is unknown, so its uses match anything.
    pub fn forget_definitions(&mut self, directive: &Directive<'a>) {
        for piece in self.script.pieces(directive) {
            if let Piece::Open { name, capture } = *piece {
                self.variables.assign(name, capture, None);
            }
        }
    }

    /// The prepared pattern, if it is plain text.
    pub fn literal(&self) -> Option<&'a [u8]> {
        if let Plan::Literal(text) = self.plan { Some(text) } else { None }
    }

    /// Puts the search together, and returns which matcher the pattern needs.
    fn assemble(&mut self, pieces: &[Piece<'a>], line: Option<usize>, faults: &mut Vec<Fault<'a>>) -> Plan<'a> {
        self.search.clear();
        let (mut has_backrefs, mut has_quirks, mut has_open_brace) = (false, false, false);
        for piece in pieces {
            match *piece {
                Piece::Text(text) => self.search.push_literal(text.into()),
                Piece::Regex { index, .. } => {
                    let fragment = &self.script.patterns.regexes[index].fragment;
                    has_backrefs |= fragment.has_backrefs;
                    has_quirks |= fragment.has_quirks;
                    has_open_brace |= fragment.ends_in_brace;
                    self.search.push_fragment(fragment);
                }
                Piece::Use { .. } | Piece::Number(_) => {
                    if let (Piece::Number(_), Some(line)) = (piece, line) {
                        self.variables.set_line(line);
                    }
                    match self.value(piece, faults) {
                        Some((_, value)) => self.search.push_literal(value.into()),
                        None => self.search.push_wildcard(),
                    }
                }
                Piece::Repeat { .. } => has_backrefs = true,
                Piece::Open { name, capture } => {
                    self.definitions.push((name, capture, b""));
                    self.search.push_mark();
                }
                Piece::Close => self.search.push_mark(),
            }
        }
        if has_open_brace && pieces.windows(2).any(|pair| self.starts_count(&pair[0], &pair[1])) {
            Plan::Never
        } else if has_backrefs {
            Plan::Backrefs(self.tree(pieces))
        } else if has_quirks {
            let root = self.tree(pieces).root;
            Plan::Quirks(Quirks::new(&root, &root))
        } else {
            Plan::Search
        }
    }

    /// Whether, once joined, a `{` that ends one piece and a digit that starts the next open a count.
    fn starts_count(&self, first: &Piece<'a>, second: &Piece<'a>) -> bool {
        let regexes = &self.script.patterns.regexes;
        let value = self.value(second, &mut Vec::new());
        let next = match *second {
            Piece::Text(text) => text,
            Piece::Regex { index, parenthesized: false } => &regexes[index].source,
            _ => value.as_ref().map_or(&[][..], |(_, value)| value.as_bytes()),
        };
        matches!(*first, Piece::Regex { index, parenthesized: false } if regexes[index].fragment.ends_in_brace)
            && next.first().is_some_and(u8::is_ascii_digit)
    }

    fn tree(&self, pieces: &[Piece<'a>]) -> Tree {
        let ignore_case = self.script.options.ignore_case;
        let (mut nodes, mut groups, mut captures, mut opened_at) = (Vec::new(), 0, Vec::new(), 0);
        for piece in pieces {
            match *piece {
                Piece::Text(text) => nodes.push(Node::literal(text, ignore_case)),
                Piece::Regex { index, parenthesized } => {
                    let fragment = &self.script.patterns.regexes[index].fragment;
                    let mut node = fragment.root.clone();
                    groups += usize::from(parenthesized);
                    node.shift_groups(groups);
                    nodes.push(if parenthesized { Node::Group(groups, Box::new(node)) } else { node });
                    groups += fragment.groups;
                }
                Piece::Use { .. } | Piece::Number(_) => nodes.push(match self.value(piece, &mut Vec::new()) {
                    Some((_, value)) => Node::literal(value.as_bytes(), ignore_case),
                    None => Node::wildcard(),
                }),
                Piece::Repeat { slot, .. } => {
                    let earlier = self.definitions.iter().zip(&captures);
                    let latest = earlier.rev().find(|((_, capture, _), _)| *capture == Capture::String(slot));
                    nodes.extend(latest.map(|(_, group)| Node::Backref(*group)));
                }
                Piece::Open { .. } => {
                    groups += 1;
                    captures.push(groups);
                    opened_at = nodes.len();
                }
                Piece::Close => {
                    let body = Box::new(Node::Sequence(nodes.split_off(opened_at)));
                    nodes.extend(captures.last().map(|group| Node::Group(*group, body)));
                }
            }
        }
        Tree { root: Node::Sequence(nodes), groups, captures }
    }

    /// The name and present value of a piece that uses variables.
    pub fn value(&self, piece: &Piece<'a>, faults: &mut Vec<Fault<'a>>) -> Option<(&'a [u8], Value<'a>)> {
        match *piece {
            Piece::Use { name, slot } => Some((name, Value::String(self.variables.string(name, slot, faults)?))),
            Piece::Number(index) => {
                let expression = &self.script.patterns.expressions[index];
                Some((expression.text, Value::Number(self.variables.number(expression, faults)?)))
            }
            _ => None,
        }
    }

    /// Finds the prepared pattern in `range` of `input`, and gives its definitions their values.
    pub fn find(&mut self, input: &'a [u8], range: Range<usize>) -> Result<Option<Range<usize>>, Cancelled> {
        let text = &input[range.clone()];
        let found = match &self.plan {
            Plan::End => Some(text.len()..text.len()),
            Plan::Literal(literal) => {
                find_literal(text, literal, self.script.options.ignore_case).map(|at| at..at + literal.len())
            }
            Plan::Never => None,
            Plan::Search => self.search.find(text, 0)?.inspect(|_| self.read_marks(text)),
            Plan::Quirks(quirks) => {
                let found = quirks.find(text, 0, self.cancel)?.and_then(|(start, ends)| Some(start..*ends.last()?));
                if let Some(bounds) = &found {
                    self.search.dissect(text, bounds.clone())?;
                    self.read_marks(text);
                }
                found
            }
            Plan::Backrefs(Tree { root, groups, captures }) => find_with_backrefs(root, *groups, text, self.cancel)?
                .map(|ranges| {
                    for ((.., value), group) in self.definitions.iter_mut().zip(captures) {
                        *value = &text[ranges[*group].clone()];
                    }
                    ranges[0].clone()
                }),
        };
        Ok(found.map(|found| {
            for &(name, capture, value) in &self.definitions {
                self.variables.assign(name, capture, Some(value));
            }
            range.start + found.start + usize::from(self.skips_newline)..range.start + found.end
        }))
    }

    fn read_marks(&mut self, text: &'a [u8]) {
        for ((.., value), marks) in self.definitions.iter_mut().zip(self.search.marks().chunks(2)) {
            *value = &text[marks[0]..marks[1]];
        }
    }

    /// The name and text of each variable that the latest match defined, in the order of the text.
    pub fn captured(&self) -> Vec<(&'a [u8], &'a [u8])> {
        let all = &self.definitions;
        let is_last = |index: usize| all[index + 1..].iter().all(|later| later.1 != all[index].1);
        (0..all.len()).filter(|&index| is_last(index)).map(|index| (all[index].0, all[index].2)).collect()
    }
}

impl<'a> From<Value<'a>> for Cow<'a, [u8]> {
    fn from(value: Value<'a>) -> Self {
        match value {
            Value::String(text) => Cow::Borrowed(text),
            Value::Number(text) => Cow::Owned(text.into_bytes()),
        }
    }
}
