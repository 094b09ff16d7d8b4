//! The flags for report files and for the baseline, which a run and `merge` share.

use std::path::PathBuf;

use crate::bazel;
use crate::error::Result;
use crate::report::github::{GitHubOptions, GitHubReport};
use crate::report::json::SavedShard;
use crate::report::{
    Baseline, Comparison, FileOptions, HtmlReport, JsonReport, JunitReport, LeftOut, ReportFile, Reporter,
    ResultDbReport, TimeTrace,
};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct ReportArgs {
    /// Write a page that explains each failure
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a JSON report
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a JUnit report [env: XML_OUTPUT_FILE]
    #[arg(long, value_name = "FILE")]
    xunit_xml_output: Option<PathBuf>,
    /// Write a Chrome trace of the workers
    #[arg(long, value_name = "FILE")]
    time_trace_output: Option<PathBuf>,
    /// Write a report for LUCI's ResultDB
    #[arg(long, value_name = "FILE")]
    resultdb_output: Option<PathBuf>,
    /// Put only failures in the reports
    #[arg(long)]
    report_failures_only: bool,
    /// Add a random part to the name of each report
    #[arg(long)]
    use_unique_output_file_name: bool,
    /// Be red only for what is worse than in this JSON report
    #[arg(long, value_name = "REPORT.json")]
    baseline: Option<PathBuf>,
    /// Accept that a test that passed in the baseline is gone, unsupported or expected to fail
    #[arg(long, requires = "baseline")]
    allow_lost_tests: bool,
    #[command(flatten)]
    github: GitHubOptions,
}

impl ReportArgs {
    /// Whether any failure makes the run red. With a baseline it does not: the comparison decides.
    pub fn failures_are_red(&self) -> bool {
        self.baseline.is_none()
    }

    /// Whether a page is written, now or perhaps by `merge`.
    pub fn needs_evidence(&self, is_shard: bool) -> bool {
        self.html.is_some() || is_shard && self.output.is_some()
    }

    /// `reporters`, and those that the flags ask for. `left_out` are the tests that exist but are not to run.
    pub fn add_to(
        &self,
        mut reporters: Vec<Box<dyn Reporter>>,
        shard: Option<SavedShard>,
        left_out: &[LeftOut],
    ) -> Result<Vec<Box<dyn Reporter>>> {
        let options =
            FileOptions { failures_only: self.report_failures_only, unique_name: self.use_unique_output_file_name };
        let junit = self.xunit_xml_output.clone().or_else(bazel::junit_file);
        let files = [
            self.html.as_ref().map(|path| ReportFile::new(path, options, HtmlReport::default())),
            self.output.as_ref().map(|path| ReportFile::new(path, options, JsonReport::of(shard))),
            junit.map(|path| ReportFile::new(&path, options, JunitReport::default())),
            self.time_trace_output.as_ref().map(|path| ReportFile::new(path, options, TimeTrace::default())),
            self.resultdb_output.as_ref().map(|path| ReportFile::new(path, options, ResultDbReport::beginning_now())),
        ];
        reporters.extend(files.into_iter().flatten().map(|file| Box::new(file) as Box<dyn Reporter>));
        if self.github.is_on() {
            reporters.push(Box::new(GitHubReport::new(self.github.clone(), self.allow_lost_tests)));
        }
        let Some(path) = &self.baseline else { return Ok(reporters) };
        let mut baseline = Baseline::read(path, self.allow_lost_tests)?;
        left_out.iter().for_each(|tests| baseline.spare(tests));
        Ok(vec![Box::new(Comparison::new(baseline, reporters))])
    }
}
