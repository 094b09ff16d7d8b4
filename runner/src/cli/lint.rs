//! `rir-lit lint`: find checks that can never fail, without running anything.

use std::path::PathBuf;

use rayon::prelude::*;
use rir_checker::{Format, Style};

use super::Verdict;
use crate::error::Result;
use crate::execute::{Prepared, Refusal};
use crate::messages::{self, Color};
use crate::record::Place;
use crate::report::github::{GitHubOptions, Problem};
use crate::report::print;
use crate::suite::python::LitOptions;
use crate::suite::{SuiteOptions, Test, discover};
use crate::{files, lint};

const EXAMPLES: &str = "\
Examples:
  rir-lit lint suites/
  rir-lit lint --build build llvm/test/Transforms

Exit status: 0 without findings, 1 with, 2 for bad usage, a bad config or no test.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct LintArgs {
    /// Tests, and folders to search for tests
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// How findings look [default: rich on a terminal, else classic]
    #[arg(long, value_parser = ["classic", "rich"])]
    format: Option<String>,
    /// When to use colours
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: Color,
    #[command(flatten)]
    suites: SuiteOptions,
    #[command(flatten)]
    github: GitHubOptions,
}

pub(super) fn run(args: &LintArgs) -> Result<Verdict> {
    let found = discover(&args.paths, &args.suites, &LitOptions::default())?;
    let is_rich = args.format.as_ref().map_or_else(messages::is_interactive, |format| format == "rich");
    let format = if is_rich { Format::Rich } else { Format::Classic };
    let style = Style { format, color: args.color.is_on_for_stdout(), ..Style::default() };
    // What a format of Python's makes of a file is not for us to say.
    let tests: Vec<&Test> = found.tests.iter().filter(|test| test.python.is_none()).collect();
    let reports: Vec<(Vec<Problem>, String)> =
        tests.par_iter().map(|test| report(test, style)).filter(|(problems, _)| !problems.is_empty()).collect();
    reports.iter().for_each(|(_, text)| print(text));
    let with_findings = reports.len();
    let problems: Vec<Problem> = reports.into_iter().flat_map(|(problems, _)| problems).collect();
    let outcome = format!("{} finding(s) in {with_findings} of {} test(s)", problems.len(), tests.len());
    print(&format!("{outcome}\n"));
    if args.github.is_on() {
        args.github.publish("rir-lit lint", &outcome, &problems, 0)?;
    }
    Ok(if problems.is_empty() { Verdict::Green } else { Verdict::Red })
}

/// The findings of a test, and their text. A script that cannot be read is one.
fn report(test: &Test, style: Style) -> (Vec<Problem>, String) {
    let name = || files::shortened(&test.source()).display().to_string();
    let problem = |line, column, message: &str, fix: &str| {
        Problem::in_file("Lint", Place { file: test.source(), line, column, message: message.to_owned() }, fix)
    };
    let prepared = match Prepared::read(test) {
        Ok(prepared) => prepared,
        Err(Refusal { line, message, .. }) => {
            let line = line.unwrap_or(1);
            return (vec![problem(line, None, &message, "")], format!("{}:{line}:1: error: {message}\n", name()));
        }
    };
    match lint::findings(&prepared, prepared.expand().ok().as_deref()).as_slice() {
        [] => Default::default(),
        findings => (
            findings.iter().map(|it| problem(it.line, Some(it.column), &it.message, &it.fix)).collect(),
            rir_checker::lint::render(&name(), &prepared.source, findings, style),
        ),
    }
}
