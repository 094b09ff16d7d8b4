//! FileCheck as a program. It also works when linked as `FileCheck`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use rir_checker::{Format, Style};

fn main() -> ExitCode {
    let style = if io::stderr().is_terminal() {
        Style { format: Format::Rich, color: rir_program::terminal_takes_color(), ..Style::default() }
    } else {
        Style::default()
    };
    rir_program::run(|invocation| rir_checker::run(invocation, style).map_or(2, |outcome| outcome.code))
}
