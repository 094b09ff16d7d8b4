//! `rir-tv`'s command line.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use clap::Parser;
use rir_ir::{Module, ParseOptions};
use rir_tool::{Cancel, Invocation};

use crate::functions::{match_up, match_within};
use crate::{FunctionPair, Options, Report, Verdict};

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
    /// Assume that no argument is undef; poison is still considered
    #[arg(long)]
    no_undef_arguments: bool,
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
    let jobs = select(args, &source, target.as_ref())?;
    let options = Options {
        budget: (args.budget * 1e6) as u64,
        unroll: args.unroll,
        undef: !args.no_undef_arguments,
        ..Options::default()
    };
    if let Some(path) = &args.emit_smt {
        let scripts = scripts(&jobs, &options, cancel);
        invocation
            .host
            .write(path, scripts.as_bytes())
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    let verdicts =
        report_all(args, &jobs, &options, invocation).map_err(|error| format!("cannot write the results: {error}"))?;
    Ok(match verdicts.iter().all(|&verdict| verdict == Verdict::Proved) {
        _ if verdicts.contains(&Verdict::Refuted) => REFUTED,
        true => ALL_PROVED,
        false => UNDECIDED,
    })
}

/// A pair of functions, or the name of one that has no counterpart.
type Job<'m> = Result<FunctionPair<'m>, String>;

fn select<'m>(args: &Args, source: &'m Module, target: Option<&'m Module>) -> Result<Vec<Job<'m>>, String> {
    let mut jobs = target.map_or_else(|| match_within(source), |target| match_up(source, target));
    if jobs.iter().all(Result::is_err) {
        return Err(match (&args.target, target) {
            (Some(path), _) => {
                format!("{} and {} define no function of the same name", args.source.display(), path.display())
            }
            (_, Some(_)) => format!("{} defines no function that is left after the passes", args.source.display()),
            _ => {
                format!("{} does not define both @src and @tgt; give a second file, or --passes", args.source.display())
            }
        });
    }
    if !args.function.is_empty() {
        let name = |job: &Job| job.as_ref().map_or_else(Clone::clone, FunctionPair::name);
        let names: Vec<String> = jobs.iter().map(name).collect();
        let wanted: Vec<&str> = args.function.iter().map(|name| name.strip_prefix('@').unwrap_or(name)).collect();
        if let Some(missing) = wanted.iter().find(|&&wanted| names.iter().all(|name| name != wanted)) {
            let hint = rir_tool::nearest(missing, names.iter().map(String::as_str))
                .map(|near| format!("; did you mean @{near}?"));
            return Err(format!("there is no function @{missing}{}", hint.unwrap_or_default()));
        }
        jobs.retain(|job| wanted.contains(&name(job).as_str()));
    }
    Ok(jobs)
}

fn scripts(jobs: &[Job], options: &Options, cancel: &Cancel) -> String {
    let script = |pair: &FunctionPair| {
        let body =
            pair.smt_script(options, cancel).unwrap_or_else(|why| format!("; no query: {}\n", why.escape_debug()));
        format!("; @{}\n{body}", pair.name().escape_debug())
    };
    jobs.iter().flatten().map(script).collect::<Vec<_>>().join("(reset)\n")
}

fn report(args: &Args, job: &Job, options: &Options, cancel: &Cancel) -> Report {
    let plain =
        |function, verdict, reason: &str| Report { function, verdict, reason: reason.to_owned(), counterexample: None };
    match job {
        Err(name) => plain(name.clone(), Verdict::Unsupported, "it has no counterpart"),
        Ok(pair) if args.passes.is_some() && !pair.is_changed() => plain(pair.name(), Verdict::Proved, "unchanged"),
        Ok(pair) => pair.validate(
            options,
            &args.timeout.map_or(cancel.clone(), |limit| cancel.with_deadline(Instant::now() + limit)),
        ),
    }
}

/// Prints the reports in order, each as soon as those before it are done.
fn report_all(args: &Args, jobs: &[Job], options: &Options, invocation: &mut Invocation) -> io::Result<Vec<Verdict>> {
    let (cancel, out) = (invocation.cancel, &mut *invocation.stdout);
    let mut verdicts = Vec::new();
    if let [job] = jobs {
        verdicts.push(print(args, &report(args, job, options, cancel), out)?);
        return Ok(verdicts);
    }
    let workers =
        args.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from).min(jobs.len());
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        let (sender, receiver) = std::sync::mpsc::channel();
        for _ in 0..workers {
            let (sender, next) = (sender.clone(), &next);
            scope.spawn(move || {
                let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                    .take_while(|&index| index < jobs.len());
                claimed
                    .map(|index| (index, report(args, &jobs[index], options, cancel)))
                    .try_for_each(|done| sender.send(done).ok())
            });
        }
        drop(sender);
        let mut waiting = BTreeMap::new();
        for (index, report) in receiver {
            waiting.insert(index, report);
            while let Some(report) = waiting.remove(&verdicts.len()) {
                verdicts.push(print(args, &report, out)?);
            }
        }
        io::Result::Ok(())
    })?;
    if !args.json {
        let count = |verdict| verdicts.iter().filter(|&&own| own == verdict).count();
        let counts = Verdict::ALL
            .into_iter()
            .filter(|&verdict| count(verdict) > 0)
            .map(|verdict| format!("{} {verdict}", count(verdict)));
        writeln!(out, "{} functions: {}", verdicts.len(), counts.collect::<Vec<_>>().join(", "))?;
    }
    Ok(verdicts)
}

fn print(args: &Args, report: &Report, out: &mut dyn Write) -> io::Result<Verdict> {
    match (args.quiet && report.verdict == Verdict::Proved, args.json) {
        (true, _) => {}
        (_, true) => writeln!(out, "{}", serde_json::to_string(report)?)?,
        _ => writeln!(out, "{report}")?,
    }
    Ok(report.verdict)
}
