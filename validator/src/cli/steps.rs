//! `rir-tv` on a pipeline: a line for each step, a table by pass, and a reduced test.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use rir_ir::ParseOptions;
use rir_tool::{Flag, Invocation};
use serde::Serialize;

use super::pairs::{scripts, start_threads};
use super::programs::{self, Compiled, Opt};
use super::{Args, Failure, System, ensure_known, exit_code, parse, read, write};
use crate::module::Symbols;
use crate::pipeline::{Batch, Judged, Optimizer, Outcome, Pipeline, Promise, Target, is_licence};
use crate::reduce::{Reduced, Reducer};
use crate::{Options, Prover, Report, Verdict, namesakes};

pub(super) fn check(args: &Args, invocation: &mut Invocation, system: &dyn System) -> Result<u8, Failure> {
    let cancel = invocation.cancel;
    let Compiled { module: input, pipeline, opt } = match args.is_source_code() {
        true => programs::compile(args, system)?,
        false => Compiled {
            module: read(&args.source, args, invocation, system)?,
            pipeline: String::new(),
            opt: Opt::new(system, args.opt.as_deref(), args.flags.clone()),
        },
    };
    let options = options_of(&opt.flags);
    if let Some(option) = options.iter().find(|option| is_licence(option)) {
        return Err(Failure(format!("-{option} changes what the input means, so the output need not refine it")));
    }
    let pipeline = Pipeline::new(args.passes.as_ref().unwrap_or(&pipeline), &args.exempt);
    let module = parse(&input, &args.source, &ParseOptions::default(), cancel)?;
    if !args.function.is_empty() {
        let symbols = Symbols::new(&module);
        ensure_known(&args.function, &symbols.order.iter().map(|&it| symbols[it].label.as_str()).collect::<Vec<_>>())?;
    }
    // A long pipeline has thousands of steps, and most of the time would go to the few that stay open.
    let defaults = if pipeline.is_plain() { Options::default() } else { Options::QUICK };
    let interprocedural = pipeline.reads_other_functions() || opt.flags.iter().any(|flag| flag.contains("globals-aa"));
    let cache = (!args.no_cache).then(|| system.cache(args.cache_dir.as_deref())).flatten();
    let prover = Prover { cache: cache.as_deref(), ..args.prover(Options { interprocedural, ..defaults }, cancel) };
    let (target, jobs) = (Target::of(&options), start_threads(args, system));
    if let Some(path) = &args.emit_smt {
        let output = opt.output(&[format!("-passes={}", pipeline.text)], &input)?;
        let [before, after] = target.read(&input, &output, cancel)?;
        write(path, scripts(args, &namesakes(&before, &after), &prover).as_bytes(), invocation)?;
    }
    let batch = Batch {
        optimizer: &opt,
        pipeline: &pipeline,
        target,
        prover,
        only: &args.function,
        keeps_module_whole: args.whole_module,
        jobs,
        stack_size: system.stack_size(3 * jobs),
        progress: &|steps, done, parts| system.progress(Some((done, parts, steps))),
    };
    let outcome = batch.run(&input, module);
    system.progress(None);
    let outcome = outcome?;
    print(args, &outcome, pipeline.is_plain(), invocation.stdout)?;
    invocation.stdout.flush()?;
    if outcome.parts > 0 {
        let note = "so inlining and other passes saw less than on the whole; --whole-module is exact, but slow";
        writeln!(invocation.stderr, "note: the module was optimized in {} parts, {note}", outcome.parts)?;
    }
    if let Some((path, (step, name))) = args.reduce.as_ref().zip(outcome.first_refuted.as_ref()) {
        match (Reducer { optimizer: &opt, target, prover, step, name }).run() {
            Some(reduced) => {
                write(path, &test_of(&reduced, &opt, &prover.options, path), invocation)?;
                writeln!(invocation.stderr, "wrote {}, with {} instruction(s)", path.display(), reduced.instructions)?;
            }
            None => {
                writeln!(invocation.stderr, "rir-tv: cannot reduce: {} is not refuted when it runs again", step.pass)?
            }
        }
    }
    Ok(exit_code(outcome.steps.iter().flat_map(|step| &step.reports)))
}

/// Each flag as `name` or `name=value`. The input is not among `words`, so a word that is no flag is a value.
fn options_of(words: &[String]) -> Vec<String> {
    let option = |(at, word): (usize, &String)| {
        let Flag { name, value } = Flag::of(word)?;
        let next = words.get(at + 1).map(String::as_str).filter(|next| Flag::of(next).is_none());
        Some(Flag { name, value: value.or(next) }.to_string())
    };
    words.iter().enumerate().filter_map(option).collect()
}

fn print(args: &Args, outcome: &Outcome, lists_proofs: bool, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a> {
        #[serde(flatten)]
        report: &'a Report,
        pass: &'a str,
    }
    let shows_proofs = !args.quiet && (args.json || lists_proofs);
    let lines = outcome.steps.iter().flat_map(|step| step.reports.iter().map(move |report| (step, report)));
    let mut lines: Vec<_> = lines.filter(|(_, report)| shows_proofs || report.verdict != Verdict::Proved).collect();
    if args.json {
        let line = |(step, report): (&Judged, &Report)| serde_json::to_string(&Line { report, pass: &step.pass });
        return lines.into_iter().try_for_each(|it| writeln!(out, "{}", line(it)?));
    }
    // What matters most goes last, next to the table.
    lines.sort_by_key(|(_, report)| report.verdict == Verdict::Refuted);
    for (Judged { pass, promise, .. }, report) in lines {
        writeln!(out, "{pass}: {report}")?;
        if report.verdict == Verdict::Refuted && *promise == Promise::Unknown {
            writeln!(out, "If {pass} is meant to change what the code does, exempt it with --exempt {pass}.\n")?;
        }
    }
    if outcome.steps.is_empty() { writeln!(out, "no pass has changed anything") } else { table(&outcome.steps, out) }
}

fn table(steps: &[Judged], out: &mut dyn Write) -> io::Result<()> {
    let (mut rows, mut total) = (BTreeMap::<&str, ([usize; 3], Duration)>::new(), Default::default());
    for step in steps {
        for (counts, time) in [rows.entry(&step.pass).or_default(), &mut total] {
            *time += step.time;
            for report in &step.reports {
                counts[usize::from(report.verdict != Verdict::Proved)
                    + usize::from(report.verdict == Verdict::Refuted)] += 1;
            }
        }
    }
    let width = rows.keys().map(|pass| pass.chars().count()).fold("total".len(), usize::max);
    writeln!(out, "\n{:width$}  proved    open  refuted     time", "pass")?;
    for (pass, ([proved, open, refuted], time)) in rows.into_iter().chain([("total", total)]) {
        writeln!(out, "{pass:width$}  {proved:6}  {open:6}  {refuted:7}  {:6.2}s", time.as_secs_f64())?;
    }
    Ok(())
}

/// A test that fails as a miscompile for as long as the pass is wrong.
fn test_of(reduced: &Reduced, opt: &Opt<'_>, options: &Options, path: &Path) -> Vec<u8> {
    let quote = |word: &str| shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into);
    let (mut flags, mut is_plugin) = (String::new(), false);
    for flag in &opt.flags {
        // A test runs in a folder of its own.
        let absolute =
            |file: &str| std::path::absolute(file).map_or_else(|_| file.to_owned(), |it| it.display().to_string());
        let plugin = Flag::of(flag).filter(|it| matches!(it.name, "load" | "load-pass-plugin"));
        let word = match plugin {
            _ if is_plugin => quote(&absolute(flag)),
            Some(Flag { name, value: Some(file) }) => format!("-{name}={}", quote(&absolute(file))),
            _ => quote(flag),
        };
        is_plugin = plugin.is_some_and(|it| it.value.is_none());
        flags += &format!(" {}", word.replace('%', "%%"));
    }
    let program = opt.program.as_ref().map(|program| format!(" --opt {}", quote(&program.to_string_lossy())));
    let head = format!(
        "; RUN: opt -S{flags} -passes={} %s\n;\n; {}\n; To see it: rir-lit --validate{}{} {}\n\n",
        quote(&reduced.pipeline),
        reduced.report.to_string().lines().next().unwrap_or_default(),
        if options.undef { "" } else { " --no-undef" },
        program.unwrap_or_default(),
        quote(&path.to_string_lossy()),
    );
    [head.as_bytes(), reduced.module.trim_ascii_start()].concat()
}
