//! What validation found in a test, as the JSON report stores it, and the counts for a summary.

use std::fmt;

use rir_validator::pipeline::Exemption;
use serde::{Deserialize, Serialize};

/// The validator's verdicts, and `Waived`. In the order of a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proved,
    Bounded,
    Refuted,
    Unknown,
    Unsupported,
    Waived,
}

impl Verdict {
    const WORDS: [&'static str; 6] = ["proved", "bounded", "refuted", "unknown", "unsupported", "waived"];

    pub fn word(self) -> &'static str {
        Self::WORDS[self as usize]
    }

    fn is_undecided(self) -> bool {
        matches!(self, Self::Bounded | Self::Unknown | Self::Unsupported)
    }
}

/// One `opt` run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunResult {
    /// The line of its RUN.
    pub line: usize,
    pub passes: String,
    /// Why nothing is known of this run, or of one of its steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_validated: Option<String>,
    /// Whether that is because the config exempts a pass.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_exempted: bool,
    /// How many functions it left as they were.
    pub unchanged: usize,
    /// Those that it changed.
    pub functions: Vec<FunctionResult>,
    /// On a test's last run: the functions that the test waives, though no run leaves them open or refuted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale_waivers: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionResult {
    /// Without the `@`. It may be any other symbol too, and is empty for the module itself.
    pub function: String,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// Set if refuted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<String>,
    /// The first pass whose own output is refuted, if one is found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    /// Whether that pass is none of LLVM's, and so may never have meant to refine.
    #[serde(skip)]
    pub may_be_exempted: bool,
    /// The changed symbols that the verdict takes at face value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rests_on: Vec<String>,
}

impl FunctionResult {
    /// `@name`
    pub fn subject(&self) -> String {
        if self.function.is_empty() { "the module".to_owned() } else { format!("@{}", self.function) }
    }
}

/// Something that fails a test, or stops its update.
#[derive(Debug)]
pub struct Objection<'r> {
    /// The line of the RUN.
    pub line: usize,
    pub message: String,
    pub counterexample: Option<&'r str>,
    /// The symbol that it is about, if it is about one.
    pub function: Option<&'r str>,
}

impl RunResult {
    pub(super) fn exempt(self, pass: &str, why: Exemption) -> Self {
        let not_validated = Some(format!("{pass} is exempt, since {why}"));
        Self { not_validated, is_exempted: why == Exemption::Configured, ..self }
    }

    /// A line of counts, and one for each function that is neither proved nor refuted.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        let counts = self
            .not_validated
            .as_ref()
            .map_or_else(|| Tally::of([self]).to_string(), |why| format!("not validated: {why}"));
        let open = self.functions.iter().filter(|it| !matches!(it.verdict, Verdict::Proved | Verdict::Refuted));
        let open = open.map(|it| format!("  {}: {}: {}", it.subject(), it.verdict.word(), it.reason));
        let stale = self.stale_waivers.iter().map(|name| format!("  @{name}: its waiver no longer applies"));
        std::iter::once(format!("opt at line {}: {counts}", self.line)).chain(open).chain(stale)
    }

    /// What is refuted and, if `strict`, what is undecided.
    pub fn objections(&self, strict: bool) -> impl Iterator<Item = Objection<'_>> {
        let whole = self
            .not_validated
            .iter()
            .filter(move |_| strict && !self.is_exempted)
            .map(|why| (format!("not validated: {why}"), None, None));
        let functions = self.functions.iter().filter_map(move |result| {
            let FunctionResult { verdict, reason, counterexample, pass, may_be_exempted, .. } = result;
            let (subject, pass) = (result.subject(), pass.as_deref().unwrap_or("opt"));
            let message = match verdict {
                Verdict::Refuted if *may_be_exempted => format!(
                    "MISCOMPILE: {pass} broke {subject}: {reason} (if the pass is meant to change what the code does, \
                     write `exempt_passes: [{pass}]` in lit.yaml, or `config.rir_exempt_passes = [\"{pass}\"]`)"
                ),
                Verdict::Refuted => format!("MISCOMPILE: {pass} broke {subject}: {reason}"),
                _ if strict && verdict.is_undecided() => {
                    format!("{subject} is not proved ({}): {reason}", verdict.word())
                }
                _ => return None,
            };
            Some((message, counterexample.as_deref(), Some(&*result.function)))
        });
        let line = self.line;
        whole.chain(functions).map(move |(message, counterexample, function)| Objection {
            line,
            message,
            counterexample,
            function,
        })
    }
}

/// How many functions have each verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    verdicts: [usize; Verdict::WORDS.len()],
    unchanged: usize,
    runs_not_validated: usize,
}

impl Tally {
    pub fn of<'r>(runs: impl IntoIterator<Item = &'r RunResult>) -> Self {
        let mut tally = Self::default();
        runs.into_iter().for_each(|run| tally.add(run));
        tally
    }

    pub fn add(&mut self, run: &RunResult) {
        run.functions.iter().for_each(|result| self.verdicts[result.verdict as usize] += 1);
        self.unchanged += run.unchanged;
        self.runs_not_validated += usize::from(run.not_validated.is_some());
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.verdicts[verdict as usize]
    }

    /// The changed functions that are neither proved nor refuted.
    pub fn unproved(&self) -> usize {
        self.verdicts.iter().sum::<usize>() - self.count(Verdict::Proved) - self.count(Verdict::Refuted)
    }
}

/// `3 proved, 0 refuted, 1 unknown, 2 unchanged; 1 opt run(s) not validated`
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.verdicts.into_iter().zip(Verdict::WORDS).chain([(self.unchanged, "unchanged")]);
        let shown = counts.filter(|&(count, word)| count > 0 || matches!(word, "proved" | "refuted"));
        f.write_str(&shown.map(|(count, word)| format!("{count} {word}")).collect::<Vec<_>>().join(", "))?;
        match self.runs_not_validated {
            0 => Ok(()),
            count => write!(f, "; {count} opt run(s) not validated"),
        }
    }
}
