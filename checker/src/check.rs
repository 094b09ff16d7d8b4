//! One check from start to finish, shared by the command line and the library.

use std::fmt;

use rir_tool::{Cancel, Cancelled};

use crate::matching::{self, Detail, Variables};
use crate::parse::{Rejection, Script};
use crate::report::dump::Dump;
use crate::report::paint::Painter;
use crate::report::{Report, Style, classic};
use crate::source::{Fault, Source, Sources};

/// One error, for a caller that shows errors in its own way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The check file as it was named. For a pattern given by a flag, `command line` or
    /// `Global defines`; empty for an error that has to do with no file.
    pub file: String,
    /// From 1; 0 if the error has no place in the file.
    pub line: usize,
    /// In bytes from 1, in the line as it is written; 0 if the error has no place.
    pub column: usize,
    /// What is wrong, in LLVM's words.
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { line: 0, message, .. } => f.write_str(message),
            Self { file, line, column, message } => write!(f, "{file}:{line}:{column}: {message}"),
        }
    }
}

/// How a run of FileCheck ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// FileCheck's exit code: 0 if the input matches, 1 if it does not or a flag is unknown, and 2
    /// if the check could not be made.
    pub code: u8,
    /// The errors that were reported. There is at least one unless `code` is 0.
    pub failures: Vec<Failure>,
}

/// Collects the errors of a check, and renders them as they come.
pub struct Checker<'a> {
    pub style: Style,
    pub verbosity: u8,
    pub dump: Dump,
    pub cancel: &'a Cancel,
    pub rendered: Vec<u8>,
    pub outcome: Outcome,
}

impl<'a> Checker<'a> {
    pub fn new(style: Style, cancel: &'a Cancel) -> Self {
        let dump = Dump::new(None, None, None);
        Self { style, verbosity: 0, dump, cancel, rendered: Vec::new(), outcome: Outcome::default() }
    }

    /// Reports an error that has no place. `lead` goes before the message in the rendering.
    pub fn refuse(&mut self, code: u8, file: &str, lead: &str, message: String) {
        self.rendered.extend(format!("{lead}{message}\n").bytes());
        self.outcome.code = code;
        self.outcome.failures.push(Failure { file: file.to_owned(), line: 0, column: 0, message });
    }

    /// Parses the checks and, only if they are sound, asks for the input and matches it. The error
    /// of `input` is a message.
    pub fn check(
        &mut self,
        sources: &Sources,
        input: impl FnOnce() -> Result<Source, String>,
    ) -> Result<(), Cancelled> {
        let script = match Script::parse(sources) {
            Ok(script) => script,
            Err(rejection) => {
                self.reject(sources, rejection);
                return Ok(());
            }
        };
        let variables = match Variables::new(&script) {
            Ok(variables) => variables,
            Err(faults) => {
                self.reject(sources, Rejection::Faults(faults));
                return Ok(());
            }
        };
        self.report_faults(sources, &script.tolerated);
        let input = match input() {
            Ok(input) => input,
            Err(message) => {
                self.refuse(2, &sources.checks.name, "", message);
                return Ok(());
            }
        };
        let detail = Detail { verbosity: self.verbosity, contexts: 0 };
        let findings = matching::run(&script, variables, &input.text, detail, self.cancel)?;
        for fault in findings.iter().flat_map(|finding| finding.faults()) {
            self.outcome.code = 1;
            self.outcome.failures.push(failure(sources, &fault));
        }
        let report =
            Report { sources, script: &script, input: &input, findings: &findings, verbose: self.verbosity > 0 };
        let out = &mut Painter { out: &mut self.rendered, enabled: self.style.color };
        classic::findings(out, &report, &self.dump);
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
        self.outcome.failures.extend(faults.iter().map(|fault| failure(sources, fault)));
        let out = &mut Painter { out: &mut self.rendered, enabled: self.style.color };
        classic::faults(out, sources, faults);
    }
}

fn failure(sources: &Sources, fault: &Fault) -> Failure {
    let (source, range) = sources.locate_as_written(fault.at);
    let (line, column) = (source.line_of(range.start), source.column_of(range.start));
    Failure { file: source.name.clone(), line, column, message: fault.message.clone() }
}
