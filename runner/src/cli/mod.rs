//! The `rir-lit` program: its command line, and a module for each command.

mod failures;
mod init;
mod lint;
mod list;
mod merge;
mod output;
mod reports;
mod run;
mod update;
mod watch;
mod words;

use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use rir_program::interrupt;

use crate::error::Result;
use crate::messages;
use crate::report::print;

const EXAMPLES: &str = "\
Examples:
  rir-lit suites/                          run a suite
  rir-lit -sv build/test                   run an existing lit suite, as with lit
  rir-lit --build build llvm/test/Analysis name tests by their source path
  rir-lit --opt build/bin/opt fold.ll      run one file with your own opt
  rir-lit --function fold_add add.ll       run and check one function of a test
  rir-lit --changed HEAD suites/           run the tests that uncommitted edits affect
  rir-lit --watch suites/                  rerun what a saved test or a rebuilt tool affects
  rir-lit --html report.html suites/       write a page that explains each failure
  rir-lit --baseline main.json suites/     be red only for what is worse than on main
  rir-lit --num-shards 4 --run-shard 1 -o 1.json suites/
                                           run a quarter, for `rir-lit merge`

Exit status: 0 if green, 1 if a test failed, 2 for bad usage, a bad config or no test.";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  rir-lit completions bash > ~/.local/share/bash-completion/completions/rir-lit
  rir-lit completions zsh > ~/.zfunc/_rir-lit
  rir-lit completions fish > ~/.config/fish/completions/rir-lit.fish";

/// Runs lit tests: RUN lines checked by FileCheck. It takes lit's flags and reads lit's configs.
#[derive(Parser)]
#[command(name = "rir-lit", version, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, disable_help_subcommand = true)]
#[command(args_override_self = true, infer_long_args = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::RunArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Write CHECK lines from what the RUN lines print
    Update(Box<update::UpdateArgs>),
    /// Find checks that can never fail
    Lint(Box<lint::LintArgs>),
    /// Write a starter lit.yaml and a first test
    Init(init::InitArgs),
    /// Join the JSON reports of shards, and check that each test ran once
    Merge(Box<merge::MergeArgs>),
    /// Print the completion script for a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

/// How a command ended, if it got as far as a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Green,
    Red,
    Interrupted { signal: i32 },
}

pub fn main() -> ExitCode {
    rir_program::keep_freed();
    let mut command = Cli::command();
    let verdict = words::expanded(|word| command.find_subcommand(word).is_some()).and_then(|mut words| {
        let script_flags = update::take_script_flags(&mut words)?;
        dispatch(&command.try_get_matches_from_mut(words).unwrap_or_else(|error| error.exit()), &script_flags)
    });
    // A signal may also be the cause of an error, as when it has ended Python.
    ExitCode::from(match interrupt::received().map_or(verdict, |signal| Ok(Exit::Interrupted { signal })) {
        Ok(Exit::Green) => 0,
        Ok(Exit::Red) => 1,
        Ok(Exit::Interrupted { signal }) => 128 + signal as u8,
        Err(error) => {
            messages::error(error);
            2
        }
    })
}

fn dispatch(matches: &ArgMatches, script_flags: &rir_updater::Flags) -> Result<Exit> {
    let cli = Cli::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
    match cli.command {
        None => run::run(&cli.run, matches),
        Some(Command::Update(args)) => update::run(&args, script_flags),
        Some(Command::Lint(args)) => lint::run(&args),
        Some(Command::Init(args)) => init::run(&args),
        Some(Command::Merge(args)) => merge::run(&args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rir-lit", &mut script);
            print(&String::from_utf8_lossy(&script));
            Ok(Exit::Green)
        }
    }
}
