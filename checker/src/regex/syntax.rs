//! The syntax tree of a regular expression, and its parser.

use super::set::ByteSet;
use super::{Parsed, bracket};
use crate::text::Consume;

const MAX_COUNT: usize = 255;
const MAX_DEPTH: usize = 200;
/// The most automaton states that an expression may come to once its counts are written out.
const MAX_SIZE: usize = 200_000;
pub const UNBOUNDED: usize = usize::MAX;

const EMPTY: &str = "empty (sub)expression";
const UNBALANCED: &str = "parentheses not balanced";
const BAD_OPERAND: &str = "repetition-operator operand invalid";
const BAD_COUNT: &str = "invalid repetition count(s)";
const TOO_LARGE: &str = "more than 200000 states once its repetition counts are written out";
const TOO_DEEP: &str = "parentheses nested more than 200 deep";

/// The errors for expressions that LLVM accepts.
pub const LIMITS: [&str; 2] = [TOO_LARGE, TOO_DEEP];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Anchor {
    /// The ends of `text` count as the ends of a line, wherever in the input it was cut from.
    #[inline]
    pub fn holds(self, text: &[u8], at: usize) -> bool {
        let before = at.checked_sub(1).map_or(b'\n', |index| text[index]);
        let after = text.get(at).copied().unwrap_or(b'\n');
        let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        match self {
            Self::LineStart => before == b'\n',
            Self::LineEnd => after == b'\n',
            Self::WordStart => !in_word(before) && in_word(after),
            Self::WordEnd => in_word(before) && !in_word(after),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Node {
    Byte(u8),
    Set(ByteSet),
    Anchor(Anchor),
    /// Groups are numbered from 1, in the order in which they open.
    Group(usize, Box<Node>),
    Backref(usize),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat {
        body: Box<Node>,
        min: usize,
        max: usize,
    },
}

impl Node {
    pub fn literal(text: &[u8], ignore_case: bool) -> Self {
        Self::Sequence(text.iter().map(|&byte| Self::byte(byte, ignore_case)).collect())
    }

    /// `.*`
    pub fn wildcard() -> Self {
        Self::Repeat { body: Box::new(Self::Set(ByteSet::DOT)), min: 0, max: UNBOUNDED }
    }

    fn byte(byte: u8, ignore_case: bool) -> Self {
        if ignore_case && byte.is_ascii_alphabetic() {
            Self::Set(ByteSet::of(byte).with_both_cases())
        } else {
            Self::Byte(byte)
        }
    }

    pub fn children(&self) -> &[Node] {
        match self {
            Self::Group(_, body) | Self::Repeat { body, .. } => std::slice::from_ref(body),
            Self::Sequence(nodes) | Self::Choice(nodes) => nodes,
            _ => &[],
        }
    }

    pub fn children_mut(&mut self) -> &mut [Node] {
        match self {
            Self::Group(_, body) | Self::Repeat { body, .. } => std::slice::from_mut(body),
            Self::Sequence(nodes) | Self::Choice(nodes) => nodes,
            _ => &mut [],
        }
    }

    /// Makes room for `earlier` groups before this expression's. Back-references stay as written:
    /// they count the groups of the whole pattern.
    pub fn shift_groups(&mut self, earlier: usize) {
        if let Self::Group(number, _) = self {
            *number += earlier;
        }
        self.children_mut().iter_mut().for_each(|child| child.shift_groups(earlier));
    }

    /// The bytes that this matches, if it always matches exactly one.
    pub fn as_set(&self) -> Option<ByteSet> {
        match self {
            Self::Byte(byte) => Some(ByteSet::of(*byte)),
            Self::Set(set) => Some(*set),
            _ => None,
        }
    }

    pub fn is_too_large(&self) -> bool {
        self.size() > MAX_SIZE
    }

    /// About how many automaton states this comes to once its counts are written out.
    pub fn size(&self) -> usize {
        match self {
            Self::Group(_, body) => body.size().saturating_add(2),
            Self::Sequence(nodes) | Self::Choice(nodes) => nodes.iter().map(Self::size).fold(1, usize::saturating_add),
            Self::Repeat { body, min, max } => {
                body.size().saturating_add(1).saturating_mul(if *max == UNBOUNDED { (*min).max(1) } else { *max })
            }
            _ => 1,
        }
    }
}

pub struct Syntax {
    pub root: Node,
    pub groups: usize,
    pub has_backrefs: bool,
}

pub fn parse(source: &[u8], ignore_case: bool) -> Parsed<Syntax> {
    let mut parser = Parser { rest: source, ignore_case, groups: 0, open: Vec::new(), has_backrefs: false };
    let root = parser.choice()?;
    if root.is_too_large() {
        return Err(TOO_LARGE);
    }
    Ok(Syntax { root, groups: parser.groups, has_backrefs: parser.has_backrefs })
}

struct Parser<'a> {
    rest: &'a [u8],
    ignore_case: bool,
    groups: usize,
    open: Vec<usize>,
    has_backrefs: bool,
}

impl Parser<'_> {
    fn choice(&mut self) -> Parsed<Node> {
        let mut branches = vec![self.sequence()?];
        while self.rest.eat("|") {
            branches.push(self.sequence()?);
        }
        Ok(if branches.len() == 1 { branches.remove(0) } else { Node::Choice(branches) })
    }

    fn sequence(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        while let Some(&next) = self.rest.first() {
            if next == b'|' || next == b')' && !self.open.is_empty() {
                break;
            }
            self.rest.advance(1);
            let atom = self.atom(next)?;
            match self.repetition(&atom)? {
                None => nodes.push(atom),
                Some((_, 0)) => {}
                Some((min, max)) => nodes.push(Node::Repeat { body: Box::new(atom), min, max }),
            }
        }
        if nodes.is_empty() { Err(EMPTY) } else { Ok(Node::Sequence(nodes)) }
    }

    fn atom(&mut self, first: u8) -> Parsed<Node> {
        Ok(match first {
            b'(' => self.group()?,
            b')' => return Err(UNBALANCED),
            b'*' | b'+' | b'?' => return Err(BAD_OPERAND),
            b'{' if self.rest.first().is_some_and(u8::is_ascii_digit) => return Err(BAD_OPERAND),
            b'^' => Node::Anchor(Anchor::LineStart),
            b'$' => Node::Anchor(Anchor::LineEnd),
            b'.' => Node::Set(ByteSet::DOT),
            b'[' if self.rest.eat("[:<:]]") => Node::Anchor(Anchor::WordStart),
            b'[' if self.rest.eat("[:>:]]") => Node::Anchor(Anchor::WordEnd),
            b'[' => Node::Set(bracket::parse(&mut self.rest, self.ignore_case)?),
            b'\\' => match self.rest.next_byte().ok_or("trailing backslash (\\)")? {
                digit @ b'1'..=b'9' => self.backref(usize::from(digit - b'0'))?,
                byte => Node::byte(byte, self.ignore_case),
            },
            byte => Node::byte(byte, self.ignore_case),
        })
    }

    fn group(&mut self) -> Parsed<Node> {
        if self.rest.is_empty() {
            return Err(UNBALANCED);
        }
        if self.open.len() == MAX_DEPTH {
            return Err(TOO_DEEP);
        }
        self.groups += 1;
        let number = self.groups;
        self.open.push(number);
        let body = if self.rest.starts_with(b")") { Node::Sequence(Vec::new()) } else { self.choice()? };
        self.open.pop();
        if self.rest.eat(")") { Ok(Node::Group(number, Box::new(body))) } else { Err(UNBALANCED) }
    }

    fn backref(&mut self, number: usize) -> Parsed<Node> {
        if number > self.groups || self.open.contains(&number) {
            return Err("invalid backreference number");
        }
        self.has_backrefs = true;
        Ok(Node::Backref(number))
    }

    fn at_repetition(&self) -> bool {
        matches!(self.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn repetition(&mut self, atom: &Node) -> Parsed<Option<(usize, usize)>> {
        if !self.at_repetition() {
            return Ok(None);
        }
        if matches!(atom, Node::Anchor(Anchor::LineStart)) {
            return Err(BAD_OPERAND);
        }
        let bounds = match self.rest.next_byte() {
            Some(b'*') => (0, UNBOUNDED),
            Some(b'+') => (1, UNBOUNDED),
            Some(b'?') => (0, 1),
            _ => self.bounds()?,
        };
        if self.at_repetition() { Err(BAD_OPERAND) } else { Ok(Some(bounds)) }
    }

    fn bounds(&mut self) -> Parsed<(usize, usize)> {
        let min = self.count()?;
        let max = match self.rest.eat(",") {
            false => min,
            true if self.rest.first().is_some_and(u8::is_ascii_digit) => self.count()?,
            true => UNBOUNDED,
        };
        if min <= max && self.rest.eat("}") {
            Ok((min, max))
        } else if min > max || self.rest.contains(&b'}') {
            Err(BAD_COUNT)
        } else {
            Err("braces not balanced")
        }
    }

    fn count(&mut self) -> Parsed<usize> {
        self.rest.decimal().filter(|&count| count <= MAX_COUNT).ok_or(BAD_COUNT)
    }
}
