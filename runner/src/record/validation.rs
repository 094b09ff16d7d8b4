//! What validation found in a test, as the JSON report stores it, and the counts for a summary.

use std::fmt;

use rir_validator::Verdict;
use rir_validator::pipeline::Exemption;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Where a function stands: the validator's verdict, unless the test waives it. It is stored as one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Judged(Verdict),
    Waived,
}

impl Standing {
    /// In the order of a summary.
    fn all() -> impl Iterator<Item = Self> {
        Verdict::ALL.into_iter().map(Self::Judged).chain([Self::Waived])
    }

    fn index(self) -> usize {
        Self::all().take_while(|&other| other != self).count()
    }

    /// Whether it is neither proved nor refuted.
    fn is_open(self) -> bool {
        self != Verdict::Proved && self != Verdict::Refuted
    }
}

impl PartialEq<Verdict> for Standing {
    fn eq(&self, verdict: &Verdict) -> bool {
        *self == Self::Judged(*verdict)
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Judged(verdict) => verdict.fmt(f),
            Self::Waived => f.write_str("waived"),
        }
    }
}

impl Serialize for Standing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Standing {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?;
        let found = Self::all().find(|standing| standing.to_string() == word);
        found.ok_or_else(|| de::Error::custom(format_args!("unknown verdict `{word}`")))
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
    pub verdict: Standing,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// Set if refuted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<String>,
    /// The first pass whose own output is refuted, if one is found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    /// Whether that pass is not one of LLVM's. It may then be meant to change behaviour, and belong in `exempt_passes`.
    #[serde(skip)]
    pub may_be_exempted: bool,
    /// The other changed symbols that the verdict assumes to be right.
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
    pub(crate) fn exempt(self, pass: &str, why: Exemption) -> Self {
        let not_validated = Some(format!("{pass} is exempt, since {why}"));
        Self { not_validated, is_exempted: why == Exemption::Configured, ..self }
    }

    /// A line of counts, and one for each function that is neither proved nor refuted.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        let counts = self
            .not_validated
            .as_ref()
            .map_or_else(|| Tally::of([self]).to_string(), |why| format!("not validated: {why}"));
        let open = self.functions.iter().filter(|it| it.verdict.is_open());
        let open = open.map(|it| format!("  {}: {}: {}", it.subject(), it.verdict, it.reason));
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
                Standing::Judged(Verdict::Refuted) if *may_be_exempted => format!(
                    "MISCOMPILE: {pass} broke {subject}: {reason} (if the pass is meant to change what the code does, \
                     write `exempt_passes: [{pass}]` in lit.yaml, or `config.rir_exempt_passes = [\"{pass}\"]`)"
                ),
                Standing::Judged(Verdict::Refuted) => format!("MISCOMPILE: {pass} broke {subject}: {reason}"),
                Standing::Judged(_) if strict && verdict.is_open() => {
                    format!("{subject} is not proved ({verdict}): {reason}")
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
    verdicts: [usize; Verdict::ALL.len() + 1],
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
        run.functions.iter().for_each(|result| self.verdicts[result.verdict.index()] += 1);
        self.unchanged += run.unchanged;
        self.runs_not_validated += usize::from(run.not_validated.is_some());
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.verdicts[Standing::Judged(verdict).index()]
    }

    /// The changed functions that are neither proved nor refuted.
    pub fn unproved(&self) -> usize {
        self.verdicts.iter().sum::<usize>() - self.count(Verdict::Proved) - self.count(Verdict::Refuted)
    }
}

/// `3 proved, 0 refuted, 1 unknown, 2 unchanged; 1 opt run(s) not validated`
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = Standing::all().zip(self.verdicts).filter(|&(standing, count)| count > 0 || !standing.is_open());
        let mut counts: Vec<String> = shown.map(|(standing, count)| format!("{count} {standing}")).collect();
        counts.extend((self.unchanged > 0).then(|| format!("{} unchanged", self.unchanged)));
        f.write_str(&counts.join(", "))?;
        match self.runs_not_validated {
            0 => Ok(()),
            count => write!(f, "; {count} opt run(s) not validated"),
        }
    }
}
