//! `rir-tv` on two modules, or on the `@src` and `@tgt` of one.

use std::io::{self, Write};

use rir_ir::{Module, ParseOptions};
use rir_tool::Invocation;

use super::{Args, Failure, System, ensure_known, exit_code, parse, read, write};
use crate::module::{in_parallel, match_within};
use crate::{Comparison, FunctionPair, Options, Prover, Report, Selection, Verdict};

pub(super) fn check(args: &Args, invocation: &mut Invocation, system: &dyn System) -> Result<u8, Failure> {
    if args.reduce.is_some() || !args.flags.is_empty() {
        return Err(Failure("--reduce and flags after -- need a pipeline; give one with --passes".to_owned()));
    }
    let (cancel, plain) = (invocation.cancel, ParseOptions::default());
    let input = read(&args.source, args, invocation, system)?;
    let mut source = parse(&input, &args.source, &plain, cancel)?;
    let target = args
        .target
        .as_ref()
        .map(|path| parse(&read(path, args, invocation, system)?, path, &plain, cancel))
        .transpose()?;
    // opt gives a module that has only a triple that triple's layout.
    if let Some(layout) = target.as_ref().map(|target| target.ctx.layout.text()).filter(|layout| !layout.is_empty())
        && source.ctx.layout.text().is_empty()
        && !source.ctx.bytes(source.ctx.triple).is_empty()
    {
        source = parse(&input, &args.source, &ParseOptions { data_layout: Some(layout), ..plain }, cancel)?;
    }
    let cache = args.cache_dir.as_deref().filter(|_| !args.no_cache).and_then(|folder| system.cache(Some(folder)));
    let prover = Prover { cache: cache.as_deref(), ..args.prover(Options::default(), cancel) };
    if source.functions.len() > 2 - usize::from(target.is_some()) {
        start_threads(args, system);
    }
    let (pairs, reports) = match &target {
        Some(target) => between(args, &source, target, &prover)?,
        None => within(args, &source, &prover)?,
    };
    if let Some(path) = &args.emit_smt {
        write(path, scripts(args, &pairs, &prover).as_bytes(), invocation)?;
    }
    print(args, &reports, invocation.stdout)?;
    Ok(exit_code(&reports))
}

/// Returns how many there are.
pub(super) fn start_threads(args: &Args, system: &dyn System) -> usize {
    let jobs = args.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
    // This fails if the process has its pool already, which then serves.
    _ = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(system.stack_size(3 * jobs)).build_global();
    jobs
}

type Checked<'m> = Result<(Vec<FunctionPair<'m>>, Vec<Report>), Failure>;

fn between<'m>(args: &Args, source: &'m Module, target: &'m Module, prover: &Prover<'_>) -> Checked<'m> {
    let comparison = Comparison::new(source, target);
    ensure_known(&args.function, &comparison.names().collect::<Vec<_>>())?;
    let reports = comparison.validate(prover, Selection { only: &args.function, ..Selection::default() });
    if reports.is_empty() {
        return Err(Failure(format!("{} defines no function, and nothing else has changed", args.source.display())));
    }
    Ok((comparison.functions(), reports))
}

fn within<'m>(args: &Args, module: &'m Module, prover: &Prover<'_>) -> Checked<'m> {
    let jobs = match_within(module);
    if jobs.iter().all(Result::is_err) {
        let file = args.source.display();
        return Err(Failure(format!("{file} does not define both @src and @tgt; give a second file, or --passes")));
    }
    let names: Vec<_> = jobs.iter().map(|job| job.as_ref().map_or_else(Clone::clone, FunctionPair::name)).collect();
    ensure_known(&args.function, &names.iter().map(String::as_str).collect::<Vec<_>>())?;
    let wanted: Vec<usize> = (0..jobs.len()).filter(|&at| is_wanted(args, &names[at])).collect();
    let report = |at: usize| match &jobs[at] {
        Ok(pair) => pair.validate(&prover.options, &prover.clock()),
        Err(name) => Report::new(name, Verdict::Unsupported, "it has no counterpart"),
    };
    let reports = in_parallel(&wanted, |_| true, report).into_iter().map(|(_, report)| report).collect();
    Ok((jobs.into_iter().flatten().collect(), reports))
}

fn is_wanted(args: &Args, name: &String) -> bool {
    args.function.is_empty() || args.function.contains(name)
}

pub(super) fn scripts(args: &Args, pairs: &[FunctionPair], prover: &Prover<'_>) -> String {
    let script = |pair: &FunctionPair| {
        let body = pair.smt_script(&prover.options, prover.cancel);
        let body = body.unwrap_or_else(|why| format!("; no query: {}\n", why.escape_debug()));
        format!("; @{}\n{body}", pair.name().escape_debug())
    };
    pairs.iter().filter(|pair| is_wanted(args, &pair.name())).map(script).collect::<Vec<_>>().join("(reset)\n")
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
