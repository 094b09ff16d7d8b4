//! What validation says about one function.

use std::fmt;

use serde::Serialize;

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
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["proved", "bounded", "refuted", "unknown", "unsupported"][*self as usize])
    }
}

/// Displays as one line, followed by the counterexample if there is one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Report {
    /// Without its `@`.
    pub function: String,
    pub verdict: Verdict,
    /// One sentence; empty for a plain proof.
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}: {}", self.function, self.verdict)?;
        if !self.reason.is_empty() {
            write!(f, ": {}", self.reason)?;
        }
        self.counterexample.iter().try_for_each(|counterexample| write!(f, "\n\n{counterexample}"))
    }
}

/// Displays as all but its summary, which is also the reason of its [`Report`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Counterexample {
    #[serde(skip)]
    pub summary: String,
    /// The two functions.
    pub source: String,
    pub target: String,
    /// A line for each argument, and for each object that they or the runs point into.
    pub inputs: Vec<String>,
    /// Each instruction that runs, and its value.
    pub source_run: Vec<(String, String)>,
    pub target_run: Vec<(String, String)>,
}

/// Values line up, unless an instruction is longer than this.
const MAX_COLUMN: usize = 64;

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (title, text) in [("Source", &self.source), ("Target", &self.target), ("Inputs", &self.inputs.join("\n"))] {
            writeln!(f, "{title}:{}", if text.is_empty() { " none" } else { "" })?;
            text.lines().try_for_each(|line| if line.is_empty() { writeln!(f) } else { writeln!(f, "  {line}") })?;
        }
        let steps = self.source_run.iter().chain(&self.target_run);
        let column = steps.map(|(inst, _)| inst.chars().count()).filter(|&len| len <= MAX_COLUMN).max().unwrap_or(0);
        for (title, run) in [("The source runs", &self.source_run), ("The target runs", &self.target_run)] {
            writeln!(f, "{title}:")?;
            for (inst, value) in run {
                if value.is_empty() { writeln!(f, "  {inst}") } else { writeln!(f, "  {inst:column$}  ; {value}") }?;
            }
        }
        Ok(())
    }
}
