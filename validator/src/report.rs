//! What validation says about one function, or about another part of a module.

use std::fmt;

use serde::Serialize;

use crate::Counterexample;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Holds for every input and every number of iterations.
    Proved,
    /// Holds up to the stated number of loop iterations.
    Bounded,
    /// A counterexample exists, and is shown.
    Refuted,
    /// The budget ran out, or the only counterexample rests on an approximation.
    Unknown,
    /// It uses something that is not modelled, which the reason names.
    Unsupported,
}

impl Verdict {
    pub const ALL: [Verdict; 5] = [Self::Proved, Self::Bounded, Self::Refuted, Self::Unknown, Self::Unsupported];

    /// Whether it is a proof, at least up to a bound.
    pub fn holds(self) -> bool {
        matches!(self, Self::Proved | Self::Bounded)
    }

    /// Of several verdicts on one thing, the most severe counts.
    pub fn severity(self) -> u8 {
        match self {
            Self::Proved => 0,
            Self::Bounded => 1,
            Self::Unknown => 2,
            Self::Unsupported => 3,
            Self::Refuted => 4,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["proved", "bounded", "refuted", "unknown", "unsupported"][*self as usize])
    }
}

/// What a report is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    /// A function with a body.
    #[default]
    Function,
    Declaration,
    Variable,
    /// An alias or an ifunc.
    Alias,
    /// What belongs to no symbol, such as the data layout. It has no name.
    Module,
}

impl Subject {
    pub fn is_function(&self) -> bool {
        *self == Self::Function
    }
}

/// Displays as one line, followed by the counterexample if there is one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Report {
    /// The name of its subject, without the `@`.
    pub function: String,
    pub verdict: Verdict,
    /// One sentence; empty for a plain proof.
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    #[serde(skip_serializing_if = "Subject::is_function")]
    pub subject: Subject,
    /// The changed symbols that the verdict takes at face value. It is no better than theirs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rests_on: Vec<String>,
}

impl Report {
    /// The reason of a function that needs no proof: neither it nor anything that it refers to has changed.
    pub const UNCHANGED: &str = "unchanged";

    pub fn new(function: impl Into<String>, verdict: Verdict, reason: impl Into<String>) -> Self {
        let (function, reason) = (function.into(), reason.into());
        Self { function, verdict, reason, counterexample: None, subject: Subject::Function, rests_on: Vec::new() }
    }

    pub fn is_unchanged(&self) -> bool {
        self.verdict == Verdict::Proved && self.reason == Self::UNCHANGED
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.subject {
            Subject::Module => write!(f, "the module: {}", self.verdict)?,
            _ => write!(f, "@{}: {}", self.function, self.verdict)?,
        }
        if !self.rests_on.is_empty() && self.verdict.holds() {
            write!(f, " (rests on @{})", self.rests_on.join(", @"))?;
        }
        if !self.reason.is_empty() {
            write!(f, ": {}", self.reason)?;
        }
        self.counterexample.iter().try_for_each(|counterexample| write!(f, "\n\n{counterexample}"))
    }
}
