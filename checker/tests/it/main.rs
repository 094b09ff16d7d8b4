//! The checker, tested through its public interface.

mod blocks;
mod command_line;
mod directives;
mod fuzz;
mod lint;
mod patterns;
mod reference;
mod rendering;
mod repair;

use std::ffi::OsString;

use proptest::test_runner::{Config, RngSeed};
use rir_checker::{Outcome, Style};
use rir_tool::{Cancel, Invocation, MemoryHost};

struct Run {
    outcome: Outcome,
    stdout: String,
    stderr: String,
}

fn words(flags: &[&str]) -> Vec<OsString> {
    ["FileCheck"].iter().chain(flags).map(OsString::from).collect()
}

fn run_on(host: &MemoryHost, flags: &[&str], mut input: &[u8]) -> Run {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (args, cancel) = (&words(flags), &Cancel::new());
    let invocation = Invocation { args, host, stdin: &mut input, stdout: &mut stdout, stderr: &mut stderr, cancel };
    let outcome = rir_checker::run(invocation, Style::default()).unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Run { outcome, stdout, stderr }
}

/// Runs the tool with `checks` as the file `t`.
fn run(checks: impl AsRef<[u8]>, input: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    run_on(&MemoryHost::default().with_file("t", checks.as_ref()), &[&["t"], flags].concat(), input.as_ref())
}

#[track_caller]
fn passes(checks: &str, input: impl AsRef<[u8]>, flags: &[&str]) {
    let done = run(checks, input, flags);
    assert_eq!((done.outcome.code, done.stderr.as_str()), (0, ""));
}

/// Asserts the exit code, and that each failure starts with its `LINE:COLUMN: message` in `expected`.
#[track_caller]
fn ends_with(code: u8, checks: &str, input: &str, flags: &[&str], expected: &[&str]) {
    let done = run(checks, input, flags);
    assert_eq!((done.outcome.code, done.outcome.failures.len()), (code, expected.len()), "{}", done.stderr);
    for (failure, expected) in done.outcome.failures.iter().zip(expected) {
        let actual = format!("{}:{}: {}", failure.line, failure.column, failure.message);
        assert!(actual.starts_with(expected), "{actual:?} does not start with {expected:?}");
    }
}

#[track_caller]
fn fails(checks: &str, input: &str, flags: &[&str], expected: &[&str]) {
    ends_with(1, checks, input, flags, expected);
}

#[track_caller]
fn rejects(checks: &str, flags: &[&str], expected: &str) {
    ends_with(2, checks, "text\n", flags, &[expected]);
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..Config::default() }
}
