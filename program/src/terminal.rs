//! What the environment says of the terminal.

use std::env;

pub fn terminal_takes_color() -> bool {
    !is_dumb_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn is_dumb_terminal() -> bool {
    env::var_os("TERM").is_some_and(|term| term == "dumb")
}
