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
    let Some(expected) = argument.to_str().and_then(|text| text.trim_start().parse::<i64>().ok()) else {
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
