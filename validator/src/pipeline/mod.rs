//! Validating a pipeline step by step.
//!
//! A whole pipeline changes too much for a proof, and a refutation of it names no culprit. So `trace` gets the module
//! before and after each pass from the user's own `opt`, and each such [`Step`] is validated on its own, as far as
//! `passes` says that the pass promises refinement. `parts` keeps the cost of that linear on a large module, and
//! `batch` runs it all in parallel.

mod batch;
mod dumps;
mod parts;
mod passes;
mod syntax;
mod trace;

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use rir_ir::{Attr, Context, Module, ParseError, ParseOptions};
use rir_tool::Cancel;

pub(crate) use self::batch::{Batch, Judged, Outcome};
pub use self::passes::{Exemption, Promise, is_licence};
pub use self::syntax::{Pass, Pipeline};
pub use self::trace::Tracer;
use crate::{Comparison, Options, Prover, Report, Selection, Verdict};

/// An `opt` with the user's flags, as a filter of IR text.
pub trait Optimizer {
    /// What it prints for `input`, given `flags` as well.
    fn output(&self, flags: &[String], input: &[u8]) -> Result<Vec<u8>, Error>;

    /// Runs it likewise, and sends its standard error to `log` as it comes.
    fn log(&self, flags: &[String], input: &[u8], log: &mut dyn Write) -> Result<(), Error>;
}

#[derive(Debug)]
pub enum Error {
    /// A program could not be run, or failed. With what it said.
    Program(String),
    /// Our reader rejects the `input` or the `output`.
    Unreadable(&'static str, ParseError),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(message) => f.write_str(message),
            Self::Unreadable(what, error) => {
                write!(f, "cannot read the {what}: line {}: {}", error.line, error.message)
            }
        }
    }
}

impl std::error::Error for Error {}

/// The flags of `opt` that overrule what its input says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    pub triple: Option<&'a str>,
    pub data_layout: Option<&'a str>,
    /// Whether `-mcpu` or its kin put attributes on each function.
    pub sets_processor: bool,
}

impl<'a> Target<'a> {
    /// From options of the form `name=value`, with or without their dashes.
    pub fn of(options: &'a [String]) -> Self {
        let [triple, data_layout] = ["mtriple=", "data-layout="].map(|name| {
            let value = options.iter().rev().find_map(|option| option.trim_start_matches('-').strip_prefix(name));
            value.filter(|value| !value.is_empty())
        });
        let is_set = |name: &&str| options.iter().any(|option| option.trim_start_matches('-').starts_with(*name));
        Self { triple, data_layout, sets_processor: ["mcpu", "mattr", "mtune", "frame-pointer"].iter().any(is_set) }
    }

    /// Reads what `opt` wrote, and what it was given as it did.
    pub fn read(self, input: &[u8], output: &[u8], cancel: &Cancel) -> Result<[Module; 2], Error> {
        let target =
            rir_ir::read(output, &ParseOptions::default(), cancel).map_err(|it| Error::Unreadable("output", it))?;
        // A module without a layout gets that of its triple, which differs between versions of LLVM.
        let has_layout = memchr::memmem::find_iter(input, "target datalayout")
            .any(|at| input[..at].iter().rev().take_while(|&&byte| byte != b'\n').all(|&byte| byte != b';'));
        let inferred = Some(target.ctx.layout.text()).filter(|layout| !has_layout && !layout.is_empty());
        // opt has its own way to spell the triple that it is given.
        let spelled = target.ctx.text(target.ctx.triple).into_owned();
        let triple = self.triple.map(|_| spelled.as_str());
        let options = ParseOptions { triple, data_layout: self.data_layout.or(inferred), name: "" };
        let mut source = rir_ir::read(input, &options, cancel).map_err(|it| Error::Unreadable("input", it))?;
        if self.sets_processor {
            adopt_processor(&mut source.ctx, &target.ctx);
        }
        Ok([source, target])
    }
}

/// Gives each function the attributes that name a processor, as its namesake in `target` has them.
fn adopt_processor(source: &mut Context, target: &Context) {
    for global in source.globals() {
        let Some(twin) = target.find_global(source.global_name(global)) else { continue };
        for key in ["target-cpu", "target-features", "tune-cpu", "frame-pointer"] {
            let Some(value) = target.string_attr(target.global(twin).attrs.function, key) else { continue };
            let attr = Attr::String(source.sym(key), source.sym(value));
            source.global_mut(global).attrs.function = source.with_attr(source.global(global).attrs.function, attr);
        }
    }
}

/// One run of one pass.
#[derive(Clone)]
pub struct Step {
    /// The name of the pass; `opt` if it is not known.
    pub pass: String,
    pub promise: Promise,
    /// Whether the pass was given one function or loop, and so knew nothing of its callers.
    pub is_local: bool,
    /// Whether it may end in the middle of a walk over the call graph, which removes dead functions only at its end.
    pub is_transient: bool,
    /// Whether its ends come from two runs on one input. Each may have made its own choices, so neither has to refine the
    /// other: a proof counts, but a difference is no fault.
    pub is_between_runs: bool,
    /// Pipelines that may repeat it.
    pub spellings: Vec<String>,
    pub before: Arc<[u8]>,
    pub after: Arc<[u8]>,
}

impl Step {
    /// All of `pipeline` as one step.
    pub fn whole(pipeline: &Pipeline, before: Arc<[u8]>, after: Arc<[u8]>) -> Self {
        let only = pipeline.only_pass();
        let is_in_function = |pass: &Pass| pass.promise == Promise::Unknown && pass.is_in_function();
        Self {
            pass: only.map_or("opt", Pass::name).to_owned(),
            promise: only.map_or(Promise::Composite, |pass| pass.promise),
            is_local: pipeline.active().all(|pass| pass.promise == Promise::Local || is_in_function(pass)),
            is_transient: false,
            is_between_runs: false,
            spellings: vec![pipeline.text.clone()],
            before,
            after,
        }
    }

    /// `prover` as it suits this step. Its options say whether even a local pass may know of other functions.
    pub fn prover<'p>(&self, prover: &Prover<'p>) -> Prover<'p> {
        let options = Options { interprocedural: prover.options.interprocedural || !self.is_local, ..prover.options };
        Prover {
            options,
            crosses_calls: !self.is_local,
            empties_dead_functions: self.is_transient && !self.is_local,
            ..*prover
        }
    }

    pub fn validate(
        &self,
        target: Target<'_>,
        prover: &Prover<'_>,
        selection: Selection<'_>,
    ) -> Result<Vec<Report>, Error> {
        let [source, target] = target.read(&self.before, &self.after, prover.cancel)?;
        let mut reports = Comparison::new(&source, &target).validate(&self.prover(prover), selection);
        for report in reports.iter_mut().filter(|report| self.is_between_runs && report.verdict == Verdict::Refuted) {
            let reason = "the passes give another result one by one than together, and this opt cannot show its steps";
            (report.verdict, report.reason, report.counterexample) = (Verdict::Unknown, reason.to_owned(), None);
        }
        Ok(reports)
    }

    /// Whether anything that has a meaning differs.
    pub fn changes_anything(&self, target: Target<'_>, cancel: &Cancel) -> bool {
        let differ = |[source, target]: [Module; 2]| Comparison::new(&source, &target).differs();
        self.before != self.after && target.read(&self.before, &self.after, cancel).map_or(true, differ)
    }
}
