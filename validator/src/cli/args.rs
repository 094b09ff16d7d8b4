//! `rir-tv`'s flags.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use rir_tool::Cancel;

use crate::{Options, Prover};

/// Checks that the module TGT does only what SRC may do.
///
/// With one file, checks @tgt against @src (and @tgt_x against @src_x). With --passes, or a C or C++ file,
/// checks each step that an optimizer takes on that file.
#[derive(Parser)]
#[command(name = "rir-tv", version)]
#[command(after_help = "Exit code: 0 if all are proved, 1 if one is refuted, 2 for bad input, 3 otherwise.")]
pub(super) struct Args {
    /// LLVM IR before the transformation, as text or bitcode, or a C or C++ file; - is standard input
    #[arg(value_name = "SRC")]
    pub source: PathBuf,
    /// LLVM IR after it
    #[arg(value_name = "TGT")]
    pub target: Option<PathBuf>,
    /// Flags for the optimizer, such as -load-pass-plugin; for a C or C++ file, flags for clang
    #[arg(last = true, value_name = "FLAGS", conflicts_with = "target")]
    pub flags: Vec<String>,
    /// Run this pipeline on SRC, and check each step that changes something
    #[arg(long, value_name = "PIPELINE", conflicts_with = "target")]
    pub passes: Option<String>,
    /// The optimizer, which also reads bitcode: builtin, or the path of an opt
    #[arg(long, value_name = "OPT")]
    pub opt: Option<PathBuf>,
    /// The compiler for a C or C++ file [default: the one beside OPT, or clang]
    #[arg(long, value_name = "CLANG", conflicts_with = "target")]
    pub clang: Option<PathBuf>,
    /// Do not hold this pass to refinement; may be repeated
    #[arg(long, value_name = "PASS", conflicts_with = "target")]
    pub exempt: Vec<String>,
    /// Shrink the first refuted step, and write it to FILE as a test
    #[arg(long, value_name = "FILE", conflicts_with = "target")]
    pub reduce: Option<PathBuf>,
    /// Never cut a large module into parts, however long opt then takes to show its steps
    #[arg(long, conflicts_with = "target")]
    pub whole_module: bool,
    /// Check only this function; may be repeated
    #[arg(long, value_name = "NAME", value_parser = symbol)]
    pub function: Vec<String>,
    /// Print a line of JSON for each function
    #[arg(long)]
    pub json: bool,
    /// Print nothing for functions that are proved
    #[arg(long, short)]
    pub quiet: bool,
    /// The work allowed for each function, in millions of solver ticks [default: 40; for a step of a pipeline such as
    /// default<O2>, 0.5]
    #[arg(long, value_name = "N", value_parser = positive)]
    budget: Option<f64>,
    /// Give up on a function after this long, whatever is left of its budget
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How many times a loop may go round after the first, where induction fails
    #[arg(long, value_name = "N", default_value_t = Options::default().unroll, value_parser = clap::value_parser!(u32).range(..=10_000))]
    unroll: u32,
    /// Assume that no argument, memory or result of a call is undef; poison is still considered
    #[arg(long)]
    no_undef: bool,
    /// Assume that the transformation looked at one function at a time, so that each must refine on its own
    #[arg(long, conflicts_with = "passes")]
    local: bool,
    /// Show the whole of both runs in a counterexample, not only what leads to the difference
    #[arg(long)]
    trace: bool,
    /// Also write each function's query to FILE, as SMT-LIB; unsat means that it refines
    #[arg(long, value_name = "FILE")]
    pub emit_smt: Option<PathBuf>,
    /// Keep verdicts in this folder [default for a pipeline: rir-lit in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Neither use nor keep earlier verdicts
    #[arg(long)]
    pub no_cache: bool,
    /// How many functions to check at once [default: the number of processors]
    #[arg(long, short = 'j', value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl Args {
    pub fn is_source_code(&self) -> bool {
        const EXTENSIONS: [&str; 9] = ["c", "i", "C", "cc", "cpp", "cxx", "c++", "ii", "m"];
        self.target.is_none() && self.source.extension().is_some_and(|own| EXTENSIONS.iter().any(|it| own == *it))
    }

    pub fn runs_pipeline(&self) -> bool {
        self.passes.is_some() || self.is_source_code()
    }

    /// With the budget of `defaults`, unless one is given.
    pub fn prover<'a>(&self, defaults: Options, cancel: &'a Cancel) -> Prover<'a> {
        let mut options = Options { unroll: self.unroll, undef: !self.no_undef, trace: self.trace, ..defaults };
        options.budget = self.budget.map_or(defaults.budget, |millions| (millions * 1e6) as u64);
        options.interprocedural &= !self.local;
        Prover { timeout: self.timeout, ..Prover::new(options, cancel) }
    }
}

fn symbol(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.strip_prefix('@').unwrap_or(text).to_owned())
}

fn positive(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|&number| number > 0.0 && number <= 1e9)
        .ok_or_else(|| "expected a positive number".to_owned())
}

fn seconds(text: &str) -> Result<Duration, String> {
    positive(text).map(Duration::from_secs_f64).map_err(|expected| expected + " of seconds")
}
