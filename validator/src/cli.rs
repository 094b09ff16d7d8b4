//! `rir-tv`'s command line.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Parser;
use rir_ir::{Module, ParseOptions};
use rir_tool::{Cancel, Invocation};

use crate::module::match_within;
use crate::{Comparison, FunctionPair, Options, Prover, Report, Selection, Verdict};

const ALL_PROVED: u8 = 0;
const REFUTED: u8 = 1;
const BAD_INPUT: u8 = 2;
const UNDECIDED: u8 = 3;

/// Checks that each function of TGT does only what its namesake in SRC may do.
///
/// With one file, checks @tgt against @src (and @tgt_x against @src_x); or, with --passes, checks
/// what an optimizer makes of that file.
#[derive(Parser)]
#[command(name = "rir-tv", version)]
#[command(after_help = "Exit code: 0 if all are proved, 1 if one is refuted, 2 for bad input, 3 otherwise.")]
struct Args {
    /// LLVM IR before the transformation; - is standard input
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// LLVM IR after it
    #[arg(value_name = "TGT")]
    target: Option<PathBuf>,
    /// Run this pipeline on SRC, and check the functions that it changes
    #[arg(long, value_name = "PIPELINE", conflicts_with = "target")]
    passes: Option<String>,
    /// The optimizer for --passes: builtin, or the path of an opt
    #[arg(long, value_name = "OPT", requires = "passes")]
    opt: Option<PathBuf>,
    /// Check only this function; may be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Print a line of JSON for each function
    #[arg(long)]
    json: bool,
    /// Print nothing for functions that are proved
    #[arg(long, short)]
    quiet: bool,
    /// The work allowed for each function, in millions of solver ticks
    #[arg(long, value_name = "N", default_value_t = Options::default().budget as f64 / 1e6, value_parser = positive)]
    budget: f64,
    /// Give up on a function after this long, whatever is left of its budget
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How many times a loop may go round after the first, where induction fails
    #[arg(long, value_name = "N", default_value_t = Options::default().unroll, value_parser = clap::value_parser!(u32).range(..=10_000))]
    unroll: u32,
    /// Assume that no argument, memory or result of a call is undef; poison is still considered
    #[arg(long)]
    no_undef: bool,
    /// Show the whole of both runs in a counterexample, not only what leads to the difference
    #[arg(long)]
    trace: bool,
    /// Also write each function's query to FILE, as SMT-LIB; unsat means that it refines
    #[arg(long, value_name = "FILE")]
    emit_smt: Option<PathBuf>,
    /// How many functions to check at once [default: the number of processors]
    #[arg(long, short = 'j', value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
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

/// What `--passes` asks for.
pub struct OptimizerRun<'a> {
    pub passes: &'a str,
    /// The value of `--opt`, if given.
    pub opt: Option<&'a Path>,
    pub input: &'a [u8],
    pub cancel: &'a Cancel,
}

/// Runs an optimizer, and returns the text that it prints or what went wrong.
pub type Optimize<'a> = &'a dyn Fn(OptimizerRun<'_>) -> Result<Vec<u8>, String>;

/// `rir-tv`. Returns its exit code.
pub fn run(mut invocation: Invocation<'_>, optimize: Optimize<'_>) -> u8 {
    let outcome = match Args::try_parse_from(invocation.args) {
        Ok(args) => check(&args, &mut invocation, optimize).map_err(|message| format!("rir-tv: {message}\n")),
        Err(help) if !help.use_stderr() => {
            write!(invocation.stdout, "{help}").map(|()| ALL_PROVED).map_err(|error| error.to_string())
        }
        Err(usage) => Err(usage.to_string()),
    };
    outcome.unwrap_or_else(|message| {
        // There is nowhere left to report a failure to write this.
        let _ = invocation.stderr.write_all(message.as_bytes());
        BAD_INPUT
    })
}

fn read(path: &Path, invocation: &mut Invocation) -> Result<Vec<u8>, String> {
    let mut text = Vec::new();
    let result =
        if path == "-" { invocation.stdin.read_to_end(&mut text).map(|_| text) } else { invocation.host.read(path) };
    result.map_err(|error| format!("cannot read {}: {error}", path.display()))
}

fn parse(text: &[u8], name: impl std::fmt::Display, cancel: &Cancel) -> Result<Module, String> {
    rir_ir::read(text, &ParseOptions::default(), cancel).map_err(|error| format!("{name}:{error}"))
}

fn check(args: &Args, invocation: &mut Invocation, optimize: Optimize) -> Result<u8, String> {
    let (cancel, input) = (invocation.cancel, read(&args.source, invocation)?);
    let mut source = parse(&input, args.source.display(), cancel)?;
    let target = match (&args.target, &args.passes) {
        (Some(path), _) => Some(parse(&read(path, invocation)?, path.display(), cancel)?),
        (_, Some(passes)) => {
            let output = optimize(OptimizerRun { passes, opt: args.opt.as_deref(), input: &input, cancel })?;
            Some(parse(&output, "the optimizer's output", cancel)?)
        }
        _ => None,
    };
    // opt gives a module that has only a triple that triple's layout.
    if let Some(layout) = target.as_ref().map(|target| target.ctx.layout.text()).filter(|layout| !layout.is_empty())
        && source.ctx.layout.text().is_empty()
        && !source.ctx.bytes(source.ctx.triple).is_empty()
    {
        let options = ParseOptions { data_layout: Some(layout), ..ParseOptions::default() };
        source =
            rir_ir::read(&input, &options, cancel).map_err(|error| format!("{}:{error}", args.source.display()))?;
    }
    let options = Options {
        budget: (args.budget * 1e6) as u64,
        unroll: args.unroll,
        undef: !args.no_undef,
        trace: args.trace,
        ..Options::default()
    };
    let prover = Prover { timeout: args.timeout, ..Prover::new(options, cancel) };
    let only: Vec<String> =
        args.function.iter().map(|name| name.strip_prefix('@').unwrap_or(name).to_owned()).collect();
    if let Some(jobs) = args.jobs {
        // This fails only if the process has its threads already.
        _ = rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).build_global();
    }
    let is_wanted = |name: &String| only.is_empty() || only.contains(name);
    let (mut pairs, reports): (_, Vec<Report>) = match &target {
        Some(target) => {
            let comparison = Comparison::new(&source, target);
            ensure_known(&only, &comparison.names().collect::<Vec<_>>())?;
            (comparison.functions(), comparison.validate(&prover, Selection { only: &only, waived: &[] }))
        }
        None => {
            let jobs = match_within(&source);
            let names: Vec<_> =
                jobs.iter().map(|job| job.as_ref().map_or_else(Clone::clone, FunctionPair::name)).collect();
            if jobs.iter().all(Result::is_err) {
                let file = args.source.display();
                return Err(format!("{file} does not define both @src and @tgt; give a second file, or --passes"));
            }
            ensure_known(&only, &names.iter().map(String::as_str).collect::<Vec<_>>())?;
            let wanted: Vec<usize> = (0..jobs.len()).filter(|&at| is_wanted(&names[at])).collect();
            let report = |at: usize| match &jobs[at] {
                Ok(pair) => prover.prove(pair),
                Err(name) => Report::new(name, Verdict::Unsupported, "it has no counterpart"),
            };
            let reports = crate::module::in_parallel(&wanted, |_| true, report).into_iter().map(|(_, it)| it).collect();
            (jobs.into_iter().flatten().collect::<Vec<_>>(), reports)
        }
    };
    if reports.is_empty() {
        return Err(format!("{} defines no function, and nothing else has changed", args.source.display()));
    }
    if let Some(path) = &args.emit_smt {
        pairs.retain(|pair| is_wanted(&pair.name()));
        let scripts = scripts(&pairs, &options, cancel);
        invocation
            .host
            .write(path, scripts.as_bytes())
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    print(args, &reports, invocation.stdout).map_err(|error| format!("cannot write the results: {error}"))?;
    Ok(match reports.iter().map(|report| report.verdict).max_by_key(|verdict| verdict.severity()) {
        Some(Verdict::Refuted) => REFUTED,
        Some(Verdict::Proved) | None => ALL_PROVED,
        Some(Verdict::Bounded | Verdict::Unknown | Verdict::Unsupported) => UNDECIDED,
    })
}

fn ensure_known(wanted: &[String], names: &[&str]) -> Result<(), String> {
    let Some(missing) = wanted.iter().find(|wanted| !names.contains(&wanted.as_str())) else { return Ok(()) };
    let hint = rir_tool::nearest(missing, names.iter().copied()).map(|near| format!("; did you mean @{near}?"));
    Err(format!("there is no function @{missing}{}", hint.unwrap_or_default()))
}

fn scripts(pairs: &[FunctionPair], options: &Options, cancel: &Cancel) -> String {
    let script = |pair: &FunctionPair| {
        let body =
            pair.smt_script(options, cancel).unwrap_or_else(|why| format!("; no query: {}\n", why.escape_debug()));
        format!("; @{}\n{body}", pair.name().escape_debug())
    };
    pairs.iter().map(script).collect::<Vec<_>>().join("(reset)\n")
}

fn print(args: &Args, reports: &[Report], out: &mut dyn Write) -> io::Result<()> {
    for report in reports.iter().filter(|report| !args.quiet || report.verdict != Verdict::Proved) {
        if args.json { writeln!(out, "{}", serde_json::to_string(report)?) } else { writeln!(out, "{report}") }?;
    }
    if args.json || reports.len() == 1 {
        return Ok(());
    }
    let count = |verdict| reports.iter().filter(|report| report.verdict == verdict).count();
    let counts = Verdict::ALL.into_iter().filter(|&verdict| count(verdict) > 0);
    let counts: Vec<_> = counts.map(|verdict| format!("{} {verdict}", count(verdict))).collect();
    let noun = if reports.iter().all(|report| report.subject.is_function()) { "functions" } else { "symbols" };
    writeln!(out, "{} {noun}: {}", reports.len(), counts.join(", "))
}
