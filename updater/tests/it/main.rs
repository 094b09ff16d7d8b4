//! Tests of the updater through its public interface, with made-up tool output.

mod files;
mod formats;
mod names;
mod prefixes;

use proptest::test_runner::{Config, RngSeed};
use rir_updater::{Flags, RunOutput, TestFile, Update};

const RUN: &str = "; RUN: opt -S < %s | FileCheck %s\n";

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn flags(words: &str) -> Flags {
    let (flags, rest) = Flags::parse(words.split_whitespace()).unwrap();
    assert_eq!(rest, [""; 0]);
    flags
}

/// Updates `text`, whose usable RUN lines printed `outputs`.
fn update_once(words: &str, text: &str, outputs: &[&str]) -> Update {
    let file = TestFile::parse(text.as_bytes(), &flags(words)).unwrap();
    let commands: Vec<_> = file.run_lines().into_iter().filter_map(|run| Some((run.line, run.command.ok()?))).collect();
    assert_eq!(commands.len(), outputs.len());
    let runs = commands.iter().zip(outputs).map(|((line, command), output)| RunOutput {
        line: *line,
        prefixes: &command.prefixes,
        arguments: &command.arguments,
        output: output.as_bytes(),
    });
    file.update(&runs.collect::<Vec<_>>()).unwrap()
}

/// Also asserts that a second update, without flags, changes nothing.
fn update(words: &str, text: &str, outputs: &[&str]) -> Update {
    let first = update_once(words, text, outputs);
    assert_eq!(update_once("", &first.text, outputs).text, first.text);
    first
}

/// The updated test for a tool that prints the module as it is.
fn identity(words: &str, module: &str) -> String {
    update(words, &format!("{RUN}{module}"), &[module]).text
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "wanted:\n{wanted}\nin:\n{text}");
}
