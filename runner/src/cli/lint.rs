//! `rir-lit lint`: find checks that can never fail, without running anything.

use std::path::PathBuf;

use rayon::prelude::*;
use rir_checker::lint::{Finding, apply_edits};
use rir_checker::{Format, Style};

use super::Exit;
use crate::error::{Error, Result};
use crate::messages::{self, Color};
use crate::prepared::{Prepared, Refusal};
use crate::record::Place;
use crate::report::github::{GitHubOptions, Problem};
use crate::report::print;
use crate::script::Script;
use crate::suite::python::LitOptions;
use crate::suite::{SuiteOptions, Test, discover};
use crate::{files, lint};

const EXAMPLES: &str = "\
Examples:
  rir-lit lint suites/
  rir-lit lint --fix suites/
  rir-lit lint --build build llvm/test/Transforms

Exit status: 0 without findings, 1 if any is left, 2 for bad usage, a bad config, no test or a failed write.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct LintArgs {
    /// Tests, and folders to search for tests
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Apply the fixes that are certain, and report the findings that are left
    #[arg(long)]
    fix: bool,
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

pub(super) fn run(args: &LintArgs) -> Result<Exit> {
    let found = discover(&args.paths, &args.suites, &LitOptions::default())?;
    let is_rich = args.format.as_ref().map_or_else(messages::is_interactive, |format| format == "rich");
    let format = if is_rich { Format::Rich } else { Format::Classic };
    let style = Style { format, color: args.color.is_on_for_stdout(), ..Style::default() };
    // A test in a format that only Python knows is not linted, since we cannot tell how it is read.
    let tests: Vec<&Test> = found.tests.iter().filter(|test| test.python.is_none()).collect();
    if args.fix {
        // One at a time, since two tests may be links to one file.
        let flawed: Vec<&&Test> = tests.par_iter().filter(|test| fixed(test).is_some()).collect();
        let counts = flawed.into_iter().map(|test| fix(test)).collect::<Result<Vec<usize>>>()?;
        let (total, files) = (counts.iter().sum::<usize>(), counts.iter().filter(|&&count| count > 0).count());
        let advice = if total > 0 { "; run them, since those lines now count" } else { "" };
        print(&format!("fixed {total} finding(s) in {files} test(s){advice}\n"));
    }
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
    Ok(if problems.is_empty() { Exit::Green } else { Exit::Red })
}

fn findings(prepared: &Prepared<'_>) -> Vec<Finding> {
    lint::findings(prepared, prepared.expand().ok().as_deref())
}

/// The text of a test with its certain fixes, and their number, if it has any.
fn fixed(test: &Test) -> Option<(Vec<u8>, usize)> {
    let prepared = Prepared::read(test).ok()?;
    let findings = findings(&prepared);
    let count = findings.iter().filter(|finding| finding.edit.is_some()).count();
    let text = apply_edits(&prepared.source, &findings);
    // A mended RUN line may end in a `\` with no RUN line after it. Such a fix would break the script.
    (count > 0 && Script::parse(&text).is_ok()).then_some((text, count))
}

/// Rewrites a test with its certain fixes, and counts them.
fn fix(test: &Test) -> Result<usize> {
    // One fix can uncover more findings: a mended RUN line brings its prefixes into use, and comments beside a mended
    // directive are now taken for directives.
    const ROUNDS: usize = 8;
    let (file, mut total) = (test.source(), 0);
    for (text, count) in std::iter::from_fn(|| fixed(test)).take(ROUNDS) {
        files::replace(&file, |out| out.write_all(&text)).map_err(Error::io("write", &file))?;
        total += count;
    }
    if total > 0 {
        print(&format!("{}: fixed {total} finding(s)\n", files::shortened(&file).display()));
    }
    Ok(total)
}

/// The findings of a test, and their text. A script that cannot be read counts as a finding.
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
    match findings(&prepared).as_slice() {
        [] => Default::default(),
        findings => (
            findings.iter().map(|it| problem(it.line, Some(it.column), &it.message, &it.fix)).collect(),
            rir_checker::lint::render(&name(), &prepared.source, findings, style),
        ),
    }
}
