//! Tests of the updater through its public interface, with made-up tool output.

mod dialects;
mod files;
mod formats;
mod names;
mod prefixes;

use proptest::test_runner::{Config, RngSeed};
use rir_updater::{Flags, Refusal, RunOutput, Stage, TestFile, Update};

const RUN: &str = "; RUN: opt -S < %s | FileCheck %s\n";

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

fn flags(words: &str) -> Flags {
    let (flags, rest) = Flags::parse(words.split_whitespace()).unwrap();
    assert_eq!(rest, [""; 0]);
    flags
}

fn pipeline(command: &str) -> Vec<Stage> {
    let mut arguments: Vec<String> = command.split(' ').map(String::from).collect();
    vec![Stage { program: arguments.remove(0), arguments }]
}

/// Updates `text` from RUN lines at its top. Each is given by its prefixes, its command and what that printed.
fn try_update(words: &str, name: &str, text: &str, runs: &[(&str, &str, &str)]) -> Result<Update, Refusal> {
    let list = |text: &str, separator| text.split(separator).map(String::from).collect::<Vec<_>>();

    let prefixes: Vec<_> = runs.iter().map(|run| list(run.0, ',')).collect();
    let pipelines: Vec<_> = runs.iter().map(|run| pipeline(run.1)).collect();
    let outputs = runs.iter().enumerate().map(|(at, run)| RunOutput {
        line: at + 1,
        prefixes: &prefixes[at],
        pipeline: &pipelines[at],
        output: run.2.as_bytes(),
        // A made-up output may have the answer to a survey after a form feed.
        survey: run.2.split_once('\x0c').map_or("", |(_, survey)| survey).as_bytes(),
        folders: &["/work dir"],
        ..RunOutput::default()
    });
    let file = TestFile::parse(name, text.as_bytes(), &flags(words))?;
    file.update(file.dialect(&pipelines)?, &outputs.collect::<Vec<_>>())
}

/// Also asserts that a second update, without flags, changes nothing.
fn update_runs(words: &str, name: &str, text: &str, runs: &[(&str, &str, &str)]) -> Update {
    let first = try_update(words, name, text, runs).unwrap();
    assert_eq!(try_update("", name, &first.text, runs).unwrap().text, first.text);
    first
}

/// Updates an IR test whose one RUN line printed `output`.
fn update_once(words: &str, text: &str, output: &str) -> Update {
    try_update(words, "a.ll", text, &[("CHECK", "opt -S", output)]).unwrap()
}

fn update(words: &str, text: &str, output: &str) -> Update {
    update_runs(words, "a.ll", text, &[("CHECK", "opt -S", output)])
}

/// The updated test for a tool that prints the module as it is.
fn identity(words: &str, module: &str) -> String {
    update(words, &format!("{RUN}{module}"), module).text
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "wanted:\n{wanted}\nin:\n{text}");
}
