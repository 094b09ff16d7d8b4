//! FileCheck for a Rust test: text in, a verdict out.

use std::fmt;

use rir_tool::Cancel;

use crate::check::{Checker, InputError, Outcome};
use crate::lint::{self, Finding, Use, Uses};
use crate::options::Options;
use crate::report::{Format, Style};
use crate::source::{Failure, Source, Sources};

/// A set of directives and the options to match them with. A directive that the [lint](crate::lint) finds to be
/// misspelled is an error.
///
/// ```
/// use rir_checker::FileCheck;
///
/// let checks = "
///     ; O2:      [[SUM:%.*]] = add [[TYPE]] %a, %b
///     ; O2-NEXT: ret [[TYPE]] [[SUM]]
/// ";
/// let check = FileCheck::new(checks).prefix("O2").define("TYPE", "i32");
/// check.assert("%3 = add i32 %a, %b\nret i32 %3\n");
///
/// let error = check.run("%3 = add i32 %a, %b\nret i32 %a\n").unwrap_err();
/// assert_eq!(error.failures()[0].line, 3);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct FileCheck {
    name: String,
    checks: Vec<u8>,
    options: Options,
    style: Style,
    is_strict: bool,
}

impl FileCheck {
    /// `checks` is the text of a check file.
    pub fn new(checks: impl Into<Vec<u8>>) -> Self {
        Self::with_options(checks, Options::default())
    }

    /// The same, with any of FileCheck's flags.
    pub fn with_options(checks: impl Into<Vec<u8>>, options: Options) -> Self {
        let style = Style { format: Format::Rich, ..Style::default() };
        Self { name: "<checks>".to_owned(), checks: checks.into(), options, style, is_strict: true }
    }

    /// Sets what messages call the check file.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Adds a check prefix. With none, the prefix is `CHECK`.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.options.prefixes.push(prefix.into());
        self
    }

    /// Defines a string variable, or a numeric one if `name` starts with `#`.
    pub fn define(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.options.defines.push([name.as_bytes(), b"=", value.as_ref()].concat());
        self
    }

    /// Sets how an error is rendered. The default is rich, without colour.
    pub fn style(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// Sets whether a lint finding is an error, as it is by default. Without that, the verdict is FileCheck's.
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    fn findings(&self) -> Vec<Finding> {
        // Another call may match the same text under other prefixes.
        let uses = Uses { known: vec![Use::new(0, &self.options)], complete: false };
        if self.is_strict { lint::lint(&self.checks, &uses) } else { Vec::new() }
    }

    /// Lints the directives, and matches them against `input`.
    pub fn run(&self, input: impl AsRef<[u8]>) -> Result<(), CheckError> {
        let (never, options) = (Cancel::new(), &self.options);
        let findings = self.findings();
        let mut rendered = lint::render(&self.name, &self.checks, &findings, self.style).into_bytes();
        let mut checker = Checker::new(self.style, &mut rendered, &never);
        let finished =
            checker.check(&Sources::new(&self.name, self.checks.clone(), options), || match input.as_ref() {
                [] if !options.allow_empty => Err(InputError::EmptyText),
                input => Ok(Source::canonical("<input>", input.to_vec(), options)),
            });
        let Outcome { code, failures, .. } = std::mem::take(&mut checker.outcome);
        drop(checker);
        if finished.is_ok() && failures.is_empty() && findings.is_empty() {
            return Ok(());
        }
        let rendered = String::from_utf8_lossy(&rendered).into_owned();
        let is_mismatch = code == 1 && findings.is_empty();
        let failure =
            |Finding { line, column, message, .. }| Failure { file: self.name.clone(), line, column, message };
        let failures = findings.into_iter().map(failure).chain(failures).collect();
        Err(CheckError { is_mismatch, failures, rendered })
    }

    /// Like [`Self::run`], but panics with the diagnostics.
    #[track_caller]
    pub fn assert(&self, input: impl AsRef<[u8]>) {
        if let Err(error) = self.run(input) {
            panic!("FileCheck failed\n{error}");
        }
    }
}

/// Why a check did not pass. Both `Display` and `Debug` give the rendered diagnostics, so that
/// `unwrap` and `?` in a test show them.
#[derive(Clone)]
pub struct CheckError {
    is_mismatch: bool,
    failures: Vec<Failure>,
    rendered: String,
}

impl CheckError {
    /// Whether the input was at fault, rather than the directives or the options.
    pub fn is_mismatch(&self) -> bool {
        self.is_mismatch
    }

    /// Each error with its place.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

impl fmt::Debug for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for CheckError {}
