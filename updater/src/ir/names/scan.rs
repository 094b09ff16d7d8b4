//! Finds the values in a line of output that become FileCheck variables.

use crate::Options;
use crate::options::Novelty;
use crate::syntax::{is_global_name_byte, is_name_byte, is_number, split_digits, split_while, without_comment};

/// A name space of values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Local,
    /// `%.x`, whose variable is `DOTX`. The label `.x:` is another variable in this format.
    DottedLocal,
    AttributeGroup,
    NumberedGlobal,
    NamedGlobal,
    Metadata,
    /// An address in the output of an analysis.
    Address,
}

impl Class {
    pub fn is_local(self) -> bool {
        matches!(self, Self::Local | Self::DottedLocal)
    }

    /// The regular expression that defines a variable of this class.
    pub fn pattern(self) -> &'static str {
        match self {
            Self::Local | Self::DottedLocal => ".*",
            Self::AttributeGroup | Self::NumberedGlobal => "[0-9]+",
            Self::NamedGlobal => r#"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"#,
            Self::Metadata => "![0-9]+",
            Self::Address => "0x[0-9a-f]+",
        }
    }
}

/// The identity of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key<'a> {
    pub class: Class,
    pub name: &'a str,
}

/// A mention of a value: `start..end` of its line is `before`, the name, `after`.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub key: Key<'a>,
    /// What the variable is called, up to the number, if the value has no name.
    pub stem: &'static str,
    pub before: &'a str,
    pub after: &'a str,
    pub start: usize,
    pub end: usize,
}

/// Which values to look for.
#[derive(Clone, Copy, PartialEq)]
pub enum Scanner {
    /// In a function. With `labels`, those of basic blocks too; with `comments`, also on lines that are all comment.
    Function {
        labels: bool,
        comments: bool,
        brackets: bool,
    },
    /// In a global definition: only those that are numbered. With `brackets`, a `]` can end a name.
    Definition {
        brackets: bool,
    },
    Analysis,
}

/// A possible value: its class, its stem, and the lengths of its three parts.
type Candidate = (Class, &'static str, [usize; 3]);

impl Scanner {
    pub fn for_functions(options: &Options) -> Self {
        let brackets = options.has(Novelty::BracketEndsName);
        Self::Function { labels: options.version >= 5, comments: options.check_inst_comments, brackets }
    }

    pub fn for_definitions(options: &Options) -> Self {
        Self::Definition { brackets: options.has(Novelty::BracketEndsName) }
    }

    /// A line without the comment that is not checked.
    pub fn checked_part(self, line: &str) -> &str {
        match self {
            Self::Analysis => line,
            Self::Function { comments: true, .. } if line.trim_ascii_start().starts_with(';') => line,
            _ => without_comment(line),
        }
    }

    pub fn values(self, line: &str) -> impl Iterator<Item = Value<'_>> {
        let mut resume = 0;
        std::iter::from_fn(move || {
            let value = self.next_value(line, resume)?;
            // The delimiter belongs to this value and cannot start the next.
            resume = value.end + 1;
            Some(value)
        })
    }

    fn next_value(self, line: &str, from: usize) -> Option<Value<'_>> {
        let bytes = line.as_bytes();
        let may_start = |at: usize| match bytes[at] {
            b'%' | b'#' | b'@' | b'!' => true,
            b',' | b' ' | b'(' => bytes.get(at + 1) == Some(&b'!'),
            b'l' => bytes.get(at + 6) == Some(&b'%'),
            b'0' => self == Self::Analysis,
            _ => at == from,
        };
        (from..bytes.len()).filter(|&at| at == from || may_start(at)).find_map(|start| {
            let text = &line[start..];
            let (class, stem, [before, name, after]) = match self {
                Self::Function { labels, .. } => in_function(text, start == from, labels),
                Self::Definition { .. } => in_definition(text),
                Self::Analysis => in_analysis(text),
            }?;
            let (whole, rest) = text.split_at(before + name + after);
            let is_delimited = match self {
                Self::Analysis => rest.starts_with(':') || rest.starts_with("):"),
                Self::Function { brackets, .. } | Self::Definition { brackets } if rest.starts_with(']') => brackets,
                _ => matches!(rest.as_bytes().first(), None | Some(b',' | b' ' | b'\t' | b'(' | b')' | b'}')),
            };
            (name > 0 && is_delimited).then(|| Value {
                key: Key { class, name: &whole[before..before + name] },
                stem,
                before: &whole[..before],
                after: &whole[before + name..],
                start,
                end: start + whole.len(),
            })
        })
    }
}

/// `is_first` holds at the start of the line and right after the previous value, where the format also sees
/// labels and named globals.
fn in_function(text: &str, is_first: bool, labels: bool) -> Option<Candidate> {
    let local = |stem, before: usize| {
        let name = split_while(&text[before..], is_name_byte).0;
        (if name.starts_with('.') { Class::DottedLocal } else { Class::Local }, stem, [before, name.len(), 0])
    };
    match *text.as_bytes().first()? {
        b'%' => Some(local("TMP", 1)),
        b'#' => Some((Class::AttributeGroup, "ATTR", [1, digits(&text[1..]), 0])),
        b'@' => match split_while(&text[1..], is_global_name_byte).0 {
            name if is_number(name) => Some((Class::NumberedGlobal, "GLOB", [1, name.len(), 0])),
            name => is_first.then_some((Class::NamedGlobal, "GLOBNAMED", [1, name.len(), 0])),
        },
        b'!' => metadata(text, 0, "META").filter(|_| is_first).or_else(|| attachment(text)),
        b',' | b' ' | b'(' => metadata(text, 1, "META"),
        _ if labels && text.starts_with("label %") => Some(local("BB", "label %".len())),
        _ if labels && is_first => {
            let (name, rest) = split_while(text, is_name_byte);
            rest.starts_with(':').then_some((Class::Local, "BB", [0, name.len(), 1]))
        }
        _ => None,
    }
}

/// `!kind !7`
fn attachment(text: &str) -> Option<Candidate> {
    let (kind, rest) = split_while(&text[1..], |byte| byte.is_ascii_alphabetic() || byte == b'.');
    let stem = match kind {
        "dbg" => "DBG",
        "DIAssignID" => "DIASSIGNID",
        "prof" => "PROF",
        "tbaa" => "TBAA",
        "tbaa.struct" => "TBAA_STRUCT",
        "range" => "RNG",
        "llvm.loop" => "LOOP",
        "llvm.access.group" => "ACC_GRP",
        _ if kind.is_empty() || kind.bytes().any(|byte| byte.is_ascii_uppercase()) => return None,
        _ => "META",
    };
    rest.strip_prefix(' ').and_then(|_| metadata(text, kind.len() + 2, stem))
}

fn in_definition(text: &str) -> Option<Candidate> {
    const GROUP: &str = "attributes #";
    if let Some(rest) = text.strip_prefix(GROUP) {
        return Some((Class::AttributeGroup, "ATTR", [GROUP.len(), digits(rest), 0]));
    }
    let global = text.strip_prefix('@').map(|rest| (Class::NumberedGlobal, "GLOB", [1, digits(rest), 0]));
    global.or_else(|| metadata(text, 0, "META"))
}

fn in_analysis(text: &str) -> Option<Candidate> {
    let hex = split_while(text.strip_prefix("0x")?, |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')).0;
    (!hex.is_empty()).then_some((Class::Address, "GRP", [0, hex.len() + 2, 0]))
}

fn metadata(text: &str, before: usize, stem: &'static str) -> Option<Candidate> {
    let length = digits(text[before..].strip_prefix('!')?);
    (length > 0).then_some((Class::Metadata, stem, [before, length + 1, 0]))
}

fn digits(text: &str) -> usize {
    split_digits(text).0.len()
}
