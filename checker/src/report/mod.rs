//! Renderings of findings: LLVM's classic one, and a rich one for people.

pub mod classic;
mod distance;
pub mod dump;
mod guess;
mod notes;
pub mod paint;
pub mod rich;
pub mod snippet;

use std::ops::Range;

use self::snippet::Snippet;
use crate::matching::Finding;
use crate::parse::Script;
use crate::source::{Source, Sources};

/// Which rendering to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// `file:line:column: error: ...`, as LLVM's FileCheck prints it and editors parse it.
    #[default]
    Classic,
    /// Annotated excerpts and a diff of what was expected against what was there.
    Rich,
}

/// How to render diagnostics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    /// Classic or rich.
    pub format: Format,
    /// Whether to use ANSI colours.
    pub color: bool,
    /// The width, in columns, at which the rich format wraps prose.
    pub width: usize,
}

impl Default for Style {
    fn default() -> Self {
        Self { format: Format::Classic, color: false, width: 100 }
    }
}

/// A finished match, with all that its findings refer to.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub sources: &'a Sources<'a>,
    pub script: &'a Script<'a>,
    pub input: &'a Source,
    pub findings: &'a [Finding<'a>],
    pub verbose: bool,
}

/// Draws `message` above the lines of `text` that hold the bytes `span`, as the rich format draws its own errors.
pub fn annotate(name: &str, text: &str, span: Range<usize>, message: &str, help: Option<&str>) -> String {
    let source = Source::new(name, text.into());
    let snippet = Snippet { help: help.map(String::from), ..Snippet::error(message.to_owned(), &source, span, "") };
    // Wrapping would cut a path or a list of keys in two.
    snippet.render(Style { width: usize::MAX, ..Style::default() })
}
