//! Writing to standard output, in a form in which a test's text can give no command to a CI system.

use std::borrow::Cow;
use std::env;
use std::io::{self, Write};
use std::sync::LazyLock;

use regex::Regex;

pub(crate) fn is_github() -> bool {
    static IS_ACTIVE: LazyLock<bool> = LazyLock::new(|| env::var_os("GITHUB_ACTIONS").is_some_and(|it| it == "true"));
    *IS_ACTIVE
}

/// `text` for the log. Under GitHub Actions, a backslash breaks up whatever would be read as a workflow command.
pub fn defused(text: &str) -> Cow<'_, str> {
    // A command is `::` at the start of a line or `##[` anywhere. What is not visible ASCII may be passed over.
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?mR)(^[^!-~\r\n]*:)([^!-~\r\n]*:)|(#[^ -~\r\n]*#)([^ -~\r\n]*\[)").expect("a valid regex")
    });
    if is_github() { COMMAND.replace_all(text, r"${1}${3}\${2}${4}") } else { Cow::Borrowed(text) }
}

/// Writes whole lines to standard output, as text that a CI system will not take for commands.
pub(crate) fn print(text: &str) {
    print_verbatim(&defused(text));
}

/// A reader that has gone away, as `head` does, is no reason to stop.
pub(crate) fn print_verbatim(text: &str) {
    let mut out = io::stdout().lock();
    let _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}
