//! Where checks go in a test that is written in LLVM IR: after each `define`, or all at the end.

use crate::Options;
use crate::syntax::defined_function;
use crate::writer::Writer;

/// A dialect's part in [`in_functions`].
pub trait InFunctions<'a> {
    /// Whether checks between functions are generated too, so that old ones must go.
    const OWNS_CHECKS_OUTSIDE: bool = false;

    fn before_first_function(&mut self, _writer: &mut Writer<'a>) {}

    /// Writes the checks for a function.
    fn check(&mut self, writer: &mut Writer<'a>, name: &'a str);

    /// What an indented line of `code` is indented with; `None` leaves it as it is.
    fn indentation(&self, code: &str, options: &Options) -> Option<&'static str>;
}

/// Copies the test, with each function's checks after its `define` and the comments that follow that.
pub fn in_functions<'a, D: InFunctions<'a>>(writer: &mut Writer<'a>, dialect: &mut D) {
    // `inside` is the function being copied, and `unchecked` the same until it has its checks.
    let (mut inside, mut unchecked) = (None, None);
    let (mut met_function, mut dropped_previous) = (false, false);
    while let Some(line) = writer.next_line() {
        let (code, is_check) = (line.trim_start(), writer.is_check(line));
        if let Some(name) = unchecked {
            if line.is_empty() {
                continue;
            } else if code.starts_with(';') && !is_check {
                writer.line(&[line]);
                continue;
            }
            dialect.check(writer, name);
            unchecked = None;
        }
        let function = defined_function(line);
        if function.is_some() && !std::mem::replace(&mut met_function, true) {
            dialect.before_first_function(writer);
        }
        // Outside functions, a check is dropped only if it could be about a global, or continues one that was dropped.
        let is_old = match code {
            ";." => true,
            ";" => inside.is_some(),
            _ => is_check && (inside.is_some() || dropped_previous || code.contains('@') || code.contains("[[")),
        };
        if inside.is_none() && !D::OWNS_CHECKS_OUTSIDE {
            writer.line(&[line]);
        } else if is_old {
            dropped_previous = true;
            writer.drop_line(inside);
        } else {
            dropped_previous = false;
            let indentation = dialect.indentation(code, writer.options).filter(|_| code.len() < line.len());
            writer.line(&indentation.map_or(["", line], |indentation| [indentation, code]));
            inside = inside.filter(|_| code != "}");
        }
        if inside.is_none() {
            inside = function.filter(|name| writer.here.function.as_ref().is_none_or(|only| only == name));
            unchecked = inside;
        }
    }
}

/// Copies the test without its checks, for new ones to follow it.
pub fn without_checks(writer: &mut Writer<'_>) {
    while let Some(line) = writer.next_line() {
        if writer.is_check(line) || matches!(line.trim_start().strip_prefix(writer.leader), Some("" | ".")) {
            writer.drop_line(None);
        } else {
            writer.line(&[line]);
        }
    }
}
