//! The flags that decide what a run shows.

use clap::{ArgAction, ArgMatches};

use crate::messages::{self, Color, Level};
use crate::record::Code;
use crate::report::{Detail, SummaryOptions, TerminalOptions};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputArgs {
    /// Show only failures and errors, and a short summary
    #[arg(short, long)]
    quiet: bool,
    /// Show only the results of failures, and on a terminal a progress bar
    #[arg(short, long)]
    succinct: bool,
    /// Show the output of failed tests [default on a terminal and in native suites]
    #[arg(short, long, alias = "echo-all-commands", action = ArgAction::Count)]
    verbose: u8,
    /// Show the output of all tests
    #[arg(short = 'a', long)]
    show_all: bool,
    /// Which tests' output is shown
    #[arg(long, value_name = "WHICH")]
    test_output: Option<Detail>,
    /// Which tests get a result line [default: failed on a terminal, else all]
    #[arg(long, value_name = "WHICH")]
    print_result_after: Option<Detail>,
    /// Which messages of the runner and the configs are shown [default: note]
    #[arg(long, value_name = "LEVEL")]
    diagnostic_level: Option<Level>,
    /// Count only failures in the summary
    #[arg(long)]
    terse_summary: bool,
    /// Count all results in the summary
    #[arg(long)]
    no_terse_summary: bool,
    /// Show a progress bar on a terminal [default]
    #[arg(long)]
    progress_bar: bool,
    /// Show a line for each test on a terminal too
    #[arg(long)]
    no_progress_bar: bool,
    /// When to use colours
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: Color,
    /// List files in the summary, not test names
    #[arg(short, long)]
    relative_paths: bool,
    /// List the excluded tests in the summary
    #[arg(long)]
    show_excluded: bool,
    /// List the skipped tests in the summary
    #[arg(long)]
    show_skipped: bool,
    /// List the unsupported tests in the summary
    #[arg(long)]
    show_unsupported: bool,
    /// List the tests that passed in the summary
    #[arg(long)]
    show_pass: bool,
    /// List the tests that passed on a retry in the summary
    #[arg(long)]
    show_flakypass: bool,
    /// List the tests that passed on a retry after --update-tests in the summary
    #[arg(long)]
    show_fixed: bool,
    /// List the tests that failed as expected in the summary
    #[arg(long)]
    show_xfail: bool,
    /// Debian's lit has this flag. These tests are failures, which are always listed.
    #[arg(long, hide = true)]
    show_xpass: bool,
    /// Show the slowest tests, a histogram of times, each tool's time, and what needed bash or Python
    #[arg(long, value_name = "N|all", num_args = 0..=1, require_equals = true, default_missing_value = "20")]
    #[arg(value_parser = |text: &str| if text == "all" { Ok(usize::MAX) } else { text.parse() })]
    time_tests: Option<usize>,
}

/// The display that results from all the output flags together.
pub(super) struct Display {
    pub level: Level,
    pub terminal: TerminalOptions,
    pub summary: SummaryOptions,
}

/// The settings that several flags change, where the last one wins.
#[derive(Default)]
struct Settings {
    results: Option<Detail>,
    output: Option<Detail>,
    level: Level,
    terse: bool,
    no_bar: bool,
}

/// A flag's name, whether it may have been given, and what it does.
type Flag<'a> = (&'a str, bool, &'a dyn Fn(&mut Settings));

impl Settings {
    /// Also turns on the result lines of those tests, since output is shown below its result line.
    fn show_output(&mut self, detail: Detail) {
        self.output = Some(detail);
        self.results = self.results.map(|results| results.max(detail));
    }

    fn show_results(&mut self, detail: Detail) {
        self.results = Some(detail);
        self.output = self.output.map(|output| output.min(detail));
    }
}

impl OutputArgs {
    pub fn display(&self, matches: &ArgMatches) -> Display {
        let settings = self.settings(matches);
        let is_interactive = messages::is_interactive();
        let (color, progress_bar) = (self.color.is_on_for_stdout(), is_interactive && !settings.no_bar);
        let shows_every_result = !progress_bar || settings.output == Some(Detail::All);
        let terminal = TerminalOptions {
            results: settings.results.unwrap_or(if shows_every_result { Detail::All } else { Detail::Failed }),
            output: settings.output.or(is_interactive.then_some(Detail::Failed)),
            progress_bar,
            color,
        };
        let listed = [
            (self.show_excluded, Code::Excluded),
            (self.show_skipped, Code::Skipped),
            (self.show_unsupported, Code::Unsupported),
            (self.show_pass, Code::Pass),
            (self.show_flakypass, Code::FlakyPass),
            (self.show_fixed, Code::Fixed),
            (self.show_xfail, Code::XFail),
            (self.show_xpass, Code::XPass),
        ];
        let summary = SummaryOptions {
            listed: listed.into_iter().filter_map(|(is_listed, code)| is_listed.then_some(code)).collect(),
            terse: settings.terse,
            relative_paths: self.relative_paths,
            slowest: self.time_tests,
            color,
        };
        Display { level: settings.level, terminal, summary }
    }

    /// Applies the flags in the order in which they were written, so that `-q -v` shows failures.
    fn settings(&self, matches: &ArgMatches) -> Settings {
        let flags: [Flag<'_>; _] = [
            ("quiet", self.quiet, &|it| {
                *it = Settings {
                    results: Some(Detail::Failed),
                    output: Some(Detail::Off),
                    level: Level::Error,
                    terse: true,
                    no_bar: true,
                };
            }),
            ("succinct", self.succinct, &|it| {
                it.no_bar = false;
                it.show_results(Detail::Failed);
            }),
            ("verbose", self.verbose > 0, &|it| it.show_output(Detail::Failed)),
            ("show_all", self.show_all, &|it| it.show_output(Detail::All)),
            ("test_output", true, &|it| self.test_output.into_iter().for_each(|detail| it.show_output(detail))),
            ("print_result_after", true, &|it| {
                self.print_result_after.into_iter().for_each(|detail| it.show_results(detail))
            }),
            ("diagnostic_level", true, &|it| it.level = self.diagnostic_level.unwrap_or(it.level)),
            ("terse_summary", self.terse_summary, &|it| it.terse = true),
            ("no_terse_summary", self.no_terse_summary, &|it| it.terse = false),
            ("progress_bar", self.progress_bar, &|it| it.no_bar = false),
            ("no_progress_bar", self.no_progress_bar, &|it| it.no_bar = true),
        ];
        let mut given: Vec<_> = flags.into_iter().filter(|(_, is_given, _)| *is_given).collect();
        given.sort_by_key(|(name, ..)| matches.indices_of(name).and_then(Iterator::max));
        let mut settings = Settings::default();
        given.into_iter().for_each(|(.., apply)| apply(&mut settings));
        settings
    }
}
