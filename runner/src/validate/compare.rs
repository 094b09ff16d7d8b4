//! Holding the text that `opt` wrote against the text that it read.

use rir_ir::{Module, ParseOptions};
use rir_optimizer::Survey;
use rir_tool::Cancel;
use rir_validator::{Options, Prover, Report, Selection};

use super::waiver::Waivers;
use super::{FunctionResult, RunResult, Verdict, pipeline};

/// How the modules of one `opt` run are compared.
pub(super) struct Comparison<'a> {
    pub survey: &'a Survey,
    pub options: Options,
    pub cancel: &'a Cancel,
}

impl Comparison<'_> {
    /// The verdicts on the functions that changed, or why there are none.
    pub fn all(&self, input: &[u8], output: &[u8], waivers: &Waivers) -> Result<RunResult, String> {
        let [source, target] = self.read(input, output)?;
        let selection = Selection { only: &[], waived: &waivers.names() };
        let reports = rir_validator::Comparison::new(&source, &target).validate(&self.prover(), selection);
        let (unchanged, changed): (Vec<_>, Vec<_>) = reports.into_iter().partition(Report::is_unchanged);
        let result = |report: Report| match waivers.reason_for(&report.function) {
            Some(reason) => FunctionResult::new(report.function, Verdict::Waived, reason),
            None => report.into(),
        };
        let functions = changed.into_iter().map(result).collect();
        Ok(RunResult { unchanged: unchanged.len(), functions, ..RunResult::default() })
    }

    fn prover(&self) -> Prover<'_> {
        Prover::new(self.options, self.cancel)
    }

    /// Those of `functions` that are refuted.
    pub fn refuted(&self, input: &[u8], output: &[u8], functions: &[&str]) -> Vec<String> {
        let Ok([source, target]) = self.read(input, output) else { return Vec::new() };
        let only: Vec<String> = functions.iter().map(|&name| name.to_owned()).collect();
        let selection = Selection { only: &only, waived: &[] };
        let reports = rir_validator::Comparison::new(&source, &target).validate(&self.prover(), selection).into_iter();
        reports.filter(|report| report.verdict == rir_validator::Verdict::Refuted).map(|it| it.function).collect()
    }

    /// Reads the input as `opt` did: for the triple and the layout that its flags name.
    fn read(&self, input: &[u8], output: &[u8]) -> Result<[Module; 2], String> {
        let read = |text, name, options| {
            rir_ir::read(text, &options, self.cancel)
                .map_err(|error| format!("cannot read the {name}: line {}: {}", error.line, error.message))
        };
        let target = read(output, "output", ParseOptions::default())?;
        let [triple, data_layout] = ["mtriple", "data-layout"].map(|name| pipeline::option(self.survey, name));
        // A module without a layout gets that of its triple, which differs between versions of LLVM.
        let has_layout = memchr::memmem::find_iter(input, "target datalayout")
            .any(|at| input[..at].iter().rev().take_while(|&&byte| byte != b'\n').all(|&byte| byte != b';'));
        let inferred = Some(target.ctx.layout.text()).filter(|layout| !has_layout && !layout.is_empty());
        let options = ParseOptions { triple, data_layout: data_layout.or(inferred), ..ParseOptions::default() };
        Ok([read(input, "input", options)?, target])
    }
}

impl From<Report> for FunctionResult {
    fn from(report: Report) -> Self {
        let verdict = match report.verdict {
            rir_validator::Verdict::Proved => Verdict::Proved,
            rir_validator::Verdict::Bounded => Verdict::Bounded,
            rir_validator::Verdict::Refuted => Verdict::Refuted,
            rir_validator::Verdict::Unknown => Verdict::Unknown,
            rir_validator::Verdict::Unsupported => Verdict::Unsupported,
        };
        let counterexample = report.counterexample.map(|found| found.to_string());
        Self { counterexample, ..Self::new(report.function, verdict, &report.reason) }
    }
}
