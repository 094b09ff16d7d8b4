//! What became of a directive. Every rendering is made from these.

use std::ops::Range;

use bstr::ByteSlice;

use super::variables::{Value, Variables};
use crate::parse::Directive;
use crate::parse::directive::Kind;
use crate::source::Fault;

#[derive(Debug)]
pub enum Verdict<'a> {
    /// Found, as it should be.
    Matched,
    /// Found, but passed over because it overlaps the `earlier` match of a `DAG`.
    Discarded { earlier: Range<usize> },
    /// Found, but not on the right line after the match that ended at `previous_end`.
    WrongLine { previous_end: usize, same_line: bool },
    /// Found, though a `NOT` forbids it.
    Forbidden,
    /// Not found, as a `NOT` wants.
    Absent,
    /// Not found, though it should be.
    Missing,
    /// Not searched for, because something in the pattern has no value.
    Invalid(Vec<Fault<'a>>),
}

#[derive(Debug)]
pub struct Finding<'a> {
    pub directive: &'a Directive<'a>,
    /// The last label before the directive.
    pub label: Option<&'a Directive<'a>>,
    pub verdict: Verdict<'a>,
    /// In the input: the match if there is one, and otherwise what was searched.
    pub range: Range<usize>,
    /// Which of a `COUNT`'s matches this is, from 1.
    pub repetition: usize,
    /// The text and value of each use of variables.
    pub uses: Vec<(&'a [u8], Value<'a>)>,
    /// The name and text of each variable that the match defined.
    pub captures: Vec<(&'a [u8], &'a [u8])>,
    /// Whether it failed only for lack of a variable that an earlier failure left undefined.
    pub is_consequence: bool,
    /// Kept for the first failures, if the report is to explain them.
    pub context: Option<Box<Context<'a>>>,
}

/// Enough to take matching up again where it failed.
#[derive(Debug)]
pub struct Context<'a> {
    pub variables: Variables<'a>,
    /// The part of the input that the failed block had.
    pub block: Range<usize>,
}

impl Finding<'_> {
    pub fn is_failure(&self) -> bool {
        !matches!(self.verdict, Verdict::Matched | Verdict::Discarded { .. } | Verdict::Absent)
    }

    pub fn was_found(&self) -> bool {
        !matches!(self.verdict, Verdict::Absent | Verdict::Missing | Verdict::Invalid(_))
    }

    /// Whether the pattern was found, in LLVM's words.
    pub fn search_message(&self) -> String {
        let form = self.directive.form;
        let role = if form.kind == Kind::Not { "excluded" } else { "expected" };
        let result = if self.was_found() { "found" } else { "not found" };
        let progress =
            if form.count > 1 { format!(" ({} out of {})", self.repetition, form.count) } else { String::new() };
        format!("{}: {role} string {result} in input{progress}", self.directive.name())
    }

    /// What is wrong and where, in LLVM's words. Empty unless this is a failure.
    pub fn faults(&self) -> Vec<Fault<'_>> {
        let Directive { form, prefix, pattern, .. } = self.directive;
        let message = match &self.verdict {
            Verdict::Matched | Verdict::Discarded { .. } | Verdict::Absent => return Vec::new(),
            Verdict::Invalid(faults) => return faults.clone(),
            Verdict::Forbidden | Verdict::Missing => self.search_message(),
            Verdict::WrongLine { same_line, .. } => {
                let problem = match (form.kind, same_line) {
                    (Kind::Same, _) => "is not on the same line as the previous match",
                    (_, true) => "is on the same line as previous match",
                    (_, false) => "is not on the line after the previous match",
                };
                format!("{}-{}: {problem}", prefix.as_bstr(), form.kind.suffix().unwrap_or_default())
            }
        };
        vec![Fault::new(pattern, message)]
    }
}
