//! The grammar of lit's shell: words, redirections, pipelines and lists, and nothing else. The subset of bash has the
//! same, and differs in how words are read.

mod bash_word;
mod lexer;
mod parser;

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt;
use std::ops::Range;

pub(crate) use lexer::is_space;
pub use parser::{parse, parse_as};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Lit,
    /// What bash would expand, or read as a compound command, is an error whose message names it.
    Bash,
}

/// A command line whose substitutions are done. Empty text does nothing.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
}

/// Pipelines and what joins them. All connectors bind alike, from the left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List {
    pub first: Pipeline,
    pub rest: Vec<(Connector, Pipeline)>,
}

impl List {
    pub fn pipelines(&self) -> impl Iterator<Item = &Pipeline> {
        std::iter::once(&self.first).chain(self.rest.iter().map(|(_, pipeline)| pipeline))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    /// `&&`
    And,
    /// `||`
    Or,
    /// `;`
    Then,
    /// `&`, which parses but does not run.
    Background,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    /// Never empty.
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// Never empty.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

impl Command {
    pub(crate) fn written(&self) -> Vec<OsString> {
        self.words.iter().map(|word| word.text.as_str().into()).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Without quotes and escapes.
    pub text: String,
    /// It has an unquoted `*` or `?`, or for bash `[...]`.
    pub is_glob: bool,
    /// Its bytes in the line.
    pub span: Range<usize>,
    /// The parts of `text` that were in quotes or escaped.
    pub(crate) quoted: Vec<Range<usize>>,
}

impl Word {
    pub(crate) fn is_quoted(&self, at: usize) -> bool {
        self.quoted.iter().any(|part| part.contains(&at))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirect {
    /// The number before the operator, as in `2>`.
    pub descriptor: Option<u32>,
    pub operator: RedirectOperator,
    pub target: Word,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RedirectOperator {
    /// `<`
    Read,
    /// `>`
    Write,
    /// `>>`
    Append,
    /// `>&`: after `2` it copies a descriptor; alone it is `&>`.
    Duplicate,
    /// `&>`
    WriteBoth,
    /// `<&`, which parses but does not run.
    DuplicateInput,
    /// `<>`, which parses but does not run.
    ReadWrite,
}

impl RedirectOperator {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "<",
            Self::Write => ">",
            Self::Append => ">>",
            Self::Duplicate => ">&",
            Self::WriteBoth => "&>",
            Self::DuplicateInput => "<&",
            Self::ReadWrite => "<>",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: &'static str,
    /// The byte of the line where the trouble starts.
    pub offset: usize,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (column {} of the command)", self.message, self.offset + 1)
    }
}

impl std::error::Error for SyntaxError {}

/// `word` in a form that both this shell and a POSIX shell read back as that one word.
pub fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_@%+=:,./-".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_plain) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r#"'"'"'"#)))
    }
}
