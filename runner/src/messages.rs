//! What the runner says about itself on standard error, and how it points into a file.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::ops::Range;
use std::path::Path;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report};
use rir_shell::program::{is_dumb_terminal, terminal_takes_color};
use serde::Serialize;

use crate::files;
use crate::report::github;

/// The least severe kind of message that is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    #[default]
    Note,
}

impl Level {
    pub fn note(self, message: impl Display) {
        if self >= Self::Note {
            say("note", message);
        }
    }

    pub fn warn(self, message: impl Display) {
        if self >= Self::Warning {
            say("warning", message);
        }
    }
}

pub fn error(message: impl Display) {
    say("error", message);
}

fn say(kind: &str, message: impl Display) {
    // There is nowhere left to report a closed standard error.
    let _ = writeln!(io::stderr(), "{}", github::defused(&format!("rir-lit: {kind}: {message}")));
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Color {
    #[default]
    Auto,
    Always,
    Never,
}

impl Color {
    pub fn is_on_for_stdout(self) -> bool {
        match self {
            Self::Auto => io::stdout().is_terminal() && terminal_takes_color(),
            chosen => chosen == Self::Always,
        }
    }
}

/// Whether a person is watching standard output.
pub fn is_interactive() -> bool {
    io::stdout().is_terminal() && !is_dumb_terminal()
}

/// `message`, above the lines of the file `path` that hold the bytes `span`.
pub fn point_at(path: &Path, source: &str, span: Range<usize>, message: &str, help: Option<&str>) -> String {
    let mut diagnostic = MietteDiagnostic::new(message).with_label(LabeledSpan::underline(span));
    diagnostic.help = help.map(str::to_owned);
    let name = files::shortened(path).display().to_string();
    let report = Report::new(diagnostic).with_source_code(NamedSource::new(name, source.to_owned()));
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode_nocolor()).with_wrap_lines(false);
    let mut text = String::new();
    match handler.render_report(&mut text, report.as_ref()) {
        Ok(()) => text,
        Err(_) => message.to_owned(),
    }
}
