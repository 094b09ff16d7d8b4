//! LLVM's `count`: the input must have so many lines.

use std::io;

use rir_tool::Invocation;

use crate::SystemHost;

pub(super) fn run(invocation: &mut Invocation<'_>, _: &SystemHost) -> io::Result<i32> {
    let program = invocation.args[0].display();
    let [_, argument] = invocation.args else {
        writeln!(invocation.stderr, "usage: {program} <expected line count>")?;
        return Ok(2);
    };
    let Some(expected) = expected_lines(&argument.to_string_lossy()) else {
        writeln!(invocation.stderr, "{program}: invalid count argument '{}'", argument.display())?;
        return Ok(2);
    };
    let mut lines = 0;
    super::for_each_chunk(invocation.stdin, invocation.cancel, |chunk| {
        lines += memchr::memchr_iter(b'\n', chunk).count() as i64;
        Ok(())
    })?;
    if lines != expected {
        writeln!(invocation.stderr, "Expected {expected} lines, got {lines}.")?;
    }
    Ok(i32::from(lines != expected))
}

/// LLVM rejects a number with something behind it, but takes a word that is no number at all for 0.
fn expected_lines(argument: &str) -> Option<i64> {
    let argument = argument.trim_start();
    let digits = argument.strip_prefix(['+', '-']).unwrap_or(argument);
    if digits.starts_with(|c: char| c.is_ascii_digit()) { argument.parse().ok() } else { Some(0) }
}
