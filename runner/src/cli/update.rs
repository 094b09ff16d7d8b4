//! `rir-lit update`: write CHECK lines from what the RUN lines print.

use std::ffi::OsString;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rir_updater::Flags;

use super::Exit;
use crate::error::{Error, Result};
use crate::execute::{ExecutionOptions, Executor, seconds};
use crate::files;
use crate::messages::{Color, Level};
use crate::record::Place;
use crate::report::github::{GitHubOptions, Problem};
use crate::report::print;
use crate::schedule::{Stop, worker_count};
use crate::suite::python::LitOptions;
use crate::suite::{Discovered, Kind, Opt, SuiteOptions, Test, discover};
use crate::update::{Change, Report, Review, Updater, is_generated, runs_opt};
use crate::validate::ValidationOptions;

const SCRIPT_FLAGS: &str = "\
Which checks to write:
  --dialect ir|analysis|asm|mir|c|mca|mlir|text   [default: the file's, or what its RUN lines call for]

Flags of LLVM's update scripts:
  --opt-binary PATH, --tool NAME, --tool-binary PATH, --version N, --function NAME,
  --function-signature, --check-attributes, --scrub-attributes, --check-inst-comments,
  --check-globals [none|smart|all],
  --global-value-regex RE..., --global-hex-value-regex RE..., --include-generated-funcs,
  --filter RE, --filter-out RE, --filter-out-after RE, --replace-value-regex RE...,
  -p, --preserve-names, --prefix-filecheck-ir-name P, --reset-variable-names, --disable, --enable,
  --no-generate-body-for-unused-prefixes, -u, --update-only, --force-update, -v, --verbose
  For llc: --llc-binary PATH, --default-march NAME, --x86_scrub_rip, --no_x86_scrub_sp,
    --no_x86_scrub_mem_shuffle, --extra_scrub, --print-fixed-stack
  For clang and llvm-mca: --clang PATH, --functions RE..., --llvm-mca-binary PATH

Examples:
  rir-lit update suites/instcombine              renew the generated checks in a folder
  rir-lit update --opt build/bin/opt fold.ll     write the checks of one file with your own opt
  rir-lit update --repair --review hand.ll       mend hand-written checks, asking about each change
  rir-lit update --check suites/                 show what is stale, and write nothing

Exit status: 0 if all went well, 1 if a file was refused or is stale, 2 for bad usage or a bad config.";

#[derive(Debug, clap::Args)]
#[command(after_help = SCRIPT_FLAGS, args_override_self = true)]
pub(super) struct UpdateArgs {
    /// Tests, and folders to search for tests
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Write nothing: print a diff, and exit with 1 if a generated file is stale or cannot be checked
    #[arg(long)]
    check: bool,
    /// Mend the hand-written checks that fail, with the smallest edits, and show them
    #[arg(long)]
    repair: bool,
    /// Ask before each change of a repair
    #[arg(long, requires = "repair", conflicts_with = "check")]
    review: bool,
    /// How many files are updated at once [env: LIT_MAX_WORKERS] [default: one for each core]
    #[arg(short = 'j', long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// Give up on a file after this long; 0 for no limit [default: the suite's]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Start every program afresh
    #[arg(long)]
    no_warm: bool,
    /// When to use colours
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: Color,
    #[command(flatten)]
    validation: ValidationOptions,
    #[command(flatten)]
    suites: SuiteOptions,
    #[command(flatten)]
    github: GitHubOptions,
}

/// If `words` call this command, takes the script's flags out of them. Their grammar is not clap's.
pub(super) fn take_script_flags(words: &mut Vec<OsString>) -> Result<Flags> {
    if words.get(1).is_none_or(|word| word != "update") {
        return Ok(Flags::default());
    }
    let as_text = |word: OsString| word.into_string().map_err(|word| format!("{} is not valid UTF-8", word.display()));
    let own: Vec<String> = words.drain(2..).map(as_text).collect::<std::result::Result<_, _>>().map_err(Error::new)?;
    let (flags, rest) = Flags::parse(own).map_err(|cause| Error::new(cause.to_string()))?;
    words.extend(rest.into_iter().map(OsString::from));
    Ok(flags)
}

pub(super) fn run(args: &UpdateArgs, flags: &Flags) -> Result<Exit> {
    if let Some(flag) = flags.first_for_generating().filter(|_| args.repair) {
        return Err(Error::new(format!("{flag} is for generated checks, and cannot be given with --repair")));
    }
    let options = flags.options();
    let binary = options.tool_binary.as_deref().map(|text| Opt::find(text, Path::new(""))).transpose();
    let mut suites = args.suites.clone();
    let mut programs = Vec::new();
    match (binary?, options.tool.filter(|tool| tool != "opt")) {
        (Some(Opt::Program(program)), Some(tool)) => programs.push((tool, program)),
        (opt, _) => suites.opt = opt.or(suites.opt),
    }
    for (tool, path) in &options.programs {
        if let Opt::Program(program) = Opt::find(path, Path::new(""))? {
            programs.push((tool.to_string(), program));
        }
    }
    let is_chosen = suites.opt.is_some() || !programs.is_empty();
    let found = find(&args.paths, &mut suites, is_chosen)?;
    if let Some(test) = found.tests.iter().find(|test| !is_chosen && test.suite.kind == Kind::Bare && runs_opt(test)) {
        return Err(Error::new(format!(
            "no config says which opt is to write the checks of {}: give --opt PATH or --opt builtin",
            files::shortened(&test.source()).display()
        )));
    }
    let (timeout, no_warm, validation) = (args.timeout, args.no_warm, &args.validation);
    let execution =
        ExecutionOptions { timeout, no_warm, validation: validation.clone(), ..ExecutionOptions::default() };
    let cold =
        ExecutionOptions { timeout, no_warm: true, validation: validation.clone(), ..ExecutionOptions::default() };
    let color = args.color.is_on_for_stdout();
    let named = args.paths.iter().filter(|path| !path.is_dir()).filter_map(|path| std::path::absolute(path).ok());
    let review = Review::default();
    let updater = Updater {
        executor: &Executor::new(&found, &suites, &execution, color),
        cold_executor: &Executor::new(&found, &suites, &cold, color),
        flags,
        programs: &programs,
        repairs: args.repair,
        review: args.review.then_some(&review),
        only_check: args.check,
        named: &named.map(|path| files::real(&path)).collect::<Vec<_>>(),
    };
    let tests: Vec<&Test> = found.tests.iter().collect();
    let reports = updater.run(&tests, if args.review { 1 } else { worker_count(args.workers)? })?;
    reports.show(options.verbose, color);
    if args.github.is_on() {
        let problems: Vec<Problem> =
            reports.files.iter().filter_map(|report| problem_of(report, args.repair)).collect();
        let outcome = format!("{} of {} file(s) stale or refused", problems.len(), reports.files.len());
        args.github.publish("rir-lit update", &outcome, &problems, 0)?;
    }
    Ok(match reports.stop {
        Some(Stop::Signal(signal)) => Exit::Interrupted { signal },
        _ if reports.is_clean() => Exit::Green,
        _ => Exit::Red,
    })
}

fn problem_of(report: &Report, repairs: bool) -> Option<Problem> {
    let place = |line: Option<usize>, message: &str| Place {
        file: report.file.clone(),
        line: line.unwrap_or(1),
        column: None,
        message: message.to_owned(),
    };
    match &report.change {
        Change::Stale { diff } => {
            let advice = format!("run `rir-lit update{}` on this file", if repairs { " --repair" } else { "" });
            Some(Problem::in_file("Stale", place(first_change(diff), &advice), diff))
        }
        Change::Unchecked(reason) => Some(Problem::in_file("Unchecked", place(None, reason), "")),
        Change::Refused { line, cause, detail } => Some(Problem::in_file("Refused", place(*line, cause), detail)),
        _ => None,
    }
}

/// The line of the old file at which a unified diff first differs.
fn first_change(diff: &str) -> Option<usize> {
    let (_, hunk) = diff.split_once("\n@@ -")?;
    let start: usize = hunk.split([',', ' ']).next()?.parse().ok()?;
    Some(start.max(1) + hunk.lines().skip(1).take_while(|line| line.starts_with(' ')).count())
}

/// What a run does about the checks of the tests that failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cure {
    /// Writes generated checks anew.
    Update,
    /// Mends hand-written checks.
    Repair,
}

/// Applies `cure` to those of the `failed` tests that it is for. Says if it was stopped.
pub(super) fn cure<'t>(
    executor: &Executor<'_>,
    cure: Cure,
    failed: impl Iterator<Item = &'t Test>,
    workers: usize,
) -> Result<Option<Stop>> {
    let repairs = cure == Cure::Repair;
    let tests: Vec<&Test> =
        failed.filter(|test| fs::read(test.source()).is_ok_and(|text| is_generated(&text) != repairs)).collect();
    if tests.is_empty() {
        return Ok(None);
    }
    let flags = &Flags::default();
    let updater = Updater {
        executor,
        cold_executor: executor,
        flags,
        programs: &[],
        repairs,
        review: None,
        only_check: false,
        named: &[],
    };
    let reports = updater.run(&tests, workers)?;
    print(if repairs {
        "\nRepairing the hand-written tests that failed:\n"
    } else {
        "\nUpdating the generated tests that failed:\n"
    });
    reports.show(true, executor.style().color);
    Ok(reports.stop)
}

/// Finds the tests. Where the tool `is_chosen`, a Python config that cannot be read without a build is left out.
fn find(paths: &[PathBuf], suites: &mut SuiteOptions, is_chosen: bool) -> Result<Discovered> {
    let lies_below = |path: &PathBuf, ending: &str| {
        let name = format!("{}.{ending}", suites.prefix());
        std::path::absolute(path).is_ok_and(|path| path.ancestors().any(|folder| folder.join(&name).exists()))
    };
    let all_below = |ending| paths.iter().all(|path| lies_below(path, ending));
    let any_below = |ending| paths.iter().any(|path| lies_below(path, ending));
    let is_source_tree = is_chosen
        && suites.build.is_none()
        && (all_below("cfg.py") || all_below("cfg"))
        && !["yaml", "site.cfg.py", "site.cfg"].into_iter().any(any_below);
    if !is_source_tree || !all_below("site.cfg.py.in") {
        match discover(paths, suites, &LitOptions::default()) {
            Err(_) if is_source_tree => Level::Note.note("the suite's config cannot be read here; going on without it"),
            result => return result,
        }
    }
    suites.no_config = true;
    discover(paths, suites, &LitOptions::default())
}
