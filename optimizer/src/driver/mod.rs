//! `rir-opt`: reads a command line and a module, runs the pipeline, and writes the result.

mod args;
mod execute;
mod help;
mod pipeline;
mod survey;
mod trace;

use std::fmt;
use std::path::Path;

use args::{CommandLine, Request};
use pipeline::Pipeline;
use rir_analysis::tags::Tags;
use rir_ir::{Attr, Function, Module, ParseOptions};
use rir_tool::{Cancelled, Invocation};
pub use survey::{Survey, survey};

/// Why a run has no exit code of its own. None of these is what LLVM's `opt` would have done, so
/// a test that meets one fails whatever it expects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Cancelled,
    /// A pass, an option or a format that the bundled optimizer lacks.
    Unsupported(String),
    /// A pass made invalid IR.
    Broken(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const ADVICE: &str = "to run a test with another opt, give rir-lit --opt PATH";
        match self {
            Stop::Cancelled => Cancelled.fmt(f),
            Stop::Unsupported(what) => write!(f, "the bundled optimizer {what}\n{ADVICE}"),
            Stop::Broken(why) => {
                write!(f, "the bundled optimizer made invalid IR, which is its own bug: {why}\n{ADVICE}")
            }
        }
    }
}

/// What becomes of the module at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Teardown {
    Free,
    /// For a process that is about to exit.
    Leak,
}

enum Error {
    /// One that LLVM's `opt` has too: a message and exit code 1.
    Ordinary(String),
    Stop(Stop),
}

impl Error {
    /// `what` goes on from "the bundled optimizer"; `suggestion` is what was probably meant.
    fn unsupported(what: impl fmt::Display, suggestion: Option<impl fmt::Display>) -> Self {
        let hint = suggestion.map(|nearest| format!(" (did you mean '{nearest}'?)")).unwrap_or_default();
        Error::Stop(Stop::Unsupported(format!("{what}{hint}")))
    }

    fn lacking(what: impl fmt::Display) -> Self {
        Self::unsupported(what, None::<&str>)
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Error::Stop(Stop::Cancelled)
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Error::Ordinary(format!("error: cannot write the output: {cause}"))
    }
}

/// Runs `opt`'s command line and returns its exit code. The caller reports a [`Stop`].
pub fn run(mut invocation: Invocation<'_>, teardown: Teardown) -> Result<u8, Stop> {
    match drive(&mut invocation, teardown) {
        Ok(()) => Ok(0),
        Err(Error::Stop(stop)) => Err(stop),
        Err(Error::Ordinary(message)) => {
            let program = invocation.args.first().map_or("rir-opt".into(), |name| name.to_string_lossy());
            // There is nowhere left to report a failure to write this.
            let _ = writeln!(invocation.stderr, "{program}: {message}");
            Ok(1)
        }
    }
}

fn drive(io: &mut Invocation<'_>, teardown: Teardown) -> Result<(), Error> {
    let line = match args::parse(io.args)? {
        Request::Run(line) => line,
        Request::Show(text) => return Ok(io.stdout.write_all(text.as_bytes())?),
    };
    let pipeline = Pipeline::parse(&line.pipeline, line.verify_each)?;
    let mut module = read(io, &line)?;
    let result = execute::run(&mut module, &pipeline, &line, io).and_then(|()| write(io, &line, &module));
    if teardown == Teardown::Leak {
        std::mem::forget(module);
    }
    result
}

fn read(io: &mut Invocation<'_>, line: &CommandLine) -> Result<Module, Error> {
    let name = line.input.as_ref().map_or("<stdin>".into(), |path| path.to_string_lossy());
    let mut text = Vec::new();
    match &line.input {
        Some(path) => io.host.read(path).map(|contents| text = contents),
        None => io.stdin.read_to_end(&mut text).map(drop),
    }
    .map_err(|cause| Error::Ordinary(format!("{name}: error: Could not open input file: {cause}")))?;
    if rir_ir::is_bitcode(&text) {
        return Err(Error::lacking(format_args!("reads only text IR, and {name} is bitcode")));
    }
    let options =
        ParseOptions { name: &name, triple: line.triple.as_deref(), data_layout: line.data_layout.as_deref() };
    let parsed = rir_ir::parse(&text, &options, io.cancel);
    io.cancel.check()?;
    let mut module = parsed.map_err(|error| Error::Ordinary(format!("{name}:{error}")))?;
    for warning in &module.warnings {
        writeln!(io.stderr, "warning: {warning}")?;
    }
    if line.verify
        && let Err(error) = rir_ir::verify(&module)
    {
        writeln!(io.stderr, "{name}:{}", error.locate(&text))?;
        return Err(Error::Ordinary(format!("{name}: error: input module is broken!")));
    }
    let has_alias_metadata = |f: &Function| f.all_insts().any(|inst| Tags::of(f.metadata(inst)) != Tags::default());
    if line.ignores_alias_metadata && module.functions.iter().any(has_alias_metadata) {
        return Err(Error::lacking("cannot ignore !tbaa and !noalias, as -aa-pipeline=basic-aa asks"));
    }
    describe_processor(&mut module, line);
    Ok(module)
}

/// `-mcpu` and `-mattr` become attributes of every function.
fn describe_processor(module: &mut Module, line: &CommandLine) {
    if line.cpu.is_none() && line.features.is_empty() {
        return;
    }
    let ctx = &mut module.ctx;
    for global in ctx.globals() {
        let data = ctx.global(global);
        if data.as_function().is_none() {
            continue;
        }
        let mut set = data.attrs.function;
        if let Some(cpu) = line.cpu.as_ref().filter(|_| ctx.string_attr(set, "target-cpu").is_none()) {
            set = ctx.with_attr(set, Attr::String(ctx.sym("target-cpu"), ctx.sym(cpu)));
        }
        if !line.features.is_empty() {
            let old = ctx.string_attr(set, "target-features").filter(|old| !old.is_empty());
            let features: Vec<&[u8]> = old.into_iter().chain(line.features.iter().map(String::as_bytes)).collect();
            set = ctx.with_attr(set, Attr::String(ctx.sym("target-features"), ctx.sym(features.join(&b','))));
        }
        ctx.global_mut(global).attrs.function = set;
    }
}

fn write(io: &mut Invocation<'_>, line: &CommandLine, module: &Module) -> Result<(), Error> {
    if line.disable_output || line.output.as_deref() == Some(Path::new("/dev/null")) {
        return Ok(());
    }
    if !line.text_output {
        return Err(Error::lacking("cannot write bitcode: add -S for text, or -disable-output"));
    }
    let mut text = Vec::new();
    rir_ir::print::module(module, &mut text);
    match &line.output {
        Some(path) => {
            io.host.write(path, &text).map_err(|cause| Error::Ordinary(format!("{}: error: {cause}", path.display())))
        }
        None => Ok(io.stdout.write_all(&text)?),
    }
}
