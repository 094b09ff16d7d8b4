//! One compiled regular expression, ready to be strung together with others into a pattern.

use super::Parsed;
use super::nfa::Nfa;
use super::quirks;
use super::set::ByteSet;
use super::syntax::{self, Anchor, Node, UNBOUNDED};

/// A part of an expression that takes as much of the match as the parts after it allow.
#[derive(Debug)]
pub enum Element {
    Literal(Vec<u8>),
    Run(Run),
    Anchor(Anchor),
    Automaton(Nfa),
}

/// From `min` to `max` bytes of a set.
#[derive(Debug)]
pub struct Run {
    pub set: ByteSet,
    pub min: usize,
    pub max: usize,
}

#[derive(Debug)]
pub struct Fragment {
    pub root: Node,
    pub groups: usize,
    /// If so, `elements` is empty and only `root` can be matched.
    pub has_backrefs: bool,
    /// If so, the bounds of a match must come from [`quirks::Quirks`].
    pub has_quirks: bool,
    /// Whether it ends in a `{` that is not escaped.
    pub ends_in_brace: bool,
    pub(super) elements: Vec<Element>,
    pub(super) can_match_newline: bool,
}

impl Fragment {
    pub fn compile(source: &[u8], ignore_case: bool) -> Parsed<Self> {
        let syntax::Syntax { root, groups, has_backrefs } = syntax::parse(source, ignore_case)?;
        let escapes = source.iter().rev().skip(1).take_while(|&&byte| byte == b'\\').count();
        let ends_in_brace = source.ends_with(b"{") && escapes % 2 == 0;
        Ok(Self { ends_in_brace, ..Self::new(root, groups, has_backrefs) })
    }

    pub(super) fn new(root: Node, groups: usize, has_backrefs: bool) -> Self {
        let mut elements = Vec::new();
        if !has_backrefs {
            flatten(&root, &mut elements);
        }
        let can_match_newline = elements.iter().any(|element| match element {
            Element::Literal(text) => text.contains(&b'\n'),
            Element::Run(run) => run.set.contains(b'\n'),
            Element::Anchor(_) => false,
            Element::Automaton(nfa) => nfa.can_match_newline(),
        });
        let has_quirks = quirks::may_apply(&root, false);
        Self { root, groups, has_backrefs, has_quirks, ends_in_brace: false, elements, can_match_newline }
    }
}

fn flatten(node: &Node, elements: &mut Vec<Element>) {
    match node {
        Node::Byte(byte) => match elements.last_mut() {
            Some(Element::Literal(text)) => text.push(*byte),
            _ => elements.push(Element::Literal(vec![*byte])),
        },
        Node::Set(set) => elements.push(Element::Run(Run { set: *set, min: 1, max: 1 })),
        Node::Anchor(anchor) => elements.push(Element::Anchor(*anchor)),
        Node::Group(_, body) => flatten(body, elements),
        Node::Sequence(nodes) => nodes.iter().for_each(|node| flatten(node, elements)),
        Node::Repeat { body, min, max } => match body.as_set() {
            Some(set) => elements.push(Element::Run(Run { set, min: *min, max: *max })),
            None => flatten_repeat(body, *min, *max, elements),
        },
        Node::Choice(_) | Node::Backref(_) => elements.push(Element::Automaton(Nfa::new(node))),
    }
}

/// In LLVM each copy of a counted repetition is an element of its own, which decides what is
/// captured: `x{2,4}` is `x x? x? x`, and `x{2,}` is `x x+`.
fn flatten_repeat(body: &Node, min: usize, max: usize, elements: &mut Vec<Element>) {
    let repeated = |min, max| Element::Automaton(Nfa::new(&Node::Repeat { body: Box::new(body.clone()), min, max }));
    if min == 0 {
        return elements.push(repeated(0, max));
    }
    (1..min).for_each(|_| flatten(body, elements));
    if max == UNBOUNDED {
        elements.push(repeated(1, UNBOUNDED));
    } else {
        elements.extend((min..max).map(|_| repeated(0, 1)));
        flatten(body, elements);
    }
}
