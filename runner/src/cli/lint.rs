//! `rir-lit lint`: find checks that can never fail, without running anything.

use std::path::PathBuf;

use rayon::prelude::*;
use rir_checker::{Format, Style};

use super::Verdict;
use crate::error::Result;
use crate::execute::Prepared;
use crate::messages::{self, Color};
use crate::report::print;
use crate::suite::python::LitOptions;
use crate::suite::{SuiteOptions, Test, discover};
use crate::{files, lint};

#[derive(Debug, clap::Args)]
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
}

pub(super) fn run(args: &LintArgs) -> Result<Verdict> {
    let found = discover(&args.paths, &args.suites, &LitOptions::default())?;
    let is_rich = args.format.as_ref().map_or_else(messages::is_interactive, |format| format == "rich");
    let format = if is_rich { Format::Rich } else { Format::Classic };
    let style = Style { format, color: args.color.is_on_for_stdout(), ..Style::default() };
    // What a format of Python's makes of a file is not for us to say.
    let tests: Vec<&Test> = found.tests.iter().filter(|test| test.python.is_none()).collect();
    let reports: Vec<(usize, String)> =
        tests.par_iter().map(|test| report(test, style)).filter(|(count, _)| *count > 0).collect();
    reports.iter().for_each(|(_, text)| print(text));
    let findings: usize = reports.iter().map(|(count, _)| count).sum();
    print(&format!("{findings} finding(s) in {} of {} test(s)\n", reports.len(), tests.len()));
    Ok(if findings == 0 { Verdict::Green } else { Verdict::Red })
}

/// How many findings a test has, and their text. A script that cannot be read is one.
fn report(test: &Test, style: Style) -> (usize, String) {
    let name = || files::shortened(&test.source()).display().to_string();
    let prepared = match Prepared::read(test) {
        Ok(prepared) => prepared,
        Err(refusal) => {
            return (1, format!("{}:{}:1: error: {}\n", name(), refusal.line.unwrap_or(1), refusal.message));
        }
    };
    match lint::findings(&prepared, prepared.expand().ok().as_deref()).as_slice() {
        [] => (0, String::new()),
        findings => (findings.len(), rir_checker::lint::render(&name(), &prepared.source, findings, style)),
    }
}
