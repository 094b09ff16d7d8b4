//! One check from start to finish, shared by the command line and the library.

use std::io::{self, Write};

use rir_tool::{Cancel, Cancelled};

use crate::matching::{self, Detail, Variables};
use crate::parse::{Rejection, Script};
use crate::report::dump::Dump;
use crate::report::paint::Painter;
use crate::report::{Format, Report, Style, classic, rich};
use crate::source::{Failure, Fault, Source, Sources};

/// How a run of FileCheck ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// FileCheck's exit code: 0 if the input matches, 1 if it does not or a flag is unknown, and 2
    /// if the check could not be made.
    pub code: u8,
    /// The errors, less those that only follow from an earlier one. There is at least one unless `code` is 0.
    pub failures: Vec<Failure>,
    /// The line of the input, from 1, that bears most on the first directive that failed.
    pub input_line: Option<usize>,
}

/// Why there is nothing to check, in LLVM's words where it has some.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("<check-file> not specified")]
    NoCheckFile,
    #[error("Could not open {role} file '{name}': {}", reason(cause))]
    Unreadable { role: &'static str, name: String, cause: io::Error },
    #[error("FileCheck error: '{name}' is empty.\nFileCheck command line:  {command}")]
    EmptyFile { name: String, command: String },
    #[error("the input is empty")]
    EmptyText,
}

/// The system's words for an error, without its number.
fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}

/// Collects the errors of a check, and renders them as they come.
pub struct Checker<'a> {
    pub style: Style,
    pub verbosity: u8,
    /// Which [blocks](crate::Block) count, if not all do.
    pub blocks: &'a [bool],
    pub dump: Dump,
    pub cancel: &'a Cancel,
    pub out: Painter<'a>,
    pub outcome: Outcome,
}

impl<'a> Checker<'a> {
    pub fn new(style: Style, out: &'a mut dyn Write, cancel: &'a Cancel) -> Self {
        let dump = Dump::new(None, None, None);
        Self {
            style,
            verbosity: 0,
            blocks: &[],
            dump,
            cancel,
            out: Painter::new(out, style.color),
            outcome: Outcome::default(),
        }
    }

    /// Reports an error that has no place. `lead` goes before the message in the rendering.
    pub fn refuse(&mut self, code: u8, file: &str, lead: &str, message: String) {
        self.out.plain(format!("{lead}{message}\n"));
        self.outcome.code = code;
        self.outcome.failures.push(Failure { file: file.to_owned(), line: 0, column: 0, message });
    }

    /// Parses the checks and, only if they are sound, asks for the input and matches it.
    pub fn check(
        &mut self,
        sources: &Sources,
        input: impl FnOnce() -> Result<Source, InputError>,
    ) -> Result<(), Cancelled> {
        let (script, variables) = match prepare(sources) {
            Ok(prepared) => prepared,
            Err(rejection) => {
                self.reject(sources, rejection);
                return Ok(());
            }
        };
        self.report_faults(sources, &script.tolerated);
        let input = match input() {
            Ok(input) => input,
            Err(error) => {
                self.refuse(2, &sources.checks.name, "", error.to_string());
                return Ok(());
            }
        };
        let contexts = if self.style.format == Format::Rich { rich::EXPLAINED_FAILURES } else { 0 };
        let detail = Detail { verbosity: self.verbosity, contexts, blocks: self.blocks };
        let findings = matching::run(&script, variables, &input.text, detail, self.cancel)?;
        for fault in findings.iter().filter(|finding| !finding.is_consequence).flat_map(|finding| finding.faults()) {
            self.outcome.code = 1;
            self.outcome.failures.push(sources.failure(&fault));
        }
        let report =
            Report { sources, script: &script, input: &input, findings: &findings, verbose: self.verbosity > 0 };
        let out = &mut self.out;
        self.outcome.input_line = match self.style.format {
            Format::Classic => {
                classic::findings(out, &report, &self.dump);
                findings.iter().find(|finding| finding.is_failure()).map(|first| input.line_of(first.range.start))
            }
            Format::Rich => rich::findings(out, &report, self.style, self.cancel)?,
        };
        Ok(())
    }

    fn reject(&mut self, sources: &Sources, rejection: Rejection) {
        let code = rejection.exit_code();
        self.outcome.code = code;
        match rejection {
            Rejection::Faults(faults) => self.report_faults(sources, &faults),
            Rejection::Message(message) => self.refuse(code, &sources.checks.name, "error: ", message),
        }
    }

    fn report_faults(&mut self, sources: &Sources, faults: &[Fault]) {
        self.outcome.failures.extend(faults.iter().map(|fault| sources.failure(fault)));
        let out = &mut self.out;
        match self.style.format {
            Format::Classic => classic::faults(out, sources, faults),
            Format::Rich => rich::faults(out, sources, faults, self.style),
        }
    }
}

pub fn prepare<'a>(sources: &'a Sources<'a>) -> Result<(Script<'a>, Variables<'a>), Rejection<'a>> {
    let script = Script::parse(sources)?;
    let variables = Variables::new(&script).map_err(Rejection::Faults)?;
    Ok((script, variables))
}
