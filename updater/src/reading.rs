//! What a dialect is given to read.

use crate::escape::Literal;
use crate::patterns::Patterns;
use crate::{Options, RunOutput, TestFile};

/// One RUN line's output, with all that it takes to read it.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    /// As text with LF line endings.
    pub output: &'a str,
    pub run: &'a RunOutput<'a>,
    pub test: &'a TestFile<'a>,
    pub options: &'a Options,
    pub patterns: &'a Patterns,
    pub literal: &'a Literal<'a>,
}
