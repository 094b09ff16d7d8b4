//! Why checks cannot be mended.

use std::fmt;

use rir_tool::Cancelled;

use crate::source::{Fault, Sources};

/// What keeps a repair from being made, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// The directive's line in the check file as it was before the repair, from 1.
    pub line: Option<usize>,
    /// What is wrong there.
    pub cause: Cause,
}

/// The kinds of [`Obstacle`]. A text is a line of the output, unless it is said to be something else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The cancel token was set.
    Cancelled,
    /// The output is empty.
    NoOutput,
    /// FileCheck has this message for the checks, whatever the output.
    Malformed(String),
    /// A `NOT` forbids something in this line.
    Forbidden(String),
    /// No line is like the directive.
    Gone,
    /// This line is the most like the directive, and not enough so.
    Unlike(String),
    /// The directive could stand for either of these lines.
    Ambiguous(String, String),
    /// It is a regular expression or a variable that does not match this line.
    Block(String),
    /// To match this line, the directive would only lose text.
    Loosens(String),
    /// The directive matches, but not where those around it allow.
    Misplaced,
    /// A `COUNT` matches only this often.
    Count(usize),
    /// The directive has had its edit, and still fails.
    Unsettled,
}

impl Obstacle {
    pub(super) fn of_faults(sources: &Sources<'_>, faults: &[Fault<'_>]) -> Self {
        let Some(fault) = faults.last() else { return Cause::Unsettled.into() };
        let line = sources.checks.holds(fault.at).then(|| sources.failure(fault).line);
        Self { line, cause: Cause::Malformed(fault.message.clone()) }
    }
}

impl Cause {
    /// The lines of the output that the cause is about.
    pub fn output(&self) -> Vec<&str> {
        match self {
            Self::Forbidden(line) | Self::Unlike(line) | Self::Block(line) | Self::Loosens(line) => vec![line],
            Self::Ambiguous(one, other) => vec![one, other],
            _ => Vec::new(),
        }
    }
}

impl From<Cause> for Obstacle {
    fn from(cause: Cause) -> Self {
        Self { line: None, cause }
    }
}

impl From<Cancelled> for Obstacle {
    fn from(_: Cancelled) -> Self {
        Cause::Cancelled.into()
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.cause {
            Cause::Cancelled => "the repair was interrupted, or ran out of time",
            Cause::NoOutput => "the output is empty",
            Cause::Malformed(message) => message,
            Cause::Forbidden(_) => "the output has what a -NOT check forbids",
            Cause::Gone => "the line that this check is for is gone from the output, and no check is ever deleted",
            Cause::Unlike(_) => "the nearest line of the output is not plainly the one that this check is for",
            Cause::Ambiguous(..) => "this check could be for either of two lines of the output",
            Cause::Block(_) => "a pattern or a variable of this check does not match, and those are the author's",
            Cause::Loosens(_) => "the output lacks a part of this check, which would be looser without it",
            Cause::Misplaced => "this check matches, but not where the checks around it allow",
            Cause::Count(count) => return write!(f, "this check matches only {count} time(s)"),
            Cause::Unsettled => "no one text for this check suits every RUN line and place that it is for",
        })
    }
}

impl std::error::Error for Obstacle {}
