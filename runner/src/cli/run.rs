//! The main command: discover, select, run, report.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::ArgMatches;
use rustc_hash::FxHashSet;

use super::failures::Failures;
use super::list::ListArgs;
use super::output::{Display, OutputArgs};
use super::reports::ReportArgs;
use super::update::Cure;
use super::watch::Rounds;
use super::{Exit, update};
use crate::error::{Error, Result};
use crate::execute::{ExecutionOptions, Executor, seconds};
use crate::messages::Level;
use crate::record::Code;
use crate::report::json::SavedShard;
use crate::report::{Completeness, Event, LeftOut, Reporter, Summary, Terminal, ValidationSummary, emit, finish_all};
use crate::schedule::{Ending, History, Limits, Order, Schedule, Selection, SelectionOptions, Stop, worker_count};
use crate::suite::python::LitOptions;
use crate::suite::{Discovered, SuiteOptions, discover};
use crate::watch::Watcher;
use crate::{bazel, focus};

#[derive(Debug, clap::Args)]
pub(super) struct RunArgs {
    /// Tests, and folders to search for tests
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// How many tests run at once [env: LIT_MAX_WORKERS] [default: one for each core]
    #[arg(short = 'j', long, alias = "threads", value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// Stop after this many failures
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroUsize>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    max_time: Option<Duration>,
    /// Name a test each time it has run this much longer
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "60")]
    slow_after: Duration,
    /// Exit with 0 even if tests fail
    #[arg(long, conflicts_with = "baseline")]
    ignore_fail: bool,
    /// Be red if a filter, a limit or another flag keeps a test from running
    #[arg(long, conflicts_with_all = ["watch", "show_suites", "show_tests", "show_used_features"])]
    require_all: bool,
    /// Keep going: rerun the tests that a saved file or a rebuilt tool affects
    #[arg(long, conflicts_with_all = ["baseline", "num_shards", "show_suites", "show_tests", "show_used_features"])]
    watch: bool,
    /// Rewrite the expected file of a failed diff, and the checks of the generated tests that failed
    #[arg(long)]
    update_tests: bool,
    /// Leave the record of test times as it is
    #[arg(long, conflicts_with = "time_tests")]
    skip_test_time_recording: bool,
    #[command(flatten)]
    suites: SuiteOptions,
    #[command(flatten)]
    selection: SelectionOptions,
    #[command(flatten)]
    execution: ExecutionOptions,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    python: PythonArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Passed on to Python's lit")]
struct PythonArgs {
    /// Have Python's lit run the tests, under valgrind
    #[arg(long)]
    vg: bool,
    /// Check for leaks under valgrind
    #[arg(long)]
    vg_leak: bool,
    /// An argument for valgrind
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    vg_arg: Vec<String>,
    /// Run the cases of a GoogleTest program in shards [default]
    #[arg(long, overrides_with = "no_gtest_sharding")]
    gtest_sharding: bool,
    /// Run each GoogleTest program whole
    #[arg(long)]
    no_gtest_sharding: bool,
    /// Say which Python configs are loaded
    #[arg(long)]
    debug: bool,
}

pub(super) fn run(args: &RunArgs, matches: &ArgMatches) -> Result<Exit> {
    let (display, failures) = (args.output.display(matches), &Failures::default());
    let find = || {
        let found = discover(&args.paths, &args.suites, &args.lit_options(display.level))?;
        focus::ensure_present(&found.tests, &args.execution.functions).map(|()| found)
    };
    let run = &|found: &Discovered| run_found(args, &display, found, failures);
    if !args.watch {
        return run(&find()?);
    }
    let cure = &|found: &Discovered, cure| {
        // Checks are rewritten from the whole test, and must pass as a whole.
        let execution = ExecutionOptions { functions: Vec::new(), ..args.execution.clone() };
        let executor = Executor::new(found, &args.suites, &execution, display.terminal.color);
        let tests = found.tests.iter().filter(|test| failures.is_curable(test));
        update::cure(&executor, cure, tests, worker_count(args.workers)?).map(drop)
    };
    Rounds { find: &|| args.filtered(find()?), run, cure, failures }.watch(Watcher::new(&args.paths))
}

fn run_found(args: &RunArgs, display: &Display, found: &Discovered, failures: &Failures) -> Result<Exit> {
    let workers = worker_count(args.workers)?;
    if args.list.show(found) {
        return Ok(Exit::Green);
    }
    if let Some(test) = found.tests.iter().find(|test| args.python.vg && !test.suite.kind.is_lit()) {
        return Err(Error::new(format!("--vg needs a Python config, which the suite '{}' lacks", test.suite.name)));
    }
    let history = History::read(&found.suites(), display.level);
    let selection = args.selection.select(found, &args.execution.functions, &history, display.level)?;
    let mut reporters = args.reporters(display, &selection, history)?;
    if args.require_all {
        let executes_nothing = args.execution.no_execute || found.lit.no_execute;
        reporters.push(Box::new(Completeness::new(selection.excluded.len(), executes_nothing)));
    }

    let began = Instant::now();
    let executor = Executor::new(found, &args.suites, &args.execution, display.terminal.color)
        .keeping_evidence(args.reports.needs_evidence(selection.shard.is_some()))
        .updating_expected(args.update_tests);
    let mut ending = args.execute(&executor, &selection, workers, failures, &mut reporters)?;
    let are_content = finish_all(&mut reporters, began.elapsed());
    if args.update_tests && !matches!(ending.stop, Some(Stop::Signal(_))) {
        // The first executor may have been aborted by `--max-failures`.
        let executor = Executor::new(found, &args.suites, &args.execution, display.terminal.color);
        let tests = selection.selected.iter().copied().filter(|test| failures.is_curable(test));
        ending.stop = update::cure(&executor, Cure::Update, tests, workers)?.or(ending.stop);
    }
    Ok(match ending {
        Ending { stop: Some(Stop::Signal(signal)), .. } => Exit::Interrupted { signal },
        _ if !are_content => Exit::Red,
        _ if !args.reports.failures_are_red() => Exit::Green,
        Ending { failures: 0, .. } => Exit::Green,
        _ if args.ignore_fail => {
            display.level.warn("exiting with status 0 instead of 1 because '--ignore-fail' was specified");
            Exit::Green
        }
        _ => Exit::Red,
    })
}

impl RunArgs {
    /// `found`, without the tests that the filters leave out.
    fn filtered(&self, mut found: Discovered) -> Result<Discovered> {
        let history = History::read(&found.suites(), Level::Error);
        let (_, excluded) = self.selection.filtered(&found, &self.execution.functions, &history)?;
        let excluded: FxHashSet<String> = excluded.iter().map(|test| test.name()).collect();
        found.tests.retain(|test| !excluded.contains(&test.name()));
        Ok(found)
    }

    fn lit_options(&self, level: Level) -> LitOptions {
        LitOptions {
            diagnostic_level: level,
            valgrind: self.python.vg,
            valgrind_leak_check: self.python.vg_leak,
            valgrind_args: self.python.vg_arg.clone(),
            no_execute: self.execution.no_execute,
            retries: self.execution.max_retries_per_test,
            debug: self.python.debug,
            order: match self.selection.order() {
                Order::Lexical => "lexical",
                Order::Random => "random",
                Order::Smart => "smart",
            },
            per_test_coverage: self.execution.per_test_coverage,
            gtest_sharding: !self.python.no_gtest_sharding,
        }
    }

    fn reporters(
        &self,
        display: &Display,
        selection: &Selection<'_>,
        history: History,
    ) -> Result<Vec<Box<dyn Reporter>>> {
        let mut summary = Summary::new(display.summary.clone());
        if selection.shard.is_some() {
            summary.count_excluded(selection.excluded.len() + selection.of_other_shards.len());
        }
        let mut reporters: Vec<Box<dyn Reporter>> = vec![Box::new(Terminal::new(display.terminal)), Box::new(summary)];
        reporters.push(Box::new(ValidationSummary::new(display.summary.terse)));
        // What is learnt of one function says nothing of whether its test fails, or how long that takes.
        let runs_whole_tests = !self.execution.no_execute && self.execution.functions.is_empty();
        if !self.skip_test_time_recording && runs_whole_tests && !bazel::is_active() {
            reporters.push(Box::new(history));
        }
        let excluded = LeftOut::of(&selection.excluded);
        let shard = selection.shard.clone().map(|shard| SavedShard::new(shard, excluded.clone()));
        self.reports.add_to(reporters, shard, &[excluded, LeftOut::of(&selection.of_other_shards)])
    }

    fn execute(
        &self,
        executor: &Executor<'_>,
        selection: &Selection<'_>,
        workers: usize,
        failures: &Failures,
        reporters: &mut [Box<dyn Reporter>],
    ) -> Result<Ending> {
        let tests = &selection.selected;
        // The reports of shards are joined later, so each leaves out the tests of the others.
        for test in selection.excluded.iter().filter(|_| selection.shard.is_none()) {
            emit(reporters, Event::Recorded(&test.record(Code::Excluded, "")));
        }
        if tests.is_empty() {
            return Ok(Ending { failures: 0, stop: None });
        }
        executor.launcher().expect_sessions(tests.len());
        let found = executor.found();
        let (selected, discovered, tools) = (tests.len(), found.tests.len(), &executor.describe_tools(tests));
        emit(reporters, Event::Started { selected, discovered, workers: workers.min(selected), tools });
        let limits = Limits {
            workers,
            max_failures: self.max_failures.map(NonZeroUsize::get),
            max_time: self.max_time,
            slow_after: self.slow_after,
        };
        let run_test = &|test: &_| {
            let record = executor.run(test);
            failures.note(test, record.code);
            record
        };
        let abort = &|| executor.abort();
        Schedule { tests, groups: &found.groups, limits, run_test, abort }.run(reporters)
    }
}
