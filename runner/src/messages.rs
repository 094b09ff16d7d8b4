//! What the runner says about itself on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use rir_program::{is_dumb_terminal, terminal_takes_color};
use serde::Serialize;

use crate::log;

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
    let _ = writeln!(io::stderr(), "{}", log::defused(&format!("rir-lit: {kind}: {message}")));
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
