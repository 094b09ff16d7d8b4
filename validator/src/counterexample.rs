//! Inputs for which the target does what the source cannot, as text.

use std::fmt;

use serde::Serialize;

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
    /// The instructions that lead to the difference, and their values.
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
