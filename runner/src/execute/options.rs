//! The flags that decide how a test runs.

use std::env;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use rustc_hash::FxHashSet;

use super::tools::STAND_INS;
use crate::suite::Test;
use crate::validate::ValidationOptions;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Execution")]
pub struct ExecutionOptions {
    /// Run and check only this function of each test that has it; may be repeated
    #[arg(long = "function", value_name = "NAME", value_parser = function_name)]
    #[arg(conflicts_with_all = ["baseline", "require_all", "update_tests", "num_shards"])]
    pub functions: Vec<String>,
    /// Stop each test after this long; 0 for no limit [default: the suite's]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Retry a failed test this often, unless it or its suite has a count of its own
    #[arg(long, value_name = "N")]
    pub max_retries_per_test: Option<u32>,
    /// Spawn the suite's own program for this tool
    #[arg(long, value_name = "TOOL", value_delimiter = ',', value_parser = PossibleValuesParser::new(STAND_INS))]
    pub external: Vec<String>,
    /// Run this tool in-process, even in a folder that tests it
    #[arg(long, value_name = "TOOL", value_delimiter = ',', value_parser = PossibleValuesParser::new(STAND_INS))]
    pub in_process: Vec<String>,
    /// Start this program warm, as LLVM's tools are
    #[arg(long, value_name = "PROGRAM", value_delimiter = ',')]
    pub warm: Vec<String>,
    /// Start every program afresh
    #[arg(long)]
    pub no_warm: bool,
    /// Fail a test that has a check that can never fail [default in native suites]
    #[arg(long, overrides_with = "no_strict")]
    pub strict: bool,
    /// Do not look for checks that can never fail
    #[arg(long)]
    pub no_strict: bool,
    #[command(flatten)]
    pub validation: ValidationOptions,
    /// Validate where no config says otherwise, also in suites with a Python config
    #[arg(long)]
    pub validate_by_default: bool,
    /// Expect these tests to fail: paths or names, separated by `;` [env: LIT_XFAIL]
    #[arg(long, value_name = "LIST")]
    pub xfail: Option<String>,
    /// Expect these tests to pass, whatever their XFAIL lines say [env: LIT_XFAIL_NOT]
    #[arg(long, value_name = "LIST")]
    pub xfail_not: Option<String>,
    /// Count these tests as unsupported [env: LIT_UNSUPPORTED]
    #[arg(long, value_name = "LIST")]
    pub unsupported: Option<String>,
    /// Run these tests, whatever their UNSUPPORTED lines say [env: LIT_UNSUPPORTED_NOT]
    #[arg(long, value_name = "LIST")]
    pub unsupported_not: Option<String>,
    /// Leave out the tests that are expected to fail
    #[arg(long)]
    pub exclude_xfail: bool,
    /// Read the tests but run no command, and count them as passed
    #[arg(long)]
    pub no_execute: bool,
    /// Give each RUN line an LLVM_PROFILE_FILE of its own
    #[arg(long)]
    pub per_test_coverage: bool,
}

impl ExecutionOptions {
    /// The flags that repeat these options on another command line, as far as they can change one test's result.
    pub(super) fn words(&self) -> Vec<String> {
        let list = |flag: &str, names: &[String]| (!names.is_empty()).then(|| format!("{flag}={}", names.join(",")));
        let switch = |flag: &str, is_on: bool| is_on.then(|| flag.to_owned());
        let words = [
            self.timeout.map(|limit| format!("--timeout={}", limit.as_secs_f64())),
            list("--external", &self.external),
            list("--in-process", &self.in_process),
            list("--warm", &self.warm),
            switch("--no-warm", self.no_warm),
            switch("--strict", self.strict),
            switch("--no-strict", self.no_strict),
            switch("--validate-by-default", self.validate_by_default),
            self.xfail.as_ref().map(|list| format!("--xfail={list}")),
            self.xfail_not.as_ref().map(|list| format!("--xfail-not={list}")),
            self.unsupported_not.as_ref().map(|list| format!("--unsupported-not={list}")),
        ];
        words.into_iter().flatten().chain(self.validation.words().map(String::from)).collect()
    }

    pub(super) fn marks(&self) -> Marks {
        let list = |flag: &Option<String>, variable: &str| {
            let text = flag.clone().or_else(|| env::var(variable).ok()).unwrap_or_default();
            TestList(text.split(';').filter(|name| !name.is_empty()).map(String::from).collect())
        };
        Marks {
            xfail: list(&self.xfail, "LIT_XFAIL"),
            xfail_not: list(&self.xfail_not, "LIT_XFAIL_NOT"),
            unsupported: list(&self.unsupported, "LIT_UNSUPPORTED"),
            unsupported_not: list(&self.unsupported_not, "LIT_UNSUPPORTED_NOT"),
        }
    }
}

/// The tests whose XFAIL and UNSUPPORTED lines the command line overrules.
pub(super) struct Marks {
    pub xfail: TestList,
    pub xfail_not: TestList,
    pub unsupported: TestList,
    pub unsupported_not: TestList,
}

/// Tests named by their path in the suite or their full name.
pub(super) struct TestList(FxHashSet<String>);

impl TestList {
    pub fn has(&self, test: &Test) -> bool {
        !self.0.is_empty() && (self.0.contains(&test.path) || self.0.contains(&test.name()))
    }
}

/// Takes `f`, `@f` and `@"f"`.
fn function_name(text: &str) -> Result<String, &'static str> {
    let name = text.strip_prefix('@').unwrap_or(text).trim_matches('"');
    if name.is_empty() { Err("expected the name of a function") } else { Ok(name.to_owned()) }
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("expected 0 or more seconds")
}
