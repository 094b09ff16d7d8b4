//! `rir-tv`'s command line: `pairs` compares what it is given, and `steps` runs a pipeline.

mod args;
mod pairs;
mod programs;
mod steps;

use std::io;
use std::path::Path;

use clap::Parser;
use rir_ir::{Module, ParseOptions};
use rir_tool::{Cancel, Invocation};

use self::args::Args;
pub use self::programs::{Command, System};
use crate::{Report, Verdict, pipeline};

const ALL_PROVED: u8 = 0;
const REFUTED: u8 = 1;
const BAD_INPUT: u8 = 2;
const UNDECIDED: u8 = 3;

/// What ends a run without verdicts, as a message for the user.
struct Failure(String);

impl From<pipeline::Error> for Failure {
    fn from(error: pipeline::Error) -> Self {
        Self(error.to_string())
    }
}

/// Only printing is left to `?`; other errors say what was being done.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self(format!("cannot write the results: {error}"))
    }
}

/// `rir-tv`. Returns its exit code.
pub fn run(mut invocation: Invocation<'_>, system: &dyn System) -> u8 {
    let outcome = match Args::try_parse_from(invocation.args) {
        Ok(args) => {
            let check = if args.runs_pipeline() { steps::check } else { pairs::check };
            check(&args, &mut invocation, system).map_err(|Failure(message)| format!("rir-tv: {message}\n"))
        }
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

/// The IR in a file, as text.
fn read(path: &Path, args: &Args, invocation: &mut Invocation, system: &dyn System) -> Result<Vec<u8>, Failure> {
    let mut text = Vec::new();
    let result =
        if path == "-" { invocation.stdin.read_to_end(&mut text).map(|_| text) } else { invocation.host.read(path) };
    let contents = result.map_err(|error| Failure(format!("cannot read {}: {error}", path.display())))?;
    if rir_ir::is_bitcode(&contents) { programs::disassemble(path, &contents, args, system) } else { Ok(contents) }
}

fn write(path: &Path, contents: &[u8], invocation: &Invocation) -> Result<(), Failure> {
    invocation.host.write(path, contents).map_err(|error| Failure(format!("cannot write {}: {error}", path.display())))
}

fn parse(text: &[u8], path: &Path, options: &ParseOptions<'_>, cancel: &Cancel) -> Result<Module, Failure> {
    rir_ir::read(text, options, cancel).map_err(|error| Failure(format!("{}:{error}", path.display())))
}

fn ensure_known(wanted: &[String], names: &[&str]) -> Result<(), Failure> {
    let Some(missing) = wanted.iter().find(|wanted| !names.contains(&wanted.as_str())) else { return Ok(()) };
    let hint = rir_tool::nearest(missing, names.iter().copied()).map(|near| format!("; did you mean @{near}?"));
    Err(Failure(format!("there is no function @{missing}{}", hint.unwrap_or_default())))
}

fn exit_code<'r>(reports: impl IntoIterator<Item = &'r Report>) -> u8 {
    match reports.into_iter().map(|report| report.verdict).max_by_key(|verdict| verdict.severity()) {
        Some(Verdict::Refuted) => REFUTED,
        Some(Verdict::Proved) | None => ALL_PROVED,
        Some(Verdict::Bounded | Verdict::Unknown | Verdict::Unsupported) => UNDECIDED,
    }
}
